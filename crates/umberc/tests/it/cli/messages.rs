//! How diagnostics look, and which of them are shown.

use expect_test::expect;

use super::{Folder, PIXEL};

#[test]
fn a_message_shows_its_line_and_how_it_got_there() {
    let folder = Folder::with(&[
        (
            "a.hlsl",
            "#define INNER 1 @ + 2\n#define OUTER (INNER)\n#include \"b.h\"\n#error the second",
        ),
        ("b.h", "\n\tstatic int é = OUTER;"),
    ]);
    folder.check(
        "dxc -spirv -T lib_6_3 a.hlsl",
        expect![[r#"
            b.h:2:18: error: `@` can't stand in code
              |
            2 |     static int é = OUTER;
              |                    ^^^^^
            a.hlsl:2:16: note: in the macro `OUTER`
              |
            2 | #define OUTER (INNER)
              |                ^^^^^
            a.hlsl:1:17: note: in the macro `INNER`
              |
            1 | #define INNER 1 @ + 2
              |                 ^
            a.hlsl:3:10: note: included from here
            a.hlsl:4:1: error: the second
              |
            4 | #error the second
              | ^
            exit 1
        "#]],
    );
}

#[test]
fn places_follow_line_directives_in_each_format() {
    let folder = Folder::with(&[("a.hlsl", "#line 70 \"made.fx\"\n#error e")]);
    let first_line = |option| {
        folder
            .run(&format!("dxc -P a.hlsl {option}"))
            .lines()
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(first_line(""), "made.fx:70:1: error: e");
    assert_eq!(
        first_line("-fdiagnostics-format=msvc"),
        "made.fx(70,1): error: e"
    );
    assert_eq!(
        first_line("-fdiagnostics-format=vi"),
        "made.fx +70:1: error: e"
    );
    assert_eq!(
        first_line("-ignore-line-directives"),
        "a.hlsl:2:1: error: e"
    );
    assert!(first_line("-fdiagnostics-color").contains("\x1B[91merror:"));
}

/// What is said of a source under some options: `w` for each warning and `e` for each error.
#[track_caller]
fn check_levels(source: &str, options: &str, expected: &str) {
    let folder = Folder::with(&[("a.hlsl", source), ("b.h", "#warning b")]);
    let text = folder.run(&format!("dxc -P a.hlsl {options}"));
    let level = |line: &str| match line.split(": ").nth(1)? {
        "warning" => Some('w'),
        "error" => Some('e'),
        _ => None,
    };
    assert_eq!(
        text.lines().filter_map(level).collect::<String>(),
        expected,
        "{text}"
    );
    assert_eq!(text.ends_with("exit 1\n"), expected.contains('e'));
    assert_eq!(folder.path("a.i").exists(), !expected.contains('e'));
}

#[test]
fn warning_options_apply_in_order() {
    for (options, expected) in [
        ("", "ww"),
        ("-Wall -Wno-unheard-of", "ww"),
        ("-WX", "ee"),
        ("-Werror -Wno-error=macro-redefined", "we"),
        ("-Werror=macro-redefined", "ew"),
        ("-WX -Wno-macro-redefined", "e"),
        ("-Wno-everything -Wmacro-redefined", "w"),
        ("-WX -no-warnings", ""),
        ("-WX -ferror-limit=1", "e"),
    ] {
        check_levels("#define A 1\n#define A 2\n#warning w", options, expected);
    }
}

#[test]
fn pragmas_govern_what_follows_them() {
    let pragma = |words| format!("#pragma dxc diagnostic {words}\n");
    let source = [
        "#warning a\n".into(),
        pragma("push"),
        pragma("ignored \"-W#warnings\""),
        "#include \"b.h\"\n".into(),
        pragma("error \"-W#warnings\""),
        "#include \"b.h\"\n".into(),
        pragma("pop"),
        "#warning c\n".into(),
    ];
    check_levels(&source.concat(), "", "wew");
}

#[test]
fn warnings_that_dxc_lacks_are_opt_in_under_its_name() {
    let folder = Folder::with(&[(
        "a.ps.hlsl",
        "float main() : SV_Target { float x; return x; }",
    )]);
    folder.module("-T ps_6_0 -Wall -WX a.ps.hlsl");
    let own = folder.run("check a.ps.hlsl");
    assert!(own.contains("[-Wumber-"), "{own}");
    assert_eq!(
        folder.run("dxc -spirv -T ps_6_0 -Wumber a.ps.hlsl -Fo a.spv"),
        own
    );
    assert_eq!(folder.run("check a.ps.hlsl -Wno-umber"), "");
}

#[test]
fn a_huge_line_gives_a_short_message() {
    let source = format!("{0} @ {0}\n{PIXEL}", "/*é*/".repeat(100_000));
    let text = Folder::with(&[("a.ps.hlsl", &source)]).run("check a.ps.hlsl");
    assert!(
        text.starts_with("a.ps.hlsl:1:600002: error: `@`") && text.len() < 1000,
        "{text}"
    );
}

#[test]
fn deep_nesting_compiles_or_gets_a_message() {
    for (open, close) in [
        ("(", ")"),
        ("-", " "),
        ("abs(", ")"),
        ("c > 0 ? c : ", ""),
        ("float1(", ")"),
    ] {
        let run = |depth| {
            let value = [
                &open.repeat(depth).replace('-', "- "),
                "c",
                &close.repeat(depth),
            ]
            .concat();
            let source = format!("float main(float c : C) : SV_Target {{ return {value}; }}");
            Folder::with(&[("a.ps.hlsl", &source)]).run("build a.ps.hlsl")
        };
        assert_eq!(run(100), "");
        let refusal = run(20_000);
        assert!(
            refusal.starts_with("a.ps.hlsl:1:") && refusal.ends_with("exit 1\n"),
            "{refusal}"
        );
    }
}
