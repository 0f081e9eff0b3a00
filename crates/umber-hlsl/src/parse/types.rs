//! Types, and the modifiers around them.

use smallvec::SmallVec;
use umber_base::{List, Span};
use umber_pp::TokenKind::*;

use super::annotation::Attributes;
use super::path::Position;
use super::words::{Meaning, Word};
use super::{Parse, Parser};
use crate::ast::{Dimension, Ident, Modifiers, Path, Type, TypeId, TypeKind};

impl Parser<'_> {
    /// Whether the word at `position` can only start a type or a declaration.
    pub(super) fn is_type_keyword(&mut self, position: usize) -> bool {
        match self.word_at(position) {
            Word::Modifier(_) | Word::InOut | Word::Struct | Word::Interface | Word::Enum => true,
            Word::Typename | Word::Decltype | Word::Auto => true,
            Word::SoftModifier(_) => self.kind_at(position + 1) == Identifier,
            _ => false,
        }
    }

    /// A type without a declarator, as in a cast.
    pub(super) fn type_name(&mut self) -> Parse<TypeId> {
        let element = self.specifiers(&mut Attributes::new())?;
        self.refuse_pointer()?;
        let dimensions = self.dimensions()?;
        if dimensions.is_empty() {
            return Ok(element);
        }
        let kind = TypeKind::Array(element, dimensions);
        let modifiers = self.ast[element].modifiers & Modifiers::CONST;
        Ok(self.ast.types.push(Type {
            kind,
            modifiers,
            ..self.ast[element]
        }))
    }

    /// A type with its modifiers. Attributes among them are added to `attributes`.
    pub(super) fn specifiers(&mut self, attributes: &mut Attributes) -> Parse<TypeId> {
        let mut modifiers = Modifiers::empty();
        self.modifiers(&mut modifiers, false)?;
        while self.at(LBracket) {
            self.attributes(attributes)?;
            self.modifiers(&mut modifiers, false)?;
        }
        let span = self.token.span;
        let kind = self.type_kind(modifiers)?;
        let pragma_row_major = self.pragma_row_major();
        self.modifiers(&mut modifiers, true)?;
        Ok(self.ast.types.push(Type {
            kind,
            modifiers,
            pragma_row_major,
            span,
        }))
    }

    /// At the last token that was taken: the end of a type is what counts.
    fn pragma_row_major(&self) -> Option<bool> {
        let before = self
            .packings
            .partition_point(|&(token, _)| (token as usize) < self.position);
        self.packings[..before]
            .last()
            .map(|&(_, row_major)| row_major)
    }

    #[inline]
    fn modifiers(&mut self, all: &mut Modifiers, after_type: bool) -> Parse<()> {
        loop {
            let word = self.word;
            let modifier = match word {
                Word::Modifier(bit) => Modifiers::from_bits_retain(1 << bit),
                Word::SoftModifier(bit) if self.soft_modifier_applies(after_type) => {
                    Modifiers::from_bits_retain(1 << bit)
                }
                Word::InOut => Modifiers::INOUT,
                _ => return Ok(()),
            };
            if all.intersects(modifier) {
                self.repeated_modifier(modifier);
            }
            *all |= modifier;
            self.advance();
        }
    }

    fn soft_modifier_applies(&mut self, after_type: bool) -> bool {
        if !matches!(self.peek(1), Identifier | ColonColon) {
            return false;
        }
        // In `payload p`, with a struct of that name, it is the type.
        let names_a_type = self
            .words
            .meaning(self.token.name, false)
            .contains(Meaning::TYPE);
        after_type || !names_a_type || matches!(self.peek(2), Identifier | Less)
    }

    #[cold]
    fn repeated_modifier(&mut self, modifier: Modifiers) {
        let (span, message) = (
            self.token.span,
            format!("`{}` repeats a modifier", self.text()),
        );
        if modifier.intersects(Modifiers::INOUT) {
            self.error(span, message);
        } else {
            self.diagnostics
                .warning("duplicate-decl-specifier", span, message);
        }
    }

    fn type_kind(&mut self, modifiers: Modifiers) -> Parse<TypeKind> {
        match self.word {
            Word::Struct | Word::Interface => return self.nested(Self::record),
            Word::Enum => return self.nested(Self::enumeration),
            Word::Auto => {
                self.advance();
                return Ok(TypeKind::Auto);
            }
            Word::Decltype => {
                self.advance();
                let operand = self.parenthesized()?;
                let is_enclosed = self.kind_at(self.position - 2) == RParen;
                return Ok(TypeKind::Decltype {
                    operand,
                    is_enclosed,
                });
            }
            Word::Typename => drop(self.advance()),
            Word::Plain | Word::Primitive | Word::SoftModifier(_) => {}
            _ if self.at(ColonColon) || modifiers.contains(Modifiers::UNSIGNED) => {}
            _ => return Err(self.expected("a type")),
        }
        let meaning = self.words.meaning(self.token.name, false);
        let path = if modifiers.contains(Modifiers::UNSIGNED) && !meaning.contains(Meaning::TYPE) {
            self.implicit_int(self.token.span)
        } else {
            self.path(Position::Type)?
        };
        Ok(TypeKind::Named(self.ast.paths.push(path)))
    }

    fn implicit_int(&mut self, span: Span) -> Path {
        let name = self.names.intern("int");
        Ident { name, span }.into()
    }

    #[inline]
    pub(super) fn refuse_pointer(&mut self) -> Parse<()> {
        match self.token.kind {
            Star => Err(self.error(self.token.span, "HLSL has no pointers")),
            Amp | AmpAmp => Err(self.error(self.token.span, "HLSL has no references")),
            _ => Ok(()),
        }
    }

    #[inline]
    pub(super) fn dimensions(&mut self) -> Parse<List<Dimension>> {
        match self.at(LBracket) {
            true => self.written_dimensions(),
            false => Ok(List::EMPTY),
        }
    }

    fn written_dimensions(&mut self) -> Parse<List<Dimension>> {
        let mut dimensions = SmallVec::<[Dimension; 4]>::new();
        let height = self.height;
        while self.at(LBracket) && self.peek(1) != LBracket {
            self.grow(super::LINKS_PER_LEVEL)?;
            let span = self.advance();
            let length = if self.at(RBracket) {
                None
            } else {
                Some(self.enclosed()?)
            };
            self.expect(RBracket)?;
            dimensions.push(Dimension { length, span });
        }
        self.height = height;
        Ok(self.ast.list(&dimensions))
    }
}
