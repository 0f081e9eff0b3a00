//! The way from a job to its report.

use std::borrow::{Borrow, Cow};
use std::fmt::Write;
use std::path::Path;

use umber_base::{Code, Diagnostic, Diagnostics, Names, Reported, Severity, Sources, Span};
use umber_ir::Folding;
use umber_lower::Noted;
use umber_pp::{Pragma, Preprocessed};
use umber_types::Types;

use crate::cache::Cache;
use crate::constexpr::Constexpr;
use crate::inputs::{Inputs, Provider};
use crate::job::{Goal, Settings};
use crate::prefix::{Shelf, Translation};
use crate::reflect::{self, Placed, Reflection};
use crate::stack::with_room;
use crate::trace::Trace;
use crate::{Output, OutputKind, Report, dxc, dxil, files, formats, predefined, render};

pub(crate) fn run<'a>(
    settings: &'a Settings,
    cache: Option<&'a Cache>,
    provider: Provider<'a>,
    colour: bool,
) -> Report {
    let mut compilation = Compilation::new(settings, cache, provider);
    let outputs = compilation.outputs();
    compilation.report(outputs, colour)
}

fn no_stage(file: &Path) -> String {
    format!(
        "nothing tells the stage of `{}`: name a profile such as `-T ps_6_0`, or give the entry \
         point an attribute such as `[shader(\"pixel\")]`",
        file.display()
    )
}

pub(crate) struct Compilation<'a> {
    pub settings: &'a Settings,
    pub sources: Sources,
    pub names: Names,
    pub types: Types,
    pub diagnostics: Diagnostics,
    pragmas: Vec<Pragma>,
    /// The input's tokens, if they were made ahead.
    pub preprocessed: Option<Preprocessed>,
    pub inputs: Inputs<'a>,
    prefixes: Option<&'a Shelf>,
    /// While the names and spans are those of a prefix.
    translation: Option<Translation>,
    pub trace: Trace,
    reflection: Option<Reflection>,
    /// A GLSL source has a say in these.
    pub spirv: Cow<'a, umber_spirv::Options>,
}

impl<'a> Compilation<'a> {
    pub fn new(settings: &'a Settings, cache: Option<&'a Cache>, provider: Provider<'a>) -> Self {
        Self {
            settings,
            sources: Sources::default(),
            names: Names::default(),
            types: Types::default(),
            diagnostics: Diagnostics::default(),
            pragmas: Vec::new(),
            preprocessed: None,
            inputs: Inputs::new(settings, cache, provider),
            prefixes: cache.map(|cache| &cache.prefixes),
            translation: None,
            spirv: Cow::Borrowed(&settings.spirv),
            reflection: None,
            trace: Trace::new(settings.reports_times),
        }
    }

    pub fn outputs(&mut self) -> Result<Vec<Output>, Reported> {
        let (settings, paths) = (self.settings, &self.settings.paths);
        let mut outputs = match settings.goal {
            Goal::Help => {
                let text = settings.glslc.as_ref().map(|habits| habits.answer.clone());
                return Ok(vec![Output::new(None, text.unwrap_or_else(dxc::help))]);
            }
            Goal::Version => return Ok(vec![Output::new(None, dxc::VERSION)]),
            Goal::Dependencies => self.preprocess().map(|_| Vec::new())?,
            Goal::Preprocess => {
                let tokens = self.preprocess()?;
                let text = umber_pp::print(&tokens, &self.sources, &self.names);
                vec![Output::of(
                    OutputKind::Preprocessed,
                    paths.preprocessed.as_deref(),
                    text,
                )]
            }
            Goal::Compile | Goal::Check if settings.dxil.input != dxil::Input::Shader => {
                self.outputs_without_shader()?
            }
            Goal::Check => {
                let hir = self.check()?;
                // Some faults show only once calls are inlined.
                if !hir.interface.entry_points.is_empty() && settings.glsl.is_none() {
                    match settings.is_for_dxil() {
                        true => _ = self.generate_dxil(hir)?,
                        false => _ = self.generate(hir)?,
                    }
                }
                Vec::new()
            }
            Goal::Compile => {
                let hir = self.check()?;
                if hir.interface.entry_points.is_empty() && !settings.names_profile {
                    return Err(self.fail(no_stage(&settings.input)));
                }
                if settings.is_for_dxil() {
                    let declared = settings.reflects().then(|| hir.interface.clone());
                    let compiled = self.generate_dxil(hir)?;
                    if let Some(interface) = declared {
                        self.reflect(&Placed::of_dxil(interface, &compiled.bindings))?;
                    }
                    self.dxil_outputs(compiled.container)?
                } else {
                    let module = self.generate(hir)?;
                    self.code_outputs(&module)?
                }
            }
        };
        if let (Some(path), Some(reflection)) = (&paths.reflection, &self.reflection) {
            let text = reflection.to_text(settings.reflection_format);
            outputs.push(Output::of(OutputKind::Reflection, Some(path), text));
        }
        if paths.depfile.is_some() || settings.goal == Goal::Dependencies {
            let rule = settings.rule(self.inputs.files_read());
            let rule = rule.map_err(|message| self.fail(message))?;
            outputs.push(Output::of(
                OutputKind::Depfile,
                paths.depfile.as_deref(),
                rule,
            ));
        }
        Ok(outputs)
    }

