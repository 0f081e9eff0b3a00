//! Random statements and functions.

use std::rc::Rc;

use super::expressions::{OPERATORS, read};
use super::{Cells, Code, Expression, Generator, TRACE, Type, Variable};

#[derive(PartialEq)]
pub(super) enum Flow {
    Next,
    Break,
    Continue,
    Return(i32),
}

type Statement = Code<Flow>;

/// `int NAME(T value, inout U changed)`.
#[derive(Clone)]
pub(super) struct Function {
    name: String,
    value: Variable,
    changed: Variable,
    body: Rc<Statement>,
}

#[derive(Clone, Copy)]
struct Nesting {
    depth_left: usize,
    may_break: bool,
    may_continue: bool,
}

fn store(cells: &mut Cells, places: impl IntoIterator<Item = usize>, values: Vec<i32>) -> Flow {
    places
        .into_iter()
        .zip(values)
        .for_each(|(place, value)| cells[place] = value);
    Flow::Next
}

fn run_all(statements: &[Statement], cells: &mut Cells) -> Flow {
    let mut flows = statements.iter().map(|statement| (statement.run)(cells));
    flows.find(|flow| *flow != Flow::Next).unwrap_or(Flow::Next)
}

fn sequence(statements: Vec<Statement>) -> Statement {
    let text: String = statements
        .iter()
        .map(|statement| statement.text.as_str())
        .collect();
    Statement::new(text, move |cells| run_all(&statements, cells))
}

/// Adds each lane of a value to the trace.
fn trace(value: Expression, lanes: usize) -> Statement {
    let weights = ["1", "3", "5", "7"][..lanes].join(", ");
    let text = format!(
        "trace = trace * 31 + dot({}, {}({weights}));\n",
        value.text,
        Type::Vector(lanes).name()
    );
    Statement::new(text, move |cells| {
        let add =
            |sum: i32, (lane, weight): (i32, i32)| sum.wrapping_add(lane.wrapping_mul(weight));
        cells[TRACE] = (value.run)(cells)
            .into_iter()
            .zip([1, 3, 5, 7])
            .fold(cells[TRACE].wrapping_mul(31), add);
        Flow::Next
    })
}

impl Generator {
    /// Adds a function that later code may call, and gives its text.
    pub(super) fn function(&mut self) -> String {
        let outer = self.visible.len();
        let [value, changed] =
            [self.any_type(), self.any_type()].map(|ty| self.declare(None, ty, true));
        let body = Rc::new(self.function_body(2, 3));
        self.visible.truncate(outer);
        let name = format!("f{}", self.functions.len());
        let parameters = format!(
            "{} {}, inout {} {}",
            value.ty.name(),
            value.name,
            changed.ty.name(),
            changed.name
        );
        let text = format!("int {name}({parameters}) {{\n{}}}\n", body.text);
        self.functions.push(Function {
            name,
            value,
            changed,
            body,
        });
        text
    }

    pub(super) fn entry_body(&mut self) -> Statement {
        self.function_body(3, 6)
    }

    fn function_body(&mut self, depth_left: usize, length: usize) -> Statement {
        let nesting = Nesting {
            depth_left,
            may_break: false,
            may_continue: false,
        };
        let mut statements = vec![self.declaration(), self.declaration()];
        statements.extend((0..length).map(|_| self.statement(nesting)));
        statements.extend([
            self.observation(),
            self.observation(),
            self.observation(),
            self.result(),
        ]);
        sequence(statements)
    }

    fn block(&mut self, nesting: Nesting) -> Statement {
        let (outer, nesting) = (
            self.visible.len(),
            Nesting {
                depth_left: nesting.depth_left - 1,
                ..nesting
            },
        );
        let mut statements: Vec<_> = (0..=self.below(3))
            .map(|_| self.statement(nesting))
            .collect();
        if self.below(6) == 0 {
            statements.push(self.exit(nesting));
        }
        self.visible.truncate(outer);
        let inner = sequence(statements);
        Statement {
            text: format!("{{\n{}}}\n", inner.text),
            ..inner
        }
    }

    fn statement(&mut self, nesting: Nesting) -> Statement {
        match self.below(if nesting.depth_left > 0 { 16 } else { 9 }) {
            0 => self.declaration(),
            1 | 2 => self.observation(),
            3 if !self.functions.is_empty() => self.call(),
            4 => {
                let (condition, exit) = (self.condition(1), self.exit(nesting));
                let text = format!("if ({}) {}", condition.text, exit.text);
                Statement::new(text, move |cells| {
                    if (condition.run)(cells) {
                        (exit.run)(cells)
                    } else {
                        Flow::Next
                    }
                })
            }
            3 | 5..9 => self.assignment(),
            9..12 => self.branch(nesting),
            12..15 => self.repetition(nesting),
            _ => self.switch(nesting),
        }
    }

    fn declaration(&mut self) -> Statement {
        let ty = self.any_type();
        let value = self.expression(ty, 2);
        let variable = self.declare(None, ty, true);
        let text = format!("{} {} = {};\n", ty.name(), variable.name, value.text);
        Statement::new(text, move |cells| {
            let values = (value.run)(cells);
            store(cells, variable.cells.clone(), values)
        })
    }

    fn observation(&mut self) -> Statement {
        loop {
            if let (place, Type::Vector(lanes)) = self.any_place(false) {
                return trace(read(place), lanes);
            }
        }
    }

