//! Interned text. Equal text has equal ids within one [`Names`].

use std::hash::BuildHasher;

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
    table: HashTable<Name>,
}

impl Default for Names {
    fn default() -> Self {
        Self {
            text: String::new(),
            bounds: vec![0, 0],
            table: HashTable::new(),
        }
    }
}

#[inline]
fn bytes<'a>(text: &'a str, bounds: &[u32], name: Name) -> &'a [u8] {
    &text.as_bytes()[bounds[name.index()] as usize..bounds[name.index() + 1] as usize]
}

impl Names {
    #[inline]
    pub fn intern(&mut self, text: &str) -> Name {
        let hash = FxBuildHasher.hash_one(text.as_bytes());
        if let Some(name) = self.find_hashed(text, hash) {
            return name;
        }
        let name = Name::new(self.count());
        self.text.push_str(text);
        self.bounds.push(self.text.len() as u32);
        let rehash = |&n: &Name| FxBuildHasher.hash_one(bytes(&self.text, &self.bounds, n));
        self.table.insert_unique(hash, name, rehash);
        name
    }

    /// The name of `text`, if it was interned.
    pub fn find(&self, text: &str) -> Option<Name> {
        self.find_hashed(text, FxBuildHasher.hash_one(text.as_bytes()))
    }

    #[inline]
    fn find_hashed(&self, text: &str, hash: u64) -> Option<Name> {
        if text.is_empty() {
            return Some(Name::EMPTY);
        }
        let is_it = |&name: &Name| bytes(&self.text, &self.bounds, name) == text.as_bytes();
        self.table.find(hash, is_it).copied()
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
            self.values.resize(name.index() + 1, T::default());
        }
        self.values[name.index()] = value;
    }
}
