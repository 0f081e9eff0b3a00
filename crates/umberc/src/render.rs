//! Diagnostics as text.
//!
//! Each starts with one line of the form `FILE:LINE:COLUMN: error: MESSAGE`, which is what editors
//! and build tools already pick out of DXC's output. The source line and the trail follow it.

use std::fmt::Write;

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use umber_base::{Code, Diagnostic, Location, Names, Severity, Sources, Span, limits};

use crate::diagnostic::{self, INCLUDED_HERE};

const MOST_WARNINGS: usize = 1000;

/// Of a longer line, only this many bytes before the place are shown.
const LINE_REACH: usize = 400;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum PlaceFormat {
    #[default]
    Clang,
    Msvc,
    Vi,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MessageOptions {
    pub place_format: PlaceFormat,
    pub hide_groups: bool,
    /// `None` leaves it to whether messages go to a terminal.
    pub colour: Option<bool>,
    pub error_limit: Option<std::num::NonZero<usize>>,
}

#[derive(Clone, Copy)]
enum Label {
    Error,
    Warning,
    Note,
    Help,
}

impl Label {
    fn look(self) -> (&'static str, AnsiColor, Level<'static>) {
        match self {
            Self::Error => ("error", AnsiColor::BrightRed, Level::ERROR),
            Self::Warning => ("warning", AnsiColor::Yellow, Level::WARNING),
            Self::Note => ("note", AnsiColor::BrightGreen, Level::NOTE),
            Self::Help => ("help", AnsiColor::BrightCyan, Level::HELP),
        }
    }
}

fn error_limit(options: MessageOptions) -> usize {
    options.error_limit.map_or(limits::ERRORS, usize::from)
}

/// Drops all after the last error that is shown, and the warnings past [`MOST_WARNINGS`].
pub(crate) fn cut_short(diagnostics: &mut Vec<Diagnostic>, options: MessageOptions) {
    let (mut errors, mut warnings) = (0, 0);
    diagnostics.retain(|diagnostic| match diagnostic.severity {
        _ if errors == error_limit(options) => false,
        Severity::Error => {
            errors += 1;
            true
        }
        Severity::Warning => {
            warnings += 1;
            warnings <= MOST_WARNINGS
        }
    });
    if warnings > MOST_WARNINGS && errors < error_limit(options) {
        let message = format!("{} more warnings are not shown", warnings - MOST_WARNINGS);
        diagnostics.push(Diagnostic::warning("", Span::NONE, message).with_code(Code::Limit));
    }
}

pub(crate) fn render(
    diagnostics: &[Diagnostic],
    sources: &Sources,
    names: &Names,
    options: MessageOptions,
) -> String {
    let mut printer = Printer {
        sources,
        names,
        options,
        text: String::new(),
    };
    let limit = error_limit(options);
    let mut errors = 0;
    for diagnostic in diagnostics {
        printer.diagnostic(diagnostic);
        errors += usize::from(diagnostic.severity == Severity::Error);
        if errors == limit {
            printer.entry(Label::Note, Span::NONE, "any further errors are not shown");
            break;
        }
    }
    printer.text
}

struct Printer<'a> {
    sources: &'a Sources,
    names: &'a Names,
    options: MessageOptions,
    text: String,
}

impl Printer<'_> {
    fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        let (label, switch) = match diagnostic.severity {
            Severity::Error => (Label::Error, "-Werror,-W"),
            Severity::Warning => (Label::Warning, "-W"),
        };
        let mut message = diagnostic.message.clone();
        if !diagnostic.group.is_empty() && !self.options.hide_groups {
            _ = write!(message, " [{switch}{}]", diagnostic.group);
        }
        self.entry(label, diagnostic.span, &message);
        self.trail(diagnostic.span);
        for note in &diagnostic.notes {
            let label = if note.span == Span::NONE {
                Label::Help
            } else {
                Label::Note
            };
            self.entry(label, note.span, &note.message);
        }
    }

    fn trail(&mut self, span: Span) {
        let (macros, includes) = diagnostic::trail(span, self.sources, self.names);
        for (span, message) in macros {
            self.entry(Label::Note, span, &message);
        }
        for span in includes {
            self.heading(Label::Note, self.sources.locate(span), INCLUDED_HERE);
        }
    }

    fn entry(&mut self, label: Label, span: Span, message: &str) {
        let place = self.sources.locate(span);
        self.heading(label, place, message);
        if let Some(place) = place {
            self.snippet(label, place);
        }
    }

    fn has_colour(&self) -> bool {
        self.options.colour == Some(true)
    }

    fn heading(&mut self, label: Label, place: Option<Location>, message: &str) {
        let place = place.map_or(String::new(), |place| {
            let Location {
                path, line, column, ..
            } = place;
            match self.options.place_format {
                PlaceFormat::Clang => format!("{path}:{line}:{column}: "),
                PlaceFormat::Msvc => format!("{path}({line},{column}): "),
                PlaceFormat::Vi => format!("{path} +{line}:{column}: "),
            }
        });
        let (word, colour, _) = label.look();
        let (bold, tint) = match self.has_colour() {
            true => (Style::new().bold(), colour.on_default().bold()),
            false => Default::default(),
        };
        let (place, message) = (printable(&place), printable(message));
        _ = writeln!(
            self.text,
            "{bold}{place}{bold:#}{tint}{word}:{tint:#} {bold}{message}{bold:#}"
        );
    }

    fn snippet(&mut self, label: Label, place: Location) {
        let text = self.sources.file(place.file).text();
        let at = place.offset as usize;
        let start = text.floor_char_boundary(at - LINE_REACH.min(place.column as usize - 1));
        let rest = diagnostic::rest_of_line(text, at);
        let token = at - start..at - start + umber_pp::token_len(rest);
        let snippet = Snippet::source(&text[start..at + rest.len()])
            .line_start(place.line as usize)
            .annotation(AnnotationKind::Primary.span(token));
        let renderer = if self.has_colour() {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        self.text += &renderer.render(&[Group::with_level(label.look().2).element(snippet)]);
        self.text.push('\n');
    }
}

/// Messages quote the source, whose control characters must not reach a terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\t', "\u{FFFD}")
}
