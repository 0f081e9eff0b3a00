//! The rules for Rust files that no lint checks.

use std::fs;
use std::path::{Path, PathBuf};

const MOST_LINES: usize = 900;

fn rust_files(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() {
        let entries = fs::read_dir(path).unwrap();
        return entries
            .flat_map(|entry| rust_files(entry.unwrap().path()))
            .collect();
    }
    Vec::from_iter(
        path.extension()
            .is_some_and(|extension| extension == "rs")
            .then_some(path),
    )
}

#[track_caller]
fn check(rule: &str, holds: impl Fn(&str) -> bool) {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let folders = [".", "../examples", "../fuzz"].map(|name| crates.join(name));
    let mut files: Vec<_> = folders.into_iter().flat_map(rust_files).collect();
    assert!(
        !files.is_empty(),
        "there are no Rust files in {}",
        crates.display()
    );
    files.retain(|file| !holds(&fs::read_to_string(file).unwrap()));
    assert!(files.is_empty(), "{rule}: {files:#?}");
}

#[test]
fn each_module_opens_with_its_contract() {
    check("a module must open with `//!`", |text| {
        text.starts_with("//!")
    });
}

#[test]
fn no_file_is_too_long() {
    let rule = format!("a file of over {MOST_LINES} lines must be split");
    check(&rule, |text| text.lines().count() <= MOST_LINES);
}
