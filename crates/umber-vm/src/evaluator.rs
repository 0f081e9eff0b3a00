//! Calls functions for constant expressions, on a wave of one lane.

use umber_base::Span;
use umber_ir::Function;
use umber_types::{ConstId, FunctionId, Interface, TypeId, Types};

use crate::machine::{Group, Pause, Wave, World};
use crate::program::Program;
use crate::{Bindings, Budget, Fault, Problem, Settings};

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

    /// The result, of type `ty`, in which what was never written is undefined. `source` is asked for
    /// each function when it is first called, and gives `None` for one without a body.
    pub fn call(
        &mut self,
        types: &mut Types,
        (function, arguments): (FunctionId, &[ConstId]),
        ty: TypeId,
        source: &mut dyn FnMut(FunctionId, &mut Types) -> Option<Function>,
    ) -> Result<ConstId, Box<Fault>> {
        let (interface, bindings, mut group) =
            (Interface::default(), Bindings::default(), Group::default());
        let (settings, unplaced) = (self.settings, |problem| Fault::at(Span::NONE, problem));
        let mut arguments = Some(
            self.program
                .constants_of(types, arguments, settings.budget)
                .map_err(unplaced)?,
        );
        let mut pause = Pause::Needs(function);
        while let Pause::Needs(needed) = pause {
            if self.program.function(needed).is_none() {
                let body = source(needed, types)
                    .ok_or_else(|| unplaced(Problem::NotConstant("a function without a body")))?;
                self.program
                    .compile(needed, &body, types, None, settings.budget)?;
            }
            let world = World {
                program: &self.program,
                types,
                interface: &interface,
                bindings: &bindings,
                settings,
                is_strict: true,
                grain: 4,
            };
            self.wave.prepare(world, 0).map_err(unplaced)?;
            if let Some(arguments) = arguments.take() {
                self.wave.active = 1;
                self.wave
                    .start(world, function, arguments, 0)
                    .map_err(unplaced)?;
            }
            pause = self.wave.run(world, &mut group)?;
        }
        let registers = &self.program.lists[self.wave.result];
        Ok(assemble(
            types,
            ty,
            &mut registers
                .iter()
                .map(|&register| self.wave.registers.get(register, 0)),
        ))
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
