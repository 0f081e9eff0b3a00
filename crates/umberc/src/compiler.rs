//! The object that runs many jobs, and remembers the files that they share.

use std::fmt;

use crate::cache::Cache;
use crate::inputs::Provider;
use crate::{Files, Job, Report, Resolver, pipeline};

/// Runs jobs, on any number of threads at once, and lexes each file that they share only once. The
/// declarations that HLSL sources begin with are checked once too.
///
/// What it remembers never shows in a [`Report`], and is bounded: it keeps up to about 128 MB of
/// the files that were used last, and half as much of the declarations.
///
/// ```
/// use umber::{Compiler, Job, MemoryFiles};
///
/// let files = MemoryFiles::from_iter([
///     ("tint.hlsl", "#include \"common.h\"\nfloat4 main() : SV_Target { return tint(); }"),
///     ("common.h", "float4 tint() { return LEVEL; }"),
/// ]);
/// let compiler = Compiler::new();
/// std::thread::scope(|threads| {
///     for level in ["0.5", "1.0"] {
///         let job = Job::builder("tint.hlsl").profile("ps_6_0").define("LEVEL", level);
///         let (job, compiler, files) = (job.finish().unwrap(), &compiler, &files);
///         threads.spawn(move || assert!(compiler.run_with_files(&job, files).succeeded()));
///     }
/// });
/// ```
#[derive(Default)]
pub struct Compiler {
    pub(crate) cache: Cache,
}

impl Compiler {
    /// A compiler that reads each file anew for each job, and so sees every edit.
    pub fn new() -> Self {
        Self::default()
    }

    /// Promises that no file on disk appears, changes or goes while this compiler lives, so that
    /// each path need be tried only once. That suits one build of many shaders.
    #[must_use]
    pub fn with_unchanging_files(mut self) -> Self {
        self.cache.trusts_paths = true;
        self
    }

    /// Does a job on this thread, with the files on disk.
    pub fn run(&self, job: &Job) -> Report {
        self.run_with(job, Provider::Disk)
    }

    /// Does a job on this thread, with `files` in place of the disk.
    pub fn run_with_files(&self, job: &Job, mut files: impl Files) -> Report {
        self.run_with(job, Provider::Files(&mut files))
    }

    /// Does a job on this thread, and leaves each `#include` to `resolver`.
    pub fn run_with_resolver(&self, job: &Job, mut resolver: impl Resolver) -> Report {
        self.run_with(job, Provider::Resolver(&mut resolver))
    }

    fn run_with<'a>(&'a self, job: &'a Job, provider: Provider<'a>) -> Report {
        pipeline::run(&job.0, Some(&self.cache), provider, false)
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler").finish_non_exhaustive()
    }
}
