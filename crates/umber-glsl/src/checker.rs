//! The state of the one pass, and its place among the tokens.

use std::fmt::Display;

use umber_base::{
    Diagnostic, Diagnostics, IdVec, List, Name, NameMap, Names, Reported, Span, limits,
};
use umber_hir::{Module, StmtId, StmtKind};
use umber_pp::{Pragma, Preprocessed, Token, TokenKind, Version};
use umber_types::{FunctionId, Types};

use crate::Options;
use crate::builtins::Builtins;
use crate::declare::{Function, Pipeline, Uniforms};
use crate::features::Enabled;
use crate::parse::Flow;
use crate::scope::{Scopes, Variable, VariableId};
use crate::ty::Records;
use crate::words::{Keyword, Word};

pub type Checked<T = ()> = Result<T, Reported>;

pub struct Checker<'a> {
    pub tokens: &'a [Token],
    pub at: usize,
    /// Those that are not obeyed yet.
    pub pragmas: &'a [Pragma],
    pub names: &'a mut Names,
    pub types: &'a mut Types,
    pub diagnostics: &'a mut Diagnostics,
    pub options: Options,
    /// Those that the caller has set, the latest last.
    pub limits: &'a [crate::Limit],
    pub evaluator: &'a mut dyn umber_hir::Evaluate,
    pub version: Version,
    pub enabled: Enabled,
    /// Emptied by each `#extension`.
    pub words: NameMap<Option<Word>>,
    depth: u32,

    pub hir: Module,
    /// The statements of all open blocks, innermost last. The outermost initializes globals.
    pub open: Vec<StmtId>,
    pub scopes: Scopes,
    pub variables: IdVec<VariableId, Variable>,
    pub functions: IdVec<FunctionId, Function>,
    /// The one that was declared or defined last.
    pub last_function: Option<FunctionId>,
    pub records: Records,
    pub flow: Flow,
    pub pipeline: Pipeline,
    pub uniforms: Uniforms,
    pub builtins: Builtins,
}

impl<'a> Checker<'a> {
    pub fn new(
        source: &'a Preprocessed,
        names: &'a mut Names,
        types: &'a mut Types,
        diagnostics: &'a mut Diagnostics,
        options: Options,
        evaluator: &'a mut dyn umber_hir::Evaluate,
    ) -> Self {
        Self {
            tokens: &source.tokens,
            at: 0,
            pragmas: &source.pragmas,
            names,
            types,
            diagnostics,
            options,
            limits: &[],
            evaluator,
            version: source.version.unwrap_or_default(),
            enabled: Enabled::default(),
            words: NameMap::default(),
            depth: 0,
            hir: Module::default(),
            open: Vec::new(),
            scopes: Scopes::default(),
            variables: IdVec::default(),
            functions: IdVec::default(),
            last_function: None,
            records: Records::default(),
            flow: Flow::default(),
            pipeline: Pipeline::default(),
            uniforms: Uniforms::default(),
            builtins: Builtins::default(),
        }
    }

    #[inline]
    pub fn peek(&self) -> Token {
        self.tokens[self.at]
    }

    #[inline]
    pub fn ahead(&self, count: usize) -> Token {
        self.tokens[(self.at + count).min(self.tokens.len() - 1)]
    }

    #[inline]
    pub fn sees(&self, kind: TokenKind) -> bool {
        self.peek().kind == kind
    }

    #[inline]
    pub fn advance(&mut self) -> Token {
        let token = self.peek();
        self.at += usize::from(token.kind != TokenKind::End);
        token
    }

    #[inline]
    pub fn eat(&mut self, kind: TokenKind) -> bool {
        let is_there = self.sees(kind);
        self.at += usize::from(is_there);
        is_there
    }

    #[inline]
    pub fn expect(&mut self, kind: TokenKind) -> Checked {
        if self.eat(kind) {
            return Ok(());
        }
        self.expected(format_args!("`{}`", kind.spelling().unwrap_or_default()))
    }

    /// What the token is, if it is a word.
    #[inline]
    pub fn word_of(&mut self, token: Token) -> Option<Word> {
        (token.kind == TokenKind::Identifier).then(|| self.word(token.name))
    }

    #[inline]
    pub fn peek_word(&mut self) -> Option<Word> {
        self.word_of(self.peek())
    }

