//! What a debugger is told about the places between instructions.
//!
//! Notes are no instructions and use no values, so a function has the same code with and without
//! them. One that has none costs nothing.

use umber_base::{IdVec, Name, Span, define_id};
use umber_types::{LaneList, TypeId};

use crate::{InstId, Value};

define_id!(pub CallId);

#[derive(Clone, Debug, Default)]
pub struct Notes {
    /// In program order.
    pub list: Vec<Note>,
    /// Each after its caller.
    pub calls: IdVec<CallId, InlinedCall>,
}

#[derive(Clone, Copy, Debug)]
pub struct Note {
    pub before: InstId,
    pub fact: Fact,
}

#[derive(Clone, Copy, Debug)]
pub enum Fact {
    /// The code from here on is that of a call, or the function's own. Each region of a construct,
    /// and what follows the construct, starts as its opener stood.
    Within(Option<CallId>),
    /// The variable has this value from here on, or lives behind it if it is a pointer.
    /// [`Value::VOID`] if that is not known.
    Holds(Watched, Value),
}

/// A variable of the source, or a part of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Watched {
    pub name: Name,
    pub span: Span,
    /// Of the whole variable.
    pub ty: TypeId,
    /// The members and elements that lead to the part.
    pub path: LaneList,
}

#[derive(Clone, Copy, Debug)]
pub struct InlinedCall {
    /// The callee's name, and where that is declared.
    pub name: Name,
    pub declared: Span,
    pub called: Span,
    pub caller: Option<CallId>,
}

impl Notes {
    /// Those that stand before any of the instructions `from..to`.
    pub fn between(&self, from: InstId, to: InstId) -> &[Note] {
        let position = |id| self.list.partition_point(|note| note.before < id);
        &self.list[position(from)..position(to)]
    }
}
