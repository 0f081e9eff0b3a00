//! Finds data races. Each piece of shared memory remembers its last write and its reads. Two
//! accesses race if one writes, they aren't both atomic, they come from different threads, and no
//! barrier of a common workgroup or wave lies between them. A write that changes nothing races with
//! nothing, and what several threads have written alike, any may read.
//!
//! A group's clock counts barriers of both kinds. Between two barriers of the group its waves run
//! one after another, so each tick between two accesses of one wave is a barrier that it passed.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Thread;

// The fields of a stamp, which says who accessed something and when. Zero is nobody.
const THREAD: u64 = 0x7ff;
const ATOMIC: u64 = 1 << 11;
// It also stands for other lanes of its wave, other waves of its group, or other groups.
const LANES: u64 = 1 << 12;
const WAVES: u64 = 1 << 13;
const GROUPS: u64 = 1 << 14;
const SEVERAL: u64 = LANES | WAVES | GROUPS;
const CLOCK_SHIFT: u32 = 15;
const CLOCK: u64 = 0x7ffff << CLOCK_SHIFT;
// It holds one more than the group's index.
const GROUP_SHIFT: u32 = 34;

/// The most threads of a workgroup that can be told apart.
pub(crate) const MOST_THREADS: u64 = THREAD + 1;

#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    now: u32,
    /// When the whole group last met.
    met: u32,
}

impl Clock {
    pub fn pass_wave_barrier(&mut self) {
        self.now = self.now.wrapping_add(1);
    }

    pub fn pass_group_barrier(&mut self) {
        self.pass_wave_barrier();
        self.met = self.now;
    }
}

/// An access that is being made.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    bits: u64,
    /// The ticks since the whole group met, in the place of the clock.
    unmet: u64,
    /// The bits of a thread that tell its wave.
    wave: u64,
}

impl Stamp {
    /// Of the first lane of a wave.
    #[inline]
    pub fn new(first: Thread, wave_size: usize, clock: Clock) -> Self {
        let ticks = |count: u32| u64::from(count) << CLOCK_SHIFT;
        let group = (u64::from(first.group) + 1) << GROUP_SHIFT;
        Self {
            bits: group | ticks(clock.now) & CLOCK | u64::from(first.index),
            unmet: ticks(clock.now.wrapping_sub(clock.met)),
            wave: THREAD & !(wave_size as u64 - 1),
        }
    }

    #[inline]
    pub fn of_lane(self, lane: usize, is_atomic: bool) -> Self {
        let bits = self.bits | lane as u64 | if is_atomic { ATOMIC } else { 0 };
        Self { bits, ..self }
    }

    /// Which others an earlier stamp stands for that nothing orders before this one, or zero.
    #[inline]
    fn unordered(self, earlier: u64) -> u64 {
        let differs = (self.bits ^ earlier) & !ATOMIC;
        let age = (self.bits & CLOCK).wrapping_sub(earlier & CLOCK) & CLOCK;
        match () {
            () if earlier == 0 => 0,
            () if differs >> GROUP_SHIFT != 0 || earlier & GROUPS != 0 => GROUPS,
            () if age > self.unmet => 0,
            () if differs & (self.wave | WAVES) != 0 => WAVES,
            () if age == 0 && differs != 0 => LANES,
            () => 0,
        }
    }

    #[inline]
    fn check(self, earlier: u64, across_groups: bool) -> Result<(), Race> {
        match self.unordered(earlier) {
            0 => Ok(()),
            GROUPS if !across_groups => Ok(()),
            _ if self.bits & earlier & ATOMIC != 0 => Ok(()),
            _ => Err((earlier & SEVERAL == 0).then(|| Thread {
                group: ((earlier >> GROUP_SHIFT) as u32).wrapping_sub(1),
                index: (earlier & THREAD) as u32,
            })),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Shadow {
    write: AtomicU64,
    reads: AtomicU64,
}

/// The other thread, if it is known.
pub(crate) type Race = Option<Thread>;

impl Shadow {
    /// `across_groups` is off for coherent memory, which programs order by their own means.
    #[inline]
    pub fn read(&self, now: Stamp, across_groups: bool) -> Result<(), Race> {
        let earlier = self.reads.load(Relaxed);
        let readers = now.bits | now.unordered(earlier);
        // Other cores keep their copy of what stays the same.
        if readers != earlier {
            self.reads.store(readers, Relaxed);
        }
        match self.write.load(Relaxed) {
            agreed if agreed & SEVERAL != 0 => Ok(()),
            write => now.check(write, across_groups),
        }
    }

    /// A write of what was there already.
    #[inline]
    pub fn confirm(&self, now: Stamp) {
        let others = now.unordered(self.write.load(Relaxed));
        if now.bits & ATOMIC == 0 && others != 0 {
            self.write.fetch_or(others, Relaxed);
        }
    }

    #[inline]
    pub fn write(&self, now: Stamp, across_groups: bool) -> Result<(), Race> {
        now.check(self.write.swap(now.bits, Relaxed), across_groups)?;
        now.check(self.reads.load(Relaxed), across_groups)
    }
}
