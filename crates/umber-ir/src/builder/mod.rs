//! The one way to make a function. It folds, canonicalizes and numbers values as it emits, so a
//! pass that copies a function through it gets all three.
//!
//! A method may give back an older value or a constant instead of a new instruction. Where control
//! can't reach, nothing is emitted and each result is undefined.

mod algebra;
mod composite;
mod control;
mod convert;
mod known_bits;
mod lanes;
mod logic;
mod notes;
mod variables;

use std::hash::{Hash, Hasher};

use bitflags::bitflags;
use hashbrown::HashTable;
use rustc_hash::FxHasher;
use smallvec::SmallVec;
use umber_base::{IdVec, Name, Pool, Span};
use umber_types::{
    ConstId, GlobalId, Hint, Interface, Op, OpFlags, Role, Space, Traits, Type, TypeId, Types,
};

pub use control::Construct;
pub use variables::Variable;

use crate::{Function, Inst, InstId, Value};

bitflags! {
    /// What a rewrite of floats can change.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Loses: u8 {
        const ROUNDING = 1;
        const NAN = 1 << 1;
        const INFINITY = 1 << 2;
        const ZERO_SIGN = 1 << 3;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folding {
    /// Each computation and branch is emitted as given; only moves of data are simplified.
    Off,
    /// Rewrites may lose this much, but nothing of a `PRECISE` instruction.
    On(Loses),
}

impl Folding {
    pub const EXACT: Folding = Folding::On(Loses::empty());
}

pub type Values = SmallVec<[Value; 4]>;

/// What the builder knows of an instruction at the place where it is emitting.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Hidden,
    Visible,
    /// A visible condition that an enclosing branch has tested.
    Known(bool),
}

pub struct Builder<'a> {
    pub types: &'a mut Types,
    pub interface: &'a Interface,
    /// The place and the flags of what is emitted next.
    pub span: Span,
    pub flags: OpFlags,
    folding: Folding,
    function: Function,
    reachable: bool,
    standings: IdVec<InstId, Standing>,
    /// The earlier standings that closing the open regions restores.
    earlier_standings: Vec<(InstId, Standing)>,
    /// The latest instruction for each computation. It counts only while it is visible.
    numbered: HashTable<(u32, InstId)>,
    frames: Vec<control::Frame>,
    variables: variables::Variables,
    /// By variable, and empty unless a debugger is to be told of any.
    watched: Vec<Option<crate::Watched>>,
}

impl<'a> Builder<'a> {
    pub fn new(types: &'a mut Types, interface: &'a Interface, folding: Folding) -> Self {
        Self::with_capacity(types, interface, folding, 32)
    }

    pub fn with_capacity(
        types: &'a mut Types,
        interface: &'a Interface,
        folding: Folding,
        insts: usize,
    ) -> Self {
        Self {
            types,
            interface,
            span: Span::NONE,
            flags: OpFlags::empty(),
            folding,
            function: Function {
                insts: Vec::with_capacity(insts).into(),
                operands: Pool::with_capacity(insts * 2),
                ..Function::default()
            },
            reachable: true,
            standings: Vec::with_capacity(insts).into(),
            earlier_standings: Vec::with_capacity(insts),
            numbered: HashTable::with_capacity(insts * 3 / 4),
            frames: Vec::new(),
            variables: variables::Variables::default(),
            watched: Vec::new(),
        }
    }

    /// The function's next parameter. These come before anything else.
    pub fn parameter(&mut self, ty: TypeId) -> Value {
        let position = self.function.insts.len() as u32;
        self.append(Op::Parameter, ty, position, &[]).into()
    }

    /// Returns `value`, which is [`Value::VOID`] in a function without a result.
    pub fn finish(mut self, name: Name, span: Span, value: Value) -> Function {
        debug_assert!(self.frames.is_empty(), "a construct is still open");
        let result = self.type_of(value);
        if self.reachable {
            let operands = if result == TypeId::VOID {
                &[][..]
            } else {
                &[value]
            };
            self.append(Op::Return, TypeId::VOID, 0, operands);
        }
        Function {
            name,
            span,
            result,
            ..self.function
        }
    }

