//! HLSL parser and checker.
//!
//! This crate is internal to umber and has no stable interface.

pub mod ast;
mod headers;
mod options;
pub mod parse;
pub mod scalar;

pub use headers::bundled_header;
pub use options::Version;
