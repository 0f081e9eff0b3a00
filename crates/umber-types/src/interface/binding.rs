//! Where the host binds a resource, and what it is told about it.

use umber_base::Name;

use crate::{GlobalId, Scalar};

#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub register: Option<Register>,
    pub binding: Option<u32>,
    pub set: Option<u32>,
    /// The binding of a structured buffer's counter, which is in the buffer's set.
    pub counter_binding: Option<u32>,
    pub input_attachment: Option<u32>,
    /// Of a storage image or a typed buffer. Without one, it follows from the texel.
    pub format: Option<ImageFormat>,
    /// Its texel was declared with a 32-bit `half`, from which a 16-bit format follows.
    pub has_half_texels: bool,
    pub texels: Texels,
    /// Of a multisampled image, if its type gives their number; or zero.
    pub samples: u32,
    /// An image and a sampler that both say so, and have the same binding, are one descriptor.
    pub combined: bool,
    pub origin: Origin,
    /// Its type as the source spells it, for reflection; or empty.
    pub type_name: Name,
}

/// What an image's texels are, beyond their scalar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Texels {
    #[default]
    Plain,
    Unorm,
    Snorm,
    /// Only `WriteFeedback` reaches these two.
    MinMipFeedback,
    RegionFeedback,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Declared,
    /// The buffer that gathers the uniforms which are declared outside any.
    LooseUniforms,
    /// A member of a struct of resources. The members are bound one after another, from `first`.
    Member { first: GlobalId },
    /// An element of an array that a target has split, counted through all its dimensions.
    Element { array: GlobalId, index: u32 },
    /// A whole heap, seen as a run-time array of one type. All views of a heap share a binding.
    Heap(Heap),
    /// Likewise, of one of Vulkan's own descriptor heaps, which have no binding.
    DeviceHeap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Heap {
    Resources,
    Samplers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    /// `b`, `t`, `u` or `s`, with the number; a declaration may give just a space.
    pub slot: Option<(u8, u32)>,
    pub space: Option<u32>,
}

macro_rules! formats {
    ($($name:ident $text:literal $scalar:ident,)*) => {
        /// How a storage image's texels are stored. The numbers are SPIR-V's.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ImageFormat {
            Unknown,
            $($name,)*
        }

        impl ImageFormat {
            /// All but `Unknown`.
            pub const KNOWN: &[ImageFormat] = &[$(Self::$name,)*];

            /// Its name in OpenGL, in lower case.
            pub const fn name(self) -> &'static str {
                match self {
                    Self::Unknown => "unknown",
                    $(Self::$name => $text,)*
                }
            }

            /// What a shader reads its texels as.
            pub const fn scalar(self) -> Option<Scalar> {
                match self {
                    Self::Unknown => None,
                    $(Self::$name => Some(Scalar::$scalar),)*
                }
            }
        }
    };
}

formats! {
    Rgba32f "rgba32f" F32,
    Rgba16f "rgba16f" F32,
    R32f "r32f" F32,
    Rgba8 "rgba8" F32,
    Rgba8Snorm "rgba8_snorm" F32,
    Rg32f "rg32f" F32,
    Rg16f "rg16f" F32,
    R11fG11fB10f "r11f_g11f_b10f" F32,
    R16f "r16f" F32,
    Rgba16 "rgba16" F32,
    Rgb10A2 "rgb10_a2" F32,
    Rg16 "rg16" F32,
    Rg8 "rg8" F32,
    R16 "r16" F32,
    R8 "r8" F32,
    Rgba16Snorm "rgba16_snorm" F32,
    Rg16Snorm "rg16_snorm" F32,
    Rg8Snorm "rg8_snorm" F32,
    R16Snorm "r16_snorm" F32,
    R8Snorm "r8_snorm" F32,
    Rgba32i "rgba32i" I32,
    Rgba16i "rgba16i" I32,
    Rgba8i "rgba8i" I32,
    R32i "r32i" I32,
    Rg32i "rg32i" I32,
    Rg16i "rg16i" I32,
    Rg8i "rg8i" I32,
    R16i "r16i" I32,
    R8i "r8i" I32,
    Rgba32ui "rgba32ui" U32,
    Rgba16ui "rgba16ui" U32,
    Rgba8ui "rgba8ui" U32,
    R32ui "r32ui" U32,
    Rgb10A2ui "rgb10_a2ui" U32,
    Rg32ui "rg32ui" U32,
    Rg16ui "rg16ui" U32,
    Rg8ui "rg8ui" U32,
    R16ui "r16ui" U32,
    R8ui "r8ui" U32,
    R64ui "r64ui" U64,
    R64i "r64i" I64,
}
