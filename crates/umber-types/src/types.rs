//! Interned types: equal types have equal ids, but each declared struct is a type of its own.
//!
//! Values have no layout. A struct's members carry only what the source said about one.

use bitflags::bitflags;
use rustc_hash::FxHashMap;
use umber_base::{IdVec, Name, Span, define_id};

use crate::constant::Constants;
use crate::{Buffer, ConstId, Image, LayoutRule, RawCode, RawId, Scalar};

define_id!(pub TypeId);
define_id!(pub StructId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Scalar(Scalar),
    /// Two to four lanes.
    Vector(Scalar, u8),
    /// Two to four column vectors of two to four rows. An HLSL row is a column here.
    Matrix {
        scalar: Scalar,
        columns: u8,
        rows: u8,
    },
    /// The length is a `u32`, and may depend on specialization.
    Array {
        element: TypeId,
        length: ConstId,
    },
    RuntimeArray(TypeId),
    Struct(StructId),
    /// The address of a place. It is never stored or merged.
    Pointer(TypeId),
    /// A 64-bit address, which is a plain value. `Dereference` makes a `Pointer` of it.
    DevicePointer {
        pointee: TypeId,
        rule: LayoutRule,
    },
    Image(Image),
    Sampler {
        comparison: bool,
    },
    SampledImage(Image),
    Buffer(Buffer),
    AccelerationStructure,
    /// It lives in a variable, and is never loaded or stored.
    RayQuery,
    /// A SPIR-V type that the source spelt by number. It is a plain value without parts.
    Raw(RawId),
}

/// Which of a matrix's scalars are neighbours in memory, in this crate's sense of a column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Majorness {
    #[default]
    Column,
    Row,
}

/// How a member that was declared as a matrix, or an array of them, is stored. A matrix with one
/// row or column has a vector or a scalar for its type, but some rules still lay it out by shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MatrixStorage {
    pub columns: u8,
    pub rows: u8,
    pub major: Majorness,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    pub name: Name,
    pub ty: TypeId,
    pub span: Span,
    pub matrix: Option<MatrixStorage>,
    /// It was declared as `float1` or the like, or as an array of them. Only reflection cares.
    pub is_one_lane_vector: bool,
    /// A byte offset that the source asked for.
    pub offset: Option<u32>,
    /// What is stored to it is computed exactly as written.
    pub precise: bool,
}

impl Member {
    pub fn new(name: Name, ty: TypeId) -> Self {
        Self {
            name,
            ty,
            span: Span::NONE,
            matrix: None,
            is_one_lane_vector: false,
            offset: None,
            precise: false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Struct {
    pub name: Name,
    pub members: Vec<Member>,
}

bitflags! {
    /// What a type is or holds at any depth.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Contains: u16 {
        const BOOL = 1;
        const MATRIX = 1 << 1;
        const ARRAY = 1 << 2;
        const STRUCT = 1 << 3;
        /// An array whose length is not known yet.
        const UNSIZED = 1 << 4;
        /// An image, a sampler, a buffer or an acceleration structure.
        const HANDLE = 1 << 5;
        const RAY_QUERY = 1 << 6;
        const DEVICE_POINTER = 1 << 7;
        const PRECISE = 1 << 8;
        const RAW = 1 << 9;
    }
}

/// Worked out once for each type. Counts saturate at `u32::MAX`, and count an unsized array as one element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TypeFacts {
    pub scalars: u32,
    /// The parts that are neither structs nor arrays.
    pub leaves: u32,
    /// The locations that it takes as a varying.
    pub locations: u32,
    pub depth: u32,
    pub contains: Contains,
}

impl Default for TypeId {
    fn default() -> Self {
        Self::VOID
    }
}

impl TypeId {
    pub const VOID: TypeId = TypeId(0);
    pub const BOOL: TypeId = TypeId::of(Scalar::Bool, 1);
    pub const I32: TypeId = TypeId::of(Scalar::I32, 1);
    pub const U32: TypeId = TypeId::of(Scalar::U32, 1);
    pub const U64: TypeId = TypeId::of(Scalar::U64, 1);
    pub const F32: TypeId = TypeId::of(Scalar::F32, 1);

    /// A scalar for one lane, or a vector for two to four. These ids are the same in each compilation.
    #[inline]
    pub const fn of(scalar: Scalar, lanes: u8) -> TypeId {
        debug_assert!(1 <= lanes && lanes <= 4);
        TypeId(scalar as u32 * 4 + lanes as u32)
    }

    /// The scalar and the lane count of a scalar or a vector.
    #[inline]
    pub fn shape(self) -> Option<(Scalar, u8)> {
        let index = self.0.wrapping_sub(1);
        Some((*Scalar::ALL.get(index as usize / 4)?, index as u8 % 4 + 1))
    }

    /// The scalar of a scalar or a vector.
    #[inline]
    pub fn scalar(self) -> Option<Scalar> {
        Some(self.shape()?.0)
    }

    /// One for all but vectors.
    #[inline]
    pub fn lanes(self) -> u8 {
        self.shape().map_or(1, |(_, lanes)| lanes)
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        self.lanes() > 1
    }

