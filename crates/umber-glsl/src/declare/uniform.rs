//! What only OpenGL has: uniforms outside blocks, samplers in structs, and atomic counters.
//!
//! The plain data of all loose uniforms gathers in one block. Each sampler in a struct becomes a
//! global of its own, named by its path. So such a uniform is no one place: the members and
//! indices after its name are read first, and then the value that they select is put together.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use umber_base::Span;
use umber_hir::ExprKind;
use umber_pp::TokenKind;
use umber_types::{
    Buffer, BufferKind, Contains, Global, GlobalId, ImageFormat, LayoutRule, Member, Op, Origin,
    PayloadKind, Resource, Role, Type, TypeId,
};

use super::global_flags;
use crate::checker::{Checked, Checker};
use crate::expr::{Access, Value};
use crate::parse::{Key, Marks, Qualifiers};
use crate::scope::{Home, Variable, VariableId};
use crate::ty::{Field, Precision, Special};

/// The most samplers or counters in one uniform, which are made one by one.
const MOST_HANDLES: u32 = 4096;

#[derive(Default)]
pub struct Uniforms {
    /// The default block's global and struct.
    block: Option<(GlobalId, TypeId)>,
    members: Vec<Member>,
    /// Each struct that holds samplers, without them.
    stripped: FxHashMap<TypeId, Option<TypeId>>,
    /// In OpenGL's SPIR-V, the first location after those that are taken.
    free_location: u32,
    counter_buffer: Option<TypeId>,
    counters: FxHashMap<u32, CounterBuffer>,
}

#[derive(Default)]
struct CounterBuffer {
    global: Option<GlobalId>,
    next_offset: u32,
    taken: Vec<std::ops::Range<u32>>,
}

/// A part of a loose uniform that still holds samplers.
#[derive(Clone)]
struct Part {
    ty: TypeId,
    precision: Precision,
    /// Its plain data.
    data: Option<Value>,
    /// Its first sampler, if each index below is zero.
    first: u32,
    /// Each index that is not constant, with its array's length and the samplers in one element.
    choices: SmallVec<[(Value, u32, u32); 2]>,
}

