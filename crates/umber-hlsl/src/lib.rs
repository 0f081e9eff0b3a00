//! HLSL parser and checker.
//!
//! This crate is internal to umber and has no stable interface.
