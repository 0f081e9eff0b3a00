//! `constexpr` and `static_assert`: the values, and each message.

use super::Folder;

const GLSL: &str =
    "#version 450\n#extension GL_UMBER_constexpr : enable\nvoid main() {}\n#line 1\n";

/// `expected` is the first line of each error and note, with its line number, and each help.
#[track_caller]
fn check_with(arguments: &str, source: &str, expected: &[&str]) {
    let output = Folder::with(&[("a.hlsl", source), ("a.comp", source)]).run(arguments);
    let brief = |line: &str| match line.splitn(4, ':').collect::<Vec<_>>()[..] {
        ["a.hlsl" | "a.comp", number, _, text] => Some(format!("{number}:{text}")),
        ["help" | "error", ..] => Some(line.to_owned()),
        _ => None,
    };
    let found: Vec<_> = output.lines().filter_map(brief).collect();
    assert_eq!(found, expected, "{output}");
    assert!(
        output.ends_with("exit 1\n") || output.is_empty() && expected.is_empty(),
        "{output}"
    );
}

#[track_caller]
fn hlsl(source: &str, expected: &[&str]) {
    check_with("check a.hlsl", source, expected);
}

#[track_caller]
fn glsl(source: &str, expected: &[&str]) {
    check_with("check a.comp", &format!("{GLSL}{source}"), expected);
}

#[test]
fn each_example_of_the_manual_compiles() {
    let page = include_str!("../../../../../docs/constexpr.md");
    for (fence, arguments) in [("```hlsl\n", "check a.hlsl"), ("```glsl\n", "check a.comp")] {
        let examples: Vec<_> = page.split(fence).skip(1).collect();
        assert!(!examples.is_empty());
        for example in examples {
            check_with(arguments, example.split_once("```").unwrap().0, &[]);
        }
    }
}

#[test]
fn structs_methods_and_bit_fields() {
    hlsl(
        "struct Base { int a; constexpr int twice() const { return 2 * a; } };
        struct S : Base {
            uint low : 4; int high : 8;
            static constexpr int square(int x) { return x * x; }
            static constexpr int nine = square(3);
            constexpr void add(int x) { a += later(x); }
            constexpr int later(int x) { return x + nine; }
            constexpr int operator[](int i) { return a * i; }
        };
        constexpr S make() { S s; s.a = 1; s.low = 7; s.high = -3; s.low += 10; s.add(2); return s; }
        constexpr S s = make();
        static_assert(s.a == 12 && s.twice() == 24 && s[3] == 36 && s.low == 1 && s.high == -3);",
        &[],
    );
}

#[test]
fn templates() {
    hlsl(
        "template <typename T, int N> constexpr T sum(T list[N]) {
            T total = 0;
            for (int n = 0; n < N; ++n) total += list[n];
            return total;
        }
        template <int N> constexpr int factorial() { return N * factorial<N - 1>(); }
        template <> constexpr int factorial<0>() { return 1; }
        template <int N> struct Box { static constexpr int get() { return N; } static constexpr int next = get() + 1; };
        template <int N> constexpr int squared = N * Box<N>::get();
        constexpr float list[] = {1, 2, 3.5};
        constexpr auto total = sum(list);
        static_assert(total == 6.5 && Box<factorial<5>()>::next == 121 && squared<4> == 16);
        static_assert(sizeof(float[factorial<3>()]) == 24);",
        &[],
    );
}

