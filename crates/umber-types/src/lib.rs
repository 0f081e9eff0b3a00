//! The vocabulary that front ends, the IR and targets share: interned types and constants, memory
//! layouts, the table of operations, and what a shader shows to its host. It knows neither language.
//!
//! This crate is internal to umber and has no stable interface.

mod constant;
pub mod eval;
mod immediate;
mod inline;
mod interface;
mod layout;
mod op;
mod resource;
mod scalar;
mod show;
mod small_float;
mod types;

pub use constant::{Const, ConstId, Lanes};
pub use immediate::*;
pub use inline::{RawCode, RawId, RawOperand};
pub use interface::*;
pub use layout::{Layout, Layouts};
pub use op::{Element, Op, OpFlags, Signature, Traits};
pub use resource::*;
pub use scalar::{Scalar, ScalarKinds};
pub use types::{
    Contains, Majorness, MatrixStorage, Member, Struct, StructId, Type, TypeFacts, TypeId, Types,
};
