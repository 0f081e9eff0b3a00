//! What `umber::container` reads back from the DXIL that umber writes. The expected numbers are
//! those that DXC's library gives for its own output.

use std::fmt::Write;

use expect_test::{Expect, expect};
use umber::container::{self, Reflection, ShaderKind, Type};
use umber::{Job, OutputKind};

fn compile(source: &str, arguments: &str) -> Vec<u8> {
    let job = Job::from_dxc_args_and_source(arguments.split(' '), source).unwrap();
    let report = job.with_output(OutputKind::Module).run(false);
    let module = report.module();
    module
        .unwrap_or_else(|| panic!("{}", report.messages()))
        .into()
}

fn reflect(source: &str, arguments: &str) -> Reflection {
    container::reflect(&compile(source, arguments)).unwrap()
}

fn check_buffers(reflection: &Reflection, expected: Expect) {
    fn show(text: &mut String, ty: &Type, indent: usize) {
        let (class, scalar, elements) = (ty.class, ty.scalar, ty.elements);
        let shape = format!("{}x{} [{elements}]", ty.rows, ty.columns);
        writeln!(text, "{} (class {class}, type {scalar}) {shape}", ty.name).unwrap();
        for (name, member) in &ty.members {
            write!(text, "{:indent$}{name} at {}: ", "", member.offset).unwrap();
            show(text, member, indent + 2);
        }
    }
    let mut text = String::new();
    for buffer in &reflection.buffers {
        writeln!(
            text,
            "{} of kind {}, {} bytes",
            buffer.name, buffer.kind, buffer.size
        )
        .unwrap();
        for it in &buffer.variables {
            let used = if it.is_used { "" } else { " unused" };
            write!(
                text,
                "  {} at {}, {} bytes{used}: ",
                it.name, it.offset, it.size
            )
            .unwrap();
            show(&mut text, &it.ty, 4);
        }
    }
    expected.assert_eq(&text);
}

const BUFFERS: &str = "
    namespace lights { struct Base { float1 one; bool on; }; }
    struct Spot : lights::Base { row_major float2x3 turn; uint kind : 4; uint mask : 12; };
    float4 loose;
    cbuffer Scene { float4x3 world; float1x2 wide; uint grid[2][3]; Spot spots[2]; double d; };
    cbuffer Placed { float late : packoffset(c2.y); min16float2 early : packoffset(c0); };
    ConstantBuffer<lights::Base> many[4];
    tbuffer Texels { int3 t; };
    struct Particle { float3 at; double mass; float2x2 spin; };
    RWStructuredBuffer<Particle> particles;
    float4 main(uint i : I) : SV_Target {
        particles[i].mass = loose.x + spots[i].mask + early.x + many[i].one + t.y;
        return world[1].x;
    }";

