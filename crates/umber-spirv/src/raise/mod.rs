//! Rewrites what SPIR-V or Vulkan lacks into what it has, before the last optimizations, so that
//! they see the result. One copy of a function does all of them, and a function that needs none is
//! not copied.

mod buffers;
mod bytes;
mod images;
mod numbers;
mod waves;

use umber_ir::{Function, InstId, Module, Value};
use umber_opt::{Context, Copier};
use umber_types::{Layouts, Op, Stage, TypeId, Types};

use crate::features::Features;

/// Emits something else for an instruction of the source, and gives its result.
type Rewrite = fn(&mut Copier, &mut Layouts, InstId) -> Value;

/// An instruction that may need a rewrite.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    function: &'a Function,
    types: &'a Types,
    features: Features,
    id: InstId,
}

impl<'a> Candidate<'a> {
    fn op(self) -> Op {
        self.function[self.id].op
    }

    fn operands(self) -> &'a [Value] {
        self.function.operands(self.id)
    }

    /// The type of the first operand, or void.
    fn first(self) -> TypeId {
        let first = self.operands().first();
        first.map_or(TypeId::VOID, |&first| {
            self.function.type_of(first, self.types)
        })
    }
}

pub fn run(module: &mut Module, cx: &mut Context, features: Features) {
    let mut layouts = Layouts::default();
    for (id, function) in module.functions.ids().zip(module.functions.values_mut()) {
        let mut entries = module.interface.entry_points.iter();
        let lacks_helpers =
            entries.any(|entry| entry.function == id && entry.stage != Stage::Pixel);
        // A shader that asks about helpers can count on them.
        let has = |op| function.insts.values().any(|inst| inst.op == op);
        let kills = !features.demotes() && !has(Op::IsHelper);
        let choose = |function: &Function, types: &Types, id| -> Option<Rewrite> {
            let candidate = Candidate {
                function,
                types,
                features,
                id,
            };
            match candidate.op() {
                Op::IsHelper if lacks_helpers => Some(|copy, _, _| copy.filled(TypeId::BOOL, 0)),
                Op::Demote if kills => Some(|copy, _, _| copy.op(Op::Kill, TypeId::VOID, 0, &[])),
                _ => numbers::choose(candidate)
                    .or_else(|| buffers::choose(candidate))
                    .or_else(|| images::choose(candidate))
                    .or_else(|| waves::choose(candidate)),
            }
        };
        if function
            .insts
            .ids()
            .any(|id| choose(function, cx.types, id).is_some())
        {
            umber_opt::rewrite_function(function, &module.interface, cx, |copy, id| {
                Some(choose(copy.source, copy.types, id)?(copy, &mut layouts, id))
            });
        }
    }
}

/// An operation of `value` and a constant with those bits in each lane.
fn with_bits(copy: &mut Copier, op: Op, value: Value, bits: u64) -> Value {
    let ty = copy.type_of(value);
    let constant = copy.filled(ty, bits);
    copy.binary(op, value, constant)
}
