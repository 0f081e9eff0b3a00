//! Libraries. The validator holds `RDAT` to the bitcode, so what is checked in one holds for both.

use std::ffi::CStr;
use std::fmt::Write;

use expect_test::{Expect, expect};
use umber_container::Tag;

use super::resources::words;
use super::{Shader, compile, refused};

const STRINGS: u32 = 1;
const RESOURCES: u32 = 3;
const FUNCTIONS: u32 = 4;
const SUBOBJECTS: u32 = 6;

const KINDS: [&str; 13] = [
    "Pixel",
    "Vertex",
    "Geometry",
    "Hull",
    "Domain",
    "Compute",
    "Library",
    "RayGeneration",
    "Intersection",
    "AnyHit",
    "ClosestHit",
    "Miss",
    "Callable",
];

impl Shader {
    fn section(&self, kind: u32) -> &[u8] {
        let part = self.part(Tag::RDAT).unwrap();
        let all = words(part);
        let mut starts = all[2..2 + all[1] as usize].iter().map(|&at| at as usize);
        let start = starts.find(|&at| all[at / 4] == kind).unwrap();
        &part[start + 8..][..all[start / 4 + 1] as usize]
    }

    fn rows(&self, kind: u32) -> Vec<Vec<u32>> {
        let table = words(self.section(kind));
        table[2..]
            .chunks(table[1] as usize / 4)
            .map(Vec::from)
            .collect()
    }

    fn string(&self, offset: u32) -> &str {
        let text = CStr::from_bytes_until_nul(&self.section(STRINGS)[offset as usize..]);
        text.unwrap().to_str().unwrap()
    }

    /// Each function's name and kind, the bytes of its payload and attributes, and its first model.
    #[track_caller]
    fn has_functions(&self, expected: Expect) -> &Self {
        let mut text = String::new();
        for row in self.rows(FUNCTIONS) {
            let (name, kind) = (self.string(row[1]), KINDS[row[4] as usize]);
            writeln!(
                text,
                "{name} {kind} {} {} 6.{}",
                row[5],
                row[6],
                row[10] & 15
            )
            .unwrap();
        }
        expected.assert_eq(&text);
        self
    }
}

