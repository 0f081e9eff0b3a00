//! Reading compiled DXIL, whichever compiler made it. No input makes these functions panic.
//!
//! ```
//! let source = "cbuffer Light : register(b2) { float3 direction; float strength; };
//!               float4 main() : SV_Target { return strength; }";
//! let job = umber::Job::from_dxc_args_and_source(["-T", "ps_6_0"], source)?;
//! let report = job.with_output(umber::OutputKind::Module).run(false);
//!
//! let reflection = umber::container::reflect(report.module().ok_or(report.messages())?)?;
//! assert_eq!(reflection.bindings[0].register, 2);
//! let strength = &reflection.buffers[0].variables[1];
//! assert_eq!((&*strength.name, strength.offset), ("strength", 12));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use umber_container::reflection::{
    Binding, Buffer, Function, Parameter, Primitives, Reflection, Type, Variable,
};
pub use umber_container::{Malformed, ShaderKind};

/// The tag of a part, such as `*b"DXIL"`, and its contents.
pub type Part<'a> = ([u8; 4], &'a [u8]);

/// The parts of a container, in order. Its digest is not checked.
pub fn parts(container: &[u8]) -> Result<Vec<Part<'_>>, Malformed> {
    let container = umber_container::Container::parse(container)?;
    let parts = container.parts().iter();
    Ok(parts.map(|&(tag, data)| (tag.0, data)).collect())
}

/// What Direct3D's reflection interfaces tell about a container, or about the output of `-Fre`.
///
/// After `-Qstrip_reflect` a container still has its registers and signatures, but no variables.
pub fn reflect(bytes: &[u8]) -> Result<Reflection, Malformed> {
    umber_container::reflect(bytes)
}

/// The container inside a PDB file, which has the program with its debug information.
pub fn from_pdb(pdb: &[u8]) -> Result<Vec<u8>, Malformed> {
    umber_container::from_pdb(pdb)
}

/// A container as `-Fc` writes it. The text is for people, and may change.
pub fn disassemble(container: &[u8]) -> Result<String, Malformed> {
    umber_container::disassemble(container, umber_dxil::operation_name)
}
