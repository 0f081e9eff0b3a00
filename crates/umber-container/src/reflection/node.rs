//! Walking metadata that may have any shape. What is absent reads as zero, or as empty.

use umber_bitcode::{MdId, Module, TypeId};

#[derive(Clone, Copy)]
pub struct Node<'m> {
    module: &'m Module,
    id: MdId,
}

impl<'m> Node<'m> {
    /// The nodes of `!name`.
    pub fn all_named(module: &'m Module, name: &str) -> impl Iterator<Item = Self> + use<'m> {
        let nodes = module.named_metadata(name).iter();
        nodes.map(move |&id| Self { module, id })
    }

    /// The first of them.
    pub fn named(module: &'m Module, name: &str) -> Self {
        let id = MdId::NULL;
        (Self::all_named(module, name).next()).unwrap_or(Self { module, id })
    }

    pub fn exists(self) -> bool {
        self.id != MdId::NULL
    }

    pub fn get(self, index: usize) -> Self {
        let id = self.module.md_operands(self.id).get(index);
        let id = id.copied().unwrap_or(MdId::NULL);
        Self { id, ..self }
    }

    pub fn operands(self) -> impl Iterator<Item = Self> {
        let operands = self.module.md_operands(self.id).iter();
        operands.map(move |&id| Self { id, ..self })
    }

    /// The operands from `start` on, two at a time.
    pub fn pairs(self, start: usize) -> impl Iterator<Item = (Self, Self)> {
        let firsts = (start..self.module.md_operands(self.id).len()).step_by(2);
        firsts.map(move |index| (self.get(index), self.get(index + 1)))
    }

    /// In a list of tags and values, the value of `tag`.
    pub fn tagged(self, tag: u32) -> Self {
        let id = MdId::NULL;
        let found = self.pairs(0).find(|pair| pair.0.number() == tag);
        found.map_or(Self { id, ..self }, |pair| pair.1)
    }

    pub fn bits(self) -> u64 {
        self.module.md_as_bits(self.id).unwrap_or(0)
    }

    pub fn number(self) -> u32 {
        self.bits() as u32
    }

    pub fn text(self) -> &'m str {
        self.module.md_as_str(self.id).unwrap_or("")
    }

    /// The type of a value, or `void`.
    pub fn ty(self) -> TypeId {
        let value = self.module.md_as_value(self.id);
        value.map_or(TypeId::VOID, |value| self.module.type_of(value))
    }

    /// The name of the function that it is.
    pub fn function_name(self) -> Option<&'m str> {
        match self.module.md_as_value(self.id)? {
            umber_bitcode::Value::Function(function) => Some(self.module.function_name(function)),
            _ => None,
        }
    }
}
