//! The built-ins that only SPIR-V has instructions for, made of the operations that each target has.

use spirv::{MemorySemantics as Semantics, Op as Code, Scope};
use umber_base::Span;
use umber_hir::{ExprKind, StmtKind};
use umber_types::{Atomic, Barrier, Builtin, Hint, ImageOperands, Op, Scalar, TypeId};

use crate::checker::Checker;
use crate::expr::{Value, Values};
use crate::features::WORKGROUPS;

const BALLOT: TypeId = TypeId::of(Scalar::U32, 4);

/// Subgroups.
impl Checker<'_> {
    fn wave_value(&mut self, builtin: Builtin, span: Span) -> Value {
        let global = self.hir.interface.system_value(builtin, TypeId::U32);
        (self.node(ExprKind::Global(global), TypeId::U32, span)).at_high_precision()
    }

    fn with_number(&mut self, op: Op, value: Value, number: u32) -> Value {
        let number = self.unsigned(number, value.span);
        self.same(op, &[value, number])
    }

    fn is_not_zero(&mut self, value: Value) -> Value {
        let zero = self.zero(value.ty, value.span);
        self.compare(Op::NotEqual, value, zero)
    }

    fn ballot_has(&mut self, ballot: Value, lane: Value) -> Value {
        let (index, bit) = (
            self.with_number(Op::Shr, lane, 5),
            self.with_number(Op::And, lane, 31),
        );
        let word = ExprKind::Index {
            base: ballot.id,
            index: index.id,
        };
        let word = self.node(word, TypeId::U32, lane.span).at_high_precision();
        let moved = self.same(Op::Shr, &[word, bit]);
        let bit = self.with_number(Op::And, moved, 1);
        self.is_not_zero(bit)
    }

    /// The lowest or the highest lane of a ballot. Bits beyond the wave's size don't count.
    fn ballot_find(&mut self, op: Op, ballot: Value) -> Value {
        let span = ballot.span;
        let (size, all) = (
            self.wave_value(Builtin::WaveLaneCount, span),
            self.unsigned(!0, span),
        );
        let (counted, width) = (self.with_number(Op::Min, size, 32), self.unsigned(32, span));
        let spare = self.same(Op::Sub, &[width, counted]);
        let mask = self.same(Op::Shr, &[all, spare]);
        let order = if op == Op::FindMsb {
            [0, 1, 2, 3]
        } else {
            [3, 2, 1, 0]
        };
        order.into_iter().fold(all, |found, index| {
            let (word, first) = (self.part(ballot, index), self.unsigned(32 * index, span));
            let word = self.same(Op::And, &[word, mask]);
            let (exists, is_set) = (self.compare(Op::Less, first, size), self.is_not_zero(word));
            let (counts, bit) = (
                self.same(Op::And, &[exists, is_set]),
                self.same(op, &[word]),
            );
            let lane = self.same(Op::Add, &[bit, first]);
            self.select(counts, lane, found)
        })
    }

    /// A shuffle, or a question about a ballot. The arguments are evaluated already.
    pub(super) fn expand_across_lanes(
        &mut self,
        code: Code,
        arguments: &[Value],
        span: Span,
    ) -> Value {
        let (value, ballot) = (arguments[0], arguments[0].at_high_precision());
        let own = self.wave_value(Builtin::WaveLaneIndex, span);
        let given = arguments.get(1).map_or(own, |it| it.at_high_precision());
        let lane = match code {
            Code::GroupNonUniformInverseBallot | Code::GroupNonUniformBallotBitExtract => {
                return self.ballot_has(ballot, given);
            }
            Code::GroupNonUniformBallotFindLSB => return self.ballot_find(Op::FindLsb, ballot),
            Code::GroupNonUniformBallotFindMSB => return self.ballot_find(Op::FindMsb, ballot),
            Code::GroupNonUniformShuffleXor => self.same(Op::Xor, &[own, given]),
            Code::GroupNonUniformShuffleUp => self.same(Op::Sub, &[own, given]),
            Code::GroupNonUniformShuffleDown => self.same(Op::Add, &[own, given]),
            Code::GroupNonUniformRotateKHR => {
                let whole = self.wave_value(Builtin::WaveLaneCount, span);
                let size = arguments.get(2).copied().unwrap_or(whole);
                let moved = self.same(Op::Add, &[own, given]);
                self.in_own_cluster(own, moved, size)
            }
            _ => given,
        };
        self.op(Op::WaveRead, value.ty, &[value, lane], span)
    }

    /// The lane that has the place of `lane` within a cluster, and is in the cluster of `own`.
    fn in_own_cluster(&mut self, own: Value, lane: Value, size: Value) -> Value {
        let within = self.with_number(Op::Sub, size.at_high_precision(), 1);
        let distance = self.same(Op::Xor, &[own, lane]);
        let distance = self.same(Op::And, &[distance, within]);
        self.same(Op::Xor, &[own, distance])
    }

    /// Each lane reads the others of its cluster in their order, so that all get the same bits.
    pub(super) fn expand_clustered(&mut self, op: Op, value: Value, size: Value) -> Value {
        let (ty, span) = (value.ty, value.span);
        let yes = self.constant(umber_types::ConstId::TRUE, span);
        let active = self.op(Op::WaveBallot, BALLOT, &[yes], span);
        let active = self.save(active);
        let identity = op.identity().zip(ty.scalar());
        let identity = self
            .types
            .filled(ty, identity.map_or(0, |(it, scalar)| it.bits(scalar)));
        let (identity, zero) = (self.constant(identity, span), self.unsigned(0, span));
        let result = self.temporary(ty, Some(identity), span);
        let turn = self.temporary(TypeId::U32, Some(zero), span);
        let (own, mark) = (
            self.wave_value(Builtin::WaveLaneIndex, span),
            self.open.len(),
        );

        let other = self.in_own_cluster(own, turn, size);
        let other = self.save(other);
        let is_active = self.ballot_has(active, other);
        let lane = self.select(is_active, other, own);
        let read = self.op(Op::WaveRead, ty, &[value, lane], span);
        let share = self.select(is_active, read, identity);
        let (sum, next) = (
            self.same(op, &[result, share]),
            self.with_number(Op::Add, turn, 1),
        );
        self.store(result, sum);
        self.store(turn, next);

        let repeated = StmtKind::Loop {
            body: self.close(mark),
            condition: Some(self.compare(Op::Less, turn, size).id),
            tests_last: false,
            step: None,
            hint: Hint::Expand,
        };
        self.emit(repeated, span);
        Value {
            precision: value.precision,
            ..result
        }
    }
}

