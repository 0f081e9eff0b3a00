//! Lowering, from HLSL to the IR's text. `UPDATE_EXPECT=1` rewrites the expectations.

mod control;
mod data;

use expect_test::Expect;
use umber_base::{Diagnostics, Names, Sources};
use umber_ir::Folding;
use umber_types::Types;

/// The functions that the exports reach, unfolded.
fn lower(source: &str) -> String {
    let (mut types, mut names) = (Types::default(), Names::default());
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let tokens = umber_pp::preprocess_text(source, &mut sources, &mut names, &mut diagnostics);
    let options = umber_hlsl::Options::default();
    let module = umber_hlsl::check(
        &tokens,
        &mut names,
        &mut types,
        &mut diagnostics,
        &options,
        &mut umber_hir::FoldedOnly,
    )
    .and_then(|hir| umber_lower::lower(&hir, &mut types, Folding::Off, &mut diagnostics))
    .unwrap_or_else(|_| panic!("{diagnostics:?}"));
    umber_ir::assert_valid(&module, &types, &names, "lowering");
    let text = umber_ir::text::print(&module, &types, &names);
    text[text.find("function ").unwrap()..].into()
}

fn check(source: &str, expected: Expect) {
    expected.assert_eq(&lower(source));
}
