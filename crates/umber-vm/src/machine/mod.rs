//! Runs bytecode for one wave.
//!
//! A computation runs for all lanes, active or not: in SSA form a lane can only read a register
//! that it computed itself. Only moves into parameters, effects and checks heed the mask.

mod across_lanes;
mod compute;
mod geometry;
mod images;
mod memory;
mod place;

use std::cell::Cell;

use umber_base::{Name, Span};
use umber_types::{FunctionId, Interface, Scalar, Types};

use crate::code::{Code, Mask, Register, Registers, lanes_of};
use crate::program::{Compiled, Program};
use crate::shadow::{Clock, Shadow};
use crate::{Bindings, Call, Fault, Problem, Settings, Thread};

/// What a run reads, and never changes but for the contents of resources.
#[derive(Clone, Copy)]
pub(crate) struct World<'a> {
    pub program: &'a Program,
    pub types: &'a Types,
    pub interface: &'a Interface,
    pub bindings: &'a Bindings,
    pub settings: Settings,
    /// In a constant expression each undefined step is a fault, not just one that has an effect.
    pub is_strict: bool,
    /// The bytes that races in buffers are told apart by.
    pub grain: u32,
}

/// One call of `printf`: its format, and the scalars of its arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Printed {
    pub format: Name,
    pub span: Span,
    pub arguments: Vec<(Scalar, Vec<u64>)>,
}

/// What the waves of a workgroup share.
#[derive(Default)]
pub(crate) struct Group {
    pub index: u32,
    pub clock: Clock,
    pub memory: Vec<(Option<u64>, Shadow)>,
    pub printed: Vec<Printed>,
}

/// Scalars that each lane has its own of.
#[derive(Default)]
pub(crate) struct File {
    width: usize,
    cells: Vec<u64>,
    pub written: Vec<Mask>,
}

impl File {
    pub fn grow_to(&mut self, size: usize) {
        if size > self.written.len() {
            self.written.resize(size, 0);
            self.cells.resize(size * self.width, 0);
        }
    }

    #[inline]
    pub fn lanes(&self, index: u32) -> &[u64] {
        &self.cells[index as usize * self.width..][..self.width]
    }

    #[inline]
    fn lanes_mut(&mut self, index: u32) -> &mut [u64] {
        &mut self.cells[index as usize * self.width..][..self.width]
    }

    #[inline]
    pub fn bits(&self, index: u32, lane: usize) -> u64 {
        self.cells[index as usize * self.width + lane]
    }

    #[inline]
    pub fn get(&self, index: u32, lane: usize) -> Option<u64> {
        (self.written[index as usize] >> lane & 1 != 0).then(|| self.bits(index, lane))
    }

    #[inline]
    pub fn set(&mut self, index: u32, lane: usize, bits: Option<u64>) {
        self.cells[index as usize * self.width + lane] = bits.unwrap_or(0);
        let written = &mut self.written[index as usize];
        *written = *written & !(1 << lane) | Mask::from(bits.is_some()) << lane;
    }

    #[inline]
    pub fn fill(&mut self, index: u32, bits: Option<u64>) {
        self.lanes_mut(index).fill(bits.unwrap_or(0));
        self.written[index as usize] = if bits.is_some() { Mask::MAX } else { 0 };
    }

    /// Several scalars' lanes at once, to read some and write another.
    #[inline]
    fn cells<const N: usize>(&mut self, indices: [u32; N]) -> [&[Cell<u64>]; N] {
        let (cells, width) = (
            Cell::from_mut(&mut self.cells[..]).as_slice_of_cells(),
            self.width,
        );
        indices.map(|index| &cells[index as usize * width..][..width])
    }

    /// Appends the lanes and the written lanes of a scalar.
    fn save(&self, index: u32, saved: &mut Vec<u64>) {
        saved.extend_from_slice(self.lanes(index));
        saved.push(self.written[index as usize]);
    }

    /// Takes back what `save` gave, from `first` on.
    fn restore(&mut self, first: u32, saved: &[u64]) {
        for (index, saved) in (first..).zip(saved.chunks_exact(self.width + 1)) {
            let (&written, lanes) = saved.split_last().expect("each has its mask");
            self.lanes_mut(index).copy_from_slice(lanes);
            self.written[index as usize] = written;
        }
    }
}

