//! Lowers pieces of a module that is still being checked, for the VM to run.

use umber_base::{Diagnostic, Name};
use umber_hir::{ExprId, Module};
use umber_ir::{Builder, Folding, Function};
use umber_types::{FunctionId, Types};

use crate::{Lowerer, Shared};

/// Each piece costs its own size, and what the module has gained since the last. Nothing is
/// folded, and calls name the functions of the HIR.
#[derive(Default)]
pub struct Growing(Shared);

impl Growing {
    pub fn function(
        &mut self,
        hir: &Module,
        types: &mut Types,
        id: FunctionId,
    ) -> Result<Function, Diagnostic> {
        self.lowerer(hir, types).function(id)
    }

    /// A function without parameters that gives the expression's value.
    pub fn expression(
        &mut self,
        hir: &Module,
        types: &mut Types,
        id: ExprId,
    ) -> Result<Function, Diagnostic> {
        let mut lowerer = self.lowerer(hir, types);
        lowerer.shared.survey.expression(hir, id);
        lowerer.stands_alone = true;
        lowerer.builder.span = hir.exprs[id].span;
        let value = lowerer.value(id);
        lowerer.finish(Name::EMPTY, hir.exprs[id].span, value)
    }

    fn lowerer<'a>(&'a mut self, hir: &'a Module, types: &'a mut Types) -> Lowerer<'a> {
        self.0.grow(hir);
        let builder = Builder::new(types, &hir.interface, Folding::Off);
        Lowerer::new(hir, builder, &mut self.0)
    }
}
