//! ShaderMake's `.cfg` files: their conditionals, and the `dxc` command line that each line means.

use std::path::{Component, Path, PathBuf};

use super::list::{Line, Piece, Quoting, check_characters};
use super::options::{ConfigOptions, Options};

/// Where ShaderMake puts each class of register in SPIR-V, in so many spaces.
const SHIFTS: [(char, u32); 4] = [('s', 100), ('t', 200), ('b', 300), ('u', 400)];
const SHIFTED_SPACES: u32 = 8;

/// The conditionals that are open: the line of each, and whether its current branch counts.
#[derive(Default)]
struct Conditionals(Vec<(usize, bool)>);

impl Conditionals {
    fn obey(&mut self, number: usize, directive: &str, defines: &[String]) -> Result<(), String> {
        let is_defined = |name| defines.iter().any(|it| it.split('=').next() == Some(name));
        let words = directive
            .split_whitespace()
            .take_while(|word| !word.starts_with("//"));
        match (&words.collect::<Vec<_>>()[..], self.0.last_mut()) {
            (&["ifdef", name], _) => self.0.push((number, is_defined(name))),
            (&["if", truth @ ("0" | "1")], _) => self.0.push((number, truth == "1")),
            (["else"], Some((_, counts))) => *counts = !*counts,
            (["endif"], Some(_)) => _ = self.0.pop(),
            ([word @ ("else" | "endif")], None) => {
                return Err(format!("no `#if` comes before this `#{word}`"));
            }
            _ => {
                return Err("expected `#ifdef NAME`, `#if 0`, `#if 1`, `#else` or `#endif`".into());
            }
        }
        Ok(())
    }
}

/// The lines that count, of those with their numbers.
pub fn lines<'a>(
    mut texts: impl Iterator<Item = (usize, &'a str)>,
    defines: &[String],
) -> impl Iterator<Item = Line> {
    let mut open = Conditionals::default();
    std::iter::from_fn(move || {
        for (number, text) in &mut texts {
            if let Some(directive) = text.strip_prefix('#') {
                if let Err(fault) = open.obey(number, directive, defines) {
                    return Some(Line::new(number, |_| Err(fault)));
                }
            } else if !text.starts_with("//") && open.0.iter().all(|it| it.1) {
                return Some(Line::new(number, |line| read(line, text)));
            }
        }
        let (number, _) = open.0.pop()?;
        Some(Line::new(number, |_| {
            Err("no `#endif` ends this `#if`".into())
        }))
    })
}

/// Double quotes group words, and a backslash is itself. Each `{…}` is an axis.
fn read(line: &mut Line, mut rest: &str) -> Result<(), String> {
    check_characters(rest, Quoting::ShaderMake)?;
    let (mut word, mut is_quoted) = (Vec::new(), false);
    while let Some(at) = rest.find(['"', '{', ' ', '\t']) {
        let (text, mark) = (&rest[..at], &rest[at..=at]);
        rest = &rest[at + 1..];
        word.push(Piece::Text(text.into()));
        match mark {
            "\"" => is_quoted = !is_quoted,
            "{" => {
                let values;
                (values, rest) = rest.split_once('}').ok_or("no `}` ends a list of values")?;
                let name = text.strip_suffix('=').map(|it| it.trim_start_matches("-D"));
                let name = name.map_or_else(|| format!("#{}", line.axes.len() + 1), String::from);
                word.push(line.add_axis(&name, values));
            }
            _ if is_quoted => word.push(Piece::Text(mark.into())),
            _ => line.words.push(std::mem::take(&mut word)),
        }
    }
    word.push(Piece::Text(rest.into()));
    line.words.push(word);
    match is_quoted {
        true => Err("a quote is not closed".into()),
        false => Ok(()),
    }
}

/// What one permutation of a line says.
#[derive(Default)]
struct Shader {
    source: String,
    profile: Option<String>,
    entry: Option<String>,
    defines: Vec<String>,
    folder: Option<String>,
    suffix: String,
    level: Option<String>,
    model: Option<String>,
    /// For the target's compiler.
    further: Vec<String>,
}

