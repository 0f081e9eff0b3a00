//! The libraries' allocator: the system's, with each thread keeping the blocks that it frees.
//!
//! A compilation frees all its memory at the end. The system's allocator would merge those blocks and
//! give their pages back, only to fault them in and split them again for the next.
//!
//! Each block is one of the system's, rounded up to a power of two, so any thread may free it, and
//! tools that look for leaks still see it. What a thread keeps is bounded, and is freed when it ends.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;

/// Also the alignment of each block.
const SMALLEST: usize = 16;
const LARGEST: usize = 4 << 20;
/// A thread keeps no further block of a size once it has so many bytes in them.
const KEPT: usize = 2 << 20;

/// The blocks of one size. Each starts with the address of the next.
struct List {
    first: Cell<*mut u8>,
    bytes: Cell<usize>,
}

impl List {
    const fn new() -> Self {
        let (first, bytes) = (Cell::new(ptr::null_mut()), Cell::new(0));
        Self { first, bytes }
    }

    fn pop(&self, size: usize) -> Option<*mut u8> {
        self.bytes.set(self.bytes.get().checked_sub(size)?);
        // SAFETY: the list has a block, whose link `push` wrote.
        let next = unsafe { self.first.get().cast::<*mut u8>().read() };
        Some(self.first.replace(next))
    }

    /// # Safety
    /// The block has the list's size, and nothing else uses it.
    unsafe fn push(&self, block: *mut u8, size: usize) {
        self.bytes.set(self.bytes.get() + size);
        // SAFETY: each block has the size and the alignment for a pointer.
        unsafe { block.cast::<*mut u8>().write(self.first.replace(block)) };
    }
}

struct Spare {
    /// By the logarithm of the size.
    lists: [List; LARGEST.ilog2() as usize + 1],
    is_keeping: Cell<bool>,
}

/// It is apart from the lists, so that an allocation need not ask whether they are still there.
struct Sweeper;

thread_local! {
    static SPARE: Spare = const {
        Spare { lists: [const { List::new() }; _], is_keeping: Cell::new(false) }
    };
    static SWEEPER: Sweeper = const { Sweeper };
}

impl Drop for Sweeper {
    fn drop(&mut self) {
        SPARE.with(|spare| {
            spare.is_keeping.set(false);
            for (logarithm, list) in spare.lists.iter().enumerate() {
                while let Some(block) = list.pop(1 << logarithm) {
                    // SAFETY: the system gave the block for that layout.
                    unsafe { System.dealloc(block, block_of(1 << logarithm)) };
                }
            }
        });
    }
}

/// While it lives, this thread keeps what it frees. An object that the client releases at another
/// time goes straight back to the system.
pub struct Keeping {
    was_keeping: bool,
}

impl Keeping {
    pub fn new() -> Self {
        let will_be_swept = SWEEPER.try_with(|_| ()).is_ok();
        let was_keeping = SPARE.with(|spare| spare.is_keeping.replace(will_be_swept));
        Self { was_keeping }
    }
}

impl Drop for Keeping {
    fn drop(&mut self) {
        SPARE.with(|spare| spare.is_keeping.set(self.was_keeping));
    }
}

/// `None` for what is left to the system as it is.
#[inline]
fn rounded(size: usize, align: usize) -> Option<usize> {
    (size <= LARGEST && align <= SMALLEST).then(|| size.max(SMALLEST).next_power_of_two())
}

#[inline]
fn block_of(size: usize) -> Layout {
    // SAFETY: the alignment is a power of two, and no caller's size is above `LARGEST`.
    unsafe { Layout::from_size_align_unchecked(size, SMALLEST) }
}

#[inline]
fn take(size: usize) -> Option<*mut u8> {
    SPARE.with(|spare| spare.lists[size.ilog2() as usize].pop(size))
}

struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

// SAFETY: each block is the system's, for the layout that `rounded` makes of the caller's or else
// for that one itself. It is either in use, or in one thread's list for its size.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(size) = rounded(layout.size(), layout.align()) else {
            return unsafe { System.alloc(layout) };
        };
        take(size).unwrap_or_else(|| unsafe { System.alloc(block_of(size)) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let Some(size) = rounded(layout.size(), layout.align()) else {
            return unsafe { System.alloc_zeroed(layout) };
        };
        let zeroed = take(size).inspect(|block| unsafe { block.write_bytes(0, layout.size()) });
        zeroed.unwrap_or_else(|| unsafe { System.alloc_zeroed(block_of(size)) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let Some(size) = rounded(layout.size(), layout.align()) else {
            return unsafe { System.dealloc(block, layout) };
        };
        SPARE.with(|spare| {
            let list = &spare.lists[size.ilog2() as usize];
            match spare.is_keeping.get() && list.bytes.get() < KEPT {
                true => unsafe { list.push(block, size) },
                false => unsafe { System.dealloc(block, block_of(size)) },
            }
        });
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let align = layout.align();
        match (rounded(layout.size(), align), rounded(size, align)) {
            (None, None) => unsafe { System.realloc(block, layout, size) },
            (old, new) if old == new => block,
            _ => unsafe {
                let moved = self.alloc(Layout::from_size_align_unchecked(size, align));
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(size: usize) -> usize {
        SPARE.with(|spare| spare.lists[size.ilog2() as usize].bytes.get())
    }

    #[test]
    fn a_thread_keeps_a_bounded_amount_and_only_while_it_is_told_to() {
        const SIZE: usize = 64 << 10;
        let blocks = || Vec::from_iter((0..100).map(|_| vec![1u8; SIZE - 1]));
        drop(blocks());
        assert_eq!(kept(SIZE), 0);
        let keeping = Keeping::new();
        drop(blocks());
        assert_eq!(kept(SIZE), KEPT);
        let zeros = vec![0u8; SIZE];
        assert_eq!(kept(SIZE), KEPT - SIZE);
        assert!(zeros.iter().all(|&byte| byte == 0));
        drop(keeping);
        drop(zeros);
        assert_eq!(kept(SIZE), KEPT - SIZE);
        drop(Sweeper);
        assert_eq!(kept(SIZE), 0);
    }

    #[test]
    fn a_block_holds_its_contents_through_each_size() {
        let _keeping = Keeping::new();
        let mut numbers = Vec::new();
        (0..LARGEST as u32 / 2).for_each(|number| numbers.push(number));
        while !numbers.is_empty() {
            assert!(numbers.iter().copied().eq(0..numbers.len() as u32));
            numbers.truncate(numbers.len() / 3);
            numbers.shrink_to_fit();
        }
    }
}
