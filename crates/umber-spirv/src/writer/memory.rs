//! Loads, stores, atomics and barriers.

use spirv::{Capability, MemoryAccess, MemorySemantics, Op as Spv, Scope, StorageClass, Word};
use umber_base::Name;
use umber_ir::{InstId, Value};
use umber_types::{Atomic, Barrier, GlobalFlags, Op, Scalar, Type, TypeId};

use super::Writer;
use super::places::Place;
use crate::assembler::{Operand, Words};

impl Writer<'_, '_> {
    pub(super) fn memory_operation(&mut self, id: InstId) -> Option<Word> {
        let (inst, operands) = (&self.function[id], self.function.operands(id));
        Some(match inst.op {
            Op::Variable => {
                let (place, names) = (self.local(self.asm.types.pointee(inst.ty)), self.asm.names);
                self.asm.name(place.chain[0], &names[Name(inst.immediate)]);
                place.chain[0]
            }
            Op::Load => {
                let place = self.place(operands[0]);
                self.load(&place)
            }
            Op::Store => {
                let (value, place) = (self.exact_value(operands[1]), self.place(operands[0]));
                self.store(&place, value);
                0
            }
            Op::ArrayLength => self.array_length(operands[0]),
            Op::Atomic => self.atomic(Atomic::from_immediate(inst.immediate), operands),
            Op::Barrier => self.barrier(Barrier::from_bits_retain(inst.immediate)),
            _ => return None,
        })
    }

    /// How many parts the place is accessed in, if its memory has no one type for its value.
    fn pieces(&mut self, place: &Place) -> Option<u32> {
        let is_whole = match self.asm.types[place.ty] {
            _ if place.storage.is_plain() => true,
            Type::Vector(..) => {
                place.column.is_none() && !self.asm.is_spread(place.ty, place.storage)
            }
            Type::Matrix { scalar, .. } => place.storage.keeps_matrix(scalar),
            _ => !self.asm.types.is_aggregate(place.ty),
        };
        (!is_whole).then(|| {
            self.asm.types.part_count(place.ty).unwrap_or_else(|| {
                self.asm
                    .unsupported("a copy of an array whose length is not known");
                0
            })
        })
    }

    pub(super) fn load(&mut self, place: &Place) -> Word {
        if let Some(count) = self.pieces(place) {
            let load_part = |index| {
                let part = self.part(place.clone(), index);
                let loaded = self.load(&part);
                self.widened(loaded)
            };
            let parts: Words = (0..count).map(load_part).collect();
            return self.emit(Spv::CompositeConstruct, place.ty, &parts);
        }
        let mut operands = Words::from_slice(&[self.address(place)]);
        self.describe_access(place, MemoryAccess::MAKE_POINTER_VISIBLE, &mut operands);
        let stored = self.asm.stored_type(place.ty, place.storage);
        let id = self.asm.emit(Spv::Load, stored, &operands);
        self.value_form(place, id)
    }

    pub(super) fn store(&mut self, place: &Place, value: Word) {
        if let Some(count) = self.pieces(place) {
            let value = self.widened(value);
            for index in 0..count {
                let part = self.part(place.clone(), index);
                let value = self.emit(Spv::CompositeExtract, part.ty, &[value, index]);
                self.store(&part, value);
            }
            return;
        }
        let mut operands =
            Words::from_slice(&[self.address(place), self.stored_form(place, value)]);
        self.describe_access(place, MemoryAccess::MAKE_POINTER_AVAILABLE, &mut operands);
        self.asm.code.push(Spv::Store, &operands);
    }

    fn value_form(&mut self, place: &Place, id: Word) -> Word {
        if place.storage.is_plain()
            || self.asm.stored_type(place.ty, place.storage) == self.asm.ty(place.ty)
        {
            return id;
        }
        match place.ty.scalar() {
            _ if self.asm.is_only_stored(place.ty) => {
                self.narrow.insert(id, place.ty);
                id
            }
            Some(Scalar::Bool) => {
                let ty = place.ty.with_scalar(Scalar::U32);
                self.asm.convert(Operand { id, ty }, place.ty)
            }
            _ => self.emit(Spv::Bitcast, place.ty, &[id]),
        }
    }

