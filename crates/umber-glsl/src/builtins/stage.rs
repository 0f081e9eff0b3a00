//! Functions of particular stages, of rays, and of the smaller extensions.

use spirv::{Capability, Op as Code};
use umber_hir::ExprKind;
use umber_pp::Token;
use umber_types::{
    Granularity, Op, PayloadKind, QueryField as Field, QueryRead, RawOperand, Scalar, TypeId,
};

use super::Action::{self, Exact, Is, Make, Syntax};
use super::pattern::*;
use super::raw::Raw;
use super::{Call, Row};
use crate::checker::{Checked, Checker};
use crate::expr::{Value, Values};
use crate::features::*;
use crate::parse::Storage;

const SLOPES: Gate = since(300, 110).or(DERIVATIVES);
const FINE: Gate = since(NO, 450).or(FINE_DERIVATIVES);
const SAMPLES: Gate = since(320, 400).or(SAMPLE_INTERPOLATION);
const STREAMS: Gate = since(NO, 400).or(GPU_SHADER5);
const TRACING: Gate = with(RAY_TRACING);
const QUERIES: Gate = with(RAY_QUERY);
const DOTS: Gate = with(INTEGER_DOT);
const QUADDED: Stages = FRAGMENT | WORKGROUPS;
const COMMITTED: Slot = constant(BOOL);
const ULONG: Slot = of(Scalar::U64, 1);

const fn slope(op: Op, granularity: Granularity) -> Action {
    Make(derivative, op as u32 | granularity.immediate() << 16)
}

const fn asks(field: Field) -> Action {
    Make(query_read, field.immediate())
}

