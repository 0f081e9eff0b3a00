//! What the front end does only for DXIL: its built-ins, root signatures, linkage and notes.

use umber_base::{Diagnostics, Names, Sources};
use umber_hlsl::{Export, Linkage, Options, Profile, Target};
use umber_types::{
    Interface, Layouts, Majorness, PayloadAccess, Stage, SubobjectKind, Texels, Type, Types,
};

use crate::check_with;

fn dxil(stage: Option<Stage>, model: u8) -> Options {
    Options {
        target: Target::Dxil,
        profile: Profile { stage, model },
        ..Options::default()
    }
}

#[track_caller]
fn interface(options: &Options, source: &str) -> (Interface, Names) {
    let (interface, names, _) = checked(options, source);
    (interface, names)
}

#[track_caller]
fn checked(options: &Options, source: &str) -> (Interface, Names, Types) {
    let (mut sources, mut names) = (Sources::default(), Names::default());
    let (mut types, mut diagnostics) = (Types::default(), Diagnostics::default());
    let tokens = umber_pp::preprocess_text(source, &mut sources, &mut names, &mut diagnostics);
    let evaluator = &mut umber_hir::FoldedOnly;
    let module = umber_hlsl::check(
        &tokens,
        &mut names,
        &mut types,
        &mut diagnostics,
        options,
        evaluator,
    );
    let mut said = diagnostics.into_vec();
    said.retain(|it| it.group != "mix-packoffset");
    assert_eq!(said, []);
    (module.unwrap().interface, names, types)
}

/// Those of the entry points, the exports and the imports, without the byte that starts a mangled one.
#[track_caller]
fn link_names(options: &Options, source: &str) -> Vec<String> {
    let (interface, names) = interface(options, source);
    let entries = interface.entry_points.iter().map(|it| it.link_name);
    let others = interface.prototypes.iter().chain(&interface.imports);
    let all = entries.chain(others.map(|it| it.link_name));
    all.map(|name| names[name].trim_start_matches('\x01').into())
        .collect()
}

#[test]
fn names_are_mangled_as_dxc_does() {
    let source = r#"
        struct S { float a; float m(float x); static float n(); };
        template <typename T, int N> struct P { T a[N]; };
        namespace N {
            class C { int i; };
            enum E { A };
            float e(S s, inout S t, out float3 v, C c, E e, half h, bool b[2], const float z[12], out float2x2 m);
        }
        [shader("miss")] void miss(inout P<float2, 16> p) {}
        [shader("pixel")] void pixel() {}
        export P<P<int, 1>, 2> nested(uint64_t a, int64_t b, uint64_t c, min16float d, inout int e, inout int f) {
            return (P<P<int, 1>, 2>)0;
        }
        export float calls(S s, bool b[2], float z[12], inout float4 w[3]) {
            float3 v;
            float2x2 m;
            return N::e(s, s, v, (N::C)0, N::A, 1, b, z, m) + s.m(1) + S::n();
        }"#;
    assert_eq!(
        link_names(&dxil(None, 3), source),
        [
            "?miss@@YAXU?$P@V?$vector@M$01@@$0BA@@@@Z",
            "pixel",
            "?nested@@YA?AU?$P@U?$P@H$00@@$01@@_K_J0$min16f@AIAH3@Z",
            "?calls@@YAMUS@@Y01_NY0M@MY02$$CAV?$vector@M$03@@@Z",
            "?e@N@@YAMUS@@U2@AIAV?$vector@M$02@@VC@1@W4E@1@$halff@Y01_NY0M@$$CBMAIAV?$matrix@M$01$01@@@Z",
            "?m@S@@QAAMM@Z",
            "?n@S@@SAMXZ",
        ]
    );
}

#[test]
fn options_choose_what_a_library_offers() {
    let source = r#"
        void plain() {}
        static void hidden() {}
        inline void inlined() {}
        export void both(int a) {}
        export void both(float a) {}
        [shader("raygeneration")] void rays() {}"#;
    let offered = |change: &dyn Fn(&mut Options)| {
        let mut options = dxil(None, 3);
        change(&mut options);
        link_names(&options, source).join(" ")
    };
    let export = |function: &str, name: Option<&str>| Export {
        function: function.into(),
        name: name.map(Into::into),
    };
    assert_eq!(offered(&|_| {}), "?rays@@YAXXZ ?both@@YAXH@Z ?both@@YAXM@Z");
    assert_eq!(offered(&|it| it.export_shaders_only = true), "?rays@@YAXXZ");
    assert_eq!(
        offered(&|it| it.linkage = Linkage::External),
        "?rays@@YAXXZ ?plain@@YAXXZ ?both@@YAXH@Z ?both@@YAXM@Z"
    );
    let exports = [
        export("rays", Some("a")),
        export("rays", Some("b")),
        export("plain", None),
        export("\x01?both@@YAXM@Z", Some("one")),
    ];
    assert_eq!(
        offered(&|it| it.exports = exports.to_vec()),
        "?a@@YAXXZ ?b@@YAXXZ ?plain@@YAXXZ ?one@@YAXM@Z"
    );
}

