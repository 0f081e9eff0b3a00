//! The intrinsics that compute a value from values.

use std::f32::consts::FRAC_1_SQRT_2;

use umber_testkit::{f16, values};

use super::table::{F16, F32, F64, FLOATS, I32, INTEGERS, Kind, Table, U32};
use super::{check, compute, printing, run_hidden_and_folded};

/// What drivers' approximations are allowed, for `half` and `float`.
const APPROXIMATE: [f64; 3] = [2e-2, 1e-3, 0.0];
const ROUNDED: [f64; 3] = [4e-3, 1e-6, 1e-14];

#[test]
fn rounding() {
    for ty in [F16, F32] {
        Table::new(
            ty,
            &[0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.25, -1.75, 3.0, 1000.5],
        )
        .op("floor(a)", |[a]| a.floor())
        .op("ceil(a)", |[a]| a.ceil())
        .op("trunc(a)", |[a]| a.trunc())
        .op("round(a)", |[a]| a.round_ties_even())
        .op("frac(a)", |[a]| a - a.floor())
        .run();
    }
}

#[test]
fn float_ranges_and_signs() {
    for ty in FLOATS {
        Table::new(ty, &[0.0, 1.0, 0.25, -7.5, 100.0])
            .op("abs(a)", |[a, _]| a.abs())
            .op("saturate(a)", |[a, _]| a.clamp(0.0, 1.0))
            .op_to(
                I32,
                "sign(a)",
                |[a, _]| if a == 0.0 { 0.0 } else { a.signum() },
            )
            .op("min(a, b)", |[a, b]| a.min(b))
            .op("max(a, b)", |[a, b]| a.max(b))
            .run();
    }
}

#[test]
fn min_and_max_drop_a_nan() {
    Table::new(F32, &[f64::NAN, 1.0, -2.0, f64::INFINITY])
        .op("min(a, b)", |[a, b]| a.min(b))
        .op("max(a, b)", |[a, b]| a.max(b))
        .run();
}

#[test]
fn float_classes() {
    for ty in [F16, F32] {
        Table::new(ty, &[0.0, -1.5, f64::NAN, f64::INFINITY, f64::NEG_INFINITY])
            .op_to(U32, "isnan(a)", |[a]| a.is_nan())
            .op_to(U32, "isinf(a)", |[a]| a.is_infinite())
            .op_to(U32, "isfinite(a)", |[a]| a.is_finite())
            .run();
    }
}

#[test]
fn trigonometry() {
    for ty in [F16, F32] {
        let unit = |a: f64| (a.abs() <= 1.0).then_some(a);
        Table::new(ty, &[0.0, 0.25, -0.75, 1.0, -1.0, 2.5])
            .op("sin(a)", |[a]| a.sin())
            .op("cos(a)", |[a]| a.cos())
            .op("tan(a)", |[a]| a.tan())
            .op("asin(a)", |[a]| unit(a).map(f64::asin))
            .op("acos(a)", |[a]| unit(a).map(f64::acos))
            .op("atan(a)", |[a]| a.atan())
            .op("sinh(a)", |[a]| a.sinh())
            .op("cosh(a)", |[a]| a.cosh())
            .op("tanh(a)", |[a]| a.tanh())
            .op("degrees(a)", |[a]| a.to_degrees())
            .op("radians(a)", |[a]| a.to_radians())
            .within(APPROXIMATE)
            .run();
    }
}

#[test]
fn exponentials_and_roots() {
    for ty in [F16, F32] {
        Table::new(ty, &[1.0, 0.125, 2.0, 9.5])
            .op("exp(-a)", |[a]| (-a).exp())
            .op("exp2(a)", |[a]| a.exp2())
            .op("log(a)", |[a]| a.ln())
            .op("log2(a)", |[a]| a.log2())
            .op("log10(a)", |[a]| a.log10())
            .op("sqrt(a)", |[a]| a.sqrt())
            .op("rsqrt(a)", |[a]| a.sqrt().recip())
            .op("rcp(a)", |[a]| a.recip())
            .within(APPROXIMATE)
            .run();
    }
}

