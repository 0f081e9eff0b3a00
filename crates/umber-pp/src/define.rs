//! The table of macros, and `#define`.
//!
//! Most macros of a large header are never used, so a body stays text until its first expansion.
//! Only one that holds a `#` can be malformed, and that one is read at once.

use std::ops::{Index, IndexMut, Range};

use umber_base::{Diagnostic, FileId, IdVec, List, Name, NameMap, Names, Pool, Span, define_id};

use crate::builtin::{BUILTINS, Builtin};
use crate::lexer::Lexer;
use crate::preprocessor::Preprocessor;
use crate::{Token, TokenKind};

define_id!(pub(crate) MacroId);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Object,
    Function,
    /// Its last parameter takes all further arguments.
    Variadic,
    Builtin(Builtin),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,
    Parameter(u32),
    /// `#` and a parameter.
    Stringified(u32),
}

/// An element of a macro's body.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    /// Its span counts from the start of the body.
    pub token: Token,
    pub role: Role,
    /// A `##` comes before it.
    pub joins_previous: bool,
    /// A `##` comes after it.
    pub joins_next: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Macro {
    pub form: Form,
    pub is_expanding: bool,
    pub defined_at: Span,
    pub parameters: List<Name>,
    file: FileId,
    body_offset: u32,
    pub body_span: Span,
    pub body_len: u32,
    body: Option<List<Part>>,
}

#[derive(Default)]
pub(crate) struct Macros {
    /// Definitions are never removed, since a call may outlast an `#undef` in its arguments.
    definitions: IdVec<MacroId, Macro>,
    current: NameMap<Option<MacroId>>,
    parameters: Pool<Name>,
    pub parts: Pool<Part>,
    /// For the definition being read: its body, and the index of each parameter.
    new_parts: Vec<Part>,
    parameter_index: NameMap<Option<u32>>,
}

impl Macros {
    pub fn define_c_builtins(&mut self, names: &mut Names) {
        for &(name, builtin) in BUILTINS {
            self.define_builtin(names, name, builtin);
        }
    }

    pub fn define_builtin(&mut self, names: &mut Names, name: &str, builtin: Builtin) {
        let id = self.definitions.push(Macro {
            form: Form::Builtin(builtin),
            is_expanding: false,
            defined_at: Span::NONE,
            parameters: List::EMPTY,
            file: FileId(0),
            body_offset: 0,
            body_span: Span::NONE,
            body_len: 0,
            body: Some(List::EMPTY),
        });
        self.current.set(names.intern(name), Some(id));
    }

    #[inline]
    pub fn find(&self, name: Name) -> Option<MacroId> {
        self.current.get(name)
    }

    pub fn undefine(&mut self, name: Name) {
        self.current.set(name, None);
    }

    /// For each of the `count` definitions in a file, whether its body was looked at.
    pub fn bodies_read(&self, file: FileId, count: usize) -> Vec<bool> {
        let own = self.definitions.values().filter(|it| it.file == file);
        let mut read: Vec<_> = own.take(count).map(|it| it.body.is_some()).collect();
        if read.len() < count {
            // One is malformed, and nothing tells which.
            read = vec![true; count];
        }
        read
    }

    fn index_parameters(&mut self, parameters: List<Name>, in_scope: bool) {
        for (index, &name) in (0..).zip(&self.parameters[parameters]) {
            self.parameter_index.set(name, in_scope.then_some(index));
        }
    }
}

impl Index<MacroId> for Macros {
    type Output = Macro;

    fn index(&self, id: MacroId) -> &Macro {
        &self.definitions[id]
    }
}

impl IndexMut<MacroId> for Macros {
    fn index_mut(&mut self, id: MacroId) -> &mut Macro {
        &mut self.definitions[id]
    }
}

