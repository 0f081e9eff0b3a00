//! Wave, quad and derivative operations. A quad is four consecutive lanes, row by row. What is read
//! from a lane that is not active is unwritten.

use std::array;

use umber_types::eval::lane;
use umber_types::{Granularity, Lanes, Op, Scalar, Scan, WaveFold};

use super::{Step, Wave, World};
use crate::code::{Mask, Operand, Operation, lanes_of};

fn ballot(mask: Mask) -> Lanes {
    [mask & 0xffff_ffff, mask >> 32, 0, 0]
}

fn scanned(scan: Scan, own: usize) -> Mask {
    match scan {
        Scan::All => Mask::MAX,
        Scan::UpToSelf => Mask::MAX >> (63 - own),
        Scan::BelowSelf => (1 << own) - 1,
    }
}

pub(super) fn each_lane(op: Op, scalar: Scalar, a: Lanes, b: Lanes) -> Lanes {
    array::from_fn(|index| lane(op, scalar, scalar, [a[index], b[index], 0]).unwrap_or(0))
}

impl Wave {
    pub(super) fn across_lanes(&mut self, world: &World, operation: &Operation) -> Step {
        for own in lanes_of(self.active) {
            let lanes = self.result_across(world, operation, own);
            self.scatter(operation.result, operation.ty.lanes(), own, lanes);
        }
        Ok(())
    }

    /// An operand as another lane has it.
    pub(super) fn peek(&self, world: &World, operand: &Operand, lane: usize) -> Option<Lanes> {
        let readable = self.active & self.all_written(world, operand);
        (readable.checked_shr(lane as u32)? & 1 != 0)
            .then(|| self.gather(world, operand, lane).lanes)
    }

    /// The difference across the lane's quad, along x (0) or y (1).
    pub(super) fn derivative(
        &self,
        world: &World,
        operand: &Operand,
        own: usize,
        axis: usize,
        is_coarse: bool,
    ) -> Option<Lanes> {
        let first = if is_coarse {
            own & !3
        } else {
            own & !(1 << axis)
        };
        let (near, far) = (
            self.peek(world, operand, first)?,
            self.peek(world, operand, first + (1 << axis))?,
        );
        Some(each_lane(Op::Sub, operand.ty.scalar()?, far, near))
    }

    fn result_across(&self, world: &World, operation: &Operation, own: usize) -> Option<Lanes> {
        let (operands, immediate) = (
            &world.program.operands[operation.operands],
            operation.immediate,
        );
        let value = |lane| self.peek(world, &operands[0], lane);
        let second = || self.peek(world, &operands[1], own);
        // Helpers take no part in a wave, though they get a result.
        let members = self.active & !self.helpers | 1 << own;
        let quad = self.active & 0b1111 << (own & !3);
        let those = |among: Mask, test: &dyn Fn(Lanes) -> bool| {
            lanes_of(among).try_fold(0, |mask: Mask, lane| {
                Some(mask | Mask::from(test(value(lane)?)) << lane)
            })
        };
        let voters = |among| those(among, &|lanes| lanes[0] != 0);
        let truth = |holds: bool| [holds.into(), 0, 0, 0];
        let scalar = operands
            .first()
            .and_then(|operand| operand.ty.scalar())
            .unwrap_or(Scalar::Bool);
        let derivative = |axis| {
            self.derivative(
                world,
                &operands[0],
                own,
                axis,
                immediate == Granularity::Coarse.immediate(),
            )
        };
        Some(match operation.op {
            Op::WaveIsFirst => truth(members.trailing_zeros() as usize == own),
            Op::WaveAny => truth(voters(members)? != 0),
            Op::WaveAll => truth(voters(members)? == members),
            Op::QuadAny => truth(voters(quad)? != 0),
            Op::QuadAll => truth(voters(quad)? == quad),
            Op::WaveBallot => ballot(voters(members)?),
            Op::WaveMatch => {
                let mine = value(own)?;
                ballot(those(members, &|lanes| lanes == mine)?)
            }
            Op::WaveAllEqual => {
                let mine = value(own)?;
                lanes_of(members).try_fold([1; 4], |all, other| {
                    let other = value(other)?;
                    let equal = |index: usize| {
                        lane(
                            Op::Equal,
                            scalar,
                            Scalar::Bool,
                            [mine[index], other[index], 0],
                        )
                    };
                    Some(array::from_fn(|index| {
                        all[index] & equal(index).unwrap_or(0)
                    }))
                })?
            }
            Op::WaveCount => {
                let ([low, high, ..], lanes) = (value(own)?, Mask::MAX >> (64 - self.width()));
                [
                    ((low | high << 32) & lanes & scanned(Scan::from_immediate(immediate), own))
                        .count_ones()
                        .into(),
                    0,
                    0,
                    0,
                ]
            }
            Op::WaveReadFirst => value(members.trailing_zeros() as usize)?,
            Op::WaveRead => value(second()?[0].try_into().ok()?)?,
            Op::QuadSwap => value(own ^ (immediate as usize + 1))?,
            Op::QuadRead => value((own & !3) + second().filter(|lanes| lanes[0] < 4)?[0] as usize)?,
            Op::WaveFold => {
                let WaveFold { scan, op } = WaveFold::from_immediate(immediate);
                let [low, high, ..] = if operands.len() > 1 {
                    second()?
                } else {
                    ballot(Mask::MAX)
                };
                let mut others = lanes_of(members & scanned(scan, own) & (low | high << 32));
                let Some(first) = others.next() else {
                    // An empty sum is the positive zero, though that is not the identity.
                    return Some(
                        [if op == Op::Add {
                            0
                        } else {
                            op.identity()?.bits(scalar)
                        }; 4],
                    );
                };
                others.try_fold(value(first)?, |all, other| {
                    Some(each_lane(op, scalar, all, value(other)?))
                })?
            }
            Op::DerivativeX => derivative(0)?,
            Op::DerivativeY => derivative(1)?,
            _ => {
                let [x, y] = [derivative(0)?, derivative(1)?]
                    .map(|lanes| each_lane(Op::Abs, scalar, lanes, lanes));
                each_lane(Op::Add, scalar, x, y)
            }
        })
    }
}
