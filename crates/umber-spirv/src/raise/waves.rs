//! Wave operations that Vulkan lacks, or has only in extensions that few drivers do. The one for
//! partitions is faster than what stands in for it here, and is used if it is listed.

use umber_ir::{InstId, Value, Values};
use umber_opt::Copier;
use umber_types::{Hint, Layouts, Op, Scalar, Stage, TypeId, WaveFold};

use super::{Candidate, Rewrite, with_bits};
use crate::assembler::unsigned;
use crate::features::Extension;

const BALLOT: TypeId = TypeId::of(Scalar::U32, 4);
const WIDEST_WAVE: u32 = 128;

#[inline]
pub fn choose(it: Candidate) -> Option<Rewrite> {
    let partitions = || it.features.lists(Extension::Partitioned);
    Some(match (it.op(), it.operands()) {
        (Op::WaveAllEqual | Op::WaveAny | Op::WaveAll, _) if it.first().is_vector() => each_lane,
        (Op::WaveMatch, _) if !partitions() => match_by_turns,
        (Op::WaveFold, [_, _]) if !partitions() => fold_by_turns,
        (Op::QuadRead, [_, lane]) if lane.as_const().is_none() => read_any_of_quad,
        (Op::QuadAny | Op::QuadAll, _) => vote_in_quad,
        _ => return None,
    })
}

fn each_lane(copy: &mut Copier, _: &mut Layouts, id: InstId) -> Value {
    let (inst, vector) = (copy.source[id], copy.operand(id, 0));
    let vote = |lane: u8| {
        let value = copy.extract(vector, lane.into());
        copy.op(inst.op, TypeId::BOOL, 0, &[value])
    };
    let votes: Values = (0..inst.ty.lanes()).map(vote).collect();
    copy.construct(inst.ty, &votes)
}

/// Serves the groups of lanes with equal `key` one at a time. All lanes that still wait run `serve`
/// together, and it is told whose turn it is.
fn by_turns(
    copy: &mut Copier,
    key: Value,
    ty: TypeId,
    serve: impl FnOnce(&mut Copier, Value) -> Value,
) -> Value {
    let mut entries = copy.interface.entry_points.iter();
    let has_helpers = entries.any(|entry| entry.stage == Stage::Pixel);
    let (result, zero) = (copy.declare(ty), copy.u32(0));
    let counter = has_helpers.then(|| copy.declare_with(zero));
    let turns = copy.begin_loop(counter.as_slice(), Hint::None);
    let first = copy.unary(Op::WaveReadFirst, key);
    let same = copy.compare(Op::Equal, first, key);
    let mut is_done = copy.op(Op::All, TypeId::BOOL, 0, &[same]);
    let value = serve(copy, is_done);
    // A helper lane may take no part in wave operations, and then its turn never comes.
    if let Some(counter) = counter {
        let (earlier, most) = (copy.get(counter), copy.u32(WIDEST_WAVE));
        let count = with_bits(copy, Op::Add, earlier, 1);
        copy.set(counter, count);
        let is_last = copy.compare(Op::Equal, count, most);
        is_done = copy.binary(Op::Or, is_done, is_last);
    }
    copy.begin_if(is_done, Hint::None);
    copy.set(result, value);
    copy.exit(turns);
    copy.end();
    copy.end();
    copy.get(result)
}

fn match_by_turns(copy: &mut Copier, _: &mut Layouts, id: InstId) -> Value {
    let mut key = copy.operand(id, 0);
    // A NaN is not equal to itself, and would wait for ever.
    let ty = copy.type_of(key);
    if ty.scalar().is_some_and(Scalar::is_float) {
        key = copy.bitcast(unsigned(ty), key);
    }
    by_turns(copy, key, BALLOT, |copy, is_served| {
        copy.op(Op::WaveBallot, BALLOT, 0, &[is_served])
    })
}

fn fold_by_turns(copy: &mut Copier, _: &mut Layouts, id: InstId) -> Value {
    let (inst, value, partition) = (copy.source[id], copy.operand(id, 0), copy.operand(id, 1));
    let identity = WaveFold::from_immediate(inst.immediate)
        .op
        .identity()
        .zip(inst.ty.scalar());
    let identity = copy.filled(
        inst.ty,
        identity.map_or(0, |(element, scalar)| element.bits(scalar)),
    );
    // The bits of lanes that are not active count for nothing.
    let active = copy.op(Op::WaveBallot, BALLOT, 0, &[Value::TRUE]);
    let key = copy.binary(Op::And, partition, active);
    by_turns(copy, key, inst.ty, |copy, is_served| {
        let share = copy.select(is_served, value, identity);
        copy.op(Op::WaveFold, inst.ty, inst.immediate, &[share])
    })
}

/// SPIR-V wants the whole quad to name the same lane.
fn read_any_of_quad(copy: &mut Copier, _: &mut Layouts, id: InstId) -> Value {
    let (ty, value, wanted) = (copy.source[id].ty, copy.operand(id, 0), copy.operand(id, 1));
    let zero = copy.u32(0);
    let first = copy.op(Op::QuadRead, ty, 0, &[value, zero]);
    (1..4).fold(first, |earlier, lane| {
        let lane = copy.u32(lane);
        let read = copy.op(Op::QuadRead, ty, 0, &[value, lane]);
        let is_wanted = copy.compare(Op::Equal, wanted, lane);
        copy.select(is_wanted, read, earlier)
    })
}

fn vote_in_quad(copy: &mut Copier, _: &mut Layouts, id: InstId) -> Value {
    let (inst, own) = (copy.source[id], copy.operand(id, 0));
    let join = if inst.op == Op::QuadAny {
        Op::Or
    } else {
        Op::And
    };
    (0..2).fold(own, |vote, across| {
        let other = copy.op(Op::QuadSwap, inst.ty, across, &[vote]);
        copy.binary(join, vote, other)
    })
}
