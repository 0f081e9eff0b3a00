//! Signatures for varyings that have locations instead of semantics. Location `n` is `TEXCOORDn`.
//!
//! Direct3D links stages by row, and a stage may leave out any location that the one before wrote.
//! So nothing is packed: a varying's row follows from its location alone, and each system value has
//! a fixed place. Only vertex inputs and mesh outputs, which link by semantic, are packed.

use umber_base::{Diagnostic, Reported, Span, sort_by_key};
use umber_types::{Interpolation, Scalar, Stage, Type, TypeId};

use super::declare::{Cell, Declared, Declarer};
use super::element::{Element, Mode, Place, ROWS, Semantic, Side};

/// The first of the two rows of distances. Clip distances fill them from the front, and cull
/// distances from the back.
const DISTANCE_ROW: u8 = ROWS - 3;
const DISTANCES: u32 = 8;

/// Locations in a row whose scalars have one type: a vector, a matrix, or an array of those.
#[derive(Clone, Copy)]
struct Run {
    /// The position of its varying.
    owner: usize,
    location: u32,
    rows: u32,
    component: u8,
    lanes: u8,
    scalar: Scalar,
    mode: Mode,
}

impl Run {
    fn end(&self) -> u32 {
        self.location + self.rows
    }
}

pub fn declare(declarer: &mut Declarer, varyings: &[Declared]) -> Result<(), Reported> {
    let is_located = |it: &Declared| matches!(it.semantic, Semantic::User | Semantic::Target);
    for side in Side::ALL {
        let own = varyings.iter().filter(|it| it.side == side);
        let (located, system): (Vec<_>, Vec<_>) = own.copied().partition(is_located);
        declarer.add_located(&located)?;
        for it in &system {
            declarer.add_system_value(it)?;
        }
        match (declarer.stage, side) {
            (Stage::Vertex, Side::Input) | (Stage::Pixel, Side::Output) | (Stage::Mesh, _) => {
                declarer.pack(side, false)?;
            }
            _ => declarer.fix_places(side)?,
        }
    }
    declarer.drop_depth_bound();
    declarer.list_sample_index();
    Ok(())
}

impl Declarer<'_, '_> {
    /// Runs that share a location become one element, since a semantic can't be there twice.
    fn add_located(&mut self, varyings: &[Declared]) -> Result<(), Reported> {
        let runs = self.runs(varyings)?;
        let stream = |run: &Run| varyings[run.owner].varying.stream;
        let mut sorted = runs.clone();
        sort_by_key(&mut sorted, |run| (stream(run), run.location));
        // The element and the row of each location of each stream.
        let mut homes = [[(0, 0); ROWS as usize]; 4];
        let mut rest = &sorted[..];
        while let [first, ..] = rest {
            let (it, mut end) = (&varyings[first.owner], first.end());
            let count = (rest.iter())
                .take_while(|run| {
                    let overlaps = stream(run) == stream(first) && run.location < end;
                    end = if overlaps { end.max(run.end()) } else { end };
                    overlaps
                })
                .count();
            let group = &rest[..count];
            rest = &rest[count..];
            let style = |run: &Run| (run.scalar.is_float(), run.scalar.bits(), run.mode);
            if let Some(other) = group.iter().find(|run| style(run) != style(first)) {
                let message = "what shares a location must have one type and one interpolation";
                let error = Diagnostic::error(varyings[other.owner].span, message);
                let error = error.with_note(it.span, "the other is here");
                return Err(self.cx.diagnostics.report(error));
            }
            let element = Element {
                indices: (first.location..end).collect(),
                columns: (group.iter().map(|run| run.component + run.lanes)).fold(1, u8::max),
                mode: first.mode,
                stream: stream(first),
                ..Element::new(it.semantic, first.scalar, it.span)
            };
            let id = self.signatures[it.side].len() as u32;
            let homes = &mut homes[usize::from(element.stream)][first.location as usize..];
            for (row, home) in (0..element.rows()).zip(homes) {
                *home = match it.semantic {
                    Semantic::Target => (id + u32::from(row), 0),
                    _ => (id, row),
                };
            }
            match it.semantic {
                Semantic::Target => self.add_each_row(it.side, &element),
                _ => _ = self.add(it.side, element),
            }
        }
        for own in runs.chunk_by(|a, b| a.owner == b.owner) {
            let cells = own.iter().flat_map(|run| {
                let homes = &homes[usize::from(stream(run))];
                let rows = homes[run.location as usize..run.end() as usize].iter();
                rows.flat_map(|&(element, row)| {
                    (run.component..run.component + run.lanes).map(move |column| Cell {
                        element,
                        row,
                        column,
                    })
                })
            });
            self.open(&varyings[own[0].owner], cells.collect());
        }
        Ok(())
    }

