//! Flags each handle whose index is computed from an `Op::NonUniform`, or that one wraps, and
//! removes those operations.

use umber_base::IdVec;
use umber_ir::{Function, InstId, Value};
use umber_types::{Contains, Op, OpFlags, Types};

use super::survey::Flows;

pub(super) fn run(function: &mut Function, types: &Types) {
    let is_mark = |&id: &InstId| function[id].op == Op::NonUniform;
    let marks: Vec<InstId> = function.insts.ids().filter(is_mark).collect();
    if marks.is_empty() {
        return;
    }
    for id in chosen_by(&marks, function, types) {
        function.insts[id].flags |= OpFlags::NON_UNIFORM;
    }
    // From the first on, so that a mark's own operand is never another.
    for id in marks[0].until(function.insts.next_id()) {
        let operands = function[id].operands;
        for position in 0..operands.len() {
            let operand = function.operands[operands][position];
            if let Some((_, &[inner])) = function.matches(operand, Op::NonUniform) {
                function.operands[operands][position] = inner;
            }
        }
    }
    for id in marks {
        function.erase(id);
    }
}

/// The extractions of handles that the marks concern.
fn chosen_by(marks: &[InstId], function: &Function, types: &Types) -> Vec<InstId> {
    let is_handle = |id: InstId| types.contains(function[id].ty, Contains::HANDLE);
    let is_extraction = |id: InstId| matches!(function[id].op, Op::Extract | Op::ExtractDynamic);
    // What is read through a handle is data again, and a wave's first value is the same for all.
    let flows = Flows::new(function, |from, to| {
        (is_handle(to) || !is_handle(from)) && function[to].op != Op::WaveReadFirst
    });
    let mut pending = marks.to_vec();
    let mut wrapped: Vec<InstId> = marks.iter().copied().filter(|&id| is_handle(id)).collect();
    let mut is_marked = IdVec::from(vec![false; function.insts.len()]);
    while let Some(id) = wrapped.pop() {
        if function[id].op == Op::ExtractDynamic {
            pending.push(id);
        }
        let operands = function
            .operands(id)
            .iter()
            .copied()
            .filter_map(Value::as_inst);
        let is_news = |&id: &InstId| is_handle(id) && !std::mem::replace(&mut is_marked[id], true);
        wrapped.extend(operands.filter(is_news));
    }
    is_marked.values_mut().for_each(|it| *it = false);
    let mut chosen = Vec::new();
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_marked[id], true) {
            pending.extend(flows.from(id));
            chosen.extend(Some(id).filter(|&id| is_handle(id) && is_extraction(id)));
        }
    }
    chosen
}
