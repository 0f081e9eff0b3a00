//! Built-ins that only SPIR-V has, spelt as its instructions.

use spirv::{Capability, Op as Code};
use umber_base::Span;
use umber_types::{FunctionId, Op, RawCode, RawOperand, Type, TypeId};

use crate::checker::{Checked, Checker};
use crate::expr::{Value, Values};
use crate::parse::Marks;

/// An instruction. Values that its operands leave over follow them.
pub struct Raw {
    code: Code,
    operands: Vec<RawOperand>,
    capabilities: Vec<u32>,
    extensions: Vec<&'static str>,
    op: Op,
}

impl Raw {
    pub fn new(code: Code) -> Self {
        Self {
            code,
            operands: Vec::new(),
            capabilities: Vec::new(),
            extensions: Vec::new(),
            op: Op::Raw,
        }
    }

    /// One whose result depends on its operands alone.
    pub fn pure(code: Code) -> Self {
        Self {
            op: Op::RawPure,
            ..Self::new(code)
        }
    }

    /// One that touches no memory, but depends on which lanes run it.
    pub fn convergent(code: Code) -> Self {
        Self {
            op: Op::RawWave,
            ..Self::new(code)
        }
    }

    pub fn needs(mut self, capability: Capability) -> Self {
        self.capabilities.push(capability as u32);
        self
    }

    pub fn from(mut self, extension: &'static str) -> Self {
        self.extensions.push(extension);
        self
    }

    pub fn with(mut self, operands: impl IntoIterator<Item = RawOperand>) -> Self {
        self.operands.extend(operands);
        self
    }
}

impl Checker<'_> {
    fn raw_id(&mut self, raw: Raw) -> umber_types::RawId {
        let extensions = raw
            .extensions
            .iter()
            .map(|it| self.names.intern(it))
            .collect();
        let Raw {
            operands,
            capabilities,
            ..
        } = raw;
        self.types.raw(RawCode {
            opcode: raw.code as u32,
            operands,
            capabilities,
            extensions,
            ..RawCode::default()
        })
    }

    pub fn raw(&mut self, mut raw: Raw, ty: TypeId, values: &[Value], span: Span) -> Value {
        let named = raw
            .operands
            .iter()
            .filter(|&&it| it == RawOperand::Next)
            .count();
        raw.operands
            .extend(values[named..].iter().map(|_| RawOperand::Next));
        let (op, id) = (raw.op, self.raw_id(raw));
        let operands: smallvec::SmallVec<[_; 4]> = values.iter().map(|it| it.id).collect();
        let id = self.hir.op(op, ty, id.immediate(), &operands, span);
        let precision = values.first().map(|it| it.precision).unwrap_or_default();
        Value {
            id,
            ty,
            span,
            precision,
            access: crate::expr::Access::DYNAMIC,
            root: None,
        }
    }

    pub fn raw_pure(&mut self, code: Code, ty: TypeId, values: &[Value], span: Span) -> Value {
        self.raw(Raw::pure(code), ty, values, span)
    }

    pub fn raw_type(&mut self, raw: Raw) -> TypeId {
        let id = self.raw_id(raw);
        self.types.intern(Type::Raw(id))
    }

    pub fn word_operand(&mut self, number: u32) -> RawOperand {
        RawOperand::Constant(self.types.u32(number))
    }

    /// A call of a function that is declared with `spirv_instruction`.
    pub fn call_instruction(
        &mut self,
        id: FunctionId,
        arguments: &[Value],
        span: Span,
    ) -> Checked<Value> {
        let mut code = self.functions[id]
            .instruction
            .as_deref()
            .cloned()
            .unwrap_or_default();
        let mut values = Values::new();
        for (index, &argument) in arguments.iter().enumerate() {
            let passing = self.functions[id].parameters[index];
            if passing.marks.contains(Marks::LITERAL) {
                code.operands
                    .push(RawOperand::Literal(self.literal_word(argument)?));
                continue;
            }
            code.operands.push(RawOperand::Next);
            values.push(if passing.passing == umber_hir::Passing::In {
                argument
            } else {
                self.address_of(argument)
            });
        }
        let (immediate, result) = (
            self.types.raw(code).immediate(),
            self.hir.functions[id].result,
        );
        Ok(Value {
            precision: self.functions[id].precision,
            ..self.op_with(Op::Raw, result, immediate, &values, span)
        })
    }
}
