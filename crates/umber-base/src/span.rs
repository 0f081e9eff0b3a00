//! Places in the source.

/// Where a token starts, as an address in one space that holds each inclusion of a file and each
/// expansion of a macro. Only the compilation's sources can turn it into a line and a column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span(pub u32);

impl Span {
    /// No place: generated code, or a fault of the compilation as a whole.
    pub const NONE: Span = Span(0);
}
