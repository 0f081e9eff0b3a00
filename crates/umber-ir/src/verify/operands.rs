//! The types that each operation takes and gives.

use smallvec::SmallVec;
use umber_types::{
    Atomic, GlobalId, Image, ImageOperands, LaneList, Op, Scalar, ScalarKinds, Signature, Type,
    TypeId, Types,
};

use crate::{Function, InstId, Module, Value};

const U32: TypeId = TypeId::U32;
const HALF2: TypeId = TypeId::of(Scalar::F16, 2);
const BALLOT: TypeId = TypeId::of(Scalar::U32, 4);

pub(super) fn fit(module: &Module, types: &Types, function: &Function, id: InstId) -> bool {
    let (inst, values) = (function[id], function.operands(id));
    let operands = values.iter().map(|&value| function.type_of(value, types));
    let operands: SmallVec<[TypeId; 4]> = operands.collect();
    let (ty, first) = (inst.ty, operands.first().copied().unwrap_or_default());
    let are_alike = |count: u8, kinds| {
        operands.len() == count.into() && is(first, kinds) && operands.iter().all(|&it| it == first)
    };
    let special = Special {
        module,
        types,
        op: inst.op,
        ty,
        immediate: inst.immediate,
        values,
        operands: &operands,
    };
    match inst.op.signature() {
        Signature::Same(count, kinds) => are_alike(count, kinds) && ty == first,
        Signature::Test(count, kinds) => {
            are_alike(count, kinds) && ty == first.with_scalar(Scalar::Bool)
        }
        Signature::Reduce(count, kinds) => are_alike(count, kinds) && ty == first.with_lanes(1),
        Signature::Count => {
            let is_word = matches!(ty.scalar(), Some(Scalar::I32 | Scalar::U32));
            are_alike(1, ScalarKinds::INTEGER) && is_word && ty.lanes() == first.lanes()
        }
        Signature::Special => {
            let groups = [
                Special::numbers,
                Special::composites,
                Special::memory,
                Special::images,
                Special::waves,
            ];
            let verdict = groups.iter().find_map(|group| group(&special));
            verdict.unwrap_or(true)
        }
    }
}

/// Whether it is a scalar or a vector of one of these kinds.
fn is(ty: TypeId, kinds: ScalarKinds) -> bool {
    ty.scalar().is_some_and(|scalar| scalar.is(kinds))
}

fn is_index(ty: TypeId) -> bool {
    is(ty, ScalarKinds::INTEGER) && !ty.is_vector()
}

/// Each group of checks gives `None` for the operations of the others.
struct Special<'a> {
    module: &'a Module,
    types: &'a Types,
    op: Op,
    ty: TypeId,
    immediate: u32,
    values: &'a [Value],
    operands: &'a [TypeId],
}

/// Whether the operands' types match the pattern, and the condition then holds.
macro_rules! takes {
    ($special:ident, $pattern:pat $(if $condition:expr)?) => {
        matches!(*$special.operands, $pattern $(if $condition)?)
    };
}

