//! What lowering must know ahead: how each local is used, what each loop assigns, and where each
//! statement can jump. It is one walk without recursion.

use std::ops::Range;

use bitflags::bitflags;
use rustc_hash::{FxHashMap, FxHashSet};
use umber_base::{IdVec, List};
use umber_hir::{ExprId, ExprKind, LocalId, Module, Passing, StmtId, StmtKind};
use umber_types::FunctionId;

bitflags! {
    /// The ways in which control can leave a statement.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Flow: u8 {
        const RETURN = 1;
        const CONTINUE = 1 << 1;
        const BREAK = 1 << 2;
        /// It goes on to the next statement.
        const NEXT = 1 << 3;
    }

    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Uses: u8 {
        /// It may change after its declaration.
        const WRITTEN = 1;
        const ADDRESSED = 1 << 1;
        /// The case of a switch that declares it has ended.
        const PAST_ITS_CASE = 1 << 2;
        const IN_LATER_CASE = 1 << 3;
    }
}

const ADDRESS: Uses = Uses::WRITTEN.union(Uses::ADDRESSED);

#[derive(Clone, Copy)]
enum Event {
    Declared(LocalId),
    Written(LocalId),
}

#[derive(Clone, Copy)]
enum Task {
    /// With the uses that fall on the local at its root, if it is a place.
    Expr(ExprId, Uses),
    Stmt(StmtId),
    /// The statement's children are done. They began at that event.
    Close(StmtId, usize),
    CloseCase(List<StmtId>),
}

#[derive(Default)]
pub(crate) struct Survey {
    pub uses: IdVec<LocalId, Uses>,
    pub flows: IdVec<StmtId, Flow>,
    events: Vec<Event>,
    loops: FxHashMap<StmtId, Range<usize>>,
    is_done: IdVec<FunctionId, bool>,
    tasks: Vec<Task>,
}

/// Calls `visit` for each local that the statements declare outside any branch or loop.
pub(crate) fn each_declared(hir: &Module, body: List<StmtId>, mut visit: impl FnMut(LocalId)) {
    let mut lists = smallvec::SmallVec::<[_; 4]>::from_elem(body, 1);
    while let Some(list) = lists.pop() {
        for &id in &hir.stmt_lists[list] {
            match hir.stmts[id].kind {
                StmtKind::Declare { local, .. } => visit(local),
                StmtKind::Block(inner) => lists.push(inner),
                _ => {}
            }
        }
    }
}

impl Survey {
    /// Makes room for all that the module has.
    pub fn grow(&mut self, hir: &Module) {
        self.uses.resize(hir.locals.len(), Uses::empty());
        self.flows.resize(hir.stmts.len(), Flow::NEXT);
        self.is_done.resize(hir.functions.len(), false);
    }

    /// Does nothing before the function has its body, nor the second time.
    pub fn function(&mut self, hir: &Module, id: FunctionId) {
        if let Some(body) = hir.functions[id].body
            && !std::mem::replace(&mut self.is_done[id], true)
        {
            self.push_list(hir, body);
            self.walk(hir);
        }
    }

    pub fn expression(&mut self, hir: &Module, id: ExprId) {
        self.push_values([id]);
        self.walk(hir);
    }

    fn walk(&mut self, hir: &Module) {
        while let Some(task) = self.tasks.pop() {
            match task {
                Task::Expr(id, uses) => self.expr(hir, id, uses),
                Task::Stmt(id) => self.open(hir, id),
                Task::Close(id, first_event) => self.close(hir, id, first_event),
                Task::CloseCase(body) => {
                    each_declared(hir, body, |local| self.uses[local] |= Uses::PAST_ITS_CASE)
                }
            }
        }
    }

    /// The locals from outside a loop that it may write, once each.
    pub fn written_by(&self, the_loop: StmtId) -> impl Iterator<Item = LocalId> {
        let mut seen = FxHashSet::default();
        let events = self.events[self.loops[&the_loop].clone()].iter();
        events.filter_map(move |&event| match event {
            Event::Written(local) => seen.insert(local).then_some(local),
            Event::Declared(local) => {
                seen.insert(local);
                None
            }
        })
    }

    pub fn flow_of(&self, hir: &Module, list: List<StmtId>) -> Flow {
        let mut flow = Flow::NEXT;
        for &id in &hir.stmt_lists[list] {
            if flow.contains(Flow::NEXT) {
                flow = (flow - Flow::NEXT) | self.flows[id];
            }
        }
        flow
    }

    fn push_list(&mut self, hir: &Module, list: List<StmtId>) {
        let statements = hir.stmt_lists[list].iter().rev();
        self.tasks.extend(statements.map(|&id| Task::Stmt(id)));
    }

    fn push_values(&mut self, values: impl IntoIterator<Item = ExprId>) {
        let task = |id| Task::Expr(id, Uses::empty());
        self.tasks.extend(values.into_iter().map(task));
    }