rows! {
    dFdx [SINGLE] T(T), SLOPES, QUADDED => slope(Op::DerivativeX, Granularity::Any);
    dFdy [SINGLE] T(T), SLOPES, QUADDED => slope(Op::DerivativeY, Granularity::Any);
    fwidth [SINGLE] T(T), SLOPES, QUADDED => slope(Op::DerivativeWidth, Granularity::Any);
    dFdxFine [SINGLE] T(T), FINE, QUADDED => slope(Op::DerivativeX, Granularity::Fine);
    dFdyFine [SINGLE] T(T), FINE, QUADDED => slope(Op::DerivativeY, Granularity::Fine);
    fwidthFine [SINGLE] T(T), FINE, QUADDED => slope(Op::DerivativeWidth, Granularity::Fine);
    dFdxCoarse [SINGLE] T(T), FINE, QUADDED => slope(Op::DerivativeX, Granularity::Coarse);
    dFdyCoarse [SINGLE] T(T), FINE, QUADDED => slope(Op::DerivativeY, Granularity::Coarse);
    fwidthCoarse [SINGLE] T(T), FINE, QUADDED => slope(Op::DerivativeWidth, Granularity::Coarse);
    interpolateAtCentroid, SAMPLES, FRAGMENT => Make(interpolate, Op::InterpolateAtCentroid as u32);
    interpolateAtSample, SAMPLES, FRAGMENT => Make(interpolate, Op::InterpolateAtSample as u32);
    interpolateAtOffset, SAMPLES, FRAGMENT => Make(interpolate, Op::InterpolateAtOffset as u32);
    helperInvocationEXT [FIXED] BOOL(), with(DEMOTE), FRAGMENT => Is(Op::IsHelper, 0);
    beginInvocationInterlockARB [FIXED] VOID(), with(INTERLOCK), FRAGMENT => Make(interlock, 0);
    endInvocationInterlockARB [FIXED] VOID(), with(INTERLOCK), FRAGMENT => Make(interlock, 1);

    EmitVertex [FIXED] VOID(), HAS_GEOMETRY, PRIMITIVE => Is(Op::EmitVertex, 0);
    EndPrimitive [FIXED] VOID(), HAS_GEOMETRY, PRIMITIVE => Is(Op::EndPrimitive, 0);
    EmitStreamVertex [FIXED] VOID(KNOWN), STREAMS, PRIMITIVE => Make(on_stream, Op::EmitVertex as u32);
    EndStreamPrimitive [FIXED] VOID(KNOWN), STREAMS, PRIMITIVE => Make(on_stream, Op::EndPrimitive as u32);
    SetMeshOutputsEXT [FIXED] VOID(UINT, UINT), with(MESH), MESHING => Is(Op::SetMeshCounts, 0);
    EmitMeshTasksEXT [FIXED] VOID(UINT, UINT, UINT), with(MESH), TASK => Make(emit_tasks, 0);

    traceRayEXT [FIXED] VOID(SCENE, UINT, UINT, UINT, UINT, UINT, VEC3, FLOAT, VEC3, FLOAT, KNOWN), TRACING, TRACERS => Make(with_payload, Op::TraceRay as u32);
    executeCallableEXT [FIXED] VOID(UINT, KNOWN), TRACING, CALLERS => Make(with_payload, Op::CallShader as u32);
    reportIntersectionEXT [FIXED] BOOL(FLOAT, UINT), TRACING, INTERSECTION => Is(Op::ReportHit, 0);
    rayQueryInitializeEXT [FIXED] VOID(QUERY, SCENE, UINT, UINT, VEC3, FLOAT, VEC3, FLOAT), QUERIES => Make(on_query, Op::QueryBegin as u32);
    rayQueryProceedEXT [FIXED] BOOL(QUERY), QUERIES => Make(on_query, Op::QueryProceed as u32);
    rayQueryTerminateEXT [FIXED] VOID(QUERY), QUERIES => Make(on_query, Op::QueryAbort as u32);
    rayQueryGenerateIntersectionEXT [FIXED] VOID(QUERY, FLOAT), QUERIES => Make(on_query, Op::QueryCommit as u32);
    rayQueryConfirmIntersectionEXT [FIXED] VOID(QUERY), QUERIES => Make(on_query, Op::QueryCommit as u32);
    rayQueryGetRayTMinEXT [FIXED] FLOAT(QUERY), QUERIES => asks(Field::Near);
    rayQueryGetRayFlagsEXT [FIXED] UINT(QUERY), QUERIES => asks(Field::Flags);
    rayQueryGetWorldRayOriginEXT [FIXED] VEC3(QUERY), QUERIES => asks(Field::WorldOrigin);
    rayQueryGetWorldRayDirectionEXT [FIXED] VEC3(QUERY), QUERIES => asks(Field::WorldDirection);
    rayQueryGetIntersectionCandidateAABBOpaqueEXT [FIXED] BOOL(QUERY), QUERIES => asks(Field::IsOpaqueBox);
    rayQueryGetIntersectionTypeEXT [FIXED] UINT(QUERY, COMMITTED), QUERIES => asks(Field::Kind);
    rayQueryGetIntersectionTEXT [FIXED] FLOAT(QUERY, COMMITTED), QUERIES => asks(Field::Distance);
    rayQueryGetIntersectionInstanceCustomIndexEXT [FIXED] INT(QUERY, COMMITTED), QUERIES => asks(Field::InstanceId);
    rayQueryGetIntersectionInstanceIdEXT [FIXED] INT(QUERY, COMMITTED), QUERIES => asks(Field::InstanceIndex);
    rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT [FIXED] UINT(QUERY, COMMITTED), QUERIES => asks(Field::HitGroupOffset);
    rayQueryGetIntersectionGeometryIndexEXT [FIXED] INT(QUERY, COMMITTED), QUERIES => asks(Field::GeometryIndex);
    rayQueryGetIntersectionPrimitiveIndexEXT [FIXED] INT(QUERY, COMMITTED), QUERIES => asks(Field::PrimitiveIndex);
    rayQueryGetIntersectionBarycentricsEXT [FIXED] VEC2(QUERY, COMMITTED), QUERIES => asks(Field::Barycentrics);
    rayQueryGetIntersectionFrontFaceEXT [FIXED] BOOL(QUERY, COMMITTED), QUERIES => asks(Field::IsFrontFace);
    rayQueryGetIntersectionObjectRayOriginEXT [FIXED] VEC3(QUERY, COMMITTED), QUERIES => asks(Field::ObjectOrigin);
    rayQueryGetIntersectionObjectRayDirectionEXT [FIXED] VEC3(QUERY, COMMITTED), QUERIES => asks(Field::ObjectDirection);
    rayQueryGetIntersectionObjectToWorldEXT [FIXED] TRANSFORM(QUERY, COMMITTED), QUERIES => asks(Field::ObjectToWorld);
    rayQueryGetIntersectionWorldToObjectEXT [FIXED] TRANSFORM(QUERY, COMMITTED), QUERIES => asks(Field::WorldToObject);
    rayQueryGetIntersectionTriangleVertexPositionsEXT, with(POSITION_FETCH) => Make(triangle_positions, 0);

    clockARB [FIXED] ULONG(), with(CLOCK) => Exact(Op::Clock, 0);
    clock2x32ARB [FIXED] UVEC2(), with(CLOCK) => Make(clock_pair, spirv::Scope::Subgroup as u32);
    clockRealtimeEXT [FIXED] ULONG(), with(REALTIME_CLOCK) => Exact(Op::Clock, 1);
    clockRealtime2x32EXT [FIXED] UVEC2(), with(REALTIME_CLOCK) => Make(clock_pair, spirv::Scope::Device as u32);
    assumeEXT [FIXED] VOID(BOOL), with(EXPECT) => Make(expectation, 0);
    expectEXT [INTEGERS | BOOLS] T(T, T), with(EXPECT) => Make(expectation, 1);
    debugPrintfEXT, with(PRINTF) => Syntax(print);
    dotEXT, DOTS => Make(integer_dot, 0);
    dotAccSatEXT, DOTS => Make(integer_dot, SATURATES);
    dotPacked4x8EXT, DOTS => Make(integer_dot, PACKED);
    dotPacked4x8AccSatEXT, DOTS => Make(integer_dot, PACKED | SATURATES);
}

