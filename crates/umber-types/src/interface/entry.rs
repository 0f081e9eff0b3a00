//! Entry points, and what they ask of the pipeline.

use bitflags::bitflags;
use umber_base::{Name, Span};

use crate::{ConstId, FunctionId, GlobalId, RootSignature};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Vertex,
    Hull,
    Domain,
    Geometry,
    Pixel,
    Compute,
    Amplification,
    Mesh,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
}

impl Stage {
    pub const ALL: [Stage; 14] = [
        Self::Vertex,
        Self::Hull,
        Self::Domain,
        Self::Geometry,
        Self::Pixel,
        Self::Compute,
        Self::Amplification,
        Self::Mesh,
        Self::RayGeneration,
        Self::Intersection,
        Self::AnyHit,
        Self::ClosestHit,
        Self::Miss,
        Self::Callable,
    ];

    /// One word in lower case, as `[shader("...")]` has it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Vertex => "vertex",
            Self::Hull => "hull",
            Self::Domain => "domain",
            Self::Geometry => "geometry",
            Self::Pixel => "pixel",
            Self::Compute => "compute",
            Self::Amplification => "amplification",
            Self::Mesh => "mesh",
            Self::RayGeneration => "raygeneration",
            Self::Intersection => "intersection",
            Self::AnyHit => "anyhit",
            Self::ClosestHit => "closesthit",
            Self::Miss => "miss",
            Self::Callable => "callable",
        }
    }

    /// How the name of its Direct3D profile starts. `None` stands for a library.
    pub const fn profile_prefix(stage: Option<Self>) -> &'static str {
        match stage {
            Some(Self::Vertex) => "vs",
            Some(Self::Hull) => "hs",
            Some(Self::Domain) => "ds",
            Some(Self::Geometry) => "gs",
            Some(Self::Pixel) => "ps",
            Some(Self::Compute) => "cs",
            Some(Self::Amplification) => "as",
            Some(Self::Mesh) => "ms",
            _ => "lib",
        }
    }

    pub const fn has_workgroups(self) -> bool {
        matches!(self, Self::Compute | Self::Amplification | Self::Mesh)
    }

    pub const fn traces_rays(self) -> bool {
        self as u8 >= Self::RayGeneration as u8
    }
}

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: Name,
    /// In a DXIL library, what a linker calls it.
    pub link_name: Name,
    pub span: Span,
    pub stage: Stage,
    /// It has no parameters and no result: it reads and writes globals.
    pub function: FunctionId,
    /// A hull shader's second function, of the same kind, which runs once for each patch.
    pub patch_function: Option<FunctionId>,
    /// Its inputs, outputs and incoming payloads, in order.
    pub signature: Vec<GlobalId>,
    pub threads: Option<[ConstId; 3]>,
    pub modes: Modes,
}

impl EntryPoint {
    pub fn new(name: Name, span: Span, stage: Stage, function: FunctionId) -> Self {
        Self {
            name,
            link_name: name,
            span,
            stage,
            function,
            patch_function: None,
            signature: Vec::new(),
            threads: None,
            modes: Modes::default(),
        }
    }
}

/// What the source said. Each stage has only those that concern it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Modes {
    pub flags: ModeFlags,
    pub wave_size: Option<WaveSize>,
    /// How the depth that a pixel shader writes relates to the rasterizer's.
    pub depth: Option<Promise>,
    /// Likewise for the stencil reference of front faces, and of back faces.
    pub stencil: [Option<Promise>; 2],
    /// What a geometry shader takes, unless that is a patch; or a tessellator's domain.
    pub input: Option<Primitive>,
    /// What a geometry or mesh shader makes.
    pub output: Option<Primitive>,
    pub spacing: Option<Spacing>,
    pub input_vertices: Option<u32>,
    /// A hull shader's control points, or the most that a geometry or mesh shader makes.
    pub output_vertices: Option<u32>,
    pub output_primitives: Option<u32>,
    /// How often a geometry shader runs for each primitive.
    pub instances: Option<u32>,
    pub max_tess_factor: Option<f32>,
    /// Only for DXIL.
    pub root_signature: Option<RootSignature>,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ModeFlags: u32 {
        const EARLY_TESTS = 1;
        const EARLY_AND_LATE_TESTS = 1 << 1;
        const POST_DEPTH_COVERAGE = 1 << 2;
        const PIXEL_CENTER_INTEGER = 1 << 3;
        /// Helper lanes take part in wave operations.
        const WAVES_INCLUDE_HELPERS = 1 << 4;
        /// The tessellator makes points.
        const POINTS = 1 << 5;
        const CLOCKWISE = 1 << 6;
        const COUNTERCLOCKWISE = 1 << 7;
        /// Derivatives in a workgroup take squares of threads, or runs of four. Without either, a
        /// target chooses by the workgroup's shape.
        const DERIVATIVE_QUADS = 1 << 8;
        const DERIVATIVE_LINEAR = 1 << 9;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaveSize {
    pub min: u32,
    pub max: u32,
    pub preferred: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promise {
    Unchanged,
    GreaterEqual,
    LessEqual,
}

/// Lines and triangles that a geometry shader makes are strips.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Points,
    Lines,
    LinesAdjacency,
    Triangles,
    TrianglesAdjacency,
    Quads,
    Isolines,
}

impl Primitive {
    pub const fn vertices(self) -> u32 {
        match self {
            Self::Points => 1,
            Self::Lines | Self::Isolines => 2,
            Self::Triangles => 3,
            Self::LinesAdjacency | Self::Quads => 4,
            Self::TrianglesAdjacency => 6,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spacing {
    Integer,
    PowerOfTwo,
    FractionalEven,
    FractionalOdd,
}
