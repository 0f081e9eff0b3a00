//! Intrinsic functions, object types and built-in constants. The checker reaches them only through
//! the methods in this file.

use umber_base::{Name, Span};

use crate::ast::Ident;
use crate::check::{Checked, Checker, FnId, Qualified, Symbol, TemplateArg, Ty, Value};

/// A row of the table of object types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectKind(u8);

impl ObjectKind {
    pub fn name(self) -> &'static str {
        "object"
    }
}

/// The rows of the table of intrinsics that have one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Intrinsic(u16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Namespace {
    Global,
    Vk,
    Dx,
}

#[derive(Default)]
pub struct State {}

/// A call of an intrinsic or of an object's method.
#[derive(Clone, Copy)]
pub struct BuiltinCall<'c> {
    pub ident: Ident,
    /// Structs among them are complete, if they have been defined.
    pub template_args: Option<&'c [TemplateArg]>,
    /// The majorness, `unorm` and `snorm` written in the template arguments.
    pub template_modifiers: crate::ast::Modifiers,
    /// As written: not converted, and maybe of a literal type.
    pub args: &'c [Value],
}

/// The names in a namespace, for spelling suggestions.
pub fn names(_namespace: Namespace) -> impl Iterator<Item = &'static str> {
    std::iter::empty()
}

impl Checker<'_> {
    /// What a name that the source hasn't declared stands for. The answer is remembered. An object
    /// type is `Symbol::Template(Head::Object(kind))`. Numeric types and `string` never come here.
    pub fn find_builtin(&mut self, _namespace: Namespace, _name: Name) -> Option<Symbol> {
        None
    }

    /// `Texture2D` or `Texture2D<args>`: checks the arguments and calls [`Self::object_type`].
    pub fn instantiate_object(
        &mut self,
        _kind: ObjectKind,
        _args: Option<&[TemplateArg]>,
        _modifiers: crate::ast::Modifiers,
        span: Span,
    ) -> Checked<Qualified> {
        Err(self.diagnostics.unsupported(span, "an object type"))
    }

    pub fn call_intrinsic(&mut self, _intrinsic: Intrinsic, call: BuiltinCall) -> Checked<Value> {
        Err(self
            .diagnostics
            .unsupported(call.ident.span, "an intrinsic"))
    }

    /// `Some` if attributes make a declared function an instruction. The arguments are converted.
    pub fn call_instruction(
        &mut self,
        _function: FnId,
        _args: &[Value],
        _span: Span,
    ) -> Option<Checked<Value>> {
        None
    }

    pub fn call_object_method(&mut self, _object: Value, call: BuiltinCall) -> Checked<Value> {
        Err(self.diagnostics.unsupported(call.ident.span, "a method"))
    }

    /// `object.name`, as in `texture.mips`.
    pub fn object_member(&mut self, _object: Value, ident: Ident) -> Checked<Value> {
        Err(self.diagnostics.unsupported(ident.span, "a member"))
    }

    pub fn index_object(&mut self, _object: Value, _index: Value, span: Span) -> Checked<Value> {
        Err(self.diagnostics.unsupported(span, "a subscript"))
    }

    /// The `T` of a `ConstantBuffer<T>` or a `TextureBuffer<T>`, whose members it lends to the object.
    pub fn object_contents(&mut self, _object: Value, _span: Span) -> Option<Value> {
        None
    }

    /// Asked of two different types, at least one of them an object.
    pub fn object_converts(&self, _from: Ty, _to: Ty, _explicit: bool) -> bool {
        false
    }

    /// Does what [`Self::object_converts`] allowed.
    pub fn convert_object(&mut self, value: Value, _to: Ty) -> Checked<Value> {
        Err(self
            .diagnostics
            .unsupported(self.span(value), "a conversion"))
    }

    /// How a parameter of this type is passed whatever its modifiers say: streams, patches.
    pub fn object_passing(&self, _kind: ObjectKind) -> Option<umber_hir::Passing> {
        None
    }
}
