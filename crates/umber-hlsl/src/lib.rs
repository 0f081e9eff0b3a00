//! HLSL parser and checker: tokens in, HIR out.
//!
//! `parse` builds the syntax tree. `check` holds the language itself, and calls on `builtins` for
//! intrinsics and object types, and on `stages` for what a shader shows to its host.
//!
//! This crate is internal to umber and has no stable interface.

mod ast;
mod builtins;
mod check;
mod front_end;
mod headers;
mod options;
mod parse;
mod root_signature;
mod scalar;
mod stages;

pub use front_end::{FrontEnd, check, packings};
pub use headers::bundled_header;
pub use options::*;
pub use root_signature::compile_root_signature;
