//! The IR's data.

use std::ops::Index;

use umber_base::{IdVec, List, Name, Pool, Span, define_id};
use umber_types::{
    ConstId, FunctionId, GlobalFlags, GlobalId, Hint, Interface, Op, OpFlags, Space, Traits, Type,
    TypeId, Types,
};

define_id! {
    /// An instruction's position in its function.
    pub InstId
}

impl InstId {
    pub fn next(self) -> InstId {
        InstId(self.0 + 1)
    }

    pub fn previous(self) -> InstId {
        InstId(self.0 - 1)
    }

    /// From this one up to, but without, `end`.
    pub fn until(self, end: InstId) -> impl DoubleEndedIterator<Item = InstId> {
        (self.0..end.0).map(InstId)
    }
}

/// A constant, or the result of an instruction. Constants sort last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);

impl Value {
    const CONSTANT: u32 = 1 << 31;
    pub const VOID: Value = Value::of(ConstId::VOID);
    pub const FALSE: Value = Value::of(ConstId::FALSE);
    pub const TRUE: Value = Value::of(ConstId::TRUE);

    pub const fn of(constant: ConstId) -> Value {
        Value(constant.0 | Self::CONSTANT)
    }

    #[inline]
    pub fn as_const(self) -> Option<ConstId> {
        (self.0 >= Self::CONSTANT).then_some(ConstId(self.0 & !Self::CONSTANT))
    }

    #[inline]
    pub fn as_inst(self) -> Option<InstId> {
        (self.0 < Self::CONSTANT).then_some(InstId(self.0))
    }
}

impl From<ConstId> for Value {
    #[inline]
    fn from(constant: ConstId) -> Value {
        Value::of(constant)
    }
}

impl From<InstId> for Value {
    #[inline]
    fn from(inst: InstId) -> Value {
        Value(inst.0)
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.as_const() {
            Some(constant) => constant.fmt(f),
            None => write!(f, "%{}", self.0),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    pub flags: OpFlags,
    /// For `If`, `Switch` and `Loop`.
    pub hint: Hint,
    /// Void if it has no result.
    pub ty: TypeId,
    pub immediate: u32,
    pub operands: List<Value>,
    pub span: Span,
}

/// A function is one flat list of instructions in program order. Markers in the list open and close
/// constructs, which own the regions between the markers:
///
/// ```text
/// If [condition]     REGION  Else  REGION                         End  Parameter...
/// Switch [selector]  (Case [label...]  REGION)...  Else  REGION   End  Parameter...
/// Scope              REGION                                       End  Parameter...
/// Loop [initial...]  Parameter...  REGION                         End  Parameter...
/// ```
///
/// Each region ends with its only terminator, as does the function, which starts with its own
/// `Parameter`s:
///
/// - `Exit [value...]` leaves any enclosing construct, and gives the values to the `Parameter`s
///   after its `End`. A construct that nothing exits is followed by `Unreachable`.
/// - `Repeat [value...]` ends a loop's own region, and gives values to the `Parameter`s at its
///   start. A `continue` is an exit from a scope in that region.
/// - `Return [value?]` ends the function's own region.
///
/// A value is visible from its instruction to the end of its region; it leaves only through an
/// exit. Lanes rejoin at each `End`. `Nop`s may stand anywhere but before a `Parameter`.
///
/// The immediate of `End`, `Exit` and `Repeat` is the construct's opening marker; that of any other
/// marker is the construct's next marker; that of a `Parameter` is its position.
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: Name,
    pub span: Span,
    pub result: TypeId,
    pub insts: IdVec<InstId, Inst>,
    pub operands: Pool<Value>,
    pub notes: crate::Notes,
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub interface: Interface,
    pub functions: IdVec<FunctionId, Function>,
}

impl Index<InstId> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, id: InstId) -> &Inst {
        &self.insts[id]
    }
}

impl Function {
    #[inline]
    pub fn operands(&self, id: InstId) -> &[Value] {
        &self.operands[self[id].operands]
    }

    /// Makes it a `Nop`.
    pub fn erase(&mut self, id: InstId) {
        let inst = &mut self.insts[id];
        (inst.op, inst.ty, inst.immediate) = (Op::Nop, TypeId::VOID, 0);
        (inst.operands, inst.hint) = (List::EMPTY, Hint::None);
    }

    /// Whether each lane of its result depends on that lane of each operand alone.
    pub fn is_lanewise(&self, id: InstId, types: &Types) -> bool {
        let inst = &self[id];
        match (inst.op, self.operands(id)) {
            (Op::Bitcast, &[from]) => self.type_of(from, types).lanes() == inst.ty.lanes(),
            (op, _) => op.is(Traits::LANEWISE),
        }
    }

