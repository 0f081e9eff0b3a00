//! A buffer's aggregates have types of their own, so a copy to or from one is made leaf by leaf.
//! Doing that here lets the optimizer drop the leaves that nothing reads.

use smallvec::SmallVec;
use umber_base::Name;
use umber_ir::{InstId, Value};
use umber_opt::Copier;
use umber_types::{Atomic, Contains, Hint, Layouts, Op, Type, TypeId};

use super::bytes::{self, Bytes};
use super::{Candidate, Rewrite, with_bits};

/// An array with more leaves than this is copied by a loop.
const UNROLLED_LEAVES: u32 = 256;

#[inline]
pub fn choose(it: Candidate) -> Option<Rewrite> {
    match it.op() {
        Op::ArrayStride => return Some(array_stride),
        Op::Load | Op::Store | Op::Atomic => {}
        _ => return None,
    }
    let root = it.function[it.function.root_of(it.operands()[0]).as_inst()?].op;
    let is_whole = matches!(root, Op::Contents | Op::Dereference)
        && it.types.is_aggregate(it.types.pointee(it.first()));
    let inst = &it.function[it.id];
    Some(match inst.op {
        _ if root != Op::BytesAt && !is_whole => return None,
        Op::Atomic if bytes::is_word_atomic(Atomic::from_immediate(inst.immediate), inst.ty) => {
            bytes::atomic
        }
        Op::Atomic => return None,
        Op::Load => |copy, layouts, id| {
            let pointer = copy.operand(id, 0);
            load(copy, &mut Bytes::new(layouts), pointer)
        },
        _ => |copy, layouts, id| {
            let (pointer, value, mut bytes) = (
                copy.operand(id, 0),
                copy.operand(id, 1),
                Bytes::new(layouts),
            );
            store(copy, &mut bytes, pointer, value);
            bytes.flush(copy);
            Value::VOID
        },
    })
}

fn array_stride(copy: &mut Copier, layouts: &mut Layouts, id: InstId) -> Value {
    let handle = copy.operand(id, 0);
    let Type::Buffer(buffer) = copy.types[copy.type_of(handle)] else {
        unreachable!("only a buffer has a stride");
    };
    let array = copy.types.members(buffer.block).last();
    let stride = array.map_or(0, |array| {
        layouts
            .of(copy.types, array.ty, buffer.rule, array.matrix)
            .stride
    });
    copy.u32(stride)
}

enum Shape {
    Leaf,
    Parts(u32),
    /// An array of this length.
    Long(Value),
}

fn shape_of(copy: &Copier, ty: TypeId) -> Shape {
    let (types, count) = (&*copy.types, copy.types.part_count(ty));
    match (types[ty], count) {
        (Type::Array { length, .. }, _)
            if count.is_none()
                || types.facts(ty).leaves.max(count.unwrap_or(0)) > UNROLLED_LEAVES =>
        {
            Shape::Long(length.into())
        }
        (Type::Array { .. } | Type::Struct(_), Some(count)) => Shape::Parts(count),
        _ => Shape::Leaf,
    }
}

/// Whether it is only resources, which take no room in a buffer.
fn is_absent(copy: &Copier, ty: TypeId) -> bool {
    copy.types.facts(ty).scalars == 0 && copy.types.contains(ty, Contains::HANDLE)
}

fn load(copy: &mut Copier, bytes: &mut Bytes, pointer: Value) -> Value {
    let ty = copy.types.pointee(copy.type_of(pointer));
    match shape_of(copy, ty) {
        _ if is_absent(copy, ty) => copy.undefined(ty),
        Shape::Leaf => bytes
            .load(copy, pointer)
            .unwrap_or_else(|| copy.load(pointer)),
        Shape::Parts(count) => {
            let load_part = |index| {
                let part = copy.member(pointer, index);
                load(copy, bytes, part)
            };
            let parts: SmallVec<[Value; 8]> = (0..count).map(load_part).collect();
            copy.construct(ty, &parts)
        }
        Shape::Long(length) => {
            let array = copy.variable(ty, Name::EMPTY);
            for_each_index(copy, length, |copy, index| {
                let [from, to] = [pointer, array].map(|whole| copy.element(whole, index));
                let element = load(copy, bytes, from);
                copy.store(to, element);
            });
            copy.load(array)
        }
    }
}

fn store(copy: &mut Copier, bytes: &mut Bytes, pointer: Value, value: Value) {
    let ty = copy.type_of(value);
    match shape_of(copy, ty) {
        _ if is_absent(copy, ty) => {}
        Shape::Leaf => bytes
            .store(copy, pointer, value)
            .unwrap_or_else(|| copy.store(pointer, value)),
        Shape::Parts(count) => {
            for index in 0..count {
                let (place, part) = (copy.member(pointer, index), copy.extract(value, index));
                store(copy, bytes, place, part);
            }
        }
        Shape::Long(length) => {
            bytes.flush(copy);
            for_each_index(copy, length, |copy, index| {
                let (place, element) =
                    (copy.element(pointer, index), copy.extract_at(value, index));
                store(copy, bytes, place, element);
                bytes.flush(copy);
            });
        }
    }
}

fn for_each_index(copy: &mut Copier, length: Value, body: impl FnOnce(&mut Copier, Value)) {
    let zero = copy.u32(0);
    let counter = copy.declare_with(zero);
    let rounds = copy.begin_loop(&[counter], Hint::None);
    let index = copy.get(counter);
    let is_done = copy.compare(Op::GreaterEqual, index, length);
    copy.begin_if(is_done, Hint::None);
    copy.exit(rounds);
    copy.end();
    body(copy, index);
    let next = with_bits(copy, Op::Add, index, 1);
    copy.set(counter, next);
    copy.end();
}
