//! Calls: what the callee is, and the arguments' way to the parameters.

use umber_base::{Diagnostic, List, Reported, Span};
use umber_hir::{ExprKind as Hir, Passing};

use super::overload::Request;

use super::{
    Access, Call, Checked, Checker, FnId, OverloadsId, ScopeId, Symbol, TemplateArgs, TyKind,
    Value, Values, Variable,
};
use crate::ast::{self, ExprKind, Ident, Modifiers, Path, Segment};
use crate::builtins::{BuiltinCall, Intrinsic};

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        callee: ast::ExprId,
        args: List<ast::ExprId>,
        span: Span,
    ) -> Checked<Value> {
        let plain = |name| Path::from(Ident { name, span });
        let (object, path) = match self.ast[callee].kind {
            ExprKind::Name(name) => (None, plain(name)),
            ExprKind::Path(path) => (None, self.ast[path]),
            ExprKind::Member(object, name) => (Some(self.expr(object)), plain(name)),
            ExprKind::MemberPath(object, path) => (Some(self.expr(object)), self.ast[path]),
            _ => {
                let (object, args) = (self.expr(callee), self.exprs(args));
                return self.call_operator("()", object?, &args?, span);
            }
        };
        let args = self.exprs(args);
        match object {
            Some(object) => self.call_method(object?, &path, &args?),
            None => self.call_path(&path, args),
        }
    }

    pub(super) fn call_path(&mut self, path: &Path, args: Checked<Values>) -> Checked<Value> {
        let (segment, ident) = (path.last, path.last.ident);
        let scope = self.qualifier_scope(path)?;
        let found = match (scope, &args) {
            (Some(scope), _) => self.lookup_in(scope, ident.name),
            (None, Ok(args)) => self.lookup_with_arguments(ident, args),
            (None, Err(_)) => self.lookup(ident.name),
        };
        let symbol = found.ok_or_else(|| self.unknown_name(scope, ident))?;
        let (symbol, args) = (self.apply_segment(symbol, segment)?, args?);
        match symbol {
            Symbol::Intrinsic(intrinsic) => {
                self.call_builtin(Some(intrinsic), None, segment, &args)
            }
            Symbol::Functions(set) => self.call_free(set, scope, segment, &args),
            Symbol::Type(_) | Symbol::Template(_) => {
                let ty = self.symbol_as_type(symbol, ident)?.ty;
                self.construct(ty, &args, ident.span)
            }
            _ => {
                let object = self.symbol_value(symbol, ident)?;
                self.call_operator("()", object, &args, ident.span)
            }
        }
    }

    /// A function is also looked for in the namespaces that declare its arguments' types.
    fn lookup_with_arguments(&mut self, ident: Ident, args: &[Value]) -> Option<Symbol> {
        let mut found = self.lookup(ident.name);
        for arg in args {
            let inner = match self.kind(arg.ty) {
                TyKind::Record(id) => self.records[id].scope,
                TyKind::Enum(id) => self.enums[id].scope,
                _ => continue,
            };
            let namespace = self.enclosing_namespace(inner);
            let Some((more @ Symbol::Functions(_), _)) = self.scopes.own(namespace, ident.name)
            else {
                continue;
            };
            found = match found {
                Some(Symbol::Intrinsic(_)) => Some(more),
                Some(Symbol::Functions(set)) if found == Some(more) || self.are_members(set) => {
                    found
                }
                _ => self.merge(found, Some(more)),
            };
        }
        found
    }

    /// Calls an intrinsic, or else a method of `object`.
    fn call_builtin(
        &mut self,
        intrinsic: Option<Intrinsic>,
        object: Option<Value>,
        segment: Segment,
        args: &[Value],
    ) -> Checked<Value> {
        let written = segment
            .args
            .map(|list| self.builtin_template_args(list, true, segment.ident.span))
            .transpose()?;
        let args: Values = args
            .iter()
            .map(|arg| arg.with_type(self.promoted(arg.ty)))
            .collect();
        let call = BuiltinCall {
            ident: segment.ident,
            template_args: written.as_ref().map(|(args, _)| &args[..]),
            args: &args,
        };
        match (intrinsic, object) {
            (Some(intrinsic), _) => self.call_intrinsic(intrinsic, call),
            (None, Some(object)) => self.call_object_method(object, call),
            (None, None) => Err(Reported),
        }
    }

    /// A call without an object. Functions that have an intrinsic's name add overloads to it.
    /// As in DXC, they get only the calls that the intrinsic can't take.
    fn call_free(
        &mut self,
        set: OverloadsId,
        scope: Option<ScopeId>,
        segment: Segment,
        args: &[Value],
    ) -> Checked<Value> {
        let hidden = match scope {
            None | Some(ScopeId::GLOBAL) => self.global_builtin(segment.ident.name),
            Some(scope) => self.builtin_in(scope, segment.ident.name),
        };
        // DXC has no `assert`, so shaders bring their own.
        if let Some(Symbol::Intrinsic(intrinsic)) = hidden
            && &self.names[segment.ident.name] != "assert"
            && !self.are_members(set)
        {
            let call =
                |checker: &mut Self| checker.call_builtin(Some(intrinsic), None, segment, args);
            let declared = self.trial(|checker| checker.select(set, None, segment, args));
            let is_numeric = |arg: &Value| self.arithmetic(arg.ty).is_some();
            if (declared.is_none() || args.iter().all(is_numeric)) && self.trial(call).is_some() {
                if declared.is_some_and(|function| self.matches_exactly(function, args)) {
                    let message = "this calls the intrinsic, not the declared function of its name";
                    self.diagnostics
                        .warning("umber-hidden-function", segment.ident.span, message);
                }
                return call(self);
            }
        }
        self.call_overloaded(set, None, segment, args)
    }

    fn call_method(&mut self, object: Value, path: &Path, args: &[Value]) -> Checked<Value> {
        let ident = path.last.ident;
        let object = self.with_members(object, ident.span);
        match self.kind(object.ty) {
            TyKind::Object(..) if !path.is_qualified() => {
                self.call_builtin(None, Some(object), path.last, args)
            }
            TyKind::Record(record) => match self.member_symbol(record, path)? {
                Symbol::Functions(set) => self.call_overloaded(set, Some(object), path.last, args),
                _ => {
                    let member = self.member_expr(object, path)?;
                    self.call_operator("()", member, args, ident.span)
                }
            },
            _ => Err(self.error(
                ident.span,
                format!(
                    "`{}` has no method `{}`",
                    self.show(object.ty),
                    &self.names[ident.name]
                ),
            )),
        }
    }

    /// Calls the method `operator+` or the like.
    pub(super) fn call_operator(
        &mut self,
        operator: &str,
        object: Value,
        args: &[Value],
        span: Span,
    ) -> Checked<Value> {
        let name = self.names.intern(&format!("operator{operator}"));
        let scope = self
            .as_record(object.ty)
            .map(|record| self.records[record].scope);
        match scope.and_then(|scope| self.lookup_in(scope, name)) {
            Some(Symbol::Functions(set)) => {
                let segment = Segment {
                    ident: Ident { name, span },
                    args: None,
                };
                self.call_overloaded(set, Some(object), segment, args)
            }
            Some(Symbol::Error) => Err(Reported),
            _ if operator == "()" => Err(self.error(
                span,
                format!("a value of type `{}` can't be called", self.show(object.ty)),
            )),
            _ => Err(self.error(
                span,
                format!("`{}` has no operator `{operator}`", self.show(object.ty)),
            )),
        }
    }

    fn select(
        &mut self,
        set: OverloadsId,
        object: Option<Value>,
        segment: Segment,
        args: &[Value],
    ) -> Checked<FnId> {
        let explicit: Option<TemplateArgs> = segment
            .args
            .map(|list| self.template_args(list))
            .transpose()?;
        let request = Request {
            ident: segment.ident,
            explicit: explicit.as_deref(),
            object,
            args,
        };
        self.resolve_overload(set, &request)
    }

    fn call_overloaded(
        &mut self,
        set: OverloadsId,
        object: Option<Value>,
        segment: Segment,
        args: &[Value],
    ) -> Checked<Value> {
        let ident = segment.ident;
        let function = self.select(set, object, segment, args)?;
        let function = self.resized_for(function, args);
        let (params, owner) = (
            self.functions[function].params,
            self.functions[function].this,
        );
        let mut passed = Values::new();
        if let Some(owner) = owner {
            let this = match object {
                Some(object) => object,
                None => self.this(ident.span, "a method that isn't `static`")?,
            };
            passed.push(self.as_owner(this, owner, ident)?);
        }
        for index in 0..params.len() {
            let param = self.params[params][index];
            passed.push(match args.get(index) {
                Some(&arg) => {
                    let arg = self.lent_to_method(arg, &param, function)?;
                    self.pass(arg, &param)?
                }
                None => self.default_argument(function, param, ident.span)?,
            });
        }
        self.require_complete(self.functions[function].result.ty, ident.span)?;
        let result = match self.call_instruction(function, &passed, ident.span) {
            Some(result) => result?,
            None => self.emit_call(function, &passed, ident.span),
        };
        Ok(match (object, owner) {
            (Some(object), None) => self.after_effects_of(object, result),
            _ => result,
        })
    }

    /// DXC lets a method's `out` or `inout` parameter take any value, and libraries test for
    /// methods that way. What can't be written is copied.
    fn lent_to_method(&mut self, arg: Value, param: &Variable, function: FnId) -> Checked<Value> {
        if arg.access == Access::Writable
            || !matches!(self.passing(param), Passing::Out | Passing::InOut)
            || self.is_lent_as_copy(arg)
            || !self.is_method(function)
        {
            return Ok(arg);
        }
        let span = self.span(arg);
        if !self.frame.is_unevaluated {
            let message = "an `out` or `inout` argument must be writable, and this one is not";
            self.break_rule(Diagnostic::error(span, message));
        }
        self.writable_copy(arg, param.ty)
    }

    fn pass(&mut self, arg: Value, param: &Variable) -> Checked<Value> {
        match self.passing(param) {
            Passing::Out => self.out_argument(arg, param.ty, false),
            Passing::InOut => self.out_argument(arg, param.ty, true),
            Passing::In | Passing::Place => {
                if param.modifiers.contains(Modifiers::GROUPSHARED)
                    && (arg.ty != param.ty || !self.is_groupshared(arg.expr))
                {
                    let message = format!(
                        "this argument must be a `groupshared {}`",
                        self.show(param.ty)
                    );
                    return Err(self.error(self.span(arg), message));
                }
                self.convert(arg, param.ty)
            }
        }
    }

    pub(super) fn is_groupshared(&self, place: umber_hir::ExprId) -> bool {
        match self.hir.exprs[place].kind {
            Hir::Member { base, .. } | Hir::Index { base, .. } => self.is_groupshared(base),
            Hir::Global(global) => matches!(
                self.hir.interface.globals[global].role,
                umber_types::Role::Workgroup
            ),
            Hir::Local(local) => self.frame.function.is_some_and(|id| {
                let function = &self.functions[id];
                let lowered = &self.hir.parameters[self.hir.functions[function.hir].parameters];
                let mut params = self.params[function.params]
                    .iter()
                    .rev()
                    .zip(lowered.iter().rev());
                params.any(|(param, lowered)| {
                    lowered.local == local && param.modifiers.contains(Modifiers::GROUPSHARED)
                })
            }),
            _ => false,
        }
    }

    fn default_argument(
        &mut self,
        function: FnId,
        mut param: Variable,
        span: Span,
    ) -> Checked<Value> {
        let (scope, frame) = (self.functions[function].scope, self.frame);
        let value = self.nested(8, span, |checker| {
            checker.in_scope(scope, |checker| {
                checker.frame.caller = frame.caller;
                checker.frame.is_unevaluated = frame.is_unevaluated;
                checker.frame.in_template = checker.functions[function].instance_of.is_some();
                checker.initial_value(&mut param)
            })
        })?;
        self.pass(value.ok_or(Reported)?, &param)
    }

    /// A call whose arguments, `this` first, already have the parameters' types.
    pub fn emit_call(&mut self, callee: FnId, args: &[Value], span: Span) -> Value {
        self.share_arguments(callee, args);
        let arguments = self.hir.expr_lists.extend(args.iter().map(|arg| arg.expr));
        let function = &self.functions[callee];
        let kind = Hir::Call {
            function: function.hir,
            arguments,
        };
        let call = self.node(kind, function.result.ty, span);
        if self.is_constexpr(callee)
            && let Some(result) = self.fold_call(callee, args, call)
        {
            return result;
        }
        if !self.frame.is_unevaluated {
            self.calls.push(Call {
                caller: self.frame.caller,
                callee,
                span,
            });
        }
        call
    }
}
