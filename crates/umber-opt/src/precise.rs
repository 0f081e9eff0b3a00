//! Marks as `PRECISE` all that an `Op::Precise` depends on, the conditions that choose it included.
//! Until this has run, the builder does only rewrites that are exact.

use umber_ir::Function;
use umber_types::{Interface, Op, OpFlags};

use crate::{Context, demand};

pub(crate) fn run(function: &mut Function, interface: &Interface, cx: &mut Context) {
    let is_strict = cx.options.strict_floats;
    if !is_strict && !function.insts.values().any(|inst| inst.op == Op::Precise) {
        return;
    }
    let is_root = |id| is_strict || function[id].op == Op::Precise;
    let needed = demand::of_roots(function, interface, cx.types, is_root);
    for (inst, needed) in function.insts.values_mut().zip(needed.values()) {
        if !needed.is_empty() {
            inst.flags |= OpFlags::PRECISE;
        }
    }
}
