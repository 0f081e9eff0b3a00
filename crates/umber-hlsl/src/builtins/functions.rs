//! The table of intrinsic functions.

use umber_types::{Barrier, Builtin, Granularity, Op};

use super::lower::{atomics, bits, maths, pixels, rays, special, tessellation, waves};
use super::row::Lowering::{Check, Direct, Expand, Input, Operation};
use super::row::patterns::*;
use super::row::{Lowering, rows};

const fn op(op: Op) -> Lowering {
    Operation(op, 0)
}

const fn barrier(flags: u32) -> Lowering {
    Operation(Op::Barrier, flags)
}

const SYNC: u32 = Barrier::SYNC.bits();
const GROUP: u32 = Barrier::WORKGROUP_MEMORY.bits();
const DEVICE: u32 = Barrier::BUFFERS.bits() | Barrier::IMAGES.bits() | Barrier::DEVICE_SCOPE.bits();
const COARSE: u32 = Granularity::Coarse.immediate();
const FINE: u32 = Granularity::Fine.immediate();

rows! {
    // Numbers.
    abs<NUMBERS>(x: T) -> T = Direct(maths::abs);
    sign<NUMBERS>(x: T) -> INT_N = Direct(maths::sign);
    min<NUMBERS>(a: T, b: T) -> T = op(Op::Min);
    max<NUMBERS>(a: T, b: T) -> T = op(Op::Max);
    clamp<NUMBERS>(x: T, low: T, high: T) -> T = op(Op::Clamp);
    mad<NUMBERS>(a: T, b: T, c: T) -> T = Direct(maths::mad);
    fma<ONLY_DOUBLES>(a: T, b: T, c: T) -> T = op(Op::Fma);
    saturate<ALL_FLOATS>(x: T) -> T = op(Op::Saturate);
    rcp<ALL_FLOATS>(x: T) -> T = Direct(maths::rcp);
    floor<FLOATS>(x: T) -> T = op(Op::Floor);
    ceil<FLOATS>(x: T) -> T = op(Op::Ceil);
    trunc<FLOATS>(x: T) -> T = op(Op::Trunc);
    round<FLOATS>(x: T) -> T = op(Op::Round);
    frac<FLOATS>(x: T) -> T = op(Op::Fract);
    fmod<FLOATS>(a: T, b: T) -> T = op(Op::Rem);
    modf<FLOATS>(x: T, whole: T.out()) -> T = Expand(maths::modf);
    frexp<SINGLES>(x: T, exponent: T.out()) -> T = Expand(maths::frexp);
    ldexp<FLOATS>(x: T, exponent: T) -> T = Direct(maths::ldexp);
    sqrt<FLOATS>(x: T) -> T = op(Op::Sqrt);
    rsqrt<FLOATS>(x: T) -> T = op(Op::InverseSqrt);
    exp<FLOATS>(x: T) -> T = op(Op::Exp);
    exp2<FLOATS>(x: T) -> T = op(Op::Exp2);
    log<FLOATS>(x: T) -> T = op(Op::Log);
    log2<FLOATS>(x: T) -> T = op(Op::Log2);
    log10<FLOATS>(x: T) -> T = Direct(maths::log10);
    pow<FLOATS>(x: T, y: T) -> T = op(Op::Pow);
    sin<FLOATS>(x: T) -> T = op(Op::Sin);
    cos<FLOATS>(x: T) -> T = op(Op::Cos);
    tan<FLOATS>(x: T) -> T = op(Op::Tan);
    sincos<FLOATS>(x: T, sine: T.out(), cosine: T.out()) -> VOID = Expand(maths::sincos);
    asin<FLOATS>(x: T) -> T = op(Op::Asin);
    acos<FLOATS>(x: T) -> T = op(Op::Acos);
    atan<FLOATS>(x: T) -> T = op(Op::Atan);
    atan2<FLOATS>(y: T, x: T) -> T = op(Op::Atan2);
    sinh<FLOATS>(x: T) -> T = op(Op::Sinh);
    cosh<FLOATS>(x: T) -> T = op(Op::Cosh);
    tanh<FLOATS>(x: T) -> T = op(Op::Tanh);
    degrees<FLOATS>(x: T) -> T = Direct(maths::degrees);
    radians<FLOATS>(x: T) -> T = Direct(maths::radians);
    lerp<FLOATS>(a: T, b: T, t: T) -> T = op(Op::Mix);
    step<FLOATS>(edge: T, x: T) -> T = op(Op::Step);
    smoothstep<FLOATS>(low: T, high: T, x: T) -> T = op(Op::SmoothStep);
    isnan<FLOATS>(x: T) -> BOOL_N = op(Op::IsNan);
    isinf<FLOATS>(x: T) -> BOOL_N = op(Op::IsInfinite);
    isfinite<FLOATS>(x: T) -> BOOL_N = Expand(maths::isfinite);
    isnormal<FLOATS>(x: T) -> BOOL_N = Expand(maths::isnormal);

    // Bools.
    any<ANYTHING>(x: T) -> BOOL = Direct(maths::any);
    all<ANYTHING>(x: T) -> BOOL = Direct(maths::all);
    and<BOOLS>(a: T, b: T) -> T = op(Op::And);
    or<BOOLS>(a: T, b: T) -> T = op(Op::Or);
    select<ANYTHING>(condition: BOOL_N, then: T, otherwise: T) -> T = op(Op::Select),
        (condition: BOOL, then: OWN, otherwise: OWN) -> OWN = Check(special::select_whole);

    // Vectors and matrices.
    dot<NUMBERS.vectors()>(a: T, b: T) -> ELEMENT = op(Op::Dot);
    length<FLOATS.vectors()>(x: T) -> ELEMENT = op(Op::Length);
    distance<FLOATS.vectors()>(a: T, b: T) -> ELEMENT = op(Op::Distance);
    normalize<FLOATS.vectors()>(x: T) -> T = op(Op::Normalize);
    cross<FLOATS.lanes(3)>(a: T, b: T) -> T = op(Op::Cross);
    reflect<FLOATS.vectors()>(incident: T, normal: T) -> T = op(Op::Reflect);
    refract<FLOATS.vectors()>(incident: T, normal: T, ratio: ELEMENT) -> T = op(Op::Refract);
    faceforward<FLOATS.vectors()>(normal: T, incident: T, reference: T) -> T = op(Op::FaceForward);
    dst<NUMBERS.lanes(4)>(a: T, b: T) -> T = Expand(maths::dst);
    lit<FLOATS.lanes(4)>(light: ELEMENT, half: ELEMENT, power: ELEMENT) -> T = Expand(maths::lit);
    mul(a: OWN, b: OWN) -> OWN = Check(special::mul);
    transpose<ANYTHING.matrices()>(x: T) -> TRANSPOSED = Direct(maths::transpose);
    determinant<FLOATS.squares()>(x: T) -> ELEMENT = Direct(maths::determinant);
    D3DCOLORtoUBYTE4(color: FLOAT4) -> INT4 = Expand(maths::color_to_bytes);

    // Bits.
    asfloat<ONLY_32_BITS>(x: T) -> FLOAT_N = Direct(bits::reinterpret);
    asint<ONLY_32_BITS>(x: T) -> INT_N = Direct(bits::reinterpret);
    asuint<ONLY_32_BITS>(x: T) -> UINT_N = Direct(bits::reinterpret),
        <DOUBLES>(x: T, low: UINT_N.out(), high: UINT_N.out()) -> VOID = Expand(bits::split_double);
    asfloat16<ONLY_16_BITS>(x: T) -> FLOAT16_N = Direct(bits::reinterpret);
    asint16<ONLY_16_BITS>(x: T) -> INT16_N = Direct(bits::reinterpret);
    asuint16<ONLY_16_BITS>(x: T) -> UINT16_N = Direct(bits::reinterpret);
    asdouble(low: UINT_N, high: UINT_N) -> DOUBLE_N = Expand(bits::join_double);
    f16tof32(x: UINT_N) -> FLOAT_N = Expand(bits::f16tof32);
    f32tof16(x: FLOAT_N) -> UINT_N = Expand(bits::f32tof16);
    countbits<INTEGERS>(x: T) -> UINT_N = op(Op::BitCount);
    firstbitlow<INTEGERS>(x: T) -> UINT_N = op(Op::FindLsb);
    firstbithigh<INTEGERS>(x: T) -> UINT_N = op(Op::FindMsb);
    reversebits<INTEGERS>(x: T) -> T = op(Op::BitReverse);
    msad4(reference: UINT, source: UINT2, sums: UINT4) -> UINT4 = Expand(bits::msad4);
    AddUint64<UINTS.pairs()>(a: T, b: T) -> T = Expand(bits::add_uint64);
    dot2add(a: HALF2, b: HALF2, sum: FLOAT) -> FLOAT [since(4)] = Expand(maths::dot2add);
    dot4add_i8packed(a: UINT, b: UINT, sum: INT) -> INT [since(4)] = Expand(bits::dot4add);
    dot4add_u8packed(a: UINT, b: UINT, sum: UINT) -> UINT [since(4)] = Expand(bits::dot4add);
    unpack_s8s16(bytes: SIGNED_BYTES) -> INT16_4 [since(6)] = Expand(bits::unpack);
    unpack_u8u16(bytes: UNSIGNED_BYTES) -> UINT16_4 [since(6)] = Expand(bits::unpack);
    unpack_s8s32(bytes: SIGNED_BYTES) -> INT4 [since(6)] = Expand(bits::unpack);
    unpack_u8u32(bytes: UNSIGNED_BYTES) -> UINT4 [since(6)] = Expand(bits::unpack);
    pack_s8<SHORT_INTEGERS.lanes(4)>(values: T) -> SIGNED_BYTES [since(6)] = Expand(bits::pack);
    pack_u8<SHORT_INTEGERS.lanes(4)>(values: T) -> UNSIGNED_BYTES [since(6)] = Expand(bits::pack);
    pack_clamp_s8<ONLY_SHORT_SIGNED.lanes(4)>(values: T) -> SIGNED_BYTES [since(6)] = Expand(bits::pack_clamp_signed);
    pack_clamp_u8<ONLY_SHORT_SIGNED.lanes(4)>(values: T) -> UNSIGNED_BYTES [since(6)] = Expand(bits::pack_clamp_unsigned);

    // Pixels.
    clip<SINGLES>(x: T) -> VOID [PIXEL] = Expand(maths::clip);
    ddx<FLOATS>(x: T) -> T [DERIVATIVES] = op(Op::DerivativeX);
    ddy<FLOATS>(x: T) -> T [DERIVATIVES] = op(Op::DerivativeY);
    ddx_coarse<FLOATS>(x: T) -> T [DERIVATIVES] = Operation(Op::DerivativeX, COARSE);
    ddy_coarse<FLOATS>(x: T) -> T [DERIVATIVES] = Operation(Op::DerivativeY, COARSE);
    ddx_fine<FLOATS>(x: T) -> T [DERIVATIVES] = Operation(Op::DerivativeX, FINE);
    ddy_fine<FLOATS>(x: T) -> T [DERIVATIVES] = Operation(Op::DerivativeY, FINE);
    fwidth<FLOATS>(x: T) -> T [DERIVATIVES] = op(Op::DerivativeWidth);
    EvaluateAttributeCentroid<NUMBERS>(input: T) -> T [PIXEL] = op(Op::InterpolateAtCentroid);
    EvaluateAttributeAtSample<NUMBERS>(input: T, sample: UINT) -> T [PIXEL] = op(Op::InterpolateAtSample);
    EvaluateAttributeSnapped<NUMBERS>(input: T, offset: INT2) -> T [PIXEL] = Direct(pixels::at_offset);
    GetAttributeAtVertex<ANYTHING>(input: T, vertex: UINT) -> T [later(PIXEL, 1)] = op(Op::AttributeAtVertex);
    IsHelperLane() -> BOOL = op(Op::IsHelper);
    GetRenderTargetSampleCount() -> UINT [direct3d(PIXEL)] = op(Op::TargetSamples);
    GetRenderTargetSamplePosition(sample: INT) -> FLOAT2 [direct3d(PIXEL)] = op(Op::SamplePosition);

    // Resources.
    CheckAccessFullyMapped<ONLY_UNSIGNED.scalars()>(status: T) -> BOOL = Direct(pixels::is_mapped);
    NonUniformResourceIndex<ANYTHING>(index: T) -> T = op(Op::NonUniform);

    // Barriers.
    GroupMemoryBarrier() -> VOID [GROUPS] = barrier(GROUP);
    GroupMemoryBarrierWithGroupSync() -> VOID [GROUPS] = barrier(GROUP | SYNC);
    DeviceMemoryBarrier() -> VOID = barrier(DEVICE);
    DeviceMemoryBarrierWithGroupSync() -> VOID [GROUPS] = barrier(DEVICE | SYNC);
    AllMemoryBarrier() -> VOID [GROUPS] = barrier(GROUP | DEVICE);
    AllMemoryBarrierWithGroupSync() -> VOID [GROUPS] = barrier(GROUP | DEVICE | SYNC);
    Barrier(memory: OWN, semantics: UINT) -> VOID [since(8)] = Check(special::barrier);

    // Atomics.
    InterlockedAdd<ATOMIC_INTEGERS>(target: TARGET, value: T, original: T.out().optional()) -> VOID = Expand(atomics::add);
    InterlockedAnd<ATOMIC_INTEGERS>(target: TARGET, value: T, original: T.out().optional()) -> VOID = Expand(atomics::and);
    InterlockedOr<ATOMIC_INTEGERS>(target: TARGET, value: T, original: T.out().optional()) -> VOID = Expand(atomics::or);
    InterlockedXor<ATOMIC_INTEGERS>(target: TARGET, value: T, original: T.out().optional()) -> VOID = Expand(atomics::xor);
    InterlockedMin<ATOMIC_INTEGERS>(target: TARGET, value: T, original: T.out().optional()) -> VOID = Expand(atomics::min);
    InterlockedMax<ATOMIC_INTEGERS>(target: TARGET, value: T, original: T.out().optional()) -> VOID = Expand(atomics::max);
    InterlockedExchange<ATOMIC_NUMBERS>(target: TARGET, value: T, original: T.out()) -> VOID = Expand(atomics::exchange);
    InterlockedCompareStore<ATOMIC_INTEGERS>(target: TARGET, expected: T, value: T) -> VOID = Expand(atomics::compare);
    InterlockedCompareExchange<ATOMIC_INTEGERS>(target: TARGET, expected: T, value: T, original: T.out()) -> VOID = Expand(atomics::compare);
    InterlockedCompareStoreFloatBitwise<ATOMIC_FLOATS>(target: TARGET, expected: T, value: T) -> VOID [since(6)] = Expand(atomics::compare);
    InterlockedCompareExchangeFloatBitwise<ATOMIC_FLOATS>(target: TARGET, expected: T, value: T, original: T.out()) -> VOID [since(6)] = Expand(atomics::compare);

    // Waves and quads.
    WaveGetLaneIndex() -> UINT = Input(Builtin::WaveLaneIndex);
    WaveGetLaneCount() -> UINT = Input(Builtin::WaveLaneCount);
    WaveIsFirstLane() -> BOOL = op(Op::WaveIsFirst);
    WaveActiveAnyTrue(condition: BOOL) -> BOOL = op(Op::WaveAny);
    WaveActiveAllTrue(condition: BOOL) -> BOOL = op(Op::WaveAll);
    WaveActiveAllEqual<ANYTHING>(value: T) -> BOOL_N = op(Op::WaveAllEqual);
    WaveActiveBallot(condition: BOOL) -> UINT4 = op(Op::WaveBallot);
    WaveReadLaneFirst<ANYTHING>(value: T) -> T = op(Op::WaveReadFirst);
    WaveReadLaneAt<ANYTHING>(value: T, lane: UINT) -> T = op(Op::WaveRead);
    WaveActiveCountBits(condition: BOOL) -> UINT = Expand(waves::active_count);
    WaveActiveSum<NUMBERS>(value: T) -> T = Operation(Op::WaveFold, waves::active(Op::Add));
    WaveActiveProduct<NUMBERS>(value: T) -> T = Operation(Op::WaveFold, waves::active(Op::Mul));
    WaveActiveMin<NUMBERS>(value: T) -> T = Operation(Op::WaveFold, waves::active(Op::Min));
    WaveActiveMax<NUMBERS>(value: T) -> T = Operation(Op::WaveFold, waves::active(Op::Max));
    WaveActiveBitAnd<ONLY_UNSIGNED>(value: T) -> T = Operation(Op::WaveFold, waves::active(Op::And));
    WaveActiveBitOr<ONLY_UNSIGNED>(value: T) -> T = Operation(Op::WaveFold, waves::active(Op::Or));
    WaveActiveBitXor<ONLY_UNSIGNED>(value: T) -> T = Operation(Op::WaveFold, waves::active(Op::Xor));
    WavePrefixCountBits(condition: BOOL) -> UINT = Expand(waves::prefix_count);
    WavePrefixSum<NUMBERS>(value: T) -> T = Operation(Op::WaveFold, waves::prefix(Op::Add));
    WavePrefixProduct<NUMBERS>(value: T) -> T = Operation(Op::WaveFold, waves::prefix(Op::Mul));
    WaveMatch<NUMBERS>(value: T) -> UINT4 [since(5)] = Expand(waves::matching);
    WaveMultiPrefixCountBits(condition: BOOL, mask: UINT4) -> UINT [since(5)] = Expand(waves::prefix_count);
    WaveMultiPrefixSum<NUMBERS>(value: T, mask: UINT4) -> T [since(5)] = Operation(Op::WaveFold, waves::prefix(Op::Add));
    WaveMultiPrefixProduct<NUMBERS>(value: T, mask: UINT4) -> T [since(5)] = Operation(Op::WaveFold, waves::prefix(Op::Mul));
    WaveMultiPrefixBitAnd<INTEGERS>(value: T, mask: UINT4) -> T [since(5)] = Operation(Op::WaveFold, waves::prefix(Op::And));
    WaveMultiPrefixBitOr<INTEGERS>(value: T, mask: UINT4) -> T [since(5)] = Operation(Op::WaveFold, waves::prefix(Op::Or));
    WaveMultiPrefixBitXor<INTEGERS>(value: T, mask: UINT4) -> T [since(5)] = Operation(Op::WaveFold, waves::prefix(Op::Xor));
    QuadReadAcrossX<NUMBERS>(value: T) -> T [QUADS] = Operation(Op::QuadSwap, 0);
    QuadReadAcrossY<NUMBERS>(value: T) -> T [QUADS] = Operation(Op::QuadSwap, 1);
    QuadReadAcrossDiagonal<NUMBERS>(value: T) -> T [QUADS] = Operation(Op::QuadSwap, 2);
    QuadReadLaneAt<NUMBERS>(value: T, lane: UINT) -> T [QUADS] = op(Op::QuadRead);
    QuadAny(condition: BOOL) -> BOOL [QUADS] = op(Op::QuadAny);
    QuadAll(condition: BOOL) -> BOOL [QUADS] = op(Op::QuadAll);

    // Tessellation.
    ProcessIsolineTessFactors(detail: FLOAT1, density: FLOAT1, rounded_detail: FLOAT.out(), rounded_density: FLOAT.out()) -> VOID [HULL] = Check(tessellation::isoline);
    ProcessTriTessFactorsAvg(edges: FLOAT3, scale: FLOAT1, rounded: FLOAT3.out(), inside: FLOAT.out(), unrounded: FLOAT.out()) -> VOID [HULL] = Check(tessellation::mean);
    ProcessTriTessFactorsMin(edges: FLOAT3, scale: FLOAT1, rounded: FLOAT3.out(), inside: FLOAT.out(), unrounded: FLOAT.out()) -> VOID [HULL] = Check(tessellation::least);
    ProcessTriTessFactorsMax(edges: FLOAT3, scale: FLOAT1, rounded: FLOAT3.out(), inside: FLOAT.out(), unrounded: FLOAT.out()) -> VOID [HULL] = Check(tessellation::greatest);
    ProcessQuadTessFactorsAvg(edges: FLOAT4, scale: FLOAT1, rounded: FLOAT4.out(), inside: FLOAT2.out(), unrounded: FLOAT2.out()) -> VOID [HULL] = Check(tessellation::mean);
    ProcessQuadTessFactorsMin(edges: FLOAT4, scale: FLOAT1, rounded: FLOAT4.out(), inside: FLOAT2.out(), unrounded: FLOAT2.out()) -> VOID [HULL] = Check(tessellation::least);
    ProcessQuadTessFactorsMax(edges: FLOAT4, scale: FLOAT1, rounded: FLOAT4.out(), inside: FLOAT2.out(), unrounded: FLOAT2.out()) -> VOID [HULL] = Check(tessellation::greatest);
    Process2DQuadTessFactorsAvg(edges: FLOAT4, scale: FLOAT2, rounded: FLOAT4.out(), inside: FLOAT2.out(), unrounded: FLOAT2.out()) -> VOID [HULL] = Check(tessellation::mean);
    Process2DQuadTessFactorsMin(edges: FLOAT4, scale: FLOAT2, rounded: FLOAT4.out(), inside: FLOAT2.out(), unrounded: FLOAT2.out()) -> VOID [HULL] = Check(tessellation::least);
    Process2DQuadTessFactorsMax(edges: FLOAT4, scale: FLOAT2, rounded: FLOAT4.out(), inside: FLOAT2.out(), unrounded: FLOAT2.out()) -> VOID [HULL] = Check(tessellation::greatest);

    // Meshes.
    SetMeshOutputCounts(vertices: UINT, primitives: UINT) -> VOID [MESH] = op(Op::SetMeshCounts);
    DispatchMesh(x: UINT, y: UINT, z: UINT, payload: RECORD) -> VOID [AMPLIFICATION] = Check(rays::dispatch_mesh);

    // Rays.
    TraceRay(scene: SCENE, flags: UINT, mask: UINT, hit_offset: UINT, hit_stride: UINT, miss: UINT, ray: RAY, payload: RECORD.inout()) -> VOID [TRACERS] = Check(rays::trace);
    CallShader(index: UINT, data: RECORD.inout()) -> VOID [CALLERS] = Check(rays::call_shader);
    ReportHit(distance: FLOAT, kind: UINT, attributes: RECORD) -> BOOL [INTERSECTION] = Check(rays::report_hit);
    IgnoreHit() -> VOID [ANY_HIT] = op(Op::IgnoreHit);
    AcceptHitAndEndSearch() -> VOID [ANY_HIT] = op(Op::AcceptHitAndEnd);
    DispatchRaysIndex() -> UINT3 [RAY_STAGES] = Input(Builtin::LaunchId);
    DispatchRaysDimensions() -> UINT3 [RAY_STAGES] = Input(Builtin::LaunchSize);
    WorldRayOrigin() -> FLOAT3 [ON_RAY] = Input(Builtin::WorldRayOrigin);
    WorldRayDirection() -> FLOAT3 [ON_RAY] = Input(Builtin::WorldRayDirection);
    RayTMin() -> FLOAT [ON_RAY] = Input(Builtin::RayNear);
    RayTCurrent() -> FLOAT [ON_RAY] = Input(Builtin::RayFar);
    RayFlags() -> UINT [ON_RAY] = Input(Builtin::RayFlags);
    ObjectRayOrigin() -> FLOAT3 [ON_OBJECT] = Input(Builtin::ObjectRayOrigin);
    ObjectRayDirection() -> FLOAT3 [ON_OBJECT] = Input(Builtin::ObjectRayDirection);
    PrimitiveIndex() -> UINT [ON_OBJECT] = Input(Builtin::PrimitiveId);
    InstanceID() -> UINT [ON_OBJECT] = Input(Builtin::HitInstanceId);
    InstanceIndex() -> UINT [ON_OBJECT] = Input(Builtin::HitInstanceIndex);
    GeometryIndex() -> UINT [later(ON_OBJECT, 5)] = Input(Builtin::HitGeometryIndex);
    HitKind() -> UINT [ON_HIT] = Input(Builtin::HitKind);
    ObjectToWorld() -> FLOAT3X4 [ON_OBJECT] = Input(Builtin::ObjectToWorld);
    ObjectToWorld3x4() -> FLOAT3X4 [ON_OBJECT] = Input(Builtin::ObjectToWorld);
    ObjectToWorld4x3() -> FLOAT4X3 [ON_OBJECT] = Input(Builtin::ObjectToWorld);
    WorldToObject() -> FLOAT3X4 [ON_OBJECT] = Input(Builtin::WorldToObject);
    WorldToObject3x4() -> FLOAT3X4 [ON_OBJECT] = Input(Builtin::WorldToObject);
    WorldToObject4x3() -> FLOAT4X3 [ON_OBJECT] = Input(Builtin::WorldToObject);

    // Debugging.
    printf(format: STRING, values: REST) -> VOID [VULKAN] = Check(special::printf);
    assert<ANYTHING>(condition: T) -> VOID = Direct(special::assert);
    abort() -> VOID [NOWHERE] = Expand(special::nothing);
    source_mark() -> VOID = Expand(special::nothing);
}
