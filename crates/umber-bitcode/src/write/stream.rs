//! The bitstream: blocks of records. A record takes the first abbreviation of its block that it
//! fits, so no caller chooses one.

use super::bits::Bits;
use crate::codes::{self, block, encoding, entry, info};

#[derive(Clone, Copy)]
pub enum Field {
    Fixed(u32),
    /// Chunks of this many bits, whose top bit says that another follows.
    Vbr(u32),
    /// As many bits as the module's type numbers need.
    Type,
}

/// What follows the fields of a record.
#[derive(Clone, Copy)]
pub enum Rest {
    Nothing,
    Numbers(Field),
    /// A text of letters, digits, dots and underscores.
    Char6,
    /// Any text.
    Bytes,
}

pub struct Abbreviation {
    pub code: u32,
    pub fields: &'static [Field],
    pub rest: Rest,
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

    /// The first for records of that code which `fits`, and its number.
    #[inline]
    fn abbreviation(
        &self,
        code: u32,
        fits: impl Fn(&Abbreviation) -> bool,
    ) -> Option<(&'static Abbreviation, u32)> {
        let index = (self.abbreviations.iter()).position(|it| it.code == code && fits(it))?;
        Some((
            &self.abbreviations[index],
            entry::FIRST_ABBREVIATED + index as u32,
        ))
    }
}

const OUTSIDE: BlockKind = BlockKind::plain(u32::MAX, 2);
const INFO: BlockKind = BlockKind::plain(block::INFO, 2);

const NO_CHAR6: u8 = u8::MAX;
const CHAR6_CODES: [u8; 256] = {
    let mut table = [NO_CHAR6; 256];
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
            Self::Type => value >> type_bits == 0,
            Self::Vbr(_) => true,
        }
    }

    #[inline]
    fn write(self, value: u64, type_bits: u32, bits: &mut Bits) {
        match self {
            Self::Fixed(width) => bits.fixed(value, width),
            Self::Type => bits.fixed(value, type_bits),
            Self::Vbr(width) => bits.vbr(value, width),
        }
    }
}

impl Abbreviation {
    #[inline]
    fn fits(&self, operands: &[u64], type_bits: u32) -> bool {
        let Some((first, rest)) = operands.split_at_checked(self.fields.len()) else {
            return false;
        };
        let holds_rest = match self.rest {
            Rest::Numbers(Field::Vbr(_)) => true,
            Rest::Numbers(field) => field.holds(rest.iter().fold(0, |a, b| a | b), type_bits),
            Rest::Nothing | Rest::Char6 | Rest::Bytes => rest.is_empty(),
        };
        let mut first = self.fields.iter().zip(first);
        holds_rest && first.all(|(field, &value)| field.holds(value, type_bits))
    }

    fn takes(&self, text: &str) -> bool {
        match self.rest {
            Rest::Char6 => text
                .bytes()
                .all(|it| CHAR6_CODES[usize::from(it)] != NO_CHAR6),
            Rest::Bytes => true,
            Rest::Nothing | Rest::Numbers(_) => false,
        }
    }
}

pub struct Stream {
    bits: Bits,
    type_bits: u32,
    block: &'static BlockKind,
    /// The blocks around this one, and where the contents of the next inner one begin.
    outer: Vec<(&'static BlockKind, usize)>,
    /// The operands of the next record.
    operands: Vec<u64>,
}

impl Stream {
    /// `capacity` is in words.
    pub fn new(type_count: usize, capacity: usize) -> Self {
        let mut bits = Bits::with_capacity(capacity);
        bits.bytes(&codes::MAGIC);
        Self {
            bits,
            type_bits: type_count.ilog2() + 1,
            block: &OUTSIDE,
            outer: Vec::new(),
            operands: Vec::with_capacity(128),
        }
    }

    pub fn finish(self) -> Vec<u8> {
        self.bits.finish()
    }

    #[inline]
    fn entry(&mut self, entry: u32) {
        self.bits.fixed(entry.into(), self.block.width);
    }

