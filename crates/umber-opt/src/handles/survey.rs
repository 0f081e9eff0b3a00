//! Finds where handles merge, and which of the resources can reach each merge.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use umber_base::{Diagnostic, IdVec, Span, sort_by_key};
use umber_ir::{Function, InstId, Value};
use umber_types::{Contains, GlobalId, Interface, Op, TypeId, Types};

use super::holds_handle;
use crate::carry::MOST_LEAVES;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// It has nothing to do with handles.
    Data,
    /// A resource, or an element or a sub-array of one.
    Direct,
    /// A direct one that flows into a merge.
    Source,
    /// It holds handles that were merged or gathered, or points to a variable that does.
    Merged,
    /// A pointer or a sampled image that is made from a merged handle.
    Derived,
    /// It holds a handle that is left as it is: an export's parameter, a sampled image of direct ones.
    Foreign,
}

pub(super) struct Survey {
    pub kinds: IdVec<InstId, Kind>,
    /// The types from before the encoding.
    pub types: IdVec<InstId, TypeId>,
    /// For each merged value, the sources that can reach it.
    pub sources: FxHashMap<InstId, SmallVec<[InstId; 4]>>,
}

impl Survey {
    pub fn kind(&self, value: Value) -> Kind {
        value.as_inst().map_or(Kind::Data, |id| self.kinds[id])
    }
}

/// Which results are computed from which, also through exits and variables.
pub(super) struct Flows(Vec<(InstId, InstId)>);

impl Flows {
    pub fn new(function: &Function, counts: impl Fn(InstId, InstId) -> bool) -> Self {
        let mut edges = Vec::new();
        for (id, inst) in function.insts.iter() {
            let first_receiver = match inst.op {
                Op::Loop => Some(id.next()),
                Op::Repeat => Some(function.link(id).next()),
                Op::Exit if !inst.operands.is_empty() => {
                    Some(function.end_of(function.link(id)).next())
                }
                _ => None,
            };
            let operands = function.operands(id);
            for (position, operand) in (0..).zip(operands) {
                let to = match first_receiver {
                    Some(first) => Some(InstId(first.0 + position)),
                    None if inst.op == Op::Store && position == 1 => {
                        let root = function.root_of(operands[0]);
                        function.matches(root, Op::Variable).and(root.as_inst())
                    }
                    None => Some(id),
                };
                edges.extend(
                    operand
                        .as_inst()
                        .zip(to)
                        .filter(|&(from, to)| counts(from, to)),
                );
            }
        }
        sort_by_key(&mut edges, |&it| it);
        Self(edges)
    }

    pub fn from(&self, id: InstId) -> impl Iterator<Item = InstId> {
        let edges = self.0[self.0.partition_point(|edge| edge.0 < id)..].iter();
        edges.map_while(move |&(from, to)| (from == id).then_some(to))
    }
}

/// Whether it only passes its operands on, whatever their types.
fn moves(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Select | Construct | Extract | ExtractDynamic | Insert | InsertDynamic
    ) || matches!(
        op,
        Parameter | Loop | Exit | Repeat | Variable | Element | Load | Store
    )
}

pub(super) fn never_assigned(span: Span) -> Diagnostic {
    Diagnostic::error(span, "the resource that is used here was never assigned").with_help(
        "a local, static or `out` variable names no resource until one is assigned to it",
    )
}

/// `None` if no handles merge.
pub(super) fn run(
    function: &Function,
    interface: &Interface,
    types: &Types,
) -> Result<Option<Survey>, Diagnostic> {
    let mut survey = Survey {
        kinds: Vec::with_capacity(function.insts.len()).into(),
        types: IdVec::default(),
        sources: FxHashMap::default(),
    };
    for id in function.insts.ids() {
        let kind = survey.classify(function, interface, types, id);
        survey.kinds.push(kind);
        survey.check_operands(function, types, id)?;
    }
    if !survey.kinds.values().any(|&kind| kind == Kind::Merged) {
        return Ok(None);
    }
    let mut returns = function
        .insts
        .iter()
        .filter(|(_, inst)| inst.op == Op::Return);
    if let Some((_, inst)) = returns.find(|_| holds_handle(types, function.result)) {
        let what = "choosing between resources in an exported function that returns one";
        return Err(Diagnostic::unsupported(inst.span, what));
    }
    survey.types = Vec::from_iter(function.insts.values().map(|inst| inst.ty)).into();
    survey.spread_sources(function);
    Ok(Some(survey))
}

