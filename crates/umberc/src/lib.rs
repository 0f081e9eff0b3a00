//! A shader compiler: HLSL and GLSL in, optimized SPIR-V and signed DXIL out.
//!
//! A [`Job`] is one compilation. Running it reads the source and its includes, and gives a
//! [`Report`]. The library prints nothing, writes no file, and has no global state.
//!
//! ```
//! let job = umber::Job::builder("sky.hlsl")
//!     .profile("ps_6_0")
//!     .define("BLUE", "0.8")
//!     .finish()?
//!     .with_source("float4 main() : SV_Target { return float4(0, 0, BLUE, 1); }");
//! let report = job.run(false);
//! let spirv = report.module().ok_or(report.messages())?;
//! assert_eq!(spirv[..4], 0x0723_0203_u32.to_le_bytes());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A job can also be described with DXC's or glslc's options:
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
//!
//! | To | Use |
//! |---|---|
//! | compile many shaders that share headers, on many threads | a [`Compiler`] |
//! | take sources from elsewhere than the disk | [`Job::with_source`], [`MemoryFiles`], [`Files`], [`Resolver`] |
//! | learn a shader's bindings and layouts | [`Job::with_reflection`] |
//! | read DXIL that is already compiled, as Direct3D does | [`container`] |
//! | show errors in an editor | [`Report::diagnostics`] |
//! | compile in a `build.rs` | [`Report::cargo_directives`] |
//! | compile sources that you don't trust | [`Job::confine_includes`] |
//!
//! The default feature `cli` is for the `umber` command, and a library needs none of its crates.

#![warn(missing_docs)]

mod builder;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod bulk;
mod cache;
mod compiler;
mod constexpr;
pub mod container;
mod diagnostic;
mod dxc;
mod dxil;
mod files;
mod formats;
mod glsl;
mod glslc;
mod inputs;
mod job;
mod json;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod lowered;
mod pipeline;
mod predefined;
mod prefix;
mod provide;
pub mod reflect;
mod render;
mod report;
mod rework;
mod stack;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod structured;
mod trace;
mod warnings;

pub use builder::{Builder, Target};
pub use compiler::Compiler;
pub use diagnostic::{Diagnostic, Note, Place, Severity};
pub use job::{Job, UsageError};
pub use provide::{Files, Include, MemoryFiles, Resolved, Resolver};
pub use report::{Output, OutputKind, Report};
