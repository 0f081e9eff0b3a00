//! Operations that belong to some stages: pixels, geometry, meshes and rays; and printing and clocks.

use spirv::{Capability, Decoration, GlslStd450Op as Glsl, Op as Spv, Scope, Word};
use umber_base::Name;
use umber_ir::{InstId, Value};
use umber_types::{Granularity, Op, QueryField, QueryRead, Traits, TypeId};

use super::Writer;
use crate::Version;
use crate::assembler::{Uses, Words};
use crate::features::Extension;

/// The instruction that reads a field, and whether it asks about one of the two hits.
fn query_instruction(field: QueryField) -> (Spv, bool) {
    let of_hit = match field {
        QueryField::Flags => return (Spv::RayQueryGetRayFlagsKHR, false),
        QueryField::Near => return (Spv::RayQueryGetRayTMinKHR, false),
        QueryField::WorldOrigin => return (Spv::RayQueryGetWorldRayOriginKHR, false),
        QueryField::WorldDirection => return (Spv::RayQueryGetWorldRayDirectionKHR, false),
        QueryField::IsOpaqueBox => {
            return (Spv::RayQueryGetIntersectionCandidateAABBOpaqueKHR, false);
        }
        QueryField::Kind => Spv::RayQueryGetIntersectionTypeKHR,
        QueryField::Distance => Spv::RayQueryGetIntersectionTKHR,
        // What Direct3D calls an instance's index, Vulkan calls its id.
        QueryField::InstanceIndex => Spv::RayQueryGetIntersectionInstanceIdKHR,
        QueryField::InstanceId => Spv::RayQueryGetIntersectionInstanceCustomIndexKHR,
        QueryField::HitGroupOffset => {
            Spv::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
        }
        QueryField::GeometryIndex => Spv::RayQueryGetIntersectionGeometryIndexKHR,
        QueryField::PrimitiveIndex => Spv::RayQueryGetIntersectionPrimitiveIndexKHR,
        QueryField::Barycentrics => Spv::RayQueryGetIntersectionBarycentricsKHR,
        QueryField::IsFrontFace => Spv::RayQueryGetIntersectionFrontFaceKHR,
        QueryField::ObjectOrigin => Spv::RayQueryGetIntersectionObjectRayOriginKHR,
        QueryField::ObjectDirection => Spv::RayQueryGetIntersectionObjectRayDirectionKHR,
        QueryField::ObjectToWorld => Spv::RayQueryGetIntersectionObjectToWorldKHR,
        QueryField::WorldToObject => Spv::RayQueryGetIntersectionWorldToObjectKHR,
    };
    (of_hit, true)
}

impl Writer<'_, '_> {
    pub(super) fn pipeline_operation(&mut self, id: InstId) -> Option<Word> {
        let (inst, operands) = (&self.function[id], self.function.operands(id));
        let op = match inst.op {
            Op::DerivativeX => self.derivative(id, [Spv::DPdx, Spv::DPdxCoarse, Spv::DPdxFine]),
            Op::DerivativeY => self.derivative(id, [Spv::DPdy, Spv::DPdyCoarse, Spv::DPdyFine]),
            Op::DerivativeWidth => {
                self.derivative(id, [Spv::Fwidth, Spv::FwidthCoarse, Spv::FwidthFine])
            }
            Op::InterpolateAtCentroid => {
                return Some(self.interpolate(id, Glsl::InterpolateAtCentroid));
            }
            Op::InterpolateAtSample => {
                return Some(self.interpolate(id, Glsl::InterpolateAtSample));
            }
            Op::InterpolateAtOffset => {
                return Some(self.interpolate(id, Glsl::InterpolateAtOffset));
            }
            Op::Kill if self.asm.version() >= Version::V1_6 => Spv::TerminateInvocation,
            Op::Kill => Spv::Kill,
            Op::Unreachable => Spv::Unreachable,
            Op::Demote => self.with_helpers(Spv::DemoteToHelperInvocation),
            Op::IsHelper => self.with_helpers(Spv::IsHelperInvocationEXT),
            Op::EmitVertex => {
                return Some(
                    self.on_stream(inst.immediate, [Spv::EmitVertex, Spv::EmitStreamVertex]),
                );
            }
            Op::EndPrimitive => {
                return Some(
                    self.on_stream(inst.immediate, [Spv::EndPrimitive, Spv::EndStreamPrimitive]),
                );
            }
            Op::SetMeshCounts => Spv::SetMeshOutputsEXT,
            Op::DispatchMesh if crate::interface::has_older_meshes(self.asm.features) => {
                return Some(self.terminate(Spv::Return, &[]));
            }
            Op::DispatchMesh => Spv::EmitMeshTasksEXT,
            Op::TraceRay | Op::CallShader | Op::IgnoreHit | Op::AcceptHitAndEnd
                if self.asm.features.lists(Extension::RayTracingNv) =>
            {
                return Some(self.older_ray_operation(id));
            }
            Op::TraceRay => Spv::TraceRayKHR,
            Op::CallShader => Spv::ExecuteCallableKHR,
            Op::ReportHit => Spv::ReportIntersectionKHR,
            Op::IgnoreHit => Spv::IgnoreIntersectionKHR,
            Op::AcceptHitAndEnd => Spv::TerminateRayKHR,
            Op::QueryBegin => Spv::RayQueryInitializeKHR,
            Op::QueryProceed => Spv::RayQueryProceedKHR,
            Op::QueryAbort => Spv::RayQueryTerminateKHR,
            Op::QueryCommit if operands.len() > 1 => Spv::RayQueryGenerateIntersectionKHR,
            Op::QueryCommit => Spv::RayQueryConfirmIntersectionKHR,
            Op::QueryRead => return Some(self.read_query(id)),
            Op::Print => return Some(self.print(Name(inst.immediate), operands)),
            Op::Clock => {
                self.asm.require(Capability::ShaderClockKHR);
                let scope = if inst.immediate == 0 {
                    Scope::Subgroup
                } else {
                    Scope::Device
                };
                let scope = self.asm.u32(scope as u32);
                return Some(self.emit(Spv::ReadClockKHR, inst.ty, &[scope]));
            }
            _ => return None,
        };
        let words = self.values(operands);
        Some(match inst.ty {
            _ if inst.op.is(Traits::TERMINATOR) => self.terminate(op, &words),
            TypeId::VOID => self.perform(op, &words),
            ty => self.emit(op, ty, &words),
        })
    }

