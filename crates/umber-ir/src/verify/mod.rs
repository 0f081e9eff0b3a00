//! Checks that a module is well formed. A failure is a bug in umber, never in a shader.
//!
//! - Markers nest and link to each other. An `If` and a `Switch` have one `Else`, which comes last.
//! - A `Parameter` stands at the start of the function or after a `Loop` or an `End`, in position.
//! - Each region ends with its only terminator. `Repeat` and `Return` end their own regions.
//! - An `Exit` names an enclosing construct. Exits, repeats, a loop's initial values and returns
//!   have the types of what receives them.
//! - A case's labels are known constants of the selector's type, each once in a switch.
//! - Each operand is visible, and has a value. No pointer is merged, stored or returned.
//! - Operands and results have the types that the table of operations describes.
//! - Calls match their callees, `Global`s their globals, and entry points take and give nothing.

mod operands;

use rustc_hash::FxHashSet;
use umber_base::{Id, Names};
use umber_types::{FunctionId, Op, Traits, Type, TypeId, Types};

use crate::text::print_marked;
use crate::{Function, InstId, Module, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub function: FunctionId,
    pub inst: InstId,
    pub message: &'static str,
}

/// The first fault. A function without code is not checked, and nothing may call it.
pub fn verify(module: &Module, types: &Types) -> Result<(), Fault> {
    let entries = module.interface.entry_points.iter();
    for function in
        entries.flat_map(|entry| entry.patch_function.into_iter().chain([entry.function]))
    {
        let is_plain =
            |it: &Function| it.result == TypeId::VOID && it.parameters(InstId(0)).next().is_none();
        if !module.functions.get(function).is_some_and(is_plain) {
            return Err(Fault {
                function,
                inst: InstId(0),
                message: "an entry point has parameters or a result",
            });
        }
    }
    for (id, function) in module.functions.iter() {
        let mut verifier = Verifier {
            module,
            types,
            function,
            open: Vec::new(),
            visible: vec![false; function.insts.len()],
            defined: Vec::new(),
            is_terminated: false,
        };
        for inst in function.insts.ids() {
            verifier.check(inst).map_err(|message| Fault {
                function: id,
                inst,
                message,
            })?;
        }
    }
    Ok(())
}

/// For debug builds: `step` names what made the module.
///
/// # Panics
/// If it has a fault, which is then shown in its text.
pub fn assert_valid(module: &Module, types: &Types, names: &Names, step: &str) {
    if let Err(fault) = verify(module, types) {
        let text = print_marked(module, types, names, Some((fault.function, fault.inst)));
        let marked = text.lines().find(|line| line.ends_with("HERE"));
        let line = marked.unwrap_or_default().trim();
        panic!("{text}\ninvalid IR after {step}: {}: {line}", fault.message);
    }
}

type Checked = Result<(), &'static str>;

fn require(holds: bool, message: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(message) }
}

struct Construct {
    first: InstId,
    latest: InstId,
    end: InstId,
    /// How many results were defined outside it.
    outer_values: usize,
    labels: FxHashSet<Value>,
}

struct Verifier<'a> {
    module: &'a Module,
    types: &'a Types,
    function: &'a Function,
    open: Vec<Construct>,
    visible: Vec<bool>,
    /// The visible results, in order.
    defined: Vec<InstId>,
    is_terminated: bool,
}

