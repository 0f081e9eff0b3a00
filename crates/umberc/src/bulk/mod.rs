//! What `umber batch` needs to compile each distinct shader once: a job in two halves, and digests
//! of all that its result depends on. Only the `umber` binary uses this: it is no part of the
//! library's interface, and may change in any release.
//!
//! A job is compiled with stand-ins for its output paths, and is known by the very settings that it
//! is compiled with. So no option can be forgotten in a key.

mod dependencies;
mod digest;

use std::path::{Path, PathBuf};

use umber_pp::{Pragma, Preprocessed, Spelling};

use crate::inputs::Provider;
use crate::job::Settings;
use crate::pipeline::Compilation;
use crate::{Compiler, Job, Output, OutputKind, files};
pub use dependencies::{Dependencies, Tried};
pub use digest::{Digest, Key};

/// The kinds of output whose bytes don't tell where they are written.
const PORTABLE: [OutputKind; 8] = [
    OutputKind::Module,
    OutputKind::Disassembly,
    OutputKind::Header,
    OutputKind::Messages,
    OutputKind::Reflection,
    OutputKind::RootSignature,
    OutputKind::ContainerReflection,
    OutputKind::Hash,
];

/// What a compilation gave.
pub struct Outcome {
    pub succeeded: bool,
    /// Whether it has no message, not even in a file.
    pub is_quiet: bool,
    pub messages: String,
    /// [`Plan::outputs`] puts them in their places.
    pub outputs: Vec<Output>,
}

/// A job, apart from where its outputs go.
pub struct Plan {
    job: Job,
    /// What is compiled.
    settings: Settings,
    /// Each stand-in, and the job's own path.
    places: Vec<(PathBuf, PathBuf)>,
    /// Whether nothing of the source but its tokens can reach the outputs.
    goes_by_tokens: bool,
    /// Of the settings without the macros.
    options: Key,
}

impl Plan {
    pub fn new(job: Job) -> Self {
        let mut settings = job.0.clone();
        let goes_by_tokens = settings.goes_by_tokens();
        let mut places = Vec::new();
        if goes_by_tokens {
            for kind in PORTABLE {
                if let Some(Some(path)) = settings.paths.of_kind(kind) {
                    let stand_in = PathBuf::from(format!("<{kind:?}>"));
                    places.push((stand_in.clone(), std::mem::replace(path, stand_in)));
                }
            }
            settings.paths.depfile = None;
            if let Some(habits) = &mut settings.glslc {
                habits.rule_target = None;
            }
        }
        let defines = std::mem::take(&mut settings.defines);
        let options = Digest::default().debug(&settings).finish();
        settings.defines = defines;
        Self {
            job,
            settings,
            places,
            goes_by_tokens,
            options,
        }
    }

    pub fn input(&self) -> &Path {
        &self.settings.input
    }

    /// The files that the job may write, but for its depfile.
    pub fn destinations(&self) -> Vec<PathBuf> {
        let mut paths = self.job.0.paths.clone();
        let kinds = PORTABLE
            .into_iter()
            .chain([OutputKind::Preprocessed, OutputKind::DebugInfo]);
        let named = kinds.filter_map(|kind| paths.of_kind(kind)?.take());
        let named = named.chain(self.job.0.paths.private_data.clone());
        // `-Fd FOLDER/` leaves the name to the compiler.
        let is_file = |path: &PathBuf| !path.to_string_lossy().ends_with(['/', '\\']);
        named.filter(is_file).collect()
    }

    pub fn depfile(&self) -> Option<&Path> {
        self.job.0.paths.depfile.as_deref()
    }

    /// Of the options, with the values of only some macros: those whose places `counts` accepts.
    pub fn key(&self, counts: impl Fn(usize) -> bool) -> Key {
        let mut digest = Digest::default();
        digest.key(self.options);
        for (index, define) in self.settings.defines.iter().enumerate() {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            let value = (counts(index) || !is_plain(value)).then_some(value);
            digest.part(name).debug(&value);
        }
        digest.finish()
    }

