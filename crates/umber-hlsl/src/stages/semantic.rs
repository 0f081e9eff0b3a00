//! The table of system values: where each may stand, and with which types.

use std::ops::RangeInclusive;

use bitflags::bitflags;
use umber_types::{Builtin, ScalarKinds};

bitflags! {
    /// The places where a semantic can stand.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Ports: u32 {
        const VERTEX_IN = 1;
        const VERTEX_OUT = 1 << 1;
        const HULL_IN = 1 << 2;
        const HULL_POINT_IN = 1 << 3;
        const HULL_POINT_OUT = 1 << 4;
        const PATCH_IN = 1 << 5;
        const PATCH_OUT = 1 << 6;
        const DOMAIN_IN = 1 << 7;
        const DOMAIN_POINT_IN = 1 << 8;
        const DOMAIN_OUT = 1 << 9;
        const GEOMETRY_IN = 1 << 10;
        const GEOMETRY_VERTEX_IN = 1 << 11;
        const GEOMETRY_OUT = 1 << 12;
        const PIXEL_IN = 1 << 13;
        const PIXEL_OUT = 1 << 14;
        const COMPUTE_IN = 1 << 15;
        const AMPLIFICATION_IN = 1 << 16;
        const MESH_IN = 1 << 17;
        const MESH_VERTEX_OUT = 1 << 18;
        const MESH_PRIMITIVE_OUT = 1 << 19;
        /// Where nothing may stand: an output of a compute shader, say.
        const NOWHERE = 1 << 20;
    }
}

macro_rules! ports {
    ($($port:ident)|*) => { Ports::empty()$(.union(Ports::$port))* };
}

impl Ports {
    /// Where a vertex passes on its way from the vertex shader to the rasterizer.
    const VERTEX_PATH: Ports = ports!(
        VERTEX_OUT
            | HULL_POINT_IN
            | HULL_POINT_OUT
            | DOMAIN_POINT_IN
            | DOMAIN_OUT
            | GEOMETRY_VERTEX_IN
            | GEOMETRY_OUT
    );
    /// Where a vertex's system values are plain data.
    const DATA: Ports = ports!(VERTEX_IN | PATCH_OUT | DOMAIN_IN);
    const WORKGROUP: Ports = ports!(COMPUTE_IN | AMPLIFICATION_IN | MESH_IN);
    /// Where a semantic that is no system value may stand.
    pub const USER: Ports =
        ports!(VERTEX_PATH | DATA | PIXEL_IN | MESH_VERTEX_OUT | MESH_PRIMITIVE_OUT);
    pub const OUTPUTS: Ports = ports!(
        VERTEX_OUT
            | HULL_POINT_OUT
            | PATCH_OUT
            | DOMAIN_OUT
            | GEOMETRY_OUT
            | PIXEL_OUT
            | MESH_VERTEX_OUT
            | MESH_PRIMITIVE_OUT
            | NOWHERE
    );

    /// One port, for a message.
    pub fn describe(self) -> &'static str {
        [
            "an input of a vertex shader",
            "an output of a vertex shader",
            "an input of a hull shader outside its patch",
            "an input control point of a hull shader",
            "an output control point of a hull shader",
            "an input of a patch constant function outside its patches",
            "an output of a patch constant function",
            "an input of a domain shader outside its patch",
            "a control point of a domain shader",
            "an output of a domain shader",
            "an input of a geometry shader outside its vertices",
            "an input vertex of a geometry shader",
            "an output of a geometry shader",
            "an input of a pixel shader",
            "an output of a pixel shader",
            "an input of a compute shader",
            "an input of an amplification shader",
            "an input of a mesh shader",
            "a vertex of a mesh shader",
            "a primitive of a mesh shader",
            "an output of this kind of shader",
        ][self.bits().trailing_zeros() as usize]
    }
}

/// The types that a system value may have.
#[derive(Clone, Debug)]
pub struct Accepts {
    pub kinds: ScalarKinds,
    pub scalars: RangeInclusive<u32>,
    pub description: &'static str,
}

const fn accepts(kinds: ScalarKinds, scalars: RangeInclusive<u32>, text: &'static str) -> Accepts {
    Accepts {
        kinds,
        scalars,
        description: text,
    }
}

