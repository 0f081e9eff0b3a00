//! Interned constants. Each value has one form, so equal constants have equal ids.
//!
//! A scalar is its bits, which tells the zeros apart and makes a NaN equal to itself. A composite
//! is the first of these that fits: undefined, zero, a splat, packed data, an aggregate.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use umber_base::{IdVec, List, Name, Pool, define_id};

use crate::{Op, Scalar, Type, TypeId, Types};

define_id!(pub ConstId);

impl ConstId {
    pub const FALSE: ConstId = ConstId(0);
    pub const TRUE: ConstId = ConstId(1);
    /// The undefined value of type void: what an operation without a result gives.
    pub const VOID: ConstId = ConstId(2);

    pub const fn of_bool(value: bool) -> ConstId {
        ConstId(value as u32)
    }
}

/// The bits of a scalar's or a vector's lanes. The lanes that it lacks are zero.
pub type Lanes = [u64; 4];

/// A constant's form, borrowed from its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Const<'a> {
    Undefined,
    Scalar(u64),
    /// A composite with no bit set, or a null device pointer.
    Zero,
    /// A vector, a matrix or an array whose parts are all this one.
    Splat(ConstId),
    /// All the scalars of a vector, a matrix or an array of numbers, little-endian, without gaps.
    Packed(&'a [u8]),
    Aggregate(&'a [ConstId]),
    /// A scalar that the host may set.
    Specialization {
        id: u32,
        name: Name,
        default: ConstId,
    },
    /// An operation with an operand that depends on specialization.
    Symbolic {
        op: Op,
        immediate: u32,
        operands: &'a [ConstId],
    },
}

#[derive(Clone, Copy, Debug)]
enum Stored {
    Plain(Const<'static>),
    Packed(List<u8>),
    Aggregate(List<ConstId>),
    Symbolic(Op, u32, List<ConstId>),
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    ty: TypeId,
    hash: u64,
    is_symbolic: bool,
    stored: Stored,
}

#[derive(Clone, Debug)]
pub(crate) struct Constants {
    entries: IdVec<ConstId, Entry>,
    bytes: Pool<u8>,
    parts: Pool<ConstId>,
    table: HashTable<ConstId>,
    /// Nearly all that are looked for, so they have a table that needs no other to compare them.
    scalars: HashTable<(u64, TypeId, ConstId)>,
}

impl Default for Constants {
    fn default() -> Self {
        let mut this = Self {
            entries: Vec::with_capacity(128).into(),
            bytes: Pool::default(),
            parts: Pool::default(),
            table: HashTable::with_capacity(48),
            scalars: HashTable::with_capacity(96),
        };
        this.scalar(TypeId::BOOL, 0);
        this.scalar(TypeId::BOOL, 1);
        this.intern(TypeId::VOID, Const::Undefined);
        this
    }
}

impl Constants {
    #[inline(always)]
    fn get(&self, id: ConstId) -> Const<'_> {
        match self.entries[id].stored {
            Stored::Plain(plain) => plain,
            Stored::Packed(bytes) => Const::Packed(&self.bytes[bytes]),
            Stored::Aggregate(parts) => Const::Aggregate(&self.parts[parts]),
            Stored::Symbolic(op, immediate, operands) => Const::Symbolic {
                op,
                immediate,
                operands: &self.parts[operands],
            },
        }
    }

    fn scalar(&mut self, ty: TypeId, bits: u64) -> ConstId {
        // The low bits of most floats are zero.
        let hash = |bits: u64, ty: TypeId| FxBuildHasher.hash_one((bits ^ bits >> 32, ty));
        let is_it = |it: &(u64, TypeId, ConstId)| (it.0, it.1) == (bits, ty);
        if let Some(&(.., id)) = self.scalars.find(hash(bits, ty), is_it) {
            return id;
        }
        let id = self.entries.push(Entry {
            ty,
            hash: 0,
            is_symbolic: false,
            stored: Stored::Plain(Const::Scalar(bits)),
        });
        (self.scalars).insert_unique(hash(bits, ty), (bits, ty, id), |it| hash(it.0, it.1));
        id
    }

    fn intern(&mut self, ty: TypeId, form: Const) -> ConstId {
        let hash = FxBuildHasher.hash_one((ty, form));
        let is_it = |&id: &ConstId| self.entries[id].ty == ty && self.get(id) == form;
        if let Some(&id) = self.table.find(hash, is_it) {
            return id;
        }
        let is_symbolic = match form {
            Const::Splat(part) => self.entries[part].is_symbolic,
            Const::Aggregate(parts) => parts.iter().any(|&part| self.entries[part].is_symbolic),
            Const::Specialization { .. } | Const::Symbolic { .. } => true,
            _ => false,
        };
        let stored = match form {
            Const::Undefined => Stored::Plain(Const::Undefined),
            Const::Scalar(bits) => return self.scalar(ty, bits),
            Const::Zero => Stored::Plain(Const::Zero),
            Const::Splat(part) => Stored::Plain(Const::Splat(part)),
            Const::Specialization { id, name, default } => {
                Stored::Plain(Const::Specialization { id, name, default })
            }
            Const::Packed(bytes) => Stored::Packed(self.bytes.push(bytes)),
            Const::Aggregate(parts) => Stored::Aggregate(self.parts.push(parts)),
            Const::Symbolic {
                op,
                immediate,
                operands,
            } => Stored::Symbolic(op, immediate, self.parts.push(operands)),
        };
        let id = self.entries.push(Entry {
            ty,
            hash,
            is_symbolic,
            stored,
        });
        self.table
            .insert_unique(hash, id, |&id| self.entries[id].hash);
        id
    }
}

type Bytes = SmallVec<[u8; 64]>;

fn packed_width(scalar: Scalar) -> usize {
    scalar.bits().div_ceil(8) as usize
}

fn read_bits(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .rev()
        .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// Making constants.
impl Types {
    pub fn scalar(&mut self, scalar: Scalar, bits: u64) -> ConstId {
        (self.constants).scalar(TypeId::of(scalar, 1), bits & scalar.mask())
    }

    pub fn u32(&mut self, value: u32) -> ConstId {
        self.scalar(Scalar::U32, value.into())
    }

    pub fn i32(&mut self, value: i32) -> ConstId {
        self.scalar(Scalar::I32, value as u64)
    }

    pub fn f32(&mut self, value: f32) -> ConstId {
        self.scalar(Scalar::F32, value.to_bits().into())
    }

    /// `number` in each scalar of a scalar, a vector, a matrix or an array of those.
    pub fn number(&mut self, ty: TypeId, number: f64) -> ConstId {
        let bits = self.scalar_of(ty).map_or(0, |scalar| scalar.encode(number));
        self.filled(ty, bits)
    }

    /// As [`Self::number`], from bits.
    pub fn filled(&mut self, ty: TypeId, bits: u64) -> ConstId {
        if let Type::Scalar(scalar) = self[ty] {
            return self.scalar(scalar, bits);
        }
        let part = self.filled(self.part(ty, 0), bits);
        self.splat(ty, part)
    }

    pub fn undefined(&mut self, ty: TypeId) -> ConstId {
        self.constants.intern(ty, Const::Undefined)
    }

    pub fn zero(&mut self, ty: TypeId) -> ConstId {
        match self[ty] {
            Type::Scalar(scalar) => self.scalar(scalar, 0),
            _ => self.constants.intern(ty, Const::Zero),
        }
    }

    /// The vector, matrix or array of type `ty` whose parts are all `part`.
    pub fn splat(&mut self, ty: TypeId, part: ConstId) -> ConstId {
        match self.constant(part) {
            Const::Undefined => self.undefined(ty),
            Const::Zero | Const::Scalar(0) => self.zero(ty),
            _ => self.constants.intern(ty, Const::Splat(part)),
        }
    }

    /// A scalar or a vector.
    pub fn from_lanes(&mut self, scalar: Scalar, lanes: &[u64]) -> ConstId {
        let ty = TypeId::of(scalar, lanes.len() as u8);
        if lanes.iter().all(|it| (it ^ lanes[0]) & scalar.mask() == 0) {
            return self.filled(ty, lanes[0]);
        }
        // Each lane's spare bytes are overwritten by the next.
        let (mut packed, width) = ([0; size_of::<Lanes>()], packed_width(scalar));
        for (index, bits) in lanes.iter().enumerate() {
            packed[index * width..][..8].copy_from_slice(&(bits & scalar.mask()).to_le_bytes());
        }
        (self.constants).intern(ty, Const::Packed(&packed[..lanes.len() * width]))
    }

    /// The composite of type `ty` with one constant for each part.
    pub fn composite(&mut self, ty: TypeId, parts: &[ConstId]) -> ConstId {
        debug_assert_eq!(self.part_count(ty), Some(parts.len() as u32));
        if let Some((scalar, lanes)) = self.known_lanes(ty, parts) {
            return self.from_lanes(scalar, &lanes[..parts.len()]);
        }
        if parts.iter().all(|&part| self.is_zero(part)) {
            return self.zero(ty);
        }
        if parts.iter().all(|&part| self.is_undefined(part)) {
            return self.undefined(ty);
        }
        let is_struct = matches!(self[ty], Type::Struct(_));
        if !is_struct && parts.iter().all(|&part| part == parts[0]) {
            return self.splat(ty, parts[0]);
        }
        let mut bytes = Bytes::new();
        if !is_struct
            && parts
                .iter()
                .all(|&part| self.pack(part, &mut bytes).is_some())
        {
            return self.constants.intern(ty, Const::Packed(&bytes));
        }
        self.constants.intern(ty, Const::Aggregate(parts))
    }

    /// For a vector of known numbers, the commonest composite.
    fn known_lanes(&self, ty: TypeId, parts: &[ConstId]) -> Option<(Scalar, Lanes)> {
        let (scalar, mut lanes) = (ty.scalar()?, [0; 4]);
        for (lane, &part) in lanes.iter_mut().zip(parts) {
            *lane = self.as_bits(part)?;
        }
        Some((scalar, lanes))
    }

    pub fn specialization(&mut self, id: u32, name: Name, default: ConstId) -> ConstId {
        let form = Const::Specialization { id, name, default };
        self.constants.intern(self.type_of(default), form)
    }

    /// The operation, left for the driver to work out. Try [`Self::evaluate`] first.
    pub fn symbolic(
        &mut self,
        op: Op,
        ty: TypeId,
        immediate: u32,
        operands: &[ConstId],
    ) -> ConstId {
        self.constants.intern(
            ty,
            Const::Symbolic {
                op,
                immediate,
                operands,
            },
        )
    }

    /// Appends its scalars, if it is made of known numbers alone.
    fn pack(&self, id: ConstId, bytes: &mut Bytes) -> Option<()> {
        let ty = self.type_of(id);
        let width = packed_width(self.scalar_of(ty)?);
        match self.constant(id) {
            Const::Scalar(bits) => bytes.extend_from_slice(&bits.to_le_bytes()[..width]),
            Const::Zero => bytes.resize(bytes.len() + self.facts(ty).scalars as usize * width, 0),
            Const::Splat(part) => {
                (0..self.part_count(ty)?).try_for_each(|_| self.pack(part, bytes))?
            }
            Const::Packed(packed) => bytes.extend_from_slice(packed),
            _ => return None,
        }
        Some(())
    }

    fn unpack(&mut self, ty: TypeId, bytes: &[u8]) -> ConstId {
        let Some(count) = self.part_count(ty) else {
            return self.constants.scalar(ty, read_bits(bytes));
        };
        let first = &bytes[..bytes.len() / count as usize];
        if bytes.chunks(first.len()).all(|part| part == first) {
            let part = self.unpack(self.part(ty, 0), first);
            return self.splat(ty, part);
        }
        self.constants.intern(ty, Const::Packed(bytes))
    }
}

/// Reading constants.
impl Types {
    #[inline]
    pub fn constant(&self, id: ConstId) -> Const<'_> {
        self.constants.get(id)
    }

    #[inline]
    pub fn type_of(&self, id: ConstId) -> TypeId {
        self.constants.entries[id].ty
    }

    /// One more than the highest constant id.
    pub fn constant_count(&self) -> usize {
        self.constants.entries.len()
    }

    /// Whether it depends on specialization.
    #[inline]
    pub fn is_symbolic(&self, id: ConstId) -> bool {
        self.constants.entries[id].is_symbolic
    }

    #[inline]
    pub fn is_zero(&self, id: ConstId) -> bool {
        matches!(self.constant(id), Const::Zero | Const::Scalar(0))
    }

    #[inline]
    pub fn is_undefined(&self, id: ConstId) -> bool {
        matches!(self.constant(id), Const::Undefined)
    }

    /// The bits of a known scalar.
    #[inline]
    pub fn as_bits(&self, id: ConstId) -> Option<u64> {
        match self.constant(id) {
            Const::Scalar(bits) => Some(bits),
            _ => None,
        }
    }

    /// The value of a known integer or bool.
    pub fn as_integer(&self, id: ConstId) -> Option<i128> {
        let scalar = self
            .type_of(id)
            .scalar()
            .filter(|scalar| !scalar.is_float())?;
        Some(scalar.to_i128(self.as_bits(id)?))
    }

    /// The bits that all its scalars have, if they are known and the same.
    #[inline]
    pub fn as_uniform_bits(&self, id: ConstId) -> Option<u64> {
        match self.constant(id) {
            Const::Scalar(bits) => Some(bits),
            Const::Zero => Some(0),
            Const::Splat(part) => self.as_uniform_bits(part),
            _ => None,
        }
    }

    /// The lanes of a known scalar or vector.
    pub fn as_lanes(&self, id: ConstId) -> Option<Lanes> {
        let (scalar, count) = self.type_of(id).shape()?;
        let mut lanes = [0; 4];
        if let Const::Packed(bytes) = self.constant(id) {
            for (lane, bytes) in lanes.iter_mut().zip(bytes.chunks(packed_width(scalar))) {
                *lane = read_bits(bytes);
            }
        } else {
            lanes[..count.into()].fill(self.as_uniform_bits(id)?);
        }
        Some(lanes)
    }

    /// A composite's part, which is undefined if `index` is out of range.
    pub fn part_of(&mut self, id: ConstId, index: u32) -> ConstId {
        let whole = self.type_of(id);
        let (ty, count) = (self.part(whole, index), self.part_count(whole));
        match self.constant(id) {
            _ if count.is_some_and(|count| index >= count) => self.undefined(ty),
            Const::Undefined => self.undefined(ty),
            Const::Zero => self.zero(ty),
            Const::Splat(part) => part,
            Const::Aggregate(parts) => parts[index as usize],
            Const::Packed(bytes) => {
                let size = bytes.len() / count.unwrap_or(1) as usize;
                let part = Bytes::from_slice(&bytes[index as usize * size..][..size]);
                self.unpack(ty, &part)
            }
            _ => self.symbolic(Op::Extract, ty, index, &[id]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_make_a_value_gives_one_id() {
        let mut types = Types::default();
        let float2 = TypeId::of(Scalar::F32, 2);
        let (zero, minus_zero, one) = (types.f32(0.0), types.f32(-0.0), types.f32(1.0));
        assert_ne!(zero, minus_zero);
        assert_eq!(types.composite(float2, &[zero, zero]), types.zero(float2));
        assert_eq!(
            types.composite(float2, &[one, one]),
            types.number(float2, 1.0)
        );
        let mixed = types.composite(float2, &[zero, one]);
        assert_eq!(mixed, types.from_lanes(Scalar::F32, &[0, 0x3f80_0000]));

        let (table, ones) = (types.array(float2, 3), types.number(float2, 1.0));
        let parts = [mixed, ones, types.zero(float2)];
        let whole = types.composite(table, &parts);
        assert!(matches!(types.constant(whole), Const::Packed(bytes) if bytes.len() == 24));
        assert_eq!([0, 1, 2].map(|index| types.part_of(whole, index)), parts);
        assert_eq!(types.part_of(whole, 3), types.undefined(float2));
    }

    #[test]
    fn sizes_saturate() {
        let mut types = Types::default();
        let row = types.array(TypeId::F32, 1 << 20);
        let square = types.array(row, 1 << 20);
        assert_eq!(types.facts(square).scalars, u32::MAX);
    }
}
