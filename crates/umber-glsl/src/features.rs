//! Which versions, extensions and stages have a feature.

use std::fmt::Display;

use umber_base::Span;
use umber_pp::{Behavior, KnownExtension};
use umber_types::Stage;

use crate::checker::{Checked, Checker};

/// No version has it.
pub const NO: u16 = u16::MAX;

/// A set of groups of features. Extensions that add the same features share a group.
pub type Features = u128;

macro_rules! features {
    ($($name:ident)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($name,)* }
        $(pub const $name: Features = 1 << Bit::$name as u32;)*
    };
}

features! {
    DERIVATIVES TEXTURE_LOD FRAG_DEPTH DRAW_BUFFERS TEXTURE_3D SHADOW_SAMPLERS EXTERNAL EXTERNAL_ES3
    YUV RECTANGLE GLOBAL_INITIALIZERS IO_BLOCKS GEOMETRY TESSELLATION GPU_SHADER5 TEXTURE_BUFFER
    CUBE_ARRAY MULTISAMPLE MULTISAMPLE_ARRAY SAMPLE_VARIABLES SAMPLE_INTERPOLATION IMAGE_ATOMICS
    CLIP_CULL DUAL_SOURCE NO_PERSPECTIVE CONVERSIONS PACK420 SEPARATE ATTRIBUTE_LOCATION UNIFORM_LOCATION
    ENHANCED_LAYOUTS COMPUTE STORAGE_BUFFER IMAGES IMAGE_SIZE COUNTERS ARRAYS_OF_ARRAYS FP64 GATHER
    QUERY_LOD QUERY_LEVELS QUERY_SAMPLES FINE_DERIVATIVES BIT_ENCODING PACKING CONSERVATIVE_DEPTH
    DRAW_PARAMETERS VIEWPORT_ARRAY LAYER_OUTPUT STENCIL_EXPORT POST_DEPTH INTERLOCK VOTE SPARSE LOD_CLAMP
    SHADOW_LOD FORMATLESS IMAGE64 INT8 INT16 INT32 INT64 FLOAT16 FLOAT32 FLOAT64 STORAGE8 STORAGE16
    BFLOAT16 FLOAT_E4M3 FLOAT_E5M2 ATOMIC64 ATOMIC_FLOAT ATOMIC_FLOAT2 SUBGROUP SUBGROUP_VOTE SUBGROUP_ARITHMETIC
    SUBGROUP_BALLOT SUBGROUP_SHUFFLE SUBGROUP_RELATIVE SUBGROUP_CLUSTERED SUBGROUP_QUAD SUBGROUP_ROTATE
    SCALAR_LAYOUT REFERENCES REFERENCE_MATH REFERENCE_PAIRS NON_UNIFORM ATTRIBUTES MEMORY_SCOPES
    RAY_TRACING RAY_QUERY PRIMITIVE_CULLING POSITION_FETCH CULL_MASK MESH MULTIVIEW DEVICE_GROUP DEMOTE
    TERMINATE SAMPLERLESS EXPECT INTEGER_DOT INTRINSICS PRINTF NULL_INITIALIZER CLOCK REALTIME_CLOCK
    BARYCENTRICS SHADING_RATE COMPUTE_DERIVATIVES COOPERATIVE COOPERATIVE2 DESCRIPTOR_HEAP
    UNIFORM_FLOW RECONVERGENCE QUAD_CONTROL CONSTEXPR SHARED_BLOCKS BLENDING VIEWS DENSITY INTEGER_MIX
    TRINARY
}

pub const EXPLICIT_TYPES: Features = INT8 | INT16 | INT32 | INT64 | FLOAT16 | FLOAT32 | FLOAT64;

macro_rules! extensions {
    ($($name:ident $es:tt $desktop:tt $features:expr;)*) => {
        /// Each extension that umber has, and the first ES and desktop versions that take it.
        pub static EXTENSIONS: &[KnownExtension] = &[
            $(KnownExtension { name: stringify!($name), es: $es, desktop: $desktop },)*
        ];
        static FEATURES: &[Features] = &[$($features,)*];
    };
}

