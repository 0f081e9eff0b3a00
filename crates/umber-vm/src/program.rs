//! The bytecode of the functions that have been compiled so far, and the tables that it refers to.

use std::ops::Range;

use rustc_hash::FxHashMap;
use umber_base::{IdVec, List, Name, Pool, Span};
use umber_types::{Const, ConstId, FunctionId, GlobalId, Layouts, Type, TypeId, Types};

use crate::code::{Code, Operand, Register, Registers};
use crate::descriptor::{Descriptor, DescriptorId};

#[derive(Clone, Debug)]
pub(crate) struct Compiled {
    pub name: Name,
    pub start: u32,
    pub length: u32,
    pub parameters: List<Operand>,
    /// The parameters' are the first.
    pub registers: Range<Register>,
    /// The scalars of its variables.
    pub frame: u32,
}

/// A global that is no resource, and its scalars in its block.
#[derive(Clone, Debug)]
pub(crate) struct Placed {
    pub global: GlobalId,
    pub range: Range<u32>,
    pub initial: Option<Registers>,
}

#[derive(Default)]
pub(crate) struct Program {
    pub code: Vec<Code>,
    pub spans: Vec<Span>,
    pub lists: Pool<Register>,
    pub operands: Pool<Operand>,
    pub functions: Vec<Option<Compiled>>,
    pub register_count: u32,
    /// The registers that always hold the same bits, or `None` for one that is never written.
    pub constants: Vec<(Register, Option<u64>)>,
    pub own_globals: Vec<Placed>,
    pub workgroup_globals: Vec<Placed>,
    pub descriptors: IdVec<DescriptorId, Descriptor>,
    /// For each buffer.
    pub blocks: FxHashMap<GlobalId, DescriptorId>,
    /// The bits of the specialization constants that the host set, by their ids.
    pub specializations: FxHashMap<u32, u64>,
    pub flushes_denormals: bool,
    pub layouts: Layouts,
    pub constant_lists: FxHashMap<ConstId, Registers>,
    pub global_lists: FxHashMap<GlobalId, Registers>,
    constant_registers: FxHashMap<Option<u64>, Register>,
    sizes: FxHashMap<TypeId, u32>,
}

impl Program {
    pub fn function(&self, id: FunctionId) -> Option<&Compiled> {
        self.functions.get(id.0 as usize)?.as_ref()
    }

    pub fn constant_register(&mut self, bits: Option<u64>) -> Register {
        *self.constant_registers.entry(bits).or_insert_with(|| {
            self.constants.push((self.register_count, bits));
            self.register_count += 1;
            self.register_count - 1
        })
    }

    /// A constant with the host's values put in. What has no defined result is undefined.
    pub fn specialize(&self, types: &mut Types, constant: ConstId) -> ConstId {
        let ty = types.type_of(constant);
        let each = |types: &mut Types, parts: Vec<ConstId>| -> Vec<ConstId> {
            parts
                .into_iter()
                .map(|part| self.specialize(types, part))
                .collect()
        };
        match types.constant(constant) {
            _ if !types.is_symbolic(constant) => constant,
            Const::Specialization { id, default, .. } => {
                match self.specializations.get(&id).zip(ty.scalar()) {
                    Some((&bits, scalar)) if scalar.bits() == 1 => ConstId::of_bool(bits != 0),
                    Some((&bits, scalar)) => types.scalar(scalar, bits),
                    None => default,
                }
            }
            Const::Symbolic {
                op,
                immediate,
                operands,
            } => {
                let operands = operands.to_vec();
                let operands = each(types, operands);
                types
                    .evaluate(op, ty, immediate, &operands)
                    .unwrap_or_else(|| types.undefined(ty))
            }
            Const::Splat(part) => {
                let part = self.specialize(types, part);
                types.splat(ty, part)
            }
            Const::Aggregate(parts) => {
                let parts = parts.to_vec();
                let parts = each(types, parts);
                types.composite(ty, &parts)
            }
            _ => constant,
        }
    }

    /// The parts of a composite; `None` for a run-time array, and for what has none.
    pub fn part_count(&self, types: &mut Types, ty: TypeId) -> Option<u32> {
        let Type::Array { length, .. } = types[ty] else {
            return types.part_count(ty);
        };
        let length = self.specialize(types, length);
        Some(types.as_bits(length).unwrap_or(0) as u32)
    }

    /// The registers, or the scalars of memory, that a value takes. It saturates.
    pub fn size_of(&mut self, types: &mut Types, ty: TypeId) -> u32 {
        if let Some(&size) = self.sizes.get(&ty) {
            return size;
        }
        let size = match (types[ty], self.part_count(types, ty)) {
            (Type::Void, _) => 0,
            (_, Some(count)) => self.offset_of(types, ty, count),
            (_, None) => 1,
        };
        self.sizes.insert(ty, size);
        size
    }

    /// The size of a composite's parts before that one.
    pub fn offset_of(&mut self, types: &mut Types, ty: TypeId, index: u32) -> u32 {
        match types[ty] {
            Type::Struct(_) => (0..index).fold(0, |size, member| {
                size.saturating_add(self.size_of(types, types.part(ty, member)))
            }),
            _ => self.size_of(types, types.part(ty, 0)).saturating_mul(index),
        }
    }
}

/// The scalars that the globals of a block take.
pub(crate) fn size_of_globals(placed: &[Placed]) -> u32 {
    placed.last().map_or(0, |last| last.range.end)
}
