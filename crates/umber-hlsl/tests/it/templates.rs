//! Deduction, specialization and overloading of templates.

use crate::check;

const TRAITS: &str = "template <bool B, typename T = void> struct enable_if {}; \
    template <typename T> struct enable_if<true, T> { using type = T; }; \
    struct A {}; struct B {}; struct C {};";

#[track_caller]
fn check_with_traits(source: &str) {
    check(&format!("{TRAITS}\n{source}"));
}

#[test]
fn deduction() {
    check(
        "template <typename T> T same(T a, T b); template <typename T, int N> T lane(vector<T, N> v);
         template <typename T, int R, int C> matrix<T, C, R> flip(matrix<T, R, C> m);
         template <typename T, uint N> vector<T, N> gather(T a[N]); template <typename T> T texel(Texture2D<T> t);
         template <typename T> struct Box { T x; }; struct Derived : Box<uint> {}; template <typename T> T open(Box<T> b);
         template <typename T> using Pair = vector<T, 2>; template <typename T> T first(Pair<T> p);
         template <typename R, typename T = int> R make(T x = 0);
         void f(uint u, int3 v, float2x3 m, float a[2], Texture2D<uint2> t, Derived d) {
             TYPE(same(1, 2), int); TYPE(same(1.0, 2.0), float); TYPE(same(1, u), uint); TYPE(same<float>(u, 1), float);
             TYPE(lane(v), int); TYPE(flip(m), float3x2); TYPE(gather(a), float2); TYPE(texel(t), uint2);
             TYPE(open(d), uint); TYPE(first(v.xy), int); TYPE(make<bool>(), bool);
             same(u, /*error: can't be deduced*/v); /*error: `R` is neither given nor deduced*/make(1);
         }",
    );
}

#[test]
fn the_narrowest_specialization_wins() {
    check(
        "template <typename T, int N = 0> struct S { static const int which = 0; };
         template <typename T, int M> struct S<vector<T, M> > { static const int which = 1; };
         template <int M> struct S<vector<int, M> > { static const int which = 2; };
         template <> struct S<int2> { static const int which = 3; };
         template <typename T, int M> struct S<T[M], M> { static const int which = 4; };
         template <typename T> struct S<T[]> { static const int which = 6; }; IS(S<int[]>::which == 6);
         template <typename T> struct S<const T> { static const int which = 5; };
         IS(S<float>::which == 0 && S<float3>::which == 1 && S<int3>::which == 2 && S<int2>::which == 3);
         IS(S<int2, 1>::which == 0 && S<int[2], 2>::which == 4 && S<int[2], 3>::which == 0 && S<const int>::which == 5);
         template <> struct /*error: comes after a use*/S<float> {};
         template <typename T, typename U> struct P {}; template <typename T> struct P<T, int> {}; template <typename T> struct P<int, T> {};
         static P<int, int> /*error: equally well*/p;",
    );
}

#[test]
fn functions_prefer_what_is_less_of_a_template() {
    check_with_traits(
        "template <typename T> A f(T x); template <typename T, int N> B f(vector<T, N> x); C f(int x);
         void g(float x, float2 v, int i) { TYPE(f(x), A); TYPE(f(v), B); TYPE(f(i), C); TYPE(f<int>(i), A); }",
    );
}

#[test]
fn a_signature_that_fails_is_passed_over() {
    check_with_traits(
        "template <typename T> typename enable_if<sizeof(T) == 4, A>::type size(T x) { return (A)0; }
         template <typename T> typename enable_if<sizeof(T) != 4, B>::type size(T x) { return (B)0; }
         template <int N, typename enable_if<(N > 0), int>::type = 0> A sign();
         template <int N, typename enable_if<(N <= 0), int>::type = 0> B sign();
         template <typename T, typename = void> struct has_x { static const bool value = false; };
         template <typename T> struct has_x<T, typename enable_if<sizeof(T::x) != 0>::type> { static const bool value = true; };
         struct X { int x; };
         void f(float x, double d) { TYPE(size(x), A); TYPE(size(d), B); TYPE(sign<1>(), A); TYPE(sign<-1>(), B); }
         IS(has_x<X>::value && !has_x<A>::value && !has_x<int>::value);",
    );
}

#[test]
fn recursion_variables_and_template_parameters() {
    check(
        "template <uint N> struct Factorial { static const uint value = N * Factorial<N - 1>::value; };
         template <> struct Factorial<0> { static const uint value = 1; };
         IS(Factorial<10>::value == 3628800);
         template <typename T> static const int lanes = 1; template <typename T, int N> static const int lanes<vector<T, N> > = N;
         IS(lanes<float> == 1 && lanes<uint3> == 3);
         template <typename T> struct Box { T x; using Wider = Box<T[2]>; };
         template <template <typename> class Holder> struct Of { Holder<int> held; };
         IS(sizeof(Of<Box>) == 4 && sizeof(Box<float>::Wider) == 8);
         template <typename T = int> struct Early; template <typename U> struct Early { U x; }; IS(sizeof(Early<>) == 4);",
    );
}

