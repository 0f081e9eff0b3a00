//! The tokens that parsers get. Keywords are identifiers, and literals are still text.

use umber_base::{Name, Names, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    /// Spacing and expansion state, which only the preprocessor reads.
    pub flags: u8,
    /// The spelling of an identifier or a literal, quotes included; otherwise [`Name::EMPTY`].
    pub name: Name,
    pub span: Span,
}

impl Token {
    /// White space or a comment comes before it.
    pub(crate) const SPACED: u8 = 1;
    /// It names a macro, but was met inside that macro's own expansion.
    pub(crate) const PAINTED: u8 = 2;

    /// It is a literal that stands at its span just as it is spelled.
    pub(crate) const VERBATIM: u8 = 4;

    pub(crate) fn new(kind: TokenKind, name: Name, span: Span) -> Self {
        Self {
            kind,
            flags: 0,
            name,
            span,
        }
    }

    pub(crate) fn end(span: Span) -> Self {
        Self::new(TokenKind::End, Name::EMPTY, span)
    }

    pub(crate) fn is_spaced(self) -> bool {
        self.flags & Self::SPACED != 0
    }

    pub(crate) fn set_spaced(&mut self, spaced: bool) {
        self.flags = self.flags & !Self::SPACED | u8::from(spaced);
    }

    /// Of a string, whether each byte of its text is at its span plus its offset.
    pub fn is_verbatim(self) -> bool {
        self.flags & Self::VERBATIM != 0
    }

    /// The token as it was written.
    pub fn text(self, names: &Names) -> &str {
        self.kind.spelling().unwrap_or_else(|| &names[self.name])
    }
}

macro_rules! token_kinds {
    ($($kind:ident $spelling:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TokenKind {
            /// The last token of each stream.
            End,
            Identifier,
            /// A preprocessing number in C's sense, such as `1.5e-3f`, `0x1Fu` or `1.#INF`. It ends
            /// before a swizzle: `1.xxx` and `1.0.x` are three tokens each.
            Number,
            String,
            Character,
            /// A character that starts no token.
            Unknown,
            $($kind,)*
        }

        impl TokenKind {
            /// The text of a punctuator.
            pub fn spelling(self) -> Option<&'static str> {
                match self {
                    $(Self::$kind => Some($spelling),)*
                    _ => None,
                }
            }
        }
    };
}

token_kinds! {
    LParen "(",
    RParen ")",
    LBracket "[",
    RBracket "]",
    LBrace "{",
    RBrace "}",
    Dot ".",
    Ellipsis "...",
    Comma ",",
    Semicolon ";",
    Colon ":",
    ColonColon "::",
    Question "?",
    Tilde "~",
    Bang "!",
    Plus "+",
    Minus "-",
    Star "*",
    Slash "/",
    Percent "%",
    Amp "&",
    Pipe "|",
    Caret "^",
    Shl "<<",
    Shr ">>",
    Less "<",
    Greater ">",
    LessEq "<=",
    GreaterEq ">=",
    EqEq "==",
    BangEq "!=",
    AmpAmp "&&",
    PipePipe "||",
    CaretCaret "^^",
    PlusPlus "++",
    MinusMinus "--",
    Arrow "->",
    Eq "=",
    PlusEq "+=",
    MinusEq "-=",
    StarEq "*=",
    SlashEq "/=",
    PercentEq "%=",
    AmpEq "&=",
    PipeEq "|=",
    CaretEq "^=",
    ShlEq "<<=",
    ShrEq ">>=",
    Hash "#",
    HashHash "##",
}
