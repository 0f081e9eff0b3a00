//! The table of methods, for all objects. A texture's parameters take their types from its
//! dimensions, and those that it has no use for are left out: a cube's offset, for one.

use umber_types::{Op, QueryField as Field};

use super::lower::rays::query_read;
use super::lower::{atomics, buffers, images, rays, special};
use super::row::Lowering::{Check, Direct, Expand, Operation};
use super::row::patterns::*;
use super::row::{Kind, Lowering, Pattern, Slot, rows};
use super::vulkan;

const fn spatial(slot: Slot) -> Pattern {
    Pattern::of(Kind::Spatial).slot(slot)
}

const fn sampler(compares: Option<bool>) -> Pattern {
    Pattern::of(Kind::Sampler(compares)).slot(Slot::Sampler)
}

const SAMPLER: Pattern = sampler(Some(false));
const COMPARER: Pattern = sampler(Some(true));
const AT: Pattern = spatial(Slot::Coordinate);
const LOCATION: Pattern = spatial(Slot::Location);
const GRADIENT: Pattern = spatial(Slot::Gradient);
const OFFSET: Pattern = spatial(Slot::Offset).optional();
const CORNER: Pattern = INT2.slot(Slot::Corner);
const SAMPLE: Pattern = spatial(Slot::Sample);
const REFERENCE: Pattern = FLOAT.slot(Slot::Reference);
const BIAS: Pattern = FLOAT.slot(Slot::Bias);
const LEVEL: Pattern = FLOAT.slot(Slot::Level);
const CLAMP: Pattern = FLOAT.slot(Slot::Clamp).optional();
const STATUS: Pattern = UINT.slot(Slot::Status).out().optional();
const WIDTH: Pattern = spatial(Slot::Extent(0)).out();
const HEIGHT: Pattern = spatial(Slot::Extent(1)).out();
const DEPTH: Pattern = spatial(Slot::Extent(2)).out();
const MAPPED: Pattern = UINT.slot(Slot::Status).out();

const fn candidate(field: Field) -> Lowering {
    Operation(Op::QueryRead, query_read(field, false))
}

const fn committed(field: Field) -> Lowering {
    Operation(Op::QueryRead, query_read(field, true))
}

