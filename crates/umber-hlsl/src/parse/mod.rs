//! Tokens to a syntax tree, by recursive descent with look-ahead and no backtracking.
//!
//! A fault is reported once; the parser then skips to the end of that statement or declaration.
//! The height of the tree is bounded, so that later phases can recurse over it.

mod annotation;
mod decl;
mod expr;
mod literal;
mod path;
mod record;
mod stmt;
mod types;
mod words;

use umber_base::{Diagnostics, NameMap, Names, Reported, Span, limits};
use umber_pp::{Token, TokenKind};

use crate::ast::{Ast, ExprId, Ident};
use crate::options::Version;
pub use literal::unescape;
use words::{Word, Words};

type Parse<T> = Result<T, Reported>;

/// Links in a chain such as `a + b + c` or `else if` that count as one level of nesting.
const LINKS_PER_LEVEL: u32 = 16;

/// What the parser keeps from one part of a source to the next.
#[derive(Clone, Default)]
pub struct Parsed {
    pub ast: Ast,
    words: Words,
    numbers: NameMap<Option<ExprId>>,
}

/// `tokens` ends with [`TokenKind::End`]. `packings` is what [`crate::packings`] gives.
pub fn parse(
    earlier: Parsed,
    tokens: &[Token],
    packings: &[(u32, bool)],
    version: Version,
    names: &mut Names,
    diagnostics: &mut Diagnostics,
) -> Parsed {
    let mut parser = Parser {
        tokens,
        packings,
        version,
        names,
        diagnostics,
        ast: earlier.ast,
        words: earlier.words,
        numbers: earlier.numbers,
        position: 0,
        token: tokens[0],
        word: Word::None,
        height: 0,
        in_template_args: false,
        in_template_head: false,
        method_bodies: Vec::new(),
    };
    parser.ast.top_level.clear();
    // The largest table would otherwise be copied each time that it doubles.
    parser.ast.exprs.reserve(tokens.len() / 2);
    parser.seek(0);
    parser.translation_unit();
    Parsed {
        ast: parser.ast,
        words: parser.words,
        numbers: parser.numbers,
    }
}

struct Parser<'a> {
    tokens: &'a [Token],
    packings: &'a [(u32, bool)],
    version: Version,
    names: &'a mut Names,
    diagnostics: &'a mut Diagnostics,
    ast: Ast,
    words: Words,
    /// A node for each spelling of a number that has been read.
    numbers: NameMap<Option<ExprId>>,
    position: usize,
    /// The token at `position`, or what is left of a `>>` whose first half closed a template.
    token: Token,
    word: Word,
    /// Of the tree above the node being parsed, in links.
    height: u32,
    /// Whether `>` ends the expression.
    in_template_args: bool,
    /// Whether what is declared next is a template, whose own body may name it.
    in_template_head: bool,
    method_bodies: Vec<record::MethodBody>,
}

