//! Buffers' methods, what the optimizer may assume of memory, and resources as values.

use umber_testkit::{Format, IntoValues, Resource, Sampler, Texture, values};

use super::{compute, printing, run_hidden_and_folded};

#[test]
fn raw_buffers_load_and_store_words() {
    let source = "ByteAddressBuffer In; RWByteAddressBuffer Out;
        void test() {
            uint at = N(4), size;
            put(In.Load(at)); put(In.Load2(at)); put(In.Load3(at + 4)); put(In.Load4(0)); put(In.Load<int2>(8));
            In.GetDimensions(size); put(size);
            Out.Store(0, 1); Out.Store2(at, uint2(2, 3)); Out.Store3(12, uint3(4, 5, 6));
            Out.Store4(at + 20, Out.Load4(at));
            Out.Store<float>(40, 1.5);
        }";
    let test = printing(
        source,
        values![11, [11, 12], [12, 13, 14], [10, 11, 12, 13], [12, 13], 32],
    );
    run_hidden_and_folded(
        test.bind("In", [10, 11, 12, 13, 14, 15, 16, 17])
            .expect("Out", values![[1, 2, 3, 4, 5, 6], [2, 3, 4, 5], 1.5]),
    );
}

#[test]
fn a_narrow_raw_store_keeps_its_neighbours() {
    let source = "RWByteAddressBuffer Out;
        void test() { Out.Store<uint16_t>(N(2), 9); Out.Store<uint16_t2>(N(6), uint16_t2(8, 7));
            put(uint3(Out.Load<uint16_t3>(N(2)))); }";
    let test = printing(source, [9, 3, 8])
        .flags("-enable-16bit-types")
        .bind("Out", [1u16, 2, 3, 4, 5, 6]);
    run_hidden_and_folded(test.expect("Out", [1u16, 9, 3, 8, 7, 6]));
}

#[test]
fn structured_buffers_know_their_size() {
    let source = "struct S { float2 a; uint b, c; }; StructuredBuffer<S> In;
        void test() { uint count, stride; In.GetDimensions(count, stride); put(count); put(stride);
            put(In.Load(N(1)).b); }";
    printing(source, [3, 16, 6])
        .bind("In", (0..12).collect::<Vec<i32>>())
        .run();
}

#[test]
fn typed_buffers_convert_their_texels() {
    let source = "Buffer<float4> Colors; Buffer<int> Numbers; RWBuffer<float2> Out;
        void test() {
            uint count; Colors.GetDimensions(count); put(count); Out.GetDimensions(count); put(count);
            put(Colors[N(1)]); put(Numbers.Load(N(1)));
            Out[0] = Out[1].yx; Out[1] += 10;
        }";
    printing(source, values![2, 2, [1.0, 0.0, 0.2, 1.0], -6])
        .bind(
            "Colors",
            Resource::Texels(
                Format::R8G8B8A8_UNORM,
                [0u8, 0, 0, 0, 255, 0, 51, 255].into_values(),
            ),
        )
        .bind(
            "Numbers",
            Resource::Texels(Format::R32_SINT, values![5, -6]),
        )
        .bind(
            "Out",
            Resource::Texels(Format::R32G32_SFLOAT, values![1.0, 2.0, 3.0, 4.0]),
        )
        .expect("Out", [4.0, 3.0, 13.0, 14.0])
        .within(1e-6)
        .run();
}

#[test]
fn counters() {
    let source = "RWStructuredBuffer<int> Counted, Lowered; AppendStructuredBuffer<float2> Sink;
        ConsumeStructuredBuffer<float2> Source;
        uint take(RWStructuredBuffer<int> from) { return from.IncrementCounter(); }
        void test() {
            put(Counted.IncrementCounter()); put(take(Counted)); put(Lowered.DecrementCounter());
            Sink.Append(Source.Consume()); Sink.Append(Source.Consume() * 10);
        }";
    printing(source, [5, 6, 6])
        .bind("Counted", [0])
        .bind("counter.var.Counted", [5])
        .bind("Lowered", [0])
        .bind("counter.var.Lowered", [7])
        .bind("Source", [1.0, 2.0, 3.0, 4.0, 5.0, 6.0])
        .bind("counter.var.Source", [3])
        .bind("counter.var.Sink", [0])
        .expect("Sink", [5.0, 6.0, 30.0, 40.0])
        .expect("counter.var.Counted", [7])
        .expect("counter.var.Lowered", [6])
        .expect("counter.var.Source", [1])
        .expect("counter.var.Sink", [2])
        .run();
}

#[test]
fn a_load_sees_each_store_that_may_reach_it() {
    let source = "RWStructuredBuffer<int2> A;
        void poke(int at) { A[at].y++; }
        void test() {
            int i = N(1), j = N(1);
            put(A[i].x); A[j].x = 5; put(A[i].x);
            put(A[1].y); if (i == j) poke(j); put(A[1].y);
            for (int k = 0; k < 2 * i; k++) { put(A[1].y); A[j] += 10; }
            A[0] = 1; put(A[i - 1].x); A[0] = 2;
        }";
    let test = printing(source, [3, 5, 4, 5, 5, 15, 1]).bind("A", [1, 2, 3, 4]);
    run_hidden_and_folded(test.expect("A", [2, 2, 25, 25]));
}

