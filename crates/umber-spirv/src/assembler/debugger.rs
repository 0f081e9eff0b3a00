//! `NonSemantic.Shader.DebugInfo.100`, which graphics debuggers read: sources, lines, functions and
//! their inlined calls, and variables. Without these instructions a module has the code that it has
//! when they are not asked for.
//!
//! Lines are those of the real files, whatever `#line` says, since they index the embedded text.

mod variables;

use rustc_hash::FxHashMap;
use spirv::{Op, SourceLanguage, Word};
use umber_base::{FileId, IdVec, Name, Sources, Span};
use umber_ir::{CallId, Function};
use umber_types::TypeId;

use super::debug::pieces;
use super::{Assembler, Words};
use crate::features::Extension;

#[derive(Clone, Copy)]
enum Record {
    CompilationUnit = 1,
    TypeBasic = 2,
    TypeArray = 5,
    TypeVector = 6,
    TypeFunction = 8,
    TypeComposite = 10,
    TypeMember = 11,
    Function = 20,
    Scope = 23,
    InlinedAt = 25,
    LocalVariable = 26,
    Declare = 28,
    Value = 29,
    Expression = 31,
    Source = 35,
    FunctionDefinition = 101,
    SourceContinued = 102,
    Line = 103,
    TypeMatrix = 108,
}

const SET_VERSION: u32 = 100;
const DWARF_VERSION: u32 = 4;
const IS_PUBLIC: u32 = 3;

/// A function's record, and where it was inlined if it was.
type Scope = (Word, Option<Word>);

pub struct Debugger<'a> {
    sources: &'a Sources,
    files: IdVec<FileId, Word>,
    unit: Word,
    /// The function that is being written, and then each call that is inlined in it.
    scopes: Vec<Scope>,
    /// Each function, variable and type that has a record.
    functions: FxHashMap<(Name, Span), Word>,
    variables: FxHashMap<(Name, Span, TypeId), Word>,
    types: FxHashMap<TypeId, Word>,
    empty_expression: Option<Word>,
    /// The call that the next instructions belong to.
    pub call: Option<CallId>,
    /// What is in force in the current block.
    marked_scope: Option<Scope>,
    marked_line: Option<(FileId, u32)>,
}

impl Debugger<'_> {
    pub fn end_block(&mut self) {
        (self.marked_scope, self.marked_line) = (None, None);
    }

    fn scope(&self, call: Option<CallId>) -> Scope {
        self.scopes[call.map_or(0, |call| call.0 as usize + 1)]
    }

    fn line_of(&self, span: Span) -> Option<(FileId, u32)> {
        let place = self.sources.locate(span)?;
        let file = self.sources.file(place.file);
        Some((place.file, file.line_at(place.offset).0))
    }

    /// The source, line and column of a declaration.
    fn place(&self, asm: &mut Assembler, span: Span) -> [Word; 3] {
        let (file, line) = self.line_of(span).unwrap_or((FileId(0), 1));
        [self.files[file], asm.u32(line), asm.u32(0)]
    }

    fn function(&mut self, asm: &mut Assembler, name: Name, span: Span) -> Word {
        if let Some(&known) = self.functions.get(&(name, span)) {
            return known;
        }
        let ([file, line, column], flags) = (self.place(asm, span), asm.u32(IS_PUBLIC));
        let (text, void) = (asm.string(&asm.names[name]), asm.ty(TypeId::VOID));
        let ty = asm.declare_record(Record::TypeFunction, &[flags, void]);
        let operands = [text, ty, file, line, column, self.unit, text, flags, line];
        let record = asm.declare_record(Record::Function, &operands);
        self.functions.insert((name, span), record);
        record
    }

    fn mark_scope(&mut self, asm: &mut Assembler) {
        let scope = self.scope(self.call);
        if self.marked_scope.replace(scope) != Some(scope) {
            let operands: Words = [scope.0].into_iter().chain(scope.1).collect();
            asm.emit_record(Record::Scope, &operands);
        }
    }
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

    /// `None` unless a debugger is told of the module.
    pub fn debugger(&mut self) -> Option<&mut Debugger<'a>> {
        self.lines.debugger.as_deref_mut()
    }

    fn with_debugger(&mut self, tell: impl FnOnce(&mut Debugger<'a>, &mut Self)) {
        if let Some(mut debugger) = self.lines.debugger.take() {
            tell(&mut debugger, self);
            self.lines.debugger = Some(debugger);
        }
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
        self.lines.debugger = Some(Box::new(Debugger {
            sources,
            files,
            unit,
            scopes: Vec::new(),
            functions: FxHashMap::default(),
            variables: FxHashMap::default(),
            types: FxHashMap::default(),
            empty_expression: None,
            call: None,
            marked_scope: None,
            marked_line: None,
        }));
    }

    /// Call it in the first block of the function `id`.
    pub fn describe_function(&mut self, id: Word, function: &Function) {
        self.with_debugger(|debugger, asm| {
            let own = debugger.function(asm, function.name, function.span);
            (debugger.scopes, debugger.call) = (vec![(own, None)], None);
            for call in function.notes.calls.values() {
                let (caller, outer) = debugger.scope(call.caller);
                let callee = debugger.function(asm, call.name, call.declared);
                // An entry point's wrapper has the name and the place of the function that it calls.
                let scope = if callee == caller {
                    (caller, outer)
                } else {
                    let [_, line, _] = debugger.place(asm, call.called);
                    let operands: Words = [line, caller].into_iter().chain(outer).collect();
                    (
                        callee,
                        Some(asm.declare_record(Record::InlinedAt, &operands)),
                    )
                };
                debugger.scopes.push(scope);
            }
            debugger.mark_scope(asm);
            asm.emit_record(Record::FunctionDefinition, &[own, id]);
        });
    }

    pub(super) fn mark_line_for_debugger(&mut self) {
        self.with_debugger(|debugger, asm| {
            debugger.mark_scope(asm);
            if let Some((file, line)) = debugger.line_of(asm.span)
                && debugger.marked_line.replace((file, line)) != Some((file, line))
            {
                let [line, column] = [line, 0].map(|n| asm.u32(n));
                let operands = [debugger.files[file], line, line, column, column];
                asm.emit_record(Record::Line, &operands);
            }
        });
    }
}
