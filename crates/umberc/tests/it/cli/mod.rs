//! The command line: options, files and messages. Each test works in a folder of its own.

mod batch;
mod constexpr;
mod containers;
mod debug_info;
mod debugger;
mod faults;
mod glsl;
mod glslang;
mod includes;
mod install;
mod messages;
mod options;
mod outputs;
mod pictures;
mod portable;
mod rebuilding;
mod running;
mod testing;
mod unwritten;
mod verbs;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use expect_test::Expect;

const PIXEL: &str = "float4 main(float4 c : COLOR) : SV_Target { return c * 2; }\n";

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    fn names(&self) -> String {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries
            .map(|e| e.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names.join(" ")
    }

    /// Standard output, standard error, and any exit status but 0. Each space ends an argument.
    fn run_as(&self, program: impl Into<PathBuf>, arguments: &str) -> String {
        let mut command = Command::new(program.into());
        let done = command
            .args(arguments.split(' '))
            .current_dir(self.0.path())
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
        match done.status.code().expect("no signal ends umber") {
            0 => text,
            status => format!("{text}exit {status}\n"),
        }
    }

    fn run(&self, arguments: &str) -> String {
        self.run_as(env!("CARGO_BIN_EXE_umber"), arguments)
    }

    #[track_caller]
    fn check(&self, arguments: &str, expected: Expect) {
        expected.assert_eq(&self.run(arguments));
    }

    /// The module that a quiet run of `umber dxc -spirv` writes.
    #[track_caller]
    fn module(&self, arguments: &str) -> Vec<u8> {
        assert_eq!(
            self.run(&format!("dxc -spirv {arguments} -Fo module.spv")),
            ""
        );
        self.read("module.spv")
    }

    /// The words that `umber dxc -P` gives, without the line marks.
    fn preprocessed(&self, arguments: &str) -> String {
        let text = self.run(&format!("dxc -P -Fi - {arguments}"));
        let lines = text.lines().filter(|line| !line.starts_with("#line"));
        lines
            .flat_map(str::split_whitespace)
            .collect::<Vec<_>>()
            .join(" ")
    }
}
