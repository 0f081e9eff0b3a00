//! Warns of values that are read before they are written, `out` parameters that are left
//! unwritten, and functions that can end without a result.
//!
//! A warning must not depend on how two conditions relate, so a read is reported only if no path
//! writes the value, or if one arm of a branch doesn't and nothing is tested between there and the
//! read. A loop is taken to run at least once. Whatever gets a variable's address writes it.

mod expression;
mod state;

use umber_base::{Diagnostic, Diagnostics, List, Names, Span, limits};
use umber_types::{Contains, FunctionId, Op, Traits, TypeId, Types};

use self::state::{Join, Reach, State};
use crate::{Case, ExprId, ExprKind, Function, LocalId, Module, Passing, StmtId, StmtKind};

/// Checks each function that has a body, called or not.
pub fn warn_of_unwritten(
    hir: &Module,
    types: &Types,
    names: &Names,
    diagnostics: &mut Diagnostics,
) {
    quiet_functions(hir, types, names, diagnostics);
}

/// Spares [`warn_of_unwritten`] the functions so far that it has nothing to say of, for a module that
/// is copied and added to many times.
pub fn note_quiet_functions(hir: &mut Module, types: &Types, names: &Names) {
    hir.is_quiet = quiet_functions(hir, types, names, &mut Diagnostics::default());
}

fn quiet_functions(
    hir: &Module,
    types: &Types,
    names: &Names,
    diagnostics: &mut Diagnostics,
) -> Vec<bool> {
    let mut walker = Walker {
        hir,
        types,
        names,
        diagnostics,
        state: State::default(),
        breaks: Vec::new(),
        continues: Vec::new(),
        jumps: 0,
        reported: Vec::new(),
        is_exempt: false,
        depth: 0,
    };
    let entries = called_by_entry_points(hir);
    let mut quiet = hir.is_quiet.clone();
    quiet.resize(hir.functions.len(), false);
    for ((id, function), is_quiet) in hir.functions.iter().zip(&mut quiet) {
        if let Some(body) = function.body.filter(|_| !*is_quiet) {
            let earlier = walker.diagnostics.as_slice().len();
            walker.is_exempt = entries.contains(&id) || hir.instances.binary_search(&id).is_ok();
            walker.function(function, body);
            *is_quiet = walker.diagnostics.as_slice().len() == earlier;
        }
    }
    quiet
}

/// An entry point's own function only wraps the one that the source wrote.
fn called_by_entry_points(hir: &Module) -> Vec<FunctionId> {
    let entries = hir.interface.entry_points.iter();
    let wrappers =
        entries.flat_map(|entry| entry.patch_function.into_iter().chain([entry.function]));
    let bodies =
        wrappers.flat_map(|id| &hir.stmt_lists[hir.functions[id].body.unwrap_or_default()]);
    let callee = |&id: &StmtId| {
        let (StmtKind::Expr(value)
        | StmtKind::Declare {
            value: Some(value), ..
        }) = hir.stmts[id].kind
        else {
            return None;
        };
        match hir.exprs[value].kind {
            ExprKind::Call { function, .. } => Some(function),
            _ => None,
        }
    };
    bodies.filter_map(callee).collect()
}

struct Walker<'a> {
    hir: &'a Module,
    types: &'a Types,
    names: &'a Names,
    diagnostics: &'a mut Diagnostics,
    state: State,
    /// The ways out of each open loop or switch, and round each open loop.
    breaks: Vec<Join>,
    continues: Vec<Join>,
    /// How many jumps have been met.
    jumps: u32,
    /// Each local of a function is reported once.
    reported: Vec<LocalId>,
    /// Whether DXC ignores the function's `out` parameters, as it does an entry's and a template's.
    is_exempt: bool,
    depth: u32,
}

