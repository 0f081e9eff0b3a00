//! Each operator and conversion, for each scalar type.

use umber_testkit::values;

use super::table::{F32, FLOATS, INTEGERS, Kind, Table, U32};
use super::{check, printing, run_hidden_and_folded};

/// Exact in each float type.
const FLOAT_EDGES: [f64; 7] = [0.0, 1.0, -1.0, 2.0, 0.375, -7.5, 100.0];

#[test]
fn integer_arithmetic_wraps_and_divides_toward_zero() {
    for ty in INTEGERS {
        let divides = |a, b| b != 0 && a / b <= ty.max();
        Table::new(ty, &ty.edges())
            .op("a + b", |[a, b]| a + b)
            .op("a - b", |[a, b]| a - b)
            .op("a * b", |[a, b]| a.wrapping_mul(b))
            .op("a / b", |[a, b]| divides(a, b).then(|| a / b))
            .op("a % b", |[a, b]| divides(a, b).then(|| a % b))
            .run();
    }
}

#[test]
fn bit_operations_and_masked_shifts() {
    for ty in INTEGERS {
        let count = |b: i128| b & i128::from(ty.bits - 1);
        Table::new(ty, &ty.edges())
            .op("a & b", |[a, b]| a & b)
            .op("a | b", |[a, b]| a | b)
            .op("a ^ b", |[a, b]| a ^ b)
            .op("a << b", |[a, b]| a << count(b))
            .op("a >> b", |[a, b]| a >> count(b))
            .run();
    }
}

/// All six comparisons, one in each bit.
const COMPARISONS: &str =
    "(a < b) + 2 * (a <= b) + 4 * (a > b) + 8 * (a >= b) + 16 * (a == b) + 32 * (a != b)";

fn comparisons<T: PartialOrd>([a, b]: [T; 2]) -> i128 {
    let results = [a < b, a <= b, a > b, a >= b, a == b, a != b];
    (0..)
        .zip(results)
        .map(|(bit, result)| i128::from(result) << bit)
        .sum()
}

#[test]
fn comparisons_of_each_type() {
    for ty in INTEGERS {
        Table::new(ty, &ty.edges())
            .op_to(U32, COMPARISONS, comparisons)
            .run();
    }
    for ty in FLOATS {
        let edges = [0.0, -0.0, 1.0, -7.5, 100.0];
        Table::new(ty, &edges)
            .op_to(U32, COMPARISONS, comparisons)
            .run();
    }
}

#[test]
fn unary_operators() {
    for ty in INTEGERS {
        Table::new(ty, &ty.edges())
            .op("-a", |[a]| -a)
            .op("+a", |[a]| a)
            .op("~a", |[a]| !a)
            .op("!a", |[a]| a == 0)
            .op("a - a + (a ^ a) + (a & a) - (a | a)", |_| 0)
            .run();
    }
    for ty in FLOATS {
        Table::new(ty, &FLOAT_EDGES)
            .op("-a", |[a]| -a)
            .op("!a", |[a]| a == 0.0)
            .run();
    }
}

#[test]
fn float_arithmetic() {
    for ty in FLOATS {
        Table::new(ty, &FLOAT_EDGES)
            .op("a + b", |[a, b]| a + b)
            .op("a - b", |[a, b]| a - b)
            .op("a * b", |[a, b]| a * b)
            .op("a / b", |[a, b]| (b != 0.0).then_some(a / b))
            .within([2e-3, 3e-7, 1e-15])
            .run();
    }
}

#[test]
fn a_float_remainder_has_the_sign_of_the_dividend() {
    let edges = [5.5, -5.5, 2.0, -2.0, 0.25];
    Table::new(F32, &edges)
        .op("a % b", |[a, b]| a % b)
        .op("fmod(a, b)", |[a, b]| a % b)
        .within([0.0, 1e-6, 0.0])
        .run();
}

#[test]
fn conversions_from_integers() {
    for from in INTEGERS {
        let mut edges = from.edges();
        edges.extend([from.max(), from.wrap(0x1_8000_8001), from.wrap(0x100_0001)]);
        let mut table = Table::new(from, &edges);
        for to in INTEGERS.into_iter().chain(FLOATS) {
            // Vulkan lets a conversion that is not exact round either way.
            let digits = match (to.kind, to.bits) {
                (Kind::Float, 16) => 11,
                (Kind::Float, 32) => 24,
                (Kind::Float, _) => 53,
                _ => 64,
            };
            table = table.op_to(to, "a", |[a]| (a.abs() <= 1 << digits).then_some(a));
        }
        table.run();
    }
}

