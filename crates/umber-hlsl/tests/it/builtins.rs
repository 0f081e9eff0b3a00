//! Intrinsics and objects: the types of calls, their folded values, and their refusals.

use umber_hlsl::{Options, Profile};
use umber_types::Stage;

use crate::{check, check_with};

fn profile(stage: Stage, model: u8) -> Options {
    let stage = Some(stage);
    Options {
        profile: Profile { stage, model },
        ..Options::default()
    }
}

fn native_16bit() -> Options {
    Options {
        native_16bit: true,
        ..Options::default()
    }
}

#[test]
fn arguments_share_a_scalar_and_a_shape() {
    check(
        "void f(half h, int i, uint u, bool b, float3 v, float4 w, min16float m, int2x3 a, double d) {
            TYPE(max(h, 1), half); TYPE(max(i, u), uint); TYPE(max(i, 1.5), float); TYPE(min(m, 2), min16float);
            TYPE(sqrt(i), float); TYPE(abs(b), float); TYPE(saturate(d), double);
            TYPE(clamp(v, 0, 1), float3); TYPE(lerp(0, 1, v), float3); TYPE(step(a, 1), float2x3);
            TYPE(sign(v), int3); TYPE(isnan(a), bool2x3); TYPE(countbits(i), uint); TYPE(asuint(w), uint4);
            TYPE(dot(v, 1), float); TYPE(length(i), float); TYPE(transpose(a), int3x2); TYPE(cross(v, 1), float3);
            TYPE(select(v > 0, i, u), uint3); TYPE(and(b, v), bool3); TYPE(WaveActiveSum(1), int);
            float3 cut = lerp(v, /*warning: drops components*/w, 0.5);
            float narrowed = sin(/*warning: may lose data*/d);
            half chosen = select(b, 1.0, 2.0);
        }",
    );
}

#[test]
fn mul_takes_each_pair_of_shapes() {
    check(
        "void f(float s, float2 v, float3 w, float2x3 a, int3x4 b, float2x1 c, float1x3 r) {
            TYPE(mul(s, v), float2); TYPE(mul(a, 2), float2x3); TYPE(mul(v, v), float); TYPE(mul(v, a), float3);
            TYPE(mul(a, w), float2); TYPE(mul(a, b), float2x4); TYPE(mul(c, r), float2x3); TYPE(mul(r, w), float1);
            float3 cut = mul(/*warning: drops components*/w, a);
        }
        IS(all(mul(int2(1, 2), int2x3(1, 2, 3, 4, 5, 6)) == int3(9, 12, 15)));
        IS(all(mul(int2x3(1, 2, 3, 4, 5, 6), int3(1, 0, 2)) == int2(7, 16)));
        IS(all(mul(int2x1(1, 2), int1x2(3, 4)) == int2x2(3, 4, 6, 8)));
        IS(all(mul(int1x2(1, 2), int2x2(1, 2, 3, 4)) == int1x2(7, 10)));
        IS(all(mul(2, int2x2(1, 2, 3, 4)) == int2x2(2, 4, 6, 8)));",
    );
}

#[test]
fn calls_with_constant_arguments_fold() {
    check(
        "float table[max(2, countbits(7u))];
        IS(sizeof(table) == 12); IS(abs(-3) == 3); IS(sign(-2.5) == -1); IS(sign(7u) == 1); IS(mad(2, 3, 4) == 10);
        IS(rcp(4.0) == 0.25); IS(ldexp(3.0, 2.0) == 12); IS(abs(degrees(3.14159265) - 180) < 1e-4);
        IS(abs(log10(1000.0) - 3) < 1e-5); IS(fmod(-7.0, 4.0) == -3); IS(round(2.5) == 2);
        IS(isfinite(1.0f) && !isfinite(asfloat(0x7f800000))); IS(isnormal(1.0f) && !isnormal(asfloat(1)));
        IS(asuint(1.0) == 0x3f800000); IS(asint(0xffffffff) == -1); IS(asdouble(0u, 0x40000000u) == 2);
        IS(f32tof16(1.0) == 0x3c00); IS(f16tof32(0xffffc000) == -2); IS(firstbithigh(-1) == 0xffffffff);
        IS(all(dst(float4(1, 2, 3, 4), float4(5, 6, 7, 8)) == float4(1, 12, 3, 8)));
        IS(all(lit(0.5, 2.0, 3.0) == float4(1, 0.5, 8, 1))); IS(all(lit(-1.0, 2.0, 3.0) == float4(1, 0, 0, 1)));
        IS(all(D3DCOLORtoUBYTE4(float4(1, 0.5, 0, 1)) == int4(0, 127, 255, 255)));
        IS(all(AddUint64(uint2(0xffffffff, 1), uint2(2, 3)) == uint2(1, 5)));
        IS(all(unpack_s8s32(0x80ff7f01) == int4(1, 127, -1, -128)));
        IS(all(unpack_u8u32(0x80ff7f01) == uint4(1, 127, 255, 128)));
        IS((uint)pack_u8(int4(1, 258, -1, 4)) == 0x04ff0201);
        IS((uint)pack_clamp_s8(int4(1, 258, -1, -200)) == 0x80ff7f01);
        IS((uint)pack_clamp_u8(int4(1, 258, -1, 4)) == 0x0400ff01);
        IS(dot4add_i8packed(0x000002ff, 0x00000305, 10) == 11);
        IS(all(msad4(0xa100b2c3, uint2(0xd7b0c372, 0x4f57c2a3), uint4(1, 2, 3, 4)) == uint4(153, 6, 92, 113)));",
    );
}

