//! Lexer and preprocessor.
//!
//! This crate is internal to umber and has no stable interface.

mod token;

pub use token::{Token, TokenKind};
