//! Makes the handle for each use of a resource, and gives Vulkan's descriptors Direct3D's forms.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use umber_base::IdVec;
use umber_ir::{Module, Value};
use umber_opt::{Context, Copier};
use umber_types::{Global, GlobalId, Op, OpFlags, Origin, Role, Type, TypeId, Types};

use super::{Class, Kind, Shape, count_of, shapes};
use crate::ops::{self, DxOp};

/// The longest array in a struct that is split.
const MOST_SPLIT: u32 = 1024;

#[derive(Default)]
pub(crate) struct Plan {
    pub(super) shapes: IdVec<GlobalId, Option<Shape>>,
    /// For each global that was added here, the source's that it is a part of.
    wholes: FxHashMap<GlobalId, GlobalId>,
    /// The global that stands for the sampler of a combined sampler.
    samplers: FxHashMap<GlobalId, GlobalId>,
    /// The first element of an array that was split. The others follow it.
    elements: FxHashMap<GlobalId, GlobalId>,
    /// For a block that shares its binding with an earlier one, that one.
    aliases: FxHashMap<GlobalId, GlobalId>,
}

pub(crate) fn plan(module: &mut Module, cx: &mut Context) -> Plan {
    let mut plan = Plan::default();
    for id in module.interface.globals.ids() {
        let global = &module.interface.globals[id];
        let Some(resource) = global.role.resource() else {
            continue;
        };
        let innermost = cx.types.innermost(global.ty);
        if let Type::SampledImage(image) = cx.types[innermost] {
            let comparison = image.depth == Some(true);
            let sampler = Global {
                name: (cx.names).intern(&format!("{}_sampler", &cx.names[global.name])),
                ty: with_innermost(global.ty, Type::Sampler { comparison }, cx.types),
                ..global.clone()
            };
            let sampler = module.interface.globals.push(sampler);
            plan.samplers.insert(id, sampler);
            plan.wholes.insert(sampler, id);
        } else if matches!(resource.origin, Origin::Member { .. }) && innermost != global.ty {
            plan.split(module, id, cx);
        }
    }
    let globals = &module.interface.globals;
    plan.shapes = shapes(globals, cx.types);
    plan.aliases = join_aliases(globals, &mut plan.shapes, cx.types);
    plan
}

/// Whether an index that is no constant leads into the global.
fn is_indexed(module: &Module, global: GlobalId) -> bool {
    module.functions.values().any(|function| {
        let mut insts = function.insts.iter();
        insts.any(|(id, inst)| {
            inst.op == Op::ExtractDynamic && function.global_of(id.into()) == Some(global)
        })
    })
}

fn with_innermost(ty: TypeId, innermost: Type, types: &mut Types) -> TypeId {
    let new = match types[ty] {
        Type::Array { element, length } => Type::Array {
            element: with_innermost(element, innermost, types),
            length,
        },
        Type::RuntimeArray(element) => {
            Type::RuntimeArray(with_innermost(element, innermost, types))
        }
        _ => innermost,
    };
    types.intern(new)
}

/// Vulkan lets several blocks view one binding. Raw and constant buffers have no type, so there
/// one range serves them all: the largest, and writable if any is.
fn join_aliases(
    globals: &IdVec<GlobalId, Global>,
    shapes: &mut IdVec<GlobalId, Option<Shape>>,
    types: &Types,
) -> FxHashMap<GlobalId, GlobalId> {
    let (mut firsts, mut aliases) = (FxHashMap::default(), FxHashMap::default());
    for (id, global) in globals.iter() {
        let (Some(resource), Some(shape)) = (global.role.resource(), shapes[id]) else {
            continue;
        };
        let is_untyped = matches!(shape.kind, Kind::RawBuffer | Kind::ConstantBuffer);
        let (Some(binding), true) = (resource.binding, is_untyped) else {
            continue;
        };
        let count = count_of(global.ty, types);
        let first = match firsts.entry((resource.set.unwrap_or(0), binding, shape.kind, count)) {
            Entry::Occupied(first) => *first.get(),
            Entry::Vacant(slot) => {
                slot.insert(id);
                continue;
            }
        };
        aliases.insert(id, first);
        if let Some(joined) = &mut shapes[first] {
            joined.bytes = joined.bytes.max(shape.bytes);
            joined.traits |= shape.traits;
            if shape.class == Class::Uav {
                joined.class = Class::Uav;
            }
        }
    }
    aliases
}

