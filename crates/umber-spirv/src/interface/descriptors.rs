//! Changes to which resources share a descriptor, and a warning for those that do by accident.

use rustc_hash::FxHashMap;
use umber_base::{Diagnostic, Reported, sort_by_key};
use umber_ir::{InstId, Module, Value, Values};
use umber_opt::{Context, Copier, rewrite};
use umber_types::{
    Contains, Dimension, Global, GlobalId, Interface, Op, Origin, Resource, Role, Type, TypeId,
    Types,
};

use super::bindings::Bindings;

/// The longest array that is given a variable for each element.
const MOST_ELEMENTS: u32 = 1 << 16;

/// Gives each element of an array of resources a global of its own. The array's name then stands
/// for a list of those, and an index that stays dynamic chooses among them as any merge does.
pub fn flatten_arrays(module: &mut Module, cx: &mut Context) {
    let mut first_elements = FxHashMap::default();
    for id in module.interface.globals.ids() {
        let whole = module.interface.globals[id].clone();
        let facts = cx.types.facts(whole.ty);
        if whole.role.resource().is_none()
            || !facts.contains.contains(Contains::ARRAY)
            || facts.contains.contains(Contains::UNSIZED)
        {
            continue;
        }
        if facts.leaves > MOST_ELEMENTS {
            cx.diagnostics
                .error(whole.span, "this array is too long to be flattened");
            continue;
        }
        let first = module.interface.globals.next_id();
        for index in 0..facts.leaves {
            module
                .interface
                .globals
                .push(element_of(&whole, id, index, cx));
        }
        first_elements.insert(id, first);
    }
    rewrite(module, cx, |copy, id| {
        let inst = Some(copy.source[id]).filter(|inst| inst.op == Op::Global)?;
        let mut next = *first_elements.get(&GlobalId(inst.immediate))?;
        Some(list_elements(copy, inst.ty, &mut next))
    });
}

fn element_of(whole: &Global, array: GlobalId, index: u32, cx: &mut Context) -> Global {
    let name = format!("{}[{index}]", &cx.names[whole.name]);
    let mut element = Global {
        name: cx.names.intern(&name),
        ty: cx.types.innermost(whole.ty),
        ..whole.clone()
    };
    if let Role::Resource(resource) = &mut element.role {
        resource.origin = Origin::Element { array, index };
        resource.input_attachment = resource
            .input_attachment
            .map(|first| first.saturating_add(index));
    }
    element
}

fn list_elements(copy: &mut Copier, ty: TypeId, next: &mut GlobalId) -> Value {
    let Some(count) = copy.types.part_count(ty) else {
        next.0 += 1;
        return copy.global(GlobalId(next.0 - 1));
    };
    let element = copy.types.part(ty, 0);
    let parts: Values = (0..count)
        .map(|_| list_elements(copy, element, next))
        .collect();
    copy.construct(ty, &parts)
}

/// Makes one sampled image of each texture and sampler that ask to share their binding.
pub fn combine_samplers(
    module: &mut Module,
    bindings: &Bindings,
    cx: &mut Context,
) -> Result<(), Reported> {
    let is_combined = |global: &Global| global.role.resource().is_some_and(|it| it.combined);
    let globals = &mut module.interface.globals;
    let (textures, samplers): (Vec<_>, Vec<_>) = (globals.ids())
        .filter(|&id| is_combined(&globals[id]))
        .partition(|&id| matches!(cx.types[cx.types.innermost(globals[id].ty)], Type::Image(_)));
    if textures.is_empty() && samplers.is_empty() {
        return Ok(());
    }
    let are_paired =
        |a: GlobalId, b: GlobalId| bindings.get(&(a, false)) == bindings.get(&(b, false));
    for (these, those, other) in [
        (&textures, &samplers, "sampler"),
        (&samplers, &textures, "texture"),
    ] {
        for &id in these
            .iter()
            .filter(|&&id| !those.iter().any(|&it| are_paired(id, it)))
        {
            let message = format!("no {other} with `vk::combinedImageSampler` has this binding");
            cx.diagnostics.error(globals[id].span, message);
        }
    }
    cx.diagnostics.check()?;
    for &id in &textures {
        globals[id].ty = sampled(globals[id].ty, cx.types);
    }
    rewrite(module, cx, |copy, id| {
        let (source, operands) = (copy.source, copy.source.operands(id));
        match source[id].op {
            Op::Global | Op::Extract | Op::ExtractDynamic => textures
                .contains(&source.global_of(id.into())?)
                .then(|| take_image(copy, id)),
            Op::Combine => {
                let sampler = source
                    .global_of(operands[1])
                    .filter(|it| samplers.contains(it))?;
                let texture = source.global_of(operands[0]);
                let image = copy.operand(id, 0);
                match copy.function().matches(image, Op::ImageOf) {
                    Some((_, &[both])) if texture.is_some_and(|it| are_paired(it, sampler)) => {
                        Some(both)
                    }
                    _ => {
                        let message = "a combined sampler can sample only its own texture";
                        copy.diagnostics.error(source[id].span, message);
                        None
                    }
                }
            }
            _ => None,
        }
    });
    cx.diagnostics.check()
}