extensions! {
    GL_OES_standard_derivatives 100 NO DERIVATIVES;
    GL_EXT_shader_texture_lod 100 NO TEXTURE_LOD;
    GL_EXT_frag_depth 100 NO FRAG_DEPTH;
    GL_EXT_draw_buffers 100 NO DRAW_BUFFERS;
    GL_OES_texture_3D 100 NO TEXTURE_3D;
    GL_EXT_shadow_samplers 100 NO SHADOW_SAMPLERS;
    GL_OES_EGL_image_external 100 NO EXTERNAL;
    GL_OES_EGL_image_external_essl3 300 NO EXTERNAL_ES3;
    GL_EXT_YUV_target 300 NO YUV;
    GL_EXT_shader_non_constant_global_initializers 100 NO GLOBAL_INITIALIZERS;
    GL_EXT_shader_io_blocks 310 NO IO_BLOCKS;
    GL_OES_shader_io_blocks 310 NO IO_BLOCKS;
    GL_EXT_geometry_shader 310 NO GEOMETRY | IO_BLOCKS;
    GL_OES_geometry_shader 310 NO GEOMETRY | IO_BLOCKS;
    GL_EXT_geometry_point_size 310 NO 0;
    GL_OES_geometry_point_size 310 NO 0;
    GL_EXT_tessellation_shader 310 NO TESSELLATION | IO_BLOCKS;
    GL_OES_tessellation_shader 310 NO TESSELLATION | IO_BLOCKS;
    GL_EXT_tessellation_point_size 310 NO 0;
    GL_OES_tessellation_point_size 310 NO 0;
    GL_EXT_gpu_shader5 310 NO GPU_SHADER5;
    GL_OES_gpu_shader5 310 NO GPU_SHADER5;
    GL_EXT_texture_buffer 310 NO TEXTURE_BUFFER;
    GL_OES_texture_buffer 310 NO TEXTURE_BUFFER;
    GL_EXT_texture_cube_map_array 310 NO CUBE_ARRAY;
    GL_OES_texture_cube_map_array 310 NO CUBE_ARRAY;
    GL_OES_texture_storage_multisample_2d_array 310 NO MULTISAMPLE_ARRAY;
    GL_OES_sample_variables 300 NO SAMPLE_VARIABLES;
    GL_OES_shader_multisample_interpolation 300 NO SAMPLE_INTERPOLATION;
    GL_OES_shader_image_atomic 310 NO IMAGE_ATOMICS;
    GL_EXT_clip_cull_distance 300 NO CLIP_CULL;
    GL_EXT_blend_func_extended 300 NO DUAL_SOURCE;
    GL_EXT_conservative_depth 300 NO CONSERVATIVE_DEPTH;
    GL_EXT_shader_implicit_conversions 310 NO CONVERSIONS;
    GL_NV_shader_noperspective_interpolation 300 NO NO_PERSPECTIVE;
    GL_KHR_blend_equation_advanced 300 140 BLENDING;
    GL_OVR_multiview 300 330 VIEWS;
    GL_OVR_multiview2 300 330 VIEWS;

    GL_ARB_texture_rectangle NO 110 RECTANGLE;
    GL_ARB_shader_texture_lod NO 110 TEXTURE_LOD;
    GL_ARB_uniform_buffer_object NO 140 0;
    GL_ARB_fragment_coord_conventions NO 150 0;
    GL_ARB_shading_language_420pack NO 130 PACK420;
    GL_ARB_separate_shader_objects NO 130 SEPARATE | ATTRIBUTE_LOCATION;
    GL_ARB_explicit_attrib_location NO 130 ATTRIBUTE_LOCATION;
    GL_ARB_explicit_uniform_location NO 330 UNIFORM_LOCATION;
    GL_ARB_enhanced_layouts NO 140 ENHANCED_LAYOUTS;
    GL_ARB_compute_shader NO 330 COMPUTE;
    GL_ARB_tessellation_shader NO 150 TESSELLATION;
    GL_ARB_shader_storage_buffer_object NO 330 STORAGE_BUFFER;
    GL_ARB_shader_image_load_store NO 130 IMAGES | IMAGE_ATOMICS;
    GL_ARB_shader_image_size NO 330 IMAGE_SIZE;
    GL_ARB_shader_atomic_counters NO 140 COUNTERS;
    GL_ARB_arrays_of_arrays NO 120 ARRAYS_OF_ARRAYS;
    GL_ARB_gpu_shader5 NO 150 GPU_SHADER5 | GATHER | SAMPLE_INTERPOLATION | BIT_ENCODING | PACKING;
    GL_ARB_gpu_shader_fp64 NO 150 FP64;
    GL_ARB_texture_gather NO 130 GATHER;
    GL_ARB_texture_cube_map_array NO 130 CUBE_ARRAY;
    GL_ARB_texture_multisample NO 140 MULTISAMPLE | MULTISAMPLE_ARRAY;
    GL_ARB_texture_query_lod NO 130 QUERY_LOD;
    GL_ARB_texture_query_levels NO 130 QUERY_LEVELS;
    GL_ARB_shader_texture_image_samples NO 150 QUERY_SAMPLES;
    GL_ARB_derivative_control NO 400 FINE_DERIVATIVES;
    GL_ARB_shader_bit_encoding NO 130 BIT_ENCODING;
    GL_ARB_shading_language_packing NO 130 PACKING;
    GL_ARB_conservative_depth NO 130 CONSERVATIVE_DEPTH;
    GL_ARB_sample_shading NO 130 SAMPLE_VARIABLES;
    GL_ARB_cull_distance NO 130 CLIP_CULL;
    GL_ARB_shader_draw_parameters NO 140 DRAW_PARAMETERS;
    GL_ARB_viewport_array NO 150 VIEWPORT_ARRAY;
    GL_ARB_shader_viewport_layer_array NO 410 LAYER_OUTPUT;
    GL_ARB_shader_stencil_export NO 140 STENCIL_EXPORT;
    GL_ARB_post_depth_coverage NO 420 POST_DEPTH;
    GL_ARB_fragment_shader_interlock NO 420 INTERLOCK;
    GL_ARB_shader_group_vote NO 430 VOTE;
    GL_ARB_sparse_texture2 NO 450 SPARSE;
    GL_ARB_sparse_texture_clamp NO 450 LOD_CLAMP | SPARSE;
    GL_ARB_shader_clock NO 450 CLOCK;
    GL_ARB_gpu_shader_int64 NO 400 INT64;
    GL_AMD_gpu_shader_half_float NO 400 FLOAT16;
    GL_AMD_gpu_shader_int16 NO 400 INT16;
    GL_AMD_shader_trinary_minmax NO 430 TRINARY;
    GL_NV_shader_atomic_int64 NO 400 ATOMIC64;

    GL_GOOGLE_include_directive 100 110 0;
    GL_GOOGLE_cpp_style_line_directive 100 110 0;
    GL_ARB_shading_language_include NO 110 0;
    GL_EXT_texture_shadow_lod 300 130 SHADOW_LOD;
    GL_EXT_texture_query_lod 300 NO QUERY_LOD;
    GL_EXT_shader_integer_mix 300 130 INTEGER_MIX;
    GL_EXT_shared_memory_block 310 430 SHARED_BLOCKS;
    GL_EXT_fragment_invocation_density 310 450 DENSITY;
    GL_EXT_shader_image_load_formatted 310 140 FORMATLESS;
    GL_EXT_shader_image_int64 310 420 IMAGE64;
    GL_EXT_post_depth_coverage 310 420 POST_DEPTH;
    GL_EXT_shader_explicit_arithmetic_types 310 140 EXPLICIT_TYPES;
    GL_EXT_shader_explicit_arithmetic_types_int8 310 140 INT8;
    GL_EXT_shader_explicit_arithmetic_types_int16 310 140 INT16;
    GL_EXT_shader_explicit_arithmetic_types_int32 310 140 INT32;
    GL_EXT_shader_explicit_arithmetic_types_int64 310 140 INT64;
    GL_EXT_shader_explicit_arithmetic_types_float16 310 140 FLOAT16;
    GL_EXT_shader_explicit_arithmetic_types_float32 310 140 FLOAT32;
    GL_EXT_shader_explicit_arithmetic_types_float64 310 140 FLOAT64;
    GL_EXT_shader_8bit_storage 310 140 STORAGE8;
    GL_EXT_shader_16bit_storage 310 140 STORAGE16;
    GL_EXT_shader_atomic_int64 310 140 ATOMIC64;
    GL_EXT_shader_atomic_float 310 140 ATOMIC_FLOAT;
    GL_EXT_shader_atomic_float2 310 140 ATOMIC_FLOAT | ATOMIC_FLOAT2;
    GL_KHR_shader_subgroup_basic 310 140 SUBGROUP;
    GL_KHR_shader_subgroup_vote 310 140 SUBGROUP | SUBGROUP_VOTE;
    GL_KHR_shader_subgroup_arithmetic 310 140 SUBGROUP | SUBGROUP_ARITHMETIC;
    GL_KHR_shader_subgroup_ballot 310 140 SUBGROUP | SUBGROUP_BALLOT;
    GL_KHR_shader_subgroup_shuffle 310 140 SUBGROUP | SUBGROUP_SHUFFLE;
    GL_KHR_shader_subgroup_shuffle_relative 310 140 SUBGROUP | SUBGROUP_RELATIVE;
    GL_KHR_shader_subgroup_clustered 310 140 SUBGROUP | SUBGROUP_CLUSTERED;
    GL_KHR_shader_subgroup_quad 310 140 SUBGROUP | SUBGROUP_QUAD;
    GL_KHR_shader_subgroup_rotate 310 140 SUBGROUP | SUBGROUP_ROTATE;
    GL_EXT_shader_subgroup_extended_types_int8 310 140 0;
    GL_EXT_shader_subgroup_extended_types_int16 310 140 0;
    GL_EXT_shader_subgroup_extended_types_int64 310 140 0;
    GL_EXT_shader_subgroup_extended_types_float16 310 140 0;
    GL_EXT_subgroup_uniform_control_flow 310 140 UNIFORM_FLOW;
    GL_EXT_maximal_reconvergence 310 140 RECONVERGENCE;
    GL_EXT_shader_quad_control 310 140 QUAD_CONTROL;
    GL_UMBER_constexpr 100 110 CONSTEXPR;
    GL_EXT_scalar_block_layout 310 140 SCALAR_LAYOUT;
    GL_EXT_buffer_reference 320 450 REFERENCES;
    GL_EXT_buffer_reference2 320 450 REFERENCES | REFERENCE_MATH;
    GL_EXT_buffer_reference_uvec2 320 450 REFERENCES | REFERENCE_PAIRS;
    GL_EXT_nonuniform_qualifier 310 140 NON_UNIFORM;
    GL_EXT_control_flow_attributes 100 110 ATTRIBUTES;
    GL_EXT_control_flow_attributes2 100 110 ATTRIBUTES;
    GL_KHR_memory_scope_semantics 310 140 MEMORY_SCOPES;
    GL_EXT_ray_tracing NO 460 RAY_TRACING;
    GL_EXT_ray_query NO 460 RAY_QUERY;
    GL_EXT_ray_flags_primitive_culling NO 460 PRIMITIVE_CULLING;
    GL_EXT_ray_tracing_position_fetch NO 460 POSITION_FETCH;
    GL_EXT_ray_cull_mask NO 460 CULL_MASK;
    GL_EXT_mesh_shader 320 450 MESH;
    GL_EXT_multiview 310 140 MULTIVIEW;
    GL_EXT_device_group 310 140 DEVICE_GROUP;
    GL_EXT_demote_to_helper_invocation 310 140 DEMOTE;
    GL_EXT_terminate_invocation 310 140 TERMINATE;
    GL_EXT_samplerless_texture_functions 310 140 SAMPLERLESS;
    GL_EXT_expect_assume 310 140 EXPECT;
    GL_EXT_integer_dot_product 300 450 INTEGER_DOT;
    GL_EXT_spirv_intrinsics 310 140 INTRINSICS;
    GL_EXT_debug_printf 310 140 PRINTF;
    GL_EXT_null_initializer 310 140 NULL_INITIALIZER;
    GL_EXT_shader_realtime_clock 310 140 REALTIME_CLOCK;
    GL_EXT_fragment_shader_barycentric 320 450 BARYCENTRICS;
    GL_EXT_fragment_shading_rate 310 450 SHADING_RATE;
    GL_NV_compute_shader_derivatives 320 450 COMPUTE_DERIVATIVES;
    GL_KHR_compute_shader_derivatives 320 450 COMPUTE_DERIVATIVES;
    GL_KHR_cooperative_matrix NO 450 COOPERATIVE | MEMORY_SCOPES;
    GL_NV_cooperative_matrix2 NO 450 COOPERATIVE | COOPERATIVE2 | MEMORY_SCOPES;
    GL_EXT_descriptor_heap 320 450 DESCRIPTOR_HEAP;
    GL_EXT_bfloat16 310 140 BFLOAT16;
    GL_EXT_float_e4m3 310 140 FLOAT_E4M3;
    GL_EXT_float_e5m2 310 140 FLOAT_E5M2;
}