    fn derivative(&mut self, id: InstId, by_granularity: [Spv; 3]) -> Spv {
        let granularity = Granularity::from_immediate(self.function[id].immediate);
        self.asm.uses |= Uses::DERIVATIVES;
        if granularity != Granularity::Any {
            self.asm.require(Capability::DerivativeControl);
        }
        by_granularity[granularity as usize]
    }

    fn interpolate(&mut self, id: InstId, op: Glsl) -> Word {
        self.asm.require(Capability::InterpolationFunction);
        let (ty, operands) = (
            self.asm.ty(self.function[id].ty),
            self.values(self.function.operands(id)),
        );
        self.asm.extended(op, ty, &operands)
    }

    /// Asking whether a lane is a helper brings the extension with it, listed or not.
    fn with_helpers(&mut self, op: Spv) -> Spv {
        self.asm
            .add_capability(Capability::DemoteToHelperInvocation as Word);
        match op {
            Spv::IsHelperInvocationEXT => self.asm.add_extension(Extension::Demote.name()),
            _ => self.asm.add_extension_unless_core(Extension::Demote),
        }
        op
    }

    fn on_stream(&mut self, stream: u32, ops: [Spv; 2]) -> Word {
        if stream == 0 {
            return self.perform(ops[0], &[]);
        }
        self.asm.require(Capability::GeometryStreams);
        let stream = self.asm.u32(stream);
        self.perform(ops[1], &[stream])
    }

    /// `SPV_NV_ray_tracing` names a payload by its location, and has no terminators.
    fn older_ray_operation(&mut self, id: InstId) -> Word {
        let operands = self.function.operands(id);
        let op = match self.function[id].op {
            Op::TraceRay => Spv::TraceNV,
            Op::CallShader => Spv::ExecuteCallableNV,
            Op::IgnoreHit => Spv::IgnoreIntersectionNV,
            _ => Spv::TerminateRayNV,
        };
        let mut words = self.values(operands);
        let Some(payload) = operands
            .last()
            .and_then(|&pointer| self.function.global_of(pointer))
        else {
            self.perform(op, &[]);
            return self.terminate(Spv::Return, &[]);
        };
        let variable = std::mem::replace(&mut words[operands.len() - 1], self.asm.u32(payload.0));
        self.asm
            .decorate_once(variable, Decoration::Location, &[payload.0]);
        self.perform(op, &words)
    }

    fn read_query(&mut self, id: InstId) -> Word {
        let read = QueryRead::from_immediate(self.function[id].immediate);
        let ((op, is_of_hit), mut words) = (
            query_instruction(read.field),
            self.values(self.function.operands(id)),
        );
        if is_of_hit {
            words.push(self.asm.u32(read.committed.into()));
        }
        self.emit(op, self.function[id].ty, &words)
    }

    fn print(&mut self, format: Name, arguments: &[Value]) -> Word {
        const DEBUG_PRINTF: Word = 1;
        self.asm.require_extension(Extension::NonSemanticInfo);
        let (set, names) = (self.asm.import("NonSemantic.DebugPrintf"), self.asm.names);
        let mut words = Words::from_slice(&[set, DEBUG_PRINTF, self.asm.string(&names[format])]);
        words.extend(self.values(arguments));
        self.emit(Spv::ExtInst, TypeId::VOID, &words)
    }
}
