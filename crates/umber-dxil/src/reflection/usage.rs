//! Which variables of constant buffers the code reads.

use rustc_hash::FxHashSet;
use umber_ir::{Function, Module, Value};
use umber_types::{GlobalId, Op, Types};

#[derive(Default)]
pub(crate) struct Usage {
    /// A buffer and a member of its block; or no member, if the block is read whole.
    read: FxHashSet<(GlobalId, Option<u32>)>,
}

impl Usage {
    /// Looks at optimized code that has not been raised, where a load still names its member.
    pub fn of(module: &Module, types: &Types) -> Self {
        let mut usage = Self::default();
        for function in module.functions.values() {
            for (id, inst) in function.insts.iter() {
                if inst.op == Op::Load {
                    let member = member_of(function, function.operands(id)[0], types);
                    usage.read.extend(member);
                }
            }
        }
        usage
    }

    pub(super) fn reads(&self, buffer: GlobalId, member: u32) -> bool {
        self.read.contains(&(buffer, Some(member))) || self.read.contains(&(buffer, None))
    }
}

/// The buffer that a pointer is into, and the member of its block.
fn member_of(
    function: &Function,
    mut pointer: Value,
    types: &Types,
) -> Option<(GlobalId, Option<u32>)> {
    let mut first_index = None;
    while let Some((_, &[base, index])) = function.matches(pointer, Op::Element) {
        (pointer, first_index) = (base, index.as_const());
    }
    function.matches(pointer, Op::Contents)?;
    let member = first_index.and_then(|index| types.as_bits(index));
    Some((function.global_of(pointer)?, member.map(|it| it as u32)))
}
