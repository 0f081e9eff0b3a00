//! Diagnostics for programs: their codes, and the JSON and SARIF that hold them.

use serde_json::{Value, json};
use umber::Severity;

use crate::{Folder, PIXEL, UMBER, job, repository};

#[test]
fn each_kind_of_fault_has_its_code() {
    let main = "void main() {}";
    #[rustfmt::skip]
    let cases = [
        ("preprocessor", "#endif", "#endif"),
        ("preprocessor.include", "#include \"absent.h\"", "#include \"absent.h\""),
        ("preprocessor.error-directive", "#error no", "#error no"),
        ("source", "void f() { break; }", "void f() { break; }"),
        ("source.syntax", "int f() { return (1; }", "int f() { return (1; }"),
        ("source.unknown-name", "int f() { return x; }", "int f() { return x; }"),
        ("source.overload", "void f(int a) {} void f(float a) {} void g() { f(); }", "void f(int a) {} void g() { f(); }"),
        ("source.static-assertion", "static_assert(1 > 2);", "static_assert(1 > 2);"),
        ("source.evaluation", "constexpr int f(int a) { return 1 / a; } constexpr int x = f(0);", "constexpr int f(int a) { return 1 / a; } constexpr int x = f(0);"),
    ];
    let code = |name, source: String| {
        let report = job(name, "").with_source(source).run(false);
        report.diagnostics().first().map(|it| it.code.clone())
    };
    for (expected, hlsl, glsl) in cases {
        assert_eq!(
            code("a.ps.hlsl", format!("{hlsl}\n{PIXEL}")).unwrap(),
            expected,
            "{hlsl}"
        );
        let extensions = "#extension GL_GOOGLE_include_directive : enable\n#extension GL_UMBER_constexpr : enable";
        assert_eq!(
            code(
                "a.frag",
                format!("#version 450\n{extensions}\n{glsl}\n{main}")
            )
            .unwrap(),
            expected,
            "{glsl}"
        );
    }
    let overlapping = "float4 main([[vk::location(0)]] float a : A, [[vk::location(0)]] float b : B) : SV_Target { return a; }";
    assert_eq!(code("a.ps.hlsl", overlapping.into()).unwrap(), "target");
    assert_eq!(
        job("absent.frag", "").run(false).diagnostics()[0].code,
        "job"
    );
}

#[test]
fn the_manual_lists_each_code() {
    let page = std::fs::read_to_string(repository().join("docs/builds.md")).unwrap();
    for code in umber_base::Code::ALL {
        assert!(page.contains(&format!("| `{}` |", code.name())), "{code:?}");
    }
}

#[test]
fn a_warning_keeps_its_code_as_an_error() {
    let source = format!("#warning hm\n{PIXEL}");
    for (options, severity) in [("", Severity::Warning), ("-WX", Severity::Error)] {
        let report = job("a.ps.hlsl", options).with_source(&*source).run(false);
        let only = &report.diagnostics()[0];
        assert_eq!(
            (&*only.code, only.severity),
            ("warning.#warnings", severity)
        );
    }
}

/// The exit status and standard error.
fn messages(arguments: &str) -> (i32, String) {
    let folder = Folder::with(&[
        ("a.ps.hlsl", "#include \"b \u{e9}.h\""),
        (
            "b \u{e9}.h",
            "/* \u{1F600} */ int f() { return x; }\n#error \"{0}\" \\ [\t]",
        ),
        ("fine.ps.hlsl", PIXEL),
    ]);
    let done = folder
        .command(UMBER)
        .args(arguments.split(' '))
        .output()
        .unwrap();
    (
        done.status.code().unwrap(),
        String::from_utf8(done.stderr).unwrap(),
    )
}

#[test]
fn json_has_a_line_for_each_diagnostic() {
    let (status, text) = messages("check a.ps.hlsl --message-format json");
    let lines: Vec<Value> = text.lines().map(|it| it.parse().unwrap()).collect();
    assert_eq!((status, lines.len()), (1, 2));
    assert!(
        lines[0]["message"]
            .as_str()
            .unwrap()
            .contains("\"{0}\" \\ [")
    );
    let place =
        |path, column, length| json!({"path": path, "line": 1, "column": column, "length": length});
    assert_eq!(
        lines[1],
        json!({
            "version": 1,
            "severity": "error",
            "code": "source.unknown-name",
            "message": "`x` is not declared",
            "place": place("b \u{e9}.h", 29, 1),
            "notes": [{"message": "included from here", "place": place("a.ps.hlsl", 10, 8)}],
        })
    );
}

#[test]
fn faults_of_the_job_are_json_too() {
    for (options, expected) in [("-o absent/a.spv", 1), ("-T xs", 2)] {
        let (status, text) = messages(&format!(
            "build fine.ps.hlsl --message-format json {options}"
        ));
        assert_eq!(
            (status, &text.parse::<Value>().unwrap()["code"]),
            (expected, &json!("job"))
        );
    }
}

#[test]
fn sarif_is_one_log_for_all_files() {
    let log = |files| {
        messages(&format!("check {files} --message-format sarif"))
            .1
            .parse::<Value>()
            .unwrap()
    };
    assert_eq!(log("fine.ps.hlsl")["runs"][0]["results"], json!([]));
    let log = log("a.ps.hlsl absent.hlsl");
    let results = log["runs"][0]["results"].as_array().unwrap();
    assert_eq!((&log["version"], results.len()), (&json!("2.1.0"), 3));
    assert!(
        results[0]["message"]["text"]
            .as_str()
            .unwrap()
            .contains("{{0}}")
    );
    assert_eq!(results[1]["ruleId"], "source.unknown-name");
    assert_eq!(
        results[1]["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": {"uri": "b%20%C3%A9.h"},
            "region": {"startLine": 1, "startColumn": 27, "endColumn": 28},
        })
    );
}
