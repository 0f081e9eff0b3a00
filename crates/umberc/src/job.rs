//! One compilation: what to read, how to compile it, and which outputs to make.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::inputs::Provider;
use crate::render::MessageOptions;
use crate::warnings::{OWN_WARNINGS, WarningOptions};
use crate::{OutputKind, Report, dxc, glsl, glslc, pipeline};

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
    pub reflection: Option<PathBuf>,
    pub root_signature: Option<PathBuf>,
    pub container_reflection: Option<PathBuf>,
    pub hash: Option<PathBuf>,
    pub private_data: Option<PathBuf>,
    /// A file, or a folder if it ends with a slash.
    pub debug_info: Option<PathBuf>,
}

impl OutputPaths {
    pub fn names_code(&self) -> bool {
        self.module.is_some()
            || self.disassembly.is_some()
            || self.header.is_some()
            || self.reflection.is_some()
    }

    /// `None` for a kind that can't be asked for.
    pub fn of_kind(&mut self, kind: OutputKind) -> Option<&mut Option<PathBuf>> {
        Some(match kind {
            OutputKind::Module => &mut self.module,
            OutputKind::Disassembly => &mut self.disassembly,
            OutputKind::Header => &mut self.header,
            OutputKind::Preprocessed => &mut self.preprocessed,
            OutputKind::Depfile => &mut self.depfile,
            OutputKind::Messages => &mut self.messages,
            OutputKind::Reflection => &mut self.reflection,
            OutputKind::RootSignature => &mut self.root_signature,
            OutputKind::ContainerReflection => &mut self.container_reflection,
            OutputKind::Hash => &mut self.hash,
            OutputKind::DebugInfo => &mut self.debug_info,
            _ => return None,
        })
    }
}

/// One compilation, with all its options.
#[derive(Clone, Debug)]
pub struct Job(pub(crate) Settings);

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub goal: Goal,
    pub input: PathBuf,
    /// The input's bytes, if they are not to be read.
    pub source: Option<Arc<[u8]>>,
    pub include_folders: Vec<PathBuf>,
    /// The only folders from which includes may come.
    pub include_bounds: Option<Vec<PathBuf>>,
    pub defines: Vec<String>,
    pub legacy_macro_expansion: bool,
    pub ignore_line_directives: bool,
    pub hlsl: umber_hlsl::Options,
    /// Set if the source is GLSL.
    pub glsl: Option<glsl::GlslSettings>,
    /// Set if the job is glslc's or glslang's.
    pub glslc: Option<glslc::Habits>,
    pub robust: bool,
    /// Otherwise the profile is a guess, which is a library where the file's name gives no stage.
    pub names_profile: bool,
    pub constexpr: umber_vm::Budget,
    pub optimizer: umber_opt::Options,
    pub spirv: umber_spirv::Options,
    pub dxil: crate::dxil::DxilSettings,
    pub paths: OutputPaths,
    pub reflects: bool,
    pub reflection_format: crate::reflect::Format,
    pub header_variable: Option<String>,
    pub warnings: WarningOptions,
    pub messages: MessageOptions,
    /// Unless `messages` settles it.
    pub wants_colour: bool,
    pub lists_includes: bool,
    pub reports_times: bool,
    pub prints_ir: bool,
}

impl Settings {
    /// Whether nothing of the source but its tokens can reach the outputs.
    ///
    /// Debug information and traces speak of files and lines, and linked stages have tokens of their own.
    /// A container or a part for one is read only after preprocessing, and has no tokens.
    pub fn goes_by_tokens(&self) -> bool {
        let (debug, dxil) = (self.spirv.debug, &self.dxil);
        let parts = [
            &dxil.root_signature,
            &dxil.verified_root_signature,
            &dxil.private_data,
        ];
        self.goal == Goal::Compile
            && dxil.input != crate::dxil::Input::Container
            && parts.iter().all(|file| file.is_none())
            && !(debug.file || debug.source || debug.lines || debug.for_debugger)
            && dxil.options.debug.is_none()
            && !(self.lists_includes || self.reports_times || self.prints_ir)
            && self.glsl.as_ref().is_none_or(|it| it.linked.is_empty())
    }

