//! Storage images, atomics and barriers.

use spirv::{Capability, MemorySemantics as Semantics, Op as Code, Scope};
use umber_types::{Atomic, Barrier, Dimension, ImageOperands, Op, RawOperand, Scalar, TypeId};

use super::Action::{Is, Make};
use super::pattern::*;
use super::raw::Raw;
use super::texture::{Reader, Subject, subject};
use super::{Call, Row};
use crate::checker::{Checked, Checker};
use crate::expr::{Access, Value, Values};
use crate::features::*;

const ATOMICS: Gate = since(310, 430).or(STORAGE_BUFFER | COMPUTE);
const TEXEL_ATOMICS: Gate = since(320, 420).or(IMAGE_ATOMICS);
const SCOPED: Gate = with(MEMORY_SCOPES);
const COUNTER_OPS: Gate = since(NO, 460);

const ADD: u32 = Atomic::Add.immediate();
const MIN: u32 = Atomic::Min.immediate();
const MAX: u32 = Atomic::Max.immediate();
const AND: u32 = Atomic::And.immediate();
const OR: u32 = Atomic::Or.immediate();
const XOR: u32 = Atomic::Xor.immediate();
const EXCHANGE: u32 = Atomic::Exchange.immediate();
const SWAP: u32 = Atomic::CompareExchange.immediate();
const LOAD: u32 = 0x100;
const STORE: u32 = 0x101;
const SUBTRACT: u32 = 0x102;
const DECREMENT: u32 = 0x103;

const ALL_MEMORY: Barrier = Barrier::WORKGROUP_MEMORY
    .union(Barrier::BUFFERS)
    .union(Barrier::IMAGES);

const fn on_device(memory: Barrier) -> super::Action {
    Is(Op::Barrier, memory.union(Barrier::DEVICE_SCOPE).bits())
}

