//! What matters to a Direct3D driver or to the validator, and shows in no value that a test can run.

use super::{compile, refused};

/// The arguments after the opcode, of each call of the operations whose names start like this.
fn calls<'a>(listing: &'a str, name: &str) -> Vec<Vec<&'a str>> {
    let name = format!("@dx.op.{name}");
    let lines = listing
        .lines()
        .filter(|line| line.starts_with("  ") && line.contains(&name));
    let arguments = |line: &'a str| line.split(['(', ')']).nth(1).unwrap().split(", ").skip(1);
    lines.map(|line| arguments(line).collect()).collect()
}

#[test]
fn coordinates_are_loaded_before_the_branch_around_a_sample() {
    for branch in [
        "if (c > 0) return t.Sample(s, uv); return 0;",
        "if (c > 0) return 0; return t.Sample(s, uv);",
    ] {
        let source = format!(
            "Texture2D t; SamplerState s;
            float4 main(float2 uv : U, float c : C) : SV_Target {{ [branch] {branch} }}"
        );
        let listing = compile("hlsl -T ps_6_0", &source).listing();
        let (before, _) = listing.split_once("br i1").unwrap();
        assert_eq!(calls(before, "loadInput").len(), 3, "{listing}");
    }
}

#[test]
fn a_byte_buffer_promises_four_bytes_of_alignment() {
    let source = "RWByteAddressBuffer b; StructuredBuffer<double> s;
        [numthreads(1, 1, 1)] void main() { b.Store<double>(4, b.Load<double>(12) + s[0]); }";
    let listing = compile("hlsl -T cs_6_3", source).listing();
    let accesses = calls(&listing, "rawBuffer");
    let alignments = Vec::from_iter(accesses.iter().map(|call| call[call.len() - 1]));
    assert_eq!(alignments, ["i32 4", "i32 8", "i32 4"]);
}

#[test]
fn minimum_precision_shifts_by_less_than_16() {
    let source = "RWStructuredBuffer<uint> o; min16uint a, n;
        [numthreads(1, 1, 1)] void main() { o[0] = a >> n; o[1] = a << 17; }";
    let listing = compile("hlsl -T cs_6_0", source).listing();
    for (op, number) in [("and i16", ", 15"), ("shl i16", ", 1")] {
        let line = listing.lines().find(|line| line.contains(op)).unwrap();
        assert!(line.ends_with(number), "{line}");
    }
}

#[test]
fn minimum_precision_is_never_marked_precise() {
    let source = "float2 main(min16float a : A, float b : B) : SV_Target {
        return float2(exp2(a), exp2(b)); }";
    let listing = compile("hlsl -T ps_6_0 -Gis", source).listing();
    for (name, is_marked) in [("@dx.op.unary.f16", false), ("@dx.op.unary.f32", true)] {
        let is_call = |line: &&str| line.starts_with("  ") && line.contains(name);
        let line = listing.lines().find(is_call).unwrap();
        assert_eq!(line.contains("!dx.precise"), is_marked, "{line}");
    }
}

#[test]
fn an_index_chooses_either_half_of_a_word_in_a_tbuffer() {
    let source = "tbuffer T { half4 h; }
        half main(nointerpolation uint i : I) : SV_Target { return h[i]; }";
    let listing = compile("hlsl -T ps_6_2 -enable-16bit-types", source).listing();
    let (before, _) = listing.split_once(" = trunc ").unwrap();
    let shift = before.lines().rev().nth(1).unwrap();
    assert!(shift.contains("lshr") && shift.contains(", %"), "{listing}");
}

const QUERIES: &str = "RWStructuredBuffer<float> o; RaytracingAccelerationStructure scene;
    typedef RayQuery<RAY_FLAG_FORCE_OPAQUE> Query;
    Query traced(uint mask) {
        Query q;
        q.TraceRayInline(scene, 0, mask, (RayDesc)0);
        return q;
    }
    [numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex)";

#[test]
fn a_copy_of_a_ray_query_is_the_same_query() {
    let body = "{ Query a = traced(i); a.Proceed(); Query b = a; o[0] = b.CommittedRayT(); }";
    for how in ["hlsl -T cs_6_5", "hlsl -T cs_6_5 -Od"] {
        let listing = compile(how, &format!("{QUERIES} {body}")).listing();
        assert_eq!(calls(&listing, "allocateRayQuery"), [["i32 1"]]);
        assert_eq!(calls(&listing, "rayQuery_").len(), 3);
    }
}

#[test]
fn a_ray_query_can_be_made_anew() {
    let body = "{ Query a = Query(); if (i > 1) a = Query();
        a.TraceRayInline(scene, 0, i, (RayDesc)0); o[0] = a.CommittedRayT(); }";
    let listing = compile("hlsl -T cs_6_5", &format!("{QUERIES} {body}")).listing();
    assert_eq!(calls(&listing, "allocateRayQuery"), [["i32 1"]]);
}

#[test]
fn a_choice_between_ray_queries_is_refused() {
    let body = "{ Query a = traced(1), b = traced(2);
        if (i > 1) a = b; // here
        o[0] = a.CommittedRayT(); }";
    let source = format!("{QUERIES} {body}");
    refused("hlsl -T cs_6_5", &source, "a copy of a ray query");
    refused("hlsl -T cs_6_5 -spirv", &source, "a copy of a ray query");
}

#[test]
fn the_members_of_a_cbuffer_in_a_namespace_are_global_too() {
    let source = "namespace N { cbuffer B { float a, b, length; }; }
        static const float b = 2;
        float main() : SV_Target { return a + ::a + N::b * b + length(float2(3, 4)); }";
    let same = "namespace N { cbuffer B { float a, b, length; }; }
        float main() : SV_Target { return N::a + N::a + N::b * 2 + 5; }";
    let listing = |source| compile("hlsl -T ps_6_0", source).listing();
    assert_eq!(listing(source), listing(same));
    let twice = "namespace N { cbuffer B { float a; }; } namespace M { cbuffer C { float a; }; }
        float main() : SV_Target { return a; } // here";
    refused("hlsl -T ps_6_0", twice, "`a` is not declared");
}
