//! The structs of buffers as LLVM types, each with the annotation that says what the source meant.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use umber_base::Name;
use umber_bitcode::{self as llvm, MdId};
use umber_container::annotation::{self, field};
use umber_types::{
    BitField, Buffer, BufferKind, GlobalId, LayoutRule, Layouts, Majorness, MatrixStorage, Member,
    Scalar, StructNote, Type, TypeId,
};

use super::Source;
use crate::resources::Binding;

pub(super) struct Structs<'a> {
    pub module: &'a mut llvm::Module,
    source: Source<'a>,
    notes: FxHashMap<TypeId, &'a StructNote>,
    layouts: Layouts,
    made: FxHashMap<(TypeId, LayoutRule), llvm::TypeId>,
    /// An undefined value of each struct, and its annotation.
    annotations: Vec<MdId>,
    annotated: FxHashSet<llvm::TypeId>,
}

/// Tags and values in turn.
type Tags = SmallVec<[MdId; 12]>;

/// A member, with all that its annotation says.
struct Field<'a> {
    member: Member,
    offset: u32,
    is_used: bool,
    bit_fields: &'a [BitField],
}

impl<'a> Structs<'a> {
    pub fn new(module: &'a mut llvm::Module, source: Source<'a>) -> Self {
        let notes = source.interface.struct_notes.iter();
        Self {
            module,
            source,
            notes: notes.map(|note| (note.ty, note)).collect(),
            layouts: Layouts::default(),
            made: FxHashMap::default(),
            annotations: Vec::new(),
            annotated: FxHashSet::default(),
        }
    }

    pub fn into_annotations(self) -> Vec<MdId> {
        self.annotations
    }

    /// For a buffer whose contents have a type, the symbol of its record.
    pub fn symbol(&mut self, binding: &Binding) -> Option<MdId> {
        let types = self.source.types;
        let declared = self.source.interface.globals[binding.global].ty;
        let Type::Buffer(buffer) = types[types.innermost(declared)] else {
            return None;
        };
        let contents = self.contents(binding.global, binding.name, buffer)?;
        let ty = match buffer.kind {
            // DXC's readers look through one dimension of these, and fail on a second.
            BufferKind::Constant | BufferKind::Texture if binding.is_array => {
                let count = binding.count.unwrap_or(0);
                self.module.array_type(contents, count.into())
            }
            _ => self.in_arrays_like(declared, contents),
        };
        let pointer = self.module.pointer_type(ty, 0);
        let undefined = self.module.undef(pointer);
        Some(self.module.md_value(undefined))
    }

    fn contents(&mut self, global: GlobalId, name: Name, buffer: Buffer) -> Option<llvm::TypeId> {
        let Source {
            types,
            names,
            usage,
            ..
        } = self.source;
        let Buffer { block, rule, .. } = buffer;
        let only = |member| Field {
            member,
            offset: 0,
            is_used: true,
            bit_fields: &[],
        };
        let (fields, described, rule) = match buffer.kind {
            BufferKind::Bytes | BufferKind::Storage => return None,
            // Its offsets follow from the LLVM type. An annotation's are those of a constant buffer.
            BufferKind::Structured | BufferKind::Counted => {
                let elements = types.members(block)[0];
                let ty = types.part(elements.ty, 0);
                let fields = vec![only(Member { ty, ..elements })];
                (fields, ty, LayoutRule::D3dConstant)
            }
            _ if self.is_one_variable(global) => {
                (vec![only(Member::new(name, block))], block, rule)
            }
            _ => {
                let mut fields = self.fields(block, rule);
                for (index, field) in (0..).zip(&mut fields) {
                    field.is_used = usage.reads(global, index);
                }
                (fields, block, rule)
            }
        };
        let size = self.layouts.of(types, described, rule, None).size;
        Some(self.define(&names[name], &fields, size, rule))
    }

    /// Whether it is a `ConstantBuffer<T>` or the like, which shows as a buffer that holds one `T`.
    fn is_one_variable(&self, global: GlobalId) -> bool {
        let resource = self.source.interface.globals[global].role.resource();
        resource.is_some_and(|resource| self.source.names[resource.type_name].ends_with('>'))
    }

