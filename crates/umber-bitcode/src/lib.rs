//! The part of LLVM 3.7 that DXIL is written in. It knows nothing about shaders.
//!
//! A [`Module`] owns everything, in flat tables. Types, constants and metadata are interned, at any
//! time and in any order. Instructions go to the body that is open, between [`Module::begin_body`]
//! and [`Module::end_body`]. Writing leaves out what nothing refers to, and doesn't change the
//! module, which can be edited and written again.
//!
//! This crate is internal to umber and has no stable interface.

mod codes;
mod debug_nodes;
mod model;
mod numbering;
mod read;
mod text;
mod write;

pub use debug_nodes::DebugNode;
pub use model::*;
pub use read::ReadError;
pub use text::CallComment;
