//! The arithmetic and the faults of `#if`.

use crate::{check, check_stops};

#[track_caller]
fn check_condition(condition: &str, expected: &str) {
    check(
        &format!("#define TWO 2\n#if {condition}\nyes\n#else\nno\n#endif"),
        expected,
    );
}

#[test]
fn arithmetic_is_that_of_c() {
    for condition in [
        "1 + TWO * 3 == 7 && (1 + 2) * 3 == 9 && 8 - 2 - 1 == 5",
        "-7 / 2 == -3 && -7 % 2 == -1 && -8 >> 1 == -4",
        "-1 > 0u && -1 < 0 && (1 ? -1 : 0u) > 0 && -1 >> 1u < 0",
        "0x10 == 16 && 010 == 8 && 0b11 == 3 && 1ull << 63 == 9223372036854775808",
        "(6 & 3 | 8 ^ 1) == 11 && ~0 == -1 && !0 == 1 && - - 1 == 1",
        "'a' == 97 && '\\n' == 10 && '\\x41' == 'A' && '\\0' == 0",
        "true && !false && !UNKNOWN",
        "(0 ? 1 : 0 ? 2 : 3) == 3 && (1, 2) == 2",
        "defined TWO && defined(TWO) && !defined(THREE) && defined __LINE__",
        "1 || 1 / 0",
        "(-9223372036854775807 - 1) / -1 && !(1 << 64)",
    ] {
        check_condition(condition, "yes");
        check_condition(&format!("!({condition})"), "no");
    }
}

#[test]
fn defined_may_come_from_a_macro() {
    check(
        "#define A\n#define HAS defined(A)\n#if HAS\nyes\n#endif",
        "yes",
    );
}

#[test]
fn malformed_conditions() {
    check_condition(
        "",
        "no\na:2:5: expected a value in this condition, found the end of the line",
    );
    check_condition(
        "1 2",
        "no\na:2:7: expected an operator in this condition, found `2`",
    );
    check_condition("1 / 0", "no\na:2:7: this condition divides by zero");
    check_condition(
        "1.5",
        "no\na:2:5: a condition takes integers of 64 bits, not `1.5`",
    );
    check_condition("F(1)", "no\na:2:5: `F` is no macro that takes arguments");
    check_condition(
        "defined(1) x",
        "no\na:2:13: `defined` takes a name, with or without parentheses",
    );
    check_stops(
        &[("a", &format!("#if {}\n#endif", "(!".repeat(9999)))],
        "nests past the limit",
    );
}

#[test]
fn one_branch_is_taken() {
    check(
        "#if 0\na\n#elif 1\nb\n#elif 1/0\nc\n#else\nd\n#endif\ne",
        "b e",
    );
    check(
        "#ifdef A\n#if 1\na\n#else\nb\n#endif\n#bad\n#else\nc\n#endif",
        "c",
    );
    check("#define A\n#undef A\n#ifndef A\na\n#endif", "a");
}

#[test]
fn conditionals_must_nest() {
    check("#if 1\n#else\n", "a:1:1: this conditional has no `#endif`");
    check("\n#endif", "a:2:1: no `#if` is open here");
    check(
        "#if 1\n#else\n#elif 1\n#endif",
        "a:3:1: only `#endif` can follow an `#else` branch",
    );
}
