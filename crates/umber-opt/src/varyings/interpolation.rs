//! Finds the inputs behind a value that is to be evaluated at another place in the pixel, or at a
//! vertex. The moves that made the value are repeated on those inputs, each evaluated there.

use rustc_hash::FxHashMap;
use umber_base::{Diagnostic, Span, limits};
use umber_ir::{InstId, Value, Values};
use umber_types::{Interpolation, Op, Role, Scalar, Type};

use crate::Copier;

pub(super) fn evaluates_input(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset | AttributeAtVertex
    )
}

struct Trace {
    op: Op,
    /// The sample, the offset or the vertex.
    argument: Option<Value>,
    done: FxHashMap<InstId, Value>,
}

type Traced = Result<Value, Problem>;

#[derive(Clone, Copy)]
enum Problem {
    NoInput,
    InArray,
    SystemValue,
    Interpolated,
}

impl Problem {
    fn at(self, span: Span) -> Diagnostic {
        let message = match self {
            Self::NoInput => {
                "this must be an input of the pixel shader, or a part of one, unchanged"
            }
            Self::SystemValue => "a system value has no value at each vertex",
            Self::Interpolated => "an input must be `nointerpolation` to be read at a vertex",
            Self::InArray => {
                return Diagnostic::unsupported(
                    span,
                    "evaluating an input in an array whose index varies",
                );
            }
        };
        Diagnostic::error(span, message)
    }
}

pub(super) fn trace(copy: &mut Copier, id: InstId) -> Option<Value> {
    let (inst, operands) = (copy.source[id], copy.source.operands(id));
    if !evaluates_input(inst.op) {
        return None;
    }
    let ty = copy.source.type_of(operands[0], copy.types);
    if matches!(copy.types[ty], Type::Pointer(_)) {
        return None;
    }
    let mut trace = Trace {
        op: inst.op,
        argument: operands.get(1).map(|&argument| copy.value(argument)),
        done: FxHashMap::default(),
    };
    Some(trace.value(copy, operands[0], 0).unwrap_or_else(|problem| {
        copy.diagnostics.report(problem.at(inst.span));
        copy.undefined(inst.ty)
    }))
}

impl Trace {
    fn value(&mut self, copy: &mut Copier, old: Value, depth: u32) -> Traced {
        let Some(id) = old.as_inst() else {
            return Ok(old);
        };
        if let Some(&known) = self.done.get(&id) {
            return Ok(known);
        }
        let (inst, olds) = (copy.source[id], copy.source.operands(id));
        // The other operands choose among the data, and keep their values.
        let data = match inst.op {
            _ if depth > limits::NESTING_DEPTH => return Err(Problem::NoInput),
            Op::Load => return self.input(copy, olds[0]),
            Op::Construct | Op::Extract | Op::Insert | Op::Shuffle => 0..olds.len(),
            Op::Convert | Op::Bitcast | Op::ExtractDynamic => 0..1,
            Op::Select => 1..3,
            _ => return Err(Problem::NoInput),
        };
        let mut operands = copy.operands(id);
        for position in data {
            operands[position] = self.value(copy, olds[position], depth + 1)?;
        }
        let new = copy.op(inst.op, inst.ty, inst.immediate, &operands);
        self.done.insert(id, new);
        Ok(new)
    }

    fn input(&self, copy: &mut Copier, old: Value) -> Traced {
        if copy
            .source
            .matches(copy.source.root_of(old), Op::Variable)
            .is_some()
        {
            return Err(Problem::InArray);
        }
        let global = copy.source.global_of(old).ok_or(Problem::NoInput)?;
        let global = &copy.interface.globals[global];
        let Role::Input(varying) = &global.role else {
            return Err(Problem::NoInput);
        };
        let is_flat = varying.interpolation.contains(Interpolation::FLAT)
            || !copy
                .types
                .scalar_of(global.ty)
                .is_some_and(Scalar::is_float);
        let pointer = copy.value(old);
        match self.op {
            Op::AttributeAtVertex if varying.builtin.is_some() => Err(Problem::SystemValue),
            Op::AttributeAtVertex if !is_flat => Err(Problem::Interpolated),
            Op::AttributeAtVertex => Ok(self.evaluate(copy, pointer)),
            _ if is_flat => Ok(copy.load(pointer)),
            _ => Ok(self.evaluate(copy, pointer)),
        }
    }

    fn evaluate(&self, copy: &mut Copier, pointer: Value) -> Value {
        let ty = copy.types.pointee(copy.type_of(pointer));
        if ty.shape().is_some() {
            let operands: Values = [pointer].into_iter().chain(self.argument).collect();
            return copy.op(self.op, ty, 0, &operands);
        }
        let count = copy.types.part_count(ty).unwrap_or(0);
        let evaluate = |index| {
            let part = copy.member(pointer, index);
            self.evaluate(copy, part)
        };
        let parts: Values = (0..count).map(evaluate).collect();
        copy.construct(ty, &parts)
    }
}
