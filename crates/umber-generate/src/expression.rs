//! Random scalars, vectors and matrices. The text of each can be an operand or take a suffix.

use std::collections::BTreeMap;

use crate::bound::{Bound, Growth};
use crate::forms::{COMPARISONS, FORMS, Form};
use crate::place::swizzle;
use crate::program::Generator;
use crate::ty::{Kind, Language, Scalar, Type};

#[derive(Clone)]
pub(crate) struct Value {
    pub text: String,
    /// It means something only for floats.
    pub bound: Bound,
}

impl Value {
    fn new(text: impl std::fmt::Display, bound: Bound) -> Self {
        Self {
            text: format!("({text})"),
            bound,
        }
    }
}

/// The type of a scalar or a vector.
pub(crate) type Shape = (Scalar, usize);

fn joined(values: &[Value]) -> String {
    let texts: Vec<_> = values.iter().map(|value| value.text.as_str()).collect();
    texts.join(", ")
}

impl Generator {
    pub fn cast(&self, (scalar, lanes): Shape, text: impl std::fmt::Display) -> String {
        format!("({}({text}))", scalar.cast(lanes, self.language))
    }

    /// A value that a variable may hold.
    pub fn storable(&mut self, shape: Shape, depth: usize) -> String {
        let value = self.value(shape, depth);
        self.tame(value, shape).text
    }

    pub fn condition(&mut self) -> String {
        let depth = 1 + self.below(2);
        self.comparison(1, depth).text
    }

