//! Constructs as blocks and branches, and their parameters as phis.

use umber_base::Span;
use umber_bitcode::{BlockId, FastMath, Global, Linkage, Module, Predicate, TypeId, Value};
use umber_ir::InstId;
use umber_types::{Hint, Op};

use super::{Body, Operands};
use crate::ops::{Attribute, DxOp};

/// A block, and the ways into it that are known so far, each with the values that it brings.
struct Join {
    block: BlockId,
    from: Vec<BlockId>,
    values: Vec<Value>,
}

struct Loop {
    header: BlockId,
    phis: Operands,
    latch: Join,
}

/// An open construct.
struct Frame {
    opener: InstId,
    /// The marker of the region that is being written.
    marker: InstId,
    /// The blocks of the regions that are still to come, last first. One that only exits has none.
    regions: Vec<Option<BlockId>>,
    end: Join,
    looping: Option<Loop>,
}

#[derive(Default)]
pub(super) struct Flow {
    frames: Vec<Frame>,
    last_wave_operation: Option<InstId>,
    last_call_never_returns: bool,
}

impl Flow {
    pub fn note(&mut self, id: InstId, carrier: Op, op: DxOp) {
        self.last_call_never_returns = op.row().attribute == Attribute::NoReturn;
        if carrier == Op::NativeWave {
            self.last_wave_operation = Some(id);
        }
    }
}

impl Join {
    fn new(module: &mut Module) -> Self {
        Self {
            block: module.new_block(),
            from: Vec::new(),
            values: Vec::new(),
        }
    }

    /// Notes a way in from the current block.
    fn enter(&mut self, module: &Module, values: &[Value]) -> BlockId {
        self.from.extend(module.current_block());
        self.values.extend_from_slice(values);
        self.block
    }

    /// Begins the block, if anything leads there, and gives the merged values.
    fn begin(&self, module: &mut Module) -> Option<Operands> {
        let count = self.values.len().checked_div(self.from.len())?;
        module.begin_block(self.block);
        let merge = |position: usize| {
            let brought = self.values[position..].iter().step_by(count);
            if let [_] = self.from[..] {
                return self.values[position];
            }
            let phi = module.phi(module.type_of(self.values[position]));
            (brought.zip(&self.from))
                .for_each(|(&value, &from)| module.add_incoming(phi, value, from));
            phi
        };
        Some((0..count).map(merge).collect())
    }
}

impl Body<'_, '_> {
    pub(super) fn write(&mut self) {
        let function = self.function;
        for (id, inst) in function.insts.iter() {
            let is_reached = self.w.module.current_block().is_some();
            if let Some(marks) = self.w.marks.as_mut().filter(|_| inst.span != Span::NONE) {
                marks.push((self.w.module.next_instruction(), inst.span));
            }
            match inst.op {
                Op::Nop | Op::Parameter => {}
                Op::If | Op::Switch | Op::Loop | Op::Scope => self.open(id, is_reached),
                Op::Case | Op::Else => self.next_region(id),
                Op::End => self.close(id),
                _ if !is_reached => {}
                Op::Exit => self.exit(id),
                Op::Repeat => self.repeat(id),
                Op::Return | Op::Kill | Op::Unreachable => self.leave(id),
                _ => self.values[id] = self.instruction(id),
            }
        }
    }

    fn open(&mut self, opener: InstId, is_reached: bool) {
        self.flow.frames.push(Frame {
            opener,
            marker: opener,
            regions: Vec::new(),
            end: Join::new(&mut self.w.module),
            looping: None,
        });
        match self.function[opener].op {
            _ if !is_reached => {}
            Op::If => self.branch(opener),
            Op::Switch => self.switch(opener),
            Op::Loop => self.begin_loop(opener),
            _ => {}
        }
    }

    fn top(&mut self) -> &mut Frame {
        self.flow.frames.last_mut().expect("a construct is open")
    }

    fn next_region(&mut self, marker: InstId) {
        self.top().marker = marker;
        if let Some(block) = self.top().regions.pop().flatten() {
            self.w.module.begin_block(block);
        }
    }

    /// One arm that does nothing but exit needs no block.
    fn branch(&mut self, opener: InstId) {
        let function = self.function;
        let condition = self.value(function.operands(opener)[0]);
        let exits = [opener, function.link(opener)].map(|marker| {
            let mut region = marker.next().until(function.link(marker));
            region
                .find(|&id| function[id].op != Op::Nop)
                .filter(|&id| function[id].op == Op::Exit)
        });
        let direct = exits.iter().rposition(Option::is_some);
        let mut regions = vec![None; 2];
        let [if_true, if_false] =
            [0, 1].map(|arm| match exits[arm].filter(|_| direct == Some(arm)) {
                Some(exit) => self.enter_end(exit),
                None => *regions[1 - arm].insert(self.w.module.new_block()),
            });
        let branch = self.w.module.branch_if(condition, if_true, if_false);
        self.hint_branch(branch, function[opener].hint);
        self.top().regions = regions;
        self.next_region(opener);
    }

