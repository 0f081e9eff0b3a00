//! IR as text in, a validated module out. What the modules compute is tested through the command.

mod flow;
mod images;
mod memory;
mod operations;
mod requirements;

use rspirv::binary::Disassemble;
use umber_base::{Diagnostics, Names, Sources};
use umber_opt::Context;
use umber_spirv::{Environment, Options};
use umber_types::Types;

/// What each test's code may use. `%out` points to a word that keeps a result alive.
const DECLARATIONS: &str = "
struct Words { data: [u32] }
global @words: buffer(Structured, RelaxedStd430, Words, writable) = resource binding 100
";

const OPENING: &str = "
function main() {
  %words: buffer(Structured, RelaxedStd430, Words, writable) = global @words
  %block: *Words = contents %words
  %data: *[u32] = element %block, 0u
  %out: *u32 = element %data, 0u
  %n: u32 = load %out
";

#[derive(Clone)]
struct Case {
    options: Options,
    stage: &'static str,
    declarations: String,
}

fn on(environment: &str) -> Case {
    let environment = Environment::from_name(environment).unwrap();
    Case {
        options: Options {
            environment,
            ..Options::default()
        },
        stage: "Compute threads 1u, 1u, 1u",
        declarations: String::new(),
    }
}

impl Case {
    fn with(mut self, declarations: &str) -> Self {
        self.declarations += declarations;
        self
    }

    fn listing(mut self, extension: &str) -> Self {
        self.options.extensions.push(extension.into());
        self
    }

    fn pixel(self) -> Self {
        Self {
            stage: "Pixel",
            ..self
        }
    }

    /// The disassembly of the valid module, or the errors. Nothing is optimized, so the code has
    /// the shape that the test gave it.
    fn compile(&self, code: &str) -> String {
        let (declarations, stage) = (&self.declarations, self.stage);
        let text =
            format!("{DECLARATIONS}{declarations}\nentry main {stage}{OPENING}{code}\nreturn\n}}");
        let (mut types, mut names) = (Types::default(), Names::default());
        let module = umber_ir::text::parse(&text, &mut types, &mut names).unwrap();
        let (mut diagnostics, plain) = (
            Diagnostics::default(),
            umber_opt::Options {
                optimize: false,
                ..Default::default()
            },
        );
        let mut cx = Context::new(&mut types, &mut names, &mut diagnostics, plain);
        let Ok(words) = umber_spirv::compile(module, &mut cx, &Sources::default(), &self.options)
        else {
            return format!("error: {:?}", diagnostics.as_slice());
        };
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let environment = self.options.environment.name().replace("spirv", "spv");
        umber_testkit::validate(&bytes, &environment);
        rspirv::dr::load_words(words).unwrap().disassemble()
    }

    /// Each text occurs so many times in the result.
    #[track_caller]
    fn check(&self, code: &str, expected: &[(&str, usize)]) {
        let result = self.compile(code);
        let may_fail = expected.iter().any(|(text, _)| *text == "error: ");
        assert!(may_fail || !result.starts_with("error: "), "{result}");
        for &(text, count) in expected {
            assert_eq!(result.matches(text).count(), count, "`{text}` in\n{result}");
        }
    }
}
