//! Files on disk: their bytes, their text, and when two paths name the same one.

use std::borrow::Cow;
use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use umber_base::{SourceFile, limits, sort_by_key};
use umber_pp::ScannedFile;

/// What stays the same however a file's path is spelled.
#[cfg(unix)]
pub(crate) type Identity = (u64, u64);
#[cfg(not(unix))]
pub(crate) type Identity = PathBuf;

#[cfg(unix)]
pub(crate) fn identity(_: &Path, metadata: &fs::Metadata) -> Identity {
    use std::os::unix::fs::MetadataExt;
    (metadata.dev(), metadata.ino())
}

#[cfg(not(unix))]
pub(crate) fn identity(path: &Path, _: &fs::Metadata) -> Identity {
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}

/// `None` unless it is a plain file.
pub(crate) fn identity_of_file(path: &Path) -> Option<Identity> {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file);
    metadata.map(|metadata| identity(path, &metadata))
}

pub(crate) fn check_size(bytes: &[u8]) -> io::Result<()> {
    if bytes.len() as u64 <= limits::FILE_SIZE {
        return Ok(());
    }
    let limit = limits::FILE_SIZE >> 20;
    Err(io::Error::other(format!(
        "it is larger than the limit of {limit} MB"
    )))
}

/// Replaces the contents of `buffer` with those of a file of about `size` bytes.
pub(crate) fn read_bytes(file: impl Read, size: u64, buffer: &mut Vec<u8>) -> io::Result<()> {
    buffer.clear();
    // The spare byte lets the first short read show that the file has ended.
    buffer.reserve(size.min(limits::FILE_SIZE) as usize + 1);
    file.take(limits::FILE_SIZE + 1).read_to_end(buffer)?;
    check_size(buffer)
}

/// UTF-8, unless a byte order mark says otherwise.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Reads a file into `buffer`, and gives its text.
pub(crate) fn read_text<'a>(
    file: impl Read,
    size: u64,
    buffer: &'a mut Vec<u8>,
) -> io::Result<Cow<'a, str>> {
    read_bytes(file, size, buffer)?;
    Ok(decode(buffer))
}

pub(crate) fn scan(name: &str, bytes: &[u8]) -> Arc<ScannedFile> {
    Arc::new(ScannedFile::new(SourceFile::new(name, &decode(bytes))))
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> String {
    format!("can't read `{}`: {error}", path.display())
}

/// Without `.`, and without each `..` that follows a name. It takes no notice of links.
pub(crate) fn normalized(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in path.components() {
        match (component, clean.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = clean.pop(),
            _ => clean.push(component),
        }
    }
    clean
}

/// The files whose paths equal `path` but for letter case, sorted.
pub(crate) fn matches_in_any_case(path: &Path) -> Vec<PathBuf> {
    let mut found = vec![PathBuf::new()];
    for component in path.components() {
        let step = |folder: &PathBuf| match component {
            Component::Normal(name) => entries_called(folder, &name.to_string_lossy()),
            _ => vec![folder.join(component)],
        };
        found = found.iter().flat_map(step).collect();
    }
    found.retain(|path| path.is_file());
    sort_by_key(&mut found, PathBuf::clone);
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
