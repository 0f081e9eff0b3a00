//! The indexed files that compilations share.
//!
//! A file is known by its name and all its bytes, so a hit is what a miss would have made. Entries
//! live in two generations: when the young one is full, the old one is dropped, and a hit in the
//! old one moves to the young. That keeps what is in use, with no list to reorder. The lock is
//! never held while a file is read, compared or indexed.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};
use umber_pp::ScannedFile;

use crate::files::{self, Identity};
use crate::prefix::Shelf;

/// The bytes in one generation.
const GENERATION: usize = 64 << 20;

/// Roughly what a byte of text costs, with the tokens that a shared file keeps.
const TEXT: usize = 3;

/// Roughly what an entry costs besides its text.
const ENTRY: usize = 256;

/// A file, with the bytes that it was made of.
#[derive(Clone)]
pub(crate) struct Indexed {
    pub file: Arc<ScannedFile>,
    /// `None` if they are the file's text, as they are without CRLF or a byte order mark.
    bytes: Option<Arc<[u8]>>,
}

impl Indexed {
    fn new(name: &str, bytes: &[u8]) -> Self {
        let file = files::scan(name, bytes);
        let bytes = (file.source().text().as_bytes() != bytes).then(|| bytes.into());
        Self { file, bytes }
    }

    pub fn is(&self, name: &str, bytes: &[u8]) -> bool {
        let source = self.file.source();
        source.path() == name && self.bytes.as_deref().unwrap_or(source.text().as_bytes()) == bytes
    }
}

/// What is at a path on disk: a file, or nothing.
pub(crate) type OnDisk = Option<(Identity, Arc<ScannedFile>)>;

#[derive(Default)]
struct Generation {
    by_contents: FxHashMap<u64, Indexed>,
    by_path: FxHashMap<std::ffi::OsString, OnDisk>,
    size: usize,
}

#[derive(Default)]
struct Generations {
    young: Generation,
    old: Generation,
}

impl Generations {
    /// The young generation, once it has room for so many bytes.
    fn with_room(&mut self, length: usize) -> &mut Generation {
        if self.young.size + length > GENERATION {
            self.old = std::mem::take(&mut self.young);
        }
        self.young.size += length + ENTRY;
        &mut self.young
    }

    fn keep(&mut self, key: u64, entry: Indexed) {
        let copy = entry.bytes.as_ref().map_or(0, |bytes| bytes.len());
        let length = TEXT * entry.file.source().text().len() + copy;
        if length <= GENERATION {
            self.with_room(length).by_contents.insert(key, entry);
        }
    }

    fn keep_path(&mut self, path: PathBuf, entry: OnDisk) {
        let length = entry
            .as_ref()
            .map_or(0, |it| TEXT * it.1.source().text().len());
        if length <= GENERATION {
            self.with_room(length).by_path.insert(path.into(), entry);
        }
    }
}

#[derive(Default)]
pub(crate) struct Cache {
    /// Whether a path stands for its contents.
    pub trusts_paths: bool,
    pub prefixes: Shelf,
    generations: Mutex<Generations>,
}

impl Cache {
    /// No step leaves the maps half changed, so another thread's panic is no reason to stop.
    fn lock(&self) -> MutexGuard<'_, Generations> {
        self.generations
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub fn index(&self, name: &str, bytes: &[u8]) -> Indexed {
        let key = FxBuildHasher.hash_one((name, bytes));
        let known = {
            let mut generations = self.lock();
            if let Some(entry) = generations.old.by_contents.remove(&key) {
                generations.keep(key, entry);
            }
            generations.young.by_contents.get(&key).cloned()
        };
        known.filter(|it| it.is(name, bytes)).unwrap_or_else(|| {
            let entry = Indexed::new(name, bytes);
            self.lock().keep(key, entry.clone());
            entry
        })
    }

    /// `None` if the path, spelled just so, has not been tried.
    pub fn at_path(&self, path: &Path) -> Option<OnDisk> {
        let mut generations = self.lock();
        if let Some(entry) = generations.old.by_path.remove(path.as_os_str()) {
            generations.keep_path(path.into(), entry);
        }
        generations.young.by_path.get(path.as_os_str()).cloned()
    }

    pub fn remember_path(&self, path: &Path, entry: OnDisk) {
        self.lock().keep_path(path.into(), entry);
    }
}
