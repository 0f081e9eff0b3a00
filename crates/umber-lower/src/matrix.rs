//! The operations that take matrices in the HIR, but only vectors or floats in the IR.

use umber_ir::{Value, Values};
use umber_types::{Op, Scalar, Traits, TypeId};

use crate::Lowerer;

impl Lowerer<'_> {
    pub(crate) fn operation(
        &mut self,
        op: Op,
        ty: TypeId,
        immediate: u32,
        operands: &[Value],
    ) -> Value {
        if !operands.iter().any(|&operand| self.is_matrix(operand)) {
            return self.builder.op(op, ty, immediate, operands);
        }
        let is_float = self
            .builder
            .types
            .scalar_of(ty)
            .is_some_and(Scalar::is_float);
        let keeps_shape = matches!(op, Op::Bitcast | Op::WaveRead | Op::WaveFold | Op::QuadRead);
        match (op, operands) {
            (Op::MatrixProduct, &[a, b]) if !is_float => self.product(ty, a, b),
            (Op::Transpose, &[matrix]) if !is_float => self.build(ty, |this, row| {
                let column = this.builder.types.part(ty, 0);
                this.build(column, |this, index| this.scalar_at(matrix, index, row))
            }),
            (Op::Any | Op::All, &[matrix]) => {
                let join = if op == Op::Any { Op::Or } else { Op::And };
                let column = self.fold_columns(join, matrix, |_, column, _| column);
                self.builder.op(op, ty, 0, &[column])
            }
            (Op::WaveMatch, &[matrix]) => self.fold_columns(Op::And, matrix, |this, column, _| {
                this.builder.op(op, ty, 0, &[column])
            }),
            _ if op.is(Traits::LANEWISE) || keeps_shape => self.build(ty, |this, index| {
                let mut columns = Values::from_slice(operands);
                for operand in &mut columns {
                    if this.is_matrix(*operand) {
                        *operand = this.builder.extract(*operand, index);
                    }
                }
                let column = this.builder.types.part(ty, 0);
                this.builder.op(op, column, immediate, &columns)
            }),
            _ => self.builder.op(op, ty, immediate, operands),
        }
    }

    fn is_matrix(&self, value: Value) -> bool {
        self.builder.types.is_matrix(self.builder.type_of(value))
    }

    pub(crate) fn scalar_at(&mut self, matrix: Value, column: u32, row: u32) -> Value {
        let column = self.builder.extract(matrix, column);
        self.builder.extract(column, row)
    }

    /// A composite, part by part.
    pub(crate) fn build(
        &mut self,
        ty: TypeId,
        mut part: impl FnMut(&mut Self, u32) -> Value,
    ) -> Value {
        let count = self.builder.types.part_count(ty).unwrap_or(1);
        let parts: Values = (0..count).map(|index| part(self, index)).collect();
        self.builder.construct(ty, &parts)
    }

    fn fold_columns(
        &mut self,
        join: Op,
        matrix: Value,
        term: impl Fn(&mut Self, Value, u32) -> Value,
    ) -> Value {
        let count = self.builder.types.part_count(self.builder.type_of(matrix));
        let term = |this: &mut Self, index| {
            let column = this.builder.extract(matrix, index);
            term(this, column, index)
        };
        (1..count.unwrap_or(1)).fold(term(self, 0), |all, index| {
            let next = term(self, index);
            self.builder.binary(join, all, next)
        })
    }

    /// Of integers or bools.
    fn product(&mut self, ty: TypeId, a: Value, b: Value) -> Value {
        let is_bool = self.builder.types.scalar_of(ty) == Some(Scalar::Bool);
        if self.is_matrix(b) {
            return self.build(ty, |this, index| {
                let (part, column) = (
                    this.builder.types.part(ty, 0),
                    this.builder.extract(b, index),
                );
                this.product(part, a, column)
            });
        }
        if self.is_matrix(a) {
            let (times, plus) = if is_bool {
                (Op::And, Op::Or)
            } else {
                (Op::Mul, Op::Add)
            };
            return self.fold_columns(plus, a, |this, column, index| {
                let factor = this
                    .builder
                    .swizzle(b, &[index as u8; 4][..ty.lanes().into()]);
                this.builder.binary(times, column, factor)
            });
        }
        if is_bool {
            let both = self.builder.binary(Op::And, a, b);
            return self.builder.op(Op::Any, ty, 0, &[both]);
        }
        self.builder.op(Op::Dot, ty, 0, &[a, b])
    }
}
