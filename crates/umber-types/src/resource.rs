//! The types of handles, and the kinds of memory.

use crate::{Scalar, TypeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    D1,
    D2,
    D3,
    Cube,
    /// A typed buffer.
    Buffer,
    Subpass,
}

/// A texture, a storage image or a typed buffer. Its format belongs to the global, not the type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    pub dimension: Dimension,
    pub arrayed: bool,
    pub multisampled: bool,
    /// Whether shaders can write it.
    pub storage: bool,
    /// Whether it is for depth comparisons, in a language that says so.
    pub depth: Option<bool>,
    /// The texel as it was declared.
    pub scalar: Scalar,
    pub lanes: u8,
}

impl Image {
    /// The lanes of a coordinate that is sampled at, without the layer.
    pub fn axes(self) -> u8 {
        match self.dimension {
            Dimension::D1 | Dimension::Buffer => 1,
            Dimension::D2 | Dimension::Subpass => 2,
            Dimension::D3 | Dimension::Cube => 3,
        }
    }
}

/// How the members of a buffer get their offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LayoutRule {
    Std140,
    Std430,
    /// As `Std140`, but a vector is aligned as its scalar unless it would then cross 16 bytes.
    RelaxedStd140,
    RelaxedStd430,
    Scalar,
    /// Direct3D's 16-byte rows.
    D3dConstant,
    D3dStructured,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BufferKind {
    Constant,
    PushConstant,
    ShaderRecord,
    /// A read-only buffer that is packed as a constant buffer is: HLSL's `tbuffer`.
    Texture,
    /// Its block has one member, a run-time array of the element.
    Structured,
    /// As `Structured`, and it has a counter even if no code uses it.
    Counted,
    /// Its block has one member, a run-time array of `u32`. `BytesAt` reaches into it.
    Bytes,
    /// Any block, as GLSL's `buffer` declares it.
    Storage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Buffer {
    pub kind: BufferKind,
    /// If not, nothing changes it while the shader runs.
    pub writable: bool,
    pub rule: LayoutRule,
    /// Always a struct.
    pub block: TypeId,
}

/// The memory that a pointer is in. It follows from the pointer's root, not from its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Function,
    Private,
    Workgroup,
    Input,
    Output,
    /// A payload, hit attributes or callable data: other shaders read and write it during calls.
    Payload,
    /// A buffer that is not writable.
    ReadOnly,
    /// A writable buffer, a counter, a texel, or memory behind a device pointer. They may alias.
    Device,
    /// Behind a parameter, so any of these until the function is inlined.
    Unknown,
}

impl Space {
    /// Whether loading twice always gives the same value.
    pub fn is_immutable(self) -> bool {
        matches!(self, Self::Input | Self::ReadOnly)
    }
}
