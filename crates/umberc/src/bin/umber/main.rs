//! The `umber` command: it turns arguments into a job, and prints and writes what comes of it.

#![cfg_attr(all(target_os = "linux", target_env = "gnu"), no_main)]

mod batch;
#[cfg(target_os = "linux")]
mod heap;
mod help;
mod install;
mod messages;
mod progress;
mod run;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod start;
mod test;
mod verbs;
mod write;

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::path::Path;

use umber::{Job, UsageError};

use crate::messages::Messages;

const REFUSED: u8 = 1;
const WRONG_USAGE: u8 = 2;
const BUG: u8 = 101;

/// Enough for the deepest nesting within the limits, in a build without optimization.
const LARGE_STACK: usize = 256 << 20;

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn main() -> std::process::ExitCode {
    run_with_room().into()
}

fn run_with_room() -> u8 {
    // A thread costs start-up time, and only small stacks and large frames call for one.
    if cfg!(unix) && !cfg!(debug_assertions) {
        return run();
    }
    let thread = std::thread::Builder::new()
        .stack_size(LARGE_STACK)
        .spawn(run);
    thread.map_or_else(|_| run(), |thread| thread.join().unwrap_or(BUG))
}

fn run() -> u8 {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let Some(jobs) = tool_jobs(&arguments).or_else(|| tool_jobs(arguments.get(1..)?)) else {
        return verbs::perform(arguments);
    };
    match jobs {
        Ok(jobs) => jobs.iter().map(finish).max().unwrap_or(0),
        Err(error) => fail(error, WRONG_USAGE),
    }
}

/// The jobs of a command line whose program is `dxc`, `glslc` or `glslang`.
fn tool_jobs(command: &[OsString]) -> Option<Result<Vec<Job>, UsageError>> {
    let (program, rest) = command.split_first()?;
    let stem = Path::new(program).file_stem()?;
    if stem.eq_ignore_ascii_case("dxc") {
        return Some(Job::from_dxc_args(rest).map(|job| vec![job]));
    }
    if ["glslang", "glslangValidator"]
        .iter()
        .any(|it| stem.eq_ignore_ascii_case(it))
    {
        return Some(Job::from_glslang_args(rest));
    }
    stem.eq_ignore_ascii_case("glslc")
        .then(|| Job::from_glslc_args(rest))
}

fn finish(job: &Job) -> u8 {
    Messages::Text.finish(job)
}

fn wants_colour() -> bool {
    let variable = |name| std::env::var_os(name).unwrap_or_default();
    std::io::stderr().is_terminal() && variable("NO_COLOR").is_empty() && variable("TERM") != "dumb"
}

fn fail(message: impl std::fmt::Display, status: u8) -> u8 {
    say(&format!("error: {message}\n"));
    status
}

/// One write, so that the messages of parallel builds don't mix.
fn say(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}
