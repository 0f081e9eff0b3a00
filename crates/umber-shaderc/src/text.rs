//! The client's strings.

use std::ffi::{CStr, c_char};

/// A pointer that the client has passed as a string. Only the client makes one, and by the interface
/// it is null, or else valid during the call: up to a zero, or for the length that comes with it.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text(*const c_char);

impl Text {
    /// For a string that comes without a length.
    pub fn terminated(self) -> Option<String> {
        // SAFETY: it is not null, so by the interface it ends with a zero.
        let text = (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) });
        Some(text?.to_string_lossy().into())
    }

    /// # Safety
    /// `length` must be the one that the client gave with it.
    pub unsafe fn bytes(&self, length: usize) -> Option<&[u8]> {
        match self.0.is_null() {
            true => (length == 0).then_some(&[]),
            // SAFETY: by the interface, that many bytes can be read.
            false => Some(unsafe { std::slice::from_raw_parts(self.0.cast(), length) }),
        }
    }

    /// # Safety
    /// As for [`Self::bytes`].
    pub unsafe fn string(self, length: usize) -> String {
        // SAFETY: the caller promises the same.
        String::from_utf8_lossy(unsafe { self.bytes(length) }.unwrap_or_default()).into()
    }
}
