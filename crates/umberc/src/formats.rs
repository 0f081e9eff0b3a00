//! The text files that can be made of a compilation.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use rspirv::binary::{Consumer, Disassemble, ParseAction};
use rspirv::dr::{Block, Function, Instruction, Module, ModuleHeader};
use rspirv::spirv::Op;

/// Keeps instructions in their order, sorted only as far as the disassembler needs to name
/// constants and extended instructions. rspirv's own loader refuses what it doesn't expect among
/// the declarations, such as debug information.
#[derive(Default)]
struct Listing {
    heading: String,
    module: Module,
    code: Block,
}

impl Consumer for Listing {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        let blocks = vec![std::mem::take(&mut self.code)];
        self.module.functions.push(Function {
            blocks,
            ..Function::default()
        });
        ParseAction::Continue
    }

    fn consume_header(&mut self, header: ModuleHeader) -> ParseAction {
        let (major, minor) = header.version();
        self.heading = format!(
            "; SPIR-V\n; Version: {major}.{minor}\n; Bound: {}\n",
            header.bound
        );
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        let list = match instruction.class.opcode {
            op if op == Op::Function || !self.code.instructions.is_empty() => {
                &mut self.code.instructions
            }
            Op::Capability | Op::Extension => &mut self.module.capabilities,
            Op::ExtInstImport => &mut self.module.ext_inst_imports,
            _ => &mut self.module.types_global_values,
        };
        list.push(instruction);
        ParseAction::Continue
    }
}

pub(crate) fn disassembly(module: &[u32]) -> Result<String, String> {
    let mut listing = Listing::default();
    match rspirv::binary::parse_words(module, &mut listing) {
        Ok(()) => Ok(listing.heading + listing.module.disassemble().trim_end() + "\n"),
        Err(error) => Err(format!("the module can't be disassembled: {error}")),
    }
}

/// A C header with DXC's declaration.
pub(crate) fn header(variable: &str, bytes: &[u8]) -> String {
    let mut text = format!("const unsigned char {variable}[] = {{\n");
    for row in bytes.chunks(12) {
        text.push(' ');
        for byte in row {
            _ = write!(text, " {byte:#04x},");
        }
        text.push('\n');
    }
    text + "};\n"
}

/// A rule that Make and Ninja read.
pub(crate) fn depfile(target: &Path, files: &[PathBuf]) -> String {
    let escape = |path: &Path| {
        let text = path.to_string_lossy().replace('$', "$$");
        text.replace(' ', "\\ ").replace('#', "\\#")
    };
    let files: Vec<_> = files.iter().map(|file| escape(file)).collect();
    format!("{}: {}\n", escape(target), files.join(" \\\n "))
}
