//! Loops that compute one operation for each lane of a wave, from the table's own definition.
//! The common pairs of operation and type get a loop of their own, in which that folds to a few
//! instructions.

use std::cell::Cell;

use umber_types::eval::lane;
use umber_types::{Op, Scalar};

use crate::code::{LaneOp, Mask};

type Lanes<'a> = &'a [Cell<u64>];

/// Gives the lanes for which the result is undefined.
pub(crate) type Kernel = fn(LaneOp, Lanes, [Lanes; 3]) -> Mask;

/// A 32-bit float, or a zero of its sign if it is denormal.
#[inline(always)]
fn flushed(bits: u64) -> u64 {
    if bits & 0x7f80_0000 == 0 {
        bits & 0x8000_0000
    } else {
        bits
    }
}

#[inline(always)]
fn compute<const FLUSHES: bool>(
    LaneOp { op, from, to }: LaneOp,
    result: Lanes,
    [a, b, c]: [Lanes; 3],
) -> Mask {
    let is_arithmetic = matches!(
        (from, to),
        (Scalar::F32 | Scalar::MinF16, Scalar::F32 | Scalar::MinF16)
    ) && !matches!(op, Op::Neg | Op::Abs);
    let flush = |bits| {
        if FLUSHES && is_arithmetic {
            flushed(bits)
        } else {
            bits
        }
    };
    let mut undefined = 0;
    for (index, (((result, a), b), c)) in result.iter().zip(a).zip(b).zip(c).enumerate() {
        let bits = lane(
            op,
            from,
            to,
            [flush(a.get()), flush(b.get()), flush(c.get())],
        )
        .map(flush);
        undefined |= Mask::from(bits.is_none()) << index;
        result.set(bits.unwrap_or_else(|| {
            if to.is_float() {
                to.encode(f64::NAN)
            } else {
                0
            }
        }));
    }
    undefined
}

pub(crate) fn kernel(op: LaneOp, flushes_denormals: bool) -> Kernel {
    if flushes_denormals {
        choose::<true>(op)
    } else {
        choose::<false>(op)
    }
}

fn choose<const FLUSHES: bool>(op: LaneOp) -> Kernel {
    macro_rules! own_loops {
        ($($from:ident -> $to:ident: $($op:ident)*;)*) => {
            match (op.op, op.from.full_precision(), op.to.full_precision()) {
                $($((Op::$op, Scalar::$from, Scalar::$to) => |_, result, operands| {
                    compute::<FLUSHES>(LaneOp { op: Op::$op, from: Scalar::$from, to: Scalar::$to }, result, operands)
                },)*)*
                _ => compute::<FLUSHES>,
            }
        };
    }
    own_loops! {
        F32 -> F32: Add Sub Mul Div Neg Abs Min Max Mad Mix Saturate Floor Fract Sqrt;
        F32 -> Bool: Less LessEqual Greater GreaterEqual Equal NotEqual;
        I32 -> I32: Add Sub Mul And Or Xor Shl Shr;
        I32 -> Bool: Less LessEqual Greater GreaterEqual Equal NotEqual;
        I32 -> F32: Convert;
        I32 -> U32: Convert;
        U32 -> U32: Add Sub Mul Div Rem And Or Xor Shl Shr;
        U32 -> Bool: Less LessEqual Greater GreaterEqual Equal NotEqual;
        U32 -> F32: Convert;
        U32 -> I32: Convert;
        U64 -> U64: Add Or Shr;
        Bool -> Bool: And Or Not;
    }
}
