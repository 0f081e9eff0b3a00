//! Jobs that are described option by option.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::{Job, UsageError};

/// What a shader is compiled to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// SPIR-V, for Vulkan.
    #[default]
    Spirv,
    /// A signed DXIL container, for Direct3D 12.
    Dxil,
}

/// The options of a [`Job`], with the defaults of `umber build`. The job's one output is its
/// module, which [`Report::module`](crate::Report::module) gives.
///
/// The language is GLSL if [`Builder::glsl_stage`] is given, or if the file's name ends like
/// `.frag` or `.glsl` and there is no profile or entry point. Otherwise it is HLSL.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    file: PathBuf,
    target: Target,
    defines: Vec<String>,
    include_folders: Vec<PathBuf>,
    /// A value is joined to its option, so that it can't be taken for an `@FILE`.
    arguments: Vec<OsString>,
}

impl Job {
    /// Starts to describe the compilation of a file.
    pub fn builder(file: impl AsRef<Path>) -> Builder {
        Builder {
            file: file.as_ref().into(),
            target: Target::default(),
            defines: Vec::new(),
            include_folders: Vec::new(),
            arguments: Vec::new(),
        }
    }
}

impl Builder {
    /// What to compile to; by default SPIR-V.
    pub fn target(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// HLSL's stage and shader model, such as `ps_6_0`. By default they come from a name such as
    /// `sky.ps.hlsl`, or from `[shader]` attributes.
    pub fn profile(self, profile: &str) -> Self {
        self.joined("-T", profile)
    }

    /// HLSL's entry point; by default `main`.
    pub fn entry_point(self, name: &str) -> Self {
        self.joined("-E", name)
    }

    /// Reads the source as GLSL of a stage, such as `vert`, `frag` or `comp`.
    pub fn glsl_stage(self, stage: &str) -> Self {
        self.joined("--stage=", stage)
    }

    /// The Vulkan that SPIR-V is for, from `vulkan1.0`, which is the default, to `vulkan1.4`.
    pub fn environment(self, name: &str) -> Self {
        self.joined("-fspv-target-env=", name)
    }

    /// Defines a macro.
    pub fn define(mut self, name: &str, body: &str) -> Self {
        self.defines.push(format!("{name}={body}"));
        self
    }

    /// Adds a folder to those in which includes are looked for.
    pub fn include_folder(mut self, folder: impl AsRef<Path>) -> Self {
        self.include_folders.push(folder.as_ref().into());
        self
    }

    /// Whether to optimize, which is the default.
    pub fn optimize(self, optimize: bool) -> Self {
        self.dxc_args([if optimize { "-O3" } else { "-Od" }])
    }

    /// Embeds the source and its lines.
    pub fn debug_info(self) -> Self {
        self.dxc_args(["-Zi"])
    }

    /// Any further options, in DXC's spelling.
    pub fn dxc_args(mut self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        let arguments = arguments.into_iter().map(|it| it.as_ref().to_owned());
        self.arguments.extend(arguments);
        self
    }

    /// Without a value the option takes the empty argument, which is otherwise skipped.
    fn joined(self, option: &str, value: &str) -> Self {
        self.dxc_args([&format!("{option}{value}"), ""])
    }

    /// The job, unless an option is wrong or two conflict.
    pub fn finish(self) -> Result<Job, UsageError> {
        let target = (self.target == Target::Spirv).then(|| "-spirv".into());
        let arguments = ["-Fo".into(), "-".into()].into_iter().chain(target);
        let mut job = Job::build(self.file, arguments.chain(self.arguments))?;
        job.0.defines.extend(self.defines);
        job.0.include_folders.extend(self.include_folders);
        Ok(job)
    }
}
