//! Bindings, locations, the variables that stages share, and entry points.
//!
//! [`prepare`] runs before functions are inlined, and [`plan`] after. The writer then asks the
//! [`Plan`] to declare and decorate what the code uses.

mod adapt;
mod bindings;
mod builtin;
mod counters;
mod declare;
mod descriptors;
mod entry;
mod hull;
mod locations;
mod mesh;
mod options;
mod remap;

use rustc_hash::FxHashMap;
use umber_base::{Reported, sort_by_key};
use umber_ir::{Function, Module};
use umber_opt::Context;
use umber_types::{GlobalId, Op, Origin, Stage, Traits};

pub use self::mesh::is_older as has_older_meshes;
pub use self::options::*;
use crate::Options;
use crate::features::Features;

/// What was decided, and is not in the module's interface.
#[derive(Default)]
pub struct Plan {
    pub(crate) bindings: bindings::Bindings,
    /// The stage that each varying belongs to.
    pub(crate) stages: FxHashMap<GlobalId, Stage>,
}

/// Joins a hull shader's two functions, and splits arrays of resources if asked. Gives the buffers
/// whose counters [`plan`] numbers first, which inlining would hide.
pub fn prepare(
    module: &mut Module,
    cx: &mut Context,
    options: &Options,
) -> Result<Vec<GlobalId>, Reported> {
    hull::join_functions(module, cx);
    if options.interface.flatten_arrays {
        descriptors::flatten_arrays(module, cx);
    }
    cx.diagnostics.check()?;
    Ok(counters::in_source_order(module, cx.types))
}

/// Where the host binds a resource, or its counter.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor {
    pub at: Binding,
    pub global: GlobalId,
    /// Of an array whose elements have bindings of their own; otherwise 0.
    pub element: u32,
    pub is_counter: bool,
}

fn assign_bindings(
    module: &Module,
    numbered_first: &[GlobalId],
    cx: &mut Context,
    options: &Options,
) -> Result<bindings::Bindings, Reported> {
    let functions = module.functions.values();
    let used = functions.flat_map(|function| globals_of(function, Op::Counter));
    let counted = first_uses(numbered_first.iter().copied().chain(used));
    bindings::assign(
        &module.interface,
        &counted,
        cx.types,
        &options.interface,
        cx.diagnostics,
    )
}

/// The bindings that [`plan`] would assign, by the globals that the source declared.
pub fn list_descriptors(
    module: &Module,
    numbered_first: &[GlobalId],
    cx: &mut Context,
    options: &Options,
) -> Result<Vec<Descriptor>, Reported> {
    let describe = |((id, is_counter), at): (bindings::Descriptor, Binding)| {
        let (global, element) = match module.interface.globals[id]
            .role
            .resource()
            .map(|it| it.origin)
        {
            Some(Origin::Element { array, index }) => (array, index),
            _ => (id, 0),
        };
        Descriptor {
            at,
            global,
            element,
            is_counter,
        }
    };
    let mut all: Vec<_> = assign_bindings(module, numbered_first, cx, options)?
        .into_iter()
        .map(describe)
        .collect();
    sort_by_key(&mut all, |it| (it.global, it.element, it.is_counter));
    all.dedup_by_key(|it| (it.global, it.element, it.is_counter));
    Ok(all)
}

/// Assigns bindings and locations, and gives each varying the type that Vulkan has for it.
pub fn plan(
    module: &mut Module,
    numbered_first: &[GlobalId],
    cx: &mut Context,
    options: &Options,
    features: Features,
) -> Result<Plan, Reported> {
    let bindings = assign_bindings(module, numbered_first, cx, options)?;
    let mut plan = Plan {
        bindings,
        ..Plan::default()
    };
    match options.interface.combine_samplers {
        true => descriptors::give_textures_samplers(module, cx),
        false => descriptors::combine_samplers(module, &plan.bindings, cx)?,
    }
    for index in 0..module.interface.entry_points.len() {
        let entry = &module.interface.entry_points[index];
        if entry.stage.has_workgroups() && entry.stage != Stage::Compute && mesh::is_older(features)
        {
            mesh::store_counts(module, index, cx);
        }
        let function = &module.functions[module.interface.entry_points[index].function];
        check_derivatives(function, module.interface.entry_points[index].stage, cx)?;
        let used = first_uses(globals_of(function, Op::Global));
        descriptors::warn_of_overlaps(&module.interface, &used, cx);
        adapt::run(
            module,
            index,
            &used,
            &mut plan,
            cx,
            (&options.interface, features),
        )?;
    }
    cx.step("interface", module)?;
    Ok(plan)
}

fn check_derivatives(function: &Function, stage: Stage, cx: &mut Context) -> Result<(), Reported> {
    let has_quads = stage == Stage::Pixel || stage.has_workgroups();
    let mut insts = function.insts.values().filter(|_| !has_quads);
    match insts.find(|inst| inst.op.is(Traits::DERIVATIVE)) {
        Some(inst) => {
            let message = format!("a {} shader has no derivatives", stage.name());
            Err(cx.diagnostics.error(inst.span, message))
        }
        None => Ok(()),
    }
}

/// The global that each `op` of the function names, or that its first operand is from.
fn globals_of(function: &Function, op: Op) -> impl Iterator<Item = GlobalId> {
    let found = function.insts.iter().filter(move |(_, inst)| inst.op == op);
    found.filter_map(|(id, _)| {
        function.global_of(function.operands(id).first().copied().unwrap_or(id.into()))
    })
}

fn first_uses(globals: impl Iterator<Item = GlobalId>) -> Vec<GlobalId> {
    let mut seen = rustc_hash::FxHashSet::default();
    globals.filter(|&id| seen.insert(id)).collect()
}
