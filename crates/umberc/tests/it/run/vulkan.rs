//! What `vk::` adds to HLSL: push and specialization constants, addresses, attachments and inline SPIR-V.
//! DXIL has none of these.

use umber_testkit::{AsDxil, Draw, Format, Sampler, Texture, Value, values};

use super::{COVER, PAD, cover, each_pixel, pixel_shader, printing, shader};

#[test]
fn push_constants() {
    let source = "struct Push { float a; float list[2]; bool flag; float2x2 m; };
        [[vk::push_constant]] Push push;
        void test() { Push copy = push; put(push.a); put(push.list[N(1)]); put(copy.flag); put(copy.m[0]); }";
    printing(source, values![1.0, 3.0, true, 4.0, 6.0])
        .push_constants(values![1.0, 2.0, 3.0, 5, [4.0, 5.0, 6.0, 7.0]])
        .as_dxil(AsDxil::Never)
        .run();
}

#[test]
fn specialization_constants_are_never_folded() {
    let source = "[[vk::constant_id(0)]] const int count = 2;
        [[vk::constant_id(1)]] const bool enabled = false;
        [[vk::constant_id(7)]] const float scale = 1.5;
        static const int derived = count * 2 + 1;
        void test() {
            int sum = 0;
            for (int i = 0; i < count; i++) sum += i;
            put(sum); put(derived); put(enabled ? -count : count << 1); put(scale * count);
            if (enabled && count > 3) put(int2(count, 9).yx);
        }";
    printing(source, values![1, 5, 4, 3.0])
        .as_dxil(AsDxil::Never)
        .run();
    printing(source, values![6, 9, -4, 1.0, 9, 4])
        .specialize(0, 4)
        .specialize(1, true)
        .specialize(7, 0.25)
        .as_dxil(AsDxil::Never)
        .run();
}

#[test]
fn raw_addresses() {
    let source = "struct Push { uint64_t address; }; [[vk::push_constant]] Push push;
        void test() {
            put(vk::RawBufferLoad<uint>(push.address + 4)); put(vk::RawBufferLoad<float2>(push.address + 8, 8));
            vk::RawBufferStore<uint>(push.address + 4, 9); put(vk::RawBufferLoad(push.address + N(4)));
        }";
    let test = printing(source, values![2, 3.0, 4.0, 9]).push_constants(Value::Address("Data"));
    test.bind("Data", values![1, 2, 3.0, 4.0])
        .expect("Data", values![1, 9, 3.0, 4.0])
        .as_dxil(AsDxil::Never)
        .run();
}

#[test]
fn buffer_pointers_walk_a_list() {
    let source = "struct Node; typedef vk::BufferPointer<Node> Link;
        struct Node { Link next; int value; };
        struct Push { Link head; }; [[vk::push_constant]] Push push;
        void test() {
            for (Link at = push.head; (uint64_t)at != 0; at = at.Get().next) {
                put(at.Get().value); at.Get().value *= 10; }
        }";
    printing(source, [1, 2])
        .push_constants(Value::Address("First"))
        .bind("First", values![Value::Address("Second"), 1, PAD])
        .bind("Second", values![0u64, 2, PAD])
        .expect("Second", values![0u64, 20])
        .as_dxil(AsDxil::Never)
        .run();
}

#[test]
fn combined_image_samplers() {
    let source = "[[vk::combinedImageSampler]] [[vk::binding(0, 1)]] Texture2D<float> Paired;
        [[vk::combinedImageSampler]] [[vk::binding(0, 1)]] SamplerState PairedFilter;
        vk::SampledTexture2D<float> Whole;
        void test() { put(Paired.SampleLevel(PairedFilter, 0.5, 0));
            put(Whole.SampleLevel(float2(0.5, 0.5), 0)); put(Whole.Load(int3(1, 0, 0))); }";
    let ramp = Texture::new(Format::R32_SFLOAT, &[2, 1])
        .fill(|texel| 4.0 * texel.x as f32)
        .sampled_by(Sampler::LINEAR);
    printing(source, [2.0, 2.0, 4.0])
        .bind("Paired", ramp)
        .alias("PairedFilter", "Paired")
        .alias("Whole", "Paired")
        .as_dxil(AsDxil::Never)
        .run();
}