impl Special<'_> {
    fn pointee(&self, ty: TypeId) -> Option<TypeId> {
        match self.types[ty] {
            Type::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    /// The type of a composite's part, if it has that part. Only a struct needs the index.
    fn part(&self, whole: TypeId, index: Option<u32>) -> Option<TypeId> {
        match (self.types[whole], index) {
            (Type::RuntimeArray(element) | Type::Array { element, .. }, _) => Some(element),
            (Type::Struct(_), None) => None,
            (_, index) => {
                let index = index.unwrap_or(0);
                (index < self.types.part_count(whole)?).then(|| self.types.part(whole, index))
            }
        }
    }

    /// The columns and the rows of a float matrix.
    fn matrix(&self, ty: TypeId) -> Option<(u8, u8)> {
        match self.types[ty] {
            Type::Matrix {
                scalar,
                columns,
                rows,
            } if scalar.is_float() => Some((columns, rows)),
            _ => None,
        }
    }

    fn bit_count(&self, ty: TypeId) -> Option<u32> {
        match self.types[ty] {
            Type::DevicePointer { .. } => Some(64),
            _ => ty.shape().map(|(it, lanes)| it.bits() * u32::from(lanes)),
        }
    }

    fn is_product(&self, a: TypeId, b: TypeId) -> bool {
        let (columns, rows) = self.matrix(a).unwrap_or((a.lanes(), 1));
        let (result_columns, inner) = self.matrix(b).unwrap_or((1, b.lanes()));
        let is_shaped = match self.matrix(self.ty) {
            Some(shape) => shape == (result_columns, rows),
            None => self.ty.lanes() == result_columns * rows,
        };
        let scalar = self.types.scalar_of(self.ty).filter(|it| it.is_float());
        let are_alike = [a, b].iter().all(|&it| self.types.scalar_of(it) == scalar);
        scalar.is_some() && are_alike && columns == inner && is_shaped
    }

    fn numbers(&self) -> Option<bool> {
        let ty = self.ty;
        let (is_integer, is_float) = (is(ty, ScalarKinds::INTEGER), is(ty, ScalarKinds::FLOAT));
        Some(match self.op {
            Op::BitExtract => takes!(self, [value, U32, U32] if value == ty && is_integer),
            Op::BitInsert => takes!(self, [a, b, U32, U32] if [a, b] == [ty; 2] && is_integer),
            Op::Select => {
                let condition = ty.with_scalar(Scalar::Bool);
                self.operands == [condition, ty, ty] && self.pointee(ty).is_none()
            }
            Op::Convert => takes!(self, [from] if from.scalar().is_some()
                && ty.scalar().is_some_and(|to| from.with_scalar(to) == ty)),
            Op::Bitcast => takes!(self, [from] if self.bit_count(from)
                .is_some_and(|bits| self.bit_count(ty) == Some(bits))),
            Op::Pack => takes!(self, [from] if is(from, ScalarKinds::FLOAT) && ty == U32),
            Op::Unpack => takes!(self, [U32] if is_float && ty.is_vector()),
            Op::Precise | Op::NonUniform => self.operands == [ty],
            Op::Frexp => takes!(self, [value] if self.part(ty, Some(0)) == Some(value)
                && self.part(ty, Some(1)) == Some(value.with_scalar(Scalar::I32))),
            Op::Ldexp => self.operands == [ty, ty.with_scalar(Scalar::I32)] && is_float,
            Op::Inverse => self.operands == [ty] && self.matrix(ty).is_some_and(|it| it.0 == it.1),
            Op::DotBytes => takes!(self, [U32, U32] if is_index(ty)),
            Op::PackBytes => takes!(self, [from] if is(from, ScalarKinds::INTEGER)
                && from.lanes() == 4 && ty == U32),
            Op::UnpackBytes => takes!(self, [U32] if is_integer && ty.lanes() == 4),
            Op::DotHalves => self.operands == [HALF2, HALF2, ty] && ty == TypeId::F32,
            Op::Refract => self.operands == [ty, ty, ty.with_lanes(1)] && is_float,
            Op::MatrixProduct => takes!(self, [a, b] if self.is_product(a, b)),
            Op::Transpose => takes!(self, [matrix] if self.matrix(matrix)
                .is_some_and(|(columns, rows)| self.matrix(ty) == Some((rows, columns)))),
            Op::Determinant => takes!(self, [matrix] if self.matrix(matrix)
                .is_some_and(|(columns, rows)| columns == rows && is_float)),
            _ => return None,
        })
    }

    fn composites(&self) -> Option<bool> {
        let (ty, named) = (self.ty, Some(self.immediate));
        Some(match self.op {
            Op::Construct => {
                let fits = |(index, &part)| self.part(ty, Some(index)) == Some(part);
                self.types.part_count(ty) == Some(self.operands.len() as u32)
                    && (0..).zip(self.operands).all(fits)
            }
            Op::Extract => takes!(self, [whole] if self.part(whole, named) == Some(ty)),
            Op::Insert => {
                takes!(self, [whole, part] if whole == ty && self.part(ty, named) == Some(part))
            }
            Op::Shuffle => takes!(self, [a, b] if {
                let lanes = LaneList::from_immediate(self.immediate);
                let exists = |&it: &u8| it < a.lanes() + b.lanes() || it == LaneList::UNDEFINED;
                [a, b, ty].iter().all(|it| it.is_vector() && it.scalar() == ty.scalar())
                    && lanes.len() == ty.lanes().into()
                    && lanes.iter().all(exists)
            }),
            Op::ExtractDynamic => {
                takes!(self, [whole, index] if is_index(index) && self.part(whole, None) == Some(ty))
            }
            Op::InsertDynamic => takes!(self, [whole, part, index]
                if whole == ty && is_index(index) && self.part(ty, None) == Some(part)),
            _ => return None,
        })
    }

    fn memory(&self) -> Option<bool> {
        let (ty, pointee) = (self.ty, self.pointee(self.ty));
        let block = |buffer: TypeId| match self.types[buffer] {
            Type::Buffer(buffer) => Some(buffer.block),
            _ => None,
        };
        Some(match self.op {
            Op::Variable => {
                takes!(self, [] if pointee.is_some_and(|it| self.pointee(it).is_none()))
            }
            Op::Global => {
                let global = self.module.interface.globals.get(GlobalId(self.immediate));
                global.is_some_and(|global| match global.role.space() {
                    Some(_) => pointee == Some(global.ty),
                    None => ty == global.ty,
                })
            }
            Op::Element => takes!(self, [whole, index] if is_index(index) && {
                let index = self.values[1].as_const().and_then(|it| self.types.as_bits(it));
                let whole = self.pointee(whole).unwrap_or_default();
                let index = index.filter(|_| self.types.is_aggregate(whole));
                pointee.is_some() && self.part(whole, index.map(|it| it as u32)) == pointee
            }),
            Op::Contents => takes!(self, [buffer] if pointee.is_some() && block(buffer) == pointee),
            Op::BytesAt => takes!(self, [buffer, U32] if block(buffer).and(pointee).is_some()),
            Op::Counter => takes!(self, [buffer] if block(buffer).and(pointee) == Some(U32)),
            Op::ArrayLength | Op::ArrayStride => {
                takes!(self, [buffer] if block(buffer).is_some() && ty == U32)
            }
            Op::Dereference => takes!(self, [address] if matches!(self.types[address],
                Type::DevicePointer { pointee: target, .. } if Some(target) == pointee)),
            Op::Load => takes!(self, [pointer] if self.pointee(pointer) == Some(ty)),
            Op::LoadWithStatus => takes!(self, [pointer] if self.part(ty, Some(0)) == Some(U32)
                && self.pointee(pointer) == self.part(ty, Some(1))),
            Op::Store => takes!(self, [pointer, value] if self.pointee(pointer) == Some(value)),
            Op::Atomic => takes!(self, [pointer, ref values @ ..] if {
                let compares = Atomic::from_immediate(self.immediate) == Atomic::CompareExchange;
                self.pointee(pointer) == Some(ty) && values == &[ty; 2][..1 + usize::from(compares)]
            }),
            _ => return None,
        })
    }

    /// The image that is the first operand, if it is sampled or not as asked.
    fn image(&self, sampled: bool) -> Option<Image> {
        match self.types[*self.operands.first()?] {
            Type::SampledImage(image) if sampled => Some(image),
            Type::Image(image) if !sampled => Some(image),
            _ => None,
        }
    }

    /// Whether there are `fixed` operands and those that the immediate announces.
    fn has_announced(&self, fixed: u32) -> bool {
        let count = |operand| match operand {
            ImageOperands::STATUS => 0,
            ImageOperands::GRADIENTS => 2,
            ImageOperands::OFFSETS => 4,
            _ => 1,
        };
        let announced = ImageOperands::from_bits_truncate(self.immediate).iter();
        self.operands.len() as u32 == fixed + announced.map(count).sum::<u32>()
    }

    fn images(&self) -> Option<bool> {
        let at = |kinds| takes!(self, [_, coordinate, ..] if is(coordinate, kinds));
        let storage = self.image(false).map(|image| image.storage);
        let is_texel_access = |fixed| self.has_announced(fixed) && at(ScalarKinds::INTEGER);
        Some(match self.op {
            Op::Combine => takes!(self, [_, sampler] if self.image(false).is_some()
                && matches!(self.types[sampler], Type::Sampler { .. })
                && matches!(self.types[self.ty], Type::SampledImage(_))),
            Op::ImageOf => {
                self.image(true).is_some() && matches!(self.types[self.ty], Type::Image(_))
            }
            Op::Sample | Op::SampleExplicit | Op::Gather | Op::GatherRaw | Op::ImageLod => {
                self.image(true).is_some() && self.has_announced(2) && at(ScalarKinds::FLOAT)
            }
            Op::Fetch => storage == Some(false) && is_texel_access(2),
            Op::ImageRead => storage == Some(true) && is_texel_access(2),
            Op::ImageWrite => storage == Some(true) && is_texel_access(3),
            Op::WriteFeedback => storage == Some(true) && self.has_announced(3),
            Op::SamplePosition => takes!(self, [TypeId::I32] | [_, TypeId::I32]),
            Op::TexelAt => storage == Some(true) && at(ScalarKinds::INTEGER),
            Op::ImageSize | Op::ImageLevels | Op::ImageSamples => {
                storage.is_some() && self.ty.scalar() == Some(Scalar::U32)
            }
            _ => return None,
        })
    }

    fn waves(&self) -> Option<bool> {
        let (ty, is_number) = (self.ty, is(self.ty, ScalarKinds::ANY));
        Some(match self.op {
            Op::WaveBallot => self.operands == [TypeId::BOOL] && ty == BALLOT,
            Op::WaveCount => self.operands == [BALLOT] && ty == U32,
            Op::WaveRead | Op::QuadRead => self.operands == [ty, U32] && is_number,
            Op::WaveFold => takes!(self, [value] | [value, BALLOT] if value == ty && is_number),
            Op::WaveMatch => takes!(self, [value] if is(value, ScalarKinds::ANY) && ty == BALLOT),
            _ => return None,
        })
    }
}
