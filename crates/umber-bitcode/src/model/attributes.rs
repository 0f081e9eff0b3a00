//! Attributes of functions, of their results and of their parameters.

use super::{FunctionId, Module};
use smallvec::SmallVec;
use umber_base::{Name, define_id};

define_id!(
    /// All the attributes of a function or a call.
    pub AttributesId
);

impl AttributesId {
    pub const NONE: Self = Self(0);
}

/// What an attribute is about, by its number in bitcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(pub(crate) u32);

impl Slot {
    pub const RESULT: Self = Self(0);
    pub const FUNCTION: Self = Self(u32::MAX);

    pub fn parameter(index: u32) -> Self {
        Self(index + 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    /// One that is present or not, by its number in bitcode.
    Flag(u8),
    Number(u8, u64),
    /// A key and a value, which may be empty. See [`Module::text_attribute`].
    Text(Name, Name),
}

impl Attribute {
    pub const ALWAYS_INLINE: Self = Self::Flag(2);
    pub const NO_ALIAS: Self = Self::Flag(9);
    pub const NO_CAPTURE: Self = Self::Flag(11);
    pub const NO_DUPLICATE: Self = Self::Flag(12);
    pub const NO_INLINE: Self = Self::Flag(14);
    pub const NO_RETURN: Self = Self::Flag(17);
    pub const NO_UNWIND: Self = Self::Flag(18);
    pub const READ_NONE: Self = Self::Flag(20);
    pub const READ_ONLY: Self = Self::Flag(21);
    pub const STRUCT_RETURN: Self = Self::Flag(29);
    pub const ARGUMENT_MEMORY_ONLY: Self = Self::Flag(45);
}

impl Module {
    pub fn text_attribute(&mut self, key: &str, value: &str) -> Attribute {
        Attribute::Text(self.names.intern(key), self.names.intern(value))
    }

    pub(crate) fn attribute_set(
        &mut self,
        all: impl Iterator<Item = (Slot, Attribute)>,
    ) -> AttributesId {
        let mut sorted = SmallVec::<[(Slot, Attribute); 8]>::new();
        for entry in all {
            sorted.insert(sorted.partition_point(|known| known.0 <= entry.0), entry);
        }
        AttributesId(self.attributes.intern((), &sorted))
    }

    /// In the order of their slots.
    pub fn attributes(&self, id: AttributesId) -> &[(Slot, Attribute)] {
        self.attributes.list(id.0)
    }

    pub fn add_attribute(&mut self, function: FunctionId, slot: Slot, attribute: Attribute) {
        let mut all = self
            .attributes(self.functions[function].attributes)
            .to_vec();
        if !all.contains(&(slot, attribute)) {
            all.push((slot, attribute));
            self.functions[function].attributes = self.attribute_set(all.into_iter());
        }
    }
}