rows! {
    imageLoad, HAS_IMAGES => Make(load, 0);
    sparseImageLoadARB, with(SPARSE) => Make(load, 1);
    imageStore, HAS_IMAGES => Make(store, 0);
    imageAtomicAdd, TEXEL_ATOMICS => Make(on_texel, ADD);
    imageAtomicMin, TEXEL_ATOMICS => Make(on_texel, MIN);
    imageAtomicMax, TEXEL_ATOMICS => Make(on_texel, MAX);
    imageAtomicAnd, TEXEL_ATOMICS => Make(on_texel, AND);
    imageAtomicOr, TEXEL_ATOMICS => Make(on_texel, OR);
    imageAtomicXor, TEXEL_ATOMICS => Make(on_texel, XOR);
    imageAtomicExchange, TEXEL_ATOMICS => Make(on_texel, EXCHANGE);
    imageAtomicCompSwap, TEXEL_ATOMICS => Make(on_texel, SWAP);
    imageAtomicLoad, SCOPED => Make(on_texel, LOAD);
    imageAtomicStore, SCOPED => Make(on_texel, STORE);

    atomicAdd, ATOMICS => Make(on_place, ADD);
    atomicMin, ATOMICS => Make(on_place, MIN);
    atomicMax, ATOMICS => Make(on_place, MAX);
    atomicAnd, ATOMICS => Make(on_place, AND);
    atomicOr, ATOMICS => Make(on_place, OR);
    atomicXor, ATOMICS => Make(on_place, XOR);
    atomicExchange, ATOMICS => Make(on_place, EXCHANGE);
    atomicCompSwap, ATOMICS => Make(on_place, SWAP);
    atomicLoad, SCOPED => Make(on_place, LOAD);
    atomicStore, SCOPED => Make(on_place, STORE);

    atomicCounter [FIXED] UINT(COUNTER), HAS_COUNTERS => Make(on_counter, LOAD);
    atomicCounterIncrement [FIXED] UINT(COUNTER), HAS_COUNTERS => Make(on_counter, ADD);
    atomicCounterDecrement [FIXED] UINT(COUNTER), HAS_COUNTERS => Make(on_counter, DECREMENT);
    atomicCounterAdd [FIXED] UINT(COUNTER, UINT), COUNTER_OPS => Make(on_counter, ADD);
    atomicCounterSubtract [FIXED] UINT(COUNTER, UINT), COUNTER_OPS => Make(on_counter, SUBTRACT);
    atomicCounterMin [FIXED] UINT(COUNTER, UINT), COUNTER_OPS => Make(on_counter, MIN);
    atomicCounterMax [FIXED] UINT(COUNTER, UINT), COUNTER_OPS => Make(on_counter, MAX);
    atomicCounterAnd [FIXED] UINT(COUNTER, UINT), COUNTER_OPS => Make(on_counter, AND);
    atomicCounterOr [FIXED] UINT(COUNTER, UINT), COUNTER_OPS => Make(on_counter, OR);
    atomicCounterXor [FIXED] UINT(COUNTER, UINT), COUNTER_OPS => Make(on_counter, XOR);
    atomicCounterExchange [FIXED] UINT(COUNTER, UINT), COUNTER_OPS => Make(on_counter, EXCHANGE);
    atomicCounterCompSwap [FIXED] UINT(COUNTER, UINT, UINT), COUNTER_OPS => Make(on_counter, SWAP);

    barrier [FIXED] VOID(), since(310, 150), WORKGROUPS | CONTROL => Make(barrier, 0);
    memoryBarrier [FIXED] VOID(), HAS_IMAGES => on_device(ALL_MEMORY);
    memoryBarrier [FIXED] VOID(KNOWN, KNOWN, KNOWN), SCOPED => Make(scoped_barrier, 0);
    memoryBarrierBuffer [FIXED] VOID(), ATOMICS => on_device(Barrier::BUFFERS);
    memoryBarrierAtomicCounter [FIXED] VOID(), ATOMICS => on_device(Barrier::BUFFERS);
    memoryBarrierImage [FIXED] VOID(), ATOMICS => on_device(Barrier::IMAGES);
    memoryBarrierShared [FIXED] VOID(), HAS_COMPUTE, WORKGROUPS => Is(Op::Barrier, Barrier::WORKGROUP_MEMORY.bits());
    groupMemoryBarrier [FIXED] VOID(), HAS_COMPUTE, WORKGROUPS => Is(Op::Barrier, ALL_MEMORY.bits());
    controlBarrier [FIXED] VOID(KNOWN, KNOWN, KNOWN, KNOWN), SCOPED => Make(scoped_barrier, 0);
}

/// The image, its coordinate and its sample, if the image allows the access.
fn texel<'a, 'b>(
    cx: &mut Checker,
    call: &'a Call<'b>,
    forbidden: Access,
) -> Checked<(Subject, Values, Reader<'a, 'b>)> {
    let (subject, mut reader) = subject(cx, call, true)?;
    let (handle, image) = (subject.handle, subject.image);
    let qualifier =
        if handle.access.contains(Access::READ_ONLY) && forbidden.contains(Access::READ_ONLY) {
            "readonly"
        } else {
            "writeonly"
        };
    cx.ensure(
        !handle.access.intersects(forbidden),
        handle.span,
        format_args!("`{}` can't take a `{qualifier}` image", call.name),
    )?;
    let lanes = image.axes() + u8::from(image.arrayed && image.dimension != Dimension::Cube);
    let mut operands =
        Values::from_slice(&[handle, reader.take(cx, TypeId::of(Scalar::I32, lanes))?]);
    if image.multisampled {
        operands.push(reader.take(cx, TypeId::I32)?);
    }
    operands[1..]
        .iter_mut()
        .for_each(|it| it.precision = crate::ty::Precision::None);
    Ok((subject, operands, reader))
}

fn announced(subject: Subject) -> ImageOperands {
    if subject.image.multisampled {
        ImageOperands::SAMPLE
    } else {
        ImageOperands::empty()
    }
}

