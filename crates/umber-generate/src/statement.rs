//! Random statements and functions. Each statement has its own lines, and a block's are indented.

use crate::expression::Shape;
use crate::forms::WAVES;
use crate::place::Variable;
use crate::program::Generator;
use crate::ty::{Kind, Language, Scalar, Type};

#[derive(Clone)]
pub(crate) struct Function {
    name: String,
    /// Each with its direction.
    parameters: Vec<(&'static str, Type)>,
    result: Type,
    uses_waves: bool,
}

/// What may stand at a place in a function.
#[derive(Clone, Copy)]
struct Context<'a> {
    result: &'a Type,
    may_break: bool,
    may_continue: bool,
    /// Neither API says which lanes run together in a `switch`, or on the way out of a loop.
    may_use_waves: bool,
}

impl Generator {
    /// Defines a function, which later ones may call.
    pub fn function(&mut self, parameters: usize, statements: usize) {
        let (outer, name) = (self.visible.len(), self.fresh_name("f"));
        let result = match self.any_type() {
            Type::Array(..) => Type::Vector(Scalar::INT, 1),
            other => other,
        };
        let directions = ["in", "in", "inout", "inout", "out"];
        let parameters: Vec<_> = (0..parameters)
            .map(|_| (self.pick(&directions), self.any_type()))
            .collect();
        let names: Vec<_> = parameters.iter().map(|_| self.fresh_name("p")).collect();
        let declared = parameters
            .iter()
            .zip(&names)
            .map(|((direction, ty), name)| {
                format!("{direction} {}", ty.declare(name, self.language))
            });
        let declared = declared.collect::<Vec<_>>().join(", ");
        self.open(format!(
            "{}({declared})",
            result.declare(&name, self.language)
        ));
        for ((direction, ty), name) in parameters.iter().zip(names) {
            if *direction == "out" {
                self.fill(&name, ty);
            }
            self.introduce(name, ty.clone(), true);
        }
        (self.statements_left, self.uses_waves) = (statements, false);
        let context = Context {
            result: &result,
            may_break: false,
            may_continue: false,
            may_use_waves: true,
        };
        self.declaration();
        while self.statements_left > 0 {
            self.statement(context);
        }
        self.observe_since(outer);
        self.give_result(context);
        self.visible.truncate(outer);
        self.close("");
        self.functions.push(Function {
            name,
            parameters,
            result,
            uses_waves: self.uses_waves,
        });
    }

    /// Calls the latest function, and observes its result and the variables from that one on.
    pub fn observe_after_call(&mut self, first: usize) {
        let function = self.functions.last().cloned();
        self.call(function.expect("a function was defined"));
        for Variable { name, ty, .. } in self.visible.split_off(first) {
            self.observe_whole(name, ty);
        }
    }

    fn block(&mut self, header: String, mut context: Context, footer: &str) {
        self.open(header);
        let (outer, leaves) = (self.visible.len(), self.one_in(4));
        context.may_use_waves &= !leaves;
        for _ in 0..self.below(2) + usize::from(!leaves) {
            self.statement(context);
        }
        self.observe_since(outer);
        if leaves {
            self.leave(context);
        }
        self.visible.truncate(outer);
        self.close(footer);
    }

    fn statement(&mut self, context: Context) {
        let may_nest = self.statements_left > 1;
        self.statements_left = self.statements_left.saturating_sub(1);
        let function = self.below(self.functions.len().max(1));
        let function = self.functions.get(function).cloned();
        let function = function.filter(|it| context.may_use_waves || !it.uses_waves);
        match (self.below(if may_nest { 24 } else { 13 }), function) {
            (0..4, Some(function)) => self.call(function),
            (4, _) => self.declaration(),
            (5, _) => {
                let (place, shape) = self.any_vector(false);
                self.observe(&place, shape);
            }
            (6, _) if context.may_use_waves => self.wave_operation(),
            (7, _) if self.one_in(6) => self.atomic(),
            (..13, _) => self.assignment(),
            (13..18, _) => self.branch(context),
            (18..22, _) => self.repetition(context),
            _ => self.switch(context),
        }
    }

