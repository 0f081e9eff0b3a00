//! What is worked out while compiling reaches the output, and agrees with the same call at run time.

use umber_testkit::values;

use super::check;

#[test]
fn a_table_is_indexed_at_run_time() {
    let source = "struct Table { uint cubes[300]; float2 halves[2]; };
        constexpr Table fill() {
            Table table;
            for (uint n = 0; n < 300; ++n) table.cubes[n] = n * n * n;
            for (int n = 0; n < 2; ++n) table.halves[n] = float2(n, n + 2) / 2;
            return table;
        }
        constexpr Table table = fill();
        void test() { put(table.cubes[N(7)]); put(table.cubes[N(299)]); put(table.halves[N(1)]); }";
    check(source, values![343u32, 299u32.pow(3), 0.5f32, 1.5f32]);
}

#[test]
fn a_function_gives_the_same_at_run_time() {
    let source = "constexpr int collatz(int n) {
            int steps = 0;
            for (; n != 1; ++steps) switch (n & 1) { case 0: n /= 2; continue; default: n = 3 * n + 1; }
            return steps;
        }
        void test() { constexpr int known = collatz(27); put(known); put(collatz(N(27))); }";
    check(source, [111, 111]);
}

#[test]
fn a_call_that_fails_is_left_for_run_time() {
    let source = "constexpr int next(int n) { return n + 1; }
        void test() { put(next(N(2147483647))); }";
    check(source, [i32::MIN]);
}

#[test]
fn recursion_leaves_nothing_in_the_output() {
    let source = "constexpr int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        static const int tenth = fib(10);
        void test() {
            int list[fib(5)] = {1, 2, 3, 4, tenth};
            switch (N(8)) { case fib(6): put(list[N(4)]); break; default: put(N(0)); }
            put(fib(12));
        }";
    check(source, [55, 144]);
}
