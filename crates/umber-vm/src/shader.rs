//! Runs an entry point: a compute shader group by group, a pixel shader over rows of a full-screen
//! quad. The host shares out the work among as many [`Worker`]s as it has threads.

use std::ops::Range;

use umber_base::{List, Span};
use umber_ir::Module;
use umber_types::{Builtin, EntryPoint, FunctionId, Interface, Role, Scalar, Types, Varying};

use crate::code::{Mask, lanes_of};
use crate::machine::{Group, Pause, Wave, World};
use crate::program::{Placed, Program, size_of_globals};
use crate::shadow::{Clock, MOST_THREADS};
use crate::{Bindings, Fault, Printed, Problem, Settings};

/// A pixel's first colour, or `None` if it was discarded.
pub type Pixel = Option<[f32; 4]>;

pub struct Shader<'a> {
    program: Program,
    types: &'a Types,
    interface: &'a Interface,
    entry: &'a EntryPoint,
    threads: [u32; 3],
    settings: Settings,
}

impl<'a> Shader<'a> {
    /// Compiles the module's functions, with the bits of specialization constants put in by their ids.
    pub fn new(
        module: &'a Module,
        entry: &'a EntryPoint,
        types: &'a mut Types,
        specializations: &[(u32, u64)],
        settings: Settings,
    ) -> Result<Self, Box<Fault>> {
        let mut program = Program::default();
        program.flushes_denormals = settings.flushes_denormals;
        program
            .specializations
            .extend(specializations.iter().copied());
        for (id, function) in module.functions.iter() {
            program.compile(
                id,
                function,
                types,
                Some(&module.interface),
                settings.budget,
            )?;
        }
        let threads = entry.threads.map_or([1; 3], |counts| {
            counts.map(|count| {
                let count = program.specialize(types, count);
                types.as_bits(count).unwrap_or(0) as u32
            })
        });
        if !(1..=MOST_THREADS).contains(
            &threads
                .iter()
                .fold(1u64, |all, &count| all.saturating_mul(count.into())),
        ) {
            return Err(Fault::at(
                entry.span,
                Problem::Unsupported("a workgroup of that size"),
            ));
        }
        Ok(Self {
            program,
            types,
            interface: &module.interface,
            entry,
            threads,
            settings,
        })
    }

    pub fn threads(&self) -> [u32; 3] {
        self.threads
    }

    pub fn types(&self) -> &Types {
        self.types
    }

    /// The pixel of a thread that [`Worker::run_rows`] ran.
    pub fn pixel_of(&self, thread: crate::Thread, width: u32) -> [u32; 2] {
        let lanes = self.settings.wave_size;
        let waves = (width.div_ceil(2) * 4).div_ceil(lanes);
        let lane = thread.group % waves * lanes + thread.index;
        [
            lane / 4 * 2 + lane % 2,
            thread.group / waves * 2 + lane / 2 % 2,
        ]
    }

    pub fn worker(&'a self, bindings: &'a Bindings) -> Worker<'a> {
        let grain = self
            .program
            .descriptors
            .values()
            .fold(4, |grain, descriptor| {
                grain.min(descriptor.smallest_scalar())
            });
        let world = World {
            program: &self.program,
            types: self.types,
            interface: self.interface,
            bindings,
            settings: self.settings,
            is_strict: false,
            grain: if self.has_narrow_texels() {
                grain.min(2)
            } else {
                grain
            },
        };
        Worker {
            shader: self,
            world,
            function: self.entry.function,
            group: Group::default(),
            idle: Vec::new(),
        }
    }

    fn has_narrow_texels(&self) -> bool {
        self.interface.globals.values().any(|global| {
            matches!(self.types[self.types.innermost(global.ty)], umber_types::Type::Image(image) if image.scalar.stored_bytes() < 4)
        })
    }
}

pub struct Worker<'a> {
    shader: &'a Shader<'a>,
    world: World<'a>,
    function: FunctionId,
    group: Group,
    /// Waves whose memory is used again.
    idle: Vec<Wave>,
}

/// The place of a linear index in a box, x fastest.
pub fn unflatten(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [
        index % width,
        index / width % height,
        index / width / height,
    ]
}

