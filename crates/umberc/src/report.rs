//! What comes of a job.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use crate::Diagnostic;
use crate::reflect::Reflection;

/// The messages and the outputs of a [`Job`](crate::Job).
#[derive(Clone, Debug)]
pub struct Report {
    pub(crate) succeeded: bool,
    pub(crate) messages: String,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) outputs: Vec<Output>,
    pub(crate) reflection: Option<Reflection>,
    pub(crate) files_read: Vec<PathBuf>,
    pub(crate) files_absent: Vec<PathBuf>,
}

impl Report {
    /// Whether there was no error.
    pub fn succeeded(&self) -> bool {
        self.succeeded
    }

    /// Errors and warnings, as text for standard error.
    pub fn messages(&self) -> &str {
        &self.messages
    }

    /// The same as data, in order. They end after 50 errors.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// What the options asked for. After an error, that is at most the file of messages of `-Fe`.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    /// The output of one kind, if it was asked for and made.
    pub fn output(&self, kind: OutputKind) -> Option<&Output> {
        self.outputs.iter().find(|output| output.kind == kind)
    }

    /// The bytes of the output of the kind [`OutputKind::Module`].
    pub fn module(&self) -> Option<&[u8]> {
        self.output(OutputKind::Module).map(Output::bytes)
    }

    /// The module's interface, if it was compiled and
    /// [`Job::with_reflection`](crate::Job::with_reflection) asked for this.
    pub fn reflection(&self) -> Option<&Reflection> {
        self.reflection.as_ref()
    }

    /// Each file that was read, in order, also if the job failed. A source that came with the job
    /// and umber's built-in headers are not among them.
    pub fn files_read(&self) -> &[PathBuf] {
        &self.files_read
    }

    /// Each path at which a file was looked for in vain, sorted. A new file there could change
    /// the result.
    pub fn files_absent(&self) -> &[PathBuf] {
        &self.files_absent
    }

    /// What a `build.rs` prints so that Cargo shows the diagnostics, fails after an error, and runs
    /// the script again when a file that was read has changed.
    ///
    /// ```no_run
    /// let report = umber::Job::builder("shaders/sky.ps.hlsl").finish()?.run(false);
    /// print!("{}", report.cargo_directives());
    /// if let Some(module) = report.module() {
    ///     std::fs::write(std::env::var("OUT_DIR")? + "/sky.spv", module)?;
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn cargo_directives(&self) -> String {
        let mut text = String::new();
        for file in &self.files_read {
            // A line feed would start a directive of its own. Cargo takes a missing file as changed.
            let file = file.to_string_lossy().replace(['\n', '\r'], "?");
            _ = writeln!(text, "cargo::rerun-if-changed={file}");
        }
        let level = if self.succeeded { "warning" } else { "error" };
        for line in self.messages.lines() {
            _ = writeln!(text, "cargo::{level}={line}");
        }
        text
    }
}

/// What an [`Output`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OutputKind {
    /// SPIR-V or a DXIL container (`-Fo`). Under glslc's `-mfmt` it is text.
    Module,
    /// The module as text (`-Fc`).
    Disassembly,
    /// The module as a C array (`-Fh`).
    Header,
    /// The source after preprocessing (`-P`).
    Preprocessed,
    /// A rule for Make and Ninja that lists the files read (`-MF`).
    Depfile,
    /// Errors and warnings (`-Fe`).
    Messages,
    /// The module's interface, as the JSON of `umber reflect`.
    Reflection,
    /// Other text for people, such as that of `--help`.
    Text,
    /// DXIL's root signature, in a container of its own (`-Frs`).
    RootSignature,
    /// DXIL's debug information, as a PDB file (`-Fd`).
    DebugInfo,
    /// The container from which Direct3D's reflection interfaces read (`-Fre`).
    ContainerReflection,
    /// The hash of a DXIL shader (`-Fsh`).
    Hash,
    /// What an application has stored in a DXIL container (`-getprivate`).
    PrivateData,
}

/// The contents of one file to write.
#[derive(Clone, Debug)]
pub struct Output {
    kind: OutputKind,
    path: Option<PathBuf>,
    bytes: Vec<u8>,
}

impl Output {
    /// The path `-` means standard output too.
    #[doc(hidden)]
    pub fn new(path: Option<&Path>, bytes: impl Into<Vec<u8>>) -> Self {
        Self::of(OutputKind::Text, path, bytes)
    }

    pub(crate) fn of(kind: OutputKind, path: Option<&Path>, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            kind,
            path: path.filter(|&path| path != "-").map(Into::into),
            bytes: bytes.into(),
        }
    }

    /// What it holds.
    pub fn kind(&self) -> OutputKind {
        self.kind
    }

    /// Where it belongs. `None` if it has no file, and a command would print it.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// All of its contents.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}
