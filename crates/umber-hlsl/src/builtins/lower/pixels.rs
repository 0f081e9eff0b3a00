//! Reading a pixel shader's inputs at other places, and the status of a read.

use umber_types::{Op, Scalar, TypeId};

use crate::builtins::term::{Call, Term};

/// The low four bits of each offset are a signed number of sixteenths of a pixel.
pub fn at_offset<'e>(call: &Call<'e>) -> Term<'e> {
    let sixteenths = (call[1] << 28_u32) >> 28_u32;
    call[0].with(
        Op::InterpolateAtOffset,
        sixteenths.convert(Scalar::F32) * (1.0 / 16.0),
    )
}

pub fn is_mapped<'e>(call: &Call<'e>) -> Term<'e> {
    call.op(
        Op::IsResident,
        TypeId::BOOL,
        0,
        &[call[0].convert(Scalar::U32)],
    )
}
