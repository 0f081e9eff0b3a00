//! The blocks that are written, and their abbreviations.

use super::stream::Field::{self, Fixed, Type, Vbr};
use super::stream::Rest::{self, Bytes, Char6, Nothing, Numbers};
use super::stream::{Abbreviation, BlockKind};
use crate::codes::{block, constant, function, metadata, symbol, ty};

const fn exactly(code: u32, fields: &'static [Field]) -> Abbreviation {
    Abbreviation {
        code,
        fields,
        rest: Nothing,
    }
}

const fn with_rest(code: u32, fields: &'static [Field], rest: Rest) -> Abbreviation {
    Abbreviation { code, fields, rest }
}

pub const MODULE: BlockKind = BlockKind::plain(block::MODULE, 3);
pub const ATTRIBUTE_GROUPS: BlockKind = BlockKind::plain(block::ATTRIBUTE_GROUPS, 3);
pub const ATTRIBUTES: BlockKind = BlockKind::plain(block::ATTRIBUTES, 3);
pub const PLAIN_METADATA: BlockKind = BlockKind::plain(block::METADATA, 3);
pub const ATTACHMENTS: BlockKind = BlockKind::plain(block::ATTACHMENTS, 3);

pub const TYPES: BlockKind = BlockKind {
    abbreviations: &[
        exactly(ty::POINTER, &[Type, Fixed(2)]),
        with_rest(ty::FUNCTION, &[Fixed(1)], Numbers(Type)),
        with_rest(ty::NAME, &[], Char6),
        with_rest(ty::NAME, &[], Bytes),
        with_rest(ty::NAMED_STRUCT, &[Fixed(1)], Numbers(Type)),
    ],
    ..BlockKind::plain(block::TYPES, 4)
};

pub const METADATA: BlockKind = BlockKind {
    abbreviations: &[
        with_rest(metadata::STRING, &[], Bytes),
        with_rest(metadata::NAME, &[], Bytes),
        exactly(metadata::VALUE, &[Type, Vbr(8)]),
    ],
    ..BlockKind::plain(block::METADATA, 3)
};

pub const SYMBOLS: BlockKind = BlockKind {
    abbreviations: &[
        with_rest(symbol::VALUE, &[Vbr(8)], Char6),
        with_rest(symbol::VALUE, &[Vbr(8)], Bytes),
    ],
    shared: true,
    ..BlockKind::plain(block::SYMBOLS, 4)
};

pub const CONSTANTS: BlockKind = BlockKind {
    abbreviations: &[
        exactly(constant::TYPE, &[Type]),
        exactly(constant::INT, &[Vbr(8)]),
        exactly(constant::NULL, &[]),
    ],
    shared: true,
    ..BlockKind::plain(block::CONSTANTS, 4)
};

pub const FUNCTION: BlockKind = BlockKind {
    abbreviations: &[
        exactly(function::BINARY, &[Vbr(6), Vbr(6), Fixed(4), Fixed(7)]),
        exactly(function::BINARY, &[Vbr(6), Vbr(6), Fixed(4)]),
        exactly(function::EXTRACT_VALUE, &[Vbr(6), Fixed(3)]),
        exactly(function::CAST, &[Vbr(6), Type, Fixed(4)]),
        exactly(function::LOAD, &[Vbr(6), Type, Vbr(4), Fixed(1)]),
        with_rest(
            function::ELEMENT_POINTER,
            &[Fixed(1), Type],
            Numbers(Vbr(6)),
        ),
        with_rest(
            function::CALL,
            &[Fixed(1), Fixed(16), Type],
            Numbers(Vbr(6)),
        ),
        exactly(function::RETURN, &[]),
    ],
    shared: true,
    ..BlockKind::plain(block::FUNCTION, 4)
};
