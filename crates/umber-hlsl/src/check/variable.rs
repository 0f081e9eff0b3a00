//! Variables, typedefs and initializers.
//!
//! A `const` variable with a constant initializer gets no storage: its name is that constant.

use umber_base::{List, Name, Reported};
use umber_hir::{self as hir, ExprKind as Hir, StmtKind};
use umber_types::{Contains, Global, GlobalFlags, Hint, Role};

use super::decl::alias;
use super::modifiers::Site;
use super::scope::ScopeKind;
use super::{Access, Checked, Checker, Qualified, Symbol, Ty, TyKind, Value, Values, Variable};
use crate::ast::{self, Attribute, Declarator, ExprKind, Modifiers, TypeKind};
use crate::options::Target;

impl Checker<'_> {
    pub(super) fn variables(
        &mut self,
        ty: ast::TypeId,
        declarators: List<Declarator>,
        attributes: List<Attribute>,
    ) -> Checked<()> {
        let node = &self.ast[ty];
        let site = match self.scopes.list[self.frame.scope].kind {
            _ if node.modifiers.contains(Modifiers::TYPEDEF) => Site::Typedef,
            _ if self.frame.function.is_some() => Site::Local,
            ScopeKind::Record(_) => Site::Field,
            _ => Site::Global,
        };
        let is_auto = matches!(node.kind, TypeKind::Auto);
        let written = if is_auto {
            Err(Reported)
        } else {
            self.resolve_type(ty)
        };

        if declarators.is_empty() {
            return match (node.kind, site) {
                (TypeKind::Record(record), Site::Field) => self.anonymous_member(record),
                _ => written.map(drop),
            };
        }
        let mut all = self.check_modifiers(node.modifiers, site, node.span);
        for declarator in &self.ast[declarators] {
            let base = if is_auto {
                self.deduced_type(ty, declarator)
            } else {
                written
            };
            let variable = base.and_then(|base| self.variable(base, declarator, attributes));
            let result =
                variable.and_then(|variable| self.declare_variable(variable, declarator, site));
            if result.is_err() && self.declared_here(declarator.ident.name).is_none() {
                self.declare(declarator.ident, Symbol::Error);
            }
            all = all.and(result);
        }
        all
    }

    fn deduced_type(&mut self, auto: ast::TypeId, declarator: &Declarator) -> Checked<Qualified> {
        let Some(init) = declarator.init else {
            return self.resolve_type(auto);
        };
        // The initializer is checked again, so its warnings come then.
        let value = match self.unevaluated(|checker| checker.trial(|checker| checker.expr(init))) {
            Some(value) => value,
            None => self.expr(init)?,
        };
        let ty = self.concrete(value).ty;
        self.modify(ty.into(), &self.ast[auto])
    }

    #[inline]
    pub(super) fn variable(
        &mut self,
        base: Qualified,
        declarator: &Declarator,
        attributes: List<Attribute>,
    ) -> Checked<Variable> {
        let coherence = base.modifiers & Modifiers::COHERENCE;
        if !coherence.is_empty()
            && self
                .as_object(self.innermost(base.ty))
                .is_none_or(|(kind, _)| kind.register() != Some(b'u'))
        {
            let message = format!(
                "`{}` needs a writable resource, not `{}`",
                coherence.spelling(),
                self.show(base.ty)
            );
            return Err(self.error(declarator.ident.span, message));
        }
        Ok(Variable {
            ident: declarator.ident,
            ty: self.with_dimensions(base.ty, declarator.dimensions)?,
            modifiers: base.modifiers,
            attributes,
            annotations: declarator.annotations,
            init: declarator.init,
        })
    }

    fn declare_variable(
        &mut self,
        mut variable: Variable,
        declarator: &Declarator,
        site: Site,
    ) -> Checked<()> {
        let ident = variable.ident;
        if site == Site::Typedef {
            if variable.init.is_some() || !variable.annotations.is_empty() {
                return Err(
                    self.error(ident.span, "a typedef takes neither a value nor a semantic")
                );
            }
            self.declare(ident, alias(variable.qualified()));
            return Ok(());
        }
        if variable.ty == Ty::VOID || variable.ty == Ty::STRING && site != Site::Global {
            return Err(self.error(
                ident.span,
                format!("{} can't be `{}`", site.noun(), self.show(variable.ty)),
            ));
        }
        let is_static = variable.modifiers.contains(Modifiers::STATIC);
        let needs_value =
            variable.modifiers.contains(Modifiers::CONSTEXPR) && (is_static || site != Site::Field);
        if needs_value && variable.init.is_none() {
            return Err(self.error(ident.span, "a `constexpr` variable needs a value"));
        }
        self.require_complete(variable.ty, ident.span)?;
        if let Some(path) = declarator.path {
            return self.define_static_member(variable, &self.ast[path]);
        }
        let value = match site {
            Site::Local => return self.local(variable),
            Site::Field if !is_static => {
                return self.field_declaration(variable, declarator.bit_width);
            }
            Site::Field if declarator.bit_width.is_some() => {
                return Err(self.error(ident.span, "a bit-field can't be `static`"));
            }
            Site::Field if variable.init.is_none() => self.storage(&variable, None)?,
            Site::Field => self.private_global(variable)?,
            _ if variable.ty == Ty::STRING => match self.initial_value(&mut variable)? {
                Some(text) => text.with_access(Access::Const),
                None if self.options.target == Target::Dxil => {
                    self.bits(Ty::STRING, Name::EMPTY.0.into(), ident.span)
                }
                None => return Err(self.error(ident.span, "this string needs a value")),
            },
            _ => self.declare_global(variable)?,
        };
        self.declare(ident, Symbol::Value(value));
        Ok(())
    }

    /// The variable's initializer, converted to its type; that may give `[]` its length.
    pub fn initial_value(&mut self, variable: &mut Variable) -> Checked<Option<Value>> {
        match variable.modifiers.contains(Modifiers::CONSTEXPR) {
            true => self.constexpr_value(variable),
            false => self.written_value(variable),
        }
    }

    pub(super) fn written_value(&mut self, variable: &mut Variable) -> Checked<Option<Value>> {
        let Some(init) = variable.init else {
            return Ok(None);
        };
        let open_element = match self.kind(variable.ty) {
            TyKind::Array(element, None) => Some(element),
            _ => None,
        };
        let span = self.ast[init].span;
        if !matches!(self.ast[init].kind, ExprKind::List(_)) {
            let value = self.expr(init)?;
            if matches!(self.ast[init].kind, ExprKind::Comma(..))
                && self.leaf_count(value.ty) < self.leaf_count(variable.ty)
            {
                let message = format!(
                    "only the last of these values is used: write `{}(...)`",
                    self.show(variable.ty)
                );
                self.diagnostics.warning("comma-in-init", span, message);
            }
            if matches!(self.kind(value.ty), TyKind::Array(element, _) if Some(element) == open_element)
            {
                variable.ty = value.ty;
            }
            let converted = self.convert(value, variable.ty)?;
            self.describe_heap_texels(value, converted, variable);
            return Ok(Some(converted));
        }
        let mut items = Values::new();
        self.list_items(init, &mut items)?;
        if let Some(element) = open_element {
            let length = self
                .total_leaves(&items)
                .div_ceil(self.leaf_count(element).max(1));
            variable.ty = self.array_of(element, length.max(1));
        }
        self.assemble_exactly(&items, variable.ty, span).map(Some)
    }

    /// Inner braces mean nothing.
    fn list_items(&mut self, id: ast::ExprId, items: &mut Values) -> Checked<()> {
        let ExprKind::List(list) = self.ast[id].kind else {
            items.push(self.expr(id)?);
            return Ok(());
        };
        let mut all = Ok(());
        for &item in &self.ast[list] {
            all = all.and(self.list_items(item, items));
        }
        all
    }

    fn access_of(variable: &Variable) -> Access {
        if variable
            .modifiers
            .intersects(Modifiers::CONST | Modifiers::CONSTEXPR)
        {
            Access::Const
        } else {
            Access::Writable
        }
    }

    /// The initial value, if the variable needs no storage.
    fn as_named_constant(&self, variable: &Variable, init: Option<Value>) -> Option<Value> {
        let is_constant = |&value: &Value| {
            Self::access_of(variable) == Access::Const && self.as_constant(value).is_some()
        };
        init.filter(is_constant)
            .map(|value| value.with_access(Access::Const))
    }

    fn require_length(&mut self, variable: &Variable) -> Checked<()> {
        match self.kind(variable.ty) {
            TyKind::Array(_, None) if variable.init.is_none() => Err(self.error(
                variable.ident.span,
                "this array needs a length or an initializer",
            )),
            _ => Ok(()),
        }
    }

    /// A new local of the HIR, for a variable or a parameter.
    pub(super) fn new_local(&mut self, variable: &Variable) -> hir::LocalId {
        let (ty, precise) = (
            self.lower(variable.ty),
            variable.modifiers.contains(Modifiers::PRECISE),
        );
        let ast::Ident { name, span } = variable.ident;
        self.hir.locals.push(hir::Local {
            name,
            span,
            ty,
            precise,
        })
    }

    pub(super) fn local_value(&mut self, local: hir::LocalId, variable: &Variable) -> Value {
        self.node(Hir::Local(local), variable.ty, variable.ident.span)
            .with_access(Self::access_of(variable))
    }

    fn local(&mut self, mut variable: Variable) -> Checked<()> {
        let ident = variable.ident;
        self.require_length(&variable)?;
        if (!variable.attributes.is_empty() || !variable.annotations.is_empty())
            && let Some(place) = self.local_declared(&variable)
        {
            self.declare(ident, Symbol::Value(place));
            if let Some(value) = self.initial_value(&mut variable)? {
                let value = self.convert(value, place.ty)?;
                let store = self.store(place, value);
                self.statements.push(store);
            }
            return Ok(());
        }
        if variable.modifiers.contains(Modifiers::STATIC) {
            return self.static_local(variable);
        }
        // The name is in scope in its own initializer, unless that decides its type.
        let (local, written_type) = (self.new_local(&variable), variable.ty);
        let mut place = self.local_value(local, &variable);
        let is_open = matches!(self.kind(written_type), TyKind::Array(_, None));
        self.declare(
            ident,
            if is_open {
                Symbol::Error
            } else {
                Symbol::Value(place)
            },
        );
        self.frame.initializing = Some(place.expr);
        let init = self.initial_value(&mut variable);
        let reads_itself = self.frame.initializing.take().is_none();
        let init = init?;
        if let Some(constant) = self.as_named_constant(&variable, init) {
            self.bind(ident, Symbol::Value(constant));
            return Ok(());
        }
        if is_open {
            self.hir.locals[local].ty = self.lower(variable.ty);
            place = self.local_value(local, &variable);
            self.bind(ident, Symbol::Value(place));
        }
        let value = init.filter(|_| !reads_itself).map(|value| value.expr);
        self.emit(StmtKind::Declare { local, value }, ident.span);
        if let Some(value) = init.filter(|_| reads_itself) {
            let store = self.store(place, value);
            self.statements.push(store);
        }
        Ok(())
    }

    /// Writes a place, even a `const` one.
    fn store(&mut self, place: Value, value: Value) -> hir::StmtId {
        let span = self.span(place);
        let assignment = self.node(
            Hir::Assign {
                place: place.expr,
                value: value.expr,
            },
            place.ty,
            span,
        );
        self.hir.stmt(StmtKind::Expr(assignment.expr), span)
    }

    /// A global of this thread or of the group. A static starts as zero unless `init` is constant.
    fn storage(&mut self, variable: &Variable, init: Option<Value>) -> Checked<Value> {
        self.require_length(variable)?;
        let (ty, ident) = (self.lower(variable.ty), variable.ident);
        let role = match init.map(|value| self.as_constant(value)) {
            _ if variable.modifiers.contains(Modifiers::GROUPSHARED) => Role::Workgroup,
            Some(constant) => Role::Private(constant),
            None => Role::Private(self.is_plain_data(variable.ty).then(|| self.types.zero(ty))),
        };
        let mut global = Global::new(ident.name, ident.span, ty, role);
        global.flags.set(
            GlobalFlags::PRECISE,
            variable.modifiers.contains(Modifiers::PRECISE),
        );
        let global = self.hir.interface.globals.push(global);
        Ok(self
            .node(Hir::Global(global), variable.ty, ident.span)
            .with_access(Self::access_of(variable)))
    }

    /// Declares a `static` or `groupshared` global.
    pub fn private_global(&mut self, mut variable: Variable) -> Checked<Value> {
        let init = self.initial_value(&mut variable)?;
        if variable.modifiers.contains(Modifiers::GROUPSHARED) {
            let lowered = self.lower(variable.ty);
            if self
                .types
                .contains(lowered, Contains::HANDLE | Contains::RAY_QUERY)
            {
                let message = format!(
                    "`groupshared` memory holds plain data, which `{}` is not",
                    self.show(variable.ty)
                );
                return Err(self.error(variable.ident.span, message));
            }
            if let Some(init) = init {
                let message = "`groupshared` memory starts unwritten: this initializer is ignored";
                self.diagnostics
                    .warning("umber-groupshared-initializer", self.span(init), message);
            }
            return self.storage(&variable, None);
        }
        if let Some(constant) = self.as_named_constant(&variable, init) {
            return Ok(constant);
        }
        let place = self.storage(&variable, init)?;
        if let Some(value) = init.filter(|&value| self.as_constant(value).is_none()) {
            let store = self.store(place, value);
            self.initializers.push(store);
        }
        Ok(place)
    }

    /// One that isn't constant gets its value when its declaration is first reached.
    fn static_local(&mut self, mut variable: Variable) -> Checked<()> {
        let (ident, init) = (variable.ident, self.initial_value(&mut variable)?);
        if let Some(constant) = self.as_named_constant(&variable, init) {
            self.declare(ident, Symbol::Value(constant));
            return Ok(());
        }
        let place = self.storage(&variable, init)?;
        self.declare(ident, Symbol::Value(place));
        if let Some(value) = init.filter(|&value| self.as_constant(value).is_none()) {
            let unnamed = ast::Ident {
                name: Name::EMPTY,
                ..ident
            };
            let done = self.storage(&Variable::new(unnamed, Ty::BOOL), None)?;
            let yes = self.bits(Ty::BOOL, 1, ident.span);
            let stores = [self.store(place, value), self.store(done, yes)];
            let otherwise = self.hir.stmt_lists.push(&stores);
            self.emit(
                StmtKind::If {
                    condition: done.expr,
                    then: List::EMPTY,
                    otherwise,
                    hint: Hint::None,
                },
                ident.span,
            );
        }
        Ok(())
    }

    /// `int S::count = 1;`
    fn define_static_member(&mut self, mut variable: Variable, path: &ast::Path) -> Checked<()> {
        let ident = variable.ident;
        let owner = self.qualifier_scope(path)?;
        let (Some(owner), Symbol::Value(place)) = (owner, self.resolve_name(owner, ident)?) else {
            return Err(self.error(
                ident.span,
                format!("`{}` is not a static member", &self.names[ident.name]),
            ));
        };
        let scope = self.scope_for_member_of(owner);
        let init = self.in_scope(scope, |checker| checker.initial_value(&mut variable))?;
        if variable.ty != place.ty {
            return Err(self.error(
                ident.span,
                format!("this member was declared as `{}`", self.show(place.ty)),
            ));
        }
        let Some(init) = init else {
            return Ok(());
        };
        let Hir::Global(global) = self.hir.exprs[place.expr].kind else {
            return Err(self.redefinition(ident, self.span(place)));
        };
        match self.as_constant(init) {
            Some(constant) => {
                self.hir.interface.globals[global].role = Role::Private(Some(constant))
            }
            None => {
                let store = self.store(place, init);
                self.initializers.push(store);
            }
        }
        if let Some(constant) = self.as_named_constant(&variable, Some(init)) {
            self.scopes.set(owner, ident, Symbol::Value(constant));
        }
        Ok(())
    }
}
