//! The structs of buffers, declared for the host in Rust or C.
//!
//! Both languages place fields alike, so one plan serves the two. In it no gap is left to the
//! host's compiler: each is a field of bytes. Direct3D lets a member start in the padding after the
//! last element of an array or a matrix, and that element is then a field of its own. What a host
//! can't place at all, such as a struct that it would round up over the next member, is bytes.

mod write;

use rustc_hash::{FxHashMap, FxHashSet};

use umber_base::sort_by_key;

use super::{Member, Scalar, Struct, Type};
pub(super) use write::{c, rust};

/// What can't name a struct or a field in one language or the other.
const RESERVED: &str = "_ Padded Self abstract alignas alignof and and_eq as asm async auto await become \
    bitand bitor bool box break case catch char char16_t char32_t char8_t class co_await co_return \
    co_yield compl concept const const_cast consteval constexpr constinit continue core crate decltype \
    default delete do double dyn dynamic_cast else enum explicit export extern f32 f64 false far final \
    float fn for friend gen goto i16 i32 i64 i8 if impl in inline int int16_t int32_t int64_t int8_t \
    let linux long loop macro match mod move mut mutable namespace near new noexcept not not_eq NULL \
    nullptr offsetof operator or or_eq override priv private protected pub public ref register \
    reinterpret_cast requires restrict return self short signed size_t sizeof static static_assert \
    static_cast struct super switch template this thread_local throw trait true try type typedef \
    typeid typename typeof u16 u32 u64 u8 uint16_t uint32_t uint64_t uint8_t union unix unsafe \
    unsigned unsized use using usize virtual void volatile wchar_t where while xor xor_eq yield \
    _Alignas _Alignof _Atomic _BitInt _Bool _Complex _Generic _Imaginary _Noreturn _Pragma \
    _Static_assert _Thread_local";

#[derive(Clone, PartialEq, Eq, Hash)]
enum Shape {
    Scalar(Scalar),
    Array(Box<Shape>, u64),
    /// With so many bytes after it.
    Padded(Box<Shape>, u64),
    /// An index into the plan's records.
    Record(usize),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Field {
    name: String,
    shape: Shape,
    offset: u64,
    is_padding: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Record {
    name: String,
    fields: Vec<Field>,
    /// An array without a bound: the shape is that of one element, with its padding.
    tail: Option<Field>,
    size: u64,
    alignment: u64,
}

/// `<stdint.h>` also defines `INT8_MAX` and its like.
fn is_reserved(name: &str) -> bool {
    let starts = [
        "INT",
        "UINT",
        "SIZE_",
        "PTRDIFF_",
        "SIG_ATOMIC_",
        "WCHAR_",
        "WINT_",
    ];
    let ends = ["_MIN", "_MAX", "_WIDTH"];
    RESERVED.split(' ').any(|word| word == name)
        || starts.iter().any(|it| name.starts_with(it)) && ends.iter().any(|it| name.ends_with(it))
}

/// Gives names that are identifiers, and differ from each other.
#[derive(Default)]
struct Namer {
    taken: FxHashSet<String>,
    /// The last number that was put after each name.
    numbers: FxHashMap<String, u32>,
}

impl Namer {
    fn name(&mut self, wanted: &str) -> String {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let mut stem = wanted
            .trim_start_matches('$')
            .replace(|c| !is_plain(c), "_");
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            stem.insert_str(0, "unnamed");
        }
        if is_reserved(&stem) {
            stem.push('_');
        }
        let mut name = stem.clone();
        let number = self.numbers.entry(stem.clone()).or_insert(1);
        while !self.taken.insert(name.clone()) {
            *number += 1;
            name = format!("{stem}_{number}");
        }
        name
    }
}

struct Plan<'a> {
    structs: &'a [Struct],
    /// Each comes after those that it holds.
    records: Vec<Record>,
    /// For each struct.
    planned: Vec<Option<usize>>,
    /// By what they were before they were named, so that equal layouts of a struct are one.
    known: FxHashMap<Record, usize>,
    namer: Namer,
}

fn bytes(count: u64) -> Shape {
    Shape::Array(Box::new(Shape::Scalar(Scalar::U8)), count)
}

fn vector(scalar: Scalar, lanes: u32) -> Shape {
    match lanes {
        1 => Shape::Scalar(scalar),
        _ => Shape::Array(Box::new(Shape::Scalar(scalar)), lanes.into()),
    }
}

impl<'a> Plan<'a> {
    fn of(structs: &'a [Struct]) -> Self {
        let mut plan = Self {
            structs,
            records: Vec::new(),
            planned: vec![None; structs.len()],
            known: FxHashMap::default(),
            namer: Namer::default(),
        };
        for index in (0..structs.len()).filter(|&index| structs[index].size.is_some()) {
            plan.record(index);
        }
        plan
    }

    fn size(&self, shape: &Shape) -> u64 {
        match shape {
            Shape::Scalar(scalar) => scalar.size().into(),
            Shape::Array(element, length) => self.size(element).saturating_mul(*length),
            Shape::Padded(value, padding) => self.size(value).saturating_add(*padding),
            &Shape::Record(index) => self.records[index].size,
        }
    }

    fn alignment(&self, shape: &Shape) -> u64 {
        match shape {
            Shape::Scalar(scalar) => scalar.size().into(),
            Shape::Array(part, _) | Shape::Padded(part, _) => self.alignment(part),
            &Shape::Record(index) => self.records[index].alignment,
        }
    }

