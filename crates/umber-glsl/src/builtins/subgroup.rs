//! Functions across the invocations of a subgroup.

use spirv::{Capability, GroupOperation, MemorySemantics as Semantics, Op as Code, Scope};
use umber_types::{Op, RawOperand, Scalar, Scan, TypeId, WaveFold};

use super::Action::{self, Is, Make};
use super::pattern::*;
use super::raw::Raw;
use super::{Call, Row};
use crate::checker::{Checked, Checker};
use crate::expr::Value;
use crate::features::*;

const BASIC: Gate = with(SUBGROUP);
const VOTING: Gate = with(SUBGROUP_VOTE);
const BALLOT: Gate = with(SUBGROUP_BALLOT);
const FOLDS: Gate = with(SUBGROUP_ARITHMETIC);
const CLUSTERS: Gate = with(SUBGROUP_CLUSTERED);
const QUADS: Gate = with(SUBGROUP_QUAD);
const BITS: Scalars = INTEGERS | BOOLS;
const SIZE: Slot = constant(UINT);

const fn fold(scan: Scan, op: Op) -> Action {
    Is(Op::WaveFold, WaveFold { scan, op }.immediate())
}

const fn across(code: Code) -> Action {
    Make(instruction, code as u32)
}

const fn ordering(memory: Semantics) -> Action {
    Make(barrier, memory.bits())
}

const ALL_MEMORY: Semantics = Semantics::UNIFORM_MEMORY
    .union(Semantics::WORKGROUP_MEMORY)
    .union(Semantics::IMAGE_MEMORY);

