//! Scalar operations, each of which is an LLVM instruction or a `dx.op`.

use std::cmp::Ordering;

use umber_bitcode::{BinaryOp, CastOp, FastMath, Predicate, TypeId, Value};
use umber_ir::InstId;
use umber_types::{Op, Scalar};

use super::Body;
use crate::ops::{DxOp, width};

/// Of the choices for a float, a signed integer and an unsigned one or a bool, that for `scalar`.
fn by_kind<T>(scalar: Scalar, [float, signed, unsigned]: [T; 3]) -> T {
    match (scalar.is_float(), scalar.is_signed()) {
        (true, _) => float,
        (_, true) => signed,
        _ => unsigned,
    }
}

fn binary_op(op: Op, of: Scalar) -> Option<BinaryOp> {
    use BinaryOp::*;
    Some(match op {
        Op::Add => Add,
        Op::Sub => Sub,
        Op::Mul => Mul,
        Op::Div => by_kind(of, [SDiv, SDiv, UDiv]),
        Op::Rem => by_kind(of, [SRem, SRem, URem]),
        Op::And => And,
        Op::Or => Or,
        Op::Xor => Xor,
        Op::Shl => Shl,
        Op::Shr => by_kind(of, [LShr, AShr, LShr]),
        _ => return None,
    })
}

fn predicate(op: Op, of: Scalar) -> Option<Predicate> {
    use Predicate::*;
    let choices = match op {
        Op::Equal => [FOeq, Eq, Eq],
        Op::NotEqual => [FUne, Ne, Ne],
        Op::Less => [FOlt, Slt, Ult],
        Op::LessEqual => [FOle, Sle, Ule],
        Op::Greater => [FOgt, Sgt, Ugt],
        Op::GreaterEqual => [FOge, Sge, Uge],
        _ => return None,
    };
    Some(by_kind(of, choices))
}

fn operation(op: Op, of: Scalar) -> DxOp {
    use DxOp::*;
    match op {
        Op::Min => by_kind(of, [FMin, IMin, UMin]),
        Op::Max => by_kind(of, [FMax, IMax, UMax]),
        Op::Fma if of == Scalar::F64 => Fma,
        Op::Fma | Op::Mad => by_kind(of, [FMad, IMad, UMad]),
        Op::Abs => FAbs,
        Op::Saturate => Saturate,
        Op::IsNan => IsNan,
        Op::IsInfinite => IsInf,
        Op::Floor => RoundDown,
        Op::Ceil => RoundUp,
        Op::Trunc => RoundToZero,
        Op::Round => RoundEven,
        Op::Fract => Frc,
        Op::Sqrt => Sqrt,
        Op::InverseSqrt => Rsqrt,
        Op::Exp2 => Exp,
        Op::Log2 => Log,
        Op::Sin => Sin,
        Op::Cos => Cos,
        Op::Tan => Tan,
        Op::Asin => Asin,
        Op::Acos => Acos,
        Op::Atan => Atan,
        Op::Sinh => Hsin,
        Op::Cosh => Hcos,
        Op::Tanh => Htan,
        Op::BitReverse => Bfrev,
        Op::BitCount => Countbits,
        Op::FindLsb => FirstbitLo,
        Op::ByteDistance => Msad,
        _ => unreachable!("{op:?} was not rewritten"),
    }
}

impl Body<'_, '_> {
    pub(super) fn arithmetic(&mut self, id: InstId) -> Value {
        let (inst, operands) = (self.function[id], self.operands(id));
        let first = self.type_of(self.function.operands(id)[0]).scalar();
        let of = first.unwrap_or_else(|| unreachable!("{:?} was not rewritten", inst.op));
        let (result, math) = (self.w.value_type(inst.ty), self.math(id));
        let m = &mut self.w.module;
        let (x, ty) = (operands[0], m.type_of(operands[0]));
        if let Some(op) = binary_op(inst.op, of) {
            let divides = matches!(inst.op, Op::Div | Op::Rem) && !of.is_float();
            // The validator refuses a literal zero. This is what the hardware gives.
            return match divides && m.scalar_bits(operands[1]) == Some(0) {
                true => m.const_bits(ty, u64::MAX),
                false => m.binary(op, x, operands[1], math),
            };
        }
        if let Some(predicate) = predicate(inst.op, of) {
            // Comparing a float with itself asks whether it is a NaN, which `fast` rules out.
            let math = if x == operands[1] {
                FastMath::Off
            } else {
                math
            };
            return m.compare(predicate, x, operands[1], math);
        }
        match inst.op {
            Op::Select => m.select(x, operands[1], operands[2]),
            Op::Neg => self.negated(x, of, math),
            Op::Not => {
                let all = m.const_bits(ty, u64::MAX);
                m.binary(BinaryOp::Xor, x, all, math)
            }
            Op::Convert => self.convert(x, of, inst.ty.scalar().unwrap_or(of), result),
            Op::Bitcast if ty == result => x,
            Op::Bitcast => m.cast(CastOp::Bitcast, x, result),
            Op::Abs if !of.is_float() && !of.is_signed() => x,
            Op::Abs if of.is_signed() => {
                let negated = self.negated(x, of, math);
                self.call(id, DxOp::IMax, ty, &[x, negated])
            }
            Op::Clamp => {
                let raised = self.call(id, operation(Op::Max, of), ty, &operands[..2]);
                self.call(id, operation(Op::Min, of), ty, &[raised, operands[2]])
            }
            _ => self.call(id, operation(inst.op, of), ty, &operands),
        }
    }

    fn negated(&mut self, x: Value, of: Scalar, math: FastMath) -> Value {
        let m = &mut self.w.module;
        let zero = m.const_bits(m.type_of(x), u64::from(of.is_float()) << (width(of) - 1));
        m.binary(BinaryOp::Sub, zero, x, math)
    }

    fn convert(&mut self, x: Value, from: Scalar, to: Scalar, result: TypeId) -> Value {
        use CastOp::*;
        let m = &mut self.w.module;
        if to == Scalar::Bool {
            let (zero, differs) = (m.null(m.type_of(x)), predicate(Op::NotEqual, from));
            return m.compare(differs.expect("it is a comparison"), x, zero, FastMath::Off);
        }
        let op = match (from.is_float(), to.is_float(), width(from).cmp(&width(to))) {
            (true, false, _) => by_kind(to, [FpToSi, FpToSi, FpToUi]),
            (false, true, _) => by_kind(from, [SiToFp, SiToFp, UiToFp]),
            (.., Ordering::Equal) => return x,
            (.., Ordering::Less) => by_kind(from, [FpExt, SExt, ZExt]),
            (.., Ordering::Greater) => by_kind(from, [FpTrunc, Trunc, Trunc]),
        };
        m.cast(op, x, result)
    }
}