#[test]
fn definitions_outside_the_class() {
    check(
        "template <typename T> struct S { T x; T get(); template <typename U> U as(); static const int n; };
         static S<int> before;
         template <typename V> V S<V>::get() { return x./*error: in `S<float>`*/wrong; }
         template <typename V> template <typename W> W S<V>::as() { return (W)x; }
         template <typename V> const int S<V>::n = sizeof(V);
         template <> int S<int>::get() { return x; }
         struct Plain { template <typename T> static T make(); }; template <typename T> T Plain::make() { return 1; }
         IS(S<int>::n == 4 && S<double>::n == 8);
         export float f(S<float> s) { return before.get() + s.get() + s.as<uint>() + Plain::make<float>(); }",
    );
}

#[test]
fn a_body_is_checked_for_each_use() {
    check(
        "template <typename T> T unused(T x) { return x.nothing; }
         template <typename T> T bits(T x) { return x /*error: in `bits<float>`, which is needed here*/& 1; }
         template <> double bits(double x) { return x; }
         template <typename T> T early(T x); export void f() { bits(1); bits(1.0); bits(1.0l); early(1); }
         template <typename U> U early(U y) { return y; }
         template int bits<int>(int);",
    );
}

#[test]
fn a_body_sees_only_the_overloads_before_it() {
    check_with_traits(
        "A pick(int x); A other(int x);
         template <typename T, typename U> void f(T x, U y) { TYPE(pick(x), A); TYPE(other(y), B); }
         B pick(float x); B other(C x);
         void g(C c) { f(1.0, c); }",
    );
}

#[test]
fn wrong_arguments() {
    check(
        "template <typename T, int N> struct S {}; int n; struct Plain {};
         static /*error: too many*/S<int, 1, 2> a; static /*error: `N` is neither*/S<int> b; static /*error: must be a type*/S<1, 1> c;
         static S<int, /*error: constant integer*/n> d; static /*error: needs arguments*/S e; static /*error: not a template*/Plain<int> f;
         static /*error: from 1 to 4*/vector<float, 5> g; static /*error: scalar type*/matrix<float2, 2, 2> h;",
    );
}

#[test]
fn later_names_do_not_hide_those_that_a_template_meant() {
    check(
        "namespace traits { template <typename T> static const int size = 1; }
         using Lane = int;
         namespace inner {
             template <typename T> static const int early = traits::size<T>;
             template <typename T> struct Box { using Part = Lane; };
             namespace traits { template <typename T> static const int size = 2; }
             using Lane = float;
             template <typename T> static const int late = traits::size<T>;
         }
         IS(inner::early<int> == 1 && inner::late<int> == 2);
         IS(std::is_same<inner::Box<int>::Part, int>::value);",
    );
}

#[test]
fn a_plain_name_passes_over_a_dependent_base() {
    check(
        "static const int k = 2;
         template <typename T> struct Base { static const int k = 1, only = 3; };
         template <typename T> struct Open : Base<T> { static const int seen = k, other = only; };
         template <typename T> struct Fixed : Base<int> { static const int seen = k; };
         struct Plain : Base<int> { static const int seen = k; };
         IS(Open<int>::seen == 2 && Open<int>::k == 1 && Open<int>::other == 3);
         IS(Fixed<float>::seen == 1 && Plain::seen == 1);",
    );
}

#[test]
fn decltype_tells_variables_from_other_places() {
    check(
        "template <typename T> struct Void { using type = void; };
         template <typename T, typename = void> struct Kind { static const int value = 2; };
         template <typename T> struct Kind<T, typename Void<T[1]>::type> { static const int value = 0; };
         template <typename T> struct Const { static const int value = 0; };
         template <typename T> struct Const<const T> { static const int value = 1; };
         #define KIND(e) (Kind<__decltype(e)>::value + Const<__decltype(e)>::value)
         struct S { int a; static const int k = 1; }; enum E { X };
         void f(int i, const int c, int3 v, int a[2], const S s) {
             IS(KIND(i) == 0 && KIND(s.a) == 0 && KIND(c + c) == 0 && KIND(X) == 0);
             IS(KIND(c) == 1 && KIND(S::k) == 1);
             IS(KIND((i)) == 2 && KIND(a[0]) == 2 && KIND(v.x) == 2 && KIND(++i) == 2);
             __decltype(a[0]) copy = 1; copy++;
         }",
    );
}

#[test]
fn a_method_can_be_tested_for_without_a_place() {
    check(
        "struct S { static int get(inout float x); static bool get(int2 a, int2 b); };
         void f() { TYPE(S::get(1.0f), int); S::get(/*error: must be writable*/1.0f); }",
    );
}
