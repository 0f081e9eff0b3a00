//! What is unwritten at one place in a function, and how paths join.

use smallvec::SmallVec;

use crate::LocalId;

/// Each branch copies the state, so no more locals than this are followed at once.
const MOST_SLOTS: usize = 64;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    #[default]
    Never,
    /// Only if a switch has no case for its selector, which may be an enum that it covers.
    PastEachCase,
    Plainly,
}

/// A local that began unwritten. Each mask has a bit for each scalar, or one for a large local.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub local: LocalId,
    pub is_out: bool,
    pub all: u64,
    /// No path to here writes it.
    certain: u64,
    /// Some path doesn't write it, and has passed no test since it parted from those that do.
    likely: u64,
    /// As `likely` once the branches that are open have ended.
    dormant: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Finding {
    pub is_certain: bool,
    pub is_whole: bool,
}

impl Finding {
    pub fn subject(self, name: &str) -> String {
        let part = if self.is_whole { "" } else { "a part of " };
        format!("{part}`{name}`")
    }
}

impl Slot {
    fn unwritten(&self) -> u64 {
        self.certain | self.likely | self.dormant
    }

    pub fn write(&mut self, mask: u64) {
        self.certain &= !mask;
        self.likely &= !mask;
        self.dormant &= !mask;
    }

    /// What is wrong with using these scalars: that any is unwritten, or else that all are.
    pub fn find(&self, mask: u64, needs_each: bool) -> Option<Finding> {
        let finding = |unwritten: u64, is_certain| {
            let is_wrong = unwritten & mask != 0 && (needs_each || mask & !unwritten == 0);
            is_wrong.then_some(Finding {
                is_certain,
                is_whole: unwritten == self.all,
            })
        };
        finding(self.certain, true).or(finding(self.certain | self.likely, false))
    }
}

#[derive(Clone, Default)]
pub(super) struct State {
    pub reach: Reach,
    pub slots: SmallVec<[Slot; 4]>,
}

impl State {
    pub fn entry() -> Self {
        Self {
            reach: Reach::Plainly,
            ..Self::default()
        }
    }

    pub fn track(&mut self, local: LocalId, scalars: u32, is_out: bool) {
        let all = match scalars {
            1..=64 => u64::MAX >> (64 - scalars),
            _ => 1,
        };
        if self.slots.len() < MOST_SLOTS {
            self.slots.push(Slot {
                local,
                is_out,
                all,
                certain: all,
                likely: 0,
                dormant: 0,
            });
        }
    }

    pub fn has_unwritten(&self) -> bool {
        self.reach != Reach::Never && self.slots.iter().any(|slot| slot.unwritten() != 0)
    }

    fn with_each(&self, change: impl FnMut(&mut Slot)) -> Self {
        let mut state = self.clone();
        state.slots.iter_mut().for_each(change);
        state
    }

    pub fn in_arm(&self) -> Self {
        self.with_each(|slot| slot.dormant |= std::mem::take(&mut slot.likely))
    }

    /// An earlier round may have written anything, but the first round has none before it.
    pub fn in_loop(&self) -> Self {
        let mut state = self.in_arm();
        for slot in &mut state.slots {
            slot.likely = std::mem::take(&mut slot.certain);
        }
        state
    }

    /// Nothing is reported on a path that may not exist.
    pub fn past_each_case(&self) -> Self {
        Self {
            reach: self.reach.min(Reach::PastEachCase),
            ..self.with_each(|slot| slot.write(slot.all))
        }
    }

    /// The start of a case, which the one before may fall into.
    pub fn or_falling_from(&self, previous: &State) -> Self {
        let mut join = Join::new(self);
        join.add(self);
        join.add_writes_of(previous);
        join.after_any()
    }
}

/// What the paths into one place have in common.
pub(super) struct Join {
    pub before: State,
    reach: Reach,
    ways: u32,
    columns: SmallVec<[Column; 4]>,
}

#[derive(Clone, Copy)]
struct Column {
    unwritten_on_all: u64,
    certain_on_all: u64,
    /// What one of the paths gives reason to report.
    on_some: u64,
}

impl Join {
    pub fn new(before: &State) -> Self {
        let column = Column {
            unwritten_on_all: u64::MAX,
            certain_on_all: u64::MAX,
            on_some: 0,
        };
        Self {
            before: before.clone(),
            reach: Reach::Never,
            ways: 0,
            columns: SmallVec::from_elem(column, before.slots.len()),
        }
    }

    pub fn ways(&self) -> u32 {
        self.ways
    }

    pub fn add(&mut self, path: &State) {
        self.reach = self.reach.max(path.reach);
        self.ways += u32::from(path.reach != Reach::Never);
        self.add_writes_of(path);
    }

    /// For a path that gets here only by way of another.
    pub fn add_writes_of(&mut self, path: &State) {
        let slots = path.slots.iter().filter(|_| path.reach != Reach::Never);
        for (column, slot) in self.columns.iter_mut().zip(slots) {
            column.unwritten_on_all &= slot.unwritten();
            column.certain_on_all &= slot.certain;
            // A chain of `else if` may well cover each case, which only a parameter's caller can't see.
            column.on_some |= slot.certain | if slot.is_out { slot.likely } else { 0 };
        }
    }

    /// If an arm can jump away, it may be what guards a later read.
    pub fn after_branch(mut self, has_jumps: bool) -> State {
        for (slot, column) in self.before.slots.iter_mut().zip(&self.columns) {
            let kept = if has_jumps {
                0
            } else {
                column.unwritten_on_all
            };
            slot.certain &= column.certain_on_all;
            slot.likely = (slot.likely & kept | column.on_some) & !slot.certain;
            slot.dormant &= kept;
        }
        self.before.reach = self.reach;
        self.before
    }

    /// What any path writes counts as written.
    pub fn after_any(mut self) -> State {
        for (slot, column) in self.before.slots.iter_mut().zip(&self.columns) {
            slot.write(!column.unwritten_on_all);
        }
        self.before.reach = self.reach;
        self.before
    }
}
