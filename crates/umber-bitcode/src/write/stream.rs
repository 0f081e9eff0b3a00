//! The bitstream: blocks of records. A record takes the first abbreviation of its block that it
//! fits, so no caller chooses one.

use crate::codes::{self, block, encoding, entry, info};

#[derive(Clone, Copy)]
pub enum Field {
    Fixed(u32),
    /// Chunks of this many bits, whose top bit says that another follows.
    Vbr(u32),
    Char6,
    /// As many bits as the module's type numbers need.
    Type,
}

pub struct Abbreviation {
    pub code: u32,
    pub fields: &'static [Field],
    /// The field of any further operands.
    pub rest: Option<Field>,
}

pub struct BlockKind {
    pub id: u32,
    /// The bits in front of each entry.
    pub width: u32,
    pub abbreviations: &'static [Abbreviation],
    /// Whether the block of information defines the abbreviations, rather than each block itself.
    pub shared: bool,
}

impl BlockKind {
    pub const fn plain(id: u32, width: u32) -> Self {
        Self {
            id,
            width,
            abbreviations: &[],
            shared: false,
        }
    }
}

const OUTSIDE: BlockKind = BlockKind::plain(u32::MAX, 2);
const INFO: BlockKind = BlockKind::plain(block::INFO, 2);

const NO_CHAR6: u8 = u8::MAX;
const CHAR6_CODES: [u8; 128] = {
    let mut table = [NO_CHAR6; 128];
    let mut code = 0;
    while code < 64 {
        table[codes::CHAR6[code] as usize] = code as u8;
        code += 1;
    }
    table
};

impl Field {
    #[inline]
    fn holds(self, value: u64, type_bits: u32) -> bool {
        match self {
            Self::Fixed(width) => value >> width == 0,
            Self::Char6 => value < 128 && CHAR6_CODES[value as usize] != NO_CHAR6,
            Self::Type => value >> type_bits == 0,
            Self::Vbr(_) => true,
        }
    }
}

impl Abbreviation {
    #[inline]
    fn fits(&self, operands: &[u64], type_bits: u32) -> bool {
        let Some((first, rest)) = operands.split_at_checked(self.fields.len()) else {
            return false;
        };
        let holds_rest = |field: Field| rest.iter().all(|&value| field.holds(value, type_bits));
        self.rest.map_or(rest.is_empty(), holds_rest)
            && self
                .fields
                .iter()
                .zip(first)
                .all(|(field, &value)| field.holds(value, type_bits))
    }
}

pub struct Stream {
    bytes: Vec<u8>,
    /// The bits that don't fill a word yet, and their count.
    pending: u64,
    pending_bits: u32,
    type_bits: u32,
    block: &'static BlockKind,
    /// The blocks around this one, and where the contents of the next inner one begin.
    outer: Vec<(&'static BlockKind, usize)>,
    /// The operands of the next record.
    operands: Vec<u64>,
}

impl Stream {
    pub fn new(type_count: usize, capacity: usize) -> Self {
        let mut bytes = Vec::with_capacity(capacity);
        bytes.extend(codes::MAGIC);
        Self {
            bytes,
            pending: 0,
            pending_bits: 0,
            type_bits: type_count.ilog2() + 1,
            block: &OUTSIDE,
            outer: Vec::new(),
            operands: Vec::with_capacity(128),
        }
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }

    #[inline]
    fn fixed(&mut self, value: u64, width: u32) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += width;
        if self.pending_bits >= 32 {
            self.bytes
                .extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_bits -= 32;
        }
    }

