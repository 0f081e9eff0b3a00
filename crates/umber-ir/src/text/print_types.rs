//! Spells types, constants and names.

use rustc_hash::{FxHashMap, FxHashSet};
use umber_base::{Name, Names, sort_by_key};
use umber_types::{Const, ConstId, Image, LaneList, Member, Op, Scalar, Type, TypeId, Types};

use super::words::{is_word_part, words_of};

/// Gives out words that differ from each other.
#[derive(Default)]
pub(super) struct UniqueWords(FxHashSet<String>);

impl UniqueWords {
    pub fn take(&mut self, text: &str) -> String {
        let mut word = word_of(text);
        while !self.0.insert(word.clone()) {
            word = format!("{word}.{}", self.0.len());
        }
        word
    }
}

fn word_of(text: &str) -> String {
    let word = text.replace(|character| !is_word_part(character), "_");
    if word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
        word
    } else {
        format!("_{word}")
    }
}

pub(super) fn list(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

pub(super) struct Speller<'a> {
    pub types: &'a Types,
    pub names: &'a Names,
    struct_names: FxHashMap<TypeId, String>,
    taken: UniqueWords,
    undeclared: Vec<TypeId>,
}

impl<'a> Speller<'a> {
    pub fn new(types: &'a Types, names: &'a Names) -> Self {
        Self {
            types,
            names,
            struct_names: FxHashMap::default(),
            taken: UniqueWords::default(),
            undeclared: Vec::new(),
        }
    }

    pub fn ty(&mut self, ty: TypeId) -> String {
        match self.types[ty] {
            Type::Void => "void".into(),
            Type::Scalar(scalar) => scalar.name().into(),
            Type::Vector(scalar, lanes) => format!("{}x{lanes}", scalar.name()),
            Type::Matrix { columns, .. } => {
                format!("{}x{columns}", self.ty(self.types.part(ty, 0)))
            }
            Type::Array { element, length } => {
                format!("[{}; {}]", self.ty(element), self.part(length))
            }
            Type::RuntimeArray(element) => format!("[{}]", self.ty(element)),
            Type::Struct(id) => self.structure(ty, self.types[id].name),
            Type::Pointer(pointee) => format!("*{}", self.ty(pointee)),
            Type::DevicePointer { pointee, rule } => {
                format!("device({rule:?}, {})", self.ty(pointee))
            }
            Type::Image(image) => format!("image({})", self.image(image)),
            Type::SampledImage(image) => format!("sampled({})", self.image(image)),
            Type::Sampler { comparison: false } => "sampler".into(),
            Type::Sampler { comparison: true } => "comparison_sampler".into(),
            Type::Buffer(buffer) => {
                let (kind, rule, block) = (buffer.kind, buffer.rule, self.ty(buffer.block));
                let writable = if buffer.writable { ", writable" } else { "" };
                format!("buffer({kind:?}, {rule:?}, {block}{writable})")
            }
            other => format!("{other:?}"),
        }
    }

    fn image(&mut self, image: Image) -> String {
        let texel = self.ty(TypeId::of(image.scalar, image.lanes));
        let traits = [
            (image.arrayed, "arrayed"),
            (image.multisampled, "multisampled"),
            (image.storage, "storage"),
            (image.depth == Some(true), "depth"),
            (image.depth == Some(false), "color"),
        ];
        let traits = traits.iter().filter(|it| it.0).map(|it| it.1.to_string());
        let start = [format!("{:?}", image.dimension), texel];
        list(start.into_iter().chain(traits))
    }

    fn structure(&mut self, ty: TypeId, name: Name) -> String {
        let members = self.types.members(ty);
        if name == Name::EMPTY && members.iter().all(|member| member.name == Name::EMPTY) {
            return format!("({})", list(members.iter().map(|it| self.ty(it.ty))));
        }
        let first_use = || {
            self.undeclared.push(ty);
            self.taken.take(&self.names[name])
        };
        let name = self.struct_names.entry(ty).or_insert_with(first_use);
        name.clone()
    }

    /// The structs that were spelt, each after those that it holds.
    pub fn declarations(&mut self) -> String {
        let mut lines = Vec::new();
        while let Some(&ty) = self.undeclared.get(lines.len()) {
            let members = list(self.types.members(ty).iter().map(|it| self.member(it)));
            let line = format!("struct {} {{ {members} }}\n", self.struct_names[&ty]);
            lines.push((self.types.facts(ty).depth, line));
        }
        sort_by_key(&mut lines, Clone::clone);
        lines.into_iter().map(|(_, line)| line).collect()
    }

