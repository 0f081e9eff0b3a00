//! Chooses among the functions of one name.
//!
//! As in DXC, a candidate's cost is the sum over its arguments, not C++'s comparison of each. One
//! conversion of a worse kind outweighs any number of better ones.

use smallvec::SmallVec;
use umber_base::{Diagnostic, Reported};
use umber_hir::Passing;

use super::{
    Access, Checked, Checker, Conversion, FnId, Overload, OverloadsId, TemplateArg, Ty, TyKind,
    Value, Variable,
};
use crate::ast::{Ident, Modifiers};
use crate::scalar::Scalar;

pub(super) struct Request<'r> {
    pub ident: Ident,
    pub explicit: Option<&'r [TemplateArg]>,
    pub object: Option<Value>,
    pub args: &'r [Value],
}

/// What one step of a conversion does, from the mildest. A scalar goes first to the type that it
/// has in common with the parameter, and from there to the parameter's.
#[derive(Clone, Copy)]
enum Cost {
    Splat,
    WidenToParameter,
    WidenFromCommon,
    SignToParameter,
    SignToCommon,
    KindToParameter,
    KindToCommon,
    Truncation,
}

impl Cost {
    fn weight(self) -> u64 {
        1 << (7 * self as u32)
    }
}

fn has_exact_width(scalar: Scalar) -> bool {
    use Scalar::*;
    matches!(
        scalar,
        Int16 | UInt16 | Int | UInt | Int64 | UInt64 | Float16 | Half | Float | Double
    )
}

/// Whether `wide` is a larger type of the same family.
fn is_wider(wide: Scalar, narrow: Scalar) -> bool {
    use Scalar::*;
    let rank = |scalar| {
        [Min10Float, Min16Float, Float16, Half, Float, Double]
            .iter()
            .position(|&float| float == scalar)
    };
    match (rank(wide), rank(narrow), narrow) {
        (Some(wide), Some(narrow), _) => wide > narrow,
        (_, _, Min12Int) => matches!(wide, Min16Int | Int | Int64),
        (_, _, Min16Int) => matches!(wide, Int | Int64),
        (_, _, Min16UInt) => matches!(wide, UInt | UInt64),
        (None, None, _) => {
            has_exact_width(wide) && has_exact_width(narrow) && wide.bits() > narrow.bits()
        }
        _ => false,
    }
}

fn step_cost(to: Scalar, from: Scalar, [widen, sign, kind]: [Cost; 3]) -> u64 {
    let same_family = to.is_float() == from.is_float();
    let adopts =
        |literal: Scalar, other| literal.is_literal() && has_exact_width(other) && same_family;
    if to == from || adopts(to, from) || adopts(from, to) {
        0
    } else if is_wider(to, from) {
        widen.weight()
    } else if has_exact_width(to)
        && has_exact_width(from)
        && to.is_integer()
        && same_family
        && to.bits() == from.bits()
    {
        sign.weight()
    } else {
        kind.weight()
    }
}

/// The cost of an implicit conversion between scalars.
fn scalar_cost(from: Scalar, to: Scalar) -> u64 {
    use Cost::*;
    if from == to {
        return 0;
    }
    let common = to.common(from);
    step_cost(
        to,
        common,
        [WidenToParameter, SignToParameter, KindToParameter],
    ) + step_cost(common, from, [WidenFromCommon, SignToCommon, KindToCommon])
}

