//! The bodies of functions. Most operands are written as their distance back from the instruction.

use super::stream::Stream;
use super::{FIRST_METADATA_KIND, Writer, blocks};
use crate::codes::{self, explicit_type, fold_sign, function::*};
use crate::numbering::Numbering;
use crate::{Body, Instruction, InstructionId, Location, MdId, Module, Op, TypeId, Value};
use rustc_hash::FxHashMap;

const SEQUENTIALLY_CONSISTENT: u64 = 6;
const CROSS_THREAD: u64 = 1;

impl Writer<'_> {
    pub(super) fn bodies(&mut self) {
        let module = self.module;
        let mut writer = BodyWriter {
            module,
            numbering: self.numbering,
            stream: &mut self.stream,
            locals: vec![0; module.instructions.len()],
            blocks: vec![0; module.block_count as usize],
            local_metadata: FxHashMap::default(),
            next: 0,
        };
        for &id in &self.numbering.functions {
            if let Some(body) = &module.function(id).body {
                writer.body(body);
            }
        }
    }
}

struct BodyWriter<'m> {
    module: &'m Module,
    numbering: &'m Numbering<'m>,
    stream: &'m mut Stream,
    locals: Vec<u32>,
    blocks: Vec<u32>,
    /// The numbers of this body's values that debug intrinsics take as metadata.
    local_metadata: FxHashMap<MdId, u32>,
    /// The number of the next result.
    next: u32,
}

