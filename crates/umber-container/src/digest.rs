//! The two hashes: the digest that signs a container, and the one that names a shader.

use md5::{Digest, Md5, block_api::compress};

use crate::bytes::{Bytes, Malformed};

/// The digest of a container whose bytes from offset 20 on are `signed`.
///
/// It is MD5 with padding of its own: the last block opens and closes with the length.
pub fn digest(signed: &[u8]) -> [u8; 16] {
    let mut state = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];
    let (blocks, tail) = signed.as_chunks::<64>();
    compress(&mut state, blocks);

    let mut end = [[0; 64]; 2];
    let (start, last) = if tail.len() < 56 { (4, 0) } else { (0, 1) };
    end[0][start..][..tail.len()].copy_from_slice(tail);
    end[0][start + tail.len()] = 0x80;
    let length = signed.len() as u32;
    end[last][..4].copy_from_slice(&(length << 3).to_le_bytes());
    end[last][60..].copy_from_slice(&(length << 1 | 1).to_le_bytes());
    compress(&mut state, &end[..=last]);

    std::array::from_fn(|index| state[index / 4].to_le_bytes()[index % 4])
}

/// Plain MD5.
pub fn md5(bytes: &[u8]) -> [u8; 16] {
    Md5::digest(bytes).into()
}

/// The `HASH` part, by which tools match a shader with its debug information.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShaderHash {
    /// Whether the hashed bitcode was that with debug information, and so with the source.
    pub includes_source: bool,
    pub digest: [u8; 16],
}

impl ShaderHash {
    /// That of a program's bitcode, without debug information.
    pub fn of(bitcode: &[u8]) -> Self {
        Self {
            includes_source: false,
            digest: md5(bitcode),
        }
    }

    pub fn parse(part: &[u8]) -> Result<Self, Malformed> {
        let part = Bytes::new(part, "the HASH part");
        Ok(Self {
            includes_source: part.u32(0)? & 1 != 0,
            digest: part.array(4)?,
        })
    }

    pub fn to_part(self) -> [u8; 20] {
        let mut part = [0; 20];
        part[0] = self.includes_source.into();
        part[4..].copy_from_slice(&self.digest);
        part
    }
}

/// The digest's bytes in hexadecimal.
impl std::fmt::Display for ShaderHash {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.digest))
    }
}
