//! How `#include` names a file, and when it is skipped.

use umber_base::Origin;
use umber_pp::Options;

use crate::{check_stops, check_with, run};

#[track_caller]
fn check(main: &str, header: &str, expected: &str) {
    check_with(
        &[("a", main), ("dir\\b.h", header)],
        Options::default(),
        expected,
    );
}

const TWICE: &str = "#include \"dir\\b.h\" // c\n#include <dir\\b.h>\n";

#[test]
fn a_name_is_written_out_or_comes_from_a_macro() {
    check(TWICE, "x __INCLUDE_LEVEL__", "x 1 x 1");
    check(
        "#define S(x) #x\n#include S(dir\\b.h)\n#define B <dir\\b.h>\n#include B",
        "x",
        "x x",
    );
    check("#include \"c\"\nx", "", "a:1:10: can't find the file `c`");
    check(
        "#include c",
        "",
        "a:1:10: expected a file name as `\"name\"` or `<name>`",
    );
}

#[test]
fn once_and_guards() {
    check(TWICE, "#pragma once\nx", "x");
    let guarded = "// c\n#ifndef G\n#define G\nx\n#endif // G\n";
    check(TWICE, guarded, "x");
    check(&format!("{TWICE}#undef G\n{TWICE}"), guarded, "x x");
    check(TWICE, &format!("{guarded}y"), "x y y");
    check(TWICE, "#ifndef G\n#define G\nx\n#else\ny\n#endif", "x y");
}

#[test]
fn has_include() {
    let main = "#define h no\n#if __has_include(<dir\\b.h>) && !__has_include(\"c\")\nyes\n#endif";
    check(main, "x", "yes");
}

#[test]
fn a_call_stays_in_its_file() {
    check("#define F(x) x\n#include <dir\\b.h>\n(1)", "F", "F ( 1 )");
    check(
        "#define F(x) x\n#include <dir\\b.h>\n1)",
        "F(",
        "dir\\b.h:1:1: this call of `F` has no closing `)`",
    );
}

#[test]
fn endless_inclusion_stops() {
    check_stops(&[("a", "#include \"a\"")], "includes nest past the limit");
    let doubling = "#if __INCLUDE_LEVEL__ < 40\n#include \"a\"\n#include \"a\"\n#endif";
    check_stops(&[("a", doubling)], "included more than");
    let large = format!("{doubling}\n#if 0\n{}#endif", "#undef A\n".repeat(1000));
    check_stops(&[("a", &large)], "expand past the limit");
}

#[test]
fn a_span_tells_how_its_token_got_there() {
    let files = [("a", "#define M  m\n#include \"b\"\nz"), ("b", "\n M")];
    let run = run(&files, Options::default());
    let place = |span| run.sources.locate(span).map(|p| (p.path, p.line, p.column));
    let [m, z] = [0, 1].map(|index| run.output.tokens[index].span);
    let Some(Origin::Macro {
        name,
        spelled_at,
        used_at,
    }) = run.sources.origin(m)
    else {
        panic!("`m` comes from a macro");
    };
    assert_eq!(&run.names[name], "M");
    assert_eq!(place(spelled_at), Some(("a", 1, 12)));
    assert_eq!([place(used_at), place(m)], [Some(("b", 2, 2)); 2]);
    assert!(run.sources.reading_order(m) < run.sources.reading_order(z));
}
