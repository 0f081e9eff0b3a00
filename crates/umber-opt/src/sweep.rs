//! Drops what no effect needs: instructions, constructs, parameters, and the lanes of vectors.

use smallvec::SmallVec;
use umber_base::IdVec;
use umber_ir::{Function, InstId, Value, Values};
use umber_types::{Interface, Op, Traits, Type};

use crate::demand::{self, LaneMask};
use crate::{Context, Copier, Pass, run_pass};

struct Sweep {
    needed: IdVec<InstId, LaneMask>,
}

impl Pass for Sweep {
    #[inline]
    fn needed(&self, id: InstId) -> LaneMask {
        self.needed[id]
    }

    #[inline]
    fn rewrite(&mut self, copy: &mut Copier, id: InstId) -> Option<Value> {
        if copy.source[id].op == Op::Precise {
            return Some(copy.operand(id, 0));
        }
        narrow(copy, id, self.needed[id])
    }
}

pub(crate) fn run(function: &mut Function, interface: &Interface, cx: &mut Context) {
    let needed = demand::of_effects(function, interface, cx.types);
    run_pass(function, interface, cx, &mut Sweep { needed });
}

/// Computes or loads just the needed lanes, if those are fewer.
#[inline]
pub(crate) fn narrow(copy: &mut Copier, id: InstId, needed: LaneMask) -> Option<Value> {
    if needed == LaneMask::ALL {
        return None;
    }
    let inst = copy.source[id];
    if inst.op == Op::Load {
        return narrow_load(copy, id, needed);
    }
    let ty = needed.narrow_type(inst.ty);
    if ty == inst.ty || !copy.source.is_lanewise(id, copy.types) {
        return None;
    }
    let operands: Values = copy
        .operands(id)
        .into_iter()
        .map(|operand| needed.narrow(copy, operand))
        .collect();
    let narrowed = copy.op(inst.op, ty, inst.immediate, &operands);
    Some(needed.widen(copy, narrowed, inst.ty))
}

/// Several lanes of a vector are still loaded together: that is one access either way.
fn narrow_load(copy: &mut Copier, id: InstId, needed: LaneMask) -> Option<Value> {
    let ty = copy.source[id].ty;
    let count = match copy.types[ty] {
        Type::Vector(_, count) if needed.lanes(count).len() == 1 => count,
        Type::Matrix { columns, .. } if needed.lanes(columns).len() < columns.into() => columns,
        _ => return None,
    };
    let pointer = copy.operand(id, 0);
    let load = |index: u8| {
        if !needed.has(index) {
            let part = copy.types.part(ty, 0);
            return copy.undefined(part);
        }
        let part = copy.member(pointer, index.into());
        copy.load(part)
    };
    let parts: SmallVec<[Value; 4]> = (0..count).map(load).collect();
    Some(copy.construct(ty, &parts))
}

/// Erases the unused instructions that the last copy left, which is cheaper than another copy.
pub(crate) fn erase_dead(function: &mut Function) {
    let mut is_used = IdVec::from(vec![false; function.insts.len()]);
    for id in function.insts.ids().rev() {
        if is_used[id]
            || function[id]
                .op
                .is(Traits::WRITES | Traits::STRUCTURE | Traits::TERMINATOR)
        {
            for operand in function
                .operands(id)
                .iter()
                .filter_map(|operand| operand.as_inst())
            {
                is_used[operand] = true;
            }
        } else {
            function.erase(id);
        }
    }
}
