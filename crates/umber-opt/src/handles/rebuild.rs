//! Makes the encoding of each source, and the handle again at each use.

use smallvec::SmallVec;
use umber_base::sort_by_key;
use umber_ir::{InstId, Value, Values};
use umber_types::{GlobalId, Hint, Op, OpFlags, Traits, TypeId};

use super::survey::{Kind, Survey, never_assigned};
use crate::{Copier, Pass};

pub(super) struct Rebuild {
    pub survey: Survey,
    /// The type of one handle's encoding.
    pub code: TypeId,
}

/// A global that a merged handle can be from.
#[derive(Clone, Copy)]
struct Range {
    global: GlobalId,
    is_non_uniform: bool,
}

/// The merged handles of one use, each with what stands for it in the current branch.
type Choices = SmallVec<[(InstId, Value); 2]>;

impl Pass for Rebuild {
    fn rewrite(&mut self, copy: &mut Copier, id: InstId) -> Option<Value> {
        let is_plain = |&it: &Value| {
            matches!(
                self.survey.kind(it),
                Kind::Data | Kind::Direct | Kind::Foreign
            )
        };
        match self.survey.kinds[id] {
            Kind::Source => Some(self.encode(copy, id)),
            Kind::Derived => Some(Value::VOID),
            Kind::Merged if copy.source[id].op == Op::Select && copy.source[id].ty == self.code => {
                Some(self.select_each_number(copy, id))
            }
            _ if copy.source.operands(id).iter().all(is_plain) => None,
            _ if self.survey.takes_encodings(copy.source, id) => None,
            _ => {
                let mut choices = Choices::new();
                self.find_merged(copy, id, &mut choices);
                Some(self.choose(copy, id, &mut choices, 0))
            }
        }
    }
}

/// Encodings.
impl Rebuild {
    /// So that the numbers on which both sides agree stay known.
    fn select_each_number(&self, copy: &mut Copier, id: InstId) -> Value {
        let (operands, count) = (copy.operands(id), copy.types.members(self.code).len());
        let number = |position| {
            let [a, b] = [1, 2].map(|side| copy.extract(operands[side], position));
            copy.select(operands[0], a, b)
        };
        let numbers: Values = (0..count as u32).map(number).collect();
        copy.construct(self.code, &numbers)
    }

    fn encode(&self, copy: &mut Copier, source: InstId) -> Value {
        let (mut numbers, mut id) = (Values::new(), source);
        while let Some(base) = copy.source.operands(id).first().and_then(|it| it.as_inst()) {
            numbers.push(match copy.source[id] {
                inst if inst.op == Op::Extract => copy.u32(inst.immediate),
                _ => {
                    let index = copy.operand(id, 1);
                    copy.convert(TypeId::U32, index)
                }
            });
            id = base;
        }
        let global = copy.source[id].immediate;
        numbers.push(copy.u32(global));
        numbers.reverse();
        let ty = copy.source[source].ty;
        self.encode_elements(copy, ty, numbers)
    }

    /// The encoding of each handle whose numbers start with these.
    fn encode_elements(&self, copy: &mut Copier, ty: TypeId, mut numbers: Values) -> Value {
        let count = copy.types.part_count(ty).unwrap_or(0);
        if ty == self.code {
            numbers.resize(count as usize, copy.u32(0));
            return copy.construct(ty, &numbers);
        }
        let element = |index| {
            let (part, mut numbers) = (copy.types.part(ty, 0), numbers.clone());
            numbers.push(copy.u32(index));
            self.encode_elements(copy, part, numbers)
        };
        let elements: Values = (0..count).map(element).collect();
        copy.construct(ty, &elements)
    }
}

/// Uses.
impl Rebuild {
    fn find_merged(&self, copy: &Copier, id: InstId, choices: &mut Choices) {
        for operand in copy
            .source
            .operands(id)
            .iter()
            .filter_map(|it| it.as_inst())
        {
            match self.survey.kinds[operand] {
                Kind::Derived => self.find_merged(copy, operand, choices),
                Kind::Merged if choices.iter().all(|choice| choice.0 != operand) => {
                    choices.push((operand, Value::VOID))
                }
                _ => {}
            }
        }
    }

