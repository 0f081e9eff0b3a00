//! Gives each declared resource a set and a binding, as DXC does, whether or not code reaches it.
//!
//! Bindings that the source gave, directly or through a register, are taken first and may overlap.
//! The others fill the gaps in the order of their declarations. Heaps come last.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use umber_base::{Diagnostics, Reported, Span};
use umber_types::{
    BufferKind, Dimension, Global, GlobalId, Heap, Interface, Origin, Resource, Stage, Type, Types,
};

use super::{Binding, InterfaceOptions};

/// A resource, or with `true` its counter.
pub type Descriptor = (GlobalId, bool);

pub type Bindings = FxHashMap<Descriptor, Binding>;

/// One declaration, or its counter, that needs bindings.
struct Request<'a> {
    /// Each part with its distance from the first. A struct of resources has several.
    parts: Vec<(GlobalId, u32)>,
    counter: bool,
    count: u32,
    class: Option<u8>,
    resource: &'a Resource,
    span: Span,
}

/// The bindings in use, as ranges: from a set and a start to the end.
#[derive(Default)]
struct Taken(BTreeMap<(u32, u32), u32>);

impl Taken {
    fn take(&mut self, first: Binding, count: u32) {
        let end = self.0.entry((first.set, first.binding)).or_default();
        *end = (*end).max(first.binding.saturating_add(count));
    }

    /// Takes the first `count` free bindings in a row at or after `from`.
    fn take_free(&mut self, set: u32, from: u32, count: u32) -> Binding {
        let (mut binding, mut run) = (from, None);
        for (&(_, start), &end) in self.0.range((set, 0)..=(set, u32::MAX)) {
            if start >= binding.saturating_add(count) {
                break;
            }
            if end >= binding {
                (binding, run) = (end, Some(start));
            }
        }
        // Growing the range that ends here keeps a long list of plain declarations linear.
        let start = run.unwrap_or(binding);
        self.0.insert((set, start), binding.saturating_add(count));
        Binding { set, binding }
    }
}

/// `counted` lists the structured buffers whose counters the code uses, by first use.
pub fn assign(
    interface: &Interface,
    counted: &[GlobalId],
    types: &Types,
    options: &InterfaceOptions,
    diagnostics: &mut Diagnostics,
) -> Result<Bindings, Reported> {
    let (heaps, declared): (Vec<_>, Vec<_>) = requests(interface, counted, types, options)
        .into_iter()
        .partition(|request| matches!(request.resource.origin, Origin::Heap(_)));
    let mut binder = Binder {
        options,
        taken: Taken::default(),
        bindings: Bindings::default(),
    };
    if options.registers.is_empty() {
        binder.bind_declared(&declared);
    } else {
        for request in declared.iter().chain(&heaps) {
            match binder.listed(request) {
                Ok(first) => binder.bind(request, first),
                Err(message) => _ = diagnostics.error(request.span, message),
            }
        }
    }
    binder.bind_heaps(&heaps);
    for (id, global) in interface.globals.iter() {
        if let Some(Origin::Element { array, index }) = global.role.resource().map(|it| it.origin)
            && let Some(mut at) = binder.bindings.get(&(array, false)).copied()
        {
            at.binding = at.binding.saturating_add(index);
            binder.bindings.insert((id, false), at);
        }
    }
    diagnostics.check()?;
    Ok(binder.bindings)
}

fn requests<'a>(
    interface: &'a Interface,
    counted: &[GlobalId],
    types: &Types,
    options: &InterfaceOptions,
) -> Vec<Request<'a>> {
    let is_part = |global: &Global| {
        let origin = global.role.resource().map(|resource| resource.origin);
        matches!(origin, Some(Origin::Member { .. }))
    };
    // Once there is a struct of resources, DXC spaces out the elements of each array as well.
    let spaces_arrays = options.flatten_arrays || interface.globals.values().any(is_part);
    let has_pixels = (interface.entry_points.iter()).any(|entry| entry.stage == Stage::Pixel);
    let request = |id: GlobalId, counter: bool| {
        let global = &interface.globals[id];
        let spaced = spaces_arrays && !counter;
        Some(Request {
            parts: vec![(id, 0)],
            counter,
            count: if spaced {
                types.facts(global.ty).leaves
            } else {
                1
            },
            class: register_class(types[types.innermost(global.ty)]).filter(|_| !counter),
            resource: global.role.resource()?,
            span: global.span,
        })
    };

    let mut requests: Vec<Request> = Vec::new();
    let mut counters = Vec::new();
    for (id, global) in interface.globals.iter() {
        let Some(next) = request(id, false) else {
            continue;
        };
        let handle = types[types.innermost(global.ty)];
        match handle {
            Type::Buffer(buffer) if !has_descriptor(buffer.kind) => continue,
            Type::Image(image) if image.dimension == Dimension::Subpass && !has_pixels => continue,
            Type::Buffer(buffer) if buffer.kind == BufferKind::Counted => {
                counters.extend(request(id, true));
            }
            _ => {}
        }
        match (next.resource.origin, requests.last_mut()) {
            (Origin::Element { .. }, _) => {}
            (Origin::Member { first }, Some(whole)) if first != id => {
                whole.parts.push((id, whole.count));
                whole.count = whole.count.saturating_add(next.count);
            }
            _ => requests.push(next),
        }
        if !is_part(global) {
            requests.append(&mut counters);
        }
    }
    requests.append(&mut counters);
    for &id in counted {
        let handle = types[types.innermost(interface.globals[id].ty)];
        if !matches!(handle, Type::Buffer(buffer) if buffer.kind == BufferKind::Counted) {
            requests.extend(request(id, true));
        }
    }
    requests
}

