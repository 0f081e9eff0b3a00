//! Rewrites a function, in one copy, until it looks like DXIL.
//!
//! While it runs, each vector, matrix and aggregate is a constant or a `Construct` of its parts. So
//! taking a part emits nothing, and what no use takes is dead. Afterwards there are only:
//!
//! - scalar operations that are one LLVM instruction or one `dx.op`, and that the builder still folds;
//! - calls of the table in `ops`, and extracts from their results;
//! - scalar accesses to flat arrays, to payloads, and to flat constant tables;
//! - vectors where a library's functions take or give them.

mod atomics;
mod buffers;
mod geometry;
mod images;
mod lanes;
mod memory;
mod numbers;
mod packing;
mod queries;
mod waves;

use smallvec::SmallVec;
use umber_base::limits;
use umber_ir::{Builder, Function, InstId, Module, Value};
use umber_opt::{Context, Copier, FixedPlace, Grain, Pass, PlaceKey};
use umber_types::{
    Contains, Interface, Layouts, Op, Scalar, ScalarKinds, Stage, Traits, TypeId, Types,
};

pub(crate) use self::images::unroll_for_offsets;
use crate::library::Rays;
use crate::ops::{DxOp, Native};
use crate::{Options, resources, stages};

struct Raise<'a> {
    options: &'a Options,
    handles: &'a resources::Plan,
    globals: &'a memory::FlatGlobals,
    /// An exported function has none.
    stage: Option<Stage>,
    rays: Rays<'a>,
    pipeline: stages::Rewriter<'a>,
    layouts: Layouts,
    memory: memory::Memory,
    queries: queries::Queries,
}

pub(crate) fn run(
    module: &mut Module,
    cx: &mut Context,
    options: &Options,
    stages: &stages::Plan,
    handles: &resources::Plan,
) {
    if module.functions.values().any(|it| moves_too_much(it, cx)) {
        return;
    }
    let globals = memory::FlatGlobals::new(module, cx.types);
    let interface = &module.interface;
    for (id, function) in module.functions.ids().zip(module.functions.values_mut()) {
        let mut pass = Raise {
            options,
            handles,
            globals: &globals,
            stage: crate::stage_of(interface, id),
            rays: Rays::new(handles, interface, id),
            pipeline: stages.rewriter(id),
            layouts: Layouts::default(),
            memory: memory::Memory::new(function, interface),
            queries: queries::Queries::default(),
        };
        umber_opt::run_pass(function, interface, cx, &mut pass);
    }
}

/// Reports a value whose copy would pass the limit on instructions, before any of them is made.
fn moves_too_much(function: &Function, cx: &mut Context) -> bool {
    // Each scalar takes two addresses, a load and a store.
    const MOST: usize = limits::INSTRUCTIONS / 4;
    let is_too_large = |&(id, inst): &(InstId, &umber_ir::Inst)| {
        let ty = match inst.op {
            Op::Store => function.type_of(function.operands(id)[1], cx.types),
            Op::Load | Op::Construct => inst.ty,
            _ => return false,
        };
        cx.types.facts(ty).scalars as usize > MOST && !cx.types.contains(ty, Contains::UNSIZED)
    };
    let found = function.insts.iter().find(is_too_large);
    if let Some((_, inst)) = found {
        let message = format!("for DXIL, one copy can move {MOST} scalars at most");
        cx.diagnostics
            .coded(umber_base::Code::Limit, inst.span, message);
    }
    found.is_some()
}

impl Pass for Raise<'_> {
    fn grain(&self) -> Grain {
        Grain::Scalars
    }

    fn begin(&mut self, copy: &mut Copier) {
        self.queries.allocate(copy);
    }

    fn rewrite(&mut self, copy: &mut Copier, id: InstId) -> Option<Value> {
        let inst = copy.source[id];
        // After an error, values may be stand-ins that no rewrite expects.
        if copy.diagnostics.error_count() > 0 && !inst.op.is(Traits::TERMINATOR) {
            return Some(copy.undefined(inst.ty));
        }
        let taken = refuse(copy, id)
            .or_else(|| self.rays.rewrite(copy, id))
            .or_else(|| self.pipeline.rewrite(copy, id));
        if taken.is_some() {
            return taken;
        }
        if copy.types.contains(inst.ty, Contains::HANDLE) {
            return None;
        }
        if inst.op == Op::Select || copy.source.is_lanewise(id, copy.types) {
            return Some(self.lanewise(copy, id));
        }
        let groups = [
            Self::access,
            Self::composite,
            Self::geometry,
            Self::packing,
            Self::image,
            Self::wave,
            Self::query,
        ];
        groups.iter().find_map(|group| group(self, copy, id))
    }
}