    pub fn value(&mut self, shape @ (scalar, lanes): Shape, depth: usize) -> Value {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(shape);
        };
        match self.below(12) {
            0 if lanes > 1 => self.construction(shape, depth),
            1 => {
                let width = 2 + self.below(3);
                let whole = self.value((scalar, width), depth);
                self.lanes_of(whole, (scalar, width), lanes)
            }
            2 | 3 => {
                let from = self.any_scalar();
                let value = self.value((from, lanes), depth);
                self.convert(value, from, shape)
            }
            4..9 if scalar == Scalar::BOOL => self.comparison(lanes, depth),
            4 if self.has_matrices_of(scalar) => self.product(shape, depth),
            _ => self.operation(FORMS, shape, depth),
        }
    }

    fn operand(&mut self, shape: Shape, depth: usize) -> Value {
        let depth = self.below(depth + 1);
        self.value(shape, depth)
    }

    fn leaf(&mut self, shape @ (scalar, lanes): Shape) -> Value {
        if self.visible.is_empty() || self.one_in(7) {
            return self.constant(shape);
        }
        // A place of another type is converted, so the wanted one is only preferred.
        let mut found = self.any_vector(false);
        for _ in 0..3 {
            if found.1.0 != scalar {
                found = self.any_vector(false);
            }
        }
        let (text, own) = found;
        let bound = Bound::STORED;
        let value = self.lanes_of(Value { text, bound }, own, lanes);
        self.convert(value, own.0, shape)
    }

    pub fn constant(&mut self, shape @ (scalar, lanes): Shape) -> Value {
        if lanes > 1 && self.one_in(2) {
            let parts: Vec<_> = (0..lanes).map(|_| self.constant((scalar, 1))).collect();
            return self.constructor(&scalar.name(lanes, self.language), &parts);
        }
        let all = u64::MAX >> (64 - scalar.bits);
        let literal = match scalar.kind {
            Kind::Bool => self.one_in(2).to_string(),
            Kind::Float => {
                let numbers = [0.0, 0.0, 1.0, 1.0, -1.0, 0.5, -1.5, 2.0, 3.0, -4.0, 7.5];
                format!("{:?}", self.pick(&numbers))
            }
            Kind::Signed | Kind::Unsigned => {
                let (power, any) = (1 << self.random.u32(..scalar.bits), self.random.u64(..));
                let near_ends = [0, 1, 2, all, all - 1, all / 2, all / 2 + 1];
                let bits = match self.one_in(2) {
                    true => self.pick(&near_ends),
                    false => self.pick(&[power, power - 1, any & 15, any & all]),
                };
                let long = self.language.choose("ull", "ul");
                format!("{bits:#x}{}", if scalar.bits == 64 { long } else { "u" })
            }
        };
        Value {
            text: self.cast(shape, literal),
            bound: Bound::STORED,
        }
    }

    fn constructor(&self, name: &str, parts: &[Value]) -> Value {
        let bounds = parts.iter().map(|part| part.bound);
        Value {
            text: format!("{name}({})", joined(parts)),
            bound: bounds.fold(Bound::UNIT, Bound::union),
        }
    }

    fn construction(&mut self, (scalar, lanes): Shape, depth: usize) -> Value {
        let (mut parts, mut left) = (Vec::new(), lanes);
        while left > 0 {
            let width = 1 + self.below(left.min(lanes - 1));
            parts.push(self.operand((scalar, width), depth));
            left -= width;
        }
        self.constructor(&scalar.name(lanes, self.language), &parts)
    }

    fn lanes_of(&mut self, value: Value, (_, width): Shape, lanes: usize) -> Value {
        if width == lanes && !self.one_in(4) {
            return value;
        }
        let chosen: Vec<_> = (0..lanes).map(|_| self.below(width)).collect();
        let text = value.text + &swizzle(&chosen);
        Value { text, ..value }
    }

    fn convert(&mut self, mut value: Value, from: Scalar, shape @ (to, lanes): Shape) -> Value {
        let own = (from, lanes);
        match (from.kind, to.kind) {
            _ if from == to => return value,
            (_, Kind::Bool) => {}
            (Kind::Bool, _) => value.bound = Bound::UNIT,
            (Kind::Float, Kind::Float) if value.bound.fits(to) => {}
            (Kind::Float, Kind::Unsigned) => {
                value = self.tame(value, own);
                value.text = format!("abs({})", value.text);
            }
            (Kind::Float, _) => value = self.tame(value, own),
            (Kind::Signed, Kind::Float) => {
                let small = format!("{} >> {}", value.text, self.cast(own, from.bits - 4));
                value = Value::new(small, Bound::new(8.0, 0));
            }
            (Kind::Unsigned, Kind::Float) => {
                let small = format!("{} & {}", value.text, self.cast(own, 7));
                value = Value::new(small, Bound::new(7.0, 0));
            }
            _ => {}
        }
        let text = self.cast(shape, &value.text);
        Value { text, ..value }
    }

    /// Brings a float within [`Bound::STORED`].
    pub fn tame(&mut self, mut value: Value, shape: Shape) -> Value {
        if shape.0.kind != Kind::Float {
            return value;
        }
        if value.bound.fraction > Bound::STORED.fraction {
            let rounding = self.pick(&["floor", "ceil", "trunc"]);
            value.text = format!("{rounding}({})", value.text);
        }
        if value.bound.limit > Bound::STORED.limit {
            let (x, wraps) = (value.text, self.one_in(2));
            let [low, high, sixteenth, span] =
                ["-8", "8", "0.0625", "16"].map(|number| self.cast(shape, number));
            let fraction = self.language.choose("frac", "fract");
            value.text = match wraps {
                true => format!("({fraction}({x} * {sixteenth}) * {span} - {high})"),
                false => format!("clamp({x}, {low}, {high})"),
            };
        }
        let bound = Bound::STORED;
        Value { bound, ..value }
    }

    /// The bound of an operation's result. If that would be rounded, the operands are tamed first.
    fn make_room(&mut self, operands: &mut [Value], shape: Shape, growth: Growth) -> Bound {
        let bounds = operands.iter().map(|operand| operand.bound);
        let bound = bounds.fold(Bound::STORED, Bound::union).after(growth);
        if bound.fits(shape.0) {
            return bound;
        }
        for operand in operands {
            *operand = self.tame(operand.clone(), shape);
        }
        Bound::STORED.after(growth)
    }

    /// One of the forms, of which some must apply to the type.
    pub fn operation(&mut self, forms: &[Form], shape: Shape, depth: usize) -> Value {
        let (template, growth) = loop {
            let form = &forms[self.below(forms.len())];
            if let Some(template) = form.template(shape.0, self.language) {
                break (template, form.growth);
            }
        };
        let letters = "abc".chars();
        let letters: Vec<_> = letters
            .filter(|letter| template.contains(&format!("${letter}")))
            .collect();
        let mut operands: Vec<_> = letters.iter().map(|_| self.operand(shape, depth)).collect();
        let bound = self.make_room(&mut operands, shape, growth);
        let texts = operands.into_iter().map(|operand| operand.text);
        let mut holes: BTreeMap<_, _> = letters.into_iter().zip(texts).collect();
        let mut pieces = template.split('$');
        let mut text = String::from_iter(pieces.next());
        for piece in pieces {
            let letter = char::from(piece.as_bytes()[0]);
            let hole = holes.entry(letter);
            text += hole.or_insert_with(|| self.hole(letter, shape, depth));
            text += &piece[1..];
        }
        Value::new(text, bound)
    }

    fn hole(&mut self, letter: char, shape @ (scalar, lanes): Shape, depth: usize) -> String {
        let cast = |to: Scalar| to.cast(lanes, self.language);
        match letter {
            'T' => cast(scalar),
            'S' => cast(Scalar::new(Kind::Signed, scalar.bits)),
            'U' => cast(Scalar::new(Kind::Unsigned, scalar.bits)),
            'I' => cast(Scalar::INT),
            'W' => cast(Scalar::UINT),
            'k' | 'l' => self.constant(shape).text,
            'p' => self.comparison(lanes, depth).text,
            'q' => self.comparison(1, depth).text,
            'n' => self.random.u32(..scalar.bits / 2).to_string(),
            'm' => (scalar.bits - 1).to_string(),
            _ => unreachable!("no template holds `${letter}`"),
        }
    }

    fn comparison(&mut self, lanes: usize, depth: usize) -> Value {
        let text = match self.below(8) {
            0 if lanes == 1 && depth > 0 => {
                let [a, b] = [(); 2].map(|()| self.comparison(1, depth - 1).text);
                format!("{a} {} {b}", self.pick(&["&&", "||", "&& !", "|| !", "!="]))
            }
            1 if lanes == 1 && depth > 0 => {
                let width = 2 + self.below(3);
                let each = self.comparison(width, depth - 1).text;
                format!("{}{each}", self.pick(&["any", "all"]))
            }
            _ => {
                let shape = (self.any_scalar(), lanes);
                let choices = if shape.0 == Scalar::BOOL { 2 } else { 6 };
                let (operator, function) = self.pick(&COMPARISONS[..choices]);
                let (a, b) = (self.operand(shape, depth).text, self.leaf(shape).text);
                match self.language {
                    Language::Glsl if lanes > 1 => format!("{function}({a}, {b})"),
                    _ => format!("{a} {operator} {b}"),
                }
            }
        };
        Value::new(text, Bound::UNIT)
    }

    pub fn has_matrices_of(&self, scalar: Scalar) -> bool {
        scalar.kind == Kind::Float || self.language == Language::Hlsl && scalar.is_integer()
    }

    /// As HLSL's `mul`.
    fn multiply(&self, a: &str, b: &str) -> String {
        match self.language {
            Language::Hlsl => format!("mul({a}, {b})"),
            Language::Glsl => format!("({b} * {a})"),
        }
    }

    /// A sum of products in each lane.
    fn product(&mut self, shape @ (scalar, lanes): Shape, depth: usize) -> Value {
        let inner = 2 + self.below(2) + usize::from(self.one_in(6));
        let vector = |this: &mut Self, lanes| this.storable((scalar, lanes), depth.min(1));
        let text = match (lanes, self.below(6)) {
            (1, 0) if scalar == Scalar::FLOAT => {
                format!("determinant({})", self.matrix(scalar, 2, 2))
            }
            (1, _) => format!("dot({}, {})", vector(self, inner), vector(self, inner)),
            (3, 0) if scalar.kind == Kind::Float => {
                format!("cross({}, {})", vector(self, 3), vector(self, 3))
            }
            (_, 1) => {
                let (a, b) = (
                    self.matrix(scalar, 2, inner),
                    self.matrix(scalar, inner, lanes),
                );
                format!("{}[{}]", self.multiply(&a, &b), self.index(2))
            }
            (_, 2 | 3) => {
                let (a, b) = (self.matrix(scalar, lanes, inner), vector(self, inner));
                self.multiply(&a, &b)
            }
            _ => {
                let (a, b) = (vector(self, inner), self.matrix(scalar, inner, lanes));
                self.multiply(&a, &b)
            }
        };
        Value {
            text: self.cast(shape, text),
            bound: Bound::STORED.after(Growth::Products(4)),
        }
    }

    /// One that a variable may hold.
    pub fn matrix(&mut self, scalar: Scalar, count: usize, lanes: usize) -> String {
        let ty = Type::Matrix(scalar, count, lanes);
        match self.below(8) {
            0 => format!("transpose({})", self.matrix(scalar, lanes, count)),
            1 => format!("(-{})", self.matrix(scalar, count, lanes)),
            2 if scalar.is_integer() => {
                let [a, b] = [(); 2].map(|()| self.matrix(scalar, count, lanes));
                format!("({a} {} {b})", self.pick(&["+", "*", "^"]))
            }
            _ => self.place_of(&ty, false).unwrap_or_else(|| {
                let parts: Vec<_> = (0..count).map(|_| self.leaf((scalar, lanes))).collect();
                self.constructor(&ty.name(self.language), &parts).text
            }),
        }
    }
}
