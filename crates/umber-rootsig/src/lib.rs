//! Direct3D 12 root signatures, versions 1.0 and 1.1. It knows no shader language and no container.
//!
//! [`RootSignature::parse`] reads the text and holds it to the runtime's rules. `to_bytes` gives the
//! contents of an `RTS0` part, laid out as DXC lays it out, since engines share root signatures by
//! their hash. `read` is its inverse, and `covers` says whether a shader can use a register.
//!
//! This crate is internal to umber and has no stable interface.

mod bytes;
mod cover;
mod lexer;
mod parse;
mod rules;
mod words;

pub use cover::Binding;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Version {
    V1_0 = 1,
    #[default]
    V1_1 = 2,
}

/// Who a root signature is for. A local one belongs to one record of a ray-tracing shader table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Global,
    Local,
    /// Whichever its flags say.
    Either,
}

/// What is wrong with a text. Places are byte offsets into it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub at: usize,
    pub message: String,
    /// An earlier place that it conflicts with.
    pub other: Option<usize>,
}

impl Error {
    fn new(at: usize, message: impl Into<String>) -> Self {
        Self {
            at,
            message: message.into(),
            other: None,
        }
    }
}

/// Flags and enumerations have Direct3D's numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RootSignature {
    version: Version,
    flags: u32,
    parameters: Vec<Parameter>,
    samplers: Vec<StaticSampler>,
}

/// A class of registers, with the number of its descriptor ranges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Srv,
    Uav,
    Cbv,
    Sampler,
}

impl Class {
    const ALL: [Class; 4] = [Self::Srv, Self::Uav, Self::Cbv, Self::Sampler];

    pub fn letter(self) -> char {
        ['t', 'u', 'b', 's'][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Parameter {
    visibility: u32,
    kind: ParameterKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum ParameterKind {
    Table(Vec<Range>),
    /// With the number of its words.
    Constants(Register, u32),
    /// With its flags.
    Descriptor(Register, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Register {
    class: Class,
    number: u32,
    space: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Range {
    first: Register,
    /// Or [`UNBOUNDED`].
    count: u32,
    flags: u32,
    /// From the table's start, or [`APPEND`].
    offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct StaticSampler {
    /// One word for each of [`words::SAMPLER_STATE`].
    state: [u32; 10],
    register: Register,
    visibility: u32,
}

const UNBOUNDED: u32 = u32::MAX;
const APPEND: u32 = u32::MAX;
/// The visibility to each stage.
const ALL_STAGES: u32 = 0;
