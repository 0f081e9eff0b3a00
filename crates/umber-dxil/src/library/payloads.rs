//! Payloads, hit attributes and callable data. For DXIL each is a struct, and a stage has each of
//! its parameters even if the source doesn't declare it.

use rustc_hash::FxHashSet;
use umber_base::Span;
use umber_ir::Module;
use umber_opt::{Context, rewrite};
use umber_types::{
    EntryPoint, Global, GlobalId, Interface, Member, Op, PayloadKind, Role, Stage, Type, TypeId,
};

fn parameter_kinds(stage: Stage) -> &'static [PayloadKind] {
    use PayloadKind::*;
    match stage {
        Stage::AnyHit | Stage::ClosestHit => &[IncomingRay, HitAttributes],
        Stage::Miss => &[IncomingRay],
        Stage::Callable => &[IncomingCallable],
        _ => &[],
    }
}

fn is(global: &Global, kind: PayloadKind) -> bool {
    matches!(global.role, Role::Payload(own) if own == kind)
}

/// The globals that an entry point's parameters point to, in order.
pub(super) fn parameters(entry: &EntryPoint, interface: &Interface) -> Vec<GlobalId> {
    let find = |&kind| {
        let mut signature = entry.signature.iter().copied();
        signature.find(|&id| is(&interface.globals[id], kind))
    };
    parameter_kinds(entry.stage)
        .iter()
        .filter_map(find)
        .collect()
}

/// Also makes the attributes the last operand of each `ReportHit`.
pub(super) fn make_structs(module: &mut Module, cx: &mut Context) {
    for index in 0..module.interface.entry_points.len() {
        let entry = &module.interface.entry_points[index];
        if parameters(entry, &module.interface).len() < parameter_kinds(entry.stage).len() {
            let kinds = parameter_kinds(entry.stage).iter();
            let found: Vec<_> = kinds.map(|&kind| only(module, kind, cx)).collect();
            module.interface.entry_points[index].signature = found;
        }
    }
    let lacks_attributes = module.functions.values().any(|function| {
        let mut insts = function.insts.values();
        insts.any(|inst| inst.op == Op::ReportHit && inst.operands.len() == 2)
    });
    let attributes = lacks_attributes.then(|| only(module, PayloadKind::HitAttributes, cx));

    let mut wrapped = FxHashSet::default();
    for id in module.interface.globals.ids() {
        let global = &mut module.interface.globals[id];
        let passes = matches!(global.role, Role::Payload(kind) if kind != PayloadKind::Task);
        if passes && !matches!(cx.types[global.ty], Type::Struct(_)) {
            wrapped.insert(id);
            let members = vec![Member::new(global.name, global.ty)];
            global.ty = cx.types.declare_struct(global.name, members);
        }
    }
    if wrapped.is_empty() && attributes.is_none() {
        return;
    }
    rewrite(module, cx, |copy, id| {
        let inst = copy.source[id];
        if inst.op == Op::Global && wrapped.contains(&GlobalId(inst.immediate)) {
            let whole = copy.global(GlobalId(inst.immediate));
            return Some(copy.member(whole, 0));
        }
        if !matches!(inst.op, Op::TraceRay | Op::CallShader | Op::ReportHit) {
            return None;
        }
        let mut operands = copy.operands(id);
        let data = match inst.op {
            Op::ReportHit => copy.global(attributes?),
            _ => copy.function().root_of(operands.pop()?),
        };
        operands.push(data);
        Some(copy.op(inst.op, inst.ty, inst.immediate, &operands))
    });
}

/// In a module of one stage, its global of that kind: the one that is used, or else declared, or
/// else a new one.
fn only(module: &mut Module, kind: PayloadKind, cx: &mut Context) -> GlobalId {
    let globals = &mut module.interface.globals;
    let insts = module.functions.values().flat_map(|it| it.insts.values());
    let used = (insts.filter(|inst| inst.op == Op::Global)).map(|inst| GlobalId(inst.immediate));
    let found = used.chain(globals.ids()).find(|&id| is(&globals[id], kind));
    found.unwrap_or_else(|| {
        let (name, ty) = match kind {
            PayloadKind::HitAttributes => {
                (cx.names.intern("attributes"), TypeId::F32.with_lanes(2))
            }
            _ => (cx.names.intern("payload"), TypeId::U32),
        };
        globals.push(Global::new(name, Span::NONE, ty, Role::Payload(kind)))
    })
}
