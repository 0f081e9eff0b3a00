//! `cargo xtask constexpr`: the same constant expressions in umber and in `clang++`.
//!
//! Each source is both HLSL and C++, and asserts its own result. What a compiler takes for an empty
//! file is subtracted, so that only evaluation is compared.

use std::io::{Write, stdout};
use std::process::Command;

use clap::ArgMatches;

use crate::measure::best_times;
use crate::{Result, options};

const SOURCES: [(&str, &str); 2] = [
    ("sieve", include_str!("../constexpr/sieve.h")),
    ("crc", include_str!("../constexpr/crc.h")),
];

const CLANG_OPTIONS: &str = "-x c++ -std=c++20 -fsyntax-only -fconstexpr-steps=1000000000";

pub fn command() -> clap::Command {
    clap::Command::new("constexpr")
        .about("Time constant expressions beside the clang++ on PATH")
        .args([options::umber(), options::runs()])
}

pub fn run(matches: &ArgMatches) -> Result<()> {
    let umber = options::umber_in(matches)?;
    let scratch = tempfile::tempdir()?;
    let file = scratch.path().join("source.hlsl");
    let time = |source| -> Result<_> {
        std::fs::write(&file, source)?;
        let mut commands = [Command::new(&umber), Command::new("clang++")];
        commands[0].arg("check").arg(&file);
        commands[1].args(CLANG_OPTIONS.split(' ')).arg(&file);
        best_times(commands, options::runs_in(matches))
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
