//! The `dx.resources` node, and the types of the symbols that its records name.

use smallvec::SmallVec;
use umber_base::Names;
use umber_bitcode::{MdId, Module, TypeId, Value};
use umber_types::{Interface, Scalar};

use super::{Binding, Bindings, Class, Kind, Shape, Traits};
use crate::ops::width;

/// The tags of a record's last operand.
const COMPONENT_TYPE: u32 = 0;
const STRIDE: u32 = 1;
const FEEDBACK_TYPE: u32 = 2;
const ATOMICS_64: u32 = 3;

impl Bindings {
    /// Sets `dx.resources`, and gives its node; without resources, null. `symbol` is given each
    /// binding's place in the list. Without `names`, records have none.
    pub fn write_metadata(
        &self,
        module: &mut Module,
        names: Option<&Names>,
        symbol: &mut dyn FnMut(&mut Module, usize) -> Value,
    ) -> MdId {
        if self.list.is_empty() {
            return MdId::NULL;
        }
        let mut lists: [Vec<MdId>; 4] = Default::default();
        for (place, it) in self.list.iter().enumerate() {
            let symbol = symbol(module, place);
            let name = names.map_or("", |names| &names[it.name]);
            lists[it.shape.class as usize].push(record(module, it, symbol, name));
        }
        let lists = lists.map(|list| node_if_any(module, &list));
        let node = module.md_node(&lists);
        module.set_named_metadata("dx.resources", &[node]);
        node
    }
}

fn node_if_any(module: &mut Module, operands: &[MdId]) -> MdId {
    match operands {
        [] => MdId::NULL,
        _ => module.md_node(operands),
    }
}

fn record(module: &mut Module, it: &Binding, symbol: Value, name: &str) -> MdId {
    let Shape { kind, traits, .. } = it.shape;
    let mut operands = SmallVec::<[MdId; 12]>::new();
    operands.extend([
        module.md(it.id),
        module.md_value(symbol),
        module.md_str(name),
    ]);
    let range = [it.space(), it.first(), it.count.unwrap_or(u32::MAX)];
    operands.extend(range.map(|number| module.md(number)));
    match it.shape.class {
        Class::Srv => operands.extend([kind as u32, it.shape.samples].map(|it| module.md(it))),
        Class::Uav => {
            operands.push(module.md(kind as u32));
            let asked = [
                Traits::COHERENT,
                Traits::COUNTER,
                Traits::RASTERIZER_ORDERED,
            ];
            operands.extend(asked.map(|one| module.md(traits.contains(one))));
        }
        Class::Cbv => operands.push(module.md(it.shape.bytes)),
        Class::Sampler => operands.push(module.md(u32::from(traits.contains(Traits::COMPARES)))),
    }
    let first = match kind {
        Kind::StructuredBuffer => Some([STRIDE, it.shape.bytes]),
        Kind::RawBuffer | Kind::ConstantBuffer | Kind::Sampler => None,
        // It has no texels, but each SRV must name a type for them.
        Kind::AccelerationStructure => Some([COMPONENT_TYPE, 4]),
        _ if kind.is_feedback() => Some([FEEDBACK_TYPE, it.shape.feedback_type()]),
        _ => Some([COMPONENT_TYPE, it.shape.component_type()]),
    };
    let atomics = traits
        .contains(Traits::ATOMICS_64)
        .then_some([ATOMICS_64, 1]);
    let tags = first.into_iter().chain(atomics).flatten();
    let tags: SmallVec<[MdId; 4]> = tags.map(|number| module.md(number)).collect();
    operands.push(node_if_any(module, &tags));
    module.md_node(&operands)
}

/// The type of one of a binding's resources. Only a texel's lanes are read from it; the members of
/// buffers are for reflection, which has a module of its own.
pub(super) fn element_type(
    module: &mut Module,
    it: &Binding,
    interface: &Interface,
    names: &Names,
) -> TypeId {
    let Shape { kind, lanes, .. } = it.shape;
    let field = match kind {
        _ if kind.is_typed() => match scalar_type(module, it.shape.scalar) {
            scalar if lanes == 1 => scalar,
            scalar => module.vector_type(scalar, lanes.into()),
        },
        Kind::StructuredBuffer | Kind::ConstantBuffer => match it.shape.bytes {
            bytes if bytes % 4 == 0 => module.array_type(TypeId::I32, (bytes / 4).into()),
            bytes => module.array_type(TypeId::I16, (bytes / 2).into()),
        },
        _ => TypeId::I32,
    };
    let resource = interface.globals[it.global].role.resource();
    let name = match (kind, resource.map_or("", |it| &names[it.type_name])) {
        (Kind::Sampler, _) if it.shape.traits.contains(Traits::COMPARES) => {
            "struct.SamplerComparisonState".into()
        }
        (Kind::Sampler, _) => "struct.SamplerState".into(),
        (Kind::ConstantBuffer | Kind::TextureBuffer, _) => names[it.name].to_owned(),
        (_, "") => format!("struct.{kind:?}"),
        (_, spelt) if spelt.ends_with('>') => format!("class.{spelt}"),
        (_, spelt) => format!("struct.{spelt}"),
    };
    module.named_struct(&name, &[field])
}

/// `element`, or the flat array of it that the binding is.
pub(super) fn range_type(module: &mut Module, it: &Binding, element: TypeId) -> TypeId {
    match it.is_array {
        true => module.array_type(element, it.count.unwrap_or(0).into()),
        false => element,
    }
}

fn scalar_type(module: &mut Module, scalar: Scalar) -> TypeId {
    match (scalar.is_float(), width(scalar)) {
        (true, 16) => TypeId::F16,
        (true, 32) => TypeId::F32,
        (true, _) => TypeId::F64,
        (false, 1) => TypeId::I32,
        (false, bits) => module.int_type(bits),
    }
}
