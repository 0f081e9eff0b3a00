//! Operations on whole vectors and matrices, written out by their scalars.

use smallvec::SmallVec;
use umber_ir::{Builder, InstId, Value};
use umber_opt::Copier;
use umber_types::{Op, Scalar, TypeId};

use super::{Parts, Raise, assemble, lanes_of, numbers, scalar_in, test, with_number};
use crate::ops::{DxOp, call};

/// The scalars of a matrix, column by column.
type Columns = SmallVec<[Parts; 4]>;

impl Raise<'_> {
    pub(super) fn geometry(&mut self, copy: &mut Copier, id: InstId) -> Option<Value> {
        let inst = copy.source[id];
        match inst.op {
            Op::MatrixProduct | Op::Transpose | Op::Determinant | Op::Inverse => {
                let operands = copy.operands(id);
                Some(of_matrices(copy, inst.op, inst.ty, &operands))
            }
            Op::Dot
            | Op::Length
            | Op::Distance
            | Op::Normalize
            | Op::Cross
            | Op::Reflect
            | Op::Refract
            | Op::FaceForward => {
                let operands = copy.operands(id).into_iter();
                let vectors: Columns = operands.map(|it| lanes_of(copy, it)).collect();
                let lanes = of_vectors(copy, inst.op, &vectors);
                Some(assemble(copy, inst.ty, |_, lane| lanes[lane as usize]))
            }
            _ => None,
        }
    }
}

fn of_vectors(b: &mut Copier, op: Op, operands: &[Parts]) -> Parts {
    let one = |value| Parts::from_elem(value, 1);
    match (op, operands) {
        (Op::Dot, [u, v]) => one(dot(b, u, v)),
        (Op::Length, [v]) => {
            let square = dot(b, v, v);
            one(root(b, Op::Sqrt, square))
        }
        (Op::Distance, [u, v]) => {
            let between = pairwise(b, Op::Sub, u, v);
            of_vectors(b, Op::Length, &[between])
        }
        (Op::Normalize, [v]) => {
            let square = dot(b, v, v);
            let factor = root(b, Op::InverseSqrt, square);
            scaled(b, v, factor)
        }
        (Op::Cross, [u, v]) => {
            let turned =
                |w: &Parts, by: usize| -> Parts { (0..3).map(|n| w[(n + by) % 3]).collect() };
            let forward = pairwise(b, Op::Mul, &turned(u, 1), &turned(v, 2));
            let backward = pairwise(b, Op::Mul, &turned(u, 2), &turned(v, 1));
            pairwise(b, Op::Sub, &forward, &backward)
        }
        (Op::Reflect, [incident, normal]) => {
            let along = dot(b, incident, normal);
            let twice = with_number(b, Op::Mul, along, 2.0);
            let turn = scaled(b, normal, twice);
            pairwise(b, Op::Sub, incident, &turn)
        }
        (Op::Refract, [incident, normal, ratio]) => refract(b, incident, normal, ratio[0]),
        (_, [normal, incident, reference]) => {
            let along = dot(b, incident, reference);
            let faces = test(b, Op::Less, along, 0.0);
            let turn = |&lane: &Value| {
                let negated = b.unary(Op::Neg, lane);
                b.select(faces, lane, negated)
            };
            normal.iter().map(turn).collect()
        }
        _ => unreachable!("the verifier counts the operands of {op:?}"),
    }
}

fn root(b: &mut Copier, op: Op, square: Value) -> Value {
    let ty = b.type_of(square);
    numbers::scalar(b, op, ty, 0, &[square])
}

fn pairwise(b: &mut Builder, op: Op, u: &[Value], v: &[Value]) -> Parts {
    u.iter().zip(v).map(|(&u, &v)| b.binary(op, u, v)).collect()
}

fn scaled(b: &mut Builder, v: &[Value], factor: Value) -> Parts {
    v.iter().map(|&it| b.binary(Op::Mul, it, factor)).collect()
}

fn dot(b: &mut Builder, u: &[Value], v: &[Value]) -> Value {
    let ty = b.type_of(u[0]);
    let is_known = u.iter().chain(v).all(|it| it.as_const().is_some());
    let op = match u.len() {
        _ if is_known || !matches!(scalar_in(ty), Scalar::F32 | Scalar::F16 | Scalar::MinF16) => {
            None
        }
        2 => Some(DxOp::Dot2),
        3 => Some(DxOp::Dot3),
        4 => Some(DxOp::Dot4),
        _ => None,
    };
    let arguments: SmallVec<[Value; 8]> = u.iter().chain(v).copied().collect();
    match op {
        Some(op) => call(b, op, ty, &arguments),
        None => sum_of_products(b, u, v),
    }
}

