//! What a batch says: each distinct message once, with the jobs that have it, and then a summary.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use umber_base::sort_by_key;

use super::list::{Axis, Entry, Line};
use super::share::Origin;

/// Of the lines that have a message, of the permutations of one, and of the slowest jobs.
const SHOWN: usize = 5;
/// Past so many distinct messages, those so far are printed and forgotten.
const MOST_MESSAGES: usize = 4096;

/// How one entry ended.
#[derive(Clone)]
pub struct Verdict {
    pub origin: Origin,
    pub status: u8,
    pub messages: String,
    pub time: Duration,
    pub input: PathBuf,
}

impl Verdict {
    pub fn new(origin: Origin) -> Self {
        Self {
            origin,
            status: 0,
            messages: String::new(),
            time: Duration::ZERO,
            input: PathBuf::new(),
        }
    }

    pub fn failure(message: &str, status: u8) -> Self {
        Self {
            status,
            messages: format!("error: {message}\n"),
            ..Self::new(Origin::Alike)
        }
    }
}

/// The permutations of one line that have a message.
struct Affected {
    first: Vec<Entry>,
    count: u64,
    /// For each axis, the values that occur.
    values: Vec<BTreeSet<usize>>,
}

impl Affected {
    fn line(&self) -> &Line {
        &self.first[0].line
    }

    fn add(&mut self, entry: &Entry) {
        self.count += 1;
        for (values, &choice) in self.values.iter_mut().zip(&entry.choices) {
            values.insert(choice);
        }
        if self.first.len() < SHOWN {
            self.first.push(entry.clone());
        }
    }

    fn describe(&self) -> String {
        let (line, count) = (self.line(), self.count);
        let all = line.count();
        if count == all {
            return if all == 1 {
                "in this job".into()
            } else {
                format!("in all {all} permutations")
            };
        }
        let sizes = self.values.iter().map(|values| values.len() as u64);
        if sizes.product::<u64>() != count {
            let labels: Vec<_> = self.first.iter().map(Entry::label).collect();
            let rest = if count > SHOWN as u64 { "; ..." } else { "" };
            return format!(
                "in {count} of {all} permutations: {}{rest}",
                labels.join("; ")
            );
        }
        let condition = |(axis, values): (&Axis, &BTreeSet<usize>)| {
            let texts: Vec<_> = values.iter().map(|&index| &*axis.values[index]).collect();
            match texts[..] {
                _ if texts.len() == axis.values.len() => None,
                [only] => Some(format!("{}={only}", axis.name)),
                _ => Some(format!("{}={{{}}}", axis.name, texts.join(","))),
            }
        };
        let conditions: Vec<_> = line
            .axes
            .iter()
            .zip(&self.values)
            .filter_map(condition)
            .collect();
        format!(
            "in {count} of {all} permutations, with {}",
            conditions.join(" ")
        )
    }
}

#[derive(Default)]
struct Message {
    /// Its place among the others.
    order: usize,
    lines: Vec<Affected>,
    /// The jobs of further lines.
    others: u64,
}

impl Message {
    fn add(&mut self, entry: &Entry) {
        let is_known = |last: &Affected| last.line().number == entry.line.number;
        if !self.lines.last().is_some_and(is_known) {
            if self.lines.len() == SHOWN {
                self.others += 1;
                return;
            }
            self.lines.push(Affected {
                first: Vec::new(),
                count: 0,
                values: vec![BTreeSet::new(); entry.choices.len()],
            });
        }
        self.lines
            .last_mut()
            .expect("there is one by now")
            .add(entry);
    }
}

/// Cuts a job's text before each error and warning.
fn each_message(text: &str) -> Vec<String> {
    let mut messages: Vec<String> = Vec::new();
    for line in text.split_inclusive('\n') {
        let quotes_source = line
            .trim_start_matches(|it| matches!(it, ' ' | '0'..='9'))
            .starts_with('|');
        let labels = ["error", "warning", "note", "help"];
        let label = line.split(": ").find(|part| labels.contains(part));
        match messages.last_mut() {
            Some(last) if quotes_source || !matches!(label, Some("error" | "warning")) => {
                *last += line
            }
            _ => messages.push(line.into()),
        }
    }
    messages
}

pub struct Tally<'a> {
    list: &'a Path,
    start: Instant,
    pub status: u8,
    /// Of the jobs that succeeded, by [`Origin`].
    counts: [u64; 3],
    failures: u64,
    messages: FxHashMap<String, Message>,
    slowest: Vec<(Verdict, Entry)>,
}

impl<'a> Tally<'a> {
    pub fn new(list: &'a Path) -> Self {
        Self {
            list,
            start: Instant::now(),
            status: 0,
            counts: [0; 3],
            failures: 0,
            messages: FxHashMap::default(),
            slowest: Vec::new(),
        }
    }

    pub fn add(&mut self, entry: Entry, verdict: Verdict) {
        self.status = self.status.max(verdict.status);
        match verdict.status {
            0 => self.counts[verdict.origin as usize] += 1,
            _ => self.failures += 1,
        }
        let texts = each_message(&verdict.messages);
        let mut seen = BTreeSet::new();
        for text in texts.iter().filter(|&text| seen.insert(text)) {
            let order = self.messages.len();
            let new = || Message {
                order,
                ..Message::default()
            };
            self.messages
                .entry(text.clone())
                .or_insert_with(new)
                .add(&entry);
        }
        if verdict.origin == Origin::Compiled && verdict.status == 0 {
            let place = self
                .slowest
                .partition_point(|(other, _)| other.time >= verdict.time);
            self.slowest.insert(place, (verdict, entry));
            self.slowest.truncate(SHOWN);
        }
    }

    pub fn is_crowded(&self) -> bool {
        self.messages.len() > MOST_MESSAGES
    }

    pub fn take_messages(&mut self) -> String {
        let mut messages: Vec<_> = self.messages.drain().collect();
        sort_by_key(&mut messages, |(_, message)| message.order);
        let (mut all, list) = (String::new(), self.list.display());
        for (text, Message { lines, others, .. }) in messages {
            // A message about no place in a source gets the place in the list.
            let is_placed = !text.starts_with("error: ");
            if !is_placed {
                _ = write!(all, "{list}:{}: ", lines[0].line().number);
            }
            all += &text;
            let is_told = !is_placed && lines[0].line().count() == 1;
            for affected in &lines[is_told.into()..] {
                let number = affected.line().number;
                _ = writeln!(all, "{list}:{number}: note: {}", affected.describe());
            }
            if others > 0 {
                _ = writeln!(all, "{list}: note: and in {others} more");
            }
        }
        all
    }

    pub fn summary(&self) -> String {
        let ([cached, alike, compiled], failed) = (self.counts, self.failures);
        let (all, seconds) = (
            cached + alike + compiled + failed,
            self.start.elapsed().as_secs_f64(),
        );
        let jobs = if all == 1 { "job" } else { "jobs" };
        let mut text = format!(
            "{all} {jobs}: {compiled} compiled, {alike} alike, {cached} cached, {failed} failed; {seconds:.2} s\n"
        );
        for (index, (verdict, entry)) in self.slowest.iter().enumerate() {
            let heading = if index == 0 { "slowest:" } else { "" };
            let (time, input) = (verdict.time.as_secs_f64() * 1e3, verdict.input.display());
            let name = format!("{input} {}", entry.label());
            let (list, number) = (self.list.display(), entry.line.number);
            _ = writeln!(
                text,
                "{heading:8} {time:7.1} ms  {} ({list}:{number})",
                name.trim_end()
            );
        }
        text
    }
}