    fn switch(&mut self, opener: InstId) {
        let function = self.function;
        let (mut marker, mut cases, mut regions) = (function.link(opener), Vec::new(), Vec::new());
        while function[marker].op == Op::Case {
            let block = self.w.module.new_block();
            cases.extend(
                self.operands(marker)
                    .into_iter()
                    .map(|label| (label, block)),
            );
            regions.push(Some(block));
            marker = function.link(marker);
        }
        let (selector, default) = (
            self.value(function.operands(opener)[0]),
            self.w.module.new_block(),
        );
        let switch = self.w.module.switch(selector, default, &cases);
        self.hint_branch(switch, function[opener].hint);
        regions.push(Some(default));
        regions.reverse();
        self.top().regions = regions;
    }

    fn hint_branch(&mut self, branch: Value, hint: Hint) {
        const NAME: &str = "dx.controlflow.hints";
        let number = match hint {
            Hint::None => return,
            Hint::Keep => 1,
            Hint::Expand => 2,
        };
        let m = &mut self.w.module;
        let operands = [m.md_str(NAME), m.md_u32(number)];
        let node = m.md_self_referencing(&operands);
        m.attach(branch, NAME, node);
    }

    fn begin_loop(&mut self, opener: InstId) {
        let (initial, m) = (self.operands(opener), &mut self.w.module);
        let (before, header) = (m.current_block().expect("it is reached"), m.new_block());
        m.branch(header);
        m.begin_block(header);
        let mut phis = Operands::new();
        for (id, value) in self.function.parameters(opener.next()).zip(initial) {
            let phi = m.phi(m.type_of(value));
            m.add_incoming(phi, value, before);
            self.values[id] = Some(phi);
            phis.push(phi);
        }
        let latch = Join::new(m);
        self.top().looping = Some(Loop {
            header,
            phis,
            latch,
        });
    }

    fn repeat(&mut self, id: InstId) {
        let values = self.operands(id);
        let looping = self
            .top()
            .looping
            .take()
            .expect("it ends a loop's own region");
        let Loop {
            mut latch,
            header,
            phis,
        } = looping;
        let m = &mut self.w.module;
        let values = if latch.from.is_empty() {
            values
        } else {
            let block = latch.enter(m, &values);
            m.branch(block);
            latch.begin(m).unwrap_or(values)
        };
        let last = m.current_block().expect("it is reached");
        (phis.into_iter().zip(values)).for_each(|(phi, value)| m.add_incoming(phi, value, last));
        let branch = m.branch(header);
        if self.function[self.function.link(id)].hint == Hint::Keep {
            let never = m.md_tuple(&[&"llvm.loop.unroll.disable"]);
            let node = m.md_self_referencing(&[never]);
            m.attach(branch, "llvm.loop", node);
        }
    }

    fn target_of(&self, exit: InstId) -> usize {
        let (opener, mut frames) = (self.function.link(exit), self.flow.frames.iter());
        frames
            .rposition(|frame| frame.opener == opener)
            .expect("it names an enclosing construct")
    }

    fn enter_end(&mut self, exit: InstId) -> BlockId {
        let (values, target) = (self.operands(exit), self.target_of(exit));
        self.flow.frames[target].end.enter(&self.w.module, &values)
    }

    /// Code that can only leave a loop is outside it for LLVM, and a driver may let lanes that left in
    /// different rounds run it together. A way back that is never taken keeps wave operations inside.
    fn exit(&mut self, id: InstId) {
        let (target, end) = (self.target_of(id), self.enter_end(id));
        let follows_waves = Some(self.top().marker) < self.flow.last_wave_operation;
        let (function, m) = (self.function, &mut self.w.module);
        let repeats = |frame: &&mut Frame| {
            frame.looping.is_some()
                && function[function.link(frame.opener).previous()].op == Op::Repeat
        };
        let left = self.flow.frames[target..].iter_mut().rfind(repeats);
        match left
            .and_then(|frame| frame.looping.as_mut())
            .filter(|_| follows_waves)
        {
            Some(looping) => {
                let (always, back) = (opaque_true(m), looping.latch.enter(m, &looping.phis));
                m.branch_if(always, end, back)
            }
            None => m.branch(end),
        };
    }

    fn close(&mut self, end: InstId) {
        let frame = self.flow.frames.pop().expect("a construct is open");
        let values = frame.end.begin(&mut self.w.module).unwrap_or_default();
        for (id, value) in self.function.parameters(end.next()).zip(values) {
            self.values[id] = Some(value);
        }
    }

    /// The validator takes `unreachable` only after a call that never returns.
    fn leave(&mut self, id: InstId) {
        if std::mem::take(&mut self.flow.last_call_never_returns) {
            self.w.module.unreachable();
            return;
        }
        let result = self.w.value_type(self.function.result);
        let value = match self.function.operands(id).first() {
            Some(&value) => Some(self.value(value)),
            None => (result != TypeId::VOID).then(|| self.w.module.null(result)),
        };
        self.w.module.ret(value);
    }
}

/// A condition that holds, in the form by which drivers know that it must not be folded early.
fn opaque_true(m: &mut Module) -> Value {
    const NAME: &str = "dx.break.cond";
    let cell = m.symbol(NAME).unwrap_or_else(|| {
        let ty = m.array_type(TypeId::I32, 1);
        let global = Global {
            linkage: Linkage::INTERNAL,
            constant: true,
            initializer: Some(m.null(ty)),
            ..Global::external(ty)
        };
        m.add_global(NAME, global).into()
    });
    let zero = m.const_u32(0);
    let pointer = m.const_element_pointer(cell, &[zero, zero]);
    let loaded = m.load(pointer, 4);
    m.compare(Predicate::Eq, loaded, zero, FastMath::Off)
}