const INTEGER: Accepts = accepts(ScalarKinds::INTEGER, 1..=1, "one integer");
const UNSIGNED: Accepts = accepts(ScalarKinds::UNSIGNED, 1..=1, "a `uint`");
const INTEGERS: Accepts = accepts(ScalarKinds::INTEGER, 1..=3, "one to three integers");
const MASKS: Accepts = accepts(ScalarKinds::INTEGER, 1..=u32::MAX, "an array of integers");
const FLAG: Accepts = accepts(ScalarKinds::BITS, 1..=1, "a `bool` or an integer");
const BOOL: Accepts = accepts(ScalarKinds::BOOL, 1..=1, "a `bool`");
const FLOAT: Accepts = accepts(ScalarKinds::FLOAT, 1..=1, "one `float`");
const POSITION: Accepts = accepts(ScalarKinds::FLOAT, 1..=4, "a `float4`");
const DISTANCES: Accepts = accepts(ScalarKinds::FLOAT, 1..=u32::MAX, "made of `float`s");
const WEIGHTS: Accepts = accepts(ScalarKinds::FLOAT, 3..=3, "a `float3`");
const PLACE: Accepts = accepts(ScalarKinds::FLOAT, 1..=3, "a `float2` or a `float3`");
const OUTER: Accepts = accepts(ScalarKinds::FLOAT, 1..=4, "two to four `float`s");
const INNER: Accepts = accepts(ScalarKinds::FLOAT, 1..=2, "one or two `float`s");
const COLOR: Accepts = accepts(
    ScalarKinds::ANY,
    1..=32,
    "a scalar, a vector or an array of them",
);

#[derive(Debug)]
pub struct SystemValue {
    pub name: &'static str,
    /// `None` for a render target.
    pub builtin: Option<Builtin>,
    /// Where the pipeline gives or takes it.
    pub system: Ports,
    /// Where it is passed on as any other value.
    pub plain: Ports,
    /// The minor number of the first shader model 6 that has it.
    pub since: u8,
    pub accepts: Accepts,
}

macro_rules! system_values {
    (@or $default:expr) => { $default };
    (@or $default:expr, $given:expr) => { $given };
    ($(
        $name:literal $($builtin:ident)?, $accepts:ident, [$($system:ident)*]
        $(plain [$($plain:ident)*])? $(since $since:literal)?;
    )*) => {
        &[$(SystemValue {
            name: $name,
            builtin: system_values!(@or None $(, Some(Builtin::$builtin))?),
            system: ports!($($system)|*),
            plain: ports!($($($plain)|*)?),
            since: system_values!(@or 0 $(, $since)?),
            accepts: $accepts,
        },)*]
    };
}