#[test]
fn buffers_have_their_layouts_and_say_what_is_read() {
    check_buffers(
        &reflect(BUFFERS, "-T ps_6_0"),
        expect![[r#"
        $Globals of kind 0, 16 bytes
          loose at 0, 16 bytes: float4 (class 1, type 3) 1x4 [0]
        Scene of kind 0, 288 bytes
          world at 0, 48 bytes: float4x3 (class 3, type 3) 4x3 [0]
          wide at 48, 20 bytes unused: float1x2 (class 3, type 3) 1x2 [0]
          grid at 80, 84 bytes unused: dword (class 0, type 19) 1x1 [6]
          spots at 176, 96 bytes: Spot (class 5, type 0) 1x9 [2]
            Base at 0: lights::Base (class 5, type 0) 1x2 [0]
              one at 0: float1 (class 1, type 3) 1x1 [0]
              on at 4: bool (class 0, type 1) 1x1 [0]
            turn at 16: float2x3 (class 2, type 3) 2x3 [0]
             at 44: dword (class 0, type 19) 1x1 [0]
              kind at 0: dword (class 8, type 19) 1x4 [0]
              mask at 4: dword (class 8, type 19) 1x12 [0]
          d at 272, 8 bytes unused: double (class 0, type 39) 1x1 [0]
        Placed of kind 0, 48 bytes
          late at 36, 4 bytes unused: float (class 0, type 3) 1x1 [0]
          early at 0, 8 bytes: min16float2 (class 1, type 54) 1x2 [0]
        many of kind 0, 16 bytes
          many at 0, 8 bytes: lights::Base (class 5, type 0) 1x2 [1]
            one at 0: float1 (class 1, type 3) 1x1 [0]
            on at 4: bool (class 0, type 1) 1x1 [0]
        particles of kind 3, 40 bytes
          $Element at 0, 40 bytes: Particle (class 5, type 0) 1x8 [0]
            at at 0: float3 (class 1, type 3) 1x3 [0]
            mass at 16: double (class 0, type 39) 1x1 [0]
            spin at 24: float2x2 (class 3, type 3) 2x2 [0]
        Texels of kind 1, 16 bytes
          t at 0, 12 bytes: int3 (class 1, type 2) 1x3 [0]
    "#]],
    );
}

#[test]
fn exact_16_bit_types_take_two_bytes() {
    let source = "struct S { half a; int16_t3 b; float c; }; StructuredBuffer<S> s;
        cbuffer C { uint16_t u; half3 h; };
        float main() : SV_Target { return s[u].c; }";
    check_buffers(
        &reflect(source, "-T ps_6_2 -enable-16bit-types"),
        expect![[r#"
            C of kind 0, 16 bytes
              u at 0, 2 bytes: uint16_t (class 0, type 59) 1x1 [0]
              h at 2, 6 bytes unused: float16_t3 (class 1, type 60) 1x3 [0]
            s of kind 3, 12 bytes
              $Element at 0, 12 bytes: S (class 5, type 0) 1x5 [0]
                a at 0: float16_t (class 0, type 60) 1x1 [0]
                b at 2: int16_t3 (class 1, type 58) 1x3 [0]
                c at 8: float (class 0, type 3) 1x1 [0]
        "#]],
    );
}

#[test]
fn bindings_are_listed_by_class() {
    let source = "
        RWByteAddressBuffer bytes : register(u3, space2);
        AppendStructuredBuffer<float3> list;
        Texture2DMS<uint2, 4> samples;
        TextureCube cubes[] : register(t0, space1);
        Texture2D<float> shadow;
        Texture3D unused;
        SamplerComparisonState compare : register(s7);
        cbuffer C { uint n; };
        float main() : SV_Target {
            list.Append(samples.Load(0, 1).x); bytes.Store(0, 1);
            return cubes[n].SampleCmp(compare, 1, 0) + shadow[uint2(0, 0)];
        }";
    let mut text = String::new();
    for it in reflect(source, "-T ps_6_0").bindings {
        let numbers = [it.kind, it.flags, it.return_type, it.dimension, it.samples];
        let place = (it.id, it.space, it.register, it.count);
        writeln!(
            text,
            "{} {place:?} {:?}",
            it.name,
            numbers.map(u32::cast_signed)
        )
        .unwrap();
    }
    expect![[r#"
        C (0, 0, 0, Some(1)) [0, 1, 0, 0, 0]
        compare (0, 0, 7, Some(1)) [3, 2, 0, 0, 0]
        samples (0, 0, 0, Some(1)) [2, 4, 4, 6, 4]
        cubes (1, 1, 0, None) [2, 12, 5, 9, -1]
        shadow (2, 0, 1, Some(1)) [2, 0, 5, 4, -1]
        bytes (0, 2, 3, Some(1)) [8, 0, 6, 1, 0]
        list (1, 0, 0, Some(1)) [11, 0, 6, 1, 12]
    "#]]
    .assert_eq(&text);
}

#[test]
fn stages_have_their_signatures_and_settings() {
    let source = r#"
        struct V { float4 p : SV_Position; uint2 t[2] : Extra3; };
        struct P { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
        P constants() { return (P)1; }
        [domain("tri")] [partitioning("fractional_odd")] [outputtopology("triangle_cw")]
        [outputcontrolpoints(3)] [patchconstantfunc("constants")]
        V hull(InputPatch<V, 4> v) { V o = (V)0; o.t[0].x = v[0].t[1].y; return o; }
        [earlydepthstencil] float pixel(sample float a : A) : SV_Target { return WaveActiveSum(a); }
        [numthreads(8, 2, 1)] void compute() {}"#;
    let hull = reflect(source, "-T hs_6_1 -E hull");
    assert_eq!((hull.kind, hull.model), (ShaderKind::Hull, (6, 1)));
    let it = &hull.primitives;
    let tessellator = [it.domain, it.partitioning, it.tessellator_output];
    assert_eq!(
        (it.input, it.control_points, tessellator),
        (11, 3, [2, 3, 3])
    );
    let mut text = String::new();
    for it in [hull.inputs, hull.patch_constants].concat() {
        let numbers = [it.register, it.system_value, it.component_type];
        let masks = format!("{:04b} {:04b}", it.mask, it.read_write_mask);
        writeln!(
            text,
            "{}{} {numbers:?} {masks}",
            it.semantic, it.semantic_index
        )
        .unwrap();
    }
    expect![[r#"
        SV_POSITION0 [0, 1, 3] 1111 0000
        Extra3 [1, 0, 1] 0011 0010
        Extra4 [2, 0, 1] 0011 0010
        SV_TESSFACTOR0 [0, 13, 3] 1000 0111
        SV_TESSFACTOR1 [1, 13, 3] 1000 0111
        SV_TESSFACTOR2 [2, 13, 3] 1000 0111
        SV_INSIDETESSFACTOR0 [3, 14, 3] 0001 1110
    "#]]
    .assert_eq(&text);

    let pixel = reflect(source, "-T ps_6_0 -E pixel");
    assert_eq!(
        (pixel.required_features, pixel.runs_per_sample),
        (0x4002, true)
    );
    let compute = reflect(source, "-T cs_6_0 -E compute");
    assert_eq!(compute.thread_group_size, [8, 2, 1]);
    assert_eq!(compute.counters, [("insts".into(), 1)]);
}

#[test]
fn a_library_says_what_each_function_uses() {
    let source = r#"
        cbuffer C { float scale; }; RWStructuredBuffer<float> results; Texture2D image;
        export float scaled(float x) { return x * scale; }
        [shader("raygeneration")] void trace() { results[0] = image[uint2(0, 0)].x; }"#;
    let library = reflect(source, "-T lib_6_3");
    let mut text = String::new();
    for it in &library.functions {
        let bindings: Vec<_> = it
            .bindings
            .iter()
            .map(|&at| &library.bindings[at].name)
            .collect();
        let buffers: Vec<_> = it
            .buffers
            .iter()
            .map(|&at| &library.buffers[at].name)
            .collect();
        writeln!(text, "{:?} {:?} {bindings:?} {buffers:?}", it.name, it.kind).unwrap();
    }
    expect![[r#"
        "\u{1}?scaled@@YAMM@Z" Library ["C"] ["C"]
        "\u{1}?trace@@YAXXZ" RayGeneration ["image", "results"] ["results"]
    "#]]
    .assert_eq(&text);
}

#[test]
fn a_stripped_container_keeps_its_registers() {
    let (full, stripped) = ("-T ps_6_0", "-T ps_6_0 -Qstrip_reflect");
    let [full, stripped] = [full, stripped].map(|arguments| reflect(BUFFERS, arguments));
    let places = |it: &Reflection| -> Vec<_> {
        let bindings = it.bindings.iter();
        bindings
            .map(|it| (it.kind, it.register, it.samples))
            .collect()
    };
    assert_eq!(places(&stripped), places(&full));
    assert_eq!(stripped.inputs, full.inputs);
    assert_eq!(stripped.buffers[1].variables, []);
}

#[test]
fn a_listing_starts_with_the_interface() {
    let source = "cbuffer C { float2 a; float b[2]; };
        float2 main(float3 p : P) : SV_Target { return a * WaveReadLaneFirst(p.y); }";
    let listing = container::disassemble(&compile(source, "-T ps_6_0")).unwrap();
    let summary = listing.lines().take_while(|line| line.starts_with(';'));
    let summary: Vec<_> = summary.filter(|line| !line.contains("hash")).collect();
    expect![[r#"
        ; Pixel shader, model 6.0
        ; needs wave operations
        ;
        ; Input signature:
        ;   Name                         Index  Register  Mask  Used  Type
        ;   P                                0         0  xyz    y    float
        ;
        ; Output signature:
        ;   Name                         Index  Register  Mask  Used  Type
        ;   SV_TARGET                        0         0  xy    xy    float
        ;
        ; Resource bindings:
        ;   Name                         Register  Space      Count  Kind
        ;   C                                  b0      0          1  constant buffer
        ;
        ; Buffer C, 48 bytes:
        ;       0  float2 a
        ;      16  float b[2] (unused)
        ;"#]]
    .assert_eq(&summary.join("\n"));
    assert!(listing.contains("define void @main()"), "{listing}");
}

#[test]
fn damage_gives_an_error_or_data_and_never_a_panic() {
    let source = r#"struct S { float2x2 m; uint b : 3; }; cbuffer C { S s[2]; };
        RWStructuredBuffer<S> r; [shader("raygeneration")] void f() { r[0] = s[1]; }"#;
    let whole = compile(source, "-T lib_6_3");
    let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..500 {
        let mut damaged = whole.clone();
        damaged[random.usize(..whole.len())] ^= 1 << random.u8(..8);
        refused += usize::from(container::disassemble(&damaged).is_err());
    }
    assert!(refused > 0);
    let error = container::reflect(&whole[..whole.len() - 1]).unwrap_err();
    assert_eq!(error.to_string(), "the container is cut short");
}
