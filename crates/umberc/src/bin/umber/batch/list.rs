//! The list of jobs. A line stands for one command line for each way to choose among its values,
//! and these are made only as they are asked for.

use std::path::PathBuf;
use std::sync::Arc;

use super::options::{Options, Shard};
use super::shadermake;

/// More than any build has, and few enough to count in any way.
const MOST_PERMUTATIONS: u64 = 1 << 32;

/// How a kind of list quotes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    Shell,
    /// Only double quotes group, and a backslash is itself.
    ShaderMake,
}

/// Names what a word processor, another encoding or a Windows path has left in a line. Each would
/// go into a word unseen, and could give an output or a macro that nobody asked for.
pub fn check_characters(text: &str, quoting: Quoting) -> Result<(), String> {
    let is_shell = quoting == Quoting::Shell;
    let (mut quote, mut starts_word, mut characters) = (None, true, text.chars());
    while let Some(character) = characters.next() {
        let stray = |what: &str, instead: &str| {
            let code = character as u32;
            Err(format!(
                "this line has {what} (U+{code:04X}); {instead}, or put it in quotes if it is meant"
            ))
        };
        match character {
            '\u{FFFD}' => return Err("this line has a byte that is not UTF-8".into()),
            '\\' if is_shell && quote != Some('\'') => {
                let is_in_path = |next: char| next.is_alphanumeric() || "._{".contains(next);
                if characters.next().is_some_and(is_in_path) && quote.is_none() {
                    return stray("a backslash that a shell would drop", "write `/`");
                }
            }
            _ if quote.is_some() => quote = quote.filter(|&quote| quote != character),
            '"' => quote = Some(character),
            '\'' if is_shell => quote = Some(character),
            '#' if is_shell && starts_word => break,
            '\u{A0}' | '\u{202F}' => return stray("a no-break space", "write a plain space"),
            '\u{200B}' | '\u{2060}' | '\u{FEFF}' => {
                return stray("an invisible character", "remove it");
            }
            '\u{2018}'..='\u{201F}' => return stray("a curly quote", "write `\"`"),
            '\u{2010}'..='\u{2015}' | '\u{2212}' if starts_word => {
                return stray("a typographic dash", "write `-`");
            }
            _ if character.is_whitespace() && !character.is_ascii() => {
                return stray("a Unicode space", "write a plain space");
            }
            _ => {}
        }
        starts_word = quote.is_none() && matches!(character, ' ' | '\t');
    }
    Ok(())
}

/// The name and the value, if that word is or follows a `-D` and has both.
fn define_at(words: &[String], index: usize) -> Option<(&str, &str)> {
    let word = &*words[index];
    let follows_flag = index > 0 && matches!(&*words[index - 1], "-D" | "/D");
    let joined = word.strip_prefix("-D").or(word.strip_prefix("/D"));
    if follows_flag { Some(word) } else { joined }?.split_once('=')
}

/// What stands between the braces, if the value is one list.
fn listed(value: &str) -> Option<&str> {
    let inside = value.strip_prefix('{')?.strip_suffix('}');
    inside.filter(|inside| !inside.contains(['{', '}']))
}

/// Something that takes each of several values.
pub struct Axis {
    pub name: String,
    pub values: Vec<String>,
}

pub enum Piece {
    Text(String),
    /// The value of the axis with that index.
    Value(usize),
}

#[derive(Default)]
pub struct Line {
    /// From 1.
    pub number: usize,
    pub words: Vec<Vec<Piece>>,
    pub axes: Vec<Axis>,
    /// What is wrong with it. Then it counts as one job, which fails.
    pub fault: Option<String>,
}

impl Line {
    /// A line that `read` fills in.
    pub fn new(number: usize, read: impl FnOnce(&mut Self) -> Result<(), String>) -> Self {
        let mut line = Self::default();
        line.fault = read(&mut line).err();
        if line.count() > MOST_PERMUTATIONS {
            line.fault = Some(format!(
                "this line has more than {MOST_PERMUTATIONS} permutations"
            ));
        }
        if line.fault.is_some() {
            line.axes.clear();
        }
        Self { number, ..line }
    }

