//! The types of buffers' variables, from LLVM types and their annotations.

use rustc_hash::FxHashMap;
use umber_bitcode::{self as llvm, Module, TypeId};

use super::node::Node;
use super::{Type, Variable};
use crate::Malformed;
use crate::annotation::{self, field};

const ROW: u32 = 16;
const DEEPEST: u32 = 128;
/// Types are shared in a module and spelt out here, so a small file could ask for any number.
const MOST_TYPES: u32 = 1 << 20;

/// `D3D_SHADER_VARIABLE_CLASS`.
mod class {
    pub const SCALAR: u32 = 0;
    pub const VECTOR: u32 = 1;
    pub const MATRIX_ROWS: u32 = 2;
    pub const MATRIX_COLUMNS: u32 = 3;
    pub const STRUCT: u32 = 5;
    pub const BIT_FIELD: u32 = 8;
}

/// How members get their offsets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Packing {
    /// As the annotations say.
    Rows,
    /// As LLVM lays the struct out.
    Natural,
}

/// Of an LLVM type in memory.
#[derive(Clone, Copy)]
struct Extent {
    size: u32,
    alignment: u32,
}

pub struct TypeReader<'m> {
    module: &'m Module,
    has_native_16_bits: bool,
    annotations: FxHashMap<TypeId, Node<'m>>,
    extents: FxHashMap<TypeId, Extent>,
    types_made: u32,
}

impl<'m> TypeReader<'m> {
    pub fn new(module: &'m Module, has_native_16_bits: bool) -> Self {
        let nodes = Node::all_named(module, annotation::NAME);
        let nodes = nodes.filter(|node| node.get(0).number() == annotation::STRUCTS);
        let pairs = nodes.flat_map(|node| node.pairs(1));
        Self {
            module,
            has_native_16_bits,
            annotations: pairs.map(|(value, node)| (value.ty(), node)).collect(),
            extents: FxHashMap::default(),
            types_made: 0,
        }
    }

    /// The lengths of the arrays around a type, from the outermost, and that type.
    pub fn dimensions(&self, mut ty: TypeId) -> (Vec<u32>, TypeId) {
        let mut lengths = Vec::new();
        while let llvm::Type::Array { element, len } = self.module.ty(ty) {
            lengths.push(len as u32);
            ty = element;
        }
        (lengths, ty)
    }

    /// The fields of a constant or texture buffer; none if the module doesn't describe them.
    pub fn variables(&mut self, block: TypeId) -> Result<Vec<Variable>, Malformed> {
        let fields: Vec<_> = self.fields(block).collect();
        let variable = |&(ty, tags): &(TypeId, Node)| {
            let (ty, size) = self.describe(ty, tags, Packing::Rows, 0)?;
            Ok(Variable {
                name: tags.tagged(field::NAME).text().into(),
                offset: tags.tagged(field::OFFSET).number(),
                size,
                is_used: fields.len() == 1 || tags.tagged(field::IS_USED).bits() != 0,
                ty,
            })
        };
        fields.iter().map(variable).collect()
    }

    /// The one field of a structured buffer's struct.
    pub fn element(&mut self, buffer: TypeId) -> Result<Variable, Malformed> {
        let field = self.fields(buffer).next();
        let described = field.map(|(ty, tags)| self.describe(ty, tags, Packing::Natural, 0));
        Ok(Variable {
            name: "$Element".into(),
            offset: 0,
            size: self.extent(buffer, 0)?.size,
            is_used: true,
            ty: described.transpose()?.unwrap_or_default().0,
        })
    }