    /// In the order of the varyings' scalars. What has no location goes after all that has one.
    fn runs(&mut self, varyings: &[Declared]) -> Result<Vec<Run>, Reported> {
        let end = |it: &Declared| Some(it.varying.location? + self.cx.types.facts(it.ty).locations);
        let mut free = varyings.iter().filter_map(end).max().unwrap_or(0);
        let mut runs = Vec::new();
        for (owner, it) in varyings.iter().enumerate() {
            let varying = it.varying;
            let mut next = Run {
                owner,
                // The second colour of dual-source blending is the second target's.
                location: varying.location.unwrap_or(free) + varying.index.unwrap_or(0),
                rows: 0,
                component: varying.component.unwrap_or(0) as u8,
                lanes: 0,
                scalar: Scalar::F32,
                mode: Mode::None,
            };
            self.add_runs(it, it.ty, varying.interpolation, &mut next, &mut runs)?;
            free = free.max(next.location);
        }
        Ok(runs)
    }

    /// Adds the runs of a part of a varying, and moves `next` past them.
    fn add_runs(
        &mut self,
        it: &Declared,
        ty: TypeId,
        asked: Interpolation,
        next: &mut Run,
        runs: &mut Vec<Run>,
    ) -> Result<(), Reported> {
        let types = &*self.cx.types;
        let lanes = match types[types.innermost(ty)] {
            Type::Vector(_, lanes) | Type::Matrix { rows: lanes, .. } => lanes,
            Type::Struct(_) => return self.add_parts(it, ty, asked, next, runs),
            _ => 1,
        };
        let (rows, scalar) = (types.facts(ty).locations, self.scalar(ty, it.span)?);
        if next.location.saturating_add(rows) > ROWS.into() {
            return Err(self.out_of_rows(it.span));
        }
        runs.push(Run {
            rows,
            lanes,
            scalar,
            mode: it.mode(self.stage, scalar, asked),
            ..*next
        });
        next.location += rows;
        Ok(())
    }

    fn add_parts(
        &mut self,
        it: &Declared,
        ty: TypeId,
        asked: Interpolation,
        next: &mut Run,
        runs: &mut Vec<Run>,
    ) -> Result<(), Reported> {
        let is_block = ty == self.cx.types.innermost(it.ty);
        for index in 0..self.cx.types.part_count(ty).unwrap_or(0) {
            let mut asked = asked;
            if let Some(member) = it.varying.members.get(index as usize).filter(|_| is_block) {
                next.location = member.location.unwrap_or(next.location);
                next.component = member.component.unwrap_or(0) as u8;
                asked |= member.interpolation;
            }
            self.add_runs(it, self.cx.types.part(ty, index), asked, next, runs)?;
        }
        Ok(())
    }

    fn out_of_rows(&mut self, span: Span) -> Reported {
        let message = "this location is too high for Direct3D";
        let help = format!(
            "a signature has {ROWS} rows: between stages the position takes the first, and other \
             built-ins up to four of the last"
        );
        let error = Diagnostic::error(span, message).with_help(help);
        self.cx.diagnostics.report(error)
    }

    /// The element has the shape and the type that Direct3D wants, whatever the varying's are.
    fn add_system_value(&mut self, it: &Declared) -> Result<(), Reported> {
        let (scalar, columns) = match it.semantic {
            Semantic::Position => (Scalar::F32, 4),
            Semantic::Barycentrics => (Scalar::F32, 3),
            Semantic::CullPrimitive => (Scalar::Bool, 1),
            Semantic::ClipDistance | Semantic::CullDistance => return self.add_distances(it),
            depth if depth.is_depth() => (Scalar::F32, 1),
            _ => (Scalar::U32, 1),
        };
        let mode = it.mode(self.stage, scalar, it.varying.interpolation);
        let namesakes = self.signatures[it.side].iter().zip(0..);
        let mut namesakes = namesakes.filter(|(old, _)| old.semantic == it.semantic);
        let index = namesakes.clone().count() as u32;
        let element = match namesakes.find(|(old, _)| old.mode == mode) {
            Some((_, id)) => id,
            None => {
                let element = Element {
                    indices: [index].into_iter().collect(),
                    columns,
                    mode,
                    ..Element::new(it.semantic, scalar, it.span)
                };
                self.add(it.side, element)
            }
        };
        let cell = |column| Cell {
            element,
            row: 0,
            column,
        };
        self.open(it, (0..columns).map(cell).collect());
        Ok(())
    }

