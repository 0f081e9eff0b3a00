//! Places in memory, and loads, stores, atomics and barriers.

use smallvec::SmallVec;
use spirv::{
    Capability, Decoration, MemoryAccess, MemorySemantics, Op as Spv, Scope, StorageClass, Word,
};
use umber_base::Name;
use umber_ir::{InstId, Value};
use umber_types::{Atomic, Barrier, GlobalFlags, GlobalId, Op, Scalar, Type, TypeId};

use super::Writer;
use super::survey::Marks;
use crate::assembler::{Operand, Storage, Variable, View, Words};

/// An address that has not been written yet, so that it can grow.
#[derive(Clone)]
pub struct Place {
    /// A pointer, and then the indices into it.
    chain: SmallVec<[Word; 8]>,
    class: StorageClass,
    ty: TypeId,
    storage: Storage,
    /// The type of the buffer that it is in.
    block: Option<Word>,
    /// Of a matrix that is an array of rows, the column that the place is. It is indexed last.
    column: Option<Word>,
    /// Of an address in device memory.
    alignment: Option<u32>,
    flags: GlobalFlags,
    non_uniform: bool,
}

impl Place {
    fn new(base: Word, class: StorageClass, ty: TypeId) -> Self {
        Self {
            chain: SmallVec::from_slice(&[base]),
            class,
            ty,
            storage: Storage::default(),
            block: None,
            column: None,
            alignment: None,
            flags: GlobalFlags::empty(),
            non_uniform: false,
        }
    }

    fn of(variable: Variable, ty: TypeId) -> Self {
        Self::new(variable.id, variable.class, ty)
    }
}

/// Finding places.
impl Writer<'_, '_> {
    pub(super) fn place(&mut self, pointer: Value) -> Place {
        let ty = self.asm.types.pointee(self.type_of(pointer));
        let Some(id) = pointer.as_inst() else {
            return Place::new(
                self.asm.unsupported("this pointer"),
                StorageClass::Function,
                ty,
            );
        };
        let (inst, operands) = (&self.function[id], self.function.operands(id));
        match inst.op {
            Op::Element => {
                let whole = self.place(operands[0]);
                self.element(whole, operands[1])
            }
            Op::Global => {
                let global = GlobalId(inst.immediate);
                Place {
                    storage: self.asm.storage_of(global),
                    flags: self.interface.globals[global].flags,
                    ..Place::of(self.asm.global(self.interface, self.plan, global), ty)
                }
            }
            Op::Contents => self.buffer_place(operands[0], None, ty),
            Op::Counter => self.buffer_place(operands[0], Some(View::Counter), ty),
            Op::BytesAt => self.scalar_in_bytes(operands[0], operands[1], ty),
            Op::TexelAt => Place::new(self.texel_pointer(operands, ty), StorageClass::Image, ty),
            Op::Dereference => self.dereference(operands[0], inst.immediate),
            _ => Place::new(self.written[id].id, StorageClass::Function, ty),
        }
    }

    fn buffer_place(&mut self, handle: Value, view: Option<View>, ty: TypeId) -> Place {
        let (Some(descriptor), Type::Buffer(buffer)) = (
            self.descriptor(handle),
            self.asm.types[self.type_of(handle)],
        ) else {
            return Place::new(self.asm.id(), StorageClass::Function, ty);
        };
        let global = descriptor.global;
        let variable = match view {
            Some(view) => self.asm.view(self.interface, self.plan, global, view),
            None => self.asm.global(self.interface, self.plan, global),
        };
        let mut place = Place::of(variable, ty);
        place.chain.extend(descriptor.index);
        match view {
            Some(_) => place.chain.push(self.asm.u32(0)),
            None => {
                let storage = self.asm.storage_of(global);
                place.storage = Storage {
                    rule: Some(buffer.rule),
                    ..storage
                };
                place.block = Some(self.asm.buffer_type(buffer, storage).1);
            }
        }
        place.flags = self.interface.globals[global].flags;
        place.flags.set(GlobalFlags::READ_ONLY, !buffer.writable);
        place.non_uniform = descriptor.non_uniform;
        place
    }

