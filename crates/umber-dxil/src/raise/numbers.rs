//! Scalar arithmetic that DXIL has no single instruction for, or has only at some widths.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

use umber_ir::{Builder, Value};
use umber_opt::Copier;
use umber_types::{Granularity, Op, OpFlags, Scalar, TypeId};

use super::{Parts, lacks, packing, scalar_in, test, unsigned, with_bits, with_number, word};
use crate::ops::{DxOp, call};

/// One lane of a lane-wise operation.
pub(super) fn scalar(
    b: &mut Copier,
    op: Op,
    ty: TypeId,
    immediate: u32,
    operands: &[Value],
) -> Value {
    let of = scalar_in(b.type_of(operands[0]));
    if let Some(value) = at_another_width(b, op, ty, immediate, operands, of) {
        return value;
    }
    match (op, operands) {
        (Op::Bitcast, &[x]) => packing::bitcast(b, ty, x),
        // The IR lets the count reach 31, and DXIL shifts 16 bits.
        (Op::Shl | Op::Shr, &[x, count]) if of.is_minimum_precision() => {
            let count = with_bits(b, Op::And, count, 15);
            b.binary(op, x, count)
        }
        (Op::Sign, &[x]) => sign(b, x, of),
        (Op::Mod, &[x, y]) => modulo(b, x, y, of),
        (Op::MulHigh, _) => {
            let product = if of.is_signed() {
                DxOp::IMul
            } else {
                DxOp::UMul
            };
            let halves = call(b, product, TypeId::U32, operands);
            let high = b.extract(halves, 0);
            b.convert(ty, high)
        }
        (Op::FindMsb, &[x]) if x.as_const().is_none() => {
            let find = if of.is_signed() {
                DxOp::FirstbitSHi
            } else {
                DxOp::FirstbitHi
            };
            let from_top = call(b, find, TypeId::of(of, 1), &[x]);
            // Where none is found all bits are set, and the subtraction would clear some.
            let top = b.u32(of.bits() - 1);
            let (place, is_none) = (
                b.binary(Op::Sub, top, from_top),
                test(b, Op::Equal, from_top, -1.0),
            );
            let place = b.select(is_none, from_top, place);
            b.convert(ty, place)
        }
        (Op::IsNan, &[x]) if of == Scalar::F64 => b.compare(Op::NotEqual, x, x),
        (Op::IsInfinite, &[x]) if of == Scalar::F64 => exactly(b, |b| {
            let magnitude = b.unary(Op::Abs, x);
            test(b, Op::Equal, magnitude, f64::INFINITY)
        }),
        (Op::Exp, &[x]) => {
            let scaled = with_number(b, Op::Mul, x, LOG2_E);
            b.unary(Op::Exp2, scaled)
        }
        (Op::Log, &[x]) => logarithm(b, x),
        (Op::Pow, &[x, y]) => {
            let logarithm = b.unary(Op::Log2, x);
            let scaled = b.binary(Op::Mul, logarithm, y);
            b.unary(Op::Exp2, scaled)
        }
        (Op::Atan2, &[y, x]) => angle(b, y, x),
        (Op::Asinh | Op::Acosh | Op::Atanh, &[x]) => inverse_hyperbolic(b, op, x),
        (Op::Ldexp, &[x, exponent]) => ldexp(b, x, exponent),
        (Op::Mix, &[from, to, t]) => {
            let span = b.binary(Op::Sub, to, from);
            let way = b.binary(Op::Mul, span, t);
            b.binary(Op::Add, way, from)
        }
        (Op::Step, &[edge, x]) => {
            let is_below = b.compare(Op::Less, x, edge);
            let [zero, one] = [0.0, 1.0].map(|number| b.number_of(ty, number));
            b.select(is_below, zero, one)
        }
        (Op::SmoothStep, &[low, high, x]) => smooth_step(b, low, high, x),
        (Op::DerivativeX | Op::DerivativeY, &[x]) => derivative(b, op, immediate, x),
        (Op::DerivativeWidth, &[x]) => {
            let [along_x, along_y] = [Op::DerivativeX, Op::DerivativeY].map(|op| {
                let slope = derivative(b, op, immediate, x);
                b.unary(Op::Abs, slope)
            });
            b.binary(Op::Add, along_x, along_y)
        }
        _ => b.op(op, ty, immediate, operands),
    }
}

/// Emits what no driver may simplify by assuming ordinary numbers.
fn exactly(b: &mut Builder, emit: impl FnOnce(&mut Builder) -> Value) -> Value {
    let flags = b.flags;
    b.flags |= OpFlags::PRECISE;
    let value = emit(b);
    b.flags = flags;
    value
}

