//! Random variables and parts of them.

use crate::expression::Shape;
use crate::program::Generator;
use crate::ty::{Language, Scalar, Type};

#[derive(Clone)]
pub(crate) struct Variable {
    pub name: String,
    pub ty: Type,
    pub is_writable: bool,
}

pub(crate) fn swizzle(lanes: &[usize]) -> String {
    let letters = lanes.iter().map(|&lane| ['x', 'y', 'z', 'w'][lane]);
    std::iter::once('.').chain(letters).collect()
}

impl Generator {
    /// The later one was declared, the more often it is chosen.
    fn any_variable(&mut self, is_written: bool) -> Variable {
        loop {
            let count = self.visible.len();
            let index = self.below(count).max(self.below(count));
            if self.visible[index].is_writable || !is_written {
                return self.visible[index].clone();
            }
        }
    }

    pub fn any_place(&mut self, is_written: bool) -> (String, Type) {
        let Variable { name, ty, .. } = self.any_variable(is_written);
        let mut place = (name, ty);
        while !matches!(place.1, Type::Vector(..)) && !self.one_in(4) {
            place = self.part(place);
        }
        if matches!(place.1, Type::Vector(_, 2..)) && self.one_in(2) {
            place = self.part(place);
        }
        place
    }

    pub fn any_vector(&mut self, is_written: bool) -> (String, Shape) {
        let place = self.any_place(is_written);
        self.vector_in(place)
    }

    pub fn vector_in(&mut self, mut place: (String, Type)) -> (String, Shape) {
        loop {
            match place {
                (text, Type::Vector(scalar, lanes)) => return (text, (scalar, lanes)),
                whole => place = self.part(whole),
            }
        }
    }

    pub fn place_of(&mut self, wanted: &Type, is_written: bool) -> Option<String> {
        let tries = if self.visible.is_empty() { 0 } else { 12 };
        let mut places = (0..tries).map(|_| self.any_place(is_written));
        places.find(|(_, ty)| ty == wanted).map(|(text, _)| text)
    }

    fn part(&mut self, (whole, ty): (String, Type)) -> (String, Type) {
        let (suffix, part) = match ty {
            Type::Vector(scalar, lanes) if self.one_in(3) => {
                (format!("[{}]", self.index(lanes)), Type::Vector(scalar, 1))
            }
            Type::Vector(scalar, lanes) => {
                let chosen = self.distinct(lanes, lanes);
                (swizzle(&chosen), Type::Vector(scalar, chosen.len()))
            }
            Type::Matrix(scalar, rows, lanes)
                if self.language == Language::Hlsl && self.one_in(3) =>
            {
                let chosen = self.distinct(rows * lanes, 3);
                let cell = |cell: &usize| format!("_m{}{}", cell / lanes, cell % lanes);
                let cells: String = chosen.iter().map(cell).collect();
                (format!(".{cells}"), Type::Vector(scalar, chosen.len()))
            }
            Type::Struct(_) => self.pick(&ty.parts()),
            Type::Matrix(_, count, _) | Type::Array(_, count) => (
                format!("[{}]", self.index(count)),
                ty.parts().swap_remove(0).1,
            ),
        };
        (whole + &suffix, part)
    }

    /// One to `most` different numbers below `limit`, in any order.
    pub fn distinct(&mut self, limit: usize, most: usize) -> Vec<usize> {
        let mut rest: Vec<_> = (0..limit).collect();
        (0..=self.below(most))
            .map(|_| rest.swap_remove(self.below(rest.len())))
            .collect()
    }

    /// A constant below `count`, or an integer variable that is brought below it.
    pub fn index(&mut self, count: usize) -> String {
        match self.any_variable(false) {
            Variable {
                name,
                ty: Type::Vector(scalar, lanes),
                ..
            } if scalar.is_integer() => {
                let lane = name + &swizzle(&[self.below(lanes)]);
                format!("{} % {count}u", self.cast((Scalar::UINT, 1), lane))
            }
            _ if self.one_in(4) => format!("given{} % {count}u", swizzle(&[self.below(4)])),
            _ => format!("{}u", self.below(count)),
        }
    }
}
