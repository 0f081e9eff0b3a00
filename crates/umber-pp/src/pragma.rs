//! `#pragma` and `_Pragma`. They give no tokens; the output lists them beside those.

use umber_base::Span;

use crate::lexer::Lexer;
use crate::preprocessor::Preprocessor;
use crate::{Behavior, Token, TokenKind, print};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pragma {
    /// The index of the first token after it.
    pub token: u32,
    pub span: Span,
    pub kind: PragmaKind,
    /// What follows the directive's word.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PragmaKind {
    PackMatrix {
        row_major: bool,
    },
    /// `#pragma dxc diagnostic`.
    Diagnostic(DiagnosticPragma),
    /// GLSL's `#extension`, with an index into [`GlslOptions::extensions`](crate::GlslOptions) or none for `all`.
    Extension {
        index: Option<usize>,
        behavior: Behavior,
    },
    /// It means nothing to the preprocessor.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DiagnosticPragma {
    Push,
    Pop,
    /// `group` is what follows `-W`.
    Set {
        group: String,
        level: WarningLevel,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarningLevel {
    Ignored,
    Warning,
    Error,
}

impl Preprocessor<'_> {
    /// Obeys the pushed line.
    pub(crate) fn pragma(&mut self, span: Span) {
        let mut tokens = Vec::new();
        let mut token = self.next_raw();
        let expands = self.text(token.name) == "pack_matrix" && self.options.glsl.is_none();
        while token.kind != TokenKind::End {
            tokens.push(token);
            token = if expands {
                self.next_expanded()
            } else {
                self.next_raw()
            };
        }
        let words: Vec<_> = tokens.iter().map(|token| token.text(self.names)).collect();
        let kind = match words[..] {
            ["once", ..] => return self.include_only_once(),
            _ if self.options.glsl.is_some() => PragmaKind::Other,
            [
                "pack_matrix",
                "(",
                order @ ("row_major" | "column_major"),
                ")",
                ref rest @ ..,
            ] => {
                if !rest.is_empty() {
                    let message = "this pragma is ignored, since more follows its `)`";
                    return self.diagnostics.warning("ignored-pragmas", span, message);
                }
                let row_major = order == "row_major";
                PragmaKind::PackMatrix { row_major }
            }
            ["pack_matrix", ..] => {
                return self.error(
                    span,
                    "`pack_matrix` takes `(row_major)` or `(column_major)`",
                );
            }
            ["dxc", "diagnostic", ref rest @ ..] => match diagnostic_pragma(rest) {
                Some(pragma) => PragmaKind::Diagnostic(pragma),
                None => {
                    let message = "`dxc diagnostic` takes `push`, `pop`, or one of `ignored`, \
                                   `warning`, `error` and `fatal` with a string such as \"-Wconversion\"";
                    return self.diagnostics.warning("unknown-pragmas", span, message);
                }
            },
            _ => PragmaKind::Other,
        };
        self.output.pragmas.push(Pragma {
            token: self.output.tokens.len() as u32,
            span,
            kind,
            text: print::join(&tokens, self.names),
        });
    }

    pub(crate) fn pragma_from_text(&mut self, text: &str, span: Span) {
        if !(self.charge(text.len(), span) && self.enter_argument(span)) {
            return;
        }
        let mut lexer = Lexer::new(text, 0..text.len(), Span::NONE);
        self.pending.push(Token::end(span));
        let start = self.pending.len();
        let tokens = std::iter::repeat_with(|| lexer.next_token(self.names));
        let tokens = tokens.take_while(|token| token.kind != TokenKind::End);
        self.pending
            .extend(tokens.map(|token| Token { span, ..token }));
        self.pending[start..].reverse();
        self.pragma(span);
        self.argument_depth -= 1;
    }
}

fn diagnostic_pragma(words: &[&str]) -> Option<DiagnosticPragma> {
    let (level, option) = match *words {
        ["push"] => return Some(DiagnosticPragma::Push),
        ["pop"] => return Some(DiagnosticPragma::Pop),
        ["ignored", option] => (WarningLevel::Ignored, option),
        ["warning", option] => (WarningLevel::Warning, option),
        ["error" | "fatal", option] => (WarningLevel::Error, option),
        _ => return None,
    };
    let group = option.strip_prefix("\"-W")?.strip_suffix('"')?.into();
    Some(DiagnosticPragma::Set { group, level })
}