    fn stored_form(&mut self, place: &Place, id: Word) -> Word {
        let (ty, stored) = (place.ty, self.asm.stored_type(place.ty, place.storage));
        match ty.scalar() {
            _ if stored == self.asm.ty(ty) => self.widened(id),
            _ if self.asm.is_only_stored(ty) => self.narrowed(id, ty),
            Some(Scalar::Bool) => self
                .asm
                .convert(Operand { id, ty }, ty.with_scalar(Scalar::U32)),
            _ => self.asm.emit(Spv::Bitcast, stored, &[id]),
        }
    }

    /// Appends the memory operands. `share` makes a load see, or a store show to, other threads.
    fn describe_access(&mut self, place: &Place, share: MemoryAccess, operands: &mut Words) {
        let (mut access, start) = (MemoryAccess::NONE, operands.len());
        if let Some(alignment) = place.alignment {
            let least = self
                .asm
                .types
                .scalar_of(place.ty)
                .map_or(8, Scalar::stored_bytes);
            access |= MemoryAccess::ALIGNED;
            operands.push(alignment.max(least));
        }
        if self.asm.has_vulkan_memory_model() {
            let is_buffer = place.storage.rule.is_some()
                && place.class != StorageClass::Workgroup
                && !place.flags.contains(GlobalFlags::READ_ONLY);
            let is_shared = is_buffer || place.class == StorageClass::Workgroup;
            access.set(
                MemoryAccess::VOLATILE,
                place.flags.contains(GlobalFlags::VOLATILE),
            );
            access.set(MemoryAccess::NON_PRIVATE_POINTER, is_shared);
            if is_shared && (!is_buffer || is_coherent(place.flags)) {
                access |= share;
                operands.push(self.scope(is_buffer));
            }
        }
        if !access.is_empty() {
            operands.insert(start, access.bits());
        }
    }

    /// The scope of the whole device, or else of the workgroup.
    pub(super) fn scope(&mut self, is_device: bool) -> Word {
        let scope = match is_device {
            true if self.asm.has_vulkan_memory_model() => Scope::QueueFamily,
            true => Scope::Device,
            false => Scope::Workgroup,
        };
        self.asm.u32(scope as u32)
    }

    fn array_length(&mut self, handle: Value) -> Word {
        let Type::Buffer(buffer) = self.asm.types[self.type_of(handle)] else {
            unreachable!("only a buffer has a length");
        };
        let place = self.buffer_place(handle, None, buffer.block);
        let last = self.asm.types.members(buffer.block).len() as u32 - 1;
        let block = self.address(&place);
        let member = self.asm.member_position(buffer.block, last);
        self.emit(Spv::ArrayLength, TypeId::U32, &[block, member])
    }

    fn atomic(&mut self, atomic: Atomic, operands: &[Value]) -> Word {
        let place = self.place(operands[0]);
        if matches!(place.class, StorageClass::Function | StorageClass::Private) {
            let message =
                "an atomic operation needs shared memory, but this is given a thread's own copy";
            self.asm.diagnostics.error(self.asm.span, message);
        }
        let scalar = place.ty.scalar().unwrap_or(Scalar::U32);
        let stored = place.storage.scalar(scalar);
        let Some((op, capability)) = atomic_instruction(atomic, scalar, stored) else {
            return self
                .asm
                .unsupported(format_args!("this atomic operation on {}", scalar.name()));
        };
        if let Some(capability) = capability {
            self.asm.require(capability);
        }
        let is_shared = matches!(
            place.class,
            StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT
        );
        let relaxed = self.asm.u32(MemorySemantics::RELAXED.bits());
        let mut words = Words::from_slice(&[self.address(&place), self.scope(!is_shared), relaxed]);
        words.extend((atomic == Atomic::CompareExchange).then_some(relaxed));
        for &operand in &operands[1..] {
            let value = self.value(operand);
            words.push(self.stored_form(&place, value));
        }
        let old = self.emit(op, TypeId::of(stored, 1), &words);
        self.value_form(&place, old)
    }

