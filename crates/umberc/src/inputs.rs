//! The files of one compilation, and the search for an include.
//!
//! A name in quotes is looked for beside each open file, from the innermost out, and then like a
//! name in angle brackets in each `-I` folder and among the built-in headers. Only if none has it
//! exactly is letter case ignored, so whatever DXC finds on Linux, umber finds the same.
//!
//! A file keeps the first spelling by which this compilation reached it, whatever others did.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use umber_pp::{IncludeRequest, Includes, ScannedFile};

use crate::cache::{Cache, Indexed};
use crate::files::{self, Identity, normalized, unreadable};
use crate::job::Settings;
use crate::{Files, Include, Resolver};

/// How the name of a built-in header starts.
const BUILT_IN: &str = "<built in>/";

/// For all includes together. Each is looked for beside each open file, so the cost multiplies.
const MOST_PLACES: usize = 2_000_000;

pub(crate) enum Provider<'a> {
    Disk,
    Files(&'a mut dyn Files),
    /// For includes only: an input that is not in memory comes from the disk.
    Resolver(&'a mut dyn Resolver),
}

type Found = Result<Option<Arc<ScannedFile>>, String>;

pub(crate) struct Inputs<'a> {
    settings: &'a Settings,
    cache: Option<&'a Cache>,
    provider: Provider<'a>,
    /// Each path that was tried, and what is there.
    pub by_path: FxHashMap<PathBuf, Option<Arc<ScannedFile>>>,
    by_identity: FxHashMap<Identity, Arc<ScannedFile>>,
    /// Files that are not on disk have only their normalized paths to go by.
    by_name: FxHashMap<PathBuf, Arc<ScannedFile>>,
    resolved: FxHashMap<String, Vec<Indexed>>,
    /// Each path whose matches in any letter case were listed, and those.
    pub tried_in_any_case: FxHashMap<PathBuf, Vec<PathBuf>>,
    /// Each file that was asked for as bytes, and those if it could be read.
    pub binaries: Vec<(PathBuf, Option<Vec<u8>>)>,
    /// The paths at which includes were looked for, repeats too.
    places_searched: usize,
    /// Each file that was read, in order.
    read: Vec<PathBuf>,
    /// The folders that includes are confined to, with their links followed.
    real_bounds: Option<Vec<PathBuf>>,
    buffer: Vec<u8>,
}

/// Without a cache, no copy of the bytes is kept.
fn index(cache: Option<&Cache>, path: &Path, bytes: &[u8]) -> Arc<ScannedFile> {
    let name = path.to_string_lossy();
    match cache {
        Some(cache) => cache.index(&name, bytes).file,
        None => files::scan(&name, bytes),
    }
}

impl<'a> Inputs<'a> {
    pub fn new(settings: &'a Settings, cache: Option<&'a Cache>, provider: Provider<'a>) -> Self {
        let real = |folders: &Vec<PathBuf>| folders.iter().flat_map(fs::canonicalize).collect();
        let is_on_disk = matches!(provider, Provider::Disk);
        let bounds = settings.include_bounds.as_ref();
        Self {
            settings,
            cache,
            provider,
            by_path: FxHashMap::default(),
            by_identity: FxHashMap::default(),
            by_name: FxHashMap::default(),
            resolved: FxHashMap::default(),
            tried_in_any_case: FxHashMap::default(),
            binaries: Vec::new(),
            places_searched: 0,
            read: Vec::new(),
            real_bounds: bounds.filter(|_| is_on_disk).map(real),
            buffer: Vec::new(),
        }
    }

    /// The first is the input, even if that came from memory.
    pub fn files_read(&self) -> &[PathBuf] {
        &self.read
    }

    /// The files that were read, and the paths at which there was none.
    pub fn into_dependencies(mut self) -> (Vec<PathBuf>, Vec<PathBuf>) {
        if self.settings.source.is_some() && !self.read.is_empty() {
            self.read.remove(0);
        }
        let tried = self.by_path.into_iter();
        let mut absent: Vec<_> = tried.filter(|it| it.1.is_none()).map(|it| it.0).collect();
        absent.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        (self.read, absent)
    }

    pub fn has_read(&self, path: &Path) -> bool {
        // A job without files on disk need not ask it.
        !self.by_identity.is_empty()
            && files::identity_of_file(path).is_some_and(|it| self.by_identity.contains_key(&it))
    }

    /// Its pages are already mapped, which makes them the cheapest for the next phase to use.
    pub fn free_buffer(&mut self) {
        self.buffer = Vec::new();
    }

