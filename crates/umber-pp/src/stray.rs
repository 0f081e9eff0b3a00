//! Characters that start no token. Most come from a word processor or a web page and look like
//! something else, so the message names them.

use crate::Token;
use crate::preprocessor::Preprocessor;

impl Preprocessor<'_> {
    /// Says what `token` is. It is left out of the output.
    #[cold]
    pub(crate) fn stray(&mut self, token: Token) {
        // Macros can multiply it, and a message costs as much as many tokens.
        self.charge(64 * self.expansions.len(), token.span);
        let text = self.text(token.name);
        let what = describe(text);
        if text.starts_with(['"', '\'']) {
            self.error(token.span, "this quote is not closed on its line");
        } else if text.starts_with(char::is_whitespace) {
            let message = format!("{what} is read as a plain space");
            self.diagnostics
                .warning("unicode-whitespace", token.span, message);
        } else if text == "\0" {
            self.fatal(
                token.span,
                format!("{what}: is this file UTF-16 without a byte order mark, or not text?"),
            );
        } else {
            self.error(token.span, format!("{what} can't stand in code"));
        }
    }
}

pub(crate) fn describe(text: &str) -> String {
    let character = text.chars().next().unwrap_or_default();
    let name = match character {
        '!'..='~' => return format!("`{character}`"),
        '\u{FFFD}' => return "a byte that is not UTF-8".into(),
        '\0' => "a null character",
        '\u{1A}' => "an end-of-file mark",
        '\u{A0}' | '\u{202F}' => "a no-break space",
        '\u{200B}'..='\u{200D}' | '\u{2060}' => "a zero-width character",
        '\u{FEFF}' => "a byte order mark",
        '\u{2018}'..='\u{201F}' => "a curly quote",
        '\u{2010}'..='\u{2015}' | '\u{2212}' => "a typographic dash",
        '\u{FF01}'..='\u{FF5E}' => "a full-width character",
        _ if character.is_whitespace() => "a Unicode space",
        _ if character.is_control() => "a control character",
        _ => return format!("`{character}` (U+{:04X})", character as u32),
    };
    format!("{name} (U+{:04X})", character as u32)
}