impl Walker<'_> {
    fn function(&mut self, function: &Function, body: List<StmtId>) {
        self.state = State::entry();
        self.reported.clear();
        for parameter in &self.hir.parameters[function.parameters] {
            if parameter.passing == Passing::Out {
                self.track(parameter.local, true);
            }
        }
        self.statements(body);
        let group = match self.state.reach {
            Reach::Never => return,
            Reach::PastEachCase => "umber-return-type",
            Reach::Plainly => "return-type",
        };
        self.leave(None);
        if function.result != TypeId::VOID {
            let name = &self.names[function.name];
            let message = format!("`{name}` can reach its end without returning a value");
            self.diagnostics.warning(group, function.span, message);
        }
    }

    fn track(&mut self, id: LocalId, is_out: bool) {
        let local = &self.hir.locals[id];
        let facts = self.types.facts(local.ty);
        let is_named = !self.names[local.name].is_empty();
        if is_named && facts.leaves > 0 && !facts.contains.contains(Contains::RAY_QUERY) {
            self.state.track(id, facts.scalars, is_out);
        }
    }

    fn is_first_report(&mut self, local: LocalId) -> bool {
        let is_first = !self.reported.contains(&local);
        self.reported.push(local);
        is_first
    }

    /// Checks the `out` parameters at a `return`, or at the function's end.
    fn leave(&mut self, span: Option<Span>) {
        for slot in self.state.slots.clone().iter().filter(|slot| slot.is_out) {
            let local = &self.hir.locals[slot.local];
            let needs_each = !self.types.is_aggregate(local.ty);
            let Some(finding) = slot.find(slot.all, needs_each) else {
                continue;
            };
            if !self.is_first_report(slot.local) {
                continue;
            }
            // DXC sees just scalars that nothing writes, and its users expect silence elsewhere.
            let is_scalar = local.ty.shape().is_some_and(|(_, lanes)| lanes == 1);
            let is_plain = finding.is_whole && finding.is_certain && is_scalar;
            let group = if is_plain && !self.is_exempt {
                "parameter-usage"
            } else {
                "umber-parameter-usage"
            };
            let subject = finding.subject(&self.names[local.name]);
            let paths = if finding.is_certain {
                ""
            } else {
                " on some paths"
            };
            let message =
                format!("{subject} is left unwritten{paths}, though it is an `out` parameter");
            let warning = match span {
                Some(span) => Diagnostic::warning(group, span, message)
                    .with_note(local.span, "it is declared here"),
                None => Diagnostic::warning(group, local.span, message),
            };
            self.diagnostics
                .report(warning.with_help("`inout` keeps the caller's value"));
        }
    }

    /// Past the limit, this path and the locals so far go unchecked.
    fn nested(&mut self, walk: impl FnOnce(&mut Self)) {
        if self.depth == limits::NESTING_DEPTH {
            self.reported
                .extend(self.state.slots.iter().map(|slot| slot.local));
            self.state.reach = Reach::Never;
            return;
        }
        self.depth += 1;
        walk(self);
        self.depth -= 1;
    }

    /// Statements whose locals end with them.
    fn statements(&mut self, list: List<StmtId>) {
        let outer = self.state.slots.len();
        self.sequence(list);
        self.state.slots.truncate(outer);
    }

    fn sequence(&mut self, list: List<StmtId>) {
        self.nested(|this| {
            for &id in &this.hir.stmt_lists[list] {
                if this.state.reach != Reach::Never {
                    this.statement(id);
                }
            }
        });
    }

    /// An expression that is no part of another.
    fn evaluate(&mut self, id: Option<ExprId>) {
        if let Some(id) = id.filter(|_| self.state.has_unwritten()) {
            self.expr(id);
        }
    }

    fn jump(&mut self) {
        self.jumps += 1;
        self.state.reach = Reach::Never;
    }

    fn statement(&mut self, id: StmtId) {
        let statement = &self.hir.stmts[id];
        match statement.kind {
            StmtKind::Expr(value) => {
                if self.state.has_unwritten() {
                    self.locate(value);
                }
                if self.ends_invocation(value) {
                    self.jump();
                }
            }
            StmtKind::Declare { local, value: None } => self.track(local, false),
            StmtKind::Declare { value, .. } => self.evaluate(value),
            StmtKind::Block(body) => self.sequence(body),
            StmtKind::If {
                condition,
                then,
                otherwise,
                ..
            } => {
                self.evaluate(Some(condition));
                self.branch(condition, |this, holds| {
                    this.statements(if holds { then } else { otherwise })
                });
            }
            StmtKind::Loop {
                condition,
                tests_last,
                body,
                step,
                ..
            } => self.repeat(condition, tests_last, body, step),
            StmtKind::Switch {
                selector, cases, ..
            } => self.switch(selector, &self.hir.cases[cases]),
            StmtKind::Break | StmtKind::Continue => {
                let joins = match statement.kind {
                    StmtKind::Break => &mut self.breaks,
                    _ => &mut self.continues,
                };
                if let Some(join) = joins.last_mut() {
                    join.add(&self.state);
                }
                self.jump();
            }
            StmtKind::Return(value) => {
                self.evaluate(value);
                self.leave(Some(statement.span));
                self.jump();
            }
        }
    }

    fn ends_invocation(&self, mut id: ExprId) -> bool {
        while let ExprKind::Block { value, .. } = self.hir.exprs[id].kind {
            id = value;
        }
        matches!(self.hir.exprs[id].kind, ExprKind::Op { op, .. } if op.is(Traits::TERMINATOR))
    }

    /// What a condition is known to be, also where a constant decides a `&&` or a `||`.
    fn truth(&self, condition: ExprId) -> Option<bool> {
        let known = |id: ExprId| match self.hir.exprs[id].kind {
            ExprKind::Const(constant) => self.types.as_bits(constant).map(|bits| bits != 0),
            _ => None,
        };
        match self.hir.exprs[condition].kind {
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => match known(condition) {
                Some(holds) => known(if holds { then } else { otherwise }),
                None => known(then).filter(|&both| known(otherwise) == Some(both)),
            },
            ExprKind::Op {
                op: op @ (Op::And | Op::Or),
                operands,
                ..
            } => {
                let mut operands = self.hir.expr_lists[operands].iter();
                operands.find_map(|&id| known(id).filter(|&it| it == (op == Op::Or)))
            }
            _ => known(condition),
        }
    }

    fn branch(&mut self, condition: ExprId, mut arm: impl FnMut(&mut Self, bool)) {
        if let Some(holds) = self.truth(condition) {
            return arm(self, holds);
        }
        let (mut join, jumps) = (Join::new(&self.state), self.jumps);
        for holds in [true, false] {
            self.state = join.before.in_arm();
            arm(self, holds);
            join.add(&self.state);
        }
        self.state = join.after_branch(self.jumps != jumps);
    }

    fn switch(&mut self, selector: ExprId, cases: &[Case]) {
        self.evaluate(Some(selector));
        let has_label = |case: &Case| match self.hir.exprs[selector].kind {
            ExprKind::Const(known) => self.hir.labels[case.labels].contains(&known),
            _ => false,
        };
        let taken = cases.iter().position(has_label);
        let (entry, jumps) = (self.state.in_arm(), self.jumps);
        self.breaks.push(Join::new(&self.state));
        self.state.reach = Reach::Never;
        for (index, case) in cases.iter().enumerate() {
            if taken.is_none_or(|taken| taken == index) {
                self.state = entry.or_falling_from(&self.state);
            }
            self.statements(case.body);
        }
        let mut join = self.breaks.pop().expect("it was pushed above");
        let has_other_jumps = self.jumps - jumps > join.ways();
        join.add(&self.state);
        self.state = join.after_branch(has_other_jumps);
        let is_complete = taken.is_some() || cases.iter().any(|case| case.is_default);
        if self.state.reach == Reach::Never && !is_complete {
            self.state = entry.past_each_case();
        }
    }

    fn repeat(
        &mut self,
        condition: Option<ExprId>,
        tests_last: bool,
        body: List<StmtId>,
        step: Option<ExprId>,
    ) {
        let truth = condition.map_or(Some(true), |condition| self.truth(condition));
        let mut exits = Join::new(&self.state);
        self.state = self.state.in_loop();
        if !tests_last {
            self.evaluate(condition);
            if truth != Some(true) {
                exits.add(&self.state);
            }
            if truth == Some(false) {
                self.state.reach = Reach::Never;
            }
        }
        self.breaks.push(exits);
        self.continues.push(Join::new(&self.state));
        self.statements(body);
        let mut rounds = self.continues.pop().expect("it was pushed above");
        let mut exits = self.breaks.pop().expect("it was pushed above");
        rounds.add(&self.state);
        self.state = rounds.after_any();
        self.evaluate(step);
        self.evaluate(condition.filter(|_| tests_last));
        if truth == Some(true) {
            exits.add_writes_of(&self.state);
        } else {
            exits.add(&self.state);
        }
        self.state = exits.after_any();
    }
}
