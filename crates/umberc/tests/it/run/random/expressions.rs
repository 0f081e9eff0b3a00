//! Random places and expressions.

use super::{Code, Expression, Generator, Place, Type};

pub(super) type Binary = fn(i32, i32) -> i32;

/// The operators that have a compound assignment and no undefined case.
pub(super) const OPERATORS: [(&str, Binary); 8] = [
    ("+", i32::wrapping_add),
    ("-", i32::wrapping_sub),
    ("*", i32::wrapping_mul),
    ("&", |a, b| a & b),
    ("|", |a, b| a | b),
    ("^", |a, b| a ^ b),
    ("<<", |a, b| a.wrapping_shl(b as u32)),
    (">>", |a, b| a.wrapping_shr(b as u32)),
];

/// `A` and `B` stand for the operands, `T` for their type and `U` for its unsigned twin.
const FORMS: [(&str, Binary); 12] = [
    ("min(A, B)", Ord::min),
    ("max(A, B)", Ord::max),
    ("T(min(U(A), U(B)))", |a, b| (a as u32).min(b as u32) as i32),
    ("T(U(A) >> U(B))", |a, b| {
        (a as u32).wrapping_shr(b as u32) as i32
    }),
    ("(A / ((B & 7) + 1))", |a, b| a / ((b & 7) + 1)),
    ("(A % ((B & 7) + 1))", |a, b| a % ((b & 7) + 1)),
    ("T(U(A) / U(B | 4))", |a, b| {
        (a as u32 / (b | 4) as u32) as i32
    }),
    ("T(U(A) % U(B | 4))", |a, b| {
        (a as u32 % (b | 4) as u32) as i32
    }),
    ("(-A + ~B)", |a, b| (!b).wrapping_sub(a)),
    ("T(A < B)", |a, b| (a < b).into()),
    ("T(U(A) >= U(B))", |a, b| (a as u32 >= b as u32).into()),
    ("T((A & 63) * 0.5f - (B & 63))", |a, b| {
        ((a & 63) as f32 * 0.5 - (b & 63) as f32) as i32
    }),
];

type Comparison = fn(&i32, &i32) -> bool;

const COMPARISONS: [(&str, Comparison); 6] = [
    ("<", i32::lt),
    ("<=", i32::le),
    (">", i32::gt),
    (">=", i32::ge),
    ("==", i32::eq),
    ("!=", i32::ne),
];

pub(super) fn read(place: Place) -> Expression {
    Expression::new(place.text, move |cells| {
        (place.run)(cells).iter().map(|cell| cells[*cell]).collect()
    })
}

fn combine(text: String, a: Expression, b: Expression, operation: Binary) -> Expression {
    Expression::new(text, move |cells| {
        let (a, b) = ((a.run)(cells), (b.run)(cells));
        a.into_iter().zip(b).map(|(a, b)| operation(a, b)).collect()
    })
}

/// Some of the scalars of a place or a value.
fn select<T: Copy + 'static>(
    of: Code<Vec<T>>,
    suffix: &str,
    positions: Vec<usize>,
) -> Code<Vec<T>> {
    Code::new(of.text + suffix, move |cells| {
        let all = (of.run)(cells);
        positions.iter().map(|position| all[*position]).collect()
    })
}

impl Generator {
    /// Some variable or part of one, and its type.
    pub(super) fn any_place(&mut self, writable: bool) -> (Place, Type) {
        let candidates: Vec<_> = self
            .visible
            .iter()
            .filter(|variable| variable.writable || !writable)
            .cloned()
            .collect();
        // The later a variable was declared, the more often it is chosen.
        let variable = &candidates[self
            .below(candidates.len())
            .max(self.below(candidates.len()))];
        let (mut place, mut ty) = (variable.place(), variable.ty);
        // A buffer is indexed like an array, but is no value.
        while ty != Type::Vector(1) && (place.text == "Stored" || self.below(3) > 0) {
            (place, ty) = self.part(place, ty);
        }
        (place, ty)
    }

    pub(super) fn place(&mut self, wanted: Type, writable: bool) -> Option<Place> {
        (0..30)
            .map(|_| self.any_place(writable))
            .find(|(_, ty)| *ty == wanted)
            .map(|(place, _)| place)
    }

    fn part(&mut self, place: Place, ty: Type) -> (Place, Type) {
        match ty {
            Type::Vector(lanes) if self.below(3) == 0 => {
                self.element(place, lanes, Type::Vector(1))
            }
            Type::Vector(lanes) => {
                let positions = self.distinct(lanes);
                let (suffix, count) = (swizzle(&positions), positions.len());
                (select(place, &suffix, positions), Type::Vector(count))
            }
            Type::Matrix if self.below(2) == 0 => self.element(place, 2, Type::Vector(3)),
            Type::Matrix => {
                let positions = vec![self.below(6)];
                let suffix = format!("._m{}{}", positions[0] / 3, positions[0] % 3);
                (select(place, &suffix, positions), Type::Vector(1))
            }
            Type::List => self.element(place, 3, Type::Vector(2)),
            Type::Records => self.element(place, 2, Type::Record),
            Type::Record => {
                let members = [
                    (".a", 0, Type::Vector(1)),
                    (".v", 1, Type::Vector(3)),
                    (".list", 4, Type::List),
                    (".m", 10, Type::Matrix),
                ];
                let (suffix, start, ty) = self.pick(&members);
                (
                    select(place, suffix, (start..start + ty.size()).collect()),
                    ty,
                )
            }
        }
    }

    fn distinct(&mut self, lanes: usize) -> Vec<usize> {
        let mut rest: Vec<usize> = (0..lanes).collect();
        (0..=self.below(lanes))
            .map(|_| rest.swap_remove(self.below(rest.len())))
            .collect()
    }

