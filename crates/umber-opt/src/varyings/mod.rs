//! Legalizations of the values that pass between stages. They need whole functions.

mod bundles;
mod interpolation;

use smallvec::SmallVec;
use umber_ir::{Function, InstId, Value};
use umber_types::{GlobalId, Interface, Op, Role, Stage};

use crate::{Context, Copier, rewrite_function};

/// The indices that lead from a global to a part of it.
pub type Path = SmallVec<[Value; 4]>;

pub(crate) fn run(function: &mut Function, interface: &Interface, cx: &mut Context) {
    let is_bundle = |id| matches!(interface.globals[GlobalId(id)].role, Role::Bundle(_));
    let has_pixels = (interface.entry_points.iter()).any(|entry| entry.stage == Stage::Pixel);
    let is_concerned = |inst: &umber_ir::Inst| match inst.op {
        Op::Global => is_bundle(inst.immediate),
        op => has_pixels && interpolation::evaluates_input(op),
    };
    if function.insts.values().any(is_concerned) {
        rewrite_function(function, interface, cx, |copy, id| {
            bundles::split(copy, id).or_else(|| interpolation::trace(copy, id))
        });
    }
}

impl Copier<'_> {
    /// The global that a pointer of the source is into, and the new indices of the way there.
    pub fn path_of(&mut self, pointer: Value) -> Option<(GlobalId, Path)> {
        let source = self.source;
        let (root, _) = source.matches(source.root_of(pointer), Op::Global)?;
        Some((GlobalId(root.immediate), self.root_and_path(pointer).1))
    }

    /// The root of a pointer of the source, and the new indices of the way from there.
    pub fn root_and_path(&mut self, mut pointer: Value) -> (InstId, Path) {
        let (source, mut path) = (self.source, Path::new());
        while let Some((_, &[whole, index])) = source.matches(pointer, Op::Element) {
            path.push(self.value(index));
            pointer = whole;
        }
        path.reverse();
        (pointer.as_inst().expect("a pointer is no constant"), path)
    }

    /// A pointer to a part of a global.
    pub fn follow(&mut self, global: GlobalId, path: &[Value]) -> Value {
        let root = self.global(global);
        (path.iter()).fold(root, |pointer, &index| self.element(pointer, index))
    }
}
