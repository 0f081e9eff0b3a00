//! What GLSL knows of a type beyond the shared table: precisions, conversions and its spelling.

use rustc_hash::FxHashMap;
use umber_base::{Name, Names, Span};
use umber_types::{
    ConstId, Contains, Dimension, Image, Majorness, Member, Scalar, Stage, Type, TypeId, Types,
};

use crate::checker::{Checked, Checker};
use crate::features::*;
use crate::parse::Marks;
use crate::words::{NUMBERS, SHAPES, TEXEL_PREFIXES};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    /// A literal or a bool, which takes the precision of what it meets.
    #[default]
    None,
    Low,
    Medium,
    High,
}

impl Precision {
    pub fn is_relaxed(self) -> bool {
        matches!(self, Self::Low | Self::Medium)
    }
}

/// A sampler that Vulkan has as another type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavor {
    /// `samplerBuffer`, which has no sampler in it. The others are two-dimensional.
    Texels,
    Rectangle,
    External,
    Yuv,
}

/// An opaque type that the HIR has as a struct of nameless members.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Special {
    /// A buffer, and the index of a word in it.
    Counter,
    /// The number of a standard.
    ColorStandard,
}

/// What the source said of a member, beyond its type.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Field {
    pub precision: Precision,
    pub marks: Marks,
    pub major: Majorness,
    /// It is an array whose length follows from the indices that the shader uses.
    pub is_implicit: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cooperative {
    pub scalar: Scalar,
    pub scope: ConstId,
    pub rows: ConstId,
    pub columns: ConstId,
    pub usage: ConstId,
}

#[derive(Clone, Copy)]
pub struct Reference {
    pub alignment: u32,
}

#[derive(Default)]
pub struct Records {
    pub fields: FxHashMap<TypeId, Vec<Field>>,
    /// From a struct whose matrices are stored by rows to the struct that the source declared.
    pub originals: FxHashMap<TypeId, TypeId>,
    pub row_major: FxHashMap<TypeId, TypeId>,
    pub cooperative: FxHashMap<TypeId, Cooperative>,
    pub references: FxHashMap<TypeId, Reference>,
    flavors: Vec<(TypeId, Flavor)>,
    specials: Vec<(TypeId, Special)>,
}

impl Records {
    pub fn field(&self, ty: TypeId, index: usize) -> Field {
        let fields = self.fields.get(&ty);
        fields
            .and_then(|it| it.get(index))
            .copied()
            .unwrap_or_default()
    }

    pub fn flavor(&self, ty: TypeId) -> Option<Flavor> {
        self.flavors.iter().find(|it| it.0 == ty).map(|it| it.1)
    }

    pub fn special(&self, ty: TypeId) -> Option<Special> {
        self.specials.iter().find(|it| it.0 == ty).map(|it| it.1)
    }

