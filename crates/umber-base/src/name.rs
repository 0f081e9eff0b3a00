//! Interned text. Equal text has equal ids within one [`Names`].

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::{Id, define_id};

define_id! {
    /// An identifier, or the spelling of a literal.
    pub Name
}

impl Name {
    /// The empty text, in every table.
    pub const EMPTY: Name = Name(0);
}

impl Default for Name {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// The names of one compilation or one lexed file, in one buffer.
#[derive(Clone, Debug)]
pub struct Names {
    text: String,
    /// Name `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    /// By name.
    heads: Vec<Head>,
    table: HashTable<Name>,
}

impl Default for Names {
    fn default() -> Self {
        Self {
            text: String::new(),
            bounds: vec![0, 0],
            heads: vec![Head(0)],
            table: HashTable::new(),
        }
    }
}

/// The first bytes of a text, and then its length up to 255. That is all of most names, which are
/// thus hashed and compared without a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Head(u128);

impl Head {
    const BYTES: usize = 15;

    /// Of the first `len` bytes. It is quickest if more follow them.
    #[inline(always)]
    fn of(bytes: &[u8], len: usize) -> Self {
        const MASKS: [u128; Head::BYTES + 1] = {
            let (mut masks, mut len) = ([0; _], 0);
            while len < masks.len() {
                masks[len] = (1 << (8 * len)) - 1;
                len += 1;
            }
            masks
        };
        let chunk = match bytes.first_chunk() {
            Some(&chunk) => chunk,
            None => padded(bytes),
        };
        let kept = u128::from_le_bytes(chunk) & MASKS[len.min(Self::BYTES)];
        Self(kept | (len.min(255) as u128) << (8 * Self::BYTES))
    }

    /// Of the text whose head it is.
    #[inline(always)]
    fn hash(self, bytes: &[u8]) -> u64 {
        let mut high = (self.0 >> 64) as u64;
        if bytes.len() > Self::BYTES {
            high ^= FxBuildHasher.hash_one(&bytes[Self::BYTES..]);
        }
        // Both halves of a wide product, since the table reads both the low and the high bits.
        let product = u128::from(self.0 as u64 ^ 0x9E37_79B9_7F4A_7C15)
            * u128::from(high ^ 0xC2B2_AE3D_27D4_EB4F);
        product as u64 ^ (product >> 64) as u64
    }
}

fn padded(bytes: &[u8]) -> [u8; 16] {
    let mut chunk = [0; _];
    chunk[..bytes.len()].copy_from_slice(bytes);
    chunk
}

#[inline]
fn bytes<'a>(text: &'a str, bounds: &[u32], name: Name) -> &'a [u8] {
    &text.as_bytes()[bounds[name.index()] as usize..bounds[name.index() + 1] as usize]
}

impl Names {
    #[inline(never)]
    pub fn intern(&mut self, text: &str) -> Name {
        match text.len() {
            0 => Name::EMPTY,
            len => self.intern_part(text, 0..len),
        }
    }

    /// A part that is not empty. The lexer's hottest loop gets a copy of this.
    #[inline(always)]
    pub fn intern_part(&mut self, text: &str, part: Range<usize>) -> Name {
        let (rest, len) = (&text.as_bytes()[part.start..], part.end - part.start);
        let head = Head::of(rest, len);
        match self.find_by_head(head, &rest[..len]) {
            Some(name) => name,
            None => self.add(head, &text[part]),
        }
    }

    #[inline(never)]
    fn add(&mut self, head: Head, text: &str) -> Name {
        let name = Name::new(self.count());
        self.text.push_str(text);
        self.bounds.push(self.text.len() as u32);
        self.heads.push(head);
        let hash = |&n: &Name| self.heads[n.index()].hash(bytes(&self.text, &self.bounds, n));
        self.table.insert_unique(hash(&name), name, hash);
        name
    }

    /// Makes room for this many names in all.
    pub fn expect(&mut self, count: usize) {
        let hash = |&n: &Name| self.heads[n.index()].hash(bytes(&self.text, &self.bounds, n));
        (self.table).reserve(count.saturating_sub(self.table.len()), hash);
    }

    /// The name of `text`, if it was interned.
    pub fn find(&self, text: &str) -> Option<Name> {
        match text.as_bytes() {
            [] => Some(Name::EMPTY),
            text => self.find_by_head(Head::of(text, text.len()), text),
        }
    }

    #[inline(always)]
    fn find_by_head(&self, head: Head, text: &[u8]) -> Option<Name> {
        let is_it = |&name: &Name| {
            self.heads[name.index()] == head
                && (text.len() <= Head::BYTES || bytes(&self.text, &self.bounds, name) == text)
        };
        self.table.find(head.hash(text), is_it).copied()
    }

    /// One more than the highest id.
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }
}

impl std::ops::Index<Name> for Names {
    type Output = str;

    #[inline]
    fn index(&self, name: Name) -> &str {
        &self.text[self.bounds[name.index()] as usize..self.bounds[name.index() + 1] as usize]
    }
}

/// A value for each name, `T::default()` until set.
///
/// Keywords and built-ins are classified from a name's text when it is first met and remembered
/// here, so that nothing is interned at start-up.
#[derive(Clone, Debug, Default)]
pub struct NameMap<T> {
    values: Vec<T>,
}

impl<T: Copy + Default> NameMap<T> {
    #[inline]
    pub fn get(&self, name: Name) -> T {
        self.values.get(name.index()).copied().unwrap_or_default()
    }

    #[inline]
    pub fn set(&mut self, name: Name, value: T) {
        if name.index() >= self.values.len() {
            self.grow(name);
        }
        self.values[name.index()] = value;
    }

    /// In steps, since names are mostly set in the order of their ids.
    #[cold]
    fn grow(&mut self, name: Name) {
        self.values.resize(name.index() + 128, T::default());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_equal_texts_share_a_name() {
        let mut names = Names::default();
        let ends = ["", "a", "b", "\0", "é"];
        let texts = (1..300).flat_map(|len| ends.map(|end| "x".repeat(len) + end));
        for (index, text) in texts.enumerate() {
            assert_eq!(names.find(&text), None);
            let name = names.intern(&text);
            assert_eq!((name.index(), &names[name]), (index + 1, &*text));
            let within = format!("({text}) and what follows it");
            assert_eq!(names.intern_part(&within, 1..1 + text.len()), name);
        }
    }
}
