//! Blocks of constants. A constant may come before its parts, so a block is read whole, and then
//! each constant is made after those that it needs.

use super::stream::Block;
use super::{BAD_RECORD, Extent, ReadError, Reader, Result, ensure, lookup};
use crate::codes::{constant::*, unfold_sign};
use crate::{CastOp, Constant, Type, TypeId, Value};
use umber_base::{List, Pool};

const MOST_PARTS: u32 = 1 << 22;

#[derive(Default)]
struct Records {
    /// The type, the code and the operands.
    all: Vec<(TypeId, u32, List<u64>)>,
    operands: Pool<u64>,
}

impl Reader<'_> {
    pub(super) fn constants(&mut self, block: Block) -> Result<()> {
        let mut records = Records::default();
        let mut ty = TypeId::I32;
        self.records(block, |reader, code, operands| {
            match (code, operands) {
                (TYPE, &[number]) => ty = reader.ty(number)?,
                _ => records
                    .all
                    .push((ty, code, records.operands.push(operands))),
            }
            Ok(())
        })?;
        let mut made = vec![None; records.all.len()];
        for index in 0..made.len() {
            self.constant((self.values.len() + index) as u64, &records, &mut made, 0)?;
        }
        self.values.extend(made.into_iter().flatten());
        Ok(())
    }

    fn constant(
        &mut self,
        number: u64,
        records: &Records,
        made: &mut [Option<Value>],
        depth: u32,
    ) -> Result<Value> {
        let Some(index) = number.checked_sub(self.values.len() as u64) else {
            let value = self.value(number)?;
            return ensure(
                !matches!(value, Value::Local(_)),
                "a constant has a variable part",
            )
            .map(|()| value);
        };
        if let Some(value) = lookup(made, index, "a constant is not defined")? {
            return Ok(value);
        }
        ensure(depth < Extent::DEEPEST, "a constant contains itself")?;
        let (ty, code, operands) = records.all[index as usize];
        let operands = &records.operands[operands];
        // In expressions, each value's number follows that of its type.
        let (numbers, step) = match code {
            AGGREGATE => (operands, 1),
            CAST | ELEMENT_POINTER | ELEMENT_POINTER_IN_BOUNDS => (
                operands.get(1 + operands.len() % 2..).unwrap_or_default(),
                2,
            ),
            _ => (&[][..], 1),
        };
        let parts = numbers.iter().step_by(step);
        let parts = parts.map(|&part| self.constant(part, records, made, depth + 1));
        let parts: Vec<Value> = parts.collect::<Result<_>>()?;
        let value = self.make_constant(ty, code, operands, &parts)?;
        let parts = self.module.constant_operands(value);
        if !parts.is_empty() {
            let leaf = Extent { depth: 1, parts: 1 };
            let extent_of = |part| self.constant_extents.get(part).copied().unwrap_or(leaf);
            let extent = Extent::around(parts.iter().map(extent_of), MOST_PARTS)?;
            self.constant_extents.insert(value, extent);
        }
        made[index as usize] = Some(value);
        Ok(value)
    }

    fn make_constant(
        &mut self,
        ty: TypeId,
        code: u32,
        operands: &[u64],
        parts: &[Value],
    ) -> Result<Value> {
        let module = &mut self.module;
        Ok(match (code, operands) {
            (NULL, _) => module.null(ty),
            (UNDEF, _) => module.undef(ty),
            (INT, &[folded]) => module.const_bits(ty, unfold_sign(folded) as u64),
            (FLOAT, &[bits]) => module.const_bits(ty, bits),
            (AGGREGATE, _) => module.const_aggregate(ty, parts),
            (DATA | STRING | C_STRING, _) => {
                let (Type::Array { element, .. } | Type::Vector { element, .. }) = module.ty(ty)
                else {
                    return Err(BAD_RECORD);
                };
                let all = operands
                    .iter()
                    .copied()
                    .chain((code == C_STRING).then_some(0));
                let parts: Vec<_> = all.map(|bits| module.const_bits(element, bits)).collect();
                module.const_aggregate(ty, &parts)
            }
            (CAST, &[op, _, _]) => {
                module.const_cast(CastOp::from_code(op).ok_or(BAD_RECORD)?, parts[0], ty)
            }
            (ELEMENT_POINTER | ELEMENT_POINTER_IN_BOUNDS, _) => {
                let pointer = *parts.first().ok_or(BAD_RECORD)?;
                module.pointee(module.type_of(pointer)).ok_or(BAD_RECORD)?;
                let in_bounds = code == ELEMENT_POINTER_IN_BOUNDS;
                module.intern_constant(ty, Constant::ElementPointer { in_bounds }, parts)
            }
            _ => return Err(ReadError("a constant is not one of DXIL's")),
        })
    }
}
