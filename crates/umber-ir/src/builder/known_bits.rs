//! Which bits of an integer can be set, from a look at the few instructions that made it.

use umber_types::{Op, Scalar};

use super::Builder;
use crate::Value;

/// How many instructions deep it looks.
const REACH: u32 = 4;

/// Each bit up to the highest that is set.
fn up_to_highest(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

impl Builder<'_> {
    /// The bits that any lane of an integer may have.
    pub fn possible_bits(&self, value: Value) -> u64 {
        self.possible_bits_within(value, REACH)
    }

    fn possible_bits_within(&self, value: Value, reach: u32) -> u64 {
        let Some(scalar) = self.type_of(value).scalar() else {
            return u64::MAX;
        };
        let all = scalar.mask();
        let Some(id) = value.as_inst() else {
            let lanes = value
                .as_const()
                .and_then(|constant| self.types.as_lanes(constant));
            return lanes.map_or(all, |lanes| {
                lanes.into_iter().fold(0, |any, lane| any | lane)
            });
        };
        if reach == 0 || scalar.is_float() {
            return all;
        }
        let of = |operand: Value| self.possible_bits_within(operand, reach - 1);
        let count = |operand: Value| {
            self.uniform_bits(operand)
                .filter(|&count| count < scalar.bits().into())
        };
        let natural = |operand: Value| {
            let scalar = self
                .type_of(operand)
                .scalar()
                .filter(|scalar| !scalar.is_float())?;
            Some(of(operand)).filter(|&bits| scalar.to_i128(bits) >= 0)
        };
        let same_width = |operand: Value| {
            self.type_of(operand).scalar().map(Scalar::bits) == Some(scalar.bits())
        };
        let bits = match (self.function[id].op, self.function.operands(id)) {
            (Op::And, &[a, b]) => Some(of(a) & of(b)),
            (Op::Or | Op::Xor | Op::Min | Op::Max | Op::Shuffle | Op::Insert, &[a, b])
            | (Op::Select, &[_, a, b]) => Some(of(a) | of(b)),
            (Op::Add, &[a, b]) => of(a).checked_add(of(b)).map(up_to_highest),
            (Op::Shl, &[a, by]) => count(by).map(|by| of(a) << by),
            (Op::Shr, &[a, by]) => {
                natural(a).map(|a| count(by).map_or(up_to_highest(a), |by| a >> by))
            }
            (Op::Rem, &[_, by]) if !scalar.is_signed() => Some(up_to_highest(of(by))),
            (Op::Convert, &[from]) => natural(from),
            (Op::Bitcast | Op::Extract, &[from]) if same_width(from) => Some(of(from)),
            (Op::Construct, parts) => Some(parts.iter().fold(0, |any, &part| any | of(part))),
            _ => None,
        };
        bits.map_or(all, |bits| bits & all)
    }
}
