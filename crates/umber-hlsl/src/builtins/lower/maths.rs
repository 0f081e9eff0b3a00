//! The numeric functions that have no single operation.

use std::f64::consts::{LOG10_2, PI};

use umber_types::{Op, Scalar, TypeId};

use crate::builtins::term::{Call, Term};

pub fn abs<'e>(call: &Call<'e>) -> Term<'e> {
    let x = call[0];
    if x.is_unsigned() { x } else { x.map(Op::Abs) }
}

pub fn sign<'e>(call: &Call<'e>) -> Term<'e> {
    let x = call[0];
    if x.is_unsigned() {
        return x.test(Op::NotEqual, 0.0).convert(Scalar::I32);
    }
    x.map(Op::Sign).convert(Scalar::I32)
}

pub fn mad<'e>(call: &Call<'e>) -> Term<'e> {
    if call[0].scalar().is_float() {
        call.op(Op::Mad, call.result, 0, &call.args)
    } else {
        call[0] * call[1] + call[2]
    }
}

pub fn rcp<'e>(call: &Call<'e>) -> Term<'e> {
    call[0].like(1.0) / call[0]
}

pub fn degrees<'e>(call: &Call<'e>) -> Term<'e> {
    call[0] * (180.0 / PI)
}

pub fn radians<'e>(call: &Call<'e>) -> Term<'e> {
    call[0] * (PI / 180.0)
}

pub fn log10<'e>(call: &Call<'e>) -> Term<'e> {
    call[0].map(Op::Log2) * LOG10_2
}

/// By repeated squaring.
pub fn whole_power(base: Term<'_>, power: i32) -> Term<'_> {
    let (mut square, mut product) = (base.keep(), None::<Term>);
    let mut rest = power.unsigned_abs();
    while rest != 0 {
        if rest & 1 != 0 {
            product = Some(product.map_or(square, |product| product * square));
        }
        rest >>= 1;
        square = (square * square).keep();
    }
    let product = product.unwrap_or(base.like(1.0));
    if power < 0 {
        base.like(1.0) / product
    } else {
        product
    }
}

pub fn ldexp<'e>(call: &Call<'e>) -> Term<'e> {
    call[0] * call[1].map(Op::Exp2)
}

pub fn frexp<'e>(call: &Call<'e>) -> Term<'e> {
    let split = |x: Term<'e>| {
        let pair = call.tuple(&[x.ty(), x.ty().with_scalar(Scalar::I32)]);
        call.op(Op::Frexp, pair, 0, &[x])
    };
    let exponents = call[0].by_row(|row| split(row).part(1));
    call[1].set(exponents.convert(call[0].scalar()));
    call[0].by_row(|row| split(row).part(0))
}

pub fn modf<'e>(call: &Call<'e>) -> Term<'e> {
    let whole = call[0].map(Op::Trunc);
    call[1].set(whole);
    call[0] - whole
}

pub fn sincos<'e>(call: &Call<'e>) -> Term<'e> {
    call[1].set(call[0].map(Op::Sin));
    call[2].set(call[0].map(Op::Cos));
    call.void()
}

pub fn isfinite<'e>(call: &Call<'e>) -> Term<'e> {
    !(call[0].is(Op::IsNan) | call[0].is(Op::IsInfinite))
}

/// From the exponent's bits, since a driver may flush a denormal before it compares.
pub fn isnormal<'e>(call: &Call<'e>) -> Term<'e> {
    let (bits, mask) = match call[0].scalar() {
        Scalar::F16 => (call[0].bitcast(Scalar::U16), 0x7c00_u32),
        _ => (
            call[0].convert(Scalar::F32).bitcast(Scalar::U32),
            0x7f80_0000,
        ),
    };
    let exponent = bits & mask;
    exponent.test(Op::NotEqual, 0.0) & exponent.test(Op::NotEqual, mask)
}

pub fn any<'e>(call: &Call<'e>) -> Term<'e> {
    call[0].convert(Scalar::Bool).reduce(Op::Any)
}

pub fn all<'e>(call: &Call<'e>) -> Term<'e> {
    call[0].convert(Scalar::Bool).reduce(Op::All)
}

pub fn clip<'e>(call: &Call<'e>) -> Term<'e> {
    let is_outside = call[0].test(Op::Less, 0.0).reduce(Op::Any);
    call.run_if(is_outside, call.op(Op::Demote, TypeId::VOID, 0, &[]));
    call.void()
}

pub fn dst<'e>(call: &Call<'e>) -> Term<'e> {
    let (a, b) = (call[0], call[1]);
    let product = a.part(1) * b.part(1);
    call.vector(&[product.like(1.0), product, a.part(2), b.part(3)])
}

pub fn lit<'e>(call: &Call<'e>) -> Term<'e> {
    let (light, half, power) = (call[0], call[1], call[2]);
    let (zero, one) = (light.like(0.0), light.like(1.0));
    let faces_away = light.test(Op::Less, zero);
    let is_dull = faces_away | half.test(Op::Less, zero);
    let specular = is_dull.select(zero, half.with(Op::Pow, power));
    call.vector(&[one, faces_away.select(zero, light), specular, one])
}

pub fn color_to_bytes<'e>(call: &Call<'e>) -> Term<'e> {
    // Direct3D's factor, a little over 255, so that truncation doesn't lose an exact byte.
    (call[0].swizzle([2, 1, 0, 3]) * 255.001_953).convert(Scalar::I32)
}

pub fn dot2add<'e>(call: &Call<'e>) -> Term<'e> {
    if call.is_for_dxil {
        return call.op(Op::DotHalves, TypeId::F32, 0, &call.args);
    }
    let halves = [call[0].convert(Scalar::F32), call[1].convert(Scalar::F32)];
    call.op(Op::Dot, TypeId::F32, 0, &halves) + call[2]
}

/// A matrix of one row or column is a vector, and is its own transpose.
pub fn transpose<'e>(call: &Call<'e>) -> Term<'e> {
    match call.result.shape() {
        Some(_) => call[0],
        None => call.op(Op::Transpose, call.result, 0, &call.args),
    }
}

pub fn determinant<'e>(call: &Call<'e>) -> Term<'e> {
    match call[0].ty().shape() {
        Some(_) => call[0],
        None => call.op(Op::Determinant, call.result, 0, &call.args),
    }
}

/// The product of a `rows` by `inner` matrix and an `inner` by `columns` one. With an `inner` of
/// one, either may be a scalar that scales the other.
pub fn product<'e>(call: &Call<'e>, [rows, inner, columns]: [u8; 3]) -> Term<'e> {
    let (a, b) = (call[0], call[1]);
    match (rows, inner, columns) {
        (1, 1, _) => a.splat(b.ty()) * b,
        (_, 1, 1) => a * b.splat(a.ty()),
        (_, 1, _) => {
            let row = |row| a.part(row).splat(b.ty()) * b;
            call.construct(call.result, (0..rows.into()).map(row))
        }
        (1, _, 1) => call.op(Op::Dot, call.result, 0, &[a, b]),
        // A row of HLSL is a column of the HIR.
        _ => call.op(Op::MatrixProduct, call.result, 0, &[b, a]),
    }
}