impl Worker<'_> {
    /// What has been printed since this was last called.
    pub fn take_printed(&mut self) -> Vec<Printed> {
        std::mem::take(&mut self.group.printed)
    }

    /// Runs one workgroup of a dispatch. Its index counts x fastest.
    pub fn run_group(&mut self, index: u32, groups: [u32; 3]) -> Result<(), Box<Fault>> {
        let (threads, width) = (self.shader.threads, self.world.settings.wave_size);
        let count: u32 = threads.iter().product();
        self.begin_group(index);
        let mut waiting = Vec::new();
        for first in (0..count).step_by(width as usize) {
            let lanes = Mask::MAX >> (Mask::BITS - width.min(count - first));
            let mut wave = self.begin_wave(first, lanes, 0, &|varying, thread| {
                let (group, within) = (unflatten(index, groups), unflatten(thread, threads));
                let [x, y, z] = match varying.builtin? {
                    Builtin::DispatchThreadId => [0, 1, 2].map(|axis| {
                        group[axis]
                            .wrapping_mul(threads[axis])
                            .wrapping_add(within[axis])
                    }),
                    Builtin::GroupId => group,
                    Builtin::GroupThreadId => within,
                    Builtin::GroupCount => groups,
                    Builtin::GroupIndex => [thread; 3],
                    Builtin::WaveIndex => [thread / width; 3],
                    Builtin::WaveCount => [count.div_ceil(width); 3],
                    _ => return None,
                };
                Some([x, y, z, 0].map(f64::from))
            })?;
            match wave.run(self.world, &mut self.group)? {
                Pause::Done => self.idle.push(wave),
                pause => waiting.push((wave, lanes, pause)),
            }
        }
        self.pass_barriers(waiting, count.div_ceil(width) as usize)
    }

    /// Runs another of the module's entry points, as the only thread. Its inputs are zero.
    pub fn run_alone(&mut self, function: FunctionId) -> Result<(), Box<Fault>> {
        self.begin_group(0);
        let own = std::mem::replace(&mut self.function, function);
        let wave = self.begin_wave(0, 1, 0, &|_, _| Some([0.0; 4]));
        self.function = own;
        let mut wave = wave?;
        while wave.run(self.world, &mut self.group)? != Pause::Done {}
        Ok(())
    }

    /// Goes on while all the group's waves wait, with all their lanes, at one barrier.
    fn pass_barriers(
        &mut self,
        mut waves: Vec<(Wave, Mask, Pause)>,
        count: usize,
    ) -> Result<(), Box<Fault>> {
        while let Some((first, at, arrived)) =
            waves
                .iter()
                .enumerate()
                .find_map(|(index, &(.., pause))| match pause {
                    Pause::Barrier(at, arrived) => Some((index, at, arrived)),
                    _ => None,
                })
        {
            if waves.len() < count
                || waves
                    .iter()
                    .any(|&(_, lanes, pause)| pause != Pause::Barrier(at, lanes))
            {
                return Err(waves[first].0.fault(
                    self.world,
                    &self.group,
                    Problem::DivergentBarrier,
                    arrived.trailing_zeros() as usize,
                ));
            }
            self.group.clock.pass_group_barrier();
            for (wave, _, pause) in &mut waves {
                *pause = wave.run(self.world, &mut self.group)?;
            }
        }
        self.idle.extend(waves.into_iter().map(|(wave, ..)| wave));
        Ok(())
    }

    /// Shades the two rows from `top`, which is even, or the last row; `pixels` has room for them.
    /// An input that is no system value runs from 0 to 1 across the image and down it. A thread's
    /// place counts quads, and [`Shader::pixel_of`] gives its pixel.
    pub fn run_rows(
        &mut self,
        top: u32,
        [width, height]: [u32; 2],
        pixels: &mut [Pixel],
    ) -> Result<(), Box<Fault>> {
        let lanes = self.world.settings.wave_size;
        for (number, first) in (0..width.div_ceil(2) * 4)
            .step_by(lanes as usize)
            .enumerate()
        {
            let index = top / 2 * (width.div_ceil(2) * 4).div_ceil(lanes) + number as u32;
            let pixel = |lane: u32| [(first + lane) / 4 * 2 + lane % 2, top + lane / 2 % 2];
            let among = |test: &dyn Fn(u32) -> bool| {
                (0..lanes)
                    .filter(|&lane| test(lane))
                    .fold(0, |mask: Mask, lane| mask | 1 << lane)
            };
            let active = among(&|lane| pixel(lane & !3)[0] < width);
            let helpers = among(&|lane| pixel(lane)[0] >= width || pixel(lane)[1] >= height);
            self.begin_group(index);
            let mut wave = self.begin_wave(0, active, helpers, &|varying, lane| {
                let [x, y] = pixel(lane).map(|place| f64::from(place) + 0.5);
                Some(match varying.builtin {
                    None => [x / f64::from(width), y / f64::from(height), 0.0, 1.0],
                    Some(Builtin::PixelPosition | Builtin::Position) => [x, y, 0.0, 1.0],
                    Some(Builtin::IsFrontFace | Builtin::Coverage) => [1.0; 4],
                    Some(Builtin::IsHelper) => [(helpers >> lane & 1) as f64; 4],
                    Some(Builtin::SamplePosition) => [0.5; 4],
                    Some(_) => [0.0; 4],
                })
            })?;
            while wave.run(self.world, &mut self.group)? != Pause::Done {}
            for lane in lanes_of(active & !helpers) {
                let [x, y] = pixel(lane as u32);
                pixels[((y - top) * width + x) as usize] = self.color(&mut wave, lane)?;
            }
            self.idle.push(wave);
        }
        Ok(())
    }

    fn color(&self, wave: &mut Wave, lane: usize) -> Result<Pixel, Box<Fault>> {
        let world = self.world;
        let is_first_color = |placed: &&Placed| match &world.interface.globals[placed.global].role {
            Role::Output(varying) => {
                varying.builtin.is_none() && varying.location.unwrap_or(varying.semantic_index) == 0
            }
            _ => false,
        };
        if wave.helpers >> lane & 1 != 0 {
            return Ok(None);
        }
        let mut color = [0.0, 0.0, 0.0, 1.0];
        if let Some(placed) = world.program.own_globals.iter().find(is_first_color) {
            let global = &world.interface.globals[placed.global];
            for (channel, at) in color.iter_mut().zip(placed.range.clone()) {
                let Some(bits) = wave.memory.get(at, lane) else {
                    let mut fault =
                        wave.fault(world, &self.group, Problem::Unwritten("an output"), lane);
                    fault.span = global.span;
                    return Err(fault);
                };
                *channel = world
                    .types
                    .scalar_of(global.ty)
                    .unwrap_or(Scalar::F32)
                    .to_f64(bits) as f32;
            }
        }
        Ok(Some(color))
    }

    fn begin_group(&mut self, index: u32) {
        (self.group.index, self.group.clock) = (index, Clock::default());
        self.group.memory.clear();
        self.group.memory.resize_with(
            size_of_globals(&self.world.program.workgroup_globals) as usize,
            Default::default,
        );
    }

    fn begin_wave(
        &mut self,
        first_thread: u32,
        active: Mask,
        helpers: Mask,
        input: Input,
    ) -> Result<Wave, Box<Fault>> {
        let (world, entry) = (self.world, self.shader.entry);
        let globals = size_of_globals(&world.program.own_globals);
        let mut wave = self
            .idle
            .pop()
            .unwrap_or_else(|| Wave::new(world.settings.wave_size));
        wave.prepare(world, globals)
            .map_err(|problem| Fault::at(entry.span, problem))?;
        (wave.first_thread, wave.active, wave.helpers) = (first_thread, active, helpers);
        for placed in &world.program.own_globals {
            let initial = placed
                .initial
                .map_or(&[][..], |initial| &world.program.lists[initial]);
            for (position, at) in placed.range.clone().enumerate() {
                wave.memory.fill(
                    at,
                    initial
                        .get(position)
                        .and_then(|&register| wave.registers.get(register, 0)),
                );
            }
            let global = &world.interface.globals[placed.global];
            if let Role::Input(varying) = &global.role {
                let scalar = world.types.scalar_of(global.ty).unwrap_or(Scalar::F32);
                fill_input(&mut wave, placed.range.clone(), scalar, varying, input)
                    .map_err(|problem| Fault::at(global.span, problem))?;
            }
        }
        wave.start(world, self.function, List::EMPTY, globals)
            .map_err(|problem| Fault::at(Span::NONE, problem))?;
        Ok(wave)
    }
}

