//! The parts of a value: fields, bit-fields, elements, rows, swizzles and matrix accessors.
//!
//! A part of a place is a place, and a part of a constant is a constant.

use smallvec::SmallVec;
use umber_base::{Name, Span};
use umber_hir::ExprKind;
use umber_types::{LaneList, Op};

use super::{Access, BitRange, Checked, Checker, RecordId, Ty, TyKind, Value};
use crate::ast::Modifiers;
use crate::options::Version;
use crate::scalar::{Scalar, Shape};

type Lanes = SmallVec<[u8; 4]>;

impl Checker<'_> {
    /// The field of that number, of a value that is a struct.
    pub fn field(&mut self, base: Value, record: RecordId, index: u32, span: Span) -> Value {
        let field = self.records[record].fields[index as usize];
        let access = match base.access {
            Access::Writable if field.variable.modifiers.contains(Modifiers::CONST) => {
                Access::Const
            }
            access => access,
        };
        let ty = field.variable.ty;
        let Some(bits) = field.bits else {
            return self
                .member(base, field.member, ty, span)
                .with_access(access);
        };
        if bits.width == 0 {
            return self.bits(ty, 0, span);
        }
        let unit = self.bit_field_unit(record, field.member);
        let unit = self.member(base, field.member, unit, span);
        if access != Access::Writable {
            return self.read_bits(unit, bits, ty, span).with_access(access);
        }
        let old = self.node(ExprKind::Old, unit.ty, span);
        let operand = self.node(ExprKind::Operand, ty, span);
        let read = self.read_bits(old, bits, ty, span).expr;
        let write = self.write_bits(old, bits, operand, span).expr;
        self.node(
            ExprKind::View {
                base: unit.expr,
                read,
                write,
            },
            ty,
            span,
        )
        .with_access(access)
    }

    /// The integer that holds the bit-fields of a member: that of the first of them.
    pub fn bit_field_unit(&self, record: RecordId, member: u32) -> Ty {
        let first = self.records[record]
            .fields
            .iter()
            .find(|field| field.member == member);
        first.map_or(Ty::UINT, |field| self.bit_field_integer(field.variable.ty))
    }

    pub(super) fn bit_field_integer(&self, ty: Ty) -> Ty {
        match self.arithmetic(ty) {
            Some((scalar, _)) if scalar != Scalar::Bool => Ty::scalar(scalar),
            _ => Ty::UINT,
        }
    }

    fn read_bits(&mut self, unit: Value, bits: BitRange, ty: Ty, span: Span) -> Value {
        let integer = self.bit_field_integer(ty);
        let scalar = integer.element().unwrap_or(Scalar::UInt);
        let whole = self.coerce(unit, integer);
        let unused = u64::from(self.stored_bits(ty) - bits.width);
        let mut with = |op, value, number: u64| {
            let operand = self.bits(integer, number, span);
            self.op(op, integer, &[value, operand], span)
        };
        let value = if scalar.is_unsigned() {
            let shifted = with(Op::Shr, whole, bits.offset.into());
            with(Op::And, shifted, u64::MAX >> (64 - bits.width))
        } else {
            let at_top = with(Op::Shl, whole, unused - u64::from(bits.offset));
            with(Op::Shr, at_top, unused)
        };
        self.coerce(value, ty)
    }

    /// `unit` with those bits taken from `value`.
    pub(super) fn write_bits(
        &mut self,
        unit: Value,
        bits: BitRange,
        value: Value,
        span: Span,
    ) -> Value {
        let mask = u64::MAX >> (64 - bits.width) << bits.offset;
        let value = self.coerce(value, unit.ty);
        // The VM lets only this operation start from a word that is not written yet.
        if self.frame.is_constexpr && self.stored_bits(unit.ty) == 32 {
            let [offset, width] =
                [bits.offset, bits.width].map(|it| self.bits(Ty::UINT, it.into(), span));
            return self.op(Op::BitInsert, unit.ty, &[unit, value, offset, width], span);
        }
        let mut with = |op, value, number: u64| {
            let operand = self.bits(unit.ty, number, span);
            self.op(op, unit.ty, &[value, operand], span)
        };
        let kept = with(Op::And, unit, !mask);
        let shifted = with(Op::Shl, value, bits.offset.into());
        let placed = with(Op::And, shifted, mask);
        self.op(Op::Or, unit.ty, &[kept, placed], span)
    }

    /// The member of that number in the HIR's struct.
    pub fn member(&mut self, base: Value, index: u32, ty: Ty, span: Span) -> Value {
        let kind = match self.as_constant(base) {
            Some(constant) => ExprKind::Const(self.types.part_of(constant, index)),
            None => ExprKind::Member {
                base: base.expr,
                index,
            },
        };
        self.node(kind, ty, span).with_access(base.access)
    }

    /// What indexing an array, a vector or a matrix gives, and how many there are if that is known.
    fn indexed_type(&self, ty: Ty) -> Option<(Ty, Option<u32>)> {
        Some(match self.kind(ty) {
            TyKind::Array(element, _) => (element, self.as_array(ty).map(|(_, length)| length)),
            TyKind::Numeric(scalar, Shape::Vector(lanes)) => {
                (Ty::scalar(scalar), Some(lanes.into()))
            }
            TyKind::Numeric(scalar, Shape::Matrix(rows, columns)) => {
                (Ty::new(scalar, Shape::Vector(columns)), Some(rows.into()))
            }
            _ => return None,
        })
    }

    /// An array's element, a vector's lane or a matrix's row. Any other value is its own part.
    pub fn part(&mut self, base: Value, index: u32, span: Span) -> Value {
        let index = self.bits(Ty::UINT, index.into(), span);
        self.indexed(base, index, span)
    }

    /// As [`Self::part`], with an integer that need not be constant.
    pub fn indexed(&mut self, base: Value, index: Value, span: Span) -> Value {
        let Some((ty, count)) = self.indexed_type(base.ty) else {
            return base;
        };
        if count == Some(0) {
            let mut sequence = super::Sequence::new();
            self.perform(&mut sequence, index);
            let unwritten = self.temporary(&mut sequence, ty, None, span);
            return self.after(sequence, unwritten).with_access(base.access);
        }
        if count == Some(1) && base.ty.numeric().is_some() {
            let mut effects = super::Sequence::new();
            if !self.is_repeatable(index.expr) {
                self.perform(&mut effects, index);
            }
            return self
                .after(effects, base.with_type(ty))
                .with_access(base.access);
        }
        let kind = match (self.as_constant(base), self.as_integer(index)) {
            (Some(constant), Some(index)) => {
                ExprKind::Const(self.types.part_of(constant, index as u32))
            }
            _ => ExprKind::Index {
                base: base.expr,
                index: index.expr,
            },
        };
        self.node(kind, ty, span).with_access(base.access)
    }

    /// `base[index]`, for all but structs and objects.
    pub(super) fn subscript(
        &mut self,
        base: Value,
        index: Value,
        strict: bool,
        span: Span,
    ) -> Checked<Value> {
        let Some((_, count)) = self.indexed_type(base.ty) else {
            return Err(self.error(span, format!("`{}` can't be indexed", self.show(base.ty))));
        };
        let index = self.index_value(index)?;
        if let Some(at) = self.as_integer(index)
            && self.frame.is_reached
            && (at < 0 || count.is_some_and(|count| at >= count.into()))
        {
            let message = format!("index {at} is out of range for `{}`", self.show(base.ty));
            let is_member = matches!(self.hir.exprs[base.expr].kind, ExprKind::Member { .. });
            let group = match base.ty.numeric() {
                None if self.options.version == Version::V2016 => "array-bounds",
                // As in C, a struct may end with an array of one that stands for a longer one.
                None if is_member && count == Some(1) && at > 0 => "umber-array-bounds",
                _ if !strict => "umber-array-bounds",
                _ => return Err(self.error(self.span(index), message)),
            };
            self.diagnostics.warning(group, self.span(index), message);
        }
        let base = self.concrete(base);
        Ok(self.indexed(base, index, span))
    }

    /// Converts an index to an integer scalar.
    pub fn index_value(&mut self, index: Value) -> Checked<Value> {
        match self.arithmetic(index.ty) {
            Some((scalar, shape)) if shape.count() == 1 => {
                let scalar = if scalar.is_integer() {
                    scalar.concrete()
                } else {
                    Scalar::UInt
                };
                self.convert(index, Ty::scalar(scalar))
            }
            _ => {
                let message = format!("an index must be a scalar, not `{}`", self.show(index.ty));
                Err(self.error(self.span(index), message))
            }
        }
    }

    /// Lanes of a scalar or a vector; of a matrix, scalars named as `4 * row + column`.
    pub fn swizzle(&mut self, base: Value, lanes: &[u8], span: Span) -> Value {
        let Some((scalar, shape)) = base.ty.numeric() else {
            return base;
        };
        let ty = Ty::lanes(scalar, lanes.len() as u8);
        let repeats = (1..lanes.len()).any(|index| lanes[..index].contains(&lanes[index]));
        let access = match base.access {
            Access::Writable if repeats => Access::RepeatedLanes,
            access => access,
        };
        let is_matrix = matches!(shape, Shape::Matrix(2.., 2..));
        let lanes = LaneList::new(lanes.iter().map(|&lane| match shape {
            Shape::Matrix(_, 1) => lane / 4,
            _ => lane,
        }));
        if !is_matrix && lanes.iter().copied().eq(0..shape.count() as u8) {
            return Value {
                ty,
                expr: base.expr,
                access,
            };
        }
        let kind = match self.as_constant(base) {
            Some(constant) => ExprKind::Const(self.fold_swizzle(constant, lanes, ty)),
            None if is_matrix => ExprKind::MatrixSwizzle {
                base: base.expr,
                lanes,
            },
            None => ExprKind::Swizzle {
                base: base.expr,
                lanes,
            },
        };
        self.node(kind, ty, span).with_access(access)
    }

    fn fold_swizzle(
        &mut self,
        whole: umber_types::ConstId,
        lanes: LaneList,
        ty: Ty,
    ) -> umber_types::ConstId {
        let shape = self.types.type_of(whole).shape();
        let pick = |&lane: &u8| match shape {
            Some((_, 1)) => whole,
            Some(_) => self.types.part_of(whole, lane.into()),
            None => {
                let row = self.types.part_of(whole, u32::from(lane / 4));
                self.types.part_of(row, u32::from(lane % 4))
            }
        };
        let parts: SmallVec<[_; 4]> = lanes.iter().map(pick).collect();
        let ty = self.lower(ty);
        if parts.len() == 1 {
            parts[0]
        } else {
            self.types.composite(ty, &parts)
        }
    }

    /// `base.name`, where `base` is numeric.
    pub(super) fn components(
        &mut self,
        base: Value,
        shape: Shape,
        name: Name,
        span: Span,
    ) -> Checked<Value> {
        let text = &self.names[name];
        let lanes = match shape {
            Shape::Matrix(rows, columns) => matrix_lanes(text, rows, columns),
            _ => vector_lanes(text, shape.count() as u8),
        };
        match lanes.and_then(|lanes| {
            if lanes.len() > 4 {
                Err("at most four components can be named")
            } else {
                Ok(lanes)
            }
        }) {
            Ok(lanes) => Ok(self.swizzle(base, &lanes, span)),
            Err(reason) => {
                let message = format!("`{}` has no `.{text}`: {reason}", self.show(base.ty));
                Err(self.error(span, message))
            }
        }
    }
}