    /// As GLSL spells it.
    pub fn show(&self, ty: TypeId, types: &Types, names: &Names) -> String {
        let number = |scalar| {
            NUMBERS
                .iter()
                .find(|row| row.2 == scalar)
                .map_or(("", ""), |row| (row.0, row.1))
        };
        let count = |id| {
            types
                .default_bits(id)
                .map_or("?".into(), |bits| bits.to_string())
        };
        match types[ty] {
            Type::Void => "void".into(),
            Type::Scalar(scalar) => number(scalar).0.into(),
            Type::Vector(scalar, lanes) => format!("{}vec{lanes}", number(scalar).1),
            Type::Matrix {
                scalar,
                columns,
                rows,
            } if columns == rows => format!("{}mat{rows}", number(scalar).1),
            Type::Matrix {
                scalar,
                columns,
                rows,
            } => format!("{}mat{columns}x{rows}", number(scalar).1),
            Type::Array { .. } | Type::RuntimeArray(_) => {
                let (mut text, mut rest) = (self.show(types.innermost(ty), types, names), ty);
                loop {
                    (text, rest) = match types[rest] {
                        Type::Array { element, length } => {
                            (format!("{text}[{}]", count(length)), element)
                        }
                        Type::RuntimeArray(element) => (text + "[]", element),
                        _ => return text,
                    }
                }
            }
            Type::Struct(id) if types[id].name == Name::EMPTY => "struct".into(),
            Type::Struct(id) => names[types[id].name].into(),
            Type::Pointer(inner) | Type::DevicePointer { pointee: inner, .. } => {
                self.show(inner, types, names)
            }
            Type::Buffer(buffer) => self.show(buffer.block, types, names),
            Type::Image(image) if image.storage => show_image("image", image),
            Type::Image(image) if self.flavor(ty).is_some() => show_image("sampler", image),
            Type::Image(image) => show_image("texture", image),
            Type::SampledImage(image) => match self.flavor(ty) {
                Some(Flavor::External) => "samplerExternalOES".into(),
                Some(Flavor::Yuv) => "__samplerExternal2DY2YEXT".into(),
                Some(Flavor::Rectangle) => show_image("sampler", image).replace("2D", "2DRect"),
                _ => show_image("sampler", image),
            },
            Type::Sampler { comparison: false } => "sampler".into(),
            Type::Sampler { comparison: true } => "samplerShadow".into(),
            Type::AccelerationStructure => "accelerationStructureEXT".into(),
            Type::RayQuery => "rayQueryEXT".into(),
            Type::Raw(id) => match self.cooperative.get(&ty) {
                Some(it) => {
                    let sizes = [it.scope, it.rows, it.columns, it.usage].map(count);
                    format!("coopmat<{}, {}>", number(it.scalar).0, sizes.join(", "))
                }
                None if types[id].opcode == spirv::Op::TypeTensorLayoutNV as u32 => {
                    "tensorLayoutNV".into()
                }
                None if types[id].opcode == spirv::Op::TypeTensorViewNV as u32 => {
                    "tensorViewNV".into()
                }
                None => format!("spirv_type(id = {})", types[id].opcode),
            },
        }
    }
}

fn show_image(kind: &str, image: Image) -> String {
    let prefix = TEXEL_PREFIXES
        .iter()
        .find(|row| row.1 == image.scalar)
        .map_or("", |row| row.0);
    let shape = (image.dimension, image.arrayed, image.multisampled);
    let shadow = if image.depth == Some(true) {
        "Shadow"
    } else {
        ""
    };
    match SHAPES.iter().find(|row| (row.1, row.2, row.3) == shape) {
        Some(row) => format!("{prefix}{kind}{}{shadow}", row.0),
        None => format!(
            "{prefix}subpassInput{}",
            if image.multisampled { "MS" } else { "" }
        ),
    }
}

/// Whether GLSL has arithmetic on it.
pub fn is_arithmetic(scalar: Scalar) -> bool {
    !matches!(
        scalar,
        Scalar::Bool | Scalar::BF16 | Scalar::E4M3 | Scalar::E5M2
    )
}

