//! The types of generated programs, and how each language spells them.

use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Hlsl,
    Glsl,
}

impl Language {
    pub(crate) fn choose<T>(self, hlsl: T, glsl: T) -> T {
        match self {
            Self::Hlsl => hlsl,
            Self::Glsl => glsl,
        }
    }

    pub fn extension(self) -> &'static str {
        self.choose("hlsl", "comp")
    }

    /// The scalar types that are numbers. The common ones come twice.
    pub(crate) fn numbers(self) -> Vec<Scalar> {
        let kinds = [Kind::Signed, Kind::Unsigned, Kind::Float];
        let of_width = |bits| kinds.map(|kind| Scalar { kind, bits });
        let all = [8, 16, 32, 32, 64].into_iter().flat_map(of_width);
        all.filter(|it| it.bits > 8 || self == Self::Glsl && it.kind != Kind::Float)
            .collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scalar {
    pub kind: Kind,
    pub bits: u32,
}

impl Scalar {
    pub const BOOL: Self = Self::new(Kind::Bool, 32);
    pub const INT: Self = Self::new(Kind::Signed, 32);
    pub const UINT: Self = Self::new(Kind::Unsigned, 32);
    pub const FLOAT: Self = Self::new(Kind::Float, 32);

    pub const fn new(kind: Kind, bits: u32) -> Self {
        Self { kind, bits }
    }

    pub fn is_integer(self) -> bool {
        matches!(self.kind, Kind::Signed | Kind::Unsigned)
    }

    /// The name of a vector of it, or with one lane its own.
    pub fn name(self, lanes: usize, language: Language) -> String {
        let word = ["bool", "int", "uint", "float"][self.kind as usize];
        let own = match self.bits {
            32 => word.into(),
            bits => format!("{word}{bits}_t"),
        };
        match (lanes, language, self.kind) {
            (1, ..) => own,
            (_, Language::Hlsl, _) => format!("{own}{lanes}"),
            (_, Language::Glsl, Kind::Bool) => format!("bvec{lanes}"),
            (_, Language::Glsl, _) => format!("{}{}vec{lanes}", &word[..1], self.bits),
        }
    }

    /// What converts the expression in parentheses after it, or fills each lane with it.
    pub fn cast(self, lanes: usize, language: Language) -> String {
        let name = self.name(lanes, language);
        match language {
            Language::Hlsl => format!("({name})"),
            Language::Glsl => name,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Type {
    /// With one lane, a scalar.
    Vector(Scalar, usize),
    /// So many vectors of so many lanes: rows in HLSL, and columns in GLSL.
    Matrix(Scalar, usize, usize),
    Array(Rc<Type>, usize),
    Struct(Rc<Record>),
}

/// Its members are called `m0`, `m1` and so on.
#[derive(Debug, PartialEq)]
pub(crate) struct Record {
    pub name: String,
    pub members: Vec<Type>,
}

impl Record {
    pub fn definition(&self, language: Language) -> String {
        let member = |(index, ty): (usize, &Type)| ty.declare(&format!("m{index}"), language);
        let members: Vec<_> = self.members.iter().enumerate().map(member).collect();
        format!("struct {} {{ {}; }};", self.name, members.join("; "))
    }
}

impl Type {
    /// An array has the name of its elements.
    pub fn name(&self, language: Language) -> String {
        match (self, language) {
            (Self::Vector(scalar, lanes), _) => scalar.name(*lanes, language),
            (Self::Matrix(scalar, count, lanes), Language::Hlsl) => {
                format!("{}{count}x{lanes}", scalar.name(1, language))
            }
            (Self::Matrix(scalar, count, lanes), Language::Glsl) => {
                format!("f{}mat{count}x{lanes}", scalar.bits)
            }
            (Self::Array(element, _), _) => element.name(language),
            (Self::Struct(record), _) => record.name.clone(),
        }
    }

    pub fn declare(&self, name: &str, language: Language) -> String {
        match self {
            Self::Array(element, length) => element.declare(&format!("{name}[{length}]"), language),
            _ => format!("{} {name}", self.name(language)),
        }
    }

    /// Each part, and what names it after the whole. A vector has none.
    pub fn parts(&self) -> Vec<(String, Type)> {
        let indexed = |count, ty: Type| (0..count).map(move |n| (format!("[{n}]"), ty.clone()));
        match self {
            Self::Vector(..) => Vec::new(),
            &Self::Matrix(scalar, count, lanes) => {
                indexed(count, Self::Vector(scalar, lanes)).collect()
            }
            Self::Array(element, length) => indexed(*length, Type::clone(element)).collect(),
            Self::Struct(record) => {
                let member = |(index, ty): (usize, &Type)| (format!(".m{index}"), ty.clone());
                record.members.iter().enumerate().map(member).collect()
            }
        }
    }

    /// How many scalars it holds.
    pub fn size(&self) -> usize {
        match self {
            Self::Vector(_, lanes) => *lanes,
            _ => self.parts().iter().map(|(_, part)| part.size()).sum(),
        }
    }
}
