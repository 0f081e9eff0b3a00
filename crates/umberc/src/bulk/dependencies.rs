//! All that a compilation asked of the disk, and a digest of the answers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use umber_base::sort_by_key;
use umber_pp::ScannedFile;

use super::{Digest, Key};
use crate::inputs::{Inputs, Provider};
use crate::job::Settings;
use crate::{Compiler, files};

#[derive(Debug, Default)]
pub struct Dependencies {
    /// The files that were read, in order.
    pub read: Vec<PathBuf>,
    /// The texts sorted by their paths, and then the binary files in order.
    pub tried: Vec<Tried>,
    /// The paths whose matches in any letter case were listed.
    pub listed: Vec<PathBuf>,
    /// Of all the answers.
    pub state: Key,
}

/// A path, and what was there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tried {
    pub path: PathBuf,
    /// Then each byte counts, and not just the text that they decode to.
    pub is_binary: bool,
    /// `None` if there was no file.
    pub contents: Option<Key>,
}

impl Tried {
    /// What the disk has there now.
    pub fn now(path: PathBuf, is_binary: bool) -> Self {
        let settings = Settings::default();
        let contents = contents_at(
            &mut Inputs::new(&settings, None, Provider::Disk),
            &path,
            is_binary,
        );
        Self {
            contents: contents.flatten(),
            path,
            is_binary,
        }
    }
}

/// `None` if a text is there but can't be read.
fn contents_at(inputs: &mut Inputs, path: &Path, is_binary: bool) -> Option<Option<Key>> {
    Some(match is_binary {
        true => inputs.binary(path).ok().as_deref().map(digest_of_bytes),
        false => inputs.try_path(path.into()).ok()?.as_deref().map(digest_of),
    })
}

fn digest_of_bytes(bytes: &[u8]) -> Key {
    Digest::default().part(bytes).finish()
}

fn digest_of(file: &ScannedFile) -> Key {
    file.digest(|text| digest_of_bytes(text.as_bytes()))
}

impl Dependencies {
    pub(super) fn of(inputs: &Inputs) -> Self {
        let mut found: Vec<_> = inputs.by_path.iter().collect();
        sort_by_key(&mut found, |&(path, _)| path.as_os_str());
        let (mut state, mut numbers) = (Digest::default(), FxHashMap::default());
        let mut tried = Vec::with_capacity(found.len());
        for (path, file) in found {
            let text = file.as_deref().map(digest_of);
            // `#pragma once` heeds which paths lead to one file.
            let next = numbers.len() as Key;
            let number = *numbers
                .entry(file.as_ref().map(Arc::as_ptr))
                .or_insert(next);
            state.part(path.as_os_str().as_encoded_bytes());
            state.key(text.unwrap_or(0)).key(number);
            tried.push(Tried {
                path: path.clone(),
                is_binary: false,
                contents: text,
            });
        }
        for (path, bytes) in &inputs.binaries {
            let contents = bytes.as_deref().map(digest_of_bytes);
            state.key(contents.unwrap_or(0));
            tried.push(Tried {
                path: path.clone(),
                is_binary: true,
                contents,
            });
        }
        let mut listed: Vec<_> = inputs.tried_in_any_case.keys().cloned().collect();
        sort_by_key(&mut listed, PathBuf::clone);
        for path in &listed {
            state.debug(&(path, &inputs.tried_in_any_case[path]));
        }
        Self {
            read: inputs.files_read().to_vec(),
            tried,
            listed,
            state: state.finish(),
        }
    }

    /// Whether the disk, as the compiler sees it, still gives those answers.
    pub fn are_current(&self, compiler: &Compiler) -> bool {
        let settings = Settings::default();
        let mut inputs = Inputs::new(&settings, Some(&compiler.cache), Provider::Disk);
        let listing = |path: &PathBuf| (path.clone(), files::matches_in_any_case(path));
        inputs.tried_in_any_case = self.listed.iter().map(listing).collect();
        let is_same =
            |it: &Tried| contents_at(&mut inputs, &it.path, it.is_binary) == Some(it.contents);
        self.tried.iter().all(is_same) && Self::of(&inputs).state == self.state
    }

    /// The files that one of [`Dependencies::listed`] matches now.
    pub fn matches_of(path: &Path) -> Vec<PathBuf> {
        files::matches_in_any_case(path)
    }
}
