//! What differs between Windows and the systems where DXC's headers imitate it.

use std::ffi::c_void;

use crate::status::{Outcome, Status};

/// `BOOL`, which outside Windows is C++'s `bool`.
#[cfg(windows)]
pub type Bool = i32;
#[cfg(not(windows))]
pub type Bool = u8;

#[cfg(windows)]
#[link(name = "ole32")]
unsafe extern "system" {
    #[link_name = "CoTaskMemAlloc"]
    safe fn allocate(size: usize) -> *mut c_void;
}

#[cfg(not(windows))]
unsafe extern "C" {
    #[link_name = "malloc"]
    safe fn allocate(size: usize) -> *mut c_void;
}

/// A copy that the client frees with `CoTaskMemFree`.
pub fn copy_for_client<T: Copy>(items: &[T]) -> Outcome<*mut T> {
    let copy = allocate(size_of_val(items)).cast::<T>();
    if copy.is_null() {
        return Err(Status::OUT_OF_MEMORY);
    }
    // SAFETY: the memory is fresh, large enough, and aligned for any character.
    unsafe { copy.copy_from_nonoverlapping(items.as_ptr(), items.len()) };
    Ok(copy)
}

/// Keeps the library loaded, and so its cache of headers alive. Elsewhere the linker sees to that.
pub fn stay_loaded() {
    #[cfg(windows)]
    {
        #[link(name = "kernel32")]
        unsafe extern "system" {
            fn GetModuleHandleExW(flags: u32, name: *const c_void, module: &mut usize) -> i32;
        }
        const PIN_MODULE_AT_ADDRESS: u32 = 1 | 4;
        // SAFETY: with these flags, the name is any address in the module.
        unsafe { GetModuleHandleExW(PIN_MODULE_AT_ADDRESS, stay_loaded as *const _, &mut 0) };
    }
}

/// While it lives, this thread rounds to nearest, keeps subnormal numbers and traps on nothing.
///
/// Engines often flush subnormals on all their threads, which would change folded constants.
pub struct ExactFloats(float_control::Register);

impl ExactFloats {
    pub fn new() -> Self {
        Self(float_control::replace(float_control::DEFAULT))
    }
}

impl Drop for ExactFloats {
    fn drop(&mut self) {
        float_control::replace(self.0);
    }
}

#[cfg(target_arch = "x86_64")]
mod float_control {
    pub type Register = u32;
    pub const DEFAULT: Register = 0x1f80;

    pub fn replace(new: Register) -> Register {
        let mut old = 0;
        // SAFETY: it sets the mode that Rust assumes, or gives the client its own back on leaving.
        unsafe {
            std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut old, in(reg) &new);
        }
        old
    }
}

#[cfg(target_arch = "aarch64")]
mod float_control {
    pub type Register = u64;
    pub const DEFAULT: Register = 0;

    pub fn replace(new: Register) -> Register {
        let old;
        // SAFETY: it sets the mode that Rust assumes, or gives the client its own back on leaving.
        unsafe { std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) old, in(reg) new) };
        old
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod float_control {
    pub type Register = ();
    pub const DEFAULT: Register = ();

    pub fn replace(_: Register) -> Register {}
}
