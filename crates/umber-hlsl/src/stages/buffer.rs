//! `cbuffer`, `tbuffer` and `$Globals`: blocks whose members are named as if they were globals.

use umber_base::{Diagnostic, List, Name, Span, sort_by_key};
use umber_hir::{ExprId, ExprKind};
use umber_types::{
    Buffer, BufferKind, Global, LayoutRule, Member, Op, Origin, Resource, Role, Type, TypeId,
};

use super::attribute::{Attributes, Key, Subjects};
use crate::Target;
use crate::ast::{self, Annotation, Ident, Modifiers};
use crate::check::{Access, Checker, Qualifier, RecordId, Value, Variable};

/// A buffer whose members are still being declared.
#[derive(Clone)]
pub struct Block {
    ident: Ident,
    buffer: Buffer,
    /// Until it is added to the interface.
    resource: Resource,
    members: Vec<Member>,
    /// How many namespaces it is declared in.
    depth: usize,
    /// The node that each use of a member reaches the buffer through. It is filled in with the
    /// global, since the resources declared inside a `cbuffer` are bound before it.
    handle: ExprId,
    contents: ExprId,
}

impl Checker<'_> {
    /// The members follow as ordinary declarations. Buffers may nest.
    pub fn begin_buffer(
        &mut self,
        is_tbuffer: bool,
        ident: Ident,
        attributes: List<ast::Attribute>,
        annotations: List<Annotation>,
    ) {
        let attributes = self.attributes(attributes, Subjects::BUFFER);
        let (mut kind, mut rule, word) = match is_tbuffer {
            true => (BufferKind::Texture, self.options.texture_rule(), "tbuffer"),
            false => (
                BufferKind::Constant,
                self.options.constant_rule(),
                "cbuffer",
            ),
        };
        if let Some(record) = attributes.shader_record() {
            if is_tbuffer {
                self.error(record.span, "a shader record can't be a `tbuffer`");
            }
            self.refuse_binding(&attributes, "a shader record");
            (kind, rule) = (BufferKind::ShaderRecord, self.options.structured_rule());
        }
        let mut block = self.new_block(ident, kind, rule);
        block.depth = self.qualifiers(self.frame.scope).len();
        let placements = self.placements(annotations);
        if kind != BufferKind::ShaderRecord {
            self.check_classes(
                &placements,
                Type::Buffer(block.buffer),
                &format!("a `{word}`"),
            );
        }
        for annotation in &self.ast[annotations] {
            if let &Annotation::PackOffset { span, .. } = annotation {
                self.error(
                    span,
                    "`packoffset` is for a buffer's members, not for the buffer",
                );
            }
        }
        block.resource = Resource {
            register: placements.first().map(|placement| placement.register),
            type_name: self.names.intern(word),
            ..bound_by(&attributes)
        };
        self.stages.buffers.push(block);
    }

    pub fn end_buffer(&mut self) {
        let Some(mut block) = self.stages.buffers.pop() else {
            return;
        };
        let is_placed = |member: &&Member| member.offset.is_some();
        if let Some(placed) = block.members.iter().find(is_placed)
            && let Some(open) = block.members.iter().find(|member| !is_placed(member))
        {
            let message = "some members of this buffer have a `packoffset`, but not this one";
            let warning = Diagnostic::warning("mix-packoffset", open.span, message);
            self.report(warning.with_note(placed.span, "this one has"));
        }
        if self.options.target == Target::Dxil {
            self.place_open_members(&mut block);
        }
        if !block.members.is_empty() {
            self.add_block(&mut block);
            self.define_block(block);
        }
    }

    pub(super) fn finish_loose_uniforms(&mut self) {
        let Some(mut block) = self.stages.loose_uniforms.take() else {
            return;
        };
        if self.options.target == Target::Dxil
            || block.members.iter().any(|member| member.offset.is_some())
        {
            self.place_open_members(&mut block);
        }
        self.define_block(block);
    }

    /// Members that ask for no offset come after all that do, even later ones. For DXIL a change
    /// to or from minimum precision starts a row, since a driver may narrow whole rows. DXC's idea
    /// of a change is followed: it overlooks arrays, and takes any struct for full precision.
    fn place_open_members(&mut self, block: &mut Block) {
        let rule = block.buffer.rule;
        let ends = block.members.iter().map(|member| self.end_of(member, rule));
        let mut end = ends.max().flatten().unwrap_or(0);
        let mut row_is_minimum = false;
        for member in block.members.iter_mut().filter(|it| it.offset.is_none()) {
            let scalar = self.types.scalar_of(member.ty);
            if self.options.target == Target::Dxil
                && !matches!(self.types[member.ty], Type::Array { .. })
                && self.types.facts(member.ty).scalars > 0
                && scalar.is_some_and(|it| it.is_minimum_precision()) != row_is_minimum
            {
                row_is_minimum = !row_is_minimum;
                end = end.checked_next_multiple_of(16).unwrap_or(end);
            }
            let layouts = &mut self.stages.layouts;
            member.offset = Some(layouts.next_offset(self.types, end, member, rule));
            end = self.end_of(member, rule).unwrap_or(end);
        }
    }

    /// For DXIL, reflection names a constant with its namespaces, but for those around its `cbuffer`.
    fn constant_name(&mut self, name: Name) -> Name {
        if self.options.target != Target::Dxil {
            return name;
        }
        let mut text = self.names[name].to_owned();
        let mut qualifiers = self.qualifiers(self.frame.scope);
        let around = self.stages.buffers.last().map_or(0, |block| block.depth);
        qualifiers.truncate(qualifiers.len().saturating_sub(around));
        for qualifier in qualifiers {
            if let Qualifier::Namespace(outer) = qualifier
                && outer != Name::EMPTY
            {
                text = format!("{}::{text}", &self.names[outer]);
            }
        }
        self.names.intern(&text)
    }

    fn new_block(&mut self, ident: Ident, kind: BufferKind, rule: LayoutRule) -> Block {
        let name = format!("type.{}", &self.names[ident.name]);
        let block = self
            .types
            .declare_struct(self.names.intern(&name), Vec::new());
        let buffer = Buffer {
            kind,
            writable: false,
            rule,
            block,
        };
        let ty = self.types.intern(Type::Buffer(buffer));
        let undefined = ExprKind::Const(self.types.undefined(ty));
        let handle = self.hir.expr(undefined, ty, ident.span);
        Block {
            ident,
            buffer,
            resource: Resource::default(),
            members: Vec::new(),
            depth: 0,
            handle,
            contents: self.block_contents(handle, block, ident.span),
        }
    }

    /// The place that holds the members of the buffer `handle`.
    pub(super) fn block_contents(&mut self, handle: ExprId, block: TypeId, span: Span) -> ExprId {
        let pointer = self.types.pointer(block);
        let pointer = self.hir.op(Op::Contents, pointer, 0, &[handle], span);
        self.hir.expr(ExprKind::Deref(pointer), block, span)
    }

    fn add_block(&mut self, block: &mut Block) {
        let role = Role::Resource(std::mem::take(&mut block.resource));
        let (Ident { name, span }, ty) = (block.ident, self.hir.exprs[block.handle].ty);
        let id = self
            .hir
            .interface
            .globals
            .push(Global::new(name, span, ty, role));
        self.hir.exprs[block.handle].kind = ExprKind::Global(id);
    }

    fn define_block(&mut self, block: Block) {
        self.types.define_struct(block.buffer.block, block.members);
        self.check_overlaps(block.buffer.block, block.buffer.rule);
    }

    /// Where a member that asks for its offset ends.
    fn end_of(&mut self, member: &Member, rule: LayoutRule) -> Option<u32> {
        let layout = self
            .stages
            .layouts
            .of(self.types, member.ty, rule, member.matrix);
        Some(member.offset?.saturating_add(layout.size))
    }

    /// Offsets that overlap under the tightest rule overlap under any.
    pub(super) fn check_field_offsets(&mut self, record: RecordId) {
        let ty = self.lower(self.records[record].ty);
        self.check_overlaps(ty, LayoutRule::Scalar);
    }

    fn check_overlaps(&mut self, ty: TypeId, rule: LayoutRule) {
        if self
            .types
            .members(ty)
            .iter()
            .all(|member| member.offset.is_none())
        {
            return;
        }
        let mut members = self.types.members(ty).to_vec();
        let offsets = self.stages.layouts.offsets(self.types, ty, rule);
        for (member, &offset) in members.iter_mut().zip(offsets) {
            member.offset = Some(offset);
        }
        sort_by_key(&mut members, |member| member.offset);
        let mut furthest: Option<(Member, Option<u32>)> = None;
        for member in members {
            if let Some((earlier, end)) = furthest
                && member.offset < end
            {
                let (name, other) = (self.quoted(member.name), self.quoted(earlier.name));
                let (start, end) = (member.offset.unwrap_or(0), end.unwrap_or(0));
                let error = Diagnostic::error(member.span, format!("{name} overlaps {other}"));
                let note = format!("{other} ends at byte {end}, and {name} starts at {start}");
                self.report(error.with_note(earlier.span, note));
            }
            let end = self.end_of(&member, rule);
            if furthest.is_none_or(|(_, furthest)| end > furthest) {
                furthest = Some((member, end));
            }
        }
    }

    /// A member of the open `cbuffer` or, outside any, of `$Globals`.
    pub(super) fn uniform(&mut self, variable: &Variable, attributes: &Attributes) -> Value {
        let is_loose = self.stages.buffers.is_empty();
        self.refuse_binding(attributes, "a constant, which is a member of a buffer,");
        let packed = self.packed_offset(variable, !is_loose);
        let offset = self.constant_register(variable, is_loose);
        let offset = attributes.number(Key::Offset).or(packed).or(offset);
        let ty = self.lower(variable.ty);
        let mut expr = self.add_uniform(variable, ty, offset);
        if self.options.direct3d9 && !variable.modifiers.contains(Modifiers::CONST) {
            expr = self.behind_pointer(expr);
        }
        Value {
            ty: variable.ty,
            expr,
            access: Access::Uniform,
        }
    }

    /// Gives the place of a new member of type `ty`.
    pub(super) fn add_uniform(&mut self, it: &Variable, ty: TypeId, offset: Option<u32>) -> ExprId {
        let member = Member {
            span: it.ident.span,
            matrix: self.matrix_storage(it.qualified()),
            is_one_lane_vector: self.is_one_lane_vector(it.ty),
            offset,
            precise: it.modifiers.contains(Modifiers::PRECISE),
            ..Member::new(self.constant_name(it.ident.name), ty)
        };
        let is_loose = self.stages.buffers.is_empty();
        let open = self
            .stages
            .buffers
            .pop()
            .or_else(|| self.stages.loose_uniforms.take());
        let mut block = open.unwrap_or_else(|| self.begin_loose_uniforms(it.ident.span));
        let (base, index) = (block.contents, block.members.len() as u32);
        block.members.push(member);
        match is_loose {
            true => self.stages.loose_uniforms = Some(block),
            false => self.stages.buffers.push(block),
        }
        self.hir
            .expr(ExprKind::Member { base, index }, ty, it.ident.span)
    }

    fn begin_loose_uniforms(&mut self, span: Span) -> Block {
        let name = self.names.intern("$Globals");
        let rule = self.options.constant_rule();
        let mut block = self.new_block(Ident { name, span }, BufferKind::Constant, rule);
        block.resource.origin = Origin::LooseUniforms;
        self.add_block(&mut block);
        block
    }

    pub(super) fn refuse_binding(&mut self, attributes: &Attributes, what: &str) {
        if let Some(binding) = attributes.get(Key::Binding) {
            self.error(binding.span, format!("{what} can't have a binding"));
        }
    }
}

/// A resource with the bindings that the attributes give.
pub fn bound_by(attributes: &Attributes) -> Resource {
    let binding = attributes.get(Key::Binding);
    Resource {
        binding: binding.and_then(|binding| binding.number(0)),
        set: binding.and_then(|binding| binding.number(1)),
        counter_binding: attributes.number(Key::CounterBinding),
        input_attachment: attributes.number(Key::InputAttachment),
        combined: attributes.has(Key::Combined),
        ..Resource::default()
    }
}
