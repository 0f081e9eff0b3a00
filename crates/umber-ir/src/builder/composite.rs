//! Moves of data: parts of composites, and operations that are trivial for their operands' types.
//! These rewrites compute nothing, so they are done even with folding off.

use smallvec::SmallVec;
use umber_types::{ConstId, Contains, LaneList, Op, Type, TypeId};

use super::{Builder, Folding};
use crate::Value;

impl Builder<'_> {
    pub(super) fn simplify_move(
        &mut self,
        op: Op,
        ty: TypeId,
        immediate: u32,
        operands: &[Value],
    ) -> Option<Value> {
        match (op, operands) {
            (Op::Construct, pieces) if ty.shape().is_some() => Some(self.concatenate(ty, pieces)),
            (Op::Construct, parts) => self.simplify_construct(ty, parts),
            (Op::Shuffle, &[a, b]) => {
                Some(self.shuffle(a, b, &LaneList::from_immediate(immediate)))
            }
            (Op::Extract, &[whole]) => self.simplify_extract(ty, whole, immediate),
            (Op::Insert, &[whole, part]) if ty.is_vector() => {
                Some(self.replace_lane(whole, immediate as u8, part))
            }
            (Op::Insert, &[whole, part])
                if !self.types.is_aggregate(ty) || self.holds_handles(ty) =>
            {
                self.rebuild(
                    whole,
                    |_, index, old| if index == immediate { part } else { old },
                )
            }
            (Op::ExtractDynamic, &[whole, index]) => self.simplify_extract_at(ty, whole, index),
            (Op::InsertDynamic, &[whole, part, index]) => {
                self.simplify_insert_at(ty, whole, part, index)
            }
            (Op::Element, &[pointer, index]) => {
                let canonical = self.canonical_index(index);
                Some(self.number(op, ty, immediate, &[pointer, canonical]))
            }
            (Op::Precise | Op::NonUniform, &[value]) => value.as_const().map(Value::of),
            (Op::ImageOf, &[combined]) => {
                self.made_by(combined, Op::Combine).map(|[image, _]| image)
            }
            _ => None,
        }
    }

    /// Leaves targets no conversion to the same type, and no geometry of scalars.
    pub(super) fn simplify_degenerate(
        &mut self,
        op: Op,
        ty: TypeId,
        operands: &[Value],
    ) -> Option<Value> {
        let first = self.type_of(*operands.first()?);
        Some(match (op, operands) {
            (Op::Convert | Op::Bitcast | Op::Any | Op::All, &[value]) if first == ty => value,
            (Op::Select, &[condition, a, b]) if first.lanes() < ty.lanes() => {
                let conditions = self.splat(condition, ty.lanes());
                self.select(conditions, a, b)
            }
            (Op::Dot, &[a, b]) if first == ty => self.binary(Op::Mul, a, b),
            (Op::Length, &[value]) if first == ty => self.unary(Op::Abs, value),
            (Op::Distance, &[a, b]) if first == ty => {
                let difference = self.binary(Op::Sub, a, b);
                self.unary(Op::Abs, difference)
            }
            _ => return None,
        })
    }

    fn holds_handles(&self, ty: TypeId) -> bool {
        self.types.contains(ty, Contains::HANDLE)
    }

    /// A constant index is a `u32`, and the sign of any other doesn't matter.
    fn canonical_index(&mut self, index: Value) -> Value {
        if let Some(known) = index
            .as_const()
            .and_then(|index| self.types.as_integer(index))
        {
            return self.u32(u32::try_from(known).unwrap_or(u32::MAX));
        }
        let is_word = |&value: &Value| matches!(self.type_of(value), TypeId::I32 | TypeId::U32);
        self.made_by(index, Op::Bitcast)
            .map(|[from]| from)
            .filter(is_word)
            .unwrap_or(index)
    }

    /// The index if it is known, unless it is out of range and that fault must still be seen.
    fn known_index(&mut self, whole: Value, index: Value) -> Option<u32> {
        let index = self.canonical_index(index);
        let index = self.as_bits(index)? as u32;
        // An undefined handle would be reported as never assigned, even in a branch that never runs.
        let may_drop = self.folding != Folding::Off && !self.holds_handles(self.type_of(whole));
        (may_drop || self.has_part(whole, index)).then_some(index)
    }

    fn has_part(&self, whole: Value, index: u32) -> bool {
        self.types
            .part_count(self.type_of(whole))
            .is_none_or(|count| index < count)
    }

    fn simplify_construct(&mut self, ty: TypeId, parts: &[Value]) -> Option<Value> {
        let constants = parts.iter().map(|part| part.as_const());
        if let Some(constants) = constants.collect::<Option<SmallVec<[ConstId; 8]>>>() {
            return Some(self.types.composite(ty, &constants).into());
        }
        let [whole] = self.made_by(parts[0], Op::Extract)?;
        let is_in_place = |(index, &part): (usize, &Value)| {
            let extract = self.function.matches(part, Op::Extract);
            extract.is_some_and(|(inst, from)| inst.immediate as usize == index && from == [whole])
        };
        (self.type_of(whole) == ty && parts.iter().enumerate().all(is_in_place)).then_some(whole)
    }

    fn simplify_extract(&mut self, ty: TypeId, whole: Value, index: u32) -> Option<Value> {
        if !self.has_part(whole, index) {
            return Some(self.undefined(ty));
        }
        if self.type_of(whole).is_vector() {
            return Some(self.swizzle(whole, &[index as u8]));
        }
        let Some(id) = whole.as_inst() else {
            return Some(self.types.part_of(whole.as_const()?, index).into());
        };
        let inst = self.function[id];
        match (inst.op, self.function.operands(id)) {
            (Op::Construct, parts) => Some(parts[index as usize]),
            (Op::Insert, &[_, part]) if inst.immediate == index => Some(part),
            (Op::Precise | Op::NonUniform, &[inner]) => {
                let part = self.extract(inner, index);
                Some(self.unary(inst.op, part))
            }
            (Op::Select, &[condition, a, b]) if self.holds_handles(inst.ty) => {
                let (a, b) = (self.extract(a, index), self.extract(b, index));
                Some(self.select(condition, a, b))
            }
            (Op::Load, _) if self.types.is_aggregate(inst.ty) => {
                let index = self.u32(index);
                self.load_part_instead(whole, index)
            }
            _ => None,
        }
    }

    /// A part of what was loaded from immutable memory is loaded by itself, so that a copy of a
    /// large constant buffer costs only what is read of it.
    fn load_part_instead(&mut self, whole: Value, index: Value) -> Option<Value> {
        let (_, &[pointer]) = self.function.matches(whole, Op::Load)? else {
            return None;
        };
        self.is_immutable(pointer).then(|| {
            let part = self.element(pointer, index);
            self.load(part)
        })
    }

    fn simplify_extract_at(&mut self, ty: TypeId, whole: Value, index: Value) -> Option<Value> {
        if let Some(index) = self.known_index(whole, index) {
            return Some(self.op(Op::Extract, ty, index, &[whole]));
        }
        if self.folding != Folding::Off && self.is_undefined(whole) {
            return Some(self.undefined(ty));
        }
        if self.type_of(whole).is_vector() {
            return None;
        }
        self.load_part_instead(whole, index)
    }

    fn simplify_insert_at(
        &mut self,
        ty: TypeId,
        whole: Value,
        part: Value,
        index: Value,
    ) -> Option<Value> {
        if let Some(index) = self.known_index(whole, index) {
            return Some(if self.has_part(whole, index) {
                self.insert(whole, index, part)
            } else {
                whole
            });
        }
        let is_matrix = matches!(self.types[ty], Type::Matrix { .. });
        if !(is_matrix && self.folding != Folding::Off || self.holds_handles(ty)) {
            return None;
        }
        self.rebuild(whole, |this, position, old| {
            let position = this.filled(this.type_of(index), position.into());
            let is_chosen = this.compare(Op::Equal, index, position);
            this.select(is_chosen, part, old)
        })
    }

    /// A composite like `whole`, with each part changed.
    fn rebuild(
        &mut self,
        whole: Value,
        mut change: impl FnMut(&mut Self, u32, Value) -> Value,
    ) -> Option<Value> {
        let ty = self.type_of(whole);
        let parts: SmallVec<[Value; 8]> = (0..self.types.part_count(ty)?)
            .map(|index| {
                let old = self.extract(whole, index);
                change(self, index, old)
            })
            .collect();
        Some(self.construct(ty, &parts))
    }
}
