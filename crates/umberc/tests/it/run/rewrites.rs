//! What SPIR-V or Vulkan lacks, and the back end makes of other things.

use super::compute;

const WIDE: [u64; 8] = [
    0,
    1,
    1 << 31,
    1 << 32,
    1 << 63,
    u64::MAX,
    0x0123_4567_89ab_cdef,
    0xffff_fff0_0000_0100,
];

/// One thread for each input `x`, which writes `results` one after another.
fn each(ty: &str, count: usize, results: &[&str]) -> umber_testkit::Test {
    let store = |(n, result)| format!("Out[{} * i + {n}] = {result};\n", results.len());
    let stores: String = results.iter().enumerate().map(store).collect();
    compute(&format!(
        "StructuredBuffer<{ty}> In; RWStructuredBuffer<uint> Out;
        [numthreads({count}, 1, 1)] void main(uint i : SV_GroupIndex) {{ {ty} x = In[i];\n{stores} }}"
    ))
}

/// The bit count, the lowest and highest set bit, the highest below the sign, and the reversed halves.
fn bits_of(x: u64, width: u32) -> [u32; 6] {
    let highest = |x: u64| x.checked_ilog2().unwrap_or(u32::MAX);
    let lowest = if x == 0 { u32::MAX } else { x.trailing_zeros() };
    let magnitude = if x >> (width - 1) == 1 {
        x ^ u64::MAX >> (64 - width)
    } else {
        x
    };
    let reversed = x.reverse_bits() >> (64 - width);
    [
        x.count_ones(),
        lowest,
        highest(x),
        highest(magnitude),
        reversed as u32,
        (reversed >> 32) as u32,
    ]
}

#[test]
fn bits_of_16_and_64() {
    let narrow = [0u16, 1, 0x8000, 0xffff, 0x1234, 0xff10];
    let test = |width: u32, count| {
        let signed = format!("firstbithigh((int{width}_t)x)");
        let results = [
            "countbits(x)",
            "firstbitlow(x)",
            "firstbithigh(x)",
            &signed,
            "(uint)reversebits(x)",
            "(uint)((uint64_t)reversebits(x) >> 32)",
        ];
        each(&format!("uint{width}_t"), count, &results).flags("-enable-16bit-types")
    };
    test(64, WIDE.len())
        .bind("In", WIDE)
        .expect("Out", WIDE.map(|x| bits_of(x, 64)))
        .run();
    test(16, narrow.len())
        .bind("In", narrow)
        .expect("Out", narrow.map(|x| bits_of(x.into(), 16)))
        .run();
}

#[test]
fn signed_remainders_and_integer_dots() {
    let pairs = [[7, 3], [-7, 3], [7, -3], [-7, -3], [i32::MIN, 5], [0, -1]];
    let expected = pairs.map(|[a, b]: [i32; 2]| [a % b, a % 4, a.wrapping_mul(b).wrapping_mul(2)]);
    let test = each(
        "int2",
        pairs.len(),
        &["x.x % x.y", "x.x % 4", "dot(x, x.yx)"],
    );
    test.bind("In", pairs).expect("Out", expected).run();
}

#[test]
fn dots_of_bytes_without_their_extension() {
    let results = [
        "dot4add_u8packed(x.x, x.y, 1)",
        "dot4add_i8packed(x.x, x.y, 1)",
    ];
    let test = each("uint2", 1, &results).flags("-fspv-extension=SPV_KHR_multiview");
    let expected = [
        255 * 2 + 128 * 3 + 2 * 254 + 5 + 1,
        -2 - 128 * 3 - 4 + 5 + 1,
    ];
    test.bind("In", [0xff80_0201u32, 0x0203_fe05])
        .expect("Out", expected)
        .run();
}

#[test]
fn partitions_of_a_wave() {
    let results = [
        "WaveMatch(x).x & 15",
        "WaveMultiPrefixSum(i + 1, WaveMatch(x))",
        "WaveMatch(asfloat(x)).x & 15",
    ];
    let test = each("uint", 4, &results).vulkan("vulkan1.1");
    let expected = [
        [0b1101, 0, 0b1101],
        [0b0010, 0, 0b0010],
        [0b1101, 1, 0b1101],
        [0b1101, 4, 0b1101],
    ];
    test.bind("In", [u32::MAX, 5, u32::MAX, u32::MAX])
        .expect("Out", expected)
        .run();
}

#[test]
fn threads_store_halves_of_one_word() {
    let source = "RWByteAddressBuffer Out;
        [numthreads(5, 1, 1)] void main(uint i : SV_GroupIndex) { Out.Store<uint16_t>(2 * i + 2, (uint16_t)(i + 1)); }";
    let test = compute(source)
        .flags("-enable-16bit-types")
        .bind("Out", [9u16; 8]);
    test.expect("Out", [9u16, 1, 2, 3, 4, 5, 9, 9]).run();
}

