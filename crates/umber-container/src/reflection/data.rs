//! What reflection gives, as plain data. The `umber` library offers these types as they are.
//!
//! Each mirrors a description in `d3d12shader.h`. Where Direct3D has an enumeration or flags, the
//! field holds Direct3D's number, and its comment names the type.

use crate::ShaderKind;

/// What a compiled shader or library shows to its host.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reflection {
    /// The stage, or [`ShaderKind::Library`].
    pub kind: ShaderKind,
    /// The shader model, such as `(6, 5)`.
    pub model: (u8, u8),
    /// The compiler that made it; or empty.
    pub creator: String,
    /// Constant buffers, then samplers, read-only resources and writable ones.
    pub bindings: Vec<Binding>,
    /// The contents of the constant, texture and structured buffers.
    pub buffers: Vec<Buffer>,
    /// The input signature.
    pub inputs: Vec<Parameter>,
    /// The output signature.
    pub outputs: Vec<Parameter>,
    /// The signature of patch constants, or of a mesh shader's primitives.
    pub patch_constants: Vec<Parameter>,
    /// `D3D_SHADER_REQUIRES_*`.
    pub required_features: u64,
    /// Zeros for a stage without workgroups.
    pub thread_group_size: [u32; 3],
    /// Whether a pixel shader runs for each sample, because of an input that it has.
    pub runs_per_sample: bool,
    /// What a geometry, hull or domain shader takes and makes.
    pub primitives: Primitives,
    /// Counts of instructions and bytes under DXC's names, such as `insts`. Zeros are left out.
    pub counters: Vec<(String, u32)>,
    /// A library's functions, in the order of their names.
    pub functions: Vec<Function>,
}

/// A resource, and the registers that it takes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// As the source has it.
    pub name: String,
    /// `D3D_SHADER_INPUT_TYPE`.
    pub kind: u32,
    /// The register space.
    pub space: u32,
    /// The first register, or `u32::MAX` where a library leaves it open.
    pub register: u32,
    /// The number of registers, or `None` for an array without a bound.
    pub count: Option<u32>,
    /// Its place among the resources of its register class.
    pub id: u32,
    /// `D3D_SHADER_INPUT_FLAGS`.
    pub flags: u32,
    /// `D3D_RESOURCE_RETURN_TYPE`.
    pub return_type: u32,
    /// `D3D_SRV_DIMENSION`.
    pub dimension: u32,
    /// A multisampled texture's samples, a structured buffer's stride, or `u32::MAX` for another
    /// texture.
    pub samples: u32,
}

/// The layout of a buffer. A structured buffer has one variable, `$Element`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Buffer {
    /// That of its binding; a structured buffer's has `[0]` for each dimension of an array.
    pub name: String,
    /// `D3D_CBUFFER_TYPE`.
    pub kind: u32,
    /// In bytes: whole rows of 16, or a structured buffer's stride.
    pub size: u32,
    /// In the order of their declarations.
    pub variables: Vec<Variable>,
}

/// A variable that is declared directly in a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// As the source has it.
    pub name: String,
    /// In bytes, from the start of the buffer.
    pub offset: u32,
    /// In bytes.
    pub size: u32,
    /// Whether the code reads it. A buffer's only variable always counts as read.
    pub is_used: bool,
    /// What it holds.
    pub ty: Type,
}

/// The type of a variable or of a member.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Type {
    /// Such as `float4x3` or a struct's name, without array dimensions.
    pub name: String,
    /// `D3D_SHADER_VARIABLE_CLASS`.
    pub class: u32,
    /// `D3D_SHADER_VARIABLE_TYPE`.
    pub scalar: u32,
    /// One for all but matrices.
    pub rows: u32,
    /// A struct's scalars, and a bit-field's width.
    pub columns: u32,
    /// The product of its array dimensions, or zero.
    pub elements: u32,
    /// In bytes, from the start of the enclosing struct; for a bit-field, in bits.
    pub offset: u32,
    /// A struct's members with their names, or the bit-fields that share an integer.
    pub members: Vec<(String, Type)>,
}

/// One row of a signature.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Without its index. That of a system value is in upper case.
    pub semantic: String,
    /// The number after the semantic.
    pub semantic_index: u32,
    /// The row, or `u32::MAX` for a value that takes none.
    pub register: u32,
    /// `D3D_NAME`.
    pub system_value: u32,
    /// `D3D_REGISTER_COMPONENT_TYPE`.
    pub component_type: u32,
    /// The columns that it takes.
    pub mask: u8,
    /// The columns of an input that are read, or those of an output that are never written. Patch
    /// constants count as outputs, even in a domain shader.
    pub read_write_mask: u8,
    /// The geometry stream.
    pub stream: u32,
    /// `D3D_MIN_PRECISION`.
    pub min_precision: u32,
}

/// Each field is zero where the stage has no such thing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Primitives {
    /// `D3D_PRIMITIVE`, of a geometry or hull shader.
    pub input: u32,
    /// `D3D_PRIMITIVE_TOPOLOGY`, of a geometry shader.
    pub output_topology: u32,
    /// The most that a geometry shader emits.
    pub max_output_vertices: u32,
    /// How often a geometry shader runs for each primitive.
    pub instances: u32,
    /// Those that a hull shader makes, or a domain shader takes.
    pub control_points: u32,
    /// `D3D_TESSELLATOR_DOMAIN`.
    pub domain: u32,
    /// `D3D_TESSELLATOR_PARTITIONING`.
    pub partitioning: u32,
    /// `D3D_TESSELLATOR_OUTPUT_PRIMITIVE`.
    pub tessellator_output: u32,
}

/// A function of a library.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function {
    /// As the linker knows it, which is mangled for most.
    pub name: String,
    /// Its stage, or [`ShaderKind::Library`] if it is no entry point.
    pub kind: ShaderKind,
    /// `D3D_SHADER_REQUIRES_*`.
    pub required_features: u64,
    /// What it uses, as indices into [`Reflection::bindings`].
    pub bindings: Vec<usize>,
    /// Likewise, into [`Reflection::buffers`], but without arrays of structured buffers.
    pub buffers: Vec<usize>,
}