#[test]
fn declared_functions_get_the_calls_that_an_intrinsic_cannot_take() {
    check(
        "struct S { int x; };
        S mul(S a, float3 b) { return a; }
        bool select(bool c, S a, S b) { return c; }
        bool abs(int x) { return true; }
        void f(S s, int i) {
            TYPE(mul(s, 1), S); TYPE(mul(i, i), int); TYPE(select(true, s, s), bool);
            int j = /*warning: calls the intrinsic*/abs(i);
        }",
    );
}

#[test]
fn wrong_arguments_are_named() {
    check(
        "struct S { int x; };
        void f(float x, float2 v, float2x2 m, int64_t l, int i, S s, const float c, uint3 u) {
            /*error: can't take 2 arguments; it is called as `lerp(a, b, t)`*/lerp(x, x);
            abs(/*error: needs a scalar, a vector or a matrix for `x`, not `S`*/s);
            cross(/*error: needs a vector of 3 components for `a`, not `float2`*/v, v);
            max(v, /*error: needs a scalar or a vector for `b`*/m);
            length(/*error: needs a scalar or a vector*/m);
            transpose(/*error: needs a matrix*/v);
            asfloat(/*error: needs `float`, `int` or `uint`*/l);
            fma(/*error: needs `double`*/x, 1, 1);
            WaveActiveBitOr(/*error: needs `uint` or `uint64_t`*/i);
            AddUint64(/*error: two or four components*/u, u);
            msad4(1, 2, /*error: needs `uint4` for `sums`*/u);
            WaveReadLaneAt(x, /*error: needs `uint` for `lane`, not `uint3`*/u);
            mul(x, /*error: not `S`*/s);
            sincos(x, x, /*error: it is `const`*/c);
            /*error: takes no template arguments*/abs<float>(x);
            /*error: needs `-enable-16bit-types`*/unpack_u8u16(1);
            printf(\"%d\", /*error: prints scalars and vectors*/m);
            Barrier(/*error: a constant made of `MEMORY_TYPE_FLAG`*/i, GROUP_SYNC);
        }",
    );
}

#[test]
fn atomics_need_shared_integers() {
    check(
        "groupshared uint counts[4]; groupshared float level; static uint own;
        RWTexture2D<int> plain; RWTexture2D<uint2> pairs; StructuredBuffer<uint> fixed;
        void through(inout uint target) { InterlockedAdd(target, 1); }
        void f(uint copy) {
            uint local; float old;
            InterlockedMin(counts[1], 1, local); InterlockedOr(plain[0], 1); InterlockedExchange(level, 1, old);
            InterlockedAdd(/*error: an integer of 32 or 64 bits*/level, 1);
            InterlockedAdd(/*error: neither `groupshared` nor*/own, 1);
            InterlockedAdd(/*error: neither `groupshared` nor*/local, 1);
            InterlockedAdd(/*error: neither `groupshared` nor*/copy, 1);
            InterlockedAdd(pairs[0]./*error: element is a vector*/x, 1);
            InterlockedAdd(fixed/*error: read-only*/[0], 1);
        }",
    );
}

#[test]
fn objects_check_their_template_arguments() {
    check(
        "struct S { float x; }; struct R { Texture2D t; };
        IS(std::is_same<Texture2D, Texture2D<float4> >::value);
        /*error: neither a scalar nor a vector*/Texture2D<S> a;
        /*error: neither a scalar nor a vector*/RWBuffer<float2x2> b;
        /*error: more than 16 bytes*/Buffer<double3> c;
        /*error: takes one template argument*/StructuredBuffer d;
        /*error: takes one template argument*/RWTexture2D j;
        /*error: holds a resource*/StructuredBuffer<R> e;
        /*error: must be a struct*/ConstantBuffer<float4> f;
        /*error: takes no template arguments*/ByteAddressBuffer<uint> g;
        void h(/*error: at most 32*/InputPatch<S, 33> patch) {}
        void i(vk::/*error: power of two*/BufferPointer<S, 3> pointer) {}",
    );
}

#[test]
fn methods_follow_the_object() {
    check(
        "Texture2DArray<float2> layers; TextureCube cube; Texture2DMS<int> samples; RWTexture3D<uint> volume;
        vk::SampledTexture2D<float> combined; RWByteAddressBuffer bytes; SamplerState plain; SamplerComparisonState compares;
        struct S { float3x2 m; }; struct R { Texture2D t; };
        void f(float2 uv, float3 uvw, uint status) {
            TYPE(layers.Sample(plain, uvw, int2(1, 1), 0, status), float2); TYPE(cube.Sample(plain, uvw, 0, status), float4);
            TYPE(layers.GatherGreen(plain, uvw, 0, 1, 2, 3), float4); TYPE(layers.SampleCmp(compares, uvw, 0), float);
            TYPE(combined.SampleLevel(uv, 0), float); TYPE(samples.Load(0, 1), int); TYPE(bytes.Load<S>(0), S);
            float2 texel = layers.mips[1][uint3(0, 0, 0)] + samples.sample[1][uint2(0, 0)];
            volume.GetDimensions(uv.x, uv.y, status);
            layers.Sample(plain, /*error: needs `float3` for `location`, not `float2`*/uv);
            layers.Sample(/*error: needs `SamplerState`*/compares, uvw);
            cube./*error: has no method `Load`*/Load(0);
            cube/*error: can't be indexed*/[0];
            volume./*error: has no member `mips`*/mips;
            layers./*error: did you mean `SampleLevel`*/SampleLeveL(plain, uvw, 0);
            volume./*error: `GetDimensions(out width, out height, out depth)`*/GetDimensions(status);
            bytes./*error: holds a resource*/Load<R>(0);
            layers/*error: read-only*/[uint3(0, 0, 0)] = 1;
        }",
    );
}

#[test]
fn sixteen_bit_functions_keep_their_width() {
    check_with(
        &native_16bit(),
        "void f(half h, uint16_t u, float x) {
            TYPE(sin(h), half); TYPE(reversebits(u), uint16_t); TYPE(asuint16(h), uint16_t); TYPE(dot2add(h, h, 0), float);
            asuint16(/*error: needs `float16_t`, `int16_t` or `uint16_t`*/x);
        }
        IS(asfloat16(0x4000) == 2); IS(all(unpack_s8s16(0xff) == int16_t4(-1, 0, 0, 0)));",
    );
}