impl Checker<'_> {
    /// `None` if there is no implicit conversion.
    pub fn conversion_cost(&self, from: Ty, to: Ty) -> Option<u64> {
        Some(match self.conversion(from, to, false)? {
            Conversion::Identity => 0,
            Conversion::Numeric => {
                let scalars = scalar_cost(from.element().unwrap_or(Scalar::Bool), to.element()?);
                let by_enum = if from.numeric().is_none() && to.element() != Some(Scalar::Int) {
                    Cost::SignToParameter.weight()
                } else {
                    0
                };
                let shapes = match self.leaf_count(from).cmp(&self.leaf_count(to)) {
                    std::cmp::Ordering::Less => Cost::Splat.weight(),
                    std::cmp::Ordering::Equal => 0,
                    std::cmp::Ordering::Greater => Cost::Truncation.weight(),
                };
                scalars + by_enum + shapes
            }
            Conversion::Base => {
                let steps = self
                    .bases(self.as_record(from)?)
                    .position(|base| self.records[base].ty == to)?;
                Cost::KindToCommon.weight() + steps as u64
            }
            _ => 2 * Cost::KindToCommon.weight(),
        })
    }

    fn argument_cost(&self, arg: Value, param: &Variable, of_method: bool) -> Option<u64> {
        let back = || match self.conversion(arg.ty, param.ty, false) {
            _ if arg.access != Access::Writable && !self.is_lent_as_copy(arg) => {
                of_method.then(|| Cost::Truncation.weight())
            }
            Some(Conversion::Base) => self.conversion_cost(arg.ty, param.ty),
            None if arg.ty.numeric().is_some() && param.ty.numeric().is_some() => None,
            _ => self.conversion_cost(param.ty, arg.ty),
        };
        match self.passing(param) {
            _ if self.gives_length(arg.ty, param.ty) => Some(1),
            Passing::Out => back(),
            Passing::InOut => Some(self.conversion_cost(arg.ty, param.ty)? + back()?),
            Passing::Place
                if param.modifiers.contains(Modifiers::GROUPSHARED)
                    && (arg.ty != param.ty || !self.is_groupshared(arg.expr)) =>
            {
                None
            }
            Passing::In | Passing::Place => self.conversion_cost(arg.ty, param.ty),
        }
    }

    fn takes(&self, function: FnId, count: usize) -> bool {
        let left_out = self.params[self.functions[function].params].get(count..);
        left_out.is_some_and(|params| params.iter().all(|param| param.init.is_some()))
    }

    /// `None` also if it would be more than `most`.
    fn call_cost(&self, function: FnId, args: &[Value], most: u64) -> Option<u64> {
        let params = &self.params[self.functions[function].params];
        let of_method = self.is_method(function);
        let add = |sum: u64, (&arg, param)| {
            let cost = self.argument_cost(arg, param, of_method)?;
            Some(sum.saturating_add(cost)).filter(|&sum| sum <= most)
        };
        self.takes(function, args.len())
            .then(|| args.iter().zip(params).try_fold(0, add))?
    }

    pub(super) fn matches_exactly(&self, function: FnId, args: &[Value]) -> bool {
        self.call_cost(function, args, 0).is_some()
    }

    /// Static ones count too.
    pub(super) fn is_method(&self, function: FnId) -> bool {
        self.enclosing_record(self.functions[function].scope)
            .is_some()
    }

    pub(super) fn are_members(&self, set: OverloadsId) -> bool {
        let scope = match self.overloads[set][0] {
            Overload::Function(function) => self.functions[function].scope,
            Overload::Template(template) => self.templates[template].scope,
        };
        self.enclosing_record(scope).is_some()
    }

    /// A template's body is checked late, but must not see functions that were declared after it,
    /// unless an argument's type leads to them.
    fn visible_overloads(&self, set: OverloadsId, args: &[Value]) -> SmallVec<[Overload; 8]> {
        let mut all = SmallVec::from_slice(&self.overloads[set]);
        let is_declared_type =
            |arg: &Value| matches!(self.kind(arg.ty), TyKind::Record(_) | TyKind::Enum(_));
        if let Some(function) = self.frame.function
            && self.frame.in_template
            && !args.iter().any(is_declared_type)
            && !self.are_members(set)
        {
            let precedes = |overload: &Overload| {
                self.first_declaration(*overload) <= Some(self.functions[function].syntax)
            };
            if all.iter().any(precedes) {
                all.retain(|overload| precedes(overload));
            }
        }
        all
    }

    fn first_declaration(&self, overload: Overload) -> Option<crate::ast::FunctionId> {
        match overload {
            Overload::Function(function) => Some(self.functions[function].first_syntax),
            Overload::Template(template) => self.templates[template].first_syntax,
        }
    }

    pub(super) fn resolve_overload(
        &mut self,
        set: OverloadsId,
        request: &Request,
    ) -> Checked<FnId> {
        if let [Overload::Function(only)] = self.overloads[set][..]
            && request.explicit.is_none()
            && self.takes(only, request.args.len())
        {
            // Passing the arguments will say which of them doesn't fit.
            return Ok(only);
        }
        let (mut lowest, mut best) = (u64::MAX, SmallVec::<[FnId; 4]>::new());
        for overload in self.visible_overloads(set, request.args) {
            let function = match overload {
                Overload::Function(function) => {
                    Some(function).filter(|_| request.explicit.is_none())
                }
                Overload::Template(template) => {
                    self.trial(|checker| checker.deduce_call(template, request))
                }
            };
            let Some((function, cost)) =
                function.and_then(|id| Some((id, self.call_cost(id, request.args, lowest)?)))
            else {
                continue;
            };
            if cost < lowest {
                (lowest, best) = (cost, SmallVec::new());
            }
            if cost == lowest {
                best.push(function);
            }
        }
        if let [only] = best[..] {
            return Ok(only);
        }
        for &function in &best {
            if best
                .iter()
                .all(|&other| other == function || self.is_preferred(function, other, request))
            {
                return Ok(function);
            }
        }
        Err(self.no_best_overload(set, request, &best))
    }

    /// Breaks a tie: by the object's constness, then for what is less of a template, then by shape.
    fn is_preferred(&mut self, function: FnId, other: FnId, request: &Request) -> bool {
        let object = request.object.or(self.frame.this);
        let wants_const = object
            .is_some_and(|object| !matches!(object.access, Access::Writable | Access::Temporary));
        let is_const = |id: FnId| self.ast[self.functions[id].syntax].is_const;
        if is_const(function) != is_const(other) {
            return is_const(function) == wants_const;
        }
        let same_shapes = |id: FnId| {
            let params = self.params[self.functions[id].params]
                .iter()
                .zip(request.args);
            params
                .filter(|(param, arg)| param.ty.shape() == arg.ty.shape())
                .count()
        };
        match (
            self.functions[function].instance_of,
            self.functions[other].instance_of,
        ) {
            (Some((first, _)), Some((second, _))) => self.is_more_specialized(first, second),
            (None, None) => same_shapes(function) > same_shapes(other),
            (first, _) => first.is_none(),
        }
    }

    #[cold]
    fn no_best_overload(&mut self, set: OverloadsId, request: &Request, tied: &[FnId]) -> Reported {
        if self.trials > 0 {
            return Reported;
        }
        if let [Overload::Template(only)] = self.overloads[set][..]
            && let Err(reported) = self.deduce_call(only, request)
        {
            return reported;
        }
        let args: Vec<String> = request.args.iter().map(|arg| self.show(arg.ty)).collect();
        let (name, args) = (&self.names[request.ident.name], args.join(", "));
        let (message, candidates) = match tied {
            [] => (
                format!("no `{name}` can be called with ({args})"),
                self.overloads[set].to_vec(),
            ),
            _ => (
                format!("this call of `{name}` with ({args}) is ambiguous"),
                tied.iter()
                    .map(|&function| Overload::Function(function))
                    .collect(),
            ),
        };
        let mut error =
            Diagnostic::error(request.ident.span, message).with_code(umber_base::Code::Overload);
        for &candidate in candidates.iter().take(8) {
            error = match candidate {
                Overload::Function(id) => {
                    let note = format!("this one takes ({})", self.show_params(id));
                    error.with_note(self.functions[id].result.ident.span, note)
                }
                Overload::Template(id) => {
                    error.with_note(self.templates[id].ident.span, "this template doesn't fit")
                }
            };
        }
        self.report(error)
    }

    fn show_params(&self, function: FnId) -> String {
        let show = |param: &Variable| match self.passing(param) {
            Passing::Out => format!("out {}", self.show(param.ty)),
            Passing::InOut => format!("inout {}", self.show(param.ty)),
            _ => self.show(param.ty),
        };
        let params: Vec<String> = self.params[self.functions[function].params]
            .iter()
            .map(show)
            .collect();
        params.join(", ")
    }
}
