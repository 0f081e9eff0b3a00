//! Variables outside functions.

use spirv::{Decoration, Op, StorageClass, Word};
use umber_types::{GlobalId, Interface, TypeId};

use super::{Assembler, slot};
use crate::interface::Plan;

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub id: Word,
    pub class: StorageClass,
}

impl Assembler<'_> {
    /// The variable of a global, which the current entry point now uses.
    pub fn global(&mut self, interface: &Interface, plan: &Plan, id: GlobalId) -> Variable {
        let variable =
            slot(&mut self.globals, id.0).unwrap_or_else(|| plan.declare(self, interface, id));
        self.globals[id.0 as usize] = Some(variable);
        self.used.push(variable);
        variable
    }

    /// Declares a variable without a layout, which the current entry point uses.
    pub fn variable(&mut self, class: StorageClass, ty: TypeId, name: &str) -> Variable {
        let pointee = self.ty(ty);
        let pointer = self.pointer_type(class, pointee);
        let id = self.declare(Op::Variable, pointer, &[class as Word]);
        self.name(id, name);
        if self.is_relaxed(ty) {
            self.decorate(id, Decoration::RelaxedPrecision, &[]);
        }
        self.used.push(Variable { id, class });
        Variable { id, class }
    }
}
