//! What an amplification shader hands to its mesh shaders. For DXIL that is always one struct.

use umber_base::{Name, Span};
use umber_ir::{Module, Value};
use umber_opt::{Context, rewrite};
use umber_types::{
    EntryPoint, Global, GlobalId, Interface, LayoutRule, Layouts, Member, Op, PayloadKind, Role,
    Stage, Type, TypeId, Types,
};

pub fn is_payload(interface: &Interface, id: GlobalId) -> bool {
    matches!(interface.globals[id].role, Role::Payload(PayloadKind::Task))
}

/// Puts a payload that is no struct into one, and gives a dispatch without a payload a small one.
pub fn make_structs(module: &mut Module, cx: &mut Context) {
    let interface = &module.interface;
    let is_bare = |&id: &GlobalId| {
        is_payload(interface, id) && !matches!(cx.types[interface.globals[id].ty], Type::Struct(_))
    };
    let bare = interface.globals.ids().find(is_bare);
    let lacks_one = module.functions.values().any(|function| {
        let mut insts = function.insts.iter();
        insts.any(|(id, inst)| inst.op == Op::DispatchMesh && function.operands(id).len() == 3)
    });
    if bare.is_none() && !lacks_one {
        return;
    }
    let (name, span, ty) = bare.map_or((Name::EMPTY, Span::NONE, TypeId::U32), |id| {
        let global = &interface.globals[id];
        (global.name, global.span, global.ty)
    });
    let members = vec![Member::new(name, ty)];
    let ty = cx.types.declare_struct(cx.names.intern("payload"), members);
    let role = Role::Payload(PayloadKind::Task);
    let whole = (module.interface.globals).push(Global::new(name, span, ty, role));
    rewrite(module, cx, |copy, id| {
        let inst = copy.source[id];
        if inst.op == Op::Global && bare == Some(GlobalId(inst.immediate)) {
            let whole = copy.global(whole);
            return Some(copy.member(whole, 0));
        }
        (inst.op == Op::DispatchMesh).then(|| {
            let mut operands = copy.operands(id);
            operands.truncate(3);
            operands.push(copy.global(whole));
            copy.op(Op::DispatchMesh, TypeId::VOID, 0, &operands);
            Value::VOID
        })
    });
}

/// A mesh shader declares its payload even if it never reads it, since both stages must agree.
pub fn bytes(entry: &EntryPoint, module: &Module, types: &Types) -> u32 {
    let (interface, function) = (&module.interface, &module.functions[entry.function]);
    let is_it = |&id: &GlobalId| is_payload(interface, id);
    let has_semantic = |&id: &GlobalId| {
        (interface.globals[id].role.varying()).is_some_and(|it| it.semantic != Name::EMPTY)
    };
    let payload = match entry.stage {
        Stage::Amplification => (function.insts.iter())
            .filter(|(_, inst)| inst.op == Op::DispatchMesh)
            .find_map(|(id, _)| function.global_of(*function.operands(id).last()?)),
        // Without semantics there are no parameters either, and a payload is just a global.
        _ if !entry.signature.iter().any(has_semantic) => interface.globals.ids().rev().find(is_it),
        _ => entry.signature.iter().copied().find(is_it),
    };
    payload.map_or(0, |id| {
        let ty = interface.globals[id].ty;
        let layout = Layouts::default().of(types, ty, LayoutRule::D3dStructured, None);
        // The validator measures the pointer that a dispatch is given, too.
        let least = if entry.stage == Stage::Mesh { 0 } else { 4 };
        layout.size.max(least)
    })
}
