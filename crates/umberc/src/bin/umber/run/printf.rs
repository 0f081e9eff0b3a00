//! The text of a shader's `printf`: C's conversions, and Vulkan's `%v3f` for vectors.

use fish_printf::{ToArg, printf_c_locale};
use umber_base::Names;
use umber_types::Scalar;
use umber_vm::Printed;

/// Each call is a line. A conversion that has no argument, or that C doesn't have, stays as it is.
pub fn lines(calls: &[Printed], names: &Names) -> String {
    let mut text = String::new();
    for call in calls {
        let (mut rest, mut arguments) = (&names[call.format], call.arguments.iter());
        let ends_line = rest.ends_with('\n');
        while let Some((before, after)) = rest.split_once('%') {
            text += before;
            if let Some(after) = after.strip_prefix('%') {
                text.push('%');
                rest = after;
                continue;
            }
            let converted = conversion(after).and_then(|(spec, after)| {
                let (scalar, lanes) = arguments.next()?;
                let lanes: Option<Vec<_>> = lanes
                    .iter()
                    .map(|&bits| convert(&spec, *scalar, bits))
                    .collect();
                Some((lanes?.join(", "), after))
            });
            let (value, after) = converted.unwrap_or(("%".into(), after));
            text += &value;
            rest = after;
        }
        text += rest;
        text += if ends_line { "" } else { "\n" };
    }
    text
}

/// The conversion for one lane, and the text after it. Widths and lane counts come from the argument.
fn conversion(text: &str) -> Option<(String, &str)> {
    let rest = text.trim_start_matches(|it: char| it.is_ascii_digit() || "+-#. ".contains(it));
    let flags = &text[..text.len() - rest.len()];
    let rest = rest
        .strip_prefix('v')
        .map_or(rest, |rest| rest.trim_start_matches(['2', '3', '4']));
    let (kind, rest) = rest.trim_start_matches(['l', 'h']).split_at_checked(1)?;
    // Vulkan spells a 64-bit unsigned number `%ul`.
    let rest = rest
        .strip_prefix('l')
        .filter(|_| kind == "u")
        .unwrap_or(rest);
    "diuoxXaAeEfFgG"
        .contains(kind)
        .then(|| (format!("%{flags}{kind}"), rest))
}

fn convert(spec: &str, scalar: Scalar, bits: u64) -> Option<String> {
    let number = scalar.to_f64(bits);
    let argument = match spec.chars().last()? {
        'd' | 'i' if scalar.is_float() => (number as i64).to_arg(),
        'd' | 'i' => (scalar.to_i128(bits) as i64).to_arg(),
        'u' if scalar.is_float() => (number as u64).to_arg(),
        'u' | 'o' | 'x' | 'X' => bits.to_arg(),
        _ => number.to_arg(),
    };
    let mut text = String::new();
    printf_c_locale(&mut text, spec, &mut [argument])
        .ok()
        .map(|_| text)
}
