//! Compiles a shader with no file system and no threads, so it also runs as WebAssembly:
//! `cargo run -p umber-example-in-memory`.

use std::error::Error;

use umber::{Compiler, Job, MemoryFiles, Target};

const SHADER: &str = r#"
#include <tone.hlsli>
Texture2D<float3> scene;
float4 main(float4 at : SV_Position) : SV_Target { return float4(tone(scene[uint2(at.xy)]), 1); }
"#;

fn main() -> Result<(), Box<dyn Error>> {
    let files = MemoryFiles::from_iter([
        ("post/show.hlsl", SHADER),
        (
            "lib/tone.hlsli",
            "float3 tone(float3 c) { return c / (c + 1); }",
        ),
    ]);
    let compiler = Compiler::new();
    for (target, magic) in [
        (Target::Spirv, b"\x03\x02\x23\x07"),
        (Target::Dxil, b"DXBC"),
    ] {
        let job = Job::builder("post/show.hlsl").profile("ps_6_0");
        let job = job.include_folder("lib").target(target).finish()?;
        let report = compiler.run_with_files(&job, &files);
        let module = report.module().ok_or(report.messages())?;
        assert!(module.starts_with(magic));
        println!("{target:?}: {} bytes", module.len());
    }
    Ok(())
}

#[test]
fn it_compiles_for_both_targets() {
    main().unwrap();
}
