//! Writes a job's outputs, so that no file is ever seen half written.
//!
//! Each goes to a new file beside its place, and only when all are complete do they take their
//! names. A device or a pipe, such as `/dev/null`, can't be replaced and is written directly.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use umber::Output;

/// A complete file under a passing name. Dropping it removes it.
struct Staged {
    temporary: Option<PathBuf>,
    destination: PathBuf,
}

impl Staged {
    fn new(destination: PathBuf, index: usize, bytes: &[u8]) -> io::Result<Self> {
        let (mut file, temporary) = create_beside(&destination, index)?;
        let staged = Self {
            temporary: Some(temporary),
            destination,
        };
        file.write_all(bytes).map(|()| staged)
    }

    fn commit(mut self) -> io::Result<()> {
        // After an exchange the passing name is the old file's, which dropping removes.
        if let Some(temporary) = &self.temporary
            && !exchange(temporary, &self.destination)
        {
            fs::rename(temporary, &self.destination)?;
            self.temporary = None;
        }
        Ok(())
    }
}

/// Swaps two files in one step, if both are there and the file system can. Renaming over a file makes
/// ext4 start writing the new one to the disk at once, which takes a seventh of a small shader's time.
#[cfg(target_os = "linux")]
fn exchange(a: &Path, b: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn exchange(_: &Path, _: &Path) -> bool {
    false
}

impl Drop for Staged {
    fn drop(&mut self) {
        if let Some(temporary) = &self.temporary {
            _ = fs::remove_file(temporary);
        }
    }
}

/// Process ids repeat across containers that share a folder, so a name may be taken.
fn create_beside(destination: &Path, mut number: usize) -> io::Result<(File, PathBuf)> {
    loop {
        let path =
            destination.with_file_name(format!(".umber-{}-{number}.tmp", std::process::id()));
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            created => return created.map(|file| (file, path)),
        }
    }
}

/// The plain file that `path` is, will be or links to. `None` if it must be written directly.
fn replaceable(path: &Path) -> Option<PathBuf> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_file() => Some(path.into()),
        // `/dev/stdout` leads to whatever the shell has opened, which it must go on seeing.
        Ok(metadata) if metadata.is_symlink() && !path.starts_with("/dev") => {
            fs::canonicalize(path).ok().filter(|file| file.is_file())
        }
        Ok(_) => None,
        Err(_) if cfg!(windows) && path.as_os_str().eq_ignore_ascii_case("nul") => None,
        Err(_) => Some(path.into()),
    }
}

pub fn write_all(outputs: &[Output]) -> Result<(), String> {
    let failed = |path: &Path, error| format!("can't write `{}`: {error}", path.display());
    let mut staged = Vec::new();
    for (index, output) in outputs.iter().enumerate() {
        let Some(path) = output.path() else {
            print(output.bytes()).map_err(|error| format!("can't write the output: {error}"))?;
            continue;
        };
        let written = match replaceable(path) {
            Some(file) => {
                Staged::new(file, index, output.bytes()).map(|new| staged.push((path, new)))
            }
            None => fs::write(path, output.bytes()),
        };
        written.map_err(|error| failed(path, error))?;
    }
    let commit = |(path, file): (_, Staged)| file.commit().map_err(|error| failed(path, error));
    staged.into_iter().try_for_each(commit)
}

/// Also makes the folders that are missing.
pub fn write_with_folders(outputs: &[Output]) -> Result<(), String> {
    for folder in outputs.iter().filter_map(|output| output.path()?.parent()) {
        if !folder.is_dir() {
            let made = fs::create_dir_all(folder);
            made.map_err(|error| format!("can't make the folder `{}`: {error}", folder.display()))?;
        }
    }
    write_all(outputs)
}

/// A reader that has seen enough, such as `head`, is no fault.
pub fn print(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
