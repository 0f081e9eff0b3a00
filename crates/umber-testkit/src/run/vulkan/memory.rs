//! Creates a test's resources, fills them, and reads them back.

use std::collections::BTreeMap;

use ash::{Device, vk};

use super::device::Gpu;
use crate::run::resource::{Resource, Sampler, Texture};
use crate::run::value::{pack, size_of_all};
use crate::run::work::Work;

/// Mapped memory, fit for any use.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
    pub handle: vk::Buffer,
    pub address: u64,
    mapped: *mut u8,
    size: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Image<'a> {
    handle: vk::Image,
    pub texture: &'a Texture,
}

#[derive(Clone, Copy)]
pub(super) enum Object<'a> {
    Buffer(Buffer),
    Texels(Buffer, vk::Format),
    Image(Image<'a>),
    Sampler(Sampler),
    Scene(vk::AccelerationStructureKHR),
}

pub(super) struct Resources<'a> {
    gpu: &'a Gpu,
    pub objects: BTreeMap<&'a str, Object<'a>>,
}

impl<'a> Resources<'a> {
    pub fn new(gpu: &'a Gpu, work: &'a Work) -> Self {
        let create = |(name, resource): (&'a String, &'a Resource)| {
            let object = match resource {
                Resource::Buffer(values) => Object::Buffer(gpu.buffer(size_of_all(values))),
                Resource::Texels(format, values) => {
                    Object::Texels(gpu.buffer(size_of_all(values)), *format)
                }
                Resource::Texture(texture) => Object::Image(gpu.image(texture)),
                Resource::Sampler(sampler) => Object::Sampler(*sampler),
                Resource::Scene(instances) => Object::Scene(gpu.scene(instances)),
            };
            (name.as_str(), object)
        };
        let mut resources = Self {
            gpu,
            objects: work.resources.iter().map(create).collect(),
        };

        // Buffers may hold each other's addresses, so they are filled once all exist.
        for (object, resource) in resources.objects.values().zip(work.resources.values()) {
            if let (Some(buffer), Resource::Buffer(values) | Resource::Texels(_, values)) =
                (object.buffer(), resource)
            {
                buffer.write(&pack(values, |name| resources.address(name)));
            }
        }
        for (name, bound) in &work.aliases {
            resources
                .objects
                .insert(name, resources.objects[bound.as_str()]);
        }
        gpu.barrier();
        resources
    }

    pub fn address(&self, name: &str) -> u64 {
        let buffer = self.objects.get(name).and_then(Object::buffer);
        buffer
            .unwrap_or_else(|| panic!("no buffer is named {name}"))
            .address
    }

    pub fn image(&self, name: &str) -> Image<'a> {
        match self.objects.get(name) {
            Some(Object::Image(image)) => *image,
            _ => panic!("no texture is named {name}"),
        }
    }

    /// Runs all that was recorded, and gives the contents of each buffer and texture.
    pub fn finish_and_read(self) -> BTreeMap<String, Vec<u8>> {
        let readable = |(name, object): (&&str, &Object)| match object {
            Object::Image(image) => Some((name.to_string(), self.gpu.download(*image)?)),
            _ => Some((name.to_string(), object.buffer()?)),
        };
        let buffers: Vec<_> = self.objects.iter().filter_map(readable).collect();
        self.gpu.barrier();
        self.gpu.finish();
        buffers
            .into_iter()
            .map(|(name, buffer)| (name, buffer.read()))
            .collect()
    }
}

impl Object<'_> {
    fn buffer(&self) -> Option<Buffer> {
        match self {
            Self::Buffer(buffer) | Self::Texels(buffer, _) => Some(*buffer),
            _ => None,
        }
    }
}

impl Buffer {
    fn write(self, bytes: &[u8]) {
        unsafe { std::slice::from_raw_parts_mut(self.mapped, self.size) }.copy_from_slice(bytes);
    }

    fn read(self) -> Vec<u8> {
        unsafe { std::slice::from_raw_parts(self.mapped, self.size) }.to_vec()
    }
}

impl Gpu {
    /// Lavapipe has one type of memory, which the host can map.
    fn allocate(&self, needs: vk::MemoryRequirements) -> vk::DeviceMemory {
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .push_next(&mut flags);
        self.create(&info, Device::allocate_memory, Device::free_memory)
    }

