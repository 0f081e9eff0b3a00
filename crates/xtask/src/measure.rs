//! The cost of one whole process.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

use crate::Result;

#[derive(Clone, Copy)]
pub struct Cost {
    pub time: Duration,
    /// In the process, and in the system for it.
    pub processor: Duration,
    /// The peak resident size, in bytes.
    pub memory: u64,
}

impl Cost {
    pub const NONE: Cost = Cost {
        time: Duration::ZERO,
        processor: Duration::ZERO,
        memory: 0,
    };

    /// Of two runs of one job. Noise only ever adds time.
    pub fn best(self, other: Cost) -> Cost {
        Cost {
            time: self.time.min(other.time),
            processor: self.processor.min(other.processor),
            memory: self.memory.max(other.memory),
        }
    }

    /// Of one job after another.
    pub fn then(self, other: Cost) -> Cost {
        Cost {
            time: self.time + other.time,
            processor: self.processor + other.processor,
            memory: self.memory.max(other.memory),
        }
    }
}

/// Runs a command to its end, and gives what it wrote to standard error too. It must succeed.
pub fn measure(command: &mut Command) -> Result<(Cost, String)> {
    let program = command.get_program().display().to_string();
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    let start = Instant::now();
    let mut child = command
        .spawn()
        .map_err(|error| format!("can't run {program}: {error}"))?;
    let mut messages = Vec::new();
    child
        .stderr
        .take()
        .map(|mut pipe| pipe.read_to_end(&mut messages))
        .transpose()?;
    let usage = child.wait4()?;
    let cost = Cost {
        time: start.elapsed(),
        processor: usage.rusage.utime + usage.rusage.stime,
        memory: usage.rusage.maxrss,
    };
    let messages = String::from_utf8_lossy(&messages).into_owned();
    if !usage.status.success() {
        let first = messages
            .lines()
            .find(|line| line.contains("error"))
            .unwrap_or_default();
        return Err(format!("{program} failed ({}): {first}", usage.status).into());
    }
    Ok((cost, messages))
}

/// Of two commands that take turns.
pub fn best_times(mut commands: [Command; 2], runs: u32) -> Result<[Duration; 2]> {
    let mut best = [Duration::MAX; 2];
    for _ in 0..runs {
        for (command, best) in commands.iter_mut().zip(&mut best) {
            *best = measure(command)?.0.time.min(*best);
        }
    }
    Ok(best)
}
