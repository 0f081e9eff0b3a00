//! The macros that the preprocessor computes.

use umber_base::FileId;

use crate::expand::{escape, unquote};
use crate::preprocessor::Preprocessor;
use crate::{Token, TokenKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Builtin {
    Line,
    File,
    BaseFile,
    IncludeLevel,
    Counter,
    /// The clock is never read, so that a source always gives the same output.
    Date,
    Time,
    Pragma,
    HasInclude,
    HasFeature,
    /// A question about Clang's own extensions.
    HasNothing,
    /// GLSL's version, or a flag of it.
    Number(u16),
    SourceNumber,
}

pub(crate) const BUILTINS: &[(&str, Builtin)] = &[
    ("__LINE__", Builtin::Line),
    ("__FILE__", Builtin::File),
    ("__BASE_FILE__", Builtin::BaseFile),
    ("__INCLUDE_LEVEL__", Builtin::IncludeLevel),
    ("__COUNTER__", Builtin::Counter),
    ("__DATE__", Builtin::Date),
    ("__TIME__", Builtin::Time),
    ("_Pragma", Builtin::Pragma),
    ("__has_include", Builtin::HasInclude),
    ("__has_feature", Builtin::HasFeature),
    ("__has_extension", Builtin::HasFeature),
    ("__has_builtin", Builtin::HasNothing),
    ("__has_attribute", Builtin::HasNothing),
    ("__has_cpp_attribute", Builtin::HasNothing),
    ("__has_warning", Builtin::HasNothing),
];

impl Preprocessor<'_> {
    /// False if `name` is to stay as it is.
    pub(crate) fn expand_builtin(&mut self, builtin: Builtin, name: Token) -> bool {
        if matches!(builtin, Builtin::Line | Builtin::File) {
            // Its place is found through each macro that led here.
            self.charge(4 * self.expansions.len(), name.span);
        }
        let place = || self.sources.locate(name.span);
        let number = |value: u32| (TokenKind::Number, value.to_string());
        let (kind, text) = match builtin {
            // In GLSL a macro's body is on the line where its call ends.
            Builtin::Line
                if self.options.glsl.is_some()
                    && matches!(
                        self.sources.origin(name.span),
                        Some(umber_base::Origin::Macro { .. })
                    ) =>
            {
                let here = self
                    .sources
                    .locate(self.cursor.span(self.cursor.text.start));
                number(here.map_or(0, |place| place.line))
            }
            Builtin::Line => number(place().map_or(0, |place| place.line)),
            Builtin::File => string(place().map_or("", |place| place.path)),
            Builtin::Number(value) => number(value.into()),
            Builtin::SourceNumber => number(self.source_number),
            Builtin::BaseFile => string(self.sources.file(FileId(0)).path()),
            Builtin::IncludeLevel => number(self.suspended.len() as u32),
            Builtin::Counter => {
                self.counter += 1;
                number(self.counter - 1)
            }
            Builtin::Date => string("Jan  1 1970"),
            Builtin::Time => string("00:00:00"),
            // A pragma acts where its argument lands, once for each copy.
            Builtin::Pragma if self.argument_depth > 0 => return false,
            Builtin::Pragma => {
                self.pragma_operator(name);
                return true;
            }
            Builtin::HasInclude | Builtin::HasFeature | Builtin::HasNothing => {
                number(self.answer(builtin, name).into())
            }
        };
        let token = self.made_token(kind, &text, name);
        self.pending.push(token);
        true
    }

    fn answer(&mut self, question: Builtin, name: Token) -> bool {
        let Some(operand) = self.read_operand(name, question == Builtin::HasInclude) else {
            return false;
        };
        match (question, &operand[..]) {
            (Builtin::HasInclude, _) => self.has_include(&operand, name.span),
            (Builtin::HasFeature, [word]) => self.options.features.contains(&self.text(word.name)),
            _ => false,
        }
    }

    fn pragma_operator(&mut self, name: Token) {
        match self.read_operand(name, true).as_deref() {
            Some([literal]) if literal.kind == TokenKind::String => {
                let text = unquote(self.text(literal.name));
                self.pragma_from_text(&text, name.span);
            }
            Some(_) => self.error(name.span, "`_Pragma` takes one string"),
            None => {}
        }
    }

    /// The tokens between the parentheses after `name`. Those after a `<` are never expanded.
    fn read_operand(&mut self, name: Token, mut expand: bool) -> Option<Vec<Token>> {
        if self.eat_open_parenthesis() && self.enter_argument(name.span) {
            let mut operand = Vec::new();
            let last = loop {
                let token = if expand {
                    self.next_expanded()
                } else {
                    self.next_raw()
                };
                match token.kind {
                    TokenKind::RParen | TokenKind::End => break token,
                    kind => expand &= kind != TokenKind::Less,
                }
                operand.push(token);
            };
            self.argument_depth -= 1;
            if last.kind == TokenKind::RParen {
                return Some(operand);
            }
            self.pending.push(last);
        }
        let message = format!("`{}` needs an operand in parentheses", self.text(name.name));
        self.error(name.span, message);
        None
    }
}

fn string(text: &str) -> (TokenKind, String) {
    let mut literal = String::from('"');
    escape(text, &mut literal);
    (TokenKind::String, literal + "\"")
}
