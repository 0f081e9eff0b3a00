//! The progress bar of a long run.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// A shorter run shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

/// It draws only on a terminal, and clears its line when it is dropped.
pub struct Progress {
    bar: ProgressBar,
    start: Instant,
    appears: std::sync::Once,
}

impl Progress {
    pub fn new(count: u64) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%, {eta} left");
        let bar = ProgressBar::with_draw_target(Some(count), ProgressDrawTarget::hidden());
        Self {
            bar: bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())),
            start: Instant::now(),
            appears: std::sync::Once::new(),
        }
    }

    /// Takes the bar off the screen while something is printed.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }

    pub fn advance(&self) {
        if self.start.elapsed() > PATIENCE {
            self.appears
                .call_once(|| self.bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        self.bar.inc(1);
    }
}
