//! NVIDIA's older mesh shaders, which are all that SPIR-V has before version 1.4. They store their
//! counts to built-ins, where the newer ones have instructions.

use spirv::{BuiltIn, Capability};
use umber_base::Name;
use umber_ir::{Module, Value};
use umber_opt::{Context, rewrite_function};
use umber_types::{Barrier, Builtin, Global, Hint, Op, Role, Stage, TypeId, Varying};

use crate::Version;
use crate::features::{Extension, Features};

pub fn is_older(features: Features) -> bool {
    let has_newer = features.version >= Version::V1_4 && features.permits(Extension::Mesh);
    !has_newer && !features.lists(Extension::Mesh)
}

pub fn capability(features: Features) -> Capability {
    match is_older(features) {
        true => Capability::MeshShadingNV,
        false => Capability::MeshShadingEXT,
    }
}

pub fn store_counts(module: &mut Module, entry: usize, cx: &mut Context) {
    let interface = &mut module.interface;
    let entry = &interface.entry_points[entry];
    let (function, span) = (entry.function, entry.span);
    let builtin = match entry.stage {
        Stage::Mesh => BuiltIn::PrimitiveCountNV,
        _ => BuiltIn::TaskCountNV,
    };
    let role = Role::Output(Varying::of(Builtin::Raw(builtin as u32)));
    let count = interface
        .globals
        .push(Global::new(Name::EMPTY, span, TypeId::U32, role));
    let thread = interface.system_value(Builtin::GroupIndex, TypeId::U32);
    rewrite_function(
        &mut module.functions[function],
        interface,
        cx,
        |copy, id| {
            match copy.source[id].op {
                Op::SetMeshCounts => {
                    let (count, primitives) = (copy.global(count), copy.operand(id, 1));
                    copy.store(count, primitives);
                    Some(Value::VOID)
                }
                // The instruction stays, and is written as a return.
                Op::DispatchMesh => {
                    let barrier = Barrier::WORKGROUP_MEMORY | Barrier::SYNC;
                    copy.op(Op::Barrier, TypeId::VOID, barrier.bits(), &[]);
                    let (groups, thread) = (copy.operands(id), copy.global(thread));
                    let (thread, zero) = (copy.load(thread), copy.u32(0));
                    let is_first = copy.compare(Op::Equal, thread, zero);
                    copy.begin_if(is_first, Hint::None);
                    let plane = copy.binary(Op::Mul, groups[0], groups[1]);
                    let (all, count) = (copy.binary(Op::Mul, plane, groups[2]), copy.global(count));
                    copy.store(count, all);
                    copy.end();
                    None
                }
                _ => None,
            }
        },
    );
}
