//! What the host asks of a DXIL compilation.

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The shader model is 6 with this minor number.
    pub model: u8,
    pub is_library: bool,
    /// Whether 16-bit types have exactly 16 bits, rather than at least that many.
    pub native_16_bit: bool,
    /// Signatures take as few rows as they can, and stages link only if theirs are alike.
    pub packs_tightly: bool,
}
