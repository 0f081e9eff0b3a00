//! Link options. The library has no soname, so that it can stand under each of shaderc's names.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // Unloading would lose the cache of headers without freeing it.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
