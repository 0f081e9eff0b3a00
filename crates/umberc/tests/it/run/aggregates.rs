//! Swizzles, arrays and structs as values: copies, dynamic indices, flat initializers and casts.

use umber_testkit::values;

use super::check;

#[test]
fn swizzles_read_and_write() {
    check(
        "void test() {
            int4 v = N(int4(1, 2, 3, 4)); int s = N(9);
            put(v.wzyx.yx); put(v.rrg); put(s.xx); put((v + v.yzwx).zw);
            v.zx = v.xz; put(v);
            v.wyx.zx = int2(7, 8); put(v);
            v.yz += v.zy * 10; put(v);
            v = v.yzwx; v.xw = s; put(v);
        }",
        values![
            [3, 4],
            [1, 1, 2],
            [9, 9],
            [7, 5],
            [3, 2, 1, 4],
            [7, 2, 1, 8],
            [7, 12, 21, 8],
            [9, 21, 8, 9]
        ],
    );
}

#[test]
fn lanes_by_dynamic_index() {
    check(
        "void test() {
            float4 v = float4(1, 2, 3, 4); int i = N(2);
            put(v[i]); put(v.wzyx[i]); put((v * 2)[i + 1]);
            v[i] = 9; v[i - 1] += 5; v[i - 2]++; put(v);
            bool3 flags = false; flags[i] = true; put(flags);
        }",
        values![3.0, 2.0, 8.0, [2.0, 7.0, 9.0, 4.0], [false, false, true]],
    );
}

#[test]
fn vectors_are_built_splatted_and_truncated() {
    check(
        "void test() {
            float2 a = N(float2(1.5, -2.5));
            put(float4(a, a.yx)); put(int4(7, a, true)); put((int3)a.x); put((float)a);
            float4 wide = float4(a.xxy, 0); float2 narrow = wide.wzy; put(narrow); put(wide.xyz + a);
            vector<int, 1> one = N(4); put(one.x); put(int2(one, one)); put(bool2(wide.zw));
        }",
        values![[1.5, -2.5, -2.5, 1.5], [7, 1, -2, 1], [1; 3], 1.5, [0.0, -2.5], [3.0, -1.0], [4; 3], true, false],
    );
}

#[test]
fn arrays_are_copied_by_value() {
    check(
        "void test() {
            int a[3] = { N(1), 2, 3 }; int b[3] = a; int i = N(1);
            a[i] = 20; b[2] = a[1]; put(int3(a[0], a[1], a[2])); put(int3(b[0], b[1], b[2]));
            int grid[2][3] = { a, b }; grid[i][i + 1] += 5; a = grid[i]; grid[1][0] = 0;
            put(int3(a[0], a[1], a[2])); put(grid[0][i]); put(grid[i][0]);
        }",
        values![[1, 20, 3], [1, 2, 20], [1, 2, 25], 20, 0],
    );
}

#[test]
fn a_dynamic_store_may_change_any_element() {
    check(
        "void test() {
            int a[4] = { 1, 2, 3, 4 }; int i = N(2), j = N(2);
            int before = a[2]; a[i] = 7; put(before); put(a[2]);
            before = a[j]; a[2] = 8; put(before); put(a[j]);
            a[i] = 9; a[j] = 10; put(a[i]);
            for (int k = 1; k <= i + 1; k++) a[k] += a[k - 1];
            put(a[3]);
            a[i++] += 100; put(a[2]); put(i);
        }",
        [3, 7, 7, 8, 10, 17, 113, 3],
    );
}

#[test]
fn nested_structs() {
    check(
        "struct Inner { float2 v; bool flag; int list[2]; };
        struct Outer { Inner items[2]; uint tag; };
        void show(Inner x) { put(x.v); put(x.flag); put(x.list[0]); put(x.list[1]); }
        void test() {
            Outer a = (Outer)0; int i = N(1);
            a.items[i].v.y = 2; a.items[i].list[i] = 3; a.items[0].flag = true;
            Outer b = a; a.items[1] = a.items[0]; b.items[i].v.x--;
            if (i) b.items[0] = b.items[1]; else b = a;
            show(a.items[1]); show(b.items[0]);
        }",
        values![0.0, 0.0, true, 0, 0, -1.0, 2.0, false, 0, 3],
    );
}

#[test]
fn initializer_lists_are_flattened() {
    check(
        "struct S { int a; float3 b; uint c[2]; };
        void test() {
            float2 pair = N(float2(1.5, 2.5)); int next = N(5);
            S s = { pair, { 3, 4 }, next++, next++ };
            put(s.a); put(s.b); put(s.c[0]); put(s.c[1]);
            float2 list[] = { s, pair.yx }; put(list[0]); put(list[2]); put(list[3]);
        }",
        values![1, [2.5, 3.0, 4.0], 5, 6, [1.0, 2.5, 5.0, 6.0, 2.5, 1.5]],
    );
}

#[test]
fn flat_casts_convert_each_scalar() {
    check(
        "struct A { float x; int2 y; bool z; };
        struct B { int p[2]; float2 q; };
        void test() {
            A a = (A)N(2.5); put(a.x); put(a.y); put(a.z);
            a.y.y = -4; B b = (B)a; put(b.p[0]); put(b.p[1]); put(b.q);
            float4 v = N(float4(1, 2, 3, 4)); float list[4] = (float[4])v; put(list[2]);
            float2 halves[2] = (float2[2])list; put(halves[1]); put((float4)list);
        }",
        values![
            2.5,
            2,
            2,
            true,
            2,
            2,
            -4.0,
            1.0,
            3.0,
            [3.0, 4.0],
            [1.0, 2.0, 3.0, 4.0]
        ],
    );
}

#[test]
fn constant_tables() {
    check(
        "struct Row { float2 at; int id; };
        static const Row rows[] = { { 1, 2, 3 }, { float2(4, 5), 6 }, (Row)0 };
        static const int grid[2][2] = { 1, 2, 3, 4 };
        static const uint count = 2 * 2 - 1;
        void test() {
            int i = N(1);
            put(rows[i].at); put(rows[i + 1].id); put(rows[0].at[i]); put(grid[i][i - 1]);
            Row copy[count] = rows; copy[i].id = 9; put(copy[1].id); put(rows[i].id);
        }",
        values![4.0, 5.0, 0, 2.0, 3, 9, 6],
    );
}

#[test]
fn a_local_array_is_initialized_on_each_round() {
    check(
        "void test() {
            for (int i = 0; i < N(3); i++) { int a[3] = { 1, 2, 3 }; a[i] *= 10; put(a[0] + a[1] + a[2]); }
        }",
        [15, 24, 33],
    );
}

#[test]
fn a_long_array_is_sorted_in_place() {
    let mut expected: Vec<i32> = (0..70).map(|i| (i * 37 + 11) % 101).collect();
    expected.sort();
    check(
        "void sort(inout int a[70]) {
            for (int i = 1; i < 70; i++)
                for (int j = i; j > 0 && a[j - 1] > a[j]; j--) { int t = a[j]; a[j] = a[j - 1]; a[j - 1] = t; }
        }
        void test() {
            int a[70];
            for (int i = 0; i < 70; i++) a[i] = (i * 37 + N(11)) % 101;
            sort(a);
            for (int k = 0; k < 70; k++) put(a[k]);
        }",
        expected,
    );
}
