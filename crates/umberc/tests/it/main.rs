//! Tests of the `umber` command, as its users run it.

mod cli;
mod expansions;
mod interface;
mod lowering;
