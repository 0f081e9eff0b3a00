//! Templates: their declarations and specializations.
//!
//! A template is kept as syntax. An instance checks that syntax again in a scope that binds the
//! parameters, so a template that is never used is parsed but not checked.

use umber_base::{List, Reported, Span};

use super::scope::ScopeKind;
use super::{
    ArgsId, Checked, Checker, FnId, Head, Overload, Progress, RecordId, ScopeId, Symbol,
    TemplateId, TyKind,
};
use crate::ast::{self, DeclKind, Ident, Path, TemplateParam, TypeKind};

/// `template<params> declaration`, and where it stands.
#[derive(Clone, Copy)]
pub(super) struct Generic {
    pub params: List<TemplateParam>,
    pub declaration: ast::DeclId,
    pub scope: ScopeId,
    /// See [`super::scope::Scopes::era`].
    pub era: u32,
}

/// A declaration that applies to the instances whose arguments match a pattern.
#[derive(Clone, Copy)]
pub(super) struct Partial {
    pub generic: Generic,
    pub pattern: ArgsId,
    /// What the source writes for the arguments. An explicit specialization needs none.
    pub written: Option<List<ast::TypeOrExpr>>,
}

#[derive(Clone)]
pub(super) struct Template {
    pub ident: Ident,
    /// Where it was first declared.
    pub scope: ScopeId,
    /// The definition, if there is one yet.
    pub primary: Generic,
    /// The first declaration, which may hold defaults.
    pub first: Generic,
    pub first_syntax: Option<ast::FunctionId>,
    /// For a function, the patterns of its parameters and then of its result.
    pub signature: Option<ArgsId>,
    pub specializations: Vec<Partial>,
    /// Members of a class that are defined outside it.
    pub outer_members: Vec<Partial>,
    pub records: Vec<RecordId>,
}

/// What a template declares.
#[derive(Clone, Copy)]
pub(super) enum Subject {
    Record(ast::RecordId),
    Function(ast::FunctionId),
    Alias(ast::TypeId),
    Variable(ast::TypeId, ast::Declarator),
}

