//! Past a limit comes a message, and up to it no stack of 2 MB overflows.
//!
//! With `UMBER_RELEASE` naming an optimized binary, that runs each case too, with the same stack
//! and 500 MB of memory, and also those that take too long without optimization.

use umber::{Report, Severity};

use crate::{Folder, job};

const STACK: usize = 2 << 20;

fn release() -> Option<String> {
    std::env::var("UMBER_RELEASE").ok()
}

/// The name and the source of a compute shader in each language, which has the buffer `b` and the variable `x`.
fn shaders(before: &str, body: &str) -> [(&'static str, String); 2] {
    let main = format!("void main() {{ int x = b[0];\n{body}\nb[1] = x; }}");
    [
        (
            "a.cs.hlsl",
            format!("RWStructuredBuffer<int> b;\n{before}\n[numthreads(1, 1, 1)] {main}"),
        ),
        (
            "a.comp",
            format!("#version 450\nlayout(binding = 0) buffer B {{ int b[]; }};\n{before}\n{main}"),
        ),
    ]
}

fn run_on_small_stack(name: &str, source: &str) -> Report {
    let job = job(name, "").with_source(source);
    let thread = std::thread::Builder::new().stack_size(STACK);
    thread
        .spawn(move || job.run(false))
        .unwrap()
        .join()
        .unwrap()
}

fn check_release(umber: &str, (name, source): &(&str, String), is_past: bool) {
    let folder = Folder::with(&[(name, source)]);
    for target in ["spirv", "dxil"] {
        let script = format!("ulimit -s {} -d 500000; exec \"$0\" \"$@\"", STACK >> 10);
        let mut command = folder.command("bash");
        command.args([
            "-c",
            &script,
            umber,
            "build",
            name,
            "--message-format=json",
            "--target",
            target,
        ]);
        let done = command.output().unwrap();
        let has_limit = String::from_utf8_lossy(&done.stderr).contains("\"code\":\"limit\"");
        assert_eq!(
            (done.status.code(), has_limit),
            (Some(is_past.into()), is_past),
            "{target}: {source:.300}"
        );
    }
}

#[track_caller]
fn check(shader: &(&str, String), is_past: bool) {
    let report = run_on_small_stack(shader.0, &shader.1);
    let error = report
        .diagnostics()
        .iter()
        .find(|it| it.severity == Severity::Error);
    let expected = is_past.then_some("limit");
    assert_eq!(
        error.map(|it| &*it.code),
        expected,
        "{error:?} in {:.300}",
        shader.1
    );
    if let Some(umber) = release() {
        check_release(&umber, shader, is_past);
    }
}

/// `first`, and then `next` for each step, with `@` for its number and `$` for the one before.
fn chain(first: &str, next: &str, steps: usize) -> String {
    let step = |n: usize| {
        next.replace('@', &n.to_string())
            .replace('$', &(n - 1).to_string())
            + "\n"
    };
    format!("{first}\n{}", String::from_iter((1..=steps).map(step)))
}

#[test]
fn nested_code() {
    // What comes first, what opens, the core, what closes, and a depth that is within the limits.
    let nests = [
        ("x =", "(", "x", ")", 240),
        ("x =", "~", "x", "", 240),
        ("x =", "b[", "x", "]", 120),
        ("x =", "abs(", "x", ")", 120),
        ("x =", "x > 1 ? b[2] :", "x", "", 200),
        ("x =", "SAME(", "x", ")", 250),
        ("", "x =", "1", "", 240),
        ("", "{", "x++;", "}", 240),
        ("", "if (b[x++] > 0)", "x++", "", 200),
        ("", "while (b[x++] > 0)", "x++", "", 120),
    ];
    for (start, open, core, close, within) in nests {
        for depth in [within, 2000] {
            let body = format!(
                "{start} {} {core} {};",
                open.repeat(depth),
                close.repeat(depth)
            );
            for shader in shaders("#define SAME(a) a", &body) {
                check(&shader, depth > within);
            }
        }
    }
}

#[test]
fn nested_types_and_calls() {
    for (depth, is_past) in [(200, false), (300, true)] {
        let types = chain("struct S0 { int m; };", "struct S@ { S$ m; };", depth);
        let body = format!(
            "S{depth} s; s{0} = x; S{depth} t = s; x += t{0};",
            ".m".repeat(depth + 1)
        );
        shaders(&types, &body)
            .iter()
            .for_each(|it| check(it, is_past));
    }
    for (depth, is_past) in [(990, false), (1100, true)] {
        let functions = chain(
            "int f0(int a) { return a; }",
            "int f@(int a) { return f$(a) + 1; }",
            depth,
        );
        shaders(&functions, &format!("x = f{depth}(x);"))
            .iter()
            .for_each(|it| check(it, is_past));
    }
}

#[test]
fn nested_templates() {
    let templates = "
        template <int N> struct T { static const int v = T<N - 1>::v + 1; };
        template <> struct T<0> { static const int v = 0; };
        template <int N> int f() { return f<N - 1>() + 1; }
        template <> int f<0>() { return 0; }";
    for (depth, is_past) in [(120, false), (5000, true)] {
        for value in [format!("T<{depth}>::v"), format!("f<{depth}>()")] {
            check(&shaders(templates, &format!("x = {value};"))[0], is_past);
        }
    }
}

#[test]
fn long_chains_are_no_nesting() {
    let sum = format!("x = x{};", " + b[x]".repeat(3000));
    shaders("", &sum).iter().for_each(|it| check(it, false));
    // Only the branches that remain nest in the output.
    for (tested, links, is_past) in [
        ("x", 900, false),
        ("x", 1100, true),
        ("7", 4000, false),
        ("7", 4200, true),
    ] {
        let choice = chain("", &format!("if ({tested} == @) b[@] = 1; else"), links) + "x++;";
        shaders("", &choice)
            .iter()
            .for_each(|it| check(it, is_past));
    }
}

#[test]
fn a_chain_is_the_branches_that_it_stands_for() {
    let module = |open: &str, close: &str| {
        let body = chain("", &format!("if (b[x++] == @) b[@] = x; else {open}"), 3)
            + "x--;"
            + &close.repeat(3);
        let [_, (name, source)] = shaders("", &body);
        crate::succeeded(run_on_small_stack(name, &source)).outputs()[0]
            .bytes()
            .to_vec()
    };
    assert_eq!(module("", ""), module("{", "}"));
}

#[test]
fn nested_conditions() {
    let condition = format!("#if {}1{}\n#endif", "(".repeat(300), ")".repeat(300));
    shaders(&condition, "")
        .iter()
        .for_each(|it| check(it, true));
}

#[test]
fn vast_values_are_not_taken_apart() {
    let types = chain("struct S0 { int m; };", "struct S@ { S$ a, b; };", 24);
    let leaf = ".a".repeat(24) + ".m";
    let structs = format!("S24 s, t; s{leaf} = x; if (x > 1) t = s; x = t{leaf};");
    let arrays = "int q[600000]; q[x] = 1; int r[600000] = q; r[b[2]] = 2; x = r[b[3]];";
    for (name, source) in shaders(&types, &structs) {
        crate::succeeded(run_on_small_stack(name, &source));
    }
    for (name, source) in shaders("", arrays) {
        let job = umber::Job::builder(name)
            .target(umber::Target::Dxil)
            .finish()
            .unwrap();
        let report = job.with_source(source).run(false);
        assert_eq!(report.diagnostics().last().unwrap().code, "limit");
    }
}

#[test]
fn the_search_for_includes_is_bounded() {
    // Each is looked for in vain in all folders but the last.
    let folders = (0..1000).map(|n| format!("-I{n}"));
    let job = umber::Job::builder("a.cs.hlsl")
        .dxc_args(folders)
        .finish()
        .unwrap();
    let job = job.with_source("#include <a.h>\n".repeat(2001));
    let files = umber::MemoryFiles::from_iter([("999/a.h", "")]);
    let report = umber::Compiler::new().run_with_files(&job, &files);
    assert!(
        report
            .messages()
            .starts_with("a.cs.hlsl:2001:10: error: the search for includes passes the limit")
    );
}

#[test]
fn doubling() {
    let macros = chain("#define M0 x++;", "#define M@ M$ M$", 40);
    check(&shaders(&macros, "M40")[0], true);
    for costly in ["__LINE__", "\u{a0} x"] {
        check(&shaders(&macros.replace("x++;", costly), "M40")[0], true);
    }
    let name = format!("int {}a{};", "TWICE(".repeat(40), ")".repeat(40));
    check(
        &shaders("#define PASTE(a) a##a\n#define TWICE(a) PASTE(a)", &name)[1],
        true,
    );
    let types = chain("struct S0 { int m; };", "struct S@ { S$ a, b; };", 40);
    shaders(&types, "S40 s;")
        .iter()
        .for_each(|it| check(it, true));

    let calls = chain(
        "int f0(int a) { return a * a + 1; }",
        "int f@(int a) { return f$(f$(a)); }",
        40,
    );
    let templates = "
        template <typename A> struct L {}; template <typename A> struct R {};
        template <int N, typename A> struct T { static const int v = T<N - 1, L<A> >::v + T<N - 1, R<A> >::v; };
        template <typename A> struct T<0, A> { static const int v = 0; };";
    let loops = "[unroll] for (int i = 0; i < 1000; i++) ".repeat(3) + "x = x * x + i;";
    if let Some(umber) = release() {
        for (before, body) in [
            (&*calls, "x = f40(x);"),
            (templates, "x = T<60, int>::v;"),
            ("", &loops),
            ("", &";".repeat(12_000_000)),
        ] {
            check_release(&umber, &shaders(before, body)[0], true);
        }
    }
}

#[test]
fn a_flood_of_warnings_is_cut_short_but_no_error_is() {
    let source = "#warning again\n".repeat(1500) + "int f() { return x; }";
    let report = job("a.ps.hlsl", "").with_source(source).run(false);
    let [.., error, last] = report.diagnostics() else {
        panic!()
    };
    assert_eq!(
        (report.diagnostics().len(), error.severity),
        (1002, Severity::Error)
    );
    assert_eq!(last.message, "500 more warnings are not shown");
}
