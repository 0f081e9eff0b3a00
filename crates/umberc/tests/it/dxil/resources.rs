//! Registers, handles and the features that resources ask for.

use std::fmt::Write;

use expect_test::{Expect, expect};
use umber_container::{Tag, feature_names};

use super::{Shader, compile, refused};

pub(super) fn words(bytes: &[u8]) -> Vec<u32> {
    let word = |bytes: &[u8]| u32::from_le_bytes(bytes.try_into().unwrap());
    bytes.chunks_exact(4).map(word).collect()
}

impl Shader {
    /// Each range of `PSV0`: its registers, its space unless that is 0, and its type.
    #[track_caller]
    fn has_ranges(&self, expected: Expect) -> &Self {
        const TYPES: [&str; 9] = [
            "s",
            "b",
            "t",
            "t raw",
            "t struct",
            "u",
            "u raw",
            "u struct",
            "u counter",
        ];
        let state = words(self.part(Tag::PSV0).unwrap());
        let table = &state[1 + state[0] as usize / 4..];
        let mut text = String::new();
        for record in table[2..].chunks(6).take(table[0] as usize) {
            let (letter, ty) = TYPES[record[0] as usize - 1].split_at(1);
            write!(text, "{letter}{}", record[2]).unwrap();
            match record[3] {
                u32::MAX => text += "..",
                last if last != record[2] => write!(text, "..{last}").unwrap(),
                _ => {}
            }
            if record[1] != 0 {
                write!(text, "@{}", record[1]).unwrap();
            }
            write!(text, "{ty}, ").unwrap();
        }
        expected.assert_eq(text.trim_end_matches(", "));
        self
    }

    fn features(&self) -> Vec<&'static str> {
        let bytes = self.part(Tag::SFI0).unwrap().try_into().unwrap();
        feature_names(u64::from_le_bytes(bytes)).collect()
    }

    #[track_caller]
    pub(super) fn mentions(&self, pieces: &[&str]) -> &Self {
        let listing = self.listing();
        for piece in pieces {
            assert!(listing.contains(piece), "no `{piece}` in\n{listing}");
        }
        self
    }
}

#[test]
fn open_registers_fill_the_gaps_that_used_resources_leave() {
    let source = "
        Buffer<float> unused : register(t0), dead, fixed : register(t2), rest[], three[3] : register(space1);
        Buffer<float> pair[2] : register(space1), late : register(t1, space1);
        float main(uint i : I) : SV_Target {
            float never = dead[0];
            return fixed[0] + rest[i][0] + three[i][0] + pair[i][0] + late[0];
        }";
    compile("hlsl -T ps_6_0", source).has_ranges(expect!["t2, t3.., t2..4@1, t5..6@1, t1@1"]);

    let source =
        "Buffer<float> unused : register(t0), a; float main() : SV_Target { return a[0]; }";
    compile("hlsl -T ps_6_0", source).has_ranges(expect!["t0"]);
    compile("hlsl -T ps_6_0 -flegacy-resource-reservation", source).has_ranges(expect!["t1"]);
}

#[test]
fn parts_of_structs_and_texture_buffers_come_last() {
    let source = "
        struct S { Buffer<float> a; ByteAddressBuffer b[2]; };
        cbuffer C { float c; }
        S s;
        tbuffer T { float t; }
        StructuredBuffer<float> grid[2][3];
        float loose;
        float main(uint i : I) : SV_Target { return s.b[1].Load(0) + s.a[0] + c + t + grid[i][1][0] + loose; }";
    compile("hlsl -T ps_6_0", source).has_ranges(expect!["b0, b1, t0..5 struct, t6 raw, t7, t8"]);
    compile("hlsl -T ps_6_0 -auto-binding-space 5", source)
        .has_ranges(expect!["b0, b0@5, t0..5@5 struct, t0 raw, t1, t6@5"]);
}

#[test]
fn a_handle_counts_from_the_first_register_through_all_dimensions() {
    let source = "
        Buffer<float> grid[4][3] : register(t10, space2);
        float main(uint i : I) : SV_Target { return grid[NonUniformResourceIndex(i)][0][0] + grid[2][1][0]; }";
    compile("hlsl -T ps_6_0", source).mentions(&[
        "mul i32 %1, 3",
        "add i32 %2, 10",
        "createHandle(i32 57, i8 0, i32 0, i32 %3, i1 true)",
        "createHandle(i32 57, i8 0, i32 0, i32 17, i1 false)",
    ]);
    compile("hlsl -T ps_6_6", source).mentions(&[
        "{ i32 10, i32 21, i32 2, i8 0 }, i32 %3, i1 true)",
        "{ i32 10, i32 21, i32 2, i8 0 }, i32 17, i1 false)",
    ]);
}

