//! Structured SSA, its builder, verifier and text form.
//!
//! This crate is internal to umber and has no stable interface.
