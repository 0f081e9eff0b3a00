//! `umber run` on compute shaders: keys, contents, and what is printed and saved.

use expect_test::{Expect, expect};

use super::Folder;

#[track_caller]
pub(super) fn check(source: &str, options: &str, expected: Expect) {
    let name = if source.starts_with("#version") {
        "a.comp"
    } else {
        "a.hlsl"
    };
    Folder::with(&[(name, source)]).check(format!("run {name} {options}").trim_end(), expected);
}

const DOUBLE: &str = "StructuredBuffer<float> In; RWStructuredBuffer<float> Out;
[numthreads(1, 1, 1)] void main(uint i : SV_DispatchThreadID) { Out[i] = 2 * In[i]; }";

#[test]
fn buffers_are_bound_by_name() {
    let options =
        "--groups 3 --bind In=f32:1,-2.25,1e30 --bind Out=zeros:16 --print Out:f32 --print In:u16";
    check(
        DOUBLE,
        options,
        expect![[r#"
        2 -4.5 2e30 0
        0 16256 0 49168 62154 29001
    "#]],
    );
}

#[test]
fn a_whole_command_line_gives_the_bindings_and_writes_no_module() {
    let folder = Folder::with(&[(
        "a.hlsl",
        &DOUBLE.replace("Out;", "Out : register(u1, space2);"),
    )]);
    folder.write("in.bin", 4f32.to_le_bytes());
    let dxc = "-- dxc -spirv -T cs_6_0 -fvk-u-shift 10 2 a.hlsl -Fo a.spv";
    assert_eq!(
        folder.run(&format!(
            "run --bind 0.0=@in.bin --bind 2.11=zeros:4 --save 2.11=out.bin {dxc}"
        )),
        ""
    );
    assert_eq!(folder.read("out.bin"), 8f32.to_le_bytes());
    assert_eq!(folder.run(&format!("check {dxc}")), "");
    assert_eq!(folder.names(), "a.hlsl in.bin out.bin");
}

#[test]
fn glsl_runs_with_blocks_push_constants_and_specialization() {
    let source = "#version 450
        layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const float scale = 1.0;
        layout(push_constant) uniform Push { float bias; };
        layout(binding = 3) buffer Out { float values[]; };
        void main() {
            mat2 m = inverse(mat2(1, 2, 0, 4));
            values[gl_LocalInvocationIndex] = m[0][gl_LocalInvocationIndex] * scale + bias;
        }";
    let options =
        "--spec 0=2 --spec 1=0x40800000 --bind push=f32:10 --bind Out=zeros:8 --print 0.3:f32";
    check(source, options, expect!["14 8\n"]);
    let command = format!("run {options} -- glslc a.comp -o a.spv");
    Folder::with(&[("a.comp", source)]).check(&command, expect!["14 8\n"]);
}

#[test]
fn constants_are_bound_whole_or_by_member() {
    let source =
        "cbuffer Frame { float time; uint count; float3 tint; } float loose; RWBuffer<float> Out;
        [numthreads(1, 1, 1)] void main() { Out[0] = time + count + tint.z + loose; }";
    let rest = "--bind loose=f32:1000 --bind Out=zeros:4 --print Out:f32";
    check(
        source,
        &format!("--bind tint=f32:1,2,300 --bind count=u32:20 {rest}"),
        expect!["1320\n"],
    );
    check(
        source,
        &format!("--bind Frame=f32:0.5,u32:20,0,0,f32:1,2,300 {rest}"),
        expect!["1320.5\n"],
    );
    check(
        source,
        "--bind tint=f32:1",
        expect![[r#"
        error: can't bind `tint`: it takes 12 bytes, not 4
        exit 1
    "#]],
    );
}

#[test]
fn arrays_and_counters_have_keys() {
    let source = "ByteAddressBuffer In[2]; AppendStructuredBuffer<uint> Out;
        [numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) { Out.Append(In[i].Load(0)); }";
    let binds = "--bind In[0]=u32:7 --bind 0.0[1]=u32:9 --bind Out=zeros:12";
    check(
        source,
        &format!("{binds} --print Out:u32 --print Out.counter:u32"),
        expect!["7 9 0\n2\n"],
    );
    check(
        source,
        &format!("{binds} --bind 0.2=u32:1 --print Out:u32 --print 0.2:u32"),
        expect!["0 7 9\n3\n"],
    );
}

#[test]
fn groups_share_memory_and_waves_have_the_chosen_size() {
    let source = "RWStructuredBuffer<uint> Out; groupshared uint sums[16];
        [numthreads(16, 1, 1)] void main(uint i : SV_GroupIndex) {
            sums[i] = WaveActiveSum(i);
            GroupMemoryBarrierWithGroupSync();
            if (i < 2) InterlockedAdd(Out[i], sums[15 * i]);
        }";
    let options = "--groups 5,4,5 --bind Out=zeros:8 --print Out:u32 --wave-size";
    check(source, &format!("{options} 4"), expect!["600 5400\n"]);
    check(source, &format!("{options} 16"), expect!["12000 12000\n"]);
}

#[test]
fn printf_prints_in_the_order_of_the_groups() {
    let source = r#"[numthreads(1, 1, 1)] void main(uint i : SV_GroupID) {
        printf("%d|%04x|%.1v2f|%g|100%%|%d", -(int)i, 250 + i, float2(i, 0.5), 1e-7);
    }"#;
    check(
        source,
        "--groups 2",
        expect![[r#"
        0|00fa|0.0, 0.5|1e-07|100%|%d
        -1|00fb|1.0, 0.5|1e-07|100%|%d
    "#]],
    );
}

#[test]
fn an_undeclared_binding_is_a_warning() {
    check(
        DOUBLE,
        "--bind In=f32:1 --bind Out=zeros:4 --bind out=zeros:4 --bind 3.3=u8:1 --spec 4=1",
        expect![[r#"
        warning: the shader declares no specialization constant 4
        warning: the shader declares no `out`; did you mean `Out`?
        warning: the shader declares no `3.3`
    "#]],
    );
}

#[test]
fn wrong_options_are_refused() {
    let folder = Folder::with(&[("a.hlsl", DOUBLE)]);
    let options = [
        "--bind In=u8:256",
        "--bind In=1,2",
        "--bind In=@missing",
        "--bind In=zeros:2x2",
        "--bind In[1]=zeros:4",
        "--bind In=zeros:4 --bind 0.0=zeros:4",
        "--print Out:f32",
        "--bind Out=zeros:4 --save Out=a.hlsl",
        "--groups 65536,65536",
        "--wave-size 12",
        "-o a.png",
    ];
    let summary = |options| {
        let text = folder.run(&format!("run a.hlsl {options}"));
        let first = text
            .lines()
            .next()
            .unwrap()
            .split(": No such")
            .next()
            .unwrap();
        format!("{}: {first}\n", text.lines().last().unwrap())
    };
    expect![[r#"
        exit 2: error: invalid value 'In=u8:256' for '--bind <KEY=CONTENTS>': `256` is no value of the type u8
        exit 2: error: invalid value 'In=1,2' for '--bind <KEY=CONTENTS>': write TYPE:VALUE,..., zeros:SIZE, @FILE or sampler:WORD,...
        exit 1: error: can't bind `In`: can't read `missing`
        exit 1: error: can't bind `In`: it is a buffer, and only an image has such a size
        exit 1: error: `In[1]` is past the end of its array
        exit 1: error: can't bind `0.0`: it is bound twice
        exit 1: error: nothing is bound to `Out`: add `--bind Out=zeros:SIZE`
        exit 1: error: the output `a.hlsl` would replace a source file
        exit 2: error: invalid value '65536,65536' for '--groups <X,Y,Z>': there must be fewer than 2^32 - 1 groups in all
        exit 2: error: invalid value '12' for '--wave-size <LANES>': a wave has 4, 8, 16, 32 or 64 lanes
        exit 2: error: `--size` and `-o` are for pixel shaders, and this is a compute shader
    "#]].assert_eq(&options.map(summary).concat());
    assert_eq!(folder.text("a.hlsl"), DOUBLE);
}

#[test]
fn denormals_are_zero_unless_they_are_preserved() {
    let options = "--bind In=u32:3 --bind Out=zeros:4 --print Out:u32";
    check(DOUBLE, options, expect!["0\n"]);
    check(
        DOUBLE,
        &format!("{options} -- -denorm preserve"),
        expect!["6\n"],
    );
}

#[test]
fn each_lane_chooses_from_an_array_without_a_length() {
    let source = "RWBuffer<int> All[];
        [numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) { All[NonUniformResourceIndex(i)][0] += i + 1; }";
    check(
        source,
        "--bind All[0]=i32:10 --bind All[1]=i32:20 --print All[0]:i32 --print All[1]:i32",
        expect!["11\n22\n"],
    );
}

#[test]
fn a_heap_holds_resources_of_several_types() {
    let source = "[numthreads(1, 1, 1)] void main() {
        Texture2D<uint> a = ResourceDescriptorHeap[1];
        Texture2D<float4> b = ResourceDescriptorHeap[2];
        RWStructuredBuffer<uint> sum = ResourceDescriptorHeap[3];
        sum[0] += a[uint2(0, 0)] + b[uint2(0, 0)].y;
    }";
    let options = "--bind 0.0[1]=1x1:u32:10 --bind 0.0[2]=1x1:f32:1,2,3,4 --bind 0.0[3]=u32:100 --print 0.0[3]:u32";
    check(source, options, expect!["112\n"]);
}

#[test]
fn glsl_has_shuffles_ballots_and_clusters() {
    let cases = [
        ("subgroupShuffleXor(i, 1)", "1 0 3 2"),
        (
            "subgroupShuffle(i, 3 - i) + subgroupBroadcast(i, 2)",
            "5 4 3 2",
        ),
        (
            "subgroupShuffleUp(i, i / 2) * 10 + subgroupShuffleDown(i, 1 - i / 2)",
            "1 12 12 23",
        ),
        (
            "subgroupRotate(i, 1) * 10 + subgroupClusteredRotate(i, 1, 2)",
            "11 20 33 2",
        ),
        (
            "subgroupClusteredAdd(i, 2) * 10 + subgroupClusteredMax(i, 4)",
            "13 13 53 53",
        ),
        (
            "subgroupBallotFindLSB(uvec4(0xf6)) * 10 + subgroupBallotFindMSB(uvec4(0xf6))",
            "12 12 12 12",
        ),
        (
            "uint(subgroupInverseBallot(uvec4(6))) + uint(subgroupBallotBitExtract(uvec4(1), 3 - i))",
            "0 1 1 1",
        ),
    ];
    let extensions = [
        "shuffle",
        "shuffle_relative",
        "rotate",
        "clustered",
        "ballot",
    ];
    let extensions = extensions
        .map(|name| format!("#extension GL_KHR_shader_subgroup_{name} : enable\n"))
        .concat();
    for (value, expected) in cases {
        let source = format!(
            "#version 450\n{extensions}layout(local_size_x = 4) in; layout(binding = 0) buffer Out {{ uint values[]; }};
            void main() {{ uint i = gl_SubgroupInvocationID; subgroupBarrier(); values[i] = {value}; }}"
        );
        let folder = Folder::with(&[("a.comp", &source)]);
        let printed = folder.run("run a.comp --wave-size 4 --bind Out=zeros:16 --print Out:u32");
        assert_eq!(printed.trim_end(), expected, "{value}");
    }
}
