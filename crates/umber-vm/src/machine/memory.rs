//! Loads, stores and atomics. Copying an unwritten value is fine until it would reach a buffer.

use umber_types::eval::lane;
use umber_types::{Atomic, GlobalFlags, GlobalId, Op, Scalar, Type};

use super::{Group, Step, Wave, World, fail};
use crate::code::{Access, Block, Index, Mask, Register, lanes_of};
use crate::descriptor::DescriptorId;
use crate::shadow::{Race, Stamp};
use crate::{Memory, Problem, Resource};

/// One scalar of a resource.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub memory: &'a Memory,
    pub global: GlobalId,
    pub offset: u64,
    pub scalar: Scalar,
    /// Whether its accesses are checked for races.
    pub is_watched: bool,
}

/// What an atomic makes of the old value.
pub(super) fn combine(kind: Atomic, scalar: Scalar, old: u64, [value, comparand]: [u64; 2]) -> u64 {
    let op = match kind {
        Atomic::Exchange => return value,
        Atomic::CompareExchange => return if old == comparand { value } else { old },
        Atomic::Add => Op::Add,
        Atomic::And => Op::And,
        Atomic::Or => Op::Or,
        Atomic::Xor => Op::Xor,
        Atomic::Min => Op::Min,
        Atomic::Max => Op::Max,
    };
    lane(op, scalar, scalar, [old, value, 0]).unwrap_or(old)
}

impl<'a> World<'a> {
    pub(super) fn resource(&self, handle: u64) -> Result<(GlobalId, u32, &'a Resource), Problem> {
        let Block::Resource { global, index, .. } = Block::of(handle) else {
            return Err(Problem::Unwritten("a resource"));
        };
        Ok((
            global,
            index,
            self.bindings
                .get(global, index)
                .ok_or(Problem::Unbound { global, index })?,
        ))
    }

    /// The scalar that lies so many after a pointer into a buffer.
    #[inline]
    fn place(
        &self,
        pointer: u64,
        view: Option<(u64, DescriptorId)>,
        skipped: u32,
    ) -> Result<Place<'a>, Problem> {
        let (global, index, resource) = self.resource(pointer)?;
        let is_counter = pointer & Block::COUNTER != 0;
        let memory = if is_counter {
            &resource.counter
        } else {
            &resource.memory
        };
        let memory = memory.as_ref().ok_or(Problem::Unbound { global, index })?;
        if is_counter {
            return Place {
                memory,
                global,
                offset: 0,
                scalar: Scalar::U32,
                is_watched: false,
            }
            .checked();
        }
        let (start, descriptor) = view.unwrap_or_else(|| (0, self.program.blocks[&global]));
        let found = self.program.descriptors[descriptor].locate(pointer as u32 + skipped);
        let (offset, scalar) = found.ok_or(Problem::Unsupported(
            "an array that specialization lengthens",
        ))?;
        let handle = self.types.innermost(self.interface.globals[global].ty);
        let is_watched = matches!(self.types[handle], Type::Buffer(buffer) if buffer.writable);
        Place {
            memory,
            global,
            offset: start + offset,
            scalar,
            is_watched,
        }
        .checked()
    }

    fn across_groups(&self, global: GlobalId) -> bool {
        !self.interface.globals[global]
            .flags
            .intersects(GlobalFlags::COHERENT | GlobalFlags::VOLATILE)
    }
}

impl Place<'_> {
    #[inline]
    pub fn checked(self) -> Result<Self, Problem> {
        let size = self.scalar.stored_bytes();
        if self.offset + u64::from(size) > self.memory.size() {
            return Err(Problem::TooShort {
                global: self.global,
                end: self.offset + u64::from(size),
                size: self.memory.size(),
            });
        }
        if self.offset & u64::from(size.min(4) - 1) != 0 {
            return Err(Problem::Misaligned {
                offset: self.offset,
                size: size.min(4),
            });
        }
        Ok(self)
    }

    #[inline]
    pub fn read(self, world: &World, stamp: Stamp) -> Result<u64, Problem> {
        if self.is_watched {
            let shadow = self.memory.shadow(self.offset, world.grain);
            shadow
                .read(stamp, world.across_groups(self.global))
                .map_err(|other| race(self.global, other))?;
        }
        let bits = self.memory.read(self.offset, self.scalar.stored_bytes());
        Ok(if self.scalar == Scalar::Bool {
            (bits != 0).into()
        } else {
            bits
        })
    }

    #[inline]
    pub fn update(
        self,
        world: &World,
        stamp: Stamp,
        change: impl Fn(u64) -> u64,
    ) -> Result<u64, Problem> {
        let old = self
            .memory
            .update(self.offset, self.scalar.stored_bytes(), &change);
        if self.is_watched && change(old) != old {
            let shadow = self.memory.shadow(self.offset, world.grain);
            shadow
                .write(stamp, world.across_groups(self.global))
                .map_err(|other| race(self.global, other))?;
        } else if self.is_watched {
            self.memory.shadow(self.offset, world.grain).confirm(stamp);
        }
        Ok(old)
    }
}

