//! The built library, loaded and called as clients do.

#![allow(unsafe_code)]

mod client;
mod hassle;
mod interfaces;
mod leaks;
mod reflection;

use std::path::PathBuf;

/// Cargo leaves it beside the test's own program.
fn library_path() -> PathBuf {
    let program = std::env::current_exe().unwrap();
    program.with_file_name(libloading::library_filename("dxcompiler"))
}