    fn fields(&mut self, ty: TypeId, rule: LayoutRule) -> Vec<Field<'a>> {
        let types = self.source.types;
        let mut bit_fields = self.notes.get(&ty).map_or(&[][..], |it| &it.bit_fields);
        let offsets = self.layouts.offsets(types, ty, rule);
        let field = |(index, (&member, &offset))| {
            let count = bit_fields
                .iter()
                .take_while(|it| it.member == index)
                .count();
            Field {
                member,
                offset,
                is_used: false,
                bit_fields: bit_fields.split_off(..count).unwrap_or_default(),
            }
        };
        let members = types.members(ty).iter().zip(offsets);
        (0..).zip(members).map(field).collect()
    }

    fn of_struct(&mut self, ty: TypeId, name: Name, rule: LayoutRule) -> llvm::TypeId {
        if let Some(&made) = self.made.get(&(ty, rule)) {
            return made;
        }
        let name = match self.notes.get(&ty).map_or(name, |note| note.name) {
            Name::EMPTY => "anon",
            name => &self.source.names[name],
        };
        let fields = self.fields(ty, rule);
        let size = self.layouts.of(self.source.types, ty, rule, None).size;
        let made = self.define(&["struct.", name].concat(), &fields, size, rule);
        self.made.insert((ty, rule), made);
        made
    }

    fn define(
        &mut self,
        name: &str,
        fields: &[Field],
        size: u32,
        rule: LayoutRule,
    ) -> llvm::TypeId {
        let mut members = Vec::with_capacity(fields.len());
        let mut annotation = Vec::with_capacity(fields.len() + 1);
        annotation.push(self.module.md_u32(size));
        for field in fields {
            let (ty, tags) = self.field(field, rule);
            members.push(ty);
            annotation.push(tags);
        }
        // The prefix also keeps it apart from any struct of that name that the code has.
        let name = [annotation::STORED_PREFIX, name].concat();
        let mut ty = self.module.named_struct(&name, &members);
        if !self.annotated.insert(ty) {
            // One LLVM type can't have two annotations.
            let name = format!("{name}.{}", self.annotations.len() / 2);
            ty = self.module.named_struct(&name, &members);
        }
        let undefined = self.module.undef(ty);
        self.annotations.push(self.module.md_value(undefined));
        self.annotations.push(self.module.md_node(&annotation));
        ty
    }

    /// Its LLVM type, and its list of tags and values.
    fn field(&mut self, it: &Field, rule: LayoutRule) -> (llvm::TypeId, MdId) {
        let Source { types, names, .. } = self.source;
        let inner = types.innermost(it.member.ty);
        let scalar = types.scalar_of(inner);
        let matrix = it.member.matrix.or(match types[inner] {
            Type::Matrix { columns, rows, .. } => Some(MatrixStorage {
                columns,
                rows,
                major: Majorness::Column,
            }),
            _ => None,
        });
        let mut tags = Tags::default();
        let name = match (it.member.name, types[it.member.ty]) {
            _ if !it.bit_fields.is_empty() => Name::EMPTY,
            // A base goes by the name of its type.
            (Name::EMPTY, Type::Struct(base)) => types[base].name,
            (name, _) => name,
        };
        self.add(&mut tags, field::NAME, &names[name]);
        self.add(&mut tags, field::OFFSET, it.offset);
        let ty = match (types[inner], scalar, matrix) {
            (Type::Struct(id), ..) => self.of_struct(inner, types[id].name, rule),
            (_, Some(scalar), Some(matrix)) => self.matrix(scalar, matrix, &mut tags),
            (_, Some(scalar), _) if inner.is_vector() || it.member.is_one_lane_vector => {
                (self.module).vector_type(stored(scalar), inner.lanes().into())
            }
            _ => stored(scalar.unwrap_or(Scalar::U64)),
        };
        if let Some(scalar) = scalar {
            let component = self.module.md_u32(component(scalar));
            self.add(&mut tags, field::COMPONENT, component);
        }
        if it.is_used {
            self.add(&mut tags, field::IS_USED, true);
        }
        if !it.bit_fields.is_empty() {
            let describe = |bit_field: &BitField| {
                let mut tags = Tags::default();
                self.add(&mut tags, field::NAME, &names[bit_field.name]);
                self.add(&mut tags, field::BIT_WIDTH, u32::from(bit_field.width));
                self.module.md_node(&tags)
            };
            let nodes: Vec<_> = it.bit_fields.iter().map(describe).collect();
            let node = self.module.md_node(&nodes);
            self.add(&mut tags, field::BIT_FIELDS, node);
        }
        let tags = self.module.md_node(&tags);
        (self.in_arrays_like(it.member.ty, ty), tags)
    }

    /// It is held as the vectors that a buffer stores. An HLSL row is a column in `matrix`.
    fn matrix(&mut self, scalar: Scalar, matrix: MatrixStorage, tags: &mut Tags) -> llvm::TypeId {
        let (rows, columns) = (u32::from(matrix.columns), u32::from(matrix.rows));
        let (order, vectors, lanes) = match matrix.major {
            Majorness::Column => (annotation::ROW_MAJOR, rows, columns),
            Majorness::Row => (annotation::COLUMN_MAJOR, columns, rows),
        };
        let node = self.module.md_u32s(&[rows, columns, order]);
        self.add(tags, field::MATRIX, node);
        let vector = self.module.vector_type(stored(scalar), lanes);
        match vectors {
            1 => vector,
            _ => self.module.array_type(vector, vectors.into()),
        }
    }

    /// `element` inside the arrays that `ty` has. One without a length has no elements.
    fn in_arrays_like(&mut self, ty: TypeId, element: llvm::TypeId) -> llvm::TypeId {
        let types = self.source.types;
        let (inner, length) = match types[ty] {
            Type::Array { element, length } => (element, types.default_bits(length).unwrap_or(1)),
            Type::RuntimeArray(element) => (element, 0),
            _ => return element,
        };
        let inner = self.in_arrays_like(inner, element);
        self.module.array_type(inner, length)
    }

    fn add(&mut self, tags: &mut Tags, tag: u32, value: impl llvm::ToMetadata) {
        tags.extend([self.module.md_u32(tag), self.module.md(value)]);
    }
}

/// The LLVM type that takes as much room as the scalar does in a buffer.
fn stored(scalar: Scalar) -> llvm::TypeId {
    match (scalar.is_float(), scalar.stored_bytes()) {
        (true, 8) => llvm::TypeId::F64,
        (true, 2) => llvm::TypeId::F16,
        (true, _) => llvm::TypeId::F32,
        (false, 8) => llvm::TypeId::I64,
        (false, 2) => llvm::TypeId::I16,
        (false, _) => llvm::TypeId::I32,
    }
}

/// DXIL's number for a scalar type.
fn component(scalar: Scalar) -> u32 {
    use Scalar::*;
    match scalar {
        Bool => 1,
        I16 | MinI16 => 2,
        U16 | MinU16 => 3,
        I32 => 4,
        U32 => 5,
        I64 => 6,
        U64 => 7,
        F16 | MinF16 => 8,
        F32 => 9,
        F64 => 10,
        I8 | U8 | BF16 | E4M3 | E5M2 => 0,
    }
}
