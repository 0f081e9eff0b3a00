//! The text files that can be made of a compilation.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use rspirv::binary::{Consumer, Disassemble, ParseAction};
use rspirv::dr::{Block, Function, Instruction, Module, ModuleHeader, Operand};
use rspirv::spirv::Op;
use umber_types::Scalar;

/// Keeps instructions in their order, sorted only as far as the disassembler needs to name
/// constants and extended instructions. rspirv's own loader refuses what it doesn't expect among
/// the declarations, such as debug information.
#[derive(Default)]
struct Listing {
    heading: String,
    module: Module,
    code: Block,
}

impl Listing {
    /// rspirv writes one line for each instruction. Some are replaced by what `spirv-as` reads.
    fn text(self) -> String {
        let (mut text, lines) = (self.heading, self.module.disassemble());
        let mut floats = Vec::new();
        let instructions = self.module.all_inst_iter();
        for (line, instruction) in lines.lines().zip(instructions) {
            if let (Op::TypeFloat, &[Operand::LiteralBit32(bits)]) =
                (instruction.class.opcode, &instruction.operands[..])
            {
                floats.push((instruction.result_id, bits));
            }
            let float = floats.iter().find(|it| it.0 == instruction.result_type);
            let mut line = line.to_owned();
            for operand in &instruction.operands {
                let exact = match (operand, float, instruction.class.opcode) {
                    (Operand::LiteralString(string), ..) => {
                        let escaped = string.replace('\\', "\\\\").replace('"', "\\\"");
                        line = line.replacen(&operand.disassemble(), &format!("\"{escaped}\""), 1);
                        continue;
                    }
                    (
                        &Operand::LiteralBit32(bits),
                        Some(&(_, width)),
                        Op::Constant | Op::SpecConstant,
                    ) => float_text(bits.into(), width),
                    (
                        &Operand::LiteralBit64(bits),
                        Some(&(_, width)),
                        Op::Constant | Op::SpecConstant,
                    ) => float_text(bits, width),
                    _ => continue,
                };
                line.truncate(line.trim_end_matches(|it| it != ' ').len());
                line += &exact;
            }
            text += &line;
            text.push('\n');
        }
        text
    }
}

/// An infinity or a NaN is a hexadecimal float with an exponent above the largest.
fn float_text(bits: u64, width: u32) -> String {
    let (scalar, fraction_bits, exponent) = match width {
        16 => (Scalar::F16, 10, 16),
        32 => (Scalar::F32, 23, 128),
        _ => (Scalar::F64, 52, 1024),
    };
    match scalar.to_f64(bits) {
        number if !number.is_finite() => {
            let sign = if bits >> (width - 1) == 0 { "" } else { "-" };
            format!(
                "{sign}0x1.{:016x}p+{exponent}",
                bits << (64 - fraction_bits)
            )
        }
        number if width == 32 => (number as f32).to_string(),
        number => number.to_string(),
    }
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
        Ok(()) => Ok(listing.text()),
        Err(error) => Err(format!("the module can't be disassembled: {error}")),
    }
}

/// A C header with DXC's declaration. What can't be in a name, qualified or not, becomes `_`.
pub(crate) fn header(variable: &str, bytes: &[u8]) -> String {
    let variable = variable.replace(|c: char| !c.is_alphanumeric() && !":$".contains(c), "_");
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

/// A path as one word of a rule. A colon would end the targets, but for that of a drive.
fn rule_word(path: &str) -> Result<String, String> {
    let (mut word, mut backslashes) = (String::new(), 0);
    for (at, character) in path.char_indices() {
        let is_drive = at == 1
            && path
                .get(2..3)
                .is_some_and(|next| next == "/" || next == "\\");
        match character {
            '\n' | '\r' => return Err(format!("no rule for Make can name the file {path:?}")),
            // Before a blank, backslashes count in pairs.
            ' ' | '\t' => word += &"\\".repeat(backslashes + 1),
            '#' => word.push('\\'),
            ':' if !is_drive => word.push('\\'),
            '$' => word.push('$'),
            _ => {}
        }
        backslashes = if character == '\\' {
            backslashes + 1
        } else {
            0
        };
        word.push(character);
    }
    Ok(word)
}

/// A rule that Make and Ninja read.
pub(crate) fn depfile(target: &Path, files: &[PathBuf]) -> Result<String, String> {
    let word = |path: &Path| rule_word(&path.to_string_lossy());
    let files: Result<Vec<_>, _> = files.iter().map(|file| word(file)).collect();
    Ok(format!("{}: {}\n", word(target)?, files?.join(" \\\n ")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_rule_keeps_drives_and_backslashes() {
        for (path, word) in [
            (r"C:\My Game\sky.hlsl", r"C:\My\ Game\sky.hlsl"),
            ("d:/a.h", "d:/a.h"),
            (r"odd\ name:#$", r"odd\\\ name\:\#$$"),
        ] {
            assert_eq!(super::rule_word(path).unwrap(), word);
        }
        assert!(super::rule_word("a\nb").is_err());
    }
}
