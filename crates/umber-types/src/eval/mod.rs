//! What each pure operation computes.
//!
//! [`lane`] and [`vector`] work on bits and know no table; [`Types::evaluate`] applies them to
//! constants. `None` means that the result is undefined, or that the operation is not theirs.
//! No result depends on the host: functions come from `libm`, and each computed NaN has the same bits.

mod constants;
mod lane;
mod vector;

pub use lane::{lane, overflows};
pub use vector::{Operand, vector};

use crate::{Const, ConstId, Op, Traits, Types};

impl Types {
    /// The bits of a scalar if the host specializes nothing.
    pub fn default_bits(&self, id: ConstId) -> Option<u64> {
        match self.constant(id) {
            Const::Scalar(bits) => Some(bits),
            Const::Specialization { default, .. } => self.default_bits(default),
            Const::Symbolic {
                op: Op::Extract,
                immediate,
                operands,
            } => match self.constant(operands[0]) {
                Const::Aggregate(parts) => self.default_bits(*parts.get(immediate as usize)?),
                _ => None,
            },
            Const::Symbolic { op, operands, .. } if op.is(Traits::LANEWISE) => {
                let mut bits = [0; 3];
                for (bits, &operand) in bits.iter_mut().zip(operands) {
                    *bits = self.default_bits(operand)?;
                }
                let from = self.type_of(*operands.first()?).scalar()?;
                lane(op, from, self.type_of(id).scalar()?, bits)
            }
            _ => None,
        }
    }
}
