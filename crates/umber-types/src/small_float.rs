//! The floats that are smaller or coarser than a half: bfloat16, and the two of 8 bits.

use crate::Scalar;

struct Format {
    fraction: i32,
    bias: i32,
    /// The bits of the largest number. Above them come infinity, if there is one, and then NaNs.
    largest: u64,
    has_infinity: bool,
}

fn format(scalar: Scalar) -> Format {
    let (fraction, bias, largest) = match scalar {
        Scalar::BF16 => (7, 127, 0x7f7f),
        Scalar::E4M3 => (3, 7, 0x7e),
        _ => (2, 15, 0x7b),
    };
    Format {
        fraction,
        bias,
        largest,
        has_infinity: scalar != Scalar::E4M3,
    }
}

pub(crate) fn to_f64(scalar: Scalar, bits: u64) -> f64 {
    let Format {
        fraction,
        bias,
        largest,
        has_infinity,
    } = format(scalar);
    let unsigned = bits & scalar.mask() >> 1;
    let exponent = (unsigned >> fraction).max(1) as i32;
    let significand = unsigned - ((exponent as u64 - 1) << fraction);
    let magnitude = match unsigned {
        _ if unsigned <= largest => libm::ldexp(significand as f64, exponent - bias - fraction),
        _ if unsigned == largest + 1 && has_infinity => f64::INFINITY,
        _ => f64::NAN,
    };
    if bits == unsigned {
        magnitude
    } else {
        -magnitude
    }
}

/// Ties go to even. What is too large becomes infinity, or without one a NaN.
pub(crate) fn from_f64(scalar: Scalar, number: f64) -> u64 {
    let Format {
        fraction,
        bias,
        largest,
        ..
    } = format(scalar);
    if number.is_nan() {
        return scalar.mask() >> 1;
    }
    let magnitude = number.abs().min(f64::MAX);
    let exponent = libm::ilogb(magnitude).max(1 - bias);
    let significand = libm::rint(libm::ldexp(magnitude, fraction - exponent)) as u64;
    let unsigned = (((exponent + bias - 1) as u64) << fraction) + significand;
    u64::from(number.is_sign_negative()) << (scalar.bits() - 1) | unsigned.min(largest + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_number_survives_a_round_trip() {
        for (scalar, largest) in [
            (Scalar::BF16, 3.3895313892515355e38),
            (Scalar::E4M3, 448.0),
            (Scalar::E5M2, 57344.0),
        ] {
            assert_eq!(to_f64(scalar, format(scalar).largest), largest);
            for bits in (0..=scalar.mask()).filter(|&bits| !to_f64(scalar, bits).is_nan()) {
                assert_eq!(from_f64(scalar, to_f64(scalar, bits)), bits);
            }
        }
        assert_eq!(from_f64(Scalar::BF16, 1.0), 0x3f80);
        assert!(to_f64(Scalar::E4M3, from_f64(Scalar::E4M3, 1e9)).is_nan());
    }
}
