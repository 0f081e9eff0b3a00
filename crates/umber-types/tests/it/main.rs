//! Tests of evaluation and layouts.

mod eval;
mod layout;
