//! Types: their names, array sizes, and the members of structs and blocks.

use smallvec::SmallVec;
use umber_base::{Name, Reported, Span, limits};
use umber_pp::TokenKind;
use umber_types::{ConstId, Contains, Member, Scalar, Type, TypeId};

use super::{Declarator, Marks, Qualifiers, expression::ADDITIVE};
use crate::checker::{Checked, Checker};
use crate::expr::Values;
use crate::features::*;
use crate::scope::Symbol;
use crate::ty::{Field, is_arithmetic};
use crate::words::{Keyword, Word};

/// The most scalars, or samplers, in one type.
const LARGEST: u32 = 1 << 26;

impl Checker<'_> {
    #[inline]
    pub fn starts_type(&mut self) -> bool {
        use Keyword::*;
        let name = self.peek().name;
        match self.peek_word() {
            Some(Word::Identifier) => matches!(self.scopes.find(name), Some(Symbol::Type(_))),
            Some(
                Word::Type(_)
                | Word::Keyword(Struct | CooperativeMatrix | TensorLayout | TensorView | SpirvType),
            ) => true,
            Some(Word::VulkanType(_)) => match self.scopes.find(name) {
                Some(symbol) => matches!(symbol, Symbol::Type(_)),
                None => self.ahead(1).kind != TokenKind::LParen,
            },
            _ => false,
        }
    }

    /// With the sizes that follow it.
    pub fn type_specifier(&mut self) -> Checked<TypeId> {
        if !self.eat_keyword(Keyword::Struct) {
            return self.type_without_definition();
        }
        let ty = self.structure()?;
        self.sizes_on_type(ty)
    }

    pub fn type_without_definition(&mut self) -> Checked<TypeId> {
        let token = self.peek();
        let word = self.word_of(token);
        let ty = match (word, self.scopes.find(token.name)) {
            (Some(Word::Type(ty)), _) | (Some(Word::VulkanType(ty)), None) => ty,
            (Some(Word::Identifier | Word::VulkanType(_)), Some(Symbol::Type(ty))) => ty,
            (Some(Word::Identifier), Some(Symbol::Broken)) => return Err(Reported),
            (Some(Word::Identifier), None) => return self.undeclared(token),
            (Some(Word::Keyword(Keyword::Struct)), _) => {
                return self.fail(token.span, "a struct can't be defined here");
            }
            (Some(Word::Keyword(keyword)), _) if self.starts_type() => {
                self.advance();
                let ty = self.nested(|this| this.type_with_arguments(keyword, token.span))?;
                return self.sizes_on_type(ty);
            }
            _ => return self.expected("a type"),
        };
        self.advance();
        self.sizes_on_type(ty)
    }

    fn sizes_on_type(&mut self, ty: TypeId) -> Checked<TypeId> {
        if self.sees(TokenKind::LBracket) {
            self.require(
                since(300, 120),
                "a size that follows a type",
                self.peek().span,
            )?;
        }
        self.sizes(ty)
    }

    fn type_with_arguments(&mut self, keyword: Keyword, span: Span) -> Checked<TypeId> {
        if keyword == Keyword::SpirvType {
            return self.spirv_type();
        }
        self.expect(TokenKind::Less)?;
        let mut scalar = Scalar::F32;
        if keyword == Keyword::CooperativeMatrix {
            let component = self.type_without_definition()?;
            let Some((found, 1)) = component.shape().filter(|it| it.0 != Scalar::Bool) else {
                return self.fail(
                    span,
                    "the components of a cooperative matrix must be numbers",
                );
            };
            scalar = found;
            self.expect(TokenKind::Comma)?;
        }
        let mut arguments = Values::new();
        while arguments.is_empty() || self.eat(TokenKind::Comma) {
            arguments.push(self.operators(ADDITIVE)?);
        }
        self.expect(TokenKind::Greater)?;
        match keyword {
            Keyword::CooperativeMatrix => self.cooperative_type_of(scalar, &arguments, span),
            _ => self.tensor_type(keyword == Keyword::TensorView, &arguments, span),
        }
    }

    /// `element` with the sizes that come next. The first is the outermost.
    #[inline]
    pub fn sizes(&mut self, element: TypeId) -> Checked<TypeId> {
        if !self.sees(TokenKind::LBracket) || self.ahead(1).kind == TokenKind::LBracket {
            return Ok(element);
        }
        let span = self.peek().span;
        let mut lengths: SmallVec<[Option<ConstId>; 4]> = SmallVec::new();
        while self.eat(TokenKind::LBracket) {
            lengths.push(if self.sees(TokenKind::RBracket) {
                None
            } else {
                Some(self.array_length()?)
            });
            self.expect(TokenKind::RBracket)?;
        }
        self.ensure(
            element != TypeId::VOID,
            span,
            "there are no arrays of `void`",
        )?;
        if lengths.len() > 1 || self.is_array(element) {
            self.require(
                since(310, 430).or(ARRAYS_OF_ARRAYS),
                "an array of arrays",
                span,
            )?;
        }
        let wrap = |element, length: &Option<ConstId>| {
            self.types.intern(
                length.map_or(Type::RuntimeArray(element), |length| Type::Array {
                    element,
                    length,
                }),
            )
        };
        let ty = lengths.iter().rev().fold(element, wrap);
        self.check_size(ty, span).map(|()| ty)
    }

    fn array_length(&mut self) -> Checked<ConstId> {
        let value = self.choice()?;
        let is_integer = matches!(value.ty.shape(), Some((scalar, 1)) if scalar.is_integer() && is_arithmetic(scalar));
        if self
            .as_constant(value)
            .is_some_and(|it| self.types.is_symbolic(it))
            && is_integer
        {
            let length = self.cast(value, Scalar::U32);
            return self.as_constant(length).ok_or(Reported);
        }
        let length = self.natural(value, "an array's size")?;
        self.ensure(length > 0, value.span, "an array's size can't be 0")?;
        Ok(self.types.u32(length))
    }

    pub fn check_size(&mut self, ty: TypeId, span: Span) -> Checked {
        let facts = self.types.facts(ty);
        let (most, deepest) = (LARGEST, limits::NESTING_DEPTH);
        let message = if facts.scalars.max(facts.leaves) > most {
            format!("this type is too large: the limit is {most} scalars")
        } else if facts.depth > deepest {
            format!("this type nests past the limit of {deepest}")
        } else {
            return Ok(());
        };
        self.fail_as(umber_base::Code::Limit, span, message)
    }

    /// From after the word `struct`.
    fn structure(&mut self) -> Checked<TypeId> {
        let span = self.peek().span;
        let name = if self.sees(TokenKind::LBrace) {
            None
        } else {
            Some(self.identifier()?)
        };
        let defined = self.struct_body(name.map_or(Name::EMPTY, |it| it.name), span);
        match (name, defined) {
            (Some(name), Ok(ty)) => self.declare(name, Symbol::Type(ty))?,
            (Some(name), Err(_)) => self.declare_broken(name),
            (None, _) => {}
        }
        defined
    }

    fn struct_body(&mut self, name: Name, span: Span) -> Checked<TypeId> {
        let (mut members, mut fields) = (Vec::new(), Vec::new());
        for (qualifiers, declarator) in self.member_list()? {
            self.allow_plain(&qualifiers, Marks::PRECISE, "a struct's member")?;
            let (ty, span) = (declarator.ty, declarator.name.span);
            self.check_sized(ty, span)?;
            self.ensure(
                !self.types.contains(ty, Contains::RAY_QUERY),
                span,
                "a struct can't hold a ray query",
            )?;
            let precise = qualifiers.marks.contains(Marks::PRECISE);
            members.push(Member {
                span,
                precise,
                ..Member::new(declarator.name.name, ty)
            });
            let precision = self.precision_of(ty, qualifiers.precision, span)?;
            fields.push(Field {
                precision,
                ..Field::default()
            });
        }
        let ty = self.types.declare_struct(name, members);
        self.records.fields.insert(ty, fields);
        self.check_size(ty, span)?;
        self.check_webgl_nesting(ty, span).map(|()| ty)
    }

    pub fn check_sized(&mut self, mut ty: TypeId, span: Span) -> Checked {
        while let Type::Array { element, .. } = self.types[ty] {
            ty = element;
        }
        self.ensure(!self.is_unsized(ty), span, "this array needs a size")
    }

    /// From `{` to after `}`.
    pub fn member_list(&mut self) -> Checked<Vec<(Qualifiers, Declarator)>> {
        self.expect(TokenKind::LBrace)?;
        let (mut members, mut seen) = (Vec::new(), rustc_hash::FxHashMap::default());
        while members.is_empty() || !self.eat(TokenKind::RBrace) {
            let qualifiers = self.qualifiers()?;
            let base = self.type_without_definition()?;
            loop {
                let declarator = self.declarator(base)?;
                let name = declarator.name;
                if let Some(first) = seen.insert(name.name, name.span) {
                    let message = format!("there is already a member `{}`", self.text(name.name));
                    return self.fail_with_note(name.span, message, first, "it is declared here");
                }
                self.check_spelling(name)?;
                members.push((qualifiers.clone(), declarator));
                if !self.eat(TokenKind::Comma) {
                    break;
                }
            }
            self.expect(TokenKind::Semicolon)?;
        }
        Ok(members)
    }
}
