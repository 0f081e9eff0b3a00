//! Statements.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use umber_base::{Code, List, Span};
use umber_hir::{Case, ExprId, StmtId, StmtKind};
use umber_pp::{Token, TokenKind};
use umber_types::{ConstId, FunctionId, Hint, Op, TypeId};

use crate::checker::{Checked, Checker};
use crate::expr::Value;
use crate::features::*;
use crate::scope::Symbol;
use crate::words::{Keyword, Word};

/// In one chain of `else if`.
const MOST_LINKS: usize = 4096;

/// What encloses the code that is being read.
#[derive(Default)]
pub struct Flow {
    pub function: Option<FunctionId>,
    pub in_parameters: bool,
    pub has_returned: bool,
    /// It may be run while compiling, so no undefined step is folded away.
    pub is_constexpr: bool,
    pub loops: u32,
    pub switches: u32,
    pub branches: u32,
}

/// The labels of a switch so far.
#[derive(Default)]
struct Labels {
    all: FxHashSet<Option<ConstId>>,
    /// Of the open case.
    values: SmallVec<[ConstId; 4]>,
    is_default: bool,
}

impl Checker<'_> {
    /// From `{` to after `}`, in the current scope.
    pub fn braced_statements(&mut self) -> Checked {
        self.expect(TokenKind::LBrace)?;
        while !self.sees(TokenKind::RBrace) && !self.sees(TokenKind::End) {
            self.statement_or_recover();
        }
        self.expect(TokenKind::RBrace)
    }

    fn statement_or_recover(&mut self) {
        let (start, mark) = (self.at, self.open.len());
        if self.statement().is_err() {
            self.open.truncate(mark);
            self.recover(start);
        }
    }

    fn statement(&mut self) -> Checked {
        self.obey_pragmas();
        self.nested(|this| {
            let hint = this.hint()?;
            let token = this.peek();
            match this.word_of(token) {
                Some(Word::Keyword(keyword)) => this.keyword_statement(keyword, hint),
                None if token.kind == TokenKind::LBrace => {
                    let body = this.in_scope(Self::body)?;
                    this.emit(StmtKind::Block(body), token.span);
                    Ok(())
                }
                _ => this.simple_statement(),
            }
        })
    }

    /// One statement, whose braces open no scope.
    fn body(&mut self) -> Checked<List<StmtId>> {
        let mark = self.open.len();
        if self.sees(TokenKind::LBrace) {
            self.braced_statements()?
        } else {
            self.statement()?
        }
        Ok(self.close(mark))
    }

    /// An empty statement, a declaration or an expression.
    fn simple_statement(&mut self) -> Checked {
        if self.eat(TokenKind::Semicolon) {
            return Ok(());
        }
        if self.starts_declaration()? {
            return self.declaration();
        }
        let value = self.expression()?;
        self.perform(value);
        self.expect(TokenKind::Semicolon)
    }

    fn starts_declaration(&mut self) -> Checked<bool> {
        let next = self.ahead(1).kind;
        match self.peek_word() {
            Some(Word::Keyword(Keyword::Struct | Keyword::Precision | Keyword::StaticAssert)) => {
                Ok(true)
            }
            _ if self.starts_qualifier() => Ok(true),
            Some(_) if next == TokenKind::Identifier => Ok(true),
            _ if next == TokenKind::LParen
                && self.peek_word() != Some(Word::Keyword(Keyword::SpirvType)) =>
            {
                Ok(false)
            }
            _ if !self.starts_type() => Ok(false),
            _ => {
                let start = self.at;
                self.type_without_definition()?;
                let is_constructor = self.sees(TokenKind::LParen);
                self.at = start;
                Ok(!is_constructor)
            }
        }
    }

    /// The names in `[[...]]`, if that is next.
    pub(super) fn attributes(&mut self) -> Checked<SmallVec<[Token; 2]>> {
        let mut names = SmallVec::new();
        if !self.sees(TokenKind::LBracket) || self.ahead(1).kind != TokenKind::LBracket {
            return Ok(names);
        }
        self.require(
            with(ATTRIBUTES | UNIFORM_FLOW | RECONVERGENCE),
            "an attribute",
            self.peek().span,
        )?;
        self.at += 2;
        while names.is_empty() || self.eat(TokenKind::Comma) {
            names.push(self.identifier()?);
            if self.sees(TokenKind::LParen) {
                self.arguments()?;
            }
        }
        self.expect(TokenKind::RBracket)?;
        self.expect(TokenKind::RBracket).map(|()| names)
    }

    pub(super) fn ignore_attribute(&mut self, name: Token) {
        let message = format!(
            "the attribute `{}` means nothing here",
            self.text(name.name)
        );
        self.diagnostics
            .warning("ignored-attributes", name.span, message);
    }

    fn hint(&mut self) -> Checked<Hint> {
        let mut hint = Hint::None;
        for name in self.attributes()? {
            let is_branch = matches!(
                self.peek_word(),
                Some(Word::Keyword(Keyword::If | Keyword::Switch))
            );
            match (self.text(name.name), is_branch) {
                ("unroll", false) | ("flatten", true) => hint = Hint::Expand,
                ("dont_unroll" | "loop", false) | ("dont_flatten" | "branch", true) => {
                    hint = Hint::Keep
                }
                // These allow a driver more, and ask for nothing.
                ("dependency_infinite" | "dependency_length", false) => {}
                ("min_iterations" | "max_iterations" | "iteration_multiple", false) => {}
                ("peel_count" | "partial_count", false) => {}
                _ => self.ignore_attribute(name),
            }
        }
        Ok(hint)
    }

    fn keyword_statement(&mut self, keyword: Keyword, hint: Hint) -> Checked {
        let span = self.advance().span;
        let kind = match keyword {
            Keyword::If => self.if_statement(hint)?,
            Keyword::Switch => self.in_scope(|this| this.switch_statement(hint))?,
            Keyword::For | Keyword::While | Keyword::Do => {
                let mark = self.open.len();
                self.flow.loops += 1;
                let repeated = self.in_scope(|this| this.loop_statement(keyword, hint, span));
                self.flow.loops -= 1;
                self.emit(repeated?, span);
                StmtKind::Block(self.close(mark))
            }
            Keyword::Case | Keyword::Default => {
                return self.fail(span, "a label must stand directly in a `switch`");
            }
            Keyword::Break
            | Keyword::Continue
            | Keyword::Return
            | Keyword::Discard
            | Keyword::Demote
            | Keyword::TerminateInvocation
            | Keyword::IgnoreIntersection
            | Keyword::TerminateRay => {
                let kind = self.jump(keyword, span)?;
                self.expect(TokenKind::Semicolon)?;
                kind
            }
            _ => {
                self.at -= 1;
                return self.simple_statement();
            }
        };
        self.emit(kind, span);
        Ok(())
    }

    fn jump(&mut self, keyword: Keyword, span: Span) -> Checked<StmtKind> {
        let (op, stages) = match keyword {
            Keyword::Return => return self.return_statement(span),
            Keyword::Break if self.flow.loops + self.flow.switches > 0 => {
                return Ok(StmtKind::Break);
            }
            Keyword::Continue if self.flow.loops > 0 => return Ok(StmtKind::Continue),
            Keyword::Break => return self.fail(span, "`break` must stand in a loop or a `switch`"),
            Keyword::Continue => return self.fail(span, "`continue` must stand in a loop"),
            Keyword::Discard if self.options.discard_demotes => (Op::Demote, FRAGMENT),
            Keyword::Demote => (Op::Demote, FRAGMENT),
            Keyword::IgnoreIntersection => (Op::IgnoreHit, ANY_HIT),
            Keyword::TerminateRay => (Op::AcceptHitAndEnd, ANY_HIT),
            _ => (Op::Kill, FRAGMENT),
        };
        self.require_stage(stages, "this statement", span)?;
        Ok(StmtKind::Expr(self.op(op, TypeId::VOID, &[], span).id))
    }

    fn return_statement(&mut self, span: Span) -> Checked<StmtKind> {
        let result = self
            .flow
            .function
            .map_or(TypeId::VOID, |id| self.hir.functions[id].result);
        self.flow.has_returned = true;
        match (self.sees(TokenKind::Semicolon), result) {
            (true, TypeId::VOID) => Ok(StmtKind::Return(None)),
            (true, _) => self.fail(
                span,
                format!("this function must return a `{}`", self.show(result)),
            ),
            (false, TypeId::VOID) => self.fail(span, "a `void` function can't return a value"),
            (false, _) => {
                let value = self.expression()?;
                Ok(StmtKind::Return(Some(self.convert(value, result)?.id)))
            }
        }
    }

    fn parenthesized_condition(&mut self) -> Checked<ExprId> {
        self.expect(TokenKind::LParen)?;
        let condition = self.expression()?;
        self.expect(TokenKind::RParen)?;
        Ok(self.convert(condition, TypeId::BOOL)?.id)
    }

    /// Reads a chain of `else if` in a loop, so that its length is no nesting.
    fn if_statement(&mut self, hint: Hint) -> Checked<StmtKind> {
        let condition = self.parenthesized_condition()?;
        let then = self.branch()?;
        self.flow.branches += 1;
        let otherwise = self.alternatives();
        self.flow.branches -= 1;
        Ok(StmtKind::If {
            condition,
            then,
            otherwise: otherwise?,
            hint,
        })
    }

    /// All that follows the first branch of an `if`.
    fn alternatives(&mut self) -> Checked<List<StmtId>> {
        let (mut links, mut otherwise) = (Vec::new(), List::EMPTY);
        while self.eat_keyword(Keyword::Else) {
            self.obey_pragmas();
            let (mark, span) = (self.open.len(), self.peek().span);
            if !self.eat_keyword(Keyword::If) {
                otherwise = self.branch()?;
                break;
            }
            if links.len() == MOST_LINKS {
                let message = format!("this chain of `else if` passes the limit of {MOST_LINKS}");
                return self.fail_as(Code::Limit, span, message);
            }
            links.push((mark, span, self.parenthesized_condition()?, self.branch()?));
        }
        for (mark, span, condition, then) in links.into_iter().rev() {
            let hint = Hint::None;
            self.emit(
                StmtKind::If {
                    condition,
                    then,
                    otherwise,
                    hint,
                },
                span,
            );
            otherwise = self.close(mark);
        }
        Ok(otherwise)
    }

    fn branch(&mut self) -> Checked<List<StmtId>> {
        self.flow.branches += 1;
        let body = self.in_scope(Self::body);
        self.flow.branches -= 1;
        body
    }

    /// A loop's condition may declare a variable, which each test assigns.
    fn loop_condition(&mut self) -> Checked<Value> {
        if !self.starts_declaration()? {
            let condition = self.expression()?;
            return self.convert(condition, TypeId::BOOL);
        }
        let qualifiers = self.qualifiers()?;
        let ty = self.type_without_definition()?;
        let declarator = self.declarator(ty)?;
        self.ensure(
            declarator.ty == TypeId::BOOL,
            declarator.name.span,
            "a condition's variable must be a `bool`",
        )?;
        self.expect(TokenKind::Eq)?;
        let value = self.initializer(ty)?;
        self.define_variable(&qualifiers, declarator, None)?;
        let Some(Symbol::Variable(id)) = self.scopes.find(declarator.name.name) else {
            return Err(umber_base::Reported);
        };
        let place = self.variable(id, declarator.name.span)?;
        self.assign(place, value, place.span)
    }

    fn loop_statement(&mut self, keyword: Keyword, hint: Hint, span: Span) -> Checked<StmtKind> {
        let (mut condition, mut step, tests_last) = (None, None, keyword == Keyword::Do);
        self.check_webgl_loop_kind(keyword == Keyword::For, span)?;
        if tests_last {
            let body = self.in_scope(Self::body)?;
            if !self.eat_keyword(Keyword::While) {
                return self.expected("`while`");
            }
            let condition = Some(self.parenthesized_condition()?);
            self.expect(TokenKind::Semicolon)?;
            return Ok(StmtKind::Loop {
                condition,
                tests_last,
                body,
                step,
                hint,
            });
        }
        self.expect(TokenKind::LParen)?;
        let first_variable = self.variables.next_id();
        if keyword == Keyword::For {
            self.simple_statement()?;
        }
        if keyword == Keyword::While || !self.sees(TokenKind::Semicolon) {
            condition = Some(self.loop_condition()?.id);
        }
        if keyword == Keyword::For {
            self.expect(TokenKind::Semicolon)?;
            step = if self.sees(TokenKind::RParen) {
                None
            } else {
                Some(self.expression()?.id)
            };
        }
        self.expect(TokenKind::RParen)?;
        self.check_webgl_loop(first_variable, condition, step, span)?;
        Ok(StmtKind::Loop {
            condition,
            tests_last,
            body: self.body()?,
            step,
            hint,
        })
    }

    fn switch_statement(&mut self, hint: Hint) -> Checked<StmtKind> {
        self.expect(TokenKind::LParen)?;
        let selector = self.expression()?;
        self.expect(TokenKind::RParen)?;
        let is_integer = matches!(selector.ty.shape(), Some((scalar, 1)) if scalar.is_integer());
        self.ensure(is_integer, selector.span, "a `switch` takes one integer")?;
        self.expect(TokenKind::LBrace)?;
        self.flow.switches += 1;
        let cases = self.cases(selector.ty);
        self.flow.switches -= 1;
        Ok(StmtKind::Switch {
            selector: selector.id,
            cases: self.hir.cases.push(&cases?),
            hint,
        })
    }

    fn sees_label(&mut self) -> bool {
        matches!(
            self.peek_word(),
            Some(Word::Keyword(Keyword::Case | Keyword::Default))
        )
    }

    fn cases(&mut self, ty: TypeId) -> Checked<Vec<Case>> {
        let (mut cases, mut labels) = (Vec::new(), Labels::default());
        while !self.eat(TokenKind::RBrace) {
            if !self.sees_label() {
                return self.expected("`case`, `default` or `}`");
            }
            while self.sees_label() {
                self.label(ty, &mut labels)?;
            }
            if self.sees(TokenKind::RBrace) && self.version.is_es() {
                return self.expected("a statement after the last label");
            }
            let mark = self.open.len();
            while !self.sees_label() && !self.sees(TokenKind::RBrace) && !self.sees(TokenKind::End)
            {
                self.statement_or_recover();
            }
            let (body, is_default) = (self.close(mark), std::mem::take(&mut labels.is_default));
            cases.push(Case {
                labels: self.hir.labels.extend(labels.values.drain(..)),
                is_default,
                body,
            });
        }
        Ok(cases)
    }

    fn label(&mut self, ty: TypeId, labels: &mut Labels) -> Checked {
        let span = self.peek().span;
        let mut constant = None;
        if self.eat_keyword(Keyword::Default) {
            labels.is_default = true;
        } else {
            self.advance();
            let value = self.expression()?;
            let value = self.folded_or_run(value)?;
            self.ensure(
                self.as_integer(value).is_some(),
                value.span,
                "a label must be a constant integer",
            )?;
            let label = match ty.scalar() {
                Some(scalar)
                    if self.match_rank(ty, value.ty).is_some()
                        && value
                            .ty
                            .scalar()
                            .is_some_and(|it| it.bits() == scalar.bits()) =>
                {
                    self.cast(value, scalar)
                }
                Some(scalar)
                    if scalar.bits() < 32
                        && self
                            .as_integer(value)
                            .is_some_and(|it| scalar.to_i128(it as u64 & scalar.mask()) == it) =>
                {
                    self.cast(value, scalar)
                }
                _ => self.convert(value, ty)?,
            };
            constant = self.as_constant(label);
            labels.values.extend(constant);
        }
        self.ensure(
            labels.all.insert(constant),
            span,
            "the `switch` already has this label",
        )?;
        self.expect(TokenKind::Colon)
    }
}
