//! The numbers that LLVM 3.7 gives to blocks and to their records.

pub const MAGIC: [u8; 4] = *b"BC\xc0\xde";

/// The characters that have a code of six bits, in its order.
pub const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

macro_rules! codes {
    ($($(#[$meta:meta])* $group:ident { $($name:ident = $code:literal),* $(,)? })*) => {$(
        $(#[$meta])*
        pub mod $group {
            $(pub const $name: u32 = $code;)*
        }
    )*};
}

codes! {
    /// What can come next in a block. Higher numbers are abbreviations.
    entry { END = 0, BLOCK = 1, ABBREVIATION = 2, RECORD = 3, FIRST_ABBREVIATED = 4 }
    encoding { FIXED = 1, VBR = 2, ARRAY = 3, CHAR6 = 4 }
    block {
        INFO = 0, MODULE = 8, ATTRIBUTES = 9, ATTRIBUTE_GROUPS = 10, CONSTANTS = 11, FUNCTION = 12,
        SYMBOLS = 14, METADATA = 15, ATTACHMENTS = 16, TYPES = 17,
    }
    info { SELECT_BLOCK = 1 }
    module { VERSION = 1, TRIPLE = 2, DATA_LAYOUT = 3, GLOBAL = 7, FUNCTION = 8 }
    attribute { SET = 2, GROUP = 3 }
    /// How an attribute is spelled in a group.
    attribute_form { FLAG = 0, NUMBER = 1, KEY = 3, KEY_AND_VALUE = 4 }
    ty {
        COUNT = 1, VOID = 2, FLOAT = 3, DOUBLE = 4, LABEL = 5, OPAQUE = 6, INT = 7, POINTER = 8,
        HALF = 10, ARRAY = 11, VECTOR = 12, METADATA = 16, STRUCT = 18, NAME = 19,
        NAMED_STRUCT = 20, FUNCTION = 21,
    }
    constant {
        TYPE = 1, NULL = 2, UNDEF = 3, INT = 4, FLOAT = 6, AGGREGATE = 7, STRING = 8, C_STRING = 9,
        CAST = 11, ELEMENT_POINTER = 12, ELEMENT_POINTER_IN_BOUNDS = 20, DATA = 22,
    }
    metadata {
        STRING = 1, VALUE = 2, NODE = 3, NAME = 4, DISTINCT_NODE = 5, KIND = 6, LOCATION = 7,
        NAMED_NODE = 10, ATTACHMENT = 11,
    }
    symbol { VALUE = 1 }
    function {
        BLOCK_COUNT = 1, BINARY = 2, CAST = 3, EXTRACT_ELEMENT = 6, INSERT_ELEMENT = 7, SHUFFLE = 8,
        RETURN = 10, BRANCH = 11, SWITCH = 12, UNREACHABLE = 15, PHI = 16, ALLOCA = 19, LOAD = 20,
        EXTRACT_VALUE = 26, INSERT_VALUE = 27, COMPARE = 28, SELECT = 29, SAME_LOCATION = 33,
        CALL = 34, LOCATION = 35, ATOMIC = 38, ELEMENT_POINTER = 43, STORE = 44,
        COMPARE_EXCHANGE = 46,
    }
    /// Bits that say that a record names the type of what is pointed to.
    explicit_type { GLOBAL = 2, ALLOCA = 0x40, CALL = 0x8000 }
}

/// The magnitude, shifted, with the sign in the lowest bit.
pub fn fold_sign(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}

pub fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// The opposite of [`fold_sign`]. The least value folds to a negative zero.
pub fn unfold_sign(folded: u64) -> i64 {
    match (folded >> 1, folded & 1) {
        (0, 1) => i64::MIN,
        (magnitude, 1) => -(magnitude as i64),
        (magnitude, _) => magnitude as i64,
    }
}
