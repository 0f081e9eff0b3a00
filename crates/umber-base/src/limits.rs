//! Bounds that turn runaway input into a message. Each is far above real use.

/// Nesting of expressions, statements, types and initializers.
pub const NESTING_DEPTH: u32 = 256;

/// Errors reported in one run.
pub const ERRORS: usize = 50;

/// Instructions in one function after inlining and unrolling.
pub const INSTRUCTIONS: usize = 4_000_000;
