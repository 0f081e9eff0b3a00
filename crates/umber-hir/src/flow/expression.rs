//! The reads and writes in an expression, in their order.

use umber_base::{Diagnostic, Span};
use umber_types::{Op, Role, TypeId};

use super::Walker;
use super::state::Join;
use crate::{ExprId, ExprKind, Passing};

/// Scalars of a local that is being followed.
#[derive(Clone, Copy)]
pub(super) struct Part {
    slot: usize,
    mask: u64,
    /// Whether the mask is just the part's scalars, in their order. If not, they are among its bits.
    is_in_order: bool,
    is_exact: bool,
}

impl Part {
    fn somewhere(self) -> Self {
        Self {
            is_in_order: false,
            is_exact: false,
            ..self
        }
    }

    /// Its `count` scalars from `first` on.
    fn run(self, first: u32, count: u32) -> Self {
        let shift = self.mask.trailing_zeros().saturating_add(first);
        let ones = u64::MAX.checked_shr(64 - count.min(64)).unwrap_or(0);
        match self.is_in_order {
            true => Self {
                mask: self.mask & ones.checked_shl(shift).unwrap_or(0),
                ..self
            },
            false => self.somewhere(),
        }
    }

    fn scalars(self, positions: impl Iterator<Item = u32>) -> Self {
        let mask = positions.fold(0, |mask, position| mask | self.run(position, 1).mask);
        Self {
            mask,
            is_in_order: false,
            is_exact: self.is_in_order,
            ..self
        }
    }
}

