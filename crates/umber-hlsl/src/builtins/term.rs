//! A small algebra for writing a built-in's expansion as a formula over HIR expressions.
//!
//! A [`Term`] is evaluated wherever it is used, so one with effects, or that is costly and used
//! twice, goes through [`Term::keep`]. Terms whose operands are all known fold at once.

use std::cell::RefCell;
use std::ops;

use smallvec::SmallVec;
use umber_base::{List, Name, Span};
use umber_hir::{self as hir, ExprId, ExprKind, StmtKind};
use umber_types::{ConstId, Hint, LaneList, Op, Scalar, Traits, Type, TypeId, Types};

use super::row::Slot;
use crate::check::Sequence;

pub type Terms<'e> = SmallVec<[Term<'e>; 8]>;

/// Writes the nodes of one expansion, and gathers the statements that run before its value.
pub struct Emitter<'e> {
    hir: RefCell<&'e mut hir::Module>,
    types: RefCell<&'e mut Types>,
    statements: RefCell<&'e mut Sequence>,
    span: Span,
}

#[derive(Clone, Copy)]
pub struct Term<'e> {
    emitter: &'e Emitter<'e>,
    pub id: ExprId,
}

/// What an expansion starts from. An `out` argument is a temporary for it to set.
pub struct Call<'e> {
    pub emitter: &'e Emitter<'e>,
    pub receiver: Option<Term<'e>>,
    pub args: Terms<'e>,
    pub slots: SmallVec<[Slot; 8]>,
    pub result: TypeId,
    /// The target has operations of its own for some of what is otherwise a formula.
    pub is_for_dxil: bool,
}

impl<'e> Call<'e> {
    pub fn receiver(&self) -> Term<'e> {
        self.receiver.expect("the row is a method's")
    }

    pub fn get(&self, index: usize) -> Option<Term<'e>> {
        self.args.get(index).copied()
    }

    /// The arguments that play that part.
    pub fn slots(&self, slot: Slot) -> impl Iterator<Item = Term<'e>> {
        let pairs = self.slots.iter().zip(&self.args);
        pairs
            .filter(move |(own, _)| **own == slot)
            .map(|(_, &arg)| arg)
    }

    pub fn slot(&self, slot: Slot) -> Option<Term<'e>> {
        self.slots(slot).next()
    }

    pub fn result_scalar(&self) -> Scalar {
        self.emitter.scalar_of(self.result)
    }
}

impl<'e> ops::Index<usize> for Call<'e> {
    type Output = Term<'e>;

    fn index(&self, index: usize) -> &Term<'e> {
        &self.args[index]
    }
}

impl<'e> ops::Deref for Call<'e> {
    type Target = &'e Emitter<'e>;

    fn deref(&self) -> &Self::Target {
        &self.emitter
    }
}

impl<'e> Emitter<'e> {
    pub fn new(
        hir: &'e mut hir::Module,
        types: &'e mut Types,
        statements: &'e mut Sequence,
        span: Span,
    ) -> Self {
        Self {
            hir: hir.into(),
            types: types.into(),
            statements: statements.into(),
            span,
        }
    }

