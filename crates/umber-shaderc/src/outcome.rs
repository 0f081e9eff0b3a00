//! `shaderc_compilation_result_t`.

use std::ffi::{CString, c_char};
use std::fmt::Write;

use umber::{Place, Report, Severity};

/// `shaderc_compilation_status`.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum Status {
    Success = 0,
    InvalidStage = 1,
    CompilationError = 2,
    InternalError = 3,
    NullResultObject = 4,
    InvalidAssembly = 5,
}

pub struct Outcome {
    status: Status,
    /// Clients read a module as words, and a text up to a zero, which follows it here.
    words: Vec<u32>,
    length: usize,
    messages: CString,
    errors: usize,
    warnings: usize,
}

impl Outcome {
    pub fn new(status: Status, bytes: &[u8], messages: &str) -> Self {
        let (whole, rest) = bytes.as_chunks();
        let mut last = [0; 4];
        last[..rest.len()].copy_from_slice(rest);
        let words = whole
            .iter()
            .chain([&last])
            .map(|&it| u32::from_ne_bytes(it));
        Self {
            status,
            words: words.collect(),
            length: bytes.len(),
            messages: CString::new(messages.replace('\0', " ")).unwrap_or_default(),
            errors: 0,
            warnings: 0,
        }
    }

    pub fn failure(status: Status, message: &str) -> Self {
        Self {
            errors: 1,
            ..Self::new(status, &[], &format!("error: {message}\n"))
        }
    }

    /// Each message is a line in the form that tools parse: `FILE:LINE: error: TEXT`.
    pub fn of(report: &Report, name: &str) -> Self {
        let mut text = String::new();
        let mut tell = |place: &Option<Place>, kind, message| {
            _ = match place {
                Some(place) => writeln!(text, "{}:{}: {kind}: {message}", place.path, place.line),
                None => writeln!(text, "{name}: {kind}: {message}"),
            }
        };
        let mut errors = 0;
        for diagnostic in report.diagnostics() {
            let is_error = diagnostic.severity == Severity::Error;
            errors += usize::from(is_error);
            let kind = if is_error { "error" } else { "warning" };
            tell(&diagnostic.place, kind, &diagnostic.message);
            for note in &diagnostic.notes {
                tell(&note.place, "note", &note.message);
            }
        }
        let (status, bytes) = match report.outputs() {
            [output] if report.succeeded() => (Status::Success, output.bytes()),
            _ => (Status::CompilationError, &[][..]),
        };
        Self {
            errors,
            warnings: report.diagnostics().len() - errors,
            ..Self::new(status, bytes, &text)
        }
    }

    /// The body of each function that gives a result.
    pub fn guarded(work: impl FnOnce() -> Self) -> Box<Self> {
        let fault = || Self::failure(Status::InternalError, umber_guest::FAULT);
        Box::new(umber_guest::enter(work).unwrap_or_else(fault))
    }
}

exports! {
    fn shaderc_result_release(outcome: Option<Box<Outcome>>) {
        drop(outcome);
    }

    fn shaderc_result_get_compilation_status(outcome: Option<&Outcome>) -> Status {
        outcome.map_or(Status::NullResultObject, |it| it.status)
    }

    fn shaderc_result_get_length(outcome: Option<&Outcome>) -> usize {
        outcome.map_or(0, |it| it.length)
    }

    fn shaderc_result_get_bytes(outcome: Option<&Outcome>) -> *const c_char {
        outcome.map_or(std::ptr::null(), |it| it.words.as_ptr().cast())
    }

    fn shaderc_result_get_error_message(outcome: Option<&Outcome>) -> *const c_char {
        outcome.map_or(c"", |it| &it.messages).as_ptr()
    }

    fn shaderc_result_get_num_errors(outcome: Option<&Outcome>) -> usize {
        outcome.map_or(0, |it| it.errors)
    }

    fn shaderc_result_get_num_warnings(outcome: Option<&Outcome>) -> usize {
        outcome.map_or(0, |it| it.warnings)
    }
}
