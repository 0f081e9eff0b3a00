//! Source text, and the way back from a [`Span`] to a file, a line and a column.
//!
//! Each inclusion of a file and each expansion of a macro takes the next free range of addresses,
//! one for each byte of its text. So a span also tells how its token got there, and the
//! preprocessor pays one push for each range. Lines are counted only when someone asks.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use crate::{IdVec, Name, Span, define_id};

define_id! {
    /// A file of one compilation, however often it is included.
    pub FileId
}

/// The text of a file. It never changes, so compilations can share it.
#[derive(Debug)]
pub struct SourceFile {
    path: String,
    text: String,
    line_starts: OnceLock<Vec<u32>>,
}

impl SourceFile {
    /// CRLF and CR become LF here, so that nothing else has to know them.
    pub fn new(path: impl Into<String>, text: &str) -> Self {
        Self {
            path: path.into(),
            text: with_line_feeds(text),
            line_starts: OnceLock::new(),
        }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    #[inline]
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The number of the line that holds `offset`, from 1, and the offset at which it starts.
    pub fn line_at(&self, offset: u32) -> (u32, u32) {
        let starts = self.line_starts.get_or_init(|| {
            let feeds = memchr::memchr_iter(b'\n', self.text.as_bytes());
            let after_feeds = feeds.map(|at| at as u32 + 1);
            std::iter::once(0).chain(after_feeds).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        (line as u32, starts[line - 1])
    }
}

fn with_line_feeds(text: &str) -> String {
    let bytes = text.as_bytes();
    let mut clean = String::with_capacity(text.len());
    let mut start = 0;
    for at in memchr::memchr_iter(b'\r', bytes) {
        clean.push_str(&text[start..at]);
        if bytes.get(at + 1) != Some(&b'\n') {
            clean.push('\n');
        }
        start = at + 1;
    }
    clean.push_str(&text[start..]);
    clean
}

/// One step from a span towards the main file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// `included_at` is [`Span::NONE`] in the main file.
    File {
        file: FileId,
        offset: u32,
        included_at: Span,
    },
    /// The token was written at `spelled_at`, in the body of the macro `name`.
    Macro {
        name: Name,
        spelled_at: Span,
        used_at: Span,
    },
}

/// A place as people name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    pub file: FileId,
    /// In bytes, from the start of the file's text.
    pub offset: u32,
    /// The file's path, or what `#line` has made it.
    pub path: &'a str,
    /// From 1, or from what `#line` has said.
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
}

#[derive(Debug)]
struct Region {
    start: u32,
    /// The origin of the region's first address.
    origin: Origin,
}

/// What a `#line` says of the lines after it.
#[derive(Debug)]
struct LineMark {
    /// Added to the real line number, modulo 2^32.
    shift: u32,
    path: Option<Arc<str>>,
}

/// The files and expansions of one compilation.
#[derive(Debug, Default)]
pub struct Sources {
    files: IdVec<FileId, Arc<SourceFile>>,
    /// In order of address.
    regions: Vec<Region>,
    last_address: u32,
    line_marks: BTreeMap<u32, LineMark>,
}

impl Sources {
    pub fn add_file(&mut self, file: Arc<SourceFile>) -> FileId {
        self.files.push(file)
    }

    #[inline]
    pub fn file(&self, file: FileId) -> &SourceFile {
        &self.files[file]
    }

    /// The main file comes first.
    pub fn files(&self) -> impl Iterator<Item = (FileId, &SourceFile)> {
        self.files.iter().map(|(id, file)| (id, &**file))
    }

    /// The span of the first byte of a new inclusion, or `None` once addresses have run out.
    pub fn include(&mut self, file: FileId, included_at: Span) -> Option<Span> {
        let origin = Origin::File {
            file,
            offset: 0,
            included_at,
        };
        self.add_region(origin, self.files[file].text.len())
    }

    /// Like [`Sources::include`], for a macro whose body is the `len` bytes at `spelled_at`.
    #[inline]
    pub fn expand(
        &mut self,
        name: Name,
        spelled_at: Span,
        len: usize,
        used_at: Span,
    ) -> Option<Span> {
        let origin = Origin::Macro {
            name,
            spelled_at,
            used_at,
        };
        self.add_region(origin, len)
    }

    /// A region has one address more than bytes, for its end.
    #[inline]
    fn add_region(&mut self, origin: Origin, len: usize) -> Option<Span> {
        let start = self.last_address.checked_add(1)?;
        self.last_address = start.checked_add(u32::try_from(len).ok()?)?;
        self.regions.push(Region { start, origin });
        Some(Span(start))
    }

    /// Records a `#line` that ends at `at`: the line after it is number `line`.
    pub fn set_line(&mut self, at: Span, line: u32, path: Option<&str>) {
        let Some(Origin::File { file, offset, .. }) = self.origin(at) else {
            return;
        };
        let shift = line.wrapping_sub(self.files[file].line_at(offset).0 + 1);
        let kept = || self.line_mark(at, offset)?.path.clone();
        let path = path.map(Arc::from).or_else(kept);
        self.line_marks.insert(at.0, LineMark { shift, path });
    }

    fn line_mark(&self, span: Span, offset: u32) -> Option<&LineMark> {
        let mut earlier = self.line_marks.range(span.0 - offset..span.0);
        earlier.next_back().map(|(_, mark)| mark)
    }

    /// `None` for [`Span::NONE`].
    pub fn origin(&self, span: Span) -> Option<Origin> {
        let after = self.regions.partition_point(|r| r.start <= span.0);
        let Region { start, mut origin } = self.regions[after.checked_sub(1)?];
        match &mut origin {
            Origin::File { offset, .. } => *offset = span.0 - start,
            Origin::Macro { spelled_at, .. } => spelled_at.0 += span.0 - start,
        }
        Some(origin)
    }

    /// Where a span is in a file. A token of a macro's body is placed where the macro is used.
    pub fn locate(&self, mut span: Span) -> Option<Location<'_>> {
        let (file, offset) = loop {
            match self.origin(span)? {
                Origin::File { file, offset, .. } => break (file, offset),
                Origin::Macro { used_at, .. } => span = used_at,
            }
        };
        let source = &self.files[file];
        let (line, line_start) = source.line_at(offset);
        let mark = self.line_mark(span, offset);
        Some(Location {
            file,
            offset,
            path: mark.and_then(|m| m.path.as_deref()).unwrap_or(&source.path),
            line: line.wrapping_add(mark.map_or(0, |m| m.shift)),
            column: offset - line_start + 1,
        })
    }

    /// A key that sorts spans in the order in which the preprocessor met them.
    pub fn reading_order(&self, mut span: Span) -> Vec<u32> {
        let mut key = Vec::new();
        while let Some(origin) = self.origin(span) {
            key.push(span.0);
            span = match origin {
                Origin::File { included_at, .. } => included_at,
                Origin::Macro { used_at, .. } => used_at,
            };
        }
        key.reverse();
        key
    }
}
