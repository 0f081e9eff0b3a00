//! Intrinsic functions, object types and built-in constants.
//!
//! Each is a row of a static table, looked up by its text when the source first names it. A call is
//! matched to a row in `bind`, and `call` runs the row's lowering, which is in `lower`.

mod access;
mod bind;
mod call;
mod constants;
mod functions;
mod inline;
mod instances;
mod lower;
mod methods;
mod objects;
mod row;
mod term;
mod vulkan;

use rustc_hash::FxHashMap;
use umber_base::{Diagnostic, Name, Span};
use umber_hir::{LocalId, Passing};
use umber_types::{MatrixStorage, RawMark, TypeId};

use self::constants::{
    CONSTANTS, EFFECT_TYPES, FLAG_TYPES, SAMPLER_TYPES, STRUCTS, SUBOBJECTS, VK_CONSTANTS,
};
pub use self::objects::{Family, ObjectKind};
use self::row::Row;
use crate::ast::Ident;
use crate::check::{Checked, Checker, FnId, Head, Symbol, TemplateArg, Ty, Value, closest};
use crate::options::Target;

/// The overloads of an intrinsic function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Intrinsic(u16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Namespace {
    Global,
    Vk,
    Dx,
}

#[derive(Clone, Default)]
pub struct State {
    /// The overloads of each intrinsic that the source has named.
    intrinsics: Vec<&'static [Row]>,
    structs: Vec<(&'static str, Ty)>,
    /// The block of each kind of structured or byte-address buffer.
    blocks: FxHashMap<(ObjectKind, Ty, Option<MatrixStorage>), TypeId>,
    /// The handles whose types were written with `globallycoherent`.
    coherent: Vec<TypeId>,
    /// The `inout` parameters that are changed atomically.
    atomic_parameters: Vec<LocalId>,
    numbered_types: Vec<(i64, TypeId)>,
    /// The execution modes that functions ask of each entry point that reaches them.
    pub modes: Vec<(Option<FnId>, RawMark)>,
}

/// A call of an intrinsic or of an object's method.
#[derive(Clone, Copy)]
pub struct BuiltinCall<'c> {
    pub ident: Ident,
    /// Structs among them are complete, if they have been defined.
    pub template_args: Option<&'c [TemplateArg]>,
    /// As written: not converted, and maybe of a literal type.
    pub args: &'c [Value],
}

/// The names in a namespace, for spelling suggestions.
pub fn names(namespace: Namespace) -> impl Iterator<Item = &'static str> {
    let (functions, constants) = match namespace {
        Namespace::Global => (functions::NAMES, CONSTANTS),
        Namespace::Vk => (vulkan::NAMES, VK_CONSTANTS),
        Namespace::Dx => (&[][..], &[][..]),
    };
    let objects = objects::names(namespace).map(|(name, _)| name);
    functions
        .iter()
        .copied()
        .chain(constants.iter().map(|&(name, _)| name))
        .chain(objects)
}

fn lookup<T: Copy>(table: &[(&'static str, T)], name: &str) -> Option<(&'static str, T)> {
    table.iter().copied().find(|(known, _)| *known == name)
}

impl Checker<'_> {
    /// What a name that the source hasn't declared stands for. The checker remembers the answer.
    pub fn find_builtin(&mut self, namespace: Namespace, name: Name) -> Option<Symbol> {
        let text = &self.names[name];
        let (rows, constants) = match namespace {
            Namespace::Global => (functions::find(text), CONSTANTS),
            Namespace::Vk if self.options.target == Target::Spirv => {
                (vulkan::find(text), VK_CONSTANTS)
            }
            Namespace::Vk | Namespace::Dx => return None,
        };
        if !rows.is_empty() {
            let known = &mut self.builtins.intrinsics;
            let index = known
                .iter()
                .position(|&other| std::ptr::eq(other, rows))
                .unwrap_or_else(|| {
                    known.push(rows);
                    known.len() - 1
                });
            return Some(Symbol::Intrinsic(Intrinsic(index as u16)));
        }
        if let Some((_, kind)) = objects::names(namespace).find(|(known, _)| *known == text) {
            return Some(Symbol::Template(Head::Object(kind)));
        }
        if let Some((_, value)) = lookup(constants, text) {
            return Some(Symbol::Value(self.bits(Ty::UINT, value.into(), Span::NONE)));
        }
        (namespace == Namespace::Global).then(|| self.find_type_or_heap(name))?
    }

    fn find_type_or_heap(&mut self, name: Name) -> Option<Symbol> {
        let text = &self.names[name];
        let ty = match text {
            "ResourceDescriptorHeap" | "SamplerDescriptorHeap" => {
                let samplers = text.starts_with('S');
                let heap = self.plain_object(Family::Heap { samplers });
                return Some(Symbol::Value(self.bits(heap, 0, Span::NONE)));
            }
            _ if FLAG_TYPES.contains(&text) => Ty::UINT,
            _ if SAMPLER_TYPES.contains(&text) => {
                self.plain_object(Family::Sampler { comparison: false })
            }
            _ if EFFECT_TYPES.contains(&text) => self.plain_object(Family::Effect),
            _ => self.builtin_struct(lookup(STRUCTS, text).or_else(|| lookup(SUBOBJECTS, text))?),
        };
        Some(Symbol::Type(ty.into()))
    }

    pub fn call_intrinsic(&mut self, intrinsic: Intrinsic, call: BuiltinCall) -> Checked<Value> {
        self.call_rows(
            self.builtins.intrinsics[usize::from(intrinsic.0)],
            None,
            call,
        )
    }

    pub fn call_object_method(&mut self, object: Value, call: BuiltinCall) -> Checked<Value> {
        let receiver = self.receiver(object).expect("the checker saw an object");
        let name = &self.names[call.ident.name];
        let is_offered = |rows: &[Row]| rows.iter().any(|row| receiver.offers(row));
        let rows = methods::find(name);
        if is_offered(rows) {
            return self.call_rows(rows, Some(receiver), call);
        }
        let mut error = Diagnostic::error(
            call.ident.span,
            format!("`{}` has no method `{name}`", self.show(object.ty)),
        );
        let offered = methods::NAMES
            .iter()
            .copied()
            .filter(|name| is_offered(methods::find(name)));
        if let Some(similar) = closest(name, offered) {
            error = error.with_help(format!("did you mean `{similar}`?"));
        }
        Err(self.report(error))
    }

    /// How a parameter of this type is passed whatever its modifiers say.
    pub fn object_passing(&self, kind: ObjectKind) -> Option<Passing> {
        match kind.family() {
            Family::Stream => Some(Passing::In),
            Family::Patch | Family::Query => Some(Passing::Place),
            _ => None,
        }
    }
}
