//! `cargo xtask run`: the scalar operations a second of `umber run`, on one core.
//!
//! Each shader opens with the number of operations that its source asks of a thread in one round of
//! its loop. What umber takes for no rounds at all is subtracted, so that only running is timed.

use std::io::{Write, stdout};
use std::process::Command;
use std::time::Duration;

use clap::ArgMatches;

use crate::measure::best_times;
use crate::{Result, options};

const SHADERS: [(&str, &str); 4] = [
    ("integers", include_str!("../run/integers.hlsl")),
    ("vectors", include_str!("../run/vectors.hlsl")),
    ("branches", include_str!("../run/branches.hlsl")),
    ("memory", include_str!("../run/memory.hlsl")),
];

const GROUPS: u32 = 128;
const THREADS: u32 = GROUPS * 64;
const ROUNDS: u32 = 1000;

pub fn command() -> clap::Command {
    clap::Command::new("run")
        .about("Time `umber run` on one core")
        .args([options::umber(), options::runs()])
}

pub fn run(matches: &ArgMatches) -> Result<()> {
    let (umber, scratch) = (options::umber_in(matches)?, tempfile::tempdir()?);
    let file = scratch.path().join("shader.hlsl");
    let command = |rounds: u32| {
        let mut command = Command::new(&umber);
        command.env("RAYON_NUM_THREADS", "1").arg("run").arg(&file);
        command.args([
            format!("--define=ROUNDS={rounds}"),
            format!("--groups={GROUPS},1,1"),
            format!("--bind=Out=zeros:{}", 4 * THREADS),
        ]);
        command
    };
    writeln!(
        stdout(),
        "shader           ms   million operations a second"
    )?;
    for (name, source) in SHADERS {
        std::fs::write(&file, source)?;
        let in_round: f64 = source.split(' ').nth(1).unwrap_or_default().parse()?;
        let [busy, idle] = best_times([ROUNDS, 0].map(command), options::runs_in(matches))?;
        let seconds = Duration::as_secs_f64(&busy.saturating_sub(idle));
        let rate = in_round * f64::from(ROUNDS * THREADS) / seconds / 1e6;
        writeln!(stdout(), "{name:<8} {:>10.1} {rate:>10.0}", seconds * 1e3)?;
    }
    Ok(())
}
