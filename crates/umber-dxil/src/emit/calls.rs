//! Declares and calls the `dx.op` functions.

use smallvec::SmallVec;
use umber_bitcode::{self as llvm, Attribute as Marked, FastMath, TypeId};
use umber_ir::{InstId, Value};
use umber_types::GlobalId;

use super::{Body, Writer};
use crate::ops::{Attribute, DxOp, Native, UNUSED};

type Arguments = SmallVec<[llvm::Value; 20]>;

impl Writer<'_> {
    /// `overload` is void if the operation has none.
    pub fn call(&mut self, op: DxOp, overload: TypeId, arguments: &[llvm::Value]) -> llvm::Value {
        let callee = self.operation(op, overload);
        let mut all = Arguments::from_elem(self.module.const_u32(op as u32), 1);
        all.extend_from_slice(arguments);
        self.module.call(callee, &all)
    }

    fn operation(&mut self, op: DxOp, overload: TypeId) -> llvm::FunctionId {
        if let Some(&known) = self.operations.get(&(op, overload)) {
            return known;
        }
        let row = op.row();
        let parameters = b"i".iter().chain(row.parameters());
        let parameters: Vec<TypeId> = parameters
            .map(|&letter| self.lettered(letter, overload))
            .collect();
        let result = self.lettered(row.result(), overload);
        let ty = self.module.function_type(result, &parameters);
        let attributes: &[Marked] = match row.attribute {
            Attribute::Plain => &[Marked::NO_UNWIND],
            Attribute::ReadNone => &[Marked::NO_UNWIND, Marked::READ_NONE],
            Attribute::ReadOnly => &[Marked::NO_UNWIND, Marked::READ_ONLY],
            Attribute::NoDuplicate => &[Marked::NO_DUPLICATE, Marked::NO_UNWIND],
            Attribute::NoReturn => &[Marked::NO_RETURN, Marked::NO_UNWIND],
        };
        let suffix = self.overload_name(overload);
        let dot = if suffix.is_empty() { "" } else { "." };
        let name = ["dx.op.", row.class, dot, suffix].concat();
        let function = self.module.declare_function(&name, ty, attributes);
        self.operations.insert((op, overload), function);
        function
    }

    /// What names end with, after a dot, for an overload that is not void.
    fn overload_name(&self, overload: TypeId) -> &str {
        match self.module.pointee(overload).unwrap_or(overload) {
            TypeId::I1 => "i1",
            TypeId::I8 => "i8",
            TypeId::I16 => "i16",
            TypeId::I32 => "i32",
            TypeId::I64 => "i64",
            TypeId::F16 => "f16",
            TypeId::F32 => "f32",
            TypeId::F64 => "f64",
            other => self.module.struct_name(other).unwrap_or_default(),
        }
    }

    /// The type that a letter of a signature stands for.
    fn lettered(&mut self, letter: u8, overload: TypeId) -> TypeId {
        match letter {
            b'v' => TypeId::VOID,
            b't' => TypeId::I1,
            b'b' => TypeId::I8,
            b'i' => TypeId::I32,
            b'h' => TypeId::F16,
            b'f' => TypeId::F32,
            b'o' => overload,
            b'H' => self.handle_type(),
            _ => self.lettered_struct(letter, overload),
        }
    }

    #[inline(never)]
    fn lettered_struct(&mut self, letter: u8, overload: TypeId) -> TypeId {
        const I32: TypeId = TypeId::I32;
        let (name, fields): (&str, &[TypeId]) = match letter {
            b'A' => ("ResourceProperties", &[I32; 2]),
            b'B' => ("ResBind", &[I32, I32, I32, TypeId::I8]),
            b'D' => ("Dimensions", &[I32; 4]),
            b'P' => ("SamplePos", &[TypeId::F32; 2]),
            b'S' => ("splitdouble", &[I32; 2]),
            b'2' => ("twoi32", &[I32; 2]),
            b'4' => ("fouri32", &[I32; 4]),
            b'Q' => ("four", &[overload; 4]),
            b'R' => ("ResRet.", &[overload, overload, overload, overload, I32]),
            _ => match overload {
                TypeId::I64 | TypeId::F64 => ("CBufRet.", &[overload; 2]),
                TypeId::I16 | TypeId::F16 => ("CBufRet.", &[overload; 8]),
                _ => ("CBufRet.", &[overload; 4]),
            },
        };
        let suffix = match letter {
            b'Q' | b'R' | b'C' => self.overload_name(overload),
            _ => "",
        };
        let lanes = if fields.len() == 8 { ".8" } else { "" };
        let name = ["dx.types.", name, suffix, lanes].concat();
        self.module.named_struct(&name, fields)
    }
}

impl Body<'_, '_> {
    pub(super) fn native(&mut self, id: InstId, native: Native) -> llvm::Value {
        let (op, operands) = (native.op, self.function.operands(id));
        if let (DxOp::Handle, &[global, index, non_uniform]) = (op, operands) {
            let global = global.as_const().and_then(|it| self.w.types.as_bits(it));
            let (global, index) = (
                GlobalId(global.expect("a constant") as u32),
                self.value(index),
            );
            return self
                .extras
                .handle(self.w, global, index, non_uniform != Value::FALSE);
        }
        let mut overload = self.w.value_type(native.overload);
        let pairs = operands.iter().zip(op.row().parameters());
        let mut arguments: Arguments = pairs
            .map(|(&it, &letter)| self.argument(it, letter, overload))
            .collect();
        match op {
            DxOp::GetMeshPayload => overload = self.w.value_type(self.function[id].ty),
            DxOp::TraceRay | DxOp::ReportHit | DxOp::CallShader | DxOp::DispatchMesh => {
                overload = self.w.module.type_of(arguments[arguments.len() - 1]);
            }
            // It need read no further than the last lane that is used.
            DxOp::RawBufferLoad if self.parts_used[id] < 1 << 4 => {
                let last = self.parts_used[id].max(1).ilog2();
                arguments[3] = self.w.module.const_u8((2 << last) - 1);
            }
            _ => {}
        }
        self.flow.note(id, self.function[id].op, op);
        self.call(id, op, overload, &arguments)
    }

    fn argument(&mut self, operand: Value, letter: u8, overload: TypeId) -> llvm::Value {
        if operand == UNUSED {
            let ty = self.w.lettered(letter, overload);
            return self.w.module.undef(ty);
        }
        let known = operand
            .as_const()
            .filter(|_| matches!(letter, b'b' | b'i' | b't'));
        match known.and_then(|it| self.w.types.as_integer(it)) {
            Some(number) => {
                let ty = self.w.lettered(letter, overload);
                self.w.module.const_bits(ty, number as u64)
            }
            None => self.value(operand),
        }
    }

    /// A call for an instruction, which says so if that is precise.
    pub(super) fn call(
        &mut self,
        id: InstId,
        op: DxOp,
        overload: TypeId,
        arguments: &[llvm::Value],
    ) -> llvm::Value {
        let call = self.w.call(op, overload, arguments);
        // The validator refuses the mark on minimum precision.
        let result = self.function[id].ty.scalar();
        let can_be_precise = result.is_some_and(|it| it.is_float() && !it.is_minimum_precision());
        if can_be_precise && op.row().result() == b'o' && self.math(id) == FastMath::Off {
            let node = self.w.module.md_u32s(&[1]);
            self.w.module.attach(call, "dx.precise", node);
        }
        call
    }
}
