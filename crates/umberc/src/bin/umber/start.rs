//! The command's entry with glibc, in place of the standard library's. That one reads the process's
//! memory map and sets up a second stack, only to word the message of a stack overflow, which the
//! limits on nesting rule out. The rest of what it does is done here.

#![allow(
    unsafe_code,
    reason = "an entry point; `docs/performance.md` has what it gains"
)]

use std::ffi::{c_char, c_int};
use std::{panic, process};

/// glibc has already given the arguments to the standard library.
#[unsafe(no_mangle)]
extern "C" fn main(_: c_int, _: *const *const c_char) -> c_int {
    // SAFETY: no other thread runs yet, and the one pointer is to a C string.
    unsafe {
        // A closed pipe is an error to handle, not the end.
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // An output that got the number of a closed stream would get messages too.
        for stream in 0..=libc::STDERR_FILENO {
            if libc::fcntl(stream, libc::F_GETFD) == -1 {
                libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
            }
        }
    }
    let status = panic::catch_unwind(crate::run_with_room).unwrap_or(crate::BUG);
    process::exit(status.into())
}

/// The progress bar's one need of the C maths library, which no run then has to load.
#[unsafe(no_mangle)]
extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    libm::pow(base, exponent)
}