fn load(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let (subject, operands, mut reader) = texel(cx, call, Access::WRITE_ONLY)?;
    let ty = TypeId::of(subject.image.scalar, 4);
    if call.variant == 0 {
        reader.end(cx)?;
        return Ok(cx.op_with(
            Op::ImageRead,
            ty,
            announced(subject).bits(),
            &operands,
            call.span,
        ));
    }
    let (place, ty) = (reader.any(cx)?, cx.types.tuple(&[TypeId::U32, ty]));
    reader.end(cx)?;
    let pair = cx.op_with(
        Op::ImageRead,
        ty,
        (announced(subject) | ImageOperands::STATUS).bits(),
        &operands,
        call.span,
    );
    cx.split_status(pair, place)
}

fn store(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let (subject, mut operands, mut reader) = texel(cx, call, Access::READ_ONLY)?;
    operands.insert(2, reader.take(cx, TypeId::of(subject.image.scalar, 4))?);
    reader.end(cx)?;
    Ok(cx.op_with(
        Op::ImageWrite,
        TypeId::VOID,
        announced(subject).bits(),
        &operands,
        call.span,
    ))
}

fn on_texel(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let (subject, operands, reader) = texel(cx, call, Access::READ_ONLY | Access::WRITE_ONLY)?;
    let scalar = subject.image.scalar;
    let global = subject
        .handle
        .root
        .and_then(|root| cx.variables[root].global());
    let format = global.and_then(|global| cx.hir.interface.globals[global].role.resource()?.format);
    let is_word =
        format.is_none_or(|it| it.name().starts_with("r32") || it.name().starts_with("r64"));
    cx.ensure(
        is_word,
        subject.handle.span,
        "an atomic operation needs an image of one channel of 32 or 64 bits, such as `r32ui`",
    )?;
    let ty = cx.types.pointer(TypeId::of(scalar, 1));
    let pointer = cx.op(Op::TexelAt, ty, &operands, call.span);
    atomic(cx, reader, pointer, scalar, true)
}

fn on_place(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let mut reader = Reader { call, next: 0 };
    let place = reader.any(cx)?;
    let Some((scalar, 1)) = place.ty.shape() else {
        return cx.refuse(call);
    };
    cx.ensure(
        place.access.contains(Access::SHARED),
        place.span,
        "an atomic operation takes a place in a buffer or in shared memory",
    )?;
    if call.variant != LOAD {
        cx.check_assignable(place)?;
    }
    let pointer = cx.address_of(place);
    atomic(cx, reader, pointer, scalar, false)
}

/// Who has that atomic operation on that scalar.
fn atomic_gate(variant: u32, scalar: Scalar, is_texel: bool) -> Option<Gate> {
    Some(match (scalar, variant) {
        (Scalar::I32 | Scalar::U32, _) => ALWAYS,
        (Scalar::I64 | Scalar::U64, _) => with(ATOMIC64 | IMAGE64),
        (Scalar::F32, EXCHANGE) if is_texel => ALWAYS,
        (Scalar::F32 | Scalar::F64, ADD | EXCHANGE | LOAD | STORE) => with(ATOMIC_FLOAT),
        (Scalar::F16 | Scalar::F32 | Scalar::F64, ADD | EXCHANGE | LOAD | STORE | MIN | MAX) => {
            with(ATOMIC_FLOAT2)
        }
        _ => return None,
    })
}

