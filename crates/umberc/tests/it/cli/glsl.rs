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
fn numbers_that_are_only_stored_need_no_arithmetic() {
    let source = "#version 450
        #extension GL_EXT_shader_16bit_storage : require
        #extension GL_EXT_shader_8bit_storage : require
        struct Block { float16_t scale; u8vec2 codes; };
        layout(binding = 0) buffer Data { Block a, b; f16vec4 h; int16_t s; vec4 f; };
        void main() { a = b; f.xyz = vec4(h).zyx * int(a.codes.y); h = f16vec4(1); s = int16_t(int(f.w)); }";
    check_valid("a.comp", "vulkan1.2", source);
    let arithmetic = ["Capability Float16", "Capability Int8", "Capability Int16"];
    for flags in ["-O", "-O0"] {
        check_listing(flags, source, &["StorageBuffer8BitAccess"], &arithmetic);
    }
    let computing = source.replace("16bit_storage", "explicit_arithmetic_types");
    let computing = computing.replace("f16vec4(1)", "h * h");
    check_listing("-O", &computing, &arithmetic[..1], &arithmetic[1..]);
}

#[test]
fn binding_bases_are_added_to_given_bindings_too() {
    let source = "#version 450
        layout(binding = 1) buffer Given { float x; } given;
        buffer Open { float y; } open;
        layout(binding = 2) uniform Idle { float z; } idle;
        void main() { given.x = open.y; }";
    let flags = "-fauto-bind-uniforms -fssbo-binding-base 10 -fubo-binding-base frag 20";
    let bindings = ["%given Binding 11", "%open Binding 10", "%idle Binding 2\n"];
    check_listing(flags, source, &bindings, &[]);
}

#[test]
fn coherent_references_and_shared_blocks_say_so() {
    let source = "#version 460
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_shared_memory_block : require
        layout(buffer_reference) coherent buffer Flag { uint raised; };
        layout(push_constant) uniform Given { Flag flag; };
        shared Words { uint words[4]; };
        shared Floats { layout(offset = 8) vec2 pair; };
        void main() { while (flag.raised == 0) {} words[2] = 1; pair.x = 2; flag.raised = words[2]; }";
    let flags = "-O --target-env=vulkan1.2";
    let parts = ["0 Coherent", "OpLoopMerge", "Aliased", "0 Offset 8"];
    check_listing(flags, source, &parts, &[]);
    let modelled = format!("{source}\n#pragma use_vulkan_memory_model");
    check_listing(flags, &modelled, &["MakePointerVisible"], &["Coherent"]);
    check_valid("a.comp", "vulkan1.2", source);
    check_valid("a.comp", "vulkan1.2", &modelled);
}

#[test]
fn captured_outputs_get_offsets_and_strides() {
    let source = "#version 450
        out gl_PerVertex { layout(xfb_offset = 0) vec4 gl_Position; };
        layout(location = 0, xfb_offset = 16) out vec3 speed;
        layout(xfb_buffer = 1, xfb_stride = 32) out;
        layout(location = 1, xfb_offset = 4) out Trail { float age; vec2 size; } trail;
        void main() { gl_Position = vec4(0); speed = vec3(1); trail.age = 2; }";
    check_valid("a.vert", "vulkan1.0", source);
    let listing = Folder::with(&[("a.vert", source)]).run("glslc -S -o - a.vert");
    let parts = [
        "%main Xfb",
        "%speed Offset 16",
        "%speed XfbStride 28",
        "%trail XfbBuffer 1",
        "%trail XfbStride 32",
        "%Trail 1 Offset 8",
    ];
    assert!(parts.iter().all(|part| listing.contains(part)), "{listing}");
    let overlapping = source.replace("xfb_offset = 16", "xfb_offset = 12");
    let messages = Folder::with(&[("a.vert", &overlapping)]).run("glslc a.vert");
    assert!(
        messages.contains("overlaps another captured output"),
        "{messages}"
    );
}

