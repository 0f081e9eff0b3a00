//! IR to SPIR-V. `interface` decides what the host and other stages see, `raise` rewrites the IR
//! until it looks like the target, and `writer` walks it once, declaring what it meets through
//! `assembler`. It knows no source language.
//!
//! This crate is internal to umber and has no stable interface.

mod assembler;
mod features;
mod interface;
mod members;
mod narrow;
mod options;
mod placed;
mod raise;
mod writer;

use spirv::{Capability, Decoration, LinkageType, Word};
use umber_base::{Reported, Sources};
use umber_ir::Module;
use umber_opt::Context;
use umber_types::{Atomic, GlobalId, Op, Scalar};

use crate::assembler::Assembler;
use crate::features::Features;
use crate::interface::Plan;
pub use crate::interface::{
    Binding, BoundRegister, Denormals, Descriptor, InterfaceOptions, Shift,
};
pub use crate::options::{DebugInfo, Environment, Language, NarrowStorage, Options, Version};
pub use crate::placed::Placed;

/// Optimizes a module as lowering left it, and gives its words.
pub fn compile(
    module: Module,
    cx: &mut Context,
    sources: &Sources,
    options: &Options,
) -> Result<Vec<Word>, Reported> {
    compile_and_place(module, cx, sources, options, None)
}

/// The same, and fills in `placed`.
pub fn compile_and_place(
    mut module: Module,
    cx: &mut Context,
    sources: &Sources,
    options: &Options,
    mut placed: Option<&mut Placed>,
) -> Result<Vec<Word>, Reported> {
    let features = Features::new(options, cx.diagnostics)?;
    // Vulkan has no linker.
    if options.environment != Environment::Universal1_5 && !module.interface.entry_points.is_empty()
    {
        module.interface.exports.clear();
    }
    let counters = interface::prepare(&mut module, cx, options)?;
    umber_opt::prepare(&mut module, cx)?;
    if let Some(placed) = &mut placed {
        placed.note_declared(&module);
    }
    let plan = interface::plan(&mut module, &counters, cx, options, features)?;
    if let Some(placed) = &mut placed {
        placed.note_planned(&module, &plan);
    }
    raise::run(&mut module, cx, features);
    cx.step("raise", &module)?;
    umber_opt::finish(&mut module, cx)?;

    let mut asm = Assembler::new(cx.types, cx.names, cx.diagnostics, options, features);
    asm.describe_sources(sources);
    write(&mut asm, &module, &plan);
    if let Some(placed) = placed {
        placed.note_finished(&module, &asm);
    }
    asm.finish()
}

/// The sets and bindings that [`compile`] would assign.
pub fn descriptors(
    mut module: Module,
    cx: &mut Context,
    options: &Options,
) -> Result<Vec<Descriptor>, Reported> {
    module.interface.exports.clear();
    let counters = interface::prepare(&mut module, cx, options)?;
    umber_opt::prepare(&mut module, cx)?;
    interface::list_descriptors(&module, &counters, cx, options)
}

fn write(asm: &mut Assembler, module: &Module, plan: &Plan) {
    let interface = &module.interface;
    asm.add_requirements(&interface.raw.capabilities, &interface.raw.extensions);
    if asm.options.drops_unused_members {
        asm.used_members = members::used_members(module, asm.types);
    }
    asm.kept_as_bits = exchanged_floats(module);
    asm.take_marks(&interface.raw);
    if let Some(moves_halves) = asm.options.narrow_storage.moves_halves() {
        asm.only_stored = narrow::only_stored(module, asm.types, moves_halves);
    }
    // A type that a whole workgroup holds must come after the workgroup's size.
    for counts in interface
        .entry_points
        .iter()
        .flat_map(|entry| entry.threads)
    {
        if counts.iter().any(|&count| asm.types.is_symbolic(count)) {
            _ = counts.map(|count| asm.constant(count));
        }
    }
    for &callback in &interface.raw.callbacks {
        let id = writer::write_callback(asm, interface, plan, &module.functions[callback]);
        asm.callbacks.push(id);
    }
    for (index, entry) in interface.entry_points.iter().enumerate() {
        let function =
            writer::write_function(asm, interface, plan, &module.functions[entry.function]);
        if asm.options.preserve_bindings {
            for (id, global) in interface.globals.iter().filter(|(_, global)| {
                global.role.resource().is_some() && !assembler::is_heap_view(global)
            }) {
                asm.span = global.span;
                asm.global(interface, plan, id);
            }
        }
        asm.span = entry.span;
        plan.entry_point(asm, interface, index, function);
    }
    for &export in &interface.exports {
        let (function, names) = (&module.functions[export], asm.names);
        let id = writer::write_function(asm, interface, plan, function);
        let operands =
            assembler::encode(&names[function.name]).chain([LinkageType::Export as Word]);
        asm.decorate(
            id,
            Decoration::LinkageAttributes,
            &operands.collect::<Vec<_>>(),
        );
    }
    if interface.entry_points.is_empty() || !interface.exports.is_empty() {
        asm.require(Capability::Linkage);
    }
    // glslang keeps those that have no effect, and DXC doesn't.
    if matches!(asm.options.language, Language::Glsl { .. }) {
        for &constant in &interface.specializations {
            asm.constant(constant);
        }
    }
}

/// The globals that hold a float which is compared and exchanged.
fn exchanged_floats(module: &Module) -> Vec<GlobalId> {
    let mut globals = Vec::new();
    for function in module.functions.values() {
        for (id, inst) in function
            .insts
            .iter()
            .filter(|(_, inst)| inst.op == Op::Atomic)
        {
            let is_float = inst.ty.scalar().is_some_and(Scalar::is_float);
            if is_float && inst.immediate == Atomic::CompareExchange.immediate() {
                globals.extend(function.global_of(function.operands(id)[0]));
            }
        }
    }
    globals
}
