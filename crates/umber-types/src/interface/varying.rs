//! The values that pass between stages, and those that the pipeline gives or takes.

use bitflags::bitflags;
use umber_base::{Name, Names};

use crate::{GlobalId, MatrixStorage};

/// One element of a stage's signature, or a system value that an intrinsic reads.
///
/// Its global has the type that the source declared. Where a target's built-in has another, the
/// target pairs their scalars in order and converts them; several globals may name one built-in.
#[derive(Clone, Debug, Default)]
pub struct Varying {
    /// As the source spells it, without its index; empty in a language that has none.
    pub semantic: Name,
    pub semantic_index: u32,
    /// Whether the source spelt the index, so that reflection can give `TEXCOORD0` back.
    pub spells_index: bool,
    pub builtin: Option<Builtin>,
    /// Whether it is the pixel's colour for the render target that `semantic_index` names.
    pub is_target: bool,
    pub location: Option<u32>,
    pub component: Option<u32>,
    /// Which of two colours it is, in dual-source blending.
    pub index: Option<u32>,
    pub interpolation: Interpolation,
    /// If it was declared as a matrix or an array of them. Direct3D gives each stored vector a row.
    pub matrix: Option<MatrixStorage>,
    /// In an array of structs, the same member of the struct before. Direct3D makes those one element.
    pub follows: Option<GlobalId>,
    pub rate: Rate,
    /// The geometry stream that it goes to.
    pub stream: u8,
    /// If it is a block, one for each member of its struct.
    pub members: Vec<BlockMember>,
}

/// Either each member of a block has a location, or the block has one.
#[derive(Clone, Copy, Debug)]
pub struct BlockMember {
    pub location: Option<u32>,
    pub component: Option<u32>,
    pub interpolation: Interpolation,
    pub is_invariant: bool,
}

impl Varying {
    pub fn of(builtin: Builtin) -> Self {
        Self {
            builtin: Some(builtin),
            ..Self::default()
        }
    }

    /// The semantic with its index.
    pub fn spelling(&self, names: &Names) -> String {
        match self.semantic_index {
            0 if !self.spells_index => names[self.semantic].into(),
            index => format!("{}{index}", &names[self.semantic]),
        }
    }
}

bitflags! {
    /// What the source asked for. Integers are flat without asking.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Interpolation: u8 {
        const FLAT = 1;
        const NO_PERSPECTIVE = 1 << 1;
        const CENTROID = 1 << 2;
        const SAMPLE = 1 << 3;
    }
}

/// What a varying has one value for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rate {
    #[default]
    Invocation,
    Patch,
    /// Its type is an array over the vertices of the patch, primitive or mesh.
    Vertices,
    /// Its type is an array over the primitives of the mesh.
    Primitives,
    /// A pixel's input that a mesh shader wrote for the primitive.
    Primitive,
}

impl Rate {
    /// Whether the type's outer dimension counts vertices or primitives, and takes no locations.
    pub fn is_arrayed(self) -> bool {
        matches!(self, Self::Vertices | Self::Primitives)
    }
}

/// An array of structs that is only a view of arrayed varyings: `bundle[i].member` is `leaf[i]`.
/// Targets never see one, since it is split once functions are inlined.
#[derive(Clone, Debug)]
pub struct Bundle {
    pub output: bool,
    /// One for each member that is no struct, at any depth, in order.
    pub leaves: Vec<GlobalId>,
}

macro_rules! builtins {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// A value that the pipeline gives or takes, whichever stage names it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Builtin {
            $($(#[$doc])* $name,)*
            /// A SPIR-V built-in that the source gave by its number.
            Raw(u32),
        }

        impl Builtin {
            /// All but `Raw`.
            pub const NAMED: &[Builtin] = &[$(Self::$name,)*];
        }
    };
}

builtins! {
    /// In clip space.
    Position,
    PointSize,
    /// Those of a signature are joined in the order of their semantic indices.
    ClipDistance,
    CullDistance,
    Layer,
    Viewport,
    ViewportMask,
    PrimitiveId,
    ViewId,
    DeviceIndex,

    /// Direct3D's, which leaves out the draw's base. For SPIR-V the base is taken off only on request.
    VertexId,
    InstanceId,
    /// Vulkan's, which counts from the draw's base.
    VertexIndex,
    InstanceIndex,
    BaseVertex,
    BaseInstance,
    DrawIndex,

    /// The control point that a hull shader writes, or a geometry shader's instance.
    InvocationId,
    PatchVertices,
    OuterTessFactors,
    InnerTessFactors,
    DomainLocation,

    /// In the window.
    PixelPosition,
    PointCoordinate,
    IsFrontFace,
    IsHelper,
    SampleIndex,
    SamplePosition,
    Coverage,
    InnerCoverage,
    Depth,
    StencilReference,
    /// Its interpolation says whether it is corrected for perspective.
    Barycentrics,
    /// A pixel's, as an input; a primitive's, as an output.
    ShadingRate,

    DispatchThreadId,
    GroupId,
    GroupThreadId,
    GroupIndex,
    GroupCount,
    WaveLaneIndex,
    WaveLaneCount,
    /// The wave's place among those of its workgroup.
    WaveIndex,
    WaveCount,
    WaveEqualMask,
    WaveGreaterEqualMask,
    WaveGreaterMask,
    WaveLessEqualMask,
    WaveLessMask,

    /// One to three vertex indices for each primitive of a mesh.
    PrimitiveIndices,
    CullPrimitive,

    LaunchId,
    LaunchSize,
    WorldRayOrigin,
    WorldRayDirection,
    ObjectRayOrigin,
    ObjectRayDirection,
    RayNear,
    /// The distance of the hit, or of the nearest so far. `ReportHit` changes it.
    RayFar,
    RayFlags,
    RayCullMask,
    HitKind,
    /// The instance's place in the acceleration structure.
    HitInstanceIndex,
    /// The number that the host gave the instance.
    HitInstanceId,
    HitGeometryIndex,
    /// Four columns of three rows.
    ObjectToWorld,
    WorldToObject,
}
