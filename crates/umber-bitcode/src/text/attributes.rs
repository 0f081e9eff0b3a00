//! Attributes as text. Those of a whole function are numbered groups.

use super::{Printer, quoted};
use crate::{Attribute, AttributesId, Module, Slot};
use std::fmt::{Display, Formatter, Result, from_fn};

/// The attributes of one slot.
pub type Group<'m> = &'m [(Slot, Attribute)];

/// By number in bitcode.
const NAMES: &str = "none align alwaysinline byval inlinehint inreg minsize naked nest noalias \
    nobuiltin nocapture noduplicate noimplicitfloat noinline nonlazybind noredzone noreturn nounwind \
    optsize readnone readonly returned returns_twice signext alignstack ssp sspreq sspstrong sret \
    sanitize_address sanitize_thread sanitize_memory uwtable zeroext builtin cold optnone inalloca \
    nonnull jumptable dereferenceable dereferenceable_or_null convergent safestack argmemonly";

fn name(kind: u8) -> &'static str {
    NAMES.split(' ').nth(kind.into()).unwrap_or("unknown")
}

fn group(module: &Module, id: AttributesId, slot: Slot) -> Group<'_> {
    let all = module.attributes(id);
    let from = &all[all.partition_point(|entry| entry.0 < slot)..];
    &from[..from.partition_point(|entry| entry.0 == slot)]
}

/// The different groups that `sets` have for whole functions.
pub fn groups<'m>(module: &'m Module, sets: &[AttributesId]) -> Vec<Group<'m>> {
    let mut groups = Vec::new();
    for group in sets.iter().map(|&id| group(module, id, Slot::FUNCTION)) {
        if !group.is_empty() && !groups.contains(&group) {
            groups.push(group);
        }
    }
    groups
}

impl Printer<'_> {
    /// Each with a space in front.
    pub(super) fn attribute_list(&self, group: Group<'_>) -> impl Display {
        let text = |name| quoted(self.module.text(name));
        from_fn(move |f| {
            group
                .iter()
                .try_for_each(|&(_, attribute)| match attribute {
                    Attribute::Flag(kind) => write!(f, " {}", name(kind)),
                    Attribute::Number(kind, value) if name(kind) == "align" => {
                        write!(f, " align {value}")
                    }
                    Attribute::Number(kind, value) => write!(f, " {}({value})", name(kind)),
                    Attribute::Text(key, umber_base::Name::EMPTY) => write!(f, " {}", text(key)),
                    Attribute::Text(key, value) => write!(f, " {}={}", text(key), text(value)),
                })
        })
    }

    pub(super) fn attributes_of(&self, id: AttributesId, slot: Slot) -> impl Display {
        self.attribute_list(group(self.module, id, slot))
    }

    pub(super) fn group_reference(&self, f: &mut Formatter<'_>, id: AttributesId) -> Result {
        let wanted = group(self.module, id, Slot::FUNCTION);
        let index = self.groups.iter().position(|&known| known == wanted);
        index.map_or(Ok(()), |index| write!(f, " #{index}"))
    }
}
