//! Ray queries and the six ray-tracing stages, in one small scene. Rays travel along +Z.

use umber_testkit::{Geometry, Instance, IntoValues, Resource, Test, values};

use super::{printing, shader};

const RAY: &str = "RaytracingAccelerationStructure Scene;
RayDesc ray(float x) {
    RayDesc r; r.Origin = float3(x, 0.5, 0); r.TMin = 0.25; r.Direction = float3(0, 0, 1); r.TMax = 100; return r; }
";

/// Instance 0, met at x = 10.5: opaque, scaled by 2 and moved by (10, 0, 1); the hit is on geometry 1, primitive 1.
/// Instance 1, met at x = 20.25: triangles that are not opaque, at z = 2 and z = 4.
/// Instance 2, met at x = 30.5: a box from z = 5 to z = 7, with hit group 2.
fn scene() -> Resource {
    let triangle = |x: f32, z: f32| [[x, 0.0, z], [x + 1.0, 0.0, z], [x, 1.0, z]];
    let missed = triangle(-3.0, 1.0);
    let solid = vec![
        Geometry::Triangles(vec![missed]),
        Geometry::Triangles(vec![missed, triangle(0.0, 1.0)]),
    ];
    let transform = [
        [2.0, 0.0, 0.0, 10.0],
        [0.0, 2.0, 0.0, 0.0],
        [0.0, 0.0, 2.0, 1.0],
    ];
    let veils = vec![Geometry::Triangles(vec![
        triangle(20.0, 2.0),
        triangle(20.0, 4.0),
    ])];
    let boxes = vec![Geometry::Boxes(vec![[[30.0, 0.0, 5.0], [31.0, 1.0, 7.0]]])];
    Resource::Scene(vec![
        Instance {
            transform,
            id: 77,
            mask: 1,
            ..Instance::new(solid)
        },
        Instance {
            opaque: false,
            first_hit_group: 1,
            ..Instance::new(veils)
        },
        Instance {
            first_hit_group: 2,
            ..Instance::new(boxes)
        },
    ])
}

fn query(body: &str, expected: impl IntoValues) -> Test {
    printing(&format!("{RAY}{body}"), expected)
        .vulkan("vulkan1.2")
        .bind("Scene", scene())
        .within(1e-5)
}

#[test]
fn a_query_describes_its_committed_hit() {
    let source = "void test() {
        RayQuery<RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES> q;
        q.TraceRayInline(Scene, RAY_FLAG_FORCE_OPAQUE, 0xff, ray(10.5)); put(q.Proceed());
        put(q.CommittedStatus() == COMMITTED_TRIANGLE_HIT); put(q.RayFlags());
        put(uint4(q.CommittedInstanceIndex(), q.CommittedInstanceID(), q.CommittedGeometryIndex(),
            q.CommittedPrimitiveIndex()));
        put(q.CommittedRayT()); put(q.RayTMin()); put(q.CommittedTriangleBarycentrics());
        put(q.WorldRayOrigin()); put(q.WorldRayDirection()); put(q.CommittedObjectRayOrigin());
        put(q.CommittedObjectRayDirection());
        put(q.CommittedObjectToWorld3x4()[0]); put(q.CommittedObjectToWorld4x3()[3]);
        put(q.CommittedWorldToObject3x4()[2]); put(q.CommittedWorldToObject4x3()[3]);
        q.TraceRayInline(Scene, 0, 2, ray(10.5)); q.Proceed(); put(q.CommittedStatus() == COMMITTED_NOTHING);
    }";
    let expected = values![
        values![false, true, 0x201, [0, 77, 1, 1], 3.0, 0.25, [0.25, 0.25]],
        [
            [10.5, 0.5, 0.0],
            [0.0, 0.0, 1.0],
            [0.25, 0.25, -0.5],
            [0.0, 0.0, 0.5]
        ],
        [
            2.0, 0.0, 0.0, 10.0, 10.0, 0.0, 1.0, 0.0, 0.0, 0.5, -0.5, -5.0, 0.0, -0.5
        ],
        true,
    ];
    query(source, expected).run();
}

