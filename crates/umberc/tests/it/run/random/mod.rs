//! Seeded random programs, which mix control flow, calls, aggregates and each kind of memory.
//!
//! Each piece of a program is made together with a Rust closure that does what it means, so the expected
//! output needs no other compiler. Programs are well defined: all data is `int`, each variable is
//! initialized, indices are in range, loops are bounded, and expressions have no side effects.
//!
//! `UMBER_TEST_SEEDS=100..2000` runs other programs than the usual few.

mod expressions;
mod statements;

use std::ops::Range;
use std::rc::Rc;

use umber_testkit::Test;

use super::compute;

const ROUNDS: usize = 4;

#[test]
fn random_programs_on_lavapipe() {
    programs(0..10).for_each(Test::run);
}

#[test]
fn random_programs_on_the_vm() {
    programs(0..40).for_each(|test| test.run_on_vm());
}

fn programs(usual_seeds: Range<u64>) -> impl Iterator<Item = Test> {
    let chosen = std::env::var("UMBER_TEST_SEEDS").map(|range| {
        let (start, end) = range.split_once("..").expect("a range such as 0..100");
        start.parse().expect("a seed")..end.parse().expect("a seed")
    });
    chosen
        .unwrap_or(usual_seeds)
        .map(|seed| Generator::new(seed).program())
}

/// The scalars of all variables. There is no recursion, so each variable has one place.
type Cells = Vec<i32>;

/// HLSL, and what it does.
struct Code<T> {
    text: String,
    run: Rc<dyn Fn(&mut Cells) -> T>,
}

impl<T> Code<T> {
    fn new(text: impl Into<String>, run: impl Fn(&mut Cells) -> T + 'static) -> Self {
        Self {
            text: text.into(),
            run: Rc::new(run),
        }
    }
}

/// Gives the scalars of a value.
type Expression = Code<Vec<i32>>;
/// Gives the indices of cells.
type Place = Code<Vec<usize>>;

#[derive(Clone, Copy, PartialEq)]
enum Type {
    /// With one lane, a scalar.
    Vector(usize),
    Matrix,
    List,
    Record,
    Records,
}

const TYPES: &str = "typedef int2 List[3];
struct Record { int a; int3 v; List list; row_major int2x3 m; };
typedef Record Records[2];";

impl Type {
    fn name(self) -> &'static str {
        match self {
            Self::Vector(lanes) => ["int", "int2", "int3", "int4"][lanes - 1],
            Self::Matrix => "int2x3",
            Self::List => "List",
            Self::Record => "Record",
            Self::Records => "Records",
        }
    }

    fn size(self) -> usize {
        match self {
            Self::Vector(lanes) => lanes,
            Self::Matrix | Self::List => 6,
            Self::Record => 16,
            Self::Records => 32,
        }
    }
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    cells: Range<usize>,
    writable: bool,
}

impl Variable {
    fn place(&self) -> Place {
        let cells = self.cells.clone();
        Place::new(&self.name, move |_| cells.clone().collect())
    }
}

struct Generator {
    seed: u64,
    random: fastrand::Rng,
    cell_count: usize,
    visible: Vec<Variable>,
    functions: Vec<statements::Function>,
}

/// The cell of the global `trace`, a hash of values along the way.
const TRACE: usize = 0;

impl Generator {
    fn new(seed: u64) -> Self {
        let random = fastrand::Rng::with_seed(seed);
        Self {
            seed,
            random,
            cell_count: TRACE + 1,
            visible: Vec::new(),
            functions: Vec::new(),
        }
    }

    fn below(&mut self, limit: usize) -> usize {
        self.random.u32(..limit as u32) as usize
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn any_type(&mut self) -> Type {
        match self.below(10) {
            0..6 => Type::Vector(self.pick(&[1, 1, 2, 3, 4])),
            _ => self.pick(&[Type::Matrix, Type::List, Type::Record, Type::Records]),
        }
    }

    fn declare(&mut self, name: Option<&str>, ty: Type, writable: bool) -> Variable {
        let cells = self.cell_count..self.cell_count + ty.size();
        self.cell_count = cells.end;
        let name = name.map_or_else(|| format!("v{}", cells.start), String::from);
        self.visible.push(Variable {
            name,
            ty,
            cells,
            writable,
        });
        self.visible[self.visible.len() - 1].clone()
    }

    /// A shader that runs a function for some rounds of inputs, and after each writes out its globals.
    fn program(mut self) -> Test {
        let input = self.declare(Some("input"), Type::Vector(4), false);
        let globals = [
            ("kept", Type::Record),
            ("grouped", Type::List),
            ("Stored", Type::Records),
        ];
        let [kept, grouped, stored] = globals.map(|(name, ty)| self.declare(Some(name), ty, true));
        let functions: String = (0..=self.below(3)).map(|_| self.function()).collect();
        let body = self.entry_body();

        let inputs: Vec<i32> = (0..4 * ROUNDS).map(|_| self.random.i32(-4..12)).collect();
        let mut cells = vec![0; self.cell_count];
        let mut expected = Vec::new();
        for round in inputs.chunks(4) {
            cells[input.cells.clone()].copy_from_slice(round);
            (body.run)(&mut cells);
            expected.push(cells[TRACE]);
            expected.extend(&cells[kept.cells.start..grouped.cells.end]);
        }
        let (seed, body) = (self.seed, body.text);
        compute(&format!(
            "// Seed {seed}\n{TYPES}
struct Result {{ int trace; Record kept; List grouped; }};
StructuredBuffer<int4> In; RWStructuredBuffer<Record> Stored; RWStructuredBuffer<Result> Out;
static int trace; static int4 input; static Record kept; groupshared List grouped;
{functions}int body() {{\n{body}}}
[numthreads(1, 1, 1)] void main() {{
grouped = (List)0;
[loop] for (int i = 0; i < {ROUNDS}; i++) {{ input = In[i]; body(); Result r = {{ trace, kept, grouped }}; Out[i] = r; }}
}}"
        ))
        .flags("-fvk-use-scalar-layout")
        .bind("In", inputs)
        .bind("Stored", [0; 32])
        .expect("Out", expected)
        .expect("Stored", cells[stored.cells].to_vec())
    }
}
