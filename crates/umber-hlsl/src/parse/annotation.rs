//! Attributes, what follows a declarator's colon, and the effect syntax that is read and ignored.

use smallvec::SmallVec;
use umber_base::{List, Name, Span};
use umber_pp::TokenKind::*;

use super::words::Word;
use super::{Parse, Parser};
use crate::ast::{Annotation, Attribute, Declarator, Ident};
use crate::options::Version;

pub(super) type Attributes = SmallVec<[Attribute; 2]>;

impl Parser<'_> {
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Parse<()> {
        while self.eat(LBracket) {
            let doubled = self.eat(LBracket);
            while !(doubled && self.at(RBracket)) {
                attributes.push(self.attribute()?);
                if !self.eat(Comma) {
                    break;
                }
            }
            self.expect(RBracket)?;
            if doubled {
                self.expect(RBracket)?;
            }
        }
        Ok(())
    }

    fn attribute(&mut self) -> Parse<Attribute> {
        let mut ident = self.any_identifier("an attribute")?;
        let mut namespace = Name::EMPTY;
        if self.eat(ColonColon) {
            namespace = ident.name;
            ident.name = self.any_identifier("an attribute")?.name;
        }
        let args = if self.at(LParen) {
            self.arguments()?
        } else {
            List::EMPTY
        };
        Ok(Attribute {
            namespace,
            ident,
            args,
        })
    }

    /// Reads each `: ...`. Only a field may have a width.
    pub(super) fn annotations(&mut self, declarator: &mut Declarator, is_field: bool) -> Parse<()> {
        let mut annotations = SmallVec::<[Annotation; 2]>::new();
        while self.eat(Colon) {
            let is_access = self.peek(1) == LParen && matches!(self.text(), "read" | "write");
            annotations.push(match self.word {
                Word::Register => self.register()?,
                Word::PackOffset => self.pack_offset()?,
                _ if is_access => self.payload_access()?,
                Word::None | Word::SizeOf if is_field => {
                    self.require_version(Version::V2021, "a bit-field");
                    declarator.bit_width = Some(self.conditional()?);
                    continue;
                }
                _ => Annotation::Semantic(self.any_identifier("a semantic")?),
            });
        }
        declarator.annotations = self.ast.list(&annotations);
        Ok(())
    }

    fn register(&mut self) -> Parse<Annotation> {
        let span = self.advance();
        self.expect(LParen)?;
        let (mut profile, mut slot, mut offset, mut space) = (None, None, None, None);
        loop {
            let is_space = self.text().starts_with("space");
            let is_profile = self
                .text()
                .as_bytes()
                .get(1)
                .is_some_and(u8::is_ascii_alphabetic);
            let ident = self.any_identifier("a register such as `t0`")?;
            if is_space || slot.is_some() {
                space = Some(ident);
                break;
            }
            if is_profile && profile.is_none() && self.at(Comma) {
                profile = Some(ident);
            } else {
                slot = Some(ident);
                if self.eat(LBracket) {
                    offset = Some(self.enclosed()?);
                    self.expect(RBracket)?;
                }
            }
            if !self.eat(Comma) {
                break;
            }
        }
        self.expect(RParen)?;
        Ok(Annotation::Register {
            span,
            profile,
            slot,
            offset,
            space,
        })
    }

    fn pack_offset(&mut self) -> Parse<Annotation> {
        let span = self.advance();
        self.expect(LParen)?;
        let register = self.any_identifier("a register such as `c0`")?;
        let component = match self.eat(Dot) {
            true => Some(self.any_identifier("`x`, `y`, `z` or `w`")?),
            false => None,
        };
        self.expect(RParen)?;
        Ok(Annotation::PackOffset {
            span,
            register,
            component,
        })
    }

    fn payload_access(&mut self) -> Parse<Annotation> {
        let write = self.text() == "write";
        let span = self.advance();
        self.expect(LParen)?;
        let mut stages = SmallVec::<[Ident; 4]>::new();
        while !self.at(RParen) {
            stages.push(self.any_identifier("a ray-tracing stage")?);
            if !self.eat(Comma) {
                break;
            }
        }
        self.expect(RParen)?;
        let stages = self.ast.list(&stages);
        Ok(Annotation::PayloadAccess {
            span,
            write,
            stages,
        })
    }

    fn warn_of_effect(&mut self, span: Span, what: &str) {
        let message = format!("{what} belongs to the effects framework, and is ignored");
        self.diagnostics.warning("effects-syntax", span, message);
    }

    /// Skips `< int a = 1; >`.
    pub(super) fn effect_annotations(&mut self) -> Parse<()> {
        if !self.at(Less) {
            return Ok(());
        }
        self.warn_of_effect(self.token.span, "an annotation in angle brackets");
        while !self.at(Greater) && !self.at(End) {
            self.advance();
        }
        self.expect(Greater)
    }

    /// Skips a block in braces, which must come next.
    pub(super) fn effect_block(&mut self, span: Span, what: &str) -> Parse<()> {
        if !self.at(LBrace) {
            return Err(self.missing(LBrace));
        }
        self.warn_of_effect(span, what);
        self.seek(self.after_braces(self.position) - 1);
        self.expect(RBrace)
    }

    pub(super) fn technique(&mut self) -> Parse<()> {
        let span = self.advance();
        while !matches!(self.token.kind, LBrace | End) {
            self.advance();
        }
        self.effect_block(span, "a technique")
    }
}
