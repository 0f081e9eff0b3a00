//! The members of constant buffers that no code reads, which a small module leaves out.

use rustc_hash::FxHashMap;
use umber_ir::Module;
use umber_types::{BufferKind, Op, Type, TypeId, Types};

/// For each block that is used only member by member, whether each member is.
pub type UsedMembers = FxHashMap<TypeId, Vec<bool>>;

pub fn used_members(module: &Module, types: &Types) -> UsedMembers {
    let mut used = UsedMembers::default();
    for function in module.functions.values() {
        for (id, inst) in function.insts.iter().filter(|(_, inst)| inst.op != Op::Nop) {
            let operands = function.operands(id);
            for &operand in operands {
                let Some((_, &[handle])) = function.matches(operand, Op::Contents) else {
                    continue;
                };
                let Type::Buffer(buffer) = types[function.type_of(handle, types)] else {
                    continue;
                };
                if !matches!(buffer.kind, BufferKind::Constant | BufferKind::PushConstant) {
                    continue;
                }
                let members = used
                    .entry(buffer.block)
                    .or_insert_with(|| vec![false; types.members(buffer.block).len()]);
                let index = operands.get(1).and_then(|it| types.as_bits(it.as_const()?));
                match index.filter(|_| inst.op == Op::Element) {
                    Some(index) => members[index as usize] = true,
                    None => members.fill(true),
                }
            }
        }
    }
    used
}
