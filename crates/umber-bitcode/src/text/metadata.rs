//! Metadata as text. Nodes are numbered as they are first met, each before its operands.

use super::{Printer, identifier, list, quoted, when};
use crate::debug_nodes::FieldKind;
use crate::{DebugNode, Location, MdId, Metadata, Value};
use std::fmt::{Display, Formatter, Result, from_fn};

const TAGS: &[(u64, &str)] = &[
    (0x01, "array_type"),
    (0x02, "class_type"),
    (0x04, "enumeration_type"),
    (0x0d, "member"),
    (0x0f, "pointer_type"),
    (0x10, "reference_type"),
    (0x13, "structure_type"),
    (0x16, "typedef"),
    (0x1c, "inheritance"),
    (0x24, "base_type"),
    (0x26, "const_type"),
    (0x30, "template_value_parameter"),
    (0x37, "restrict_type"),
    (0x100, "auto_variable"),
    (0x101, "arg_variable"),
];

impl Printer<'_> {
    pub(super) fn number_nodes(&mut self) {
        let module = self.module;
        for &node in module.named_metadata.iter().flat_map(|named| &named.1) {
            self.number_node(node);
        }
        for body in self.bodies() {
            for &id in &body.instructions {
                for &operand in module.operands(module.instruction(id)) {
                    if let Value::Metadata(node) = operand {
                        self.number_node(node);
                    }
                }
                for &(_, _, node) in body.attachments_of(id) {
                    self.number_node(node);
                }
            }
            for &(_, location) in &body.locations {
                self.number_node(location.scope);
                self.number_node(location.inlined_at);
                self.location_slots.entry(location).or_insert_with(|| {
                    self.locations.push(location);
                    self.locations.len() - 1
                });
            }
        }
    }

    fn number_node(&mut self, root: MdId) {
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            let is_node = matches!(
                self.module.metadata(id),
                Metadata::Node { .. } | Metadata::Debug { .. }
            );
            if is_node && !self.node_slots.contains_key(&id) {
                self.node_slots.insert(id, self.nodes.len());
                self.nodes.push(id);
                pending.extend(self.module.md_operands(id).iter().rev());
            }
        }
    }

    pub(super) fn md(&self, id: MdId) -> impl Display {
        from_fn(move |f| self.write_md(f, id))
    }

    pub(super) fn write_md(&self, f: &mut Formatter<'_>, id: MdId) -> Result {
        match self.module.metadata(id) {
            Metadata::Null => f.write_str("null"),
            Metadata::String(text) => write!(f, "!{}", quoted(self.module.text(text))),
            Metadata::Value(value) => self.typed(value).fmt(f),
            Metadata::Node { .. } | Metadata::Debug { .. } => {
                write!(f, "!{}", self.node_slots[&id])
            }
            Metadata::Number(number) => number.fmt(f),
        }
    }

    fn md_list(&self, ids: &[MdId]) -> impl Display {
        list(ids.iter().map(|&id| self.md(id)))
    }

    pub(super) fn all_metadata(&self, f: &mut Formatter<'_>) -> Result {
        for (index, (name, nodes)) in self.module.named_metadata.iter().enumerate() {
            let name = identifier(self.module.text(*name));
            writeln!(
                f,
                "{}!{name} = !{{{}}}",
                when(index == 0, "\n"),
                self.md_list(nodes)
            )?;
        }
        for (slot, &id) in self.nodes.iter().enumerate() {
            write!(f, "{}!{slot} = ", when(slot == 0, "\n"))?;
            self.node(f, id)?;
        }
        for (location, slot) in self.locations.iter().zip(self.nodes.len()..) {
            let &Location {
                line,
                column,
                scope,
                inlined_at,
            } = location;
            write!(
                f,
                "!{slot} = !DILocation(line: {line}, column: {column}, scope: {}",
                self.md(scope)
            )?;
            if inlined_at != MdId::NULL {
                write!(f, ", inlinedAt: {}", self.md(inlined_at))?;
            }
            writeln!(f, ")")?;
        }
        Ok(())
    }

    fn node(&self, f: &mut Formatter<'_>, id: MdId) -> Result {
        let operands = self.module.md_operands(id);
        let (distinct, kind) = match self.module.metadata(id) {
            Metadata::Debug { code, distinct } => (distinct, DebugNode::from_code(code.into())),
            other => (other == Metadata::Node { distinct: true }, None),
        };
        f.write_str(when(distinct, "distinct "))?;
        match kind {
            None => writeln!(f, "!{{{}}}", self.md_list(operands)),
            Some(kind) if kind.code == DebugNode::EXPRESSION.code => {
                writeln!(f, "!{}({})", kind.name, self.md_list(operands))
            }
            Some(kind) => {
                let is_stated = |&((name, kind), id): &((&str, FieldKind), MdId)| match self
                    .module
                    .metadata(id)
                {
                    Metadata::Null => false,
                    Metadata::Number(0) => {
                        kind == FieldKind::Bool
                            || ["value", "count", "discriminator"].contains(&name)
                    }
                    _ => true,
                };
                let fields: Vec<_> = kind
                    .fields()
                    .zip(operands.iter().copied())
                    .filter(is_stated)
                    .collect();
                let fields = fields
                    .iter()
                    .map(|&((name, kind), id)| from_fn(move |f| self.field(f, name, kind, id)));
                writeln!(f, "!{}({})", kind.name, list(fields))
            }
        }
    }

    fn field(&self, f: &mut Formatter<'_>, name: &str, kind: FieldKind, id: MdId) -> Result {
        write!(f, "{name}: ")?;
        match (kind, self.module.metadata(id)) {
            (_, Metadata::String(text)) => quoted(self.module.text(text)).fmt(f),
            (FieldKind::Bool, Metadata::Number(number)) => (number != 0).fmt(f),
            (FieldKind::Signed, Metadata::Number(number)) => {
                ((number >> 1) as i64 ^ -(number as i64 & 1)).fmt(f)
            }
            (FieldKind::Tag, Metadata::Number(number)) => {
                match TAGS.iter().find(|tag| tag.0 == number) {
                    Some((_, name)) => write!(f, "DW_TAG_{name}"),
                    None => number.fmt(f),
                }
            }
            _ => self.write_md(f, id),
        }
    }
}
