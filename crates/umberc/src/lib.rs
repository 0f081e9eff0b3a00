//! A shader compiler: HLSL and GLSL in, optimized SPIR-V out.
//!
//! A [`Job`] is one compilation, described with DXC's or glslc's options. Running it reads the source and its
//! includes, and gives a [`Report`]. The library prints nothing and writes no file.
//!
//! ```no_run
//! let job = umber::Job::from_dxc_args(["-spirv", "-T", "ps_6_0", "sky.hlsl", "-Fo", "sky.spv"])?;
//! let report = job.run(false);
//! eprint!("{}", report.messages());
//! for output in report.outputs() {
//!     if let Some(path) = output.path() {
//!         std::fs::write(path, output.bytes())?;
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod constexpr;
mod dxc;
mod files;
mod formats;
mod glsl;
mod glslc;
mod job;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod lowered;
mod pipeline;
mod predefined;
mod render;
mod report;
mod trace;
mod warnings;

pub use job::{Job, UsageError};
pub use report::{Output, Report};