impl Plan {
    pub fn handle(&self, copy: &mut Copier, source: Value) -> Value {
        self.make(copy, source, false)
    }

    pub fn sampler(&self, copy: &mut Copier, source: Value) -> Value {
        self.make(copy, source, true)
    }
}

impl Plan {
    /// The source's global that this one is, or is the sampler of.
    pub(super) fn declared(&self, id: GlobalId) -> GlobalId {
        self.wholes.get(&id).copied().unwrap_or(id)
    }

    /// In a struct or a constant buffer, DXC binds each element of an array by itself.
    fn split(&mut self, module: &mut Module, id: GlobalId, cx: &mut Context) {
        let whole = module.interface.globals[id].clone();
        let count = count_of(whole.ty, cx.types).filter(|&count| count <= MOST_SPLIT);
        let Some(count) = count.filter(|_| !is_indexed(module, id)) else {
            return;
        };
        let globals = &mut module.interface.globals;
        self.elements.insert(id, globals.next_id());
        for index in 0..count {
            let mut element = Global {
                name: (cx.names).intern(&format!("{}.{index}", &cx.names[whole.name])),
                ty: cx.types.innermost(whole.ty),
                ..whole.clone()
            };
            if let Role::Resource(resource) = &mut element.role
                && let Some((_, number)) =
                    resource.register.as_mut().and_then(|it| it.slot.as_mut())
            {
                *number = number.saturating_add(index);
            }
            self.wholes.insert(globals.push(element), id);
        }
    }

    fn make(&self, copy: &mut Copier, mut old: Value, wants_sampler: bool) -> Value {
        let source = copy.source;
        let flags = std::mem::take(&mut copy.flags);
        let ty = copy.types.intern(Type::Sampler { comparison: false });
        let (mut index, mut is_non_uniform) = (copy.u32(0), false);
        let global = loop {
            let Some(id) = old.as_inst() else { break None };
            let (inst, operands) = (&source[id], source.operands(id));
            let step = match inst.op {
                Op::Global => break Some(GlobalId(inst.immediate)),
                Op::Combine | Op::ImageOf => {
                    old = operands[usize::from(inst.op == Op::Combine && wants_sampler)];
                    continue;
                }
                Op::Extract => copy.u32(inst.immediate),
                Op::ExtractDynamic => {
                    let step = copy.value(operands[1]);
                    copy.convert(TypeId::U32, step)
                }
                _ => break None,
            };
            let stride = copy.types.facts(inst.ty).leaves;
            index = advance(copy, index, step, stride);
            is_non_uniform |= inst.flags.contains(OpFlags::NON_UNIFORM);
            old = operands[0];
        };
        let handle = match global {
            Some(global) => {
                let twin = self.samplers.get(&global).filter(|_| wants_sampler);
                let mut global = *twin.or(self.aliases.get(&global)).unwrap_or(&global);
                if let Some((first, place)) = self.elements.get(&global).zip(copy.as_bits(index)) {
                    (global, index) = (GlobalId(first.0 + place as u32), copy.u32(0));
                }
                let varies = match is_non_uniform && index.as_const().is_none() {
                    true => Value::TRUE,
                    false => Value::FALSE,
                };
                let global = copy.u32(global.0);
                ops::call_for(copy, DxOp::Handle, ty, &[global, index, varies])
            }
            None => {
                let span = copy.span;
                (copy.diagnostics).error(span, "in DXIL, a resource must come from a global");
                copy.undefined(ty)
            }
        };
        copy.flags = flags;
        handle
    }
}

/// `index + step * stride`.
fn advance(copy: &mut Copier, index: Value, step: Value, stride: u32) -> Value {
    let stride = copy.u32(stride);
    let step = copy.binary(Op::Mul, step, stride);
    copy.binary(Op::Add, index, step)
}
