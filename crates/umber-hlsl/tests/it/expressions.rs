//! The types of expressions, and the rules for them.

use umber_hlsl::{Options, Version};

use crate::{check, check_with, version};

const VARIABLES: &str = "static bool b; static int i; static uint u; static int64_t l; static half h; \
    static float f; static double d; static min16float m; static float2 f2; static float3 f3; \
    static float4 f4; static int3 i3; static float2x2 f22; static float3x4 f34;";

fn check_body(options: &Options, body: &str) {
    check_with(options, &format!("{VARIABLES} void test() {{\n{body} }}"));
}

#[track_caller]
fn check_statements(body: &str) {
    check_body(&Options::default(), body);
}

#[test]
fn operands_meet_in_a_common_type() {
    check_statements(
        "TYPE(i + u, uint); TYPE(u + l, uint64_t); TYPE(i + l, int64_t); TYPE(f + d, double);
         TYPE(b + b, int); TYPE(b & b, int); TYPE(-b, int); TYPE(!i3, bool3); TYPE(i3 < f, bool3);
         TYPE(m * 2.0, min16float); TYPE(m * 2.0f, float); TYPE(h * 2, half); TYPE(i * 2.0, float);
         TYPE(u << l, uint); TYPE(1 << u, uint); TYPE(1 << i, int); TYPE(i3 * f, float3);
         TYPE(f22 * f22, float2x2); TYPE(b ? i : f2, float2); TYPE(f34[0], float4); TYPE(f34._m01_m23, float2);",
    );
    let native = Options {
        native_16bit: true,
        ..Options::default()
    };
    check_body(
        &native,
        "int16_t s; TYPE(h, float16_t); TYPE(m + h, half); IS(sizeof(m) == 2); TYPE(s + s, int16_t); TYPE(s * 1.0h, half);",
    );
}

#[test]
fn unsuffixed_literals_fold_at_64_bits_until_202x() {
    check("IS((1 << 40) >> 39 == 2); IS(0x80000000 > 0); IS(0.1 + 0.2 != 0.3); IS(7 / 2 == 3);");
    check_with(
        &version(Version::V202x),
        "TYPE(1, int); TYPE(0x80000000, uint); TYPE(2147483648, int64_t); TYPE(1l, int64_t); TYPE(1u, uint);
         TYPE(1.0, float); TYPE(1.0h, half); TYPE(1.0l, double); TYPE(1.0f32, float); IS(1 << 33 == 2);",
    );
}

#[test]
fn constants_fold_through_each_kind_of_part() {
    check(
        "struct S { int a; float2 b[2]; uint low : 4; int high : 5; };
         static const S s = { 1, float3(2, 3, 4), 5, 19, 30 };
         IS(s.b[1].x == 4 && s.low == 3 && s.high == -2);
         static const int2x3 m = { 1, 2, 3, 4, 5, 6 };
         IS(m[1].z == 6 && m._12 == 2 && m._m10_m02.y == 3);
         IS(all((int2x2)m == int2x2(1, 2, 4, 5)) && all((int2x1)m == int2x1(1, 4)));
         IS(all((int4)(int2x2)m == int4(1, 2, 4, 5)) && ((int2x2)int4(1, 2, 3, 4))[1][0] == 3);
         IS(((S)7).b[0].y == 7 && ((int3)s).z == 3);
         static const int open[] = { m, 7 }; IS(sizeof(open) == 28);
         IS(-7 / 2 == -3 && -7 % 2 == -1 && 1u << 33u == 2 && (int)-2.9f == -2 && (true ? 1 : 1 / 0) == 1);",
    );
}

#[test]
fn sizes() {
    check(
        "struct Empty {}; struct Padded { float a; double b; bool c; };
         IS(sizeof(float3) == 12 && sizeof(float2x3) == 24 && sizeof(bool) == 4 && sizeof(int[3]) == 12);
         IS(sizeof(Empty) == 0 && sizeof(Padded) == 24 && sizeof(Padded::b) == 8);
         static const int a = /*error: has no size*/sizeof(Texture2D), b = /*error: has no size*/sizeof(1);",
    );
}

#[test]
fn truncation_warns_and_lengthening_is_refused() {
    check_statements(
        "f2 = /*warning: drops components*/f3;
         f22 = /*warning: drops components*/f34;
         f2 = f2 + /*warning: drops components*/f4;
         f = /*warning: may lose data*/d; m = 1.5f; f2 = (float2)f3; f3 = f; f4 = f22;
         f4 = /*error: it has 3 scalars, and 4 are needed*/f3;
         f4 = (float4)/*error: can't be converted*/f2;
         f3 += /*error: can't be converted*/f2;
         f += /*warning: drops components*/f2;
         f3 /*error: can't combine*/+ f22;",
    );
}

#[test]
fn constructors_and_lists_count_their_scalars() {
    check_statements(
        "f4 = float4(f2, 1, i); f22 = float2x2(f3, 1); f = float(i);
         f4 = /*error: too few*/float4(1);
         f2 = /*error: too many*/float2(f3);
         f2 = /*error: needs arguments*/float2();
         float a[3] = /*error: too few*/{ f2 };
         struct S { float x, y; }; struct T { float x, y, z; };
         S s = /*error: no constructor*/S(1, 2);
         T t = (T)/*error: it has 2 scalars, and 3 are needed*/s;
         s = (S)t;
         s = /*error: a cast can do it*/t;
         s = /*error: a cast can do it*/0;
         struct R { Texture2D texture; }; R r = (R)/*error: can't be converted*/0;",
    );
}

