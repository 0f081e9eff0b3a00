//! The limits that `gl_Max...` constants give.
//!
//! A device's limits are the driver's to enforce, so a shader is held only to those that the caller sets.

use umber_base::Span;
use umber_types::Scalar;

use crate::checker::{Checked, Checker};
use crate::expr::Value;
use crate::features::*;

/// A name without `gl_`, and a value.
pub type Limit = (&'static str, i32);

const DESKTOP: Gate = since(NO, 110);
const DISTANCES: Gate = since(NO, 130).or(CLIP_CULL);
/// It has no constant.
const NEVER: Gate = since(NO, NO);

macro_rules! limits {
    ($($name:ident $value:literal $gate:expr;)*) => {
        static LIMITS: &[(Limit, Gate)] = &[$(((stringify!($name), $value), $gate),)*];
    };
}

limits! {
    MaxLights 8 DESKTOP;
    MaxClipPlanes 6 DESKTOP;
    MaxTextureUnits 2 DESKTOP;
    MaxTextureCoords 8 DESKTOP;
    MaxVertexAttribs 16 ALWAYS;
    MaxVertexUniformComponents 4096 DESKTOP;
    MaxVaryingFloats 60 DESKTOP;
    MaxVertexTextureImageUnits 16 ALWAYS;
    MaxCombinedTextureImageUnits 80 ALWAYS;
    MaxTextureImageUnits 16 ALWAYS;
    MaxFragmentUniformComponents 1024 DESKTOP;
    MaxDrawBuffers 8 ALWAYS;
    MaxVertexUniformVectors 256 ALWAYS;
    MaxVaryingVectors 15 ALWAYS;
    MaxFragmentUniformVectors 256 ALWAYS;
    MaxVertexOutputVectors 16 ES3;
    MaxFragmentInputVectors 15 ES3;
    MinProgramTexelOffset -8 ES3;
    MaxProgramTexelOffset 7 ES3;
    MaxClipDistances 8 DISTANCES;
    MaxComputeWorkGroupCountX 65535 HAS_COMPUTE;
    MaxComputeWorkGroupCountY 65535 HAS_COMPUTE;
    MaxComputeWorkGroupCountZ 65535 HAS_COMPUTE;
    MaxComputeWorkGroupSizeX 1024 HAS_COMPUTE;
    MaxComputeWorkGroupSizeY 1024 HAS_COMPUTE;
    MaxComputeWorkGroupSizeZ 64 HAS_COMPUTE;
    MaxComputeUniformComponents 512 HAS_COMPUTE;
    MaxComputeTextureImageUnits 16 HAS_COMPUTE;
    MaxComputeImageUniforms 8 HAS_COMPUTE;
    MaxComputeAtomicCounters 8 HAS_COMPUTE;
    MaxComputeAtomicCounterBuffers 1 HAS_COMPUTE;
    MaxVaryingComponents 60 DESKTOP;
    MaxVertexOutputComponents 64 DESKTOP;
    MaxGeometryInputComponents 64 HAS_GEOMETRY;
    MaxGeometryOutputComponents 128 HAS_GEOMETRY;
    MaxFragmentInputComponents 128 DESKTOP;
    MaxImageUnits 8 HAS_IMAGES;
    MaxCombinedImageUnitsAndFragmentOutputs 8 HAS_IMAGES;
    MaxCombinedShaderOutputResources 8 HAS_IMAGES;
    MaxImageSamples 0 HAS_IMAGES;
    MaxVertexImageUniforms 0 HAS_IMAGES;
    MaxTessControlImageUniforms 0 HAS_TESSELLATION;
    MaxTessEvaluationImageUniforms 0 HAS_TESSELLATION;
    MaxGeometryImageUniforms 0 HAS_GEOMETRY;
    MaxFragmentImageUniforms 8 HAS_IMAGES;
    MaxCombinedImageUniforms 8 HAS_IMAGES;
    MaxGeometryTextureImageUnits 16 HAS_GEOMETRY;
    MaxGeometryOutputVertices 256 HAS_GEOMETRY;
    MaxGeometryTotalOutputComponents 1024 HAS_GEOMETRY;
    MaxGeometryUniformComponents 512 HAS_GEOMETRY;
    MaxGeometryVaryingComponents 60 HAS_GEOMETRY;
    MaxTessControlInputComponents 128 HAS_TESSELLATION;
    MaxTessControlOutputComponents 128 HAS_TESSELLATION;
    MaxTessControlTextureImageUnits 16 HAS_TESSELLATION;
    MaxTessControlUniformComponents 1024 HAS_TESSELLATION;
    MaxTessControlTotalOutputComponents 4096 HAS_TESSELLATION;
    MaxTessEvaluationInputComponents 128 HAS_TESSELLATION;
    MaxTessEvaluationOutputComponents 128 HAS_TESSELLATION;
    MaxTessEvaluationTextureImageUnits 16 HAS_TESSELLATION;
    MaxTessEvaluationUniformComponents 1024 HAS_TESSELLATION;
    MaxTessPatchComponents 120 HAS_TESSELLATION;
    MaxPatchVertices 32 HAS_TESSELLATION;
    MaxTessGenLevel 64 HAS_TESSELLATION;
    MaxViewports 16 since(NO, 410);
    MaxVertexAtomicCounters 0 HAS_COUNTERS;
    MaxTessControlAtomicCounters 0 HAS_TESSELLATION;
    MaxTessEvaluationAtomicCounters 0 HAS_TESSELLATION;
    MaxGeometryAtomicCounters 0 HAS_GEOMETRY;
    MaxFragmentAtomicCounters 8 HAS_COUNTERS;
    MaxCombinedAtomicCounters 8 HAS_COUNTERS;
    MaxAtomicCounterBindings 1 HAS_COUNTERS;
    MaxVertexAtomicCounterBuffers 0 HAS_COUNTERS;
    MaxTessControlAtomicCounterBuffers 0 HAS_TESSELLATION;
    MaxTessEvaluationAtomicCounterBuffers 0 HAS_TESSELLATION;
    MaxGeometryAtomicCounterBuffers 0 HAS_GEOMETRY;
    MaxFragmentAtomicCounterBuffers 0 HAS_COUNTERS;
    MaxCombinedAtomicCounterBuffers 1 HAS_COUNTERS;
    MaxAtomicCounterBufferSize 32 HAS_COUNTERS;
    MaxTransformFeedbackBuffers 4 HAS_FEEDBACK;
    MaxTransformFeedbackInterleavedComponents 64 HAS_FEEDBACK;
    MaxCullDistances 8 DISTANCES;
    MaxCombinedClipAndCullDistances 8 DISTANCES;
    MaxSamples 4 since(320, 450).or(SAMPLE_VARIABLES);
    MaxMeshOutputVerticesNV 256 NEVER;
    MaxMeshOutputPrimitivesNV 512 NEVER;
    MaxMeshWorkGroupSizeX_NV 32 NEVER;
    MaxMeshWorkGroupSizeY_NV 1 NEVER;
    MaxMeshWorkGroupSizeZ_NV 1 NEVER;
    MaxTaskWorkGroupSizeX_NV 32 NEVER;
    MaxTaskWorkGroupSizeY_NV 1 NEVER;
    MaxTaskWorkGroupSizeZ_NV 1 NEVER;
    MaxMeshViewCountNV 4 NEVER;
    MaxMeshOutputVerticesEXT 256 NEVER;
    MaxMeshOutputPrimitivesEXT 256 NEVER;
    MaxMeshWorkGroupSizeX_EXT 128 NEVER;
    MaxMeshWorkGroupSizeY_EXT 128 NEVER;
    MaxMeshWorkGroupSizeZ_EXT 128 NEVER;
    MaxTaskWorkGroupSizeX_EXT 128 NEVER;
    MaxTaskWorkGroupSizeY_EXT 128 NEVER;
    MaxTaskWorkGroupSizeZ_EXT 128 NEVER;
    MaxMeshViewCountEXT 4 NEVER;
    MaxDualSourceDrawBuffersEXT 1 with(DUAL_SOURCE);
}

/// The values that glslc assumes, in the order in which shaderc numbers them.
pub fn default_limits() -> impl Iterator<Item = Limit> {
    LIMITS.iter().map(|row| row.0)
}

impl Checker<'_> {
    fn set_limit(&self, name: &str) -> Option<i32> {
        self.limits.iter().rfind(|it| it.0 == name).map(|it| it.1)
    }

    /// The constant `gl_` and `name`, if that is a limit. A vector has one for each axis.
    pub(super) fn limit_constant(&mut self, name: &str, span: Span) -> Checked<Option<Value>> {
        let has_one_buffer = self.is_es1() && !self.has(with(DRAW_BUFFERS));
        let (mut lanes, mut gate) = (Vec::new(), NEVER);
        for &((own, default), its_gate) in LIMITS {
            if own.strip_suffix(['X', 'Y', 'Z']).unwrap_or(own) == name {
                let is_one = own == "MaxDrawBuffers" && has_one_buffer;
                let value = self
                    .set_limit(own)
                    .unwrap_or(if is_one { 1 } else { default });
                lanes.push(u64::from(value as u32));
                gate = its_gate;
            }
        }
        if lanes.is_empty() {
            return Ok(None);
        }
        self.require(gate, format_args!("`gl_{name}`"), span)?;
        let constant = self.types.from_lanes(Scalar::I32, &lanes);
        Ok(Some(self.constant(constant, span)))
    }

    /// Refuses a number beyond a limit that the caller has set.
    pub fn check_limit(&mut self, name: &str, number: i64, span: Span) -> Checked {
        let Some(limit) = self.set_limit(name).map(i64::from) else {
            return Ok(());
        };
        let is_within = if name.starts_with("Min") {
            number >= limit
        } else {
            number <= limit
        };
        self.ensure(
            is_within,
            span,
            format_args!("{number} is beyond the limit `{name}` of {limit}"),
        )
    }
}
