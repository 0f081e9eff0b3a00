//! Places in memory: where a pointer leads, and the variables that indexed values are kept in.

use smallvec::SmallVec;
use spirv::{Decoration, Op as Spv, StorageClass, Word};
use umber_ir::{InstId, Value};
use umber_types::{GlobalFlags, GlobalId, Op, Scalar, Type, TypeId};

use super::Writer;
use super::survey::Marks;
use crate::assembler::{Storage, Variable, View};

/// An address that has not been written yet, so that it can grow.
#[derive(Clone)]
pub struct Place {
    /// A pointer, and then the indices into it.
    pub chain: SmallVec<[Word; 8]>,
    pub class: StorageClass,
    pub ty: TypeId,
    pub storage: Storage,
    /// The type of the buffer that it is in.
    pub block: Option<Word>,
    /// Of a matrix that is an array of rows, the column that the place is. It is indexed last.
    pub column: Option<Word>,
    /// Of an address in device memory.
    pub alignment: Option<u32>,
    pub flags: GlobalFlags,
    pub non_uniform: bool,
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
            Op::Dereference => self.dereference(id),
            _ => Place::new(self.written[id].id, StorageClass::Function, ty),
        }
    }

    pub(super) fn buffer_place(&mut self, handle: Value, view: Option<View>, ty: TypeId) -> Place {
        let (Some(descriptor), Type::Buffer(buffer)) = (
            self.descriptor(handle),
            self.asm.types[self.type_of(handle)],
        ) else {
            return Place::new(self.asm.id(), StorageClass::Function, ty);
        };
        let global = descriptor.global;
        let is_in_heap = crate::assembler::is_heap_view(&self.interface.globals[global]);
        let variable = match view {
            _ if is_in_heap => {
                let index = descriptor.index.unwrap_or_else(|| self.asm.u32(0));
                self.heap_buffer(global, buffer, index)
            }
            Some(view) => self.asm.view(self.interface, self.plan, global, view),
            None => self.asm.global(self.interface, self.plan, global),
        };
        let mut place = Place::of(variable, ty);
        place.chain.extend(descriptor.index.filter(|_| !is_in_heap));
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

    fn dereference(&mut self, id: InstId) -> Place {
        let (address, alignment) = (self.function.operands(id)[0], self.function[id].immediate);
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
        if !self.is_at_hand(id) {
            let address = self.value(address);
            self.written[id].id = self.asm.emit(op, pointer_type, &[address]);
            self.written[id].within = self.flow.region();
        }
        let base = self.written[id].id;
        let own = self
            .asm
            .layout(pointee, storage)
            .map(|layout| layout.alignment);
        Place {
            storage,
            alignment: if alignment == 0 { own } else { Some(alignment) },
            flags: self.asm.access_flags(pointee),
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

    pub(super) fn part(&mut self, mut place: Place, index: u32) -> Place {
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

    pub(super) fn address(&mut self, place: &Place) -> Word {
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

    pub(super) fn local(&mut self, ty: TypeId) -> Place {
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
