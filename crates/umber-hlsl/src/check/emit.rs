//! Typed expressions, and the helpers that write their HIR nodes. These check nothing unless they
//! return [`Checked`].

use smallvec::SmallVec;
use umber_base::{Name, Span};
use umber_hir::{self as hir, ExprKind, StmtKind};
use umber_types::{ConstId, Op, Traits, TypeId};

use super::{Checked, Checker, Ty};
use crate::ast;

/// A checked expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub ty: Ty,
    pub expr: hir::ExprId,
    pub access: Access,
}

pub type Values = SmallVec<[Value; 6]>;

/// Whether a value can be assigned to, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Writable,
    /// It is not a place.
    Temporary,
    Const,
    /// It is in a constant buffer.
    Uniform,
    /// It is in a read-only resource, or is a stage's input.
    ReadOnly,
    /// It is a swizzle that names a lane twice.
    RepeatedLanes,
}

/// Statements that run before a value. See [`Checker::after`].
pub type Sequence = SmallVec<[hir::StmtId; 4]>;

impl Value {
    pub fn with_access(self, access: Access) -> Value {
        Value { access, ..self }
    }

    /// The same node as another type, which the HIR doesn't tell from this one.
    pub fn with_type(self, ty: Ty) -> Value {
        Value { ty, ..self }
    }
}

