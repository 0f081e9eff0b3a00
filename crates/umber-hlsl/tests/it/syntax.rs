//! What the parser makes of ambiguous or wrong text.

use umber_hlsl::Version;

use crate::{check, check_with, version};

#[test]
fn a_parenthesis_is_a_cast_only_around_a_type() {
    check(
        "typedef uint T; static const int a = 5;
         IS((T) - 1 == 0xffffffffu); IS((a) - 1 == 4); IS((T)(a) * 2 == 10);
         namespace n { typedef int U; static const int v = 3; }
         IS((n::U) + 2.5 == 2); IS((n::v) + 2.5 == 5.5);
         void f() { const int T = 7; IS((T) - 1 == 6); IS((max)(1, 2) == 2); }
         IS((unsigned int)-1 > 0); IS((unsigned)2 == unsigned int(2));
         IS(((float[2])float2(1, 2))[1] == 2);",
    );
}

#[test]
fn an_angle_bracket_opens_arguments_only_after_a_template() {
    check(
        "template <int N> struct Box { static const int value = N; };
         struct S { int x; template <int N> int get() { return N; } };
         bool both(bool a, bool b) { return a && b; }
         bool f(S s, int a, int b) { return both(s.x < a, b > (s.get<2>())); }
         IS(Box<(4 > 3)>::value == 1); IS(Box<1 << 3>::value == 8); IS(Box<Box<2>::value>::value == 2);
         Texture2D<vector<float, 2>> t;
         struct Holder { ByteAddressBuffer Buffer; };
         float g(Holder h, Buffer<float> b) { Buffer<float> c = b; return c[0] + h.Buffer.Load<vector<float, 2> >(0).x; }",
    );
}

#[test]
fn modifiers_that_are_also_names() {
    check(
        "struct payload { float sample; float4x4 matrix; float3 vector; };
         float f(payload payload, sample float center, float precise) {
             float3 point = payload.vector; uint indices = 0; precise float line = center;
             return point.x + indices + line + precise + payload.sample;
         }
         uint static_assert(uint constexpr) { return constexpr; }
         void g() { static_assert(1); }",
    );
}

#[test]
fn a_method_may_use_what_its_struct_declares_later() {
    check(
        "struct S {
             float f() { return (T) - later() + get<2>(); }
             using T = float;
             float later() { return x; }
             template <int N> float get() { return N; }
             float x;
         };",
    );
}

#[test]
fn literals() {
    check(
        r#"IS(0x1F == 31 && 017 == 15 && 0b101 == 5 && 'a' == 97 && '\n' == 10 && '\x41' == 65);
         IS(1e2 == 100 && .5 == 0.5f && 0x1.8p1 == 3 && 1.#INF > 1e38f);
         IS(1.xxx.z == 1 && 2.5.rr.y == 2.5);
         static const int a = /*error: not a valid number*/1f;
         static const int b = /*error: not a valid number*/09;
         static const int c = /*error: fit in 64 bits*/99999999999999999999;
         static const int d = /*error: exactly one character*/'ab';"#,
    );
}

#[test]
fn effect_syntax_is_skipped() {
    check(
        r#"float scale /*warning: effects*/< string name = "scale"; int most = 3; >;
         SamplerState a /*warning: effects*/{ Filter = MIN_MAG_MIP_LINEAR; };
         SamplerState b = /*warning: effects*/sampler_state { AddressU = Wrap; };
         /*warning: effects*/technique11 T { pass P { SetVertexShader(CompileShader(vs_5_0, f())); } }"#,
    );
}

#[test]
fn each_fault_is_reported_once() {
    check(
        "float f(float x) {
             float a = (x + /*error: expected an expression*/);
             float b = /*error: expected `;`*/x
             for (int i = 0; i < /*error: expected an expression*/; ++i) { b += i; }
             if (x /*error: expected `)`*/{ b = 1; } else { b = 2; }
             return a + b + /*error: not declared*/c;
         }
         struct S { float x : /*error: expected an expression*/; float y; };
         /*error: expected a type*/}
         float g(S s) { return s.y + f(/*error: can't be converted*/s); }",
    );
}

#[test]
fn what_only_c_has() {
    check(
        "void a(int /*error: no pointers*/* p) {}
         void b(int /*error: no references*/& r) {}
         /*error: reserved word*/union U { int i; };
         struct S { /*error: no constructors*/S() {} };
         struct T { /*error: no conversion operators*/operator float() { return 1; } };
         void c() { int x; x = /*error: no pointers*/&x; /*error: reserved word*/goto end; }",
    );
}

#[test]
fn features_need_their_version() {
    check_with(
        &version(Version::V2018),
        "/*error: needs `-HV 2021`*/template <typename T> T f(T x) { return x; }
         struct S { int a : /*error: needs `-HV 2021`*/3; S /*error: needs `-HV 2021`*/operator+(S s) { return s; } };",
    );
    check_with(
        &version(Version::V2016),
        "/*error: needs `-HV 2017`*/enum E { A };
         static /*error: needs `-HV 2018`*/uint32_t a;
         static float b[3]; IS(b.Length == 3);",
    );
    check("static /*error: needs `-enable-16bit-types`*/float16_t2 a;");
}
