//! Uniforms that the host binds: samplers, images and their kin.

use umber_types::{Dimension, ImageFormat, Origin, Resource, Role, Scalar, Type};

use crate::checker::{Checked, Checker};
use crate::features::*;
use crate::parse::{Key, Marks, Qualifiers};
use crate::scope::{Home, Variable};
use crate::ty::{Flavor, Special};

pub const BINDING_KEYS: [Key; 4] = [
    Key::Binding,
    Key::Set,
    Key::DescriptorHeap,
    Key::DescriptorStride,
];

impl Checker<'_> {
    pub(super) fn uniform(
        &mut self,
        qualifiers: &Qualifiers,
        variable: &mut Variable,
    ) -> Checked<Home> {
        let innermost = self.types.innermost(variable.ty);
        if self.records.special(innermost) == Some(Special::Counter) {
            return self.counter(qualifiers, variable);
        }
        if let Some(entry) = qualifiers.entry(Key::Location) {
            self.require(
                since(310, 430).or(UNIFORM_LOCATION),
                "a uniform's `location`",
                entry.token.span,
            )?;
            variable.location = Some(entry.number);
        }
        let mut keys = [&BINDING_KEYS[..], &[Key::Location]].concat();
        let mut marks = Marks::empty();
        match self.types[innermost] {
            Type::Image(image) if image.storage => {
                keys.push(Key::Format);
                marks = Marks::MEMORY;
                self.check_format(qualifiers, variable, image.scalar)?;
            }
            Type::Image(image) if image.dimension == Dimension::Subpass => {
                keys.push(Key::InputAttachment);
                self.require_stage(FRAGMENT, "a subpass input", variable.span)?;
                self.ensure(
                    qualifiers.has(Key::InputAttachment),
                    variable.span,
                    "a subpass input needs `layout(input_attachment_index = ...)`",
                )?;
            }
            _ if self.options.opengl
                && self.records.flavor(innermost) == Some(Flavor::Rectangle) =>
            {
                return self.lacks(variable.span, "a rectangle texture in OpenGL's SPIR-V");
            }
            Type::SampledImage(_) => {}
            Type::Image(_) if self.records.flavor(innermost).is_some() => {}
            Type::Image(_) | Type::Sampler { .. } | Type::AccelerationStructure => {
                self.require_vulkan(format!("`{}`", self.show(innermost)), variable.span)?
            }
            Type::RayQuery => return self.fail(variable.span, "a ray query can't be a uniform"),
            _ => return self.loose_uniform(qualifiers, variable),
        }
        self.allow_only(qualifiers, marks, &keys, "this uniform")?;
        let resource = Resource {
            input_attachment: qualifiers.number(Key::InputAttachment),
            format: Some(qualifiers.format().unwrap_or(ImageFormat::Unknown)),
            ..self.binding(qualifiers, variable)?
        };
        Ok(Home::Global(
            self.add_global(variable, Role::Resource(resource)),
        ))
    }

    pub(super) fn binding(
        &mut self,
        qualifiers: &Qualifiers,
        variable: &Variable,
    ) -> Checked<Resource> {
        let (binding, set) = (qualifiers.number(Key::Binding), qualifiers.number(Key::Set));
        if qualifiers.has(Key::DescriptorHeap) {
            let is_row =
                self.is_unsized(variable.ty) && !self.is_array(self.types.part(variable.ty, 0));
            let is_separate = !matches!(
                self.types[self.types.innermost(variable.ty)],
                Type::SampledImage(_)
            );
            let message = "a view of a heap is an array without a size, `binding` or `set`, and has no combined samplers";
            self.ensure(
                is_row && is_separate && binding.or(set).is_none(),
                variable.span,
                message,
            )?;
            if let Some(stride) = qualifiers.number(Key::DescriptorStride) {
                self.ensure(stride > 0, variable.span, "`descriptor_stride` can't be 0")?;
                // The caller adds the global next.
                let global = self.hir.interface.globals.next_id();
                let mark = super::raw_mark(spirv::Decoration::ArrayStride as u32, &[stride]);
                self.hir.interface.raw.decorations.push((global, mark));
            }
            return Ok(Resource {
                origin: Origin::DeviceHeap,
                ..Resource::default()
            });
        }
        let message = "`descriptor_stride` goes with `descriptor_heap`";
        self.ensure(
            !qualifiers.has(Key::DescriptorStride),
            variable.span,
            message,
        )?;
        if set.is_some_and(|set| set != 0) {
            self.require_vulkan("a `set`", variable.span)?;
        }
        let is_bound = binding.is_some() || !self.options.vulkan || self.options.assigns_bindings;
        self.ensure(
            is_bound,
            variable.span,
            "for Vulkan, this needs `layout(binding = ...)`",
        )?;
        Ok(Resource {
            binding,
            set,
            ..Resource::default()
        })
    }

    fn check_format(
        &mut self,
        qualifiers: &Qualifiers,
        variable: &Variable,
        texel: Scalar,
    ) -> Checked {
        let (span, is_es) = (variable.span, self.version.is_es());
        let Some(format) = qualifiers.format() else {
            let needs_none = variable.marks.contains(Marks::WRITE_ONLY)
                && (!is_es || self.options.vulkan)
                || self.has(with(FORMATLESS));
            return self.ensure(
                needs_none,
                span,
                "this image needs a format, such as `layout(rgba8)`",
            );
        };
        self.ensure(
            format.scalar() == Some(texel),
            span,
            format_args!(
                "the format `{}` is for another type of image",
                format.name()
            ),
        )?;
        let is_one_way = variable
            .marks
            .intersects(Marks::READ_ONLY | Marks::WRITE_ONLY);
        let is_word = format.name().starts_with("r32") || texel.bits() == 64;
        self.ensure(
            !is_es || is_one_way || is_word,
            span,
            "in GLSL ES, an image of this format must be `readonly` or `writeonly`",
        )
    }
}
