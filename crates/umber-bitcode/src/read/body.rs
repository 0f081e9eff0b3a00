//! The bodies of functions. An operand that is defined later stands as a marked number until the
//! body's end.

use super::stream::{Block, Entry};
use super::{BAD_RECORD, ReadError, Reader, Result, alignment, ensure, lookup};
use crate::codes::{block, explicit_type, function::*, unfold_sign};
use crate::{
    AtomicOp, BinaryOp, BlockId, Body, CastOp, InstructionId, Location, MdId, Metadata, Op,
    Predicate, Type, TypeId, Value,
};
use smallvec::SmallVec;
use std::ops::Range;
use umber_base::{List, sort_by_key};

/// Marks an instruction's id as being a value's number in the file.
const LATER: u32 = 1 << 31;

/// A body that is being read.
#[derive(Default)]
struct Progress {
    body: Body,
    blocks: Range<u32>,
    /// How many blocks were begun, and whether the last has yet to end.
    begun: u32,
    is_in_block: bool,
    /// The instructions without the labels, as attachments count them.
    counted: Vec<InstructionId>,
}

impl Reader<'_> {
    pub(super) fn value_or_later(&self, number: u64) -> Result<Value> {
        if self.is_in_body && (self.values.len() as u64..LATER.into()).contains(&number) {
            return Ok(Value::Local(InstructionId(LATER | number as u32)));
        }
        self.value(number)
    }

    fn resolved(&self, value: Value) -> Result<Value> {
        match value {
            Value::Local(id) if id.0 & LATER != 0 => self.value((id.0 & !LATER).into()),
            _ => Ok(value),
        }
    }

    pub(super) fn body(&mut self, mut block: Block) -> Result<()> {
        let function = self
            .definitions
            .pop_front()
            .ok_or(ReadError("a body has no function"))?;
        let (outer_values, outer_metadata) = (self.values.len(), self.metadata.len());
        let mut progress = Progress::default();
        self.is_in_body = true;
        for ty in self
            .module
            .members(self.module.function(function).ty)
            .to_vec()
        {
            ensure(ty != TypeId::VOID, "a parameter is void")?;
            let id = self.module.unplaced(Op::Argument, ty, List::EMPTY);
            progress.body.arguments.push(id);
            self.values.push(Value::Local(id));
        }
        loop {
            match self.stream.next(&mut block)? {
                Entry::End => break,
                Entry::Record(code) => {
                    let operands = std::mem::take(&mut self.stream.operands);
                    self.body_record(&mut progress, code, &operands)?;
                    self.stream.operands = operands;
                }
                Entry::Block(inner) => match inner.id {
                    block::CONSTANTS => self.constants(inner)?,
                    block::METADATA => self.metadata(inner)?,
                    block::ATTACHMENTS => {
                        self.records(inner, |reader, _, operands| {
                            reader.attachment(&mut progress, operands)
                        })?;
                    }
                    _ => self.stream.skip(inner),
                },
            }
        }
        let is_whole = !progress.is_in_block && progress.begun as usize == progress.blocks.len();
        ensure(is_whole && progress.begun > 0, "a block has no terminator")?;
        self.resolve_later_values(&progress.counted, outer_metadata)?;
        sort_by_key(&mut progress.body.attachments, |attachment| attachment.0);
        self.module.function_mut(function).body = Some(progress.body);
        self.values.truncate(outer_values);
        self.metadata.truncate(outer_metadata);
        self.is_in_body = false;
        Ok(())
    }

    fn resolve_later_values(
        &mut self,
        instructions: &[InstructionId],
        outer_metadata: usize,
    ) -> Result<()> {
        for &id in instructions {
            let list = self.module.instruction(id).operands;
            for index in 0..list.len() {
                self.module.operands[list][index] =
                    self.resolved(self.module.operands[list][index])?;
            }
            // The writer takes the type of what these point to from the pointer.
            if let Op::ElementPointer { .. } | Op::Call { .. } = self.module.instruction(id).op {
                let pointer = self.module.type_of(self.module.operands[list][0]);
                self.module.pointee(pointer).ok_or(BAD_RECORD)?;
            }
        }
        for index in outer_metadata..self.metadata.len() {
            let id: MdId = self.metadata[index];
            if let Some(value) = self.module.md_as_value(id) {
                let head = Metadata::Value(self.resolved(value)?);
                self.module.metadata.replace(id.0, head, &[]);
            }
        }
        Ok(())
    }

    fn attachment(&mut self, progress: &mut Progress, operands: &[u64]) -> Result<()> {
        // One with an even count is about the function, and is dropped.
        if operands.len() % 2 == 1 {
            let id = lookup(
                &progress.counted,
                operands[0],
                "an attachment has no instruction",
            )?;
            for pair in operands[1..].chunks_exact(2) {
                let kind = *self.metadata_kinds.get(&pair[0]).ok_or(BAD_RECORD)?;
                progress
                    .body
                    .attachments
                    .push((id, kind, self.md(pair[1])?));
            }
        }
        Ok(())
    }

    fn body_record(&mut self, progress: &mut Progress, code: u32, operands: &[u64]) -> Result<()> {
        let location = match (code, operands) {
            (BLOCK_COUNT, &[count]) if progress.blocks.is_empty() => {
                let first = self.module.block_count;
                let fits = count <= self.stream.bits_left() && count < u64::from(u32::MAX - first);
                ensure(fits, "a body has too many blocks")?;
                self.module.block_count += count as u32;
                progress.blocks = first..self.module.block_count;
                return Ok(());
            }
            (LOCATION, &[line, column, scope, inlined_at]) => Location {
                line: line as u32,
                column: column as u32,
                scope: self.md_or_null(scope)?,
                inlined_at: self.md_or_null(inlined_at)?,
            },
            (SAME_LOCATION, _) => progress.body.locations.last().ok_or(BAD_RECORD)?.1,
            _ => return self.instruction(progress, code, operands),
        };
        let id = *progress.counted.last().ok_or(BAD_RECORD)?;
        progress.body.locations.push((id, location));
        Ok(())
    }

    fn instruction(&mut self, progress: &mut Progress, code: u32, fields: &[u64]) -> Result<()> {
        let mut decoder = Decoder {
            reader: self,
            blocks: progress.blocks.clone(),
            fields,
            operands: SmallVec::new(),
        };
        if !progress.is_in_block {
            let label = Op::Label(decoder.block_at(progress.begun.into())?);
            let label = decoder
                .reader
                .module
                .unplaced(label, TypeId::VOID, List::EMPTY);
            progress.body.instructions.push(label);
            progress.begun += 1;
        }
        let (op, ty) = decoder.decode(code)?;
        let operands = decoder.operands;
        let operands = self.module.operands.push(&operands);
        let id = self.module.unplaced(op, ty, operands);
        progress.body.instructions.push(id);
        progress.counted.push(id);
        progress.is_in_block = !op.is_terminator();
        if ty != TypeId::VOID {
            self.values.push(Value::Local(id));
        }
        Ok(())
    }
}