const PACKED: u32 = 1;
const SATURATES: u32 = 2;

fn derivative(cx: &mut Checker, call: &Call) -> Checked<Value> {
    cx.ensure(
        cx.has_derivatives(),
        call.span,
        "derivatives in a workgroup need `layout(derivative_group_quadsKHR) in;` or its linear kin",
    )?;
    let value = cx.cast(call.arguments[0], Scalar::F32);
    let slope = cx.op_with(
        Op::ALL[call.variant as u16 as usize],
        value.ty,
        call.variant >> 16,
        &[value],
        call.span,
    );
    Ok(cx.cast(slope, call.result.scalar().unwrap_or(Scalar::F32)))
}

fn interpolate(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let (op, mut reader) = (
        Op::ALL[call.variant as usize],
        super::texture::Reader { call, next: 0 },
    );
    let input = reader.any(cx)?;
    reader.demand(cx, input.ty.scalar() == Some(Scalar::F32))?;
    let is_input = input
        .root
        .is_some_and(|root| cx.variables[root].storage == Storage::In);
    cx.ensure(
        is_input,
        input.span,
        "only an input of the shader can be interpolated",
    )?;
    // The whole vector is interpolated, and then its lanes are picked.
    let (whole, lanes) = match cx.hir.exprs[input.id].kind {
        ExprKind::Swizzle { base, lanes } => (
            Value {
                id: base,
                ty: cx.hir.exprs[base].ty,
                ..input
            },
            Some(lanes),
        ),
        _ => (input, None),
    };
    let mut operands = Values::from_slice(&[whole]);
    if op == Op::InterpolateAtSample {
        let sample = reader.take(cx, TypeId::I32)?;
        operands.push(cx.cast(sample, Scalar::U32));
    } else if op == Op::InterpolateAtOffset {
        operands.push(reader.take(cx, TypeId::of(Scalar::F32, 2))?);
    }
    reader.end(cx)?;
    let value = cx.op(op, whole.ty, &operands, call.span);
    Ok(lanes.map_or(value, |lanes| cx.lanes(value, lanes)))
}

