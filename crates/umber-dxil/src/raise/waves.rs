//! Operations of waves and quads, and barriers.

use umber_ir::{Builder, InstId, Value};
use umber_opt::Copier;
use umber_types::{Barrier, Hint, Op, Scan, Stage, Traits, TypeId, WaveFold};

use super::{Parts, Raise, assemble, lanes_of, scalar_in, test, with_bits};
use crate::ops::{DxOp, call};
use crate::parts::part_of;

const VOID: TypeId = TypeId::VOID;

impl Raise<'_> {
    /// One lane of a lane-wise operation.
    pub(super) fn wave_lane(
        &self,
        b: &mut Builder,
        op: Op,
        immediate: u32,
        operands: &[Value],
    ) -> Value {
        let ty = b.type_of(operands[0]);
        match op {
            Op::WaveAllEqual => call(b, DxOp::WaveActiveAllEqual, ty, operands),
            Op::WaveReadFirst => call(b, DxOp::WaveReadLaneFirst, ty, operands),
            _ => swap(b, operands[0], immediate),
        }
    }

    pub(super) fn wave(&mut self, copy: &mut Copier, id: InstId) -> Option<Value> {
        let inst = copy.source[id];
        if !inst.op.is(Traits::CONVERGENT) {
            return None;
        }
        let (operands, ty) = (copy.operands(id), inst.ty.with_lanes(1));
        Some(match inst.op {
            Op::Barrier => barrier(copy, Barrier::from_bits_retain(inst.immediate), self.stage),
            Op::WaveIsFirst => call(copy, DxOp::WaveIsFirstLane, VOID, &[]),
            Op::WaveBallot => {
                let words = call(copy, DxOp::WaveActiveBallot, VOID, &operands);
                assemble(copy, inst.ty, |copy, word| copy.extract(words, word))
            }
            Op::WaveCount => count(copy, id),
            Op::WaveMatch => {
                let lanes = lanes_of(copy, operands[0]).into_iter();
                let masks: Parts = lanes
                    .map(|lane| by_number(copy, DxOp::WaveMatch, lane, &[]))
                    .collect();
                assemble(copy, inst.ty, |copy, word| {
                    let all = copy.u32(u32::MAX);
                    masks.iter().fold(all, |earlier, &mask| {
                        let own = copy.extract(mask, word);
                        copy.binary(Op::And, earlier, own)
                    })
                })
            }
            Op::WaveAny
            | Op::WaveAll
            | Op::WaveRead
            | Op::QuadRead
            | Op::QuadAny
            | Op::QuadAll
            | Op::WaveFold => assemble(copy, inst.ty, |copy, lane| {
                let (value, second) = (copy.extract(operands[0], lane), operands.get(1).copied());
                match (inst.op, second) {
                    (Op::WaveAny, _) => call(copy, DxOp::WaveAnyTrue, VOID, &[value]),
                    (Op::WaveAll, _) => call(copy, DxOp::WaveAllTrue, VOID, &[value]),
                    (Op::WaveRead, Some(from)) => {
                        call(copy, DxOp::WaveReadLaneAt, ty, &[value, from])
                    }
                    (Op::QuadRead, Some(from)) => {
                        call(copy, DxOp::QuadReadLaneAt, ty, &[value, from])
                    }
                    (Op::WaveFold, _) => self.fold(
                        copy,
                        WaveFold::from_immediate(inst.immediate),
                        value,
                        second,
                    ),
                    _ => self.vote_in_quad(copy, inst.op == Op::QuadAll, value),
                }
            }),
            _ => return None,
        })
    }

    fn vote_in_quad(&self, b: &mut Builder, needs_all: bool, own: Value) -> Value {
        if self.options.model >= DxOp::QuadVote.row().model {
            let kind = b.u32(needs_all.into());
            return call(b, DxOp::QuadVote, TypeId::BOOL, &[own, kind]);
        }
        (0..2).fold(own, |vote, across| {
            let other = swap(b, vote, across);
            b.binary(if needs_all { Op::And } else { Op::Or }, vote, other)
        })
    }

    fn fold(
        &self,
        b: &mut Copier,
        fold: WaveFold,
        value: Value,
        partition: Option<Value>,
    ) -> Value {
        let (ty, WaveFold { scan, op }) = (b.type_of(value), fold);
        if ty == TypeId::BOOL {
            let number = b.convert(TypeId::U32, value);
            let folded = self.fold(b, fold, number, partition);
            let lowest = with_bits(b, Op::And, folded, 1);
            return b.convert(ty, lowest);
        }
        if scan == Scan::UpToSelf {
            let scan = Scan::BelowSelf;
            let below = self.fold(b, WaveFold { scan, op }, value, partition);
            return b.binary(op, below, value);
        }
        let is_unsigned = scalar_in(ty).is_integer() && !scalar_in(ty).is_signed();
        let sign = b.u32(is_unsigned.into());
        let mut code = |ops: &[Op]| Some(b.u32(ops.iter().position(|&it| it == op)? as u32));
        let arithmetic = code(&[Op::Add, Op::Mul, Op::Min, Op::Max]);
        let bitwise = code(&[Op::And, Op::Or, Op::Xor]);
        let in_partition = code(&[Op::Add, Op::And, Op::Or, Op::Xor, Op::Mul]);
        let has_partitions = self.options.model >= DxOp::WaveMultiPrefixOp.row().model;
        match (scan, partition, arithmetic, bitwise, in_partition) {
            (Scan::All, None, Some(code), ..) => {
                call(b, DxOp::WaveActiveOp, ty, &[value, code, sign])
            }
            (Scan::All, None, _, Some(code), _) => call(b, DxOp::WaveActiveBit, ty, &[value, code]),
            (Scan::BelowSelf, None, Some(code), _, Some(_)) => {
                call(b, DxOp::WavePrefixOp, ty, &[value, code, sign])
            }
            (Scan::BelowSelf, .., Some(code)) if has_partitions => {
                let members = partition
                    .unwrap_or_else(|| call(b, DxOp::WaveActiveBallot, VOID, &[Value::TRUE]));
                let [x, y, z, w] = [0, 1, 2, 3].map(|word| b.extract(members, word));
                call(
                    b,
                    DxOp::WaveMultiPrefixOp,
                    ty,
                    &[value, x, y, z, w, code, sign],
                )
            }
            _ => fold_lane_by_lane(b, fold, value, partition),
        }
    }
}

