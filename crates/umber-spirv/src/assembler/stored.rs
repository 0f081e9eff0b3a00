//! The types of memory that holds data in another form than values have: buffers, above all.
//!
//! There a bool is a word, and a device pointer is a true pointer. SPIR-V lays out only float
//! matrices that are members, so any other is an array of its stored vectors, and a vector whose
//! lanes are apart is an array of those.

use spirv::{Capability, Decoration, Op, StorageClass, Word};
use umber_base::Span;
use umber_types::{
    Contains, Layout, LayoutRule, Majorness, MatrixStorage, Member, Scalar, Type, TypeId,
};

use super::{Assembler, Words};

/// How some memory holds its data. The default is as values are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Storage {
    pub rule: Option<LayoutRule>,
    /// Of the member that is or holds the data.
    pub matrix: Option<MatrixStorage>,
    pub in_member: bool,
    /// Whether numbers are kept as their bits, as they must be for floats to be compared and exchanged.
    pub as_bits: bool,
}

impl Storage {
    pub fn laid_out(rule: LayoutRule) -> Self {
        let rule = Some(rule);
        Self {
            rule,
            ..Self::default()
        }
    }

    pub fn is_plain(self) -> bool {
        self.rule.is_none() && !self.as_bits
    }

    pub fn of_member(self, member: &Member) -> Self {
        let matrix = self.rule.and(member.matrix);
        Self {
            matrix,
            in_member: true,
            ..self
        }
    }

    /// What a scalar is kept as.
    pub fn scalar(self, scalar: Scalar) -> Scalar {
        match scalar.full_precision() {
            Scalar::Bool if self.rule.is_some() => Scalar::U32,
            Scalar::F32 | Scalar::I32 if self.as_bits => Scalar::U32,
            Scalar::F64 if self.as_bits => Scalar::U64,
            other => other,
        }
    }

    /// Whether a matrix of that scalar has SPIR-V's own matrix type.
    pub fn keeps_matrix(self, scalar: Scalar) -> bool {
        self.is_plain() || self.in_member && self.scalar(scalar).is_float()
    }

    /// Whether a matrix of that scalar is an array of its rows.
    pub fn transposes(self, scalar: Scalar) -> bool {
        self.is_by_rows() && !self.keeps_matrix(scalar)
    }