#[test]
fn functions_of_two_floats() {
    for ty in [F16, F32] {
        Table::new(ty, &[0.0, 1.0, 2.0, 0.5, -1.0, 3.0])
            .op("pow(a, b)", |[a, b]| (a > 0.0).then(|| a.powf(b)))
            .op("atan2(a, b)", |[a, b]| {
                (a != 0.0 || b > 0.0).then(|| a.atan2(b))
            })
            .op("ldexp(a, b)", |[a, b]| a * b.exp2())
            .op("step(a, b)", |[a, b]| b >= a)
            .within(APPROXIMATE)
            .run();
    }
}

#[test]
fn functions_of_three_floats() {
    let edges = [0.0, 1.0, -2.5, 0.25];
    let smooth = |t: f64| t * t * (3.0 - 2.0 * t);
    for ty in [F16, F32] {
        Table::new(ty, &edges)
            .op("mad(a, b, c)", |[a, b, c]| a * b + c)
            .op("lerp(a, b, c)", |[a, b, c]| a + (b - a) * c)
            .op("clamp(a, b, c)", |[a, b, c]| {
                (b <= c).then(|| a.clamp(b, c))
            })
            .op("smoothstep(a, b, c)", |[a, b, c]| {
                (a < b).then(|| smooth(((c - a) / (b - a)).clamp(0.0, 1.0)))
            })
            .within(ROUNDED)
            .run();
    }
    Table::new(F64, &edges)
        .op("fma(a, b, c)", |[a, b, c]| a * b + c)
        .run();
}

#[test]
fn integer_ranges_and_signs() {
    for ty in INTEGERS {
        let mut table = Table::new(ty, &[0, 5, ty.wrap(-7), ty.max()])
            .op("min(a, b)", |[a, b, _]| a.min(b))
            .op("max(a, b)", |[a, b, _]| a.max(b))
            .op("clamp(a, b, c)", |[a, b, c]| {
                (b <= c).then(|| a.clamp(b, c))
            })
            .op("mad(a, b, c)", |[a, b, c]| {
                a.wrapping_mul(b).wrapping_add(c)
            });
        if ty.kind == Kind::Signed {
            table = table.op("abs(a)", |[a, ..]| a.abs());
        }
        table.op_to(I32, "sign(a)", |[a, ..]| a.signum()).run();
    }
}

#[test]
fn bit_counts_and_searches() {
    for ty in INTEGERS {
        let mut edges = ty.edges();
        edges.extend([ty.max(), ty.wrap(0x30_0000_0600), ty.wrap(0x30_0000_0000)]);
        let position = |found: Option<u32>| found.map_or(-1, i128::from);
        // In a negative number, the search is for the highest bit that is clear.
        let highest = |a: i128| position(a.max(!a).checked_ilog2());
        Table::new(ty, &edges)
            .op_to(U32, "countbits(a)", |[a]| {
                i128::from(ty.pattern(a).count_ones())
            })
            .op_to(U32, "firstbitlow(a)", |[a]| {
                position((a != 0).then(|| a.trailing_zeros()))
            })
            .op_to(U32, "firstbithigh(a)", |[a]| highest(a))
            .op("reversebits(a)", |[a]| {
                i128::from(ty.pattern(a).reverse_bits() >> (64 - ty.bits))
            })
            .run();
    }
}

