//! `constexpr` and `static_assert`, by the rules of [`hir::Evaluate`].

use umber_base::{Name, Reported};
use umber_hir::{self as hir, Comparison, NoValue};

use super::{Body, Checked, Checker, FnId, Ty, Value, Variable};
use crate::ast::{self, BinaryOp, ExprKind, Modifiers};

/// A body that is checked in the middle of an expression counts as so many levels of nesting.
const BODY_WEIGHT: u32 = 16;

impl Checker<'_> {
    #[inline]
    pub(super) fn is_constexpr(&self, function: FnId) -> bool {
        let modifiers = self.functions[function].result.modifiers;
        modifiers.contains(Modifiers::CONSTEXPR)
    }

    pub(super) fn declare_constexpr(&mut self, function: FnId) {
        if self.is_constexpr(function) {
            self.uses_constexpr = true;
            self.evaluator.declare(self.functions[function].hir);
        }
    }

    /// As in C++, a template may have instances that are only for run time.
    pub(super) fn define_constexpr(&mut self, function: FnId, is_sound: bool, is_instance: bool) {
        let id = self.functions[function].hir;
        self.evaluator.define(id, is_sound);
        if is_instance {
            return;
        }
        let checked = self.hir.checked(self.types, self.names);
        if let Some(error) = self.evaluator.refusal(checked, id) {
            self.report(error);
        }
    }

    fn evaluate(&mut self, value: Value) -> Result<Value, NoValue> {
        let checked = self.hir.checked(self.types, self.names);
        let constant = self.evaluator.value(checked, value.expr)?;
        Ok(self.constant(constant, value.ty, self.span(value)))
    }

    fn require_constant(&mut self, value: Value) -> Checked<Value> {
        let constant = self.as_constant(value);
        if constant.is_some_and(|it| self.types.as_bits(it).is_some()) {
            return Ok(value);
        }
        let result = self.evaluate(value);
        result.map_err(|error| error.map_or(Reported, |error| self.report(error)))
    }

    /// The result of a call of a `constexpr` function, if it is known.
    pub(super) fn fold_call(&mut self, callee: FnId, args: &[Value], call: Value) -> Option<Value> {
        self.check_body_early(callee, call);
        let is_known = args.iter().all(|&arg| self.as_constant(arg).is_some());
        (is_known && call.ty != Ty::VOID).then(|| self.evaluate(call).ok())?
    }

    /// Instances and methods otherwise wait, for the end of the file or of their struct.
    fn check_body_early(&mut self, callee: FnId, call: Value) {
        let (function, span) = (&self.functions[callee], self.span(call));
        let lacks_object = function
            .this
            .is_some_and(|this| self.records[this].progress != super::Progress::Complete);
        if function.body == Body::Checked || lacks_object || self.gave_up {
            return;
        }
        let result = self.nested(BODY_WEIGHT, span, |checker| {
            match checker.functions[callee].body {
                Body::Unwanted => checker.instantiate_body(callee, span),
                _ if checker.trials == 0 => checker.check_body(callee),
                _ => {}
            }
            Ok(())
        });
        self.go_on_after(result, span);
    }

    /// Checks code that never reaches the output, and in which overflow must not be folded away.
    fn while_compiling<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame.is_constexpr, true);
        let result = self.unevaluated(check);
        self.frame.is_constexpr = outer;
        result
    }

    /// Checks an expression where the language needs a constant, which may be symbolic.
    #[inline]
    pub fn constant_expr(&mut self, id: ast::ExprId) -> Checked<Value> {
        if !self.uses_constexpr {
            return self.expr(id);
        }
        let value = self.unevaluated(|checker| checker.expr(id))?;
        self.settle(value)
    }

    /// Makes a constant of a value that should have been folded, or says why it wasn't.
    pub(super) fn settle(&mut self, value: Value) -> Checked<Value> {
        if !self.uses_constexpr || self.as_constant(value).is_some() {
            return Ok(value);
        }
        self.require_constant(value)
    }

    pub(super) fn constexpr_value(&mut self, variable: &mut Variable) -> Checked<Option<Value>> {
        self.uses_constexpr = true;
        let value = self.while_compiling(|checker| checker.written_value(variable))?;
        value.map(|value| self.require_constant(value)).transpose()
    }

    fn holds(&mut self, id: ast::ExprId) -> Checked<bool> {
        let value = self.while_compiling(|checker| checker.expr(id))?;
        let value = self.condition(value)?;
        let value = self.require_constant(value)?;
        self.known_truth(value).ok_or(Reported)
    }

    pub(super) fn static_assert(&mut self, id: ast::ExprId, message: Option<Name>) -> Checked<()> {
        if self.holds(id)? {
            return Ok(());
        }
        let comparison = self.trial(|checker| checker.false_comparison(id));
        let (span, message) = (self.ast[id].span, message.map(|it| &self.names[it]));
        let error = hir::failed_assertion(self.types, span, message, comparison);
        Err(self.report(error))
    }

    /// The comparison that makes a condition false, seen through `&&` and `all`.
    fn false_comparison(&mut self, mut id: ast::ExprId) -> Checked<Comparison> {
        loop {
            id = match self.ast[id].kind {
                ExprKind::Binary(BinaryOp::And, left, right) if self.holds(left)? => right,
                ExprKind::Binary(BinaryOp::And, left, _) => left,
                ExprKind::Call(callee, args)
                    if args.len() == 1
                        && matches!(self.ast[callee].kind, ExprKind::Name(name) if &self.names[name] == "all") =>
                {
                    self.ast[args][0]
                }
                ExprKind::Binary(op, left, right) if op.is_comparison() => {
                    let mut side = |id| {
                        let value = self.while_compiling(|checker| checker.expr(id))?;
                        let value = self.require_constant(value)?;
                        self.as_constant(value).ok_or(Reported)
                    };
                    return Ok(Comparison {
                        left: side(left)?,
                        operator: op.spelling(),
                        right: side(right)?,
                    });
                }
                _ => return Err(Reported),
            };
        }
    }
}