#[test]
fn a_query_commits_the_candidates_that_it_chooses() {
    let source = "void walk(inout RayQuery<RAY_FLAG_NONE> q) {
        while (q.Proceed()) {
            if (q.CandidateType() == CANDIDATE_PROCEDURAL_PRIMITIVE) {
                put(q.CandidateInstanceIndex()); put(q.CandidateObjectRayOrigin().x);
                put(q.CandidateProceduralPrimitiveNonOpaque());
                q.CommitProceduralPrimitiveHit(6);
            } else if (q.CandidatePrimitiveIndex() == 1) {
                put(q.CandidateTriangleRayT()); put(q.CandidateTriangleBarycentrics());
                put(q.CandidateInstanceContributionToHitGroupIndex());
                q.CommitNonOpaqueTriangleHit();
            }
        }
        put(q.CommittedStatus()); put(q.CommittedRayT());
    }
    void test() {
        RayQuery<RAY_FLAG_NONE> q;
        q.TraceRayInline(Scene, 0, 0xff, ray(20.25)); walk(q);
        q.TraceRayInline(Scene, 0, 0xff, ray(30.5)); walk(q);
        q.TraceRayInline(Scene, 0, 0xff, ray(20.25)); put(q.Proceed()); q.Abort(); put(q.Proceed());
    }";
    query(
        source,
        values![
            [4.0, 0.25, 0.5],
            1,
            1,
            4.0,
            2,
            30.5,
            false,
            2,
            6.0,
            true,
            false
        ],
    )
    .run();
}

#[test]
fn a_copy_of_a_query_is_the_same_query() {
    let source = "typedef RayQuery<RAY_FLAG_FORCE_OPAQUE> Query;
    static Query kept;
    Query traced(float x) { Query q; q.TraceRayInline(Scene, 0, 0xff, ray(x)); return q; }
    void test() {
        Query a = traced(10.5), other = traced(20.25); a.Proceed();
        Query b = a; put(b.CommittedRayT());
        kept = other; kept.Proceed(); put(other.CommittedRayT());
    }";
    query(source, values![3.0, 2.0]).run();
}

/// Runs a pipeline whose ray generation shader traces a ray at each `x` in turn, with that turn's number
/// as its flags and miss index, and then notes the payload. Each stage can `note` numbers.
///
/// Lavapipe compiles all stages into one function, slowly, so these shaders are kept small.
#[track_caller]
fn check_pipeline(xs: &[f32], source: &str, hit_groups: &[&[&str]], expected: impl IntoValues) {
    let common = r#"StructuredBuffer<float> Xs; AppendStructuredBuffer<float3> Notes;
        struct Payload { float value; };
        typedef BuiltInTriangleIntersectionAttributes Triangle;
        void note(float3 numbers) { Notes.Append(numbers); }
        [shader("raygeneration")] void generate() {
            uint count, stride; Xs.GetDimensions(count, stride);
            for (uint i = 0; i < count; i++) {
                Payload p = { 1 }; TraceRay(Scene, i, 0xff, 0, 0, i, ray(Xs[i]), p); note(p.value); }
        }"#;
    shader(&format!("{RAY}{common}\n{source}"))
        .trace([1, 1, 1], hit_groups)
        .flags("-disable-payload-qualifiers -fvk-use-scalar-layout")
        .bind("Scene", scene())
        .bind("Xs", xs.to_vec())
        .bind("counter.var.Notes", [0])
        .expect("Notes", expected)
        .within(1e-5)
        .run();
}

