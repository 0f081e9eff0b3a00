//! Rewrites of arithmetic. Each that can change a float says what it loses. Where an operation
//! commutes, a constant is its second operand by now.

use umber_types::{Element, LaneList, Op, Scalar, Traits, Type, TypeId};

use super::{Builder, Loses};
use crate::Value;

/// What is lost by assuming that operands are ordinary numbers.
const SPECIAL_VALUES: Loses = Loses::NAN.union(Loses::INFINITY).union(Loses::ZERO_SIGN);

impl Builder<'_> {
    pub(super) fn simplify_algebra(
        &mut self,
        op: Op,
        ty: TypeId,
        operands: &[Value],
    ) -> Option<Value> {
        match *operands {
            [value] => self.simplify_unary(op, ty, value),
            [a, b] => self
                .simplify_by_elements(op, ty, a, b)
                .or_else(|| self.reassociate(op, ty, a, b))
                .or_else(|| self.simplify_binary(op, ty, a, b)),
            [a, b, c] => self.simplify_ternary(op, ty, a, b, c),
            _ => None,
        }
    }

    /// Whether each lane is this number. Both zeros are 0.
    fn is_number(&self, value: Value, number: f64) -> bool {
        let known = self.uniform_bits(value).zip(self.type_of(value).scalar());
        known.is_some_and(|(bits, scalar)| scalar.to_f64(bits) == number)
    }

    /// Whether it is a constant for each lane of which the test holds.
    fn each_lane(&self, value: Value, test: impl Fn(f64) -> bool) -> bool {
        let lanes = value
            .as_const()
            .and_then(|constant| self.types.as_lanes(constant));
        lanes
            .zip(self.type_of(value).shape())
            .is_some_and(|(lanes, (scalar, count))| {
                lanes[..count.into()]
                    .iter()
                    .all(|&bits| test(scalar.to_f64(bits)))
            })
    }

    /// Whether each lane of a float constant is zero or far from both overflow and underflow.
    fn is_ordinary(&self, value: Value, zero_counts: bool) -> bool {
        let range = match self.type_of(value).scalar() {
            Some(Scalar::F16 | Scalar::MinF16) => 1e-4..=6e4,
            _ => 1e-37..=1e38,
        };
        self.each_lane(value, |number| {
            range.contains(&number.abs()) || zero_counts && number == 0.0
        })
    }

    fn simplify_by_elements(&mut self, op: Op, ty: TypeId, a: Value, b: Value) -> Option<Value> {
        let (scalar, bits) = (ty.scalar()?, self.uniform_bits(b)?);
        let is =
            |element: Option<Element>| element.is_some_and(|element| element.bits(scalar) == bits);
        let (value, loses) = match op {
            // A search for an extreme starts from an infinity, and counts on skipping a NaN.
            Op::Min | Op::Max if is(op.identity()) && scalar.is_float() => return None,
            _ if is(op.identity()) => (a, Loses::empty()),
            Op::Add if bits == 0 => (a, Loses::ZERO_SIGN),
            _ if is(op.absorbing()) => (b, SPECIAL_VALUES),
            _ => return None,
        };
        self.may_lose(ty, loses).then_some(value)
    }

    /// `(x op a) op b` is `x op (a op b)` for constants `a` and `b`.
    fn reassociate(&mut self, op: Op, ty: TypeId, inner: Value, b: Value) -> Option<Value> {
        b.as_const()?;
        if !op.is(Traits::COMMUTES) || op.identity().is_none() {
            return None;
        }
        let [x, a] = self.made_by(inner, op)?;
        let both = self.evaluate(op, ty, 0, &[a, b])?;
        if ty.scalar()?.is_float() && matches!(op, Op::Add | Op::Mul) {
            // Adding a large number and taking it off again is how programs round on purpose.
            let is_small = |value| self.each_lane(value, |number| number.abs() < 1024.0);
            let is_safe = self.is_ordinary(both, op == Op::Add) && (op == Op::Mul || is_small(a));
            if !is_safe || !self.may_lose(ty, Loses::ROUNDING | Loses::INFINITY) {
                return None;
            }
        }
        Some(self.binary(op, x, both))
    }

    fn simplify_unary(&mut self, op: Op, ty: TypeId, value: Value) -> Option<Value> {
        if op == Op::Abs && !ty.scalar()?.is_float() && !ty.scalar()?.is_signed() {
            return Some(value);
        }
        let id = value.as_inst()?;
        let inner = self.function[id].op;
        let is_rounding = |op| matches!(op, Op::Floor | Op::Ceil | Op::Trunc | Op::Round);
        match (op, inner, self.function.operands(id)) {
            (Op::Neg | Op::Transpose, _, &[original]) if inner == op => Some(original),
            (Op::Abs, Op::Abs | Op::Saturate | Op::Length, _)
            | (Op::Saturate, Op::Saturate | Op::Step, _) => Some(value),
            _ if is_rounding(op) && is_rounding(inner) => Some(value),
            (_, Op::Convert, &[from])
                if is_rounding(op) && !self.type_of(from).scalar()?.is_float() =>
            {
                Some(value)
            }
            (Op::Abs | Op::Cos, Op::Neg, &[original]) => Some(self.unary(op, original)),
            (Op::Neg, Op::Sub, _) if self.may_lose(ty, Loses::ZERO_SIGN) => {
                let [a, b] = self.made_by(value, Op::Sub)?;
                Some(self.binary(Op::Sub, b, a))
            }
            (Op::Neg, Op::Mul, _) => {
                let [x, factor] = self.made_by(value, Op::Mul)?;
                let factor = self.evaluate(Op::Neg, ty, 0, &[factor])?;
                Some(self.binary(Op::Mul, x, factor))
            }
            _ => None,
        }
    }

    fn simplify_binary(&mut self, op: Op, ty: TypeId, a: Value, b: Value) -> Option<Value> {
        match op {
            Op::And | Op::Or | Op::Min | Op::Max if a == b => Some(a),
            Op::Sub | Op::Xor if a == b && self.may_lose(ty, Loses::NAN | Loses::INFINITY) => {
                Some(self.filled(ty, 0))
            }
            Op::Add => self.simplify_add(ty, a, b),
            Op::Sub => self.simplify_sub(ty, a, b),
            Op::Mul => self.simplify_mul(ty, a, b),
            Op::Div if ty.scalar()?.is_float() => self.multiply_by_reciprocal(ty, a, b),
            Op::Div | Op::Rem | Op::Mod if !ty.scalar()?.is_float() => {
                self.divide_by_shifting(op, ty, a, b)
            }
            Op::Min => {
                let [x, low] = self.made_by(a, Op::Max)?;
                self.clamp_between(ty, x, low, b)
            }
            // This order takes a NaN to the upper bound, and a clamp takes it to the lower.
            Op::Max if !ty.scalar()?.is_float() => {
                let [x, high] = self.made_by(a, Op::Min)?;
                self.clamp_between(ty, x, b, high)
            }
            Op::Pow if self.may_lose(ty, Loses::ROUNDING | Loses::NAN) => match () {
                () if self.is_number(b, 1.0) => Some(a),
                () if self.is_number(b, 2.0) => Some(self.binary(Op::Mul, a, a)),
                () => None,
            },
            Op::Dot => self.skip_zero_lanes(ty, a, b),
            Op::MatrixProduct if ty.is_vector() => match (
                self.made_by(a, Op::Transpose),
                self.made_by(b, Op::Transpose),
            ) {
                (Some([matrix]), _) => Some(self.op(op, ty, 0, &[b, matrix])),
                (_, Some([matrix])) => Some(self.op(op, ty, 0, &[matrix, a])),
                _ => None,
            },
            // This saves a transposition, and Mesa refuses the longer form unless all is square.
            Op::MatrixProduct => {
                let ([a], [b]) = (
                    self.made_by(a, Op::Transpose)?,
                    self.made_by(b, Op::Transpose)?,
                );
                let Type::Matrix {
                    scalar,
                    columns,
                    rows,
                } = self.types[ty]
                else {
                    return None;
                };
                let turned = self.types.matrix(scalar, rows, columns);
                let product = self.op(op, turned, 0, &[b, a]);
                Some(self.op(Op::Transpose, ty, 0, &[product]))
            }
            _ => None,
        }
    }

    fn simplify_add(&mut self, ty: TypeId, a: Value, b: Value) -> Option<Value> {
        for (x, y) in [(a, b), (b, a)] {
            if let Some([negated]) = self.made_by(y, Op::Neg) {
                return Some(self.binary(Op::Sub, x, negated));
            }
            if let Some([whole, taken]) = self.made_by(y, Op::Sub)
                && !ty.scalar()?.is_float()
            {
                if taken == x {
                    return Some(whole);
                }
                if let Some(sum) = self.evaluate(Op::Add, ty, 0, &[whole, x]) {
                    return Some(self.binary(Op::Sub, sum, taken));
                }
            }
        }
        None
    }

    fn simplify_sub(&mut self, ty: TypeId, a: Value, b: Value) -> Option<Value> {
        let negated = self.made_by(b, Op::Neg).map(|[negated]| negated);
        if let Some(negated) = negated.or_else(|| self.evaluate(Op::Neg, ty, 0, &[b])) {
            return Some(self.binary(Op::Add, a, negated));
        }
        if self.is_number(a, 0.0) && self.may_lose(ty, Loses::ZERO_SIGN) {
            return Some(self.unary(Op::Neg, b));
        }
        match self.made_by(a, Op::Add)? {
            _ if ty.scalar()?.is_float() => None,
            [x, y] | [y, x] if y == b => Some(x),
            _ => None,
        }
    }

    fn simplify_mul(&mut self, ty: TypeId, a: Value, b: Value) -> Option<Value> {
        if self.is_number(b, -1.0) {
            return Some(self.unary(Op::Neg, a));
        }
        let [a] = self.made_by(a, Op::Neg)?;
        let negated = self.made_by(b, Op::Neg).map(|[negated]| negated);
        let b = negated.or_else(|| self.evaluate(Op::Neg, ty, 0, &[b]))?;
        Some(self.binary(Op::Mul, a, b))
    }

    fn multiply_by_reciprocal(&mut self, ty: TypeId, a: Value, b: Value) -> Option<Value> {
        b.as_const()?;
        let one = self.number_of(ty, 1.0);
        let reciprocal = self.evaluate(Op::Div, ty, 0, &[one, b])?;
        let is_power_of_two = |number: f64| number.to_bits() << 12 == 0;
        let is_close_enough = self.each_lane(b, is_power_of_two)
            || ty.scalar()?.bits() == 32 && self.may_lose(ty, Loses::ROUNDING);
        (is_close_enough && self.is_ordinary(reciprocal, false))
            .then(|| self.binary(Op::Mul, a, reciprocal))
    }

    fn divide_by_shifting(&mut self, op: Op, ty: TypeId, a: Value, b: Value) -> Option<Value> {
        let (scalar, divisor) = (ty.scalar()?, self.uniform_bits(b)?);
        if !divisor.is_power_of_two() || scalar.to_i128(divisor | self.possible_bits(a)) < 0 {
            return None;
        }
        let (op, operand) = match op {
            Op::Div => (Op::Shr, divisor.trailing_zeros().into()),
            _ => (Op::And, divisor - 1),
        };
        let operand = self.filled(ty, operand);
        Some(self.binary(op, a, operand))
    }

    fn clamp_between(&mut self, ty: TypeId, x: Value, low: Value, high: Value) -> Option<Value> {
        let in_order =
            self.evaluate(Op::LessEqual, ty.with_scalar(Scalar::Bool), 0, &[low, high])?;
        (self.uniform_bits(in_order)? == 1).then(|| self.op(Op::Clamp, ty, 0, &[x, low, high]))
    }

    fn skip_zero_lanes(&mut self, ty: TypeId, a: Value, b: Value) -> Option<Value> {
        let (weights, count) = (self.types.as_lanes(b.as_const()?)?, self.type_of(b).lanes());
        let lanes = LaneList::new((0..count).filter(|&lane| weights[usize::from(lane)] != 0));
        if lanes.len() == count.into() || !self.may_lose(ty, SPECIAL_VALUES) {
            return None;
        }
        if lanes.is_empty() {
            return Some(self.filled(ty, 0));
        }
        let operands = [self.swizzle(a, &lanes), self.swizzle(b, &lanes)];
        Some(self.op(Op::Dot, ty, 0, &operands))
    }

    fn simplify_ternary(
        &mut self,
        op: Op,
        ty: TypeId,
        a: Value,
        b: Value,
        c: Value,
    ) -> Option<Value> {
        match op {
            Op::Clamp
                if ty.scalar()?.is_float()
                    && self.uniform_bits(b)? == 0
                    && self.is_number(c, 1.0) =>
            {
                Some(self.unary(Op::Saturate, a))
            }
            Op::Mix if self.may_lose(ty, SPECIAL_VALUES | Loses::ROUNDING) => match () {
                () if a == b || self.is_number(c, 0.0) => Some(a),
                () if self.is_number(c, 1.0) => Some(b),
                () if self.is_number(a, 0.0) => Some(self.binary(Op::Mul, b, c)),
                () => None,
            },
            Op::Mad
                if a.as_const().is_some()
                    || [0.0, 1.0, -1.0].iter().any(|&n| self.is_number(b, n))
                    || self.is_number(c, 0.0) =>
            {
                self.may_lose(ty, Loses::ROUNDING).then(|| {
                    let product = self.binary(Op::Mul, a, b);
                    self.binary(Op::Add, product, c)
                })
            }
            _ => None,
        }
    }
}
