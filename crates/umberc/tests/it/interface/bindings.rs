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
    check(
        "-T ps_6_0",
        MIXED,
        expect![[r#"
        Fragment main: OriginUpperLeft
        Input in.var.UV f32x2 Location 0
        Output out.var.SV_Target f32x4 Location 0
        Uniform $Globals {0} Set 0, Binding 3
        Uniform Block {0} Set 1, Binding 3
        UniformConstant first Image(Unknown) Set 0, Binding 1
        UniformConstant last Image(Rgba32f) Set 0, Binding 5
        UniformConstant pair Image(Unknown)[2] Set 0, Binding 4
        UniformConstant pinned Sampler Set 0, Binding 2
        UniformConstant spaced Image(Rgba32f) Set 1, Binding 0
    "#]],
    );
}

#[test]
fn shifts_move_registers_and_on_request_the_others() {
    let shifts = "-T ps_6_0 -fvk-t-shift 10 all -fvk-b-shift 20 1 -fvk-u-shift 30 1";
    check(
        shifts,
        MIXED,
        expect![[r#"
        Fragment main: OriginUpperLeft
        Input in.var.UV f32x2 Location 0
        Output out.var.SV_Target f32x4 Location 0
        Uniform $Globals {0} Set 0, Binding 3
        Uniform Block {0} Set 1, Binding 23
        UniformConstant first Image(Unknown) Set 0, Binding 1
        UniformConstant last Image(Rgba32f) Set 0, Binding 4
        UniformConstant pair Image(Unknown)[2] Set 0, Binding 14
        UniformConstant pinned Sampler Set 0, Binding 2
        UniformConstant spaced Image(Rgba32f) Set 1, Binding 0
    "#]],
    );
    check(
        &format!("{shifts} -fvk-auto-shift-bindings"),
        MIXED,
        expect![[r#"
            Fragment main: OriginUpperLeft
            Input in.var.UV f32x2 Location 0
            Output out.var.SV_Target f32x4 Location 0
            Uniform $Globals {0} Set 0, Binding 0
            Uniform Block {0} Set 1, Binding 23
            UniformConstant first Image(Unknown) Set 0, Binding 11
            UniformConstant last Image(Rgba32f) Set 0, Binding 12
            UniformConstant pair Image(Unknown)[2] Set 0, Binding 14
            UniformConstant pinned Sampler Set 0, Binding 2
            UniformConstant spaced Image(Rgba32f) Set 1, Binding 30
        "#]],
    );
}

#[test]
fn flags_choose_the_default_set_and_the_globals_binding() {
    let flags = "-T ps_6_0 -auto-binding-space 7 -fvk-bind-globals 5 6 -fspv-preserve-bindings";
    check(
        flags,
        MIXED,
        expect![[r#"
        Fragment main: OriginUpperLeft
        Input in.var.UV f32x2 Location 0
        Output out.var.SV_Target f32x4 Location 0
        Uniform $Globals {0} Set 6, Binding 5
        Uniform Block {0} Set 1, Binding 3
        UniformConstant first Image(Unknown) Set 7, Binding 1
        UniformConstant last Image(Rgba32f) Set 7, Binding 3
        UniformConstant pair Image(Unknown)[2] Set 7, Binding 4
        UniformConstant pinned Sampler Set 7, Binding 2
        UniformConstant spaced Image(Rgba32f) Set 1, Binding 0
        UniformConstant unused Image(Unknown) Set 7, Binding 0
    "#]],
    );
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
        expect![[r#"
            Fragment main: OriginUpperLeft
            Input in.var.I u32 Location 0, Flat
            Output out.var.SV_Target f32x4 Location 0
            UniformConstant after Image(Unknown) Set 0, Binding 4
            UniformConstant grid[2] Image(Unknown) Set 0, Binding 2
            UniformConstant grid[3] Image(Unknown) Set 0, Binding 3
        "#]],
    );
}

#[test]
fn listed_registers_replace_all_other_rules() {
    let flags = "-T ps_6_0 -fvk-bind-register t1 2 8 9";
    let source =
        "Buffer<float> a : register(t1, space2); float main() : SV_Target { return a[0]; }";
    check(
        flags,
        source,
        expect![[r#"
        Fragment main: OriginUpperLeft
        Output out.var.SV_Target f32 Location 0
        UniformConstant a Image(R32f) Set 9, Binding 8
    "#]],
    );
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
    check(
        "-T cs_6_0",
        source,
        expect![[r#"
        GLCompute main: LocalSize 1 1 1
        Uniform counted {0} Set 0, Binding 0
        Uniform counter.var.counted {0} Set 0, Binding 4
        Uniform counter.var.list {0} Set 0, Binding 3
        Uniform counter.var.queue {0} Set 1, Binding 6
        Uniform list {0} Set 0, Binding 2
        Uniform plain {0} Set 0, Binding 1
        Uniform queue {0} Set 1, Binding 0
    "#]],
    );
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
    check(
        "-T ps_6_6",
        source,
        expect![[r#"
        Fragment main: OriginUpperLeft
        Input in.var.UV f32x2 Location 0
        Output out.var.SV_Target f32x4 Location 0
        Uniform ResourceDescriptorHeap {0}[] Set 0, Binding 1
        Uniform counter.var.ResourceDescriptorHeap {0}[] Set 0, Binding 3
        UniformConstant ResourceDescriptorHeap Image(Unknown)[] Set 0, Binding 1
        UniformConstant SamplerDescriptorHeap Sampler[] Set 0, Binding 2
        UniformConstant indices Image(R32ui) Set 0, Binding 0
    "#]],
    );
    check(
        "-T ps_6_6 -fvk-bind-resource-heap 0 0 -fvk-bind-sampler-heap 4 5",
        source,
        expect![[r#"
            Fragment main: OriginUpperLeft
            Input in.var.UV f32x2 Location 0
            Output out.var.SV_Target f32x4 Location 0
            Uniform ResourceDescriptorHeap {0}[] Set 0, Binding 0
            Uniform counter.var.ResourceDescriptorHeap {0}[] Set 0, Binding 2
            UniformConstant ResourceDescriptorHeap Image(Unknown)[] Set 0, Binding 0
            UniformConstant SamplerDescriptorHeap Sampler[] Set 5, Binding 4
            UniformConstant indices Image(R32ui) Set 0, Binding 1
        "#]],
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
    check(
        "-T ps_6_0",
        source,
        expect![[r#"
        Fragment main: OriginUpperLeft
        Input in.var.UV f32x2 Location 0
        Output out.var.SV_Target f32x4 Location 0
        Uniform $Globals {0} Set 0, Binding 0
        UniformConstant materials[0].state Sampler Set 0, Binding 5
        UniformConstant materials[1].maps Image(Unknown)[2] Set 0, Binding 6
    "#]],
    );
}

#[test]
fn a_texture_and_its_sampler_can_be_one_descriptor() {
    let texture = "[[vk::combinedImageSampler]] Texture2D image : register(t1);";
    let source = format!(
        "{texture} [[vk::combinedImageSampler]] SamplerState state : register(s1);
        float4 main(float2 uv : UV) : SV_Target {{ return image.Sample(state, uv) + image[uv]; }}"
    );
    check(
        "-T ps_6_0 -fvk-t-shift 4 0",
        &source,
        expect![[r#"
        Fragment main: OriginUpperLeft
        Input in.var.UV f32x2 Location 0
        Output out.var.SV_Target f32x4 Location 0
        UniformConstant image SampledImage Set 0, Binding 5
    "#]],
    );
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
    check(
        "-T ps_6_0",
        source,
        expect![[r#"
        Fragment main: OriginUpperLeft
        Output out.var.SV_Target f32x4 Location 0
        PushConstant push {0 32}
        Uniform $Globals {40 32} Set 0, Binding 0
        Uniform Packed {24 16} Set 0, Binding 2
        UniformConstant attachment Image(Unknown) Set 0, Binding 4, InputAttachmentIndex 3
        UniformConstant image Image(Rg16Snorm) Set 0, Binding 3
        UniformConstant inside Image(Unknown) Set 0, Binding 1
    "#]],
    );
}

#[test]
fn reflection_names_semantics_types_and_counters() {
    let source = "
        AppendStructuredBuffer<float> list;
        float main(float a : TEXCOORD0) : SV_Target1 { list.Append(a); return a; }";
    check(
        "-T ps_6_0 -fspv-reflect -fspv-entrypoint-name=pixel",
        source,
        expect![[r#"
            Fragment pixel: OriginUpperLeft
            Input in.var.TEXCOORD0 f32 Location 0, UserSemantic TEXCOORD0
            Output out.var.SV_Target1 f32 Location 1, UserSemantic SV_Target1
            Uniform counter.var.list {0} Set 0, Binding 1
            Uniform list {0} Set 0, Binding 0, UserTypeGOOGLE appendstructuredbuffer:<float>, CounterBuffer _
        "#]],
    );
}

#[test]
fn a_buffer_that_is_passed_takes_a_counters_number() {
    let source = "
        RWStructuredBuffer<uint> passed, counted;
        void clear(RWStructuredBuffer<uint> buffer) { buffer[0] = 0; }
        [numthreads(1, 1, 1)] void main() { clear(passed); counted[0] = counted.IncrementCounter(); }";
    check(
        "-T cs_6_0",
        source,
        expect![[r#"
        GLCompute main: LocalSize 1 1 1
        Uniform counted {0} Set 0, Binding 1
        Uniform counter.var.counted {0} Set 0, Binding 3
        Uniform passed {0} Set 0, Binding 0
    "#]],
    );
}