    fn is_by_rows(self) -> bool {
        (self.matrix).is_some_and(|matrix| matrix.major == Majorness::Row)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Stored {
    pub id: Word,
    /// The sizes in bytes of its scalars, or-ed together.
    sizes: u32,
}

impl Stored {
    pub fn has_bytes(self) -> bool {
        self.sizes & 1 != 0
    }
}

impl Assembler<'_> {
    pub fn layout(&mut self, ty: TypeId, storage: Storage) -> Option<Layout> {
        Some(
            self.layouts
                .of(self.types, ty, storage.rule?, storage.matrix),
        )
    }

    /// Whether it is a vector that is kept as an array.
    pub fn is_spread(&mut self, ty: TypeId, storage: Storage) -> bool {
        let (Type::Vector(scalar, _), Some(_)) = (self.types[ty], storage.matrix) else {
            return false;
        };
        (self.layout(ty, storage)).is_some_and(|layout| layout.stride != scalar.stored_bytes())
    }

    /// A member's position among those that take room, which resources don't.
    pub fn member_position(&self, ty: TypeId, index: u32) -> u32 {
        match self.types.contains(ty, Contains::HANDLE) || self.used_members.contains_key(&ty) {
            true => (0..index).filter(|&n| self.takes_room(ty, n)).count() as u32,
            false => index,
        }
    }

    pub fn member_offset(&mut self, ty: TypeId, index: u32, storage: Storage) -> Option<u32> {
        Some(self.layouts.offsets(self.types, ty, storage.rule?)[index as usize])
    }

    fn takes_room(&self, ty: TypeId, index: u32) -> bool {
        if self
            .used_members
            .get(&ty)
            .is_some_and(|used| !used[index as usize])
        {
            return false;
        }
        let facts = self.types.facts(self.types.part(ty, index));
        facts.scalars > 0 || !facts.contains.contains(Contains::HANDLE)
    }

    pub fn stored_type(&mut self, ty: TypeId, storage: Storage) -> Word {
        if storage.is_plain() {
            return self.ty(ty);
        }
        let stored = self.stored(ty, storage);
        self.complete_pointers();
        stored.id
    }

    /// The type of a buffer, which is its own so that it can be decorated.
    pub fn block_type(&mut self, ty: TypeId, storage: Storage) -> Stored {
        let stored = self.stored_struct(ty, storage);
        self.complete_pointers();
        stored
    }

    /// The type of a pointer into device memory.
    pub fn device_pointer_type(&mut self, pointee: TypeId, storage: Storage) -> Word {
        self.require(Capability::PhysicalStorageBufferAddresses);
        let stored = self.stored(pointee, storage);
        self.complete_pointers();
        self.require_narrow_access(stored, StorageClass::StorageBuffer);
        self.mark_unsized_block(pointee, stored.id);
        self.pointer_type(StorageClass::PhysicalStorageBuffer, stored.id)
    }

    /// `class` is `StorageBuffer` for each kind of buffer that isn't uniform.
    pub fn require_narrow_access(&mut self, stored: Stored, class: StorageClass) {
        use Capability::*;
        let capabilities = match class {
            StorageClass::Uniform => [
                UniformAndStorageBuffer8BitAccess,
                UniformAndStorageBuffer16BitAccess,
            ],
            StorageClass::PushConstant => [StoragePushConstant8, StoragePushConstant16],
            StorageClass::Workgroup => [
                WorkgroupMemoryExplicitLayout8BitAccessKHR,
                WorkgroupMemoryExplicitLayout16BitAccessKHR,
            ],
            _ => [StorageBuffer8BitAccess, StorageBuffer16BitAccess],
        };
        for (size, capability) in [1, 2].into_iter().zip(capabilities) {
            if stored.sizes & size != 0 {
                self.require(capability);
            }
        }
    }

    fn stored(&mut self, ty: TypeId, mut storage: Storage) -> Stored {
        if let Type::Struct(_) = self.types[ty] {
            (storage.matrix, storage.in_member) = (None, false);
        }
        if let Some(&known) = self.stored_types.get(&(ty, storage)) {
            return known;
        }
        let stored = self.declare_stored(ty, storage);
        self.stored_types.insert((ty, storage), stored);
        stored
    }

    fn declare_stored(&mut self, ty: TypeId, storage: Storage) -> Stored {
        let is_spread = self.is_spread(ty, storage);
        let (part, length) = match self.types[ty] {
            Type::Struct(_) => return self.stored_struct(ty, storage),
            Type::Array { element, length } => (element, Some(self.constant(length))),
            Type::RuntimeArray(element) => (element, None),
            Type::Matrix {
                scalar,
                columns,
                rows,
            } if !storage.keeps_matrix(scalar) => {
                let (count, lanes) = if storage.is_by_rows() {
                    (rows, columns)
                } else {
                    (columns, rows)
                };
                (TypeId::of(scalar, lanes), Some(self.u32(count.into())))
            }
            Type::Vector(_, lanes) if is_spread => (ty.with_lanes(1), Some(self.u32(lanes.into()))),
            _ => return self.stored_leaf(ty, storage),
        };
        let part = self.stored(part, storage);
        let id = match length {
            Some(length) => self.distinct_type(Op::TypeArray, &[part.id, length]),
            None => self.distinct_type(Op::TypeRuntimeArray, &[part.id]),
        };
        if let Some(layout) = self.layout(ty, storage) {
            // Even elements that hold nothing must be apart.
            self.decorate(
                id,
                Decoration::ArrayStride,
                &[layout.stride.max(layout.alignment)],
            );
        }
        Stored { id, ..part }
    }

    fn stored_leaf(&mut self, ty: TypeId, storage: Storage) -> Stored {
        let id = match (self.types[ty], ty.scalar()) {
            (_, Some(scalar)) => self.exact_type(ty.with_scalar(storage.scalar(scalar))),
            (Type::Matrix { .. }, _) => self.exact_type(ty),
            (Type::DevicePointer { .. }, _) if storage.rule.is_some() => self.forward_pointer(ty),
            _ => self.ty(ty),
        };
        let sizes = self.types.scalar_of(ty).map_or(0, Scalar::stored_bytes);
        Stored { id, sizes }
    }

    fn stored_struct(&mut self, ty: TypeId, storage: Storage) -> Stored {
        let count = self.types.members(ty).len() as u32;
        let kept: Words = (0..count).filter(|&n| self.takes_room(ty, n)).collect();
        let (mut ids, mut sizes) = (Words::new(), 0);
        for &index in &kept {
            let member = self.types.members(ty)[index as usize];
            let stored = self.stored(member.ty, storage.of_member(&member));
            ids.push(stored.id);
            sizes |= stored.sizes;
        }
        let id = self.distinct_type(Op::TypeStruct, &ids);
        self.describe_struct(id, ty, kept.iter().copied());
        for (position, &index) in (0..).zip(&kept) {
            if let Some(offset) = self.member_offset(ty, index, storage) {
                let member = self.types.members(ty)[index as usize];
                self.place_member(id, position, &member, offset, storage.of_member(&member));
            }
        }
        Stored { id, sizes }
    }

    fn place_member(
        &mut self,
        id: Word,
        position: u32,
        member: &Member,
        offset: u32,
        storage: Storage,
    ) {
        let size = self
            .layout(member.ty, storage)
            .map_or(0, |layout| layout.size);
        if offset.saturating_add(size) == u32::MAX {
            let span = if member.span == Span::NONE {
                self.span
            } else {
                member.span
            };
            self.diagnostics
                .error(span, "a buffer's data must fit into 4 GiB");
        }
        self.decorate_member(id, position, Decoration::Offset, &[offset]);
        let leaf = self.types.innermost(member.ty);
        if let Type::Matrix { scalar, .. } = self.types[leaf]
            && storage.keeps_matrix(scalar)
            && let Some(layout) = self.layout(leaf, storage)
        {
            let order = if storage.is_by_rows() {
                Decoration::RowMajor
            } else {
                Decoration::ColMajor
            };
            self.decorate_member(id, position, Decoration::MatrixStride, &[layout.stride]);
            self.decorate_member(id, position, order, &[]);
        }
    }

    /// A struct may point to itself, so a pointer to one is completed after whatever holds it.
    fn forward_pointer(&mut self, ty: TypeId) -> Word {
        let Type::DevicePointer { pointee, rule } = self.types[ty] else {
            return self.ty(ty);
        };
        self.require(Capability::PhysicalStorageBufferAddresses);
        let class = StorageClass::PhysicalStorageBuffer;
        if !matches!(self.types[pointee], Type::Struct(_)) {
            let pointee = self.stored(pointee, Storage::laid_out(rule));
            return self.pointer_type(class, pointee.id);
        }
        if let Some(&(_, id)) = self.forward_pointers.iter().find(|known| known.0 == ty) {
            return id;
        }
        let id = self.id();
        (self.sections.declarations).push(Op::TypeForwardPointer, &[id, class as Word]);
        self.forward_pointers.push((ty, id));
        id
    }

    fn complete_pointers(&mut self) {
        while let Some(&(ty, id)) = self.forward_pointers.get(self.completed_pointers) {
            self.completed_pointers += 1;
            if let Type::DevicePointer { pointee, rule } = self.types[ty] {
                let stored = self.stored(pointee, Storage::laid_out(rule));
                self.require_narrow_access(stored, StorageClass::StorageBuffer);
                self.mark_unsized_block(pointee, stored.id);
                let operands = [id, StorageClass::PhysicalStorageBuffer as Word, stored.id];
                self.sections.declarations.push(Op::TypePointer, &operands);
            }
        }
    }

    /// Only a block may end with a run-time array.
    fn mark_unsized_block(&mut self, ty: TypeId, id: Word) {
        let last = self.types.members(ty).last();
        let is_unsized =
            last.is_some_and(|last| matches!(self.types[last.ty], Type::RuntimeArray(_)));
        if is_unsized {
            self.decorate_once(id, Decoration::Block, &[]);
        }
    }
}
