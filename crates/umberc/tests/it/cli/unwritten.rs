//! The warnings of unwritten values and missing returns.

use super::Folder;

/// The first line of each message, without its place.
fn messages(arguments: &str, source: &str) -> Vec<String> {
    let output = Folder::with(&[("a.hlsl", source)]).run(arguments);
    assert!(!output.contains("exit 101"), "{output}");
    let lines = output.lines().filter(|line| line.starts_with("a.hlsl:"));
    let texts = lines.filter_map(|line| Some(line.split_once(' ')?.1.to_owned()));
    texts.filter(|text| !text.starts_with("note")).collect()
}

/// `body` gives one warning that holds `expected`, or with "" none.
#[track_caller]
fn check(body: &str, expected: &str) {
    let source = format!(
        "struct S {{ float a; float2 b; }}; void set(out float x) {{ x = 1; }}
        float f(bool c, int n, inout float sink) {{ {body} }}"
    );
    let messages = messages("check a.hlsl", &source);
    let count = usize::from(!expected.is_empty());
    assert!(
        messages.len() == count && messages.iter().all(|it| it.contains(expected)),
        "{messages:?}"
    );
}

#[test]
fn a_value_that_no_path_writes() {
    check("float x; return x + x;", "`x` is read here before");
    check("float x; if (c) sink = x; x = 1; return x;", "is read");
    check("float x; x += 1; return x;", "is read");
    check("float2 v; v.x = 1; return dot(v, v);", "a part of `v`");
    check("S s; s.a = 1; return s.b.y;", "a part of `s`");
    check("float a[3]; a[0] = 1; return a[2];", "a part of `a`");
    check("float a[300]; return a[n];", "`a` is read");
    check("float2x2 m; m._11_22 = 1; return m._12;", "a part of `m`");
}

#[test]
fn a_value_that_some_path_leaves_unwritten() {
    check("float x; if (c) x = 1; return x;", "can be read");
    check(
        "float x; if (c) x = 1; if (n) sink = 2; return x;",
        "can be read",
    );
    check(
        "float x; for (int i = 0; i < n; i++) x += i; return x;",
        "can be read",
    );
    check(
        "float x; switch (n) { case 0: x = 1; break; default: break; } return x;",
        "can be read",
    );
}

#[test]
fn code_that_may_be_right_is_left_alone() {
    for body in [
        "float x; set(x); return x;",
        "float x; if (c) x = 1; else x = 2; return x;",
        "float x; if (c) x = 1; if (c) sink = x; return c ? x : 0;",
        "float x; if (c) x = 1; return select(c, x, 0);",
        "float x; if (c) x = 1; if (!c) x = 2; return x;",
        "float x; if (c) x = 1; if (!c) return 0; return x;",
        "float x; if (n == 0) x = 1; else if (n == 1) x = 2; return x;",
        "float x; switch (n & 1) { case 0: x = 1; break; case 1: x = 2; } return x;",
        "float x; for (int i = 0; i < n; i++) { if (i > 0) sink += x; x = i; } return x;",
        "float x; for (int i = 0; i < n; i++) { if (i == 0) x = 0; x += i; } return x;",
        "float x; while (true) { if (sink > 1) break; x = sink++; } return x;",
        "float3 v; for (int i = 0; i < 3; i++) v[i] = i; return length(v);",
        "S s; s.a = 1; S copy = s; return copy.a;",
        "float x; if (WaveIsFirstLane()) x = 1; return WaveReadLaneFirst(x);",
        "S payload; CallShader(0, payload); return payload.a;",
        "float x; if (false) sink = x; return 0;",
    ] {
        check(body, "");
    }
}

#[test]
fn a_missing_return() {
    check("if (c) return 1;", "`f` can reach its end");
    check("while (true) { if (c) break; return 1; }", "its end");
    check("switch (n) { case 0: return 1; }", "its end");
    check("if (c) return 1; else return 2;", "");
    check("for (;;) { if (c) return 1; }", "");
    check("do { return 1; } while (false);", "");
    check("switch (n) { case 0: default: return 1; }", "");
}

#[test]
fn an_unwritten_out_parameter() {
    for (body, expected) in [
        ("", "`v` is left unwritten, though"),
        ("if (c) return; v = 1;", "`v` is left unwritten, though"),
        ("if (c) v = 1;", "`v` is left unwritten on some paths"),
        ("v.x = 1;", "a part of `v` is left unwritten"),
    ] {
        let source = format!("void f(bool c, out float2 v) {{ {body} }}");
        let messages = messages("check a.hlsl", &source);
        assert!(messages[0].contains(expected), "{messages:?}");
    }
}

#[test]
fn under_dxc_only_what_dxc_says_is_on() {
    let run = |source, flags| {
        messages(
            &format!("dxc -spirv -T lib_6_3 -Fo a.spv a.hlsl{flags}"),
            source,
        )
    };
    let unwritten = "export float f(out float2 v) { float x; v.x = 1; return x; }";
    assert_eq!(run(unwritten, "").len(), 0);
    assert_eq!(run(unwritten, " -Wumber").len(), 2);
    let entry = r#"[shader("pixel")] void main(out float depth : SV_Depth) {}"#;
    assert_eq!(run(entry, "").len(), 0);
    assert_eq!(run("export void f(out float color) {}", "").len(), 1);
    assert_eq!(run("export void f(out float4 color) {}", "").len(), 0);
    let instance = "template<class T> void g(out T x) {} export void f(out int x) { g(x); }";
    assert_eq!(run(instance, "").len(), 0);
    let optional = "export void f([maybe_unused] out float v) {}";
    assert_eq!(run(optional, " -Wumber").len(), 0);
    let falls_off = "export float f(bool c) { if (c) return 1; }";
    assert!(run(falls_off, "")[0].starts_with("error"));
    assert_eq!(run(falls_off, " -Wno-return-type").len(), 0);
    let covered =
        "enum E { A, B }; export int f(E e) { switch (e) { case A: return 1; case B: return 2; } }";
    assert_eq!(run(covered, "").len(), 0);
}
