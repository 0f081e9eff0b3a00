//! Whether a root signature gives a shader the registers that it uses.

use umber_types::Stage;

use crate::rules::{Claim, claims};
use crate::{ALL_STAGES, Class, RootSignature, words};

/// A range of registers that a shader uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    pub class: Class,
    pub space: u32,
    pub lower: u32,
    /// The last register, or `u32::MAX` for an array without a length.
    pub upper: u32,
    /// It is a texture or a typed buffer, or has a counter, so that a bare address won't do.
    pub needs_table: bool,
}

/// The visibility that names just this stage, and the flag that shuts it out.
fn access_of(stage: Stage) -> (u32, u32) {
    match stage {
        Stage::Vertex => (1, 0x2),
        Stage::Hull => (2, 0x4),
        Stage::Domain => (3, 0x8),
        Stage::Geometry => (4, 0x10),
        Stage::Pixel => (5, 0x20),
        Stage::Amplification => (6, 0x100),
        Stage::Mesh => (7, 0x200),
        _ => (ALL_STAGES, 0),
    }
}

impl RootSignature {
    /// One range must hold the whole binding, or the start of one without a length. The error is a
    /// sentence about the registers, for the caller to place at their resource.
    pub fn covers(&self, stage: Stage, binding: &Binding) -> Result<(), String> {
        let &Binding {
            class,
            space,
            lower,
            ..
        } = binding;
        let upper = Some(binding.upper).filter(|&upper| upper != u32::MAX);
        let upper = upper.unwrap_or(lower);
        let letter = class.letter();
        let registers = match upper == lower {
            true => format!("`{letter}{lower}` of space {space}"),
            false => format!("`{letter}{lower}` to `{letter}{upper}` of space {space}"),
        };
        let ((own, denial), stage) = (access_of(stage), stage.name());
        let mut holders = claims(self);
        holders.retain(|it| {
            (it.first.class, it.first.space) == (class, space)
                && it.first.number <= lower
                && upper <= it.last
        });
        let is_visible = |it: &&Claim| [ALL_STAGES, own].contains(&it.visibility);
        Err(match (holders.iter().find(is_visible), holders.first()) {
            (Some(_), _) if self.flags & denial != 0 => {
                format!(
                    "the root signature denies {stage} shaders all access, so also to {registers}"
                )
            }
            (Some(claim), _) if claim.is_root_descriptor && binding.needs_table => format!(
                "the root signature has {registers} as a root descriptor, but a texture, a typed \
                 buffer or a buffer with a counter needs a `DescriptorTable`"
            ),
            (Some(_), _) => return Ok(()),
            (None, Some(hidden)) => {
                let (visibility, _) = words::VISIBILITIES[hidden.visibility as usize];
                format!(
                    "the root signature has {registers} with `{visibility}`, which {stage} shaders don't see"
                )
            }
            (None, None) if upper == lower => format!("the root signature lacks {registers}"),
            (None, None) => format!("no range of the root signature holds all of {registers}"),
        })
    }
}
