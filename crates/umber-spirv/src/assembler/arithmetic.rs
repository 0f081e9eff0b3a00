//! The instruction for each operation that is a function of plain values.

use spirv::{Capability, GlslStd450Op as Glsl, Op as Spv, Word};
use umber_types::{LaneList, Op, Packing, RawId, Scalar, ScalarKinds, TypeId};

use super::{Assembler, Words};

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub id: Word,
    pub ty: TypeId,
}

enum Instruction {
    Core(Spv),
    Extended(Glsl),
}

/// The instruction that takes the operands as they are. `scalar` is the first operand's.
fn direct(op: Op, scalar: Scalar, immediate: u32, finite: bool) -> Option<Instruction> {
    use Instruction::{Core, Extended};
    let is_bool = scalar == Scalar::Bool;
    let kind = if scalar.is_float() {
        0
    } else {
        2 - usize::from(scalar.is_signed())
    };
    let core = |float, signed, unsigned| Core([float, signed, unsigned][kind]);
    let extended = |float, signed, unsigned| Extended([float, signed, unsigned][kind]);
    let signed = |yes, no| if scalar.is_signed() { yes } else { no };
    let bits = |logical, bitwise| Core(if is_bool { logical } else { bitwise });
    let packing = |five: [Glsl; 5]| Extended(five[Packing::from_immediate(immediate) as usize]);
    Some(match op {
        Op::Add => core(Spv::FAdd, Spv::IAdd, Spv::IAdd),
        Op::Sub => core(Spv::FSub, Spv::ISub, Spv::ISub),
        Op::Mul => core(Spv::FMul, Spv::IMul, Spv::IMul),
        Op::Div => core(Spv::FDiv, Spv::SDiv, Spv::UDiv),
        Op::Rem => core(Spv::FRem, Spv::SRem, Spv::UMod),
        Op::Mod => core(Spv::FMod, Spv::SMod, Spv::UMod),
        Op::Neg => core(Spv::FNegate, Spv::SNegate, Spv::SNegate),
        Op::Abs if kind < 2 => extended(Glsl::FAbs, Glsl::SAbs, Glsl::SAbs),
        Op::Sign if kind < 2 => extended(Glsl::FSign, Glsl::SSign, Glsl::SSign),
        Op::Min if finite => extended(Glsl::FMin, Glsl::SMin, Glsl::UMin),
        Op::Max if finite => extended(Glsl::FMax, Glsl::SMax, Glsl::UMax),
        Op::Clamp if finite => extended(Glsl::FClamp, Glsl::SClamp, Glsl::UClamp),
        Op::Min => extended(Glsl::NMin, Glsl::SMin, Glsl::UMin),
        Op::Max => extended(Glsl::NMax, Glsl::SMax, Glsl::UMax),
        Op::Clamp => extended(Glsl::NClamp, Glsl::SClamp, Glsl::UClamp),
        Op::Fma | Op::Mad => Extended(Glsl::Fma),

        Op::And => bits(Spv::LogicalAnd, Spv::BitwiseAnd),
        Op::Or => bits(Spv::LogicalOr, Spv::BitwiseOr),
        Op::Xor => bits(Spv::LogicalNotEqual, Spv::BitwiseXor),
        Op::Not => bits(Spv::LogicalNot, Spv::Not),
        Op::Shl => Core(Spv::ShiftLeftLogical),
        Op::Shr => signed(
            Core(Spv::ShiftRightArithmetic),
            Core(Spv::ShiftRightLogical),
        ),
        Op::BitReverse => Core(Spv::BitReverse),
        Op::BitCount => Core(Spv::BitCount),
        Op::FindLsb => Extended(Glsl::FindILsb),
        Op::FindMsb => signed(Extended(Glsl::FindSMsb), Extended(Glsl::FindUMsb)),
        Op::BitExtract => signed(Core(Spv::BitFieldSExtract), Core(Spv::BitFieldUExtract)),
        Op::BitInsert => Core(Spv::BitFieldInsert),

        Op::Equal if is_bool => Core(Spv::LogicalEqual),
        Op::NotEqual if is_bool => Core(Spv::LogicalNotEqual),
        Op::Equal => core(Spv::FOrdEqual, Spv::IEqual, Spv::IEqual),
        Op::NotEqual => core(Spv::FUnordNotEqual, Spv::INotEqual, Spv::INotEqual),
        Op::Less => core(Spv::FOrdLessThan, Spv::SLessThan, Spv::ULessThan),
        Op::LessEqual => core(
            Spv::FOrdLessThanEqual,
            Spv::SLessThanEqual,
            Spv::ULessThanEqual,
        ),
        Op::Greater => core(Spv::FOrdGreaterThan, Spv::SGreaterThan, Spv::UGreaterThan),
        Op::GreaterEqual => core(
            Spv::FOrdGreaterThanEqual,
            Spv::SGreaterThanEqual,
            Spv::UGreaterThanEqual,
        ),
        Op::IsNan => Core(Spv::IsNan),
        Op::IsInfinite => Core(Spv::IsInf),
        Op::Select => Core(Spv::Select),
        Op::Any => Core(Spv::Any),
        Op::All => Core(Spv::All),

        Op::Pack => packing([
            Glsl::PackHalf2x16,
            Glsl::PackUnorm2x16,
            Glsl::PackSnorm2x16,
            Glsl::PackUnorm4x8,
            Glsl::PackSnorm4x8,
        ]),
        Op::Unpack => packing([
            Glsl::UnpackHalf2x16,
            Glsl::UnpackUnorm2x16,
            Glsl::UnpackSnorm2x16,
            Glsl::UnpackUnorm4x8,
            Glsl::UnpackSnorm4x8,
        ]),
        Op::Dot if kind == 0 => Core(Spv::Dot),
        Op::Transpose => Core(Spv::Transpose),
        Op::Construct => Core(Spv::CompositeConstruct),
        Op::ExtractDynamic => Core(Spv::VectorExtractDynamic),
        Op::InsertDynamic => Core(Spv::VectorInsertDynamic),
        _ => Extended(float_function(op)?),
    })
}

