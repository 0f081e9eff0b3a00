//! The list of jobs. A line stands for one command line for each way to choose among its values,
//! and these are made only as they are asked for.

use std::path::PathBuf;
use std::sync::Arc;

use super::options::{Options, Shard};
use super::shadermake;

/// More than any build has, and few enough to count in any way.
const MOST_PERMUTATIONS: u64 = 1 << 32;

/// What word processors make of quotes and hyphens.
const TYPOGRAPHIC: [char; 5] = ['‘', '“', '„', '–', '—'];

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
        let words =
            shlex::split(text).ok_or("a quote is not closed, or a backslash ends the line")?;
        let is_typographic = |word: &&String| word.starts_with(TYPOGRAPHIC);
        if let Some(word) = words.iter().find(is_typographic) {
            return Err(format!(
                "`{word}` starts with a typographic quote or dash; use `\"` or `-`"
            ));
        }
        let mut defined = Vec::new();
        for (index, word) in words.iter().enumerate() {
            let follows_flag = index > 0 && matches!(&*words[index - 1], "-D" | "/D");
            let joined = word.strip_prefix("-D").or(word.strip_prefix("/D"));
            let define = if follows_flag { Some(&**word) } else { joined };
            let Some((name, value)) = define.and_then(|define| define.split_once('=')) else {
                defined.push(None);
                continue;
            };
            let start = Piece::Text(word[..word.len() - value.len()].into());
            let values = value
                .strip_prefix('{')
                .and_then(|rest| rest.strip_suffix('}'));
            match values.filter(|values| !values.contains(['{', '}'])) {
                Some(_) if self.axes.iter().any(|axis| axis.name == name) => {
                    return Err(format!("`{name}` is given two lists of values"));
                }
                Some(values) => defined.push(Some(vec![start, self.add_axis(name, values)])),
                None if value.starts_with('{') && !value.contains('}') => {
                    return Err(format!(
                        "no `}}` ends the values of `{name}`; quote them if they hold spaces"
                    ));
                }
                None => {
                    let values = vec![value.into()];
                    self.axes.push(Axis {
                        name: name.into(),
                        values,
                    });
                    defined.push(Some(vec![Piece::Text(word.clone())]));
                }
            }
        }
        let mut is_named = vec![false; self.axes.len()];
        for (word, defined) in words.iter().zip(defined) {
            let pieces = defined.unwrap_or_else(|| self.pieces_of(word, &mut is_named));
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

    /// Cuts a word at each `{NAME}` that names an axis.
    fn pieces_of(&self, word: &str, is_named: &mut [bool]) -> Vec<Piece> {
        let mut parts = word.split('{');
        let mut pieces = vec![Piece::Text(String::from_iter(parts.next()))];
        for part in parts {
            let named = part.split_once('}').and_then(|(name, rest)| {
                Some((self.axes.iter().rposition(|axis| axis.name == name)?, rest))
            });
            match named {
                Some((axis, rest)) => {
                    is_named[axis] = true;
                    pieces.extend([Piece::Value(axis), Piece::Text(rest.into())]);
                }
                None => pieces.push(Piece::Text(format!("{{{part}"))),
            }
        }
        pieces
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
        let text = text
            .replace('\r', "\n")
            .replace(['\u{A0}', '\u{202F}'], " ");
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
