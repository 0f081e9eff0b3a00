//! Writes one function, in one walk over its instructions.
//!
//! What costs nothing is written where it is first needed rather than where it stands: addresses,
//! handles, parts of composites and splats. So a chain of them becomes one instruction, one that is
//! absorbed is never written, and a sampled image is in the block that uses it.

mod flow;
mod handles;
mod images;
mod memory;
mod narrow;
mod notes;
mod pipeline;
mod places;
mod survey;
mod waves;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Decoration, FunctionControl, Op as Spv, Word};
use umber_base::IdVec;
use umber_ir::{Function, InstId, Value};
use umber_types::{
    Contains, Interface, Op, OpFlags, RawId, Scalar, Signature, Traits, Type, TypeId,
};

use self::survey::{Marks, Survey};
use crate::Version;
use crate::assembler::{Assembler, Operand, Section, Words};
use crate::interface::Plan;

/// What has been written for an instruction.
#[derive(Clone, Copy, Default)]
struct Written {
    /// Its result, or the label of a marker's region; or zero.
    id: Word,
    /// For a deferred result, the region that it was written in or, for a handle, the block.
    within: u32,
    /// The variable that holds its result so that it can be indexed.
    home: Word,
}

struct Writer<'w, 'a> {
    asm: &'w mut Assembler<'a>,
    interface: &'w Interface,
    plan: &'w Plan,
    function: &'w Function,
    survey: Survey,
    written: IdVec<InstId, Written>,
    /// The function's variables, which must open its first block.
    locals: Section,
    flow: flow::Flow,
    noting: notes::Noting,
    /// The results that have the exact type of a number that is only stored.
    narrow: FxHashMap<Word, TypeId>,
}

/// Gives the function's id.
pub fn write_function(
    asm: &mut Assembler,
    interface: &Interface,
    plan: &Plan,
    function: &Function,
) -> Word {
    write(asm, interface, plan, function, false)
}

/// For a function that the driver calls, which passes a device pointer as a real pointer.
pub fn write_callback(
    asm: &mut Assembler,
    interface: &Interface,
    plan: &Plan,
    function: &Function,
) -> Word {
    write(asm, interface, plan, function, true)
}

fn write(
    asm: &mut Assembler,
    interface: &Interface,
    plan: &Plan,
    function: &Function,
    is_callback: bool,
) -> Word {
    let mut writer = Writer {
        survey: Survey::of(function, asm.types, interface),
        asm,
        interface,
        plan,
        function,
        written: vec![Written::default(); function.insts.len()].into(),
        locals: Section::default(),
        flow: flow::Flow::default(),
        noting: notes::Noting::default(),
        narrow: FxHashMap::default(),
    };
    let id = writer.signature(is_callback);
    writer.asm.code.words.clear();
    writer.asm.code.words.reserve(function.insts.len() * 6);
    writer.begin_function();
    writer.asm.describe_function(id, function);
    for parameter in function.parameters(InstId(0)).filter(|_| is_callback) {
        let (ty, pointer) = (function[parameter].ty, writer.written[parameter].id);
        if let umber_types::Type::DevicePointer { .. } = writer.asm.types[ty] {
            writer.written[parameter].id = writer.emit(Spv::Bitcast, ty, &[pointer]);
        }
    }
    function.insts.ids().for_each(|inst| writer.step(inst));

    let (label, code) = writer.asm.code.words.split_at(2);
    let functions = &mut writer.asm.sections.functions;
    for part in [label, &writer.locals.words, code] {
        functions.words.extend_from_slice(part);
    }
    functions.push(Spv::FunctionEnd, &[]);
    id
}

impl Writer<'_, '_> {
    fn signature(&mut self, is_callback: bool) -> Word {
        let (function, names) = (self.function, self.asm.names);
        let parameters = function.parameters(InstId(0));
        let mut types = Words::from_slice(&[self.asm.ty(function.result)]);
        types.extend(parameters.clone().map(|id| {
            match self.asm.types[function[id].ty] {
                umber_types::Type::DevicePointer { pointee, rule } if is_callback => self
                    .asm
                    .device_pointer_type(pointee, crate::assembler::Storage::laid_out(rule)),
                _ => self.local_type(function[id].ty),
            }
        }));
        let ty = self.asm.unique_type(Spv::TypeFunction as Word, &types);
        let id = self.asm.id();
        self.asm.name(id, &names[function.name]);
        let operands = [types[0], id, FunctionControl::NONE.bits(), ty];
        self.asm.sections.functions.push(Spv::Function, &operands);
        for (parameter, &ty) in parameters.zip(&types[1..]) {
            self.written[parameter].id = self.asm.id();
            let operands = [ty, self.written[parameter].id];
            (self.asm.sections.functions).push(Spv::FunctionParameter, &operands);
            if is_callback
                && matches!(
                    self.asm.types[function[parameter].ty],
                    umber_types::Type::DevicePointer { .. }
                )
            {
                self.asm
                    .decorate(operands[1], spirv::Decoration::Aliased, &[]);
            }
        }
        id
    }