/// A feature is there from one of two versions on, or with an extension of any of `features`.
#[derive(Clone, Copy)]
pub struct Gate {
    es: u16,
    desktop: u16,
    features: Features,
}

pub const fn since(es: u16, desktop: u16) -> Gate {
    Gate {
        es,
        desktop,
        features: 0,
    }
}

pub const fn with(features: Features) -> Gate {
    since(NO, NO).or(features)
}

impl Gate {
    pub const fn or(self, features: Features) -> Gate {
        Gate {
            features: self.features | features,
            ..self
        }
    }
}

pub const ALWAYS: Gate = since(100, 110);
pub const ES3: Gate = since(300, 130);
pub const VULKAN: Gate = since(310, 140);
pub const HAS_IMAGES: Gate = since(310, 420).or(IMAGES);
pub const HAS_COUNTERS: Gate = since(310, 420).or(COUNTERS);
pub const HAS_COMPUTE: Gate = since(310, 430).or(COMPUTE);
pub const HAS_GEOMETRY: Gate = since(320, 150).or(GEOMETRY);
pub const HAS_TESSELLATION: Gate = since(320, 400).or(TESSELLATION);
pub const HAS_GPU_SHADER5: Gate = since(320, 400).or(GPU_SHADER5);
pub const HAS_DOUBLE: Gate = since(NO, 400).or(FP64 | FLOAT64);
pub const HAS_420PACK: Gate = since(NO, 420).or(PACK420);
pub const HAS_FEEDBACK: Gate = since(NO, 440).or(ENHANCED_LAYOUTS);
pub const HAS_RAYS: Gate = with(RAY_TRACING | RAY_QUERY);

