//! Operations on images.

use spirv::{Capability, ImageFormat, ImageOperands as Mask, Op as Spv, StorageClass, Word};
use umber_ir::{InstId, Value};
use umber_types::{Dimension, GlobalFlags, Image, ImageOperands, Op, Scalar, Type, TypeId};

use super::Writer;
use super::memory::is_coherent;
use crate::Language;
use crate::assembler::{Operand, Uses, Words, texel_scalar};

/// The instruction for an access, and the one that also gives a status.
fn access_instructions(op: Op, compares: bool, image: Image) -> [Spv; 2] {
    match (op, compares) {
        (Op::Sample, false) => [
            Spv::ImageSampleImplicitLod,
            Spv::ImageSparseSampleImplicitLod,
        ],
        (Op::Sample, true) => [
            Spv::ImageSampleDrefImplicitLod,
            Spv::ImageSparseSampleDrefImplicitLod,
        ],
        (Op::SampleExplicit, false) => [
            Spv::ImageSampleExplicitLod,
            Spv::ImageSparseSampleExplicitLod,
        ],
        (Op::SampleExplicit, true) => [
            Spv::ImageSampleDrefExplicitLod,
            Spv::ImageSparseSampleDrefExplicitLod,
        ],
        (Op::Gather, false) => [Spv::ImageGather, Spv::ImageSparseGather],
        (Op::Gather, true) => [Spv::ImageDrefGather, Spv::ImageSparseDrefGather],
        (Op::Fetch, _) if image.dimension != Dimension::Subpass => {
            [Spv::ImageFetch, Spv::ImageSparseFetch]
        }
        _ => [Spv::ImageRead, Spv::ImageSparseRead],
    }
}

impl Writer<'_, '_> {
    pub(super) fn image_operation(&mut self, id: InstId) -> Option<Word> {
        let (inst, operands) = (&self.function[id], self.function.operands(id));
        let (op, capability) = match inst.op {
            Op::Sample | Op::SampleExplicit | Op::Gather | Op::Fetch | Op::ImageRead => {
                return Some(self.read_image(id));
            }
            Op::ImageWrite => return Some(self.write_image(id)),
            Op::ImageSize if operands.len() > 1 => (Spv::ImageQuerySizeLod, Capability::ImageQuery),
            Op::ImageSize => (Spv::ImageQuerySize, Capability::ImageQuery),
            Op::ImageLevels => (Spv::ImageQueryLevels, Capability::ImageQuery),
            Op::ImageSamples => (Spv::ImageQuerySamples, Capability::ImageQuery),
            Op::ImageLod => {
                self.asm.uses |= Uses::DERIVATIVES;
                (Spv::ImageQueryLod, Capability::ImageQuery)
            }
            Op::IsResident => (Spv::ImageSparseTexelsResident, Capability::SparseResidency),
            _ => return None,
        };
        self.asm.require(capability);
        let operands = self.values(operands);
        Some(self.emit(op, inst.ty, &operands))
    }

    fn image_of(&self, handle: Value) -> Image {
        match self.asm.types[self.type_of(handle)] {
            Type::Image(image) | Type::SampledImage(image) => image,
            _ => unreachable!("the verifier wants an image here"),
        }
    }

    fn format_of(&self, handle: Value) -> ImageFormat {
        let global = self.image_global(handle);
        global.map_or(ImageFormat::Unknown, |global| {
            self.asm.image_format(global, self.image_of(handle))
        })
    }

    /// A coordinate, a level or the like, which Vulkan takes at 32 bits.
    fn wide(&mut self, value: Value) -> Word {
        let value = self.operand(value);
        let scalar = match value.ty.scalar().map_or(Scalar::U32, texel_scalar) {
            Scalar::I64 | Scalar::U64 => Scalar::I32,
            scalar => scalar,
        };
        self.asm.convert(value, value.ty.with_scalar(scalar))
    }