    fn assignment(&mut self) -> Statement {
        let (place, ty) = self.any_place(true);
        let value = self.expression(ty, 2);
        let compound = matches!(ty, Type::Vector(_) | Type::Matrix) && self.random.bool();
        let (operator, operation) = if compound {
            self.pick(&OPERATORS[..6])
        } else {
            ("", (|_, new| new) as _)
        };
        Statement::new(
            format!("{} {operator}= {};\n", place.text, value.text),
            move |cells| {
                let (places, values) = ((place.run)(cells), (value.run)(cells));
                let values = places
                    .iter()
                    .zip(values)
                    .map(|(place, value)| operation(cells[*place], value))
                    .collect();
                store(cells, places, values)
            },
        )
    }

    fn call(&mut self) -> Statement {
        let Function {
            name,
            value,
            changed,
            body,
        } = self.pick(&self.functions.clone());
        let Some(place) = self.place(changed.ty, true) else {
            return self.assignment();
        };
        let argument = self.expression(value.ty, 1);
        let result = self.declare(None, Type::Vector(1), true);
        let text = format!(
            "int {} = {name}({}, {});\n",
            result.name, argument.text, place.text
        );
        Statement::new(text, move |cells| {
            let (argument, places) = ((argument.run)(cells), (place.run)(cells));
            let before = places.iter().map(|place| cells[*place]).collect();
            store(cells, value.cells.clone(), argument);
            store(cells, changed.cells.clone(), before);
            let Flow::Return(returned) = (body.run)(cells) else {
                unreachable!("a body ends with a return")
            };
            cells[result.cells.start] = returned;
            let after = cells[changed.cells.clone()].to_vec();
            store(cells, places, after)
        })
    }

    fn result(&mut self) -> Statement {
        let value = self.expression(Type::Vector(1), 1);
        Statement::new(format!("return {};\n", value.text), move |cells| {
            Flow::Return((value.run)(cells)[0])
        })
    }

    fn exit(&mut self, nesting: Nesting) -> Statement {
        match self.below(5) {
            0 | 1 if nesting.may_continue => Statement::new("continue;\n", |_| Flow::Continue),
            0..4 if nesting.may_break => Statement::new("break;\n", |_| Flow::Break),
            4 => self.result(),
            _ => self.assignment(),
        }
    }

    fn branch(&mut self, nesting: Nesting) -> Statement {
        let hint = self.pick(&["", "", "[branch] ", "[flatten] "]);
        let (condition, then) = (self.condition(1), self.block(nesting));
        let otherwise = if self.random.bool() {
            self.block(nesting)
        } else {
            Statement::new("{}\n", |_| Flow::Next)
        };
        let text = format!(
            "{hint}if ({}) {}else {}",
            condition.text, then.text, otherwise.text
        );
        Statement::new(text, move |cells| {
            if (condition.run)(cells) {
                (then.run)(cells)
            } else {
                (otherwise.run)(cells)
            }
        })
    }

    fn repetition(&mut self, nesting: Nesting) -> Statement {
        let (limit, outer) = (self.index(4), self.visible.len());
        let counter = self.declare(None, Type::Vector(1), false);
        let body = self.block(Nesting {
            may_break: true,
            may_continue: true,
            ..nesting
        });
        self.visible.truncate(outer);
        let (i, cell, end, inner) = (
            counter.name,
            counter.cells.start,
            format!("int({})", limit.text),
            &body.text,
        );
        let hint = self.pick(&[
            "",
            "[loop] ",
            if limit.text.len() == 1 {
                "[unroll] "
            } else {
                ""
            },
        ]);
        let form = self.below(4);
        let text = match form {
            0 => format!("int {i} = 0; {hint}do {inner}while (++{i} < {end});\n"),
            1 => format!("int {i} = -1; {hint}while (++{i} < {end}) {inner}"),
            _ => format!("{hint}for (int {i} = 0; {i} < {end}; {i}++) {inner}"),
        };
        Statement::new(text, move |cells| {
            cells[cell] = 0;
            while (form == 0 && cells[cell] == 0) || cells[cell] < (limit.run)(cells)[0] {
                match (body.run)(cells) {
                    Flow::Break => break,
                    Flow::Next | Flow::Continue => cells[cell] += 1,
                    returned => return returned,
                }
            }
            Flow::Next
        })
    }

    fn switch(&mut self, nesting: Nesting) -> Statement {
        let selector = self.index(5);
        let mut labels = vec![None, Some(0), Some(1), Some(2), Some(3)];
        let labels: Vec<Option<i32>> = (0..=self.below(4))
            .map(|_| labels.swap_remove(self.below(labels.len())))
            .collect();
        let mut text = format!("switch ({}) {{\n", selector.text);
        let mut cases = Vec::new();
        for label in &labels {
            let mut statements = vec![self.block(Nesting {
                may_break: true,
                ..nesting
            })];
            if self.below(3) > 0 {
                statements.push(Statement::new("break;\n", |_| Flow::Break));
            }
            let case = sequence(statements);
            text += &label.map_or("default: ".into(), |label| format!("case {label}: "));
            text += &case.text;
            cases.push(case);
        }
        Statement::new(text + "}\n", move |cells| {
            let find = |wanted| labels.iter().position(|label| *label == wanted);
            let first = find(Some((selector.run)(cells)[0]))
                .or(find(None))
                .unwrap_or(cases.len());
            match run_all(&cases[first..], cells) {
                Flow::Break => Flow::Next,
                flow => flow,
            }
        })
    }
}
