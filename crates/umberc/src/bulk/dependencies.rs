//! All that a compilation asked of the disk, and a digest of the answers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use umber_pp::ScannedFile;

use super::{Digest, Key};
use crate::inputs::{Inputs, Provider};
use crate::job::Settings;
use crate::{Compiler, files};

#[derive(Debug, Default)]
pub struct Dependencies {
    /// The files that were read, in order.
    pub read: Vec<PathBuf>,
    /// Each path that was tried, sorted, and the digest of the text that was there.
    pub tried: Vec<(PathBuf, Option<Key>)>,
    /// The paths whose matches in any letter case were listed.
    pub listed: Vec<PathBuf>,
    /// Of all the answers.
    pub state: Key,
}

fn digest_of(file: &ScannedFile) -> Key {
    file.digest(|text| Digest::default().part(text).finish())
}

impl Dependencies {
    pub(super) fn of(inputs: &Inputs) -> Self {
        let mut found: Vec<_> = inputs.by_path.iter().collect();
        found.sort_unstable_by_key(|(path, _)| path.as_os_str());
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
            tried.push((path.clone(), text));
        }
        let listings = &inputs.tried_in_any_case;
        Self {
            read: inputs.files_read().to_vec(),
            tried,
            listed: listings.iter().map(|(path, _)| path.clone()).collect(),
            state: state.debug(listings).finish(),
        }
    }

    /// Whether the disk, as the compiler sees it, still gives those answers.
    pub fn are_current(&self, compiler: &Compiler) -> bool {
        let settings = Settings::default();
        let mut inputs = Inputs::new(&settings, Some(&compiler.cache), Provider::Disk);
        let listing = |path: &PathBuf| (path.clone(), files::matches_in_any_case(path));
        inputs.tried_in_any_case = self.listed.iter().map(listing).collect();
        let is_same = |(path, text): &(PathBuf, Option<Key>)| {
            let found = inputs.try_path(path.clone());
            found.is_ok_and(|file| file.as_deref().map(digest_of) == *text)
        };
        self.tried.iter().all(is_same) && Self::of(&inputs).state == self.state
    }

    /// What [`Dependencies::tried`] would hold for a path now.
    pub fn text_at(path: &Path) -> Option<Key> {
        let settings = Settings::default();
        let found = Inputs::new(&settings, None, Provider::Disk).try_path(path.into());
        found.ok()?.as_deref().map(digest_of)
    }

    /// The files that one of [`Dependencies::listed`] matches now.
    pub fn matches_of(path: &Path) -> Vec<PathBuf> {
        files::matches_in_any_case(path)
    }
}