#[test]
fn closest_hit_and_miss_shaders_see_the_ray() {
    let source = r#"[shader("closesthit")] void hit(inout Payload p, Triangle at) {
            note(float3(at.barycentrics, RayTCurrent())); note(float3(InstanceID(), GeometryIndex(), PrimitiveIndex()));
            note(ObjectRayOrigin()); note(ObjectRayDirection());
            note(mul(ObjectToWorld3x4(), float4(1, 2, 3, 1))); note(mul(float4(12, 4, 7, 1), WorldToObject4x3()));
            p.value += 10 + InstanceIndex();
        }
        [shader("miss")] void miss0(inout Payload p) {}
        [shader("miss")] void miss1(inout Payload p) {
            note(WorldRayOrigin()); note(WorldRayDirection()); note(float3(RayTMin(), RayTCurrent(), RayFlags()));
        }"#;
    let hit = [
        [0.25, 0.25, 3.0],
        [77.0, 1.0, 1.0],
        [0.25, 0.25, -0.5],
        [0.0, 0.0, 0.5],
        [12.0, 4.0, 7.0],
        [1.0, 2.0, 3.0],
        [11.0; 3],
    ];
    let miss = [
        [50.0, 0.5, 0.0],
        [0.0, 0.0, 1.0],
        [0.25, 100.0, 1.0],
        [1.0; 3],
    ];
    check_pipeline(&[10.5, 50.0], source, &[&["hit"]], values![hit, miss]);
}

#[test]
fn an_any_hit_shader_keeps_its_payload_when_it_ends_early() {
    for (verdict, payload) in [
        (
            "if (PrimitiveIndex() == 0) { p.value += 2; IgnoreHit(); p.value = 0; }",
            34.0,
        ),
        (
            "if (PrimitiveIndex() == 1) IgnoreHit(); p.value += 4; AcceptHitAndEndSearch(); p.value = 0;",
            52.0,
        ),
    ] {
        let source = format!(
            r#"[shader("anyhit")] void veil(inout Payload p, Triangle at) {{ {verdict} }}
            [shader("closesthit")] void hit(inout Payload p, Triangle at) {{
                p.value = p.value * 10 + RayTCurrent(); }}"#
        );
        check_pipeline(&[20.25], &source, &[&[], &["veil", "hit"]], [payload; 3]);
    }
}

#[test]
fn an_intersection_shader_reports_its_own_attributes() {
    let source = r#"struct Sphere { float3 normal; uint side; };
        [shader("intersection")] void meet() {
            Sphere sphere = { 1, 2, ObjectRayOrigin().x, 4 };
            if (!ReportHit(200, 1, sphere)) ReportHit(5.5, 42, sphere);
        }
        [shader("closesthit")] void hit(inout Payload p, Sphere sphere) {
            note(sphere.normal); note(float3(sphere.side, HitKind(), RayTCurrent())); }"#;
    check_pipeline(
        &[30.5],
        source,
        &[&[], &[], &["meet", "hit"]],
        [[1.0, 2.0, 30.5], [4.0, 42.0, 5.5], [1.0; 3]],
    );
}

#[test]
fn shaders_call_and_trace_in_turn() {
    let source = r#"struct Argument { float value; };
        [shader("closesthit")] void hit(inout Payload p, Triangle at) {
            Argument argument = { 3 };
            CallShader(1, argument); CallShader(0, argument);
            TraceRay(Scene, 0, 0xff, 0, 0, 0, ray(60), p);
            note(float3(argument.value, p.value, WorldRayOrigin().x));
        }
        [shader("miss")] void miss(inout Payload p) { p.value += WorldRayOrigin().x; }
        [shader("callable")] void call0(inout Argument argument) { argument.value += 1; }
        [shader("callable")] void call1(inout Argument argument) { argument.value *= 10; }"#;
    check_pipeline(
        &[10.5],
        source,
        &[&["hit"]],
        [[31.0, 61.0, 10.5], [61.0; 3]],
    );
}

#[test]
fn each_ray_knows_its_place_in_the_launch() {
    let source = r#"RWStructuredBuffer<uint2> Out;
        [shader("raygeneration")] void generate() {
            uint3 at = DispatchRaysIndex(), size = DispatchRaysDimensions();
            Out[at.x + size.x * at.y] = at.xy + 10 * size.xy;
        }"#;
    let expected: Vec<[u32; 2]> = (0..6)
        .map(|index| [30 + index % 3, 20 + index / 3])
        .collect();
    shader(source)
        .trace([3, 2, 1], &[])
        .expect("Out", expected)
        .run();
}