    fn read_image(&mut self, id: InstId) -> Word {
        let (inst, operands) = (&self.function[id], self.function.operands(id));
        let (given, image) = (
            ImageOperands::from_bits_retain(inst.immediate),
            self.image_of(operands[0]),
        );
        let has_status = given.contains(ImageOperands::STATUS);
        let op = access_instructions(inst.op, given.contains(ImageOperands::COMPARE), image)
            [usize::from(has_status)];
        if inst.op == Op::Sample {
            self.asm.uses |= Uses::DERIVATIVES;
        }
        if image.storage && self.format_of(operands[0]) == ImageFormat::Unknown {
            self.asm.require(Capability::StorageImageReadWithoutFormat);
        }
        let mut words = Words::from_slice(&[self.value(operands[0]), self.wide(operands[1])]);
        self.image_operands(id, &operands[2..], &mut words);

        let texel = if has_status {
            self.asm.types.part(inst.ty, 1)
        } else {
            inst.ty
        };
        let ty = texel.with_scalar(texel_scalar(image.scalar));
        if !has_status {
            let id = self.emit(op, ty, &words);
            return self.asm.convert(Operand { id, ty }, texel);
        }
        self.asm.require(Capability::SparseResidency);
        let pair = self.asm.types.tuple(&[TypeId::U32, ty]);
        let both = self.emit(op, pair, &words);
        if pair == inst.ty {
            return both;
        }
        let status = self.emit(Spv::CompositeExtract, TypeId::U32, &[both, 0]);
        let id = self.emit(Spv::CompositeExtract, ty, &[both, 1]);
        let texel = self.asm.convert(Operand { id, ty }, texel);
        self.emit(Spv::CompositeConstruct, inst.ty, &[status, texel])
    }

    fn write_image(&mut self, id: InstId) -> Word {
        let operands = self.function.operands(id);
        let (format, texel) = (self.format_of(operands[0]), self.operand(operands[2]));
        let ty = texel
            .ty
            .with_scalar(texel_scalar(self.image_of(operands[0]).scalar));
        let mut texel = self.asm.convert(texel, ty);
        if format == ImageFormat::Unknown {
            self.asm.require(Capability::StorageImageWriteWithoutFormat);
        } else if ty.lanes() < channels(format) {
            // A texel must fill its format.
            let mut parts = Words::from_slice(&[texel]);
            parts.resize(
                usize::from(1 + channels(format) - ty.lanes()),
                self.asm.number(ty.with_lanes(1), 0.0),
            );
            texel = self.emit(
                Spv::CompositeConstruct,
                ty.with_lanes(channels(format)),
                &parts,
            );
        }
        let mut words =
            Words::from_slice(&[self.value(operands[0]), self.wide(operands[1]), texel]);
        self.image_operands(id, &operands[3..], &mut words);
        self.perform(Spv::ImageWrite, &words)
    }

    /// Appends the optional operands, which are in the same order in both forms.
    fn image_operands(&mut self, id: InstId, mut rest: &[Value], words: &mut Words) {
        let inst = &self.function[id];
        let (mut mask, mut optional) = (Mask::NONE, Words::new());
        for kind in ImageOperands::from_bits_retain(inst.immediate) - ImageOperands::STATUS {
            let count = match kind {
                ImageOperands::GRADIENTS => 2,
                ImageOperands::OFFSETS => 4,
                _ => 1,
            };
            let values = rest.split_off(..count).unwrap_or_default();
            mask |= match kind {
                ImageOperands::COMPARE | ImageOperands::COMPONENT => {
                    words.push(self.wide(values[0]));
                    continue;
                }
                ImageOperands::OFFSETS => {
                    optional.push(self.four_offsets(values));
                    mask |= Mask::CONST_OFFSETS;
                    continue;
                }
                // An undefined value is no constant, and may as well be zero.
                ImageOperands::OFFSET if self.is_undefined(values[0]) => continue,
                ImageOperands::BIAS => Mask::BIAS,
                ImageOperands::LOD => Mask::LOD,
                ImageOperands::GRADIENTS => Mask::GRAD,
                ImageOperands::OFFSET => self.offset_kind(inst.op, values[0]),
                ImageOperands::SAMPLE => Mask::SAMPLE,
                _ => {
                    self.asm.require(Capability::MinLod);
                    Mask::MIN_LOD
                }
            };
            optional.extend(values.iter().map(|&value| self.wide(value)));
        }
        if matches!(inst.op, Op::ImageRead | Op::ImageWrite) && self.asm.has_vulkan_memory_model() {
            mask |= self.texel_sharing(id, &mut optional);
        }
        if !mask.is_empty() {
            words.push(mask.bits());
            words.extend(optional);
        }
    }

