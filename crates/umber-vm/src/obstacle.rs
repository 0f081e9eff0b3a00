//! What a constant expression can't do, and whether a function can keep clear of it.

use umber_ir::{Function, InstId, Value};
use umber_types::{Contains, Op, Traits, Type, TypeId, Types};

/// What the instruction uses that isn't there while compiling. A call is judged by its callee.
pub fn obstacle(function: &Function, id: InstId, types: &Types) -> Option<&'static str> {
    let (inst, operands) = (function[id], function.operands(id));
    let holds = |ty: TypeId, what| match types[ty] {
        Type::Pointer(pointee) => types.contains(pointee, what),
        _ => types.contains(ty, what),
    };
    let is_specialized = |value: &Value| {
        value.as_const().is_some_and(|constant| {
            types.is_symbolic(constant) || holds(types.type_of(constant), Contains::UNSIZED)
        })
    };
    Some(match inst.op {
        _ if holds(inst.ty, Contains::HANDLE | Contains::RAY_QUERY) => "a resource",
        Op::Global => "a global that isn't a constant",
        Op::Dereference => "memory of the device",
        _ if holds(inst.ty, Contains::UNSIZED) || operands.iter().any(is_specialized) => {
            "a specialization constant"
        }
        Op::Call | Op::Assert | Op::Variable | Op::Load | Op::Store => return None,
        Op::Raw | Op::RawPure => "inline SPIR-V",
        op if op.is(Traits::CONVERGENT | Traits::DERIVATIVE) => "other threads",
        op if op.is(Traits::READS | Traits::WRITES) => "the pipeline",
        _ => return None,
    })
}

/// An open construct, and whether a path without an obstacle enters it and leaves it.
struct Open {
    opener: InstId,
    is_entered: bool,
    is_left: bool,
}

/// The first thing that `obstacle` finds, if no path through the function avoids them all.
pub fn unavoidable<T>(function: &Function, obstacle: impl Fn(InstId) -> Option<T>) -> Option<T> {
    let (mut first, mut is_clear, mut open) = (None, true, Vec::<Open>::new());
    for (id, inst) in function.insts.iter() {
        if is_clear && let Some(found) = obstacle(id) {
            first.get_or_insert(found);
            is_clear = false;
        }
        match inst.op {
            Op::If | Op::Switch | Op::Loop | Op::Scope => open.push(Open {
                opener: id,
                is_entered: is_clear,
                is_left: false,
            }),
            Op::Case | Op::Else => is_clear = open.last()?.is_entered,
            Op::Exit => {
                let opener = function.link(id);
                open.iter_mut().rfind(|it| it.opener == opener)?.is_left |= is_clear;
            }
            Op::End => is_clear = open.pop()?.is_left,
            _ => {}
        }
    }
    first.filter(|_| !is_clear)
}