impl Checker<'_> {
    /// A node that is not a place, until [`Value::with_access`] says so.
    #[inline]
    pub fn node(&mut self, kind: ExprKind, ty: Ty, span: Span) -> Value {
        let lowered = self.lower(ty);
        let expr = self.hir.expr(kind, lowered, span);
        Value {
            ty,
            expr,
            access: Access::Temporary,
        }
    }

    #[inline]
    pub fn span(&self, value: Value) -> Span {
        self.hir.exprs[value.expr].span
    }

    /// The same expression at another place in the source.
    #[inline]
    pub fn respan(&mut self, value: Value, span: Span) -> Value {
        let node = self.hir.exprs[value.expr];
        Value {
            expr: self.hir.expr(node.kind, node.ty, span),
            ..value
        }
    }

    pub fn constant(&mut self, constant: ConstId, ty: Ty, span: Span) -> Value {
        self.node(ExprKind::Const(constant), ty, span)
    }

    /// `number` in each scalar of a numeric type or an enum.
    pub fn number(&mut self, ty: Ty, number: f64, span: Span) -> Value {
        let lowered = self.lower(ty);
        let constant = self.types.number(lowered, number);
        self.constant(constant, ty, span)
    }

    /// As [`Self::number`], from bits, which are cut to the scalar's width.
    pub fn bits(&mut self, ty: Ty, bits: u64, span: Span) -> Value {
        let lowered = self.lower(ty);
        let constant = self.types.filled(lowered, bits);
        self.constant(constant, ty, span)
    }

    pub fn void(&mut self, span: Span) -> Value {
        self.constant(ConstId::VOID, Ty::VOID, span)
    }

    /// It may be symbolic.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<ConstId> {
        self.constant_node(value.expr)
    }

    #[inline]
    pub(super) fn constant_node(&self, expr: hir::ExprId) -> Option<ConstId> {
        match self.hir.exprs[expr].kind {
            ExprKind::Const(constant) => Some(constant),
            _ => None,
        }
    }

    /// The value of a known integer, bool or enumerator.
    pub fn as_integer(&self, value: Value) -> Option<i128> {
        self.arithmetic(value.ty)?;
        self.types.as_integer(self.as_constant(value)?)
    }

    pub fn as_string(&self, value: Value) -> Option<Name> {
        let bits = self.types.as_bits(self.as_constant(value)?)?;
        (value.ty == Ty::STRING).then_some(Name(bits as u32))
    }

    /// Checks an expression that must be a known integer. `what` names it: "an array's length".
    pub fn integer_constant(&mut self, id: ast::ExprId, what: &str) -> Checked<i128> {
        let value = self.constant_expr(id)?;
        let integer = self.as_integer(value);
        integer.ok_or_else(|| {
            self.error(
                self.span(value),
                format!("{what} must be a constant integer"),
            )
        })
    }

    /// An operation from the table, folded if it can be.
    pub fn op(&mut self, op: Op, ty: Ty, operands: &[Value], span: Span) -> Value {
        self.op_with(op, ty, 0, operands, span)
    }

    pub fn op_with(
        &mut self,
        op: Op,
        ty: Ty,
        immediate: u32,
        operands: &[Value],
        span: Span,
    ) -> Value {
        let lowered = self.lower(ty);
        let expr = match *operands {
            [a] => self.lowered_op(op, lowered, immediate, &[a.expr], span),
            [a, b] => self.lowered_op(op, lowered, immediate, &[a.expr, b.expr], span),
            _ => {
                let operands: SmallVec<[_; 8]> = operands.iter().map(|it| it.expr).collect();
                self.lowered_op(op, lowered, immediate, &operands, span)
            }
        };
        Value {
            ty,
            expr,
            access: Access::Temporary,
        }
    }

    /// As [`Self::op_with`], for types that HLSL has no name for: pointers, tuples.
    pub fn lowered_op(
        &mut self,
        op: Op,
        ty: TypeId,
        immediate: u32,
        operands: &[hir::ExprId],
        span: Span,
    ) -> hir::ExprId {
        let is_constant = |&operand: &hir::ExprId| self.constant_node(operand).is_some();
        let may_fold = !operands.is_empty() && operands.iter().all(is_constant);
        match may_fold
            .then(|| self.fold(op, ty, immediate, operands))
            .flatten()
        {
            Some(constant) => self.hir.expr(ExprKind::Const(constant), ty, span),
            None => self.hir.op(op, ty, immediate, operands, span),
        }
    }

    #[inline(never)]
    fn fold(
        &mut self,
        op: Op,
        ty: TypeId,
        immediate: u32,
        operands: &[hir::ExprId],
    ) -> Option<ConstId> {
        if op.is(Traits::READS | Traits::WRITES | Traits::CONVERGENT | Traits::DERIVATIVE) {
            return None;
        }
        let mut constants = SmallVec::<[ConstId; 4]>::new();
        for &operand in operands {
            constants.push(self.constant_node(operand)?);
        }
        if self.frame.is_constexpr && self.types.overflows(op, &constants) {
            return None;
        }
        if op == Op::Construct {
            return Some(self.fold_construct(ty, &constants));
        }
        if !constants
            .iter()
            .any(|&constant| self.types.is_symbolic(constant))
        {
            return self.types.evaluate(op, ty, immediate, &constants);
        }
        let types = constants
            .iter()
            .map(|&constant| self.types.type_of(constant));
        let exact = types
            .chain([ty])
            .all(|ty| ty == TypeId::BOOL || ty == TypeId::I32 || ty == TypeId::U32);
        (exact && specializes(op)).then(|| self.types.symbolic(op, ty, immediate, &constants))
    }

    fn fold_construct(&mut self, ty: TypeId, pieces: &[ConstId]) -> ConstId {
        if !ty.is_vector() || pieces.len() == ty.lanes().into() {
            return self.types.composite(ty, pieces);
        }
        let mut lanes = SmallVec::<[ConstId; 4]>::new();
        for &piece in pieces {
            match self.types.type_of(piece).lanes() {
                1 => lanes.push(piece),
                count => {
                    lanes.extend((0..count).map(|lane| self.types.part_of(piece, lane.into())))
                }
            }
        }
        self.types.composite(ty, &lanes)
    }

    /// An unnamed local that starts as `value`, or unwritten.
    pub fn temporary(
        &mut self,
        sequence: &mut Sequence,
        ty: Ty,
        value: Option<Value>,
        span: Span,
    ) -> Value {
        let (name, lowered) = (Name::EMPTY, self.lower(ty));
        let local = self.hir.locals.push(hir::Local {
            name,
            span,
            ty: lowered,
            precise: false,
        });
        let value = value.map(|value| value.expr);
        sequence.push(self.hir.stmt(StmtKind::Declare { local, value }, span));
        self.node(ExprKind::Local(local), ty, span)
            .with_access(Access::Writable)
    }

    /// Evaluates `value` now, and gives something that may be used any number of times.
    pub fn save(&mut self, sequence: &mut Sequence, value: Value) -> Value {
        if self.as_constant(value).is_some() {
            return value;
        }
        let value = self.concrete(value);
        let saved = self.temporary(sequence, value.ty, Some(value), self.span(value));
        saved.with_access(Access::Temporary)
    }

    /// Evaluates `value` for its effects.
    pub fn perform(&mut self, sequence: &mut Sequence, value: Value) {
        if self.as_constant(value).is_none() {
            let value = self.concrete(value);
            sequence.push(self.hir.stmt(StmtKind::Expr(value.expr), self.span(value)));
        }
    }

    /// `value`, evaluated after the statements.
    pub fn after(&mut self, sequence: Sequence, value: Value) -> Value {
        if sequence.is_empty() {
            return value;
        }
        let statements = self.hir.stmt_lists.push(&sequence);
        self.node(
            ExprKind::Block {
                statements,
                value: value.expr,
            },
            value.ty,
            self.span(value),
        )
    }

    /// Whether it is a constant or a variable, or a part of one that is named without effects.
    pub fn is_repeatable(&self, mut expr: hir::ExprId) -> bool {
        loop {
            expr = match self.hir.exprs[expr].kind {
                ExprKind::Const(_) | ExprKind::Local(_) | ExprKind::Global(_) => return true,
                ExprKind::Old | ExprKind::Operand => return true,
                ExprKind::Member { base, .. }
                | ExprKind::Swizzle { base, .. }
                | ExprKind::MatrixSwizzle { base, .. } => base,
                ExprKind::Index { base, index } if self.is_repeatable(index) => base,
                _ => return false,
            };
        }
    }

    /// An assignment, and `++` before its operand, give their place, which can be written again.
    #[inline]
    pub(super) fn assigned_place(&mut self, value: Value) -> Value {
        let (ExprKind::Assign { mut place, .. }
        | ExprKind::Update {
            mut place,
            gives_old: false,
            ..
        }) = self.hir.exprs[value.expr].kind
        else {
            return value;
        };
        while let ExprKind::Block { value, .. } = self.hir.exprs[place].kind {
            place = value;
        }
        if !self.is_repeatable(place) {
            return value;
        }
        let mut effect = Sequence::new();
        self.perform(&mut effect, value);
        self.after(
            effect,
            Value {
                expr: place,
                ..value
            },
        )
        .with_access(Access::Writable)
    }

    /// `what` says what would write it: "assigned to".
    pub fn require_writable(&mut self, place: Value, what: &str) -> Checked<()> {
        let reason = match place.access {
            Access::Writable => return Ok(()),
            Access::Temporary => "it is a value, not a variable",
            Access::Const => "it is `const`",
            Access::Uniform if self.unshare_uniform(place) => return Ok(()),
            Access::Uniform => "it is in a constant buffer, as is each global that isn't `static`",
            Access::ReadOnly => "it is read-only",
            Access::RepeatedLanes => "it names a component twice",
        };
        Err(self.error(self.span(place), format!("this can't be {what}: {reason}")))
    }

    /// `place = value`, converted implicitly.
    pub fn assign(&mut self, place: Value, value: Value, span: Span) -> Checked<Value> {
        self.require_writable(place, "assigned to")?;
        let value = self.convert(value, place.ty)?;
        Ok(self.node(
            ExprKind::Assign {
                place: place.expr,
                value: value.expr,
            },
            place.ty,
            span,
        ))
    }
}

/// Whether SPIR-V can leave the operation, on integers and bools, for specialization.
fn specializes(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Add | Sub | Mul | Div | Rem | Neg | And | Or | Xor | Not | Shl | Shr
    ) || matches!(
        op,
        Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual | Select | Convert
    )
}
