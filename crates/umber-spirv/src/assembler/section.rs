//! Runs of encoded instructions.

use smallvec::SmallVec;
use spirv::{Op, Word};

/// The operands of one instruction.
pub type Words = SmallVec<[Word; 16]>;

#[derive(Default)]
pub struct Section {
    pub words: Vec<Word>,
    /// Whether an instruction had more words than its header can count.
    pub overflowed: bool,
}

impl Section {
    #[inline]
    pub fn push(&mut self, op: Op, operands: &[Word]) {
        self.push_parts(op as Word, operands, &[]);
    }

    #[inline]
    pub fn push_parts(&mut self, opcode: Word, first: &[Word], rest: &[Word]) {
        let length = 1 + first.len() + rest.len();
        self.overflowed |= length > 0xffff;
        self.words.push((length as Word) << 16 | opcode);
        self.words.extend_from_slice(first);
        self.words.extend_from_slice(rest);
    }

    /// An instruction with a string between its other operands.
    pub fn push_text(&mut self, op: Op, before: &[Word], text: &str, after: &[Word]) {
        let start = self.words.len();
        self.push(op, before);
        self.words.extend(encode(text).chain(after.iter().copied()));
        let length = self.words.len() - start;
        self.overflowed |= length > 0xffff;
        self.words[start] = (length as Word) << 16 | op as Word;
    }
}

/// A string's words, which end with at least one zero byte.
pub fn encode(text: &str) -> impl Iterator<Item = Word> {
    let word = |bytes: &[u8]| (bytes.iter().rev()).fold(0, |word, &b| word << 8 | Word::from(b));
    let ending = text.len().is_multiple_of(4).then_some(0);
    text.as_bytes().chunks(4).map(word).chain(ending)
}
