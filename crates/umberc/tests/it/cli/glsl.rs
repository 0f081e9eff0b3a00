//! `umber glslc`, and GLSL under umber's own verbs.

use super::Folder;

const FRAGMENT: &str = "#version 450\n#include \"tint.glsl\"\nlayout(location = 0) out vec4 color;\nvoid main() { color = TINT; }\n";

fn folder() -> Folder {
    Folder::with(&[
        ("sky.frag", FRAGMENT),
        ("tint.glsl", "#define TINT vec4(1)\n"),
    ])
}

#[test]
fn glslc_names_its_outputs() {
    for (arguments, made) in [
        ("sky.frag", "a.spv sky.frag"),
        ("-c sky.frag", "sky.frag sky.frag.spv"),
        ("-S sky.frag", "sky.frag sky.frag.spvasm"),
        ("-c -MD sky.frag", "sky.frag sky.frag.spv sky.frag.spv.d"),
    ] {
        let folder = folder();
        assert_eq!(folder.run(&format!("glslc {arguments}")), "");
        assert_eq!(folder.names(), format!("{made} tint.glsl"));
    }
}

#[test]
fn glslc_prints_rules_and_numbers() {
    let folder = folder();
    assert_eq!(
        folder.run("glslc -M sky.frag"),
        "sky.frag.spv: sky.frag tint.glsl\n"
    );
    assert!(
        folder
            .run("glslc -mfmt=c sky.frag -o -")
            .starts_with("{0x07230203,0x00010000,")
    );
    assert!(
        folder
            .run("glslc -E sky.frag")
            .starts_with("#version 450\n")
    );
    assert!(folder.run("glslc -v").ends_with("exit 2\n"));
}

/// Compiles with glslc's flags, and validates.
#[track_caller]
fn check_valid(file: &str, vulkan: &str, source: &str) {
    let folder = Folder::with(&[(file, source)]);
    for level in ["-O", "-O0"] {
        assert_eq!(
            folder.run(&format!("glslc {level} --target-env={vulkan} {file}")),
            ""
        );
        umber_testkit::validate(&folder.read("a.spv"), vulkan);
    }
}

