//! What comes of a job.

use std::path::{Path, PathBuf};

/// The messages and the outputs of a [`Job`](crate::Job).
#[derive(Clone, Debug)]
pub struct Report {
    pub(crate) succeeded: bool,
    pub(crate) messages: String,
    pub(crate) outputs: Vec<Output>,
}

impl Report {
    /// Whether there was no error.
    pub fn succeeded(&self) -> bool {
        self.succeeded
    }

    /// Errors and warnings, as text for standard error.
    pub fn messages(&self) -> &str {
        &self.messages
    }

    /// What the options asked for. After an error, that is at most the file of messages of `-Fe`.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }
}

/// The contents of one file to write.
#[derive(Clone, Debug)]
pub struct Output {
    path: Option<PathBuf>,
    bytes: Vec<u8>,
}

impl Output {
    /// The path `-` means standard output too.
    #[doc(hidden)]
    pub fn new(path: Option<&Path>, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            path: path.filter(|&path| path != "-").map(Into::into),
            bytes: bytes.into(),
        }
    }

    /// Where it belongs, or `None` for standard output.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// All of its contents.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}