#[test]
fn opengl_has_uniforms_with_locations_and_its_own_origin() {
    let folder = Folder::with(&[(
        "a.frag",
        "#version 450
        layout(location = 3) uniform vec4 tint[2];
        layout(binding = 1) uniform samplerBuffer texels;
        layout(location = 0) out vec4 color;
        void main() { color = tint[1] * gl_FragCoord + texelFetch(texels, GL_SPIRV); }",
    )]);
    assert_eq!(folder.run("glslc --target-env=opengl a.frag"), "");
    umber_testkit::validate(&folder.read("a.spv"), "opengl4.5");
    let listing = folder.run("glslc --target-env=opengl -S -o - a.frag");
    let parts = ["OriginLowerLeft", "%tint Location 3", "OpTypeSampledImage"];
    assert!(parts.iter().all(|part| listing.contains(part)), "{listing}");
}

#[test]
fn limits_can_be_set_and_then_hold() {
    let source = "#version 450
        layout(local_size_x = 64) in;
        shared float lights[gl_MaxDrawBuffers == 3 ? 1 : -1];
        void main() {}";
    let folder = Folder::with(&[("a.comp", source), ("few", "MaxDrawBuffers 3\n")]);
    assert_eq!(folder.run("glslc -flimit-file few a.comp"), "");
    folder.write("few", "MaxDrawBuffers 3\nMaxComputeWorkGroupSizeX 32");
    let messages = folder.run("glslc -flimit-file few a.comp");
    assert!(messages.contains("64 is beyond the limit"), "{messages}");
}

#[test]
fn hlsl_takes_glslc_options() {
    let source = "Texture2D sky : register(t1); SamplerState linear_ : register(s1); cbuffer Tint : register(b2) { float4 tint; };
        float4 shade(float2 uv : UV) : SV_Target { return sky.Sample(linear_, uv) * tint; }";
    let folder = Folder::with(&[("a.txt", source)]);
    let line = "glslc -x hlsl -fshader-stage=frag -fentry-point=shade -fauto-combined-image-sampler \
        -fcbuffer-binding-base 10 -fresource-set-binding frag t1 3 4 --target-spv=spv1.1 a.txt";
    assert_eq!(folder.run(line), "");
    umber_testkit::validate(&folder.read("a.spv"), "vulkan1.1");
    let listing = folder.run(&format!("{line} -S -o -"));
    let parts = [
        "Version: 1.1",
        "%sky DescriptorSet 3",
        "%sky Binding 4",
        "Binding 12",
    ];
    assert!(parts.iter().all(|part| listing.contains(part)), "{listing}");
    assert!(!listing.contains("OpTypeSampler"), "{listing}");
}

#[test]
fn a_robust_mesh_zeroes_its_outputs_after_setting_their_numbers() {
    let glsl = "#version 460
        #extension GL_EXT_mesh_shader : require
        layout(triangles, max_vertices = 3, max_primitives = 1) out;
        layout(location = 0) out vec2 uv[];
        void main() { SetMeshOutputsEXT(gl_WorkGroupID.x, 1); gl_PrimitiveTriangleIndicesEXT[0].x = 1; }";
    let hlsl = "struct Vertex { float4 at : SV_Position; float2 uv : UV; };
        [outputtopology(\"triangle\")] [numthreads(2, 1, 1)]
        void main(uint id : SV_GroupID, out vertices Vertex v[3], out indices uint3 t[1]) { SetMeshOutputCounts(id, 1); v[id].uv = 1; }";
    let folder = Folder::with(&[("a.mesh", glsl), ("a.ms.hlsl", hlsl)]);
    for file in ["a.mesh", "a.ms.hlsl"] {
        let line =
            format!("build {file} --robust -o a.spv -- -fspv-target-env=vulkan1.2 -Fc a.txt");
        assert_eq!(folder.run(&line), "");
        umber_testkit::validate(&folder.read("a.spv"), "vulkan1.2");
        let listing = folder.text("a.txt");
        let (before, after) = listing.split_once("OpSetMeshOutputsEXT").unwrap();
        assert!(
            before.contains("UMin") && !before.contains("OpStore"),
            "{listing}"
        );
        assert!(
            after.matches("OpLoopMerge").count() >= 2 && after.contains("OpControlBarrier"),
            "{listing}"
        );
    }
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
