//! Template arguments, and the instances that they make. Instances are cached by their arguments.

use umber_base::{List, Reported, Span};

use super::decl::alias;
use super::scope::ScopeKind;
use super::template::{Generic, Partial, Subject};
use super::{
    ArgsId, Body, Checked, Checker, FnId, Head, Qualified, RecordId, ScopeId, Symbol, TemplateArg,
    TemplateArgs, TemplateId, Ty,
};
use crate::ast::{Modifiers, TemplateParam, TemplateParamKind, TypeOrExpr};
use crate::scalar::{Scalar, Shape};

/// Instances in one compilation. Recursive templates can ask for exponentially many.
const MOST_INSTANCES: usize = 100_000;

/// What one instantiation counts for against the limit on nesting.
const INSTANCE_WEIGHT: u32 = 3;

/// The arguments so far, of which deduction may leave gaps for defaults.
pub(super) type Bindings = smallvec::SmallVec<[Option<TemplateArg>; 4]>;

impl Checker<'_> {
    /// With the modifiers that are no part of a type.
    pub(super) fn template_arg(&mut self, syntax: TypeOrExpr) -> Checked<(TemplateArg, Modifiers)> {
        if !self.frame.is_pattern {
            return self.known_template_arg(syntax);
        }
        let known = self.trial(|checker| checker.known_template_arg(syntax));
        Ok(known.unwrap_or((TemplateArg::Type(Ty::OPAQUE), Modifiers::empty())))
    }

    fn known_template_arg(&mut self, syntax: TypeOrExpr) -> Checked<(TemplateArg, Modifiers)> {
        let arg = match self.type_or_value(syntax)? {
            Symbol::Type(Qualified { ty, modifiers }) => {
                let is_const = modifiers.contains(Modifiers::CONST);
                let arg = if modifiers.contains(Modifiers::REFERENCE) {
                    TemplateArg::Reference { ty, is_const }
                } else if is_const {
                    TemplateArg::ConstType(ty)
                } else {
                    TemplateArg::Type(ty)
                };
                return Ok((arg, modifiers & (Modifiers::MAJORNESS | Modifiers::NORM)));
            }
            Symbol::Template(head) => TemplateArg::Template(head),
            Symbol::Value(value) => {
                let value = self.settle(value)?;
                let Some(integer) = self.as_integer(value) else {
                    let message = "a template argument must be a type or a constant integer";
                    return Err(self.error(self.span(value), message));
                };
                TemplateArg::Int(integer as i64)
            }
            _ => return Err(Reported),
        };
        Ok((arg, Modifiers::empty()))
    }

    pub(super) fn template_args(&mut self, list: List<TypeOrExpr>) -> Checked<TemplateArgs> {
        self.ast[list]
            .iter()
            .map(|&arg| Ok(self.template_arg(arg)?.0))
            .collect()
    }

    /// As built-ins get them: without `const`, and with structs instantiated.
    pub(super) fn builtin_template_args(
        &mut self,
        list: List<TypeOrExpr>,
        promotes: bool,
        span: Span,
    ) -> Checked<(TemplateArgs, Modifiers)> {
        let (mut args, mut all_modifiers) = (TemplateArgs::new(), Modifiers::empty());
        for &syntax in &self.ast[list] {
            let (arg, modifiers) = self.template_arg(syntax)?;
            all_modifiers |= modifiers;
            args.push(match arg {
                TemplateArg::Type(ty)
                | TemplateArg::ConstType(ty)
                | TemplateArg::Reference { ty, .. } => {
                    self.try_complete(ty, span)?;
                    TemplateArg::Type(if promotes { self.promoted(ty) } else { ty })
                }
                other => other,
            });
        }
        Ok((args, all_modifiers))
    }

    /// `head<written>`, or `head` alone.
    pub(super) fn apply_template(
        &mut self,
        head: Head,
        written: Option<List<TypeOrExpr>>,
        span: Span,
    ) -> Checked<Symbol> {
        let list = written.unwrap_or_default();
        if let Head::Template(template) = head {
            let args = self.template_args(list)?;
            return self.nested(INSTANCE_WEIGHT, span, |checker| {
                checker.instance(template, &args, span)
            });
        }
        let (args, modifiers) =
            self.builtin_template_args(list, matches!(head, Head::Object(_)), span)?;
        let ty = match head {
            _ if self.any_dependent(&args) => self.pattern(head, &args),
            Head::Object(kind) => {
                let args = written.map(|_| &args[..]);
                return self
                    .instantiate_object(kind, args, modifiers, span)
                    .map(Symbol::Type);
            }
            Head::IsSame => {
                let [first, second] = args[..] else {
                    return Err(self.error(span, "`is_same` takes two types"));
                };
                let value = self.bits(Ty::BOOL, u64::from(first == second), span);
                return Ok(Symbol::Namespace(
                    self.scope_with("value", Symbol::Value(value)),
                ));
            }
            Head::Vector | Head::Matrix => self.numeric_instance(head, &args, span)?,
            _ => self.pattern(head, &args),
        };
        Ok(Symbol::Type(Qualified { ty, modifiers }))
    }

    /// HLSL needs no `<>` after a template whose parameters all have defaults.
    pub(super) fn default_instance(&mut self, head: Head, span: Span) -> Option<Qualified> {
        match self.trial(|checker| checker.apply_template(head, None, span))? {
            Symbol::Type(ty) => Some(ty),
            _ => None,
        }
    }

    /// `vector<float, 4>` or `matrix<float, 4, 4>`, which are also the defaults.
    fn numeric_instance(&mut self, head: Head, args: &[TemplateArg], span: Span) -> Checked<Ty> {
        let (name, most) = if head == Head::Vector {
            ("vector", 2)
        } else {
            ("matrix", 3)
        };
        let scalar = match args.first() {
            None => Some((Scalar::Float, Shape::Scalar)),
            Some(&TemplateArg::Type(ty)) => ty.numeric(),
            Some(_) => None,
        };
        let Some((scalar, Shape::Scalar)) = scalar.filter(|_| args.len() <= most) else {
            return Err(self.error(
                span,
                format!("a {name} takes a scalar type, and then its size"),
            ));
        };
        let mut size = |index: usize| match args.get(index) {
            None => Ok(4),
            Some(&TemplateArg::Int(size @ 1..=4)) => Ok(size as u8),
            Some(TemplateArg::Int(5..=1024))
                if head == Head::Vector && self.options.profile.model >= 9 =>
            {
                Err(self
                    .diagnostics
                    .unsupported(span, "a vector of more than four components"))
            }
            Some(_) => Err(self.error(span, format!("a {name}'s size must be from 1 to 4"))),
        };
        let shape = if head == Head::Vector {
            Shape::Vector(size(1)?)
        } else {
            Shape::Matrix(size(1)?, size(2)?)
        };
        Ok(Ty::new(scalar, shape))
    }

    /// Binds each parameter to its argument or its default, in a new scope.
    pub(super) fn bind_arguments(
        &mut self,
        generic: Generic,
        defaults: Option<Generic>,
        given: &[Option<TemplateArg>],
        span: Span,
    ) -> Checked<(ScopeId, ArgsId)> {
        if given.len() > generic.params.len() {
            return Err(self.error(
                span,
                format!(
                    "too many template arguments: it takes {}",
                    generic.params.len()
                ),
            ));
        }
        let mut args = TemplateArgs::new();
        let scope = self.scopes.open(generic.scope, ScopeKind::Other);
        self.scopes.list[scope].horizon = generic.era;
        let is_pattern = self.frame.is_pattern;
        self.in_scope(scope, |checker| {
            checker.frame.is_pattern = is_pattern;
            checker.frame.in_template = true;
            for (index, param) in checker.ast[generic.params].iter().enumerate() {
                let arg = match (given.get(index).copied().flatten(), param.default) {
                    (Some(arg), _) => arg,
                    (None, Some(default)) => checker.template_arg(default)?.0,
                    (None, None) => checker.earlier_default(defaults, &args, param, span)?,
                };
                let (arg, symbol) = checker.bind_argument(param, arg, span)?;
                checker.declare(param.ident, symbol);
                args.push(arg);
            }
            Ok(())
        })?;
        let args = self.intern_args(&args);
        self.scopes.list[scope].kind = ScopeKind::Arguments(generic.params, args);
        Ok((scope, args))
    }

    /// The default for the next argument that the template's first declaration gives.
    fn earlier_default(
        &mut self,
        first: Option<Generic>,
        args: &[TemplateArg],
        param: &TemplateParam,
        span: Span,
    ) -> Checked<TemplateArg> {
        match first {
            Some(first) if self.ast[first.params][args.len()].default.is_some() => {
                let given: Bindings = args.iter().copied().map(Some).collect();
                let (_, all) = self.bind_arguments(first, None, &given, span)?;
                Ok(self.args(all)[args.len()])
            }
            _ => Err(self.error(
                span,
                format!(
                    "the template argument `{}` is neither given nor deduced",
                    &self.names[param.ident.name]
                ),
            )),
        }
    }

    fn bind_argument(
        &mut self,
        param: &TemplateParam,
        arg: TemplateArg,
        span: Span,
    ) -> Checked<(TemplateArg, Symbol)> {
        let needed = match (param.kind, arg) {
            (_, TemplateArg::Type(ty)) if self.is_dependent(ty) => {
                return Ok((arg, Symbol::Type(ty.into())));
            }
            (TemplateParamKind::Type, TemplateArg::Type(ty)) => {
                return Ok((arg, Symbol::Type(ty.into())));
            }
            (TemplateParamKind::Type, TemplateArg::ConstType(ty)) => {
                return Ok((
                    arg,
                    Symbol::Type(Qualified {
                        ty,
                        modifiers: Modifiers::CONST,
                    }),
                ));
            }
            (TemplateParamKind::Type, TemplateArg::Reference { ty, is_const }) => {
                let mut modifiers = Modifiers::REFERENCE;
                modifiers.set(Modifiers::CONST, is_const);
                return Ok((arg, Symbol::Type(Qualified { ty, modifiers })));
            }
            (TemplateParamKind::Template, TemplateArg::Template(head)) => {
                return Ok((arg, Symbol::Template(head)));
            }
            (TemplateParamKind::Value(ty), TemplateArg::Int(integer)) => {
                let ty = match self.template_arg(TypeOrExpr::Type(ty))?.0 {
                    TemplateArg::Type(ty) | TemplateArg::ConstType(ty)
                        if !self.is_dependent(ty) =>
                    {
                        ty
                    }
                    _ => Ty::scalar(Scalar::Int64),
                };
                if !matches!(self.arithmetic(ty), Some((scalar, Shape::Scalar)) if !scalar.is_float())
                {
                    return Err(self.error(
                        param.ident.span,
                        "a template's value parameter must be an integer",
                    ));
                }
                let bits = if ty == Ty::BOOL {
                    u64::from(integer != 0)
                } else {
                    integer as u64
                };
                let value = self.bits(ty, bits, param.ident.span);
                let integer = self
                    .as_integer(value)
                    .map_or(integer, |converted| converted as i64);
                return Ok((TemplateArg::Int(integer), Symbol::Value(value)));
            }
            (TemplateParamKind::Type, TemplateArg::Template(head))
                if let Some(ty) = self.default_instance(head, span) =>
            {
                return Ok((TemplateArg::Type(ty.ty), Symbol::Type(ty)));
            }
            (TemplateParamKind::Type, _) => "a type",
            (TemplateParamKind::Value(_), _) => "a constant",
            (TemplateParamKind::Template, _) => "a template",
        };
        Err(self.error(
            span,
            format!(
                "the template argument `{}` must be {needed}",
                &self.names[param.ident.name]
            ),
        ))
    }

    fn bind_primary(
        &mut self,
        template: TemplateId,
        given: &[Option<TemplateArg>],
        span: Span,
    ) -> Checked<(ScopeId, ArgsId)> {
        let known = &self.templates[template];
        self.bind_arguments(known.primary, Some(known.first), given, span)
    }

    fn bind_all(
        &mut self,
        template: TemplateId,
        args: &[TemplateArg],
        span: Span,
    ) -> Checked<(ScopeId, ArgsId)> {
        let given: Bindings = args.iter().copied().map(Some).collect();
        self.bind_primary(template, &given, span)
    }

    /// The written arguments, with defaults for the rest.
    pub(super) fn complete_args(
        &mut self,
        template: TemplateId,
        written: List<TypeOrExpr>,
        span: Span,
    ) -> Checked<ArgsId> {
        let args = self.template_args(written)?;
        Ok(self.bind_all(template, &args, span)?.1)
    }

    fn count_instance(&mut self, span: Span) -> Checked<()> {
        if self.instances.len() + self.function_instances.len() > MOST_INSTANCES || self.gave_up {
            return Err(self.give_up(span, "templates have too many instances"));
        }
        Ok(())
    }

    /// The instance of a class, an alias or a variable. A class is not defined until it must be.
    fn instance(
        &mut self,
        template: TemplateId,
        given: &[TemplateArg],
        span: Span,
    ) -> Checked<Symbol> {
        let key = (template, self.intern_args(given));
        if let Some(&known) = self.instances.get(&key) {
            return Ok(known);
        }
        self.count_instance(span)?;
        let (scope, args) = self.bind_all(template, given, span)?;
        let is_pattern = self.any_dependent(self.args(args));
        let subject = self
            .subject(self.templates[template].primary.declaration)
            .ok_or(Reported)?
            .0;
        let symbol = match (self.instances.get(&(template, args)), subject) {
            (Some(&known), _) => known,
            (None, Subject::Alias(ty)) => self.in_scope(scope, |checker| {
                checker.frame.is_pattern = is_pattern;
                checker.resolve_type(ty).map(alias)
            })?,
            (None, Subject::Record(_)) if is_pattern => {
                let args = TemplateArgs::from_slice(self.args(args));
                Symbol::Type(self.pattern(Head::Template(template), &args).into())
            }
            (None, Subject::Record(_)) => {
                let record = self.new_record(self.templates[template].ident, scope);
                self.records[record].instance_of = Some((template, args));
                Symbol::Type(self.records[record].ty.into())
            }
            (None, _) if is_pattern => return Err(Reported),
            (None, _) => self.variable_instance(template, args, span)?,
        };
        self.instances.insert(key, symbol);
        self.instances.insert((template, args), symbol);
        Ok(symbol)
    }

    /// The declaration that defines an instance, and the scope that binds its parameters.
    fn definition(
        &mut self,
        template: TemplateId,
        args: ArgsId,
        span: Span,
    ) -> Checked<(Generic, ScopeId)> {
        if let Some((partial, scope)) = self.choose_specialization(template, args, span)? {
            return Ok((partial.generic, scope));
        }
        let args = TemplateArgs::from_slice(self.args(args));
        Ok((
            self.templates[template].primary,
            self.bind_all(template, &args, span)?.0,
        ))
    }

    pub(super) fn choose_specialization(
        &mut self,
        template: TemplateId,
        args: ArgsId,
        span: Span,
    ) -> Checked<Option<(Partial, ScopeId)>> {
        let candidates = self.templates[template].specializations.clone();
        let matching = |partial| Some((partial, self.match_partial(template, partial, args)?));
        let matches: Vec<(Partial, ScopeId)> =
            candidates.into_iter().filter_map(matching).collect();
        let beats_all = |(index, (partial, _)): &(usize, &(Partial, ScopeId))| {
            let others = matches
                .iter()
                .enumerate()
                .filter(|(other, _)| other != index);
            others
                .into_iter()
                .all(|(_, (other, _))| self.is_narrower(partial.pattern, other.pattern))
        };
        match matches.iter().enumerate().find(beats_all) {
            None if !matches.is_empty() => Err(self.error(
                span,
                "several specializations fit these arguments equally well",
            )),
            best => Ok(best.map(|(_, &best)| best)),
        }
    }

    fn variable_instance(
        &mut self,
        template: TemplateId,
        args: ArgsId,
        span: Span,
    ) -> Checked<Symbol> {
        let (generic, scope) = self.definition(template, args, span)?;
        let Some((Subject::Variable(ty, declarator), _)) = self.subject(generic.declaration) else {
            return Err(self.error(
                span,
                "a variable template can only be specialized by a variable",
            ));
        };
        let attributes = self.ast[generic.declaration].attributes;
        self.in_scope(scope, |checker| {
            checker.frame.in_template = true;
            let base = checker.resolve_type(ty)?;
            let variable = checker.variable(base, &declarator, attributes)?;
            checker.require_complete(variable.ty, span)?;
            checker.private_global(variable).map(Symbol::Value)
        })
    }

    /// Defines the struct, if it is an instance of a template that is defined.
    pub(super) fn instantiate_record(&mut self, record: RecordId, span: Span) -> Checked<()> {
        let Some((template, args)) = self.records[record].instance_of else {
            return Ok(());
        };
        self.nested(INSTANCE_WEIGHT, span, |checker| {
            let (generic, scope) = checker.definition(template, args, span)?;
            let Some((Subject::Record(syntax), _)) = checker
                .subject(generic.declaration)
                .filter(|_| checker.is_definition(generic))
            else {
                return Ok(());
            };
            checker.templates[template].records.push(record);
            checker.scopes.list[checker.records[record].scope].parent = Some(scope);
            checker.instantiating(template, args, span, |checker| {
                checker.in_scope(scope, |checker| {
                    checker.frame.in_template = true;
                    checker.define_record(record, syntax)
                })?;
                for member in checker.templates[template].outer_members.clone() {
                    checker.define_outer_member(record, member);
                }
                Ok(())
            })
        })
    }

    /// Declares the instance of a function. A fault in its signature is one that a trial forgives.
    pub(super) fn function_instance(
        &mut self,
        template: TemplateId,
        given: &[Option<TemplateArg>],
        span: Span,
    ) -> Checked<FnId> {
        if let Some(args) = given.iter().copied().collect::<Option<TemplateArgs>>()
            && let key = (template, self.intern_args(&args))
            && let Some(&known) = self.function_instances.get(&key)
        {
            return Ok(known);
        }
        self.count_instance(span)?;
        // The first declaration says whether it is static, and has the default arguments.
        let first = self.templates[template].first;
        let (scope, args) =
            self.bind_arguments(first, Some(self.templates[template].primary), given, span)?;
        if let Some(&known) = self.function_instances.get(&(template, args)) {
            return Ok(known);
        }
        let function = self.nested(INSTANCE_WEIGHT, span, |checker| {
            checker.with_instance_signature(first, scope, |checker, signature| {
                Ok(checker.new_function(signature))
            })
        })?;
        self.functions[function].instance_of = Some((template, args));
        self.function_instances.insert((template, args), function);
        self.declared(function);
        Ok(function)
    }

    fn with_instance_signature(
        &mut self,
        generic: Generic,
        scope: ScopeId,
        declare: impl FnOnce(&mut Self, super::function::Signature) -> Checked<FnId>,
    ) -> Checked<FnId> {
        let Some((Subject::Function(syntax), _)) = self.subject(generic.declaration) else {
            return Err(Reported);
        };
        self.in_scope(scope, |checker| {
            checker.frame.in_template = true;
            let signature =
                checker.signature(syntax, checker.ast[generic.declaration].attributes)?;
            declare(checker, signature)
        })
    }

    /// Checks the body of a function that comes from a template, if it has one.
    pub(super) fn instantiate_body(&mut self, function: FnId, span: Span) {
        let known = &self.functions[function];
        let class = self
            .enclosing_record(known.scope)
            .and_then(|record| self.records[record].instance_of);
        let (instance, is_unwanted) = (known.instance_of, known.body == Body::Unwanted);
        let check = |checker: &mut Self| {
            if let Some((template, args)) = instance
                && checker.ast[checker.functions[function].syntax]
                    .body
                    .is_none()
            {
                let args = TemplateArgs::from_slice(checker.args(args));
                let (scope, _) = checker.bind_all(template, &args, span)?;
                let primary = checker.templates[template].primary;
                checker.with_instance_signature(primary, scope, |checker, signature| {
                    checker.redeclare(function, signature)
                })?;
            }
            if let Some(original) = checker.functions[function].resized_from {
                checker.update_resized(function, original);
            }
            checker.check_body(function);
            Ok(())
        };
        // Its faults have been reported, and the next instance may have others.
        let _: Checked<()> = match instance.or(class) {
            _ if !is_unwanted => Ok(()),
            Some((template, args)) => self.instantiating(template, args, span, check),
            None => check(self),
        };
    }
}