#[test]
fn geometry() {
    let source = "void test() {
        float3 a = N(float3(1, 2, 2)), b = N(float3(4, -2, 2)), up = N(float3(0, 1, 0));
        put(dot(a, b)); put(dot(a.x, b.y)); put(dot(int3(a), int3(b))); put(dot(uint2(a.xy), uint2(3, 4)));
        put(cross(a, b)); put(length(a)); put(length(b.y)); put(distance(a, b)); put(normalize(a));
        put(reflect(b, up)); put(faceforward(up, a, up)); put(faceforward(up, b, up));
        float3 slant = normalize(float3(a.x, -1, 0));
        put(refract(slant, up, 1.0)); put(refract(slant, up, 2.0));
        put(dst(float4(a, 5), float4(b, 6))); put(lit(a.x, 0.5, a.y)); put(lit(-a.x, 0.5, a.y));
    }";
    let expected = values![
        values![4.0, -2.0, 4, 11],
        [
            8.0,
            6.0,
            -10.0,
            3.0,
            2.0,
            5.0,
            1.0 / 3.0,
            2.0 / 3.0,
            2.0 / 3.0
        ],
        [4.0, 2.0, 2.0, 0.0, -1.0, 0.0, 0.0, 1.0, 0.0],
        [FRAC_1_SQRT_2, -FRAC_1_SQRT_2, 0.0, 0.0, 0.0, 0.0],
        [1.0, -4.0, 2.0, 6.0, 1.0, 1.0, 0.25, 1.0, 1.0, 0.0, 0.0, 1.0],
    ];
    run_hidden_and_folded(printing(source, expected).within(1e-5));
}

#[test]
fn results_through_out_parameters() {
    let source = "void test() {
        float2 x = N(float2(2.75, -0.375)), whole, exponent; int truncated; float s, c;
        put(modf(x, whole)); put(whole); put(modf(x.x, truncated)); put(truncated);
        put(frexp(x.x, exponent.x)); put(exponent.x);
        sincos(x.x, s, c); put(s); put(c);
        sincos(x.y, x.x, x.y); put(x);
    }";
    let (first, second) = (2.75f32.sin_cos(), (-0.375f32).sin_cos());
    let expected = values![
        [0.75, -0.375, 2.0, 0.0, 0.75],
        2,
        0.6875,
        2.0,
        first.0,
        first.1,
        second.0,
        second.1
    ];
    run_hidden_and_folded(printing(source, expected).within(1e-4));
}

#[test]
fn any_and_all_take_each_shape() {
    check(
        "void test() {
            float3 some = N(float3(0, 0.5, 0)); int2x2 full = int2x2(N(1), 2, 3, 4);
            put(any(some)); put(all(some)); put(any(some.xz)); put(all(some.y)); put(all(some < 1));
            put(all(full)); put(all(full - 4)); put(any(full > 3)); put(any(full > 4));
        }",
        [true, false, false, true, true, true, false, true, false],
    );
}

#[test]
fn bit_casts() {
    let [low, high] = [1.1f64.to_bits() as u32, (1.1f64.to_bits() >> 32) as u32];
    check(
        "void test() {
            put(asuint(N(float2(1, -2)))); put(asfloat(N(0x40400000))); put(asint(N(0xfffffffeu)));
            uint low, high; asuint(N(0) + 1.1L, low, high); put(low); put(high);
            put(float(asdouble(uint(N(0)), 0x40040000u)));
            put(f32tof16(N(float2(1.5, -65504)))); put(f16tof32(N(uint2(0xabcdc000, 0x3555))));
        }",
        values![
            1.0,
            -2.0,
            3.0,
            -2,
            low,
            high,
            2.5,
            0x3e00,
            0xfbff,
            -2.0,
            f16::from_bits(0x3555).to_f32()
        ],
    );
}

#[test]
fn sixteen_bit_casts() {
    let source = "void test() {
        half2 h = half2(N(1.5), N(-2));
        put(uint2(asuint16(h))); put(int(asint16(h.y))); put(float(asfloat16(uint16_t(N(0x4200)))));
        put(dot2add(h, half2(2, 4), 0.25));
    }";
    let expected = values![0x3e00, 0xc000, -0x4000, 3.0, -4.75];
    run_hidden_and_folded(printing(source, expected).flags("-enable-16bit-types"));
}

