//! Keeps indices and byte offsets inside what they reach into.

use umber_base::{Diagnostics, List};
use umber_hir::{ExprId, ExprKind};
use umber_types::{Builtin, Layouts, Majorness, MatrixStorage, Op, Role, Scalar, Type, TypeId};

use super::Rewriter;

impl Rewriter<'_> {
    pub(super) fn clamp_indices(&mut self, diagnostics: &mut Diagnostics) {
        let mut layouts = Layouts::default();
        for id in self.hir.exprs.ids() {
            let expr = self.hir.exprs[id];
            self.span = expr.span;
            match expr.kind {
                ExprKind::Index { base, index } if self.may_stray(base, index) => {
                    let Some(count) = self.count_of(base) else {
                        let message = "this index is not clamped: only the host knows the length";
                        diagnostics.warning("umber-robust", expr.span, message);
                        continue;
                    };
                    let index = self.clamped(index, count);
                    self.hir.exprs[id].kind = ExprKind::Index { base, index };
                }
                ExprKind::Op {
                    op: Op::BytesAt,
                    immediate,
                    operands,
                    ..
                } => {
                    let pointee = self.types.pointee(expr.ty);
                    self.clamp_offset(operands, pointee, immediate != 0, &mut layouts);
                }
                _ => {}
            }
        }
    }

    fn may_stray(&self, base: ExprId, index: ExprId) -> bool {
        let role = |id: ExprId| match self.hir.exprs[id].kind {
            ExprKind::Global(global) => Some(&self.hir.interface.globals[global].role),
            _ => None,
        };
        if let ExprKind::Const(index) = self.hir.exprs[index].kind
            && let Some(count) = self.types.part_count(self.type_of(base))
        {
            return (self.types.as_bits(index)).is_none_or(|index| index >= count.into());
        }
        // A hull shader's own control point is in range, and must be named just so.
        let is_own_point = matches!(role(base), Some(Role::Output(_)))
            && role(index).and_then(Role::builtin) == Some(Builtin::InvocationId);
        !is_own_point
    }

    /// A `u32` of at least 1, to be evaluated after `base`.
    fn count_of(&mut self, base: ExprId) -> Option<ExprId> {
        let ty = self.type_of(base);
        if let Type::Array { length, .. } = self.types[ty] {
            return Some(self.constant(length));
        }
        if let Some(count) = self.types.part_count(ty).or(ty.scalar().map(|_| 1)) {
            return Some(self.unsigned(count));
        }
        if let ExprKind::Member { base: block, .. } = self.hir.exprs[base].kind
            && let ExprKind::Deref(pointer) = self.hir.exprs[block].kind
            && let ExprKind::Op {
                op: Op::Contents,
                operands,
                ..
            } = self.hir.exprs[pointer].kind
        {
            let operands = [self.length_of(operands), self.unsigned(1)];
            return Some(self.same(Op::Max, &operands));
        }
        None
    }

    /// Of the array that ends the buffer which is the first of `operands`. Choosing the buffer can
    /// have effects, so the operand now keeps it for a second use.
    fn length_of(&mut self, operands: List<ExprId>) -> ExprId {
        let mut buffer = self.hir.expr_lists[operands][0];
        if !matches!(self.hir.exprs[buffer].kind, ExprKind::Global(_)) {
            buffer = self.temporary(buffer);
            let kept = self.after_made(buffer);
            self.hir.expr_lists[operands][0] = self.node(kept, self.type_of(buffer));
        }
        self.op(Op::ArrayLength, TypeId::U32, &[buffer])
    }

    fn clamped(&mut self, index: ExprId, count: ExprId) -> ExprId {
        let ty = match self.type_of(index).scalar() {
            Some(scalar @ (Scalar::U32 | Scalar::I64 | Scalar::U64)) => TypeId::of(scalar, 1),
            _ => TypeId::I32,
        };
        let one = self.unsigned(1);
        let last = self.same(Op::Sub, &[count, one]);
        let [index, last] = [index, last].map(|value| match self.type_of(value) == ty {
            true => value,
            false => self.op(Op::Convert, ty, &[value]),
        });
        if !ty.scalar().is_some_and(Scalar::is_signed) {
            return self.same(Op::Min, &[index, last]);
        }
        let first = self.zero(ty);
        self.same(Op::Clamp, &[index, first, last])
    }

    /// To the last aligned offset at which a whole `ty` fits into a byte buffer.
    fn clamp_offset(
        &mut self,
        operands: List<ExprId>,
        ty: TypeId,
        by_rows: bool,
        layouts: &mut Layouts,
    ) {
        let (buffer, offset) = (
            self.hir.expr_lists[operands][0],
            self.hir.expr_lists[operands][1],
        );
        let Type::Buffer(buffer) = self.types[self.type_of(buffer)] else {
            return;
        };
        let matrix = match self.types[self.types.innermost(ty)] {
            Type::Matrix { columns, rows, .. } if by_rows => Some(MatrixStorage {
                columns,
                rows,
                major: Majorness::Row,
            }),
            _ => None,
        };
        let layout = layouts.of(self.types, ty, buffer.rule, matrix);
        let scalar_bytes = self.types.scalar_of(ty).map(Scalar::stored_bytes);
        let alignment = scalar_bytes.unwrap_or(layout.alignment);
        let [word, size, mask] =
            [4, layout.size, alignment.wrapping_neg()].map(|number| self.unsigned(number));
        let words = self.length_of(operands);
        let bytes = self.same(Op::Mul, &[words, word]);
        let bytes = self.same(Op::Max, &[bytes, size]);
        let last = self.same(Op::Sub, &[bytes, size]);
        let last = self.same(Op::And, &[last, mask]);
        self.hir.expr_lists[operands][1] = self.same(Op::Min, &[offset, last]);
    }
}