fn interlock(cx: &mut Checker, call: &Call) -> Checked<Value> {
    use spirv::ExecutionMode::{
        PixelInterlockOrderedEXT as First, SampleInterlockUnorderedEXT as Last,
    };
    let is_chosen = cx
        .hir
        .interface
        .raw
        .modes
        .iter()
        .any(|it| (First as u32..=Last as u32).contains(&it.1.number));
    if !is_chosen {
        cx.add_mode(
            First,
            Capability::FragmentShaderPixelInterlockEXT,
            "SPV_EXT_fragment_shader_interlock",
        );
    }
    let code = [
        Code::BeginInvocationInterlockEXT,
        Code::EndInvocationInterlockEXT,
    ][call.variant as usize];
    Ok(cx.raw(Raw::new(code), TypeId::VOID, &[], call.span))
}

fn on_stream(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let stream = cx.natural(call.arguments[0], "a stream")?;
    cx.ensure(
        stream < 4,
        call.arguments[0].span,
        "a stream is from 0 to 3",
    )?;
    Ok(cx.op_with(
        Op::ALL[call.variant as usize],
        TypeId::VOID,
        stream,
        &[],
        call.span,
    ))
}

/// A pointer to the payload of that kind and location.
fn payload(
    cx: &mut Checker,
    kinds: [PayloadKind; 2],
    location: Option<u32>,
    call: &Call,
) -> Option<Value> {
    let &(.., global) = kinds.iter().find_map(|&kind| {
        cx.pipeline
            .payloads
            .iter()
            .find(|it| (it.0, it.1) == (kind, location))
    })?;
    let place = cx.node(
        ExprKind::Global(global),
        cx.hir.interface.globals[global].ty,
        call.span,
    );
    Some(cx.address_of(place))
}

fn emit_tasks(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let mut operands = Values::from_slice(call.arguments);
    operands.extend(payload(cx, [PayloadKind::Task; 2], None, call));
    Ok(cx.op(Op::DispatchMesh, TypeId::VOID, &operands, call.span))
}

fn with_payload(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let (op, mut operands) = (
        Op::ALL[call.variant as usize],
        Values::from_slice(call.arguments),
    );
    let last = call.arguments[operands.len() - 1];
    let location = cx.natural(last, "a payload's location")?;
    let (kinds, storage) = match op {
        Op::TraceRay => (
            [PayloadKind::Ray, PayloadKind::IncomingRay],
            "rayPayloadEXT",
        ),
        _ => (
            [PayloadKind::Callable, PayloadKind::IncomingCallable],
            "callableDataEXT",
        ),
    };
    let Some(pointer) = payload(cx, kinds, Some(location), call) else {
        return cx.fail(
            last.span,
            format!("no `{storage}` variable is declared with `layout(location = {location})`"),
        );
    };
    operands[call.arguments.len() - 1] = pointer;
    Ok(cx.op(op, TypeId::VOID, &operands, call.span))
}

fn on_query(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let mut operands = Values::from_slice(call.arguments);
    operands[0] = cx.address_of(operands[0]);
    Ok(cx.op(
        Op::ALL[call.variant as usize],
        call.result,
        &operands,
        call.span,
    ))
}

fn is_committed(cx: &mut Checker, argument: Option<&Value>) -> Checked<bool> {
    argument.map_or(Ok(false), |&flag| Ok(cx.literal_word(flag)? != 0))
}

fn query_read(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let read = QueryRead {
        field: Field::from_immediate(call.variant),
        committed: is_committed(cx, call.arguments.get(1))?,
    };
    let query = cx.address_of(call.arguments[0]);
    Ok(cx.op_with(
        Op::QueryRead,
        call.result,
        read.immediate(),
        &[query],
        call.span,
    ))
}

fn triangle_positions(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let &[query, committed, place] = call.arguments else {
        return cx.refuse(call);
    };
    if cx.types[query.ty] != umber_types::Type::RayQuery || committed.ty != TypeId::BOOL {
        return cx.refuse(call);
    }
    let which = is_committed(cx, Some(&committed))?;
    let raw = Raw::new(Code::RayQueryGetIntersectionTriangleVertexPositionsKHR)
        .with([RawOperand::Next, cx.word_operand(which.into())]);
    let raw = raw
        .needs(Capability::RayQueryPositionFetchKHR)
        .from("SPV_KHR_ray_tracing_position_fetch");
    let (ty, query) = (
        cx.types.array(TypeId::of(Scalar::F32, 3), 3),
        cx.address_of(query),
    );
    let positions = cx.raw(raw, ty, &[query], call.span);
    cx.give(place, positions).map(|()| cx.nothing(call.span))
}

