//! Errors and warnings as data, with their places worked out.

use std::ops::Range;

use umber_base::{Code, Names, Origin, Sources, Span};

/// Of a longer chain of macros, only the ends are told.
const TRAIL_END: usize = 3;

/// No token is measured past this many bytes.
const TOKEN_REACH: usize = 400;

/// Counting on longer lines would make many warnings on one of them quadratic.
const UTF16_REACH: usize = 1 << 16;

/// Whether a diagnostic makes its job fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// It doesn't.
    Warning,
    /// It does. An option or a pragma can make a warning an error.
    Error,
}

/// An error or a warning.
///
/// ```
/// let job = umber::Job::builder("a.ps.hlsl").finish()?;
/// let report = job.with_source("float4 main() : SV_Target {\n  return colour;\n}").run(false);
/// let place = report.diagnostics()[0].place.as_ref().unwrap();
/// assert_eq!((place.line, place.column, place.length), (2, 10, 6));
/// # Ok::<(), umber::UsageError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it is an error.
    pub severity: Severity,
    /// What kind it is, such as `source.unknown-name` or `warning.conversion`. A later release may
    /// add a dot and a word to a code, and changes it in no other way.
    pub code: String,
    /// One line for people. Its words may change in any release.
    pub message: String,
    /// `None` if it is about the job as a whole.
    pub place: Option<Place>,
    /// The macros and the includes that led to the place, then related places and hints.
    pub notes: Vec<Note>,
}

/// A related place, or without a place a hint.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// One line for people.
    pub message: String,
    /// What it is about.
    pub place: Option<Place>,
}

/// A token in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The file as the job spelled it, or as `#line` has named it.
    pub path: String,
    /// From 1, or from what `#line` has said.
    pub line: u32,
    /// In bytes of UTF-8, from 1.
    pub column: u32,
    /// The token's bytes on that line.
    pub length: u32,
    /// Its columns in units of UTF-16, from 1, as editors count. On a line of over 64 kB, bytes
    /// count instead.
    pub utf16_columns: Range<u32>,
}

/// The macros that made a token, from the outermost in, each with the place in its body. Then the
/// includes above it, from the innermost out.
pub(crate) fn trail(
    mut span: Span,
    sources: &Sources,
    names: &Names,
) -> (Vec<(Span, String)>, Vec<Span>) {
    let mut macros = Vec::new();
    while let Some(Origin::Macro {
        name,
        spelled_at,
        used_at,
    }) = sources.origin(span)
    {
        macros.push((spelled_at, name));
        span = used_at;
    }
    if macros.len() > 2 * TRAIL_END {
        macros.drain(TRAIL_END..macros.len() - TRAIL_END);
    }
    let macros = macros.into_iter().rev();
    let macros = macros.map(|(span, name)| (span, format!("in the macro `{}`", &names[name])));
    let (mut includes, mut previous) = (Vec::new(), None);
    while let Some(Origin::File { included_at, .. }) = sources.origin(span) {
        let place = sources.locate(included_at);
        if place.is_some() && place != previous {
            includes.push(included_at);
        }
        (span, previous) = (included_at, place);
    }
    (macros.collect(), includes)
}

pub(crate) const INCLUDED_HERE: &str = "included from here";

/// The rest of the line at an offset, as far as a token is measured.
pub(crate) fn rest_of_line(text: &str, offset: usize) -> &str {
    let rest = &text[offset..text.floor_char_boundary(offset + TOKEN_REACH)];
    rest.lines().next().unwrap_or_default()
}

impl Place {
    fn of(span: Span, sources: &Sources) -> Option<Self> {
        let place = sources.locate(span)?;
        let (text, at) = (sources.file(place.file).text(), place.offset as usize);
        let rest = rest_of_line(text, at);
        let token = &rest[..rest.ceil_char_boundary(umber_pp::token_len(rest))];
        let units = |text: &str| match text.len() > UTF16_REACH || text.is_ascii() {
            true => text.len() as u32,
            false => text.encode_utf16().count() as u32,
        };
        let start = 1 + units(&text[at + 1 - place.column as usize..at]);
        Some(Self {
            path: place.path.into(),
            line: place.line,
            column: place.column,
            length: token.len() as u32,
            utf16_columns: start..start + units(token),
        })
    }
}

impl Diagnostic {
    pub(crate) fn of(inner: umber_base::Diagnostic, sources: &Sources, names: &Names) -> Self {
        let (macros, includes) = trail(inner.span, sources, names);
        let includes = includes.into_iter().map(|it| (it, INCLUDED_HERE.into()));
        let own = inner.notes.into_iter().map(|it| (it.span, it.message));
        let notes = macros.into_iter().chain(includes).chain(own);
        let note = |(span, message)| Note {
            message,
            place: Place::of(span, sources),
        };
        Self {
            severity: match inner.severity {
                umber_base::Severity::Warning => Severity::Warning,
                umber_base::Severity::Error => Severity::Error,
            },
            code: match inner.group {
                "" => inner.code.unwrap_or(Code::Job).name().into(),
                group => format!("warning.{group}"),
            },
            message: inner.message,
            place: Place::of(inner.span, sources),
            notes: notes.map(note).collect(),
        }
    }
}
