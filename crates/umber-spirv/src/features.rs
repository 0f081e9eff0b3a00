//! Which extension or version each capability needs, and which extensions the caller permits.

use spirv::Capability;
use umber_base::{Diagnostic, Diagnostics, Reported, Span};

use crate::{Options, Version};

macro_rules! extensions {
    ($($name:ident $text:literal $(since $version:ident)? [$($capability:ident)*];)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Extension {
            $($name,)*
        }

        impl Extension {
            const ALL: &[Extension] = &[$(Self::$name,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$name => $text,)*
                }
            }

            /// The version from which it need not be declared.
            pub fn core_since(self) -> Option<Version> {
                match self {
                    $(Self::$name => None $(.or(Some(Version::$version)))?,)*
                }
            }

            /// The one that brings a capability.
            pub fn of(capability: Capability) -> Option<Self> {
                match capability {
                    $($(Capability::$capability => Some(Self::$name),)*)*
                    _ => None,
                }
            }
        }
    };
}

extensions! {
    Storage8Bit "SPV_KHR_8bit_storage" since V1_5
        [StorageBuffer8BitAccess UniformAndStorageBuffer8BitAccess StoragePushConstant8];
    Storage16Bit "SPV_KHR_16bit_storage" since V1_3
        [StorageBuffer16BitAccess UniformAndStorageBuffer16BitAccess StoragePushConstant16 StorageInputOutput16];
    ComputeDerivatives "SPV_KHR_compute_shader_derivatives" [ComputeDerivativeGroupQuadsKHR ComputeDerivativeGroupLinearKHR];
    CooperativeMatrix "SPV_KHR_cooperative_matrix" [CooperativeMatrixKHR];
    DeviceGroup "SPV_KHR_device_group" since V1_3 [DeviceGroup];
    FloatControls "SPV_KHR_float_controls" since V1_4
        [DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve RoundingModeRTE RoundingModeRTZ];
    Barycentrics "SPV_KHR_fragment_shader_barycentric" [FragmentBarycentricKHR];
    ShadingRate "SPV_KHR_fragment_shading_rate" [FragmentShadingRateKHR];
    IntegerDot "SPV_KHR_integer_dot_product" since V1_6 [DotProduct DotProductInput4x8BitPacked];
    MaximalReconvergence "SPV_KHR_maximal_reconvergence" [];
    Multiview "SPV_KHR_multiview" since V1_3 [MultiView];
    NonSemanticInfo "SPV_KHR_non_semantic_info" since V1_6 [];
    PhysicalStorageBuffer "SPV_KHR_physical_storage_buffer" since V1_5 [PhysicalStorageBufferAddresses];
    PostDepthCoverage "SPV_KHR_post_depth_coverage" [SampleMaskPostDepthCoverage];
    QuadControl "SPV_KHR_quad_control" [QuadControlKHR];
    RayQuery "SPV_KHR_ray_query" [RayQueryKHR];
    RayTracing "SPV_KHR_ray_tracing" [RayTracingKHR];
    Clock "SPV_KHR_shader_clock" [ShaderClockKHR];
    DrawParameters "SPV_KHR_shader_draw_parameters" since V1_3 [DrawParameters];
    StorageBufferClass "SPV_KHR_storage_buffer_storage_class" since V1_3 [];
    UntypedPointers "SPV_KHR_untyped_pointers" [UntypedPointersKHR];
    VulkanMemoryModel "SPV_KHR_vulkan_memory_model" since V1_5 [VulkanMemoryModel VulkanMemoryModelDeviceScope];
    WorkgroupLayout "SPV_KHR_workgroup_memory_explicit_layout" [WorkgroupMemoryExplicitLayoutKHR];
    Demote "SPV_EXT_demote_to_helper_invocation" since V1_6 [DemoteToHelperInvocation];
    DescriptorHeap "SPV_EXT_descriptor_heap" [DescriptorHeapEXT];
    DescriptorIndexing "SPV_EXT_descriptor_indexing" since V1_5 [
        ShaderNonUniform RuntimeDescriptorArray InputAttachmentArrayDynamicIndexing
        UniformTexelBufferArrayDynamicIndexing StorageTexelBufferArrayDynamicIndexing
        UniformBufferArrayNonUniformIndexing SampledImageArrayNonUniformIndexing
        StorageBufferArrayNonUniformIndexing StorageImageArrayNonUniformIndexing
        InputAttachmentArrayNonUniformIndexing UniformTexelBufferArrayNonUniformIndexing
        StorageTexelBufferArrayNonUniformIndexing
    ];
    FullyCovered "SPV_EXT_fragment_fully_covered" [FragmentFullyCoveredEXT];
    InvocationDensity "SPV_EXT_fragment_invocation_density" [FragmentDensityEXT];
    Interlock "SPV_EXT_fragment_shader_interlock"
        [FragmentShaderSampleInterlockEXT FragmentShaderPixelInterlockEXT FragmentShaderShadingRateInterlockEXT];
    Mesh "SPV_EXT_mesh_shader" [MeshShadingEXT];
    AtomicFloatAdd "SPV_EXT_shader_atomic_float_add" [AtomicFloat32AddEXT AtomicFloat64AddEXT];
    AtomicHalfAdd "SPV_EXT_shader_atomic_float16_add" [AtomicFloat16AddEXT];
    AtomicFloatMinMax "SPV_EXT_shader_atomic_float_min_max"
        [AtomicFloat16MinMaxEXT AtomicFloat32MinMaxEXT AtomicFloat64MinMaxEXT];
    ImageInt64 "SPV_EXT_shader_image_int64" [Int64ImageEXT];
    StencilExport "SPV_EXT_shader_stencil_export" [StencilExportEXT];
    ViewportIndexLayer "SPV_EXT_shader_viewport_index_layer" [ShaderViewportIndexLayerEXT];
    EarlyAndLateTests "SPV_AMD_shader_early_and_late_fragment_tests" [];
    Enqueue "SPV_AMDX_shader_enqueue" [ShaderEnqueueAMDX];
    HlslFunctionality "SPV_GOOGLE_hlsl_functionality1" [];
    UserType "SPV_GOOGLE_user_type" [];
    ComputeDerivativesNv "SPV_NV_compute_shader_derivatives" [];
    MeshNv "SPV_NV_mesh_shader" [MeshShadingNV];
    RayTracingNv "SPV_NV_ray_tracing" [RayTracingNV];
    Partitioned "SPV_NV_shader_subgroup_partitioned" [GroupNonUniformPartitionedEXT];
    ViewportArray "SPV_NV_viewport_array2" [ShaderViewportMaskNV];
}

