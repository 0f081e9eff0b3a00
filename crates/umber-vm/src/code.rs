//! The bytecode. Registers are numbered across the whole program, and hold one scalar for each lane.
//! A result takes consecutive registers. A value that is only moved gets none: it is a list of the
//! registers that hold its scalars.

use umber_base::List;
use umber_types::{Atomic, FunctionId, GlobalId, Op, Scalar, TypeId};

use crate::Problem;
use crate::descriptor::DescriptorId;
use crate::kernel::Kernel;

pub(crate) type Register = u32;
pub(crate) type Registers = List<Register>;
/// A bit for each lane.
pub(crate) type Mask = u64;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Operand {
    pub ty: TypeId,
    pub registers: Registers,
}

/// An operation from the table, for the machine to look up as it runs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operation {
    pub op: Op,
    pub immediate: u32,
    pub ty: TypeId,
    pub result: Register,
    pub operands: List<Operand>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneOp {
    pub op: Op,
    pub from: Scalar,
    pub to: Scalar,
}

/// An index, and how many things it chooses from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Index {
    pub register: Register,
    pub scalar: Scalar,
    pub count: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub pointer: Register,
    /// In a byte buffer, the register with the offset, and what lies there.
    pub view: Option<(Register, DescriptorId)>,
}

/// The two masks of an open construct are kept as the written lanes of two registers without
/// values: the lanes that have left it, and then those that have yet to take one of its regions.
pub(crate) type Masks = Register;

/// `skip` is where to go on if no lane is active.
#[derive(Clone, Debug)]
pub(crate) enum Code {
    Lane {
        kernel: Kernel,
        op: LaneOp,
        result: Register,
        operands: [Register; 3],
    },
    Select {
        result: Register,
        operands: [Register; 3],
    },
    Vector(Operation),
    AcrossLanes(Operation),
    Image(Operation),
    Print(Operation),
    /// For the active lanes. No register is in both lists.
    Move {
        to: Registers,
        from: Registers,
    },
    /// The part, of `size` scalars, that an index chooses.
    Pick {
        result: Register,
        size: u32,
        from: Registers,
        index: Index,
    },
    Replace {
        result: Register,
        whole: Registers,
        part: Registers,
        index: Index,
    },

    Variable {
        result: Register,
        offset: u32,
        size: u32,
    },
    /// Moves a pointer or a handle on by `stride` for each step of the index.
    Advance {
        result: Register,
        base: Register,
        stride: u32,
        index: Index,
    },
    Load {
        result: Register,
        size: u32,
        access: Access,
    },
    Store {
        from: Registers,
        access: Access,
    },
    Atomic {
        kind: Atomic,
        scalar: Scalar,
        result: Register,
        operands: [Register; 2],
        access: Access,
    },
    ArrayLength {
        result: Register,
        buffer: Register,
        descriptor: DescriptorId,
    },
    /// Follows an atomic whose old value is used. A thread that reads the place again then means
    /// to see the others' atomics, and the languages have no other way to say so.
    Watch(Access),
    Barrier,
    /// A wave's lanes run in step, so it only orders their accesses.
    WaveBarrier,
    Demote,
    IsHelper {
        result: Register,
    },

    Open {
        masks: Masks,
    },
    /// Activates the lanes yet to take a region whose selector is one of the labels.
    Case {
        masks: Masks,
        selector: Register,
        labels: Registers,
        skip: u32,
    },
    Else {
        masks: Masks,
        skip: u32,
    },
    Close {
        masks: Masks,
        skip: u32,
    },
    Exit {
        masks: Masks,
        skip: u32,
    },
    Kill {
        skip: u32,
    },
    Repeat {
        start: u32,
    },
    Call {
        function: FunctionId,
        result: Register,
        arguments: Registers,
    },
    Return {
        values: Registers,
    },
    /// `sides` are what the condition compares.
    Assert {
        condition: Register,
        sides: Option<(Scalar, [Register; 2])>,
    },
    Fail(Box<Problem>),
}

/// A pointer has its block in the upper word, and counts scalars in the lower. A handle is a
/// pointer to the start of its resource's block; a sampled image has its sampler in the lower word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Block {
    /// The thread's own memory.
    Own,
    Workgroup,
    Resource {
        global: GlobalId,
        index: u32,
        is_counter: bool,
    },
}

impl Block {
    const INDEX_BITS: u32 = 19;
    pub const MOST_INDICES: u32 = 1 << Self::INDEX_BITS;
    pub const MOST_GLOBALS: u32 = (1 << (31 - Self::INDEX_BITS)) - 1;
    /// What a handle's register gains with the next index, and to point to its counter.
    pub const NEXT_INDEX: u64 = 1 << 32;
    pub const COUNTER: u64 = 1 << 63;

    pub fn start(self) -> u64 {
        match self {
            Self::Own => 0,
            Self::Workgroup => Self::NEXT_INDEX,
            Self::Resource {
                global,
                index,
                is_counter,
            } => {
                u64::from((global.0 + 1) << Self::INDEX_BITS | index) << 32
                    | u64::from(is_counter) << 63
            }
        }
    }

    #[inline]
    pub fn of(pointer: u64) -> Self {
        match ((pointer & !Self::COUNTER) >> 32) as u32 {
            0 => Self::Own,
            1..Self::MOST_INDICES => Self::Workgroup,
            word => Self::Resource {
                global: GlobalId((word >> Self::INDEX_BITS) - 1),
                index: word % Self::MOST_INDICES,
                is_counter: pointer & Self::COUNTER != 0,
            },
        }
    }
}

/// The lanes of a mask, from the lowest.
#[inline]
pub(crate) fn lanes_of(mut mask: Mask) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
