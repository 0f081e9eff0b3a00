//! One pass over the list: runs each job, and writes its outputs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Instant;

use rayon::prelude::*;
use umber::Output;
use umber::bulk::{self, Plan};

use super::list::{Entry, List};
use super::share::{Found, Origin, Sharing};
use super::store::Store;
use super::tally::{Tally, Verdict};
use super::task::{Claims, NO_OUTPUT, Task};
use super::watch::Watched;
use crate::progress::Progress;
use crate::{BUG, REFUSED, say, write};

/// The entries that are in memory together.
const CHUNK: usize = 2048;

pub struct Build<'a> {
    list: &'a List<'a>,
    store: Option<&'a Store>,
    watched: Option<&'a Watched>,
    sharing: Sharing<'a>,
}

impl<'a> Build<'a> {
    pub fn new(list: &'a List<'a>, store: Option<&'a Store>, watched: Option<&'a Watched>) -> Self {
        Self {
            list,
            store,
            watched,
            sharing: Sharing::new(store),
        }
    }

    /// Gives the exit status.
    pub fn run(&self) -> u8 {
        let options = self.list.options;
        let progress = (!options.is_quiet).then(|| Progress::new(self.list.count()));
        let (mut tally, mut claims) = (Tally::new(&options.list), Claims::in_current_folder());
        let mut entries = self.list.entries().peekable();
        while entries.peek().is_some() {
            let chunk: Vec<_> = entries.by_ref().take(CHUNK).collect();
            let tasks: Vec<_> = chunk.par_iter().map(|it| Task::new(it, options)).collect();
            let admit = |(entry, task): (&Entry, Result<_, _>)| claims.admit(entry, task?);
            let tasks: Vec<_> = chunk.iter().zip(tasks).map(admit).collect();
            let perform = |task| {
                let verdict = self.perform(task);
                progress.iter().for_each(Progress::advance);
                verdict
            };
            let verdicts: Vec<_> = tasks.into_par_iter().with_max_len(1).map(perform).collect();
            for (entry, verdict) in chunk.into_iter().zip(verdicts) {
                tally.add(entry, verdict);
            }
            if tally.is_crowded() {
                let text = tally.take_messages();
                match &progress {
                    Some(progress) => progress.suspend(|| say(&text)),
                    None => say(&text),
                }
            }
        }
        drop(progress);
        let mut text = tally.take_messages();
        if let Some(trouble) = self.store.and_then(|store| store.trouble.get()) {
            text += &format!("warning: the cache is not complete: {trouble}\n");
        }
        if !options.is_quiet {
            text += &tally.summary();
        }
        say(&text);
        tally.status
    }

    fn perform(&self, task: Result<Option<Task>, String>) -> Verdict {
        let task = match task {
            Ok(Some(task)) => task,
            Ok(None) => return Verdict::new(Origin::Alike),
            Err(message) => return Verdict::failure(&message, REFUSED),
        };
        if let Some(verdict) = self
            .watched
            .and_then(|it| it.unchanged(&task, &self.sharing.compiler))
        {
            return verdict;
        }
        // A job shares nothing that it could leave half changed.
        let verdict = catch_unwind(AssertUnwindSafe(|| self.compile(&task)));
        verdict.unwrap_or_else(|_| Verdict::failure("this job ran into a bug in umber", BUG))
    }

    fn compile(&self, task: &Task) -> Verdict {
        let (mut verdict, mut read) = (Verdict::new(Origin::Cached), Vec::new());
        for plan in &task.plans {
            let start = Instant::now();
            let (found, origin) = self.sharing.find(plan);
            let outcome = &found.made.outcome;
            verdict.origin = verdict.origin.max(origin);
            verdict.time += start.elapsed();
            verdict.input = plan.input().into();
            verdict.messages += &outcome.messages;
            if !outcome.succeeded {
                verdict.status = REFUSED;
            }
            if let Err(message) = self.write(plan, &found) {
                verdict.messages += &format!("error: {message}\n");
                verdict.status = REFUSED;
            }
            read.push(found.dependencies);
        }
        if let Some(watched) = self.watched {
            watched.record(task, read, &verdict);
        }
        verdict
    }

    /// A file that has the right bytes is left alone, so that nothing downstream rebuilds.
    fn write(&self, plan: &Plan, found: &Found) -> Result<(), String> {
        let read = &found.dependencies.read;
        let mut changed = Vec::new();
        for output in plan.outputs(&found.made.outcome, read)? {
            let path = output.path().ok_or(NO_OUTPUT)?;
            if !holds(path, &output) {
                bulk::check_output(path, read)?;
                bulk::check_output(path, std::slice::from_ref(&self.list.options.list))?;
                changed.push(output);
            }
        }
        write::write_with_folders(&changed)
    }
}

fn holds(path: &Path, output: &Output) -> bool {
    let is_as_long =
        |file: std::fs::Metadata| file.is_file() && file.len() == output.bytes().len() as u64;
    path.metadata().is_ok_and(is_as_long)
        && std::fs::read(path).is_ok_and(|old| old == output.bytes())
}