impl Checker<'_> {
    pub fn show(&self, ty: TypeId) -> String {
        self.records.show(ty, self.types, self.names)
    }

    pub fn flavored(&mut self, image: Image, flavor: Flavor) -> TypeId {
        let ty = if flavor == Flavor::Texels {
            Type::Image(image)
        } else {
            Type::SampledImage(image)
        };
        let mut known = self.records.flavors.iter();
        if let Some(&(id, _)) = known.find(|it| self.types[it.0] == ty && it.1 == flavor) {
            return id;
        }
        let id = self.types.distinct(ty);
        self.records.flavors.push((id, flavor));
        id
    }

    pub fn special(&mut self, special: Special) -> TypeId {
        if let Some(&(id, _)) = self.records.specials.iter().find(|it| it.1 == special) {
            return id;
        }
        let (name, parts) = match special {
            Special::Counter => ("atomic_uint", vec![self.counter_buffer_type(), TypeId::U32]),
            Special::ColorStandard => ("yuvCscStandardEXT", vec![TypeId::U32]),
        };
        let members = parts.into_iter().map(|ty| Member::new(Name::EMPTY, ty));
        let id = self
            .types
            .declare_struct(self.names.intern(name), members.collect());
        self.records.specials.push((id, special));
        id
    }

    pub fn is_array(&self, ty: TypeId) -> bool {
        matches!(self.types[ty], Type::Array { .. } | Type::RuntimeArray(_))
    }

    pub fn is_unsized(&self, ty: TypeId) -> bool {
        matches!(self.types[ty], Type::RuntimeArray(_))
    }

    /// Whether the source declared it with `struct`.
    pub fn is_struct(&self, ty: TypeId) -> bool {
        matches!(self.types[ty], Type::Struct(_)) && self.records.special(ty).is_none()
    }

    pub fn is_reference(&self, ty: TypeId) -> bool {
        matches!(self.types[ty], Type::DevicePointer { .. })
    }

    /// Whether it is or holds something that can't be assigned or compared.
    pub fn is_opaque(&self, ty: TypeId) -> bool {
        self.types
            .contains(ty, Contains::HANDLE | Contains::RAY_QUERY)
    }

    /// The scalar, columns and rows of a scalar, a vector or a matrix. A vector is one column.
    #[inline]
    pub fn numeric(&self, ty: TypeId) -> Option<(Scalar, u8, u8)> {
        match self.types[ty] {
            Type::Matrix {
                scalar,
                columns,
                rows,
            } => Some((scalar, columns, rows)),
            _ => ty.shape().map(|(scalar, lanes)| (scalar, 1, lanes)),
        }
    }

    /// A scalar, vector or matrix of the same shape.
    pub fn with_scalar(&mut self, ty: TypeId, scalar: Scalar) -> TypeId {
        let (_, columns, rows) = self.numeric(ty).unwrap_or((scalar, 1, 1));
        self.types.matrix(scalar, columns, rows)
    }

    /// `ty` with `element` for what is left when all array dimensions are taken off.
    pub fn with_innermost(&mut self, ty: TypeId, innermost: TypeId) -> TypeId {
        let ty = match self.types[ty] {
            Type::Array { element, length } => Type::Array {
                element: self.with_innermost(element, innermost),
                length,
            },
            Type::RuntimeArray(element) => {
                Type::RuntimeArray(self.with_innermost(element, innermost))
            }
            _ => return innermost,
        };
        self.types.intern(ty)
    }

    /// Whether any scalar in it passes the test.
    pub fn holds_scalar(&self, ty: TypeId, test: fn(Scalar) -> bool) -> bool {
        let ty = self.types.innermost(ty);
        let mut members = self.types.members(ty).iter();
        self.types.scalar_of(ty).is_some_and(test)
            || members.any(|it| self.holds_scalar(it.ty, test))
    }

    /// How poor a match the implicit conversion is, from 0 for none; `None` if there is no such conversion.
    pub fn conversion_rank(&self, from: Scalar, to: Scalar) -> Option<u8> {
        use Scalar::*;
        if from == to {
            return Some(0);
        }
        if !self.has(since(NO, 120).or(CONVERSIONS | EXPLICIT_TYPES)) || from == Bool || to == Bool
        {
            return None;
        }
        let widens = from.bits() < to.bits();
        let (exists, rank) = match (from.is_float(), to.is_float()) {
            (true, false) => return None,
            (true, true) => (
                widens,
                if (from, to) == (F32, F64) || to.bits() == from.bits() * 2 {
                    1
                } else {
                    2
                },
            ),
            (false, true) => (
                from.bits() <= to.bits() && is_arithmetic(to),
                4 + to.bits() as u8 / 32,
            ),
            (false, false) if widens => (
                true,
                if to == I32 {
                    1
                } else if to.is_signed() == from.is_signed() {
                    2
                } else {
                    3
                },
            ),
            (false, false) => {
                let has_it =
                    self.has(since(NO, 400).or(GPU_SHADER5 | CONVERSIONS | EXPLICIT_TYPES));
                (has_it && from.bits() == to.bits() && from.is_signed(), 2)
            }
        };
        exists.then_some(rank)
    }

    /// As `conversion_rank`, for any types.
    pub fn match_rank(&self, from: TypeId, to: TypeId) -> Option<u8> {
        if from == to {
            return Some(0);
        }
        let (from, to) = (self.numeric(from)?, self.numeric(to)?);
        self.conversion_rank(from.0, to.0)
            .filter(|_| (from.1, from.2) == (to.1, to.2))
    }

    /// What both operands of an operator convert to.
    pub fn common_scalar(&self, a: Scalar, b: Scalar) -> Option<Scalar> {
        let wider = [Scalar::F32, Scalar::F64]
            .into_iter()
            .filter(|_| a.is_float() || b.is_float());
        let takes_both = |&to: &Scalar| {
            self.conversion_rank(a, to)
                .and(self.conversion_rank(b, to))
                .is_some()
        };
        [a, b].into_iter().chain(wider).find(takes_both)
    }

    /// The type that a `precision` statement names for this one, if it has a precision.
    pub fn precision_key(&self, ty: TypeId) -> Option<TypeId> {
        let ty = self.types.innermost(ty);
        match (self.types.scalar_of(ty), self.types[ty]) {
            (Some(Scalar::F32), _) => Some(TypeId::F32),
            (Some(Scalar::I32 | Scalar::U32), _) => Some(TypeId::I32),
            (_, Type::Image(_) | Type::SampledImage(_) | Type::Sampler { .. }) => Some(ty),
            _ => (self.records.special(ty) == Some(Special::Counter)).then_some(ty),
        }
    }

    /// The precision of a declaration that says `declared`.
    pub fn precision_of(
        &mut self,
        ty: TypeId,
        declared: Precision,
        span: Span,
    ) -> Checked<Precision> {
        let Some(key) = self.precision_key(ty) else {
            let is_sized_number = self
                .types
                .scalar_of(ty)
                .is_some_and(|it| it != Scalar::Bool);
            if declared == Precision::None || is_sized_number {
                return Ok(Precision::None);
            }
            return self.fail(span, format!("`{}` has no precision", self.show(ty)));
        };
        if !self.version.is_es() && !self.options.vulkan {
            return Ok(Precision::High);
        }
        let stated = self
            .scopes
            .precisions
            .iter()
            .rfind(|it| it.0 == key)
            .map(|it| it.1);
        let is_fragment = self.options.stage == Stage::Pixel;
        let is_plain = |image: Image| {
            let is_flat = matches!(image.dimension, Dimension::D2 | Dimension::Cube)
                && !image.arrayed
                && !image.multisampled;
            is_flat && image.scalar == Scalar::F32 && image.depth == Some(false) && !image.storage
        };
        Ok(match (stated, self.types[key]) {
            _ if declared != Precision::None => declared,
            (Some(stated), _) => stated,
            _ if !self.version.is_es() => Precision::High,
            (_, Type::Scalar(_)) if !is_fragment => Precision::High,
            (_, Type::Scalar(Scalar::I32)) => Precision::Medium,
            (_, Type::SampledImage(image) | Type::Image(image)) if is_plain(image) => {
                Precision::Low
            }
            (_, Type::Struct(_) | Type::Sampler { .. }) => Precision::High,
            _ => {
                let name = self.show(key);
                let message = format!(
                    "`{name}` has no default precision here: add one, such as `precision mediump {name};`"
                );
                // One message is enough for the scope.
                self.scopes.precisions.push((key, Precision::High));
                self.diagnostics.error(span, message);
                Precision::High
            }
        })
    }
}
