//! A virtual machine that runs the IR and checks each step. It knows no language and no target.
//!
//! Functions are compiled to register bytecode, one scalar to a register. A wave runs it for all
//! its lanes at once, under a mask for each open construct. Each register and each scalar of memory
//! knows which lanes have written it, each access is held to its bounds, and memory that threads
//! share remembers who used it last. Pointers can't be stored or returned, so none outlives its place.
//!
//! [`Evaluator`] calls functions for constant expressions; [`Shader`] runs entry points. Give them
//! IR that was built with folding off, so that no fault is folded away.
//!
//! This crate is internal to umber and has no stable interface.

mod code;
mod compile;
mod descriptor;
mod evaluator;
mod fault;
mod kernel;
mod machine;
mod obstacle;
mod program;
mod resource;
mod sampling;
mod shader;
mod shadow;

pub use evaluator::Evaluator;
pub use fault::{Call, Fault, Problem, Thread};
pub use machine::Printed;
pub use obstacle::{obstacle, unavoidable};
pub use resource::{Address, Bindings, Extent, Filter, Memory, Resource, Sampler};
pub use shader::{Pixel, Shader, Worker, unflatten};

/// The most lanes of a wave.
pub const WIDEST_WAVE: u32 = u64::BITS;

/// What one wave, or one constant expression, may use.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// Bytecode instructions.
    pub steps: u64,
    /// Calls inside one another.
    pub depth: usize,
    /// Bytes of registers and variables.
    pub memory: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            steps: 100_000_000,
            depth: 512,
            memory: 256 << 20,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub budget: Budget,
    /// A power of two from 4 to [`WIDEST_WAVE`].
    pub wave_size: u32,
    /// Whether making a NaN out of numbers is a fault.
    pub stops_at_nan: bool,
    /// Whether arithmetic on 32-bit floats takes denormals as zero, as GPUs do.
    pub flushes_denormals: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            budget: Budget::default(),
            wave_size: 32,
            stops_at_nan: false,
            flushes_denormals: false,
        }
    }
}
