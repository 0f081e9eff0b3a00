//! Variables that the builder keeps in SSA form. They are how a value leaves a construct or goes
//! round a loop: where the ways into a join disagree on one, the join gets a parameter.
//!
//! A variable lives until the end of the region that declared it.

use umber_base::{IdVec, define_id};
use umber_types::TypeId;

use super::Builder;
use crate::Value;

define_id! {
    /// Variables that are declared one after another have consecutive ids.
    pub Variable
}

#[derive(Clone, Copy)]
struct State {
    value: Value,
    /// How many constructs were open when it was last set.
    depth: u32,
}

struct Slot {
    ty: TypeId,
    state: State,
    /// Its column in the join that is being worked out.
    column: Option<u32>,
    is_retired: bool,
}

#[derive(Default)]
pub(super) struct Variables {
    slots: IdVec<Variable, Slot>,
    /// For each open region, the states on entry of the outer variables that it has set.
    trail: Vec<(Variable, State)>,
}

/// Where a construct began.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    trail: usize,
    first_inner: Variable,
}

/// What the ways into a join bring: a column for each variable that any has set, a row for each way.
pub(super) struct Join {
    pub variables: Vec<Variable>,
    values: Vec<Value>,
    ways: usize,
}

impl Join {
    pub fn column(&self, index: usize) -> &[Value] {
        &self.values[index * self.ways..][..self.ways]
    }
}

/// The value that a variable has on one way into a join.
pub(super) struct Change {
    way: u32,
    variable: Variable,
    value: Value,
}

impl Variables {
    pub fn mark(&self) -> Mark {
        Mark {
            trail: self.trail.len(),
            first_inner: self.slots.next_id(),
        }
    }

    pub fn record_changes(&self, since: Mark, way: usize, changes: &mut Vec<Change>) {
        let outer = self.trail[since.trail..]
            .iter()
            .filter(|(variable, _)| *variable < since.first_inner);
        changes.extend(outer.map(|&(variable, _)| Change {
            way: way as u32,
            variable,
            value: self.slots[variable].state.value,
        }));
    }

    pub fn roll_back(&mut self, to: Mark) {
        for (variable, state) in self.trail.drain(to.trail..).rev() {
            self.slots[variable].state = state;
        }
    }

    /// Hands what a region did to its parent, in which `depth` constructs are open.
    pub fn merge_into_parent(&mut self, mark: Mark, depth: u32) {
        let mut kept = mark.trail;
        for index in mark.trail..self.trail.len() {
            let (variable, earlier) = self.trail[index];
            self.slots[variable].state.depth = depth;
            if earlier.depth < depth {
                self.trail[kept] = (variable, earlier);
                kept += 1;
            }
        }
        self.trail.truncate(kept);
    }

    /// Call it after rolling back: a way that didn't set a variable brings the value from before.
    pub fn join(&mut self, changes: &[Change], ways: usize) -> Join {
        let mut join = Join {
            variables: Vec::new(),
            values: Vec::new(),
            ways,
        };
        for change in changes {
            let slot = &mut self.slots[change.variable];
            if slot.is_retired {
                continue;
            }
            let column = *slot.column.get_or_insert_with(|| {
                join.variables.push(change.variable);
                join.values
                    .resize(join.values.len() + ways, slot.state.value);
                join.variables.len() as u32 - 1
            });
            join.values[column as usize * ways + change.way as usize] = change.value;
        }
        for &variable in &join.variables {
            self.slots[variable].column = None;
        }
        join
    }
}

impl Builder<'_> {
    /// A new variable, which is undefined until it is set.
    pub fn declare(&mut self, ty: TypeId) -> Variable {
        let value = self.undefined(ty);
        self.declare_with(value)
    }

    pub fn declare_with(&mut self, value: Value) -> Variable {
        let state = State {
            value,
            depth: self.frames.len() as u32,
        };
        let ty = self.type_of(value);
        self.variables.slots.push(Slot {
            ty,
            state,
            column: None,
            is_retired: false,
        })
    }

    /// The id that the next declared variable gets.
    pub fn next_variable(&self) -> Variable {
        self.variables.slots.next_id()
    }

    /// Says that nothing reads a variable after the open constructs, so that their ends don't merge it.
    pub fn retire(&mut self, variable: Variable) {
        self.variables.slots[variable].is_retired = true;
    }

    pub fn variable_type(&self, variable: Variable) -> TypeId {
        self.variables.slots[variable].ty
    }

    #[inline]
    pub fn get(&self, variable: Variable) -> Value {
        let value = self.variables.slots[variable].state.value;
        debug_assert!(
            !self.reachable || self.is_visible(value),
            "a variable is used outside its region"
        );
        value
    }

    #[inline]
    pub fn set(&mut self, variable: Variable, value: Value) {
        if !self.reachable {
            return;
        }
        debug_assert_eq!(self.type_of(value), self.variable_type(variable));
        let depth = self.frames.len() as u32;
        let state = &mut self.variables.slots[variable].state;
        if state.depth < depth {
            self.variables.trail.push((variable, *state));
        }
        *state = State { value, depth };
        self.note_if_watched(variable, value);
    }
}
