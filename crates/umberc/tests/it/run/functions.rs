//! Calls: overloads, arguments copied in and out, default arguments and static variables.

use umber_testkit::values;

use super::check;

#[test]
fn in_parameters_are_copies() {
    check(
        "struct S { int a[2]; };
        int spoil(int x, S s, int list[2]) { x++; s.a[1]++; list[0]++; return x + s.a[1] + list[0]; }
        void test() { int x = N(1); S s = { 2, 3 }; put(spoil(x, s, s.a)); put(x); put(s.a[0]); put(s.a[1]); }",
        [9, 1, 2, 3],
    );
}

#[test]
fn out_parameters_write_through_swizzles_indices_and_conversions() {
    check(
        "void pair(out float2 v) { v = float2(1.5, 2.5); }
        void bump(inout float x) { x += 1.75; }
        void test() {
            float4 v = 0; int i = N(1); float list[3] = { 0, 0, 0 }; int whole = N(3);
            pair(v.wy); bump(v[i + 1]); bump(list[i++]); bump(whole);
            int2 truncated; pair(truncated);
            put(v); put(list[1]); put(i); put(whole); put(truncated);
        }",
        values![[0.0, 2.5, 1.75, 1.5], 1.75, 2, 4, [1, 2]],
    );
}

#[test]
fn inout_is_copied_back_on_each_return() {
    check(
        "struct S { int count; float2 v; };
        bool step(inout S s, out int seen) {
            seen = s.count++;
            if (seen == 0) return true;
            for (int i = 0; i < 4; i++) { s.v.y += 1; if (i == seen) return seen < 2; }
            return false;
        }
        void test() { S s = { N(0), 0, 0 }; int seen; while (step(s, seen)) put(seen); put(s.count); put(s.v); }",
        values![0, 1, 3, 0.0, 5.0],
    );
}

#[test]
fn inout_does_not_alias_a_global() {
    check(
        "static int shared_value;
        int peek(inout int x) { x += 10; return shared_value; }
        void test() { shared_value = N(1); put(peek(shared_value)); put(shared_value); }",
        [1, 11],
    );
}

#[test]
fn an_argument_keeps_the_place_that_it_had_at_the_call() {
    check(
        "void move(inout int element, inout int index) { index = 0; element += 5; }
        void test() { int a[2] = { 1, 2 }; int i = N(1); move(a[i], i); put(a[0]); put(a[1]); put(i); }",
        [1, 7, 0],
    );
}

#[test]
fn overloads_choose_the_nearest_type() {
    check(
        "int kind(float x) { return 1; }  int kind(int x) { return 2; }  int kind(uint x) { return 3; }
        int kind(float2 x) { return 4; }  int kind(int3 x) { return 5; }  int kind(float2x2 x) { return 6; }
        int width(float x) { return 32; }  int width(double x) { return 64; }
        void test() {
            put(kind(N(1))); put(kind(2u)); put(kind(int2(1, 2))); put(kind(float3(1, 2, 3)));
            put(kind((float2x2)0)); put(width(1.0f)); put(width(1.0L));
        }",
        [2, 3, 4, 5, 6, 32, 64],
    );
}

#[test]
fn default_arguments_and_prototypes() {
    check(
        "static int base = 100;
        int sum(int a, int b = 20, int c = base);
        void test() { put(sum(N(1))); base = 200; put(sum(1, 2)); put(sum(1, 2, 3)); }
        int sum(int a, int b, int c) { return a + b + c; }",
        [121, 203, 6],
    );
}

#[test]
fn statics_start_in_order_and_keep_their_values() {
    check(
        "static int first = N(3);
        static int second = first * 2;
        static float2 zeroed[2];
        int next(int start) { static int count = start; return count++; }
        void test() {
            put(second); put(zeroed[first - 2]);
            for (int i = 0; i < first; i++) put(next(10 * i + 5));
            put(next(0));
        }",
        values![6, 0.0, 0.0, 5, 6, 7, 8],
    );
}

#[test]
fn aggregates_are_returned() {
    check(
        "struct S { float3 v; int a[2]; };
        typedef int Pair[2];
        S make(int n) { S s = { n, n + 1, n + 2, 7, 8 }; if (n > 1) return s; s.a[1] = 0; return s; }
        Pair flip(Pair p) { Pair q = { p[1], p[0] }; return q; }
        void test() { int n = N(1); put(make(n).v.zy); put(make(n + 1).a[n]); put(flip(make(n).a)[n]); }",
        values![3.0, 2.0, 8, 7],
    );
}
