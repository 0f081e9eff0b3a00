//! The optimizer, text in and text out. `UPDATE_EXPECT=1` rewrites the expectations.

mod control;
mod folding;
mod handles;
mod memory;
mod vectors;

use expect_test::Expect;
use umber_base::{Diagnostics, Names};
use umber_ir::text::{parse, print_function};
use umber_opt::{Context, Options};
use umber_types::{FunctionId, Types};

/// The first function after the whole pipeline, or the first error.
fn optimize(text: &str, options: Options) -> String {
    let (mut types, mut names) = (Types::default(), Names::default());
    let mut diagnostics = Diagnostics::default();
    let mut module = parse(text, &mut types, &mut names).unwrap();
    module.interface.exports.push(FunctionId(0));
    let mut cx = Context::new(&mut types, &mut names, &mut diagnostics, options);
    if umber_opt::prepare(&mut module, &mut cx)
        .and_then(|()| umber_opt::finish(&mut module, &mut cx))
        .is_err()
    {
        return diagnostics.as_slice()[0].message.clone();
    }
    let main = &module.functions[FunctionId(0)];
    print_function(main, &module.interface, &types, &names)
}

fn check(text: &str, expected: Expect) {
    expected.assert_eq(&optimize(text, Options::default()));
}