impl Verifier<'_> {
    fn type_of(&self, value: Value) -> TypeId {
        self.function.type_of(value, self.types)
    }

    fn is_pointer(&self, ty: TypeId) -> bool {
        matches!(self.types[ty], Type::Pointer(_))
    }

    fn check(&mut self, id: InstId) -> Checked {
        let inst = self.function[id];
        if inst.op != Op::Nop {
            self.check_visibility(id)?;
            if matches!(inst.op, Op::Case | Op::Else | Op::End) {
                self.next_region(id)?;
            } else {
                require(!self.is_terminated, "code follows a terminator")?;
                self.check_code(id)?;
                self.is_terminated |= inst.op.is(Traits::TERMINATOR);
            }
            if inst.ty != TypeId::VOID {
                self.visible[id.index()] = true;
                self.defined.push(id);
            }
        }
        let is_last = id.next() == self.function.insts.next_id();
        require(
            !is_last || self.is_terminated && self.open.is_empty(),
            "the function ends without its terminator",
        )
    }

    fn check_visibility(&self, id: InstId) -> Checked {
        let is_visible = |value: &Value| match value.as_inst() {
            Some(inst) => self.visible.get(inst.index()) == Some(&true),
            // A target's own operation may have operands that are left out.
            None => {
                *value != Value::VOID
                    || (Op::Native..=Op::NativeSync).contains(&self.function[id].op)
            }
        };
        require(
            self.function.operands(id).iter().all(is_visible),
            "an operand is not visible, or has no value",
        )
    }

    fn next_region(&mut self, id: InstId) -> Checked {
        let (function, op) = (self.function, self.function[id].op);
        let mut construct = self.open.pop().ok_or("no construct is open")?;
        let follows = match function[construct.latest].op {
            Op::If => op == Op::Else,
            Op::Switch | Op::Case => op != Op::End,
            _ => op == Op::End,
        };
        require(follows, "the marker is out of order")?;
        require(function.link(construct.latest) == id, "a link is wrong")?;
        require(self.is_terminated, "a region lacks its terminator")?;
        for &label in function.operands(id) {
            let selector = function.operands(construct.first).first();
            let is_known = label.as_const().and_then(|it| self.types.as_bits(it));
            let fits = selector.is_some_and(|&it| self.type_of(it) == self.type_of(label));
            require(is_known.is_some() && fits, "the label is of the wrong kind")?;
            require(construct.labels.insert(label), "a label is used twice")?;
        }
        for inner in self.defined.drain(construct.outer_values..) {
            self.visible[inner.index()] = false;
        }
        (self.is_terminated, construct.latest) = (false, id);
        if op == Op::End {
            return require(function.link(id) == construct.first, "a link is wrong");
        }
        self.open.push(construct);
        Ok(())
    }

    fn open_construct(&mut self, first: InstId) -> Checked {
        let mut end = first;
        while self.function[end].op != Op::End {
            let next = self.function.link(end);
            let is_ahead = end < next && next < self.function.insts.next_id();
            require(is_ahead, "a link is wrong")?;
            end = next;
        }
        self.open.push(Construct {
            first,
            latest: first,
            end,
            outer_values: self.defined.len(),
            labels: FxHashSet::default(),
        });
        // A switch has no region before its first case.
        self.is_terminated = self.function[first].op == Op::Switch;
        Ok(())
    }

    /// Whether `values` suit the `Parameter`s of `receiver` that start at `first`.
    fn check_passed(&self, values: &[Value], receiver: &Function, first: InstId) -> Checked {
        let expected = receiver.parameters(first).map(|id| receiver[id].ty);
        require(
            expected.eq(values.iter().map(|&value| self.type_of(value))),
            "the values don't match the parameters that receive them",
        )
    }

    fn check_code(&mut self, id: InstId) -> Checked {
        let (function, inst) = (self.function, self.function[id]);
        let operands = function.operands(id);
        let only = match *operands {
            [] => Some(TypeId::VOID),
            [only] => Some(self.type_of(only)),
            _ => None,
        };
        match inst.op {
            Op::Parameter => self.check_parameter(id),
            Op::If | Op::Switch | Op::Scope => {
                let fits = |ty: TypeId| match inst.op {
                    Op::If => ty == TypeId::BOOL,
                    Op::Switch => matches!(ty.shape(), Some((it, 1)) if it.is_integer()),
                    _ => ty == TypeId::VOID,
                };
                require(only.is_some_and(fits), "the condition has the wrong type")?;
                self.open_construct(id)
            }
            Op::Loop => {
                self.check_passed(operands, function, id.next())?;
                self.open_construct(id)
            }
            Op::Exit => {
                let target = self
                    .open
                    .binary_search_by_key(&function.link(id), |it| it.first);
                let target = target.map_err(|_| "the exit names no enclosing construct")?;
                self.check_passed(operands, function, self.open[target].end.next())
            }
            Op::Repeat => {
                let innermost = self.open.last().map(|construct| construct.first);
                let is_own = |first| first == function.link(id) && function[first].op == Op::Loop;
                require(
                    innermost.is_some_and(is_own),
                    "it is not in its loop's own region",
                )?;
                self.check_passed(operands, function, function.link(id).next())
            }
            Op::Return => {
                require(
                    self.open.is_empty(),
                    "it is not in the function's own region",
                )?;
                require(!self.is_pointer(function.result), "a pointer is returned")?;
                require(
                    only == Some(function.result),
                    "the result has the wrong type",
                )
            }
            Op::Call => {
                let callee = self.module.functions.get(FunctionId(inst.immediate));
                let callee = callee.filter(|it| !it.insts.is_empty());
                let callee = callee.ok_or("the callee has no code")?;
                require(callee.result == inst.ty, "the result has the wrong type")?;
                self.check_passed(operands, callee, InstId(0))
            }
            _ => require(
                operands::fit(self.module, self.types, function, id),
                "the types don't suit the operation",
            ),
        }
    }

    fn check_parameter(&self, id: InstId) -> Checked {
        let inst = self.function[id];
        let before = id.0.checked_sub(1).map(|at| self.function[InstId(at)]);
        let position = match before {
            Some(before) if before.op == Op::Parameter => before.immediate + 1,
            Some(before) if !matches!(before.op, Op::Loop | Op::End) => {
                return Err("a parameter follows plain code");
            }
            _ => 0,
        };
        require(inst.immediate == position, "the position is wrong")?;
        require(
            !self.is_pointer(inst.ty) || self.function.owner_of(id).is_none(),
            "a pointer is merged",
        )
    }
}
