//! Structs and enums.

use umber_base::{List, Name, Span};
use umber_types::Member;

use super::scope::ScopeKind;
use super::{
    Access, BitRange, Checked, Checker, Enum, EnumId, Field, Progress, Qualified, Record, RecordId,
    ScopeId, Symbol, Ty, TyKind, Variable,
};
use crate::ast::{self, Ident, Modifiers};
use crate::scalar::{Scalar, Shape};

impl Checker<'_> {
    /// From the nearest.
    pub fn bases(&self, record: RecordId) -> impl Iterator<Item = RecordId> {
        std::iter::successors(self.records[record].base, |&base| self.records[base].base)
    }

    /// The struct whose member is declared in `scope`.
    pub(super) fn enclosing_record(&self, scope: ScopeId) -> Option<RecordId> {
        let mut kinds = self
            .scopes
            .outwards(scope)
            .map(|scope| self.scopes.list[scope].kind);
        match kinds.find(|kind| !matches!(kind, ScopeKind::Arguments(..))) {
            Some(ScopeKind::Record(record)) => Some(record),
            _ => None,
        }
    }

    pub(super) fn new_record(&mut self, ident: Ident, parent: ScopeId) -> RecordId {
        let id = self.records.next_id();
        let lowered = self.types.declare_struct(ident.name, Vec::new());
        let ty = self.intern(TyKind::Record(id), lowered);
        let scope = self.scopes.open(parent, ScopeKind::Record(id));
        if ident.name != Name::EMPTY {
            self.scopes.set(scope, ident, Symbol::Type(ty.into()));
        }
        self.records.push(Record {
            ident,
            ty,
            attributes: List::EMPTY,
            scope,
            fields: Vec::new(),
            base: None,
            has_dependent_base: false,
            instance_of: None,
            progress: Progress::Declared,
            is_interface: false,
            is_class: false,
            is_plain_data: true,
            leaf_count: 0,
        })
    }

    /// A struct that needs no declaration, such as `RayDesc`.
    pub fn builtin_record(&mut self, name: Name, fields: &[(&str, Ty)]) -> Ty {
        let span = Span::NONE;
        let id = self.new_record(Ident { name, span }, ScopeId::GLOBAL);
        self.in_scope(self.records[id].scope, |checker| {
            for &(name, ty) in fields {
                let name = checker.names.intern(name);
                checker.add_field(id, Variable::new(Ident { name, span }, ty), None);
            }
        });
        self.complete_record(id);
        self.records[id].ty
    }

    pub(super) fn record_declaration(&mut self, syntax: ast::RecordId) -> Checked<Ty> {
        let node = &self.ast[syntax];
        let ident = node.path.last.ident;
        let known = match node.path.is_qualified() || node.path.last.args.is_some() {
            true => Some(self.resolve_path(&node.path)?),
            false => self.declared_here(ident.name).map(|(symbol, _)| symbol),
        };
        let id = match known {
            Some(Symbol::Type(known)) if let Some(id) = self.as_record(known.ty) => id,
            _ => {
                let parent = self.lasting_scope();
                let id = self.new_record(ident, parent);
                self.declare(ident, Symbol::Type(self.records[id].ty.into()));
                id
            }
        };
        if node.members.is_some() {
            if self.records[id].progress != Progress::Declared {
                return Err(self.redefinition(ident, self.records[id].ident.span));
            }
            self.records[id].ident = ident;
            self.define_record(id, syntax)?;
        }
        Ok(self.records[id].ty)
    }

    pub(super) fn define_record(&mut self, id: RecordId, syntax: ast::RecordId) -> Checked<()> {
        let (node, record) = (&self.ast[syntax], &mut self.records[id]);
        record.progress = Progress::Defining;
        (record.attributes, record.is_interface) = (node.attributes, node.is_interface);
        record.is_class = node.is_class;
        let (scope, first_method) = (record.scope, self.waiting_methods.len());
        let (in_template, is_outermost) = (
            self.frame.in_template,
            self.enclosing_record(self.frame.scope).is_none() || self.frame.function.is_some(),
        );
        for &base in &self.ast[node.bases] {
            let _ = self.base_declaration(id, base);
        }
        self.in_scope(scope, |checker| {
            checker.frame.in_template = in_template;
            checker.declarations(&checker.ast[node.members.unwrap_or_default()]);
        });
        self.complete_record(id);
        self.require_shallow(self.records[id].ty, node.path.last.ident.span)?;
        self.record_defined(id);
        if is_outermost {
            for method in self.waiting_methods.split_off(first_method) {
                if self.functions[method].body != super::Body::Checked {
                    self.check_body(method);
                }
            }
        }
        Ok(())
    }

    fn base_declaration(&mut self, id: RecordId, syntax: ast::TypeId) -> Checked<()> {
        let hits = self.scopes.template_hits(self.frame.scope);
        let (ty, span) = (self.resolve_type(syntax)?.ty, self.ast[syntax].span);
        let is_dependent = self.scopes.template_hits(self.frame.scope) != hits;
        self.require_complete(ty, span)?;
        match self.as_record(ty) {
            None => Err(self.error(
                span,
                format!("`{}` is not a struct, and can't be a base", self.show(ty)),
            )),
            Some(base) if self.records[base].is_interface => Ok(()),
            Some(_) if self.records[id].base.is_some() => {
                Err(self.error(span, "a struct can have only one base"))
            }
            Some(base) => {
                self.records[id].base = Some(base);
                self.records[id].has_dependent_base = is_dependent;
                self.add_field(
                    id,
                    Variable::new(
                        Ident {
                            name: Name::EMPTY,
                            span,
                        },
                        ty,
                    ),
                    None,
                );
                Ok(())
            }
        }
    }

    pub(super) fn anonymous_member(&mut self, syntax: ast::RecordId) -> Checked<()> {
        match self.ast[syntax].path.last.ident {
            Ident {
                name: Name::EMPTY,
                span,
            } => Err(self.error(span, "a struct without a name must declare a field")),
            _ => Ok(()),
        }
    }

    pub(super) fn field_declaration(
        &mut self,
        variable: Variable,
        width: Option<ast::ExprId>,
    ) -> Checked<()> {
        let (span, record) = (variable.ident.span, self.enclosing_record(self.frame.scope));
        let fault = match record {
            _ if variable.init.is_some() => {
                "a field can't have an initializer unless it is `static`"
            }
            _ if matches!(self.kind(variable.ty), TyKind::Array(_, None)) => {
                "an array in a struct needs a length"
            }
            _ if width.is_some() && !variable.annotations.is_empty() => {
                "a bit-field can't have a semantic"
            }
            Some(record) if !self.records[record].is_interface => {
                let width = width
                    .map(|width| self.bit_width(&variable, width))
                    .transpose()?;
                self.add_field(record, variable, width);
                return Ok(());
            }
            _ => "an interface can't have fields",
        };
        Err(self.error(span, fault))
    }

    fn bit_width(&mut self, variable: &Variable, width: ast::ExprId) -> Checked<u8> {
        let most = match self.arithmetic(variable.ty) {
            Some((scalar, Shape::Scalar)) if !scalar.is_float() => self.stored_bits(variable.ty),
            _ => {
                let message = format!(
                    "a bit-field must be an integer, not `{}`",
                    self.show(variable.ty)
                );
                return Err(self.error(variable.ident.span, message));
            }
        };
        let least = u8::from(variable.ident.name != Name::EMPTY);
        match self.integer_constant(width, "a bit-field's width")? {
            bits if (least.into()..=most.into()).contains(&bits) => Ok(bits as u8),
            _ => Err(self.error(
                self.ast[width].span,
                format!("this bit-field's width must be from {least} to {most}"),
            )),
        }
    }

    /// A bit-field joins the one before it if their types have one size and there is room.
    fn add_field(&mut self, record: RecordId, variable: Variable, width: Option<u8>) {
        let (last, room) = (
            self.records[record].fields.last(),
            self.stored_bits(variable.ty),
        );
        let used = last.and_then(|last| {
            last.bits
                .filter(|_| self.stored_bits(last.variable.ty) == room)
        });
        let used = used.map(|bits| bits.offset + bits.width);
        let previous = last.map_or(u32::MAX, |last| last.member);
        let (member, bits) = match (width, used) {
            (None, _) => (previous.wrapping_add(1), None),
            (Some(0), _) => (
                previous,
                Some(BitRange {
                    offset: room,
                    width: 0,
                }),
            ),
            (Some(width), Some(offset)) if offset + width <= room => {
                (previous, Some(BitRange { offset, width }))
            }
            (Some(width), _) => (
                previous.wrapping_add(1),
                Some(BitRange { offset: 0, width }),
            ),
        };
        let fields = &mut self.records[record].fields;
        fields.push(Field {
            variable,
            member,
            bits,
        });
        let symbol = Symbol::Field(record, fields.len() as u32 - 1);
        self.declare(variable.ident, symbol);
    }

    fn complete_record(&mut self, id: RecordId) {
        let (mut members, mut leaf_count, mut is_plain_data) = (Vec::new(), 0u32, true);
        for index in 0..self.records[id].fields.len() {
            let field = self.records[id].fields[index];
            let variable = field.variable;
            leaf_count = leaf_count.saturating_add(self.leaf_count(variable.ty));
            is_plain_data &= self.is_plain_data(variable.ty);
            if members.len() == field.member as usize {
                let ty = if field.bits.is_some() {
                    self.bit_field_integer(variable.ty)
                } else {
                    variable.ty
                };
                let mut member = Member {
                    span: variable.ident.span,
                    matrix: self.matrix_storage(variable.qualified()),
                    is_one_lane_vector: self.is_one_lane_vector(variable.ty),
                    precise: variable.modifiers.contains(Modifiers::PRECISE),
                    ..Member::new(variable.ident.name, self.lower(ty))
                };
                self.in_scope(self.records[id].scope, |checker| {
                    checker.field_declared(&variable, &mut member)
                });
                members.push(member);
            }
        }
        let lowered = self.lower(self.records[id].ty);
        self.types.define_struct(lowered, members);
        let record = &mut self.records[id];
        (record.leaf_count, record.is_plain_data) = (leaf_count, is_plain_data);
        record.progress = Progress::Complete;
    }

    pub(super) fn enum_declaration(&mut self, syntax: ast::EnumId) -> Checked<Ty> {
        let node = &self.ast[syntax];
        let underlying = node
            .underlying
            .map_or(Ok(Scalar::Int), |ty| self.underlying_type(ty))?;
        let id = match self.declared_here(node.ident.name) {
            Some((Symbol::Type(known), _)) if let TyKind::Enum(id) = self.kind(known.ty) => id,
            _ => {
                let scope = self.scopes.open(self.frame.scope, ScopeKind::Other);
                self.enums.push(Enum {
                    ident: node.ident,
                    scope,
                    underlying,
                    is_scoped: node.is_scoped,
                    is_defined: false,
                })
            }
        };
        let known = self.enums[id];
        if known.underlying != underlying || known.is_defined && node.enumerators.is_some() {
            return Err(self.redefinition(node.ident, known.ident.span));
        }
        let lowered = self.lower(Ty::scalar(underlying));
        let ty = self.intern(TyKind::Enum(id), lowered);
        self.declare(node.ident, Symbol::Type(ty.into()));
        if let Some(enumerators) = node.enumerators {
            self.enums[id].is_defined = true;
            self.enumerators(id, ty, enumerators);
        }
        Ok(ty)
    }

    fn underlying_type(&mut self, syntax: ast::TypeId) -> Checked<Scalar> {
        let Qualified { ty, .. } = self.resolve_type(syntax)?;
        match ty.numeric() {
            Some((scalar, Shape::Scalar)) if !scalar.is_float() => Ok(scalar),
            _ => Err(self.error(
                self.ast[syntax].span,
                format!(
                    "an enum must be based on an integer, not on `{}`",
                    self.show(ty)
                ),
            )),
        }
    }

    fn enumerators(&mut self, id: EnumId, ty: Ty, list: List<ast::Enumerator>) {
        let Enum {
            scope,
            underlying,
            is_scoped,
            ..
        } = self.enums[id];
        let outer = std::mem::replace(&mut self.frame.scope, scope);
        let (mut next, mut constants) = (0, Vec::new());
        // Until the closing brace, each is a plain integer.
        self.in_block(|checker| {
            for &ast::Enumerator { ident, value } in &checker.ast[list] {
                let written =
                    value.and_then(|value| checker.integer_constant(value, "an enumerator").ok());
                let number = written.unwrap_or(next);
                let constant = checker.bits(Ty::scalar(underlying), number as u64, ident.span);
                checker.declare(ident, Symbol::Value(constant));
                constants.push((ident, constant.with_type(ty).with_access(Access::Const)));
                next = number + 1;
            }
        });
        self.frame.scope = outer;
        for (ident, constant) in constants {
            self.scopes.set(scope, ident, Symbol::Value(constant));
            if !is_scoped {
                self.declare(ident, Symbol::Value(constant));
            }
        }
    }
}
