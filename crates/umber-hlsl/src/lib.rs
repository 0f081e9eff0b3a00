//! HLSL parser and checker: tokens in, HIR out.
//!
//! `parse` builds the syntax tree. `check` holds the language itself, and calls on `builtins` for
//! intrinsics and object types, and on `stages` for what a shader shows to its host.
//!
//! This crate is internal to umber and has no stable interface.

mod ast;
mod builtins;
mod check;
mod headers;
mod options;
mod parse;
mod root_signature;
mod scalar;
mod stages;

use umber_base::{Diagnostics, Names, Reported};
use umber_pp::{PragmaKind, Preprocessed};
use umber_types::{RootSignature, Types};

pub use headers::bundled_header;
pub use options::*;
pub use root_signature::compile_root_signature;

/// Checks one translation unit, and gives its HIR if there was no error.
pub fn check(
    source: &Preprocessed,
    names: &mut Names,
    types: &mut Types,
    diagnostics: &mut Diagnostics,
    options: &Options,
    evaluator: &mut dyn umber_hir::Evaluate,
) -> Result<umber_hir::Module, Reported> {
    let packings = source
        .pragmas
        .iter()
        .filter_map(|pragma| match pragma.kind {
            PragmaKind::PackMatrix { row_major } => Some((pragma.token, row_major)),
            _ => None,
        });
    let packings: Vec<_> = packings.collect();
    let ast = parse::parse(
        &source.tokens,
        &packings,
        options.version,
        names,
        diagnostics,
    );
    let mut module = check::Checker::new(&ast, names, types, diagnostics, options, evaluator).run();
    // The macro of `-rootsig-define` takes the place of the entry point's attribute.
    if let (Some(tokens), [entry]) = (&source.last_macro, &mut module.interface.entry_points[..]) {
        let kind = (options.root_signature_version, umber_rootsig::Scope::Global);
        let span = tokens.first().map_or(entry.span, |token| token.span);
        let bytes = compile_root_signature((tokens, span), kind, names, diagnostics)?;
        entry.modes.root_signature = Some(RootSignature { bytes, span });
    }
    diagnostics.check().map(|()| module)
}
