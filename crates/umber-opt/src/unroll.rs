//! Decides how many rounds of a loop each copy unrolls.
//!
//! It runs the loop on constants alone, looking for a round in which a test at the loop's top level
//! is sure to leave. The count is only advice: the copier emits that many rounds, and then the loop
//! itself if control still gets there, so a wrong count can't change what is computed.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use umber_base::limits;
use umber_ir::{InstId, Value};
use umber_types::{ConstId, Hint, Op, Traits};

use crate::Copier;

/// The most rounds of a loop that asks to be unrolled.
const MOST_ROUNDS: usize = 4096;
/// How long a chain of operations is followed.
const REACH: u32 = 64;

/// The number of rounds to copy, counting the one that leaves; 0 if the loop stays.
pub(crate) fn rounds(
    copy: &mut Copier,
    opener: InstId,
    repeat: InstId,
    initial: &[Value],
) -> usize {
    let source = copy.source;
    let length = (repeat.0 - opener.0) as usize;
    let most = match source[opener].hint {
        Hint::Expand => MOST_ROUNDS.min(limits::INSTRUCTIONS / 2 / length),
        // A loop whose body runs once at most is no loop.
        Hint::None => 2,
        Hint::Keep => 1,
    };
    let tests = leaving_tests(copy, opener, repeat);
    let parameters = initial.iter().map(|value| value.as_const()).collect();
    let mut run = Run {
        copy,
        opener,
        parameters,
        known: FxHashMap::default(),
    };
    for round in 1..=most {
        let mut fired = tests.iter().filter(|&&(test, leaves_on)| {
            run.value(source.operands(test)[0], REACH) == Some(leaves_on)
        });
        if let Some(&(test, _)) = fired.next() {
            let repeats_work = round == 2 && (test.0 - opener.0) as usize > length / 2;
            return if repeats_work && source[opener].hint != Hint::Expand {
                0
            } else {
                round
            };
        }
        // Where constants decide no part of any test, as with a bound that is an input, counting on is futile.
        if !run
            .known
            .values()
            .any(|known| matches!(*known, Some(ConstId::TRUE | ConstId::FALSE)))
        {
            break;
        }
        let next = source.operands(repeat).iter().zip(run.parameters.clone());
        let next: Vec<_> = next
            .map(|(&next, now)| now.and_then(|_| run.value(next, REACH)))
            .collect();
        if next == run.parameters {
            break;
        }
        run.parameters = next;
        run.known.clear();
    }
    0
}

/// Each `If` at the top level with an arm that doesn't come back, and the condition that takes it.
fn leaving_tests(
    copy: &Copier,
    opener: InstId,
    repeat: InstId,
) -> SmallVec<[(InstId, ConstId); 2]> {
    let source = copy.source;
    let mut tests = SmallVec::new();
    let mut id = opener.next();
    while id < repeat {
        if source[id].op == Op::If {
            let (middle, end) = (source.link(id), source.end_of(id));
            let arms = [(id, middle, ConstId::TRUE), (middle, end, ConstId::FALSE)];
            let leaving = arms
                .into_iter()
                .filter(|&(from, to, _)| source.exits_between(id, from, to).next().is_none());
            tests.extend(leaving.map(|(.., condition)| (id, condition)));
        }
        if matches!(source[id].op, Op::If | Op::Switch | Op::Loop | Op::Scope) {
            id = source.end_of(id);
        }
        id = id.next();
    }
    tests
}

/// One round of the loop, as far as constants decide it.
struct Run<'c, 'a> {
    copy: &'c mut Copier<'a>,
    opener: InstId,
    parameters: Vec<Option<ConstId>>,
    known: FxHashMap<InstId, Option<ConstId>>,
}

impl Run<'_, '_> {
    fn value(&mut self, value: Value, reach: u32) -> Option<ConstId> {
        let Some(id) = value.as_inst().filter(|&id| id > self.opener) else {
            return self.copy.value(value).as_const();
        };
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        let result = self.compute(id, reach.checked_sub(1)?);
        self.known.insert(id, result);
        result
    }

    fn compute(&mut self, id: InstId, reach: u32) -> Option<ConstId> {
        let source = self.copy.source;
        let (inst, operands) = (&source[id], source.operands(id));
        if inst.op == Op::Parameter {
            return self.parameter(source.owner_of(id)?, inst.immediate as usize, reach);
        }
        if inst
            .op
            .is(Traits::READS | Traits::WRITES | Traits::CONVERGENT)
            || operands.is_empty()
        {
            return None;
        }
        let known: SmallVec<[Option<ConstId>; 4]> = operands
            .iter()
            .map(|&operand| self.value(operand, reach))
            .collect();
        match (inst.op, &known[..]) {
            (Op::And, [Some(ConstId::FALSE), _] | [_, Some(ConstId::FALSE)]) => {
                Some(ConstId::FALSE)
            }
            (Op::Or, [Some(ConstId::TRUE), _] | [_, Some(ConstId::TRUE)]) => Some(ConstId::TRUE),
            (
                Op::Select,
                &([Some(ConstId::TRUE), chosen, _] | [Some(ConstId::FALSE), _, chosen]),
            ) => chosen,
            (Op::Precise | Op::NonUniform, &[same]) => same,
            _ => {
                let constants: SmallVec<[ConstId; 4]> = known.into_iter().collect::<Option<_>>()?;
                self.copy
                    .types
                    .evaluate(inst.op, inst.ty, inst.immediate, &constants)
            }
        }
    }

    /// An inner construct's result is known if each exit that can be taken brings the same.
    fn parameter(&mut self, owner: InstId, position: usize, reach: u32) -> Option<ConstId> {
        let source = self.copy.source;
        if source[owner].op == Op::Loop {
            return self
                .parameters
                .get(position)
                .copied()
                .filter(|_| owner == self.opener)?;
        }
        let opener = source.link(owner);
        let condition =
            (source[opener].op == Op::If).then(|| self.value(source.operands(opener)[0], reach));
        let (from, to) = match condition.flatten() {
            Some(ConstId::TRUE) => (opener, source.link(opener)),
            Some(ConstId::FALSE) => (source.link(opener), owner),
            _ => (opener, owner),
        };
        let mut values = source
            .exits_between(opener, from, to)
            .map(|exit| self.value(source.operands(exit)[position], reach));
        let first = values.next()??;
        values.all(|value| value == Some(first)).then_some(first)
    }
}
