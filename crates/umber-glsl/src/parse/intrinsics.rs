//! The syntax of `GL_EXT_spirv_intrinsics`, which spells SPIR-V by number.

use umber_base::Name;
use umber_pp::TokenKind;
use umber_types::{ConstId, RawCode, RawMark, RawOperand, RawOperands, Type, TypeId};

use super::{Qualifiers, Storage};
use crate::checker::{Checked, Checker};
use crate::expr::Value;
use crate::words::{Keyword, Word};

impl Checker<'_> {
    /// From `(`, each `name = value`. Without an `id`, the number that follows them is the opcode.
    fn spirv_head(&mut self) -> Checked<RawCode> {
        self.expect(TokenKind::LParen)?;
        let (mut code, mut opcode) = (RawCode::default(), None);
        while self.ahead(1).kind == TokenKind::Eq {
            let key = self.identifier()?;
            self.advance();
            match self.text(key.name) {
                "extensions" => code.extensions = self.bracketed(Self::string_literal)?,
                "capabilities" => code.capabilities = self.bracketed(Self::spirv_number)?,
                "set" => code.set = self.string_literal()?,
                "id" => opcode = Some(self.spirv_number()?),
                _ => {
                    return self.fail(
                        key.span,
                        "expected `extensions`, `capabilities`, `set` or `id`",
                    );
                }
            }
            if self.ahead(2).kind == TokenKind::Eq || opcode.is_none() {
                self.expect(TokenKind::Comma)?;
            }
        }
        code.opcode = match opcode {
            Some(opcode) => opcode,
            None => self.spirv_number()?,
        };
        Ok(code)
    }

    fn spirv_number(&mut self) -> Checked<u32> {
        let value = self.choice()?;
        self.natural(value, "a SPIR-V number")
    }

    fn bracketed<T>(&mut self, item: fn(&mut Self) -> Checked<T>) -> Checked<Vec<T>> {
        self.expect(TokenKind::LBracket)?;
        let first = item(self)?;
        let mut items = self.each_after_comma(item, TokenKind::RBracket)?;
        items.insert(0, first);
        Ok(items)
    }

    fn each_after_comma<T>(
        &mut self,
        item: fn(&mut Self) -> Checked<T>,
        end: TokenKind,
    ) -> Checked<Vec<T>> {
        let mut items = Vec::new();
        while self.eat(TokenKind::Comma) {
            items.push(item(self)?);
        }
        self.expect(end).map(|()| items)
    }

    fn spirv_constant(&mut self) -> Checked<ConstId> {
        let value = self.choice()?;
        self.as_constant(value)
            .map_or_else(|| self.fail(value.span, "this must be constant"), Ok)
    }

    fn spirv_literal(&mut self) -> Checked<u32> {
        let value = self.choice()?;
        self.literal_word(value)
    }

    pub fn literal_word(&mut self, value: Value) -> Checked<u32> {
        match self
            .as_constant(value)
            .and_then(|it| self.types.as_bits(it))
            .map(u32::try_from)
        {
            Some(Ok(word)) => Ok(word),
            _ => self.fail(
                value.span,
                "a SPIR-V literal must be a constant scalar of 32 bits at most",
            ),
        }
    }

    /// A decoration or an execution mode. What it needs is declared at once.
    fn spirv_mark(&mut self, keyword: Keyword) -> Checked<RawMark> {
        let code = self.spirv_head()?;
        let end = TokenKind::RParen;
        let operands = match keyword {
            Keyword::SpirvDecorateId | Keyword::SpirvExecutionModeId => {
                RawOperands::Constants(self.each_after_comma(Self::spirv_constant, end)?)
            }
            Keyword::SpirvDecorateString => {
                RawOperands::Strings(self.each_after_comma(Self::string_literal, end)?)
            }
            _ => RawOperands::Literals(self.each_after_comma(Self::spirv_literal, end)?),
        };
        self.hir
            .interface
            .raw
            .capabilities
            .extend(code.capabilities);
        self.hir.interface.raw.extensions.extend(code.extensions);
        Ok(RawMark {
            number: code.opcode,
            operands,
        })
    }

    pub(super) fn spirv_execution_mode(&mut self, keyword: Keyword) -> Checked {
        let mark = self.spirv_mark(keyword)?;
        self.hir.interface.raw.modes.push((0, mark));
        self.expect(TokenKind::Semicolon)
    }

    pub(super) fn spirv_qualifier(&mut self, all: &mut Qualifiers, word: Word) -> Checked {
        match word {
            Word::Keyword(Keyword::SpirvInstruction) => {
                all.instruction = Some(Box::new(self.spirv_head()?));
                self.expect(TokenKind::RParen)?;
            }
            Word::Keyword(keyword @ Keyword::SpirvStorageClass) => {
                all.storage = Storage::Raw(self.spirv_mark(keyword)?.number)
            }
            Word::Keyword(keyword) => all.decorations.push(self.spirv_mark(keyword)?),
            _ => {}
        }
        Ok(())
    }

    /// From after the word `spirv_type`.
    pub(super) fn spirv_type(&mut self) -> Checked<TypeId> {
        let mut code = self.spirv_head()?;
        self.ensure(
            code.set == Name::EMPTY,
            self.peek().span,
            "a type has no `set`",
        )?;
        code.operands = self.each_after_comma(Self::spirv_type_operand, TokenKind::RParen)?;
        let id = self.types.raw(code);
        Ok(self.types.intern(Type::Raw(id)))
    }

    fn spirv_type_operand(&mut self) -> Checked<RawOperand> {
        if self.text(self.peek().name) == "spirv_id" {
            self.advance();
            return self.spirv_constant().map(RawOperand::Constant);
        }
        if self.starts_type() {
            return self.type_without_definition().map(RawOperand::Type);
        }
        self.spirv_literal().map(RawOperand::Literal)
    }
}
