//! The optimizer, and the legalizations that targets share. It knows no source language.
//!
//! A pass copies a function through the IR's builder, which folds as it goes, and runs a bounded
//! number of times. A target calls [`prepare`], does its own rewrites with [`rewrite`], and calls
//! [`finish`].
//!
//! This crate is internal to umber and has no stable interface.

mod carry;
mod constant_loads;
mod copy;
mod demand;
mod handles;
mod inline;
mod memory;
mod precise;
mod promote;
mod queries;
mod sweep;
mod unroll;
mod varyings;

use umber_base::{Diagnostics, Names, Reported};
use umber_ir::{Folding, Loses, Module};
use umber_types::Types;

pub use carry::Grain;
pub use constant_loads::{FixedPlace, PlaceKey};
pub use copy::{Copier, Pass, rewrite, rewrite_function, run_pass};
pub use demand::LaneMask;
pub use varyings::Path;

/// Each round after the first needs the one before to have made an index constant.
const PROMOTION_ROUNDS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// If not, only what a target needs to be legal is done.
    pub optimize: bool,
    /// Every float is computed exactly as written.
    pub strict_floats: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            optimize: true,
            strict_floats: false,
        }
    }
}

/// Is told the name of each step that has ended, and shown its result.
pub type Observer<'a> = &'a mut dyn FnMut(&'static str, &Module, &Types, &Names);

/// What passes need besides the module.
pub struct Context<'a> {
    pub types: &'a mut Types,
    pub names: &'a mut Names,
    pub diagnostics: &'a mut Diagnostics,
    pub options: Options,
    pub observer: Option<Observer<'a>>,
    /// Exact until `precise` has spread.
    folding: Folding,
}

impl<'a> Context<'a> {
    pub fn new(
        types: &'a mut Types,
        names: &'a mut Names,
        diagnostics: &'a mut Diagnostics,
        options: Options,
    ) -> Self {
        Self {
            types,
            names,
            diagnostics,
            options,
            observer: None,
            folding: Folding::EXACT,
        }
    }

    /// Ends a step. It fails if the step reported an error.
    pub fn step(&mut self, name: &'static str, module: &Module) -> Result<(), Reported> {
        self.diagnostics.check()?;
        if cfg!(debug_assertions) {
            umber_ir::assert_valid(module, self.types, self.names, name);
        }
        if let Some(observer) = &mut self.observer {
            observer(name, module, self.types, self.names);
        }
        Ok(())
    }
}

/// Leaves only the root functions, each whole: without calls, with loops unrolled where asked, and
/// with variables in SSA form where their indices allow.
pub fn prepare(module: &mut Module, cx: &mut Context) -> Result<(), Reported> {
    inline::run(module, cx);
    cx.step("inline", module)?;
    for function in module.functions.values_mut() {
        for _ in 0..PROMOTION_ROUNDS {
            if !promote::run(function, &module.interface, cx) {
                break;
            }
        }
    }
    cx.step("promote", module)?;
    for function in module.functions.values_mut() {
        precise::run(function, &module.interface, cx);
    }
    if cx.options.optimize && !cx.options.strict_floats {
        cx.folding = Folding::On(Loses::all());
    }
    for function in module.functions.values_mut() {
        sweep::run(function, &module.interface, cx);
    }
    cx.step("sweep", module)?;
    for function in module.functions.values_mut() {
        varyings::run(function, &module.interface, cx);
        handles::run(function, &module.interface, cx);
    }
    cx.step("handles", module)
}

/// Optimizes what the target's rewrites left, and removes dead code.
pub fn finish(module: &mut Module, cx: &mut Context) -> Result<(), Reported> {
    reuse_memory(module, cx);
    place_loads(module, cx, constant_loads::place_of_load)
}

/// The first half of [`finish`], for a target whose rewrites would hide the accesses from it.
pub fn reuse_memory(module: &mut Module, cx: &mut Context) {
    for function in module.functions.values_mut() {
        if cx.options.optimize {
            memory::run(function, &module.interface, cx);
            sweep::run(function, &module.interface, cx);
        }
        queries::run(function, &module.interface, cx);
    }
}

/// The second half of [`finish`]: loads each fixed place once, and removes dead code.
pub fn place_loads(
    module: &mut Module,
    cx: &mut Context,
    place: FixedPlace,
) -> Result<(), Reported> {
    for function in module.functions.values_mut() {
        if cx.options.optimize {
            constant_loads::run(function, &module.interface, cx, place);
        }
        sweep::erase_dead(function);
    }
    cx.step("optimize", module)
}