    /// Lanes can disagree on which of two elements they took though neither index says so, and
    /// then only the flag keeps the result right.
    fn ranges(&self, copy: &Copier, merged: InstId) -> SmallVec<[Range; 4]> {
        let mut ranges = SmallVec::<[Range; 4]>::new();
        for &source in self.survey.sources.get(&merged).into_iter().flatten() {
            let ty = self.survey.types[source];
            let global = copy.source.global_of(source.into());
            if let Some(global) =
                global.filter(|_| copy.types.innermost(ty) == self.survey.types[merged])
            {
                let is_flagged = copy.source[source].flags.contains(OpFlags::NON_UNIFORM);
                ranges.push(Range {
                    global,
                    is_non_uniform: is_flagged || copy.types.is_aggregate(ty),
                });
            }
        }
        sort_by_key(&mut ranges, |range| range.global);
        ranges.dedup_by(|later, kept| {
            kept.is_non_uniform |= later.global == kept.global;
            later.global == kept.global
        });
        ranges
    }

    /// Emits the use for each range of each merged handle from `next` on.
    fn choose(&self, copy: &mut Copier, id: InstId, choices: &mut Choices, next: usize) -> Value {
        let Some(&(merged, _)) = choices.get(next) else {
            return self.emit(copy, id, choices);
        };
        let (inst, ranges) = (copy.source[id], self.ranges(copy, merged));
        let code = copy.value(merged.into());
        let number = copy.extract(code, 0);
        let mut with = |copy: &mut Copier, range, is_taken| {
            choices[next].1 = decode(copy, code, range, is_taken);
            self.choose(copy, id, choices, next + 1)
        };
        let is_taken = |copy: &mut Copier, range: Range| {
            let global = copy.u32(range.global.0);
            copy.compare(Op::Equal, number, global)
        };
        let Some((&last, others)) = ranges.split_last() else {
            copy.diagnostics.report(never_assigned(inst.span));
            return copy.undefined(inst.ty);
        };
        if others.is_empty() {
            return with(copy, last, Value::TRUE);
        }
        // A branch could part the lanes of a quad, so each is done and one result is kept.
        if inst.op.is(Traits::DERIVATIVE) {
            let none = copy.undefined(inst.ty);
            return ranges.iter().fold(none, |otherwise, &range| {
                let is_taken = is_taken(copy, range);
                match with(copy, range, is_taken) {
                    value if otherwise == none => value,
                    value => copy.select(is_taken, value, otherwise),
                }
            });
        }
        let result = copy.declare(inst.ty);
        let mut arm = |copy: &mut Copier, range| {
            let value = with(copy, range, Value::TRUE);
            if inst.ty != TypeId::VOID {
                copy.set(result, value);
            }
        };
        if let &[only] = others {
            let is_taken = is_taken(copy, only);
            copy.begin_if(is_taken, Hint::None);
            arm(copy, only);
        } else {
            copy.begin_switch(number, Hint::None);
            for &range in others {
                let label = copy.u32(range.global.0);
                copy.begin_case(&[label]);
                arm(copy, range);
            }
        }
        copy.begin_else();
        arm(copy, last);
        copy.end();
        copy.get(result)
    }

    /// Copies an instruction as it was, with what leads to it from handles.
    fn emit(&self, copy: &mut Copier, id: InstId, choices: &Choices) -> Value {
        let source = copy.source;
        let operand = |&old: &Value| match (old.as_inst(), self.survey.kind(old)) {
            (Some(old), Kind::Source | Kind::Derived) => self.emit(copy, old, choices),
            _ => match choices.iter().find(|choice| old == choice.0.into()) {
                Some(choice) => choice.1,
                None => copy.value(old),
            },
        };
        let operands: Values = source.operands(id).iter().map(operand).collect();
        copy.flags = source[id].flags;
        copy.op(
            source[id].op,
            self.survey.types[id],
            source[id].immediate,
            &operands,
        )
    }
}

/// The handle in `range` that `code` names. Where it isn't taken the indices are another range's,
/// so the first element stands in.
fn decode(copy: &mut Copier, code: Value, range: Range, is_taken: Value) -> Value {
    copy.flags = OpFlags::empty();
    let (mut handle, mut flags) = (copy.global(range.global), OpFlags::empty());
    for position in 1..=copy.types.facts(copy.type_of(handle)).depth {
        let (index, first) = (copy.extract(code, position), copy.u32(0));
        let index = copy.select(is_taken, index, first);
        if index.as_const().is_none() && (range.is_non_uniform || is_taken != Value::TRUE) {
            flags = OpFlags::NON_UNIFORM;
        }
        copy.flags = flags;
        handle = copy.extract_at(handle, index);
        copy.flags = OpFlags::empty();
    }
    handle
}
