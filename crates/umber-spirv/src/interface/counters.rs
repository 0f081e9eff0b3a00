//! Which structured buffers get a binding for a counter, and in what order.
//!
//! DXC numbers a counter where it first meets a buffer being counted with or handed on, whether or
//! not the counter is ever used. It goes through the functions in the order of their first calls.

use umber_ir::{Function, Module, Value};
use umber_types::{BufferKind, FunctionId, GlobalId, Op, Type, Types};

/// Those buffers, perhaps more than once each. Calls must not have been inlined yet.
pub fn in_source_order(module: &Module, types: &Types) -> Vec<GlobalId> {
    let can_count = |&id: &GlobalId| {
        let handle = types[types.innermost(module.interface.globals[id].ty)];
        matches!(handle, Type::Buffer(buffer) if buffer.writable && buffer.kind == BufferKind::Structured)
    };
    let entries = module.interface.entry_points.iter();
    let mut queue: Vec<FunctionId> = entries.map(|entry| entry.function).collect();
    let mut is_queued = vec![false; module.functions.len()];
    let (mut buffers, mut next) = (Vec::new(), 0);
    while let Some(&id) = queue.get(next) {
        next += 1;
        let function = &module.functions[id];
        for (id, inst) in function.insts.iter() {
            if inst.op == Op::Call
                && !std::mem::replace(&mut is_queued[inst.immediate as usize], true)
            {
                queue.push(FunctionId(inst.immediate));
            }
            if matches!(
                inst.op,
                Op::Counter | Op::Call | Op::Store | Op::Select | Op::Exit | Op::Return
            ) {
                let handles = function
                    .operands(id)
                    .iter()
                    .filter_map(|&it| handle_of(function, types, it));
                buffers.extend(handles.filter(can_count));
            }
        }
    }
    buffers
}

/// The global of a buffer, but not of a pointer into one.
fn handle_of(function: &Function, types: &Types, value: Value) -> Option<GlobalId> {
    let is_buffer = matches!(types[function.type_of(value, types)], Type::Buffer(_));
    function.global_of(value).filter(|_| is_buffer)
}