#[test]
fn subpass_inputs() {
    let input = |format| Texture::new(format, &[4, 4]);
    pixel_shader(
        "[[vk::input_attachment_index(1)]] SubpassInput<float2> Place;
        [[vk::input_attachment_index(0)]] SubpassInput<int> Number;
        float4 ps() : SV_Target { return float4(Place.SubpassLoad(), Number.SubpassLoad(), 1); }",
    )
    .bind(
        "Place",
        input(Format::R32G32_SFLOAT).fill(|texel| [texel.y as f32, texel.x as f32]),
    )
    .bind("Number", input(Format::R32_SINT).fill(|_| -3))
    .expect("target0", each_pixel(|x, y| [y, x, -3.0, 1.0]))
    .as_dxil(AsDxil::Never)
    .run();
}

#[test]
fn explicit_locations_and_dual_source_blending() {
    shader(
        "struct FromVertex { [[vk::location(3)]] float a : A; [[vk::location(1)]] float b : B;
            float4 position : SV_Position; };
        struct Colors { [[vk::location(0), vk::index(1)]] float4 factor : SV_Target1;
            [[vk::location(0)]] float4 color : SV_Target0; };
        FromVertex vs(uint id : SV_VertexID) {
            FromVertex v = { 0.5, 6, float2(id & 2, id << 1 & 2) * 2 - 1, 0, 1 }; return v; }
        Colors ps([[vk::location(1)]] float color : X, [[vk::location(3)]] float factor : Y) {
            Colors c = { factor.xxxx, color.xxxx }; return c; }",
    )
    .draw(Draw {
        dual_source: true,
        ..cover()
    })
    .expect("target0", [[3.0; 4]; 16])
    .within(1e-5)
    .run();
}

#[test]
fn built_ins_by_name() {
    let vertex = COVER
        .replace(
            "SV_VertexID",
            "SV_VertexID, [[vk::builtin(\"BaseInstance\")]] int base : BASE",
        )
        .replace("return v;", "v.uv = base; return v;");
    shader(&format!(
        "{vertex}float4 ps(Varyings v) : SV_Target {{ return v.uv.x; }}"
    ))
    .draw(Draw {
        instances: 5..6,
        ..cover()
    })
    .expect("target0", [[5.0; 4]; 16])
    .within(1e-5)
    .as_dxil(AsDxil::Never)
    .run();
}

#[test]
fn inline_instructions() {
    let source = "[[vk::ext_instruction(/* OpBitFieldUExtract */ 203)]] uint extract(uint base, uint offset,
        uint count);
        [[vk::ext_instruction(/* PackUnorm4x8 */ 55, \"GLSL.std.450\")]] uint packBytes(float4 v);
        [[vk::ext_instruction(/* OpCompositeExtract */ 81)]] float lane(float4 v, [[vk::ext_literal]] uint index);
        [[vk::ext_instruction(/* OpAtomicIIncrement */ 232)]] uint increment([[vk::ext_reference]] uint target,
            uint scope, uint semantics);
        RWStructuredBuffer<uint> Count;
        void test() {
            float4 v = N(float4(1, 0, 0.2, 1));
            put(extract(N(0xabcd), 4, 8)); put(packBytes(v)); put(lane(v, 2));
            increment(Count[0], 1, 0); increment(Count[0], 1, 0); put(Count[0]);
        }";
    printing(source, values![0xbc, 0xff33_00ffu32, 0.2, 7])
        .bind("Count", [5])
        .as_dxil(AsDxil::Never)
        .run();
}