#[test]
fn conversions_from_floats_truncate() {
    for from in FLOATS {
        let mut table = Table::new(from, &[0.0, 0.75, -0.75, 1.5, 2.5, -2.5, -100.5, 40_000.0]);
        for to in INTEGERS {
            let fits = |a: f64| (to.min()..=to.max()).contains(&(a as i128));
            table = table.op_to(to, "a", |[a]| fits(a).then_some(a));
        }
        for to in FLOATS {
            table = table.op_to(to, "a", |[a]| a);
        }
        table.run();
    }
}

#[test]
fn mixed_operands_take_the_higher_rank() {
    check(
        "void test() {
            int negative = N(-8); uint two = N(2); float f = N(0.5); bool yes = N(1);
            put(negative / two); put(negative < two); put(negative >> two); put(two << negative);
            put(negative * f); put(yes + yes); put(-yes); put(yes * f); put(~yes);
            put(negative / 3 * 3.0); put(two - 3); put(int3(1, 2, 3) * f); put(yes ? two : f);
        }",
        values![
            0x7fff_fffc,
            false,
            -2,
            2 << 24,
            -4.0,
            2,
            -1,
            0.5,
            -2,
            -6.0,
            u32::MAX,
            [0.5, 1.0, 1.5],
            2.0
        ],
    );
}

#[test]
fn compound_assignments_and_increments() {
    check(
        "void test() {
            int i = N(7);
            put(i += 3); put(i -= 1); put(i *= 4); put(i /= 5); put(i %= 4); put(i <<= 3);
            put(i >>= 1); put(i |= 3); put(i &= 6); put(i ^= 5);
            put(i++); put(++i); put(i--); put(--i);
            float2 f = N(0.5); put(f++); put(--f); f.y *= 3; f.yx -= float2(1, 2); put(f);
            int a, b; a = b = N(2.75); put(a + b); put((a++, b += a, b));
        }",
        values![
            10, 9, 36, 7, 3, 24, 12, 15, 6, 3, 3, 5, 5, 3, [0.5; 4], -1.5, 0.5, 4, 5
        ],
    );
}

#[test]
fn logic_short_circuits_from_2021_only() {
    let source = "static int calls = 0;
        bool count(bool result) { calls++; return result; }
        void test() {
            bool no = N(0);
            put(no && count(true)); put(!no || count(false)); put(no ? count(false) : true);
            put(!no && count(true)); put(calls);
        }";
    check(source, values![false, true, true, true, 1]);
    run_hidden_and_folded(printing(source, values![false, true, true, true, 4]).flags("-HV 2018"));
}

#[test]
fn vector_logic_works_by_lane() {
    let expected = values![[0, 0, 0, 1], [0, 1, 1, 1], [9, 9, 3, 4]];
    let source = |logic| {
        format!(
            "void test() {{ bool4 a = N(int4(0, 0, 5, -1)), b = N(int4(0, 1, 0, 2)); {logic} }}"
        )
    };
    check(
        &source("put(and(a, b)); put(or(a, b)); put(select(a, int4(1, 2, 3, 4), 9));"),
        expected.clone(),
    );
    let old = source("put(a && b); put(a || b); put(a ? int4(1, 2, 3, 4) : 9);");
    run_hidden_and_folded(printing(&old, expected).flags("-HV 2018"));
}

#[test]
fn literals_take_their_type_from_their_context() {
    check(
        "void test() {
            uint u = N(1); float f = N(1); double d = N(1); uint64_t wide = N(1);
            put(u * 0xffffffff); put(f / 2); put(float(1 / 2)); put(010 + 0x10 + u); put(1e2f + .5 + 2.f);
            put(d * 0.1 == 0.1L); put(uint((wide << 40) >> 38)); put(uint((wide * 0x100000000) >> 32));
            put(int(4000000000 / 2000000000)); put(-7 / int(u + 1));
        }",
        values![u32::MAX, 0.5, 0.0, 25, 102.5, true, 4, 1, 2, -3],
    );
}

#[test]
fn minimum_precision_types_compute_like_others() {
    check(
        "void test() {
            min16float2 f = N(float2(1.5, -2)); min16int i = N(-9); min16uint u = N(12); half h = N(0.25);
            put(float2(f * f.yx + h)); put(int(i >> 1)); put(uint(u >> 2)); put(float(f.x + i));
        }",
        values![-2.75, -2.75, -5, 3, -7.5],
    );
}

#[test]
fn precise_keeps_the_order_of_operations() {
    check(
        "float absorb(float big, float small) { return (big + small) - big; }
        void test() {
            float big = N(1e10), small = N(1);
            precise float direct = (small + 1e10f) - 1e10f;
            precise float called = absorb(big, small);
            put(direct); put(called);
        }",
        [0.0, 0.0],
    );
}
