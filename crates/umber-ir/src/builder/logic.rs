//! Rewrites of comparisons, selects and operations on bits. None changes a result.

use umber_types::{Op, Scalar, Signature, TypeId};

use super::{Builder, Values};
use crate::Value;

/// The comparison that holds just where this one doesn't. With a NaN only equality has one.
fn inverse(op: Op, of: Scalar) -> Option<Op> {
    Some(match op {
        Op::Equal => Op::NotEqual,
        Op::NotEqual => Op::Equal,
        _ if of.is_float() => return None,
        Op::Less => Op::GreaterEqual,
        Op::LessEqual => Op::Greater,
        Op::Greater => Op::LessEqual,
        Op::GreaterEqual => Op::Less,
        _ => return None,
    })
}

impl Builder<'_> {
    pub(super) fn simplify_logic(
        &mut self,
        op: Op,
        ty: TypeId,
        operands: &[Value],
    ) -> Option<Value> {
        match (op, operands) {
            (Op::Not, &[value]) => self.simplify_not(value),
            (Op::Any | Op::All, &[vector]) => self.as_splat(vector),
            (Op::And | Op::Or, &[a, b]) if ty == TypeId::BOOL => {
                let known = [self.as_known(a), self.as_known(b)];
                (known != [a, b]).then(|| self.op(op, ty, 0, &known))
            }
            (Op::And, &[value, mask]) => self.simplify_mask(ty, value, mask),
            (Op::Xor, &[value, mask]) if self.uniform_bits(mask)? == ty.scalar()?.mask() => {
                Some(self.unary(Op::Not, value))
            }
            (Op::Shl | Op::Shr, &[value, by]) => self.simplify_shift(op, ty, value, by),
            (_, &[a, b]) if matches!(op.signature(), Signature::Test(..)) => {
                self.simplify_comparison(op, ty, a, b)
            }
            _ => None,
        }
    }

    fn simplify_not(&mut self, value: Value) -> Option<Value> {
        let id = value.as_inst()?;
        match (self.function[id].op, self.function.operands(id)) {
            (Op::Not, &[original]) => Some(original),
            (op, &[a, b]) => {
                let op = inverse(op, self.type_of(a).scalar()?)?;
                Some(self.compare(op, a, b))
            }
            _ => None,
        }
    }

    fn simplify_mask(&mut self, ty: TypeId, value: Value, mask: Value) -> Option<Value> {
        let mask = self.uniform_bits(mask)?;
        let possible = self.possible_bits(value);
        if possible & mask == 0 {
            return Some(self.filled(ty, 0));
        }
        (possible & !mask == 0).then_some(value)
    }

    fn simplify_shift(&mut self, op: Op, ty: TypeId, value: Value, by: Value) -> Option<Value> {
        if self.uniform_bits(value) == Some(0) {
            return Some(value);
        }
        let (scalar, by) = (ty.scalar()?, self.uniform_bits(by)?);
        let width = u64::from(scalar.bits());
        if op == Op::Shr && by < width && self.possible_bits(value) >> by == 0 {
            return Some(self.filled(ty, 0));
        }
        let [original, first] = self.made_by(value, op)?;
        let total = self
            .uniform_bits(first)?
            .checked_add(by)
            .filter(|&total| total < width)?;
        let total = self.filled(ty, total);
        Some(self.binary(op, original, total))
    }

    fn simplify_comparison(&mut self, op: Op, ty: TypeId, a: Value, b: Value) -> Option<Value> {
        let scalar = self.type_of(a).scalar()?;
        if a == b && !scalar.is_float() {
            let holds = matches!(op, Op::Equal | Op::LessEqual | Op::GreaterEqual);
            return Some(self.filled(ty, holds.into()));
        }
        let bits = self.uniform_bits(b)?;
        // With only two values to compare, the answer is the bool that chose between them.
        let flag = self
            .made_by(a, Op::Convert)
            .map_or(a, |[original]| original);
        if self.type_of(flag) == ty {
            let [one, zero] = [1.0, 0.0].map(|number| self.number_of(self.type_of(a), number));
            let [if_set, if_clear] = [one, zero].map(|value| self.evaluate(op, ty, 0, &[value, b]));
            return Some(self.select(flag, if_set?, if_clear?));
        }
        if !scalar.is_integer() {
            return None;
        }
        let (highest, limit) = (scalar.to_i128(self.possible_bits(a)), scalar.to_i128(bits));
        let holds = match op {
            _ if highest < 0 => return None,
            _ if limit > highest => matches!(op, Op::Less | Op::LessEqual | Op::NotEqual),
            _ if limit < 0 => matches!(op, Op::Greater | Op::GreaterEqual | Op::NotEqual),
            Op::Less | Op::GreaterEqual if limit == 0 => op == Op::GreaterEqual,
            Op::LessEqual | Op::Greater if limit == highest => op == Op::LessEqual,
            _ => return None,
        };
        Some(self.filled(ty, holds.into()))
    }

    pub(super) fn simplify_select(
        &mut self,
        ty: TypeId,
        condition: Value,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        let one_condition = if ty.is_vector() {
            self.as_splat(condition)
        } else {
            Some(condition)
        };
        if let Some(bits) =
            one_condition.and_then(|condition| self.as_bits(self.as_known(condition)))
        {
            return Some(if bits != 0 { a } else { b });
        }
        if a == b || self.is_undefined(b) {
            return Some(a);
        }
        if self.is_undefined(a) {
            return Some(b);
        }
        if let Some(chosen) = condition
            .as_const()
            .and_then(|constant| self.types.as_lanes(constant))
        {
            let lanes = ty.lanes();
            let picks = [0, 1, 2, 3].map(|lane| {
                if chosen[usize::from(lane)] != 0 {
                    lane
                } else {
                    lanes + lane
                }
            });
            return Some(self.shuffle(a, b, &picks[..lanes.into()]));
        }
        let arm = |value, index: usize| match self.made_by::<3>(value, Op::Select) {
            Some(inner) if inner[0] == condition => inner[index],
            _ => value,
        };
        if let arms = (arm(a, 1), arm(b, 2))
            && arms != (a, b)
        {
            return Some(self.select(condition, arms.0, arms.1));
        }
        if ty.scalar() == Some(Scalar::Bool) {
            let (op, inverts, other) = match (self.uniform_bits(a), self.uniform_bits(b)) {
                (_, Some(0)) => (Op::And, false, a),
                (Some(1), _) => (Op::Or, false, b),
                (Some(_), _) => (Op::And, true, b),
                (_, Some(_)) => (Op::Or, true, a),
                (None, None) => return None,
            };
            let condition = if inverts {
                self.unary(Op::Not, condition)
            } else {
                condition
            };
            return Some(self.binary(op, condition, other));
        }
        let [inverse] = self.made_by(one_condition.unwrap_or(condition), Op::Not)?;
        Some(self.select(inverse, b, a))
    }

    /// An operation on a choice between constants, and on constants, is a choice between its results.
    pub(super) fn fold_into_select(
        &mut self,
        op: Op,
        ty: TypeId,
        immediate: u32,
        operands: &[Value],
    ) -> Option<Value> {
        let position = operands
            .iter()
            .position(|operand| operand.as_inst().is_some())?;
        let [condition, a, b] = self.made_by(operands[position], Op::Select)?;
        let mut operands = Values::from_slice(operands);
        let [a, b] = [a, b].map(|arm| {
            operands[position] = arm;
            self.evaluate(op, ty, immediate, &operands)
        });
        Some(self.select(condition, a?, b?))
    }
}
