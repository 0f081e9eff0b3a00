//! Declarations, scopes and the rules for names.

use umber_hlsl::{Options, Version};

use crate::{check, check_with, version};

#[test]
fn a_name_is_declared_once_in_a_scope() {
    check(
        "static int a; static float /*error: already defined*/a;
         struct S { int x; int /*error: already defined*/x; }; struct /*error: already defined*/S {};
         typedef int T; typedef int T; typedef float /*error: already defined*/T;
         void f(int x); void f(int y) {} void /*error: already defined*/f(int z) {}
         int /*error: only in its result*/f(int x);
         void g(int p) { int /*error: already defined*/p; { int p; } }
         struct Light { int x; }; static Light Light; ",
    );
}

#[test]
fn a_for_has_its_own_scope_from_2021() {
    check(
        "void f() { for (int i = 0; i < 2; ++i) {} for (int i = 0; i < 2; ++i) {} /*error: not declared*/i; }",
    );
    check_with(
        &version(Version::V2018),
        "void f() { for (int i = 0; i < 2; ++i) {} for (uint /*warning: declared again*/i = 0; i < 2; ++i) {} TYPE(i, uint); }",
    );
}

#[test]
fn namespaces() {
    check(
        "static const int x = 1;
         namespace a { static const int x = 2; namespace b { static const int y = x; IS(::x == 1); } struct S {}; int f(S s); }
         namespace a { float g(float v); } namespace c { int g(int v); } namespace { static const int z = 5; }
         namespace shorter = a::b; namespace a::b { struct Last final {}; IS(y == 2); }
         IS(a::b::y == 2 && shorter::y == 2 && z == 5);
         void h(a::S s) {
             TYPE(f(s), int);
             { using namespace a::b; using a::g; using c::g; IS(y == 2); TYPE(g(1), int); TYPE(g(1.0), float); }
             /*error: not declared*/y; a::/*error: not declared in that scope*/w; /*error: not a namespace*/x::w;
         }",
    );
}

#[test]
fn enums() {
    check(
        "enum Plain { A, B = A + 5, C }; enum class Scoped : uint64_t { A = 1ull << 40, B };
         IS(C == 6 && Plain::B == 5 && (uint64_t)Scoped::B == (1ull << 40) + 1 && sizeof(Scoped) == 8);
         enum Wrong : /*error: based on an integer*/float { X };
         void f(Plain p, Scoped s) {
             int i = p; p = (Plain)i; p = A | B; i = s == Scoped::A;
             p = /*error: can't be converted*/1; i = /*error: can't be converted*/s; s /*error: can't combine*/== 1;
         }",
    );
}

#[test]
fn structs() {
    check(
        "struct Later; void take(Later l); static Later /*error: not defined at this point*/early;
         struct Self { Self /*error: not defined at this point*/inner; };
         struct A { float x; static const int n = 3; static int count; float get(); static int twice(int v) { return 2 * v; } };
         int A::count = A::n; float A::get() { return x * n; }
         float A::/*error: no such `other`*/other() { return 0; }
         struct B : A { float x; float both() { return x + A::x + this.get(); } static float bad() { return /*error: needs an object*/x; } };
         struct C : A, /*error: only one base*/B {}; struct D : /*error: not a struct*/float {};
         interface I { float get(); }; class E : A, I { float get() { return 1; } };
         struct F { float /*error: initializer*/a = 1; float /*error: needs a length*/b[]; const /*error: can't be `const`*/int c; };
         void f(B b) { A a = b; b.A::x = A::twice(b.n); A::/*error: needs an object*/get(); b = /*error: can't be converted*/a; }",
    );
}

#[test]
fn bit_fields() {
    check(
        "struct A { uint a : 20; int b : 12; uint c : 1; }; struct B { uint a : 1; uint : 0; uint b : 1; uint64_t c : 1; };
         IS(sizeof(A) == 8 && sizeof(B) == 16);
         struct C { float /*error: must be an integer*/a : 3; uint b : /*error: from 1 to 32*/33; static uint /*error: `static`*/c : 1; };",
    );
}

