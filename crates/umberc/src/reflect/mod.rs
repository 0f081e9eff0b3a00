//! What a shader shows to its host: one description for both languages and both targets.
//!
//! ```
//! use umber::reflect::{Binding, Type};
//!
//! let source = "
//!     cbuffer Frame : register(b3) { float3 sun; float time; };
//!     RWStructuredBuffer<float> heights;
//!     [numthreads(64, 1, 1)] void main(uint i : SV_DispatchThreadID) { heights[i] += time; }";
//! let job = umber::Job::builder("waves.cs.hlsl").finish()?;
//! let report = job.with_source(source).with_reflection().run(false);
//! let shader = report.reflection().ok_or(report.messages())?;
//!
//! assert_eq!(shader.entry_points[0].threads, Some([64, 1, 1]));
//! let frame = &shader.resources[0];
//! assert_eq!(frame.binding, Some(Binding { set: 0, binding: 3 }));
//! let Some(Type::Struct(index)) = frame.contents else { panic!() };
//! assert_eq!(shader.structs[index].members[1].offset, 12);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod describe;
mod gl;
mod host;
mod json;
mod placed;

pub(crate) use describe::describe;
pub(crate) use placed::Placed;

use crate::Target;

/// An enum whose variants have names in JSON.
macro_rules! named {
    ($(#[$doc:meta])* $enum:ident { $($variant:ident $name:literal $about:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $enum {
            $(#[doc = $about] $variant,)*
        }

        impl $enum {
            /// Its name in JSON.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

/// The interface of a compiled module.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reflection {
    /// What it was compiled to, which decides bindings and layouts.
    pub target: Target,
    /// One, unless it is a library.
    pub entry_points: Vec<EntryPoint>,
    /// Each that the source declares, in order, used or not. Push constants are among them.
    pub resources: Vec<Resource>,
    /// By id. DXIL has none, since their default values are compiled in.
    pub specialization_constants: Vec<SpecializationConstant>,
    /// What [`Type::Struct`] indexes. A struct is here once for each way in which it is laid out.
    pub structs: Vec<Struct>,
}

/// A function that a pipeline calls.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EntryPoint {
    /// Its name in the module.
    pub name: String,
    /// Its place in the pipeline.
    pub stage: Stage,
    /// The size of its workgroups, with each specialization constant at its default.
    pub threads: Option<[u32; 3]>,
    /// For each axis, the id of the specialization constant that is its size.
    pub thread_constants: [Option<u32>; 3],
    /// In order.
    pub inputs: Vec<Varying>,
    /// In order.
    pub outputs: Vec<Varying>,
}

named! {
    /// A stage of a pipeline.
    Stage {
        Vertex "vertex" "A vertex shader.",
        Hull "hull" "A hull or tessellation control shader.",
        Domain "domain" "A domain or tessellation evaluation shader.",
        Geometry "geometry" "A geometry shader.",
        Pixel "pixel" "A pixel or fragment shader.",
        Compute "compute" "A compute shader.",
        Amplification "amplification" "An amplification or task shader.",
        Mesh "mesh" "A mesh shader.",
        RayGeneration "ray_generation" "A ray generation shader.",
        Intersection "intersection" "An intersection shader.",
        AnyHit "any_hit" "An any-hit shader.",
        ClosestHit "closest_hit" "A closest-hit shader.",
        Miss "miss" "A miss shader.",
        Callable "callable" "A callable shader.",
    }
}

/// An input or an output of a stage.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Varying {
    /// GLSL's variable, or its block if it has no name. In HLSL, the semantic as it is written.
    pub name: String,
    /// HLSL's semantic without its index, and the index.
    pub semantic: Option<(String, u32)>,
    /// As it is declared. One for each vertex or primitive is an array.
    pub ty: Type,
    /// Whether the pipeline itself gives or takes it.
    pub is_builtin: bool,
    /// Its first location in SPIR-V.
    pub location: Option<u32>,
    /// Its first component there.
    pub component: u32,
    /// False for an input that SPIR-V leaves out, since no code reads it.
    pub is_used: bool,
}

/// Something that the host binds, or an array of those.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Resource {
    /// The variable, or its block if it has no name. One in a struct is named by its path.
    pub name: String,
    /// What it is.
    pub kind: ResourceKind,
    /// The descriptors that it takes: 1 unless it is an array, and `None` if that has no bound.
    pub count: Option<u32>,
    /// Whether the module's code reaches it.
    pub is_used: bool,
    /// Whether the shader may write it.
    pub is_writable: bool,
    /// Where it is in Vulkan. Push constants and shader records have none.
    pub binding: Option<Binding>,
    /// Where a structured buffer's counter is in Vulkan.
    pub counter_binding: Option<Binding>,
    /// Where it is in Direct3D. Only a used resource has one, and in a library only if the source
    /// gave it.
    pub register: Option<Register>,
    /// Where the sampler of a combined image and sampler is in Direct3D.
    pub sampler_register: Option<Register>,
    /// Whether a structured buffer needs a counter.
    pub has_counter: bool,
    /// Of each kind that has texels.
    pub image: Option<Image>,
    /// What a buffer holds: a struct, or for a structured or byte address buffer an array.
    pub contents: Option<Type>,
    /// For a GLSL block, its variables as OpenGL's API names them.
    pub gl_variables: Vec<GlVariable>,
}

