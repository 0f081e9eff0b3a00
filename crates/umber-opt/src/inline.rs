//! Inlines every call, from the roots down. Each callee is copied through the builder with its
//! arguments known, so a branch that they decide is never copied. Only the roots remain.

use umber_base::{IdVec, limits};
use umber_ir::{InstId, Module, Value};
use umber_types::{FunctionId, Op};

use crate::{Context, Copier, Pass};

struct Inline {
    /// The instructions of the callees so far. Those that fold away take time too.
    visited: usize,
}

impl Pass for Inline {
    fn rewrite(&mut self, copy: &mut Copier, id: InstId) -> Option<Value> {
        let call = Some(&copy.source[id]).filter(|inst| inst.op == Op::Call)?;
        let callee = &copy.callees?.functions[FunctionId(call.immediate)];
        self.visited += callee.insts.len();
        if self.visited > 16 * limits::INSTRUCTIONS {
            copy.fail("there are too many calls to inline".into());
        }
        let arguments = copy.operands(id);
        Some(copy.inline(self, callee, &arguments))
    }
}

pub(crate) fn run(module: &mut Module, cx: &mut Context) {
    let roots: Vec<FunctionId> = module.interface.roots().map(|root| *root).collect();
    let mut whole = IdVec::default();
    for root in roots {
        let mut copier = Copier::new(&module.functions[root], &module.interface, cx);
        copier.callees = Some(module);
        whole.push(copier.run(&mut Inline { visited: 0 }));
    }
    for (root, id) in module.interface.roots().zip(whole.ids()) {
        *root = id;
    }
    module.functions = whole;
}
