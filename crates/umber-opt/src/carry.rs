//! How a parameter of a construct is kept in the builder's variables during a copy: a vector by
//! its needed lanes alone, and a struct or a short array part by part, so that each part is merged,
//! or found dead, by itself.

use smallvec::SmallVec;
use umber_ir::{Builder, Value, Variable};
use umber_types::{Contains, Type, TypeId, Types};

use crate::demand::LaneMask;

/// The most leaves of an array that is split though nothing asks for it.
const SHORT_ARRAY: u32 = 16;
/// The most leaves of anything that is split.
pub(crate) const MOST_LEAVES: u32 = 4096;

/// Whether it is split only where a part is asked for, since structs can double at each level.
pub(crate) fn is_vast(types: &Types, ty: TypeId) -> bool {
    let facts = types.facts(ty);
    facts.leaves > 16 * MOST_LEAVES
        && !facts
            .contains
            .intersects(Contains::HANDLE | Contains::RAY_QUERY)
}

/// The number of parts, if a value of this type is best kept in parts.
pub(crate) fn parts_to_split(types: &Types, ty: TypeId) -> Option<u32> {
    let facts = types.facts(ty);
    let is_split = match types[ty] {
        Type::Struct(_) => !is_vast(types, ty),
        Type::Array { .. } => {
            facts.leaves <= SHORT_ARRAY && !facts.contains.intersects(Contains::HANDLE)
        }
        _ => false,
    };
    types
        .part_count(ty)
        .filter(|&count| is_split && count <= MOST_LEAVES && facts.depth < 64)
}

/// How far a parameter is split.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grain {
    Vectors,
    Scalars,
}

impl Grain {
    fn parts(self, types: &Types, ty: TypeId) -> Option<u32> {
        match self {
            Self::Vectors => parts_to_split(types, ty),
            Self::Scalars => types.part_count(ty),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Carried {
    ty: TypeId,
    lanes: LaneMask,
    grain: Grain,
    first: Variable,
}

impl Carried {
    pub fn declare(builder: &mut Builder, ty: TypeId, lanes: LaneMask, grain: Grain) -> Self {
        let this = Self {
            ty,
            lanes,
            grain,
            first: builder.next_variable(),
        };
        if !lanes.is_empty() {
            declare_parts(builder, grain, lanes.narrow_type(ty));
        }
        this
    }

    pub fn set(mut self, builder: &mut Builder, value: Value) {
        if !self.lanes.is_empty() {
            let value = self.lanes.narrow(builder, value);
            set_parts(builder, self.grain, &mut self.first, value);
        }
    }

    pub fn get(mut self, builder: &mut Builder) -> Value {
        if self.lanes.is_empty() {
            return Value::VOID;
        }
        let value = get_parts(
            builder,
            self.grain,
            &mut self.first,
            self.lanes.narrow_type(self.ty),
        );
        self.lanes.widen(builder, value, self.ty)
    }
}

fn declare_parts(builder: &mut Builder, grain: Grain, ty: TypeId) {
    match grain.parts(builder.types, ty) {
        Some(count) => (0..count)
            .for_each(|index| declare_parts(builder, grain, builder.types.part(ty, index))),
        None => drop(builder.declare(ty)),
    }
}

fn take(next: &mut Variable) -> Variable {
    std::mem::replace(next, Variable(next.0 + 1))
}

fn set_parts(builder: &mut Builder, grain: Grain, next: &mut Variable, value: Value) {
    let Some(count) = grain.parts(builder.types, builder.type_of(value)) else {
        return builder.set(take(next), value);
    };
    for index in 0..count {
        let part = builder.extract(value, index);
        set_parts(builder, grain, next, part);
    }
}

fn get_parts(builder: &mut Builder, grain: Grain, next: &mut Variable, ty: TypeId) -> Value {
    let Some(count) = grain.parts(builder.types, ty) else {
        return builder.get(take(next));
    };
    let parts =
        (0..count).map(|index| get_parts(builder, grain, next, builder.types.part(ty, index)));
    let parts: SmallVec<[Value; 8]> = parts.collect();
    builder.construct(ty, &parts)
}
