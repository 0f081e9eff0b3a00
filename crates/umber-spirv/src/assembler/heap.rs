//! Vulkan's descriptor heaps: untyped memory that is seen as an array of whichever descriptor is wanted.

use spirv::{BuiltIn, Capability, Decoration, Op, StorageClass, Word};
use umber_types::{Global, GlobalId, Interface, Origin, RawOperands, Type, TypeId};

use super::{Assembler, Variable};
use crate::Version;

const CLASS: StorageClass = StorageClass::UniformConstant;

#[derive(Default)]
pub struct Heaps {
    /// Of resources, and of samplers.
    variables: [Option<Variable>; 2],
    /// Each type of descriptor with a stride that the source gave, and the array of it.
    arrays: Vec<((Word, Option<u32>), Word)>,
}

pub fn is_heap_view(global: &Global) -> bool {
    let resource = global.role.resource();
    resource.is_some_and(|resource| resource.origin == Origin::DeviceHeap)
}

impl Assembler<'_> {
    /// A pointer to one descriptor of a view, whose type is `descriptor`.
    pub fn heap_element(
        &mut self,
        interface: &Interface,
        view: GlobalId,
        descriptor: Word,
        index: Word,
    ) -> Word {
        let mut marks = interface.raw.decorations.iter();
        let stride = marks.find_map(|(of, mark)| match &mark.operands {
            RawOperands::Literals(words)
                if *of == view && mark.number == Decoration::ArrayStride as Word =>
            {
                words.first().copied()
            }
            _ => None,
        });
        if self.version() < Version::V1_4 {
            self.unsupported("a descriptor heap before SPIR-V 1.4");
        }
        self.require(Capability::DescriptorHeapEXT);
        self.add_capability(Capability::UntypedPointersKHR as Word);
        self.add_extension("SPV_KHR_untyped_pointers");
        let pointer = self.unique_type(Op::TypeUntypedPointerKHR as Word, &[CLASS as Word]);
        let is_sampler = matches!(
            self.types[self.types.innermost(interface.globals[view].ty)],
            Type::Sampler { .. }
        );
        let (array, heap) = (
            self.heap_array(descriptor, stride),
            self.heap(pointer, is_sampler),
        );
        self.emit(Op::UntypedAccessChainKHR, pointer, &[array, heap.id, index])
    }

    fn heap(&mut self, pointer: Word, is_sampler: bool) -> Variable {
        let which = usize::from(is_sampler);
        let variable = self.heaps.variables[which].unwrap_or_else(|| {
            let id = self.declare(Op::UntypedVariableKHR, pointer, &[CLASS as Word]);
            let builtin = [BuiltIn::ResourceHeapEXT, BuiltIn::SamplerHeapEXT][which];
            self.decorate(id, Decoration::BuiltIn, &[builtin as Word]);
            Variable { id, class: CLASS }
        });
        self.heaps.variables[which] = Some(variable);
        self.using(variable)
    }

    fn heap_array(&mut self, descriptor: Word, stride: Option<u32>) -> Word {
        let key = (descriptor, stride);
        if let Some(&(_, array)) = self.heaps.arrays.iter().find(|it| it.0 == key) {
            return array;
        }
        let word = self.ty(TypeId::U32);
        let stride = match stride {
            Some(bytes) => self.u32(bytes),
            None => self.declare(Op::ConstantSizeOfEXT, word, &[descriptor]),
        };
        let array = self.distinct_type(Op::TypeRuntimeArray, &[descriptor]);
        self.decorate_id(array, Decoration::ArrayStrideIdEXT, &[stride]);
        self.heaps.arrays.push((key, array));
        array
    }
}
