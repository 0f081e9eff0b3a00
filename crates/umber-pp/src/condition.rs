//! The arithmetic of `#if`: 64 bits, signed or unsigned by the rules of C.

use std::ops::Range;

use umber_base::{Code, Names, Span, limits};

use crate::preprocessor::Preprocessor;
use crate::{Token, TokenKind, Version};

impl Preprocessor<'_> {
    /// A condition with an error in it is false.
    pub(crate) fn condition(&mut self, operands: Range<usize>) -> bool {
        self.push_line(operands);
        let start = self.scratch.len();
        let expanded = self.expand_condition();
        let mut evaluator = self.evaluator(&self.scratch[start..]);
        let result = expanded.and_then(|()| evaluator.whole());
        let code = evaluator.code;
        self.scratch.truncate(start);
        result.unwrap_or_else(|(span, message)| {
            self.error_as(code, span, message);
            false
        })
    }

    fn evaluator<'a>(&'a self, tokens: &'a [Token]) -> Evaluator<'a> {
        Evaluator {
            tokens,
            names: self.names,
            version: self.output.version,
            depth: 0,
            code: Code::Preprocessor,
        }
    }

    /// The values of the expressions that follow one another up to an `End`.
    pub(crate) fn evaluate_each(&self, tokens: &[Token]) -> Result<Vec<u64>, Fault> {
        let (mut evaluator, mut values) = (self.evaluator(tokens), Vec::new());
        while evaluator.tokens[0].kind != TokenKind::End {
            values.push(evaluator.binary(CONDITIONAL, true)?.bits);
        }
        Ok(values)
    }

    /// Moves the pushed line to `scratch`, with its macros and each `defined` replaced.
    fn expand_condition(&mut self) -> Result<(), Fault> {
        loop {
            let mut token = self.next_expanded_until(Self::is_defined_operator);
            if self.is_defined_operator(token) {
                let value = self.defined().map_err(|wrong| {
                    self.skip_line(wrong);
                    let message = "`defined` takes a name, with or without parentheses";
                    (wrong.span, message.to_owned())
                })?;
                token = self.made_token(TokenKind::Number, if value { "1" } else { "0" }, token);
            }
            self.scratch.push(token);
            if token.kind == TokenKind::End {
                return Ok(());
            }
        }
    }

    /// GLSL lets a macro be called `defined`, but here the word is still the operator.
    fn is_defined_operator(&self, token: Token) -> bool {
        self.text(token.name) == "defined"
    }

    /// The error is the token that doesn't fit.
    fn defined(&mut self) -> Result<bool, Token> {
        let expect = |token: Token, kind| {
            if token.kind == kind {
                Ok(token)
            } else {
                Err(token)
            }
        };
        let is_parenthesized = self.eat_open_parenthesis();
        let name = expect(self.next_raw(), TokenKind::Identifier)?;
        if is_parenthesized {
            expect(self.next_raw(), TokenKind::RParen)?;
        }
        Ok(self.macros.find(name.name).is_some())
    }
}

type Fault = (Span, String);

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    is_unsigned: bool,
}

impl Value {
    fn is_true(self) -> bool {
        self.bits != 0
    }

    fn wide(self, as_unsigned: bool) -> i128 {
        match as_unsigned {
            true => self.bits.into(),
            false => (self.bits as i64).into(),
        }
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self {
            bits: value.into(),
            is_unsigned: false,
        }
    }
}

/// In each method, `live` is false inside an operand whose value can't matter.
struct Evaluator<'a> {
    /// What is left; the last is `End`.
    tokens: &'a [Token],
    names: &'a Names,
    /// Of GLSL, if this is that dialect.
    version: Option<Version>,
    depth: u32,
    /// Of its fault.
    code: Code,
}

const CONDITIONAL: u8 = 2;

fn precedence(kind: TokenKind) -> Option<u8> {
    use TokenKind::*;
    Some(match kind {
        Comma => 1,
        Question => CONDITIONAL,
        PipePipe => 3,
        AmpAmp => 4,
        Pipe => 5,
        Caret => 6,
        Amp => 7,
        EqEq | BangEq => 8,
        Less | Greater | LessEq | GreaterEq => 9,
        Shl | Shr => 10,
        Plus | Minus => 11,
        Star | Slash | Percent => 12,
        _ => return None,
    })
}

