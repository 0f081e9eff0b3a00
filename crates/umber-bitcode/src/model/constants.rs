//! Constants. Each has one form, so two are equal exactly if their ids are.

use super::{CastOp, Module, Type, TypeId, Value};
use smallvec::SmallVec;
use umber_base::define_id;

define_id!(pub ConstantId);

/// What a constant is. [`Module::constant_operands`] gives its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Undef,
    /// A null pointer, or an aggregate of zeros.
    Null,
    /// The bits of an integer or a float, extended with zeros.
    Scalar(u64),
    /// A struct, an array or a vector.
    Aggregate,
    Cast(CastOp),
    /// A pointer and indices.
    ElementPointer {
        in_bounds: bool,
    },
}

impl Module {
    pub(crate) fn intern_constant(
        &mut self,
        ty: TypeId,
        constant: Constant,
        operands: &[Value],
    ) -> Value {
        Value::Constant(ConstantId(self.constants.intern((ty, constant), operands)))
    }

    #[inline]
    pub fn constant(&self, value: Value) -> Option<Constant> {
        match value {
            Value::Constant(id) => Some(self.constants.head(id.0).1),
            _ => None,
        }
    }

    pub fn constant_operands(&self, value: Value) -> &[Value] {
        match value {
            Value::Constant(id) => self.constants.list(id.0),
            _ => &[],
        }
    }

    /// The bits of a constant integer or float, extended with zeros.
    #[inline]
    pub fn scalar_bits(&self, value: Value) -> Option<u64> {
        match self.constant(value)? {
            Constant::Scalar(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn undef(&mut self, ty: TypeId) -> Value {
        self.intern_constant(ty, Constant::Undef, &[])
    }

    /// The zero of any type.
    pub fn null(&mut self, ty: TypeId) -> Value {
        self.const_bits(ty, 0)
    }

    /// The integer or float with these bits, of which those beyond its width are dropped.
    #[inline(never)]
    pub fn const_bits(&mut self, ty: TypeId, bits: u64) -> Value {
        if ty == TypeId::I32 && bits < self.small_words.len() as u64 {
            let intern = || ConstantId(self.constants.intern((ty, Constant::Scalar(bits)), &[]));
            return Value::Constant(*self.small_words[bits as usize].get_or_insert_with(intern));
        }
        let constant = match self.ty(ty) {
            Type::Int(width) | Type::Float(width) => {
                Constant::Scalar(bits & u64::MAX >> (64 - width))
            }
            _ => Constant::Null,
        };
        self.intern_constant(ty, constant, &[])
    }

    pub fn const_bool(&mut self, value: bool) -> Value {
        self.const_bits(TypeId::I1, value.into())
    }

    pub fn const_u8(&mut self, value: u8) -> Value {
        self.const_bits(TypeId::I8, value.into())
    }

    pub fn const_u32(&mut self, value: u32) -> Value {
        self.const_bits(TypeId::I32, value.into())
    }

    pub fn const_u64(&mut self, value: u64) -> Value {
        self.const_bits(TypeId::I64, value)
    }

    pub fn const_f32(&mut self, value: f32) -> Value {
        self.const_bits(TypeId::F32, value.to_bits().into())
    }

    /// A struct, an array or a vector of constants.
    pub fn const_aggregate(&mut self, ty: TypeId, parts: &[Value]) -> Value {
        let constants = || parts.iter().map(|&part| self.constant(part));
        if constants().all(|c| matches!(c, Some(Constant::Null | Constant::Scalar(0)))) {
            self.null(ty)
        } else if constants().all(|c| c == Some(Constant::Undef)) {
            self.undef(ty)
        } else {
            self.intern_constant(ty, Constant::Aggregate, parts)
        }
    }

    /// An array of the integers or floats with these bits.
    pub fn const_array(&mut self, element: TypeId, bits: impl IntoIterator<Item = u64>) -> Value {
        let parts: Vec<_> = bits
            .into_iter()
            .map(|b| self.const_bits(element, b))
            .collect();
        let ty = self.array_type(element, parts.len() as u64);
        self.const_aggregate(ty, &parts)
    }

    /// A cast of a constant or of a global's address.
    pub fn const_cast(&mut self, op: CastOp, value: Value, ty: TypeId) -> Value {
        self.intern_constant(ty, Constant::Cast(op), &[value])
    }

    /// `getelementptr inbounds` of a global's address, with constant indices.
    pub fn const_element_pointer(&mut self, pointer: Value, indices: &[Value]) -> Value {
        let ty = self.element_pointer_type(pointer, indices);
        let operands: SmallVec<[Value; 8]> = [pointer].iter().chain(indices).copied().collect();
        self.intern_constant(ty, Constant::ElementPointer { in_bounds: true }, &operands)
    }

    pub(super) fn element_pointer_type(&mut self, pointer: Value, indices: &[Value]) -> TypeId {
        self.indexed_type(self.type_of(pointer), indices)
            .expect("the indices fit the pointer's type")
    }

    /// The type that `getelementptr` gives. The first index steps over whole pointees.
    pub(crate) fn indexed_type(&mut self, pointer: TypeId, indices: &[Value]) -> Option<TypeId> {
        let Type::Pointer {
            mut pointee,
            address_space,
        } = self.ty(pointer)
        else {
            return None;
        };
        for &index in indices.iter().skip(1) {
            pointee = self.part_type(pointee, self.scalar_bits(index).unwrap_or(u64::MAX))?;
        }
        Some(self.pointer_type(pointee, address_space))
    }
}
