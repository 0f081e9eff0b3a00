//! The state of one run, and the stream of tokens before macros are expanded.
//!
//! Tokens come from `pending`, a stack that holds what expansions have produced, and once that is
//! empty from the open file. Every buffer is a stack that is reused for the whole run.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use umber_base::{Code, Diagnostics, FileId, Name, Names, Sources, Span, limits};

use crate::define::{MacroId, Macros};
use crate::expand::Argument;
use crate::include::KnownFile;
use crate::lexer::Lexer;
use crate::{Includes, Options, Preprocessed, ScannedFile, Token, TokenKind};

/// The place of reading in one inclusion of a file.
#[derive(Clone)]
pub(crate) struct Cursor {
    pub file: FileId,
    /// The span of the file's first byte.
    pub base: Span,
    /// What is left of the text before the next directive.
    pub text: Range<usize>,
    /// No token of that text starts before this.
    pub blank_to: usize,
    pub next_directive: usize,
}

impl Cursor {
    pub fn span(&self, offset: usize) -> Span {
        Span(self.base.0 + offset as u32)
    }

    #[inline]
    fn lexer<'a>(&self, sources: &'a Sources) -> Lexer<'a> {
        let stretch = self.text.start.max(self.blank_to)..self.text.end;
        Lexer::new(sources.file(self.file).text(), stretch, self.base)
    }
}

/// A macro whose tokens are still being read, and which can't expand again until they are.
pub(crate) struct Expansion {
    pub id: MacroId,
    /// The height of `pending` below its tokens.
    pub floor: usize,
}

pub(crate) struct Preprocessor<'a> {
    pub options: Options<'a>,
    pub includes: &'a mut dyn Includes,
    pub sources: &'a mut Sources,
    pub names: &'a mut Names,
    pub diagnostics: &'a mut Diagnostics,
    pub output: Preprocessed,

    pub cursor: Cursor,
    /// The main file first, and the one being read last.
    pub open_files: Vec<Arc<ScannedFile>>,
    /// Where to go on in each open file but the last.
    pub suspended: Vec<Cursor>,
    pub known_files: FxHashMap<*const ScannedFile, KnownFile>,
    /// By file, for those that are [`Lexed`](crate::lexed::Lexed).
    known_names: Vec<Vec<Name>>,
    pub inclusions: usize,
    /// A guess from the sizes of the files so far, which saves the output from growing in small steps.
    pub expected_tokens: usize,

    pub macros: Macros,
    /// The next token is the last.
    pub pending: Vec<Token>,
    pub expansions: Vec<Expansion>,
    /// The arguments of the macro calls under way, as ranges of `scratch`.
    pub arguments: Vec<Argument>,
    pub scratch: Vec<Token>,
    /// How many arguments are being expanded, each inside the one before.
    pub argument_depth: u32,
    /// Whether a macro call's arguments are being read from the file.
    pub in_arguments: bool,
    /// A macro that gave no tokens had white space before it, which passes to the next token.
    pub owes_space: bool,
    /// What counts against [`limits::TOKENS`], besides the output.
    pub work: usize,
    pub counter: u32,
    /// GLSL's `__FILE__`.
    pub source_number: u32,
    /// For the text of a token that is being made.
    pub spelling: String,
}

