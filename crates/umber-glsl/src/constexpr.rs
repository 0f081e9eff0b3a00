//! `GL_UMBER_constexpr`: `constexpr` and `static_assert`, by the rules of [`hir::Evaluate`].

use umber_base::Reported;
use umber_hir::{self as hir, Comparison, NoValue};
use umber_pp::TokenKind;
use umber_types::{ConstId, FunctionId, TypeId};

use crate::checker::{Checked, Checker};
use crate::expr::{Value, binary_operator};
use crate::features::{CONSTEXPR, with};
use crate::parse::{Declarator, Marks, Qualifiers, Storage};

fn level_of(operator: TokenKind) -> u8 {
    binary_operator(operator).map_or(0, |(level, _)| level)
}

impl Checker<'_> {
    pub fn declare_constexpr(&mut self, function: FunctionId) {
        self.functions[function].is_constexpr = true;
        self.evaluator.declare(function);
    }

    /// An earlier error may have cost the body a statement in silence, so any makes it unsound.
    pub fn define_constexpr(&mut self, function: FunctionId) {
        let is_sound = self.diagnostics.check().is_ok();
        let checked = self.hir.checked(self.types, self.names);
        self.evaluator.define(function, is_sound);
        if let Some(error) = self.evaluator.refusal(checked, function) {
            self.diagnostics.report(error);
        }
    }

    fn evaluate(&mut self, value: Value) -> Result<Value, NoValue> {
        let checked = self.hir.checked(self.types, self.names);
        let constant = self.evaluator.value(checked, value.id)?;
        Ok(Value {
            precision: value.precision,
            ..self.constant(constant, value.span)
        })
    }

    fn require_constant(&mut self, value: Value) -> Checked<Value> {
        let result = self.evaluate(value);
        result.map_err(|error| error.map_or(Reported, |error| self.diagnostics.report(error)))
    }

    /// The result of a call, if the function is `constexpr` and it is known.
    #[inline]
    pub fn fold_call(
        &mut self,
        callee: FunctionId,
        arguments: &[Value],
        call: Value,
    ) -> Option<Value> {
        let is_known = self.functions[callee].is_constexpr
            && call.ty != TypeId::VOID
            && arguments.iter().all(|&it| self.as_constant(it).is_some());
        is_known.then(|| self.evaluate(call).ok())?
    }

    /// Makes a constant of a value that should have been folded, or says why it wasn't.
    #[inline]
    pub fn folded_or_run(&mut self, value: Value) -> Checked<Value> {
        if self.as_constant(value).is_some() || !self.has(with(CONSTEXPR)) {
            return Ok(value);
        }
        self.require_constant(value)
    }

    /// The value of what `parse` reads, none of which reaches the output.
    fn while_compiling(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Checked<Value>,
    ) -> Checked<Value> {
        let outer = std::mem::replace(&mut self.flow.is_constexpr, true);
        let calls = self.calls_here().len();
        let value = parse(self);
        self.calls_here().truncate(calls);
        self.flow.is_constexpr = outer;
        self.require_constant(value?)
    }

    /// From its `=`. It is a `const` variable whose value is worked out now.
    pub fn constexpr_variable(
        &mut self,
        qualifiers: &Qualifiers,
        mut declarator: Declarator,
    ) -> Checked {
        let is_plain = qualifiers.storage == Storage::Plain && qualifiers.layout.is_empty();
        let message = "a `constexpr` variable takes neither storage nor a layout";
        self.ensure(is_plain, qualifiers.span, message)?;
        let has_value = self.eat(TokenKind::Eq);
        let message = "a `constexpr` variable needs a value";
        self.ensure(has_value, declarator.name.span, message)?;
        let value = self.while_compiling(|this| {
            let value = this.initializer(declarator.ty)?;
            this.check_whole(value, "initialized").map(|()| value)
        })?;
        let mut qualifiers = qualifiers.clone();
        qualifiers.marks = (qualifiers.marks - Marks::CONSTEXPR) | Marks::CONST;
        declarator.ty = value.ty;
        self.define_variable(&qualifiers, declarator, Some(value))
    }

    /// From after the keyword.
    pub fn static_assert(&mut self) -> Checked {
        self.expect(TokenKind::LParen)?;
        let start = self.at;
        let condition = self.while_compiling(Self::choice)?;
        let (end, span) = (self.at, condition.span);
        let message = "a static assertion needs a `bool`";
        self.ensure(condition.ty == TypeId::BOOL, span, message)?;
        let has_message = self.eat(TokenKind::Comma);
        let message = has_message.then(|| self.string_literal()).transpose()?;
        self.expect(TokenKind::RParen)?;
        if self.as_constant(condition) == Some(ConstId::TRUE) {
            return self.expect(TokenKind::Semicolon);
        }
        // The tokens are read again, and have nothing new to say.
        let said = std::mem::take(self.diagnostics);
        self.at = start;
        let comparison = self.false_comparison(end);
        *self.diagnostics = said;
        let message = message.map(|it| &self.names[it]);
        let error = hir::failed_assertion(self.types, span, message, comparison);
        Err(self.diagnostics.report(error))
    }

    /// The comparison that makes the condition up to `end` false, seen through `&&`.
    fn false_comparison(&mut self, end: usize) -> Option<Comparison> {
        let operand = |this: &mut Self, of: TokenKind| {
            let value = this.while_compiling(|this| this.operators(level_of(of) + 1));
            this.as_constant(value.ok()?)
        };
        let mut start = self.at;
        while operand(self, TokenKind::AmpAmp)? == ConstId::TRUE && self.eat(TokenKind::AmpAmp) {
            start = self.at;
        }
        let stop = std::mem::replace(&mut self.at, start);
        let left = operand(self, TokenKind::Less)?;
        let operator = self.advance().kind;
        let compares = [TokenKind::EqEq, TokenKind::Less].map(level_of);
        if self.at > end || !compares.contains(&level_of(operator)) {
            return None;
        }
        let right = operand(self, operator)?;
        (self.at == stop).then_some(Comparison {
            left,
            operator: operator.spelling()?,
            right,
        })
    }
}
