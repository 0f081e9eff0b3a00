//! Builds a pipeline layout and descriptor sets from what modules declare, and binds resources by name.

use std::collections::BTreeMap;

use ash::{Device, vk};

use super::device::Gpu;
use super::memory::{Object, Resources};
use crate::run::reflect::{Descriptor, Module};

const PUSH_CONSTANT_BYTES: u32 = 256;

/// One binding of one set.
struct Slot<'a> {
    binding: u32,
    /// More than one where variables of several types share the binding, as in a descriptor heap.
    kinds: Vec<vk::DescriptorType>,
    elements: BTreeMap<u32, (&'a Descriptor, Object<'a>)>,
}

pub(super) fn create(
    gpu: &Gpu,
    resources: &Resources,
    modules: &[Module],
) -> (vk::PipelineLayout, Vec<vk::DescriptorSet>) {
    let descriptors = || modules.iter().flat_map(|module| &module.descriptors);
    let last_set = descriptors()
        .map(|descriptor| descriptor.set)
        .max()
        .unwrap_or(0);
    let (layouts, sets): (Vec<_>, Vec<_>) = (0..=last_set)
        .map(|set| {
            let in_set = descriptors().filter(|descriptor| descriptor.set == set);
            create_set(gpu, &slots(in_set, resources))
        })
        .unzip();
    let push = [vk::PushConstantRange::default()
        .stage_flags(vk::ShaderStageFlags::ALL)
        .size(PUSH_CONSTANT_BYTES)];
    let info = vk::PipelineLayoutCreateInfo::default()
        .set_layouts(&layouts)
        .push_constant_ranges(&push);
    (
        gpu.create(
            &info,
            Device::create_pipeline_layout,
            Device::destroy_pipeline_layout,
        ),
        sets,
    )
}

fn slots<'a>(
    descriptors: impl Iterator<Item = &'a Descriptor>,
    resources: &Resources<'a>,
) -> Vec<Slot<'a>> {
    let mut slots = BTreeMap::new();
    for descriptor in descriptors {
        let Descriptor { binding, kind, .. } = *descriptor;
        let slot = slots.entry(binding).or_insert(Slot {
            binding,
            kinds: Vec::new(),
            elements: BTreeMap::new(),
        });
        if !slot.kinds.contains(&kind) {
            slot.kinds.push(kind);
        }
        for (name, object) in &resources.objects {
            if let Some(index) = element_index(name, &descriptor.name)
                && suits(*object, kind)
            {
                slot.elements.insert(index, (descriptor, *object));
            }
        }
    }
    // A variable that nothing is bound to may be one that an unoptimized module declares and never uses.
    slots.into_values().collect()
}

/// Which element of `variable` a resource is for, if any.
fn element_index(resource: &str, variable: &str) -> Option<u32> {
    match resource.strip_prefix(variable)? {
        "" => Some(0),
        rest => rest.strip_prefix('[')?.strip_suffix(']')?.parse().ok(),
    }
}

fn suits(object: Object, kind: vk::DescriptorType) -> bool {
    use vk::DescriptorType as Kind;
    match kind {
        Kind::UNIFORM_BUFFER | Kind::STORAGE_BUFFER => matches!(object, Object::Buffer(_)),
        Kind::UNIFORM_TEXEL_BUFFER | Kind::STORAGE_TEXEL_BUFFER => {
            matches!(object, Object::Texels(..))
        }
        Kind::SAMPLER => matches!(object, Object::Sampler(_)),
        Kind::ACCELERATION_STRUCTURE_KHR => matches!(object, Object::Scene(_)),
        _ => matches!(object, Object::Image(_)),
    }
}

fn create_set(gpu: &Gpu, slots: &[Slot]) -> (vk::DescriptorSetLayout, vk::DescriptorSet) {
    let (mut bindings, mut sizes, mut kind_lists) = (Vec::new(), Vec::new(), Vec::new());
    for slot in slots {
        let (ty, kinds) = match slot.kinds[..] {
            [only] => (only, &[][..]),
            _ => (vk::DescriptorType::MUTABLE_EXT, &slot.kinds[..]),
        };
        let descriptor_count = slot.elements.keys().last().map_or(1, |last| last + 1);
        let binding = vk::DescriptorSetLayoutBinding::default()
            .binding(slot.binding)
            .descriptor_type(ty);
        bindings.push(
            binding
                .descriptor_count(descriptor_count)
                .stage_flags(vk::ShaderStageFlags::ALL),
        );
        sizes.push(vk::DescriptorPoolSize {
            ty,
            descriptor_count,
        });
        kind_lists.push(vk::MutableDescriptorTypeListEXT::default().descriptor_types(kinds));
    }
    let mut mutable = vk::MutableDescriptorTypeCreateInfoEXT::default()
        .mutable_descriptor_type_lists(&kind_lists);
    let partial = vec![vk::DescriptorBindingFlags::PARTIALLY_BOUND; slots.len()];
    let mut flags =
        vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&partial);
    let info = vk::DescriptorSetLayoutCreateInfo::default()
        .bindings(&bindings)
        .push_next(&mut mutable)
        .push_next(&mut flags);
    let layout = [gpu.create(
        &info,
        Device::create_descriptor_set_layout,
        Device::destroy_descriptor_set_layout,
    )];

    let info = vk::DescriptorPoolCreateInfo::default()
        .max_sets(1)
        .pool_sizes(&sizes);
    let pool = gpu.create(
        &info,
        Device::create_descriptor_pool,
        Device::destroy_descriptor_pool,
    );
    let info = vk::DescriptorSetAllocateInfo::default()
        .descriptor_pool(pool)
        .set_layouts(&layout);
    let set = unsafe { gpu.device.allocate_descriptor_sets(&info) }.expect("a descriptor set")[0];
    for (index, (descriptor, object)) in slots.iter().flat_map(|slot| &slot.elements) {
        write(gpu, set, descriptor, *index, *object);
    }
    (layout[0], set)
}

fn write(gpu: &Gpu, set: vk::DescriptorSet, descriptor: &Descriptor, index: u32, object: Object) {
    let write = vk::WriteDescriptorSet::default()
        .dst_set(set)
        .dst_binding(descriptor.binding)
        .dst_array_element(index)
        .descriptor_type(descriptor.kind);
    let update =
        |write: vk::WriteDescriptorSet| unsafe { gpu.device.update_descriptor_sets(&[write], &[]) };
    let image_info = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
    match object {
        Object::Buffer(buffer) => {
            let info = vk::DescriptorBufferInfo::default()
                .buffer(buffer.handle)
                .range(vk::WHOLE_SIZE);
            update(write.buffer_info(&[info]));
        }
        Object::Texels(buffer, format) => {
            let info = vk::BufferViewCreateInfo::default()
                .buffer(buffer.handle)
                .format(format)
                .range(vk::WHOLE_SIZE);
            let view = gpu.create(
                &info,
                Device::create_buffer_view,
                Device::destroy_buffer_view,
            );
            update(write.texel_buffer_view(&[view]));
        }
        Object::Image(image) => {
            let info = image_info.image_view(gpu.view(image, descriptor.view));
            update(write.image_info(&[info.sampler(gpu.sampler(image.texture.sampler))]));
        }
        Object::Sampler(sampler) => {
            update(write.image_info(&[image_info.sampler(gpu.sampler(sampler))]))
        }
        Object::Scene(scene) => {
            let scene = [scene];
            let mut info = vk::WriteDescriptorSetAccelerationStructureKHR::default()
                .acceleration_structures(&scene);
            update(write.descriptor_count(1).push_next(&mut info));
        }
    }
}