    /// What follows the `=` of a declaration.
    pub fn initializer(&mut self, ty: &Type, depth: usize) -> String {
        match *ty {
            Type::Vector(scalar, lanes) => self.storable((scalar, lanes), depth),
            Type::Matrix(scalar, count, lanes) if depth > 0 => self.matrix(scalar, count, lanes),
            _ => self.place_of(ty, false).unwrap_or_else(|| {
                let part = |(_, part): &(String, Type)| self.initializer(part, 0);
                let parts: Vec<_> = ty.parts().iter().map(part).collect();
                format!("{{ {} }}", parts.join(", "))
            }),
        }
    }

    fn declare(&mut self, ty: Type, value: String) -> String {
        let name = self.fresh_name("v");
        let is_precise = matches!(ty, Type::Vector(Scalar::FLOAT, _)) && self.one_in(6);
        let qualifier = if is_precise { "precise " } else { "" };
        let declared = ty.declare(&name, self.language);
        self.line(format!("{qualifier}{declared} = {value};"));
        self.introduce(name.clone(), ty, true);
        name
    }

    fn declaration(&mut self) {
        let ty = self.any_type();
        let value = self.initializer(&ty, 1);
        self.declare(ty, value);
    }

    /// An expression of any type, for which a variable is declared if need be.
    fn whole_value(&mut self, ty: &Type, depth: usize) -> String {
        match self.initializer(ty, depth) {
            list if list.starts_with('{') => self.declare(ty.clone(), list),
            expression => expression,
        }
    }

    /// Writes all of a place.
    fn fill(&mut self, place: &str, ty: &Type) {
        let depth = 1 + self.below(2);
        let value = self.whole_value(ty, depth);
        self.line(format!("{place} = {value};"));
    }

    fn assignment(&mut self) {
        match self.any_place(true) {
            (place, Type::Vector(scalar, lanes)) if scalar.is_integer() && self.one_in(2) => {
                let line = match self.pick(&["+=", "-=", "*=", "&=", "|=", "^=", "++", "--"]) {
                    step @ ("++" | "--") => format!("{place}{step};"),
                    operator => {
                        format!("{place} {operator} {};", self.storable((scalar, lanes), 1))
                    }
                };
                self.line(line);
            }
            (place, ty) => self.fill(&place, &ty),
        }
    }

    fn call(&mut self, function: Function) {
        self.uses_waves |= function.uses_waves;
        let argument = |(direction, ty): &(&str, Type)| match *direction {
            "in" => self.whole_value(ty, 1),
            _ => self.place_of(ty, true).unwrap_or_else(|| {
                let value = self.initializer(ty, 0);
                self.declare(ty.clone(), value)
            }),
        };
        let arguments: Vec<_> = function.parameters.iter().map(argument).collect();
        let call = format!("{}({})", function.name, arguments.join(", "));
        self.declare(function.result, call);
    }

    /// It is a statement of its own, so that no `?:` decides which lanes take part.
    fn wave_operation(&mut self) {
        self.uses_waves = true;
        let shape @ (scalar, lanes) = (self.any_scalar(), 1 + self.below(2));
        let value = self.operation(WAVES, shape, 0);
        let value = self.tame(value, shape).text;
        self.declare(Type::Vector(scalar, lanes), value);
    }

    /// On the thread's own place in a buffer.
    fn atomic(&mut self) {
        let counter = Type::Vector(Scalar::UINT, 1);
        let (place, value) = (self.stored() + ".m0", self.initializer(&counter, 0));
        let kind = self.pick(&["Add", "Xor", "Max", "Exchange"]);
        let old = self.declare(counter, "0u".into());
        self.line(match self.language {
            Language::Hlsl => format!("Interlocked{kind}({place}, {value}, {old});"),
            Language::Glsl => format!("{old} = atomic{kind}({place}, {value});"),
        });
    }