/// From the argument after the place.
fn atomic(
    cx: &mut Checker,
    mut reader: Reader,
    pointer: Value,
    scalar: Scalar,
    is_texel: bool,
) -> Checked<Value> {
    let (call, ty) = (reader.call, TypeId::of(scalar, 1));
    let Some(gate) = atomic_gate(call.variant, scalar, is_texel) else {
        return cx.refuse(call);
    };
    cx.require(
        gate,
        format_args!("`{}` on this type", call.name),
        call.span,
    )?;
    let mut operands = Values::from_slice(&[pointer]);
    for _ in 0..usize::from(call.variant != LOAD) + usize::from(call.variant == SWAP) {
        operands.insert(1, reader.take(cx, ty)?.at_high_precision());
    }
    if reader.peek().is_none() && call.variant < LOAD {
        return Ok(cx.op_with(Op::Atomic, ty, call.variant, &operands, call.span));
    }
    cx.require(SCOPED, "an atomic operation with a scope", call.span)?;
    let scope = reader.constant(cx, TypeId::I32)?;
    let mut numbers = vec![cx.scope_number(scope)?];
    for _ in 0..=usize::from(call.variant == SWAP) {
        let (storage, order) = (
            reader.constant(cx, TypeId::I32)?,
            reader.constant(cx, TypeId::I32)?,
        );
        numbers.push(cx.semantics_number(storage, order)?);
    }
    reader.end(cx)?;
    if cx.options.portable {
        let kind = match call.variant {
            LOAD => None,
            STORE => Some(Atomic::Exchange),
            kind => Some(Atomic::from_immediate(kind)),
        };
        let old = cx.expand_atomic(kind, operands, (numbers[0], numbers[1]), call.span);
        return Ok(if call.variant == STORE {
            cx.nothing(call.span)
        } else {
            old
        });
    }
    let numbers = numbers.into_iter().map(|number| cx.word_operand(number));
    let raw = scoped_atomic(call.variant, scalar)
        .with([RawOperand::Next])
        .with(numbers);
    let result = if call.variant == STORE {
        TypeId::VOID
    } else {
        ty
    };
    Ok(cx.raw(raw, result, &operands, call.span))
}

fn scoped_atomic(variant: u32, scalar: Scalar) -> Raw {
    use Capability::*;
    let (is_float, is_signed) = (scalar.is_float(), scalar.is_signed());
    let code = match variant {
        ADD if is_float => Code::AtomicFAddEXT,
        MIN if is_float => Code::AtomicFMinEXT,
        MAX if is_float => Code::AtomicFMaxEXT,
        ADD => Code::AtomicIAdd,
        MIN if is_signed => Code::AtomicSMin,
        MAX if is_signed => Code::AtomicSMax,
        MIN => Code::AtomicUMin,
        MAX => Code::AtomicUMax,
        AND => Code::AtomicAnd,
        OR => Code::AtomicOr,
        XOR => Code::AtomicXor,
        EXCHANGE => Code::AtomicExchange,
        SWAP => Code::AtomicCompareExchange,
        LOAD => Code::AtomicLoad,
        _ => Code::AtomicStore,
    };
    let (raw, width) = (Raw::new(code), scalar.bits().ilog2() as usize - 4);
    match variant {
        ADD if scalar == Scalar::F16 => raw
            .needs(AtomicFloat16AddEXT)
            .from("SPV_EXT_shader_atomic_float16_add")
            .from("SPV_EXT_shader_atomic_float_add"),
        ADD if is_float => raw
            .needs([AtomicFloat32AddEXT, AtomicFloat64AddEXT][width - 1])
            .from("SPV_EXT_shader_atomic_float_add"),
        MIN | MAX if is_float => raw
            .needs(
                [
                    AtomicFloat16MinMaxEXT,
                    AtomicFloat32MinMaxEXT,
                    AtomicFloat64MinMaxEXT,
                ][width],
            )
            .from("SPV_EXT_shader_atomic_float_min_max"),
        _ if !is_float && scalar.bits() == 64 => raw.needs(Int64Atomics),
        _ => raw,
    }
}

fn on_counter(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let word = cx.counter_word(call.arguments[0]);
    let mut operands = Values::from_slice(&[cx.address_of(word)]);
    operands.extend(
        call.arguments[1..]
            .iter()
            .rev()
            .map(|it| it.at_high_precision()),
    );
    match call.variant {
        SUBTRACT => operands[1] = cx.same(Op::Neg, &[operands[1]]),
        LOAD => operands.push(cx.unsigned(0, call.span)),
        DECREMENT => operands.push(cx.unsigned(u32::MAX, call.span)),
        _ if operands.len() == 1 => operands.push(cx.unsigned(1, call.span)),
        _ => {}
    }
    let immediate = if call.variant < LOAD {
        call.variant
    } else {
        ADD
    };
    let old = cx
        .op_with(Op::Atomic, TypeId::U32, immediate, &operands, call.span)
        .at_high_precision();
    // Only a decrement gives the new value.
    Ok(if call.variant == DECREMENT {
        cx.same(Op::Add, &[old, operands[1]])
    } else {
        old
    })
}

