//! Statements.

use smallvec::SmallVec;
use umber_base::{List, Span};
use umber_pp::TokenKind::*;

use super::annotation::Attributes;
use super::decl::Context;
use super::words::Word;
use super::{Parse, Parser};
use crate::ast::{ExprId, ExprKind, Stmt, StmtId, StmtKind};

impl Parser<'_> {
    pub(super) fn statement(&mut self) -> Parse<StmtId> {
        let mut attributes = Attributes::new();
        self.attributes(&mut attributes)?;
        let span = self.token.span;
        if self.at_declaration() {
            let declaration = self.declaration(Context::Block, attributes)?;
            return Ok(self.plain_stmt(StmtKind::Decl(declaration), span));
        }
        let attributes = self.ast.list(&attributes);
        let kind = self.nested(Self::statement_kind)?;
        Ok(self.ast.stmts.push(Stmt {
            kind,
            attributes,
            span,
        }))
    }

    fn plain_stmt(&mut self, kind: StmtKind, span: Span) -> StmtId {
        let attributes = List::EMPTY;
        self.ast.stmts.push(Stmt {
            kind,
            attributes,
            span,
        })
    }

    fn at_declaration(&mut self) -> bool {
        match self.word {
            Word::Plain | Word::Primitive | Word::SoftModifier(_) => match self.peek(1) {
                Identifier => true,
                Less | ColonColon => self.path_precedes_name(),
                LParen => self.at_static_assert(),
                Star | Amp => self.word == Word::Primitive,
                _ => false,
            },
            Word::Using | Word::Template => true,
            Word::None => self.at(ColonColon) && self.path_precedes_name(),
            _ => self.is_type_keyword(self.position),
        }
    }

    fn path_precedes_name(&mut self) -> bool {
        let scanned = self.scan_path(self.position);
        scanned.is_some_and(|(end, _)| self.kind_at(end) == Identifier)
    }

    fn statement_kind(&mut self) -> Parse<StmtKind> {
        let kind = match self.word {
            Word::If => return self.scoped(Self::if_chain),
            Word::For => return self.for_loop(),
            Word::While => return self.scoped(Self::while_loop),
            Word::Switch => return self.scoped(Self::switch),
            Word::Case | Word::Default => return self.label(),
            Word::Do => self.do_loop()?,
            Word::Break => self.keyword_statement(StmtKind::Break),
            Word::Continue => self.keyword_statement(StmtKind::Continue),
            Word::Discard => self.keyword_statement(StmtKind::Discard),
            Word::Return => {
                self.advance();
                StmtKind::Return(self.expression_before(Semicolon)?)
            }
            _ if self.at(LBrace) => return self.block().map(StmtKind::Block),
            _ if self.at(Semicolon) => StmtKind::Empty,
            _ => StmtKind::Expr(self.expression()?),
        };
        self.end_of_statement()?;
        Ok(kind)
    }

    /// Takes a `;`. Where it was plainly forgotten, what follows is still parsed.
    pub(super) fn end_of_statement(&mut self) -> Parse<()> {
        let result = self.expect(Semicolon);
        let starts_anew = self.at(RBrace)
            || !matches!(self.word, Word::None | Word::Plain | Word::Reserved)
            || self.word == Word::Plain && self.peek(1) == Identifier;
        if starts_anew { Ok(()) } else { result }
    }

    fn keyword_statement(&mut self, kind: StmtKind) -> StmtKind {
        self.advance();
        kind
    }

    fn expression_before(&mut self, end: umber_pp::TokenKind) -> Parse<Option<ExprId>> {
        if self.at(end) {
            Ok(None)
        } else {
            self.expression().map(Some)
        }
    }

    fn block(&mut self) -> Parse<List<StmtId>> {
        self.advance();
        let scope = self.words.open_scope();
        let mut statements = SmallVec::<[StmtId; 16]>::new();
        while !self.at(RBrace) && !self.at(End) {
            let (start, span) = (self.position, self.token.span);
            statements.push(self.statement().unwrap_or_else(|_| {
                self.recover(start);
                self.plain_stmt(StmtKind::Error, span)
            }));
        }
        self.words.close_scope(scope);
        self.expect(RBrace)?;
        Ok(self.ast.list(&statements))
    }

    fn condition(&mut self) -> Parse<ExprId> {
        if !self.at_declaration() {
            return self.expression();
        }
        let span = self.token.span;
        let declaration = self.condition_declaration()?;
        Ok(self.node(ExprKind::Declare(declaration), span))
    }

    /// `keyword (condition)`.
    fn head(&mut self) -> Parse<ExprId> {
        self.advance();
        self.expect(LParen)?;
        let condition = self.condition()?;
        self.expect(RParen)?;
        Ok(condition)
    }

    fn if_chain(&mut self) -> Parse<StmtKind> {
        let mut arms = SmallVec::<[(Span, ExprId, StmtId); 2]>::new();
        let mut otherwise = loop {
            self.grow(1)?;
            arms.push((self.token.span, self.head()?, self.scoped(Self::statement)?));
            if !self.eat_word(Word::Else) {
                break None;
            }
            if self.word != Word::If {
                break Some(self.statement()?);
            }
        };
        for &(span, condition, then) in arms[1..].iter().rev() {
            otherwise = Some(self.plain_stmt(StmtKind::If(condition, then, otherwise), span));
        }
        Ok(StmtKind::If(arms[0].1, arms[0].2, otherwise))
    }

    fn while_loop(&mut self) -> Parse<StmtKind> {
        Ok(StmtKind::While(self.head()?, self.statement()?))
    }

    fn do_loop(&mut self) -> Parse<StmtKind> {
        self.advance();
        let body = self.scoped(Self::statement)?;
        if !self.eat_word(Word::While) {
            return Err(self.expected("`while`"));
        }
        Ok(StmtKind::DoWhile(body, self.parenthesized()?))
    }

    fn for_loop(&mut self) -> Parse<StmtKind> {
        self.advance();
        self.expect(LParen)?;
        self.scoped(|parser| {
            let init = if parser.at_declaration() {
                parser.statement()?
            } else {
                let span = parser.token.span;
                let init = parser.expression_before(Semicolon)?;
                parser.expect(Semicolon)?;
                parser.plain_stmt(init.map_or(StmtKind::Empty, StmtKind::Expr), span)
            };
            let condition = if parser.at(Semicolon) {
                None
            } else {
                Some(parser.condition()?)
            };
            parser.expect(Semicolon)?;
            let step = parser.expression_before(RParen)?;
            parser.expect(RParen)?;
            let body = parser.statement()?;
            Ok(StmtKind::For {
                init,
                condition,
                step,
                body,
            })
        })
    }

    fn switch(&mut self) -> Parse<StmtKind> {
        let selector = self.head()?;
        if self.at(LBrace) {
            return Ok(StmtKind::Switch(selector, self.block()?));
        }
        let mut statements = SmallVec::<[StmtId; 4]>::new();
        while matches!(self.word, Word::Case | Word::Default) {
            statements.push(self.statement()?);
        }
        statements.push(self.statement()?);
        Ok(StmtKind::Switch(selector, self.ast.list(&statements)))
    }

    fn label(&mut self) -> Parse<StmtKind> {
        let is_case = self.word == Word::Case;
        self.advance();
        let kind = if is_case {
            StmtKind::Case(self.conditional()?)
        } else {
            StmtKind::Default
        };
        self.expect(Colon)?;
        Ok(kind)
    }
}