struct Frame {
    function: FunctionId,
    /// The instruction after the call, and the call's result.
    resume: u32,
    result: Register,
    variables: u32,
    /// Where in `saved` the registers of an earlier call of the same function are, if one is running.
    saved: Option<usize>,
}

/// Why a wave stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pause {
    Done,
    /// The instruction, and the lanes that reached it.
    Barrier(u32, Mask),
    /// It goes on once that function is compiled.
    Needs(FunctionId),
}

/// A problem, and the lane that has it.
type Step<T = ()> = Result<T, Box<(Problem, usize)>>;

#[cold]
fn fail<T>(problem: Problem, lane: usize) -> Step<T> {
    Err(Box::new((problem, lane)))
}

#[derive(Default)]
pub(crate) struct Wave {
    pub registers: File,
    /// Its globals, and then the variables of each call.
    pub memory: File,
    pub active: Mask,
    /// The lanes that run only for their neighbours' derivatives, and those that were killed.
    pub helpers: Mask,
    /// Its first lane's place in the workgroup.
    pub first_thread: u32,
    /// What the outermost call returned.
    pub result: Registers,
    /// For each lane, the pointer and the byte offset of its latest [`Code::Watch`].
    watched: Vec<Option<[u64; 2]>>,
    next: u32,
    steps: u64,
    frames: Vec<Frame>,
    saved: Vec<u64>,
    passing: Vec<u64>,
    /// How many of the program's constants the registers hold.
    constants: usize,
    /// The scalars of `memory` that are in use.
    top: u32,
}

impl Wave {
    pub fn new(width: u32) -> Self {
        let file = || File {
            width: width as usize,
            ..File::default()
        };
        Self {
            registers: file(),
            memory: file(),
            ..Self::default()
        }
    }

    pub fn width(&self) -> usize {
        self.registers.width
    }

    /// Whether each lane is active.
    #[inline]
    fn is_whole(&self) -> bool {
        self.active == Mask::MAX >> (Mask::BITS as usize - self.width())
    }

    /// Makes room for the registers of what has been compiled, and for the globals.
    pub fn prepare(&mut self, world: World, globals: u32) -> Result<(), Problem> {
        let program = world.program;
        self.check_memory(world, program.register_count, globals)?;
        self.registers.grow_to(program.register_count as usize);
        self.memory.grow_to(globals as usize);
        for &(register, bits) in &program.constants[self.constants..] {
            self.registers.fill(register, bits);
        }
        self.constants = program.constants.len();
        Ok(())
    }

    fn check_memory(&self, world: World, registers: u32, memory: u32) -> Result<(), Problem> {
        let words = (registers as usize + memory as usize) * (self.width() + 1) + self.saved.len();
        let most = world.settings.budget.memory;
        if words > most / size_of::<u64>() {
            Err(Problem::Memory(most))
        } else {
            Ok(())
        }
    }

    /// Begins the outermost call, of a function that has been compiled.
    pub fn start(
        &mut self,
        world: World,
        function: FunctionId,
        arguments: Registers,
        globals: u32,
    ) -> Result<(), Problem> {
        self.frames.clear();
        self.saved.clear();
        self.watched.clear();
        (self.steps, self.top) = (0, globals);
        let callee = world
            .program
            .function(function)
            .expect("the caller compiled it");
        self.call(world, function, callee, 0, arguments)
            .map_err(|fault| fault.0)
    }

    pub fn run(&mut self, world: World, group: &mut Group) -> Result<Pause, Box<Fault>> {
        self.steps_until_pause(world, group).map_err(|fault| {
            let (problem, lane) = *fault;
            self.fault(world, group, problem, lane)
        })
    }

    /// A fault at the call that the wave has paused before.
    pub fn fault_of_call(&mut self, world: World, group: &Group, problem: Problem) -> Box<Fault> {
        self.next += 1;
        self.fault(world, group, problem, 0)
    }

