//! `translate-dxil CONTAINER FOLDER [--dual-source]` writes `FOLDER/ENTRY.spv` for each entry point
//! of a DXIL container, through dxil-spirv. That is C++ and may crash, hence this process.
//!
//! Variables have the names that the container's reflection part gives. Each class of resource has
//! a descriptor set, in which each stage has its own bindings, since stages are given registers
//! independently.

use dxil_spirv::binding::{
    Bindless, CbvVulkanBinding, D3dBinding, ResourceKind, SrvVulkanBinding, UavVulkanBinding,
    VulkanBinding, VulkanDescriptorType, VulkanVertexInput,
};
use dxil_spirv::options::ConverterOption;
use dxil_spirv::{Converter, ParsedBlob};
use std::error::Error;
use std::path::Path;

/// The descriptor sets. umber-testkit knows these numbers.
#[derive(Clone, Copy, PartialEq)]
enum Set {
    Writable,
    ReadOnly,
    Constants,
    Samplers,
    Counters,
    ResourceHeap,
    SamplerHeap,
}

const BINDINGS_OF_A_STAGE: u32 = 64;

fn place(set: Set, resource: &D3dBinding) -> VulkanBinding {
    let is_untyped = matches!(
        resource.kind,
        ResourceKind::RawBuffer | ResourceKind::StructuredBuffer
    );
    let is_in_heap = resource.register_space == u32::MAX;
    let (set, binding) = match set {
        Set::Samplers if is_in_heap => (Set::SamplerHeap, 0),
        _ if is_in_heap => (Set::ResourceHeap, 0),
        _ => (
            set,
            resource.stage as u32 * BINDINGS_OF_A_STAGE + resource.resource_index,
        ),
    };
    VulkanBinding {
        set: set as u32,
        binding,
        root_constant_index: 0,
        bindless: Bindless {
            heap_root_offset: 0,
            use_heap: is_in_heap,
        },
        descriptor_type: if is_untyped {
            VulkanDescriptorType::Ssbo
        } else {
            VulkanDescriptorType::Identity
        },
    }
}

fn configure(converter: &mut Converter, dual_source: bool) -> Result<(), Box<dyn Error>> {
    // With an alignment of 1 there are no buffers of offsets, so their bindings mean nothing.
    converter.set_uav_remapper(|uav| {
        let binding = place(Set::Writable, &uav.binding);
        Some(UavVulkanBinding {
            buffer_binding: binding,
            counter_binding: place(Set::Counters, &uav.binding),
            offset_binding: binding,
        })
    });
    converter.set_srv_remapper(|srv| {
        let binding = place(Set::ReadOnly, srv);
        Some(SrvVulkanBinding {
            buffer_binding: binding,
            offset_binding: binding,
        })
    });
    converter.set_cbv_remapper(|cbv| Some(CbvVulkanBinding::Uniform(place(Set::Constants, cbv))));
    converter.set_sampler_remapper(|sampler| Some(place(Set::Samplers, sampler)));
    converter.set_vertex_input_remapper(|input| {
        Some(VulkanVertexInput {
            location: input.start_row,
        })
    });
    for option in [
        ConverterOption::SsboAlignment { alignment: 1 },
        ConverterOption::TypedUavReadWithoutFormat { supported: true },
        ConverterOption::ShaderDemoteToHelper { supported: true },
        ConverterOption::ScalarBlockLayout {
            supported: true,
            supports_per_component_robustness: true,
        },
        ConverterOption::DualSourceBlending {
            enabled: dual_source,
        },
    ] {
        converter.add_option(&option)?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, container, folder, flags @ ..] = &arguments[..] else {
        return Err("usage: translate-dxil CONTAINER FOLDER [--dual-source]".into());
    };
    let container = std::fs::read(container)?;
    let program = ParsedBlob::parse(&container)?;
    let reflection = ParsedBlob::parse_reflection(&container)?;
    for index in 0..program.num_entry_points()? {
        let entry = program.entry_point_demangled_name(index)?;
        let mut converter = Converter::new_with_reflection(&program, &reflection)?;
        converter.set_entry_point(&entry)?;
        configure(&mut converter, flags == ["--dual-source"])?;
        converter.run()?;
        let words = converter.compiled_spirv()?;
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        std::fs::write(Path::new(folder).join(format!("{entry}.spv")), bytes)?;
    }
    Ok(())
}