impl Shader {
    fn new(mut words: impl Iterator<Item = String>, is_for_dxil: bool) -> Result<Self, String> {
        let mut shader = Self {
            source: words.next().unwrap_or_default().replace('\\', "/"),
            ..Self::default()
        };
        while let Some(word) = words.next() {
            let (name, joined) = match word.starts_with("--") {
                true => word.split_once('=').unwrap_or((&word, "")),
                false => word.split_at_checked(2).unwrap_or((&word, "")),
            };
            let mut value = || match joined {
                "" => words.next().ok_or(format!("a value must follow `{name}`")),
                _ => Ok(joined.to_owned()),
            };
            match name {
                "-T" | "--profile" => shader.profile = Some(value()?),
                "-E" | "--entryPoint" => shader.entry = Some(value()?),
                "-D" | "--define" => shader.defines.push(value()?),
                "-o" | "--output" => shader.folder = Some(value()?.replace('\\', "/")),
                "-s" | "--outputSuffix" => shader.suffix = value()?,
                "-O" | "--optimization" => shader.level = Some(value()?),
                "-m" | "--shaderModel" => shader.model = Some(value()?),
                "--compilerOptionsDXIL" | "--compilerOptionsSPIRV" => {
                    let options = value()?;
                    if name.ends_with("DXIL") == is_for_dxil {
                        shader
                            .further
                            .extend(options.split_whitespace().map(String::from));
                    }
                }
                _ => return Err(format!("a .cfg file has no option `{word}`")),
            }
        }
        Ok(shader)
    }

    fn output(&self, config: &ConfigOptions) -> PathBuf {
        let source = Path::new(&self.source).with_extension("");
        let inside = source
            .components()
            .filter(|it| matches!(it, Component::Normal(_)));
        let path = match &self.folder {
            Some(folder) => Path::new(folder).join(source.file_name().unwrap_or_default()),
            None => inside.collect(),
        };
        let mut name = config.folder.join(path).into_os_string();
        if let Some(entry) = self.entry.as_ref().filter(|&entry| entry != "main") {
            name.push(format!("_{entry}"));
        }
        name.push(&self.suffix);
        if !self.defines.is_empty() {
            let mut defines = self.defines.clone();
            defines.sort();
            name.push(format!("_{:08X}", hash(&defines.join(" "))));
        }
        name.push(if config.is_for_dxil {
            ".dxil"
        } else {
            ".spirv"
        });
        name.into()
    }
}

/// 64 bits of FNV-1a, with their halves folded together.
fn hash(text: &str) -> u32 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = text.bytes().fold(0xcbf2_9ce4_8422_2325, step);
    (hash ^ hash >> 32) as u32
}

pub fn command(
    words: impl Iterator<Item = String>,
    config: &ConfigOptions,
    options: &Options,
) -> Result<Vec<String>, String> {
    let shader = Shader::new(words.filter(|word| !word.is_empty()), config.is_for_dxil)?;
    let stage = shader
        .profile
        .as_ref()
        .ok_or("name a profile, such as `-T ps`")?;
    let model = shader.model.as_ref().unwrap_or(&config.model);
    let source = options.list.with_file_name(&shader.source);
    let mut command = vec![
        "dxc".into(),
        source.display().to_string(),
        format!("-T{stage}_{model}"),
        format!("-E{}", shader.entry.as_deref().unwrap_or("main")),
        format!("-Fo{}", shader.output(config).display()),
    ];
    command.extend(shader.defines.iter().map(|define| format!("-D{define}")));
    if !matches!(&**model, "6_0" | "6_1") {
        command.push("-enable-16bit-types".into());
    }
    if !config.is_for_dxil {
        command.extend(["-spirv", "-fspv-target-env=vulkan1.3"].map(String::from));
        let mut given = options.common.iter().chain(&shader.further);
        if !given.any(|word| word.ends_with("-shift") || word == "-fvk-bind-register") {
            for (space, (class, by)) in
                (0..SHIFTED_SPACES).flat_map(|space| SHIFTS.map(|it| (space, it)))
            {
                command.extend([
                    format!("-fvk-{class}-shift"),
                    by.to_string(),
                    space.to_string(),
                ]);
            }
        }
    }
    command.extend_from_slice(&options.common);
    command.extend(shader.level.map(|level| match &*level {
        "0" => "-Od".into(),
        _ => format!("-O{level}"),
    }));
    command.extend(shader.further);
    Ok(command)
}
