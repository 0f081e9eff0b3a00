//! What a shader shows to its host: resources, constant buffers, attributes and entry points. The
//! checker reaches this only through the methods in this file.

use umber_base::List;
use umber_types::{Hint, Member};

use crate::ast::{self, Annotation, Attribute, Ident, Modifiers};
use crate::check::{Checked, Checker, FnId, RecordId, Value, Variable};

#[derive(Default)]
pub struct State {}

impl Checker<'_> {
    /// Each variable at namespace scope or in a `cbuffer`, but for strings. Its type is complete.
    /// The checker then binds the name, and each use copies the value's top node.
    pub fn declare_global(&mut self, variable: Variable) -> Checked<Value> {
        if variable
            .modifiers
            .intersects(Modifiers::STATIC | Modifiers::GROUPSHARED)
        {
            return self.private_global(variable);
        }
        Err(self
            .diagnostics
            .unsupported(variable.ident.span, "a uniform"))
    }

    /// The members follow as ordinary declarations. Buffers may nest.
    pub fn begin_buffer(
        &mut self,
        _is_tbuffer: bool,
        _ident: Ident,
        _attributes: List<Attribute>,
        _annotations: List<Annotation>,
    ) {
    }

    pub fn end_buffer(&mut self) {}

    /// Checks a field's attributes and annotations, and may set its member's offset.
    pub fn field_declared(&mut self, _field: &Variable, _member: &mut Member) {}

    /// Its fields are complete.
    pub fn record_defined(&mut self, _record: RecordId) {}

    /// Called only for a local that has attributes or annotations.
    pub fn local_declared(&mut self, _local: &Variable) {}

    /// Called for each declaration, the definition included, in the function's scope.
    pub fn function_declared(&mut self, _function: FnId) {}

    /// Called only for a statement that has attributes.
    pub fn statement_hint(&mut self, _statement: &ast::Stmt) -> Hint {
        Hint::None
    }

    /// `discard`.
    pub fn discard(&mut self, span: umber_base::Span) -> Value {
        self.op(umber_types::Op::Demote, crate::check::Ty::VOID, &[], span)
    }

    /// Called last, even after errors, when each wanted body has been checked.
    pub fn finish_interface(&mut self) {}
}
