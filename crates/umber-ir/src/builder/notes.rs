//! Notes for a debugger, which never change what is emitted.

use super::{Builder, Variable};
use crate::{Fact, InstId, Note, Notes, Value, Watched};

impl Builder<'_> {
    /// Notes a fact before the next instruction.
    pub fn note(&mut self, fact: Fact) {
        if self.reachable {
            let before = self.function.insts.next_id();
            self.function.notes.list.push(Note { before, fact });
        }
    }

    pub fn notes_mut(&mut self) -> &mut Notes {
        &mut self.function.notes
    }

    /// Notes each value that the variable gets from now on, at joins too.
    pub fn watch(&mut self, variable: Variable, watched: Watched) {
        self.watched.resize(self.next_variable().0 as usize, None);
        self.watched[variable.0 as usize] = Some(watched);
        self.note(Fact::Holds(watched, self.get(variable)));
    }

    #[inline]
    pub(super) fn note_if_watched(&mut self, variable: Variable, value: Value) {
        if let Some(&Some(watched)) = self.watched.get(variable.0 as usize) {
            self.note(Fact::Holds(watched, value));
        }
    }

    /// Both arms of a flattened branch run, so what either assigned may not hold.
    pub(super) fn doubt_notes_after(&mut self, opener: InstId) {
        let notes = self.function.notes.list.iter_mut().rev();
        for note in notes.take_while(|note| note.before > opener) {
            if let Fact::Holds(_, value) = &mut note.fact {
                *value = Value::VOID;
            }
        }
    }
}
