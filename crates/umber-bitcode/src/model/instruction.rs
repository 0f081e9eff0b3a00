//! Instructions, and the bodies that list them.

use super::{AttributesId, MdId, MdKind, TypeId, Value};
use umber_base::{List, define_id};

define_id!(pub InstructionId);
define_id!(pub BlockId);

/// Declares an enum with each variant's number in bitcode and its name in text.
macro_rules! coded {
    ($(#[$meta:meta])* $name:ident { $($variant:ident = $code:literal $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($variant = $code,)*
        }

        impl $name {
            pub fn from_code(code: u64) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }
    };
}

coded! {
    /// On floats, `Add`, `Sub`, `Mul`, `SDiv` and `SRem` are `fadd`, `fsub`, `fmul`, `fdiv` and
    /// `frem`.
    BinaryOp {
        Add = 0 "add",
        Sub = 1 "sub",
        Mul = 2 "mul",
        UDiv = 3 "udiv",
        SDiv = 4 "sdiv",
        URem = 5 "urem",
        SRem = 6 "srem",
        Shl = 7 "shl",
        LShr = 8 "lshr",
        AShr = 9 "ashr",
        And = 10 "and",
        Or = 11 "or",
        Xor = 12 "xor",
    }
}

coded! {
    CastOp {
        Trunc = 0 "trunc",
        ZExt = 1 "zext",
        SExt = 2 "sext",
        FpToUi = 3 "fptoui",
        FpToSi = 4 "fptosi",
        UiToFp = 5 "uitofp",
        SiToFp = 6 "sitofp",
        FpTrunc = 7 "fptrunc",
        FpExt = 8 "fpext",
        PtrToInt = 9 "ptrtoint",
        IntToPtr = 10 "inttoptr",
        Bitcast = 11 "bitcast",
        AddressSpace = 12 "addrspacecast",
    }
}

coded! {
    /// Those with an `F` compare floats: `FO…` is false for a NaN, and `FU…` is true.
    Predicate {
        FFalse = 0 "false",
        FOeq = 1 "oeq",
        FOgt = 2 "ogt",
        FOge = 3 "oge",
        FOlt = 4 "olt",
        FOle = 5 "ole",
        FOne = 6 "one",
        FOrd = 7 "ord",
        FUno = 8 "uno",
        FUeq = 9 "ueq",
        FUgt = 10 "ugt",
        FUge = 11 "uge",
        FUlt = 12 "ult",
        FUle = 13 "ule",
        FUne = 14 "une",
        FTrue = 15 "true",
        Eq = 32 "eq",
        Ne = 33 "ne",
        Ugt = 34 "ugt",
        Uge = 35 "uge",
        Ult = 36 "ult",
        Ule = 37 "ule",
        Sgt = 38 "sgt",
        Sge = 39 "sge",
        Slt = 40 "slt",
        Sle = 41 "sle",
    }
}

impl Predicate {
    pub fn is_float(self) -> bool {
        (self as u8) < Self::Eq as u8
    }
}

coded! {
    AtomicOp {
        Exchange = 0 "xchg",
        Add = 1 "add",
        Sub = 2 "sub",
        And = 3 "and",
        Nand = 4 "nand",
        Or = 5 "or",
        Xor = 6 "xor",
        Max = 7 "max",
        Min = 8 "min",
        UMax = 9 "umax",
        UMin = 10 "umin",
    }
}

/// Whether float arithmetic is marked `fast`. It is ignored for integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FastMath {
    Off,
    On,
}

/// What an instruction does, and its operands. An alignment is its logarithm plus one, or 0 for
/// none. Atomics are sequentially consistent, as all are in DXIL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// Stands for a parameter, and is in no block.
    Argument,
    /// Begins a block.
    Label(BlockId),
    /// The flags are those of bitcode: fast-math for floats, else no-wrap or exact.
    Binary {
        op: BinaryOp,
        flags: u8,
    },
    Compare {
        predicate: Predicate,
        flags: u8,
    },
    Cast(CastOp),
    /// The condition, the value if true, the value if false.
    Select,
    ExtractValue(u32),
    /// The aggregate and the part.
    InsertValue(u32),
    /// The vector and the index.
    ExtractElement,
    /// The vector, the element and the index.
    InsertElement,
    /// Two vectors and the mask.
    Shuffle,
    /// The count.
    Alloca {
        alignment: u8,
    },
    /// The pointer and the indices.
    ElementPointer {
        in_bounds: bool,
    },
    Load {
        alignment: u8,
        volatile: bool,
    },
    /// The pointer and the value.
    Store {
        alignment: u8,
        volatile: bool,
    },
    /// The pointer and the value.
    Atomic(AtomicOp),
    /// The pointer, the expected value and the new one.
    CompareExchange,
    /// The function and the arguments.
    Call {
        attributes: AttributesId,
        tail: bool,
    },
    /// A value and a block for each edge.
    Phi,
    /// One block, or the block if true, the block if false and the condition.
    Branch,
    /// The selector, the default block, and a constant and a block for each case.
    Switch,
    /// Nothing, or the result.
    Return,
    Unreachable,
}

impl Op {
    pub fn is_terminator(self) -> bool {
        matches!(
            self,
            Self::Branch | Self::Switch | Self::Return | Self::Unreachable
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub op: Op,
    /// The type of the result, which may be void.
    pub ty: TypeId,
    pub(crate) operands: List<Value>,
}

/// A place in the source, for debug information.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub line: u32,
    pub column: u32,
    pub scope: MdId,
    pub inlined_at: MdId,
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    pub arguments: Vec<InstructionId>,
    /// In program order, with an [`Op::Label`] in front of each block.
    pub instructions: Vec<InstructionId>,
    /// In the order of the ids.
    pub attachments: Vec<(InstructionId, MdKind, MdId)>,
    /// In the order of the ids, for those instructions that have one.
    pub locations: Vec<(InstructionId, Location)>,
}

impl Body {
    pub fn attachments_of(&self, id: InstructionId) -> &[(InstructionId, MdKind, MdId)] {
        let from = &self.attachments[self.attachments.partition_point(|entry| entry.0 < id)..];
        &from[..from.iter().take_while(|entry| entry.0 == id).count()]
    }

    #[inline]
    pub fn location(&self, id: InstructionId) -> Option<Location> {
        let position = self.locations.binary_search_by_key(&id, |entry| entry.0);
        Some(self.locations[position.ok()?].1)
    }
}