#[test]
fn from_model_6_a_handle_says_what_it_is() {
    let source = "
        struct Wide { double d; float f; };
        StructuredBuffer<Wide> wide;
        Texture2DMS<int2, 4> samples;
        Buffer<snorm half2> normals;
        AppendStructuredBuffer<uint> list;
        Texture2D depth;
        float main(uint i : I) : SV_Target {
            globallycoherent RWTexture2D<uint> seen = ResourceDescriptorHeap[NonUniformResourceIndex(i)];
            SamplerComparisonState nearer = SamplerDescriptorHeap[3];
            list.Append(seen[uint2(0, 0)]);
            return wide[0].f + samples.Load(0, 1).y + normals[0].x + depth.SampleCmp(nearer, 0, 0);
        }";
    let shader = compile("hlsl -T ps_6_6 -enable-16bit-types", source);
    let properties = [
        (0x030c, 16),
        (0x0003, 0x04_02_04),
        (0x000a, 0x02_0d),
        (0x900c, 4),
        (0x5002, 0x01_05),
        (0x800e, 0),
    ];
    for (first, second) in properties {
        shader.mentions(&[&format!("{{ i32 {first}, i32 {second} }}")]);
    }
    shader.mentions(&["i1 false, i1 true)", "i32 218, i32 3, i1 true, i1 false)"]);
    let features = [
        "16-bit types",
        "resource heap indexing",
        "sampler heap indexing",
    ];
    assert_eq!(shader.features(), features);
}

#[test]
fn only_a_counter_that_changes_is_bound() {
    let source = "
        RWStructuredBuffer<uint> plain, counted;
        [numthreads(1, 1, 1)] void main() {
            RWStructuredBuffer<uint> up = ResourceDescriptorHeap[0], down = ResourceDescriptorHeap[1];
            plain[counted.DecrementCounter()] = up.IncrementCounter() + down.DecrementCounter();
        }";
    compile("hlsl -T cs_6_6", source).has_ranges(expect!["u0 struct, u1 counter"]);
}

#[test]
fn features_follow_from_the_final_code() {
    for (declaration, body, features) in [
        (
            "RWTexture2D<float> u",
            "x = u[0..xx]",
            &["UAVs at every stage"][..],
        ),
        (
            "RWTexture2D<float2> u",
            "x = u[0..xx].y",
            &["UAVs at every stage", "typed UAV loads of further formats"],
        ),
        (
            "RWBuffer<float> u[9]",
            "u[8][0] = x",
            &["UAVs at every stage", "64 UAV slots"],
        ),
        (
            "RWBuffer<uint64_t> u",
            "InterlockedAdd(u[0], 1)",
            &[
                "UAVs at every stage",
                "64-bit integers",
                "64-bit atomics on typed resources",
            ],
        ),
        ("double d", "x = (float)(d + d)", &["doubles"]),
        (
            "double d",
            "x = (float)(1 / d)",
            &["doubles", "division and conversions of doubles"],
        ),
        ("double d", "double unused = 1 / d", &[]),
        (
            "Texture2D t; SamplerState s",
            "x = t.SampleGrad(s, x, 0, 0, 0, x).x",
            &["tiled resources"],
        ),
        (
            "Texture2D t; SamplerState s",
            "x = t.SampleLevel(s, x, 0, (int)x).x",
            &["advanced texture operations"],
        ),
        ("", "x = WaveActiveSum(x)", &["wave operations"]),
    ] {
        let source = format!("{declaration}; float main(float x : X) : Y {{ {body}; return x; }}");
        assert_eq!(
            compile("hlsl -T vs_6_7", &source).features(),
            features,
            "{source}"
        );
    }
}

