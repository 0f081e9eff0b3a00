//! Reports, at the source, what the validator would refuse and what shows only in the final code.

use std::ops::Range;

use rustc_hash::FxHashSet;
use umber_base::{Reported, Span};
use umber_container::ShaderKind;
use umber_ir::{Function, InstId, Module, Value};
use umber_opt::Context;
use umber_types::{FunctionId, GlobalId, Op, Role, Scalar, Stage, Types};

use crate::Options;
use crate::flags::stages_of;
use crate::ops::{DxOp, Native, UNUSED};
use crate::stages::shader_kind;

/// The first model with any texel offset, and with sampling of integers.
pub(crate) const ADVANCED_TEXTURES: u8 = 7;
/// The first model with derivatives in workgroups, and with atomics of 64 bits.
const WORKGROUP_DERIVATIVES: u8 = 6;
const WIDE_ATOMICS: u8 = 6;

/// Whether an operation that is no gather can take this offset.
pub(crate) fn is_texel_offset(types: &Types, offset: Value, model: u8) -> bool {
    match offset.as_const().and_then(|it| types.as_bits(it)) {
        Some(bits) => (-8..8).contains(&(bits as i32)),
        None => model >= ADVANCED_TEXTURES,
    }
}

pub(crate) fn check(module: &Module, cx: &mut Context, options: &Options) -> Result<(), Reported> {
    for (id, function) in module.functions.iter() {
        let stage = crate::stage_of(&module.interface, id);
        let problem = |id| {
            Some((
                function[id].span,
                problem(function, id, cx.types, stage, options.model)?,
            ))
        };
        let found = function.insts.ids().find_map(problem);
        let found = found.or_else(|| lacks_quads(module, id, cx.types));
        if let Some((span, message)) = found.or_else(|| endless_loop(function)) {
            cx.diagnostics.error(span, message);
        }
        check_shared_bytes(module, function, stage, cx);
    }
    cx.diagnostics.check()
}

pub(crate) fn needs(what: &str, model: u8, has: u8) -> Option<String> {
    (has < model).then(|| format!("{what} needs shader model 6.{model}, not 6.{has}"))
}

/// Which of its operands are texel offsets that must be small constants.
fn offsets(op: DxOp) -> Range<usize> {
    use DxOp::*;
    match op {
        Sample | SampleBias | SampleLevel | SampleGrad => 6..9,
        SampleCmp | SampleCmpBias | SampleCmpLevel | SampleCmpLevelZero | SampleCmpGrad => 6..9,
        _ => 0..0,
    }
}

fn problem(
    function: &Function,
    id: InstId,
    types: &Types,
    stage: Option<Stage>,
    model: u8,
) -> Option<String> {
    let inst = &function[id];
    let native = Native::of(inst);
    let is_atomic = |it: Native| matches!(it.op, DxOp::AtomicBinOp | DxOp::AtomicCompareExchange);
    if (inst.op == Op::Atomic || native.is_some_and(is_atomic)) && inst.ty.scalar()?.bits() == 64 {
        return needs("an atomic of 64 bits", WIDE_ATOMICS, model);
    }
    let Native { op, overload } = native?;
    let offsets = &function.operands(id)[offsets(op)];
    if offsets
        .iter()
        .any(|&it| it != UNUSED && !is_texel_offset(types, it, model))
    {
        return Some(match offsets.iter().all(|it| it.as_const().is_some()) {
            true => "a texel offset must be from -8 to 7".into(),
            false => format!(
                "before shader model 6.{ADVANCED_TEXTURES} a texel offset must be a constant"
            ),
        });
    }
    let samples_integers = !offsets.is_empty() && overload.scalar().is_some_and(Scalar::is_integer);
    let derives = inst.op == Op::NativeDerivative;
    match stage {
        _ if samples_integers && model < ADVANCED_TEXTURES => {
            needs("sampling integers", ADVANCED_TEXTURES, model)
        }
        Some(stage) if derives && stage.has_workgroups() && model < WORKGROUP_DERIVATIVES => {
            needs("a derivative in a workgroup", WORKGROUP_DERIVATIVES, model)
        }
        Some(stage) if derives && !stage.has_workgroups() && stage != Stage::Pixel => {
            Some(format!(
                "a {} shader has no derivatives, which this takes",
                stage.name()
            ))
        }
        Some(stage) if stages_of(op) >> shader_kind(stage) as u32 & 1 == 0 => Some(format!(
            "this takes DXIL's `{op:?}`, which a {} shader lacks",
            stage.name()
        )),
        None if stages_of(op) >> ShaderKind::Library as u32 & 1 == 0 => {
            Some("only an entry point can do this, and an exported function reaches it".into())
        }
        _ => needs("this", op.row().model, model),
    }
}

/// Derivatives in a workgroup take runs of four threads along a line, or else squares of them.
fn lacks_quads(module: &Module, id: FunctionId, types: &Types) -> Option<(Span, String)> {
    let entry = (module.interface.entry_points.iter()).find(|entry| entry.function == id)?;
    let [x, y, z] = entry
        .threads?
        .map(|count| types.default_bits(count).unwrap_or(1));
    let has_quads = match (y, z) {
        (1, 1) => x.is_multiple_of(4),
        _ => x.is_multiple_of(2) && y.is_multiple_of(2),
    };
    let mut insts = module.functions[id].insts.values();
    let derivative = insts.find(|inst| !has_quads && inst.op == Op::NativeDerivative)?;
    let message = format!(
        "this takes derivatives, so the group must be a line of a multiple of 4 threads or be \
         even along x and y, but is {x} by {y} by {z}"
    );
    Some((derivative.span, message))
}

/// Each outermost loop must have a way out.
fn endless_loop(function: &Function) -> Option<(Span, String)> {
    let mut id = InstId(0);
    while let Some(inst) = function.insts.get(id) {
        if inst.op != Op::Loop {
            id = id.next();
            continue;
        }
        let leaves = |inner: InstId| match function[inner].op {
            Op::Exit => function.link(inner) <= id,
            op => matches!(op, Op::Kill | Op::Unreachable),
        };
        if !id.until(function.link(id)).any(leaves) {
            return Some((
                inst.span,
                "this loop never ends, which DXIL doesn't allow".into(),
            ));
        }
        id = function.link(id);
    }
    None
}

fn check_shared_bytes(
    module: &Module,
    function: &Function,
    stage: Option<Stage>,
    cx: &mut Context,
) {
    let most = if stage == Some(Stage::Mesh) {
        28 << 10
    } else {
        32 << 10
    };
    let (mut seen, mut bytes) = (FxHashSet::default(), 0);
    for inst in function.insts.values().filter(|inst| inst.op == Op::Global) {
        let global = &module.interface.globals[GlobalId(inst.immediate)];
        if !matches!(global.role, Role::Workgroup) || !seen.insert(inst.immediate) {
            continue;
        }
        let each = cx
            .types
            .scalar_of(global.ty)
            .map_or(4, Scalar::stored_bytes);
        bytes += u64::from(each) * u64::from(cx.types.facts(global.ty).scalars);
        let message = match stage {
            Some(stage) if !stage.has_workgroups() => {
                format!("a {} shader has no group-shared memory", stage.name())
            }
            _ if bytes > most => format!(
                "with this the group-shared memory takes {bytes} bytes, and the most is {most}"
            ),
            _ => continue,
        };
        cx.diagnostics.error(global.span, message);
        return;
    }
}
