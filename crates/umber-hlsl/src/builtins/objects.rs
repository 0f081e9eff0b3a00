//! The table of object types, and what follows from an object's dimensions.

use bitflags::bitflags;
use umber_types::{Dimension, Image, Texels};

use super::Namespace;
use super::lower::images::{extent_lanes, has_levels};
use super::row::{Kind, Pattern, Row, Slot};
use crate::ast::Modifiers;
use crate::check::{Checker, TemplateArg, Ty, Value};
use crate::scalar::Scalar;

/// A row of the table of object types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectKind(u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// A texture, a typed buffer or a subpass input. The image's texel is the template argument's to say.
    Image(Image),
    /// A texture with its sampler.
    Combined(Image),
    Feedback {
        arrayed: bool,
    },
    Sampler {
        comparison: bool,
    },
    Structured {
        writable: bool,
    },
    Append,
    Consume,
    Bytes {
        writable: bool,
    },
    Constants,
    TextureConstants,
    Scene,
    Query,
    Stream,
    Patch,
    Pointer,
    /// `vk::SpirvType` and its kin.
    Spirv(SpirvFamily),
    /// An input or an output of a work graph's node.
    Node,
    /// A leftover of the effects framework, which has no meaning.
    Effect,
    /// A descriptor heap, and what indexing one gives. The latter converts to any resource.
    Heap {
        samplers: bool,
    },
    Descriptor {
        samplers: bool,
    },
    /// `texture.mips` or `texture.sample`, and what indexing that gives.
    Layers,
    Layer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpirvFamily {
    Sized,
    Opaque,
    Constant,
    Literal,
    Numbered,
    ResultId,
}

bitflags! {
    /// The groups of objects that share methods.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Forms: u32 {
        const LINE = 1;
        const PLANE = 1 << 1;
        const VOLUME = 1 << 2;
        const CUBE = 1 << 3;
        const MULTISAMPLED = 1 << 4;
        /// A typed buffer or a writable texture.
        const TEXELS = 1 << 5;
        const SUBPASS = 1 << 6;
        const FEEDBACK = 1 << 7;
        const RO_STRUCTURED = 1 << 8;
        const COUNTED = 1 << 9;
        const APPEND = 1 << 10;
        const CONSUME = 1 << 11;
        const RO_BYTES = 1 << 12;
        const RW_BYTES = 1 << 13;
        const QUERY = 1 << 14;
        const STREAM = 1 << 15;
        const POINTER = 1 << 16;

        const GATHERED = Self::PLANE.bits() | Self::CUBE.bits();
        const COMPARED = Self::GATHERED.bits() | Self::LINE.bits();
        const SAMPLED = Self::COMPARED.bits() | Self::VOLUME.bits();
        const MEASURED = Self::SAMPLED.bits() | Self::MULTISAMPLED.bits() | Self::TEXELS.bits();
        const FETCHED = Self::MEASURED.bits() & !Self::CUBE.bits();
        const STRUCTURED = Self::RO_STRUCTURED.bits() | Self::COUNTED.bits();
        const STRIDED = Self::STRUCTURED.bits() | Self::APPEND.bits() | Self::CONSUME.bits();
        const APPENDED = Self::APPEND.bits() | Self::STREAM.bits();
        const BYTES = Self::RO_BYTES.bits() | Self::RW_BYTES.bits();
    }
}

const ARRAY: u8 = 1;
const MS: u8 = 2;
const RW: u8 = 4;

const fn shape(dimension: Dimension, traits: u8) -> Image {
    Image {
        dimension,
        arrayed: traits & ARRAY != 0,
        multisampled: traits & MS != 0,
        storage: traits & RW != 0,
        depth: None,
        scalar: umber_types::Scalar::F32,
        lanes: 4,
    }
}

const fn image(dimension: Dimension, traits: u8) -> Family {
    Family::Image(shape(dimension, traits))
}

const fn combined(dimension: Dimension, traits: u8) -> Family {
    Family::Combined(shape(dimension, traits))
}