fn race(global: GlobalId, other: Race) -> Problem {
    Problem::Race { global, other }
}

fn workgroup_race(world: &World, at: u32, other: Race) -> Problem {
    let globals = &world.program.workgroup_globals;
    race(
        globals[globals.partition_point(|placed| placed.range.end <= at)].global,
        other,
    )
}

impl Wave {
    pub(super) fn stamp(&self, group: &Group, lane: usize, is_atomic: bool) -> Stamp {
        Stamp::new(self.thread(group, lane), group.barriers, is_atomic)
    }

    #[inline]
    pub(super) fn variable(&mut self, result: Register, offset: u32, size: u32) {
        self.count_copy(size as usize);
        let start = self.frames.last().map_or(0, |frame| frame.variables) + offset;
        self.registers.fill(result, Some(start.into()));
        for written in &mut self.memory.written[start as usize..][..size as usize] {
            *written &= !self.active;
        }
    }

    #[inline]
    pub(super) fn advance(
        &mut self,
        result: Register,
        base: Register,
        stride: u32,
        index: Index,
    ) -> Step {
        self.require(self.written(index.register), "an index")?;
        for lane in lanes_of(self.active) {
            let pointer = self.registers.bits(base, lane)
                + u64::from(self.checked(index, lane)?) * u64::from(stride);
            self.registers.lanes_mut(result)[lane] = pointer;
        }
        self.registers.written[result as usize] = self.written(base);
        Ok(())
    }

    /// The pointer that all active lanes have, if they do.
    #[inline]
    fn common_pointer(&self, access: Access) -> Step<Option<u64>> {
        self.require(self.written(access.pointer), "a resource")?;
        if let Some((offset, _)) = access.view {
            return self
                .require(self.written(offset), "an address")
                .map(|()| None);
        }
        let (pointers, first) = (self.registers.lanes(access.pointer), self.first_active());
        Ok((self.active != 0
            && lanes_of(self.active).all(|lane| pointers[lane] == pointers[first]))
        .then(|| pointers[first]))
    }

