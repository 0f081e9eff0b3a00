//! Handles. Each is a global, or an element of one, and is loaded in the block that uses it.

use spirv::{Capability, Decoration, Op as Spv, StorageClass, Word};
use umber_ir::{InstId, Value};
use umber_types::{Buffer, BufferKind, Dimension, Global, GlobalId, Op, OpFlags, Type, TypeId};

use super::Writer;
use crate::assembler::{Variable, is_heap_view};

#[derive(Clone, Copy)]
pub struct Descriptor {
    pub global: GlobalId,
    pub index: Option<Word>,
    pub non_uniform: bool,
}

impl<'w> Writer<'w, '_> {
    /// `None`, after an error, if the handle is not of one known global.
    pub(super) fn descriptor(&mut self, handle: Value) -> Option<Descriptor> {
        let inst = handle
            .as_inst()
            .map(|id| (&self.function[id], self.function.operands(id)));
        let (inst, whole, index) = match inst {
            Some((inst, _)) if inst.op == Op::Global => {
                let global = GlobalId(inst.immediate);
                return Some(Descriptor {
                    global,
                    index: None,
                    non_uniform: false,
                });
            }
            Some((inst, &[whole])) if inst.op == Op::Extract => {
                (inst, whole, self.asm.types.u32(inst.immediate).into())
            }
            Some((inst, &[whole, index])) if inst.op == Op::ExtractDynamic => (inst, whole, index),
            _ => {
                self.asm.unsupported("a resource that is chosen this way");
                return None;
            }
        };
        let mut descriptor = self.descriptor(whole)?;
        descriptor.index = Some(match descriptor.index {
            Some(outer) => self.flat_index(outer, self.type_of(whole), index),
            None if self.asm.types.is_aggregate(inst.ty) => self.as_u32(index),
            None => self.index(index),
        });
        if inst.flags.contains(OpFlags::NON_UNIFORM) {
            descriptor.non_uniform = true;
            self.asm.require(Capability::ShaderNonUniform);
            if let Some(capability) =
                non_uniform_indexing(self.asm.types[self.asm.types.innermost(inst.ty)])
            {
                self.asm.require(capability);
            }
        }
        if descriptor.non_uniform && index.as_const().is_none() {
            // Some drivers look only at the index, and others only at what it leads to.
            self.asm
                .decorate_once(descriptor.index?, Decoration::NonUniform, &[]);
        }
        Some(descriptor)
    }

    fn as_u32(&mut self, index: Value) -> Word {
        let index = self.operand(index);
        self.asm.convert(index, TypeId::U32)
    }

    /// The place of `row[index]` in all rows, if `row` is the `outer`th.
    fn flat_index(&mut self, outer: Word, row: TypeId, index: Value) -> Word {
        let length = self.asm.u32(self.asm.types.part_count(row).unwrap_or(1));
        let start = self.emit(Spv::IMul, TypeId::U32, &[outer, length]);
        let index = self.as_u32(index);
        self.emit(Spv::IAdd, TypeId::U32, &[start, index])
    }

    /// The global that an image or a sampled image is of.
    pub(super) fn image_global(&self, mut handle: Value) -> Option<&'w Global> {
        while let Some(id) = handle.as_inst()
            && matches!(self.function[id].op, Op::Combine | Op::ImageOf)
        {
            handle = self.function.operands(id)[0];
        }
        Some(&self.interface.globals[self.function.global_of(handle)?])
    }

    /// A pointer to a descriptor that is no buffer.
    pub(super) fn descriptor_pointer(&mut self, descriptor: Descriptor) -> Word {
        let global = &self.interface.globals[descriptor.global];
        if let (true, Some(index)) = (is_heap_view(global), descriptor.index) {
            let ty = self.asm.descriptor_type(global);
            return self
                .asm
                .heap_element(self.interface, descriptor.global, ty, index);
        }
        let variable = self
            .asm
            .global(self.interface, self.plan, descriptor.global);
        let Some(index) = descriptor.index else {
            return variable.id;
        };
        let pointee = self
            .asm
            .descriptor_type(&self.interface.globals[descriptor.global]);
        let ty = self
            .asm
            .pointer_type(StorageClass::UniformConstant, pointee);
        let pointer = self.asm.emit(Spv::AccessChain, ty, &[variable.id, index]);
        self.mark_non_uniform(pointer, descriptor.non_uniform)
    }

    /// The block of a buffer whose descriptor is in a heap.
    pub(super) fn heap_buffer(
        &mut self,
        global: GlobalId,
        buffer: Buffer,
        index: Word,
    ) -> Variable {
        let (class, block) = self.asm.buffer_type(buffer, self.asm.storage_of(global));
        let ty = self
            .asm
            .unique_type(Spv::TypeBufferEXT as Word, &[class as Word]);
        let element = self.asm.heap_element(self.interface, global, ty, index);
        let pointer = self.asm.pointer_type(class, block);
        Variable {
            id: self.asm.emit(Spv::BufferPointerEXT, pointer, &[element]),
            class,
        }
    }

    pub(super) fn mark_non_uniform(&mut self, id: Word, is_non_uniform: bool) -> Word {
        if is_non_uniform {
            self.asm.decorate(id, Decoration::NonUniform, &[]);
        }
        id
    }

    fn is_non_uniform(&self, handle: Value) -> bool {
        handle.as_inst().is_some_and(|id| {
            let (inst, operands) = (&self.function[id], self.function.operands(id));
            match inst.op {
                Op::Combine | Op::ImageOf => operands.iter().any(|&part| self.is_non_uniform(part)),
                Op::Extract | Op::ExtractDynamic => {
                    inst.flags.contains(OpFlags::NON_UNIFORM) || self.is_non_uniform(operands[0])
                }
                _ => false,
            }
        })
    }

    /// Loads what the descriptor holds.
    fn load_descriptor(&mut self, handle: Value) -> Word {
        let Some(descriptor) = self.descriptor(handle) else {
            return self.asm.id();
        };
        let pointer = self.descriptor_pointer(descriptor);
        let ty = self
            .asm
            .descriptor_type(&self.interface.globals[descriptor.global]);
        let loaded = self.asm.emit(Spv::Load, ty, &[pointer]);
        self.mark_non_uniform(loaded, descriptor.non_uniform)
    }

    pub(super) fn handle(&mut self, id: InstId) -> Word {
        let (inst, operands) = (&self.function[id], self.function.operands(id));
        let (Type::Image(image) | Type::SampledImage(image), Some(global)) =
            (self.asm.types[inst.ty], self.image_global(id.into()))
        else {
            return self.load_descriptor(id.into());
        };
        let (image_type, is_combined) = (
            self.asm.image_type(global, image),
            self.asm.is_combined(global),
        );
        let result = match (inst.op, self.asm.types[inst.ty]) {
            (Op::Combine | Op::ImageOf, _) if image.dimension == Dimension::Buffer => {
                return self.value(operands[0]);
            }
            (Op::Combine, _) if is_combined && self.is_own_sampler(global, operands) => {
                return self.load_descriptor(operands[0]);
            }
            (Op::Combine, _) => {
                let (ty, parts) = (
                    self.asm.sampled_image_type(image_type),
                    self.values(operands),
                );
                self.asm.emit(Spv::SampledImage, ty, &parts)
            }
            (Op::ImageOf, _) => {
                let sampled = self.value(operands[0]);
                self.asm.emit(Spv::Image, image_type, &[sampled])
            }
            (_, Type::Image(_)) if is_combined => {
                let sampled = self.load_descriptor(id.into());
                self.asm.emit(Spv::Image, image_type, &[sampled])
            }
            _ => return self.load_descriptor(id.into()),
        };
        self.mark_non_uniform(result, self.is_non_uniform(id.into()))
    }

    /// Whether the operands of a `Combine` are the two halves of one descriptor.
    fn is_own_sampler(&self, image: &Global, operands: &[Value]) -> bool {
        let is_plain = self.function.matches(operands[0], Op::ImageOf).is_none();
        let sampler = self.function.global_of(operands[1]);
        let place = |global: &Global| {
            let resource = global
                .role
                .resource()
                .filter(|resource| resource.combined)?;
            let register = resource.register.filter(|_| resource.binding.is_none());
            let register = register.map(|it| (it.slot.map(|(_, number)| number), it.space));
            Some((resource.set, resource.binding, register))
        };
        is_plain
            && sampler
                .is_some_and(|sampler| place(&self.interface.globals[sampler]) == place(image))
    }
}

/// What a device needs to index such descriptors by a number that differs within a wave.
fn non_uniform_indexing(handle: Type) -> Option<Capability> {
    use Capability::*;
    Some(match handle {
        Type::Buffer(buffer) if buffer.kind == BufferKind::Constant => {
            UniformBufferArrayNonUniformIndexing
        }
        Type::Buffer(_) => StorageBufferArrayNonUniformIndexing,
        Type::Image(image) | Type::SampledImage(image) => match (image.dimension, image.storage) {
            (Dimension::Subpass, _) => InputAttachmentArrayNonUniformIndexing,
            (Dimension::Buffer, true) => StorageTexelBufferArrayNonUniformIndexing,
            (Dimension::Buffer, false) => UniformTexelBufferArrayNonUniformIndexing,
            (_, true) => StorageImageArrayNonUniformIndexing,
            (_, false) => SampledImageArrayNonUniformIndexing,
        },
        Type::Sampler { .. } => SampledImageArrayNonUniformIndexing,
        _ => return None,
    })
}
