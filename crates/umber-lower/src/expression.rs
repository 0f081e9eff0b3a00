//! Expressions as values.

use umber_hir::{ExprId, ExprKind};
use umber_ir::{Value, Values};
use umber_types::{Hint, OpFlags, TypeId};

use crate::Lowerer;
use crate::survey::Flow;

impl Lowerer<'_> {
    /// First operands are followed in a loop, since `a + b + ...` and `a && b && ...` can be any length.
    pub(crate) fn value(&mut self, mut id: ExprId) -> Value {
        let (base, ty) = (self.shared.spine.len(), self.hir.exprs[id].ty);
        let lowered = self.nested(|this| {
            while let Some(first) = this.first_operand(id) {
                this.shared.spine.push(std::mem::replace(&mut id, first));
            }
            let mut value = this.complete(id, Value::VOID);
            while this.shared.spine.len() > base
                && let Some(id) = this.shared.spine.pop()
            {
                value = this.complete(id, value);
            }
            value
        });
        lowered.unwrap_or_else(|| self.builder.undefined(ty))
    }

    fn first_operand(&self, id: ExprId) -> Option<ExprId> {
        match self.hir.exprs[id].kind {
            ExprKind::Op { operands, .. } => self.hir.expr_lists[operands].first().copied(),
            ExprKind::Conditional { condition, .. } => Some(condition),
            _ => None,
        }
    }

    /// `first` is the value of [`Self::first_operand`], if there is one.
    fn complete(&mut self, id: ExprId, first: Value) -> Value {
        let expr = &self.hir.exprs[id];
        match expr.kind {
            ExprKind::Const(constant) => constant.into(),
            ExprKind::Old => self.update.0,
            ExprKind::Operand => self.update.1,
            ExprKind::Op {
                op,
                flags,
                immediate,
                operands,
            } => {
                let mut values = Values::new();
                if let Some((_, others)) = self.hir.expr_lists[operands].split_first() {
                    values.push(first);
                    values.extend(others.iter().map(|&operand| self.value(operand)));
                }
                (self.builder.span, self.builder.flags) = (expr.span, flags);
                let value = self.operation(op, expr.ty, immediate, &values);
                self.builder.flags = OpFlags::empty();
                value
            }
            ExprKind::Call {
                function,
                arguments,
            } => self.call(function, &self.hir.expr_lists[arguments], expr.span),
            ExprKind::Conditional {
                then, otherwise, ..
            } => {
                self.builder.span = expr.span;
                self.choose(first, then, otherwise, expr.ty)
            }
            ExprKind::Assign { place, value } => {
                let (value, place) = (self.value(value), self.place(place));
                self.builder.span = expr.span;
                self.assign(&place, value)
            }
            ExprKind::Update {
                place,
                operand,
                value,
                gives_old,
            } => {
                let (operand, place) = (self.value(operand), self.place(place));
                let old = self.read(&place);
                let new = self.value_from(value, old, operand);
                let new = self.assign(&place, new);
                if gives_old { old } else { new }
            }
            ExprKind::Block { statements, value } => {
                self.statements(statements, Flow::empty());
                self.value(value)
            }
            ExprKind::AddressOf(place) => {
                let place = self.place(place);
                self.address(&place, expr.ty)
            }
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Member { .. }
            | ExprKind::Index { .. }
            | ExprKind::Swizzle { .. }
            | ExprKind::MatrixSwizzle { .. }
            | ExprKind::Deref(_)
            | ExprKind::Texel { .. }
            | ExprKind::View { .. } => {
                let place = self.place(id);
                self.read(&place)
            }
        }
    }

    /// The value of an expression that refers to `Old` and `Operand`.
    pub(crate) fn value_from(&mut self, id: ExprId, old: Value, operand: Value) -> Value {
        let outer = std::mem::replace(&mut self.update, (old, operand));
        let value = self.value(id);
        self.update = outer;
        value
    }

    fn choose(&mut self, condition: Value, then: ExprId, otherwise: ExprId, ty: TypeId) -> Value {
        if let Some(bits) = self.builder.as_bits(condition) {
            return self.value(if bits != 0 { then } else { otherwise });
        }
        let result = self.builder.declare(ty);
        let arm = |this: &mut Self, id| {
            let value = this.value(id);
            if ty != TypeId::VOID {
                this.builder.set(result, value);
            }
        };
        self.builder.begin_if(condition, Hint::None);
        arm(self, then);
        self.builder.begin_else();
        arm(self, otherwise);
        self.builder.end();
        self.builder.get(result)
    }
}
