//! What Direct3D demands of signatures, said about the source instead of left to its validator.

use umber_base::{Diagnostic, Diagnostics, Span};
use umber_types::{Builtin, EntryPoint, Interface, Role, Scalar, Stage};

use super::element::{Element, Mode, ROWS, Semantic, Side};
use super::{Entry, pack};
use crate::legal::needs;

const LONGEST_NAME: usize = 64;

/// The most scalars that one run of a geometry shader can emit.
const EMITTED_SCALARS: u32 = 1024;

/// The most bytes of a mesh, of a payload, and of both.
const MESH_BYTES: u32 = 32 << 10;
const PAYLOAD_BYTES: u32 = 16 << 10;
const MESH_AND_PAYLOAD_BYTES: u32 = 47 << 10;

impl Entry {
    /// The rules that declarations alone can break.
    pub fn check_declarations(&self, diagnostics: &mut Diagnostics) {
        for side in Side::ALL {
            let elements = &self.signatures[side];
            for (id, element) in elements.iter().enumerate() {
                if let Some(problem) = self.problem_of(element) {
                    diagnostics.error(element.span, problem);
                } else if let Some(error) = repetition(element, &elements[..id]) {
                    diagnostics.report(error);
                }
            }
        }
        if let Some((span, problem)) = self.problem_of_whole() {
            diagnostics.error(span, problem);
        }
    }

    /// The rules about what the final code reads and writes.
    pub fn check_uses(&self, diagnostics: &mut Diagnostics) {
        let side = match self.stage {
            Stage::Hull => Side::Patch,
            _ => Side::Output,
        };
        for element in &self.signatures[side] {
            let is_optional = matches!(element.semantic, Semantic::User | Semantic::Target);
            if !is_optional && element.used != element.mask() {
                let part = if element.used == 0 { "" } else { "a part of " };
                let message = format!("{part}`{}` is never written", element.name);
                diagnostics.error(element.span, message);
            }
        }
        let inputs = &self.signatures[Side::Input];
        if self.stage == Stage::Pixel && self.uses_view && !pack::has_room_for_view(inputs) {
            let message = "the inputs must leave a column free for the view's index";
            diagnostics.error(self.span, message);
        }
    }

    fn problem_of(&self, element: &Element) -> Option<String> {
        use Semantic::*;
        let (name, scalar) = (&element.name, element.scalar);
        let shape = (element.rows(), element.columns);
        // By the domain's number.
        let factors = |counts: [u8; 3]| counts[self.setup.input as usize - 1];
        let wanted = match element.semantic {
            Barycentrics if self.model < 1 => return needs("this", 1, self.model),
            ShadingRate if self.model < 4 => return needs("a shading rate", 4, self.model),
            User if name.len() > LONGEST_NAME => {
                return Some(format!("a semantic has up to {LONGEST_NAME} letters"));
            }
            User | Target | ClipDistance | CullDistance => return None,
            Position if element.mode == Mode::Flat => "interpolated",
            Position if shape != (1, 4) => "a `float4`",
            Barycentrics if shape != (1, 3) => "a `float3`",
            Position | Barycentrics | Depth | DepthLessEqual | DepthGreaterEqual => return None,
            OuterFactor | InnerFactor => {
                let is_outer = element.semantic == OuterFactor;
                match factors(if is_outer { [2, 3, 4] } else { [0, 1, 2] }) {
                    0 => "left out for this domain",
                    count if shape == (count, 1) && element.indices[0] == 0 => return None,
                    1 => "one `float` for this domain",
                    count => return Some(format!("`{name}` must be `float[{count}]` here")),
                }
            }
            CullPrimitive if scalar == Scalar::Bool => return None,
            CullPrimitive => "a `bool`",
            IsFrontFace if matches!(scalar, Scalar::U32 | Scalar::I32) => return None,
            IsFrontFace => "a `bool` or a `uint`",
            _ if scalar == Scalar::U32 => return None,
            Coverage => "a `uint`",
            _ if matches!(scalar, Scalar::U16 | Scalar::MinU16) => return None,
            _ => "a `uint`",
        };
        Some(format!("`{name}` must be {wanted}"))
    }