    /// The job's input, or a stage that is linked with it.
    pub fn main(&mut self, path: &Path) -> io::Result<Arc<ScannedFile>> {
        let settings = self.settings;
        let file = match &settings.source {
            Some(bytes) if path == settings.input => {
                files::check_size(bytes)?;
                let file = index(self.cache, path, bytes);
                self.by_name.insert(normalized(path), file.clone());
                self.read.push(path.into());
                Ok(file)
            }
            _ if path == "-" && settings.glslc.is_some() => return self.standard_input(),
            _ => self.load(path),
        };
        self.by_path
            .insert(path.into(), file.as_ref().ok().cloned());
        file
    }

    /// A file that is no text: the input of `-dumpbin`, or a part for a container.
    pub fn binary(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        let bytes = self.read_binary(path);
        self.binaries
            .push((path.into(), bytes.as_ref().ok().cloned()));
        bytes
    }

    fn read_binary(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match (&self.settings.source, &mut self.provider) {
            (Some(source), _) if path == self.settings.input => bytes.extend_from_slice(source),
            (_, Provider::Files(store)) => bytes.extend_from_slice(&store.read(path)?),
            _ => {
                let (_, size, file) = open(path)?;
                files::read_bytes(file, size, &mut bytes)?;
            }
        }
        self.read.push(path.into());
        Ok(bytes)
    }

    fn standard_input(&mut self) -> io::Result<Arc<ScannedFile>> {
        files::read_bytes(io::stdin(), 0, &mut self.buffer)?;
        self.read.push("<stdin>".into());
        Ok(files::scan("<stdin>", &self.buffer))
    }

    fn load(&mut self, path: &Path) -> io::Result<Arc<ScannedFile>> {
        let Provider::Files(store) = &mut self.provider else {
            return self.load_from_disk(path);
        };
        let name = normalized(path);
        if let Some(known) = self.by_name.get(&name) {
            return Ok(known.clone());
        }
        let bytes = store.read(path)?;
        files::check_size(&bytes)?;
        let file = index(self.cache, path, &bytes);
        self.by_name.insert(name, file.clone());
        self.read.push(path.into());
        Ok(file)
    }

    fn load_from_disk(&mut self, path: &Path) -> io::Result<Arc<ScannedFile>> {
        let (identity, file) = match self.cache.filter(|cache| cache.trusts_paths) {
            Some(cache) => self.read_once(cache, path)?,
            None => {
                let (identity, size, file) = open(path)?;
                if let Some(known) = self.by_identity.get(&identity) {
                    return Ok(known.clone());
                }
                files::read_bytes(file, size, &mut self.buffer)?;
                (identity, index(self.cache, path, &self.buffer))
            }
        };
        let first = self.by_identity.entry(identity).or_insert_with(|| {
            self.read.push(path.into());
            file
        });
        Ok(first.clone())
    }

    fn read_once(
        &mut self,
        cache: &Cache,
        path: &Path,
    ) -> io::Result<(Identity, Arc<ScannedFile>)> {
        match cache.at_path(path) {
            Some(Some(known)) => return Ok(known),
            // The message about a missing input is worded by the system.
            Some(None) if !self.read.is_empty() => return Err(ErrorKind::NotFound.into()),
            _ => {}
        }
        let (identity, size, file) = open(path).inspect_err(|error| {
            if error.kind() == ErrorKind::NotFound {
                cache.remember_path(path, None);
            }
        })?;
        files::read_bytes(file, size, &mut self.buffer)?;
        let found = (identity, index(None, path, &self.buffer));
        cache.remember_path(path, Some(found.clone()));
        Ok(found)
    }

    /// Whether a file is inside the folders that includes are confined to, wherever links lead.
    fn is_permitted(&self, path: &Path) -> bool {
        match &self.real_bounds {
            Some(bounds) => fs::canonicalize(path)
                .is_ok_and(|path| bounds.iter().any(|bound| path.starts_with(bound))),
            None => self.looks_permitted(path),
        }
    }

    /// The same by its spelling alone, which tells nothing of what is on the disk.
    fn looks_permitted(&self, path: &Path) -> bool {
        let Some(bounds) = &self.settings.include_bounds else {
            return true;
        };
        let whole = |path: &Path| {
            let path = Path::new(".").join(path);
            normalized(&std::path::absolute(&path).unwrap_or(path))
        };
        let path = whole(path);
        let is_inside = |rest: &Path| rest.is_relative() && !rest.starts_with("..");
        let mut bounds = bounds.iter().chain(self.real_bounds.iter().flatten());
        bounds.any(|bound| path.strip_prefix(whole(bound)).is_ok_and(is_inside))
    }

