//! Declarations of variables, functions, namespaces, buffers and templates.

use smallvec::SmallVec;
use umber_base::{List, Name};
use umber_pp::TokenKind::*;

use super::annotation::Attributes;
use super::path::Position;
use super::words::{Meaning, Word};
use super::{Parse, Parser};
use crate::ast::{
    Decl, DeclId, DeclKind, Declarator, ExprKind, Function, FunctionId, Modifiers, Param,
    TemplateParam, TemplateParamKind, TypeId, TypeKind,
};
use crate::options::Version;

/// Where a declaration stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Namespace,
    Record,
    Block,
}

impl Parser<'_> {
    pub(super) fn translation_unit(&mut self) {
        while !self.at(End) {
            let declaration = self.declaration_or_skip(Context::Namespace);
            self.ast.top_level.extend(declaration);
        }
    }

    /// `{ declarations }`.
    pub(super) fn members(&mut self, context: Context) -> Parse<List<DeclId>> {
        self.expect(LBrace)?;
        let mut members = SmallVec::<[DeclId; 16]>::new();
        while !self.at(RBrace) && !self.at(End) {
            members.extend(self.declaration_or_skip(context));
        }
        self.expect(RBrace)?;
        Ok(self.ast.list(&members))
    }

    fn declaration_or_skip(&mut self, context: Context) -> Option<DeclId> {
        let start = self.position;
        if self.eat(Semicolon) {
            return None;
        }
        let result = match self.word {
            Word::Technique => self.technique().map(|()| None),
            _ => self.declaration(context, Attributes::new()).map(Some),
        };
        result.unwrap_or_else(|_| {
            self.recover(start);
            None
        })
    }

    pub(super) fn declaration(
        &mut self,
        context: Context,
        mut attributes: Attributes,
    ) -> Parse<DeclId> {
        self.attributes(&mut attributes)?;
        let span = self.token.span;
        let kind = self.nested(|parser| match parser.word {
            Word::Template => parser.template(context, std::mem::take(&mut attributes)),
            Word::Namespace if context == Context::Namespace => parser.namespace(),
            Word::CBuffer | Word::TBuffer if context == Context::Namespace => parser.buffer(),
            Word::Using => parser.using(context, &mut attributes),
            _ if parser.at_static_assert() => parser.static_assert(),
            _ => parser.variables_or_function(context, &mut attributes),
        })?;
        let attributes = self.ast.list(&attributes);
        Ok(self.ast.decls.push(Decl {
            kind,
            attributes,
            span,
        }))
    }

    /// `static_assert` stays usable as the name of a function.
    pub(super) fn at_static_assert(&self) -> bool {
        self.peek(1) == LParen
            && self.words.meaning(self.token.name, false).is_empty()
            && matches!(self.text(), "static_assert" | "_Static_assert")
    }

    fn static_assert(&mut self) -> Parse<DeclKind> {
        let span = self.advance();
        let args = self.arguments()?;
        self.expect(Semicolon)?;
        match self.ast[args] {
            [condition] => Ok(DeclKind::StaticAssert(condition, None)),
            [condition, message] => match self.ast[message].kind {
                ExprKind::String(text) => Ok(DeclKind::StaticAssert(condition, Some(text))),
                _ => Err(self.error(self.ast[message].span, "the message must be a string")),
            },
            _ => Err(self.error(
                span,
                "`static_assert` takes a condition and an optional message",
            )),
        }
    }

    /// From the keyword, or from a `::` of `namespace a::b`.
    fn namespace(&mut self) -> Parse<DeclKind> {
        self.advance();
        let ident = self.optional_identifier()?;
        if self.eat(Eq) {
            let path = self.path(Position::Type)?;
            self.expect(Semicolon)?;
            return Ok(DeclKind::NamespaceAlias(ident, self.ast.paths.push(path)));
        }
        if !self.at(ColonColon) {
            return Ok(DeclKind::Namespace(
                ident,
                self.members(Context::Namespace)?,
            ));
        }
        let (span, attributes) = (self.token.span, List::EMPTY);
        let kind = self.nested(Self::namespace)?;
        let inner = self.ast.decls.push(Decl {
            kind,
            attributes,
            span,
        });
        Ok(DeclKind::Namespace(ident, self.ast.list(&[inner])))
    }

    fn buffer(&mut self) -> Parse<DeclKind> {
        let is_tbuffer = self.word == Word::TBuffer;
        self.advance();
        let ident = self.identifier()?;
        let mut declarator = Declarator::default();
        self.annotations(&mut declarator, false)?;
        self.effect_annotations()?;
        let members = self.members(Context::Namespace)?;
        let annotations = declarator.annotations;
        Ok(DeclKind::Buffer {
            is_tbuffer,
            ident,
            annotations,
            members,
        })
    }

    fn using(&mut self, context: Context, attributes: &mut Attributes) -> Parse<DeclKind> {
        self.advance();
        let kind = if self.eat_word(Word::Namespace) {
            let path = self.path(Position::Type)?;
            DeclKind::UsingNamespace(self.ast.paths.push(path))
        } else if matches!(self.peek(1), Eq | LBracket) {
            let ident = self.identifier()?;
            self.attributes(attributes)?;
            self.expect(Eq)?;
            let ty = self.type_name()?;
            self.declare(ident.name, Meaning::TYPE, context);
            DeclKind::Alias(ident, ty)
        } else {
            self.eat_word(Word::Typename);
            let path = self.path(Position::Type)?;
            let name = path.last.ident.name;
            self.declare(name, self.words.meaning(name, true), context);
            DeclKind::Using(self.ast.paths.push(path))
        };
        self.expect(Semicolon)?;
        Ok(kind)
    }

    pub(super) fn declare(&mut self, name: Name, meaning: Meaning, context: Context) {
        if name != Name::EMPTY {
            self.words.declare(name, meaning, context != Context::Block);
        }
    }

    fn template(&mut self, context: Context, attributes: Attributes) -> Parse<DeclKind> {
        self.require_version(Version::V2021, "a template");
        if context == Context::Block {
            return Err(self.error(
                self.token.span,
                "a template can't be declared in a function",
            ));
        }
        self.advance();
        if !self.at(Less) {
            return self
                .declaration(context, attributes)
                .map(DeclKind::Instantiation);
        }
        let scope = self.words.open_scope();
        let waiting = self.method_bodies.len();
        let parsed = self.template_params().and_then(|params| {
            self.in_template_head = true;
            Ok((params, self.declaration(context, attributes)?))
        });
        self.in_template_head = false;
        self.words.close_scope(scope);
        let (params, declaration) = parsed?;
        for body in &mut self.method_bodies[waiting..] {
            body.template_params = params;
        }
        if let Some((name, meaning)) = self.introduced_by(declaration) {
            self.declare(name, meaning | Meaning::TEMPLATE, context);
        }
        Ok(DeclKind::Template(params, declaration))
    }

    fn introduced_by(&self, declaration: DeclId) -> Option<(Name, Meaning)> {
        let unqualified = |declarator: &Declarator, meaning| {
            declarator
                .path
                .is_none()
                .then_some((declarator.ident.name, meaning))
        };
        match self.ast[declaration].kind {
            DeclKind::Function(id) => unqualified(&self.ast[id].declarator, Meaning::FUNCTION),
            DeclKind::Alias(ident, _) => Some((ident.name, Meaning::TYPE)),
            DeclKind::Variables(ty, declarators) => {
                match (self.ast[ty].kind, &self.ast[declarators]) {
                    (_, [first, ..]) => unqualified(first, Meaning::VALUE),
                    (TypeKind::Record(id), _) => {
                        Some((self.ast[id].path.last.ident.name, Meaning::TYPE))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn template_params(&mut self) -> Parse<List<TemplateParam>> {
        self.expect(Less)?;
        let mut params = SmallVec::<[TemplateParam; 4]>::new();
        while !self.at(Greater) {
            let param = self.nested(Self::template_param)?;
            self.declare_template_param(param);
            params.push(param);
            if !self.eat(Comma) {
                break;
            }
        }
        self.close_angle()?;
        Ok(self.ast.list(&params))
    }

    pub(super) fn declare_template_param(&mut self, param: TemplateParam) {
        let meaning = match param.kind {
            TemplateParamKind::Type => Meaning::TYPE,
            TemplateParamKind::Value(_) => Meaning::VALUE,
            TemplateParamKind::Template => Meaning::TYPE | Meaning::TEMPLATE,
        };
        self.declare(param.ident.name, meaning, Context::Block);
    }

    fn template_param(&mut self) -> Parse<TemplateParam> {
        let names_a_type = !matches!(self.peek(2), ColonColon | Less) && self.peek(1) != ColonColon;
        let kind = if self.eat_word(Word::Template) {
            self.scoped(Self::template_params)?;
            self.any_identifier("`class`")?;
            TemplateParamKind::Template
        } else if matches!(self.word, Word::Typename | Word::Struct) && names_a_type {
            self.advance();
            TemplateParamKind::Type
        } else {
            TemplateParamKind::Value(self.specifiers(&mut Attributes::new())?)
        };
        if self.at(Ellipsis) {
            self.require_version(Version::V202x, "a parameter pack");
            return Err(match self.version {
                Version::V202x => self
                    .diagnostics
                    .unsupported(self.token.span, "a parameter pack"),
                _ => umber_base::Reported,
            });
        }
        let ident = self.optional_identifier()?;
        let default = if self.eat(Eq) {
            Some(self.template_arg()?)
        } else {
            None
        };
        Ok(TemplateParam {
            ident,
            kind,
            default,
        })
    }

    fn variables_or_function(
        &mut self,
        context: Context,
        attributes: &mut Attributes,
    ) -> Parse<DeclKind> {
        if self.word == Word::Operator {
            self.path(Position::Declarator)?;
        }
        if context == Context::Record
            && (self.at(Tilde) || self.word.is_name() && self.peek(1) == LParen)
        {
            return Err(self.error(self.token.span, "HLSL has no constructors or destructors"));
        }
        let is_template = self.in_template_head;
        let ty = self.specifiers(attributes)?;
        self.in_template_head = false;
        if self.eat(Semicolon) {
            return Ok(DeclKind::Variables(ty, List::EMPTY));
        }
        let mut declarator = self.declarator_name(context, attributes)?;
        if self.at(LParen) {
            let template = if is_template {
                Meaning::TEMPLATE
            } else {
                Meaning::empty()
            };
            self.declare(declarator.ident.name, Meaning::FUNCTION | template, context);
            return self
                .function(ty, declarator, context)
                .map(DeclKind::Function);
        }
        let mut declarators = SmallVec::<[Declarator; 2]>::new();
        loop {
            self.variable_rest(ty, &mut declarator, context)?;
            declarators.push(declarator);
            if !self.eat(Comma) {
                break;
            }
            declarator = self.declarator_name(context, attributes)?;
        }
        self.end_of_statement()?;
        Ok(DeclKind::Variables(ty, self.ast.list(&declarators)))
    }

    /// A declaration in the condition of an `if`, a loop or a `switch`.
    pub(super) fn condition_declaration(&mut self) -> Parse<DeclId> {
        let (span, mut attributes) = (self.token.span, Attributes::new());
        let ty = self.specifiers(&mut attributes)?;
        let mut declarator = self.declarator_name(Context::Block, &mut attributes)?;
        if !self.at(Eq) {
            return Err(self.missing(Eq));
        }
        self.variable_rest(ty, &mut declarator, Context::Block)?;
        let kind = DeclKind::Variables(ty, self.ast.list(&[declarator]));
        let attributes = self.ast.list(&attributes);
        Ok(self.ast.decls.push(Decl {
            kind,
            attributes,
            span,
        }))
    }

    fn declarator_name(
        &mut self,
        context: Context,
        attributes: &mut Attributes,
    ) -> Parse<Declarator> {
        self.refuse_pointer()?;
        let mut declarator = Declarator::default();
        if context == Context::Record && self.at(Colon) {
            declarator.ident.span = self.token.span;
        } else if self.at(LParen) && self.peek(2) == RParen {
            self.advance();
            declarator.ident = self.identifier()?;
            self.advance();
        } else {
            let path = self.path(Position::Declarator)?;
            declarator.ident = path.last.ident;
            if path.is_qualified() || path.last.args.is_some() {
                declarator.path = Some(self.ast.paths.push(path));
            }
        }
        if self.at(LBracket) && self.peek(1) == LBracket {
            self.attributes(attributes)?;
        }
        Ok(declarator)
    }

    fn variable_rest(
        &mut self,
        ty: TypeId,
        declarator: &mut Declarator,
        context: Context,
    ) -> Parse<()> {
        declarator.dimensions = self.dimensions()?;
        let is_typedef = self.ast[ty].modifiers.contains(Modifiers::TYPEDEF);
        let meaning = if is_typedef {
            Meaning::TYPE
        } else {
            Meaning::VALUE
        };
        self.declare(declarator.ident.name, meaning, context);
        self.annotations(declarator, context == Context::Record)?;
        self.effect_annotations()?;
        if self.at(LBrace) {
            self.effect_block(self.token.span, "a state block")?;
        } else if self.eat(Eq) {
            if self.word == Word::SamplerState {
                let span = self.advance();
                return self.effect_block(span, "`sampler_state`");
            }
            declarator.init = Some(self.initializer()?);
            if declarator.annotations.is_empty() {
                self.annotations(declarator, false)?;
            }
        }
        Ok(())
    }

    fn function(
        &mut self,
        result: TypeId,
        mut declarator: Declarator,
        context: Context,
    ) -> Parse<FunctionId> {
        let params = self.scoped(Self::params)?;
        declarator.dimensions = self.dimensions()?;
        let is_const = self.word != Word::None && self.text() == "const";
        if is_const {
            self.advance();
        }
        self.annotations(&mut declarator, false)?;
        self.effect_annotations()?;
        let end = self.token.span;
        let function = Function {
            result,
            declarator,
            params,
            is_const,
            body: None,
            end,
        };
        let id = self.ast.functions.push(function);
        match context {
            _ if !self.at(LBrace) => self.expect(Semicolon)?,
            Context::Namespace => self.function_body(id)?,
            Context::Record => self.defer_body(id),
            Context::Block => {
                return Err(self.error(end, "a function can't be defined inside another"));
            }
        }
        Ok(id)
    }

    pub(super) fn function_body(&mut self, id: FunctionId) -> Parse<()> {
        let body = self.scoped(|parser| {
            let params = parser.ast[id].params;
            for index in 0..params.len() {
                let name = parser.ast[params][index].declarator.ident.name;
                parser.declare(name, Meaning::VALUE, Context::Block);
            }
            parser.statement()
        })?;
        let function = &mut self.ast.functions[id];
        function.body = Some(body);
        function.end = self.tokens[self.position - 1].span;
        Ok(())
    }

    fn params(&mut self) -> Parse<List<Param>> {
        self.advance();
        if self.peek(1) == RParen && self.text() == "void" {
            self.advance();
        }
        let mut params = SmallVec::<[Param; 6]>::new();
        if !self.at(RParen) {
            loop {
                params.push(self.param()?);
                if !self.eat(Comma) {
                    break;
                }
            }
        }
        self.expect(RParen)?;
        Ok(self.ast.list(&params))
    }

    fn param(&mut self) -> Parse<Param> {
        let mut attributes = Attributes::new();
        let ty = self.specifiers(&mut attributes)?;
        self.refuse_pointer()?;
        let ident = self.optional_identifier()?;
        self.declare(ident.name, Meaning::VALUE, Context::Block);
        let dimensions = self.dimensions()?;
        let mut declarator = Declarator {
            ident,
            dimensions,
            ..Declarator::default()
        };
        self.attributes(&mut attributes)?;
        self.annotations(&mut declarator, false)?;
        if self.eat(Eq) {
            declarator.init = Some(self.initializer()?);
            if declarator.annotations.is_empty() {
                self.annotations(&mut declarator, false)?;
            }
        }
        let attributes = self.ast.list(&attributes);
        Ok(Param {
            attributes,
            ty,
            declarator,
        })
    }
}
