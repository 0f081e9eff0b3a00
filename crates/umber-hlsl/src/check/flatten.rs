//! Initializer lists, constructors and casts of aggregates: values are read as one row of scalars,
//! whatever their nesting, and another type is built from that row.
//!
//! A value is split only as far as the target's boundaries cut it.

use smallvec::SmallVec;
use umber_base::Span;
use umber_hir::ExprKind;
use umber_types::Op;

use super::{Checked, Checker, Conversion, RecordId, Sequence, Ty, TyKind, Value, Values};
use crate::scalar::{Scalar, Shape};

/// The scalars that one initializer or cast may spell out.
const MOST_LEAVES: u32 = 1 << 22;

/// The values that are still to be used, the next one last.
type Pending = SmallVec<[Value; 16]>;

impl Checker<'_> {
    /// Whether `test` holds for each pair of leaves, as far as `to` has any.
    fn leaves_agree(&self, from: Ty, to: Ty, test: impl Fn(Ty, Ty) -> bool) -> bool {
        let (mut left, mut right) = (Vec::new(), Vec::new());
        self.leaf_count(from) <= MOST_LEAVES
            && self.leaf_count(to) <= self.leaf_count(from)
            && self.list_leaves(from, &mut left)
            && self.list_leaves(to, &mut right)
            && left.iter().zip(&right).all(|(&from, &to)| test(from, to))
    }

    /// False if an array's length is not known.
    fn list_leaves(&self, ty: Ty, leaves: &mut Vec<Ty>) -> bool {
        match self.kind(ty) {
            TyKind::Numeric(scalar, shape) => {
                leaves.extend((0..shape.count()).map(|_| Ty::scalar(scalar)))
            }
            TyKind::Array(..) => {
                return self.as_array(ty).is_some_and(|(element, length)| {
                    self.leaf_count(element) == 0
                        || (0..length).all(|_| self.list_leaves(element, leaves))
                });
            }
            TyKind::Record(id) if self.leaf_count(ty) > 0 => {
                return self
                    .leaf_fields(id)
                    .all(|(_, ty)| self.list_leaves(ty, leaves));
            }
            TyKind::Record(_) => {}
            _ => leaves.push(ty),
        }
        true
    }

    fn leaf_fields(&self, record: RecordId) -> impl Iterator<Item = (u32, Ty)> {
        let fields = (0..).zip(&self.records[record].fields);
        fields.map(|(index, field)| (index, field.variable.ty))
    }

    pub(super) fn has_same_leaves(&self, from: Ty, to: Ty) -> bool {
        self.leaf_count(from) == self.leaf_count(to) && self.starts_with_leaves(from, to)
    }

    pub(super) fn starts_with_leaves(&self, whole: Ty, start: Ty) -> bool {
        self.leaves_agree(whole, start, |from, to| from == to)
    }

    pub(super) fn casts_flat(&self, from: Ty, to: Ty) -> bool {
        self.leaves_agree(from, to, |from, to| {
            self.conversion(from, to, true).is_some()
        })
    }

    fn require_few_leaves(&mut self, ty: Ty, span: Span) -> Checked<()> {
        if self.leaf_count(ty) > MOST_LEAVES {
            return Err(self.past_limit(
                span,
                format!("`{}` is too large to initialize", self.show(ty)),
            ));
        }
        Ok(())
    }

    /// A value of type `ty` with `scalar` in each of its scalars.
    pub(super) fn fill(&mut self, scalar: Value, ty: Ty, span: Span) -> Checked<Value> {
        if self
            .as_constant(scalar)
            .is_some_and(|constant| self.types.is_zero(constant))
        {
            let lowered = self.lower(ty);
            let zero = self.types.zero(lowered);
            return Ok(self.constant(zero, ty, span));
        }
        self.require_few_leaves(ty, span)?;
        let mut sequence = Sequence::new();
        let scalar = self.save(&mut sequence, scalar);
        let mut pending = Pending::from_elem(scalar, self.leaf_count(ty) as usize);
        let filled = self.take(&mut pending, ty, span)?;
        Ok(self.after(sequence, filled))
    }

    /// A value of type `ty` from the leading leaves of `items`.
    pub fn assemble(&mut self, items: &[Value], ty: Ty, span: Span) -> Checked<Value> {
        // The usual constructor, whose arguments need no splitting.
        if let Some((scalar, Shape::Vector(lanes @ 2..))) = ty.numeric()
            && items.len() == lanes.into()
            && (items.iter()).all(|item| item.ty.shape() == Some(Shape::Scalar))
        {
            let mut parts = Values::new();
            for &item in items {
                parts.push(self.convert_element(item, scalar));
            }
            return Ok(self.op(Op::Construct, ty, &parts, span));
        }
        self.require_few_leaves(ty, span)?;
        let (mut pending, mut effects) = (Pending::new(), Sequence::new());
        for &item in items {
            match self.leaf_count(item.ty) {
                0 => self.perform(&mut effects, item),
                _ => pending.push(item),
            }
        }
        pending.reverse();
        let whole = self.take(&mut pending, ty, span)?;
        Ok(self
            .after(effects, whole)
            .with_access(super::Access::Temporary))
    }

    /// `(ty)place` as a place, for a cast that only drops scalars at the end or of each row.
    pub(super) fn truncated_place(&mut self, place: Value, ty: Ty, span: Span) -> Checked<Value> {
        let old = self.node(ExprKind::Old, place.ty, span);
        let new = self.node(ExprKind::Operand, ty, span);
        let read = self.cast(old, ty)?.expr;
        let write = match (place.ty.shape(), ty.shape()) {
            (Some(Shape::Matrix(rows, _)), Some(Shape::Matrix(written, _))) => {
                let mut all = Values::new();
                for row in 0..u32::from(rows) {
                    let old = self.part(old, row, span);
                    let new = (row < written.into()).then(|| self.part(new, row, span));
                    all.push(new.map_or(Ok(old), |new| self.overlay(old, new, span))?);
                }
                self.assemble(&all, place.ty, span)?
            }
            _ => self.overlay(old, new, span)?,
        };
        let view = ExprKind::View {
            base: place.expr,
            read,
            write: write.expr,
        };
        Ok(self.node(view, ty, span).with_access(place.access))
    }

    /// `old`, which is repeatable, with `new` in place of its first leaves.
    fn overlay(&mut self, old: Value, new: Value, span: Span) -> Checked<Value> {
        let mut pending = Pending::from_slice(&[old]);
        self.take(&mut pending, new.ty, span)?;
        pending.push(new);
        self.take(&mut pending, old.ty, span)
    }

    fn take(&mut self, pending: &mut Pending, ty: Ty, span: Span) -> Checked<Value> {
        if let Some(&next) = pending.last()
            && (next.ty == ty
                || next
                    .ty
                    .shape()
                    .is_some_and(|shape| ty.shape() == Some(shape)))
        {
            pending.pop();
            return Ok(self.coerce(next, ty));
        }
        let parts: Values = match self.kind(ty) {
            TyKind::Numeric(scalar, Shape::Matrix(rows @ 2.., columns @ 2..)) => {
                let row = |_| self.take(pending, Ty::lanes(scalar, columns), span);
                (0..rows).map(row).collect::<Checked<_>>()?
            }
            TyKind::Numeric(scalar, shape) => {
                let pieces = self.take_lanes(pending, scalar, shape.count(), span)?;
                if let [whole] = pieces[..] {
                    return Ok(whole.with_type(ty));
                }
                pieces
            }
            TyKind::Array(..) => {
                let Some((element, length)) = self.as_array(ty) else {
                    let message = format!("`{}` has no known length to initialize", self.show(ty));
                    return Err(self.error(span, message));
                };
                let length = if self.leaf_count(element) == 0 {
                    0
                } else {
                    length
                };
                (0..length)
                    .map(|_| self.take(pending, element, span))
                    .collect::<Checked<_>>()?
            }
            TyKind::Record(_) if self.leaf_count(ty) == 0 => Values::new(),
            TyKind::Record(record) => self.take_members(pending, record, span)?,
            _ => {
                let leaf = self.next_piece(pending, 1, span)?;
                return self.cast(leaf, ty);
            }
        };
        if parts.is_empty() {
            let lowered = self.lower(ty);
            let zero = self.types.zero(lowered);
            return Ok(self.constant(zero, ty, span));
        }
        Ok(self.op(Op::Construct, ty, &parts, span))
    }

    fn take_lanes(
        &mut self,
        pending: &mut Pending,
        scalar: Scalar,
        mut count: u32,
        span: Span,
    ) -> Checked<Values> {
        let mut pieces = Values::new();
        while count > 0 {
            let piece = self.next_piece(pending, count, span)?;
            let lanes = self.leaf_count(piece.ty);
            let ty = Ty::lanes(scalar, lanes as u8);
            pieces.push(match self.conversion(piece.ty, ty, true) {
                Some(Conversion::Numeric) => self.coerce(piece, ty),
                _ => self.convert(piece, ty)?,
            });
            count -= lanes;
        }
        Ok(pieces)
    }

    fn take_members(
        &mut self,
        pending: &mut Pending,
        record: RecordId,
        span: Span,
    ) -> Checked<Values> {
        let mut members = Values::new();
        for index in 0..self.records[record].fields.len() {
            let field = self.records[record].fields[index];
            let Some(bits) = field.bits else {
                members.push(self.take(pending, field.variable.ty, span)?);
                continue;
            };
            if members.len() == field.member as usize {
                members.push(self.bits(self.bit_field_unit(record, field.member), 0, span));
            }
            let value = self.take(pending, field.variable.ty, span)?;
            if bits.width > 0 {
                let unit = &mut members[field.member as usize];
                *unit = self.write_bits(*unit, bits, value, span);
            }
        }
        Ok(members)
    }

    /// The next object, or the next scalars if they come as one vector of at most `room` lanes.
    fn next_piece(&mut self, pending: &mut Pending, room: u32, span: Span) -> Checked<Value> {
        loop {
            let Some(next) = pending.pop() else {
                return Err(self.error(span, "there are too few values here"));
            };
            let is_piece = match next.ty.shape() {
                Some(shape) => shape.count() <= room && !matches!(shape, Shape::Matrix(2.., 2..)),
                None => !self.is_aggregate(next.ty),
            };
            if is_piece {
                return Ok(next);
            }
            self.require_few_leaves(next.ty, span)?;
            let parts = self.split(next);
            pending.extend(parts.into_iter().rev());
        }
    }

    /// Its parts that have leaves. The first evaluates the whole, so they must be used in order.
    fn split(&mut self, value: Value) -> Values {
        let (mut sequence, span) = (Sequence::new(), self.span(value));
        let whole = if self.is_repeatable(value.expr) {
            value
        } else {
            self.save(&mut sequence, value)
        };
        let count = match self.kind(whole.ty) {
            TyKind::Numeric(_, Shape::Matrix(rows, _)) => rows.into(),
            TyKind::Numeric(_, shape) => shape.count(),
            _ => self.as_array(whole.ty).map_or(0, |(_, length)| length),
        };
        let mut parts: Values = (0..count)
            .map(|index| self.part(whole, index, span))
            .collect();
        if let Some(record) = self.as_record(whole.ty) {
            let fields = self
                .leaf_fields(record)
                .filter(|&(_, ty)| self.leaf_count(ty) > 0);
            let fields: SmallVec<[_; 8]> = fields.collect();
            let whole = whole.with_access(super::Access::Temporary);
            parts.extend(
                fields
                    .into_iter()
                    .map(|(index, _)| self.field(whole, record, index, span)),
            );
        }
        if let Some(first) = parts.first_mut() {
            *first = self.after(sequence, *first);
        }
        parts
    }
}