    fn element(&mut self, of: Place, count: usize, ty: Type) -> (Place, Type) {
        let index = self.index(count);
        let place = Place::new(format!("{}[{}]", of.text, index.text), move |cells| {
            let start = (index.run)(cells)[0] as usize * ty.size();
            (of.run)(cells)[start..start + ty.size()].to_vec()
        });
        (place, ty)
    }

    /// A constant below `count`, or a scalar variable brought below it.
    pub(super) fn index(&mut self, count: usize) -> Expression {
        let constant = self.below(count) as i32;
        if self.below(2) == 0 {
            return Expression::new(constant.to_string(), move |_| vec![constant]);
        }
        let mut scalars: Vec<Place> = self
            .visible
            .iter()
            .filter(|variable| variable.ty == Type::Vector(1))
            .map(|variable| variable.place())
            .collect();
        let lane = vec![self.below(4)];
        scalars.push(select(self.visible[0].place(), &swizzle(&lane), lane));
        let scalar = read(scalars.swap_remove(self.below(scalars.len())));
        let text = format!("uint({}) % {count}", scalar.text);
        Expression::new(text, move |cells| {
            vec![((scalar.run)(cells)[0] as u32 % count as u32) as i32]
        })
    }

    pub(super) fn expression(&mut self, ty: Type, depth: usize) -> Expression {
        if let Type::Vector(lanes) = ty
            && depth > 0
        {
            return self.operation(lanes, depth - 1);
        }
        if self.below(4) > 0
            && let Some(place) = self.place(ty, false)
        {
            return read(place);
        }
        let scalar = if ty == Type::Vector(1) {
            self.constant()
        } else {
            self.expression(Type::Vector(1), 0)
        };
        Expression::new(format!("(({}){})", ty.name(), scalar.text), move |cells| {
            (scalar.run)(cells).repeat(ty.size())
        })
    }

    fn constant(&mut self) -> Expression {
        let value = self.pick(&[0, 0, 1, 1, -1, 2, 3, 4, 7, 8, -8, 31, 255, 1000, i32::MAX]);
        Expression::new(format!("({value})"), move |_| vec![value])
    }

    fn operand(&mut self, lanes: usize, depth: usize) -> Expression {
        let depth = self.below(depth + 1);
        self.expression(Type::Vector(lanes), depth)
    }

    fn operation(&mut self, lanes: usize, depth: usize) -> Expression {
        let ty = Type::Vector(lanes).name();
        match self.below(8) {
            0 if lanes > 1 => {
                let split = 1 + self.below(lanes - 1);
                let (a, b) = (
                    self.operand(split, depth),
                    self.operand(lanes - split, depth),
                );
                Expression::new(format!("{ty}({}, {})", a.text, b.text), move |cells| {
                    [(a.run)(cells), (b.run)(cells)].concat()
                })
            }
            0 | 1 => {
                let width = 2 + self.below(3);
                let positions: Vec<usize> = (0..lanes).map(|_| self.below(width)).collect();
                select(self.operand(width, depth), &swizzle(&positions), positions)
            }
            2 => {
                let (condition, a, b) = (
                    self.condition(depth),
                    self.operand(lanes, depth),
                    self.operand(lanes, depth),
                );
                let text = format!("({} ? {} : {})", condition.text, a.text, b.text);
                Expression::new(text, move |cells| {
                    if (condition.run)(cells) {
                        (a.run)(cells)
                    } else {
                        (b.run)(cells)
                    }
                })
            }
            3 | 4 => {
                let ((form, operation), a, b) = (
                    self.pick(&FORMS),
                    self.operand(lanes, depth),
                    self.operand(lanes, depth),
                );
                let spell = |letter| match letter {
                    'A' => a.text.clone(),
                    'B' => b.text.clone(),
                    'T' => ty.into(),
                    'U' => format!("u{ty}"),
                    other => String::from(other),
                };
                combine(form.chars().map(spell).collect(), a, b, operation)
            }
            _ => {
                let ((operator, operation), a, b) = (
                    self.pick(&OPERATORS),
                    self.operand(lanes, depth),
                    self.operand(lanes, depth),
                );
                combine(
                    format!("({} {operator} {})", a.text, b.text),
                    a,
                    b,
                    operation,
                )
            }
        }
    }

    pub(super) fn condition(&mut self, depth: usize) -> Code<bool> {
        if depth > 0 && self.below(3) == 0 {
            let (a, b, both) = (
                self.condition(depth - 1),
                self.condition(depth - 1),
                self.random.bool(),
            );
            let text = format!(
                "({} {} !{})",
                a.text,
                if both { "&&" } else { "||" },
                b.text
            );
            return Code::new(text, move |cells| {
                if (a.run)(cells) == both {
                    !(b.run)(cells)
                } else {
                    !both
                }
            });
        }
        let lanes = self.pick(&[1, 1, 1, 2, 3]);
        let ((operator, compare), a, b) = (
            self.pick(&COMPARISONS),
            self.operand(lanes, depth),
            self.operand(lanes, 0),
        );
        let text = format!(
            "{}({} {operator} {})",
            if lanes > 1 { "any" } else { "" },
            a.text,
            b.text
        );
        Code::new(text, move |cells| {
            (a.run)(cells)
                .iter()
                .zip(&(b.run)(cells))
                .any(|(a, b)| compare(a, b))
        })
    }
}

fn swizzle(positions: &[usize]) -> String {
    std::iter::once('.')
        .chain(
            positions
                .iter()
                .map(|position| ['x', 'y', 'z', 'w'][*position]),
        )
        .collect()
}
