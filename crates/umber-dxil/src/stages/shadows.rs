//! What Vulkan keeps track of for a shader and Direct3D doesn't is spelt out here. This runs before
//! statics become SSA values, so those that it adds stay in memory only if an index varies.

use umber_base::{Name, Span};
use umber_ir::{Builder, Folding, Function, Module, Value};
use umber_opt::{Context, rewrite_function};
use umber_types::{
    Builtin, ConstId, Dimension, Global, GlobalId, Op, Rate, Role, Scalar, Stage, Type, TypeId,
    Types,
};

/// An output, and the static that stands for it until a vertex or a pixel is complete.
#[derive(Clone, Copy)]
struct Shadow {
    output: GlobalId,
    kept: GlobalId,
    stream: u32,
}

impl Shadow {
    fn write(self, code: &mut Builder) {
        let (kept, output) = (code.global(self.kept), code.global(self.output));
        let value = code.load(kept);
        code.store(output, value);
    }
}

fn has(function: &Function, op: Op) -> bool {
    function.insts.values().any(|inst| inst.op == op)
}

/// An output can't be read back, and a system value must be written whole. A language with
/// semantics writes its outputs once, and only reads the position again, for clip planes.
pub fn keep_outputs(module: &mut Module, index: usize, cx: &mut Context) {
    let interface = &mut module.interface;
    let entry = &mut interface.entry_points[index];
    let wrapper = &module.functions[entry.function];
    let loads = wrapper.insts.iter().filter(|(_, inst)| inst.op == Op::Load);
    let read: Vec<_> = loads
        .filter_map(|(id, _)| wrapper.global_of(wrapper.operands(id)[0]))
        .collect();
    let mut shadows = Vec::new();
    for id in &mut entry.signature {
        let global = &mut interface.globals[*id];
        let Role::Output(varying) = &global.role else {
            continue;
        };
        let is_written_once = varying.semantic != Name::EMPTY && !read.contains(id);
        let is_dropped = varying.builtin == Some(Builtin::PointSize);
        if varying.rate != Rate::Invocation || is_written_once || is_dropped {
            continue;
        }
        let (output, stream) = (global.clone(), varying.stream.into());
        let is_system_value = varying.builtin.is_some() && varying.semantic == Name::EMPTY;
        global.role = Role::Private(is_system_value.then(|| cx.types.zero(global.ty)));
        let output = interface.globals.push(output);
        let kept = std::mem::replace(id, output);
        shadows.push(Shadow {
            output,
            kept,
            stream,
        });
    }
    if shadows.is_empty() {
        return;
    }
    let (name, span, function) = (entry.name, entry.span, entry.function);
    if entry.stage == Stage::Geometry {
        return write_at_each_vertex(module, &shadows, cx);
    }
    let mut code = Builder::new(cx.types, &module.interface, Folding::EXACT);
    code.span = span;
    code.op(Op::Call, TypeId::VOID, function.0, &[]);
    shadows.iter().for_each(|shadow| shadow.write(&mut code));
    let whole = code.finish(name, span, Value::VOID);
    module.interface.entry_points[index].function = module.functions.push(whole);
}

fn write_at_each_vertex(module: &mut Module, shadows: &[Shadow], cx: &mut Context) {
    let functions = module.functions.values_mut();
    for function in functions.filter(|it| has(it, Op::EmitVertex)) {
        rewrite_function(function, &module.interface, cx, |copy, id| {
            let inst = copy.source[id];
            if inst.op == Op::EmitVertex {
                let own = shadows.iter().filter(|it| it.stream == inst.immediate);
                own.for_each(|shadow| shadow.write(copy));
            }
            None
        });
    }
}

/// Before model 6.6, a pixel knows only whether it began as a helper, and not whether it became one.
pub fn keep_demotion(module: &mut Module, cx: &mut Context) {
    let is_used = |op| module.functions.values().any(|function| has(function, op));
    if !(is_used(Op::IsHelper) && is_used(Op::Demote)) {
        return;
    }
    let (name, role) = (Name::EMPTY, Role::Private(Some(ConstId::FALSE)));
    let flag = Global::new(name, Span::NONE, TypeId::BOOL, role);
    let flag = module.interface.globals.push(flag);
    umber_opt::rewrite(module, cx, |copy, id| match copy.source[id].op {
        Op::Demote => {
            let flag = copy.global(flag);
            copy.store(flag, Value::TRUE);
            None
        }
        Op::IsHelper => {
            let (began, flag) = (copy.copy(id), copy.global(flag));
            let became = copy.load(flag);
            Some(copy.binary(Op::Or, began, became))
        }
        _ => None,
    });
}

/// A subpass input is an ordinary texture, which is read where the pixel is.
pub fn locate_subpass_reads(module: &mut Module, index: usize, cx: &mut Context) {
    let is_subpass = |types: &Types, ty| match types[types.innermost(ty)] {
        Type::Image(image) => image.dimension == Dimension::Subpass,
        _ => false,
    };
    let interface = &mut module.interface;
    if !(interface.globals.values()).any(|global| is_subpass(cx.types, global.ty)) {
        return;
    }
    let position = interface.system_value(Builtin::PixelPosition, TypeId::of(Scalar::F32, 4));
    let signature = &mut interface.entry_points[index].signature;
    if !signature.contains(&position) {
        signature.push(position);
    }
    umber_opt::rewrite(module, cx, |copy, id| {
        let inst = copy.source[id];
        let mut operands = (inst.op == Op::Fetch).then(|| copy.operands(id))?;
        if !is_subpass(copy.types, copy.type_of(operands[0])) {
            return None;
        }
        let position = copy.global(position);
        let position = copy.load(position);
        let pixel = [0, 1].map(|axis| {
            let coordinate = copy.extract(position, axis);
            copy.convert(TypeId::I32, coordinate)
        });
        operands[1] = copy.construct(TypeId::of(Scalar::I32, 2), &pixel);
        Some(copy.op(inst.op, inst.ty, inst.immediate, &operands))
    });
}
