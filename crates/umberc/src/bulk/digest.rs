//! Digests that stand for their contents: 128 bits of XXH3, which no two differ in by accident.

use std::fmt::Debug;

use xxhash_rust::xxh3::Xxh3Default;

pub type Key = u128;

/// Of a list of parts. Where one part ends and the next starts counts too.
#[derive(Default)]
pub struct Digest(Xxh3Default);

impl Digest {
    pub fn part(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        let bytes = bytes.as_ref();
        self.0.update(&(bytes.len() as u64).to_le_bytes());
        self.0.update(bytes);
        self
    }

    pub fn key(&mut self, key: Key) -> &mut Self {
        self.part(key.to_le_bytes())
    }

    pub fn debug(&mut self, value: &dyn Debug) -> &mut Self {
        self.part(format!("{value:?}"))
    }

    pub fn finish(&self) -> Key {
        self.0.digest128()
    }
}