fn has_descriptor(kind: BufferKind) -> bool {
    !matches!(kind, BufferKind::PushConstant | BufferKind::ShaderRecord)
}

/// The class whose shift applies to a resource without a register.
fn register_class(handle: Type) -> Option<u8> {
    match handle {
        Type::Sampler { .. } => Some(b's'),
        Type::Image(image) if image.storage => Some(b'u'),
        Type::Image(image) if image.dimension != Dimension::Subpass => Some(b't'),
        Type::Buffer(buffer) if buffer.kind == BufferKind::Constant => Some(b'b'),
        Type::Buffer(buffer) => Some(if buffer.writable { b'u' } else { b't' }),
        _ => None,
    }
}

struct Binder<'a> {
    options: &'a InterfaceOptions,
    taken: Taken,
    bindings: Bindings,
}

impl Binder<'_> {
    fn bind(&mut self, request: &Request, first: Binding) {
        for &(id, distance) in &request.parts {
            let binding = first.binding.saturating_add(distance);
            let at = Binding { binding, ..first };
            self.bindings.insert((id, request.counter), at);
        }
    }

    fn bind_declared(&mut self, requests: &[Request]) {
        let options = self.options;
        let heaps = [
            options.resource_heap,
            options.sampler_heap,
            options.counter_heap,
        ];
        for heap in heaps.into_iter().flatten() {
            self.taken.take(heap, 1);
        }
        let mut open = Vec::new();
        for request in requests {
            match self.given(request) {
                Some(first) => {
                    self.taken.take(first, request.count);
                    self.bind(request, first);
                }
                None => open.push(request),
            }
        }
        for request in open {
            let is_loose = request.resource.origin == Origin::LooseUniforms;
            let first = match options.loose_uniforms.filter(|_| is_loose) {
                Some(Binding { set, binding }) => {
                    let binding = binding.wrapping_add(self.lowest(request, set));
                    Binding { set, binding }
                }
                None => {
                    let set = self.set_of(request.resource);
                    (self.taken).take_free(set, self.lowest(request, set), request.count)
                }
            };
            self.bind(request, first);
        }
    }

    fn set_of(&self, resource: &Resource) -> u32 {
        let set = match resource.binding {
            Some(_) => resource.set,
            None => resource.set.or(resource.register.and_then(|at| at.space)),
        };
        set.unwrap_or(self.options.default_space)
    }

    /// The binding that the source gave.
    fn given(&self, request: &Request) -> Option<Binding> {
        let (resource, set) = (request.resource, self.set_of(request.resource));
        let binding = match resource.binding {
            _ if request.counter => resource.counter_binding?,
            Some(binding) => binding,
            None => {
                let (class, number) = resource.register?.slot?;
                let mut moved = self.options.moved_registers.iter();
                if let Some(line) = moved.rfind(|it| (it.class, it.number) == (class, number)) {
                    return Some(line.to);
                }
                // A sampler that shares a texture's descriptor has to move with the texture.
                let class = if resource.combined { b't' } else { class };
                number.wrapping_add(self.shift(class, set))
            }
        };
        Some(Binding { set, binding })
    }

    fn shift(&self, class: u8, set: u32) -> u32 {
        let mut shifts = self.options.shifts.iter().rev();
        let found = shifts.find(|it| it.class == class && it.space.is_none_or(|at| at == set));
        found.map_or(0, |shift| shift.amount as u32)
    }

    fn lowest(&self, request: &Request, set: u32) -> u32 {
        let class = request.class.filter(|_| self.options.shift_unregistered);
        class.map_or(0, |class| self.shift(class, set))
    }

    /// The binding that `-fvk-bind-register` and its relatives give.
    fn listed(&self, request: &Request) -> Result<Binding, String> {
        let (options, resource) = (self.options, request.resource);
        let needs = |flag: &str| format!("with `-fvk-bind-register`, this needs {flag}");
        if let Origin::Heap(heap) = resource.origin {
            let (given, flag) = self.heap_option(heap, request.counter);
            return given.ok_or_else(|| needs(flag));
        }
        if request.counter {
            let given = self.given(request);
            return given.ok_or_else(|| needs("`[[vk::counter_binding]]` for its counter"));
        }
        if resource.origin == Origin::LooseUniforms {
            return (options.loose_uniforms).ok_or_else(|| needs("`-fvk-bind-globals`"));
        }
        let register = resource.register.and_then(|at| Some((at.slot?, at.space)));
        let ((class, number), space) = register.ok_or_else(|| needs("a `register`"))?;
        let space = space.unwrap_or(options.default_space);
        let mut lines = options.registers.iter().rev();
        let line = lines.find(|it| (it.class, it.number, it.space) == (class, number, space));
        line.map(|line| line.to).ok_or_else(|| {
            let class = char::from(class);
            format!("no `-fvk-bind-register` names `{class}{number}` in space {space}")
        })
    }

    fn heap_option(&self, heap: Heap, counter: bool) -> (Option<Binding>, &'static str) {
        match heap {
            _ if counter => (self.options.counter_heap, "`-fvk-bind-counter-heap`"),
            Heap::Resources => (self.options.resource_heap, "`-fvk-bind-resource-heap`"),
            Heap::Samplers => (self.options.sampler_heap, "`-fvk-bind-sampler-heap`"),
        }
    }

    fn bind_heaps(&mut self, views: &[Request]) {
        use Heap::{Resources, Samplers};
        for (heap, counter) in [(Resources, false), (Samplers, false), (Resources, true)] {
            let mut binding = self.heap_option(heap, counter).0;
            for view in views {
                if (view.resource.origin, view.counter) == (Origin::Heap(heap), counter) {
                    let at = *binding.get_or_insert_with(|| self.taken.take_free(0, 0, 1));
                    self.bind(view, at);
                }
            }
        }
    }
}