/// Turns the fields of one record into an instruction's operands.
struct Decoder<'r, 'b> {
    reader: &'r mut Reader<'b>,
    blocks: Range<u32>,
    fields: &'r [u64],
    operands: SmallVec<[Value; 16]>,
}

impl Decoder<'_, '_> {
    fn field(&mut self) -> Result<u64> {
        self.fields.split_off_first().copied().ok_or(BAD_RECORD)
    }

    fn flags(&mut self) -> u8 {
        self.field().unwrap_or(0) as u8
    }

    fn ty(&mut self) -> Result<TypeId> {
        let number = self.field()?;
        self.reader.ty(number)
    }

    fn block_at(&self, number: u64) -> Result<BlockId> {
        ensure(number < self.blocks.len() as u64, "a block is not declared")?;
        Ok(BlockId(self.blocks.start + number as u32))
    }

    fn block(&mut self) -> Result<()> {
        let number = self.field()?;
        self.operands.push(Value::Block(self.block_at(number)?));
        Ok(())
    }

    fn absolute(&mut self, number: u64) -> Result<()> {
        self.operands.push(self.reader.value_or_later(number)?);
        Ok(())
    }

    /// The number of the value at this distance back.
    fn back(&self, distance: u64) -> u64 {
        (self.reader.values.len() as u32)
            .wrapping_sub(distance as u32)
            .into()
    }

