//! Turns each access to `bundle[i].member` into one to `leaf[i]`.

use umber_ir::{InstId, Value, Values};
use umber_types::{GlobalId, Op, Role, Type, TypeId, Types};

use super::Path;
use crate::Copier;

/// A bundle, or a struct in it, or a part of a leaf.
#[derive(Clone)]
struct Place<'a> {
    ty: TypeId,
    /// From the first that it holds.
    leaves: &'a [GlobalId],
    /// Within a leaf: the vertex, and then the indices that follow the members.
    path: Path,
}

impl Place<'_> {
    fn is_in_leaf(&self, types: &Types) -> bool {
        !self.path.is_empty() && !matches!(types[self.ty], Type::Struct(_))
    }

    fn part(&self, copy: &Copier, index: Value) -> Self {
        let (mut part, number) = (self.clone(), copy.as_bits(index).unwrap_or(0) as u32);
        part.ty = copy.types.part(self.ty, number);
        match copy.types[self.ty] {
            Type::Struct(_) => {
                let earlier = copy.types.members(self.ty)[..number as usize].iter();
                part.leaves = &self.leaves[earlier.map(|it| leaves(copy.types, it.ty)).sum()..];
            }
            _ => part.path.push(index),
        }
        part
    }

    fn load(&self, copy: &mut Copier) -> Value {
        if self.is_in_leaf(copy.types) {
            let pointer = copy.follow(self.leaves[0], &self.path);
            return copy.load(pointer);
        }
        let count = copy.types.part_count(self.ty).unwrap_or(0);
        let load = |index| {
            let index = copy.u32(index);
            self.part(copy, index).load(copy)
        };
        let parts: Values = (0..count).map(load).collect();
        copy.construct(self.ty, &parts)
    }

    fn store(&self, copy: &mut Copier, value: Value) {
        if self.is_in_leaf(copy.types) {
            let pointer = copy.follow(self.leaves[0], &self.path);
            return copy.store(pointer, value);
        }
        for index in 0..copy.types.part_count(self.ty).unwrap_or(0) {
            let (part, index) = (copy.extract(value, index), copy.u32(index));
            self.part(copy, index).store(copy, part);
        }
    }
}

fn leaves(types: &Types, ty: TypeId) -> usize {
    match types[ty] {
        Type::Struct(_) => types
            .members(ty)
            .iter()
            .map(|it| leaves(types, it.ty))
            .sum(),
        _ => 1,
    }
}

/// Replaces each pointer that reaches a leaf, and each load or store of more than one.
pub(super) fn split(copy: &mut Copier, id: InstId) -> Option<Value> {
    let (op, interface) = (copy.source[id].op, copy.interface);
    let pointer = match op {
        Op::Element => id.into(),
        Op::Load | Op::Store => copy.source.operands(id)[0],
        _ => return None,
    };
    let (global, path) = copy.path_of(pointer)?;
    let Role::Bundle(bundle) = &interface.globals[global].role else {
        return None;
    };
    let whole = Place {
        ty: interface.globals[global].ty,
        leaves: &bundle.leaves,
        path: Path::new(),
    };
    let place = path
        .iter()
        .fold(whole, |place, &index| place.part(copy, index));
    match op {
        Op::Load => Some(place.load(copy)),
        Op::Store => {
            let value = copy.operand(id, 1);
            place.store(copy, value);
            Some(Value::VOID)
        }
        _ => (place.is_in_leaf(copy.types)).then(|| copy.follow(place.leaves[0], &place.path)),
    }
}
