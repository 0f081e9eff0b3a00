//! The `Process…TessFactors` functions, which clamp and round as the hull shader's partitioning asks.

use umber_types::{Op, Scalar, Spacing};

use crate::builtins::bind::Bound;
use crate::builtins::term::{Call, Term};
use crate::check::{Checked, Checker, Sequence, Value};

/// With odd partitioning, an inside factor below this is not scaled down.
const SMALL: f64 = 3.0;

fn clamp(factor: Term<'_>, partitioning: Spacing) -> Term<'_> {
    let (low, high) = match partitioning {
        Spacing::FractionalOdd => (1.0, 63.0),
        Spacing::FractionalEven => (2.0, 64.0),
        Spacing::Integer | Spacing::PowerOfTwo => (1.0, 64.0),
    };
    factor.with(Op::Max, low).with(Op::Min, high).keep()
}

fn round_up(factor: Term<'_>, partitioning: Spacing) -> Term<'_> {
    const FRACTION: u32 = 0x007f_ffff;
    match partitioning {
        Spacing::Integer => factor.map(Op::Ceil),
        // Any bit of the fraction carries into the exponent.
        Spacing::PowerOfTwo => {
            ((factor.bitcast(Scalar::U32) + FRACTION) & !FRACTION).bitcast(Scalar::F32)
        }
        Spacing::FractionalOdd | Spacing::FractionalEven => factor,
    }
}

fn lines<'e>(call: &Call<'e>, partitioning: Spacing) -> Term<'e> {
    for (raw, rounded) in [(call[0], call[2]), (call[1], call[3])] {
        rounded.set(round_up(clamp(raw, partitioning), partitioning));
    }
    call.void()
}

/// Combines the edges with `Min`, `Max` or, for their mean, `Add`: in two pairs if `scale` has
/// two lanes, else all in one.
fn combine<'e>(edges: Term<'e>, op: Op, scale: Term<'e>) -> Term<'e> {
    let (combined, count) = match scale.ty().lanes() {
        1 => (edges.fold(op), edges.ty().lanes()),
        _ => (edges.swizzle([0, 2]).with(op, edges.swizzle([1, 3])), 2),
    };
    match op {
        Op::Add => combined * (1.0 / f64::from(count)),
        _ => combined,
    }
}

fn patch<'e>(call: &Call<'e>, op: Op, partitioning: Spacing) -> Term<'e> {
    let scale = call[1];
    call[2].set(round_up(clamp(call[0], partitioning), partitioning));
    let edges = call[0].with(Op::Max, 1.0).keep();
    let scaled = combine(edges, op, scale) * scale.map(Op::Saturate);
    let mut inside = clamp(scaled, partitioning);
    if partitioning == Spacing::FractionalOdd {
        let mean = combine(edges, if op == Op::Max { op } else { Op::Add }, scale);
        let unscaled = clamp(mean, partitioning).with(Op::Min, SMALL);
        inside = inside.test(Op::Less, SMALL).select(unscaled, inside).keep();
        if inside.ty().is_vector() {
            let larger = inside.fold(Op::Max).with(Op::Min, SMALL).splat(inside.ty());
            inside = inside.test(Op::Less, SMALL).select(larger, inside).keep();
        }
    }
    let inside = inside.splat(call[3].ty());
    call[3].set(round_up(inside, partitioning));
    call[4].set(inside);
    call.void()
}

/// `inside` combines the edges into the inside factors, which isolines lack.
fn process(checker: &mut Checker, bound: &Bound, inside: Option<Op>) -> Checked<Value> {
    let partitioning = checker.partitioning(bound.span())?;
    let (mut bound, mut sequence) = (bound.clone(), Sequence::new());
    checker.save_operands(&mut bound, &mut sequence, |index| index < 2);
    let value = checker.expand(&bound, &mut sequence, |call| match inside {
        Some(op) => patch(call, op, partitioning),
        None => lines(call, partitioning),
    });
    Ok(checker.after(sequence, value))
}

pub fn isoline(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    process(checker, bound, None)
}

pub fn mean(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    process(checker, bound, Some(Op::Add))
}

pub fn least(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    process(checker, bound, Some(Op::Min))
}

pub fn greatest(checker: &mut Checker, bound: &Bound) -> Checked<Value> {
    process(checker, bound, Some(Op::Max))
}
