//! Standard error under `--message-format`: text for people, or nothing but JSON or SARIF.

use umber::{Diagnostic, Job, structured};

use crate::{REFUSED, say, wants_colour, write};

pub const FORMATS: [&str; 3] = ["text", "json", "sarif"];

pub enum Messages {
    Text,
    Json,
    /// One log holds the diagnostics of all jobs.
    Sarif(Vec<Diagnostic>),
}

impl Messages {
    pub fn named(format: &str) -> Self {
        match format {
            "json" => Self::Json,
            "sarif" => Self::Sarif(Vec::new()),
            _ => Self::Text,
        }
    }

    fn tell(&mut self, diagnostics: &[Diagnostic], text: &str) {
        match self {
            Self::Text => say(text),
            Self::Json => say(&String::from_iter(
                diagnostics.iter().map(structured::json_line),
            )),
            Self::Sarif(all) => all.extend_from_slice(diagnostics),
        }
    }

    /// Tells of an error that is about no source, and gives `status`.
    pub fn fail(&mut self, message: String, status: u8) -> u8 {
        let text = format!("error: {message}\n");
        self.tell(&[structured::job_error(message)], &text);
        status
    }

    /// Runs a job, writes its outputs, and gives its exit status.
    pub fn finish(&mut self, job: &Job) -> u8 {
        let report = job.run(wants_colour());
        self.tell(report.diagnostics(), report.messages());
        match write::write_all(report.outputs()) {
            Ok(()) if report.succeeded() => 0,
            Ok(()) => REFUSED,
            Err(message) => self.fail(message, REFUSED),
        }
    }

    pub fn close(self) {
        if let Self::Sarif(all) = self {
            say(&structured::sarif(&all));
        }
    }
}
