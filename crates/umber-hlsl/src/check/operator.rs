//! The built-in operators, and the types that their operands are brought to.

use umber_base::{Diagnostic, Reported, Span};
use umber_hir::ExprKind;
use umber_types::{ConstId, Op};

use super::{Access, Checked, Checker, Ty, TyKind, Value, reshapes};
use crate::ast::{self, BinaryOp, UnaryOp};
use crate::options::Version;
use crate::scalar::{Scalar, Shape};

#[inline]
fn operation(op: BinaryOp) -> Op {
    match op {
        BinaryOp::Add => Op::Add,
        BinaryOp::Sub => Op::Sub,
        BinaryOp::Mul => Op::Mul,
        BinaryOp::Div => Op::Div,
        BinaryOp::Rem => Op::Rem,
        BinaryOp::Shl => Op::Shl,
        BinaryOp::Shr => Op::Shr,
        BinaryOp::BitAnd | BinaryOp::And => Op::And,
        BinaryOp::BitOr | BinaryOp::Or => Op::Or,
        BinaryOp::BitXor => Op::Xor,
        BinaryOp::Less => Op::Less,
        BinaryOp::Greater => Op::Greater,
        BinaryOp::LessEq => Op::LessEqual,
        BinaryOp::GreaterEq => Op::GreaterEqual,
        BinaryOp::Eq => Op::Equal,
        BinaryOp::NotEq => Op::NotEqual,
    }
}

/// The shape that two operands meet in: a scalar is repeated, and otherwise the larger is cut.
fn common_shape(left: Shape, right: Shape) -> Option<Shape> {
    let (larger, smaller) = if left.count() >= right.count() {
        (left, right)
    } else {
        (right, left)
    };
    if reshapes(smaller, larger) {
        return Some(larger);
    }
    reshapes(larger, smaller).then_some(smaller)
}

/// The scalar type that an operator computes in.
fn working_scalar(op: BinaryOp, left: Scalar, right: Scalar) -> Scalar {
    let scalar = match left {
        _ if op.is_logical() => return Scalar::Bool,
        Scalar::LitInt if op.is_shift() && right == Scalar::UInt => Scalar::UInt,
        Scalar::LitInt if op.is_shift() && right != Scalar::LitInt => Scalar::Int,
        _ if op.is_shift() => left,
        _ => left.common(right),
    };
    let works_on_bools = op.is_bitwise() || matches!(op, BinaryOp::Eq | BinaryOp::NotEq);
    if scalar == Scalar::Bool && !works_on_bools {
        Scalar::Int
    } else {
        scalar
    }
}