    pub fn try_path(&mut self, path: PathBuf) -> Found {
        if let Some(known) = self.by_path.get(&path) {
            return Ok(known.clone());
        }
        let is_on_disk = matches!(self.provider, Provider::Disk);
        let found = match self.is_permitted(&path).then(|| self.load(&path)) {
            Some(Ok(file)) => Some(file),
            Some(Err(error))
                if error.kind() != ErrorKind::NotFound && (!is_on_disk || path.is_file()) =>
            {
                return Err(unreadable(&path, &error));
            }
            _ => None,
        };
        self.by_path.insert(path, found.clone());
        Ok(found)
    }

    fn try_any_case(&mut self, path: PathBuf, name: &str) -> Found {
        let listed = self.tried_in_any_case.entry(path);
        let mut matches = listed
            .or_insert_with_key(|path| files::matches_in_any_case(path))
            .clone();
        matches.retain(|path| self.is_permitted(path));
        matches.dedup_by_key(|path| files::identity_of_file(path));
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

    fn built_in(&mut self, name: &str) -> Option<Arc<ScannedFile>> {
        let text = umber_hlsl::bundled_header(name)?;
        let known = self.by_name.entry(format!("{BUILT_IN}{name}").into());
        let known = known.or_insert_with_key(|path| index(self.cache, path, text.as_bytes()));
        Some(known.clone())
    }

    fn search(&mut self, request: &IncludeRequest) -> Found {
        let name = request.name.replace('\\', "/");
        let includers = request.includers.iter().rev();
        let beside = includers
            .filter(|_| !request.is_angled)
            .map(|file| file.source().path())
            .filter(|path| !path.starts_with(BUILT_IN))
            .filter_map(|path| Path::new(path).parent());
        let folders = beside.chain(self.settings.include_folders.iter().map(PathBuf::as_path));
        let absolute = Path::new(&name).is_absolute().then_some(Path::new(""));
        let candidates = absolute
            .into_iter()
            .chain(folders)
            .map(|folder| folder.join(&name));
        // A way out and back in would tell whether the folders on it exist.
        let is_confined = self.settings.include_bounds.is_some();
        let candidates = candidates.map(|path| if is_confined { normalized(&path) } else { path });
        for path in candidates.clone() {
            self.places_searched += 1;
            if self.places_searched > MOST_PLACES {
                return Err(format!(
                    "the search for includes passes the limit of {MOST_PLACES} places"
                ));
            }
            if let Some(file) = self.try_path(path)? {
                return Ok(Some(file));
            }
        }
        if let Some(file) = self.built_in(&name) {
            return Ok(Some(file));
        }
        let mut permitted = candidates.clone().filter(|path| self.looks_permitted(path));
        if permitted.next().is_none() && candidates.clone().next().is_some() {
            return Err(format!(
                "`{}` is outside the folders that includes are confined to",
                request.name
            ));
        }
        if matches!(self.provider, Provider::Disk) {
            for path in candidates {
                if let Some(file) = self.try_any_case(path, request.name)? {
                    return Ok(Some(file));
                }
            }
        }
        Ok(None)
    }
}

fn open(path: &Path) -> io::Result<(Identity, u64, File)> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    Ok((files::identity(path, &metadata), metadata.len(), file))
}

impl Includes for Inputs<'_> {
    fn open(&mut self, request: &IncludeRequest) -> Found {
        let (Provider::Resolver(resolver), Some(cache)) = (&mut self.provider, self.cache) else {
            return self.search(request);
        };
        let includer = request.includers.last();
        let include = Include {
            name: request.name,
            is_angled: request.is_angled,
            includer: includer.map_or("", |file| file.source().path()),
            depth: request.includers.len(),
        };
        let Some(found) = resolver.resolve(&include)? else {
            return Ok(self.built_in(request.name));
        };
        let (name, bytes) = (&found.name, &*found.bytes);
        files::check_size(bytes).map_err(|error| unreadable(name.as_ref(), &error))?;
        let versions = self.resolved.entry(name.clone()).or_insert_with(|| {
            self.read.push(name.into());
            Vec::new()
        });
        if let Some(known) = versions.iter().find(|it| it.is(name, bytes)) {
            return Ok(Some(known.file.clone()));
        }
        Ok(Some(
            versions.push_mut(cache.index(name, bytes)).file.clone(),
        ))
    }
}