    /// Does as much of the job as it takes to know what the result depends on.
    pub fn begin<'a>(&'a self, compiler: &'a Compiler) -> Begun<'a> {
        let mut compilation =
            Compilation::new(&self.settings, Some(&compiler.cache), Provider::Disk);
        let (mut tokens, mut read) = (None, vec![true; self.settings.defines.len()]);
        let early = match self
            .goes_by_tokens
            .then(|| compilation.preprocess_file(self.input()))
        {
            Some(Ok(source)) => {
                if compilation.diagnostics.as_slice().is_empty() {
                    tokens = Some(self.key_of_tokens(&source, &compilation));
                    let own = source.defines_read.len() - read.len();
                    read.copy_from_slice(&source.defines_read[own..]);
                }
                compilation.preprocessed = Some(source);
                None
            }
            Some(Err(reported)) => Some(Err(reported)),
            None => Some(compilation.outputs()),
        };
        Begun {
            dependencies: Dependencies::of(&compilation.inputs),
            defines_read: read,
            tokens,
            rest: Box::new(move || {
                let outputs = early.unwrap_or_else(|| compilation.outputs());
                let report = compilation.report(outputs, false);
                Outcome {
                    succeeded: report.succeeded,
                    is_quiet: report.diagnostics.is_empty(),
                    messages: report.messages,
                    outputs: report.outputs,
                }
            }),
        }
    }

    fn key_of_tokens(&self, source: &Preprocessed, compilation: &Compilation) -> Key {
        let Preprocessed {
            tokens,
            pragmas,
            version,
            last_macro,
            truncated: _,
            defines_read: _,
        } = source;
        let mut digest = Digest::default();
        digest
            .key(self.options)
            .debug(&(version, last_macro.is_some()));
        for Pragma {
            token, kind, text, ..
        } in pragmas
        {
            digest.debug(&(token, kind, text));
        }
        for tokens in [tokens].into_iter().chain(last_macro) {
            let spelling = Spelling::of(tokens, &compilation.names);
            digest.part(spelling.words.as_flattened());
            digest.part(spelling.text(spelling.names.len()));
        }
        digest.finish()
    }

    /// The files to write, given the outcome of this plan or of one that is alike.
    pub fn outputs(&self, outcome: &Outcome, read: &[PathBuf]) -> Result<Vec<Output>, String> {
        let placed = |output: &Output| {
            let own = self.places.iter().find(|it| Some(&*it.0) == output.path());
            Output::new(own.map(|it| &*it.1).or(output.path()), output.bytes())
        };
        let mut outputs: Vec<_> = outcome.outputs.iter().map(placed).collect();
        if self.goes_by_tokens && outcome.succeeded && self.depfile().is_some() {
            outputs.push(Output::new(self.depfile(), self.job.0.rule(read)?));
        }
        Ok(outputs)
    }
}

/// A job that has read all its files.
pub struct Begun<'a> {
    pub dependencies: Dependencies,
    /// For each `-D`, whether its value can have mattered.
    pub defines_read: Vec<bool>,
    /// Jobs that agree in this have the same outputs, though their messages may name other places.
    pub tokens: Option<Key>,
    pub rest: Box<dyn FnOnce() -> Outcome + 'a>,
}

/// Whether a macro's value can do nothing while it is unused. One that opens a comment can.
fn is_plain(value: &str) -> bool {
    let is_harmless = |byte: u8| byte.is_ascii_alphanumeric() || b"_.+-(), ".contains(&byte);
    value.bytes().all(is_harmless)
}

/// An error if writing there would replace one of those files.
pub fn check_output(path: &Path, sources: &[PathBuf]) -> Result<(), String> {
    match files::is_among(path, sources) {
        true => Err(files::would_replace_source(path)),
        false => Ok(()),
    }
}

/// One spelling for the ways to name a file that involve no link.
pub fn plain_path(path: &Path) -> PathBuf {
    files::normalized(path)
}