#[test]
fn availability_counts_only_where_an_entry_point_reaches() {
    check_with(
        &profile(Stage::Vertex, 4),
        "void unused() { abort(); clip(ddx(1)); }
        void main() {
            /*error: is for pixel shaders*/clip(1);
            /*error: needs shader model 6.5*/WaveMatch(1);
            /*error: no counterpart in SPIR-V*/abort();
        }",
    );
    check_with(
        &profile(Stage::Pixel, 6),
        "Texture2D<uint> integers; SamplerState plain;
        void main() { integers./*error: before shader model 6.7*/Sample(plain, 0); }",
    );
}

#[test]
fn device_pointers_convert_only_by_casts() {
    check(
        "struct Base { int x; }; struct Derived : Base { int y; };
        void f(vk::BufferPointer<Derived, 16> p, uint64_t address, uint bytes) {
            TYPE(vk::static_pointer_cast<Base>(p), vk::BufferPointer<Base, 16>);
            p = vk::BufferPointer<Derived, 16>(address); address = (uint64_t)p; p.Get().y = 1;
            p = /*error: a cast can do it*/address;
            vk::/*error: is not a base of*/static_pointer_cast<int>(p);
            vk::/*error: can't raise*/reinterpret_pointer_cast<int, 32>(p);
            vk::RawBufferLoad<float>(address, /*error: a constant power of two*/bytes);
            vk::ReadClock(/*error: a clock's scope*/bytes);
        }",
    );
}

#[test]
fn inline_spirv_checks_its_operands() {
    check(
        "[[vk::ext_instruction(61)]] float load([[vk::ext_reference]] float pointer, [[vk::ext_literal]] uint access);
        typedef vk::/*error: must be a type*/SpirvOpaqueType<21, 8, 0> Byte;
        typedef vk::/*error: no function before this*/ext_type<1> Unknown;
        void f(float x, uint access) {
            load(x, 0);
            load(/*error: needs a variable*/1.0, 0);
            load(x, /*error: must be a constant*/access);
        }",
    );
}
