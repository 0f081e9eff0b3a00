//! The words that immediates are spelt with. Printing and parsing read the same table.

use std::fmt::Debug;

use umber_types::{
    Atomic, Barrier, Granularity, ImageOperands, Op, Packing, QueryField, QueryRead, Scan, WaveFold,
};

/// An immediate is spelt with this word if its bits under `mask` are `bits`.
pub(super) struct Word {
    pub text: String,
    pub bits: u32,
    pub mask: u32,
}

fn cases<T: Debug>(all: &[T]) -> Vec<Word> {
    let word = |(bits, case)| Word {
        text: format!("{case:?}"),
        bits,
        mask: 0xff,
    };
    (0..).zip(all).map(word).collect()
}

fn flag(text: &str, bits: u32) -> Word {
    Word {
        text: text.into(),
        bits,
        mask: bits,
    }
}

fn flags<T: bitflags::Flags<Bits = u32>>() -> Vec<Word> {
    let word = |it: &bitflags::Flag<T>| flag(it.name(), it.value().bits());
    T::FLAGS.iter().map(word).collect()
}

/// Empty if the operation's immediate is a plain number.
pub(super) fn words_of(op: Op) -> Vec<Word> {
    match op {
        Op::Pack | Op::Unpack => cases(Packing::ALL),
        Op::DerivativeX | Op::DerivativeY | Op::DerivativeWidth => cases(Granularity::ALL),
        Op::Atomic => cases(Atomic::ALL),
        Op::WaveCount => cases(Scan::ALL),
        Op::Barrier => flags::<Barrier>(),
        Op::Sample
        | Op::SampleExplicit
        | Op::Gather
        | Op::Fetch
        | Op::ImageRead
        | Op::ImageWrite => flags::<ImageOperands>(),
        Op::WaveFold => {
            let scan = Scan::All;
            let word = |&op: &Op| Word {
                text: op.name().into(),
                bits: WaveFold { scan, op }.immediate(),
                mask: !0xff,
            };
            let ops = Op::ALL.iter().map(word);
            cases(Scan::ALL).into_iter().chain(ops).collect()
        }
        Op::QueryRead => {
            let (field, committed) = (QueryField::Kind, true);
            let committed = flag("committed", QueryRead { field, committed }.immediate());
            let fields = cases(QueryField::ALL).into_iter();
            fields.chain([committed]).collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn is_word_part(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_.".contains(character)
}