impl Walker<'_> {
    fn scalars_in(&self, ty: TypeId) -> u32 {
        self.types.facts(ty).scalars
    }

    /// Evaluates an expression, but doesn't read it if it is a place.
    pub(super) fn locate(&mut self, id: ExprId) -> Option<Part> {
        let mut part = None;
        self.nested(|this| part = this.part(id));
        part
    }

    fn part(&mut self, id: ExprId) -> Option<Part> {
        let (expr, exprs) = (&self.hir.exprs[id], &self.hir.exprs);
        let count = self.scalars_in(expr.ty);
        match expr.kind {
            ExprKind::Local(local) => {
                let slot = self.state.slots.iter().rposition(|it| it.local == local)?;
                let mask = self.state.slots[slot].all;
                let is_exact = mask.count_ones() == count;
                Some(Part {
                    slot,
                    mask,
                    is_in_order: is_exact,
                    is_exact,
                })
            }
            ExprKind::Member { base, index } => {
                let whole = self.locate(base)?;
                let before = self
                    .types
                    .members(exprs[base].ty)
                    .iter()
                    .take(index as usize);
                let first = before.fold(0, |sum, it| self.scalars_in(it.ty).saturating_add(sum));
                Some(whole.run(first, count))
            }
            ExprKind::Index { base, index } => {
                let whole = self.locate(base);
                self.expr(index);
                let known = match exprs[index].kind {
                    ExprKind::Const(index) => self.types.as_bits(index),
                    _ => None,
                };
                Some(match known {
                    Some(index) => whole?.run((index as u32).saturating_mul(count), count),
                    None => whole?.somewhere(),
                })
            }
            ExprKind::Swizzle { base, lanes } => Some(
                self.locate(base)?
                    .scalars(lanes.iter().map(|&lane| lane.into())),
            ),
            ExprKind::MatrixSwizzle { base, lanes } => {
                let rows = self.types.part(exprs[base].ty, 0).lanes();
                let positions = lanes.iter().map(|&at| (at / 4 * rows + at % 4).into());
                Some(self.locate(base)?.scalars(positions))
            }
            ExprKind::View { base, .. } => Some(self.locate(base)?.somewhere()),
            _ => {
                self.computation(id);
                None
            }
        }
    }

    pub(super) fn expr(&mut self, id: ExprId) {
        let part = self.locate(id);
        self.read(part, id);
    }

    /// A struct or an array is often copied with parts that nothing will read.
    fn read(&mut self, part: Option<Part>, id: ExprId) {
        let (Some(part), expr) = (part, &self.hir.exprs[id]) else {
            return;
        };
        let (slot, needs_each) = (
            self.state.slots[part.slot],
            !self.types.is_aggregate(expr.ty),
        );
        if let Some(finding) = slot.find(part.mask, needs_each && part.is_exact)
            && self.state.has_unwritten()
            && self.is_first_report(slot.local)
        {
            let local = &self.hir.locals[slot.local];
            let subject = finding.subject(&self.names[local.name]);
            let verb = if finding.is_certain { "is" } else { "can be" };
            let message = format!("{subject} {verb} read here before it is written");
            let span = if expr.span == Span::NONE {
                local.span
            } else {
                expr.span
            };
            let warning = Diagnostic::warning("umber-uninitialized", span, message);
            self.diagnostics
                .report(warning.with_note(local.span, "it is declared without a value"));
        }
    }

    fn write(&mut self, part: Option<Part>) {
        if let Some(part) = part {
            self.state.slots[part.slot].write(part.mask);
        }
    }

    /// What is copied to a payload is passed as `inout` is: the other shader may only write it.
    fn is_payload(&self, place: ExprId) -> bool {
        matches!(self.hir.exprs[place].kind, ExprKind::Global(id)
            if matches!(self.hir.interface.globals[id].role, Role::Payload(_)))
    }

    fn computation(&mut self, id: ExprId) {
        match self.hir.exprs[id].kind {
            ExprKind::Deref(pointer) => self.expr(pointer),
            ExprKind::AddressOf(place) => {
                let part = self.locate(place);
                self.write(part);
            }
            ExprKind::Texel {
                image,
                coordinate,
                sample,
            } => [image, coordinate]
                .into_iter()
                .chain(sample)
                .for_each(|id| self.expr(id)),
            ExprKind::Op { op, operands, .. } => self.operation(op, &self.hir.expr_lists[operands]),
            ExprKind::Call {
                function,
                arguments,
            } => {
                let parameters = &self.hir.parameters[self.hir.functions[function].parameters];
                for (&argument, parameter) in self.hir.expr_lists[arguments].iter().zip(parameters)
                {
                    let part = self.locate(argument);
                    match parameter.passing {
                        Passing::In => self.read(part, argument),
                        _ => self.write(part),
                    }
                }
            }
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => {
                self.expr(condition);
                self.branch(condition, |this, holds| {
                    this.expr(if holds { then } else { otherwise })
                });
            }
            ExprKind::Assign { place, value } => {
                let source = self.locate(value);
                if !self.is_payload(place) {
                    self.read(source, value);
                }
                let part = self.locate(place);
                self.write(part);
            }
            ExprKind::Update { place, operand, .. } => {
                self.expr(operand);
                let part = self.locate(place);
                self.read(part, place);
                self.write(part);
            }
            ExprKind::Block { statements, value } => {
                self.sequence(statements);
                self.expr(value);
            }
            _ => {}
        }
    }

    /// An eager `?:`, `&&` or `||` evaluates all its operands, but the first decides which matter.
    /// A value that is read from another lane matters only there.
    fn operation(&mut self, op: Op, operands: &[ExprId]) {
        let is_test = |&id: &ExprId| self.hir.exprs[id].ty.with_lanes(1) == TypeId::BOOL;
        let (needed, others) = operands.split_at(match op {
            Op::Select | Op::And | Op::Or if operands.first().is_some_and(is_test) => 1,
            Op::WaveReadFirst | Op::WaveRead | Op::QuadRead | Op::QuadSwap => 0,
            _ => operands.len(),
        });
        needed.iter().for_each(|&operand| self.expr(operand));
        if !others.is_empty() {
            let mut join = Join::new(&self.state);
            self.state = self.state.in_arm();
            others.iter().for_each(|&operand| self.expr(operand));
            join.add(&self.state);
            self.state = join.after_any();
        }
    }
}
