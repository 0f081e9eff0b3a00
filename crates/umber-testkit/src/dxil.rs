//! Microsoft's validator. It runs under Wine, which is slow to start, so one process serves all
//! threads. That process ends when its input closes, with this one.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use crate::tools::{HOW_TO_INSTALL, locate};

static VALIDATOR: LazyLock<Mutex<Child>> = LazyLock::new(|| {
    let mut command = dxil_tool("validate-dxil");
    // Wine's services would hold an inherited stream open after the tests have ended.
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let child = command.current_dir("/").spawn();
    Mutex::new(
        child
            .unwrap_or_else(|error| panic!("cannot run validate-dxil ({error}): {HOW_TO_INSTALL}")),
    )
});

pub(crate) fn dxil_tool(name: &str) -> Command {
    Command::new(locate("dxil-tools/bin", name))
}

/// Panics unless Microsoft's validator accepts the container, and would give it the same digest.
#[track_caller]
pub fn validate_dxil(container: &[u8]) {
    if let Err(complaint) = try_validate_dxil(container) {
        panic!("{complaint}");
    }
}

/// As [`validate_dxil`], giving the complaints.
pub fn try_validate_dxil(container: &[u8]) -> Result<(), String> {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(&file, container).expect("a writable temporary file");
    let mut validator = VALIDATOR.lock().expect("a validator that has not failed");
    let input = validator.stdin.as_mut().expect("a pipe");
    writeln!(input, "{}", file.path().display()).expect("a running validator");
    // Nothing follows the verdict until the next request, so no buffered byte is lost.
    let output = BufReader::new(validator.stdout.as_mut().expect("a pipe"));
    let mut complaints = String::from("the DXIL is invalid:\n");
    for line in output.split(b'\n') {
        let line = line.expect("a running validator");
        match String::from_utf8_lossy(&line) {
            line if line.starts_with("valid: ") => return Ok(()),
            line if line.starts_with("invalid: ") => return Err(complaints),
            line => complaints += &format!("{}\n", line.trim_end()),
        }
    }
    Err(complaints + "and the validator crashed")
}

#[cfg(test)]
mod tests {
    #[test]
    #[should_panic(expected = "the DXIL is invalid")]
    fn a_bad_container_is_refused() {
        super::validate_dxil(&[0; 64]);
    }
}
