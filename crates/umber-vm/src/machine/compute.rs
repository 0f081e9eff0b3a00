//! What a lane computes from its own registers. A result is written where its operands were.

use smallvec::SmallVec;
use umber_types::eval::{self, vector};
use umber_types::{Lanes, Op, Scalar};

use super::{Group, Printed, Step, Wave, World, fail};
use crate::Problem;
use crate::code::{Index, LaneOp, Mask, Operand, Operation, Register, lanes_of};
use crate::kernel::Kernel;

fn is_nan(scalar: Scalar, bits: u64) -> bool {
    scalar.is_float() && scalar.to_f64(bits).is_nan()
}

impl Wave {
    #[inline]
    pub(super) fn lane_op(
        &mut self,
        world: &World,
        kernel: Kernel,
        op: LaneOp,
        result: Register,
        [a, b, c]: [Register; 3],
    ) -> Step {
        let [to, operands @ ..] = self.registers.cells([result, a, b, c]);
        let undefined = kernel(op, to, operands);
        let mut written = self.written(a) & self.written(b) & self.written(c);
        if self.active & !written != 0 {
            written |= self.decided_by_one(op, [a, b]);
            if world.is_strict {
                self.require(written, "an operand")?;
            }
        }
        self.registers.written[result as usize] = written;
        if undefined & self.active != 0
            || world.settings.stops_at_nan
            || world.is_strict && op.from.is_signed()
        {
            return self.check_lane_op(world, op, result, [a, b, c], undefined);
        }
        Ok(())
    }

    /// The lanes where one operand is written and absorbs the other, as `false && unwritten` does.
    fn decided_by_one(&self, op: LaneOp, operands: [Register; 2]) -> Mask {
        let Some(absorbing) = op.op.absorbing().filter(|_| !op.from.is_float()) else {
            return 0;
        };
        let absorbs = |&lane: &usize| {
            operands
                .iter()
                .any(|&it| self.registers.get(it, lane) == Some(absorbing.bits(op.from)))
        };
        lanes_of(self.active)
            .filter(absorbs)
            .fold(0, |mask, lane| mask | 1 << lane)
    }

