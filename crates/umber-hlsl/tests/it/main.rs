//! What the front end accepts, which types and constants it finds, and what it says about faults.

mod builtins;
mod declarations;
mod direct3d;
mod expressions;
mod limits;
mod syntax;
mod templates;

use umber_base::{Diagnostics, Names, Severity, Sources};
use umber_hlsl::{Options, Version};
use umber_types::Types;

/// `TYPE(expression, type)` and `IS(condition)` are checked while compiling.
const MACROS: &str = "#define TYPE(e, ...) static_assert(std::is_same<__decltype(e), __VA_ARGS__>::value)\n\
                      #define IS(...) static_assert(__VA_ARGS__)\n#line 1\n";

/// Each diagnostic as its line, its column and its text with the notes.
fn diagnose(source: &str, options: &Options) -> Vec<(u32, u32, String)> {
    let (mut sources, mut names) = (Sources::default(), Names::default());
    let (mut types, mut diagnostics) = (Types::default(), Diagnostics::default());
    let text = format!("{MACROS}{source}");
    let tokens = umber_pp::preprocess_text(&text, &mut sources, &mut names, &mut diagnostics);
    let result = umber_hlsl::check(
        &tokens,
        &mut names,
        &mut types,
        &mut diagnostics,
        options,
        &mut umber_hir::FoldedOnly,
    );
    assert_eq!(result.is_ok(), diagnostics.error_count() == 0);
    let describe = |it: &umber_base::Diagnostic| {
        let (line, column) = sources
            .locate(it.span)
            .map_or((0, 0), |at| (at.line, at.column));
        let severity = if it.severity == Severity::Error {
            "error"
        } else {
            "warning"
        };
        let notes = it.notes.iter().map(|note| format!("; {}", note.message));
        (
            line,
            column,
            format!("{severity}: {}{}", it.message, notes.collect::<String>()),
        )
    };
    diagnostics.as_slice().iter().map(describe).collect()
}

/// The source holds what is expected of it: `/*error: words*/` or `/*warning: words*/` stands
/// right before the token that a diagnostic with those words must point at. No other may come.
#[track_caller]
fn check_with(options: &Options, source: &str) {
    let (mut found, mut faults) = (diagnose(source, options), Vec::new());
    for (line, text) in (1..).zip(source.lines()) {
        for (start, _) in text.match_indices("/*") {
            let Some((expected, after)) = text[start + 2..].split_once("*/") else {
                continue;
            };
            let Some((severity @ ("error" | "warning"), words)) = expected.split_once(": ") else {
                continue;
            };
            let column = (text.len() - after.len() + 1) as u32;
            let is_it = |it: &(u32, u32, String)| {
                (it.0, it.1) == (line, column) && it.2.starts_with(severity) && it.2.contains(words)
            };
            match found.iter().position(is_it) {
                Some(index) => drop(found.remove(index)),
                None => faults.push(format!("missing at {line}:{column}: {expected}")),
            }
        }
    }
    for (line, column, message) in found {
        let text = source
            .lines()
            .nth((line as usize).saturating_sub(1))
            .unwrap_or_default();
        faults.push(format!("unexpected at {line}:{column}: {message}\n{text}"));
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[track_caller]
fn check(source: &str) {
    check_with(&Options::default(), source);
}

fn version(version: Version) -> Options {
    Options {
        version,
        ..Options::default()
    }
}
