//! `#include`, and the stack of open files.

use std::ops::Range;
use std::sync::Arc;

use umber_base::{Code, FileId, SourceFile, Span, limits};

use crate::lexer::skip_space;
use crate::preprocessor::{Cursor, Preprocessor};
use crate::{COMMAND_LINE, ScannedFile, Token, TokenKind};

pub struct IncludeRequest<'a> {
    /// As it is written between the quotes or brackets.
    pub name: &'a str,
    pub is_angled: bool,
    /// The open files, from the main file to the one that asks.
    pub includers: &'a [Arc<ScannedFile>],
}

/// Where included files come from.
pub trait Includes {
    /// The file, `None` if there is none, or a message that says why it can't be had.
    ///
    /// `#pragma once` goes by identity, so each way to spell a file must give the same `Arc`.
    fn open(&mut self, request: &IncludeRequest) -> Result<Option<Arc<ScannedFile>>, String>;
}

/// Finds no file.
pub struct NoIncludes;

impl Includes for NoIncludes {
    fn open(&mut self, _: &IncludeRequest) -> Result<Option<Arc<ScannedFile>>, String> {
        Ok(None)
    }
}

pub(crate) struct KnownFile {
    id: FileId,
    is_once: bool,
    /// Keeps the address by which it is known from being used again.
    _file: Arc<ScannedFile>,
}

struct HeaderName {
    name: String,
    is_angled: bool,
}

const EXPECTED_NAME: &str = "expected a file name as `\"name\"` or `<name>`";

