//! One program: its types, globals and functions, and the function that runs it. All its names hold
//! its seed, so that many programs can share a shader.

use std::rc::Rc;

use crate::Comparison;
use crate::place::Variable;
use crate::shader::{self, GROUP_SIZE};
use crate::statement::Function;
use crate::ty::{Language, Record, Scalar, Type};

pub(crate) const INDENT: &str = "  ";

pub(crate) struct Program {
    pub seed: u64,
    /// It defines `void run{seed}()`, which adds to the hash `trace`.
    pub text: String,
}

pub(crate) struct Generator {
    pub language: Language,
    pub random: fastrand::Rng,
    pub visible: Vec<Variable>,
    pub functions: Vec<Function>,
    /// Of the function that is being written.
    pub statements_left: usize,
    pub uses_waves: bool,
    seed: u64,
    /// A program keeps to a few types, so that its values meet.
    scalars: Vec<Scalar>,
    aggregates: Vec<Type>,
    names: usize,
    text: String,
    depth: usize,
}

impl Program {
    /// `size` is about the number of its statements.
    pub fn new(seed: u64, language: Language, size: usize) -> Self {
        let mut generator = Generator {
            language,
            random: fastrand::Rng::with_seed(seed),
            visible: Vec::new(),
            functions: Vec::new(),
            statements_left: 0,
            uses_waves: false,
            seed,
            scalars: Vec::new(),
            aggregates: Vec::new(),
            names: 0,
            text: String::new(),
            depth: 0,
        };
        generator.choose_types();
        generator.program(size);
        let text = generator.text;
        Self { seed, text }
    }
}

impl Generator {
    pub fn below(&mut self, limit: usize) -> usize {
        self.random.u32(..limit as u32) as usize
    }

    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn fresh_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}_{}", self.seed, self.names)
    }

    pub fn introduce(&mut self, name: String, ty: Type, is_writable: bool) {
        self.visible.push(Variable {
            name,
            ty,
            is_writable,
        });
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        let indent = std::iter::repeat_n(INDENT, self.depth);
        self.text.extend(indent.chain([line.as_ref(), "\n"]));
    }

    pub fn open(&mut self, header: String) {
        self.line(header + " {");
        self.depth += 1;
    }

    pub fn close(&mut self, footer: &str) {
        self.depth -= 1;
        self.line(format!("}}{footer}"));
    }

    pub fn any_scalar(&mut self) -> Scalar {
        let index = self.below(self.scalars.len());
        self.scalars[index]
    }

    fn any_vector_type(&mut self) -> Type {
        Type::Vector(self.any_scalar(), self.pick(&[1, 1, 1, 1, 2, 2, 3, 4]))
    }

    pub fn any_type(&mut self) -> Type {
        let index = self.below(2 * self.aggregates.len() + 1);
        let aggregate = self.aggregates.get(index).cloned();
        aggregate.unwrap_or_else(|| self.any_vector_type())
    }

    fn choose_types(&mut self) {
        let numbers = self.language.numbers();
        let [first, second] = [(); 2].map(|()| self.pick(&numbers));
        self.scalars = vec![first, first, first, first, second, second, Scalar::BOOL];
        for _ in 0..=self.below(2) {
            let ty = match self.below(3) {
                0 if self.has_matrices_of(first) => {
                    let [count, lanes] = [(); 2].map(|()| self.pick(&[2, 2, 2, 3, 3, 4]));
                    Type::Matrix(first, count, lanes)
                }
                1 => {
                    let members = (0..2 + self.below(2)).map(|_| self.any_type()).collect();
                    let name = self.fresh_name("S");
                    let record = Record { name, members };
                    self.line(record.definition(self.language));
                    Type::Struct(Rc::new(record))
                }
                _ => Type::Array(Rc::new(self.any_type()), 2 + self.below(2)),
            };
            self.aggregates.push(ty);
        }
    }

    /// The thread's own element of the writable buffer.
    pub fn stored(&self) -> String {
        shader::element("Stored", "slot", self.language)
    }

    /// Declares a global with a constant value, while no variable is visible.
    fn global(&mut self, is_writable: bool) -> Variable {
        let (name, ty) = (self.fresh_name("g"), self.any_type());
        let storage = self.language.choose("static ", "");
        let constant = if is_writable { "" } else { "const " };
        let (declared, value) = (ty.declare(&name, self.language), self.initializer(&ty, 0));
        self.line(format!("{storage}{constant}{declared} = {value};"));
        Variable {
            name,
            ty,
            is_writable,
        }
    }

    /// Declares an array in shared memory, with an element for each thread.
    fn shared(&mut self) -> (String, Type) {
        let (name, ty) = (self.fresh_name("s"), self.any_type());
        let declared = ty.declare(&format!("{name}[{GROUP_SIZE}]"), self.language);
        let storage = self.language.choose("groupshared", "shared");
        self.line(format!("{storage} {declared};"));
        (name, ty)
    }

    fn program(&mut self, size: usize) {
        let table = self.one_in(5).then(|| self.global(false));
        let private = self.one_in(3).then(|| self.global(true));
        // One barrier makes lavapipe compile the whole pack as a coroutine, which is slow.
        let may_wait = self.seed / Comparison::PACK % 8 == 1;
        let shared = (may_wait && self.one_in(3)).then(|| self.shared());
        let words = Type::Vector(Scalar::UINT, 4);
        self.introduce("given".into(), words.clone(), false);
        if self.one_in(3) {
            let constants = self.language.choose("settings", "Settings.settings");
            self.introduce(constants.into(), Type::Array(Rc::new(words), 2), false);
        }
        self.visible.extend(table);
        let inputs = self.visible.len();
        self.visible.extend(private);
        if self.one_in(10) {
            self.introduce(self.stored(), Type::Struct(Rc::new(shader::slot())), true);
        }
        let others = self.visible.len();
        if let Some((name, ty)) = &shared {
            self.introduce(format!("{name}[lane]"), ty.clone(), true);
        }

        let mut left = size;
        while left >= 4 && self.one_in(2) {
            let (parameters, statements) = (1 + self.below(2), 1 + self.below(left / 2));
            self.function(parameters, statements);
            left -= statements + 1;
        }
        self.function(0, left);

        self.visible.truncate(others);
        self.open(format!("void run{}()", self.seed));
        if let Some((name, ty)) = &shared {
            let value = self.initializer(ty, 0);
            self.line(format!("{} = {value};", ty.declare("first", self.language)));
            self.line(format!("{name}[lane] = first;"));
        }
        self.observe_after_call(inputs);
        if let Some((name, ty)) = shared {
            self.line(
                self.language
                    .choose("GroupMemoryBarrierWithGroupSync();", "barrier();"),
            );
            self.observe_whole(format!("{name}[lane ^ 1u]"), ty);
        }
        self.close("");
    }
}
