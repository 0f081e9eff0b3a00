//! Operations on interned constants: composites, matrices, and the way to the kernels.

use smallvec::SmallVec;

use super::lane::round;
use super::vector::{Operand, determinant, vector};
use crate::{Const, ConstId, LaneList, Op, Scalar, Traits, TypeId, Types};

type Parts = SmallVec<[ConstId; 4]>;
type Operands = SmallVec<[Operand; 4]>;

/// An insertion copies the composite, so filling a larger one part by part would take quadratic time.
const MOST_PARTS_TO_INSERT_INTO: u32 = 64;

impl Types {
    /// Whether the operation overflows a signed integer in any lane of these scalars or vectors.
    pub fn overflows(&self, op: Op, operands: &[ConstId]) -> bool {
        let (&[first] | &[first, _]) = operands else {
            return false;
        };
        let lanes = self
            .as_lanes(first)
            .zip(self.as_lanes(operands[operands.len() - 1]));
        lanes
            .zip(self.type_of(first).scalar())
            .is_some_and(|((a, b), scalar)| {
                a.into_iter()
                    .zip(b)
                    .any(|(a, b)| super::overflows(op, scalar, [a, b]))
            })
    }

    /// The result of a pure operation, or `None` where the result is undefined or needs an operand
    /// that isn't known. Operations that only move parts also take symbolic and undefined ones.
    /// As in the HIR, lane-wise operations take matrices, and a vector is constructed from pieces.
    pub fn evaluate(
        &mut self,
        op: Op,
        ty: TypeId,
        immediate: u32,
        operands: &[ConstId],
    ) -> Option<ConstId> {
        let impure = Traits::READS | Traits::WRITES | Traits::CONVERGENT | Traits::DERIVATIVE;
        match (op, operands) {
            _ if op.is(impure) => None,
            (Op::Precise | Op::NonUniform, &[value]) => Some(value),
            (Op::Select, &[ConstId::TRUE, value, _] | &[ConstId::FALSE, _, value]) => Some(value),
            (Op::Construct, _) => self.construct(ty, operands),
            (Op::Extract, &[whole]) => Some(self.part_of(whole, immediate)),
            (Op::ExtractDynamic, &[whole, index]) => {
                let index = self.index_into(whole, index)?;
                Some(self.part_of(whole, index))
            }
            (Op::Insert, &[whole, part]) => self.insert(whole, part, immediate),
            (Op::InsertDynamic, &[whole, part, index]) => {
                self.insert(whole, part, self.index_into(whole, index)?)
            }
            (Op::Shuffle, &[_, _]) => self.shuffle(ty, operands, immediate),
            (Op::Frexp, &[value]) => self.frexp(ty, value),
            (Op::Bitcast, &[value]) if self.is_zero(value) => Some(self.zero(ty)),
            (Op::MatrixProduct, &[a, b]) => self.matrix_product(ty, a, b),
            (Op::Transpose, &[matrix]) => {
                let rows = transpose(&self.columns(matrix)?);
                self.of_columns(ty, &rows)
            }
            (Op::Determinant, &[matrix]) => {
                let columns = self.columns(matrix)?;
                let columns: SmallVec<[_; 4]> = columns.iter().map(Operand::numbers).collect();
                let number = determinant(&columns, (1 << columns.len()) - 1);
                Some(self.scalar(ty.scalar()?, round(ty.scalar()?, number)))
            }
            (Op::Inverse, &[matrix]) => self.inverse(ty, matrix),
            (Op::Any | Op::All, &[value]) => {
                let columns = self.columns(value)?;
                let holds = |column: &Operand| vector(op, ty, 0, &[*column]) == Some([1, 0, 0, 0]);
                Some(ConstId::of_bool(match op {
                    Op::Any => columns.iter().any(holds),
                    _ => columns.iter().all(holds),
                }))
            }
            _ if self.is_matrix(ty) => self.by_columns(op, ty, immediate, operands),
            _ => {
                let mut known = Operands::new();
                for &operand in operands {
                    known.push(self.operand(operand)?);
                }
                let lanes = vector(op, ty, immediate, &known)?;
                let (scalar, count) = ty.shape()?;
                Some(self.from_lanes(scalar, &lanes[..count.into()]))
            }
        }
    }

    fn operand(&self, id: ConstId) -> Option<Operand> {
        let (scalar, count) = self.type_of(id).shape()?;
        Some(Operand {
            scalar,
            count,
            lanes: self.as_lanes(id)?,
        })
    }

    fn parts(&mut self, whole: ConstId) -> Parts {
        match self.part_count(self.type_of(whole)) {
            Some(count) => (0..count).map(|index| self.part_of(whole, index)).collect(),
            None => Parts::from_slice(&[whole]),
        }
    }

    fn index_into(&self, whole: ConstId, index: ConstId) -> Option<u32> {
        let index = u32::try_from(self.as_integer(index)?).ok()?;
        (index < self.part_count(self.type_of(whole))?).then_some(index)
    }

    fn construct(&mut self, ty: TypeId, operands: &[ConstId]) -> Option<ConstId> {
        match *operands {
            [only] if self.type_of(only) == ty => Some(only),
            _ if self.part_count(ty)? as usize == operands.len() => {
                Some(self.composite(ty, operands))
            }
            _ if ty.is_vector() => {
                let lanes: Parts = operands.iter().flat_map(|&it| self.parts(it)).collect();
                (lanes.len() == ty.lanes().into()).then(|| self.composite(ty, &lanes))
            }
            _ => None,
        }
    }