    /// This scalar or vector with another lane count; any other type is unchanged.
    #[inline]
    pub fn with_lanes(self, lanes: u8) -> TypeId {
        self.scalar().map_or(self, |scalar| Self::of(scalar, lanes))
    }

    /// As many lanes of another scalar.
    #[inline]
    pub fn with_scalar(self, scalar: Scalar) -> TypeId {
        Self::of(scalar, self.lanes())
    }
}

/// The types and the constants of one compilation.
#[derive(Clone, Debug)]
pub struct Types {
    types: IdVec<TypeId, (Type, TypeFacts)>,
    ids: FxHashMap<Type, TypeId>,
    structs: IdVec<StructId, Struct>,
    tuples: FxHashMap<Vec<TypeId>, TypeId>,
    pub(crate) constants: Constants,
    pub(crate) raw_codes: IdVec<RawId, RawCode>,
    pub(crate) raw_ids: FxHashMap<RawCode, RawId>,
}

impl Default for Types {
    fn default() -> Self {
        let mut this = Self {
            types: Vec::with_capacity(256).into(),
            ids: FxHashMap::default(),
            structs: IdVec::default(),
            tuples: FxHashMap::default(),
            constants: Constants::default(),
            raw_codes: IdVec::default(),
            raw_ids: FxHashMap::default(),
        };
        this.push(Type::Void);
        for &scalar in Scalar::ALL {
            this.push(Type::Scalar(scalar));
            for lanes in 2..=4 {
                this.push(Type::Vector(scalar, lanes));
            }
        }
        this
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        &self.types[id].0
    }
}

impl std::ops::Index<StructId> for Types {
    type Output = Struct;

    fn index(&self, id: StructId) -> &Struct {
        &self.structs[id]
    }
}

impl Types {
    pub fn intern(&mut self, ty: Type) -> TypeId {
        match ty {
            Type::Void => TypeId::VOID,
            Type::Scalar(scalar) => TypeId::of(scalar, 1),
            Type::Vector(scalar, lanes) => TypeId::of(scalar, lanes),
            _ => self.ids.get(&ty).copied().unwrap_or_else(|| {
                let id = self.push(ty);
                self.ids.insert(ty, id);
                id
            }),
        }
    }

    /// A type like `ty` with an id of its own, for one that only a language tells apart.
    pub fn distinct(&mut self, ty: Type) -> TypeId {
        self.push(ty)
    }

    fn push(&mut self, ty: Type) -> TypeId {
        self.types.push((ty, self.work_out_facts(ty)))
    }

    /// One more than the highest type id.
    pub fn type_count(&self) -> usize {
        self.types.len()
    }

    /// A matrix; or, with one column or row, a vector or a scalar.
    pub fn matrix(&mut self, scalar: Scalar, columns: u8, rows: u8) -> TypeId {
        if columns == 1 || rows == 1 {
            return TypeId::of(scalar, columns * rows);
        }
        self.intern(Type::Matrix {
            scalar,
            columns,
            rows,
        })
    }

    pub fn array(&mut self, element: TypeId, length: u32) -> TypeId {
        let length = self.u32(length);
        self.intern(Type::Array { element, length })
    }

    pub fn pointer(&mut self, pointee: TypeId) -> TypeId {
        self.intern(Type::Pointer(pointee))
    }

    pub fn declare_struct(&mut self, name: Name, members: Vec<Member>) -> TypeId {
        let id = self.structs.push(Struct { name, members });
        self.intern(Type::Struct(id))
    }

    /// Fills in a struct that was declared empty so that its members could point to it. Until then
    /// no type may hold it by value.
    pub fn define_struct(&mut self, ty: TypeId, members: Vec<Member>) {
        if let Type::Struct(id) = self[ty] {
            self.structs[id].members = members;
            self.types[ty].1 = self.work_out_facts(Type::Struct(id));
        }
    }

    /// The nameless struct of those members, for an operation with several results.
    pub fn tuple(&mut self, parts: &[TypeId]) -> TypeId {
        if let Some(&id) = self.tuples.get(parts) {
            return id;
        }
        let members = parts.iter().map(|&ty| Member::new(Name::EMPTY, ty));
        let id = self.declare_struct(Name::EMPTY, members.collect());
        self.tuples.insert(parts.to_vec(), id);
        id
    }

    #[inline]
    pub fn facts(&self, ty: TypeId) -> TypeFacts {
        self.types[ty].1
    }

    /// Whether it is or holds any of these.
    #[inline]
    pub fn contains(&self, ty: TypeId, any: Contains) -> bool {
        self.facts(ty).contains.intersects(any)
    }

    /// Empty for all but structs.
    pub fn members(&self, ty: TypeId) -> &[Member] {
        match self[ty] {
            Type::Struct(id) => &self[id].members,
            _ => &[],
        }
    }

    /// The lanes, columns, elements or members of a composite, where their number is known.
    #[inline]
    pub fn part_count(&self, ty: TypeId) -> Option<u32> {
        match self[ty] {
            Type::Vector(_, count) | Type::Matrix { columns: count, .. } => Some(count.into()),
            Type::Array { length, .. } => Some(self.as_bits(length)? as u32),
            Type::Struct(id) => Some(self[id].members.len() as u32),
            _ => None,
        }
    }

