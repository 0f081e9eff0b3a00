//! Text to tokens. Line breaks are plain white space here: the scan has found the directives.
//!
//! A splice (a backslash that ends a line) may stand anywhere, but inside a token it is so rare
//! that the main path ignores it, and a token that stops at one is read again from a copy.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memchr;
use umber_base::{Name, Names, Span};

use crate::{Token, TokenKind};

/// The end of a block comment that has none.
pub(crate) const UNCLOSED: usize = usize::MAX;

const WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
        byte += 1;
    }
    table
};

#[inline]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    WORD_BYTES[byte as usize]
}

/// The kinds of token that their first byte decides, and otherwise [`TokenKind::Unknown`].
const KINDS_BY_FIRST_BYTE: [TokenKind; 256] = {
    use TokenKind::*;
    let mut table = [Unknown; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => Identifier,
            b'(' => LParen,
            b')' => RParen,
            b'[' => LBracket,
            b']' => RBracket,
            b'{' => LBrace,
            b'}' => RBrace,
            b',' => Comma,
            b';' => Semicolon,
            b'?' => Question,
            b'~' => Tilde,
            _ => Unknown,
        };
        byte += 1;
    }
    table
};

#[inline(always)]
pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=0x0C)
}

#[inline]
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | 0x0B | 0x0C)
}

#[inline]
fn byte_at(bytes: &[u8], at: usize) -> u8 {
    bytes.get(at).copied().unwrap_or(0)
}

/// Reads the tokens of one stretch of a file.
pub(crate) struct Lexer<'a> {
    /// The file, up to the end of the stretch.
    text: &'a str,
    pub at: usize,
    /// The span of the file's first byte.
    base: Span,
}

impl<'a> Lexer<'a> {
    #[inline]
    pub fn new(text: &'a str, stretch: Range<usize>, base: Span) -> Self {
        Self {
            text: &text[..stretch.end],
            at: stretch.start,
            base,
        }
    }

    #[inline(always)]
    pub fn next(&mut self, names: &mut Names) -> Token {
        let bytes = self.text.as_bytes();
        let (start, spaced) = skip_space(bytes, self.at);
        let first = KINDS_BY_FIRST_BYTE[usize::from(byte_at(bytes, start))];
        if !matches!(first, TokenKind::Identifier | TokenKind::Unknown) {
            self.at = start + 1;
            return Token {
                flags: u8::from(spaced),
                ..Token::new(first, Name::EMPTY, Span(self.base.0 + start as u32))
            };
        }
        let (mut kind, mut end) = token_at(self.text, start);
        let mut flags = u8::from(spaced);
        let name = if may_hold_splice(kind, bytes, end) {
            let spelling;
            (kind, spelling, end) = spliced_token_at(self.text, start);
            if kind == TokenKind::String && spelling.len() == end - start {
                flags |= Token::VERBATIM;
            }
            spelled(kind, &spelling, names)
        } else if is_spelled(kind) {
            names.intern_part(self.text, start..end)
        } else {
            Name::EMPTY
        };
        self.at = end;
        Token {
            kind,
            flags,
            name,
            span: Span(self.base.0 + start as u32),
        }
    }

    /// [`Lexer::next`] for all but the hottest loop, which alone is worth its own copy.
    #[inline(never)]
    pub fn next_token(&mut self, names: &mut Names) -> Token {
        self.next(names)
    }
}

#[inline]
fn is_spelled(kind: TokenKind) -> bool {
    use TokenKind::{Character, Identifier, Number, String, Unknown};
    matches!(kind, Identifier | Number | String | Character | Unknown)
}

/// The [`Token::name`] of a token that is written as `text`.
pub(crate) fn spelled(kind: TokenKind, text: &str, names: &mut Names) -> Name {
    names.intern(if is_spelled(kind) { text } else { "" })
}

