//! What can be done to a finished DXIL container: reading one, and putting other parts into it.

use std::path::Path;

use umber_base::{Reported, sort_by_key};
use umber_container::{Container, Malformed, ShaderKind, Tag};
use umber_rootsig::{Binding, Class, RootSignature};
use umber_types::Stage;

use crate::files;
use crate::pipeline::Compilation;

impl Compilation<'_> {
    pub(crate) fn read_binary(&mut self, path: &Path) -> Result<Vec<u8>, Reported> {
        let bytes = self.inputs.binary(path);
        bytes.map_err(|error| self.fail(files::unreadable(path, &error)))
    }

    /// The serialized root signature in a container, once it is known to cover the shader.
    fn root_signature_for(&mut self, shader: &Container, file: &Path) -> Result<Vec<u8>, Reported> {
        let bytes = self.read_binary(file)?;
        let checked = || {
            let holder = Container::parse(&bytes).map_err(|fault| fault.to_string())?;
            let part = holder.part(Tag::RTS0).ok_or("there is no root signature")?;
            check_cover(&RootSignature::read(part)?, shader)?;
            Ok::<_, String>(part.to_vec())
        };
        checked().map_err(|message| self.fail(format!("`{}`: {message}", file.display())))
    }

    /// The container with the parts that options name files for.
    pub(crate) fn rework(&mut self, whole: Vec<u8>) -> Result<Vec<u8>, Reported> {
        let dxil = &self.settings.dxil;
        let files = [
            &dxil.verified_root_signature,
            &dxil.root_signature,
            &dxil.private_data,
        ];
        if files.iter().all(|file| file.is_none()) {
            return Ok(whole);
        }
        let container = Container::parse(&whole).map_err(|fault| self.fail(fault.to_string()))?;
        if let Some(file) = &dxil.verified_root_signature {
            self.root_signature_for(&container, file)?;
        }
        let mut new_parts = Vec::new();
        if let Some(file) = &dxil.root_signature {
            new_parts.push((Tag::RTS0, self.root_signature_for(&container, file)?));
        }
        if let Some(file) = &dxil.private_data {
            new_parts.push((Tag::PRIV, self.read_binary(file)?));
        }
        let mut parts = container.parts().to_vec();
        parts.retain(|old| new_parts.iter().all(|new| new.0 != old.0));
        parts.extend(new_parts.iter().map(|(tag, bytes)| (*tag, &bytes[..])));
        // Private data may have any length, so nothing can follow it.
        sort_by_key(&mut parts, |&(tag, _)| tag == Tag::PRIV);
        Ok(umber_container::build(&parts))
    }
}

fn check_cover(signature: &RootSignature, shader: &Container) -> Result<(), String> {
    let malformed = |fault: Malformed| fault.to_string();
    let stage = match shader.program(&[Tag::DXIL]).map_err(malformed)?.kind {
        ShaderKind::Vertex => Stage::Vertex,
        ShaderKind::Hull => Stage::Hull,
        ShaderKind::Domain => Stage::Domain,
        ShaderKind::Geometry => Stage::Geometry,
        ShaderKind::Pixel => Stage::Pixel,
        ShaderKind::Amplification => Stage::Amplification,
        ShaderKind::Mesh => Stage::Mesh,
        ShaderKind::Compute => Stage::Compute,
        _ => return Err("a library has no root signature of its own".into()),
    };
    let bindings = shader.part(Tag::PSV0).and_then(bindings);
    let bindings = bindings.ok_or("the shader's list of registers is malformed")?;
    (bindings.iter()).try_for_each(|binding| signature.covers(stage, binding))
}

/// The ranges of registers that a `PSV0` part lists after its first record.
fn bindings(part: &[u8]) -> Option<Vec<Binding>> {
    let word = |at: usize| Some(u32::from_le_bytes(*part.get(at..)?.first_chunk()?));
    let list = (word(0)? as usize).checked_add(4)?;
    let binding = |index: usize| {
        let size = Some(word(list + 4)? as usize).filter(|&size| size >= 16)?;
        let at = size.checked_mul(index)?.checked_add(list + 8)?;
        let (class, needs_table) = match word(at)? {
            1 => (Class::Sampler, false),
            2 => (Class::Cbv, false),
            kind @ 3..=5 => (Class::Srv, kind == 3),
            kind => (Class::Uav, matches!(kind, 6 | 9)),
        };
        Some(Binding {
            class,
            space: word(at + 4)?,
            lower: word(at + 8)?,
            upper: word(at + 12)?,
            needs_table,
        })
    };
    (0..word(list)? as usize).map(binding).collect()
}