rows! {
    subgroupBarrier [FIXED] VOID(), BASIC => ordering(ALL_MEMORY);
    subgroupMemoryBarrier [FIXED] VOID(), BASIC => ordering(ALL_MEMORY);
    subgroupMemoryBarrierBuffer [FIXED] VOID(), BASIC => ordering(Semantics::UNIFORM_MEMORY);
    subgroupMemoryBarrierImage [FIXED] VOID(), BASIC => ordering(Semantics::IMAGE_MEMORY);
    subgroupMemoryBarrierShared [FIXED] VOID(), BASIC, WORKGROUPS => ordering(Semantics::WORKGROUP_MEMORY);
    subgroupElect [FIXED] BOOL(), BASIC => Is(Op::WaveIsFirst, 0);

    subgroupAll [FIXED] BOOL(BOOL), VOTING => Is(Op::WaveAll, 0);
    subgroupAny [FIXED] BOOL(BOOL), VOTING => Is(Op::WaveAny, 0);
    subgroupAllEqual [ANY] BOOL(T), VOTING => Make(all_equal, 0);
    allInvocations [FIXED] BOOL(BOOL), since(NO, 460) => Is(Op::WaveAll, 0);
    anyInvocation [FIXED] BOOL(BOOL), since(NO, 460) => Is(Op::WaveAny, 0);
    allInvocationsEqual [FIXED] BOOL(BOOL), since(NO, 460) => Make(all_equal, 0);
    allInvocationsARB [FIXED] BOOL(BOOL), with(VOTE) => Is(Op::WaveAll, 0);
    anyInvocationARB [FIXED] BOOL(BOOL), with(VOTE) => Is(Op::WaveAny, 0);
    allInvocationsEqualARB [FIXED] BOOL(BOOL), with(VOTE) => Make(all_equal, 0);

    subgroupBroadcast [ANY] T(T, UINT), BALLOT => Make(broadcast, 0);
    subgroupBroadcastFirst [ANY] T(T), BALLOT => Is(Op::WaveReadFirst, 0);
    subgroupBallot [FIXED] UVEC4(BOOL), BALLOT => Is(Op::WaveBallot, 0);
    subgroupInverseBallot [FIXED] BOOL(UVEC4), BALLOT => across(Code::GroupNonUniformInverseBallot);
    subgroupBallotBitExtract [FIXED] BOOL(UVEC4, UINT), BALLOT => across(Code::GroupNonUniformBallotBitExtract);
    subgroupBallotBitCount [FIXED] UINT(UVEC4), BALLOT => Is(Op::WaveCount, Scan::All.immediate());
    subgroupBallotInclusiveBitCount [FIXED] UINT(UVEC4), BALLOT => Is(Op::WaveCount, Scan::UpToSelf.immediate());
    subgroupBallotExclusiveBitCount [FIXED] UINT(UVEC4), BALLOT => Is(Op::WaveCount, Scan::BelowSelf.immediate());
    subgroupBallotFindLSB [FIXED] UINT(UVEC4), BALLOT => across(Code::GroupNonUniformBallotFindLSB);
    subgroupBallotFindMSB [FIXED] UINT(UVEC4), BALLOT => across(Code::GroupNonUniformBallotFindMSB);

    subgroupShuffle [ANY] T(T, UINT), with(SUBGROUP_SHUFFLE) => across(Code::GroupNonUniformShuffle);
    subgroupShuffleXor [ANY] T(T, UINT), with(SUBGROUP_SHUFFLE) => across(Code::GroupNonUniformShuffleXor);
    subgroupShuffleUp [ANY] T(T, UINT), with(SUBGROUP_RELATIVE) => across(Code::GroupNonUniformShuffleUp);
    subgroupShuffleDown [ANY] T(T, UINT), with(SUBGROUP_RELATIVE) => across(Code::GroupNonUniformShuffleDown);
    subgroupRotate [ANY] T(T, UINT), with(SUBGROUP_ROTATE) => across(Code::GroupNonUniformRotateKHR);
    subgroupClusteredRotate [ANY] T(T, UINT, SIZE), with(SUBGROUP_ROTATE) => across(Code::GroupNonUniformRotateKHR);

    subgroupAdd [NUMBERS] T(T), FOLDS => fold(Scan::All, Op::Add);
    subgroupMul [NUMBERS] T(T), FOLDS => fold(Scan::All, Op::Mul);
    subgroupMin [NUMBERS] T(T), FOLDS => fold(Scan::All, Op::Min);
    subgroupMax [NUMBERS] T(T), FOLDS => fold(Scan::All, Op::Max);
    subgroupAnd [BITS] T(T), FOLDS => fold(Scan::All, Op::And);
    subgroupOr [BITS] T(T), FOLDS => fold(Scan::All, Op::Or);
    subgroupXor [BITS] T(T), FOLDS => fold(Scan::All, Op::Xor);
    subgroupInclusiveAdd [NUMBERS] T(T), FOLDS => fold(Scan::UpToSelf, Op::Add);
    subgroupInclusiveMul [NUMBERS] T(T), FOLDS => fold(Scan::UpToSelf, Op::Mul);
    subgroupInclusiveMin [NUMBERS] T(T), FOLDS => fold(Scan::UpToSelf, Op::Min);
    subgroupInclusiveMax [NUMBERS] T(T), FOLDS => fold(Scan::UpToSelf, Op::Max);
    subgroupInclusiveAnd [BITS] T(T), FOLDS => fold(Scan::UpToSelf, Op::And);
    subgroupInclusiveOr [BITS] T(T), FOLDS => fold(Scan::UpToSelf, Op::Or);
    subgroupInclusiveXor [BITS] T(T), FOLDS => fold(Scan::UpToSelf, Op::Xor);
    subgroupExclusiveAdd [NUMBERS] T(T), FOLDS => fold(Scan::BelowSelf, Op::Add);
    subgroupExclusiveMul [NUMBERS] T(T), FOLDS => fold(Scan::BelowSelf, Op::Mul);
    subgroupExclusiveMin [NUMBERS] T(T), FOLDS => fold(Scan::BelowSelf, Op::Min);
    subgroupExclusiveMax [NUMBERS] T(T), FOLDS => fold(Scan::BelowSelf, Op::Max);
    subgroupExclusiveAnd [BITS] T(T), FOLDS => fold(Scan::BelowSelf, Op::And);
    subgroupExclusiveOr [BITS] T(T), FOLDS => fold(Scan::BelowSelf, Op::Or);
    subgroupExclusiveXor [BITS] T(T), FOLDS => fold(Scan::BelowSelf, Op::Xor);
    subgroupClusteredAdd [NUMBERS] T(T, SIZE), CLUSTERS => Make(clustered, Op::Add as u32);
    subgroupClusteredMul [NUMBERS] T(T, SIZE), CLUSTERS => Make(clustered, Op::Mul as u32);
    subgroupClusteredMin [NUMBERS] T(T, SIZE), CLUSTERS => Make(clustered, Op::Min as u32);
    subgroupClusteredMax [NUMBERS] T(T, SIZE), CLUSTERS => Make(clustered, Op::Max as u32);
    subgroupClusteredAnd [BITS] T(T, SIZE), CLUSTERS => Make(clustered, Op::And as u32);
    subgroupClusteredOr [BITS] T(T, SIZE), CLUSTERS => Make(clustered, Op::Or as u32);
    subgroupClusteredXor [BITS] T(T, SIZE), CLUSTERS => Make(clustered, Op::Xor as u32);

    subgroupQuadBroadcast [ANY] T(T, UINT), QUADS => Is(Op::QuadRead, 0);
    subgroupQuadSwapHorizontal [ANY] T(T), QUADS => Is(Op::QuadSwap, 0);
    subgroupQuadSwapVertical [ANY] T(T), QUADS => Is(Op::QuadSwap, 1);
    subgroupQuadSwapDiagonal [ANY] T(T), QUADS => Is(Op::QuadSwap, 2);
    subgroupQuadAll [FIXED] BOOL(BOOL), with(QUAD_CONTROL) => Is(Op::QuadAll, 0);
    subgroupQuadAny [FIXED] BOOL(BOOL), with(QUAD_CONTROL) => Is(Op::QuadAny, 0);
}

