//! The rules of expressions, and the making of their HIR.
//!
//! An operation on constants is folded as it is made, and nothing else is. So an expression is
//! constant in GLSL's sense exactly if its node is a constant.

mod access;
mod call;
mod construct;
mod operator;

use bitflags::bitflags;
use smallvec::SmallVec;
use umber_base::{Name, Span};
use umber_hir::{ExprId, ExprKind, Local, StmtKind};
use umber_types::{ConstId, LaneList, Op, OpFlags, Scalar, ScalarKinds, Traits, TypeId};

use crate::checker::{Checked, Checker};
use crate::scope::VariableId;
use crate::ty::Precision;

pub use operator::binary_operator;

/// A checked expression.
#[derive(Clone, Copy)]
pub struct Value {
    pub id: ExprId,
    pub ty: TypeId,
    pub span: Span,
    pub precision: Precision,
    pub access: Access,
    /// The variable that it is, or is a part of.
    pub root: Option<VariableId>,
}

pub type Values = SmallVec<[Value; 4]>;

bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Access: u8 {
        const ASSIGNABLE = 1;
        /// It is in a buffer or in shared memory, so atomics can reach it.
        const SHARED = 1 << 1;
        const READ_ONLY = 1 << 2;
        const WRITE_ONLY = 1 << 3;
        const NON_UNIFORM = 1 << 4;
        /// An array with no length yet, which the largest index will give.
        const IMPLICIT = 1 << 5;
        /// It is computed from something other than constants and the indices of loops.
        const DYNAMIC = 1 << 6;
    }
}

impl Value {
    pub fn at_high_precision(self) -> Value {
        Value {
            precision: Precision::High,
            ..self
        }
    }
}

