//! What a shader shows to its host and to the other stages. The HIR and the IR carry it alike.
//!
//! It lists each declared resource and signature element in order, reached or not, and holds what
//! the source said. Targets assign the bindings and locations that it left open.

use bitflags::bitflags;
use umber_base::{IdVec, Name, Span, define_id};

use crate::{ConstId, Space, TypeId};

define_id!(pub GlobalId);
define_id!(pub FunctionId);

#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub globals: IdVec<GlobalId, Global>,
    pub entry_points: Vec<EntryPoint>,
    /// Each specialization constant that was declared.
    pub specializations: Vec<ConstId>,
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: Name,
    pub span: Span,
    /// For a resource, a handle or an array of them. For any other, what it holds.
    pub ty: TypeId,
    pub flags: GlobalFlags,
    pub role: Role,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct GlobalFlags: u16 {
        /// Other workgroups' writes can be seen, so its loads are never reused.
        const COHERENT = 1;
        /// It can change by itself, so its loads are never reused, even if it is an input.
        const VOLATILE = 1 << 1;
        const RASTERIZER_ORDERED = 1 << 2;
        /// What is stored to it is computed exactly as written.
        const PRECISE = 1 << 3;
    }
}

#[derive(Clone, Debug)]
pub enum Role {
    /// Each thread has its own, which starts as the constant, or unwritten.
    Private(Option<ConstId>),
    Workgroup,
    Resource(Resource),
    Input(Varying),
    Output(Varying),
    Payload(PayloadKind),
}

impl Role {
    /// The memory that the global is in. A resource is a handle, and in none.
    pub fn space(&self) -> Option<Space> {
        match self {
            Self::Private(_) => Some(Space::Private),
            Self::Workgroup => Some(Space::Workgroup),
            Self::Resource(_) => None,
            Self::Input(_) => Some(Space::Input),
            Self::Output(_) => Some(Space::Output),
            Self::Payload(_) => Some(Space::Payload),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PayloadKind {
    Ray,
    IncomingRay,
    HitAttributes,
    Callable,
    IncomingCallable,
    Task,
}

#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub register: Option<Register>,
    pub binding: Option<u32>,
    pub set: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    /// `b`, `t`, `u` or `s`, with the number; a declaration may give just a space.
    pub slot: Option<(u8, u32)>,
    pub space: u32,
}

/// One element of a stage's signature, or a system value that an intrinsic reads.
#[derive(Clone, Debug, Default)]
pub struct Varying {
    pub semantic: Name,
    pub semantic_index: u32,
    pub builtin: Option<Builtin>,
    pub location: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    Position,
    DispatchThreadId,
    GroupId,
    GroupThreadId,
    GroupIndex,
    WaveLaneIndex,
    WaveLaneCount,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Vertex,
    Hull,
    Domain,
    Geometry,
    Pixel,
    Compute,
    Amplification,
    Mesh,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
}

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: Name,
    pub span: Span,
    pub stage: Stage,
    /// It has no parameters and no result: it reads and writes globals.
    pub function: FunctionId,
    /// A hull shader's second function, of the same kind, which runs once for each patch.
    pub patch_function: Option<FunctionId>,
    /// Its inputs and outputs, in order.
    pub signature: Vec<GlobalId>,
    pub threads: Option<[ConstId; 3]>,
}

impl Interface {
    /// The functions that the host or the pipeline calls.
    pub fn roots(&mut self) -> impl Iterator<Item = &mut FunctionId> {
        let entries = self.entry_points.iter_mut();
        entries
            .flat_map(|entry| std::iter::once(&mut entry.function).chain(&mut entry.patch_function))
    }
}