    fn step(&mut self, id: InstId) {
        let inst = &self.function[id];
        self.asm.span = inst.span;
        if !self.function.notes.list.is_empty() {
            self.pass_on_notes(id);
        }
        if inst.op.is(Traits::STRUCTURE) {
            self.structure(id);
        } else if self.flow.is_open() && !self.survey.marks[id].contains(Marks::DEFERRED) {
            self.asm.mark_line();
            self.enter_interlock(id);
            self.written[id].id = self.instruction(id);
        }
        if self.survey.marks[id].contains(Marks::NEEDS_HOME) && self.flow.is_open() {
            self.store_at_home(id);
        }
        self.leave_interlock(id);
    }

    /// The id of any value, which is written now if it was deferred.
    #[inline]
    fn value(&mut self, value: Value) -> Word {
        let id = self.exact_value(value);
        self.widened(id)
    }

    /// As `value`, but a number that is only stored may still have its own width.
    #[inline]
    fn exact_value(&mut self, value: Value) -> Word {
        match (value.as_const(), value.as_inst()) {
            (Some(constant), _) => self.asm.constant_in_code(constant),
            (_, Some(id)) if self.survey.marks[id].contains(Marks::DEFERRED) => self.deferred(id),
            (_, id) => id.map_or(0, |id| self.written[id].id),
        }
    }

    fn values(&mut self, values: &[Value]) -> Words {
        values.iter().map(|&value| self.value(value)).collect()
    }

    #[inline]
    fn type_of(&self, value: Value) -> TypeId {
        self.function.type_of(value, self.asm.types)
    }

    #[inline]
    fn operand(&mut self, value: Value) -> Operand {
        let (id, ty) = (self.value(value), self.type_of(value));
        Operand { id, ty }
    }

    /// Writes an instruction with a result.
    fn emit(&mut self, op: Spv, ty: TypeId, operands: &[Word]) -> Word {
        let ty = self.asm.ty(ty);
        self.asm.emit(op, ty, operands)
    }

    /// Writes an instruction without one.
    fn perform(&mut self, op: Spv, operands: &[Word]) -> Word {
        self.asm.code.push(op, operands);
        0
    }

    /// Whether a deferred result was written, and can be seen from here.
    fn is_at_hand(&self, id: InstId) -> bool {
        let written = self.written[id];
        let is_handle = self
            .asm
            .types
            .contains(self.function[id].ty, Contains::HANDLE);
        written.id != 0
            && match is_handle {
                true => written.within == self.flow.block,
                false => self.flow.is_inside(written.within),
            }
    }

    fn deferred(&mut self, id: InstId) -> Word {
        if !self.is_at_hand(id) {
            let ty = self.function[id].ty;
            (self.written[id].id, self.written[id].within) = match self.asm.types[ty] {
                Type::Pointer(_) => (self.pointer(id.into()), self.flow.region()),
                _ if self.asm.types.contains(ty, Contains::HANDLE) => {
                    (self.handle(id), self.flow.block)
                }
                _ => (self.instruction(id), self.flow.region()),
            };
            self.note_written(id);
        }
        self.written[id].id
    }

    /// Writes an instruction and decorates its result.
    fn instruction(&mut self, id: InstId) -> Word {
        let inst = &self.function[id];
        let before = self.asm.code.words.len();
        let result = self.select(id);
        let scalar = self.asm.types.scalar_of(inst.ty).unwrap_or(Scalar::Bool);
        let is_relaxed = scalar.is_minimum_precision() || inst.flags.contains(OpFlags::RELAXED);
        // Only this decoration keeps a driver from rounding a fused product of doubles.
        let is_exact =
            inst.flags.contains(OpFlags::PRECISE) || inst.op == Op::Fma && scalar == Scalar::F64;
        if (is_relaxed || is_exact) && self.is_computed(id, result, before) {
            if is_relaxed && scalar.bits() == 32 {
                self.asm.decorate(result, Decoration::RelaxedPrecision, &[]);
            }
            if is_exact && scalar.is_float() && can_contract(inst.op) {
                self.asm.decorate(result, Decoration::NoContraction, &[]);
            }
        }
        result
    }

