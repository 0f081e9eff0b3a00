//! Numbers and strings.

use super::Assembled;

/// With its bits.
#[derive(Clone, Copy)]
pub enum Number {
    Integer(u32),
    Float(u32),
}

impl Number {
    pub fn read(self, text: &str, words: &mut Vec<u32>) -> Assembled {
        let (value, bits) = match self {
            Self::Integer(bits) => (integer(text, bits), bits),
            Self::Float(bits) => (float(text, bits), bits),
        };
        let value = value.ok_or_else(|| format!("`{text}` is no such number of {bits} bits"))?;
        words.push(value as u32);
        words.extend((bits > 32).then_some((value >> 32) as u32));
        Ok(())
    }
}

fn split_sign(text: &str) -> (bool, &str) {
    (
        text.starts_with('-'),
        text.strip_prefix(['-', '+']).unwrap_or(text),
    )
}

fn hex_digits(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or(text.strip_prefix("0X"))
}

fn integer(text: &str, bits: u32) -> Option<u64> {
    let (is_negative, text) = split_sign(text);
    let size = hex_digits(text)
        .map_or_else(|| text.parse(), |it| u64::from_str_radix(it, 16))
        .ok()?;
    let most = u64::MAX.checked_shr(64u32.checked_sub(bits)?)?;
    match is_negative {
        true => (size <= most / 2 + 1).then_some(size.wrapping_neg()),
        false => (size <= most).then_some(size),
    }
}

fn float(text: &str, bits: u32) -> Option<u64> {
    let (is_negative, text) = split_sign(text);
    let size = match (hex_digits(text), bits) {
        (Some(text), _) => {
            let (digits, exponent) = text.split_once(['p', 'P'])?;
            let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
            let significand = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
            let exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
            encode(significand, exponent, bits)?
        }
        (None, 32) => text
            .parse::<f32>()
            .ok()
            .filter(|it| it.is_finite())?
            .to_bits()
            .into(),
        (None, _) => {
            let double = text
                .parse::<f64>()
                .ok()
                .filter(|it| it.is_finite())?
                .to_bits();
            let (exponent, fraction) = ((double >> 52) as i64, double & ((1 << 52) - 1));
            let significand = fraction | u64::from(exponent > 0) << 52;
            encode(significand.into(), exponent.max(1) - 1075, bits)?
        }
    };
    Some(size | u64::from(is_negative) << (bits - 1))
}

/// The float that is nearest to `significand` times 2 to the `exponent`. The exponent above the
/// largest spells an infinity or a NaN.
fn encode(significand: u128, exponent: i64, bits: u32) -> Option<u64> {
    let (fraction_bits, bias) = match bits {
        16 => (10, 15),
        32 => (23, 127),
        64 => (52, 1023),
        _ => return None,
    };
    let Some(top) = significand.checked_ilog2() else {
        return Some(0);
    };
    let biased = (exponent + i64::from(top) + bias).max(1);
    let rounded = match biased - bias - fraction_bits - exponent {
        dropped @ ..=0 => significand << -dropped,
        dropped @ ..127 => {
            let to_even = significand >> dropped & 1;
            significand.checked_add((1 << (dropped - 1)) - 1 + to_even)? >> dropped
        }
        _ => 0,
    };
    // The leading one carries into the exponent's field.
    let size = (((biased - 1) as u128) << fraction_bits) + rounded;
    (size >> (bits - 1) == 0).then_some(size as u64)
}

/// Adds its words, and gives its text.
pub fn string(quoted: &str, words: &mut Vec<u32>) -> Assembled<String> {
    let inner = quoted.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    let mut text = inner
        .ok_or_else(|| format!("expected a string, found `{quoted}`"))?
        .to_owned();
    let mut is_escape = false;
    text.retain(|letter| {
        is_escape = letter == '\\' && !is_escape;
        !is_escape
    });
    let padded = [text.as_bytes(), &[0; 4]].concat();
    words.extend(
        padded
            .as_chunks()
            .0
            .iter()
            .map(|&it| u32::from_le_bytes(it)),
    );
    Ok(text)
}