    /// A number that an atomic operation needs the type of. All other accesses to bytes are to words.
    fn scalar_in_bytes(&mut self, buffer: Value, offset: Value, ty: TypeId) -> Place {
        let scalar = ty.scalar().unwrap_or(Scalar::U32);
        let is_word = scalar.is_integer() && scalar.bits() == 32;
        let mut place = self.buffer_place(buffer, (!is_word).then_some(View::As(scalar)), ty);
        if is_word {
            place.chain.push(self.asm.u32(0));
            (place.block, place.storage.as_bits) = (None, true);
        }
        let operands = [
            self.value(offset),
            self.asm.u32(scalar.stored_bytes().ilog2()),
        ];
        place
            .chain
            .push(self.emit(Spv::ShiftRightLogical, TypeId::U32, &operands));
        place
    }

    fn dereference(&mut self, address: Value, alignment: u32) -> Place {
        let Type::DevicePointer { pointee, rule } = self.asm.types[self.type_of(address)] else {
            unreachable!("only a device pointer is dereferenced");
        };
        let storage = Storage::laid_out(rule);
        let pointer_type = self.asm.device_pointer_type(pointee, storage);
        let (op, address) = match self.function.matches(address, Op::Bitcast) {
            Some((_, &[number])) if self.type_of(number) == TypeId::U64 => {
                (Spv::ConvertUToPtr, number)
            }
            _ => (Spv::Bitcast, address),
        };
        let address = self.value(address);
        let base = self.asm.emit(op, pointer_type, &[address]);
        let own = self
            .asm
            .layout(pointee, storage)
            .map(|layout| layout.alignment);
        Place {
            storage,
            alignment: if alignment == 0 { own } else { Some(alignment) },
            ..Place::new(base, StorageClass::PhysicalStorageBuffer, pointee)
        }
    }

    fn element(&mut self, whole: Place, index: Value) -> Place {
        match index
            .as_const()
            .and_then(|index| self.asm.types.as_bits(index))
        {
            Some(known) => self.part(whole, known as u32),
            None => {
                let index = self.index(index);
                self.indexed(whole, index)
            }
        }
    }

    /// SPIR-V takes each index as signed, so a narrow unsigned one is widened first.
    pub(super) fn index(&mut self, index: Value) -> Word {
        let index = self.operand(index);
        match index.ty.scalar() {
            Some(Scalar::U8 | Scalar::U16 | Scalar::Bool) => self.asm.convert(index, TypeId::U32),
            _ => index.id,
        }
    }

    fn part(&mut self, mut place: Place, index: u32) -> Place {
        let Some(&member) = self.asm.types.members(place.ty).get(index as usize) else {
            let index = self.asm.u32(index);
            return self.indexed(place, index);
        };
        if let Some(alignment) = &mut place.alignment {
            let offset = self.asm.member_offset(place.ty, index, place.storage);
            *alignment = common_alignment(*alignment, offset.unwrap_or(0));
        }
        let position = self.asm.member_position(place.ty, index);
        place.chain.push(self.asm.u32(position));
        (place.ty, place.storage) = (member.ty, place.storage.of_member(&member));
        place
    }

    fn indexed(&mut self, mut place: Place, index: Word) -> Place {
        if let Some(alignment) = &mut place.alignment {
            let layout = self.asm.layout(place.ty, place.storage);
            let step = match self.asm.types[place.ty] {
                Type::Matrix { scalar, .. } => scalar.stored_bytes(),
                _ => layout.map_or(0, |layout| layout.stride),
            };
            *alignment = common_alignment(*alignment, step);
        }
        match self.asm.types[place.ty] {
            Type::Matrix { scalar, .. } if place.storage.transposes(scalar) => {
                place.column = Some(index)
            }
            _ => place
                .chain
                .extend([index].into_iter().chain(place.column.take())),
        }
        place.ty = self.asm.types.part(place.ty, 0);
        place
    }

