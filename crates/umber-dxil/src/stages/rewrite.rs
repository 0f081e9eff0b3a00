//! Turns each instruction that reaches the pipeline into DXIL's operations.

use umber_base::{Diagnostic, Name};
use umber_ir::{InstId, Value, Values};
use umber_opt::Copier;
use umber_types::{Builtin, GlobalId, Op, Role, Scalar, Stage, TypeId, Varying};

use super::access::{Access, Part};
use super::declare::{Port, Ports};
use super::element::{Mode, Semantic, Side};
use super::{Entry, payloads};
use crate::ops::{DxOp, UNUSED, call, call_for};
use crate::parts::{Scalars, equals, part_of, put_together, take_apart};

/// The vertices of the primitive that a pixel is in.
const CORNERS: u32 = 3;

pub struct Rewriter<'a> {
    /// None in a stage that traces rays, and in a function that a library exports.
    pub(super) entry: Option<&'a Entry>,
    pub(super) ports: &'a Ports,
    pub(super) model: u8,
}

/// The part of a varying that an instruction names.
struct Target<'a> {
    varying: &'a Varying,
    is_output: bool,
    port: Option<&'a Port>,
    /// The type of the global, or of one of its elements once a vertex is chosen.
    ty: TypeId,
    vertex: Option<Value>,
    path: &'a [Value],
}

impl<'a> Target<'a> {
    /// Its parts for each vertex, if the path doesn't choose one.
    fn vertices(&self, copy: &mut Copier) -> Option<Vec<Self>> {
        let is_open = self.varying.rate.is_arrayed() && self.vertex.is_none();
        let count = copy.types.part_count(self.ty).filter(|_| is_open)?;
        let one = |vertex| Self {
            ty: copy.types.part(self.ty, 0),
            vertex: Some(copy.u32(vertex)),
            ..*self
        };
        Some((0..count).map(one).collect())
    }
}

