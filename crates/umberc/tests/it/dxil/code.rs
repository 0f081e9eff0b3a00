//! The shape of the instructions. What they compute is tested by running them.

use expect_test::expect;

use super::{compile, refused};

const COMPUTE: &str = "hlsl -T cs_6_2";

fn count(listing: &str, words: &str) -> usize {
    let code = listing.lines().filter(|line| line.starts_with("  "));
    code.filter(|line| line.contains(words)).count()
}

#[test]
fn only_the_lanes_that_are_used_are_loaded_and_computed() {
    let source = "StructuredBuffer<float4x4> In; RWStructuredBuffer<float> Out;
        [numthreads(1, 1, 1)] void main() { Out[0] = mul(In[0], float4(2, 3, 0, 0)).y; }";
    compile(COMPUTE, source).has_code(expect![[r#"
        %1 = createHandle(57, 0, 0, 0, i1 false)
        %2 = rawBufferLoad.f32(139, %dx.types.Handle %1, 0, 0, 3, 4)
        %3 = extractvalue %dx.types.ResRet.f32 %2, 1
        %4 = rawBufferLoad.f32(139, %dx.types.Handle %1, 0, 16, 3, 4)
        %5 = extractvalue %dx.types.ResRet.f32 %4, 1
        %6 = fmul %3, 2.0
        %7 = tertiary.f32(46, %5, 3.0, %6)
        %8 = createHandle(57, 1, 0, 0, i1 false)
        rawBufferStore.f32(140, %dx.types.Handle %8, 0, 0, %7, undef, undef, undef, 1, 4)
        ret void
    "#]]);
}

#[test]
fn a_row_is_loaded_once_for_all_branches() {
    let source = "cbuffer C { float a, b; }; RWStructuredBuffer<float> Out;
        [numthreads(1, 1, 1)] void main(uint id : SV_GroupIndex) {
            if (id > 3) Out[1] = a;
            if (id < 9) Out[2] = b;
        }";
    assert_eq!(count(&compile(COMPUTE, source).listing(), "cbufferLoad"), 1);
}

#[test]
fn neighbouring_members_are_one_access() {
    let source = "struct S { float a; float2 b; float c; uint d; };
        StructuredBuffer<S> In; RWStructuredBuffer<S> Out;
        [numthreads(1, 1, 1)] void main() { Out[0] = In[0]; }";
    let listing = compile(COMPUTE, source).listing();
    assert_eq!(
        ["rawBufferLoad", "rawBufferStore"].map(|it| count(&listing, it)),
        [2, 2]
    );
}

#[test]
fn each_member_of_shared_structs_is_a_flat_array() {
    let source =
        "struct S { float2 at[3]; bool on; }; groupshared S Cells[4][2]; RWBuffer<float> Out;
        [numthreads(4, 2, 1)] void main(uint2 id : SV_GroupThreadID) {
            Cells[id.x][id.y].at[id.y][id.y] = 1;
            Cells[id.x][id.y].on = true;
            GroupMemoryBarrierWithGroupSync();
            Out[0] = Cells[1][1].on ? Cells[3][0].at[2].y : 0;
        }";
    let listing = compile(COMPUTE, source).listing();
    for array in ["global [48 x float]", "global [8 x i32]"] {
        assert!(listing.contains(array), "{listing}");
    }
}

#[test]
fn a_wave_operation_before_a_break_stays_in_its_loop() {
    let source = |inside| {
        format!(
            "RWBuffer<uint> Out;
            [numthreads(8, 1, 1)] void main(uint id : SV_GroupIndex) {{
                for (;;) if (WaveReadLaneFirst(id) == id) {{ Out[id] = {inside}; break; }}
            }}"
        )
    };
    let is_held = |inside| {
        compile(COMPUTE, &source(inside))
            .listing()
            .contains("dx.break.cond")
    };
    assert_eq!(["WaveActiveSum(id)", "id"].map(is_held), [true, false]);
}

#[test]
fn precise_arithmetic_is_not_fast() {
    let source = "float2 main(float2 v : V) : SV_Target { precise float a = sin(v.x) * 3; return float2(a, v.y * 5); }";
    let listing = compile("hlsl -T ps_6_0", source).listing();
    assert_eq!(["fmul", "fmul fast"].map(|it| count(&listing, it)), [2, 1]);
    let mut sines = listing
        .lines()
        .filter(|line| line.contains("call float @dx.op.unary"));
    assert!(sines.next().unwrap().contains("dx.precise"), "{listing}");
    assert_eq!(
        count(&compile("hlsl -T ps_6_0 -Gis", source).listing(), "fast"),
        0
    );
}

#[test]
fn a_loop_is_unrolled_for_an_offset_only_where_that_must_be_constant() {
    let source = "Texture2D T; SamplerState S;
        float4 main(float2 uv : UV) : SV_Target {
            float4 sum = 0;
            for (int x = -1; x < 2; x++) sum += T.Sample(S, uv, int2(x, 0));
            return sum;
        }";
    let samples = |how| count(&compile(how, source).listing(), "dx.op.sample");
    assert_eq!(["hlsl -T ps_6_0", "hlsl -T ps_6_7"].map(samples), [3, 1]);
}

#[test]
fn what_the_validator_would_refuse_is_an_error_at_its_line() {
    let sample =
        "Texture2D T; SamplerState S;\nfloat4 main(float2 uv : UV, int2 by : BY) : SV_Target {
        return T.Sample(S, uv, by); } // here";
    refused("hlsl -T ps_6_0", sample, "offset must be a constant");
    let endless = "RWBuffer<uint> Out; [numthreads(1, 1, 1)] void main() {
        for (;;) Out[0]++; } // here";
    refused(COMPUTE, endless, "never ends");
    let shared = "RWBuffer<uint> Out;\ngroupshared uint Big[8193]; // here
        [numthreads(1, 1, 1)] void main() { Big[Out[0]] = 1; Out[1] = Big[Out[2]]; }";
    refused(COMPUTE, shared, "32772 bytes");
    let pointer = "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Node { uint value; };
        layout(push_constant) uniform Root { Node first; };
        void main() { first.value = 1; } // here";
    refused("comp", pointer, "a buffer reference");
}
