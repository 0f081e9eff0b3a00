//! Constructs to SPIR-V's structured control flow.
//!
//! SPIR-V can leave only the innermost selection, the innermost loop or switch, or go to the
//! innermost loop's continue target. So:
//!
//! - A scope is a switch of one case. So is the outside of an `If` that is left from afar.
//! - A scope that only straight code parts from its loop's `Repeat` ends at the continue target.
//! - A scope that nothing but the function's end follows is no construct: its exits return.
//! - An exit that crosses a loop or a switch lands at that one's end, where a flag sends it on.

use smallvec::SmallVec;
use spirv::{Decoration, LoopControl, Op as Spv, SelectionControl, Word};
use umber_base::sort_by_key;
use umber_ir::{InstId, Value};
use umber_types::{ConstId, Hint, Op, Scalar, Traits, TypeId};

use super::Writer;
use super::survey::Marks;
use crate::assembler::{Uses, Words, literal};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    If,
    /// An `If` whose exits go to the switch around it.
    WrappedIf,
    /// An `If` that is the test in a loop's header, and has no merge block of its own.
    LoopTest,
    Switch,
    Loop,
    ContinueScope,
    ReturnScope,
}

#[derive(Clone, Copy)]
struct Frame {
    marker: InstId,
    kind: Kind,
    /// The label that its exits branch to.
    merge: Word,
    /// Whether the function ends when it does.
    returns: bool,
    /// The latest edge that lands at `merge`.
    last_edge: Option<u32>,
    region: u32,
}

#[derive(Clone, Copy)]
struct Loop {
    header: Word,
    continue_target: Word,
    /// Whether the continue target's label has been written.
    is_continued: bool,
    /// Where its phis start in the code.
    phis: usize,
}

#[derive(Clone, Copy)]
struct Edge {
    from: Word,
    /// The frame that it is bound for, which may be outside the one that it lands at.
    target: usize,
    /// Where its values start in [`Flow::values`].
    values: usize,
    earlier: Option<u32>,
}

#[derive(Default)]
pub struct Flow {
    /// The label of the current block, or zero after a terminator.
    pub block: Word,
    frames: Vec<Frame>,
    loops: Vec<Loop>,
    edges: Vec<Edge>,
    values: Vec<Word>,
    /// Whether each region but the function's is open.
    regions: Vec<bool>,
    /// The operands of `OpLoopMerge`, while the current block is a loop's header.
    header: Option<[Word; 3]>,
}

const PHI_WORDS: usize = 7;

impl Flow {
    pub fn is_open(&self) -> bool {
        self.block != 0
    }

    pub fn region(&self) -> u32 {
        self.frames.last().map_or(u32::MAX, |frame| frame.region)
    }

    pub fn is_inside(&self, region: u32) -> bool {
        self.regions.get(region as usize).is_none_or(|&open| open)
    }

    fn new_region(&mut self) -> u32 {
        self.regions.push(true);
        self.regions.len() as u32 - 1
    }

    fn depth_of(&self, marker: InstId) -> usize {
        let is_it = |frame: &Frame| frame.marker == marker && frame.kind != Kind::WrappedIf;
        self.frames.iter().rposition(is_it).unwrap_or(0)
    }

    /// The frame whose merge block an exit for `target` branches to, or `None` if it returns.
    fn landing(&self, target: usize) -> Option<usize> {
        let (frame, inner) = (&self.frames[target], &self.frames[target + 1..]);
        let breaks = |frame: &Frame| matches!(frame.kind, Kind::Loop | Kind::Switch);
        let is_direct = match frame.kind {
            Kind::ReturnScope => false,
            Kind::ContinueScope => inner.iter().all(|frame| frame.kind != Kind::Loop),
            Kind::Loop | Kind::Switch => !inner.iter().any(breaks),
            _ => inner.is_empty(),
        };
        match is_direct {
            true => Some(target),
            false if frame.returns => None,
            false => self.frames.iter().rposition(breaks),
        }
    }

    fn add_edge(&mut self, landing: usize, target: usize, values: &[Word]) -> Word {
        let frame = &mut self.frames[landing];
        self.edges.push(Edge {
            from: self.block,
            target,
            values: self.values.len(),
            earlier: frame.last_edge.replace(self.edges.len() as u32),
        });
        self.values.extend_from_slice(values);
        frame.merge
    }
}

