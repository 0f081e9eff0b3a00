//! The rules about entry points, and about what they reach.

use super::check_messages as check;

#[test]
fn threads_are_limited_by_stage() {
    let compute = |counts: &str, words| {
        check(
            "-T cs_6_0",
            &format!("[‸numthreads({counts})] void main() {{}}"),
            &[words],
        );
    };
    compute(
        "1025, 1, 1",
        "error: the number of threads along x must be from 1 to 1024",
    );
    compute("1, 0, 1", "along y must be from 1 to 1024, but is 0");
    compute("1, 1, 65", "along z must be from 1 to 64");
    compute("32, 32, 2", "group must be from 1 to 1024, but is 2048");
    check(
        "-T as_6_5",
        "[‸numthreads(16, 16, 1)] void main() {}",
        &["from 1 to 128, but is 256"],
    );
    check(
        "-T cs_6_0",
        "void ‸main() {}",
        &["error: a compute shader needs `[numthreads(...)]`"],
    );
    check(
        "-T ps_6_0",
        "[‸numthreads(1, 1, 1)] void main() {}",
        &["not pixel shaders"],
    );
}

#[test]
fn wave_sizes_are_ordered_powers_of_two() {
    let sizes = |model: u8, sizes: &str, words| {
        let source = format!("[numthreads(1, 1, 1)] [‸WaveSize({sizes})] void main() {{}}");
        check(&format!("-T cs_6_{model}"), &source, &[words]);
    };
    sizes(
        6,
        "24",
        "error: a wave's size must be a power of two from 4 to 128",
    );
    sizes(8, "4, 256", "power of two");
    sizes(8, "32, 16", "error: the smallest wave size can't be above");
    sizes(
        8,
        "16, 32, 64",
        "error: the preferred wave size must be between",
    );
    sizes(5, "32", "error: `WaveSize` needs shader model 6.6");
    sizes(
        7,
        "16, 32",
        "error: a range of wave sizes needs shader model 6.8",
    );
    sizes(8, "16, 64, 32", "warning: SPIR-V can't ask for a wave size");
}

#[test]
fn attributes_agree_with_the_profile_and_each_other() {
    check(
        "-T ps_6_0",
        "[‸shader(\"vertex\")] void main() {}",
        &["but the profile is pixel"],
    );
    check(
        "-T lib_6_3",
        "[‸shader(\"shiny\")] void f() {}",
        &["can't be \"shiny\""],
    );
    check(
        "-T lib_6_3",
        "[‸numthreads(1, 1, 1)] void f() {}",
        &["warning: `numthreads` is ignored"],
    );
    let twice = "[numthreads(1, 1, 1)] void main(); [‸numthreads(2, 1, 1)] void main() {}";
    check(
        "-T cs_6_0",
        twice,
        &["error: a second, different `numthreads`"],
    );
    check(
        "-T ps_6_0",
        "void main() {} void ‸main(int a : A) {}",
        &["more than one overload"],
    );
}

#[test]
fn semantics_are_present_fitting_and_unique() {
    let pixel = |source: &str, words| check("-T ps_6_0", source, &[words]);
    pixel("void main(float ‸a) {}", "error: `a` needs a semantic");
    pixel(
        "float ‸main() { return 0; }",
        "needs a semantic to be an output",
    );
    pixel(
        "struct S { float a : A; float ‸b; }; void main(S s) {}",
        "`b` needs a semantic",
    );
    pixel(
        "void main(uint a : ‸SV_VertexID) {}",
        "can't be an input of a pixel shader",
    );
    pixel(
        "void main(float4 a : ‸SV_Positon) {}",
        "no system value `SV_Positon`",
    );
    pixel(
        "float main() : ‸COLOR { return 0; }",
        "can't be an output of a pixel shader",
    );
    pixel(
        "float2 main() : ‸SV_Depth { return 0; }",
        "must be one `float`, but this is `float2`",
    );
    pixel(
        "float main() : ‸SV_Target8 { return 0; }",
        "can't be above 7",
    );
    pixel(
        "void main(uint a : ‸SV_ViewID) {}",
        "needs shader model 6.1",
    );
    pixel(
        "void main(float a : A, float b : ‸a0) {}",
        "error: `a0` is used twice",
    );
    pixel(
        "void main(sample int ‸a : A) {}",
        "an integer isn't interpolated",
    );
    pixel(
        "void main(bool ‸a[1000000] : A) {}",
        "too large to pass between stages",
    );
    pixel(
        "void main(Texture2D ‸a : A) {}",
        "can't pass between stages",
    );
    check(
        "-T vs_6_0",
        "float3 main() : ‸SV_Position { return 0; }",
        &["must be a `float4`"],
    );
}