/// The numbers of an input for a thread.
type Input<'a> = &'a dyn Fn(&Varying, u32) -> Option<[f64; 4]>;

fn fill_input(
    wave: &mut Wave,
    range: Range<u32>,
    scalar: Scalar,
    varying: &Varying,
    input: Input,
) -> Result<(), Problem> {
    let all = Mask::MAX >> (64 - wave.width());
    for lane in lanes_of(wave.active) {
        let below: Mask = (1 << lane) - 1;
        let ballot = |mask: Mask| {
            [mask & all & 0xffff_ffff, (mask & all) >> 32, 0, 0].map(|word| word as f64)
        };
        let numbers = match varying.builtin {
            Some(Builtin::WaveLaneIndex) => [lane as f64; 4],
            Some(Builtin::WaveLaneCount) => [wave.width() as f64; 4],
            Some(Builtin::WaveEqualMask) => ballot(1 << lane),
            Some(Builtin::WaveLessMask) => ballot(below),
            Some(Builtin::WaveLessEqualMask) => ballot(below | 1 << lane),
            Some(Builtin::WaveGreaterEqualMask) => ballot(!below),
            Some(Builtin::WaveGreaterMask) => ballot(!below << 1),
            _ => input(varying, wave.first_thread + lane as u32)
                .ok_or(Problem::Unsupported("this system value"))?,
        };
        for (at, number) in range.clone().zip(numbers.into_iter().cycle()) {
            wave.memory.set(at, lane, Some(scalar.encode(number)));
        }
    }
    Ok(())
}
