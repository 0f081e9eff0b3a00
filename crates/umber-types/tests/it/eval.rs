//! What operations compute from constants.

use umber_types::Scalar::{self, *};
use umber_types::{ConstId, Narrowing, Op, Packing, TypeId, Types, eval};

const INFINITY: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

/// One lane, with each number encoded as `scalar`.
#[track_caller]
fn check(op: Op, scalar: Scalar, operands: &[f64], expected: Option<f64>) {
    let bits = std::array::from_fn(|n| operands.get(n).map_or(0, |&it| scalar.encode(it)));
    let expected = expected.map(|number| scalar.encode(number));
    assert_eq!(eval::lane(op, scalar, scalar, bits), expected);
}

#[test]
fn integers_wrap_at_their_width() {
    check(Op::Add, I8, &[127.0, 1.0], Some(-128.0));
    check(Op::Mul, U16, &[256.0, 257.0], Some(256.0));
    check(Op::Div, I32, &[-2147483648.0, -1.0], Some(-2147483648.0));
    check(Op::Div, I32, &[-7.0, 2.0], Some(-3.0));
    check(Op::Rem, I64, &[-7.0, 2.0], Some(-1.0));
    check(Op::Mod, I64, &[-7.0, 2.0], Some(1.0));
    check(Op::Shr, I16, &[-8.0, 1.0], Some(-4.0));
    check(Op::MulHigh, U64, &[-1.0, -1.0], Some(-2.0));
    check(Op::MulHigh, I32, &[-1.0, 1.0], Some(-1.0));
    check(Op::BitReverse, U8, &[1.0], Some(128.0));
    check(Op::FindMsb, I32, &[-5.0], Some(2.0));
    check(Op::FindMsb, I32, &[-1.0], Some(-1.0));
    check(Op::FindMsb, U32, &[-1.0], Some(31.0));
    check(Op::FindLsb, U32, &[0.0], Some(-1.0));
    check(Op::Not, Bool, &[1.0], Some(0.0));
}

#[test]
fn undefined_results_are_not_made_up() {
    check(Op::Div, U32, &[1.0, 0.0], None);
    check(Op::Mod, I32, &[1.0, 0.0], None);
    check(Op::Shl, U16, &[1.0, 16.0], None);
    check(Op::Shr, I32, &[1.0, -1.0], None);
    check(Op::Pow, F32, &[-2.0, 2.0], None);
}

#[test]
fn floats_at_their_edges() {
    for scalar in [F16, F32, F64] {
        check(Op::Min, scalar, &[NAN, 1.0], Some(1.0));
        check(Op::Max, scalar, &[1.0, NAN], Some(1.0));
        check(Op::Min, scalar, &[0.0, -0.0], Some(-0.0));
        check(Op::Saturate, scalar, &[NAN], Some(0.0));
        check(Op::Sub, scalar, &[INFINITY, INFINITY], Some(NAN));
        check(Op::Neg, scalar, &[0.0], Some(-0.0));
        check(Op::Round, scalar, &[2.5], Some(2.0));
        check(Op::Fract, scalar, &[-1.25], Some(0.75));
        check(Op::Rem, scalar, &[-5.5, 2.0], Some(-1.5));
        check(Op::Mod, scalar, &[-5.5, 2.0], Some(0.5));
        check(Op::Log2, scalar, &[0.0], Some(-INFINITY));
        check(Op::SmoothStep, scalar, &[0.0, 4.0, 1.0], Some(0.15625));
    }
    check(Op::Add, F16, &[2048.0, 1.0], Some(2048.0));
    check(Op::Fma, F32, &[4097.0, 4097.0, -16785408.0], Some(1.0));
    check(Op::Mad, F32, &[4097.0, 4097.0, -16785408.0], Some(0.0));
}

#[test]
fn conversions_round_once_and_saturate() {
    let convert = |from, to, bits| eval::lane(Op::Convert, from, to, [bits, 0, 0]).unwrap();
    let just_over_a_tie = (1 << 60) + (1 << 36) + 1;
    assert_eq!(
        convert(U64, F32, just_over_a_tie),
        F32.encode(2f64.powi(60)) + 1
    );
    assert_eq!(convert(I8, U32, 0xff), 0xffff_ffff);
    assert_eq!(convert(F32, I16, F32.encode(-1e9)), 0x8000);
    assert_eq!(convert(F32, U32, F32.encode(-1.5)), 0);
    assert_eq!(convert(F64, I32, F64.encode(NAN)), 0);
    assert_eq!(convert(F32, Bool, F32.encode(-0.0)), 0);
    assert_eq!(convert(F32, Bool, F32.encode(NAN)), 1);
}

/// A scalar, a vector or a matrix, from its columns.
fn constant(types: &mut Types, scalar: Scalar, columns: &[&[f64]]) -> ConstId {
    let column = |numbers: &&[f64]| {
        let lanes = Vec::from_iter(numbers.iter().map(|&number| scalar.encode(number)));
        types.from_lanes(scalar, &lanes)
    };
    let parts = Vec::from_iter(columns.iter().map(column));
    let ty = types.matrix(scalar, columns.len() as u8, columns[0].len() as u8);
    types.evaluate(Op::Construct, ty, 0, &parts).unwrap()
}