    fn insert(&mut self, whole: ConstId, part: ConstId, index: u32) -> Option<ConstId> {
        let ty = self.type_of(whole);
        if self.part_count(ty)? > MOST_PARTS_TO_INSERT_INTO {
            return None;
        }
        let mut parts = self.parts(whole);
        *parts.get_mut(index as usize)? = part;
        Some(self.composite(ty, &parts))
    }

    fn shuffle(&mut self, ty: TypeId, sources: &[ConstId], immediate: u32) -> Option<ConstId> {
        let all: SmallVec<[_; 8]> = sources.iter().flat_map(|&it| self.parts(it)).collect();
        let mut lanes = Parts::new();
        for &lane in &*LaneList::from_immediate(immediate) {
            let lane = all.get(usize::from(lane)).copied();
            lanes.push(lane.unwrap_or_else(|| self.undefined(ty.with_lanes(1))));
        }
        self.construct(ty, &lanes)
    }

    fn frexp(&mut self, ty: TypeId, value: ConstId) -> Option<ConstId> {
        let value = self.operand(value)?;
        let (numbers, count) = (value.numbers(), usize::from(value.count));
        if !numbers.iter().all(|number| number.is_finite()) {
            return None;
        }
        let pairs = numbers.map(libm::frexp);
        let significands = pairs.map(|(significand, _)| value.scalar.encode(significand));
        let exponents = pairs.map(|(_, exponent)| exponent as u64);
        let parts = [
            self.from_lanes(value.scalar, &significands[..count]),
            self.from_lanes(Scalar::I32, &exponents[..count]),
        ];
        Some(self.composite(ty, &parts))
    }

    fn by_columns(
        &mut self,
        op: Op,
        ty: TypeId,
        immediate: u32,
        operands: &[ConstId],
    ) -> Option<ConstId> {
        if !op.is(Traits::LANEWISE) && op != Op::Bitcast {
            return None;
        }
        let mut columns = Parts::new();
        for index in 0..self.part_count(ty)? {
            let mut parts = Parts::from_slice(operands);
            for part in &mut parts {
                if matches!(self.constant(*part), Const::Symbolic { .. }) {
                    return None;
                } else if self.is_matrix(self.type_of(*part)) {
                    *part = self.part_of(*part, index);
                }
            }
            columns.push(self.evaluate(op, self.part(ty, 0), immediate, &parts)?);
        }
        Some(self.composite(ty, &columns))
    }

    /// A scalar or a vector is one column.
    fn columns(&mut self, id: ConstId) -> Option<Operands> {
        if !self.is_matrix(self.type_of(id)) {
            return Some(Operands::from_slice(&[self.operand(id)?]));
        }
        let columns = self.parts(id);
        columns.iter().map(|&column| self.operand(column)).collect()
    }

    fn of_columns(&mut self, ty: TypeId, columns: &[Operand]) -> Option<ConstId> {
        let intern = |it: &Operand| self.from_lanes(it.scalar, &it.lanes[..it.count.into()]);
        let columns: Parts = columns.iter().map(intern).collect();
        self.construct(ty, &columns)
    }

    /// Each scalar is a cofactor over the determinant.
    fn inverse(&mut self, ty: TypeId, matrix: ConstId) -> Option<ConstId> {
        let mut columns = self.columns(matrix)?;
        let numbers: SmallVec<[_; 4]> = columns.iter().map(Operand::numbers).collect();
        let all_rows = (1 << numbers.len()) - 1;
        let whole = determinant(&numbers, all_rows);
        for (x, column) in columns.iter_mut().enumerate() {
            for y in 0..numbers.len() {
                let mut others = numbers.clone();
                others.remove(y);
                let sign = if (x + y) % 2 == 0 { 1.0 } else { -1.0 };
                column.lanes[y] = round(
                    column.scalar,
                    sign * determinant(&others, all_rows ^ 1 << x) / whole,
                );
            }
        }
        self.of_columns(ty, &columns)
    }

    fn matrix_product(&mut self, ty: TypeId, a: ConstId, b: ConstId) -> Option<ConstId> {
        let mut rows = self.columns(a)?;
        if self.is_matrix(self.type_of(a)) {
            rows = transpose(&rows);
        }
        let mut columns = self.columns(b)?;
        for column in &mut columns {
            let (factor, scalar) = (*column, TypeId::of(column.scalar, 1));
            (column.count, column.lanes) = (rows.len() as u8, [0; 4]);
            for (lane, &row) in column.lanes.iter_mut().zip(&rows) {
                *lane = vector(Op::Dot, scalar, 0, &[row, factor])?[0];
            }
        }
        self.of_columns(ty, &columns)
    }
}

fn transpose(columns: &[Operand]) -> Operands {
    let row = |row: usize| Operand {
        scalar: columns[0].scalar,
        count: columns.len() as u8,
        lanes: std::array::from_fn(|n| columns.get(n).map_or(0, |column| column.lanes[row])),
    };
    (0..columns[0].count.into()).map(row).collect()
}
