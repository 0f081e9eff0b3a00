//! Template argument deduction.
//!
//! A *pattern* is a type that was resolved with the template's parameters bound to placeholders.
//! Matching it against a real type only proposes arguments. The declaration is then resolved again
//! with those, in a trial, which is where SFINAE happens.

use umber_base::{Reported, Span};

use super::function::Signature;
use super::instantiate::Bindings;
use super::overload::Request;
use super::template::{Generic, Partial};
use super::{
    ArgsId, Checked, Checker, FnId, Head, ScopeId, TemplateArg, TemplateArgs, TemplateId, Ty,
    TyKind,
};
use crate::ast;
use crate::scalar::Shape;

impl Checker<'_> {
    pub(super) fn is_dependent(&self, ty: Ty) -> bool {
        matches!(
            self.kind(ty),
            TyKind::Parameter(_) | TyKind::Pattern(..) | TyKind::Opaque
        )
    }

    pub(super) fn any_dependent(&self, args: &[TemplateArg]) -> bool {
        args.iter().any(|&arg| matches!(arg, TemplateArg::Type(ty) | TemplateArg::ConstType(ty) if self.is_dependent(ty)))
    }

    pub(super) fn has_opaque(&self, args: &[TemplateArg]) -> bool {
        args.iter().any(|&arg| match arg {
            TemplateArg::Type(ty) | TemplateArg::ConstType(ty) => match self.kind(ty) {
                TyKind::Pattern(_, args) => self.has_opaque(self.args(args)),
                kind => kind == TyKind::Opaque,
            },
            _ => false,
        })
    }

    pub(super) fn as_parameter(&self, arg: TemplateArg) -> Option<u32> {
        match arg {
            TemplateArg::Type(ty) if let TyKind::Parameter(index) = self.kind(ty) => Some(index),
            _ => None,
        }
    }

    pub(super) fn pattern(&mut self, head: Head, args: &[TemplateArg]) -> Ty {
        let args = self.intern_args(args);
        self.intern(TyKind::Pattern(head, args), umber_types::TypeId::VOID)
    }

    pub(super) fn with_placeholders<T>(
        &mut self,
        generic: Generic,
        resolve: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        let mut placeholder =
            |index| self.intern(TyKind::Parameter(index), umber_types::TypeId::VOID);
        let given: Bindings = (0..generic.params.len() as u32)
            .map(|index| Some(TemplateArg::Type(placeholder(index))))
            .collect();
        let (scope, _) = self.bind_arguments(generic, None, &given, Span::NONE)?;
        self.in_scope(scope, |checker| {
            checker.frame.is_pattern = true;
            resolve(checker)
        })
    }

    /// The patterns of a function template's parameters, and last that of its result.
    pub(super) fn signature_pattern(
        &mut self,
        generic: Generic,
        syntax: ast::FunctionId,
    ) -> ArgsId {
        let node = &self.ast[syntax];
        let params = self.ast[node.params]
            .iter()
            .map(|param| (param.ty, param.declarator.dimensions));
        let written = params.chain([(node.result, node.declarator.dimensions)]);
        let patterns = self.with_placeholders(generic, |checker| {
            let pattern = |(ty, dimensions)| {
                let known = checker.trial(|checker| {
                    let base = checker.resolve_type(ty)?;
                    checker.with_dimensions(base.ty, dimensions)
                });
                TemplateArg::Type(known.unwrap_or(Ty::OPAQUE))
            };
            Ok(written.map(pattern).collect::<TemplateArgs>())
        });
        self.intern_args(&patterns.unwrap_or_default())
    }

    /// The template and the arguments that make a type.
    fn decompose(&self, ty: Ty) -> Option<(Head, TemplateArgs)> {
        let (head, args): (_, &[_]) = match self.kind(ty) {
            TyKind::Numeric(scalar, Shape::Vector(lanes)) => (
                Head::Vector,
                &[
                    TemplateArg::Type(Ty::scalar(scalar.concrete())),
                    TemplateArg::Int(lanes.into()),
                ],
            ),
            TyKind::Numeric(scalar, Shape::Matrix(rows, columns)) => (
                Head::Matrix,
                &[
                    TemplateArg::Type(Ty::scalar(scalar.concrete())),
                    TemplateArg::Int(rows.into()),
                    TemplateArg::Int(columns.into()),
                ],
            ),
            TyKind::Array(element, None) => (
                Head::Array,
                &[TemplateArg::Type(element), TemplateArg::NO_LENGTH],
            ),
            TyKind::Array(element, _) => (
                Head::Array,
                &[
                    TemplateArg::Type(element),
                    TemplateArg::Int(self.as_array(ty)?.1.into()),
                ],
            ),
            TyKind::Record(record) => {
                let (template, args) = self.records[record].instance_of?;
                (Head::Template(template), self.args(args))
            }
            TyKind::Object(kind, args) => (Head::Object(kind), self.args(args)),
            TyKind::Pattern(head, args) => (head, self.args(args)),
            _ => return None,
        };
        Some((head, args.into()))
    }

    /// Whether `actual` has the form of `pattern`. Binds the parameters that it meets.
    fn unify(&self, pattern: TemplateArg, actual: TemplateArg, bindings: &mut Bindings) -> bool {
        let ty = match (pattern, actual) {
            (TemplateArg::ConstType(pattern), TemplateArg::ConstType(actual)) => {
                return self.unify(
                    TemplateArg::Type(pattern),
                    TemplateArg::Type(actual),
                    bindings,
                );
            }
            (TemplateArg::Type(ty), _) => ty,
            _ => return pattern == actual,
        };
        match (self.kind(ty), actual) {
            (TyKind::Opaque, _) => true,
            (TyKind::Parameter(index), _) => bind(bindings, index, actual),
            (TyKind::Pattern(head, args), TemplateArg::Type(actual)) => {
                self.decompose(actual).is_some_and(|(actual_head, actual)| {
                    let heads_agree = match head {
                        Head::Parameter(index) => {
                            bind(bindings, index, TemplateArg::Template(actual_head))
                        }
                        _ => head == actual_head,
                    };
                    heads_agree && self.unify_all(self.args(args), &actual, bindings)
                })
            }
            _ => pattern == actual,
        }
    }

    fn unify_all(
        &self,
        patterns: &[TemplateArg],
        actual: &[TemplateArg],
        bindings: &mut Bindings,
    ) -> bool {
        patterns
            .iter()
            .zip(actual)
            .all(|(&pattern, &actual)| self.unify(pattern, actual, bindings))
    }

    /// Whether whatever matches `narrow` matches `wide`, and not the other way round.
    pub(super) fn is_narrower(&self, narrow: ArgsId, wide: ArgsId) -> bool {
        self.is_narrower_list(self.args(narrow), self.args(wide))
    }

    fn is_narrower_list(&self, narrow: &[TemplateArg], wide: &[TemplateArg]) -> bool {
        let covers = |wide, narrow| self.unify_all(wide, narrow, &mut Bindings::new());
        let is_explicit = !self.any_dependent(narrow) && self.any_dependent(wide);
        is_explicit || covers(wide, narrow) && !covers(narrow, wide)
    }

    fn parameter_patterns(&self, template: TemplateId) -> &[TemplateArg] {
        let all = self.templates[template]
            .signature
            .map_or(&[][..], |signature| self.args(signature));
        all.split_last().map_or(all, |(_, params)| params)
    }

    pub(super) fn is_more_specialized(&self, first: TemplateId, second: TemplateId) -> bool {
        self.is_narrower_list(
            self.parameter_patterns(first),
            self.parameter_patterns(second),
        )
    }

    /// The scope that binds a partial declaration's parameters, if it applies to those arguments.
    pub(super) fn match_partial(
        &mut self,
        template: TemplateId,
        partial: Partial,
        args: ArgsId,
    ) -> Option<ScopeId> {
        let mut bindings = Bindings::new();
        if !self.unify_all(self.args(partial.pattern), self.args(args), &mut bindings) {
            return None;
        }
        self.trial(|checker| {
            let (scope, _) =
                checker.bind_arguments(partial.generic, None, &bindings, Span::NONE)?;
            let substituted = match partial.written {
                Some(written) => checker.in_scope(scope, |checker| {
                    checker.complete_args(template, written, Span::NONE)
                })?,
                None => partial.pattern,
            };
            if substituted == args {
                Ok(scope)
            } else {
                Err(Reported)
            }
        })
    }

    /// The instance that a call asks for.
    pub(super) fn deduce_call(&mut self, template: TemplateId, request: &Request) -> Checked<FnId> {
        let explicit = request.explicit.unwrap_or_default();
        let mut bindings = Bindings::new();
        // A literal adapts, so it decides only what the other arguments leave open.
        for literals in [false, true] {
            for (&pattern, arg) in self.parameter_patterns(template).iter().zip(request.args) {
                let TemplateArg::Type(pattern) = pattern else {
                    continue;
                };
                if arg.ty.is_literal() == literals
                    && !self.deduce_argument(pattern, arg.ty, explicit.len(), &mut bindings)
                    && !literals
                {
                    let message = format!(
                        "the template arguments of `{}` can't be deduced with this `{}`",
                        &self.names[request.ident.name],
                        self.show(arg.ty)
                    );
                    return Err(self.error(self.span(*arg), message));
                }
            }
        }
        self.deduced_instance(template, explicit, bindings, request.ident.span)
    }

    /// False if the argument contradicts the others. What was given explicitly is not deduced.
    fn deduce_argument(
        &self,
        pattern: Ty,
        ty: Ty,
        explicit: usize,
        bindings: &mut Bindings,
    ) -> bool {
        if !self.is_dependent(pattern) {
            return true;
        }
        let ty = ty
            .element()
            .map_or(ty, |scalar| ty.with_element(scalar.concrete()));
        let bases = self
            .as_record(ty)
            .into_iter()
            .flat_map(|record| self.bases(record));
        let mut types = [ty]
            .into_iter()
            .chain(bases.map(|base| self.records[base].ty));
        let found = types.find_map(|ty| {
            let mut found = Bindings::new();
            self.unify(
                TemplateArg::Type(pattern),
                TemplateArg::Type(ty),
                &mut found,
            )
            .then_some(found)
        });
        let mut deduced = (0..).zip(found.unwrap_or_default()).skip(explicit);
        deduced.all(|(index, arg)| arg.is_none_or(|arg| bind(bindings, index, arg)))
    }

    fn deduced_instance(
        &mut self,
        template: TemplateId,
        explicit: &[TemplateArg],
        mut bindings: Bindings,
        span: Span,
    ) -> Checked<FnId> {
        bindings.resize(
            self.templates[template]
                .primary
                .params
                .len()
                .max(explicit.len()),
            None,
        );
        for (binding, &arg) in bindings.iter_mut().zip(explicit) {
            *binding = Some(arg);
        }
        self.function_instance(template, &bindings, span)
    }

    /// The instance that has a specialization's signature.
    pub(super) fn deduce_declaration(
        &mut self,
        template: TemplateId,
        explicit: &[TemplateArg],
        signature: &Signature,
    ) -> Checked<FnId> {
        let params = self.params[signature.params]
            .iter()
            .chain([&signature.result]);
        let actual: TemplateArgs = params.map(|param| TemplateArg::Type(param.ty)).collect();
        let mut bindings = Bindings::new();
        let patterns = self.templates[template].signature.ok_or(Reported)?;
        self.unify_all(self.args(patterns), &actual, &mut bindings);
        let function =
            self.deduced_instance(template, explicit, bindings, signature.result.ident.span)?;
        let fits = self.has_signature(function, signature)
            && self.functions[function].result.ty == signature.result.ty;
        if fits { Ok(function) } else { Err(Reported) }
    }
}

/// False if the parameter is already bound to something else.
fn bind(bindings: &mut Bindings, index: u32, arg: TemplateArg) -> bool {
    if bindings.len() <= index as usize {
        bindings.resize(index as usize + 1, None);
    }
    *bindings[index as usize].get_or_insert(arg) == arg
}
