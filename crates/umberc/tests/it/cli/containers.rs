//! The options of DXIL: what goes into a container, and what is cut from one.

use expect_test::expect;
use umber_container::{Container, Tag};

use super::{Folder, PIXEL};

const ROOTED: &str = r#"#define OWN "CBV(b0)"
#define OTHER "RootConstants(num32BitConstants = 4, b0), " \
    "SRV(t0)"
#define EMPTY ""
float4 tint;
[RootSignature(OWN)] float4 main() : SV_Target { return tint; }
"#;

impl Folder {
    /// The valid container that a quiet run of `umber dxc` writes.
    #[track_caller]
    fn container(&self, arguments: &str) -> Vec<u8> {
        assert_eq!(self.run(&format!("dxc {arguments} -Fo out.dxil")), "");
        let container = self.read("out.dxil");
        umber_testkit::validate_dxil(&container);
        container
    }

    /// The disassembly of a valid shader, which is the only file.
    #[track_caller]
    fn listing(arguments: &str, source: &str) -> String {
        let folder = Self::with(&[("a.hlsl", source)]);
        folder.container(&format!("{arguments} a.hlsl -Fc a.txt"));
        folder.text("a.txt")
    }
}

fn part(container: &[u8], tag: Tag) -> Option<&[u8]> {
    Container::parse(container).unwrap().part(tag)
}

#[test]
fn build_makes_what_dxc_does() {
    let folder = Folder::with(&[("a.ps.hlsl", PIXEL)]);
    assert_eq!(folder.run("build a.ps.hlsl --target dxil"), "");
    assert_eq!(
        folder.read("a.ps.dxil"),
        folder.container("-T ps_6_8 a.ps.hlsl")
    );
    assert_eq!(
        folder.run("dxc -T ps_6_8 a.ps.hlsl"),
        folder.run("dxc -dumpbin a.ps.dxil")
    );
}

#[test]
fn glsl_gets_the_first_model_that_holds_it() {
    let plain = "#version 460\nlayout(local_size_x = 4) in;\nvoid main() {}";
    let rays = "#version 460\n#extension GL_EXT_ray_query : require\nlayout(local_size_x = 4) in;
        layout(binding = 0) buffer B { bool more; }; layout(binding = 1) uniform accelerationStructureEXT scene;
        void main() { rayQueryEXT query; rayQueryInitializeEXT(query, scene, 0, 1, vec3(0), 0, vec3(1), 1);
            more = rayQueryProceedEXT(query); }";
    let folder = Folder::with(&[("plain.comp", plain), ("rays.comp", rays)]);
    let model = |file: &str, flags| {
        assert_eq!(
            folder.run(&format!("build {file} --target dxil{flags}")),
            ""
        );
        let bytes = folder.read(&format!("{file}.dxil"));
        Container::parse(&bytes)
            .unwrap()
            .program(&[Tag::DXIL])
            .unwrap()
            .minor
    };
    assert_eq!(model("plain.comp", ""), 0);
    assert_eq!(model("plain.comp", " -- -fdxil-model=6.6"), 6);
    assert_eq!(model("rays.comp", ""), 5);
    let refusal = folder.run("build rays.comp --target dxil -- -fdxil-model=6.4");
    assert!(refusal.contains("needs shader model 6.5"), "{refusal}");
}

#[test]
fn stripped_parts_still_reach_their_own_files() {
    let folder = Folder::with(&[("a.hlsl", ROOTED)]);
    let whole = folder.container("-T ps_6_0 a.hlsl");
    let bare = folder.container(
        "-T ps_6_0 a.hlsl -Qstrip_reflect -Qstrip_rootsignature -Qstrip_debug -Qstrip_priv -Frs a.root -Fre a.refl -Fsh a.hash",
    );
    assert_eq!(
        (part(&bare, Tag::STAT), part(&bare, Tag::RTS0)),
        (None, None)
    );
    assert_eq!(part(&bare, Tag::DXIL), part(&whole, Tag::DXIL));
    assert_eq!(folder.read("a.hash"), part(&whole, Tag::HASH).unwrap());
    assert!(
        folder
            .read("a.refl")
            .ends_with(part(&whole, Tag::STAT).unwrap())
    );
    let root = folder.read("a.root");
    assert_eq!(
        part(&root, Tag::RTS0).unwrap(),
        part(&whole, Tag::RTS0).unwrap()
    );
    assert_eq!(
        folder.run("dxc -T rootsig_1_1 -E OWN a.hlsl -Fo b.root"),
        ""
    );
    assert_eq!(
        folder.run("dxc -T ps_6_0 a.hlsl -extractrootsignature -Fo c.root"),
        ""
    );
    assert_eq!(
        [folder.read("b.root"), folder.read("c.root")],
        [&root[..]; 2]
    );
}

