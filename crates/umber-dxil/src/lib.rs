//! IR to a signed DXIL container. It knows no source language.
//!
//! `stages`, `resources` and `library` decide what the pipeline, the host and a linker see. `raise`
//! rewrites the IR until it looks like DXIL, `legal` reports what the validator would refuse, `emit`
//! writes the functions, and `package` all that surrounds them.
//!
//! This crate is internal to umber and has no stable interface.

mod debug;
mod emit;
mod flags;
mod legal;
mod library;
mod ops;
mod options;
mod package;
mod parts;
mod raise;
mod reflection;
mod resources;
mod stages;

use umber_base::{Reported, Sources};
use umber_ir::Module;
use umber_opt::Context;
use umber_types::{FunctionId, Interface, Stage};

pub use crate::debug::DebugOptions;
pub use crate::ops::operation_name;
pub use crate::options::Options;
pub use crate::resources::{Binding, Class, Kind, Shape, Traits};

pub struct Compiled {
    pub container: Vec<u8>,
    /// The resources that the code uses, but for those from heaps.
    pub bindings: Vec<Binding>,
}

/// Optimizes a module as lowering left it, and gives its container.
pub fn compile(
    mut module: Module,
    cx: &mut Context,
    sources: &Sources,
    options: &Options,
) -> Result<Compiled, Reported> {
    library::prepare(&mut module, cx, options)?;
    stages::prepare(&mut module, cx, options);
    umber_opt::prepare(&mut module, cx)?;
    if options.model < legal::ADVANCED_TEXTURES {
        (module.functions.values_mut()).for_each(raise::unroll_for_offsets);
    }
    umber_opt::reuse_memory(&mut module, cx);
    cx.step("memory", &module)?;

    let usage = (!options.omits_reflection).then(|| reflection::Usage::of(&module, cx.types));
    let mut stages = stages::plan(&mut module, cx, options)?;
    let resources = resources::plan(&mut module, cx);
    raise::run(&mut module, cx, options, &stages, &resources);
    cx.step("raise", &module)?;
    let movable = raise::movable_loads(&module);
    umber_opt::place_loads(&mut module, cx, movable)?;

    legal::check(&module, cx, options)?;
    stages.finish(&module, cx)?;
    package::write(
        &module,
        &resources,
        &stages,
        usage.as_ref(),
        cx,
        sources,
        options,
    )
}

/// The stage that a function is the entry point or the patch function of.
fn stage_of(interface: &Interface, id: FunctionId) -> Option<Stage> {
    let mut entries = interface.entry_points.iter();
    let entry = entries.find(|it| it.function == id || it.patch_function == Some(id));
    entry.map(|entry| entry.stage)
}
