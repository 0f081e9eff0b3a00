//! What an entry point may reach: intrinsics that its stage and shader model have, functions that
//! are defined, and no function that is already running. Each message shows the chain of calls.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use umber_base::{Diagnostic, Name, Span};
use umber_types::Stage;

use super::attribute::Key;
use crate::check::{Call, Checker, FnId};
use crate::options::Target;

/// The calls that a message shows, the innermost first.
const LONGEST_CHAIN: usize = 16;

/// A set of stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stages(u16);

impl Stages {
    pub const ALL: Stages = Stages::of(&Stage::ALL);

    pub const fn of(stages: &[Stage]) -> Stages {
        match stages {
            [] => Stages(0),
            [first, rest @ ..] => Stages(1 << *first as u16 | Self::of(rest).0),
        }
    }

    pub const fn contains(self, stage: Stage) -> bool {
        self.0 >> stage as u16 & 1 != 0
    }

    /// "hull and domain".
    pub fn describe(self) -> String {
        let stages = Stage::ALL.into_iter().filter(|&stage| self.contains(stage));
        let names: Vec<_> = stages.map(Stage::name).collect();
        match names.split_last() {
            Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
            _ => names.concat(),
        }
    }
}

/// Where an intrinsic is available.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs {
    pub stages: Stages,
    /// The minor number of the first shader model 6 that has it.
    pub model: u8,
    /// It takes derivatives, which stages with workgroups have from model 6.6.
    pub derivatives: bool,
    /// The one target that has it, if the other lacks it.
    pub target: Option<Target>,
}

impl Needs {
    pub const NOTHING: Needs = Needs::stages(Stages::ALL);

