//! The ways in which a program hands umber its sources.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use crate::files::normalized;

/// A store of files that stands in for the disk. umber searches it as it would the disk: beside
/// each open file, and then in each include folder.
pub trait Files {
    /// The bytes of a file, which are UTF-8 unless a byte order mark says otherwise.
    ///
    /// `path` is a folder joined with what the source wrote, so it may hold `.` and `..`. A job
    /// asks for each path once. [`io::ErrorKind::NotFound`] lets the search go on, and any other
    /// error ends it with a diagnostic.
    fn read(&mut self, path: &Path) -> io::Result<Cow<'_, [u8]>>;
}

impl<F: Files + ?Sized> Files for &mut F {
    fn read(&mut self, path: &Path) -> io::Result<Cow<'_, [u8]>> {
        (**self).read(path)
    }
}

/// Files that are held in memory. A reference to it is a [`Files`], so threads can share it.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles(BTreeMap<PathBuf, Vec<u8>>);

impl MemoryFiles {
    /// Adds a file, or replaces the one at that path.
    pub fn insert(&mut self, path: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) {
        self.0.insert(normalized(path.as_ref()), bytes.into());
    }
}

impl<P: AsRef<Path>, B: Into<Vec<u8>>> FromIterator<(P, B)> for MemoryFiles {
    fn from_iter<I: IntoIterator<Item = (P, B)>>(files: I) -> Self {
        let mut all = Self::default();
        for (path, bytes) in files {
            all.insert(path, bytes);
        }
        all
    }
}

impl Files for &MemoryFiles {
    fn read(&mut self, path: &Path) -> io::Result<Cow<'_, [u8]>> {
        let bytes = self.0.get(&normalized(path));
        bytes.map(Cow::from).ok_or(io::ErrorKind::NotFound.into())
    }
}

/// Takes the place of umber's whole search for includes.
///
/// ```
/// use umber::{Compiler, Include, Job, Resolved, Resolver};
///
/// struct Generated;
///
/// impl Resolver for Generated {
///     fn resolve(&mut self, include: &Include) -> Result<Option<Resolved<'_>>, String> {
///         let is_known = include.is_angled && include.name == "material";
///         Ok(is_known.then(|| Resolved::new("material", b"static const float4 albedo = 1;")))
///     }
/// }
///
/// let source = "#include <material>\nfloat4 main() : SV_Target { return albedo; }";
/// let job = Job::builder("lit.hlsl").profile("ps_6_0").finish()?.with_source(source);
/// assert!(Compiler::new().run_with_resolver(&job, Generated).succeeded());
/// # Ok::<(), umber::UsageError>(())
/// ```
pub trait Resolver {
    /// The file, `None` if there is none, or a message that says why it can't be had.
    ///
    /// It is called for each `#include` and `__has_include`. After `None`, umber still looks among
    /// its built-in headers.
    fn resolve(&mut self, include: &Include) -> Result<Option<Resolved<'_>>, String>;
}

impl<R: Resolver + ?Sized> Resolver for &mut R {
    fn resolve(&mut self, include: &Include) -> Result<Option<Resolved<'_>>, String> {
        (**self).resolve(include)
    }
}

/// What an `#include` asks for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Include<'a> {
    /// As it is written.
    pub name: &'a str,
    /// Whether it is between `<` and `>`, and not between quotes.
    pub is_angled: bool,
    /// The name of the file that asks.
    pub includer: &'a str,
    /// 1 if that is the job's input, 2 if the input included it, and so on.
    pub depth: usize,
}

/// A file that a [`Resolver`] has found.
#[derive(Clone, Debug)]
pub struct Resolved<'a> {
    pub(crate) name: String,
    pub(crate) bytes: Cow<'a, [u8]>,
}

impl<'a> Resolved<'a> {
    /// `name` is what messages call the file. For `#pragma once`, the same name with the same
    /// bytes is the same file.
    pub fn new(name: impl Into<String>, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self {
            name: name.into(),
            bytes: bytes.into(),
        }
    }
}
