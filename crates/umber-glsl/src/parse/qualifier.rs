//! The qualifiers before a type.

use bitflags::bitflags;
use smallvec::SmallVec;
use umber_base::Span;
use umber_pp::{Token, TokenKind};
use umber_types::{RawCode, RawMark};

use super::layout::Entry;
use crate::checker::{Checked, Checker};
use crate::features::*;
use crate::ty::Precision;
use crate::words::{Keyword, Word};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Storage {
    #[default]
    Plain,
    In,
    Out,
    InOut,
    /// These two become `In` or `Out` as they are read.
    Attribute,
    Varying,
    Uniform,
    Buffer,
    Shared,
    TaskPayload,
    RayPayload,
    IncomingRayPayload,
    HitAttribute,
    CallableData,
    IncomingCallableData,
    /// A SPIR-V storage class.
    Raw(u32),
}

bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Marks: u32 {
        const CONST = 1;
        const INVARIANT = 1 << 1;
        const PRECISE = 1 << 2;
        const FLAT = 1 << 3;
        const SMOOTH = 1 << 4;
        const NO_PERSPECTIVE = 1 << 5;
        const CENTROID = 1 << 6;
        const SAMPLE = 1 << 7;
        const PATCH = 1 << 8;
        const PER_PRIMITIVE = 1 << 9;
        const PER_VERTEX = 1 << 10;
        const COHERENT = 1 << 11;
        const VOLATILE = 1 << 12;
        const RESTRICT = 1 << 13;
        const READ_ONLY = 1 << 14;
        const WRITE_ONLY = 1 << 15;
        const NON_UNIFORM = 1 << 16;
        const BY_REFERENCE = 1 << 17;
        const LITERAL = 1 << 18;
        const CONSTEXPR = 1 << 19;
    }
}

impl Marks {
    pub const INTERPOLATION: Marks = Self::FLAT
        .union(Self::SMOOTH)
        .union(Self::NO_PERSPECTIVE)
        .union(Self::PER_VERTEX);
    pub const AUXILIARY: Marks = Self::CENTROID.union(Self::SAMPLE).union(Self::PATCH);
    pub const MEMORY: Marks = Self::COHERENT
        .union(Self::VOLATILE)
        .union(Self::RESTRICT)
        .union(Self::READ_ONLY)
        .union(Self::WRITE_ONLY);
}

#[derive(Clone, Default)]
pub struct Qualifiers {
    pub span: Span,
    pub storage: Storage,
    pub marks: Marks,
    pub precision: Precision,
    pub layout: SmallVec<[Entry; 4]>,
    pub decorations: Vec<RawMark>,
    pub instruction: Option<Box<RawCode>>,
    /// Where its tokens are.
    tokens: std::ops::Range<usize>,
}

impl Qualifiers {
    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }
}

/// Where older versions want a qualifier to stand.
fn position(word: Word) -> u8 {
    match word {
        Word::Mark(Marks::PRECISE) => 0,
        Word::Mark(Marks::INVARIANT) => 1,
        Word::Mark(marks) if Marks::AUXILIARY.contains(marks) => 3,
        Word::Mark(Marks::CONST | Marks::CONSTEXPR) => 4,
        Word::Storage(_) => 5,
        Word::Precision(_) => 6,
        _ => 2,
    }
}