#[test]
fn cooperative_matrices_are_valid() {
    check_valid("a.comp", "vulkan1.3", "#version 450
        #extension GL_NV_cooperative_matrix2 : require
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const uint N = 16;
        layout(binding = 0) buffer Data { float16_t halves[]; };
        layout(binding = 1) buffer Sums { float sums[]; };
        layout(buffer_reference, buffer_reference_align = 2) buffer Code { uint16_t bits; };
        float16_t decode(const in Code code, const in uint block[2], const in uint within[2]) { return float16_t(code.bits + within[1]); }
        float larger(const in float a, const in float b) { return max(a, b); }
        float shifted(const in uint row, const in uint column, const in float x, const in float by) { return x + by * row; }
        void main() {
            coopmat<float16_t, gl_ScopeWorkgroup, N, N, gl_MatrixUseA> a;
            coopmat<float16_t, gl_ScopeWorkgroup, N, N, gl_MatrixUseB> b;
            coopmat<float, gl_ScopeWorkgroup, N, N, gl_MatrixUseAccumulator> c = coopmat<float, gl_ScopeWorkgroup, N, N, gl_MatrixUseAccumulator>(0);
            tensorLayoutNV<2> shape = setTensorLayoutDimensionNV(createTensorLayoutNV(2), N, N);
            coopMatLoadTensorNV(a, halves, 0, shape, decode);
            coopMatLoad(b, halves, 0, N, gl_CooperativeMatrixLayoutRowMajor);
            c = coopMatMulAdd(a, b, c) * sums[0];
            for (int i = 0; i < c.length(); ++i) c[i] += 1.0;
            coopMatReduceNV(c, c, gl_CooperativeMatrixReduceRowNV, larger);
            coopMatPerElementNV(c, c, shifted, 2.0);
            coopMatStoreTensorNV(c, sums, 0, shape, createTensorViewNV(2, false, 1, 0));
        }");
}

#[test]
fn scopes_subgroups_and_intrinsics_are_valid() {
    check_valid("a.comp", "vulkan1.2", "#version 460
        #extension GL_KHR_memory_scope_semantics : require
        #extension GL_KHR_shader_subgroup_clustered : require
        #extension GL_KHR_shader_subgroup_shuffle_relative : require
        #extension GL_EXT_shader_atomic_float : require
        #extension GL_EXT_integer_dot_product : require
        #extension GL_EXT_expect_assume : require
        #extension GL_EXT_null_initializer : require
        #extension GL_EXT_spirv_intrinsics : require
        #extension GL_EXT_debug_printf : require
        #pragma use_vulkan_memory_model
        layout(local_size_x = 8) in;
        layout(binding = 0) coherent buffer Data { uint u; int i; float f; };
        shared uint counts[20] = {};
        spirv_instruction(set = \"GLSL.std.450\", id = 4) float magnitude(float x);
        void main() {
            uint old = atomicLoad(u, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire);
            atomicAdd(f, magnitude(f), gl_ScopeQueueFamily, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
            controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
            subgroupBarrier();
            assumeEXT(old > 0);
            i = dotPacked4x8AccSatEXT(old, i, 1) + expectEXT(i, 0);
            u = subgroupClusteredMax(counts[old], 4) + subgroupShuffleUp(old, 1);
            debugPrintfEXT(\"%u\\n\", old);
        }");
}

/// Expects each of `parts` in the disassembly of a compute shader, and none of `absent`.
#[track_caller]
fn check_listing(flags: &str, source: &str, parts: &[&str], absent: &[&str]) {
    let listing = Folder::with(&[("a.comp", source)]).run(&format!("glslc {flags} -S -o - a.comp"));
    assert!(parts.iter().all(|part| listing.contains(part)), "{listing}");
    assert!(
        !absent.iter().any(|part| listing.contains(part)),
        "{listing}"
    );
}

#[test]
fn a_view_of_a_descriptor_heap_has_no_binding() {
    let source = "#version 450
        #extension GL_EXT_descriptor_heap : require
        layout(descriptor_heap) uniform texture2D pictures[];
        layout(descriptor_heap) uniform sampler samplers[];
        layout(descriptor_heap) buffer Item { uint picture; vec4 color; } items[];
        void main() {
            items[1].color = texture(sampler2D(pictures[items[0].picture], samplers[0]), vec2(0));
        }";
    let parts = ["ResourceHeapEXT", "SamplerHeapEXT", "OpBufferPointerEXT"];
    check_listing("--target-env=vulkan1.2", source, &parts, &["Binding"]);
}

#[test]
fn optimizing_drops_what_glslc_drops() {
    let source = "#version 450
        layout(constant_id = 7) const int IDLE = 1;
        layout(binding = 0) uniform Given { vec4 idle; float gain; };
        layout(binding = 1) writeonly buffer Made { float level; };
        void main() { level *= gain; }";
    check_listing(
        "-O0",
        source,
        &["SpecId 7", "1 Offset 16"],
        &["NonReadable"],
    );
    check_listing("-O", source, &["1 Offset 16"], &["SpecId"]);
    check_listing("-Os", source, &["0 Offset 16"], &["idle"]);
}

#[test]
fn each_kind_of_texture_access_is_valid() {
    check_valid("a.frag", "vulkan1.0", "#version 450
        #extension GL_ARB_sparse_texture2 : require
        layout(binding = 0) uniform sampler2DShadow depth;
        layout(binding = 1) uniform samplerCubeArrayShadow cubes;
        layout(binding = 2) uniform isampler2DMS samples;
        layout(binding = 3) uniform samplerBuffer texels;
        layout(binding = 4, r32ui) uniform uimageCube counts;
        layout(binding = 5) uniform texture2D picture;
        layout(binding = 6) uniform sampler linear;
        layout(location = 0) in Data { centroid vec4 at; flat ivec2 texel; } data;
        layout(location = 0) out vec4 color;
        #define PICTURE sampler2D(picture, linear)
        void main() {
            const ivec2 corners[4] = { ivec2(0), ivec2(1), ivec2(2), ivec2(3) };
            color = textureGatherOffsets(PICTURE, data.at.xy, corners, 2) + textureGather(depth, data.at.xy, 0.5);
            color += textureProjOffset(depth, data.at, ivec2(1), 0.5) + texture(cubes, data.at, 0.5);
            color += texelFetch(samples, data.texel, 1) + texelFetch(texels, textureSize(texels) - 1);
            color.xy += textureQueryLod(PICTURE, color.xy) + imageSize(counts) + interpolateAtSample(data.at, 1).xy;
            color.z += imageAtomicCompSwap(counts, data.texel.xyx, 1u, 2u) + textureQueryLevels(depth);
            if (!sparseTexelsResidentARB(sparseTextureLodARB(PICTURE, color.xy, 1.0, color))) discard;
        }");
}
