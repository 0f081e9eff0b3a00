//! Makes a checked module safe to run whatever it does: each index is in range, and nothing is read
//! that was never written. It rewrites the HIR, so it serves each language and each target.

mod indices;
mod zeros;

use umber_base::{Diagnostics, Name, Reported, Span, sort_by_key};
use umber_hir::{ExprId, ExprKind, Local, Module, StmtId, StmtKind};
use umber_ir::Folding;
use umber_types::{ConstId, GlobalId, Op, Role, TypeId, Types};

/// Clamps the indices, and starts variables, outputs and shared memory at zero.
pub fn make_robust(
    hir: &mut Module,
    types: &mut Types,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let shared = reached_shared_memory(hir, types, diagnostics)?;
    let mut rewriter = Rewriter::new(hir, types);
    rewriter.clamp_indices(diagnostics);
    rewriter.zero_variables();
    rewriter.zero_mesh_outputs(diagnostics);
    rewriter.zero_at_entry(&shared, true);
    diagnostics.check()
}

/// Starts just these globals of the workgroup at zero.
pub fn zero_shared_memory(hir: &mut Module, types: &mut Types, shared: &[GlobalId]) {
    Rewriter::new(hir, types).zero_at_entry(shared, false);
}

/// What only another entry point of the file uses must not come to take room.
fn reached_shared_memory(
    hir: &Module,
    types: &mut Types,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<GlobalId>, Reported> {
    let globals = &hir.interface.globals;
    let is_shared = |&id: &GlobalId| matches!(globals[id].role, Role::Workgroup);
    if !globals.ids().any(|id| is_shared(&id)) {
        return Ok(Vec::new());
    }
    let module = crate::lower(hir, types, Folding::EXACT, diagnostics)?;
    let insts = module.functions.values().flat_map(|it| it.insts.values());
    let named = insts.filter(|inst| inst.op == Op::Global);
    let named = named.map(|inst| GlobalId(inst.immediate));
    let mut shared: Vec<_> = named.filter(is_shared).collect();
    sort_by_key(&mut shared, |&it| it);
    shared.dedup();
    Ok(shared)
}

struct Rewriter<'a> {
    hir: &'a mut Module,
    types: &'a mut Types,
    /// The place of the nodes that are made.
    span: Span,
    /// The statements that were made, and are in no list yet.
    made: Vec<StmtId>,
}

impl<'a> Rewriter<'a> {
    fn new(hir: &'a mut Module, types: &'a mut Types) -> Self {
        Self {
            hir,
            types,
            span: Span::NONE,
            made: Vec::new(),
        }
    }

    fn type_of(&self, id: ExprId) -> TypeId {
        self.hir.exprs[id].ty
    }

    fn node(&mut self, kind: ExprKind, ty: TypeId) -> ExprId {
        self.hir.expr(kind, ty, self.span)
    }

    fn constant(&mut self, constant: ConstId) -> ExprId {
        self.node(ExprKind::Const(constant), self.types.type_of(constant))
    }

    fn unsigned(&mut self, number: u32) -> ExprId {
        let constant = self.types.u32(number);
        self.constant(constant)
    }

    fn zero(&mut self, ty: TypeId) -> ExprId {
        let constant = self.types.zero(ty);
        self.constant(constant)
    }

    fn global(&mut self, id: GlobalId) -> ExprId {
        self.node(ExprKind::Global(id), self.hir.interface.globals[id].ty)
    }

    fn op(&mut self, op: Op, ty: TypeId, operands: &[ExprId]) -> ExprId {
        self.hir.op(op, ty, 0, operands, self.span)
    }

    /// An operation whose result has its first operand's type.
    fn same(&mut self, op: Op, operands: &[ExprId]) -> ExprId {
        self.op(op, self.type_of(operands[0]), operands)
    }

    fn emit(&mut self, kind: StmtKind) {
        self.made.push(self.hir.stmt(kind, self.span));
    }

    /// A local that starts as `value`.
    fn temporary(&mut self, value: ExprId) -> ExprId {
        let ty = self.type_of(value);
        let local = self.hir.locals.push(Local {
            name: Name::EMPTY,
            span: self.span,
            ty,
            precise: false,
        });
        let value = Some(value);
        self.emit(StmtKind::Declare { local, value });
        self.node(ExprKind::Local(local), ty)
    }

    /// What gives `value` after the statements that were made.
    fn after_made(&mut self, value: ExprId) -> ExprKind {
        let statements = self.hir.stmt_lists.extend(self.made.drain(..));
        ExprKind::Block { statements, value }
    }
}
