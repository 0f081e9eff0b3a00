//! Composites as their scalars. While a function is raised, taking a part emits nothing.

use smallvec::SmallVec;
use umber_ir::{Builder, Value};
use umber_types::{Op, TypeId};

pub(crate) type Scalars = SmallVec<[Value; 16]>;

/// Whether an index is this number.
pub(crate) fn equals(b: &mut Builder, index: Value, number: u32) -> Value {
    let number = b.filled(b.type_of(index), number.into());
    b.compare(Op::Equal, index, number)
}

/// Appends the scalars of a value, in order.
pub(crate) fn take_apart(b: &mut Builder, value: Value, scalars: &mut Scalars) {
    let Some(count) = b.types.part_count(b.type_of(value)) else {
        return scalars.push(value);
    };
    for index in 0..count {
        let part = b.extract(value, index);
        take_apart(b, part, scalars);
    }
}

/// Converts each scalar to its place's type. What there is no scalar for is zero, and a handle takes none.
pub(crate) fn put_together(b: &mut Builder, ty: TypeId, scalars: &mut &[Value]) -> Value {
    if let Some(count) = b.types.part_count(ty) {
        let part = |index| put_together(b, b.types.part(ty, index), scalars);
        let parts: Scalars = (0..count).map(part).collect();
        return b.construct(ty, &parts);
    }
    if ty.scalar().is_none() {
        return b.undefined(ty);
    }
    match scalars.split_off_first() {
        Some(&scalar) => b.convert(ty, scalar),
        None => b.filled(ty, 0),
    }
}

/// The part of a composite that indices lead to. One that varies chooses with selects.
pub(crate) fn part_of(b: &mut Builder, whole: Value, path: &[Value]) -> Value {
    path.iter().fold(whole, |whole, &index| {
        if let Some(known) = b.as_bits(index) {
            return b.extract(whole, known as u32);
        }
        let (count, first) = (b.types.part_count(b.type_of(whole)), b.extract(whole, 0));
        (1..count.unwrap_or(0)).fold(first, |earlier, choice| {
            let (is_it, own) = (equals(b, index, choice), b.extract(whole, choice));
            select(b, is_it, own, earlier)
        })
    })
}

/// Selects scalar by scalar.
pub(crate) fn select(b: &mut Builder, condition: Value, if_true: Value, if_false: Value) -> Value {
    let ty = b.type_of(if_true);
    let Some(count) = b.types.part_count(ty) else {
        return b.select(condition, if_true, if_false);
    };
    let part = |index| {
        let [if_true, if_false] = [if_true, if_false].map(|whole| b.extract(whole, index));
        select(b, condition, if_true, if_false)
    };
    let parts: Scalars = (0..count).map(part).collect();
    b.construct(ty, &parts)
}