#[test]
fn arrays_have_constant_lengths() {
    check(
        "int n; static const uint2 size = { 2, 3 };
         static int a[size.x][size.y]; IS(sizeof(a[0]) == 12);
         struct Lights { float3 none[0]; int count; }; IS(sizeof(Lights) == 4); Texture2D textures[/*error: can't have 0*/0];
         static int b[/*error: must be a constant*/n], c[/*error: can't have -1*/-1], d[/*error: constant integer*/2.0];
         static int /*error: needs a length*/e[], f/*error: first dimension*/[2][] = { 1, 2 };",
    );
}

#[test]
fn modifiers_fit_their_declaration() {
    check(
        "static uniform /*error: exclude each other*/float a;
         row_major /*error: needs a matrix*/float4 b; unorm /*error: floating-point*/int c;
         row_major column_major /*error: exclude each other*/float4x4 d;
         void f(in /*error: repeats*/inout float x) { groupshared /*error: can't be `groupshared`*/int y; out /*error: can't be `out`*/int z; }
         void g(static /*error: a parameter can't be `static`*/float x); void h(uniform out /*error: exclude*/float x);
         void i(nointerpolation linear /*error: exclude*/float x); void j(vertices /*error: needs `out`*/float x[3]);
         groupshared Texture2D /*error: holds plain data*/l; globallycoherent Texture2D /*error: writable resource*/m;
         static void /*error: can't be `void`*/k;",
    );
}

#[test]
fn default_arguments() {
    check(
        "static const int n = 1; int f(int a, int b = n); int f(int a, int b) { return a + b; }
         void g() { int n[2]; f(1); /*error: no `f`*/f(); }
         void h(int a = 1, int /*error: needs a default*/b); void i(float2 a = /*error: not declared*/missing);",
    );
}

#[test]
fn operator_overloads() {
    check(
        "struct S {
             S operator+(S s); float operator-(); bool operator<(float x); int operator[](int i); uint operator()(int a, int b);
             S /*error: can't be overloaded*/operator=(S s); S /*error: wrong number*/operator/(S a, S b);
         };
         S /*error: must be a method*/operator*(S a, S b);
         void f(S s) { TYPE(s + s, S); TYPE(-s, float); TYPE(s < 1, bool); TYPE(s[0], int); TYPE(s(1, 2), uint); TYPE(s.operator+(s), S); }",
    );
}

#[test]
fn jumps_and_labels() {
    check(
        "int f(int x, float2 v) {
             /*error: not in a loop*/break; /*error: not in a `switch`*/case 1:;
             switch (x) { case 1: /*error: not in a loop*/continue; /*error: already has*/case 2 - 1: case /*error: constant*/x: default: /*error: already has*/default:; }
             switch (/*error: needs an integer*/v) {}
             while (int y = x--) { if (y) /*error: must return*/return; }
             return 0;
         }
         void g() { /*error: can't return a value*/return 1; } void h() { return g(); }",
    );
}

#[test]
fn payload_access() {
    check(
        "struct [raypayload] P { float a : read(caller) : write(miss, /*error: takes `caller`*/pixel); };
         void f() { int x : /*error: only a payload's field*/read(caller); }",
    );
}

#[test]
fn an_open_array_can_not_take_its_length_from_itself() {
    check("void f() { /*error: not complete*/int a[] = { a[0] }; }");
}

#[test]
fn minimum_precision_types_overload() {
    let source = "int f(half x); uint f(min16float x); bool f(min10float x);
                  void g(half a, min16float b, min10float c) { TYPE(f(a), int); TYPE(f(b), uint); TYPE(f(c), bool); TYPE(f(b + c), uint); }";
    for native_16bit in [false, true] {
        check_with(
            &Options {
                native_16bit,
                ..Options::default()
            },
            source,
        );
    }
}

#[test]
fn static_assertions() {
    check(
        r#"int n; static_assert(1 /*error: too small*/> 2, "too small"); static_assert(/*error: constant*/n);"#,
    );
}

#[test]
fn a_groupshared_parameter_takes_no_local() {
    crate::check_with(
        &crate::version(umber_hlsl::Version::V202x),
        "int pick(groupshared int a[2]); [[nodiscard]] float pick(inout int a[2]);
         void f() { int own[2] = {1, 2}; TYPE(pick(own), float); }",
    );
}