#[test]
fn parameters_recursion_and_intrinsics() {
    hlsl(
        "constexpr bool odd(uint n);
        constexpr bool even(uint n) { return n == 0 || odd(n - 1); }
        constexpr bool odd(uint n) { return n != 0 && even(n - 1); }
        static_assert(even(100) && odd(7));
        constexpr void sort(inout int list[4], int count = 4) {
            if (count < 2) return;
            for (int n = 1; n < count; ++n)
                if (list[n - 1] > list[n]) { int t = list[n]; list[n] = list[n - 1]; list[n - 1] = t; }
            sort(list, count - 1);
        }
        constexpr int4 sorted() { int list[4] = {3, 9, -1, 4}; sort(list); return (int4)list; }
        static_assert(all(sorted() == int4(-1, 3, 4, 9)));
        constexpr float4 mixed(float x, uint u) {
            float s, c, whole;
            sincos(x, s, c);
            float2x2 m = transpose(float2x2(c, 2, 3, 4));
            return float4(determinant(m), mul(m, float2(1, 1)).y + modf(2.5 + s, whole) + whole,
                length(float2(3, 4) * c), countbits(u) + firstbithigh(u) + f16tof32(f32tof16(c)));
        }
        static_assert(all(mixed(0, 6) == float4(-2, 8.5, 5, 5)));",
        &[],
    );
}

#[test]
fn both_words_stay_names() {
    hlsl(
        "struct S { int constexpr; }; int static_assert(int constexpr) { return constexpr * 2; }
        int f(S s) { int constexpr = s.constexpr; constexpr++; static_assert(0); return (constexpr) - 1; }",
        &[],
    );
    let source = "#version 450\nint constexpr, static_assert;\nvoid main() {}";
    check_with("check a.comp", source, &[]);
}

#[test]
fn a_fault_shows_its_calls() {
    hlsl(
        "constexpr int divide(int a, int2 b) { return a / b.x; }
        constexpr int outer(float x, bool y) { return divide(x, int2(0, y)); }
        float list[outer(7.5, true)];",
        &[
            "1: error: integer division by zero",
            "2: note: in the call `divide(7, (0, 1))`",
            "3: note: in the call `outer(7.5, true)`",
        ],
    );
}

#[test]
fn each_undefined_step() {
    for (body, message) in [
        ("return n * 1073741824;", "signed integer overflow"),
        (
            "const int most = 2147483647; return most + 1;",
            "signed integer overflow",
        ),
        ("return 1 % (n - 2);", "integer division by zero"),
        (
            "int a[2] = {1, 2}; return a[n];",
            "index 2 is out of range: the length is 2",
        ),
        (
            "return int2(1, 2)[-n];",
            "index -2 is out of range: the length is 2",
        ),
        (
            "int a[3]; a[0] = 1; return a[n] + 1;",
            "a value that was never written is used as an operand",
        ),
        (
            "bool a[3]; if (a[n]) return 1; return 0;",
            "a value that was never written is used as a condition",
        ),
    ] {
        hlsl(
            &format!("constexpr int f(int n) {{ {body} }}\nconstexpr int x = f(2);"),
            &[
                &format!("1: error: {message}"),
                "2: note: in the call `f(2)`",
            ],
        );
    }
    hlsl(
        "constexpr int most = 2147483647;
        constexpr int more = most + 1;
        constexpr int2 part() { int2 v; v.x = 1; return v; }
        constexpr int2 whole = part();",
        &[
            "2: error: signed integer overflow",
            "4: error: a value that was never written is used as a constant, or a part of one",
        ],
    );
}

/// Statements that aren't constant, with what is said if one is run, and if a function must run it.
const OBSTACLES: [(&str, &str, &str); 6] = [
    ("return Data[0];", "use a resource", "uses a resource"),
    (
        "return count;",
        "use a global that isn't a constant",
        "uses a global that isn't a constant",
    ),
    (
        "return tuned;",
        "use a specialization constant",
        "uses a specialization constant",
    ),
    (
        "return WaveActiveSum(n);",
        "use other threads",
        "uses other threads",
    ),
    (
        "printf(\"?\"); return 0;",
        "use the pipeline",
        "uses the pipeline",
    ),
    (
        "return plain();",
        "call `plain`, which isn't `constexpr`",
        "calls `plain`, which isn't `constexpr`",
    ),
];

const OUTSIDE: &str = "Buffer<int> Data; static int count; [[vk::constant_id(0)]] const int tuned = 1; int plain() { return 1; }";

