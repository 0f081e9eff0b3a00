//! IR to a signed DXIL container. It knows no source language.
//!
//! This crate is internal to umber and has no stable interface.

mod ops;
mod options;
mod stages;

use umber_base::{Diagnostic, Reported, Sources, Span};
use umber_ir::Module;
use umber_opt::Context;

pub use crate::options::Options;

pub struct Compiled {
    pub container: Vec<u8>,
}

/// Optimizes a module as lowering left it, and gives its container.
pub fn compile(
    mut module: Module,
    cx: &mut Context,
    _sources: &Sources,
    options: &Options,
) -> Result<Compiled, Reported> {
    stages::prepare(&mut module, cx, options);
    umber_opt::prepare(&mut module, cx)?;
    let mut stages = stages::plan(&mut module, cx, options)?;
    stages.finish(&module, cx)?;
    Err(cx
        .diagnostics
        .report(Diagnostic::unsupported(Span::NONE, "DXIL")))
}