/// Does at 32 bits what DXIL lacks at the operand's width, or says that it can't be done.
fn at_another_width(
    b: &mut Copier,
    op: Op,
    ty: TypeId,
    immediate: u32,
    operands: &[Value],
    of: Scalar,
) -> Option<Value> {
    use Op::*;
    let is_narrow = crate::ops::width(of) == 16;
    let is_double = of == Scalar::F64;
    match op {
        BitCount | FindLsb | FindMsb | IsNan | IsInfinite | Ldexp | MulHigh if is_narrow => {}
        BitReverse if of.is_minimum_precision() => {}
        Exp | Exp2 | Log | Log2 | Pow | Sin | Cos | Tan | Sinh | Cosh | Tanh if is_double => {}
        Asin | Acos | Atan | Atan2 | Asinh | Acosh | Atanh if is_double => {}
        DerivativeX | DerivativeY | DerivativeWidth if is_double => {}
        Floor | Ceil | Trunc | Round | Fract | Rem | Mod | Sqrt | InverseSqrt if is_double => {
            return Some(double(b, op, operands));
        }
        MulHigh if of.bits() == 64 => return Some(lacks(b, "a product of 128 bits", ty)),
        _ => return None,
    }
    let widen = |&operand: &Value| {
        let own = scalar_in(b.type_of(operand));
        // A sign that was extended would be counted.
        let bits = match op == BitCount && !own.is_minimum_precision() {
            true => b.bitcast(unsigned(own), operand),
            false => operand,
        };
        let wide = word(scalar_in(b.type_of(bits)));
        b.convert(wide, bits)
    };
    let wide: Parts = operands.iter().map(widen).collect();
    let result = match op {
        IsNan | IsInfinite | BitCount | FindLsb | FindMsb => scalar(b, op, ty, immediate, &wide),
        MulHigh if of.bits() == 16 => {
            let product = b.binary(Mul, wide[0], wide[1]);
            with_bits(b, Shr, product, 16)
        }
        _ => scalar(b, op, word(of), immediate, &wide),
    };
    Some(b.convert(ty, result))
}

/// DXIL neither rounds a double nor takes its root.
fn double(b: &mut Copier, op: Op, operands: &[Value]) -> Value {
    const WHOLE_FROM: f64 = (1u64 << 52) as f64;
    let (x, ty) = (operands[0], TypeId::of(Scalar::F64, 1));
    match op {
        Op::Round => {
            let magnitude = b.unary(Op::Abs, x);
            let rounded = exactly(b, |b| {
                let shifted = with_number(b, Op::Add, magnitude, WHOLE_FROM);
                with_number(b, Op::Sub, shifted, WHOLE_FROM)
            });
            let signed = with_sign_of(b, rounded, x);
            let has_fraction = test(b, Op::Less, magnitude, WHOLE_FROM);
            b.select(has_fraction, signed, x)
        }
        Op::Floor | Op::Ceil => {
            let (overshoots, back) = if op == Op::Floor {
                (Op::Greater, -1.0)
            } else {
                (Op::Less, 1.0)
            };
            let nearest = double(b, Op::Round, &[x]);
            let (is_past, next) = (
                b.compare(overshoots, nearest, x),
                with_number(b, Op::Add, nearest, back),
            );
            b.select(is_past, next, nearest)
        }
        Op::Trunc => {
            let magnitude = b.unary(Op::Abs, x);
            let whole = double(b, Op::Floor, &[magnitude]);
            with_sign_of(b, whole, x)
        }
        Op::Fract => {
            let whole = double(b, Op::Floor, &[x]);
            b.binary(Op::Sub, x, whole)
        }
        Op::Rem | Op::Mod => {
            let rounding = if op == Op::Rem { Op::Trunc } else { Op::Floor };
            float_remainder(b, rounding, x, operands[1])
        }
        _ => lacks(b, "the square root of a `double`", ty),
    }
}

fn with_sign_of(b: &mut Builder, magnitude: Value, x: Value) -> Value {
    let (is_negative, negated) = (test(b, Op::Less, x, 0.0), b.unary(Op::Neg, magnitude));
    b.select(is_negative, negated, magnitude)
}

fn sign(b: &mut Builder, x: Value, of: Scalar) -> Value {
    let ty = b.type_of(x);
    let [minus_one, zero, one] = [-1.0, 0.0, 1.0].map(|number| b.number_of(ty, number));
    if of.is_signed() {
        return b.op(Op::Clamp, ty, 0, &[x, minus_one, one]);
    }
    if of.is_integer() {
        return b.binary(Op::Min, x, one);
    }
    let [is_above, is_below] = [Op::Greater, Op::Less].map(|op| b.compare(op, x, zero));
    let otherwise = b.select(is_below, minus_one, zero);
    b.select(is_above, one, otherwise)
}

