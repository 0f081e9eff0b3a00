//! Building the body of a function. Nothing is folded or checked: each call adds one instruction to
//! the block that was begun last.

use super::{
    AtomicOp, AttributesId, BinaryOp, BlockId, Body, CastOp, FastMath, FunctionId, Instruction,
    InstructionId, MdId, Module, Op, Predicate, Type, TypeId, Value,
};
use umber_base::{List, sort_by_key};

/// All five fast-math flags.
const FAST: u8 = 0x1f;

#[derive(Clone, Default)]
pub(crate) struct OpenBody {
    function: Option<FunctionId>,
    block: Option<BlockId>,
    body: Body,
    allocas: Vec<InstructionId>,
    /// Each phi's edges, after a number that sorts them by phi and then by age.
    edges: Vec<(u64, Value, BlockId)>,
}

pub(crate) fn encode_alignment(bytes: u32) -> u8 {
    bytes.checked_ilog2().map_or(0, |log| log as u8 + 1)
}

fn local(value: Value) -> InstructionId {
    match value {
        Value::Local(id) => id,
        _ => panic!("only an instruction can be meant"),
    }
}

impl Module {
    #[inline]
    pub fn instruction(&self, id: InstructionId) -> &Instruction {
        &self.instructions[id]
    }

    #[inline]
    pub fn operands(&self, instruction: &Instruction) -> &[Value] {
        &self.operands[instruction.operands]
    }

    /// Opens the body of `function`, and begins its entry block.
    pub fn begin_body(&mut self, function: FunctionId) -> BlockId {
        assert!(self.open.function.is_none(), "another body is open");
        self.open.function = Some(function);
        for index in 0..self.members(self.functions[function].ty).len() {
            let ty = self.members(self.functions[function].ty)[index];
            let argument = self.unplaced(Op::Argument, ty, List::EMPTY);
            self.open.body.arguments.push(argument);
        }
        let entry = self.new_block();
        self.begin_block(entry);
        entry
    }

    /// Closes the body. Each block that is referred to must have been begun, and ended.
    pub fn end_body(&mut self) {
        let mut open = std::mem::take(&mut self.open);
        assert!(open.block.is_none(), "the last block has no terminator");
        open.body.instructions.splice(1..1, open.allocas);
        sort_by_key(&mut open.edges, |edge| edge.0);
        for edges in open.edges.chunk_by(|a, b| a.0 >> 32 == b.0 >> 32) {
            let operands = edges
                .iter()
                .flat_map(|&(_, value, block)| [value, Value::Block(block)]);
            let phi = InstructionId((edges[0].0 >> 32) as u32);
            self.instructions[phi].operands = self.operands.extend(operands);
        }
        let function = open.function.expect("a body is open");
        self.functions[function].body = Some(open.body);
    }

    pub fn argument(&self, index: usize) -> Value {
        Value::Local(self.open.body.arguments[index])
    }

    /// A block that can be branched to, and has no place until it is begun.
    pub fn new_block(&mut self) -> BlockId {
        self.block_count += 1;
        BlockId(self.block_count - 1)
    }

    /// Places `block` after the last one, which must have ended.
    pub fn begin_block(&mut self, block: BlockId) {
        assert!(
            self.open.block.is_none(),
            "the last block has no terminator"
        );
        self.open.block = Some(block);
        self.add(Op::Label(block), TypeId::VOID, &[]);
    }

    /// The block that instructions go to. There is none after a terminator.
    pub fn current_block(&self) -> Option<BlockId> {
        self.open.block
    }

    /// The id that the next instruction gets.
    pub fn next_instruction(&self) -> InstructionId {
        self.instructions.next_id()
    }

    #[inline]
    pub(crate) fn unplaced(&mut self, op: Op, ty: TypeId, operands: List<Value>) -> InstructionId {
        self.instructions.push(Instruction { op, ty, operands })
    }

    #[inline]
    fn place(&mut self, op: Op, ty: TypeId, operands: List<Value>) -> Value {
        debug_assert!(self.open.block.is_some(), "{op:?} follows a terminator");
        let id = self.unplaced(op, ty, operands);
        self.open.body.instructions.push(id);
        if op.is_terminator() {
            self.open.block = None;
        }
        Value::Local(id)
    }

