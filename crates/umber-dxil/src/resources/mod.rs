//! Resources: which ones the final code uses, their registers, and the handles that name them.
//!
//! Until it is written, a handle is one `DxOp::Handle` of a global and an index, which [`Plan`]
//! makes at each use. Registers come last, from [`bind`], since dead code must claim none.

mod handles;
mod metadata;
mod registers;
mod shape;
mod survey;
mod write;

use rustc_hash::FxHashMap;
use umber_base::{Diagnostics, IdVec, Name, Reported, Span, sort_by_key};
use umber_ir::Module;
use umber_opt::Context;
use umber_rootsig::RootSignature;
use umber_types::{
    BufferKind, EntryPoint, Global, GlobalId, Layouts, Origin, Resource, Type, TypeId, Types,
};

pub(crate) use self::handles::{Plan, plan};
pub use self::shape::{Class, Kind, Shape, Traits};
pub(crate) use self::write::HandleWriter;
use crate::Options;

/// The spaces of the blocks that Vulkan gives no set. Each is `b0` there, in every stage.
const PUSH_CONSTANT_SPACE: u32 = 100;
const SHADER_RECORD_SPACE: u32 = 101;

const PIPELINE_ORDER: [Class; 4] = [Class::Cbv, Class::Sampler, Class::Srv, Class::Uav];

/// A resource, or an array of them, that the code uses.
#[derive(Clone, Debug)]
pub struct Binding {
    /// As the source declared it. A combined sampler has two bindings.
    pub global: GlobalId,
    pub name: Name,
    pub span: Span,
    pub shape: Shape,
    /// Its place among those of its class.
    pub id: u32,
    /// Only a library leaves these open.
    pub space: Option<u32>,
    pub register: Option<u32>,
    /// Through all dimensions; `None` for an array without a length.
    pub count: Option<u32>,
    pub is_array: bool,
}

impl Binding {
    /// As DXIL has it: all bits are set in what is open.
    pub fn space(&self) -> u32 {
        self.space.unwrap_or(u32::MAX)
    }

    pub fn first(&self) -> u32 {
        self.register.unwrap_or(u32::MAX)
    }

    pub fn last(&self) -> u32 {
        let last = |count: u32| self.first().wrapping_add(count - 1);
        self.count.map_or(u32::MAX, last)
    }

    /// Its registers, for a message.
    fn place(&self) -> String {
        let (letter, first, space) = (self.shape.class.letter(), self.first(), self.space());
        match self.count {
            Some(1) => format!("`{letter}{first}` of space {space}"),
            Some(_) => format!(
                "`{letter}{first}` to `{letter}{}` of space {space}",
                self.last()
            ),
            None => format!("`{letter}{first}` and on of space {space}"),
        }
    }
}

/// What the global of a `DxOp::Handle` has become.
#[derive(Clone, Copy)]
enum Home {
    /// A place in [`Bindings::list`].
    Registers(usize),
    Heap(Shape),
}

pub(crate) struct Bindings {
    /// Each class in the order of its ids.
    pub list: Vec<Binding>,
    homes: FxHashMap<GlobalId, Home>,
}

/// Finds what the final code uses, and gives that its registers.
pub(crate) fn bind(
    module: &Module,
    plan: &Plan,
    cx: &mut Context,
    options: &Options,
) -> Result<Bindings, Reported> {
    let globals = &module.interface.globals;
    let mut used = survey::run(module, plan, cx, options);
    sort_by_key(&mut used, |&(id, shape)| {
        rank(plan.declared(id), &globals[id], shape)
    });
    let mut bindings = Bindings {
        list: Vec::with_capacity(used.len()),
        homes: FxHashMap::default(),
    };
    let describe = |id: GlobalId, shape| {
        let global = &globals[id];
        let resource = global.role.resource().filter(|it| !is_heap(it))?;
        let (space, register) = asked_for(global, resource, cx.types);
        Some(Binding {
            global: plan.declared(id),
            name: name_of(global, cx.types),
            span: global.span,
            shape,
            id: 0,
            space,
            register,
            count: count_of(global.ty, cx.types),
            is_array: cx.types.innermost(global.ty) != global.ty,
        })
    };
    let mut counts = [0; 4];
    for (id, shape) in used {
        let Some(binding) = describe(id, shape) else {
            bindings.homes.insert(id, Home::Heap(shape));
            continue;
        };
        (bindings.homes).insert(id, Home::Registers(bindings.list.len()));
        let count = &mut counts[shape.class as usize];
        bindings.list.push(Binding {
            id: *count,
            ..binding
        });
        *count += 1;
    }
    let declared = globals.ids().filter(|_| options.reserves_unused_registers);
    let declared = declared.filter_map(|id| describe(id, plan.shapes[id]?));
    let reserved: Vec<_> = declared.filter(|it| it.register.is_some()).collect();
    let default_space = (options.auto_binding_space).or((!options.is_library).then_some(0));
    registers::assign(
        &mut bindings.list,
        &reserved,
        default_space,
        cx.names,
        cx.diagnostics,
    );
    cx.diagnostics.check()?;
    if !options.is_library {
        for entry in &module.interface.entry_points {
            bindings.check_root_signature(entry, cx.diagnostics);
        }
    }
    cx.diagnostics.check().map(|()| bindings)
}

