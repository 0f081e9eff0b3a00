//! How often a compilation asks for memory, and how much it holds at most. Unlike times, these are
//! the same on each run, so a ceiling catches an allocation for each token or node. Lower a ceiling
//! when the count has fallen.
// An allocator can't be written without it.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use umber::Job;

// For the whole process, since a job may move to a thread with a larger stack. So there is one test.
static REQUESTS: AtomicUsize = AtomicUsize::new(0);
static BYTES: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

/// Growing a block counts as a new one.
struct Counting;

// SAFETY: each call goes to the system's allocator unchanged, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        REQUESTS.fetch_add(1, Relaxed);
        PEAK.fetch_max(
            BYTES.fetch_add(layout.size(), Relaxed) + layout.size(),
            Relaxed,
        );
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        BYTES.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The requests, and the peak in kilobytes.
fn usage(source: &str, arguments: &str) -> (usize, usize) {
    let arguments = arguments.split(' ').chain(["-Fo", "module"]);
    let job = Job::from_dxc_args_and_source(arguments, source).unwrap();
    let before = BYTES.load(Relaxed);
    PEAK.store(before, Relaxed);
    REQUESTS.store(0, Relaxed);
    let report = job.run(false);
    assert!(report.succeeded(), "{}", report.messages());
    (REQUESTS.load(Relaxed), (PEAK.load(Relaxed) - before) / 1000)
}

const EMPTY: &str = "[numthreads(1, 1, 1)] void main() {}";
const BLUR: &str = include_str!("../../../examples/blur.hlsl");
const LIGHTING: &str = include_str!("../../../examples/lighting.hlsl");
const SUNSET: &str = include_str!("../../../examples/sunset.hlsl");

/// A source, its options, and the most requests and kilobytes, for a build with the IR's verifier.
const CEILINGS: [(&str, &str, usize, usize); 8] = [
    (EMPTY, "-T cs_6_0 -spirv", 350, 40),
    (EMPTY, "-T cs_6_0", 500, 55),
    (BLUR, "-T cs_6_0 -spirv", 900, 75),
    (BLUR, "-T cs_6_0", 1200, 100),
    (LIGHTING, "-T ps_6_0 -E shade -spirv", 1100, 100),
    (LIGHTING, "-T ps_6_0 -E shade", 1700, 110),
    (SUNSET, "-T ps_6_0 -spirv", 950, 115),
    (SUNSET, "-T ps_6_0", 1350, 115),
];

#[test]
fn allocations_are_few() {
    the_examples_stay_under_their_ceilings();
    statements_are_not_allocated_one_by_one();
}

fn the_examples_stay_under_their_ceilings() {
    let mut passed = String::new();
    for (row, (source, arguments, most_requests, most_kilobytes)) in (1..).zip(CEILINGS) {
        let (requests, peak) = usage(source, arguments);
        if requests > most_requests || peak > most_kilobytes {
            passed += &format!("row {row}: {requests} requests, {peak} kB\n");
        }
    }
    assert!(passed.is_empty(), "{passed}");
}

fn statements_are_not_allocated_one_by_one() {
    let requests = |statements: usize, arguments| {
        let body: String = (0..statements)
            .map(|n| format!("x = x * 3 + (x >> 5) + {n};"))
            .collect();
        let source = format!("uint main(uint x : X) : SV_Target {{ {body} return x; }}");
        usage(&source, arguments).0
    };
    for arguments in ["-T ps_6_0 -spirv", "-T ps_6_0"] {
        let (few, many) = (requests(1000, arguments), requests(2000, arguments));
        assert!(many < few + 200, "{arguments}: {few} requests, then {many}");
    }
}
