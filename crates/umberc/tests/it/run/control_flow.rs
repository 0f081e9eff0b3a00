//! Branches, loops and switches, with the exits that cross them. Most tests run one function on several
//! inputs, beside the same function written in Rust.

use umber_testkit::{AsDxil, Test, values};

use super::{check, compute};

const INPUTS: std::ops::Range<i32> = 0..8;

/// Checks `int f(int n)` against `expected`: with `n` differing between threads, and with each `n` constant.
#[track_caller]
fn check_function(source: &str, expected: impl Fn(i32) -> i32) {
    function_test(source, expected).run();
}

fn function_test(source: &str, expected: impl Fn(i32) -> i32) -> Test {
    let expected: Vec<i32> = INPUTS.map(expected).collect();
    let constants: String = INPUTS
        .map(|n| format!("Constant[{n}] = f({n}); "))
        .collect();
    compute(&format!(
        "{source}
        RWStructuredBuffer<int> Varying, Constant;
        [numthreads({}, 1, 1)] void main(uint id : SV_GroupIndex) {{
            Varying[id] = f(id);
            if (id == 0) {{ {constants} }}
        }}",
        INPUTS.end
    ))
    .expect("Varying", expected.clone())
    .expect("Constant", expected)
}

#[test]
fn chains_of_ifs_with_early_returns() {
    for hint in ["", "[branch]", "[flatten]"] {
        let source = "int f(int n) {
            int r = 1;
            HINT if (n > 5) { if (n == 7) return -1; r = 2; } else if (n & 1) r = 3; else {
                r += n; if (r == 3) return 50; }
            HINT if (n == 1) return r; else r *= 10;
            return r + n;
        }";
        check_function(&source.replace("HINT", hint), |n| {
            [10, 3, 50, 33, 54, 35, 26, -1][n as usize]
        });
    }
}

#[test]
fn each_kind_of_loop() {
    check_function(
        "int f(int n) {
            int sum = 0, k = n;
            for (int i = 0, j = 10; i < n; i++, j--) sum += i * j;
            while (k > 2) k -= 3;
            do { sum += 1000; } while (--k > 0);
            for (;;) { if (n++ >= 3) break; sum += 100000; }
            return sum;
        }",
        |n| {
            (0..n).map(|i| i * (10 - i)).sum::<i32>()
                + 1000 * (n % 3).max(1)
                + 100_000 * (3 - n).max(0)
        },
    );
}

#[test]
fn continue_runs_the_step_and_the_condition() {
    check_function(
        "int f(int n) {
            int sum = 0, i = 0;
            for (int j = 0; j < 6; j++) { if (j == n) continue; sum += 1 << j; }
            do { i++; if (i & 1) continue; sum += 100; } while (i < n);
            while (i-- > 0) { if (i > 1) continue; sum += 10000; }
            return sum;
        }",
        |n| (63 & !(1 << n)) + 100 * (n / 2) + 10_000 * n.clamp(1, 2),
    );
}

#[test]
fn exits_from_nested_loops_however_they_are_unrolled() {
    fn expected(n: i32) -> i32 {
        let mut trace = 0;
        for i in 0..4 {
            for j in 0..3 {
                if j > i {
                    break;
                } else if i + j == n {
                    continue;
                } else if i * j == n + 1 {
                    return -trace;
                }
                trace = trace * 3 + j + 1;
            }
            if i == n - 4 {
                break;
            }
            trace += 7;
        }
        trace
    }
    for (outer, inner) in [
        ("[loop]", "[loop]"),
        ("[unroll]", "[unroll]"),
        ("[unroll]", "[loop]"),
        ("[loop]", "[unroll]"),
    ] {
        let source = format!(
            "int f(int n) {{
                int trace = 0;
                {outer} for (int i = 0; i < 4; i++) {{
                    {inner} for (int j = 0; j < 3; j++) {{
                        if (j > i) break;
                        if (i + j == n) continue;
                        if (i * j == n + 1) return -trace;
                        trace = trace * 3 + j + 1;
                    }}
                    if (i == n - 4) break;
                    trace += 7;
                }}
                return trace;
            }}"
        );
        check_function(&source, expected);
    }
}

#[test]
fn unrolled_loops_of_each_shape() {
    check(
        "void test() {
            int i; uint u;
            [unroll] for (i = 6; i > 0; i -= 4) put(i);
            put(i);
            [unroll] for (u = 1; u <= 4; u <<= 1) put(u);
            [unroll] for (u = 1; u < 2; u--) put(u);
            [unroll] for (float x = 0; x < 1; x += 0.5) put(x);
            [unroll] for (i = 0; i < 0; i++) put(i);
            [unroll(4)] for (i = 0; i < N(2); i++) put(i);
            [unroll] do put(i); while (++i < 4);
            [unroll] while (i != 2) put(--i);
        }",
        values![
            6,
            2,
            -2,
            [1, 2, 4],
            [1, 0],
            [0.0, 0.5],
            [0, 1],
            [2, 3],
            [3, 2]
        ],
    );
}

