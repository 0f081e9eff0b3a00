//! `umber test`, and what ordinary builds make of test functions.

use expect_test::{Expect, expect};

use super::Folder;

const HLSL: &str = r#"static int calls = 10;
int twice(int x) { calls++; return x + x; }
[test] void doubles() { assert(twice(2) == 4); assert(calls == 11); }
[test] void starts_afresh() { printf("hidden"); assert(calls == 10); }
[test] void is_wrong() { printf("shown"); assert(twice(3) == 7); }
[test] void checks_each_lane() { assert(int2(1, 2) == 1); }
float4 main() : SV_Target { assert(twice(1) == 0); return calls; }
"#;

const GLSL: &str = "#version 450
int calls = 10;
int twice(int x) { calls++; return x + x; }
[[test]] void doubles() { assert(twice(2) == 4 && calls == 11); }
void is_wrong() [[test]] { assert(twice(calls) < 5); }
";

#[track_caller]
fn check(name: &str, source: &str, options: &str, expected: Expect) {
    let text = Folder::with(&[(name, source)]).run(format!("test {name} {options}").trim_end());
    let lines = text
        .lines()
        .map(|line| line.split("; finished in").next().unwrap());
    expected.assert_eq(lines.collect::<Vec<_>>().join("\n").trim());
}

#[test]
fn hlsl_tests_are_reported() {
    check(
        "a.hlsl",
        HLSL,
        "",
        expect![[r#"
        running 4 tests in a.hlsl
        test doubles ... ok
        test starts_afresh ... ok
        test is_wrong ... FAILED
        test checks_each_lane ... FAILED

        failures:

        ---- is_wrong ----
        shown
        a.hlsl:5:43: error: assertion failed: the left side is 6, and the right 7
          |
        5 | [test] void is_wrong() { printf("shown"); assert(twice(3) == 7); }
          |                                           ^^^^^^

        ---- checks_each_lane ----
        a.hlsl:6:34: error: assertion failed
          |
        6 | [test] void checks_each_lane() { assert(int2(1, 2) == 1); }
          |                                  ^^^^^^

        failures:
            is_wrong
            checks_each_lane

        test result: FAILED. 2 passed; 2 failed; 0 filtered out

        exit 1"#]],
    );
}

#[test]
fn glsl_tests_need_no_stage_and_no_main() {
    check(
        "a.glsl",
        GLSL,
        "",
        expect![[r#"
        running 2 tests in a.glsl
        test doubles ... ok
        test is_wrong ... FAILED

        failures:

        ---- is_wrong ----
        a.glsl:5:28: error: assertion failed: the left side is 20, and the right 5
          |
        5 | void is_wrong() [[test]] { assert(twice(calls) < 5); }
          |                            ^^^^^^

        failures:
            is_wrong

        test result: FAILED. 1 passed; 1 failed; 0 filtered out

        exit 1"#]],
    );
}

#[test]
fn a_filter_chooses_tests() {
    check(
        "a.hlsl",
        HLSL,
        "--filter doub",
        expect![[r#"
        running 1 test in a.hlsl
        test doubles ... ok

        test result: ok. 1 passed; 0 failed; 3 filtered out"#]],
    );
    check(
        "a.glsl",
        "#version 450\n",
        "",
        expect![[r#"
        running 0 tests in a.glsl

        test result: ok. 0 passed; 0 failed; 0 filtered out"#]],
    );
}

#[test]
fn a_test_takes_nothing() {
    check(
        "a.hlsl",
        "[test] void f(int x) {}",
        "",
        expect![[r#"
        a.hlsl:1:13: error: a test has a body, no parameters and no result
          |
        1 | [test] void f(int x) {}
          |             ^
        exit 1"#]],
    );
    check(
        "a.glsl",
        "#version 450\n[[test]] int x;",
        "",
        expect![[r#"
        a.glsl:2:1: error: `[[test]]` belongs to a function
          |
        2 | [[test]] int x;
          | ^
        exit 1"#]],
    );
}

#[test]
fn a_build_ignores_tests_and_keeps_only_the_effects_of_an_assertion() {
    let plain = "float4 main() : SV_Target { return 11; }";
    let folder = Folder::with(&[("a.hlsl", HLSL), ("b.hlsl", plain)]);
    assert_eq!(
        folder.module("-T ps_6_0 a.hlsl"),
        folder.module("-T ps_6_0 b.hlsl")
    );
    folder.write("a.comp", format!("{GLSL}void main() {{ assert(false); }}"));
    assert_eq!(folder.run("glslc a.comp"), "");
}

#[test]
fn a_shader_may_have_its_own_assert() {
    let source = "void assert(bool holds) {}\n[test] void passes() { assert(false); }";
    let text = Folder::with(&[("a.hlsl", source)]).run("test a.hlsl");
    assert!(text.contains("test passes ... ok"), "{text}");
}
