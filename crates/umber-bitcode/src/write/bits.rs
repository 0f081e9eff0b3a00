//! Packs numbers of any width into little-endian words, from the low bits up.

pub struct Bits {
    words: Vec<[u8; 4]>,
    /// The bits that don't fill a word yet, and their count.
    pending: u64,
    count: u32,
}

impl Bits {
    pub fn with_capacity(words: usize) -> Self {
        Self {
            words: Vec::with_capacity(words),
            pending: 0,
            count: 0,
        }
    }

    pub fn finish(self) -> Vec<u8> {
        self.words.into_flattened()
    }

    /// `width` is at most 32, and holds the value.
    #[inline]
    pub fn fixed(&mut self, value: u64, width: u32) {
        self.pending |= value << self.count;
        self.count += width;
        if self.count >= 32 {
            self.flush();
        }
    }

    #[inline(never)]
    fn flush(&mut self) {
        let word = self.pending as u32;
        self.pending >>= 32;
        self.count -= 32;
        self.words.push(word.to_le_bytes());
    }

    /// In chunks of `width` bits, whose top bit says that another follows.
    #[inline]
    pub fn vbr(&mut self, value: u64, width: u32) {
        match value < 1 << (width - 1) {
            true => self.fixed(value, width),
            false => self.chunks(value, width),
        }
    }

    #[inline(never)]
    fn chunks(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        for &word in words {
            self.fixed(u32::from_le_bytes(word).into(), 32);
        }
        for &byte in rest {
            self.fixed(byte.into(), 8);
        }
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.count) % 32);
    }

    /// Leaves the next whole word open for the number of those after it, and gives its place.
    pub fn begin_counting(&mut self) -> usize {
        self.align();
        self.fixed(0, 32);
        self.words.len() - 1
    }

    pub fn end_counting(&mut self, place: usize) {
        self.align();
        self.words[place] = ((self.words.len() - place - 1) as u32).to_le_bytes();
    }
}
