//! What the source spelt by number. It is written as it was given, with what that plainly needs.

use rspirv::grammar::INSTRUCTION_TABLE;
use spirv::{Capability, Decoration, Op, StorageClass, Word};
use umber_base::Name;
use umber_types::{
    GlobalFlags, GlobalId, Interface, RawId, RawMark, RawOperand, RawOperands, RawSpirv, TypeId,
};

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

    /// Keeps what is needed when types and variables are declared.
    pub fn take_marks(&mut self, raw: &RawSpirv) {
        self.member_marks.clone_from(&raw.member_decorations);
        self.shared_blocks.clone_from(&raw.shared_blocks);
    }

    /// What the decorations of a struct's members say about accesses to it.
    pub fn access_flags(&self, ty: TypeId) -> GlobalFlags {
        let marks = self.member_marks.iter().filter(|it| it.0 == ty);
        marks.map(|it| access_flag(&it.2)).collect()
    }

    /// Decorates the member at `position` of the struct `id`, which is that `member` of the source's.
    pub(super) fn mark_member(&mut self, id: Word, position: u32, member: (TypeId, u32)) {
        // In Vulkan's model each access says what these do.
        let is_modelled = self.has_vulkan_memory_model();
        let marks = self.member_marks.iter().filter(|it| (it.0, it.1) == member);
        let marks = marks.filter(|it| !is_modelled || access_flag(&it.2).is_empty());
        for (.., mark) in marks.cloned().collect::<Vec<_>>() {
            self.write_mark(&[id, position], &mark);
        }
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
        self.write_mark(&[target], mark);
    }

    /// `target` is an id, or a struct's and the position of a member.
    fn write_mark(&mut self, target: &[Word], mark: &RawMark) {
        let (ops, since, operands): (_, _, Words) = match &mark.operands {
            RawOperands::Literals(words) => (
                [Op::Decorate, Op::MemberDecorate],
                Version::V1_0,
                Words::from_slice(words),
            ),
            RawOperands::Constants(constants) => {
                let ids = constants.iter().map(|&it| self.constant(it)).collect();
                (
                    [Op::DecorateId, Op::MemberDecorateIdEXT],
                    Version::V1_2,
                    ids,
                )
            }
            RawOperands::Strings(texts) => {
                let words = texts.iter().flat_map(|&text| encode(&self.names[text]));
                (
                    [Op::DecorateString, Op::MemberDecorateString],
                    Version::V1_4,
                    words.collect(),
                )
            }
        };
        if self.version() < since {
            self.add_extension(Extension::HlslFunctionality.name());
        }
        let (op, first) = (ops[target.len() - 1], [target, &[mark.number]].concat());
        (self.sections.decorations).push_parts(op as Word, &first, &operands);
    }
}

fn access_flag(mark: &RawMark) -> GlobalFlags {
    match Decoration::from_u32(mark.number) {
        Some(Decoration::Coherent) => GlobalFlags::COHERENT,
        Some(Decoration::Volatile) => GlobalFlags::VOLATILE,
        _ => GlobalFlags::empty(),
    }
}