#[test]
fn structs_of_the_same_scalars_convert_before_2021() {
    let structs = "struct A { float2 v; }; struct B { float x, y; }; static A a;";
    check_with(
        &version(Version::V2018),
        &format!("{structs} static B b = a;"),
    );
    check(&format!(
        "{structs} static B b = /*error: can't be converted*/a;"
    ));
}

#[test]
fn logic_on_vectors_needs_intrinsics_from_2021() {
    check_statements(
        "i3 /*error: `and(a, b)`*/&& b; b /*error: `or(a, b)`*/|| i3; i3 /*error: `select(*/? f : f;
         if (/*error: `any` or `all`*/i3) {}",
    );
    check_body(
        &version(Version::V2018),
        "TYPE(i3 && b, bool3); TYPE(i3 ? f : 1, float3); i3 /*error: can't combine*/? f2 : f2;",
    );
}

#[test]
fn operators_refuse_other_types() {
    check_statements(
        "f /*error: works on integers*/& 1; /*error: works on integers*/~f2; d /*error: `double`*/% d;
         b/*error: doesn't work on `bool`*/++; b /*error: doesn't work on `bool`*/+= b; b |= b;
         float a[2]; a /*error: not on `float[2]`*/== a;
         struct S { int x; } s; s /*error: no operator `+`*/+ s; b /*error: not on `S`*/? s : s;
         /*error: can't be called*/f(1); f/*error: can't be indexed*/[0];",
    );
}

#[test]
fn likely_mistakes_get_a_warning() {
    check_statements(
        "i = i /*warning: by zero*// 0; i3 /*warning: by zero*/%= int3(1, 0, 2); f = f / 0;
         const int none = 0; if (none) i /= none;
         i /*warning: `=` assigns*/== 1;
         float2 v = (1/*warning: write `float2(...)`*/, 2);",
    );
}

#[test]
fn only_places_are_written() {
    check(
        "float uniform_value; struct S { float2 v[2]; void set() const { v[0]./*error: `const`*/x = 1; } };
         void take(inout float x, out float2 y) { y = x; }
         void f(const S s, float2 v, float x) {
             s.v/*error: it is `const`*/[1] = 0;
             /*error: constant buffer*/uniform_value = 1;
             v./*error: names a component twice*/xx = v;
             (x /*error: not a variable*/+ 1)++;
             take(/*error: not a variable*/1, v);
             take(x, v.yx); take(v.x, v); (x += 1) *= 2; take(++x, v);
         }",
    );
}

#[test]
fn components_and_constant_indices_are_in_range() {
    check_statements(
        "f2./*error: too few components*/z; f4./*error: either `xyzw` or `rgba`*/xg; f4./*error: at most four*/xxxxx;
         f22./*error: too small*/_m02; f22./*error: named either*/_m00_11;
         f3[/*error: out of range*/3]; f34[/*error: out of range*/3]; f4[/*error: must be a scalar*/f2];
         int a[2]; a[/*error: out of range*/-1];
         const int n = 2; if (n < 2) a[n] = 0; i = n > 2 ? a[n] : 0;",
    );
}

#[test]
fn overloads_rank_by_the_kind_of_conversion() {
    check(
        "struct A {}; struct B {}; struct C {};
         A kind(int x); B kind(float x);
         A width(float x); B width(double x);
         A shape(float2 x); B shape(float4 x); C shape(int3 x);
         A sum(float a, int b, int c); B sum(int a, float b, float c);
         A way(out int x); B way(float x);
         struct Base {}; struct Middle : Base {}; struct Last : Middle {};
         A near(Base x); B near(Middle x);
         void f(uint u, half h, float3 v, int i, Last last) {
             TYPE(kind(1), A); TYPE(kind(1.0), B); TYPE(kind(u), A); TYPE(kind(h), B);
             TYPE(width(v.x), A); TYPE(width(1.0l), B);
             TYPE(shape(v), C); TYPE(sum(i, i, i), A); TYPE(way(i), A); TYPE(way(1), B); TYPE(near(last), B);
             /*error: is ambiguous*/shape(v.x);
             /*error: no `kind` can be called with (Last)*/kind(last);
             /*error: this one takes (int)*/kind(1, 2);
         }",
    );
}

#[test]
fn a_function_may_add_to_an_intrinsic() {
    check(
        "struct S { float x; }; S max(S a, S b); void f(S s) { TYPE(max(s, s), S); TYPE(max(s.x, 1), float); }",
    );
}

#[test]
fn a_misspelt_name_gets_a_suggestion() {
    check(
        "struct Light { float3 position; }; static float intensity;
         void f(Light light, float distance) {
             /*error: did you mean `intensity`*/intesity;
             /*error: did you mean `distance`*/Distance;
             light./*error: did you mean `position`*/postion;
             /*error: did you mean `normalize`*/normalise(light.position);
             /*error: did you mean `float3`*/flaot3 v = 0; v.x = 1;
         }",
    );
}
