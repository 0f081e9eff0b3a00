//! A checked shader for the virtual machine. Only the `umber` binary uses this: it is no part of
//! the library's interface, and may change in any release.

use std::path::{Path, PathBuf};

use umber_base::{Diagnostic, Names, Reported, Sources};
use umber_ir::{Folding, Module};
use umber_opt::Context;
use umber_spirv::{Denormals, Descriptor};
use umber_types::Types;

use crate::inputs::Provider;
use crate::job::{Goal, OutputPaths};
use crate::pipeline::Compilation;
use crate::render::{self, MessageOptions};
use crate::{Job, bulk};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Run {
        /// Working out sets and bindings takes most of a compilation.
        needs_descriptors: bool,
        optimizes: bool,
    },
    /// The entry points are the test functions.
    Test,
}

pub struct Lowered {
    /// Unless it is optimized, nothing in it is folded, so no fault is hidden.
    pub module: Module,
    pub types: Types,
    pub descriptors: Vec<Descriptor>,
    pub flushes_denormals: bool,
    pub reporter: Reporter,
}

/// What it takes to speak of the source.
pub struct Reporter {
    pub input: PathBuf,
    pub names: Names,
    sources: Sources,
    files_read: Vec<PathBuf>,
    options: MessageOptions,
}

impl Reporter {
    pub fn render(&self, diagnostic: Diagnostic) -> String {
        render::render(&[diagnostic], &self.sources, &self.names, self.options)
    }

    pub fn check_output(&self, path: &Path) -> Result<(), String> {
        bulk::check_output(path, &self.files_read)
    }
}

impl Job {
    /// The same source and options, with diagnostics only.
    #[doc(hidden)]
    pub fn into_check(mut self) -> Self {
        if self.0.goal < Goal::Version {
            (self.0.goal, self.0.paths) = (Goal::Check, OutputPaths::default());
        }
        self
    }

    /// Also writes the reflection, or with `alone` nothing else.
    #[doc(hidden)]
    pub fn reflecting(mut self, format: crate::reflect::Format, path: &Path, alone: bool) -> Self {
        if alone && self.0.goal < Goal::Version {
            (self.0.goal, self.0.paths) = (Goal::Compile, OutputPaths::default());
        }
        (self.0.reflection_format, self.0.paths.reflection) = (format, Some(path.into()));
        self
    }

    /// The compiler's messages, and the shader if none is an error.
    #[doc(hidden)]
    pub fn lower(&self, purpose: Purpose, colour: bool) -> (String, Option<Lowered>) {
        let (mut settings, is_test) = (self.0.clone(), purpose == Purpose::Test);
        settings.goal = if is_test { Goal::Check } else { Goal::Compile };
        settings.hlsl.roots = if is_test {
            umber_hlsl::Roots::Tests
        } else {
            umber_hlsl::Roots::Runnable
        };
        if let Some(glsl) = &mut settings.glsl {
            (glsl.options.tests, glsl.options.portable) = (is_test, true);
            glsl.options.keeps_wave_barriers = true;
        }
        let mut compilation = Compilation::new(&settings, None, Provider::Disk);
        let lowered = compilation.lower(purpose);
        let mut options = settings.messages;
        options.colour.get_or_insert(colour);
        let (is_clean, diagnostics) = compilation.settle_diagnostics();
        let (sources, names) = (&compilation.sources, &compilation.names);
        let messages = render::render(&diagnostics, sources, names, options);
        let lowered = lowered
            .ok()
            .filter(|_| is_clean)
            .map(|(module, descriptors)| Lowered {
                module,
                descriptors,
                types: compilation.types,
                flushes_denormals: settings.spirv.interface.denormals != Some(Denormals::Preserve),
                reporter: Reporter {
                    input: settings.input.clone(),
                    files_read: compilation.inputs.files_read().to_vec(),
                    names: compilation.names,
                    sources: compilation.sources,
                    options,
                },
            });
        (compilation.trace.text + &messages, lowered)
    }
}

impl Compilation<'_> {
    fn lower(&mut self, purpose: Purpose) -> Result<(Module, Vec<Descriptor>), Reported> {
        let hir = self.check()?;
        let Self {
            types,
            names,
            diagnostics,
            ..
        } = self;
        let lower = |folding, types: &mut _, diagnostics: &mut _| {
            umber_lower::lower(&hir, types, folding, diagnostics)
        };
        let Purpose::Run {
            needs_descriptors,
            optimizes,
        } = purpose
        else {
            return Ok((lower(Folding::Off, types, diagnostics)?, Vec::new()));
        };
        let folding = if optimizes {
            Folding::EXACT
        } else {
            Folding::Off
        };
        let mut module = lower(folding, types, diagnostics)?;
        let folded = needs_descriptors.then(|| lower(Folding::EXACT, types, diagnostics));
        let options = self.settings.optimizer;
        let descriptors = match folded {
            Some(folded) => {
                let mut cx = Context::new(types, names, diagnostics, options);
                umber_spirv::descriptors(folded?, &mut cx, &self.spirv)?
            }
            None => Vec::new(),
        };
        if optimizes {
            let mut cx = Context::new(types, names, diagnostics, options);
            umber_opt::prepare(&mut module, &mut cx)?;
            umber_opt::finish(&mut module, &mut cx)?;
        }
        Ok((module, descriptors))
    }
}
