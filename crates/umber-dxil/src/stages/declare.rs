//! Makes an entry point's signatures from its varyings, and finds each of their scalars a cell.
//!
//! This file has what all varyings share, and those that have semantics. `locations` has the others.

use rustc_hash::FxHashMap;
use umber_base::{Diagnostic, Name, Reported, Span};
use umber_ir::Module;
use umber_opt::Context;
use umber_types::{
    Builtin, EntryPoint, Global, GlobalId, Interpolation, Majorness, Op, Promise, Rate, Role,
    Scalar, Stage, Type, TypeId, Types, Varying,
};

use super::element::{Element, Mode, ROWS, Semantic, Side, Signatures};
use super::{locations, pack};

/// Where one scalar is: the row and the column count from its element's first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub element: u32,
    pub row: u8,
    pub column: u8,
}

/// Where a varying is.
#[derive(Debug)]
pub struct Port {
    pub side: Side,
    /// One for each scalar, in order, of one vertex's or primitive's value.
    pub cells: Vec<Cell>,
}

pub type Ports = FxHashMap<GlobalId, Port>;

/// A varying of the entry point that is being declared.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub id: GlobalId,
    pub span: Span,
    pub varying: &'a Varying,
    /// Of one vertex's or primitive's value.
    pub ty: TypeId,
    pub side: Side,
    pub semantic: Semantic,
}

impl<'a> Declared<'a> {
    /// `None` for what is in no signature.
    fn new(id: GlobalId, global: &'a Global, entry: &EntryPoint, types: &Types) -> Option<Self> {
        let varying = global.role.varying()?;
        let side = match (varying.rate, &global.role) {
            (Rate::Patch | Rate::Primitives, _) => Side::Patch,
            (_, Role::Input(_)) => Side::Input,
            _ => Side::Output,
        };
        let semantic = match varying.builtin {
            Some(builtin) => system_value(builtin, entry, side)?,
            None if (entry.stage, side) == (Stage::Pixel, Side::Output) => Semantic::Target,
            None => Semantic::User,
        };
        let ty = match varying.rate.is_arrayed() {
            true => types.part(global.ty, 0),
            false => global.ty,
        };
        Some(Self {
            id,
            span: global.span,
            varying,
            ty,
            side,
            semantic,
        })
    }

    /// How its scalars of that type are interpolated.
    pub fn mode(&self, stage: Stage, scalar: Scalar, mut asked: Interpolation) -> Mode {
        match (stage, self.side, self.semantic) {
            (Stage::Mesh, Side::Patch, _) => return Mode::Flat,
            (_, Side::Patch, _)
            | (Stage::Vertex, Side::Input, _)
            | (Stage::Pixel, Side::Output, _)
            | (Stage::Geometry, Side::Input, Semantic::PrimitiveId) => return Mode::None,
            (Stage::Pixel, ..) if self.varying.rate != Rate::Invocation => return Mode::Flat,
            (.., Semantic::Position) => asked |= Interpolation::NO_PERSPECTIVE,
            _ if !scalar.is_float() => return Mode::Flat,
            _ => {}
        }
        Mode::of(asked)
    }
}

/// The element that a built-in is, unless operations alone reach it.
fn system_value(builtin: Builtin, entry: &EntryPoint, side: Side) -> Option<Semantic> {
    Some(match builtin {
        Builtin::Position | Builtin::PixelPosition => Semantic::Position,
        Builtin::ClipDistance => Semantic::ClipDistance,
        Builtin::CullDistance => Semantic::CullDistance,
        Builtin::Layer => Semantic::Layer,
        Builtin::Viewport => Semantic::Viewport,
        Builtin::PrimitiveId if matches!(entry.stage, Stage::Hull | Stage::Domain) => return None,
        Builtin::PrimitiveId => Semantic::PrimitiveId,
        Builtin::VertexId | Builtin::VertexIndex => Semantic::VertexId,
        Builtin::InstanceId | Builtin::InstanceIndex => Semantic::InstanceId,
        Builtin::OuterTessFactors => Semantic::OuterFactor,
        Builtin::InnerTessFactors => Semantic::InnerFactor,
        Builtin::IsFrontFace => Semantic::IsFrontFace,
        Builtin::SampleIndex | Builtin::SamplePosition => Semantic::SampleIndex,
        Builtin::Coverage if side == Side::Output => Semantic::Coverage,
        Builtin::Depth => match entry.modes.depth {
            Some(Promise::GreaterEqual) => Semantic::DepthGreaterEqual,
            Some(Promise::LessEqual) => Semantic::DepthLessEqual,
            _ => Semantic::Depth,
        },
        Builtin::StencilReference => Semantic::StencilReference,
        Builtin::Barycentrics => Semantic::Barycentrics,
        Builtin::ShadingRate => Semantic::ShadingRate,
        Builtin::CullPrimitive if side == Side::Patch => Semantic::CullPrimitive,
        _ => return None,
    })
}