rows! {
    // Sampling.
    Sample(sampler: SAMPLER, location: AT, offset: OFFSET, clamp: CLAMP, status: STATUS) -> CONTAINED for SAMPLED [DERIVATIVES] = Check(special::sample);
    SampleBias(sampler: SAMPLER, location: AT, bias: BIAS, offset: OFFSET, clamp: CLAMP, status: STATUS) -> CONTAINED for SAMPLED [DERIVATIVES] = Check(special::sample);
    SampleLevel(sampler: SAMPLER, location: AT, level: LEVEL, offset: OFFSET, status: STATUS) -> CONTAINED for SAMPLED = Check(special::sample);
    SampleGrad(sampler: SAMPLER, location: AT, ddx: GRADIENT, ddy: GRADIENT, offset: OFFSET, clamp: CLAMP, status: STATUS) -> CONTAINED for SAMPLED = Check(special::sample);
    SampleCmp(sampler: COMPARER, location: AT, reference: REFERENCE, offset: OFFSET, clamp: CLAMP, status: STATUS) -> FLOAT for COMPARED [DERIVATIVES] = Check(special::sample);
    SampleCmpBias(sampler: COMPARER, location: AT, reference: REFERENCE, bias: BIAS, offset: OFFSET, clamp: CLAMP, status: STATUS) -> FLOAT for COMPARED [later(DERIVATIVES, 8)] = Check(special::sample);
    SampleCmpLevel(sampler: COMPARER, location: AT, reference: REFERENCE, level: LEVEL, offset: OFFSET, status: STATUS) -> FLOAT for COMPARED [since(7)] = Check(special::sample);
    SampleCmpLevelZero(sampler: COMPARER, location: AT, reference: REFERENCE, offset: OFFSET, status: STATUS) -> FLOAT for COMPARED = Check(special::sample_level_zero);
    SampleCmpGrad(sampler: COMPARER, location: AT, reference: REFERENCE, ddx: GRADIENT, ddy: GRADIENT, offset: OFFSET, clamp: CLAMP, status: STATUS) -> FLOAT for COMPARED [since(8)] = Check(special::sample);
    CalculateLevelOfDetail(sampler: sampler(None), location: spatial(Slot::Direction)) -> FLOAT for SAMPLED [DERIVATIVES] = Check(special::level_of_detail::<0>);
    CalculateLevelOfDetailUnclamped(sampler: sampler(None), location: spatial(Slot::Direction)) -> FLOAT for SAMPLED [DERIVATIVES] = Check(special::level_of_detail::<1>);
    GetSamplePosition(sample: INT) -> FLOAT2 for MULTISAMPLED = Expand(images::sample_position);

    // Gathering.
    Gather(sampler: SAMPLER, location: AT, offset: OFFSET, status: STATUS) -> GATHERED for GATHERED = Direct(images::gather::<0>);
    GatherRed(sampler: SAMPLER, location: AT, offset: OFFSET, status: STATUS) -> GATHERED for GATHERED = Direct(images::gather::<0>),
        (sampler: SAMPLER, location: AT, offset1: CORNER, offset2: CORNER, offset3: CORNER, offset4: CORNER, status: STATUS) -> GATHERED for PLANE = Direct(images::gather::<0>);
    GatherGreen(sampler: SAMPLER, location: AT, offset: OFFSET, status: STATUS) -> GATHERED for GATHERED = Direct(images::gather::<1>),
        (sampler: SAMPLER, location: AT, offset1: CORNER, offset2: CORNER, offset3: CORNER, offset4: CORNER, status: STATUS) -> GATHERED for PLANE = Direct(images::gather::<1>);
    GatherBlue(sampler: SAMPLER, location: AT, offset: OFFSET, status: STATUS) -> GATHERED for GATHERED = Direct(images::gather::<2>),
        (sampler: SAMPLER, location: AT, offset1: CORNER, offset2: CORNER, offset3: CORNER, offset4: CORNER, status: STATUS) -> GATHERED for PLANE = Direct(images::gather::<2>);
    GatherAlpha(sampler: SAMPLER, location: AT, offset: OFFSET, status: STATUS) -> GATHERED for GATHERED = Direct(images::gather::<3>),
        (sampler: SAMPLER, location: AT, offset1: CORNER, offset2: CORNER, offset3: CORNER, offset4: CORNER, status: STATUS) -> GATHERED for PLANE = Direct(images::gather::<3>);
    GatherCmp(sampler: COMPARER, location: AT, reference: REFERENCE, offset: OFFSET, status: STATUS) -> GATHERED for GATHERED = Direct(images::gather::<0>);
    GatherCmpRed(sampler: COMPARER, location: AT, reference: REFERENCE, offset: OFFSET, status: STATUS) -> GATHERED for GATHERED = Direct(images::gather::<0>),
        (sampler: COMPARER, location: AT, reference: REFERENCE, offset1: CORNER, offset2: CORNER, offset3: CORNER, offset4: CORNER, status: STATUS) -> GATHERED for PLANE = Direct(images::gather::<0>);
    GatherCmpGreen(sampler: COMPARER, location: AT, reference: REFERENCE, offset: OFFSET, status: STATUS) -> GATHERED for GATHERED [direct3d(since(0))] = Direct(images::gather::<1>),
        (sampler: COMPARER, location: AT, reference: REFERENCE, offset1: CORNER, offset2: CORNER, offset3: CORNER, offset4: CORNER, status: STATUS) -> GATHERED for PLANE [direct3d(since(0))] = Direct(images::gather::<1>);
    GatherCmpBlue(sampler: COMPARER, location: AT, reference: REFERENCE, offset: OFFSET, status: STATUS) -> GATHERED for GATHERED [direct3d(since(0))] = Direct(images::gather::<2>),
        (sampler: COMPARER, location: AT, reference: REFERENCE, offset1: CORNER, offset2: CORNER, offset3: CORNER, offset4: CORNER, status: STATUS) -> GATHERED for PLANE [direct3d(since(0))] = Direct(images::gather::<2>);
    GatherCmpAlpha(sampler: COMPARER, location: AT, reference: REFERENCE, offset: OFFSET, status: STATUS) -> GATHERED for GATHERED [direct3d(since(0))] = Direct(images::gather::<3>),
        (sampler: COMPARER, location: AT, reference: REFERENCE, offset1: CORNER, offset2: CORNER, offset3: CORNER, offset4: CORNER, status: STATUS) -> GATHERED for PLANE [direct3d(since(0))] = Direct(images::gather::<3>);
    GatherRaw(sampler: SAMPLER, location: AT, offset: OFFSET, status: STATUS) -> GATHERED for PLANE [direct3d(since(7))] = Check(special::gather_raw);

    // Sampler feedback.
    WriteSamplerFeedback(texture: OWN, sampler: SAMPLER, location: AT, clamp: CLAMP) -> VOID for FEEDBACK [direct3d(later(DERIVATIVES, 5))] = Check(special::write_feedback);
    WriteSamplerFeedbackBias(texture: OWN, sampler: SAMPLER, location: AT, bias: BIAS, clamp: CLAMP) -> VOID for FEEDBACK [direct3d(later(DERIVATIVES, 5))] = Check(special::write_feedback);
    WriteSamplerFeedbackGrad(texture: OWN, sampler: SAMPLER, location: AT, ddx: GRADIENT, ddy: GRADIENT, clamp: CLAMP) -> VOID for FEEDBACK [direct3d(since(5))] = Check(special::write_feedback);
    WriteSamplerFeedbackLevel(texture: OWN, sampler: SAMPLER, location: AT, level: LEVEL) -> VOID for FEEDBACK [direct3d(since(5))] = Check(special::write_feedback);

    // Loading and storing.
    Load(location: LOCATION, sample: SAMPLE, offset: OFFSET, status: STATUS) -> CONTAINED for FETCHED = Expand(images::load),
        (index: INT) -> CONTAINED for STRUCTURED = Direct(buffers::load),
        (index: INT, status: MAPPED) -> CONTAINED for STRUCTURED [direct3d(since(0))] = Direct(buffers::load),
        (offset: UINT) -> CHOSEN for BYTES = Check(special::load_bytes),
        (offset: UINT, status: MAPPED) -> CHOSEN for BYTES [direct3d(since(0))] = Check(special::load_bytes);
    Load2(offset: UINT) -> UINT2 for BYTES = Check(special::load_bytes),
        (offset: UINT, status: MAPPED) -> UINT2 for BYTES [direct3d(since(0))] = Check(special::load_bytes);
    Load3(offset: UINT) -> UINT3 for BYTES = Check(special::load_bytes),
        (offset: UINT, status: MAPPED) -> UINT3 for BYTES [direct3d(since(0))] = Check(special::load_bytes);
    Load4(offset: UINT) -> UINT4 for BYTES = Check(special::load_bytes),
        (offset: UINT, status: MAPPED) -> UINT4 for BYTES [direct3d(since(0))] = Check(special::load_bytes);
    Store(offset: UINT, value: CHOSEN) -> VOID for RW_BYTES = Check(special::store_bytes);
    Store2(offset: UINT, value: UINT2) -> VOID for RW_BYTES = Check(special::store_bytes);
    Store3(offset: UINT, value: UINT3) -> VOID for RW_BYTES = Check(special::store_bytes);
    Store4(offset: UINT, value: UINT4) -> VOID for RW_BYTES = Check(special::store_bytes);
    SubpassLoad(sample: SAMPLE) -> CONTAINED for SUBPASS [PIXEL] = Direct(images::subpass_load);
    Get() -> CONTAINED for POINTER = Check(vulkan::pointee);
    GetDimensions(width: WIDTH, height: HEIGHT, depth: DEPTH, samples: SAMPLE.out()) -> VOID for MEASURED = Expand(images::dimensions),
        (level: UINT.slot(Slot::Mip), width: WIDTH, height: HEIGHT, depth: DEPTH, levels: UINT.out()) -> VOID for SAMPLED = Expand(images::dimensions),
        (count: UINT.out(), stride: UINT.out()) -> VOID for STRIDED = Expand(buffers::structured_dimensions),
        (bytes: UINT.out()) -> VOID for BYTES = Direct(buffers::byte_dimensions);

    // Counters and streams.
    IncrementCounter() -> UINT for COUNTED = Direct(buffers::increment);
    DecrementCounter() -> UINT for COUNTED = Direct(buffers::decrement);
    Append(value: CONTAINED) -> VOID for APPENDED = Check(special::append);
    Consume() -> CONTAINED for CONSUME = Expand(buffers::consume);
    RestartStrip() -> VOID for STREAM = Check(special::restart_strip);

    // Atomics. Whether `Min` and `Max` are signed follows from the value.
    InterlockedAdd(offset: UINT, value: UINT, original: UINT.out().optional()) -> VOID for RW_BYTES = Expand(atomics::add);
    InterlockedAnd(offset: UINT, value: UINT, original: UINT.out().optional()) -> VOID for RW_BYTES = Expand(atomics::and);
    InterlockedOr(offset: UINT, value: UINT, original: UINT.out().optional()) -> VOID for RW_BYTES = Expand(atomics::or);
    InterlockedXor(offset: UINT, value: UINT, original: UINT.out().optional()) -> VOID for RW_BYTES = Expand(atomics::xor);
    InterlockedMin<WORDS.scalars()>(offset: UINT, value: T, original: UINT.out().optional()) -> VOID for RW_BYTES = Expand(atomics::min);
    InterlockedMax<WORDS.scalars()>(offset: UINT, value: T, original: UINT.out().optional()) -> VOID for RW_BYTES = Expand(atomics::max);
    InterlockedExchange(offset: UINT, value: UINT, original: UINT.out()) -> VOID for RW_BYTES = Expand(atomics::exchange);
    InterlockedCompareStore(offset: UINT, expected: UINT, value: UINT) -> VOID for RW_BYTES = Expand(atomics::compare);
    InterlockedCompareExchange(offset: UINT, expected: UINT, value: UINT, original: UINT.out()) -> VOID for RW_BYTES = Expand(atomics::compare);
    InterlockedAdd64(offset: UINT, value: UINT64, original: UINT64.out().optional()) -> VOID for RW_BYTES [since(6)] = Expand(atomics::add);
    InterlockedAnd64(offset: UINT, value: UINT64, original: UINT64.out().optional()) -> VOID for RW_BYTES [since(6)] = Expand(atomics::and);
    InterlockedOr64(offset: UINT, value: UINT64, original: UINT64.out().optional()) -> VOID for RW_BYTES [since(6)] = Expand(atomics::or);
    InterlockedXor64(offset: UINT, value: UINT64, original: UINT64.out().optional()) -> VOID for RW_BYTES [since(6)] = Expand(atomics::xor);
    InterlockedMin64<LONGS.scalars()>(offset: UINT, value: T, original: T.out().optional()) -> VOID for RW_BYTES [since(6)] = Expand(atomics::min);
    InterlockedMax64<LONGS.scalars()>(offset: UINT, value: T, original: T.out().optional()) -> VOID for RW_BYTES [since(6)] = Expand(atomics::max);
    InterlockedExchange64(offset: UINT, value: UINT64, original: UINT64.out()) -> VOID for RW_BYTES [since(6)] = Expand(atomics::exchange);
    InterlockedCompareStore64(offset: UINT, expected: UINT64, value: UINT64) -> VOID for RW_BYTES [since(6)] = Expand(atomics::compare);
    InterlockedCompareExchange64(offset: UINT, expected: UINT64, value: UINT64, original: UINT64.out()) -> VOID for RW_BYTES [since(6)] = Expand(atomics::compare);
    InterlockedExchangeFloat(offset: UINT, value: FLOAT, original: FLOAT.out()) -> VOID for RW_BYTES = Expand(atomics::exchange);
    InterlockedCompareStoreFloatBitwise(offset: UINT, expected: FLOAT, value: FLOAT) -> VOID for RW_BYTES = Expand(atomics::compare);
    InterlockedCompareExchangeFloatBitwise(offset: UINT, expected: FLOAT, value: FLOAT, original: FLOAT.out()) -> VOID for RW_BYTES = Expand(atomics::compare);

    // Ray queries.
    TraceRayInline(scene: SCENE, flags: UINT, mask: UINT, ray: RAY) -> VOID for QUERY [since(5)] = Check(rays::begin_query);
    Proceed() -> BOOL for QUERY = Operation(Op::QueryProceed, 0);
    Abort() -> VOID for QUERY = Operation(Op::QueryAbort, 0);
    CommitNonOpaqueTriangleHit() -> VOID for QUERY = Operation(Op::QueryCommit, 0);
    CommitProceduralPrimitiveHit(distance: FLOAT) -> VOID for QUERY = Operation(Op::QueryCommit, 0);
    RayFlags() -> UINT for QUERY = candidate(Field::Flags);
    RayTMin() -> FLOAT for QUERY = candidate(Field::Near);
    WorldRayOrigin() -> FLOAT3 for QUERY = candidate(Field::WorldOrigin);
    WorldRayDirection() -> FLOAT3 for QUERY = candidate(Field::WorldDirection);
    CandidateType() -> UINT for QUERY = candidate(Field::Kind);
    CommittedStatus() -> UINT for QUERY = committed(Field::Kind);
    CandidateTriangleRayT() -> FLOAT for QUERY = candidate(Field::Distance);
    CommittedRayT() -> FLOAT for QUERY = committed(Field::Distance);
    CandidateProceduralPrimitiveNonOpaque() -> BOOL for QUERY = Direct(rays::query_is_not_opaque);
    CandidateInstanceIndex() -> UINT for QUERY = candidate(Field::InstanceIndex);
    CommittedInstanceIndex() -> UINT for QUERY = committed(Field::InstanceIndex);
    CandidateInstanceID() -> UINT for QUERY = candidate(Field::InstanceId);
    CommittedInstanceID() -> UINT for QUERY = committed(Field::InstanceId);
    CandidateInstanceContributionToHitGroupIndex() -> UINT for QUERY = candidate(Field::HitGroupOffset);
    CommittedInstanceContributionToHitGroupIndex() -> UINT for QUERY = committed(Field::HitGroupOffset);
    CandidateGeometryIndex() -> UINT for QUERY = candidate(Field::GeometryIndex);
    CommittedGeometryIndex() -> UINT for QUERY = committed(Field::GeometryIndex);
    CandidatePrimitiveIndex() -> UINT for QUERY = candidate(Field::PrimitiveIndex);
    CommittedPrimitiveIndex() -> UINT for QUERY = committed(Field::PrimitiveIndex);
    CandidateTriangleBarycentrics() -> FLOAT2 for QUERY = candidate(Field::Barycentrics);
    CommittedTriangleBarycentrics() -> FLOAT2 for QUERY = committed(Field::Barycentrics);
    CandidateTriangleFrontFace() -> BOOL for QUERY = candidate(Field::IsFrontFace);
    CommittedTriangleFrontFace() -> BOOL for QUERY = committed(Field::IsFrontFace);
    CandidateObjectRayOrigin() -> FLOAT3 for QUERY = candidate(Field::ObjectOrigin);
    CommittedObjectRayOrigin() -> FLOAT3 for QUERY = committed(Field::ObjectOrigin);
    CandidateObjectRayDirection() -> FLOAT3 for QUERY = candidate(Field::ObjectDirection);
    CommittedObjectRayDirection() -> FLOAT3 for QUERY = committed(Field::ObjectDirection);
    CandidateObjectToWorld4x3() -> FLOAT4X3 for QUERY = candidate(Field::ObjectToWorld);
    CommittedObjectToWorld4x3() -> FLOAT4X3 for QUERY = committed(Field::ObjectToWorld);
    CandidateWorldToObject4x3() -> FLOAT4X3 for QUERY = candidate(Field::WorldToObject);
    CommittedWorldToObject4x3() -> FLOAT4X3 for QUERY = committed(Field::WorldToObject);
    CandidateObjectToWorld3x4() -> FLOAT3X4 for QUERY = Direct(rays::query_transposed::<{ query_read(Field::ObjectToWorld, false) }>);
    CommittedObjectToWorld3x4() -> FLOAT3X4 for QUERY = Direct(rays::query_transposed::<{ query_read(Field::ObjectToWorld, true) }>);
    CandidateWorldToObject3x4() -> FLOAT3X4 for QUERY = Direct(rays::query_transposed::<{ query_read(Field::WorldToObject, false) }>);
    CommittedWorldToObject3x4() -> FLOAT3X4 for QUERY = Direct(rays::query_transposed::<{ query_read(Field::WorldToObject, true) }>);
}
