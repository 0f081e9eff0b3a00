//! The IR that branches, loops and returns are lowered to.

use expect_test::expect;

use crate::{check, lower};

#[test]
fn what_follows_an_early_return_becomes_the_other_arm() {
    check(
        "
        export int f(bool a, bool b) {
            if (a) { return 1; }
            if (b) {} else return 2;
            return 3;
        }",
        expect![[r#"
            function f(%0: bool, %1: bool) -> i32 {
              if %0 {
                exit 1
              } else {
                if %1 {
                  exit 3
                } else {
                  exit 2
                } -> %2: i32
                exit %2
              } -> %3: i32
              return %3
            }
        "#]],
    );
}

#[test]
fn a_return_from_a_loop_exits_a_scope_that_opens_late() {
    check(
        "
        export int f(int n) {
            int sum = n * n;
            for (int i = 0; i < n; i++) {
                if (i == 2) continue;
                if (i == sum) return i;
                sum += i;
            }
            return sum;
        }",
        expect![[r#"
            function f(%0: i32) -> i32 {
              %1: i32 = mul %0, %0
              $0: scope {
                $1: loop %2: i32 = %1, %3: i32 = 0 {
                  %4: bool = lt %3, %0
                  if %4 {
                    exit
                  } else {
                    exit $1 %2, %3
                  }
                  %5: bool = eq %3, 2
                  if %5 {
                    exit %2
                  } else {
                    %6: bool = eq %3, %2
                    if %6 {
                      exit $0 %3
                    } else {
                      exit
                    }
                    %7: i32 = add %2, %3
                    exit %7
                  } -> %8: i32
                  %9: i32 = add %3, 1
                  repeat %8, %9
                } -> %10: i32, %11: i32
                exit $0 %10
              } -> %12: i32
              return %12
            }
        "#]],
    );
}

#[test]
fn a_loop_that_runs_once_is_a_scope() {
    check(
        "
        export int f(int n, bool a) {
            do { if (a) break; n++; } while (false);
            return n;
        }",
        expect![[r#"
            function f(%0: i32, %1: bool) -> i32 {
              if %1 {
                exit %0
              } else {
                %2: i32 = add %0, 1
                exit %2
              } -> %3: i32
              return %3
            }
        "#]],
    );
}

#[test]
fn cases_that_fall_through_share_a_region() {
    check(
        "
        export int f(int n) {
            int r = 0;
            switch (n) {
            case 1: int kept; kept = 5; r += 1;
            default: r += 2;
            case 2: case 3: r += kept; break;
            case 4: r = 9;
            }
            return r;
        }",
        expect![[r#"
            function f(%0: i32) -> i32 {
              switch %0 {
              case 4:
                exit 9, i32(undefined)
              else:
                %1: bool = eq %0, 1
                %2: bool = or false, %1
                if %2 {
                  %3: i32 = add 0, 1
                  exit 5, %3
                } else {
                  exit i32(undefined), 0
                } -> %4: i32, %5: i32
                %6: bool = eq %0, 2
                %7: bool = or false, %6
                %8: bool = eq %0, 3
                %9: bool = or %7, %8
                %10: bool = not %9
                if %10 {
                  %11: i32 = add %5, 2
                  exit %11
                } else {
                  exit %5
                } -> %12: i32
                %13: i32 = add %12, %4
                exit %13, %4
              } -> %14: i32, %15: i32
              return %14
            }
        "#]],
    );
}

#[test]
fn what_follows_a_switch_of_returns_becomes_its_default() {
    check(
        "
        export int f(int n) {
            switch (n) { case 0: return 5; case 1: case 2: return 6; }
            return -n;
        }",
        expect![[r#"
            function f(%0: i32) -> i32 {
              switch %0 {
              case 0:
                exit 5
              case 1, 2:
                exit 6
              else:
                %1: i32 = neg %0
                exit %1
              } -> %2: i32
              return %2
            }
        "#]],
    );
}

#[test]
fn a_constant_condition_reaches_one_arm() {
    check(
        "
        int unreached() { return 1; }
        int reached() { return 2; }
        export int f() { if (false) return unreached(); return reached(); }",
        expect![[r#"
            function reached() -> i32 {
              return 2
            }

            function f() -> i32 {
              %0: i32 = call<reached>
              return %0
            }
        "#]],
    );
}

#[test]
fn many_early_returns_add_little_nesting() {
    let tests: String = (0..500)
        .map(|n| format!("if (n == {n}) return {n};"))
        .collect();
    let text = lower(&format!("export int f(int n) {{ {tests} return 0; }}"));
    let deepest = text
        .lines()
        .map(|line| line.len() - line.trim_start().len());
    assert!(deepest.max() < Some(80));
}

#[test]
fn long_chains_take_no_stack() {
    let sum = vec!["n"; 4000].join(" + ");
    let text = lower(&format!("export int f(int n) {{ return {sum}; }}"));
    assert_eq!(text.matches(" add ").count(), 3999);
}