fn float_remainder(b: &mut Copier, rounding: Op, x: Value, y: Value) -> Value {
    let (quotient, ty) = (b.binary(Op::Div, x, y), b.type_of(x));
    let whole = scalar(b, rounding, ty, 0, &[quotient]);
    let multiple = b.binary(Op::Mul, whole, y);
    b.binary(Op::Sub, x, multiple)
}

fn modulo(b: &mut Copier, x: Value, y: Value, of: Scalar) -> Value {
    if of.is_float() {
        return float_remainder(b, Op::Floor, x, y);
    }
    let remainder = b.binary(Op::Rem, x, y);
    if !of.is_signed() {
        return remainder;
    }
    let signs = b.binary(Op::Xor, remainder, y);
    let (differ, is_left) = (
        test(b, Op::Less, signs, 0.0),
        test(b, Op::NotEqual, remainder, 0.0),
    );
    let (wraps, wrapped) = (
        b.binary(Op::And, differ, is_left),
        b.binary(Op::Add, remainder, y),
    );
    b.select(wraps, wrapped, remainder)
}

fn logarithm(b: &mut Builder, x: Value) -> Value {
    let binary = b.unary(Op::Log2, x);
    with_number(b, Op::Mul, binary, LN_2)
}

/// On the vertical axis, and at the origin, it is a right angle.
fn angle(b: &mut Builder, y: Value, x: Value) -> Value {
    let (ty, slope) = (b.type_of(x), b.binary(Op::Div, y, x));
    let (in_right_half, is_below) = (b.unary(Op::Atan, slope), test(b, Op::Less, y, 0.0));
    let [half_turn, right_angle] = [PI, FRAC_PI_2].map(|size| {
        let [down, up] = [-size, size].map(|number| b.number_of(ty, number));
        b.select(is_below, down, up)
    });
    let in_left_half = b.binary(Op::Add, in_right_half, half_turn);
    let [is_left, is_vertical] = [Op::Less, Op::Equal].map(|op| test(b, op, x, 0.0));
    let aside = b.select(is_left, in_left_half, in_right_half);
    b.select(is_vertical, right_angle, aside)
}

fn inverse_hyperbolic(b: &mut Builder, op: Op, x: Value) -> Value {
    if op == Op::Atanh {
        let one = b.number_of(b.type_of(x), 1.0);
        let [above, below] = [Op::Add, Op::Sub].map(|op| b.binary(op, one, x));
        let ratio = b.binary(Op::Div, above, below);
        let twice = logarithm(b, ratio);
        return with_number(b, Op::Mul, twice, 0.5);
    }
    let (magnitude, square) = (b.unary(Op::Abs, x), b.binary(Op::Mul, x, x));
    let moved = with_number(b, Op::Add, square, if op == Op::Asinh { 1.0 } else { -1.0 });
    let root = b.unary(Op::Sqrt, moved);
    let sum = b.binary(Op::Add, magnitude, root);
    let area = logarithm(b, sum);
    with_sign_of(b, area, x)
}

fn smooth_step(b: &mut Builder, low: Value, high: Value, x: Value) -> Value {
    let [way, span] = [x, high].map(|end| b.binary(Op::Sub, end, low));
    let ratio = b.binary(Op::Div, way, span);
    let t = b.unary(Op::Saturate, ratio);
    let (square, fall) = (b.binary(Op::Mul, t, t), with_number(b, Op::Mul, t, -2.0));
    let factor = with_number(b, Op::Add, fall, 3.0);
    b.binary(Op::Mul, square, factor)
}

fn derivative(b: &mut Builder, op: Op, immediate: u32, x: Value) -> Value {
    let ty = b.type_of(x);
    if x.as_const().is_some() {
        return b.filled(ty, 0);
    }
    let op = match (op, Granularity::from_immediate(immediate)) {
        (Op::DerivativeX, Granularity::Fine) => DxOp::DerivFineX,
        (Op::DerivativeX, _) => DxOp::DerivCoarseX,
        (_, Granularity::Fine) => DxOp::DerivFineY,
        _ => DxOp::DerivCoarseY,
    };
    call(b, op, ty, &[x])
}

/// The bits of the fraction, and the bias of the exponent, of a float of 32 or 64 bits.
fn float_format(of: Scalar) -> (u64, f64) {
    if of.bits() == 64 {
        (52, 1023.0)
    } else {
        (23, 127.0)
    }
}

