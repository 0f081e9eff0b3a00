//! Compiles constants, moves and computations.

use smallvec::SmallVec;
use umber_ir::{InstId, Value};
use umber_types::{Const, ConstId, LaneList, Op, RawCode, RawId, Scalar, Traits, Type, TypeId};

use super::{Compiler, Compiling};
use crate::Problem;
use crate::code::{Code, Index, LaneOp, Operand, Operation, Register, Registers};
use crate::kernel::kernel;

type Scalars = SmallVec<[Register; 16]>;

fn is_wave_barrier(code: &RawCode) -> bool {
    code.opcode == spirv::Op::ControlBarrier as u32
        && code.capabilities == [spirv::Capability::GroupNonUniform as u32]
}

impl Compiler<'_> {
    pub(super) fn constant(&mut self, constant: ConstId) -> Compiling<Registers> {
        if let Some(&registers) = self.program.constant_lists.get(&constant) {
            return Ok(registers);
        }
        let size = self
            .program
            .size_of(self.types, self.types.type_of(constant));
        self.grow(self.program.register_count, size)?;
        let (known, mut scalars) = (
            self.program.specialize(self.types, constant),
            Scalars::new(),
        );
        self.flatten(known, &mut scalars);
        let registers = self.program.lists.push(&scalars);
        self.program.constant_lists.insert(constant, registers);
        Ok(registers)
    }

    fn flatten(&mut self, constant: ConstId, scalars: &mut Scalars) {
        let ty = self.types.type_of(constant);
        let bits = match self.types.constant(constant) {
            Const::Undefined => None,
            Const::Zero => Some(0),
            Const::Scalar(bits) => Some(bits),
            _ => {
                for index in 0..self.program.part_count(self.types, ty).unwrap_or(0) {
                    let part = self.types.part_of(constant, index);
                    self.flatten(part, scalars);
                }
                return;
            }
        };
        let (register, size) = (
            self.program.constant_register(bits),
            self.program.size_of(self.types, ty),
        );
        scalars.extend(std::iter::repeat_n(register, size as usize));
    }

    fn scalars(&mut self, value: Value) -> Compiling<Scalars> {
        let registers = self.registers(value)?;
        Ok(Scalars::from_slice(&self.program.lists[registers]))
    }

    pub(super) fn type_of(&self, value: Value) -> TypeId {
        self.function.type_of(value, self.types)
    }

    pub(super) fn index(&mut self, index: Value, count: u32) -> Compiling<Index> {
        let scalar = self.type_of(index).scalar().unwrap_or(Scalar::U32);
        Ok(Index {
            register: self.register(index)?,
            scalar,
            count,
        })
    }

    /// An instruction that is no part of the function's shape.
    pub(super) fn value(&mut self, id: InstId) -> Compiling<()> {
        if let Some(scalars) = self.moved(id)? {
            self.values[id] = self.program.lists.push(&scalars);
            return Ok(());
        }
        let (inst, operands) = (self.function[id], self.function.operands(id));
        let code = match (inst.op, operands) {
            (Op::ExtractDynamic | Op::InsertDynamic, &[whole, .., index]) => {
                let Some(count) = self.program.part_count(self.types, self.type_of(whole)) else {
                    return self.memory(id);
                };
                let (from, index) = (self.registers(whole)?, self.index(index, count)?);
                let result = self.define(id)?;
                match inst.op {
                    Op::ExtractDynamic => Code::Pick {
                        result,
                        size: self.values[id].len() as u32,
                        from,
                        index,
                    },
                    _ => Code::Replace {
                        result,
                        whole: from,
                        part: self.registers(operands[1])?,
                        index,
                    },
                }
            }
            (Op::MatrixProduct, &[a, b]) => return self.matrix_product(id, a, b),
            (
                Op::WaveIsFirst
                | Op::WaveAny
                | Op::WaveAll
                | Op::WaveAllEqual
                | Op::WaveBallot
                | Op::WaveCount
                | Op::WaveReadFirst
                | Op::WaveRead
                | Op::WaveFold
                | Op::WaveMatch
                | Op::QuadSwap
                | Op::QuadRead
                | Op::QuadAny
                | Op::QuadAll
                | Op::DerivativeX
                | Op::DerivativeY
                | Op::DerivativeWidth,
                _,
            ) => Code::AcrossLanes(self.operation(id)?),
            (
                Op::Sample
                | Op::SampleExplicit
                | Op::Gather
                | Op::Fetch
                | Op::ImageRead
                | Op::ImageWrite
                | Op::ImageSize
                | Op::ImageLevels
                | Op::ImageSamples
                | Op::ImageLod,
                _,
            ) => Code::Image(self.operation(id)?),
            (Op::Raw, []) if self.interface.is_some() && is_wave_barrier(self.raw(id)) => {
                Code::WaveBarrier
            }
            (Op::Assert, &[condition]) => self.assertion(condition)?,
            (Op::Print, _) if self.interface.is_some() => Code::Print(self.operation(id)?),
            (op, _) if op.is(Traits::LANEWISE) && !op.is(Traits::CONVERGENT) => {
                return self.lanewise(id);
            }
            (
                Op::Any
                | Op::All
                | Op::Bitcast
                | Op::Pack
                | Op::Unpack
                | Op::BitExtract
                | Op::BitInsert
                | Op::Dot
                | Op::DotBytes
                | Op::DotHalves
                | Op::PackBytes
                | Op::UnpackBytes
                | Op::Length
                | Op::Distance
                | Op::Normalize
                | Op::Cross
                | Op::Reflect
                | Op::Refract
                | Op::FaceForward
                | Op::Frexp,
                _,
            ) => Code::Vector(self.operation(id)?),
            _ => return self.memory(id),
        };
        self.emit(code);
        Ok(())
    }

    fn raw(&self, id: InstId) -> &RawCode {
        &self.types[RawId::from_immediate(self.function[id].immediate)]
    }

    fn assertion(&mut self, condition: Value) -> Compiling<Code> {
        use Op::{Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};
        let mut comparisons = [Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual].into_iter();
        let sides = match comparisons.find_map(|op| self.function.matches(condition, op)) {
            Some((_, &[a, b])) => self
                .type_of(a)
                .scalar()
                .zip(Some([self.register(a)?, self.register(b)?])),
            _ => None,
        };
        Ok(Code::Assert {
            condition: self.register(condition)?,
            sides,
        })
    }

    /// The registers of a result that needs no code, or that is a scalar which other code leaves.
    fn moved(&mut self, id: InstId) -> Compiling<Option<Scalars>> {
        let (inst, operands) = (self.function[id], self.function.operands(id));
        Ok(Some(match (inst.op, operands) {
            (Op::Precise | Op::NonUniform, &[value]) => self.scalars(value)?,
            (Op::Bitcast, &[value]) if self.function.is_lanewise(id, self.types) => {
                self.scalars(value)?
            }
            (Op::Construct, _) => {
                let joined = self.joined(operands.iter().copied())?;
                Scalars::from_slice(&self.program.lists[joined])
            }
            (Op::Extract, &[whole])
                if !matches!(self.types[self.type_of(whole)], Type::RuntimeArray(_)) =>
            {
                let (whole, (start, size)) = (
                    self.registers(whole)?,
                    self.part_range(whole, inst.immediate),
                );
                let part = self.program.lists[whole].get(start..start + size);
                Scalars::from_slice(part.ok_or(Problem::OutOfRange {
                    index: inst.immediate.into(),
                    count: (whole.len() / size) as u64,
                })?)
            }
            (Op::Insert, &[whole, part]) => {
                let (mut scalars, part) = (self.scalars(whole)?, self.scalars(part)?);
                let (start, _) = self.part_range(whole, inst.immediate);
                scalars
                    .iter_mut()
                    .skip(start)
                    .zip(part)
                    .for_each(|(old, new)| *old = new);
                scalars
            }
            (Op::Shuffle, &[a, b]) => {
                let (both, undefined) =
                    (self.joined([a, b])?, self.program.constant_register(None));
                let pick = |&lane: &u8| {
                    self.program.lists[both]
                        .get(usize::from(lane))
                        .copied()
                        .unwrap_or(undefined)
                };
                LaneList::from_immediate(inst.immediate)
                    .iter()
                    .map(pick)
                    .collect()
            }
            (Op::Transpose, &[matrix]) => {
                let columns = self.columns(matrix)?;
                (0..columns[0].len())
                    .flat_map(|row| columns.iter().map(move |column| column[row]))
                    .collect()
            }
            (Op::Determinant, &[matrix]) => {
                let columns = self.columns(matrix)?;
                let scalar = inst.ty.scalar().unwrap_or(Scalar::F32);
                Scalars::from_elem(
                    self.determinant(scalar, &columns, &[0, 1, 2, 3][..columns.len()])?,
                    1,
                )
            }
            (Op::Inverse, &[matrix]) => self.inverse(matrix)?,
            (Op::IsResident, _) => self.scalars(Value::TRUE)?,
            _ => return Ok(None),
        }))
    }

    fn part_range(&mut self, whole: Value, index: u32) -> (usize, usize) {
        let ty = self.type_of(whole);
        let size = self.program.size_of(self.types, self.types.part(ty, index));
        (
            self.program.offset_of(self.types, ty, index) as usize,
            size as usize,
        )
    }

    pub(super) fn operation(&mut self, id: InstId) -> Compiling<Operation> {
        let inst = self.function[id];
        let mut operands = SmallVec::<[Operand; 8]>::new();
        for &operand in self.function.operands(id) {
            operands.push(Operand {
                ty: self.type_of(operand),
                registers: self.registers(operand)?,
            });
        }
        let operands = self.program.operands.push(&operands);
        Ok(Operation {
            op: inst.op,
            immediate: inst.immediate,
            ty: inst.ty,
            result: self.define(id)?,
            operands,
        })
    }

    pub(super) fn emit_lane(
        &mut self,
        op: Op,
        [from, to]: [Scalar; 2],
        result: Register,
        operands: &[Register],
    ) {
        let operands = [0, 1, 2].map(|position| *operands.get(position).unwrap_or(&operands[0]));
        self.emit(match op {
            Op::Select => Code::Select { result, operands },
            _ => Code::Lane {
                kernel: kernel(LaneOp { op, from, to }, self.program.flushes_denormals),
                op: LaneOp { op, from, to },
                result,
                operands,
            },
        });
    }

    fn lanewise(&mut self, id: InstId) -> Compiling<()> {
        let (inst, operands) = (self.function[id], self.function.operands(id));
        let types =
            [self.type_of(operands[0]), inst.ty].map(|ty| ty.scalar().unwrap_or(Scalar::U64));
        let operands: SmallVec<[Scalars; 3]> = operands
            .iter()
            .map(|&operand| self.scalars(operand))
            .collect::<Compiling<_>>()?;
        let result = self.define(id)?;
        for lane in 0..self.values[id].len() {
            // The condition of a select may be one bool for a whole composite.
            let scalars: Scalars = operands
                .iter()
                .map(|scalars| scalars[lane.min(scalars.len() - 1)])
                .collect();
            self.emit_lane(inst.op, types, result + lane as u32, &scalars);
        }
        Ok(())
    }

    /// A vector counts as one column.
    fn columns(&mut self, value: Value) -> Compiling<Vec<Scalars>> {
        let scalars = self.scalars(value)?;
        let rows = match self.types[self.type_of(value)] {
            Type::Matrix { rows, .. } => rows.into(),
            _ => scalars.len(),
        };
        Ok(scalars.chunks(rows).map(Scalars::from_slice).collect())
    }

    fn matrix_product(&mut self, id: InstId, a: Value, b: Value) -> Compiling<()> {
        let scalar = self
            .types
            .scalar_of(self.function[id].ty)
            .unwrap_or(Scalar::F32);
        let (mut rows, columns) = (self.columns(a)?, self.columns(b)?);
        if !self.type_of(a).is_vector() {
            rows = (0..rows[0].len())
                .map(|row| rows.iter().map(|column| column[row]).collect())
                .collect();
        }
        let mut result = self.define(id)?;
        for column in &columns {
            for row in &rows {
                let ty = TypeId::of(scalar, row.len() as u8);
                let operands = [row, column].map(|scalars| Operand {
                    ty,
                    registers: self.program.lists.push(scalars),
                });
                let operands = self.program.operands.push(&operands);
                self.emit(Code::Vector(Operation {
                    op: Op::Dot,
                    immediate: 0,
                    ty: ty.with_lanes(1),
                    result,
                    operands,
                }));
                result += 1;
            }
        }
        Ok(())
    }

    /// Each scalar is a cofactor over the determinant.
    fn inverse(&mut self, matrix: Value) -> Compiling<Scalars> {
        let scalar = self
            .types
            .scalar_of(self.type_of(matrix))
            .unwrap_or(Scalar::F32);
        let columns = self.columns(matrix)?;
        let all = &[0, 1, 2, 3][..columns.len()];
        let (whole, mut scalars) = (self.determinant(scalar, &columns, all)?, Scalars::new());
        for &x in all {
            for &y in all {
                let (mut others, mut rows) = (columns.clone(), all.to_vec());
                others.remove(y);
                rows.remove(x);
                let (minor, quotient) =
                    (self.determinant(scalar, &others, &rows)?, self.allocate(2)?);
                self.emit_lane(Op::Div, [scalar; 2], quotient, &[minor, whole]);
                let is_negated = (x + y) % 2 == 1;
                if is_negated {
                    self.emit_lane(Op::Neg, [scalar; 2], quotient + 1, &[quotient]);
                }
                scalars.push(quotient + u32::from(is_negated));
            }
        }
        Ok(scalars)
    }

    /// Expands along the first column, over those rows.
    fn determinant(
        &mut self,
        scalar: Scalar,
        columns: &[Scalars],
        rows: &[usize],
    ) -> Compiling<Register> {
        if let [row] = *rows {
            return Ok(columns[0][row]);
        }
        let mut sum = self.program.constant_register(Some(0));
        for (position, &row) in rows.iter().enumerate() {
            let others: SmallVec<[usize; 3]> =
                rows.iter().copied().filter(|&other| other != row).collect();
            let minor = self.determinant(scalar, &columns[1..], &others)?;
            let product = self.allocate(2)?;
            self.emit_lane(Op::Mul, [scalar; 2], product, &[columns[0][row], minor]);
            self.emit_lane(
                [Op::Add, Op::Sub][position % 2],
                [scalar; 2],
                product + 1,
                &[sum, product],
            );
            sum = product + 1;
        }
        Ok(sum)
    }
}
