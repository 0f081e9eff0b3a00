//! Structured SSA: its data, the builder that folds as it emits, a verifier and a text form.
//! It doesn't know the HIR. [`Function`] describes the shape of the code.
//!
//! This crate is internal to umber and has no stable interface.

mod builder;
mod function;
mod notes;
pub mod text;
mod verify;

pub use builder::{Builder, Construct, Folding, Loses, Values, Variable};
pub use function::{Function, Inst, InstId, Module, Value};
pub use notes::{CallId, Fact, InlinedCall, Note, Notes, Watched};
pub use verify::{Fault, assert_valid, verify};