    /// What has been emitted so far.
    #[inline]
    pub fn function(&self) -> &Function {
        &self.function
    }

    #[inline]
    pub fn is_reachable(&self) -> bool {
        self.reachable
    }

    #[inline]
    pub fn is_visible(&self, value: Value) -> bool {
        value
            .as_inst()
            .is_none_or(|id| self.standings[id] != Standing::Hidden)
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> TypeId {
        self.function.type_of(value, self.types)
    }

    pub fn space_of(&self, pointer: Value) -> Space {
        self.function.space_of(pointer, self.types, self.interface)
    }

    /// The bits of a known scalar.
    #[inline]
    pub fn as_bits(&self, value: Value) -> Option<u64> {
        self.types.as_bits(value.as_const()?)
    }

    #[inline]
    pub fn is_undefined(&self, value: Value) -> bool {
        value
            .as_const()
            .is_some_and(|id| self.types.is_undefined(id))
    }

    /// Any operation of the table but those that give a function its shape.
    pub fn op(&mut self, op: Op, ty: TypeId, immediate: u32, operands: &[Value]) -> Value {
        debug_assert!(!op.is(Traits::STRUCTURE), "{op:?} has its own method");
        if !self.reachable {
            return self.undefined(ty);
        }
        if op.is(Traits::FREE | Traits::GUARDED)
            && let Some(value) = self.simplify_move(op, ty, immediate, operands)
        {
            return value;
        }
        if op.is(Traits::READS | Traits::WRITES | Traits::CONVERGENT | Traits::TERMINATOR) {
            if op == Op::Load && self.is_immutable(operands[0]) {
                return self.number(op, ty, immediate, operands);
            }
            if op == Op::Assert && self.folding != Folding::Off {
                return Value::VOID;
            }
            // An output that the source never wrote stays so, and costs the next stage nothing.
            if op == Op::Store
                && self.is_undefined(operands[1])
                && self.space_of(operands[0]) == Space::Output
                && self.folding != Folding::Off
            {
                return Value::VOID;
            }
            self.reachable = !op.is(Traits::TERMINATOR);
            return self.append(op, ty, immediate, operands).into();
        }
        if let Some(value) = self.simplify_degenerate(op, ty, operands) {
            return value;
        }
        if self.folding == Folding::Off {
            return self.number(op, ty, immediate, operands);
        }
        if let Some(constant) = self.evaluate(op, ty, immediate, operands) {
            return constant;
        }
        let mut swapped;
        let (op, operands) = match canonical_mirror(op, operands) {
            Some(mirror) => {
                swapped = Values::from_slice(operands);
                swapped.swap(0, 1);
                (mirror, &swapped[..])
            }
            None => (op, operands),
        };
        match self.simplify(op, ty, immediate, operands) {
            Some(value) => value,
            None => self.number(op, ty, immediate, operands),
        }
    }

    fn evaluate(
        &mut self,
        op: Op,
        ty: TypeId,
        immediate: u32,
        operands: &[Value],
    ) -> Option<Value> {
        operands.first()?.as_const()?;
        let mut constants = SmallVec::<[ConstId; 4]>::new();
        for operand in operands {
            constants.push(operand.as_const()?);
        }
        Some(self.types.evaluate(op, ty, immediate, &constants)?.into())
    }

    fn simplify(
        &mut self,
        op: Op,
        ty: TypeId,
        immediate: u32,
        operands: &[Value],
    ) -> Option<Value> {
        let rewritten = match (op, operands) {
            (Op::Convert, &[value]) => self.simplify_convert(ty, value),
            (Op::Bitcast, &[value]) => self.simplify_bitcast(ty, value),
            (Op::Select, &[condition, a, b]) => self.simplify_select(ty, condition, a, b),
            _ => self
                .simplify_logic(op, ty, operands)
                .or_else(|| self.simplify_algebra(op, ty, operands)),
        };
        if rewritten.is_some() || !op.is(Traits::LANEWISE) {
            return rewritten;
        }
        self.compute_splat_once(op, ty, immediate, operands)
            .or_else(|| self.fold_into_select(op, ty, immediate, operands))
    }

    /// Whether a rewrite of an operation on `ty` may change this much.
    fn may_lose(&self, ty: TypeId, loses: Loses) -> bool {
        !ty.scalar().is_some_and(|scalar| scalar.is_float())
            || loses.is_empty()
            || !self.flags.contains(OpFlags::PRECISE)
                && matches!(self.folding, Folding::On(allowed) if allowed.contains(loses))
    }

    fn is_immutable(&self, pointer: Value) -> bool {
        self.function
            .is_immutable(pointer, self.types, self.interface)
    }

    /// A visible instruction that computes the same, or else a new one.
    fn number(&mut self, op: Op, ty: TypeId, immediate: u32, operands: &[Value]) -> Value {
        let mut hasher = FxHasher::default();
        hasher.write_u64(u64::from(immediate) << 32 | u64::from(ty.0 << 12 ^ op as u32));
        operands.iter().for_each(|it| it.hash(&mut hasher));
        let hash = hasher.finish() as u32;
        let function = &self.function;
        let is_same = |&(_, id): &(u32, InstId)| {
            let inst = &function[id];
            inst.op == op
                && inst.ty == ty
                && inst.immediate == immediate
                && function.operands(id) == operands
        };
        let next = function.insts.next_id();
        match self.numbered.find_mut(spread(hash), is_same) {
            Some(&mut (_, id)) if self.standings[id] != Standing::Hidden => {
                let flags = &mut self.function.insts[id].flags;
                *flags = (*flags | self.flags) - ((*flags ^ self.flags) & OpFlags::RELAXED);
                return id.into();
            }
            Some((_, id)) => *id = next,
            None => {
                self.numbered
                    .insert_unique(spread(hash), (hash, next), |&(hash, _)| spread(hash));
            }
        }
        self.append(op, ty, immediate, operands).into()
    }

    #[inline]
    fn append(&mut self, op: Op, ty: TypeId, immediate: u32, operands: &[Value]) -> InstId {
        let operands = self.function.operands.push(operands);
        let (flags, hint, span) = (self.flags, Hint::None, self.span);
        let id = self.function.insts.push(Inst {
            op,
            flags,
            hint,
            ty,
            immediate,
            operands,
            span,
        });
        self.standings.push(Standing::Visible);
        self.earlier_standings.push((id, Standing::Hidden));
        id
    }

    /// The operands of `value`, if it is the result of `op` and a rewrite may look through it.
    #[inline]
    fn made_by<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        let (inst, operands) = self.function.matches(value, op)?;
        if inst.flags.contains(OpFlags::PRECISE) && !op.is(Traits::FREE) {
            return None;
        }
        operands.try_into().ok()
    }

