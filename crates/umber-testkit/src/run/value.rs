//! The scalars that go into resources and are expected back. A list of them is packed without padding.

use half::f16;

#[derive(Clone, Copy, Debug)]
pub enum Value {
    U8(u8),
    I16(i16),
    U16(u16),
    I32(i32),
    U32(u32),
    I64(i64),
    U64(u64),
    F16(f16),
    F32(f32),
    F64(f64),
    /// The device address of the buffer with this name. Not for expected values.
    Address(&'static str),
    /// Up to eight bytes: zero as an input, anything as a result.
    Any(usize),
}

impl Value {
    pub fn size(self) -> usize {
        match self {
            Self::U8(_) => 1,
            Self::I16(_) | Self::U16(_) | Self::F16(_) => 2,
            Self::I32(_) | Self::U32(_) | Self::F32(_) => 4,
            Self::Any(size) => size,
            Self::I64(_) | Self::U64(_) | Self::F64(_) | Self::Address(_) => 8,
        }
    }

    /// The value in the low `size` bytes.
    fn bits(self) -> u64 {
        match self {
            Self::U8(value) => value.into(),
            Self::I16(value) => value as u64,
            Self::U16(value) => value.into(),
            Self::I32(value) => value as u64,
            Self::U32(value) => value.into(),
            Self::I64(value) => value as u64,
            Self::U64(value) => value,
            Self::F16(value) => value.to_bits().into(),
            Self::F32(value) => value.to_bits().into(),
            Self::F64(value) => value.to_bits(),
            Self::Address(_) | Self::Any(_) => 0,
        }
    }

    fn float(self) -> Option<f64> {
        match self {
            Self::F16(value) => Some(value.into()),
            Self::F32(value) => Some(value.into()),
            Self::F64(value) => Some(value),
            _ => None,
        }
    }

    /// Reads a value of the same type from the start of `bytes`.
    pub(crate) fn read_like(self, bytes: &[u8]) -> Self {
        let mut padded = [0; 8];
        padded[..self.size()].copy_from_slice(&bytes[..self.size()]);
        let bits = u64::from_le_bytes(padded);
        match self {
            Self::U8(_) => Self::U8(bits as u8),
            Self::I16(_) => Self::I16(bits as i16),
            Self::U16(_) => Self::U16(bits as u16),
            Self::I32(_) => Self::I32(bits as i32),
            Self::U32(_) => Self::U32(bits as u32),
            Self::I64(_) => Self::I64(bits as i64),
            Self::U64(_) | Self::Address(_) | Self::Any(_) => Self::U64(bits),
            Self::F16(_) => Self::F16(f16::from_bits(bits as u16)),
            Self::F32(_) => Self::F32(f32::from_bits(bits as u32)),
            Self::F64(_) => Self::F64(f64::from_bits(bits)),
        }
    }

    /// Whether `found` will do for this expected value. All NaNs are alike, and so are both zeros.
    /// `tolerance` is absolute up to one, and relative above.
    pub(crate) fn accepts(self, found: Self, tolerance: f64) -> bool {
        match (self.float(), found.float()) {
            (Some(expected), Some(found)) if expected.is_finite() => {
                (expected - found).abs() <= tolerance * expected.abs().max(1.0)
            }
            (Some(expected), Some(found)) => {
                expected == found || (expected.is_nan() && found.is_nan())
            }
            _ => matches!(self, Self::Any(_)) || self.bits() == found.bits(),
        }
    }
}

pub(crate) fn size_of_all(values: &[Value]) -> usize {
    values.iter().map(|value| value.size()).sum()
}

pub(crate) fn pack(values: &[Value], address_of: impl Fn(&str) -> u64) -> Vec<u8> {
    let bytes = |value: &Value| {
        let bits = match value {
            Value::Address(name) => address_of(name),
            _ => value.bits(),
        };
        bits.to_le_bytes().into_iter().take(value.size())
    };
    values.iter().flat_map(bytes).collect()
}

/// Scalars, and arrays and vectors of them to any depth. `f64` is left out so that a Rust literal
/// such as `0.5` is a `float`: write a `double` as [`Value::F64`].
pub trait IntoValues {
    fn into_values(self) -> Vec<Value>;
}

macro_rules! scalars {
    ($($type:ty => $make:expr),*) => {$(
        impl IntoValues for $type {
            fn into_values(self) -> Vec<Value> {
                vec![$make(self)]
            }
        }
    )*};
}

scalars! {
    u8 => Value::U8, i16 => Value::I16, u16 => Value::U16, i32 => Value::I32, u32 => Value::U32,
    i64 => Value::I64, u64 => Value::U64, f16 => Value::F16, f32 => Value::F32,
    bool => |flag: bool| Value::U32(flag.into()), Value => std::convert::identity
}

impl<T: IntoValues> IntoValues for Vec<T> {
    fn into_values(self) -> Vec<Value> {
        self.into_iter().flat_map(T::into_values).collect()
    }
}

impl<T: IntoValues, const N: usize> IntoValues for [T; N] {
    fn into_values(self) -> Vec<Value> {
        Vec::from(self).into_values()
    }
}

/// A list of values of mixed types: `values![1, 2.5, [true, false]]`.
#[macro_export]
macro_rules! values {
    ($($value:expr),* $(,)?) => {
        [$($crate::IntoValues::into_values($value)),*].concat()
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tolerance_never_excuses_an_integer_a_nan_or_an_infinity() {
        let accepts = |expected: f32, found| Value::F32(expected).accepts(Value::F32(found), 0.01);
        assert!(accepts(200.0, 201.0) && accepts(f32::NAN, -f32::NAN));
        assert!(!accepts(200.0, 203.0) && !accepts(1.0, f32::NAN) && !accepts(f32::NAN, 1.0));
        assert!(!accepts(f32::INFINITY, f32::MAX));
        assert!(!Value::I32(200).accepts(Value::I32(201), 0.01));
    }

    #[test]
    fn values_are_packed_without_padding() {
        let values = values![-2i16, 1.0, Value::Address("Nodes")];
        let expected = [0xfe, 0xff, 0, 0, 0x80, 0x3f, 5, 0, 0, 0, 0, 0, 0, 0];
        assert_eq!(pack(&values, |name| name.len() as u64), expected);
    }
}