/// Names in `vk` start with that. Those that start with a dot can't be written.
#[rustfmt::skip]
static OBJECTS: &[(&str, Family)] = {
    use Dimension::*;
    &[
        ("Texture1D", image(D1, 0)),
        ("Texture1DArray", image(D1, ARRAY)),
        ("Texture2D", image(D2, 0)),
        ("Texture2DArray", image(D2, ARRAY)),
        ("Texture2DMS", image(D2, MS)),
        ("Texture2DMSArray", image(D2, MS | ARRAY)),
        ("Texture3D", image(D3, 0)),
        ("TextureCube", image(Cube, 0)),
        ("TextureCubeArray", image(Cube, ARRAY)),
        ("Buffer", image(Buffer, 0)),
        ("RWTexture1D", image(D1, RW)),
        ("RWTexture1DArray", image(D1, RW | ARRAY)),
        ("RWTexture2D", image(D2, RW)),
        ("RWTexture2DArray", image(D2, RW | ARRAY)),
        ("RWTexture2DMS", image(D2, RW | MS)),
        ("RWTexture2DMSArray", image(D2, RW | MS | ARRAY)),
        ("RWTexture3D", image(D3, RW)),
        ("RWBuffer", image(Buffer, RW)),
        ("SamplerState", Family::Sampler { comparison: false }),
        ("SamplerComparisonState", Family::Sampler { comparison: true }),
        ("StructuredBuffer", Family::Structured { writable: false }),
        ("RWStructuredBuffer", Family::Structured { writable: true }),
        ("AppendStructuredBuffer", Family::Append),
        ("ConsumeStructuredBuffer", Family::Consume),
        ("ByteAddressBuffer", Family::Bytes { writable: false }),
        ("RWByteAddressBuffer", Family::Bytes { writable: true }),
        ("ConstantBuffer", Family::Constants),
        ("TextureBuffer", Family::TextureConstants),
        ("RasterizerOrderedTexture1D", image(D1, RW)),
        ("RasterizerOrderedTexture1DArray", image(D1, RW | ARRAY)),
        ("RasterizerOrderedTexture2D", image(D2, RW)),
        ("RasterizerOrderedTexture2DArray", image(D2, RW | ARRAY)),
        ("RasterizerOrderedTexture3D", image(D3, RW)),
        ("RasterizerOrderedBuffer", image(Buffer, RW)),
        ("RasterizerOrderedStructuredBuffer", Family::Structured { writable: true }),
        ("RasterizerOrderedByteAddressBuffer", Family::Bytes { writable: true }),
        ("FeedbackTexture2D", Family::Feedback { arrayed: false }),
        ("FeedbackTexture2DArray", Family::Feedback { arrayed: true }),
        ("RaytracingAccelerationStructure", Family::Scene),
        ("RayQuery", Family::Query),
        ("PointStream", Family::Stream),
        ("LineStream", Family::Stream),
        ("TriangleStream", Family::Stream),
        ("InputPatch", Family::Patch),
        ("OutputPatch", Family::Patch),
        ("EmptyNodeInput", Family::Node),
        ("DispatchNodeInputRecord", Family::Node),
        ("RWDispatchNodeInputRecord", Family::Node),
        ("GroupNodeInputRecords", Family::Node),
        ("RWGroupNodeInputRecords", Family::Node),
        ("ThreadNodeInputRecord", Family::Node),
        ("RWThreadNodeInputRecord", Family::Node),
        ("NodeOutput", Family::Node),
        ("EmptyNodeOutput", Family::Node),
        ("NodeOutputArray", Family::Node),
        ("EmptyNodeOutputArray", Family::Node),
        ("ThreadNodeOutputRecords", Family::Node),
        ("GroupNodeOutputRecords", Family::Node),
        ("SubpassInput", image(Subpass, 0)),
        ("SubpassInputMS", image(Subpass, MS)),
        ("vk::SampledTexture1D", combined(D1, 0)),
        ("vk::SampledTexture1DArray", combined(D1, ARRAY)),
        ("vk::SampledTexture2D", combined(D2, 0)),
        ("vk::SampledTexture2DArray", combined(D2, ARRAY)),
        ("vk::SampledTexture2DMS", combined(D2, MS)),
        ("vk::SampledTexture2DMSArray", combined(D2, MS | ARRAY)),
        ("vk::SampledTexture3D", combined(D3, 0)),
        ("vk::SampledTextureCUBE", combined(Cube, 0)),
        ("vk::SampledTextureCUBEArray", combined(Cube, ARRAY)),
        ("vk::BufferPointer", Family::Pointer),
        ("vk::SpirvType", Family::Spirv(SpirvFamily::Sized)),
        ("vk::SpirvOpaqueType", Family::Spirv(SpirvFamily::Opaque)),
        ("vk::integral_constant", Family::Spirv(SpirvFamily::Constant)),
        ("vk::Literal", Family::Spirv(SpirvFamily::Literal)),
        ("vk::ext_type", Family::Spirv(SpirvFamily::Numbered)),
        ("vk::ext_result_id", Family::Spirv(SpirvFamily::ResultId)),
        (".effect object", Family::Effect),
        (".resource heap", Family::Heap { samplers: false }),
        (".sampler heap", Family::Heap { samplers: true }),
        (".resource descriptor", Family::Descriptor { samplers: false }),
        (".sampler descriptor", Family::Descriptor { samplers: true }),
        (".layers", Family::Layers),
        (".layer", Family::Layer),
    ]
};

