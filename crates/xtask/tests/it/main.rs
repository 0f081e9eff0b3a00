//! The benchmark, on scripts that stand in for the compilers and log how they were called.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

const COMPILER: &str = r#"#!/bin/sh
echo "${0##*/} $1|$2" >> log
case "$*" in
  *bad*) echo "error: refused" >&2; exit 1 ;;
  *-ftime-report) echo "time:     3.000 ms  first" >&2; echo "time:     1.000 ms  second" >&2 ;;
esac
"#;

/// What the benchmark prints, and the log of calls.
fn bench(jobs: &str, options: &[&str]) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    for name in ["umber", "dxc"] {
        fs::write(path(name), COMPILER).unwrap();
        fs::set_permissions(path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    fs::write(path("jobs"), jobs).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command
        .args(["bench", "jobs", "--umber", "umber", "--runs", "2"])
        .args(options);
    let done = command
        .current_dir(folder.path())
        .env("PATH", folder.path())
        .output()
        .unwrap();
    let printed = String::from_utf8([done.stdout, done.stderr].concat()).unwrap();
    assert_eq!(done.status.success(), !printed.contains("error:"));
    (printed, fs::read_to_string(path("log")).unwrap())
}

// One test, since a script that one thread is still writing can't be run by another's child.
#[test]
fn the_compilers_take_turns_and_a_failure_is_never_timed() {
    let (printed, log) = bench("# a comment\n\ndxc 'a b.hlsl' -O3\n", &[]);
    assert_eq!(log, "umber dxc|a b.hlsl\ndxc a b.hlsl|-O3\n".repeat(2));
    let total = printed.lines().last().unwrap();
    assert!(
        total.starts_with(" total") && total.ends_with('x'),
        "{printed}"
    );

    let (printed, log) = bench("dxc a\ndxc b\n", &["--alone", "--phases"]);
    assert!(log.lines().all(|line| line.starts_with("umber")));
    assert!(printed.contains(" 6.00 ms  75.0%  first\n"), "{printed}");

    let (printed, _) = bench("dxc a\ndxc bad\n", &[]);
    assert!(
        printed.contains("error: line 2: ") && !printed.contains("total"),
        "{printed}"
    );
}

#[test]
fn the_manual_has_the_chart_of_its_table() {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    let drawn = command.arg("chart").current_dir(root).output().unwrap();
    assert_eq!(
        String::from_utf8(drawn.stdout).unwrap(),
        fs::read_to_string(format!("{root}/docs/images/speed.svg")).unwrap(),
        "run `cargo xtask chart > docs/images/speed.svg`"
    );
}