/// A set of stages, with a bit for each.
pub type Stages = u16;

pub const fn only(stage: Stage) -> Stages {
    1 << stage as u16
}

pub const VERTEX: Stages = only(Stage::Vertex);
pub const CONTROL: Stages = only(Stage::Hull);
pub const EVALUATION: Stages = only(Stage::Domain);
pub const PRIMITIVE: Stages = only(Stage::Geometry);
pub const FRAGMENT: Stages = only(Stage::Pixel);
pub const TASK: Stages = only(Stage::Amplification);
pub const MESHING: Stages = only(Stage::Mesh);
pub const WORKGROUPS: Stages = only(Stage::Compute) | TASK | MESHING;
pub const INTERSECTION: Stages = only(Stage::Intersection);
pub const ANY_HIT: Stages = only(Stage::AnyHit);
pub const HITS: Stages = ANY_HIT | only(Stage::ClosestHit);
pub const CANDIDATES: Stages = HITS | INTERSECTION;
pub const ALONG_RAY: Stages = CANDIDATES | only(Stage::Miss);
pub const TRACERS: Stages =
    only(Stage::RayGeneration) | only(Stage::ClosestHit) | only(Stage::Miss);
pub const CALLERS: Stages = TRACERS | only(Stage::Callable);
pub const RAYS: Stages = ALONG_RAY | CALLERS;
pub const GRAPHICS: Stages = VERTEX | CONTROL | EVALUATION | PRIMITIVE | FRAGMENT;
pub const EVERYWHERE: Stages = !0;