    /// A fault at the instruction that ran last.
    pub fn fault(
        &mut self,
        world: World,
        group: &Group,
        problem: Problem,
        lane: usize,
    ) -> Box<Fault> {
        let program = world.program;
        let mut fault = Fault::at(program.spans[self.next as usize - 1], problem);
        fault.thread = self.thread(group, lane);
        while let Some(frame) = self
            .frames
            .pop()
            .filter(|_| world.is_strict || !self.frames.is_empty())
        {
            let function = program.function(frame.function).expect("it was running");
            let arguments = program.operands[function.parameters]
                .iter()
                .map(|parameter| {
                    let lanes = program.lists[parameter.registers]
                        .iter()
                        .map(|&register| self.registers.get(register, lane));
                    parameter.ty.scalar().zip(lanes.collect())
                });
            let span = if self.frames.is_empty() {
                Span::NONE
            } else {
                program.spans[frame.resume as usize - 1]
            };
            fault.calls.push(Call {
                function: function.name,
                span,
                arguments: arguments.collect(),
            });
            self.restore_caller(function, &frame);
        }
        fault
    }

    fn thread(&self, group: &Group, lane: usize) -> Thread {
        Thread {
            group: group.index,
            index: self.first_thread + lane as u32,
        }
    }

    /// Fails unless each active lane is among `written`.
    #[inline]
    fn require(&self, written: Mask, role: &'static str) -> Step {
        match self.active & !written {
            0 => Ok(()),
            missing => fail(Problem::Unwritten(role), missing.trailing_zeros() as usize),
        }
    }

    #[inline]
    fn written(&self, register: Register) -> Mask {
        self.registers.written[register as usize]
    }

    fn steps_until_pause(&mut self, world: World, group: &mut Group) -> Step<Pause> {
        let program = world.program;
        loop {
            let code = &program.code[self.next as usize];
            self.next += 1;
            match *code {
                Code::Lane {
                    kernel,
                    op,
                    result,
                    operands,
                } => self.lane_op(&world, kernel, op, result, operands)?,
                Code::Select { result, operands } => self.select(result, operands),
                Code::Vector(ref operation) => self.vector_op(&world, operation)?,
                Code::AcrossLanes(ref operation) => self.across_lanes(&world, operation)?,
                Code::Image(ref operation) => self.image_op(&world, group, operation)?,
                Code::Print(ref operation) => self.print(&world, group, operation)?,
                Code::Move { to, from } => {
                    self.move_active(&program.lists[to], &program.lists[from])
                }
                Code::Pick {
                    result,
                    size,
                    from,
                    index,
                } => self.pick(result, size, &program.lists[from], index)?,
                Code::Replace {
                    result,
                    whole,
                    part,
                    index,
                } => {
                    self.replace(result, &program.lists[whole], &program.lists[part], index)?;
                }
                Code::Variable {
                    result,
                    offset,
                    size,
                } => self.variable(result, offset, size),
                Code::Advance {
                    result,
                    base,
                    stride,
                    index,
                } => self.advance(result, base, stride, index)?,
                Code::Load {
                    result,
                    size,
                    access,
                } => self.load(&world, group, result, size, access)?,
                Code::Store { from, access } => {
                    self.store(&world, group, &program.lists[from], access)?
                }
                Code::Atomic {
                    kind,
                    scalar,
                    result,
                    operands,
                    access,
                } => {
                    self.atomic(&world, group, (kind, scalar), result, operands, access)?;
                }
                Code::ArrayLength {
                    result,
                    buffer,
                    descriptor,
                } => self.array_length(&world, result, buffer, descriptor)?,
                Code::Barrier if self.active != 0 => {
                    return Ok(Pause::Barrier(self.next, self.active));
                }
                Code::Barrier => {}
                Code::WaveBarrier => group.clock.pass_wave_barrier(),
                Code::Watch(access) => self.watch(access),
                Code::Demote => self.helpers |= self.active,
                Code::IsHelper { result } => {
                    for lane in lanes_of(self.active) {
                        self.registers
                            .set(result, lane, Some(self.helpers >> lane & 1));
                    }
                }
                Code::Open { masks } => {
                    self.registers.written[masks as usize..][..2].copy_from_slice(&[0, self.active])
                }
                Code::Case {
                    masks,
                    selector,
                    labels,
                    skip,
                } => self.case(masks, selector, &program.lists[labels], skip)?,
                Code::Else { masks, skip } => self.activate(self.written(masks + 1), skip),
                Code::Close { masks, skip } => self.activate(self.written(masks), skip),
                Code::Exit { masks, skip } => {
                    self.registers.written[masks as usize] |= self.active;
                    self.activate(0, skip);
                }
                Code::Kill { skip } => {
                    self.helpers |= self.active;
                    self.activate(0, skip);
                }
                Code::Repeat { start } if self.active != 0 => {
                    self.spend(&world, self.next - start)?;
                    self.next = start;
                }
                Code::Repeat { .. } => {}
                Code::Call {
                    function,
                    result,
                    arguments,
                } => match program.function(function) {
                    Some(callee) => self.call(world, function, callee, result, arguments)?,
                    None => {
                        self.next -= 1;
                        return Ok(Pause::Needs(function));
                    }
                },
                Code::Return { values } if self.frames.len() == 1 => {
                    self.result = values;
                    return Ok(Pause::Done);
                }
                Code::Return { values } => self.return_to_caller(program, values),
                Code::Assert { condition, sides } => self.assert(condition, sides)?,
                Code::Fail(ref problem) => lanes_of(self.active)
                    .try_for_each(|lane| fail(Problem::clone(problem), lane))?,
            }
        }
    }