/// Blocks.
impl Writer<'_, '_> {
    pub(super) fn begin_function(&mut self) {
        let label = self.asm.id();
        self.begin_block(label);
    }

    fn begin_block(&mut self, label: Word) {
        self.flow.block = label;
        self.asm.begin_block(label);
    }

    fn write_loop_merge(&mut self) {
        if let Some(operands) = self.flow.header.take() {
            self.asm.code.push(Spv::LoopMerge, &operands);
        }
    }

    fn branch(&mut self, op: Spv, operands: &[Word]) {
        self.write_loop_merge();
        self.asm.code.push(op, operands);
        self.flow.block = 0;
    }

    /// A loop's header can end only with a plain branch, so anything else gets a new block.
    fn leave_header(&mut self) {
        if self.flow.header.is_some() {
            let body = self.asm.id();
            self.branch(Spv::Branch, &[body]);
            self.begin_block(body);
        }
    }

    /// Ends the block with an instruction that goes nowhere in the function.
    pub(super) fn terminate(&mut self, op: Spv, operands: &[Word]) -> Word {
        self.leave_header();
        self.branch(op, operands);
        0
    }

    fn write_selection_merge(&mut self, merge: Word, hint: Hint) {
        let control = match hint {
            Hint::None => SelectionControl::NONE,
            Hint::Expand => SelectionControl::FLATTEN,
            Hint::Keep => SelectionControl::DONT_FLATTEN,
        };
        self.asm
            .code
            .push(Spv::SelectionMerge, &[merge, control.bits()]);
    }

    pub(super) fn select_by_branch(
        &mut self,
        ty: TypeId,
        condition: Word,
        values: [Word; 2],
    ) -> Word {
        self.leave_header();
        let (from, arm, merge) = (self.flow.block, self.asm.id(), self.asm.id());
        self.write_selection_merge(merge, Hint::Expand);
        self.branch(Spv::BranchConditional, &[condition, arm, merge]);
        self.begin_block(arm);
        self.branch(Spv::Branch, &[merge]);
        self.begin_block(merge);
        self.emit(Spv::Phi, ty, &[values[0], arm, values[1], from])
    }

    pub(super) fn enter_interlock(&mut self, id: InstId) {
        if self.survey.interlock.is_some_and(|(first, _)| first == id) {
            self.asm.uses |= Uses::INTERLOCK;
            self.asm.code.push(Spv::BeginInvocationInterlockEXT, &[]);
        }
    }

    pub(super) fn leave_interlock(&mut self, id: InstId) {
        if self.survey.interlock.is_some_and(|(_, last)| last == id) && self.flow.is_open() {
            self.asm.code.push(Spv::EndInvocationInterlockEXT, &[]);
        }
    }
}

/// Markers and exits.
impl Writer<'_, '_> {
    pub(super) fn structure(&mut self, id: InstId) {
        let (op, operands) = (self.function[id].op, self.function.operands(id));
        match op {
            Op::Nop | Op::Parameter => return,
            Op::Case | Op::Else => return self.begin_arm(id),
            Op::End => return self.end(),
            _ if !self.flow.is_open() => return debug_assert!(op.is(Traits::TERMINATOR)),
            _ => self.asm.mark_line(),
        }
        self.enter_interlock(id);
        match op {
            Op::If => self.begin_if(id),
            Op::Switch => self.begin_switch(id),
            Op::Scope => self.begin_scope(id),
            Op::Loop => self.begin_loop(id),
            Op::Exit => {
                let values = self.values(operands);
                self.exit(self.flow.depth_of(self.function.link(id)), &values);
            }
            Op::Repeat => self.repeat(operands),
            _ => {
                let values = self.values(operands);
                self.terminate(
                    if values.is_empty() {
                        Spv::Return
                    } else {
                        Spv::ReturnValue
                    },
                    &values,
                );
            }
        }
    }

    /// The first instruction after `id` that is one.
    fn after(&self, id: InstId) -> InstId {
        let mut next = id.next();
        while self.function[next].op == Op::Nop {
            next = next.next();
        }
        next
    }

