//! The one pass over a whole file: where its directives are, and how its conditionals nest.
//!
//! Only `#`, comments and quotes matter to that, so wide searches jump from one to the next.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use memchr::{memchr, memchr3};
use umber_base::SourceFile;

use crate::lexed::Lexed;
use crate::lexer::{self, is_space, is_word_byte, without_trailing_blanks};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DirectiveKind {
    If,
    Ifdef,
    Ifndef,
    Elif,
    Else,
    Endif,
    Define,
    Undef,
    Include,
    Line,
    Error,
    Warning,
    Pragma,
    /// A `#` that no known word follows.
    Other,
}

impl DirectiveKind {
    fn from_word(word: &str) -> Self {
        match word {
            "if" => Self::If,
            "ifdef" => Self::Ifdef,
            "ifndef" => Self::Ifndef,
            "elif" => Self::Elif,
            "else" => Self::Else,
            "endif" => Self::Endif,
            "define" => Self::Define,
            "undef" => Self::Undef,
            "include" => Self::Include,
            "line" => Self::Line,
            "error" => Self::Error,
            "warning" => Self::Warning,
            "pragma" => Self::Pragma,
            _ => Self::Other,
        }
    }
}

/// Places are offsets in the file's text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Directive {
    pub kind: DirectiveKind,
    pub hash: u32,
    /// Just after the directive's word, or for [`DirectiveKind::Other`] after the `#`.
    pub operands: u32,
    /// The line feed that ends it.
    pub end: u32,
    /// White space up to which no token follows it, so that comments are not read twice.
    pub blank_to: u32,
    /// If it starts a branch, the index of the directive that ends the branch.
    pub branch_end: u32,
}

impl Directive {
    pub fn operands(self) -> Range<usize> {
        self.operands as usize..self.end as usize
    }
}

/// A file with an index of its directives. It holds nothing of any one compilation.
#[derive(Debug)]
pub struct ScannedFile {
    pub(crate) source: Arc<SourceFile>,
    pub(crate) directives: Vec<Directive>,
    /// The name in an `#ifndef` that encloses the whole file.
    pub(crate) guard: Option<Range<usize>>,
    /// What is wrong with the nesting of conditionals or comments, whatever the macros are.
    pub(crate) fault: Option<Fault>,
    pub(crate) lexed: OnceLock<Lexed>,
    was_read: AtomicBool,
    digest: OnceLock<u128>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault {
    pub offset: usize,
    pub message: &'static str,
}

impl ScannedFile {
    pub fn new(source: SourceFile) -> Self {
        let mut directives = Vec::new();
        let text = source.text();
        let scanned = find_directives(text, &mut directives);
        let fault = scanned.and_then(|()| link_branches(&mut directives)).err();
        Self {
            guard: find_guard(text, &directives),
            source: Arc::new(source),
            directives,
            fault,
            lexed: OnceLock::new(),
            was_read: AtomicBool::new(false),
            digest: OnceLock::new(),
        }
    }

    /// Each compilation says so once.
    pub(crate) fn begin_reading(&self) {
        const LARGEST: usize = 8 << 20;
        let text = self.source.text();
        if self.was_read.swap(true, Relaxed) && text.len() <= LARGEST {
            self.lexed
                .get_or_init(|| Lexed::new(text, &self.directives));
        }
    }

    /// What `of` makes of the text. It is asked only once.
    pub fn digest(&self, of: fn(&str) -> u128) -> u128 {
        *self.digest.get_or_init(|| of(self.source.text()))
    }

