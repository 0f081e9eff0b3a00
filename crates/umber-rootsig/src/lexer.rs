//! Splits a root signature's text into punctuation, and the words and numbers between.

/// One of `( ) , = |`, a run of anything else but white space, or nothing at the end.
#[derive(Clone, Copy)]
pub struct Token<'t> {
    pub at: usize,
    pub text: &'t str,
}

impl Token<'_> {
    pub fn is(self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    /// For a message.
    pub fn describe(self) -> String {
        match self.text {
            "" => "the end of the root signature".into(),
            text => format!("`{}`", &text[..text.floor_char_boundary(64)]),
        }
    }
}

/// The first token that starts at or after `from`.
pub fn token(text: &str, from: usize) -> Token<'_> {
    let rest = text[from..].trim_ascii_start();
    let is_punctuation = |it: char| matches!(it, '(' | ')' | ',' | '=' | '|');
    let length = match rest.find(|it: char| is_punctuation(it) || it.is_ascii_whitespace()) {
        Some(end) => end.max(1),
        None => rest.len(),
    };
    Token {
        at: text.len() - rest.len(),
        text: &rest[..length],
    }
}
