//! The structs that reflection fills in, laid out as in `d3d12shader.h`.

use std::ffi::{CStr, c_char};

use crate::platform::Bool;

/// A string that lives as long as the reflection, or null.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Name(*const c_char);

impl From<&CStr> for Name {
    fn from(name: &CStr) -> Self {
        Self(name.as_ptr())
    }
}

/// `D3D12_SIGNATURE_PARAMETER_DESC`.
#[repr(C)]
pub struct Parameter {
    pub semantic: Name,
    pub semantic_index: u32,
    pub register: u32,
    pub system_value: u32,
    pub component_type: u32,
    pub mask: u8,
    pub read_write_mask: u8,
    pub stream: u32,
    pub min_precision: u32,
}

/// `D3D12_SHADER_BUFFER_DESC`.
#[repr(C)]
pub struct Buffer {
    pub name: Name,
    pub kind: u32,
    pub variables: u32,
    pub size: u32,
    pub flags: u32,
}

/// `D3D12_SHADER_VARIABLE_DESC`.
#[repr(C)]
pub struct Variable {
    pub name: Name,
    pub offset: u32,
    pub size: u32,
    pub flags: u32,
    pub default_value: *const u8,
    /// The first and the count.
    pub textures: [u32; 2],
    pub samplers: [u32; 2],
}

/// `D3D12_SHADER_TYPE_DESC`.
#[repr(C)]
pub struct Type {
    pub class: u32,
    pub scalar: u32,
    pub rows: u32,
    pub columns: u32,
    pub elements: u32,
    pub members: u32,
    pub offset: u32,
    pub name: Name,
}

/// `D3D12_SHADER_INPUT_BIND_DESC`.
#[repr(C)]
pub struct Binding {
    pub name: Name,
    pub kind: u32,
    pub register: u32,
    pub count: u32,
    pub flags: u32,
    pub return_type: u32,
    pub dimension: u32,
    pub samples: u32,
    pub space: u32,
    pub id: u32,
}

/// The run of counts that the descriptions of a shader and of a function share.
#[derive(Default)]
#[repr(C)]
pub struct Counts {
    pub instructions: u32,
    pub temporary_registers: u32,
    pub array_bytes: u32,
    pub definitions: u32,
    pub declarations: u32,
    /// Plain samples, loads, and samples with a comparison, a bias and a gradient.
    pub texture_reads: [u32; 5],
    /// Float, signed and unsigned.
    pub arithmetic: [u32; 3],
    pub static_branches: u32,
    pub dynamic_branches: u32,
    pub macros: u32,
    pub array_accesses: u32,
}

/// `D3D12_SHADER_DESC`.
#[repr(C)]
pub struct Shader {
    pub version: u32,
    pub creator: Name,
    pub flags: u32,
    pub buffers: u32,
    pub bindings: u32,
    pub inputs: u32,
    pub outputs: u32,
    pub counts: Counts,
    pub cuts: u32,
    pub emits: u32,
    pub output_topology: u32,
    pub max_output_vertices: u32,
    pub input_primitive: u32,
    pub patch_constants: u32,
    pub instances: u32,
    pub control_points: u32,
    pub tessellator_output: u32,
    pub partitioning: u32,
    pub domain: u32,
    pub barriers: u32,
    pub atomics: u32,
    pub texture_stores: u32,
}

/// `D3D12_LIBRARY_DESC`.
#[derive(Default)]
#[repr(C)]
pub struct Library {
    pub creator: Name,
    pub flags: u32,
    pub functions: u32,
}

/// `D3D12_FUNCTION_DESC`.
#[derive(Default)]
#[repr(C)]
pub struct Function {
    pub version: u32,
    pub creator: Name,
    pub flags: u32,
    pub buffers: u32,
    pub bindings: u32,
    pub counts: Counts,
    /// Moves, conditional moves, conversions and bitwise operations.
    pub further_counts: [u32; 4],
    pub min_feature_level: u32,
    pub required_features: u64,
    pub name: Name,
    pub parameters: i32,
    pub has_return: Bool,
    pub has_level_9_shaders: [Bool; 2],
}
