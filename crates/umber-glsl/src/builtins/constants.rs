//! Built-in constants.

use umber_types::Scalar::{self, I32, U32};

use crate::features::*;

pub struct Constant {
    pub scalar: Scalar,
    /// One for a scalar.
    pub lanes: &'static [i32],
    pub gate: Gate,
}

macro_rules! constants {
    ($($gate:expr, $scalar:ident { $($name:ident $($lane:literal),+;)* })*) => {
        pub fn find(name: &str) -> Option<Constant> {
            Some(match name {
                $($(stringify!($name) => Constant { scalar: $scalar, lanes: &[$($lane),+], gate: $gate },)*)*
                _ => return None,
            })
        }
    };
}

constants! {
    // Limits are those that glslc assumes.
    ALWAYS, I32 {
        gl_MaxVertexAttribs 16; gl_MaxVertexUniformVectors 256; gl_MaxVaryingVectors 15;
        gl_MaxVertexTextureImageUnits 16; gl_MaxCombinedTextureImageUnits 80; gl_MaxTextureImageUnits 16;
        gl_MaxFragmentUniformVectors 256; gl_MaxDrawBuffers 8;
    }
    ES3, I32 {
        gl_MaxVertexOutputVectors 16; gl_MaxFragmentInputVectors 15; gl_MinProgramTexelOffset -8; gl_MaxProgramTexelOffset 7;
    }
    since(NO, 110), I32 {
        gl_MaxVertexUniformComponents 4096; gl_MaxFragmentUniformComponents 1024; gl_MaxVaryingFloats 60;
        gl_MaxVaryingComponents 60; gl_MaxVertexOutputComponents 64; gl_MaxFragmentInputComponents 128;
    }
    since(NO, 130).or(CLIP_CULL), I32 { gl_MaxClipDistances 8; gl_MaxCullDistances 8; gl_MaxCombinedClipAndCullDistances 8; }
    since(NO, 410), I32 { gl_MaxViewports 16; }
    since(320, 450).or(SAMPLE_VARIABLES), I32 { gl_MaxSamples 4; }
    with(DUAL_SOURCE), I32 { gl_MaxDualSourceDrawBuffersEXT 1; }
    HAS_IMAGES, I32 {
        gl_MaxImageUnits 8; gl_MaxVertexImageUniforms 0; gl_MaxFragmentImageUniforms 8; gl_MaxCombinedImageUniforms 8;
        gl_MaxCombinedShaderOutputResources 8;
    }
    HAS_COUNTERS, I32 {
        gl_MaxVertexAtomicCounters 0; gl_MaxFragmentAtomicCounters 8; gl_MaxCombinedAtomicCounters 8;
        gl_MaxAtomicCounterBindings 1; gl_MaxVertexAtomicCounterBuffers 0; gl_MaxFragmentAtomicCounterBuffers 0;
        gl_MaxCombinedAtomicCounterBuffers 1; gl_MaxAtomicCounterBufferSize 32;
    }
    HAS_COMPUTE, I32 {
        gl_MaxComputeWorkGroupCount 65535, 65535, 65535; gl_MaxComputeWorkGroupSize 1024, 1024, 64;
        gl_MaxComputeUniformComponents 512; gl_MaxComputeTextureImageUnits 16; gl_MaxComputeImageUniforms 8;
        gl_MaxComputeAtomicCounters 8; gl_MaxComputeAtomicCounterBuffers 1;
    }
    HAS_GEOMETRY, I32 {
        gl_MaxGeometryInputComponents 64; gl_MaxGeometryOutputComponents 128; gl_MaxGeometryTextureImageUnits 16;
        gl_MaxGeometryOutputVertices 256; gl_MaxGeometryTotalOutputComponents 1024; gl_MaxGeometryUniformComponents 512;
    }
    HAS_TESSELLATION, I32 {
        gl_MaxPatchVertices 32; gl_MaxTessGenLevel 64; gl_MaxTessPatchComponents 120; gl_MaxTessControlInputComponents 128;
        gl_MaxTessControlOutputComponents 128; gl_MaxTessControlTotalOutputComponents 4096;
        gl_MaxTessEvaluationInputComponents 128; gl_MaxTessEvaluationOutputComponents 128;
    }
    with(MEMORY_SCOPES), I32 {
        gl_ScopeDevice 1; gl_ScopeWorkgroup 2; gl_ScopeSubgroup 3; gl_ScopeInvocation 4; gl_ScopeQueueFamily 5;
        gl_ScopeShaderCallEXT 6;
        gl_SemanticsRelaxed 0; gl_SemanticsAcquire 2; gl_SemanticsRelease 4; gl_SemanticsAcquireRelease 8;
        gl_SemanticsMakeAvailable 0x2000; gl_SemanticsMakeVisible 0x4000; gl_SemanticsVolatile 0x8000;
        gl_StorageSemanticsNone 0; gl_StorageSemanticsBuffer 0x40; gl_StorageSemanticsShared 0x100;
        gl_StorageSemanticsImage 0x800; gl_StorageSemanticsOutput 0x1000;
    }
    HAS_RAYS, U32 {
        gl_RayFlagsNoneEXT 0; gl_RayFlagsOpaqueEXT 1; gl_RayFlagsNoOpaqueEXT 2; gl_RayFlagsTerminateOnFirstHitEXT 4;
        gl_RayFlagsSkipClosestHitShaderEXT 8; gl_RayFlagsCullBackFacingTrianglesEXT 16;
        gl_RayFlagsCullFrontFacingTrianglesEXT 32; gl_RayFlagsCullOpaqueEXT 64; gl_RayFlagsCullNoOpaqueEXT 128;
        gl_HitKindFrontFacingTriangleEXT 0xFE; gl_HitKindBackFacingTriangleEXT 0xFF;
    }
    with(PRIMITIVE_CULLING), U32 { gl_RayFlagsSkipTrianglesEXT 256; gl_RayFlagsSkipAABBEXT 512; }
    with(RAY_QUERY), U32 {
        gl_RayQueryCommittedIntersectionNoneEXT 0; gl_RayQueryCommittedIntersectionTriangleEXT 1;
        gl_RayQueryCommittedIntersectionGeneratedEXT 2;
        gl_RayQueryCandidateIntersectionTriangleEXT 0; gl_RayQueryCandidateIntersectionAABBEXT 1;
    }
    with(SHADING_RATE), I32 {
        gl_ShadingRateFlag2VerticalPixelsEXT 1; gl_ShadingRateFlag4VerticalPixelsEXT 2;
        gl_ShadingRateFlag2HorizontalPixelsEXT 4; gl_ShadingRateFlag4HorizontalPixelsEXT 8;
    }
    with(COOPERATIVE), I32 {
        gl_MatrixUseA 0; gl_MatrixUseB 1; gl_MatrixUseAccumulator 2; gl_MatrixOperandsSaturatingAccumulation 0x10;
        gl_CooperativeMatrixLayoutRowMajor 0; gl_CooperativeMatrixLayoutColumnMajor 1;
    }
    with(COOPERATIVE2), I32 {
        gl_CooperativeMatrixClampModeUndefinedNV 0; gl_CooperativeMatrixClampModeConstantNV 1;
        gl_CooperativeMatrixClampModeClampToEdgeNV 2; gl_CooperativeMatrixClampModeRepeatNV 3;
        gl_CooperativeMatrixClampModeMirrorRepeatNV 4;
        gl_CooperativeMatrixReduceRowNV 1; gl_CooperativeMatrixReduceColumnNV 2;
        gl_CooperativeMatrixReduceRowAndColumnNV 3; gl_CooperativeMatrixReduce2x2NV 4;
    }
}
