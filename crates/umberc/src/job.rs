//! One compilation: what to read, how to compile it, and which outputs to make.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::render::MessageOptions;
use crate::warnings::{OWN_WARNINGS, WarningOptions};
use crate::{Report, dxc, glsl, glslc, pipeline};

/// Arguments that describe no job.
#[derive(Clone, Debug)]
pub struct UsageError(String);

impl fmt::Display for UsageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for UsageError {}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Goal {
    #[default]
    Compile,
    Check,
    /// Only the files that the source includes.
    Dependencies,
    Preprocess,
    Version,
    Help,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct OutputPaths {
    pub module: Option<PathBuf>,
    pub disassembly: Option<PathBuf>,
    pub header: Option<PathBuf>,
    pub preprocessed: Option<PathBuf>,
    pub depfile: Option<PathBuf>,
    pub messages: Option<PathBuf>,
}

impl OutputPaths {
    pub fn names_code(&self) -> bool {
        self.module.is_some() || self.disassembly.is_some() || self.header.is_some()
    }
}

/// One compilation, with all its options.
#[derive(Clone, Debug)]
pub struct Job(pub(crate) Settings);

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub goal: Goal,
    pub input: PathBuf,
    pub include_folders: Vec<PathBuf>,
    pub defines: Vec<String>,
    pub legacy_macro_expansion: bool,
    pub ignore_line_directives: bool,
    pub hlsl: umber_hlsl::Options,
    /// Set if the source is GLSL.
    pub glsl: Option<glsl::GlslSettings>,
    pub glslc: Option<glslc::Habits>,
    /// Otherwise the profile is a guess, which is a library where the file's name gives no stage.
    pub names_profile: bool,
    pub constexpr: umber_vm::Budget,
    pub optimizer: umber_opt::Options,
    pub spirv: umber_spirv::Options,
    pub paths: OutputPaths,
    pub header_variable: Option<String>,
    pub warnings: WarningOptions,
    pub messages: MessageOptions,
    pub lists_includes: bool,
    pub reports_times: bool,
    pub prints_ir: bool,
}

impl Job {
    /// The job that `dxc` does when given these arguments. It reads each `@FILE` among them.
    pub fn from_dxc_args(
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Result<Self, UsageError> {
        let mut settings = Settings::default();
        settings.warnings.switches.push("error=return-type".into());
        let settings = dxc::parse(settings, dxc::Defaults::Dxc, arguments);
        settings.map(Self).map_err(UsageError)
    }

    /// The jobs that `glslc` does when given these arguments, one for each source file.
    pub fn from_glslc_args(
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Result<Vec<Self>, UsageError> {
        let jobs = glslc::parse(arguments).map_err(UsageError)?;
        Ok(jobs.into_iter().map(Self).collect())
    }

    /// The job of `umber build FILE`, with further options in DXC's spelling.
    ///
    /// Unlike DXC it needs no `-T` or `-Fo`, and has all warnings on. GLSL also takes `--stage=STAGE`,
    /// `--link=FILE`, `--webgl=VERSION` and `--robust`.
    pub fn build(
        file: impl AsRef<Path>,
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Result<Self, UsageError> {
        Self::with_own_defaults(Goal::Compile, file.as_ref(), arguments)
    }

    /// The job of `umber check FILE`: like [`Job::build`] for SPIR-V, but with no outputs.
    pub fn check(
        file: impl AsRef<Path>,
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Result<Self, UsageError> {
        Self::with_own_defaults(Goal::Check, file.as_ref(), arguments)
    }

    fn with_own_defaults(
        goal: Goal,
        file: &Path,
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Result<Self, UsageError> {
        let mut settings = Settings {
            goal,
            input: file.into(),
            ..Settings::default()
        };
        settings.warnings.switches.push(OWN_WARNINGS.into());
        let mut arguments: Vec<_> = arguments
            .into_iter()
            .map(|it| it.as_ref().to_owned())
            .collect();
        let glsl = glsl::take_options(&mut arguments).map_err(UsageError)?;
        let names_output = arguments
            .iter()
            .any(|it| it.to_string_lossy().get(1..3) == Some("Fo"));
        let mut settings =
            dxc::parse(settings, dxc::Defaults::Umber, arguments).map_err(UsageError)?;
        glsl::adopt(&mut settings, glsl, names_output).map_err(UsageError)?;
        Ok(Self(settings))
    }

    /// Does the job on this thread. `colour` is for the messages, unless an option has settled it.
    pub fn run(&self, colour: bool) -> Report {
        pipeline::run(&self.0, colour)
    }
}
