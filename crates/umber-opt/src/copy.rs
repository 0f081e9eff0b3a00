//! Copies a function through the builder, letting a [`Pass`] change what it meets.
//!
//! The copier rebuilds the function's shape by itself. It keeps the parameters of constructs in the
//! builder's variables, so those that have become needless disappear, and it doesn't visit regions
//! that have become unreachable.

mod notes;

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;
use umber_base::{Diagnostics, Id, limits};
use umber_ir::{Builder, Construct, Function, InstId, Module, Value, Values, Variable};
use umber_types::{Interface, Op, OpFlags, Traits};

use crate::Context;
use crate::carry::{Carried, Grain};
use crate::demand::LaneMask;

/// Constructs and inlined calls inside one another. SPIR-V allows 1,023.
const NESTING: usize = 1000;

/// It is called through its table of methods, so that all passes share one copier's code.
pub trait Pass {
    /// Emits something else for an instruction and gives its result, or gives `None` to have it
    /// copied. It doesn't see markers, parameters and exits.
    fn rewrite(&mut self, copy: &mut Copier, id: InstId) -> Option<Value>;

    /// Runs after the function's parameters are copied.
    fn begin(&mut self, _copy: &mut Copier) {}

    /// Runs after the function's last instruction, and before it returns.
    fn end(&mut self, _copy: &mut Copier) {}

    /// Runs before each instruction and each whole construct, needed or not.
    fn before(&mut self, _copy: &mut Copier, _id: InstId) {}

    /// The lanes of a result that are needed. What has none is left out, a whole construct too.
    fn needed(&self, _id: InstId) -> LaneMask {
        LaneMask::ALL
    }

    /// What the parameters of constructs are split into.
    fn grain(&self) -> Grain {
        Grain::Vectors
    }

    /// Runs before a loop that stays one, and adds the pass's own variables that the loop sets.
    fn before_loop(&mut self, _copy: &mut Copier, _id: InstId, _carried: &mut Vec<Variable>) {}
}

struct Replace<F>(F);

impl<F: FnMut(&mut Copier, InstId) -> Option<Value>> Pass for Replace<F> {
    fn rewrite(&mut self, copy: &mut Copier, id: InstId) -> Option<Value> {
        self.0(copy, id)
    }
}

/// Copies each function with `replace` for [`Pass::rewrite`].
pub fn rewrite(
    module: &mut Module,
    cx: &mut Context,
    mut replace: impl FnMut(&mut Copier, InstId) -> Option<Value>,
) {
    for function in module.functions.values_mut() {
        rewrite_function(function, &module.interface, cx, &mut replace);
    }
}

pub fn rewrite_function(
    function: &mut Function,
    interface: &Interface,
    cx: &mut Context,
    replace: impl FnMut(&mut Copier, InstId) -> Option<Value>,
) {
    run_pass(function, interface, cx, &mut Replace(replace));
}

pub fn run_pass(
    function: &mut Function,
    interface: &Interface,
    cx: &mut Context,
    pass: &mut dyn Pass,
) {
    *function = Copier::new(function, interface, cx).run(pass);
}

/// An open construct of the source.
struct Target {
    opener: InstId,
    construct: Construct,
    results: SmallVec<[Carried; 4]>,
}

/// The builder of the new function, whose methods it offers, and the way there from the old one.
pub struct Copier<'a> {
    builder: Builder<'a>,
    pub source: &'a Function,
    pub diagnostics: &'a mut Diagnostics,
    /// The functions that calls are replaced by.
    pub(crate) callees: Option<&'a Module>,
    /// The new value for each instruction, of `source` from `base` on and of its callers before.
    values: Vec<Value>,
    base: usize,
    targets: Vec<Target>,
    nesting: usize,
    has_failed: bool,
    /// The call that is being inlined, if a debugger is to be told.
    call: Option<umber_ir::CallId>,
}

impl<'a> Deref for Copier<'a> {
    type Target = Builder<'a>;

    #[inline]
    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl DerefMut for Copier<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

impl<'a> Copier<'a> {
    pub(crate) fn new(source: &'a Function, interface: &'a Interface, cx: &'a mut Context) -> Self {
        Self {
            builder: Builder::with_capacity(cx.types, interface, cx.folding, source.insts.len()),
            source,
            diagnostics: cx.diagnostics,
            callees: None,
            values: vec![Value::VOID; source.insts.len()],
            base: 0,
            targets: Vec::new(),
            nesting: 0,
            has_failed: false,
            call: None,
        }
    }

    pub(crate) fn run(mut self, pass: &mut dyn Pass) -> Function {
        let source = self.source;
        for id in source.parameters(InstId(0)) {
            let parameter = self.parameter(source[id].ty);
            self.define(id, parameter);
        }
        self.notes_mut().calls.clone_from(&source.notes.calls);
        pass.begin(&mut self);
        let result = self
            .region(pass, InstId(0))
            .unwrap_or_else(|| self.undefined(source.result));
        pass.end(&mut self);
        self.builder.finish(source.name, source.span, result)
    }

