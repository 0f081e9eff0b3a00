//! The corners of HLSL's conversions, assignments and scopes. Each operand comes from a buffer, so the
//! checker folds nothing, and each result is converted to `int`.

use super::compute;

/// `N(i)` is `i` at run time, and `put` appends to the output.
const PRELUDE: &str = "
    StructuredBuffer<int> In; RWStructuredBuffer<int> Out; static uint written;
    #define N(i) In[i]
    void put(int x) { Out[written++] = x; }
    void put(int2 v) { put(v.x); put(v.y); }
    void put(int3 v) { put(v.xy); put(v.z); }
    void put(int4 v) { put(v.xy); put(v.zw); }
";

#[track_caller]
fn check(flags: &str, declarations: &str, body: &str, expected: &[i32]) {
    let source =
        format!("{PRELUDE}{declarations}\n[numthreads(1, 1, 1)] void main() {{\n{body}\n}}");
    compute(&source)
        .flags(flags)
        .bind("In", (0..64).collect::<Vec<i32>>())
        .expect("Out", expected.to_vec())
        .run();
}

#[test]
fn literals_take_their_type_from_their_context() {
    check(
        "",
        "",
        "bool yes = N(1);
         uint u = (yes ? -8 : 8) / 2; put(u);
         float f = (yes ? 7 : 9) / 2; put(f * 10);
         put(((yes ? 7 : 9) / 2.0) * 10);
         uint64_t wide = (yes ? 1 : 2) * 0x100000000; put(uint(wide >> 32));
         put((yes ? 0.25 : 0.75) < 0.5);
         put(1 << N(33)); put(N(1) - 2u > 0); put(N(1) - 2 > 0);",
        &[-4, 30, 35, 1, 1, 2, 1, 0],
    );
}

#[test]
fn compound_assignment_computes_in_the_common_type() {
    check(
        "",
        "",
        "int i = N(7); i *= 0.5; put(i);
         i = -N(7); i /= 2u; put(i);
         i = -N(8); i >>= 33u; put(i);
         int3 v = N(1); v.zx += int2(10, 20); put(v);
         int a[3] = { 0, 0, 0 }; int k = N(0); a[k++] += 5; a[k++]--; put(int4(a, k));
         bool b = N(0); b |= N(2); put(b);",
        &[3, 2147483644, -4, 21, 1, 11, 5, -1, 0, 2, 1],
    );
}

#[test]
fn an_assignment_is_a_place() {
    check(
        "",
        "void twice(inout int x) { x *= 2; }",
        "int a = N(1), b = N(2);
         (a += b) *= 5; put(a);
         --(--a); put(a);
         twice(++b); put(b);
         a = b = N(9); put(int2(a, b++)); put(b);",
        &[15, 13, 6, 9, 9, 10],
    );
}

#[test]
fn logic_is_eager_before_2021() {
    let declarations = "static int calls; bool count(bool x) { ++calls; return x; }";
    let body = "put(N(0) && count(true)); put(N(1) || count(false)); put(N(1) ? count(true) : count(false));
        put(calls);";
    check("-HV 2018", declarations, body, &[0, 1, 1, 4]);
    check("-HV 2021", declarations, body, &[0, 1, 1, 1]);
}

#[test]
fn matrices_change_shape_row_by_row() {
    check(
        "",
        "",
        "float3x3 m = { N(1), N(2), N(3), N(4), N(5), N(6), N(7), N(8), N(9) };
         put((int4)(float2x2)m); put((int3)(float3x1)m); put((int2)(float1x2)m); put((int)m);
         int2x2 square = (int2x2)int4(m[1], 0); put(square[1]);
         m._m01_m20 = float2(20, 70); m[N(1)][N(2)] = 60; m._33 += 81; put((int3)m[0]); put((int3)m._m20_m12_m22);
         int1x3 row = int3(m[0]); int3x1 column = int3(m[0]); row[0][N(1)] = 2; column[N(2)][0] = 30;
         put((int3)row); put(column._m20_m00); put((square * square)[0]); put(((int2x3)N(4))[1]);",
        &[1, 2, 4, 5, 1, 4, 7, 1, 2, 1, 6, 0, 1, 20, 3, 70, 60, 90, 1, 2, 3, 30, 1, 16, 25, 4, 4, 4],
    );
}

#[test]
fn flat_conversions_evaluate_each_value_once_and_in_order() {
    check(
        "",
        "struct Pair { int a; float2 b; }; struct Wide { int2 x; int y[2]; uint z : 3; };
         static int next; int3 three() { next += 3; return next - int3(2, 1, 0); }",
        "next = N(0); Wide w = { three(), ++next, 15 }; put(int4(w.x, w.y)); put(w.z);
         Pair p = (Pair)w; put(int3(p.a, p.b));
         int2x3 m = int2x3(three(), three()); put(m[1]);
         Pair all[2] = (Pair[2])++next; put(all[1].b.y); put(next);
         int open[] = { p, all[0].a }; put(sizeof(open)); put(open[3]);",
        &[1, 2, 3, 4, 7, 1, 2, 3, 8, 9, 10, 11, 11, 16, 11],
    );
}

