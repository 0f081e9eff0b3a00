//! Scopes, and what names stand for in them.
//!
//! Locals are a stack that each name points into. All other scopes share one table. Built-ins lie
//! behind both, and are found from a name's text the first time that it is asked for.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use umber_base::{Diagnostic, IdVec, List, Name, NameMap, Reported, Span, sort_by_key};

use super::{
    ArgsId, Checked, Checker, Head, Overload, Overloads, Qualifier, RecordId, ScopeId, Symbol, Ty,
    TyKind,
};
use crate::ast::{Ident, TemplateParam};
use crate::builtins::{self, Namespace};
use crate::options::{Target, Version};
use crate::scalar::{SCALAR_NAMES, Scalar, numeric_name};

impl ScopeId {
    pub const GLOBAL: ScopeId = ScopeId(0);
}

#[derive(Clone, Copy, Debug)]
pub(super) enum ScopeKind {
    /// With the built-ins that are in it.
    Namespace(Option<Namespace>),
    Record(RecordId),
    /// Binds a template's parameters.
    Arguments(List<TemplateParam>, ArgsId),
    Other,
}

#[derive(Clone)]
pub(super) struct Scope {
    pub parent: Option<ScopeId>,
    pub kind: ScopeKind,
    /// Of a namespace that the source has opened.
    pub name: Option<Name>,
    /// What `using namespace` has named here.
    pub usings: Vec<ScopeId>,
    /// In a template, the last era whose names are in sight.
    pub horizon: u32,
    /// How many plain names were found here. It may wrap.
    hits: u32,
}

#[derive(Clone, Copy)]
struct Local {
    ident: Ident,
    symbol: Symbol,
    /// The `local` of the name's state before this one hid it.
    hidden: u32,
    /// It outlives the `for` that declared it, as before HLSL 2021.
    leaked: bool,
}

/// Its numbers are indices plus one, or zero for none.
#[derive(Clone, Copy, Default)]
struct NameState {
    local: u32,
    builtin: u32,
    is_in_table: bool,
}

#[derive(Clone)]
pub(super) struct Scopes {
    pub list: IdVec<ScopeId, Scope>,
    /// How many templates have been declared. A template is checked late, when names of later
    /// eras must not hide those that it meant.
    pub era: u32,
    /// With the era of the name's first declaration.
    table: FxHashMap<(ScopeId, Name), (Symbol, Span, u32)>,
    /// The namespace whose `cbuffer` is being declared, unless that is the global one.
    pub around_buffer: Option<ScopeId>,
    /// What such buffers declare, which DXC puts in the global scope too, with the namespace of each.
    strays: Vec<(Name, ScopeId)>,
    states: NameMap<NameState>,
    locals: Vec<Local>,
    builtins: Vec<Option<Symbol>>,
    nested_builtins: FxHashMap<(ScopeId, Name), Option<Symbol>>,
}

impl Default for Scopes {
    fn default() -> Self {
        let global = Scope {
            parent: None,
            kind: ScopeKind::Namespace(None),
            name: None,
            usings: Vec::new(),
            horizon: u32::MAX,
            hits: 0,
        };
        Self {
            list: vec![global].into(),
            era: 0,
            table: FxHashMap::default(),
            around_buffer: None,
            strays: Vec::new(),
            states: NameMap::default(),
            locals: Vec::new(),
            builtins: Vec::new(),
            nested_builtins: FxHashMap::default(),
        }
    }
}

impl Scopes {
    pub fn open(&mut self, parent: ScopeId, kind: ScopeKind) -> ScopeId {
        self.list.push(Scope {
            parent: Some(parent),
            kind,
            name: None,
            usings: Vec::new(),
            horizon: u32::MAX,
            hits: 0,
        })
    }

