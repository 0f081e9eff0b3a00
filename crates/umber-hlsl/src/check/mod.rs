//! Gives names and types to the syntax tree, and writes the HIR as it goes.
//!
//! An expression is checked into a [`Value`], folded where its operands are constants. A function
//! that returns `Err` has reported why, and its callers give up on that expression or declaration
//! in silence. All state is in one [`Checker`]; each file adds the methods for one subject.

mod access;
mod convert;
mod emit;
mod entity;
mod flatten;
mod literal;
mod rest;
mod ty;

use umber_base::{Diagnostic, Diagnostics, IdVec, Names, Pool, Reported, Span};
use umber_hir as hir;
use umber_types::Types;

use crate::ast::Ast;
use crate::options::Options;
use crate::{builtins, stages};
pub use convert::{Conversion, reshapes};
pub use emit::{Access, Sequence, Value, Values};
pub use entity::*;
pub use rest::closest;
pub use ty::*;

pub type Checked<T> = Result<T, Reported>;

/// Where the code being checked stands.
#[derive(Clone, Copy)]
pub struct Frame {
    pub scope: ScopeId,
    pub function: Option<FnId>,
}

pub struct Checker<'a> {
    pub ast: &'a Ast,
    pub options: &'a Options,
    pub names: &'a mut Names,
    pub types: &'a mut Types,
    /// In a trial, a list that is thrown away.
    pub diagnostics: &'a mut Diagnostics,
    pub hir: hir::Module,
    pub frame: Frame,
    pub records: IdVec<RecordId, Record>,
    pub enums: IdVec<EnumId, Enum>,
    pub functions: IdVec<FnId, Function>,
    pub params: Pool<Variable>,
    pub calls: Vec<Call>,
    /// What each entry point runs first: the initializers of statics that are not constants.
    pub initializers: Vec<hir::StmtId>,
    pub builtins: builtins::State,
    pub stages: stages::State,
    tys: TypeTable,
}

impl<'a> Checker<'a> {
    pub fn new(
        ast: &'a Ast,
        names: &'a mut Names,
        types: &'a mut Types,
        diagnostics: &'a mut Diagnostics,
        options: &'a Options,
    ) -> Self {
        Self {
            ast,
            options,
            names,
            types,
            diagnostics,
            hir: hir::Module::default(),
            frame: Frame {
                scope: ScopeId(0),
                function: None,
            },
            records: IdVec::default(),
            enums: IdVec::default(),
            functions: IdVec::default(),
            params: Pool::default(),
            calls: Vec::new(),
            initializers: Vec::new(),
            builtins: builtins::State::default(),
            stages: stages::State::default(),
            tys: TypeTable::default(),
        }
    }

    pub fn run(mut self) -> hir::Module {
        self.diagnostics.unsupported(Span::NONE, "HLSL");
        self.finish_interface();
        self.hir
    }

    #[cold]
    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.diagnostics.error(span, message)
    }

    #[cold]
    pub fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        self.diagnostics.report(diagnostic)
    }
}