#[test]
fn a_truncating_cast_can_be_written() {
    check(
        "",
        "",
        "int a[3] = { N(1), N(2), N(3) }, b[2] = { N(8), N(9) }; (int[2])a = b; put(int3(a));
         int3x3 m = N(1); ((int2x2)m)[1] = int2(5, 6); put(m[1]); put(m[2]);
         int3 v = N(1); (int2)v = 7; put(v);",
        &[8, 9, 3, 5, 6, 1, 1, 1, 1, 7, 7, 1],
    );
}

#[test]
fn out_arguments_convert_both_ways() {
    check(
        "",
        "void halve(inout float x) { x /= 2; } void fill(out int3 v) { v = int3(1, 2, 3); }
         struct Bits { uint low : 4; int high : 4; }; void bump(inout int x) { x += 9; }",
        "int i = N(7); halve(i); put(i);
         float4 v = N(9); fill(v.wzx); put((int4)v);
         Bits bits = { N(8), N(1) }; bump(bits.low); bump(bits.high); put(int2(bits.low, bits.high));",
        &[3, 3, 9, 2, 1, 1, -6],
    );
}

#[test]
fn statics_start_once() {
    check(
        "",
        "static int first = N(5), second = first * 2, untouched;
         int count(int start) { static int n = start; static int calls; return n++ + 100 * calls++; }
         struct S { static int total; static const int step = 3; static void add() { total += step; } };
         int S::total = N(10);",
        "put(int3(first, second, untouched)); put(count(N(1))); put(count(N(50))); S::add(); put(S::total);",
        &[5, 10, 0, 1, 102, 13],
    );
}

#[test]
fn methods_and_bases() {
    check(
        "",
        "struct Base { int x; void grow(int by = 1) { x += by; } int get() { return x; } };
         struct Derived : Base {
             int x; int get() { return Base::get() * 100 + x; } void both() { grow(2); this.x++; } };
         struct Number {
             int v;
             Number operator+(Number other) { other.v += v; return other; }
             int operator[](int i) { return v * i; }
             bool operator()(int limit) { return v < limit; }
         };
         void reset(inout Base b) { b.x = 9; }",
        "Derived d[2] = { N(1), N(2), N(3), N(4) };
         d[N(1)].both(); d[0].grow(); put(int2(d[0].get(), d[1].get()));
         reset(d[0]); put(d[0].get()); put(((Base)d[1]).get());
         Number n = { N(4) }; put((n + n)[2]); put(n(5));",
        &[202, 505, 902, 5, 16, 1],
    );
}

#[test]
fn templates_have_an_instance_for_each_argument() {
    check(
        "",
        "template <typename T> T halve(T x) { return x / 2; } template <> uint halve(uint x) { return 77; }
         template <int Id> int count() { static int n; return ++n * Id; }
         template <int Power> int raise(int x) { return x * raise<Power - 1>(x); }
         template <> int raise<0>(int x) { return 1; }
         template <typename T, uint Size> struct Stack {
             T items[Size]; uint top;
             void push(T x) { items[top++] = x; }
             T pop();
         };
         template <typename T, uint Size> T Stack<T, Size>::pop() { return items[--top]; }",
        "put(halve(N(7)) * 10); put(halve(float(N(7))) * 10); put(halve(uint(N(7))));
         count<1>(); put(int2(count<1>(), count<10>())); put(raise<3>(N(2)));
         Stack<int2, 3> s = (Stack<int2, 3>)0; s.push(N(1)); s.push(int2(2, 3)); put(s.pop()); put(s.pop());",
        &[30, 35, 77, 2, 10, 8, 2, 3, 1, 1],
    );
}

#[test]
fn an_open_parameter_takes_arrays_of_any_length() {
    check(
        "",
        "int second(int values[]); int both(int values[]) { return values[0] + second(values); }
         int second(int items[]) { return items[1]; }",
        "int two[2] = { N(1), N(2) }, three[3] = { N(3), N(4), N(5) }; put(both(two)); put(both(three));",
        &[3, 7],
    );
}

#[test]
fn scopes_and_labels() {
    check(
        "-HV 2018 -Wno-for-redefinition",
        "enum Kind { A, B = 4, C };
         int pick(Kind kind) {
             switch (kind) { int early; case A: early = 1; return early; case B: {
                 int x = 2; case C: x = 3; return x; } }
             return 0;
         }",
        "put(int3(pick((Kind)N(0)), pick((Kind)N(5)), pick((Kind)N(1))));
         for (int i = 0; i < N(3); ++i) {} put(i);
         int n = N(3); while (int left = n--) put(left);
         { const int x = N(1); { int y = x + 1; int x = y * 10; put(x); } put(x); }",
        &[1, 3, 0, 3, 3, 2, 1, 20, 1],
    );
}