fn sum_of_products(b: &mut Builder, u: &[Value], v: &[Value]) -> Value {
    let (ty, first) = (b.type_of(u[0]), b.binary(Op::Mul, u[0], v[0]));
    u.iter().zip(v).skip(1).fold(first, |sum, (&u, &v)| {
        if scalar_in(ty).is_float() {
            return b.op(Op::Mad, ty, 0, &[u, v, sum]);
        }
        let product = b.binary(Op::Mul, u, v);
        b.binary(Op::Add, sum, product)
    })
}

fn refract(b: &mut Copier, incident: &[Value], normal: &[Value], ratio: Value) -> Parts {
    let ty = b.type_of(incident[0]);
    let (ratio, cosine) = (b.convert(ty, ratio), dot(b, incident, normal));
    let [zero, one] = [0.0, 1.0].map(|number| b.number_of(ty, number));
    let [cosine_squared, ratio_squared] = [cosine, ratio].map(|it| b.binary(Op::Mul, it, it));
    let sine_squared = b.binary(Op::Sub, one, cosine_squared);
    let bent_sine_squared = b.binary(Op::Mul, ratio_squared, sine_squared);
    let bent_squared = b.binary(Op::Sub, one, bent_sine_squared);
    let (bent, along) = (
        root(b, Op::Sqrt, bent_squared),
        b.binary(Op::Mul, ratio, cosine),
    );
    let depth = b.binary(Op::Add, along, bent);
    let (onward, inward) = (scaled(b, incident, ratio), scaled(b, normal, depth));
    let passes = b.compare(Op::GreaterEqual, bent_squared, zero);
    let lanes = pairwise(b, Op::Sub, &onward, &inward).into_iter();
    lanes.map(|lane| b.select(passes, lane, zero)).collect()
}

/// A vector is one column.
fn columns_of(b: &mut Builder, value: Value) -> Columns {
    let ty = b.type_of(value);
    let Some(count) = b.types.part_count(ty).filter(|_| !ty.is_vector()) else {
        return Columns::from_elem(lanes_of(b, value), 1);
    };
    let column = |index| {
        let column = b.extract(value, index);
        lanes_of(b, column)
    };
    (0..count).map(column).collect()
}

fn transposed(columns: &Columns) -> Columns {
    let row = |row| columns.iter().map(|column| column[row]).collect();
    (0..columns[0].len()).map(row).collect()
}

fn of_matrices(b: &mut Copier, op: Op, ty: TypeId, operands: &[Value]) -> Value {
    let left = columns_of(b, operands[0]);
    let size = left.len();
    let result: Columns = match op {
        Op::Transpose => transposed(&left),
        Op::Determinant => return minor(b, &left, (1 << size) - 1, (1 << size) - 1),
        Op::Inverse => inverse(b, &left),
        _ => {
            let rows = if size == 1 { left } else { transposed(&left) };
            let right = columns_of(b, operands[1]);
            let column = |column: &Parts| {
                rows.iter()
                    .map(|row| sum_of_products(b, row, column))
                    .collect()
            };
            right.iter().map(column).collect()
        }
    };
    let mut scalars = result.iter().flatten().copied();
    assemble(b, ty, |b, _| {
        let part = b.types.part(ty, 0);
        assemble(b, part, |_, _| {
            scalars.next().expect("a scalar for each lane")
        })
    })
}

/// The determinant of the columns and rows whose bits are set. The builder shares equal minors.
fn minor(b: &mut Builder, matrix: &Columns, columns: u32, rows: u32) -> Value {
    let column = &matrix[columns.trailing_zeros() as usize];
    if rows.is_power_of_two() {
        return column[rows.trailing_zeros() as usize];
    }
    let mut sum = None;
    for (position, row) in (0..4).filter(|row| rows >> row & 1 != 0).enumerate() {
        let rest = minor(b, matrix, columns & (columns - 1), rows & !(1 << row));
        let term = b.binary(Op::Mul, column[row], rest);
        let op = if position % 2 == 0 { Op::Add } else { Op::Sub };
        sum = Some(sum.map_or(term, |sum| b.binary(op, sum, term)));
    }
    sum.expect("there are several rows")
}

fn inverse(b: &mut Builder, matrix: &Columns) -> Columns {
    let (size, all) = (matrix.len(), (1 << matrix.len()) - 1);
    let determinant = minor(b, matrix, all, all);
    let one = b.number_of(b.type_of(determinant), 1.0);
    let factor = b.binary(Op::Div, one, determinant);
    let factors = [factor, b.unary(Op::Neg, factor)];
    let mut entry = |column: usize, row: usize| {
        let cofactor = minor(b, matrix, all & !(1 << row), all & !(1 << column));
        b.binary(Op::Mul, cofactor, factors[(column + row) % 2])
    };
    let column = |column| (0..size).map(|row| entry(column, row)).collect();
    (0..size).map(column).collect()
}