/// DXC's order: the loose uniforms, resources as they are declared, those in structs and constant
/// buffers, and texture buffers. The members of one struct tie, and so go by their first uses.
fn rank(id: GlobalId, global: &Global, shape: Shape) -> (u8, GlobalId) {
    match global.role.resource().map(|resource| resource.origin) {
        Some(Origin::LooseUniforms) => (0, id),
        _ if shape.kind == Kind::TextureBuffer => (3, id),
        Some(Origin::Member { first }) => (2, first),
        _ => (1, id),
    }
}

/// A block without a name of its own goes by that of its type.
fn name_of(global: &Global, types: &Types) -> Name {
    match types[global.ty] {
        Type::Buffer(buffer) if global.name == Name::EMPTY => match types[buffer.block] {
            Type::Struct(id) => types[id].name,
            _ => global.name,
        },
        _ => global.name,
    }
}

fn is_heap(resource: &Resource) -> bool {
    matches!(resource.origin, Origin::Heap(_) | Origin::DeviceHeap)
}

/// The space and the register that the source gives.
fn asked_for(global: &Global, resource: &Resource, types: &Types) -> (Option<u32>, Option<u32>) {
    let (space, register) = match (types[global.ty], resource.register) {
        (Type::Buffer(it), _) if it.kind == BufferKind::PushConstant => {
            (Some(PUSH_CONSTANT_SPACE), Some(0))
        }
        (Type::Buffer(it), _) if it.kind == BufferKind::ShaderRecord => {
            (Some(SHADER_RECORD_SPACE), Some(0))
        }
        (_, Some(register)) => (register.space, register.slot.map(|(_, number)| number)),
        (_, None) => (resource.set, resource.binding),
    };
    // DXC gives these no space of its choice either.
    let is_part = matches!(
        resource.origin,
        Origin::LooseUniforms | Origin::Member { .. }
    );
    (
        space.or((is_part || register.is_some()).then_some(0)),
        register,
    )
}

/// The resources in a type, unless it is an array without a length.
fn count_of(ty: TypeId, types: &Types) -> Option<u32> {
    let facts = types.facts(ty);
    let is_open = facts.contains.contains(umber_types::Contains::UNSIZED);
    (!is_open).then_some(facts.leaves.max(1))
}

/// The shape of each global that is a resource.
fn shapes(globals: &IdVec<GlobalId, Global>, types: &Types) -> IdVec<GlobalId, Option<Shape>> {
    let mut layouts = Layouts::default();
    let shapes = globals
        .values()
        .map(|it| Shape::of(it, types, &mut layouts));
    Vec::from_iter(shapes).into()
}

impl Bindings {
    pub fn of_class(&self, class: Class) -> impl Iterator<Item = &Binding> {
        self.list.iter().filter(move |it| it.shape.class == class)
    }

    /// As `PSV0` and `RDAT` list them.
    pub fn in_pipeline_order(&self) -> impl Iterator<Item = &Binding> {
        PIPELINE_ORDER
            .into_iter()
            .flat_map(|class| self.of_class(class))
    }

    /// For each global of a `DxOp::Handle` that has registers, its place in that order.
    pub fn pipeline_places(&self) -> FxHashMap<GlobalId, u32> {
        let globals = self.homes.iter().filter_map(|(&global, &home)| match home {
            Home::Registers(place) => Some((&self.list[place], global)),
            Home::Heap(_) => None,
        });
        let mut globals = Vec::from_iter(globals);
        let position = |class| PIPELINE_ORDER.iter().position(|&it| it == class);
        sort_by_key(&mut globals, |(it, _)| (position(it.shape.class), it.id));
        globals
            .into_iter()
            .map(|(_, global)| global)
            .zip(0..)
            .collect()
    }

    pub fn psv_records(&self) -> Vec<[u32; 6]> {
        let record = |it: &Binding| {
            let (ty, kind) = (it.shape.pipeline_type(), it.shape.kind as u32);
            let has_atomics = it.shape.traits.contains(Traits::ATOMICS_64);
            [
                ty,
                it.space(),
                it.first(),
                it.last(),
                kind,
                has_atomics.into(),
            ]
        };
        self.in_pipeline_order().map(record).collect()
    }

    fn check_root_signature(&self, entry: &EntryPoint, diagnostics: &mut Diagnostics) {
        let Some(given) = &entry.modes.root_signature else {
            return;
        };
        let signature = match RootSignature::read(&given.bytes) {
            Ok(signature) => signature,
            Err(problem) => {
                diagnostics.error(given.span, problem);
                return;
            }
        };
        for it in &self.list {
            use umber_rootsig::Class::*;
            let range = umber_rootsig::Binding {
                class: [Srv, Uav, Cbv, Sampler][it.shape.class as usize],
                space: it.space(),
                lower: it.first(),
                upper: it.last(),
                needs_table: matches!(it.shape.pipeline_type(), 3 | 6 | 9),
            };
            if let Err(problem) = signature.covers(entry.stage, &range) {
                let error = umber_base::Diagnostic::error(it.span, problem);
                diagnostics.report(error.with_note(given.span, "the root signature is here"));
            }
        }
    }
}
