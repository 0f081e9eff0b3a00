//! What a drop-in library does to run inside another program, whichever interface it has.
//!
//! The threads, the loader and the heap are the client's. This crate knows nothing of shaders, and
//! whatever links it gets its allocator.

#![allow(unsafe_code)]

mod floats;
mod heap;

use std::panic::{AssertUnwindSafe, catch_unwind};

/// What to tell the client after a panic.
pub const FAULT: &str = "umber failed through a fault of its own; please report it";

/// Does what a client has called for, with floats as Rust assumes them. `None` after a panic, which
/// must not reach the client.
pub fn enter<T>(work: impl FnOnce() -> T) -> Option<T> {
    let _modes = (floats::ExactFloats::new(), heap::Keeping::new());
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// Keeps the library loaded, and so its cache of headers alive. Outside Windows the linker sees to that.
pub fn stay_loaded() {
    #[cfg(windows)]
    {
        use std::ffi::c_void;

        #[link(name = "kernel32")]
        unsafe extern "system" {
            fn GetModuleHandleExW(flags: u32, name: *const c_void, module: &mut usize) -> i32;
        }
        const PIN_MODULE_AT_ADDRESS: u32 = 1 | 4;
        // SAFETY: with these flags, the name is any address in the module.
        unsafe { GetModuleHandleExW(PIN_MODULE_AT_ADDRESS, stay_loaded as *const _, &mut 0) };
    }
}
