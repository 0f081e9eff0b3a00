//! Gives each varying a location and each resource a binding, so that the stages of a program agree.
//!
//! What the source placed stays. The rest goes, in the order of the stages and then of the
//! declarations, to the lowest free place. All stages share one block of loose uniforms.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use umber_base::{Diagnostics, Name, Names, sort_by_key};
use umber_types::{
    BufferKind, Global, GlobalId, LayoutRule, Layouts, Origin, Role, Stage, Type, Types,
};

use super::{Port, link_name, neighbours, order};
use crate::Shader;
use crate::parse::Storage;

/// What is added to the bindings of a kind, also to those that the source gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BindingShift {
    pub kind: BindingKind,
    /// `None` for each.
    pub stage: Option<Stage>,
    pub set: Option<u32>,
    pub amount: u32,
}

impl BindingShift {
    /// One for that very set comes first, and then the latest.
    pub fn find(shifts: &[Self], kind: BindingKind, stage: Stage, set: u32) -> Option<u32> {
        let applies = |it: &&Self| {
            it.kind == kind
                && it.stage.is_none_or(|it| it == stage)
                && it.set.is_none_or(|it| it == set)
        };
        let found = shifts.iter().filter(applies).max_by_key(|it| it.set);
        found.map(|it| it.amount)
    }
}

/// The shaders must have passed [`link`](super::link) together.
pub fn assign(
    shaders: &mut [Shader],
    shifts: &[BindingShift],
    types: &mut Types,
    names: &Names,
    diagnostics: &mut Diagnostics,
) {
    let pairs = neighbours(shaders);
    for &(from, to) in &pairs {
        assign_locations(shaders, Some(from), Some(to), types);
    }
    for at in 0..shaders.len() {
        assign_locations(shaders, None, Some(at), types);
        assign_locations(shaders, Some(at), None, types);
    }
    let mut in_order: Vec<_> = shaders.iter_mut().collect();
    sort_by_key(&mut in_order, |it| order(it.options.stage));
    assign_bindings(&mut in_order, shifts, types, names, diagnostics);
    share_default_block(&in_order, types);
}

