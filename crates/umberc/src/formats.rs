//! The text files that can be made of a compilation.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use rspirv::binary::Disassemble;

pub(crate) fn disassembly(module: &[u32]) -> Result<String, String> {
    match rspirv::dr::load_words(module) {
        // rspirv names itself as the generator of whatever it loads.
        Ok(module) => Ok(module
            .disassemble()
            .replacen("; Generator: rspirv\n", "", 1)
            + "\n"),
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
