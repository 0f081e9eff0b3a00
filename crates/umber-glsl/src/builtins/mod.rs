//! Built-in functions, as rows of static tables that are matched at the call.
//!
//! A row is a family of overloads: a pattern over one scalar and one lane count, which the
//! arguments decide. Functions whose overloads follow no such pattern check their own arguments.

/// Each row is `name [scalars] result(parameters), gate, stages => action;`. Without the pattern,
/// the action gets the arguments as they are.
macro_rules! rows {
    (@pattern) => { None };
    (@pattern $scalars:expr, $result:expr, $($parameter:expr),*) => {
        Some(Pattern { scalars: $scalars, result: $result, parameters: &[$($parameter),*] })
    };
    (@stages) => { EVERYWHERE };
    (@stages $stages:expr) => { $stages };
    ($($name:ident $([$scalars:expr] $result:ident($($parameter:expr),*))?, $gate:expr $(, $stages:expr)? => $action:expr;)*) => {
        pub static ROWS: &[Row] = &[$(Row {
            name: stringify!($name),
            pattern: rows!(@pattern $($scalars, $result, $($parameter),*)?),
            gate: $gate,
            stages: rows!(@stages $($stages)?),
            action: $action,
        },)*];
    };
}

mod constants;
mod cooperative;
mod limits;
mod math;
mod matrix;
mod memory;
mod pattern;
mod portable;
mod raw;
mod stage;
mod subgroup;
mod tensor;
mod texture;
mod variables;

use umber_base::{Name, NameMap, Span};
use umber_pp::Token;
use umber_types::{Op, Traits, Type, TypeId};

pub use self::limits::{Limit, default_limits};
use self::pattern::{Binding, Pattern};
use crate::checker::{Checked, Checker};
use crate::declare::Parameter;
use crate::expr::Value;
use crate::features::{Gate, Stages};

pub struct Row {
    name: &'static str,
    pattern: Option<Pattern>,
    gate: Gate,
    stages: Stages,
    action: Action,
}

#[derive(Clone, Copy)]
enum Action {
    /// With its immediate. If it works lane by lane, scalars are spread over the lanes.
    Is(Op, u32),
    /// Likewise, at high precision whatever the arguments have.
    Exact(Op, u32),
    /// From arguments that are each evaluated once, in order. The number tells variants apart.
    Make(fn(&mut Checker, &Call) -> Checked<Value>, u32),
    /// It reads its own arguments, since some are no expressions.
    Syntax(fn(&mut Checker, Token) -> Checked<Value>),
}

pub struct Call<'a> {
    name: &'static str,
    arguments: &'a [Value],
    /// Of the pattern, if there is one.
    result: TypeId,
    variant: u32,
    span: Span,
}

static TABLES: [&[Row]; 8] = [
    math::ROWS,
    matrix::ROWS,
    texture::ROWS,
    memory::ROWS,
    subgroup::ROWS,
    stage::ROWS,
    cooperative::ROWS,
    tensor::ROWS,
];

pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    TABLES
        .iter()
        .flat_map(|table| table.iter().map(|row| row.name))
}

#[derive(Default)]
pub struct Builtins {
    rows: NameMap<Option<&'static [Row]>>,
}

