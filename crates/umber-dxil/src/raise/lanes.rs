//! Operations that work lane by lane, and parts of composites that an index chooses.

use umber_ir::{InstId, Value};
use umber_opt::Copier;
use umber_types::{Op, Traits};

use super::{Parts, Raise, assemble, lanes_of, numbers};
use crate::parts::{equals, part_of, select};

/// The most scalars that an index chooses from with selects. More go through memory.
const MOST_SELECTED: u32 = 16;

impl Raise<'_> {
    pub(super) fn lanewise(&mut self, copy: &mut Copier, id: InstId) -> Value {
        let (inst, operands) = (copy.source[id], copy.operands(id));
        if inst.op == Op::Select && inst.ty.shape().is_none() {
            return select(copy, operands[0], operands[1], operands[2]);
        }
        let ty = inst.ty.with_lanes(1);
        assemble(copy, inst.ty, |copy, lane| {
            let scalars: Parts = operands.iter().map(|&it| copy.extract(it, lane)).collect();
            match inst.op.is(Traits::CONVERGENT) {
                true => self.wave_lane(copy, inst.op, inst.immediate, &scalars),
                false => numbers::scalar(copy, inst.op, ty, inst.immediate, &scalars),
            }
        })
    }

    pub(super) fn composite(&mut self, copy: &mut Copier, id: InstId) -> Option<Value> {
        let inst = copy.source[id];
        Some(match inst.op {
            Op::Insert => {
                let (whole, new) = (copy.operand(id, 0), copy.operand(id, 1));
                assemble(copy, inst.ty, |copy, index| match index == inst.immediate {
                    true => new,
                    false => copy.extract(whole, index),
                })
            }
            Op::InsertDynamic => {
                let [whole, new, chosen] = [0, 1, 2].map(|position| copy.operand(id, position));
                assemble(copy, inst.ty, |copy, index| {
                    let is_chosen = equals(copy, chosen, index);
                    let old = copy.extract(whole, index);
                    select(copy, is_chosen, new, old)
                })
            }
            Op::ExtractDynamic => self.extract_dynamic(copy, id),
            Op::Any | Op::All => {
                let join = if inst.op == Op::Any { Op::Or } else { Op::And };
                let vector = copy.operand(id, 0);
                let lanes = lanes_of(copy, vector).into_iter();
                lanes.reduce(|a, b| copy.binary(join, a, b))?
            }
            Op::BitExtract | Op::BitInsert => {
                let operands = copy.operands(id);
                assemble(copy, inst.ty, |copy, lane| {
                    let scalars: Parts =
                        operands.iter().map(|&it| copy.extract(it, lane)).collect();
                    numbers::bit_field(copy, &scalars)
                })
            }
            Op::Frexp => {
                let value = copy.operand(id, 0);
                let lanes = lanes_of(copy, value).into_iter();
                let pairs: Vec<[Value; 2]> = lanes.map(|it| numbers::frexp(copy, it)).collect();
                assemble(copy, inst.ty, |copy, half| {
                    let ty = copy.types.part(inst.ty, half);
                    assemble(copy, ty, |_, lane| pairs[lane as usize][half as usize])
                })
            }
            _ => return None,
        })
    }

    /// Reads `table[i].member[j]` in one step, where the whole is a constant or large.
    fn extract_dynamic(&mut self, copy: &mut Copier, id: InstId) -> Value {
        let source = copy.source;
        let is_part = |id: &InstId| matches!(source[*id].op, Op::Extract | Op::ExtractDynamic);
        let whole_of = |&part: &InstId| source.operands(part)[0].as_inst().filter(is_part);
        let mut steps: Vec<InstId> = std::iter::successors(Some(id), whole_of).collect();
        while steps
            .pop_if(|step| source[*step].op == Op::Extract)
            .is_some()
        {}

        let root = copy.operand(steps[steps.len() - 1], 0);
        let ty = copy.type_of(root);
        let is_table = root.as_const().is_some() && !ty.is_vector();
        if is_table || copy.types.facts(ty).scalars > MOST_SELECTED {
            let index = |copy: &mut Copier, step: InstId| match source[step].op {
                Op::Extract => copy.u32(source[step].immediate),
                _ => copy.operand(step, 1),
            };
            let path: Parts = steps.iter().rev().map(|&it| index(copy, it)).collect();
            return self.memory.read_part(copy, root, &path);
        }
        let (whole, chosen) = (copy.operand(id, 0), copy.operand(id, 1));
        part_of(copy, whole, &[chosen])
    }
}
