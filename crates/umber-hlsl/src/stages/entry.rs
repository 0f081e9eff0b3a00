//! Finds the entry points and exports that the profile asks for, and checks each.

use umber_base::{Diagnostic, Name, Span};
use umber_types::{EntryPoint, Stage};

use super::attribute::{Attribute, Attributes, Key};
use super::reach::CallGraph;
use crate::ast::Ident;
use crate::check::{Checked, Checker, FnId, Ty, closest};
use crate::options::{Roots, Target};

impl Checker<'_> {
    pub(super) fn check_entry_points(&mut self) {
        let graph = self.call_graph();
        if self.options.roots == Roots::Tests {
            return self.check_tests(&graph);
        }
        let mut attributes = self.stages.function_attributes.values();
        let wants_main =
            self.options.roots == Roots::Runnable && !attributes.any(|it| it.has(Key::Shader));
        if self.options.profile.stage.is_none() && self.options.entry.is_none() && !wants_main {
            return self.check_library(&graph);
        }
        if let Ok((function, stage)) = self.named_entry_point() {
            let name = self.functions[function].result.ident.name;
            _ = self.entry_point(&graph, function, stage, name);
        }
    }

    fn check_tests(&mut self, graph: &CallGraph) {
        for id in self.functions.ids() {
            if !self.function_attributes(id).has(Key::Test) {
                continue;
            }
            let function = &self.functions[id];
            let (ident, hir) = (function.result.ident, function.hir);
            let takes_nothing = function.params.is_empty() && function.this.is_none();
            if function.result.ty != Ty::VOID || !takes_nothing || !self.has_definition(id) {
                self.error(ident.span, "a test has a body, no parameters and no result");
                continue;
            }
            self.check_reach(graph, &[id], None);
            let entry = EntryPoint::new(ident.name, ident.span, Stage::Compute, hir);
            if let Ok(entry) = self.wrap_entry_point(entry, id, None) {
                self.hir.interface.entry_points.push(entry);
            }
        }
    }

    fn named_entry_point(&mut self) -> Checked<(FnId, Stage)> {
        let options = self.options;
        let name = options.entry.as_deref().unwrap_or("main");
        let mut found = self.functions_named(name);
        let declared = found
            .first()
            .map(|&it| self.functions[it].result.ident.span);
        found.retain(|&function| self.has_definition(function));
        let function = match (&found[..], declared) {
            (&[function], _) => function,
            (&[first, second, ..], _) => {
                let span = |function: FnId| self.functions[function].result.ident.span;
                let message = format!("the entry point `{name}` has more than one overload");
                let error = Diagnostic::error(span(second), message);
                return Err(self.report(error.with_note(span(first), "the first is here")));
            }
            ([], Some(span)) => {
                return Err(self.error(span, format!("the entry point `{name}` is never defined")));
            }
            ([], None) => return Err(self.missing_entry_point(name)),
        };
        let attributes = self.function_attributes(function);
        let stage = match (attributes.get(Key::Shader), options.profile.stage) {
            (Some(shader), wanted) => {
                let stage = self.named_stage(shader)?;
                if let Some(wanted) = wanted.filter(|&wanted| wanted != stage) {
                    let (own, wanted) = (stage.name(), wanted.name());
                    let message =
                        format!("`{name}` is a {own} shader, but the profile is {wanted}");
                    return Err(self.error(shader.span, message));
                }
                stage
            }
            (None, Some(stage)) => stage,
            (None, None) if attributes.has(Key::NumThreads) => Stage::Compute,
            (None, None) if options.roots == Roots::Runnable => Stage::Pixel,
            (None, None) => {
                let message = format!("the stage of `{name}` is not known");
                let error = Diagnostic::error(self.functions[function].result.ident.span, message);
                return Err(self.report(error.with_help("give a profile, or add `[shader(...)]`")));
            }
        };
        Ok((function, stage))
    }

    fn missing_entry_point(&mut self, name: &str) -> umber_base::Reported {
        // Its declaration may be what was wrong.
        if let Err(reported) = self.diagnostics.check() {
            return reported;
        }
        let message = format!("there is no function `{name}` to be the entry point");
        let mut error = Diagnostic::error(Span::NONE, message);
        let names = (self.functions.values()).map(|it| &self.names[it.result.ident.name]);
        if let Some(meant) = closest(name, names) {
            error = error.with_help(format!("did you mean `{meant}`?"));
        }
        self.report(error)
    }

    pub(super) fn named_stage(&mut self, shader: &Attribute) -> Checked<Stage> {
        if &self.names[shader.text()] == "node" {
            return Err(self
                .diagnostics
                .unsupported(shader.span, "a work graph's node"));
        }
        self.choice(shader, &Stage::ALL.map(|stage| (stage.name(), stage)))
    }

    /// Checks the function as a shader of that stage, and offers it under `name`.
    pub(super) fn entry_point(
        &mut self,
        graph: &CallGraph,
        function: FnId,
        stage: Stage,
        name: Name,
    ) -> Checked<()> {
        let (span, hir) = (
            self.functions[function].result.ident.span,
            self.functions[function].hir,
        );
        let (ident, is_dxil) = (Ident { name, span }, self.options.target == Target::Dxil);
        if self.functions[function].this.is_some() {
            return Err(self.error(ident.span, "an entry point can't be a method"));
        }
        let link_name = self.entry_link_name(function, stage, name);
        let clashes =
            |it: &&EntryPoint| it.link_name == link_name && (is_dxil || it.stage == stage);
        if let Some(other) = self.hir.interface.entry_points.iter().find(clashes) {
            let message = format!("a second entry point named {}", self.quoted(ident.name));
            let error = Diagnostic::error(ident.span, message);
            return Err(self.report(error.with_note(other.span, "the first is here")));
        }
        let attributes = self.function_attributes(function);
        self.require_raw_features(&attributes);
        let mut entry = EntryPoint::new(ident.name, ident.span, stage, hir);
        entry.link_name = link_name;
        let modes = self.read_modes(&mut entry, &attributes);
        let patch_function = match attributes.get(Key::PatchConstantFunc) {
            Some(attribute) if stage == Stage::Hull => Some(self.patch_function(attribute)?),
            _ => None,
        };
        let roots: Vec<_> = [function].into_iter().chain(patch_function).collect();
        self.check_reach(graph, &roots, Some(stage));
        modes?;
        let entry = self.wrap_entry_point(entry, function, patch_function)?;
        if let (Some(source), Some(wrapper), true) = (patch_function, entry.patch_function, is_dxil)
        {
            let name = self.functions[source].result.ident.name;
            self.hir.functions[wrapper].name = self.link_name(source, name);
        }
        self.hir.interface.entry_points.push(entry);
        Ok(())
    }

    /// Of several overloads, the last counts.
    fn patch_function(&mut self, attribute: &Attribute) -> Checked<FnId> {
        let name = self.names[attribute.text()].to_owned();
        let mut found = self.functions_named(&name);
        found.retain(|&function| self.has_definition(function));
        let fit = found
            .iter()
            .rfind(|&&function| self.gives_tess_factors(function));
        let message = format!("the patch constant function `{name}` is never defined");
        (fit.or(found.last()).copied()).ok_or_else(|| self.error(attribute.span, message))
    }

    pub(super) fn has_definition(&self, function: FnId) -> bool {
        self.ast[self.functions[function].syntax].body.is_some()
    }

    pub(super) fn function_attributes(&self, function: FnId) -> Attributes {
        let found = self.stages.function_attributes.get(&function);
        found.cloned().unwrap_or_default()
    }
}
