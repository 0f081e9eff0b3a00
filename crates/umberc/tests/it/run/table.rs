//! Checks scalar operations over each combination of some edge values.
//!
//! Each case is computed in every way that takes a different path through the compiler (see [`FORMS`]).
//! All must give the value that a Rust closure does, so the driver, the folder and Rust check each other.

use std::fmt::Write;

use umber_testkit::{Value, f16};

use super::shader;

const FORMS: [&str; 5] = [
    "from a buffer",
    "folded",
    "last constant",
    "first constant",
    "in a vector",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub name: &'static str,
    pub kind: Kind,
    pub bits: u32,
}

pub const I16: Type = Type {
    name: "int16_t",
    kind: Kind::Signed,
    bits: 16,
};
pub const I32: Type = Type {
    name: "int",
    kind: Kind::Signed,
    bits: 32,
};
pub const I64: Type = Type {
    name: "int64_t",
    kind: Kind::Signed,
    bits: 64,
};
pub const U16: Type = Type {
    name: "uint16_t",
    kind: Kind::Unsigned,
    bits: 16,
};
pub const U32: Type = Type {
    name: "uint",
    kind: Kind::Unsigned,
    bits: 32,
};
pub const U64: Type = Type {
    name: "uint64_t",
    kind: Kind::Unsigned,
    bits: 64,
};
pub const F16: Type = Type {
    name: "half",
    kind: Kind::Float,
    bits: 16,
};
pub const F32: Type = Type {
    name: "float",
    kind: Kind::Float,
    bits: 32,
};
pub const F64: Type = Type {
    name: "double",
    kind: Kind::Float,
    bits: 64,
};
pub const INTEGERS: [Type; 6] = [I16, I32, I64, U16, U32, U64];
pub const FLOATS: [Type; 3] = [F16, F32, F64];

impl Type {
    pub fn min(self) -> i128 {
        if self.kind == Kind::Signed {
            -(1 << (self.bits - 1))
        } else {
            0
        }
    }

    pub fn max(self) -> i128 {
        self.min() + (1 << self.bits) - 1
    }

    pub fn wrap(self, value: i128) -> i128 {
        (value - self.min()).rem_euclid(1 << self.bits) + self.min()
    }

    /// The value's bits, read as unsigned.
    pub fn pattern(self, value: i128) -> u64 {
        value.rem_euclid(1 << self.bits) as u64
    }

    /// The values at which integer operations and their rewrites go wrong.
    pub fn edges(self) -> Vec<i128> {
        let middle = if self.kind == Kind::Signed {
            self.min()
        } else {
            self.max() / 2 + 1
        };
        [0, 1, -1, 8, -7, 100, middle]
            .map(|value| self.wrap(value))
            .into()
    }
}

/// An operand, or an expected result: `None` where the language leaves it undefined.
pub trait Number: Copy {
    fn stored(self, ty: Type) -> Value;
}

impl Number for i128 {
    fn stored(self, ty: Type) -> Value {
        match (ty.kind, ty.bits) {
            (Kind::Signed, 16) => Value::I16(self as i16),
            (Kind::Signed, 32) => Value::I32(self as i32),
            (Kind::Signed, _) => Value::I64(self as i64),
            (Kind::Unsigned, 16) => Value::U16(self as u16),
            (Kind::Unsigned, 32) => Value::U32(self as u32),
            (Kind::Unsigned, _) => Value::U64(self as u64),
            (Kind::Float, _) => (self as f64).stored(ty),
        }
    }
}

impl Number for f64 {
    fn stored(self, ty: Type) -> Value {
        match (ty.kind, ty.bits) {
            (Kind::Float, 16) => Value::F16(f16::from_f64(self)),
            (Kind::Float, 32) => Value::F32(self as f32),
            (Kind::Float, _) => Value::F64(self),
            _ => (self as i128).stored(ty),
        }
    }
}

impl Number for bool {
    fn stored(self, ty: Type) -> Value {
        i128::from(self).stored(ty)
    }
}

impl<T: Number> Number for Option<T> {
    fn stored(self, ty: Type) -> Value {
        self.map_or(Value::Any(ty.bits as usize / 8), |number| number.stored(ty))
    }
}

fn literal(value: Value, ty: Type) -> String {
    let float = |value: f64| match value.is_finite() {
        true => format!("{value:?}L"),
        false => format!("asfloat({:#x}u)", (value as f32).to_bits()),
    };
    let text = match value {
        Value::I16(value) => format!("{value}"),
        Value::U16(value) => format!("{value}"),
        Value::I32(value) => format!("{value:#x}u"),
        Value::U32(value) => format!("{value}u"),
        Value::I64(value) => format!("{value:#x}ull"),
        Value::U64(value) => format!("{value}ull"),
        Value::F16(value) => float(value.into()),
        Value::F32(value) => float(value.into()),
        Value::F64(value) => float(value),
        other => panic!("{other:?} is no operand"),
    };
    format!("{}({text})", ty.name)
}

struct Operation {
    expression: String,
    result: Type,
    /// For each row.
    expected: Vec<Value>,
}

/// Operations on `ARITY` operands of one type, named `a`, `b` and `c`.
#[must_use]
pub struct Table<T, const ARITY: usize> {
    ty: Type,
    edges: Vec<T>,
    operations: Vec<Operation>,
    tolerance: f64,
}

