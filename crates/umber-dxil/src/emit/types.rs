//! The IR's types and constants as LLVM's.

use umber_bitcode::{self as llvm, TypeId as Llvm};
use umber_types::{Const, ConstId, Majorness, MatrixStorage, Scalar, Type, TypeId};

use super::Writer;
use crate::ops::width;

fn scalar_type(scalar: Scalar) -> Llvm {
    match (scalar.is_float(), width(scalar)) {
        (true, 64) => Llvm::F64,
        (true, 32) => Llvm::F32,
        (true, _) => Llvm::F16,
        (_, 64) => Llvm::I64,
        (_, 32) => Llvm::I32,
        (_, 16) => Llvm::I16,
        (_, 8) => Llvm::I8,
        _ => Llvm::I1,
    }
}

/// Memory holds a bool as 32 bits.
fn stored(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool {
        Scalar::U32
    } else {
        scalar
    }
}

/// The IR folds minimum precision at 32 bits, and DXIL holds it in 16.
fn narrowed(scalar: Scalar, bits: u64) -> u64 {
    match scalar {
        Scalar::MinF16 => Scalar::F16.encode(scalar.to_f64(bits)),
        _ => bits,
    }
}

pub(super) fn is_row_major(matrix: Option<MatrixStorage>) -> bool {
    matrix.is_some_and(|it| it.major == Majorness::Row)
}

impl Writer<'_> {
    pub fn handle_type(&mut self) -> Llvm {
        let pointer = self.module.pointer_type(Llvm::I8, 0);
        self.module.named_struct("dx.types.Handle", &[pointer])
    }

    pub fn value_type(&mut self, ty: TypeId) -> Llvm {
        match self.types[ty] {
            Type::Void => Llvm::VOID,
            Type::Scalar(scalar) => scalar_type(scalar),
            Type::Vector(scalar, lanes) => {
                self.module.vector_type(scalar_type(scalar), lanes.into())
            }
            Type::Pointer(pointee) => {
                let pointee = self.memory_type(pointee);
                self.module.pointer_type(pointee, 0)
            }
            _ => self.memory_type(ty),
        }
    }

    pub fn memory_type(&mut self, ty: TypeId) -> Llvm {
        self.member_type(ty, None)
    }

    /// A matrix is an array of the vectors that it is stored as.
    fn member_type(&mut self, ty: TypeId, matrix: Option<MatrixStorage>) -> Llvm {
        let types = self.types;
        match types[ty] {
            Type::Vector(scalar, lanes) if !self.has_vectors => {
                (self.module).array_type(scalar_type(stored(scalar)), lanes.into())
            }
            Type::Scalar(scalar) | Type::Vector(scalar, _) => {
                self.value_type(ty.with_scalar(stored(scalar)))
            }
            Type::Matrix {
                scalar,
                columns,
                rows,
            } => {
                let (count, lanes) = if is_row_major(matrix) {
                    (rows, columns)
                } else {
                    (columns, rows)
                };
                let vector = self.memory_type(TypeId::of(scalar, lanes));
                self.module.array_type(vector, count.into())
            }
            Type::Array { element, .. } => {
                let element = self.member_type(element, matrix);
                self.module
                    .array_type(element, types.part_count(ty).unwrap_or(0).into())
            }
            Type::Struct(id) => self.structs.get(&ty).copied().unwrap_or_else(|| {
                let members = types[id].members.iter();
                let fields: Vec<Llvm> = members
                    .map(|it| self.member_type(it.ty, it.matrix))
                    .collect();
                let name = self
                    .interface
                    .struct_note(ty)
                    .map_or(types[id].name, |note| note.name);
                let made = self
                    .module
                    .named_struct(&format!("struct.{}", &self.names[name]), &fields);
                self.structs.insert(ty, made);
                made
            }),
            _ => self.handle_type(),
        }
    }

    /// The alignment of a type's widest scalar.
    pub(super) fn alignment(&self, ty: TypeId) -> u32 {
        let inner = self.types.innermost(ty);
        let members = self
            .types
            .members(inner)
            .iter()
            .map(|it| self.alignment(it.ty));
        let own = self.types.scalar_of(inner).map(Scalar::stored_bytes);
        members.chain(own).max().unwrap_or(4)
    }

    /// A scalar or a vector. What is undefined becomes zero, since the validator refuses to read it.
    pub(super) fn constant(&mut self, id: ConstId) -> llvm::Value {
        if let Some(known) = self.constants[id] {
            return known;
        }
        let ty = self.types.type_of(id);
        let (scalar, count) = ty.shape().expect("other constants are flattened");
        let lanes = self.types.as_lanes(id).unwrap_or_default();
        let mut lane = |index: usize| {
            self.module
                .const_bits(scalar_type(scalar), narrowed(scalar, lanes[index]))
        };
        let value = if count == 1 {
            lane(0)
        } else {
            let lanes: Vec<_> = (0..count.into()).map(lane).collect();
            let ty = self.value_type(ty);
            self.module.const_aggregate(ty, &lanes)
        };
        *self.constants[id].insert(value)
    }

    /// A flat array of scalars, as memory holds it.
    pub(super) fn array_constant(&mut self, id: ConstId) -> llvm::Value {
        let (types, ty) = (self.types, self.types.type_of(id));
        let scalar = types.scalar_of(ty).expect("a leaf has scalars");
        let (count, known) = (types.part_count(ty).unwrap_or(0) as usize, |part| {
            types.as_bits(part).unwrap_or(0)
        });
        let bits: Vec<u64> = match types.constant(id) {
            Const::Splat(part) => vec![known(part); count],
            Const::Aggregate(parts) => parts.iter().map(|&part| known(part)).collect(),
            Const::Packed(bytes) => {
                let number = |bytes: &[u8]| {
                    bytes
                        .iter()
                        .rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
                };
                bytes.chunks(bytes.len() / count).map(number).collect()
            }
            _ => {
                let ty = self.memory_type(ty);
                return self.module.null(ty);
            }
        };
        let bits = bits.into_iter().map(|bits| narrowed(scalar, bits));
        self.module.const_array(scalar_type(stored(scalar)), bits)
    }
}
