//! Runs the HLSL built-ins that the front end expands into several operations.

use umber_testkit::{AsDxil, Draw, Format, PrimitiveTopology, Resource, Stage, Test, Texture};
use umber_testkit::{IntoValues, Value};

fn test(source: &str) -> Test {
    Test::new(env!("CARGO_BIN_EXE_umber"), source)
}

/// One thread runs `body`, in which `put(x)` appends each scalar of `x` to `Out` as a float.
fn compute(declarations: &str, body: &str) -> Test {
    test(&format!(
        "{PUT} {declarations} [numthreads(1, 1, 1)] void main() {{ {body} }}"
    ))
    .dispatch("main", [1, 1, 1])
}

const PUT: &str = "RWStructuredBuffer<float> Out; static uint count;
    void put(float x) { Out[count++] = x; }
    void put(float2 v) { put(v.x); put(v.y); }
    void put(float3 v) { put(v.xy); put(v.z); }
    void put(float4 v) { put(v.xy); put(v.zw); }";

#[test]
fn out_arguments_are_written_after_the_inputs_are_read() {
    compute(
        "StructuredBuffer<float> In;",
        "float x = In[0], other; int whole; float2x2 exponents;
         put(modf(x, x)); put(x);
         put(modf(In[0], whole)); put(whole);
         float2x2 significands = frexp(float2x2(In[0], In[1], 8, In[2]), exponents);
         put(significands[0]); put(significands[1]); put(exponents[0]); put(exponents[1]);
         x = In[1]; sincos(x, x, other); put(x); put(other);
         uint i = 0; put(mad(i++, 10, i++)); put(dst(++x, 2).y); put(x);",
    )
    .bind("In", [-2.5_f32, 0.0, 0.125])
    .expect(
        "Out",
        [
            -0.5_f32, -2.0, -0.5, -2.0, -0.625, 0.0, 0.5, 0.5, 2.0, 0.0, 4.0, -2.0, 0.0, 1.0, 1.0,
            2.0, 1.0,
        ],
    )
    .run();
}

fn words(values: impl IntoValues) -> Vec<Value> {
    values.into_values()
}

#[test]
fn typed_buffers_keep_doubles_and_bools_in_words() {
    compute(
        "RWBuffer<double> Doubles; RWBuffer<bool> Flags;",
        "put((float)Doubles.Load(0)); Doubles[1] = Doubles[0] * 2; put(Flags[0] ? 1 : 0); Flags[1] = Flags[0];",
    )
    .bind("Doubles", Resource::Texels(Format::R32G32_UINT, words([0, 0x3ff8_0000_u32, 0, 0])))
    .bind("Flags", Resource::Texels(Format::R32_UINT, words([7_u32, 0])))
    .expect("Out", [1.5_f32, 1.0])
    .expect("Doubles", [0, 0x3ff8_0000_u32, 0, 0x4008_0000])
    .expect("Flags", [7_u32, 1])
    .run();
}

#[test]
fn byte_address_buffers_hold_matrices_by_column_unless_asked() {
    for (flags, first_row) in [
        ("", [1.0_f32, 3.0, 5.0]),
        ("-fspv-use-legacy-buffer-matrix-order", [1.0, 2.0, 3.0]),
    ] {
        compute("ByteAddressBuffer In;", "put(In.Load<float2x3>(0)[0]);")
            .flags(flags)
            .bind("In", [1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0])
            .expect("Out", first_row)
            // The flag is only for SPIR-V.
            .as_dxil(if flags.is_empty() {
                AsDxil::Run
            } else {
                AsDxil::Validated
            })
            .run();
    }
}

#[test]
fn an_atomic_on_a_parameter_changes_the_argument_itself() {
    test(
        "RWStructuredBuffer<uint> Total;
         void add(inout uint target) { InterlockedAdd(target, 1); }
         void pass(inout uint target) { add(target); }
         [numthreads(64, 1, 1)] void main() { pass(Total[0]); }",
    )
    .dispatch("main", [2, 1, 1])
    .bind("Total", [0_u32])
    .expect("Total", [128_u32])
    .run();
}