/// As GLSL calls it.
pub fn stage_name(stage: Stage) -> &'static str {
    match stage {
        Stage::Hull => "tessellation control",
        Stage::Domain => "tessellation evaluation",
        Stage::Pixel => "fragment",
        Stage::Amplification => "task",
        Stage::RayGeneration => "ray generation",
        Stage::AnyHit => "any-hit",
        Stage::ClosestHit => "closest-hit",
        other => other.name(),
    }
}

/// What `#extension` has said so far.
#[derive(Default)]
pub struct Enabled {
    extensions: Vec<(usize, Behavior)>,
    /// Those of `warn` too.
    all: Features,
    quiet: Features,
}

impl Enabled {
    /// `None` stands for all extensions.
    pub fn set(&mut self, index: Option<usize>, behavior: Behavior) {
        self.extensions
            .retain(|&(other, _)| index.is_some_and(|index| index != other));
        if behavior != Behavior::Disable {
            self.extensions.extend(index.map(|index| (index, behavior)));
        }
        (self.all, self.quiet) = (0, 0);
        for &(index, behavior) in &self.extensions {
            self.all |= FEATURES[index];
            if behavior == Behavior::Enable {
                self.quiet |= FEATURES[index];
            }
        }
    }
}

impl Checker<'_> {
    #[inline]
    pub fn has(&self, gate: Gate) -> bool {
        self.version.reaches(gate.es, gate.desktop) || self.enabled.all & gate.features != 0
    }

    #[inline]
    pub fn require(&mut self, gate: Gate, what: impl Display, span: Span) -> Checked {
        if self.version.reaches(gate.es, gate.desktop) || self.enabled.quiet & gate.features != 0 {
            return Ok(());
        }
        if self.has(gate) {
            let message = format!("{what} comes from an extension that is set to `warn`");
            self.diagnostics.warning("extension-use", span, message);
            return Ok(());
        }
        let message = format!("{what} {}", self.what_opens(gate));
        self.fail(span, message)
    }

    /// The end of a sentence about something that is not there.
    #[cold]
    pub fn what_opens(&self, gate: Gate) -> String {
        let is_es = self.version.is_es();
        let first = |es, desktop| if is_es { es } else { desktop };
        let suffix = if is_es { " es" } else { "" };
        let version = first(gate.es, gate.desktop);
        let version = (version != NO).then(|| format!("`#version {version}{suffix}`"));
        let adds = EXTENSIONS.iter().zip(FEATURES);
        let adds = adds.filter(|&(it, features)| {
            features & gate.features != 0 && first(it.es, it.desktop) != NO
        });
        let extension = adds
            .min_by_key(|(_, features)| features.count_ones())
            .map(|(it, _)| {
                let directive = format!("`#extension {} : enable`", it.name);
                match first(it.es, it.desktop) {
                    least if least <= self.version.number => directive,
                    least => format!("`#version {least}{suffix}` with {directive}"),
                }
            });
        match (version, extension) {
            (Some(version), Some(extension)) => format!("needs {version}, or {extension}"),
            (Some(one), None) | (None, Some(one)) => format!("needs {one}"),
            (None, None) => format!(
                "is not in {}",
                if is_es { "GLSL ES" } else { "desktop GLSL" }
            ),
        }
    }

    #[inline]
    pub fn is_in(&self, stages: Stages) -> bool {
        stages & only(self.options.stage) != 0
    }

    pub fn require_stage(&mut self, stages: Stages, what: impl Display, span: Span) -> Checked {
        if self.is_in(stages) {
            return Ok(());
        }
        let stage = stage_name(self.options.stage);
        self.fail(span, format!("{what} is not for {stage} shaders"))
    }

    /// Refuses what Vulkan's GLSL has dropped.
    pub fn require_gl(&mut self, what: impl Display, instead: &str, span: Span) -> Checked {
        if !self.options.vulkan || self.options.relaxed {
            return Ok(());
        }
        let client = if self.options.opengl {
            "GLSL for SPIR-V"
        } else {
            "Vulkan's GLSL"
        };
        self.fail(span, format!("{client} has no {what}: {instead}"))
    }

    /// Refuses what Vulkan's GLSL has added, if the SPIR-V is for OpenGL.
    pub fn require_vulkan(&mut self, what: impl Display, span: Span) -> Checked {
        self.ensure(
            !self.options.opengl,
            span,
            format_args!("{what} is for Vulkan, not OpenGL"),
        )
    }

    /// Whether it is exactly ES 1.00.
    pub fn is_es1(&self) -> bool {
        self.version.number == 100
    }
}
