//! What declarations introduce.

use smallvec::SmallVec;
use umber_base::{List, Name, Span, define_id};
use umber_types::FunctionId;

use super::{ArgsId, Head, Qualified, Ty, Value};
use crate::ast::{self, Annotation, Attribute, Ident, Modifiers};
use crate::builtins::Intrinsic;
use crate::scalar::Scalar;

define_id!(pub ScopeId);
define_id!(pub RecordId);
define_id!(pub EnumId);
define_id!(pub TemplateId);
define_id!(pub FnId);
define_id!(pub OverloadsId);

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    /// A variable or a constant. Each use copies the top node of its expression.
    Value(Value),
    /// The field of that number.
    Field(RecordId, u32),
    Type(Qualified),
    /// A template of a type or a variable. An object type is one even if it takes no arguments.
    Template(Head),
    Functions(OverloadsId),
    Intrinsic(Intrinsic),
    Namespace(ScopeId),
    /// Its declaration was wrong. Uses of it fail without another message.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overload {
    Function(FnId),
    Template(TemplateId),
}

/// One part of a qualified name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Qualifier {
    Namespace(Name),
    Record(RecordId),
}

/// The declaration of a variable, a field or a parameter.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub ident: Ident,
    /// With its dimensions.
    pub ty: Ty,
    pub modifiers: Modifiers,
    pub attributes: List<Attribute>,
    pub annotations: List<Annotation>,
    /// The initializer or the default argument, unchecked.
    pub init: Option<ast::ExprId>,
}

impl Variable {
    pub fn new(ident: Ident, ty: Ty) -> Self {
        Self {
            ident,
            ty,
            modifiers: Modifiers::empty(),
            attributes: List::EMPTY,
            annotations: List::EMPTY,
            init: None,
        }
    }

    pub fn qualified(&self) -> Qualified {
        Qualified {
            ty: self.ty,
            modifiers: self.modifiers,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// A base is a field without a name, before the others.
    pub variable: Variable,
    /// Its member in the HIR's struct, which bit-fields share.
    pub member: u32,
    pub bits: Option<BitRange>,
}

impl Field {
    /// Whether it is a bit-field without a name.
    pub fn is_padding(&self) -> bool {
        self.bits.is_some() && self.variable.ident.name == Name::EMPTY
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BitRange {
    pub offset: u8,
    /// A width of zero only closes the member before it, and has no storage.
    pub width: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Declared,
    Defining,
    Complete,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub ident: Ident,
    pub ty: Ty,
    pub attributes: List<Attribute>,
    /// Holds its members.
    pub scope: ScopeId,
    pub fields: Vec<Field>,
    /// If there is one, it is field 0.
    pub base: Option<RecordId>,
    /// The base is written in terms of a template's parameters.
    pub has_dependent_base: bool,
    pub instance_of: Option<(TemplateId, ArgsId)>,
    pub progress: Progress,
    pub is_interface: bool,
    pub is_class: bool,
    pub is_plain_data: bool,
    pub leaf_count: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Enum {
    pub ident: Ident,
    pub scope: ScopeId,
    pub underlying: Scalar,
    pub is_scoped: bool,
    pub is_defined: bool,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Its name and its result, with the function's own modifiers, attributes and semantic.
    pub result: Variable,
    /// Without `this`, which comes first in the HIR.
    pub params: List<Variable>,
    /// Where its body, its attributes and its default arguments are checked.
    pub scope: ScopeId,
    /// The struct whose `this` it takes.
    pub this: Option<RecordId>,
    pub hir: FunctionId,
    /// The definition, if there is one yet.
    pub syntax: ast::FunctionId,
    /// Its first declaration, which tells what comes before it in the source.
    pub first_syntax: ast::FunctionId,
    pub instance_of: Option<(TemplateId, ArgsId)>,
    /// The function that this is a copy of, with other lengths for its array parameters.
    pub resized_from: Option<FnId>,
    pub body: Body,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    /// It comes from a template, and is checked only if it is called.
    Unwanted,
    /// It is checked once it has been defined.
    Wanted,
    Checked,
}

/// One edge of the call graph.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// `None` in the initializer of a global.
    pub caller: Option<FnId>,
    pub callee: FnId,
    pub span: Span,
}

pub type Overloads = SmallVec<[Overload; 2]>;
