//! What a DXIL container shows to the runtime. Microsoft's validator sees each one.

mod code;
mod corners;
mod library;
mod resources;
mod stages;

use std::fmt::Write;
use std::process::Command;

use expect_test::Expect;
use umber_container::{Container, Tag};

/// A valid container. The file's extension is the first word of `how`, and flags follow.
#[track_caller]
fn compile(how: &str, source: &str) -> Shader {
    let (messages, container) = run(how, source);
    assert_eq!(messages, "");
    let container = container.unwrap();
    umber_testkit::validate_dxil(&container);
    Shader(container)
}

fn run(how: &str, source: &str) -> (String, Option<Vec<u8>>) {
    let (folder, mut words) = (tempfile::tempdir().unwrap(), how.split_whitespace());
    let file = format!("a.{}", words.next().unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_umber"));
    let source = if file == "a.hlsl" {
        command.args(["dxc", &file, "-Fo", "a.dxil"]);
        source.to_owned()
    } else {
        command.args(["build", &file, "--target", "dxil", "-o", "a.dxil"]);
        format!("#version 460\n{source}")
    };
    std::fs::write(folder.path().join(file), source).unwrap();
    let done = command.args(words).current_dir(&folder).output().unwrap();
    let container = std::fs::read(folder.path().join("a.dxil")).ok();
    (String::from_utf8(done.stderr).unwrap(), container)
}

/// The first error must have those words, and be on the line that has `here` in a comment.
#[track_caller]
fn refused(how: &str, source: &str, words: &str) {
    let (messages, container) = run(how, source);
    let line = source
        .lines()
        .position(|it| it.contains("// here"))
        .unwrap();
    let line = line + 1 + usize::from(!how.starts_with("hlsl"));
    let first = messages.lines().next().unwrap_or_default();
    assert_eq!(
        first.split(':').nth(1),
        Some(&*line.to_string()),
        "{messages}"
    );
    assert!(first.contains(words) && container.is_none(), "{messages}");
}

struct Shader(Vec<u8>);

impl Shader {
    fn part(&self, tag: Tag) -> Option<&[u8]> {
        Container::parse(&self.0).unwrap().part(tag)
    }

    /// A line for each signature, with the row and the columns of each semantic.
    #[track_caller]
    fn has_signatures(&self, expected: Expect) -> &Self {
        let mut text = String::new();
        for (tag, side) in [(Tag::ISG1, "in"), (Tag::OSG1, "out"), (Tag::PSG1, "patch")] {
            let Some(part) = self.part(tag).filter(|part| part.len() > 8) else {
                continue;
            };
            let word = |at: usize| i32::from_le_bytes(part[at..at + 4].try_into().unwrap());
            text += side;
            for record in (0..word(0) as usize).map(|index| 8 + 32 * index) {
                let name = std::ffi::CStr::from_bytes_until_nul(&part[word(record + 4) as usize..]);
                let (name, index) = (name.unwrap().to_str().unwrap(), word(record + 8));
                let lanes = "xyzw".char_indices();
                let lanes = lanes.filter(|(lane, _)| part[record + 24] >> lane & 1 == 1);
                write!(text, " {name}{index}={}.", word(record + 20)).unwrap();
                text.extend(lanes.map(|(_, letter)| letter));
            }
            text += "\n";
        }
        expected.assert_eq(&text);
        self
    }

    fn module(&self) -> umber_bitcode::Module {
        let program = Container::parse(&self.0).unwrap().program(&[Tag::DXIL]);
        umber_bitcode::Module::read(program.unwrap().bitcode).unwrap()
    }

    fn listing(&self) -> String {
        self.module().to_string()
    }

    /// The instructions of each function, without what is the same on each line.
    #[track_caller]
    fn has_code(&self, expected: Expect) -> &Self {
        let mut text = String::new();
        for line in self.listing().lines().filter(|line| line.starts_with("  ")) {
            let line = line.split(';').next().unwrap().trim();
            let line = match line.split_once("call ") {
                Some((result, call)) => result.to_owned() + call.split_once("@dx.op.").unwrap().1,
                None => line.to_owned(),
            };
            let noise = ["i32 ", "i8 ", "float ", "fast ", "00000e+00"];
            text += &noise.iter().fold(line, |line, word| line.replace(word, ""));
            text += "\n";
        }
        expected.assert_eq(&text);
        self
    }

    /// The words of `dx.viewIdState`.
    fn dependencies(&self) -> Vec<u64> {
        let module = self.module();
        let node = module.named_metadata("dx.viewIdState")[0];
        let array = module.md_as_value(module.md_operands(node)[0]).unwrap();
        let words = module.constant_operands(array).iter();
        words
            .map(|&word| module.scalar_bits(word).unwrap())
            .collect()
    }
}
