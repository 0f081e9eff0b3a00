//! What each fuzz target does with an input. None may panic or hang, or fail without saying why.
//! None reads or writes a file. Each gives the modules that came of it.
//!
//! This crate is internal to umber and has no stable interface.

/// The reader of job files is part of the binary, which nothing can link to.
#[allow(dead_code)]
#[path = "../../crates/umberc/src/bin/umber/batch"]
mod batch {
    pub mod list;
    pub mod options;
    mod shadermake;
}
#[cfg(test)]
mod mutation;

use umber::reflect::Format;
use umber::{Builder, Compiler, Job, MemoryFiles, OutputKind, Report, Severity, Target};

pub type Modules = Vec<Vec<u8>>;

/// An endless loop in a constant expression should end sooner than it does by default.
const FEW_STEPS: [&str; 1] = ["-fconstexpr-steps=100000"];

/// The source can include itself, as `self.h`.
fn run(job: Job, source: &[u8]) -> Report {
    let files = MemoryFiles::from_iter([("self.h", source)]);
    let job = job.with_source(source).with_reflection();
    let report = Compiler::new().run_with_files(&job, &files);
    let has_error = (report.diagnostics().iter()).any(|it| it.severity == Severity::Error);
    assert_ne!(report.succeeded(), has_error, "{}", report.messages());
    if let Some(reflection) = report.reflection() {
        _ = [Format::Json, Format::Rust, Format::C].map(|format| reflection.to_text(format));
    }
    report
}

/// The length of the source decides whether it is optimized, so that each input has one outcome.
fn compile(job: Builder, source: &[u8]) -> Modules {
    let job = job
        .dxc_args(FEW_STEPS)
        .optimize(!source.len().is_multiple_of(4));
    let run = |job: Builder| Some(run(job.finish().ok()?, source));
    let spirv = run(job.clone().environment("vulkan1.3"));
    let reports = [spirv, run(job.target(Target::Dxil))];
    Vec::from_iter(
        reports
            .iter()
            .flatten()
            .filter_map(Report::module)
            .map(Vec::from),
    )
}

/// The first `-T` and `-E` in the source count, as in the comments that open the examples.
pub fn hlsl(source: &[u8]) -> Modules {
    let text = String::from_utf8_lossy(source);
    let value = |option| {
        text.split_whitespace()
            .skip_while(|&it| it != option)
            .nth(1)
    };
    let job = Job::builder("input.hlsl").profile(value("-T").unwrap_or("lib_6_8"));
    compile(job.entry_point(value("-E").unwrap_or("main")), source)
}

/// A compute shader, unless `#pragma shader_stage` says otherwise.
pub fn glsl(source: &[u8]) -> Modules {
    compile(Job::builder("input.comp"), source)
}

/// In both dialects.
pub fn preprocessor(source: &[u8]) -> Modules {
    for name in ["input.hlsl", "input.frag"] {
        let job = Job::builder(name).finish().expect("no option is wrong");
        run(job.with_output(OutputKind::Preprocessed), source);
    }
    Modules::new()
}

/// As that of a shader with a resource of each class.
pub fn root_signature(text: &[u8]) -> Modules {
    let text = String::from_utf8_lossy(text).replace(['\n', '\r', '"'], " ");
    let source = format!(
        "Texture2D t; SamplerState s; RWByteAddressBuffer u; cbuffer C {{ float2 at; }};
         [RootSignature(\"{text}\")]
         float4 main() : SV_Target {{ return t.Sample(s, at) + u.Load(0); }}"
    );
    let job = Job::builder("input.hlsl")
        .profile("ps_6_6")
        .target(Target::Dxil);
    run(job.finish().expect("no option is wrong"), source.as_bytes());
    Modules::new()
}

/// Words, as the command line of DXC and then as that of glslc, for a small shader.
pub fn arguments(text: &[u8]) -> Modules {
    const HLSL: &str = "Texture2D t[2] : register(t1); AppendStructuredBuffer<half> a; float2x3 m;
        float4 main(float2 at : AT) : SV_Target { a.Append(m._12); return t[1][uint2(at)]; }";
    const GLSL: &str = "#version 450\nuniform sampler2D t; in vec2 at; out vec4 colour;
        void main() { colour = texture(t, at); }";
    let text = String::from_utf8_lossy(text);
    // These two would read a file or standard input.
    let words = || {
        text.split_whitespace()
            .filter(|word| !word.starts_with('@') && *word != "-")
    };
    if let Ok(job) = Job::from_dxc_args(words()) {
        run(job, HLSL.as_bytes());
    }
    for job in Job::from_glslc_args(words()).into_iter().flatten() {
        run(job, GLSL.as_bytes());
    }
    Modules::new()
}

/// As a list of command lines and as ShaderMake's, up to the command lines of the first jobs.
pub fn job_file(text: &[u8]) -> Modules {
    for name in ["jobs.txt", "jobs.cfg"] {
        let matches = batch::options::command().get_matches_from(["batch", name, "-DA"]);
        let options = &batch::options::Options::new(&matches).expect("no option is wrong");
        let text = String::from_utf8_lossy(text).into();
        let list = batch::list::List { options, text };
        let first = list
            .entries()
            .take(100)
            .map(|it| (it.label(), it.command(options)));
        assert_eq!(first.count() as u64, list.count().min(100));
    }
    Modules::new()
}
