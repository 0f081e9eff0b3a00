//! Places, arguments, jumps and resources in variables, with values that only the driver knows.

use umber_testkit::{AsDxil, Test};

/// Four threads each store `f` of their number. The resources that are there hold 1 to 6.
fn test_of(code: &str, expected: [i32; 4]) -> Test {
    let source = format!(
        "RWStructuredBuffer<int> Out;
        RWStructuredBuffer<int> A, B, Grid[2][2];
        {code}
        [numthreads(4, 1, 1)] void main(uint n : SV_GroupIndex) {{ Out[n] = f(n); }}"
    );
    let names = ["A", "B", "Grid[0]", "Grid[1]", "Grid[2]", "Grid[3]"];
    let test = Test::new(env!("CARGO_BIN_EXE_umber"), &source).dispatch("main", [1, 1, 1]);
    let bound = (1..)
        .zip(names)
        .fold(test, |test, (value, name)| test.bind(name, [value; 4]));
    bound.expect("Out", expected)
}

#[track_caller]
fn check(code: &str, expected: [i32; 4]) {
    test_of(code, expected).run();
}

#[test]
fn swizzles_of_swizzles_and_changing_lanes_are_places() {
    check(
        "int f(int n) {
            int4 v = int4(1, 2, 3, 4);
            v.wzyx[n] = 9;
            v.zw.yx += int2(0, 0);
            v.wx.y -= 1;
            return dot(v, int4(1000, 100, 10, 1));
        }",
        [239, 294, 934, 8234],
    );
    check(
        "groupshared int2x2 shared_matrices[4];
        int f(int n) {
            shared_matrices[n] = int2x2(1, 2, 3, 4);
            shared_matrices[n]._12_21.yx = int2(7, 8);
            shared_matrices[n]._11_22[n & 1] = 0;
            int2x2 m = shared_matrices[n];
            m[n >> 1][1]++;
            return m._11 * 1000 + m._12 * 100 + m._21 * 10 + m._22;
        }",
        [974, 1970, 875, 1871],
    );
}

#[test]
fn a_place_is_evaluated_once() {
    check(
        "int f(int n) {
            int a[5] = { 10, 20, 30, 40, 50 }, i = n;
            a[i++] += 5;
            return a[n] * 10 + i;
        }",
        [151, 252, 353, 454],
    );
}

#[test]
fn arguments_are_copied_in_and_out() {
    check(
        "static int total;
        void twice(inout int a, inout int b) { a += 1; b += 10; total += 100; }
        void halves(out float x, int n) { x = n * 1.5; }
        int f(int n) {
            int whole;
            total = n;
            twice(total, total);
            halves(whole, n);
            return total * 10 + whole;
        }",
        [100, 111, 123, 134],
    );
}

#[test]
fn an_unwritten_out_parameter_leaves_a_local_as_it_was() {
    check(
        "struct S { int a, b; };
        void sometimes(int n, out S s) { s.a = 1; if (n > 1) s.b = n; }
        int f(int n) { S s = { 7, 8 }; sometimes(n, s); return s.a * 10 + s.b; }",
        [18, 18, 12, 13],
    );
}

#[test]
fn bit_fields_and_methods_write_through() {
    check(
        "struct Bits { int low : 4; int high : 4; void bump() { high++; } };
        void negate(inout int x) { x = -x; }
        int f(int n) {
            Bits all[2] = { { 1, 2 }, { 3, 7 } };
            all[n & 1].bump();
            negate(all[n >> 1].low);
            return all[n & 1].high * 10 + all[0].low;
        }",
        [29, -81, 31, -79],
    );
}

#[test]
fn cases_fall_through_the_default_and_jump_from_a_loop() {
    test_of(
        "int f(int n) {
            int r = 0;
            for (int i = n; i < n + 2; i++) {
                switch (i) {
                case 0: int kept; kept = 1; r += 1; if (r > 5) break;
                default: r += 10; if (i == 3) continue; kept = 2;
                case 2: kept = 100; r += kept; break;
                case 4: return -r;
                }
                r += 1000;
            }
            return r;
        }",
        [2221, 2210, 1110, -10],
    )
    // dxil-spirv can't structure these jumps, in DXC's output either.
    .as_dxil(AsDxil::Validated)
    .run();
}

#[test]
fn resources_are_chosen_by_each_thread() {
    check("int f(int n) { return (n & 1 ? A : B)[0]; }", [2, 1, 2, 1]);
    check(
        "int f(int n) {
            RWStructuredBuffer<int> all[4] = { Grid[1][1], A, Grid[0][0], B };
            all[n ^ 1] = Grid[1][0];
            return all[n][0] * 10 + all[1][0];
        }",
        [65, 11, 31, 21],
    );
    check(
        "struct Holder { int scale; RWStructuredBuffer<int> buffer; };
        Holder pick(int n) {
            Holder it = { 1, A };
            for (int i = 0; i < n; i++) { it.buffer = Grid[i & 1][i >> 1]; it.scale *= 10; }
            return it;
        }
        int f(int n) {
            Holder it = pick(n);
            InterlockedAdd(it.buffer[n], 1);
            return it.buffer[n] * it.scale;
        }",
        [2, 40, 600, 5000],
    );
    check(
        "static RWStructuredBuffer<int> current;
        void choose(out RWStructuredBuffer<int> row[2], int n) { if (n < 2) row = Grid[1]; else row = Grid[0]; }
        int f(int n) {
            RWStructuredBuffer<int> row[2];
            choose(row, n);
            current = row[n & 1];
            return current[0];
        }",
        [5, 6, 3, 4],
    );
}