    /// The bits that each lane of a constant has.
    #[inline]
    fn uniform_bits(&self, value: Value) -> Option<u64> {
        self.types.as_uniform_bits(value.as_const()?)
    }
}

/// The table reads both the low and the high bits of a hash.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// The older operand goes first, and so a constant last. This is the operation that takes the first
/// two the other way round, if they are out of that order and there is one.
#[inline]
fn canonical_mirror(op: Op, operands: &[Value]) -> Option<Op> {
    match op {
        _ if operands.len() < 2 || operands[0] <= operands[1] => None,
        Op::Less => Some(Op::Greater),
        Op::Greater => Some(Op::Less),
        Op::LessEqual => Some(Op::GreaterEqual),
        Op::GreaterEqual => Some(Op::LessEqual),
        _ => op.is(Traits::COMMUTES).then_some(op),
    }
}

/// Shorthands that work out the result's type.
impl Builder<'_> {
    pub fn undefined(&mut self, ty: TypeId) -> Value {
        self.types.undefined(ty).into()
    }

    pub fn u32(&mut self, value: u32) -> Value {
        self.types.u32(value).into()
    }

    /// `number` in each lane.
    pub fn number_of(&mut self, ty: TypeId, number: f64) -> Value {
        self.types.number(ty, number).into()
    }

    /// `bits` in each lane.
    pub fn filled(&mut self, ty: TypeId, bits: u64) -> Value {
        self.types.filled(ty, bits).into()
    }

    /// An operation whose result has its operand's type.
    pub fn unary(&mut self, op: Op, value: Value) -> Value {
        self.op(op, self.type_of(value), 0, &[value])
    }

    /// An operation whose result has its first operand's type.
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.op(op, self.type_of(a), 0, &[a, b])
    }

    pub fn compare(&mut self, op: Op, a: Value, b: Value) -> Value {
        let ty = TypeId::BOOL.with_lanes(self.type_of(a).lanes());
        self.op(op, ty, 0, &[a, b])
    }

    /// One bool may choose between vectors.
    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.op(Op::Select, self.type_of(a), 0, &[condition, a, b])
    }

    pub fn convert(&mut self, ty: TypeId, value: Value) -> Value {
        self.op(Op::Convert, ty, 0, &[value])
    }

    pub fn bitcast(&mut self, ty: TypeId, value: Value) -> Value {
        self.op(Op::Bitcast, ty, 0, &[value])
    }

    pub fn construct(&mut self, ty: TypeId, parts: &[Value]) -> Value {
        self.op(Op::Construct, ty, 0, parts)
    }

    /// A composite's part. A scalar is its own lane 0.
    pub fn extract(&mut self, composite: Value, index: u32) -> Value {
        let ty = self.type_of(composite);
        if let Type::Scalar(_) = self.types[ty] {
            return composite;
        }
        self.op(Op::Extract, self.types.part(ty, index), index, &[composite])
    }

    pub fn insert(&mut self, composite: Value, index: u32, part: Value) -> Value {
        self.op(
            Op::Insert,
            self.type_of(composite),
            index,
            &[composite, part],
        )
    }

    /// A composite's part, by an index that need not be constant unless it is a struct's.
    pub fn extract_at(&mut self, composite: Value, index: Value) -> Value {
        let ty = self.part_at(self.type_of(composite), index);
        self.op(Op::ExtractDynamic, ty, 0, &[composite, index])
    }

    pub fn insert_at(&mut self, composite: Value, index: Value, part: Value) -> Value {
        self.op(
            Op::InsertDynamic,
            self.type_of(composite),
            0,
            &[composite, part, index],
        )
    }

    /// A pointer to a new place in memory.
    pub fn variable(&mut self, ty: TypeId, name: Name) -> Value {
        let pointer = self.types.pointer(ty);
        self.op(Op::Variable, pointer, name.0, &[])
    }

    /// A resource's handle, or a pointer to any other global.
    pub fn global(&mut self, id: GlobalId) -> Value {
        let global = &self.interface.globals[id];
        let ty = match global.role {
            Role::Resource(_) => global.ty,
            _ => self.types.pointer(global.ty),
        };
        self.op(Op::Global, ty, id.0, &[])
    }

    pub fn element(&mut self, pointer: Value, index: Value) -> Value {
        let part = self.part_at(self.types.pointee(self.type_of(pointer)), index);
        let ty = self.types.pointer(part);
        self.op(Op::Element, ty, 0, &[pointer, index])
    }

    /// [`Self::element`] at a constant index.
    pub fn member(&mut self, pointer: Value, index: u32) -> Value {
        let index = self.u32(index);
        self.element(pointer, index)
    }

    pub fn load(&mut self, pointer: Value) -> Value {
        self.op(
            Op::Load,
            self.types.pointee(self.type_of(pointer)),
            0,
            &[pointer],
        )
    }

    pub fn store(&mut self, pointer: Value, value: Value) {
        self.op(Op::Store, TypeId::VOID, 0, &[pointer, value]);
    }

    fn part_at(&self, ty: TypeId, index: Value) -> TypeId {
        self.types.part(ty, self.as_bits(index).unwrap_or(0) as u32)
    }
}