/// Makes each texture a sampled image, and so leaves the samplers unused.
pub fn give_textures_samplers(module: &mut Module, cx: &mut Context) {
    let mut textures = Vec::new();
    for id in module.interface.globals.ids() {
        let global = &mut module.interface.globals[id];
        if let Type::Image(image) = cx.types[cx.types.innermost(global.ty)]
            && !image.storage
            && !matches!(image.dimension, Dimension::Buffer | Dimension::Subpass)
            && global.role.resource().is_some()
        {
            global.ty = sampled(global.ty, cx.types);
            textures.push(id);
        }
    }
    rewrite(module, cx, |copy, id| match copy.source[id].op {
        Op::Global | Op::Extract | Op::ExtractDynamic => textures
            .contains(&copy.source.global_of(id.into())?)
            .then(|| take_image(copy, id)),
        Op::Combine => {
            let image = copy.operand(id, 0);
            Some(copy.function().matches(image, Op::ImageOf)?.1[0])
        }
        _ => None,
    });
}

/// The type of an image, or of an array of them, once it has its sampler.
fn sampled(ty: TypeId, types: &mut Types) -> TypeId {
    let ty = match types[ty] {
        Type::Image(image) => Type::SampledImage(image),
        Type::RuntimeArray(element) => Type::RuntimeArray(sampled(element, types)),
        Type::Array { element, length } => Type::Array {
            element: sampled(element, types),
            length,
        },
        other => other,
    };
    types.intern(ty)
}

fn take_image(copy: &mut Copier, id: InstId) -> Value {
    let (inst, operands) = (copy.source[id], copy.operands(id));
    let ty = sampled(inst.ty, copy.types);
    let both = copy.op(inst.op, ty, inst.immediate, &operands);
    match copy.types.is_aggregate(ty) {
        true => both,
        false => copy.op(Op::ImageOf, inst.ty, 0, &[both]),
    }
}

/// Warns where an entry point uses two resources whose registers overlap. Vulkan lets descriptors
/// alias, so this is no error, and those with a binding of their own are taken to mean it.
pub fn warn_of_overlaps(interface: &Interface, used: &[GlobalId], cx: &mut Context) {
    let range = |&id: &GlobalId| {
        let global = &interface.globals[id];
        let is_plain = |it: &&Resource| it.binding.is_none() && it.origin == Origin::Declared;
        let register = global.role.resource().filter(is_plain)?.register?;
        let (class, start) = register.slot?;
        let end = start.saturating_add(cx.types.facts(global.ty).leaves);
        Some(((class, register.space.unwrap_or(0)), start, id, end))
    };
    let mut ranges: Vec<_> = used.iter().filter_map(range).collect();
    sort_by_key(&mut ranges, |&it| it);
    let Some((&(mut furthest), others)) = ranges.split_first() else {
        return;
    };
    for &next @ (file, start, id, end) in others {
        if file == furthest.0 && start < furthest.3 {
            let (global, other) = (&interface.globals[id], &interface.globals[furthest.2]);
            let (name, other_name) = (&cx.names[global.name], &cx.names[other.name]);
            let class = char::from(file.0);
            let message =
                format!("`{name}` and `{other_name}` both have register `{class}{start}`");
            let warning = Diagnostic::warning("umber-register", global.span, message);
            cx.diagnostics
                .report(warning.with_note(other.span, "the other is here"));
        }
        if file != furthest.0 || end > furthest.3 {
            furthest = next;
        }
    }
}