/// Reports an instruction that DXIL has nothing for.
fn refuse(copy: &mut Copier, id: InstId) -> Option<Value> {
    let inst = copy.source[id];
    // An operand that is no constant was looked at where it was made.
    let constants = copy
        .source
        .operands(id)
        .iter()
        .filter_map(|it| it.as_const());
    let types = constants.map(|it| copy.types.type_of(it)).chain([inst.ty]);
    let contents: Contains = types.map(|ty| copy.types.facts(ty).contains).collect();
    let holds = |kind| contents.intersects(kind);
    let what = match (inst.op, inst.ty.scalar()) {
        (Op::Raw | Op::RawPure | Op::RawWave, _) => "this SPIR-V instruction",
        (Op::Print, _) => "printing",
        (Op::Clock, _) => "reading a clock",
        (Op::Dereference, _) => "a buffer reference",
        _ if holds(Contains::DEVICE_POINTER) => "a buffer reference",
        _ if holds(Contains::RAW) => "this SPIR-V type",
        (_, Some(Scalar::I8 | Scalar::U8)) => "an 8-bit integer",
        (_, Some(Scalar::BF16 | Scalar::E4M3 | Scalar::E5M2)) => "a small float",
        _ => return None,
    };
    Some(lacks(copy, what, inst.ty))
}

/// Reports that DXIL can't express something, and gives a stand-in for the result.
fn lacks(copy: &mut Copier, what: &str, result: TypeId) -> Value {
    let (span, message) = (copy.span, format!("DXIL can't express {what}"));
    copy.diagnostics.error(span, message);
    copy.undefined(result)
}

/// Which loads may move to their uses. A derivative reads its operand in the lanes that took another
/// way too, so where one follows a branch, inputs must stay loaded before that.
pub(crate) fn movable_loads(module: &Module) -> FixedPlace {
    let derives_after_branch = |function: &Function| {
        let ops = function.insts.values().map(|inst| inst.op);
        ops.skip_while(|op| !matches!(op, Op::If | Op::Switch))
            .any(|op| op == Op::NativeDerivative)
    };
    match module.functions.values().any(derives_after_branch) {
        true => fixed_row,
        false => fixed_place,
    }
}

fn fixed_row(
    function: &Function,
    interface: &Interface,
    types: &Types,
    id: InstId,
) -> Option<PlaceKey> {
    Native::of(&function[id]).filter(|it| it.op == DxOp::CBufferLoadLegacy)?;
    fixed_place(function, interface, types, id)
}

/// The constant buffer's row or the input that a call loads, if nothing in it varies.
fn fixed_place(function: &Function, _: &Interface, _: &Types, id: InstId) -> Option<PlaceKey> {
    let native = Native::of(&function[id])?;
    let mut key = Parts::from_slice(function.operands(id));
    match native.op {
        DxOp::CBufferLoadLegacy => {
            let (_, handle) = function.matches(key.swap_remove(0), Op::Native)?;
            key.extend_from_slice(handle);
        }
        DxOp::LoadInput => {}
        _ => return None,
    }
    let is_fixed = key.iter().all(|value| value.as_const().is_some());
    is_fixed.then(|| (native.immediate(), key))
}

type Parts = SmallVec<[Value; 4]>;

/// The lanes of a scalar or a vector.
fn lanes_of(b: &mut Builder, value: Value) -> Parts {
    let count = b.type_of(value).lanes().into();
    (0..count).map(|lane| b.extract(value, lane)).collect()
}

/// A scalar, or a composite, from what `part` gives for each position.
fn assemble<'a>(
    b: &mut Copier<'a>,
    ty: TypeId,
    mut part: impl FnMut(&mut Copier<'a>, u32) -> Value,
) -> Value {
    assemble_parts(b, ty, &mut part)
}

/// Not generic, since so many rewrites come here.
#[inline(never)]
fn assemble_parts<'a>(
    b: &mut Copier<'a>,
    ty: TypeId,
    part: &mut dyn FnMut(&mut Copier<'a>, u32) -> Value,
) -> Value {
    let Some(count) = b.types.part_count(ty) else {
        return part(b, 0);
    };
    let parts: Parts = (0..count).map(|index| part(b, index)).collect();
    b.construct(ty, &parts)
}

/// An operation of a scalar and a constant number.
fn with_number(b: &mut Builder, op: Op, value: Value, number: f64) -> Value {
    let constant = b.number_of(b.type_of(value), number);
    b.binary(op, value, constant)
}

/// An operation of a scalar and a constant with those bits.
fn with_bits(b: &mut Builder, op: Op, value: Value, bits: u64) -> Value {
    let constant = b.filled(b.type_of(value), bits);
    b.binary(op, value, constant)
}

/// A comparison of a scalar with a constant number.
fn test(b: &mut Builder, op: Op, value: Value, number: f64) -> Value {
    let constant = b.number_of(b.type_of(value), number);
    b.compare(op, value, constant)
}

/// The scalar of a type that is known to have one.
fn scalar_in(ty: TypeId) -> Scalar {
    ty.scalar().expect("a scalar or a vector")
}

/// The unsigned integer that is as wide.
fn unsigned(scalar: Scalar) -> TypeId {
    let found = Scalar::find(ScalarKinds::UNSIGNED, scalar.bits());
    TypeId::of(found.unwrap_or(Scalar::U32), 1)
}

/// The scalar of the same kind with 32 bits.
fn word(scalar: Scalar) -> TypeId {
    TypeId::of(Scalar::find(scalar.kind(), 32).unwrap_or(Scalar::U32), 1)
}