/// For the outputs of one shader and the inputs of another.
fn assign_locations(shaders: &mut [Shader], from: Option<usize>, to: Option<usize>, types: &Types) {
    let side = |at: Option<usize>, storage| {
        at.map_or(Vec::new(), |at| {
            shaders[at]
                .ports(storage, types)
                .into_iter()
                .map(|it| (at, it))
                .collect()
        })
    };
    let (outputs, inputs) = (side(from, Storage::Out), side(to, Storage::In));
    let all = || outputs.iter().chain(&inputs);
    if all().all(|it| it.1.first_location().is_some()) {
        return;
    }
    let mut taken: BTreeSet<u32> = all()
        .flat_map(|it| it.1.slots(types))
        .map(|it| it.0)
        .collect();
    let placed = |port: &Port| Some((link_name(port.variable), port.first_location()?));
    let mut by_name: FxHashMap<Name, u32> = all().filter_map(|it| placed(&it.1)).collect();
    let mut found = Vec::new();
    for (at, port) in all().filter(|it| it.1.first_location().is_none()) {
        let location = *by_name.entry(link_name(port.variable)).or_insert_with(|| {
            let (count, mut first) = (types.facts(port.ty).locations.min(4096), 0);
            while let Some(blocker) = taken.range(first..first + count).next_back() {
                first = blocker + 1;
            }
            taken.extend(first..first + count);
            first
        });
        found.push((*at, port.variable.global(), location));
    }
    for (at, global, location) in found {
        if let Some(varying) =
            global.and_then(|it| shaders[at].module.interface.globals[it].role.varying_mut())
        {
            varying.location = Some(location);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BindingKind {
    UniformBuffer,
    StorageBuffer,
    Counters,
    /// A texture with its sampler.
    Combined,
    Texture,
    Sampler,
    Image,
    AccelerationStructure,
    /// HLSL's `u` registers.
    Unordered,
}

impl BindingKind {
    /// OpenGL numbers the bindings of each of these apart.
    fn in_opengl(self) -> Self {
        match self {
            Self::Combined | Self::AccelerationStructure => Self::Texture,
            other => other,
        }
    }
}

/// The kind of a resource that takes a binding, and the name by which other stages know it.
fn identity(global: &Global, types: &Types, names: &Names) -> Option<(BindingKind, Name)> {
    global
        .role
        .resource()
        .filter(|it| it.origin != Origin::DeviceHeap)?;
    Some(match types[types.innermost(global.ty)] {
        Type::Buffer(buffer) => match (buffer.kind, types[buffer.block]) {
            _ if names[global.name].starts_with("gl_AtomicCounters") => {
                (BindingKind::Counters, global.name)
            }
            (BufferKind::Constant, Type::Struct(id)) => {
                (BindingKind::UniformBuffer, types[id].name)
            }
            (BufferKind::Storage, Type::Struct(id)) => (BindingKind::StorageBuffer, types[id].name),
            _ => return None,
        },
        Type::Image(image) if image.storage => (BindingKind::Image, global.name),
        Type::Sampler { .. } => (BindingKind::Sampler, global.name),
        Type::SampledImage(_) => (BindingKind::Combined, global.name),
        Type::AccelerationStructure => (BindingKind::AccelerationStructure, global.name),
        _ => (BindingKind::Texture, global.name),
    })
}

fn assign_bindings(
    shaders: &mut [&mut Shader],
    shifts: &[BindingShift],
    types: &Types,
    names: &Names,
    diagnostics: &mut Diagnostics,
) {
    let mut by_name = FxHashMap::<(BindingKind, Name), u32>::default();
    let mut taken = FxHashMap::<(u32, u32), BindingKind>::default();
    let mut open = Vec::<(usize, GlobalId, (BindingKind, Name))>::new();
    for (at, shader) in shaders.iter_mut().enumerate() {
        let globals = &mut shader.module.interface.globals;
        for (id, global) in globals.ids().zip(globals.values_mut()) {
            let (Some(identity), Role::Resource(resource)) =
                (identity(global, types, names), &mut global.role)
            else {
                continue;
            };
            let (set, kind) = (resource.set.unwrap_or(0), identity.0.in_opengl());
            let Some(binding) = &mut resource.binding else {
                open.push((at, id, identity));
                continue;
            };
            let shift = BindingShift::find(shifts, identity.0, shader.options.stage, set);
            *binding = binding.saturating_add(shift.unwrap_or(0));
            let holder = *taken.entry((set, *binding)).or_insert(kind);
            let is_gl = !shader.options.vulkan
                && resource.set.is_none()
                && ![holder, kind].contains(&BindingKind::Sampler);
            if holder != kind && is_gl {
                let message = format!(
                    "another kind of resource has binding {binding}, and Vulkan numbers all kinds together, so this gets a free one"
                );
                diagnostics.warning("umber-moved-binding", global.span, message);
                open.push((at, id, identity));
            } else {
                by_name.insert(identity, *binding);
            }
        }
    }
    for (at, id, identity) in open {
        let stage = shaders[at].options.stage;
        let Role::Resource(resource) = &mut shaders[at].module.interface.globals[id].role else {
            continue;
        };
        let set = resource.set.unwrap_or(0);
        let wider = match identity.0 {
            BindingKind::Counters => BindingKind::StorageBuffer,
            kind => kind.in_opengl(),
        };
        let mut kinds = [identity.0, wider].into_iter();
        let base = kinds.find_map(|kind| BindingShift::find(shifts, kind, stage, set));
        let base = base.unwrap_or(0);
        let binding = *by_name.entry(identity).or_insert_with(|| {
            (base..u32::MAX)
                .find(|&it| !taken.contains_key(&(set, it)))
                .unwrap_or(base)
        });
        taken.insert((set, binding), identity.0.in_opengl());
        resource.binding = Some(binding);
    }
}

/// Each stage's block keeps its own members, at the offsets that they have in the program's.
fn share_default_block(shaders: &[&mut Shader], types: &mut Types) {
    let block = |global: &Global| match (global.role.resource()?.origin, types[global.ty]) {
        (Origin::LooseUniforms, Type::Buffer(buffer)) => Some(buffer.block),
        _ => None,
    };
    let globals = shaders
        .iter()
        .flat_map(|it| it.module.interface.globals.values());
    let blocks: Vec<_> = globals.filter_map(block).collect();
    // An array that has its length from its indices can have another in each stage.
    let (mut layouts, mut sizes) = (Layouts::default(), FxHashMap::<Name, u32>::default());
    for member in blocks.iter().flat_map(|&block| types.members(block)) {
        let size = sizes.entry(member.name).or_default();
        *size = (layouts.of(types, member.ty, LayoutRule::Std140, None).size).max(*size);
    }
    let (mut offsets, mut end) = (FxHashMap::<Name, u32>::default(), 0u32);
    for block in blocks {
        let mut members = types.members(block).to_vec();
        for member in &mut members {
            member.offset = Some(*offsets.entry(member.name).or_insert_with(|| {
                let offset = layouts.next_offset(types, end, member, LayoutRule::Std140);
                end = offset.saturating_add(sizes[&member.name]);
                offset
            }));
        }
        types.define_struct(block, members);
    }
}
