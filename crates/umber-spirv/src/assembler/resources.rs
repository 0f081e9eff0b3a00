//! The variables and types of resources, as hosts reflect on them.

use spirv::{Capability, Decoration, Dim, ImageFormat, Op, StorageClass, Word};
use umber_base::Name;
use umber_types::{
    Buffer, BufferKind, Dimension, Global, GlobalId, Image, Interface, LayoutRule, Member, Scalar,
    Type, TypeId,
};

use super::{Assembler, Storage, Variable};
use crate::Version;
use crate::features::Extension;
use crate::interface::Plan;

/// What a buffer's other variables show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    Counter,
    /// Its bytes as an array of this scalar, for atomics that words can't serve.
    As(Scalar),
}

/// What an image's texels are read as: Vulkan has none that are narrow, and no bools.
pub fn texel_scalar(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::I64 | Scalar::U64 => scalar,
        _ if scalar.is_float() => Scalar::F32,
        _ if scalar.is_signed() => Scalar::I32,
        _ => Scalar::U32,
    }
}

/// The format that hosts expect of an image that names none.
fn inferred_format(image: Image) -> ImageFormat {
    use ImageFormat::*;
    let by_lanes = match image.scalar {
        Scalar::F32 => [R32f, Rg32f, Unknown, Rgba32f],
        Scalar::I32 => [R32i, Rg32i, Unknown, Rgba32i],
        Scalar::U32 => [R32ui, Rg32ui, Unknown, Rgba32ui],
        Scalar::MinF16 => [R16f, Rg16f, Unknown, Rgba16f],
        Scalar::MinI16 => [R16i, Rg16i, Unknown, Rgba16i],
        Scalar::MinU16 => [R16ui, Rg16ui, Unknown, Rgba16ui],
        Scalar::I64 => [R64i, Unknown, Unknown, Unknown],
        Scalar::U64 => [R64ui, Unknown, Unknown, Unknown],
        _ => [Unknown; 4],
    };
    by_lanes[usize::from(image.lanes.clamp(1, 4)) - 1]
}

/// Whether each device has the format for storage, or it comes with 64-bit texels.
fn is_basic(format: ImageFormat) -> bool {
    use ImageFormat::*;
    matches!(
        format,
        Unknown
            | Rgba32f
            | Rgba16f
            | R32f
            | Rgba8
            | Rgba8Snorm
            | Rgba32i
            | Rgba16i
            | Rgba8i
            | R32i
            | Rgba32ui
            | Rgba16ui
            | Rgba8ui
            | R32ui
            | R64i
            | R64ui
    )
}

