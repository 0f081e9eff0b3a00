//! The text of numbers, characters and strings.

use umber_pp::TokenKind;

use super::{Parse, Parser};
use crate::ast::{ExprId, ExprKind, FloatSuffix, IntForm};

impl Parser<'_> {
    pub(super) fn number(&mut self) -> Parse<ExprId> {
        let (name, span) = (self.token.name, self.advance());
        if let Some(earlier) = self.numbers.get(name) {
            return Ok(self.node(self.ast[earlier].kind, span));
        }
        let kind = read_number(&self.names[name]).map_err(|fault| {
            let message = format!("`{}` {fault}", &self.names[name]);
            self.error(span, message)
        })?;
        let number = self.node(kind, span);
        self.numbers.set(name, Some(number));
        Ok(number)
    }

    pub(super) fn character(&mut self) -> Parse<ExprKind> {
        let mut text = String::new();
        let valid = unescape(self.text(), &mut text).is_some();
        let span = self.advance();
        let mut characters = text.chars();
        match (characters.next(), characters.next()) {
            (Some(character), None) if valid => {
                let form = IntForm {
                    decimal: true,
                    ..IntForm::default()
                };
                Ok(ExprKind::Int(character as u64, form))
            }
            _ => Err(self.error(span, "a character literal holds exactly one character")),
        }
    }

    pub(super) fn string(&mut self) -> Parse<ExprKind> {
        let (mut text, first) = (String::new(), self.position);
        while self.at(TokenKind::String) {
            if unescape(self.text(), &mut text).is_none() {
                return Err(self.error(self.token.span, "this string is malformed"));
            }
            self.advance();
        }
        let (name, literals) = (self.names.intern(&text), &self.tokens[first..self.position]);
        self.ast.strings.push((name, literals.to_vec()));
        Ok(ExprKind::String(name))
    }
}

const MALFORMED: &str = "is not a valid number";

fn read_number(text: &str) -> Result<ExprKind, &'static str> {
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] if text.contains(['p', 'P']) => read_hex_float(&text[2..]),
        [b'0', b'x' | b'X', ..] => read_integer(&text[2..], 16),
        [b'0', b'b' | b'B', ..] => read_integer(&text[2..], 2),
        bytes if bytes.iter().any(|byte| matches!(byte, b'.' | b'e' | b'E')) => read_float(text),
        [b'0', b'0'..=b'9', ..] => read_integer(text, 8),
        _ => read_integer(text, 10),
    }
}

fn read_integer(text: &str, radix: u32) -> Result<ExprKind, &'static str> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let suffix = &text[digits.len()..];
    let longs = suffix.trim_matches(['u', 'U']);
    let unsigned = suffix.len() - longs.len();
    if unsigned > 1 || !matches!(longs, "" | "l" | "L" | "ll" | "LL") {
        return Err(MALFORMED);
    }
    let value = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => "doesn't fit in 64 bits",
        _ => MALFORMED,
    })?;
    let form = IntForm {
        decimal: radix == 10,
        unsigned: unsigned == 1,
        longs: longs.len() as u8,
    };
    Ok(ExprKind::Int(value, form))
}

fn split_float_suffix(text: &str) -> Result<(&str, FloatSuffix), &'static str> {
    let starts_suffix = |byte: u8| matches!(byte.to_ascii_lowercase(), b'f' | b'h' | b'l');
    let end = text.bytes().position(starts_suffix).unwrap_or(text.len());
    let suffix = match &text[end..] {
        "" => FloatSuffix::None,
        "f" | "F" | "f32" | "F32" => FloatSuffix::Float,
        "h" | "H" => FloatSuffix::Half,
        "f16" | "F16" => FloatSuffix::Float16,
        "l" | "L" | "f64" | "F64" => FloatSuffix::Double,
        _ => return Err(MALFORMED),
    };
    Ok((&text[..end], suffix))
}

fn read_float(text: &str) -> Result<ExprKind, &'static str> {
    if let Some(suffix) = text.strip_prefix("1.#INF") {
        return Ok(ExprKind::Float(
            f64::INFINITY,
            split_float_suffix(suffix)?.1,
        ));
    }
    let (digits, suffix) = split_float_suffix(text)?;
    // Going through 64 bits would round twice.
    let value = match suffix {
        FloatSuffix::Float => digits.parse::<f32>().map(f64::from),
        _ => digits.parse(),
    };
    Ok(ExprKind::Float(value.map_err(|_| MALFORMED)?, suffix))
}

fn read_hex_float(text: &str) -> Result<ExprKind, &'static str> {
    let (mantissa, exponent) = text.split_once(['p', 'P']).ok_or(MALFORMED)?;
    let (exponent, suffix) = split_float_suffix(exponent)?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).map_err(|_| MALFORMED)?;
    let exponent = exponent.parse::<i16>().map_err(|_| MALFORMED)?;
    let exponent = i32::from(exponent) - 4 * fraction.len() as i32;
    // In two steps, since either power alone may be out of range.
    let value = digits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
    Ok(ExprKind::Float(value, suffix))
}

/// Appends what stands between the quotes of `literal`.
pub fn unescape(literal: &str, text: &mut String) -> Option<()> {
    let quote = literal.chars().next()?;
    let mut rest = literal.get(1..)?.strip_suffix(quote)?;
    while let Some((plain, escape)) = rest.split_once('\\') {
        text.push_str(plain);
        let first = escape.chars().next()?;
        rest = &escape[first.len_utf8()..];
        let mut code = |digits: &'_ str, skipped: usize, radix: u32, most: usize| {
            let length = digits
                .chars()
                .take(most)
                .take_while(|c| c.is_digit(radix))
                .count();
            rest = &escape[skipped + length..];
            char::from_u32(u32::from_str_radix(&digits[..length], radix).ok()?)
        };
        text.push(match first {
            'n' => '\n',
            't' => '\t',
            'r' => '\r',
            'a' => '\x07',
            'b' => '\x08',
            'f' => '\x0c',
            'v' => '\x0b',
            'x' => code(&escape[1..], 1, 16, 8)?,
            'u' => code(&escape[1..], 1, 16, 4)?,
            '0'..='7' => code(escape, 0, 8, 3)?,
            other => other,
        });
    }
    text.push_str(rest);
    Some(())
}
