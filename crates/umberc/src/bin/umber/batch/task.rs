//! An entry of the list as jobs, and the rule that no two of them write one file.

use std::collections::hash_map;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use umber::bulk::{self, Digest, Key, Plan};

use super::list::Entry;
use super::options::Options;
use crate::tool_jobs;

pub const NO_OUTPUT: &str = "in a batch each output needs a file, as with `-Fo` or `-o`";

pub struct Task {
    pub command: Vec<String>,
    /// `glslc` takes several sources.
    pub plans: Vec<Plan>,
    /// Those of all plans, depfiles included.
    pub files: Vec<PathBuf>,
    /// Of all that it does.
    pub key: Key,
}

impl Task {
    pub fn new(entry: &Entry, options: &Options) -> Result<Self, String> {
        let command = entry.command(options)?;
        let words: Vec<_> = command.iter().map(OsString::from).collect();
        let jobs = tool_jobs(&words).ok_or_else(|| {
            let first = command.first().map_or("", String::as_str);
            format!("a line starts with `dxc`, `glslc` or `glslang`, not with `{first}`")
        })?;
        let jobs = jobs.map_err(|error| error.to_string())?;
        let plans: Vec<_> = jobs.into_iter().map(Plan::new).collect();
        let (mut files, mut digest) = (Vec::new(), Digest::default());
        for plan in &plans {
            if plan.input() == "-" {
                return Err("a batch can't read a source from standard input".into());
            }
            let start = files.len();
            files.extend(plan.destinations());
            files.extend(plan.depfile().map(Path::to_owned));
            if files.len() == start || files[start..].iter().any(|file| file == "-") {
                return Err(NO_OUTPUT.into());
            }
            digest.key(plan.key(|_| true));
        }
        let key = digest.debug(&files).finish();
        Ok(Self {
            command,
            plans,
            files,
            key,
        })
    }
}

/// For each output so far, the task that writes it and its line. To keep this small, 64 bits of a
/// digest stand for a path, and 32 for a task.
pub struct Claims {
    by_path: FxHashMap<u64, (u32, u32)>,
    current_folder: PathBuf,
}

impl Claims {
    pub fn in_current_folder() -> Self {
        Self {
            current_folder: std::env::current_dir().unwrap_or_default(),
            by_path: FxHashMap::default(),
        }
    }

    /// `None` if the very same task came before.
    pub fn admit(&mut self, entry: &Entry, task: Task) -> Result<Option<Task>, String> {
        let own = (task.key as u32, entry.line.number as u32);
        let is_device =
            |file: &&PathBuf| *file == "/dev/null" || file.as_os_str().eq_ignore_ascii_case("nul");
        for (index, file) in task
            .files
            .iter()
            .filter(|file| !is_device(file))
            .enumerate()
        {
            let path = bulk::plain_path(&self.current_folder.join(file));
            let key = Digest::default()
                .part(path.as_os_str().as_encoded_bytes())
                .finish();
            match self.by_path.entry(key as u64) {
                hash_map::Entry::Vacant(place) => _ = place.insert(own),
                hash_map::Entry::Occupied(place) if index == 0 && place.get().0 == own.0 => {
                    return Ok(None);
                }
                hash_map::Entry::Occupied(place) => {
                    let (file, line) = (file.display(), place.get().1);
                    return Err(format!("`{file}` is an output of line {line} already"));
                }
            }
        }
        Ok(Some(task))
    }
}