    pub fn term(&'e self, id: ExprId) -> Term<'e> {
        Term { emitter: self, id }
    }

    fn node(&'e self, kind: ExprKind, ty: TypeId) -> Term<'e> {
        self.term(self.hir.borrow_mut().expr(kind, ty, self.span))
    }

    fn statement(&self, kind: StmtKind) {
        let statement = self.hir.borrow_mut().stmt(kind, self.span);
        self.statements.borrow_mut().push(statement);
    }

    fn constant(&'e self, make: impl FnOnce(&mut Types) -> ConstId) -> Term<'e> {
        let mut types = self.types.borrow_mut();
        let constant = make(&mut types);
        self.node(ExprKind::Const(constant), types.type_of(constant))
    }

    pub fn void(&'e self) -> Term<'e> {
        self.constant(|_| ConstId::VOID)
    }

    pub fn number(&'e self, ty: TypeId, number: f64) -> Term<'e> {
        self.constant(|types| types.number(ty, number))
    }

    pub fn intern(&self, ty: Type) -> TypeId {
        self.types.borrow_mut().intern(ty)
    }

    pub fn tuple(&self, parts: &[TypeId]) -> TypeId {
        self.types.borrow_mut().tuple(parts)
    }

    pub fn array(&self, element: TypeId, length: u32) -> TypeId {
        self.types.borrow_mut().array(element, length)
    }

    /// A matrix of that many HLSL rows and columns.
    pub fn matrix(&self, scalar: Scalar, rows: u8, columns: u8) -> TypeId {
        self.types.borrow_mut().matrix(scalar, rows, columns)
    }

    fn scalar_of(&self, ty: TypeId) -> Scalar {
        self.types
            .borrow()
            .scalar_of(ty)
            .expect("the row made it numeric")
    }

    pub fn op(&'e self, op: Op, ty: TypeId, immediate: u32, operands: &[Term<'e>]) -> Term<'e> {
        let varies =
            op.is(Traits::READS | Traits::WRITES | Traits::CONVERGENT | Traits::DERIVATIVE);
        let known: Option<SmallVec<[ConstId; 4]>> =
            operands.iter().map(|term| term.known()).collect();
        let known = known.filter(|known| !varies && !known.is_empty());
        if let Some(folded) =
            known.and_then(|known| self.types.borrow_mut().evaluate(op, ty, immediate, &known))
        {
            return self.constant(|_| folded);
        }
        let operands: SmallVec<[ExprId; 8]> = operands.iter().map(|term| term.id).collect();
        self.term(
            self.hir
                .borrow_mut()
                .op(op, ty, immediate, &operands, self.span),
        )
    }

    /// The place of type `ty` that an operation gives a pointer to.
    pub fn place(&'e self, op: Op, ty: TypeId, immediate: u32, operands: &[Term<'e>]) -> Term<'e> {
        let pointer = self.op(op, self.intern(Type::Pointer(ty)), immediate, operands);
        self.node(ExprKind::Deref(pointer.id), ty)
    }

    pub fn construct(&'e self, ty: TypeId, parts: impl Iterator<Item = Term<'e>>) -> Term<'e> {
        self.op(Op::Construct, ty, 0, &parts.collect::<Terms>())
    }

