//! The order that Direct3D demands of the calls that make meshes.

use rustc_hash::FxHashMap;
use umber_base::{Diagnostic, Diagnostics, Span};
use umber_ir::{Construct, Function, InstId, Value, Values, Variable};
use umber_opt::{Context, Copier, Pass, run_pass};
use umber_types::{GlobalId, Interface, Op, Traits, TypeId};

use crate::ops::{DxOp, Native};

/// Leaves a scope around the whole function in place of each dispatch, and dispatches after it.
struct JoinDispatches {
    payload: GlobalId,
    scope: Option<(Construct, [Variable; 3])>,
}

impl Pass for JoinDispatches {
    fn begin(&mut self, copy: &mut Copier) {
        let counts = [(); 3].map(|()| copy.declare(TypeId::U32));
        self.scope = Some((copy.begin_scope(), counts));
    }

    fn rewrite(&mut self, copy: &mut Copier, id: InstId) -> Option<Value> {
        let (scope, counts) = self
            .scope
            .filter(|_| copy.source[id].op == Op::DispatchMesh)?;
        for (count, value) in counts.into_iter().zip(copy.operands(id)) {
            copy.set(count, value);
        }
        copy.exit(scope);
        Some(Value::VOID)
    }

    fn end(&mut self, copy: &mut Copier) {
        copy.end();
        let counts = self.scope.iter().flat_map(|(_, counts)| counts);
        let mut operands: Values = counts.map(|&count| copy.get(count)).collect();
        operands.push(copy.global(self.payload));
        copy.op(Op::DispatchMesh, TypeId::VOID, 0, &operands);
    }
}

/// Makes one dispatch of several, if each way ends in one and all have the same payload.
pub fn join_dispatches(function: &mut Function, interface: &Interface, cx: &mut Context) {
    let payloads: Vec<_> = (function.insts.iter())
        .filter(|(_, inst)| inst.op == Op::DispatchMesh)
        .map(|(id, _)| function.global_of(*function.operands(id).last()?))
        .collect();
    if let [Some(payload), _, ..] = payloads[..]
        && payloads.iter().all(|&other| other == Some(payload))
        && !returns(function)
    {
        let scope = None;
        run_pass(
            function,
            interface,
            cx,
            &mut JoinDispatches { payload, scope },
        );
    }
}

fn returns(function: &Function) -> bool {
    function.insts.values().any(|inst| inst.op == Op::Return)
}

/// The place of the one call of `op`, if there is any. A second is an error.
fn only_call(function: &Function, op: DxOp, what: &str, report: &mut Diagnostics) -> Option<Span> {
    let mut calls =
        (function.insts.values()).filter(|inst| Native::of(inst).map(|it| it.op) == Some(op));
    let first = calls.next()?.span;
    if let Some(second) = calls.next() {
        let message = format!("Direct3D allows just one call that {what}");
        report
            .report(Diagnostic::error(second.span, message).with_note(first, "the first is here"));
    }
    Some(first)
}

/// An amplification shader dispatches in one place, which each thread gets to.
pub fn check_dispatch(function: &Function, entry: Span, diagnostics: &mut Diagnostics) {
    let call = only_call(
        function,
        DxOp::DispatchMesh,
        "dispatches meshes",
        diagnostics,
    );
    if call.is_none() || returns(function) {
        let message = "an amplification shader must dispatch meshes, whichever way it takes";
        diagnostics.error(call.unwrap_or(entry), message);
    }
}

/// A mesh shader sets its counts in one place, which is on each way to a store of an output.
pub fn check_counts(function: &Function, diagnostics: &mut Diagnostics) {
    let what = "sets the counts of a mesh";
    only_call(function, DxOp::SetMeshOutputCounts, what, diagnostics);
    // Whether they are set at each exit so far of a construct, and where each open one begins.
    let (mut constructs, mut open) = (FxHashMap::default(), Vec::new());
    let mut are_set = false;
    // The validator goes by basic blocks, so it lets the call follow in the store's own.
    let is_set_next = |store: InstId| {
        let rest = function.insts.values().skip(store.0 as usize);
        let mut block =
            rest.take_while(|inst| !inst.op.is(Traits::STRUCTURE) || inst.op == Op::Nop);
        block.any(|inst| Native::of(inst).is_some_and(|it| it.op == DxOp::SetMeshOutputCounts))
    };
    for (id, inst) in function.insts.iter() {
        match (inst.op, Native::of(inst).map(|it| it.op)) {
            (Op::If | Op::Switch | Op::Loop | Op::Scope, _) => {
                open.push(are_set);
                constructs.insert(id, true);
            }
            (Op::Case | Op::Else, _) => are_set = open.last() == Some(&true),
            (Op::Exit, _) => *constructs.entry(function.link(id)).or_default() &= are_set,
            (Op::End, _) => {
                open.pop();
                are_set = constructs[&function.link(id)];
            }
            (_, Some(DxOp::SetMeshOutputCounts)) => are_set = true,
            (_, Some(DxOp::StoreVertexOutput | DxOp::StorePrimitiveOutput | DxOp::EmitIndices))
                if !are_set =>
            {
                are_set = is_set_next(id);
                if !are_set {
                    let message =
                        "the counts of the mesh must be set before this, on each way here";
                    diagnostics.error(inst.span, message);
                    return;
                }
            }
            _ => {}
        }
    }
}
