//! `shaderc_compiler_t`, and the functions that give results.

use std::ffi::c_int;
use std::sync::LazyLock;

use umber::{Compiler, Job};

use crate::includes::Client;
use crate::options::{Kind, Options};
use crate::outcome::{Outcome, Status};
use crate::text::Text;

/// Many clients make a compiler for each shader, so all share the headers that were read.
static COMPILER: LazyLock<Compiler> = LazyLock::new(|| {
    umber_guest::stay_loaded();
    Compiler::new()
});

/// How umber's message starts where a source has no stage.
const NO_STAGE: &str = "nothing tells the stage";

type Handle = &'static Compiler;

struct Request<'a> {
    /// The flag of glslc that chooses the output.
    mode: &'static str,
    source: Option<&'a [u8]>,
    kind: c_int,
    name: Option<String>,
    entry: Option<String>,
    options: Option<&'a Options>,
}

impl Request<'_> {
    fn job(&self) -> Result<Job, String> {
        let name = self
            .name
            .as_deref()
            .ok_or("the name of the input is null")?;
        let source = self.source.ok_or("the source is null")?;
        let mut arguments = self.options.unwrap_or(&Options::default()).arguments()?;
        arguments.extend(match Kind::of(self.kind).ok_or(NO_STAGE)? {
            Kind::Forced(stage) => Some(format!("-fshader-stage={stage}")),
            Kind::Default(stage) => Some(format!("-fdefault-stage={stage}")),
            Kind::FromSource => None,
        });
        let entry = self.entry.iter().filter(|it| !it.is_empty());
        arguments.extend(entry.map(|it| format!("-fentry-point={it}")));
        arguments.extend([self.mode, "-o-", "--", name].map(Into::into));
        let mut jobs = Job::from_glslc_args(arguments).map_err(|error| error.to_string())?;
        Ok(jobs.swap_remove(0).with_source(source))
    }

    fn run(&self, compiler: Option<Handle>) -> Outcome {
        // shaderc says this by its status alone.
        let no_stage = || Outcome::new(Status::InvalidStage, &[], "");
        let (compiler, job) = match (compiler, self.job()) {
            (Some(compiler), Ok(job)) => (compiler, job),
            (None, _) => return Outcome::failure(Status::CompilationError, "the compiler is null"),
            (_, Err(message)) if message.starts_with(NO_STAGE) => return no_stage(),
            (_, Err(message)) => return Outcome::failure(Status::CompilationError, &message),
        };
        let client = Client(self.options.and_then(|it| it.callbacks));
        let report = compiler.run_with_resolver(&job, client);
        match report.diagnostics().last() {
            Some(last) if last.place.is_none() && last.message.starts_with(NO_STAGE) => no_stage(),
            _ => Outcome::of(&report, &job.input().to_string_lossy()),
        }
    }
}

macro_rules! compilers {
    ($($name:ident $mode:literal;)*) => {
        exports! {$(
            fn $name(
                compiler: Option<Handle>,
                source: Text,
                length: usize,
                kind: c_int,
                name: Text,
                entry: Text,
                options: Option<&Options>,
            ) -> Box<Outcome> {
                // SAFETY: the length is the one that came with the text.
                let source = unsafe { source.bytes(length) };
                let (name, entry) = (name.terminated(), entry.terminated());
                let request = Request { mode: $mode, source, kind, name, entry, options };
                Outcome::guarded(|| request.run(compiler))
            }
        )*}
    };
}

compilers! {
    shaderc_compile_into_spv "-c";
    shaderc_compile_into_spv_assembly "-S";
    shaderc_compile_into_preprocessed_text "-E";
}

fn assemble(text: &str, options: Option<&Options>) -> Outcome {
    match crate::assembler::assemble(text, options.map_or(0, Options::spirv_minor)) {
        Ok(words) => {
            let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_ne_bytes).collect();
            Outcome::new(Status::Success, &bytes, "")
        }
        Err(message) => Outcome::failure(Status::InvalidAssembly, &message),
    }
}

exports! {
    fn shaderc_compiler_initialize() -> Handle {
        &COMPILER
    }

    fn shaderc_compiler_release(_: Option<Handle>) {}

    fn shaderc_assemble_into_spv(_: Option<Handle>, source: Text, length: usize, options: Option<&Options>) -> Box<Outcome> {
        // SAFETY: the length is the one that came with the text.
        let source = unsafe { source.bytes(length) };
        Outcome::guarded(|| match source {
            Some(source) => assemble(&String::from_utf8_lossy(source), options),
            None => Outcome::failure(Status::InvalidAssembly, "the source is null"),
        })
    }
}