    /// The scope and each one around it.
    pub fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.list[scope].parent)
    }

    /// A number that changes when a name is found among the parameters or the members of a
    /// template around `scope`.
    pub fn template_hits(&self, scope: ScopeId) -> u32 {
        let (mut inner, mut in_templates) = (0u32, 0);
        for scope in self.outwards(scope).map(|scope| &self.list[scope]) {
            inner = inner.wrapping_add(scope.hits);
            if matches!(scope.kind, ScopeKind::Arguments(..)) {
                in_templates = inner;
            }
        }
        in_templates
    }

    /// What the scope itself declares, and where.
    pub fn own(&self, scope: ScopeId, name: Name) -> Option<(Symbol, Span)> {
        let &(symbol, span, _) = self.table.get(&(scope, name))?;
        Some((symbol, span))
    }

    /// Whether the scope is a namespace that got the name only after that era.
    fn is_later(&self, scope: ScopeId, name: Name, era: u32) -> bool {
        era < self.era
            && matches!(self.list[scope].kind, ScopeKind::Namespace(_))
            && self.table.get(&(scope, name)).is_some_and(|it| it.2 > era)
    }

    pub fn set(&mut self, scope: ScopeId, ident: Ident, symbol: Symbol) {
        let entry = self.table.entry((scope, ident.name));
        let entry = entry.or_insert((symbol, ident.span, self.era));
        (entry.0, entry.1) = (symbol, ident.span);
        if self.around_buffer == Some(scope) {
            self.strays.push((ident.name, scope));
        }
        let state = self.states.get(ident.name);
        self.states.set(
            ident.name,
            NameState {
                is_in_table: true,
                ..state
            },
        );
    }

    /// What a `cbuffer` in just one namespace declares under that name.
    #[cold]
    fn stray(&self, name: Name) -> Option<Symbol> {
        let mut namesakes = self.strays.iter().filter(|it| it.0 == name);
        let &(_, scope) = namesakes.next()?;
        let (symbol, _) = self.own(scope, name)?;
        namesakes.all(|it| it.1 == scope).then_some(symbol)
    }

    pub fn local_count(&self) -> u32 {
        self.locals.len() as u32
    }

    pub fn pop_locals(&mut self, count: u32) {
        for gone in self.locals.drain(count as usize..).rev() {
            let state = self.states.get(gone.ident.name);
            self.states.set(
                gone.ident.name,
                NameState {
                    local: gone.hidden,
                    ..state
                },
            );
        }
    }

    /// The innermost local of that name, unless it is below `first`.
    #[inline]
    fn local(&self, name: Name, first: u32) -> Option<&Local> {
        let number = self.states.get(name).local;
        (number > first).then(|| &self.locals[number as usize - 1])
    }
}

