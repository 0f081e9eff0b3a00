//! Statements. Each appends its HIR to `Checker::statements`, from where the enclosing block takes it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use umber_base::{Diagnostic, List, Reported, Span};
use umber_hir::{self as hir, StmtKind as Hir};
use umber_types::{ConstId, Hint};

use super::{Checked, Checker, Sequence, Ty, Value};
use crate::ast::{self, DeclKind, StmtKind};
use crate::options::Version;
use crate::scalar::Scalar;

/// A `switch` whose body is being checked.
struct Switch {
    selector: Checked<Ty>,
    cases: Vec<hir::Case>,
    /// The labels before the statements that are being gathered; `None` is `default`.
    labels: SmallVec<[Option<ConstId>; 4]>,
    seen: FxHashMap<Option<ConstId>, Span>,
    first_statement: usize,
}

impl Checker<'_> {
    #[inline]
    pub(super) fn emit(&mut self, kind: Hir, span: Span) {
        let statement = self.hir.stmt(kind, span);
        self.statements.push(statement);
    }

    /// The statements that `check` emits.
    pub(super) fn gather(&mut self, check: impl FnOnce(&mut Self)) -> List<hir::StmtId> {
        let first = self.statements.len();
        check(self);
        self.hir.stmt_lists.extend(self.statements.drain(first..))
    }

    pub(super) fn statements(&mut self, list: List<ast::StmtId>) {
        let was_reached = self.frame.is_reached;
        for &id in &self.ast[list] {
            self.next_statement(id);
        }
        self.frame.is_reached = was_reached;
    }

    /// The body of a branch or a loop.
    fn body(&mut self, id: ast::StmtId, is_reached: bool) -> List<hir::StmtId> {
        let check = |checker: &mut Self| match checker.ast[id] {
            ast::Stmt {
                kind: StmtKind::Block(list),
                attributes,
                ..
            } if attributes.is_empty() => checker.statements(list),
            _ => checker.next_statement(id),
        };
        self.gather(|checker| checker.reached_if(is_reached, |checker| checker.in_block(check)))
    }

    fn hint(&mut self, statement: &ast::Stmt) -> Hint {
        if statement.attributes.is_empty() {
            Hint::None
        } else {
            self.statement_hint(statement)
        }
    }

    fn next_statement(&mut self, id: ast::StmtId) {
        let result = self.statement(id);
        self.go_on_after(result, self.ast[id].span);
    }

    fn statement(&mut self, id: ast::StmtId) -> Checked<()> {
        let statement = &self.ast[id];
        let (span, hint) = (statement.span, self.hint(statement));
        let kind = match statement.kind {
            StmtKind::Empty => return Ok(()),
            StmtKind::Error => return Err(Reported),
            StmtKind::Decl(declaration) => return self.declaration(declaration),
            StmtKind::Expr(expr) => Hir::Expr(self.effect(expr)?),
            StmtKind::Block(list) => Hir::Block(
                self.gather(|checker| checker.in_block(|checker| checker.statements(list))),
            ),
            StmtKind::If(..) => self.in_block(|checker| checker.if_chain(id, hint))?,
            StmtKind::While(condition, body) => {
                self.in_block(|checker| checker.repeat(Some(condition), None, body, false, hint))?
            }
            StmtKind::DoWhile(body, condition) => {
                self.repeat(Some(condition), None, body, true, hint)?
            }
            StmtKind::For {
                init,
                condition,
                step,
                body,
            } => {
                let check = |checker: &mut Self| {
                    checker.frame.in_leaking_for = checker.options.version < Version::V2021;
                    let init = checker.statement(init);
                    checker.frame.in_leaking_for = false;
                    init.and(checker.repeat(condition, step, body, false, hint))
                };
                if self.options.version < Version::V2021 {
                    check(self)
                } else {
                    self.in_block(check)
                }?
            }
            StmtKind::Switch(selector, body) => {
                self.in_block(|checker| checker.switch(selector, body, hint))?
            }
            StmtKind::Case(_) | StmtKind::Default if self.frame.in_switch => {
                return Err(self
                    .diagnostics
                    .unsupported(span, "a label inside a branch or a loop of its `switch`"));
            }
            StmtKind::Case(_) | StmtKind::Default => {
                return Err(self.error(span, "this label is not in a `switch`"));
            }
            StmtKind::Break if self.frame.in_loop || self.frame.in_switch => Hir::Break,
            StmtKind::Break => {
                return Err(self.error(span, "`break` is not in a loop or a `switch`"));
            }
            StmtKind::Continue if self.frame.in_loop => Hir::Continue,
            StmtKind::Continue => return Err(self.error(span, "`continue` is not in a loop")),
            StmtKind::Discard => Hir::Expr(self.discard(span).expr),
            StmtKind::Return(value) => self.return_statement(value, span)?,
        };
        if matches!(kind, Hir::Break | Hir::Continue | Hir::Return(_)) {
            self.frame.is_reached = false;
        }
        self.emit(kind, span);
        Ok(())
    }

    fn effect(&mut self, id: ast::ExprId) -> Checked<hir::ExprId> {
        let value = self.expr(id)?;
        if let ast::Expr {
            kind: ast::ExprKind::Binary(ast::BinaryOp::Eq, ..),
            span,
        } = self.ast[id]
        {
            let message = "nothing uses the result of this comparison: `=` assigns";
            self.diagnostics
                .warning("umber-unused-comparison", span, message);
        }
        Ok(self.concrete(value).expr)
    }

    fn test(&mut self, id: ast::ExprId) -> Checked<Value> {
        let value = self.expr(id)?;
        self.condition(value)
    }

    /// `else if` can go on for long, so this doesn't recurse on it.
    fn if_chain(&mut self, first: ast::StmtId, hint: Hint) -> Checked<Hir> {
        let (mut arms, mut rest, mut is_reached) = (SmallVec::<[_; 2]>::new(), Some(first), true);
        while let Some(statement) = rest.map(|id| &self.ast[id])
            && let StmtKind::If(condition, then, otherwise) = statement.kind
        {
            let hint = if arms.is_empty() {
                hint
            } else {
                self.hint(statement)
            };
            let condition = self.reached_if(is_reached, |checker| checker.test(condition));
            let truth = condition
                .ok()
                .and_then(|condition| self.known_truth(condition));
            arms.push((
                condition,
                self.body(then, is_reached && truth != Some(false)),
                hint,
                statement.span,
            ));
            is_reached &= truth != Some(true);
            rest = otherwise;
        }
        let mut otherwise = rest.map_or(List::EMPTY, |rest| self.body(rest, is_reached));
        while let Some((condition, then, hint, span)) = arms.pop() {
            let kind = Hir::If {
                condition: condition?.expr,
                then,
                otherwise,
                hint,
            };
            if arms.is_empty() {
                return Ok(kind);
            }
            otherwise = self.gather(|checker| checker.emit(kind, span));
        }
        Ok(Hir::Block(otherwise))
    }

    fn repeat(
        &mut self,
        condition: Option<ast::ExprId>,
        step: Option<ast::ExprId>,
        body: ast::StmtId,
        tests_last: bool,
        hint: Hint,
    ) -> Checked<Hir> {
        let condition = condition.map(|id| self.test(id)).transpose();
        let step = step.map(|id| self.effect(id)).transpose();
        let outer = std::mem::replace(&mut self.frame.in_loop, true);
        let body = self.body(body, true);
        self.frame.in_loop = outer;
        let condition = condition?.map(|value| value.expr);
        Ok(Hir::Loop {
            condition,
            tests_last,
            body,
            step: step?,
            hint,
        })
    }

    fn return_statement(&mut self, value: Option<ast::ExprId>, span: Span) -> Checked<Hir> {
        let result = self
            .frame
            .function
            .map_or(Ty::VOID, |function| self.functions[function].result.ty);
        let Some(value) = value else {
            if result != Ty::VOID {
                return Err(self.error(
                    span,
                    format!("this function must return a `{}`", self.show(result)),
                ));
            }
            return Ok(Hir::Return(None));
        };
        let value = self.expr(value)?;
        if result != Ty::VOID {
            return Ok(Hir::Return(Some(self.convert(value, result)?.expr)));
        }
        if value.ty != Ty::VOID {
            return Err(self.error(span, "a `void` function can't return a value"));
        }
        self.emit(Hir::Expr(value.expr), span);
        Ok(Hir::Return(None))
    }

    /// Declares the variable of `if (int x = f())`, and gives its value.
    pub(super) fn condition_variable(&mut self, id: ast::DeclId, span: Span) -> Checked<Value> {
        let first = self.statements.len();
        let declared = self.declaration(id);
        let sequence: Sequence = self.statements.drain(first..).collect();
        let (DeclKind::Variables(_, declarators), Ok(())) = (self.ast[id].kind, declared) else {
            return Err(Reported);
        };
        let ident = ast::Ident {
            span,
            ..self.ast[declarators][0].ident
        };
        let symbol = self.resolve_name(None, ident)?;
        let value = self.symbol_value(symbol, ident)?;
        Ok(self.after(sequence, value))
    }

    fn selector(&mut self, id: ast::ExprId) -> Checked<Value> {
        let value = self.expr(id)?;
        match self.arithmetic(value.ty) {
            Some((scalar, shape)) if shape.count() == 1 => {
                let scalar = if scalar.is_integer() {
                    scalar.concrete()
                } else {
                    Scalar::Int
                };
                Ok(self.coerce(value, Ty::scalar(scalar)))
            }
            _ => Err(self.error(
                self.span(value),
                format!("a `switch` needs an integer, not `{}`", self.show(value.ty)),
            )),
        }
    }

    fn switch(
        &mut self,
        selector: ast::ExprId,
        body: List<ast::StmtId>,
        hint: Hint,
    ) -> Checked<Hir> {
        let selector = self.selector(selector);
        let mut switch = Switch {
            selector: selector.map(|value| value.ty),
            cases: Vec::new(),
            labels: SmallVec::new(),
            seen: FxHashMap::default(),
            first_statement: self.statements.len(),
        };
        let outer = std::mem::replace(&mut self.frame.in_switch, true);
        self.switch_body(&mut switch, body);
        self.frame.in_switch = outer;
        self.close_case(&mut switch);
        let cases = self.hir.cases.push(&switch.cases);
        Ok(Hir::Switch {
            selector: selector?.expr,
            cases,
            hint,
        })
    }

    fn has_label(&self, list: List<ast::StmtId>) -> bool {
        self.ast[list].iter().any(|&id| match self.ast[id].kind {
            StmtKind::Block(inner) => self.has_label(inner),
            kind => matches!(kind, StmtKind::Case(_) | StmtKind::Default),
        })
    }

    fn switch_body(&mut self, switch: &mut Switch, list: List<ast::StmtId>) {
        let was_reached = self.frame.is_reached;
        for &id in &self.ast[list] {
            let ast::Stmt { kind, span, .. } = self.ast[id];
            let label = match kind {
                StmtKind::Case(label) => self.case_label(label, switch.selector).map(Some),
                StmtKind::Default => Ok(None),
                StmtKind::Block(inner) if self.has_label(inner) => {
                    self.in_block(|checker| checker.switch_body(switch, inner));
                    continue;
                }
                _ => {
                    self.next_statement(id);
                    continue;
                }
            };
            self.frame.is_reached = was_reached;
            if let Ok(label) = label {
                self.add_label(switch, label, span);
            }
        }
        self.frame.is_reached = was_reached;
    }

    fn case_label(&mut self, id: ast::ExprId, selector: Checked<Ty>) -> Checked<ConstId> {
        let label = self.integer_constant(id, "a `case` label")?;
        let ty = self.lower(selector?);
        Ok(self.types.filled(ty, label as u64))
    }

    fn add_label(&mut self, switch: &mut Switch, label: Option<ConstId>, span: Span) {
        if let Some(previous) = switch.seen.insert(label, span) {
            let error = Diagnostic::error(span, "this `switch` already has that label");
            self.report(error.with_note(previous, "it was first here"));
        }
        if self.statements.len() > switch.first_statement {
            self.close_case(switch);
        }
        switch.labels.push(label);
    }

    fn close_case(&mut self, switch: &mut Switch) {
        let body = self
            .hir
            .stmt_lists
            .extend(self.statements.drain(switch.first_statement..));
        if !switch.labels.is_empty() {
            let is_default = switch.labels.contains(&None);
            let labels = self.hir.labels.extend(switch.labels.drain(..).flatten());
            return switch.cases.push(hir::Case {
                labels,
                is_default,
                body,
            });
        }
        // What precedes the first label never runs, but the cases may use its variables.
        for position in 0..body.len() {
            let statement = self.hir.stmt_lists[body][position];
            if let hir::Stmt {
                kind: Hir::Declare { local, .. },
                span,
            } = self.hir.stmts[statement]
            {
                self.emit(Hir::Declare { local, value: None }, span);
            }
        }
        switch.first_statement = self.statements.len();
    }
}
