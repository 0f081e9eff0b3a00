//! Finds data races. Each piece of shared memory remembers its last write and its reads. Two
//! accesses race if one writes, they aren't both atomic, they come from different threads, and no
//! barrier of a common workgroup lies between them. A write that changes nothing races with nothing,
//! and what several threads have written alike, any may read.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Thread;

/// Who accessed something, and after how many barriers. Zero is nobody.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stamp(u64);

impl Stamp {
    const THREAD: u64 = 0xfff;
    const ATOMIC: u64 = 1 << 12;
    const BARRIERS: u64 = 0x7ffff << 13;
    const GROUP: u64 = 0xffff_ffff << 32;

    pub fn new(thread: Thread, barriers: u32, is_atomic: bool) -> Self {
        let barriers = u64::from(barriers) << 13 & Self::BARRIERS;
        Self(
            u64::from(thread.group) << 32
                | barriers
                | u64::from(is_atomic) << 12
                | u64::from(thread.index + 1),
        )
    }

    /// A field with all its bits set stands for several threads, or groups.
    fn thread(self) -> Option<Thread> {
        let is_one = self.0 & Self::THREAD != Self::THREAD && self.0 & Self::GROUP != Self::GROUP;
        is_one.then(|| Thread {
            group: (self.0 >> 32) as u32,
            index: (self.0 & Self::THREAD) as u32 - 1,
        })
    }

    fn races_with(self, earlier: Stamp, across_groups: bool) -> bool {
        let differs = self.0 ^ earlier.0;
        if earlier.0 == 0 || self.0 & earlier.0 & Self::ATOMIC != 0 {
            false
        } else if differs & Self::GROUP != 0 {
            across_groups
        } else {
            differs & Self::BARRIERS == 0 && differs & Self::THREAD != 0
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
        let differs = now.0 ^ earlier;
        let several = match () {
            () if earlier == 0 => 0,
            () if differs & Stamp::GROUP != 0 => Stamp::GROUP,
            () if differs & Stamp::BARRIERS == 0 && differs & Stamp::THREAD != 0 => Stamp::THREAD,
            () => 0,
        };
        if now.0 | several != earlier {
            self.reads.store(now.0 | several, Relaxed);
        }
        match self.write.load(Relaxed) {
            agreed if agreed & Stamp::THREAD == Stamp::THREAD => Ok(()),
            write => check(now, write, across_groups),
        }
    }

    /// A write of what was there already.
    #[inline]
    pub fn confirm(&self, now: Stamp) {
        if now.0 & Stamp::ATOMIC == 0 && now.races_with(Stamp(self.write.load(Relaxed)), true) {
            self.write.fetch_or(Stamp::THREAD, Relaxed);
        }
    }

    #[inline]
    pub fn write(&self, now: Stamp, across_groups: bool) -> Result<(), Race> {
        check(now, self.write.swap(now.0, Relaxed), across_groups)?;
        check(now, self.reads.load(Relaxed), across_groups)
    }
}

fn check(now: Stamp, earlier: u64, across_groups: bool) -> Result<(), Race> {
    if now.races_with(Stamp(earlier), across_groups) {
        Err(Stamp(earlier).thread())
    } else {
        Ok(())
    }
}
