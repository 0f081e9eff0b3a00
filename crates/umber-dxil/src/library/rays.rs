//! Rewrites what only ray-tracing stages have: their system values, and their calls of each other.

use umber_ir::{InstId, Value};
use umber_opt::Copier;
use umber_types::{Builtin, FunctionId, Interface, Op, Role, Type, TypeId};

use crate::ops::{self, DxOp};
use crate::parts::{Scalars, part_of, put_together};
use crate::resources::Plan;

pub(crate) struct Rays<'a> {
    resources: &'a Plan,
    /// Other stages have a primitive's index too, from another operation.
    is_other_stage: bool,
}

impl<'a> Rays<'a> {
    pub fn new(resources: &'a Plan, interface: &Interface, function: FunctionId) -> Self {
        let mut others = (interface.entry_points.iter()).filter(|it| !it.stage.traces_rays());
        Self {
            resources,
            is_other_stage: others
                .any(|it| it.function == function || it.patch_function == Some(function)),
        }
    }

    pub fn rewrite(&self, copy: &mut Copier, id: InstId) -> Option<Value> {
        let (inst, old) = (copy.source[id], copy.source.operands(id));
        let op = match inst.op {
            Op::Load if !self.is_other_stage => return load(copy, old[0], inst.ty),
            Op::TraceRay => DxOp::TraceRay,
            Op::CallShader => DxOp::CallShader,
            Op::ReportHit => DxOp::ReportHit,
            Op::IgnoreHit => DxOp::IgnoreHit,
            Op::AcceptHitAndEnd => DxOp::AcceptHitAndEndSearch,
            _ => return None,
        };
        let mut arguments = Scalars::new();
        for &operand in old {
            if copy.types[copy.source.type_of(operand, copy.types)] == Type::AccelerationStructure {
                arguments.push(self.resources.handle(copy, operand));
                continue;
            }
            let value = copy.value(operand);
            match copy.type_of(value).lanes() {
                1 => arguments.push(value),
                lanes => arguments.extend((0..lanes).map(|lane| copy.extract(value, lane.into()))),
            }
        }
        let result = ops::call(copy, op, TypeId::VOID, &arguments);
        if old.is_empty() {
            copy.op(Op::Unreachable, TypeId::VOID, 0, &[]);
        }
        Some(result)
    }
}

fn operation(builtin: Builtin) -> Option<DxOp> {
    Some(match builtin {
        Builtin::LaunchId => DxOp::DispatchRaysIndex,
        Builtin::LaunchSize => DxOp::DispatchRaysDimensions,
        Builtin::WorldRayOrigin => DxOp::WorldRayOrigin,
        Builtin::WorldRayDirection => DxOp::WorldRayDirection,
        Builtin::ObjectRayOrigin => DxOp::ObjectRayOrigin,
        Builtin::ObjectRayDirection => DxOp::ObjectRayDirection,
        Builtin::RayNear => DxOp::RayTMin,
        Builtin::RayFar => DxOp::RayTCurrent,
        Builtin::RayFlags => DxOp::RayFlags,
        Builtin::HitKind => DxOp::HitKind,
        Builtin::HitInstanceIndex => DxOp::InstanceIndex,
        Builtin::HitInstanceId => DxOp::InstanceId,
        Builtin::HitGeometryIndex => DxOp::GeometryIndex,
        Builtin::PrimitiveId => DxOp::PrimitiveIndex,
        Builtin::ObjectToWorld => DxOp::ObjectToWorld,
        Builtin::WorldToObject => DxOp::WorldToObject,
        _ => return None,
    })
}

/// What is loaded, if `pointer` is into a ray's system value. Calls for other parts are dead.
fn load(copy: &mut Copier, pointer: Value, ty: TypeId) -> Option<Value> {
    let global = &copy.interface.globals[copy.source.global_of(pointer)?];
    let Role::Input(varying) = &global.role else {
        return None;
    };
    if let Builtin::RayCullMask | Builtin::Raw(_) = varying.builtin? {
        let (span, message) = (copy.span, "Direct3D doesn't give this value of a ray");
        copy.diagnostics.error(span, message);
        return Some(copy.undefined(ty));
    }
    let op = operation(varying.builtin?)?;
    let overload = TypeId::of(copy.types.scalar_of(global.ty)?, 1);
    let count = copy.types.facts(global.ty).scalars;
    let read = |place: u32| {
        // A transform has columns of three rows.
        let arguments = match op.row().parameters().len() {
            0 => &[][..],
            1 => &[copy.u32(place)],
            _ => &[copy.u32(place % 3), copy.u32(place / 3)],
        };
        ops::call(copy, op, overload, arguments)
    };
    let whole: Scalars = (0..count).map(read).collect();
    let whole = put_together(copy, global.ty, &mut &whole[..]);
    let (_, path) = copy.path_of(pointer)?;
    Some(part_of(copy, whole, &path))
}
