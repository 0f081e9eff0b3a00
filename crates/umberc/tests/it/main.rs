//! Tests of the `umber` command, as its users run it.

mod cli;
mod container;
mod dxil;
mod examples;
mod expansions;
mod interface;
mod lowering;
mod run;
mod tidy;