#[inline]
fn may_hold_splice(kind: TokenKind, bytes: &[u8], end: usize) -> bool {
    use TokenKind::{Character, Dot, String, Unknown};
    byte_at(bytes, end) == b'\\'
        || matches!(kind, String | Character | Unknown)
        || kind == Dot && byte_at(bytes, end + 1) == b'\\'
}

/// The length in bytes of the token that starts `text`, for underlining it.
pub fn token_len(text: &str) -> usize {
    token_at(text, 0).1
}

/// The text of the token at `start` without splices, and where it ends.
pub(crate) fn spelling_at(text: &str, start: usize) -> (Cow<'_, str>, usize) {
    let (kind, end) = token_at(text, start);
    if may_hold_splice(kind, text.as_bytes(), end) {
        let (_, spelling, end) = spliced_token_at(text, start);
        return (spelling, end);
    }
    (text[start..end].into(), end)
}

#[cold]
fn spliced_token_at(text: &str, start: usize) -> (TokenKind, Cow<'_, str>, usize) {
    /// How far past a token's end the lexer looks.
    const LOOK_AHEAD: usize = 4;
    let (kind, end) = token_at(text, start);
    // Nothing after its closing quote changes a string, and a macro has many before splices.
    let reach = if kind == TokenKind::String {
        0
    } else {
        LOOK_AHEAD
    };
    let near = &text.as_bytes()[start..text.len().min(end + reach)];
    if !near.contains(&b'\\') {
        return (kind, text[start..end].into(), end);
    }
    let mut wanted = 2 * (end - start + LOOK_AHEAD);
    loop {
        let mut copy: String = unspliced(text, start).take(wanted).map(|c| c.0).collect();
        let (kind, len) = token_at(&copy, 0);
        if len + LOOK_AHEAD <= copy.len() || copy.chars().count() < wanted {
            copy.truncate(len);
            let last = unspliced(text, start).take(copy.chars().count()).last();
            return (kind, copy.into(), last.map_or(start, |(_, end)| end));
        }
        wanted *= 2;
    }
}

/// Each character from `at` on that is no part of a splice, with the offset after it.
pub(crate) fn unspliced(text: &str, mut at: usize) -> impl Iterator<Item = (char, usize)> {
    std::iter::from_fn(move || {
        at = skip_splices(text.as_bytes(), at);
        let character = text[at..].chars().next()?;
        at += character.len_utf8();
        Some((character, at))
    })
}

/// Blanks may stand between a splice's backslash and its line feed, since nobody can see them.
#[inline]
pub(crate) fn skip_splices(bytes: &[u8], mut at: usize) -> usize {
    while byte_at(bytes, at) == b'\\' {
        let blanks = bytes[at + 1..].iter().take_while(|&&b| is_blank(b)).count();
        if byte_at(bytes, at + 1 + blanks) != b'\n' {
            break;
        }
        at += blanks + 2;
    }
    at
}

/// Where the next token starts, and whether more than splices comes before it.
#[inline(always)]
pub(crate) fn skip_space(bytes: &[u8], mut at: usize) -> (usize, bool) {
    let mut spaced = false;
    loop {
        while is_space(byte_at(bytes, at)) {
            (at, spaced) = (at + 1, true);
        }
        match byte_at(bytes, at) {
            b'/' => match comment_end(bytes, at) {
                Some(end) => at = end.min(bytes.len()),
                None => return (at, spaced),
            },
            b'\\' if skip_splices(bytes, at) != at => {
                at = skip_splices(bytes, at);
                continue;
            }
            _ => return (at, spaced),
        }
        spaced = true;
    }
}

