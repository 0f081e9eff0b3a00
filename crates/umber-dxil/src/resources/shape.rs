//! What Direct3D calls a resource: its class, its kind, and what a descriptor for it must hold.

use bitflags::bitflags;
use umber_types::{
    Buffer, BufferKind, Dimension, Global, GlobalFlags, Image, ImageFormat, Layouts, Resource,
    Scalar, Texels, Type, Types,
};

/// The numbers are DXIL's, here and in [`Kind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    Srv,
    Uav,
    Cbv,
    Sampler,
}

impl Class {
    /// The letter of its registers.
    pub fn letter(self) -> char {
        ['t', 'u', 'b', 's'][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Texture1D = 1,
    Texture2D,
    Texture2DMS,
    Texture3D,
    TextureCube,
    Texture1DArray,
    Texture2DArray,
    Texture2DMSArray,
    TextureCubeArray,
    TypedBuffer,
    RawBuffer,
    StructuredBuffer,
    ConstantBuffer,
    Sampler,
    TextureBuffer,
    AccelerationStructure,
    Feedback2D,
    Feedback2DArray,
}

impl Kind {
    /// Whether its texels have a format.
    pub fn is_typed(self) -> bool {
        self as u8 <= Self::TypedBuffer as u8
    }

    pub fn is_multisampled(self) -> bool {
        matches!(self, Self::Texture2DMS | Self::Texture2DMSArray)
    }

    pub fn is_raw_or_structured(self) -> bool {
        matches!(self, Self::RawBuffer | Self::StructuredBuffer)
    }

    pub fn is_feedback(self) -> bool {
        matches!(self, Self::Feedback2D | Self::Feedback2DArray)
    }
}

bitflags! {
    /// The bits of a UAV are those of `RDAT`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u32 {
        const COHERENT = 1;
        const COUNTER = 1 << 1;
        const RASTERIZER_ORDERED = 1 << 2;
        const ATOMICS_64 = 1 << 4;
        /// Of a sampler.
        const COMPARES = 1 << 8;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub class: Class,
    pub kind: Kind,
    pub traits: Traits,
    /// A typed resource's texel.
    pub scalar: Scalar,
    pub lanes: u8,
    pub texels: Texels,
    pub samples: u32,
    /// A structured buffer's stride, or a constant buffer's size.
    pub bytes: u32,
    /// That of a structured buffer's struct or matrix; or 1.
    pub alignment: u32,
}

impl Shape {
    fn new(class: Class, kind: Kind) -> Self {
        Self {
            class,
            kind,
            traits: Traits::empty(),
            scalar: Scalar::U32,
            lanes: 1,
            texels: Texels::Plain,
            samples: 0,
            bytes: 0,
            alignment: 1,
        }
    }

    pub(super) fn sampler(compares: bool) -> Self {
        let mut shape = Self::new(Class::Sampler, Kind::Sampler);
        shape.traits.set(Traits::COMPARES, compares);
        shape
    }

    /// Of a combined sampler, that of its image. `None` for what Direct3D has no descriptor for.
    pub(super) fn of(global: &Global, types: &Types, layouts: &mut Layouts) -> Option<Self> {
        let resource = global.role.resource()?;
        let mut shape = match types[types.innermost(global.ty)] {
            Type::Image(image) | Type::SampledImage(image) => Self::image(image, resource),
            Type::Sampler { comparison } => Self::sampler(comparison),
            Type::Buffer(buffer) => Self::buffer(buffer, global.flags, types, layouts),
            Type::AccelerationStructure => Self::new(Class::Srv, Kind::AccelerationStructure),
            _ => return None,
        };
        if shape.class == Class::Uav {
            let has = |flags| global.flags.intersects(flags);
            let is_coherent = has(GlobalFlags::COHERENT | GlobalFlags::VOLATILE);
            shape.traits.set(Traits::COHERENT, is_coherent);
            let is_ordered = has(GlobalFlags::RASTERIZER_ORDERED);
            shape.traits.set(Traits::RASTERIZER_ORDERED, is_ordered);
        }
        Some(shape)
    }

    fn image(image: Image, resource: &Resource) -> Self {
        use Dimension::*;
        let is_feedback = matches!(
            resource.texels,
            Texels::MinMipFeedback | Texels::RegionFeedback
        );
        let [single, arrayed] = match image.dimension {
            _ if is_feedback => [Kind::Feedback2D, Kind::Feedback2DArray],
            D1 => [Kind::Texture1D, Kind::Texture1DArray],
            D2 | Subpass if image.multisampled => [Kind::Texture2DMS, Kind::Texture2DMSArray],
            D2 | Subpass => [Kind::Texture2D, Kind::Texture2DArray],
            D3 => [Kind::Texture3D; 2],
            // No UAV is a cube: its faces are layers.
            Cube if image.storage => [Kind::Texture2DArray; 2],
            Cube => [Kind::TextureCube, Kind::TextureCubeArray],
            Buffer => [Kind::TypedBuffer; 2],
        };
        let class = match image.storage || is_feedback {
            true => Class::Uav,
            false => Class::Srv,
        };
        let format = resource.format.filter(|&it| it != ImageFormat::Unknown);
        let (lanes, texels) = format.map_or((image.lanes, resource.texels), texel_of);
        Self {
            scalar: image.scalar,
            lanes,
            texels,
            samples: resource.samples,
            ..Self::new(class, if image.arrayed { arrayed } else { single })
        }
    }

    fn buffer(buffer: Buffer, flags: GlobalFlags, types: &Types, layouts: &mut Layouts) -> Self {
        let class = match buffer.writable && !flags.contains(GlobalFlags::READ_ONLY) {
            true => Class::Uav,
            false => Class::Srv,
        };
        let mut layout = |ty, matrix| layouts.of(types, ty, buffer.rule, matrix);
        match buffer.kind {
            BufferKind::Constant | BufferKind::PushConstant | BufferKind::ShaderRecord => Self {
                bytes: layout(buffer.block, None).size,
                ..Self::new(Class::Cbv, Kind::ConstantBuffer)
            },
            BufferKind::Texture => Self {
                bytes: layout(buffer.block, None).size,
                ..Self::new(Class::Srv, Kind::TextureBuffer)
            },
            BufferKind::Bytes | BufferKind::Storage => Self::new(class, Kind::RawBuffer),
            BufferKind::Structured | BufferKind::Counted => {
                let elements = types.members(buffer.block)[0];
                let array = layout(elements.ty, elements.matrix);
                let holds_structs = matches!(
                    types[types.part(elements.ty, 0)],
                    Type::Struct(_) | Type::Matrix { .. }
                );
                Self {
                    bytes: array.stride,
                    alignment: if holds_structs { array.alignment } else { 1 },
                    ..Self::new(class, Kind::StructuredBuffer)
                }
            }
        }
    }

    /// DXIL's number for a texel's scalar. Bools and 64-bit scalars are stored as `uint`s.
    pub fn component_type(&self) -> u32 {
        use Scalar::*;
        match (self.scalar, self.texels) {
            (I16 | MinI16, _) => 2,
            (U16 | MinU16, _) => 3,
            (I32, _) => 4,
            // The validator refuses the numbers of normalized halves.
            (F16 | MinF16 | F32, Texels::Snorm) => 13,
            (F16 | MinF16 | F32, Texels::Unorm) => 14,
            (F16 | MinF16, _) => 8,
            (F32, _) => 9,
            _ => 5,
        }
    }

    pub(super) fn feedback_type(&self) -> u32 {
        u32::from(self.texels == Texels::RegionFeedback)
    }

    /// The two words that `annotateHandle` takes.
    pub(super) fn properties(&self) -> [u32; 2] {
        let has = |traits| u32::from(self.traits.intersects(traits));
        let first = self.kind as u32
            | self.alignment.ilog2() << 8
            | u32::from(self.class == Class::Uav) << 12
            | has(Traits::RASTERIZER_ORDERED) << 13
            | has(Traits::COHERENT) << 14
            | has(Traits::COUNTER | Traits::COMPARES) << 15;
        let second = match self.kind {
            kind if kind.is_typed() => {
                self.component_type() | u32::from(self.lanes) << 8 | (self.samples & 0xff) << 16
            }
            kind if kind.is_feedback() => self.feedback_type(),
            _ => self.bytes,
        };
        [first, second]
    }

    /// Its type in `PSV0`.
    pub(super) fn pipeline_type(&self) -> u32 {
        let of_srv = match self.kind {
            Kind::Sampler => return 1,
            Kind::ConstantBuffer => return 2,
            Kind::StructuredBuffer if self.traits.contains(Traits::COUNTER) => return 9,
            Kind::RawBuffer | Kind::AccelerationStructure => 4,
            Kind::StructuredBuffer => 5,
            _ => 3,
        };
        of_srv + 3 * u32::from(self.class == Class::Uav)
    }
}

/// The channels of a format, and how it reads as floats: OpenGL's name for it says both.
fn texel_of(format: ImageFormat) -> (u8, Texels) {
    let (name, texels) = match format.name().strip_suffix("_snorm") {
        Some(name) => (name, Texels::Snorm),
        None if format.name().ends_with(['f', 'i']) => (format.name(), Texels::Plain),
        None => (format.name(), Texels::Unorm),
    };
    (name.matches(['r', 'g', 'b', 'a']).count() as u8, texels)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_gives_its_channels_and_its_range() {
        for (format, texel) in [
            (ImageFormat::R32f, (1, Texels::Plain)),
            (ImageFormat::R11fG11fB10f, (3, Texels::Plain)),
            (ImageFormat::Rgb10A2, (4, Texels::Unorm)),
            (ImageFormat::Rgb10A2ui, (4, Texels::Plain)),
            (ImageFormat::Rg8Snorm, (2, Texels::Snorm)),
        ] {
            assert_eq!(texel_of(format), texel, "{format:?}");
        }
    }
}
