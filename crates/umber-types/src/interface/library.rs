//! What a Direct3D library shows to a linker and to the ray-tracing runtime.

use umber_base::{Name, Span};

use crate::TypeId;

/// A function as a linker sees it.
#[derive(Clone, Debug)]
pub struct Prototype {
    pub name: Name,
    /// Its name with its namespaces and its types, mangled as DXC does.
    pub link_name: Name,
    pub span: Span,
    pub parameters: Vec<(TypeId, Passing)>,
    pub result: TypeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    In,
    /// Copied to the argument's place after the call, from left to right.
    Out,
    InOut,
    /// The parameter is the argument's place itself. An argument without an address goes through
    /// a temporary, which is copied back if the argument is a place and the callee may write it.
    Place,
}

/// A root signature, serialized as Direct3D reads it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RootSignature {
    pub bytes: Vec<u8>,
    pub span: Span,
}

/// A part of a ray-tracing pipeline that the source describes.
#[derive(Clone, Debug)]
pub struct Subobject {
    pub name: Name,
    pub span: Span,
    pub kind: SubobjectKind,
}

#[derive(Clone, Debug)]
pub enum SubobjectKind {
    StateConfig {
        flags: u32,
    },
    RootSignature {
        is_local: bool,
        bytes: Vec<u8>,
    },
    Association {
        subobject: Name,
        exports: Vec<Name>,
    },
    /// The most bytes of each.
    ShaderConfig {
        payload: u32,
        attributes: u32,
    },
    /// Only `RaytracingPipelineConfig1` has flags.
    PipelineConfig {
        depth: u32,
        flags: Option<u32>,
    },
    /// A shader that it lacks has an empty name. Only a group of triangles lacks `intersection`.
    HitGroup {
        any_hit: Name,
        closest_hit: Name,
        intersection: Name,
    },
}