#[test]
fn packed_bytes() {
    let source = "void test() {
        int4 wide = N(int4(1, -2, 300, -300)); uint bytes = N(0x80ff7f01u);
        put(uint(pack_u8(uint4(wide)))); put(uint(pack_s8(wide)));
        put(uint(pack_clamp_u8(wide))); put(uint(pack_clamp_s8(wide))); put(uint(pack_clamp_s8(int16_t4(wide))));
        put(unpack_u8u32(uint8_t4_packed(bytes))); put(unpack_s8s32(int8_t4_packed(bytes)));
        put(uint4(unpack_u8u16(uint8_t4_packed(bytes)))); put(int4(unpack_s8s16(int8_t4_packed(bytes))));
        put(dot4add_u8packed(bytes, 0x01020304u, 10u)); put(dot4add_i8packed(bytes, 0x01020304u, 10));
    }";
    let unpacked = [[1, 127, 255, 128], [1, 127, -1, -128]];
    let expected = values![
        [
            0xd42c_fe01u32,
            0xd42c_fe01,
            0x00ff_0001,
            0x807f_fe01,
            0x807f_fe01
        ],
        [unpacked, unpacked],
        [10 + 4 + 381 + 510 + 128, 10 + 4 + 381 - 2 - 128],
    ];
    run_hidden_and_folded(printing(source, expected).flags("-enable-16bit-types"));
}

#[test]
fn rare_integer_intrinsics() {
    // Each lane of `msad4` slides one byte further, and skips the reference's zero byte.
    let (reference, source) = ([10, 0, 30, 200], [1, 2, 3, 4, 5, 6, 7, 8i32]);
    let difference = |lane: usize| {
        [0, 2, 3]
            .map(|at| (reference[at] - source[lane + at]).abs())
            .iter()
            .sum::<i32>()
    };
    check(
        "void test() {
            put(msad4(N(0xc81e000au), uint2(0x04030201, 0x08070605), uint4(0, 1000, 2000, 3000)));
            put(AddUint64(N(uint2(0xffffffff, 1)), uint2(2, 3)));
            put(D3DCOLORtoUBYTE4(N(float4(0, 0.5, 1, 0.25))));
        }",
        values![
            [0, 1, 2, 3].map(|lane| difference(lane) + 1000 * lane as i32),
            [1, 5],
            [255, 127, 0, 63]
        ],
    );
}

#[test]
fn compute_system_values() {
    let mut expected = Vec::new();
    for index in 0..48 {
        let [x, y, z] = [index % 4, index / 4 % 3, index / 12];
        let thread = [x % 2, y, z % 2];
        expected.push(values![
            x,
            y,
            z,
            [x / 2, 0, z / 2],
            thread,
            thread[0] + 2 * y + 6 * thread[2]
        ]);
    }
    super::shader(
        "struct Ids { uint3 global, group, local; uint index; };
        struct Inputs { uint3 group : SV_GroupID; uint index : SV_GroupIndex; };
        RWByteAddressBuffer Out;
        [numthreads(2, 3, 2)] void main(uint3 id : SV_DispatchThreadID, int3 local : SV_GroupThreadID, Inputs inputs) {
            Ids ids = { id, inputs.group, local, inputs.index };
            Out.Store<Ids>(40 * (id.x + 4 * id.y + 12 * id.z), ids);
        }",
    )
    .dispatch("main", [2, 1, 2])
    .expect("Out", expected)
    .run();
}

#[test]
fn derivatives_in_a_compute_shader() {
    compute(
        "RWStructuredBuffer<float2> Out;
        [numthreads(2, 2, 1)] void main(uint2 id : SV_GroupThreadID) {
            float value = 3.0 * id.x + 5.0 * id.y;
            Out[id.x + 2 * id.y] = float2(ddx(value), ddy(value));
        }",
    )
    .vulkan("vulkan1.1")
    .expect("Out", [[3.0, 5.0]; 4])
    .run();
}