/// The names of the object types in a namespace.
pub fn names(namespace: Namespace) -> impl Iterator<Item = (&'static str, ObjectKind)> {
    (0..).zip(OBJECTS).filter_map(move |(index, &(name, _))| {
        let name = match namespace {
            Namespace::Global => {
                Some(name).filter(|name| !matches!(name.as_bytes()[0], b'.' | b'v'))
            }
            Namespace::Vk => name.strip_prefix("vk::"),
            Namespace::Dx => None,
        };
        Some((name?, ObjectKind(index)))
    })
}

impl ObjectKind {
    /// The first kind of a family.
    pub(super) fn of(family: Family) -> Self {
        let index = OBJECTS.iter().position(|(_, own)| *own == family);
        Self(index.expect("each family has a row") as u8)
    }

    pub fn name(self) -> &'static str {
        OBJECTS[usize::from(self.0)].0.trim_start_matches('.')
    }

    pub fn family(self) -> Family {
        OBJECTS[usize::from(self.0)].1
    }

    /// The letter of its registers, if it is a resource.
    pub fn register(self) -> Option<u8> {
        let letter = |writable| if writable { b'u' } else { b't' };
        Some(match self.family() {
            Family::Image(image) => letter(image.storage),
            Family::Structured { writable } | Family::Bytes { writable } => letter(writable),
            Family::Append | Family::Consume | Family::Feedback { .. } => b'u',
            Family::Combined(_) | Family::TextureConstants | Family::Scene => b't',
            Family::Sampler { .. } => b's',
            Family::Constants => b'b',
            _ => return None,
        })
    }
}

impl Family {
    pub fn image(self) -> Option<Image> {
        match self {
            Self::Image(image) | Self::Combined(image) => Some(image),
            Self::Feedback { arrayed } => Some(Image {
                arrayed,
                scalar: umber_types::Scalar::U32,
                lanes: 1,
                ..shape(Dimension::D2, RW)
            }),
            _ => None,
        }
    }

    pub(super) fn forms(self) -> Forms {
        match self {
            Self::Image(image) | Self::Combined(image) => match image.dimension {
                Dimension::Subpass => Forms::SUBPASS,
                _ if image.multisampled => Forms::MULTISAMPLED,
                _ if image.storage => Forms::TEXELS,
                Dimension::Buffer => Forms::TEXELS,
                Dimension::D1 => Forms::LINE,
                Dimension::D2 => Forms::PLANE,
                Dimension::D3 => Forms::VOLUME,
                Dimension::Cube => Forms::CUBE,
            },
            Self::Feedback { .. } => Forms::FEEDBACK,
            Self::Structured { writable: false } => Forms::RO_STRUCTURED,
            Self::Structured { writable: true } => Forms::COUNTED,
            Self::Append => Forms::APPEND,
            Self::Consume => Forms::CONSUME,
            Self::Bytes { writable: false } => Forms::RO_BYTES,
            Self::Bytes { writable: true } => Forms::RW_BYTES,
            Self::Query => Forms::QUERY,
            Self::Stream => Forms::STREAM,
            Self::Pointer => Forms::POINTER,
            _ => Forms::empty(),
        }
    }
}

