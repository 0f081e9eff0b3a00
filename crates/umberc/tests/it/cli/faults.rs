//! What `umber run` finds that a GPU hides.

use expect_test::{Expect, expect};

use super::{Folder, running};

/// The first line and the status, for a body that two groups of four threads run.
#[track_caller]
fn check(body: &str, options: &str, expected: Expect) {
    let source = format!(
        "RWStructuredBuffer<int> Out; groupshared int tile[4]; Texture2D<int> Map;
[numthreads(4, 1, 1)] void main(uint i : SV_DispatchThreadID) {{\n{body}\n}}"
    );
    let folder = Folder::with(&[("a.hlsl", &source), ("out.bin", "old")]);
    let command = format!(
        "run a.hlsl -Wno-everything --groups 2 --bind Out=zeros:32 --save Out=out.bin {options}"
    );
    let text = folder.run(command.trim_end());
    expected.assert_eq(text.lines().next().unwrap_or_default());
    assert_eq!(text.ends_with("exit 1\n"), !text.is_empty());
    assert_eq!(folder.read("out.bin") == b"old", !text.is_empty());
}

#[test]
fn a_fault_has_its_line_its_thread_and_its_calls() {
    let source = "RWStructuredBuffer<int> Out;
int pick(uint i) { int table[3] = {1, 2, 3}; return table[i]; }
[numthreads(2, 2, 1)] void main(uint2 id : SV_DispatchThreadID) { Out[0] = 0 * pick(id.y); }";
    running::check(
        source,
        "--groups 1,2 --bind Out=zeros:4",
        expect![[r#"
        a.hlsl:2:58: error: index 3 is out of range: the length is 3, in thread (0, 1, 0) of group (0, 1, 0)
          |
        2 | int pick(uint i) { int table[3] = {1, 2, 3}; return table[i]; }
          |                                                          ^
        a.hlsl:3:80: note: in the call `pick(3)`
          |
        3 | [numthreads(2, 2, 1)] void main(uint2 id : SV_DispatchThreadID) { Out[0] = 0 * pick(id.y); }
          |                                                                                ^^^^
        exit 1
    "#]],
    );
}

#[test]
fn an_unwritten_value_may_be_copied_but_not_used() {
    let start = "int a[2]; a[0] = 1; int b = a[i / 7];";
    check(&format!("{start} int c = b;"), "", expect![""]);
    check(
        &format!("{start} Out[i] = b;"),
        "",
        expect![
            "a.hlsl:3:46: error: a value that was never written is used as an output, in thread (3, 0, 0) of group (1, 0, 0)"
        ],
    );
    check(
        &format!("{start} if (b > 0) Out[i] = 1;"),
        "",
        expect![
            "a.hlsl:3:39: error: a value that was never written is used as a condition, in thread (3, 0, 0) of group (1, 0, 0)"
        ],
    );
    check(
        &format!("{start} int c = Out[b];"),
        "",
        expect![
            "a.hlsl:3:50: error: a value that was never written is used as an index, in thread (3, 0, 0) of group (1, 0, 0)"
        ],
    );
    check(
        "Out[i] = tile[0];",
        "",
        expect![
            "a.hlsl:3:8: error: a value that was never written is used as an output, in thread (0, 0, 0) of group (0, 0, 0)"
        ],
    );
}

#[test]
fn races_are_found() {
    let write = "tile[i % 4] = i;";
    let read = "Out[i] = tile[3 - i % 4];";
    check(
        &format!("{write} GroupMemoryBarrierWithGroupSync(); {read}"),
        "",
        expect![""],
    );
    check(
        &format!("{write} {read}"),
        "",
        expect![
            "a.hlsl:3:31: error: data race on `tile`: no barrier comes between two accesses, in thread (0, 0, 0) of group (0, 0, 0) and thread (3, 0, 0) of group (0, 0, 0)"
        ],
    );
    check(
        "Out[i / 2] = i + 1;",
        "",
        expect![
            "a.hlsl:3:12: error: data race on `Out`: no barrier comes between two accesses, in thread (1, 0, 0) of group (0, 0, 0) and thread (0, 0, 0) of group (0, 0, 0)"
        ],
    );
    check("tile[0] = 5; Out[i] = tile[0];", "", expect![""]);
    check("InterlockedAdd(Out[0], 1);", "", expect![""]);
}

#[test]
fn groups_race_with_each_other_despite_a_barrier() {
    let source = "RWBuffer<uint> Out;
        [numthreads(1, 1, 1)] void main(uint i : SV_GroupID) { AllMemoryBarrierWithGroupSync(); Out[0] = i + 1; }";
    let text = Folder::with(&[("a.hlsl", source)]).run("run a.hlsl --groups 2 --bind Out=zeros:4");
    assert!(
        text.contains("data race on `Out`") && text.ends_with("exit 1\n"),
        "{text}"
    );
}

#[test]
fn each_thread_must_reach_a_barrier() {
    check(
        "if (i != 6) GroupMemoryBarrierWithGroupSync();",
        "",
        expect![
            "a.hlsl:3:13: error: not all threads of the group reach this barrier, in thread (0, 0, 0) of group (1, 0, 0)"
        ],
    );
}

#[test]
fn integer_division_by_zero_is_found() {
    check(
        "Out[i] = 10 / (5 - (int)i);",
        "",
        expect![
            "a.hlsl:3:13: error: integer division by zero, in thread (1, 0, 0) of group (1, 0, 0)"
        ],
    );
}

#[test]
fn a_loop_has_a_budget() {
    check(
        "while (i != 0) i |= 1;",
        "--max-steps 1000",
        expect![
            "a.hlsl:3:1: error: this is still running after 1000 steps, in thread (1, 0, 0) of group (0, 0, 0)"
        ],
    );
}

#[test]
fn a_nan_is_a_fault_on_request() {
    let body = "Out[i] = isnan(sqrt(2.0 - i));";
    check(body, "", expect![""]);
    check(
        body,
        "--stop-at-nan",
        expect!["a.hlsl:3:16: error: `sqrt` gives a NaN, in thread (3, 0, 0) of group (0, 0, 0)"],
    );
}

#[test]
fn assertions_hold_in_a_run() {
    check(
        "assert(i < 6);",
        "",
        expect![
            "a.hlsl:3:1: error: assertion failed: the left side is 6, and the right 6, in thread (2, 0, 0) of group (1, 0, 0)"
        ],
    );
}

#[test]
fn a_missing_or_short_binding_is_named() {
    check(
        "Out[i + 1] = 1;",
        "",
        expect![
            "a.hlsl:3:12: error: this reaches byte 36 of `Out`, which is bound to 32 bytes, in thread (3, 0, 0) of group (1, 0, 0)"
        ],
    );
    check(
        "Out[i] = Map[uint2(i, 0)];",
        "",
        expect![
            "a.hlsl:3:13: error: nothing is bound to `Map`, in thread (0, 0, 0) of group (0, 0, 0)"
        ],
    );
    check(
        "Out[i] = Map[uint2(i, 0)];",
        "--bind Map=zeros:7x1",
        expect![
            "a.hlsl:3:13: error: index 7 is out of range: the length is 7, in thread (3, 0, 0) of group (1, 0, 0)"
        ],
    );
}

#[test]
fn reading_a_sum_too_early_is_a_race_but_watching_an_atomic_is_not() {
    let start = "tile[i % 4] = 0; GroupMemoryBarrierWithGroupSync(); int old;";
    check(
        &format!("{start} InterlockedAdd(tile[0], 1); Out[i] = tile[0];"),
        "",
        expect![
            "a.hlsl:3:103: error: data race on `tile`: no barrier comes between two accesses, in thread (0, 0, 0) of group (0, 0, 0) and thread (3, 0, 0) of group (0, 0, 0)"
        ],
    );
    check(
        &format!("{start} InterlockedAdd(tile[0], 1, old); Out[i] = tile[0] > old;"),
        "",
        expect![""],
    );
}

#[test]
fn a_subgroup_barrier_orders_the_accesses_of_its_wave_alone() {
    let races = |body: &str| {
        let source = format!(
            "#version 460
            #extension GL_KHR_shader_subgroup_basic : require
            layout(local_size_x = 8) in;
            layout(binding = 0) buffer Out {{ uint words[]; }};
            shared uint tile[8];
            void main() {{ uint i = gl_LocalInvocationIndex; tile[i] = i; {body} }}"
        );
        let folder = Folder::with(&[("a.comp", &source)]);
        let text = folder.run("run a.comp --wave-size 4 --bind Out=zeros:32");
        assert!(
            text.is_empty() || text.contains("data race on `tile`"),
            "{text}"
        );
        !text.is_empty()
    };
    let (near, far) = ("words[i] = tile[i ^ 1];", "words[i] = tile[i & 3];");
    assert!(races(near));
    assert!(races(&format!("subgroupMemoryBarrier(); {near}")));
    assert!(!races(&format!("subgroupBarrier(); {near}")));
    assert!(races(&format!("subgroupBarrier(); {far}")));
    assert!(!races(&format!("subgroupBarrier(); barrier(); {far}")));
    assert!(races(&format!("subgroupBarrier(); {near} tile[i] = 9;")));
    assert!(!races(&format!(
        "subgroupBarrier(); {near} subgroupBarrier(); tile[i] = 9;"
    )));
    assert!(races(&format!(
        "barrier(); {far} subgroupBarrier(); if (i == 7) tile[3] = 9;"
    )));
}

#[test]
fn the_optimizer_removes_the_fault_of_unused_code() {
    let body = "int unused = 1 / (int)i; Out[i] = 1;";
    check(body, "--optimized", expect![""]);
    check(
        body,
        "",
        expect![
            "a.hlsl:3:16: error: integer division by zero, in thread (0, 0, 0) of group (0, 0, 0)"
        ],
    );
}