#[test]
fn a_byte_buffer_holds_any_struct() {
    let source = "struct S { uint16_t a; uint16_t3 b[2]; bool c; uint64_t d; int2x2 e; };
        ByteAddressBuffer In; RWByteAddressBuffer Out;
        [numthreads(1, 1, 1)] void main(uint i : SV_GroupIndex) {
            S s = In.Load<S>(8 * i);
            s.a = In.Load<S>(8 * i).b[i + 1].y; s.b[0] += s.b[1]; s.d <<= 16; s.e[0] = s.e[1] * 2;
            Out.Store<S>(8 * i, s);
        }";
    let before = [
        [1u16, 2, 3, 4, 5, 6, 7, 0],
        [0, 8, 0, 0, 1, 2, 3, 4],
        [1, 0, 2, 0, 3, 0, 4, 0],
    ];
    let after = [
        [6u16, 7, 9, 11, 5, 6, 7, 99],
        [1, 0, 99, 99, 0, 1, 2, 3],
        [4, 0, 2, 0, 8, 0, 4, 0],
    ];
    let test = compute(source)
        .flags("-enable-16bit-types")
        .bind("In", before);
    test.bind("Out", [99u16; 24]).expect("Out", after).run();
}

#[test]
fn atomics_of_each_type_on_bytes() {
    let source = "RWByteAddressBuffer Out;
        [numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {
            Out.InterlockedAdd64(0, (uint64_t)1 << 31);
            Out.InterlockedMin(8, -(int)i);
            Out.InterlockedCompareStoreFloatBitwise(12, 0.0, 2.0);
        }";
    compute(source)
        .bind("Out", [0; 4])
        .expect("Out", [0, 2, -3, 0x4000_0000])
        .run();
}

#[test]
fn integer_matrices_are_packed_as_declared() {
    let source = "cbuffer In { column_major int2x3 columns; row_major int2x3 rows; column_major bool2x2 flags; };
        RWStructuredBuffer<int3> Out;
        [numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) { Out[i] = columns[i] * 100 + rows[i] * flags[i][0]; }";
    let registers = [
        [1, 4, 0, 0],
        [2, 5, 0, 0],
        [3, 6, 0, 0],
        [7, 8, 9, 0],
        [1, 2, 3, 0],
        [0, 5, 0, 0],
        [1, 1, 0, 0],
    ];
    let test = compute(source)
        .flags("-fvk-use-dx-layout")
        .bind("In", registers);
    test.expect("Out", [100, 200, 300, 401, 502, 603]).run();
}

#[test]
fn a_matrix_of_one_row_takes_a_register_for_each_scalar() {
    let source = "cbuffer In { float1x3 row; float after; }; RWStructuredBuffer<float4> Out;
        [numthreads(1, 1, 1)] void main() { Out[0] = float4(row, after); }";
    let registers = [
        [1.0f32, 0.0, 0.0, 0.0],
        [2.0, 0.0, 0.0, 0.0],
        [3.0, 4.0, 0.0, 0.0],
    ];
    let test = compute(source)
        .flags("-fvk-use-dx-layout")
        .bind("In", registers);
    test.expect("Out", [1.0f32, 2.0, 3.0, 4.0]).run();
}

#[test]
fn long_arrays_are_copied_whole() {
    let source = "struct S { uint a[300]; }; RWStructuredBuffer<S> In; RWByteAddressBuffer Out;
        [numthreads(1, 1, 1)] void main() { S s = In[0]; In[0].a[7] = 0; s.a[s.a[2]] = 999; Out.Store<S>(0, s); }";
    let before: Vec<u32> = (0..300).collect();
    let after: Vec<u32> = (0..300).map(|n| if n == 2 { 999 } else { n }).collect();
    compute(source)
        .bind("In", before)
        .expect("Out", after)
        .run();
}

#[test]
fn fields_of_64_bits() {
    let source = "struct S { uint64_t low : 20; int64_t middle : 30; uint64_t high : 14; };
        RWStructuredBuffer<S> Fields; RWStructuredBuffer<int64_t> Out;
        [numthreads(1, 1, 1)] void main() {
            Out[0] = Fields[0].middle; Out[1] = Fields[0].high; Fields[0].middle = -2; }";
    let test = compute(source).bind("Fields", [0x1236_0000_0001_2345u64]);
    let test = test.expect("Out", [-(1i64 << 29), 0x1236 >> 2]);
    test.expect("Fields", [0x1237_ffff_ffe1_2345u64]).run();
}

#[test]
fn any_lane_of_a_quad_is_read() {
    let results = [
        "QuadReadLaneAt(x, 3 - i)",
        "QuadAny(x == 7)",
        "QuadAll(x == 7)",
    ];
    let test = each("uint", 4, &results)
        .vulkan("vulkan1.1")
        .bind("In", [5, 6, 7, 8]);
    test.expect("Out", [8, 7, 6, 5].map(|x| [x, 1, 0])).run();
}
