//! Compiles globals, handles, pointers and what is done through them.

use umber_ir::{InstId, Value};
use umber_types::{
    Atomic, Barrier, Buffer, GlobalId, Majorness, MatrixStorage, Op, Role, Scalar, Type, TypeId,
};

use super::{Compiler, Compiling};
use crate::Problem;
use crate::code::{Access, Block, Code, Index, Operation, Registers};
use crate::descriptor::{Descriptor, DescriptorId};
use crate::program::{Placed, size_of_globals};

impl Compiler<'_> {
    pub(super) fn memory(&mut self, id: InstId) -> Compiling<()> {
        let (inst, operands) = (self.function[id], self.function.operands(id));
        let code = match (inst.op, operands) {
            (Op::Variable, _) => {
                let size = self
                    .program
                    .size_of(self.types, self.types.pointee(inst.ty));
                let end = self.grow(self.frame, size)?;
                Code::Variable {
                    result: self.define(id)?,
                    offset: std::mem::replace(&mut self.frame, end),
                    size,
                }
            }
            (Op::Element, &[pointer, index]) => self.element(id, pointer, index)?,
            (Op::Load, &[pointer]) => {
                let (access, result) = (self.access(pointer)?, self.define(id)?);
                Code::Load {
                    result,
                    size: self.values[id].len() as u32,
                    access,
                }
            }
            (Op::Store, &[pointer, value]) => Code::Store {
                from: self.registers(value)?,
                access: self.access(pointer)?,
            },
            _ if self.interface.is_none() => {
                return Err(Problem::NotConstant("a global, a resource or the pipeline"));
            }
            (Op::Atomic, &[pointer, value, ref comparand @ ..]) => {
                match self.function.matches(pointer, Op::TexelAt) {
                    Some(_) => Code::Image(self.texel_atomic(id, pointer)?),
                    None => Code::Atomic {
                        kind: Atomic::from_immediate(inst.immediate),
                        scalar: self
                            .type_of(value)
                            .scalar()
                            .ok_or(Problem::Unsupported("atomic"))?,
                        operands: [
                            self.register(value)?,
                            self.register(*comparand.first().unwrap_or(&value))?,
                        ],
                        access: self.access(pointer)?,
                        result: self.define(id)?,
                    },
                }
            }
            (Op::ArrayLength, &[buffer]) => Code::ArrayLength {
                descriptor: self.describe_block(self.type_of(buffer))?,
                buffer: self.register(buffer)?,
                result: self.define(id)?,
            },
            (Op::Barrier, _)
                if Barrier::from_bits_retain(inst.immediate).contains(Barrier::SYNC) =>
            {
                Code::Barrier
            }
            (Op::Barrier, _) => return Ok(()),
            (Op::Kill, _) => Code::Kill {
                skip: self.region_end(),
            },
            (Op::Demote, _) => Code::Demote,
            (Op::IsHelper, _) => Code::IsHelper {
                result: self.define(id)?,
            },
            _ => return self.handle(id),
        };
        let watch = match code {
            Code::Atomic { access, .. } if self.is_used(id) => Some(Code::Watch(access)),
            _ => None,
        };
        [code]
            .into_iter()
            .chain(watch)
            .for_each(|code| self.emit(code));
        Ok(())
    }

    /// Whether an instruction close after it takes its result.
    fn is_used(&self, id: InstId) -> bool {
        const REACH: usize = 256;
        let mut later = (id.0 + 1..self.function.insts.len() as u32).take(REACH);
        later.any(|user| self.function.operands(InstId(user)).contains(&id.into()))
    }

    /// What names a resource or a place, and touches no memory.
    fn handle(&mut self, id: InstId) -> Compiling<()> {
        let (inst, operands) = (self.function[id], self.function.operands(id));
        let constant = |this: &mut Self, bits| this.program.constant_register(Some(bits));
        let (op, scalars) = match (inst.op, operands) {
            (Op::Global, _) => {
                self.values[id] = self.global(GlobalId(inst.immediate))?;
                return Ok(());
            }
            (Op::Contents | Op::BytesAt | Op::TexelAt, &[handle, ..]) => {
                self.values[id] = self.registers(handle)?;
                return Ok(());
            }
            (Op::ArrayStride, &[buffer]) => {
                let descriptor = self.describe_block(self.type_of(buffer))?;
                let stride = self
                    .types
                    .u32(self.program.descriptors[descriptor].stride());
                self.values[id] = self.constant(stride)?;
                return Ok(());
            }
            (Op::Extract | Op::ExtractDynamic, &[range, ..]) => {
                return self.choose_in_range(id, range);
            }
            (Op::Counter, &[buffer]) => (
                Op::Or,
                [self.register(buffer)?, constant(self, Block::COUNTER)],
            ),
            (Op::ImageOf, &[both]) => (
                Op::And,
                [self.register(both)?, constant(self, u64::MAX << 32)],
            ),
            (Op::Combine, &[image, sampler]) => {
                let (lowered, operands) = (
                    self.allocate(1)?,
                    [self.register(sampler)?, constant(self, 32)],
                );
                self.emit_lane(Op::Shr, [Scalar::U64; 2], lowered, &operands);
                (Op::Or, [self.register(image)?, lowered])
            }
            (op, _) => return Err(Problem::Unsupported(op.name())),
        };
        let result = self.define(id)?;
        self.emit_lane(op, [Scalar::U64; 2], result, &scalars);
        Ok(())
    }

    /// A run-time array of handles is its first handle, and the others follow that.
    fn choose_in_range(&mut self, id: InstId, range: Value) -> Compiling<()> {
        let inst = self.function[id];
        let index = self.function.operands(id).get(1).copied();
        let index = index.unwrap_or_else(|| self.types.u32(inst.immediate).into());
        let result = self.define(id)?;
        let size = self.values[id].len() as u32;
        let (index, steps) = (
            self.index(index, Block::MOST_INDICES / size)?,
            self.allocate(3)?,
        );
        let [zero, step] =
            [0, Block::NEXT_INDEX].map(|bits| self.program.constant_register(Some(bits)));
        self.emit(Code::Advance {
            result: steps,
            base: zero,
            stride: size,
            index,
        });
        self.emit_lane(Op::Mul, [Scalar::U64; 2], steps + 1, &[steps, step]);
        let first = self.register(range)?;
        self.emit_lane(Op::Add, [Scalar::U64; 2], steps + 2, &[steps + 1, first]);
        for part in 0..size {
            let within = self
                .program
                .constant_register(Some(u64::from(part) * Block::NEXT_INDEX));
            self.emit_lane(
                Op::Add,
                [Scalar::U64; 2],
                result + part,
                &[steps + 2, within],
            );
        }
        Ok(())
    }

    fn element(&mut self, id: InstId, pointer: Value, index: Value) -> Compiling<Code> {
        let whole = self.types.pointee(self.type_of(pointer));
        let (stride, index) = if let Type::Struct(_) = self.types[whole] {
            let member = index
                .as_const()
                .and_then(|index| self.types.as_bits(index))
                .unwrap_or(0);
            let one = Index {
                register: self.program.constant_register(Some(1)),
                scalar: Scalar::U32,
                count: 2,
            };
            (
                self.program.offset_of(self.types, whole, member as u32),
                one,
            )
        } else {
            let stride = self.program.offset_of(self.types, whole, 1);
            // A run-time array is held to its buffer's size when it is accessed.
            let count = self
                .program
                .part_count(self.types, whole)
                .unwrap_or(i32::MAX as u32 / stride.max(1));
            (stride, self.index(index, count)?)
        };
        Ok(Code::Advance {
            base: self.register(pointer)?,
            result: self.define(id)?,
            stride,
            index,
        })
    }

    fn access(&mut self, pointer: Value) -> Compiling<Access> {
        let mut access = Access {
            pointer: self.register(pointer)?,
            view: None,
        };
        if let Some((root, &[buffer, offset])) = self
            .function
            .matches(self.function.root_of(pointer), Op::BytesAt)
        {
            let ty = self.types.pointee(root.ty);
            let matrix = (root.immediate == 1).then_some(MatrixStorage {
                columns: 0,
                rows: 0,
                major: Majorness::Row,
            });
            let descriptor = self.describe(self.type_of(buffer), Some(ty), matrix)?;
            access.view = Some((self.register(offset)?, descriptor));
        }
        Ok(access)
    }

    /// An atomic with the texel's operands in place of the pointer.
    fn texel_atomic(&mut self, id: InstId, pointer: Value) -> Compiling<Operation> {
        let texel = self.operation(pointer.as_inst().expect("it is a texel"))?;
        let mut atomic = self.operation(id)?;
        let operands = &self.program.operands;
        let all: Vec<_> = operands[texel.operands][..2]
            .iter()
            .chain(&operands[atomic.operands][1..])
            .copied()
            .collect();
        atomic.operands = self.program.operands.push(&all);
        Ok(atomic)
    }

    fn describe_block(&mut self, buffer: TypeId) -> Compiling<DescriptorId> {
        self.describe(buffer, None, None)
    }

    /// Describes a type, or else the block, as a buffer lays it out.
    fn describe(
        &mut self,
        buffer: TypeId,
        ty: Option<TypeId>,
        matrix: Option<MatrixStorage>,
    ) -> Compiling<DescriptorId> {
        let Type::Buffer(Buffer { rule, block, .. }) = self.types[buffer] else {
            return Err(Problem::Unsupported("contents"));
        };
        let descriptor = Descriptor::of(
            self.types,
            &mut self.program.layouts,
            ty.unwrap_or(block),
            rule,
            matrix,
        );
        Ok(self
            .program
            .descriptors
            .push(descriptor.ok_or(Problem::Memory(self.budget.memory))?))
    }

    /// A global gets its place when it is first used.
    fn global(&mut self, id: GlobalId) -> Compiling<Registers> {
        if let Some(&registers) = self.program.global_lists.get(&id) {
            return Ok(registers);
        }
        let global = &self
            .interface
            .expect("globals are refused without one")
            .globals[id];
        let size = self.program.size_of(self.types, global.ty);
        let pointers: Vec<u64> = match global.role {
            Role::Resource(_) if id.0 >= Block::MOST_GLOBALS || size > Block::MOST_INDICES => {
                return Err(Problem::Unsupported("so many resources"));
            }
            Role::Resource(_) => {
                if let Type::Buffer(_) = self.types[self.types.innermost(global.ty)] {
                    let descriptor = self.describe_block(self.types.innermost(global.ty))?;
                    self.program.blocks.insert(id, descriptor);
                }
                (0..size)
                    .map(|index| {
                        Block::Resource {
                            global: id,
                            index,
                            is_counter: false,
                        }
                        .start()
                    })
                    .collect()
            }
            Role::Workgroup => vec![self.place(id, Block::Workgroup, size, None)?],
            Role::Private(Some(initial)) => {
                let initial = self.constant(initial)?;
                vec![self.place(id, Block::Own, size, Some(initial))?]
            }
            _ => vec![self.place(id, Block::Own, size, None)?],
        };
        let registers: Vec<_> = pointers
            .into_iter()
            .map(|bits| self.program.constant_register(Some(bits)))
            .collect();
        let registers = self.program.lists.push(&registers);
        self.program.global_lists.insert(id, registers);
        Ok(registers)
    }

    fn place(
        &mut self,
        global: GlobalId,
        block: Block,
        size: u32,
        initial: Option<Registers>,
    ) -> Compiling<u64> {
        let is_own = block == Block::Own;
        let start = size_of_globals(if is_own {
            &self.program.own_globals
        } else {
            &self.program.workgroup_globals
        });
        let placed = Placed {
            global,
            range: start..self.grow(start, size)?,
            initial,
        };
        if is_own {
            &mut self.program.own_globals
        } else {
            &mut self.program.workgroup_globals
        }
        .push(placed);
        Ok(block.start() + u64::from(start))
    }
}
