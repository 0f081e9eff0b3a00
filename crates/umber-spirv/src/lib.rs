//! IR to SPIR-V: small rewrites until the IR looks like the target, then a writer.
//!
//! This crate is internal to umber and has no stable interface.

pub mod assembler;
pub mod features;
pub mod interface;
mod options;

pub use interface::*;
pub use options::{DebugInfo, Environment, Language, Options, Version};