impl BodyWriter<'_> {
    fn body(&mut self, body: &Body) {
        self.stream.begin_block(&blocks::FUNCTION);
        let block_count = self.number(body);
        self.stream.record(BLOCK_COUNT, &[block_count.into()]);
        if !body.locations.is_empty() {
            self.local_metadata(body);
        }
        self.next = self.numbering.value_count() + body.arguments.len() as u32;
        let mut last_location = None;
        for &id in &body.instructions {
            let instruction = self.module.instruction(id);
            self.instruction(instruction);
            self.next += u32::from(instruction.ty != TypeId::VOID);
            if let Some(location) = body.location(id) {
                self.location(location, last_location.replace(location) == Some(location));
            }
        }
        if !body.attachments.is_empty() {
            self.attachments(body);
        }
        self.stream.end_block();
    }

    /// Numbers the arguments, results and blocks, and returns the count of blocks.
    fn number(&mut self, body: &Body) -> u32 {
        let (mut values, mut blocks) = (self.numbering.value_count(), 0);
        for &id in body.arguments.iter().chain(&body.instructions) {
            let instruction = self.module.instruction(id);
            if let Op::Label(block) = instruction.op {
                self.blocks[block.0 as usize] = blocks;
                blocks += 1;
            }
            self.locals[id.0 as usize] = values;
            values += u32::from(instruction.ty != TypeId::VOID);
        }
        blocks
    }

    fn local_metadata(&mut self, body: &Body) {
        let module = self.module;
        self.local_metadata.clear();
        let operands = |&id: &InstructionId| module.operands(module.instruction(id));
        for &operand in body.instructions.iter().flat_map(operands) {
            if let Value::Metadata(id) = operand
                && let Some(value @ Value::Local(_)) = module.md_as_value(id)
                && !self.local_metadata.contains_key(&id)
            {
                if self.local_metadata.is_empty() {
                    self.stream.begin_block(&blocks::PLAIN_METADATA);
                }
                let number = self.numbering.metadata.len() + self.local_metadata.len();
                self.local_metadata.insert(id, number as u32);
                self.push_type_of(value);
                self.push_absolute(value);
                self.stream.record(codes::metadata::VALUE, &[]);
            }
        }
        if !self.local_metadata.is_empty() {
            self.stream.end_block();
        }
    }

    fn location(&mut self, location: Location, is_repeated: bool) {
        if is_repeated {
            return self.stream.record(SAME_LOCATION, &[]);
        }
        self.stream.push(location.line);
        self.stream.push(location.column);
        let nodes = [location.scope, location.inlined_at].map(|id| self.numbering.md_or_null(id));
        self.stream.record(LOCATION, &nodes);
    }

    fn attachments(&mut self, body: &Body) {
        let module = self.module;
        self.stream.begin_block(&blocks::ATTACHMENTS);
        let is_counted = |&&id: &&InstructionId| !matches!(module.instruction(id).op, Op::Label(_));
        for (&id, position) in body.instructions.iter().filter(is_counted).zip(0u32..) {
            let attachments = body.attachments_of(id);
            if attachments.is_empty() {
                continue;
            }
            self.stream.push(position);
            for &(_, kind, node) in attachments {
                self.stream.push(FIRST_METADATA_KIND + u64::from(kind.0));
                self.stream.push(self.numbering.md(node));
            }
            self.stream.record(codes::metadata::ATTACHMENT, &[]);
        }
        self.stream.end_block();
    }

    #[inline]
    fn absolute(&self, value: Value) -> u32 {
        match value {
            Value::Local(id) => self.locals[id.0 as usize],
            Value::Block(id) => self.blocks[id.0 as usize],
            Value::Metadata(id) => self.metadata_number(id),
            _ => self.numbering.value(value),
        }
    }

    #[cold]
    fn metadata_number(&self, id: MdId) -> u32 {
        let local = self.local_metadata.get(&id).copied();
        local.unwrap_or_else(|| self.numbering.value(Value::Metadata(id)))
    }

    #[inline(never)]
    fn push_absolute(&mut self, value: Value) {
        self.stream.push(self.absolute(value));
    }

    #[inline(never)]
    fn push_type(&mut self, ty: TypeId) {
        self.stream.push(self.numbering.ty(ty));
    }

    fn push_type_of(&mut self, value: Value) {
        self.push_type(self.module.type_of(value));
    }

    fn push_pointee(&mut self, pointer: TypeId) {
        self.push_type(self.module.pointee(pointer).expect("a pointer"));
    }

    /// Pushes `operands`, of which the first `typed` also give their type if they are yet to come.
    fn push_operands(&mut self, operands: &[Value], typed: usize) {
        for (index, &value) in operands.iter().enumerate() {
            let number = self.absolute(value);
            self.stream.push(self.next.wrapping_sub(number));
            if index < typed && number >= self.next {
                self.push_type_of(value);
            }
        }
    }

    /// Ends a record with `operands` as [`Self::push_operands`] takes them, and then `last`.
    fn record(&mut self, code: u32, operands: &[Value], typed: usize, last: &[u64]) {
        self.push_operands(operands, typed);
        self.stream.record(code, last);
    }

    fn arithmetic(&mut self, code: u32, operands: &[Value], op: u8, flags: u8) {
        let count = if flags == 0 { 1 } else { 2 };
        self.record(code, operands, 1, &[op.into(), flags.into()][..count]);
    }

    fn instruction(&mut self, instruction: &Instruction) {
        let operands = self.module.operands(instruction);
        let ty = self.numbering.ty(instruction.ty);
        match instruction.op {
            Op::Argument | Op::Label(_) => {}
            Op::Binary { op, flags } => self.arithmetic(BINARY, operands, op as u8, flags),
            Op::Compare { predicate, flags } => {
                self.arithmetic(COMPARE, operands, predicate as u8, flags)
            }
            Op::Cast(op) => self.record(CAST, operands, 1, &[ty, op as u64]),
            Op::Select => {
                self.push_operands(&operands[1..], 1);
                self.record(SELECT, &operands[..1], 1, &[]);
            }
            Op::ExtractValue(index) => self.record(EXTRACT_VALUE, operands, 1, &[index.into()]),
            Op::InsertValue(index) => self.record(INSERT_VALUE, operands, 2, &[index.into()]),
            Op::ExtractElement => self.record(EXTRACT_ELEMENT, operands, 2, &[]),
            Op::InsertElement => {
                self.push_operands(&operands[..2], 1);
                self.record(INSERT_ELEMENT, &operands[2..], 1, &[]);
            }
            Op::Shuffle => self.record(SHUFFLE, operands, 1, &[]),
            Op::Alloca { alignment } => {
                self.push_pointee(instruction.ty);
                self.push_type_of(operands[0]);
                self.push_absolute(operands[0]);
                self.stream
                    .push(u32::from(alignment) | explicit_type::ALLOCA);
                self.stream.record(ALLOCA, &[]);
            }
            Op::ElementPointer { in_bounds } => {
                self.stream.push(in_bounds);
                self.push_pointee(self.module.type_of(operands[0]));
                self.record(ELEMENT_POINTER, operands, operands.len(), &[]);
            }
            Op::Load {
                alignment,
                volatile,
            } => {
                self.record(LOAD, operands, 1, &[ty, alignment.into(), volatile.into()]);
            }
            Op::Store {
                alignment,
                volatile,
            } => {
                self.record(STORE, operands, 2, &[alignment.into(), volatile.into()]);
            }
            // The zeros say "not volatile" and "not weak".
            Op::Atomic(op) => {
                self.record(
                    ATOMIC,
                    operands,
                    1,
                    &[op as u64, 0, SEQUENTIALLY_CONSISTENT, CROSS_THREAD],
                );
            }
            Op::CompareExchange => {
                let last = [
                    0,
                    SEQUENTIALLY_CONSISTENT,
                    CROSS_THREAD,
                    SEQUENTIALLY_CONSISTENT,
                    0,
                ];
                self.record(COMPARE_EXCHANGE, operands, 2, &last);
            }
            Op::Call { attributes, tail } => {
                self.stream
                    .push(self.numbering.attributes_or_none(attributes));
                self.stream.push(explicit_type::CALL | u32::from(tail));
                self.push_pointee(self.module.type_of(operands[0]));
                self.record(CALL, operands, 1, &[]);
            }
            Op::Phi => {
                self.stream.push(ty);
                for edge in operands.chunks_exact(2) {
                    let distance = i64::from(self.next) - i64::from(self.absolute(edge[0]));
                    self.stream.push(fold_sign(distance));
                    self.push_absolute(edge[1]);
                }
                self.stream.record(PHI, &[]);
            }
            Op::Branch => {
                let (targets, condition) = operands.split_at(operands.len().min(2));
                for &target in targets {
                    self.push_absolute(target);
                }
                self.record(BRANCH, condition, 0, &[]);
            }
            Op::Switch => {
                self.push_type_of(operands[0]);
                self.push_operands(&operands[..1], 0);
                for &operand in &operands[1..] {
                    self.push_absolute(operand);
                }
                self.stream.record(SWITCH, &[]);
            }
            Op::Return => self.record(RETURN, operands, 1, &[]),
            Op::Unreachable => self.stream.record(UNREACHABLE, &[]),
        }
    }
}
