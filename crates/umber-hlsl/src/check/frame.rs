//! Where the code being checked stands, and the ways to check something from elsewhere.

use umber_base::{Diagnostic, Diagnostics, Reported, Span, limits};

use super::{ArgsId, Checked, Checker, FnId, ScopeId, TemplateId, Value};

/// Expressions and instantiations inside each other. The parser's limit is far below it.
const MOST_NESTING: u32 = 4 * limits::NESTING_DEPTH;

/// Notes on one diagnostic, beyond which the instantiations that led to it are left out.
const MOST_NOTES: usize = 8;

#[derive(Clone, Copy)]
pub struct Frame {
    pub scope: ScopeId,
    /// The function whose body this is.
    pub function: Option<FnId>,
    /// The function that runs this code, which may be another's default argument.
    pub caller: Option<FnId>,
    pub(super) this: Option<Value>,
    /// The locals below it belong to code whose checking has paused.
    pub(super) first_local: u32,
    /// The first local of the innermost block.
    pub(super) block_start: u32,
    /// The local whose initializer this is, until that uses it.
    pub(super) initializing: Option<umber_hir::ExprId>,
    /// What the left side of the innermost assignment is a part of.
    pub(super) assigned_root: Option<crate::ast::ExprId>,
    pub(super) in_loop: bool,
    pub(super) in_switch: bool,
    /// In the first clause of a `for`, before HLSL 2021.
    pub(super) in_leaking_for: bool,
    pub(super) in_template: bool,
    /// Template parameters are bound to placeholders.
    pub(super) is_pattern: bool,
    /// It may be run while compiling, when signed overflow is an error.
    pub(super) is_constexpr: bool,
    /// It never reaches the output, as in `sizeof`.
    pub is_unevaluated: bool,
    /// False after a jump, and in the arm that a constant condition rules out.
    pub is_reached: bool,
}

impl Default for Frame {
    fn default() -> Self {
        Self::new(ScopeId::GLOBAL, 0)
    }
}

impl Frame {
    pub(super) fn new(scope: ScopeId, first_local: u32) -> Self {
        Self {
            scope,
            function: None,
            caller: None,
            this: None,
            first_local,
            block_start: first_local,
            initializing: None,
            assigned_root: None,
            in_loop: false,
            in_switch: false,
            in_leaking_for: false,
            in_template: false,
            is_pattern: false,
            is_constexpr: false,
            is_unevaluated: false,
            is_reached: true,
        }
    }
}

impl Checker<'_> {
    /// Runs `check` outside any function, with names looked up from `scope`.
    pub fn in_scope<T>(&mut self, scope: ScopeId, check: impl FnOnce(&mut Self) -> T) -> T {
        let first_local = self.scopes.local_count();
        let outer = std::mem::replace(&mut self.frame, Frame::new(scope, first_local));
        let result = check(self);
        self.scopes.pop_locals(first_local);
        self.frame = outer;
        result
    }

    pub(super) fn unevaluated<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame.is_unevaluated, true);
        let result = check(self);
        self.frame.is_unevaluated = outer;
        result
    }

    #[inline]
    pub(super) fn reached_if<T>(
        &mut self,
        condition: bool,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.frame.is_reached;
        self.frame.is_reached &= condition;
        let result = check(self);
        self.frame.is_reached = outer;
        result
    }

    /// Bounds the recursion that templates and default arguments add to the tree's own.
    #[inline]
    pub(super) fn nested<T>(
        &mut self,
        weight: u32,
        span: Span,
        check: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        if self.nesting > MOST_NESTING {
            return Err(self.give_up(span, "this is nested too deeply"));
        }
        self.nesting += weight;
        let result = check(self);
        self.nesting -= weight;
        result
    }

    /// Reports a limit, which no trial forgives, and stops templates from running into it again.
    #[cold]
    pub(super) fn give_up(&mut self, span: Span, message: &str) -> Reported {
        if !std::mem::replace(&mut self.gave_up, true) {
            let error = Diagnostic::error(span, message);
            self.report_past_trials(error.with_code(umber_base::Code::Limit));
        }
        Reported
    }

    fn report_past_trials(&mut self, diagnostic: Diagnostic) {
        match self.trials {
            0 => drop(self.report(diagnostic)),
            _ => self.unforgiven.push(diagnostic),
        }
    }

    /// Runs `check` with its diagnostics dropped. It fails if there was an error among them.
    pub fn trial<T>(&mut self, check: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        self.trials += 1;
        let (result, dropped) = self.capturing(check);
        self.trials -= 1;
        if self.trials == 0 {
            for diagnostic in std::mem::take(&mut self.unforgiven) {
                self.report(diagnostic);
            }
        }
        dropped.check().and(result).ok()
    }

    fn capturing<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, Diagnostics) {
        let outer = std::mem::take(self.diagnostics);
        let result = check(self);
        (result, std::mem::replace(self.diagnostics, outer))
    }

    /// Defines an instance. Its diagnostics say what asked for it, and no trial drops them.
    pub(super) fn instantiating<T>(
        &mut self,
        template: TemplateId,
        args: ArgsId,
        span: Span,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let trials = std::mem::take(&mut self.trials);
        let (result, captured) = self.capturing(check);
        self.trials = trials;
        for mut diagnostic in captured.into_vec() {
            if diagnostic.notes.len() < MOST_NOTES {
                let instance = self.show_applied(
                    &self.names[self.templates[template].ident.name],
                    self.args(args),
                );
                diagnostic =
                    diagnostic.with_note(span, format!("in `{instance}`, which is needed here"));
            }
            self.report_past_trials(diagnostic);
        }
        result
    }
}
