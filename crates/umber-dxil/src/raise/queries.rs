//! Ray queries. Each is a number that an operation hands out at the start of the function.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use umber_ir::{Function, InstId, Value};
use umber_opt::Copier;
use umber_types::{Contains, GlobalId, Op, QueryField, QueryRead, Type, TypeId};

use super::{Raise, assemble, lanes_of};
use crate::ops::{DxOp, call};
use crate::parts::part_of;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Variable(InstId),
    Global(GlobalId),
}

impl Owner {
    fn of(function: &Function, root: InstId) -> Self {
        match function[root].op {
            Op::Global => Self::Global(GlobalId(function[root].immediate)),
            _ => Self::Variable(root),
        }
    }
}

#[derive(Default)]
pub(super) struct Queries {
    /// For each variable that holds queries, a value of its shape with their numbers.
    numbers: FxHashMap<Owner, Value>,
}

impl Queries {
    pub fn allocate(&mut self, copy: &mut Copier) {
        let source = copy.source;
        // A driver specializes its traversal for the flags that every ray of a query has.
        let mut owners: Vec<(Owner, TypeId, u32)> = Vec::new();
        for (id, inst) in source.insts.iter() {
            if !inst.op.works_on_query() {
                continue;
            }
            let Some(root) = source.root_of(source.operands(id)[0]).as_inst() else {
                continue;
            };
            let owner = Owner::of(source, root);
            let position = owners
                .iter()
                .position(|it| it.0 == owner)
                .unwrap_or_else(|| {
                    owners.push((owner, copy.types.pointee(source[root].ty), u32::MAX));
                    owners.len() - 1
                });
            if inst.op == Op::QueryBegin {
                let flags = source.operands(id)[2];
                let fixed = source
                    .matches(flags, Op::Or)
                    .map_or(flags, |(_, both)| both[1]);
                owners[position].2 &= copy.as_bits(fixed).unwrap_or(0) as u32;
            }
        }
        for (owner, ty, flags) in owners {
            let flags = copy.u32(if flags == u32::MAX { 0 } else { flags });
            self.numbers.insert(owner, numbers_for(copy, ty, flags));
        }
    }

    fn number(&self, copy: &mut Copier, pointer: Value) -> Value {
        let (root, path) = copy.root_and_path(pointer);
        let whole = self.numbers[&Owner::of(copy.source, root)];
        part_of(copy, whole, &path)
    }
}

fn numbers_for(copy: &mut Copier, ty: TypeId, flags: Value) -> Value {
    if copy.types[ty] == Type::RayQuery {
        return call(copy, DxOp::AllocateRayQuery, TypeId::VOID, &[flags]);
    }
    let count = copy
        .types
        .part_count(ty)
        .filter(|_| copy.types.contains(ty, Contains::RAY_QUERY));
    let Some(count) = count else {
        return flags;
    };
    let part = |index| {
        let ty = copy.types.part(ty, index);
        numbers_for(copy, ty, flags)
    };
    let parts: Vec<Value> = (0..count).map(part).collect();
    let types: Vec<TypeId> = parts.iter().map(|&part| copy.type_of(part)).collect();
    let tuple = copy.types.tuple(&types);
    copy.construct(tuple, &parts)
}

/// The operations that read a field of the candidate, and of the committed hit.
fn readers(field: QueryField) -> [DxOp; 2] {
    use DxOp::*;
    match field {
        QueryField::Kind => [QueryCandidateType, QueryCommittedStatus],
        QueryField::Distance => [QueryCandidateTriangleRayT, QueryCommittedRayT],
        QueryField::InstanceIndex => [QueryCandidateInstanceIndex, QueryCommittedInstanceIndex],
        QueryField::InstanceId => [QueryCandidateInstanceId, QueryCommittedInstanceId],
        QueryField::HitGroupOffset => [
            QueryCandidateInstanceContributionToHitGroupIndex,
            QueryCommittedInstanceContributionToHitGroupIndex,
        ],
        QueryField::GeometryIndex => [QueryCandidateGeometryIndex, QueryCommittedGeometryIndex],
        QueryField::PrimitiveIndex => [QueryCandidatePrimitiveIndex, QueryCommittedPrimitiveIndex],
        QueryField::Barycentrics => [
            QueryCandidateTriangleBarycentrics,
            QueryCommittedTriangleBarycentrics,
        ],
        QueryField::IsFrontFace => [
            QueryCandidateTriangleFrontFace,
            QueryCommittedTriangleFrontFace,
        ],
        QueryField::IsOpaqueBox => [QueryCandidateProceduralPrimitiveNonOpaque; 2],
        QueryField::ObjectOrigin => [QueryCandidateObjectRayOrigin, QueryCommittedObjectRayOrigin],
        QueryField::ObjectDirection => [
            QueryCandidateObjectRayDirection,
            QueryCommittedObjectRayDirection,
        ],
        QueryField::ObjectToWorld => [
            QueryCandidateObjectToWorld3x4,
            QueryCommittedObjectToWorld3x4,
        ],
        QueryField::WorldToObject => [
            QueryCandidateWorldToObject3x4,
            QueryCommittedWorldToObject3x4,
        ],
        QueryField::Flags => [QueryRayFlags; 2],
        QueryField::Near => [QueryRayTMin; 2],
        QueryField::WorldOrigin => [QueryWorldRayOrigin; 2],
        QueryField::WorldDirection => [QueryWorldRayDirection; 2],
    }
}

impl Raise<'_> {
    pub(super) fn query(&mut self, copy: &mut Copier, id: InstId) -> Option<Value> {
        let (inst, source) = (copy.source[id], copy.source.operands(id));
        if !inst.op.works_on_query() {
            return None;
        }
        let query = self.queries.number(copy, source[0]);
        let (mut arguments, mut rest) =
            (SmallVec::<[Value; 12]>::from_elem(query, 1), &source[1..]);
        let op = match (inst.op, rest) {
            (Op::QueryBegin, [structure, numbers @ ..]) => {
                arguments.push(self.handles.handle(copy, *structure));
                rest = numbers;
                DxOp::QueryTraceRayInline
            }
            (Op::QueryProceed, _) => DxOp::QueryProceed,
            (Op::QueryAbort, _) => DxOp::QueryAbort,
            (Op::QueryCommit, []) => DxOp::QueryCommitNonOpaqueTriangleHit,
            (Op::QueryCommit, _) => DxOp::QueryCommitProceduralPrimitiveHit,
            _ => {
                return Some(read(
                    copy,
                    inst.ty,
                    QueryRead::from_immediate(inst.immediate),
                    query,
                ));
            }
        };
        for &operand in rest {
            let value = copy.value(operand);
            arguments.extend(lanes_of(copy, value));
        }
        Some(call(copy, op, inst.ty, &arguments))
    }
}

fn read(copy: &mut Copier, ty: TypeId, read: QueryRead, query: Value) -> Value {
    let op = readers(read.field)[usize::from(read.committed)];
    if copy.types.part_count(ty).is_none() {
        let value = call(copy, op, ty, &[query]);
        return if read.field == QueryField::IsOpaqueBox {
            copy.unary(Op::Not, value)
        } else {
            value
        };
    }
    assemble(copy, ty, |copy, column| {
        let (column, part) = (copy.u32(column), copy.types.part(ty, 0));
        if ty.is_vector() {
            return call(copy, op, part, &[query, column]);
        }
        assemble(copy, part, |copy, row| {
            let row = copy.u32(row);
            call(copy, op, TypeId::F32, &[query, row, column])
        })
    })
}
