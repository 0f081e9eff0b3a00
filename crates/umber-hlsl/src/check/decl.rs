//! Declarations: the dispatch, namespaces, `using` and aliases.

use umber_base::{List, Name};

use super::resolve::OF_TYPES;
use super::scope::ScopeKind;
use super::{Checked, Checker, Qualified, ScopeId, Symbol};
use crate::ast::{self, DeclKind, Ident, Path};

impl Checker<'_> {
    pub(super) fn declarations(&mut self, list: &[ast::DeclId]) {
        for &id in list {
            let result = self.declaration(id);
            self.go_on_after(result, self.ast[id].span);
        }
    }

    pub(super) fn declaration(&mut self, id: ast::DeclId) -> Checked<()> {
        let declaration = &self.ast[id];
        match declaration.kind {
            DeclKind::Variables(ty, declarators) => {
                self.variables(ty, declarators, declaration.attributes)
            }
            DeclKind::Function(function) => {
                self.function_declaration(function, declaration.attributes)
            }
            DeclKind::Template(params, inner) => self.template_declaration(params, inner),
            DeclKind::Instantiation(inner) => self.explicit_instantiation(inner),
            DeclKind::Namespace(ident, members) => self.namespace(ident, members),
            DeclKind::NamespaceAlias(ident, path) => {
                let scope = self.named_namespace(&self.ast[path])?;
                self.declare(ident, Symbol::Namespace(scope));
                Ok(())
            }
            DeclKind::Buffer {
                is_tbuffer,
                ident,
                annotations,
                members,
            } => {
                self.begin_buffer(is_tbuffer, ident, declaration.attributes, annotations);
                let namespace = Some(self.frame.scope).filter(|&it| it != ScopeId::GLOBAL);
                let outer = std::mem::replace(&mut self.scopes.around_buffer, namespace);
                self.declarations(&self.ast[members]);
                self.scopes.around_buffer = outer;
                self.end_buffer();
                Ok(())
            }
            DeclKind::UsingNamespace(path) => {
                let used = self.named_namespace(&self.ast[path])?;
                self.use_namespace(used);
                Ok(())
            }
            DeclKind::Using(path) => self.using(&self.ast[path]),
            DeclKind::Alias(ident, ty) => {
                let ty = self.resolve_type(ty);
                self.declare(ident, ty.map_or(Symbol::Error, alias));
                self.alias_declared(ty?.ty, declaration.attributes)
            }
            DeclKind::StaticAssert(condition, message) => self.static_assert(condition, message),
        }
    }

    fn namespace(&mut self, ident: Ident, members: List<ast::DeclId>) -> Checked<()> {
        let outer = self.frame.scope;
        let known = match self.scopes.own(outer, ident.name) {
            None if outer == ScopeId::GLOBAL && ident.name != Name::EMPTY => {
                self.global_builtin(ident.name)
            }
            own => own.map(|(symbol, _)| symbol),
        };
        let scope = match known {
            Some(Symbol::Namespace(scope)) => scope,
            _ => self.scopes.open(outer, ScopeKind::Namespace(None)),
        };
        self.scopes.list[scope].name = Some(ident.name);
        self.note_builtins_of(scope);
        if ident.name == Name::EMPTY {
            self.bind(ident, Symbol::Namespace(scope));
            self.use_namespace(scope);
        }
        self.declare(ident, Symbol::Namespace(scope));
        self.in_scope(scope, |checker| checker.declarations(&checker.ast[members]));
        Ok(())
    }

    fn note_builtins_of(&mut self, scope: ScopeId) {
        self.sees_nested_builtins |=
            matches!(self.scopes.list[scope].kind, ScopeKind::Namespace(Some(_)));
    }

    fn named_namespace(&mut self, path: &Path) -> Checked<ScopeId> {
        let ident = path.last.ident;
        match self.resolve_path(path)? {
            Symbol::Namespace(scope) => Ok(scope),
            _ => Err(self.error(
                ident.span,
                format!("`{}` is not a namespace", &self.names[ident.name]),
            )),
        }
    }

    fn use_namespace(&mut self, used: ScopeId) {
        self.note_builtins_of(used);
        if self.frame.function.is_some() {
            // It lasts to the end of the block, which puts the scope back.
            let outer = self.frame.scope;
            self.frame.scope = self.scopes.open(outer, ScopeKind::Other);
            self.scopes.list[self.frame.scope].usings.push(outer);
        }
        let usings = &mut self.scopes.list[self.frame.scope].usings;
        if !usings.contains(&used) {
            usings.push(used);
        }
    }

    fn using(&mut self, path: &Path) -> Checked<()> {
        let ident = path.last.ident;
        let scope = self.qualifier_scope(path)?;
        match self.resolve_name(scope, ident)? {
            Symbol::Functions(set) => {
                for overload in self.overloads[set].clone() {
                    self.declare_overload(ident, overload);
                }
            }
            symbol => self.declare(ident, symbol),
        }
        Ok(())
    }
}

/// What the name of a typedef or an alias stands for.
pub(super) fn alias(ty: Qualified) -> Symbol {
    Symbol::Type(Qualified {
        modifiers: ty.modifiers & OF_TYPES,
        ..ty
    })
}
