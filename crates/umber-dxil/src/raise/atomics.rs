//! Atomics and counters. DXIL's atomics take only integers, so a float goes by its bits.

use umber_ir::{InstId, Value};
use umber_opt::Copier;
use umber_types::{Atomic, Hint, Op, Space, TypeId};

use super::{Raise, lacks, lanes_of, scalar_in, unsigned, with_number};
use crate::ops::{DxOp, UNUSED, call};

/// Does an atomic of integers, with a value and perhaps a comparand, and gives the old value.
type Update<'a> = &'a dyn Fn(&mut Copier, Atomic, &[Value]) -> Value;

impl Raise<'_> {
    /// An atomic on a counter or on a texel, which `root` of the source points to.
    pub(super) fn update_resource(&mut self, copy: &mut Copier, id: InstId, root: InstId) -> Value {
        let (source, inst) = (copy.source, copy.source[id]);
        let handle = self.handles.handle(copy, source.operands(root)[0]);
        if inst.op != Op::Atomic || source.operands(root).len() > 2 {
            return lacks(copy, "this access to a single texel or sample", inst.ty);
        }
        if source[root].op == Op::TexelAt {
            let coordinate = copy.operand(root, 1);
            let mut address = [UNUSED; 3];
            for (slot, lane) in address.iter_mut().zip(lanes_of(copy, coordinate)) {
                *slot = copy.convert(TypeId::U32, lane);
            }
            return in_resource(copy, id, handle, address);
        }
        let step = copy.operand(id, 1);
        let count = call(
            copy,
            DxOp::BufferUpdateCounter,
            TypeId::VOID,
            &[handle, step],
        );
        // Counting down gives the new count.
        let old = match copy.as_bits(step) {
            Some(1) => count,
            _ => with_number(copy, Op::Add, count, 1.0),
        };
        copy.convert(inst.ty, old)
    }
}

pub(super) fn in_resource(
    copy: &mut Copier,
    id: InstId,
    handle: Value,
    [x, y, z]: [Value; 3],
) -> Value {
    by_bits(copy, id, &|copy, atomic, operands| {
        let (ty, value) = (copy.type_of(operands[0]), operands[0]);
        let is_unsigned = u32::from(!scalar_in(ty).is_signed());
        let code = match atomic {
            Atomic::Add => 0,
            Atomic::And => 1,
            Atomic::Or => 2,
            Atomic::Xor => 3,
            Atomic::Min => 4 + 2 * is_unsigned,
            Atomic::Max => 5 + 2 * is_unsigned,
            Atomic::Exchange => 8,
            Atomic::CompareExchange => {
                let arguments = [handle, x, y, z, operands[1], value];
                return call(copy, DxOp::AtomicCompareExchange, ty, &arguments);
            }
        };
        let code = copy.u32(code);
        call(copy, DxOp::AtomicBinOp, ty, &[handle, code, x, y, z, value])
    })
}

/// `pointer` is to a scalar of the new function. The writer casts one to a float.
pub(super) fn in_memory(copy: &mut Copier, id: InstId, pointer: Value) -> Value {
    let ty = copy.source[id].ty;
    if matches!(copy.space_of(pointer), Space::Function | Space::Private) {
        return lacks(
            copy,
            "an atomic on memory that is neither shared nor a resource's",
            ty,
        );
    }
    by_bits(copy, id, &|copy, atomic, bits| {
        let values = bits.iter().map(|&it| copy.bitcast(ty, it));
        let operands: super::Parts = std::iter::once(pointer).chain(values).collect();
        let (old, bits_type) = (
            copy.op(Op::Atomic, ty, atomic.immediate(), &operands),
            copy.type_of(bits[0]),
        );
        copy.bitcast(bits_type, old)
    })
}

fn by_bits(copy: &mut Copier, id: InstId, update: Update) -> Value {
    let (inst, operands) = (copy.source[id], copy.operands(id));
    let (of, atomic) = (scalar_in(inst.ty), Atomic::from_immediate(inst.immediate));
    if crate::ops::width(of) < 32 || inst.ty.is_vector() {
        return lacks(copy, "an atomic of fewer than 32 bits", inst.ty);
    }
    if !of.is_float() {
        return update(copy, atomic, &operands[1..]);
    }
    let op = match atomic {
        Atomic::Add => Op::Add,
        Atomic::Min => Op::Min,
        Atomic::Max => Op::Max,
        _ => {
            let bits: super::Parts = operands[1..]
                .iter()
                .map(|&it| copy.bitcast(unsigned(of), it))
                .collect();
            let old = update(copy, atomic, &bits);
            return copy.bitcast(inst.ty, old);
        }
    };
    // The first guess costs a round if it is wrong, as a load would.
    let zero = copy.filled(unsigned(of), 0);
    let seen = copy.declare_with(zero);
    let attempts = copy.begin_loop(&[seen], Hint::None);
    let guess = copy.get(seen);
    let old = copy.bitcast(inst.ty, guess);
    let new = copy.binary(op, old, operands[1]);
    let new = copy.bitcast(unsigned(of), new);
    let found = update(copy, Atomic::CompareExchange, &[new, guess]);
    copy.set(seen, found);
    let is_done = copy.compare(Op::Equal, found, guess);
    copy.begin_if(is_done, Hint::None);
    copy.exit(attempts);
    copy.end();
    copy.end();
    let old = copy.get(seen);
    copy.bitcast(inst.ty, old)
}