/// The end of the comment that the `/` at `slash` starts, if it starts one.
pub(crate) fn comment_end(bytes: &[u8], slash: usize) -> Option<usize> {
    let second = skip_splices(bytes, slash + 1);
    let mut at = second + 1;
    match byte_at(bytes, second) {
        b'/' => loop {
            let Some(len) = memchr(b'\n', &bytes[at..]) else {
                return Some(bytes.len());
            };
            if !continues_comment(&bytes[at..at + len]) {
                return Some(at + len);
            }
            at += len + 1;
        },
        b'*' => loop {
            let Some(len) = memchr(b'*', &bytes[at..]) else {
                return Some(UNCLOSED);
            };
            at += len;
            at += bytes[at..].iter().take_while(|&&b| b == b'*').count();
            at = skip_splices(bytes, at);
            if byte_at(bytes, at) == b'/' {
                return Some(at + 1);
            }
        },
        _ => None,
    }
}

/// A backslash after a byte that was not UTF-8 is the second half of a Shift-JIS, GBK or Big5
/// character, and must not comment out the next line.
#[inline]
fn continues_comment(line: &[u8]) -> bool {
    match without_trailing_blanks(line) {
        [before @ .., b'\\'] => !before.ends_with("\u{FFFD}".as_bytes()),
        _ => false,
    }
}

pub(crate) fn without_trailing_blanks(bytes: &[u8]) -> &[u8] {
    let last = bytes.iter().rposition(|&byte| !is_blank(byte));
    &bytes[..last.map_or(0, |at| at + 1)]
}

/// The end of the quoted text at `open`, and whether its quote is closed before its line ends.
pub(crate) fn quoted_end(bytes: &[u8], open: usize) -> (usize, bool) {
    let mut at = open + 1;
    let mut escaped = false;
    loop {
        at = skip_splices(bytes, at);
        match bytes.get(at) {
            None | Some(b'\n') => return (at, false),
            Some(&byte) if byte == bytes[open] && !escaped => return (at + 1, true),
            Some(&byte) => escaped = byte == b'\\' && !escaped,
        }
        at += 1;
    }
}

/// The kind and the end of the token at `start`, where no white space or comment is.
#[inline(always)]
pub(crate) fn token_at(text: &str, start: usize) -> (TokenKind, usize) {
    use TokenKind::*;
    let bytes = text.as_bytes();
    let Some(&first) = bytes.get(start) else {
        return (End, start);
    };
    match KINDS_BY_FIRST_BYTE[usize::from(first)] {
        Unknown => {}
        Identifier => return (Identifier, word_end(text, start + 1)),
        kind => return (kind, start + 1),
    }
    let next = |n| byte_at(bytes, start + n);
    let or_assign = |plain, assign| match next(1) {
        b'=' => (assign, 2),
        _ => (plain, 1),
    };
    let or_double = |plain, assign, double| match next(1) {
        second if second == first => (double, 2),
        _ => or_assign(plain, assign),
    };
    let (kind, len) = match first {
        b'0'..=b'9' => return (Number, number_end(bytes, start)),
        b'.' if next(1).is_ascii_digit() => return (Number, number_end(bytes, start)),
        b'.' if next(1) == b'.' && next(2) == b'.' => (Ellipsis, 3),
        b'.' => (Dot, 1),
        b':' if next(1) == b':' => (ColonColon, 2),
        b':' => (Colon, 1),
        b'#' if next(1) == b'#' => (HashHash, 2),
        b'#' => (Hash, 1),
        b'!' => or_assign(Bang, BangEq),
        b'=' => or_assign(Eq, EqEq),
        b'*' => or_assign(Star, StarEq),
        b'/' => or_assign(Slash, SlashEq),
        b'%' => or_assign(Percent, PercentEq),
        b'+' => or_double(Plus, PlusEq, PlusPlus),
        b'-' if next(1) == b'>' => (Arrow, 2),
        b'-' => or_double(Minus, MinusEq, MinusMinus),
        b'&' => or_double(Amp, AmpEq, AmpAmp),
        b'|' => or_double(Pipe, PipeEq, PipePipe),
        b'^' => or_double(Caret, CaretEq, CaretCaret),
        b'<' if next(1) == b'<' && next(2) == b'=' => (ShlEq, 3),
        b'<' => or_double(Less, LessEq, Shl),
        b'>' if next(1) == b'>' && next(2) == b'=' => (ShrEq, 3),
        b'>' => or_double(Greater, GreaterEq, Shr),
        _ => return rare_token_at(text, start),
    };
    (kind, start + len)
}

