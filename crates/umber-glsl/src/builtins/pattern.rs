//! The patterns of built-in functions, and how arguments match them.

use umber_types::{Scalar, Type, TypeId};

use crate::checker::{Checked, Checker};
use crate::expr::Value;
use crate::ty::Special;

pub struct Pattern {
    /// What the generic scalar can be.
    pub scalars: Scalars,
    pub result: Slot,
    pub parameters: &'static [Slot],
}

/// A set, with a bit for each.
pub type Scalars = u32;

pub const fn set(scalars: &[Scalar]) -> Scalars {
    match scalars {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u32 | set(rest),
    }
}

pub const FIXED: Scalars = set(&[Scalar::F32]);
/// What the transcendental functions take.
pub const SINGLE: Scalars = set(&[Scalar::F32, Scalar::F16]);
pub const FLOATS: Scalars = SINGLE | set(&[Scalar::F64]);
pub const SIGNED: Scalars = set(&[Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64]);
pub const INTEGERS: Scalars = SIGNED | set(&[Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64]);
pub const WORDS: Scalars = set(&[Scalar::I32, Scalar::U32]);
pub const BOOLS: Scalars = set(&[Scalar::Bool]);
pub const NUMBERS: Scalars = FLOATS | INTEGERS;
pub const ANY: Scalars = NUMBERS | BOOLS;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Generic,
    Fixed(Scalar),
    Void,
    Query,
    Scene,
    /// `mat4x3`.
    Transform,
    Special(Special),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    In,
    Constant,
    Out,
}

/// The type of a parameter or a result.
#[derive(Clone, Copy)]
pub struct Slot {
    kind: Kind,
    /// A count, or one of the two below.
    lanes: u8,
    mode: Mode,
}

const SOME_LANES: u8 = 0;
/// As `SOME_LANES`, but at least two.
const VECTOR: u8 = 5;

const fn slot(kind: Kind, lanes: u8) -> Slot {
    Slot {
        kind,
        lanes,
        mode: Mode::In,
    }
}

pub const fn of(scalar: Scalar, lanes: u8) -> Slot {
    slot(Kind::Fixed(scalar), lanes)
}

/// As many lanes of that scalar as the generic type has.
pub const fn like(scalar: Scalar) -> Slot {
    of(scalar, SOME_LANES)
}

pub const fn out(slot: Slot) -> Slot {
    Slot {
        mode: Mode::Out,
        ..slot
    }
}

pub const fn constant(slot: Slot) -> Slot {
    Slot {
        mode: Mode::Constant,
        ..slot
    }
}

/// The generic scalar or vector; a vector of it; its scalar.
pub const T: Slot = slot(Kind::Generic, SOME_LANES);
pub const V: Slot = slot(Kind::Generic, VECTOR);
pub const S: Slot = slot(Kind::Generic, 1);
pub const T3: Slot = slot(Kind::Generic, 3);
pub const B: Slot = like(Scalar::Bool);
pub const I: Slot = like(Scalar::I32);
pub const U: Slot = like(Scalar::U32);
pub const F: Slot = like(Scalar::F32);
pub const VOID: Slot = slot(Kind::Void, 1);
pub const BOOL: Slot = of(Scalar::Bool, 1);
pub const INT: Slot = of(Scalar::I32, 1);
pub const UINT: Slot = of(Scalar::U32, 1);
pub const FLOAT: Slot = of(Scalar::F32, 1);
pub const VEC2: Slot = of(Scalar::F32, 2);
pub const VEC3: Slot = of(Scalar::F32, 3);
pub const VEC4: Slot = of(Scalar::F32, 4);
pub const UVEC2: Slot = of(Scalar::U32, 2);
pub const UVEC4: Slot = of(Scalar::U32, 4);
pub const KNOWN: Slot = constant(INT);
pub const QUERY: Slot = slot(Kind::Query, 1);
pub const SCENE: Slot = slot(Kind::Scene, 1);
pub const TRANSFORM: Slot = slot(Kind::Transform, 1);
pub const COUNTER: Slot = slot(Kind::Special(Special::Counter), 1);
pub const STANDARD: Slot = slot(Kind::Special(Special::ColorStandard), 1);

impl Slot {
    pub fn is_place(self) -> bool {
        self.mode == Mode::Out || self.kind == Kind::Query
    }

    fn has_generic_lanes(self) -> bool {
        matches!(self.lanes, SOME_LANES | VECTOR)
    }
}

/// The generic scalar and lane count.
pub type Binding = (Scalar, u8);

impl Checker<'_> {
    fn slot_type(&mut self, slot: Slot, (generic, lanes): Binding) -> TypeId {
        let lanes = if slot.has_generic_lanes() {
            lanes
        } else {
            slot.lanes
        };
        match slot.kind {
            Kind::Generic => TypeId::of(generic, lanes),
            Kind::Fixed(scalar) => TypeId::of(scalar, lanes),
            Kind::Void => TypeId::VOID,
            Kind::Query => self.types.intern(Type::RayQuery),
            Kind::Scene => self.types.intern(Type::AccelerationStructure),
            Kind::Transform => self.types.matrix(Scalar::F32, 4, 3),
            Kind::Special(special) => self.special(special),
        }
    }

    /// The overload that matches best, and how poorly.
    pub(super) fn bind(&mut self, pattern: &Pattern, types: &[TypeId]) -> Option<(Binding, u32)> {
        if pattern.parameters.len() != types.len() {
            return None;
        }
        let pairs = || pattern.parameters.iter().zip(types);
        let lanes = pairs()
            .find(|it| it.0.has_generic_lanes())
            .map_or(1, |it| it.1.lanes());
        if lanes == 1 && pattern.parameters.iter().any(|it| it.lanes == VECTOR) {
            return None;
        }
        let given = pairs()
            .filter(|it| it.0.kind == Kind::Generic)
            .filter_map(|it| it.1.scalar());
        let wider = [Scalar::I32, Scalar::U32, Scalar::F32, Scalar::F64];
        let mut best: Option<(Binding, u32)> = None;
        for scalar in given
            .chain(wider)
            .filter(|&it| pattern.scalars & set(&[it]) != 0)
        {
            let cost = pairs().try_fold(0, |sum, (&slot, &given)| {
                let wanted = self.slot_type(slot, (scalar, lanes));
                let rank = match slot.mode {
                    Mode::In | Mode::Constant => self.match_rank(given, wanted),
                    Mode::Out => self.match_rank(wanted, given),
                };
                Some(sum + u32::from(rank?))
            });
            match cost {
                Some(0) => return Some(((scalar, lanes), 0)),
                Some(cost) if best.is_none_or(|it| cost < it.1) => {
                    best = Some(((scalar, lanes), cost))
                }
                _ => {}
            }
        }
        best
    }

    /// Gives the result's type.
    pub(super) fn convert_arguments(
        &mut self,
        pattern: &Pattern,
        binding: Binding,
        arguments: &mut [Value],
    ) -> Checked<TypeId> {
        for (&slot, argument) in pattern.parameters.iter().zip(arguments) {
            let (ty, span) = (self.slot_type(slot, binding), argument.span);
            match slot.mode {
                Mode::Out => *argument = self.out_argument(*argument, ty)?,
                Mode::In => *argument = self.convert(*argument, ty)?,
                Mode::Constant => {
                    *argument = self.convert(*argument, ty)?;
                    self.ensure(
                        self.as_constant(*argument).is_some(),
                        span,
                        "this argument must be constant",
                    )?;
                }
            }
        }
        Ok(self.slot_type(pattern.result, binding))
    }
}