    /// A buffer of zeros.
    pub fn buffer(&self, size: usize) -> Buffer {
        use vk::BufferUsageFlags as Use;
        let usage = Use::TRANSFER_SRC
            | Use::TRANSFER_DST
            | Use::UNIFORM_TEXEL_BUFFER
            | Use::STORAGE_TEXEL_BUFFER
            | Use::UNIFORM_BUFFER
            | Use::STORAGE_BUFFER
            | Use::VERTEX_BUFFER
            | Use::SHADER_DEVICE_ADDRESS
            | Use::ACCELERATION_STRUCTURE_STORAGE_KHR
            | Use::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR
            | Use::SHADER_BINDING_TABLE_KHR;
        let info = vk::BufferCreateInfo::default()
            .size(size.max(1) as u64)
            .usage(usage);
        let handle = self.create(&info, Device::create_buffer, Device::destroy_buffer);
        let device = &self.device;
        unsafe {
            let memory = self.allocate(device.get_buffer_memory_requirements(handle));
            device
                .bind_buffer_memory(handle, memory, 0)
                .expect("bound memory");
            let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default());
            let mapped = mapped.expect("mapped memory").cast::<u8>();
            mapped.write_bytes(0, size);
            let info = vk::BufferDeviceAddressInfo::default().buffer(handle);
            Buffer {
                handle,
                address: device.get_buffer_device_address(&info),
                mapped,
                size,
            }
        }
    }

    pub fn buffer_of(&self, bytes: &[u8]) -> Buffer {
        let buffer = self.buffer(bytes.len());
        buffer.write(bytes);
        buffer
    }

    fn image<'a>(&self, texture: &'a Texture) -> Image<'a> {
        let image = Image {
            handle: self.empty_image(texture),
            texture,
        };
        let (general, range) = (vk::ImageLayout::GENERAL, [whole_range(texture)]);
        if texture.samples > 1 {
            let zero = vk::ClearColorValue::default();
            unsafe {
                self.device.cmd_clear_color_image(
                    self.commands,
                    image.handle,
                    general,
                    &zero,
                    &range,
                )
            };
            return image;
        }
        let (regions, size) = copy_regions(texture);
        let staging = self.buffer(size);
        if !texture.texels.is_empty() {
            staging.write(&pack(&texture.texels, |_| 0));
        }
        unsafe {
            self.device.cmd_copy_buffer_to_image(
                self.commands,
                staging.handle,
                image.handle,
                general,
                &regions,
            );
        }
        image
    }

    fn empty_image(&self, texture: &Texture) -> vk::Image {
        use vk::ImageUsageFlags as Use;
        let attachment = match aspect(texture) {
            vk::ImageAspectFlags::COLOR => Use::COLOR_ATTACHMENT | Use::STORAGE,
            _ => Use::DEPTH_STENCIL_ATTACHMENT,
        };
        let mut flags = vk::ImageCreateFlags::empty();
        if matches!(texture.size[..], [w, h] if w == h) && texture.layers >= 6 {
            flags |= vk::ImageCreateFlags::CUBE_COMPATIBLE;
        }
        if texture.sparse {
            flags |= vk::ImageCreateFlags::SPARSE_BINDING | vk::ImageCreateFlags::SPARSE_RESIDENCY;
        }
        let info = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(vk::ImageType::from_raw(texture.size.len() as i32 - 1))
            .format(texture.format)
            .extent(extent(texture, 0))
            .mip_levels(texture.mips)
            .array_layers(texture.layers)
            .samples(vk::SampleCountFlags::from_raw(texture.samples))
            .usage(
                attachment
                    | Use::SAMPLED
                    | Use::INPUT_ATTACHMENT
                    | Use::TRANSFER_SRC
                    | Use::TRANSFER_DST,
            );
        let image = self.create(&info, Device::create_image, Device::destroy_image);
        let to_general = [vk::ImageMemoryBarrier2::default()
            .image(image)
            .new_layout(vk::ImageLayout::GENERAL)
            .dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
            .dst_access_mask(vk::AccessFlags2::MEMORY_WRITE)
            .subresource_range(whole_range(texture))];
        let dependency = vk::DependencyInfo::default().image_memory_barriers(&to_general);
        self.bind_memory(image, texture.sparse);
        unsafe {
            self.device
                .cmd_pipeline_barrier2(self.commands, &dependency)
        };
        image
    }

    fn bind_memory(&self, image: vk::Image, sparse: bool) {
        let needs = unsafe { self.device.get_image_memory_requirements(image) };
        let memory = self.allocate(needs);
        if !sparse {
            return unsafe { self.device.bind_image_memory(image, memory, 0) }
                .expect("bound memory");
        }
        let whole = [vk::SparseMemoryBind::default()
            .memory(memory)
            .size(needs.size)];
        let binds = [vk::SparseImageOpaqueMemoryBindInfo::default()
            .image(image)
            .binds(&whole)];
        let info = vk::BindSparseInfo::default().image_opaque_binds(&binds);
        unsafe {
            let queue = self.device.get_device_queue(0, 0);
            self.device
                .queue_bind_sparse(queue, &[info], vk::Fence::null())
                .expect("bound memory");
            self.device.queue_wait_idle(queue).expect("an idle queue");
        }
    }

    /// Records a copy of an image to a new buffer. Of multisampled ones, only `float4` images have one.
    fn download(
        &self,
        Image {
            mut handle,
            texture,
        }: Image,
    ) -> Option<Buffer> {
        let general = vk::ImageLayout::GENERAL;
        let (regions, size) = copy_regions(texture);
        if texture.samples > 1 {
            if texture.format != vk::Format::R32G32B32A32_SFLOAT {
                return None;
            }
            let resolved = self.empty_image(&texture.clone().samples(1));
            let region = vk::ImageResolve::default()
                .src_subresource(regions[0].image_subresource)
                .dst_subresource(regions[0].image_subresource)
                .extent(regions[0].image_extent);
            unsafe {
                self.device.cmd_resolve_image(
                    self.commands,
                    handle,
                    general,
                    resolved,
                    general,
                    &[region],
                )
            };
            self.barrier();
            handle = resolved;
        }
        let buffer = self.buffer(size);
        unsafe {
            self.device.cmd_copy_image_to_buffer(
                self.commands,
                handle,
                general,
                buffer.handle,
                &regions,
            )
        };
        Some(buffer)
    }

    pub fn view(&self, image: Image, view_type: vk::ImageViewType) -> vk::ImageView {
        let info = vk::ImageViewCreateInfo::default()
            .image(image.handle)
            .view_type(view_type)
            .format(image.texture.format)
            .subresource_range(whole_range(image.texture));
        self.create(&info, Device::create_image_view, Device::destroy_image_view)
    }

    pub fn sampler(&self, sampler: Sampler) -> vk::Sampler {
        let (filter, between_mips) = match sampler.linear {
            true => (vk::Filter::LINEAR, vk::SamplerMipmapMode::LINEAR),
            false => (vk::Filter::NEAREST, vk::SamplerMipmapMode::NEAREST),
        };
        let clamp = vk::SamplerAddressMode::CLAMP_TO_EDGE;
        let info = vk::SamplerCreateInfo::default()
            .min_filter(filter)
            .mag_filter(filter)
            .mipmap_mode(between_mips)
            .address_mode_u(clamp)
            .address_mode_v(clamp)
            .address_mode_w(clamp)
            .max_lod(vk::LOD_CLAMP_NONE)
            .compare_enable(sampler.compare.is_some())
            .compare_op(sampler.compare.unwrap_or_default());
        self.create(&info, Device::create_sampler, Device::destroy_sampler)
    }
}

