//! The built library, loaded and called as clients do.

#![allow(unsafe_code)]

mod client;
mod hassle;
mod interfaces;
mod leaks;
mod reflection;

use std::path::PathBuf;

fn library_path() -> PathBuf {
    umber_testkit::LIBRARIES.join(libloading::library_filename("dxcompiler"))
}
