//! Each atomic operation on each kind of memory.

use umber_testkit::{Format, Resource, Texture, values};

use super::table::{I32, I64, Number, Type, U32, U64};
use super::{compute, printing};

type Update = fn(i128, i128) -> i128;

/// Each is applied to what the one before left.
const STEPS: [(&str, i128, Update); 9] = [
    ("Add", 12, |old, operand| old + operand),
    ("Max", -3, Ord::max),
    ("Exchange", 20, |_, operand| operand),
    ("Min", -5, Ord::min),
    ("And", 0x3c, |old, operand| old & operand),
    ("Or", 0x41, |old, operand| old | operand),
    ("Xor", -1, |old, operand| old ^ operand),
    ("Add", -7, |old, operand| old + operand),
    ("Exchange", 9, |_, operand| operand),
];

/// `call` spells the start of a call to the operation `OP`, up to its first value. The target starts at zero.
#[track_caller]
fn check(ty: Type, declaration: &str, call: &str, target: impl Into<Resource>) {
    let name = ty.name;
    let (mut body, mut expected, mut value) = (String::new(), Vec::new(), 0);
    for (operation, operand, update) in STEPS {
        body += &format!(
            "{}({name}){operand}, old); Out[count++] = old;\n",
            call.replace("OP", operation)
        );
        expected.push(value.stored(ty));
        value = ty.wrap(update(value, ty.wrap(operand)));
    }
    let [swap, store, add] =
        ["CompareExchange", "CompareStore", "Add"].map(|operation| call.replace("OP", operation));
    expected.extend([9, 9, 5].map(|value: i128| value.stored(ty)));
    compute(&format!(
        "{declaration} RWStructuredBuffer<{name}> Out;
        [numthreads(1, 1, 1)] void main() {{
            {name} old, nine = 9, three = 3, four = 4, one = 1; uint count = 0;
            {}({name})0, old);
            {body}
            {swap}one, four, old); Out[count++] = old;
            {swap}nine, three, old); Out[count++] = old;
            {store}three, four); {store}three, nine); {add}one);
            {add}one, old); Out[count++] = old;
        }}",
        call.replace("OP", "Exchange")
    ))
    .bind("Target", target)
    .expect("Out", expected)
    .run();
}

#[test]
fn on_structured_buffers_and_shared_memory() {
    for ty in [I32, U32, I64, U64] {
        let record = format!("struct S {{ {0} other; {0}2 pair; }};", ty.name);
        check(
            ty,
            &format!("{record} RWStructuredBuffer<S> Target;"),
            "InterlockedOP(Target[1].pair.y, ",
            [0; 16],
        );
        check(
            ty,
            &format!("groupshared {} Target[2];", ty.name),
            "InterlockedOP(Target[1], ",
            [0],
        );
    }
}

#[test]
fn on_raw_buffers() {
    for ty in [I32, U32] {
        check(
            ty,
            "RWByteAddressBuffer Target;",
            "Target.InterlockedOP(4, ",
            [0; 2],
        );
    }
}

#[test]
fn on_images_and_typed_buffers() {
    for (ty, format) in [(I32, Format::R32_SINT), (U32, Format::R32_UINT)] {
        let name = ty.name;
        check(
            ty,
            &format!("RWTexture2D<{name}> Target;"),
            "InterlockedOP(Target[uint2(1, 0)], ",
            Texture::new(format, &[2, 2]),
        );
        check(
            ty,
            &format!("RWBuffer<{name}> Target;"),
            "InterlockedOP(Target[1], ",
            Resource::Texels(format, values![0, 0]),
        );
    }
}

#[test]
fn threads_lose_no_update() {
    compute(
        "RWStructuredBuffer<uint> Out; groupshared uint total;
        [numthreads(64, 1, 1)] void main(uint id : SV_GroupIndex) {
            if (id == 0) total = 0;
            GroupMemoryBarrierWithGroupSync();
            InterlockedAdd(total, id); InterlockedOr(Out[1], 1u << (id / 4));
            GroupMemoryBarrierWithGroupSync();
            InterlockedMax(Out[0], total);
        }",
    )
    .bind("Out", [0, 0])
    .expect("Out", [2016, 0xffff])
    .run();
}

#[test]
fn an_atomic_ends_the_reuse_of_a_load() {
    let source = "RWStructuredBuffer<int> A; RWStructuredBuffer<float> F;
        void test() {
            put(A[0]); InterlockedAdd(A[0], 2); put(A[0]);
            float old; InterlockedExchange(F[0], 2.5, old); put(old); put(F[0]);
        }";
    printing(source, values![1, 3, 1.5, 2.5])
        .bind("A", [1])
        .bind("F", [1.5])
        .run();
}