#[test]
fn switches_fall_through() {
    check_function(
        "int f(int n) {
            int r = 0;
            switch (n - 1) {
                case -1: r += 1;
                case 4: r += 10; break;
                case 1: case 2: r += 100; if (n == 2) break;
                default: r += 1000;
                case 6: { r += 10000; }
            }
            switch (n) { case 3: r = -r; }
            switch (n) { default: r++; }
            return r;
        }",
        |n| 1 + [11, 11_000, 100, -11_100, 11_000, 10, 11_000, 10_000][n as usize],
    );
}

#[test]
fn exits_from_a_switch_in_a_loop_in_a_switch() {
    function_test(
        "int f(int n) {
            int r = 0;
            switch (n & 1) {
                case 0:
                    for (int i = 0; i < 5; i++) {
                        switch ((i + n) % 5) {
                            case 0: continue;
                            case 1: r += 1; break;
                            case 2: if (n == 4) return r + 500; r += 10;
                            case 3: if (i == 3) continue; break;
                            default: r += 100;
                        }
                        r *= 2;
                    }
                    if (n == 2) break;
                case 1: r += 7;
            }
            return r;
        }",
        |n| {
            let mut r = 0;
            for i in (0..5).filter(|_| n % 2 == 0) {
                r = match (i + n) % 5 {
                    2 if n == 4 => return r + 500,
                    0 => r,
                    1 => (r + 1) * 2,
                    2 => (r + 10) * if i == 3 { 1 } else { 2 },
                    3 => r * if i == 3 { 1 } else { 2 },
                    _ => (r + 100) * 2,
                };
            }
            if n == 2 { r } else { r + 7 }
        },
    )
    // dxil-spirv fails to find the structure of this flow.
    .as_dxil(AsDxil::Validated)
    .run();
}

#[test]
fn an_inlined_return_leaves_only_its_own_loops() {
    check_function(
        "int factor(int n) { for (int d = 2; d < n; d++) { if (n % d == 0) return d; } return n; }
        bool small(int n) { if (n > 20) return false; return true; }
        int f(int n) {
            int sum = 0;
            for (int i = n + 2; small(i); i += factor(i)) { if (factor(i + 1) == 3) continue; sum += i; }
            return sum;
        }",
        |n| {
            let factor = |n: i32| (2..n).find(|d| n % d == 0).unwrap_or(n);
            let steps = std::iter::successors(Some(n + 2), |i| Some(i + factor(*i)));
            steps.take_while(|i| *i <= 20).filter(|i| factor(i + 1) != 3).sum()
        },
    );
}

#[test]
fn values_that_rotate_around_a_loop() {
    check_function(
        "int f(int n) {
            int a = 1, b = 2, c = 3, previous = 0;
            for (int i = 0; i < n; i++) { int t = a; a = b; b = c; c = t; previous = i; }
            return previous * 1000 + a * 100 + b * 10 + c;
        }",
        |n| (n - 1).max(0) * 1000 + [123, 231, 312][n as usize % 3],
    );
}

#[test]
fn side_effects_in_conditions() {
    check_function(
        "int f(int n) {
            int a = 0, b = 0;
            while (a++ < n && (b += 2) < 9) {}
            if (n > 2 || ++b > 100) a += 10;
            int c = n & 1 ? a++ : b--;
            do { if (n == 5) break; c += 1000; } while (false);
            return a * 10000 + b * 100000000 + c;
        }",
        |n| {
            let (a, b) = (n.min(4) + 1, 2 * n.min(5));
            let (a, b) = if n > 2 { (a + 10, b) } else { (a, b + 1) };
            let (a, b, c) = if n % 2 == 1 {
                (a + 1, b, a)
            } else {
                (a, b - 1, b)
            };
            a * 10_000 + b * 100_000_000 + c + if n == 5 { 0 } else { 1000 }
        },
    );
}

#[test]
fn loops_that_never_reach_their_end() {
    check_function(
        "int f(int n) {
            for (int i = 0; i < n; i++) { if (n == 3) return 30; break; }
            while (true) { switch (n) { case 0: return 5; case 1: n = 6; continue; default: return n * 2; } }
            return -1;
        }",
        |n| [5, 12, 4, 30, 8, 10, 12, 14][n as usize],
    );
}

#[test]
fn a_return_from_the_entry_point_skips_later_stores() {
    compute(
        "RWStructuredBuffer<int> Out;
        [numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) {
            for (uint i = 0; i < 3; i++) { Out[id] += 1; if (i == id) return; }
            Out[id] += 10;
        }",
    )
    .bind("Out", [0; 4])
    .expect("Out", [1, 2, 3, 13])
    .run();
}