    fn ends_function(&self, marker: InstId) -> bool {
        let next = self.after(self.function.end_of(marker));
        self.survey.interlock.is_none()
            && self.function[next].operands.is_empty()
            && match self.function[next].op {
                Op::Return => true,
                Op::Exit => self.flow.frames[self.flow.depth_of(self.function.link(next))].returns,
                _ => false,
            }
    }

    fn push_frame(&mut self, marker: InstId, kind: Kind, merge: Word) -> usize {
        let frame = Frame {
            marker,
            kind,
            merge,
            returns: kind != Kind::WrappedIf && self.ends_function(marker),
            last_edge: None,
            region: self.flow.new_region(),
        };
        self.flow.frames.push(frame);
        self.flow.frames.len() - 1
    }

    /// If the region after `marker` is only an exit that one branch can take, makes that an edge
    /// from the current block, and gives its label. A block has but one edge to each label.
    fn shortcut(&mut self, marker: InstId, taken: Word, only: Option<usize>) -> Option<Word> {
        let exit = self.after(marker);
        let (_, operands) = self.function.matches(exit.into(), Op::Exit)?;
        let target = self.flow.depth_of(self.function.link(exit));
        let landing = self.flow.landing(target)?;
        if self.flow.frames[landing].merge == taken || only.is_some_and(|only| only != landing) {
            return None;
        }
        let values = self.values(operands);
        Some(self.flow.add_edge(landing, target, &values))
    }

    /// The label to branch to for the region after `marker`.
    fn arm_label(&mut self, marker: InstId, taken: Word, only: Option<usize>) -> Word {
        self.shortcut(marker, taken, only).unwrap_or_else(|| {
            self.written[marker].id = self.asm.id();
            self.written[marker].id
        })
    }

    fn begin_arm(&mut self, marker: InstId) {
        let region = self.flow.new_region();
        if let Some(frame) = self.flow.frames.last_mut() {
            self.flow.regions[frame.region as usize] = false;
            frame.region = region;
        }
        if self.written[marker].id != 0 {
            self.begin_block(self.written[marker].id);
        }
    }

    /// Whether an arm of the `If` only leaves the loop whose header is being written.
    fn is_loop_test(&self, arms: [InstId; 2]) -> bool {
        let innermost = (self.flow.frames.iter()).rfind(|frame| frame.kind == Kind::Loop);
        let leaves = |arm: InstId| {
            let exit = self.after(arm);
            self.function[exit].op == Op::Exit
                && innermost.is_some_and(|it| it.marker == self.function.link(exit))
        };
        self.flow.header.is_some() && arms.into_iter().any(leaves)
    }

    fn begin_if(&mut self, id: InstId) {
        let arms = [id, self.function.link(id)];
        let condition = self.value(self.function.operands(id)[0]);
        let kind =
            if self.survey.marks[id].contains(Marks::LEFT_FROM_AFAR) && !self.ends_function(id) {
                self.begin_single_case(id);
                Kind::WrappedIf
            } else if self.is_loop_test(arms) {
                Kind::LoopTest
            } else {
                self.leave_header();
                Kind::If
            };
        let merge = self.asm.id();
        self.push_frame(id, kind, merge);
        let first = self.arm_label(arms[0], 0, None);
        let second = self.arm_label(arms[1], first, None);
        if kind != Kind::LoopTest {
            self.write_selection_merge(merge, self.function[id].hint);
        }
        self.branch(Spv::BranchConditional, &[condition, first, second]);
        self.begin_arm(id);
    }

    fn begin_switch(&mut self, id: InstId) {
        self.leave_header();
        let selector = self.operand(self.function.operands(id)[0]);
        let (scalar, merge) = (selector.ty.scalar().unwrap_or(Scalar::U32), self.asm.id());
        let depth = self.push_frame(id, Kind::Switch, merge);
        let (mut operands, mut arm) =
            (Words::from_slice(&[selector.id, 0]), self.function.link(id));
        while self.function[arm].op == Op::Case {
            self.written[arm].id = self.asm.id();
            for label in self.function.operands(arm) {
                let bits = label
                    .as_const()
                    .and_then(|label| self.asm.types.as_bits(label));
                operands.extend(literal(scalar, bits.unwrap_or(0)));
                operands.push(self.written[arm].id);
            }
            arm = self.function.link(arm);
        }
        operands[1] = self.arm_label(arm, 0, Some(depth));
        self.write_selection_merge(merge, self.function[id].hint);
        self.branch(Spv::Switch, &operands);
    }

