//! Numbers and strings.

use umber_base::Name;
use umber_pp::{Token, TokenKind};
use umber_types::Scalar;

use crate::checker::{Checked, Checker};
use crate::expr::Value;
use crate::features::*;

const FLOAT_SUFFIXES: &[(&str, Scalar, Gate)] = &[
    ("", Scalar::F32, ALWAYS),
    ("f", Scalar::F32, since(300, 120)),
    ("lf", Scalar::F64, HAS_DOUBLE),
    ("hf", Scalar::F16, with(FLOAT16)),
];

const INTEGER_SUFFIXES: &[(&str, Scalar, Gate)] = &[
    ("", Scalar::I32, ALWAYS),
    ("u", Scalar::U32, ES3),
    ("l", Scalar::I64, with(INT64)),
    ("ul", Scalar::U64, with(INT64)),
    ("s", Scalar::I16, with(INT16)),
    ("us", Scalar::U16, with(INT16)),
];

/// Its scalar, its bits if they fit, and who has its suffix.
fn read(text: &str) -> Option<(Scalar, Option<u64>, Gate)> {
    let hex = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    let is_float = hex.is_none() && text.contains(['.', 'e', 'E']);
    let body = hex.unwrap_or(text);
    let digits = body.trim_end_matches(|it: char| {
        it.is_ascii_alphabetic() && !(hex.is_some() && it.is_ascii_hexdigit())
    });
    let suffixes = if is_float {
        FLOAT_SUFFIXES
    } else {
        INTEGER_SUFFIXES
    };
    let &(_, scalar, gate) = suffixes
        .iter()
        .find(|row| row.0.eq_ignore_ascii_case(&body[digits.len()..]))?;
    if is_float {
        // Reading a `float` directly rounds it once.
        let number = if scalar == Scalar::F32 {
            digits.parse::<f32>().map(f64::from)
        } else {
            digits.parse()
        };
        return Some((scalar, Some(scalar.encode(number.ok()?)), gate));
    }
    let radix = if hex.is_some() {
        16
    } else if digits.starts_with('0') {
        8
    } else {
        10
    };
    let is_well_formed = !digits.is_empty() && digits.chars().all(|it| it.is_digit(radix));
    let bits = u64::from_str_radix(digits, radix)
        .ok()
        .filter(|&bits| bits <= scalar.mask());
    is_well_formed.then_some((scalar, bits, gate))
}

impl Checker<'_> {
    pub(super) fn number_literal(&mut self, token: Token) -> Checked<Value> {
        let Some((scalar, bits, gate)) = read(self.text(token.name)) else {
            return self.fail(
                token.span,
                format!("`{}` is no valid number", self.text(token.name)),
            );
        };
        self.require(gate, "this suffix", token.span)?;
        let Some(bits) = bits else {
            return self.fail(
                token.span,
                format!("this number doesn't fit in {} bits", scalar.bits()),
            );
        };
        let constant = self.types.scalar(scalar, bits);
        Ok(self.constant(constant, token.span))
    }

    /// Its text, with escapes resolved.
    pub fn string_literal(&mut self) -> Checked<Name> {
        if !self.sees(TokenKind::String) {
            return self.expected("a string");
        }
        let token = self.advance();
        let quoted = self.text(token.name);
        let (mut rest, mut text) = (&quoted[1..quoted.len() - 1], String::new());
        while let Some((plain, escape)) = rest.split_once('\\') {
            text.push_str(plain);
            let run = |from: usize, radix, most| {
                from + escape[from..]
                    .chars()
                    .take(most)
                    .take_while(|it| it.is_digit(radix))
                    .count()
            };
            let (code, length) = match escape.as_bytes()[0] {
                b'x' => (
                    u8::from_str_radix(&escape[1..run(1, 16, 2)], 16).ok(),
                    run(1, 16, 2),
                ),
                b'0'..=b'7' => (
                    u8::from_str_radix(&escape[..run(0, 8, 3)], 8).ok(),
                    run(0, 8, 3),
                ),
                letter @ (b'\\' | b'"' | b'\'' | b'?') => (Some(letter), 1),
                // These stand for the codes from 7 on.
                letter => (
                    b"abtnvfr"
                        .iter()
                        .position(|&it| it == letter)
                        .map(|it| 7 + it as u8),
                    1,
                ),
            };
            let Some(code) = code else {
                return self.fail(token.span, "this string has an escape that GLSL lacks");
            };
            text.push(code.into());
            rest = &escape[length..];
        }
        text.push_str(rest);
        Ok(self.names.intern(&text))
    }
}
