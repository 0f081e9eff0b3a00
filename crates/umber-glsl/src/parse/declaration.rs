//! Declarations, at the top level and in functions.

use umber_pp::{Token, TokenKind};
use umber_types::TypeId;

use super::{Key, Marks, Qualifiers, Storage};
use crate::checker::{Checked, Checker};
use crate::declare::{Block, Signature};
use crate::features::*;
use crate::ty::Special;
use crate::words::{Keyword, Word};

/// A name, and its type with all sizes.
#[derive(Clone, Copy)]
pub struct Declarator {
    pub name: Token,
    pub ty: TypeId,
}

impl Checker<'_> {
    pub(super) fn external_declaration(&mut self) -> Checked {
        if self.sees(TokenKind::Semicolon) {
            self.advance();
            return Ok(());
        }
        let first = self.peek();
        if self.eat_test_attribute() {
            return self.test_declaration(first);
        }
        match self.peek_word() {
            Some(Word::Keyword(
                keyword @ (Keyword::SpirvExecutionMode | Keyword::SpirvExecutionModeId),
            )) => {
                self.advance();
                self.spirv_execution_mode(keyword)
            }
            _ => self.declaration(),
        }
    }

    pub fn declaration(&mut self) -> Checked {
        if self.eat_keyword(Keyword::Precision) {
            return self.default_precision();
        }
        if self.eat_keyword(Keyword::StaticAssert) {
            return self.static_assert();
        }
        let qualifiers = self.qualifiers()?;
        if !qualifiers.is_empty() && self.declaration_without_type(&qualifiers)? {
            return Ok(());
        }
        let base = self.type_specifier()?;
        if self.eat(TokenKind::Semicolon) {
            return self.type_alone(&qualifiers, base);
        }
        if self.ahead(1).kind == TokenKind::LParen {
            return self.function(&qualifiers, base);
        }
        loop {
            let declarator = self.declarator(base)?;
            let declared = self.initialized(&qualifiers, declarator);
            declared.inspect_err(|_| self.declare_broken(declarator.name))?;
            if !self.eat(TokenKind::Comma) {
                return self.expect(TokenKind::Semicolon);
            }
        }
    }

    pub(super) fn declarator(&mut self, base: TypeId) -> Checked<Declarator> {
        let name = self.identifier()?;
        self.ensure(
            base != TypeId::VOID,
            name.span,
            "only a function can be `void`",
        )?;
        let ty = self
            .sizes(base)
            .inspect_err(|_| self.declare_broken(name))?;
        Ok(Declarator { name, ty })
    }

    fn initialized(&mut self, qualifiers: &Qualifiers, mut declarator: Declarator) -> Checked {
        if qualifiers.marks.contains(Marks::CONSTEXPR) {
            return self.constexpr_variable(qualifiers, declarator);
        }
        let mut value = None;
        if self.eat(TokenKind::Eq) {
            let mut given = self.initializer(declarator.ty)?;
            if qualifiers.marks.contains(Marks::CONST) && self.scopes.is_global() {
                given = self.folded_or_run(given)?;
            }
            self.check_whole(given, "initialized")?;
            (declarator.ty, value) = (given.ty, Some(given));
        }
        self.define_variable(qualifiers, declarator, value)
    }

    fn default_precision(&mut self) -> Checked {
        let Some(Word::Precision(precision)) = self.peek_word() else {
            return self.expected("`lowp`, `mediump` or `highp`");
        };
        self.advance();
        let span = self.peek().span;
        let ty = self.type_without_definition()?;
        let message = "a default precision is for `float`, `int`, a sampler or an image";
        self.ensure(self.precision_key(ty) == Some(ty), span, message)?;
        self.scopes.precisions.push((ty, precision));
        self.expect(TokenKind::Semicolon)
    }

    /// Defaults, blocks, and more qualifiers for a variable. False if it is none of them.
    fn declaration_without_type(&mut self, qualifiers: &Qualifiers) -> Checked<bool> {
        let (token, next) = (self.peek(), self.ahead(1).kind);
        let is_block = next == TokenKind::LBrace && self.is_identifier(token);
        let is_name =
            matches!(next, TokenKind::Semicolon | TokenKind::Comma) && self.is_identifier(token);
        if !(token.kind == TokenKind::Semicolon
            || is_block
            || is_name && (qualifiers.has(Key::Reference) || !self.starts_type()))
        {
            return Ok(false);
        }
        let is_allowed = self.scopes.is_global() || is_name && qualifiers.marks == Marks::PRECISE;
        self.ensure(
            is_allowed,
            qualifiers.span,
            "this declaration can't stand in a function",
        )?;
        if is_block {
            self.block(qualifiers)?;
        } else if !is_name {
            self.set_defaults(qualifiers)?;
        } else if qualifiers.has(Key::Reference) {
            self.advance();
            self.announce_reference(qualifiers, token)?;
        } else {
            loop {
                let name = self.identifier()?;
                self.requalify(qualifiers, name)?;
                if !self.eat(TokenKind::Comma) {
                    break;
                }
            }
        }
        self.expect(TokenKind::Semicolon).map(|()| true)
    }

    fn block(&mut self, qualifiers: &Qualifiers) -> Checked {
        let name = self.advance();
        if qualifiers.has(Key::Reference) {
            self.announce_reference(qualifiers, name)?;
        }
        let members = self.member_list()?;
        // The block's own type isn't known yet, so the sizes go around a stand-in.
        let instance = if self.sees(TokenKind::Semicolon) {
            None
        } else {
            Some(self.declarator(TypeId::BOOL)?)
        };
        let block = Block {
            qualifiers,
            name,
            members: &members,
            instance,
        };
        self.define_block(&block).inspect_err(|_| match instance {
            Some(instance) => self.declare_broken(instance.name),
            None => members.iter().for_each(|it| self.declare_broken(it.1.name)),
        })
    }

    fn type_alone(&mut self, qualifiers: &Qualifiers, ty: TypeId) -> Checked {
        if self.records.special(ty) == Some(Special::Counter)
            && qualifiers.storage == Storage::Uniform
        {
            return self.set_counter_offset(qualifiers);
        }
        self.check_sized(ty, qualifiers.span)?;
        self.allow_only(qualifiers, Marks::all(), &[], "a type without a variable")
    }

    fn function(&mut self, qualifiers: &Qualifiers, result: TypeId) -> Checked {
        let name = self.identifier()?;
        self.ensure(
            self.scopes.is_global(),
            name.span,
            "a function can't be declared in another",
        )?;
        self.flow.in_parameters = true;
        let parameters = self.parameter_list();
        self.flow.in_parameters = false;
        let declared = parameters.and_then(|parameters| {
            let id = self.declare_function(
                &Signature {
                    qualifiers,
                    result,
                    name,
                    parameters: &parameters,
                },
                self.sees(TokenKind::Semicolon),
            )?;
            Ok((id, parameters))
        });
        let (id, parameters) = declared.inspect_err(|_| self.declare_broken(name))?;
        self.last_function = Some(id);
        if self.eat_test_attribute() {
            self.mark_test(id)?;
        }
        self.function_attributes()?;
        if self.eat(TokenKind::Semicolon) {
            return Ok(());
        }
        if !self.sees(TokenKind::LBrace) {
            return self.expected("`{` or `;`");
        }
        self.define_function(id, name, &parameters)
    }

    fn parameter_list(&mut self) -> Checked<Vec<(Qualifiers, Declarator)>> {
        self.expect(TokenKind::LParen)?;
        if self.ahead(1).kind == TokenKind::RParen
            && self.peek_word() == Some(Word::Type(TypeId::VOID))
        {
            self.advance();
        }
        let mut parameters = Vec::new();
        while !self.eat(TokenKind::RParen) {
            if !parameters.is_empty() && !self.eat(TokenKind::Comma) {
                return self.expected("`,` or `)`");
            }
            let qualifiers = self.qualifiers()?;
            let nameless = Token {
                name: Default::default(),
                ..self.peek()
            };
            let ty = self.type_without_definition()?;
            self.ensure(
                ty != TypeId::VOID,
                nameless.span,
                "a parameter can't be `void`",
            )?;
            let declarator = if self.sees(TokenKind::Identifier) {
                self.declarator(ty)?
            } else {
                Declarator { name: nameless, ty }
            };
            parameters.push((qualifiers, declarator));
        }
        Ok(parameters)
    }

    fn function_attributes(&mut self) -> Checked {
        use spirv::ExecutionMode::{MaximallyReconvergesKHR, SubgroupUniformControlFlowKHR};
        for attribute in self.attributes()? {
            let (features, mode, extension) = match self.text(attribute.name) {
                "subgroup_uniform_control_flow" => (
                    UNIFORM_FLOW,
                    SubgroupUniformControlFlowKHR,
                    "SPV_KHR_subgroup_uniform_control_flow",
                ),
                "maximally_reconverges" => (
                    RECONVERGENCE,
                    MaximallyReconvergesKHR,
                    "SPV_KHR_maximal_reconvergence",
                ),
                _ => {
                    self.ignore_attribute(attribute);
                    continue;
                }
            };
            self.require(with(features), "this attribute", attribute.span)?;
            // The other targets always rejoin lanes as soon as they can.
            if !self.options.portable {
                self.add_mode(mode, spirv::Capability::Shader, extension);
            }
        }
        Ok(())
    }
}