fn barrier(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let mut memory = Barrier::WORKGROUP_MEMORY;
    if cx.is_in(CONTROL) {
        let in_main = cx
            .flow
            .function
            .is_some_and(|id| cx.text(cx.hir.functions[id].name) == "main");
        let is_plain =
            cx.flow.loops + cx.flow.switches + cx.flow.branches == 0 && !cx.flow.has_returned;
        cx.ensure(
            in_main && is_plain,
            call.span,
            "in this stage, `barrier` must stand directly in `main`, before any `return`",
        )?;
        memory = Barrier::OUTPUTS;
    }
    Ok(cx.op_with(
        Op::Barrier,
        TypeId::VOID,
        (memory | Barrier::SYNC).bits(),
        &[],
        call.span,
    ))
}

fn scoped_barrier(cx: &mut Checker, call: &Call) -> Checked<Value> {
    let (scopes, semantics) = call.arguments.split_at(call.arguments.len() - 2);
    let scopes = scopes.iter().map(|&scope| cx.scope_number(scope));
    let scopes = scopes.collect::<Checked<Vec<_>>>()?;
    let semantics = cx.semantics_number(semantics[0], semantics[1])?;
    let (waits, code) = match scopes[..] {
        [waits, _] => (Some(waits), Code::ControlBarrier),
        _ => (None, Code::MemoryBarrier),
    };
    if cx.options.portable {
        return Ok(cx.expand_barrier(waits, scopes[scopes.len() - 1], semantics, call.span));
    }
    let numbers = scopes.into_iter().chain([semantics]);
    let raw = Raw::new(code).with(numbers.map(|number| cx.word_operand(number)));
    Ok(cx.raw(raw, TypeId::VOID, &[], call.span))
}

impl Checker<'_> {
    fn scope_number(&mut self, scope: Value) -> Checked<u32> {
        let number = self.natural(scope, "a scope")?;
        self.ensure(
            (1..=6).contains(&number),
            scope.span,
            "expected a scope, such as `gl_ScopeDevice`",
        )?;
        self.pipeline.vulkan_memory_model |= number == Scope::QueueFamily as u32;
        self.pipeline.names_device_scope |= number == Scope::Device as u32;
        Ok(number)
    }

    fn semantics_number(&mut self, storage: Value, order: Value) -> Checked<u32> {
        let storages = Semantics::UNIFORM_MEMORY
            | Semantics::WORKGROUP_MEMORY
            | Semantics::IMAGE_MEMORY
            | Semantics::OUTPUT_MEMORY;
        let orders = Semantics::ACQUIRE | Semantics::RELEASE | Semantics::ACQUIRE_RELEASE;
        let new = Semantics::MAKE_AVAILABLE | Semantics::MAKE_VISIBLE | Semantics::VOLATILE;
        let (memory, ordering) = (
            self.natural(storage, "storage semantics")?,
            self.natural(order, "semantics")?,
        );
        self.ensure(
            memory & !storages.bits() == 0,
            storage.span,
            "expected a combination of the `gl_StorageSemantics` constants",
        )?;
        let is_valid =
            ordering & !(orders | new).bits() == 0 && (ordering & orders.bits()).count_ones() <= 1;
        self.ensure(
            is_valid,
            order.span,
            "expected `gl_Semantics` constants, with one order at most",
        )?;
        let is_ordered = ordering & orders.bits() != 0;
        self.ensure(
            !is_ordered || memory != 0,
            storage.span,
            "an order needs storage semantics to apply to",
        )?;
        let all = if is_ordered {
            memory | ordering
        } else {
            ordering
        };
        self.pipeline.vulkan_memory_model |= all & (new | Semantics::OUTPUT_MEMORY).bits() != 0;
        Ok(all)
    }
}
