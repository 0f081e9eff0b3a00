//! Compiles a function to bytecode in one pass. What the machine can't do compiles to a fault, which
//! counts only if it is reached.

mod memory;
mod values;

use smallvec::SmallVec;
use umber_base::{IdVec, List, Span};
use umber_ir::{Function, InstId, Value};
use umber_types::{ConstId, FunctionId, Interface, Op, Types};

use crate::code::{Code, Masks, Operand, Register, Registers};
use crate::program::{Compiled, Program};
use crate::{Budget, Fault, Problem};

type Compiling<T> = Result<T, Problem>;

struct Open {
    opener: InstId,
    end: InstId,
    masks: Masks,
    /// The marker that ends the current region.
    next: InstId,
    /// Where a loop's region starts.
    start: u32,
}

struct Compiler<'a> {
    program: &'a mut Program,
    types: &'a mut Types,
    /// `None` in a constant expression, which has no globals and no other threads.
    interface: Option<&'a Interface>,
    function: &'a Function,
    budget: Budget,
    values: IdVec<InstId, Registers>,
    /// Where each instruction's code starts.
    starts: Vec<u32>,
    open: Vec<Open>,
    frame: u32,
    span: Span,
}

impl Program {
    /// The registers of some constants, one after another.
    pub fn constants_of(
        &mut self,
        types: &mut Types,
        constants: &[ConstId],
        budget: Budget,
    ) -> Compiling<Registers> {
        let nothing = Function::default();
        Compiler::new(self, types, None, &nothing, budget)
            .joined(constants.iter().map(|&constant| constant.into()))
    }

    pub fn compile(
        &mut self,
        id: FunctionId,
        function: &Function,
        types: &mut Types,
        interface: Option<&Interface>,
        budget: Budget,
    ) -> Result<(), Box<Fault>> {
        let mut compiler = Compiler::new(self, types, interface, function, budget);
        let compiled = compiler
            .run()
            .map_err(|problem| Fault::at(compiler.span, problem))?;
        self.functions
            .resize(self.functions.len().max(id.0 as usize + 1), None);
        self.functions[id.0 as usize] = Some(compiled);
        Ok(())
    }
}

impl<'a> Compiler<'a> {
    fn new(
        program: &'a mut Program,
        types: &'a mut Types,
        interface: Option<&'a Interface>,
        function: &'a Function,
        budget: Budget,
    ) -> Self {
        Self {
            program,
            types,
            interface,
            function,
            budget,
            values: vec![List::EMPTY; function.insts.len()].into(),
            starts: Vec::with_capacity(function.insts.len() + 1),
            open: Vec::new(),
            frame: 0,
            span: function.span,
        }
    }

    fn run(&mut self) -> Compiling<Compiled> {
        let function = self.function;
        let (start, first_register) = (self.here(), self.program.register_count);
        self.allocate_parameters(InstId(0))?;
        let parameters = function.parameters(InstId(0)).map(|id| Operand {
            ty: function[id].ty,
            registers: self.values[id],
        });
        let parameters = self.program.operands.extend(parameters);
        for (id, inst) in function.insts.iter() {
            self.starts.push(self.here());
            if inst.span != Span::NONE {
                self.span = inst.span;
            }
            if self.interface.is_none()
                && let Some(what) = crate::obstacle(function, id, self.types)
            {
                self.emit(Code::Fail(Box::new(Problem::NotConstant(what))));
            }
            match self.instruction(id) {
                Err(problem @ (Problem::Unsupported(_) | Problem::NotConstant(_))) => {
                    self.define(id)?;
                    self.emit(Code::Fail(Box::new(problem)));
                }
                other => other?,
            }
        }
        // Where the function ends if all its lanes were killed.
        self.starts.push(self.here());
        self.emit(Code::Return {
            values: List::EMPTY,
        });
        for code in &mut self.program.code[start as usize..] {
            if let Code::Case { skip, .. }
            | Code::Else { skip, .. }
            | Code::Close { skip, .. }
            | Code::Exit { skip, .. }
            | Code::Kill { skip } = code
            {
                *skip = self.starts[*skip as usize];
            }
        }
        Ok(Compiled {
            name: function.name,
            start,
            length: self.here() - start,
            parameters,
            registers: first_register..self.program.register_count,
            frame: self.frame,
        })
    }

    fn here(&self) -> u32 {
        self.program.code.len() as u32
    }

    fn emit(&mut self, code: Code) {
        self.program.code.push(code);
        self.program.spans.push(self.span);
    }

    /// `size` more scalars than `used`, if the budget has room for them.
    fn grow(&self, used: u32, size: u32) -> Compiling<u32> {
        let total = used
            .checked_add(size)
            .filter(|&total| total as usize <= self.budget.memory / size_of::<u64>());
        total.ok_or(Problem::Memory(self.budget.memory))
    }

    fn allocate(&mut self, size: u32) -> Compiling<Register> {
        let end = self.grow(self.program.register_count, size)?;
        Ok(std::mem::replace(&mut self.program.register_count, end))
    }