    fn preprocess(&mut self) -> Result<Preprocessed, Reported> {
        self.preprocess_file(&self.settings.input)
    }

    pub fn preprocess_file(&mut self, file: &Path) -> Result<Preprocessed, Reported> {
        if let Some(tokens) = self.preprocessed.take() {
            return Ok(tokens);
        }
        let settings = self.settings;
        let main = self.inputs.main(file);
        let main = main.map_err(|error| self.fail(files::unreadable(file, &error)))?;
        let options = umber_pp::Options {
            defines: &predefined::defines(settings),
            features: predefined::features(settings),
            legacy_macro_expansion: settings.legacy_macro_expansion,
            ignore_line_directives: settings.ignore_line_directives,
            keep_stray_characters: settings.goal >= Goal::Dependencies,
            last_macro: settings.root_signature_macro(),
            glsl: settings.glsl.as_ref().map(|glsl| glsl.preprocessor()),
        };
        let Self {
            inputs,
            sources,
            names,
            diagnostics,
            ..
        } = self;
        diagnostics.phase = Some(Code::Preprocessor);
        let tokens = umber_pp::preprocess(main, options, inputs, sources, names, diagnostics);
        diagnostics.phase = Some(Code::Source);
        self.pragmas.clone_from(&tokens.pragmas);
        inputs.free_buffer();
        if settings.lists_includes {
            for file in &inputs.files_read()[1..] {
                _ = writeln!(self.trace.text, "include: {}", file.display());
            }
        }
        self.trace.finished("preprocess");
        match tokens.truncated {
            true => Err(Reported),
            false => Ok(tokens),
        }
    }

    pub fn check(&mut self) -> Result<umber_hir::Module, Reported> {
        let options = &self.settings.hlsl;
        if let Some(glsl) = &self.settings.glsl {
            return self.check_glsl(glsl);
        }
        let tokens = self.preprocess()?;
        let (budget, is_robust) = (self.settings.constexpr, self.settings.robust);
        let may_share = self.settings.goes_by_tokens() && self.diagnostics.check().is_ok();
        let prefixes = self.prefixes.filter(|_| may_share);
        let Self {
            names,
            types,
            diagnostics,
            translation,
            ..
        } = self;
        let hir = with_room(|| {
            let resume =
                |it: &Shelf| it.check(&tokens, names, options, &mut Constexpr::new(budget));
            let mut hir = match prefixes.and_then(resume) {
                Some(resumed) => {
                    *translation = Some(Translation {
                        source: tokens,
                        names: std::mem::replace(names, resumed.names),
                        earlier_diagnostics: diagnostics.as_slice().len(),
                    });
                    *types = resumed.types;
                    diagnostics.extend(resumed.diagnostics.into_vec());
                    resumed.hir
                }
                None => {
                    let evaluator = &mut Constexpr::new(budget);
                    umber_hlsl::check(&tokens, names, types, diagnostics, options, evaluator)?
                }
            };
            match is_robust {
                true => umber_lower::make_robust(&mut hir, types, diagnostics)?,
                false => umber_hir::warn_of_unwritten(&hir, types, names, diagnostics),
            }
            Ok(hir)
        })?;
        self.trace.finished("parse and check");
        Ok(hir)
    }

    fn generate(&mut self, hir: umber_hir::Module) -> Result<Vec<u32>, Reported> {
        let mut placed = self.settings.reflects().then(umber_spirv::Placed::default);
        let words = self.lower_for(hir, |module, cx, sources, options| {
            umber_spirv::compile_and_place(module, cx, sources, options, placed.as_mut())
        })?;
        if let Some(placed) = placed {
            self.reflect(&Placed::of_spirv(placed))?;
        }
        Ok(words)
    }

