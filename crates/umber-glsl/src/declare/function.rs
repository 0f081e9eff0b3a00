//! Functions: their prototypes, overloads and bodies.

use umber_base::{List, Name, Span};
use umber_hir::{Local, Passing};
use umber_pp::Token;
use umber_types::{Contains, FunctionId, RawCode, TypeId};

use crate::checker::{Checked, Checker};
use crate::features::*;
use crate::parse::{Declarator, Flow, Marks, Qualifiers, Storage};
use crate::scope::{Home, Symbol, Variable};
use crate::ty::Precision;

/// What the HIR's function of the same id leaves out.
#[derive(Default)]
pub struct Function {
    pub parameters: Vec<Parameter>,
    pub precision: Precision,
    /// The overload that was declared before it.
    pub previous: Option<FunctionId>,
    pub calls: Vec<(FunctionId, Span)>,
    /// It stands for this SPIR-V instruction, and has no body.
    pub instruction: Option<Box<RawCode>>,
    pub is_test: bool,
    pub is_constexpr: bool,
    has_prototype: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Parameter {
    pub ty: TypeId,
    pub passing: Passing,
    pub marks: Marks,
    pub precision: Precision,
}

pub struct Signature<'a> {
    pub qualifiers: &'a Qualifiers,
    pub result: TypeId,
    pub name: Token,
    pub parameters: &'a [(Qualifiers, Declarator)],
}

