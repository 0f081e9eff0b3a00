//! Sets, bindings and the offsets that the source asks for.

use expect_test::expect;

use super::{check, check_messages};

const MIXED: &str = "
    Texture2D unused;
    Texture2D first;
    [[vk::binding(2)]] SamplerState pinned : register(s9);
    float loose;
    cbuffer Block : register(b3, space1) { float4 scale; }
    RWTexture2D<float4> spaced : register(space1);
    Texture2D pair[2] : register(t4);
    Buffer<float4> last;
    float4 main(float2 uv : UV) : SV_Target {
        return first.Sample(pinned, uv) * loose * scale + spaced[uv] + pair[1][uv] + last[0];
    }";

#[test]
fn declarations_without_a_binding_fill_the_gaps_even_if_unused() {
    check("-T ps_6_0", MIXED, expect![[""]]);
}

#[test]
fn shifts_move_registers_and_on_request_the_others() {
    let shifts = "-T ps_6_0 -fvk-t-shift 10 all -fvk-b-shift 20 1 -fvk-u-shift 30 1";
    check(shifts, MIXED, expect![[""]]);
    check(
        &format!("{shifts} -fvk-auto-shift-bindings"),
        MIXED,
        expect![[""]],
    );
}

#[test]
fn flags_choose_the_default_set_and_the_globals_binding() {
    let flags = "-T ps_6_0 -auto-binding-space 7 -fvk-bind-globals 5 6 -fspv-preserve-bindings";
    check(flags, MIXED, expect![[""]]);
}

#[test]
fn flattened_arrays_take_a_binding_for_each_element() {
    let source = "
        Texture2D grid[2][2];
        Texture2D after;
        float4 main(uint i : I) : SV_Target { return grid[1][i][uint2(0, 0)] + after[uint2(0, 0)]; }";
    check(
        "-T ps_6_0 -fspv-flatten-resource-arrays",
        source,
        expect![[""]],
    );
}

#[test]
fn listed_registers_replace_all_other_rules() {
    let flags = "-T ps_6_0 -fvk-bind-register t1 2 8 9";
    let source =
        "Buffer<float> a : register(t1, space2); float main() : SV_Target { return a[0]; }";
    check(flags, source, expect![[""]]);
    check_messages(
        &format!("dxc {flags}"),
        "Buffer<float> ‸a : register(t1), ‸b; float ‸c; void main() {}",
        &[
            "names `t1` in space 0",
            "needs a `register`",
            "needs `-fvk-bind-globals`",
        ],
    );
}

#[test]
fn counters_follow_their_buffer_or_come_last() {
    let source = "
        RWStructuredBuffer<uint> counted, plain;
        AppendStructuredBuffer<uint> list;
        [[vk::binding(0, 1), vk::counter_binding(6)]] ConsumeStructuredBuffer<uint> queue;
        [numthreads(1, 1, 1)] void main() {
            plain[0] = counted[counted.IncrementCounter()];
            list.Append(queue.Consume());
        }";
    check("-T cs_6_0", source, expect![[""]]);
}

#[test]
fn each_view_of_a_heap_has_the_heaps_binding() {
    let source = "
        Buffer<uint> indices;
        float4 main(float2 uv : UV) : SV_Target {
            Texture2D image = ResourceDescriptorHeap[indices[0]];
            RWStructuredBuffer<float> data = ResourceDescriptorHeap[1];
            SamplerState state = SamplerDescriptorHeap[2];
            return image.Sample(state, uv) + data[data.IncrementCounter()];
        }";
    check("-T ps_6_6", source, expect![[""]]);
    check(
        "-T ps_6_6 -fvk-bind-resource-heap 0 0 -fvk-bind-sampler-heap 4 5",
        source,
        expect![[""]],
    );
}

#[test]
fn a_struct_of_resources_is_split() {
    let source = "
        struct Material { Texture2D maps[2]; float tint; SamplerState state; };
        Material materials[2] : register(t3);
        float4 main(float2 uv : UV) : SV_Target {
            return materials[1].maps[1].Sample(materials[0].state, uv) * materials[1].tint;
        }";
    check("-T ps_6_0", source, expect![[""]]);
}

#[test]
fn a_texture_and_its_sampler_can_be_one_descriptor() {
    let texture = "[[vk::combinedImageSampler]] Texture2D image : register(t1);";
    let source = format!(
        "{texture} [[vk::combinedImageSampler]] SamplerState state : register(s1);
        float4 main(float2 uv : UV) : SV_Target {{ return image.Sample(state, uv) + image[uv]; }}"
    );
    check("-T ps_6_0 -fvk-t-shift 4 0", &source, expect![[""]]);
    let alone = texture.replace("D image", "D ‸image") + "void main() {}";
    check_messages("-T ps_6_0", &alone, &["error: no sampler"]);
}

#[test]
fn blocks_keep_the_offsets_that_they_ask_for() {
    let source = "
        float late; float2 placed : register(c2);
        cbuffer Packed { float z : packoffset(c1.z); Texture2D inside; float2 xy : packoffset(c1); }
        cbuffer Empty {}
        struct Push { float a; [[vk::offset(32)]] float b; };
        [[vk::push_constant]] Push push;
        [[vk::image_format(\"rg16snorm\")]] RWTexture2D<float2> image;
        [[vk::input_attachment_index(3)]] SubpassInput attachment;
        float4 main() : SV_Target {
            return late + z + push.b + inside[xy] + image[placed].x + attachment.SubpassLoad();
        }";
    check("-T ps_6_0", source, expect![[""]]);
}

#[test]
fn reflection_names_semantics_types_and_counters() {
    let source = "
        AppendStructuredBuffer<float> list;
        float main(float a : TEXCOORD0) : SV_Target1 { list.Append(a); return a; }";
    check(
        "-T ps_6_0 -fspv-reflect -fspv-entrypoint-name=pixel",
        source,
        expect![[""]],
    );
}
