//! Gives zero to whatever would start unwritten.

use umber_base::{Diagnostics, List, Name};
use umber_hir::{Case, ExprId, ExprKind, Passing, StmtId, StmtKind};
use umber_types::{
    Barrier, Builtin, ConstId, Contains, EntryPoint, GlobalId, Hint, Op, Rate, Role, Stage, Type,
    TypeId,
};

use super::Rewriter;

/// Variables.
impl Rewriter<'_> {
    fn has_zero(&self, ty: TypeId) -> bool {
        ty != TypeId::VOID && !(self.types).contains(ty, Contains::HANDLE | Contains::RAY_QUERY)
    }

    fn assign(&mut self, place: ExprId, value: ExprId) -> ExprId {
        self.node(ExprKind::Assign { place, value }, self.type_of(place))
    }

    fn clear(&mut self, place: ExprId) {
        let zero = self.zero(self.type_of(place));
        let assignment = self.assign(place, zero);
        self.emit(StmtKind::Expr(assignment));
    }

    /// The statements that were made, and then those of `list`.
    fn made_before(&mut self, list: List<StmtId>) -> List<StmtId> {
        self.made.extend_from_slice(&self.hir.stmt_lists[list]);
        self.hir.stmt_lists.extend(self.made.drain(..))
    }

    pub(super) fn zero_variables(&mut self) {
        for id in self.hir.exprs.ids() {
            let expr = self.hir.exprs[id];
            if matches!(expr.kind, ExprKind::Const(it) if self.types.is_undefined(it))
                && self.has_zero(expr.ty)
            {
                self.hir.exprs[id].kind = ExprKind::Const(self.types.zero(expr.ty));
            }
        }
        for id in self.hir.interface.globals.ids() {
            let global = &self.hir.interface.globals[id];
            if matches!(global.role, Role::Private(None)) && self.has_zero(global.ty) {
                let zero = self.types.zero(global.ty);
                self.hir.interface.globals[id].role = Role::Private(Some(zero));
            }
        }
        for id in self.hir.stmts.ids() {
            self.span = self.hir.stmts[id].span;
            match self.hir.stmts[id].kind {
                StmtKind::Declare { local, value: None }
                    if self.has_zero(self.hir.locals[local].ty) =>
                {
                    let value = Some(self.zero(self.hir.locals[local].ty));
                    self.hir.stmts[id].kind = StmtKind::Declare { local, value };
                }
                StmtKind::Switch { cases, .. } => self.declare_before_switch(id, cases),
                _ => {}
            }
        }
        for id in self.hir.functions.ids() {
            let function = self.hir.functions[id];
            let Some(body) = function.body else { continue };
            self.span = function.span;
            let parameters = self.hir.parameters[function.parameters].to_vec();
            for parameter in parameters {
                let ty = self.hir.locals[parameter.local].ty;
                if parameter.passing == Passing::Out && self.has_zero(ty) {
                    let place = self.node(ExprKind::Local(parameter.local), ty);
                    self.clear(place);
                }
            }
            self.made.extend_from_slice(&self.hir.stmt_lists[body]);
            if self.has_zero(function.result) {
                let zero = self.zero(function.result);
                self.emit(StmtKind::Return(Some(zero)));
            }
            self.hir.functions[id].body = Some(self.made_before(List::EMPTY));
        }
    }

    /// A later case can use a local without having come by its declaration.
    fn declare_before_switch(&mut self, switch: StmtId, cases: List<Case>) {
        let bodies = self.hir.cases[cases].iter().rev().skip(1);
        let statements = bodies.flat_map(|case| &self.hir.stmt_lists[case.body]);
        for id in statements.copied().collect::<Vec<_>>() {
            let StmtKind::Declare { local, value } = self.hir.stmts[id].kind else {
                continue;
            };
            let ty = self.hir.locals[local].ty;
            if self.has_zero(ty) {
                let (place, zero) = (self.node(ExprKind::Local(local), ty), self.zero(ty));
                self.hir.stmts[id].kind = StmtKind::Expr(self.assign(place, value.unwrap_or(zero)));
                let value = Some(zero);
                self.emit(StmtKind::Declare { local, value });
            }
        }
        if !self.made.is_empty() {
            self.emit(self.hir.stmts[switch].kind);
            self.hir.stmts[switch].kind = StmtKind::Block(self.made_before(List::EMPTY));
        }
    }
}

