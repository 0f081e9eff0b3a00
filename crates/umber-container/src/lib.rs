//! The container that holds a Direct3D shader: a table of tagged parts under a digest.
//!
//! [`build`] makes one and [`Container::parse`] reads one. Whatever is read may come from any
//! compiler or from a damaged file, so each offset is checked and a fault is a [`Malformed`].
//!
//! This crate is internal to umber, and has no stable interface.

pub mod annotation;
mod bytes;
mod container;
mod digest;
mod disassembly;
mod features;
mod from_pdb;
mod program;
pub mod reflection;
mod to_pdb;

pub use self::bytes::Malformed;
pub use self::container::{Container, Tag, build};
pub use self::digest::{ShaderHash, digest, md5};
pub use self::disassembly::disassemble;
pub use self::features::{feature_info, feature_names};
pub use self::from_pdb::{PDB_CONTAINER_STREAM, PDB_MAGIC, from_pdb};
pub use self::program::{Program, ShaderKind};
pub use self::reflection::reflect;
pub use self::to_pdb::debug_name_part;