#[test]
fn threads_write_different_lanes_of_one_vector() {
    compute(
        "RWStructuredBuffer<uint4> Out; groupshared uint4 staged;
        [numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) {
            Out[0][id] = id + 1; staged[id] = id + 5;
            if (id < 2) { if (id == 0) Out[1].wx = uint2(9, 10); else Out[1].yz = uint2(11, 12); }
            GroupMemoryBarrierWithGroupSync();
            if (id == 0) Out[2] = staged;
        }",
    )
    .expect("Out", [[1, 2, 3, 4], [10, 11, 12, 9], [5, 6, 7, 8]])
    .run();
}

#[test]
fn barriers_order_a_prefix_sum() {
    for (storage, barrier) in [
        (
            "groupshared uint sums[64];",
            "GroupMemoryBarrierWithGroupSync",
        ),
        (
            "globallycoherent RWStructuredBuffer<uint> sums;",
            "DeviceMemoryBarrierWithGroupSync",
        ),
        (
            "groupshared uint sums[64];",
            "AllMemoryBarrierWithGroupSync",
        ),
    ] {
        compute(&format!(
            "{storage} RWStructuredBuffer<uint> Out;
            [numthreads(64, 1, 1)] void main(uint id : SV_GroupIndex) {{
                sums[id] = id;
                [unroll] for (uint step = 1; step < 64; step *= 2) {{
                    {barrier}();
                    uint before = id >= step ? sums[id - step] : 0;
                    {barrier}();
                    sums[id] += before;
                }}
                {barrier}();
                Out[id] = sums[id ^ 63];
            }}"
        ))
        .bind("sums", [0; 64])
        .expect(
            "Out",
            (0..64).rev().map(|n| n * (n + 1) / 2).collect::<Vec<i32>>(),
        )
        .run();
    }
}

#[test]
fn resources_are_locals_parameters_members_and_results() {
    let source = "RWStructuredBuffer<int> A, B; Texture2D<float> Picture; SamplerState Nearest;
        struct Material { Texture2D<float> picture; SamplerState filter; float scale;
            float at(float2 uv) { return scale * picture.SampleLevel(filter, uv, 0); } };
        static RWStructuredBuffer<int> chosen = B;
        RWStructuredBuffer<int> first() { return A; }
        void choose(out RWStructuredBuffer<int> result) { result = B; }
        void add(RWStructuredBuffer<int> to, int amount) { to[0] += amount; }
        void test() {
            RWStructuredBuffer<int> local = first(); add(local, 1);
            choose(local); add(local, 10); add(chosen, 20);
            RWStructuredBuffer<int> both[2] = { A, B };
            [unroll] for (int i = 0; i < 2; i++) add(both[i], 100 << i);
            Material material = { Picture, Nearest, N(2) }; put(material.at(float2(0.75, 0.5)));
        }";
    let picture = Texture::new(Format::R32_SFLOAT, &[2, 1]).fill(|texel| texel.x as f32 + 3.0);
    let test = printing(source, [8.0])
        .bind("Picture", picture)
        .bind("Nearest", Sampler::NEAREST);
    run_hidden_and_folded(
        test.bind("A", [0])
            .bind("B", [0])
            .expect("A", [101])
            .expect("B", [230]),
    );
}

#[test]
fn arrays_of_resources() {
    let source = "struct S { int value; };
        ConstantBuffer<S> Constants[2]; RWStructuredBuffer<int> Lists[2]; [[vk::binding(0, 1)]] ByteAddressBuffer Raw[];
        void test() {
            int i = N(1);
            put(Constants[i].value); put(Constants[0].value); put(Raw[i + 1].Load(0));
            Lists[i][Lists[i].IncrementCounter()] = Lists[0][0];
        }";
    let test = printing(source, [2, 1, 7])
        .bind("Constants[0]", [1])
        .bind("Constants[1]", [2])
        .bind("Raw[2]", [7]);
    let test = test
        .bind("Lists[0]", [3])
        .bind("Lists[1]", [4, 5])
        .bind("counter.var.Lists[1]", [1]);
    run_hidden_and_folded(
        test.expect("Lists[1]", [4, 3])
            .expect("counter.var.Lists[1]", [2]),
    );
}

#[test]
fn each_thread_may_index_another_resource() {
    let mut test = compute(
        "StructuredBuffer<int> Lists[4]; RWStructuredBuffer<int> Out;
        int head(StructuredBuffer<int> list) { return list[0]; }
        [numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) {
            Out[id] = head(Lists[NonUniformResourceIndex(3 - id)]); }",
    );
    for index in 0..4 {
        test = test.bind(&format!("Lists[{index}]"), [10 * index]);
    }
    test.expect("Out", [30, 20, 10, 0]).run();
}

#[test]
fn descriptor_heaps() {
    let source = "void test() {
        StructuredBuffer<float> list = ResourceDescriptorHeap[N(2)];
        Texture2D<float> picture = ResourceDescriptorHeap[N(0)];
        SamplerState filter = SamplerDescriptorHeap[N(1)];
        put(list[1]); put(picture.SampleLevel(filter, 0.5, 0));
    }";
    let picture = Texture::new(Format::R32_SFLOAT, &[2, 1]).fill(|texel| texel.x as f32);
    let test = printing(source, [6.0, 0.5]).bind("ResourceDescriptorHeap[0]", picture);
    run_hidden_and_folded(
        test.bind("ResourceDescriptorHeap[2]", [5.0, 6.0])
            .bind("SamplerDescriptorHeap[1]", Sampler::LINEAR),
    );
}
