//! `cargo xtask bench`: umber beside the compiler that each command line names.
//!
//! Whole processes are timed, since that is what a build pays. The two take turns, so that a
//! change in the machine's load meets both, and each job counts with its best time.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::{Arg, ArgAction, ArgMatches, value_parser};

use crate::measure::{Cost, measure};
use crate::{Result, options};

pub fn command() -> clap::Command {
    let path = |name| Arg::new(name).value_parser(value_parser!(PathBuf));
    let switch = |name| Arg::new(name).long(name).action(ArgAction::SetTrue);
    clap::Command::new("bench")
        .about("Time umber beside the dxc or glslc on PATH")
        .arg(path("jobs").value_name("JOBS").required(true).help(
            "A file with one `dxc ...` or `glslc ...` command on each line, quoted as in a shell; outputs go to a scratch folder",
        ))
        .arg(path("dir").long("dir").value_name("FOLDER").default_value(".").help("Where the commands run"))
        .args([options::umber(), options::runs()])
        .arg(switch("alone").help("Time only umber"))
        .arg(switch("phases").help("Also show where umber's time goes"))
}

struct Job {
    line: usize,
    /// The compiler's name, then its arguments.
    words: Vec<String>,
}

struct Bench {
    umber: PathBuf,
    folder: PathBuf,
    output: PathBuf,
    runs: u32,
    has_peer: bool,
}

pub fn run(matches: &ArgMatches) -> Result<()> {
    let path = |name| matches.get_one::<PathBuf>(name).cloned();
    let jobs = read_jobs(&path("jobs").unwrap_or_default())?;
    let scratch = tempfile::tempdir()?;
    let bench = Bench {
        umber: options::umber_in(matches)?,
        folder: path("dir").unwrap_or_default(),
        output: scratch.path().join("out"),
        runs: options::runs_in(matches),
        has_peer: !matches.get_flag("alone"),
    };
    writeln!(
        stdout(),
        "{:>6} {:>10} {:>9} {:>10} {:>9} {:>8}",
        "line",
        "umber ms",
        "umber MB",
        "peer ms",
        "peer MB",
        "ratio"
    )?;
    let (mut totals, mut phases) = ([Cost::NONE; 2], Vec::new());
    for job in &jobs {
        let at_line = |error| format!("line {}: {error}", job.line);
        let costs = bench.costs(job).map_err(at_line)?;
        bench.print_row(&job.line.to_string(), costs)?;
        totals = [0, 1].map(|side| totals[side].then(costs[side]));
        if matches.get_flag("phases") {
            bench.add_phases(job, &mut phases).map_err(at_line)?;
        }
    }
    bench.print_row("total", totals)?;
    print_phases(&phases)
}

fn read_jobs(path: &Path) -> Result<Vec<Job>> {
    let text =
        std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let mut jobs = Vec::new();
    for (line, text) in (1..).zip(text.trim_start_matches('\u{FEFF}').lines()) {
        let words = shlex::split(text).ok_or(format!("line {line}: a quote is not closed"))?;
        match words.first().map(String::as_str) {
            None => {}
            Some("dxc" | "glslc") => jobs.push(Job { line, words }),
            Some(other) => {
                return Err(format!("line {line}: expected dxc or glslc, not {other}").into());
            }
        }
    }
    if jobs.is_empty() {
        return Err(format!("{} holds no command", path.display()).into());
    }
    Ok(jobs)
}

impl Bench {
    fn command(&self, job: &Job, is_umber: bool) -> Command {
        let (tool, arguments) = (&job.words[0], &job.words[1..]);
        let mut command = Command::new(if is_umber {
            &self.umber
        } else {
            Path::new(tool)
        });
        command.args(is_umber.then_some(tool)).args(arguments);
        command
            .arg(if tool == "dxc" { "-Fo" } else { "-o" })
            .arg(&self.output);
        command.current_dir(&self.folder);
        command
    }

    /// umber's, then the peer's.
    fn costs(&self, job: &Job) -> Result<[Cost; 2]> {
        let mut best = [None; 2];
        for _ in 0..self.runs {
            for (side, best) in best
                .iter_mut()
                .enumerate()
                .take(1 + usize::from(self.has_peer))
            {
                let (cost, _) = measure(&mut self.command(job, side == 0))?;
                *best = Some(best.map_or(cost, |best| cost.best(best)));
            }
        }
        Ok(best.map(|cost| cost.unwrap_or(Cost::NONE)))
    }

    /// From a run of its own, so that the report costs the timed runs nothing.
    fn add_phases(&self, job: &Job, phases: &mut Vec<(String, f64)>) -> Result<()> {
        let (_, report) = measure(self.command(job, true).arg("-ftime-report"))?;
        let times = report
            .lines()
            .filter_map(|line| line.strip_prefix("time:")?.split_once(" ms  "));
        for (time, phase) in times {
            let time: f64 = time.trim().parse()?;
            match phases.iter_mut().find(|(known, _)| known == phase) {
                Some((_, total)) => *total += time,
                None => phases.push((phase.into(), time)),
            }
        }
        Ok(())
    }

    fn print_row(&self, label: &str, [ours, theirs]: [Cost; 2]) -> Result<()> {
        let cells = |cost: Cost| {
            let megabytes = cost.memory as f64 / 1e6;
            format!("{:10.2} {megabytes:9.1}", cost.time.as_secs_f64() * 1e3)
        };
        if self.has_peer {
            let ratio = theirs.time.div_duration_f64(ours.time);
            writeln!(
                stdout(),
                "{label:>6} {} {} {ratio:7.1}x",
                cells(ours),
                cells(theirs)
            )?;
        } else {
            writeln!(stdout(), "{label:>6} {}", cells(ours))?;
        }
        Ok(())
    }
}

fn print_phases(phases: &[(String, f64)]) -> Result<()> {
    let total: f64 = phases.iter().map(|(_, time)| time).sum();
    for (phase, time) in phases {
        writeln!(
            stdout(),
            "{time:17.2} ms {:5.1}%  {phase}",
            100.0 * time / total
        )?;
    }
    Ok(())
}