    pub fn source(&self) -> &SourceFile {
        &self.source
    }
}

fn find_directives(text: &str, directives: &mut Vec<Directive>) -> Result<(), Fault> {
    let bytes = text.as_bytes();
    let find = |byte, from: usize| memchr(byte, &bytes[from..]).map_or(bytes.len(), |n| from + n);
    let mut at = 0;
    // Whether the line holds nothing but blanks and comments up to `at`.
    let mut line_is_blank = true;
    // Whether nothing but those has come since a directive.
    let mut follows_directive = false;
    // Apostrophes are rare enough to have a search of their own.
    let mut apostrophe = find(b'\'', 0);
    loop {
        // Comments and directives come in runs, and a search is slow to start.
        let mut next = at;
        while bytes.get(next).is_some_and(|&byte| is_space(byte)) {
            next += 1;
        }
        if let [.., latest] = &mut directives[..]
            && follows_directive
            && next > at
        {
            latest.blank_to = next as u32 - 1;
        }
        if !matches!(bytes.get(next), Some(b'#' | b'/')) {
            follows_directive = false;
            if apostrophe < next {
                apostrophe = find(b'\'', next);
            }
            let found = memchr3(b'#', b'/', b'"', &bytes[next..apostrophe]);
            next = found.map_or(apostrophe, |n| next + n);
        }
        let Some(&byte) = bytes.get(next) else {
            return Ok(());
        };
        line_is_blank = ends_in_blank_line(&bytes[at..next]).unwrap_or(line_is_blank);
        if byte == b'#' && line_is_blank {
            let directive = read_directive(text, next)?;
            directives.push(directive);
            (at, follows_directive) = (directive.end as usize, true);
        } else {
            let is_comment;
            (at, is_comment) = step_over(bytes, next)?;
            line_is_blank &= is_comment;
            follows_directive &= is_comment;
        }
    }
}

/// Whether only blanks follow the last line break; `None` if there are only blanks and no break.
fn ends_in_blank_line(mut bytes: &[u8]) -> Option<bool> {
    loop {
        match without_trailing_blanks(bytes) {
            [] => return None,
            [line @ .., b'\n'] => match without_trailing_blanks(line) {
                [before @ .., b'\\'] => bytes = before,
                _ => return Some(true),
            },
            _ => return Some(false),
        }
    }
}

/// The end of the comment, quoted text or single byte at `at`, and whether it is a comment.
fn step_over(bytes: &[u8], at: usize) -> Result<(usize, bool), Fault> {
    match bytes[at] {
        b'"' | b'\'' => Ok((lexer::quoted_end(bytes, at).0, false)),
        b'/' => match lexer::comment_end(bytes, at) {
            Some(lexer::UNCLOSED) => Err(Fault {
                offset: at,
                message: "this comment has no closing `*/`",
            }),
            Some(end) => Ok((end, true)),
            None => Ok((at + 1, false)),
        },
        _ => Ok((at + 1, false)),
    }
}

/// Whether it has no bearing on where a directive ends.
#[inline(always)]
fn is_inert(byte: u8) -> bool {
    const INERT: [bool; 256] = {
        let mut table = [true; 256];
        let (others, mut at) = (b"\n\\/\"'", 0);
        while at < others.len() {
            table[others[at] as usize] = false;
            at += 1;
        }
        table
    };
    INERT[usize::from(byte)]
}

fn read_directive(text: &str, hash: usize) -> Result<Directive, Fault> {
    let bytes = text.as_bytes();
    let mut end = hash + 1;
    while let Some(&byte) = bytes.get(end) {
        end = match byte {
            b'\n' => break,
            b'\\' => lexer::skip_splices(bytes, end).max(end + 1),
            b'/' | b'"' | b'\'' => step_over(bytes, end)?.0,
            _ => end + 1,
        };
        end += bytes[end..].iter().take_while(|&&b| is_inert(b)).count();
    }
    let word_start = lexer::skip_space(&bytes[..end], hash + 1).0;
    let (word, word_end) = lexer::spelling_at(&text[..end], word_start);
    let kind = DirectiveKind::from_word(&word);
    let is_known = kind != DirectiveKind::Other;
    Ok(Directive {
        kind,
        hash: hash as u32,
        operands: if is_known { word_end } else { hash + 1 } as u32,
        end: end as u32,
        blank_to: end as u32,
        branch_end: 0,
    })
}

fn link_branches(directives: &mut [Directive]) -> Result<(), Fault> {
    use DirectiveKind::{Elif, Else, Endif, If, Ifdef, Ifndef};
    let fault = |directive: Directive, message| {
        let offset = directive.hash as usize;
        Err(Fault { offset, message })
    };
    // Of each open conditional, its first directive and its latest.
    let mut open = Vec::new();
    for index in 0..directives.len() {
        let directive = directives[index];
        match directive.kind {
            If | Ifdef | Ifndef => open.push((index, index)),
            Elif | Else | Endif => {
                let Some((first, latest)) = open.pop() else {
                    return fault(directive, "no `#if` is open here");
                };
                directives[latest].branch_end = index as u32;
                if directive.kind != Endif {
                    if directives[latest].kind == Else {
                        return fault(directive, "only `#endif` can follow an `#else` branch");
                    }
                    open.push((first, index));
                }
            }
            _ => {}
        }
    }
    match open.pop() {
        Some((first, _)) => fault(directives[first], "this conditional has no `#endif`"),
        None => Ok(()),
    }
}

fn find_guard(text: &str, directives: &[Directive]) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let (first, last) = (directives.first()?, directives.last()?);
    let next_token = |from| lexer::skip_space(bytes, from as usize).0;
    let encloses_all = first.kind == DirectiveKind::Ifndef
        && first.branch_end as usize == directives.len() - 1
        && next_token(0) == first.hash as usize
        && next_token(last.end) == bytes.len();
    let start = next_token(first.operands);
    let len = bytes[start..]
        .iter()
        .take_while(|&&b| is_word_byte(b))
        .count();
    let is_whole_operand = next_token((start + len) as u32) >= first.end as usize;
    (encloses_all && is_whole_operand).then_some(start..start + len)
}
