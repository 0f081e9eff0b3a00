//! A table of entries that are each a head and a list, in which equal entries share one index.

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash};
use umber_base::{List, Pool};

#[derive(Clone)]
pub(crate) struct Interner<H, T> {
    entries: Vec<(H, List<T>)>,
    lists: Pool<T>,
    /// An entry's index and its hash, which stays what it was if the entry is edited.
    table: HashTable<(u32, u32)>,
}

/// The table takes the top bits for its tags, and the bottom ones for the position.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<H: Copy + Eq + Hash, T: Copy + Eq + Hash> Interner<H, T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self {
            entries: Vec::with_capacity(capacity),
            lists: Pool::with_capacity(capacity),
            table: HashTable::with_capacity(capacity),
        }
    }

    pub fn intern(&mut self, head: H, list: &[T]) -> u32 {
        let hash = FxBuildHasher.hash_one((head, list)) as u32;
        let is_equal =
            |&(index, _): &(u32, u32)| self.head(index) == head && self.list(index) == list;
        if let Some(&(index, _)) = self.table.find(widen(hash), is_equal) {
            return index;
        }
        let index = self.push(head, list);
        self.table
            .insert_unique(widen(hash), (index, hash), |entry| widen(entry.1));
        index
    }

    /// Adds an entry that is equal to no other.
    pub fn push(&mut self, head: H, list: &[T]) -> u32 {
        self.entries.push((head, self.lists.push(list)));
        self.entries.len() as u32 - 1
    }

    /// Changes an entry for all that refer to it.
    pub fn replace(&mut self, index: u32, head: H, list: &[T]) {
        self.entries[index as usize] = (head, self.lists.push(list));
    }

    #[inline]
    pub fn head(&self, index: u32) -> H {
        self.entries[index as usize].0
    }

    #[inline]
    pub fn list(&self, index: u32) -> &[T] {
        &self.lists[self.entries[index as usize].1]
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }
}