#[test]
fn linked_functions_take_no_resources() {
    check_with(
        &dxil(None, 3),
        "float /*error: can't take or give a resource*/outside(Texture2D t);
         Texture2D t;
         export float calls() { return outside(t); }
         export void /*error: can't take or give a resource*/offered(SamplerState s) {}",
    );
}

#[test]
fn subobjects_keep_their_fields() {
    let (interface, names) = interface(
        &dxil(None, 5),
        r#"string hit = "closest";
           LocalRootSignature local = { "CBV(b1)" };
           SubobjectToExportsAssociation tie = { "local", "a;;b;" };
           RaytracingShaderConfig sizes = { 4 * 4, 8 };
           RaytracingPipelineConfig1 depth = { 2, RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES };
           ProceduralPrimitiveHitGroup group = { "", hit, "sphere" };"#,
    );
    use SubobjectKind::*;
    let kinds: Vec<_> = interface.subobjects.into_iter().map(|it| it.kind).collect();
    let [
        RootSignature {
            is_local: true,
            bytes,
        },
        Association { subobject, exports },
        ShaderConfig {
            payload: 16,
            attributes: 8,
        },
        PipelineConfig {
            depth: 2,
            flags: Some(0x100),
        },
        HitGroup {
            any_hit,
            closest_hit,
            intersection,
        },
    ] = &kinds[..]
    else {
        panic!("{kinds:?}");
    };
    assert_eq!(bytes[20], 0x80, "it has the flag of a local one");
    let texts = [subobject]
        .into_iter()
        .chain(exports)
        .chain([any_hit, closest_hit, intersection]);
    let texts: Vec<_> = texts.map(|&name| &names[name]).collect();
    assert_eq!(texts, ["local", "a", "b", "", "closest", "sphere"]);

    check_with(
        &dxil(None, 5),
        r#"TriangleHitGroup /*error: `{ AnyHit, ClosestHit }`*/a = { "one" };
           StateObjectConfig /*error: needs the initializer*/b;
           ProceduralPrimitiveHitGroup c = { "", "", /*error: can't be empty*/"" };
           GlobalRootSignature d = { /*error: a constant string*/1 };
           [/*error: has no `RootSignature` of its own*/RootSignature("")] [shader("raygeneration")] void e() {}"#,
    );
}

#[test]
fn a_root_signature_s_fault_is_placed_in_its_literal() {
    let said = |text: &str| {
        let source = format!("#define STRING(x) #x\n[RootSignature({text})] void main() {{}}");
        let mut all = crate::diagnose(&source, &dxil(Some(Stage::Pixel), 0));
        assert_eq!(all.len(), 1, "{all:?}");
        all.remove(0)
    };
    let (line, column, message) = said("\"CBV(b0), \"\n  \"SRV(t1, spce = 1)\"");
    assert_eq!((line, column), (3, 12));
    assert!(message.ends_with("did you mean `space`?"), "{message}");
    // These are not in the file as they are spelled.
    for text in [
        "\"CBV(b0),\\\n SRV(u1)\"",
        "\"CBV(b0),\\tSRV(u1)\"",
        "STRING(SRV(u1))",
    ] {
        let (line, column, message) = said(text);
        assert_eq!((line, column), (2, 16));
        assert!(message.ends_with("where the text reads `u1)`"), "{message}");
    }
}

#[test]
fn structs_are_noted_where_their_types_say_too_little() {
    let options = Options {
        payload_qualifiers: true,
        ..dxil(None, 7)
    };
    let (interface, names) = interface(
        &options,
        "struct Plain { int a; };
         namespace outer { template <typename T, int N> struct Pair { T a; }; }
         outer::Pair<float3, 2> pair;
         struct Bits { uint low : 3; uint high : 5; };
         struct [raypayload] Ray { float t : read(caller, anyhit) : write(miss); };",
    );
    let [pair, bits, ray] = &interface.struct_notes[..] else {
        panic!("{:?}", interface.struct_notes);
    };
    assert_eq!(&names[pair.name], "outer::Pair<vector<float, 3>, 2>");
    let widths = bits.bit_fields.iter().map(|it| (it.member, it.width));
    assert!(widths.eq([(0, 3), (0, 5)]));
    let reads = PayloadAccess::CALLER_READS | PayloadAccess::ANY_HIT_READS;
    assert_eq!(ray.payload_access, [reads | PayloadAccess::MISS_WRITES]);
    check_with(
        &options,
        "struct [raypayload] P { float /*error: needs `read(...)`*/t; };",
    );
}

