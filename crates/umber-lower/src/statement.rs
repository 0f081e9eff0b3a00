//! Statements and jumps.
//!
//! A region's *tail* is the set of jumps that mean the same as reaching its end: `return` in a
//! function's body, `continue` in a loop's. Such a jump just drops the rest of the region. Where one
//! arm of an `if` always jumps, the rest of the region becomes part of the other, so both arms keep
//! the tail. A statement that holds any other jump of the tail gets a scope around itself and the
//! rest of the region, which that jump exits.

use smallvec::SmallVec;
use umber_base::List;
use umber_hir::{ExprId, ExprKind, StmtId, StmtKind};
use umber_ir::{Construct, Value, Variable};
use umber_types::{ConstId, Hint};

use crate::Lowerer;
use crate::place::Root;
use crate::survey::Flow;

/// Beyond this many early exits in a row, one scope is cheaper than the nesting.
const MOST_ADDED_NESTING: u32 = 32;

/// The construct that each kind of jump exits, where one is open.
#[derive(Clone, Copy, Default)]
pub(crate) struct Targets([Option<Construct>; 3]);

impl Targets {
    pub fn of(&mut self, jump: Flow) -> &mut Option<Construct> {
        &mut self.0[jump.bits().trailing_zeros() as usize]
    }

    pub fn fill(&mut self, jumps: Flow, construct: Construct) {
        for jump in jumps {
            self.of(jump).get_or_insert(construct);
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Region {
    /// Its statements are the pending ones from here on.
    base: usize,
    pub tail: Flow,
}

impl Lowerer<'_> {
    pub(crate) fn statements(&mut self, list: List<StmtId>, tail: Flow) {
        self.run(self.new_region(tail), |this| this.prepend(list));
    }

    pub(crate) fn new_region(&self, tail: Flow) -> Region {
        let base = self.shared.pending.len();
        Region { base, tail }
    }

    /// Calls `start`, lowers the region's statements, and ends the constructs that either opened.
    pub(crate) fn run(&mut self, region: Region, start: impl FnOnce(&mut Self)) {
        let (depth, targets, added_nesting) =
            (self.builder.depth(), self.targets, self.added_nesting);
        let first_own = self.builder.next_variable();
        self.nested(|this| {
            start(this);
            while this.shared.pending.len() > region.base
                && this.builder.is_reachable()
                && let Some(id) = this.shared.pending.pop()
            {
                this.statement(id, region);
            }
        });
        self.shared.pending.truncate(region.base);
        // Only the statements of a block expression, which have no tail, are outlived by their locals.
        if self.builder.depth() > depth && !region.tail.is_empty() {
            let own = first_own.0..self.builder.next_variable().0;
            own.for_each(|variable| self.builder.retire(Variable(variable)));
        }
        while self.builder.depth() > depth {
            self.builder.end();
        }
        (self.targets, self.added_nesting) = (targets, added_nesting);
    }

    fn prepend(&mut self, list: List<StmtId>) {
        let statements = self.hir.stmt_lists[list].iter().rev();
        self.shared.pending.extend(statements);
    }

    fn statement(&mut self, id: StmtId, region: Region) {
        let (statement, flow) = (self.hir.stmts[id], self.shared.survey.flows[id]);
        if !flow.contains(Flow::NEXT) {
            self.shared.pending.truncate(region.base);
        }
        self.builder.span = statement.span;
        match statement.kind {
            StmtKind::Expr(value) => drop(self.place(value)),
            StmtKind::Declare { local, value } => self.declare(local, value),
            StmtKind::Block(body) => self.prepend(body),
            StmtKind::If {
                condition,
                then,
                otherwise,
                hint,
            } => {
                let condition = self.value(condition);
                self.builder.span = statement.span;
                self.branch(condition, [then, otherwise], hint, region);
            }
            StmtKind::Loop { .. } => {
                let tail = self.tail_for(flow, region);
                self.run(self.new_region(tail), |this| this.repeat(id, tail));
            }
            StmtKind::Switch {
                selector,
                cases,
                hint,
            } => {
                let selector = self.value(selector);
                self.builder.span = statement.span;
                self.switch(selector, &self.hir.cases[cases], hint, flow, region);
            }
            StmtKind::Return(value) => {
                let value = value.map(|value| self.value(value));
                if let (Some(value), Some(result)) = (value, self.result.clone()) {
                    self.write(&result, value);
                }
                self.jump(Flow::RETURN, region);
            }
            StmtKind::Break | StmtKind::Continue => self.jump(flow, region),
        }
    }

    fn jump(&mut self, jump: Flow, region: Region) {
        if !region.tail.contains(jump) {
            let target = self.targets.of(jump);
            self.builder.exit(target.expect("a jump has its target"));
        }
    }

    pub(crate) fn is_last_in(&self, region: Region) -> bool {
        self.shared.pending.len() == region.base
    }

    /// The tail of a statement with that flow. If others follow it, its jumps get their targets.
    pub(crate) fn tail_for(&mut self, flow: Flow, region: Region) -> Flow {
        if self.is_last_in(region) {
            return region.tail;
        }
        let mut jumps = (flow & region.tail).iter();
        if jumps.any(|jump| self.targets.of(jump).is_none()) {
            let scope = self.builder.begin_scope();
            self.targets.fill(region.tail, scope);
        }
        Flow::empty()
    }

    /// Whether the rest of the region should become the alternative to arms with that flow.
    pub(crate) fn absorbs_rest(&mut self, arms: Flow, region: Region) -> bool {
        let absorbs = !arms.contains(Flow::NEXT)
            && arms.intersects(region.tail)
            && self.added_nesting < MOST_ADDED_NESTING;
        self.added_nesting += u32::from(absorbs);
        absorbs
    }

    fn branch(&mut self, condition: Value, arms: [List<StmtId>; 2], hint: Hint, region: Region) {
        let [then, otherwise] = arms;
        if let Some(bits) = self.builder.as_bits(condition) {
            return self.prepend(if bits != 0 { then } else { otherwise });
        }
        let flows = arms.map(|arm| self.shared.survey.flow_of(self.hir, arm));
        // The second arm is left to the caller's loop, so a chain of `else if` takes no stack.
        let open = |this: &mut Self, first_arm: Region| {
            this.builder.begin_if(condition, hint);
            this.run(first_arm, |this| this.prepend(then));
            this.builder.begin_else();
            this.prepend(otherwise);
        };
        if self.is_last_in(region) || self.absorbs_rest(flows[0], region) {
            open(self, self.new_region(region.tail));
        } else if self.absorbs_rest(flows[1], region) {
            open(self, region);
        } else {
            let tail = self.tail_for(flows[0] | flows[1], region);
            let inner = self.new_region(tail);
            self.run(inner, |this| open(this, inner));
        }
    }

    /// Opens a loop, and fills it.
    fn repeat(&mut self, id: StmtId, tail: Flow) {
        let StmtKind::Loop {
            condition,
            tests_last,
            body,
            step,
            hint,
        } = self.hir.stmts[id].kind
        else {
            return;
        };
        let is_false = |id| matches!(self.hir.exprs[id].kind, ExprKind::Const(ConstId::FALSE));
        let runs_once = tests_last && step.is_none() && condition.is_some_and(is_false);
        let construct = if runs_once {
            self.builder.begin_scope()
        } else {
            let variable = |local| match self.shared.locals[local] {
                Some(Root::Variable(variable)) => Some(variable),
                _ => None,
            };
            let carried = self.shared.survey.written_by(id).filter_map(variable);
            self.builder
                .begin_loop(&carried.collect::<SmallVec<[_; 8]>>(), hint)
        };
        *self.targets.of(Flow::BREAK) = Some(construct);
        *self.targets.of(Flow::CONTINUE) = None;
        self.targets.fill(tail & Flow::RETURN, construct);
        if runs_once {
            self.targets.fill(Flow::CONTINUE, construct);
            return self.statements(body, tail | Flow::BREAK | Flow::CONTINUE);
        }
        self.exit_unless(condition.filter(|_| !tests_last), construct);
        self.statements(body, Flow::CONTINUE);
        if let Some(step) = step {
            self.place(step);
        }
        self.exit_unless(condition.filter(|_| tests_last), construct);
    }

    fn exit_unless(&mut self, condition: Option<ExprId>, construct: Construct) {
        let condition = condition.map_or(Value::TRUE, |condition| self.value(condition));
        if condition != Value::TRUE {
            self.builder.begin_if(condition, Hint::None);
            self.builder.begin_else();
            self.builder.exit(construct);
            self.builder.end();
        }
    }
}
