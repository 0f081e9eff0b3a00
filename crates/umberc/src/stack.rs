//! Room for the phases that recurse.
//!
//! The limits on nesting keep optimized code within a stack of 2 MB. Without optimization frames
//! are several times as large, and that is how Cargo builds umber for a `build.rs` or a program's
//! tests. So there these phases get a thread of their own, while the caller waits.

use std::{panic, thread};

const UNOPTIMIZED_STACK: usize = 64 << 20;

pub(crate) fn with_room<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if !cfg!(debug_assertions) {
        return work();
    }
    let mut work = Some(work);
    let mut once = || work.take().expect("it runs on one thread or the other")();
    let joined = thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(UNOPTIMIZED_STACK);
        builder.spawn_scoped(scope, &mut once).map(|it| it.join())
    });
    match joined {
        Ok(done) => done.unwrap_or_else(|payload| panic::resume_unwind(payload)),
        // WebAssembly has no threads.
        Err(_) => once(),
    }
}