/// Memory that other threads see.
impl Rewriter<'_> {
    pub(super) fn zero_at_entry(&mut self, shared: &[GlobalId], with_outputs: bool) {
        for entry in self.hir.interface.entry_points.clone() {
            self.span = entry.span;
            if with_outputs && entry.stage != Stage::Mesh {
                self.zero_outputs(&entry);
            }
            if let (Some(threads), [_, ..]) = (entry.threads, shared) {
                for &global in shared {
                    self.zero_together(global, None, threads);
                }
                self.wait(Barrier::WORKGROUP_MEMORY);
            }
            let body = self.hir.functions[entry.function].body;
            self.hir.functions[entry.function].body = body.map(|body| self.made_before(body));
        }
    }

    fn wait(&mut self, memory: Barrier) {
        let flags = (memory | Barrier::SYNC).bits();
        let barrier = (self.hir).op(Op::Barrier, TypeId::VOID, flags, &[], self.span);
        self.emit(StmtKind::Expr(barrier));
    }

    fn system_value(&mut self, builtin: Builtin) -> ExprId {
        let global = self.hir.interface.system_value(builtin, TypeId::U32);
        self.global(global)
    }

    fn element(&mut self, base: ExprId, index: ExprId) -> ExprId {
        let ty = self.types.part(self.type_of(base), 0);
        self.node(ExprKind::Index { base, index }, ty)
    }

    fn zero_outputs(&mut self, entry: &EntryPoint) {
        for &id in &entry.signature {
            let rate = match &self.hir.interface.globals[id].role {
                // One with a semantic is copied from a variable, which starts at zero.
                Role::Output(varying) if varying.semantic == Name::EMPTY => varying.rate,
                _ => continue,
            };
            let mut place = self.global(id);
            if rate == Rate::Vertices {
                let own = self.system_value(Builtin::InvocationId);
                place = self.element(place, own);
            }
            self.clear(place);
        }
        if entry.stage == Stage::Hull && !self.made.is_empty() {
            self.wait(Barrier::OUTPUTS);
        }
    }

    /// The threads of a workgroup take an array's elements in turn, up to `count` or else all.
    /// The first thread takes anything that is no array.
    fn zero_together(&mut self, global: GlobalId, count: Option<ExprId>, threads: [ConstId; 3]) {
        let (whole, own) = (self.global(global), self.system_value(Builtin::GroupIndex));
        let index = self.temporary(own);
        let (part, length) = match self.types[self.type_of(whole)] {
            Type::Array { length, .. } => (self.element(whole, index), self.constant(length)),
            _ => (whole, self.unsigned(1)),
        };
        let [x, y, z] = threads.map(|size| self.constant(size));
        let plane = self.same(Op::Mul, &[x, y]);
        let stride = self.same(Op::Mul, &[plane, z]);
        let next = self.same(Op::Add, &[index, stride]);
        let condition = self.op(Op::Less, TypeId::BOOL, &[index, count.unwrap_or(length)]);
        let (step, mark) = (self.assign(index, next), self.made.len());
        self.clear(part);
        let body = self.hir.stmt_lists.extend(self.made.drain(mark..));
        self.emit(StmtKind::Loop {
            condition: Some(condition),
            tests_last: false,
            body,
            step: Some(step),
            hint: Hint::None,
        });
    }

    /// A mesh's outputs can't be written before their numbers are set, so that is where they are
    /// zeroed. The numbers are held to the declared ones.
    pub(super) fn zero_mesh_outputs(&mut self, diagnostics: &mut Diagnostics) {
        let entries = self.hir.interface.entry_points.iter();
        let mut meshes = entries.filter(|entry| entry.stage == Stage::Mesh);
        let Some(entry) = meshes.next().cloned() else {
            return;
        };
        if let Some(second) = meshes.next() {
            diagnostics.unsupported(second.span, "a second mesh shader in a robust library");
        }
        for id in self.hir.exprs.ids() {
            if let ExprKind::Op {
                op: Op::SetMeshCounts,
                operands,
                ..
            } = self.hir.exprs[id].kind
            {
                self.span = self.hir.exprs[id].span;
                self.hir.exprs[id].kind = self.start_mesh(&entry, operands);
            }
        }
    }

    fn start_mesh(&mut self, entry: &EntryPoint, given: List<ExprId>) -> ExprKind {
        let declared = [entry.modes.output_vertices, entry.modes.output_primitives];
        let counts = [0, 1].map(|which| {
            let given = self.hir.expr_lists[given][which];
            let most = self.unsigned(declared[which].unwrap_or(0));
            let count = self.same(Op::Min, &[given, most]);
            self.temporary(count)
        });
        let set = self.op(Op::SetMeshCounts, TypeId::VOID, &counts);
        self.emit(StmtKind::Expr(set));
        for &id in &entry.signature {
            if let (Role::Output(varying), Some(threads)) =
                (&self.hir.interface.globals[id].role, entry.threads)
            {
                let count = counts[usize::from(varying.rate != Rate::Vertices)];
                self.zero_together(id, Some(count), threads);
            }
        }
        self.wait(Barrier::OUTPUTS | Barrier::WORKGROUP_MEMORY);
        let nothing = self.constant(ConstId::VOID);
        self.after_made(nothing)
    }
}