#[test]
fn what_is_not_constant_is_an_error_only_if_it_is_run() {
    for (code, message, _) in OBSTACLES {
        hlsl(
            &format!(
                "{OUTSIDE} constexpr int f(int n) {{ if (n == 0) return 5; {code} }}
                static_assert(f(0) == 5); constexpr int x = f(1);"
            ),
            &[
                &format!("1: error: a constant expression can't {message}"),
                "2: note: in the call `f(1)`",
            ],
        );
    }
}

#[test]
fn a_function_that_can_never_be_constant() {
    for (code, _, note) in OBSTACLES {
        hlsl(
            &format!(
                "{OUTSIDE} constexpr int f(int n) {{
                if (n > 0) {{ {code} }} else {{ {code} }} }} constexpr int x = f(1);"
            ),
            &[
                "1: error: `f` can never be constant",
                &format!("2: note: it {note}"),
            ],
        );
    }
    let instance =
        "template <typename T> constexpr T f(T n) { return n + count; } int g() { return f(1); }";
    hlsl(&format!("{OUTSIDE} {instance}"), &[]);
}

#[test]
fn wrong_declarations() {
    hlsl(
        "constexpr int a;
        struct S { constexpr int b; };
        void f(constexpr int c) {}
        extern constexpr int d = 1;
        void g(int n) { constexpr int e = n + 1; }
        constexpr int later(); constexpr int h = later();
        constexpr int i = 1; void j() { i = 2; }
        constexpr int broken() { return missing; } constexpr int k = broken();",
        &[
            "1: error: a `constexpr` variable needs a value",
            "2: error: a field can't be `constexpr`",
            "3: error: a parameter can't be `constexpr`",
            "4: error: `constexpr` and `extern` exclude each other",
            "5: error: a constant expression can't use a variable that isn't a constant",
            "6: error: a constant expression can't call `later`, which isn't defined yet",
            "7: error: this can't be assigned to: it is `const`",
            "8: error: `missing` is not declared",
        ],
    );
}