    /// Lowers the module, and hands it to a target.
    pub fn lower_for<T: Send>(
        &mut self,
        hir: impl Borrow<umber_hir::Module> + Send,
        target: impl FnOnce(
            umber_ir::Module,
            &mut umber_opt::Context,
            &Sources,
            &umber_spirv::Options,
        ) -> Result<T, Reported>
        + Send,
    ) -> Result<T, Reported> {
        let Self {
            settings,
            names,
            types,
            diagnostics,
            trace,
            sources,
            spirv,
            ..
        } = self;
        let noted = match (
            settings.spirv.debug.for_debugger,
            settings.optimizer.optimize,
        ) {
            (false, _) => Noted::Nothing,
            (true, true) => Noted::Calls,
            (true, false) => Noted::CallsAndVariables,
        };
        with_room(|| {
            let module = umber_lower::lower_with_notes(
                hir.borrow(),
                types,
                Folding::EXACT,
                noted,
                diagnostics,
            )?;
            drop(hir);
            diagnostics.phase = Some(Code::Target);
            let mut observer = |step, module: &umber_ir::Module, types: &Types, names: &Names| {
                trace.finished(step);
                if settings.prints_ir {
                    let text = umber_ir::text::print(module, types, names);
                    _ = writeln!(trace.text, "// after {step}\n{text}");
                }
            };
            let mut cx = umber_opt::Context::new(types, names, diagnostics, settings.optimizer);
            cx.observer = Some(&mut observer);
            cx.step("lower", &module)?;
            let written = target(module, &mut cx, sources, spirv)?;
            trace.finished("write");
            Ok(written)
        })
    }

    pub fn reflect(&mut self, placed: &Placed) -> Result<(), Reported> {
        let tables = (&self.types, &self.names);
        self.reflection = Some(reflect::describe(
            placed,
            self.settings,
            tables,
            &mut self.diagnostics,
        )?);
        Ok(())
    }

    fn code_outputs(&mut self, module: &[u32]) -> Result<Vec<Output>, Reported> {
        let (settings, paths) = (self.settings, &self.settings.paths);
        let bytes: Vec<u8> = module.iter().flat_map(|word| word.to_le_bytes()).collect();
        let mut outputs = Vec::new();
        if paths.disassembly.is_some() || !paths.names_code() {
            let mut text = formats::disassembly(module).map_err(|message| self.fail(message))?;
            if settings.glslc.is_some() {
                text = crate::glslc::name_ids(&text);
            }
            outputs.push(Output::of(
                OutputKind::Disassembly,
                paths.disassembly.as_deref(),
                text,
            ));
        }
        if let (Some(path), Some(variable)) = (&paths.header, &settings.header_variable) {
            outputs.push(Output::of(
                OutputKind::Header,
                Some(path),
                formats::header(variable, &bytes),
            ));
        }
        if let Some(path) = &paths.module {
            let text = settings
                .glslc
                .as_ref()
                .and_then(|habits| habits.module(module));
            outputs.push(Output::of(
                OutputKind::Module,
                Some(path),
                text.map_or(bytes, String::into_bytes),
            ));
        }
        Ok(outputs)
    }

    pub fn fail(&mut self, message: String) -> Reported {
        self.diagnostics.coded(Code::Job, Span::NONE, message)
    }

    /// A slip such as `-Fo shader.hlsl` must not cost anyone their source.
    fn replaces_source(&mut self, path: &Path) -> bool {
        let is_source = self.inputs.has_read(path);
        if is_source {
            self.fail(files::would_replace_source(path));
        }
        is_source
    }

    /// Whether there was no error, and all that is to be told.
    pub fn settle_diagnostics(&mut self) -> (bool, Vec<Diagnostic>) {
        if let Some(translation) = self.translation.take() {
            translation.undo(&mut self.names, &mut self.diagnostics);
        }
        let mut diagnostics = std::mem::take(&mut self.diagnostics).into_vec();
        if self.settings.glslc.is_some() {
            crate::glslc::respell_hints(&mut diagnostics);
        }
        self.settings
            .warnings
            .apply(&mut diagnostics, &self.pragmas, &self.sources);
        let is_clean = diagnostics.iter().all(|d| d.severity != Severity::Error);
        render::cut_short(&mut diagnostics, self.settings.messages);
        (is_clean, diagnostics)
    }

    pub fn report(mut self, outputs: Result<Vec<Output>, Reported>, colour: bool) -> Report {
        let settings = self.settings;
        for path in outputs.iter().flatten().filter_map(Output::path) {
            self.replaces_source(path);
        }
        let log = settings.paths.messages.as_deref();
        let log = log.filter(|path| !self.replaces_source(path));
        let mut options = settings.messages;
        options
            .colour
            .get_or_insert((colour || settings.wants_colour) && log.is_none());
        let (is_clean, diagnostics) = self.settle_diagnostics();
        let mut messages = render::render(&diagnostics, &self.sources, &self.names, options);
        let succeeded = outputs.is_ok() && is_clean;
        let mut outputs = outputs.ok().filter(|_| succeeded).unwrap_or_default();
        if let Some(path) = log {
            let text = if succeeded {
                std::mem::take(&mut messages)
            } else {
                messages.clone()
            };
            outputs.push(Output::of(OutputKind::Messages, Some(path), text));
        }
        let (files_read, files_absent) = self.inputs.into_dependencies();
        let placed = |inner| crate::Diagnostic::of(inner, &self.sources, &self.names);
        Report {
            succeeded,
            diagnostics: diagnostics.into_iter().map(placed).collect(),
            reflection: self.reflection.filter(|_| succeeded),
            files_read,
            files_absent,
            messages: self.trace.text + &messages,
            outputs,
        }
    }
}
