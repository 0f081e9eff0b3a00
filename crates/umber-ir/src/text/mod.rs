//! The IR as text, for people and for tests of passes.
//!
//! ```text
//! struct Block { data: [u32] }
//! global @out: buffer(Structured, RelaxedStd430, Block, writable) = resource binding 0
//! entry main Compute threads 1u, 1u, 1u
//!
//! function main(%0: u32) -> f32x2 {
//!   $0: loop %1: u32 = 0u {
//!     %2: bool = lt %1, %0
//!     if %2 !Keep {
//!       exit
//!     } else {
//!       exit $0 f32x2(1.0, 2.0)
//!     }
//!     %3: u32 = add %1, 1u
//!     repeat %3
//!   } -> %4: f32x2
//!   %5: f32x2 = shuffle<1, 0> %4, %4
//!   return %5
//! }
//! ```
//!
//! - An `exit` without a label leaves the innermost construct. A switch has `case 1, 2:` and `else:`.
//! - `f32x3x4` is four columns of `f32x3`, `[T; 4]` an array, `(T, U)` a tuple and `*T` a pointer.
//! - `1`, `1u`, `1.0` and `true` have 32 bits or are bools. Any other constant is `TYPE(PARTS)`: no
//!   parts for zero, one for a splat, `undefined`, `specialization ID NAME DEFAULT`, or an operation.
//! - Immediates are in angle brackets; flags and hints follow a `!`; `//` starts a comment.
//!
//! It keeps what passes look at. Spans, and most of what only a host reads, are left out.

mod parse;
mod parse_types;
mod print;
mod print_types;
mod words;

pub use parse::parse;
pub(crate) use print::print_marked;
pub use print::{print, print_function};
