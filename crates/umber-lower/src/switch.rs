//! Switches. The IR has no fallthrough, so cases that fall into each other become one, in which
//! each body but the last runs under a test of the selector.

use umber_hir::Case;
use umber_ir::{Value, Values};
use umber_types::{Hint, Op};

use crate::Lowerer;
use crate::statement::Region;
use crate::survey::{Flow, Uses, each_declared};

fn has_default(cases: &[Case]) -> bool {
    cases.iter().any(|case| case.is_default)
}

impl Lowerer<'_> {
    pub(crate) fn switch(
        &mut self,
        selector: Value,
        cases: &[Case],
        hint: Hint,
        flow: Flow,
        region: Region,
    ) {
        for case in cases {
            each_declared(self.hir, case.body, |local| {
                if self.shared.survey.uses[local].contains(Uses::IN_LATER_CASE) {
                    self.bind(local, None);
                }
            });
        }
        let flow_of = |case: &Case| self.shared.survey.flow_of(self.hir, case.body);
        let groups: Vec<_> = cases
            .split_inclusive(|it| !flow_of(it).contains(Flow::NEXT))
            .collect();
        let breaks = cases.iter().any(|case| flow_of(case).contains(Flow::BREAK));
        let all_jump = !breaks
            && cases
                .last()
                .is_some_and(|it| !flow_of(it).contains(Flow::NEXT));
        let rest_is_default =
            all_jump && !has_default(cases) && self.absorbs_rest(flow - Flow::NEXT, region);
        let inner = if rest_is_default {
            region
        } else {
            let tail = self.tail_for(flow, region);
            self.new_region(tail)
        };
        self.run(inner, |this| {
            let construct = this.builder.begin_switch(selector, hint);
            this.targets.fill(inner.tail, construct);
            let outer_break = this.targets.of(Flow::BREAK).replace(construct);
            for group in groups.iter().filter(|group| !has_default(group)) {
                this.builder.begin_case(&this.labels(group));
                this.group(selector, group, inner.tail);
            }
            this.builder.begin_else();
            if let Some(group) = groups.iter().find(|group| has_default(group)) {
                this.group(selector, group, inner.tail);
            }
            *this.targets.of(Flow::BREAK) = outer_break;
        });
    }

    fn labels(&self, cases: &[Case]) -> Values {
        let labels = cases.iter().flat_map(|case| &self.hir.labels[case.labels]);
        labels.map(|&label| label.into()).collect()
    }

    fn group(&mut self, selector: Value, group: &[Case], tail: Flow) {
        let Some((last, others)) = group.split_last() else {
            return;
        };
        let (mut has_begun, mut tested) = (Value::FALSE, 0);
        for (index, case) in others.iter().enumerate().filter(|it| !it.1.body.is_empty()) {
            let (new, later) = group[tested..].split_at(index + 1 - tested);
            has_begun = if has_default(new) {
                let begins_later = self.selects(selector, later, Value::FALSE);
                self.builder.unary(Op::Not, begins_later)
            } else {
                self.selects(selector, new, has_begun)
            };
            tested = index + 1;
            self.builder.begin_if(has_begun, Hint::None);
            self.statements(case.body, Flow::empty());
            self.builder.end();
        }
        self.statements(last.body, tail | Flow::BREAK);
    }

    /// Whether `already` holds, or the selector is a label of those cases.
    fn selects(&mut self, selector: Value, cases: &[Case], already: Value) -> Value {
        self.labels(cases).iter().fold(already, |any, &label| {
            let is_equal = self.builder.compare(Op::Equal, selector, label);
            self.builder.binary(Op::Or, any, is_equal)
        })
    }
}
