//! Checks the declarations that many HLSL sources begin with only once.
//!
//! Most of an engine's shader is its headers, and those are the same tokens in most of its shaders.
//! A [`Prefix`] is the front end as it stood after some tokens, and a source that begins with just
//! those goes on from a copy of it. What counts is tokens and options alone: each source is still
//! preprocessed, and nothing here knows of files or macros.
//!
//! A prefix belongs to no source. It has its own names, and the span of a token is its position.
//! So does the compilation that goes on from it, until [`Translation::undo`].

mod shelf;

use umber_base::{Diagnostics, Id, Name, Names, Span};
use umber_hir::{Evaluate, Module};
use umber_hlsl::{FrontEnd, Options};
use umber_pp::{Preprocessed, Spelling, Token, TokenKind};
use umber_types::Types;

use shelf::Mark;
pub(crate) use shelf::Shelf;

#[derive(Clone, Default)]
struct State {
    names: Names,
    types: Types,
    front_end: FrontEnd,
}

#[derive(Default)]
struct Prefix {
    options: Options,
    /// The start of a [`Spelling`], with the names that it needs as the state has them.
    words: Vec<[u8; 4]>,
    text: Vec<u8>,
    names: Vec<Name>,
    packings: Vec<(u32, bool)>,
    state: State,
}

/// A source, on its way into the terms of a prefix.
struct Reader<'a> {
    source: &'a Preprocessed,
    spelling: Spelling,
    own_names: &'a Names,
    options: &'a Options,
    /// The prefix's name for each of the source's, or the empty one if that is not known yet.
    names: Vec<Name>,
}

impl<'a> Reader<'a> {
    fn new(source: &'a Preprocessed, own_names: &'a Names, options: &'a Options) -> Self {
        Self {
            source,
            spelling: Spelling::of(&source.tokens, own_names),
            own_names,
            options,
            names: vec![Name::EMPTY; own_names.count()],
        }
    }

    /// Takes over the prefix's names, if the source begins with it.
    fn enter(&mut self, prefix: &Prefix) -> Option<()> {
        let (spelling, len) = (&self.spelling, prefix.words.len());
        let begins_so = prefix.options == *self.options
            && prefix.packings == packings(self.source, len)
            && spelling.words.get(..len)?.as_flattened() == prefix.words.as_flattened()
            && spelling.text(prefix.names.len()) == prefix.text;
        begins_so.then(|| {
            for (own, &name) in spelling.names.iter().zip(&prefix.names) {
                self.names[own.index()] = name;
            }
        })
    }

    fn translate(&mut self, tokens: &[Token], first: usize, names: &mut Names) -> Vec<Token> {
        let translate = |(position, token): (usize, &Token)| {
            let name = &mut self.names[token.name.index()];
            if *name == Name::EMPTY && token.name != Name::EMPTY {
                *name = names.intern(&self.own_names[token.name]);
            }
            Token {
                name: *name,
                span: Span(position as u32 + 1),
                ..*token
            }
        };
        (first..).zip(tokens).map(translate).collect()
    }

    /// The tokens from `start` to `end`, as a source of their own.
    fn part(&mut self, start: usize, end: usize, names: &mut Names) -> Preprocessed {
        let mut tokens = self.translate(&self.source.tokens[start..=end], start, names);
        let last = &mut tokens[end - start];
        (last.kind, last.name) = (TokenKind::End, Name::EMPTY);
        let mut pragmas = self.source.pragmas.clone();
        for pragma in &mut pragmas {
            pragma.token = pragma.token.saturating_sub(start as u32);
        }
        Preprocessed {
            tokens,
            pragmas,
            ..Preprocessed::default()
        }
    }

    /// The prefix that ends at the mark, if its tokens are whole declarations that can be shared.
    fn extend(&mut self, shorter: &Prefix, mark: Mark) -> Option<Prefix> {
        let Mark {
            len, names: count, ..
        } = mark;
        let mut state = shorter.state.clone();
        let part = self.part(shorter.words.len(), len, &mut state.names);
        let (names, types) = (&mut state.names, &mut state.types);
        state.front_end = state.front_end.take(&part, names, types, self.options)?;
        let translated = |own: &Name| self.names[own.index()];
        Some(Prefix {
            options: self.options.clone(),
            words: self.spelling.words[..len].into(),
            text: self.spelling.text(count).into(),
            names: self.spelling.names[..count]
                .iter()
                .map(translated)
                .collect(),
            packings: packings(self.source, len),
            state,
        })
    }

    fn finish(mut self, prefix: &Prefix, evaluator: &mut dyn Evaluate) -> Option<Resumed> {
        let State {
            mut names,
            mut types,
            front_end,
        } = prefix.state.clone();
        let (source, len) = (self.source, self.source.tokens.len());
        let mut rest = self.part(prefix.words.len(), len - 1, &mut names);
        let last_macro = source.last_macro.as_ref();
        rest.last_macro = last_macro.map(|tokens| self.translate(tokens, len, &mut names));
        let mut diagnostics = Diagnostics::default();
        let tables = (&mut names, &mut types);
        let hir = front_end.finish(&rest, tables, &mut diagnostics, self.options, evaluator);
        Some(Resumed {
            hir: hir.ok()?,
            names,
            types,
            diagnostics,
        })
    }
}

/// Those that govern the first `len` tokens.
fn packings(source: &Preprocessed, len: usize) -> Vec<(u32, bool)> {
    let mut all = umber_hlsl::packings(source);
    all.retain(|&(token, _)| (token as usize) < len);
    all
}

/// What the front end made of a source, in the terms of a prefix.
pub(crate) struct Resumed {
    pub hir: Module,
    pub names: Names,
    pub types: Types,
    pub diagnostics: Diagnostics,
}

/// The way back from those terms.
pub(crate) struct Translation {
    pub source: Preprocessed,
    pub names: Names,
    /// How many diagnostics came before, and so have true spans.
    pub earlier_diagnostics: usize,
}

impl Translation {
    pub fn undo(self, names: &mut Names, diagnostics: &mut Diagnostics) {
        *names = self.names;
        let tokens = &self.source.tokens;
        let last_macro = self.source.last_macro.as_deref().unwrap_or_default();
        let restore = |span: &mut Span| {
            if let Some(position) = (span.0 as usize).checked_sub(1) {
                let token = tokens.get(position);
                *span = token
                    .unwrap_or_else(|| &last_macro[position - tokens.len()])
                    .span;
            }
        };
        for diagnostic in &mut diagnostics.as_mut_slice()[self.earlier_diagnostics..] {
            restore(&mut diagnostic.span);
            (diagnostic.notes.iter_mut()).for_each(|note| restore(&mut note.span));
        }
    }
}
