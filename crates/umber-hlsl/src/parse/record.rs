//! Structs, classes, interfaces and enums.

use smallvec::SmallVec;
use umber_base::List;
use umber_pp::TokenKind::*;

use super::annotation::Attributes;
use super::decl::Context;
use super::path::Position;
use super::words::{Meaning, Word};
use super::{Parse, Parser};
use crate::ast::{
    DeclId, Enum, Enumerator, FunctionId, Path, Record, TemplateParam, TypeId, TypeKind,
};
use crate::options::Version;

/// A method's body, which waits for the end of its struct because it may use later members.
#[derive(Clone, Copy)]
pub(super) struct MethodBody {
    function: FunctionId,
    position: usize,
    pub template_params: List<TemplateParam>,
}

impl Parser<'_> {
    pub(super) fn record(&mut self) -> Parse<TypeKind> {
        let is_template = std::mem::take(&mut self.in_template_head);
        let (is_interface, is_class) = (self.word == Word::Interface, self.text() == "class");
        let span = self.advance();
        let mut attributes = Attributes::new();
        self.attributes(&mut attributes)?;
        let mut path = Path::default();
        path.last.ident.span = span;
        if !matches!(self.token.kind, LBrace | Colon) {
            path = self.path(Position::Type)?;
        }
        if self.word == Word::Plain
            && self.text() == "final"
            && matches!(self.peek(1), LBrace | Colon)
        {
            self.advance();
        }
        if !matches!(self.token.kind, LBrace | Colon | Semicolon) {
            return Ok(TypeKind::Elaborated(self.ast.paths.push(path)));
        }
        let template = if is_template {
            Meaning::TEMPLATE
        } else {
            Meaning::empty()
        };
        self.declare(
            path.last.ident.name,
            Meaning::TYPE | template,
            Context::Namespace,
        );
        let bases = self.bases()?;
        let members = match self.at(Semicolon) && bases.is_empty() {
            true => None,
            false => Some(self.scoped(Self::record_members)?),
        };
        let attributes = self.ast.list(&attributes);
        let record = Record {
            attributes,
            is_interface,
            is_class,
            path,
            bases,
            members,
        };
        Ok(TypeKind::Record(self.ast.records.push(record)))
    }

    fn bases(&mut self) -> Parse<List<TypeId>> {
        let mut bases = SmallVec::<[TypeId; 2]>::new();
        while self.eat(if bases.is_empty() { Colon } else { Comma }) {
            bases.push(self.specifiers(&mut Attributes::new())?);
        }
        Ok(self.ast.list(&bases))
    }

    fn record_members(&mut self) -> Parse<List<DeclId>> {
        let first = self.method_bodies.len();
        let members = self.members(Context::Record);
        let end = self.position;
        for body in self.method_bodies.split_off(first) {
            self.seek(body.position);
            // A fault in it has been reported, and leaves the method without a body.
            let _ = self.scoped(|parser| {
                for index in 0..body.template_params.len() {
                    parser.declare_template_param(parser.ast[body.template_params][index]);
                }
                parser.function_body(body.function)
            });
        }
        self.seek(end);
        members
    }

    pub(super) fn defer_body(&mut self, function: FunctionId) {
        let (position, template_params) = (self.position, List::EMPTY);
        self.method_bodies.push(MethodBody {
            function,
            position,
            template_params,
        });
        self.seek(self.after_braces(position));
    }

    pub(super) fn enumeration(&mut self) -> Parse<TypeKind> {
        self.require_version(Version::V2017, "an enum");
        self.advance();
        let is_scoped = self.eat_word(Word::Struct);
        if self.word.is_name() && !matches!(self.peek(1), LBrace | Colon | Semicolon) {
            let path = self.path(Position::Type)?;
            return Ok(TypeKind::Named(self.ast.paths.push(path)));
        }
        let ident = self.optional_identifier()?;
        self.declare(ident.name, Meaning::TYPE, Context::Namespace);
        let underlying = match self.eat(Colon) {
            true => Some(self.specifiers(&mut Attributes::new())?),
            false => None,
        };
        let enumerators = match self.at(Semicolon) {
            true => None,
            false if is_scoped => Some(self.scoped(Self::enumerators)?),
            false => Some(self.enumerators()?),
        };
        let node = Enum {
            ident,
            is_scoped,
            underlying,
            enumerators,
        };
        Ok(TypeKind::Enum(self.ast.enums.push(node)))
    }

    fn enumerators(&mut self) -> Parse<List<Enumerator>> {
        self.expect(LBrace)?;
        let mut enumerators = SmallVec::<[Enumerator; 8]>::new();
        while !self.at(RBrace) {
            let ident = self.identifier()?;
            let value = if self.eat(Eq) {
                Some(self.conditional()?)
            } else {
                None
            };
            self.declare(ident.name, Meaning::VALUE, Context::Namespace);
            enumerators.push(Enumerator { ident, value });
            if !self.eat(Comma) {
                break;
            }
        }
        self.expect(RBrace)?;
        Ok(self.ast.list(&enumerators))
    }
}