/// The first version in which a capability can be declared at all.
pub fn first_version(capability: Capability) -> Version {
    use Capability::*;
    match capability {
        GroupNonUniform
        | GroupNonUniformVote
        | GroupNonUniformArithmetic
        | GroupNonUniformBallot
        | GroupNonUniformShuffle
        | GroupNonUniformShuffleRelative
        | GroupNonUniformClustered
        | GroupNonUniformQuad
        | GroupNonUniformPartitionedEXT
        | QuadControlKHR
        | VulkanMemoryModel => Version::V1_3,
        RayTracingKHR | MeshShadingEXT | WorkgroupMemoryExplicitLayoutKHR => Version::V1_4,
        ShaderLayer | ShaderViewportIndex => Version::V1_5,
        _ => Version::V1_0,
    }
}

/// The version and the extensions that a module may use.
#[derive(Clone, Copy, Debug)]
pub struct Features {
    pub version: Version,
    /// A bit for each extension that the caller listed.
    listed: u64,
}

impl Features {
    pub fn new(options: &Options, diagnostics: &mut Diagnostics) -> Result<Self, Reported> {
        let mut listed = 0;
        for name in &options.extensions {
            let is_named = |extension: &&Extension| match name.as_str() {
                "KHR" => extension.name().starts_with("SPV_KHR_"),
                name => extension.name() == name,
            };
            let named = Extension::ALL.iter().filter(is_named);
            match named.fold(0, |bits, &extension| bits | 1 << extension as u32) {
                0 => return Err(diagnostics.report(unknown_extension(name))),
                bits => listed |= bits,
            }
        }
        let version = options.environment.version();
        Ok(Self { version, listed })
    }

    /// Whether the caller named it, or its family.
    pub fn lists(self, extension: Extension) -> bool {
        self.listed >> extension as u32 & 1 != 0
    }

    pub fn has_in_core(self, extension: Extension) -> bool {
        (extension.core_since()).is_some_and(|since| since <= self.version)
    }

    pub fn permits(self, extension: Extension) -> bool {
        self.listed == 0 || self.lists(extension) || self.has_in_core(extension)
    }

    /// Whether a discarded pixel goes on as a helper. Few old drivers can, so it must be asked for.
    pub fn demotes(self) -> bool {
        self.lists(Extension::Demote) || self.has_in_core(Extension::Demote)
    }
}

fn unknown_extension(name: &str) -> Diagnostic {
    let known: Vec<_> = Extension::ALL.iter().map(|known| known.name()).collect();
    Diagnostic::error(Span::NONE, format!("`{name}` is no known SPIR-V extension"))
        .with_help(format!("choose from KHR, {}", known.join(", ")))
}