impl Checker<'_> {
    /// With its name. Of nested templates, the innermost's.
    pub(super) fn subject(&self, declaration: ast::DeclId) -> Option<(Subject, Path)> {
        let plain = |ident| Path {
            last: ast::Segment { ident, args: None },
            ..Path::default()
        };
        let name = |declarator: &ast::Declarator| {
            declarator
                .path
                .map_or(plain(declarator.ident), |path| self.ast[path])
        };
        match self.ast[declaration].kind {
            DeclKind::Function(id) => Some((Subject::Function(id), name(&self.ast[id].declarator))),
            DeclKind::Alias(ident, ty) => Some((Subject::Alias(ty), plain(ident))),
            DeclKind::Template(_, inner) => self.subject(inner),
            DeclKind::Variables(ty, declarators) => {
                match (self.ast[ty].kind, &self.ast[declarators]) {
                    (TypeKind::Record(id), []) => Some((Subject::Record(id), self.ast[id].path)),
                    (_, [only]) => Some((Subject::Variable(ty, *only), name(only))),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn require_subject(&mut self, declaration: ast::DeclId) -> Checked<(Subject, Path)> {
        let message = "a template declares one struct, function, alias or variable";
        self.subject(declaration)
            .ok_or_else(|| self.error(self.ast[declaration].span, message))
    }

    pub(super) fn template_declaration(
        &mut self,
        params: List<TemplateParam>,
        declaration: ast::DeclId,
    ) -> Checked<()> {
        let scope = self.frame.scope;
        let declared = self.declare_generic(Generic {
            params,
            declaration,
            scope,
            era: self.scopes.era,
        });
        if !self.frame.in_template {
            self.scopes.era += 1;
        }
        declared
    }

    fn declare_generic(&mut self, generic: Generic) -> Checked<()> {
        let (params, declaration) = (generic.params, generic.declaration);
        let (subject, path) = self.require_subject(declaration)?;
        if let Some((template, member)) = self.outer_member(generic, &path) {
            return self.add_outer_member(template, member);
        }
        if matches!(self.ast[declaration].kind, DeclKind::Template(..)) {
            return self.declaration(declaration);
        }
        let owner = self.qualifier_scope(&path)?;
        let scope = owner.map_or(generic.scope, |owner| self.scope_for_member_of(owner));
        let generic = Generic { scope, ..generic };
        match subject {
            Subject::Function(syntax) if params.is_empty() => {
                self.specialize_function(generic, syntax, &path)
            }
            Subject::Function(syntax) => self.function_template(generic, syntax, owner, &path),
            _ if path.last.args.is_some() => self.specialize(generic, owner, &path),
            _ if params.is_empty() => self.declaration(declaration),
            _ => self.primary_template(generic, owner, path.last.ident),
        }
    }

    fn new_template(&mut self, generic: Generic, ident: Ident) -> TemplateId {
        self.templates.push(Template {
            ident,
            scope: generic.scope,
            primary: generic,
            first: generic,
            first_syntax: None,
            signature: None,
            specializations: Vec::new(),
            outer_members: Vec::new(),
            records: Vec::new(),
        })
    }

    pub(super) fn is_definition(&self, generic: Generic) -> bool {
        match self.subject(generic.declaration) {
            Some((Subject::Record(id), _)) => self.ast[id].members.is_some(),
            Some((Subject::Function(id), _)) => self.ast[id].body.is_some(),
            _ => true,
        }
    }

    fn redeclare_template(
        &mut self,
        id: TemplateId,
        generic: Generic,
        ident: Ident,
    ) -> Checked<()> {
        let known = self.templates[id].primary;
        if known.params.len() != generic.params.len()
            || self.is_definition(known) && self.is_definition(generic)
        {
            return Err(self.redefinition(ident, self.templates[id].ident.span));
        }
        if self.is_definition(generic) {
            self.templates[id].primary = generic;
        }
        Ok(())
    }

    fn primary_template(
        &mut self,
        generic: Generic,
        owner: Option<ScopeId>,
        ident: Ident,
    ) -> Checked<()> {
        if let Some((Symbol::Template(Head::Template(id)), _)) = self
            .scopes
            .own(owner.unwrap_or(self.frame.scope), ident.name)
        {
            return self.redeclare_template(id, generic, ident);
        }
        let id = self.new_template(generic, ident);
        self.declare(ident, Symbol::Template(Head::Template(id)));
        Ok(())
    }

    fn specialize(&mut self, generic: Generic, owner: Option<ScopeId>, path: &Path) -> Checked<()> {
        let ident = path.last.ident;
        let Symbol::Template(Head::Template(id)) = self.resolve_name(owner, ident)? else {
            return Err(self.error(
                ident.span,
                format!(
                    "`{}` is not a template that can be specialized",
                    &self.names[ident.name]
                ),
            ));
        };
        let written = path.last.args.unwrap_or_default();
        let pattern = match generic.params.is_empty() {
            true => self.complete_args(id, written, ident.span)?,
            false => self.with_placeholders(generic, |checker| {
                checker.complete_args(id, written, ident.span)
            })?,
        };
        if !self.is_definition(generic) {
            return Ok(());
        }
        let known = &self.templates[id];
        let is_same =
            |old: &&Partial| old.pattern == pattern && !self.has_opaque(self.args(pattern));
        if let Some(old) = known.specializations.iter().find(is_same) {
            return Err(self.redefinition(ident, self.ast[old.generic.declaration].span));
        }
        let is_it = |&record: &RecordId| self.records[record].instance_of == Some((id, pattern));
        if known.records.iter().any(is_it) {
            return Err(self.error(
                ident.span,
                "this specialization comes after a use that instantiated it",
            ));
        }
        let written = Some(written).filter(|_| !generic.params.is_empty());
        self.templates[id].specializations.push(Partial {
            generic,
            pattern,
            written,
        });
        Ok(())
    }

    /// Recognizes `template<typename T> void S<T>::f() { ... }`.
    fn outer_member(&mut self, generic: Generic, path: &Path) -> Option<(TemplateId, Partial)> {
        let qualifier = &self.ast[path.qualifier];
        let last = qualifier
            .iter()
            .position(|segment| segment.args.is_some())
            .filter(|_| !generic.params.is_empty())?;
        let class = self.trial(|checker| {
            checker.with_placeholders(generic, |checker| {
                let scope = checker.segments_scope(path.from_root, &qualifier[..last])?;
                let symbol = checker.resolve_name(scope, qualifier[last].ident)?;
                checker.apply_segment(symbol, qualifier[last])
            })
        })?;
        // Where the class's parameters are already bound, the path names an instance.
        match class {
            Symbol::Type(class)
                if let TyKind::Pattern(Head::Template(template), pattern) = self.kind(class.ty) =>
            {
                Some((
                    template,
                    Partial {
                        generic,
                        pattern,
                        written: qualifier[last].args,
                    },
                ))
            }
            _ => None,
        }
    }

    fn add_outer_member(&mut self, template: TemplateId, member: Partial) -> Checked<()> {
        self.templates[template].outer_members.push(member);
        for record in self.templates[template].records.clone() {
            if self.records[record].progress == Progress::Complete {
                self.define_outer_member(record, member);
            }
        }
        Ok(())
    }

    /// Applies a definition that stands outside its class template to one instance.
    pub(super) fn define_outer_member(&mut self, record: RecordId, member: Partial) {
        let Some((template, args)) = self.records[record].instance_of else {
            return;
        };
        let chosen =
            self.trial(|checker| checker.choose_specialization(template, args, Span::NONE));
        let is_for_primary = self
            .args(member.pattern)
            .iter()
            .zip(0..)
            .all(|(&arg, index)| self.as_parameter(arg) == Some(index));
        let fits = match chosen {
            Some(Some((partial, _))) => partial.pattern == member.pattern,
            _ => is_for_primary,
        };
        if let Some(scope) = self.match_partial(template, member, args).filter(|_| fits) {
            self.in_scope(scope, |checker| {
                checker.frame.in_template = true;
                let _ = checker.declaration(member.generic.declaration);
            });
        }
    }

    /// The scope of a definition that stands outside its struct or namespace. It sees that one's
    /// members, and the template parameters that are bound here.
    pub(super) fn scope_for_member_of(&mut self, owner: ScopeId) -> ScopeId {
        let ScopeKind::Arguments(params, args) = self.scopes.list[self.frame.scope].kind else {
            return owner;
        };
        let scope = self.scopes.open(owner, ScopeKind::Arguments(params, args));
        self.scopes.list[scope].horizon = self.scopes.list[self.frame.scope].horizon;
        for param in &self.ast[params] {
            if let Some((symbol, _)) = self.scopes.own(self.frame.scope, param.ident.name) {
                self.scopes.set(scope, param.ident, symbol);
            }
        }
        scope
    }

    fn function_template(
        &mut self,
        generic: Generic,
        syntax: ast::FunctionId,
        owner: Option<ScopeId>,
        path: &Path,
    ) -> Checked<()> {
        let ident = path.last.ident;
        if path.last.args.is_some() {
            return Err(self.error(
                ident.span,
                "a function template can't be partly specialized: overload it",
            ));
        }
        self.in_scope(generic.scope, |checker| checker.check_operator(syntax))?;
        let signature = self.signature_pattern(generic, syntax);
        let siblings = self.function_templates(
            self.scopes
                .own(owner.unwrap_or(self.frame.scope), ident.name)
                .map(|found| found.0),
        );
        let same = siblings.into_iter().find(|&id| {
            let known = &self.templates[id];
            // Two definitions that differ in what patterns can't show are overloads.
            let is_unclear =
                self.has_opaque(self.args(signature)) || self.has_value_params(generic);
            known.signature == Some(signature)
                && self.have_like_params(known.primary, generic)
                && !(is_unclear && self.is_definition(known.primary) == self.is_definition(generic))
        });
        match (same, owner) {
            (Some(id), _) => self.redeclare_template(id, generic, ident),
            (None, Some(_)) => Err(self.error(
                ident.span,
                format!("no such `{}` was declared there", &self.names[ident.name]),
            )),
            (None, None) => {
                let id = self.new_template(generic, ident);
                (
                    self.templates[id].signature,
                    self.templates[id].first_syntax,
                ) = (Some(signature), Some(syntax));
                self.declare_overload(ident, Overload::Template(id));
                Ok(())
            }
        }
    }

    fn has_value_params(&self, generic: Generic) -> bool {
        self.ast[generic.params]
            .iter()
            .any(|param| matches!(param.kind, ast::TemplateParamKind::Value(_)))
    }

    fn have_like_params(&self, first: Generic, second: Generic) -> bool {
        let kinds = |generic: Generic| {
            self.ast[generic.params]
                .iter()
                .map(|param| std::mem::discriminant(&param.kind))
        };
        kinds(first).eq(kinds(second))
    }

    fn function_templates(&self, symbol: Option<Symbol>) -> Vec<TemplateId> {
        let Some(Symbol::Functions(set)) = symbol else {
            return Vec::new();
        };
        let template = |&overload| match overload {
            Overload::Template(template) => Some(template),
            Overload::Function(_) => None,
        };
        self.overloads[set].iter().filter_map(template).collect()
    }

    /// The instance that a declaration such as `float f<float>(float)` names.
    fn named_instance(
        &mut self,
        generic: Generic,
        syntax: ast::FunctionId,
        path: &Path,
    ) -> Checked<(FnId, super::function::Signature)> {
        let (ident, attributes) = (path.last.ident, self.ast[generic.declaration].attributes);
        let signature = self.in_scope(generic.scope, |checker| {
            checker.signature(syntax, attributes)
        })?;
        let explicit = self.template_args(path.last.args.unwrap_or_default())?;
        let owner = self.qualifier_scope(path)?;
        let symbol = self.resolve_name(owner, ident)?;
        let mut best: Option<(TemplateId, FnId)> = None;
        for template in self.function_templates(Some(symbol)) {
            if let Some(function) =
                self.trial(|checker| checker.deduce_declaration(template, &explicit, &signature))
                && best.is_none_or(|(other, _)| self.is_more_specialized(template, other))
            {
                best = Some((template, function));
            }
        }
        let method = owner.and_then(|owner| self.find_declared(owner, &signature));
        match best.map(|(_, function)| function).or(method) {
            Some(function) => Ok((function, signature)),
            None => Err(self.error(
                ident.span,
                format!(
                    "no template `{}` has such an instance",
                    &self.names[ident.name]
                ),
            )),
        }
    }

    fn specialize_function(
        &mut self,
        generic: Generic,
        syntax: ast::FunctionId,
        path: &Path,
    ) -> Checked<()> {
        let (function, signature) = self.named_instance(generic, syntax, path)?;
        let in_template = std::mem::take(&mut self.frame.in_template);
        let redeclared = self.redeclare(function, signature);
        self.frame.in_template = in_template;
        redeclared?;
        self.declared(function);
        if self.is_definition(generic) && self.enclosing_record(self.frame.scope).is_none() {
            self.functions[function].body = super::Body::Wanted;
            self.check_body(function);
        }
        Ok(())
    }

    /// `template float f<float>(float);` or `template struct S<int>;`
    pub(super) fn explicit_instantiation(&mut self, declaration: ast::DeclId) -> Checked<()> {
        let (subject, path) = self.require_subject(declaration)?;
        let span = path.last.ident.span;
        if let Subject::Function(syntax) = subject {
            let generic = Generic {
                params: List::EMPTY,
                declaration,
                scope: self.frame.scope,
                era: self.scopes.era,
            };
            let (function, _) = self.named_instance(generic, syntax, &path)?;
            self.instantiate_body(function, span);
            return Ok(());
        }
        match self.resolve_path(&path)? {
            Symbol::Type(class) => self.require_complete(class.ty, span),
            Symbol::Error => Err(Reported),
            _ => Ok(()),
        }
    }
}
