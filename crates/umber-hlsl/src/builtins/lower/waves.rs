//! Wave functions that take more than one operation.

use umber_types::{Op, Scalar, Scan, TypeId, WaveFold};

use crate::builtins::term::{Call, Term};

const BALLOT: TypeId = TypeId::of(Scalar::U32, 4);

fn count<'e>(call: &Call<'e>, scan: Scan) -> Term<'e> {
    let mut ballot = call.op(Op::WaveBallot, BALLOT, 0, &[call[0]]);
    if let Some(partition) = call.get(1) {
        ballot = ballot & partition;
    }
    call.op(Op::WaveCount, TypeId::U32, scan.immediate(), &[ballot])
}

pub fn active_count<'e>(call: &Call<'e>) -> Term<'e> {
    count(call, Scan::All)
}

pub fn prefix_count<'e>(call: &Call<'e>) -> Term<'e> {
    count(call, Scan::BelowSelf)
}

/// Lanes match if all their scalars do.
pub fn matching<'e>(call: &Call<'e>) -> Term<'e> {
    let of = |value| call.op(Op::WaveMatch, BALLOT, 0, &[value]);
    let value = call[0];
    if value.ty().shape().is_some() {
        return of(value);
    }
    let rest = (1..value.part_count()).map(|row| of(value.part(row)));
    rest.fold(of(value.part(0)), |all, row| all & row)
}

/// The immediate of a fold over all active lanes.
pub const fn active(op: Op) -> u32 {
    let scan = Scan::All;
    WaveFold { scan, op }.immediate()
}

/// The immediate of a fold over the active lanes below this one.
pub const fn prefix(op: Op) -> u32 {
    let scan = Scan::BelowSelf;
    WaveFold { scan, op }.immediate()
}
