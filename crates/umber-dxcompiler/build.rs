//! Names the library as DXC's is named, and keeps it loaded.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libdxcompiler.so");
        // Some clients unload the library after each shader, which would lose its cache of headers
        // without freeing it.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