    #[inline]
    fn activate(&mut self, lanes: Mask, skip: u32) {
        self.active = lanes;
        if lanes == 0 {
            self.next = skip;
        }
    }

    #[inline]
    fn case(
        &mut self,
        masks: Register,
        selector: Register,
        labels: &[Register],
        skip: u32,
    ) -> Step {
        self.active = self.written(masks + 1);
        self.require(self.written(selector), "a condition")?;
        let mut matching = 0;
        for &label in labels {
            let label = self.registers.bits(label, 0);
            let lanes = self.registers.lanes(selector).iter();
            matching |= lanes.rfold(0, |mask, &bits| 2 * mask + Mask::from(bits == label));
        }
        self.registers.written[masks as usize + 1] &= !matching;
        self.activate(self.active & matching, skip);
        Ok(())
    }

    /// Loops and calls pay for their code each time round, which bounds all that runs.
    #[inline]
    fn spend(&mut self, world: &World, steps: u32) -> Step {
        self.steps += u64::from(steps);
        match world.settings.budget.steps {
            most if self.steps > most => fail(Problem::Steps(most), self.first_active()),
            _ => Ok(()),
        }
    }

    /// Copying a large value is many steps. The next loop or call finds if they were too many.
    #[inline]
    fn count_copy(&mut self, scalars: usize) {
        self.steps += scalars as u64 / 8;
    }

    fn first_active(&self) -> usize {
        lanes_of(self.active).next().unwrap_or(0)
    }

    fn call(
        &mut self,
        world: World,
        function: FunctionId,
        callee: &Compiled,
        result: Register,
        arguments: Registers,
    ) -> Step {
        if self.frames.len() >= world.settings.budget.depth {
            return fail(
                Problem::Depth(world.settings.budget.depth),
                self.first_active(),
            );
        }
        self.spend(&world, callee.length)?;
        let top = self.top.saturating_add(callee.frame);
        self.check_memory(world, world.program.register_count, top)
            .or_else(|problem| fail(problem, self.first_active()))?;
        self.memory.grow_to(top as usize);
        self.stage(&world.program.lists[arguments]);
        let saved = self
            .frames
            .iter()
            .rev()
            .any(|frame| frame.function == function)
            .then_some(self.saved.len());
        if saved.is_some() {
            self.count_copy(callee.registers.len());
            callee
                .registers
                .clone()
                .for_each(|register| self.registers.save(register, &mut self.saved));
        }
        self.registers
            .restore(callee.registers.start, &self.passing);
        self.frames.push(Frame {
            function,
            resume: self.next,
            result,
            variables: self.top,
            saved,
        });
        (self.top, self.next) = (top, callee.start);
        Ok(())
    }

    /// Copies values aside, since a recursive call's registers are also its caller's.
    fn stage(&mut self, registers: &[Register]) {
        self.passing.clear();
        self.count_copy(registers.len());
        registers
            .iter()
            .for_each(|&register| self.registers.save(register, &mut self.passing));
    }

    fn return_to_caller(&mut self, program: &Program, values: Registers) {
        let frame = self.frames.pop().expect("a function is running");
        self.stage(&program.lists[values]);
        self.restore_caller(
            program.function(frame.function).expect("it was running"),
            &frame,
        );
        self.registers.restore(frame.result, &self.passing);
        (self.top, self.next) = (frame.variables, frame.resume);
    }

    fn restore_caller(&mut self, callee: &Compiled, frame: &Frame) {
        if let Some(start) = frame.saved {
            self.registers
                .restore(callee.registers.start, &self.saved[start..]);
            self.saved.truncate(start);
        }
    }
}