impl Parser<'_> {
    #[inline(never)]
    fn seek(&mut self, position: usize) {
        self.position = position.min(self.tokens.len() - 1);
        self.token = self.tokens[self.position];
        self.word = self.words.classify(self.token, self.names);
    }

    #[inline(always)]
    fn advance(&mut self) -> Span {
        let span = self.token.span;
        self.seek(self.position + 1);
        span
    }

    #[inline]
    fn kind_at(&self, position: usize) -> TokenKind {
        self.tokens
            .get(position)
            .map_or(TokenKind::End, |token| token.kind)
    }

    #[inline]
    fn word_at(&mut self, position: usize) -> Word {
        let token = self.tokens.get(position);
        token.map_or(Word::None, |&token| self.words.classify(token, self.names))
    }

    #[inline]
    fn peek(&self, ahead: usize) -> TokenKind {
        self.kind_at(self.position + ahead)
    }

    #[inline]
    fn at(&self, kind: TokenKind) -> bool {
        self.token.kind == kind
    }

    #[inline]
    fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    fn eat_word(&mut self, word: Word) -> bool {
        let found = self.word == word;
        if found {
            self.advance();
        }
        found
    }

    /// The spelling of an identifier or a literal.
    fn text(&self) -> &str {
        &self.names[self.token.name]
    }

    #[inline]
    fn expect(&mut self, kind: TokenKind) -> Parse<()> {
        if self.eat(kind) {
            Ok(())
        } else {
            Err(self.missing(kind))
        }
    }

    #[cold]
    fn missing(&mut self, kind: TokenKind) -> Reported {
        let what = format!("`{}`", kind.spelling().unwrap_or_default());
        if kind == TokenKind::Semicolon && self.word != Word::Reserved {
            // The next token is often on another line.
            let previous = self.tokens[self.position.saturating_sub(1)];
            let message = format!("expected {what} after {}", self.describe(previous));
            return self.error(previous.span, message);
        }
        self.expected(&what)
    }

    #[cold]
    fn expected(&mut self, what: &str) -> Reported {
        let found = self.describe(self.token);
        let message = match self.word {
            Word::Reserved => format!("{found} is a reserved word, which HLSL has no use for"),
            _ => format!("expected {what}, found {found}"),
        };
        self.error(self.token.span, message)
    }

    fn describe(&self, token: Token) -> String {
        match (token.kind, token.kind.spelling()) {
            (TokenKind::End, _) => "the end of the file".into(),
            (_, Some(spelling)) => format!("`{spelling}`"),
            (_, None) => format!("`{}`", &self.names[token.name]),
        }
    }

    fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.diagnostics
            .coded(umber_base::Code::Syntax, span, message)
    }

    /// Reports a feature that the language version lacks. Parsing goes on.
    fn require_version(&mut self, version: Version, what: &str) {
        if self.version < version {
            let message = format!("{what} needs `-HV {}` or later", version.spelling());
            self.error(self.token.span, message);
        }
    }

    /// Takes any identifier, keywords included.
    fn any_identifier(&mut self, what: &str) -> Parse<Ident> {
        if !self.at(TokenKind::Identifier) {
            return Err(self.expected(what));
        }
        let name = self.token.name;
        let span = self.advance();
        Ok(Ident { name, span })
    }

    fn identifier(&mut self) -> Parse<Ident> {
        if !self.word.is_name() {
            return Err(self.expected("a name"));
        }
        self.any_identifier("a name")
    }

    /// A name, or an empty one at this place.
    fn optional_identifier(&mut self) -> Parse<Ident> {
        if self.word.is_name() {
            return self.identifier();
        }
        let span = self.token.span;
        Ok(Ident {
            span,
            ..Ident::default()
        })
    }

    #[inline]
    fn grow(&mut self, links: u32) -> Parse<()> {
        self.height += links;
        if self.height > limits::NESTING_DEPTH * LINKS_PER_LEVEL {
            let (code, span) = (umber_base::Code::Limit, self.token.span);
            return Err(self
                .diagnostics
                .coded(code, span, "this is nested too deeply"));
        }
        Ok(())
    }

    #[inline]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        let height = self.height;
        let result = self.grow(LINKS_PER_LEVEL).and_then(|()| parse(self));
        self.height = height;
        result
    }

    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.words.open_scope();
        let result = parse(self);
        self.words.close_scope(scope);
        result
    }

    /// The position after the brace that closes the one at `open`.
    fn after_braces(&self, open: usize) -> usize {
        let mut depth = 0usize;
        for (position, token) in self.tokens.iter().enumerate().skip(open) {
            match token.kind {
                TokenKind::LBrace => depth += 1,
                TokenKind::RBrace if depth <= 1 => return position + 1,
                TokenKind::RBrace => depth -= 1,
                _ => {}
            }
        }
        self.tokens.len() - 1
    }

    /// Skips the rest of the statement or declaration that began at `start`.
    #[cold]
    fn recover(&mut self, start: usize) {
        let (mut position, mut parens) = (start, 0usize);
        let is_for = self.word_at(start) == Word::For;
        loop {
            match self.kind_at(position) {
                TokenKind::End => break,
                TokenKind::RBrace if position > start => break,
                TokenKind::LParen => parens += 1,
                TokenKind::RParen => parens = parens.saturating_sub(1),
                TokenKind::Semicolon if is_for && parens > 0 => {}
                TokenKind::Semicolon | TokenKind::RBrace if position >= self.position => {
                    position += 1;
                    break;
                }
                TokenKind::LBrace => {
                    position = self.after_braces(position);
                    let goes_on =
                        matches!(self.kind_at(position), TokenKind::Comma | TokenKind::RParen)
                            || self.word_at(position) == Word::Else;
                    if position > self.position && !goes_on {
                        break;
                    }
                    continue;
                }
                _ => {}
            }
            position += 1;
        }
        let skipped = self.tokens[start..position].iter().map(|token| token.name);
        self.ast.skipped_names.extend(skipped);
        // Past the limit nothing more would be shown.
        let gave_up = self.diagnostics.error_count() > limits::ERRORS;
        self.seek(if gave_up { self.tokens.len() } else { position });
        self.in_template_args = false;
    }
}
