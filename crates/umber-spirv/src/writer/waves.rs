//! Operations across the lanes of a wave or a quad.

use spirv::{Capability, GroupOperation, Op as Spv, Scope, Word};
use umber_ir::{InstId, Value};
use umber_types::{Op, Scalar, Scan, WaveFold};

use super::Writer;
use crate::assembler::Words;

fn fold_instruction(op: Op, scalar: Scalar) -> Spv {
    let (is_float, is_bool) = (scalar.is_float(), scalar == Scalar::Bool);
    match op {
        Op::Add if is_float => Spv::GroupNonUniformFAdd,
        Op::Mul if is_float => Spv::GroupNonUniformFMul,
        Op::Min if is_float => Spv::GroupNonUniformFMin,
        Op::Max if is_float => Spv::GroupNonUniformFMax,
        Op::And | Op::Min | Op::Mul if is_bool => Spv::GroupNonUniformLogicalAnd,
        Op::Or | Op::Max | Op::Add if is_bool => Spv::GroupNonUniformLogicalOr,
        _ if is_bool => Spv::GroupNonUniformLogicalXor,
        Op::Add => Spv::GroupNonUniformIAdd,
        Op::Mul => Spv::GroupNonUniformIMul,
        Op::Min if scalar.is_signed() => Spv::GroupNonUniformSMin,
        Op::Max if scalar.is_signed() => Spv::GroupNonUniformSMax,
        Op::Min => Spv::GroupNonUniformUMin,
        Op::Max => Spv::GroupNonUniformUMax,
        Op::And => Spv::GroupNonUniformBitwiseAnd,
        Op::Or => Spv::GroupNonUniformBitwiseOr,
        _ => Spv::GroupNonUniformBitwiseXor,
    }
}

fn group_operation(scan: Scan, is_partitioned: bool) -> Word {
    use GroupOperation::*;
    let pair = match scan {
        Scan::All => [Reduce, PartitionedReduceEXT],
        Scan::UpToSelf => [InclusiveScan, PartitionedInclusiveScanEXT],
        Scan::BelowSelf => [ExclusiveScan, PartitionedExclusiveScanEXT],
    };
    pair[usize::from(is_partitioned)] as Word
}

impl Writer<'_, '_> {
    pub(super) fn wave_operation(&mut self, id: InstId) -> Option<Word> {
        use Capability::*;
        let (inst, operands) = (&self.function[id], self.function.operands(id));
        let (mut before, mut after) = (None, None);
        let (op, capability) = match inst.op {
            Op::WaveIsFirst => (Spv::GroupNonUniformElect, GroupNonUniform),
            Op::WaveAny => (Spv::GroupNonUniformAny, GroupNonUniformVote),
            Op::WaveAll => (Spv::GroupNonUniformAll, GroupNonUniformVote),
            Op::WaveAllEqual => (Spv::GroupNonUniformAllEqual, GroupNonUniformVote),
            Op::WaveBallot => (Spv::GroupNonUniformBallot, GroupNonUniformBallot),
            Op::WaveCount => {
                before = Some(group_operation(Scan::from_immediate(inst.immediate), false));
                (Spv::GroupNonUniformBallotBitCount, GroupNonUniformBallot)
            }
            Op::WaveReadFirst => (Spv::GroupNonUniformBroadcastFirst, GroupNonUniformBallot),
            Op::WaveRead if self.is_known(operands[1]) => {
                (Spv::GroupNonUniformBroadcast, GroupNonUniformBallot)
            }
            Op::WaveRead => (Spv::GroupNonUniformShuffle, GroupNonUniformShuffle),
            Op::WaveFold => {
                let (fold, is_partitioned) =
                    (WaveFold::from_immediate(inst.immediate), operands.len() > 1);
                before = Some(group_operation(fold.scan, is_partitioned));
                if is_partitioned {
                    self.asm.require(GroupNonUniformPartitionedEXT);
                }
                (
                    fold_instruction(fold.op, inst.ty.scalar()?),
                    GroupNonUniformArithmetic,
                )
            }
            Op::WaveMatch => (
                Spv::GroupNonUniformPartitionEXT,
                GroupNonUniformPartitionedEXT,
            ),
            Op::QuadSwap => {
                after = Some(self.asm.u32(inst.immediate));
                (Spv::GroupNonUniformQuadSwap, GroupNonUniformQuad)
            }
            Op::QuadRead => (Spv::GroupNonUniformQuadBroadcast, GroupNonUniformQuad),
            _ => return None,
        };
        self.asm.require(capability);
        let mut words = Words::new();
        if inst.op != Op::WaveMatch {
            words.push(self.asm.u32(Scope::Subgroup as u32));
        }
        words.extend(before.into_iter().chain(self.values(operands)).chain(after));
        Some(self.emit(op, inst.ty, &words))
    }

    fn is_known(&self, value: Value) -> bool {
        (value.as_const()).is_some_and(|constant| self.asm.types.as_bits(constant).is_some())
    }
}
