//! `cargo xtask constexpr`: the same constant expressions in umber and in `clang++`.
//!
//! Each source is both HLSL and C++, and asserts its own result. What a compiler takes for an empty
//! file is subtracted, so that only evaluation is compared.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use clap::{Arg, ArgMatches, value_parser};

use crate::Result;
use crate::bench::build_umber;
use crate::measure::measure;

const SOURCES: [(&str, &str); 2] = [
    ("sieve", include_str!("../constexpr/sieve.h")),
    ("crc", include_str!("../constexpr/crc.h")),
];

const CLANG_OPTIONS: &str = "-x c++ -std=c++20 -fsyntax-only -fconstexpr-steps=1000000000";

pub fn command() -> clap::Command {
    let umber = Arg::new("umber")
        .long("umber")
        .value_name("BINARY")
        .value_parser(value_parser!(PathBuf));
    let runs = Arg::new("runs")
        .long("runs")
        .value_name("N")
        .value_parser(value_parser!(u32).range(1..));
    clap::Command::new("constexpr")
        .about("Time constant expressions beside the clang++ on PATH")
        .arg(umber.help("Time this binary [default: a fresh release build]"))
        .arg(runs.default_value("3").help("Runs of each source"))
}

pub fn run(matches: &ArgMatches) -> Result<()> {
    let umber = matches.get_one::<PathBuf>("umber").cloned();
    let umber = umber.map_or_else(build_umber, Ok)?;
    let runs = matches.get_one("runs").copied().unwrap_or(1);
    let scratch = tempfile::tempdir()?;
    let file = scratch.path().join("source.hlsl");
    let time = |source| -> Result<_> {
        std::fs::write(&file, source)?;
        best_times(&umber, &file, runs)
    };
    let idle = time("")?;
    writeln!(stdout(), "source   umber ms   clang ms    ratio")?;
    for (name, source) in SOURCES {
        let times = time(source)?;
        let [ours, theirs] =
            [0, 1].map(|side| times[side].saturating_sub(idle[side]).as_secs_f64() * 1e3);
        let ratio = theirs / ours;
        writeln!(
            stdout(),
            "{name:<6} {ours:>10.1} {theirs:>10.1} {ratio:>8.1}"
        )?;
    }
    Ok(())
}

/// Of umber and of clang, which take turns.
fn best_times(umber: &Path, file: &Path, runs: u32) -> Result<[Duration; 2]> {
    let mut commands = [Command::new(umber), Command::new("clang++")];
    commands[0].arg("check");
    commands[1].args(CLANG_OPTIONS.split(' '));
    let mut best = [Duration::MAX; 2];
    for command in &mut commands {
        command.arg(file);
    }
    for _ in 0..runs {
        for (command, best) in commands.iter_mut().zip(&mut best) {
            *best = measure(command)?.0.time.min(*best);
        }
    }
    Ok(best)
}
