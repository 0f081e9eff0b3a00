//! Rewrites of arithmetic, and what holds them back.

use expect_test::expect;

use crate::check;

#[test]
fn integers() {
    check(
        "
        function main(%0: u32) -> u32 {
          %1: u32 = rem %0, 16u
          %2: u32 = and %1, 31u
          %3: u32 = add %2, 3u
          %4: u32 = sub %3, 1u
          %5: u32 = div %4, 4u
          %6: bool = lt %1, 16u
          %7: u32 = select %6, %5, %0
          return %7
        }",
        expect![[r#"
            function main(%0: u32) -> u32 {
              %1: u32 = and %0, 15u
              %2: u32 = add %1, 2u
              %3: u32 = shr %2, 2u
              return %3
            }
        "#]],
    );
}

#[test]
fn a_signed_division_is_no_shift() {
    check(
        "
        function main(%0: i32) -> i32 {
          %1: i32 = div %0, 4
          return %1
        }",
        expect![[r#"
            function main(%0: i32) -> i32 {
              %1: i32 = div %0, 4
              return %1
            }
        "#]],
    );
}

#[test]
fn inexact_rewrites() {
    check(
        "
        function main(%0: f32, %1: f32) -> f32 {
          %2: f32 = mul %0, 3.0
          %3: f32 = div %2, 6.0
          %4: f32 = mul %1, 0.0
          %5: f32 = add %3, %4
          return %5
        }",
        expect![[r#"
            function main(%0: f32, %1: f32) -> f32 {
              %2: f32 = mul %0, 0.5
              return %2
            }
        "#]],
    );
}

#[test]
fn precise_spreads_backwards_through_calls() {
    check(
        "
        function main(%0: f32) -> f32 {
          %1: f32 = call<scale> %0
          %2: f32 = precise %1
          return %2
        }
        function scale(%0: f32) -> f32 {
          %1: f32 = mul %0, 3.0
          %2: f32 = div %1, 6.0
          %3: f32 = add %2, 0.0
          %4: f32 = mul %3, 1.0
          return %4
        }",
        expect![[r#"
            function main(%0: f32) -> f32 {
              %1: f32 = mul %0, 3.0 !PRECISE
              %2: f32 = div %1, 6.0 !PRECISE
              %3: f32 = add %2, 0.0 !PRECISE
              return %3
            }
        "#]],
    );
}

#[test]
fn tests_for_nan_and_rounding_by_addition_survive() {
    check(
        "
        function main(%0: f32) -> f32 {
          %1: bool = ne %0, %0
          %2: f32 = add %0, 12582912.0
          %3: f32 = sub %2, 12582912.0
          %4: f32 = select %1, 0.0, %3
          return %4
        }",
        expect![[r#"
            function main(%0: f32) -> f32 {
              %1: bool = ne %0, %0
              %2: f32 = add %0, 12582912.0
              %3: f32 = add %2, -12582912.0
              %4: f32 = select %1, 0.0, %3
              return %4
            }
        "#]],
    );
}
