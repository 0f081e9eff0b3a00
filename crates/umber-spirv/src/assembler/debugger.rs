//! Sources, entry points and lines as `NonSemantic.Shader.DebugInfo.100`, which graphics debuggers
//! read. Variables, types and inlined calls are not described.
//!
//! Lines are those of the real files, whatever `#line` says, since they index the embedded text.

use spirv::{Op, SourceLanguage, Word};
use umber_base::{FileId, IdVec, Sources};
use umber_types::TypeId;

use super::debug::pieces;
use super::{Assembler, Words};
use crate::features::Extension;

#[derive(Clone, Copy)]
enum Record {
    CompilationUnit = 1,
    TypeFunction = 8,
    Function = 20,
    Scope = 23,
    Source = 35,
    FunctionDefinition = 101,
    SourceContinued = 102,
    Line = 103,
}

const SET_VERSION: u32 = 100;
const DWARF_VERSION: u32 = 4;
const IS_PUBLIC: u32 = 3;

pub struct Debugger<'a> {
    sources: &'a Sources,
    files: IdVec<FileId, Word>,
    unit: Word,
    /// Of the function that is being written, if it is described.
    scope: Option<Word>,
    /// What is in force in the current block.
    pub line: Option<(FileId, u32)>,
}

impl<'a> Assembler<'a> {
    fn record_operands(&mut self, record: Record, operands: &[Word]) -> (Word, Words) {
        let set = self.import("NonSemantic.Shader.DebugInfo.100");
        let mut words = Words::from_slice(&[set, record as Word]);
        words.extend_from_slice(operands);
        (self.ty(TypeId::VOID), words)
    }

    fn declare_record(&mut self, record: Record, operands: &[Word]) -> Word {
        let (void, words) = self.record_operands(record, operands);
        self.declare(Op::ExtInst, void, &words)
    }

    fn emit_record(&mut self, record: Record, operands: &[Word]) {
        let (void, words) = self.record_operands(record, operands);
        self.emit(Op::ExtInst, void, &words);
    }

    pub(super) fn describe_for_debugger(&mut self, sources: &'a Sources, language: SourceLanguage) {
        self.add_extension_unless_core(Extension::NonSemanticInfo);
        let mut files = IdVec::default();
        for (_, file) in sources.files() {
            let text = self.options.debug.source.then(|| pieces(file.text()));
            let mut operands = vec![self.path(file.path())];
            operands.extend(text.iter().flatten().map(|piece| self.string(piece)));
            let (first, rest) = operands.split_at(operands.len().min(2));
            files.push(self.declare_record(Record::Source, first));
            for &piece in rest {
                self.declare_record(Record::SourceContinued, &[piece]);
            }
        }
        let [set, dwarf, language] =
            [SET_VERSION, DWARF_VERSION, language as u32].map(|n| self.u32(n));
        let unit = self.declare_record(
            Record::CompilationUnit,
            &[set, dwarf, files[FileId(0)], language],
        );
        self.lines.debugger = Some(Debugger {
            sources,
            files,
            unit,
            scope: None,
            line: None,
        });
    }

    /// Call it in a function's first block. One with parameters or a result is given no `name`.
    pub fn describe_function(&mut self, function: Word, name: Option<&str>) {
        let Some(mut debugger) = self.lines.debugger.take() else {
            return;
        };
        debugger.scope = name.map(|name| {
            let (file, line) = debugger.place(self).unwrap_or((FileId(0), 1));
            let [flags, line, column] = [IS_PUBLIC, line, 0].map(|n| self.u32(n));
            let (name, void) = (self.string(name), self.ty(TypeId::VOID));
            let ty = self.declare_record(Record::TypeFunction, &[flags, void]);
            let (file, unit) = (debugger.files[file], debugger.unit);
            let operands = [name, ty, file, line, column, unit, name, flags, line];
            let scope = self.declare_record(Record::Function, &operands);
            self.emit_record(Record::FunctionDefinition, &[scope, function]);
            scope
        });
        self.lines.debugger = Some(debugger);
    }

    pub(super) fn mark_line_for_debugger(&mut self) {
        let Some(mut debugger) = self.lines.debugger.take() else {
            return;
        };
        if let Some((file, line)) = debugger.place(self)
            && debugger.line != Some((file, line))
        {
            // A scope ends with its block, as a line does.
            if let (None, Some(scope)) = (debugger.line.replace((file, line)), debugger.scope) {
                self.emit_record(Record::Scope, &[scope]);
            }
            let [line, column] = [line, 0].map(|n| self.u32(n));
            self.emit_record(
                Record::Line,
                &[debugger.files[file], line, line, column, column],
            );
        }
        self.lines.debugger = Some(debugger);
    }
}

impl Debugger<'_> {
    fn place(&self, asm: &Assembler) -> Option<(FileId, u32)> {
        let place = self.sources.locate(asm.span)?;
        Some((
            place.file,
            self.sources.file(place.file).line_at(place.offset).0,
        ))
    }
}
