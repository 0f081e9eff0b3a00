//! How DXC's linker calls a function. Numbers, vectors and matrices that only go in are values. All
//! else is behind a pointer, and so is a result that is an array or a struct, which comes first.

use umber_base::Name;
use umber_ir::{Builder, Folding, Function, InstId, Module, Value, Values};
use umber_opt::{Context, Copier, rewrite};
use umber_types::{
    FunctionId, Global, GlobalId, Interface, Op, Passing, PayloadKind, Prototype, Role, TypeId,
    Types,
};

/// A parameter, as the linker sees it.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub ty: TypeId,
    pub passing: Passing,
    pub is_pointer: bool,
}

pub(super) fn returns_in_memory(prototype: &Prototype, types: &Types) -> bool {
    types.is_aggregate(prototype.result)
}

pub(super) fn slots(prototype: &Prototype, types: &Types) -> Vec<Slot> {
    let result = returns_in_memory(prototype, types).then_some((prototype.result, Passing::Out));
    let all = result.iter().chain(&prototype.parameters);
    let slot = |&(ty, passing): &(TypeId, Passing)| Slot {
        ty,
        passing,
        is_pointer: passing != Passing::In || types.is_aggregate(ty),
    };
    all.map(slot).collect()
}

fn goes_out(slot: &Slot) -> bool {
    matches!(slot.passing, Passing::Out | Passing::InOut)
}

/// Puts each export in a function that takes what the linker gives, and calls imports likewise.
pub(super) fn apply(module: &mut Module, cx: &mut Context) {
    if !module.interface.imports.is_empty() {
        call_imports(module, cx);
    }
    for index in 0..module.interface.exports.len() {
        let (interface, inner) = (&module.interface, module.interface.exports[index]);
        let callee = (inner, module.functions[inner].result);
        let outer = wrap(callee, &interface.prototypes[index], interface, cx.types);
        module.interface.exports[index] = module.functions.push(outer);
    }
}

/// `gives` is what `inner` returns: its own result and then those of its parameters.
fn wrap(
    (inner, gives): (FunctionId, TypeId),
    prototype: &Prototype,
    interface: &Interface,
    types: &mut Types,
) -> Function {
    let (slots, in_memory) = (slots(prototype, types), returns_in_memory(prototype, types));
    let mut b = Builder::new(types, interface, Folding::EXACT);
    b.span = prototype.span;
    let mut given = Vec::new();
    for slot in slots {
        let ty = if slot.is_pointer {
            b.types.pointer(slot.ty)
        } else {
            slot.ty
        };
        given.push((slot, b.parameter(ty)));
    }
    let argument = |&(slot, value): &(Slot, Value)| match slot.passing {
        Passing::Out => b.undefined(slot.ty),
        Passing::In | Passing::InOut if slot.is_pointer => b.load(value),
        _ => value,
    };
    let arguments: Values = given[usize::from(in_memory)..]
        .iter()
        .map(argument)
        .collect();
    let results = b.op(Op::Call, gives, inner.0, &arguments);

    let returns = prototype.result != TypeId::VOID && !in_memory;
    given.retain(|(slot, _)| goes_out(slot));
    let is_tuple = given.len() + usize::from(returns) > 1;
    let part = |b: &mut Builder, index| {
        if is_tuple {
            b.extract(results, index)
        } else {
            results
        }
    };
    for (index, &(_, pointer)) in (u32::from(returns)..).zip(&given) {
        let value = part(&mut b, index);
        b.store(pointer, value);
    }
    let result = if returns {
        part(&mut b, 0)
    } else {
        Value::VOID
    };
    b.finish(prototype.name, prototype.span, result)
}

/// What an import is given a pointer to is a payload: memory that keeps its layout, and that a call
/// may change.
fn call_imports(module: &mut Module, cx: &mut Context) {
    let interface = &mut module.interface;
    let mut places = Vec::new();
    for it in &interface.imports {
        let role = Role::Payload(PayloadKind::Callable);
        let mut place =
            |ty| (interface.globals).push(Global::new(Name::EMPTY, it.span, ty, role.clone()));
        let slots = slots(it, cx.types).into_iter();
        places.push(Vec::from_iter(
            slots.map(|slot| (slot, slot.is_pointer.then(|| place(slot.ty)))),
        ));
    }
    rewrite(module, cx, |copy, id| {
        let inst = Some(copy.source[id]).filter(|inst| inst.op == Op::CallLinked)?;
        Some(call(copy, id, &places[inst.immediate as usize]))
    });
}

fn call(copy: &mut Copier, id: InstId, slots: &[(Slot, Option<GlobalId>)]) -> Value {
    let inst = copy.source[id];
    let prototype = &copy.interface.imports[inst.immediate as usize];
    let mut given = copy.operands(id);
    let mut returned = prototype.result;
    if returns_in_memory(prototype, copy.types) {
        given.insert(0, Value::VOID);
        returned = TypeId::VOID;
    }
    let mut arguments = given.clone();
    for (argument, &(slot, place)) in arguments.iter_mut().zip(slots) {
        let Some(place) = place else { continue };
        let value = std::mem::replace(argument, copy.global(place));
        match slot.passing {
            Passing::Out => {}
            Passing::Place => {
                let value = copy.load(value);
                copy.store(*argument, value);
            }
            Passing::In | Passing::InOut => copy.store(*argument, value),
        }
    }
    let result = copy.op(Op::CallLinked, returned, inst.immediate, &arguments);
    let mut results = Values::from_iter((returned != TypeId::VOID).then_some(result));
    for ((&pointer, &own), (slot, _)) in arguments.iter().zip(&given).zip(slots) {
        if slot.passing == Passing::Place {
            let value = copy.load(pointer);
            copy.store(own, value);
        } else if goes_out(slot) {
            results.push(copy.load(pointer));
        }
    }
    match results[..] {
        [] => Value::VOID,
        [only] => only,
        _ => copy.construct(inst.ty, &results),
    }
}
