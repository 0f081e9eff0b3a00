//! Values as a message shows them.

use crate::{ConstId, Scalar, Types};

/// The parts of a composite beyond these are left out.
const PARTS_SHOWN: u32 = 16;

impl Scalar {
    pub fn show(self, bits: u64) -> String {
        match self.full_precision() {
            Scalar::Bool => (bits != 0).to_string(),
            Scalar::F16 | Scalar::F32 => format!("{:?}", self.to_f64(bits) as f32),
            Scalar::F64 => format!("{:?}", self.to_f64(bits)),
            _ => self.to_i128(bits).to_string(),
        }
    }
}

impl Types {
    /// A composite is its parts in parentheses, and what isn't known is `_`.
    pub fn show_value(&mut self, value: ConstId) -> String {
        let ty = self.type_of(value);
        let Some(count) = self.part_count(ty) else {
            let known = ty.scalar().zip(self.as_bits(value));
            return known.map_or("_".into(), |(scalar, bits)| scalar.show(bits));
        };
        let show = |index| {
            let part = self.part_of(value, index);
            self.show_value(part)
        };
        let parts: Vec<String> = (0..count.min(PARTS_SHOWN)).map(show).collect();
        let rest = if count > PARTS_SHOWN { ", ..." } else { "" };
        format!("({}{rest})", parts.join(", "))
    }
}