/// Calls an operation that has no overload for bools.
fn by_number(b: &mut Builder, op: DxOp, mut value: Value, rest: &[Value]) -> Value {
    if b.type_of(value) == TypeId::BOOL {
        value = b.convert(TypeId::U32, value);
    }
    call(b, op, b.type_of(value), &[&[value], rest].concat())
}

fn swap(b: &mut Builder, value: Value, across: u32) -> Value {
    let across = b.u32(across);
    let other = by_number(b, DxOp::QuadOp, value, &[across]);
    b.convert(b.type_of(value), other)
}

/// All lanes read each lane in turn, and each takes those that count for it.
fn fold_lane_by_lane(
    b: &mut Copier,
    fold: WaveFold,
    value: Value,
    partition: Option<Value>,
) -> Value {
    let (ty, active) = (
        b.type_of(value),
        call(b, DxOp::WaveActiveBallot, VOID, &[Value::TRUE]),
    );
    let members = assemble(b, TypeId::U32.with_lanes(4), |b, word| {
        let (active, chosen) = (
            b.extract(active, word),
            partition.map(|it| b.extract(it, word)),
        );
        chosen.map_or(active, |chosen| b.binary(Op::And, active, chosen))
    });
    let lanes = call(b, DxOp::WaveGetLaneCount, VOID, &[]);
    let end = if fold.scan == Scan::All {
        lanes
    } else {
        call(b, DxOp::WaveGetLaneIndex, VOID, &[])
    };
    let identity = b.filled(
        ty,
        fold.op.identity().map_or(0, |it| it.bits(scalar_in(ty))),
    );
    let zero = b.u32(0);
    let carried @ [turn, result] = [zero, identity].map(|first| b.declare_with(first));
    let turns = b.begin_loop(&carried, Hint::None);
    let (lane, earlier) = (b.get(turn), b.get(result));
    let read = call(b, DxOp::WaveReadLaneAt, ty, &[value, lane]);
    let (word, bit) = (
        with_bits(b, Op::Shr, lane, 5),
        with_bits(b, Op::And, lane, 31),
    );
    let word = part_of(b, members, &[word]);
    let shifted = b.binary(Op::Shr, word, bit);
    let membership = with_bits(b, Op::And, shifted, 1);
    let (is_member, is_covered) = (
        test(b, Op::NotEqual, membership, 0.0),
        b.compare(Op::Less, lane, end),
    );
    let (counts, combined) = (
        b.binary(Op::And, is_member, is_covered),
        b.binary(fold.op, earlier, read),
    );
    let (so_far, next) = (
        b.select(counts, combined, earlier),
        with_bits(b, Op::Add, lane, 1),
    );
    b.set(result, so_far);
    b.set(turn, next);
    let is_last = b.compare(Op::Equal, next, lanes);
    b.begin_if(is_last, Hint::None);
    b.exit(turns);
    b.end();
    b.end();
    b.get(result)
}

