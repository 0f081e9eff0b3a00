//! Compiles the text of a root signature, and places its faults in the literals that spell it.

use umber_base::{Diagnostic, Diagnostics, Names, Reported, Span};
use umber_pp::{Token, TokenKind};
use umber_rootsig::{RootSignature, Scope, Version};

use crate::parse::unescape;

/// How much of the text a message quotes where it can't point into the source.
const QUOTED: usize = 40;

/// The text of some tokens, with string literals unquoted.
struct Spelling {
    text: String,
    /// Each token with the offset at which its text starts.
    pieces: Vec<(usize, Token)>,
}

impl Spelling {
    fn of(tokens: &[Token], names: &Names) -> Self {
        let (mut text, mut pieces) = (String::new(), Vec::new());
        for &token in tokens {
            pieces.push((text.len(), token));
            let spelling = token.text(names);
            if token.kind != TokenKind::String || unescape(spelling, &mut text).is_none() {
                text += spelling;
            }
        }
        Self { text, pieces }
    }

    /// Where that byte was written. `Err` has the start of its token, if no more is known.
    fn place(&self, at: usize, names: &Names) -> Option<Result<Span, Span>> {
        let after = self.pieces.partition_point(|&(start, _)| start <= at);
        let (start, token) = self.pieces[after.checked_sub(1)?];
        let before = &self.text[start..at];
        let is_plain = |inside: &str| token.is_verbatim() && inside.starts_with(before);
        Some(match token.text(names).strip_prefix('"') {
            Some(inside) if is_plain(inside) => Ok(Span(token.span.0 + 1 + before.len() as u32)),
            Some(_) => Err(token.span),
            None => Ok(token.span),
        })
    }
}

/// The serialized root signature that the tokens spell. Without any, a fault is placed at `span`.
pub fn compile_root_signature(
    (tokens, span): (&[Token], Span),
    (version, scope): (Version, Scope),
    names: &Names,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<u8>, Reported> {
    let spelling = Spelling::of(tokens, names);
    let fault = match RootSignature::parse(&spelling.text, version, scope) {
        Ok(signature) => return Ok(signature.to_bytes()),
        Err(fault) => fault,
    };
    let place = |at| spelling.place(at, names).unwrap_or(Err(span));
    let quote = |at| {
        let rest: &str = &spelling.text[at..];
        rest[..rest.floor_char_boundary(QUOTED)].to_owned()
    };
    let message = format!("in the root signature, {}", fault.message);
    let mut error = match place(fault.at) {
        Ok(exact) => Diagnostic::error(exact, message),
        Err(near) => Diagnostic::error(near, message)
            .with_help(format!("it is where the text reads `{}`", quote(fault.at))),
    };
    if let Some(other) = fault.other {
        error = match place(other) {
            Ok(exact) => error.with_note(exact, "the other is here"),
            Err(near) => error.with_note(near, format!("the other reads `{}`", quote(other))),
        };
    }
    Err(diagnostics.report(error))
}