/// What is wrong with a definition, and where.
type Malformed = (Span, &'static str);

impl Preprocessor<'_> {
    pub(crate) fn define(&mut self, operands: Range<usize>) {
        if let Err((span, message)) = self.try_define(operands) {
            self.error(span, message);
        }
    }

    fn try_define(&mut self, operands: Range<usize>) -> Result<(), Malformed> {
        let text = self.sources.file(self.cursor.file).text();
        let mut lexer = Lexer::new(text, operands.clone(), self.cursor.base);
        let name = lexer.next_token(self.names);
        if name.kind != TokenKind::Identifier {
            return Err((name.span, "expected the name of a macro"));
        }
        if &self.names[name.name] == "defined" && self.options.glsl.is_none() {
            return Err((name.span, "a macro can't be called `defined`"));
        }
        let (mut form, mut parameters) = (Form::Object, List::EMPTY);
        let after_name = crate::lexer::skip_splices(text.as_bytes(), lexer.at);
        if after_name < operands.end && text.as_bytes()[after_name] == b'(' {
            lexer.at = after_name + 1;
            let start = self.scratch.len();
            let read = read_parameters(&mut lexer, self.names, &mut self.scratch);
            let list = self.macros.add_parameters(&self.scratch[start..]);
            self.scratch.truncate(start);
            (form, parameters) = (read?, list?);
        }
        let body = &text[lexer.at..operands.end];
        let id = self.macros.definitions.push(Macro {
            form,
            is_expanding: false,
            defined_at: name.span,
            parameters,
            file: self.cursor.file,
            body_offset: lexer.at as u32,
            body_span: self.cursor.span(lexer.at),
            body_len: body.len() as u32,
            body: None,
        });
        if body.contains('#') {
            self.read_body(id)?;
        }
        if !self.may_change_macro(name) {
            return Ok(());
        }
        if let Some(old) = self.macros.find(name.name) {
            self.check_redefinition(name, old, id);
        }
        self.macros.current.set(name.name, Some(id));
        Ok(())
    }

    #[inline]
    pub(crate) fn body(&mut self, id: MacroId) -> List<Part> {
        match self.macros[id].body {
            Some(body) => body,
            None => self.read_body(id).unwrap_or_default(),
        }
    }

    fn read_body(&mut self, id: MacroId) -> Result<List<Part>, Malformed> {
        let definition = self.macros[id];
        let text = self.sources.file(definition.file).text();
        let text = &text[definition.body_offset as usize..][..definition.body_len as usize];
        let mut lexer = Lexer::new(text, 0..text.len(), Span(0));
        let macros = &mut self.macros;
        macros.index_parameters(definition.parameters, true);
        let read = macros.read_parts(&mut lexer, definition.form, self.names);
        macros.index_parameters(definition.parameters, false);
        read.map_err(|(at, message)| (Span(definition.body_span.0 + at.0), message))?;
        let body = macros.parts.push(&macros.new_parts);
        macros[id].body = Some(body);
        Ok(body)
    }

    fn check_redefinition(&mut self, name: Token, old: MacroId, new: MacroId) {
        let bodies = [self.body(old), self.body(new)];
        let macros = &self.macros;
        let [old_parts, new_parts] = bodies.map(|body| {
            let parts = macros.parts[body].iter();
            parts.map(|p| {
                (
                    p.token.kind,
                    p.token.name,
                    p.token.flags,
                    p.role,
                    p.joins_next,
                )
            })
        });
        let (old, new) = (macros[old], macros[new]);
        let is_same = old.form == new.form
            && macros.parameters[old.parameters] == macros.parameters[new.parameters]
            && old_parts.eq(new_parts);
        if is_same {
            return;
        }
        let message = format!("the macro `{}` gets a new meaning", self.text(name.name));
        let diagnostic = match old.form {
            Form::Builtin(_) => Diagnostic::warning("builtin-macro-redefined", name.span, message),
            _ => self
                .dubious("macro-redefined", name.span, message)
                .with_note(old.defined_at, "it was defined here"),
        };
        self.diagnostics.report(diagnostic);
    }
}

/// Reads from after the `(` to after the `)`.
fn read_parameters(
    lexer: &mut Lexer,
    names: &mut Names,
    parameters: &mut Vec<Token>,
) -> Result<Form, Malformed> {
    let mut token = lexer.next_token(names);
    if token.kind == TokenKind::RParen {
        return Ok(Form::Function);
    }
    loop {
        match token.kind {
            TokenKind::Identifier => {
                parameters.push(token);
                token = lexer.next_token(names);
            }
            TokenKind::Ellipsis => {
                let name = names.intern("__VA_ARGS__");
                parameters.push(Token { name, ..token });
            }
            _ => return Err((token.span, "expected the name of a macro parameter")),
        }
        match token.kind {
            TokenKind::Comma => token = lexer.next_token(names),
            TokenKind::RParen => return Ok(Form::Function),
            TokenKind::Ellipsis => {
                let close = lexer.next_token(names);
                return match close.kind {
                    TokenKind::RParen => Ok(Form::Variadic),
                    _ => Err((close.span, "expected `)` after `...`")),
                };
            }
            _ => return Err((token.span, "expected `,` or `)` after a macro parameter")),
        }
    }
}

impl Macros {
    fn add_parameters(&mut self, tokens: &[Token]) -> Result<List<Name>, Malformed> {
        let list = self.parameters.extend(tokens.iter().map(|t| t.name));
        self.index_parameters(list, true);
        let mut indexed = (0..).zip(tokens);
        let repeated = indexed.find(|&(i, t)| self.parameter_index.get(t.name) != Some(i));
        self.index_parameters(list, false);
        match repeated {
            Some((_, token)) => Err((token.span, "two parameters of the macro have this name")),
            None => Ok(list),
        }
    }

    fn read_parts(
        &mut self,
        lexer: &mut Lexer,
        form: Form,
        names: &mut Names,
    ) -> Result<(), Malformed> {
        const LONE_PASTE: &str = "`##` needs a token on each side";
        self.new_parts.clear();
        let mut paste = None;
        loop {
            let mut token = lexer.next_token(names);
            let role = match token.kind {
                TokenKind::End => return paste.map_or(Ok(()), |at| Err((at, LONE_PASTE))),
                TokenKind::HashHash => {
                    let previous = self.new_parts.last_mut();
                    previous.ok_or((token.span, LONE_PASTE))?.joins_next = true;
                    paste = Some(token.span);
                    continue;
                }
                TokenKind::Hash if form != Form::Object => {
                    let index = self.parameter_index.get(lexer.next_token(names).name);
                    let fault = (token.span, "a parameter of the macro must follow `#`");
                    Role::Stringified(index.ok_or(fault)?)
                }
                _ => {
                    let index = self.parameter_index.get(token.name);
                    index.map_or(Role::Plain, Role::Parameter)
                }
            };
            if self.new_parts.is_empty() {
                token.set_spaced(false);
            }
            self.new_parts.push(Part {
                token,
                role,
                joins_previous: paste.take().is_some(),
                joins_next: false,
            });
        }
    }
}
