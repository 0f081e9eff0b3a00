//! What makes a shader safe to run whatever it does: indices in range, and no unwritten variable.

use umber_base::Span;
use umber_hir::{ExprKind, StmtKind};
use umber_types::{
    Barrier, Builtin, Contains, GlobalId, Hint, Op, Rate, Role, Scalar, Type, TypeId,
};

use crate::checker::{Checked, Checker};
use crate::expr::{Access, Value};
use crate::features::*;
use crate::parse::Storage;

impl Checker<'_> {
    pub fn starts_at_zero(&self, ty: TypeId) -> bool {
        self.options.robust
            && !self
                .types
                .contains(ty, Contains::RAY_QUERY | Contains::HANDLE)
    }

    /// The nearest index below `count`, which is a `uint` of at least 1.
    pub fn clamp_index(&mut self, index: Value, count: Value) -> Value {
        let scalar = index
            .ty
            .scalar()
            .filter(|it| it.bits() >= 32)
            .unwrap_or(Scalar::I32);
        let (index, one) = (
            self.cast(index, scalar).at_high_precision(),
            self.unsigned(1, index.span),
        );
        let last = self.same(Op::Sub, &[count, one]);
        let (first, last) = (self.zero(index.ty, index.span), self.cast(last, scalar));
        if scalar.is_signed() {
            self.same(Op::Clamp, &[index, first, last])
        } else {
            self.same(Op::Min, &[index, last])
        }
    }

    /// For an array whose length is not a known number.
    pub fn clamp_to_open_length(&mut self, array: Value, index: Value) -> Checked<Value> {
        let count = match self.types[array.ty] {
            Type::Array { length, .. } => self.constant(length, index.span),
            _ if self.is_invocation_id(index.id)
                || array.access.contains(Access::IMPLICIT) && self.as_integer(index).is_some() =>
            {
                return Ok(index);
            }
            _ if array.access.contains(Access::IMPLICIT)
                || array.root.is_none()
                || self.has_effects(array.id) =>
            {
                return self.lacks(
                    index.span,
                    "under `--robust`, this index into an array of unknown length",
                );
            }
            _ => {
                let (length, one) = (
                    self.open_length(array, index.span)?,
                    self.unsigned(1, index.span),
                );
                self.same(Op::Max, &[length, one])
            }
        };
        Ok(self.clamp_index(index, count))
    }

    fn global_place(&mut self, global: GlobalId, span: Span) -> Value {
        self.node(
            ExprKind::Global(global),
            self.hir.interface.globals[global].ty,
            span,
        )
    }

    fn system_value(&mut self, builtin: Builtin, ty: TypeId, span: Span) -> Value {
        let global = self.hir.interface.system_value(builtin, ty);
        self.global_place(global, span)
    }

    /// The statements that run before all others.
    pub fn zero_outputs_and_shared(&mut self, span: Span) {
        let mut waits = Barrier::empty();
        if self.options.robust {
            waits = self.zero_outputs(span);
        }
        for global in std::mem::take(&mut self.pipeline.zeroed) {
            let place = self.global_place(global, span);
            self.zero_together(place);
            waits |= Barrier::WORKGROUP_MEMORY;
        }
        if !waits.is_empty() {
            let barrier = self.op_with(
                Op::Barrier,
                TypeId::VOID,
                (waits | Barrier::SYNC).bits(),
                &[],
                span,
            );
            self.perform(barrier);
        }
    }

    /// Gives the memory that other invocations write too.
    fn zero_outputs(&mut self, span: Span) -> Barrier {
        let outputs = self
            .variables
            .values()
            .filter(|it| it.storage == Storage::Out);
        let outputs: Vec<_> = outputs
            .filter_map(|it| Some((it.global()?, it.is_used)))
            .collect();
        // A mesh's outputs can't be written before their number is set.
        for (global, is_used) in outputs
            .into_iter()
            .filter(|_| !self.is_in(MESHING))
            .collect::<Vec<_>>()
        {
            let Role::Output(varying) = &self.hir.interface.globals[global].role else {
                continue;
            };
            if varying.builtin.is_some() && !is_used {
                continue;
            }
            let (is_arrayed, mut place) = (
                varying.rate == Rate::Vertices,
                self.global_place(global, span),
            );
            if is_arrayed {
                let own = self.system_value(Builtin::InvocationId, TypeId::I32, span);
                place = self.node(
                    ExprKind::Index {
                        base: place.id,
                        index: own.id,
                    },
                    self.types.part(place.ty, 0),
                    span,
                );
            }
            let zero = self.zero(place.ty, span);
            self.store(place, zero);
        }
        if self.is_in(CONTROL) {
            Barrier::OUTPUTS
        } else {
            Barrier::empty()
        }
    }

    /// The invocations of a workgroup take an array's elements in turn. The first takes anything else.
    fn zero_together(&mut self, place: Value) {
        let span = place.span;
        let (own, threads) = (
            self.system_value(Builtin::GroupIndex, TypeId::U32, span),
            self.threads().map(|it| self.constant(it, span)),
        );
        let index = self.temporary(TypeId::U32, Some(own), span);
        let (part, count) = match self.types[place.ty] {
            Type::Array { element, length } => (
                self.node(
                    ExprKind::Index {
                        base: place.id,
                        index: index.id,
                    },
                    element,
                    span,
                ),
                self.constant(length, span),
            ),
            _ => (place, self.unsigned(1, span)),
        };
        let stride = threads[1..].iter().fold(threads[0], |product, &size| {
            self.same(Op::Mul, &[product, size])
        });
        let (condition, next) = (
            self.compare(Op::Less, index, count),
            self.same(Op::Add, &[index, stride]),
        );
        let step = self.node(
            ExprKind::Assign {
                place: index.id,
                value: next.id,
            },
            TypeId::U32,
            span,
        );
        let (mark, zero) = (self.open.len(), self.zero(part.ty, span));
        self.store(part, zero);
        let body = self.close(mark);
        self.emit(
            StmtKind::Loop {
                condition: Some(condition.id),
                tests_last: false,
                body,
                step: Some(step.id),
                hint: Hint::None,
            },
            span,
        );
    }
}
