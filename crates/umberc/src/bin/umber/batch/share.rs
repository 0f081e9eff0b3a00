//! Finds a job's outcome with the least work. Each step is tried before the next:
//!
//! 1. The store has the job, and none of the files that it tried has changed.
//! 2. An earlier job differs only in the values of macros that it never read.
//! 3. After preprocessing, an earlier job or the store has the same tokens and gave no message.
//! 4. It is compiled. Others that need the same outcome meanwhile wait for it.
//!
//! A message names places, which tokens don't tell. So an outcome with one serves only the jobs that
//! read the same files and the same macros.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use umber::Compiler;
use umber::bulk::{Begun, Dependencies, Digest, Key, Outcome, Plan};

use super::store::Store;

/// About the bytes in one generation of what is remembered.
const GENERATION: usize = 16 << 20;
/// Roughly what an entry costs besides its outputs, and what a path does.
const ENTRY: usize = 256;
/// The most sets of macros that are tried for one family of jobs.
const MOST_READINGS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// An earlier run.
    Cached,
    /// Another job of this run.
    Alike,
    Compiled,
}

pub struct Made {
    pub outcome: Outcome,
    /// What the store knows it by.
    key: Key,
    /// Of the files and macros that gave it.
    sources: Key,
    is_cached: bool,
}

#[derive(Clone)]
pub struct Found {
    pub made: Arc<Made>,
    pub dependencies: Arc<Dependencies>,
}

type Cell = Arc<OnceLock<Arc<Made>>>;

#[derive(Default)]
struct Generation {
    /// For the jobs that differ only in macros' values, which of those were read.
    readings: FxHashMap<Key, Vec<Vec<bool>>>,
    /// By the options and the values that were read.
    found: FxHashMap<Key, Found>,
    cells: FxHashMap<Key, Cell>,
    size: usize,
}

pub struct Sharing<'a> {
    pub compiler: Compiler,
    store: Option<&'a Store>,
    /// The young one first. When that is full the old one goes, which keeps memory flat.
    generations: Mutex<[Generation; 2]>,
}

impl<'a> Sharing<'a> {
    pub fn new(store: Option<&'a Store>) -> Self {
        Self {
            compiler: Compiler::new().with_unchanging_files(),
            store,
            generations: Mutex::default(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, [Generation; 2]> {
        self.generations
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub fn find(&self, plan: &Plan) -> (Found, Origin) {
        let (exact, family) = (plan.key(|_| true), plan.key(|_| false));
        if let Some(found) = self.stored(exact) {
            return (found, Origin::Cached);
        }
        let (found, origin) = match self.recall(plan, family) {
            Some(found) => (found, Origin::Alike),
            None => self.make(plan, family),
        };
        if let Some(store) = self.store.filter(|_| found.made.outcome.succeeded) {
            store.save_job(exact, found.made.key, &found.dependencies);
        }
        match found.made.is_cached {
            true => (found, Origin::Cached),
            false => (found, origin),
        }
    }

    fn stored(&self, exact: Key) -> Option<Found> {
        let (key, dependencies) = self.store?.job(exact)?;
        let is_current = dependencies.are_current(&self.compiler);
        Some(Found {
            made: is_current.then(|| self.load(key))??,
            dependencies: Arc::new(dependencies),
        })
    }

    fn load(&self, key: Key) -> Option<Arc<Made>> {
        Some(Arc::new(Made {
            outcome: self.store?.outcome(key)?,
            key,
            sources: key,
            is_cached: true,
        }))
    }

    fn recall(&self, plan: &Plan, family: Key) -> Option<Found> {
        self.lock().iter().find_map(|generation| {
            let mut readings = generation.readings.get(&family)?.iter();
            readings.find_map(|read| {
                generation
                    .found
                    .get(&plan.key(|index| read[index]))
                    .cloned()
            })
        })
    }

    fn make(&self, plan: &Plan, family: Key) -> (Found, Origin) {
        let Begun {
            dependencies,
            defines_read,
            tokens,
            rest,
        } = plan.begin(&self.compiler);
        let near = plan.key(|index| defines_read[index]);
        let sources = Digest::default().key(near).key(dependencies.state).finish();
        let (mut rest, mut size) = (Some(rest), ENTRY * (1 + dependencies.tried.len()));
        let mut once = |key: Key| {
            let cell = self.cell(key);
            let made = cell.get_or_init(|| {
                let stored = tokens
                    .and_then(|key| self.load(key))
                    .or_else(|| self.load(sources));
                let made = stored.unwrap_or_else(|| {
                    let outcome = rest.take().expect("a job's own outcome always serves it")();
                    self.keep(outcome, tokens, sources)
                });
                let outputs = made
                    .outcome
                    .outputs
                    .iter()
                    .map(|output| output.bytes().len());
                size += outputs.sum::<usize>() + made.outcome.messages.len();
                made
            });
            made.clone()
        };
        let alike = tokens.map(&mut once);
        let alike = alike.filter(|made| made.outcome.is_quiet || made.sources == sources);
        let found = Found {
            made: alike.unwrap_or_else(|| once(sources)),
            dependencies: Arc::new(dependencies),
        };
        self.remember((family, defines_read), near, &found, size);
        (
            found,
            if rest.is_some() {
                Origin::Alike
            } else {
                Origin::Compiled
            },
        )
    }

    fn cell(&self, key: Key) -> Cell {
        let [young, old] = &mut *self.lock();
        let known = old.cells.get(&key).cloned();
        known.unwrap_or_else(|| young.cells.entry(key).or_default().clone())
    }

    /// A failure isn't stored, since its cause may be no part of any key.
    fn keep(&self, outcome: Outcome, tokens: Option<Key>, sources: Key) -> Arc<Made> {
        let key = tokens.filter(|_| outcome.is_quiet).unwrap_or(sources);
        if let Some(store) = self.store.filter(|_| outcome.succeeded) {
            store.save_outcome(key, &outcome);
        }
        Arc::new(Made {
            outcome,
            key,
            sources,
            is_cached: false,
        })
    }

    fn remember(&self, (family, read): (Key, Vec<bool>), near: Key, found: &Found, size: usize) {
        let [young, old] = &mut *self.lock();
        // If each value counted, no other permutation can use it.
        let serves_others = read.contains(&false);
        if serves_others {
            let readings = young.readings.entry(family).or_default();
            if readings.len() < MOST_READINGS && !readings.contains(&read) {
                readings.push(read);
            }
            young.found.insert(near, found.clone());
        }
        young.size += size;
        if young.size > GENERATION {
            *old = std::mem::take(young);
        }
    }
}
