//! Vectors that are made of other values' lanes.
//!
//! Each lane is followed back through constructs, inserts, extracts and shuffles to the instruction
//! that computed it, and the vector is built from those in one step. So chains of moves never form,
//! and equal vectors get one form however they were written.

use smallvec::SmallVec;
use umber_types::{ConstId, LaneList, Op, TypeId};

use super::{Builder, Folding, Values};
use crate::Value;

/// A lane of a vector, or a scalar.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Lane {
    source: Value,
    index: u8,
}

type Lanes = SmallVec<[Lane; 4]>;

impl Builder<'_> {
    /// Lanes of a vector or a scalar, in any order. A lane may be [`LaneList::UNDEFINED`].
    pub fn swizzle(&mut self, value: Value, lanes: &[u8]) -> Value {
        self.shuffle(value, value, lanes)
    }

    /// As [`Self::swizzle`], counting `a`'s lanes and then `b`'s.
    pub fn shuffle(&mut self, a: Value, b: Value, lanes: &[u8]) -> Value {
        let ty = self.type_of(a).with_lanes(lanes.len() as u8);
        if !self.reachable {
            return self.undefined(ty);
        }
        let lanes: Lanes = lanes
            .iter()
            .map(|&lane| self.follow_shuffle(a, b, lane))
            .collect();
        self.assemble(ty, &lanes)
    }

    /// A scalar in each of so many lanes.
    pub fn splat(&mut self, scalar: Value, lanes: u8) -> Value {
        self.swizzle(scalar, &[0; 4][..lanes.into()])
    }

    /// The scalar that each lane of `value` holds, if that can be seen.
    pub fn as_splat(&mut self, value: Value) -> Option<Value> {
        if let Some(constant) = value.as_const() {
            let bits = self.types.as_uniform_bits(constant)?;
            return Some(self.filled(self.type_of(value).with_lanes(1), bits));
        }
        let (_, parts) = self.function.matches(value, Op::Construct)?;
        parts
            .iter()
            .all(|&part| part == parts[0])
            .then_some(parts[0])
    }

    pub(super) fn concatenate(&mut self, ty: TypeId, pieces: &[Value]) -> Value {
        let mut lanes = Lanes::new();
        for &piece in pieces {
            for index in 0..self.type_of(piece).lanes() {
                lanes.push(self.follow(piece, index));
            }
        }
        self.assemble(ty, &lanes)
    }

    pub(super) fn replace_lane(&mut self, vector: Value, replaced: u8, scalar: Value) -> Value {
        let ty = self.type_of(vector);
        let pick = |lane| {
            if lane == replaced {
                self.follow(scalar, 0)
            } else {
                self.follow(vector, lane)
            }
        };
        let lanes: Lanes = (0..ty.lanes()).map(pick).collect();
        self.assemble(ty, &lanes)
    }

    /// An operation on splats is done on their scalars.
    pub(super) fn compute_splat_once(
        &mut self,
        op: Op,
        ty: TypeId,
        immediate: u32,
        operands: &[Value],
    ) -> Option<Value> {
        if !ty.is_vector() {
            return None;
        }
        let scalars: Values = operands
            .iter()
            .map(|&operand| self.as_splat(operand))
            .collect::<Option<_>>()?;
        let scalar = self.op(op, ty.with_lanes(1), immediate, &scalars);
        Some(self.splat(scalar, ty.lanes()))
    }

    /// Where a lane was computed. A constant lane comes back as a scalar.
    fn follow(&mut self, source: Value, index: u8) -> Lane {
        let Some(id) = source.as_inst() else {
            let source = match source.as_const() {
                Some(vector) if self.type_of(source).is_vector() => {
                    self.types.part_of(vector, index.into()).into()
                }
                _ => source,
            };
            return Lane { source, index: 0 };
        };
        let immediate = self.function[id].immediate;
        match (self.function[id].op, self.function.operands(id)) {
            (Op::Construct, parts) => self.follow(parts[usize::from(index)], 0),
            (Op::Insert, &[_, scalar]) if immediate == u32::from(index) => self.follow(scalar, 0),
            (Op::Insert, &[vector, _]) => self.follow(vector, index),
            (Op::Extract, &[vector]) if self.type_of(vector).is_vector() => {
                self.follow(vector, immediate as u8)
            }
            (Op::Shuffle, &[a, b]) => self.follow_shuffle(
                a,
                b,
                LaneList::from_immediate(immediate)[usize::from(index)],
            ),
            _ => Lane { source, index },
        }
    }

    fn follow_shuffle(&mut self, a: Value, b: Value, lane: u8) -> Lane {
        let ty = self.type_of(a);
        match lane.checked_sub(ty.lanes()) {
            None => self.follow(a, lane),
            Some(_) if lane == LaneList::UNDEFINED => Lane {
                source: self.undefined(ty.with_lanes(1)),
                index: 0,
            },
            Some(lane) => self.follow(b, lane),
        }
    }

    fn scalar_at(&mut self, lane: Lane) -> Value {
        let ty = self.type_of(lane.source);
        if !ty.is_vector() {
            return lane.source;
        }
        self.number(
            Op::Extract,
            ty.with_lanes(1),
            lane.index.into(),
            &[lane.source],
        )
    }

    fn assemble(&mut self, ty: TypeId, lanes: &[Lane]) -> Value {
        if let [lane] = *lanes {
            return self.scalar_at(lane);
        }
        if lanes.iter().all(|lane| lane.source.as_const().is_some()) {
            return self.constant_lanes(ty, lanes);
        }
        let strays = |source: Value| {
            let is_stray = |&index: &u8| lanes[usize::from(index)] != Lane { source, index };
            LaneList::new((0..ty.lanes()).filter(is_stray))
        };
        let wholes = lanes.iter().filter(|lane| self.type_of(lane.source) == ty);
        let nearest = wholes
            .map(|lane| (lane.source, strays(lane.source)))
            .min_by_key(|(_, strays)| strays.len());
        if let Some((whole, strays)) = nearest
            && strays.is_empty()
        {
            return whole;
        }
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            let scalar = self.scalar_at(lanes[0]);
            return self.number(Op::Construct, ty, 0, &[scalar; 4][..lanes.len()]);
        }
        if let Some(shuffle) = self.as_shuffle(ty, lanes) {
            return shuffle;
        }
        if let Some((whole, strays)) = nearest
            && let [stray] = *strays
        {
            let scalar = self.scalar_at(lanes[usize::from(stray)]);
            return self.number(Op::Insert, ty, stray.into(), &[whole, scalar]);
        }
        let scalars: Values = lanes.iter().map(|&lane| self.scalar_at(lane)).collect();
        self.number(Op::Construct, ty, 0, &scalars)
    }

    /// The constant lanes, in their places, and zero in the others. An undefined lane becomes zero
    /// too, never another lane's value: that is what drivers make of one, and shaders count on it.
    fn constant_lanes(&mut self, ty: TypeId, lanes: &[Lane]) -> Value {
        if lanes.iter().all(|lane| self.is_undefined(lane.source)) {
            return self.undefined(ty);
        }
        let zero = self.types.zero(ty.with_lanes(1));
        let is_kept = |&constant: &ConstId| {
            self.folding == Folding::Off || !self.types.is_undefined(constant)
        };
        let parts: SmallVec<[ConstId; 4]> = lanes
            .iter()
            .map(|lane| lane.source.as_const().filter(is_kept).unwrap_or(zero))
            .collect();
        self.types.composite(ty, &parts).into()
    }

    /// One shuffle, if the lanes come from two vectors at most, the constants counting as one.
    fn as_shuffle(&mut self, ty: TypeId, lanes: &[Lane]) -> Option<Value> {
        let mut sources = SmallVec::<[Value; 2]>::new();
        let mut picks = SmallVec::<[u8; 4]>::new();
        for (position, &lane) in lanes.iter().enumerate() {
            let (source, index) = match lane.source.as_const() {
                Some(_) if self.folding == Folding::Off && self.is_undefined(lane.source) => {
                    picks.push(LaneList::UNDEFINED);
                    continue;
                }
                Some(_) => (self.constant_lanes(ty, lanes), position as u8),
                None if self.type_of(lane.source).is_vector() => (lane.source, lane.index),
                None => return None,
            };
            if !sources.contains(&source) {
                if sources.len() == 2 {
                    return None;
                }
                sources.push(source);
            }
            let skipped = if source == sources[0] {
                0
            } else {
                self.type_of(sources[0]).lanes()
            };
            picks.push(skipped + index);
        }
        let operands = [*sources.first()?, *sources.last()?];
        Some(self.number(Op::Shuffle, ty, LaneList::new(picks).immediate(), &operands))
    }
}
