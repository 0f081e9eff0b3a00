//! The serialized form: little-endian words, with offsets in bytes from the first.
//!
//! A header, three words for each parameter, each parameter's own record in order (a table's
//! ranges follow its record), and last the static samplers. Version 1.0 has no words for flags.

use crate::{
    Class, Parameter, ParameterKind, Range, Register, RootSignature, StaticSampler, Version, rules,
    words,
};

const HEADER_WORDS: usize = 6;
const PARAMETER_WORDS: usize = 3;
const SAMPLER_WORDS: usize = 13;

const TABLE: u32 = 0;
const CONSTANTS: u32 = 1;
/// The types of root descriptors, by their classes.
const DESCRIPTORS: [(u32, Class); 3] = [(2, Class::Cbv), (3, Class::Srv), (4, Class::Uav)];

fn end_of(words: &[u32]) -> u32 {
    4 * words.len() as u32
}

impl RootSignature {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut words = vec![0; HEADER_WORDS + PARAMETER_WORDS * self.parameters.len()];
        for (index, parameter) in self.parameters.iter().enumerate() {
            let offset = end_of(&words);
            let kind = self.write_record(&parameter.kind, &mut words);
            let head = &mut words[HEADER_WORDS + PARAMETER_WORDS * index..][..PARAMETER_WORDS];
            head.copy_from_slice(&[kind, parameter.visibility, offset]);
        }
        let header: [u32; HEADER_WORDS] = [
            self.version as u32,
            self.parameters.len() as u32,
            4 * HEADER_WORDS as u32,
            self.samplers.len() as u32,
            end_of(&words),
            self.flags,
        ];
        words[..HEADER_WORDS].copy_from_slice(&header);
        for it in &self.samplers {
            words.extend(it.state);
            words.extend([it.register.number, it.register.space, it.visibility]);
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    /// Gives the parameter's type.
    fn write_record(&self, kind: &ParameterKind, words: &mut Vec<u32>) -> u32 {
        let if_stored = |flags| (self.version == Version::V1_1).then_some(flags);
        match *kind {
            ParameterKind::Table(ref ranges) => {
                words.extend([ranges.len() as u32, end_of(words) + 8]);
                for range in ranges {
                    let first = range.first;
                    words.extend([first.class as u32, range.count, first.number, first.space]);
                    words.extend(if_stored(range.flags));
                    words.push(range.offset);
                }
                TABLE
            }
            ParameterKind::Constants(register, count) => {
                words.extend([register.number, register.space, count]);
                CONSTANTS
            }
            ParameterKind::Descriptor(register, flags) => {
                words.extend([register.number, register.space]);
                words.extend(if_stored(flags));
                let row = DESCRIPTORS.iter().find(|row| row.1 == register.class);
                row.expect("no root descriptor is a sampler").0
            }
        }
    }

    /// Reads what any tool serialized, and holds it to the rules that text is held to.
    pub fn read(bytes: &[u8]) -> Result<Self, String> {
        let mut reader = Reader {
            bytes,
            unread: bytes.len() / 4,
        };
        let signature = reader.signature();
        let signature =
            signature.ok_or("the root signature is malformed, or not of version 1.0 or 1.1")?;
        rules::check(&signature)
            .map_err(|error| format!("in the root signature, {}", error.message))?;
        Ok(signature)
    }
}

struct Reader<'b> {
    bytes: &'b [u8],
    /// How many more words may be read. Tables that share their ranges would take quadratic memory.
    unread: usize,
}

fn visibility(word: u32) -> Option<u32> {
    words::VISIBILITIES.get(word as usize).map(|_| word)
}

fn register(class: Class, number: u32, space: u32) -> Register {
    Register {
        class,
        number,
        space,
    }
}

impl Reader<'_> {
    /// The words of `count` records of that many words.
    fn records(&mut self, offset: u32, count: u32, size: usize) -> Option<Vec<u32>> {
        let length = size.checked_mul(count as usize)?;
        self.unread = self.unread.checked_sub(length)?;
        let rest = self.bytes.get(offset as usize..).unwrap_or_default();
        let words = rest.as_chunks().0.get(..length)?;
        Some(words.iter().copied().map(u32::from_le_bytes).collect())
    }

    fn signature(&mut self) -> Option<RootSignature> {
        let header = self.records(0, 1, HEADER_WORDS)?;
        let version = match header[0] {
            1 => Version::V1_0,
            2 => Version::V1_1,
            _ => return None,
        };
        let heads = self.records(header[2], header[1], PARAMETER_WORDS)?;
        let samplers = self.records(header[4], header[3], SAMPLER_WORDS)?;
        let parameter = |&[kind, seen_by, offset]: &[u32; PARAMETER_WORDS]| {
            Some(Parameter {
                visibility: visibility(seen_by)?,
                kind: self.record(version, kind, offset)?,
            })
        };
        let sampler = |&[state @ .., number, space, seen_by]: &[u32; SAMPLER_WORDS]| {
            Some(StaticSampler {
                state,
                register: register(Class::Sampler, number, space),
                visibility: visibility(seen_by)?,
            })
        };
        let (heads, samplers) = (heads.as_chunks().0.iter(), samplers.as_chunks().0.iter());
        Some(RootSignature {
            version,
            flags: header[5],
            parameters: heads.map(parameter).collect::<Option<_>>()?,
            samplers: samplers.map(sampler).collect::<Option<_>>()?,
        })
    }

    fn record(&mut self, version: Version, kind: u32, offset: u32) -> Option<ParameterKind> {
        let flag_words = usize::from(version == Version::V1_1);
        Some(match kind {
            TABLE => {
                let (table, size) = (self.records(offset, 1, 2)?, 5 + flag_words);
                let ranges = self.records(table[1], table[0], size)?;
                let range = |it: &[u32]| {
                    Some(Range {
                        first: register(*Class::ALL.get(it[0] as usize)?, it[2], it[3]),
                        count: it[1],
                        flags: if flag_words == 0 { 0 } else { it[4] },
                        offset: it[size - 1],
                    })
                };
                ParameterKind::Table(ranges.chunks(size).map(range).collect::<Option<_>>()?)
            }
            CONSTANTS => {
                let it = self.records(offset, 1, 3)?;
                ParameterKind::Constants(register(Class::Cbv, it[0], it[1]), it[2])
            }
            _ => {
                let &(_, class) = DESCRIPTORS.iter().find(|row| row.0 == kind)?;
                let it = self.records(offset, 1, 2 + flag_words)?;
                let flags = it.get(2).copied().unwrap_or(0);
                ParameterKind::Descriptor(register(class, it[0], it[1]), flags)
            }
        })
    }
}
