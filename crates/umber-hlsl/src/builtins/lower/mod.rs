//! What each built-in computes, by subject. The tables name these functions.

pub mod atomics;
pub mod bits;
pub mod buffers;
pub mod images;
pub mod maths;
pub mod pixels;
pub mod rays;
pub mod special;
pub mod tessellation;
pub mod waves;
