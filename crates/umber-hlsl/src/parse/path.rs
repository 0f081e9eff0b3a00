//! Names with qualifiers and template arguments, and the look-ahead that tells them from
//! comparisons.

use smallvec::SmallVec;
use umber_base::{List, limits};
use umber_pp::TokenKind::{self, *};

use super::words::{Meaning, Word};
use super::{Parse, Parser};
use crate::ast::{Ident, Path, Segment, TypeOrExpr};
use crate::options::Version;

/// Where a path stands, which decides whether a `<` after a name opens template arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    /// Always.
    Type,
    Expression,
    /// After a `.`.
    Member,
    /// Only after the name of a template, as `<` may also open an effect's annotations.
    Declarator,
}

impl Parser<'_> {
    pub(super) fn path(&mut self, position: Position) -> Parse<Path> {
        let is_name =
            self.word.is_name() || self.word == Word::Primitive && position != Position::Declarator;
        if !is_name || matches!(self.peek(1), Less | ColonColon) {
            return self.segments(position);
        }
        let (name, span) = (self.token.name, self.advance());
        Ok(Ident { name, span }.into())
    }

    #[inline(never)]
    fn segments(&mut self, position: Position) -> Parse<Path> {
        let from_root = self.eat(ColonColon);
        let mut qualifier = SmallVec::<[Segment; 2]>::new();
        loop {
            let qualified = from_root || !qualifier.is_empty();
            let last = self.segment(position, qualified)?;
            if !self.eat(ColonColon) {
                let qualifier = self.ast.list(&qualifier);
                return Ok(Path {
                    from_root,
                    qualifier,
                    last,
                });
            }
            qualifier.push(last);
        }
    }

    fn segment(&mut self, position: Position, qualified: bool) -> Parse<Segment> {
        let marked = self.eat_word(Word::Template);
        let name_position = self.position;
        let ident = match self.word {
            Word::Operator => self.operator_name()?,
            Word::Primitive if position != Position::Declarator => self.any_identifier("a type")?,
            _ => self.identifier()?,
        };
        let has_args = self.at(Less)
            && (marked
                || position == Position::Type
                || self.position > name_position + 1
                || self.opens_template_args(name_position, position, qualified));
        let args = if has_args {
            Some(self.template_args()?)
        } else {
            None
        };
        Ok(Segment { ident, args })
    }

    /// Gives `operator +` the name `operator+`.
    fn operator_name(&mut self) -> Parse<Ident> {
        self.require_version(Version::V2021, "operator overloading");
        let span = self.advance();
        let Some(spelling) = self.token.kind.spelling() else {
            return Err(self.error(span, "HLSL has no conversion operators"));
        };
        let mut text = format!("operator{spelling}");
        let closer = match self.token.kind {
            LParen => Some(RParen),
            LBracket => Some(RBracket),
            _ => None,
        };
        self.advance();
        if let Some(closer) = closer {
            self.expect(closer)?;
            text.extend(closer.spelling());
        }
        let name = self.names.intern(&text);
        Ok(Ident { name, span })
    }

    /// Whether the `<` after the name at `name` opens template arguments.
    fn opens_template_args(&mut self, name: usize, position: Position, qualified: bool) -> bool {
        let qualified = qualified || position == Position::Member;
        let meaning = self.words.meaning(self.tokens[name].name, qualified);
        let is_template = meaning.contains(Meaning::TEMPLATE);
        if is_template && !qualified && position != Position::Declarator {
            return true;
        }
        let may_be_built_in = match position {
            Position::Expression => {
                !meaning.contains(Meaning::VALUE) || self.starts_type_argument(name + 2)
            }
            Position::Member => self.starts_type_argument(name + 2),
            Position::Type | Position::Declarator => false,
        };
        if !is_template && !may_be_built_in {
            return false;
        }
        let Some(end) = self.after_template_args(name + 1) else {
            return false;
        };
        match position {
            Position::Member => matches!(self.kind_at(end), LParen | ColonColon),
            _ => self.kind_at(end) != Number,
        }
    }

    /// The position after the `>` that matches the `<` at `open`.
    fn after_template_args(&self, open: usize) -> Option<usize> {
        let (mut angles, mut brackets) = (0u32, 0u32);
        for (position, token) in self.tokens.iter().enumerate().skip(open) {
            match token.kind {
                LParen | LBracket => brackets += 1,
                RParen | RBracket => brackets = brackets.checked_sub(1)?,
                Semicolon | LBrace | RBrace => return None,
                _ if brackets > 0 => {}
                Eq => return None,
                Less if angles > limits::NESTING_DEPTH => return None,
                Less if position == open || self.may_be_template(position - 1) => angles += 1,
                Greater if angles == 1 => return Some(position + 1),
                Greater => angles -= 1,
                Shr if angles == 2 => return Some(position + 1),
                // The second half belongs to an enclosing list.
                Shr if angles == 1 => return Some(position),
                Shr => angles -= 2,
                _ => {}
            }
        }
        None
    }

    fn may_be_template(&self, position: usize) -> bool {
        let qualified = matches!(self.kind_at(position - 1), ColonColon | Dot);
        let token = self.tokens[position];
        token.kind == Identifier && self.words.meaning(token.name, qualified) != Meaning::VALUE
    }

    /// Where the path at `start` ends, and what its last name means.
    pub(super) fn scan_path(&mut self, start: usize) -> Option<(usize, Meaning)> {
        let mut position = start + usize::from(self.kind_at(start) == ColonColon);
        loop {
            let qualified = position > start;
            let marked = qualified && self.word_at(position) == Word::Template;
            position += usize::from(marked);
            let word = self.word_at(position);
            if !word.is_name() && word != Word::Primitive {
                return None;
            }
            let meaning = self.words.meaning(self.tokens[position].name, qualified);
            position += 1;
            if self.kind_at(position) == Less
                && (marked
                    || self.opens_template_args(position - 1, Position::Expression, qualified))
            {
                position = self.after_template_args(position)?;
            }
            if self.kind_at(position) != ColonColon {
                return Some((position, meaning));
            }
            position += 1;
        }
    }

    /// Whether a type stands at `start`, and is not being called as a constructor.
    fn starts_type_argument(&mut self, start: usize) -> bool {
        if self.is_type_keyword(start) {
            return true;
        }
        let mut last = start + usize::from(self.kind_at(start) == ColonColon);
        while self.kind_at(last) == Identifier && self.kind_at(last + 1) == ColonColon {
            last += 2;
        }
        if self.word_at(last) == Word::None {
            return false;
        }
        let meaning = self.words.meaning(self.tokens[last].name, last > start);
        match self.kind_at(last + 1) {
            Less => meaning.is_empty() || meaning.contains(Meaning::TYPE),
            Greater if meaning.is_empty() => true,
            next => next != LParen && meaning.contains(Meaning::TYPE),
        }
    }

    fn template_args(&mut self) -> Parse<List<TypeOrExpr>> {
        self.advance();
        let mut args = SmallVec::<[TypeOrExpr; 4]>::new();
        if !matches!(self.token.kind, Greater | Shr) {
            loop {
                args.push(self.template_arg()?);
                if !self.eat(Comma) {
                    break;
                }
            }
        }
        self.close_angle()?;
        Ok(self.ast.list(&args))
    }

    pub(super) fn template_arg(&mut self) -> Parse<TypeOrExpr> {
        self.nested(|parser| {
            if parser.at_type_before(&[Comma, Greater, Shr, GreaterEq]) {
                return parser.type_name().map(TypeOrExpr::Type);
            }
            let outer = std::mem::replace(&mut parser.in_template_args, true);
            let value = parser.conditional();
            parser.in_template_args = outer;
            value.map(TypeOrExpr::Expr)
        })
    }

    /// Whether a type, or a lone path, stands here and ends at one of `ends`.
    pub(super) fn at_type_before(&mut self, ends: &[TokenKind]) -> bool {
        if self.is_type_keyword(self.position) {
            return true;
        }
        self.scan_path(self.position).is_some_and(|(end, meaning)| {
            let next = self.kind_at(end);
            ends.contains(&next)
                || next == Identifier
                || next == LBracket && meaning.contains(Meaning::TYPE)
        })
    }

    pub(super) fn close_angle(&mut self) -> Parse<()> {
        self.token.kind = match self.token.kind {
            Shr => Greater,
            GreaterEq => Eq,
            _ => return self.expect(Greater),
        };
        Ok(())
    }
}
