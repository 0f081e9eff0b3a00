//! Lowers the typed tree to the IR.
//!
//! This crate is internal to umber and has no stable interface.
