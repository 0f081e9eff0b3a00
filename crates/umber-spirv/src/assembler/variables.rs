//! Variables outside functions. Asking for one makes the current entry point use it.

use spirv::{Capability, Decoration, Op, StorageClass, Word};
use umber_types::{ConstId, GlobalFlags, GlobalId, Interface, Role, TypeId};

use super::{Assembler, Storage, View, slot};
use crate::interface::Plan;

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub id: Word,
    pub class: StorageClass,
}

/// The decorations that a global's flags stand for, in any memory model.
const MARKS: [(GlobalFlags, Decoration); 4] = [
    (GlobalFlags::RESTRICT, Decoration::Restrict),
    (GlobalFlags::READ_ONLY, Decoration::NonWritable),
    (GlobalFlags::WRITE_ONLY, Decoration::NonReadable),
    (GlobalFlags::RELAXED, Decoration::RelaxedPrecision),
];

impl Assembler<'_> {
    pub fn global(&mut self, interface: &Interface, plan: &Plan, id: GlobalId) -> Variable {
        let known = *slot(&mut self.globals, id.0);
        let variable = known.unwrap_or_else(|| self.declare_global(interface, plan, id));
        self.globals[id.0 as usize] = Some(variable);
        self.using(variable)
    }

    /// Another variable that a buffer is reached through.
    pub fn view(
        &mut self,
        interface: &Interface,
        plan: &Plan,
        id: GlobalId,
        view: View,
    ) -> Variable {
        let known = self.views.get(&(id, view)).copied();
        let variable = known.unwrap_or_else(|| self.declare_view(interface, plan, id, view));
        self.views.insert((id, view), variable);
        self.using(variable)
    }

    /// The one variable that holds a constant, so that it can be indexed.
    pub fn table(&mut self, constant: ConstId) -> Variable {
        let variable = self.tables.get(&constant).copied().unwrap_or_else(|| {
            let pointee = self.ty(self.types.type_of(constant));
            let value = self.constant(constant);
            self.declare_variable(StorageClass::Private, pointee, Some(value), "")
        });
        self.tables.insert(constant, variable);
        self.using(variable)
    }

    /// Declares a variable without a layout.
    pub fn variable(&mut self, class: StorageClass, ty: TypeId, name: &str) -> Variable {
        let pointee = self.ty(ty);
        let variable = self.declare_variable(class, pointee, None, name);
        if self.is_relaxed(ty) {
            self.decorate(variable.id, Decoration::RelaxedPrecision, &[]);
        }
        let is_narrow = (self.types.scalar_of(ty)).is_some_and(|scalar| scalar.bits() == 16);
        if is_narrow && matches!(class, StorageClass::Input | StorageClass::Output) {
            self.require(Capability::StorageInputOutput16);
        }
        self.using(variable)
    }

    /// How a global holds its data, if it is given no layout.
    pub fn storage_of(&self, id: GlobalId) -> Storage {
        let as_bits = self.kept_as_bits.contains(&id);
        let block = self.shared_blocks.iter().find(|it| it.0 == id);
        Storage {
            as_bits,
            rule: block.map(|it| it.1),
            ..Storage::default()
        }
    }

    pub(super) fn using(&mut self, variable: Variable) -> Variable {
        if self.is_used.insert(variable.id) {
            self.used.push(variable);
        }
        variable
    }

    pub(super) fn declare_variable(
        &mut self,
        class: StorageClass,
        pointee: Word,
        value: Option<Word>,
        name: &str,
    ) -> Variable {
        let pointer = self.pointer_type(class, pointee);
        let operands = [class as Word, value.unwrap_or(0)];
        let id = self.declare(
            Op::Variable,
            pointer,
            &operands[..1 + usize::from(value.is_some())],
        );
        self.name(id, name);
        Variable { id, class }
    }

    fn declare_global(&mut self, interface: &Interface, plan: &Plan, id: GlobalId) -> Variable {
        let (global, names) = (&interface.globals[id], self.names);
        let (class, value) = match global.role {
            Role::Private(value) => (StorageClass::Private, value),
            Role::Workgroup if self.storage_of(id).rule.is_some() => {
                return self.declare_shared_block(interface, id);
            }
            Role::Workgroup => (StorageClass::Workgroup, None),
            Role::Resource(_) => return self.declare_resource(interface, plan, id),
            _ => return plan.declare(self, interface, id),
        };
        let pointee = self.stored_type(global.ty, self.storage_of(id));
        let value = value.filter(|&value| !self.types.is_undefined(value));
        let value = value.map(|value| self.constant(value));
        let variable = self.declare_variable(class, pointee, value, &names[global.name]);
        if self.is_relaxed(global.ty) || global.flags.contains(GlobalFlags::RELAXED) {
            self.decorate(variable.id, Decoration::RelaxedPrecision, &[]);
        }
        self.decorate_raw(interface, id, variable.id);
        variable
    }

    fn declare_shared_block(&mut self, interface: &Interface, id: GlobalId) -> Variable {
        let (global, class) = (&interface.globals[id], StorageClass::Workgroup);
        self.require(Capability::WorkgroupMemoryExplicitLayoutKHR);
        let block = self.block_type(global.ty, self.storage_of(id));
        self.require_narrow_access(block, class);
        self.decorate(block.id, Decoration::Block, &[]);
        let variable = self.declare_variable(class, block.id, None, &self.names[global.name]);
        if self.shared_blocks.len() > 1 {
            self.decorate(variable.id, Decoration::Aliased, &[]);
        }
        variable
    }

    /// Says what a resource's flags do.
    pub(super) fn mark_resource(&mut self, variable: Word, flags: GlobalFlags) {
        for (flag, decoration) in MARKS {
            if flags.contains(flag) {
                self.decorate(variable, decoration, &[]);
            }
        }
        // In Vulkan's model each access says these instead.
        if !self.has_vulkan_memory_model() {
            if flags.intersects(GlobalFlags::COHERENT | GlobalFlags::RASTERIZER_ORDERED) {
                self.decorate(variable, Decoration::Coherent, &[]);
            }
            if flags.contains(GlobalFlags::VOLATILE) {
                self.decorate(variable, Decoration::Volatile, &[]);
            }
        }
    }

    pub fn has_vulkan_memory_model(&self) -> bool {
        self.options.vulkan_memory_model || self.has(Capability::VulkanMemoryModel)
    }
}
