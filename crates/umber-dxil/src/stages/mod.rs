//! All that passes between an entry point and the pipeline, in each stage but those that trace rays.
//!
//! [`prepare`] runs before functions are inlined. [`plan`] makes the signatures, a [`Rewriter`] turns
//! each access to a varying into operations, and [`Plan::finish`] reads the final code. Each
//! [`Entry`] then gives its metadata and its parts of the container.

mod access;
mod closure;
mod declare;
mod dependencies;
mod element;
mod locations;
mod meshes;
mod metadata;
mod pack;
mod parts;
mod payloads;
mod rewrite;
mod rules;
mod setup;
mod shadows;
mod system;

use umber_base::{Reported, Span};
use umber_container::ShaderKind;
use umber_ir::Module;
use umber_opt::Context;
use umber_types::{EntryPoint, FunctionId, Op, Stage};

pub use self::element::Semantic;
use self::element::{Side, Signatures};
pub use self::rewrite::Rewriter;
use crate::Options;

pub struct Plan {
    /// One for each entry point of the interface, but none for those that trace rays.
    entries: Vec<Option<Entry>>,
    ports: declare::Ports,
    model: u8,
}

pub struct Entry {
    stage: Stage,
    span: Span,
    /// Its own, and a hull shader's second.
    functions: [Option<FunctionId>; 2],
    model: u8,
    setup: setup::Setup,
    signatures: Signatures,
    /// These two are known once the plan is finished.
    uses_view: bool,
    tables: Vec<dependencies::Table>,
}

pub fn shader_kind(stage: Stage) -> ShaderKind {
    match stage {
        Stage::Vertex => ShaderKind::Vertex,
        Stage::Hull => ShaderKind::Hull,
        Stage::Domain => ShaderKind::Domain,
        Stage::Geometry => ShaderKind::Geometry,
        Stage::Pixel => ShaderKind::Pixel,
        Stage::Compute => ShaderKind::Compute,
        Stage::Amplification => ShaderKind::Amplification,
        Stage::Mesh => ShaderKind::Mesh,
        Stage::RayGeneration => ShaderKind::RayGeneration,
        Stage::Intersection => ShaderKind::Intersection,
        Stage::AnyHit => ShaderKind::AnyHit,
        Stage::ClosestHit => ShaderKind::ClosestHit,
        Stage::Miss => ShaderKind::Miss,
        Stage::Callable => ShaderKind::Callable,
    }
}

pub fn prepare(module: &mut Module, cx: &mut Context, options: &Options) {
    for index in 0..module.interface.entry_points.len() {
        shadows::keep_outputs(module, index, cx);
        match module.interface.entry_points[index].stage {
            Stage::Pixel => shadows::locate_subpass_reads(module, index, cx),
            Stage::Amplification | Stage::Mesh => payloads::make_structs(module, cx),
            _ => {}
        }
    }
    if options.model < system::KNOWS_HELPERS {
        shadows::keep_demotion(module, cx);
    }
}

pub fn plan(module: &mut Module, cx: &mut Context, options: &Options) -> Result<Plan, Reported> {
    let mut plan = Plan {
        entries: Vec::new(),
        ports: declare::Ports::default(),
        model: options.model,
    };
    for entry in &module.interface.entry_points {
        if entry.stage == Stage::Amplification {
            meshes::join_dispatches(&mut module.functions[entry.function], &module.interface, cx);
        }
        let entry = match entry.stage.traces_rays() {
            true => None,
            false => Some(plan.declare(entry, module, cx, options)?),
        };
        plan.entries.push(entry);
    }
    cx.diagnostics.check().map(|()| plan)
}

impl Plan {
    fn declare(
        &mut self,
        entry: &EntryPoint,
        module: &Module,
        cx: &mut Context,
        options: &Options,
    ) -> Result<Entry, Reported> {
        let mut setup = setup::Setup::new(entry, cx)?;
        let tightly = options.packs_tightly;
        let signatures = declare::run(entry, module, &mut self.ports, tightly, cx)?;
        match entry.stage {
            Stage::Amplification | Stage::Mesh => {
                setup.payload_bytes = payloads::bytes(entry, module, cx.types);
            }
            Stage::Pixel => rules::check_coverage(entry, &module.interface, cx.diagnostics),
            Stage::Geometry => {
                let named = (module.functions[entry.function].insts.values())
                    .filter(|inst| matches!(inst.op, Op::EmitVertex | Op::EndPrimitive))
                    .map(|inst| inst.immediate);
                let declared = signatures[Side::Output].iter().map(|it| it.stream.into());
                let streams = named.chain(declared).fold(0, |all, it: u32| all | 1 << it);
                setup.streams = u32::max(streams, 1);
            }
            _ => {}
        }
        let entry = Entry {
            stage: entry.stage,
            span: entry.span,
            functions: [Some(entry.function), entry.patch_function],
            model: options.model,
            setup,
            signatures,
            uses_view: false,
            tables: Vec::new(),
        };
        entry.check_declarations(cx.diagnostics);
        Ok(entry)
    }

    /// For any function of the module, whether or not it is an entry point's.
    pub fn rewriter(&self, function: FunctionId) -> Rewriter<'_> {
        let mut entries = self.entries.iter().flatten();
        Rewriter {
            entry: entries.find(|entry| entry.functions.contains(&Some(function))),
            ports: &self.ports,
            model: self.model,
        }
    }

    /// Call it once the code doesn't change any more.
    pub fn finish(&mut self, module: &Module, cx: &mut Context) -> Result<(), Reported> {
        for entry in self.entries.iter_mut().flatten() {
            let functions = entry.functions.into_iter().flatten();
            let functions = functions.map(|id| &module.functions[id]);
            for function in functions.clone() {
                match entry.stage {
                    Stage::Amplification => {
                        meshes::check_dispatch(function, entry.span, cx.diagnostics);
                    }
                    Stage::Mesh => meshes::check_counts(function, cx.diagnostics),
                    _ => {}
                }
            }
            cx.diagnostics.check()?;
            entry.survey(functions, cx.types);
            entry.check_uses(cx.diagnostics);
        }
        cx.diagnostics.check()
    }

    /// By its position in the interface.
    pub fn entry(&self, index: usize) -> Option<&Entry> {
        self.entries.get(index)?.as_ref()
    }
}

impl Entry {
    pub fn has_input(&self, semantic: Semantic) -> bool {
        self.signatures.find(Side::Input, semantic).is_some()
    }

    /// A mesh's primitives don't count.
    pub fn has_output(&self, semantic: Semantic) -> bool {
        self.signatures.find(Side::Output, semantic).is_some()
    }
}
