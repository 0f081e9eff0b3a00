//! Where each scalar of a buffer lies. A buffer holds its own word indices, so a read tells its offset.

use umber_testkit::{AsDxil, Test, Value, f16, values};

use super::{PAD, compute, printing};

/// Each word holds its index as a float.
fn indices() -> Vec<f32> {
    (0..96).map(|index| index as f32).collect()
}

/// Expects `reads` to `put` the words at these indices of the buffer named `Data`.
fn reading(declarations: &str, reads: &str, words: &[u8]) -> Test {
    let expected: Vec<f32> = words.iter().copied().map(f32::from).collect();
    printing(
        &format!("{declarations}\nvoid test() {{ int i = N(1); {reads} }}"),
        expected,
    )
    .bind("Data", indices())
}

const MIXED: &str = "struct Inner { float a; float2 b; };
    struct Mixed { float a; float3 b; float2 c; float3 d; float list[2]; float e; Inner inner[2]; float f; };
    void show(Mixed m, int i) {
        put(m.a); put(m.b.x); put(m.c.x); put(m.d.x); put(m.list[0]); put(m.list[i]); put(m.e);
        put(m.inner[0].b.x); put(m.inner[i].a); put(m.f);
    }";

#[test]
fn constant_buffers_under_each_layout() {
    let layouts = [
        ("", [0, 1, 4, 8, 12, 16, 20, 25, 28, 32]),
        ("-fvk-use-gl-layout", [0, 4, 8, 12, 16, 20, 24, 30, 32, 36]),
        ("-fvk-use-dx-layout", [0, 1, 4, 8, 12, 16, 17, 21, 24, 27]),
        (
            "-fvk-use-scalar-layout",
            [0, 1, 4, 6, 9, 10, 11, 13, 15, 18],
        ),
    ];
    for (flags, words) in layouts {
        reading(
            &format!("{MIXED} ConstantBuffer<Mixed> Data;"),
            "show(Data, i);",
            &words,
        )
        .flags(flags)
        // DXIL has one layout.
        .as_dxil(if flags == "-fvk-use-dx-layout" {
            AsDxil::Run
        } else {
            AsDxil::Never
        })
        .run();
    }
}

#[test]
fn structured_buffers_under_each_layout() {
    let packed = [0, 1, 4, 6, 9, 10, 11, 13, 15, 18, 19];
    let layouts = [
        ("", [0, 1, 4, 8, 11, 12, 13, 15, 18, 22, 24]),
        (
            "-fvk-use-gl-layout",
            [0, 4, 8, 12, 15, 16, 17, 20, 22, 26, 28],
        ),
        ("-fvk-use-dx-layout", packed),
        ("-fvk-use-scalar-layout", packed),
    ];
    for (flags, words) in layouts {
        let declarations = format!("{MIXED} StructuredBuffer<Mixed> Data;");
        reading(&declarations, "show(Data[0], i); put(Data[i].a);", &words)
            .flags(flags)
            // DXIL has one layout.
            .as_dxil(if flags == "-fvk-use-dx-layout" {
                AsDxil::Run
            } else {
                AsDxil::Never
            })
            .run();
    }
}

#[test]
fn raw_loads_are_packed() {
    let declarations = format!("{MIXED} ByteAddressBuffer Data;");
    reading(
        &declarations,
        "show(Data.Load<Mixed>(4 * i), i);",
        &[1, 2, 5, 7, 10, 11, 12, 14, 16, 19],
    )
    .run();
}

#[test]
fn explicit_offsets() {
    let packed = "cbuffer Data { float a : packoffset(c0.y); float2 b : packoffset(c2.z);
        float4 c[2] : packoffset(c4); };";
    reading(packed, "put(a); put(b); put(c[i].y);", &[1, 10, 11, 21]).run();
    let attributed =
        "struct S { float a; [[vk::offset(24)]] float2 b; float c; }; StructuredBuffer<S> Data;";
    reading(
        attributed,
        "put(Data[0].b); put(Data[0].c); put(Data[i].a);",
        &[6, 7, 8, 10],
    )
    // `vk::offset` is for SPIR-V.
    .as_dxil(AsDxil::Never)
    .run();
}

#[test]
fn loose_globals_and_texture_buffers() {
    let globals = "float a; static float skipped = 1; float2 b; SamplerState unused; float4 c;";
    reading(globals, "put(a); put(b); put(c.y);", &[0, 1, 2, 5])
        .alias("$Globals", "Data")
        .run();
    reading(
        "tbuffer Data { float a; float3 b[2]; };",
        "put(a); put(b[i]);",
        &[0, 8, 9, 10],
    )
    // dxil-spirv can't translate a `tbuffer`.
    .as_dxil(AsDxil::Validated)
    .run();
}