    fn fields(&self, ty: TypeId) -> impl Iterator<Item = (TypeId, Node<'m>)> + use<'m> {
        let tags = self.annotations.get(&ty).copied().into_iter();
        let tags = tags.flat_map(|node| node.operands().skip(1));
        self.module.members(ty).iter().copied().zip(tags)
    }

    /// A field's type, and the bytes from its start to its end in a constant buffer.
    fn describe(
        &mut self,
        ty: TypeId,
        tags: Node,
        packing: Packing,
        depth: u32,
    ) -> Result<(Type, u32), Malformed> {
        self.count_type(depth)?;
        let (mut lengths, inner) = self.dimensions(ty);
        let component = tags.tagged(field::COMPONENT).number();
        let (name, scalar, scalar_bytes) = scalar(component, self.has_native_16_bits);
        let (matrix, inner_type) = (tags.tagged(field::MATRIX), self.module.ty(inner));
        let lanes = match inner_type {
            llvm::Type::Vector { len, .. } => len,
            _ => tags.tagged(field::LANES).number(),
        };
        let numbers = |name, class, rows, columns| Type {
            name,
            class,
            scalar,
            rows,
            columns,
            ..Type::default()
        };
        // The vectors that it is stored as, and their lanes.
        let (mut described, (vectors, stored_lanes)) = if matrix.exists() {
            let (rows, columns) = (matrix.get(0).number(), matrix.get(1).number());
            let (class, stored) = match matrix.get(2).number() {
                annotation::ROW_MAJOR => (class::MATRIX_ROWS, (rows, columns)),
                _ => (class::MATRIX_COLUMNS, (columns, rows)),
            };
            let name = format!("{name}{rows}x{columns}");
            (numbers(name, class, rows, columns), stored)
        } else if lanes > 0 {
            let name = format!("{name}{lanes}");
            (numbers(name, class::VECTOR, 1, lanes), (1, lanes))
        } else if matches!(inner_type, llvm::Type::Struct { .. }) {
            let (mut described, size) = self.describe_struct(inner, packing, depth)?;
            described.elements = product(&lengths);
            let size = repeated(size, described.elements);
            return Ok((described, size));
        } else {
            let name = if name == "uint" { "dword" } else { name };
            (numbers(name.into(), class::SCALAR, 1, 1), (1, 1))
        };
        // The innermost arrays may be no arrays in the source, but how a vector or a matrix is held.
        let held_as_arrays = match inner_type {
            llvm::Type::Struct { .. } => 0,
            llvm::Type::Vector { .. } => usize::from(vectors > 1),
            _ => usize::from(vectors > 1) + usize::from(described.class != class::SCALAR),
        };
        lengths.truncate(lengths.len().saturating_sub(held_as_arrays));
        described.elements = product(&lengths);
        let count = vectors.saturating_mul(described.elements.max(1));
        let size = repeated(stored_lanes.saturating_mul(scalar_bytes), count);
        Ok((described, size))
    }

    fn describe_struct(
        &mut self,
        ty: TypeId,
        packing: Packing,
        depth: u32,
    ) -> Result<(Type, u32), Malformed> {
        let mut described = Type {
            name: source_name(self.module.struct_name(ty).unwrap_or("")).into(),
            class: class::STRUCT,
            rows: 1,
            ..Type::default()
        };
        let (mut size, mut natural_end) = (0, 0);
        for (ty, tags) in self.fields(ty) {
            let (mut member, member_size) = self.describe(ty, tags, packing, depth + 1)?;
            member.offset = match packing {
                Packing::Rows => tags.tagged(field::OFFSET).number(),
                Packing::Natural => self.extent(ty, depth)?.place(&mut natural_end),
            };
            size = member.offset.saturating_add(member_size);
            let scalars = product(&[member.rows, member.columns, member.elements.max(1)]);
            described.columns = described.columns.saturating_add(scalars);
            self.add_bit_fields(&mut member, tags, depth)?;
            let name = tags.tagged(field::NAME).text().into();
            described.members.push((name, member));
        }
        Ok((described, size))
    }

    fn add_bit_fields(&mut self, word: &mut Type, tags: Node, depth: u32) -> Result<(), Malformed> {
        let mut offset = 0;
        for bit_field in tags.tagged(field::BIT_FIELDS).operands() {
            self.count_type(depth)?;
            let width = bit_field.tagged(field::BIT_WIDTH).number();
            let ty = Type {
                name: word.name.clone(),
                class: class::BIT_FIELD,
                columns: width,
                offset,
                members: Vec::new(),
                ..*word
            };
            (word.members).push((bit_field.tagged(field::NAME).text().into(), ty));
            offset = offset.saturating_add(width);
        }
        Ok(())
    }

    fn count_type(&mut self, depth: u32) -> Result<(), Malformed> {
        self.types_made += 1;
        match depth > DEEPEST || self.types_made > MOST_TYPES {
            true => Err(too_involved()),
            false => Ok(()),
        }
    }

    /// In DXIL a vector is aligned as its scalar, and only exact 16-bit types take under 4 bytes.
    fn extent(&mut self, ty: TypeId, depth: u32) -> Result<Extent, Malformed> {
        if let Some(&known) = self.extents.get(&ty) {
            return Ok(known);
        } else if depth > DEEPEST {
            return Err(too_involved());
        }
        let module = self.module;
        let mut many = |element, count: u64| -> Result<Extent, Malformed> {
            let one = self.extent(element, depth + 1)?;
            let size = one.size.saturating_mul(count as u32);
            Ok(Extent { size, ..one })
        };
        let extent = match module.ty(ty) {
            llvm::Type::Array { element, len } => many(element, len)?,
            llvm::Type::Vector { element, len } => many(element, len.into())?,
            llvm::Type::Struct { .. } => {
                let (mut end, mut alignment) = (0, 1);
                for &member in module.members(ty) {
                    let extent = self.extent(member, depth + 1)?;
                    extent.place(&mut end);
                    alignment = alignment.max(extent.alignment);
                }
                let size = round_up(end, alignment);
                Extent { size, alignment }
            }
            llvm::Type::Int(64) | llvm::Type::Float(64) => Extent::scalar(8),
            llvm::Type::Int(16) | llvm::Type::Float(16) if self.has_native_16_bits => {
                Extent::scalar(2)
            }
            _ => Extent::scalar(4),
        };
        self.extents.insert(ty, extent);
        Ok(extent)
    }
}

impl Extent {
    fn scalar(size: u32) -> Self {
        let alignment = size;
        Self { size, alignment }
    }