impl Rewriter<'_> {
    /// `None` for an instruction that is no business of the stage.
    pub fn rewrite(&self, copy: &mut Copier, id: InstId) -> Option<Value> {
        let inst = copy.source[id];
        match inst.op {
            Op::Load
            | Op::Store
            | Op::InterpolateAtCentroid
            | Op::InterpolateAtSample
            | Op::InterpolateAtOffset
            | Op::AttributeAtVertex => return self.access(copy, id),
            Op::Global => {
                let is_given = self.stage() == Some(Stage::Mesh)
                    && payloads::is_payload(copy.interface, GlobalId(inst.immediate));
                return is_given.then(|| call_for(copy, DxOp::GetMeshPayload, inst.ty, &[]));
            }
            Op::IsHelper => return Some(self.is_helper(copy)),
            _ => {}
        }
        let (op, operands): (_, Values) = match inst.op {
            Op::Kill | Op::Demote => (DxOp::Discard, [Value::TRUE][..].into()),
            Op::EmitVertex => (DxOp::EmitStream, [copy.u32(inst.immediate)][..].into()),
            Op::EndPrimitive => (DxOp::CutStream, [copy.u32(inst.immediate)][..].into()),
            Op::SetMeshCounts => (DxOp::SetMeshOutputCounts, copy.operands(id)),
            Op::DispatchMesh => (DxOp::DispatchMesh, copy.operands(id)),
            _ => return None,
        };
        call(copy, op, TypeId::VOID, &operands);
        if matches!(inst.op, Op::Kill | Op::DispatchMesh) {
            copy.op(Op::Kill, TypeId::VOID, 0, &[]);
        }
        Some(Value::VOID)
    }

    pub(super) fn stage(&self) -> Option<Stage> {
        Some(self.entry?.stage)
    }

    fn access(&self, copy: &mut Copier, id: InstId) -> Option<Value> {
        let (inst, pointer) = (copy.source[id], copy.source.operands(id)[0]);
        let (root, _) = (copy.source).matches(copy.source.root_of(pointer), Op::Global)?;
        let global = &copy.interface.globals[GlobalId(root.immediate)];
        let varying = global.role.varying()?;
        let (id_of_global, path) = copy.path_of(pointer)?;
        let mut target = Target {
            varying,
            is_output: matches!(global.role, Role::Output(_)),
            port: self.ports.get(&id_of_global),
            ty: global.ty,
            vertex: None,
            path: &path,
        };
        if let ([vertex, rest @ ..], true) = (target.path, varying.rate.is_arrayed()) {
            let count = copy.types.part_count(global.ty).unwrap_or(0);
            if copy.as_bits(*vertex).is_some_and(|it| it >= count.into()) {
                refuse(copy, format!("this index is not below {count}"));
            }
            target.ty = copy.types.part(global.ty, 0);
            (target.vertex, target.path) = (Some(copy.convert(TypeId::U32, *vertex)), rest);
        }
        if inst.op == Op::Store {
            let (value, mut scalars) = (copy.operand(id, 1), Scalars::new());
            take_apart(copy, value, &mut scalars);
            self.write(copy, &target, &scalars);
            return Some(Value::VOID);
        }
        if target.port.is_none() && !target.is_output && target.vertex.is_none() {
            let scalars = self.system_value(copy, varying.builtin?, global)?;
            let whole = put_together(copy, global.ty, &mut &scalars[..]);
            return Some(part_of(copy, whole, &path));
        }
        self.warn_of_lost_base(copy, global);
        let scalars = self.read(copy, &target, id);
        Some(put_together(copy, inst.ty, &mut &scalars[..]))
    }

    fn read(&self, copy: &mut Copier, target: &Target, id: InstId) -> Scalars {
        if let Some(vertices) = target.vertices(copy) {
            return (vertices.iter().flat_map(|one| self.read(copy, one, id))).collect();
        }
        let (Some(entry), Some(port), true) = (
            self.entry,
            target.port,
            !target.is_output || self.stage() == Some(Stage::Hull),
        ) else {
            return match target.varying.builtin {
                Some(Builtin::PointSize) => [copy.number_of(TypeId::F32, 1.0)][..].into(),
                _ => {
                    refuse(copy, "Direct3D can't read this output back");
                    Scalars::new()
                }
            };
        };
        let elements = &entry.signatures[port.side];
        let first = &elements[port.cells[0].element as usize];
        let (op, last) = match (copy.source[id].op, port.side, target.vertex) {
            (Op::AttributeAtVertex, ..) => {
                let corner = copy.operand(id, 1);
                return self.read_corner(copy, target, port, corner);
            }
            (_, _, Some(corner)) if entry.stage == Stage::Pixel => {
                return self.read_corner(copy, target, port, corner);
            }
            (_, Side::Patch, _) => (DxOp::LoadPatchConstant, Values::new()),
            (_, Side::Output, vertex) => {
                (DxOp::LoadOutputControlPoint, vertex.into_iter().collect())
            }
            (op, _, vertex) if op == Op::Load || first.mode == Mode::Flat => {
                (DxOp::LoadInput, [vertex.unwrap_or(UNUSED)][..].into())
            }
            _ if first.semantic == Semantic::Position => {
                refuse(
                    copy,
                    "Direct3D can't evaluate the position at another place",
                );
                return Scalars::new();
            }
            (Op::InterpolateAtCentroid, ..) => (DxOp::EvalCentroid, Values::new()),
            (Op::InterpolateAtSample, ..) => {
                (DxOp::EvalSampleIndex, [copy.operand(id, 1)][..].into())
            }
            _ => {
                let offset = copy.operand(id, 1);
                let axes = [0, 1].map(|axis| sixteenths(copy, offset, axis));
                (DxOp::EvalSnapped, axes[..].into())
            }
        };
        let access = Access { op, elements, last };
        let whole = Part::whole(target.ty, &port.cells);
        match target.varying.builtin {
            Some(builtin) if target.varying.semantic == Name::EMPTY && target.vertex.is_none() => {
                let mut scalars = access.read(copy, whole, &[]);
                self.adapt_to_vulkan(copy, builtin, &mut scalars);
                let whole = put_together(copy, target.ty, &mut &scalars[..]);
                let part = part_of(copy, whole, target.path);
                scalars.clear();
                take_apart(copy, part, &mut scalars);
                scalars
            }
            _ => access.read(copy, whole, target.path),
        }
    }

    /// The operation takes only a constant vertex, so each is read if that varies.
    fn read_corner(&self, copy: &mut Copier, it: &Target, port: &Port, corner: Value) -> Scalars {
        let op = DxOp::AttributeAtVertex;
        let elements = self.entry.map_or(&[][..], |it| &it.signatures[Side::Input]);
        let corners = match copy.as_bits(corner) {
            Some(known) if known < CORNERS.into() => known as u32..known as u32 + 1,
            Some(_) => {
                refuse(copy, "a primitive has the vertices 0, 1 and 2");
                0..0
            }
            None => 0..CORNERS,
        };
        let mut chosen = Scalars::new();
        for choice in corners {
            let last = [copy.u32(choice)][..].into();
            let access = Access { op, elements, last };
            let mut own = access.read(copy, Part::whole(it.ty, &port.cells), it.path);
            for (own, other) in own.iter_mut().zip(chosen) {
                let is_it = equals(copy, corner, choice);
                *own = copy.select(is_it, *own, other);
            }
            chosen = own;
        }
        chosen
    }

    fn write(&self, copy: &mut Copier, target: &Target, scalars: &[Value]) {
        if let Some(vertices) = target.vertices(copy) {
            let each = scalars.chunks(scalars.len() / vertices.len());
            return (vertices.iter().zip(each)).for_each(|(one, own)| self.write(copy, one, own));
        }
        let (Some(entry), Some(port)) = (self.entry, target.port) else {
            return write_unlisted(copy, target, scalars);
        };
        // A hull shader's operation writes the control point of its own thread.
        let (op, vertex) = match (entry.stage, port.side) {
            (Stage::Mesh, Side::Patch) => (DxOp::StorePrimitiveOutput, target.vertex),
            (Stage::Mesh, _) => (DxOp::StoreVertexOutput, target.vertex),
            (_, Side::Patch) => (DxOp::StorePatchConstant, None),
            _ => (DxOp::StoreOutput, None),
        };
        let access = Access {
            op,
            elements: &entry.signatures[port.side],
            last: vertex.into_iter().collect(),
        };
        access.write(
            copy,
            Part::whole(target.ty, &port.cells),
            target.path,
            scalars,
        );
    }
}

