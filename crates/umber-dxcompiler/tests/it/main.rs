//! The built library, loaded and called as clients do.

#![allow(unsafe_code)]

mod client;
mod hassle;
mod interfaces;
mod leaks;
mod reflection;

use std::path::PathBuf;

/// Cargo leaves it beside the test's own program. `UMBER_LIBRARIES` names the folder of another build.
fn library_path() -> PathBuf {
    let own = || std::env::current_exe().unwrap().with_file_name("");
    let folder = std::env::var_os("UMBER_LIBRARIES").map_or_else(own, PathBuf::from);
    folder.join(libloading::library_filename("dxcompiler"))
}