fn float_function(op: Op) -> Option<Glsl> {
    macro_rules! functions {
        ($($same:ident)*; $($ours:ident $theirs:ident,)*) => {
            match op {
                $(Op::$same => Some(Glsl::$same),)*
                $(Op::$ours => Some(Glsl::$theirs),)*
                _ => None,
            }
        };
    }
    functions! {
        Floor Ceil Trunc Fract Sqrt InverseSqrt Exp Exp2 Log Log2 Pow Sin Cos Tan Asin Acos Atan Atan2
        Sinh Cosh Tanh Step SmoothStep Length Distance Normalize Cross Reflect Refract FaceForward
        Determinant Asinh Acosh Atanh Ldexp;
        Inverse MatrixInverse, Round RoundEven, Mix FMix, Frexp FrexpStruct,
    }
}

impl Assembler<'_> {
    /// Writes an operation into the current block. The result may be an operand.
    pub fn operation(&mut self, op: Op, ty: TypeId, immediate: u32, operands: &[Operand]) -> Word {
        let mut ids: Words = operands.iter().map(|operand| operand.id).collect();
        let first = operands.first().map_or(ty, |first| first.ty);
        let scalar = self.types.scalar_of(first).unwrap_or(Scalar::U32);
        let result = self.ty(ty);
        match op {
            Op::Convert => self.convert(operands[0], ty),
            Op::Bitcast => self.bitcast(operands[0], ty),
            Op::Precise | Op::NonUniform => ids[0],
            Op::Saturate => {
                let [low, high] = [0.0, 1.0].map(|bound| Operand {
                    id: self.number(ty, bound),
                    ty,
                });
                self.operation(Op::Clamp, ty, 0, &[operands[0], low, high])
            }
            Op::MulHigh => {
                let halves = self.types.tuple(&[ty, ty]);
                let halves = self.ty(halves);
                let op = if scalar.is_signed() {
                    Spv::SMulExtended
                } else {
                    Spv::UMulExtended
                };
                let product = self.emit(op, halves, &ids);
                self.emit(Spv::CompositeExtract, result, &[product, 1])
            }
            Op::DotBytes => {
                self.require(Capability::DotProduct);
                self.require(Capability::DotProductInput4x8BitPacked);
                ids.push(spirv::PackedVectorFormat::PackedVectorFormat4x8Bit as Word);
                self.emit(
                    if ty == TypeId::I32 {
                        Spv::SDot
                    } else {
                        Spv::UDot
                    },
                    result,
                    &ids,
                )
            }
            Op::MatrixProduct => {
                let op = match (first.is_vector(), operands[1].ty.is_vector()) {
                    (true, _) => Spv::VectorTimesMatrix,
                    (_, true) => Spv::MatrixTimesVector,
                    _ => Spv::MatrixTimesMatrix,
                };
                self.emit(op, result, &ids)
            }
            Op::Extract => self.emit(Spv::CompositeExtract, result, &[ids[0], immediate]),
            Op::Insert => self.emit(Spv::CompositeInsert, result, &[ids[1], ids[0], immediate]),
            Op::Shuffle => {
                // Some drivers and tools mishandle SPIR-V's own undefined lane.
                let defined = |&lane: &u8| {
                    if lane == LaneList::UNDEFINED {
                        0
                    } else {
                        Word::from(lane)
                    }
                };
                ids.extend(LaneList::from_immediate(immediate).iter().map(defined));
                self.emit(Spv::VectorShuffle, result, &ids)
            }
            Op::RawPure => self.raw_instruction(RawId::from_immediate(immediate), ty, &ids),
            _ => match direct(op, scalar, immediate, self.options.finite_math) {
                Some(Instruction::Core(op)) => self.emit(op, result, &ids),
                Some(Instruction::Extended(op)) => self.extended(op, result, &ids),
                None => self.unsupported(format_args!("`{}` of {}", op.name(), scalar.name())),
            },
        }
    }

    pub fn bitcast(&mut self, value: Operand, ty: TypeId) -> Word {
        let result = self.ty(ty);
        match self.ty(value.ty) == result {
            true => value.id,
            false => self.emit(Spv::Bitcast, result, &[value.id]),
        }
    }

    pub fn convert(&mut self, value: Operand, ty: TypeId) -> Word {
        let result = self.ty(ty);
        let (Some(from), Some(to)) = (value.ty.scalar(), ty.scalar()) else {
            return value.id;
        };
        let op = match (from, to) {
            _ if from.full_precision() == to.full_precision() => return value.id,
            (Scalar::Bool, _) => {
                let [one, zero] = [1.0, 0.0].map(|number| self.number(ty, number));
                return self.emit(Spv::Select, result, &[value.id, one, zero]);
            }
            (_, Scalar::Bool) => {
                let zero = Operand {
                    id: self.number(value.ty, 0.0),
                    ..value
                };
                return self.operation(Op::NotEqual, ty, 0, &[value, zero]);
            }
            _ if from.is_float() && to.is_float() => Spv::FConvert,
            _ if from.is_float() && to.is_signed() => Spv::ConvertFToS,
            _ if from.is_float() => Spv::ConvertFToU,
            _ if to.is_float() && from.is_signed() => Spv::ConvertSToF,
            _ if to.is_float() => Spv::ConvertUToF,
            _ if from.bits() == to.bits() => Spv::Bitcast,
            _ if from.is_signed() || to.is_signed() && to.bits() < from.bits() => Spv::SConvert,
            _ if to.is_signed() => {
                // Extending by zeros must give an unsigned type.
                let wide = unsigned(ty);
                let id = self.convert(value, wide);
                return self.bitcast(Operand { id, ty: wide }, ty);
            }
            _ => Spv::UConvert,
        };
        self.emit(op, result, &[value.id])
    }
}

/// The unsigned integers with the lanes and the width of `ty`.
pub fn unsigned(ty: TypeId) -> TypeId {
    let find = |scalar: Scalar| Scalar::find(ScalarKinds::UNSIGNED, scalar.bits());
    ty.with_scalar(ty.scalar().and_then(find).unwrap_or(Scalar::U32))
}
