//! Blocks of metadata. A node may refer to later ones, so it gets its operands at the block's end.

use super::stream::Block;
use super::{BAD_RECORD, ReadError, Reader, Result, ensure, lookup, text};
use crate::codes::metadata::*;
use crate::debug_nodes::FieldKind;
use crate::{DebugNode, MdId, Metadata};
use umber_base::Pool;

/// More names, or more kinds of attachment, than this are taken for damage.
const MOST_NAMES: usize = 1024;

impl Reader<'_> {
    pub(super) fn md(&self, number: u64) -> Result<MdId> {
        lookup(&self.metadata, number, "some metadata is not defined")
    }

    pub(super) fn md_or_null(&self, number: u64) -> Result<MdId> {
        number
            .checked_sub(1)
            .map_or(Ok(MdId::NULL), |number| self.md(number))
    }

    pub(super) fn metadata(&mut self, block: Block) -> Result<()> {
        let mut pool = Pool::default();
        let (mut nodes, mut named) = (Vec::new(), Vec::new());
        let mut name = String::new();
        self.records(block, |reader, code, operands| {
            let module = &mut reader.module;
            let (head, operands) = match (code, operands) {
                (STRING, _) => {
                    reader.metadata.push(module.md_str(&text(operands)));
                    return Ok(());
                }
                (VALUE, &[_, number]) => (Metadata::Value(reader.value_or_later(number)?), &[][..]),
                (NODE | DISTINCT_NODE, _) => (
                    Metadata::Node {
                        distinct: code == DISTINCT_NODE,
                    },
                    operands,
                ),
                (NAME, _) => {
                    name = text(operands);
                    return Ok(());
                }
                (NAMED_NODE, _) => {
                    named.push((std::mem::take(&mut name), pool.push(operands)));
                    return ensure(
                        named.len() + module.named_metadata.len() <= MOST_NAMES,
                        "there are too many names",
                    );
                }
                (KIND, [number, name @ ..]) => {
                    reader
                        .metadata_kinds
                        .insert(*number, module.md_kind(&text(name)));
                    return ensure(
                        module.metadata_kinds.len() <= MOST_NAMES,
                        "there are too many names",
                    );
                }
                _ => {
                    let node = DebugNode::from_code(code)
                        .ok_or(ReadError("some metadata is not DXIL's"))?;
                    let (distinct, fields) = operands.split_first().ok_or(BAD_RECORD)?;
                    (
                        Metadata::Debug {
                            code: node.code,
                            distinct: distinct & 1 != 0,
                        },
                        fields,
                    )
                }
            };
            let id = MdId(reader.module.metadata.push(head, &[]));
            reader.metadata.push(id);
            nodes.push((id, pool.push(operands)));
            Ok(())
        })?;

        for (id, numbers) in nodes.into_iter().filter(|node| !node.1.is_empty()) {
            let operands = self.node_operands(id, &pool[numbers])?;
            self.module.set_md_operands(id, &operands);
        }
        for (name, numbers) in named {
            let nodes: Vec<_> = pool[numbers]
                .iter()
                .map(|&number| self.md(number))
                .collect::<Result<_>>()?;
            self.module.set_named_metadata(&name, &nodes);
        }
        Ok(())
    }

    fn node_operands(&mut self, id: MdId, numbers: &[u64]) -> Result<Vec<MdId>> {
        let Metadata::Debug { code, .. } = self.module.metadata(id) else {
            return numbers
                .iter()
                .map(|&number| self.md_or_null(number))
                .collect();
        };
        let mut fields = DebugNode::from_code(code.into())
            .ok_or(BAD_RECORD)?
            .fields();
        let operand = |&number| match fields.next() {
            Some((_, FieldKind::Reference)) => self.md_or_null(number),
            Some((_, FieldKind::Required)) => self.md(number),
            _ => Ok(self.module.md_number(number)),
        };
        numbers.iter().map(operand).collect()
    }
}