    pub(super) fn pointer(&mut self, pointer: Value) -> Word {
        let place = self.place(pointer);
        self.address(&place)
    }

    fn address(&mut self, place: &Place) -> Word {
        if let [base] = place.chain[..] {
            return base;
        }
        let pointee = match place.block {
            Some(block) if !place.storage.in_member => block,
            _ => self.asm.stored_type(place.ty, place.storage),
        };
        let ty = self.asm.pointer_type(place.class, pointee);
        let id = self.asm.emit(Spv::AccessChain, ty, &place.chain);
        if place.non_uniform {
            self.asm.decorate(id, Decoration::NonUniform, &[]);
        }
        id
    }
}

/// The alignment of an address that is `step` bytes, or any multiple, after one with `alignment`.
fn common_alignment(alignment: u32, step: u32) -> u32 {
    1 << (alignment | step).trailing_zeros().min(31)
}

/// Variables of the function.
impl Writer<'_, '_> {
    /// The type of a parameter or a variable.
    pub(super) fn local_type(&mut self, ty: TypeId) -> Word {
        let Type::Pointer(pointee) = self.asm.types[ty] else {
            return self.asm.ty(ty);
        };
        let pointee = self.asm.ty(pointee);
        self.asm.pointer_type(StorageClass::Function, pointee)
    }

    fn local(&mut self, ty: TypeId) -> Place {
        let pointer = self.asm.types.pointer(ty);
        let operands = [
            self.local_type(pointer),
            self.asm.id(),
            StorageClass::Function as Word,
        ];
        self.locals.push(Spv::Variable, &operands);
        if self.asm.is_relaxed(ty) {
            self.asm
                .decorate(operands[1], Decoration::RelaxedPrecision, &[]);
        }
        Place::new(operands[1], StorageClass::Function, ty)
    }

    fn temporary(&mut self, value: Value) -> Place {
        let value = self.operand(value);
        let place = self.local(value.ty);
        self.store(&place, value.id);
        place
    }

    pub(super) fn store_at_home(&mut self, id: InstId) {
        self.written[id].home = self.temporary(id.into()).chain[0];
    }

    /// Where an indexed value, or a part of one, can be loaded from.
    pub(super) fn place_in_home(&mut self, value: Value) -> Place {
        let ty = self.type_of(value);
        match (value.as_inst(), value.as_const()) {
            (Some(id), _) if self.survey.marks[id].contains(Marks::INDEXED) => {
                let operands = self.function.operands(id);
                let whole = self.place_in_home(operands[0]);
                match operands.get(1) {
                    Some(&index) => self.element(whole, index),
                    None => self.part(whole, self.function[id].immediate),
                }
            }
            (Some(id), _) => Place::new(self.written[id].home, StorageClass::Function, ty),
            (_, Some(table)) if !self.asm.types.is_symbolic(table) => {
                Place::of(self.asm.table(table), ty)
            }
            _ => self.temporary(value),
        }
    }

    pub(super) fn insert_through_memory(
        &mut self,
        whole: Value,
        part: Value,
        index: Value,
    ) -> Word {
        let whole = self.temporary(whole);
        let (place, part) = (self.element(whole.clone(), index), self.value(part));
        self.store(&place, part);
        self.load(&whole)
    }
}

/// Accesses.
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
                let (value, place) = (self.value(operands[1]), self.place(operands[0]));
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
                self.load(&part)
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

    fn store(&mut self, place: &Place, value: Word) {
        if let Some(count) = self.pieces(place) {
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
            _ if stored == self.asm.ty(ty) => id,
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
            let is_buffer =
                place.storage.rule.is_some() && !place.flags.contains(GlobalFlags::READ_ONLY);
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