impl Checker<'_> {
    #[inline]
    pub fn node(&mut self, kind: ExprKind, ty: TypeId, span: Span) -> Value {
        let id = self.hir.expr(kind, ty, span);
        Value {
            id,
            ty,
            span,
            precision: Precision::None,
            access: Access::DYNAMIC,
            root: None,
        }
    }

    #[inline]
    pub fn constant(&mut self, constant: ConstId, span: Span) -> Value {
        let value = self.node(
            ExprKind::Const(constant),
            self.types.type_of(constant),
            span,
        );
        Value {
            access: Access::empty(),
            ..value
        }
    }

    pub fn number(&mut self, ty: TypeId, number: f64, span: Span) -> Value {
        let constant = self.types.number(ty, number);
        self.constant(constant, span)
    }

    pub fn unsigned(&mut self, number: u32, span: Span) -> Value {
        self.number(TypeId::U32, number.into(), span)
    }

    pub fn zero(&mut self, ty: TypeId, span: Span) -> Value {
        let constant = self.types.zero(ty);
        self.constant(constant, span)
    }

    /// It may depend on specialization.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<ConstId> {
        match self.hir.exprs[value.id].kind {
            ExprKind::Const(constant) => Some(constant),
            _ => None,
        }
    }

    /// The value of a known integer scalar.
    pub fn as_integer(&self, value: Value) -> Option<i128> {
        self.types
            .as_integer(self.as_constant(value)?)
            .filter(|_| value.ty != TypeId::BOOL)
    }

    /// A known integer from 0 to the largest `int`.
    pub fn natural(&mut self, value: Value, what: &str) -> Checked<u32> {
        let value = self.folded_or_run(value)?;
        match self.as_integer(value) {
            Some(number @ 0..=0x7FFF_FFFF) => Ok(number as u32),
            Some(number) => self.fail(value.span, format!("{what} can't be {number}")),
            None => self.fail(value.span, format!("{what} must be a constant integer")),
        }
    }

    /// An operation at the highest precision of its operands.
    pub fn op(&mut self, op: Op, ty: TypeId, operands: &[Value], span: Span) -> Value {
        self.op_with(op, ty, 0, operands, span)
    }

    pub fn op_with(
        &mut self,
        op: Op,
        ty: TypeId,
        immediate: u32,
        operands: &[Value],
        span: Span,
    ) -> Value {
        let has_precision = matches!(
            self.types.scalar_of(ty),
            Some(Scalar::F32 | Scalar::I32 | Scalar::U32)
        );
        let highest = operands.iter().map(|it| it.precision).max();
        let precision = highest.filter(|_| has_precision).unwrap_or_default();
        if let Some(constant) = self.fold(op, ty, immediate, operands) {
            return Value {
                precision,
                ..self.constant(constant, span)
            };
        }
        let mut flags = OpFlags::empty();
        flags.set(
            OpFlags::RELAXED,
            precision.is_relaxed() && !op.is(Traits::FREE | Traits::WRITES),
        );
        let mut access = operands
            .iter()
            .fold(Access::empty(), |all, it| all | it.access);
        access &= Access::NON_UNIFORM | Access::DYNAMIC;
        let operands = self.hir.expr_lists.extend(operands.iter().map(|it| it.id));
        let kind = ExprKind::Op {
            op,
            flags,
            immediate,
            operands,
        };
        Value {
            precision,
            access,
            ..self.node(kind, ty, span)
        }
    }

    fn fold(&mut self, op: Op, ty: TypeId, immediate: u32, operands: &[Value]) -> Option<ConstId> {
        let impure = Traits::READS | Traits::WRITES | Traits::CONVERGENT | Traits::DERIVATIVE;
        if operands.is_empty() || op.is(impure) || op == Op::NonUniform {
            return None;
        }
        let constants = operands.iter().map(|&it| self.as_constant(it));
        let constants: SmallVec<[ConstId; 4]> = constants.collect::<Option<_>>()?;
        if self.flow.is_constexpr && self.types.overflows(op, &constants) {
            return None;
        }
        let is_symbolic = constants.iter().any(|&it| self.types.is_symbolic(it));
        match self.types.evaluate(op, ty, immediate, &constants) {
            None if is_symbolic => {
                let is_allowed = specializes(op, operands[0].ty, ty);
                is_allowed.then(|| self.types.symbolic(op, ty, immediate, &constants))
            }
            // The result is undefined, but GLSL still calls it constant.
            None if op.is(Traits::LANEWISE) && !self.flow.is_constexpr => Some(self.types.zero(ty)),
            result => result,
        }
    }

    /// An operation whose result has its first operand's type.
    pub fn same(&mut self, op: Op, operands: &[Value]) -> Value {
        self.op(op, operands[0].ty, operands, operands[0].span)
    }

    pub fn compare(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.op(op, a.ty.with_scalar(Scalar::Bool), &[a, b], a.span)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.op(
            Op::Select,
            then.ty,
            &[condition, then, otherwise],
            condition.span,
        )
    }

    /// The same numbers in another scalar.
    pub fn cast(&mut self, value: Value, scalar: Scalar) -> Value {
        let ty = self.with_scalar(value.ty, scalar);
        if ty == value.ty {
            return value;
        }
        // SPIR-V converts between floats only to another width.
        let is_as_wide = |from: Scalar| from.is_float() && from.bits() == scalar.bits();
        if scalar.is_float() && self.types.scalar_of(value.ty).is_some_and(is_as_wide) {
            let wider = self.cast(value, Scalar::F32);
            return self.cast(wider, scalar);
        }
        // A 64-bit or a sized operand has no precision, but must not be narrowed by what it meets.
        let is_exact = value.precision == Precision::None
            && self.as_constant(value).is_none()
            && value.ty.scalar() != Some(Scalar::Bool);
        let value = if is_exact {
            value.at_high_precision()
        } else {
            value
        };
        self.op(Op::Convert, ty, &[value], value.span)
    }

    pub fn bitcast(&mut self, value: Value, ty: TypeId) -> Value {
        self.op(Op::Bitcast, ty, &[value.at_high_precision()], value.span)
    }

    /// Converts as an assignment does.
    pub fn convert(&mut self, value: Value, ty: TypeId) -> Checked<Value> {
        self.check_readable(value)?;
        if value.ty == ty {
            return Ok(value);
        }
        match (self.match_rank(value.ty, ty), self.types.scalar_of(ty)) {
            (Some(_), Some(scalar)) => Ok(self.cast(value, scalar)),
            _ => {
                let (from, to) = (self.show(value.ty), self.show(ty));
                self.fail(value.span, format!("expected `{to}`, found `{from}`"))
            }
        }
    }

    pub fn check_readable(&mut self, value: Value) -> Checked {
        let is_readable = !value.access.contains(Access::WRITE_ONLY) || self.is_opaque(value.ty);
        self.ensure(
            is_readable,
            value.span,
            "this is `writeonly`, so it can't be read",
        )
    }

    /// A scalar in each place of a vector or a matrix. Any other value stays as it is.
    pub fn splat(&mut self, value: Value, ty: TypeId) -> Value {
        let (Some((_, columns, rows)), Some((_, 1))) = (self.numeric(ty), value.ty.shape()) else {
            return value;
        };
        let column = self.lanes(value, LaneList::new((0..rows).map(|_| 0)));
        if columns == 1 {
            return column;
        }
        self.with_temporaries(|this| {
            let column = this.save(column);
            let ty = this.with_scalar(ty, column.ty.scalar().unwrap_or(Scalar::F32));
            this.op(
                Op::Construct,
                ty,
                &[column; 4][..columns.into()],
                value.span,
            )
        })
    }

    /// Lanes of a vector or a scalar.
    pub fn lanes(&mut self, value: Value, lanes: LaneList) -> Value {
        let ty = value.ty.with_lanes(lanes.len() as u8);
        if ty == value.ty && lanes.iter().copied().eq(0..ty.lanes()) {
            return value;
        }
        let Some(whole) = self.as_constant(value) else {
            let id = self.hir.expr(
                ExprKind::Swizzle {
                    base: value.id,
                    lanes,
                },
                ty,
                value.span,
            );
            return Value { id, ty, ..value };
        };
        let mut pick = |&lane: &u8| {
            if value.ty.is_vector() {
                self.types.part_of(whole, lane.into())
            } else {
                whole
            }
        };
        let parts: SmallVec<[_; 4]> = lanes.iter().map(&mut pick).collect();
        let constant = if ty.is_vector() {
            self.types.composite(ty, &parts)
        } else {
            parts[0]
        };
        Value {
            precision: value.precision,
            ..self.constant(constant, value.span)
        }
    }

    pub fn lane_range(&mut self, value: Value, range: std::ops::Range<u8>) -> Value {
        self.lanes(value, LaneList::new(range))
    }

    /// A composite's part, or a scalar itself.
    pub fn part(&mut self, value: Value, index: u32) -> Value {
        if value.ty.scalar().is_some() {
            return self.lanes(value, LaneList::new([index as u8]));
        }
        if let Some(whole) = self.as_constant(value) {
            let constant = self.types.part_of(whole, index);
            return Value {
                precision: value.precision,
                ..self.constant(constant, value.span)
            };
        }
        let kind = match self.types[value.ty] {
            umber_types::Type::Struct(_) => ExprKind::Member {
                base: value.id,
                index,
            },
            _ => ExprKind::Index {
                base: value.id,
                index: self.unsigned(index, value.span).id,
            },
        };
        let ty = self.types.part(value.ty, index);
        Value {
            id: self.hir.expr(kind, ty, value.span),
            ty,
            ..value
        }
    }

    /// The composite whose parts `part` makes.
    pub fn assemble(
        &mut self,
        ty: TypeId,
        span: Span,
        mut part: impl FnMut(&mut Self, u32) -> Value,
    ) -> Value {
        let Some(count) = self.types.part_count(ty) else {
            return part(self, 0);
        };
        let parts: Values = (0..count).map(|index| part(self, index)).collect();
        self.op(Op::Construct, ty, &parts, span)
    }

    /// Runs `make`, and evaluates what it saves and performs before the value that it gives.
    pub fn with_temporaries(&mut self, make: impl FnOnce(&mut Self) -> Value) -> Value {
        let mark = self.open.len();
        let value = make(self);
        self.after(mark, value)
    }

    /// `value`, after the statements that were emitted since `open` had this length.
    pub fn after(&mut self, mark: usize, value: Value) -> Value {
        if self.open.len() == mark {
            return value;
        }
        let statements = self.close(mark);
        let block = self.node(
            ExprKind::Block {
                statements,
                value: value.id,
            },
            value.ty,
            value.span,
        );
        let access = value.access & (Access::NON_UNIFORM | Access::DYNAMIC);
        Value {
            precision: value.precision,
            access,
            ..block
        }
    }

    /// A value that can be used many times, and is evaluated once, now.
    pub fn save(&mut self, value: Value) -> Value {
        if self.as_constant(value).is_some() {
            return value;
        }
        let id = self.temporary(value.ty, Some(value), value.span).id;
        Value {
            id,
            access: value.access - Access::ASSIGNABLE - Access::SHARED,
            ..value
        }
    }

    pub fn temporary(&mut self, ty: TypeId, value: Option<Value>, span: Span) -> Value {
        let local = self.hir.locals.push(Local {
            name: Name::EMPTY,
            span,
            ty,
            precise: false,
        });
        self.emit(
            StmtKind::Declare {
                local,
                value: value.map(|it| it.id),
            },
            span,
        );
        self.node(ExprKind::Local(local), ty, span)
    }

    pub fn perform(&mut self, value: Value) {
        self.emit(StmtKind::Expr(value.id), value.span);
    }

    /// Performs an assignment, without any check.
    pub fn store(&mut self, place: Value, value: Value) {
        let kind = ExprKind::Assign {
            place: place.id,
            value: value.id,
        };
        let assignment = self.node(kind, place.ty, place.span);
        self.perform(assignment);
    }

    pub fn address_of(&mut self, place: Value) -> Value {
        let ty = self.types.pointer(place.ty);
        self.node(ExprKind::AddressOf(place.id), ty, place.span)
    }

    pub fn dereference(&mut self, op: Op, immediate: u32, handle: Value, pointee: TypeId) -> Value {
        let pointer = self.types.pointer(pointee);
        let pointer = self
            .hir
            .op(op, pointer, immediate, &[handle.id], handle.span);
        self.node(ExprKind::Deref(pointer), pointee, handle.span)
    }

    pub fn nothing(&mut self, span: Span) -> Value {
        self.constant(ConstId::VOID, span)
    }
}

/// Whether a driver can work the operation out when it specializes.
fn specializes(op: Op, operand: TypeId, result: TypeId) -> bool {
    use Op::*;
    let is = |ty: TypeId, kinds| ty.scalar().is_some_and(|it: Scalar| it.is(kinds));
    let are = |kinds| is(operand, kinds) && is(result, kinds);
    match op {
        Select => result.scalar().is_some(),
        Convert => are(ScalarKinds::BITS) || are(ScalarKinds::FLOAT),
        Add | Sub | Mul | Div | Mod | Neg | And | Or | Xor | Not | Shl | Shr | Equal | NotEqual
        | Less | LessEqual | Greater | GreaterEqual => are(ScalarKinds::BITS),
        _ => false,
    }
}