#[test]
fn resources_say_what_their_texels_are() {
    let (interface, _) = interface(
        &dxil(Some(Stage::Pixel), 6),
        "typedef RWTexture2D<snorm float2> Signed;
         Signed a[2];
         Texture2DMS<unorm float4, 8> b;
         FeedbackTexture2D<SAMPLER_FEEDBACK_MIP_REGION_USED> c;
         void main() { RWTexture2D<unorm float> d = ResourceDescriptorHeap[0]; }",
    );
    let resources = interface
        .globals
        .values()
        .filter_map(|it| it.role.resource());
    let described = resources.filter(|it| it.texels != Texels::Plain);
    assert_eq!(
        Vec::from_iter(described.map(|it| (it.texels, it.samples))),
        [
            (Texels::Snorm, 0),
            (Texels::Unorm, 8),
            (Texels::RegionFeedback, 0),
            (Texels::Unorm, 0)
        ]
    );
}

#[test]
fn each_target_has_its_own_built_ins() {
    check_with(
        &dxil(Some(Stage::Pixel), 7),
        r#"Texture2D<float> floats; Texture2D<uint> words; Texture2DArray layers; SamplerState s;
           SamplerComparisonState compares;
           FeedbackTexture2D<SAMPLER_FEEDBACK_MIN_MIP> feedback;
           SubpassInput /*error: only Vulkan has subpasses*/input;
           void emit(PointStream<float4> /*error: must be `inout`*/stream) {}
           void main() {
               words.GatherRaw(s, 0);
               floats./*error: needs a texture of `uint16_t`*/GatherRaw(s, 0);
               feedback.WriteSamplerFeedback(floats, s, 0);
               feedback.WriteSamplerFeedbackLevel(/*error: is of a `Texture2D`*/layers, s, 0, 0);
               floats./*error: needs shader model 6.8*/CalculateLevelOfDetail(compares, 0);
               /*error: no counterpart in DXIL*/printf("x");
               /*error: no counterpart in DXIL*/abort();
           }"#,
    );
}

/// The members of each buffer, as `name@offset`, and whether any stores a matrix by HLSL's rows.
#[track_caller]
fn buffers(source: &str) -> (Vec<String>, bool) {
    let (interface, names, types) = checked(&dxil(Some(Stage::Pixel), 0), source);
    let (mut layouts, mut all, mut has_rows) = (Layouts::default(), Vec::new(), false);
    for global in interface.globals.values() {
        let Type::Buffer(buffer) = types[global.ty] else {
            continue;
        };
        let members = types.members(buffer.block);
        let mut matrices = members.iter().filter_map(|it| it.matrix);
        has_rows |= matrices.any(|it| it.major == Majorness::Column);
        let offsets = layouts.offsets(&types, buffer.block, buffer.rule);
        let placed = members.iter().zip(offsets);
        let placed = placed.map(|(member, offset)| format!("{}@{offset}", &names[member.name]));
        all.push(Vec::from_iter(placed).join(" "));
    }
    (all, has_rows)
}

#[test]
fn constants_lie_where_dxc_puts_them() {
    let (members, _) = buffers(
        "struct A { float x; min16float y; };
         struct B { min16float x; float y; };
         cbuffer Mixed {
             min16float v; uint i; float j; min16int k; min16float2 l; float array[2]; float m;
             A a; min16float n; float o; B b; float p; min16float q; min16float r[2]; min16float s;
         }
         namespace O { cbuffer Placed { float open; float4 placed : packoffset(c2); } }
         namespace N { namespace M { float z; } }
         min16float g;
         void main() {}",
    );
    assert_eq!(
        members,
        [
            "v@0 i@16 j@20 k@32 l@36 array@48 m@80 a@96 n@112 o@128 b@144 p@152 q@160 r@176 s@196",
            "open@48 placed@32",
            "N::M::z@0 g@16"
        ]
    );
}

#[test]
fn the_pragma_at_the_end_of_a_type_counts() {
    let has_rows = |before, after| {
        let pragma = "\n#pragma pack_matrix(row_major)\n";
        buffers(&format!(
            "cbuffer B {{ {before}{pragma}{after} m; }} void main() {{}}"
        ))
        .1
    };
    assert!(has_rows("", "float2x3") && has_rows("matrix<float, 2, 3", ">"));
    assert!(!has_rows("float2x3", ""));
}

#[test]
fn only_a_member_can_ask_for_rows() {
    assert!(!buffers("StructuredBuffer<row_major float2x3> b; void main() {}").1);
    assert!(buffers("cbuffer B { row_major float2x3 m; } void main() {}").1);
}
