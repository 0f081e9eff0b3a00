//! Reads the tokens of a line as types, constants and immediates.

use std::fmt::Debug;
use std::str::FromStr;

use rustc_hash::FxHashMap;
use umber_base::{Name, Names};
use umber_types::{
    Buffer, BufferKind, ConstId, Dimension, Image, LaneList, LayoutRule, Majorness, MatrixStorage,
    Member, Op, Scalar, Type, TypeId, Types,
};

use super::words::{is_word_part, words_of};

pub(super) type Parsed<T> = Result<T, String>;

pub(super) struct Reader<'a> {
    pub types: &'a mut Types,
    pub names: &'a mut Names,
    /// What is left of the line.
    pub rest: &'a str,
    pub structs: FxHashMap<&'a str, TypeId>,
}

/// Tokens.
impl<'a> Reader<'a> {
    /// Empty at the end of the line.
    pub fn peek(&self) -> &'a str {
        let text = self.rest.trim_start();
        let (mut previous, is_number) = (' ', starts_number(text));
        let mut goes_on = |at: usize, next: char| {
            let last = std::mem::replace(&mut previous, next);
            match next {
                _ if at == 0 => true,
                _ if text.starts_with('"') => at == 1 || last != '"',
                '>' => at == 1 && last == '-',
                '-' => is_number && last == 'e',
                _ => is_word_part(next) && (is_word_part(last) || "%@$-".contains(last)),
            }
        };
        let end = text.char_indices().find(|&(at, next)| !goes_on(at, next));
        match end {
            _ if text.starts_with("//") => "",
            Some((end, _)) => &text[..end],
            None => text,
        }
    }

    pub fn token(&mut self) -> &'a str {
        let token = self.peek();
        self.rest = &self.rest.trim_start()[token.len()..];
        token
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && self.token() == token
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        match self.token() {
            found if found == token => Ok(()),
            found => Err(format!("expected `{token}`, found `{found}`")),
        }
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        parse_number(self.token())
    }

    /// The number after `word`, if that comes next.
    pub fn attribute(&mut self, word: &str) -> Parsed<Option<u32>> {
        self.eat(word).then(|| self.number()).transpose()
    }

    pub fn name(&mut self) -> Name {
        match self.token() {
            "_" => Name::EMPTY,
            word => self.names.intern(word),
        }
    }

    /// The one of `cases` whose name comes next.
    pub fn case<T: Copy + Debug>(&mut self, cases: &[T]) -> Parsed<T> {
        let word = self.token();
        let found = cases.iter().find(|case| format!("{case:?}") == word);
        found
            .copied()
            .ok_or(format!("`{word}` is none of {cases:?}"))
    }

    /// Items between commas, up to whatever closes a list.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        if !["", ")", ">", "{", "}", "!"].contains(&self.peek()) {
            items.push(item(self)?);
            while self.eat(",") {
                items.push(item(self)?);
            }
        }
        Ok(items)
    }

    pub fn parenthesized<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let inner = inner(self)?;
        self.expect(")")?;
        Ok(inner)
    }
}

fn starts_number(text: &str) -> bool {
    let digits = text.trim_start_matches('-');
    digits.starts_with(|first: char| first.is_ascii_digit())
}

fn parse_number<T: FromStr>(text: &str) -> Parsed<T> {
    let number = text.parse();
    number.map_err(|_| format!("expected a number, found `{text}`"))
}