    /// Adds each lane to the hash that is the program's result. The sign of a zero doesn't count.
    fn observe(&mut self, place: &str, shape @ (scalar, lanes): Shape) {
        let number = match (scalar.kind, scalar.bits) {
            (Kind::Float, _) => self.cast((Scalar::INT, lanes), format!("{place} + {place}")),
            (_, 64) => format!("{place} ^ {place} >> {}", self.cast(shape, 32)),
            _ => place.into(),
        };
        let words = self.cast((Scalar::UINT, lanes), number);
        self.line(format!("observe({words});"));
    }

    /// All of a small variable, and some of a large one.
    pub fn observe_whole(&mut self, place: String, ty: Type) {
        match ty {
            Type::Vector(scalar, lanes) => self.observe(&place, (scalar, lanes)),
            _ if ty.size() <= 6 => {
                for (suffix, part) in ty.parts() {
                    self.observe_whole(format!("{place}{suffix}"), part);
                }
            }
            _ => {
                let (place, shape) = self.vector_in((place, ty));
                self.observe(&place, shape);
            }
        }
    }

    /// Most of the variables from that one on. The others leave dead code, as real shaders do.
    fn observe_since(&mut self, first: usize) {
        for index in first..self.visible.len() {
            let Variable { name, ty, .. } = self.visible[index].clone();
            if !self.one_in(5) {
                self.observe_whole(name, ty);
            }
        }
    }

    fn give_result(&mut self, context: Context) {
        let value = self.whole_value(context.result, 1);
        self.line(format!("return {value};"));
    }

    fn leave(&mut self, context: Context) {
        match self.below(5) {
            0 | 1 if context.may_continue => self.line("continue;"),
            0..4 if context.may_break => self.line("break;"),
            _ => self.give_result(context),
        }
    }

    /// One of the attributes, or more often none.
    fn hint(&mut self, hlsl: &[&str], glsl: &[&str]) -> String {
        let word = self.pick(self.language.choose(hlsl, glsl));
        match (self.one_in(2), self.language) {
            (true, _) => String::new(),
            (_, Language::Hlsl) => format!("[{word}] "),
            (_, Language::Glsl) => format!("[[{word}]] "),
        }
    }

    fn branch(&mut self, context: Context) {
        let hint = self.hint(&["branch", "flatten"], &["dont_flatten", "flatten"]);
        let header = format!("{hint}if {}", self.condition());
        self.block(header, context, "");
        if self.one_in(2) {
            self.block("else".into(), context, "");
        }
    }

    fn repetition(&mut self, context: Context) {
        let (outer, i, limit) = (self.visible.len(), self.fresh_name("i"), self.index(4));
        let hint = match limit.contains('%') {
            true => self.hint(&["loop"], &["dont_unroll"]),
            false => self.hint(
                &["unroll", "unroll", "loop"],
                &["unroll", "unroll", "dont_unroll"],
            ),
        };
        self.introduce(i.clone(), Type::Vector(Scalar::UINT, 1), false);
        let context = Context {
            may_break: true,
            may_continue: true,
            ..context
        };
        let form = self.below(5);
        if form < 2 {
            self.line(format!("uint {i} = 0u;"));
        }
        let (header, footer) = match form {
            0 => (format!("{hint}do"), format!(" while (++{i} < {limit});")),
            1 => (format!("{hint}while ({i}++ < {limit})"), String::new()),
            2 => (
                format!("{hint}for (uint {i} = {limit}; {i} > 0u; --{i})"),
                String::new(),
            ),
            _ => (
                format!("{hint}for (uint {i} = 0u; {i} <= {limit}; {i}++)"),
                String::new(),
            ),
        };
        self.block(header, context, &footer);
        self.visible.truncate(outer);
    }

    fn switch(&mut self, context: Context) {
        const DEFAULT: usize = 4;
        let header = format!("switch ({})", self.index(DEFAULT));
        self.open(header);
        let context = Context {
            may_break: true,
            may_use_waves: false,
            ..context
        };
        let labels = self.distinct(DEFAULT + 1, 3);
        for (position, &label) in labels.iter().enumerate() {
            let label = match label {
                DEFAULT => "default:".into(),
                _ => format!("case {label}u:"),
            };
            let falls_through = position + 1 < labels.len() && self.one_in(3);
            self.block(label, context, if falls_through { "" } else { " break;" });
        }
        self.close("");
    }
}
