//! Gives each varying a location and each resource a binding, so that the stages of a program agree.
//!
//! What the source placed stays. The rest goes, in the order of the stages and then of the
//! declarations, to the lowest free place. All stages share one block of loose uniforms.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use umber_base::{Diagnostics, Name, Names};
use umber_types::{BufferKind, Global, GlobalId, LayoutRule, Layouts, Origin, Role, Type, Types};

use super::{Port, link_name, neighbours, order};
use crate::Shader;
use crate::parse::Storage;

/// The lowest binding that each kind of resource is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BindingBases {
    pub uniform_buffers: u32,
    pub storage_buffers: u32,
    pub textures: u32,
    pub samplers: u32,
    pub images: u32,
    /// HLSL's `u` registers.
    pub unordered: u32,
}

/// The shaders must have passed [`link`](super::link) together.
pub fn assign(
    shaders: &mut [Shader],
    bases: BindingBases,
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
    in_order.sort_by_key(|it| order(it.options.stage));
    assign_bindings(&mut in_order, bases, types, names, diagnostics);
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

/// OpenGL numbers the bindings of each of these apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    UniformBuffer,
    StorageBuffer,
    Counters,
    Texture,
    Sampler,
    Image,
}

/// The kind of a resource that takes a binding, and the name by which other stages know it.
fn identity(global: &Global, types: &Types, names: &Names) -> Option<(Kind, Name)> {
    global
        .role
        .resource()
        .filter(|it| it.origin != Origin::DeviceHeap)?;
    Some(match types[types.innermost(global.ty)] {
        Type::Buffer(buffer) => match (buffer.kind, types[buffer.block]) {
            _ if names[global.name].starts_with("gl_AtomicCounters") => {
                (Kind::Counters, global.name)
            }
            (BufferKind::Constant, Type::Struct(id)) => (Kind::UniformBuffer, types[id].name),
            (BufferKind::Storage, Type::Struct(id)) => (Kind::StorageBuffer, types[id].name),
            _ => return None,
        },
        Type::Image(image) if image.storage => (Kind::Image, global.name),
        Type::Sampler { .. } => (Kind::Sampler, global.name),
        _ => (Kind::Texture, global.name),
    })
}

fn assign_bindings(
    shaders: &mut [&mut Shader],
    bases: BindingBases,
    types: &Types,
    names: &Names,
    diagnostics: &mut Diagnostics,
) {
    let mut by_name = FxHashMap::<(Kind, Name), u32>::default();
    let mut taken = FxHashMap::<(u32, u32), Kind>::default();
    let mut open = Vec::<(usize, GlobalId, (Kind, Name))>::new();
    for (at, shader) in shaders.iter().enumerate() {
        for (id, global) in shader.module.interface.globals.iter() {
            let (Some(identity), Some(resource)) =
                (identity(global, types, names), global.role.resource())
            else {
                continue;
            };
            let Some(binding) = resource.binding else {
                open.push((at, id, identity));
                continue;
            };
            let holder = *taken
                .entry((resource.set.unwrap_or(0), binding))
                .or_insert(identity.0);
            let is_gl = !shader.options.vulkan
                && resource.set.is_none()
                && ![holder, identity.0].contains(&Kind::Sampler);
            if holder != identity.0 && is_gl {
                let message = format!(
                    "another kind of resource has binding {binding}, and Vulkan numbers all kinds together, so this gets a free one"
                );
                diagnostics.warning("umber-moved-binding", global.span, message);
                open.push((at, id, identity));
            } else {
                by_name.insert(identity, binding);
            }
        }
    }
    for (at, id, identity) in open {
        let Role::Resource(resource) = &mut shaders[at].module.interface.globals[id].role else {
            continue;
        };
        let set = resource.set.unwrap_or(0);
        let base = match identity.0 {
            Kind::UniformBuffer => bases.uniform_buffers,
            Kind::StorageBuffer | Kind::Counters => bases.storage_buffers,
            Kind::Texture => bases.textures,
            Kind::Sampler => bases.samplers,
            Kind::Image => bases.images,
        };
        let binding = *by_name.entry(identity).or_insert_with(|| {
            (base..u32::MAX)
                .find(|&it| !taken.contains_key(&(set, it)))
                .unwrap_or(base)
        });
        taken.insert((set, binding), identity.0);
        resource.binding = Some(binding);
    }
}

/// Each stage's block keeps its own members, at the offsets that they have in the program's.
fn share_default_block(shaders: &[&mut Shader], types: &mut Types) {
    let (mut layouts, mut offsets, mut end) =
        (Layouts::default(), FxHashMap::<Name, u32>::default(), 0u32);
    for global in shaders
        .iter()
        .flat_map(|it| it.module.interface.globals.values())
    {
        let (Some(Origin::LooseUniforms), Type::Buffer(buffer)) =
            (global.role.resource().map(|it| it.origin), types[global.ty])
        else {
            continue;
        };
        let mut members = types.members(buffer.block).to_vec();
        for member in &mut members {
            member.offset = Some(*offsets.entry(member.name).or_insert_with(|| {
                let offset = layouts.next_offset(types, end, member, LayoutRule::Std140);
                end = offset
                    .saturating_add(layouts.of(types, member.ty, LayoutRule::Std140, None).size);
                offset
            }));
        }
        types.define_struct(buffer.block, members);
    }
}