    /// The type of a composite's part. Only a struct looks at `index`.
    ///
    /// # Panics
    /// If it is no composite.
    #[inline]
    pub fn part(&self, ty: TypeId, index: u32) -> TypeId {
        match self[ty] {
            Type::Vector(scalar, _) => TypeId::of(scalar, 1),
            Type::Matrix { scalar, rows, .. } => TypeId::of(scalar, rows),
            Type::Array { element, .. } | Type::RuntimeArray(element) => element,
            Type::Struct(id) => self[id].members[index as usize].ty,
            other => panic!("{other:?} has no parts"),
        }
    }

    /// What a pointer points to.
    ///
    /// # Panics
    /// If it is no pointer.
    pub fn pointee(&self, ty: TypeId) -> TypeId {
        match self[ty] {
            Type::Pointer(pointee) | Type::DevicePointer { pointee, .. } => pointee,
            other => panic!("{other:?} is no pointer"),
        }
    }

    /// The type that is left when all array dimensions are taken off.
    #[inline]
    pub fn innermost(&self, mut ty: TypeId) -> TypeId {
        while let Type::Array { element, .. } | Type::RuntimeArray(element) = self[ty] {
            ty = element;
        }
        ty
    }

    /// The scalar of a scalar, a vector or a matrix, or of an array of those.
    pub fn scalar_of(&self, ty: TypeId) -> Option<Scalar> {
        match self[self.innermost(ty)] {
            Type::Scalar(scalar) | Type::Vector(scalar, _) | Type::Matrix { scalar, .. } => {
                Some(scalar)
            }
            _ => None,
        }
    }

    #[inline]
    pub fn is_matrix(&self, ty: TypeId) -> bool {
        matches!(self[ty], Type::Matrix { .. })
    }

    #[inline]
    pub fn is_aggregate(&self, ty: TypeId) -> bool {
        matches!(
            self[ty],
            Type::Array { .. } | Type::RuntimeArray(_) | Type::Struct(_)
        )
    }

    fn work_out_facts(&self, ty: Type) -> TypeFacts {
        let leaf = |scalars, locations, contains| TypeFacts {
            scalars,
            leaves: 1,
            locations,
            depth: 0,
            contains,
        };
        let numbers = |scalar: Scalar, columns: u8, rows: u8| {
            let mut contains = Contains::empty();
            contains.set(Contains::BOOL, scalar == Scalar::Bool);
            contains.set(Contains::MATRIX, columns > 1);
            let (columns, rows) = (u32::from(columns), u32::from(rows));
            leaf(
                columns * rows,
                columns * (rows * scalar.bits()).div_ceil(128),
                contains,
            )
        };
        match ty {
            Type::Void => TypeFacts::default(),
            Type::Scalar(scalar) => numbers(scalar, 1, 1),
            Type::Vector(scalar, lanes) => numbers(scalar, 1, lanes),
            Type::Matrix {
                scalar,
                columns,
                rows,
            } => numbers(scalar, columns, rows),
            Type::Array { element, length } => self.array_facts(element, self.as_bits(length)),
            Type::RuntimeArray(element) => self.array_facts(element, None),
            Type::Struct(id) => self.struct_facts(&self[id].members),
            Type::Pointer(_) => leaf(0, 0, Contains::empty()),
            Type::DevicePointer { .. } => leaf(1, 1, Contains::DEVICE_POINTER),
            Type::Raw(_) => leaf(1, 1, Contains::RAW),
            Type::RayQuery => leaf(0, 0, Contains::RAY_QUERY),
            Type::Image(_)
            | Type::Sampler { .. }
            | Type::SampledImage(_)
            | Type::Buffer(_)
            | Type::AccelerationStructure => leaf(0, 0, Contains::HANDLE),
        }
    }

    fn array_facts(&self, element: TypeId, length: Option<u64>) -> TypeFacts {
        let (one, count) = (self.facts(element), length.unwrap_or(1) as u32);
        let mut contains = one.contains | Contains::ARRAY;
        if length.is_none() {
            contains |= Contains::UNSIZED;
        }
        TypeFacts {
            scalars: one.scalars.saturating_mul(count),
            leaves: one.leaves.saturating_mul(count),
            locations: one.locations.saturating_mul(count),
            depth: one.depth + 1,
            contains,
        }
    }

    fn struct_facts(&self, members: &[Member]) -> TypeFacts {
        let mut all = TypeFacts {
            depth: 1,
            contains: Contains::STRUCT,
            ..TypeFacts::default()
        };
        for member in members {
            let one = self.facts(member.ty);
            all.scalars = all.scalars.saturating_add(one.scalars);
            all.leaves = all.leaves.saturating_add(one.leaves);
            all.locations = all.locations.saturating_add(one.locations);
            all.depth = all.depth.max(one.depth + 1);
            all.contains |= one.contains;
            if member.precise {
                all.contains |= Contains::PRECISE;
            }
        }
        all
    }
}
