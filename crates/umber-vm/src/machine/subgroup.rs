//! GLSL's subgroup functions that have no operation of their own, and come as numbered instructions.

use spirv::Op as Instruction;
use umber_types::{Lanes, Op};

use super::across_lanes::each_lane;
use super::{Wave, World};
use crate::code::{Mask, Operation, lanes_of};

/// What a clustered instruction combines its lanes with.
fn combiner(instruction: Instruction) -> Option<Op> {
    use Instruction::*;
    Some(match instruction {
        GroupNonUniformIAdd | GroupNonUniformFAdd => Op::Add,
        GroupNonUniformIMul | GroupNonUniformFMul => Op::Mul,
        GroupNonUniformSMin | GroupNonUniformUMin | GroupNonUniformFMin => Op::Min,
        GroupNonUniformSMax | GroupNonUniformUMax | GroupNonUniformFMax => Op::Max,
        GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => Op::And,
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => Op::Or,
        GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => Op::Xor,
        _ => return None,
    })
}

impl Wave {
    /// The operation's immediate is the instruction's number.
    pub(super) fn subgroup_result(
        &self,
        world: &World,
        operation: &Operation,
        own: usize,
    ) -> Option<Lanes> {
        use Instruction::*;
        let operands = &world.program.operands[operation.operands];
        let (instruction, width) = (Instruction::from_u32(operation.immediate)?, self.width());
        let value = |lane: usize| {
            self.peek(
                world,
                &operands[0],
                Some(lane).filter(|&lane| lane < width)?,
            )
        };
        let number =
            |position: usize| Some(self.peek(world, operands.get(position)?, own)?[0] as usize);
        let ballot =
            || value(own).map(|[low, high, ..]| (low | high << 32) & Mask::MAX >> (64 - width));
        let scalar = |bits: u64| Some([bits, 0, 0, 0]);
        match instruction {
            GroupNonUniformInverseBallot => scalar(ballot()? >> own & 1),
            GroupNonUniformBallotBitExtract => {
                scalar(ballot()?.checked_shr(number(1)? as u32)? & 1)
            }
            GroupNonUniformBallotFindLSB => scalar(lanes_of(ballot()?).next()? as u64),
            GroupNonUniformBallotFindMSB => scalar(ballot()?.checked_ilog2()?.into()),
            GroupNonUniformBroadcast | GroupNonUniformShuffle => value(number(1)?),
            GroupNonUniformShuffleXor => value(own ^ number(1)?),
            GroupNonUniformShuffleUp => value(own.checked_sub(number(1)?)?),
            GroupNonUniformShuffleDown => value(own.checked_add(number(1)?)?),
            GroupNonUniformRotateKHR => {
                let within = number(2).unwrap_or(width).checked_sub(1)?;
                value(own & !within | own.wrapping_add(number(1)?) & within)
            }
            _ => {
                let (op, size, scalar) = (
                    combiner(instruction)?,
                    number(1)?.max(1),
                    operands[0].ty.scalar()?,
                );
                let members = lanes_of(self.active & !self.helpers | 1 << own);
                let values = members.filter(|lane| lane / size == own / size).map(value);
                values.reduce(|all, next| Some(each_lane(op, scalar, all?, next?)))?
            }
        }
    }
}
