//! What a module shows to its host and to other stages, and the rules about declaring it.

mod bindings;
mod declaration_rules;
mod entry_rules;
mod stages;
mod varyings;

use std::collections::HashMap;
use std::fmt::Write;
use std::process::Command;

use expect_test::Expect;
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Op, StorageClass, Word};

/// The messages of `umber VERB... FILE FLAGS...`, and the module if it wrote one.
fn run(verb: &[&str], flags: &str, source: &str) -> (String, Option<Vec<u8>>) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.hlsl"), source).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_umber"));
    command
        .args(verb)
        .arg("a.hlsl")
        .args(flags.split_whitespace());
    let done = command.current_dir(folder.path()).output().unwrap();
    let messages = String::from_utf8(done.stderr).unwrap();
    assert!(matches!(done.status.code(), Some(0 | 1)), "{messages}");
    (messages, std::fs::read(folder.path().join("a.spv")).ok())
}

const DXC: &[&str] = &["dxc", "-spirv", "-Fo", "a.spv"];

/// Compares the entry points, modes and shared variables of a valid module that compiled in silence.
#[track_caller]
fn check(flags: &str, source: &str, expected: Expect) {
    let (messages, module) = run(DXC, flags, source);
    assert_eq!(messages, "");
    let (module, mut flags) = (module.unwrap(), flags.split_whitespace());
    let environment = flags.find_map(|flag| flag.strip_prefix("-fspv-target-env="));
    let environment = environment
        .unwrap_or("vulkan1.0")
        .replace("universal", "spv");
    umber_testkit::validate(&module, &environment);
    expected.assert_eq(&Summary::of(&rspirv::dr::load_bytes(module).unwrap()));
}

/// Each `‸` in the source marks the place of a message, which has the words of its turn. Flags that
/// start with `dxc` go to that command, and others to `umber check`.
#[track_caller]
fn check_messages(flags: &str, marked: &str, expected: &[&str]) {
    let source = marked.replace('‸', "");
    let (messages, _) = match flags.strip_prefix("dxc") {
        Some(flags) => run(DXC, flags, &source),
        None => run(&["check"], flags, &source),
    };
    let places = marked.match_indices('‸').map(|(at, _)| {
        let lines: Vec<_> = marked[..at].split('\n').collect();
        let column = lines[lines.len() - 1].replace('‸', "").len() + 1;
        format!("a.hlsl:{}:{column}: ", lines.len())
    });
    assert_eq!(places.clone().count(), expected.len());
    for (place, words) in places.zip(expected) {
        let is_it = |line: &str| line.starts_with(&place) && line.contains(words);
        assert!(
            messages.lines().any(is_it),
            "no `{place}{words}` in\n{messages}"
        );
    }
    let is_head = |line: &&str| line.contains("error: ") || line.contains("warning: ");
    let heads = expected.iter().filter(|words| !words.starts_with("note: "));
    assert_eq!(
        messages.lines().filter(is_head).count(),
        heads.count(),
        "{messages}"
    );
}

struct Summary<'m> {
    module: &'m Module,
    declarations: HashMap<Word, &'m Instruction>,
}

impl Summary<'_> {
    fn of(module: &Module) -> String {
        let declared = module.types_global_values.iter();
        let declarations = declared
            .filter_map(|it| Some((it.result_id?, it)))
            .collect();
        let this = Summary {
            module,
            declarations,
        };
        let mut text = String::new();
        for entry in &module.entry_points {
            let (model, name) = (
                &entry.operands[0],
                entry.operands[2].unwrap_literal_string(),
            );
            let modes = this.about(&module.execution_modes, entry.operands[1].unwrap_id_ref());
            writeln!(text, "{model} {name}: {modes}").unwrap();
        }
        let variables = module
            .types_global_values
            .iter()
            .filter_map(|it| this.variable(it));
        let mut lines: Vec<_> = variables.collect();
        lines.sort();
        text + &lines.concat()
    }

    /// The operands of each instruction that has `id` for its first.
    fn about(&self, instructions: &[Instruction], id: Word) -> String {
        let show = |operand: &Operand| match operand {
            Operand::IdRef(_) => "_".into(),
            Operand::LiteralString(text) => text.clone(),
            other => other.to_string(),
        };
        let own =
            (instructions.iter()).filter(|it| it.operands.first() == Some(&Operand::IdRef(id)));
        let shown = own.map(|it| {
            it.operands[1..]
                .iter()
                .map(show)
                .collect::<Vec<_>>()
                .join(" ")
        });
        shown.collect::<Vec<_>>().join(", ")
    }

    fn variable(&self, it: &Instruction) -> Option<String> {
        let &[Operand::StorageClass(class), ..] = &it.operands[..] else {
            return None;
        };
        if it.class.opcode != Op::Variable || class == StorageClass::Private {
            return None;
        }
        let (id, ty) = (it.result_id?, self.ty(it.result_type?));
        let name = self.about(&self.module.debug_names, id);
        let marks = self
            .about(&self.module.annotations, id)
            .replace("DescriptorSet", "Set");
        let words = [format!("{class:?}"), name, ty, marks];
        let words: Vec<_> = words.into_iter().filter(|word| !word.is_empty()).collect();
        Some(words.join(" ") + "\n")
    }

    fn ty(&self, id: Word) -> String {
        let it = self.declarations[&id];
        let part = |index: usize| self.ty(it.operands[index].unwrap_id_ref());
        match it.class.opcode {
            Op::TypePointer => part(1),
            Op::TypeFloat => format!("f{}", it.operands[0]),
            Op::TypeInt if it.operands[1] == Operand::LiteralBit32(0) => {
                format!("u{}", it.operands[0])
            }
            Op::TypeInt => format!("i{}", it.operands[0]),
            Op::TypeVector | Op::TypeMatrix => format!("{}x{}", part(0), it.operands[1]),
            Op::TypeArray => format!("{}[{}]", part(0), part(1)),
            Op::TypeRuntimeArray => format!("{}[]", part(0)),
            Op::Constant => it.operands[0].to_string(),
            Op::TypeImage => format!("Image({})", it.operands[6]),
            Op::TypeStruct => {
                let marks = self.about(&self.module.annotations, id);
                let offsets = marks
                    .split(", ")
                    .filter_map(|mark| Some(mark.split_once(" Offset ")?.1));
                format!("{{{}}}", offsets.collect::<Vec<_>>().join(" "))
            }
            _ => it.class.opname.trim_start_matches("Type").into(),
        }
    }
}
