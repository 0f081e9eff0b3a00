//! Reading little-endian fields from bytes that nobody vouches for.

use std::fmt;

/// Why some bytes are not what they should be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Malformed(String);

impl Malformed {
    pub(crate) fn new(why: impl Into<String>) -> Self {
        Self(why.into())
    }
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Malformed {}

impl From<umber_bitcode::ReadError> for Malformed {
    fn from(error: umber_bitcode::ReadError) -> Self {
        Self(format!("the program's bitcode can't be read: {error}"))
    }
}

/// Bytes with the name that a message about them uses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bytes<'a> {
    pub data: &'a [u8],
    what: &'static str,
}

impl<'a> Bytes<'a> {
    pub fn new(data: &'a [u8], what: &'static str) -> Self {
        Self { data, what }
    }

    fn cut_short(self) -> Malformed {
        Malformed(format!("{} is cut short", self.what))
    }

    /// All from `start` on.
    pub fn from(self, start: usize) -> Result<Self, Malformed> {
        let data = self.data.get(start..).ok_or_else(|| self.cut_short())?;
        Ok(Self { data, ..self })
    }

    pub fn slice(self, start: usize, length: usize) -> Result<Self, Malformed> {
        let data = self.from(start)?.data.get(..length);
        let data = data.ok_or_else(|| self.cut_short())?;
        Ok(Self { data, ..self })
    }

    pub fn array<const N: usize>(self, at: usize) -> Result<[u8; N], Malformed> {
        let bytes = self.from(at)?.data.first_chunk();
        bytes.copied().ok_or_else(|| self.cut_short())
    }

    pub fn u32(self, at: usize) -> Result<u32, Malformed> {
        self.array(at).map(u32::from_le_bytes)
    }

    /// A 32-bit offset, size or count.
    pub fn size(self, at: usize) -> Result<usize, Malformed> {
        Ok(self.u32(at)? as usize)
    }
}
