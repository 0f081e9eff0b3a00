//! `cargo xtask growth`: what ten times as much of one thing costs, in work and in memory.
//!
//! Work is the instructions that Valgrind counts, which no other load on the machine moves. What a
//! shader with one of the thing costs is subtracted. It fails if something outgrows the limit.

use std::io::{Write, stdout};
use std::path::Path;
use std::process::Command;

use clap::{Arg, ArgMatches, value_parser};

use crate::measure::measure;
use crate::{Result, options};

const FACTOR: usize = 10;
const MOST_GROWTH: f64 = 12.0;

/// Of each of the [`costs`], what is too little to divide by: a tick of the clock, or two huge pages.
const SMALLEST: [f64; 3] = [1.0, 4.0, 4.0];

const TARGETS: [(&str, &[&str]); 2] = [("spirv", &["-spirv"]), ("dxil", &[])];

/// What comes before the entry point, and its body, which works on `x`. Between `<<<` and `>>>` is
/// what repeats, in which `$N` counts from 1 and `$P` from 0. Elsewhere `$N` is the count.
const KINDS: [(&str, &str, &str); 12] = [
    ("statements", "", "<<<x = x * 3 + (x >> 5) + $N;\n>>>"),
    (
        "branches",
        "",
        "<<<if (x & $N) { Out[$N] = x; x += Out[0]; }\n>>>",
    ),
    ("loops", "", "<<<while (x > $N) x = Out[x];\n>>>"),
    (
        "locals",
        "",
        "<<<uint v$N = x * $N;\n>>> if (x > 9) { <<<v$N += Out[$N];\n>>> } <<<x ^= v$N;\n>>>",
    ),
    (
        "functions",
        "<<<uint f$N(uint x) { return x * 3 ^ $N; }\n>>>",
        "<<<x = f$N(x);\n>>>",
    ),
    (
        "members",
        "struct S { <<<uint m$N;\n>>> };",
        "S s; <<<s.m$N = x * $N;\n>>> <<<x ^= s.m$N;\n>>>",
    ),
    (
        "macros",
        "<<<#define M$N(x) ((x) * 3 ^ $N)\n>>>",
        "<<<x = M$N(x);\n>>>",
    ),
    (
        "cases",
        "",
        "switch (x) { <<<case $N: x = Out[$P] * $N; break;\n>>> }",
    ),
    (
        "table entries",
        "static const uint table[] = { <<<$N * 7, >>> };",
        "x = table[x];",
    ),
    (
        "iterations",
        "",
        "[unroll($N)] for (uint i = 0; i < $N; i++) x = x * 3 ^ i;",
    ),
    (
        "inlined calls",
        "uint f(uint x) { if (x > 9) return Out[x]; return x * 3; }",
        "<<<x = f(x) ^ $N;\n>>>",
    ),
    ("stores", "", "<<<Out[$N] = Out[$P] + x;\n>>>"),
];

pub fn command() -> clap::Command {
    let size = Arg::new("size")
        .long("size")
        .value_name("N")
        .default_value("1000");
    let only = Arg::new("only").long("only").value_name("KIND");
    clap::Command::new("growth")
        .about("Check that work and memory grow in step with the input")
        .arg(
            size.value_parser(value_parser!(usize))
                .help("How many of each thing the smaller shader has"),
        )
        .arg(
            only.value_parser(KINDS.map(|kind| kind.0))
                .help("Measure only this"),
        )
        .arg(options::umber())
}

fn expand(template: &str, count: usize) -> String {
    let numbered = |text: &str, number: usize| {
        let text = text.replace("$N", &number.to_string());
        text.replace("$P", &number.saturating_sub(1).to_string())
    };
    let Some(((before, _), (repeated, after))) = template
        .split_once("<<<")
        .and_then(|halves| Some((halves, halves.1.split_once(">>>")?)))
    else {
        return numbered(template, count);
    };
    let repeats: String = (1..=count)
        .map(|number| numbered(repeated, number))
        .collect();
    numbered(before, count) + &repeats + &expand(after, count)
}

fn write_shader(file: &Path, (globals, body): (&str, &str), count: usize) -> Result<()> {
    let template = format!(
        "RWStructuredBuffer<uint> Out;\n{globals}\n\
         [numthreads(1, 1, 1)] void main(uint x : SV_DispatchThreadID) {{\n{body}\nOut[0] = x;\n}}\n"
    );
    Ok(std::fs::write(file, expand(&template, count))?)
}

/// Millions of instructions, milliseconds of processor time, and megabytes.
fn costs(umber: &Path, file: &Path, flags: &[&str]) -> Result<[f64; 3]> {
    let compile = |command: &mut Command| {
        command.args(["dxc", "-T", "cs_6_0"]).args(flags).arg(file);
        measure(command.arg("-Fo").arg(file.with_extension("out")))
    };
    let (cost, _) = compile(&mut Command::new(umber))?;
    let mut counter = Command::new("valgrind");
    counter.args([
        "--tool=cachegrind",
        "--cache-sim=no",
        "--cachegrind-out-file=/dev/null",
    ]);
    let (_, report) = compile(counter.arg(umber))?;
    let (_, count) = report
        .rsplit_once("refs:")
        .ok_or("Valgrind gave no count")?;
    let instructions: f64 = count.trim().replace(',', "").parse()?;
    let time = cost.processor.as_secs_f64();
    Ok([instructions / 1e6, time * 1e3, cost.memory as f64 / 1e6])
}

pub fn run(matches: &ArgMatches) -> Result<()> {
    let (umber, scratch) = (options::umber_in(matches)?, tempfile::tempdir()?);
    let size = matches.get_one("size").copied().unwrap_or(1);
    let only = matches.get_one::<String>("only");
    writeln!(
        stdout(),
        "kind           target  million instructions         ms               MB"
    )?;
    let mut too_steep = Vec::new();
    for (kind, globals, body) in KINDS {
        if only.is_some_and(|only| only != kind) {
            continue;
        }
        let counts = [1, size, FACTOR * size];
        let files = counts.map(|count| scratch.path().join(format!("{count}.hlsl")));
        for (file, count) in files.iter().zip(counts) {
            write_shader(file, (globals, body), count)?;
        }
        for (target, flags) in TARGETS {
            let costs: Result<Vec<_>> = files
                .iter()
                .map(|file| costs(&umber, file, flags))
                .collect();
            let costs = costs.map_err(|error| format!("{kind} for {target}: {error}"))?;
            let [work, time, memory] = [0, 1, 2].map(|measure| {
                let [small, large] = [1, 2].map(|size| costs[size][measure] - costs[0][measure]);
                (large, large / small.max(SMALLEST[measure]))
            });
            let cells =
                [work, time, memory].map(|(large, ratio)| format!("{large:9.1} {ratio:5.1}x"));
            writeln!(stdout(), "{kind:<14} {target:<6} {}", cells.join(" "))?;
            if work.1.max(memory.1) > MOST_GROWTH {
                too_steep.push(format!("{kind} for {target}"));
            }
        }
    }
    match too_steep.is_empty() {
        true => Ok(()),
        false => Err(format!("over {MOST_GROWTH} times: {}", too_steep.join(", ")).into()),
    }
}
