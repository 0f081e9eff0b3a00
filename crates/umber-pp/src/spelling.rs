//! Tokens in a form that compares and hashes as plain memory, whichever compilation they are from.
//!
//! Names are numbered as they first appear. So two streams begin with the same tokens just if their
//! words begin alike, and their texts do as far as those words need.

use umber_base::{Id, Name, Names};

use crate::Token;

pub struct Spelling {
    /// One for each token: its kind in the low byte, and above that the number of its name.
    pub words: Vec<[u8; 4]>,
    /// By number. The first is [`Name::EMPTY`].
    pub names: Vec<Name>,
    text: Vec<u8>,
    /// Where the text of each name ends.
    ends: Vec<usize>,
}

const _: () = assert!(umber_base::limits::TOKENS < 1 << 24);

impl Spelling {
    pub fn of(tokens: &[Token], names: &Names) -> Self {
        let mut numbers = vec![u32::MAX; names.count()];
        numbers[Name::EMPTY.index()] = 0;
        let (mut met, mut text, mut ends) = (vec![Name::EMPTY], Vec::new(), vec![0]);
        let word = |token: &Token| {
            let number = &mut numbers[token.name.index()];
            if *number == u32::MAX {
                *number = met.len() as u32;
                met.push(token.name);
                text.extend_from_slice(names[token.name].as_bytes());
                // No text holds this byte.
                text.push(0xFF);
                ends.push(text.len());
            }
            (*number << 8 | token.kind as u32).to_le_bytes()
        };
        Self {
            words: tokens.iter().map(word).collect(),
            names: met,
            text,
            ends,
        }
    }

    /// The number of the name in one of the words.
    #[inline]
    pub fn number(word: [u8; 4]) -> usize {
        u32::from_le_bytes(word) as usize >> 8
    }

    /// The texts of the first `count` names, which is at least one.
    pub fn text(&self, count: usize) -> &[u8] {
        &self.text[..self.ends[count - 1]]
    }
}
