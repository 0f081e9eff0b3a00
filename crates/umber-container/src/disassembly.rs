//! A container as text: comments that sum up its interface, and then its program as LLVM assembly.

use std::fmt::{self, Display, Formatter};

use umber_bitcode::{Module, Value};

use crate::reflection::{Binding, Buffer, Parameter, Reflection, Type};
use crate::{Container, Malformed, Program, ShaderHash, Tag, feature_names, reflect};

/// Takes a container or a program part alone. The program with debug information is preferred.
/// `name_of` gives the comment after a call of the operation with some opcode.
pub fn disassemble(bytes: &[u8], name_of: fn(u64) -> Option<String>) -> Result<String, Malformed> {
    let reflection = reflect(bytes)?;
    let (program, features, hash) = if Container::is_one(bytes) {
        let container = Container::parse(bytes)?;
        let features = container.part(Tag::SFI0).and_then(<[u8]>::first_chunk);
        (
            container.program(&[Tag::ILDB, Tag::DXIL])?,
            features.map_or(0, |&bytes| u64::from_le_bytes(bytes)),
            container
                .part(Tag::HASH)
                .map(ShaderHash::parse)
                .transpose()?,
        )
    } else {
        (Program::parse(bytes)?, 0, None)
    };
    let module = Module::read(program.bitcode)?;
    let summary = Summary {
        reflection,
        features,
        hash,
    };
    let comment = |callee, arguments: &[Value]| {
        module.function_name(callee).strip_prefix("dx.op.")?;
        name_of(module.scalar_bits(*arguments.first()?)?)
    };
    Ok(format!("{summary}{}", module.with_comments(&comment)))
}

struct Summary {
    reflection: Reflection,
    features: u64,
    hash: Option<ShaderHash>,
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let reflection = &self.reflection;
        let (major, minor) = reflection.model;
        writeln!(f, "; {:?} shader, model {major}.{minor}", reflection.kind)?;
        if let Some(hash) = self.hash {
            writeln!(f, "; shader hash: {hash}")?;
        }
        for feature in feature_names(self.features) {
            writeln!(f, "; needs {feature}")?;
        }
        signature(f, "Input", &reflection.inputs, 0)?;
        signature(f, "Output", &reflection.outputs, 0xf)?;
        signature(f, "Patch constant", &reflection.patch_constants, 0xf)?;
        bindings(f, &reflection.bindings)?;
        reflection.buffers.iter().try_for_each(|it| buffer(f, it))?;
        writeln!(f, ";")
    }
}

/// `unused` is the mask of a row that the shader neither reads nor writes.
fn signature(f: &mut Formatter<'_>, title: &str, rows: &[Parameter], unused: u8) -> fmt::Result {
    if rows.is_empty() {
        return Ok(());
    }
    let letters = |mask: u8| -> String {
        let letter = |(lane, letter)| if mask >> lane & 1 != 0 { letter } else { ' ' };
        "xyzw".chars().enumerate().map(letter).collect()
    };
    writeln!(f, ";\n; {title} signature:")?;
    writeln!(f, ";   {:<28} Index  Register  Mask  Used  Type", "Name")?;
    for row in rows {
        let ty = ["?", "uint", "int", "float"].get(row.component_type as usize);
        writeln!(
            f,
            ";   {:<28} {:>5}  {:>8}  {}  {}  {}{}",
            row.semantic.escape_debug().to_string(),
            row.semantic_index,
            number_or(row.register, "none"),
            letters(row.mask),
            letters((row.read_write_mask ^ unused) & row.mask),
            ty.unwrap_or(&"?"),
            if row.min_precision == 0 { "" } else { "16" },
        )?;
    }
    Ok(())
}

/// The name and the register class of each `D3D_SHADER_INPUT_TYPE`.
const INPUT_TYPES: [(&str, char); 14] = [
    ("constant buffer", 'b'),
    ("texture buffer", 't'),
    ("texture", 't'),
    ("sampler", 's'),
    ("writable texture", 'u'),
    ("structured buffer", 't'),
    ("writable structured buffer", 'u'),
    ("byte buffer", 't'),
    ("writable byte buffer", 'u'),
    ("append buffer", 'u'),
    ("consume buffer", 'u'),
    ("buffer with a counter", 'u'),
    ("acceleration structure", 't'),
    ("feedback texture", 'u'),
];

fn bindings(f: &mut Formatter<'_>, bindings: &[Binding]) -> fmt::Result {
    if bindings.is_empty() {
        return Ok(());
    }
    writeln!(f, ";\n; Resource bindings:")?;
    writeln!(f, ";   {:<28} Register  Space      Count  Kind", "Name")?;
    for binding in bindings {
        let (kind, class) = INPUT_TYPES[binding.kind as usize];
        writeln!(
            f,
            ";   {:<28} {:>8}  {:>5}  {:>9}  {kind}",
            binding.name.escape_debug().to_string(),
            format!("{class}{}", number_or(binding.register, "?")),
            number_or(binding.space, "?"),
            number_or(binding.count.unwrap_or(u32::MAX), "unbounded"),
        )?;
    }
    Ok(())
}

fn number_or(number: u32, absent: &str) -> String {
    match number {
        u32::MAX => absent.into(),
        _ => number.to_string(),
    }
}

fn buffer(f: &mut Formatter<'_>, buffer: &Buffer) -> fmt::Result {
    let name = buffer.name.escape_debug();
    writeln!(f, ";\n; Buffer {name}, {} bytes:", buffer.size)?;
    for variable in &buffer.variables {
        let remark = if variable.is_used { "" } else { " (unused)" };
        member(f, &variable.name, &variable.ty, variable.offset, 0, remark)?;
    }
    Ok(())
}

/// A line with its offset in the buffer, and then those of a struct's members.
fn member(
    f: &mut Formatter<'_>,
    name: &str,
    ty: &Type,
    offset: u32,
    indent: usize,
    remark: &str,
) -> fmt::Result {
    const ROW_MAJOR: u32 = 2;
    const STRUCT: u32 = 5;
    let order = if ty.class == ROW_MAJOR {
        "row_major "
    } else {
        ""
    };
    let (type_name, name) = (ty.name.escape_debug(), name.escape_debug());
    write!(
        f,
        ";   {offset:>5}  {:indent$}{order}{type_name} {name}",
        ""
    )?;
    if ty.elements > 0 {
        write!(f, "[{}]", ty.elements)?;
    }
    writeln!(f, "{remark}")?;
    for (name, inner) in ty.members.iter().filter(|_| ty.class == STRUCT) {
        let offset = offset.saturating_add(inner.offset);
        member(f, name, inner, offset, indent + 2, "")?;
    }
    Ok(())
}
