//! What a shader shows to its host and to the other stages. The HIR and the IR carry it alike.
//!
//! It lists each declared resource and signature element in order, reached or not, and holds what
//! the source said. Targets assign the bindings and locations that it left open.

mod binding;
mod entry;
mod library;
mod notes;
mod raw;
mod varying;

use bitflags::bitflags;
use umber_base::{IdVec, Name, Span, define_id};

pub use self::{binding::*, entry::*, library::*, notes::*, raw::*, varying::*};
use crate::{ConstId, Space, TypeId};

define_id!(pub GlobalId);
define_id!(pub FunctionId);

#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub globals: IdVec<GlobalId, Global>,
    pub entry_points: Vec<EntryPoint>,
    /// The functions that a library offers to a linker.
    pub exports: Vec<FunctionId>,
    /// For DXIL, one for each of `exports`.
    pub prototypes: Vec<Prototype>,
    /// The functions that a library calls and leaves to a linker.
    pub imports: Vec<Prototype>,
    pub subobjects: Vec<Subobject>,
    /// For DXIL, of the structs that have more to them than their types say.
    pub struct_notes: Vec<StructNote>,
    /// Each specialization constant that was declared.
    pub specializations: Vec<ConstId>,
    pub raw: RawSpirv,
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
        /// An output that is the same in each shader that computes it alike.
        const INVARIANT = 1 << 4;
        /// No other resource names its memory.
        const RESTRICT = 1 << 5;
        /// A storage image or a writable buffer that this shader promises not to write.
        const READ_ONLY = 1 << 6;
        const WRITE_ONLY = 1 << 7;
        /// A driver may keep what it holds or gives at 16 bits.
        const RELAXED = 1 << 8;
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
    Bundle(Bundle),
    Payload(PayloadKind),
}

impl Role {
    /// The memory that the global is in. A resource is a handle, and in none.
    pub fn space(&self) -> Option<Space> {
        match self {
            Self::Private(_) => Some(Space::Private),
            Self::Workgroup => Some(Space::Workgroup),
            Self::Resource(_) => None,
            Self::Input(_) | Self::Bundle(Bundle { output: false, .. }) => Some(Space::Input),
            Self::Output(_) | Self::Bundle(_) => Some(Space::Output),
            Self::Payload(_) => Some(Space::Payload),
        }
    }

    pub fn varying(&self) -> Option<&Varying> {
        match self {
            Self::Input(varying) | Self::Output(varying) => Some(varying),
            _ => None,
        }
    }

    pub fn varying_mut(&mut self) -> Option<&mut Varying> {
        match self {
            Self::Input(varying) | Self::Output(varying) => Some(varying),
            _ => None,
        }
    }

    pub fn builtin(&self) -> Option<Builtin> {
        self.varying()?.builtin
    }

    pub fn resource(&self) -> Option<&Resource> {
        match self {
            Self::Resource(resource) => Some(resource),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PayloadKind {
    Ray,
    IncomingRay,
    HitAttributes,
    Callable,
    IncomingCallable,
    Task,
    /// A SPIR-V storage class that the source gave by its number.
    Raw(u32),
}

impl Global {
    pub fn new(name: Name, span: Span, ty: TypeId, role: Role) -> Self {
        Self {
            name,
            span,
            ty,
            flags: GlobalFlags::empty(),
            role,
        }
    }
}

impl Interface {
    /// The functions that the host, the pipeline or a linker calls.
    pub fn roots(&mut self) -> impl Iterator<Item = &mut FunctionId> {
        let entries = self.entry_points.iter_mut();
        entries
            .flat_map(|entry| std::iter::once(&mut entry.function).chain(&mut entry.patch_function))
            .chain(&mut self.exports)
            .chain(&mut self.raw.callbacks)
    }

    pub fn struct_note(&self, ty: TypeId) -> Option<&StructNote> {
        self.struct_notes.iter().find(|note| note.ty == ty)
    }

    /// The input that code reads a system value from, outside any signature. It is made once.
    pub fn system_value(&mut self, builtin: Builtin, ty: TypeId) -> GlobalId {
        let is_it = |(_, global): &(GlobalId, &Global)| match &global.role {
            Role::Input(varying) => {
                varying.builtin == Some(builtin)
                    && varying.semantic == Name::EMPTY
                    && global.ty == ty
            }
            _ => false,
        };
        if let Some((id, _)) = self.globals.iter().rev().find(is_it) {
            return id;
        }
        let role = Role::Input(Varying::of(builtin));
        (self.globals).push(Global::new(Name::EMPTY, Span::NONE, ty, role))
    }
}
