//! Signatures of the parts of the checker that are being written.

use umber_base::{Name, Span};

use super::*;
use crate::ast;

impl Checker<'_> {
    pub fn expr(&mut self, id: ast::ExprId) -> Checked<Value> {
        Err(self
            .diagnostics
            .unsupported(self.ast[id].span, "an expression"))
    }

    /// `left op right`, with the usual conversions.
    pub fn binary(
        &mut self,
        _op: ast::BinaryOp,
        _left: Value,
        _right: Value,
        span: Span,
    ) -> Checked<Value> {
        Err(self.diagnostics.unsupported(span, "an operator"))
    }

    /// The variable's initializer, converted to its type; that may give `[]` its length.
    pub fn initial_value(&mut self, variable: &mut Variable) -> Checked<Option<Value>> {
        Err(self
            .diagnostics
            .unsupported(variable.ident.span, "an initializer"))
    }

    /// Declares a `static` or `groupshared` global.
    pub fn private_global(&mut self, variable: Variable) -> Checked<Value> {
        Err(self
            .diagnostics
            .unsupported(variable.ident.span, "a global"))
    }

    /// Runs `check` outside any function, with names looked up from `scope`.
    pub fn in_scope<T>(&mut self, _scope: ScopeId, check: impl FnOnce(&mut Self) -> T) -> T {
        check(self)
    }

    /// Runs `check` with its diagnostics dropped.
    pub fn trial<T>(&mut self, check: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        check(self).ok()
    }

    /// The plain functions that a name such as `main` or `a::main` stands for at global scope.
    pub fn functions_named(&mut self, _text: &str) -> Vec<FnId> {
        Vec::new()
    }

    /// Instantiates the type if it needs that, and refuses one that is not defined.
    pub fn require_complete(&mut self, _ty: Ty, _span: Span) -> Checked<()> {
        Ok(())
    }

    /// A struct that needs no declaration, such as `RayDesc`.
    pub fn builtin_record(&mut self, _name: Name, _fields: &[(&str, Ty)]) -> Ty {
        Ty::VOID
    }

    /// A call whose arguments, `this` first, already have the parameters' types.
    pub fn emit_call(&mut self, _function: FnId, args: &[Value], _span: Span) -> Value {
        args[0]
    }
}

/// The candidate that `text` is most likely a misspelling of.
pub fn closest<'t>(_text: &str, mut candidates: impl Iterator<Item = &'t str>) -> Option<&'t str> {
    candidates.next()
}
