//! Lanes are followed, merged into shuffles, and dropped.

use expect_test::expect;

use crate::check;

#[test]
fn a_lane_is_followed_through_inserts_and_shuffles() {
    check(
        "
        function main(%0: f32x4, %1: f32) -> f32 {
          %2: f32x4 = insert<2> %0, %1
          %3: f32x2 = shuffle<6, 0> %0, %2
          %4: f32 = extract<0> %3
          return %4
        }",
        expect![[r#"
            function main(%0: f32x4, %1: f32) -> f32 {
              return %1
            }
        "#]],
    );
}

#[test]
fn extracts_and_inserts_become_one_shuffle() {
    check(
        "
        function main(%0: f32x4, %1: f32x2) -> f32x4 {
          %2: f32 = extract<1> %1
          %3: f32x4 = insert<0> %0, %2
          %4: f32 = extract<0> %1
          %5: f32x4 = insert<3> %3, %4
          return %5
        }",
        expect![[r#"
            function main(%0: f32x4, %1: f32x2) -> f32x4 {
              %2: f32x4 = shuffle<1, 3, 4, 0> %1, %0
              return %2
            }
        "#]],
    );
}

#[test]
fn unread_lanes_are_not_computed_or_carried() {
    check(
        "
        function main(%0: f32x4, %1: u32) -> f32x2 {
          $0: loop %2: f32x4 = %0, %3: u32 = 0u {
            %4: bool = ge %3, %1
            if %4 {
              exit $0 %2
            } else {
              exit
            }
            %5: f32x4 = mul %2, f32x4(1.0, 2.0, 3.0, 4.0)
            %6: u32 = add %3, 1u
            repeat %5, %6
          } -> %7: f32x4
          %8: f32x2 = shuffle<3, 1> %7, %7
          return %8
        }",
        expect![[r#"
            function main(%0: f32x4, %1: u32) -> f32x2 {
              %2: f32x2 = shuffle<1, 3> %0, %0
              $0: loop %3: f32x2 = %2, %4: u32 = 0u {
                %5: bool = le %1, %4
                if %5 {
                  exit $0 %3
                } else {
                  exit
                }
                %6: f32x2 = mul %3, f32x2(2.0, 4.0)
                %7: u32 = add %4, 1u
                repeat %6, %7
              } -> %8: f32x2
              %9: f32x2 = shuffle<1, 0> %8, %8
              return %9
            }
        "#]],
    );
}

#[test]
fn work_on_splats_is_done_once() {
    check(
        "
        function main(%0: f32) -> f32x3 {
          %1: f32x3 = construct %0, %0, %0
          %2: f32x3 = add %1, f32x3(2.0)
          %3: f32x3 = sqrt %2
          return %3
        }",
        expect![[r#"
            function main(%0: f32) -> f32x3 {
              %1: f32 = add %0, 2.0
              %2: f32 = sqrt %1
              %3: f32x3 = construct %2, %2, %2
              return %3
            }
        "#]],
    );
}

#[test]
fn an_unwritten_lane_takes_no_other_lanes_value() {
    check(
        "
        function main(%0: f32) -> f32x2 {
          %1: f32x2 = insert<0> f32x2(undefined), %0
          return %1
        }",
        expect![[r#"
            function main(%0: f32) -> f32x2 {
              %1: f32x2 = construct %0, f32(undefined)
              return %1
            }
        "#]],
    );
}

#[test]
fn an_unwritten_lane_of_a_shuffle_is_zero() {
    check(
        "
        function main(%0: f32x2) -> f32x3 {
          %1: f32x3 = shuffle<0, 1, _> %0, %0
          return %1
        }",
        expect![[r#"
            function main(%0: f32x2) -> f32x3 {
              %1: f32x3 = shuffle<0, 1, 4> %0, f32x3()
              return %1
            }
        "#]],
    );
}