named! {
    /// What a resource is.
    ResourceKind {
        ConstantBuffer "constant_buffer" "A `cbuffer`, a `ConstantBuffer`, a uniform block, or the uniforms outside any.",
        PushConstants "push_constants" "Vulkan's push constants.",
        ShaderRecord "shader_record" "The data in a record of a shader binding table.",
        StorageBuffer "storage_buffer" "GLSL's `buffer`.",
        StructuredBuffer "structured_buffer" "One of HLSL's structured buffers.",
        ByteAddressBuffer "byte_address_buffer" "One of HLSL's byte address buffers.",
        TextureBuffer "texture_buffer" "A `tbuffer` or a `TextureBuffer`.",
        TexelBuffer "texel_buffer" "A typed buffer, for reading.",
        StorageTexelBuffer "storage_texel_buffer" "A typed buffer, for storage.",
        Texture "texture" "An image that is sampled or fetched from.",
        StorageImage "storage_image" "An image for storage.",
        CombinedImageSampler "combined_image_sampler" "A texture with its sampler.",
        InputAttachment "input_attachment" "The input of a subpass.",
        Sampler "sampler" "A sampler.",
        ComparisonSampler "comparison_sampler" "A sampler that compares depths.",
        AccelerationStructure "acceleration_structure" "A scene for rays.",
        Other "other" "A type that the source spelt in SPIR-V.",
    }
}

/// A place among Vulkan's descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    /// The descriptor set.
    pub set: u32,
    /// The binding in it.
    pub binding: u32,
}

/// A place among Direct3D's registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    /// `b`, `t`, `u` or `s`.
    pub class: char,
    /// The first register.
    pub number: u32,
    /// The space.
    pub space: u32,
}

/// The shape and the texels of an image or a typed buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image {
    /// Its axes.
    pub dimension: Dimension,
    /// Whether it has layers.
    pub is_arrayed: bool,
    /// Whether a texel has several samples.
    pub is_multisampled: bool,
    /// What a texel is read as.
    pub scalar: Scalar,
    /// The lanes of a texel.
    pub lanes: u32,
    /// The format that the module asks for, by its name in GLSL, such as `rgba8`.
    pub format: Option<&'static str>,
    /// The index of an input attachment.
    pub attachment: Option<u32>,
}

named! {
    /// The axes of an image.
    Dimension {
        D1 "1d" "One.",
        D2 "2d" "Two, which an input attachment has too.",
        D3 "3d" "Three.",
        Cube "cube" "The faces of a cube.",
        Buffer "buffer" "Those of a typed buffer.",
    }
}

/// A variable of a block, as `glGetProgramResourceName` has it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GlVariable {
    /// Such as `Lights.all[2].falloff[0]`.
    pub name: String,
    /// In bytes, from the start of the block.
    pub offset: u32,
    /// 1 unless it is an array, and `None` if that has no bound.
    pub count: Option<u32>,
}

