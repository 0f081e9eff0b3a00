//! Paths to symbols, and written types to the checker's types.

use umber_base::{List, Name, Reported, Span};
use umber_types::{ConstId, LayoutRule, Layouts};

use super::{
    Access, Checked, Checker, Head, Progress, Qualified, ScopeId, Symbol, TemplateArg, Ty, TyKind,
    Value,
};
use crate::ast::{
    self, Dimension, ExprKind, Modifiers, Path, Segment, TypeKind, TypeOrExpr, UnaryOp,
};
use crate::scalar::Scalar;

/// The modifiers that a typedef hands on.
pub(super) const OF_TYPES: Modifiers = Modifiers::CONST
    .union(Modifiers::MAJORNESS)
    .union(Modifiers::NORM)
    .union(Modifiers::COHERENCE)
    .union(Modifiers::PRECISE)
    .union(Modifiers::REFERENCE);

impl Checker<'_> {
    /// The scope that a path's last name is in, or `None` if the path has no qualifier.
    pub(super) fn qualifier_scope(&mut self, path: &Path) -> Checked<Option<ScopeId>> {
        self.segments_scope(path.from_root, &self.ast[path.qualifier])
    }

    pub(super) fn segments_scope(
        &mut self,
        from_root: bool,
        segments: &[Segment],
    ) -> Checked<Option<ScopeId>> {
        let mut scope = from_root.then_some(ScopeId::GLOBAL);
        for &segment in segments {
            let symbol = match (scope, self.lookup_type_or_namespace(segment.ident.name)) {
                (None, Some(symbol)) if symbol != Symbol::Error => symbol,
                _ => self.resolve_name(scope, segment.ident)?,
            };
            let symbol = self.apply_segment(symbol, segment)?;
            scope = Some(self.scope_of(symbol, segment)?);
        }
        Ok(scope)
    }

    fn scope_of(&mut self, symbol: Symbol, segment: Segment) -> Checked<ScopeId> {
        let span = segment.ident.span;
        match symbol {
            Symbol::Namespace(scope) => return Ok(scope),
            Symbol::Type(Qualified { ty, .. }) => match self.kind(ty) {
                TyKind::Enum(id) => return Ok(self.enums[id].scope),
                TyKind::Record(id) => {
                    if self.records[id].progress == Progress::Declared {
                        self.require_complete(ty, span)?;
                    }
                    return Ok(self.records[id].scope);
                }
                _ => {}
            },
            _ => {}
        }
        let message = format!(
            "`{}` is not a namespace, a struct or an enum",
            &self.names[segment.ident.name]
        );
        Err(self.error(span, message))
    }

    /// What a path stands for. The template arguments of a function are left to the caller.
    pub(super) fn resolve_path(&mut self, path: &Path) -> Checked<Symbol> {
        let scope = self.qualifier_scope(path)?;
        let symbol = self.resolve_name(scope, path.last.ident)?;
        self.apply_segment(symbol, path.last)
    }

    #[inline]
    pub(super) fn apply_segment(&mut self, symbol: Symbol, segment: Segment) -> Checked<Symbol> {
        let span = segment.ident.span;
        match (symbol, segment.args) {
            (Symbol::Template(Head::Template(_)), None) => Ok(symbol),
            (Symbol::Template(head), args) => self.apply_template(head, args, span),
            (Symbol::Functions(_) | Symbol::Intrinsic(_), _) | (_, None) => Ok(symbol),
            (_, args) => match self.template_behind(symbol) {
                Some(head) => self.apply_template(head, args, span),
                None => Err(self.error(
                    span,
                    format!("`{}` is not a template", &self.names[segment.ident.name]),
                )),
            },
        }
    }

    /// Inside a class template, its name stands for the instance, but may still take arguments.
    fn template_behind(&self, symbol: Symbol) -> Option<Head> {
        let Symbol::Type(Qualified { ty, .. }) = symbol else {
            return None;
        };
        match self.kind(ty) {
            TyKind::Record(id) => Some(Head::Template(self.records[id].instance_of?.0)),
            TyKind::Parameter(index) => Some(Head::Parameter(index)),
            _ => None,
        }
    }

    /// The type, with the modifiers written around it. A struct may still be incomplete.
    pub fn resolve_type(&mut self, id: ast::TypeId) -> Checked<Qualified> {
        let node = &self.ast[id];
        let base = match node.kind {
            TypeKind::Named(path) => self.named_type(&self.ast[path])?,
            TypeKind::Elaborated(path) => self.elaborated_type(&self.ast[path])?,
            TypeKind::Record(record) => self.record_declaration(record)?.into(),
            TypeKind::Enum(declaration) => self.enum_declaration(declaration)?.into(),
            TypeKind::Array(element, dimensions) => {
                let element = self.resolve_type(element)?;
                if element.modifiers.contains(Modifiers::REFERENCE) {
                    let message =
                        "this `decltype` is a reference, and there are no arrays of those";
                    return Err(self.error(node.span, message));
                }
                let ty = self.with_dimensions(element.ty, dimensions)?;
                return Ok(Qualified { ty, ..element });
            }
            TypeKind::Decltype {
                operand,
                is_enclosed,
            } => self.unevaluated(|checker| checker.decltype(operand, is_enclosed))?,
            TypeKind::Auto => {
                return Err(self.error(
                    node.span,
                    "`auto` needs an initializer to take its type from",
                ));
            }
        };
        self.modify(base, node)
    }

    /// As in C++, a variable gives its declared type, and any other place a reference. Libraries
    /// of type traits tell those apart; a variable of either type is a plain one.
    fn decltype(&mut self, operand: ast::ExprId, is_enclosed: bool) -> Checked<Qualified> {
        let Value { ty, access, .. } = self.expr(operand)?;
        let (is_reference, keeps_const) = match self.ast[operand].kind {
            ExprKind::Unary(UnaryOp::PreIncrement | UnaryOp::PreDecrement, _) => (true, false),
            _ if access == Access::Temporary => (false, false),
            ExprKind::Index(..) => (true, true),
            ExprKind::Member(..) if is_enclosed => (true, true),
            ExprKind::Name(name) => {
                let symbol = self.lookup(name);
                let is_variable = self.is_variable(symbol, name);
                (is_variable && is_enclosed, is_variable)
            }
            ExprKind::Path(path) => {
                let symbol = self.resolve_path(&self.ast[path]).ok();
                let is_variable = self.is_variable(symbol, self.ast[path].last.ident.name);
                (is_variable && is_enclosed, is_variable)
            }
            ExprKind::Member(object, _) => {
                let is_swizzle = self.expr(object)?.ty.numeric().is_some();
                (is_swizzle, is_swizzle)
            }
            _ => (false, false),
        };
        let is_const = keeps_const && access != Access::Writable && self.is_plain_data(ty);
        let mut modifiers = Modifiers::empty();
        modifiers.set(Modifiers::REFERENCE, is_reference);
        modifiers.set(Modifiers::CONST, is_const);
        Ok(Qualified { ty, modifiers })
    }

    /// Neither a field nor an enumerator is one.
    fn is_variable(&self, symbol: Option<Symbol>, name: Name) -> bool {
        let Some(Symbol::Value(value)) = symbol else {
            return false;
        };
        match self.kind(value.ty) {
            TyKind::Enum(id) => self.scopes.own(self.enums[id].scope, name).is_none(),
            _ => true,
        }
    }

    fn named_type(&mut self, path: &Path) -> Checked<Qualified> {
        let ident = path.last.ident;
        let mut symbol = self.resolve_path(path)?;
        if !matches!(symbol, Symbol::Type(_))
            && !path.is_qualified()
            && let Some(hidden) = self.lookup_type_or_namespace(ident.name)
        {
            symbol = self.apply_segment(hidden, path.last)?;
        }
        self.symbol_as_type(symbol, ident)
    }

    fn elaborated_type(&mut self, path: &Path) -> Checked<Qualified> {
        let ident = path.last.ident;
        if !path.is_qualified() && self.lookup(ident.name).is_none() {
            let namespace = self.enclosing_namespace(self.frame.scope);
            let record = self.new_record(ident, namespace);
            self.scopes.set(
                namespace,
                ident,
                Symbol::Type(self.records[record].ty.into()),
            );
        }
        let named = self.named_type(path)?;
        match self.kind(named.ty) {
            TyKind::Record(_) | TyKind::Object(..) | TyKind::Pattern(..) => Ok(named),
            _ => Err(self.error(
                ident.span,
                format!("`{}` is not a struct", &self.names[ident.name]),
            )),
        }
    }

    pub(super) fn symbol_as_type(
        &mut self,
        symbol: Symbol,
        ident: ast::Ident,
    ) -> Checked<Qualified> {
        let fault = match symbol {
            Symbol::Type(ty) => return Ok(ty),
            Symbol::Error => return Err(Reported),
            Symbol::Template(head) => match self.default_instance(head, ident.span) {
                Some(ty) => return Ok(ty),
                None => "is a template, and needs arguments",
            },
            _ => "is not a type",
        };
        Err(self.error(ident.span, format!("`{}` {fault}", &self.names[ident.name])))
    }

    /// Applies the modifiers that are written around a type.
    #[inline]
    pub(super) fn modify(&mut self, mut base: Qualified, node: &ast::Type) -> Checked<Qualified> {
        let written = node.modifiers;
        if written.intersects(Modifiers::UNSIGNED | Modifiers::MAJORNESS | Modifiers::NORM) {
            base.ty = self.check_type_modifiers(base, node)?;
            if written.intersects(Modifiers::MAJORNESS) {
                base.modifiers -= Modifiers::MAJORNESS;
            }
        }
        if written.contains(Modifiers::GLOBALLYCOHERENT) && !self.is_dependent(base.ty) {
            self.note_coherent(base.ty);
        }
        base.modifiers |= written - Modifiers::UNSIGNED;
        if let Some(row_major) = node.pragma_row_major
            && !base.modifiers.intersects(Modifiers::MAJORNESS)
            && self
                .innermost(base.ty)
                .shape()
                .is_some_and(|shape| shape.is_matrix())
        {
            base.modifiers |= if row_major {
                Modifiers::ROW_MAJOR
            } else {
                Modifiers::COLUMN_MAJOR
            };
        }
        Ok(base)
    }

    fn check_type_modifiers(&mut self, base: Qualified, node: &ast::Type) -> Checked<Ty> {
        if self.is_dependent(base.ty) {
            return Ok(base.ty);
        }
        let (written, numeric) = (node.modifiers, self.innermost(base.ty).numeric());
        let rules = [
            (
                Modifiers::MAJORNESS,
                numeric.is_some_and(|(_, shape)| shape.is_matrix()),
                "a matrix",
            ),
            (
                Modifiers::NORM,
                numeric.is_some_and(|(scalar, _)| scalar.is_float()),
                "a floating-point type",
            ),
            (
                Modifiers::UNSIGNED,
                base.ty.element().is_some_and(Scalar::is_integer),
                "an integer type",
            ),
        ];
        for (group, applies, needed) in rules {
            let word = (written & group).spelling();
            if (written & group).bits().count_ones() > 1 {
                let other = (written & group)
                    .iter()
                    .last()
                    .unwrap_or_default()
                    .spelling();
                return Err(self.error(
                    node.span,
                    format!("`{word}` and `{other}` exclude each other"),
                ));
            }
            if written.intersects(group) && !applies {
                return Err(self.error(
                    node.span,
                    format!("`{word}` needs {needed}, not `{}`", self.show(base.ty)),
                ));
            }
        }
        Ok(match base.ty.element() {
            Some(scalar) if written.contains(Modifiers::UNSIGNED) => {
                base.ty.with_element(scalar.to_unsigned())
            }
            _ => base.ty,
        })
    }

    #[inline]
    pub(super) fn with_dimensions(
        &mut self,
        element: Ty,
        dimensions: List<Dimension>,
    ) -> Checked<Ty> {
        let mut inside_out = self.ast[dimensions].iter().rev();
        inside_out.try_fold(element, |element, dimension| {
            self.with_dimension(element, dimension)
        })
    }

    fn with_dimension(&mut self, element: Ty, dimension: &Dimension) -> Checked<Ty> {
        if self.frame.is_pattern {
            let length = match dimension.length {
                Some(length) => self.template_arg(TypeOrExpr::Expr(length))?.0,
                None => TemplateArg::NO_LENGTH,
            };
            let args = [TemplateArg::Type(element), length];
            if self.any_dependent(&args) {
                return Ok(self.pattern(Head::Array, &args));
            }
        }
        if element == Ty::VOID || element == Ty::STRING {
            return Err(self.error(
                dimension.span,
                format!("there are no arrays of `{}`", self.show(element)),
            ));
        }
        if matches!(self.kind(element), TyKind::Array(_, None)) {
            return Err(self.error(
                dimension.span,
                "only an array's first dimension may be left open",
            ));
        }
        self.require_complete(element, dimension.span)?;
        let least = i128::from(!self.is_plain_data(element));
        let length = dimension
            .length
            .map(|length| self.array_length(length, least))
            .transpose()?;
        let array = self.array_type(element, length);
        self.require_shallow(array, dimension.span)?;
        Ok(array)
    }

    /// Typedefs and templates can nest types deeper than the parser sees.
    pub(super) fn require_shallow(&mut self, ty: Ty, span: Span) -> Checked<()> {
        let lowered = self.lower(ty);
        if self.types.facts(lowered).depth > umber_base::limits::NESTING_DEPTH {
            return Err(self.past_limit(span, "this type is nested too deeply"));
        }
        if self.types.facts(lowered).scalars == u32::MAX {
            let message = format!(
                "this type is too large: the limit is {} scalars",
                u32::MAX - 1
            );
            return Err(self.past_limit(span, message));
        }
        Ok(())
    }

    fn array_length(&mut self, id: ast::ExprId, least: i128) -> Checked<ConstId> {
        let value = self.constant_expr(id)?;
        let span = self.ast[id].span;
        let is_integer = self
            .arithmetic(value.ty)
            .is_some_and(|(scalar, shape)| !scalar.is_float() && shape.count() == 1);
        let length = self.coerce(value, Ty::UINT);
        match (self.as_constant(length), self.as_integer(value)) {
            (Some(length), known)
                if is_integer
                    && known.is_none_or(|known| (least..=u32::MAX.into()).contains(&known)) =>
            {
                Ok(length)
            }
            (_, Some(length)) => {
                Err(self.error(span, format!("an array can't have {length} elements")))
            }
            _ => Err(self.error(span, "an array's length must be a constant integer")),
        }
    }

    /// Instantiates the type if it needs that, and refuses one that is not defined.
    #[inline]
    pub fn require_complete(&mut self, ty: Ty, span: Span) -> Checked<()> {
        if ty.numeric().is_some() || self.try_complete(ty, span)? {
            return Ok(());
        }
        Err(self.error(
            span,
            format!(
                "`{}` is declared, but not defined at this point",
                self.show(ty)
            ),
        ))
    }

    pub(super) fn try_complete(&mut self, ty: Ty, span: Span) -> Checked<bool> {
        match self.kind(ty) {
            TyKind::Record(id) => {
                if self.records[id].progress == Progress::Declared {
                    self.instantiate_record(id, span)?;
                }
                Ok(self.records[id].progress == Progress::Complete)
            }
            _ => Ok(!self.is_dependent(ty)),
        }
    }

    /// What a lone path stands for, where the parser couldn't tell a type from a value.
    pub(super) fn type_or_value(&mut self, operand: TypeOrExpr) -> Checked<Symbol> {
        match operand {
            TypeOrExpr::Expr(id) => match self.ast[id].kind {
                ExprKind::Name(name) if self.frame.is_pattern => self.lookup(name).ok_or(Reported),
                _ => self.expr(id).map(Symbol::Value),
            },
            TypeOrExpr::Type(id) => {
                let node = &self.ast[id];
                let TypeKind::Named(path) = node.kind else {
                    return self.resolve_type(id).map(Symbol::Type);
                };
                let ident = self.ast[path].last.ident;
                match self.resolve_path(&self.ast[path])? {
                    Symbol::Type(ty) => self.modify(ty, node).map(Symbol::Type),
                    template @ Symbol::Template(_) => Ok(template),
                    other => self.symbol_value(other, ident).map(Symbol::Value),
                }
            }
        }
    }

    pub(super) fn size_of(&mut self, operand: TypeOrExpr, span: Span) -> Checked<Value> {
        let ty = match self.unevaluated(|checker| checker.type_or_value(operand))? {
            Symbol::Type(Qualified { ty, .. }) | Symbol::Value(Value { ty, .. }) => ty,
            _ => return Err(self.error(span, "a template has no size")),
        };
        self.require_complete(ty, span)?;
        let lowered = self.lower(ty);
        let is_unsized = self.types.contains(
            lowered,
            umber_types::Contains::UNSIZED | umber_types::Contains::HANDLE,
        );
        let is_pointer = self
            .types
            .contains(lowered, umber_types::Contains::DEVICE_POINTER);
        let size = Layouts::default()
            .of(self.types, lowered, LayoutRule::D3dStructured, None)
            .size;
        if ty.is_literal()
            || !self.is_plain_data(ty) && !is_pointer
            || is_unsized
            || size == u32::MAX
        {
            return Err(self.error(span, format!("`{}` has no size", self.show(ty))));
        }
        Ok(self.bits(Ty::UINT, size.into(), span))
    }
}