    /// Its offset after `end`, which moves past it.
    fn place(self, end: &mut u32) -> u32 {
        let offset = round_up(*end, self.alignment);
        *end = offset.saturating_add(self.size);
        offset
    }
}

fn too_involved() -> Malformed {
    Malformed::new("the types of the program's buffers are too deep or too many")
}

fn round_up(bytes: u32, alignment: u32) -> u32 {
    (bytes.checked_next_multiple_of(alignment)).unwrap_or(u32::MAX)
}

pub fn whole_rows(bytes: u32) -> u32 {
    round_up(bytes, ROW)
}

/// The size of `count` things in a constant buffer, where each starts a row.
fn repeated(size: u32, count: u32) -> u32 {
    let others = whole_rows(size).saturating_mul(count.saturating_sub(1));
    others.saturating_add(size)
}

/// Zero if there are none.
fn product(factors: &[u32]) -> u32 {
    let product = factors.iter().copied().reduce(u32::saturating_mul);
    product.unwrap_or(0)
}

fn source_name(name: &str) -> &str {
    let prefixes = [
        "dx.alignment.legacy.",
        annotation::STORED_PREFIX,
        "struct.",
        "class.",
    ];
    (prefixes.iter()).fold(name, |name, it| name.strip_prefix(it).unwrap_or(name))
}

/// For one of DXIL's component types: its name, its `D3D_SHADER_VARIABLE_TYPE` and its bytes.
fn scalar(component: u32, has_native_16_bits: bool) -> (&'static str, u32, u32) {
    match (component, has_native_16_bits) {
        (1, _) => ("bool", 1, 4),
        (2, false) => ("min16int", 56, 4),
        (2, true) => ("int16_t", 58, 2),
        (3, false) => ("min16uint", 57, 4),
        (3, true) => ("uint16_t", 59, 2),
        (4, _) => ("int", 2, 4),
        (5, _) => ("uint", 19, 4),
        (6, _) => ("int64_t", 61, 8),
        (7, _) => ("uint64_t", 62, 8),
        (8 | 11 | 12, false) => ("min16float", 54, 4),
        (8 | 11 | 12, true) => ("float16_t", 60, 2),
        (9 | 13 | 14, _) => ("float", 3, 4),
        (10 | 15 | 16, _) => ("double", 39, 8),
        _ => ("", 0, 4),
    }
}
