//! The inputs and outputs of a stage.

use umber_base::Span;
use umber_types::{
    BlockMember, Builtin, Contains, Interpolation, Rate, RawMark, RawOperands, Role, Scalar, Stage,
    TypeId, Varying,
};

use super::MOST_PATCH_VERTICES;
use crate::checker::{Checked, Checker};
use crate::features::*;
use crate::parse::{Key, Marks, Qualifiers, Storage};
use crate::scope::{Home, Variable, VariableId};

pub fn interpolation(marks: Marks) -> Interpolation {
    const PAIRS: [(Marks, Interpolation); 4] = [
        (Marks::FLAT, Interpolation::FLAT),
        (Marks::NO_PERSPECTIVE, Interpolation::NO_PERSPECTIVE),
        (Marks::CENTROID, Interpolation::CENTROID),
        (Marks::SAMPLE, Interpolation::SAMPLE),
    ];
    PAIRS
        .iter()
        .filter(|it| marks.contains(it.0))
        .map(|it| it.1)
        .collect()
}

/// The built-in that a `spirv_decorate` names.
pub fn raw_builtin(mark: &RawMark) -> Option<Builtin> {
    match &mark.operands {
        RawOperands::Literals(words) if mark.number == spirv::Decoration::BuiltIn as u32 => {
            Some(Builtin::Raw(*words.first()?))
        }
        _ => None,
    }
}

