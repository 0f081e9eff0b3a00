//! The library under a real client: the program in `client/`, which uses the `shaderc` crate.

#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use umber_testkit::{LIBRARIES, output_of};

static CLIENT: LazyLock<PathBuf> = LazyLock::new(|| {
    // Without it, the `shaderc` crate would build shaderc itself.
    assert!(LIBRARIES.join("libshaderc_shared.so").exists());
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("shaderc-client");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("client"));
    cargo
        .args(["build", "--quiet", "--locked", "--target-dir"])
        .arg(&target);
    succeed(cargo.env("SHADERC_LIB_DIR", &*LIBRARIES));
    target.join("debug/shaderc-client")
});

#[track_caller]
fn succeed(command: &mut Command) {
    if let Err(complaint) = output_of(command.env("LD_LIBRARY_PATH", &*LIBRARIES)) {
        panic!("{complaint}");
    }
}

#[test]
fn both_languages_compile_with_includes_and_options() {
    let module = CLIENT.with_file_name("sky.spv");
    succeed(Command::new(&*CLIENT).arg("compile").arg(&module));
    umber_testkit::validate(&std::fs::read(module).unwrap(), "vulkan1.2");
}

#[test]
fn errors_and_warnings_have_their_places_and_counts() {
    succeed(Command::new(&*CLIENT).arg("errors"));
}

#[test]
fn assembly_becomes_words() {
    succeed(Command::new(&*CLIENT).arg("assemble"));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_thread_that_flushes_subnormals_gets_the_same_code() {
    succeed(Command::new(&*CLIENT).arg("flush"));
}

/// `UMBER_COMPILATIONS` sets how many compilations it takes.
#[test]
fn compilations_on_several_threads_leak_nothing() {
    let count = std::env::var("UMBER_COMPILATIONS").unwrap_or("16".into());
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--quiet", "--error-exitcode=1", "--leak-check=full"]);
    // The tables that the library keeps are reached through pointers into their middles.
    valgrind.args([
        "--show-leak-kinds=definite,indirect",
        "--errors-for-leak-kinds=definite,indirect",
    ]);
    succeed(valgrind.arg(&*CLIENT).args(["repeat", &count]));
}