#[test]
fn locations_are_all_given_and_apart() {
    let source =
        "void main([[vk::location(0)]] float2x2 a : A, [[vk::location(1)]] float b : ‸B) {}";
    check("-T ps_6_0", source, &["error: location 1 is taken twice"]);
    let source = "void main([[vk::location(0)]] float a : A, float b : ‸B) {}";
    check(
        "-T ps_6_0",
        source,
        &["error: this input needs `[[vk::location]]`"],
    );
}

#[test]
fn each_stage_has_its_own_parameters() {
    let geometry = "struct V { float a : A; };
        [maxvertexcount(1)] void main(line V ‸v[3], inout PointStream<V> s) {}";
    check(
        "-T gs_6_0",
        geometry,
        &["a `line` parameter must be an array of 2"],
    );
    let mesh = "struct V { float a : A; }; [numthreads(1, 1, 1)] [outputtopology(\"line\")]
        void main(out vertices V v[3], out indices uint3 ‸i[1]) {}";
    check("-T ms_6_5", mesh, &["`indices` are `uint2`"]);
    let mesh = mesh.replace(
        "uint3 ‸i[1]",
        "uint2 i[1], out primitives centroid float ‸p[1] : P",
    );
    check("-T ms_6_5", &mesh, &["a primitive has one value"]);
    let miss = "struct P { int n; }; [shader(\"miss\")] void f(P ‸p) {}";
    check("-T lib_6_3", miss, &["takes just an `inout` payload"]);
    let hull = "struct V { float a : A; }; void patch(InputPatch<V, 2> ‸p) {}
        [domain(\"tri\")] [partitioning(\"integer\")] [outputtopology(\"point\")]
        [outputcontrolpoints(1)] [patchconstantfunc(\"patch\")]
        void main(InputPatch<V, 3> p, uint i : SV_OutputControlPointID) {}";
    check(
        "-T hs_6_0",
        hull,
        &["the patch has 3 control points, not 2"],
    );
    let hull = hull
        .replace("InputPatch<V, 2> ‸p", "out float f[3] : SV_TessFactor")
        .replace("{}\n", "{ f = (float[3])1; }\n");
    check(
        "-T hs_6_0",
        &hull.replace("void main", "void ‸main"),
        &["has 1 of `SV_InsideTessFactor`"],
    );
}

#[test]
fn what_a_stage_lacks_is_an_error_only_if_reached() {
    let source = "
        void unused() { discard; }
        void inner() { ‸discard; }
        void outer() { ‸inner(); }
        void main() { ‸outer(); }";
    let chain = [
        "note: `outer` calls `inner` here",
        "note: `main` calls `outer` here",
    ];
    check(
        "-T vs_6_0",
        source,
        &["error: `discard` is for pixel shaders", chain[0], chain[1]],
    );
    let source = "uint4 main() : SV_Target { return ‸WaveMatch(1); }";
    check(
        "-T ps_6_4",
        source,
        &["error: `WaveMatch` needs shader model 6.5, but this is 6.4"],
    );
    let source = "void missing(); void main() { ‸missing(); }";
    check("-T ps_6_0", source, &["error: `missing` is never defined"]);
}

#[test]
fn recursion_is_an_error_only_if_reached() {
    let source = "
        void unused() { unused(); }
        void a();
        void b() { ‸a(); }
        void a() { ‸b(); }
        void main() { a(); }";
    check(
        "-T ps_6_0",
        source,
        &["error: this calls `a` again", "note: `a` calls `b` here"],
    );
}

#[test]
fn only_an_input_can_be_evaluated_elsewhere() {
    let source =
        "float main(float a : A) : SV_Target { return ‸EvaluateAttributeCentroid(a * a); }";
    check(
        "-T ps_6_0",
        source,
        &["error: this must be an input of the pixel shader"],
    );
    let source = "float main(float a : A) : SV_Target { return ‸GetAttributeAtVertex(a, 1); }";
    check(
        "-T ps_6_1",
        source,
        &["error: an input must be `nointerpolation`"],
    );
}

#[test]
fn only_pixels_are_ordered() {
    check(
        "dxc -T vs_6_0",
        "RasterizerOrderedBuffer<uint> b; void ‸main() { b[0] = 1; }",
        &["error: only a pixel shader can use a rasterizer-ordered view"],
    );
}