/// The row that matches best so far, and how poorly.
type Best = Option<(&'static Row, Option<Binding>, u32)>;

impl Checker<'_> {
    /// The rows of one name stand together.
    fn rows(&mut self, name: Name) -> &'static [Row] {
        let rows = self.builtins.rows.get(name).unwrap_or_else(|| {
            let text = self.text(name);
            let run = |table: &&'static [Row]| {
                let rest = &table[table.iter().position(|row| row.name == text)?..];
                Some(&rest[..rest.iter().take_while(|row| row.name == text).count()])
            };
            TABLES.iter().find_map(run).unwrap_or_default()
        });
        self.builtins.rows.set(name, Some(rows));
        rows
    }

    fn best_row(&mut self, rows: impl Iterator<Item = &'static Row>, types: &[TypeId]) -> Best {
        let mut best: Best = None;
        for row in rows {
            let found = match &row.pattern {
                Some(pattern) => self
                    .bind(pattern, types)
                    .map(|(binding, cost)| (row, Some(binding), cost)),
                None => Some((row, None, u32::MAX)),
            };
            match found {
                Some((.., 0)) => return found,
                Some((.., cost)) if best.is_none_or(|it| cost < it.2) => best = found,
                _ => {}
            }
        }
        best
    }

    fn best_open_row(&mut self, name: Name, types: &[TypeId]) -> Best {
        let rows = self.rows(name).iter().filter(|row| self.has(row.gate));
        let rows: smallvec::SmallVec<[_; 8]> = rows.collect();
        self.best_row(rows.into_iter(), types)
    }

    pub fn call_builtin(&mut self, name: Token, arguments: &mut [Value]) -> Checked<Value> {
        let rows = self.rows(name.name);
        let types: smallvec::SmallVec<[_; 8]> = arguments.iter().map(|it| it.ty).collect();
        match self
            .best_open_row(name.name, &types)
            .or_else(|| self.best_row(rows.iter(), &types))
        {
            Some((row, binding, _)) => self.apply(row, binding, arguments, name.span),
            None if rows.is_empty() => self.undeclared(name),
            None => self.no_overload(rows[0].name, arguments, name.span),
        }
    }

    /// Where the shader has functions of the same name, of which the best matches at `own_cost`.
    pub fn call_builtin_if_better(
        &mut self,
        name: Token,
        arguments: &mut [Value],
        own_cost: Option<u32>,
    ) -> Checked<Option<Value>> {
        let types: smallvec::SmallVec<[_; 8]> = arguments.iter().map(|it| it.ty).collect();
        match self.best_open_row(name.name, &types) {
            Some((row, binding, cost)) if own_cost.is_none_or(|own| cost < own) => {
                self.apply(row, binding, arguments, name.span).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The `(` is next.
    pub fn call_with_own_syntax(&mut self, name: Token) -> Checked<Option<Value>> {
        if self.scopes.find(name.name).is_some() {
            return Ok(None);
        }
        let [
            Row {
                name: text,
                gate,
                action: Action::Syntax(parse),
                ..
            },
        ] = self.rows(name.name)
        else {
            return Ok(None);
        };
        self.require(*gate, format_args!("`{text}`"), name.span)?;
        self.advance();
        let mark = self.open.len();
        let value = parse(self, name)?;
        Ok(Some(self.after(mark, value)))
    }

    /// GLSL ES keeps a shader from replacing a built-in function, and from 3.00 on from overloading one.
    pub fn check_against_builtins(&mut self, name: Token, parameters: &[Parameter]) -> Checked {
        if !self.version.is_es() {
            return Ok(());
        }
        let is_taken = if self.is_es1() {
            let types: Vec<_> = parameters.iter().map(|it| it.ty).collect();
            self.best_open_row(name.name, &types)
                .is_some_and(|it| it.1.is_some())
        } else {
            self.rows(name.name)
                .iter()
                .any(|row| self.has(row.gate) && !texture::is_legacy(row))
        };
        if is_taken {
            return self.fail(
                name.span,
                format!(
                    "GLSL ES doesn't let a shader declare the built-in `{}`",
                    self.text(name.name)
                ),
            );
        }
        Ok(())
    }

    fn no_overload<T>(&mut self, name: &str, arguments: &[Value], span: Span) -> Checked<T> {
        self.fail_as(
            umber_base::Code::Overload,
            span,
            format!("`{name}` doesn't take ({})", self.show_arguments(arguments)),
        )
    }

    fn refuse<T>(&mut self, call: &Call) -> Checked<T> {
        self.no_overload(call.name, call.arguments, call.span)
    }

    fn apply(
        &mut self,
        row: &'static Row,
        binding: Option<Binding>,
        arguments: &mut [Value],
        span: Span,
    ) -> Checked<Value> {
        let name = row.name;
        if !self.has(row.gate)
            && self
                .rows(self.names.find(name).unwrap_or_default())
                .iter()
                .any(|it| self.has(it.gate))
        {
            let what = format!("`{name}({})`", self.show_arguments(arguments));
            self.require(row.gate, what, span)?;
        }
        self.require(row.gate, format_args!("`{name}`"), span)?;
        self.require_stage(row.stages, format_args!("`{name}`"), span)?;
        let mut result = TypeId::VOID;
        if let (Some(pattern), Some(binding)) = (&row.pattern, binding) {
            result = self.convert_arguments(pattern, binding, arguments)?;
        }
        match row.action {
            Action::Is(op, immediate) | Action::Exact(op, immediate) => {
                for argument in arguments.iter_mut() {
                    if op.is(Traits::LANEWISE) {
                        *argument = self.splat(*argument, result);
                    }
                    if matches!(row.action, Action::Exact(..)) {
                        *argument = argument.at_high_precision();
                    }
                }
                Ok(self.op_with(op, result, immediate, arguments, span))
            }
            Action::Make(make, variant) => {
                let mark = self.open.len();
                match &row.pattern {
                    Some(pattern) => {
                        for (slot, argument) in pattern.parameters.iter().zip(&mut *arguments) {
                            if !slot.is_place() {
                                *argument = self.save(*argument);
                            }
                        }
                    }
                    None => self.evaluate_in_order(name, arguments),
                }
                let value = make(
                    self,
                    &Call {
                        name,
                        arguments,
                        result,
                        variant,
                        span,
                    },
                )?;
                Ok(Value {
                    span,
                    ..self.after(mark, value)
                })
            }
            Action::Syntax(_) => self.no_overload(name, arguments, span),
        }
    }

    /// For a function without a pattern, which may take places too, and uses each place once.
    /// Up to the last argument that has an effect, each is evaluated now, or else pinned.
    fn evaluate_in_order(&mut self, name: &str, arguments: &mut [Value]) {
        let Some(last) = arguments.iter().rposition(|it| self.has_effects(it.id)) else {
            return;
        };
        let is_image = |ty| matches!(self.types[ty], Type::Image(_) | Type::SampledImage(_));
        let takes_values = is_image(arguments[0].ty) && !name.starts_with("sparse");
        for (index, argument) in arguments[..=last].iter_mut().enumerate() {
            let may_be_place = argument.access.contains(crate::expr::Access::ASSIGNABLE)
                || argument.root.is_some() && (index == 0 || self.is_array(argument.ty));
            if may_be_place && (index == 0 || !takes_values) {
                self.pin(*argument);
            } else {
                *argument = self.save(*argument);
            }
        }
    }

    /// Stores to an argument that a built-in gives a result through.
    fn give(&mut self, place: Value, value: Value) -> Checked {
        let assignment = self.assign(place, value, place.span)?;
        self.perform(assignment);
        Ok(())
    }
}