    /// Gives an instruction registers of its own.
    fn define(&mut self, id: InstId) -> Compiling<Register> {
        let size = self.program.size_of(self.types, self.function[id].ty);
        let first = self.allocate(size)?;
        self.values[id] = self.program.lists.extend(first..first + size);
        Ok(first)
    }

    fn allocate_parameters(&mut self, first: InstId) -> Compiling<()> {
        self.function
            .parameters(first)
            .try_for_each(|id| self.define(id).map(drop))
    }

    fn registers(&mut self, value: Value) -> Compiling<Registers> {
        match (value.as_inst(), value.as_const()) {
            (Some(id), _) => Ok(self.values[id]),
            (_, constant) => self.constant(constant.expect("a value is one or the other")),
        }
    }

    /// The first register of a value that has one.
    fn register(&mut self, value: Value) -> Compiling<Register> {
        let registers = self.registers(value)?;
        Ok(self.program.lists[registers][0])
    }

    /// The registers of several values, one after another.
    fn joined(&mut self, values: impl IntoIterator<Item = Value>) -> Compiling<Registers> {
        let mut all = SmallVec::<[Register; 16]>::new();
        for value in values {
            let registers = self.registers(value)?;
            all.extend_from_slice(&self.program.lists[registers]);
        }
        Ok(self.program.lists.push(&all))
    }

    /// Gives values to the parameters after a marker.
    fn pass(&mut self, values: &[Value], marker: InstId) -> Compiling<()> {
        let parameters = self.function.parameters(marker.next()).map(Value::from);
        let (to, mut from) = (
            self.joined(parameters)?,
            self.joined(values.iter().copied())?,
        );
        let Some(&first) = self.program.lists[to].first() else {
            return Ok(());
        };
        let count = to.len() as u32;
        if self.program.lists[from]
            .iter()
            .any(|register| (first..first + count).contains(register))
        {
            let between = self.allocate(count)?;
            let between = self.program.lists.extend(between..between + count);
            self.emit(Code::Move { to: between, from });
            from = between;
        }
        self.emit(Code::Move { to, from });
        Ok(())
    }

    /// The instruction that ends the current region.
    fn region_end(&self) -> u32 {
        self.open
            .last()
            .map_or(self.function.insts.len() as u32, |open| open.next.0)
    }

    fn instruction(&mut self, id: InstId) -> Compiling<()> {
        let (inst, operands) = (self.function[id], self.function.operands(id));
        let code = match inst.op {
            Op::Nop | Op::Parameter => return Ok(()),
            Op::If | Op::Switch | Op::Loop | Op::Scope => return self.open(id),
            Op::Case | Op::Else => {
                let open = self.open.last_mut().expect("a marker is in a construct");
                open.next = self.function.link(id);
                let (masks, opener) = (open.masks, open.opener);
                match inst.op {
                    Op::Case => self.case(masks, opener, operands)?,
                    _ => Code::Else {
                        masks,
                        skip: inst.immediate,
                    },
                }
            }
            Op::End => {
                let masks = self.open.pop().expect("an end is in a construct").masks;
                Code::Close {
                    masks,
                    skip: self.region_end(),
                }
            }
            Op::Exit | Op::Repeat => {
                let opener = self.function.link(id);
                let open = self.open.iter().rfind(|open| open.opener == opener);
                let &Open {
                    end, masks, start, ..
                } = open.expect("it names an enclosing construct");
                if inst.op == Op::Exit {
                    self.pass(operands, end)?;
                    Code::Exit {
                        masks,
                        skip: self.region_end(),
                    }
                } else {
                    self.pass(operands, opener)?;
                    self.span = self.function[opener].span;
                    Code::Repeat { start }
                }
            }
            Op::Return => Code::Return {
                values: self.joined(operands.iter().copied())?,
            },
            Op::Unreachable => Code::Fail(Box::new(Problem::Unreachable)),
            Op::Call => Code::Call {
                function: FunctionId(inst.immediate),
                arguments: self.joined(operands.iter().copied())?,
                result: self.define(id)?,
            },
            _ => return self.value(id),
        };
        self.emit(code);
        Ok(())
    }

    fn open(&mut self, opener: InstId) -> Compiling<()> {
        let op = self.function[opener].op;
        let masks = self.allocate(2)?;
        let end = self.function.end_of(opener);
        self.allocate_parameters(end.next())?;
        if op == Op::Loop {
            self.allocate_parameters(opener.next())?;
            self.pass(self.function.operands(opener), opener)?;
        }
        self.emit(Code::Open { masks });
        self.open.push(Open {
            opener,
            end,
            masks,
            next: self.function.link(opener),
            start: self.here(),
        });
        if op == Op::If {
            let code = self.case(masks, opener, &[Value::TRUE])?;
            self.emit(code);
        }
        Ok(())
    }

    fn case(&mut self, masks: Masks, opener: InstId, labels: &[Value]) -> Compiling<Code> {
        Ok(Code::Case {
            masks,
            selector: self.register(self.function.operands(opener)[0])?,
            labels: self.joined(labels.iter().copied())?,
            skip: self.region_end(),
        })
    }
}
