//! `ID3D12ShaderReflection` and `ID3D12LibraryReflection`, over `umber::container::Reflection`.
//!
//! Only those two count references. Their buffers, variables, types and functions are plain
//! pointers that live as long as they do. As in Direct3D, asking for one that doesn't exist gives an
//! object whose methods fail, so that calls can be chained.

mod buffer;
mod descriptions;
mod library;
mod resources;
mod shader;

use std::ffi::CString;

use umber::container::{Reflection, ShaderKind};

use crate::com::Owned;
use crate::status::{Outcome, Status};

pub fn create(bytes: &[u8]) -> Outcome<Owned> {
    let reflection = umber::container::reflect(bytes).or(Err(Status::INVALID_ARGUMENT))?;
    Ok(match reflection.kind {
        ShaderKind::Library => Owned::new(library::Library::new(&reflection)),
        _ => Owned::new(shader::Shader::new(reflection)),
    })
}

/// The `Version` of a shader's or a function's description.
fn version(kind: ShaderKind, reflection: &Reflection) -> u32 {
    let (major, minor) = reflection.model;
    (kind as u32) << 16 | u32::from(major) << 4 | u32::from(minor)
}

/// C sees a name only up to its first null.
fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}
