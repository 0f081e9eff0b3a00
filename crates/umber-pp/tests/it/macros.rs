//! Macro expansion and rescanning.

use umber_pp::Options;

use crate::{check, check_stops, check_with};

#[test]
fn a_call_needs_its_parenthesis() {
    check("#define F(x) [x]\nF F\n(1) F + F", "F [ 1 ] F + F");
    check("#define G (x) x\nG", "( x ) x");
    check("#define F(x) [x]\nF\n#define A\n(1)", "F ( 1 )");
    check(
        "#define F() 1\n#define G(x) <x>\nF() G() G((a,b))",
        "1 < > < ( a , b ) >",
    );
}

#[test]
fn results_are_read_again_with_what_follows() {
    check("#define A F\n#define F(x) x x\nA(1)", "1 1");
    check("#define OPEN F(1,\n#define F(a,b) b a\nOPEN 2)", "2 1");
    check("#define P(a) a*Q\n#define Q(a) P(a)\nP(2)(9)", "2 * 9 * Q");
    check(
        "#define ARGS 1,2\n#define F(a,b) b\n#define G(x) F(x)\nG(ARGS)",
        "2",
    );
}

#[test]
fn a_macro_never_expands_inside_itself() {
    check("#define A A B\n#define B A B\nA B", "A A B A B B");
    check("#define F(x) x\nF(F)(1) F(F(1))", "F ( 1 ) 1");
    check("#define A 1+A\n#define F(x) x\nF(F(A))", "1 + A");
    check("#define F(x) x\n#define G F(G\nG)", "G");
}

#[test]
fn a_deferred_call_expands_on_a_later_scan() {
    let prelude = "#define NONE()\n#define LATER(f) f NONE()\n#define ID(x) x\n#define ONE() 1\n";
    check(
        &format!("{prelude}LATER(ONE)() ID(LATER(ONE)())"),
        "ONE ( ) 1",
    );
}

#[test]
fn stringifying_keeps_the_spelling() {
    let prelude = "#define S(x) #x\n#define X(x) S(x)\n#define A 1\n#define NONE\n";
    let check = |input: &str, expected| check(&[prelude, input].concat(), expected);
    check(
        "S(A) X(A) S() S(  a  +/**/b\n c)",
        r#""A" "1" "" "a + b c""#,
    );
    check(r#"S("a\n" '"' \n)"#, r#""\"a\\n\" '\"' \n""#);
    check("X(a NONE+b(A, A))", r#""a +b(1, 1)""#);
}

#[test]
fn pasting_takes_arguments_as_written() {
    let prelude =
        "#define C(a,b) a##b\n#define T(a,b,c) [a ## b ## c]\n#define A 1\n#define AA 2\n";
    let check = |input: &str, expected| check(&[prelude, input].concat(), expected);
    check(
        "C(A,A) C(A,B) C(x y,z w) C(<,<=) C(1,.5f)",
        "2 AB x yz w <<= 1.5f",
    );
    check(
        "T(,,) T(a,,) T(,b,) T(,,c) T(a,,c) T(,b,c)",
        "[ ] [ a ] [ b ] [ c ] [ ac ] [ bc ]",
    );
    check(
        "C(a,+)",
        "a +\na:5:1: `##` makes `a+`, which is not one token",
    );
    check("#define H # ## #\n#define N 1##2\nH N", "## 12");
}

#[test]
fn legacy_pasting_expands_its_operands() {
    let options = Options {
        legacy_macro_expansion: true,
        ..Options::default()
    };
    check_with(
        &[("a", "#define C(a,b) a##b #b\n#define N 3\nC(t,N)")],
        options,
        "t3 \"N\"",
    );
}

#[test]
fn variadic_macros() {
    check(
        "#define F(a,...) a:__VA_ARGS__ #__VA_ARGS__\nF(1) F(1,2, 3)",
        "1 : \"\" 1 : 2 , 3 \"2, 3\"",
    );
    check(
        "#define F(a,...) f(a,##__VA_ARGS__)\nF(1) F(1,2)",
        "f ( 1 ) f ( 1 , 2 )",
    );
    check("#define F(rest...) [rest]\nF() F(1,2)", "[ ] [ 1 , 2 ]");
}

#[test]
fn directives_work_inside_arguments() {
    check(
        "#define F(a,b) b a\nF(1,\n#if 0\n2\n#else\n#undef F\n3\n#endif\n) F",
        "3 1 F",
    );
}

#[test]
fn built_in_macros() {
    check(
        "#define L __LINE__\nL\nL __FILE__ __COUNTER__ __COUNTER__",
        "2 3 \"a\" 0 1",
    );
    check(
        "#define TWICE(x) x x\nTWICE(__COUNTER__) __COUNTER__",
        "0 0 1",
    );
    let options = Options {
        features: &["yes"],
        ..Options::default()
    };
    check_with(
        &[("a", "__has_feature(yes) __has_extension(no)")],
        options,
        "1 0",
    );
}

#[test]
fn command_line_definitions() {
    let defines = ["A", "B=", "C=x=y", "F(x)=[x]", "D=\\", "E=2"].map(String::from);
    let options = Options {
        defines: &defines,
        ..Options::default()
    };
    check_with(&[("a", "A B C F(E)")], options, "1 x = y [ 2 ]");
}

#[test]
fn only_a_different_redefinition_warns() {
    check(
        "#define A(x) x  + 1\n#define A(x)   x /**/ + 1 // c\nA(1)",
        "1 + 1",
    );
    check(
        "#define A 1\n#define A 2\nA",
        "2\na:2:9: the macro `A` gets a new meaning",
    );
}

#[test]
fn malformed_definitions_and_calls() {
    check("#define 1", "a:1:9: expected the name of a macro");
    check(
        "#define F(a,a)",
        "a:1:11: two parameters of the macro have this name",
    );
    check(
        "#define F(a b)",
        "a:1:13: expected `,` or `)` after a macro parameter",
    );
    check(
        "#define F(a) #b",
        "a:1:14: a parameter of the macro must follow `#`",
    );
    check("#define A a ##", "a:1:13: `##` needs a token on each side");
    check(
        "#define F(a) a\nF(1,2) x",
        "x\na:2:1: the macro `F` takes 1 argument, not 2",
    );
    check(
        "#define F(a) a\nF(1",
        "a:2:1: this call of `F` has no closing `)`",
    );
}

#[test]
fn runaway_expansion_stops() {
    let nested = |body: &str, depth| {
        format!(
            "#define F(x) {body}\n{}a{}",
            "F(".repeat(depth),
            ")".repeat(depth)
        )
    };
    check(&nested("x", 250), "a");
    check_stops(
        &[("a", &nested("x", 300))],
        "macro calls nest past the limit",
    );
    check_stops(
        &[("a", &nested(&"x ".repeat(3000), 4))],
        "expand past the limit",
    );
}
