//! Links the released command at a fixed address, and with its unwinder inside. For a small shader,
//! relocating tables and loading another shared library take as long as compiling it.

use std::env;

const ARGUMENTS: [&str; 2] = [
    "-no-pie",
    "-Wl,--push-state,--whole-archive,-l:libgcc_eh.a,--pop-state",
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name| env::var(name).unwrap_or_default();
    if variable("TARGET") == variable("HOST")
        && variable("TARGET").ends_with("-linux-gnu")
        && variable("PROFILE") == "release"
        && variable("RUSTC_LINKER").is_empty()
        && !variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static")
    {
        for argument in ARGUMENTS {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
}