fn clock_pair(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let raw = Raw::new(Code::ReadClockKHR)
        .needs(Capability::ShaderClockKHR)
        .from("SPV_KHR_shader_clock");
    let raw = raw.with([cx.word_operand(call.variant)]);
    Ok(cx.raw(raw, call.result, &[], call.span))
}

fn expectation(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let raw = if cx.options.portable {
        let nothing = cx.nothing(call.span);
        return Ok([nothing, call.arguments[0]][call.variant as usize]);
    } else if call.variant == 0 {
        Raw::new(Code::AssumeTrueKHR)
    } else {
        Raw::pure(Code::ExpectKHR)
    };
    Ok(cx.raw(
        raw.needs(Capability::ExpectAssumeKHR)
            .from("SPV_KHR_expect_assume"),
        call.result,
        call.arguments,
        call.span,
    ))
}

fn print(cx: &mut Checker, name: Token) -> Checked<Value> {
    let (format, mut values) = (cx.string_literal()?, Values::new());
    cx.more_arguments(&mut values)?;
    for value in &values {
        cx.ensure(
            value.ty.scalar().is_some(),
            value.span,
            "only scalars and vectors can be printed",
        )?;
    }
    Ok(cx.op_with(Op::Print, TypeId::VOID, format.0, &values, name.span))
}

fn integer_dot(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let (is_packed, saturates) = (call.variant & PACKED != 0, call.variant & SATURATES != 0);
    let mut reader = super::texture::Reader { call, next: 0 };
    let (a, b) = (reader.any(cx)?, reader.any(cx)?);
    let (Some((first, lanes)), Some((second, other_lanes))) = (a.ty.shape(), b.ty.shape()) else {
        return cx.refuse(call);
    };
    let is_shaped = if is_packed {
        lanes == 1 && first.bits() == 32
    } else {
        lanes > 1
    };
    reader.demand(
        cx,
        first.is_integer()
            && second.is_integer()
            && first.bits() == second.bits()
            && lanes == other_lanes
            && is_shaped,
    )?;
    let kind = if first.is_signed() { first } else { second }.kind();
    let ty = TypeId::of(
        Scalar::find(kind, first.bits().max(32)).unwrap_or(Scalar::I32),
        1,
    );
    let (a, b) = (cx.save(a).at_high_precision(), cx.save(b));
    // Of mixed signs, the signed one comes first.
    let mut operands = Values::from_slice(&if first.is_signed() { [a, b] } else { [b, a] });
    operands.extend(saturates.then(|| reader.take(cx, ty)).transpose()?);
    reader.end(cx)?;
    if call.variant == PACKED && first == second {
        let words = [a, b].map(|it| cx.cast(it, Scalar::U32));
        return Ok(cx.op(Op::DotBytes, ty, &words, call.span));
    }
    if cx.options.portable {
        return Ok(cx.expand_dot(ty, &operands, is_packed));
    }
    let signs = if first != second {
        2
    } else {
        usize::from(!first.is_signed())
    };
    let code = [
        [Code::SDot, Code::UDot, Code::SUDot],
        [Code::SDotAccSat, Code::UDotAccSat, Code::SUDotAccSat],
    ][usize::from(saturates)][signs];
    let raw = Raw::pure(code)
        .needs(Capability::DotProduct)
        .from("SPV_KHR_integer_dot_product");
    let raw = match (is_packed, first.bits(), lanes) {
        (true, ..) => raw
            .needs(Capability::DotProductInput4x8BitPacked)
            .with(operands.iter().map(|_| RawOperand::Next))
            .with([RawOperand::Literal(0)]),
        (_, 8, 4) => raw.needs(Capability::DotProductInput4x8Bit),
        _ => raw.needs(Capability::DotProductInputAll),
    };
    Ok(cx.raw(raw, ty, &operands, call.span))
}
