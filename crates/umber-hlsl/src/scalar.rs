//! HLSL's scalar types and shapes, and the built-in names for them.

/// The element of a numeric type. Several of these share one machine type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    /// An unsuffixed integer before 202x: 64 bits while it folds.
    LitInt,
    Int16,
    UInt16,
    Int,
    UInt,
    Int64,
    UInt64,
    Min12Int,
    Min16Int,
    Min16UInt,
    /// `int8_t4_packed`.
    PackedInt8,
    /// `uint8_t4_packed`.
    PackedUInt8,
    /// An unsuffixed float before 202x: 64 bits while it folds.
    LitFloat,
    /// `float16_t`, and `half` with native 16-bit types.
    Float16,
    /// `half` without native 16-bit types: 32 bits, but a type of its own.
    Half,
    Float,
    Double,
    Min16Float,
    Min10Float,
}

impl Scalar {
    /// In the order of their values.
    pub const ALL: [Scalar; 20] = {
        use Scalar::*;
        [
            Bool,
            LitInt,
            Int16,
            UInt16,
            Int,
            UInt,
            Int64,
            UInt64,
            Min12Int,
            Min16Int,
            Min16UInt,
            PackedInt8,
            PackedUInt8,
            LitFloat,
            Float16,
            Half,
            Float,
            Double,
            Min16Float,
            Min10Float,
        ]
    };

    pub const fn is_float(self) -> bool {
        self as u8 >= Self::LitFloat as u8
    }

    /// Not `bool`.
    pub const fn is_integer(self) -> bool {
        !self.is_float() && !matches!(self, Self::Bool)
    }

    pub const fn is_unsigned(self) -> bool {
        use Scalar::*;
        matches!(
            self,
            UInt16 | UInt | UInt64 | Min16UInt | PackedInt8 | PackedUInt8
        )
    }

    pub const fn is_literal(self) -> bool {
        matches!(self, Self::LitInt | Self::LitFloat)
    }

    pub const fn is_min_precision(self) -> bool {
        use Scalar::*;
        matches!(
            self,
            Min12Int | Min16Int | Min16UInt | Min16Float | Min10Float
        )
    }

    /// The width that conversions rank by, which `bool` and literals lack.
    #[inline]
    pub const fn bits(self) -> u32 {
        use Scalar::*;
        match self {
            Bool | LitInt | LitFloat => 0,
            Min10Float => 10,
            Min12Int => 12,
            Int16 | UInt16 | Float16 | Min16Int | Min16UInt | Min16Float => 16,
            Int | UInt | PackedInt8 | PackedUInt8 | Half | Float => 32,
            Int64 | UInt64 | Double => 64,
        }
    }

    /// The bytes that it takes in a structured buffer.
    pub const fn size(self) -> u32 {
        match self.bits() {
            64 => 8,
            16 if !self.is_min_precision() => 2,
            _ => 4,
        }
    }

    /// What a literal becomes where nothing gives it a type.
    pub const fn concrete(self) -> Scalar {
        match self {
            Self::LitInt => Self::Int,
            Self::LitFloat => Self::Float,
            other => other,
        }
    }

    /// What a minimum precision type is computed as. It differs from that only for overloading.
    #[inline]
    pub const fn promoted(self, native_16bit: bool) -> Scalar {
        match (self, native_16bit) {
            (Self::Min10Float | Self::Min16Float, true) => Self::Float16,
            (Self::Min12Int | Self::Min16Int, true) => Self::Int16,
            (Self::Min16UInt, true) => Self::UInt16,
            (Self::Min10Float, false) => Self::Min16Float,
            (Self::Min12Int, false) => Self::Min16Int,
            _ => self,
        }
    }

    pub const fn to_unsigned(self) -> Scalar {
        match self {
            Self::Int16 => Self::UInt16,
            Self::Int | Self::LitInt => Self::UInt,
            Self::Int64 => Self::UInt64,
            Self::Min16Int => Self::Min16UInt,
            other => other,
        }
    }