impl<T: Number, const ARITY: usize> Table<T, ARITY> {
    pub fn new(ty: Type, edges: &[T]) -> Self {
        Self {
            ty,
            edges: edges.to_vec(),
            operations: Vec::new(),
            tolerance: 0.0,
        }
    }

    /// Adds an expression whose value is converted to the operands' type.
    pub fn op<R: Number>(self, expression: &str, expected: impl Fn([T; ARITY]) -> R) -> Self {
        let ty = self.ty;
        self.op_to(ty, expression, expected)
    }

    pub fn op_to<R: Number>(
        mut self,
        result: Type,
        expression: &str,
        expected: impl Fn([T; ARITY]) -> R,
    ) -> Self {
        let expected = self
            .rows()
            .map(|row| expected(row).stored(result))
            .collect();
        self.operations.push(Operation {
            expression: expression.into(),
            result,
            expected,
        });
        self
    }

    /// Allows the error that a `half`, a `float` or a `double` may have, whichever the operands are.
    pub fn within(self, tolerances: [f64; 3]) -> Self {
        let tolerance = tolerances[self.ty.bits.ilog2() as usize - 4];
        Self { tolerance, ..self }
    }

    #[track_caller]
    pub fn run(self) {
        let edges: Vec<Value> = self.edges.iter().map(|edge| edge.stored(self.ty)).collect();
        let test = shader(&self.source()).dispatch("main", [1, 1, 1]);
        let mut test = test
            .flags("-enable-16bit-types")
            .bind("Edges", edges)
            .within(self.tolerance);
        for (index, operation) in self.operations.iter().enumerate() {
            let expected: Vec<_> = operation
                .expected
                .iter()
                .map(|value| [*value; FORMS.len()])
                .collect();
            let label = |row| {
                FORMS.map(|form| {
                    format!("{} of {} {form}", operation.expression, self.literals(row))
                })
            };
            test = test
                .expect(&format!("Out{index}"), expected)
                .labelled(self.rows().flat_map(label).collect());
        }
        test.run();
    }

    /// Row `r` takes the digits of `r` as indices of edges, the lowest for `a`.
    fn rows(&self) -> impl Iterator<Item = [T; ARITY]> {
        let count = self.edges.len();
        let operand =
            move |row: usize, place: usize| self.edges[row / count.pow(place as u32) % count];
        (0..count.pow(ARITY as u32))
            .map(move |row| std::array::from_fn(|place| operand(row, place)))
    }

    fn literals(&self, row: [T; ARITY]) -> String {
        row.map(|operand| literal(operand.stored(self.ty), self.ty))
            .join(", ")
    }

    /// A shader with a thread for each row.
    fn source(&self) -> String {
        let (ty, count) = (self.ty.name, self.edges.len());
        let mut head = format!("StructuredBuffer<{ty}> Edges;\n");
        let mut body = String::new();
        for (place, name) in ["a", "b", "c"][..ARITY].iter().enumerate() {
            _ = writeln!(
                body,
                "uint i{place} = row / {} % {count}; {ty} {name} = Edges[i{place}];",
                count.pow(place as u32)
            );
        }
        for (index, operation) in self.operations.iter().enumerate() {
            let (result, expression) = (operation.result.name, &operation.expression);
            _ = writeln!(head, "RWStructuredBuffer<{result}> Out{index};");
            _ = writeln!(
                head,
                "#define OP{index}({}) ({expression})",
                ["a", "b", "c"][..ARITY].join(", ")
            );
            body += &self.statements(index, operation);
        }
        let threads = self.rows().count();
        format!(
            "{head}[numthreads({threads}, 1, 1)] void main(uint row : SV_GroupIndex) {{\n{body}}}"
        )
    }

    fn statements(&self, index: usize, operation: &Operation) -> String {
        let (ty, result) = (self.ty.name, operation.result.name);
        let names = &["a", "b", "c"][..ARITY];
        let apply = |operands: String| format!("({result})OP{index}({operands})");
        let fold = |(row, expected): ([T; ARITY], &Value)| match expected {
            Value::Any(_) => format!("({result})0"),
            _ => apply(self.literals(row)),
        };
        let folded: Vec<String> = self.rows().zip(&operation.expected).map(fold).collect();
        let with_constant = |place: usize| {
            let case = |edge: &T| {
                let mut operands: Vec<String> = names.iter().map(|name| name.to_string()).collect();
                operands[place] = literal(edge.stored(self.ty), self.ty);
                apply(operands.join(", "))
            };
            self.edges.iter().map(case).collect::<Vec<_>>().join(", ")
        };
        let vectors: Vec<String> = names
            .iter()
            .map(|name| format!("{ty}2(Edges[0], {name})"))
            .collect();
        let forms = [
            apply(names.join(", ")),
            "folded[row]".into(),
            format!("last[i{}]", ARITY - 1),
            "first[i0]".into(),
            format!("(({result}2)OP{index}({})).y", vectors.join(", ")),
        ];
        let (folded, last, first) = (
            folded.join(", "),
            with_constant(ARITY - 1),
            with_constant(0),
        );
        let mut block = format!(
            "{{ {result} folded[] = {{ {folded} }}, last[] = {{ {last} }}, first[] = {{ {first} }};"
        );
        for (offset, form) in forms.iter().enumerate() {
            _ = write!(
                block,
                " Out{index}[row * {} + {offset}] = {form};",
                FORMS.len()
            );
        }
        block + " }\n"
    }
}
