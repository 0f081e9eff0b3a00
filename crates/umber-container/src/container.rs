//! The header and the table of parts.

use std::fmt;

use crate::bytes::{Bytes, Malformed};
use crate::{Program, digest};

const MAGIC: [u8; 4] = *b"DXBC";
/// The magic number and the digest, which covers all that follows.
const UNSIGNED_BYTES: usize = 20;
/// Major version 1 in the low half, minor version 0 in the high.
const VERSION: u32 = 1;
const HEADER_BYTES: usize = 32;
pub(crate) const PART_HEADER_BYTES: usize = 8;

/// The four characters that say what a part holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tag(pub [u8; 4]);

impl Tag {
    /// The optional hardware features that the shader needs.
    pub const SFI0: Tag = Tag(*b"SFI0");
    /// The input signature.
    pub const ISG1: Tag = Tag(*b"ISG1");
    /// The output signature.
    pub const OSG1: Tag = Tag(*b"OSG1");
    /// The signature of patch constants or primitives.
    pub const PSG1: Tag = Tag(*b"PSG1");
    /// What the runtime validates a pipeline by.
    pub const PSV0: Tag = Tag(*b"PSV0");
    /// The root signature.
    pub const RTS0: Tag = Tag(*b"RTS0");
    /// What the runtime knows of a library.
    pub const RDAT: Tag = Tag(*b"RDAT");
    /// A program without code, for reflection.
    pub const STAT: Tag = Tag(*b"STAT");
    /// A [`ShaderHash`](crate::ShaderHash).
    pub const HASH: Tag = Tag(*b"HASH");
    /// The program.
    pub const DXIL: Tag = Tag(*b"DXIL");
    /// The program with debug information.
    pub const ILDB: Tag = Tag(*b"ILDB");
    /// The name of the file that holds the debug information.
    pub const ILDN: Tag = Tag(*b"ILDN");
    /// The version of the compiler that made a library.
    pub const VERS: Tag = Tag(*b"VERS");
    /// Whatever the application wants to keep with the shader.
    pub const PRIV: Tag = Tag(*b"PRIV");
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.escape_ascii())
    }
}

impl fmt::Debug for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A signed container of these parts, in this order.
///
/// Parts are stored as they are. Each should be a whole number of 32-bit words, but for the last.
pub fn build(parts: &[(Tag, &[u8])]) -> Vec<u8> {
    let first_part = HEADER_BYTES + 4 * parts.len();
    let stored_size = |data: &[u8]| PART_HEADER_BYTES + data.len();
    let total = first_part + parts.iter().map(|part| stored_size(part.1)).sum::<usize>();
    let word = |value: usize| (value as u32).to_le_bytes();

    let mut out = Vec::with_capacity(total);
    out.extend(MAGIC);
    out.resize(UNSIGNED_BYTES, 0);
    out.extend(VERSION.to_le_bytes());
    out.extend(word(total));
    out.extend(word(parts.len()));
    let mut offset = first_part;
    for (_, data) in parts {
        out.extend(word(offset));
        offset += stored_size(data);
    }
    for &part in parts {
        write_part(&mut out, part);
    }
    let digest = digest(&out[UNSIGNED_BYTES..]);
    out[MAGIC.len()..UNSIGNED_BYTES].copy_from_slice(&digest);
    out
}

fn write_part(out: &mut Vec<u8>, (tag, data): (Tag, &[u8])) {
    out.extend(tag.0);
    out.extend((data.len() as u32).to_le_bytes());
    out.extend_from_slice(data);
}

/// The part that `bytes` starts with.
pub(crate) fn read_part(bytes: Bytes<'_>) -> Result<(Tag, &[u8]), Malformed> {
    let data = bytes.slice(PART_HEADER_BYTES, bytes.size(4)?)?.data;
    Ok((Tag(bytes.array(0)?), data))
}

/// A container whose parts all lie within it.
#[derive(Clone, Debug)]
pub struct Container<'a> {
    bytes: &'a [u8],
    parts: Vec<(Tag, &'a [u8])>,
}

impl<'a> Container<'a> {
    /// Whether the bytes start as a container does.
    pub fn is_one(bytes: &[u8]) -> bool {
        bytes.starts_with(&MAGIC)
    }

    /// Bytes after the size that the header gives are ignored, and so is the digest.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Malformed> {
        if !Self::is_one(bytes) {
            return Err(Malformed::new(
                "this is no shader container: it doesn't start with `DXBC`",
            ));
        }
        let all = Bytes::new(bytes, "the container");
        let major = all.u32(UNSIGNED_BYTES)? & 0xffff;
        if major != VERSION {
            return Err(Malformed::new(format!(
                "the container has version {major}, and only version 1 is known"
            )));
        }
        let all = all.slice(0, all.size(24)?)?;
        let part = |index| read_part(all.from(all.size(HEADER_BYTES + 4 * index)?)?);
        let parts = (0..all.size(28)?).map(part).collect::<Result<_, _>>()?;
        Ok(Self {
            bytes: all.data,
            parts,
        })
    }

    /// In the order of the table.
    pub fn parts(&self) -> &[(Tag, &'a [u8])] {
        &self.parts
    }

    /// The first part with that tag.
    pub fn part(&self, tag: Tag) -> Option<&'a [u8]> {
        Some(self.parts.iter().find(|part| part.0 == tag)?.1)
    }

    /// The program in the first part that has one of these tags, which are tried in order.
    pub fn program(&self, tags: &[Tag]) -> Result<Program<'a>, Malformed> {
        let part = tags.iter().find_map(|&tag| self.part(tag));
        Program::parse(part.ok_or_else(|| Malformed::new("the container holds no DXIL program"))?)
    }

    /// Whether its digest is that of its contents, as the runtime demands.
    pub fn is_signed(&self) -> bool {
        self.bytes[MAGIC.len()..UNSIGNED_BYTES] == digest(&self.bytes[UNSIGNED_BYTES..])
    }

    /// What a separate reflection file holds: `STAT` and a library's `RDAT`, each under its tag and
    /// size, with no container around them.
    pub fn reflection_file(&self) -> Vec<u8> {
        let mut out = Vec::new();
        for tag in [Tag::STAT, Tag::RDAT] {
            if let Some(data) = self.part(tag) {
                write_part(&mut out, (tag, data));
            }
        }
        out
    }

    /// A signed copy with only the parts whose tags `keep` accepts.
    pub fn filtered(&self, keep: impl Fn(Tag) -> bool) -> Vec<u8> {
        let kept = self.parts.iter().copied().filter(|part| keep(part.0));
        build(&kept.collect::<Vec<_>>())
    }
}