/// Memory. An order that holds for more threads than were asked for is never wrong.
impl Checker<'_> {
    /// `waits` is the scope whose threads wait for one another. A wave's lanes need not.
    pub(super) fn expand_barrier(
        &mut self,
        waits: Option<u32>,
        scope: u32,
        semantics: u32,
        span: Span,
    ) -> Value {
        let kinds = [
            (Semantics::WORKGROUP_MEMORY, Barrier::WORKGROUP_MEMORY),
            (Semantics::UNIFORM_MEMORY, Barrier::BUFFERS),
            (Semantics::IMAGE_MEMORY, Barrier::IMAGES),
            (Semantics::OUTPUT_MEMORY, Barrier::OUTPUTS),
        ];
        let ordered = kinds.into_iter().filter(|it| semantics & it.0.bits() != 0);
        let mut barrier: Barrier = ordered.map(|it| it.1).collect();
        let is_near = (Scope::Workgroup as u32..=Scope::Invocation as u32).contains(&scope);
        if !self.is_in(WORKGROUPS) {
            barrier -= Barrier::WORKGROUP_MEMORY;
        }
        if barrier.intersects(Barrier::BUFFERS | Barrier::IMAGES) {
            barrier.set(Barrier::DEVICE_SCOPE, !is_near || !self.is_in(WORKGROUPS));
        }
        barrier.set(Barrier::SYNC, waits == Some(Scope::Workgroup as u32));
        if barrier.is_empty() {
            return self.nothing(span);
        }
        self.op_with(Op::Barrier, TypeId::VOID, barrier.bits(), &[], span)
    }

    /// A plain atomic between the barriers that give it its order. Without a `kind` it is a load.
    pub(super) fn expand_atomic(
        &mut self,
        kind: Option<Atomic>,
        mut operands: Values,
        (scope, semantics): (u32, u32),
        span: Span,
    ) -> Value {
        let ty = self.types.pointee(operands[0].ty);
        let kind = kind.unwrap_or_else(|| {
            operands.extend([self.zero(ty, span); 2]);
            Atomic::CompareExchange
        });
        let order = |this: &mut Self, side: Semantics| {
            if semantics & (side | Semantics::ACQUIRE_RELEASE).bits() != 0 {
                let barrier = this.expand_barrier(None, scope, semantics, span);
                this.perform(barrier);
            }
        };
        order(self, Semantics::RELEASE);
        let old = self.op_with(Op::Atomic, ty, kind.immediate(), &operands, span);
        let old = self.save(old);
        order(self, Semantics::ACQUIRE);
        old
    }
}