    #[inline]
    fn place<'a>(
        &self,
        world: &World<'a>,
        access: Access,
        lane: usize,
        skipped: u32,
    ) -> Result<Place<'a>, Problem> {
        let view = access
            .view
            .map(|(offset, descriptor)| (self.registers.bits(offset, lane), descriptor));
        world.place(self.registers.bits(access.pointer, lane), view, skipped)
    }

    #[inline]
    pub(super) fn load(
        &mut self,
        world: &World,
        group: &mut Group,
        result: Register,
        size: u32,
        access: Access,
    ) -> Step {
        self.count_copy(size as usize);
        let common = self.common_pointer(access)?;
        if let Some(pointer) = common.filter(|&pointer| Block::of(pointer) == Block::Own) {
            for (to, from) in (result..result + size).zip(pointer as u32..) {
                self.registers
                    .lanes_mut(to)
                    .copy_from_slice(self.memory.lanes(from));
                self.registers.written[to as usize] = self.memory.written[from as usize];
            }
            return Ok(());
        }
        let first = self.first_active();
        let is_shared = common.is_some()
            && self
                .place(world, access, first, 0)
                .is_ok_and(|place| !place.is_watched);
        for lane in lanes_of(if is_shared { 1 << first } else { self.active }) {
            for skipped in 0..size {
                let bits = match self.load_scalar(world, group, access, lane, skipped) {
                    Err(_) if self.helpers >> lane & 1 != 0 && !is_shared => Some(0),
                    loaded => loaded.or_else(|problem| fail(problem, lane))?,
                };
                if is_shared {
                    self.registers.fill(result + skipped, bits);
                } else {
                    self.registers.set(result + skipped, lane, bits);
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn load_scalar(
        &self,
        world: &World,
        group: &Group,
        access: Access,
        lane: usize,
        skipped: u32,
    ) -> Result<Option<u64>, Problem> {
        let pointer = self.registers.bits(access.pointer, lane);
        let at = pointer as u32 + skipped;
        let stamp = || {
            let is_watched = self
                .watched
                .get(lane)
                .is_some_and(|&it| it == Some(self.address(access, lane)));
            self.stamp(group, lane, is_watched)
        };
        match Block::of(pointer) {
            Block::Own => Ok(self.memory.get(at, lane)),
            Block::Workgroup => {
                let (bits, shadow) = &group.memory[at as usize];
                shadow
                    .read(stamp(), false)
                    .map_err(|other| workgroup_race(world, at, other))?;
                Ok(*bits)
            }
            Block::Resource { .. } => self
                .place(world, access, lane, skipped)?
                .read(world, stamp())
                .map(Some),
        }
    }

    #[inline]
    pub(super) fn store(
        &mut self,
        world: &World,
        group: &mut Group,
        from: &[Register],
        access: Access,
    ) -> Step {
        self.count_copy(from.len());
        if let Some(pointer) = self
            .common_pointer(access)?
            .filter(|&pointer| Block::of(pointer) == Block::Own)
        {
            let active: Mask = self.active;
            for (&from, to) in from.iter().zip(pointer as u32..) {
                for (lane, (to, &from)) in self
                    .memory
                    .lanes_mut(to)
                    .iter_mut()
                    .zip(self.registers.lanes(from))
                    .enumerate()
                {
                    *to = if active >> lane & 1 != 0 { from } else { *to };
                }
                self.memory.written[to as usize] =
                    self.memory.written[to as usize] & !active | self.written(from) & active;
            }
            return Ok(());
        }
        for lane in lanes_of(self.active) {
            for (skipped, &from) in (0..).zip(from) {
                let bits = self.registers.get(from, lane);
                self.update(world, group, (access, skipped), lane, false, |_| bits)
                    .or_else(|problem| fail(problem, lane))?;
            }
        }
        Ok(())
    }

    /// Replaces a scalar, and gives the old one. A helper changes only its own memory.
    #[inline]
    fn update(
        &mut self,
        world: &World,
        group: &mut Group,
        (access, skipped): (Access, u32),
        lane: usize,
        is_atomic: bool,
        change: impl Fn(Option<u64>) -> Option<u64>,
    ) -> Result<Option<u64>, Problem> {
        let (pointer, stamp) = (
            self.registers.bits(access.pointer, lane),
            self.stamp(group, lane, is_atomic),
        );
        let at = pointer as u32 + skipped;
        match Block::of(pointer) {
            Block::Own => {
                let old = self.memory.get(at, lane);
                self.memory.set(at, lane, change(old));
                Ok(old)
            }
            _ if self.helpers >> lane & 1 != 0 => Ok(Some(0)),
            Block::Workgroup => {
                let (bits, shadow) = &mut group.memory[at as usize];
                let old = std::mem::replace(bits, change(*bits));
                if old != *bits {
                    shadow
                        .write(stamp, false)
                        .map_err(|other| workgroup_race(world, at, other))?;
                } else {
                    shadow.confirm(stamp);
                }
                Ok(old)
            }
            Block::Resource { .. } if change(Some(0)).is_none() => {
                Err(Problem::Unwritten("an output"))
            }
            Block::Resource { .. } => {
                let place = self.place(world, access, lane, skipped)?;
                place
                    .update(world, stamp, |old| change(Some(old)).unwrap_or(old))
                    .map(Some)
            }
        }
    }

    pub(super) fn atomic(
        &mut self,
        world: &World,
        group: &mut Group,
        (kind, scalar): (Atomic, Scalar),
        result: Register,
        operands: [Register; 2],
        access: Access,
    ) -> Step {
        self.common_pointer(access)?;
        self.require(
            self.written(operands[0]) & self.written(operands[1]),
            "an atomic's operand",
        )?;
        for lane in lanes_of(self.active) {
            let operands = operands.map(|register| self.registers.bits(register, lane));
            let change = |old: Option<u64>| {
                let old = if kind == Atomic::Exchange { 0 } else { old? };
                Some(combine(kind, scalar, old, operands))
            };
            let old = self
                .update(world, group, (access, 0), lane, true, change)
                .or_else(|problem| fail(problem, lane))?;
            self.registers.set(result, lane, old);
        }
        Ok(())
    }

    fn address(&self, access: Access, lane: usize) -> [u64; 2] {
        let offset = access
            .view
            .map_or(0, |(offset, _)| self.registers.bits(offset, lane));
        [self.registers.bits(access.pointer, lane), offset]
    }

    pub(super) fn watch(&mut self, access: Access) {
        self.watched.resize(self.width(), None);
        for lane in lanes_of(self.active) {
            self.watched[lane] = Some(self.address(access, lane));
        }
    }

    pub(super) fn array_length(
        &mut self,
        world: &World,
        result: Register,
        buffer: Register,
        descriptor: DescriptorId,
    ) -> Step {
        self.require(self.written(buffer), "a resource")?;
        for lane in lanes_of(self.active) {
            let (.., resource) = world
                .resource(self.registers.bits(buffer, lane))
                .or_else(|problem| fail(problem, lane))?;
            let size = resource.memory.as_ref().map_or(0, Memory::size);
            self.registers.set(
                result,
                lane,
                Some(world.program.descriptors[descriptor].array_length(size)),
            );
        }
        Ok(())
    }
}