    #[inline]
    fn vbr(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.pending_bits) % 32);
    }

    fn entry(&mut self, entry: u32) {
        self.fixed(entry.into(), self.block.width);
    }

    #[inline]
    fn field(&mut self, field: Field, value: u64) {
        match field {
            Field::Fixed(width) => self.fixed(value, width),
            Field::Vbr(width) => self.vbr(value, width),
            Field::Char6 => self.fixed(CHAR6_CODES[value as usize].into(), 6),
            Field::Type => self.fixed(value, self.type_bits),
        }
    }

    fn define_encoding(&mut self, encoding: u32, width: Option<u32>) {
        self.fixed(u64::from(encoding) << 1, 4);
        if let Some(width) = width {
            self.vbr(width.into(), 5);
        }
    }

    fn define_field(&mut self, field: Field) {
        match field {
            Field::Fixed(width) => self.define_encoding(encoding::FIXED, Some(width)),
            Field::Vbr(width) => self.define_encoding(encoding::VBR, Some(width)),
            Field::Char6 => self.define_encoding(encoding::CHAR6, None),
            Field::Type => self.define_encoding(encoding::FIXED, Some(self.type_bits)),
        }
    }

    fn define_abbreviations(&mut self, kind: &BlockKind) {
        for abbreviation in kind.abbreviations {
            self.entry(entry::ABBREVIATION);
            let count = 1 + abbreviation.fields.len() + 2 * abbreviation.rest.iter().len();
            self.vbr(count as u64, 5);
            // The code is a literal.
            self.fixed(1, 1);
            self.vbr(abbreviation.code.into(), 8);
            for &field in abbreviation.fields {
                self.define_field(field);
            }
            if let Some(field) = abbreviation.rest {
                self.define_encoding(encoding::ARRAY, None);
                self.define_field(field);
            }
        }
    }

    /// Writes the block of information, which defines the abbreviations of `kinds`.
    pub fn share_abbreviations(&mut self, kinds: &[&BlockKind]) {
        self.begin_block(&INFO);
        for kind in kinds {
            self.record(info::SELECT_BLOCK, &[kind.id.into()]);
            self.define_abbreviations(kind);
        }
        self.end_block();
    }

    pub fn begin_block(&mut self, kind: &'static BlockKind) {
        self.entry(entry::BLOCK);
        self.vbr(kind.id.into(), 8);
        self.vbr(kind.width.into(), 4);
        self.align();
        self.fixed(0, 32);
        self.outer.push((self.block, self.bytes.len()));
        self.block = kind;
        if !kind.shared {
            self.define_abbreviations(kind);
        }
    }

    pub fn end_block(&mut self) {
        self.entry(entry::END);
        self.align();
        let (outer, start) = self.outer.pop().expect("a block is open");
        let words = (self.bytes.len() - start) as u32 / 4;
        self.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
        self.block = outer;
    }

    /// Adds an operand to the next record.
    #[inline]
    pub fn push(&mut self, operand: impl Into<u64>) {
        self.operands.push(operand.into());
    }

    pub fn push_text(&mut self, text: &str) {
        self.operands.extend(text.bytes().map(u64::from));
    }

    pub fn text_record(&mut self, code: u32, text: &str) {
        self.push_text(text);
        self.record(code, &[]);
    }

    /// Writes a record of the operands that were pushed, and then `last`.
    pub fn record(&mut self, code: u32, last: &[u64]) {
        let mut operands = std::mem::take(&mut self.operands);
        operands.extend_from_slice(last);
        let mut abbreviations = self
            .block
            .abbreviations
            .iter()
            .zip(entry::FIRST_ABBREVIATED..);
        let (fields, rest) = match abbreviations
            .find(|(a, _)| a.code == code && a.fits(&operands, self.type_bits))
        {
            Some((abbreviation, id)) => {
                self.entry(id);
                (abbreviation.fields, abbreviation.rest)
            }
            None => {
                self.entry(entry::RECORD);
                self.vbr(code.into(), 6);
                (&[][..], Some(Field::Vbr(6)))
            }
        };
        for (&field, &value) in fields.iter().zip(&operands) {
            self.field(field, value);
        }
        if let Some(field) = rest {
            let values = &operands[fields.len()..];
            self.vbr(values.len() as u64, 6);
            for &value in values {
                self.field(field, value);
            }
        }
        operands.clear();
        self.operands = operands;
    }
}
