//! DXC's command line: the matching of arguments to the rows of [`table::OPTIONS`].

mod debug;
mod finish;
mod response;
mod table;
mod values;

use std::ffi::OsStr;
use std::fmt::Write;
use std::path::Path;

use umber_base::{Diagnostic, Span};
use umber_hlsl::Target;

use crate::job::{Goal, Settings};
use finish::Draft;
use table::{Effect, OPTIONS, Row};
pub(crate) use values::first_model;

pub(crate) const VERSION: &str = concat!("umber ", env!("CARGO_PKG_VERSION"), "\n");

/// Whose habits fill in what the arguments leave open.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Defaults {
    Dxc,
    Umber,
}

pub(crate) fn parse(
    mut settings: Settings,
    defaults: Defaults,
    given: impl IntoIterator<Item: AsRef<OsStr>>,
) -> Result<Settings, String> {
    let mut arguments = Vec::new();
    for argument in given {
        let argument = argument.as_ref();
        let text = argument.to_str();
        let text = text.ok_or_else(|| format!("the argument {argument:?} is not Unicode"))?;
        response::expand(text.into(), 0, &mut arguments)?;
    }
    if settings.goal != Goal::Check {
        settings.hlsl.target = Target::Dxil;
    }
    let mut draft = Draft::new(settings);
    let mut rest = arguments.iter().map(String::as_str);
    while let Some(argument) = rest.find(|argument| !argument.is_empty()) {
        match find(argument) {
            Some((row, joined)) => apply(row, argument, joined, &mut rest, &mut draft)?,
            None if argument.starts_with('-') => draft.unknown.push(argument.into()),
            None => draft.add_input(argument),
        }
        draft.position += 1;
    }
    draft.debug_flags.arguments = arguments;
    draft.finish(defaults)
}

/// The row with the longest name that fits, and what follows the name.
fn find(argument: &str) -> Option<(&'static Row, &str)> {
    let text = argument.strip_prefix(['-', '/'])?;
    let first = text.as_bytes().first();
    let mut best: Option<(&Row, &str)> = None;
    for row in OPTIONS {
        for name in row
            .names
            .iter()
            .filter(|name| name.as_bytes().first() == first)
        {
            if let Some(joined) = text.strip_prefix(name)
                && (joined.is_empty() || row.value_count() == 1)
                && best.is_none_or(|(_, best)| joined.len() < best.len())
            {
                best = Some((row, joined));
            }
        }
    }
    // `/Data/sky.hlsl` is a file where there is one, and otherwise defines a macro.
    best.filter(|_| !(argument.starts_with('/') && Path::new(argument).is_file()))
}

fn apply<'a>(
    row: &Row,
    argument: &'a str,
    joined: &'a str,
    rest: &mut impl Iterator<Item = &'a str>,
    draft: &mut Draft,
) -> Result<(), String> {
    let name = argument[..argument.len() - joined.len()].trim_end_matches('=');
    let values: Vec<&str> = match joined.is_empty() && !row.is_joined_only() {
        true => rest.take(row.value_count()).collect(),
        false => vec![joined],
    };
    if values.len() < row.value_count() {
        return Err(format!("`{name}` must be followed by {}", row.values));
    }
    match row.effect {
        // A script's `-I "$UNSET"`.
        Effect::Text(_) if values[0].is_empty() => {}
        Effect::Flag(set) => set(draft),
        Effect::Text(set) => set(draft, values[0]),
        Effect::Parsed(set) => set(draft, &values).map_err(|fault| format!("`{name}`: {fault}"))?,
        Effect::Ignored => {}
        Effect::Lacking => return Err(lacking(format!("`{name}`"))),
        Effect::Refused => return Err(format!("`{name}` is refused: {}", row.help)),
    }
    Ok(())
}

fn lacking(what: impl std::fmt::Display) -> String {
    Diagnostic::unsupported(Span::NONE, what).message
}

pub(crate) fn help() -> String {
    let mut text = String::from(
        "Usage: umber dxc [-spirv] -T PROFILE [OPTION]... FILE\n\n\
         An option starts with `-` or `/`, and a single value may be joined to it.\n\
         `@FILE` stands for the arguments in a file.\n",
    );
    let mut heading = "";
    for row in OPTIONS {
        if std::mem::replace(&mut heading, row.effect.heading()) != heading {
            _ = writeln!(text, "\n{heading}:");
        }
        let mut line = String::from(" ");
        for (index, name) in row.names.iter().enumerate() {
            let comma = if index == 0 { "" } else { "," };
            if line.len() + name.len() > 96 {
                _ = writeln!(text, "{line}{comma}");
                line = format!("  -{name}");
            } else {
                _ = write!(line, "{comma} -{name}");
            }
        }
        let gap = if row.is_joined_only() || row.values.is_empty() {
            ""
        } else {
            " "
        };
        _ = writeln!(text, "{line}{gap}{}\n      {}", row.values, row.help);
    }
    text
}