impl Assembler<'_> {
    pub fn image_format(&self, global: &Global, image: Image) -> ImageFormat {
        let is_inferred = image.storage || image.dimension == Dimension::Buffer;
        let resource = global.role.resource();
        let image = match resource.is_some_and(|resource| resource.has_half_texels) {
            true => Image {
                scalar: Scalar::MinF16,
                ..image
            },
            false => image,
        };
        match resource.and_then(|resource| resource.format) {
            Some(format) => ImageFormat::from_u32(format as u32).unwrap_or(ImageFormat::Unknown),
            None if is_inferred && !self.options.unknown_image_format => inferred_format(image),
            None => ImageFormat::Unknown,
        }
    }

    pub fn image_type(&mut self, global: &Global, image: Image) -> Word {
        use Capability::*;
        let (dim, capabilities) = match image.dimension {
            Dimension::D1 => (Dim::Dim1D, Some([Sampled1D, Image1D])),
            Dimension::D2 => (Dim::Dim2D, None),
            Dimension::D3 => (Dim::Dim3D, None),
            Dimension::Cube => (
                Dim::DimCube,
                image.arrayed.then_some([SampledCubeArray, ImageCubeArray]),
            ),
            Dimension::Buffer => (Dim::DimBuffer, Some([SampledBuffer, ImageBuffer])),
            Dimension::Subpass => (Dim::DimSubpassData, Some([InputAttachment; 2])),
        };
        let (format, scalar) = (self.image_format(global, image), texel_scalar(image.scalar));
        let stores_samples = image.storage && image.multisampled;
        let needs = [
            capabilities.map(|pair| pair[usize::from(image.storage)]),
            stores_samples.then_some(StorageImageMultisample),
            (stores_samples && image.arrayed).then_some(ImageMSArray),
            (!is_basic(format)).then_some(StorageImageExtendedFormats),
            (scalar.bits() == 64 || matches!(format, ImageFormat::R64i | ImageFormat::R64ui))
                .then_some(Int64ImageEXT),
        ];
        needs
            .into_iter()
            .flatten()
            .for_each(|capability| self.require(capability));
        if image.scalar == Scalar::F64 {
            self.unsupported("an image of doubles");
        }
        let operands = [
            self.ty(TypeId::of(scalar, 1)),
            dim as Word,
            image.depth.map_or(2, Word::from),
            image.arrayed.into(),
            image.multisampled.into(),
            1 + Word::from(image.storage || image.dimension == Dimension::Subpass),
            format as Word,
        ];
        self.unique_type(Op::TypeImage as Word, &operands)
    }

    pub fn sampled_image_type(&mut self, image: Word) -> Word {
        self.unique_type(Op::TypeSampledImage as Word, &[image])
    }

    /// Whether a global's descriptors hold an image and a sampler.
    pub fn is_combined(&self, global: &Global) -> bool {
        match self.types[self.types.innermost(global.ty)] {
            // Only OpenGL's typed buffers have a sampler, whatever a language calls them.
            Type::Image(image) | Type::SampledImage(image)
                if image.dimension == Dimension::Buffer =>
            {
                self.options.opengl && !image.storage
            }
            Type::Image(_) => global
                .role
                .resource()
                .is_some_and(|resource| resource.combined),
            Type::SampledImage(_) => true,
            _ => false,
        }
    }

    /// The type of one descriptor of a global that is no buffer.
    pub fn descriptor_type(&mut self, global: &Global) -> Word {
        let ty = self.types.innermost(global.ty);
        let (Type::Image(image) | Type::SampledImage(image)) = self.types[ty] else {
            return self.ty(ty);
        };
        let image = self.image_type(global, image);
        if self.is_combined(global) {
            self.sampled_image_type(image)
        } else {
            image
        }
    }

    pub(super) fn declare_resource(
        &mut self,
        interface: &Interface,
        plan: &Plan,
        id: GlobalId,
    ) -> Variable {
        let (global, names) = (&interface.globals[id], self.names);
        let (class, one) = match self.types[self.types.innermost(global.ty)] {
            Type::Buffer(buffer) => self.buffer_type(buffer, self.storage_of(id)),
            _ => (StorageClass::UniformConstant, self.descriptor_type(global)),
        };
        let pointee = self.descriptor_array(global.ty, one);
        let variable = self.declare_variable(class, pointee, None, &names[global.name]);
        self.mark_resource(variable.id, global.flags);
        plan.decorate_resource(self, interface, id, variable.id, false);
        self.decorate_raw(interface, id, variable.id);
        variable
    }

    pub(super) fn declare_view(
        &mut self,
        interface: &Interface,
        plan: &Plan,
        id: GlobalId,
        view: View,
    ) -> Variable {
        let (global, names) = (&interface.globals[id], self.names);
        let (member, prefix) = match view {
            View::Counter => (TypeId::U32, "counter.var."),
            View::As(scalar) => (
                self.types.intern(Type::RuntimeArray(TypeId::of(scalar, 1))),
                "",
            ),
        };
        let buffer = Buffer {
            kind: BufferKind::Storage,
            writable: true,
            rule: LayoutRule::Std430,
            block: self
                .types
                .declare_struct(Name::EMPTY, vec![Member::new(Name::EMPTY, member)]),
        };
        let (class, block) = self.buffer_type(buffer, Storage::default());
        let pointee = self.descriptor_array(global.ty, block);
        let name = format!("{prefix}{}", &names[global.name]);
        let variable = self.declare_variable(class, pointee, None, &name);
        if view == View::Counter {
            self.name(block, "type.ACSBuffer.counter");
            self.member_name(block, 0, "counter");
        } else {
            let whole = self.global(interface, plan, id);
            self.decorate_once(whole.id, Decoration::Aliased, &[]);
            self.decorate(variable.id, Decoration::Aliased, &[]);
        }
        self.mark_resource(variable.id, global.flags);
        plan.decorate_resource(self, interface, id, variable.id, view == View::Counter);
        variable
    }

    /// The storage class and the block of a buffer.
    pub fn buffer_type(&mut self, buffer: Buffer, storage: Storage) -> (StorageClass, Word) {
        let known = self.buffer_types.get(&(buffer, storage)).copied();
        known.unwrap_or_else(|| {
            let declared = self.declare_buffer_type(buffer, storage);
            self.buffer_types.insert((buffer, storage), declared);
            declared
        })
    }

    fn declare_buffer_type(&mut self, buffer: Buffer, storage: Storage) -> (StorageClass, Word) {
        let rule = Some(buffer.rule);
        let block = self.block_type(buffer.block, Storage { rule, ..storage });
        let class = match buffer.kind {
            BufferKind::Constant => StorageClass::Uniform,
            BufferKind::PushConstant => StorageClass::PushConstant,
            BufferKind::ShaderRecord => StorageClass::ShaderRecordBufferKHR,
            _ => StorageClass::StorageBuffer,
        };
        self.require_narrow_access(block, class);
        let is_storage = class == StorageClass::StorageBuffer;
        if is_storage && !buffer.writable {
            let count = self.types.members(buffer.block).len() as u32;
            for member in 0..self.member_position(buffer.block, count) {
                self.decorate_member(block.id, member, Decoration::NonWritable, &[]);
            }
        }
        // Bytes can be reached only through the newer storage class.
        let is_older = self.version() < Version::V1_4 && !block.has_bytes();
        if is_storage && is_older {
            self.decorate(block.id, Decoration::BufferBlock, &[]);
            return (StorageClass::Uniform, block.id);
        }
        if is_storage {
            self.require_extension(Extension::StorageBufferClass);
        }
        self.decorate(block.id, Decoration::Block, &[]);
        (class, block.id)
    }

    /// `one` as often as `ty` has handles. Vulkan's arrays of descriptors have one dimension.
    fn descriptor_array(&mut self, ty: TypeId, one: Word) -> Word {
        let length = match self.types[ty] {
            Type::Array { element, length } if !self.types.is_aggregate(element) => {
                self.constant(length)
            }
            Type::Array { .. } => self.u32(self.types.facts(ty).leaves),
            Type::RuntimeArray(_) => {
                self.require(Capability::RuntimeDescriptorArray);
                return self.unique_type(Op::TypeRuntimeArray as Word, &[one]);
            }
            _ => return one,
        };
        self.unique_type(Op::TypeArray as Word, &[one, length])
    }
}
