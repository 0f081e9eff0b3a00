//! The types of values, which have no layout.
//!
//! Minimum precision is 32 bits, a matrix that isn't float is an array of its columns, and a device
//! pointer is two words, so that it can be null, chosen and kept anywhere without more capabilities.

use spirv::{Capability, Decoration, FPEncoding, Op, StorageClass, Word};
use umber_types::{Scalar, Type, TypeId};

use super::{Assembler, Words, slot};

/// What a device pointer is held as.
const ADDRESS: TypeId = TypeId::of(Scalar::U32, 2);

impl Assembler<'_> {
    #[inline]
    pub fn ty(&mut self, ty: TypeId) -> Word {
        match self.type_ids.get(ty.0 as usize) {
            Some(&id) if id != 0 => id,
            _ => {
                let id = self.declare_type(ty);
                *slot(&mut self.type_ids, ty.0) = id;
                id
            }
        }
    }

    pub fn has_type(&self, ty: TypeId) -> bool {
        self.type_ids.get(ty.0 as usize).is_some_and(|&id| id != 0)
    }

    /// Whether it is a scalar or a vector of numbers that [`Self::ty`] holds in 32 bits.
    #[inline]
    pub fn is_only_stored(&self, ty: TypeId) -> bool {
        ty.scalar()
            .is_some_and(|scalar| self.only_stored.has(scalar))
    }

    /// The type that a buffer has for a scalar, a vector or a matrix.
    pub fn exact_type(&mut self, ty: TypeId) -> Word {
        let scalar = self.types.scalar_of(ty);
        let Some(scalar) = scalar.filter(|&scalar| self.only_stored.has(scalar)) else {
            return self.ty(ty);
        };
        let Some(count) = self.types.part_count(ty) else {
            self.stored_scalars.push(scalar);
            return self.number_type(scalar);
        };
        let op = if ty.is_vector() {
            Op::TypeVector
        } else {
            Op::TypeMatrix
        };
        let part = self.exact_type(self.types.part(ty, 0));
        self.unique_type(op as Word, &[part, count])
    }

    /// A number that is converted and is in no buffer has only arithmetic to come with.
    pub(super) fn permit_stored_scalars(&mut self) {
        use Capability::*;
        for scalar in std::mem::take(&mut self.stored_scalars) {
            let storages = match scalar.bits() {
                8 => [
                    StorageBuffer8BitAccess,
                    UniformAndStorageBuffer8BitAccess,
                    StoragePushConstant8,
                ],
                _ => [
                    StorageBuffer16BitAccess,
                    UniformAndStorageBuffer16BitAccess,
                    StoragePushConstant16,
                ],
            };
            if !storages.into_iter().any(|it| self.has(it)) {
                self.require_arithmetic(scalar);
            }
        }
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.unique_type(Op::TypePointer as Word, &[class as Word, pointee])
    }

    /// Whether its numbers are of minimum precision.
    pub fn is_relaxed(&self, ty: TypeId) -> bool {
        (self.types.scalar_of(ty)).is_some_and(Scalar::is_minimum_precision)
    }

    fn declare_type(&mut self, ty: TypeId) -> Word {
        let (op, operands): (Op, &[Word]) = match self.types[ty] {
            Type::Void => (Op::TypeVoid, &[]),
            Type::Scalar(scalar) => return self.scalar_type(scalar),
            Type::Vector(_, lanes) => (Op::TypeVector, &[self.part_type(ty), lanes.into()]),
            Type::Matrix {
                scalar, columns, ..
            } => match scalar.is_float() {
                true => (Op::TypeMatrix, &[self.part_type(ty), columns.into()]),
                false => (
                    Op::TypeArray,
                    &[self.part_type(ty), self.u32(columns.into())],
                ),
            },
            Type::Array { length, .. } => {
                (Op::TypeArray, &[self.part_type(ty), self.constant(length)])
            }
            Type::Struct(_) => return self.struct_type(ty),
            Type::DevicePointer { .. } => return self.ty(ADDRESS),
            Type::Sampler { .. } => (Op::TypeSampler, &[]),
            Type::AccelerationStructure => (Op::TypeAccelerationStructureKHR, &[]),
            Type::RayQuery => {
                self.require(Capability::RayQueryKHR);
                (Op::TypeRayQueryKHR, &[])
            }
            Type::Raw(code) => return self.raw_type(code),
            Type::RuntimeArray(_) => return self.unsupported("an unsized array as a value"),
            Type::Pointer(_) | Type::Image(_) | Type::SampledImage(_) | Type::Buffer(_) => {
                return self.unsupported("a resource that is chosen or kept in memory this way");
            }
        };
        self.unique_type(op as Word, operands)
    }

    fn part_type(&mut self, ty: TypeId) -> Word {
        self.ty(self.types.part(ty, 0))
    }

    fn scalar_type(&mut self, scalar: Scalar) -> Word {
        if self.only_stored.has(scalar) {
            return self.ty(crate::narrow::wide(TypeId::of(scalar, 1)));
        }
        self.require_arithmetic(scalar);
        self.number_type(scalar)
    }

    fn require_arithmetic(&mut self, scalar: Scalar) {
        match scalar {
            Scalar::I8 | Scalar::U8 => self.require(Capability::Int8),
            Scalar::I16 | Scalar::U16 => self.require(Capability::Int16),
            Scalar::I64 | Scalar::U64 => self.require(Capability::Int64),
            Scalar::F16 => self.require(Capability::Float16),
            Scalar::F64 => self.require(Capability::Float64),
            Scalar::BF16 => self.require_raw(Capability::BFloat16TypeKHR, "SPV_KHR_bfloat16"),
            Scalar::E4M3 | Scalar::E5M2 => {
                self.require_raw(Capability::Float8EXT, "SPV_EXT_float8")
            }
            _ => {}
        }
    }

    fn number_type(&mut self, scalar: Scalar) -> Word {
        let (op, operands): (Op, &[Word]) = match scalar {
            Scalar::Bool => (Op::TypeBool, &[]),
            Scalar::BF16 => (Op::TypeFloat, &[16, FPEncoding::BFloat16KHR as Word]),
            Scalar::E4M3 => (Op::TypeFloat, &[8, FPEncoding::Float8E4M3EXT as Word]),
            Scalar::E5M2 => (Op::TypeFloat, &[8, FPEncoding::Float8E5M2EXT as Word]),
            _ if scalar.is_float() => (Op::TypeFloat, &[scalar.bits()]),
            _ => (Op::TypeInt, &[scalar.bits(), scalar.is_signed().into()]),
        };
        self.unique_type(op as Word, operands)
    }

    fn require_raw(&mut self, capability: Capability, extension: &'static str) {
        self.add_capability(capability as Word);
        self.add_extension(extension);
    }

    fn struct_type(&mut self, ty: TypeId) -> Word {
        let count = self.types.members(ty).len() as u32;
        let members: Words = (0..count)
            .map(|n| self.ty(self.types.part(ty, n)))
            .collect();
        let id = self.distinct_type(Op::TypeStruct, &members);
        self.describe_struct(id, ty, 0..count);
        id
    }

    /// Gives names and precision to the struct `id`, which has those members of `ty`.
    pub fn describe_struct(&mut self, id: Word, ty: TypeId, members: impl Iterator<Item = u32>) {
        let (names, Type::Struct(declared)) = (self.names, self.types[ty]) else {
            return;
        };
        self.name(id, &names[self.types[declared].name]);
        for (place, index) in (0..).zip(members) {
            let member = self.types[declared].members[index as usize];
            self.member_name(id, place, &names[member.name]);
            if self.is_relaxed(member.ty) {
                self.decorate_member(id, place, Decoration::RelaxedPrecision, &[]);
            }
            self.mark_member(id, place, (ty, index));
        }
    }
}
