//! Optimizer and shared legalizations.
//!
//! This crate is internal to umber and has no stable interface.
