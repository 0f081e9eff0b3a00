//! SPIR-V instructions and types that the source spelt by number. Only that target can write them.

use umber_base::{Id, Name, define_id};

use crate::{ConstId, TypeId, Types};

define_id! {
    /// It is held by `Type::Raw`, and is the immediate of `Op::Raw` and `Op::RawPure`.
    pub RawId
}

/// An instruction without its result type and result id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RawCode {
    pub opcode: u32,
    /// The extended instruction set that the opcode belongs to, or empty.
    pub set: Name,
    pub operands: Vec<RawOperand>,
    /// What a module must declare if it holds this.
    pub capabilities: Vec<u32>,
    pub extensions: Vec<Name>,
    /// For a type that can be in a buffer, in bytes. Otherwise both are zero.
    pub size: u32,
    pub alignment: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RawOperand {
    /// The id of the operation's next operand, which may be a pointer or a handle.
    Next,
    /// One word, as it is.
    Literal(u32),
    /// The id of a constant, which may depend on specialization.
    Constant(ConstId),
    /// The id of a type.
    Type(TypeId),
    /// The id of the function at this position of `RawSpirv::callbacks`.
    Callback(u32),
}

impl RawId {
    pub fn immediate(self) -> u32 {
        self.index() as u32
    }

    pub fn from_immediate(immediate: u32) -> Self {
        Self::new(immediate as usize)
    }
}

impl Types {
    /// Equal codes get equal ids.
    pub fn raw(&mut self, code: RawCode) -> RawId {
        if let Some(&id) = self.raw_ids.get(&code) {
            return id;
        }
        let id = self.raw_codes.push(code.clone());
        self.raw_ids.insert(code, id);
        id
    }

    /// Gives a type the operands that the source states only after naming it.
    pub fn redefine_raw(&mut self, id: RawId, code: RawCode) {
        self.raw_codes[id] = code;
    }
}

impl std::ops::Index<RawId> for Types {
    type Output = RawCode;

    fn index(&self, id: RawId) -> &RawCode {
        &self.raw_codes[id]
    }
}
