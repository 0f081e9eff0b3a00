//! Rewrites of conversions. None changes a result.

use umber_types::{Op, Scalar, TypeId};

use super::Builder;
use crate::Value;

/// Whether `to` holds each value of `from`.
fn holds_all(from: Scalar, to: Scalar) -> bool {
    if from == Scalar::Bool {
        return true;
    }
    if to.is_minimum_precision() || to == Scalar::Bool {
        return false;
    }
    let is_wider = to.bits() > from.bits();
    match (from.is_float(), to.is_float()) {
        (true, false) => false,
        (false, true) => is_wider,
        _ if from.kind() == to.kind() => to.bits() >= from.bits(),
        _ => to.is_signed() && is_wider,
    }
}

impl Builder<'_> {
    pub(super) fn simplify_convert(&mut self, ty: TypeId, value: Value) -> Option<Value> {
        let (from, to) = (self.type_of(value).scalar()?, ty.scalar()?);
        if let Some([original]) = self.made_by(value, Op::Convert)
            && let first = self.type_of(original).scalar()?
            && holds_all(first, from)
            // Between floats and integers a number out of range is undefined, not wrapped or infinite.
            && (first == Scalar::Bool || first.is_float() == from.is_float())
        {
            return Some(self.convert(ty, original));
        }
        if to == Scalar::Bool {
            let zero = self.filled(self.type_of(value), 0);
            return Some(self.compare(Op::NotEqual, value, zero));
        }
        let is_word = |scalar: Scalar| scalar.is_integer() && !scalar.is_minimum_precision();
        (is_word(from) && is_word(to) && from.bits() == to.bits()).then(|| self.bitcast(ty, value))
    }

    pub(super) fn simplify_bitcast(&mut self, ty: TypeId, value: Value) -> Option<Value> {
        let [original] = match self.made_by(value, Op::Bitcast) {
            Some(original) => original,
            None if self.type_of(value).lanes() == ty.lanes() => {
                return self.compute_splat_once(Op::Bitcast, ty, 0, &[value]);
            }
            None => return None,
        };
        let from = self.type_of(original);
        (from == ty || from.shape().and(ty.shape()).is_some()).then(|| self.bitcast(ty, original))
    }
}
