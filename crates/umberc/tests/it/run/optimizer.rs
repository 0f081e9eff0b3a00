//! Generated programs of all types and with waves give the same before the optimizer, after it, and
//! on lavapipe. `cargo xtask generated` runs many more.

use std::ops::Range;

use umber_generate::Comparison;
use umber_testkit::Route;

#[track_caller]
fn compare(seeds: Range<u64>, size: usize, routes: &[Route]) {
    let comparison = Comparison {
        umber: env!("CARGO_BIN_EXE_umber").into(),
        routes: routes.into(),
        size,
    };
    let mut differences = Comparison::packs(seeds).flat_map(|pack| comparison.run(pack));
    if let Some(it) = differences.next() {
        panic!(
            "seeds {:?} by {:?}: {}\n{}",
            it.seeds, it.route, it.complaint, it.source
        );
    }
}

#[test]
fn small_programs_agree_on_lavapipe() {
    compare(0..150, 4, &[Route::OptimizedVm, Route::Spirv]);
}

#[test]
fn large_programs_agree_on_the_vm() {
    compare(900..1050, 20, &[Route::OptimizedVm]);
}
