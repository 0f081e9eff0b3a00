//! Expressions: the dispatch, names, members, subscripts and casts.

use smallvec::SmallVec;
use umber_base::{List, Reported, Span};

use super::{
    Access, Checked, Checker, Conversion, RecordId, Sequence, Symbol, Ty, TyKind, Value, Values,
};
use crate::ast::{self, ExprKind, Ident, Path, TypeKind};
use crate::options::Version;

impl Checker<'_> {
    #[inline(never)]
    pub fn expr(&mut self, id: ast::ExprId) -> Checked<Value> {
        let ast::Expr { kind, span } = self.ast[id];
        match kind {
            ExprKind::Name(name) => {
                let symbol = self.resolve_name(None, Ident { name, span })?;
                self.symbol_value(symbol, Ident { name, span })
            }
            ExprKind::Int(value, form) => Ok(self.int_literal(value, form, span)),
            ExprKind::Float(value, suffix) => self.float_literal(value, suffix, span),
            _ => self.nested(1, span, |checker| checker.compound_expr(id)),
        }
    }

    #[inline(never)]
    fn compound_expr(&mut self, id: ast::ExprId) -> Checked<Value> {
        let ast::Expr { kind, span } = self.ast[id];
        match kind {
            ExprKind::Name(_) | ExprKind::Int(..) | ExprKind::Float(..) => self.expr(id),
            ExprKind::Bool(value) => Ok(self.bits(Ty::BOOL, value.into(), span)),
            ExprKind::String(text) => Ok(self.bits(Ty::STRING, text.0.into(), span)),
            ExprKind::Path(path) => {
                let symbol = self.resolve_path(&self.ast[path])?;
                self.symbol_value(symbol, self.ast[path].last.ident)
            }
            ExprKind::This => self.this(span, "`this`"),
            ExprKind::Unary(op, operand) => {
                let operand = self.place_expr(operand)?;
                self.unary(op, operand, span)
            }
            ExprKind::Binary(..) | ExprKind::Comma(..) => self.chain(id),
            ExprKind::Assign(op, place, value) => {
                let (place, value) = (self.assignment_target(place), self.expr(value));
                match op {
                    Some(op) => self.compound_assignment(op, place?, value?, span),
                    None => self.assign(place?, value?, span),
                }
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                self.conditional(condition, then, otherwise, span)
            }
            ExprKind::Cast(ty, operand) => {
                self.cast_expr(ty, operand, self.frame.assigned_root == Some(id), span)
            }
            ExprKind::Call(callee, args) => self.call(callee, args, span),
            ExprKind::Construct(ty, args) => {
                let (ty, args) = (self.resolve_type(ty), self.exprs(args));
                self.construct(ty?.ty, &args?, span)
            }
            ExprKind::Index(base, index) => self.index(base, index, true, span),
            ExprKind::Member(base, name) => {
                let base = match self.ast[base].kind {
                    ExprKind::Index(array, index) => {
                        self.index(array, index, false, self.ast[base].span)?
                    }
                    _ => self.expr(base)?,
                };
                match base.ty.shape() {
                    Some(shape) => self.components(base, shape, name, span),
                    None => self.member_expr(base, &Ident { name, span }.into()),
                }
            }
            ExprKind::MemberPath(base, path) => {
                let base = self.expr(base)?;
                self.member_expr(base, &self.ast[path])
            }
            ExprKind::SizeOf(operand) => self.size_of(operand, span),
            ExprKind::List(_) => {
                Err(self.error(span, "a list in braces can only initialize a variable"))
            }
            ExprKind::Declare(declaration) => self.condition_variable(declaration, span),
        }
    }

    /// An operand that may be written.
    #[inline]
    fn place_expr(&mut self, id: ast::ExprId) -> Checked<Value> {
        let value = self.expr(id)?;
        Ok(self.assigned_place(value))
    }

    /// As [`Self::place_expr`], but a cast that only drops scalars may be written through.
    fn assignment_target(&mut self, id: ast::ExprId) -> Checked<Value> {
        let mut root = id;
        while let ExprKind::Index(base, _) | ExprKind::Member(base, _) = self.ast[root].kind {
            root = base;
        }
        let outer = self.frame.assigned_root.replace(root);
        let target = self.place_expr(id);
        self.frame.assigned_root = outer;
        target
    }

    /// Checks all, even after one has failed.
    pub fn exprs(&mut self, list: List<ast::ExprId>) -> Checked<Values> {
        let mut values = Values::new();
        for &id in &self.ast[list] {
            if let Ok(value) = self.place_expr(id) {
                values.push(value);
            }
        }
        if values.len() == list.len() {
            Ok(values)
        } else {
            Err(Reported)
        }
    }

    /// `a + b + c + ...` can be long, so this doesn't recurse on the left.
    #[inline(never)]
    fn chain(&mut self, mut id: ast::ExprId) -> Checked<Value> {
        let mut links = SmallVec::<[_; 8]>::new();
        loop {
            let span = self.ast[id].span;
            let (op, left, right) = match self.ast[id].kind {
                ExprKind::Binary(op, left, right) => (Some(op), left, right),
                ExprKind::Comma(left, right) => (None, left, right),
                _ => break,
            };
            links.push((op, right, span));
            id = left;
        }
        let mut result = self.expr(id);
        for &(op, right, span) in links.iter().rev() {
            let decided = match (op, result) {
                (Some(op), Ok(left)) if op.is_logical() => {
                    self.known_truth(left) == Some(op == ast::BinaryOp::Or)
                }
                _ => false,
            };
            let right = self.reached_if(!decided, |checker| checker.expr(right));
            result = result.and_then(|left| match op {
                Some(op) => self.binary(op, left, right?, span),
                None => {
                    let mut effects = Sequence::new();
                    self.perform(&mut effects, left);
                    Ok(self.after(effects, right?).with_access(Access::Temporary))
                }
            });
        }
        result
    }

    /// Whether a known scalar is other than zero.
    pub(super) fn known_truth(&self, value: Value) -> Option<bool> {
        self.as_integer(value).map(|integer| integer != 0)
    }

    #[inline]
    pub(super) fn symbol_value(&mut self, symbol: Symbol, ident: Ident) -> Checked<Value> {
        let fault = match symbol {
            Symbol::Value(value) => {
                if self.frame.initializing == Some(value.expr) {
                    self.frame.initializing = None;
                }
                return Ok(self.respan(value, ident.span));
            }
            Symbol::Field(record, index) => {
                let this = self.this_for_field(record, ident)?;
                return self.inherited_field(this, record, index, ident);
            }
            Symbol::Error => return Err(Reported),
            Symbol::Type(_) => "is a type, not a value",
            Symbol::Template(_) => "is a template, not a value",
            Symbol::Namespace(_) => "is a namespace, not a value",
            Symbol::Functions(_) | Symbol::Intrinsic(_) => "is a function, and can only be called",
        };
        Err(self.error(ident.span, format!("`{}` {fault}", &self.names[ident.name])))
    }

    fn this_for_field(&mut self, record: RecordId, ident: Ident) -> Checked<Value> {
        match self.frame.this {
            Some(this) => Ok(self.respan(this, ident.span)),
            None if self.frame.is_unevaluated => {
                let ty = self.records[record].ty;
                Ok(self.temporary(&mut Sequence::new(), ty, None, ident.span))
            }
            None => self.this(
                ident.span,
                &format!("the field `{}`", &self.names[ident.name]),
            ),
        }
    }

    pub(super) fn this(&mut self, span: Span, user: &str) -> Checked<Value> {
        match self.frame.this {
            Some(this) => Ok(self.respan(this, span)),
            None => Err(self.error(
                span,
                format!("{user} needs an object, and there is none here"),
            )),
        }
    }

    /// `object` as the struct that declares one of its members.
    pub(super) fn as_owner(
        &mut self,
        object: Value,
        owner: RecordId,
        member: Ident,
    ) -> Checked<Value> {
        let ty = self.records[owner].ty;
        if !matches!(
            self.conversion(object.ty, ty, false),
            Some(Conversion::Identity | Conversion::Base)
        ) {
            let message = format!(
                "`{}` is not a member of `{}`",
                &self.names[member.name],
                self.show(object.ty)
            );
            return Err(self.error(member.span, message));
        }
        Ok(self.upcast(object, ty, member.span))
    }

    fn inherited_field(
        &mut self,
        object: Value,
        owner: RecordId,
        index: u32,
        ident: Ident,
    ) -> Checked<Value> {
        let object = self.as_owner(object, owner, ident)?;
        Ok(self.field(object, owner, index, ident.span))
    }

    /// A `ConstantBuffer<T>` has the members of `T`.
    pub(super) fn with_members(&mut self, base: Value, span: Span) -> Value {
        match self.as_object(base.ty) {
            Some(_) => self.object_contents(base, span).unwrap_or(base),
            None => base,
        }
    }

    /// What the path after a `.` stands for.
    pub(super) fn member_symbol(&mut self, record: RecordId, path: &Path) -> Checked<Symbol> {
        self.require_complete(self.records[record].ty, path.last.ident.span)?;
        let own = self.records[record].scope;
        if !path.is_qualified() {
            let symbol = self.resolve_name(Some(own), path.last.ident)?;
            return self.apply_segment(symbol, path.last);
        }
        let from_here = self.trial(|checker| checker.resolve_path(path));
        from_here.map_or_else(
            || self.in_scope(own, |checker| checker.resolve_path(path)),
            Ok,
        )
    }

    pub(super) fn member_expr(&mut self, base: Value, path: &Path) -> Checked<Value> {
        let ident = path.last.ident;
        let base = self.with_members(base, ident.span);
        let is_plain = !path.is_qualified() && path.last.args.is_none();
        match self.kind(base.ty) {
            TyKind::Numeric(_, shape) if is_plain => {
                self.components(base, shape, ident.name, ident.span)
            }
            TyKind::Record(record) => match self.member_symbol(record, path)? {
                Symbol::Field(owner, index) => self.inherited_field(base, owner, index, ident),
                other => {
                    let member = self.symbol_value(other, ident)?;
                    Ok(self.after_effects_of(base, member))
                }
            },
            TyKind::Object(..) if is_plain => self.object_member(base, ident),
            TyKind::Array(_, Some(length)) if &self.names[ident.name] == "Length" => {
                if self.options.version > Version::V2016 {
                    return Err(self.error(ident.span, "an array has `.Length` only in HLSL 2016"));
                }
                Ok(self.constant(length, Ty::UINT, ident.span))
            }
            _ => Err(self.error(
                ident.span,
                format!(
                    "`{}` has no member `{}`",
                    self.show(base.ty),
                    &self.names[ident.name]
                ),
            )),
        }
    }

    /// `value`, which was reached through `unused`.
    pub(super) fn after_effects_of(&mut self, unused: Value, value: Value) -> Value {
        let mut effects = Sequence::new();
        if !self.is_repeatable(unused.expr) {
            self.perform(&mut effects, unused);
        }
        self.after(effects, value).with_access(value.access)
    }

    /// DXC doesn't check the range of an index that a member follows, so that isn't `strict`.
    fn index(
        &mut self,
        base: ast::ExprId,
        index: ast::ExprId,
        strict: bool,
        span: Span,
    ) -> Checked<Value> {
        let (base, index) = (self.expr(base), self.expr(index));
        let (base, index) = (base?, index?);
        match self.kind(base.ty) {
            TyKind::Object(..) => self.index_object(base, index, span),
            TyKind::Record(_) => self.call_operator("[]", base, &[index], span),
            _ => self.subscript(base, index, strict, span),
        }
    }

    fn cast_expr(
        &mut self,
        ty: ast::TypeId,
        operand: ast::ExprId,
        is_written: bool,
        span: Span,
    ) -> Checked<Value> {
        if let TypeKind::Named(path) = self.ast[ty].kind
            && !self.ast[path].is_qualified()
            && let Some(Symbol::Intrinsic(_)) = self.lookup(self.ast[path].last.ident.name)
        {
            return self.parenthesized_call(&self.ast[path], operand);
        }
        let (ty, operand) = (self.resolve_type(ty), self.expr(operand));
        let (operand, ty) = (operand?, ty?.ty);
        let value = self.explicit_conversion(operand, ty, span)?;
        if is_written
            && value.access == Access::Temporary
            && operand.access == Access::Writable
            && self.starts_with_leaves(operand.ty, ty)
        {
            return self.truncated_place(operand, ty, span);
        }
        Ok(value)
    }

    /// `(max)(a, b)`, which the parser takes for a cast.
    fn parenthesized_call(&mut self, path: &Path, mut operand: ast::ExprId) -> Checked<Value> {
        let mut args = Vec::new();
        while let ExprKind::Comma(left, right) = self.ast[operand].kind {
            args.push(right);
            operand = left;
        }
        let args = [operand].into_iter().chain(args.into_iter().rev());
        let args: Values = args.map(|arg| self.expr(arg)).collect::<Checked<_>>()?;
        self.call_path(path, Ok(args))
    }

    pub(super) fn explicit_conversion(
        &mut self,
        value: Value,
        ty: Ty,
        span: Span,
    ) -> Checked<Value> {
        self.require_complete(ty, span)?;
        let result = self.cast(value, ty)?;
        Ok(self.respan(result, span))
    }

    /// `type(args)`.
    pub(super) fn construct(&mut self, ty: Ty, args: &[Value], span: Span) -> Checked<Value> {
        // A template can't know whether `T(0)` is a scalar or a vector.
        let spells_out = ty
            .shape()
            .is_some_and(|shape| shape != crate::scalar::Shape::Scalar)
            && !self.frame.in_template;
        let lowered = self.lower(ty);
        match *args {
            [only] if !spells_out => self.explicit_conversion(only, ty, span),
            [] if self
                .types
                .contains(lowered, umber_types::Contains::RAY_QUERY) =>
            {
                let mut sequence = Sequence::new();
                let fresh = self.temporary(&mut sequence, ty, None, span);
                Ok(self.after(sequence, fresh))
            }
            [] => Err(self.error(
                span,
                format!("`{}()` has no value: it needs arguments", self.show(ty)),
            )),
            _ if ty.numeric().is_some() => self.assemble_exactly(args, ty, span),
            _ => Err(self.error(
                span,
                format!(
                    "`{}` has no constructor: only numeric types do",
                    self.show(ty)
                ),
            )),
        }
    }

    /// As [`Self::assemble`], but no scalar may be missing or left over.
    pub(super) fn assemble_exactly(
        &mut self,
        items: &[Value],
        ty: Ty,
        span: Span,
    ) -> Checked<Value> {
        if let Some(&empty) = items.iter().find(|item| item.ty == Ty::VOID) {
            return Err(self.error(self.span(empty), "this has no value"));
        }
        let (given, needed) = (self.total_leaves(items), self.leaf_count(ty));
        if given != needed {
            let amount = if given < needed { "few" } else { "many" };
            let message = format!(
                "too {amount} values for `{}`: it takes {needed}, and gets {given}",
                self.show(ty)
            );
            return Err(self.error(span, message));
        }
        let whole = self.assemble(items, ty, span)?;
        Ok(self.respan(whole, span))
    }

    pub(super) fn total_leaves(&self, items: &[Value]) -> u32 {
        items
            .iter()
            .fold(0, |sum, item| self.leaf_count(item.ty).saturating_add(sum))
    }
}
