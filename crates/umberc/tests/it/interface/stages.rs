//! The interfaces of tessellation, geometry, mesh and ray-tracing shaders, and of libraries.

use expect_test::expect;

use super::check;

const TESSELLATION: &str = r#"
    struct Point { float4 p : SV_Position; float2 uv : UV; float clip : SV_ClipDistance; };
    struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
    Patch constants(InputPatch<Point, 4> from, const OutputPatch<Point, 3> to,
                    uint id : SV_PrimitiveID, out float extra : EXTRA) {
        extra = from[id].uv.x;
        return (Patch)to[2].clip;
    }
    [domain("tri")] [partitioning("fractional_odd")] [outputtopology("triangle_cw")]
    [outputcontrolpoints(3)] [patchconstantfunc("constants")] [maxtessfactor(8)]
    Point hull(InputPatch<Point, 4> from, uint i : SV_OutputControlPointID) { return from[i]; }

    [domain("tri")]
    float4 domain(const OutputPatch<Point, 3> points, Patch patch, float extra : EXTRA,
                  float3 at : SV_DomainLocation) : SV_Position {
        return points[1].uv.x * patch.inside * extra * at.z;
    }"#;

#[test]
fn hull_and_domain_shaders_agree_on_locations() {
    check("-T hs_6_0 -E hull", TESSELLATION, expect![[""]]);
    check("-T ds_6_0 -E domain", TESSELLATION, expect![[""]]);
}

#[test]
fn a_stream_can_be_passed_to_a_function() {
    let source = "
        struct Vertex { float4 p : SV_Position; uint layer : SV_RenderTargetArrayIndex; bool b : B; };
        void emit(inout LineStream<Vertex> lines, Vertex v) { lines.Append(v); lines.RestartStrip(); }
        [maxvertexcount(6)] [instance(2)]
        void main(triangleadj Vertex v[6], uint i : SV_GSInstanceID, inout LineStream<Vertex> lines) {
            emit(lines, v[i]);
        }";
    check("-T gs_6_0", source, expect![[""]]);
}

#[test]
fn each_stream_has_its_own_outputs() {
    let source = "
        struct A { float a : A; };
        struct B { float b : A; };
        [maxvertexcount(2)]
        void main(point A v[1], inout PointStream<A> first, inout PointStream<B> second) {
            first.Append(v[0]);
            second.Append((B)1);
        }";
    check("-T gs_6_0", source, expect![[""]]);
}

const MESHES: &str = r#"
    struct Load { float4 offsets[2]; };
    struct Inner { float2 uv : UV; float clip[2] : SV_ClipDistance; };
    struct Vertex { Inner inner; float4 p : SV_Position; };
    struct Face { bool hidden : SV_CullPrimitive; uint id : ID; };
    groupshared Load shared_load;
    [numthreads(2, 1, 1)] void task(uint i : SV_GroupIndex) {
        shared_load.offsets[i] = i;
        DispatchMesh(2, 1, 1, shared_load);
    }
    [numthreads(3, 1, 1)] [outputtopology("triangle")]
    void mesh(uint i : SV_GroupIndex, in payload Load load, out vertices Vertex v[3],
              out indices uint3 triangles[1], out primitives Face faces[1]) {
        SetMeshOutputCounts(3, 1);
        v[i] = (Vertex)0;
        v[i].p.yz = load.offsets[i & 1].xy;
        v[i].inner.clip[i & 1] = 1;
        triangles[0] = uint3(0, 1, 2);
        faces[0].id = 7;
    }"#;

#[test]
fn mesh_outputs_are_arrays_of_each_field() {
    check(
        "-T as_6_5 -E task -fspv-target-env=vulkan1.3",
        MESHES,
        expect![[""]],
    );
    check(
        "-T ms_6_5 -E mesh -fspv-target-env=vulkan1.3 -fvk-invert-y",
        MESHES,
        expect![[""]],
    );
}

#[test]
fn old_versions_get_nvidias_mesh_shaders() {
    let source = MESHES.replace("bool hidden : SV_CullPrimitive;", "");
    check("-T as_6_5 -E task", &source, expect![[""]]);
    check("-T ms_6_5 -E mesh", &source, expect![[""]]);
}

#[test]
fn a_library_has_each_function_with_a_stage() {
    let source = r#"
        struct Load { uint n; };
        struct Hit { float2 at; };
        RaytracingAccelerationStructure scene;
        struct Record { uint n; };
        [[vk::shader_record_ext]] ConstantBuffer<Record> record;
        [shader("raygeneration")] void begin() {
            Load load = { record.n };
            TraceRay(scene, 0, 255, 0, 1, 0, (RayDesc)1, load);
            CallShader(0, load);
        }
        [shader("intersection")] void meet() { ReportHit(RayTCurrent(), 0, (Hit)0); }
        [shader("anyhit")] void any_hit(inout Load load, Hit hit) { load.n = hit.at.x; IgnoreHit(); }
        [shader("miss")] void missed(inout Load load) { load.n = WaveGetLaneIndex(); }
        [shader("callable")] void called(inout Load data) { data.n++; }
        [shader("pixel")] uint shade() : SV_Target { return WaveGetLaneIndex(); }"#;
    check(
        "-T lib_6_3 -fspv-target-env=vulkan1.2",
        source,
        expect![[""]],
    );
}
