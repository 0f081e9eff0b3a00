//! Expressions, by precedence climbing.

use smallvec::SmallVec;
use umber_base::{List, Span};
use umber_pp::TokenKind::{self, *};

use super::annotation::Attributes;
use super::path::Position;
use super::words::{Meaning, Word};
use super::{Parse, Parser};
use crate::ast::{BinaryOp, Expr, ExprId, ExprKind, TypeOrExpr, UnaryOp};
use crate::options::Version;

/// The operator, and how tightly it binds.
fn binary_operator(kind: TokenKind) -> Option<(BinaryOp, u8)> {
    Some(match kind {
        PipePipe => (BinaryOp::Or, 1),
        AmpAmp => (BinaryOp::And, 2),
        Pipe => (BinaryOp::BitOr, 3),
        Caret => (BinaryOp::BitXor, 4),
        Amp => (BinaryOp::BitAnd, 5),
        EqEq => (BinaryOp::Eq, 6),
        BangEq => (BinaryOp::NotEq, 6),
        Less => (BinaryOp::Less, 7),
        Greater => (BinaryOp::Greater, 7),
        LessEq => (BinaryOp::LessEq, 7),
        GreaterEq => (BinaryOp::GreaterEq, 7),
        Shl => (BinaryOp::Shl, 8),
        Shr => (BinaryOp::Shr, 8),
        Plus => (BinaryOp::Add, 9),
        Minus => (BinaryOp::Sub, 9),
        Star => (BinaryOp::Mul, 10),
        Slash => (BinaryOp::Div, 10),
        Percent => (BinaryOp::Rem, 10),
        _ => return None,
    })
}

fn assignment_operator(kind: TokenKind) -> Option<Option<BinaryOp>> {
    Some(Some(match kind {
        Eq => return Some(None),
        PlusEq => BinaryOp::Add,
        MinusEq => BinaryOp::Sub,
        StarEq => BinaryOp::Mul,
        SlashEq => BinaryOp::Div,
        PercentEq => BinaryOp::Rem,
        AmpEq => BinaryOp::BitAnd,
        PipeEq => BinaryOp::BitOr,
        CaretEq => BinaryOp::BitXor,
        ShlEq => BinaryOp::Shl,
        ShrEq => BinaryOp::Shr,
        _ => return None,
    }))
}