    fn check_lane_op(
        &self,
        world: &World,
        op: LaneOp,
        result: Register,
        operands: [Register; 3],
        undefined: Mask,
    ) -> Step {
        for lane in lanes_of(self.active & !self.helpers & self.written(result)) {
            let ([a, b, c], result) = (
                operands.map(|it| self.registers.bits(it, lane)),
                self.registers.bits(result, lane),
            );
            let is_undefined = undefined >> lane & 1 != 0;
            if is_undefined && matches!(op.op, Op::Div | Op::Rem | Op::Mod) {
                return fail(Problem::DivisionByZero, lane);
            } else if is_undefined && world.is_strict {
                return fail(Problem::Undefined(op.op), lane);
            } else if world.is_strict && eval::overflows(op.op, op.from, [a, b]) {
                return fail(Problem::Overflow, lane);
            } else if world.settings.stops_at_nan
                && is_nan(op.to, result)
                && ![a, b, c].iter().any(|&it| is_nan(op.from, it))
            {
                return fail(Problem::Nan(op.op), lane);
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn select(&mut self, result: Register, [condition, a, b]: [Register; 3]) {
        let mut chosen = 0;
        let [to, conditions, if_true, if_false] = self.registers.cells([result, condition, a, b]);
        for (lane, (((to, condition), a), b)) in to
            .iter()
            .zip(conditions)
            .zip(if_true)
            .zip(if_false)
            .enumerate()
        {
            chosen |= (condition.get() & 1) << lane;
            to.set(if condition.get() != 0 {
                a.get()
            } else {
                b.get()
            });
        }
        let written =
            self.written(condition) & (chosen & self.written(a) | !chosen & self.written(b));
        self.registers.written[result as usize] = written;
    }

    #[inline]
    pub(super) fn move_active(&mut self, to: &[Register], from: &[Register]) {
        self.count_copy(from.len());
        let (active, is_whole) = (self.active, self.is_whole());
        for (&to, &from) in to.iter().zip(from) {
            self.registers.written[to as usize] =
                self.written(to) & !active | self.written(from) & active;
            let [to, from] = self.registers.cells([to, from]);
            match is_whole {
                true => to
                    .iter()
                    .zip(from)
                    .for_each(|(to, from)| to.set(from.get())),
                false => lanes_of(active).for_each(|lane| to[lane].set(from[lane].get())),
            }
        }
    }

    /// The lanes that have written all of an operand.
    pub(super) fn all_written(&self, world: &World, operand: &Operand) -> Mask {
        world.program.lists[operand.registers]
            .iter()
            .fold(Mask::MAX, |all, &register| all & self.written(register))
    }

    /// One lane's scalars of a scalar or a vector.
    #[inline]
    pub(super) fn gather(&self, world: &World, operand: &Operand, lane: usize) -> eval::Operand {
        let (scalar, count) = operand.ty.shape().unwrap_or((Scalar::U64, 1));
        let mut lanes = [0; 4];
        for (bits, &register) in lanes
            .iter_mut()
            .zip(&world.program.lists[operand.registers])
        {
            *bits = self.registers.bits(register, lane);
        }
        eval::Operand {
            scalar,
            count,
            lanes,
        }
    }

    #[inline]
    pub(super) fn scatter(
        &mut self,
        first: Register,
        count: u8,
        lane: usize,
        lanes: Option<Lanes>,
    ) {
        for index in 0..count {
            self.registers.set(
                first + u32::from(index),
                lane,
                lanes.map(|lanes| lanes[usize::from(index)]),
            );
        }
    }

    pub(super) fn vector_op(&mut self, world: &World, operation: &Operation) -> Step {
        let &Operation {
            op,
            immediate,
            ty,
            result,
            ..
        } = operation;
        let operands = &world.program.operands[operation.operands];
        // Bit-fields are written one by one into a word that starts unwritten.
        let needed = &operands[usize::from(op == Op::BitInsert)..];
        let written = needed.iter().fold(Mask::MAX, |all, operand| {
            all & self.all_written(world, operand)
        });
        if world.is_strict {
            self.require(written, "an operand")?;
        }
        if !world.settings.stops_at_nan && self.geometry(world, operation, written) {
            return Ok(());
        }
        for lane in lanes_of(self.active) {
            let given: SmallVec<[_; 4]> = operands
                .iter()
                .map(|operand| self.gather(world, operand, lane))
                .collect();
            let is_written = written >> lane & 1 != 0;
            if op == Op::Frexp {
                let parts = given[0]
                    .lanes
                    .map(|bits| libm::frexp(given[0].scalar.to_f64(bits)));
                let halves = [
                    parts.map(|(it, _)| given[0].scalar.encode(it)),
                    parts.map(|(_, it)| u64::from(it as u32)),
                ];
                for (first, lanes) in [result, result + u32::from(given[0].count)]
                    .into_iter()
                    .zip(halves)
                {
                    self.scatter(first, given[0].count, lane, is_written.then_some(lanes));
                }
                continue;
            }
            let scalar = ty.scalar().unwrap_or(Scalar::U64);
            let lanes = match vector(op, ty, immediate, &given) {
                None if world.is_strict => return fail(Problem::Undefined(op), lane),
                lanes => lanes.unwrap_or(
                    [if scalar.is_float() {
                        scalar.encode(f64::NAN)
                    } else {
                        0
                    }; 4],
                ),
            };
            let has_nan = |scalar, lanes: &Lanes| lanes.iter().any(|&bits| is_nan(scalar, bits));
            if world.settings.stops_at_nan
                && is_written
                && has_nan(scalar, &lanes)
                && !given.iter().any(|it| has_nan(it.scalar, &it.lanes))
            {
                return fail(Problem::Nan(op), lane);
            }
            self.scatter(result, ty.lanes(), lane, is_written.then_some(lanes));
        }
        Ok(())
    }

    /// A lane's index, if it is in range. A helper's that isn't is zero.
    #[inline]
    pub(super) fn checked(&self, index: Index, lane: usize) -> Step<u32> {
        let value = index
            .scalar
            .to_i128(self.registers.bits(index.register, lane));
        if (0..index.count.into()).contains(&value) {
            Ok(value as u32)
        } else if self.helpers >> lane & 1 != 0 && index.count > 0 {
            Ok(0)
        } else {
            fail(
                Problem::OutOfRange {
                    index: value,
                    count: index.count.into(),
                },
                lane,
            )
        }
    }

    pub(super) fn pick(
        &mut self,
        result: Register,
        size: u32,
        from: &[Register],
        index: Index,
    ) -> Step {
        self.require(self.written(index.register), "an index")?;
        for lane in lanes_of(self.active) {
            self.count_copy(size as usize);
            let part = &from[(self.checked(index, lane)? * size) as usize..];
            for (to, &from) in (result..result + size).zip(part) {
                self.registers.set(to, lane, self.registers.get(from, lane));
            }
        }
        Ok(())
    }

    pub(super) fn replace(
        &mut self,
        result: Register,
        whole: &[Register],
        part: &[Register],
        index: Index,
    ) -> Step {
        self.require(self.written(index.register), "an index")?;
        for lane in lanes_of(self.active) {
            let start = result + self.checked(index, lane)? * part.len() as u32;
            for (to, &from) in (result..).zip(whole).chain((start..).zip(part)) {
                self.registers.set(to, lane, self.registers.get(from, lane));
            }
        }
        Ok(())
    }

    pub(super) fn assert(
        &self,
        condition: Register,
        sides: Option<(Scalar, [Register; 2])>,
    ) -> Step {
        self.require(self.written(condition), "a condition")?;
        let is_false = |&lane: &usize| self.registers.bits(condition, lane) == 0;
        let Some(lane) = lanes_of(self.active & !self.helpers).find(is_false) else {
            return Ok(());
        };
        let bits = |register| self.registers.bits(register, lane);
        fail(
            Problem::Assertion(sides.map(|(scalar, sides)| (scalar, sides.map(bits)))),
            lane,
        )
    }

    pub(super) fn print(
        &mut self,
        world: &World,
        group: &mut Group,
        operation: &Operation,
    ) -> Step {
        let operands = &world.program.operands[operation.operands];
        operands.iter().try_for_each(|operand| {
            self.require(self.all_written(world, operand), "something to print")
        })?;
        for lane in lanes_of(self.active & !self.helpers) {
            let given = operands
                .iter()
                .map(|operand| self.gather(world, operand, lane));
            group.printed.push(Printed {
                format: umber_base::Name(operation.immediate),
                span: world.program.spans[self.next as usize - 1],
                arguments: given
                    .map(|it| (it.scalar, it.lanes[..it.count.into()].to_vec()))
                    .collect(),
            });
        }
        Ok(())
    }
}
