//! Loads, stores and atomics. Copying an unwritten value is fine until it would reach a buffer.

use umber_types::eval::lane;
use umber_types::{Atomic, Op, Scalar};

use super::place::Window;
use super::{File, Group, Step, Wave, World, fail};
use crate::code::{Access, Block, Index, Mask, Register, lanes_of};
use crate::descriptor::DescriptorId;
use crate::shadow::{Race, Stamp};
use crate::{Memory, Problem};

/// Lanes that make an access together, since their pointers are into one block.
#[derive(Clone, Copy)]
struct Party {
    lanes: Mask,
    /// Of the first of them.
    pointer: u64,
    /// Whether all have the same address.
    agrees: bool,
}

impl Party {
    fn first(self) -> usize {
        self.lanes.trailing_zeros() as usize
    }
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

fn window_of<'a>(world: &World<'a>, access: Access, party: Party) -> Step<Window<'a>> {
    let window = world.window(party.pointer, access.view.map(|(_, view)| view));
    window.or_else(|problem| fail(problem, party.first()))
}

#[cold]
fn workgroup_race(world: &World, at: u32, other: Race, lane: usize) -> Step {
    let globals = &world.program.workgroup_globals;
    let global = globals[globals.partition_point(|placed| placed.range.end <= at)].global;
    fail(Problem::Race { global, other }, lane)
}

impl Wave {
    /// Of its first lane.
    #[inline]
    pub(super) fn stamp(&self, group: &Group) -> Stamp {
        Stamp::new(self.thread(group, 0), self.width(), group.clock)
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
        self.registers.written[result as usize] = self.written(base);
        let limit = u64::from(index.count).min(index.scalar.mask() / 2);
        let [pointers, bases, indices] = self.registers.cells([result, base, index.register]);
        let mut are_in_range = true;
        for ((pointer, base), index) in pointers.iter().zip(bases).zip(indices) {
            are_in_range &= index.get() < limit;
            pointer.set(
                base.get()
                    .wrapping_add(index.get().wrapping_mul(stride.into())),
            );
        }
        // What is out of range is most often an inactive lane's.
        for lane in lanes_of(if are_in_range { 0 } else { self.active }) {
            if self.registers.bits(index.register, lane) >= limit {
                let skipped = u64::from(self.checked(index, lane)?) * u64::from(stride);
                self.registers.lanes_mut(result)[lane] = self.registers.bits(base, lane) + skipped;
            }
        }
        Ok(())
    }

