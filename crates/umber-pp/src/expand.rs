//! Macro expansion by the rules of C.
//!
//! A call's result goes on top of `pending` and is read again from there. Its macro is disabled
//! until a token below the result is read, and a name met while its macro is disabled is painted,
//! never to expand. An argument is expanded alone, above an `End` that hides what follows it.

use std::ops::Range;

use umber_base::{Code, Diagnostic, List, Span, limits};

use crate::define::{Form, MacroId, Part, Role};
use crate::lexer::{spelled, token_at};
use crate::preprocessor::{Expansion, Preprocessor};
use crate::{Token, TokenKind};

/// Ranges of `scratch`.
#[derive(Clone)]
pub(crate) struct Argument {
    written: Range<usize>,
    /// Made only if the body needs it.
    expanded: Option<Range<usize>>,
}

impl Argument {
    fn new(written: Range<usize>) -> Self {
        let expanded = None;
        Self { written, expanded }
    }
}

impl Preprocessor<'_> {
    /// The next token that is no macro's to expand.
    pub(crate) fn next_expanded(&mut self) -> Token {
        self.next_expanded_until(|_, _| false)
    }

    /// Likewise, but it gives a macro's name as it is if `stops` says so.
    #[inline]
    pub(crate) fn next_expanded_until(&mut self, stops: impl Fn(&Self, Token) -> bool) -> Token {
        loop {
            let mut token = self.next_raw();
            if std::mem::take(&mut self.owes_space) {
                token.set_spaced(true);
            }
            match self.callable(&mut token) {
                Some(id) if !stops(self, token) && self.expand(id, token) => {}
                _ => return token,
            }
        }
    }

    /// The macro that `token` may call. Paints the token if that macro is disabled.
    #[inline]
    fn callable(&self, token: &mut Token) -> Option<MacroId> {
        let id = self.macros.find(token.name)?;
        if self.macros[id].is_expanding {
            token.flags |= Token::PAINTED;
        }
        (token.flags & Token::PAINTED == 0 && !self.output.truncated).then_some(id)
    }

    /// False if `name` is no call after all.
    fn expand(&mut self, id: MacroId, name: Token) -> bool {
        match self.macros[id].form {
            Form::Object => self.substitute(id, name, self.arguments.len()),
            Form::Builtin(builtin) => return self.expand_builtin(builtin, name),
            Form::Function | Form::Variadic => {
                if !self.eat_open_parenthesis() {
                    return false;
                }
                let (first, scratch_len) = (self.arguments.len(), self.scratch.len());
                if self.read_arguments(id, name) && self.check_argument_count(id, name, first) {
                    self.expand_arguments(id, name, first);
                    self.substitute(id, name, first);
                }
                self.arguments.truncate(first);
                self.scratch.truncate(scratch_len);
            }
        }
        true
    }

    pub(crate) fn eat_open_parenthesis(&mut self) -> bool {
        match self.next_before_directive() {
            Some(token) if token.kind == TokenKind::LParen => true,
            other => {
                self.pending.extend(other);
                false
            }
        }
    }

    /// Reads to after the call's `)`. False if there is none.
    fn read_arguments(&mut self, id: MacroId, name: Token) -> bool {
        let definition = &self.macros[id];
        let mut commas_left = match definition.form {
            Form::Variadic => definition.parameters.len() - 1,
            _ => usize::MAX,
        };
        let was_in_arguments = std::mem::replace(&mut self.in_arguments, true);
        let first_token = self.scratch.len();
        let mut start = first_token;
        let mut depth = 0usize;
        let last = loop {
            let mut token = self.next_raw();
            match token.kind {
                TokenKind::End => break token,
                TokenKind::RParen if depth == 0 => break token,
                TokenKind::RParen => depth -= 1,
                TokenKind::LParen => depth += 1,
                TokenKind::Comma if depth == 0 && commas_left > 0 => {
                    let end = self.scratch.len();
                    self.arguments.push(Argument::new(start..end));
                    (start, commas_left) = (end, commas_left - 1);
                    continue;
                }
                _ => _ = self.callable(&mut token),
            }
            self.scratch.push(token);
        };
        self.in_arguments = was_in_arguments;
        let end = self.scratch.len();
        self.arguments.push(Argument::new(start..end));
        if last.kind == TokenKind::End {
            self.pending.push(last);
            let message = format!("this call of `{}` has no closing `)`", self.text(name.name));
            self.fatal(name.span, message);
        }
        self.charge(end - first_token, name.span)
    }

    fn check_argument_count(&mut self, id: MacroId, name: Token, first: usize) -> bool {
        let definition = self.macros[id];
        let wanted = definition.parameters.len();
        let given = self.arguments.len() - first;
        let is_variadic = definition.form == Form::Variadic;
        if is_variadic && given + 1 == wanted {
            self.arguments.push(Argument::new(0..0));
            return true;
        }
        if given == wanted || (wanted, given) == (0, 1) && self.arguments[first].written.is_empty()
        {
            return true;
        }
        let (bound, wanted) = match is_variadic {
            true => ("at least ", wanted - 1),
            false => ("", wanted),
        };
        let plural = if wanted == 1 { "" } else { "s" };
        let text = self.text(name.name);
        let message =
            format!("the macro `{text}` takes {bound}{wanted} argument{plural}, not {given}");
        let error = Diagnostic::error(name.span, message);
        self.diagnostics
            .report(error.with_note(definition.defined_at, "it is defined here"));
        false
    }

    fn takes_expanded_argument(&self, part: Part) -> bool {
        self.options.legacy_macro_expansion || !(part.joins_previous || part.joins_next)
    }

    fn expand_arguments(&mut self, id: MacroId, name: Token, first: usize) {
        let body = self.body(id);
        for index in 0..body.len() {
            let part = self.macros.parts[body][index];
            if let Role::Parameter(parameter) = part.role
                && self.takes_expanded_argument(part)
            {
                let slot = first + parameter as usize;
                if self.arguments[slot].expanded.is_none() {
                    let written = self.arguments[slot].written.clone();
                    self.arguments[slot].expanded = Some(self.expand_alone(written, name.span));
                }
            }
        }
    }

    fn expand_alone(&mut self, written: Range<usize>, call: Span) -> Range<usize> {
        let tokens = &self.scratch[written.clone()];
        if tokens.iter().all(|t| self.macros.find(t.name).is_none()) {
            return written;
        }
        if !self.enter_argument(call) {
            return written;
        }
        self.pending.push(Token::end(call));
        self.pending.extend(self.scratch[written].iter().rev());
        let start = self.scratch.len();
        loop {
            let token = self.next_expanded();
            if token.kind == TokenKind::End {
                break;
            }
            self.scratch.push(token);
        }
        self.argument_depth -= 1;
        start..self.scratch.len()
    }

    /// Counts a level of recursion, unless that would pass the limit.
    pub(crate) fn enter_argument(&mut self, call: Span) -> bool {
        let limit = limits::NESTING_DEPTH;
        if self.argument_depth == limit {
            self.fatal_as(
                Code::Limit,
                call,
                format!("macro calls nest past the limit of {limit}"),
            );
            return false;
        }
        self.argument_depth += 1;
        true
    }

    /// Pushes the macro's body, with the arguments from `first` on put in.
    fn substitute(&mut self, id: MacroId, name: Token, first: usize) {
        let body = self.body(id);
        let definition = &self.macros[id];
        let (spelled_at, len) = (definition.body_span, definition.body_len as usize);
        let Some(base) = self.sources.expand(name.name, spelled_at, len, name.span) else {
            return self.too_large(name.span);
        };
        let floor = self.pending.len();
        if self.charge(body.len() + 1, name.span) {
            self.push_parts(id, body, base, first);
        }
        match self.pending.get_mut(floor) {
            Some(token) => token.set_spaced(name.is_spaced()),
            None => self.owes_space = name.is_spaced(),
        }
        self.pending[floor..].reverse();
        self.macros[id].is_expanding = true;
        self.expansions.push(Expansion { id, floor });
    }

    /// Pushes in reading order; the caller turns the tokens round.
    fn push_parts(&mut self, id: MacroId, body: List<Part>, base: Span, first: usize) {
        // Where the tokens start that the next `##` would take as its left side.
        let mut left_side = 0;
        let mut owes_space = false;
        for index in 0..body.len() {
            let mut part = self.macros.parts[body][index];
            part.token.span.0 += base.0;
            let start = self.pending.len();
            self.push_part(part, first);
            let has_left_side = part.joins_previous && left_side < start;
            if !part.joins_previous {
                left_side = start;
                owes_space |= part.token.is_spaced();
            }
            let is_empty = self.pending.len() == start;
            if !has_left_side {
                if !is_empty {
                    self.pending[start].set_spaced(std::mem::take(&mut owes_space));
                }
            } else if self.pending[start - 1].kind == TokenKind::Comma && self.is_rest(id, part) {
                // `, ## __VA_ARGS__` pastes nothing, and drops the comma if nothing follows it.
                self.pending
                    .truncate(self.pending.len() - usize::from(is_empty));
            } else if !is_empty {
                self.paste(start - 1, part.token.span);
            }
        }
    }

    #[inline]
    fn push_part(&mut self, part: Part, first: usize) {
        match part.role {
            Role::Plain => self.pending.push(part.token),
            Role::Parameter(index) => {
                let Argument { written, expanded } = self.arguments[first + index as usize].clone();
                let expanded = expanded.filter(|_| self.takes_expanded_argument(part));
                let tokens = expanded.unwrap_or(written);
                if self.charge(tokens.len(), part.token.span) {
                    self.pending.extend_from_slice(&self.scratch[tokens]);
                }
            }
            Role::Stringified(index) => {
                let written = self.arguments[first + index as usize].written.clone();
                self.stringify(written, part.token);
            }
        }
    }

    fn is_rest(&self, id: MacroId, part: Part) -> bool {
        let definition = &self.macros[id];
        definition.form == Form::Variadic
            && part.role == Role::Parameter(definition.parameters.len() as u32 - 1)
    }

    /// Joins `pending[left]` and the token after it.
    fn paste(&mut self, left: usize, span: Span) {
        let [a, b] = [self.pending[left], self.pending[left + 1]].map(|t| t.text(self.names));
        self.spelling.clear();
        self.spelling.extend([a, b]);
        if !self.charge(self.spelling.len() / size_of::<Token>(), span) {
            return;
        }
        let (kind, len) = token_at(&self.spelling, 0);
        if len != self.spelling.len() {
            let message = format!("`##` makes `{}`, which is not one token", self.spelling);
            return self.error(span, message);
        }
        let mut token = Token::new(kind, spelled(kind, &self.spelling, self.names), span);
        token.set_spaced(self.pending[left].is_spaced());
        self.pending[left] = token;
        self.pending.remove(left + 1);
    }

    fn stringify(&mut self, tokens: Range<usize>, hash: Token) {
        self.spelling.clear();
        self.spelling.push('"');
        for index in tokens.clone() {
            let token = self.scratch[index];
            let len = token.text(self.names).len();
            if !self.charge(1 + len / size_of::<Token>(), hash.span) {
                return;
            }
            if index > tokens.start && token.is_spaced() {
                self.spelling.push(' ');
            }
            let text = token.text(self.names);
            match token.kind {
                TokenKind::String | TokenKind::Character => escape(text, &mut self.spelling),
                _ => self.spelling.push_str(text),
            }
        }
        self.spelling.push('"');
        let name = self.names.intern(&self.spelling);
        self.pending
            .push(Token::new(TokenKind::String, name, hash.span));
    }
}

/// Appends `text` as it would stand in a string literal.
pub(crate) fn escape(text: &str, out: &mut String) {
    for character in text.chars() {
        if matches!(character, '"' | '\\') {
            out.push('\\');
        }
        out.push(character);
    }
}

/// What stands between a string literal's quotes, with [`escape`] undone.
pub(crate) fn unquote(literal: &str) -> String {
    let mut text = String::new();
    let mut characters = literal[1..literal.len() - 1].chars().peekable();
    while let Some(character) = characters.next() {
        let escaped = characters.next_if(|next| character == '\\' && matches!(next, '"' | '\\'));
        text.push(escaped.unwrap_or(character));
    }
    text
}
