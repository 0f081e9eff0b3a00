//! Diagnostics as data. Nothing here prints.

use std::fmt::Display;

use crate::{Code, Span, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Warning,
    Error,
}

/// A related place, or with [`Span::NONE`] a hint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub span: Span,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    /// What `-Wno-NAME` calls a warning; empty for an error.
    pub group: &'static str,
    /// If none is given, it gets [`Diagnostics::phase`] when it is reported.
    pub code: Option<Code>,
    pub span: Span,
    pub message: String,
    pub notes: Vec<Note>,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            group: "",
            code: None,
            span,
            message: message.into(),
            notes: Vec::new(),
        }
    }

    pub fn warning(group: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            group,
            ..Self::error(span, message)
        }
    }

    /// For valid input that umber can't compile, and never for wrong input.
    pub fn unsupported(span: Span, what: impl Display) -> Self {
        Self::error(span, format!("{what} is not supported yet")).with_code(Code::Unsupported)
    }

    pub fn with_code(self, code: Code) -> Self {
        Self {
            code: Some(code),
            ..self
        }
    }

    pub fn with_note(mut self, span: Span, message: impl Into<String>) -> Self {
        let message = message.into();
        self.notes.push(Note { span, message });
        self
    }

    pub fn with_help(self, message: impl Into<String>) -> Self {
        self.with_note(Span::NONE, message)
    }
}

/// The error of a step that has already said what is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reported;

/// What one compilation has to say, in order.
#[derive(Debug, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    errors: usize,
    /// The code of what is reported without one.
    pub phase: Option<Code>,
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, all: I) {
        all.into_iter().for_each(|it| _ = self.report(it));
    }
}

impl Diagnostics {
    /// Errors past [`limits::ERRORS`] are counted but not kept.
    #[cold]
    pub fn report(&mut self, mut diagnostic: Diagnostic) -> Reported {
        diagnostic.code = diagnostic.code.or(self.phase);
        self.errors += usize::from(diagnostic.severity == Severity::Error);
        if self.errors <= limits::ERRORS {
            self.list.push(diagnostic);
        }
        Reported
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.report(Diagnostic::error(span, message))
    }

    /// An error with a code of its own.
    pub fn coded(&mut self, code: Code, span: Span, message: impl Into<String>) -> Reported {
        self.report(Diagnostic::error(span, message).with_code(code))
    }

    pub fn warning(&mut self, group: &'static str, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::warning(group, span, message));
    }

    /// See [`Diagnostic::unsupported`].
    pub fn unsupported(&mut self, span: Span, what: impl Display) -> Reported {
        self.report(Diagnostic::unsupported(span, what))
    }

    pub fn error_count(&self) -> usize {
        self.errors
    }

    /// `Err` once any error was reported.
    pub fn check(&self) -> Result<(), Reported> {
        if self.errors == 0 {
            Ok(())
        } else {
            Err(Reported)
        }
    }

    pub fn as_slice(&self) -> &[Diagnostic] {
        &self.list
    }

    pub fn as_mut_slice(&mut self) -> &mut [Diagnostic] {
        &mut self.list
    }

    pub fn into_vec(self) -> Vec<Diagnostic> {
        self.list
    }
}
