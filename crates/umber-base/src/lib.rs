//! What every other crate stands on: dense ids, interned names, sources, and diagnostics as data.
//! It knows nothing about shaders.
//!
//! This crate is internal to umber and has no stable interface.

mod code;
mod diagnostic;
mod id;
pub mod limits;
mod name;
mod sort;
mod source;
mod span;
mod spelling;

pub use code::Code;
pub use diagnostic::{Diagnostic, Diagnostics, Note, Reported, Severity};
pub use id::{Id, IdVec, List, Pool};
pub use name::{Name, NameMap, Names};
pub use sort::sort_by_key;
pub use source::{FileId, Location, Origin, SourceFile, Sources};
pub use span::Span;
pub use spelling::closest;