/// Types.
impl<'a> Reader<'a> {
    pub fn ty(&mut self) -> Parsed<TypeId> {
        if self.peek() == "(" {
            let parts = self.parenthesized(|this| this.list(Self::ty))?;
            return Ok(self.types.tuple(&parts));
        }
        let ty = match self.token() {
            "void" => Type::Void,
            "*" => Type::Pointer(self.ty()?),
            "[" => self.array()?,
            "device" => self.parenthesized(|this| {
                let (rule, pointee) = this.rule_and_type()?;
                Ok(Type::DevicePointer { pointee, rule })
            })?,
            "image" => Type::Image(self.parenthesized(Self::image)?),
            "sampled" => Type::SampledImage(self.parenthesized(Self::image)?),
            "sampler" => Type::Sampler { comparison: false },
            "comparison_sampler" => Type::Sampler { comparison: true },
            "buffer" => Type::Buffer(self.parenthesized(Self::buffer)?),
            "AccelerationStructure" => Type::AccelerationStructure,
            "RayQuery" => Type::RayQuery,
            word => {
                let ty = self.structs.get(word).copied();
                let ty = ty.or_else(|| self.numbers(word));
                return ty.ok_or(format!("`{word}` is no type"));
            }
        };
        Ok(self.types.intern(ty))
    }

    fn numbers(&mut self, word: &str) -> Option<TypeId> {
        let mut parts = word.split('x');
        let name = parts.next()?;
        let scalar = *Scalar::ALL.iter().find(|scalar| scalar.name() == name)?;
        let mut count = || parts.next().unwrap_or("1").parse().ok();
        let (rows @ 1..=4, columns @ 1..=4) = (count()?, count()?) else {
            return None;
        };
        Some(self.types.matrix(scalar, columns, rows))
    }

    fn array(&mut self) -> Parsed<Type> {
        let element = self.ty()?;
        let length = self.eat(";").then(|| self.part(TypeId::U32)).transpose()?;
        self.expect("]")?;
        let sized = length.map(|length| Type::Array { element, length });
        Ok(sized.unwrap_or(Type::RuntimeArray(element)))
    }

    fn rule_and_type(&mut self) -> Parsed<(LayoutRule, TypeId)> {
        use LayoutRule::*;
        let rule = self.case(&[
            Std140,
            Std430,
            RelaxedStd140,
            RelaxedStd430,
            Scalar,
            D3dConstant,
            D3dStructured,
        ])?;
        self.expect(",")?;
        Ok((rule, self.ty()?))
    }

    fn traits(&mut self) -> Vec<&'a str> {
        std::iter::from_fn(|| self.eat(",").then(|| self.token())).collect()
    }

    fn image(&mut self) -> Parsed<Image> {
        use Dimension::*;
        let dimension = self.case(&[D1, D2, D3, Cube, Buffer, Subpass])?;
        self.expect(",")?;
        let (scalar, lanes) = self.ty()?.shape().ok_or("a texel has one to four lanes")?;
        let traits = self.traits();
        let has = |word| traits.contains(&word);
        Ok(Image {
            dimension,
            arrayed: has("arrayed"),
            multisampled: has("multisampled"),
            storage: has("storage"),
            depth: (has("depth") || has("color")).then_some(has("depth")),
            scalar,
            lanes,
        })
    }

    fn buffer(&mut self) -> Parsed<Buffer> {
        use BufferKind::*;
        let kind = self.case(&[
            Constant,
            PushConstant,
            ShaderRecord,
            Texture,
            Structured,
            Counted,
            Bytes,
            Storage,
        ])?;
        self.expect(",")?;
        let (rule, block) = self.rule_and_type()?;
        Ok(Buffer {
            kind,
            writable: self.traits().contains(&"writable"),
            rule,
            block,
        })
    }

    pub fn member(&mut self) -> Parsed<Member> {
        let name = self.name();
        self.expect(":")?;
        let mut member = Member::new(name, self.ty()?);
        member.offset = self.attribute("at")?;
        if self.eat("stored") {
            member.matrix = Some(MatrixStorage {
                major: self.case(&[Majorness::Column, Majorness::Row])?,
                rows: self.number()?,
                columns: self.number()?,
            });
        }
        member.precise = self.eat("precise");
        Ok(member)
    }
}

