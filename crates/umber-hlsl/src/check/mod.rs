//! Gives names and types to the syntax tree, and writes the HIR as it goes.
//!
//! An expression is checked into a [`Value`], folded where its operands are constants. A function
//! that returns `Err` has reported why, and its callers give up on that expression or declaration
//! in silence. All state is in one [`Checker`]; each file adds the methods for one subject.

mod access;
mod call;
mod constexpr;
mod convert;
mod decl;
mod deduce;
mod emit;
mod entity;
mod expr;
mod flatten;
mod frame;
mod function;
mod instantiate;
mod literal;
mod modifiers;
mod operator;
mod overload;
mod record;
mod resolve;
mod scope;
mod stmt;
mod template;
mod ty;
mod variable;

use rustc_hash::FxHashMap;
use umber_base::{Diagnostic, Diagnostics, IdVec, Names, Pool, Reported, Span};
use umber_hir as hir;
use umber_types::Types;

use crate::ast::Ast;
use crate::options::Options;
use crate::{builtins, stages};
pub use convert::{Conversion, reshapes};
pub use emit::{Access, Sequence, Value, Values};
pub use entity::*;
pub use frame::Frame;

pub use ty::*;
pub use umber_base::closest;

pub type Checked<T> = Result<T, Reported>;

/// Declares what a checker owns twice: among its fields, and as a [`Paused`].
macro_rules! owned {
    ($($(#[$note:meta])* $visibility:vis $field:ident: $ty:ty,)*) => {
        pub struct Checker<'a> {
            pub ast: &'a Ast,
            pub options: &'a Options,
            pub names: &'a mut Names,
            pub types: &'a mut Types,
            /// In a trial, a list that is thrown away.
            pub diagnostics: &'a mut Diagnostics,
            evaluator: &'a mut dyn hir::Evaluate,
            $($(#[$note])* $visibility $field: $ty,)*
        }

        /// A checker between two declarations at the top level, or before the first.
        #[derive(Clone, Default)]
        pub struct Paused {
            $($field: $ty,)*
        }

        impl Paused {
            pub fn resume<'a>(
                self,
                ast: &'a Ast,
                (names, types): (&'a mut Names, &'a mut Types),
                diagnostics: &'a mut Diagnostics,
                options: &'a Options,
                evaluator: &'a mut dyn hir::Evaluate,
            ) -> Checker<'a> {
                Checker { ast, options, names, types, diagnostics, evaluator, $($field: self.$field,)* }
            }
        }

        impl Checker<'_> {
            pub fn pause(self) -> Paused {
                Paused { $($field: self.$field,)* }
            }
        }
    };
}

owned! {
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
    /// Whatever reads the syntax of later declarations must set this, since a [`Paused`] checker
    /// may go on with any others.
    pub has_looked_ahead: bool,
    /// Whether anything was declared `constexpr` yet.
    uses_constexpr: bool,
    tys: TypeTable,
    scopes: scope::Scopes,
    /// Whether `vk` or `dx` was ever opened, so that a plain name may be one of their built-ins.
    sees_nested_builtins: bool,
    overloads: IdVec<OverloadsId, Overloads>,
    templates: IdVec<TemplateId, template::Template>,
    instances: FxHashMap<(TemplateId, ArgsId), Symbol>,
    function_instances: FxHashMap<(TemplateId, ArgsId), FnId>,
    /// Methods whose bodies wait for the end of their struct.
    waiting_methods: Vec<FnId>,
    /// The statements of the open blocks.
    statements: Vec<hir::StmtId>,
    nesting: u32,
    /// A limit was reached, so no more templates are instantiated.
    gave_up: bool,
    /// The first statement or declaration that was left out.
    first_failure: Option<Span>,
    /// How many were.
    failures: usize,
    /// How many trials are under way.
    trials: u32,
    /// What instances defined during a trial had to say.
    unforgiven: Vec<Diagnostic>,
}

impl Checker<'_> {
    /// The latest part that was parsed.
    pub fn check_top_level(&mut self) {
        let expected = self.ast.exprs.len() * 3 / 2;
        (self.hir.exprs).reserve(expected.saturating_sub(self.hir.exprs.len()));
        self.declarations(&self.ast.top_level);
    }

    pub fn finish(mut self) -> hir::Module {
        self.check_called_instances();
        if let Some(span) = self
            .first_failure
            .filter(|_| self.diagnostics.check().is_ok())
        {
            self.error(span, "this uses a name whose declaration is not complete");
        }
        self.finish_interface();
        self.hir
    }

    /// What comes after a fault may have another. Nothing is left out without an error.
    #[inline]
    fn go_on_after(&mut self, result: Checked<()>, span: Span) {
        if result.is_err() {
            self.first_failure.get_or_insert(span);
            self.failures += 1;
        }
    }

    #[cold]
    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.diagnostics.error(span, message)
    }

    #[cold]
    pub fn past_limit(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.diagnostics
            .coded(umber_base::Code::Limit, span, message)
    }

    #[cold]
    pub fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        self.diagnostics.report(diagnostic)
    }
}
