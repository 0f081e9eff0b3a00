//! What HLSL takes from C++: methods, inheritance, namespaces, enums, bit-fields, operators and templates.

use umber_testkit::values;

use super::check;

#[test]
fn methods_change_their_object_in_place() {
    check(
        "struct Counter {
            int value;
            static const int step = 3;
            static int made;
            static Counter make(int start) { Counter c; c.value = start; made++; return c; }
            int next() { value += step; return this.value; }
            int twice() { next(); return next(); }
            void reset();
        };
        int Counter::made = 10;
        void Counter::reset() { value = -1; }
        RWStructuredBuffer<Counter> Stored;
        void test() {
            Counter all[2] = { Counter::make(N(1)), Counter::make(20) }; int i = N(1);
            put(all[i].twice()); all[0].reset(); put(all[0].value); put(all[1].value);
            put(Counter::make(5).next()); put(Counter::made);
        }",
        [26, -1, 26, 8, 13],
    );
}

#[test]
fn a_derived_struct_holds_its_base() {
    check(
        "struct Base { int a; int get() { return a; } void set(int v) { a = v; } };
        struct Middle : Base { float b; int get() { return Base::get() * 10; } };
        struct Leaf : Middle { int c; };
        int read(Base b) { return b.get(); }
        void test() {
            Leaf leaf = { N(1), 2.5, 3 };
            put(leaf.get()); put(read(leaf)); leaf.set(4); put(leaf.a);
            Middle middle = (Middle)leaf; put(middle.b); put(leaf.c);
        }",
        values![10, 1, 4, 2.5, 3],
    );
}

#[test]
fn names_resolve_through_scopes() {
    check(
        "static const int value = 1;
        namespace outer {
            static const int value = 2;
            namespace inner { int get() { return value * 10 + ::value; } typedef float2 Pair; }
        }
        namespace outer { int more() { return inner::get() + 100; } }
        using Alias = outer::inner::Pair;
        void test() {
            using namespace outer::inner;
            put(get()); put(outer::more());
            int value = N(5); { int value = 6; put(value); } put(value);
            Alias pair = value; put(pair);
        }",
        values![21, 121, 6, 5, 5.0, 5.0],
    );
}

#[test]
fn enums() {
    check(
        "enum Plain { A, B = 5, C, D = B * 2 };
        enum class Flags : uint { None, High = 0x80000000 };
        int name(Plain p) { switch (p) { case A: return 1; case C: return 2; default: return 3; } }
        void test() {
            put(int(D)); put(name((Plain)N(6))); put(C + N(1));
            Flags flags = Flags::High; put((uint)flags >> N(31)); put(flags == Flags::None);
        }",
        [10, 2, 7, 1, 0],
    );
}

#[test]
fn bit_fields_truncate_and_extend() {
    check(
        "struct Bits { uint low : 4; uint middle : 20; uint high : 8; int small : 3; int rest : 29; };
        void test() {
            Bits bits = (Bits)0;
            bits.low = N(0x1f); bits.high = 0xab; bits.middle = 5; bits.small = N(5); bits.rest = -2;
            put(bits.low); put(bits.middle); put(bits.high); put(bits.small); put(bits.rest);
            bits.low += 2; bits.middle--; put(bits.low); put(bits.middle); put(uint(sizeof(Bits)));
        }",
        [15, 5, 0xab, -3, -2, 1, 4, 8],
    );
}

#[test]
fn overloaded_operators() {
    check(
        "struct Complex {
            float re, im;
            Complex operator+(Complex o) { Complex r = { re + o.re, im + o.im }; return r; }
            Complex operator*(Complex o) { Complex r = { re * o.re - im * o.im, re * o.im + im * o.re }; return r; }
            Complex operator*(float k) { Complex r = { re * k, im * k }; return r; }
            bool operator<(Complex o) { return re < o.re; }
            float operator[](int i) { return i == 0 ? re : im; }
            float operator()(float a, float b) { return re * a + im * b; }
        };
        void test() {
            Complex a = { N(1), 2 }, b = { 3, 4 }; Complex c = a + a * b * 2.0f;
            put(c[0]); put(c[N(1)]); put(c < a); put(a(10, 100));
        }",
        values![-9.0, 22.0, true, 210.0],
    );
}

#[test]
fn function_templates() {
    check(
        "template <typename T> T halve(T x) { return x / 2; }
        template <> bool halve<bool>(bool x) { return !x; }
        template <typename T, int Size> T total(vector<T, Size> v) {
            T s = 0; for (int i = 0; i < Size; i++) s += v[i]; return s; }
        template <int Scale, typename T = float> T scaled(int x) { return (T)x * Scale; }
        template <typename T> void swap(inout T a, inout T b) { T t = a; a = b; b = t; }
        void test() {
            int i = N(7); float2 f = N(float2(7, 1));
            put(halve(i)); put(halve(f)); put(halve<float>(i)); put(halve(i > 0));
            put(total(f)); put(total(int3(i, 1, 2))); put(scaled<3>(i)); put(scaled<2, int>(i));
            float2 g = 0; swap(f, g); put(g);
        }",
        values![3, 3.5, 0.5, 3.5, false, 8.0, 10, 21.0, 14, 7.0, 1.0],
    );
}

#[test]
fn class_templates_specialize() {
    check(
        "template <typename T, uint Size = 4> struct Stack {
            T items[Size]; uint count;
            void push(T x) { items[count++] = x; }
            T pop() { return items[--count]; }
        };
        template <uint K> struct Factorial { static const uint value = K * Factorial<K - 1>::value; };
        template <> struct Factorial<0> { static const uint value = 1; };
        template <typename T> struct Lanes { static const int value = 1; };
        template <typename T, int K> struct Lanes<vector<T, K> > { static const int value = K; };
        template <bool B, typename T> struct EnableIf {};
        template <typename T> struct EnableIf<true, T> { using type = T; };
        template <typename T> typename EnableIf<Lanes<T>::value == 1, int>::type shape(T x) { return 10; }
        template <typename T> typename EnableIf<Lanes<T>::value != 1, int>::type shape(T x) { return 20; }
        void test() {
            Stack<int2> stack; stack.count = 0;
            for (int i = 0; i < N(3); i++) stack.push(int2(i, -i));
            put(stack.pop()); put(stack.pop()); put(Factorial<5>::value); put(Lanes<float3>::value);
            put(shape(1.0f)); put(shape(uint2(1, 2)));
        }",
        [2, -2, 1, -1, 120, 3, 10, 20],
    );
}
