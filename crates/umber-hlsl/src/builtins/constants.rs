//! The built-in constants, aliases and structs.

use crate::check::{Checker, Ty};
use crate::scalar::Scalar;

/// Each is a `uint`.
#[rustfmt::skip]
pub const CONSTANTS: &[(&str, u32)] = &[
    ("RAY_FLAG_NONE", 0),
    ("RAY_FLAG_FORCE_OPAQUE", 0x1),
    ("RAY_FLAG_FORCE_NON_OPAQUE", 0x2),
    ("RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH", 0x4),
    ("RAY_FLAG_SKIP_CLOSEST_HIT_SHADER", 0x8),
    ("RAY_FLAG_CULL_BACK_FACING_TRIANGLES", 0x10),
    ("RAY_FLAG_CULL_FRONT_FACING_TRIANGLES", 0x20),
    ("RAY_FLAG_CULL_OPAQUE", 0x40),
    ("RAY_FLAG_CULL_NON_OPAQUE", 0x80),
    ("RAY_FLAG_SKIP_TRIANGLES", 0x100),
    ("RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES", 0x200),
    ("RAYQUERY_FLAG_NONE", 0),
    ("COMMITTED_NOTHING", 0),
    ("COMMITTED_TRIANGLE_HIT", 1),
    ("COMMITTED_PROCEDURAL_PRIMITIVE_HIT", 2),
    ("CANDIDATE_NON_OPAQUE_TRIANGLE", 0),
    ("CANDIDATE_PROCEDURAL_PRIMITIVE", 1),
    ("HIT_KIND_NONE", 0),
    ("HIT_KIND_TRIANGLE_FRONT_FACE", 0xfe),
    ("HIT_KIND_TRIANGLE_BACK_FACE", 0xff),
    // Direct3D misspells the first of these.
    ("STATE_OBJECT_FLAG_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS", 1),
    ("STATE_OBJECT_FLAG_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS", 2),
    ("STATE_OBJECT_FLAG_ALLOW_STATE_OBJECT_ADDITIONS", 4),
    ("STATE_OBJECT_FLAGS_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS", 1),
    ("STATE_OBJECT_FLAGS_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS", 2),
    ("RAYTRACING_PIPELINE_FLAG_NONE", 0),
    ("RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES", 0x100),
    ("RAYTRACING_PIPELINE_FLAG_SKIP_PROCEDURAL_PRIMITIVES", 0x200),
    ("SAMPLER_FEEDBACK_MIN_MIP", 0),
    ("SAMPLER_FEEDBACK_MIP_REGION_USED", 1),
    ("UAV_MEMORY", 1),
    ("GROUP_SHARED_MEMORY", 2),
    ("NODE_INPUT_MEMORY", 4),
    ("NODE_OUTPUT_MEMORY", 8),
    ("ALL_MEMORY", 15),
    ("GROUP_SYNC", 1),
    ("GROUP_SCOPE", 2),
    ("DEVICE_SCOPE", 4),
];

pub const VK_CONSTANTS: &[(&str, u32)] = &[
    ("CrossDeviceScope", 0),
    ("DeviceScope", 1),
    ("WorkgroupScope", 2),
    ("SubgroupScope", 3),
    ("InvocationScope", 4),
    ("QueueFamilyScope", 5),
];

/// Other names for `uint`.
#[rustfmt::skip]
pub const FLAG_TYPES: &[&str] = &[
    "RAY_FLAG", "RAYQUERY_FLAG", "COMMITTED_STATUS", "CANDIDATE_TYPE", "MEMORY_TYPE_FLAG", "BARRIER_SEMANTIC_FLAG",
];

/// Other names for `SamplerState`.
pub const SAMPLER_TYPES: &[&str] = &[
    "sampler",
    "sampler1D",
    "sampler2D",
    "sampler3D",
    "samplerCUBE",
];

#[rustfmt::skip]
pub const EFFECT_TYPES: &[&str] = &[
    "texture", "Texture", "pixelshader", "PixelShader", "vertexshader", "VertexShader", "pixelfragment",
    "vertexfragment", "ComputeShader", "DomainShader", "GeometryShader", "HullShader", "BlendState",
    "DepthStencilState", "DepthStencilView", "RasterizerState", "RenderTargetView",
];

type Fields = &'static [(&'static str, Ty)];

const FLOAT3: Ty = Ty::lanes(Scalar::Float, 3);

pub const STRUCTS: &[(&str, Fields)] = &[
    (
        "RayDesc",
        &[
            ("Origin", FLOAT3),
            ("TMin", Ty::FLOAT),
            ("Direction", FLOAT3),
            ("TMax", Ty::FLOAT),
        ],
    ),
    (
        "BuiltInTriangleIntersectionAttributes",
        &[("barycentrics", Ty::lanes(Scalar::Float, 2))],
    ),
];

/// The parts of a Direct3D ray-tracing pipeline that a library can describe.
#[rustfmt::skip]
pub const SUBOBJECTS: &[(&str, Fields)] = &[
    ("StateObjectConfig", &[("Flags", Ty::UINT)]),
    ("GlobalRootSignature", &[("signature", Ty::STRING)]),
    ("LocalRootSignature", &[("signature", Ty::STRING)]),
    ("SubobjectToExportsAssociation", &[("Subobject", Ty::STRING), ("Exports", Ty::STRING)]),
    ("RaytracingShaderConfig", &[("MaxPayloadSizeInBytes", Ty::UINT), ("MaxAttributeSizeInBytes", Ty::UINT)]),
    ("RaytracingPipelineConfig", &[("MaxTraceRecursionDepth", Ty::UINT)]),
    ("RaytracingPipelineConfig1", &[("MaxTraceRecursionDepth", Ty::UINT), ("Flags", Ty::UINT)]),
    ("TriangleHitGroup", &[("AnyHit", Ty::STRING), ("ClosestHit", Ty::STRING)]),
    ("ProceduralPrimitiveHitGroup", &[("AnyHit", Ty::STRING), ("ClosestHit", Ty::STRING), ("Intersection", Ty::STRING)]),
];

impl Checker<'_> {
    /// It is declared when it is first needed.
    pub(super) fn builtin_struct(&mut self, (name, fields): (&'static str, Fields)) -> Ty {
        if let Some(&(_, ty)) = self
            .builtins
            .structs
            .iter()
            .find(|(known, _)| *known == name)
        {
            return ty;
        }
        let interned = self.names.intern(name);
        let ty = self.builtin_record(interned, fields);
        self.builtins.structs.push((name, ty));
        ty
    }

    pub(super) fn ray_type(&mut self) -> Ty {
        self.builtin_struct(STRUCTS[0])
    }

    pub fn is_subobject(&self, ty: Ty) -> bool {
        let found = self.builtins.structs.iter().find(|(_, known)| *known == ty);
        found.is_some_and(|(name, _)| SUBOBJECTS.iter().any(|(subobject, _)| subobject == name))
    }
}
