//! Blocks: of uniforms, buffers, varyings and payloads, and the types of buffer references.

use spirv::Decoration;
use umber_base::{Name, Span};
use umber_pp::{Token, TokenKind};
use umber_types::{
    BlockMember, Buffer, BufferKind, Contains, LayoutRule, Layouts, Majorness, MatrixStorage,
    Member, Resource, Role, Type, TypeId,
};

use super::resource::BINDING_KEYS;
use super::varying::interpolation;
use super::{FEEDBACK_KEYS, raw_mark};
use crate::checker::{Checked, Checker};
use crate::features::*;
use crate::parse::{Declarator, Key, Marks, Packing, Qualifiers, Storage};
use crate::scope::{Home, Symbol, Variable};
use crate::ty::{Field, Precision, Reference};

pub struct Block<'a> {
    pub qualifiers: &'a Qualifiers,
    pub name: Token,
    pub members: &'a [(Qualifiers, Declarator)],
    /// Only the sizes of its type count.
    pub instance: Option<Declarator>,
}

impl Checker<'_> {
    pub fn define_block(&mut self, block: &Block) -> Checked {
        let Block {
            qualifiers, name, ..
        } = *block;
        self.require(since(300, 140), "a block", name.span)?;
        self.ensure(
            qualifiers.precision == Precision::None,
            qualifiers.span,
            "a block has no precision",
        )?;
        if self.text(name.name).starts_with("gl_") {
            return self.redeclare_builtin_block(block);
        }
        for (member, declarator) in block.members {
            let is_alike = member.storage == Storage::Plain || member.storage == qualifiers.storage;
            self.ensure(
                is_alike,
                member.span,
                "a member can't have another storage than its block",
            )?;
            self.ensure(
                !self.is_opaque(declarator.ty),
                declarator.name.span,
                "a block can't hold samplers, images or counters",
            )?;
            self.check_new_name(declarator.name)?;
        }
        if qualifiers.has(Key::Reference) {
            return self.define_reference(block);
        }
        self.declare_block_name(name, qualifiers.storage)?;
        let instance = block.instance.unwrap_or(Declarator {
            name: Token {
                name: Name::EMPTY,
                ..name
            },
            ty: TypeId::BOOL,
        });
        let (span, shape) = (instance.name.span, instance.ty);
        let is_flat = self.types.facts(shape).depth
            <= 1 + u32::from(self.is_arrayed(qualifiers.storage, qualifiers.marks));
        self.ensure(
            is_flat || !self.version.is_es(),
            span,
            "in GLSL ES, an array of blocks has one dimension",
        )?;
        let mut variable = Variable::new(
            instance.name.name,
            span,
            shape,
            Home::Constant(umber_types::ConstId::VOID),
            qualifiers.storage,
        );
        (variable.marks, variable.block) = (qualifiers.marks, Some((name.name, None)));
        self.check_variable(
            qualifiers,
            &Variable {
                ty: if self.has(with(NON_UNIFORM | DESCRIPTOR_HEAP)) {
                    TypeId::BOOL
                } else {
                    shape
                },
                ..variable
            },
            None,
        )?;
        variable.home = match qualifiers.storage {
            Storage::Uniform | Storage::Buffer => self.buffer_block(block, &mut variable)?,
            Storage::In | Storage::Out => self.varying_block(block, &mut variable)?,
            Storage::Plain | Storage::InOut => {
                return self.fail(
                    qualifiers.span,
                    "a block must be `uniform`, `buffer`, `in` or `out`",
                );
            }
            Storage::Shared => self.shared_block(block, &mut variable)?,
            _ => {
                let record = self.plain_record(block, Marks::PRECISE, &[])?;
                variable.ty = self.with_innermost(shape, record);
                self.payload(qualifiers, &variable)?
            }
        };
        self.decorate(qualifiers, &variable)?;
        if let (Storage::Out, Some(global)) = (variable.storage, variable.global()) {
            self.capture_block(block, global)?;
        }
        if block.instance.is_some() {
            return self.declare_variable(instance.name, variable).map(drop);
        }
        let id = self.variables.push(variable);
        (0..)
            .zip(block.members)
            .try_for_each(|(index, member)| self.declare(member.1.name, Symbol::Member(id, index)))
    }

    /// Blocks of different storage may share a name.
    fn declare_block_name(&mut self, name: Token, storage: Storage) -> Checked {
        let mut earlier = self.pipeline.block_names.iter();
        if let Some(&(.., first)) = earlier.find(|it| (it.0, it.1) == (name.name, storage)) {
            return self.fail_with_note(
                name.span,
                format!("there is already a block `{}`", self.text(name.name)),
                first,
                "it is declared here",
            );
        }
        self.pipeline
            .block_names
            .push((name.name, storage, name.span));
        if self.scopes.find(name.name) == Some(Symbol::Block) {
            Ok(())
        } else {
            self.declare(name, Symbol::Block)
        }
    }

    fn member_of(
        &mut self,
        qualifiers: &Qualifiers,
        declarator: Declarator,
        may_be_open: bool,
    ) -> Checked<(Member, Field)> {
        let (ty, span, marks) = (declarator.ty, declarator.name.span, qualifiers.marks);
        let is_implicit = self.is_unsized(ty) && !may_be_open;
        self.check_sized(
            if self.is_unsized(ty) && !(is_implicit && self.version.is_es()) {
                self.types.part(ty, 0)
            } else {
                ty
            },
            span,
        )?;
        let precise = marks.intersects(Marks::PRECISE | Marks::INVARIANT);
        let precision = self.precision_of(ty, qualifiers.precision, span)?;
        Ok((
            Member {
                span,
                precise,
                ..Member::new(declarator.name.name, ty)
            },
            Field {
                precision,
                marks,
                is_implicit,
                ..Field::default()
            },
        ))
    }

    fn plain_record(&mut self, block: &Block, marks: Marks, keys: &[Key]) -> Checked<TypeId> {
        let (mut members, mut fields) = (Vec::new(), Vec::new());
        for (qualifiers, declarator) in block.members {
            self.allow_only(qualifiers, marks, keys, "this member")?;
            let (member, field) = self.member_of(qualifiers, *declarator, false)?;
            members.push(member);
            fields.push(field);
        }
        let ty = self.types.declare_struct(block.name.name, members);
        self.records.fields.insert(ty, fields);
        self.decorate_members(ty, block.members);
        self.check_size(ty, block.name.span).map(|()| ty)
    }

    /// Passes on each `spirv_decorate`.
    fn decorate_members(&mut self, record: TypeId, members: &[(Qualifiers, Declarator)]) {
        for (index, (qualifiers, _)) in (0..).zip(members) {
            let marks = qualifiers.decorations.iter().cloned();
            (self.hir.interface.raw.member_decorations).extend(marks.map(|it| (record, index, it)));
        }
    }

    pub(super) fn check_shared_form(&mut self, is_block: bool, span: Span) -> Checked {
        let is_alike = *self.pipeline.shares_blocks.get_or_insert(is_block) == is_block;
        self.ensure(
            is_alike,
            span,
            "shared memory is either all in blocks or all outside them",
        )
    }

    fn shared_block(&mut self, block: &Block, variable: &mut Variable) -> Checked<Home> {
        let (qualifiers, span) = (block.qualifiers, block.name.span);
        self.require(with(SHARED_BLOCKS), "a `shared` block", span)?;
        self.require_stage(WORKGROUPS, "`shared`", qualifiers.span)?;
        let keys = [Key::Packing, Key::Major, Key::Align];
        self.allow_only(
            qualifiers,
            Marks::COHERENT | Marks::VOLATILE,
            &keys,
            "this block",
        )?;
        self.check_shared_form(true, span)?;
        if self.is_array(variable.ty) {
            return self.lacks(span, "an array of `shared` blocks");
        }
        if self.options.portable {
            return self.lacks(span, "outside SPIR-V, a `shared` block");
        }
        let rule = self.rule(qualifiers.packing(), false);
        variable.ty = self.types.declare_struct(block.name.name, Vec::new());
        self.lay_out(block, variable.ty, rule)?;
        // The other blocks are the same memory, so no load of this one can be reused.
        variable.marks |= Marks::COHERENT;
        let global = self.add_global(variable, Role::Workgroup);
        self.hir.interface.raw.shared_blocks.push((global, rule));
        Ok(Home::Global(global))
    }

    fn varying_block(&mut self, block: &Block, variable: &mut Variable) -> Checked<Home> {
        let (storage, span) = (variable.storage, block.name.span);
        self.require(
            since(320, 150).or(IO_BLOCKS),
            "an `in` or `out` block",
            span,
        )?;
        self.require_stage(
            if storage == Storage::In {
                !VERTEX
            } else {
                !FRAGMENT
            },
            "such a block",
            span,
        )?;
        let mut keys = vec![Key::Location, Key::Component];
        keys.extend(
            FEEDBACK_KEYS
                .into_iter()
                .filter(|_| storage == Storage::Out),
        );
        let record = self.plain_record(block, self.varying_marks(storage), &keys)?;
        variable.ty = self.with_innermost(variable.ty, record);
        // These two decide the block's shape, so its members must agree on them.
        let rates = Marks::PATCH | Marks::PER_PRIMITIVE | Marks::PER_VERTEX;
        variable.marks |= block.members.iter().fold(rates, |all, it| all & it.0.marks);
        let (mut members, mut next) = (Vec::new(), block.qualifiers.number(Key::Location));
        let is_placed = block.members.iter().any(|it| it.0.has(Key::Location));
        for (qualifiers, declarator) in block.members {
            let (marks, span) = (qualifiers.marks | variable.marks, declarator.name.span);
            if marks & rates != variable.marks & rates {
                return self.lacks(
                    span,
                    "a block of which only some members are `patch`, per primitive or per vertex",
                );
            }
            self.check_varying_type(declarator.ty, storage, marks, span)?;
            let (location, component) = self.placement(qualifiers, declarator.ty, storage)?;
            let location = location.or(next).filter(|_| is_placed);
            let is_known = location.is_some()
                && (qualifiers.has(Key::Location) || block.qualifiers.has(Key::Location));
            self.ensure(
                is_known || !is_placed,
                span,
                "the block needs a `location`, or else each member does",
            )?;
            next = location.map(|it| it.saturating_add(self.types.facts(declarator.ty).locations));
            members.push(BlockMember {
                location,
                component,
                interpolation: interpolation(marks),
                is_invariant: marks.contains(Marks::INVARIANT),
            });
        }
        self.varying(block.qualifiers, variable, members)
    }

    pub(super) fn check_packing(&mut self, qualifiers: &Qualifiers) -> Checked {
        let is_plain_uniform =
            qualifiers.storage == Storage::Uniform && !qualifiers.has(Key::PushConstant);
        if is_plain_uniform && qualifiers.packing() == Some(Packing::Std430) {
            self.require(
                with(SCALAR_LAYOUT),
                "`std430` on a uniform block",
                qualifiers.span,
            )?;
        }
        Ok(())
    }

    fn rule(&self, packing: Option<Packing>, is_constant: bool) -> LayoutRule {
        match (packing, self.options.relaxed_offsets) {
            (Some(Packing::Scalar), _) => LayoutRule::Scalar,
            (packing, is_relaxed)
                if packing == Some(Packing::Std140)
                    || is_constant && packing != Some(Packing::Std430) =>
            {
                if is_relaxed {
                    LayoutRule::RelaxedStd140
                } else {
                    LayoutRule::Std140
                }
            }
            (_, true) => LayoutRule::RelaxedStd430,
            (_, false) => LayoutRule::Std430,
        }
    }

    fn buffer_block(&mut self, block: &Block, variable: &mut Variable) -> Checked<Home> {
        let (qualifiers, is_storage) = (block.qualifiers, variable.storage == Storage::Buffer);
        let (kind, keys): (_, &[Key]) = match is_storage {
            false if qualifiers.has(Key::PushConstant) => {
                (BufferKind::PushConstant, &[Key::PushConstant])
            }
            true if qualifiers.has(Key::ShaderRecord) => {
                (BufferKind::ShaderRecord, &[Key::ShaderRecord])
            }
            false => (BufferKind::Constant, &BINDING_KEYS),
            true => (BufferKind::Storage, &BINDING_KEYS),
        };
        let keys = [keys, &[Key::Packing, Key::Major, Key::Align]].concat();
        self.allow_only(
            qualifiers,
            if is_storage {
                Marks::MEMORY
            } else {
                Marks::empty()
            },
            &keys,
            "this block",
        )?;
        self.check_packing(qualifiers)?;
        let default = self.pipeline.block_defaults[usize::from(is_storage)]
            .0
            .filter(|_| kind != BufferKind::PushConstant);
        let packing = qualifiers.packing().or(default);
        let rule = self.rule(packing, kind == BufferKind::Constant);
        let record = self.types.declare_struct(block.name.name, Vec::new());
        self.lay_out(block, record, rule)?;
        let (all, any) = self.records.fields[&record]
            .iter()
            .fold((Marks::MEMORY, Marks::empty()), |(all, any), it| {
                (all & it.marks, any | it.marks)
            });
        variable.marks |= all | (any & (Marks::COHERENT | Marks::VOLATILE));
        let resource = if matches!(kind, BufferKind::Constant | BufferKind::Storage) {
            self.binding(qualifiers, variable)?
        } else {
            self.ensure(
                !self.is_array(variable.ty),
                variable.span,
                "such a block can't be an array",
            )?;
            let is_second = kind == BufferKind::PushConstant
                && std::mem::replace(&mut self.pipeline.has_push_constants, true);
            self.ensure(
                !is_second,
                block.name.span,
                "a shader can have only one `push_constant` block",
            )?;
            Resource::default()
        };
        // Another binding may write a `readonly` buffer's memory, unless it is `restrict` too.
        let writable = kind == BufferKind::Storage
            && !variable.marks.contains(Marks::READ_ONLY | Marks::RESTRICT);
        let handle = self.types.intern(Type::Buffer(Buffer {
            kind,
            writable,
            rule,
            block: record,
        }));
        (variable.ty, variable.block) = (
            self.with_innermost(variable.ty, handle),
            Some((block.name.name, packing)),
        );
        let global = self.add_global(variable, Role::Resource(resource));
        if kind == BufferKind::ShaderRecord {
            // It is never writable, and SPIR-V has no way to say so.
            self.hir.interface.globals[global].flags -= umber_types::GlobalFlags::READ_ONLY;
            variable.marks |= Marks::READ_ONLY;
        }
        Ok(Home::Global(global))
    }

    /// Defines the struct of a block that is in a buffer.
    fn lay_out(&mut self, block: &Block, record: TypeId, rule: LayoutRule) -> Checked {
        let is_storage = block.qualifiers.storage == Storage::Buffer;
        let default = block
            .qualifiers
            .major()
            .unwrap_or(self.pipeline.block_defaults[usize::from(is_storage)].1);
        let is_explicit = block.qualifiers.has(Key::Align)
            || block
                .members
                .iter()
                .any(|it| it.0.has(Key::Offset) || it.0.has(Key::Align));
        let (mut members, mut fields, mut layouts, mut end) =
            (Vec::<Member>::new(), Vec::new(), Layouts::default(), 0);
        for (qualifiers, declarator) in block.members {
            let marks = if is_storage {
                Marks::MEMORY | Marks::PRECISE
            } else {
                Marks::empty()
            };
            self.allow_only(
                qualifiers,
                marks,
                &[Key::Major, Key::Offset, Key::Align],
                "this member",
            )?;
            let (member, field) = self.member_of(
                qualifiers,
                *declarator,
                is_storage && members.len() + 1 == block.members.len(),
            )?;
            self.ensure(
                !self.types.contains(member.ty, Contains::RAW),
                member.span,
                "a buffer can't hold this type",
            )?;
            let major = qualifiers.major().unwrap_or(default);
            let mut member = if major == Majorness::Row {
                self.by_rows(member)
            } else {
                member
            };
            if is_explicit {
                let layout = layouts.of(self.types, member.ty, rule, member.matrix);
                let natural = layouts.next_offset(self.types, end, &member, rule);
                let offset = qualifiers.number(Key::Offset).unwrap_or(natural);
                let alignment = qualifiers
                    .number(Key::Align)
                    .or(block.qualifiers.number(Key::Align))
                    .unwrap_or(1);
                self.ensure(
                    alignment.is_power_of_two(),
                    member.span,
                    "`align` must be a power of two",
                )?;
                let is_aligned = layouts.next_offset(self.types, offset, &member, rule) == offset;
                self.ensure(
                    is_aligned,
                    member.span,
                    format_args!(
                        "this member's offset must be a multiple of {}",
                        layout.alignment
                    ),
                )?;
                let offset = offset
                    .checked_next_multiple_of(alignment)
                    .unwrap_or(u32::MAX);
                let overlaps = |other: &Member| {
                    let start = other.offset.unwrap_or(0);
                    start < offset.saturating_add(layout.size)
                        && offset
                            < start.saturating_add(
                                layouts.of(self.types, other.ty, rule, other.matrix).size,
                            )
                };
                let is_free = members.last().is_none_or(|_| !members.iter().any(overlaps));
                self.ensure(is_free, member.span, "this member overlaps an earlier one")?;
                (member.offset, end) = (Some(offset), offset.saturating_add(layout.size));
            }
            members.push(member);
            fields.push(Field {
                major,
                marks: field.marks | (block.qualifiers.marks & Marks::MEMORY),
                ..field
            });
        }
        self.types.define_struct(record, members);
        self.decorate_members(record, block.members);
        self.records.fields.insert(record, fields);
        self.check_size(record, block.name.span)
    }

    /// The member, with each matrix in it stored by rows. A struct that holds one gets a twin.
    fn by_rows(&mut self, member: Member) -> Member {
        let innermost = self.types.innermost(member.ty);
        let id = match self.types[innermost] {
            Type::Matrix { columns, rows, .. } => {
                return Member {
                    matrix: Some(MatrixStorage {
                        columns,
                        rows,
                        major: Majorness::Row,
                    }),
                    ..member
                };
            }
            Type::Struct(id) if self.types.contains(innermost, Contains::MATRIX) => id,
            _ => return member,
        };
        let twin = self
            .records
            .row_major
            .get(&innermost)
            .copied()
            .unwrap_or_else(|| {
                let members = self.types[id]
                    .members
                    .clone()
                    .into_iter()
                    .map(|it| self.by_rows(it))
                    .collect();
                let twin = self.types.declare_struct(self.types[id].name, members);
                self.records
                    .fields
                    .insert(twin, self.records.fields[&innermost].clone());
                self.records.row_major.insert(innermost, twin);
                self.records.originals.insert(twin, innermost);
                twin
            });
        Member {
            ty: self.with_innermost(member.ty, twin),
            ..member
        }
    }

    /// Declares the type of a buffer reference, unless an earlier declaration has. Its members come later.
    pub fn announce_reference(&mut self, qualifiers: &Qualifiers, name: Token) -> Checked {
        self.ensure(
            qualifiers.storage == Storage::Buffer,
            qualifiers.span,
            "`buffer_reference` goes with `buffer`",
        )?;
        if matches!(self.scopes.find(name.name), Some(Symbol::Type(ty)) if self.is_reference(ty)) {
            return Ok(());
        }
        let packing = if self.sees(TokenKind::LBrace) {
            qualifiers.packing()
        } else {
            self.packing_ahead(name.name)
        };
        let rule = self.rule(packing.or(self.pipeline.block_defaults[1].0), false);
        let pointee = self.types.declare_struct(name.name, Vec::new());
        let ty = self.types.intern(Type::DevicePointer { pointee, rule });
        self.records
            .references
            .insert(ty, Reference { alignment: 16 });
        self.declare(name, Symbol::Type(ty))
    }

    /// The rule is part of a reference's type, but only its definition, further on, gives it.
    fn packing_ahead(&self, name: Name) -> Option<Packing> {
        let rest = &self.tokens[self.at..];
        let definition = rest
            .windows(2)
            .position(|pair| pair[0].name == name && pair[1].kind == TokenKind::LBrace)?;
        let qualifiers = rest[..definition]
            .iter()
            .rev()
            .take_while(|it| !matches!(it.kind, TokenKind::Semicolon | TokenKind::RBrace));
        let known = [
            ("std140", Packing::Std140),
            ("std430", Packing::Std430),
            ("scalar", Packing::Scalar),
        ];
        qualifiers
            .map(|it| self.text(it.name))
            .find_map(|text| Some(known.iter().find(|it| it.0 == text)?.1))
    }

    fn define_reference(&mut self, block: &Block) -> Checked {
        let (qualifiers, span) = (block.qualifiers, block.name.span);
        let keys = [
            Key::Reference,
            Key::ReferenceAlign,
            Key::Packing,
            Key::Major,
            Key::Align,
        ];
        self.allow_only(qualifiers, Marks::MEMORY, &keys, "a buffer reference")?;
        self.ensure(
            block.instance.is_none(),
            span,
            "a buffer reference is a type, and takes no instance name",
        )?;
        let Some(Symbol::Type(ty)) = self.scopes.find(block.name.name) else {
            return Err(umber_base::Reported);
        };
        let Type::DevicePointer { pointee, rule } = self.types[ty] else {
            return Err(umber_base::Reported);
        };
        self.ensure(
            self.types.members(pointee).is_empty(),
            span,
            "this buffer reference is already defined",
        )?;
        let alignment = qualifiers.number(Key::ReferenceAlign).unwrap_or(16);
        self.ensure(
            alignment.is_power_of_two(),
            span,
            "`buffer_reference_align` must be a power of two",
        )?;
        self.records.references.insert(ty, Reference { alignment });
        self.lay_out(block, pointee, rule)?;
        for (index, field) in (0..).zip(&self.records.fields[&pointee]) {
            let marks = [
                (Marks::COHERENT | Marks::VOLATILE, Decoration::Coherent),
                (Marks::VOLATILE, Decoration::Volatile),
            ];
            let marks = marks.into_iter().filter(|it| field.marks.intersects(it.0));
            let marks = marks.map(|it| (pointee, index, raw_mark(it.1 as u32, &[])));
            self.hir.interface.raw.member_decorations.extend(marks);
        }
        Ok(())
    }

    /// The bytes that adding one moves a reference by.
    pub fn reference_stride(&mut self, ty: TypeId, span: Span) -> Checked<u32> {
        let Type::DevicePointer { pointee, rule } = self.types[ty] else {
            return Ok(1);
        };
        let (mut layouts, members) = (Layouts::default(), self.types.members(pointee));
        let Some(last) = members
            .last()
            .filter(|_| !self.types.contains(pointee, Contains::UNSIZED))
        else {
            return self.fail(
                span,
                format!("`{}` has no known size to step by", self.show(ty)),
            );
        };
        let start = layouts.offsets(self.types, pointee, rule)[members.len() - 1];
        let size = start + layouts.of(self.types, last.ty, rule, last.matrix).size;
        Ok(size.next_multiple_of(self.records.references[&ty].alignment))
    }
}