    /// Each is an element, so that its semantic doesn't depend on how many a stage declares.
    fn add_distances(&mut self, it: &Declared) -> Result<(), Reported> {
        let is_distance =
            |it: &&Element| matches!(it.semantic, Semantic::ClipDistance | Semantic::CullDistance);
        let others = self.signatures[it.side].iter().filter(is_distance).count() as u32;
        let count = self.cx.types.facts(it.ty).scalars;
        if count > DISTANCES - others {
            let message = format!("Direct3D has {DISTANCES} clip and cull distances in all");
            return Err(self.cx.diagnostics.error(it.span, message));
        }
        let first = self.signatures[it.side].len() as u32;
        let all = Element {
            indices: (0..count).collect(),
            mode: Mode::Perspective,
            ..Element::new(it.semantic, Scalar::F32, it.span)
        };
        self.add_each_row(it.side, &all);
        let cell = |element| Cell {
            element,
            row: 0,
            column: 0,
        };
        self.open(it, (first..first + count).map(cell).collect());
        Ok(())
    }

    fn fix_places(&mut self, side: Side) -> Result<(), Reported> {
        let mut system_rows = 0_u64;
        for element in &mut self.signatures[side] {
            let index = element.indices[0] as u8;
            let distance = |slot: u8| (DISTANCE_ROW + slot / 4, slot % 4);
            let (row, column) = match element.semantic {
                other if !super::pack::takes_place(other, self.stage, side) => continue,
                Semantic::Position => (0, 0),
                Semantic::ShadingRate => (DISTANCE_ROW - 1, 0),
                Semantic::ClipDistance => distance(index),
                Semantic::CullDistance => distance(DISTANCES as u8 - 1 - index),
                Semantic::Layer => (ROWS - 1, 0),
                Semantic::Viewport => (ROWS - 1, 1),
                Semantic::PrimitiveId => (ROWS - 1, 2),
                Semantic::IsFrontFace => (ROWS - 1, 3),
                _ => (index + 1, 0),
            };
            element.place = Some(Place { row, column });
            system_rows |= u64::from(element.semantic != Semantic::User) << row;
        }
        let closed = system_rows | 1 << ROWS;
        let collides = |it: &&Element| {
            it.semantic == Semantic::User
                && ((1 << it.rows()) - 1) << (it.indices[0] + 1) & closed != 0
        };
        match self.signatures[side].iter().find(collides) {
            Some(element) => Err(self.out_of_rows(element.span)),
            None => Ok(()),
        }
    }

    /// A shader that runs for each sample can then ask which, to narrow the coverage to it.
    fn list_sample_index(&mut self) {
        let is_listed = (self.signatures.find(Side::Input, Semantic::SampleIndex)).is_some();
        if self.stage == Stage::Pixel && self.signatures.is_per_sample() && !is_listed {
            let mut element = Element::new(Semantic::SampleIndex, Scalar::U32, Span::NONE);
            element.mode = Mode::Flat;
            self.add(Side::Input, element);
        }
    }

    /// Direct3D takes a bound on the depth only if the position is read at the centroid or at a
    /// sample. The bound is just a hint, and the position must stay at the pixel's centre.
    fn drop_depth_bound(&mut self) {
        let has_position = (self.signatures.find(Side::Input, Semantic::Position)).is_some();
        if has_position && !self.signatures.is_per_sample() {
            let outputs = self.signatures[Side::Output].iter_mut();
            for depth in outputs.filter(|it| it.semantic.is_bounded_depth()) {
                *depth = Element::new(Semantic::Depth, depth.scalar, depth.span);
            }
        }
    }
}
