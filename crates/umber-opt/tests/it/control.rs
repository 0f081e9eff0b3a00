//! Inlining, unrolling, and the shapes of constructs.

use expect_test::expect;

use crate::check;

#[test]
fn constant_arguments_decide_branches_while_inlining() {
    check(
        "
        function main(%0: f32) -> f32 {
          %1: f32 = call<pick> 2u, %0
          %2: f32 = call<pick> 7u, %1
          return %2
        }
        function pick(%0: u32, %1: f32) -> f32 {
          switch %0 {
          case 1u, 2u:
            %2: f32 = sin %1
            exit %2
          else:
            %3: f32 = cos %1
            exit %3
          } -> %4: f32
          return %4
        }",
        expect![[r#"
            function main(%0: f32) -> f32 {
              %1: f32 = sin %0
              %2: f32 = cos %1
              return %2
            }
        "#]],
    );
}

#[test]
fn an_unrolled_loop_keeps_its_early_exits() {
    check(
        "
        function main(%0: f32) -> f32 {
          $0: loop %1: u32 = 0u, %2: f32 = %0 !Expand {
            %3: bool = ge %1, 2u
            if %3 {
              exit $0 %2
            } else {
              exit
            }
            %4: bool = lt %2, 0.0
            if %4 {
              exit $0 -1.0
            } else {
              exit
            }
            %5: f32 = sin %2
            %6: u32 = add %1, 1u
            repeat %6, %5
          } -> %7: f32
          return %7
        }",
        expect![[r#"
            function main(%0: f32) -> f32 {
              $0: scope {
                %1: bool = lt %0, 0.0
                if %1 {
                  exit $0 -1.0
                } else {
                  exit
                }
                %2: f32 = sin %0
                %3: bool = lt %2, 0.0
                if %3 {
                  exit $0 -1.0
                } else {
                  exit
                }
                %4: f32 = sin %2
                exit $0 %4
              } -> %5: f32
              return %5
            }
        "#]],
    );
}

#[test]
fn a_loop_without_a_known_count_stays_and_loses_what_does_not_change() {
    check(
        "
        function main(%0: u32, %1: u32) -> u32 {
          $0: loop %2: u32 = 0u, %3: u32 = %1, %4: u32 = 5u !Expand {
            %5: bool = ge %2, %0
            if %5 {
              exit $0 %2
            } else {
              exit
            }
            %6: u32 = add %2, %3
            %7: u32 = mul %4, %4
            repeat %6, %3, %7
          } -> %8: u32
          return %8
        }",
        expect![[r#"
            function main(%0: u32, %1: u32) -> u32 {
              $0: loop %2: u32 = 0u !Expand {
                %3: bool = le %0, %2
                if %3 {
                  exit $0 %2
                } else {
                  exit
                }
                %4: u32 = add %1, %2
                repeat %4
              } -> %5: u32
              return %5
            }
        "#]],
    );
}

#[test]
fn a_small_branch_becomes_a_select_and_a_tested_condition_is_known() {
    check(
        "
        function main(%0: bool, %1: u32) -> u32 {
          if %0 {
            if %0 {
              %2: u32 = add %1, 1u
              exit %2
            } else {
              exit 9u
            } -> %3: u32
            exit %3
          } else {
            exit %1
          } -> %4: u32
          return %4
        }",
        expect![[r#"
            function main(%0: bool, %1: u32) -> u32 {
              %2: u32 = add %1, 1u
              %3: u32 = select %0, %2, %1
              return %3
            }
        "#]],
    );
}

#[test]
fn wave_operations_neither_merge_nor_leave_their_branch() {
    check(
        "
        function main(%0: bool, %1: u32) -> u32 {
          %2: u32 = wave_read_first %1
          if %0 {
            %3: u32 = wave_read_first %1
            exit %3
          } else {
            exit %2
          } -> %4: u32
          return %4
        }",
        expect![[r#"
            function main(%0: bool, %1: u32) -> u32 {
              %2: u32 = wave_read_first %1
              if %0 {
                %3: u32 = wave_read_first %1
                exit %3
              } else {
                exit %2
              } -> %4: u32
              return %4
            }
        "#]],
    );
}

#[test]
fn endless_inlining_is_an_error() {
    check(
        "
        function main() {
          call<main>
          return
        }",
        expect!["branches, loops and calls nest more than 1000 deep here"],
    );
}
