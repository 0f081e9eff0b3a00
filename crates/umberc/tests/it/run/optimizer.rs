//! Generated programs of all types and with waves give the same before the optimizer, after it, and
//! on lavapipe. `cargo xtask generated` runs many more.

use std::ops::Range;

use umber_generate::Comparison;
use umber_testkit::Route;

#[test]
#[cfg(unix)]
fn a_wrong_optimizer_is_caught_and_its_program_shortened() {
    let folder = tempfile::tempdir().unwrap();
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *--optimized*) sed -i 's/WaveActiveSum/WavePrefixSum/' test.hlsl;; esac\nexec '{}' \"$@\"",
        env!("CARGO_BIN_EXE_umber")
    );
    // A file that this process had open for writing might not be runnable yet.
    let mut write = std::process::Command::new("sh");
    write.args(["-c", "printf %s \"$0\" >wrong && chmod +x wrong", &script]);
    umber_testkit::output_of(write.current_dir(&folder)).unwrap();
    let comparison = Comparison {
        umber: folder.path().join("wrong"),
        routes: vec![Route::OptimizedVm],
        size: 10,
    };
    let packs = Comparison::packs(0..2000).map(|pack| comparison.run(pack));
    let found = packs.flatten().next().expect("some program sums a wave");
    assert_eq!(found.seeds.clone().count(), 1);
    assert!(
        found.complaint.starts_with("other results"),
        "{}",
        found.complaint
    );
    assert!(
        found.source.contains("WaveActiveSum") && found.source.lines().count() < 45,
        "{}",
        found.source
    );
}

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
    compare(0..150, 4, &[Route::OptimizedVm, Route::Spirv, Route::Dxil]);
}

#[test]
fn large_programs_agree_on_the_vm() {
    compare(900..1050, 20, &[Route::OptimizedVm]);
}