impl Checker<'_> {
    pub fn starts_qualifier(&mut self) -> bool {
        use Keyword::*;
        match self.peek_word() {
            Some(Word::Mark(Marks::NON_UNIFORM)) => self.ahead(1).kind != TokenKind::LParen,
            Some(Word::Mark(_) | Word::Storage(_) | Word::Precision(_)) => true,
            Some(Word::Keyword(keyword)) => matches!(
                keyword,
                Layout
                    | Subroutine
                    | SpirvInstruction
                    | SpirvDecorate
                    | SpirvDecorateId
                    | SpirvDecorateString
                    | SpirvStorageClass
            ),
            _ => false,
        }
    }

    pub fn qualifiers(&mut self) -> Checked<Qualifiers> {
        let mut all = Qualifiers {
            span: self.peek().span,
            ..Qualifiers::default()
        };
        let (start, mut latest) = (self.at, 0);
        while self.starts_qualifier() {
            let token = self.advance();
            let word = self.word(token.name);
            if position(word) < latest {
                self.require(
                    since(310, 420).or(PACK420),
                    "this order of qualifiers",
                    token.span,
                )?;
            }
            latest = position(word);
            self.add_qualifier(&mut all, word, token)?;
        }
        all.tokens = start..self.at;
        Ok(all)
    }

    fn add_qualifier(&mut self, all: &mut Qualifiers, word: Word, token: Token) -> Checked {
        let clashes = match word {
            Word::Mark(mark) => {
                let group = [Marks::INTERPOLATION, Marks::AUXILIARY]
                    .into_iter()
                    .find(|it| it.contains(mark));
                let clashes = all.marks.intersects(group.unwrap_or(mark));
                all.marks |= mark;
                clashes
            }
            Word::Precision(precision) => {
                std::mem::replace(&mut all.precision, precision) != Precision::None
            }
            Word::Storage(storage) => {
                let storage = self.modern_storage(storage, token)?;
                let is_both = matches!(
                    (all.storage, storage),
                    (Storage::In, Storage::Out) | (Storage::Out, Storage::In)
                );
                let clashes = all.storage != Storage::Plain && !(is_both && self.has(HAS_420PACK));
                all.storage = if is_both { Storage::InOut } else { storage };
                clashes
            }
            Word::Keyword(Keyword::Layout) => {
                if !all.layout.is_empty() {
                    self.require(since(310, 420).or(PACK420), "a second `layout`", token.span)?;
                }
                return self.layout(all);
            }
            Word::Keyword(Keyword::Subroutine) => {
                self.require_gl("subroutines", "use a specialization constant", token.span)?;
                return self.lacks(token.span, "`subroutine`");
            }
            _ => return self.spirv_qualifier(all, word),
        };
        if clashes {
            return self.fail(
                token.span,
                format!(
                    "`{}` repeats or contradicts an earlier qualifier",
                    self.text(token.name)
                ),
            );
        }
        Ok(())
    }

    fn modern_storage(&mut self, storage: Storage, token: Token) -> Checked<Storage> {
        let is_parameter = self.flow.in_parameters;
        let is_old = matches!(storage, Storage::Attribute | Storage::Varying);
        if is_old && !is_parameter && self.version.reaches(NO, 130) {
            let message = format!(
                "`{}` is deprecated since GLSL 1.30: write `in` or `out`",
                self.text(token.name)
            );
            self.diagnostics.warning("deprecated", token.span, message);
        }
        match storage {
            _ if is_old && is_parameter => {
                self.fail(token.span, "a parameter is `in`, `out` or `inout`")
            }
            Storage::Attribute => self
                .require_stage(VERTEX, "`attribute`", token.span)
                .map(|()| Storage::In),
            Storage::Varying => Ok(if self.is_in(FRAGMENT) {
                Storage::In
            } else {
                Storage::Out
            }),
            Storage::In | Storage::Out if !is_parameter => self
                .require(ES3, "`in` or `out` outside parameters", token.span)
                .map(|()| storage),
            _ => Ok(storage),
        }
    }

    /// Refuses each mark but `marks`, and each layout qualifier but `keys`.
    pub fn allow_only(
        &mut self,
        all: &Qualifiers,
        marks: Marks,
        keys: &[super::Key],
        subject: &str,
    ) -> Checked {
        let mut wrong = all
            .layout
            .iter()
            .find(|it| !keys.contains(&it.key))
            .map(|it| it.token);
        if !marks.contains(all.marks) {
            let mut tokens = self.tokens[all.tokens.clone()].iter().copied();
            wrong = tokens.find(|&it| matches!(self.word_of(it), Some(Word::Mark(mark)) if !marks.contains(mark))).or(wrong);
        }
        match wrong {
            Some(token) => self.fail(
                token.span,
                format!("`{}` doesn't apply to {subject}", self.text(token.name)),
            ),
            None => Ok(()),
        }
    }

    /// As `allow_only`, and it refuses any storage too.
    pub fn allow_plain(&mut self, all: &Qualifiers, marks: Marks, subject: &str) -> Checked {
        self.ensure(
            all.storage == Storage::Plain,
            all.span,
            format_args!("{subject} can't have a storage qualifier"),
        )?;
        self.allow_only(all, marks, &[], subject)
    }
}
