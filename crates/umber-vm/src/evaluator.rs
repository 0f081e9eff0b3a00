//! Calls functions for constant expressions, on a wave of one lane.

use umber_base::Span;
use umber_ir::Function;
use umber_types::{ConstId, FunctionId, Interface, TypeId, Types};

use crate::machine::{Group, Pause, Wave, World};
use crate::program::Program;
use crate::{Bindings, Budget, Fault, Problem, Settings};

type Source<'a> = &'a mut dyn FnMut(FunctionId, &mut Types) -> Option<Function>;

/// It keeps each function that it has compiled, for the later calls of one compilation.
pub struct Evaluator {
    program: Program,
    wave: Wave,
    settings: Settings,
}

impl Evaluator {
    pub fn new(budget: Budget) -> Self {
        Self {
            program: Program::default(),
            wave: Wave::new(1),
            settings: Settings {
                budget,
                ..Settings::default()
            },
        }
    }

    /// The result of a function without parameters, which must be wholly written. It is not kept,
    /// and its id is one that no other function has yet. `source` is asked for each function when it
    /// is first called, and gives `None` for one that can't be.
    pub fn evaluate(
        &mut self,
        types: &mut Types,
        (id, function): (FunctionId, &Function),
        source: Source,
    ) -> Result<ConstId, Box<Fault>> {
        let budget = self.settings.budget;
        self.program.compile(id, function, types, None, budget)?;
        // This outermost call is not one that the source makes.
        self.settings.budget.depth = budget.depth.saturating_add(1);
        let ran = self.run(types, (id, &[]), source);
        self.settings.budget = budget;
        self.program.functions[id.0 as usize] = None;
        ran.map_err(|mut fault| {
            fault.calls.pop();
            if let Problem::Depth(most) = &mut fault.problem {
                *most = budget.depth;
            }
            if fault.span == Span::NONE {
                fault.span = function.span;
            }
            fault
        })?;
        if self.result().any(|scalar| scalar.is_none()) {
            let role = "a constant, or a part of one";
            return Err(Fault::at(function.span, Problem::Unwritten(role)));
        }
        Ok(assemble(types, function.result, &mut self.result()))
    }

    /// The result, of type `ty`, in which what was never written is undefined.
    pub fn call(
        &mut self,
        types: &mut Types,
        call: (FunctionId, &[ConstId]),
        ty: TypeId,
        source: Source,
    ) -> Result<ConstId, Box<Fault>> {
        self.run(types, call, source)?;
        Ok(assemble(types, ty, &mut self.result()))
    }

    fn result(&self) -> impl Iterator<Item = Option<u64>> {
        let registers = self.program.lists[self.wave.result].iter();
        registers.map(|&register| self.wave.registers.get(register, 0))
    }

    fn run(
        &mut self,
        types: &mut Types,
        (function, arguments): (FunctionId, &[ConstId]),
        source: Source,
    ) -> Result<(), Box<Fault>> {
        let (interface, bindings, mut group) =
            (Interface::default(), Bindings::default(), Group::default());
        let (settings, unplaced) = (self.settings, |problem| Fault::at(Span::NONE, problem));
        let arguments = self.program.constants_of(types, arguments, settings.budget);
        let mut arguments = Some(arguments.map_err(unplaced)?);
        let mut pause = Pause::Needs(function);
        while let Pause::Needs(needed) = pause {
            let compiled = self.compile(types, needed, source);
            let world = World {
                program: &self.program,
                types,
                interface: &interface,
                bindings: &bindings,
                settings,
                is_strict: true,
                grain: 4,
            };
            let ready = compiled.and_then(|()| self.wave.prepare(world, 0));
            if let Some(arguments) = arguments.take() {
                self.wave.active = 1;
                let started = ready.and_then(|()| self.wave.start(world, function, arguments, 0));
                started.map_err(unplaced)?;
            } else if let Err(problem) = ready {
                return Err(self.wave.fault_of_call(world, &group, problem));
            }
            pause = self.wave.run(world, &mut group)?;
        }
        Ok(())
    }

    fn compile(
        &mut self,
        types: &mut Types,
        id: FunctionId,
        source: Source,
    ) -> Result<(), Problem> {
        if self.program.function(id).is_some() {
            return Ok(());
        }
        let body = source(id, types).ok_or(Problem::NotConstant("a function without a body"))?;
        let compiled = self
            .program
            .compile(id, &body, types, None, self.settings.budget);
        compiled.map_err(|fault| fault.problem)
    }
}

fn assemble(
    types: &mut Types,
    ty: TypeId,
    scalars: &mut dyn Iterator<Item = Option<u64>>,
) -> ConstId {
    if let Some(count) = types.part_count(ty) {
        let parts: Vec<ConstId> = (0..count)
            .map(|index| assemble(types, types.part(ty, index), scalars))
            .collect();
        return types.composite(ty, &parts);
    }
    match scalars.next().flatten().zip(ty.scalar()) {
        Some((bits, scalar)) => types.scalar(scalar, bits),
        None => types.undefined(ty),
    }
}
