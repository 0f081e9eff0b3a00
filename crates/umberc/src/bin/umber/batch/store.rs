//! The folder of `--cache`. `docs/batch.md` gives its format.
//!
//! An entry is written whole under a passing name and then renamed, and starts with a digest of its
//! own name and contents. One that is missing, short or damaged counts as absent, so runs need no
//! lock, and any entry may be deleted at any time.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use umber::Output;
use umber::bulk::{Dependencies, Digest, Key, Outcome, Tried};

use crate::write;

/// The folder of this version of the format.
const VERSION: &str = "v1";

const JOB: &str = "job";
const OUTCOME: &str = "out";

pub struct Store {
    folder: PathBuf,
    /// Of the running program, since two builds of one version may differ.
    compiler: Key,
    /// The first reason that an entry could not be written.
    pub trouble: OnceLock<String>,
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self, String> {
        let program = std::env::current_exe().and_then(fs::read);
        let program = program
            .map_err(|error| format!("can't read umber itself, to key the cache: {error}"))?;
        Ok(Self {
            folder: folder.join(VERSION),
            compiler: Digest::default().part(program).finish(),
            trouble: OnceLock::new(),
        })
    }

    /// The entry's file, and a digest that has taken its name.
    fn place(&self, kind: &str, key: Key) -> (PathBuf, Digest) {
        let mut digest = Digest::default();
        let name = format!(
            "{:032x}.{kind}",
            digest.key(self.compiler).key(key).part(kind).finish()
        );
        (self.folder.join(&name[..2]).join(&name[2..]), digest)
    }

    fn read<T>(&self, kind: &str, key: Key, decode: fn(&mut Reader) -> Option<T>) -> Option<T> {
        let (path, mut digest) = self.place(kind, key);
        let bytes = fs::read(path).ok()?;
        let mut reader = Reader(&bytes);
        let is_whole = reader.key()? == digest.part(reader.0).finish();
        is_whole.then(|| decode(&mut reader))?
    }

    fn write(&self, kind: &str, key: Key, Writer(contents): Writer) {
        let (path, mut digest) = self.place(kind, key);
        let mut entry = Writer::default();
        entry.key(digest.part(&contents).finish());
        entry.0.extend(contents);
        if let Err(message) = write::write_with_folders(&[Output::new(Some(&path), entry.0)]) {
            _ = self.trouble.set(message);
        }
    }

    /// The key of a job's latest outcome, and what that depends on.
    pub fn job(&self, key: Key) -> Option<(Key, Dependencies)> {
        self.read(JOB, key, |reader| {
            let outcome = reader.key()?;
            let dependencies = Dependencies {
                state: reader.key()?,
                read: reader.list(Reader::path)?,
                listed: reader.list(Reader::path)?,
                tried: reader.list(|it| {
                    Some(Tried {
                        path: it.path()?,
                        is_binary: it.number()? != 0,
                        contents: it.list(Reader::key)?.pop(),
                    })
                })?,
            };
            Some((outcome, dependencies))
        })
    }

    pub fn save_job(&self, key: Key, outcome: Key, dependencies: &Dependencies) {
        let mut writer = Writer::default();
        writer.key(outcome);
        writer.key(dependencies.state);
        writer.list(&dependencies.read, |it, path| it.path(path));
        writer.list(&dependencies.listed, |it, path| it.path(path));
        writer.list(&dependencies.tried, |it, tried| {
            it.path(&tried.path);
            it.number(tried.is_binary.into());
            it.list(tried.contents.as_slice(), |it, &key| it.key(key));
        });
        self.write(JOB, key, writer);
    }

    pub fn outcome(&self, key: Key) -> Option<Outcome> {
        self.read(OUTCOME, key, |reader| {
            Some(Outcome {
                succeeded: true,
                is_quiet: reader.number()? != 0,
                messages: reader.text()?.into(),
                outputs: reader.list(|it| Some(Output::new(Some(&it.path()?), it.bytes()?)))?,
            })
        })
    }

    /// It must have succeeded.
    pub fn save_outcome(&self, key: Key, outcome: &Outcome) {
        let mut writer = Writer::default();
        writer.number(outcome.is_quiet.into());
        writer.bytes(outcome.messages.as_bytes());
        writer.list(&outcome.outputs, |it, output| {
            it.path(output.path().unwrap_or("-".as_ref()));
            it.bytes(output.bytes());
        });
        self.write(OUTCOME, key, writer);
    }
}

#[derive(Default)]
struct Writer(Vec<u8>);

impl Writer {
    fn key(&mut self, key: Key) {
        self.0.extend(key.to_le_bytes());
    }

    fn number(&mut self, number: usize) {
        self.0.extend((number as u64).to_le_bytes());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len());
        self.0.extend(bytes);
    }

    fn path(&mut self, path: &Path) {
        self.bytes(path.as_os_str().as_encoded_bytes());
    }

    fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) {
        self.number(items.len());
        items.iter().for_each(|item| write(self, item));
    }
}

/// What is left to read.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn key(&mut self) -> Option<Key> {
        self.array().map(Key::from_le_bytes)
    }

    fn number(&mut self) -> Option<usize> {
        u64::from_le_bytes(self.array()?).try_into().ok()
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?;
        self.0.split_off(..length)
    }

    fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    fn path(&mut self) -> Option<PathBuf> {
        self.text().map(PathBuf::from)
    }

    fn list<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.number()?).map(|_| read(self)).collect()
    }
}