    pub fn count(&self) -> u64 {
        let lengths = self.axes.iter().map(|axis| axis.values.len() as u64);
        lengths.fold(1, u64::saturating_mul)
    }

    /// Adds the axis of what stands between braces.
    pub fn add_axis(&mut self, name: &str, values: &str) -> Piece {
        self.axes.push(Axis {
            name: name.into(),
            values: values.split(',').map(|value| value.trim().into()).collect(),
        });
        Piece::Value(self.axes.len() - 1)
    }

    fn read_command(&mut self, text: &str) -> Result<(), String> {
        check_characters(text, Quoting::Shell)?;
        let words =
            shlex::split(text).ok_or("a quote is not closed, or a backslash ends the line")?;
        let defines: Vec<_> = (0..words.len()).map(|at| define_at(&words, at)).collect();
        let is_varied = |wanted: &str| {
            let mut defines = defines.iter().flatten();
            defines.any(|&(name, value)| {
                name == wanted && listed(value).is_some_and(|it| it.contains(','))
            })
        };
        let mut lists = Vec::new();
        for (word, define) in words.iter().zip(&defines) {
            let Some((name, value)) = *define else {
                lists.push(None);
                continue;
            };
            let start = Piece::Text(word[..word.len() - value.len()].into());
            // `-D B={A}` takes the value of `A`.
            match listed(value).filter(|inside| !is_varied(inside)) {
                Some(_) if self.axes.iter().any(|axis| axis.name == name) => {
                    return Err(format!("`{name}` is given two lists of values"));
                }
                Some(values) => lists.push(Some(vec![start, self.add_axis(name, values)])),
                None if value.starts_with('{') && !value.contains('}') => {
                    return Err(format!(
                        "no `}}` ends the values of `{name}`; quote them if they hold spaces"
                    ));
                }
                None if value.contains('{') => lists.push(None),
                None => {
                    let values = vec![value.into()];
                    self.axes.push(Axis {
                        name: name.into(),
                        values,
                    });
                    lists.push(None);
                }
            }
        }
        let mut is_named = vec![false; self.axes.len()];
        for ((word, define), list) in words.iter().zip(&defines).zip(lists) {
            let pieces = match list {
                Some(pieces) => pieces,
                None => self.pieces_of(word, define.is_some(), &mut is_named)?,
            };
            self.words.push(pieces);
        }
        match self
            .axes
            .iter()
            .zip(is_named)
            .find(|(axis, is_named)| axis.values.len() > 1 && !is_named)
        {
            Some((Axis { name, .. }, _)) => Err(format!(
                "each value of `{name}` needs an output of its own: put `{{{name}}}` into the output's path"
            )),
            None => Ok(()),
        }
    }

    /// Cuts a word at each `{NAME}` that names an axis. In a macro's body braces may be code, so
    /// there only a name with several values counts.
    fn pieces_of(
        &self,
        word: &str,
        is_define: bool,
        is_named: &mut [bool],
    ) -> Result<Vec<Piece>, String> {
        let mut parts = word.split('{');
        let mut pieces = vec![Piece::Text(String::from_iter(parts.next()))];
        for part in parts {
            let (name, rest) = part.split_once('}').unwrap_or_default();
            let is_it = |axis: &Axis| axis.name == name && (!is_define || axis.values.len() > 1);
            let is_name = name.starts_with(|it: char| !it.is_ascii_digit())
                && name.chars().all(|it| it.is_alphanumeric() || it == '_');
            match self
                .axes
                .iter()
                .rposition(is_it)
                .filter(|_| !name.is_empty())
            {
                Some(axis) => {
                    is_named[axis] = true;
                    pieces.extend([Piece::Value(axis), Piece::Text(rest.into())]);
                }
                None if is_name && !is_define => {
                    return Err(format!(
                        "no `-D {name}=` on this line gives `{{{name}}}` a value"
                    ));
                }
                None => pieces.push(Piece::Text(format!("{{{part}"))),
            }
        }
        Ok(pieces)
    }
}