    /// The type in which an operation on the two is done. There is no promotion to `int`.
    pub fn common(self, other: Scalar) -> Scalar {
        use Scalar::*;
        if self == other {
            return self;
        }
        if self.is_float() != other.is_float() {
            let (float, rest) = if self.is_float() {
                (self, other)
            } else {
                (other, self)
            };
            return match (float, rest) {
                (_, LitInt) | (Half, Bool) => float,
                (LitFloat | Half, _) => Float,
                _ => float,
            };
        }
        let widest = self.bits().max(other.bits());
        let unsigned = self.is_unsigned() || other.is_unsigned();
        match (self, other) {
            (Bool | LitInt, Bool | LitInt) => Int,
            (PackedInt8 | PackedUInt8, _) | (_, PackedInt8 | PackedUInt8) if widest == 32 => UInt,
            (Bool | LitInt | LitFloat, sized) | (sized, Bool | LitInt | LitFloat) => sized,
            _ if self.is_min_precision() && other.is_min_precision() => {
                match (self.is_float(), unsigned) {
                    (true, _) => Min16Float,
                    (false, true) => Min16UInt,
                    (false, false) => Min16Int,
                }
            }
            _ => match (self.is_float(), widest, unsigned) {
                (true, 16, _) => Float16,
                (true, 32, _) => Float,
                (true, ..) => Double,
                (false, 16, false) => Int16,
                (false, 16, true) => UInt16,
                (false, 32, false) => Int,
                (false, 32, true) => UInt,
                (false, _, false) => Int64,
                (false, _, true) => UInt64,
            },
        }
    }

    pub const fn spelling(self) -> &'static str {
        [
            "bool",
            "literal int",
            "int16_t",
            "uint16_t",
            "int",
            "uint",
            "int64_t",
            "uint64_t",
            "min12int",
            "min16int",
            "min16uint",
            "int8_t4_packed",
            "uint8_t4_packed",
            "literal float",
            "float16_t",
            "half",
            "float",
            "double",
            "min16float",
            "min10float",
        ][self as usize]
    }
}

/// `float`, `float1` and `float1x1` have three different shapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Scalar,
    Vector(u8),
    /// Rows, then columns.
    Matrix(u8, u8),
}

impl Shape {
    /// The number of scalars.
    #[inline]
    pub const fn count(self) -> u32 {
        match self {
            Self::Scalar => 1,
            Self::Vector(lanes) => lanes as u32,
            Self::Matrix(rows, columns) => rows as u32 * columns as u32,
        }
    }

    /// A scalar for one lane, otherwise a vector.
    pub const fn of_lanes(lanes: u8) -> Shape {
        if lanes == 1 {
            Self::Scalar
        } else {
            Self::Vector(lanes)
        }
    }

    pub const fn is_matrix(self) -> bool {
        matches!(self, Self::Matrix(..))
    }
}

/// The names of scalars as they read without native 16-bit types.
pub const SCALAR_NAMES: [(&str, Scalar); 23] = [
    ("float", Scalar::Float),
    ("uint", Scalar::UInt),
    ("int", Scalar::Int),
    ("bool", Scalar::Bool),
    ("half", Scalar::Half),
    ("double", Scalar::Double),
    ("dword", Scalar::UInt),
    ("min16float", Scalar::Min16Float),
    ("min16int", Scalar::Min16Int),
    ("min16uint", Scalar::Min16UInt),
    ("min10float", Scalar::Min10Float),
    ("min12int", Scalar::Min12Int),
    ("float16_t", Scalar::Float16),
    ("float32_t", Scalar::Float),
    ("float64_t", Scalar::Double),
    ("int16_t", Scalar::Int16),
    ("int32_t", Scalar::Int),
    ("int64_t", Scalar::Int64),
    ("uint16_t", Scalar::UInt16),
    ("uint32_t", Scalar::UInt),
    ("uint64_t", Scalar::UInt64),
    ("int8_t4_packed", Scalar::PackedInt8),
    ("uint8_t4_packed", Scalar::PackedUInt8),
];

/// Reads a name such as `float3x4`.
pub fn numeric_name(text: &str) -> Option<(Scalar, Shape)> {
    let (stem, shape) = match *text.as_bytes() {
        [.., rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
            (text.len() - 3, Shape::Matrix(rows - b'0', columns - b'0'))
        }
        [.., lanes @ b'1'..=b'4'] => (text.len() - 1, Shape::Vector(lanes - b'0')),
        _ => (text.len(), Shape::Scalar),
    };
    // Each name of a source is asked about, and this turns nearly all away.
    const LENGTHS_BY_FIRST_BYTE: [u16; 256] = {
        let (mut lengths, mut row) = ([0; _], 0);
        while row < SCALAR_NAMES.len() {
            let name = SCALAR_NAMES[row].0.as_bytes();
            lengths[name[0] as usize] |= 1 << name.len();
            row += 1;
        }
        lengths
    };
    if stem > 15 || LENGTHS_BY_FIRST_BYTE[usize::from(*text.as_bytes().first()?)] >> stem & 1 == 0 {
        return None;
    }
    let found = SCALAR_NAMES.iter().find(|(name, _)| *name == &text[..stem]);
    found.map(|&(_, scalar)| (scalar, shape))
}
