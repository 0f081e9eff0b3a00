//! Tests of what programs and builds count on: the library, reflection, formats and limits.

mod builds;
mod codes;
mod files;
mod host_structs;
mod limits;
mod readers;
mod reflection;
mod reproducible;
mod shared_headers;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use umber::{Job, Report};

const PIXEL: &str = "float4 main() : SV_Target { return 1; }\n";

/// The name tells the language and the stage, and the options are DXC's.
fn job(name: &str, options: &str) -> Job {
    let job = Job::builder(name).dxc_args(options.split_whitespace());
    job.finish().unwrap()
}

#[track_caller]
fn succeeded(report: Report) -> Report {
    assert!(report.succeeded(), "{}", report.messages());
    report
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

struct Folder(tempfile::TempDir);

impl Folder {
    /// Its path has a space and an accent.
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        fs::create_dir(folder.path("")).unwrap();
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("mon été").join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// A command that runs in it.
    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path(""));
        command
    }

    /// The standard output of a program that must succeed. Each space ends an argument.
    #[track_caller]
    fn run(&self, program: &str, arguments: &str) -> String {
        let mut command = self.command(program);
        let output = umber_testkit::output_of(command.args(arguments.split(' ')));
        output.unwrap_or_else(|complaint| panic!("{complaint}"))
    }
}

const UMBER: &str = env!("CARGO_BIN_EXE_umber");