fn barrier(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let waits = call.name == "subgroupBarrier";
    if cx.options.portable && !(waits && cx.options.keeps_wave_barriers) {
        return Ok(cx.expand_barrier(None, Scope::Subgroup as u32, call.variant, call.span));
    }
    let (scope, semantics) = (
        cx.word_operand(Scope::Subgroup as u32),
        cx.word_operand(call.variant | Semantics::ACQUIRE_RELEASE.bits()),
    );
    let raw = if waits {
        Raw::new(Code::ControlBarrier).with([scope])
    } else {
        Raw::new(Code::MemoryBarrier)
    };
    Ok(cx.raw(
        raw.needs(Capability::GroupNonUniform)
            .with([scope, semantics]),
        TypeId::VOID,
        &[],
        call.span,
    ))
}

fn all_equal(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let value = call.arguments[0];
    let lanes = cx.op(
        Op::WaveAllEqual,
        value.ty.with_scalar(Scalar::Bool),
        &[value],
        call.span,
    );
    Ok(if value.ty.is_vector() {
        cx.op(Op::All, TypeId::BOOL, &[lanes], call.span)
    } else {
        lanes
    })
}

/// Before SPIR-V 1.5 only a shuffle takes a lane that is not constant.
fn broadcast(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let is_constant = cx.as_constant(call.arguments[1]).is_some();
    let code = if is_constant {
        Code::GroupNonUniformBroadcast
    } else {
        Code::GroupNonUniformShuffle
    };
    instruction(
        cx,
        &Call {
            variant: code as u32,
            ..*call
        },
    )
}

fn instruction(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let code = Code::from_u32(call.variant).unwrap_or(Code::Nop);
    let raw = Raw::convergent(code).with([cx.word_operand(Scope::Subgroup as u32)]);
    let raw = match code {
        Code::GroupNonUniformShuffle | Code::GroupNonUniformShuffleXor => {
            raw.needs(Capability::GroupNonUniformShuffle)
        }
        Code::GroupNonUniformShuffleUp | Code::GroupNonUniformShuffleDown => {
            raw.needs(Capability::GroupNonUniformShuffleRelative)
        }
        Code::GroupNonUniformRotateKHR => raw
            .needs(Capability::GroupNonUniformRotateKHR)
            .from("SPV_KHR_subgroup_rotate"),
        _ => raw.needs(Capability::GroupNonUniformBallot),
    };
    call.arguments
        .get(2)
        .map_or(Ok(()), |&size| check_cluster(cx, size))?;
    if cx.options.portable {
        return Ok(cx.expand_across_lanes(code, call.arguments, call.span));
    }
    Ok(cx.raw(raw, call.result, call.arguments, call.span))
}

fn check_cluster(cx: &mut Checker, size: Value) -> Checked {
    let is_power = cx
        .as_integer(size)
        .is_none_or(|it| (it as u32).is_power_of_two());
    cx.ensure(
        is_power,
        size.span,
        "a cluster's size must be a power of two",
    )
}

fn clustered(cx: &mut Checker, call: &Call) -> Checked<Value> {
    use Code::*;
    check_cluster(cx, call.arguments[1])?;
    let op = Op::ALL[call.variant as usize];
    if cx.options.portable {
        return Ok(cx.expand_clustered(op, call.arguments[0], call.arguments[1]));
    }
    // For floats or bools, for signed integers, and for unsigned ones.
    let codes = match op {
        Op::Add => [
            GroupNonUniformFAdd,
            GroupNonUniformIAdd,
            GroupNonUniformIAdd,
        ],
        Op::Mul => [
            GroupNonUniformFMul,
            GroupNonUniformIMul,
            GroupNonUniformIMul,
        ],
        Op::Min => [
            GroupNonUniformFMin,
            GroupNonUniformSMin,
            GroupNonUniformUMin,
        ],
        Op::Max => [
            GroupNonUniformFMax,
            GroupNonUniformSMax,
            GroupNonUniformUMax,
        ],
        Op::And => [
            GroupNonUniformLogicalAnd,
            GroupNonUniformBitwiseAnd,
            GroupNonUniformBitwiseAnd,
        ],
        Op::Or => [
            GroupNonUniformLogicalOr,
            GroupNonUniformBitwiseOr,
            GroupNonUniformBitwiseOr,
        ],
        _ => [
            GroupNonUniformLogicalXor,
            GroupNonUniformBitwiseXor,
            GroupNonUniformBitwiseXor,
        ],
    };
    let scalar = call.result.scalar().unwrap_or(Scalar::F32);
    let code = codes[if scalar.is_signed() {
        1
    } else {
        2 * usize::from(scalar.is_integer())
    }];
    let operands = [
        cx.word_operand(Scope::Subgroup as u32),
        RawOperand::Literal(GroupOperation::ClusteredReduce as u32),
    ];
    let raw = Raw::convergent(code)
        .needs(spirv::Capability::GroupNonUniformClustered)
        .with(operands);
    Ok(cx.raw(raw, call.result, call.arguments, call.span))
}