    fn relative(&mut self) -> Result<u64> {
        let distance = self.field()?;
        let number = self.back(distance);
        self.absolute(number).map(|()| number)
    }

    /// Takes an operand that states its type if it is yet to come, and returns that type.
    fn typed(&mut self) -> Result<TypeId> {
        let number = self.relative()?;
        match self.reader.value(number) {
            Ok(value) => Ok(self.reader.module.type_of(value)),
            Err(_) => self.ty(),
        }
    }

    fn part_type(&self, whole: TypeId, index: u64) -> Result<TypeId> {
        self.reader.module.part_type(whole, index).ok_or(BAD_RECORD)
    }

    /// The one index of `extractvalue` or `insertvalue`.
    fn index(&mut self) -> Result<u32> {
        ensure(self.fields.len() == 1, "an aggregate is not one of DXIL's")?;
        Ok(self.field()? as u32)
    }

    fn memory_access(&mut self) -> Result<(u8, bool)> {
        Ok((alignment(self.field()?)?, self.field()? != 0))
    }

    fn decode(&mut self, code: u32) -> Result<(Op, TypeId)> {
        Ok(match code {
            BINARY => {
                let ty = self.typed()?;
                self.relative()?;
                let op = BinaryOp::from_code(self.field()?).ok_or(BAD_RECORD)?;
                (
                    Op::Binary {
                        op,
                        flags: self.flags(),
                    },
                    ty,
                )
            }
            COMPARE => {
                let ty = self.typed()?;
                self.relative()?;
                let predicate = Predicate::from_code(self.field()?).ok_or(BAD_RECORD)?;
                (
                    Op::Compare {
                        predicate,
                        flags: self.flags(),
                    },
                    self.reader.module.comparison_type(ty),
                )
            }
            CAST => {
                self.typed()?;
                let ty = self.ty()?;
                (
                    Op::Cast(CastOp::from_code(self.field()?).ok_or(BAD_RECORD)?),
                    ty,
                )
            }
            SELECT => {
                let ty = self.typed()?;
                self.relative()?;
                self.typed()?;
                self.operands.rotate_right(1);
                (Op::Select, ty)
            }
            EXTRACT_VALUE => {
                let (ty, index) = (self.typed()?, self.index()?);
                (Op::ExtractValue(index), self.part_type(ty, index.into())?)
            }
            INSERT_VALUE => {
                let (ty, _) = (self.typed()?, self.typed()?);
                (Op::InsertValue(self.index()?), ty)
            }
            EXTRACT_ELEMENT => {
                let (ty, _) = (self.typed()?, self.typed()?);
                (Op::ExtractElement, self.part_type(ty, 0)?)
            }
            INSERT_ELEMENT => {
                let (ty, _, _) = (self.typed()?, self.relative()?, self.typed()?);
                (Op::InsertElement, ty)
            }
            SHUFFLE => {
                let (ty, _, mask) = (self.typed()?, self.relative()?, self.typed()?);
                let element = self.part_type(ty, 0)?;
                let Type::Vector { len, .. } = self.reader.module.ty(mask) else {
                    return Err(BAD_RECORD);
                };
                (Op::Shuffle, self.reader.module.vector_type(element, len))
            }
            ALLOCA => {
                let (ty, _, count, flags) = (self.ty()?, self.ty()?, self.field()?, self.field()?);
                self.absolute(count)?;
                let module = &mut self.reader.module;
                let is_explicit = flags & u64::from(explicit_type::ALLOCA) != 0;
                let pointee = if is_explicit {
                    Some(ty)
                } else {
                    module.pointee(ty)
                };
                (
                    Op::Alloca {
                        alignment: flags as u8 & 31,
                    },
                    module.pointer_type(pointee.ok_or(BAD_RECORD)?, 0),
                )
            }
            ELEMENT_POINTER => {
                let (in_bounds, _, pointer) = (self.field()? != 0, self.ty()?, self.typed()?);
                while !self.fields.is_empty() {
                    self.typed()?;
                }
                let ty = self
                    .reader
                    .module
                    .indexed_type(pointer, &self.operands[1..]);
                (Op::ElementPointer { in_bounds }, ty.ok_or(BAD_RECORD)?)
            }
            LOAD => {
                let pointer = self.typed()?;
                let ty = match self.fields.len() {
                    3 => self.ty()?,
                    _ => self.reader.module.pointee(pointer).ok_or(BAD_RECORD)?,
                };
                let (alignment, volatile) = self.memory_access()?;
                (
                    Op::Load {
                        alignment,
                        volatile,
                    },
                    ty,
                )
            }
            STORE => {
                let (_, _, (alignment, volatile)) =
                    (self.typed()?, self.typed()?, self.memory_access()?);
                (
                    Op::Store {
                        alignment,
                        volatile,
                    },
                    TypeId::VOID,
                )
            }
            ATOMIC => {
                let (pointer, _) = (self.typed()?, self.relative()?);
                let op = AtomicOp::from_code(self.field()?).ok_or(BAD_RECORD)?;
                (
                    Op::Atomic(op),
                    self.reader.module.pointee(pointer).ok_or(BAD_RECORD)?,
                )
            }
            COMPARE_EXCHANGE => {
                let (_, ty, _) = (self.typed()?, self.typed()?, self.relative()?);
                ensure(
                    matches!(self.reader.module.ty(ty), Type::Int(_)),
                    "an atomic has a bad type",
                )?;
                (
                    Op::CompareExchange,
                    self.reader.module.struct_type(&[ty, TypeId::I1]),
                )
            }
            CALL => self.call()?,
            PHI => {
                let ty = self.ty()?;
                while !self.fields.is_empty() {
                    let distance = unfold_sign(self.field()?);
                    self.absolute(self.back(distance as u64))?;
                    self.block()?;
                }
                (Op::Phi, ty)
            }
            _ => (self.terminator(code)?, TypeId::VOID),
        })
    }

