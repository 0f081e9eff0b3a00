//! The order that Direct3D demands of the calls that make meshes, checked on the final code.

use rustc_hash::FxHashMap;
use umber_base::{Diagnostic, Diagnostics, Span};
use umber_ir::Function;
use umber_types::Op;

use crate::ops::{DxOp, Native};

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
    if call.is_none() || function.insts.values().any(|inst| inst.op == Op::Return) {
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
                let message = "the counts of the mesh must be set before this, on each way here";
                diagnostics.error(inst.span, message);
                return;
            }
            _ => {}
        }
    }
}