#[cold]
fn rare_token_at(text: &str, start: usize) -> (TokenKind, usize) {
    let first = text[start..].chars().next().unwrap_or_default();
    match first {
        '"' | '\'' => match quoted_end(text.as_bytes(), start) {
            (end, false) => (TokenKind::Unknown, end),
            (end, true) if first == '"' => (TokenKind::String, end),
            (end, true) => (TokenKind::Character, end),
        },
        _ if first.is_alphabetic() => (TokenKind::Identifier, word_end(text, start)),
        _ => (TokenKind::Unknown, start + first.len_utf8()),
    }
}

#[inline(always)]
fn word_end(text: &str, mut at: usize) -> usize {
    let bytes = text.as_bytes();
    while let Some(&chunk) = bytes[at..].first_chunk() {
        let len = plain_word_len(chunk);
        at += len;
        if len < chunk.len() {
            break;
        }
    }
    // Only a `$` or the end of the text leaves anything for this.
    while is_word_byte(byte_at(bytes, at)) {
        at += 1;
    }
    if byte_at(bytes, at).is_ascii() {
        return at;
    }
    unicode_word_end(text, at)
}

/// How many leading bytes are ASCII letters, digits or `_`. All are tested at once, since a branch
/// for each would be mispredicted once in every word.
#[inline(always)]
fn plain_word_len(chunk: [u8; 8]) -> usize {
    const EACH: u64 = u64::MAX / 0xFF;
    const TOP: u64 = 0x80 * EACH;
    let bytes = u64::from_le_bytes(chunk);
    // Adding carries into the top bit of each byte that has reached a bound.
    let within = |low: u64, first: u8, last: u8| {
        (low + u64::from(0x80 - first) * EACH) & !(low + u64::from(0x7F - last) * EACH)
    };
    let low = bytes & !TOP;
    let letters = within(low | (0x20 * EACH), b'a', b'z');
    let plain = (letters | within(low, b'0', b'9') | within(low, b'_', b'_')) & !bytes;
    (!plain & TOP).trailing_zeros() as usize / 8
}

#[cold]
fn unicode_word_end(text: &str, at: usize) -> usize {
    let ends_word = |c: char| !(c.is_alphanumeric() || c == '_' || c == '$');
    text[at..].find(ends_word).map_or(text.len(), |n| at + n)
}

fn number_end(bytes: &[u8], start: usize) -> usize {
    let is_hex = bytes[start] == b'0' && byte_at(bytes, start + 1) | 0x20 == b'x';
    let exponent = if is_hex { b'p' } else { b'e' };
    let mut has_point = bytes[start] == b'.';
    let mut at = start + 1;
    loop {
        while is_word_byte(byte_at(bytes, at)) {
            at += 1;
        }
        match byte_at(bytes, at) {
            b'.' if has_point || matches!(byte_at(bytes, at + 1), b'x' | b'r') => return at,
            b'.' => has_point = true,
            b'+' | b'-' if bytes[at - 1] | 0x20 == exponent => {}
            b'#' if bytes[at..].starts_with(b"#INF") => {}
            _ => return at,
        }
        at += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_byte_ends_a_word_as_it_does_alone() {
        for (at, byte) in (0..8).flat_map(|at| (0..=255u8).map(move |byte| (at, byte))) {
            let mut chunk = *b"aZ_09zA_";
            chunk[at] = byte;
            let goes_on = byte.is_ascii_alphanumeric() || byte == b'_';
            assert_eq!(plain_word_len(chunk), if goes_on { 8 } else { at });
        }
    }
}
