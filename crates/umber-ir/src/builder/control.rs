//! Constructs. Each is opened by a `begin_` method and closed by [`Builder::end`]; a region that
//! control reaches the end of leaves its construct, or in a loop repeats.
//!
//! What is emitted is often simpler than what was asked for:
//! - With a known condition or selector only one region is reachable, and it becomes a scope.
//! - A scope that nothing leaves early dissolves into the region around it.
//! - If an `if`'s first arm never reaches the end, the second goes on after the `if`.
//! - A small `if` without effects becomes selects.

use smallvec::SmallVec;
use umber_types::{Hint, Op, Traits, TypeId};

use super::variables::{Change, Join, Mark};
use super::{Builder, Folding, Standing, Values, Variable};
use crate::{InstId, Value};

/// The most scalar operations, selects included, that an `if` is turned into.
const SPECULATED_WORK: usize = 6;
/// The most instructions that are looked at for that, free ones included.
const SPECULATED_LENGTH: usize = 48;

/// A construct that is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Construct(u32);

enum Shape {
    /// Control doesn't reach it, so it emits nothing.
    Absent,
    Scope,
    /// An `if` or a switch on a known value: a scope around the one region that is taken.
    Decided {
        selector: u64,
        is_taken: bool,
    },
    If {
        condition: Value,
        in_else: bool,
    },
    Switch,
    Loop {
        carried: Vec<Variable>,
    },
}

pub(super) struct Frame {
    shape: Shape,
    opener: InstId,
    last_marker: InstId,
    variables: Mark,
    standings: usize,
    exits: SmallVec<[InstId; 2]>,
    changes: Vec<Change>,
}