/// The object that a method is called on.
#[derive(Clone, Copy)]
pub struct Receiver {
    pub value: Value,
    pub family: Family,
    /// Its first template argument, or void.
    pub element: Ty,
}

impl Receiver {
    pub fn offers(self, row: &Row) -> bool {
        let splits_doubles =
            row.result.kind == Kind::Gathered && self.element.element() == Some(Scalar::Double);
        row.on.intersects(self.family.forms()) && !splits_doubles
    }

    pub fn has(self, pattern: Pattern) -> bool {
        match pattern.kind {
            Kind::Sampler(_) => !matches!(self.family, Family::Combined(_)),
            Kind::Spatial => self.spatial(pattern.slot).is_some(),
            _ => true,
        }
    }

    /// The type of a parameter that depends on the texture's dimensions.
    pub fn spatial(self, slot: Slot) -> Option<Ty> {
        let image = self.family.image()?;
        let (axes, layers) = (image.axes(), u8::from(image.arrayed));
        let has_offset =
            !image.storage && !matches!(image.dimension, Dimension::Cube | Dimension::Buffer);
        match slot {
            Slot::Coordinate => Some(Ty::lanes(Scalar::Float, axes + layers)),
            Slot::Direction | Slot::Gradient => Some(Ty::lanes(Scalar::Float, axes)),
            Slot::Location => Some(Ty::lanes(
                Scalar::Int,
                axes + layers + u8::from(has_levels(image)),
            )),
            Slot::Offset => has_offset.then(|| Ty::lanes(Scalar::Int, axes)),
            Slot::Sample => image.multisampled.then_some(Ty::INT),
            Slot::Extent(lane) => (lane < extent_lanes(image)).then_some(Ty::UINT),
            _ => None,
        }
    }
}

impl Checker<'_> {
    pub fn family(&self, ty: Ty) -> Option<Family> {
        Some(self.as_object(ty)?.0.family())
    }

    /// Whether it is a texture or a typed buffer of the `half` that has 32 bits.
    pub fn has_half_texels(&self, ty: Ty) -> bool {
        matches!(self.as_object(ty), Some((kind, [TemplateArg::Type(texel), ..]))
            if kind.family().image().is_some() && texel.element() == Some(Scalar::Half))
    }

    /// What a resource's declaration says of its texels, and of how many samples each has.
    pub fn texels_and_samples(&self, ty: Ty, modifiers: Modifiers) -> (Texels, u32) {
        let Some((kind, args)) = self.as_object(ty) else {
            return (Texels::Plain, 0);
        };
        let texels = match (kind.family(), args) {
            (Family::Feedback { .. }, [TemplateArg::Int(0)]) => Texels::MinMipFeedback,
            (Family::Feedback { .. }, _) => Texels::RegionFeedback,
            (Family::Image(_), _) if modifiers.contains(Modifiers::UNORM) => Texels::Unorm,
            (Family::Image(_), _) if modifiers.contains(Modifiers::SNORM) => Texels::Snorm,
            _ => Texels::Plain,
        };
        match (kind.family(), args) {
            (Family::Image(_), &[_, TemplateArg::Int(samples)]) => (texels, samples as u32),
            _ => (texels, 0),
        }
    }

    pub fn is_heap(&self, ty: Ty) -> bool {
        matches!(self.family(ty), Some(Family::Heap { .. }))
    }

    pub(super) fn receiver(&self, value: Value) -> Option<Receiver> {
        let (kind, args) = self.as_object(value.ty)?;
        let element = match args {
            [TemplateArg::Type(element), ..] => *element,
            _ => Ty::VOID,
        };
        Some(Receiver {
            value,
            family: kind.family(),
            element,
        })
    }
}