fn vector_lanes(text: &str, count: u8) -> Result<Lanes, &'static str> {
    let letters = match text.bytes().next() {
        Some(b'w'..=b'z') => b"xyzw",
        _ => b"rgba",
    };
    let mut lanes = Lanes::new();
    for letter in text.bytes() {
        let lane = letters.iter().position(|&known| known == letter);
        lanes.push(lane.ok_or("a swizzle takes its letters from either `xyzw` or `rgba`")? as u8);
    }
    match lanes.iter().all(|&lane| lane < count) {
        true => Ok(lanes),
        false => Err("it has too few components"),
    }
}

fn matrix_lanes(text: &str, rows: u8, columns: u8) -> Result<Lanes, &'static str> {
    const FORM: &str =
        "a matrix's scalars are named either as `_m00` to `_m33` or as `_11` to `_44`";
    let from_zero = text.starts_with("_m");
    let lane = |name: &str| {
        let (row, column) = match (from_zero, name.as_bytes()) {
            (true, &[b'm', row @ b'0'..=b'3', column @ b'0'..=b'3']) => (row - b'0', column - b'0'),
            (false, &[row @ b'1'..=b'4', column @ b'1'..=b'4']) => (row - b'1', column - b'1'),
            _ => return Err(FORM),
        };
        if row < rows && column < columns {
            Ok(4 * row + column)
        } else {
            Err("it is too small")
        }
    };
    text.strip_prefix('_')
        .ok_or(FORM)?
        .split('_')
        .map(lane)
        .collect()
}
