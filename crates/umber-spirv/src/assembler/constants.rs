//! Constants, and expressions over specialization constants.

use smallvec::SmallVec;
use spirv::{Decoration, Op, Word};
use umber_types::{Const, ConstId, Scalar, TypeId};

use super::{Assembler, Operand, Words, slot};
use crate::Version;

type Parts = SmallVec<[ConstId; 4]>;

/// What `OpSpecConstantOp` takes in each version.
#[rustfmt::skip]
const SPECIALIZED: &[Op] = &[
    Op::SConvert, Op::FConvert, Op::SNegate, Op::Not, Op::IAdd, Op::ISub, Op::IMul, Op::UDiv, Op::SDiv,
    Op::UMod, Op::SRem, Op::SMod, Op::ShiftRightLogical, Op::ShiftRightArithmetic, Op::ShiftLeftLogical,
    Op::BitwiseOr, Op::BitwiseXor, Op::BitwiseAnd, Op::VectorShuffle, Op::CompositeExtract,
    Op::CompositeInsert, Op::LogicalOr, Op::LogicalAnd, Op::LogicalNot, Op::LogicalEqual,
    Op::LogicalNotEqual, Op::Select, Op::IEqual, Op::INotEqual, Op::ULessThan, Op::SLessThan,
    Op::UGreaterThan, Op::SGreaterThan, Op::ULessThanEqual, Op::SLessThanEqual, Op::UGreaterThanEqual,
    Op::SGreaterThanEqual,
];

impl Assembler<'_> {
    /// The id of a constant that is needed outside functions.
    #[inline]
    pub fn constant(&mut self, constant: ConstId) -> Word {
        let id = self.constant_in_code(constant);
        match self.declared(constant) {
            Some(_) => id,
            None => self.unsupported("a constant that a driver can't specialize, outside code,"),
        }
    }

    /// Drivers specialize few operations, and those of integers alone. Any other is computed by
    /// the current block, which a driver then folds just the same.
    #[inline]
    pub fn constant_in_code(&mut self, constant: ConstId) -> Word {
        self.declared(constant).unwrap_or_else(|| {
            if self.types.is_symbolic(constant) {
                return self.symbolic(constant);
            }
            let id = self.declare_constant(constant);
            *slot(&mut self.constant_ids, constant.0) = id;
            id
        })
    }

    #[inline]
    fn declared(&self, constant: ConstId) -> Option<Word> {
        let id = self.constant_ids.get(constant.0 as usize);
        id.copied().filter(|&id| id != 0)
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
            _ => {
                let parts = self.parts(constant);
                let parts: Words = parts.iter().map(|&part| self.constant(part)).collect();
                self.declare(Op::ConstantComposite, type_id, &parts)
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
        let literal = match self.only_stored.has(scalar) {
            true if scalar.is_float() => {
                literal(Scalar::F32, Scalar::F32.encode(scalar.to_f64(bits)))
            }
            _ => literal(scalar, bits),
        };
        self.declare(ops[usize::from(is_special)], type_id, &literal)
    }

    fn parts(&mut self, constant: ConstId) -> Parts {
        let Some(count) = self.types.part_count(self.types.type_of(constant)) else {
            self.unsupported("a constant array whose length is specialized");
            return Parts::new();
        };
        // More than an instruction holds is reported, and need not be written out.
        let indices = 0..count.min(0x1_0000);
        indices.map(|n| self.types.part_of(constant, n)).collect()
    }
}

/// Specialization.
impl Assembler<'_> {
    fn symbolic(&mut self, constant: ConstId) -> Word {
        if let Some(&id) = self.computed.get(&constant) {
            return id;
        }
        let ty = self.types.type_of(constant);
        let (op, immediate, parts) = match self.types.constant(constant) {
            Const::Specialization { id, name, default } => {
                let bits = self.types.as_bits(default).unwrap_or(0);
                let (word, names) = (self.scalar(ty, bits, true), self.names);
                self.decorate(word, Decoration::SpecId, &[id]);
                self.name(word, &names[name]);
                *slot(&mut self.constant_ids, constant.0) = word;
                return word;
            }
            Const::Symbolic {
                op,
                immediate,
                operands,
            } => (op, immediate, Parts::from_slice(operands)),
            _ => (umber_types::Op::Construct, 0, self.parts(constant)),
        };
        let operand = |&part: &ConstId| Operand {
            id: self.constant_in_code(part),
            ty: self.types.type_of(part),
        };
        let operands: SmallVec<[Operand; 4]> = parts.iter().map(operand).collect();
        let start = self.code.words.len();
        let id = self.operation(op, ty, immediate, &operands);
        let has_constant_operands = parts.iter().all(|&part| self.declared(part).is_some());
        if has_constant_operands && self.specialize_code(start, ty, &operands) {
            *slot(&mut self.constant_ids, constant.0) = id;
        } else {
            self.computed.insert(constant, id);
        }
        id
    }

    /// Moves the instructions from `start` on among the constants, if a driver can specialize all.
    fn specialize_code(&mut self, start: usize, ty: TypeId, operands: &[Operand]) -> bool {
        let is_integer = |ty: TypeId| ty.scalar().is_some_and(Scalar::is_integer);
        let only_changes_sign = is_integer(ty)
            && operands
                .iter()
                .all(|from| is_integer(from.ty) && from.ty.lanes() == ty.lanes());
        let has_whole_parts = !ty.is_vector() || operands.len() == ty.lanes().into();
        let is_allowed = |words: &[Word]| match Op::from_u32(words[0] & 0xffff) {
            Some(Op::Bitcast) => only_changes_sign,
            Some(Op::CompositeConstruct) => has_whole_parts,
            Some(Op::UConvert) => self.version() >= Version::V1_4,
            Some(op) => SPECIALIZED.contains(&op),
            None => false,
        };
        if !instructions(&self.code.words[start..]).all(is_allowed) {
            return false;
        }
        for words in instructions(&self.code.words.split_off(start)) {
            let (opcode, mut operands) = (words[0] & 0xffff, Words::from_slice(&words[3..]));
            let mut op = Op::SpecConstantOp;
            if opcode == Op::CompositeConstruct as Word {
                op = Op::SpecConstantComposite;
            } else if opcode == Op::Bitcast as Word {
                operands.insert_from_slice(0, &[Op::IAdd as Word, self.number(ty, 0.0)]);
            } else {
                operands.insert(0, opcode);
            }
            (self.sections.declarations).push_parts(op as Word, &words[1..3], &operands);
        }
        true
    }
}

fn instructions(mut words: &[Word]) -> impl Iterator<Item = &[Word]> {
    std::iter::from_fn(move || words.split_off(..(*words.first()? as usize >> 16).max(1)))
}

/// The words of a number. A narrow one is extended by its sign.
pub fn literal(scalar: Scalar, bits: u64) -> Words {
    let extended = scalar.to_i128(bits) as u64;
    let words = [extended as Word, (extended >> 32) as Word];
    Words::from_slice(&words[..(scalar.bits() as usize + 24) / 32])
}
