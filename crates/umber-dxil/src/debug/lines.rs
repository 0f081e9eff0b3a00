//! The table of lines. Inlined code has its own line and file, in the scope of the function that it
//! is now part of. Lines count in the text that is embedded, whatever `#line` has said.

use umber_base::{Id, Sources, Span, sort_by_key};
use umber_bitcode::{self as llvm, DebugNode, Location, MdId};

use super::{Definition, Mark};

/// The index of the file, the line and the column.
fn place(sources: &Sources, span: Span) -> Option<(usize, u32, u32)> {
    let location = sources.locate(span)?;
    let (line, _) = sources.file(location.file).line_at(location.offset);
    Some((location.file.index(), line, location.column))
}

/// Gives each instruction its location, and returns each function's node.
pub(super) fn add(
    m: &mut llvm::Module,
    definitions: &[Definition],
    marks: &[Mark],
    sources: &Sources,
    files: &[MdId],
) -> Vec<MdId> {
    let describe = |&(function, declared_at): &Definition| {
        let start = place(sources, declared_at).unwrap_or((0, 1, 1));
        let subprogram = subprogram(m, function, files[start.0], start.1);
        let mut scopes = vec![None; files.len()];
        scopes[start.0] = Some(subprogram);

        let mut body = m.function_mut(function).body.take().expect("a definition");
        for &id in &body.instructions {
            if let llvm::Op::Label(_) = m.instruction(id).op {
                continue;
            }
            let mark = marks[..marks.partition_point(|mark| mark.0 <= id)].last();
            let (file, line, column) = mark
                .and_then(|mark| place(sources, mark.1))
                .unwrap_or(start);
            let scope = *scopes[file].get_or_insert_with(|| {
                let fields = [("scope", subprogram), ("file", files[file])];
                m.md_debug(&DebugNode::LEXICAL_BLOCK_FILE, &fields)
            });
            body.locations.push((
                id,
                Location {
                    line,
                    column,
                    scope,
                    inlined_at: MdId::NULL,
                },
            ));
        }
        sort_by_key(&mut body.locations, |entry| entry.0);
        m.function_mut(function).body = Some(body);
        subprogram
    };
    definitions.iter().map(describe).collect()
}

fn subprogram(m: &mut llvm::Module, function: llvm::FunctionId, file: MdId, line: u32) -> MdId {
    let symbol = m.function_name(function).to_owned();
    // A library's symbols are mangled as `\1?name@...`.
    let plain = symbol
        .strip_prefix("\u{1}?")
        .and_then(|rest| rest.split('@').next());
    let types = m.md_node(&[MdId::NULL]);
    let line = m.md_number(line.into());
    let fields = [
        ("scope", file),
        ("name", m.md_str(plain.unwrap_or(&symbol))),
        ("linkageName", m.md(plain.map(|_| symbol.as_str()))),
        ("file", file),
        ("line", line),
        (
            "type",
            m.md_debug(&DebugNode::SUBROUTINE_TYPE, &[("types", types)]),
        ),
        ("isDefinition", m.md_number(1)),
        ("scopeLine", line),
        ("function", m.md(function)),
    ];
    m.md_debug(&DebugNode::SUBPROGRAM, &fields)
}
