//! Signatures, the operations that reach them, and the tables of their dependencies. The places that
//! are expected of HLSL's varyings are those that DXC gives them.

use expect_test::expect;
use umber_container::Tag;

use super::{compile, refused};

const MIXED: &str = "
    struct In {
        float2 a : A;
        nointerpolation float b : B;
        float4 position : SV_Position;
        float c[2] : C;
        float clip : SV_ClipDistance;
        bool front : SV_IsFrontFace;
        uint layer : SV_RenderTargetArrayIndex;
        float3 d : D;
        float2 cull : SV_CullDistance;
        uint e : E;
        centroid float f : F;
        uint index : SV_SampleIndex;
    };
    float4 main(In i, uint coverage : SV_Coverage, out float depth : SV_Depth) : SV_Target2 {
        depth = i.a.y;
        return i.index + coverage + i.front;
    }";

#[test]
fn elements_are_packed_in_order() {
    compile("hlsl -T ps_6_0", MIXED).has_signatures(expect![[r#"
        in A0=0.xy B0=1.x SV_IsFrontFace0=1.y SV_Position0=2.xyzw C0=3.x D0=3.yzw C1=4.x SV_ClipDistance0=5.x SV_CullDistance0=5.yz SV_RenderTargetArrayIndex0=6.x E0=7.x F0=8.x SV_SampleIndex0=-1.x
        out SV_Target2=2.xyzw SV_Depth0=-1.x
    "#]]);
}

#[test]
fn elements_are_packed_tightly_on_request() {
    compile("hlsl -T ps_6_0 -pack-optimized", MIXED).has_signatures(expect![[r#"
        in SV_Position0=0.xyzw B0=1.x SV_IsFrontFace0=1.w SV_RenderTargetArrayIndex0=1.z E0=1.y C0=2.x D0=2.yzw A0=3.yz C1=3.x F0=4.x SV_ClipDistance0=5.z SV_CullDistance0=5.xy SV_SampleIndex0=-1.x
        out SV_Target2=2.xyzw SV_Depth0=-1.x
    "#]]);
}

#[test]
fn only_values_of_one_width_share_a_row() {
    let source =
        "void main(out half2 a : A, out float b : B, out half c : C) { b = c = 1; a = 2; }";
    compile("hlsl -T vs_6_2 -enable-16bit-types", source).has_signatures(expect![[r#"
        out A0=0.xy C0=0.z B0=1.x
    "#]]);
}

#[test]
fn a_matrix_has_a_row_for_each_stored_vector() {
    let source = "
        void main(float3x2 m : M, out float2x3 a : A, out row_major float2x3 b : B) {
            a[0][2] = m[2][1];
            b[0][2] = m[1][0];
        }";
    compile("hlsl -T vs_6_0", source)
        .has_signatures(expect![[r#"
            in M0=0.xyz M1=1.xyz
            out A0=0.xy A1=1.xy A2=2.xy B0=3.xyz B1=4.xyz
        "#]])
        .has_code(expect![[r#"
            storeOutput.f32(5, 0, 0, 0, 0.0)
            storeOutput.f32(5, 0, 1, 0, 0.0)
            %1 = loadInput.f32(4, 0, 1, 2, undef)
            storeOutput.f32(5, 0, 2, 0, %1)
            storeOutput.f32(5, 1, 0, 0, 0.0)
            storeOutput.f32(5, 1, 0, 1, 0.0)
            %2 = loadInput.f32(4, 0, 0, 1, undef)
            storeOutput.f32(5, 1, 0, 2, %2)
            ret void
        "#]]);
}

#[test]
fn the_members_of_an_array_of_structs_are_elements() {
    let source = "
        struct S { float a; int b; };
        void main(out float x : X, out S s[2] : B, inout float y : Y) { x = 1; s = (S[2])1; }";
    compile("hlsl -T vs_6_0", source).has_signatures(expect![[r#"
        in Y0=0.x
        out X0=0.x B0=0.y Y0=0.z B2=1.y B1=2.x B3=3.x
    "#]]);
}

#[test]
fn an_index_is_a_row_or_else_a_choice() {
    let source = "
        float main(float2 a[3] : A, float2x2 m : M, uint i : I) : SV_Target {
            return a[i].y + m[i][1];
        }";
    compile("hlsl -T ps_6_0", source).has_code(expect![[r#"
        %1 = loadInput.i32(4, 2, 0, 0, undef)
        %2 = loadInput.f32(4, 0, %1, 1, undef)
        %3 = icmp eq %1, 1
        %4 = loadInput.f32(4, 1, 1, 0, undef)
        %5 = loadInput.f32(4, 1, 1, 1, undef)
        %6 = select i1 %3, %5, %4
        %7 = fadd %2, %6
        storeOutput.f32(5, 0, 0, 0, %7)
        ret void
    "#]]);
}

#[test]
fn clip_planes_read_the_position_back() {
    let source = "
        float4 near, far;
        [clipplanes(near, far)] float4 main(float4 p : P) : SV_Position { return p; }";
    compile("hlsl -T vs_6_0", source).has_signatures(expect![[r#"
        in P0=0.xyzw
        out SV_Position0=0.xyzw SV_ClipDistance0=1.x SV_ClipDistance1=1.y
    "#]]);
}

#[test]
fn inputs_are_evaluated_at_other_places() {
    let source = "
        float main(float a : A, nointerpolation float b : B) : SV_Target {
            return EvaluateAttributeCentroid(a) * EvaluateAttributeAtSample(a, 3)
                * EvaluateAttributeSnapped(a, int2(-8, 7)) * GetAttributeAtVertex(b, 2);
        }";
    compile("hlsl -T ps_6_1", source).has_code(expect![[r#"
        %1 = evalCentroid.f32(89, 0, 0, 0)
        %2 = evalSampleIndex.f32(88, 0, 0, 0, 3)
        %3 = fmul %1, %2
        %4 = evalSnapped.f32(87, 0, 0, 0, -8, 7)
        %5 = fmul %3, %4
        %6 = attributeAtVertex.f32(137, 1, 0, 0, 2)
        %7 = fmul %5, %6
        storeOutput.f32(5, 0, 0, 0, %7)
        ret void
    "#]]);
}

#[test]
fn an_early_model_remembers_that_a_pixel_was_discarded() {
    let source = "float main(float a : A) : SV_Target { clip(a); return IsHelperLane(); }";
    compile("hlsl -T ps_6_0", source).has_code(expect![[r#"
        %1 = loadInput.f32(4, 0, 0, 0, undef)
        %2 = fcmp olt %1, 0.0
        br i1 %2, label %3, label %4
        discard(82, i1 true)
        br label %4
        %5 = phi i1 [ false, %0 ], [ true, %3 ]
        %6 = coverage.i32(91)
        %7 = icmp eq %6, 0
        %8 = or i1 %5, %7
        %9 = uitofp i1 %8 to float
        storeOutput.f32(5, 0, 0, 0, %9)
        ret void
    "#]]);
    assert!(
        compile("hlsl -T ps_6_6", source)
            .listing()
            .contains("isHelperLane")
    );
}

#[test]
fn each_stream_has_rows_of_its_own() {
    let source = "
        struct A { float a : A; };
        struct B { float b : B; uint id : SV_PrimitiveID; };
        [maxvertexcount(2)] [instance(3)]
        void main(line A v[2], uint id : SV_PrimitiveID, uint n : SV_GSInstanceID,
                  inout PointStream<A> first, inout PointStream<B> second) {
            first.Append(v[n]);
            B b = { 2, id };
            second.Append(b);
            second.RestartStrip();
        }";
    let shader = compile("hlsl -T gs_6_0", source);
    shader
        .has_signatures(expect![[r#"
        in A0=0.x SV_PrimitiveID0=-1.x
        out A0=0.x B0=0.x SV_PrimitiveID0=1.x
    "#]])
        .has_code(expect![[r#"
        %1 = primitiveID.i32(108)
        %2 = gsInstanceID.i32(100)
        %3 = loadInput.f32(4, 0, 0, 0, %2)
        storeOutput.f32(5, 0, 0, 0, %3)
        emitStream(97, 0)
        storeOutput.f32(5, 1, 0, 0, 2.0)
        storeOutput.i32(5, 2, 0, 0, %1)
        emitStream(97, 1)
        cutStream(98, 1)
        ret void
    "#]]);
    assert_eq!(shader.dependencies(), [1, 1, 1, 5, 0, 0, 0]);
}

const PATCHES: &str = r#"
    struct Point { float a : A; float b : B; };
    struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float c : C; };
    Patch constants(OutputPatch<Point, 2> made, InputPatch<Point, 3> given) {
        Patch patch = { 1, 2, made[1].a, 3, given[2].a };
        return patch;
    }
    [domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
    [outputcontrolpoints(2)] [patchconstantfunc("constants")]
    Point hull(InputPatch<Point, 3> given, uint id : SV_OutputControlPointID) {
        Point made = { given[id].b, 4 };
        return made;
    }
    [domain("tri")]
    float2 domain(Patch patch, OutputPatch<Point, 2> made, float3 at : SV_DomainLocation) : D {
        return float2(patch.edges[1] * at.z, made[1].b);
    }"#;

#[test]
fn a_patch_depends_on_inputs_through_its_control_points() {
    let shader = compile("hlsl -T hs_6_0 -E hull", PATCHES);
    shader.has_signatures(expect![[r#"
        in A0=0.x B0=0.y
        out A0=0.x B0=0.y
        patch SV_TessFactor0=0.w C0=0.x SV_TessFactor1=1.w SV_TessFactor2=2.w SV_InsideTessFactor0=3.x
    "#]]).has_code(expect![[r#"
        %1 = loadOutputControlPoint.f32(103, 0, 0, 0, 1)
        storePatchConstant.f32(106, 0, 0, 0, 1.0)
        storePatchConstant.f32(106, 0, 1, 0, 2.0)
        storePatchConstant.f32(106, 0, 2, 0, %1)
        storePatchConstant.f32(106, 1, 0, 0, 3.0)
        %2 = loadInput.f32(4, 0, 0, 0, 2)
        storePatchConstant.f32(106, 2, 0, 0, %2)
        ret void
        %1 = outputControlPointID.i32(107)
        %2 = loadInput.f32(4, 1, 0, 0, %1)
        storeOutput.f32(5, 0, 0, 0, %2)
        storeOutput.f32(5, 1, 0, 0, 4.0)
        ret void
    "#]]);
    // `B` gives `A`, and through that the third edge, which is scalar 11. `A` gives `C`.
    assert_eq!(shader.dependencies(), [2, 2, 0, 1, 13, 1, 1 << 11]);
}

#[test]
fn a_domain_shader_depends_on_points_and_on_constants() {
    let shader = compile("hlsl -T ds_6_0 -E domain", PATCHES);
    shader.has_code(expect![[r#"
        %1 = loadPatchConstant.f32(104, 0, 1, 0)
        %2 = domainLocation.f32(105, 2)
        %3 = fmul %1, %2
        storeOutput.f32(5, 0, 0, 0, %3)
        %4 = loadInput.f32(4, 1, 0, 0, 1)
        storeOutput.f32(5, 0, 0, 1, %4)
        ret void
    "#]]);
    let mut from_patch = [0; 13];
    from_patch[7] = 1;
    assert_eq!(
        shader.dependencies(),
        [&[2, 2, 0, 2, 13], &from_patch[..]].concat()
    );
}

#[test]
fn outputs_depend_on_branches_loops_memory_and_the_view() {
    let source = "
        float4 main(float4 a : A, uint4 n : N, uint view : SV_ViewID) : R {
            float4 r = 0;
            [branch] if (a.x > 0) r.x = sin(a.y);
            float earlier = 0, latest = 0;
            for (uint i = 0; i < n.x; i++) { r.y = earlier; earlier = latest; latest = a.z; }
            float table[4] = { 0, 0, 0, 0 };
            table[n.y] = a.w;
            r.z = table[n.z];
            r.w = view;
            return r;
        }";
    let (x, y, z, w) = (1, 2, 4, 8);
    let expected = [8, 4, w, x, x, y, z, y, z, z, 0];
    assert_eq!(compile("hlsl -T vs_6_1", source).dependencies(), expected);
}

const MESHES: &str = r#"
    struct Payload { float3 a; double b; bool c; };
    struct Vertex { float4 position : SV_Position; float a : A; };
    struct Face { float a : A; bool culled : SV_CullPrimitive; };
    groupshared Payload payload;
    [numthreads(2, 1, 1)] void amplify(uint id : SV_GroupID) {
        payload.a[id] = 1;
        if (id > 3) DispatchMesh(1, 2, 3, payload); else DispatchMesh(4, 2, 3, payload);
    }
    [numthreads(2, 1, 1)] [outputtopology("line")]
    void mesh(uint i : SV_GroupIndex, in payload Payload given, out vertices Vertex v[2],
              out primitives Face faces[1], out indices uint2 ends[1]) {
        SetMeshOutputCounts(2, 1);
        v[i].position = given.a.y;
        faces[0].culled = true;
        ends[0] = uint2(1, 0);
    }"#;

#[test]
fn both_stages_of_a_mesh_state_the_size_of_its_payload() {
    let amplifier = compile("hlsl -T as_6_5 -E amplify", MESHES);
    let mesh = compile("hlsl -T ms_6_5 -E mesh", MESHES);
    mesh.has_signatures(expect![[r#"
        out SV_Position0=0.xyzw A0=1.x
        patch A0=0.x SV_CullPrimitive0=-1.x
    "#]])
        .has_code(expect![[r#"
        %1 = flattenedThreadIdInGroup.i32(96)
        %2 = getMeshPayload.struct.Payload(170)
        setMeshOutputCounts(168, 2, 1)
        %3 = getelementptr inbounds %struct.Payload, %struct.Payload* %2, 0, 0, 1
        %4 = load float, float* %3, align 4
        storeVertexOutput.f32(171, 0, 0, 0, %4, %1)
        storeVertexOutput.f32(171, 0, 0, 1, %4, %1)
        storeVertexOutput.f32(171, 0, 0, 2, %4, %1)
        storeVertexOutput.f32(171, 0, 0, 3, %4, %1)
        storePrimitiveOutput.i32(172, 1, 0, 0, 1, 0)
        emitIndices(169, 0, 1, 0, undef)
        ret void
    "#]]);
    assert_eq!(amplifier.part(Tag::PSV0).unwrap()[4..8], [32, 0, 0, 0]);
    assert_eq!(mesh.part(Tag::PSV0).unwrap()[12..16], [32, 0, 0, 0]);
    assert_eq!(amplifier.listing().matches("(i32 173, ").count(), 1);
}

#[test]
fn what_the_validator_would_refuse_is_an_error_in_the_source() {
    let (vertex, pixel) = ("hlsl -T vs_6_0", "hlsl -T ps_6_0");
    for (how, source, words) in [
        (
            vertex,
            "void main(\nint i : SV_VertexID // here\n) {}",
            "must be a `uint`",
        ),
        (
            vertex,
            "void main(\ndouble d : D // here\n) {}",
            "16 or 32 bits",
        ),
        (
            vertex,
            "void main(float a[32] : A,\nfloat b : B // here\n) {}",
            "32 rows",
        ),
        (
            vertex,
            "void main(float a[2] : A,\nfloat b : a1 // here\n) {}",
            "used twice",
        ),
        (
            vertex,
            "void main(\nout centroid int i : I // here\n) { i = 1; }",
            "interpolated",
        ),
        (
            vertex,
            "void main(\nout float4 p : SV_Position // here\n) {}",
            "`SV_Position` is never written",
        ),
        (
            pixel,
            "void main(float3 a : SV_ClipDistance0, float3 b : SV_ClipDistance1,
                float2 c : SV_CullDistance) {} // here",
            "two rows",
        ),
        (
            pixel,
            "void main(\nfloat2 p : SV_Position // here\n) {}",
            "`float4`",
        ),
        (
            pixel,
            "float main(\nfloat4 p : SV_Position // here\n) : SV_DepthLessEqual { return p.z; }",
            "`centroid` or `sample`",
        ),
        (
            pixel,
            "void main(uint a : SV_Coverage,\nuint b : SV_InnerCoverage // here\n) {}",
            "exclude each other",
        ),
        (
            "hlsl -T gs_6_0",
            "struct V { float4 a[2] : A; }; [maxvertexcount(129)]
            void main(point V v[1], inout PointStream<V> s) {} // here",
            "1032, and Direct3D allows 1024",
        ),
        (
            "hlsl -T as_6_5",
            "struct P { int a; }; [numthreads(1, 1, 1)] void main(uint i : SV_GroupID) {
                if (i) DispatchMesh(1, 1, 1, (P)0); // here
            }",
            "whichever way",
        ),
        (
            "hlsl -T ms_6_5",
            "struct V { float a : A; }; [numthreads(1, 1, 1)] [outputtopology(\"line\")]
            void main(uint i : SV_GroupID, out vertices V v[1]) {
                if (i) SetMeshOutputCounts(1, 0);
                v[0].a = 1; // here
            }",
            "must be set before this",
        ),
    ] {
        refused(how, source, words);
    }
}

#[test]
fn a_stage_links_with_one_that_reads_only_some_of_its_locations() {
    let vertex = "
        layout(location = 3) in mat2 m;
        layout(location = 0) out vec2 unread;
        layout(location = 2) out float a;
        layout(location = 2, component = 2) out vec2 b;
        out Block { layout(location = 6) flat int c; layout(location = 4) vec3 d[2]; };
        void main() { gl_Position.x = m[1].y; gl_ClipDistance[1] = 1; gl_CullDistance[0] = 1; }";
    let fragment = "
        layout(location = 2, component = 2) in vec2 b;
        layout(location = 6) flat in int c;
        layout(location = 0, index = 1) out vec2 second;
        void main() { second = gl_FrontFacing ? b * c : vec2(gl_CullDistance[0]); }";
    compile("vert", vertex).has_signatures(expect![[r#"
        in TEXCOORD3=0.xy TEXCOORD4=1.xy
        out SV_Position0=0.xyzw TEXCOORD0=1.xy TEXCOORD2=3.xyzw TEXCOORD4=5.xyz TEXCOORD5=6.xyz TEXCOORD6=7.x SV_ClipDistance0=29.x SV_ClipDistance1=29.y SV_CullDistance0=30.w
    "#]]);
    compile("frag", fragment).has_signatures(expect![[r#"
        in TEXCOORD2=3.xyzw TEXCOORD6=7.x SV_CullDistance0=30.w SV_IsFrontFace0=31.w
        out SV_Target1=1.xy
    "#]]);
}

#[test]
fn an_output_that_is_read_back_is_written_once() {
    let source = "
        layout(location = 0) in float a;
        layout(location = 1, component = 1) out float b;
        void main() { b = a; b *= b; gl_Position.y = b; gl_PointSize = 1.0; }";
    compile("vert", source).has_code(expect![[r#"
        %1 = loadInput.f32(4, 0, 0, 0, undef)
        %2 = fmul %1, %1
        storeOutput.f32(5, 0, 0, 1, %2)
        storeOutput.f32(5, 1, 0, 0, 0.0)
        storeOutput.f32(5, 1, 0, 1, %2)
        storeOutput.f32(5, 1, 0, 2, 0.0)
        storeOutput.f32(5, 1, 0, 3, 0.0)
        ret void
    "#]]);
}

#[test]
fn outputs_are_written_for_each_vertex_of_their_stream() {
    let source = "
        layout(points) in;
        layout(points, max_vertices = 2) out;
        layout(location = 0, stream = 0) out float a;
        layout(location = 1, stream = 1) out float b;
        void main() { a = 1; b = 2; EmitStreamVertex(1); a = 3; EmitStreamVertex(0); }";
    compile("geom", source).has_code(expect![[r#"
        storeOutput.f32(5, 1, 0, 0, 2.0)
        emitStream(97, 1)
        storeOutput.f32(5, 0, 0, 0, 3.0)
        emitStream(97, 0)
        ret void
    "#]]);
}

#[test]
fn built_ins_mean_what_they_do_in_vulkan() {
    let fragment = "
        layout(location = 0) out vec3 c;
        void main() { c = vec3(gl_FragCoord.w, gl_SamplePosition.y, gl_SampleMaskIn[0]); }";
    compile("frag", fragment).has_code(expect![[r#"
        %1 = loadInput.f32(4, 0, 0, 3, undef)
        %2 = fdiv 1.0, %1
        %3 = sampleIndex.i32(90)
        %4 = renderTargetGetSamplePosition(76, %3)
        %5 = extractvalue %dx.types.SamplePos %4, 1
        %6 = fadd %5, 5.000000e-01
        %7 = coverage.i32(91)
        %8 = shl 1, %3
        %9 = and %7, %8
        %10 = sitofp %9 to float
        storeOutput.f32(5, 0, 0, 0, %2)
        storeOutput.f32(5, 0, 0, 1, %6)
        storeOutput.f32(5, 0, 0, 2, %10)
        ret void
    "#]]);
    let vertex = "
        layout(location = 0) out ivec2 i;
        void main() { i = ivec2(gl_VertexIndex, gl_BaseInstance); }";
    compile("vert", vertex).has_code(expect![[r#"
        %1 = startVertexLocation.i32(256)
        %2 = loadInput.i32(4, 0, 0, 0, undef)
        %3 = add %1, %2
        %4 = startInstanceLocation.i32(257)
        storeOutput.i32(5, 0, 0, 0, %3)
        storeOutput.i32(5, 0, 0, 1, %4)
        ret void
    "#]]);
}

#[test]
fn a_subpass_input_is_read_at_the_pixel() {
    let source = "
        layout(input_attachment_index = 0, binding = 0) uniform subpassInput earlier;
        layout(location = 0) out float c;
        void main() { c = subpassLoad(earlier).y; }";
    compile("frag", source).has_code(expect![[r#"
        %1 = loadInput.f32(4, 0, 0, 0, undef)
        %2 = fptosi %1 to i32
        %3 = loadInput.f32(4, 0, 0, 1, undef)
        %4 = fptosi %3 to i32
        %5 = createHandle(57, 0, 0, 0, i1 false)
        %6 = textureLoad.f32(66, %dx.types.Handle %5, 0, %2, %4, undef, undef, undef, undef)
        %7 = extractvalue %dx.types.ResRet.f32 %6, 1
        storeOutput.f32(5, 0, 0, 0, %7)
        ret void
    "#]]);
}

#[test]
fn a_payload_need_not_be_a_struct_or_be_there() {
    let start = "#extension GL_EXT_mesh_shader : require\n";
    let size = |source| {
        compile("task", &format!("{start}{source}"))
            .part(Tag::PSV0)
            .unwrap()[4]
    };
    assert_eq!(size("void main() { EmitMeshTasksEXT(1, 1, 1); }"), 4);
    let array =
        "taskPayloadSharedEXT vec3 p[2]; void main() { p[1].y = 1; EmitMeshTasksEXT(1, 1, 1); }";
    assert_eq!(size(array), 24);
}

#[test]
fn what_direct3d_lacks_is_an_error_at_its_line() {
    let out = "layout(location = 0) out vec2 o;\n";
    for (stage, source, words) in [
        (
            "vert",
            "void main() {\ngl_PointSize = 2; // here\n}",
            "always 1",
        ),
        (
            "vert",
            "void main() {\no.x = gl_DrawID; // here\n}",
            "index of the draw",
        ),
        (
            "frag",
            "void main() {\no = gl_PointCoord; // here\n}",
            "place in a point",
        ),
        (
            "vert",
            "layout(location = 1) out double d; // here\nvoid main() {}",
            "16 or 32 bits",
        ),
        (
            "vert",
            "layout(location = 31) out float f; // here\nvoid main() {}",
            "too high",
        ),
        (
            "tese",
            "layout(quads) in;\nvoid main() {} // here",
            "size of its patch",
        ),
    ] {
        refused(stage, &format!("{out}{source}"), words);
    }
    refused(
        "comp",
        "layout(local_size_z = 65) in;\nvoid main() {} // here",
        "up to 64",
    );
}

#[test]
fn an_index_that_lacks_the_draws_base_is_warned_of_once() {
    let source = "void main() {
        gl_Position = vec4(gl_VertexIndex, gl_InstanceIndex, 0, 1); gl_Position.z = gl_VertexIndex & 1; }";
    let (messages, container) = super::run("vert", source);
    assert!(container.is_some());
    assert_eq!(
        messages.matches("[-Wumber-draw-base]").count(),
        2,
        "{messages}"
    );
    assert!(messages.contains("first vertex") && messages.contains("first instance"));
    compile("vert -Wno-umber-draw-base", source);
    compile("vert -- -fdxil-model=6.8", source);
    compile(
        "hlsl -T vs_6_0 -Wumber",
        "float4 main(uint i : SV_VertexID) : SV_Position { return i; }",
    );
}
