//! The typed tree that the front ends produce.
//!
//! This crate is internal to umber and has no stable interface.