    /// Whether `result` is the instruction's own, rather than an operand's that it passes on.
    fn is_computed(&self, id: InstId, result: Word, before: usize) -> bool {
        let is_it = |operand: &Value| {
            operand
                .as_inst()
                .is_some_and(|of| self.written[of].id == result)
        };
        self.asm.code.words.len() > before && !self.function.operands(id).iter().any(is_it)
    }

    fn select(&mut self, id: InstId) -> Word {
        let (inst, operands) = (&self.function[id], self.function.operands(id));
        match (inst.op, operands) {
            (Op::Extract | Op::ExtractDynamic, _)
                if self.survey.marks[id].contains(Marks::INDEXED) =>
            {
                let place = self.place_in_home(id.into());
                self.load(&place)
            }
            (Op::Extract, _) => self.extract(id),
            (Op::Convert, &[from])
                if self.asm.is_only_stored(inst.ty)
                    || self.asm.is_only_stored(self.type_of(from)) =>
            {
                self.convert_stored(from, inst.ty)
            }
            (Op::InsertDynamic, &[whole, part, index]) if !inst.ty.is_vector() => {
                self.insert_through_memory(whole, part, index)
            }
            (Op::Select, &[condition, a, b]) if inst.ty.shape().is_none() => {
                self.select_composite(condition, a, b)
            }
            (Op::Mul, &[a, b])
                if inst.ty.is_vector() && inst.ty.scalar().is_some_and(Scalar::is_float) =>
            {
                self.multiply_vectors(inst.ty, a, b)
            }
            (Op::Raw | Op::RawPure | Op::RawWave, _) => {
                let arguments = self.values(operands);
                (self.asm).raw_instruction(
                    RawId::from_immediate(inst.immediate),
                    inst.ty,
                    &arguments,
                )
            }
            _ => self.specialist(id).unwrap_or_else(|| {
                let operands: SmallVec<[Operand; 4]> =
                    operands.iter().map(|&v| self.operand(v)).collect();
                self.asm
                    .operation(inst.op, inst.ty, inst.immediate, &operands)
            }),
        }
    }

    /// Writes an operation that is more than arithmetic.
    fn specialist(&mut self, id: InstId) -> Option<Word> {
        self.memory_operation(id)
            .or_else(|| self.image_operation(id))
            .or_else(|| self.wave_operation(id))
            .or_else(|| self.pipeline_operation(id))
    }

    fn extract(&mut self, id: InstId) -> Word {
        let (mut operands, mut whole) = (Words::new(), Value::from(id));
        while let Some((inst, &[from])) = self.function.matches(whole, Op::Extract)
            && (whole.as_inst()).is_some_and(|part| part == id || self.can_skip(part))
        {
            operands.push(inst.immediate);
            whole = from;
        }
        operands.push(self.value(whole));
        operands.reverse();
        self.emit(Spv::CompositeExtract, self.function[id].ty, &operands)
    }

    fn can_skip(&self, part: InstId) -> bool {
        self.survey.marks[part].contains(Marks::DEFERRED) && !self.is_at_hand(part)
    }

    fn multiply_vectors(&mut self, ty: TypeId, a: Value, b: Value) -> Word {
        for (vector, other) in [(a, b), (b, a)] {
            if let Some(scalar) = self.splat_scalar(other) {
                let vector = self.value(vector);
                return self.emit(Spv::VectorTimesScalar, ty, &[vector, scalar]);
            }
        }
        let operands = self.values(&[a, b]);
        self.emit(Spv::FMul, ty, &operands)
    }

    /// The scalar that is in each lane.
    fn splat_scalar(&mut self, vector: Value) -> Option<Word> {
        if let Some(constant) = vector.as_const() {
            self.asm.types.as_uniform_bits(constant)?;
            let scalar = self.asm.types.part_of(constant, 0);
            return Some(self.asm.constant(scalar));
        }
        let scalar = survey::splat_of(self.function, vector.as_inst()?)?;
        Some(self.value(scalar))
    }

    fn select_composite(&mut self, condition: Value, a: Value, b: Value) -> Word {
        let (ty, operands) = (self.type_of(a), self.values(&[condition, a, b]));
        match self.asm.version() >= Version::V1_4 && !self.asm.types.contains(ty, Contains::RAW) {
            true => self.emit(Spv::Select, ty, &operands),
            false => self.select_by_branch(ty, operands[0], [operands[1], operands[2]]),
        }
    }
}

/// Whether a driver might fuse or reorder it with other arithmetic.
fn can_contract(op: Op) -> bool {
    let is_other =
        Traits::FREE | Traits::READS | Traits::WRITES | Traits::CONVERGENT | Traits::DERIVATIVE;
    !op.is(is_other)
        && (op.signature() != Signature::Special
            || matches!(op, Op::MatrixProduct | Op::Determinant | Op::Refract))
}
