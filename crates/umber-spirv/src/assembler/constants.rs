//! Constants, and expressions over specialization constants.

use spirv::{Decoration, Op, Word};
use umber_types::{Const, ConstId, Scalar, TypeId};

use super::{Assembler, Words, slot};

impl Assembler<'_> {
    #[inline]
    pub fn constant(&mut self, constant: ConstId) -> Word {
        match self.constant_ids.get(constant.0 as usize) {
            Some(&id) if id != 0 => id,
            _ => {
                let id = self.declare_constant(constant);
                *slot(&mut self.constant_ids, constant.0) = id;
                id
            }
        }
    }

    pub fn u32(&mut self, value: u32) -> Word {
        let constant = self.types.u32(value);
        self.constant(constant)
    }

    /// `number` in each lane.
    pub fn number(&mut self, ty: TypeId, number: f64) -> Word {
        let constant = self.types.number(ty, number);
        self.constant(constant)
    }

    pub fn undefined(&mut self, ty: TypeId) -> Word {
        let constant = self.types.undefined(ty);
        self.constant(constant)
    }

    fn declare_constant(&mut self, constant: ConstId) -> Word {
        let ty = self.types.type_of(constant);
        let type_id = self.ty(ty);
        match self.types.constant(constant) {
            Const::Undefined => self.declare(Op::Undef, type_id, &[]),
            Const::Zero if !ty.is_vector() => self.declare(Op::ConstantNull, type_id, &[]),
            Const::Scalar(bits) => self.scalar(ty, bits, false),
            Const::Specialization { id, name, default } => {
                let bits = self.types.as_bits(default).unwrap_or(0);
                let (word, names) = (self.scalar(ty, bits, true), self.names);
                self.decorate(word, Decoration::SpecId, &[id]);
                self.name(word, &names[name]);
                word
            }
            Const::Symbolic { .. } => self.unsupported("this use of a specialization constant"),
            Const::Zero | Const::Splat(_) | Const::Packed(_) | Const::Aggregate(_) => {
                self.composite(constant, type_id)
            }
        }
    }

    fn scalar(&mut self, ty: TypeId, bits: u64, is_special: bool) -> Word {
        let (type_id, scalar) = (self.ty(ty), ty.scalar().unwrap_or(Scalar::U64));
        let ops = match scalar {
            Scalar::Bool if bits == 0 => [Op::ConstantFalse, Op::SpecConstantFalse],
            Scalar::Bool => [Op::ConstantTrue, Op::SpecConstantTrue],
            _ => [Op::Constant, Op::SpecConstant],
        };
        let literal = literal(scalar, bits);
        self.declare(ops[usize::from(is_special)], type_id, &literal)
    }

    fn composite(&mut self, constant: ConstId, type_id: Word) -> Word {
        let Some(count) = self.types.part_count(self.types.type_of(constant)) else {
            return self.unsupported("a constant array whose length is specialized");
        };
        // One more than an instruction holds is enough to have it reported.
        let parts: Words = (0..count.min(0x1_0000))
            .map(|index| {
                let part = self.types.part_of(constant, index);
                self.constant(part)
            })
            .collect();
        match self.types.is_symbolic(constant) {
            true => self.declare(Op::SpecConstantComposite, type_id, &parts),
            false => self.declare(Op::ConstantComposite, type_id, &parts),
        }
    }
}

/// The words of a number. A narrow one is extended by its sign.
pub fn literal(scalar: Scalar, bits: u64) -> Words {
    let extended = scalar.to_i128(bits) as u64;
    let words = [extended as Word, (extended >> 32) as Word];
    Words::from_slice(&words[..(scalar.bits() as usize + 24) / 32])
}