    fn add(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Value {
        let operands = self.operands.push(operands);
        self.place(op, ty, operands)
    }

    /// Attaches a node to an instruction of the open body, under a name such as `dx.precise`.
    pub fn attach(&mut self, instruction: Value, kind: &str, node: MdId) {
        let (id, kind) = (local(instruction), self.md_kind(kind));
        let attachments = &mut self.open.body.attachments;
        let position = attachments.partition_point(|known| known.0 <= id);
        attachments.insert(position, (id, kind, node));
    }

    pub(crate) fn is_float(&self, ty: TypeId) -> bool {
        matches!(self.ty(self.part_type(ty, 0).unwrap_or(ty)), Type::Float(_))
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value, fast: FastMath) -> Value {
        let ty = self.type_of(left);
        debug_assert_eq!(
            self.ty(ty),
            self.ty(self.type_of(right)),
            "operands of {op:?}"
        );
        let flags = if fast == FastMath::On && self.is_float(ty) {
            FAST
        } else {
            0
        };
        self.add(Op::Binary { op, flags }, ty, &[left, right])
    }

    pub(crate) fn comparison_type(&mut self, operand: TypeId) -> TypeId {
        match self.ty(operand) {
            Type::Vector { len, .. } => self.vector_type(TypeId::I1, len),
            _ => TypeId::I1,
        }
    }

    pub fn compare(
        &mut self,
        predicate: Predicate,
        left: Value,
        right: Value,
        fast: FastMath,
    ) -> Value {
        let ty = self.type_of(left);
        debug_assert_eq!(
            self.ty(ty),
            self.ty(self.type_of(right)),
            "operands of {predicate:?}"
        );
        let flags = if fast == FastMath::On && predicate.is_float() {
            FAST
        } else {
            0
        };
        let ty = self.comparison_type(ty);
        self.add(Op::Compare { predicate, flags }, ty, &[left, right])
    }

    pub fn cast(&mut self, op: CastOp, value: Value, ty: TypeId) -> Value {
        self.add(Op::Cast(op), ty, &[value])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.add(
            Op::Select,
            self.type_of(if_true),
            &[condition, if_true, if_false],
        )
    }

    fn type_of_part(&self, whole: Value, index: u32) -> TypeId {
        self.part_type(self.type_of(whole), index.into())
            .expect("the value has that part")
    }

    pub fn extract_value(&mut self, aggregate: Value, index: u32) -> Value {
        self.add(
            Op::ExtractValue(index),
            self.type_of_part(aggregate, index),
            &[aggregate],
        )
    }

    pub fn insert_value(&mut self, aggregate: Value, part: Value, index: u32) -> Value {
        self.add(
            Op::InsertValue(index),
            self.type_of(aggregate),
            &[aggregate, part],
        )
    }

    pub fn extract_element(&mut self, vector: Value, index: Value) -> Value {
        self.add(
            Op::ExtractElement,
            self.type_of_part(vector, 0),
            &[vector, index],
        )
    }

    pub fn insert_element(&mut self, vector: Value, element: Value, index: Value) -> Value {
        self.add(
            Op::InsertElement,
            self.type_of(vector),
            &[vector, element, index],
        )
    }

    /// A variable, which goes to the start of the entry block. Alignments are in bytes, or 0.
    pub fn alloca(&mut self, ty: TypeId, alignment: u32) -> Value {
        let (pointer, one) = (self.pointer_type(ty, 0), self.const_u32(1));
        let operands = self.operands.push(&[one]);
        let alignment = encode_alignment(alignment);
        let id = self.unplaced(Op::Alloca { alignment }, pointer, operands);
        self.open.allocas.push(id);
        Value::Local(id)
    }

    /// `getelementptr inbounds`. The first index steps over whole pointees, and so is usually 0.
    pub fn element_pointer(&mut self, pointer: Value, indices: &[Value]) -> Value {
        let ty = self.element_pointer_type(pointer, indices);
        let operands = self
            .operands
            .extend([pointer].iter().chain(indices).copied());
        self.place(Op::ElementPointer { in_bounds: true }, ty, operands)
    }

    pub fn load(&mut self, pointer: Value, alignment: u32) -> Value {
        let ty = self.pointee(self.type_of(pointer)).expect("a pointer");
        let (alignment, volatile) = (encode_alignment(alignment), false);
        self.add(
            Op::Load {
                alignment,
                volatile,
            },
            ty,
            &[pointer],
        )
    }

    pub fn store(&mut self, pointer: Value, value: Value, alignment: u32) -> Value {
        debug_assert_eq!(
            self.pointee(self.type_of(pointer)),
            Some(self.type_of(value))
        );
        let (alignment, volatile) = (encode_alignment(alignment), false);
        self.add(
            Op::Store {
                alignment,
                volatile,
            },
            TypeId::VOID,
            &[pointer, value],
        )
    }

    /// Gives the old value.
    pub fn atomic(&mut self, op: AtomicOp, pointer: Value, value: Value) -> Value {
        self.add(Op::Atomic(op), self.type_of(value), &[pointer, value])
    }

    /// Gives a struct of the old value, and whether it was replaced.
    pub fn compare_exchange(&mut self, pointer: Value, expected: Value, new: Value) -> Value {
        let ty = self.struct_type(&[self.type_of(new), TypeId::I1]);
        self.add(Op::CompareExchange, ty, &[pointer, expected, new])
    }

    pub fn call(&mut self, function: FunctionId, arguments: &[Value]) -> Value {
        let ty = self.functions[function].ty;
        let Type::Function { result } = self.ty(ty) else {
            panic!("a function has a function's type");
        };
        let types = || arguments.iter().map(|&argument| self.type_of(argument));
        debug_assert!(
            types().eq(self.members(ty).iter().copied()),
            "{} takes {:?}, not {:?}",
            self.function_name(function),
            Vec::from_iter(self.members(ty).iter().map(|&ty| self.ty(ty))),
            Vec::from_iter(types().map(|ty| self.ty(ty))),
        );
        let operands = self
            .operands
            .extend([function.into()].iter().chain(arguments).copied());
        let (attributes, tail) = (AttributesId::NONE, false);
        self.place(Op::Call { attributes, tail }, result, operands)
    }

    /// A phi without edges, which it can get until the body ends.
    pub fn phi(&mut self, ty: TypeId) -> Value {
        self.add(Op::Phi, ty, &[])
    }

    pub fn add_incoming(&mut self, phi: Value, value: Value, from: BlockId) {
        debug_assert_eq!(
            self.ty(self.type_of(phi)),
            self.ty(self.type_of(value)),
            "a phi's edge"
        );
        let order = u64::from(local(phi).0) << 32 | self.open.edges.len() as u64;
        self.open.edges.push((order, value, from));
    }

    pub fn branch(&mut self, target: BlockId) -> Value {
        self.add(Op::Branch, TypeId::VOID, &[Value::Block(target)])
    }

    pub fn branch_if(&mut self, condition: Value, if_true: BlockId, if_false: BlockId) -> Value {
        let operands = [Value::Block(if_true), Value::Block(if_false), condition];
        self.add(Op::Branch, TypeId::VOID, &operands)
    }

    /// A phi in a target needs an edge for each case that leads there.
    pub fn switch(
        &mut self,
        selector: Value,
        default: BlockId,
        cases: &[(Value, BlockId)],
    ) -> Value {
        let first = [(selector, default)];
        let pairs = first.iter().chain(cases);
        let operands = self
            .operands
            .extend(pairs.flat_map(|&(value, block)| [value, Value::Block(block)]));
        self.place(Op::Switch, TypeId::VOID, operands)
    }

    pub fn ret(&mut self, value: Option<Value>) -> Value {
        self.add(Op::Return, TypeId::VOID, value.as_slice())
    }

    pub fn unreachable(&mut self) -> Value {
        self.add(Op::Unreachable, TypeId::VOID, &[])
    }
}
