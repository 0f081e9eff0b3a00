//! Passes the function's notes on to a debugger, without writing any code for their sake.

use spirv::Word;
use umber_ir::{CallId, Fact, InstId, Value, Watched};
use umber_types::{Op, Scalar, TypeId};

use super::Writer;
use super::survey::Marks;

#[derive(Default)]
pub struct Noting {
    /// The call that each open construct stands in.
    calls: Vec<Option<CallId>>,
    /// The variables whose values are deferred, and not written yet.
    awaited: Vec<(Watched, InstId)>,
    /// Those that the debugger has been given a value for.
    told: rustc_hash::FxHashSet<Watched>,
}

impl Writer<'_, '_> {
    /// Those that stand before an instruction.
    #[cold]
    pub(super) fn pass_on_notes(&mut self, id: InstId) {
        let function = self.function;
        for note in function.notes.between(id, id.next()) {
            match (note.fact, self.asm.debugger()) {
                (Fact::Within(call), Some(debugger)) => debugger.call = call,
                (Fact::Holds(watched, value), _) => self.note_value(watched, value),
                _ => {}
            }
        }
        let (calls, Some(debugger)) = (&mut self.noting.calls, self.asm.debugger()) else {
            return;
        };
        match function[id].op {
            Op::If | Op::Switch | Op::Loop | Op::Scope => calls.push(debugger.call),
            Op::Case | Op::Else => debugger.call = calls.last().copied().flatten(),
            Op::End => debugger.call = calls.pop().flatten(),
            _ => {}
        }
    }

    fn note_value(&mut self, watched: Watched, value: Value) {
        self.noting.awaited.retain(|it| it.0 != watched);
        if !self.flow.is_open() {
            return;
        }
        let is_pointer = self.function.matches(value, Op::Variable).is_some();
        let word = match (value.as_inst(), value.as_const()) {
            (Some(id), _) if self.survey.marks[id].contains(Marks::DEFERRED) => {
                let word = self.is_at_hand(id).then(|| self.written[id].id);
                (self.noting.awaited).extend(word.is_none().then_some((watched, id)));
                word
            }
            (Some(id), _) => Some(self.written[id].id).filter(|&word| word != 0),
            (_, constant) => constant
                .filter(|&it| !self.asm.types.is_symbolic(it) && !self.asm.types.is_undefined(it))
                .filter(|&it| self.needs_no_capability(self.asm.types.type_of(it)))
                .map(|it| self.asm.constant(it)),
        };
        // What a variable held before must not go on being shown.
        let was_told = self.noting.told.remove(&watched);
        self.noting.told.extend(word.map(|_| watched));
        let word = word.or_else(|| self.unknown(watched).filter(|_| was_told));
        self.asm.describe_variable(watched, word, is_pointer);
    }

    fn unknown(&mut self, watched: Watched) -> Option<Word> {
        let part = |ty, &index: &u8| self.asm.types.part(ty, index.into());
        let ty = watched.path.iter().fold(watched.ty, part);
        (self.needs_no_capability(ty)).then(|| self.asm.undefined(ty))
    }

    /// None that the code doesn't need itself.
    fn needs_no_capability(&self, ty: TypeId) -> bool {
        let is_basic = |scalar: Scalar| scalar == Scalar::Bool || scalar.bits() == 32;
        self.asm.has_type(ty)
            || !self.asm.types.is_aggregate(ty)
                && self.asm.types.scalar_of(ty).is_some_and(is_basic)
    }

    /// Call it when a deferred result has been written.
    #[inline]
    pub(super) fn note_written(&mut self, id: InstId) {
        while let Some(&(watched, _)) = self.noting.awaited.iter().find(|it| it.1 == id) {
            self.note_value(watched, id.into());
        }
    }
}
