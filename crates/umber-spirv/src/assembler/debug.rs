//! The source language, and on request the files, their text and the line of each instruction.

use rustc_hash::FxHashMap;
use spirv::{Op, SourceLanguage, Word};
use umber_base::Sources;

use super::Assembler;
use super::debugger::Debugger;
use crate::Language;

/// The bytes of text that fit into one instruction, with its other operands.
const TEXT_BYTES: usize = 4 * (0xffff - 8);

#[derive(Default)]
pub struct Lines<'a> {
    /// `None` unless lines were asked for.
    sources: Option<&'a Sources>,
    paths: FxHashMap<&'a str, Word>,
    /// The operands of the `OpLine` that is in force.
    current: [Word; 3],
    pub(super) debugger: Option<Box<Debugger<'a>>>,
}

impl Lines<'_> {
    /// A line ends with its block.
    pub fn forget(&mut self) {
        self.current = [0; 3];
        if let Some(debugger) = &mut self.debugger {
            debugger.end_block();
        }
    }
}

impl<'a> Assembler<'a> {
    pub fn describe_sources(&mut self, sources: &'a Sources) {
        let (language, version) = match self.options.language {
            Language::Hlsl { shader_model } => (SourceLanguage::HLSL, shader_model),
            Language::Glsl { version, es: true } => (SourceLanguage::ESSL, version),
            Language::Glsl { version, .. } => (SourceLanguage::GLSL, version),
        };
        let debug = self.options.debug;
        if debug.for_debugger {
            (self.sections.sources).push(Op::Source, &[language as Word, version]);
            return self.describe_for_debugger(sources, language);
        }
        self.lines.sources = debug.lines.then_some(sources);
        if !(debug.file || debug.source || debug.lines) {
            return (self.sections.sources).push(Op::Source, &[language as Word, version]);
        }
        for (_, file) in sources.files() {
            let first = [language as Word, version, self.path(file.path())];
            if debug.source {
                self.source_text(&first, file.text());
            } else {
                self.sections.sources.push(Op::Source, &first);
            }
        }
    }

    fn source_text(&mut self, first: &[Word], text: &str) {
        let (mut op, mut first) = (Op::Source, first);
        for piece in pieces(text) {
            self.sections.sources.push_text(op, first, &piece, &[]);
            (op, first) = (Op::SourceContinued, &[]);
        }
    }

    pub(super) fn path(&mut self, path: &'a str) -> Word {
        let id = self.lines.paths.get(path).copied();
        let id = id.unwrap_or_else(|| self.string(path));
        self.lines.paths.insert(path, id);
        id
    }

    /// Says that the next instructions come from [`Self::span`].
    #[inline]
    pub fn mark_line(&mut self) {
        if self.lines.debugger.is_some() {
            return self.mark_line_for_debugger();
        }
        let Some(place) = self
            .lines
            .sources
            .and_then(|sources| sources.locate(self.span))
        else {
            return;
        };
        let line = [self.path(place.path), place.line, place.column];
        if std::mem::replace(&mut self.lines.current, line) != line {
            self.code.push(Op::Line, &line);
        }
    }
}

/// A text as one or more strings that each fit into an instruction.
pub(super) fn pieces(mut text: &str) -> Vec<String> {
    let mut pieces = Vec::new();
    while pieces.is_empty() || !text.is_empty() {
        let (piece, later) = text.split_at(text.floor_char_boundary(TEXT_BYTES));
        // A zero byte would end the string early.
        pieces.push(piece.replace('\0', " "));
        text = later;
    }
    pieces
}