/// Constants and immediates.
impl Reader<'_> {
    pub fn constant(&mut self) -> Parsed<ConstId> {
        let ty = match self.peek() {
            "true" | "false" => TypeId::BOOL,
            word if !starts_number(word) => {
                let ty = self.ty()?;
                return self.parenthesized(|this| this.contents(ty));
            }
            word if word.ends_with('u') => TypeId::U32,
            word if word.contains(['.', 'e']) => TypeId::F32,
            _ => TypeId::I32,
        };
        self.part(ty)
    }

    fn part(&mut self, ty: TypeId) -> Parsed<ConstId> {
        let Type::Scalar(scalar) = self.types[ty] else {
            return self.parenthesized(|this| this.contents(ty));
        };
        if self.peek() == "(" {
            return self.parenthesized(|this| this.contents(ty));
        }
        let word = self.token();
        let bits = match word.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).map_err(|error| error.to_string())?,
            None if scalar == Scalar::Bool => parse_number::<bool>(word)?.into(),
            None if scalar == Scalar::F64 => scalar.encode(parse_number(word)?),
            None if scalar.is_float() => scalar.encode(parse_number::<f32>(word)?.into()),
            None => parse_number::<i128>(word.trim_end_matches('u'))? as u64,
        };
        Ok(self.types.scalar(scalar, bits))
    }

    fn contents(&mut self, ty: TypeId) -> Parsed<ConstId> {
        if self.peek() == ")" {
            Ok(self.types.zero(ty))
        } else if self.eat("undefined") {
            Ok(self.types.undefined(ty))
        } else if self.eat("specialization") {
            let (id, name, default) = (self.number()?, self.name(), self.part(ty)?);
            Ok(self.types.specialization(id, name, default))
        } else if Op::ALL.iter().any(|op| op.name() == self.peek()) {
            let op = self.op()?;
            let (immediate, operands) = (self.immediate(op)?, self.list(Self::constant)?);
            Ok(self.types.symbolic(op, ty, immediate, &operands))
        } else if let Some(count) = self.types.part_count(ty) {
            self.parts(ty, count)
        } else {
            self.part(ty)
        }
    }

    fn parts(&mut self, ty: TypeId, count: u32) -> Parsed<ConstId> {
        let mut indices = 0..count;
        let parts = self.list(|this| {
            let index = indices.next().ok_or("too many parts")?;
            this.part(this.types.part(ty, index))
        })?;
        match *parts {
            _ if indices.is_empty() => Ok(self.types.composite(ty, &parts)),
            [part] if self.types.members(ty).is_empty() => Ok(self.types.splat(ty, part)),
            _ => Err("too few parts".into()),
        }
    }

    pub fn op(&mut self) -> Parsed<Op> {
        let word = self.token();
        let op = Op::ALL.iter().find(|op| op.name() == word);
        op.copied().ok_or(format!("`{word}` is no operation"))
    }

    pub fn immediate(&mut self, op: Op) -> Parsed<u32> {
        if !self.eat("<") {
            return Ok(0);
        }
        let words = words_of(op);
        let immediate = match op {
            Op::Variable => self.name().0,
            Op::Print => {
                let format = unescape(self.token().trim_matches('"'))?;
                self.names.intern(&format).0
            }
            Op::Shuffle => {
                let lane = |this: &mut Self| match this.token() {
                    "_" => Ok(LaneList::UNDEFINED),
                    lane => parse_number(lane),
                };
                LaneList::new(self.list(lane)?).immediate()
            }
            _ if words.is_empty() => self.number()?,
            _ => {
                let bits = |this: &mut Self| {
                    let text = this.token();
                    let bits = words.iter().find(|it| it.text == text).map(|it| it.bits);
                    bits.ok_or(format!("`{}` has no `{text}`", op.name()))
                };
                self.list(bits)?.iter().fold(0, |all, bits| all | bits)
            }
        };
        self.expect(">")?;
        Ok(immediate)
    }
}

/// Each `\` starts a character's number, which a `;` ends.
fn unescape(text: &str) -> Parsed<String> {
    let mut pieces = text.split('\\');
    let mut plain = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (code, rest) = piece.split_once(';').ok_or("an escape lacks its `;`")?;
        plain.push(char::from_u32(parse_number(code)?).ok_or("no such character")?);
        plain += rest;
    }
    Ok(plain)
}