impl Preprocessor<'_> {
    pub(crate) fn include(&mut self, operands: Range<usize>, hash: Span) {
        let text = &self.file().source.text().as_bytes()[..operands.end];
        let start = skip_space(text, operands.start).0;
        let span = self.cursor.span(start);
        if self.in_arguments {
            return self.fatal(hash, "`#include` can't stand in a macro's arguments");
        }
        let Some(header) = self.header_name(start..operands.end) else {
            return self.fatal(span, EXPECTED_NAME);
        };
        match self.open(&header) {
            Ok(Some(file)) if self.is_needless(&file) => {}
            Ok(Some(file)) => self.enter(file, span),
            Ok(None) => self.fatal_as(
                Code::Include,
                span,
                format!("can't find the file `{}`", header.name),
            ),
            Err(message) => self.fatal_as(Code::Include, span, message),
        }
    }

    pub(crate) fn has_include(&mut self, operand: &[Token], span: Span) -> bool {
        let found = match self.header_name_of_tokens(operand) {
            Some(header) => self.open(&header),
            None => Err(EXPECTED_NAME.into()),
        };
        let found = found.map_err(|message| self.error(span, message));
        matches!(found, Ok(Some(_)))
    }

    /// A name that is written out is no token: backslashes and `//` mean nothing in it.
    fn header_name(&mut self, operands: Range<usize>) -> Option<HeaderName> {
        let text = self.operand_text(operands.clone());
        let (is_angled, close) = match text.chars().next()? {
            '"' => (false, '"'),
            '<' => (true, '>'),
            _ => {
                self.push_line(operands);
                let (tokens, _) = self.expanded_line();
                return self.header_name_of_tokens(&tokens);
            }
        };
        let (name, rest) = text[1..].split_once(close)?;
        if skip_space(rest.as_bytes(), 0).0 < rest.len() {
            self.extra_tokens(self.cursor.span(operands.start));
        }
        let name = name.into();
        Some(HeaderName { name, is_angled })
    }

    fn header_name_of_tokens(&self, tokens: &[Token]) -> Option<HeaderName> {
        let text = crate::print::join(tokens, self.names);
        let is_angled = match tokens {
            [only] if only.kind == TokenKind::String => false,
            [open, .., close]
                if (open.kind, close.kind) == (TokenKind::Less, TokenKind::Greater) =>
            {
                true
            }
            _ => return None,
        };
        let name = text[1..text.len() - 1].into();
        Some(HeaderName { name, is_angled })
    }

    fn open(&mut self, header: &HeaderName) -> Result<Option<Arc<ScannedFile>>, String> {
        if header.name.is_empty() {
            return Err("the name of the file is empty".into());
        }
        self.includes.open(&IncludeRequest {
            name: &header.name,
            is_angled: header.is_angled,
            includers: &self.open_files,
        })
    }

    /// Whether `#pragma once` or a guard makes another inclusion give nothing.
    fn is_needless(&self, file: &Arc<ScannedFile>) -> bool {
        let Some(known) = self.known_files.get(&Arc::as_ptr(file)) else {
            return false;
        };
        let guard = file.guard.clone().map(|guard| &file.source.text()[guard]);
        let guard = guard.and_then(|guard| self.names.find(guard));
        known.is_once || guard.is_some_and(|guard| self.macros.find(guard).is_some())
    }

    pub(crate) fn include_only_once(&mut self) {
        let key = std::ptr::from_ref(self.file());
        if let Some(known) = self.known_files.get_mut(&key) {
            known.is_once = true;
        }
    }

    pub(crate) fn enter(&mut self, file: Arc<ScannedFile>, included_at: Span) {
        self.inclusions += 1;
        if self.open_files.len() > limits::INCLUDE_DEPTH {
            let message = format!("includes nest past the limit of {}", limits::INCLUDE_DEPTH);
            return self.fatal_as(Code::Limit, included_at, message);
        }
        if self.inclusions > limits::INCLUSIONS {
            let message = format!("files are included more than {} times", limits::INCLUSIONS);
            return self.fatal_as(Code::Limit, included_at, message);
        }
        // A first reading is bounded by the file's size. Further ones count roughly as they cost.
        let is_repeated = self.known_files.contains_key(&Arc::as_ptr(&file));
        let cost = 4 * file.directives.len() + file.source.text().len() / 32;
        let known = self.known_files.entry(Arc::as_ptr(&file));
        let known = known.or_insert_with(|| KnownFile {
            id: self.sources.add_file(file.source.clone()),
            is_once: false,
            _file: file.clone(),
        });
        let id = known.id;
        let Some(base) = self.sources.include(id, included_at) else {
            return self.too_large(included_at);
        };
        if let Some(fault) = file.fault {
            return self.fatal(Span(base.0 + fault.offset as u32), fault.message);
        }
        if !self.charge(if is_repeated { cost } else { 0 }, included_at) {
            return;
        }
        if !is_repeated {
            file.begin_reading();
            // Comments and false branches make text about this many bytes for each token.
            self.expected_tokens += (file.source.text().len() / 6).min(limits::TOKENS);
            let tokens = &mut self.output.tokens;
            tokens.reserve(self.expected_tokens.saturating_sub(tokens.len()));
            self.names.expect(100 + self.expected_tokens / 24);
        }
        let cursor = Cursor {
            file: id,
            base,
            text: 0..0,
            blank_to: 0,
            next_directive: 0,
        };
        let outer = std::mem::replace(&mut self.cursor, cursor);
        if !self.open_files.is_empty() {
            self.suspended.push(outer);
        }
        self.open_files.push(file);
        self.seek(0, 0);
    }

    /// False in the main file.
    pub(crate) fn leave(&mut self) -> bool {
        let Some(outer) = self.suspended.pop() else {
            return false;
        };
        self.cursor = outer;
        self.open_files.pop();
        true
    }

    /// Predefined macros are read as a file, so that a message about one can show it.
    pub(crate) fn enter_command_line(&mut self) {
        let mut text = String::new();
        for define in self.options.defines {
            let define = define.lines().next().unwrap_or_default();
            let (name, body) = define.split_once('=').unwrap_or((define, "1"));
            // The empty line keeps a body's last backslash from swallowing the next definition.
            let end = if body.trim_end().ends_with('\\') {
                "\\\n\n"
            } else {
                "\n"
            };
            text.extend(["#define ", name, " ", body, end]);
        }
        if !text.is_empty() {
            let file = ScannedFile::new(SourceFile::new(COMMAND_LINE, &text));
            self.enter(Arc::new(file), Span::NONE);
        }
    }
}
