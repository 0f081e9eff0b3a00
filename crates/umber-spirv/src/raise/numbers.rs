//! Arithmetic at the widths and signs for which Vulkan has no instruction, or leaves it undefined.

use umber_ir::{InstId, Value, Values};
use umber_opt::Copier;
use umber_types::{Layouts, Op, Scalar, TypeId};

use super::{Candidate, Rewrite, with_bits};
use crate::assembler::unsigned;
use crate::features::Extension;

#[inline]
pub fn choose(it: Candidate) -> Option<Rewrite> {
    let scalar = it.first().scalar()?;
    let (bits, is_unsigned) = (scalar.bits(), scalar.is_integer() && !scalar.is_signed());
    Some(match it.op() {
        Op::Rem if scalar.is_signed() => signed_remainder,
        Op::Abs if is_unsigned => |copy, _, id| copy.operand(id, 0),
        Op::Sign if is_unsigned => |copy, _, id| {
            let value = copy.operand(id, 0);
            with_bits(copy, Op::Min, value, 1)
        },
        Op::Dot if scalar.is_integer() => |copy, _, id| {
            let operands = copy.operands(id);
            integer_dot(copy, operands[0], operands[1])
        },
        Op::DotBytes if !it.features.permits(Extension::IntegerDot) => dot_of_bytes,
        Op::BitCount | Op::FindLsb | Op::FindMsb if bits != 32 => count_bits,
        Op::BitReverse if bits != 32 => reverse_bits,
        Op::BitExtract | Op::BitInsert if bits == 64 => wide_field,
        Op::BitExtract | Op::BitInsert if bits < 32 => at_32_bits,
        Op::DerivativeX | Op::DerivativeY | Op::DerivativeWidth if bits != 32 => at_32_bits,
        Op::Exp | Op::Exp2 | Op::Log | Op::Log2 | Op::Pow if bits == 64 => at_32_bits,
        Op::Sin | Op::Cos | Op::Tan | Op::Sinh | Op::Cosh | Op::Tanh if bits == 64 => at_32_bits,
        Op::Asinh | Op::Acosh | Op::Atanh if bits == 64 => at_32_bits,
        Op::Asin | Op::Acos | Op::Atan | Op::Atan2 if bits == 64 => at_32_bits,
        _ => return None,
    })
}

/// Vulkan leaves `OpSRem` undefined for negative numbers, and some drivers take them as unsigned.
fn signed_remainder(copy: &mut Copier, _: &mut Layouts, id: InstId) -> Value {
    let (a, b) = (copy.operand(id, 0), copy.operand(id, 1));
    let sign = copy.source[id]
        .ty
        .scalar()
        .map_or(0, |scalar| 1 << (scalar.bits() - 1));
    if (copy.possible_bits(a) | copy.possible_bits(b)) & sign == 0 {
        return copy.copy(id);
    }
    let quotient = copy.binary(Op::Div, a, b);
    let multiple = copy.binary(Op::Mul, quotient, b);
    copy.binary(Op::Sub, a, multiple)
}

fn integer_dot(copy: &mut Copier, a: Value, b: Value) -> Value {
    let products = copy.binary(Op::Mul, a, b);
    let first = copy.extract(products, 0);
    (1..copy.type_of(a).lanes()).fold(first, |sum, lane| {
        let product = copy.extract(products, lane.into());
        copy.binary(Op::Add, sum, product)
    })
}

fn dot_of_bytes(copy: &mut Copier, _: &mut Layouts, id: InstId) -> Value {
    let ty = copy.source[id].ty;
    let shifts = copy
        .types
        .from_lanes(ty.scalar().unwrap_or(Scalar::U32), &[24, 16, 8, 0]);
    let [a, b] = [0, 1].map(|position| {
        let word = copy.operand(id, position);
        let word = copy.bitcast(ty, word);
        let words = copy.splat(word, 4);
        let at_top = copy.binary(Op::Shl, words, shifts.into());
        with_bits(copy, Op::Shr, at_top, 24)
    });
    integer_dot(copy, a, b)
}

/// The type with the kind and the lanes of `ty`, and 32 bits.
fn word_type(ty: TypeId) -> TypeId {
    let find = |scalar: Scalar| Scalar::find(scalar.kind(), 32);
    ty.with_scalar(ty.scalar().and_then(find).unwrap_or(Scalar::U32))
}

