//! `HRESULT`, and the values that this library returns.

use std::io;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub struct Status(u32);

pub type Outcome<T = ()> = Result<T, Status>;

impl Status {
    pub const OK: Self = Self(0);
    /// A success that answers "no".
    pub const FALSE: Self = Self(1);
    pub const OUT_OF_BOUNDS: Self = Self(0x8000_000b);
    pub const NOT_IMPLEMENTED: Self = Self(0x8000_4001);
    pub const NO_INTERFACE: Self = Self(0x8000_4002);
    pub const POINTER: Self = Self(0x8000_4003);
    pub const FAIL: Self = Self(0x8000_4005);
    pub const NO_SUCH_CLASS: Self = Self(0x8004_0154);
    pub const OUT_OF_MEMORY: Self = Self(0x8007_000e);
    pub const INVALID_ARGUMENT: Self = Self(0x8007_0057);
    pub const NOT_VALID_STATE: Self = Self(0x8007_139f);
    /// Elsewhere than on Windows, DXC's headers take this number from `errno`'s `ENOTSUP`.
    pub const NOT_FOUND: Self = Self::of_system(if cfg!(windows) {
        1168
    } else if cfg!(target_os = "linux") {
        95
    } else {
        45
    });
    pub const BAD_TEXT: Self = Self(0x80aa_000c);
    pub const BAD_CONTAINER: Self = Self(0x80aa_000d);
    pub const MISSING_PART: Self = Self(0x80aa_0012);
    pub const INTERNAL_ERROR: Self = Self(0x80aa_0018);

    const fn of_system(error: u32) -> Self {
        Self(0x8007_0000 | error & 0xffff)
    }

    pub fn outcome(self) -> Outcome {
        if self.0 >> 31 == 0 { Ok(()) } else { Err(self) }
    }
}

impl From<io::Error> for Status {
    fn from(error: io::Error) -> Self {
        let code = error.raw_os_error();
        code.map_or(Self::FAIL, |code| Self::of_system(code as u32))
    }
}

impl From<Outcome> for Status {
    fn from(outcome: Outcome) -> Self {
        outcome.err().unwrap_or(Self::OK)
    }
}