    /// What a value of the source has become. One that was left out is undefined.
    #[inline]
    pub fn value(&mut self, old: Value) -> Value {
        let Some(id) = old.as_inst() else {
            return old;
        };
        match self.values[self.base + id.index()] {
            Value::VOID => self.builder.undefined(self.source[id].ty),
            new => new,
        }
    }

    /// What an operand of an instruction of the source has become.
    pub fn operand(&mut self, id: InstId, position: usize) -> Value {
        self.value(self.source.operands(id)[position])
    }

    #[inline]
    pub fn operands(&mut self, id: InstId) -> Values {
        self.source
            .operands(id)
            .iter()
            .map(|&old| self.value(old))
            .collect()
    }

    #[inline]
    pub fn define(&mut self, id: InstId, new: Value) {
        self.values[self.base + id.index()] = new;
    }

    /// Emits an instruction as it is.
    #[inline]
    pub fn copy(&mut self, id: InstId) -> Value {
        let (inst, old) = (&self.source[id], self.source.operands(id));
        let mut few = [Value::VOID; 4];
        // This is the optimizer's innermost loop, and collecting costs more than the rest of it.
        let Some(operands) = few.get_mut(..old.len()) else {
            let operands = self.operands(id);
            return self.builder.op(inst.op, inst.ty, inst.immediate, &operands);
        };
        for (new, &old) in operands.iter_mut().zip(old) {
            *new = self.value(old);
        }
        self.builder.op(inst.op, inst.ty, inst.immediate, operands)
    }

    /// Copies `callee`'s body in place of a call, and gives its result.
    pub(crate) fn inline(
        &mut self,
        pass: &mut dyn Pass,
        callee: &'a Function,
        arguments: &[Value],
    ) -> Value {
        let (caller, call) = ((self.source, self.base), self.enter_call(callee));
        (self.source, self.base) = (callee, self.values.len());
        self.values.extend_from_slice(arguments);
        self.values
            .resize(self.base + callee.insts.len(), Value::VOID);
        let result = self
            .region(pass, InstId(0))
            .unwrap_or_else(|| self.undefined(callee.result));
        self.values.truncate(self.base);
        (self.source, self.base) = caller;
        self.leave_call(call);
        result
    }

    /// Copies from `id` to the end of its region, and gives the result if that returns.
    fn region(&mut self, pass: &mut dyn Pass, id: InstId) -> Option<Value> {
        if !self.is_reachable() || !self.is_within_limits() {
            return None;
        }
        self.nesting += 1;
        let result = self.instructions(pass, id);
        self.nesting -= 1;
        result
    }

    fn instructions(&mut self, pass: &mut dyn Pass, mut id: InstId) -> Option<Value> {
        let source = self.source;
        while self.is_reachable() {
            let inst = &source[id];
            let opens = matches!(inst.op, Op::If | Op::Switch | Op::Loop | Op::Scope);
            let is_needed = inst.op.is(Traits::TERMINATOR) || !pass.needed(id).is_empty();
            if !source.notes.list.is_empty() {
                self.copy_notes(id, is_needed);
            }
            pass.before(self, id);
            if is_needed && !matches!(inst.op, Op::Nop | Op::Parameter) {
                (self.builder.span, self.builder.flags) = (inst.span, inst.flags);
                match inst.op {
                    Op::Repeat => break,
                    Op::Return => {
                        return Some(
                            source
                                .operands(id)
                                .first()
                                .map_or(Value::VOID, |&old| self.value(old)),
                        );
                    }
                    Op::Exit => self.copy_exit(id),
                    _ if opens => self.copy_construct(pass, id),
                    _ => {
                        let new = pass.rewrite(self, id).unwrap_or_else(|| self.copy(id));
                        self.define(id, new);
                    }
                }
            }
            id = if opens { source.end_of(id) } else { id }.next();
        }
        None
    }

    /// Past a limit, it says so once and ends each region that is still to come.
    fn is_within_limits(&mut self) -> bool {
        let problem = if self.nesting > NESTING {
            format!("branches, loops and calls nest more than {NESTING} deep here")
        } else if self.function().insts.len() > limits::INSTRUCTIONS {
            format!(
                "inlining and unrolling give more than {} instructions",
                limits::INSTRUCTIONS
            )
        } else if self.has_failed {
            String::new()
        } else {
            return true;
        };
        self.fail(problem);
        false
    }

    pub(crate) fn fail(&mut self, problem: String) {
        if !std::mem::replace(&mut self.has_failed, true) {
            self.diagnostics
                .coded(umber_base::Code::Limit, self.builder.span, problem);
        }
        self.op(Op::Unreachable, umber_types::TypeId::VOID, 0, &[]);
    }

    fn copy_exit(&mut self, id: InstId) {
        let (opener, values) = (self.source.link(id), self.operands(id));
        let target = self.targets.iter().rfind(|target| target.opener == opener);
        let target = target.expect("an exit names an enclosing construct");
        for (result, value) in target.results.iter().zip(values) {
            result.set(&mut self.builder, value);
        }
        self.builder.exit(target.construct);
    }