static SEMANTICS: &[SystemValue] = system_values! {
    "SV_Position" Position, POSITION, [VERTEX_PATH PIXEL_IN MESH_VERTEX_OUT] plain [DATA];
    "SV_Target", COLOR, [PIXEL_OUT];
    "SV_DispatchThreadID" DispatchThreadId, INTEGERS, [WORKGROUP];
    "SV_GroupID" GroupId, INTEGERS, [WORKGROUP];
    "SV_GroupThreadID" GroupThreadId, INTEGERS, [WORKGROUP];
    "SV_GroupIndex" GroupIndex, INTEGER, [WORKGROUP];
    "SV_VertexID" VertexId, INTEGER, [VERTEX_IN];
    "SV_InstanceID" InstanceId, INTEGER, [VERTEX_IN] plain [VERTEX_PATH PIXEL_IN];
    "SV_StartVertexLocation" BaseVertex, INTEGER, [VERTEX_IN] since 8;
    "SV_StartInstanceLocation" BaseInstance, INTEGER, [VERTEX_IN] since 8;
    "SV_ClipDistance" ClipDistance, DISTANCES, [VERTEX_PATH PIXEL_IN MESH_VERTEX_OUT] plain [DATA];
    "SV_CullDistance" CullDistance, DISTANCES, [VERTEX_PATH PIXEL_IN MESH_VERTEX_OUT] plain [DATA];
    "SV_RenderTargetArrayIndex" Layer, INTEGER,
        [VERTEX_PATH PIXEL_IN MESH_PRIMITIVE_OUT] plain [DATA];
    "SV_ViewportArrayIndex" Viewport, INTEGER,
        [VERTEX_PATH PIXEL_IN MESH_PRIMITIVE_OUT] plain [DATA];
    "SV_PrimitiveID" PrimitiveId, INTEGER,
        [HULL_IN PATCH_IN DOMAIN_IN GEOMETRY_IN GEOMETRY_OUT PIXEL_IN MESH_PRIMITIVE_OUT];
    "SV_ViewID" ViewId, INTEGER,
        [VERTEX_IN HULL_IN PATCH_IN DOMAIN_IN GEOMETRY_IN PIXEL_IN MESH_IN] since 1;
    "SV_OutputControlPointID" InvocationId, INTEGER, [HULL_IN];
    "SV_TessFactor" OuterTessFactors, OUTER, [PATCH_OUT DOMAIN_IN];
    "SV_InsideTessFactor" InnerTessFactors, INNER, [PATCH_OUT DOMAIN_IN];
    "SV_DomainLocation" DomainLocation, PLACE, [DOMAIN_IN];
    "SV_GSInstanceID" InvocationId, INTEGER, [GEOMETRY_IN];
    "SV_IsFrontFace" IsFrontFace, FLAG, [GEOMETRY_OUT PIXEL_IN];
    "SV_SampleIndex" SampleIndex, INTEGER, [PIXEL_IN];
    "SV_Coverage" Coverage, INTEGER, [PIXEL_IN PIXEL_OUT];
    "SV_InnerCoverage" InnerCoverage, UNSIGNED, [PIXEL_IN];
    "SV_Barycentrics" Barycentrics, WEIGHTS, [PIXEL_IN] since 1;
    "SV_ShadingRate" ShadingRate, INTEGER, [VERTEX_PATH PIXEL_IN MESH_PRIMITIVE_OUT] since 4;
    "SV_CullPrimitive" CullPrimitive, FLAG, [PIXEL_IN MESH_PRIMITIVE_OUT];
    "SV_Depth" Depth, FLOAT, [PIXEL_OUT];
    "SV_DepthGreaterEqual" Depth, FLOAT, [PIXEL_OUT];
    "SV_DepthLessEqual" Depth, FLOAT, [PIXEL_OUT];
    "SV_StencilRef" StencilReference, INTEGER, [PIXEL_OUT];
};

/// What `[[vk::builtin]]` can name.
static VULKAN_BUILTINS: &[SystemValue] = system_values! {
    "PointSize" PointSize, FLOAT, [VERTEX_PATH PIXEL_IN MESH_VERTEX_OUT];
    "HelperInvocation" IsHelper, BOOL, [PIXEL_IN];
    "BaseVertex" BaseVertex, INTEGER, [VERTEX_IN];
    "BaseInstance" BaseInstance, INTEGER, [VERTEX_IN];
    "DrawIndex" DrawIndex, INTEGER, [VERTEX_IN AMPLIFICATION_IN MESH_IN];
    "DeviceIndex" DeviceIndex, INTEGER,
        [VERTEX_IN HULL_IN PATCH_IN DOMAIN_IN GEOMETRY_IN PIXEL_IN WORKGROUP];
    "ViewportMaskNV" ViewportMask, MASKS, [MESH_PRIMITIVE_OUT];
};

pub fn system_value(name: &str) -> Option<&'static SystemValue> {
    (SEMANTICS.iter()).find(|row| row.name.eq_ignore_ascii_case(name))
}

pub fn system_value_names() -> impl Iterator<Item = &'static str> {
    SEMANTICS.iter().map(|row| row.name)
}

pub fn vulkan_builtin(name: &str) -> Option<&'static SystemValue> {
    VULKAN_BUILTINS.iter().find(|row| row.name == name)
}

/// Whether the name is kept for system values.
pub fn is_reserved(name: &str) -> bool {
    (name.get(..3)).is_some_and(|start| start.eq_ignore_ascii_case("SV_"))
}

/// A semantic's name, and the digits that end it.
pub fn split_index(semantic: &str) -> (&str, &str) {
    let name = semantic.trim_end_matches(|c: char| c.is_ascii_digit());
    semantic.split_at(name.len())
}
