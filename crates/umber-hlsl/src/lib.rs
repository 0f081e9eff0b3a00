//! HLSL parser and checker.
//!
//! This crate is internal to umber and has no stable interface.

pub mod ast;
mod options;
pub mod parse;
pub mod scalar;

pub use options::Version;