impl Checker<'_> {
    /// The operand with an enum as its integer, if the operator can take it.
    #[inline]
    fn operand(
        &mut self,
        value: Value,
        operator: &str,
        integral: bool,
        span: Span,
    ) -> Checked<(Value, Scalar, Shape)> {
        match self.arithmetic(value.ty) {
            Some((scalar, shape)) if !(integral && scalar.is_float()) => {
                Ok((value.with_type(Ty::new(scalar, shape)), scalar, shape))
            }
            _ => Err(self.wrong_operand(value.ty, operator, integral, span)),
        }
    }

    #[cold]
    fn wrong_operand(&mut self, ty: Ty, operator: &str, integral: bool, span: Span) -> Reported {
        let needed = if integral {
            "integers"
        } else {
            "scalars, vectors or matrices"
        };
        self.error(
            span,
            format!("`{operator}` works on {needed}, not on `{}`", self.show(ty)),
        )
    }

    fn is_scoped_enum(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), TyKind::Enum(id) if self.enums[id].is_scoped)
    }

    /// `left op right`, with the usual conversions.
    pub fn binary(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
        span: Span,
    ) -> Checked<Value> {
        // Most of a shader's arithmetic, which needs none of the rules below.
        if left.ty == right.ty
            && matches!(
                op,
                BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div
            )
            && left.ty.element().is_some_and(Scalar::is_float)
        {
            return Ok(self.op(operation(op), left.ty, &[left, right], span));
        }
        if left.ty.numeric().is_none() || right.ty.numeric().is_none() {
            if self.as_record(left.ty).is_some() {
                return self.call_operator(op.spelling(), left, &[right], span);
            }
            if left.ty != right.ty
                && (self.is_scoped_enum(left.ty) || self.is_scoped_enum(right.ty))
            {
                return Err(self.mismatch(op.spelling(), left.ty, right.ty, span));
            }
        }
        let integral = op.is_shift() || op.is_bitwise();
        let same_enum = Some(left.ty).filter(|&ty| ty == right.ty && ty.numeric().is_none());
        let (left, left_scalar, left_shape) = self.operand(left, op.spelling(), integral, span)?;
        let (right, right_scalar, right_shape) =
            self.operand(right, op.spelling(), integral, span)?;
        if op.is_logical() && self.options.version >= Version::V2021 {
            return self.short_circuit(op, left, right, span);
        }
        let Some(shape) = common_shape(left_shape, right_shape) else {
            return Err(self.mismatch(op.spelling(), left.ty, right.ty, span));
        };
        let mut scalar = working_scalar(op, left_scalar, right_scalar);
        if op.is_comparison()
            && scalar.is_literal()
            && self
                .as_constant(left)
                .and(self.as_constant(right))
                .is_none()
        {
            scalar = scalar.concrete();
        }
        let result = self.operate(op, left, right, Ty::new(scalar, shape), span)?;
        if op.is_bitwise() && scalar == Scalar::Bool {
            return Ok(self.convert_element(result, Scalar::Int));
        }
        Ok(match same_enum {
            Some(ty) if !op.is_comparison() && !op.is_logical() => result.with_type(ty),
            _ => result,
        })
    }

    #[cold]
    fn mismatch(&mut self, operator: &str, left: Ty, right: Ty, span: Span) -> Reported {
        self.error(
            span,
            format!(
                "`{operator}` can't combine `{}` and `{}`",
                self.show(left),
                self.show(right)
            ),
        )
    }

    /// Brings both operands to `ty` and applies the operator.
    fn operate(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
        ty: Ty,
        span: Span,
    ) -> Checked<Value> {
        let scalar = ty.element().unwrap_or(Scalar::Int);
        if op == BinaryOp::Rem && scalar == Scalar::Double {
            return Err(self.error(span, "`%` doesn't work on `double`"));
        }
        if matches!(op, BinaryOp::Div | BinaryOp::Rem)
            && scalar.promoted(self.options.native_16bit) == Scalar::Min16Int
        {
            return Err(self.error(span, "`min16int` can't be divided: cast it to `int`"));
        }
        let left = self.convert(left, ty)?;
        let right = if op.is_shift() && self.converts(right.ty, ty) {
            let count = self.coerce(right, ty);
            let mask = self.bits(ty, u64::from(self.lower_scalar(scalar).bits() - 1), span);
            self.op(Op::And, ty, &[count, mask], span)
        } else {
            self.convert(right, ty)?
        };
        if matches!(op, BinaryOp::Div | BinaryOp::Rem) && !scalar.is_float() {
            self.warn_of_zero_divisor(right, span);
        }
        let result = if op.is_comparison() {
            ty.with_element(Scalar::Bool)
        } else {
            ty
        };
        Ok(self.op(operation(op), result, &[left, right], span))
    }

    fn warn_of_zero_divisor(&mut self, divisor: Value, span: Span) {
        let is_run = self.frame.is_reached && !self.frame.is_unevaluated;
        if self
            .as_constant(divisor)
            .is_some_and(|divisor| is_run && self.has_zero(divisor))
        {
            let message = "this divides an integer by zero, so its result is undefined";
            self.diagnostics
                .warning("umber-division-by-zero", span, message);
        }
    }

    fn has_zero(&mut self, constant: ConstId) -> bool {
        let parts = self
            .types
            .part_count(self.types.type_of(constant))
            .unwrap_or(0);
        self.types.is_zero(constant)
            || (0..parts).any(|index| {
                let part = self.types.part_of(constant, index);
                self.has_zero(part)
            })
    }

    fn short_circuit(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
        span: Span,
    ) -> Checked<Value> {
        let is_or = op == BinaryOp::Or;
        if let Some(wide) = [left.ty, right.ty]
            .into_iter()
            .find(|ty| ty.shape() != Some(Shape::Scalar))
        {
            let message = format!(
                "in HLSL 2021 `{}` needs scalars, not `{}`",
                op.spelling(),
                self.show(wide)
            );
            let help = format!(
                "`{}(a, b)` works on each component",
                if is_or { "or" } else { "and" }
            );
            return Err(self.report(Diagnostic::error(span, message).with_help(help)));
        }
        let (left, right) = (self.coerce(left, Ty::BOOL), self.coerce(right, Ty::BOOL));
        if self.as_constant(right).is_some() {
            return Ok(self.op(operation(op), Ty::BOOL, &[left, right], span));
        }
        let decided = self.bits(Ty::BOOL, is_or.into(), span);
        let (then, otherwise) = if is_or {
            (decided, right)
        } else {
            (right, decided)
        };
        Ok(self.choose(left, then, otherwise, span))
    }

    /// Evaluates only the arm that one bool chooses.
    fn choose(&mut self, condition: Value, then: Value, otherwise: Value, span: Span) -> Value {
        if let Some(truth) = self.known_truth(condition) {
            return if truth { then } else { otherwise }.with_access(Access::Temporary);
        }
        if self
            .as_constant(then)
            .and(self.as_constant(otherwise))
            .is_some()
        {
            return self.op(Op::Select, then.ty, &[condition, then, otherwise], span);
        }
        let kind = ExprKind::Conditional {
            condition: condition.expr,
            then: then.expr,
            otherwise: otherwise.expr,
        };
        self.node(kind, then.ty, span)
    }

    pub(super) fn conditional(
        &mut self,
        condition: ast::ExprId,
        then: ast::ExprId,
        otherwise: ast::ExprId,
        span: Span,
    ) -> Checked<Value> {
        let condition = self.expr(condition);
        let truth = condition
            .ok()
            .and_then(|condition| self.known_truth(condition));
        let then = self.reached_if(truth != Some(false), |checker| checker.expr(then));
        let otherwise = self.reached_if(truth != Some(true), |checker| checker.expr(otherwise));
        let (then, otherwise) = (then?, otherwise?);
        let (condition, _, shape) = self.operand(condition?, "?:", false, span)?;
        let is_lazy = self.options.version >= Version::V2021;
        if is_lazy && shape != Shape::Scalar {
            let message = format!(
                "in HLSL 2021 `?:` needs a scalar condition, not `{}`",
                self.show(condition.ty)
            );
            let help = "`select(condition, a, b)` chooses for each component";
            return Err(self.report(Diagnostic::error(span, message).with_help(help)));
        }
        let ty = self.conditional_type(shape, then.ty, otherwise.ty, span)?;
        let (then, otherwise) = (self.convert(then, ty)?, self.convert(otherwise, ty)?);
        let bools = if shape.count() == 1 {
            Ty::BOOL
        } else {
            ty.with_element(Scalar::Bool)
        };
        let condition = self.coerce(condition, bools);
        if is_lazy || ty.numeric().is_none() {
            return Ok(self.choose(condition, then, otherwise, span));
        }
        Ok(self.op(Op::Select, ty, &[condition, then, otherwise], span))
    }

    fn conditional_type(
        &mut self,
        condition: Shape,
        then: Ty,
        otherwise: Ty,
        span: Span,
    ) -> Checked<Ty> {
        if then == otherwise
            && condition.count() == 1
            && !self.is_aggregate(then)
            && then != Ty::STRING
        {
            return Ok(then);
        }
        if let Some(aggregate) = [then, otherwise]
            .into_iter()
            .find(|&ty| self.is_aggregate(ty))
        {
            return Err(self.wrong_operand(aggregate, "?:", false, span));
        }
        let both = self.arithmetic(then).zip(self.arithmetic(otherwise));
        let common = both.and_then(|(a, b)| Some((a.0.common(b.0), common_shape(a.1, b.1)?)));
        let Some((scalar, shape)) = common else {
            return Err(self.mismatch("?:", then, otherwise, span));
        };
        match shape.count() {
            1 if condition.count() > 1 => Ok(Ty::new(scalar, condition)),
            count
                if condition.count() == 1
                    || count == condition.count() && reshapes(condition, shape) =>
            {
                Ok(Ty::new(scalar, shape))
            }
            _ => Err(self.mismatch(
                "?:",
                Ty::new(Scalar::Bool, condition),
                Ty::new(scalar, shape),
                span,
            )),
        }
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: Value, span: Span) -> Checked<Value> {
        if self.as_record(operand.ty).is_some() {
            return self.call_operator(op.spelling(), operand, &[], span);
        }
        let original = operand.ty;
        let (value, scalar, _) =
            self.operand(operand, op.spelling(), op == UnaryOp::Complement, span)?;
        let (operation, scalar) = match op {
            UnaryOp::Not => (Some(Op::Not), Scalar::Bool),
            UnaryOp::Plus => (None, scalar),
            UnaryOp::Negate => (Some(Op::Neg), scalar),
            UnaryOp::Complement => (Some(Op::Not), scalar),
            _ => return self.step(op, operand, span),
        };
        let scalar = if scalar == Scalar::Bool && op != UnaryOp::Not {
            Scalar::Int
        } else {
            scalar
        };
        let value = self
            .convert_element(value, scalar)
            .with_access(Access::Temporary);
        let result = operation.map_or(value, |operation| {
            self.op(operation, value.ty, &[value], span)
        });
        Ok(if op != UnaryOp::Not && original.numeric().is_none() {
            result.with_type(original)
        } else {
            result
        })
    }

    /// `++` and `--`.
    fn step(&mut self, op: UnaryOp, place: Value, span: Span) -> Checked<Value> {
        if place
            .ty
            .element()
            .is_none_or(|scalar| scalar == Scalar::Bool)
        {
            return Err(self.error(
                span,
                format!(
                    "`{}` doesn't work on `{}`",
                    op.spelling(),
                    self.show(place.ty)
                ),
            ));
        }
        self.require_writable(place, "counted up or down")?;
        let one = self.number(place.ty, 1.0, span);
        let old = self.node(ExprKind::Old, place.ty, span);
        let adds = matches!(op, UnaryOp::PreIncrement | UnaryOp::PostIncrement);
        let value = self.op(
            if adds { Op::Add } else { Op::Sub },
            place.ty,
            &[old, one],
            span,
        );
        let gives_old = matches!(op, UnaryOp::PostIncrement | UnaryOp::PostDecrement);
        let kind = ExprKind::Update {
            place: place.expr,
            operand: one.expr,
            value: value.expr,
            gives_old,
        };
        Ok(self.node(kind, place.ty, span))
    }

    /// The operation is done in the place's shape, but in the scalar type of both operands.
    pub(super) fn compound_assignment(
        &mut self,
        op: BinaryOp,
        place: Value,
        right: Value,
        span: Span,
    ) -> Checked<Value> {
        let integral = op.is_shift() || op.is_bitwise();
        let (_, left_scalar, shape) = self.operand(place, op.spelling(), integral, span)?;
        let (mut right, right_scalar, _) = self.operand(right, op.spelling(), integral, span)?;
        self.require_writable(place, "assigned to")?;
        if left_scalar == Scalar::Bool && !op.is_bitwise() {
            return Err(self.error(
                span,
                format!(
                    "`{}=` doesn't work on `{}`",
                    op.spelling(),
                    self.show(place.ty)
                ),
            ));
        }
        let scalar = working_scalar(op, left_scalar, right_scalar);
        if right_scalar.is_literal() {
            right = self.convert_element(right, scalar);
        }
        let old = self.node(ExprKind::Old, Ty::new(left_scalar, shape), span);
        let operand = match self.as_constant(right) {
            Some(_) => right,
            None => self.node(ExprKind::Operand, right.ty, self.span(right)),
        };
        let value = self.operate(op, old, operand, Ty::new(scalar, shape), span)?;
        let value = self.coerce(value, place.ty);
        let kind = ExprKind::Update {
            place: place.expr,
            operand: right.expr,
            value: value.expr,
            gives_old: false,
        };
        Ok(self.node(kind, place.ty, span))
    }
}
