//! What a job says about its own work, when asked: `-ftime-report` and `-print-after-all`.

use std::fmt::Write;
use std::time::Instant;

pub(crate) struct Trace {
    /// When the current phase began. Without a report, the clock is never read.
    since: Option<Instant>,
    pub text: String,
}

impl Trace {
    pub fn new(reports_times: bool) -> Self {
        Self {
            since: reports_times.then(Instant::now),
            text: String::new(),
        }
    }

    /// Ends a phase and begins the next.
    pub fn finished(&mut self, phase: &str) {
        if let Some(since) = &mut self.since {
            let milliseconds = since.elapsed().as_secs_f64() * 1e3;
            _ = writeln!(self.text, "time: {milliseconds:9.3} ms  {phase}");
            *since = Instant::now();
        }
    }
}
