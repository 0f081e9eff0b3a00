//! The bitstream, as blocks of records. What a record holds is bounded by the bits that it took.

use super::{ReadError, Result, ensure};
use crate::codes::{self, block, encoding, entry, info};
use std::rc::Rc;

/// Literals take no bits, so without a limit a few bytes could make many long records.
const MOST_FIELDS: u64 = 32;
const CUT_SHORT: ReadError = ReadError("it ends too early");

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Literal(u64),
    Fixed(u32),
    Vbr(u32),
    Char6,
    /// A count, and as many of the next field.
    Array,
}

type Abbreviation = Rc<[Field]>;

/// A block that is being read.
pub struct Block {
    pub id: u32,
    width: u32,
    /// The position of its end, in bits.
    end: usize,
    abbreviations: Vec<Abbreviation>,
}

pub enum Entry {
    End,
    Block(Block),
    /// Its code. The operands are in [`Stream::operands`].
    Record(u32),
}

pub struct Stream<'b> {
    bytes: &'b [u8],
    /// In bits.
    position: usize,
    /// The abbreviations that each block with an id starts with.
    shared: Vec<(u32, Abbreviation)>,
    pub operands: Vec<u64>,
}

impl<'b> Stream<'b> {
    /// The stream, inside its first block.
    pub fn open(bytes: &'b [u8]) -> Result<(Self, Block)> {
        ensure(
            bytes.starts_with(&codes::MAGIC),
            "it lacks the magic number",
        )?;
        let mut stream = Self {
            bytes,
            position: 32,
            shared: Vec::new(),
            operands: Vec::new(),
        };
        ensure(stream.fixed(2)? == entry::BLOCK.into(), "it has no module")?;
        let block = stream.begin_block()?;
        Ok((stream, block))
    }

    pub fn bits_left(&self) -> u64 {
        (self.bytes.len() as u64 * 8).saturating_sub(self.position as u64)
    }

    /// Takes up to 32 bits.
    fn fixed(&mut self, width: u32) -> Result<u64> {
        if u64::from(width) > self.bits_left() {
            return Err(CUT_SHORT);
        }
        let rest = &self.bytes[self.position / 8..];
        let window = match rest.first_chunk() {
            Some(&window) => u64::from_le_bytes(window),
            None => rest
                .iter()
                .rfold(0, |window, &byte| window << 8 | u64::from(byte)),
        };
        let value = window >> (self.position % 8) & ((1 << width) - 1);
        self.position += width as usize;
        Ok(value)
    }

