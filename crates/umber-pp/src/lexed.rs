//! The tokens of a file that several compilations read, so that it is lexed only once.
//!
//! They are those of the text between directives, in each branch. A file gets them when a second
//! compilation reads it: one alone is quicker without, since it skips false branches.

use umber_base::{Id, Name, Names, Span};

use crate::lexer::Lexer;
use crate::preprocessor::Cursor;
use crate::scan::Directive;
use crate::{Token, TokenKind};

#[derive(Debug)]
pub(crate) struct Lexed {
    names: Names,
    /// Each has its offset for a span, and comes with that of its end.
    tokens: Vec<(Token, u32)>,
    /// Where the tokens before each directive start, then those after the last, and their end.
    starts: Vec<u32>,
}

impl Lexed {
    pub fn new(text: &str, directives: &[Directive]) -> Self {
        let (mut names, mut tokens, mut starts) = (Names::default(), Vec::new(), vec![0]);
        let bounds = directives.iter().map(|it| (it.hash, it.end));
        let mut start = 0;
        for (end, next) in bounds.chain([(text.len() as u32, 0)]) {
            let mut lexer = Lexer::new(text, start as usize..end as usize, Span(0));
            loop {
                match lexer.next_token(&mut names) {
                    token if token.kind == TokenKind::End => break,
                    token => tokens.push((token, lexer.at as u32)),
                }
            }
            starts.push(tokens.len() as u32);
            start = next;
        }
        tokens.shrink_to_fit();
        Self {
            names,
            tokens,
            starts,
        }
    }

    /// Does what the lexer would: appends the tokens at the cursor up to the next directive, or else
    /// gives the first that `stops`. `known` has the compilation's name for each of the file's.
    #[inline]
    pub fn copy(
        &self,
        cursor: &mut Cursor,
        (names, known): (&mut Names, &mut Vec<Name>),
        output: &mut Vec<Token>,
        stops: impl Fn(Token) -> bool,
    ) -> Option<Token> {
        known.resize(self.names.count(), Name::EMPTY);
        let [first, last] = [0, 1].map(|it| self.starts[cursor.next_directive + it] as usize);
        let stretch = &self.tokens[first..last];
        let read = stretch.partition_point(|it| (it.0.span.0 as usize) < cursor.text.start);
        for &(mut token, end) in &stretch[read..] {
            let name = &mut known[token.name.index()];
            if (*name == Name::EMPTY) != (token.name == Name::EMPTY) {
                *name = names.intern(&self.names[token.name]);
            }
            (token.name, token.span.0) = (*name, cursor.base.0 + token.span.0);
            if stops(token) {
                cursor.text.start = end as usize;
                return Some(token);
            }
            output.push(token);
        }
        cursor.text.start = cursor.text.end;
        None
    }
}
