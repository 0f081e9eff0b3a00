//! Finds the resources that the final code uses and what it does with each, and refuses what
//! Direct3D can't bind.

use rustc_hash::FxHashMap;
use umber_base::{Diagnostic, Span, sort_by_key};
use umber_ir::{Function, InstId, Module, Value};
use umber_opt::Context;
use umber_types::{Global, GlobalId, Interface, Stage, TypeId};

use super::{Class, Kind, Plan, Shape, Traits, count_of, is_heap, name_of};
use crate::Options;
use crate::ops::{DxOp, Native};

const MOST_CONSTANT_BYTES: u32 = 65536;
const MOST_STRIDE: u32 = 2048;
const MOST_TEXEL_BITS: u32 = 128;
const COMPARED_LEVELS: u8 = 8;

/// A choice that all uses of a resource must agree on, and the first use that made it.
type Choice = Option<(bool, Span)>;

#[derive(Default)]
struct Uses {
    /// How many other resources were used before it.
    order: usize,
    counts_up: Choice,
    compares: Choice,
    has_64_bit_atomics: bool,
    /// Where a level of detail is asked of a sampler.
    gives_level: Option<Span>,
}

struct Survey<'a, 'cx> {
    interface: &'a Interface,
    cx: &'a mut Context<'cx>,
    uses: FxHashMap<GlobalId, Uses>,
}

/// The used resources in the order of their first uses, with the traits that follow from their uses.
pub(super) fn run(
    module: &Module,
    plan: &Plan,
    cx: &mut Context,
    options: &Options,
) -> Vec<(GlobalId, Shape)> {
    let interface = &module.interface;
    let mut survey = Survey {
        interface,
        cx,
        uses: FxHashMap::default(),
    };
    for function in module.functions.values() {
        for (id, inst) in function.insts.iter() {
            if let Some(native) = Native::of(inst) {
                survey.note(function, id, native);
            }
        }
    }
    let mut uses: Vec<_> = survey.uses.into_iter().collect();
    sort_by_key(&mut uses, |(_, uses)| uses.order);
    let mut used = Vec::with_capacity(uses.len());
    for (id, uses) in uses {
        let global = &interface.globals[id];
        let Some(mut shape) = plan.shapes[id] else {
            let message = format!(
                "DXIL has no descriptor for `{}`",
                &cx.names[name_of(global, cx.types)]
            );
            cx.diagnostics.error(global.span, message);
            continue;
        };
        // GLSL's two types of sampler stand in for each other, so the uses decide.
        if let Some((compares, _)) = uses.compares {
            shape.traits.set(Traits::COMPARES, compares);
        }
        if let Some(span) = uses.gives_level
            && shape.traits.contains(Traits::COMPARES)
            && options.model < COMPARED_LEVELS
        {
            let message = format!(
                "a comparison sampler's level of detail needs shader model 6.{COMPARED_LEVELS}"
            );
            cx.diagnostics.error(span, message);
        }
        shape.traits.set(Traits::COUNTER, uses.counts_up.is_some());
        (shape.traits).set(Traits::ATOMICS_64, uses.has_64_bit_atomics);
        if let Some(problem) = problem_with(global, shape, interface, options) {
            let message = format!("`{}` {problem}", &cx.names[name_of(global, cx.types)]);
            cx.diagnostics.error(global.span, message);
        }
        used.push((id, shape));
    }
    used
}

fn problem_with(
    global: &Global,
    shape: Shape,
    interface: &Interface,
    options: &Options,
) -> Option<String> {
    let Shape { kind, bytes, .. } = shape;
    let is_pixel = (interface.entry_points.iter()).all(|entry| entry.stage == Stage::Pixel);
    let is_view = global.role.resource().is_some_and(is_heap);
    let needed_model = match kind {
        _ if kind.is_multisampled() && shape.class == Class::Uav => 7,
        _ if is_view => 6,
        _ => 0,
    };
    Some(match kind {
        Kind::ConstantBuffer if bytes > MOST_CONSTANT_BYTES => {
            format!("has {bytes} bytes, but a constant buffer holds at most {MOST_CONSTANT_BYTES}")
        }
        Kind::StructuredBuffer if bytes > MOST_STRIDE => {
            format!("has elements of {bytes} bytes, but the most is {MOST_STRIDE}")
        }
        _ if shape.scalar.bits() * u32::from(shape.lanes) > MOST_TEXEL_BITS => {
            format!("has texels of more than {MOST_TEXEL_BITS} bits")
        }
        _ if shape.traits.contains(Traits::COHERENT | Traits::COUNTER) && !is_view => {
            "has a counter, so it can't be `globallycoherent`".into()
        }
        _ if shape.traits.contains(Traits::RASTERIZER_ORDERED)
            && !(is_pixel || options.is_library) =>
        {
            "is rasterizer-ordered, which is only for pixel shaders".into()
        }
        _ if options.model < needed_model => format!("needs shader model 6.{needed_model}"),
        _ => return None,
    })
}

