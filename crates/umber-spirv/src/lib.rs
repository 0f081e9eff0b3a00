//! SPIR-V rewrites and writer.
//!
//! This crate is internal to umber and has no stable interface.
