//! Runs a test's passes on lavapipe, and reads its resources back.
//!
//! Safety, for this module and those below it: each execution has a device of its own, used from one
//! thread. Objects live until that device is dropped, which is after it has gone idle, and what a
//! create-info points to is borrowed through `ash`'s lifetimes. Modules have passed `spirv-val`. Each
//! command is followed by a full barrier, and images stay in the general layout. The kit trusts a test
//! to describe resources that suit its shader, as any Vulkan host must.

mod descriptors;
mod device;
mod draw;
mod memory;
mod rays;

use std::collections::BTreeMap;

use ash::vk;

use super::reflect::Module;
use super::value::pack;
use super::work::{Pass, Work};
use device::Gpu;
use memory::Resources;

/// `modules` holds those of each pass. Gives the final contents of each buffer and texture.
pub(crate) fn execute(work: &Work, modules: &[Vec<Module>]) -> BTreeMap<String, Vec<u8>> {
    let gpu = Gpu::new();
    let resources = Resources::new(&gpu, work);
    let mut constants = Vec::new();
    let mut places = Vec::new();
    for (id, value) in &work.specialization {
        let (offset, size) = (constants.len() as u32, value.size());
        places.push(vk::SpecializationMapEntry {
            constant_id: *id,
            offset,
            size,
        });
        constants.extend(pack(&[*value], |name| resources.address(name)));
    }
    let specialization = vk::SpecializationInfo::default()
        .map_entries(&places)
        .data(&constants);

    for (pass, modules) in work.passes.iter().zip(modules) {
        let (layout, sets) = descriptors::create(&gpu, &resources, modules);
        let program = Program {
            gpu: &gpu,
            modules,
            stages: stages(&gpu, modules, &specialization),
            layout,
            sets,
            push_constants: pack(&work.push_constants, |name| resources.address(name)),
        };
        match pass {
            Pass::Dispatch { groups, .. } => program.dispatch(*groups),
            Pass::Draw(draw) => program.draw(draw, &resources),
            Pass::Rays { size, hit_groups } => program.trace(*size, hit_groups),
        }
        gpu.barrier();
    }
    resources.finish_and_read()
}

/// What each kind of pipeline is made from.
struct Program<'a> {
    gpu: &'a Gpu,
    modules: &'a [Module],
    /// One for each entry point of each module, in order.
    stages: Vec<vk::PipelineShaderStageCreateInfo<'a>>,
    layout: vk::PipelineLayout,
    sets: Vec<vk::DescriptorSet>,
    push_constants: Vec<u8>,
}

fn stages<'a>(
    gpu: &Gpu,
    modules: &'a [Module],
    specialization: &'a vk::SpecializationInfo<'a>,
) -> Vec<vk::PipelineShaderStageCreateInfo<'a>> {
    let stages_of = |module: &'a Module| {
        let info = vk::ShaderModuleCreateInfo::default().code(&module.words);
        let handle = gpu.create(
            &info,
            ash::Device::create_shader_module,
            ash::Device::destroy_shader_module,
        );
        module.entries.iter().map(move |(name, stage)| {
            let info = vk::PipelineShaderStageCreateInfo::default().module(handle);
            info.stage(*stage)
                .name(name)
                .specialization_info(specialization)
        })
    };
    modules.iter().flat_map(stages_of).collect()
}

impl Program<'_> {
    fn dispatch(&self, [x, y, z]: [u32; 3]) {
        let Gpu {
            device, commands, ..
        } = self.gpu;
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(self.stages[0])
            .layout(self.layout);
        let created =
            unsafe { device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
        self.bind(
            vk::PipelineBindPoint::COMPUTE,
            created.expect("a compute pipeline")[0],
        );
        unsafe { device.cmd_dispatch(*commands, x, y, z) };
    }

    /// Takes a new pipeline, and binds it with its descriptors and push constants.
    fn bind(&self, point: vk::PipelineBindPoint, pipeline: vk::Pipeline) {
        let Gpu {
            device, commands, ..
        } = self.gpu;
        self.gpu
            .on_drop(move |gpu| unsafe { gpu.device.destroy_pipeline(pipeline, None) });
        unsafe {
            device.cmd_bind_pipeline(*commands, point, pipeline);
            device.cmd_bind_descriptor_sets(*commands, point, self.layout, 0, &self.sets, &[]);
            if !self.push_constants.is_empty() {
                let all = vk::ShaderStageFlags::ALL;
                device.cmd_push_constants(*commands, self.layout, all, 0, &self.push_constants);
            }
        }
    }
}