#[test]
fn a_byte_address_minimum_is_signed_if_its_value_is() {
    compute(
        "RWByteAddressBuffer Words;",
        "Words.InterlockedMin(0, 5); Words.InterlockedMin(4, -5); Words.InterlockedMax(8, (int)5);",
    )
    .bind("Words", [-1, 3, -1])
    .expect("Words", [5, -5, 5])
    .run();
}

#[test]
fn sample_positions_follow_the_standard_pattern() {
    compute(
        "Texture2DMS<float4> Image;",
        "put(Image.GetSamplePosition(1) * 16); put(Image.GetSamplePosition(4));",
    )
    .bind(
        "Image",
        Texture::new(Format::R32G32B32A32_SFLOAT, &[2, 2]).samples(4),
    )
    .expect("Out", [6.0_f32, -2.0, 0.0, 0.0])
    .run();
}

#[test]
fn inline_instructions_take_values_literals_and_references() {
    compute(
        "StructuredBuffer<float> In;
         [[vk::ext_instruction(4, \"GLSL.std.450\")]] float magnitude(float x);
         [[vk::ext_instruction(81)]] float lane(float2 v, [[vk::ext_literal]] uint index);
         [[vk::ext_instruction(62)]] void store([[vk::ext_reference]] float target, float value);",
        "float x = 1; put(magnitude(In[0])); store(x, lane(float2(0, In[0]), 1)); put(x);",
    )
    .bind("In", [-2.0_f32])
    .expect("Out", [2.0_f32, -2.0])
    // The instructions are SPIR-V's.
    .as_dxil(AsDxil::Never)
    .run();
}

/// Runs `body` as the patch constant function of one triangle.
fn check_factors(partitioning: &str, body: &str, expected: impl IntoValues) {
    let source = format!(
        "{PUT}
        struct Point {{ float4 at : SV_Position; }};
        struct Factors {{ float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; }};
        Point vs() {{ return (Point)0; }}
        Factors factors() {{ float4 e4; float3 e3; float2 a2, b2; float a, b; {body} return (Factors)1; }}
        [domain(\"tri\")] [partitioning(\"{partitioning}\")] [outputtopology(\"triangle_cw\")]
        [outputcontrolpoints(3)] [patchconstantfunc(\"factors\")]
        Point hs(InputPatch<Point, 3> points, uint i : SV_OutputControlPointID) {{ return points[i]; }}
        [domain(\"tri\")] Point ds(Factors f, OutputPatch<Point, 3> points) {{ return points[0]; }}
        float4 ps() : SV_Target {{ return 0; }}"
    );
    let stages = [Stage::Vertex, Stage::Hull, Stage::Domain, Stage::Pixel];
    let topology = PrimitiveTopology::PATCH_LIST;
    test(&source)
        .draw(Draw {
            topology,
            ..Draw::new(&stages)
        })
        .expect("Out", expected)
        .within(1e-6)
        .run();
}

#[test]
fn tessellation_factors_are_clamped_and_rounded_for_the_partitioning() {
    check_factors(
        "integer",
        "ProcessTriTessFactorsAvg(float3(0.5, 3.5, 7.5), 0.625, e3, a, b); put(e3); put(a); put(b);
         ProcessQuadTessFactorsMax(float4(1, 2, 9, 100), 0.25, e4, a2, b2); put(e4); put(a2);
         Process2DQuadTessFactorsMin(float4(2, 3, 5, 8), float2(1, 0.5), e4, a2, b2); put(a2); put(b2);
         ProcessIsolineTessFactors(2.5, 0, a, b); put(a); put(b);",
        [1.0_f32, 4.0, 8.0, 3.0, 2.5, 1.0, 2.0, 9.0, 64.0, 25.0, 25.0, 2.0, 3.0, 2.0, 2.5, 3.0, 1.0],
    );
    check_factors(
        "fractional_odd",
        "ProcessTriTessFactorsMin(float3(2, 8.5, 8), 0.5, e3, a, b); put(e3); put(a);
         ProcessIsolineTessFactors(100, 0, a, b); put(a); put(b);",
        [2.0_f32, 8.5, 8.0, 3.0, 63.0, 1.0],
    );
}
