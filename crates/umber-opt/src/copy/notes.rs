//! Carries a debugger's notes over to the copy, and notes the calls that are inlined.

use umber_base::Id;
use umber_ir::{CallId, Fact, Function, InlinedCall, InstId, Value};
use umber_types::Op;

use super::Copier;

impl Copier<'_> {
    /// Those before an instruction. If it opens a construct that is left out, nothing is known of
    /// what that assigns.
    #[cold]
    pub(super) fn copy_notes(&mut self, id: InstId, is_needed: bool) {
        let source = self.source;
        for note in source.notes.between(id, id.next()) {
            let fact = match note.fact {
                Fact::Within(call) => Fact::Within(self.call.or(call)),
                Fact::Holds(watched, old) => Fact::Holds(watched, self.value_if_kept(old)),
            };
            self.note(fact);
        }
        if !is_needed && matches!(source[id].op, Op::If | Op::Switch | Op::Loop | Op::Scope) {
            for note in source.notes.between(id.next(), source.end_of(id)) {
                if let Fact::Holds(watched, _) = note.fact {
                    self.note(Fact::Holds(watched, Value::VOID));
                }
            }
        }
    }

    fn value_if_kept(&self, old: Value) -> Value {
        let new = (old.as_inst()).map_or(old, |id| self.values[self.base + id.index()]);
        let is_kept = self.is_visible(new) && !self.is_undefined(new);
        if is_kept { new } else { Value::VOID }
    }

    /// Gives what [`Self::leave_call`] takes.
    pub(super) fn enter_call(&mut self, callee: &Function) -> Option<CallId> {
        let caller = self.call;
        if !callee.notes.list.is_empty() {
            let call = InlinedCall {
                name: callee.name,
                declared: callee.span,
                called: self.span,
                caller,
            };
            self.call = Some(self.notes_mut().calls.push(call));
        }
        caller
    }

    pub(super) fn leave_call(&mut self, caller: Option<CallId>) {
        if std::mem::replace(&mut self.call, caller) != caller {
            self.note(Fact::Within(caller));
        }
    }
}
