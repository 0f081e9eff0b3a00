//! The operations that work lane by lane.

use std::cmp::Ordering;

use crate::{Op, Scalar};

/// One lane of a `LANEWISE` operation whose first operand is a `from` and whose result is a `to`.
#[inline(always)]
pub fn lane(op: Op, from: Scalar, to: Scalar, [a, b, c]: [u64; 3]) -> Option<u64> {
    let order = || compare(from, a, b);
    let bits = match op {
        Op::Select if a != 0 => b,
        Op::Select => c,
        Op::Convert => convert(from, to, a),
        Op::Equal => order().is_some_and(Ordering::is_eq).into(),
        Op::NotEqual => order().is_none_or(Ordering::is_ne).into(),
        Op::Less => order().is_some_and(Ordering::is_lt).into(),
        Op::LessEqual => order().is_some_and(Ordering::is_le).into(),
        Op::Greater => order().is_some_and(Ordering::is_gt).into(),
        Op::GreaterEqual => order().is_some_and(Ordering::is_ge).into(),
        Op::Ldexp => round(from, libm::ldexp(from.to_f64(a), b as i32)),
        _ if from.is_float() => float(op, from, [a, b, c])?,
        _ => integer(op, from, [a, b, c])? as u64,
    };
    Some(bits & to.mask())
}

/// `map`, which would stay a call where code is optimized for size, and keep a kernel from folding.
#[inline(always)]
fn each<T>([a, b, c]: [u64; 3], read: impl Fn(u64) -> T) -> [T; 3] {
    [read(a), read(b), read(c)]
}

/// The bits of a computed float. Hosts differ in the sign and the payload of a NaN.
#[inline]
pub(super) fn round(scalar: Scalar, number: f64) -> u64 {
    match scalar.bits() {
        32 if number.is_nan() => 0x7fc0_0000,
        64 if number.is_nan() => 0x7ff8 << 48,
        _ => scalar.encode(number),
    }
}

#[inline(always)]
fn compare(scalar: Scalar, a: u64, b: u64) -> Option<Ordering> {
    if scalar.is_float() {
        scalar.to_f64(a).partial_cmp(&scalar.to_f64(b))
    } else {
        Some(scalar.to_i128(a).cmp(&scalar.to_i128(b)))
    }
}

#[inline(always)]
fn convert(from: Scalar, to: Scalar, bits: u64) -> u64 {
    match (from.is_float(), to.full_precision()) {
        (_, to) if to == from.full_precision() => bits,
        (_, Scalar::Bool) => u64::from(from.to_f64(bits) != 0.0),
        // Through `f64`, a 64-bit integer would be rounded twice.
        (false, Scalar::F32) => (from.to_i128(bits) as f32).to_bits().into(),
        _ if to.is_float() => round(to, from.to_f64(bits)),
        (false, _) => from.to_i128(bits) as u64,
        // Vulkan leaves a float out of range open. Direct3D saturates it, and makes a NaN zero.
        (true, _) => {
            let highest = i128::from(to.mask() >> u32::from(to.is_signed()));
            let lowest = highest - i128::from(to.mask());
            (from.to_f64(bits) as i128).clamp(lowest, highest) as u64
        }
    }
}

#[inline(always)]
fn integer(op: Op, scalar: Scalar, operands: [u64; 3]) -> Option<i128> {
    let ([a, b, c], width) = (each(operands, |bits| scalar.to_i128(bits)), scalar.bits());
    let shift = || u32::try_from(b).ok().filter(|&count| count < width);
    Some(match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a.wrapping_mul(b),
        Op::MulHigh => a.wrapping_mul(b) >> width,
        Op::Div => a.checked_div(b)?,
        Op::Rem => a.checked_rem(b)?,
        Op::Mod => (a.checked_rem(b)? + b) % b,
        Op::Neg => -a,
        Op::Abs => a.abs(),
        Op::Sign => a.signum(),
        Op::Min => a.min(b),
        Op::Max => a.max(b),
        Op::Clamp => a.max(b).min(c),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a << shift()?,
        Op::Shr => a >> shift()?,
        Op::BitReverse => (operands[0].reverse_bits() >> (64 - width)).into(),
        Op::BitCount => operands[0].count_ones().into(),
        Op::ByteDistance => {
            let [reference, source, _] = operands.map(u64::to_le_bytes);
            let pairs = reference.into_iter().zip(source).filter(|pair| pair.0 != 0);
            pairs.fold(c, |sum, (a, b)| sum + i128::from(a.abs_diff(b)))
        }
        Op::FindLsb if a == 0 => -1,
        Op::FindLsb => a.trailing_zeros().into(),
        Op::FindMsb => a.max(!a).checked_ilog2().map_or(-1, i128::from),
        _ => return None,
    })
}

