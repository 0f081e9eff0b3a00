//! Links the released command statically, at a fixed address. For a small shader, loading shared
//! libraries and relocating tables take longer than compiling it.
//!
//! `crt-static` would do that for each crate of a build, and so rule out the shared libraries. Instead
//! the command's linker finds scripts in place of the C libraries, which name their archives.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const LIBRARIES: [&str; 7] = ["c", "m", "gcc_s", "dl", "pthread", "rt", "util"];
const SCRIPT: &str = "GROUP(-l:libc.a -l:libm.a -l:libgcc_eh.a -l:libgcc.a)";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name| env::var(name).unwrap_or_default();
    let is_native = variable("TARGET") == variable("HOST") && variable("RUSTC_LINKER").is_empty();
    if !(is_native
        && variable("TARGET").ends_with("-linux-gnu")
        && variable("PROFILE") == "release")
    {
        return Ok(());
    }
    // Some distributions have the archive in a package of its own.
    let found = Command::new("cc").arg("-print-file-name=libc.a").output();
    if !found.is_ok_and(|it| Path::new(String::from_utf8_lossy(&it.stdout).trim()).is_absolute()) {
        return Ok(());
    }
    let folder = PathBuf::from(variable("OUT_DIR"));
    for library in LIBRARIES {
        fs::write(folder.join(format!("lib{library}.so")), SCRIPT)?;
    }
    for argument in ["-static", "-no-pie", &format!("-L{}", folder.display())] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}