    fn barrier(&mut self, barrier: Barrier) -> Word {
        let kinds = [
            (Barrier::WORKGROUP_MEMORY, MemorySemantics::WORKGROUP_MEMORY),
            (Barrier::BUFFERS, MemorySemantics::UNIFORM_MEMORY),
            (Barrier::IMAGES, MemorySemantics::IMAGE_MEMORY),
        ];
        let mut semantics = MemorySemantics::RELAXED;
        for (kind, bit) in kinds {
            semantics.set(bit, barrier.contains(kind));
        }
        let is_modelled = self.asm.has_vulkan_memory_model();
        semantics.set(
            MemorySemantics::OUTPUT_MEMORY,
            is_modelled && barrier.contains(Barrier::OUTPUTS),
        );
        let orders = !semantics.is_empty();
        semantics.set(MemorySemantics::ACQUIRE_RELEASE, orders);
        semantics.set(
            MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE,
            orders && is_modelled,
        );
        let memory = match orders || !barrier.contains(Barrier::OUTPUTS) {
            true => self.scope(barrier.contains(Barrier::DEVICE_SCOPE)),
            false => self.asm.u32(Scope::Invocation as u32),
        };
        let (threads, semantics) = (self.scope(false), self.asm.u32(semantics.bits()));
        match barrier.contains(Barrier::SYNC) {
            true => self.perform(Spv::ControlBarrier, &[threads, memory, semantics]),
            false if orders => self.perform(Spv::MemoryBarrier, &[memory, semantics]),
            false => 0,
        }
    }
}

pub fn is_coherent(flags: GlobalFlags) -> bool {
    flags
        .intersects(GlobalFlags::COHERENT | GlobalFlags::VOLATILE | GlobalFlags::RASTERIZER_ORDERED)
}

/// The instruction for an atomic on `scalar`, which memory holds as `stored`, and what it needs.
fn atomic_instruction(
    atomic: Atomic,
    scalar: Scalar,
    stored: Scalar,
) -> Option<(Spv, Option<Capability>)> {
    use Capability::*;
    let by_width = |three: [Capability; 3]| three.get(scalar.bits().ilog2() as usize - 4).copied();
    let add = [
        AtomicFloat16AddEXT,
        AtomicFloat32AddEXT,
        AtomicFloat64AddEXT,
    ];
    let extremes = [
        AtomicFloat16MinMaxEXT,
        AtomicFloat32MinMaxEXT,
        AtomicFloat64MinMaxEXT,
    ];
    let op = match atomic {
        Atomic::Exchange if stored.is_float() => return Some((Spv::AtomicExchange, None)),
        Atomic::Add if stored.is_float() => return Some((Spv::AtomicFAddEXT, by_width(add))),
        Atomic::Min if stored.is_float() => return Some((Spv::AtomicFMinEXT, by_width(extremes))),
        Atomic::Max if stored.is_float() => return Some((Spv::AtomicFMaxEXT, by_width(extremes))),
        _ if stored.is_float() || stored.bits() < 32 => return None,
        Atomic::Exchange => Spv::AtomicExchange,
        Atomic::CompareExchange => Spv::AtomicCompareExchange,
        _ if scalar.is_float() => return None,
        Atomic::Add => Spv::AtomicIAdd,
        Atomic::And => Spv::AtomicAnd,
        Atomic::Or => Spv::AtomicOr,
        Atomic::Xor => Spv::AtomicXor,
        Atomic::Min if scalar.is_signed() => Spv::AtomicSMin,
        Atomic::Max if scalar.is_signed() => Spv::AtomicSMax,
        Atomic::Min => Spv::AtomicUMin,
        Atomic::Max => Spv::AtomicUMax,
    };
    Some((op, (stored.bits() == 64).then_some(Int64Atomics)))
}
