//! Generates well-defined programs from seeds, and finds those whose result depends on the way
//! through the compiler. The virtual machine, before any optimization, says what is right.
//!
//! A program is well defined by construction: each variable starts written, indices are in range,
//! loops are bounded, no divisor is zero, and no float is ever rounded (see `bound`). Expressions
//! have no side effects. This crate is not offered to users, and knows umber only as a command.

mod bound;
mod compare;
mod expression;
mod forms;
mod place;
mod program;
mod reduce;
mod shader;
mod statement;
mod ty;

pub use compare::{Comparison, Difference};
pub use ty::Language;
