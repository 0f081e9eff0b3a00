//! Calls of the shader's own functions, and the choice among overloads.

use smallvec::SmallVec;
use umber_base::Reported;
use umber_hir::{ExprKind, Passing};
use umber_pp::Token;
use umber_types::{FunctionId, TypeId};

use super::{Access, Value};
use crate::checker::{Checked, Checker};
use crate::declare::Parameter;
use crate::parse::Marks;
use crate::scope::Symbol;

/// How poorly each argument matches.
type Ranks = SmallVec<[u8; 16]>;

impl Checker<'_> {
    pub fn call(&mut self, name: Token, arguments: &mut [Value]) -> Checked<Value> {
        let latest = match self.scopes.find(name.name) {
            Some(Symbol::Function(latest)) => latest,
            Some(Symbol::Broken) => return Err(Reported),
            Some(_) => {
                return self.fail(
                    name.span,
                    format!("`{}` is no function here", self.text(name.name)),
                );
            }
            None if self.text(name.name) == "assert" => return self.assertion(name, arguments),
            None => return self.call_builtin(name, arguments),
        };
        let mut candidates: SmallVec<[(FunctionId, Ranks); 4]> = SmallVec::new();
        for id in std::iter::successors(Some(latest), |&id| self.functions[id].previous) {
            candidates.extend(self.ranks(id, arguments).map(|ranks| (id, ranks)));
        }
        let beats = |a: &Ranks, b: &Ranks| a.iter().zip(b).all(|(a, b)| a <= b);
        let is_best = |it: &&(FunctionId, Ranks)| {
            candidates
                .iter()
                .all(|other| other.0 == it.0 || beats(&it.1, &other.1) && it.1 != other.1)
        };
        let best = candidates.iter().find(is_best);
        let own_cost = best.map(|it| it.1.iter().map(|&rank| u32::from(rank)).sum());
        if own_cost != Some(0)
            && let Some(value) = self.call_builtin_if_better(name, arguments, own_cost)?
        {
            return Ok(value);
        }
        match best {
            Some(&(id, _)) => self.call_function(id, name, arguments),
            None => {
                let (text, list) = (self.text(name.name), self.show_arguments(arguments));
                let message = match candidates.len() {
                    0 => format!("no function `{text}` takes ({list})"),
                    _ => format!("several functions `{text}` take ({list}) equally well"),
                };
                let error = umber_base::Diagnostic::error(name.span, message)
                    .with_code(umber_base::Code::Overload)
                    .with_note(self.hir.functions[latest].span, "one is declared here");
                Err(self.diagnostics.report(error))
            }
        }
    }

    pub fn show_arguments(&self, arguments: &[Value]) -> String {
        let types: Vec<_> = arguments.iter().map(|it| self.show(it.ty)).collect();
        types.join(", ")
    }

    fn ranks(&self, id: FunctionId, arguments: &[Value]) -> Option<Ranks> {
        let parameters = &self.functions[id].parameters;
        if parameters.len() != arguments.len() {
            return None;
        }
        let rank = |(parameter, argument): (&Parameter, &Value)| match parameter.passing {
            Passing::In => self.match_rank(argument.ty, parameter.ty),
            Passing::Out => self.match_rank(parameter.ty, argument.ty),
            Passing::InOut | Passing::Place => (argument.ty == parameter.ty).then_some(0),
        };
        parameters.iter().zip(arguments).map(rank).collect()
    }

    fn call_function(
        &mut self,
        id: FunctionId,
        name: Token,
        arguments: &mut [Value],
    ) -> Checked<Value> {
        for (index, argument) in arguments.iter_mut().enumerate() {
            let parameter = self.functions[id].parameters[index];
            *argument = match parameter.passing {
                Passing::In => self.convert(*argument, parameter.ty)?,
                Passing::Place => *argument,
                Passing::Out | Passing::InOut => self.out_argument(*argument, parameter.ty)?,
            };
            let drops =
                |access, mark| argument.access.contains(access) && !parameter.marks.contains(mark);
            let is_dropped = drops(Access::READ_ONLY, Marks::READ_ONLY)
                || drops(Access::WRITE_ONLY, Marks::WRITE_ONLY);
            let message = "the parameter must be `readonly` or `writeonly` as this image is";
            self.ensure(
                !is_dropped || !self.is_opaque(argument.ty),
                argument.span,
                message,
            )?;
        }
        let (result, precision) = (self.hir.functions[id].result, self.functions[id].precision);
        if self.functions[id].instruction.is_some() {
            return self.call_instruction(id, arguments, name.span);
        }
        let kind = ExprKind::Call {
            function: id,
            arguments: self.hir.expr_lists.extend(arguments.iter().map(|it| it.id)),
        };
        let call = Value {
            precision,
            ..self.node(kind, result, name.span)
        };
        Ok(self.fold_call(id, arguments, call).unwrap_or_else(|| {
            self.calls_here().push((id, name.span));
            call
        }))
    }

    /// A place that takes a value of type `ty`.
    pub fn out_argument(&mut self, place: Value, ty: TypeId) -> Checked<Value> {
        self.check_assignable(place)?;
        let (Some(from), Some(to)) = (self.types.scalar_of(ty), self.types.scalar_of(place.ty))
        else {
            return Ok(place);
        };
        if from == to {
            return Ok(place);
        }
        let (old, new) = (
            self.node(ExprKind::Old, place.ty, place.span),
            self.node(ExprKind::Operand, ty, place.span),
        );
        let (read, write) = (self.cast(old, from).id, self.cast(new, to).id);
        let id = self.hir.expr(
            ExprKind::View {
                base: place.id,
                read,
                write,
            },
            ty,
            place.span,
        );
        Ok(Value { id, ty, ..place })
    }
}