/// A value that the host may set when it makes a pipeline.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpecializationConstant {
    /// What Vulkan calls its `constantID`.
    pub id: u32,
    /// Empty if it has none, as a workgroup's size may not.
    pub name: String,
    /// Its type.
    pub scalar: Scalar,
    /// The bits of its default value, with zeros above them.
    pub default_bits: u64,
}

named! {
    /// A scalar, as it is stored. A type of minimum precision has 32 bits.
    Scalar {
        Bool "bool" "0 or 1, in 32 bits.",
        I8 "i8" "A signed integer of 8 bits.",
        U8 "u8" "An unsigned integer of 8 bits.",
        I16 "i16" "A signed integer of 16 bits.",
        U16 "u16" "An unsigned integer of 16 bits.",
        I32 "i32" "A signed integer of 32 bits.",
        U32 "u32" "An unsigned integer of 32 bits.",
        I64 "i64" "A signed integer of 64 bits.",
        U64 "u64" "An unsigned integer of 64 bits.",
        F16 "f16" "A float of 16 bits.",
        F32 "f32" "A float of 32 bits.",
        F64 "f64" "A float of 64 bits.",
        BF16 "bf16" "The upper half of a float of 32 bits.",
        E4M3 "e4m3" "A float of 8 bits, 4 of them the exponent.",
        E5M2 "e5m2" "A float of 8 bits, 5 of them the exponent.",
    }
}

impl Scalar {
    /// The bytes that it takes in a buffer.
    pub fn size(self) -> u32 {
        use Scalar::*;
        match self {
            I8 | U8 | E4M3 | E5M2 => 1,
            I16 | U16 | F16 | BF16 => 2,
            Bool | I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        }
    }
}

/// The type of some data. Outside a buffer, each stride is 0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type {
    /// One scalar.
    Scalar(Scalar),
    /// So many scalars, with no gaps.
    Vector(Scalar, u32),
    /// Rows and columns are as the source means them: `float4x3` has 4 rows, and `mat4x3` has 3.
    #[non_exhaustive]
    Matrix {
        /// Of each element.
        scalar: Scalar,
        /// The length of a column.
        rows: u32,
        /// The length of a row.
        columns: u32,
        /// Whether the elements of a row are neighbours in memory, and not those of a column.
        is_row_major: bool,
        /// The bytes from one such row or column to the next.
        stride: u32,
    },
    /// An array of one dimension.
    #[non_exhaustive]
    Array {
        /// The type of each element.
        element: Box<Type>,
        /// `None` if the buffer's size decides. A specialization constant counts as its default.
        length: Option<u32>,
        /// The bytes from one element to the next.
        stride: u32,
    },
    /// An index into [`Reflection::structs`].
    Struct(usize),
    /// A device address of 64 bits, and what is there.
    Pointer(Box<Type>),
    /// A type that the source spelt in SPIR-V.
    Other,
}

/// A struct, or the block of a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Struct {
    /// As the source has it. Two may have the same.
    pub name: String,
    /// In bytes, with an array that has no bound as empty. `None` for the type of a varying, whose
    /// members then have 0 for their offsets and sizes.
    pub size: Option<u32>,
    /// In the order of the source. Resources are not among them.
    pub members: Vec<Member>,
}

/// A member of a struct.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// As the source has it.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// In bytes, from the start of the struct.
    pub offset: u32,
    /// The bytes that no other member may take.
    pub size: u32,
}

/// A text that can be made of a [`Reflection`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// All of it, as `docs/reflection.schema.json` describes.
    #[default]
    Json,
    /// Each struct that is in a buffer, for Rust, with explicit padding and checks of its layout.
    Rust,
    /// Likewise for C11 and C++11.
    C,
}

impl Reflection {
    /// What `umber reflect` writes.
    pub fn to_text(&self, format: Format) -> String {
        match format {
            Format::Json => json::text(self),
            Format::Rust => host::rust(&self.structs),
            Format::C => host::c(&self.structs),
        }
    }
}
