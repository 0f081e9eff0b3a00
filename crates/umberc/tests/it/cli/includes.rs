//! Finding files, and reading them as people save them.

use expect_test::expect;

use super::{Folder, PIXEL};

#[test]
fn quotes_look_beside_each_open_file_and_then_in_the_folders() {
    let folder = Folder::with(&[
        ("src/a.hlsl", "#include \"sub/b.h\"\n#include <c.h>"),
        (
            "src/sub/b.h",
            "#include \"c.h\"\n#include \"d.h\"\n#include \"e.h\"",
        ),
        ("src/sub/c.h", "inner"),
        ("src/c.h", "wrong"),
        ("src/d.h", "outer"),
        ("src/e.h/not_a_header", ""),
        ("one/c.h", "first"),
        ("two/c.h", "wrong"),
        ("two/e.h", "second"),
    ]);
    assert_eq!(
        folder.preprocessed("src/a.hlsl -I one -Itwo"),
        "inner outer second first"
    );
}

#[test]
fn windows_spellings_name_the_same_file() {
    let main =
        "#include \"LIB\\Été.H\"\n#include \"lib/été.h\"\n#include \"lib\\..\\Lib\\\\été.h\"";
    let folder = Folder::with(&[("a.hlsl", main), ("lib/été.h", "#pragma once\nonce")]);
    assert_eq!(folder.preprocessed("a.hlsl"), "once");
}

#[test]
#[cfg(target_os = "linux")]
fn an_exact_name_wins_and_two_inexact_ones_are_an_error() {
    let folder = Folder::with(&[
        ("a.hlsl", "#include \"b.h\""),
        ("B.h", "wrong"),
        ("b.H", "wrong"),
        ("far/b.h", "exact"),
    ]);
    assert_eq!(folder.preprocessed("a.hlsl -I far"), "exact");
    folder.check("check a.hlsl", expect![[r#"
        a.hlsl:1:10: error: no file is called exactly `b.h`, and both `B.h` and `b.H` are in another letter case
          |
        1 | #include "b.h"
          |          ^^^^^
        exit 1
    "#]]);
}

#[test]
fn missing_files() {
    let folder = Folder::with(&[("a.hlsl", "#include \"b.h\"\nunknown_name x;")]);
    folder.check(
        "check a.hlsl",
        expect![[r#"
        a.hlsl:1:10: error: can't find the file `b.h`
          |
        1 | #include "b.h"
          |          ^^^^^
        exit 1
    "#]],
    );
    assert!(
        folder
            .run("check b.hlsl")
            .starts_with("error: can't read `b.hlsl`: ")
    );
}

#[test]
fn encodings_and_line_ends_give_the_same_module() {
    let source = format!(
        "// a comment\n#define TWO \\\n 2\n{}",
        PIXEL.replace('2', "TWO")
    );
    let folder = Folder::with(&[("a.hlsl", &source)]);
    let clean = folder.module("-T ps_6_0 a.hlsl");
    let marked = format!("\u{FEFF}{}", source.replace('\n', "\r\n"));
    let variants: [Vec<u8>; 5] = [
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        source.trim_end().replace('\n', "\r").into(),
        // Latin-1, and a Shift-JIS character whose second byte is a backslash.
        [
            b"// caf\xE9 \x95\x5C",
            &source.as_bytes()[2 + " a comment".len()..],
        ]
        .concat(),
    ];
    for bytes in variants {
        folder.write("a.hlsl", bytes);
        assert_eq!(folder.module("-T ps_6_0 a.hlsl"), clean);
    }
}

#[test]
fn included_files_can_be_listed() {
    let folder = Folder::with(&[("a.hlsl", "#include \"b.h\""), ("b.h", "")]);
    folder.check(
        "dxc -P -H a.hlsl",
        expect![[r#"
        include: b.h
    "#]],
    );
}