    fn begin_single_case(&mut self, id: InstId) {
        self.leave_header();
        let (zero, body, merge) = (self.asm.u32(0), self.asm.id(), self.asm.id());
        self.write_selection_merge(merge, Hint::None);
        self.branch(Spv::Switch, &[zero, body]);
        self.begin_block(body);
        self.push_frame(id, Kind::Switch, merge);
    }

    fn begin_scope(&mut self, id: InstId) {
        let is_in_loop = (self.flow.frames.last()).is_some_and(|frame| frame.kind == Kind::Loop);
        if self.ends_function(id) {
            self.push_frame(id, Kind::ReturnScope, 0);
        } else if is_in_loop
            && self.leads_to_repeat(id)
            && let Some(innermost) = self.flow.loops.last_mut()
        {
            innermost.is_continued = true;
            let target = innermost.continue_target;
            self.push_frame(id, Kind::ContinueScope, target);
        } else {
            self.begin_single_case(id);
        }
    }

    /// Whether what follows the scope may stand in a continue construct.
    fn leads_to_repeat(&self, scope: InstId) -> bool {
        let later = self
            .function
            .insts
            .values()
            .skip(self.function.end_of(scope).0 as usize + 1);
        let is_plain = |&op: &Op| match op {
            Op::Nop | Op::Parameter => true,
            _ => op != Op::Demote && !op.is(Traits::STRUCTURE | Traits::TERMINATOR),
        };
        later.map(|inst| inst.op).find(|op| !is_plain(op)) == Some(Op::Repeat)
    }

    fn begin_loop(&mut self, id: InstId) {
        self.leave_header();
        let initial = self.values(self.function.operands(id));
        let (from, header) = (self.flow.block, self.asm.id());
        self.branch(Spv::Branch, &[header]);
        self.begin_block(header);
        let (merge, continue_target) = (self.asm.id(), self.asm.id());
        let phis = self.asm.code.words.len();
        for (parameter, value) in self.function.parameters(id.next()).zip(initial) {
            // Until `repeat` knows better, the back edge brings the initial value again.
            let operands = [value, from, value, continue_target];
            self.written[parameter].id = self.phi(self.function[parameter].ty, &operands);
        }
        let control = match self.function[id].hint {
            Hint::None => LoopControl::NONE,
            Hint::Expand => LoopControl::UNROLL,
            Hint::Keep => LoopControl::DONT_UNROLL,
        };
        self.flow.header = Some([merge, continue_target, control.bits()]);
        self.flow.loops.push(Loop {
            header,
            continue_target,
            is_continued: false,
            phis,
        });
        self.push_frame(id, Kind::Loop, merge);
    }

    fn repeat(&mut self, operands: &[Value]) {
        let values = self.values(operands);
        let Some(innermost) = self.flow.loops.last_mut() else {
            return;
        };
        let this = std::mem::replace(
            innermost,
            Loop {
                is_continued: true,
                ..*innermost
            },
        );
        if !this.is_continued {
            self.branch(Spv::Branch, &[this.continue_target]);
            self.begin_block(this.continue_target);
        }
        let phis = self.asm.code.words[this.phis..].chunks_mut(PHI_WORDS);
        for (phi, value) in phis.zip(values) {
            phi[PHI_WORDS - 2..].copy_from_slice(&[value, self.flow.block]);
        }
        self.branch(Spv::Branch, &[this.header]);
    }

    fn exit(&mut self, target: usize, values: &[Word]) {
        match self.flow.landing(target) {
            Some(landing) => {
                let label = self.flow.add_edge(landing, target, values);
                self.branch(Spv::Branch, &[label]);
            }
            None => drop(self.terminate(Spv::Return, &[])),
        }
    }
}

