//! Tokens back to text that gives the same tokens, on the same lines of the same files.

use std::fmt::Write;

use umber_base::{Names, Origin, Sources, Span};

use crate::expand::escape;
use crate::lexer::token_at;
use crate::{PragmaKind, Preprocessed, Token, TokenKind};

/// The widest gap that is written as empty lines and not as `#line`.
const LONGEST_GAP: u32 = 8;

pub fn print(preprocessed: &Preprocessed, sources: &Sources, names: &Names) -> String {
    let mut printer = Printer {
        sources,
        text: String::new(),
        path: None,
        line: 0,
        previous: "",
    };
    if let Some(version) = preprocessed.version {
        // The extension lets `#line` name a file.
        printer.text =
            format!("#version {version}\n#extension GL_GOOGLE_include_directive : enable\n");
    }
    let mut pragmas = preprocessed.pragmas.iter().peekable();
    for (index, token) in (0..).zip(&preprocessed.tokens) {
        while let Some(pragma) = pragmas.next_if(|pragma| pragma.token == index) {
            printer.end_line();
            printer.go_to(pragma.span);
            let word = match pragma.kind {
                PragmaKind::Extension { .. } => "#extension ",
                _ => "#pragma ",
            };
            printer.text.extend([word, &pragma.text]);
            printer.new_line();
        }
        if token.kind != TokenKind::End {
            printer.token(*token, token.text(names));
        }
    }
    printer.end_line();
    printer.text
}

/// The tokens with one space where they had any.
pub(crate) fn join(tokens: &[Token], names: &Names) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.is_spaced() && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.text(names));
    }
    text
}

struct Printer<'a> {
    sources: &'a Sources,
    text: String,
    /// Where a reader of the text so far believes it is.
    path: Option<&'a str>,
    line: u32,
    /// The latest token on this line.
    previous: &'a str,
}

impl<'a> Printer<'a> {
    fn token(&mut self, token: Token, text: &'a str) {
        let column = self.go_to(token.span);
        if self.previous.is_empty() {
            self.text.extend((1..column.min(256)).map(|_| ' '));
        } else if token.is_spaced() || would_join(self.previous, text) {
            self.text.push(' ');
        }
        self.text.push_str(text);
        self.previous = text;
    }

    /// Goes to the line of `span`, and returns its column.
    fn go_to(&mut self, span: Span) -> u32 {
        let Some(place) = self.sources.locate(span) else {
            return 1;
        };
        let is_same_file = self.path == Some(place.path);
        let in_macro = matches!(self.sources.origin(span), Some(Origin::Macro { .. }));
        match place.line.checked_sub(self.line) {
            Some(gap @ ..=LONGEST_GAP) if is_same_file => (0..gap).for_each(|_| self.new_line()),
            // The body of a macro goes on after an argument from a later line.
            None if is_same_file && in_macro && !self.previous.is_empty() => {}
            _ => {
                self.end_line();
                _ = write!(self.text, "#line {} \"", place.line);
                escape(place.path, &mut self.text);
                self.text.push_str("\"\n");
                (self.path, self.line) = (Some(place.path), place.line);
            }
        }
        place.column
    }

    fn new_line(&mut self) {
        self.text.push('\n');
        self.line += 1;
        self.previous = "";
    }

    fn end_line(&mut self) {
        if !self.previous.is_empty() {
            self.new_line();
        }
    }
}

/// Whether two tokens would be read as something else with no space between them.
fn would_join(left: &str, right: &str) -> bool {
    let joined = [left, right].concat();
    matches!(&*joined, "//" | "/*" | "//=" | "/*=" | "..") || token_at(&joined, 0).1 != left.len()
}
