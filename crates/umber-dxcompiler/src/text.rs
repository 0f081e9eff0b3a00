//! The client's strings and text buffers. `wchar_t` has 16 bits on Windows, and 32 elsewhere.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::ptr::NonNull;

use widestring::{WideCStr, WideChar};

use crate::com::Array;
use crate::status::{Outcome, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct CodePage(pub u32);

impl CodePage {
    /// Also what binary data has.
    pub const UNSAID: Self = Self(0);
    pub const UTF8: Self = Self(65001);
    pub const WIDE: Self = if cfg!(windows) {
        Self::UTF16
    } else {
        Self::UTF32
    };
    const UTF16: Self = Self(1200);
    const UTF32: Self = Self(12000);

    /// The bytes of a character, if this is a code page that blobs have a string interface for.
    pub fn string_unit(self) -> Option<usize> {
        match self {
            Self::UTF8 => Some(1),
            Self::WIDE => Some(size_of::<WideChar>()),
            _ => None,
        }
    }

    /// The text, without a byte order mark and without the null that clients often count in.
    pub fn decode(self, bytes: &[u8]) -> Outcome<Cow<'_, str>> {
        let code_page = match self {
            // Its mark starts with that of UTF-16.
            Self::UNSAID if bytes.starts_with(b"\xff\xfe\0\0") => Self::UTF32,
            _ => self,
        };
        let text = match code_page {
            Self::UNSAID | Self::UTF8 => encoding_rs::UTF_8.decode(bytes).0,
            Self::UTF16 => encoding_rs::UTF_16LE.decode(bytes).0,
            Self::UTF32 => {
                let units = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes);
                let text = widestring::decode_utf32_lossy(units);
                text.skip_while(|&it| it == '\u{feff}').collect()
            }
            Self(1252) => encoding_rs::WINDOWS_1252.decode(bytes).0,
            _ => return Err(Status::BAD_TEXT),
        };
        Ok(match text {
            Cow::Borrowed(text) => text.trim_end_matches('\0').into(),
            Cow::Owned(text) => text.trim_end_matches('\0').to_owned().into(),
        })
    }
}

/// `DxcBuffer`.
#[repr(C)]
pub struct Buffer<'a> {
    start: Array<'a, u8>,
    size: usize,
    pub code_page: CodePage,
}

impl<'a> Buffer<'a> {
    pub fn bytes(&self) -> Outcome<&'a [u8]> {
        // SAFETY: the client gave the two together.
        unsafe { self.start.with_length(self.size) }
    }
}

/// A null-terminated string of `wchar_t`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Wide<'a>(NonNull<WideChar>, PhantomData<&'a WideCStr>);

impl Wide<'_> {
    pub fn read(self) -> String {
        // SAFETY: it is terminated, as the type says.
        unsafe { WideCStr::from_ptr_str(self.0.as_ptr()) }.to_string_lossy()
    }
}

/// A null-terminated string of bytes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Narrow<'a>(NonNull<c_char>, PhantomData<&'a CStr>);

impl<'a> Narrow<'a> {
    pub fn get(self) -> &'a CStr {
        // SAFETY: it is terminated, as the type says.
        unsafe { CStr::from_ptr(self.0.as_ptr()) }
    }
}