/// An output that is in no signature.
fn write_unlisted(copy: &mut Copier, target: &Target, scalars: &[Value]) {
    match (target.varying.builtin, target.vertex) {
        (Some(Builtin::PrimitiveIndices), Some(primitive)) if target.path.is_empty() => {
            let corner = |index| scalars.get(index).copied().unwrap_or(UNUSED);
            let operands = [primitive, corner(0), corner(1), corner(2)];
            call(copy, DxOp::EmitIndices, TypeId::VOID, &operands);
        }
        (Some(Builtin::PrimitiveIndices), _) => {
            refuse(
                copy,
                "in Direct3D, a primitive's indices are written all at once",
            );
        }
        (Some(Builtin::PointSize), _) => {
            if copy.as_bits(scalars[0]) != Some(Scalar::F32.encode(1.0)) {
                refuse(copy, "in Direct3D, the size of a point is always 1");
            }
        }
        _ => refuse(copy, "Direct3D has no such output"),
    }
}

/// An offset in pixels, on the grid that Direct3D evaluates inputs on.
fn sixteenths(copy: &mut Copier, offset: Value, axis: u32) -> Value {
    let (pixels, scale) = (
        copy.extract(offset, axis),
        copy.number_of(TypeId::F32, 16.0),
    );
    let pixels = copy.convert(TypeId::F32, pixels);
    let scaled = copy.binary(Op::Mul, pixels, scale);
    let snapped = copy.unary(Op::Floor, scaled);
    let (steps, most) = (
        copy.convert(TypeId::I32, snapped),
        copy.filled(TypeId::I32, 7),
    );
    // Half a pixel would wrap around to the other side.
    copy.binary(Op::Min, steps, most)
}

pub(super) fn refuse(copy: &mut Copier, message: impl Into<String>) {
    let error = Diagnostic::error(copy.span, message);
    copy.diagnostics.report(error);
}