    fn member(&mut self, member: &Member) -> String {
        let name = word_of(&self.names[member.name]);
        let mut text = format!("{name}: {}", self.ty(member.ty));
        if let Some(offset) = member.offset {
            text += &format!(" at {offset}");
        }
        if let Some(matrix) = member.matrix {
            let (major, rows, columns) = (matrix.major, matrix.rows, matrix.columns);
            text += &format!(" stored {major:?} {rows} {columns}");
        }
        if member.precise {
            text += " precise";
        }
        text
    }

    pub fn constant(&mut self, id: ConstId) -> String {
        match (self.types.type_of(id), self.types.as_bits(id)) {
            (TypeId::BOOL | TypeId::I32, Some(_)) => self.contents(id),
            (TypeId::U32, Some(bits)) => format!("{bits}u"),
            (TypeId::F32, Some(bits)) if Scalar::F32.to_f64(bits).is_finite() => self.contents(id),
            (ty, _) => format!("{}({})", self.ty(ty), self.contents(id)),
        }
    }

    /// A constant whose type is known from its place.
    fn part(&mut self, id: ConstId) -> String {
        match self.types.constant(id) {
            Const::Scalar(_) => self.contents(id),
            _ => format!("({})", self.contents(id)),
        }
    }

    fn contents(&mut self, id: ConstId) -> String {
        let ty = self.types.type_of(id);
        match self.types.constant(id) {
            Const::Undefined => "undefined".into(),
            Const::Scalar(bits) => number(ty.scalar().unwrap_or(Scalar::U64), bits),
            Const::Zero => String::new(),
            Const::Splat(part) => self.part(part),
            Const::Packed(bytes) => self.packed(ty, bytes),
            Const::Aggregate(parts) => list(parts.iter().map(|&part| self.part(part))),
            Const::Specialization { id, name, default } => {
                let name = word_of(&self.names[name]);
                format!("specialization {id} {name} {}", self.part(default))
            }
            Const::Symbolic {
                op,
                immediate,
                operands,
            } => {
                let operands = list(operands.iter().map(|&operand| self.constant(operand)));
                format!("{} {operands}", self.operation(op, immediate))
            }
        }
    }

    fn packed(&self, ty: TypeId, bytes: &[u8]) -> String {
        let (count, part) = (self.types.part_count(ty), self.types.part(ty, 0));
        let spell = |bytes: &[u8]| match self.types[part] {
            Type::Scalar(scalar) => {
                let mut bits = [0; 8];
                bits[..bytes.len()].copy_from_slice(bytes);
                number(scalar, u64::from_le_bytes(bits))
            }
            _ => format!("({})", self.packed(part, bytes)),
        };
        let part_size = bytes.len() / count.unwrap_or(1) as usize;
        list(bytes.chunks(part_size).map(spell))
    }

    /// An operation's name, with its immediate.
    pub fn operation(&self, op: Op, immediate: u32) -> String {
        let words = words_of(op);
        let spelt = match op {
            Op::Extract | Op::Insert => immediate.to_string(),
            Op::Shuffle => {
                let lane = |&lane: &u8| match lane {
                    LaneList::UNDEFINED => "_".into(),
                    _ => lane.to_string(),
                };
                list(LaneList::from_immediate(immediate).iter().map(lane))
            }
            _ if !words.is_empty() => {
                let words = words.into_iter();
                let present = words.filter(|word| immediate & word.mask == word.bits);
                list(present.map(|word| word.text))
            }
            _ if immediate == 0 => String::new(),
            Op::Variable => word_of(&self.names[Name(immediate)]),
            Op::Print => format!("\"{}\"", escape(&self.names[Name(immediate)])),
            _ => immediate.to_string(),
        };
        if spelt.is_empty() {
            return op.name().into();
        }
        format!("{}<{spelt}>", op.name())
    }
}

fn number(scalar: Scalar, bits: u64) -> String {
    let number = scalar.to_f64(bits);
    match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        _ if scalar.is_integer() => scalar.to_i128(bits).to_string(),
        _ if !number.is_finite() => format!("{bits:#x}"),
        Scalar::F64 => format!("{number:?}"),
        _ => format!("{:?}", number as f32),
    }
}

fn escape(text: &str) -> String {
    let escaped = |character: char| match character {
        '"' | '\\' | ..' ' => format!("\\{};", u32::from(character)),
        _ => character.to_string(),
    };
    text.chars().map(escaped).collect()
}
