//! Literals, and the types that unsuffixed ones have before 202x.
//!
//! An expression of a literal type is built at 64 bits, and nearly always folds. One that doesn't,
//! such as `c ? 1 : 2`, is built again in the type that its context asks for.

use smallvec::SmallVec;
use umber_base::Span;
use umber_hir::{ExprId, ExprKind};
use umber_types::{self as ir, ConstId, Op, TypeId};

use super::{Checked, Checker, Ty, Value};
use crate::ast::{FloatSuffix, IntForm};
use crate::options::Version;
use crate::scalar::Scalar;

impl Checker<'_> {
    pub(super) fn int_literal(&mut self, value: u64, form: IntForm, span: Span) -> Value {
        let scalar = match (form.unsigned, form.longs) {
            _ if self.options.version >= Version::V202x => c_integer_type(value, form),
            (false, 0) => Scalar::LitInt,
            (false, 2) => Scalar::Int64,
            (true, 2) => Scalar::UInt64,
            (false, _) if form.decimal => Scalar::Int,
            _ => Scalar::UInt,
        };
        self.bits(Ty::scalar(scalar), value, span)
    }

    pub(super) fn float_literal(
        &mut self,
        value: f64,
        suffix: FloatSuffix,
        span: Span,
    ) -> Checked<Value> {
        let has_literal_types = self.options.version < Version::V202x;
        let scalar = match suffix {
            FloatSuffix::Half | FloatSuffix::Float16 if self.options.native_16bit => {
                Scalar::Float16
            }
            FloatSuffix::Float16 => {
                return Err(self.error(span, "the suffix `f16` needs `-enable-16bit-types`"));
            }
            FloatSuffix::Half if !has_literal_types => Scalar::Half,
            FloatSuffix::None if has_literal_types => Scalar::LitFloat,
            FloatSuffix::Double => Scalar::Double,
            _ => Scalar::Float,
        };
        Ok(self.number(Ty::scalar(scalar), value, span))
    }

    /// Gives a literal the type that it has without a context. Any other value is unchanged.
    #[inline]
    pub fn concrete(&mut self, value: Value) -> Value {
        match value.ty.element() {
            Some(Scalar::LitFloat) => self.resolve_literal(value, Scalar::Float),
            Some(Scalar::LitInt) => self.resolve_literal(value, self.holding_integer(value.expr)),
            _ => value,
        }
    }

    /// Converts a value of a literal type, and keeps its shape.
    pub(super) fn resolve_literal(&mut self, value: Value, to: Scalar) -> Value {
        if let Some(constant) = self.as_constant(value) {
            let ty = value.ty.with_element(to);
            let (lowered, span) = (self.lower(ty), self.span(value));
            let converted = match self.types.type_of(constant) == lowered {
                true => constant,
                false => self.convert_literal(constant, lowered),
            };
            return self.constant(converted, ty, span);
        }
        let is_integer = value.ty.element() == Some(Scalar::LitInt);
        let computed_in = match (is_integer, to) {
            _ if self.only_chooses(value.expr) => to,
            (true, Scalar::Int64 | Scalar::UInt64) => Scalar::Int64,
            (true, _) => self.holding_integer(value.expr),
            (false, _) if to.is_float() => to,
            (false, _) => Scalar::Float,
        };
        let expr = self.rebuild(value.expr, self.lower_scalar(computed_in));
        let ty = value.ty.with_element(computed_in);
        self.convert_element(
            Value {
                ty,
                expr,
                access: super::Access::Temporary,
            },
            to,
        )
    }

    /// The operands of `expr` that have its literal type.
    fn literal_operands(&self, expr: ExprId) -> SmallVec<[ExprId; 3]> {
        let scalar_of = |expr: ExprId| self.types.scalar_of(self.hir.exprs[expr].ty);
        match self.hir.exprs[expr].kind {
            ExprKind::Conditional {
                then, otherwise, ..
            } => [then, otherwise][..].into(),
            ExprKind::Block { value: base, .. }
            | ExprKind::Swizzle { base, .. }
            | ExprKind::MatrixSwizzle { base, .. }
            | ExprKind::Index { base, .. } => [base][..].into(),
            ExprKind::Op { operands, .. } => {
                let operands = self.hir.expr_lists[operands].iter().copied();
                operands
                    .filter(|&operand| scalar_of(operand) == scalar_of(expr))
                    .collect()
            }
            _ => SmallVec::new(),
        }
    }

    /// Whether it computes nothing, so that converting its constants converts it.
    fn only_chooses(&self, expr: ExprId) -> bool {
        match self.hir.exprs[expr].kind {
            ExprKind::Const(_) => true,
            ExprKind::Op { op, .. } if op != Op::Select && op != Op::Construct => false,
            _ => self
                .literal_operands(expr)
                .iter()
                .all(|&operand| self.only_chooses(operand)),
        }
    }

    /// The first of `int`, `uint` and `int64_t` that holds each of its constants.
    fn holding_integer(&self, expr: ExprId) -> Scalar {
        let (mut lowest, mut highest) = (0, 0);
        let mut pending = SmallVec::<[ExprId; 8]>::from_slice(&[expr]);
        while let Some(expr) = pending.pop() {
            let lanes = self
                .constant_node(expr)
                .and_then(|constant| self.types.as_lanes(constant));
            for lane in lanes.into_iter().flatten() {
                (lowest, highest) = (lowest.min(lane as i64), highest.max(lane as i64));
            }
            pending.extend(self.literal_operands(expr));
        }
        if i32::try_from(lowest).is_ok() && i32::try_from(highest).is_ok() {
            Scalar::Int
        } else if lowest == 0 && u32::try_from(highest).is_ok() {
            Scalar::UInt
        } else {
            Scalar::Int64
        }
    }

    fn with_lowered_scalar(&mut self, ty: TypeId, scalar: ir::Scalar) -> TypeId {
        match self.types[ty] {
            ir::Type::Matrix { columns, rows, .. } => self.types.matrix(scalar, columns, rows),
            _ => ty.with_scalar(scalar),
        }
    }

    fn rebuild(&mut self, expr: ExprId, scalar: ir::Scalar) -> ExprId {
        let mut node = self.hir.exprs[expr];
        let ty = self.with_lowered_scalar(node.ty, scalar);
        let literals = self.literal_operands(expr);
        match &mut node.kind {
            _ if ty == node.ty => return expr,
            ExprKind::Const(constant) => *constant = self.convert_literal(*constant, ty),
            ExprKind::Conditional {
                then, otherwise, ..
            } => {
                (*then, *otherwise) = (
                    self.rebuild(*then, scalar),
                    self.rebuild(*otherwise, scalar),
                );
            }
            ExprKind::Block { value: base, .. }
            | ExprKind::Swizzle { base, .. }
            | ExprKind::MatrixSwizzle { base, .. }
            | ExprKind::Index { base, .. } => *base = self.rebuild(*base, scalar),
            ExprKind::Op { operands, .. } => {
                let mut rebuilt =
                    SmallVec::<[ExprId; 4]>::from_slice(&self.hir.expr_lists[*operands]);
                for operand in rebuilt
                    .iter_mut()
                    .filter(|operand| literals.contains(operand))
                {
                    *operand = self.rebuild(*operand, scalar);
                }
                *operands = self.hir.expr_lists.push(&rebuilt);
            }
            _ => return self.hir.op(Op::Convert, ty, 0, &[expr], node.span),
        }
        self.hir.expr(node.kind, ty, node.span)
    }

    /// Unlike the operation, this always has a result: 64 bits must not reach the output.
    fn convert_literal(&mut self, constant: ConstId, ty: TypeId) -> ConstId {
        if let Some(count) = self.types.part_count(ty) {
            let convert = |index| {
                let part = self.types.part_of(constant, index);
                self.convert_literal(part, self.types.part(ty, index))
            };
            let parts: SmallVec<[ConstId; 4]> = (0..count).map(convert).collect();
            return self.types.composite(ty, &parts);
        }
        let from = self.types.type_of(constant).scalar();
        let (Some(from), Some(to), Some(bits)) = (from, ty.scalar(), self.types.as_bits(constant))
        else {
            return self.types.undefined(ty);
        };
        let bits = match from.is_integer() && to.is_integer() {
            true => bits,
            false => to.encode(from.to_f64(bits)),
        };
        self.types.scalar(to, bits)
    }
}

/// From 202x, the first type that the suffix allows and the value fits.
fn c_integer_type(value: u64, form: IntForm) -> Scalar {
    let may_be_unsigned = form.unsigned || !form.decimal;
    if form.longs == 0 && !form.unsigned && i32::try_from(value).is_ok() {
        Scalar::Int
    } else if form.longs == 0 && may_be_unsigned && u32::try_from(value).is_ok() {
        Scalar::UInt
    } else if !form.unsigned && i64::try_from(value).is_ok() {
        Scalar::Int64
    } else {
        Scalar::UInt64
    }
}