impl Checker<'_> {
    pub fn add_function(
        &mut self,
        name: Name,
        span: Span,
        result: TypeId,
        function: Function,
    ) -> FunctionId {
        self.functions.push(function);
        self.hir.functions.push(umber_hir::Function {
            name,
            span,
            parameters: List::EMPTY,
            result,
            precise: false,
            body: None,
        })
    }

    pub fn declare_function(
        &mut self,
        signature: &Signature,
        is_prototype: bool,
    ) -> Checked<FunctionId> {
        let Signature {
            qualifiers,
            result,
            name,
            ..
        } = *signature;
        self.check_result(signature)?;
        let precision = self.precision_of(result, qualifiers.precision, name.span)?;
        let parameters = signature
            .parameters
            .iter()
            .map(|(qualifiers, declarator)| self.parameter(qualifiers, *declarator));
        let parameters = parameters.collect::<Checked<Vec<_>>>()?;
        self.check_against_builtins(name, &parameters)?;
        let previous = match self.scopes.find(name.name) {
            Some(Symbol::Function(latest)) => Some(latest),
            _ => None,
        };
        let is_same = |&id: &FunctionId| {
            self.functions[id]
                .parameters
                .iter()
                .map(|it| it.ty)
                .eq(parameters.iter().map(|it| it.ty))
        };
        let known =
            std::iter::successors(previous, |&id| self.functions[id].previous).find(is_same);
        let instruction = qualifiers.instruction.clone();
        let function = Function {
            parameters,
            precision,
            previous,
            instruction,
            has_prototype: is_prototype,
            ..Function::default()
        };
        let id = match known {
            Some(id) => self.match_earlier(id, &function, signature).map(|()| id)?,
            None => self.add_function(name.name, name.span, result, function),
        };
        match (known, previous) {
            (None, None) => self.declare(name, Symbol::Function(id))?,
            (None, Some(_)) => self.scopes.bind(name.name, name.span, Symbol::Function(id)),
            _ => {}
        }
        self.hir.functions[id].precise |= qualifiers.marks.contains(Marks::PRECISE);
        if qualifiers.marks.contains(Marks::CONSTEXPR) {
            self.declare_constexpr(id);
        }
        Ok(id)
    }

    fn check_result(&mut self, signature: &Signature) -> Checked {
        let (result, span) = (signature.result, signature.name.span);
        self.allow_plain(
            signature.qualifiers,
            Marks::PRECISE | Marks::NON_UNIFORM | Marks::CONSTEXPR,
            "a function's result",
        )?;
        self.check_sized(result, span)?;
        if self.is_opaque(result) && signature.qualifiers.instruction.is_none() {
            return self.fail(
                span,
                format!("a function can't return `{}`", self.show(result)),
            );
        }
        if self.types.contains(result, Contains::ARRAY) {
            self.require(since(300, 120), "a result that is or holds an array", span)?;
        }
        let is_main = self.text(signature.name.name) == "main";
        self.ensure(
            !is_main || result == TypeId::VOID && signature.parameters.is_empty(),
            span,
            "`main` must be `void main()`",
        )
    }

    fn parameter(&mut self, qualifiers: &Qualifiers, declarator: Declarator) -> Checked<Parameter> {
        let (ty, span, marks) = (declarator.ty, declarator.name.span, qualifiers.marks);
        let allowed = Marks::CONST
            | Marks::PRECISE
            | Marks::NON_UNIFORM
            | Marks::BY_REFERENCE
            | Marks::LITERAL;
        let memory = if self.is_opaque(ty) || self.is_reference(ty) {
            Marks::MEMORY
        } else {
            Marks::empty()
        };
        self.allow_only(qualifiers, allowed | memory, &[], "this parameter")?;
        self.check_sized(ty, span)?;
        let passing = match qualifiers.storage {
            _ if self.types.contains(ty, Contains::RAY_QUERY)
                || marks.contains(Marks::BY_REFERENCE) =>
            {
                Passing::Place
            }
            Storage::Plain | Storage::In => Passing::In,
            Storage::Out => Passing::Out,
            Storage::InOut => Passing::InOut,
            _ => return self.fail(qualifiers.span, "a parameter is `in`, `out` or `inout`"),
        };
        if matches!(passing, Passing::Out | Passing::InOut) {
            self.ensure(
                !marks.contains(Marks::CONST),
                span,
                "an `out` or `inout` parameter can't be `const`",
            )?;
            self.ensure(
                !self.is_opaque(ty),
                span,
                "a sampler or an image can't be `out` or `inout`",
            )?;
        }
        Ok(Parameter {
            ty,
            passing,
            marks,
            precision: self.precision_of(ty, qualifiers.precision, span)?,
        })
    }

    fn match_earlier(&mut self, id: FunctionId, new: &Function, signature: &Signature) -> Checked {
        let (old, is_es) = (&self.functions[id], self.version.is_es());
        let differ = |(a, b): (&Parameter, &Parameter)| {
            a.passing != b.passing
                || (a.marks ^ b.marks).contains(Marks::CONST)
                || is_es && a.precision != b.precision
        };
        let fault = if self.hir.functions[id].result != signature.result
            || is_es && old.precision != new.precision
        {
            "has another result"
        } else if old.parameters.iter().zip(&new.parameters).any(differ) {
            "has other qualifiers on its parameters"
        } else if !new.has_prototype
            && (self.hir.functions[id].body.is_some() || old.instruction.is_some())
        {
            "is already defined"
        } else if new.has_prototype && old.has_prototype && self.is_es1() {
            "already has a prototype, and ES 1.00 allows only one"
        } else {
            self.functions[id].has_prototype |= new.has_prototype;
            return Ok(());
        };
        let message = format!(
            "the function `{}` with these parameters {fault}",
            self.text(signature.name.name)
        );
        self.fail_with_note(
            signature.name.span,
            message,
            self.hir.functions[id].span,
            "it is declared here",
        )
    }

    /// The body's `{` is next.
    pub fn define_function(
        &mut self,
        id: FunctionId,
        name: Token,
        parameters: &[(Qualifiers, Declarator)],
    ) -> Checked {
        self.flow = Flow {
            function: Some(id),
            is_constexpr: self.functions[id].is_constexpr,
            ..Flow::default()
        };
        let (mark, errors) = (self.open.len(), self.diagnostics.error_count());
        let parsed = self.in_scope(|this| {
            this.bind_parameters(id, parameters)?;
            // Only ES 1.00 lets the body hide a parameter.
            if this.is_es1() {
                this.in_scope(Self::braced_statements)
            } else {
                this.braced_statements()
            }
        });
        let result = self.hir.functions[id].result;
        self.hir.functions[id].body = Some(self.close(mark));
        self.hir.functions[id].span = name.span;
        let has_returned = std::mem::take(&mut self.flow).has_returned;
        if self.functions[id].is_constexpr {
            self.define_constexpr(id);
        }
        parsed?;
        if result != TypeId::VOID && !has_returned && self.diagnostics.error_count() == errors {
            self.diagnostics.error(
                name.span,
                format!("`{}` has a result, but no `return`", &self.names[name.name]),
            );
        }
        Ok(())
    }

    fn bind_parameters(
        &mut self,
        id: FunctionId,
        declared: &[(Qualifiers, Declarator)],
    ) -> Checked {
        let mut bound = smallvec::SmallVec::<[_; 8]>::new();
        for (index, (_, Declarator { name, .. })) in declared.iter().enumerate() {
            let Parameter {
                ty,
                passing,
                marks,
                precision,
            } = self.functions[id].parameters[index];
            let local = self.hir.locals.push(Local {
                name: name.name,
                span: name.span,
                ty,
                precise: marks.contains(Marks::PRECISE),
            });
            bound.push(umber_hir::Parameter { local, passing });
            if name.name != Name::EMPTY {
                let variable =
                    Variable::new(name.name, name.span, ty, Home::Local(local), Storage::Plain);
                self.declare_variable(
                    *name,
                    Variable {
                        marks,
                        precision,
                        ..variable
                    },
                )?;
            }
        }
        self.hir.functions[id].parameters = self.hir.parameters.push(&bound);
        Ok(())
    }

    /// The calls that the code being checked makes.
    pub fn calls_here(&mut self) -> &mut Vec<(FunctionId, Span)> {
        match self.flow.function {
            Some(caller) => &mut self.functions[caller].calls,
            None => &mut self.pipeline.initializer_calls,
        }
    }
}
