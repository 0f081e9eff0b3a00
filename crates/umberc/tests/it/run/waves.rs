//! Wave and quad operations. A group has four threads, so that it is one wave on any processor.

use umber_testkit::IntoValues;

use super::compute;

/// Runs `body` with `v` as 3, 5, 6 and 3 in lanes 0 to 3. Expects each lane's final `r`, of type `ty`.
#[track_caller]
fn check(ty: &str, body: &str, expected: [impl IntoValues; 4]) {
    compute(&format!(
        "StructuredBuffer<int> In; RWStructuredBuffer<{ty}> Out;
        [numthreads(4, 1, 1)] void main(uint lane : SV_GroupIndex) {{
            int v = In[lane]; {ty} r = 0;
            {body}
            Out[lane] = r;
        }}"
    ))
    .vulkan("vulkan1.1")
    .flags("-enable-16bit-types")
    .bind("In", [3, 5, 6, 3])
    .expect("Out", expected)
    .run();
}

#[test]
fn reductions_and_prefixes_of_each_type() {
    for ty in [
        "int", "uint", "float", "int16_t", "half", "uint64_t", "double",
    ] {
        let reduce =
            "r = int4(WaveActiveSum(x), WaveActiveProduct(x), WaveActiveMin(x), WaveActiveMax(x));";
        check(
            "int4",
            &format!("{ty} x = v; {reduce}"),
            [[17, 270, 3, 6]; 4],
        );
        let scan = "r = int4(WavePrefixSum(x), WavePrefixProduct(x));";
        check(
            "int4",
            &format!("{ty}2 x = {ty}2(v, 2); {scan}"),
            [[0, 0, 1, 1], [3, 2, 3, 2], [8, 4, 15, 4], [14, 6, 90, 8]],
        );
    }
}

#[test]
fn min_and_max_respect_the_sign() {
    let body = "r = int4(WaveActiveMin(v - 4), WaveActiveMax(v - 4), WaveActiveMin(uint(v - 4)),
        WaveActiveMax(uint(v - 4)));";
    check("int4", body, [[-1, 2, 1, -1]; 4]);
}

#[test]
fn bits_and_votes() {
    check(
        "uint4",
        "uint u = v; r = uint4(WaveActiveBitAnd(u | 8), WaveActiveBitOr(u), WaveActiveBitXor(u),
            WaveActiveCountBits(v > 4));",
        [[8, 7, 3, 2]; 4],
    );
    check(
        "uint4",
        "r = uint4(WaveActiveAnyTrue(v == 6), WaveActiveAllTrue(v > 3), WaveActiveAllEqual(int2(v, v > 0)));",
        [[1, 0, 0, 1]; 4],
    );
    check("uint4", "r = WaveActiveBallot(v == 3);", [[9, 0, 0, 0]; 4]);
    check(
        "uint2",
        "r = uint2(WavePrefixCountBits(v != 5), WaveIsFirstLane());",
        [[0, 1], [1, 0], [1, 0], [2, 0]],
    );
}

#[test]
fn reading_other_lanes() {
    let body =
        "r = int4(WaveReadLaneFirst(v), WaveReadLaneAt(v, 2), WaveReadLaneAt(v, (lane + 1) & 3),
        WaveGetLaneIndex() + (WaveGetLaneCount() < 4));";
    check(
        "int4",
        body,
        [[3, 6, 5, 0], [3, 6, 6, 1], [3, 6, 3, 2], [3, 6, 3, 3]],
    );
    let body = "r = int4(QuadReadAcrossX(v), QuadReadAcrossY(v), QuadReadAcrossDiagonal(v), QuadReadLaneAt(v, 1));";
    check(
        "int4",
        body,
        [[5, 6, 3, 5], [3, 3, 6, 5], [3, 3, 5, 5], [6, 5, 3, 5]],
    );
}

#[test]
fn only_the_lanes_in_a_branch_take_part() {
    let body =
        "r.x = WaveActiveSum(v); if (v > 3) r.y = WaveActiveSum(v); else r.y = WaveActiveSum(v);";
    check("int2", body, [[17, 6], [17, 11], [17, 11], [17, 6]]);
    check(
        "int",
        "int all = WaveActiveSum(v); if (lane == 1) r = all;",
        [0, 17, 0, 0],
    );
    check(
        "int",
        "if (lane != 0) r = WaveActiveSum(1) * 10 + WaveReadLaneFirst(v);",
        [0, 35, 35, 35],
    );
}

#[test]
fn lanes_leave_a_loop_one_value_at_a_time() {
    let body = "for (int round = 1; ; round++) {
        if (WaveReadLaneFirst(v) == v) { r = round * 10 + WaveActiveCountBits(true); break; } }";
    check("int", body, [12, 21, 31, 12]);
    check(
        "int",
        "for (int i = 0; i < v - 2; i++) r = r * 10 + WaveActiveSum(1);",
        [4, 422, 4221, 4],
    );
}