    /// Tasks are pushed last first, so that a declaration is met before the uses of its local.
    fn open(&mut self, hir: &Module, id: StmtId) {
        self.tasks.push(Task::Close(id, self.events.len()));
        match hir.stmts[id].kind {
            StmtKind::Expr(value) => self.push_values([value]),
            StmtKind::Return(value) => self.push_values(value),
            StmtKind::Declare { local, value } => {
                self.uses[local] -= Uses::PAST_ITS_CASE;
                self.events.push(Event::Declared(local));
                self.push_values(value);
            }
            StmtKind::Block(body) => self.push_list(hir, body),
            StmtKind::If {
                condition,
                then,
                otherwise,
                ..
            } => {
                self.push_list(hir, otherwise);
                self.push_list(hir, then);
                self.push_values([condition]);
            }
            StmtKind::Loop {
                condition,
                body,
                step,
                ..
            } => {
                self.push_values(step);
                self.push_list(hir, body);
                self.push_values(condition);
            }
            StmtKind::Switch {
                selector, cases, ..
            } => {
                for case in hir.cases[cases].iter().rev() {
                    self.tasks.push(Task::CloseCase(case.body));
                    self.push_list(hir, case.body);
                }
                self.push_values([selector]);
            }
            StmtKind::Break | StmtKind::Continue => {}
        }
    }

    fn close(&mut self, hir: &Module, id: StmtId, first_event: usize) {
        self.flows[id] = match hir.stmts[id].kind {
            StmtKind::Expr(_) | StmtKind::Declare { .. } => Flow::NEXT,
            StmtKind::Return(_) => Flow::RETURN,
            StmtKind::Break => Flow::BREAK,
            StmtKind::Continue => Flow::CONTINUE,
            StmtKind::Block(body) => self.flow_of(hir, body),
            StmtKind::If {
                then, otherwise, ..
            } => self.flow_of(hir, then) | self.flow_of(hir, otherwise),
            StmtKind::Loop {
                condition, body, ..
            } => {
                self.loops.insert(id, first_event..self.events.len());
                let body = self.flow_of(hir, body);
                let mut flow = body & Flow::RETURN;
                flow.set(
                    Flow::NEXT,
                    condition.is_some() || body.contains(Flow::BREAK),
                );
                flow
            }
            StmtKind::Switch { cases, .. } => {
                let (mut all, mut last) = (Flow::empty(), Flow::NEXT);
                for case in &hir.cases[cases] {
                    last = self.flow_of(hir, case.body);
                    all |= last;
                }
                let has_default = hir.cases[cases].iter().any(|case| case.is_default);
                let ends = !has_default || all.contains(Flow::BREAK) || last.contains(Flow::NEXT);
                all.set(Flow::NEXT, ends);
                all - Flow::BREAK
            }
        };
    }

    fn expr(&mut self, hir: &Module, id: ExprId, uses: Uses) {
        match hir.exprs[id].kind {
            ExprKind::Const(_) | ExprKind::Global(_) | ExprKind::Old | ExprKind::Operand => {}
            ExprKind::Local(local) => {
                self.uses[local] |= uses;
                if self.uses[local].contains(Uses::PAST_ITS_CASE) {
                    self.uses[local] |= Uses::IN_LATER_CASE | Uses::WRITTEN;
                }
                if uses.contains(Uses::WRITTEN) {
                    self.events.push(Event::Written(local));
                }
            }
            ExprKind::Member { base, .. }
            | ExprKind::Swizzle { base, .. }
            | ExprKind::MatrixSwizzle { base, .. } => self.tasks.push(Task::Expr(base, uses)),
            ExprKind::Index { base, index } => {
                self.push_values([index]);
                self.tasks.push(Task::Expr(base, uses));
            }
            ExprKind::View { base, read, write } => {
                self.push_values([write, read]);
                self.tasks.push(Task::Expr(base, uses));
            }
            ExprKind::Deref(pointer) => self.push_values([pointer]),
            ExprKind::AddressOf(place) => self.tasks.push(Task::Expr(place, ADDRESS)),
            ExprKind::Texel {
                image,
                coordinate,
                sample,
            } => self.push_values(sample.into_iter().chain([coordinate, image])),
            ExprKind::Op { operands, .. } => {
                self.push_values(hir.expr_lists[operands].iter().rev().copied())
            }
            ExprKind::Call {
                function,
                arguments,
            } => {
                let parameters = &hir.parameters[hir.functions[function].parameters];
                for (&argument, parameter) in hir.expr_lists[arguments].iter().zip(parameters).rev()
                {
                    let uses = match parameter.passing {
                        Passing::In => Uses::empty(),
                        Passing::Out | Passing::InOut => Uses::WRITTEN,
                        Passing::Place => ADDRESS,
                    };
                    self.tasks.push(Task::Expr(argument, uses));
                }
            }
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => self.push_values([otherwise, then, condition]),
            ExprKind::Assign { place, value } => {
                self.tasks.push(Task::Expr(place, Uses::WRITTEN));
                self.push_values([value]);
            }
            ExprKind::Update {
                place,
                operand,
                value,
                ..
            } => {
                self.push_values([value]);
                self.tasks.push(Task::Expr(place, Uses::WRITTEN));
                self.push_values([operand]);
            }
            ExprKind::Block { statements, value } => {
                self.tasks.push(Task::Expr(value, uses));
                self.push_list(hir, statements);
            }
        }
    }
}
