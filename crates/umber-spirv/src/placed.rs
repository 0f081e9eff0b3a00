//! What a compilation has decided about the interface, for reflection.

use rustc_hash::{FxHashMap, FxHashSet};
use umber_ir::Module;
use umber_types::{GlobalId, ImageFormat, Interface, Op, Type};

use crate::Binding;
use crate::assembler::Assembler;

#[derive(Default)]
pub struct Placed {
    /// With the locations that were assigned, and each signature as the source declared it.
    pub interface: Interface,
    /// Of a resource, or with `true` of its counter.
    pub bindings: FxHashMap<(GlobalId, bool), Binding>,
    /// The globals that code reaches.
    pub used: FxHashSet<GlobalId>,
    pub formats: FxHashMap<GlobalId, ImageFormat>,
}

fn used_globals(module: &Module) -> impl Iterator<Item = GlobalId> {
    let insts = module.functions.values().flat_map(|it| it.insts.values());
    insts
        .filter(|inst| inst.op == Op::Global)
        .map(|inst| GlobalId(inst.immediate))
}

impl Placed {
    /// Before other variables take the places of some varyings.
    pub(crate) fn note_declared(&mut self, module: &Module) {
        self.interface.entry_points = module.interface.entry_points.clone();
        self.used.extend(used_globals(module));
    }

    pub(crate) fn note_planned(&mut self, module: &Module, plan: &crate::Plan) {
        self.interface.globals = module.interface.globals.clone();
        self.bindings = plan.bindings.clone();
        // For all but the varyings that were replaced, the finished code decides.
        let globals = &module.interface.globals;
        self.used
            .retain(|id| globals[*id].role.varying().is_some() && !plan.stages.contains_key(id));
    }

    pub(crate) fn note_finished(&mut self, module: &Module, asm: &Assembler) {
        self.used.extend(used_globals(module));
        for (id, global) in self.interface.globals.iter() {
            if let Type::Image(image) | Type::SampledImage(image) =
                asm.types[asm.types.innermost(global.ty)]
            {
                let number = asm.image_format(global, image) as u32;
                let format = ImageFormat::KNOWN.iter().find(|&&it| it as u32 == number);
                self.formats.extend(format.map(|&format| (id, format)));
            }
        }
    }
}
