//! Each test gives source text and expects tokens, then a line for each diagnostic.

mod conditions;
mod directives;
mod glsl;
mod includes;
mod lexing;
mod macros;

use std::fmt::Write;
use std::sync::Arc;

use umber_base::{Diagnostics, Names, SourceFile, Sources};
use umber_pp::{IncludeRequest, Includes, Options, Preprocessed, ScannedFile};

/// Files by their exact name; the first is the main one.
struct Files(Vec<Arc<ScannedFile>>);

impl Includes for Files {
    fn open(&mut self, request: &IncludeRequest) -> Result<Option<Arc<ScannedFile>>, String> {
        let mut files = self.0.iter();
        Ok(files.find(|f| f.source().path() == request.name).cloned())
    }
}

#[derive(Default)]
struct Run {
    output: Preprocessed,
    sources: Sources,
    names: Names,
    diagnostics: Diagnostics,
}

fn run(files: &[(&str, &str)], options: Options) -> Run {
    let scan =
        |&(path, text): &(&str, &str)| Arc::new(ScannedFile::new(SourceFile::new(path, text)));
    let mut files = Files(files.iter().map(scan).collect());
    let [first, run] = [(); 2].map(|()| {
        let mut run = Run::default();
        run.output = umber_pp::preprocess(
            files.0[0].clone(),
            options,
            &mut files,
            &mut run.sources,
            &mut run.names,
            &mut run.diagnostics,
        );
        run
    });
    // The second takes the tokens that the files have kept.
    assert!(first.output.tokens == run.output.tokens);
    assert_eq!(first.diagnostics.as_slice(), run.diagnostics.as_slice());
    run
}

impl Run {
    fn tokens(&self) -> String {
        let texts: Vec<_> = self
            .output
            .tokens
            .iter()
            .map(|t| t.text(&self.names))
            .collect();
        texts[..texts.len() - 1].join(" ")
    }

    fn messages(&self) -> String {
        let mut text = String::new();
        for diagnostic in self.diagnostics.as_slice() {
            let place = self.sources.locate(diagnostic.span).unwrap();
            let (path, line, column) = (place.path, place.line, place.column);
            write!(text, "\n{path}:{line}:{column}: {}", diagnostic.message).unwrap();
        }
        text
    }
}

#[track_caller]
fn check_with(files: &[(&str, &str)], options: Options, expected: &str) {
    let run = run(files, options);
    assert_eq!((run.tokens() + &run.messages()).trim_start(), expected);
}

#[track_caller]
fn check(input: &str, expected: &str) {
    check_with(&[("a", input)], Options::default(), expected);
}

/// For input so large that only the kind of message matters.
#[track_caller]
fn check_stops(files: &[(&str, &str)], expected: &str) {
    let run = run(files, Options::default());
    assert!(run.output.truncated || run.diagnostics.error_count() > 0);
    assert!(run.messages().contains(expected), "{}", run.messages());
}

#[test]
fn tokens_are_small_and_files_can_be_shared() {
    fn shared<T: Send + Sync>() {}
    shared::<ScannedFile>();
    assert_eq!(size_of::<umber_pp::Token>(), 12);
}
