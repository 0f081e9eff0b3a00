//! Builds acceleration structures, and records the tracing of rays through a pipeline.

use ash::vk::{AccelerationStructureTypeKHR as Level, ShaderStageFlags as Stage};
use ash::{khr, vk};

use super::Program;
use super::device::Gpu;
use crate::run::resource::{Geometry, Instance};
use crate::run::value::{IntoValues, Value, pack};
use crate::values;

const RECURSION_DEPTH: u32 = 4;

/// A geometry, and how many primitives it has.
type Primitives = (vk::AccelerationStructureGeometryKHR<'static>, usize);

impl Gpu {
    pub(super) fn scene(&self, instances: &[Instance]) -> vk::AccelerationStructureKHR {
        let records: Vec<_> = instances
            .iter()
            .map(|instance| self.instance_record(instance))
            .collect();
        let instances_data =
            vk::AccelerationStructureGeometryInstancesDataKHR::default().data(self.input(records));
        let geometry = vk::AccelerationStructureGeometryKHR::default()
            .geometry_type(vk::GeometryTypeKHR::INSTANCES)
            .geometry(vk::AccelerationStructureGeometryDataKHR {
                instances: instances_data,
            });
        self.build(Level::TOP_LEVEL, &[(geometry, instances.len())])
    }

    /// A `VkAccelerationStructureInstanceKHR`.
    fn instance_record(&self, instance: &Instance) -> Vec<Value> {
        let geometries: Vec<_> = instance
            .geometries
            .iter()
            .map(|geometry| self.primitives(geometry))
            .collect();
        let bottom = self.build(Level::BOTTOM_LEVEL, &geometries);
        let info =
            vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(bottom);
        let flags = match instance.opaque {
            true => vk::GeometryInstanceFlagsKHR::FORCE_OPAQUE,
            false => vk::GeometryInstanceFlagsKHR::empty(),
        };
        values![
            instance.transform,
            instance.id | u32::from(instance.mask) << 24,
            instance.first_hit_group | flags.as_raw() << 24,
            unsafe {
                self.structures()
                    .get_acceleration_structure_device_address(&info)
            },
        ]
    }

    fn primitives(&self, geometry: &Geometry) -> Primitives {
        let base = vk::AccelerationStructureGeometryKHR::default()
            .flags(vk::GeometryFlagsKHR::NO_DUPLICATE_ANY_HIT_INVOCATION);
        match geometry {
            Geometry::Triangles(all) => {
                let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
                    .vertex_format(vk::Format::R32G32B32_SFLOAT)
                    .vertex_data(self.input(all.clone()))
                    .vertex_stride(12)
                    .max_vertex(all.len() as u32 * 3 - 1)
                    .index_type(vk::IndexType::NONE_KHR);
                let data = vk::AccelerationStructureGeometryDataKHR { triangles };
                (
                    base.geometry_type(vk::GeometryTypeKHR::TRIANGLES)
                        .geometry(data),
                    all.len(),
                )
            }
            Geometry::Boxes(all) => {
                let aabbs = vk::AccelerationStructureGeometryAabbsDataKHR::default()
                    .data(self.input(all.clone()));
                let data = vk::AccelerationStructureGeometryDataKHR {
                    aabbs: aabbs.stride(24),
                };
                (
                    base.geometry_type(vk::GeometryTypeKHR::AABBS)
                        .geometry(data),
                    all.len(),
                )
            }
        }
    }

    fn input(&self, values: impl IntoValues) -> vk::DeviceOrHostAddressConstKHR {
        let device_address = self.buffer_of(&pack(&values.into_values(), |_| 0)).address;
        vk::DeviceOrHostAddressConstKHR { device_address }
    }

    fn build(&self, level: Level, primitives: &[Primitives]) -> vk::AccelerationStructureKHR {
        let api = self.structures();
        let (geometries, counts): (Vec<_>, Vec<_>) = primitives
            .iter()
            .map(|&(geometry, count)| (geometry, count as u32))
            .unzip();
        let build = vk::AccelerationStructureBuildGeometryInfoKHR::default()
            .ty(level)
            .geometries(&geometries);
        let mut sizes = Default::default();
        let on_device = vk::AccelerationStructureBuildTypeKHR::DEVICE;
        unsafe {
            api.get_acceleration_structure_build_sizes(on_device, &build, &counts, &mut sizes)
        };

        let size = sizes.acceleration_structure_size;
        let storage = self.buffer(size as usize).handle;
        let info = vk::AccelerationStructureCreateInfoKHR::default()
            .ty(level)
            .buffer(storage)
            .size(size);
        let structure = unsafe { api.create_acceleration_structure(&info, None) }
            .expect("an acceleration structure");
        self.on_drop(move |gpu| unsafe {
            gpu.structures()
                .destroy_acceleration_structure(structure, None)
        });

        let device_address = self.buffer(sizes.build_scratch_size as usize).address;
        let build = build
            .dst_acceleration_structure(structure)
            .scratch_data(vk::DeviceOrHostAddressKHR { device_address });
        let range =
            |&count| vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(count);
        let ranges: Vec<_> = counts.iter().map(range).collect();
        unsafe { api.cmd_build_acceleration_structures(self.commands, &[build], &[&ranges]) };
        self.barrier();
        structure
    }

    fn structures(&self) -> khr::acceleration_structure::Device {
        khr::acceleration_structure::Device::new(&self.instance, &self.device)
    }
}

type Group = vk::RayTracingShaderGroupCreateInfoKHR<'static>;

impl Program<'_> {
    pub(super) fn trace(&self, [width, height, depth]: [u32; 3], hit_groups: &[Vec<String>]) {
        let Gpu {
            instance,
            physical,
            device,
            commands,
            ..
        } = self.gpu;
        let api = khr::ray_tracing_pipeline::Device::new(instance, device);
        let tables = [
            self.general_groups(Stage::RAYGEN_KHR),
            self.general_groups(Stage::MISS_KHR),
            hit_groups
                .iter()
                .map(|names| self.hit_group(names))
                .collect(),
            self.general_groups(Stage::CALLABLE_KHR),
        ];
        let groups = tables.concat();
        let info = vk::RayTracingPipelineCreateInfoKHR::default()
            .stages(&self.stages)
            .groups(&groups)
            .max_pipeline_ray_recursion_depth(RECURSION_DEPTH)
            .layout(self.layout);
        let created = unsafe {
            api.create_ray_tracing_pipelines(Default::default(), Default::default(), &[info], None)
        };
        let pipeline = created.expect("a ray tracing pipeline")[0];
        self.bind(vk::PipelineBindPoint::RAY_TRACING_KHR, pipeline);

        let mut limits = vk::PhysicalDeviceRayTracingPipelinePropertiesKHR::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut limits);
        unsafe { instance.get_physical_device_properties2(*physical, &mut properties) };
        let stride = limits.shader_group_handle_size as usize;
        let handles = unsafe {
            api.get_ray_tracing_shader_group_handles(
                pipeline,
                0,
                groups.len() as u32,
                groups.len() * stride,
            )
        };
        let mut handles = handles.expect("shader group handles");
        let [generation, miss, hit, callable] = tables.map(|table| {
            let records: Vec<u8> = handles.drain(..table.len() * stride).collect();
            let device_address = self.gpu.buffer_of(&records).address;
            vk::StridedDeviceAddressRegionKHR {
                device_address,
                stride: stride as u64,
                size: records.len() as u64,
            }
        });
        unsafe {
            api.cmd_trace_rays(
                *commands,
                &generation,
                &miss,
                &hit,
                &callable,
                width,
                height,
                depth,
            )
        };
    }

    /// In the order of the pipeline's stages.
    fn entries(&self) -> impl Iterator<Item = &(std::ffi::CString, Stage)> {
        self.modules.iter().flat_map(|module| &module.entries)
    }

    /// A group for each entry point of a stage, in the order of their names.
    fn general_groups(&self, stage: Stage) -> Vec<Group> {
        let mut entries: Vec<_> = (0..)
            .zip(self.entries())
            .filter(|(_, entry)| entry.1 == stage)
            .collect();
        entries.sort_by_key(|(_, entry)| &entry.0);
        entries
            .iter()
            .map(|(index, _)| empty_group().general_shader(*index))
            .collect()
    }

    fn hit_group(&self, names: &[String]) -> Group {
        let entries: Vec<_> = self.entries().collect();
        let add = |group: Group, name: &String| {
            let index = entries
                .iter()
                .position(|entry| entry.0.as_bytes() == name.as_bytes());
            let index = index.unwrap_or_else(|| panic!("the library has no entry point {name}"));
            match entries[index].1 {
                Stage::ANY_HIT_KHR => group.any_hit_shader(index as u32),
                Stage::CLOSEST_HIT_KHR => group.closest_hit_shader(index as u32),
                _ => group
                    .intersection_shader(index as u32)
                    .ty(vk::RayTracingShaderGroupTypeKHR::PROCEDURAL_HIT_GROUP),
            }
        };
        names.iter().fold(
            empty_group().ty(vk::RayTracingShaderGroupTypeKHR::TRIANGLES_HIT_GROUP),
            add,
        )
    }
}

fn empty_group() -> Group {
    let none = vk::SHADER_UNUSED_KHR;
    Group::default()
        .general_shader(none)
        .closest_hit_shader(none)
        .any_hit_shader(none)
        .intersection_shader(none)
}