impl Checker<'_> {
    /// The structs and namespaces that a scope is or is in, from the innermost.
    pub fn qualifiers(&self, scope: ScopeId) -> Vec<Qualifier> {
        let qualifier = |scope| {
            let scope: &Scope = &self.scopes.list[scope];
            match scope.kind {
                ScopeKind::Record(record) => Some(Qualifier::Record(record)),
                _ => scope.name.map(Qualifier::Namespace),
            }
        };
        self.scopes.outwards(scope).filter_map(qualifier).collect()
    }

    /// Runs `check` in a block of its own.
    pub(super) fn in_block<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let (count, scope) = (self.scopes.local_count(), self.frame.scope);
        let outer = std::mem::replace(&mut self.frame.block_start, count);
        let result = check(self);
        self.scopes.pop_locals(count);
        (self.frame.block_start, self.frame.scope) = (outer, scope);
        result
    }

    /// What the current block or scope itself declares.
    pub(super) fn declared_here(&self, name: Name) -> Option<(Symbol, Span)> {
        if self.frame.function.is_none() {
            return self.scopes.own(self.frame.scope, name);
        }
        let local = self.scopes.local(name, self.frame.block_start)?;
        Some((local.symbol, local.ident.span))
    }

    /// Declares a name in the current block or scope, which must not have it yet.
    pub(super) fn declare(&mut self, ident: Ident, symbol: Symbol) {
        if ident.name == Name::EMPTY {
            return;
        }
        match self.declared_here(ident.name) {
            Some((old, _)) if old == symbol || old == Symbol::Error => {}
            Some(_) if self.redeclares_loop_variable(ident) => {}
            // As in C, a variable or a function may have the name of a struct, and hides it.
            Some((Symbol::Type(old), _))
                if !matches!(symbol, Symbol::Type(_)) && self.is_tag(old.ty, ident.name) => {}
            Some((_, previous)) => {
                self.redefinition(ident, previous);
                return;
            }
            None => {}
        }
        self.bind(ident, symbol);
    }

    fn is_tag(&self, ty: Ty, name: Name) -> bool {
        match self.kind(ty) {
            TyKind::Record(id) => self.records[id].ident.name == name,
            TyKind::Enum(id) => self.enums[id].ident.name == name,
            _ => false,
        }
    }

    fn redeclares_loop_variable(&mut self, ident: Ident) -> bool {
        let previous = self.scopes.local(ident.name, self.frame.block_start);
        let allowed = previous.is_some_and(|local| local.leaked || self.frame.in_leaking_for);
        if allowed {
            let message = format!(
                "`{}` is declared again: before HLSL 2021 a `for` has no scope of its own",
                &self.names[ident.name]
            );
            self.diagnostics
                .warning("for-redefinition", ident.span, message);
        }
        allowed
    }

    #[cold]
    pub fn redefinition(&mut self, ident: Ident, previous: Span) -> Reported {
        let message = format!("`{}` is already defined", &self.names[ident.name]);
        self.report(Diagnostic::error(ident.span, message).with_note(previous, "it was first here"))
    }

    /// As [`Self::declare`], but it replaces what was there.
    pub(super) fn bind(&mut self, ident: Ident, symbol: Symbol) {
        if self.frame.function.is_none() {
            return self.scopes.set(self.frame.scope, ident, symbol);
        }
        let (scopes, leaked) = (&mut self.scopes, self.frame.in_leaking_for);
        let state = scopes.states.get(ident.name);
        scopes.locals.push(Local {
            ident,
            symbol,
            hidden: state.local,
            leaked,
        });
        let local = scopes.local_count();
        scopes.states.set(ident.name, NameState { local, ..state });
    }

    /// Adds to the functions of that name in the current scope.
    pub(super) fn declare_overload(&mut self, ident: Ident, overload: Overload) {
        match self.declared_here(ident.name) {
            Some((Symbol::Functions(set), _)) if self.overloads[set].contains(&overload) => {}
            Some((Symbol::Functions(set), _)) => self.overloads[set].push(overload),
            _ => {
                let set = self.overloads.push(Overloads::from_slice(&[overload]));
                self.declare(ident, Symbol::Functions(set));
            }
        }
    }

    pub(super) fn enclosing_namespace(&self, scope: ScopeId) -> ScopeId {
        let is_namespace =
            |&scope: &ScopeId| matches!(self.scopes.list[scope].kind, ScopeKind::Namespace(_));
        self.scopes
            .outwards(scope)
            .find(is_namespace)
            .unwrap_or(ScopeId::GLOBAL)
    }

    /// The current scope; in a function, a scope that keeps its local types and constants.
    pub(super) fn lasting_scope(&mut self) -> ScopeId {
        if self.frame.function.is_none() {
            return self.frame.scope;
        }
        let scope = self.scopes.open(self.frame.scope, ScopeKind::Other);
        for index in self.frame.first_local..self.scopes.local_count() {
            let Local { ident, symbol, .. } = self.scopes.locals[index as usize];
            if !matches!(symbol, Symbol::Value(value) if self.as_constant(value).is_none()) {
                self.scopes.set(scope, ident, symbol);
            }
        }
        scope
    }

    #[inline]
    pub fn lookup(&mut self, name: Name) -> Option<Symbol> {
        match self.scopes.local(name, self.frame.first_local) {
            Some(local) => Some(local.symbol),
            None => self.lookup_outside(name, |_| true),
        }
    }

    /// Passes over variables and functions, as the name before a `::` does.
    pub(super) fn lookup_type_or_namespace(&mut self, name: Name) -> Option<Symbol> {
        let qualifies = |symbol: &Symbol| {
            !matches!(
                symbol,
                Symbol::Value(_) | Symbol::Field(..) | Symbol::Functions(_)
            )
        };
        let local = self
            .scopes
            .local(name, self.frame.first_local)
            .map(|local| local.symbol);
        local
            .filter(qualifies)
            .or_else(|| self.lookup_outside(name, qualifies))
    }

    fn lookup_outside(&mut self, name: Name, wanted: impl Fn(&Symbol) -> bool) -> Option<Symbol> {
        // What was declared after the template counts only where nothing earlier has the name.
        // Later functions stay candidates, for the arguments that lead to them.
        // Likewise, the members of a base that depends on a template's parameters come last.
        let (mut later, mut inherited, mut horizon) = (None, None, u32::MAX);
        if self.scopes.states.get(name).is_in_table || self.sees_nested_builtins {
            let mut next = Some(self.frame.scope);
            while let Some(scope) = next {
                horizon = horizon.min(self.scopes.list[scope].horizon);
                match self.lookup_member(scope, name).filter(&wanted) {
                    None => {}
                    found if self.scopes.is_later(scope, name, horizon) => {
                        later = self.merge(later, found);
                    }
                    found if self.is_of_dependent_base(scope, name) => {
                        inherited = inherited.or(found)
                    }
                    found => {
                        let hits = &mut self.scopes.list[scope].hits;
                        *hits = hits.wrapping_add(1);
                        return self.merge(found, later);
                    }
                }
                next = self.scopes.list[scope].parent;
            }
        }
        match (self.global_builtin(name), later) {
            (Some(Symbol::Intrinsic(_)), Some(Symbol::Functions(_))) => later,
            (builtin, _) => builtin.or(inherited).or(later),
        }
    }

    fn is_of_dependent_base(&self, scope: ScopeId, name: Name) -> bool {
        matches!(self.scopes.list[scope].kind, ScopeKind::Record(id) if self.records[id].has_dependent_base)
            && self.scopes.own(scope, name).is_none()
    }

    /// `scope::name`.
    pub(super) fn lookup_in(&mut self, scope: ScopeId, name: Name) -> Option<Symbol> {
        match self.lookup_member(scope, name) {
            None if scope == ScopeId::GLOBAL => self.global_builtin(name),
            found => found,
        }
    }

    fn lookup_member(&mut self, scope: ScopeId, name: Name) -> Option<Symbol> {
        let mut found = self.lookup_own(scope, name);
        if self.scopes.list[scope].usings.is_empty() {
            return found;
        }
        let mut seen = SmallVec::<[ScopeId; 8]>::from_slice(&[scope]);
        let mut next = 0;
        while let Some(&current) = seen.get(next) {
            for index in 0..self.scopes.list[current].usings.len() {
                let used = self.scopes.list[current].usings[index];
                if !seen.contains(&used) {
                    seen.push(used);
                    let more = self.lookup_own(used, name);
                    found = self.merge(found, more);
                }
            }
            next += 1;
        }
        found
    }

    fn lookup_own(&mut self, mut scope: ScopeId, name: Name) -> Option<Symbol> {
        loop {
            if let Some((symbol, _)) = self.scopes.own(scope, name) {
                return Some(symbol);
            }
            match self.scopes.list[scope].kind {
                ScopeKind::Record(record) => scope = self.records[self.records[record].base?].scope,
                _ => return self.builtin_in(scope, name),
            }
        }
    }

    /// Functions of one name add up; otherwise the first symbol wins.
    pub(super) fn merge(
        &mut self,
        first: Option<Symbol>,
        second: Option<Symbol>,
    ) -> Option<Symbol> {
        let (Some(Symbol::Functions(first)), Some(Symbol::Functions(second))) = (first, second)
        else {
            return first.or(second);
        };
        let mut both = self.overloads[first].clone();
        both.extend(
            self.overloads[second]
                .iter()
                .copied()
                .filter(|new| !self.overloads[first].contains(new)),
        );
        Some(Symbol::Functions(self.overloads.push(both)))
    }

    /// The built-in of that name in the scope, even if a declaration hides it.
    pub(super) fn builtin_in(&mut self, scope: ScopeId, name: Name) -> Option<Symbol> {
        let ScopeKind::Namespace(Some(namespace)) = self.scopes.list[scope].kind else {
            return None;
        };
        if let Some(&known) = self.scopes.nested_builtins.get(&(scope, name)) {
            return known;
        }
        let symbol = self.in_scope(scope, |checker| checker.find_builtin(namespace, name));
        self.scopes.nested_builtins.insert((scope, name), symbol);
        symbol
    }

    #[inline]
    pub(super) fn global_builtin(&mut self, name: Name) -> Option<Symbol> {
        match self.scopes.states.get(name).builtin {
            0 => self.meet_builtin(name),
            number => self.scopes.builtins[number as usize - 1],
        }
    }

    fn meet_builtin(&mut self, name: Name) -> Option<Symbol> {
        let mut namespace = |builtins| {
            let kind = ScopeKind::Namespace(Some(builtins));
            Some(Symbol::Namespace(self.scopes.open(ScopeId::GLOBAL, kind)))
        };
        let symbol = match &self.names[name] {
            "void" => Some(Symbol::Type(Ty::VOID.into())),
            "string" => Some(Symbol::Type(Ty::STRING.into())),
            "vector" => Some(Symbol::Template(Head::Vector)),
            "matrix" => Some(Symbol::Template(Head::Matrix)),
            "vk" if self.options.target == Target::Spirv => namespace(Namespace::Vk),
            "dx" => namespace(Namespace::Dx),
            "std" => Some(self.standard_namespace()),
            text => match self.numeric_type(text) {
                Some(ty) => ty.ok().map(|ty| Symbol::Type(ty.into())),
                None => self.in_scope(ScopeId::GLOBAL, |checker| {
                    checker.find_builtin(Namespace::Global, name)
                }),
            },
        };
        self.scopes.builtins.push(symbol);
        let (state, builtin) = (
            self.scopes.states.get(name),
            self.scopes.builtins.len() as u32,
        );
        self.scopes.states.set(name, NameState { builtin, ..state });
        symbol
    }

    /// `is_same` comes through a `using`, so that the source may declare its own.
    fn standard_namespace(&mut self) -> Symbol {
        let traits = self.scope_with("is_same", Symbol::Template(Head::IsSame));
        let std = self
            .scopes
            .open(ScopeId::GLOBAL, ScopeKind::Namespace(None));
        self.scopes.list[std].usings.push(traits);
        Symbol::Namespace(std)
    }

    pub(super) fn scope_with(&mut self, name: &str, symbol: Symbol) -> ScopeId {
        let scope = self.scopes.open(ScopeId::GLOBAL, ScopeKind::Other);
        let (name, span) = (self.names.intern(name), Span::NONE);
        self.scopes.set(scope, Ident { name, span }, symbol);
        scope
    }

    /// For the name of a numeric type: that type, or the option that it needs.
    fn numeric_type(&self, text: &str) -> Option<Result<Ty, &'static str>> {
        let (scalar, shape) = numeric_name(text)?;
        let has_width = ["16_t", "32_t", "float64_t"]
            .iter()
            .any(|width| text.contains(width));
        let scalar = match (scalar, self.options.native_16bit) {
            _ if has_width && self.options.version < Version::V2018 => {
                return Some(Err("-HV 2018"));
            }
            (Scalar::Float16 | Scalar::Int16 | Scalar::UInt16, false) => {
                return Some(Err("-enable-16bit-types"));
            }
            (Scalar::Half, true) => Scalar::Float16,
            (scalar, _) => scalar,
        };
        Some(Ok(Ty::new(scalar, shape)))
    }

    /// Looks a name up from here, or in `scope`, and reports it if it is unknown.
    #[inline]
    pub(super) fn resolve_name(&mut self, scope: Option<ScopeId>, ident: Ident) -> Checked<Symbol> {
        let found = match scope {
            Some(scope) => self.lookup_in(scope, ident.name),
            None => self.lookup(ident.name),
        };
        let is_global = scope.is_none_or(|it| it == ScopeId::GLOBAL);
        match found.or_else(|| self.scopes.stray(ident.name).filter(|_| is_global)) {
            Some(Symbol::Error) => Err(Reported),
            Some(symbol) => Ok(symbol),
            None => Err(self.unknown_name(scope, ident)),
        }
    }

    #[cold]
    pub(super) fn unknown_name(&mut self, scope: Option<ScopeId>, ident: Ident) -> Reported {
        if self.ast.skipped_names.contains(&ident.name) || self.trials > 0 {
            return Reported;
        }
        let text = &self.names[ident.name];
        let message = match (
            self.numeric_type(text),
            scope.map(|scope| self.scopes.list[scope].kind),
        ) {
            (Some(Err(option)), None) => format!("`{text}` needs `{option}`"),
            (_, None) if text == "vk" => {
                "the namespace `vk` exists only when the target is SPIR-V".into()
            }
            (_, Some(ScopeKind::Record(id))) => format!(
                "`{}` has no member `{text}`",
                self.show(self.records[id].ty)
            ),
            (_, Some(_)) => format!("`{text}` is not declared in that scope"),
            (_, None) => format!("`{text}` is not declared"),
        };
        let mut error =
            Diagnostic::error(ident.span, message).with_code(umber_base::Code::UnknownName);
        if let Some(meant) = self.likely_meant(scope, text) {
            error = error.with_help(format!("did you mean `{meant}`?"));
        }
        self.report(error)
    }

    fn likely_meant(&self, scope: Option<ScopeId>, text: &str) -> Option<String> {
        if self.diagnostics.error_count() > umber_base::limits::ERRORS {
            return None;
        }
        let (mut visible, mut names) = (Vec::new(), Vec::new());
        let mut builtin_names: Vec<&str> = Vec::new();
        match scope {
            Some(scope) => visible.push(scope),
            None => {
                visible.extend(self.scopes.outwards(self.frame.scope));
                let locals = &self.scopes.locals[self.frame.first_local as usize..];
                names.extend(locals.iter().rev().map(|local| local.ident.name));
                builtin_names.extend(builtins::names(Namespace::Global));
            }
        }
        for scope in visible.clone() {
            let scope = &self.scopes.list[scope];
            visible.extend(&scope.usings);
            match scope.kind {
                ScopeKind::Namespace(Some(namespace)) => {
                    builtin_names.extend(builtins::names(namespace))
                }
                ScopeKind::Record(id) => {
                    visible.extend(self.bases(id).map(|base| self.records[base].scope))
                }
                _ => {}
            }
        }
        let first_member = names.len();
        names.extend(
            self.scopes
                .table
                .keys()
                .filter(|key| visible.contains(&key.0))
                .map(|key| key.1),
        );
        sort_by_key(&mut names[first_member..], |&it| it);
        let shape = &text[text.trim_end_matches(['1', '2', '3', '4', 'x']).len()..];
        let numeric = SCALAR_NAMES.iter().filter(|_| scope.is_none());
        let numeric: Vec<String> = numeric.map(|(name, _)| format!("{name}{shape}")).collect();
        let numeric = numeric
            .iter()
            .map(String::as_str)
            .filter(|name| matches!(self.numeric_type(name), Some(Ok(_))));
        let declared = names.iter().map(|&name| &self.names[name]);
        super::closest(text, declared.chain(numeric).chain(builtin_names)).map(String::from)
    }
}