#[test]
fn a_macro_takes_the_place_of_the_attribute() {
    let folder = Folder::with(&[("a.hlsl", ROOTED)]);
    // The version, and the number of parameters.
    let header = |flags| {
        let container = folder.container(&format!("-T ps_6_0 a.hlsl {flags}"));
        let bytes = part(&container, Tag::RTS0).unwrap();
        (bytes[0], bytes[4])
    };
    assert_eq!(header("-rootsig-define OTHER"), (2, 2));
    assert_eq!(header("-rootsig-define ABSENT"), (2, 1));
    assert_eq!(header("-force-rootsig-ver rootsig_1_0"), (1, 1));
    let refusal = folder.run("dxc -T ps_6_0 a.hlsl -rootsig-define EMPTY");
    assert!(
        refusal.contains("the root signature lacks `b0`"),
        "{refusal}"
    );
    folder.write("b.hlsl", "#define ROOT \"CBV(b0), \" \\\n    \"CBV(b0)\"\n");
    folder.check(
        "dxc -T rootsig_1_1 -E ROOT b.hlsl -Fo b.root",
        expect![[r#"
            b.hlsl:1:9: error: in the root signature, `b0` of space 0 is bound twice
              |
            1 | #define ROOT "CBV(b0), " \
              |         ^^^^
            b.hlsl:2:6: note: in the macro `ROOT`
              |
            2 |     "CBV(b0)"
              |      ^^^
            b.hlsl:1:9: note: the other is here
              |
            1 | #define ROOT "CBV(b0), " \
              |         ^^^^
            exit 1
        "#]],
    );
    folder.check(
        "dxc -T rootsig_1_1 -E NONE b.hlsl -Fo b.root",
        expect![[r#"
            error: no macro `NONE` holds the root signature
            exit 1
        "#]],
    );
}

#[test]
fn a_finished_container_takes_other_parts() {
    let folder = Folder::with(&[("a.hlsl", ROOTED), ("notes", "seven b")]);
    for name in ["OTHER", "EMPTY"] {
        assert_eq!(
            folder.run(&format!("dxc -T rootsig_1_1 -E {name} a.hlsl -Fo {name}")),
            ""
        );
    }
    folder.container("-T ps_6_0 a.hlsl");
    let changed = folder.container("-dumpbin out.dxil -setprivate notes -setrootsignature OTHER");
    assert_eq!(
        part(&changed, Tag::RTS0),
        part(&folder.read("OTHER"), Tag::RTS0)
    );
    assert_eq!(folder.run("dxc -dumpbin out.dxil -getprivate -"), "seven b");
    assert_eq!(
        folder.run("dxc -dumpbin out.dxil -verifyrootsignature OTHER"),
        ""
    );
    folder.check(
        "dxc -dumpbin out.dxil -setrootsignature EMPTY -Fo out.dxil",
        expect![[r#"
            error: `EMPTY`: the root signature lacks `b0` of space 0
            exit 1
        "#]],
    );
    folder.check(
        "dxc -dumpbin a.hlsl",
        expect![[r#"
        error: this is no shader container: it doesn't start with `DXBC`
        exit 1
    "#]],
    );
    assert_eq!(folder.read("out.dxil"), changed);
}

#[test]
fn options_that_a_profile_lacks_are_wrong_usage() {
    let folder = Folder::with(&[("a.hlsl", PIXEL)]);
    for (flags, words) in [
        ("-T ps_6_0 -exports main", "need a `lib` profile"),
        ("-T lib_6_3 -exports =main", "expected `function` or"),
        ("-T ps_6_0 -denorm ftz", "needs shader model 6.2"),
        (
            "-T lib_6_5 -enable-payload-qualifiers",
            "needs shader model 6.6",
        ),
        ("-T ps_6_0 -Gec -HV 2021", "needs HLSL 2016"),
        ("-T rootsig_1_1 -spirv", "SPIR-V has no root signatures"),
        ("-T ps_6_9", "is not supported yet"),
    ] {
        let said = folder.run(&format!("dxc {flags} a.hlsl"));
        assert!(said.contains(words) && said.ends_with("exit 2\n"), "{said}");
    }
}

#[test]
fn a_built_in_of_another_stage_is_an_error_if_it_is_left() {
    let source = "Texture2D t; SamplerState s;
float4 shade(float2 at, bool filters) { if (filters) return t.Sample(s, at); return 1; }
float4 main(float2 at : AT) : SV_Position { return shade(at, FILTERS); }";
    let folder = Folder::with(&[("a.hlsl", source)]);
    folder.container("-T vs_6_0 a.hlsl -DFILTERS=false");
    folder.check("dxc -T vs_6_0 a.hlsl -DFILTERS=true", expect![[r#"
        a.hlsl:2:63: error: `Sample` is for pixel, compute, amplification and mesh shaders, not vertex shaders
          |
        2 | float4 shade(float2 at, bool filters) { if (filters) return t.Sample(s, at); return 1; }
          |                                                               ^^^^^^
        a.hlsl:3:52: note: `main` calls `shade` here
          |
        3 | float4 main(float2 at : AT) : SV_Position { return shade(at, FILTERS); }
          |                                                    ^^^^^
        exit 1
    "#]]);
    let few = "Texture2D t; SamplerState s; RWBuffer<float4> o;
        [numthreads(3, 2, 1)] void main() { o[0] = t.Sample(s, 0); }";
    folder.write("few.hlsl", few);
    let refusal = folder.run("dxc -T cs_6_6 few.hlsl");
    assert!(refusal.contains("but is 3 by 2 by 1"), "{refusal}");
}

#[test]
fn direct3d_s_own_built_ins_are_its_operations() {
    let listing = Folder::listing(
        "-T ps_6_7 -enable-16bit-types",
        "Texture2D t; Texture2D<uint> words; Texture2DMS<float> many; SamplerState s; SamplerComparisonState c;
         FeedbackTexture2D<SAMPLER_FEEDBACK_MIN_MIP> feedback; ByteAddressBuffer bytes; StructuredBuffer<float2> pairs;
         float4 main(float2 at : AT, uint4 n : N) : SV_Target {
             feedback.WriteSamplerFeedbackBias(t, s, at, 1);
             uint first, second;
             float4 sum = bytes.Load4(n.x, first) + pairs.Load(n.y, second).xyxy;
             sum += CheckAccessFullyMapped(first) && CheckAccessFullyMapped(second);
             sum += words.GatherRaw(s, at) + t.GatherCmpBlue(c, at, 0.5) + t.SampleBias(s, at, 100);
             sum.xy += many.GetSamplePosition(n.x) + GetRenderTargetSamplePosition(GetRenderTargetSampleCount());
             return sum + msad4(n.x, n.yz, n) + unpack_s8s32(pack_clamp_s8(int4(n))) + dot2add(half2(at), 2, 1);
         }",
    );
    #[rustfmt::skip]
    let operations = [
        "writeSamplerFeedbackBias", "checkAccessFullyMapped", "textureGatherRaw", "textureGatherCmp", "texture2DMSGetSamplePosition",
        "renderTargetGetSamplePosition", "renderTargetGetSampleCount", "tertiary.i32(i32 50", "unpack4x8", "pack4x8", "dot2AddHalf",
    ];
    for operation in operations {
        assert!(
            listing.contains(&format!("@dx.op.{operation}")),
            "{operation}\n{listing}"
        );
    }
}

#[test]
fn whole_powers_are_products_where_dxc_makes_them_so() {
    let takes_logarithm = |flags, power| {
        let source = format!("float main(float x : X) : SV_Target {{ return pow(x, {power}); }}");
        Folder::listing(&format!("-T ps_6_0 {flags}"), &source).contains("@dx.op.unary")
    };
    assert!(!takes_logarithm("-Gis", 2) && takes_logarithm("-HV 2018", 3));
    assert!(!takes_logarithm("-HV 2016", 5) && !takes_logarithm("-HV 2016", -2));
    assert!(takes_logarithm("-HV 2016", 7));
}

#[test]
fn direct3d_9_code_writes_its_uniforms() {
    let code = |flags, source| {
        let listing = Folder::listing(&format!("-T ps_6_0 {flags}"), source);
        let lines = listing.lines().filter(|line| line.starts_with("  "));
        lines.collect::<Vec<_>>().join("\n")
    };
    assert_eq!(
        code(
            "-Gec",
            "float2 k; static float first = k.y; float get() { return k.x; }
             float main(float4 at : VPOS) : COLOR { k.x *= at.x; return get() + first; }"
        ),
        code(
            "-HV 2016",
            "float2 k; float main(float4 at : SV_Position) : SV_Target { float2 own = k; return own.x * at.x + own.y; }"
        )
    );
}

#[test]
fn an_output_can_be_made_precise_from_outside() {
    let source = "float4 main(float4 a : A) : SV_Position { return a * a + 1; }";
    assert!(Folder::listing("-T vs_6_0", source).contains("fmul fast"));
    assert!(
        !Folder::listing("-T vs_6_0 -precise-output sv_position", source).contains("fmul fast")
    );
}