    /// Joins scalars and vectors.
    pub fn vector(&'e self, pieces: &[Term<'e>]) -> Term<'e> {
        let lanes = pieces.iter().map(|piece| piece.ty().lanes()).sum();
        self.op(Op::Construct, pieces[0].ty().with_lanes(lanes), 0, pieces)
    }

    /// A value of type `ty`, each of whose scalars comes from those at its place in `inputs`.
    pub fn by_scalar(
        &'e self,
        ty: TypeId,
        inputs: &[Term<'e>],
        each: impl Fn(&[Term<'e>]) -> Term<'e> + Copy,
    ) -> Term<'e> {
        let Some(count) = self.types.borrow().part_count(ty) else {
            return each(inputs);
        };
        let part = self.types.borrow().part(ty, 0);
        let make = |index| {
            let inputs: Terms = inputs.iter().map(|input| input.part(index)).collect();
            self.by_scalar(part, &inputs, each)
        };
        self.construct(ty, (0..count).map(make))
    }

    pub fn run_if(&self, condition: Term<'e>, effect: Term<'e>) {
        let mut hir = self.hir.borrow_mut();
        let effect = hir.stmt(StmtKind::Expr(effect.id), self.span);
        let then = hir.stmt_lists.push(&[effect]);
        drop(hir);
        self.statement(StmtKind::If {
            condition: condition.id,
            then,
            otherwise: List::EMPTY,
            hint: Hint::None,
        });
    }
}

impl<'e> Term<'e> {
    pub fn emitter(self) -> &'e Emitter<'e> {
        self.emitter
    }

    pub fn ty(self) -> TypeId {
        self.emitter.hir.borrow().exprs[self.id].ty
    }

    pub fn kind(self) -> Type {
        self.emitter.types.borrow()[self.ty()]
    }

    pub fn scalar(self) -> Scalar {
        self.emitter.scalar_of(self.ty())
    }

    pub fn is_unsigned(self) -> bool {
        self.scalar().is_integer() && !self.scalar().is_signed()
    }

    pub fn part_count(self) -> u32 {
        self.emitter
            .types
            .borrow()
            .part_count(self.ty())
            .unwrap_or(1)
    }

    fn known(self) -> Option<ConstId> {
        match self.emitter.hir.borrow().exprs[self.id].kind {
            ExprKind::Const(constant) => Some(constant),
            _ => None,
        }
    }

    pub fn is_zero(self) -> bool {
        self.known()
            .is_some_and(|known| self.emitter.types.borrow().is_zero(known))
    }

    /// `number`, in this term's type.
    pub fn like(self, number: f64) -> Self {
        self.emitter.number(self.ty(), number)
    }

    /// The type of the same shape with another scalar.
    fn type_with(self, scalar: Scalar) -> TypeId {
        match self.kind() {
            Type::Matrix { columns, rows, .. } => self.emitter.matrix(scalar, columns, rows),
            _ => self.ty().with_scalar(scalar),
        }
    }

    /// Evaluates it now, once.
    pub fn keep(self) -> Self {
        if self.known().is_some() {
            return self;
        }
        let (ty, span) = (self.ty(), self.emitter.span);
        let local = hir::Local {
            name: Name::EMPTY,
            span,
            ty,
            precise: false,
        };
        let (local, value) = (
            self.emitter.hir.borrow_mut().locals.push(local),
            Some(self.id),
        );
        self.emitter.statement(StmtKind::Declare { local, value });
        self.emitter.node(ExprKind::Local(local), ty)
    }

    /// Evaluates it now, for its effects.
    pub fn run(self) {
        self.emitter.statement(StmtKind::Expr(self.id));
    }

    /// Stores to this place, converting each scalar if the two differ.
    pub fn set(self, mut value: Self) {
        if value.ty() != self.ty() {
            value = value.convert(self.scalar());
        }
        let (place, value) = (self.id, value.id);
        self.emitter
            .node(ExprKind::Assign { place, value }, self.ty())
            .run();
    }

    pub fn address(self) -> Self {
        let pointer = self.emitter.intern(Type::Pointer(self.ty()));
        self.emitter.node(ExprKind::AddressOf(self.id), pointer)
    }

    /// An operation of one operand, whose result has its type.
    pub fn map(self, op: Op) -> Self {
        self.emitter.op(op, self.ty(), 0, &[self])
    }

    /// An operation of two operands, whose result has their type.
    pub fn with(self, op: Op, other: impl Operand<'e>) -> Self {
        self.emitter
            .op(op, self.ty(), 0, &[self, other.beside(self)])
    }

    /// A test of each scalar.
    pub fn is(self, op: Op) -> Self {
        self.emitter
            .op(op, self.type_with(Scalar::Bool), 0, &[self])
    }

    /// A comparison of each scalar.
    pub fn test(self, op: Op, other: impl Operand<'e>) -> Self {
        let operands = [self, other.beside(self)];
        self.emitter
            .op(op, self.type_with(Scalar::Bool), 0, &operands)
    }

    pub fn select(self, then: Self, otherwise: Self) -> Self {
        self.emitter
            .op(Op::Select, then.ty(), 0, &[self, then, otherwise])
    }

    pub fn clamp(self, low: f64, high: f64) -> Self {
        self.emitter.op(
            Op::Clamp,
            self.ty(),
            0,
            &[self, self.like(low), self.like(high)],
        )
    }

    /// `Any` or `All`.
    pub fn reduce(self, op: Op) -> Self {
        match self.ty() {
            TypeId::BOOL => self,
            _ => self.emitter.op(op, TypeId::BOOL, 0, &[self]),
        }
    }

    /// Combines a vector's lanes.
    pub fn fold(self, op: Op) -> Self {
        let vector = self.keep();
        (1..self.part_count()).fold(vector.part(0), |all, lane| all.with(op, vector.part(lane)))
    }

    fn change_scalar(self, op: Op, scalar: Scalar) -> Self {
        match self.scalar() == scalar {
            true => self,
            false => self.emitter.op(op, self.type_with(scalar), 0, &[self]),
        }
    }

    pub fn convert(self, scalar: Scalar) -> Self {
        self.change_scalar(Op::Convert, scalar)
    }

    pub fn bitcast(self, scalar: Scalar) -> Self {
        self.change_scalar(Op::Bitcast, scalar)
    }

    /// A member, an element, a row or a lane. A scalar is its own part.
    pub fn part(self, index: u32) -> Self {
        match (self.kind(), self.known()) {
            (Type::Scalar(_), _) => self,
            (_, Some(known)) => self.emitter.constant(|types| types.part_of(known, index)),
            (Type::Struct(_), _) => {
                let ty = self.emitter.types.borrow().part(self.ty(), index);
                self.emitter.node(
                    ExprKind::Member {
                        base: self.id,
                        index,
                    },
                    ty,
                )
            }
            _ => self.at(self.emitter.number(TypeId::U32, index.into())),
        }
    }

    /// An element, a row or a lane.
    pub fn at(self, index: Self) -> Self {
        let ty = self.emitter.types.borrow().part(self.ty(), 0);
        let (base, index) = (self.id, index.id);
        self.emitter.node(ExprKind::Index { base, index }, ty)
    }

    pub fn swizzle(self, lanes: impl IntoIterator<Item = u8>) -> Self {
        let lanes = LaneList::new(lanes);
        let ty = self.ty().with_lanes(lanes.len() as u8);
        match *lanes {
            _ if lanes.iter().copied().eq(0..self.ty().lanes()) => self,
            [lane] => self.part(lane.into()),
            _ if self.known().is_some() => self
                .emitter
                .construct(ty, lanes.iter().map(|&lane| self.part(lane.into()))),
            _ => self.emitter.node(
                ExprKind::Swizzle {
                    base: self.id,
                    lanes,
                },
                ty,
            ),
        }
    }

    /// This scalar in each scalar of `ty`, unless it has that type already.
    pub fn splat(self, ty: TypeId) -> Self {
        let kind = self.emitter.types.borrow()[ty];
        match kind {
            _ if self.ty() == ty => self,
            Type::Matrix { columns, rows, .. } => {
                let row = self.splat(self.ty().with_lanes(rows)).keep();
                self.emitter.construct(ty, (0..columns).map(|_| row))
            }
            _ => self.swizzle((0..ty.lanes()).map(|_| 0)),
        }
    }

    /// Applies a function of scalars and vectors, to a matrix row by row.
    pub fn by_row(self, each: impl Fn(Self) -> Self) -> Self {
        if self.ty().shape().is_some() {
            return each(self);
        }
        let rows: Terms = (0..self.part_count())
            .map(|row| each(self.part(row)))
            .collect();
        self.emitter
            .op(Op::Construct, self.type_with(rows[0].scalar()), 0, &rows)
    }
}

/// A second operand: a term, or numbers that take the first one's type.
pub trait Operand<'e> {
    fn beside(self, first: Term<'e>) -> Term<'e>;
}

impl<'e> Operand<'e> for Term<'e> {
    fn beside(self, _: Term<'e>) -> Term<'e> {
        self
    }
}

impl<'e> Operand<'e> for f64 {
    fn beside(self, first: Term<'e>) -> Term<'e> {
        first.like(self)
    }
}

impl<'e> Operand<'e> for u32 {
    fn beside(self, first: Term<'e>) -> Term<'e> {
        first.like(self.into())
    }
}

impl<'e> Operand<'e> for [u64; 4] {
    fn beside(self, first: Term<'e>) -> Term<'e> {
        let scalar = first.scalar();
        first
            .emitter
            .constant(|types| types.from_lanes(scalar, &self))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident,)*) => {$(
        impl<'e, T: Operand<'e>> ops::$trait<T> for Term<'e> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.with(Op::$op, other)
            }
        }
    )*};
}

operators! {
    Add add Add, Sub sub Sub, Mul mul Mul, Div div Div,
    BitAnd bitand And, BitOr bitor Or, Shl shl Shl, Shr shr Shr,
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.map(Op::Not)
    }
}
