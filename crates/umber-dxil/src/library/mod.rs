//! Libraries: several entry points in one module, those that trace rays, and functions for a linker.
//!
//! [`prepare`] runs before functions are inlined, and [`Rays`] is a hook of the raising pass.
//! [`Symbol`]s are the module's functions, which a single shader has too.

mod convention;
mod payloads;
mod rays;
mod runtime_data;
mod symbols;

use umber_base::Reported;
use umber_ir::Module;
use umber_opt::Context;

pub(crate) use self::rays::Rays;
pub(crate) use self::runtime_data::{Export, write as runtime_data};
pub(crate) use self::symbols::{Symbol, Symbols};
use crate::Options;

/// The first shader model that has libraries.
const FIRST_MODEL: u8 = 3;

pub(crate) fn prepare(
    module: &mut Module,
    cx: &mut Context,
    options: &Options,
) -> Result<(), Reported> {
    for entry in &module.interface.entry_points {
        if entry.stage.traces_rays() && !(options.is_library && options.model >= FIRST_MODEL) {
            let stage = entry.stage.name();
            let message =
                format!("a {stage} shader needs a library, from `lib_6_{FIRST_MODEL}` on");
            cx.diagnostics.error(entry.span, message);
        }
    }
    if options.is_library {
        payloads::make_structs(module, cx);
        convention::apply(module, cx);
    }
    cx.diagnostics.check()
}