    fn is_undefined(&self, value: Value) -> bool {
        (value.as_const()).is_some_and(|constant| self.asm.types.is_undefined(constant))
    }

    fn offset_kind(&mut self, op: Op, offset: Value) -> Mask {
        if offset.as_const().is_some() {
            return Mask::CONST_OFFSET;
        }
        let may_vary = matches!(
            self.asm.options.language,
            Language::Hlsl {
                shader_model: 670..
            }
        );
        if op != Op::Gather && !may_vary {
            let message = "the texel offset of a sample must be a constant";
            self.asm.diagnostics.error(self.asm.span, message);
        }
        self.asm.require(Capability::ImageGatherExtended);
        Mask::OFFSET
    }

    /// Offsets that aren't constant have become four gathers.
    fn four_offsets(&mut self, offsets: &[Value]) -> Word {
        self.asm.require(Capability::ImageGatherExtended);
        let parts: Vec<_> = offsets
            .iter()
            .filter_map(|offset| offset.as_const())
            .collect();
        let ty = self.asm.types.array(self.type_of(offsets[0]), 4);
        let all = self.asm.types.composite(ty, &parts);
        self.asm.constant(all)
    }

    /// What an access says in Vulkan's memory model about other threads.
    fn texel_sharing(&mut self, id: InstId, optional: &mut Words) -> Mask {
        let global = self.image_global(self.function.operands(id)[0]);
        let flags = global.map_or(GlobalFlags::empty(), |global| global.flags);
        let mut mask = Mask::NON_PRIVATE_TEXEL;
        mask.set(Mask::VOLATILE_TEXEL, flags.contains(GlobalFlags::VOLATILE));
        if is_coherent(flags) {
            optional.push(self.scope(true));
            mask |= match self.function[id].op {
                Op::ImageRead => Mask::MAKE_TEXEL_VISIBLE,
                _ => Mask::MAKE_TEXEL_AVAILABLE,
            };
        }
        mask
    }

    pub(super) fn texel_pointer(&mut self, operands: &[Value], ty: TypeId) -> Word {
        let Some(descriptor) = self.descriptor(operands[0]) else {
            return self.asm.id();
        };
        use ImageFormat::*;
        if !matches!(
            self.format_of(operands[0]),
            R32f | R32i | R32ui | R64i | R64ui
        ) {
            let message =
                "an atomic operation needs an image whose format has one channel of 32 or 64 bits";
            self.asm.diagnostics.error(self.asm.span, message);
        }
        let sample = match operands.get(2) {
            Some(&sample) => self.wide(sample),
            None => self.asm.u32(0),
        };
        let words = [
            self.descriptor_pointer(descriptor),
            self.wide(operands[1]),
            sample,
        ];
        let global = &self.interface.globals[descriptor.global];
        if crate::assembler::is_heap_view(global) {
            let (image, class) = (
                self.asm.descriptor_type(global),
                StorageClass::Image as Word,
            );
            let ty = (self.asm).unique_type(Spv::TypeUntypedPointerKHR as Word, &[class]);
            let words = [&[image][..], &words].concat();
            return self.asm.emit(Spv::UntypedImageTexelPointerEXT, ty, &words);
        }
        let pointee = self.asm.ty(ty);
        let ty = self.asm.pointer_type(StorageClass::Image, pointee);
        let pointer = self.asm.emit(Spv::ImageTexelPointer, ty, &words);
        self.mark_non_uniform(pointer, descriptor.non_uniform)
    }
}

fn channels(format: ImageFormat) -> u8 {
    use ImageFormat::*;
    match format {
        R32f | R16f | R16 | R8 | R16Snorm | R8Snorm | R32i | R16i | R8i | R32ui | R16ui | R8ui
        | R64ui | R64i => 1,
        Rg32f | Rg16f | Rg16 | Rg8 | Rg16Snorm | Rg8Snorm | Rg32i | Rg16i | Rg8i | Rg32ui
        | Rg16ui | Rg8ui => 2,
        R11fG11fB10f => 3,
        _ => 4,
    }
}