impl Builder<'_> {
    pub fn begin_scope(&mut self) -> Construct {
        self.open(Shape::Scope, Op::Scope, Hint::None, &[])
    }

    /// Opens the first arm. [`Self::begin_else`] is optional.
    pub fn begin_if(&mut self, condition: Value, hint: Hint) -> Construct {
        let condition = self.as_known(condition);
        if let Some(construct) = self.open_decided(condition) {
            self.begin_case(&[Value::TRUE]);
            return construct;
        }
        let construct = self.open(
            Shape::If {
                condition,
                in_else: false,
            },
            Op::If,
            hint,
            &[condition],
        );
        self.assume(condition, true);
        construct
    }

    /// Follow it with cases, and last, optionally, with [`Self::begin_else`] for the default.
    pub fn begin_switch(&mut self, selector: Value, hint: Hint) -> Construct {
        self.open_decided(selector).unwrap_or_else(|| {
            let construct = self.open(Shape::Switch, Op::Switch, hint, &[selector]);
            self.reachable = false;
            construct
        })
    }

    pub fn begin_case(&mut self, labels: &[Value]) {
        self.leave_region();
        match self.top().shape {
            Shape::Decided { selector, .. } => {
                self.enter_if(
                    labels
                        .iter()
                        .any(|&label| self.as_bits(label) == Some(selector)),
                );
            }
            Shape::Switch => self.next_region(Op::Case, labels),
            _ => {}
        }
    }

    pub fn begin_else(&mut self) {
        self.leave_region();
        match self.top().shape {
            Shape::Decided { .. } => self.enter_if(true),
            Shape::Switch => self.next_region(Op::Else, &[]),
            Shape::If { condition, .. } => {
                self.next_region(Op::Else, &[]);
                self.top_mut().shape = Shape::If {
                    condition,
                    in_else: true,
                };
                if self.top().exits.is_empty() {
                    self.close();
                    self.begin_scope();
                }
                self.assume(condition, false);
            }
            _ => {}
        }
    }

    /// `carried` names, once each, the variables from outside that one round sets for the next.
    pub fn begin_loop(&mut self, carried: &[Variable], hint: Hint) -> Construct {
        let initial: Values = carried.iter().map(|&variable| self.get(variable)).collect();
        let construct = self.open(
            Shape::Loop {
                carried: carried.to_vec(),
            },
            Op::Loop,
            hint,
            &initial,
        );
        if self.reachable {
            self.append_parameters(carried);
        }
        construct
    }

    /// Jumps to the end of an open construct.
    pub fn exit(&mut self, construct: Construct) {
        if !self.reachable {
            return;
        }
        let opener = self.frames[construct.0 as usize].opener;
        let exit = self.append(Op::Exit, TypeId::VOID, opener.0, &[]);
        let frame = &mut self.frames[construct.0 as usize];
        self.variables
            .record_changes(frame.variables, frame.exits.len(), &mut frame.changes);
        frame.exits.push(exit);
        self.reachable = false;
    }

    /// Closes the innermost construct.
    pub fn end(&mut self) {
        let frame = self.top();
        let lacks_else = match frame.shape {
            Shape::Decided { is_taken, .. } => !is_taken,
            Shape::If { in_else, .. } => !in_else,
            Shape::Switch => self.function[frame.last_marker].op != Op::Else,
            _ => false,
        };
        if lacks_else {
            self.begin_else();
        }
        match self.top().shape {
            Shape::Absent => drop(self.frames.pop()),
            Shape::Scope | Shape::Decided { .. } => self.end_scope(),
            _ => self.close(),
        }
    }

    /// How many constructs are open.
    pub fn depth(&self) -> usize {
        self.frames.len()
    }

    fn top(&self) -> &Frame {
        self.frames.last().expect("a construct is open")
    }

    fn top_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a construct is open")
    }

    fn open(&mut self, mut shape: Shape, op: Op, hint: Hint, operands: &[Value]) -> Construct {
        let opener = self.function.insts.next_id();
        if self.reachable {
            self.append(op, TypeId::VOID, 0, operands);
            self.function.insts[opener].hint = hint;
        } else {
            shape = Shape::Absent;
        }
        self.frames.push(Frame {
            shape,
            opener,
            last_marker: opener,
            variables: self.variables.mark(),
            standings: self.earlier_standings.len(),
            exits: SmallVec::new(),
            changes: Vec::new(),
        });
        Construct(self.frames.len() as u32 - 1)
    }

    fn open_decided(&mut self, selector: Value) -> Option<Construct> {
        let selector = self
            .as_bits(selector)
            .filter(|_| self.folding != Folding::Off)?;
        let construct = self.open(
            Shape::Decided {
                selector,
                is_taken: false,
            },
            Op::Scope,
            Hint::None,
            &[],
        );
        self.reachable = false;
        Some(construct)
    }

    /// Makes a region of a decided construct the one that is taken, unless an earlier one was.
    fn enter_if(&mut self, matches: bool) {
        if let Shape::Decided { is_taken, .. } = &mut self.top_mut().shape
            && matches
            && !std::mem::replace(is_taken, true)
        {
            self.reachable = true;
        }
    }

    /// Ends the current region with its terminator, if it has none yet.
    fn leave_region(&mut self) {
        let Shape::Loop { carried } = &self.top().shape else {
            return self.exit(Construct(self.frames.len() as u32 - 1));
        };
        if self.reachable {
            let next: Values = carried.iter().map(|&variable| self.get(variable)).collect();
            self.append(Op::Repeat, TypeId::VOID, self.top().opener.0, &next);
            self.reachable = false;
        }
    }

    /// Forgets the region that has ended, and emits the construct's next marker.
    fn next_region(&mut self, marker: Op, operands: &[Value]) {
        self.forget_region();
        let marker = self.append(marker, TypeId::VOID, self.top().opener.0, operands);
        let previous = std::mem::replace(&mut self.top_mut().last_marker, marker);
        self.function.insts[previous].immediate = marker.0;
        self.reachable = true;
    }

    fn forget_region(&mut self) {
        let &Frame {
            variables,
            standings,
            ..
        } = self.top();
        self.variables.roll_back(variables);
        for (id, standing) in self.earlier_standings.drain(standings..).rev() {
            self.standings[id] = standing;
        }
    }

    fn end_scope(&mut self) {
        let last = self.function.insts.next_id().previous();
        match self.top().exits[..] {
            [] => {}
            // No construct has closed since that exit, so the variables are still as it found them.
            [only] if only == last => {
                self.function.erase(only);
                self.reachable = true;
            }
            _ => return self.close(),
        }
        let frame = self.frames.pop().expect("a construct is open");
        self.function.erase(frame.opener);
        self.variables
            .merge_into_parent(frame.variables, self.frames.len() as u32);
    }

    /// Emits the `End`, and gives each variable the value that the exits bring.
    fn close(&mut self) {
        self.leave_region();
        self.next_region(Op::End, &[]);
        let frame = self.frames.pop().expect("a construct is open");
        if frame.exits.is_empty() {
            self.op(Op::Unreachable, TypeId::VOID, 0, &[]);
            return;
        }
        let join = self.variables.join(&frame.changes, frame.exits.len());
        let mut disputed = Vec::new();
        for (column, &variable) in join.variables.iter().enumerate() {
            match self.agreed(join.column(column)) {
                Some(value) => self.set(variable, value),
                None => disputed.push(column),
            }
        }
        if let Shape::If { condition, .. } = frame.shape {
            if self.can_flatten(&frame, &join, &disputed) {
                return self.flatten(&frame, condition, &join, &disputed);
            }
            let else_marker = self.function.link(frame.opener);
            if frame.exits.iter().all(|&exit| exit < else_marker) {
                self.assume(condition, true);
            }
        }
        for (way, &exit) in frame.exits.iter().enumerate() {
            let values = disputed.iter().map(|&column| join.column(column)[way]);
            self.function.insts[exit].operands = self.function.operands.extend(values);
        }
        let variables: SmallVec<[Variable; 8]> = disputed
            .iter()
            .map(|&column| join.variables[column])
            .collect();
        self.append_parameters(&variables);
    }

    fn append_parameters(&mut self, variables: &[Variable]) {
        for (position, &variable) in variables.iter().enumerate() {
            let parameter = self.append(
                Op::Parameter,
                self.variable_type(variable),
                position as u32,
                &[],
            );
            self.set(variable, parameter.into());
        }
    }

    /// The one visible value that the ways into a join bring. An undefined one agrees with any.
    fn agreed(&self, values: &[Value]) -> Option<Value> {
        let counts = |&value: &Value| self.folding == Folding::Off || !self.is_undefined(value);
        let mut defined = values.iter().copied().filter(counts);
        let first = defined.next().unwrap_or(values[0]);
        (defined.all(|value| value == first) && self.is_visible(first)).then_some(first)
    }

    fn can_flatten(&self, frame: &Frame, join: &Join, disputed: &[usize]) -> bool {
        let (else_marker, end) = (self.function.link(frame.opener), frame.last_marker);
        if self.folding == Folding::Off
            || frame.exits[..] != [else_marker.previous(), end.previous()]
            || (end.0 - frame.opener.0) as usize > SPECULATED_LENGTH
        {
            return false;
        }
        let arms = frame
            .opener
            .next()
            .until(frame.exits[0])
            .chain(else_marker.next().until(frame.exits[1]));
        let selects = disputed.iter().map(|&column| {
            let (_, lanes) = self.variable_type(join.variables[column]).shape()?;
            Some(usize::from(lanes))
        });
        let work: Option<usize> = arms
            .map(|id| self.speculation_work(id))
            .chain(selects)
            .sum();
        let is_kept = self.function[frame.opener].hint == Hint::Keep;
        work.is_some_and(|work| work <= if is_kept { 0 } else { SPECULATED_WORK })
    }

    /// What it costs to run an instruction where the source doesn't, if that is harmless.
    fn speculation_work(&self, id: InstId) -> Option<usize> {
        let (inst, operands) = (&self.function[id], self.function.operands(id));
        let is_harmless = match inst.op {
            Op::Nop => true,
            Op::Load => self
                .function
                .is_fixed_constant(operands[0], self.types, self.interface),
            op => !op.is(Traits::all() - Traits::LANEWISE - Traits::COMMUTES - Traits::FREE),
        };
        let work = if inst.op.is(Traits::FREE) {
            0
        } else {
            self.types.facts(inst.ty).scalars as usize
        };
        is_harmless.then_some(work)
    }

    fn flatten(&mut self, frame: &Frame, condition: Value, join: &Join, disputed: &[usize]) {
        self.doubt_notes_after(frame.opener);
        for id in frame.opener.until(frame.last_marker.next()) {
            if self.function[id].op.is(Traits::STRUCTURE) {
                self.function.erase(id);
            } else {
                self.change_standing(id, Standing::Visible);
            }
        }
        for &column in disputed {
            let arms = join.column(column);
            let value = self.select(condition, arms[0], arms[1]);
            self.set(join.variables[column], value);
        }
    }

    fn change_standing(&mut self, id: InstId, standing: Standing) {
        let earlier = std::mem::replace(&mut self.standings[id], standing);
        self.earlier_standings.push((id, earlier));
    }

    /// Notes that a bool has this value for the rest of the region.
    fn assume(&mut self, condition: Value, holds: bool) {
        let mut pending = SmallVec::<[_; 8]>::from_elem((condition, holds), 1);
        while let Some((condition, holds)) = pending.pop() {
            let is_news = |&id: &InstId| self.reachable && self.standings[id] == Standing::Visible;
            let Some(id) = condition.as_inst().filter(is_news) else {
                continue;
            };
            self.change_standing(id, Standing::Known(holds));
            match (self.function[id].op, self.function.operands(id), holds) {
                (Op::Not, &[inverse], _) => pending.push((inverse, !holds)),
                (Op::And, &[a, b], true) | (Op::Or, &[a, b], false) => {
                    pending.extend([(a, holds), (b, holds)])
                }
                _ => {}
            }
        }
    }

    /// The constant that a condition is known to be here, or else the condition.
    #[inline]
    pub(super) fn as_known(&self, condition: Value) -> Value {
        match condition.as_inst().map(|id| self.standings[id]) {
            Some(Standing::Known(true)) if self.folding != Folding::Off => Value::TRUE,
            Some(Standing::Known(false)) if self.folding != Folding::Off => Value::FALSE,
            _ => condition,
        }
    }
}
