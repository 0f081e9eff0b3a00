//! How a checker has its HIR run while compiling, without knowing the IR or the VM.

use umber_base::{Diagnostic, Names, Span};
use umber_types::{ConstId, FunctionId, Types};

use crate::{ExprId, Module};

/// What a checker has made so far. From one request to the next it only grows.
pub struct Checked<'a> {
    pub hir: &'a Module,
    pub types: &'a mut Types,
    pub names: &'a Names,
}

impl Module {
    pub fn checked<'a>(&'a self, types: &'a mut Types, names: &'a Names) -> Checked<'a> {
        let hir = self;
        Checked { hir, types, names }
    }
}

/// Why an expression has no value, or `None` if an earlier error says so.
pub type NoValue = Option<Diagnostic>;

/// Runs constant expressions. They may call only the functions that it has been told of.
///
/// A call of a `constexpr` function with constant arguments is run where it stands, and is a
/// constant from then on. If that fails it stays a call, and the failure is an error only where the
/// language needs a constant.
pub trait Evaluate {
    /// The function is `constexpr`, and may have no body yet.
    fn declare(&mut self, function: FunctionId);

    /// The body is complete. One that had an error isn't sound, and is never run.
    fn define(&mut self, function: FunctionId, is_sound: bool);

    /// The error for a defined function that no arguments make constant.
    fn refusal(&mut self, checked: Checked, function: FunctionId) -> Option<Diagnostic>;

    /// A value that is wholly written, and doesn't depend on specialization.
    fn value(&mut self, checked: Checked, expr: ExprId) -> Result<ConstId, NoValue>;
}

/// Runs nothing, so only what a checker folds itself is constant. It is for tests of one crate.
pub struct FoldedOnly;

impl Evaluate for FoldedOnly {
    fn declare(&mut self, _: FunctionId) {}

    fn define(&mut self, _: FunctionId, _: bool) {}

    fn refusal(&mut self, _: Checked, _: FunctionId) -> Option<Diagnostic> {
        None
    }

    fn value(&mut self, checked: Checked, expr: ExprId) -> Result<ConstId, NoValue> {
        match checked.hir.exprs[expr] {
            crate::Expr {
                kind: crate::ExprKind::Const(constant),
                ..
            } => Ok(constant),
            other => Err(Some(Diagnostic::error(other.span, "this is no constant"))),
        }
    }
}

/// A comparison that is false, with the values of its sides.
pub struct Comparison {
    pub left: ConstId,
    pub operator: &'static str,
    pub right: ConstId,
}

/// The error for a `static_assert` whose condition is false.
pub fn failed_assertion(
    types: &mut Types,
    span: Span,
    message: Option<&str>,
    comparison: Option<Comparison>,
) -> Diagnostic {
    let mut text = String::from("static assertion failed");
    if let Some(message) = message {
        text += &format!(": {message}");
    }
    let error = Diagnostic::error(span, text).with_code(umber_base::Code::StaticAssertion);
    let Some(it) = comparison else {
        return error;
    };
    let (left, right) = (types.show_value(it.left), types.show_value(it.right));
    let note = format!("this compares `{left} {} {right}`", it.operator);
    error.with_note(Span::NONE, note)
}
