//! The processor's mode for floats, which belongs to the thread and so to the client.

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
