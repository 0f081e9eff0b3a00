//! SPIR-V that the source spelt by number. No other target can take a module that has any.

use umber_base::Name;

use crate::{ConstId, FunctionId, GlobalId, LayoutRule, TypeId};

#[derive(Clone, Debug, Default)]
pub struct RawSpirv {
    pub capabilities: Vec<u32>,
    pub extensions: Vec<Name>,
    /// Execution modes, each with the index of its entry point.
    pub modes: Vec<(usize, RawMark)>,
    /// The functions that instructions take as operands, which therefore stay functions.
    pub callbacks: Vec<FunctionId>,
    pub decorations: Vec<(GlobalId, RawMark)>,
    /// Each with a struct and the index of its member.
    pub member_decorations: Vec<(TypeId, u32, RawMark)>,
    /// The workgroup's globals that are blocks with a layout. All are views of the same memory.
    pub shared_blocks: Vec<(GlobalId, LayoutRule)>,
}

/// A decoration or an execution mode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RawMark {
    pub number: u32,
    pub operands: RawOperands,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RawOperands {
    Literals(Vec<u32>),
    Constants(Vec<ConstId>),
    Strings(Vec<Name>),
}