fn count(b: &mut Copier, id: InstId) -> Value {
    let (source, scan) = (b.source, Scan::from_immediate(b.source[id].immediate));
    // Right after its ballot, the same lanes are still active.
    if let Some((_, &[vote])) = source.matches(source.operands(id)[0], Op::WaveBallot)
        && source.operands(id)[0] == id.previous().into()
        && scan != Scan::UpToSelf
    {
        let op = if scan == Scan::All {
            DxOp::WaveAllBitCount
        } else {
            DxOp::WavePrefixBitCount
        };
        let vote = b.value(vote);
        return call(b, op, VOID, &[vote]);
    }
    let end = call(
        b,
        if scan == Scan::All {
            DxOp::WaveGetLaneCount
        } else {
            DxOp::WaveGetLaneIndex
        },
        VOID,
        &[],
    );
    let end = with_bits(b, Op::Add, end, (scan == Scan::UpToSelf).into());
    let (last_word, in_last) = (
        with_bits(b, Op::Shr, end, 5),
        with_bits(b, Op::And, end, 31),
    );
    let (ballot, [zero, all]) = (b.operand(id, 0), [0, u32::MAX].map(|bits| b.u32(bits)));
    let beyond = b.binary(Op::Shl, all, in_last);
    let partial = b.unary(Op::Not, beyond);
    (0..4).fold(zero, |sum, word| {
        let [is_whole, is_last] =
            [Op::Greater, Op::Equal].map(|op| test(b, op, last_word, word.into()));
        let mask = b.select(is_last, partial, zero);
        let (mask, bits) = (b.select(is_whole, all, mask), b.extract(ballot, word));
        let covered = b.binary(Op::And, bits, mask);
        let own = b.op(Op::BitCount, TypeId::U32, 0, &[covered]);
        b.binary(Op::Add, sum, own)
    })
}

fn barrier(b: &mut Builder, barrier: Barrier, stage: Option<Stage>) -> Value {
    const SYNC: u32 = 1;
    const DEVICE_FENCE: u32 = 2;
    const GROUP_FENCE: u32 = 4;
    const SHARED_FENCE: u32 = 8;
    let has_groups = stage.is_none_or(Stage::has_workgroups);
    let mut mode = match barrier.intersects(Barrier::BUFFERS | Barrier::IMAGES) {
        true if has_groups && !barrier.contains(Barrier::DEVICE_SCOPE) => GROUP_FENCE,
        true => DEVICE_FENCE,
        false => 0,
    };
    if has_groups {
        let waits = barrier.contains(Barrier::SYNC);
        // Waiting is valid only with some fence.
        if barrier.contains(Barrier::WORKGROUP_MEMORY) || waits && mode == 0 {
            mode |= SHARED_FENCE;
        }
        mode |= if waits { SYNC } else { 0 };
    }
    if mode == 0 {
        return Value::VOID;
    }
    let mode = b.u32(mode);
    call(b, DxOp::Barrier, VOID, &[mode])
}
