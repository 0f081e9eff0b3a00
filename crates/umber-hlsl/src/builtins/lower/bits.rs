//! Reinterpreting, packing and unpacking.

use umber_types::{Narrowing, Op, Packing, Scalar, TypeId};

use crate::builtins::term::{Call, Term};

const FLOAT2: TypeId = TypeId::of(Scalar::F32, 2);
const UINT2: TypeId = TypeId::of(Scalar::U32, 2);

pub fn reinterpret<'e>(call: &Call<'e>) -> Term<'e> {
    call[0].bitcast(call.result_scalar())
}

pub fn join_double<'e>(call: &Call<'e>) -> Term<'e> {
    call.by_scalar(call.result, &[call[0], call[1]], |words| {
        let double = TypeId::of(Scalar::F64, 1);
        call.op(Op::Bitcast, double, 0, &[call.vector(words)])
    })
}

pub fn split_double<'e>(call: &Call<'e>) -> Term<'e> {
    for (word, output) in [(0, call[1]), (1, call[2])] {
        output.set(call.by_scalar(output.ty(), &[call[0]], |double| {
            call.op(Op::Bitcast, UINT2, 0, double).part(word)
        }));
    }
    call.void()
}

pub fn f16tof32<'e>(call: &Call<'e>) -> Term<'e> {
    call.by_scalar(call.result, &call.args, |word| {
        let pair = call.op(Op::Unpack, FLOAT2, Packing::Half2.immediate(), word);
        pair.part(0)
    })
}

pub fn f32tof16<'e>(call: &Call<'e>) -> Term<'e> {
    call.by_scalar(call.result, &call.args, |x| {
        let pair = call.vector(&[x[0], x[0].like(0.0)]);
        call.op(Op::Pack, TypeId::U32, Packing::Half2.immediate(), &[pair])
    })
}

/// The four bytes of a word, each extended to a 32-bit `scalar` by its sign if it has one.
fn bytes(word: Term<'_>, scalar: Scalar) -> Term<'_> {
    let copies = word.bitcast(scalar).splat(TypeId::of(scalar, 4));
    if scalar.is_signed() {
        (copies << [24, 16, 8, 0]) >> 24_u32
    } else {
        (copies >> [0, 8, 16, 24]) & 255_u32
    }
}

pub fn unpack<'e>(call: &Call<'e>) -> Term<'e> {
    if call.is_for_dxil {
        return call.op(Op::UnpackBytes, call.result, 0, &call.args);
    }
    let scalar = call.result_scalar();
    let wide = if scalar.is_signed() {
        Scalar::I32
    } else {
        Scalar::U32
    };
    bytes(call[0], wide).convert(scalar)
}

fn narrowed<'e>(call: &Call<'e>, narrowing: Narrowing) -> Term<'e> {
    let values = match narrowing {
        _ if call.is_for_dxil => {
            return call.op(
                Op::PackBytes,
                TypeId::U32,
                narrowing.immediate(),
                &call.args,
            );
        }
        Narrowing::Wrap => call[0],
        Narrowing::ClampUnsigned => call[0].clamp(0.0, 255.0),
        Narrowing::ClampSigned => call[0].clamp(-128.0, 127.0),
    };
    ((values.convert(Scalar::U32) & 255_u32) << [0, 8, 16, 24]).fold(Op::Or)
}

pub fn pack<'e>(call: &Call<'e>) -> Term<'e> {
    narrowed(call, Narrowing::Wrap)
}

pub fn pack_clamp_signed<'e>(call: &Call<'e>) -> Term<'e> {
    narrowed(call, Narrowing::ClampSigned)
}

pub fn pack_clamp_unsigned<'e>(call: &Call<'e>) -> Term<'e> {
    narrowed(call, Narrowing::ClampUnsigned)
}

pub fn dot4add<'e>(call: &Call<'e>) -> Term<'e> {
    call.op(Op::DotBytes, call.result, 0, &call.args[..2]) + call[2]
}

/// Slides the reference over the source a byte at a time, and leaves out its zero bytes.
pub fn msad4<'e>(call: &Call<'e>) -> Term<'e> {
    let (low, high) = (call[1].part(0), call[1].part(1));
    let windows = [0_u32, 8, 16, 24].map(|shift| match shift {
        0 => low,
        _ => (low >> shift) | (high << (32 - shift)),
    });
    if call.is_for_dxil {
        let operands = [call[0].splat(call.result), call.vector(&windows), call[2]];
        return call.op(Op::ByteDistance, call.result, 0, &operands);
    }
    let reference = bytes(call[0], Scalar::U32).keep();
    let sums = windows.map(|window| {
        let source = bytes(window, Scalar::U32).keep();
        let distance = source.with(Op::Max, reference) - source.with(Op::Min, reference);
        let is_masked = reference.test(Op::Equal, 0.0);
        is_masked.select(reference, distance).fold(Op::Add)
    });
    call[2] + call.vector(&sums)
}

/// Each pair of lanes is one number, its low word first.
pub fn add_uint64<'e>(call: &Call<'e>) -> Term<'e> {
    let sum = (call[0] + call[1]).keep();
    let lane = |lane: u32| match lane % 2 {
        0 => sum.part(lane),
        _ => {
            let carries = sum.part(lane - 1).test(Op::Less, call[0].part(lane - 1));
            sum.part(lane) + carries.convert(Scalar::U32)
        }
    };
    call.construct(call.result, (0..call.result.lanes().into()).map(lane))
}
