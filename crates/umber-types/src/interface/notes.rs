//! What the source said about a struct that no code depends on, and that Direct3D's hosts are told.

use bitflags::bitflags;
use umber_base::Name;

use crate::TypeId;

#[derive(Clone, Debug)]
pub struct StructNote {
    pub ty: TypeId,
    /// With its namespaces, the structs around it and its template arguments.
    pub name: Name,
    /// In the order of their declarations.
    pub bit_fields: Vec<BitField>,
    /// One for each member of a `[raypayload]` struct, and none for any other.
    pub payload_access: Vec<PayloadAccess>,
}

#[derive(Clone, Copy, Debug)]
pub struct BitField {
    /// The member that holds it, with its neighbours.
    pub member: u32,
    /// Empty for padding.
    pub name: Name,
    pub width: u8,
}

bitflags! {
    /// Who reads and writes a member of a ray's payload. The bits are DXIL's.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct PayloadAccess: u16 {
        const CALLER_READS = 1;
        const CALLER_WRITES = 1 << 1;
        const CLOSEST_HIT_READS = 1 << 4;
        const CLOSEST_HIT_WRITES = 1 << 5;
        const MISS_READS = 1 << 8;
        const MISS_WRITES = 1 << 9;
        const ANY_HIT_READS = 1 << 12;
        const ANY_HIT_WRITES = 1 << 13;
    }
}