    fn problem_of_whole(&self) -> Option<(Span, String)> {
        let (signatures, setup) = (&self.signatures, &self.setup);
        let scalars = |side| signatures[side].iter().map(Element::scalars).sum::<u32>();
        let over = |count: u32, most: u32, what: &str| {
            let message = || format!("{what} {count}, and Direct3D allows {most}");
            (count > most).then(|| (self.span, message()))
        };
        let payload = || {
            let what = "the payload's size in bytes is";
            over(setup.payload_bytes, PAYLOAD_BYTES, what)
        };
        match self.stage {
            Stage::Amplification | Stage::Mesh if self.model < 5 => {
                Some((self.span, needs("this stage", 5, self.model)?))
            }
            Stage::Pixel => {
                let mut outputs = signatures[Side::Output].iter();
                let depth = outputs.find(|it| it.semantic.is_bounded_depth())?;
                let position = signatures.find(Side::Input, Semantic::Position)?;
                let message = format!(
                    "with `{}`, `SV_Position` must be `centroid` or `sample`",
                    depth.name
                );
                (position.mode == Mode::Screen && !signatures.is_per_sample())
                    .then_some((position.span, message))
            }
            Stage::Geometry if setup.streams > 1 && !setup.makes_points() => {
                Some((self.span, "only points can go to several streams".into()))
            }
            Stage::Geometry => {
                let emitted = scalars(Side::Output) * setup.output_vertices;
                let what = "the number of scalars in all the vertices is";
                let elements = signatures[Side::Output].len() as u32;
                over(emitted, EMITTED_SCALARS, what)
                    .or_else(|| over(elements, u8::MAX.into(), "the number of outputs is"))
            }
            Stage::Mesh => {
                let bytes = |side, count: u32| scalars(side) * 4 * count.next_multiple_of(32);
                let mesh = bytes(Side::Output, setup.output_vertices)
                    + bytes(Side::Patch, setup.output_primitives);
                let rows = signatures.rows(Side::Output, 0) + signatures.rows(Side::Patch, 0);
                let what = "the number of rows of a vertex and a primitive is";
                over(rows.into(), ROWS.into(), what)
                    .or_else(|| over(mesh, MESH_BYTES, "the mesh's size in bytes is"))
                    .or_else(payload)
                    .or_else(|| {
                        let what = "the size in bytes of the mesh and the payload is";
                        over(mesh + setup.payload_bytes, MESH_AND_PAYLOAD_BYTES, what)
                    })
            }
            Stage::Amplification => payload(),
            _ => None,
        }
    }
}

/// A pixel has one kind of coverage, though neither is in a signature.
pub fn check_coverage(entry: &EntryPoint, interface: &Interface, diagnostics: &mut Diagnostics) {
    let input = |builtin| {
        let mut globals = entry.signature.iter().map(|&id| &interface.globals[id]);
        globals.find(|it| matches!(&it.role, Role::Input(it) if it.builtin == Some(builtin)))
    };
    if let (Some(_), Some(inner)) = (input(Builtin::Coverage), input(Builtin::InnerCoverage)) {
        let message = "as inputs, `SV_Coverage` and `SV_InnerCoverage` exclude each other";
        diagnostics.error(inner.span, message);
    }
}

/// The error if an earlier element has one of this one's semantics.
fn repetition(element: &Element, earlier: &[Element]) -> Option<Diagnostic> {
    earlier.iter().find_map(|other| {
        let is_namesake =
            other.stream == element.stream && other.name.eq_ignore_ascii_case(&element.name);
        let mut indices = element.indices.iter().filter(|_| is_namesake);
        let index = indices.find(|index| other.indices.contains(index))?;
        let message = format!("`{}{index}` is used twice", element.name);
        Some(Diagnostic::error(element.span, message).with_note(other.span, "first here"))
    })
}
