//! `--watch`: builds, waits until a file is no longer what the build saw, and builds again.
//!
//! It polls, which works alike on each system and on network drives. A file's size and time only say
//! when to read it again, so neither an edit during a build nor a wrong clock is missed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};
use umber::Compiler;
use umber::bulk::{Dependencies, Key, Tried};

use super::build::Build;
use super::list::List;
use super::share::Origin;
use super::store::Store;
use super::tally::Verdict;
use super::task::Task;
use crate::{REFUSED, fail, say};

const INTERVAL: Duration = Duration::from_millis(200);
/// A file that is younger may change again and keep its time.
const COARSEST_CLOCK: Duration = Duration::from_secs(2);

#[derive(Clone)]
struct Finished {
    dependencies: Vec<Arc<Dependencies>>,
    messages: String,
}

/// What one build has done and seen.
#[derive(Default)]
struct Seen {
    finished: FxHashMap<Key, Finished>,
    /// A path comes twice if it changed during the build.
    tried: FxHashSet<Tried>,
    listed: FxHashSet<PathBuf>,
}

pub struct Watched {
    earlier: FxHashMap<Key, Finished>,
    seen: Mutex<Seen>,
}

impl Watched {
    fn lock(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Set if the last build did the task, and nothing has touched it since.
    pub fn unchanged(&self, task: &Task, compiler: &Compiler) -> Option<Verdict> {
        let Finished {
            dependencies,
            messages,
        } = self.earlier.get(&task.key)?.clone();
        let is_current = dependencies.iter().all(|it| it.are_current(compiler));
        if !is_current || !task.files.iter().all(|file| file.exists()) {
            return None;
        }
        let verdict = Verdict {
            messages,
            ..Verdict::new(Origin::Cached)
        };
        self.record(task, dependencies, &verdict);
        Some(verdict)
    }

    pub fn record(&self, task: &Task, dependencies: Vec<Arc<Dependencies>>, verdict: &Verdict) {
        let mut seen = self.lock();
        for each in &dependencies {
            seen.tried.extend(each.tried.iter().cloned());
            seen.listed.extend(each.listed.iter().cloned());
        }
        if verdict.status == 0 {
            let messages = verdict.messages.clone();
            seen.finished.insert(
                task.key,
                Finished {
                    dependencies,
                    messages,
                },
            );
        }
    }
}

pub fn forever(list: List, store: Option<&Store>) -> ! {
    let (options, mut list) = (list.options, Ok(list));
    let mut earlier = FxHashMap::default();
    loop {
        let watched = Watched {
            earlier,
            seen: Mutex::default(),
        };
        match &list {
            Ok(list) => {
                let files = FxHashSet::from_iter(list.argument_files());
                let text = |file| Tried::now(file, false);
                watched.lock().tried.extend(files.into_iter().map(text));
                Build::new(list, store, Some(&watched)).run();
            }
            Err(message) => _ = fail(message, REFUSED),
        }
        let seen = std::mem::take(&mut *watched.lock());
        say("watching for changes\n");
        let old = list.map(|list| list.text);
        let (mut files, mut list_file) = (Files::new(&seen), Stamp::default());
        while !(list_file.has_moved(&options.list) && List::read(options).map(|it| it.text) != old
            || files.have_changed())
        {
            std::thread::sleep(INTERVAL);
        }
        // An editor may be halfway through saving.
        std::thread::sleep(INTERVAL / 4);
        (list, earlier) = (List::read(options), seen.finished);
    }
}

/// A file's size and time when it was last read, unless it must be read again in any case.
#[derive(Clone, Default)]
struct Stamp(Option<Option<(u64, SystemTime)>>);

impl Stamp {
    fn has_moved(&mut self, path: &Path) -> bool {
        let file = path.metadata().ok();
        let now = file.and_then(|file| Some((file.len(), file.modified().ok()?)));
        let is_young =
            now.is_some_and(|(_, time)| time.elapsed().is_ok_and(|age| age < COARSEST_CLOCK));
        std::mem::replace(&mut self.0, (!is_young).then_some(now)) != Some(now)
    }
}

struct Files<'a> {
    seen: &'a Seen,
    /// For each path that it tried.
    stamps: Vec<Stamp>,
    /// For each path that it listed.
    matches: Vec<Vec<PathBuf>>,
}

impl<'a> Files<'a> {
    fn new(seen: &'a Seen) -> Self {
        Self {
            seen,
            stamps: vec![Stamp::default(); seen.tried.len()],
            matches: Self::matches(seen),
        }
    }

    fn matches(seen: &Seen) -> Vec<Vec<PathBuf>> {
        seen.listed
            .iter()
            .map(|path| Dependencies::matches_of(path))
            .collect()
    }

    fn have_changed(&mut self) -> bool {
        let mut tried = self.seen.tried.iter().zip(&mut self.stamps);
        tried.any(|(old, stamp)| {
            stamp.has_moved(&old.path) && Tried::now(old.path.clone(), old.is_binary) != *old
        }) || Self::matches(self.seen) != self.matches
    }
}