impl Survey {
    fn classify(
        &self,
        function: &Function,
        interface: &Interface,
        types: &Types,
        id: InstId,
    ) -> Kind {
        use Op::*;
        let (inst, operands) = (&function[id], function.operands(id));
        let is_chosen = |&it: &Value| matches!(self.kind(it), Kind::Merged | Kind::Derived);
        let base = || self.kind(operands[0]);
        match inst.op {
            Contents | BytesAt | Counter | TexelAt | Combine | ImageOf
                if operands.iter().any(is_chosen) =>
            {
                Kind::Derived
            }
            Element if base() == Kind::Derived => Kind::Derived,
            _ if !holds_handle(types, inst.ty) => Kind::Data,
            Global
                if interface.globals[GlobalId(inst.immediate)]
                    .role
                    .space()
                    .is_none() =>
            {
                Kind::Direct
            }
            Extract | ExtractDynamic | Element | Load => match base() {
                Kind::Direct | Kind::Source => Kind::Direct,
                Kind::Merged | Kind::Data => Kind::Merged,
                Kind::Derived | Kind::Foreign => Kind::Foreign,
            },
            Parameter if function.owner_of(id).is_none() => Kind::Foreign,
            op if moves(op) => Kind::Merged,
            _ => Kind::Foreign,
        }
    }

    /// Whether an instruction takes the encodings of the handles among its operands.
    pub fn takes_encodings(&self, function: &Function, id: InstId) -> bool {
        match function[id].op {
            Op::Loop | Op::Exit | Op::Repeat => true,
            Op::Extract | Op::ExtractDynamic | Op::Element | Op::Load | Op::Store
                if self.kind(function.operands(id)[0]) == Kind::Merged =>
            {
                true
            }
            _ => self.kinds[id] == Kind::Merged,
        }
    }

    fn check_operands(
        &mut self,
        function: &Function,
        types: &Types,
        id: InstId,
    ) -> Result<(), Diagnostic> {
        let (op, span) = (function[id].op, function[id].span);
        for &operand in function.operands(id) {
            let (kind, ty) = (self.kind(operand), function.type_of(operand, types));
            if kind == Kind::Data && !types.contains(ty, Contains::HANDLE) {
                continue;
            }
            let is_small =
                !types.contains(ty, Contains::UNSIZED) && types.facts(ty).leaves <= MOST_LEAVES;
            let what = match (self.takes_encodings(function, id), kind, operand.as_inst()) {
                (true, Kind::Direct, Some(source)) if is_small => {
                    self.kinds[source] = Kind::Source;
                    continue;
                }
                (true, Kind::Direct, _) => "choosing between arrays of this many resources",
                (true, Kind::Foreign | Kind::Derived, _) => "choosing a resource that is no global",
                (false, Kind::Data, _) if !matches!(op, Op::Store | Op::Return) => {
                    return Err(never_assigned(span));
                }
                (false, Kind::Merged, _) if op == Op::Store || types.facts(ty).depth > 0 => {
                    "passing a chosen resource out of its function"
                }
                _ => continue,
            };
            return Err(Diagnostic::unsupported(span, what));
        }
        Ok(())
    }

    fn spread_sources(&mut self, function: &Function) {
        let kinds = &self.kinds;
        let flows = Flows::new(function, |from, to| {
            matches!(kinds[from], Kind::Source | Kind::Merged) && kinds[to] == Kind::Merged
        });
        for (source, _) in kinds.iter().filter(|it| *it.1 == Kind::Source) {
            let mut seen = FxHashSet::default();
            let mut pending: Vec<InstId> = flows.from(source).collect();
            while let Some(id) = pending.pop() {
                if seen.insert(id) {
                    self.sources.entry(id).or_default().push(source);
                    pending.extend(flows.from(id));
                }
            }
        }
    }
}