impl Parser<'_> {
    #[inline]
    pub(super) fn node(&mut self, kind: ExprKind, span: Span) -> ExprId {
        self.ast.exprs.push(Expr { kind, span })
    }

    pub(super) fn expression(&mut self) -> Parse<ExprId> {
        let height = self.height;
        let mut left = self.assignment()?;
        while self.at(Comma) {
            self.grow(1)?;
            let span = self.advance();
            let right = self.assignment()?;
            left = self.node(ExprKind::Comma(left, right), span);
        }
        self.height = height;
        Ok(left)
    }

    /// Inside brackets, where `>` is an operator again.
    fn bracketed<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        let outer = std::mem::take(&mut self.in_template_args);
        let result = self.nested(parse);
        self.in_template_args = outer;
        result
    }

    /// An expression between brackets that the caller reads.
    pub(super) fn enclosed(&mut self) -> Parse<ExprId> {
        self.bracketed(Self::expression)
    }

    pub(super) fn parenthesized(&mut self) -> Parse<ExprId> {
        self.expect(LParen)?;
        let inner = self.enclosed()?;
        self.expect(RParen)?;
        Ok(inner)
    }

    pub(super) fn initializer(&mut self) -> Parse<ExprId> {
        if !self.at(LBrace) {
            return self.assignment();
        }
        let span = self.advance();
        let mut items = SmallVec::<[ExprId; 16]>::new();
        while !self.at(RBrace) {
            items.push(self.nested(Self::initializer)?);
            if !self.eat(Comma) {
                break;
            }
        }
        self.expect(RBrace)?;
        let items = self.ast.list(&items);
        Ok(self.node(ExprKind::List(items), span))
    }

    /// Half of all expressions are one token, which need not go down through each level.
    #[inline]
    fn lone_operand(&mut self) -> Option<Parse<ExprId>> {
        if self.word == Word::Plain {
            let (name, span) = (self.token.name, self.advance());
            return Some(Ok(self.node(ExprKind::Name(name), span)));
        }
        self.at(Number).then(|| self.number())
    }

    fn assignment(&mut self) -> Parse<ExprId> {
        if matches!(self.peek(1), Comma | RParen | RBracket | Semicolon)
            && let Some(operand) = self.lone_operand()
        {
            return operand;
        }
        let target = self.conditional()?;
        let Some(op) = assignment_operator(self.token.kind) else {
            return Ok(target);
        };
        let span = self.advance();
        let value = self.nested(Self::assignment)?;
        Ok(self.node(ExprKind::Assign(op, target, value), span))
    }

    #[inline(always)]
    pub(super) fn conditional(&mut self) -> Parse<ExprId> {
        let first = self.binary(0)?;
        match self.at(Question) {
            true => self.arms(first),
            false => Ok(first),
        }
    }

    fn arms(&mut self, condition: ExprId) -> Parse<ExprId> {
        let span = self.advance();
        let then = self.nested(Self::expression)?;
        self.expect(Colon)?;
        let otherwise = self.nested(Self::assignment)?;
        Ok(self.node(ExprKind::Conditional(condition, then, otherwise), span))
    }

    fn binary(&mut self, weakest: u8) -> Parse<ExprId> {
        let height = self.height;
        let mut left = self.unary()?;
        while let Some((op, strength)) = binary_operator(self.token.kind) {
            let closes = self.in_template_args && matches!(op, BinaryOp::Greater | BinaryOp::Shr);
            if strength < weakest || closes {
                break;
            }
            self.grow(1)?;
            let span = self.advance();
            let right = self.binary(strength + 1)?;
            left = self.node(ExprKind::Binary(op, left, right), span);
        }
        self.height = height;
        Ok(left)
    }

    fn unary(&mut self) -> Parse<ExprId> {
        let kind = self.token.kind;
        let op = match kind {
            Plus => UnaryOp::Plus,
            Minus => UnaryOp::Negate,
            Bang => UnaryOp::Not,
            Tilde => UnaryOp::Complement,
            PlusPlus => UnaryOp::PreIncrement,
            MinusMinus => UnaryOp::PreDecrement,
            Star | Amp => return Err(self.error(self.token.span, "HLSL has no pointers")),
            LParen if self.at_cast() => return self.nested(Self::cast),
            _ if self.word == Word::SizeOf => return self.nested(Self::size_of),
            _ => return self.postfix(),
        };
        let span = self.advance();
        let operand = self.nested(Self::unary)?;
        Ok(self.node(ExprKind::Unary(op, operand), span))
    }

    fn at_cast(&mut self) -> bool {
        let start = self.position + 1;
        if self.is_type_keyword(start) {
            let ends = [RParen, LParen];
            let end = self.tokens[start..]
                .iter()
                .find(|token| ends.contains(&token.kind));
            return self.word_at(start) == Word::Decltype
                || end.is_some_and(|end| end.kind == RParen);
        }
        let Some((end, meaning)) = self.scan_path(start) else {
            return false;
        };
        let is_type = meaning.contains(Meaning::TYPE) && !meaning.contains(Meaning::VALUE);
        match (self.kind_at(end), self.kind_at(end + 1)) {
            (RParen, Identifier | Number | Character | Bang | Tilde) => true,
            (RParen, LParen) => meaning.contains(Meaning::TYPE) || meaning.is_empty(),
            (RParen | LBracket | Identifier | Star, _) => is_type,
            _ => false,
        }
    }

    fn cast(&mut self) -> Parse<ExprId> {
        let span = self.advance();
        let ty = self.type_name()?;
        self.expect(RParen)?;
        let operand = self.unary()?;
        Ok(self.node(ExprKind::Cast(ty, operand), span))
    }

    fn size_of(&mut self) -> Parse<ExprId> {
        let span = self.advance();
        let open = self.position;
        let operand = if self.eat(LParen) && self.at_type_before(&[RParen]) {
            let ty = self.type_name()?;
            self.expect(RParen)?;
            TypeOrExpr::Type(ty)
        } else {
            self.seek(open);
            TypeOrExpr::Expr(self.unary()?)
        };
        Ok(self.node(ExprKind::SizeOf(operand), span))
    }

    fn postfix(&mut self) -> Parse<ExprId> {
        let height = self.height;
        let mut base = self.primary()?;
        loop {
            let mut span = self.token.span;
            let kind = match self.token.kind {
                LParen => {
                    span = self.ast[base].span;
                    ExprKind::Call(base, self.arguments()?)
                }
                LBracket => {
                    self.advance();
                    let index = self.enclosed()?;
                    self.expect(RBracket)?;
                    ExprKind::Index(base, index)
                }
                Dot => {
                    self.advance();
                    span = self.token.span;
                    self.member(base)?
                }
                PlusPlus | MinusMinus => {
                    let increments = self.at(PlusPlus);
                    self.advance();
                    let op = if increments {
                        UnaryOp::PostIncrement
                    } else {
                        UnaryOp::PostDecrement
                    };
                    ExprKind::Unary(op, base)
                }
                Arrow => return Err(self.error(span, "HLSL has no pointers: use `.`")),
                _ => break,
            };
            self.grow(super::LINKS_PER_LEVEL / 2)?;
            base = self.node(kind, span);
        }
        self.height = height;
        Ok(base)
    }

    fn member(&mut self, base: ExprId) -> Parse<ExprKind> {
        if self.word.is_name() && !matches!(self.peek(1), Less | ColonColon) {
            return Ok(ExprKind::Member(base, self.identifier()?.name));
        }
        let path = self.path(Position::Member)?;
        Ok(match path.is_qualified() || path.last.args.is_some() {
            true => ExprKind::MemberPath(base, self.ast.paths.push(path)),
            false => ExprKind::Member(base, path.last.ident.name),
        })
    }

    /// `(a, b)`.
    pub(super) fn arguments(&mut self) -> Parse<List<ExprId>> {
        self.expect(LParen)?;
        let mut args = SmallVec::<[ExprId; 8]>::new();
        if !self.at(RParen) {
            loop {
                args.push(self.bracketed(Self::assignment)?);
                if !self.eat(Comma) {
                    break;
                }
            }
        }
        self.expect(RParen)?;
        Ok(self.ast.list(&args))
    }

    fn primary(&mut self) -> Parse<ExprId> {
        let span = self.token.span;
        let kind = match self.word {
            Word::Plain | Word::Primitive | Word::SoftModifier(_) | Word::Operator => {
                self.name()?
            }
            Word::True | Word::False | Word::This => {
                let word = self.word;
                self.advance();
                if word == Word::This {
                    ExprKind::This
                } else {
                    ExprKind::Bool(word == Word::True)
                }
            }
            Word::Modifier(_) | Word::Typename | Word::Decltype => {
                if self.word == Word::Typename {
                    self.require_version(Version::V2021, "`typename`");
                }
                let ty = self.nested(|parser| parser.specifiers(&mut Attributes::new()))?;
                ExprKind::Construct(ty, self.arguments()?)
            }
            _ => match self.token.kind {
                Number => return self.number(),
                Character => self.character()?,
                String => self.string()?,
                LParen => return self.parenthesized(),
                ColonColon => self.name()?,
                _ => return Err(self.expected("an expression")),
            },
        };
        Ok(self.node(kind, span))
    }

    #[inline]
    fn name(&mut self) -> Parse<ExprKind> {
        let name = self.token.name;
        let is_plain = !matches!(self.word, Word::None | Word::Operator);
        if is_plain && !matches!(self.peek(1), Less | ColonColon) {
            self.advance();
            return Ok(ExprKind::Name(name));
        }
        let path = self.path(Position::Expression)?;
        Ok(match path.is_qualified() || path.last.args.is_some() {
            true => ExprKind::Path(self.ast.paths.push(path)),
            false => ExprKind::Name(path.last.ident.name),
        })
    }
}