/// Drops a NaN, and takes the negative zero for the lesser, so that it commutes.
#[inline]
fn min(a: f64, b: f64) -> f64 {
    if b.is_nan() || a < b || a == b && a.is_sign_negative() {
        a
    } else {
        b
    }
}

#[inline]
fn max(a: f64, b: f64) -> f64 {
    -min(-a, -b)
}

#[inline]
pub(super) fn clamp(number: f64, low: f64, high: f64) -> f64 {
    min(max(number, low), high)
}

/// Works in `f64` and rounds once, which is exact for the four operations and the square root of
/// the narrower types.
#[inline(always)]
fn float(op: Op, scalar: Scalar, operands: [u64; 3]) -> Option<u64> {
    let [a, b, c] = each(operands, |bits| scalar.to_f64(bits));
    let sign = 1 << (scalar.bits() - 1);
    let number = match op {
        Op::Neg => return Some(operands[0] ^ sign),
        Op::Abs => return Some(operands[0] & !sign),
        Op::IsNan => return Some(a.is_nan().into()),
        Op::IsInfinite => return Some(a.is_infinite().into()),
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Div => a / b,
        Op::Rem => libm::fmod(a, b),
        Op::Mod => match libm::fmod(a, b) {
            0.0 => 0.0,
            rest if (rest < 0.0) != (b < 0.0) => rest + b,
            rest => rest,
        },
        Op::Sign => f64::from(i8::from(a > 0.0) - i8::from(a < 0.0)),
        Op::Min => min(a, b),
        Op::Max => max(a, b),
        Op::Clamp => clamp(a, b, c),
        Op::Saturate => clamp(a, 0.0, 1.0),
        Op::Fma if scalar.bits() == 32 => libm::fmaf(a as f32, b as f32, c as f32).into(),
        Op::Fma => libm::fma(a, b, c),
        Op::Mad => scalar.to_f64(scalar.encode(a * b)) + c,
        Op::Floor => libm::floor(a),
        Op::Ceil => libm::ceil(a),
        Op::Trunc => libm::trunc(a),
        Op::Round => libm::rint(a),
        Op::Fract => a - libm::floor(a),
        Op::Sqrt => libm::sqrt(a),
        Op::InverseSqrt => 1.0 / libm::sqrt(a),
        Op::Exp => libm::exp(a),
        Op::Exp2 => libm::exp2(a),
        Op::Log => libm::log(a),
        Op::Log2 => libm::log2(a),
        Op::Pow if a < 0.0 || a == 0.0 && b == 0.0 => return None,
        Op::Pow => libm::pow(a, b),
        Op::Sin => libm::sin(a),
        Op::Cos => libm::cos(a),
        Op::Tan => libm::tan(a),
        Op::Asin => libm::asin(a),
        Op::Acos => libm::acos(a),
        Op::Atan => libm::atan(a),
        Op::Atan2 => libm::atan2(a, b),
        Op::Sinh => libm::sinh(a),
        Op::Cosh => libm::cosh(a),
        Op::Tanh => libm::tanh(a),
        Op::Asinh => libm::asinh(a),
        Op::Acosh => libm::acosh(a),
        Op::Atanh => libm::atanh(a),
        Op::Mix => a * (1.0 - c) + b * c,
        Op::Step => f64::from(u8::from(b.partial_cmp(&a) != Some(Ordering::Less))),
        Op::SmoothStep => {
            let t = clamp((c - a) / (b - a), 0.0, 1.0);
            t * t * (3.0 - 2.0 * t)
        }
        _ => return None,
    };
    Some(round(scalar, number))
}

/// Whether an operation on signed integers has a result that their type can't hold.
#[inline]
pub fn overflows(op: Op, scalar: Scalar, operands: [u64; 2]) -> bool {
    if !scalar.is_signed() {
        return false;
    }
    let [a, b] = operands.map(|bits| scalar.to_i128(bits));
    let exact = match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Neg => -a,
        Op::Abs => a.abs(),
        Op::Div if b == -1 => -a,
        _ => return false,
    };
    let limit = 1 << (scalar.bits() - 1);
    !(-limit..limit).contains(&exact)
}