impl Checker<'_> {
    pub fn loose_uniform(&mut self, qualifiers: &Qualifiers, variable: &Variable) -> Checked<Home> {
        let Variable { name, span, ty, .. } = *variable;
        if !self.options.opengl {
            let what = "uniforms outside blocks, but for samplers and images";
            self.require_gl(what, "put it in a block", span)?;
        }
        let keys = &[Key::Location];
        self.allow_only(
            qualifiers,
            Marks::empty(),
            keys,
            "a uniform outside a block",
        )?;
        if self.options.opengl {
            return self.opengl_uniform(variable);
        }
        let is_implicit = self.is_unsized(ty) && !self.is_opaque(ty);
        let known = if is_implicit {
            self.types.part(ty, 0)
        } else {
            ty
        };
        if self.types.contains(known, Contains::UNSIZED) {
            return self.lacks(span, "a uniform array whose size is not a known number");
        }
        self.ensure(
            self.handle_count(ty) <= MOST_HANDLES,
            span,
            format_args!("a uniform can hold {MOST_HANDLES} samplers at most"),
        )?;
        let member = self.stripped(ty).map(|ty| {
            self.default_block();
            self.uniforms.members.push(Member {
                span,
                ..Member::new(name, ty)
            });
            self.uniforms.members.len() as u32 - 1
        });
        let handles = self.hir.interface.globals.next_id();
        self.add_handles(self.text(name).to_owned(), ty, variable.precision, span)?;
        Ok(Home::Loose { member, handles })
    }

    /// In OpenGL's SPIR-V it is a variable with a location.
    fn opengl_uniform(&mut self, variable: &Variable) -> Checked<Home> {
        let Variable { span, ty, .. } = *variable;
        if self.is_opaque(ty) {
            return self.lacks(span, "a sampler in a struct in OpenGL's SPIR-V");
        }
        let is_placed = variable.location.is_some() || self.options.assigns_locations;
        self.ensure(
            is_placed,
            span,
            "for OpenGL's SPIR-V, this needs `layout(location = ...)`",
        )?;
        let location = variable.location.unwrap_or(self.uniforms.free_location);
        let end = location.saturating_add(self.types.facts(ty).leaves);
        self.uniforms.free_location = self.uniforms.free_location.max(end);
        let class = PayloadKind::Raw(spirv::StorageClass::UniformConstant as u32);
        let global = self.add_global(variable, Role::Payload(class));
        let mark = super::raw_mark(spirv::Decoration::Location as u32, &[location]);
        self.hir.interface.raw.decorations.push((global, mark));
        Ok(Home::Global(global))
    }

    fn default_block(&mut self) -> (GlobalId, TypeId) {
        let block = self.uniforms.block.unwrap_or_else(|| {
            let block = self
                .types
                .declare_struct(self.names.intern("gl_DefaultUniformBlock"), Vec::new());
            let ty = self.types.intern(Type::Buffer(Buffer {
                kind: BufferKind::Constant,
                writable: false,
                rule: LayoutRule::Std140,
                block,
            }));
            let role = Role::Resource(Resource {
                origin: Origin::LooseUniforms,
                ..Resource::default()
            });
            (
                self.hir.interface.globals.push(Global::new(
                    self.names.intern("gl_DefaultUniforms"),
                    Span::NONE,
                    ty,
                    role,
                )),
                block,
            )
        });
        *self.uniforms.block.insert(block)
    }

    pub fn complete_default_block(&mut self) {
        if let Some((_, block)) = self.uniforms.block {
            let field = |member: &Member| Field {
                is_implicit: self.is_unsized(member.ty),
                ..Field::default()
            };
            let fields = self.uniforms.members.iter().map(field).collect();
            self.records.fields.insert(block, fields);
            self.types
                .define_struct(block, std::mem::take(&mut self.uniforms.members));
        }
    }

    /// Whether it is a struct that holds samplers, or an array of them.
    fn is_mixed(&self, ty: TypeId) -> bool {
        self.is_opaque(ty) && self.is_struct(self.types.innermost(ty))
    }

    /// An array of samplers is one global.
    fn handle_count(&self, ty: TypeId) -> u32 {
        match self.types[ty] {
            _ if !self.is_mixed(ty) => self.is_opaque(ty).into(),
            Type::Array { element, .. } => self
                .handle_count(element)
                .saturating_mul(self.types.part_count(ty).unwrap_or(1)),
            _ => self
                .types
                .members(ty)
                .iter()
                .fold(0, |sum, it| sum.saturating_add(self.handle_count(it.ty))),
        }
    }

    /// The type without its samplers, if anything is left.
    fn stripped(&mut self, ty: TypeId) -> Option<TypeId> {
        let innermost = self.types.innermost(ty);
        let Type::Struct(id) = self.types[innermost] else {
            return (!self.is_opaque(ty)).then_some(ty);
        };
        if !self.is_mixed(ty) {
            return (!self.is_opaque(ty)).then_some(ty);
        }
        let stripped = self
            .uniforms
            .stripped
            .get(&innermost)
            .copied()
            .unwrap_or_else(|| {
                let members = self.types[id].members.clone().into_iter();
                let members: Vec<_> = members
                    .filter_map(|it| {
                        Some(Member {
                            ty: self.stripped(it.ty)?,
                            ..it
                        })
                    })
                    .collect();
                (!members.is_empty())
                    .then(|| self.types.declare_struct(self.types[id].name, members))
            });
        self.uniforms.stripped.insert(innermost, stripped);
        Some(self.with_innermost(ty, stripped?))
    }

    fn add_handles(
        &mut self,
        path: String,
        ty: TypeId,
        precision: Precision,
        span: Span,
    ) -> Checked {
        if self.is_mixed(ty) {
            for index in 0..self.types.part_count(ty).unwrap_or(0) {
                let path = match self.types.members(ty).get(index as usize) {
                    Some(member) => format!("{path}.{}", self.text(member.name)),
                    None => format!("{path}[{index}]"),
                };
                self.add_handles(
                    path,
                    self.types.part(ty, index),
                    self.records.field(ty, index as usize).precision,
                    span,
                )?;
            }
        } else if self.is_opaque(ty) {
            let innermost = self.types.innermost(ty);
            let is_sampler = matches!(self.types[innermost], Type::SampledImage(_))
                || self.records.flavor(innermost).is_some();
            self.ensure(
                is_sampler,
                span,
                "of the opaque types, a uniform's struct can hold only samplers",
            )?;
            let role = Role::Resource(Resource {
                format: Some(ImageFormat::Unknown),
                ..Resource::default()
            });
            let global = Global::new(self.names.intern(&path), span, ty, role);
            self.hir.interface.globals.push(Global {
                flags: global_flags(Marks::empty(), precision),
                ..global
            });
        }
        Ok(())
    }

    /// A loose uniform or a counter, with as many of the members and indices after it as select a sampler or plain data.
    pub fn scattered_uniform(&mut self, id: VariableId, span: Span) -> Checked<Value> {
        let Variable {
            ty,
            precision,
            home,
            ..
        } = self.variables[id];
        let (member, handles) = match home {
            Home::Loose { member, handles } => (member, handles),
            Home::Counter { buffer, index } => return self.counter_at(buffer, index, ty, span),
            _ => return Err(umber_base::Reported),
        };
        let data = member.map(|index| {
            let (global, block) = self.default_block();
            let handle = self.node(
                ExprKind::Global(global),
                self.hir.interface.globals[global].ty,
                span,
            );
            let base = self.dereference(Op::Contents, 0, handle, block).id;
            self.node(
                ExprKind::Member { base, index },
                self.uniforms.members[index as usize].ty,
                span,
            )
        });
        let (mark, root) = (self.open.len(), Some(id));
        let mut part = Part {
            ty,
            precision,
            data,
            first: handles.0,
            choices: SmallVec::new(),
        };
        while self.is_mixed(part.ty) {
            part = match (
                self.peek().kind,
                self.types
                    .part_count(part.ty)
                    .filter(|_| self.is_array(part.ty)),
            ) {
                (TokenKind::LBracket, Some(count)) => self.element_of(part, count, root)?,
                (TokenKind::Dot, count) => match (self.selector()?, count) {
                    ((_, true), Some(count)) => {
                        let length = self.number(TypeId::I32, count.into(), span);
                        return Ok(self.after(mark, length));
                    }
                    ((name, _), _) => {
                        let index = self.member_index(part.ty, name)?;
                        self.part_at(&part, index)
                    }
                },
                _ => break,
            };
        }
        let value = self.gather(&part, span);
        let mut access = Access::DYNAMIC;
        access.set(Access::IMPLICIT, self.is_unsized(value.ty));
        Ok(Value {
            root,
            access,
            ..self.after(mark, value)
        })
    }

    fn element_of(
        &mut self,
        mut part: Part,
        count: u32,
        root: Option<VariableId>,
    ) -> Checked<Part> {
        let index = self.subscript()?;
        let index = self.checked_index(index, Some(count))?;
        if let Some(known) = self.as_integer(index) {
            return Ok(self.part_at(&part, known as u32));
        }
        self.check_webgl_index(
            Value {
                root,
                ty: part.ty,
                ..index
            },
            index,
        )?;
        let (index, element) = (self.save(index), self.types.part(part.ty, 0));
        part.data = part.data.map(|data| {
            self.node(
                ExprKind::Index {
                    base: data.id,
                    index: index.id,
                },
                self.types.part(data.ty, 0),
                index.span,
            )
        });
        part.choices
            .push((index, count, self.handle_count(element)));
        Ok(Part {
            ty: element,
            ..part
        })
    }

    fn part_at(&mut self, whole: &Part, index: u32) -> Part {
        let ty = self.types.part(whole.ty, index);
        let (mut skipped, mut position) = (index * self.handle_count(ty), index);
        if self.is_struct(whole.ty) {
            let before: Vec<_> = self.types.members(whole.ty)[..index as usize]
                .iter()
                .map(|it| it.ty)
                .collect();
            skipped = before.iter().map(|&it| self.handle_count(it)).sum();
            position = before
                .iter()
                .filter(|&&it| self.stripped(it).is_some())
                .count() as u32;
        }
        let data = self
            .stripped(ty)
            .and(whole.data)
            .map(|data| self.part(data, position));
        let precision = self.records.field(whole.ty, index as usize).precision;
        Part {
            ty,
            precision,
            data,
            first: whole.first + skipped,
            choices: whole.choices.clone(),
        }
    }

    fn gather(&mut self, part: &Part, span: Span) -> Value {
        let value = match part.data {
            _ if self.is_mixed(part.ty) => self.assemble(part.ty, span, |this, index| {
                let part = this.part_at(part, index);
                this.gather(&part, span)
            }),
            Some(data) => data,
            None => self.chosen_handle(part.ty, part.first, &part.choices, span),
        };
        Value {
            precision: part.precision,
            ..value
        }
    }

    fn chosen_handle(
        &mut self,
        ty: TypeId,
        first: u32,
        choices: &[(Value, u32, u32)],
        span: Span,
    ) -> Value {
        let [(index, count, stride), ref rest @ ..] = *choices else {
            return self.node(ExprKind::Global(GlobalId(first)), ty, span);
        };
        let mut handle = self.chosen_handle(ty, first, rest, span);
        for element in 1..count {
            let (number, its) = (
                self.number(index.ty, element.into(), span),
                self.chosen_handle(ty, first + element * stride, rest, span),
            );
            let is_it = self.compare(Op::Equal, index, number);
            handle = self.select(is_it, its, handle);
        }
        handle
    }

    pub fn counter_buffer_type(&mut self) -> TypeId {
        let ty = self.uniforms.counter_buffer.unwrap_or_else(|| {
            let words = Member::new(
                self.names.intern("counters"),
                self.types.intern(Type::RuntimeArray(TypeId::U32)),
            );
            let block = self
                .types
                .declare_struct(self.names.intern("gl_AtomicCounterBlock"), vec![words]);
            self.types.intern(Type::Buffer(Buffer {
                kind: BufferKind::Storage,
                writable: true,
                rule: LayoutRule::Std430,
                block,
            }))
        });
        *self.uniforms.counter_buffer.insert(ty)
    }

    fn counter_binding(&mut self, qualifiers: &Qualifiers) -> Checked<u32> {
        if self.options.opengl {
            return self.lacks(qualifiers.span, "an atomic counter in OpenGL's SPIR-V");
        }
        self.require_gl(
            "atomic counters",
            "use `atomicAdd` on a buffer",
            qualifiers.span,
        )?;
        self.allow_only(
            qualifiers,
            Marks::empty(),
            &[Key::Binding, Key::Offset],
            "an atomic counter",
        )?;
        self.ensure(
            qualifiers
                .number(Key::Offset)
                .unwrap_or(0)
                .is_multiple_of(4),
            qualifiers.span,
            "a counter's offset must be a multiple of 4",
        )?;
        qualifiers.number(Key::Binding).map_or_else(
            || {
                self.fail(
                    qualifiers.span,
                    "an atomic counter needs `layout(binding = ...)`",
                )
            },
            Ok,
        )
    }

    /// `layout(binding = 1, offset = 4) uniform atomic_uint;`
    pub fn set_counter_offset(&mut self, qualifiers: &Qualifiers) -> Checked {
        let binding = self.counter_binding(qualifiers)?;
        let buffer = self.uniforms.counters.entry(binding).or_default();
        buffer.next_offset = qualifiers.number(Key::Offset).unwrap_or(buffer.next_offset);
        Ok(())
    }

    pub(super) fn counter(
        &mut self,
        qualifiers: &Qualifiers,
        variable: &Variable,
    ) -> Checked<Home> {
        let (binding, span, ty) = (
            self.counter_binding(qualifiers)?,
            variable.span,
            self.counter_buffer_type(),
        );
        self.ensure(
            variable.precision == Precision::High,
            span,
            "an atomic counter must be `highp`",
        )?;
        let count = self.types.facts(variable.ty).scalars;
        let is_sized =
            !self.types.contains(variable.ty, Contains::UNSIZED) && count <= MOST_HANDLES;
        self.ensure(
            is_sized,
            span,
            format_args!("an array of counters needs a known size, of {MOST_HANDLES} at most"),
        )?;
        let buffer = self.uniforms.counters.entry(binding).or_default();
        let global = *buffer.global.get_or_insert_with(|| {
            let role = Role::Resource(Resource {
                binding: Some(binding),
                ..Resource::default()
            });
            let name = self.names.intern(&format!("gl_AtomicCounters{binding}"));
            self.hir
                .interface
                .globals
                .push(Global::new(name, span, ty, role))
        });
        let start = qualifiers.number(Key::Offset).unwrap_or(buffer.next_offset);
        let bytes = start..start.saturating_add(4 * count);
        let overlaps = buffer
            .taken
            .iter()
            .any(|it| it.start < bytes.end && bytes.start < it.end);
        buffer.next_offset = bytes.end;
        buffer.taken.push(bytes);
        self.ensure(!overlaps, span, "this counter overlaps another")?;
        Ok(Home::Counter {
            buffer: global,
            index: start / 4,
        })
    }

    fn counter_at(
        &mut self,
        buffer: GlobalId,
        first: u32,
        mut ty: TypeId,
        span: Span,
    ) -> Checked<Value> {
        let (mark, mut word) = (self.open.len(), self.unsigned(first, span));
        while self.is_array(ty) && self.sees(TokenKind::LBracket) {
            let index = self.subscript()?;
            let index = self.checked_index(index, self.types.part_count(ty))?;
            if self.as_constant(index).is_none() {
                self.check_dynamic_index(
                    Value {
                        ty,
                        root: None,
                        ..index
                    },
                    index,
                )?;
            }
            ty = self.types.part(ty, 0);
            let (index, stride) = (
                self.cast(index, umber_types::Scalar::U32)
                    .at_high_precision(),
                self.unsigned(self.types.facts(ty).scalars, span),
            );
            let skipped = self.same(Op::Mul, &[index, stride]);
            word = self.same(Op::Add, &[word, skipped]);
        }
        let word = self.save(word);
        let value = self.counters_from(buffer, word, ty);
        Ok(self.after(mark, value))
    }

    fn counters_from(&mut self, buffer: GlobalId, word: Value, ty: TypeId) -> Value {
        if self.records.special(ty) == Some(Special::Counter) {
            let handle = self.node(ExprKind::Global(buffer), self.types.part(ty, 0), word.span);
            return self.op(Op::Construct, ty, &[handle, word], word.span);
        }
        let element = self.types.part(ty, 0);
        self.assemble(ty, word.span, |this, index| {
            let skipped = this.unsigned(index * this.types.facts(element).scalars, word.span);
            let word = this.same(Op::Add, &[word, skipped]);
            this.counters_from(buffer, word, element)
        })
    }

    /// The word of a buffer that a counter stands for. The counter is evaluated twice.
    pub fn counter_word(&mut self, counter: Value) -> Value {
        let (handle, index) = (self.part(counter, 0), self.part(counter, 1));
        let words = self.member_at(handle, 0);
        self.node(
            ExprKind::Index {
                base: words.id,
                index: index.id,
            },
            TypeId::U32,
            counter.span,
        )
    }
}
