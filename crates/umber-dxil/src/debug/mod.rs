//! Debug information: a second copy of the finished module that also has the sources, the command
//! line and a table of lines. The code that runs is written before, and knows nothing of it.

mod lines;

use umber_base::{Sources, Span};
use umber_bitcode::{self as llvm, DebugNode, MdId};
use umber_container::{ShaderHash, debug_name_part};

/// What the host asks of debug information.
#[derive(Clone, Debug, Default)]
pub struct DebugOptions {
    /// The compiler's arguments without the source's name, with which a tool can compile an edit.
    pub arguments: Vec<String>,
    /// Each is `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// The shader's hash covers the debug information, and so changes with each edit.
    pub hashes_source: bool,
    /// The name of the PDB file, unless that is to follow from the hash.
    pub file_name: Option<String>,
}

/// Each instruction from this one on was written for this place, until the next mark.
pub(crate) type Mark = (llvm::InstructionId, Span);

/// A function that has a body, and the place of its declaration.
pub(crate) type Definition = (llvm::FunctionId, Span);

pub(crate) struct DebugParts {
    pub bitcode: Vec<u8>,
    /// The part that names the PDB file.
    pub name: Vec<u8>,
    pub hash: ShaderHash,
}

const LANGUAGE_C_PLUS_PLUS: u64 = 4;
const FULL_DEBUG_INFORMATION: u64 = 1;
/// The behaviour of a module's flag when modules with different values are linked.
const WARN: u32 = 2;

/// `hash` is that of the code alone.
pub(crate) fn write(
    mut m: llvm::Module,
    (definitions, marks): (&[Definition], &[Mark]),
    sources: &Sources,
    options: &DebugOptions,
    hash: ShaderHash,
) -> DebugParts {
    let files = add_sources(&mut m, sources, options);
    let subprograms = lines::add(&mut m, definitions, marks, sources, &files);
    let fields = [
        ("language", m.md_number(LANGUAGE_C_PLUS_PLUS)),
        ("file", files[0]),
        ("producer", m.md_str("umber")),
        ("emissionKind", m.md_number(FULL_DEBUG_INFORMATION)),
        ("enums", m.md_node(&[])),
        ("subprograms", m.md_node(&subprograms)),
    ];
    let unit = m.md_debug(&DebugNode::COMPILE_UNIT, &fields);
    m.set_named_metadata("llvm.dbg.cu", &[unit]);
    let versions = [("Dwarf Version", 4u32), ("Debug Info Version", 3)];
    let flags = versions.map(|(name, version)| m.md_tuple(&[&WARN, &name, &version]));
    m.set_named_metadata("llvm.module.flags", &flags);

    let bitcode = m.write();
    let hash = match options.hashes_source {
        true => ShaderHash {
            includes_source: true,
            ..ShaderHash::of(&bitcode)
        },
        false => hash,
    };
    let name = options.file_name.clone().unwrap_or_else(|| hash.pdb_name());
    DebugParts {
        bitcode,
        name: debug_name_part(&name),
        hash,
    }
}

/// Adds what a tool needs to show and to compile the shader, and returns each file's node.
fn add_sources(m: &mut llvm::Module, sources: &Sources, options: &DebugOptions) -> Vec<MdId> {
    let (mut contents, mut files) = (Vec::new(), Vec::new());
    for (_, file) in sources.files() {
        let path = m.md_str(file.path());
        // Text that no file holds, such as the predefined macros, has a name in angle brackets.
        if files.is_empty() || !file.path().starts_with('<') {
            contents.push(m.md_tuple(&[&path, &file.text()]));
        }
        files.push(m.md_debug(&DebugNode::FILE, &[("filename", path)]));
    }
    m.set_named_metadata("dx.source.contents", &contents);
    let main = Vec::from_iter(
        sources
            .files()
            .take(1)
            .map(|(_, file)| file.path().to_owned()),
    );
    for (name, words) in [
        ("dx.source.defines", &options.defines),
        ("dx.source.mainFileName", &main),
        ("dx.source.args", &options.arguments),
    ] {
        let words: Vec<_> = words.iter().map(|word| m.md_str(word)).collect();
        let node = m.md_node(&words);
        m.set_named_metadata(name, &[node]);
    }
    files
}
