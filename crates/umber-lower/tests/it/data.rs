//! The IR that variables, places and arguments are lowered to.

use expect_test::expect;

use crate::check;

#[test]
fn out_parameters_follow_the_result() {
    check(
        "
        float g(inout float2 v, out int n) { v += 1; n = 2; return 3; }
        static int kept;
        export float4 f(float4 v) { float r = g(v.wx, kept); return v * r; }",
        expect![[r#"
            function g(%0: f32x2, %1: i32) -> (f32, f32x2, i32) {
              %2: f32x2 = add %0, f32x2(1.0)
              %3: (f32, f32x2, i32) = construct 3.0, %2, 2
              return %3
            }

            function f(%0: f32x4) -> f32x4 {
              %1: f32x2 = shuffle<3, 0> %0, %0
              %2: *i32 = global @kept
              %3: (f32, f32x2, i32) = call<g> %1, i32(undefined)
              %4: f32 = extract<0> %3
              %5: f32x2 = extract<1> %3
              %6: f32x4 = shuffle<1, 3, 4, 0> %5, %0
              %7: i32 = extract<2> %3
              store %2, %7
              %8: f32x4 = construct %4, %4, %4, %4
              %9: f32x4 = mul %6, %8
              return %9
            }
        "#]],
    );
}

#[test]
fn a_swizzle_stores_only_its_lanes_and_a_member_is_loaded_alone() {
    check(
        "
        struct S { float4 a; float2x2 m; };
        groupshared S s;
        export void f() { s.a.zx = s.m[1]; s.m._12_21 = 0; }",
        expect![[r#"
            function f() {
              %0: *S = global @s
              %1: *f32x2x2 = element %0, 1u
              %2: *f32x2 = element %1, 1u
              %3: f32x2 = load %2
              %4: *f32x4 = element %0, 0u
              %5: *f32 = element %4, 2u
              %6: f32 = extract<0> %3
              store %5, %6
              %7: *f32 = element %4, 0u
              %8: f32 = extract<1> %3
              store %7, %8
              %9: *f32x2 = element %1, 0u
              %10: *f32 = element %9, 1u
              store %10, 0.0
              %11: *f32 = element %2, 0u
              store %11, 0.0
              return
            }
        "#]],
    );
}

#[test]
fn only_aggregates_that_are_written_are_in_memory() {
    check(
        "
        export float f(float fixed[2], int i) {
            float changed[2] = fixed;
            changed[i] = 1;
            return changed[0] + fixed[i];
        }",
        expect![[r#"
            function f(%0: [f32; 2], %1: i32) -> f32 {
              %2: *[f32; 2] = variable<changed>
              store %2, %0
              %3: *f32 = element %2, %1
              store %3, 1.0
              %4: *f32 = element %2, 0u
              %5: f32 = load %4
              %6: f32 = extract_dynamic %0, %1
              %7: f32 = add %5, %6
              return %7
            }
        "#]],
    );
}

#[test]
fn a_part_of_a_texel_is_written_by_reading_the_rest() {
    check(
        "
        RWTexture1D<float2> image;
        export void f(uint at) { image[at].y += 1; }",
        expect![[r#"
            function f(%0: u32) {
              %1: image(D1, f32x2, storage) = global @image
              %2: f32x4 = image_read %1, %0
              %3: f32x2 = shuffle<0, 1> %2, %2
              %4: f32 = extract<1> %2
              %5: f32 = add %4, 1.0
              %6: f32x4 = image_read %1, %0
              %7: f32x2 = shuffle<0, 1> %6, %6
              %8: f32 = extract<0> %6
              %9: f32x2 = construct %8, %5
              image_write %1, %0, %9
              return
            }
        "#]],
    );
}

#[test]
fn what_is_stored_to_a_precise_member_is_marked() {
    check(
        "
        struct S { precise float exact; float loose; };
        export S f(float x) { S s = { x + x, x * x }; return s; }",
        expect![[r#"
            function f(%0: f32) -> S {
              %1: f32 = add %0, %0
              %2: f32 = mul %0, %0
              %3: S = construct %1, %2
              %4: f32 = precise %1
              %5: S = construct %4, %2
              %6: f32 = precise %4
              %7: S = construct %6, %2
              return %7
            }
        "#]],
    );
}

#[test]
fn matrices_go_column_by_column() {
    check(
        "
        export int2 f(int2x2 m, int2 v) { return mul(v, -m); }",
        expect![[r#"
            function f(%0: i32x2x2, %1: i32x2) -> i32x2 {
              %2: i32x2 = extract<0> %0
              %3: i32x2 = neg %2
              %4: i32x2 = extract<1> %0
              %5: i32x2 = neg %4
              %6: i32x2x2 = construct %3, %5
              %7: i32 = extract<0> %1
              %8: i32x2 = construct %7, %7
              %9: i32x2 = mul %3, %8
              %10: i32 = extract<1> %1
              %11: i32x2 = construct %10, %10
              %12: i32x2 = mul %5, %11
              %13: i32x2 = add %9, %12
              return %13
            }
        "#]],
    );
}
