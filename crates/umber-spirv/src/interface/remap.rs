//! Rewrites the loads and stores of a varying into those of the variable that Vulkan has for it.

use rustc_hash::FxHashMap;
use umber_ir::{InstId, Value, Values};
use umber_opt::{Copier, Path};
use umber_types::{GlobalId, Op, TypeId};

/// How a declared varying lies in its variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// Part for part, though the scalars may be of another type.
    Alike,
    /// As `Alike`, but the variable has a value for each vertex, and the first is the default.
    AtVertex,
    /// Scalar for scalar from that one on. If `arrayed`, both keep their outer dimension.
    Flat { first: u32, arrayed: bool },
    /// There is no variable: the value is zero.
    Zero,
}

/// A change to the value on its way in or out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fix {
    NegateY,
    InvertW,
    Subtract(GlobalId),
}

#[derive(Clone, Copy, Debug)]
pub struct Remap {
    pub variable: GlobalId,
    pub fit: Fit,
    pub fix: Option<Fix>,
}

pub type Remaps = FxHashMap<GlobalId, Remap>;

/// One instruction that reads or writes a remapped varying.
struct Access {
    remap: Remap,
    declared: TypeId,
    op: Op,
    /// The sample, the offset or the vertex that it is read at.
    argument: Option<Value>,
    path: Path,
}

pub fn rewrite(copy: &mut Copier, id: InstId, remaps: &Remaps) -> Option<Value> {
    use Op::*;
    let (inst, operands) = (copy.source[id], copy.source.operands(id));
    if !matches!(inst.op, Load | Store | AttributeAtVertex)
        && !matches!(
            inst.op,
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset
        )
    {
        return None;
    }
    let remap = *remaps.get(&copy.source.global_of(operands[0])?)?;
    let (global, path) = copy.path_of(operands[0])?;
    let mut access = Access {
        remap,
        declared: copy.interface.globals[global].ty,
        op: inst.op,
        argument: operands.get(1).map(|&old| copy.value(old)),
        path,
    };
    match access.argument {
        Some(value) if inst.op == Store => access.store(copy, value),
        _ => return Some(access.load(copy, inst.ty)),
    }
    Some(Value::VOID)
}

impl Access {
    /// The parts that a value is split into, unless it can be moved as one.
    fn parts(&self, copy: &Copier, ty: TypeId) -> Option<u32> {
        let is_whole = ty.is_vector() && !matches!(self.remap.fit, Fit::Flat { .. });
        copy.types.part_count(ty).filter(|_| !is_whole)
    }

    fn load(&mut self, copy: &mut Copier, ty: TypeId) -> Value {
        if let Some(count) = self.parts(copy, ty) {
            let load = |index| {
                self.path.push(copy.u32(index));
                let part = self.load(copy, copy.types.part(ty, index));
                self.path.pop();
                part
            };
            let parts: Values = (0..count).map(load).collect();
            return copy.construct(ty, &parts);
        }
        let Some((pointer, lane)) = self.place(copy) else {
            return copy.filled(ty, 0);
        };
        let value = match self.op {
            Op::Load | Op::AttributeAtVertex => copy.load(pointer),
            op => {
                let operands: Values = [pointer].into_iter().chain(self.argument).collect();
                let ty = copy.types.pointee(copy.type_of(pointer));
                copy.op(op, ty, 0, &operands)
            }
        };
        let value = self.fix(copy, value, lane);
        copy.convert(ty, value)
    }

    fn store(&mut self, copy: &mut Copier, value: Value) {
        if let Some(count) = self.parts(copy, copy.type_of(value)) {
            for index in 0..count {
                self.path.push(copy.u32(index));
                let part = copy.extract(value, index);
                self.store(copy, part);
                self.path.pop();
            }
        } else if let Some((pointer, lane)) = self.place(copy) {
            let ty = copy.types.pointee(copy.type_of(pointer));
            let value = copy.convert(ty, value);
            let value = self.fix(copy, value, lane);
            copy.store(pointer, value);
        }
    }

    /// The pointer into the variable, and the last index on the way.
    fn place(&self, copy: &mut Copier) -> Option<(Value, Option<Value>)> {
        let mut path = self.path.clone();
        match self.remap.fit {
            Fit::Zero => return None,
            Fit::Alike => {}
            Fit::AtVertex => {
                let vertex = self.argument.filter(|_| self.op == Op::AttributeAtVertex);
                path.insert(0, vertex.unwrap_or_else(|| copy.u32(0)));
            }
            Fit::Flat { first, arrayed } => {
                let (mut from, mut to) = (
                    self.declared,
                    copy.interface.globals[self.remap.variable].ty,
                );
                if arrayed {
                    (from, to) = (copy.types.part(from, 0), copy.types.part(to, 0));
                }
                let indices = path.drain(usize::from(arrayed)..);
                let scalar = scalar_index(copy, from, first, indices);
                if copy.as_bits(scalar) >= Some(copy.types.facts(to).scalars.into()) {
                    return None;
                }
                path.extend(copy.types.part_count(to).map(|_| scalar));
            }
        }
        Some((
            copy.follow(self.remap.variable, &path),
            path.last().copied(),
        ))
    }

    /// `value` is the whole vector, or the scalar in `lane`.
    fn fix(&self, copy: &mut Copier, value: Value, lane: Option<Value>) -> Value {
        let ty = copy.type_of(value);
        let fix = match self.remap.fix {
            None => return value,
            Some(Fix::Subtract(base)) => {
                let base = copy.global(base);
                let base = copy.load(base);
                let base = copy.convert(ty, base);
                return copy.binary(Op::Sub, value, base);
            }
            Some(fix) => fix,
        };
        let (wanted, is_vector) = (if fix == Fix::NegateY { 1 } else { 3 }, ty.is_vector());
        let old = if is_vector {
            copy.extract(value, wanted)
        } else {
            value
        };
        let new = match fix {
            Fix::NegateY => copy.unary(Op::Neg, old),
            _ => {
                let one = copy.number_of(ty.with_lanes(1), 1.0);
                copy.binary(Op::Div, one, old)
            }
        };
        match lane {
            Some(lane) if !is_vector => {
                let (lane, wanted) = (copy.convert(TypeId::U32, lane), copy.u32(wanted));
                let is_wanted = copy.compare(Op::Equal, lane, wanted);
                copy.select(is_wanted, new, old)
            }
            _ => copy.insert(value, wanted, new),
        }
    }
}

/// `first`, plus the scalars of a `ty` that come before the one that the indices name.
fn scalar_index(
    copy: &mut Copier,
    mut ty: TypeId,
    first: u32,
    indices: impl Iterator<Item = Value>,
) -> Value {
    let mut sum = copy.u32(first);
    for index in indices {
        ty = copy.types.part(ty, 0);
        let stride = copy.types.facts(ty).scalars;
        let (index, stride) = (copy.convert(TypeId::U32, index), copy.u32(stride));
        let skipped = copy.binary(Op::Mul, index, stride);
        sum = copy.binary(Op::Add, sum, skipped);
    }
    sum
}