/// The signatures of one entry point while they are made.
pub struct Declarer<'a, 'c> {
    pub stage: Stage,
    pub signatures: Signatures,
    pub ports: &'a mut Ports,
    pub cx: &'a mut Context<'c>,
}

pub fn run(
    entry: &EntryPoint,
    module: &Module,
    ports: &mut Ports,
    packs_tightly: bool,
    cx: &mut Context,
) -> Result<Signatures, Reported> {
    let (interface, function) = (&module.interface, &module.functions[entry.function]);
    // A system value must be written, which one without a semantic need not be in the source.
    let is_idle = |id: &GlobalId| match &interface.globals[*id].role {
        Role::Output(it) if it.builtin.is_some() && it.semantic == Name::EMPTY => {
            let mut insts = function.insts.values();
            !insts.any(|inst| (inst.op, inst.immediate) == (Op::Global, id.0))
        }
        _ => false,
    };
    // This one can be read for the source, which then never names it.
    let is_implied = |id: &GlobalId| {
        let global = &interface.globals[*id];
        global.role.builtin() == Some(Builtin::InstanceIndex) && global.name == Name::EMPTY
    };
    let varyings: Vec<_> = (entry.signature.iter().copied())
        .filter(|id| !is_idle(id))
        .chain(interface.globals.ids().filter(is_implied))
        .filter_map(|id| Declared::new(id, &interface.globals[id], entry, cx.types))
        .collect();
    let mut declarer = Declarer {
        stage: entry.stage,
        signatures: Signatures::default(),
        ports,
        cx,
    };
    if varyings.iter().all(|it| it.varying.semantic == Name::EMPTY) {
        locations::declare(&mut declarer, &varyings)?;
        return Ok(declarer.signatures);
    }
    for varying in &varyings {
        _ = declarer.add_named(varying);
    }
    declarer.cx.diagnostics.check()?;
    for side in Side::ALL {
        declarer.pack(side, packs_tightly)?;
    }
    Ok(declarer.signatures)
}

impl Declarer<'_, '_> {
    pub fn add(&mut self, side: Side, element: Element) -> u32 {
        self.signatures[side].push(element);
        self.signatures[side].len() as u32 - 1
    }

    /// An element that an operation reads is only listed, and has no port.
    pub fn open(&mut self, it: &Declared, cells: Vec<Cell>) {
        let side = it.side;
        let is_listed = match it.semantic {
            Semantic::SampleIndex => true,
            Semantic::PrimitiveId => !pack::takes_place(it.semantic, self.stage, side),
            _ => false,
        };
        if !is_listed {
            self.ports.insert(it.id, Port { side, cells });
        }
    }

    /// The scalar of a type without structs, if Direct3D can pass it.
    pub fn scalar(&mut self, ty: TypeId, span: Span) -> Result<Scalar, Reported> {
        use Scalar::*;
        match self.cx.types.scalar_of(ty) {
            Some(it @ (Bool | I16 | U16 | I32 | U32 | F16 | F32 | MinI16 | MinU16 | MinF16)) => {
                Ok(it)
            }
            _ => {
                let message = "Direct3D passes only numbers of 16 or 32 bits between stages";
                Err(self.cx.diagnostics.error(span, message))
            }
        }
    }

