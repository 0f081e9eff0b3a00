//! What umber's tests use to check a module from outside: `spirv-val`, Microsoft's validator of DXIL,
//! and lavapipe, a Vulkan driver for the CPU.
//! This crate is not offered to users, and knows nothing of the compiler's insides.
//!
//! A [`Test`] takes HLSL, resources by name and expected values. It compiles to SPIR-V and to DXIL,
//! with and without the optimizer, validates, runs and compares:
//!
//! ```text
//! Test::new(umber, "RWStructuredBuffer<uint> Out; [numthreads(1, 1, 1)] void main() { Out[0] = 7; }")
//!     .dispatch("main", [1, 1, 1])
//!     .expect("Out", [7])
//!     .run();
//! ```
//!
//! Each failure is a panic. A missing tool or driver is one too, and says how to install it.

mod dxil;
mod libraries;
mod tools;
pub use dxil::{try_validate_dxil, validate_dxil};
pub use libraries::LIBRARIES;
pub use tools::{output_of, tool, validate};

#[cfg(feature = "run")]
mod run;
#[cfg(feature = "run")]
pub use run::*;
