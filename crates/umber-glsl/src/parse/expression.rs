//! Expressions and initializers.

use umber_base::Reported;
use umber_pp::{Token, TokenKind};
use umber_types::{ConstId, Op, Type, TypeId};

use super::Marks;
use crate::checker::{Checked, Checker};
use crate::expr::{Value, Values, binary_operator};
use crate::features::*;
use crate::scope::Symbol;
use crate::ty::Special;
use crate::words::{Keyword, Word};

fn compound_operator(kind: TokenKind) -> Option<Op> {
    use TokenKind::*;
    Some(match kind {
        PlusEq => Op::Add,
        MinusEq => Op::Sub,
        StarEq => Op::Mul,
        SlashEq => Op::Div,
        PercentEq => Op::Mod,
        AmpEq => Op::And,
        PipeEq => Op::Or,
        CaretEq => Op::Xor,
        ShlEq => Op::Shl,
        ShrEq => Op::Shr,
        _ => return None,
    })
}

/// The precedence of `+`, which is the loosest that can stand before the `>` that ends a type's arguments.
pub const ADDITIVE: u8 = 10;

impl Checker<'_> {
    pub fn expression(&mut self) -> Checked<Value> {
        let mut value = self.assignment()?;
        while self.eat(TokenKind::Comma) {
            let second = self.assignment()?;
            value = self.sequence(value, second)?;
        }
        Ok(value)
    }

    pub fn assignment(&mut self) -> Checked<Value> {
        self.nested(|this| {
            let left = this.choice()?;
            let operator = this.peek();
            let op = compound_operator(operator.kind);
            if op.is_none() && operator.kind != TokenKind::Eq {
                return Ok(left);
            }
            this.advance();
            let right = this.assignment()?;
            let mark = this.open.len();
            this.pin_before(left, right);
            let assignment = match op {
                Some(op) => this.update(operator, op, left, right, false)?,
                None => this.assign(left, right, operator.span)?,
            };
            Ok(this.after(mark, assignment))
        })
    }

    /// An expression without an assignment or a comma at its top.
    pub fn choice(&mut self) -> Checked<Value> {
        let condition = self.operators(0)?;
        let question = self.peek();
        if !self.eat(TokenKind::Question) {
            return Ok(condition);
        }
        let then = self.expression()?;
        self.expect(TokenKind::Colon)?;
        let otherwise = self.assignment()?;
        self.conditional(condition, then, otherwise, question.span)
    }

    pub fn operators(&mut self, lowest: u8) -> Checked<Value> {
        let mut left = self.prefixed()?;
        while let Some((level, op)) = binary_operator(self.peek().kind).filter(|it| it.0 >= lowest)
        {
            let operator = self.advance();
            let right = self.operators(level + 1)?;
            left = self.binary(operator, op, left, right)?;
        }
        Ok(left)
    }

    fn prefixed(&mut self) -> Checked<Value> {
        use TokenKind::*;
        let operator = self.peek();
        if !matches!(
            operator.kind,
            Plus | Minus | Bang | Tilde | PlusPlus | MinusMinus
        ) {
            return self.postfixed();
        }
        self.advance();
        let operand = self.nested(Self::prefixed)?;
        match operator.kind {
            PlusPlus | MinusMinus => self.step(operator, operand, false),
            _ => self.unary(operator, operand),
        }
    }

    fn postfixed(&mut self) -> Checked<Value> {
        let mut value = self.primary()?;
        loop {
            value = match self.peek().kind {
                TokenKind::LBracket => {
                    let index = self.subscript()?;
                    self.index(value, index)?
                }
                TokenKind::Dot => match self.selector()? {
                    (name, true) => self.length(value, name.span)?,
                    (name, false) => self.dot(value, name)?,
                },
                TokenKind::PlusPlus | TokenKind::MinusMinus => {
                    let operator = self.advance();
                    self.step(operator, value, true)?
                }
                _ => return self.settle(value),
            };
        }
    }

    /// `[index]`.
    pub fn subscript(&mut self) -> Checked<Value> {
        self.expect(TokenKind::LBracket)?;
        let index = self.expression()?;
        self.expect(TokenKind::RBracket)?;
        Ok(index)
    }

    /// `.name`, or `.length()`, and whether it is the latter.
    pub fn selector(&mut self) -> Checked<(Token, bool)> {
        self.expect(TokenKind::Dot)?;
        let name = self.identifier()?;
        let is_length = self.sees(TokenKind::LParen) && self.text(name.name) == "length";
        if is_length {
            self.advance();
            self.expect(TokenKind::RParen)?;
        }
        Ok((name, is_length))
    }

    fn primary(&mut self) -> Checked<Value> {
        let token = self.peek();
        match token.kind {
            TokenKind::Number => {
                self.advance();
                self.number_literal(token)
            }
            TokenKind::LParen => {
                self.advance();
                let value = self.expression()?;
                self.expect(TokenKind::RParen)?;
                Ok(value)
            }
            TokenKind::Identifier if self.starts_type() => self.constructor(),
            TokenKind::Identifier if self.is_identifier(token) => {
                self.advance();
                if !self.sees(TokenKind::LParen) {
                    return self.name(token);
                }
                if let Some(value) = self.call_with_own_syntax(token)? {
                    return Ok(value);
                }
                let mut arguments = self.arguments()?;
                self.call(token, &mut arguments)
            }
            _ => self.keyword_expression(token),
        }
    }

    fn keyword_expression(&mut self, token: Token) -> Checked<Value> {
        let constant = match self.peek_word() {
            Some(Word::Keyword(Keyword::True)) => ConstId::TRUE,
            Some(Word::Keyword(Keyword::False)) => ConstId::FALSE,
            Some(Word::Keyword(Keyword::Standard(number))) => {
                let (ty, number) = (
                    self.special(Special::ColorStandard),
                    self.types.u32(number.into()),
                );
                self.types.composite(ty, &[number])
            }
            Some(Word::Mark(Marks::NON_UNIFORM)) => {
                self.advance();
                self.expect(TokenKind::LParen)?;
                let value = self.assignment()?;
                self.expect(TokenKind::RParen)?;
                return Ok(self.non_uniform(value));
            }
            _ => return self.expected("an expression"),
        };
        self.advance();
        Ok(self.constant(constant, token.span))
    }

    fn constructor(&mut self) -> Checked<Value> {
        let span = self.peek().span;
        let ty = self.type_without_definition()?;
        let mut arguments = self.arguments()?;
        self.construct(ty, &mut arguments, span)
    }

    fn name(&mut self, name: Token) -> Checked<Value> {
        match self.scopes.find(name.name) {
            Some(Symbol::Variable(id)) => self.variable(id, name.span),
            Some(Symbol::Member(block, index)) => {
                let block = self.variable(block, name.span)?;
                Ok(self.member_at(block, index))
            }
            Some(Symbol::Broken) => Err(Reported),
            Some(Symbol::Block) => self.fail(
                name.span,
                format!("`{}` names a block, not its instance", self.text(name.name)),
            ),
            Some(_) => self.fail(
                name.span,
                format!(
                    "`{}` is a function, and needs arguments",
                    self.text(name.name)
                ),
            ),
            None if self.text(name.name).starts_with("gl_") => self.builtin_name(name),
            None => self.undeclared(name),
        }
    }

    #[cold]
    pub fn undeclared<T>(&mut self, name: Token) -> Checked<T> {
        let text = self.text(name.name);
        if let Some(hint) = self.keyword_hint(name.name) {
            return self.fail(name.span, format!("`{text}` {hint}"));
        }
        let mut error =
            umber_base::Diagnostic::error(name.span, format!("`{text}` is not declared"))
                .with_code(umber_base::Code::UnknownName);
        let known = (1..self.names.count() as u32)
            .map(umber_base::Name)
            .filter(|&it| self.scopes.find(it).is_some());
        if let Some(closest) = umber_base::closest(
            text,
            known
                .map(|it| self.text(it))
                .chain(crate::builtins::names()),
        ) {
            error = error.with_help(format!("did you mean `{closest}`?"));
        }
        Err(self.diagnostics.report(error))
    }

    pub fn arguments(&mut self) -> Checked<Values> {
        self.expect(TokenKind::LParen)?;
        if self.ahead(1).kind == TokenKind::RParen
            && self.peek_word() == Some(Word::Type(TypeId::VOID))
        {
            self.advance();
        }
        let mut arguments = Values::new();
        if !self.eat(TokenKind::RParen) {
            arguments.push(self.assignment()?);
            self.more_arguments(&mut arguments)?;
        }
        Ok(arguments)
    }

    /// From after an argument to after the `)`.
    pub fn more_arguments(&mut self, arguments: &mut Values) -> Checked {
        while self.eat(TokenKind::Comma) {
            arguments.push(self.assignment()?);
        }
        if self.eat(TokenKind::RParen) {
            Ok(())
        } else {
            self.expected("`,` or `)`")
        }
    }

    /// A value for a variable of type `ty`. Its own type has the lengths that `ty` leaves open.
    pub fn initializer(&mut self, ty: TypeId) -> Checked<Value> {
        let span = self.peek().span;
        if !self.eat(TokenKind::LBrace) {
            let value = self.assignment()?;
            let ty = self.with_lengths_of(ty, value.ty);
            return self.convert(value, ty);
        }
        if self.eat(TokenKind::RBrace) {
            self.require(with(NULL_INITIALIZER), "`{}`", span)?;
            self.ensure(
                !self.is_unsized(ty) && !self.is_opaque(ty),
                span,
                "`{}` can't initialize this type",
            )?;
            return Ok(self.zero(ty, span));
        }
        self.require(HAS_420PACK, "an initializer in braces", span)?;
        let mut parts = Values::new();
        loop {
            let count = self.types.part_count(ty).map_or(0, |count| count as usize);
            if parts.len() == count && !matches!(self.types[ty], Type::RuntimeArray(_)) {
                return self.fail(
                    self.peek().span,
                    format!("`{}` has no part left for this value", self.show(ty)),
                );
            }
            let part = self.types.part(ty, parts.len() as u32);
            parts.push(self.nested(|this| this.initializer(part))?);
            if !self.eat(TokenKind::Comma) || self.sees(TokenKind::RBrace) {
                self.expect(TokenKind::RBrace)?;
                return self.aggregate(ty, &mut parts, span);
            }
        }
    }
}
