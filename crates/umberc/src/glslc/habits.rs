//! The forms that glslc and glslang give to what they write.

use std::fmt::Write;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};
use umber_base::Diagnostic;

/// How the words of a module are written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Format {
    #[default]
    Binary,
    Initializer,
    Numbers,
    /// glslang's numbers, or with a name its array.
    Indented(Option<String>),
}

/// What a job does as glslc or glslang would.
#[derive(Clone, Debug, Default)]
pub(crate) struct Habits {
    pub format: Format,
    /// `None` if the rule has the usual form.
    pub rule_target: Option<String>,
    /// What a job prints that compiles nothing.
    pub answer: String,
}

impl Habits {
    pub fn module(&self, words: &[u32]) -> Option<String> {
        let list = |width, indent| {
            let row = |row: &[u32]| {
                let words: Vec<_> = row.iter().map(|word| format!("{word:#010x}")).collect();
                format!("{indent}{}", words.join(","))
            };
            words.chunks(width).map(row).collect::<Vec<_>>().join(",\n")
        };
        Some(match &self.format {
            Format::Binary => return None,
            Format::Initializer => format!("{{{}}}\n", list(4, "")),
            Format::Numbers => list(4, "") + "\n",
            Format::Indented(None) => list(8, "\t") + "\n",
            Format::Indented(Some(name)) => {
                format!(
                    "#pragma once\nconst uint32_t {name}[] = {{\n{}\n}};\n",
                    list(8, "\t")
                )
            }
        })
    }

    /// One line with nothing escaped, which is what tools that read glslc's expect.
    pub fn rule(&self, files: &[PathBuf]) -> Option<String> {
        let mut text = format!("{}:", self.rule_target.as_ref()?);
        for file in files {
            _ = write!(text, " {}", file.display());
        }
        Some(text + "\n")
    }
}

/// The targets name DXC's options in their hints.
pub(crate) fn respell_hints(diagnostics: &mut [Diagnostic]) {
    for note in diagnostics.iter_mut().flat_map(|it| &mut it.notes) {
        let hint = note.message.replace("vulkan1.1spirv1.4", "vulkan1.2");
        let hint = hint.replace("-fspv-max-id", "-fmax-id-bound");
        note.message = hint.replace("-fspv-target-env=", "--target-env=");
    }
}

/// The words of a disassembly, each with the space after it. A string is one word.
fn words(listing: &str) -> impl Iterator<Item = &str> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    listing.split_inclusive(move |letter| {
        is_quoted ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        !is_quoted && matches!(letter, ' ' | '\n')
    })
}

/// Spells each id of a disassembly that has an `OpName` by that name.
pub(crate) fn name_ids(listing: &str) -> String {
    let all: Vec<_> = words(listing).collect();
    let (mut names, mut taken) = (FxHashMap::default(), FxHashSet::default());
    for named in all.windows(3).filter(|it| it[0] == "OpName ") {
        let text = named[2].trim_end().trim_matches('"');
        let mut name = text.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let id = named[1].trim_end();
        while name.starts_with(|it: char| it.is_ascii_digit()) || !taken.insert(name.clone()) {
            name = format!("_{name}_{}", &id[1..]);
        }
        names.insert(id, name);
    }
    let mut text = String::with_capacity(listing.len());
    for word in all {
        let bare = word.trim_end();
        match names.get(bare) {
            Some(name) => text.extend(["%", name, &word[bare.len()..]]),
            None => text += word,
        }
    }
    text
}