    /// The element of an array or the stored vector of a matrix, their number, and their stride.
    fn elements(&mut self, ty: &Type) -> Option<(Shape, u64, u64)> {
        match *ty {
            Type::Array {
                ref element,
                length,
                stride,
            } => Some((
                self.shape(element)?,
                length.unwrap_or(0).into(),
                stride.into(),
            )),
            Type::Matrix {
                scalar,
                rows,
                columns,
                is_row_major,
                stride,
            } => {
                let (count, lanes) = if is_row_major {
                    (rows, columns)
                } else {
                    (columns, rows)
                };
                Some((vector(scalar, lanes), count.into(), stride.into()))
            }
            _ => None,
        }
    }

    fn padded(&self, element: Shape, stride: u64) -> Option<Shape> {
        let size = self.size(&element);
        match stride.checked_sub(size)? {
            _ if size == 0 || !stride.is_multiple_of(self.alignment(&element)) => None,
            0 => Some(element),
            padding => Some(Shape::Padded(Box::new(element), padding)),
        }
    }

    fn shape(&mut self, ty: &Type) -> Option<Shape> {
        match *ty {
            Type::Scalar(scalar) => Some(Shape::Scalar(scalar)),
            Type::Vector(scalar, lanes) => Some(vector(scalar, lanes)),
            Type::Pointer(_) => Some(Shape::Scalar(Scalar::U64)),
            Type::Struct(index) => Some(Shape::Record(self.record(index))),
            _ => {
                let (element, count, stride) = self.elements(ty)?;
                Some(Shape::Array(Box::new(self.padded(element, stride)?), count))
            }
        }
    }

    /// The fields of a member that has `room` bytes, each with what follows the member's name.
    fn parts(&mut self, member: &Member, room: u64) -> Option<Vec<(&'static str, Shape)>> {
        let whole = self.shape(&member.ty)?;
        if !u64::from(member.offset).is_multiple_of(self.alignment(&whole)) {
            return None;
        }
        if self.size(&whole) <= room {
            return Some(vec![("", whole)]);
        }
        let (last, count, stride) = self.elements(&member.ty)?;
        let others = Shape::Array(Box::new(self.padded(last.clone(), stride)?), count - 1);
        match count {
            _ if self.size(&others).saturating_add(self.size(&last)) > room => None,
            1 => Some(vec![("", last)]),
            _ => Some(vec![("", others), ("_last", last)]),
        }
    }

    fn record(&mut self, index: usize) -> usize {
        if let Some(known) = self.planned[index] {
            return known;
        }
        let record = self.lay_out(&self.structs[index]);
        let number = *self.known.entry(record).or_insert_with_key(|record| {
            self.records.push(Record {
                name: self.namer.name(&record.name),
                ..record.clone()
            });
            self.records.len() - 1
        });
        *self.planned[index].insert(number)
    }

    fn lay_out(&mut self, source: &Struct) -> Record {
        let is_tail = |member: &Member| matches!(member.ty, Type::Array { length: None, .. });
        // The source's own names have the first choice.
        let mut namer = Namer::default();
        let members = source
            .members
            .iter()
            .filter(|it| it.size > 0 || is_tail(it));
        let mut members: Vec<_> = members.map(|it| (it, namer.name(&it.name))).collect();
        sort_by_key(&mut members, |(member, _)| member.offset);

        let (mut fields, mut tail) = (Vec::new(), None);
        let field = |name, shape, offset| Field {
            name,
            shape,
            offset,
            is_padding: false,
        };
        for (position, (member, name)) in members.iter().enumerate() {
            let mut offset = u64::from(member.offset);
            if let Type::Array {
                length: None,
                stride,
                ..
            } = member.ty
            {
                let one = self
                    .elements(&member.ty)
                    .and_then(|it| self.padded(it.0, it.2));
                tail = Some(field(
                    name.clone(),
                    one.unwrap_or(bytes(stride.into())),
                    offset,
                ));
                break;
            }
            let next = members.get(position + 1);
            let room = next.map_or(u64::MAX, |it| u64::from(it.0.offset) - offset);
            let opaque = || vec![("", bytes(room.min(member.size.into())))];
            for (suffix, shape) in self.parts(member, room).unwrap_or_else(opaque) {
                let name = match suffix {
                    "" => name.clone(),
                    _ => namer.name(&format!("{name}{suffix}")),
                };
                let size = self.size(&shape);
                fields.extend((size > 0).then(|| field(name, shape, offset)));
                offset = offset.saturating_add(size);
            }
        }

        let end_of = |field: &Field| field.offset.saturating_add(self.size(&field.shape));
        let alignments = fields.iter().map(|it| self.alignment(&it.shape));
        let alignment = alignments.max().unwrap_or(1);
        let declared = tail
            .as_ref()
            .map_or(source.size.unwrap_or(0).into(), |it| it.offset);
        let size = declared.max(fields.last().map_or(0, end_of));
        let size = size.checked_next_multiple_of(alignment).unwrap_or(size);
        let (mut all, mut end) = (Vec::new(), 0);
        for field in fields.into_iter().map(Some).chain([None]) {
            let start = field.as_ref().map_or(size, |it| it.offset);
            all.extend((start > end).then(|| Field {
                name: namer.name(&format!("_padding{end}")),
                shape: bytes(start - end),
                offset: end,
                is_padding: true,
            }));
            end = field.as_ref().map_or(end, end_of);
            all.extend(field);
        }
        Record {
            name: source.name.clone(),
            fields: all,
            tail,
            size,
            alignment,
        }
    }
}
