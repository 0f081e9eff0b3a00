//! Records a draw: one render pass with one subpass, and a graphics pipeline for it.

use ash::{Device, ext, vk};

use super::Program;
use super::device::Gpu;
use super::memory::{Image, Resources};
use crate::run::value::pack;
use crate::run::work::{Draw, Stage};

impl Program<'_> {
    pub(super) fn draw(&self, draw: &Draw, resources: &Resources) {
        let Gpu {
            instance,
            device,
            commands,
            ..
        } = self.gpu;
        let (pass, area) = self.begin_render_pass(draw, resources);
        self.bind(
            vk::PipelineBindPoint::GRAPHICS,
            self.graphics_pipeline(draw, pass, area),
        );
        for (location, (.., values)) in (0..).zip(&draw.attributes) {
            let buffer = self
                .gpu
                .buffer_of(&pack(values, |name| resources.address(name)));
            unsafe { device.cmd_bind_vertex_buffers(*commands, location, &[buffer.handle], &[0]) };
        }
        let Draw {
            vertices,
            instances,
            ..
        } = draw;
        unsafe {
            if draw.stages.contains(&Stage::Mesh) {
                ext::mesh_shader::Device::new(instance, device).cmd_draw_mesh_tasks(
                    *commands,
                    vertices.end,
                    1,
                    1,
                );
            } else {
                let (count, instance_count) = (vertices.len() as u32, instances.len() as u32);
                device.cmd_draw(
                    *commands,
                    count,
                    instance_count,
                    vertices.start,
                    instances.start,
                );
            }
            device.cmd_end_render_pass(*commands);
        }
    }

    fn begin_render_pass(
        &self,
        draw: &Draw,
        resources: &Resources,
    ) -> (vk::RenderPass, vk::Rect2D) {
        let unused = vk::AttachmentReference {
            attachment: vk::ATTACHMENT_UNUSED,
            layout: vk::ImageLayout::GENERAL,
        };
        let mut images = Vec::new();
        let mut attach = |name: &str| {
            images.push(resources.image(name));
            unused.attachment(images.len() as u32 - 1)
        };
        let colors: Vec<_> = (0..draw.targets.len())
            .map(|index| attach(&format!("target{index}")))
            .collect();
        let depth = draw.depth.as_ref().map_or(unused, |_| attach("depth"));
        let mut inputs = Vec::new();
        for descriptor in self.modules.iter().flat_map(|module| &module.descriptors) {
            if let Some(index) = descriptor.input_attachment {
                inputs.resize(inputs.len().max(index as usize + 1), unused);
                inputs[index as usize] = attach(&descriptor.name);
            }
        }
        let subpass = vk::SubpassDescription::default()
            .color_attachments(&colors)
            .depth_stencil_attachment(&depth)
            .input_attachments(&inputs);
        let pass = self.render_pass(subpass, &images, draw.view_mask);

        let first = images[0].texture;
        let [width, height, _] = first.extent(0);
        let views: Vec<_> = images
            .iter()
            .map(|image| self.gpu.view(*image, vk::ImageViewType::TYPE_2D_ARRAY))
            .collect();
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(pass)
            .attachments(&views);
        let info = info
            .width(width)
            .height(height)
            .layers(if draw.view_mask == 0 { first.layers } else { 1 });
        let framebuffer = self.gpu.create(
            &info,
            Device::create_framebuffer,
            Device::destroy_framebuffer,
        );
        let area = vk::Extent2D { width, height }.into();
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(pass)
            .framebuffer(framebuffer)
            .render_area(area);
        unsafe {
            self.gpu.device.cmd_begin_render_pass(
                self.gpu.commands,
                &info,
                vk::SubpassContents::INLINE,
            )
        };
        (pass, area)
    }

    fn render_pass(
        &self,
        subpass: vk::SubpassDescription,
        images: &[Image],
        view_mask: u32,
    ) -> vk::RenderPass {
        // The default operations load and store.
        let describe = |image: &Image| {
            vk::AttachmentDescription::default()
                .format(image.texture.format)
                .samples(vk::SampleCountFlags::from_raw(image.texture.samples))
                .initial_layout(vk::ImageLayout::GENERAL)
                .final_layout(vk::ImageLayout::GENERAL)
        };
        let attachments: Vec<_> = images.iter().map(describe).collect();
        let (subpasses, view_masks) = ([subpass], [view_mask]);
        let mut views = vk::RenderPassMultiviewCreateInfo::default().view_masks(&view_masks);
        let info = vk::RenderPassCreateInfo::default()
            .attachments(&attachments)
            .subpasses(&subpasses)
            .push_next(&mut views);
        self.gpu.create(
            &info,
            Device::create_render_pass,
            Device::destroy_render_pass,
        )
    }

    fn graphics_pipeline(
        &self,
        draw: &Draw,
        pass: vk::RenderPass,
        area: vk::Rect2D,
    ) -> vk::Pipeline {
        let (bindings, attributes) = vertex_inputs(draw);
        let inputs = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(draw.topology);
        let patches = vk::PipelineTessellationStateCreateInfo::default()
            .patch_control_points(draw.patch_size);
        let (width, height) = (area.extent.width as f32, area.extent.height as f32);
        let whole = vk::Viewport::default()
            .width(width)
            .height(height)
            .max_depth(1.0);
        let (viewports, scissors) = ([whole, whole.x(width / 2.0).width(width / 2.0)], [area; 2]);
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples = vk::SampleCountFlags::from_raw(draw.targets[0].samples);
        let multisample =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(samples);
        let depth_stencil = always_write_depth_and_stencil();
        let blends = vec![blend(draw.dual_source); draw.targets.len()];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&self.stages)
            .vertex_input_state(&inputs)
            .input_assembly_state(&assembly)
            .tessellation_state(&patches)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth_stencil)
            .color_blend_state(&blend)
            .layout(self.layout)
            .render_pass(pass);
        let created = unsafe {
            self.gpu
                .device
                .create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
        };
        created.expect("a graphics pipeline")[0]
    }
}

/// Each location reads a buffer of its own.
fn vertex_inputs(
    draw: &Draw,
) -> (
    Vec<vk::VertexInputBindingDescription>,
    Vec<vk::VertexInputAttributeDescription>,
) {
    let describe = |(location, &(format, stride, _)): (u32, &(vk::Format, u32, _))| {
        let binding = vk::VertexInputBindingDescription::default()
            .binding(location)
            .stride(stride);
        (
            binding,
            vk::VertexInputAttributeDescription {
                location,
                binding: location,
                format,
                offset: 0,
            },
        )
    };
    (0..).zip(&draw.attributes).map(describe).unzip()
}

fn always_write_depth_and_stencil() -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    let stencil = vk::StencilOpState::default()
        .compare_op(vk::CompareOp::ALWAYS)
        .pass_op(vk::StencilOp::REPLACE)
        .write_mask(0xff);
    vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(true)
        .depth_write_enable(true)
        .depth_compare_op(vk::CompareOp::ALWAYS)
        .stencil_test_enable(true)
        .front(stencil)
        .back(stencil)
}

fn blend(dual_source: bool) -> vk::PipelineColorBlendAttachmentState {
    vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::RGBA)
        .blend_enable(dual_source)
        .src_color_blend_factor(vk::BlendFactor::SRC1_COLOR)
        .src_alpha_blend_factor(vk::BlendFactor::SRC1_ALPHA)
}
