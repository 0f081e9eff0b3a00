//! Locations, interpolation and built-ins of vertex, pixel and compute shaders.

use expect_test::expect;

use super::{DXC, check, run};

const VERTEX: &str = "
    struct Base { float2 z : Z; };
    struct Input : Base { float3x2 m : M; double3 wide : B; float unused : U; bool2 flags[2] : A; };
    float4 main(Input v, out float last : OUT1, inout uint both : BOTH) : SV_Position {
        last = v.z.x + v.m[2].y + v.flags[1].y;
        return (float)v.wide.z;
    }";

#[test]
fn locations_follow_declarations_or_names() {
    check(
        "-T vs_6_0",
        VERTEX,
        expect![[r#"
        Vertex main: 
        Input in.var.A u32x2[2] Location 7
        Input in.var.B f64x3 Location 4
        Input in.var.BOTH u32 Location 9
        Input in.var.M f32x2x3 Location 1
        Input in.var.Z f32x2 Location 0
        Output f32x4 BuiltIn Position
        Output out.var.BOTH u32 Location 1, Flat
        Output out.var.OUT1 f32 Location 0
    "#]],
    );
    check(
        "-T vs_6_0 -fvk-stage-io-order=alpha -fspv-preserve-interface",
        VERTEX,
        expect![[r#"
            Vertex main: 
            Input in.var.A u32x2[2] Location 0
            Input in.var.B f64x3 Location 2
            Input in.var.BOTH u32 Location 4
            Input in.var.M f32x2x3 Location 5
            Input in.var.U f32 Location 8
            Input in.var.Z f32x2 Location 9
            Output f32x4 BuiltIn Position
            Output out.var.BOTH u32 Location 0, Flat
            Output out.var.OUT1 f32 Location 1
        "#]],
    );
}

#[test]
fn short_varyings_can_share_a_location() {
    let source = "
        float4 main(float3 a : A, float2 b : B, float c : C, float2 d : D) : SV_Target {
            return a.x + b.x + c + d.x;
        }";
    check(
        "-T ps_6_0 -pack-optimized",
        source,
        expect![[r#"
        Fragment main: OriginUpperLeft
        Input in.var.A f32x3 Location 0
        Input in.var.B f32x2 Location 1
        Input in.var.C f32 Location 0, Component 3
        Input in.var.D f32x2 Location 1, Component 2
        Output out.var.SV_Target f32x4 Location 0
    "#]],
    );
}

#[test]
fn a_semantic_on_a_struct_numbers_its_fields() {
    let source = "
        struct Pair { float a; float2 b; };
        Pair main(centroid Pair p : T3, sample noperspective float s : S, int i : I) : SV_Target2 {
            p.a += s + i;
            return p;
        }";
    check(
        "-T ps_6_0",
        source,
        expect![[r#"
        Fragment main: OriginUpperLeft
        Input in.var.I i32 Location 3, Flat
        Input in.var.S f32 Location 2, NoPerspective, Sample
        Input in.var.T3 f32 Location 0, Centroid
        Input in.var.T4 f32x2 Location 1, Centroid
        Output out.var.SV_Target2 f32 Location 2
        Output out.var.SV_Target3 f32x2 Location 3
    "#]],
    );
}

#[test]
fn dual_source_outputs_share_a_location() {
    let source = "
        void main([[vk::location(0)]] out float4 a : SV_Target0,
                  [[vk::location(0), vk::index(1)]] out float4 b : SV_Target1) { a = b = 1; }";
    check(
        "-T ps_6_0",
        source,
        expect![[r#"
        Fragment main: OriginUpperLeft
        Output out.var.SV_Target0 f32x4 Location 0
        Output out.var.SV_Target1 f32x4 Location 0, Index 1
    "#]],
    );
}

#[test]
fn pixel_system_values_get_vulkans_types() {
    let source = "
        [earlydepthstencil]
        float main(float4 p : SV_Position, uint front : SV_IsFrontFace, inout uint mask : SV_Coverage,
                   uint inner : SV_InnerCoverage, uint layer : SV_RenderTargetArrayIndex,
                   uint index : SV_SampleIndex, uint instance : SV_InstanceID,
                   [[vk::builtin(\"HelperInvocation\")]] bool helper : H,
                   out uint stencil : SV_StencilRef) : SV_DepthLessEqual {
            stencil = front + inner + layer + index + instance + helper;
            return p.w;
        }";
    check(
        "-T ps_6_0 -fvk-use-dx-position-w",
        source,
        expect![[r#"
        Fragment main: OriginUpperLeft, DepthReplacing, StencilRefReplacingEXT, DepthLess, EarlyFragmentTests
        Input Bool BuiltIn FrontFacing
        Input Bool BuiltIn FullyCoveredEXT
        Input Bool BuiltIn HelperInvocation
        Input f32x4 BuiltIn FragCoord
        Input in.var.SV_InstanceID u32 Location 0, Flat
        Input u32 BuiltIn Layer, Flat
        Input u32 BuiltIn SampleId, Flat
        Input u32[1] BuiltIn SampleMask, Flat
        Output f32 BuiltIn FragDepth
        Output u32 BuiltIn FragStencilRefEXT
        Output u32[1] BuiltIn SampleMask
    "#]],
    );
}

#[test]
fn distances_are_joined_and_bases_subtracted() {
    let source = "
        struct Vertex {
            float4 p : SV_Position;
            float2 b : SV_ClipDistance1;
            float a[3] : SV_ClipDistance0;
            float c : SV_CullDistance;
            [[vk::builtin(\"PointSize\")]] float size : PSIZE;
        };
        Vertex main(uint v : SV_VertexID, int i : SV_InstanceID, int base : SV_StartVertexLocation) {
            return (Vertex)float(v + i + base);
        }";
    let bases = "-fvk-support-nonzero-base-vertex -fvk-support-nonzero-base-instance";
    check(
        &format!("-T vs_6_8 -fvk-invert-y {bases}"),
        source,
        expect![[r#"
            Vertex main: 
            Input i32 BuiltIn BaseVertex
            Input i32 BuiltIn InstanceIndex
            Input u32 BuiltIn BaseInstance
            Input u32 BuiltIn VertexIndex
            Output f32 BuiltIn PointSize
            Output f32[1] BuiltIn CullDistance
            Output f32[5] BuiltIn ClipDistance
            Output f32x4 BuiltIn Position
        "#]],
    );
}

#[test]
fn an_input_that_is_read_at_a_vertex_has_three_values() {
    let source = "
        struct Input { nointerpolation float3 flat : F; float2 uv[2] : UV; };
        float at(Input v, uint i) { return GetAttributeAtVertex(v.flat.zx, i).y; }
        float main(Input v, float3 a : SV_Barycentrics, noperspective float3 b : SV_Barycentrics1)
            : SV_Target {
            return at(v, 2) * a.x + v.flat.y * b.z + EvaluateAttributeAtSample(v.uv[1].y, 3);
        }";
    check(
        "-T ps_6_1",
        source,
        expect![[r#"
        Fragment main: OriginUpperLeft
        Input f32x3 BuiltIn BaryCoordKHR
        Input f32x3 BuiltIn BaryCoordNoPerspKHR
        Input in.var.F f32x3[3] Location 0, PerVertexKHR, Flat
        Input in.var.UV f32x2[2] Location 1
        Output out.var.SV_Target f32 Location 0
    "#]],
    );
}

#[test]
fn a_workgroup_can_be_specialized_and_take_derivatives() {
    let source = "
        [[vk::constant_id(1)]] const uint width = 8;
        RWBuffer<float> result;
        [numthreads(width, 2, 1)] void main(uint2 id : SV_DispatchThreadID, min16int g : SV_GroupID) {
            result[id.y] = ddx(float(g));
        }";
    check(
        "-T cs_6_6 -fspv-target-env=vulkan1.1",
        source,
        expect![[r#"
            GLCompute main: LocalSize 8 2 1, DerivativeGroupQuadsKHR
            Input i32x3 BuiltIn WorkgroupId
            Input u32x3 BuiltIn GlobalInvocationId
            UniformConstant result Image(R32f) Set 0, Binding 0
        "#]],
    );
    let flags = "-T cs_6_6 -fspv-target-env=vulkan1.3 -denorm ftz -Fc a.txt";
    let (messages, module) = run(DXC, flags, source);
    assert_eq!(messages, "");
    umber_testkit::validate(&module.unwrap(), "vulkan1.3");
}

#[test]
fn clip_planes_become_distances() {
    let source = "
        float4 near, sides[2];
        [clipplanes(near, sides[1])] float4 main(float4 p : P) : SV_Position { return p; }";
    check(
        "-T vs_6_0",
        source,
        expect![[r#"
        Vertex main: 
        Input in.var.P f32x4 Location 0
        Output f32[2] BuiltIn ClipDistance
        Output f32x4 BuiltIn Position
        Uniform $Globals {0 16} Set 0, Binding 0
    "#]],
    );
}
