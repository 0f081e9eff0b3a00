//! What a compilation asks of bindings, locations and entry points.

#[derive(Clone, Debug, Default)]
pub struct InterfaceOptions {
    /// Added to a register's number to give its binding. A later one replaces an earlier.
    pub shifts: Vec<Shift>,
    /// Resources without a register get their bindings from their class's shift upward.
    pub shift_unregistered: bool,
    /// If there are any, each resource needs a register, and that register a line here.
    pub registers: Vec<BoundRegister>,
    /// Registers that have a binding of their own, in any space. The others stay as they are.
    pub moved_registers: Vec<BoundRegister>,
    /// Each texture is a sampled image, which takes the place of whichever sampler it is used with.
    pub combine_samplers: bool,
    /// For the buffer of the uniforms that are declared outside any.
    pub loose_uniforms: Option<Binding>,
    pub resource_heap: Option<Binding>,
    pub sampler_heap: Option<Binding>,
    pub counter_heap: Option<Binding>,
    /// The set of a resource that names none.
    pub default_space: u32,
    /// Each element of an array of resources has a binding of its own.
    pub flatten_arrays: bool,
    /// Locations follow the order of the semantics' names, not of their declarations.
    pub alphabetical_locations: bool,
    /// Short varyings share locations.
    pub pack_locations: bool,
    pub invert_y: bool,
    /// A pixel's position has `w`, where Vulkan gives its reciprocal.
    pub dx_position_w: bool,
    pub subtract_base_vertex: bool,
    pub subtract_base_instance: bool,
    /// Semantics, counters and the source's types are written as decorations.
    pub reflect: bool,
    /// Inputs that nothing reads are kept.
    pub preserve_interface: bool,
    pub maximal_reconvergence: bool,
    /// The driver must keep infinities, NaNs and the signs of zeros.
    pub preserve_special_floats: bool,
    pub denormals: Option<Denormals>,
    /// Another name for the entry point, if there is just one.
    pub entry_name: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shift {
    /// `b`, `t`, `s` or `u`.
    pub class: u8,
    pub amount: i32,
    /// `None` for each space.
    pub space: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoundRegister {
    pub class: u8,
    pub number: u32,
    pub space: u32,
    pub to: Binding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denormals {
    Preserve,
    Flush,
}
