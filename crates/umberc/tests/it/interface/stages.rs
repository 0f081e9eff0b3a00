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
    check(
        "-T hs_6_0 -E hull",
        TESSELLATION,
        expect![[r#"
        TessellationControl hull: VertexOrderCw, Triangles, SpacingFractionalOdd, OutputVertices 3
        Input f32[1][4] BuiltIn ClipDistance
        Input f32x4[4] BuiltIn Position
        Input in.var.UV f32x2[4] Location 0
        Input u32 BuiltIn InvocationId
        Input u32 BuiltIn PrimitiveId
        Output f32[1][3] BuiltIn ClipDistance
        Output f32[2] BuiltIn TessLevelInner, Patch
        Output f32[4] BuiltIn TessLevelOuter, Patch
        Output f32x4[3] BuiltIn Position
        Output out.var.EXTRA f32 Location 0, Patch
        Output out.var.UV f32x2[3] Location 1
    "#]],
    );
    check(
        "-T ds_6_0 -E domain",
        TESSELLATION,
        expect![[r#"
        TessellationEvaluation domain: Triangles
        Input f32[2] BuiltIn TessLevelInner, Patch
        Input f32x3 BuiltIn TessCoord
        Input in.var.EXTRA f32 Location 0, Patch
        Input in.var.UV f32x2[3] Location 1
        Output f32x4 BuiltIn Position
    "#]],
    );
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
    check(
        "-T gs_6_0",
        source,
        expect![[r#"
        Geometry main: InputTrianglesAdjacency, OutputLineStrip, OutputVertices 6, Invocations 2
        Input f32x4[6] BuiltIn Position
        Input in.var.B u32[6] Location 1
        Input in.var.SV_RenderTargetArrayIndex u32[6] Location 0
        Input u32 BuiltIn InvocationId
        Output f32x4 BuiltIn Position
        Output out.var.B u32 Location 0
        Output u32 BuiltIn Layer
    "#]],
    );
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
    check(
        "-T gs_6_0",
        source,
        expect![[r#"
        Geometry main: InputPoints, OutputPoints, OutputVertices 2, Invocations 1
        Input in.var.A f32[1] Location 0
        Output out.var.A f32 Location 0
        Output out.var.A f32 Location 1, Stream 1
    "#]],
    );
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
        expect![[r#"
            TaskEXT task: LocalSize 2 1 1
            Input u32 BuiltIn LocalInvocationIndex
            TaskPayloadWorkgroupEXT shared_load {}
        "#]],
    );
    // For Vulkan, spirv-val 2025.1 refuses the array of bools that the specification asks for.
    check(
        "-T ms_6_5 -E mesh -fspv-target-env=universal1.5 -fvk-invert-y",
        MESHES,
        expect![[r#"
            MeshEXT mesh: LocalSize 3 1 1, OutputTrianglesEXT, OutputVertices 3, OutputPrimitivesEXT 1
            Input u32 BuiltIn LocalInvocationIndex
            Output Bool[1] BuiltIn CullPrimitiveEXT, PerPrimitiveEXT
            Output f32[2][3] BuiltIn ClipDistance
            Output f32x4[3] BuiltIn Position
            Output out.var.ID u32[1] Location 1, PerPrimitiveEXT
            Output out.var.UV f32x2[3] Location 0
            Output triangles u32x3[1] BuiltIn PrimitiveTriangleIndicesEXT
            TaskPayloadWorkgroupEXT load {}
        "#]],
    );
}

#[test]
fn old_versions_get_nvidias_mesh_shaders() {
    let source = MESHES.replace("bool hidden : SV_CullPrimitive;", "");
    check(
        "-T as_6_5 -E task",
        &source,
        expect![[r#"
        TaskNV task: LocalSize 2 1 1
        Input u32 BuiltIn LocalInvocationIndex
        Output shared_load {} PerTaskNV, Offset 0
        Output u32 BuiltIn TaskCountNV
    "#]],
    );
    check(
        "-T ms_6_5 -E mesh",
        &source,
        expect![[r#"
        MeshNV mesh: LocalSize 3 1 1, OutputTrianglesEXT, OutputVertices 3, OutputPrimitivesEXT 1
        Input load {} PerTaskNV, Offset 0
        Input u32 BuiltIn LocalInvocationIndex
        Output f32[2][3] BuiltIn ClipDistance
        Output f32x4[3] BuiltIn Position
        Output out.var.ID u32[1] Location 1, PerPrimitiveEXT
        Output out.var.UV f32x2[3] Location 0
        Output triangles u32[3] BuiltIn PrimitiveIndicesNV
        Output u32 BuiltIn PrimitiveCountNV
    "#]],
    );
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
        expect![[r#"
            RayGenerationKHR begin: 
            IntersectionKHR meet: 
            AnyHitKHR any_hit: 
            MissKHR missed: 
            CallableKHR called: 
            Fragment shade: OriginUpperLeft
            CallableDataKHR payload {}
            HitAttributeKHR attributes {}
            HitAttributeKHR hit {}
            IncomingCallableDataKHR data {}
            IncomingRayPayloadKHR load {}
            IncomingRayPayloadKHR load {}
            Input f32 BuiltIn RayTmaxKHR, Volatile
            Input u32 BuiltIn SubgroupLocalInvocationId, Flat
            Input u32 BuiltIn SubgroupLocalInvocationId, Volatile
            Output out.var.SV_Target u32 Location 0
            RayPayloadKHR payload {}
            ShaderRecordBufferKHR record {0}
            UniformConstant scene AccelerationStructureKHR Set 0, Binding 0
        "#]],
    );
}

#[test]
fn a_geometry_shader_can_take_a_patch() {
    let source = "
        struct Vertex { float a : A; };
        [maxvertexcount(1)]
        void main(InputPatch<Vertex, 2> patch, inout PointStream<Vertex> s) { s.Append(patch[1]); }";
    check(
        "-T gs_6_0",
        source,
        expect![[r#"
        Geometry main: InputLines, OutputPoints, OutputVertices 1, Invocations 1
        Input in.var.A f32[2] Location 0
        Output out.var.A f32 Location 0
    "#]],
    );
}