/// One permutation of a line.
#[derive(Clone)]
pub struct Entry {
    pub line: Arc<Line>,
    /// For each axis, the index of its value.
    pub choices: Vec<usize>,
}

impl Entry {
    /// The last axis changes fastest.
    fn new(line: Arc<Line>, mut number: u64) -> Self {
        let mut choices = vec![0; line.axes.len()];
        for (choice, axis) in choices.iter_mut().zip(&line.axes).rev() {
            let count = axis.values.len() as u64;
            (*choice, number) = ((number % count) as usize, number / count);
        }
        Self { line, choices }
    }

    fn value(&self, axis: usize) -> &str {
        &self.line.axes[axis].values[self.choices[axis]]
    }

    /// What tells it from the line's other permutations, such as `A=1 B=0`.
    pub fn label(&self) -> String {
        let axes = self.line.axes.iter().enumerate();
        let varying = axes.filter(|(_, axis)| axis.values.len() > 1);
        let words = varying.map(|(index, axis)| format!("{}={}", axis.name, self.value(index)));
        words.collect::<Vec<_>>().join(" ")
    }

    /// The program and its arguments.
    pub fn command(&self, options: &Options) -> Result<Vec<String>, String> {
        if let Some(fault) = &self.line.fault {
            return Err(fault.clone());
        }
        let word = |pieces: &Vec<Piece>| {
            String::from_iter(pieces.iter().map(|piece| match piece {
                Piece::Text(text) => text,
                Piece::Value(axis) => self.value(*axis),
            }))
        };
        let words = self.line.words.iter().map(word);
        match &options.config {
            Some(config) => shadermake::command(words, config, options),
            None => Ok(words.chain(options.common.iter().cloned()).collect()),
        }
    }
}

/// What each `@FILE` names.
pub fn argument_files(command: &[String]) -> impl Iterator<Item = &str> {
    command.iter().filter_map(|word| word.strip_prefix('@'))
}

pub struct List<'a> {
    pub options: &'a Options,
    pub text: String,
}

impl<'a> List<'a> {
    pub fn read(options: &'a Options) -> Result<Self, String> {
        let path = options.list.display();
        let bytes = std::fs::read(&options.list);
        let bytes = bytes.map_err(|error| format!("can't read `{path}`: {error}"))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n");
        let text = text.replace('\r', "\n");
        if text.contains('\0') {
            return Err(format!(
                "`{path}` holds a null character: is it UTF-16 without a byte order mark?"
            ));
        }
        Ok(Self { options, text })
    }

    fn lines(&self) -> Box<dyn Iterator<Item = Line> + '_> {
        let lines = (1..).zip(self.text.lines().map(str::trim));
        let lines = lines.filter(|(_, text)| !text.is_empty());
        if self.options.config.is_some() {
            return Box::new(shadermake::lines(lines, &self.options.defines));
        }
        let commands = lines.filter(|(_, text)| !text.starts_with('#'));
        Box::new(commands.map(|(number, text)| Line::new(number, |line| line.read_command(text))))
    }

    /// Those of this shard, to which every Nth belongs.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        let Shard { index, count } = self.options.shard;
        let all = self.lines().map(Arc::new);
        let all = all.flat_map(|line| (0..line.count()).map(move |number| (line.clone(), number)));
        let own = (0..)
            .zip(all)
            .filter(move |(place, _)| place % count == index);
        own.map(|(_, (line, number))| Entry::new(line, number))
    }

    /// The files from which any entry takes arguments, even one that fails for it.
    pub fn argument_files(&self) -> impl Iterator<Item = PathBuf> {
        let commands = self.entries().flat_map(|entry| entry.command(self.options));
        commands.flat_map(|command| Vec::from_iter(argument_files(&command).map(PathBuf::from)))
    }

    /// How many entries there are.
    pub fn count(&self) -> u64 {
        let Shard { index, count } = self.options.shard;
        let all: u64 = self.lines().map(|line| line.count()).sum();
        all.saturating_sub(index).div_ceil(count)
    }
}