/// Joins.
impl Writer<'_, '_> {
    fn end(&mut self) {
        let Some(frame) = self.flow.frames.pop() else {
            return;
        };
        self.flow.regions[frame.region as usize] = false;
        if frame.kind == Kind::Loop
            && let Some(Loop {
                header,
                continue_target,
                is_continued: false,
                ..
            }) = self.flow.loops.pop()
        {
            // A loop that never repeats still needs a back edge.
            self.begin_block(continue_target);
            self.branch(Spv::Branch, &[header]);
        }
        let needs_block = !matches!(frame.kind, Kind::ReturnScope | Kind::LoopTest);
        if frame.last_edge.is_some() {
            self.begin_block(frame.merge);
            self.join(frame);
        } else if needs_block {
            self.begin_block(frame.merge);
            self.branch(Spv::Unreachable, &[]);
        }
        if frame.kind == Kind::WrappedIf {
            self.end();
        }
    }

    /// Gives the construct's results their values, and sends on the exits that only pass through.
    fn join(&mut self, frame: Frame) {
        let edge = |index: Option<u32>| Some(self.flow.edges[index? as usize]);
        let edges = std::iter::successors(edge(frame.last_edge), |later| edge(later.earlier));
        let mut edges: SmallVec<[Edge; 4]> = edges.collect();
        edges.reverse();
        let own = self.flow.frames.len();
        let mut targets: SmallVec<[usize; 2]> = edges.iter().map(|edge| edge.target).collect();
        sort_by_key(&mut targets, |&it| it);
        targets.dedup();

        // All phis come first. The last target, which is the construct itself if any is, needs no flag.
        let mut onward = SmallVec::<[(usize, Option<Word>, Words); 1]>::new();
        for (position, &target) in targets.iter().enumerate() {
            let marker = self.flow.frames.get(target).unwrap_or(&frame).marker;
            let results = self
                .function
                .parameters(self.function.end_of(marker).next());
            let values = results
                .clone()
                .map(|result| self.joined(result, target, &edges));
            let values: Words = values.collect();
            if target == own {
                results
                    .zip(values)
                    .for_each(|(result, id)| self.written[result].id = id);
            } else {
                let flag = (position + 1 < targets.len()).then(|| self.flag(target, &edges));
                onward.push((target, flag, values));
            }
        }
        for (target, flag, values) in onward {
            match flag {
                Some(flag) => self.exit_if(flag, target, &values),
                None => self.exit(target, &values),
            }
        }
    }

    /// The value that the edges bound for `target` bring for one of its results.
    fn joined(&mut self, result: InstId, target: usize, edges: &[Edge]) -> Word {
        let (ty, position) = (
            self.function[result].ty,
            self.function[result].immediate as usize,
        );
        let incoming = |edge: &Edge| match edge.target == target {
            true => [self.flow.values[edge.values + position], edge.from],
            false => [self.asm.undefined(ty), edge.from],
        };
        let operands: Words = edges.iter().flat_map(incoming).collect();
        match operands
            .iter()
            .step_by(2)
            .all(|&value| value == operands[0])
        {
            true => operands[0],
            false => self.phi(ty, &operands),
        }
    }

    fn flag(&mut self, target: usize, edges: &[Edge]) -> Word {
        let incoming = |edge: &Edge| {
            [
                self.asm.constant(ConstId::of_bool(edge.target == target)),
                edge.from,
            ]
        };
        let operands: Words = edges.iter().flat_map(incoming).collect();
        self.phi(TypeId::BOOL, &operands)
    }

    fn phi(&mut self, ty: TypeId, operands: &[Word]) -> Word {
        let id = self.emit(Spv::Phi, ty, operands);
        if self.asm.is_relaxed(ty) {
            self.asm.decorate(id, Decoration::RelaxedPrecision, &[]);
        }
        id
    }

    fn exit_if(&mut self, flag: Word, target: usize, values: &[Word]) {
        // An exit that only passes through is bound for a loop, a switch or a scope.
        let landing = self.flow.landing(target).unwrap_or(target);
        let (label, merge) = (self.flow.add_edge(landing, target, values), self.asm.id());
        self.write_selection_merge(merge, Hint::None);
        self.branch(Spv::BranchConditional, &[flag, label, merge]);
        self.begin_block(merge);
    }
}
