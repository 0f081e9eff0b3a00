//! Source files on disk, and the search for an include.
//!
//! A name in quotes is looked for beside each open file, from the innermost out, and then like a
//! name in angle brackets in each `-I` folder and among the built-in headers. Only if none has it
//! exactly is letter case ignored, so whatever DXC finds on Linux, umber finds the same.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use umber_base::{SourceFile, limits};
use umber_pp::{IncludeRequest, Includes, ScannedFile};

/// What stays the same however a file's path is spelled.
#[cfg(unix)]
type Identity = (u64, u64);
#[cfg(not(unix))]
type Identity = PathBuf;

#[cfg(unix)]
fn identity(_: &Path, metadata: &fs::Metadata) -> Identity {
    use std::os::unix::fs::MetadataExt;
    (metadata.dev(), metadata.ino())
}

#[cfg(not(unix))]
fn identity(path: &Path, _: &fs::Metadata) -> Identity {
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}

/// `None` unless it is a plain file.
fn identity_of_file(path: &Path) -> Option<Identity> {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file);
    metadata.map(|metadata| identity(path, &metadata))
}

/// Reads a file into `buffer`, and gives its text: UTF-8, unless a byte order mark says otherwise.
pub(crate) fn read_text<'a>(
    file: impl Read,
    size: u64,
    buffer: &'a mut Vec<u8>,
) -> io::Result<std::borrow::Cow<'a, str>> {
    buffer.clear();
    // The spare byte lets the first short read show that the file has ended.
    buffer.reserve(size.min(limits::FILE_SIZE) as usize + 1);
    file.take(limits::FILE_SIZE + 1).read_to_end(buffer)?;
    if buffer.len() as u64 > limits::FILE_SIZE {
        let limit = limits::FILE_SIZE >> 20;
        return Err(io::Error::other(format!(
            "it is larger than the limit of {limit} MB"
        )));
    }
    Ok(encoding_rs::UTF_8.decode(buffer).0)
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> String {
    format!("can't read `{}`: {error}", path.display())
}

#[derive(Default)]
pub(crate) struct Disk<'a> {
    folders: &'a [PathBuf],
    /// Each path that was tried, and what is there.
    by_path: FxHashMap<PathBuf, Option<Arc<ScannedFile>>>,
    by_identity: FxHashMap<Identity, Arc<ScannedFile>>,
    /// Each file that was read, in order.
    read: Vec<PathBuf>,
    buffer: Vec<u8>,
}

impl<'a> Disk<'a> {
    pub fn new(folders: &'a [PathBuf]) -> Self {
        Self {
            folders,
            ..Self::default()
        }
    }

    pub fn files_read(&self) -> &[PathBuf] {
        &self.read
    }

    pub fn has_read(&self, path: &Path) -> bool {
        identity_of_file(path).is_some_and(|identity| self.by_identity.contains_key(&identity))
    }

    /// Its pages are already mapped, which makes them the cheapest for the next phase to use.
    pub fn free_buffer(&mut self) {
        self.buffer = Vec::new();
    }

    pub fn load(&mut self, path: &Path) -> io::Result<Arc<ScannedFile>> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let identity = identity(path, &metadata);
        if let Some(known) = self.by_identity.get(&identity) {
            return Ok(known.clone());
        }
        let text = read_text(file, metadata.len(), &mut self.buffer)?;
        let source = SourceFile::new(path.to_string_lossy(), &text);
        let scanned = Arc::new(ScannedFile::new(source));
        self.by_identity.insert(identity, scanned.clone());
        self.read.push(path.into());
        Ok(scanned)
    }

    pub fn standard_input(&mut self) -> io::Result<Arc<ScannedFile>> {
        let text = read_text(io::stdin(), 0, &mut self.buffer)?;
        self.read.push("<stdin>".into());
        Ok(Arc::new(ScannedFile::new(SourceFile::new(
            "<stdin>", &text,
        ))))
    }

    fn try_path(&mut self, path: PathBuf) -> Result<Option<Arc<ScannedFile>>, String> {
        if let Some(known) = self.by_path.get(&path) {
            return Ok(known.clone());
        }
        let found = match self.load(&path) {
            Ok(file) => Some(file),
            Err(error) if error.kind() == ErrorKind::NotFound || !path.is_file() => None,
            Err(error) => return Err(unreadable(&path, &error)),
        };
        self.by_path.insert(path, found.clone());
        Ok(found)
    }

    fn try_any_case(
        &mut self,
        path: PathBuf,
        name: &str,
    ) -> Result<Option<Arc<ScannedFile>>, String> {
        let mut matches = matches_in_any_case(&path);
        matches.dedup_by_key(|path| identity_of_file(path));
        match &matches[..] {
            [] => Ok(None),
            [only] => self.try_path(only.clone()),
            [first, second, ..] => Err(format!(
                "no file is called exactly `{name}`, and both `{}` and `{}` are in another letter case",
                first.display(),
                second.display()
            )),
        }
    }
}

impl Includes for Disk<'_> {
    fn open(&mut self, request: &IncludeRequest) -> Result<Option<Arc<ScannedFile>>, String> {
        let name = request.name.replace('\\', "/");
        let includers = request
            .includers
            .iter()
            .rev()
            .filter(|_| !request.is_angled);
        let beside = includers.filter_map(|file| Path::new(file.source().path()).parent());
        let folders = beside.chain(self.folders.iter().map(PathBuf::as_path));
        let absolute = Path::new(&name).is_absolute().then_some(Path::new(""));
        let candidates = absolute
            .into_iter()
            .chain(folders)
            .map(|folder| folder.join(&name));
        for path in candidates.clone() {
            if let Some(file) = self.try_path(path)? {
                return Ok(Some(file));
            }
        }
        if let Some(text) = umber_hlsl::bundled_header(&name) {
            let path = format!("<built in>/{name}");
            let scan = || Some(Arc::new(ScannedFile::new(SourceFile::new(&path, text))));
            return Ok(self
                .by_path
                .entry(path.clone().into())
                .or_insert_with(scan)
                .clone());
        }
        for path in candidates {
            if let Some(file) = self.try_any_case(path, request.name)? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }
}

/// The files whose paths equal `path` but for letter case, sorted.
fn matches_in_any_case(path: &Path) -> Vec<PathBuf> {
    let mut found = vec![PathBuf::new()];
    for component in path.components() {
        let step = |folder: &PathBuf| match component {
            Component::Normal(name) => entries_called(folder, &name.to_string_lossy()),
            _ => vec![folder.join(component)],
        };
        found = found.iter().flat_map(step).collect();
    }
    found.retain(|path| path.is_file());
    found.sort();
    found
}

fn entries_called(folder: &Path, name: &str) -> Vec<PathBuf> {
    // A folder may let us through without letting us list it.
    let Ok(entries) = fs::read_dir(Path::new(".").join(folder)) else {
        return vec![folder.join(name)];
    };
    let wanted = name.to_lowercase();
    let names = entries.flatten().map(|entry| entry.file_name());
    let names = names.filter(|name| name.to_string_lossy().to_lowercase() == wanted);
    names.map(|name| folder.join(name)).collect()
}

/// Whether a path leads to one of those files.
#[cfg(feature = "cli")]
pub(crate) fn is_among(path: &Path, files: &[PathBuf]) -> bool {
    let identity = identity_of_file(path);
    identity.is_some() && files.iter().any(|file| identity_of_file(file) == identity)
}

pub(crate) fn would_replace_source(path: &Path) -> String {
    format!(
        "the output `{}` would replace a source file",
        path.display()
    )
}