type Literal<'a> = (Scalar, &'a [&'a [f64]]);

#[track_caller]
fn check_constants(op: Op, immediate: u32, operands: &[Literal], expected: Literal) {
    let mut types = Types::default();
    let operands = Vec::from_iter(operands.iter().map(|it| constant(&mut types, it.0, it.1)));
    let expected = constant(&mut types, expected.0, expected.1);
    let result = types.evaluate(op, types.type_of(expected), immediate, &operands);
    assert_eq!(result, Some(expected));
}

#[test]
fn matrices() {
    let m: Literal = (I32, &[&[1.0, 2.0], &[3.0, 4.0], &[5.0, 6.0]]);
    let transposed: Literal = (I32, &[&[1.0, 3.0, 5.0], &[2.0, 4.0, 6.0]]);
    check_constants(Op::Transpose, 0, &[m], transposed);
    let square: Literal = (I32, &[&[35.0, 44.0], &[44.0, 56.0]]);
    check_constants(Op::MatrixProduct, 0, &[m, transposed], square);
    let (v, product): (Literal, Literal) = ((I32, &[&[1.0, 10.0]]), (I32, &[&[21.0, 43.0, 65.0]]));
    check_constants(Op::MatrixProduct, 0, &[v, m], product);
    check_constants(Op::MatrixProduct, 0, &[transposed, v], product);
    check_constants(Op::Determinant, 0, &[(F32, square.1)], (F32, &[&[24.0]]));
    check_constants(Op::Convert, 0, &[m], (F64, m.1));
    check_constants(
        Op::All,
        0,
        &[(Bool, &[&[1.0, 1.0], &[1.0, 0.0]])],
        (Bool, &[&[0.0]]),
    );
}

#[test]
fn vectors_and_bits() {
    let (x, y): (Literal, Literal) = ((F32, &[&[1.0, 0.0, 0.0]]), (F32, &[&[0.0, 2.0, 0.0]]));
    check_constants(Op::Cross, 0, &[x, y], (F32, &[&[0.0, 0.0, 2.0]]));
    check_constants(Op::Length, 0, &[(F16, &[&[3.0, 4.0]])], (F16, &[&[5.0]]));
    check_constants(
        Op::Bitcast,
        0,
        &[(U16, &[&[1.0, 2.0]])],
        (U32, &[&[131073.0]]),
    );
    let (snorm, packed): (_, Literal) =
        (Packing::Snorm4.immediate(), (U32, &[&[0x7f00_817f as f64]]));
    check_constants(Op::Pack, snorm, &[(F32, &[&[1.0, -1.0, 0.0, 7.0]])], packed);
    check_constants(
        Op::Unpack,
        snorm,
        &[packed],
        (F32, &[&[1.0, -1.0, 0.0, 1.0]]),
    );
    check_constants(Op::DotBytes, 0, &[packed, packed], (I32, &[&[48387.0]]));
    let bytes: Literal = (I16, &[&[127.0, -127.0, 0.0, 127.0]]);
    check_constants(Op::UnpackBytes, 0, &[packed], bytes);
    let wide: Literal = (I32, &[&[300.0, -200.0, 5.0, -1.0]]);
    for (narrowing, word) in [
        (Narrowing::Wrap, 0xff05_382c_u32),
        (Narrowing::ClampUnsigned, 0x0005_00ff),
        (Narrowing::ClampSigned, 0xff05_807f),
    ] {
        check_constants(
            Op::PackBytes,
            narrowing.immediate(),
            &[wide],
            (U32, &[&[word.into()]]),
        );
    }
    let four: Literal = (U32, &[&[4.0]]);
    let source: Literal = (U32, &[&[0x7d09_8080 as f64]]);
    check_constants(
        Op::ByteDistance,
        0,
        &[packed, source, four],
        (U32, &[&[8.0]]),
    );
    let halves: Literal = (F16, &[&[300.0, 2.0]]);
    check_constants(
        Op::DotHalves,
        0,
        &[halves, halves, (F32, &[&[0.5]])],
        (F32, &[&[90004.5]]),
    );
    check_constants(
        Op::BitExtract,
        0,
        &[(I32, &[&[224.0]]), four, four],
        (I32, &[&[-2.0]]),
    );
    check_constants(
        Op::BitInsert,
        0,
        &[(U32, &[&[255.0]]), four, four, four],
        (U32, &[&[79.0]]),
    );
}

#[test]
fn a_specialization_is_not_folded_but_has_a_default() {
    let mut types = Types::default();
    let three = types.u32(3);
    let operands = [types.specialization(0, Default::default(), three), three];
    assert_eq!(types.evaluate(Op::Mul, TypeId::U32, 0, &operands), None);
    let product = types.symbolic(Op::Mul, TypeId::U32, 0, &operands);
    assert_eq!(types.default_bits(product), Some(9));
}
