//! The IR's types and constants as LLVM's.

use umber_bitcode::{self as llvm, TypeId as Llvm};
use umber_types::{Const, ConstId, Majorness, MatrixStorage, Scalar, Type, TypeId, Types};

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

/// A matrix that is no member is in memory only between linked functions, which store it as HLSL does
/// by default.
pub(super) fn default_storage(types: &Types, ty: TypeId) -> Option<MatrixStorage> {
    match types[types.innermost(ty)] {
        Type::Matrix { columns, rows, .. } => Some(MatrixStorage {
            columns,
            rows,
            major: Majorness::Row,
        }),
        _ => None,
    }
}

impl Writer<'_> {
    pub fn handle_type(&mut self) -> Llvm {
        *self.handle.get_or_insert_with(|| {
            let pointer = self.module.pointer_type(Llvm::I8, 0);
            self.module.named_struct("dx.types.Handle", &[pointer])
        })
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
            Type::Matrix { columns, .. } => {
                let column = self.value_type(self.types.part(ty, 0));
                let vectors = self.module.array_type(column, columns.into());
                self.matrix_class(ty, vectors)
            }
            _ => self.memory_type(ty),
        }
    }

    pub fn memory_type(&mut self, ty: TypeId) -> Llvm {
        self.member_type(ty, default_storage(self.types, ty))
    }

    /// The struct that DXC's linker knows a matrix as.
    fn matrix_class(&mut self, matrix: TypeId, vectors: Llvm) -> Llvm {
        let column = self.types.part(matrix, 0);
        let scalar = match column.scalar().map(scalar_type) {
            Some(Llvm::F16) => "half",
            Some(Llvm::F32) => "float",
            Some(Llvm::F64) => "double",
            _ => "int",
        };
        let (columns, rows) = (self.types.part_count(matrix).unwrap_or(0), column.lanes());
        let name = format!("class.matrix.{scalar}.{columns}.{rows}");
        self.module.named_struct(&name, &[vectors])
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
                let vectors = self.module.array_type(vector, count.into());
                match self.is_library {
                    true => self.matrix_class(ty, vectors),
                    false => vectors,
                }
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
        if self.types.is_matrix(ty) {
            return self.matrix_constant(id);
        }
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

    fn matrix_constant(&mut self, id: ConstId) -> llvm::Value {
        let ty = self.types.type_of(id);
        let (class, column) = (self.value_type(ty), self.types.part(ty, 0));
        let (scalar, rows) = column.shape().expect("a column is a vector");
        let (vector, m) = (self.value_type(column), &mut self.module);
        let scalars = scalars_of(self.types, id).into_iter();
        let scalars = scalars.map(|bits| m.const_bits(scalar_type(scalar), narrowed(scalar, bits)));
        let scalars = Vec::from_iter(scalars);
        let columns = scalars.chunks(rows.into());
        let columns = Vec::from_iter(columns.map(|lanes| m.const_aggregate(vector, lanes)));
        let vectors = m.const_aggregate(m.members(class)[0], &columns);
        m.const_aggregate(class, &[vectors])
    }

    /// A flat array of scalars, as memory holds it.
    pub(super) fn array_constant(&mut self, id: ConstId) -> llvm::Value {
        let ty = self.types.type_of(id);
        if self.types.is_zero(id) || self.types.is_undefined(id) {
            let ty = self.memory_type(ty);
            return self.module.null(ty);
        }
        let scalar = self.types.scalar_of(ty).expect("a leaf has scalars");
        let bits = scalars_of(self.types, id).into_iter();
        let bits = bits.map(|bits| narrowed(scalar, bits));
        self.module.const_array(scalar_type(stored(scalar)), bits)
    }
}

/// The bits of each scalar of a constant that holds no struct. Undefined ones are zero.
fn scalars_of(types: &Types, id: ConstId) -> Vec<u64> {
    let ty = types.type_of(id);
    let count = types.facts(ty).scalars as usize;
    match types.constant(id) {
        Const::Scalar(bits) => vec![bits],
        Const::Splat(part) => {
            scalars_of(types, part).repeat(types.part_count(ty).unwrap_or(0) as usize)
        }
        Const::Aggregate(parts) => parts.iter().flat_map(|&it| scalars_of(types, it)).collect(),
        Const::Packed(bytes) => {
            let number =
                |bytes: &[u8]| bytes.iter().rfold(0, |bits, &it| bits << 8 | u64::from(it));
            bytes.chunks(bytes.len() / count).map(number).collect()
        }
        _ => vec![0; count],
    }
}
