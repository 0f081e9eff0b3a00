//! Functions and methods: their declarations, and when their bodies are checked.
//!
//! A function's body is checked where it stands, and a method's at the end of its struct. One that
//! comes from a template is checked last, and only if it was called.

use smallvec::SmallVec;
use umber_base::{Diagnostic, List, Name, Reported, limits};
use umber_hir::{self as hir, Passing};
use umber_types::Contains;

use super::modifiers::Site;
use super::{
    Body, Checked, Checker, FnId, Function, Overload, Progress, ScopeId, Symbol, Ty, TyKind, Value,
    Variable,
};
use crate::ast::{self, Attribute, Ident, Modifiers, StmtKind};

/// A function's result and parameters, as one declaration gives them.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    pub result: Variable,
    pub params: List<Variable>,
    pub syntax: ast::FunctionId,
    pub scope: ScopeId,
}

const OVERLOADABLE: [&str; 23] = [
    "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<", ">", "<=", ">=", "==", "!=", "&&",
    "||", "!", "~", ",", "()", "[]",
];

impl Checker<'_> {
    pub fn passing(&self, param: &Variable) -> Passing {
        if param.ty.numeric().is_none() {
            if let Some(passing) = self
                .as_object(param.ty)
                .and_then(|(kind, _)| self.object_passing(kind))
            {
                return passing;
            }
            if self
                .types
                .contains(self.lowered_aggregate(param.ty), Contains::RAY_QUERY)
            {
                return Passing::Place;
            }
        }
        match param.modifiers & Modifiers::INOUT {
            _ if param
                .modifiers
                .intersects(Modifiers::MESH | Modifiers::GROUPSHARED) =>
            {
                Passing::Place
            }
            Modifiers::INOUT => Passing::InOut,
            Modifiers::OUT => Passing::Out,
            _ => Passing::In,
        }
    }

    /// Reads a declaration in the current scope.
    pub(super) fn signature(
        &mut self,
        syntax: ast::FunctionId,
        attributes: List<Attribute>,
    ) -> Checked<Signature> {
        let (node, mut scope) = (&self.ast[syntax], self.frame.scope);
        if self.frame.function.is_some() {
            // A declaration in a block names a function of the namespace around.
            scope = self.enclosing_namespace(scope);
        }
        let mut params = SmallVec::<[Variable; 6]>::new();
        for param in &self.ast[node.params] {
            params.extend(self.parameter_declaration(param));
        }
        let written = &self.ast[node.result];
        if matches!(
            written.kind,
            ast::TypeKind::Record(_) | ast::TypeKind::Enum(_)
        ) {
            return Err(self.error(
                written.span,
                "a type can't be defined in a function's result",
            ));
        }
        if matches!(written.kind, ast::TypeKind::Auto) {
            return Err(self
                .diagnostics
                .unsupported(written.span, "`auto` as a function's result"));
        }
        let site = if self.enclosing_record(scope).is_some() {
            Site::Method
        } else {
            Site::Function
        };
        self.check_modifiers(written.modifiers, site, written.span)?;
        let result = self.resolve_type(node.result)?;
        let result = self.variable(result, &node.declarator, attributes)?;
        if result.ty == Ty::STRING || matches!(self.kind(result.ty), TyKind::Array(_, None)) {
            return Err(self.error(
                written.span,
                format!("a function can't return `{}`", self.show(result.ty)),
            ));
        }
        if params.len() < node.params.len() {
            return Err(Reported);
        }
        Ok(Signature {
            result,
            params: self.params.push(&params),
            syntax,
            scope,
        })
    }

    fn parameter_declaration(&mut self, param: &ast::Param) -> Checked<Variable> {
        let written = &self.ast[param.ty];
        self.check_modifiers(written.modifiers, Site::Parameter, written.span)?;
        let base = self.resolve_type(param.ty)?;
        let variable = self.variable(base, &param.declarator, param.attributes)?;
        if variable.ty == Ty::VOID || variable.ty == Ty::STRING || self.is_heap(variable.ty) {
            return Err(self.error(
                written.span,
                format!("a parameter can't be `{}`", self.show(variable.ty)),
            ));
        }
        Ok(variable)
    }

    pub(super) fn function_declaration(
        &mut self,
        syntax: ast::FunctionId,
        attributes: List<Attribute>,
    ) -> Checked<()> {
        let (node, ident) = (&self.ast[syntax], self.ast[syntax].declarator.ident);
        let declared = match node.declarator.path {
            Some(path) => self.member_definition(syntax, attributes, &self.ast[path]),
            None => self.plain_declaration(syntax, attributes),
        };
        let Ok(function) = declared else {
            if node.declarator.path.is_none() && self.declared_here(ident.name).is_none() {
                self.bind(ident, Symbol::Error);
            }
            return Err(Reported);
        };
        self.declared(function);
        if node.body.is_some() && self.functions[function].body == Body::Wanted {
            let owner = self.enclosing_record(self.functions[function].scope);
            match owner.map(|owner| self.records[owner].progress) {
                Some(Progress::Defining) => self.waiting_methods.push(function),
                _ => self.check_body(function),
            }
        }
        Ok(())
    }

    pub(super) fn declared(&mut self, function: FnId) {
        self.in_scope(self.functions[function].scope, |checker| {
            checker.function_declared(function)
        });
    }

    fn plain_declaration(
        &mut self,
        syntax: ast::FunctionId,
        attributes: List<Attribute>,
    ) -> Checked<FnId> {
        let signature = self.signature(syntax, attributes)?;
        let ident = signature.result.ident;
        self.check_operator(syntax)?;

        let known = self.find_declared(signature.scope, &signature);
        let function = match known {
            Some(function) => self.redeclare(function, signature)?,
            None => {
                let function = self.new_function(signature);
                if self.frame.function.is_some() {
                    self.in_scope(signature.scope, |checker| {
                        checker.declare_overload(ident, Overload::Function(function))
                    });
                }
                function
            }
        };
        self.check_defaults(function, signature)?;
        self.declare_overload(ident, Overload::Function(function));
        Ok(function)
    }

    pub(super) fn check_operator(&mut self, syntax: ast::FunctionId) -> Checked<()> {
        let (node, ident) = (&self.ast[syntax], self.ast[syntax].declarator.ident);
        let is_symbol = |rest: &&str| {
            rest.starts_with(|first: char| first.is_ascii_punctuation() && first != '_')
        };
        let Some(operator) = self.names[ident.name]
            .strip_prefix("operator")
            .filter(is_symbol)
        else {
            return Ok(());
        };
        let counts = match operator {
            "()" => 0..=usize::MAX,
            "!" | "~" => 0..=0,
            "+" | "-" | "*" | "&" => 0..=1,
            _ => 1..=1,
        };
        let is_static = self.ast[node.result].modifiers.contains(Modifiers::STATIC);
        let fault = if !OVERLOADABLE.contains(&operator) {
            "can't be overloaded"
        } else if self.enclosing_record(self.frame.scope).is_none() || is_static {
            "must be a method, and not `static`"
        } else if !counts.contains(&node.params.len()) {
            "has the wrong number of parameters"
        } else {
            return Ok(());
        };
        Err(self.error(ident.span, format!("`{}` {fault}", &self.names[ident.name])))
    }

    fn check_defaults(&mut self, function: FnId, signature: Signature) -> Checked<()> {
        let params = self.functions[function].params;
        let Some(first) = self.params[params]
            .iter()
            .position(|param| param.init.is_some())
        else {
            return Ok(());
        };
        for index in first..params.len() {
            let mut param = self.params[params][index];
            if param.init.is_none() {
                return Err(self.error(
                    param.ident.span,
                    "this parameter needs a default, as one before it has",
                ));
            }
            // A method's default may use members that come later.
            if !self.frame.in_template && self.enclosing_record(signature.scope).is_none() {
                self.unevaluated(|checker| checker.initial_value(&mut param))?;
            }
        }
        Ok(())
    }

    /// `float S::f() { ... }`
    fn member_definition(
        &mut self,
        syntax: ast::FunctionId,
        attributes: List<Attribute>,
        path: &ast::Path,
    ) -> Checked<FnId> {
        let ident = path.last.ident;
        let Some(owner) = self.qualifier_scope(path)? else {
            return Err(self.error(ident.span, "a specialization must start with `template<>`"));
        };
        let scope = self.scope_for_member_of(owner);
        let signature = self.in_scope(scope, |checker| checker.signature(syntax, attributes))?;
        match self.find_declared(owner, &signature) {
            Some(function) => self.redeclare(function, signature),
            None => Err(self.error(
                ident.span,
                format!("no such `{}` was declared there", &self.names[ident.name]),
            )),
        }
    }

    /// The function of `scope` that has the signature's name and parameters.
    pub(super) fn find_declared(&self, scope: ScopeId, signature: &Signature) -> Option<FnId> {
        let (Symbol::Functions(set), _) = self.scopes.own(scope, signature.result.ident.name)?
        else {
            return None;
        };
        self.overloads[set]
            .iter()
            .find_map(|&overload| match overload {
                Overload::Function(id) if self.has_signature(id, signature) => Some(id),
                _ => None,
            })
    }

    pub(super) fn has_signature(&self, id: FnId, signature: &Signature) -> bool {
        let function = &self.functions[id];
        let key = |param: &Variable| (param.ty, self.passing(param));
        let is_inherited =
            function.this.is_some() && function.this != self.enclosing_record(signature.scope);
        self.params[function.params]
            .iter()
            .map(key)
            .eq(self.params[signature.params].iter().map(key))
            && self.ast[function.syntax].is_const == self.ast[signature.syntax].is_const
            && !is_inherited
    }

    pub(super) fn redeclare(&mut self, id: FnId, signature: Signature) -> Checked<FnId> {
        let (old, ident) = (self.functions[id].clone(), signature.result.ident);
        if old.result.ty != signature.result.ty {
            let message = format!(
                "`{}` differs from another declaration only in its result",
                &self.names[ident.name]
            );
            let error = Diagnostic::error(ident.span, message);
            return Err(self.report(error.with_note(old.result.ident.span, "the other is here")));
        }
        let had_body = self.ast[old.syntax].body.is_some();
        let has_body = self.ast[signature.syntax].body.is_some();
        let specializes = old.body == Body::Unwanted && !self.frame.in_template;
        if had_body && has_body && !specializes {
            return Err(self.redefinition(ident, old.result.ident.span));
        }
        for index in 0..old.params.len() {
            let default = self.params[old.params][index]
                .init
                .or(self.params[signature.params][index].init);
            self.params[old.params][index].init = default;
            self.params[signature.params][index].init = default;
        }
        if has_body || !had_body {
            let function = &mut self.functions[id];
            (function.result, function.params) = (signature.result, signature.params);
            (function.syntax, function.scope) = (signature.syntax, signature.scope);
            function.result.modifiers |= old.result.modifiers
                & (Modifiers::STATIC | Modifiers::EXPORT | Modifiers::CONSTEXPR);
            if function.result.attributes.is_empty() {
                function.result.attributes = old.result.attributes;
            }
            self.hir.functions[old.hir] =
                self.lower_signature(signature, old.this.map(|this| self.records[this].ty));
            self.declare_constexpr(id);
        }
        Ok(id)
    }

    pub(super) fn new_function(&mut self, signature: Signature) -> FnId {
        let Signature {
            result,
            params,
            syntax,
            scope,
        } = signature;
        let is_static = result.modifiers.contains(Modifiers::STATIC);
        let this = self.enclosing_record(scope).filter(|_| !is_static);
        let lowered = self.lower_signature(signature, this.map(|this| self.records[this].ty));
        if self.frame.in_template {
            self.hir.instances.push(self.hir.functions.next_id());
        }
        let id = self.functions.push(Function {
            result,
            params,
            scope,
            this,
            hir: self.hir.functions.push(lowered),
            syntax,
            first_syntax: syntax,
            instance_of: None,
            resized_from: None,
            body: if self.frame.in_template {
                Body::Unwanted
            } else {
                Body::Wanted
            },
        });
        self.declare_constexpr(id);
        id
    }

    fn lower_signature(&mut self, signature: Signature, this: Option<Ty>) -> hir::Function {
        let Ident { name, span } = signature.result.ident;
        let mut parameters = SmallVec::<[hir::Parameter; 8]>::new();
        if let Some(ty) = this {
            let local = self.new_local(&Variable::new(
                Ident {
                    name: Name::EMPTY,
                    span,
                },
                ty,
            ));
            parameters.push(hir::Parameter {
                local,
                passing: Passing::Place,
            });
        }
        for index in 0..signature.params.len() {
            let param = self.params[signature.params][index];
            // One that may be left unwritten keeps its argument's value, and so draws no warning.
            let mut attributes = self.ast[param.attributes].iter();
            let is_optional = attributes.any(|it| &self.names[it.ident.name] == "maybe_unused");
            parameters.push(hir::Parameter {
                local: self.new_local(&param),
                passing: match self.passing(&param) {
                    Passing::Out if is_optional => Passing::InOut,
                    passing => passing,
                },
            });
        }
        hir::Function {
            name,
            span,
            parameters: self.hir.parameters.push(&parameters),
            result: self.lower(signature.result.ty),
            precise: signature.result.modifiers.contains(Modifiers::PRECISE),
            body: None,
        }
    }

    /// Whether they are arrays that differ only in that one is declared with `[]`.
    pub(super) fn gives_length(&self, arg: Ty, param: Ty) -> bool {
        match (self.kind(arg), self.kind(param)) {
            (TyKind::Array(given, known), TyKind::Array(element, needed)) => {
                given == element && known.is_some() != needed.is_some()
            }
            _ => false,
        }
    }

    /// The function, or a copy of it whose array parameters have the lengths of these arguments.
    pub(super) fn resized_for(&mut self, id: FnId, args: &[Value]) -> FnId {
        let params = &self.params[self.functions[id].params];
        if !args
            .iter()
            .zip(params)
            .any(|(arg, param)| self.gives_length(arg.ty, param.ty))
        {
            return id;
        }
        let mut params = params.to_vec();
        for (arg, param) in args.iter().zip(&mut params) {
            if self.gives_length(arg.ty, param.ty) {
                param.ty = arg.ty;
            }
        }
        let Function {
            result,
            syntax,
            scope,
            ..
        } = self.functions[id];
        let signature = Signature {
            result,
            params: self.params.push(&params),
            syntax,
            scope,
        };
        let is_it = |&copy: &FnId| {
            self.functions[copy].resized_from == Some(id) && self.has_signature(copy, &signature)
        };
        self.functions.ids().find(is_it).unwrap_or_else(|| {
            let copy = self.new_function(signature);
            (self.functions[copy].resized_from, self.functions[copy].body) =
                (Some(id), Body::Unwanted);
            copy
        })
    }

    /// The original may have been defined since the copy was made.
    pub(super) fn update_resized(&mut self, copy: FnId, original: FnId) {
        let (from, to) = (self.functions[original].clone(), &mut self.functions[copy]);
        (to.syntax, to.scope) = (from.syntax, from.scope);
        for index in 0..from.params.len() {
            self.params[to.params][index].ident = self.params[from.params][index].ident;
        }
    }

    pub(super) fn check_body(&mut self, id: FnId) {
        let function = self.functions[id].clone();
        let node = &self.ast[function.syntax];
        let Some(StmtKind::Block(statements)) = node.body.map(|body| self.ast[body].kind) else {
            return;
        };
        self.functions[id].body = Body::Checked;
        let faults = |checker: &Self| checker.failures + checker.diagnostics.error_count();
        let (is_constexpr, earlier_faults) = (self.is_constexpr(id), faults(self));
        let body = self.in_scope(function.scope, |checker| {
            (checker.frame.function, checker.frame.caller) = (Some(id), Some(id));
            checker.frame.in_template = function.body == Body::Unwanted;
            checker.frame.is_constexpr = is_constexpr;
            checker.bind_parameters(&function);
            checker.gather(|checker| checker.statements(statements))
        });
        self.hir.functions[function.hir].body = Some(body);
        if is_constexpr {
            let is_sound = faults(self) == earlier_faults;
            self.define_constexpr(id, is_sound, function.body == Body::Unwanted);
        }
    }

    fn bind_parameters(&mut self, function: &Function) {
        let _ = self.require_complete(function.result.ty, function.result.ident.span);
        let lowered = self.hir.functions[function.hir].parameters;
        let first = lowered.len() - function.params.len();
        if let Some(owner) = function.this {
            let mut this = Variable::new(function.result.ident, self.records[owner].ty);
            this.modifiers
                .set(Modifiers::CONST, self.ast[function.syntax].is_const);
            self.frame.this = Some(self.local_value(self.hir.parameters[lowered][0].local, &this));
        }
        for index in 0..function.params.len() {
            let param = self.params[function.params][index];
            let value = self.local_value(self.hir.parameters[lowered][first + index].local, &param);
            let complete = self.require_complete(param.ty, param.ident.span);
            self.declare(
                param.ident,
                complete.map_or(Symbol::Error, |()| Symbol::Value(value)),
            );
        }
    }

    /// Checks the body of each instance that is called, and of those that they call.
    pub(super) fn check_called_instances(&mut self) {
        let mut depths = rustc_hash::FxHashMap::<FnId, u32>::default();
        let mut next = 0;
        while let Some(&call) = self.calls.get(next) {
            next += 1;
            if self.functions[call.callee].body != Body::Unwanted {
                continue;
            }
            let depth = call
                .caller
                .and_then(|caller| depths.get(&caller))
                .map_or(0, |depth| depth + 1);
            if depth > limits::NESTING_DEPTH {
                self.give_up(call.span, "templates are instantiated too deeply here");
                return;
            }
            depths.insert(call.callee, depth);
            self.instantiate_body(call.callee, call.span);
        }
    }

    /// The plain functions that a name such as `main` or `a::main` stands for at global scope.
    pub fn functions_named(&mut self, text: &str) -> Vec<FnId> {
        let mut symbol = Some(Symbol::Namespace(ScopeId::GLOBAL));
        for name in text.split("::") {
            symbol = match (symbol, self.names.find(name)) {
                (Some(Symbol::Namespace(scope)), Some(name)) => self.lookup_in(scope, name),
                _ => None,
            };
        }
        let Some(Symbol::Functions(set)) = symbol else {
            return Vec::new();
        };
        let plain = |&overload| match overload {
            Overload::Function(function) => Some(function),
            Overload::Template(_) => None,
        };
        self.overloads[set].iter().filter_map(plain).collect()
    }
}