    pub const fn stages(stages: Stages) -> Needs {
        Needs {
            stages,
            model: 0,
            derivatives: false,
            target: None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Use {
    /// `None` in the initializer of a global.
    function: Option<FnId>,
    needs: Needs,
    what: Name,
    span: Span,
}

/// The calls that each function makes. `None` stands for the initializers of globals.
pub struct CallGraph(FxHashMap<Option<FnId>, Vec<Call>>);

/// Each function that a root reaches, with the call that reached it first.
type Reached = FxHashMap<Option<FnId>, Option<Call>>;

impl Checker<'_> {
    /// Notes a use of `what`, which is an error if an entry point that lacks it reaches here.
    pub fn require(&mut self, needs: Needs, what: Name, span: Span) {
        if needs != Needs::NOTHING && !self.frame.is_unevaluated {
            self.stages.uses.push(Use {
                function: self.frame.caller,
                needs,
                what,
                span,
            });
        }
    }

    pub(super) fn call_graph(&self) -> CallGraph {
        let mut graph = CallGraph(FxHashMap::default());
        for &call in &self.calls {
            graph.0.entry(call.caller).or_default().push(call);
        }
        graph
    }

    /// Checks all that `roots` reach. An export has no stage.
    pub(super) fn check_reach(&mut self, graph: &CallGraph, roots: &[FnId], stage: Option<Stage>) {
        let mut reached = Reached::default();
        for root in roots.iter().copied().map(Some).chain([None]) {
            self.walk_calls(graph, root, &mut reached);
        }
        for index in 0..self.stages.uses.len() {
            let it = self.stages.uses[index];
            if reached.contains_key(&it.function) {
                self.check_use(it, stage, &reached);
            }
        }
        let interface = &mut self.hir.interface;
        for (function, mode) in &self.builtins.modes {
            let mode = (interface.entry_points.len(), mode.clone());
            if stage.is_some()
                && reached.contains_key(function)
                && !interface.raw.modes.contains(&mode)
            {
                interface.raw.modes.push(mode);
            }
        }
    }

    fn walk_calls(&mut self, graph: &CallGraph, root: Option<FnId>, reached: &mut Reached) {
        let calls_of = |caller| graph.0.get(&caller).map_or(&[][..], Vec::as_slice).iter();
        if reached.contains_key(&root) {
            return;
        }
        reached.insert(root, None);
        let mut running = vec![(root, calls_of(root))];
        let mut is_running = rustc_hash::FxHashSet::from_iter([root]);
        while let Some((function, calls)) = running.last_mut() {
            let Some(&call) = calls.next() else {
                is_running.remove(function);
                running.pop();
                continue;
            };
            let callee = Some(call.callee);
            if is_running.contains(&callee) {
                let name = self.function_name(call.callee);
                let message = format!("this calls {name} again, but HLSL has no recursion");
                let error =
                    self.with_chain(Diagnostic::error(call.span, message), call.caller, reached);
                self.report(error);
            } else if let Entry::Vacant(slot) = reached.entry(callee) {
                slot.insert(Some(call));
                self.function_reached(call, reached);
                is_running.insert(callee);
                running.push((callee, calls_of(callee)));
            }
        }
    }

    fn function_reached(&mut self, call: Call, reached: &Reached) {
        let attributes = self.function_attributes(call.callee);
        self.require_raw_features(&attributes);
        let function = &self.functions[call.callee];
        let is_defined = self.ast[function.syntax].body.is_some();
        let is_linked = self.options.target == Target::Dxil && self.options.profile.stage.is_none();
        let is_inline = attributes.has(Key::Instruction) || attributes.has(Key::TypeDefinition);
        if is_linked && !is_defined {
            _ = self.import(call.callee);
        } else if !(is_defined || is_inline) {
            let message = format!("{} is never defined", self.function_name(call.callee));
            let error = Diagnostic::error(call.span, message)
                .with_note(function.result.ident.span, "it is declared here");
            self.report(self.with_chain(error, call.caller, reached));
        }
    }

    fn check_use(&mut self, it: Use, stage: Option<Stage>, reached: &Reached) {
        let error = |this: &Self, problem: String| {
            let message = format!("{} {problem}", this.quoted(it.what));
            this.with_chain(Diagnostic::error(it.span, message), it.function, reached)
        };
        let own = self.options.target;
        if it.needs.stages == Stages::of(&[]) || it.needs.target.is_some_and(|only| only != own) {
            let problem = match own {
                Target::Spirv => "has no counterpart in SPIR-V, in this form",
                Target::Dxil => "has no counterpart in DXIL",
            };
            self.report(error(self, problem.into()));
            return;
        }
        if let Some(stage) = stage.filter(|&stage| !it.needs.stages.contains(stage)) {
            let (allowed, own) = (it.needs.stages.describe(), stage.name());
            let error = error(self, format!("is for {allowed} shaders, not {own} shaders"));
            // DXC refuses these only if they outlast its optimizer, and so does the target. For
            // DXIL that goes for all that pixel shaders have.
            let name = &self.names[it.what];
            if name.starts_with("dd") || name == "fwidth" {
                self.bend_rule(error);
            } else if it.needs.stages.contains(Stage::Pixel) {
                self.bend_rule_for_dxil(error);
            } else {
                self.report(error);
            }
            return;
        }
        let in_workgroup = it.needs.derivatives && stage.is_some_and(Stage::has_workgroups);
        let needed = it.needs.model.max(if in_workgroup { 6 } else { 0 });
        let model = self.options.profile.model;
        if model < needed {
            let here = if needed > it.needs.model {
                " in this stage"
            } else {
                ""
            };
            let problem = format!("needs shader model 6.{needed}{here}, but this is 6.{model}");
            let error = error(self, problem);
            // Likewise for the models, but for the heaps and what came with 6.8.
            match needed >= 8 || self.names[it.what].ends_with("Heap") {
                true => self.break_rule(error),
                false => self.bend_rule(error),
            }
        }
    }

    fn with_chain(
        &self,
        mut diagnostic: Diagnostic,
        mut function: Option<FnId>,
        reached: &Reached,
    ) -> Diagnostic {
        for _ in 0..LONGEST_CHAIN {
            let Some(&Some(call)) = reached.get(&function) else {
                break;
            };
            let caller = call.caller.map(|caller| self.function_name(caller));
            let caller = caller.as_deref().unwrap_or("an initializer");
            let note = format!("{caller} calls {} here", self.function_name(call.callee));
            (diagnostic, function) = (diagnostic.with_note(call.span, note), call.caller);
        }
        diagnostic
    }

    pub(super) fn function_name(&self, function: FnId) -> String {
        self.quoted(self.functions[function].result.ident.name)
    }
}