    /// The text of the depfile.
    pub fn rule(&self, files: &[PathBuf]) -> Result<String, String> {
        let target = self.paths.module.as_ref().or(self.paths.header.as_ref());
        match self.glslc.as_ref().and_then(|habits| habits.rule(files)) {
            Some(rule) => Ok(rule),
            None => crate::formats::depfile(target.unwrap_or(&self.input), files),
        }
    }

    pub fn reflects(&self) -> bool {
        self.reflects || self.paths.reflection.is_some()
    }
}

impl Job {
    /// The job that `dxc` does when given these arguments. It reads each `@FILE` among them.
    pub fn from_dxc_args(
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Result<Self, UsageError> {
        Self::as_dxc(Settings::default(), arguments)
    }

    /// The same for a source in memory, as DXC's library takes it: the arguments need not name a
    /// file, and the source is then called `hlsl.hlsl`.
    pub fn from_dxc_args_and_source(
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
        source: impl Into<Vec<u8>>,
    ) -> Result<Self, UsageError> {
        Self::as_dxc(Self(Settings::default()).with_source(source).0, arguments)
    }

    fn as_dxc(
        mut settings: Settings,
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Result<Self, UsageError> {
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

    /// The jobs that `glslang` does when given these arguments.
    pub fn from_glslang_args(
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Result<Vec<Self>, UsageError> {
        let jobs = glslc::glslang::parse(arguments).map_err(UsageError)?;
        Ok(jobs.into_iter().map(Self).collect())
    }

    /// The job of `umber build FILE`, with further options in DXC's spelling.
    ///
    /// Unlike DXC it needs no `-T` or `-Fo`, has all warnings on, and takes `--robust`. GLSL also takes
    /// `--stage=STAGE`, `--link=FILE` and `--webgl=VERSION`.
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
        let glsl = glsl::take_options(&mut arguments, &mut settings).map_err(UsageError)?;
        let names_output = arguments
            .iter()
            .any(|it| it.to_string_lossy().get(1..3) == Some("Fo"));
        let mut settings =
            dxc::parse(settings, dxc::Defaults::Umber, arguments).map_err(UsageError)?;
        glsl::adopt(&mut settings, glsl, names_output).map_err(UsageError)?;
        Ok(Self(settings))
    }

    /// Gives the bytes of the input, which is then not read. Its name still counts in messages,
    /// and for the folder in which includes are looked for first.
    #[must_use]
    pub fn with_source(mut self, source: impl Into<Vec<u8>>) -> Self {
        self.0.source = Some(source.into().into());
        self
    }

    /// Asks for an output without a path, unless an option has asked for it already. It is made if
    /// it applies to the target. [`OutputKind::Preprocessed`] makes the job stop there.
    #[must_use]
    pub fn with_output(mut self, kind: OutputKind) -> Self {
        let settings = &mut self.0;
        if let Some(path) = settings.paths.of_kind(kind) {
            path.get_or_insert_with(|| "-".into());
        }
        match kind {
            OutputKind::Preprocessed => settings.goal = settings.goal.max(Goal::Preprocess),
            OutputKind::Header if settings.header_variable.is_none() => {
                let entry = settings.hlsl.entry.as_deref().unwrap_or("main");
                settings.header_variable = Some(format!("g_{entry}"));
            }
            _ => {}
        }
        self
    }

    /// Asks for [`Report::reflection`].
    #[must_use]
    pub fn with_reflection(mut self) -> Self {
        self.0.reflects = true;
        self
    }

    /// Whether to colour [`Report::messages`] for a terminal, unless an option has settled it.
    #[must_use]
    pub fn with_colour(mut self, colour: bool) -> Self {
        self.0.wants_colour = colour;
        self
    }

    /// Lets includes come only from inside these folders, or from umber's built-in headers. Neither
    /// `..`, an absolute path nor a link leads out, and the source can't learn what exists outside.
    ///
    /// It adds no folder to the search, and has no say where a [`Resolver`](crate::Resolver) searches.
    #[must_use]
    pub fn confine_includes(mut self, folders: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        let folders = folders.into_iter().map(|it| it.as_ref().into());
        self.0.include_bounds = Some(folders.collect());
        self
    }

    /// The name of the source.
    pub fn input(&self) -> &Path {
        &self.0.input
    }

    /// Does the job on this thread, with the files on disk, and remembers nothing. `colour` is for
    /// the messages, unless an option has settled it.
    pub fn run(&self, colour: bool) -> Report {
        pipeline::run(&self.0, None, Provider::Disk, colour)
    }
}