impl Checker<'_> {
    pub fn rate(&self, storage: Storage, marks: Marks) -> Rate {
        match (self.options.stage, storage) {
            _ if marks.contains(Marks::PATCH) => Rate::Patch,
            (Stage::Mesh, Storage::Out) if marks.contains(Marks::PER_PRIMITIVE) => Rate::Primitives,
            (Stage::Hull | Stage::Domain | Stage::Geometry, Storage::In)
            | (Stage::Hull | Stage::Mesh, Storage::Out) => Rate::Vertices,
            _ if marks.contains(Marks::PER_VERTEX) => Rate::Vertices,
            _ if marks.contains(Marks::PER_PRIMITIVE) => Rate::Primitive,
            _ => Rate::Invocation,
        }
    }

    pub fn is_arrayed(&self, storage: Storage, marks: Marks) -> bool {
        self.rate(storage, marks).is_arrayed()
    }

    /// The length of an arrayed varying, once the layout qualifier that gives it is read.
    pub fn arrayed_length(&self, storage: Storage, marks: Marks) -> Option<u32> {
        let modes = &self.pipeline.modes;
        match (self.options.stage, storage) {
            (Stage::Pixel, _) => Some(3),
            (Stage::Geometry, _) => modes.input.map(|it| it.vertices()),
            (_, Storage::In) => Some(MOST_PATCH_VERTICES),
            _ if marks.contains(Marks::PER_PRIMITIVE) => {
                modes.output_primitives.map(|it| it.max(1))
            }
            _ => modes.output_vertices.map(|it| it.max(1)),
        }
    }

    fn arrayed_type(&mut self, variable: &Variable) -> Checked<TypeId> {
        let (declared, wanted) = (
            self.types.part_count(variable.ty),
            self.arrayed_length(variable.storage, variable.marks),
        );
        match (declared, wanted) {
            (None, Some(length)) => Ok(self.types.array(self.types.part(variable.ty, 0), length)),
            (Some(declared), Some(length)) if declared != length && !self.is_in(FRAGMENT) => self
                .fail(
                    variable.span,
                    format!("this array must have {length} elements, or no size"),
                ),
            _ => Ok(variable.ty),
        }
    }

    pub fn size_arrayed(&mut self, id: VariableId) -> Checked {
        let ty = self.arrayed_type(&self.variables[id].clone())?;
        self.resize(id, ty);
        Ok(())
    }

    pub fn check_invariant(&mut self, storage: Storage, span: Span) -> Checked {
        let takes_inputs = self.is_in(!VERTEX) && !self.version.reaches(300, NO);
        self.ensure(
            storage == Storage::Out || storage == Storage::In && takes_inputs,
            span,
            "only an output can be `invariant`",
        )
    }

    /// The marks that a varying, or a member of a block of them, can have.
    pub fn varying_marks(&self, storage: Storage) -> Marks {
        let exact = Marks::INVARIANT | Marks::PRECISE;
        let interpolated = exact
            | Marks::FLAT
            | Marks::SMOOTH
            | Marks::NO_PERSPECTIVE
            | Marks::CENTROID
            | Marks::SAMPLE;
        match (self.options.stage, storage) {
            (Stage::Vertex, Storage::In) | (Stage::Pixel, Storage::Out) => {
                exact | Marks::NON_UNIFORM
            }
            (Stage::Hull, Storage::Out) | (Stage::Domain, Storage::In) => {
                interpolated | Marks::PATCH
            }
            (Stage::Mesh, _) => interpolated | Marks::PER_PRIMITIVE,
            (Stage::Pixel, _) => {
                interpolated | Marks::PER_PRIMITIVE | Marks::PER_VERTEX | Marks::NON_UNIFORM
            }
            _ => interpolated,
        }
    }

    /// `members` is empty unless it is a block. The variable is the next to be declared.
    pub fn varying(
        &mut self,
        qualifiers: &Qualifiers,
        variable: &mut Variable,
        members: Vec<BlockMember>,
    ) -> Checked<Home> {
        let (storage, span) = (variable.storage, variable.span);
        let builtin = qualifiers.decorations.iter().find_map(raw_builtin);
        if builtin.is_none() {
            let (stages, what) = if storage == Storage::In {
                (GRAPHICS, "an `in` variable")
            } else {
                (GRAPHICS | MESHING, "an `out` variable")
            };
            self.require_stage(stages, what, span)?;
        }
        let is_color = self.is_in(FRAGMENT) && storage == Storage::Out;
        let keys: &[Key] = match storage {
            _ if is_color => &[Key::Location, Key::Component, Key::Index, Key::Yuv],
            Storage::Out if self.is_in(PRIMITIVE) => &[
                Key::Location,
                Key::Component,
                Key::Stream,
                Key::XfbBuffer,
                Key::XfbOffset,
                Key::XfbStride,
            ],
            Storage::Out => &[
                Key::Location,
                Key::Component,
                Key::XfbBuffer,
                Key::XfbOffset,
                Key::XfbStride,
            ],
            _ => &[Key::Location, Key::Component],
        };
        self.allow_only(
            qualifiers,
            self.varying_marks(storage),
            keys,
            "this input or output",
        )?;
        if variable.marks.contains(Marks::INVARIANT) {
            self.check_invariant(storage, span)?;
        }
        let (rate, mut element) = (self.rate(storage, variable.marks), variable.ty);
        if rate.is_arrayed() {
            self.ensure(
                self.is_array(variable.ty),
                span,
                "this must be an array, with an element for each vertex or primitive",
            )?;
            (element, variable.ty) = (
                self.types.part(variable.ty, 0),
                self.arrayed_type(variable)?,
            );
            self.pipeline.arrayed.push(self.variables.next_id());
        }
        if members.is_empty() && builtin.is_none() {
            self.check_varying_type(element, storage, variable.marks, span)?;
        }
        let (location, component) = self.placement(qualifiers, element, storage)?;
        let is_placed = location.is_some()
            || builtin.is_some()
            || members.iter().any(|it| it.location.is_some());
        self.ensure(
            is_placed || !self.options.vulkan || self.options.assigns_locations,
            span,
            "for Vulkan, this needs `layout(location = ...)`",
        )?;
        let index = qualifiers.number(Key::Index);
        self.ensure(
            index.is_none_or(|it| it < 2 && location.is_some()),
            span,
            "`index` is 0 or 1, and needs a `location`",
        )?;
        let stream = qualifiers
            .number(Key::Stream)
            .unwrap_or(if storage == Storage::Out {
                self.pipeline.stream
            } else {
                0
            });
        self.ensure(stream < 4, span, "`stream` is from 0 to 3")?;
        let interpolation = interpolation(variable.marks);
        let varying = Varying {
            builtin,
            location,
            component,
            index,
            interpolation,
            rate,
            stream: stream as u8,
            members,
            ..Varying::default()
        };
        let role = if storage == Storage::In {
            Role::Input(varying)
        } else {
            Role::Output(varying)
        };
        Ok(Home::Global(self.add_global(variable, role)))
    }

    /// Its `location` and `component`.
    pub fn placement(
        &mut self,
        qualifiers: &Qualifiers,
        ty: TypeId,
        storage: Storage,
    ) -> Checked<(Option<u32>, Option<u32>)> {
        let faces_host = self.is_in(if storage == Storage::In {
            VERTEX
        } else {
            FRAGMENT
        });
        if let Some(entry) = qualifiers.entry(Key::Location) {
            let gate = if faces_host {
                since(300, 330).or(ATTRIBUTE_LOCATION)
            } else {
                since(310, 410).or(SEPARATE)
            };
            self.require(
                if self.options.vulkan { ALWAYS } else { gate },
                "`location` here",
                entry.token.span,
            )?;
            let end = entry.number.saturating_add(self.types.facts(ty).locations);
            self.ensure(
                end <= 4096,
                entry.token.span,
                "this reaches past location 4095",
            )?;
        }
        if let Some(entry) = qualifiers.entry(Key::Component) {
            let fits = |(scalar, lanes): (Scalar, u8)| {
                let width = scalar.bits().div_ceil(32);
                entry.number % width == 0 && entry.number + width * u32::from(lanes) <= 4
            };
            let message =
                "`component` is for a scalar or a vector that fits in the rest of its location";
            self.ensure(
                self.types.innermost(ty).shape().is_some_and(fits),
                entry.token.span,
                message,
            )?;
            self.ensure(
                qualifiers.has(Key::Location),
                entry.token.span,
                "`component` needs a `location`",
            )?;
        }
        Ok((
            qualifiers.number(Key::Location),
            qualifiers.number(Key::Component),
        ))
    }

    /// `ty` is without the dimension of an arrayed varying.
    pub fn check_varying_type(
        &mut self,
        ty: TypeId,
        storage: Storage,
        marks: Marks,
        span: Span,
    ) -> Checked {
        let (innermost, is_es) = (self.types.innermost(ty), self.version.is_es());
        let (is_array, is_struct) = (self.is_array(ty), self.is_struct(innermost));
        let is_nested = self.types.facts(ty).depth > 1;
        let is_foreign = self.types.contains(
            ty,
            Contains::BOOL | Contains::HANDLE | Contains::RAY_QUERY | Contains::RAW,
        );
        let is_stepped = self.holds_scalar(ty, |it| it.is_integer() || it == Scalar::F64)
            || self.types.contains(ty, Contains::DEVICE_POINTER);
        let is_allowed = match (self.options.stage, storage) {
            _ if is_foreign || self.records.special(innermost).is_some() => false,
            _ if !self.version.reaches(300, 130) && (is_stepped || is_struct) => false,
            (Stage::Vertex, Storage::In) => {
                !is_struct && (!is_array || self.version.reaches(NO, 150))
            }
            (Stage::Pixel, Storage::Out) => {
                innermost.scalar().is_some_and(|it| it.bits() < 64) && !(is_es && is_nested)
            }
            (Stage::Vertex, _) | (Stage::Pixel, _) => !(is_es && is_nested),
            _ => true,
        };
        if !is_allowed {
            let (ty, stage) = (self.show(ty), stage_name(self.options.stage));
            let role = if storage == Storage::In {
                "an input"
            } else {
                "an output"
            };
            return self.fail(
                span,
                format!(
                    "{role} of a {stage} shader can't be `{ty}` in `#version {}`",
                    self.version
                ),
            );
        }
        let is_interpolated = match storage {
            Storage::In => self.is_in(FRAGMENT),
            _ => self.is_in(VERTEX) && self.version.number == 300,
        };
        let is_flat = marks.intersects(Marks::FLAT | Marks::PER_VERTEX | Marks::PER_PRIMITIVE);
        self.ensure(
            !is_interpolated || !is_stepped || is_flat,
            span,
            "integers and doubles can't be interpolated, so this must be `flat`",
        )
    }
}
