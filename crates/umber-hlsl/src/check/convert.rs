//! Which conversions exist, implicitly and by a cast, and the nodes that do them.

use umber_base::{Diagnostic, Reported, Span};
use umber_hir::ExprKind;
use umber_types::Op;

use super::{Access, Checked, Checker, Sequence, Ty, TyKind, Value, Values};
use crate::options::Version;
use crate::scalar::{Scalar, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    Identity,
    /// Between numeric types and enums: a splat or a truncation, then each scalar.
    Numeric,
    /// To a base of the struct.
    Base,
    /// One scalar to each scalar of an array or a struct.
    Fill,
    /// Scalar by scalar, in order.
    Flat,
    Object,
    Discard,
}

/// Whether a value of one shape can be made into the other.
pub fn reshapes(from: Shape, to: Shape) -> bool {
    let is_line = |shape| !matches!(shape, Shape::Matrix(2.., 2..));
    match (from, to) {
        _ if from.count() == 1 || to.count() == 1 => true,
        (Shape::Matrix(rows, columns), Shape::Matrix(to_rows, to_columns)) => {
            to_rows <= rows && to_columns <= columns
        }
        _ => {
            from.count() == to.count() || is_line(from) && is_line(to) && to.count() < from.count()
        }
    }
}

impl Checker<'_> {
    pub fn conversion(&self, from: Ty, to: Ty, explicit: bool) -> Option<Conversion> {
        if from == to {
            return Some(Conversion::Identity);
        }
        if let (Some(from), Some(to)) = (from.shape(), to.shape()) {
            return reshapes(from, to).then_some(Conversion::Numeric);
        }
        match (self.kind(from), self.kind(to)) {
            (_, TyKind::Void) => explicit.then_some(Conversion::Discard),
            (TyKind::Void | TyKind::String, _) | (_, TyKind::String) => None,
            (TyKind::Object(..), _) | (_, TyKind::Object(..))
                if self.object_converts(from, to, explicit) =>
            {
                Some(Conversion::Object)
            }
            (TyKind::Enum(id), TyKind::Numeric(..)) => {
                (explicit || !self.enums[id].is_scoped).then_some(Conversion::Numeric)
            }
            (TyKind::Enum(_) | TyKind::Numeric(..), TyKind::Enum(_)) => {
                explicit.then_some(Conversion::Numeric)
            }
            (TyKind::Record(derived), TyKind::Record(base))
                if self.bases(derived).any(|known| known == base) =>
            {
                Some(Conversion::Base)
            }
            _ if !self.is_aggregate(from) && !self.is_aggregate(to) => None,
            _ if !explicit => self
                .converts_flat_implicitly(from, to)
                .then_some(Conversion::Flat),
            _ if self
                .arithmetic(from)
                .is_some_and(|(_, shape)| shape.count() == 1) =>
            {
                self.is_plain_data(to).then_some(Conversion::Fill)
            }
            _ => self.casts_flat(from, to).then_some(Conversion::Flat),
        }
    }

    pub fn converts(&self, from: Ty, to: Ty) -> bool {
        self.conversion(from, to, false).is_some()
    }

    pub fn is_aggregate(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), TyKind::Array(..) | TyKind::Record(_))
    }

    fn converts_flat_implicitly(&self, from: Ty, to: Ty) -> bool {
        let is_named = |ty| {
            self.as_record(ty)
                .is_some_and(|id| self.records[id].ident.name != Default::default())
        };
        let is_strict = self.options.version >= Version::V2021
            && (is_named(to) || is_named(from) && self.as_record(to).is_none());
        self.is_aggregate(from)
            && self.is_aggregate(to)
            && !is_strict
            && self.has_same_leaves(from, to)
    }

    /// Converts implicitly, with the warnings and the error that go with it.
    #[inline]
    pub fn convert(&mut self, value: Value, to: Ty) -> Checked<Value> {
        if value.ty == to {
            return Ok(value);
        }
        self.convert_other(value, to)
    }

    fn convert_other(&mut self, value: Value, to: Ty) -> Checked<Value> {
        let Some(conversion) = self.conversion(value.ty, to, false) else {
            return Err(self.cannot_convert(value, to, false));
        };
        if conversion == Conversion::Numeric {
            self.warn_of_loss(value, to);
        }
        self.apply(conversion, value, to)
    }

    /// `(to)value`.
    pub fn cast(&mut self, value: Value, to: Ty) -> Checked<Value> {
        let value = self.contents_unless_object(value, to);
        match self.conversion(value.ty, to, true) {
            Some(conversion) => self.apply(conversion, value, to),
            None => Err(self.cannot_convert(value, to, true)),
        }
    }

    fn contents_unless_object(&mut self, value: Value, to: Ty) -> Value {
        match self.as_object(value.ty).is_some() && self.is_plain_data(to) {
            true => self
                .object_contents(value, self.span(value))
                .unwrap_or(value),
            false => value,
        }
    }

    #[cold]
    fn cannot_convert(&mut self, value: Value, to: Ty, explicit: bool) -> Reported {
        let (from_text, to_text) = (self.show(value.ty), self.show(to));
        let message = format!("`{from_text}` can't be converted to `{to_text}`");
        let mut error = Diagnostic::error(self.span(value), message);
        let (have, need) = (self.leaf_count(value.ty), self.leaf_count(to));
        if !explicit && self.conversion(value.ty, to, true).is_some() {
            error = error.with_help(format!("a cast can do it: `({to_text})`"));
        } else if have < need && self.is_plain_data(value.ty) && self.is_plain_data(to) {
            error = error.with_help(format!("it has {have} scalars, and {need} are needed"));
        }
        self.report(error)
    }

    pub(super) fn warn_of_loss(&mut self, value: Value, to: Ty) {
        let (Some((scalar, shape)), Some((to_scalar, to_shape))) =
            (value.ty.numeric(), to.numeric())
        else {
            return;
        };
        let loss = if to_shape.count() < shape.count() {
            "drops components"
        } else if (1..scalar.bits()).contains(&to_scalar.bits()) && !self.fits(value, to_scalar) {
            "may lose data"
        } else {
            return;
        };
        let message = format!(
            "converting `{}` to `{}` {loss}",
            self.show(value.ty),
            self.show(to)
        );
        self.diagnostics
            .warning("conversion", self.span(value), message);
    }

    /// Whether it is a constant within the range of `to`.
    fn fits(&self, value: Value, to: Scalar) -> bool {
        let lanes = self
            .as_constant(value)
            .and_then(|constant| self.types.as_lanes(constant));
        let (Some(lanes), Some((from, _)), to) =
            (lanes, self.arithmetic(value.ty), self.lower_scalar(to))
        else {
            return false;
        };
        lanes.iter().all(|&bits| {
            let number = self.lower_scalar(from).to_f64(bits);
            let converted = to.to_f64(to.encode(number));
            if to.is_float() {
                converted.is_finite()
            } else {
                converted == number
            }
        })
    }

    pub(super) fn apply(&mut self, conversion: Conversion, value: Value, to: Ty) -> Checked<Value> {
        let span = self.span(value);
        match conversion {
            Conversion::Identity => Ok(value),
            Conversion::Numeric => Ok(self.coerce(value, to)),
            Conversion::Base => Ok(self.upcast(value, to, span)),
            Conversion::Fill => self.fill(value, to, span),
            Conversion::Flat => self.assemble(&[value], to, span),
            Conversion::Object => self.convert_object(value, to),
            Conversion::Discard => {
                let mut effects = Sequence::new();
                self.perform(&mut effects, value);
                let void = self.void(span);
                Ok(self.after(effects, void))
            }
        }
    }

    pub(super) fn upcast(&mut self, mut value: Value, to: Ty, span: Span) -> Value {
        while value.ty != to
            && let Some(record) = self
                .as_record(value.ty)
                .filter(|&id| self.records[id].base.is_some())
        {
            value = self.field(value, record, 0, span);
        }
        value
    }

    /// Converts between numeric types or enums whose shapes allow it, in silence. It stays a place
    /// if only components were dropped.
    pub fn coerce(&mut self, value: Value, to: Ty) -> Value {
        let (Some(from), Some((scalar, shape))) = (self.arithmetic(value.ty), self.arithmetic(to))
        else {
            return value;
        };
        let mut value = value.with_type(Ty::new(from.0, from.1));
        if shape == from.1 {
            return self.convert_element(value, scalar).with_type(to);
        }
        if shape.count() < from.1.count() {
            value = self.reshape(value, from.0, from.1, shape);
            return self.convert_element(value, scalar).with_type(to);
        }
        value = self.convert_element(value, scalar);
        self.reshape(value, scalar, from.1, shape).with_type(to)
    }

    /// Converts each scalar of a numeric value.
    pub fn convert_element(&mut self, value: Value, to: Scalar) -> Value {
        let ty = value.ty.with_element(to);
        match value.ty.element() {
            Some(from) if self.lower_scalar(from) == self.lower_scalar(to) => value.with_type(ty),
            Some(from) if from.is_literal() => self.resolve_literal(value, to),
            _ => self.op(Op::Convert, ty, &[value], self.span(value)),
        }
    }

    #[inline(never)]
    fn reshape(&mut self, value: Value, scalar: Scalar, from: Shape, to: Shape) -> Value {
        let (ty, span) = (Ty::new(scalar, to), self.span(value));
        if from == to {
            return value;
        }
        let Shape::Matrix(rows @ 2.., columns @ 2..) = to else {
            let lane = |index: u8| match from {
                _ if from.count() == 1 => 0,
                Shape::Matrix(_, 2..) if matches!(to, Shape::Matrix(_, 1)) => index * 4,
                Shape::Matrix(_, width) => index / width * 4 + index % width,
                _ => index,
            };
            let lanes = [0, 1, 2, 3].map(lane);
            return self
                .swizzle(value, &lanes[..to.count() as usize], span)
                .with_type(ty);
        };
        let mut sequence = Sequence::new();
        let whole = if self.is_repeatable(value.expr) {
            value
        } else {
            self.save(&mut sequence, value)
        };
        let row = |row: u8| {
            let lanes = [0, 1, 2, 3].map(|column| match from {
                _ if from.count() == 1 => 0,
                Shape::Matrix(..) => 4 * row + column,
                _ => row * columns + column,
            });
            let row = self.swizzle(whole, &lanes[..columns.into()], span);
            self.convert_element(row, scalar)
        };
        let rows: Values = (0..rows).map(row).collect();
        let matrix = self.op(Op::Construct, ty, &rows, span);
        self.after(sequence, matrix)
    }

    /// A global resource can't be changed, but may be an `inout` argument.
    pub(super) fn is_lent_as_copy(&self, argument: Value) -> bool {
        matches!(argument.access, Access::ReadOnly | Access::Uniform)
            && self.as_object(self.innermost(argument.ty)).is_some()
    }

    pub(super) fn writable_copy(&mut self, value: Value, ty: Ty) -> Checked<Value> {
        let (mut sequence, span) = (Sequence::new(), self.span(value));
        let value = self.convert(value, ty)?;
        let copy = self.temporary(&mut sequence, ty, Some(value), span);
        Ok(self.after(sequence, copy).with_access(Access::Writable))
    }

    /// The place `argument` as a place of type `ty`, for an `out` or `inout` parameter.
    pub fn out_argument(&mut self, argument: Value, ty: Ty, reads: bool) -> Checked<Value> {
        let span = self.span(argument);
        if self.is_lent_as_copy(argument) {
            return self.writable_copy(argument, ty);
        }
        self.require_writable(argument, "an `out` or `inout` argument")?;
        match self.conversion(argument.ty, ty, false) {
            Some(Conversion::Identity) => return Ok(argument),
            Some(Conversion::Base) => return Ok(self.upcast(argument, ty, span)),
            None if ty.numeric().is_some() && argument.ty.numeric().is_some() => {
                return Err(self.cannot_convert(argument, ty, false));
            }
            _ => {}
        }
        let operand = self.node(ExprKind::Operand, ty, span);
        let write = match self.conversion(ty, argument.ty, false) {
            Some(Conversion::Numeric) => self.coerce(operand, argument.ty).expr,
            _ => self.convert(operand, argument.ty)?.expr,
        };
        let read = if reads {
            let old = self.node(ExprKind::Old, argument.ty, span);
            self.convert(old, ty)?.expr
        } else {
            let lowered = self.lower(ty);
            let undefined = self.types.undefined(lowered);
            self.constant(undefined, ty, span).expr
        };
        let view = self.node(
            ExprKind::View {
                base: argument.expr,
                read,
                write,
            },
            ty,
            span,
        );
        Ok(view.with_access(Access::Writable))
    }

    /// The condition of a statement or of `?:`, as one bool.
    pub fn condition(&mut self, value: Value) -> Checked<Value> {
        if self
            .arithmetic(value.ty)
            .is_some_and(|(_, shape)| shape.count() == 1)
        {
            return self.convert(value, Ty::BOOL);
        }
        let message = format!(
            "a condition must be a scalar, not `{}`",
            self.show(value.ty)
        );
        let mut error = Diagnostic::error(self.span(value), message);
        if value.ty.numeric().is_some() {
            error = error.with_help("`any` or `all` makes one of it");
        }
        Err(self.report(error))
    }
}