impl<'a> Preprocessor<'a> {
    pub fn new(
        options: Options<'a>,
        includes: &'a mut dyn Includes,
        sources: &'a mut Sources,
        names: &'a mut Names,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        Self {
            macros: Macros::default(),
            options,
            includes,
            sources,
            names,
            diagnostics,
            output: Preprocessed::default(),
            cursor: Cursor {
                file: FileId(0),
                base: Span::NONE,
                text: 0..0,
                blank_to: 0,
                next_directive: 0,
            },
            open_files: Vec::new(),
            suspended: Vec::new(),
            known_files: FxHashMap::default(),
            known_names: Vec::new(),
            inclusions: 0,
            expected_tokens: 0,
            pending: Vec::new(),
            expansions: Vec::new(),
            arguments: Vec::new(),
            scratch: Vec::new(),
            argument_depth: 0,
            in_arguments: false,
            owes_space: false,
            work: 0,
            counter: 0,
            source_number: 0,
            spelling: String::new(),
        }
    }

    pub fn run(mut self, main: Arc<ScannedFile>) -> Preprocessed {
        self.enter(main, Span::NONE);
        match self.options.glsl {
            Some(_) if self.output.truncated => {}
            Some(options) => self.begin_glsl(options),
            None => self.macros.define_c_builtins(self.names),
        }
        self.enter_command_line();
        let command_line = self.cursor.file;
        while !self.output.truncated {
            // The fast loop counts nothing, so it gets only text that can't pass the limit.
            if self.output.tokens.len() + self.cursor.text.len() > limits::TOKENS {
                self.charge(0, self.cursor.span(self.cursor.text.start));
            } else if self.pending.is_empty() && self.expansions.is_empty() && !self.owes_space {
                self.copy_plain_tokens();
            }
            let token = self.next_expanded();
            match token.kind {
                TokenKind::End => break,
                TokenKind::Unknown if !self.options.keep_stray_characters => self.stray(token),
                _ => self.output.tokens.push(token),
            }
        }
        let end = self.cursor.span(self.cursor.text.end);
        self.output.tokens.push(Token::end(end));
        self.output.last_macro = self.expand_last_macro();
        let count = self.options.defines.len();
        self.output.defines_read = self.macros.bodies_read(command_line, count);
        self.output
    }

    /// Its use is placed at its definition, which is where a message about it belongs.
    fn expand_last_macro(&mut self) -> Option<Vec<Token>> {
        let name = self.names.find(self.options.last_macro?)?;
        let id = self.macros.find(name).filter(|_| !self.output.truncated)?;
        let span = self.macros[id].defined_at;
        (self.pending).push(Token::new(TokenKind::Identifier, name, span));
        let next = || Some(self.next_expanded()).filter(|token| token.kind != TokenKind::End);
        Some(std::iter::from_fn(next).collect())
    }

    /// The hottest loop: from the file to the output, up to a token that needs more.
    #[inline(never)]
    fn copy_plain_tokens(&mut self) {
        let (names, output) = (&mut *self.names, &mut self.output.tokens);
        let stops = |token: Token| {
            // Only an identifier has a macro's name.
            token.kind == TokenKind::Unknown || self.macros.find(token.name).is_some()
        };
        if let Some(lexed) = self.open_files.last().and_then(|file| file.lexed.get()) {
            let file = self.cursor.file.0 as usize;
            if self.known_names.len() <= file {
                self.known_names.resize(file + 1, Vec::new());
            }
            let names = (names, &mut self.known_names[file]);
            let stop = lexed.copy(&mut self.cursor, names, output, stops);
            return self.pending.extend(stop);
        }
        let mut lexer = self.cursor.lexer(self.sources);
        loop {
            match lexer.next(names) {
                token if token.kind == TokenKind::End => break,
                token if stops(token) => break self.pending.push(token),
                token => output.push(token),
            }
        }
        self.cursor.text.start = lexer.at;
    }

    /// The next token, not expanded. Directives on the way to it are obeyed.
    #[inline]
    pub fn next_raw(&mut self) -> Token {
        loop {
            let token = self.next_before_directive();
            if token.is_some() || !self.advance() {
                return token.unwrap_or_else(|| Token::end(Span::NONE));
            }
        }
    }

    /// Like `next_raw`, but it stops at a directive and at the end of a file.
    #[inline]
    pub fn next_before_directive(&mut self) -> Option<Token> {
        self.close_expansions();
        if let Some(token) = self.pending.pop() {
            return Some(token);
        }
        let mut lexer = self.cursor.lexer(self.sources);
        let token = lexer.next_token(self.names);
        self.cursor.text.start = lexer.at;
        (token.kind != TokenKind::End).then_some(token)
    }

    #[inline]
    fn close_expansions(&mut self) {
        let height = self.pending.len();
        while let Some(done) = self.expansions.pop_if(|last| last.floor >= height) {
            self.macros[done.id].is_expanding = false;
        }
    }

    /// Obeys the next directive, or leaves the file. False when there is nothing more to read.
    fn advance(&mut self) -> bool {
        if self.output.truncated {
            return false;
        }
        let index = self.cursor.next_directive;
        if index < self.file().directives.len() {
            self.obey(index);
            return true;
        }
        !self.in_arguments && self.leave()
    }

    pub fn file(&self) -> &ScannedFile {
        &self.open_files[self.open_files.len() - 1]
    }

    /// Appends the tokens of a stretch of the open file to `scratch`, and an `End`.
    pub fn lex_to_scratch(&mut self, stretch: Range<usize>) {
        let text = self.sources.file(self.cursor.file).text();
        let mut lexer = Lexer::new(text, stretch, self.cursor.base);
        loop {
            let token = lexer.next_token(self.names);
            self.scratch.push(token);
            if token.kind == TokenKind::End {
                return;
            }
        }
    }

    /// Makes the tokens of a stretch of the open file the next to be read, followed by an `End`
    /// that the caller must read too.
    pub fn push_line(&mut self, stretch: Range<usize>) {
        let start = self.scratch.len();
        self.lex_to_scratch(stretch);
        self.pending.extend(self.scratch.drain(start..).rev());
    }

    /// Reads what is left of a pushed line, where `token` is the latest that was read.
    pub fn skip_line(&mut self, mut token: Token) {
        while token.kind != TokenKind::End {
            token = self.next_raw();
        }
    }

    pub fn made_token(&mut self, kind: TokenKind, text: &str, like: Token) -> Token {
        let name = self.names.intern(text);
        Token { kind, name, ..like }
    }

    pub fn text(&self, name: Name) -> &str {
        &self.names[name]
    }

    /// Reports an error, unless it can only be an echo of a fatal one.
    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        self.error_as(Code::Preprocessor, span, message);
    }

    pub fn error_as(&mut self, code: Code, span: Span, message: impl Into<String>) {
        if !self.output.truncated {
            self.diagnostics.coded(code, span, message);
        }
    }

    /// Reports an error and ends the run: nothing more is expanded, obeyed or read from a file.
    pub fn fatal(&mut self, span: Span, message: impl Into<String>) {
        self.fatal_as(Code::Preprocessor, span, message);
    }

    #[cold]
    pub fn fatal_as(&mut self, code: Code, span: Span, message: impl Into<String>) {
        self.error_as(code, span, message);
        self.output.truncated = true;
        self.cursor.text.start = self.cursor.text.end;
    }

    /// Counts `tokens` against the limit. False if the run has ended.
    #[inline]
    pub fn charge(&mut self, tokens: usize, span: Span) -> bool {
        self.work += tokens;
        if self.work.max(self.output.tokens.len()) > limits::TOKENS {
            self.too_large(span);
        }
        !self.output.truncated
    }

    #[cold]
    pub fn too_large(&mut self, span: Span) {
        let limit = limits::TOKENS;
        let message = format!("macros and includes expand past the limit of {limit} tokens");
        self.fatal_as(Code::Limit, span, message);
    }
}