    pub fn pack(&mut self, side: Side, tightly: bool) -> Result<(), Reported> {
        pack::run(&mut self.signatures[side], self.stage, side, tightly).map_err(|id| {
            let element = &self.signatures[side][id];
            let error = match element.semantic {
                Semantic::ClipDistance | Semantic::CullDistance => Diagnostic::error(
                    element.span,
                    "clip and cull distances must fit into two rows of four",
                ),
                Semantic::Target => Diagnostic::error(
                    element.span,
                    "there are eight render targets, and each can be written once",
                ),
                _ => too_many_rows(element.span),
            };
            self.cx.diagnostics.report(error)
        })
    }

    /// Adds a varying that has a semantic. Its element has the shape and the type of its own.
    fn add_named(&mut self, it: &Declared) -> Result<(), Reported> {
        let (varying, scalar) = (it.varying, self.scalar(it.ty, it.span)?);
        let types = &*self.cx.types;
        let (vectors, lanes) = match (varying.matrix, types[types.innermost(it.ty)]) {
            (Some(matrix), _) => (matrix.columns, matrix.rows),
            (_, Type::Matrix { columns, rows, .. }) => (columns, rows),
            (_, Type::Vector(_, lanes)) => (1, lanes),
            _ => (1, 1),
        };
        let is_turned = varying.matrix.is_some_and(|it| it.major == Majorness::Row);
        let (height, columns) = match is_turned {
            true => (lanes, vectors),
            false => (vectors, lanes),
        };
        let rows = types.facts(it.ty).scalars / u32::from(columns);
        let earlier = (varying.follows.filter(|_| it.semantic != Semantic::Target))
            .and_then(|first| self.ports.get(&first))
            .map(|port| port.cells[0].element);
        let above = earlier.map_or(0, |id| self.signatures[it.side][id as usize].rows());
        if rows > u32::from(ROWS - above) {
            return Err(self.cx.diagnostics.report(too_many_rows(it.span)));
        }
        let mut element = Element {
            indices: (0..rows)
                .map(|row| varying.semantic_index.saturating_add(row))
                .collect(),
            columns,
            mode: it.mode(self.stage, scalar, varying.interpolation),
            stream: varying.stream,
            ..Element::new(it.semantic, scalar, it.span)
        };
        match it.semantic {
            Semantic::User => element.name = self.cx.names[varying.semantic].to_owned().into(),
            Semantic::IsFrontFace if scalar == Scalar::Bool => element.scalar = Scalar::U32,
            _ => {}
        }
        let is_smooth = !(varying.interpolation - Interpolation::FLAT).is_empty();
        if is_smooth && !scalar.is_float() && element.mode != Mode::None {
            let message = "an integer can't be interpolated";
            return Err(self.cx.diagnostics.error(it.span, message));
        }

        let first = self.signatures[it.side].len() as u32;
        let cell = |(row, column): (u8, u8)| match it.semantic {
            Semantic::Target => (first + u32::from(row), 0, column),
            _ => (earlier.unwrap_or(first), above + row, column),
        };
        let cells = (0..rows as u8)
            .step_by(height.into())
            .flat_map(|top| (0..vectors).map(move |vector| (top, vector)))
            .flat_map(|(top, vector)| {
                (0..lanes).map(move |lane| match is_turned {
                    true => (top + lane, vector),
                    false => (top + vector, lane),
                })
            })
            .map(cell)
            .map(|(element, row, column)| Cell {
                element,
                row,
                column,
            });
        self.open(it, cells.collect());
        match earlier {
            Some(id) => self.signatures[it.side][id as usize]
                .indices
                .extend(element.indices),
            None if it.semantic == Semantic::Target => self.add_each_row(it.side, &element),
            None => _ = self.add(it.side, element),
        }
        Ok(())
    }

    /// No index may run through render targets, so each is an element of its own.
    pub fn add_each_row(&mut self, side: Side, whole: &Element) {
        let rows = whole.indices.iter().map(|&index| Element {
            indices: [index].into_iter().collect(),
            ..whole.clone()
        });
        self.signatures[side].extend(rows);
    }
}

fn too_many_rows(span: Span) -> Diagnostic {
    let message = format!("this doesn't fit into the {ROWS} rows of four that a signature has");
    Diagnostic::error(span, message)
}