    /// Makes an access for all active lanes together, or if their blocks differ for each alone.
    #[inline(always)]
    fn each_party(
        &mut self,
        access: Access,
        mut perform: impl FnMut(&mut Self, Party) -> Step,
    ) -> Step {
        self.require(self.written(access.pointer), "a resource")?;
        if let Some((offset, _)) = access.view {
            self.require(self.written(offset), "an address")?;
        }
        let pointers = self.registers.lanes(access.pointer);
        let first = pointers[self.first_active()];
        let spread = match self.is_whole() {
            true => pointers
                .iter()
                .fold(0, |all, pointer| all | pointer ^ first),
            false => lanes_of(self.active).fold(0, |all, lane| all | pointers[lane] ^ first),
        };
        let mut rest = self.active;
        while rest != 0 {
            let lane = rest.trailing_zeros() as usize;
            let party = Party {
                lanes: if spread < Block::NEXT_INDEX {
                    rest
                } else {
                    1 << lane
                },
                pointer: self.registers.bits(access.pointer, lane),
                agrees: spread == 0 && access.view.is_none(),
            };
            perform(self, party)?;
            rest &= !party.lanes;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn load(
        &mut self,
        world: &World,
        group: &Group,
        result: Register,
        size: u32,
        access: Access,
    ) -> Step {
        self.count_copy(size as usize);
        self.each_party(access, |wave, party| {
            let parts = (result..result + size).zip(0..);
            match Block::of(party.pointer) {
                Block::Own => {
                    parts.for_each(|part| wave.load_own(access, party, part));
                    Ok(())
                }
                Block::Workgroup => parts
                    .into_iter()
                    .try_for_each(|part| wave.load_shared(world, group, access, party, part)),
                Block::Resource { .. } => wave.load_buffer(world, group, access, party, parts),
            }
        })
    }

    /// Loads into a register the scalar that lies so many after the pointer.
    #[inline]
    fn load_own(&mut self, access: Access, party: Party, (to, skipped): (Register, u32)) {
        if party.agrees {
            let from = party.pointer as u32 + skipped;
            self.registers
                .lanes_mut(to)
                .copy_from_slice(self.memory.lanes(from));
            self.registers.written[to as usize] = self.memory.written[from as usize];
            return;
        }
        let mut written = self.written(to) & !party.lanes;
        let [values, pointers] = self.registers.cells([to, access.pointer]);
        for lane in lanes_of(party.lanes) {
            let from = pointers[lane].get() as u32 + skipped;
            values[lane].set(self.memory.bits(from, lane));
            written |= self.memory.written[from as usize] & 1 << lane;
        }
        self.registers.written[to as usize] = written;
    }

    /// The lanes whose read of this address counts as an atomic one.
    fn watchers(&self, access: Access) -> Mask {
        let watched = self.watched.iter().enumerate();
        watched.fold(0, |lanes, (lane, &place)| {
            lanes | Mask::from(place == Some(self.address(access, lane))) << lane
        })
    }

    #[inline(never)]
    fn load_shared(
        &mut self,
        world: &World,
        group: &Group,
        access: Access,
        party: Party,
        (to, skipped): (Register, u32),
    ) -> Step {
        let (stamp, watchers) = (self.stamp(group), self.watchers(access));
        let mut written = self.written(to) & !party.lanes;
        let [values, pointers] = self.registers.cells([to, access.pointer]);
        for lane in lanes_of(party.lanes) {
            let at = pointers[lane].get() as u32 + skipped;
            let (bits, shadow) = &group.memory[at as usize];
            if let Err(other) = shadow.read(stamp.of_lane(lane, watchers >> lane & 1 != 0), false) {
                return workgroup_race(world, at, other, lane);
            }
            values[lane].set(bits.unwrap_or(0));
            written |= Mask::from(bits.is_some()) << lane;
        }
        self.registers.written[to as usize] = written;
        Ok(())
    }

    /// A helper gets zero where another lane would fail.
    #[inline(never)]
    fn load_buffer(
        &mut self,
        world: &World,
        group: &Group,
        access: Access,
        party: Party,
        parts: impl Iterator<Item = (Register, u32)>,
    ) -> Step {
        let window = match window_of(world, access, party) {
            Err(_) if party.lanes & !self.helpers == 0 => {
                for (to, _) in parts {
                    lanes_of(party.lanes).for_each(|lane| self.registers.set(to, lane, Some(0)));
                }
                return Ok(());
            }
            found => found?,
        };
        let (stamp, watchers) = (self.stamp(group), self.watchers(access));
        let is_alike = party.agrees && !window.storage.is_watched();
        let readers = if is_alike {
            1 << party.first()
        } else {
            party.lanes
        };
        for (to, skipped) in parts {
            let start = access.view.map_or(access.pointer, |(offset, _)| offset);
            let [values, pointers, starts] = self.registers.cells([to, access.pointer, start]);
            for lane in lanes_of(readers) {
                let start = access.view.map_or(0, |_| starts[lane].get());
                let stamp = stamp.of_lane(lane, watchers >> lane & 1 != 0);
                let place = window.place(start, pointers[lane].get() as u32 + skipped);
                values[lane].set(match place.and_then(|it| window.storage.read(it, stamp)) {
                    Ok(bits) => bits,
                    Err(_) if self.helpers >> lane & 1 != 0 && !is_alike => 0,
                    Err(problem) => return fail(problem, lane),
                });
            }
            if is_alike {
                let bits = values[party.first()].get();
                self.registers.fill(to, Some(bits));
            }
            self.registers.written[to as usize] |= party.lanes;
        }
        Ok(())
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
        self.each_party(access, |wave, party| {
            for (&from, skipped) in from.iter().zip(0..) {
                if party.agrees && Block::of(party.pointer) == Block::Own {
                    wave.store_own(from, party.pointer as u32 + skipped);
                } else {
                    let value = |registers: &File, lane, _| registers.get(from, lane);
                    wave.update(world, group, (access, skipped), party, None, value)?;
                }
            }
            Ok(())
        })
    }

    #[inline]
    fn store_own(&mut self, from: Register, to: u32) {
        let (active, is_whole) = (self.active, self.is_whole());
        let (values, cells) = (self.registers.lanes(from), self.memory.lanes_mut(to));
        match is_whole {
            true => cells.copy_from_slice(values),
            false => lanes_of(active).for_each(|lane| cells[lane] = values[lane]),
        }
        self.memory.written[to as usize] =
            self.memory.written[to as usize] & !active | self.written(from) & active;
    }

    /// Replaces the scalar that lies so many after each lane's pointer. An atomic has a register
    /// for the old value. A helper changes only its own memory.
    #[inline(never)]
    fn update(
        &mut self,
        world: &World,
        group: &mut Group,
        (access, skipped): (Access, u32),
        party: Party,
        result: Option<Register>,
        change: impl Fn(&File, usize, Option<u64>) -> Option<u64>,
    ) -> Step {
        let (stamp, block) = (self.stamp(group), Block::of(party.pointer));
        let idle = if block == Block::Own { 0 } else { self.helpers };
        let lanes = lanes_of(party.lanes & !idle);
        let Self {
            registers, memory, ..
        } = self;
        let at = |registers: &File, lane| registers.bits(access.pointer, lane) as u32 + skipped;
        let give = |registers: &mut File, lane, old| {
            if let Some(result) = result {
                registers.set(result, lane, old);
            }
        };
        lanes_of(party.lanes & idle).for_each(|lane| give(registers, lane, Some(0)));
        match block {
            Block::Own => {
                for lane in lanes {
                    let at = at(registers, lane);
                    let old = memory.get(at, lane);
                    memory.set(at, lane, change(registers, lane, old));
                    give(registers, lane, old);
                }
            }
            Block::Workgroup => {
                for lane in lanes {
                    let (at, stamp) = (at(registers, lane), stamp.of_lane(lane, result.is_some()));
                    let (bits, shadow) = &mut group.memory[at as usize];
                    let old = std::mem::replace(bits, change(registers, lane, *bits));
                    if old == *bits {
                        shadow.confirm(stamp);
                    } else if let Err(other) = shadow.write(stamp, false) {
                        return workgroup_race(world, at, other, lane);
                    }
                    give(registers, lane, old);
                }
            }
            Block::Resource { .. } if party.lanes & !idle == 0 => {}
            Block::Resource { .. } => {
                let window = window_of(world, access, party)?;
                for lane in lanes {
                    if change(registers, lane, Some(0)).is_none() {
                        return fail(Problem::Unwritten("an output"), lane);
                    }
                    let start = access
                        .view
                        .map_or(0, |(offset, _)| registers.bits(offset, lane));
                    let stamp = stamp.of_lane(lane, result.is_some());
                    let change = |old| change(registers, lane, Some(old)).unwrap_or(old);
                    let place = window.place(start, at(registers, lane));
                    let old = place.and_then(|place| window.storage.update(place, stamp, change));
                    let old = old.or_else(|problem| fail(problem, lane))?;
                    give(registers, lane, Some(old));
                }
            }
        }
        Ok(())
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
        self.require(
            self.written(operands[0]) & self.written(operands[1]),
            "an atomic's operand",
        )?;
        let change = |registers: &File, lane, old: Option<u64>| {
            let old = if kind == Atomic::Exchange { 0 } else { old? };
            let operands = operands.map(|register| registers.bits(register, lane));
            Some(combine(kind, scalar, old, operands))
        };
        self.each_party(access, |wave, party| {
            wave.update(world, group, (access, 0), party, Some(result), change)
        })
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