impl Survey<'_, '_> {
    fn bits(&self, value: Value) -> Option<u64> {
        self.cx.types.as_bits(value.as_const()?)
    }

    fn global_of(&self, function: &Function, handle: Value) -> Option<GlobalId> {
        let id = handle.as_inst()?;
        Native::of(&function[id]).filter(|native| native.op == DxOp::Handle)?;
        Some(GlobalId(self.bits(function.operands(id)[0])? as u32))
    }

    fn note(&mut self, function: &Function, id: InstId, native: Native) -> Option<()> {
        use DxOp::*;
        let (operands, span) = (function.operands(id), function[id].span);
        match native.op {
            Handle => {
                let global = self.global_of(function, id.into())?;
                let order = self.uses.len();
                self.uses.entry(global).or_insert_with(|| Uses {
                    order,
                    ..Uses::default()
                });
                self.check_index(global, self.bits(operands[1])? as u32, span);
            }
            BufferUpdateCounter => {
                let global = self.global_of(function, operands[0])?;
                let counts_up = self.bits(operands[1])? as u8 == 1;
                let problem = "has its counter both incremented and decremented";
                self.choose(
                    global,
                    |uses| &mut uses.counts_up,
                    (counts_up, span),
                    problem,
                );
            }
            AtomicBinOp | AtomicCompareExchange if is_64_bits(native.overload) => {
                let global = self.global_of(function, operands[0])?;
                self.uses.entry(global).or_default().has_64_bit_atomics = true;
            }
            CalculateLod => {
                let global = self.global_of(function, operands[1])?;
                self.uses.entry(global).or_default().gives_level = Some(span);
            }
            op => {
                let compares = compares(op)?;
                let global = self.global_of(function, operands[1])?;
                let problem = "is used both with and without a comparison, which no sampler can be";
                self.choose(global, |uses| &mut uses.compares, (compares, span), problem);
            }
        }
        Some(())
    }

    fn choose(
        &mut self,
        global: GlobalId,
        field: fn(&mut Uses) -> &mut Choice,
        (choice, span): (bool, Span),
        problem: &str,
    ) {
        let known = field(self.uses.entry(global).or_default());
        let (first, place) = *known.get_or_insert((choice, span));
        let global = &self.interface.globals[global];
        // A view of a heap stands for many descriptors, which need not agree.
        if first != choice && !global.role.resource().is_some_and(is_heap) {
            let name = &self.cx.names[global.name];
            let error = Diagnostic::error(span, format!("`{name}` {problem}"));
            (self.cx.diagnostics).report(error.with_note(place, "the other use is here"));
        }
    }

    fn check_index(&mut self, id: GlobalId, index: u32, span: Span) {
        let global = &self.interface.globals[id];
        if let Some(count) = count_of(global.ty, self.cx.types).filter(|&count| index >= count) {
            let (name, index) = (&self.cx.names[global.name], index as i32);
            let message = format!("`{name}` has {count} resources, so none at index {index}");
            self.cx.diagnostics.error(span, message);
        }
    }
}

fn is_64_bits(ty: TypeId) -> bool {
    ty.scalar().is_some_and(|scalar| scalar.bits() == 64)
}

/// Whether the sampler that is its second operand must compare, or must not.
fn compares(op: DxOp) -> Option<bool> {
    use DxOp::*;
    match op {
        Sample | SampleBias | SampleLevel | SampleGrad | TextureGather | TextureGatherRaw => {
            Some(false)
        }
        SampleCmp | SampleCmpLevelZero | SampleCmpLevel | SampleCmpGrad | SampleCmpBias
        | TextureGatherCmp => Some(true),
        _ => None,
    }
}
