//! What the host asks of a DXIL compilation.

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The shader model is 6 with this minor number.
    pub model: u8,
    pub is_library: bool,
    /// Whether 16-bit types have exactly 16 bits, rather than at least that many.
    pub native_16_bit: bool,
    /// The space of resources that name none. Without it that is 0, but a library leaves them unbound.
    pub auto_binding_space: Option<u32>,
    /// The registers of unused resources stay taken.
    pub reserves_unused_registers: bool,
    /// The host promises that each resource is bound.
    pub all_resources_bound: bool,
    /// Writable resources may be views of the same memory.
    pub resources_may_alias: bool,
    /// Whether 32-bit denormals are kept or flushed, if that is not left to the driver.
    pub preserves_denormals: Option<bool>,
    /// Signatures are packed as tightly as they can be, so stages link only if theirs are equal.
    pub packs_tightly: bool,
    /// The container goes without its `STAT` part.
    pub omits_reflection: bool,
    /// With it, the container also has the parts of debug information.
    pub debug: Option<crate::DebugOptions>,
}
