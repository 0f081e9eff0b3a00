//! Runaway input gets a message, and long but flat input is accepted.

use umber_hlsl::Options;

/// The stack that a compilation is given.
const STACK: usize = 64 << 20;

#[track_caller]
fn check(source: String, expected: Option<&str>) {
    let thread = std::thread::Builder::new().stack_size(STACK);
    let found = thread.spawn(move || crate::diagnose(&source, &Options::default()));
    let found = found.unwrap().join().unwrap();
    match (expected, found.first()) {
        (Some(words), Some((.., message))) if message.contains(words) => {}
        (None, None) => {}
        (_, first) => panic!("expected {expected:?}, found {first:?}"),
    }
}

#[test]
fn deep_nesting_is_refused() {
    let nests = [
        ("int f(int x) { return ", "(", "x", ")", "; }"),
        ("int f(int x) { return ", "-", "x", "", "; }"),
        ("int f(int x) { return ", "(int)", "x", "", "; }"),
        ("int f(int x) { return x", ".x", "", "", "; }"),
        ("int f(int x) { return x", " + x", "", "", "; }"),
        ("int f(int x) { return ", "x ? x : ", "x", "", "; }"),
        ("void f(int x) ", "{", "", "}", ""),
        ("void f(int x) { ", "if (x) ", "", "", "; }"),
        ("static int x = ", "{", "1", "}", ";"),
        ("static int x", "[1]", "", "", ";"),
        ("static ", "vector<", "int", ">", " x;"),
        ("", "namespace n {", "", "}", ""),
        ("", "struct { ", "", "} x;", ""),
    ];
    for (before, open, middle, close, after) in nests {
        let (open, close) = (
            format!("{open} ").repeat(10_000),
            format!("{close} ").repeat(10_000),
        );
        check(
            format!("{before}{open}{middle}{close}{after}"),
            Some("nested too deeply"),
        );
    }
}

#[test]
fn long_chains_are_accepted() {
    check(
        format!("int f(int x) {{ return x{}; }}", " + x".repeat(3000)),
        None,
    );
    check(
        format!(
            "void f(int x) {{ {} {{}} }}",
            "if (x) {} else ".repeat(3000)
        ),
        None,
    );
    check(
        format!(
            "static const float table[] = {{ {} }};",
            "1.5, 2, ".repeat(20_000)
        ),
        None,
    );
}

#[test]
fn endless_templates_are_refused() {
    let endless = [
        (
            "template <int N> struct S { static const int v = S<N + 1>::v; }; IS(S<0>::v);",
            "nested too deeply",
        ),
        (
            "template <typename T> struct S : S<S<T> > {}; static S<int> s;",
            "nested too deeply",
        ),
        (
            "template <int N> void f() { f<N + 1>(); } void g() { f<0>(); }",
            "instantiated too deeply",
        ),
        (
            "template <int N> struct S { S<N + 1> a; S<N + 1000> b; }; static S<0> s;",
            "nested too deeply",
        ),
        (
            "struct S { static int f(int x = f()) { return x; } }; static int y = S::f();",
            "nested too deeply",
        ),
    ];
    for (source, words) in endless {
        check(source.into(), Some(words));
    }
}

#[test]
fn huge_types_are_not_spelled_out() {
    check(
        "struct S { int a[60000][60000]; }; static S s = (S)0;".into(),
        None,
    );
    check(
        "struct S { int a[60000][60000]; }; static S s = (S)1;".into(),
        Some("too large"),
    );
}