impl Evaluator<'_> {
    fn whole(&mut self) -> Result<bool, Fault> {
        let value = self.binary(CONDITIONAL, true)?;
        self.expect(TokenKind::End, "an operator")?;
        Ok(value.is_true())
    }

    fn next(&mut self) -> Token {
        let token = self.tokens[0];
        if token.kind != TokenKind::End {
            self.tokens = &self.tokens[1..];
        }
        token
    }

    fn expect(&mut self, kind: TokenKind, what: &str) -> Result<(), Fault> {
        match self.next() {
            token if token.kind == kind => Ok(()),
            token => Err(self.unexpected(token, what)),
        }
    }

    fn unexpected(&self, token: Token, what: &str) -> Fault {
        let found = match token.kind {
            TokenKind::End => "the end of the line".into(),
            TokenKind::Unknown => crate::stray::describe(token.text(self.names)),
            _ => format!("`{}`", token.text(self.names)),
        };
        (
            token.span,
            format!("expected {what} in this condition, found {found}"),
        )
    }

    /// Evaluates an operand that may nest without bound.
    fn nested(&mut self, lowest: u8, live: bool) -> Result<Value, Fault> {
        let limit = limits::NESTING_DEPTH;
        if self.depth == limit {
            self.code = Code::Limit;
            let message = format!("this condition nests past the limit of {limit}");
            return Err((self.tokens[0].span, message));
        }
        self.depth += 1;
        let value = self.binary(lowest, live);
        self.depth -= 1;
        value
    }

    fn binary(&mut self, lowest: u8, live: bool) -> Result<Value, Fault> {
        let mut left = self.unary(live)?;
        while let Some(level) = precedence(self.tokens[0].kind).filter(|&level| level >= lowest) {
            let operator = self.next();
            let right_is_live = match operator.kind {
                TokenKind::Question => {
                    left = self.conditional(left.is_true(), live)?;
                    continue;
                }
                TokenKind::AmpAmp => live && left.is_true(),
                TokenKind::PipePipe => live && !left.is_true(),
                _ => live,
            };
            let right = self.nested(level + 1, right_is_live)?;
            let divides = matches!(operator.kind, TokenKind::Slash | TokenKind::Percent);
            if live && divides && !right.is_true() {
                return Err((operator.span, "this condition divides by zero".into()));
            }
            left = apply(operator.kind, left, right);
        }
        Ok(left)
    }

    fn conditional(&mut self, condition: bool, live: bool) -> Result<Value, Fault> {
        let yes = self.nested(0, live && condition)?;
        self.expect(TokenKind::Colon, "`:`")?;
        let no = self.nested(CONDITIONAL, live && !condition)?;
        Ok(Value {
            bits: if condition { yes.bits } else { no.bits },
            is_unsigned: yes.is_unsigned || no.is_unsigned,
        })
    }

    fn unary(&mut self, live: bool) -> Result<Value, Fault> {
        let token = self.next();
        let text = token.text(self.names);
        let invalid = || {
            (
                token.span,
                format!("a condition takes integers of 64 bits, not `{text}`"),
            )
        };
        match token.kind {
            TokenKind::Number => integer(text).ok_or_else(invalid),
            TokenKind::Character => character(text).ok_or_else(invalid),
            TokenKind::Identifier if self.tokens[0].kind == TokenKind::LParen => Err((
                token.span,
                format!("`{text}` is no macro that takes arguments"),
            )),
            TokenKind::Identifier if live && self.version.is_some_and(Version::is_es) => {
                let message = format!("`{text}` is no macro, and GLSL ES doesn't read it as 0");
                Err((token.span, message))
            }
            TokenKind::Identifier => Ok((text == "true" && self.version.is_none()).into()),
            TokenKind::LParen => {
                let value = self.nested(0, live)?;
                self.expect(TokenKind::RParen, "`)`").map(|()| value)
            }
            TokenKind::Plus | TokenKind::Minus | TokenKind::Tilde | TokenKind::Bang => {
                let value = self.nested(u8::MAX, live)?;
                let bits = match token.kind {
                    TokenKind::Bang => return Ok((!value.is_true()).into()),
                    TokenKind::Minus => value.bits.wrapping_neg(),
                    TokenKind::Tilde => !value.bits,
                    _ => value.bits,
                };
                Ok(Value { bits, ..value })
            }
            _ => Err(self.unexpected(token, "a value")),
        }
    }
}

fn apply(operator: TokenKind, left: Value, right: Value) -> Value {
    use TokenKind::*;
    let is_unsigned = left.is_unsigned || right.is_unsigned && !matches!(operator, Shl | Shr);
    let (a, b) = (left.wide(is_unsigned), right.wide(is_unsigned));
    let shift = right.bits.min(63);
    let result = match operator {
        PipePipe => return (a != 0 || b != 0).into(),
        AmpAmp => return (a != 0 && b != 0).into(),
        EqEq => return (a == b).into(),
        BangEq => return (a != b).into(),
        Less => return (a < b).into(),
        Greater => return (a > b).into(),
        LessEq => return (a <= b).into(),
        GreaterEq => return (a >= b).into(),
        Pipe => a | b,
        Caret => a ^ b,
        Amp => a & b,
        Shl if right.bits > shift => 0,
        Shl => a << shift,
        Shr => a >> shift,
        Plus => a + b,
        Minus => a - b,
        Star => a.wrapping_mul(b),
        Slash => a.checked_div(b).unwrap_or(0),
        Percent => a.checked_rem(b).unwrap_or(0),
        _ => return right,
    };
    let bits = result as u64;
    Value { bits, is_unsigned }
}

fn integer(text: &str) -> Option<Value> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let suffix = &text[digits.len()..];
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', ..] => (8, digits),
        _ => (10, digits),
    };
    let bits = u64::from_str_radix(digits, radix).ok()?;
    let is_unsigned = suffix.contains(['u', 'U']) || bits > i64::MAX as u64;
    Some(Value { bits, is_unsigned })
}

fn character(literal: &str) -> Option<Value> {
    let text = &literal[1..literal.len() - 1];
    let byte = match text.as_bytes() {
        [byte] | [b'\\', byte @ (b'\\' | b'\'' | b'"' | b'?')] => *byte,
        [b'\\', b'x', ..] => u8::from_str_radix(&text[2..], 16).ok()?,
        [b'\\', b'0'..=b'7', ..] => u8::from_str_radix(&text[1..], 8).ok()?,
        // These escapes stand for the codes from 7 on.
        [b'\\', letter] => 7 + b"abtnvfr".iter().position(|known| known == letter)? as u8,
        _ => return None,
    };
    Some(Value {
        bits: byte as i8 as u64,
        is_unsigned: false,
    })
}
