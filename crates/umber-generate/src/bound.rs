//! Keeps floats exact. An optimizer or a driver may regroup and fuse float arithmetic, so results
//! can only be compared where nothing is rounded. Each expression therefore knows how large and how
//! fine its values can be, and operands are brought down before a result would outgrow its type.

use crate::ty::Scalar;

/// A float is a multiple of `2^-fraction`, and no further from zero than `limit`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bound {
    pub limit: f64,
    pub fraction: i32,
}

/// What an operation can make of its operands' bound, in its result or on the way there.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Growth {
    Same,
    /// To a whole number nearby.
    Whole,
    /// A division by two or four.
    Finer,
    /// A sum of so many operands.
    Sum(u8),
    /// A sum of so many products of two.
    Products(u8),
}

impl Bound {
    pub const UNIT: Self = Self::new(1.0, 0);
    /// Of each variable. Any growth of it fits a 16-bit float.
    pub const STORED: Self = Self::new(8.0, 1);

    pub const fn new(limit: f64, fraction: i32) -> Self {
        Self { limit, fraction }
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(
            self.limit.max(other.limit),
            self.fraction.max(other.fraction),
        )
    }

    pub fn after(self, growth: Growth) -> Self {
        let Self { limit, fraction } = self.union(Self::UNIT);
        match growth {
            Growth::Same => self,
            Growth::Whole => Self::new(limit.ceil(), 0),
            Growth::Finer => Self::new(limit, fraction + 2),
            Growth::Sum(terms) => Self::new(limit * f64::from(terms), fraction),
            Growth::Products(terms) => Self::new(limit * limit * f64::from(terms), 2 * fraction),
        }
    }

    /// HLSL computes some functions of doubles as floats, so they count as no wider.
    pub fn fits(self, scalar: Scalar) -> bool {
        let precision = if scalar.bits == 16 { 11 } else { 24 };
        self.limit * 2f64.powi(self.fraction) <= 2f64.powi(precision)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forms::{FORMS, WAVES};
    use crate::ty::Kind;

    #[test]
    fn each_operation_on_variables_is_exact_in_half_precision() {
        for form in FORMS.iter().chain(WAVES) {
            let result = Bound::STORED.after(form.growth);
            assert!(result.fits(Scalar::new(Kind::Float, 16)), "{}", form.hlsl);
        }
    }
}
