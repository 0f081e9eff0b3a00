//! The checker's own types, which tell apart what the HIR doesn't: `float` from `float1`, `half`
//! from `float`, an enum from its integer, a literal from either.
//!
//! They are interned, and each knows the HIR type that stands for it. `const`, majorness and
//! `unorm` are no part of a type: they travel beside it in a [`Qualified`].

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use umber_base::{IdVec, Name, define_id};
use umber_types::{self as ir, ConstId, Majorness, MatrixStorage, TypeId};

use super::{Checker, EnumId, RecordId, TemplateId};
use crate::ast::Modifiers;
use crate::builtins::ObjectKind;
use crate::scalar::{Scalar, Shape};

define_id!(pub Ty);
define_id! {
    /// An interned list of template arguments.
    pub ArgsId
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TyKind {
    Void,
    Numeric(Scalar, Shape),
    /// The length is a `u32`, maybe symbolic; `[]` has none.
    Array(Ty, Option<ConstId>),
    Record(RecordId),
    Enum(EnumId),
    /// A built-in type such as `Texture2D<float4>`, with all its arguments.
    Object(ObjectKind, ArgsId),
    /// Its values are constants: the [`Name`] of the text, as a `u32`.
    String,
    /// In a pattern that deduction matches, the template parameter of that number.
    Parameter(u32),
    /// In a pattern, a template with arguments that hold parameters.
    Pattern(Head, ArgsId),
    /// In a pattern, something that nothing can be deduced from.
    Opaque,
}

/// What can be given template arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Vector,
    Matrix,
    /// Its arguments are the element and the length.
    Array,
    Object(ObjectKind),
    Template(TemplateId),
    /// `std::is_same`, the one type trait that DXC has built in.
    IsSame,
    Parameter(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TemplateArg {
    Type(Ty),
    /// `const T`. Built-ins never get one.
    ConstType(Ty),
    /// What `decltype` makes of a place. Built-ins never get one.
    Reference {
        ty: Ty,
        is_const: bool,
    },
    /// An integer, a bool or an enumerator.
    Int(i64),
    Template(Head),
}

impl TemplateArg {
    /// The length of `T[]` in a pattern.
    pub(super) const NO_LENGTH: Self = Self::Type(Ty::VOID);
}

pub type TemplateArgs = SmallVec<[TemplateArg; 4]>;

/// A type as it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Qualified {
    pub ty: Ty,
    /// With those of a typedef. An object has its element's majorness, `unorm` and `snorm`.
    pub modifiers: Modifiers,
}

impl From<Ty> for Qualified {
    fn from(ty: Ty) -> Self {
        let modifiers = Modifiers::empty();
        Self { ty, modifiers }
    }
}

/// A scalar, four vectors and sixteen matrices.
const SHAPES: u32 = 21;
const NUMERIC_TYPES: u32 = Scalar::ALL.len() as u32 * SHAPES;

/// The inverse of [`Ty::new`].
static NUMERICS: [(Scalar, Shape); NUMERIC_TYPES as usize] = {
    let (mut all, mut ty) = ([(Scalar::Bool, Shape::Scalar); _], 0);
    while ty < NUMERIC_TYPES {
        let shape = match (ty % SHAPES) as u8 {
            0 => Shape::Scalar,
            lanes @ 1..=4 => Shape::Vector(lanes),
            index => Shape::Matrix((index - 1) / 4, (index - 1) % 4 + 1),
        };
        all[ty as usize] = (Scalar::ALL[(ty / SHAPES) as usize], shape);
        ty += 1;
    }
    all
};

impl Ty {
    pub const BOOL: Ty = Ty::scalar(Scalar::Bool);
    pub const INT: Ty = Ty::scalar(Scalar::Int);
    pub const UINT: Ty = Ty::scalar(Scalar::UInt);
    pub const UINT64: Ty = Ty::scalar(Scalar::UInt64);
    pub const FLOAT: Ty = Ty::scalar(Scalar::Float);
    pub const VOID: Ty = Ty(NUMERIC_TYPES);
    pub const STRING: Ty = Ty(NUMERIC_TYPES + 1);
    pub const OPAQUE: Ty = Ty(NUMERIC_TYPES + 2);

    #[inline]
    pub const fn new(scalar: Scalar, shape: Shape) -> Ty {
        let shape = match shape {
            Shape::Scalar => 0,
            Shape::Vector(lanes) => lanes,
            Shape::Matrix(rows, columns) => rows * 4 + columns,
        };
        Ty(scalar as u32 * SHAPES + shape as u32)
    }

    pub const fn scalar(scalar: Scalar) -> Ty {
        Ty::new(scalar, Shape::Scalar)
    }

    /// A scalar for one lane, otherwise a vector.
    pub const fn lanes(scalar: Scalar, lanes: u8) -> Ty {
        Ty::new(scalar, Shape::of_lanes(lanes))
    }

    /// `Some` for a scalar, a vector or a matrix.
    #[inline(always)]
    pub fn numeric(self) -> Option<(Scalar, Shape)> {
        NUMERICS.get(self.0 as usize).copied()
    }

    #[inline(always)]
    pub fn element(self) -> Option<Scalar> {
        Some(self.numeric()?.0)
    }

    #[inline(always)]
    pub fn shape(self) -> Option<Shape> {
        Some(self.numeric()?.1)
    }

    /// The same shape of another scalar; a scalar, if this is not numeric.
    #[inline]
    pub fn with_element(self, scalar: Scalar) -> Ty {
        let shape = if self.0 < NUMERIC_TYPES {
            self.0 % SHAPES
        } else {
            0
        };
        Ty(Ty::scalar(scalar).0 + shape)
    }

    pub fn is_literal(self) -> bool {
        self.element().is_some_and(Scalar::is_literal)
    }
}

impl Scalar {
    #[inline]
    pub const fn lowered(self) -> ir::Scalar {
        match self {
            Self::Bool => ir::Scalar::Bool,
            Self::Int16 => ir::Scalar::I16,
            Self::UInt16 => ir::Scalar::U16,
            Self::Int => ir::Scalar::I32,
            Self::UInt | Self::PackedInt8 | Self::PackedUInt8 => ir::Scalar::U32,
            Self::Int64 | Self::LitInt => ir::Scalar::I64,
            Self::UInt64 => ir::Scalar::U64,
            Self::Min12Int | Self::Min16Int => ir::Scalar::MinI16,
            Self::Min16UInt => ir::Scalar::MinU16,
            Self::Float16 => ir::Scalar::F16,
            Self::Half | Self::Float => ir::Scalar::F32,
            Self::Double | Self::LitFloat => ir::Scalar::F64,
            Self::Min10Float | Self::Min16Float => ir::Scalar::MinF16,
        }
    }
}

/// The types that are not numeric, and what each type is in the HIR.
#[derive(Clone)]
pub struct TypeTable {
    entries: Vec<(TyKind, TypeId)>,
    /// The HIR's type for each numeric one, or void until it is asked for.
    lowered_numerics: [TypeId; NUMERIC_TYPES as usize],
    ids: FxHashMap<TyKind, Ty>,
    args: IdVec<ArgsId, TemplateArgs>,
    args_ids: FxHashMap<TemplateArgs, ArgsId>,
}

impl Default for TypeTable {
    fn default() -> Self {
        Self {
            entries: vec![
                (TyKind::Void, TypeId::VOID),
                (TyKind::String, TypeId::U32),
                (TyKind::Opaque, TypeId::VOID),
            ],
            lowered_numerics: [TypeId::VOID; _],
            ids: FxHashMap::default(),
            args: IdVec::default(),
            args_ids: FxHashMap::default(),
        }
    }
}

impl Checker<'_> {
    #[inline]
    pub fn kind(&self, ty: Ty) -> TyKind {
        match ty.numeric() {
            Some((scalar, shape)) => TyKind::Numeric(scalar, shape),
            None => self.tys.entries[(ty.0 - NUMERIC_TYPES) as usize].0,
        }
    }

    /// The HIR's type. An HLSL row is a column there.
    #[inline]
    pub fn lower(&mut self, ty: Ty) -> TypeId {
        match self.tys.lowered_numerics.get(ty.0 as usize) {
            Some(&TypeId::VOID) => self.lower_numeric(ty),
            Some(&lowered) => lowered,
            None => self.lowered_aggregate(ty),
        }
    }

    #[cold]
    fn lower_numeric(&mut self, ty: Ty) -> TypeId {
        let (scalar, shape) = NUMERICS[ty.0 as usize];
        let scalar = self.lower_scalar(scalar);
        let lowered = match shape {
            Shape::Matrix(rows, columns) => self.types.matrix(scalar, rows, columns),
            _ => TypeId::of(scalar, shape.count() as u8),
        };
        self.tys.lowered_numerics[ty.0 as usize] = lowered;
        lowered
    }

    #[inline]
    pub fn lower_scalar(&self, scalar: Scalar) -> ir::Scalar {
        scalar.promoted(self.options.native_16bit).lowered()
    }

    /// The type as built-ins see it: see [`Scalar::promoted`].
    #[inline]
    pub(super) fn promoted(&self, ty: Ty) -> Ty {
        match ty.element() {
            Some(scalar) if scalar.is_min_precision() => {
                ty.with_element(scalar.promoted(self.options.native_16bit))
            }
            _ => ty,
        }
    }

    /// The width at which an integer or an enum is stored.
    pub(super) fn stored_bits(&self, ty: Ty) -> u8 {
        self.arithmetic(ty).map_or(0, |(scalar, _)| {
            self.lower_scalar(scalar).stored_bytes() as u8 * 8
        })
    }

    /// As [`Self::lower`], for a type that is not numeric.
    pub(super) fn lowered_aggregate(&self, ty: Ty) -> TypeId {
        self.tys.entries[(ty.0 - NUMERIC_TYPES) as usize].1
    }

    pub(super) fn intern(&mut self, kind: TyKind, lowered: TypeId) -> Ty {
        let table = &mut self.tys;
        *table.ids.entry(kind).or_insert_with(|| {
            table.entries.push((kind, lowered));
            Ty(NUMERIC_TYPES + table.entries.len() as u32 - 1)
        })
    }

    pub fn intern_args(&mut self, args: &[TemplateArg]) -> ArgsId {
        if let Some(&id) = self.tys.args_ids.get(args) {
            return id;
        }
        let id = self.tys.args.push(args.into());
        self.tys.args_ids.insert(args.into(), id);
        id
    }

    pub fn args(&self, id: ArgsId) -> &[TemplateArg] {
        &self.tys.args[id]
    }

    /// `args` has each default filled in, so that equal types have equal arguments.
    pub fn object_type(&mut self, kind: ObjectKind, args: &[TemplateArg], lowered: TypeId) -> Ty {
        let args = self.intern_args(args);
        self.intern(TyKind::Object(kind, args), lowered)
    }

    /// The element must be complete.
    pub fn array_type(&mut self, element: Ty, length: Option<ConstId>) -> Ty {
        let kind = TyKind::Array(element, length);
        if length.is_some_and(|length| self.types.is_zero(length)) {
            // No target has arrays without elements.
            let nothing = self.types.tuple(&[]);
            return self.intern(kind, nothing);
        }
        let element = self.lower(element);
        let lowered = self.types.intern(match length {
            Some(length) => ir::Type::Array { element, length },
            None => ir::Type::RuntimeArray(element),
        });
        self.intern(kind, lowered)
    }

    pub fn array_of(&mut self, element: Ty, length: u32) -> Ty {
        let length = self.types.u32(length);
        self.array_type(element, Some(length))
    }

    /// The element and the length of an array whose length is known.
    pub fn as_array(&self, ty: Ty) -> Option<(Ty, u32)> {
        match self.kind(ty) {
            TyKind::Array(element, length) => Some((element, self.types.as_bits(length?)? as u32)),
            _ => None,
        }
    }

    pub fn as_record(&self, ty: Ty) -> Option<RecordId> {
        match self.kind(ty) {
            TyKind::Record(record) => Some(record),
            _ => None,
        }
    }

    pub fn as_object(&self, ty: Ty) -> Option<(ObjectKind, &[TemplateArg])> {
        match self.kind(ty) {
            TyKind::Object(kind, args) => Some((kind, self.args(args))),
            _ => None,
        }
    }

    /// What is left when all array dimensions are taken off.
    #[inline]
    pub fn innermost(&self, mut ty: Ty) -> Ty {
        while let TyKind::Array(element, _) = self.kind(ty) {
            ty = element;
        }
        ty
    }

    /// As [`Ty::numeric`], but an enum counts as its integer.
    #[inline]
    pub fn arithmetic(&self, ty: Ty) -> Option<(Scalar, Shape)> {
        ty.numeric().or_else(|| match self.kind(ty) {
            TyKind::Enum(id) => Some((self.enums[id].underlying, Shape::Scalar)),
            _ => None,
        })
    }

    /// Whether it is made of numbers and enums alone.
    pub fn is_plain_data(&self, ty: Ty) -> bool {
        match self.kind(self.innermost(ty)) {
            TyKind::Numeric(..) | TyKind::Enum(_) => true,
            TyKind::Record(record) => self.records[record].is_plain_data,
            _ => false,
        }
    }

    /// The scalars and objects that an initializer list must give it. It saturates.
    #[inline]
    pub fn leaf_count(&self, ty: Ty) -> u32 {
        (ty.shape()).map_or_else(|| self.leaves_of_other(ty), Shape::count)
    }

    fn leaves_of_other(&self, ty: Ty) -> u32 {
        match self.kind(ty) {
            TyKind::Array(..) => self.as_array(ty).map_or(0, |(element, length)| {
                self.leaf_count(element).saturating_mul(length)
            }),
            TyKind::Record(record) => self.records[record].leaf_count,
            TyKind::Void => 0,
            _ => 1,
        }
    }

    /// How a buffer stores it, if it is a matrix or an array of them.
    pub fn matrix_storage(&self, declared: Qualified) -> Option<MatrixStorage> {
        let Shape::Matrix(rows, columns) = self.innermost(declared.ty).shape()? else {
            return None;
        };
        let major = if self.is_row_major(declared.modifiers) {
            Majorness::Column
        } else {
            Majorness::Row
        };
        Some(MatrixStorage {
            columns: rows,
            rows: columns,
            major,
        })
    }

    /// Whether it is a `float1` or the like, or an array of them.
    pub fn is_one_lane_vector(&self, ty: Ty) -> bool {
        self.innermost(ty).shape() == Some(Shape::Vector(1))
    }

    pub fn is_row_major(&self, modifiers: Modifiers) -> bool {
        modifiers.contains(Modifiers::ROW_MAJOR)
            || self.options.row_major && !modifiers.contains(Modifiers::COLUMN_MAJOR)
    }

    /// Its spelling, for a message.
    pub fn show(&self, ty: Ty) -> String {
        match self.kind(ty) {
            TyKind::Void => "void".into(),
            TyKind::String => "string".into(),
            TyKind::Numeric(scalar, Shape::Scalar) => scalar.spelling().into(),
            TyKind::Numeric(scalar, Shape::Vector(lanes)) => {
                format!("{}{lanes}", scalar.spelling())
            }
            TyKind::Numeric(scalar, Shape::Matrix(rows, columns)) => {
                format!("{}{rows}x{columns}", scalar.spelling())
            }
            TyKind::Array(..) => self.show_array(ty),
            TyKind::Record(id) => {
                let record = &self.records[id];
                let args = record
                    .instance_of
                    .map_or(&[][..], |(_, args)| self.args(args));
                self.show_applied(self.show_name(record.ident.name), args)
            }
            TyKind::Enum(id) => self.show_name(self.enums[id].ident.name).into(),
            TyKind::Object(kind, args) => self.show_applied(kind.name(), self.args(args)),
            TyKind::Parameter(_) | TyKind::Pattern(..) | TyKind::Opaque => "_".into(),
        }
    }

    fn show_name(&self, name: Name) -> &str {
        if name == Name::EMPTY {
            "(unnamed)"
        } else {
            &self.names[name]
        }
    }

    fn show_array(&self, mut ty: Ty) -> String {
        let mut text = self.show(self.innermost(ty));
        while let TyKind::Array(element, _) = self.kind(ty) {
            let length = self.as_array(ty).map(|(_, length)| length.to_string());
            text += &format!("[{}]", length.unwrap_or_default());
            ty = element;
        }
        text
    }

    pub(super) fn show_applied(&self, name: &str, args: &[TemplateArg]) -> String {
        // Nested instances can double in length at each level.
        const LONGEST: usize = 200;
        let mut text = String::from(name);
        for (index, &arg) in args.iter().enumerate() {
            text += if index == 0 { "<" } else { ", " };
            text += &match arg {
                _ if text.len() > LONGEST => "...".into(),
                TemplateArg::Type(ty) => self.show(ty),
                TemplateArg::ConstType(ty) => format!("const {}", self.show(ty)),
                TemplateArg::Reference { ty, .. } => format!("{} &", self.show(ty)),
                TemplateArg::Int(value) => value.to_string(),
                TemplateArg::Template(_) => "template".into(),
            };
        }
        if args.is_empty() { text } else { text + ">" }
    }
}