fn at_32_bits(copy: &mut Copier, _: &mut Layouts, id: InstId) -> Value {
    let (inst, operands) = (copy.source[id], copy.operands(id));
    let to_word = |&operand: &Value| {
        let ty = word_type(copy.type_of(operand));
        copy.convert(ty, operand)
    };
    let operands: Values = operands.iter().map(to_word).collect();
    let result = copy.op(inst.op, word_type(inst.ty), inst.immediate, &operands);
    copy.convert(inst.ty, result)
}

/// The bits of an integer, as `u32`s: extended by zeros, or the low and the high half.
fn words_of(copy: &mut Copier, value: Value) -> (Value, Option<Value>) {
    let ty = copy.type_of(value);
    let (bits, words) = (
        copy.bitcast(unsigned(ty), value),
        ty.with_scalar(Scalar::U32),
    );
    let high = (unsigned(ty).scalar() == Some(Scalar::U64)).then(|| {
        let high = with_bits(copy, Op::Shr, bits, 32);
        copy.convert(words, high)
    });
    (copy.convert(words, bits), high)
}

fn count_bits(copy: &mut Copier, _: &mut Layouts, id: InstId) -> Value {
    let (inst, mut value) = (copy.source[id], copy.operand(id, 0));
    if let Some(scalar) = copy.type_of(value).scalar()
        && scalar.is_signed()
        && inst.op == Op::FindMsb
    {
        let signs = with_bits(copy, Op::Shr, value, u64::from(scalar.bits() - 1));
        value = copy.binary(Op::Xor, value, signs);
    }
    // A place that isn't found has all bits set: it is the highest unsigned, and the lowest signed.
    let (scalar, join) = match inst.op {
        Op::BitCount => (Scalar::U32, Op::Add),
        Op::FindLsb => (Scalar::U32, Op::Min),
        _ => (Scalar::I32, Op::Max),
    };
    let (ty, (low, high)) = (inst.ty.with_scalar(scalar), words_of(copy, value));
    let mut result = copy.op(inst.op, ty, 0, &[low]);
    if let Some(high) = high {
        let of_high = copy.op(inst.op, ty, 0, &[high]);
        let of_high = with_bits(copy, Op::Or, of_high, if join == Op::Add { 0 } else { 32 });
        result = copy.binary(join, result, of_high);
    }
    copy.convert(inst.ty, result)
}

fn reverse_bits(copy: &mut Copier, _: &mut Layouts, id: InstId) -> Value {
    let (ty, value) = (copy.source[id].ty, copy.operand(id, 0));
    let (low, high) = words_of(copy, value);
    let low = copy.unary(Op::BitReverse, low);
    let result = match high {
        Some(high) => {
            let high = copy.unary(Op::BitReverse, high);
            let [low, high] = [low, high].map(|half| copy.convert(unsigned(ty), half));
            let low = with_bits(copy, Op::Shl, low, 32);
            copy.binary(Op::Or, low, high)
        }
        None => with_bits(
            copy,
            Op::Shr,
            low,
            ty.scalar().map_or(0, |scalar| 32 - scalar.bits()).into(),
        ),
    };
    copy.convert(ty, result)
}

/// Extracts or inserts a field of 64-bit lanes. No shift may be by 64, so an empty field is apart.
fn wide_field(copy: &mut Copier, _: &mut Layouts, id: InstId) -> Value {
    let (ty, operands) = (copy.source[id].ty, copy.operands(id));
    let (value, width, zero) = (operands[0], copy.filled(ty, 64), copy.filled(ty, 0));
    let [offset, count] = [2, 1].map(|from_end| {
        let number = copy.convert(ty.with_lanes(1), operands[operands.len() - from_end]);
        copy.splat(number, ty.lanes())
    });
    let (unused, is_empty) = (
        copy.binary(Op::Sub, width, count),
        copy.compare(Op::Equal, count, zero),
    );
    let above = copy.binary(Op::Sub, unused, offset);
    if copy.source[id].op == Op::BitExtract {
        let at_top = copy.binary(Op::Shl, value, above);
        let field = copy.binary(Op::Shr, at_top, unused);
        return copy.select(is_empty, zero, field);
    }
    let old = copy.binary(Op::Shr, value, offset);
    let changes = copy.binary(Op::Xor, old, operands[1]);
    let at_top = copy.binary(Op::Shl, changes, unused);
    let [at_top, above] = [at_top, above].map(|number| copy.bitcast(unsigned(ty), number));
    let in_place = copy.binary(Op::Shr, at_top, above);
    let in_place = copy.bitcast(ty, in_place);
    let changed = copy.binary(Op::Xor, value, in_place);
    copy.select(is_empty, value, changed)
}
