//! Directives other than conditions, macros and includes.

use umber_pp::{DiagnosticPragma, Options, PragmaKind, WarningLevel};

use crate::{check, check_with, run};

#[test]
fn line_renumbers_and_renames() {
    check(
        "#line 10\n__LINE__\n#line 5 \"b\\\\c\"\n\n#line 7\n__FILE__ @",
        "10 \"b\\\\c\"\nb\\c:7:10: `@` can't stand in code",
    );
    check("# 3 \"x\" 2\n__LINE__ __FILE__", "3 \"x\"");
    check(
        "#line x",
        "a:1:7: expected a line number from 0 to 2147483647",
    );
    let options = Options {
        ignore_line_directives: true,
        ..Options::default()
    };
    check_with(&[("a", "#line 10\n__LINE__")], options, "2");
}

#[test]
fn messages_and_unknown_directives() {
    check(
        "#error don't  do it\n#warning w\nx",
        "x\na:1:1: don't  do it\na:2:1: w",
    );
    check("#\n#frob x", "a:2:2: there is no directive `#frob`");
    check(
        "#ifndef A B\nx\n#endif",
        "x\na:1:11: the rest of this directive is ignored",
    );
}

#[test]
fn pragmas_are_listed_with_their_place() {
    let source = "#define ORDER row_major\n#define ID(x) x\na\n#pragma pack_matrix(ORDER)\nb\n#pragma unheard of\n\
                  ID(c _Pragma(\"dxc diagnostic ignored \\\"-Wconversion\\\"\") d)";
    let run = run(&[("a", source)], Options::default());
    assert_eq!(run.tokens() + &run.messages(), "a b c d");
    let pragmas: Vec<_> = run
        .output
        .pragmas
        .into_iter()
        .map(|p| (p.token, p.kind))
        .collect();
    let ignored = DiagnosticPragma::Set {
        group: "conversion".into(),
        level: WarningLevel::Ignored,
    };
    let expected = [
        (1, PragmaKind::PackMatrix { row_major: true }),
        (2, PragmaKind::Other),
        (3, PragmaKind::Diagnostic(ignored)),
    ];
    assert_eq!(pragmas, expected);
    check(
        "#pragma pack_matrix(up)",
        "a:1:1: `pack_matrix` takes `(row_major)` or `(column_major)`",
    );
}

#[test]
fn printed_text_keeps_tokens_lines_and_pragmas() {
    let main = "#define NEG(x) -x\n#include \"b\"\n  f(-NEG(-1),\n\n NEG(a)/NEG());\n#pragma keep(me: 1)\nend";
    let first = run(&[("a", main), ("b", "int b;")], Options::default());
    let text = umber_pp::print(&first.output, &first.sources, &first.names);
    let expected =
        "#line 1 \"b\"\nint b;\n#line 3 \"a\"\n  f(- - -1,\n\n -a/-);\n#pragma keep(me: 1)\nend\n";
    assert_eq!(text, expected);
    assert_eq!(
        run(&[("a", &text)], Options::default()).tokens(),
        first.tokens()
    );
}
