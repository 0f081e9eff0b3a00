//! Types, constants, layouts and operations.
//!
//! This crate is internal to umber and has no stable interface.
