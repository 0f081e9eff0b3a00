//! The drop-in libraries. Cargo builds a library for its tests only if they could link to it.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

/// The folder that has them: the one that `UMBER_LIBRARIES` names, or else that of a build with the
/// test's own profile.
pub static LIBRARIES: LazyLock<PathBuf> =
    LazyLock::new(|| env::var_os("UMBER_LIBRARIES").map_or_else(build, PathBuf::from));

fn build() -> PathBuf {
    let test = env::current_exe().unwrap();
    let folder = test.ancestors().nth(2).expect("a test is in `deps`");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args("build --quiet --locked -p umber-dxcompiler -p umber-shaderc".split(' '));
    cargo.args(folder.ends_with("release").then_some("--release"));
    cargo.arg("--target-dir").arg(folder.join(".."));
    crate::output_of(&mut cargo).unwrap_or_else(|complaint| panic!("{complaint}"));
    folder.into()
}