    fn define_encoding(&mut self, encoding: u32, width: Option<u32>) {
        self.bits.fixed(u64::from(encoding) << 1, 4);
        if let Some(width) = width {
            self.bits.vbr(width.into(), 5);
        }
    }

    fn define_field(&mut self, field: Field) {
        let (encoding, width) = match field {
            Field::Fixed(width) => (encoding::FIXED, width),
            Field::Vbr(width) => (encoding::VBR, width),
            Field::Type => (encoding::FIXED, self.type_bits),
        };
        self.define_encoding(encoding, Some(width));
    }

    fn define_abbreviations(&mut self, kind: &BlockKind) {
        for abbreviation in kind.abbreviations {
            self.entry(entry::ABBREVIATION);
            let has_array = !matches!(abbreviation.rest, Rest::Nothing);
            let count = 1 + abbreviation.fields.len() + 2 * usize::from(has_array);
            self.bits.vbr(count as u64, 5);
            // The code is a literal.
            self.bits.fixed(1, 1);
            self.bits.vbr(abbreviation.code.into(), 8);
            for &field in abbreviation.fields {
                self.define_field(field);
            }
            if has_array {
                self.define_encoding(encoding::ARRAY, None);
            }
            match abbreviation.rest {
                Rest::Nothing => {}
                Rest::Numbers(field) => self.define_field(field),
                Rest::Char6 => self.define_encoding(encoding::CHAR6, None),
                Rest::Bytes => self.define_field(Field::Fixed(8)),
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
        self.bits.vbr(kind.id.into(), 8);
        self.bits.vbr(kind.width.into(), 4);
        self.outer.push((self.block, self.bits.begin_counting()));
        self.block = kind;
        if !kind.shared {
            self.define_abbreviations(kind);
        }
    }

    pub fn end_block(&mut self) {
        self.entry(entry::END);
        let (outer, start) = self.outer.pop().expect("a block is open");
        self.bits.end_counting(start);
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

    /// Writes a record of the operands that were pushed, and then `text`.
    pub fn text_record(&mut self, code: u32, text: &str) {
        let fits = |it: &Abbreviation| it.fits(&self.operands, self.type_bits) && it.takes(text);
        let Some((abbreviation, id)) = self.block.abbreviation(code, fits) else {
            self.push_text(text);
            return self.record(code, &[]);
        };
        self.begin_record(id, abbreviation.fields);
        self.bits.vbr(text.len() as u64, 6);
        match abbreviation.rest {
            Rest::Char6 => {
                for byte in text.bytes() {
                    self.bits.fixed(CHAR6_CODES[usize::from(byte)].into(), 6);
                }
            }
            _ => self.bits.bytes(text.as_bytes()),
        }
        self.operands.clear();
    }

    /// Writes a record of the operands that were pushed, and then `last`.
    #[inline(never)]
    pub fn record(&mut self, code: u32, last: &[u64]) {
        for &operand in last {
            self.operands.push(operand);
        }
        let fits = |it: &Abbreviation| it.fits(&self.operands, self.type_bits);
        let (count, rest) = match self.block.abbreviation(code, fits) {
            Some((abbreviation, id)) => {
                self.begin_record(id, abbreviation.fields);
                (abbreviation.fields.len(), abbreviation.rest)
            }
            None => {
                self.entry(entry::RECORD);
                self.bits.vbr(code.into(), 6);
                (0, Rest::Numbers(Field::Vbr(6)))
            }
        };
        if !matches!(rest, Rest::Nothing) {
            self.bits.vbr((self.operands.len() - count) as u64, 6);
        }
        if let Rest::Numbers(field) = rest {
            for &value in &self.operands[count..] {
                field.write(value, self.type_bits, &mut self.bits);
            }
        }
        self.operands.clear();
    }

    /// Names an abbreviation, and writes the first operands in its fields.
    #[inline]
    fn begin_record(&mut self, id: u32, fields: &[Field]) {
        self.entry(id);
        for (field, &value) in fields.iter().zip(&self.operands) {
            field.write(value, self.type_bits, &mut self.bits);
        }
    }
}
