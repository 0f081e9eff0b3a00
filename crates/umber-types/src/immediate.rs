//! What the 32-bit immediates of operations hold. Each type turns into one with `immediate` and
//! back with `from_immediate`.

use bitflags::bitflags;

use crate::Op;

macro_rules! immediates {
    ($($(#[$doc:meta])* $name:ident { $($(#[$case_doc:meta])* $case:ident,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$case_doc])* $case,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$case,)*];

            pub const fn immediate(self) -> u32 {
                self as u32
            }

            /// Reads the low byte.
            pub const fn from_immediate(immediate: u32) -> Self {
                Self::ALL[immediate as u8 as usize]
            }
        }
    )*};
}

immediates! {
    /// How floats fit into a `u32`, the first lane lowest.
    Packing { Half2, Unorm2, Snorm2, Unorm4, Snorm4, }

    /// What becomes of an integer that doesn't fit in a byte. The order is DXIL's.
    Narrowing { Wrap, ClampUnsigned, ClampSigned, }

    Granularity { Any, Coarse, Fine, }

    Atomic { Add, And, Or, Xor, Min, Max, Exchange,
        /// Stores the value if memory holds the comparand's bits.
        CompareExchange,
    }

    /// Which active lanes take part in a lane's result.
    Scan { All, UpToSelf, BelowSelf, }

    /// What a ray query is asked. The two transforms have four columns of three rows.
    QueryField {
        /// A `u32`. Of a candidate: 0 for a triangle, 1 for a box. Else 0 for none, 1 for a triangle, 2 for a procedural hit.
        Kind,
        Distance, InstanceIndex, InstanceId, HitGroupOffset, GeometryIndex, PrimitiveIndex, Barycentrics,
        IsFrontFace, IsOpaqueBox, ObjectOrigin, ObjectDirection, ObjectToWorld, WorldToObject,
        Flags, Near, WorldOrigin, WorldDirection,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueryRead {
    pub field: QueryField,
    /// Whether it is about the committed hit rather than the candidate.
    pub committed: bool,
}

impl QueryRead {
    pub const fn immediate(self) -> u32 {
        self.field.immediate() | (self.committed as u32) << 8
    }

    pub const fn from_immediate(immediate: u32) -> Self {
        Self {
            field: QueryField::from_immediate(immediate),
            committed: immediate >> 8 != 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaveFold {
    pub scan: Scan,
    /// `Add`, `Mul`, `Min`, `Max`, `And`, `Or` or `Xor`.
    pub op: Op,
}

impl WaveFold {
    pub const fn immediate(self) -> u32 {
        self.scan.immediate() | (self.op as u32) << 8
    }

    pub const fn from_immediate(immediate: u32) -> Self {
        Self {
            scan: Scan::from_immediate(immediate),
            op: Op::ALL[immediate as usize >> 8],
        }
    }
}

bitflags! {
    /// The optional operands of an image operation. They come last, in this order.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct ImageOperands: u32 {
        /// The `f32` that depth is compared with.
        const COMPARE = 1;
        /// The constant integer that names the channel to gather.
        const COMPONENT = 1 << 1;
        const BIAS = 1 << 2;
        /// An `f32` when sampling, else an integer.
        const LOD = 1 << 3;
        /// Two operands, along x and along y.
        const GRADIENTS = 1 << 4;
        /// An `i32` for each axis.
        const OFFSET = 1 << 5;
        /// Four operands: an offset for each gathered texel.
        const OFFSETS = 1 << 6;
        const SAMPLE = 1 << 7;
        const MIN_LOD = 1 << 8;
        /// No operand: the result is a tuple of a `u32` status and the texel.
        const STATUS = 1 << 9;
    }

    /// The memory that a barrier orders, for whom, and whether it waits.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Barrier: u32 {
        const WORKGROUP_MEMORY = 1;
        const BUFFERS = 1 << 1;
        const IMAGES = 1 << 2;
        /// The order holds for the whole device, not just the workgroup.
        const DEVICE_SCOPE = 1 << 3;
        /// Each thread of the workgroup waits for the others.
        const SYNC = 1 << 4;
        /// What a hull shader wrote for its patch.
        const OUTPUTS = 1 << 5;
    }
}

/// Up to four small numbers: the lanes of a swizzle or a shuffle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LaneList([u8; 4]);

impl LaneList {
    /// In a shuffle, a lane whose value is undefined.
    pub const UNDEFINED: u8 = 0xfe;
    const ABSENT: u8 = 0xff;

    pub fn new(lanes: impl IntoIterator<Item = u8>) -> Self {
        let mut list = [Self::ABSENT; 4];
        for (slot, lane) in list.iter_mut().zip(lanes) {
            *slot = lane;
        }
        Self(list)
    }

    pub const fn immediate(self) -> u32 {
        u32::from_le_bytes(self.0)
    }

    pub const fn from_immediate(immediate: u32) -> Self {
        Self(immediate.to_le_bytes())
    }
}

impl std::ops::Deref for LaneList {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        let absent = self.immediate().leading_ones() / 8;
        &self.0[..4 - absent as usize]
    }
}

/// What the source asked to be done with a branch or a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hint {
    #[default]
    None,
    /// Flatten the branch, or unroll the loop.
    Expand,
    /// Keep it a branch, or a loop.
    Keep,
}