    pub fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let is_there = self.peek_word() == Some(Word::Keyword(keyword));
        self.at += usize::from(is_there);
        is_there
    }

    pub fn is_identifier(&mut self, token: Token) -> bool {
        matches!(
            self.word_of(token),
            Some(Word::Identifier | Word::VulkanType(_))
        )
    }

    pub fn identifier(&mut self) -> Checked<Token> {
        if self.is_identifier(self.peek()) {
            return Ok(self.advance());
        }
        self.expected("a name")
    }

    pub fn text(&self, name: Name) -> &str {
        &self.names[name]
    }

    #[cold]
    pub fn expected<T>(&mut self, what: impl Display) -> Checked<T> {
        let token = self.peek();
        let word = self.word_of(token);
        let text = token.text(self.names);
        let hint = word.and_then(|_| self.keyword_hint(token.name));
        let message = match (word, hint) {
            (Some(Word::Reserved), Some(hint)) => {
                format!("`{text}` is reserved, and to use it {hint}")
            }
            (Some(Word::Reserved), None) => format!("`{text}` is a reserved word"),
            _ if token.kind == TokenKind::End => {
                format!("expected {what}, found the end of the file")
            }
            _ => format!("expected {what}, found `{text}`"),
        };
        self.fail_as(umber_base::Code::Syntax, token.span, message)
    }

    #[cold]
    pub fn fail_as<T>(
        &mut self,
        code: umber_base::Code,
        span: Span,
        message: String,
    ) -> Checked<T> {
        Err(self.diagnostics.coded(code, span, message))
    }

    #[cold]
    pub fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Checked<T> {
        Err(self.diagnostics.error(span, message))
    }

    #[cold]
    pub fn fail_with_note<T>(
        &mut self,
        span: Span,
        message: String,
        other: Span,
        note: &str,
    ) -> Checked<T> {
        Err(self
            .diagnostics
            .report(Diagnostic::error(span, message).with_note(other, note)))
    }

    #[cold]
    pub fn lacks<T>(&mut self, span: Span, what: impl Display) -> Checked<T> {
        Err(self.diagnostics.unsupported(span, what))
    }

    /// Fails with the message unless the rule holds.
    #[inline]
    pub fn ensure(&mut self, rule: bool, span: Span, message: impl Display) -> Checked {
        if rule {
            Ok(())
        } else {
            self.fail(span, message.to_string())
        }
    }

    /// Parses something that may nest without bound.
    #[inline]
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.depth == limits::NESTING_DEPTH {
            let message = format!("this nests past the limit of {}", limits::NESTING_DEPTH);
            return self.fail_as(umber_base::Code::Limit, self.peek().span, message);
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Goes past the statement or declaration that began at `start` and has an error.
    #[cold]
    pub fn recover(&mut self, start: usize) {
        if self.diagnostics.error_count() > limits::ERRORS {
            self.at = self.tokens.len() - 1;
            return;
        }
        let (mut braces, mut parentheses) = (0u32, 0u32);
        self.at = start;
        let is_loop = self.peek_word() == Some(Word::Keyword(Keyword::For));
        loop {
            let token = self.advance();
            match token.kind {
                TokenKind::End => return,
                TokenKind::LParen => parentheses += 1,
                TokenKind::RParen => parentheses = parentheses.saturating_sub(1),
                TokenKind::LBrace => (braces, parentheses) = (braces + 1, 0),
                TokenKind::RBrace if braces == 0 => {
                    self.at = (self.at - 1).max(start + 1);
                    return;
                }
                TokenKind::RBrace => braces -= 1,
                _ => {}
            }
            let declares_more = self.sees(TokenKind::Semicolon)
                || self.sees(TokenKind::Identifier)
                    && matches!(
                        self.ahead(1).kind,
                        TokenKind::Semicolon | TokenKind::LBracket
                    );
            let ends = match token.kind {
                TokenKind::Semicolon => !is_loop || parentheses == 0,
                TokenKind::RBrace => !declares_more,
                _ => false,
            };
            if ends && braces == 0 && !self.eat_keyword(Keyword::Else) {
                return;
            }
        }
    }

    /// Adds a statement to the innermost open block.
    pub fn emit(&mut self, kind: StmtKind, span: Span) {
        let statement = self.hir.stmt(kind, span);
        self.open.push(statement);
    }

    /// Takes the statements that were emitted since `open` had this length.
    pub fn close(&mut self, mark: usize) -> List<StmtId> {
        self.hir.stmt_lists.extend(self.open.drain(mark..))
    }
}
