//! The macros that DXC defines before the first line, which sources test to find their compiler.

use umber_hlsl::Target;
use umber_types::Stage;

use crate::job::Settings;

/// umber answers as the release of DXC whose behaviour it follows.
const FIXED: &[&str] = &[
    "__hlsl_dx_compiler",
    "__DXC_VERSION_MAJOR=1",
    "__DXC_VERSION_MINOR=9",
    "__DXC_VERSION_RELEASE=2607",
    "__DXC_VERSION_COMMITS=0",
    "__SHADER_STAGE_PIXEL=0",
    "__SHADER_STAGE_VERTEX=1",
    "__SHADER_STAGE_GEOMETRY=2",
    "__SHADER_STAGE_HULL=3",
    "__SHADER_STAGE_DOMAIN=4",
    "__SHADER_STAGE_COMPUTE=5",
    "__SHADER_STAGE_LIBRARY=6",
    "__SHADER_STAGE_MESH=13",
    "__SHADER_STAGE_AMPLIFICATION=14",
    "__umber__",
    // DXC has these from Clang, and headers that are shared with C++ branch on them.
    "__clang__",
    "__clang_major__=3",
    "__clang_minor__=7",
    "__clang_patchlevel__=0",
    "__llvm__",
    "__GNUC__=4",
    "__GNUC_MINOR__=2",
    "__GNUC_PATCHLEVEL__=1",
    "__LITTLE_ENDIAN__",
    "__BYTE_ORDER__=1234",
    "__ORDER_LITTLE_ENDIAN__=1234",
    "__ORDER_BIG_ENDIAN__=4321",
];

fn stage_number(stage: Option<Stage>) -> u32 {
    match stage {
        Some(Stage::Pixel) => 0,
        Some(Stage::Vertex) => 1,
        Some(Stage::Geometry) => 2,
        Some(Stage::Hull) => 3,
        Some(Stage::Domain) => 4,
        Some(Stage::Compute) => 5,
        Some(Stage::Mesh) => 13,
        Some(Stage::Amplification) => 14,
        _ => 6,
    }
}

/// The predefined macros, then those of `-D`.
pub(crate) fn defines(settings: &Settings) -> Vec<String> {
    if settings.glsl.is_some() {
        return settings.defines.clone();
    }
    let hlsl = &settings.hlsl;
    let mut defines: Vec<String> = FIXED.iter().map(|&define| define.into()).collect();
    defines.extend([
        format!(
            "__HLSL_VERSION={}",
            hlsl.version.spelling().replace('x', "9")
        ),
        format!("__SHADER_TARGET_STAGE={}", stage_number(hlsl.profile.stage)),
        "__SHADER_TARGET_MAJOR=6".into(),
        format!("__SHADER_TARGET_MINOR={}", hlsl.profile.model),
    ]);
    if hlsl.native_16bit {
        defines.push("__HLSL_ENABLE_16_BIT".into());
    }
    if hlsl.target == Target::Spirv {
        defines.extend([
            "__spirv__".into(),
            "__SPIRV_MAJOR_VERSION__=1".into(),
            format!(
                "__SPIRV_MINOR_VERSION__={}",
                settings.spirv.environment.version() as u8
            ),
        ]);
    }
    defines.extend_from_slice(&settings.defines);
    defines
}

/// The names for which `__has_feature` gives 1.
pub(crate) fn features(settings: &Settings) -> &'static [&'static str] {
    match settings.hlsl.target {
        Target::Spirv => &["hlsl_vk_buffer_pointer"],
        Target::Dxil => &[],
    }
}
