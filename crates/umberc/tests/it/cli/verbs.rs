//! `build`, `check`, and the choice of verb.

use expect_test::expect;

use super::{Folder, PIXEL};

#[test]
fn build_finds_the_stage() {
    let marked = format!("[shader(\"pixel\")] {PIXEL}");
    let folder = Folder::with(&[
        ("a.hlsl", PIXEL),
        ("b.ps.hlsl", PIXEL),
        ("c.frag.hlsl", PIXEL),
        ("d.hlsl", &marked),
    ]);
    let expected = folder.module("-T ps_6_8 a.hlsl");
    for (arguments, output) in [
        ("a.hlsl -T ps_6_8", "a.spv"),
        ("b.ps.hlsl", "b.ps.spv"),
        ("c.frag.hlsl -o c -- -nologo", "c"),
        ("d.hlsl", "d.spv"),
        ("d.hlsl -E main -o e", "e"),
    ] {
        assert_eq!(folder.run(&format!("build {arguments}")), "");
        assert_eq!(folder.read(output), expected, "{arguments}");
    }
    folder.check("build a.hlsl", expect![[r#"
        error: nothing tells the stage of `a.hlsl`: name a profile such as `-T ps_6_0`, or give the entry point an attribute such as `[shader("pixel")]`
        exit 1
    "#]]);
}

#[test]
fn check_goes_through_each_file_and_writes_nothing() {
    let header = "float twice(float x) { return 2 * x; }";
    let folder = Folder::with(&[
        ("a.hlsl", "#error A"),
        ("b.ps.hlsl", PIXEL),
        ("c.hlsli", header),
    ]);
    assert_eq!(folder.run("check b.ps.hlsl c.hlsli"), "");
    folder.check(
        "check a.hlsl b.ps.hlsl",
        expect![[r#"
        a.hlsl:1:1: error: A
          |
        1 | #error A
          | ^
        exit 1
    "#]],
    );
    assert_eq!(folder.names(), "a.hlsl b.ps.hlsl c.hlsli");
}

#[test]
fn wrong_usage_and_versions() {
    let folder = Folder::with(&[]);
    for arguments in ["biuld", "build", "build a.hlsl -T xs_6_0"] {
        assert!(folder.run(arguments).ends_with("exit 2\n"));
    }
    assert_eq!(
        folder.run("--version"),
        concat!("umber ", env!("CARGO_PKG_VERSION"), "\n")
    );
    assert_eq!(folder.run("dxc --version"), folder.run("--version"));
}

#[test]
#[cfg(unix)]
fn under_the_name_dxc_it_is_dxc() {
    let folder = Folder::with(&[("a.hlsl", PIXEL)]);
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_umber"), folder.path("dxc")).unwrap();
    assert_eq!(
        folder.run_as(folder.path("dxc"), "-spirv -T ps_6_0 a.hlsl -Fo a.spv"),
        ""
    );
    assert_eq!(folder.read("a.spv"), folder.module("-T ps_6_0 a.hlsl"));
}