fn aspect(texture: &Texture) -> vk::ImageAspectFlags {
    match texture.format {
        vk::Format::D32_SFLOAT => vk::ImageAspectFlags::DEPTH,
        vk::Format::S8_UINT => vk::ImageAspectFlags::STENCIL,
        _ => vk::ImageAspectFlags::COLOR,
    }
}

fn extent(texture: &Texture, mip: u32) -> vk::Extent3D {
    let [width, height, depth] = texture.extent(mip);
    vk::Extent3D {
        width,
        height,
        depth,
    }
}

fn whole_range(texture: &Texture) -> vk::ImageSubresourceRange {
    let range = vk::ImageSubresourceRange::default().aspect_mask(aspect(texture));
    range.level_count(texture.mips).layer_count(texture.layers)
}

/// One region for each mip, packed one after the other, and the size of them all.
fn copy_regions(texture: &Texture) -> (Vec<vk::BufferImageCopy>, usize) {
    let mut regions = Vec::new();
    let mut size = 0;
    for mip in 0..texture.mips {
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(aspect(texture));
        let region = vk::BufferImageCopy::default()
            .buffer_offset(size as u64)
            .image_subresource(layers.mip_level(mip).layer_count(texture.layers))
            .image_extent(extent(texture, mip));
        regions.push(region);
        size += texture.bytes_in_mip(mip);
    }
    (regions, size)
}