    fn declare_parameters(&mut self, pass: &dyn Pass, marker: InstId) -> SmallVec<[Carried; 4]> {
        let source = self.source;
        let declare = |id| {
            Carried::declare(
                &mut self.builder,
                source[id].ty,
                pass.needed(id),
                pass.grain(),
            )
        };
        source.parameters(marker.next()).map(declare).collect()
    }

    fn define_parameters(&mut self, marker: InstId, parameters: &[Carried]) {
        for (id, parameter) in self.source.parameters(marker.next()).zip(parameters) {
            let value = parameter.get(&mut self.builder);
            self.define(id, value);
        }
    }

    fn copy_construct(&mut self, pass: &mut dyn Pass, opener: InstId) {
        let (inst, end) = (self.source[opener], self.source.end_of(opener));
        let results = self.declare_parameters(pass, end);
        let mut selector = if matches!(inst.op, Op::If | Op::Switch) {
            self.operand(opener, 0)
        } else {
            Value::VOID
        };
        let mut arms = [opener, self.source.link(opener)];
        if let Some((_, &[inverse])) = self.function().matches(selector, Op::Not)
            && inst.op == Op::If
        {
            selector = inverse;
            arms.reverse();
        }
        let construct = match inst.op {
            Op::If => self.begin_if(selector, inst.hint),
            Op::Switch => self.begin_switch(selector, inst.hint),
            _ => self.begin_scope(),
        };
        self.targets.push(Target {
            opener,
            construct,
            results,
        });
        match inst.op {
            Op::If => {
                self.region(pass, arms[0].next());
                self.begin_else();
                self.region(pass, arms[1].next());
            }
            Op::Switch => self.copy_cases(pass, opener),
            Op::Loop => self.copy_loop(pass, opener, end),
            _ => drop(self.region(pass, opener.next())),
        }
        (self.builder.span, self.builder.flags) = (inst.span, OpFlags::empty());
        self.end();
        let target = self.targets.pop().expect("it was pushed above");
        self.define_parameters(end, &target.results);
    }

    fn copy_cases(&mut self, pass: &mut dyn Pass, opener: InstId) {
        let source = self.source;
        let mut marker = source.link(opener);
        while source[marker].op == Op::Case {
            self.begin_case(source.operands(marker));
            self.region(pass, marker.next());
            marker = source.link(marker);
        }
        self.begin_else();
        self.region(pass, marker.next());
    }

    /// Inside a scope that stands for the loop, copies the rounds that are unrolled, and then the
    /// loop itself if control still gets there.
    fn copy_loop(&mut self, pass: &mut dyn Pass, opener: InstId, end: InstId) {
        let source = self.source;
        let repeat = Some(end.previous()).filter(|&last| source[last].op == Op::Repeat);
        let mut values = self.operands(opener);
        let rounds = repeat.map_or(1, |repeat| {
            crate::unroll::rounds(self, opener, repeat, &values)
        });
        for _ in 0..rounds {
            for (id, &value) in source.parameters(opener.next()).zip(&values) {
                self.define(id, value);
            }
            self.region(pass, opener.next());
            match repeat {
                Some(repeat) if self.is_reachable() => values = self.operands(repeat),
                _ => return,
            }
        }
        if let Some(repeat) = repeat {
            self.copy_rolled(pass, opener, repeat, &values);
        }
    }

    fn copy_rolled(
        &mut self,
        pass: &mut dyn Pass,
        opener: InstId,
        repeat: InstId,
        initial: &[Value],
    ) {
        let source = self.source;
        let first = self.next_variable();
        let mut changing = Vec::new();
        for ((id, &next), &value) in source
            .parameters(opener.next())
            .zip(source.operands(repeat))
            .zip(initial)
        {
            self.define(id, value);
            let stays = next == id.into() || next.as_const().is_some() && next == value;
            if !stays {
                let parameter = Carried::declare(
                    &mut self.builder,
                    source[id].ty,
                    pass.needed(id),
                    pass.grain(),
                );
                parameter.set(&mut self.builder, value);
                changing.push((id, next, parameter));
            }
        }
        let own = (first.0..self.next_variable().0).map(Variable);
        own.clone().for_each(|variable| self.retire(variable));
        let mut carried: Vec<Variable> = own.collect();
        pass.before_loop(self, opener, &mut carried);
        (self.builder.span, self.builder.flags) = (source[opener].span, OpFlags::empty());
        let construct = self.begin_loop(&carried, source[opener].hint);
        self.targets.last_mut().expect("the loop is open").construct = construct;
        for (id, _, parameter) in &changing {
            let value = parameter.get(&mut self.builder);
            self.define(*id, value);
        }
        self.region(pass, opener.next());
        for (_, next, parameter) in &changing {
            let value = self.value(*next);
            parameter.set(&mut self.builder, value);
        }
        self.end();
    }
}
