//! The scalar types. A scalar's value is its bits, zero-extended to 64.

use bitflags::bitflags;

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct ScalarKinds: u8 {
        const BOOL = 1;
        const SIGNED = 2;
        const UNSIGNED = 4;
        const FLOAT = 8;
        const INTEGER = Self::SIGNED.bits() | Self::UNSIGNED.bits();
        const NUMBER = Self::INTEGER.bits() | Self::FLOAT.bits();
        const BITS = Self::INTEGER.bits() | Self::BOOL.bits();
        const ANY = Self::NUMBER.bits() | Self::BOOL.bits();
    }
}

macro_rules! scalars {
    ($($(#[$doc:meta])* $name:ident $text:literal $kind:ident $bits:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Scalar {
            $($(#[$doc])* $name,)*
        }

        impl Scalar {
            pub const ALL: &[Scalar] = &[$(Self::$name,)*];

            /// Its name in the IR's text form.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$name => $text,)*
                }
            }

            #[inline]
            pub const fn kind(self) -> ScalarKinds {
                match self {
                    $(Self::$name => ScalarKinds::$kind,)*
                }
            }

            /// The width that it is computed at.
            #[inline]
            pub const fn bits(self) -> u32 {
                match self {
                    $(Self::$name => $bits,)*
                }
            }
        }
    };
}

scalars! {
    Bool "bool" BOOL 1,
    I8 "i8" SIGNED 8,
    U8 "u8" UNSIGNED 8,
    I16 "i16" SIGNED 16,
    U16 "u16" UNSIGNED 16,
    I32 "i32" SIGNED 32,
    U32 "u32" UNSIGNED 32,
    I64 "i64" SIGNED 64,
    U64 "u64" UNSIGNED 64,
    F16 "f16" FLOAT 16,
    F32 "f32" FLOAT 32,
    F64 "f64" FLOAT 64,
    /// The minimum precision types are stored and folded at 32 bits; a driver may use 16.
    MinI16 "mini16" SIGNED 32,
    MinU16 "minu16" UNSIGNED 32,
    MinF16 "minf16" FLOAT 32,
    /// The small floats are only stored and converted. Their names give the bits of exponent and fraction.
    BF16 "bf16" FLOAT 16,
    E4M3 "e4m3" FLOAT 8,
    E5M2 "e5m2" FLOAT 8,
}

impl Scalar {
    #[inline]
    pub const fn is(self, kinds: ScalarKinds) -> bool {
        kinds.contains(self.kind())
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        self.is(ScalarKinds::FLOAT)
    }

    #[inline]
    pub const fn is_integer(self) -> bool {
        self.is(ScalarKinds::INTEGER)
    }

    #[inline]
    pub const fn is_signed(self) -> bool {
        self.is(ScalarKinds::SIGNED)
    }

    #[inline]
    pub const fn is_minimum_precision(self) -> bool {
        matches!(self, Self::MinI16 | Self::MinU16 | Self::MinF16)
    }

    /// The full-precision type that a minimum precision type is computed as; any other is itself.
    #[inline]
    pub const fn full_precision(self) -> Scalar {
        match self {
            Self::MinI16 => Self::I32,
            Self::MinU16 => Self::U32,
            Self::MinF16 => Self::F32,
            other => other,
        }
    }

    /// The first type of that kind and width.
    pub fn find(kind: ScalarKinds, bits: u32) -> Option<Scalar> {
        let fits = |scalar: &Scalar| scalar.is(kind) && scalar.bits() == bits;
        Self::ALL.iter().copied().find(fits)
    }

    /// Its size in a buffer, where a bool has 32 bits.
    pub const fn stored_bytes(self) -> u32 {
        match self {
            Self::Bool => 4,
            other => other.bits() / 8,
        }
    }

    /// The bits that a value can have.
    #[inline]
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// An integer's value, extended by its sign if it has one.
    #[inline]
    pub const fn to_i128(self, bits: u64) -> i128 {
        let unused = 64 - self.bits();
        if self.is_signed() {
            ((bits << unused) as i64 >> unused) as i128
        } else {
            bits as i128
        }
    }

    /// The number that `bits` stands for, rounded only if it is a large 64-bit integer.
    #[inline]
    pub fn to_f64(self, bits: u64) -> f64 {
        match self.full_precision() {
            Self::F16 => half_to_f64(bits as u16),
            Self::BF16 | Self::E4M3 | Self::E5M2 => crate::small_float::to_f64(self, bits),
            Self::F32 => f64::from(f32::from_bits(bits as u32)),
            Self::F64 => f64::from_bits(bits),
            _ => self.to_i128(bits) as f64,
        }
    }

    /// The bits of `number`: rounded to even for a float, truncated and wrapped for an integer.
    #[inline]
    pub fn encode(self, number: f64) -> u64 {
        match self.full_precision() {
            Self::Bool => u64::from(number != 0.0),
            Self::F16 => u64::from(half_from_f64(number)),
            Self::BF16 | Self::E4M3 | Self::E5M2 => crate::small_float::from_f64(self, number),
            Self::F32 => u64::from((number as f32).to_bits()),
            Self::F64 => number.to_bits(),
            _ => number as i128 as u64 & self.mask(),
        }
    }
}

fn half_to_f64(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023));
    let magnitude = match exponent {
        0 => libm::ldexp(fraction, -24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => libm::ldexp(fraction + 1024.0, exponent - 25),
    };
    if bits >> 15 == 0 {
        magnitude
    } else {
        -magnitude
    }
}

/// Rounds once. Going through `f32`, as processors do, rounds twice and differs by host.
fn half_from_f64(number: f64) -> u16 {
    let sign = u16::from(number.is_sign_negative()) << 15;
    let magnitude = number.abs();
    if number.is_nan() {
        return 0x7e00;
    }
    if magnitude >= 65520.0 {
        return sign | 0x7c00;
    }
    let exponent = libm::ilogb(magnitude).max(-14);
    // A significand that rounds up to 2048 carries into the exponent by itself.
    let significand = libm::rint(libm::ldexp(magnitude, 10 - exponent)) as u16;
    sign | ((((exponent + 14) as u16) << 10) + significand)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_half_survives_a_round_trip_and_ties_go_to_even() {
        for bits in 0..0x7c00 {
            assert_eq!(half_from_f64(half_to_f64(bits)), bits);
            assert_eq!(half_from_f64(-half_to_f64(bits)), bits | 0x8000);
        }
        for bits in 0..0x7bff {
            let tie = (half_to_f64(bits) + half_to_f64(bits + 1)) / 2.0;
            assert_eq!(half_from_f64(tie), bits + (bits & 1));
            assert_eq!(half_from_f64(tie.next_up()), bits + 1);
            assert_eq!(half_from_f64(tie.next_down()), bits);
        }
        assert_eq!(half_to_f64(0x3c00), 1.0);
        assert_eq!(half_from_f64(65519.9), 0x7bff);
        assert_eq!(half_from_f64(65520.0), 0x7c00);
    }
}