/// Integer dot products.
impl Checker<'_> {
    /// Two vectors, or with `is_packed` two words of bytes, and then any sum to add with saturation.
    pub(super) fn expand_dot(&mut self, ty: TypeId, operands: &[Value], is_packed: bool) -> Value {
        let (scalar, span) = (ty.scalar().unwrap_or(Scalar::I32), operands[0].span);
        let factors = [operands[0], operands[1]].map(|mut factor| {
            if is_packed {
                let (word, width) = (factor.at_high_precision(), self.unsigned(8, span));
                factor = self.assemble(word.ty.with_lanes(4), span, |this, index| {
                    let offset = this.unsigned(8 * index, span);
                    this.same(Op::BitExtract, &[word, offset, width])
                });
            }
            self.cast(factor.at_high_precision(), scalar)
        });
        let dot = self.op(Op::Dot, ty, &factors, span);
        let Some(&addend) = operands.get(2) else {
            return dot;
        };
        // The addend is held to the room that the product leaves.
        let (dot, zero) = (self.save(dot), self.zero(ty, span));
        let bounds = [(Op::Max, Op::Min), (Op::Min, Op::Max)].map(|(limit, side)| {
            let end = limit.identity().map_or(0, |it| it.bits(scalar));
            let end = self.types.filled(ty, end);
            let (end, used) = (self.constant(end, span), self.same(side, &[dot, zero]));
            self.same(Op::Sub, &[end, used])
        });
        let addend = self.same(Op::Clamp, &[addend, bounds[0], bounds[1]]);
        self.same(Op::Add, &[dot, addend])
    }
}

/// Textures.
impl Checker<'_> {
    /// The operands end with four offsets, each of which names the first texel of a footprint.
    pub(super) fn expand_gather(
        &mut self,
        ty: TypeId,
        announced: ImageOperands,
        operands: &[Value],
        span: Span,
    ) -> Value {
        let (common, offsets) = operands.split_at(operands.len() - 4);
        let announced = (announced - ImageOperands::OFFSETS) | ImageOperands::OFFSET;
        let common: Values = common.iter().map(|&it| self.save(it)).collect();
        self.assemble(ty, span, |this, index| {
            let operands = [&common[..], &[offsets[index as usize]]].concat();
            let footprint = this.op_with(Op::Gather, ty, announced.bits(), &operands, span);
            this.part(footprint, 3)
        })
    }
}