    fn call(&mut self) -> Result<(Op, TypeId)> {
        let (attributes, convention) = (self.field()?, self.field()?);
        let attributes = self.reader.attributes(attributes)?;
        if convention & u64::from(explicit_type::CALL) != 0 {
            self.ty()?;
        }
        let callee = self.typed()?;
        let ty = self.reader.module.pointee(callee).ok_or(BAD_RECORD)?;
        let Type::Function { result } = self.reader.module.ty(ty) else {
            return Err(BAD_RECORD);
        };
        for index in 0..self.reader.module.members(ty).len() {
            if self.reader.module.members(ty)[index] == TypeId::METADATA {
                let distance = self.field()?;
                self.operands
                    .push(Value::Metadata(self.reader.md(self.back(distance))?));
            } else {
                self.relative()?;
            }
        }
        Ok((
            Op::Call {
                attributes,
                tail: convention & 1 != 0,
            },
            result,
        ))
    }

    fn terminator(&mut self, code: u32) -> Result<Op> {
        match code {
            BRANCH => {
                self.block()?;
                if !self.fields.is_empty() {
                    self.block()?;
                    self.relative()?;
                }
                Ok(Op::Branch)
            }
            SWITCH => {
                self.ty()?;
                self.relative()?;
                self.block()?;
                while let Ok(case) = self.field() {
                    self.absolute(case)?;
                    self.block()?;
                }
                Ok(Op::Switch)
            }
            RETURN if self.fields.is_empty() => Ok(Op::Return),
            RETURN => self.typed().map(|_| Op::Return),
            UNREACHABLE => Ok(Op::Unreachable),
            _ => Err(ReadError("an instruction is not one of DXIL's")),
        }
    }
}
