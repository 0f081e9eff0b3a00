//! What each operation computes.

use crate::{ConstId, Op, TypeId, Types};

impl Types {
    /// The result of a pure operation, or `None` where an operand isn't known or the result is undefined.
    pub fn evaluate(
        &mut self,
        op: Op,
        _ty: TypeId,
        immediate: u32,
        operands: &[ConstId],
    ) -> Option<ConstId> {
        (op == Op::Extract).then(|| self.part_of(operands[0], immediate))
    }
}
