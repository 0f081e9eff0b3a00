//! Types. A type's parts are always older than it is, so none is recursive.

use super::Module;
use umber_base::{Name, define_id};

define_id!(pub TypeId);

/// The types that have the same id in each module.
impl TypeId {
    pub const VOID: Self = Self(0);
    pub const LABEL: Self = Self(1);
    pub const METADATA: Self = Self(2);
    pub const I1: Self = Self(3);
    pub const I8: Self = Self(4);
    pub const I16: Self = Self(5);
    pub const I32: Self = Self(6);
    pub const I64: Self = Self(7);
    pub const F16: Self = Self(8);
    pub const F32: Self = Self(9);
    pub const F64: Self = Self(10);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Label,
    Metadata,
    /// An integer of this many bits.
    Int(u32),
    /// A float of 16, 32 or 64 bits.
    Float(u32),
    Pointer {
        pointee: TypeId,
        address_space: u32,
    },
    Array {
        element: TypeId,
        len: u64,
    },
    Vector {
        element: TypeId,
        len: u32,
    },
    /// [`Module::members`] gives its fields.
    Struct {
        name: Option<Name>,
        packed: bool,
    },
    /// A struct that has only a name.
    Opaque(Name),
    /// [`Module::members`] gives its parameters.
    Function {
        result: TypeId,
    },
}

impl Type {
    /// The pointee, the element or the result.
    pub(crate) fn inner(self) -> Option<TypeId> {
        match self {
            Self::Pointer { pointee: inner, .. }
            | Self::Array { element: inner, .. }
            | Self::Vector { element: inner, .. }
            | Self::Function { result: inner } => Some(inner),
            _ => None,
        }
    }
}

impl Module {
    pub(super) fn add_basic_types(&mut self) {
        let special = [Type::Void, Type::Label, Type::Metadata];
        let integers = [1, 8, 16, 32, 64].map(Type::Int);
        let floats = [16, 32, 64].map(Type::Float);
        for ty in special.into_iter().chain(integers).chain(floats) {
            self.intern_type(ty, &[]);
        }
    }

    pub(crate) fn intern_type(&mut self, ty: Type, members: &[TypeId]) -> TypeId {
        TypeId(self.types.intern(ty, members))
    }

    #[inline]
    pub fn ty(&self, id: TypeId) -> Type {
        self.types.head(id.0)
    }

    /// The fields of a struct, or the parameters of a function. Other types have none.
    #[inline]
    pub fn members(&self, id: TypeId) -> &[TypeId] {
        self.types.list(id.0)
    }

    pub fn struct_name(&self, id: TypeId) -> Option<&str> {
        match self.ty(id) {
            Type::Struct {
                name: Some(name), ..
            }
            | Type::Opaque(name) => Some(self.text(name)),
            _ => None,
        }
    }

    pub fn pointee(&self, id: TypeId) -> Option<TypeId> {
        match self.ty(id) {
            Type::Pointer { pointee, .. } => Some(pointee),
            _ => None,
        }
    }

    /// The type of a struct's field, or of any element of an array or a vector.
    pub fn part_type(&self, id: TypeId, index: u64) -> Option<TypeId> {
        match self.ty(id) {
            Type::Array { element, .. } | Type::Vector { element, .. } => Some(element),
            Type::Struct { .. } => self.members(id).get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }

    pub fn int_type(&mut self, bits: u32) -> TypeId {
        self.intern_type(Type::Int(bits), &[])
    }

    pub fn pointer_type(&mut self, pointee: TypeId, address_space: u32) -> TypeId {
        self.intern_type(
            Type::Pointer {
                pointee,
                address_space,
            },
            &[],
        )
    }

    pub fn array_type(&mut self, element: TypeId, len: u64) -> TypeId {
        self.intern_type(Type::Array { element, len }, &[])
    }

    pub fn vector_type(&mut self, element: TypeId, len: u32) -> TypeId {
        self.intern_type(Type::Vector { element, len }, &[])
    }

    pub fn function_type(&mut self, result: TypeId, parameters: &[TypeId]) -> TypeId {
        self.intern_type(Type::Function { result }, parameters)
    }

    /// A struct without a name.
    pub fn struct_type(&mut self, fields: &[TypeId]) -> TypeId {
        self.intern_type(
            Type::Struct {
                name: None,
                packed: false,
            },
            fields,
        )
    }

    /// The struct of this name and these fields. If the name has other fields already, this struct
    /// gets `name.0`, the next `name.1`, and so on.
    pub fn named_struct(&mut self, name: &str, fields: &[TypeId]) -> TypeId {
        let mut candidate = self.names.intern(name);
        let mut suffix = 0;
        while let Some(&known) = self.named_structs.get(&candidate) {
            if self.members(known) == fields {
                return known;
            }
            candidate = self.names.intern(&format!("{name}.{suffix}"));
            suffix += 1;
        }
        let id = self.intern_type(
            Type::Struct {
                name: Some(candidate),
                packed: false,
            },
            fields,
        );
        self.named_structs.insert(candidate, id);
        id
    }
}
