//! What the source spelt by number. It is written as it was given, with what that plainly needs.

use rspirv::grammar::INSTRUCTION_TABLE;
use spirv::{Capability, Decoration, Op, StorageClass, Word};
use umber_base::Name;
use umber_types::{GlobalId, Interface, RawId, RawMark, RawOperand, RawOperands, TypeId};

use super::{Assembler, Words, encode};
use crate::Version;
use crate::features::Extension;

/// The opcodes that declare constants.
const CONSTANTS: std::ops::RangeInclusive<Word> =
    Op::ConstantTrue as Word..=Op::SpecConstantOp as Word;

const DEVICE_MEMORY: Word = StorageClass::PhysicalStorageBuffer as Word;

impl Assembler<'_> {
    pub fn add_requirements(&mut self, capabilities: &[Word], extensions: &[Name]) {
        let names = self.names;
        for &capability in capabilities {
            self.add_capability(capability);
            let extension = Capability::from_u32(capability).and_then(Extension::of);
            if let Some(extension) = extension.filter(|&it| !self.features.has_in_core(it)) {
                self.add_extension(extension.name());
            }
        }
        extensions
            .iter()
            .for_each(|&name| self.add_extension(&names[name]));
    }

    /// Declares the capability that enables something, if there is no choice for the source to make.
    pub fn infer_capability(&mut self, any_of: &[Capability]) {
        let mut choices = any_of
            .iter()
            .copied()
            .filter(|&it| it != Capability::Kernel);
        if let Some(first) = choices.next()
            && choices.all(|other| other == first)
        {
            self.add_requirements(&[first as Word], &[]);
        }
    }

    pub(super) fn raw_type(&mut self, code: RawId) -> Word {
        let operands = self.raw_operands(code, &[]);
        if let [
            RawOperand::Literal(DEVICE_MEMORY),
            RawOperand::Type(pointee),
        ] = self.types[code].operands[..]
            && self.types[code].opcode == Op::TypePointer as Word
        {
            self.place_members(pointee);
        }
        self.unique_type(self.types[code].opcode, &operands)
    }

    /// What such a pointer loads has the plain type, so that gets the offsets that the source gave.
    fn place_members(&mut self, ty: TypeId) {
        if self.placed_by_source.contains(&ty) {
            return;
        }
        self.placed_by_source.push(ty);
        for (index, member) in (0..).zip(self.types.members(ty).to_vec()) {
            if let Some(offset) = member.offset {
                let id = self.ty(ty);
                self.decorate_member(id, index, Decoration::Offset, &[offset]);
            }
            self.place_members(member.ty);
        }
    }

    /// Gives the result, or zero if `ty` is void.
    pub fn raw_instruction(&mut self, code: RawId, ty: TypeId, arguments: &[Word]) -> Word {
        let operands = self.raw_operands(code, arguments);
        let (opcode, set, names) = (self.types[code].opcode, self.types[code].set, self.names);
        if let Some(known) = INSTRUCTION_TABLE
            .lookup_opcode(opcode)
            .filter(|_| set == Name::EMPTY)
        {
            self.infer_capability(known.capabilities);
        }
        if set == Name::EMPTY && ty == TypeId::VOID {
            self.code.push_parts(opcode, &[], &operands);
            return 0;
        }
        let result = [self.ty(ty), self.id()];
        if set != Name::EMPTY {
            let first = [result[0], result[1], self.import(&names[set]), opcode];
            self.code.push_parts(Op::ExtInst as Word, &first, &operands);
        } else if CONSTANTS.contains(&opcode) {
            self.sections
                .declarations
                .push_parts(opcode, &result, &operands);
        } else {
            self.code.push_parts(opcode, &result, &operands);
        }
        result[1]
    }

    fn raw_operands(&mut self, code: RawId, arguments: &[Word]) -> Words {
        let code = self.types[code].clone();
        // GLSL's subgroup functions come this way, and there the source can't be blamed.
        let waves = Capability::GroupNonUniform as Word..=Capability::GroupNonUniformQuad as Word;
        let is_wave =
            |it: &Word| waves.contains(it) || *it == Capability::GroupNonUniformRotateKHR as Word;
        if matches!(self.options.language, crate::Language::Glsl { .. })
            && code.capabilities.iter().any(is_wave)
        {
            self.require(Capability::GroupNonUniform);
        }
        self.add_requirements(&code.capabilities, &code.extensions);
        let mut arguments = arguments.iter().copied();
        let word = |&operand: &RawOperand| match operand {
            RawOperand::Next => arguments.next(),
            RawOperand::Literal(word) => Some(word),
            RawOperand::Constant(constant) => Some(self.constant(constant)),
            RawOperand::Type(ty) => Some(self.ty(ty)),
            RawOperand::Callback(index) => self.callbacks.get(index as usize).copied(),
        };
        code.operands.iter().filter_map(word).collect()
    }

    pub fn decorate_raw(&mut self, interface: &Interface, id: GlobalId, variable: Word) {
        let marks = interface.raw.decorations.iter();
        for (_, mark) in marks.filter(|(global, _)| *global == id) {
            self.decorate_with(variable, mark);
        }
    }

    pub fn decorate_with(&mut self, target: Word, mark: &RawMark) {
        let (op, operands): (Op, Words) = match &mark.operands {
            RawOperands::Literals(words) => (Op::Decorate, Words::from_slice(words)),
            RawOperands::Constants(constants) => (
                Op::DecorateId,
                constants.iter().map(|&c| self.constant(c)).collect(),
            ),
            RawOperands::Strings(texts) => (
                Op::DecorateString,
                texts
                    .iter()
                    .flat_map(|&text| encode(&self.names[text]))
                    .collect(),
            ),
        };
        let since = if op == Op::DecorateId {
            Version::V1_2
        } else {
            Version::V1_4
        };
        if op != Op::Decorate && self.version() < since {
            self.add_extension(Extension::HlslFunctionality.name());
        }
        (self.sections.decorations).push_parts(op as Word, &[target, mark.number], &operands);
    }
}