#[test]
fn each_ray_stage_has_its_parameters_and_calls() {
    let source = r#"
        struct Payload { float3 color; bool missed; };
        struct Sphere { float2 uv; };
        struct Box { uint face; };
        RaytracingAccelerationStructure scene : register(t0);
        RWTexture2D<float3> picture : register(u0);
        [shader("raygeneration")] void start() {
            Payload payload = { 0, 0, 0, false };
            RayDesc ray = { 1, 2, 3, 4, 5, 6, 7, 8 };
            TraceRay(scene, 9, 10, 11, 12, 13, ray, payload);
            CallShader(14, payload);
            picture[DispatchRaysIndex().xy] = payload.color;
        }
        [shader("intersection")] void shapes() {
            Sphere sphere;
            Box box = { PrimitiveIndex() };
            if (!ReportHit(1, 2, sphere)) ReportHit(RayTCurrent(), 3, box);
        }
        [shader("anyhit")] void cut(inout Payload payload, Box box) {
            if (box.face == 0) IgnoreHit();
            AcceptHitAndEndSearch();
        }
        [shader("closesthit")] void shade(inout Payload payload, Sphere sphere) {
            payload.color = ObjectToWorld3x4()[1][3] + WorldToObject4x3()[2][0];
        }
        [shader("miss")] void sky(inout Payload payload) { payload.missed = true; }
        [shader("callable")] void tint(inout Payload payload) { payload.color.g *= 2; }"#;
    for profile in ["hlsl -T lib_6_3", "hlsl -T lib_6_6 -Od"] {
        let shader = compile(profile, source);
        shader.has_functions(expect![[r#"
            start RayGeneration 0 0 6.3
            shapes Intersection 0 0 6.3
            cut AnyHit 16 4 6.3
            shade ClosestHit 16 8 6.3
            sky Miss 16 0 6.3
            tint Callable 16 0 6.3
        "#]]);
        shader.mentions(&[
            "@\"\\01?shade@@YAXUPayload@@USphere@@@Z\"(%struct.Payload* noalias, %struct.Sphere*)",
            "i32 9, i32 10, i32 11, i32 12, i32 13, float 1.000000e+00, float 2.000000e+00, \
             float 3.000000e+00, float 4.000000e+00, float 5.000000e+00, float 6.000000e+00, \
             float 7.000000e+00, float 8.000000e+00, %struct.Payload*",
            "callShader.struct.Payload(i32 159, i32 14,",
            "i32 2, %struct.Sphere*",
            "i32 3, %struct.Box*",
            "objectToWorld.f32(i32 151, i32 1, i8 3)",
            "worldToObject.f32(i32 152, i32 0, i8 2)",
        ]);
    }
}

#[test]
fn glsl_payloads_become_structs() {
    let extension = "#extension GL_EXT_ray_tracing : require\n";
    let hit = "
        layout(location = 0) rayPayloadInEXT vec3 color;
        layout(location = 1) rayPayloadEXT bool shadowed;
        layout(binding = 0) uniform accelerationStructureEXT scene;
        layout(shaderRecordEXT) buffer Material { vec3 tint; };
        void main() {
            traceRayEXT(scene, 0, 255, 0, 0, 1, gl_WorldRayOriginEXT, 0, gl_ObjectToWorldEXT[gl_PrimitiveID], gl_HitTEXT, 1);
            color = shadowed ? vec3(0) : tint;
        }";
    let shader = compile("rchit", &format!("{extension}{hit}"));
    shader.has_functions(expect![[r#"
        main ClosestHit 12 8 6.3
    "#]]);
    let record = &shader.rows(RESOURCES)[0];
    assert_eq!(
        (shader.string(record[6]), record[3], record[4]),
        ("Material", 101, 0)
    );

    let shape = "hitAttributeEXT vec3 normal; void main() { normal = vec3(1); reportIntersectionEXT(1, 0); }";
    compile("rint", &format!("{extension}{shape}"))
        .mentions(&["%struct.normal = type { <3 x float> }"]);
    let masked = "layout(location = 0) rayPayloadInEXT uint mask;\nvoid main() { mask = gl_CullMaskEXT; } // here";
    let masked = format!("{extension}#extension GL_EXT_ray_cull_mask : require\n{masked}");
    refused("rmiss", &masked, "doesn't give");
}

#[test]
fn other_stages_are_entries_too() {
    let source = r#"
        struct Point { float4 place : SV_Position; };
        struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
        RWTexture2D<uint64_t> sums[2];
        Factors factors() { return (Factors)1; }
        [shader("hull")] [domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
        [outputcontrolpoints(3)] [patchconstantfunc("factors")]
        Point hull(InputPatch<Point, 3> points, uint id : SV_OutputControlPointID) { return points[id]; }
        [shader("pixel")] [earlydepthstencil] [RootSignature("RootFlags(0)")]
        float pixel(Point at) : SV_Target { return ddx(at.place.x); }
        [shader("compute")] [numthreads(8, 8, 1)] [WaveSize(32)]
        void compute(uint id : SV_GroupIndex) { InterlockedAdd(sums[id][uint2(0, 0)], 1); }"#;
    compile("hlsl -T lib_6_6", source).has_functions(expect![[r#"
        factors Library 0 0 6.0
        hull Hull 0 0 6.0
        pixel Pixel 0 0 6.0
        compute Compute 0 0 6.6
    "#]]);
}

#[test]
fn resources_stay_unbound_unless_a_space_is_given() {
    let source = "Buffer<float> open[4], fixed : register(t1, space3);
        export float get(uint i) { return open[NonUniformResourceIndex(i)][0] + fixed[0]; }";
    let places = |how| {
        let shader = compile(how, source);
        shader.mentions(&["!dx.nonuniform"]);
        Vec::from_iter(shader.rows(RESOURCES).iter().map(|row| (row[3], row[4])))
    };
    assert_eq!(places("hlsl -T lib_6_3"), [(u32::MAX, u32::MAX), (3, 1)]);
    assert_eq!(
        places("hlsl -T lib_6_6 -auto-binding-space 3"),
        [(3, 2), (3, 1)]
    );
}

#[test]
fn linked_functions_are_called_as_dxc_calls_them() {
    let source = "
        struct S { float4x4 m; bool b; };
        S theirs(S s, out bool done, float2x2 turn);
        export float2x2 ours(S s, inout float3 v, bool flip, float2x2 turn) {
            bool done;
            v.y = theirs(s, done, float2x2(1, 2, 3, 4)).m[0][1];
            return done == flip ? turn : transpose(turn);
        }";
    compile("hlsl -T lib_6_3", source).mentions(&[
        "define %class.matrix.float.2.2 @",
        "(%struct.S*, <3 x float>* noalias, i1, %class.matrix.float.2.2)",
        "(%struct.S* noalias sret, %struct.S*, i32* noalias, %class.matrix.float.2.2)",
        "[<2 x float> <float 1.000000e+00, float 2.000000e+00>, <2 x float> <float 3.000000e+00,",
    ]);
    let discards = "export void cut(float x) {\nif (x < 0) discard; // here\n}";
    refused("hlsl -T lib_6_3", discards, "only an entry point");
}

#[test]
fn an_export_sees_statics_initialized() {
    let source = "
        uint slot;
        static Buffer<float> values = ResourceDescriptorHeap[slot];
        static uint next = slot * 7;
        export float take() { return values[next++]; }";
    compile("hlsl -T lib_6_6", source).mentions(&["createHandleFromHeap", ", 7\n", "br i1"]);
}

#[test]
fn an_import_may_call_an_export_that_changes_a_static() {
    let source = "
        static uint count;
        void theirs();
        export void bump() { count++; }
        export uint after() { count = 1; theirs(); return count; }";
    compile("hlsl -T lib_6_3", source).mentions(&["ret i32 %1"]);
}

#[test]
fn subobjects_keep_their_values() {
    let source = r#"
        LocalRootSignature local = { "RootConstants(num32BitConstants = 1, b0)" };
        SubobjectToExportsAssociation with = { "local", "boxes;sky" };
        RaytracingShaderConfig sizes = { 16, 8 };
        RaytracingPipelineConfig1 depth = { 3, RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES };
        TriangleHitGroup triangles = { "", "shade" };
        ProceduralPrimitiveHitGroup boxes = { "cut", "shade", "box" };"#;
    let shader = compile("hlsl -T lib_6_5", source);
    let rows = shader.rows(SUBOBJECTS);
    let kinds = Vec::from_iter(rows.iter().map(|row| (row[0], shader.string(row[1]))));
    let expected = [
        (2, "local"),
        (8, "with"),
        (9, "sizes"),
        (12, "depth"),
        (11, "triangles"),
        (11, "boxes"),
    ];
    assert_eq!(kinds, expected);
    assert_eq!(shader.string(rows[1][2]), "local");
    assert_eq!([&rows[2][2..4], &rows[3][2..4]], [[16, 8], [3, 0x100]]);
    let group = |row: &[u32]| (row[2], [3, 4, 5].map(|at| shader.string(row[at])));
    assert_eq!(group(&rows[4]), (0, ["", "shade", ""]));
    assert_eq!(group(&rows[5]), (1, ["cut", "shade", "box"]));
}

#[test]
fn a_payload_says_who_uses_each_member() {
    let source = r#"
        struct [raypayload] Payload { float t : read(caller) : write(miss); };
        [shader("miss")] void sky(inout Payload payload) { payload.t = -1; }"#;
    compile("hlsl -T lib_6_7", source)
        .mentions(&["!dx.dxrPayloadAnnotations", "!{i32 0, i32 513}"]);
}
