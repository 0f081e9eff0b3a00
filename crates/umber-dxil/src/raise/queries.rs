//! Ray queries. Each is a number that an operation hands out at the start of the function, and a copy
//! of one is the same query.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use umber_ir::{Function, InstId, Value};
use umber_opt::Copier;
use umber_types::{Contains, GlobalId, Op, QueryField, QueryRead, Type, TypeId};

use super::{Raise, assemble, lanes_of, memory::path_of};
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
    /// For each that is a copy, the variable that it stands for.
    originals: FxHashMap<Owner, Owner>,
}

fn works_on_query(op: Op) -> bool {
    (Op::QueryBegin..=Op::QueryRead).contains(&op)
}

/// The type that a load or a store of the source moves.
fn moved_by(copy: &Copier, id: InstId) -> Option<TypeId> {
    match copy.source[id].op {
        Op::Load => Some(copy.source[id].ty),
        Op::Store => Some(copy.source.type_of(copy.source.operands(id)[1], copy.types)),
        _ => None,
    }
}

/// Whether it loads or stores queries and nothing else, which takes no code.
pub(super) fn moves_queries(copy: &Copier, id: InstId) -> bool {
    moved_by(copy, id).is_some_and(|ty| copy.types[copy.types.innermost(ty)] == Type::RayQuery)
}

fn end_of_region(function: &Function, mut id: InstId) -> InstId {
    loop {
        id = match function.insts.get(id).map(|inst| inst.op) {
            None | Some(Op::Case | Op::Else | Op::End) => return id,
            Some(Op::If | Op::Switch | Op::Loop | Op::Scope) => function.end_of(id).next(),
            _ => id.next(),
        };
    }
}

impl Queries {
    fn original(&self, function: &Function, root: InstId) -> Owner {
        let owner = Owner::of(function, root);
        self.originals.get(&owner).copied().unwrap_or(owner)
    }

    /// A driver must see which query each operation works on, so a variable can be a copy only of one
    /// other, and from its first use on.
    fn follow_copies(&mut self, copy: &mut Copier) {
        let source = copy.source;
        let owner_of = |pointer| Some(Owner::of(source, source.root_of(pointer).as_inst()?));
        let (mut first_and_last, mut stores) = (FxHashMap::default(), Vec::new());
        for (id, inst) in source.insts.iter() {
            let moves =
                moved_by(copy, id).is_some_and(|ty| copy.types.contains(ty, Contains::RAY_QUERY));
            if !moves && !works_on_query(inst.op) {
                continue;
            }
            match (inst.op, source.operands(id)) {
                (Op::Store, [_, value]) if value.as_const().is_some() => continue,
                (Op::Store, &[to, value]) => stores.push((id, to, value)),
                _ => {}
            }
            let owner = owner_of(source.operands(id)[0]);
            first_and_last.entry(owner).or_insert((id, id)).1 = id;
        }
        for (id, to, value) in stores {
            let load = source
                .matches(value, Op::Load)
                .filter(|_| moves_queries(copy, id));
            if let Some((_, &[from])) = load {
                let [(first, last), (first_read, last_read)] =
                    [to, from].map(|pointer| first_and_last[&owner_of(pointer)]);
                // Assigning a new query changes nothing, unless another variable shares the old one.
                let mut sharers = self.originals.iter().flat_map(|(&a, &b)| [a, b]);
                if first_read == last_read && !sharers.any(|it| Some(it) == owner_of(to)) {
                    continue;
                }
                let whole = |it: Value| it.as_inst().filter(|_| source.root_of(it) == it);
                if let Some((to, from)) = whole(to).zip(whole(from))
                    && first == id
                    && last < end_of_region(source, id)
                {
                    let original = self.original(source, from);
                    self.originals.insert(Owner::of(source, to), original);
                    continue;
                }
            }
            let what = "a copy of a ray query that is not the only value of a variable";
            copy.diagnostics.unsupported(source[id].span, what);
        }
    }

    pub fn allocate(&mut self, copy: &mut Copier) {
        self.follow_copies(copy);
        let source = copy.source;
        // A driver specializes its traversal for the flags that every ray of a query has.
        let mut owners: Vec<(Owner, TypeId, u32)> = Vec::new();
        for (id, inst) in source.insts.iter() {
            if !works_on_query(inst.op) {
                continue;
            }
            let Some(root) = source.root_of(source.operands(id)[0]).as_inst() else {
                continue;
            };
            let owner = self.original(source, root);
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
        let (root, path) = path_of(copy, pointer);
        let whole = self.numbers[&self.original(copy.source, root)];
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
        if !works_on_query(inst.op) {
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