    fn vbr(&mut self, width: u32) -> Result<u64> {
        let more = 1 << (width - 1);
        let mut value = 0;
        for shift in (0..64).step_by(width as usize - 1) {
            let chunk = self.fixed(width)?;
            value |= (chunk & (more - 1)) << shift;
            if chunk < more {
                return Ok(value);
            }
        }
        Err(ReadError("a number is too long"))
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    fn begin_block(&mut self) -> Result<Block> {
        let (id, width) = (self.vbr(8)? as u32, self.vbr(4)?);
        ensure((2..=32).contains(&width), "a block has a bad width")?;
        self.align();
        let bits = self.fixed(32)? * 32;
        if bits > self.bits_left() {
            return Err(CUT_SHORT);
        }
        let shared = self.shared.iter().filter(|shared| shared.0 == id);
        Ok(Block {
            id,
            width: width as u32,
            end: self.position + bits as usize,
            abbreviations: shared.map(|shared| shared.1.clone()).collect(),
        })
    }

    pub fn skip(&mut self, block: Block) {
        self.position = block.end;
    }

    fn abbreviation(&mut self) -> Result<Abbreviation> {
        let count = self.vbr(5)?;
        ensure(count <= MOST_FIELDS, "an abbreviation is too long")?;
        (0..count).map(|_| self.field_definition()).collect()
    }

    fn field_definition(&mut self) -> Result<Field> {
        if self.fixed(1)? == 1 {
            return Ok(Field::Literal(self.vbr(8)?));
        }
        let bad = ReadError("an abbreviation has a bad field");
        match self.fixed(3)? as u32 {
            encoding::ARRAY => Ok(Field::Array),
            encoding::CHAR6 => Ok(Field::Char6),
            encoding => match (encoding, self.vbr(5)?) {
                (encoding::FIXED | encoding::VBR, 0) => Ok(Field::Literal(0)),
                (encoding::FIXED, width @ 1..=32) => Ok(Field::Fixed(width as u32)),
                (encoding::VBR, width @ 2..=32) => Ok(Field::Vbr(width as u32)),
                _ => Err(bad),
            },
        }
    }

    fn field(&mut self, field: Field) -> Result<u64> {
        match field {
            Field::Literal(value) => Ok(value),
            Field::Fixed(width) => self.fixed(width),
            Field::Vbr(width) => self.vbr(width),
            Field::Char6 => Ok(codes::CHAR6[self.fixed(6)? as usize].into()),
            Field::Array => Err(ReadError("an array is misplaced")),
        }
    }

    fn record(&mut self, fields: &[Field]) -> Result<u32> {
        self.operands.clear();
        let (code, scalars, element) = match fields {
            [_, .., Field::Array, Field::Literal(_)] | [] => {
                return Err(ReadError("an abbreviation is bad"));
            }
            [code, scalars @ .., Field::Array, element] => (code, scalars, Some(element)),
            [code, scalars @ ..] => (code, scalars, None),
        };
        let code = self.field(*code)?;
        for &field in scalars {
            let value = self.field(field)?;
            self.operands.push(value);
        }
        if let Some(&field) = element {
            for _ in 0..self.vbr(6)? {
                let value = self.field(field)?;
                self.operands.push(value);
            }
        }
        Ok(code as u32)
    }

    /// Reads the block of information, whose abbreviations are for other blocks.
    fn information(&mut self, mut block: Block) -> Result<()> {
        let mut selected = block::INFO;
        loop {
            let entry = self.entry(&mut block)?;
            self.shared.extend(
                block
                    .abbreviations
                    .drain(..)
                    .map(|abbreviation| (selected, abbreviation)),
            );
            ensure(self.shared.len() <= 256, "there are too many abbreviations")?;
            match (entry, self.operands.first()) {
                (Entry::End, _) => return Ok(()),
                (Entry::Record(info::SELECT_BLOCK), Some(&id)) => selected = id as u32,
                (Entry::Record(_), _) => {}
                (Entry::Block(inner), _) => self.skip(inner),
            }
        }
    }

    fn entry(&mut self, block: &mut Block) -> Result<Entry> {
        const UNABBREVIATED: [Field; 3] = [Field::Vbr(6), Field::Array, Field::Vbr(6)];
        loop {
            match self.fixed(block.width)? as u32 {
                entry::END => {
                    self.align();
                    return Ok(Entry::End);
                }
                entry::BLOCK => return self.begin_block().map(Entry::Block),
                entry::ABBREVIATION => block.abbreviations.push(self.abbreviation()?),
                entry::RECORD => return self.record(&UNABBREVIATED).map(Entry::Record),
                id => {
                    let fields = block
                        .abbreviations
                        .get((id - entry::FIRST_ABBREVIATED) as usize);
                    let fields = fields.ok_or(ReadError("an abbreviation is not defined"))?;
                    return self.record(fields).map(Entry::Record);
                }
            }
        }
    }

    pub fn next(&mut self, block: &mut Block) -> Result<Entry> {
        loop {
            match self.entry(block)? {
                Entry::Block(inner) if inner.id == block::INFO => self.information(inner)?,
                entry => return Ok(entry),
            }
        }
    }

    /// The code of the next record, or none at the block's end. Inner blocks are skipped.
    pub fn next_record(&mut self, block: &mut Block) -> Result<Option<u32>> {
        loop {
            match self.next(block)? {
                Entry::End => return Ok(None),
                Entry::Block(inner) => self.skip(inner),
                Entry::Record(code) => return Ok(Some(code)),
            }
        }
    }
}
