//! The command's allocator. A compilation takes a few milliseconds, and with the system's allocator a
//! third of that goes to the kernel handing out pages one by one.
//!
//! So the first megabytes come from one block that the kernel is asked to back with huge pages. Sizes
//! are rounded up to powers of two, and each thread keeps a list of freed blocks for each. What is
//! large, or comes after the block has run out, is left to the system.

#![allow(
    unsafe_code,
    reason = "an allocator; `docs/performance.md` has what it gains"
)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const HUGE_PAGE: usize = 2 << 20;
const ARENA: usize = 80 << 20;
/// Also the alignment of each block.
const SMALLEST: usize = 16;
const LARGEST: usize = 4 << 20;
/// Small blocks are cut from a thread's own stretch, so that threads don't share cache lines.
const STRETCH: usize = 32 << 10;

struct Arena(UnsafeCell<MaybeUninit<[u8; ARENA + HUGE_PAGE]>>);

// SAFETY: its bytes are reached only through blocks, and `TAKEN` hands out each byte once.
unsafe impl Sync for Arena {}

static BYTES: Arena = Arena(UnsafeCell::new(MaybeUninit::uninit()));
static TAKEN: AtomicUsize = AtomicUsize::new(0);

struct Local {
    /// By the logarithm of the size. A freed block starts with the address of the next.
    freed: [Cell<*mut u8>; LARGEST.ilog2() as usize + 1],
    stretch: Cell<(*mut u8, usize)>,
}

thread_local! {
    static LOCAL: Local = const {
        Local {
            freed: [const { Cell::new(ptr::null_mut()) }; _],
            stretch: Cell::new((ptr::null_mut(), 0)),
        }
    };
}

#[inline]
fn start() -> *mut u8 {
    let bytes = BYTES.0.get().cast::<u8>();
    bytes.map_addr(|address| address.next_multiple_of(HUGE_PAGE))
}

#[inline]
fn is_ours(block: *mut u8) -> bool {
    block.addr().wrapping_sub(start().addr()) < ARENA
}

#[inline]
fn rounded(size: usize) -> usize {
    size.max(SMALLEST).next_power_of_two()
}

fn take(size: usize) -> Option<*mut u8> {
    let grow = |taken| Some(taken + size).filter(|&end| end <= ARENA);
    let offset = TAKEN.fetch_update(Relaxed, Relaxed, grow).ok()?;
    if offset == 0 {
        // SAFETY: the range is within `BYTES`, and the advice changes no contents. If it is not
        // taken, the pages are small ones.
        unsafe { libc::madvise(start().cast(), ARENA, libc::MADV_HUGEPAGE) };
    }
    Some(start().wrapping_add(offset))
}

impl Local {
    #[inline]
    fn allocate(&self, size: usize) -> Option<*mut u8> {
        let list = &self.freed[size.trailing_zeros() as usize];
        let block = list.get();
        if block.is_null() {
            return self.cut(size);
        }
        // SAFETY: `dealloc` wrote the link, and nothing else has had the block since.
        list.set(unsafe { block.cast::<*mut u8>().read() });
        Some(block)
    }

    fn cut(&self, size: usize) -> Option<*mut u8> {
        let (block, room) = match self.stretch.get() {
            _ if size > STRETCH / 8 => return take(size),
            (_, room) if room < size => (take(STRETCH)?, STRETCH),
            stretch => stretch,
        };
        self.stretch.set((block.wrapping_add(size), room - size));
        Some(block)
    }
}

struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

// SAFETY: a block of the arena has the rounded size of its layout, is aligned to `SMALLEST` since all
// sizes are multiples of that, and is either in use or in one thread's list. Any other is the system's.
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() <= LARGEST
            && layout.align() <= SMALLEST
            && let Some(block) = LOCAL.with(|local| local.allocate(rounded(layout.size())))
        {
            return block;
        }
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // The system has large blocks that are zero without being touched.
        if layout.size() > LARGEST {
            return unsafe { System.alloc_zeroed(layout) };
        }
        let block = unsafe { self.alloc(layout) };
        if !block.is_null() {
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !is_ours(block) {
            return unsafe { System.dealloc(block, layout) };
        }
        LOCAL.with(|local| {
            let next = local.freed[rounded(layout.size()).trailing_zeros() as usize].replace(block);
            unsafe { block.cast::<*mut u8>().write(next) };
        });
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !is_ours(block) {
            return unsafe { System.realloc(block, layout, size) };
        }
        if rounded(size) == rounded(layout.size()) {
            return block;
        }
        let moved = unsafe { self.alloc(Layout::from_size_align_unchecked(size, layout.align())) };
        if !moved.is_null() {
            unsafe {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
        }
        moved
    }
}
