//! Makes the handle for each use of a resource, and gives Vulkan's descriptors Direct3D's forms.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use umber_base::{Id, IdVec};
use umber_ir::{Module, Value};
use umber_opt::{Context, Copier};
use umber_types::{Global, GlobalId, Op, OpFlags, Type, TypeId, Types};

use super::{Class, Kind, Shape, count_of, shapes};
use crate::ops::{self, DxOp};

pub(crate) struct Plan {
    pub(super) shapes: IdVec<GlobalId, Option<Shape>>,
    /// The global that stands for the sampler of a combined sampler.
    samplers: FxHashMap<GlobalId, GlobalId>,
    /// Those combined samplers, in the order of the globals from `first_sampler` on.
    combined: Vec<GlobalId>,
    first_sampler: GlobalId,
    /// For a block that shares its binding with an earlier one, that one.
    aliases: FxHashMap<GlobalId, GlobalId>,
}

pub(crate) fn plan(module: &mut Module, cx: &mut Context) -> Plan {
    let globals = &mut module.interface.globals;
    let first_sampler = globals.next_id();
    let (mut samplers, mut combined) = (FxHashMap::default(), Vec::new());
    for id in globals.ids() {
        let global = &globals[id];
        if let Type::SampledImage(image) = cx.types[cx.types.innermost(global.ty)]
            && global.role.resource().is_some()
        {
            let comparison = image.depth == Some(true);
            let sampler = Global {
                name: (cx.names).intern(&format!("{}_sampler", &cx.names[global.name])),
                ty: with_innermost(global.ty, Type::Sampler { comparison }, cx.types),
                ..global.clone()
            };
            samplers.insert(id, globals.push(sampler));
            combined.push(id);
        }
    }
    let mut shapes = shapes(globals, cx.types);
    let aliases = join_aliases(globals, &mut shapes, cx.types);
    Plan {
        shapes,
        samplers,
        combined,
        first_sampler,
        aliases,
    }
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
        let place = id.index().checked_sub(self.first_sampler.index());
        place.map_or(id, |place| self.combined[place])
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
                let global = twin.or(self.aliases.get(&global)).unwrap_or(&global);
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