/// Scales in two steps, since the whole power of two may be out of range where the result is not.
fn ldexp(b: &mut Builder, x: Value, exponent: Value) -> Value {
    let ty = b.type_of(x);
    let (fraction, bias) = float_format(scalar_in(ty));
    let exponent = b.convert(TypeId::I32, exponent);
    let [low, high] = [2.0 - 2.0 * bias, 2.0 * bias].map(|it| b.number_of(TypeId::I32, it));
    let exponent = b.op(Op::Clamp, TypeId::I32, 0, &[exponent, low, high]);
    let first = with_bits(b, Op::Shr, exponent, 1);
    let second = b.binary(Op::Sub, exponent, first);
    exactly(b, |b| {
        [first, second].into_iter().fold(x, |scaled, step| {
            let biased = with_number(b, Op::Add, step, bias);
            let biased = b.convert(unsigned(scalar_in(ty)), biased);
            let bits = with_bits(b, Op::Shl, biased, fraction);
            let power = b.bitcast(ty, bits);
            b.binary(Op::Mul, scaled, power)
        })
    })
}

/// The significand and the exponent. A denormal counts as zero, as it does in arithmetic.
pub(super) fn frexp(b: &mut Builder, value: Value) -> [Value; 2] {
    let ty = b.type_of(value);
    let wide = if scalar_in(ty) == Scalar::F64 {
        ty
    } else {
        TypeId::F32
    };
    let (of, x) = (scalar_in(wide), b.convert(wide, value));
    let (fraction, bias) = float_format(of);
    let exponent_bits = (2 * bias as u64 + 1) << fraction;
    let bits = b.bitcast(unsigned(of), x);
    let [biased, rest] =
        [exponent_bits, !exponent_bits].map(|mask| with_bits(b, Op::And, bits, mask));
    let biased = with_bits(b, Op::Shr, biased, fraction);
    let biased = b.convert(TypeId::I32, biased);
    let (is_zero, exponent) = (
        test(b, Op::Equal, biased, 0.0),
        with_number(b, Op::Sub, biased, bias - 1.0),
    );
    let significand = with_bits(b, Op::Or, rest, of.encode(0.5));
    let significand = b.bitcast(wide, significand);
    let significand = b.convert(ty, significand);
    [significand, exponent].map(|part| {
        let zero = b.filled(b.type_of(part), 0);
        b.select(is_zero, zero, part)
    })
}

/// One lane of `BitExtract` or `BitInsert`, which has one more operand.
pub(super) fn bit_field(b: &mut Builder, operands: &[Value]) -> Value {
    let (values, &[offset, count]) = operands.split_last_chunk().expect("an offset and a count");
    let ty = b.type_of(values[0]);
    let of = scalar_in(ty);
    if of.bits() == 64 {
        return wide_field(b, values, offset, count);
    }
    let values: Parts = values.iter().map(|&it| b.convert(word(of), it)).collect();
    let field = match *values {
        [base, field] => call(b, DxOp::Bfi, word(of), &[count, offset, field, base]),
        _ if of.is_signed() => call(b, DxOp::Ibfe, word(of), &[count, offset, values[0]]),
        _ => call(b, DxOp::Ubfe, word(of), &[count, offset, values[0]]),
    };
    // These take only five bits of the count.
    let is_whole = test(b, Op::Equal, count, 32.0);
    let result = b.select(is_whole, values[values.len() - 1], field);
    b.convert(ty, result)
}

/// No shift may be by 64, so an empty field is apart.
fn wide_field(b: &mut Builder, values: &[Value], offset: Value, count: Value) -> Value {
    let (ty, is_empty) = (b.type_of(values[0]), test(b, Op::Equal, count, 0.0));
    let shift_type = if values.len() == 1 { ty } else { TypeId::U64 };
    let [offset, count] = [offset, count].map(|number| b.convert(shift_type, number));
    let width = b.filled(shift_type, 64);
    let unused = b.binary(Op::Sub, width, count);
    let above = b.binary(Op::Sub, unused, offset);
    let &[base, field] = values else {
        let at_top = b.binary(Op::Shl, values[0], above);
        let (field, zero) = (b.binary(Op::Shr, at_top, unused), b.filled(ty, 0));
        return b.select(is_empty, zero, field);
    };
    let [old, new] = [base, field].map(|value| b.bitcast(TypeId::U64, value));
    let old_field = b.binary(Op::Shr, old, offset);
    let changes = b.binary(Op::Xor, old_field, new);
    let at_top = b.binary(Op::Shl, changes, unused);
    let in_place = b.binary(Op::Shr, at_top, above);
    let changed = b.binary(Op::Xor, old, in_place);
    let changed = b.bitcast(ty, changed);
    b.select(is_empty, base, changed)
}
