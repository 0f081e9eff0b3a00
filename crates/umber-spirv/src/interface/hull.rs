//! Vulkan has one function where Direct3D has two: each invocation writes its control point, all
//! wait, and the first goes on to the patch constants.

use umber_ir::{Builder, Folding, Module, Value};
use umber_opt::Context;
use umber_types::{Barrier, Builtin, Hint, Op, TypeId};

pub fn join_functions(module: &mut Module, cx: &mut Context) {
    for index in 0..module.interface.entry_points.len() {
        let entry = &mut module.interface.entry_points[index];
        let Some(patch_function) = entry.patch_function.take() else {
            continue;
        };
        let (name, span, point_function) = (entry.name, entry.span, entry.function);
        let invocation = (module.interface).system_value(Builtin::InvocationId, TypeId::U32);

        let mut code = Builder::new(cx.types, &module.interface, Folding::EXACT);
        code.span = span;
        code.op(Op::Call, TypeId::VOID, point_function.0, &[]);
        code.op(
            Op::Barrier,
            TypeId::VOID,
            (Barrier::OUTPUTS | Barrier::SYNC).bits(),
            &[],
        );
        let invocation = code.global(invocation);
        let (invocation, zero) = (code.load(invocation), code.u32(0));
        let is_first = code.compare(Op::Equal, invocation, zero);
        code.begin_if(is_first, Hint::None);
        code.op(Op::Call, TypeId::VOID, patch_function.0, &[]);
        code.end();
        let joined = code.finish(name, span, Value::VOID);
        module.interface.entry_points[index].function = module.functions.push(joined);
    }
}