#[test]
fn a_failed_comparison_shows_both_values() {
    hlsl(
        "constexpr float half_of(float x) { return x / 2; }
        static_assert(half_of(3) > 2, \"too small\");
        static_assert(1 < 2 && all(int2(1, 2) == int2(1, 3)));
        static_assert(!half_of(1));",
        &[
            "2: error: static assertion failed: too small",
            "help: this compares `1.5 > 2`",
            "3: error: static assertion failed",
            "help: this compares `(1, 2) == (1, 3)`",
            "4: error: static assertion failed",
        ],
    );
    glsl(
        "constexpr int twice(int x) { return 2 * x; }
        static_assert(true && twice(2) + 1 == 4, \"odd\");
        void f() { static_assert(!true); }
        static_assert(1);",
        &[
            "2: error: static assertion failed: odd",
            "help: this compares `5 == 4`",
            "3: error: static assertion failed",
            "4: error: a static assertion needs a `bool`",
        ],
    );
}

#[test]
fn each_limit_has_a_flag() {
    let source = "constexpr int g(int n) { int a[1000]; for (int i = 0; i < 1000; ++i) a[i] = n; return a[n]; }
        constexpr int f(int n) { return g(n); }
        constexpr int x = f(1);";
    let (in_g, in_f) = ("2: note: in the call `g(1)`", "3: note: in the call `f(1)`");
    for (name, [few, enough], unit, messages) in [
        (
            "steps",
            [500, 50000],
            "COUNT",
            &[
                "1: error: this is still running after 500 steps",
                in_g,
                in_f,
            ][..],
        ),
        (
            "depth",
            [1, 2],
            "COUNT",
            &["2: error: calls nest more than 1 deep", in_f],
        ),
        (
            "memory",
            [9000, 90000],
            "BYTES",
            &["2: error: this needs more than 9000 bytes", in_f],
        ),
    ] {
        let help = format!("help: `-fconstexpr-{name}={unit}` sets this limit");
        let (first, notes) = messages.split_first().unwrap();
        let expected = [&[*first], notes, &[&help]].concat();
        for (command, source) in [
            (format!("check a.hlsl --max-{name}="), source),
            (
                format!("dxc -spirv -T lib_6_3 -Fo o a.hlsl -fconstexpr-{name}="),
                &format!("{source} export void e() {{}}"),
            ),
            (
                format!("glslc a.comp -fconstexpr-{name}="),
                &format!("{GLSL}{source}"),
            ),
        ] {
            check_with(&format!("{command}{few}"), source, &expected);
            check_with(&format!("{command}{enough}"), source, &[]);
        }
    }
}

#[test]
fn recursion_is_only_for_compiling() {
    let function = "constexpr int f(int n) { return n < 1 ? 0 : f(n - 1); }";
    check_with(
        "check a.hlsl -T ps_6_0",
        &format!("{function}\nint main(int n : N) : SV_Target {{ return f(n); }}"),
        &[
            "1: error: this calls `f` again, but HLSL has no recursion",
            "2: note: `main` calls `f` here",
        ],
    );
    glsl(
        &format!("{function} int three = 3, zero = f(three);"),
        &["1: error: `f` calls itself from here, and GLSL has no recursion"],
    );
}

#[test]
fn glsl_values() {
    glsl(
        "struct Pair { vec2 v; int n[2]; };
        constexpr void set(out Pair p, float x) { p = Pair(vec2(x, mod(-x, 3.0)), int[](1, 2)); }
        constexpr Pair make(float x) { Pair p; set(p, x); p.v = inverse(mat2(x)) * p.v; p.n[1]++; return p; }
        constexpr Pair pair = make(2.0);
        static_assert(pair == Pair(vec2(1, 0.5), int[](1, 3)));
        const int three = make(1.0).n[1];
        int f(int n) { constexpr highp int k = three + 1; float a[k]; switch (n) { case make(4.0).n[1]: return a.length(); } return 0; }",
        &[],
    );
}

#[test]
fn glsl_errors() {
    glsl(
        "constexpr int f(int n) { return 6 / n; }
        float a[f(0)];
        constexpr int b = 1 / 0;
        constexpr int c = 2147483647 + 1;
        constexpr int d;
        constexpr shared int e;
        void g(int n) { constexpr int h = n; }",
        &[
            "1: error: integer division by zero",
            "2: note: in the call `f(0)`",
            "3: warning: this divides an integer by zero [-Wumber-division-by-zero]",
            "3: error: integer division by zero",
            "4: error: signed integer overflow",
            "5: error: a `constexpr` variable needs a value",
            "6: error: a `constexpr` variable takes neither storage nor a layout",
            "7: error: a constant expression can't use a variable that isn't a constant",
        ],
    );
    glsl(
        "constexpr int f(int n) { return 1 << n; }\nconstexpr int x = f(40);",
        &[
            "1: error: `shl` has no defined result for these operands",
            "2: note: in the call `f(40)`",
        ],
    );
    glsl(
        "constexpr uint f() {\nreturn gl_LocalInvocationIndex; }",
        &[
            "1: error: `f` can never be constant",
            "2: note: it uses a global that isn't a constant",
        ],
    );
}

/// The buffer of loose uniforms is complete only at the end of the source.
#[test]
fn a_uniform_is_no_constant_while_its_buffer_is_open() {
    let refused = "1: error: a constant expression can't use a resource";
    hlsl("int radius; static_assert(radius);", &[refused]);
    hlsl(
        "int radius; constexpr int f() { return radius; }",
        &[
            "1: error: `f` can never be constant",
            "1: note: it uses a resource",
        ],
    );
    let sometimes =
        "float2 sizes[2]; constexpr int f(int n) { return n > 0 ? n : int(sizes[1].y); }";
    hlsl(&format!("{sometimes} static_assert(f(1));"), &[]);
    hlsl(
        &format!("{sometimes} static_assert(f(0));"),
        &[refused, "1: note: in the call `f(0)`"],
    );
}