#[test]
fn options_show_in_the_flags() {
    let source = "RWBuffer<float> u; [numthreads(1, 1, 1)] void main() { u[0] = 1; }";
    for (options, flags) in [
        ("", 1u64 << 33),
        ("-Od", 1 << 33 | 1),
        ("-res-may-alias -all-resources-bound", 1 << 8),
    ] {
        compile(&format!("hlsl -T cs_6_7 {options}"), source)
            .mentions(&[&format!("i32 0, i64 {flags},")]);
    }
    compile("hlsl -T cs_6_2 -denorm ftz", source).mentions(&["\"fp32-denorm-mode\"=\"ftz\""]);
}

#[test]
fn what_cannot_be_bound_is_refused_at_its_place() {
    for (declarations, body, words) in [
        (
            "Buffer a[3] : register(t0);\nBuffer b : register(t2); // here",
            "a[0][0] + b[0]",
            "`b` at `t2` of space 0 overlaps `a`",
        ),
        (
            "Buffer a[] : register(t0);\nBuffer b; // here",
            "a[0][0] + b[0]",
            "no `t` registers left for `b`",
        ),
        (
            "Buffer a[2] : register(t4294967295); // here",
            "a[0][0]",
            "past the last register",
        ),
        (
            "cbuffer C { float4 a[4097]; } // here",
            "a[0]",
            "at most 65536",
        ),
        (
            "struct S { float a[513]; };\nStructuredBuffer<S> s; // here",
            "s[0].a[0]",
            "the most is 2048",
        ),
        (
            "globallycoherent RWStructuredBuffer<int> s; // here",
            "s.IncrementCounter()",
            "has a counter",
        ),
        (
            "RWStructuredBuffer<int> s;",
            "s.IncrementCounter() +\ns.DecrementCounter() // here\n",
            "both incremented and decremented",
        ),
        (
            "RasterizerOrderedBuffer<float> r; // here",
            "r[0]",
            "only for pixel shaders",
        ),
        (
            "Buffer a : register(t1); // here\n[RootSignature(\"DescriptorTable(SRV(t0))\")]",
            "a[0]",
            "lacks `t1`",
        ),
        (
            "Buffer a; // here\n[RootSignature(\"SRV(t0)\")]",
            "a[0]",
            "needs a `DescriptorTable`",
        ),
    ] {
        let source = format!("{declarations}\nfloat4 main() : X {{ return {body}; }}");
        refused("hlsl -T vs_6_0", &source, words);
    }
}

#[test]
fn sets_and_bindings_become_spaces_and_registers() {
    let source = "
        layout(set = 1, binding = 2) uniform sampler2D layers[3];
        layout(binding = 1) uniform sampler2D fetched;
        layout(binding = 2) uniform texture2D depth;
        layout(binding = 3) uniform sampler nearer;
        layout(binding = 4, r32ui) uniform uimageCube counts;
        layout(binding = 5) readonly buffer Floats { float floats[]; };
        layout(binding = 5) buffer Words { uint words[]; };
        layout(binding = 6) readonly buffer Table { vec4 table[]; };
        layout(binding = 7) uniform Camera { vec3 eye; };
        layout(push_constant) uniform Draw { int layer; };
        layout(location = 0) out vec4 color;
        void main() {
            words[0] = imageLoad(counts, ivec3(0)).x;
            color = texture(layers[layer], eye.xy) + texelFetch(fetched, ivec2(0), 0)
                + texture(sampler2DShadow(depth, nearer), eye) + floats[1] + table[layer];
        }";
    let shader = compile("frag", source);
    shader.has_ranges(expect![
        "b7, b0@100, s2..4@1, s3, t2..4@1, t1, t2, t6 raw, u4, u5 raw"
    ]);
    assert!(
        shader.features().is_empty(),
        "one channel needs no further formats"
    );
}

#[test]
fn what_vulkan_binds_and_direct3d_cannot_is_refused() {
    let head = "layout(binding = 0) uniform texture2D t[2]; layout(binding = 5) uniform sampler s;
        layout(location = 0) out vec4 color;";
    let overlapping = "
        layout(binding = 1) uniform texture2D next; // here
        void main() { color = texture(sampler2D(t[0], s), vec2(0)) + texture(sampler2D(next, s), vec2(0)); }";
    refused("frag", &format!("{head}{overlapping}"), "overlaps `t`");
    let both = "
        void main() { color = texture(sampler2D(t[0], s), vec2(0));
            color += texture(sampler2DShadow(t[1], s), vec3(0)); } // here";
    refused(
        "frag",
        &format!("{head}{both}"),
        "with and without a comparison",
    );
}
