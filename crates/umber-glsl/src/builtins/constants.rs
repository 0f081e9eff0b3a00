//! Built-in constants, but for the limits.

use umber_types::Scalar::{self, I32, U32};

use crate::features::*;

pub struct Constant {
    pub scalar: Scalar,
    pub value: i32,
    pub gate: Gate,
}

macro_rules! constants {
    ($($gate:expr, $scalar:ident { $($name:ident $value:literal;)* })*) => {
        pub fn find(name: &str) -> Option<Constant> {
            Some(match name {
                $($(stringify!($name) => Constant { scalar: $scalar, value: $value, gate: $gate },)*)*
                _ => return None,
            })
        }
    };
}

constants! {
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
