//! Bindings, locations, the variables that stages share, and entry points.

use spirv::{ExecutionMode, ExecutionModel, StorageClass, Word};
use umber_types::{GlobalId, Interface};

use crate::assembler::{Assembler, Variable};

#[derive(Clone, Debug, Default)]
pub struct InterfaceOptions {}

#[derive(Default)]
pub struct Plan {}

impl Plan {
    pub fn declare(&self, asm: &mut Assembler, interface: &Interface, id: GlobalId) -> Variable {
        asm.variable(StorageClass::Input, interface.globals[id].ty, "")
    }

    pub fn decorate_resource(
        &self,
        _: &mut Assembler,
        _: &Interface,
        _: GlobalId,
        _: Word,
        _counter: bool,
    ) {
    }

    pub fn entry_point(&self, asm: &mut Assembler, _: &Interface, _index: usize, function: Word) {
        asm.execution_mode(function, ExecutionMode::LocalSize, &[1, 1, 1]);
        asm.entry_point(ExecutionModel::GLCompute, function, "main");
    }
}
