//! Texel offsets that Vulkan takes only as constants, or not at all.

use umber_ir::{InstId, Value, Values};
use umber_opt::Copier;
use umber_types::{ImageOperands, Layouts, Op, TypeId};

use super::{Candidate, Rewrite};

#[inline]
pub fn choose(it: Candidate) -> Option<Rewrite> {
    if !matches!(it.op(), Op::Fetch | Op::ImageRead | Op::Gather) {
        return None;
    }
    let given = ImageOperands::from_bits_retain(it.function[it.id].immediate);
    let varies = |kind, count| {
        let offsets = it.operands().iter().skip(position_of(kind, given));
        given.contains(kind)
            && offsets
                .take(count)
                .any(|offset| offset.as_const().is_none())
    };
    match it.op() {
        Op::Gather if varies(ImageOperands::OFFSETS, 4) => Some(gather_each),
        Op::Fetch if varies(ImageOperands::OFFSET, 1) => Some(move_coordinate),
        Op::ImageRead if given.contains(ImageOperands::OFFSET) => Some(move_coordinate),
        _ => None,
    }
}

/// Where an optional operand is, in an access without gradients.
fn position_of(kind: ImageOperands, given: ImageOperands) -> usize {
    2 + (given.bits() & (kind.bits() - 1)).count_ones() as usize
}

fn move_coordinate(copy: &mut Copier, _: &mut Layouts, id: InstId) -> Value {
    let (inst, mut operands) = (copy.source[id], copy.operands(id));
    let given = ImageOperands::from_bits_retain(inst.immediate);
    let mut offset = operands.remove(position_of(ImageOperands::OFFSET, given));
    let (ty, offset_type) = (copy.type_of(operands[1]), copy.type_of(offset));
    if offset_type.lanes() < ty.lanes() {
        let same_layer = copy.filled(offset_type.with_lanes(1), 0);
        offset = copy.construct(offset_type.with_lanes(ty.lanes()), &[offset, same_layer]);
    }
    let offset = copy.convert(ty, offset);
    operands[1] = copy.binary(Op::Add, operands[1], offset);
    copy.op(
        inst.op,
        inst.ty,
        (given - ImageOperands::OFFSET).bits(),
        &operands,
    )
}

/// Takes each texel from a gather of its own, as Direct3D does.
fn gather_each(copy: &mut Copier, _: &mut Layouts, id: InstId) -> Value {
    let (inst, mut operands) = (copy.source[id], copy.operands(id));
    let given = ImageOperands::from_bits_retain(inst.immediate);
    let position = position_of(ImageOperands::OFFSETS, given);
    let offsets: Values = operands.drain(position + 1..position + 4).collect();
    let one = ((given - ImageOperands::OFFSETS) | ImageOperands::OFFSET).bits();
    let (mut texels, mut status) = (Values::new(), None);
    for (lane, offset) in (0..).zip([operands[position]].into_iter().chain(offsets)) {
        operands[position] = offset;
        let mut gathered = copy.op(Op::Gather, inst.ty, one, &operands);
        if given.contains(ImageOperands::STATUS) {
            let own = copy.extract(gathered, 0);
            status = Some(status.map_or(own, |earlier| {
                let is_resident = copy.op(Op::IsResident, TypeId::BOOL, 0, &[earlier]);
                copy.select(is_resident, own, earlier)
            }));
            gathered = copy.extract(gathered, 1);
        }
        texels.push(copy.extract(gathered, lane));
    }
    let ty = copy.type_of(texels[0]).with_lanes(4);
    let texels = copy.construct(ty, &texels);
    status.map_or(texels, |status| copy.construct(inst.ty, &[status, texels]))
}
