//! The bodies of functions as text. Arguments, blocks and results are numbered in one sequence.

use super::{Printer, aligned, identifier, list, when};
use crate::{BinaryOp, Body, Instruction, Op, Slot, TypeId, Value};
use std::fmt::{Display, Formatter, Result, from_fn};

const FAST_MATH_FLAGS: &[&str] = &[" fast", " nnan", " ninf", " nsz", " arcp"];

/// The name of each bit that is set.
fn flag_names(flags: u8, names: &[&str]) -> impl Display {
    // `fast` implies the others.
    let flags = if names == FAST_MATH_FLAGS && flags & 1 != 0 {
        1
    } else {
        flags
    };
    from_fn(move |f| {
        (0..)
            .zip(names)
            .try_for_each(|(bit, name)| f.write_str(when(flags >> bit & 1 != 0, name)))
    })
}

impl Printer<'_> {
    pub(super) fn number_locals(&mut self, body: &Body) {
        let module = self.module;
        let numbered = body
            .arguments
            .iter()
            .chain(&body.instructions)
            .filter_map(|&id| {
                let instruction = module.instruction(id);
                match instruction.op {
                    Op::Label(block) => Some(Value::Block(block)),
                    _ => (instruction.ty != TypeId::VOID).then_some(Value::Local(id)),
                }
            });
        self.slots.extend(numbered.zip(0..));
    }

    pub(super) fn body(&self, f: &mut Formatter<'_>, body: &Body) -> Result {
        writeln!(f, " {{")?;
        for &id in body.instructions.iter().skip(1) {
            let instruction = self.module.instruction(id);
            if let Op::Label(block) = instruction.op {
                writeln!(f, "\n; <label>:{}", self.slot(Value::Block(block)))?;
                continue;
            }
            f.write_str("  ")?;
            if instruction.ty != TypeId::VOID {
                write!(f, "{} = ", self.value(Value::Local(id)))?;
            }
            self.instruction(f, instruction)?;
            if let Some(location) = body.location(id) {
                write!(
                    f,
                    ", !dbg !{}",
                    self.nodes.len() + self.location_slots[&location]
                )?;
            }
            for &(_, kind, node) in body.attachments_of(id) {
                let kind = self
                    .module
                    .text(self.module.metadata_kinds[kind.0 as usize]);
                write!(f, ", !{} {}", identifier(kind), self.md(node))?;
            }
            if let (Op::Call { .. }, [Value::Function(callee), arguments @ ..]) =
                (instruction.op, self.module.operands(instruction))
                && let Some(comment) = (self.comment)(*callee, arguments)
            {
                write!(f, "  ; {comment}")?;
            }
            writeln!(f)?;
        }
        writeln!(f, "}}")
    }

    fn instruction(&self, f: &mut Formatter<'_>, instruction: &Instruction) -> Result {
        let operands = self.module.operands(instruction);
        let (ty, all) = (self.ty(instruction.ty), self.all_typed(operands));
        let pair = from_fn(|f| {
            write!(
                f,
                "{}, {}",
                self.typed(operands[0]),
                self.value(operands[1])
            )
        });
        match instruction.op {
            Op::Argument | Op::Label(_) => Ok(()),
            Op::Binary { op, flags } if self.module.is_float(instruction.ty) => {
                let name = match op {
                    BinaryOp::SDiv => "div",
                    BinaryOp::SRem => "rem",
                    _ => op.name(),
                };
                write!(f, "f{name}{} {pair}", flag_names(flags, FAST_MATH_FLAGS))
            }
            Op::Binary { op, flags } => {
                let names: &[&str] = match op {
                    BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl => {
                        &[" nuw", " nsw"]
                    }
                    _ => &[" exact"],
                };
                write!(f, "{}{} {pair}", op.name(), flag_names(flags, names))
            }
            Op::Compare { predicate, flags } => {
                let name = if predicate.is_float() { "fcmp" } else { "icmp" };
                write!(
                    f,
                    "{name}{} {} {pair}",
                    flag_names(flags, FAST_MATH_FLAGS),
                    predicate.name()
                )
            }
            Op::Cast(op) => write!(f, "{} {all} to {ty}", op.name()),
            Op::Select => write!(f, "select {all}"),
            Op::ExtractValue(index) => write!(f, "extractvalue {all}, {index}"),
            Op::InsertValue(index) => write!(f, "insertvalue {all}, {index}"),
            Op::ExtractElement => write!(f, "extractelement {all}"),
            Op::InsertElement => write!(f, "insertelement {all}"),
            Op::Shuffle => write!(f, "shufflevector {all}"),
            Op::Alloca { alignment } => {
                write!(
                    f,
                    "alloca {}",
                    self.ty(self.module.pointee(instruction.ty).unwrap_or(TypeId::VOID))
                )?;
                if self.module.scalar_bits(operands[0]) != Some(1) {
                    write!(f, ", {all}")?;
                }
                aligned(alignment).fmt(f)
            }
            Op::ElementPointer { in_bounds } => {
                write!(
                    f,
                    "getelementptr {}{}, {all}",
                    when(in_bounds, "inbounds "),
                    self.pointee_of(operands[0])
                )
            }
            Op::Load {
                alignment,
                volatile,
            } => {
                write!(
                    f,
                    "load {}{ty}, {all}{}",
                    when(volatile, "volatile "),
                    aligned(alignment)
                )
            }
            Op::Store {
                alignment,
                volatile,
            } => {
                let (pointer, value) = (self.typed(operands[0]), self.typed(operands[1]));
                write!(
                    f,
                    "store {}{value}, {pointer}{}",
                    when(volatile, "volatile "),
                    aligned(alignment)
                )
            }
            Op::Atomic(op) => write!(f, "atomicrmw {} {all} seq_cst", op.name()),
            Op::CompareExchange => write!(f, "cmpxchg {all} seq_cst seq_cst"),
            Op::Call { attributes, tail } => {
                let arguments = operands[1..].iter().zip(0..).map(|(&value, index)| {
                    from_fn(move |f| {
                        let attributes = self.attributes_of(attributes, Slot::parameter(index));
                        write!(
                            f,
                            "{}{attributes} {}",
                            self.ty(self.module.type_of(value)),
                            self.value(value)
                        )
                    })
                });
                write!(
                    f,
                    "{}call{} ",
                    when(tail, "tail "),
                    self.attributes_of(attributes, Slot::RESULT)
                )?;
                write!(f, "{ty} {}({})", self.value(operands[0]), list(arguments))?;
                self.group_reference(f, attributes)
            }
            Op::Phi => {
                let edges = operands.chunks_exact(2).map(|edge| {
                    from_fn(|f| write!(f, "[ {}, {} ]", self.value(edge[0]), self.value(edge[1])))
                });
                write!(f, "phi {ty} {}", list(edges))
            }
            Op::Branch => match operands.split_at(operands.len().min(2)) {
                (targets, &[condition]) => write!(
                    f,
                    "br {}, {}",
                    self.typed(condition),
                    self.all_typed(targets)
                ),
                _ => write!(f, "br {all}"),
            },
            Op::Switch => {
                writeln!(f, "switch {} [", self.all_typed(&operands[..2]))?;
                for case in operands[2..].chunks_exact(2) {
                    writeln!(f, "    {}", self.all_typed(case))?;
                }
                f.write_str("  ]")
            }
            Op::Return if operands.is_empty() => f.write_str("ret void"),
            Op::Return => write!(f, "ret {all}"),
            Op::Unreachable => f.write_str("unreachable"),
        }
    }
}