#[test]
fn matrices_follow_their_majorness() {
    let reads = "put(m[0]); put(m[i]); put(m._m12); put(m[i][i]); put(mul(m, float3(0, 0, 1))); put(after.x);";
    let by_columns = [0, 4, 8, 1, 5, 9, 9, 5, 8, 9, 12];
    let by_rows = [0, 1, 2, 4, 5, 6, 6, 5, 2, 6, 8];
    for (prefix, qualifier, flags, words) in [
        ("", "", "", by_columns),
        ("", "row_major", "", by_rows),
        ("", "", "-Zpr", by_rows),
        ("", "column_major", "-Zpr", by_columns),
        ("#pragma pack_matrix(row_major)\n", "", "", by_rows),
    ] {
        let declarations =
            format!("{prefix}cbuffer Data {{ {qualifier} float2x3 m; float4 after; }};");
        reading(&declarations, reads, &words).flags(flags).run();
    }
}

#[test]
fn matrices_in_arrays_and_structured_buffers() {
    let arrays =
        "struct S { row_major float2x2 rows[2]; float2x2 columns[2]; }; ConstantBuffer<S> Data;";
    reading(
        arrays,
        "S s = Data; put(s.rows[i][0]); put(s.columns[i][0]); put(Data.columns[0][i]);",
        &[8, 9, 24, 28, 17, 21],
    )
    .run();
    reading(
        "StructuredBuffer<float2x2> Data;",
        "put(Data[i][0]); put(Data[0]._m10);",
        &[4, 6, 1],
    )
    .run();
    reading(
        "ByteAddressBuffer Data;",
        "put(Data.Load<float2x3>(4 * i)[1]);",
        &[2, 4, 6],
    )
    .run();
}

#[test]
fn matrices_are_stored_by_their_majorness() {
    compute(
        "struct S { float2x2 columns; row_major float2x2 rows; row_major int2x2 whole; };
        RWStructuredBuffer<S> Out;
        [numthreads(1, 1, 1)] void main(uint zero : SV_GroupIndex) {
            float2x2 m = { 1, 2, 3, 4 }; S s = { m, m, m };
            Out[0] = s; Out[0].columns[zero] += 10; Out[0].rows._m10_m01 = float2(7, 8); Out[0].whole[1][zero] = 9;
        }",
    )
    .expect("Out", values![[11.0, 3.0, 12.0, 4.0], [1.0, 8.0, 7.0, 4.0], [1, 2, 9, 4]])
    .run();
}

#[test]
fn a_stored_bool_is_a_word_that_may_hold_anything() {
    compute(
        "struct S { bool one; bool2 two; };
        cbuffer Flags { bool yes; bool3 some; };
        RWStructuredBuffer<S> Out;
        [numthreads(1, 1, 1)] void main() { S s = { yes == true, some.xy }; Out[0] = s; Out[0].two.x = !some.z; }",
    )
    .flags("-fvk-use-scalar-layout")
    .bind("Flags", [2, 0, -1, 0])
    .expect("Out", [1, 1, 1])
    .run();
}

#[test]
fn narrow_and_wide_scalars_are_aligned_to_their_size() {
    let half = f16::from_f32;
    let record = |scale: u8| {
        let (real, whole) = (f32::from(scale), i16::from(scale));
        values![
            half(real),
            whole,
            [half(2.0 * real); 3],
            Value::Any(2),
            PAD,
            Value::F64(real.into()),
            -i64::from(scale)
        ]
    };
    compute(
        "struct S { half a; int16_t b; half3 c; double d; int64_t e; };
        StructuredBuffer<S> In; RWStructuredBuffer<S> Out; RWByteAddressBuffer Raw;
        [numthreads(1, 1, 1)] void main() {
            S s = In[1]; s.a *= 3; s.b *= 3; s.c *= 3; s.d *= 3; s.e *= 3;
            Out[0] = s; Raw.Store<S>(32, s); Raw.Store(0, Raw.Load<S>(32));
        }",
    )
    .flags("-enable-16bit-types -fvk-use-dx-layout")
    .bind("In", [record(0), record(1)])
    .expect("Out", record(3))
    .expect("Raw", [record(3), record(3)])
    .run();
}

#[test]
fn a_struct_is_copied_between_layouts() {
    let list: Vec<f32> = (0..20).map(|index| 4.0 + 4.0 * index as f32).collect();
    compute(
        "struct S { float a; float list[20]; };
        ConstantBuffer<S> Data; RWStructuredBuffer<S> Out; groupshared S staged;
        [numthreads(1, 1, 1)] void main() { staged = Data; Out[0] = staged; }",
    )
    .bind("Data", indices())
    .expect("Out", values![0.0, list])
    .run();
}
