//! Dot products and lengths of 32-bit floats, which are most of a shader's work on whole vectors.
//! These loops take one component of all lanes at a time, and give what `eval::vector` does.

use umber_types::eval::lane;
use umber_types::{Op, Scalar};

use super::{Wave, World};
use crate::WIDEST_WAVE;
use crate::code::{Mask, Operation};

#[inline(always)]
fn widened(bits: u64) -> f64 {
    Scalar::F32.to_f64(bits)
}

#[inline(always)]
fn rounded(number: f64) -> u64 {
    lane(
        Op::Convert,
        Scalar::F64,
        Scalar::F32,
        [number.to_bits(), 0, 0],
    )
    .unwrap_or(0)
}

impl Wave {
    /// False if the operation is none of those.
    pub(super) fn geometry(&mut self, world: &World, operation: &Operation, written: Mask) -> bool {
        let &Operation { op, result, .. } = operation;
        if !matches!(op, Op::Dot | Op::Length | Op::Distance | Op::Normalize)
            || operation.ty.scalar().map(Scalar::full_precision) != Some(Scalar::F32)
        {
            return false;
        }
        let operands = &world.program.operands[operation.operands];
        let registers = |position: usize| &world.program.lists[operands[position].registers];
        let (left, right) = (registers(0), registers(operands.len() - 1));
        // A short vector counts as filled up with zeros, and adding one makes a negative zero positive.
        let mut sums = [if left.len() < 4 { 0.0 } else { -0.0 }; WIDEST_WAVE as usize];
        let sums = &mut sums[..self.width()];
        for (&a, &b) in left.iter().zip(right) {
            let pairs = self.registers.lanes(a).iter().zip(self.registers.lanes(b));
            for (sum, (&a, &b)) in sums.iter_mut().zip(pairs) {
                let (a, b) = (widened(a), widened(b));
                *sum += if op == Op::Distance {
                    (a - b) * (a - b)
                } else {
                    a * b
                };
            }
        }
        if op != Op::Dot {
            sums.iter_mut().for_each(|sum| *sum = sum.sqrt());
        }
        let count = operation.ty.lanes().into();
        for (to, &from) in (result..).zip(left).take(count) {
            self.registers.written[to as usize] = written;
            let [to, from] = self.registers.cells([to, from]);
            for ((to, from), &sum) in to.iter().zip(from).zip(&*sums) {
                to.set(rounded(if op == Op::Normalize {
                    widened(from.get()) / sum
                } else {
                    sum
                }));
            }
        }
        true
    }
}
