//! Compiles the shader, and writes its module and the structs of its buffers for `src/main.rs`.

use std::path::PathBuf;
use std::{env, fs};

use umber::Job;
use umber::reflect::Format;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let job = Job::builder("shaders/fog.frag").finish()?;
    let report = job.with_reflection().run(false);
    // After an error, these make the build fail with the compiler's messages.
    print!("{}", report.cargo_directives());
    if let (Some(module), Some(reflection)) = (report.module(), report.reflection()) {
        let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo sets OUT_DIR")?);
        fs::write(out.join("fog.spv"), module)?;
        fs::write(out.join("fog.rs"), reflection.to_text(Format::Rust))?;
    }
    Ok(())
}