    /// The instruction and its operands, if `value` is the result of `op`.
    #[inline]
    pub fn matches(&self, value: Value, op: Op) -> Option<(&Inst, &[Value])> {
        let inst = &self[value.as_inst()?];
        (inst.op == op).then(|| (inst, &self.operands[inst.operands]))
    }

    #[inline]
    pub fn type_of(&self, value: Value, types: &Types) -> TypeId {
        match value.as_const() {
            Some(constant) => types.type_of(constant),
            None => self[InstId(value.0)].ty,
        }
    }

    /// The instruction that the immediate of a marker, an `Exit` or a `Repeat` names.
    #[inline]
    pub fn link(&self, id: InstId) -> InstId {
        InstId(self[id].immediate)
    }

    /// The `End` of the construct that this marker belongs to.
    pub fn end_of(&self, mut marker: InstId) -> InstId {
        while self[marker].op != Op::End {
            marker = self.link(marker);
        }
        marker
    }

    /// The exits from the construct that `opener` opens, among the instructions `from..to`.
    pub fn exits_between(
        &self,
        opener: InstId,
        from: InstId,
        to: InstId,
    ) -> impl Iterator<Item = InstId> {
        from.until(to)
            .filter(move |&id| self[id].op == Op::Exit && self.link(id) == opener)
    }

    /// The run of `Parameter`s that starts at `first`: the function's, or the one after a marker.
    pub fn parameters(&self, first: InstId) -> impl Iterator<Item = InstId> + Clone {
        let is_parameter = |id: &InstId| {
            self.insts
                .get(*id)
                .is_some_and(|inst| inst.op == Op::Parameter)
        };
        (first.0..).map(InstId).take_while(is_parameter)
    }

    /// The `Loop` or `End` that a `Parameter` follows, or `None` for one of the function's own.
    pub fn owner_of(&self, parameter: InstId) -> Option<InstId> {
        (parameter.0 - self[parameter].immediate)
            .checked_sub(1)
            .map(InstId)
    }

    /// The pointer that `pointer` is an `Element` of, at any depth.
    pub fn root_of(&self, mut pointer: Value) -> Value {
        while let Some((_, operands)) = self.matches(pointer, Op::Element) {
            pointer = operands[0];
        }
        pointer
    }

    /// The global that a pointer or a handle is derived from, if it is just one.
    pub fn global_of(&self, mut value: Value) -> Option<GlobalId> {
        loop {
            let id = value.as_inst()?;
            match self[id].op {
                Op::Global => return Some(GlobalId(self[id].immediate)),
                Op::Element
                | Op::Contents
                | Op::BytesAt
                | Op::Counter
                | Op::TexelAt
                | Op::Extract
                | Op::ExtractDynamic
                | Op::ImageOf => value = self.operands(id)[0],
                _ => return None,
            }
        }
    }

    pub fn space_of(&self, pointer: Value, types: &Types, interface: &Interface) -> Space {
        let Some(root) = self.root_of(pointer).as_inst() else {
            return Space::Unknown;
        };
        match self[root].op {
            Op::Variable => Space::Function,
            Op::Global => {
                let global = &interface.globals[GlobalId(self[root].immediate)];
                global.role.space().unwrap_or(Space::Unknown)
            }
            Op::Contents | Op::BytesAt => {
                match types[self.type_of(self.operands(root)[0], types)] {
                    Type::Buffer(buffer) if !buffer.writable => Space::ReadOnly,
                    _ => Space::Device,
                }
            }
            Op::Counter | Op::TexelAt | Op::Dereference => Space::Device,
            _ => Space::Unknown,
        }
    }

    /// Whether loading through `pointer` twice always gives the same value.
    pub fn is_immutable(&self, pointer: Value, types: &Types, interface: &Interface) -> bool {
        let is_volatile =
            |id: GlobalId| interface.globals[id].flags.contains(GlobalFlags::VOLATILE);
        self.space_of(pointer, types, interface).is_immutable()
            && !self.global_of(pointer).is_some_and(is_volatile)
    }

    /// Whether `pointer` is a fixed place in an input or a constant buffer, so that loading it is pure.
    pub fn is_fixed_constant(&self, pointer: Value, types: &Types, interface: &Interface) -> bool {
        let mut place = pointer;
        while let Some((_, &[base, index])) = self.matches(place, Op::Element) {
            let count = types.part_count(types.pointee(self.type_of(base, types)));
            let index = index.as_const().and_then(|index| types.as_bits(index));
            if index
                .zip(count)
                .is_none_or(|(index, count)| index >= count.into())
            {
                return false;
            }
            place = base;
        }
        let root = self
            .matches(place, Op::Contents)
            .map_or(place, |(_, operands)| operands[0]);
        self.matches(root, Op::Global).is_some() && self.is_immutable(pointer, types, interface)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_stay_small() {
        assert_eq!(size_of::<Inst>(), 24);
        assert_eq!(size_of::<Value>(), 4);
    }
}
