//! Makes each handle that is used a resource, or an element of an array of them.
//!
//! No target can select a handle, carry it round a loop or keep it in a local array. Where that
//! happens, the handle becomes integers: the number of its global, and its indices. The code that
//! moved the handle moves those instead, and each use makes the handle again, with the pointers
//! that lead from it. If it can be from several globals, the use branches on the number.
//!
//! - [`non_uniform`] turns `Op::NonUniform` into flags.
//! - [`survey`] finds the merges, and what can reach each. Without any, nothing more is done.
//! - [`encode`] gives them their new types, in place.
//! - [`rebuild`] copies the function, and rewrites the sources and the uses.

mod encode;
mod non_uniform;
mod rebuild;
mod survey;

use umber_ir::Function;
use umber_types::{Contains, Interface, Type, TypeId, Types};

use crate::{Context, run_pass, sweep};

/// The function must have no dead code, in which a handle may well be unassigned.
pub(crate) fn run(function: &mut Function, interface: &Interface, cx: &mut Context) {
    non_uniform::run(function, cx.types);
    match survey::run(function, interface, cx.types) {
        Ok(None) => {}
        Ok(Some(survey)) => {
            let code = encode::run(function, &survey, cx.types);
            run_pass(
                function,
                interface,
                cx,
                &mut rebuild::Rebuild { survey, code },
            );
            sweep::run(function, interface, cx);
        }
        Err(error) => drop(cx.diagnostics.report(error)),
    }
}

/// Whether it is, holds or points to a handle.
fn holds_handle(types: &Types, ty: TypeId) -> bool {
    match types[ty] {
        Type::Pointer(pointee) => types.contains(pointee, Contains::HANDLE),
        _ => types.contains(ty, Contains::HANDLE),
    }
}
