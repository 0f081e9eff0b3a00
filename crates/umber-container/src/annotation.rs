//! The vocabulary of `dx.typeAnnotations`, which tells reflection what an LLVM struct was in the
//! source. One of its nodes is [`STRUCTS`] and then pairs: an undefined value of a struct, and a
//! node of that struct's size in a constant buffer and a list of tags and values for each field.

pub const NAME: &str = "dx.typeAnnotations";
/// What the node about structs starts with. The other is about functions.
pub const STRUCTS: u32 = 0;

/// The prefix of a struct whose fields have the types that a buffer stores.
pub const STORED_PREFIX: &str = "hostlayout.";

/// The tags of a field.
pub mod field {
    /// A node of rows, columns and [`ROW_MAJOR`](super::ROW_MAJOR) or its opposite.
    pub const MATRIX: u32 = 2;
    /// In a constant buffer.
    pub const OFFSET: u32 = 3;
    pub const NAME: u32 = 6;
    /// DXIL's number for the scalar type.
    pub const COMPONENT: u32 = 7;
    pub const IS_USED: u32 = 9;
    /// A node with a list of tags for each bit-field.
    pub const BIT_FIELDS: u32 = 11;
    pub const BIT_WIDTH: u32 = 12;
    pub const LANES: u32 = 13;
}

pub const ROW_MAJOR: u32 = 1;
pub const COLUMN_MAJOR: u32 = 2;
