//! Bounds that turn runaway input into a message. Each is far above real use.

/// Nesting of expressions, statements, types and initializers.
pub const NESTING_DEPTH: u32 = 256;

/// Errors reported in one run.
pub const ERRORS: usize = 50;

/// Instructions in one function after inlining and unrolling.
pub const INSTRUCTIONS: usize = 2_000_000;

/// Files open at once through `#include`.
pub const INCLUDE_DEPTH: usize = 200;

/// Inclusions in one compilation, not counting those that a guard or `#pragma once` skips.
pub const INCLUSIONS: usize = 100_000;

/// Tokens that macros and includes may produce in one compilation.
pub const TOKENS: usize = 10_000_000;

/// Bytes in one source file.
pub const FILE_SIZE: u64 = 256 << 20;
