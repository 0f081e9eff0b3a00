//! The methods of structured and byte-address buffers.

use umber_types::{Atomic, Majorness, Op, Type, TypeId};

use crate::builtins::row::Slot;
use crate::builtins::term::{Call, Term};

/// The place of a buffer's block.
fn contents(buffer: Term<'_>) -> Term<'_> {
    let Type::Buffer(shape) = buffer.kind() else {
        unreachable!("only buffers have contents")
    };
    buffer
        .emitter()
        .place(Op::Contents, shape.block, 0, &[buffer])
}

/// The place of a structured buffer's element.
fn element<'e>(buffer: Term<'e>, index: Term<'e>) -> Term<'e> {
    contents(buffer).part(0).at(index)
}

pub fn load<'e>(call: &Call<'e>) -> Term<'e> {
    read(call, element(call.receiver(), call[0]))
}

/// The place itself or, if the call asks for the status, the value there.
pub fn read<'e>(call: &Call<'e>, place: Term<'e>) -> Term<'e> {
    let Some(status) = call.slot(Slot::Status) else {
        return place;
    };
    let pair = call.tuple(&[TypeId::U32, place.ty()]);
    let both = call
        .op(Op::LoadWithStatus, pair, 0, &[place.address()])
        .keep();
    status.set(both.part(0));
    both.part(1)
}

fn length<'e>(call: &Call<'e>) -> Term<'e> {
    call.op(Op::ArrayLength, TypeId::U32, 0, &[call.receiver()])
}

pub fn structured_dimensions<'e>(call: &Call<'e>) -> Term<'e> {
    call[0].set(length(call));
    call[1].set(call.op(Op::ArrayStride, TypeId::U32, 0, &[call.receiver()]));
    call.void()
}

pub fn byte_dimensions<'e>(call: &Call<'e>) -> Term<'e> {
    call[0].set(length(call) * 4_u32);
    call.void()
}

/// Adds to the counter, and gives its old value.
fn count<'e>(call: &Call<'e>, step: f64) -> Term<'e> {
    let counter = call.place(Op::Counter, TypeId::U32, 0, &[call.receiver()]);
    let operands = [counter.address(), call.number(TypeId::U32, step)];
    call.op(Op::Atomic, TypeId::U32, Atomic::Add.immediate(), &operands)
        .keep()
}

pub fn increment<'e>(call: &Call<'e>) -> Term<'e> {
    count(call, 1.0)
}

pub fn decrement<'e>(call: &Call<'e>) -> Term<'e> {
    count(call, -1.0) - 1_u32
}

pub fn append<'e>(call: &Call<'e>) -> Term<'e> {
    element(call.receiver(), increment(call)).set(call[0]);
    call.void()
}

pub fn consume<'e>(call: &Call<'e>) -> Term<'e> {
    element(call.receiver(), decrement(call))
}

/// The place of type `ty` at the byte offset that the call starts with.
pub fn bytes_at<'e>(call: &Call<'e>, ty: TypeId, major: Majorness) -> Term<'e> {
    let immediate = u32::from(major == Majorness::Row);
    call.place(Op::BytesAt, ty, immediate, &[call.receiver(), call[0]])
}
