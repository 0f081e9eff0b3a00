//! DXIL's part of a job: its settings, the way from a checked module to a container, and the
//! outputs that are cut from one.

use std::borrow::Borrow;
use std::path::PathBuf;

use umber_base::{Code, Diagnostic, Diagnostics, Reported, Severity, Span};
use umber_container::{Container, Malformed, ShaderHash, Tag};
use umber_dxil::Compiled;
use umber_hlsl::Target;
use umber_rootsig::Scope;
use umber_types::{GlobalFlags, Interface, Role};

use crate::job::{Goal, Settings};
use crate::pipeline::Compilation;
use crate::{Output, OutputKind, formats};

/// The minor number of the last shader model 6 that umber writes.
pub(crate) const LAST_MODEL: u8 = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct DxilSettings {
    /// The model and the kind of module are settled once the source is checked.
    pub options: umber_dxil::Options,
    pub input: Input,
    /// The macro that holds the root signature.
    pub root_signature_macro: Option<String>,
    /// The parts that the module goes without.
    pub stripped: Vec<Tag>,
    /// The root signature takes the module's place.
    pub extracts_root_signature: bool,
    /// The containers whose root signatures the module is given, and only checked against.
    pub root_signature: Option<PathBuf>,
    pub verified_root_signature: Option<PathBuf>,
    /// The file whose bytes the module carries along.
    pub private_data: Option<PathBuf>,
    /// The semantics of the outputs that count as `precise`.
    pub precise_outputs: Vec<String>,
    /// For GLSL. Without it, the first model that can hold the shader.
    pub model: Option<u8>,
    pub embedding: Embedding,
    pub has_private_pdb: bool,
}

/// When debug information stays in the module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Embedding {
    /// If no PDB file is asked for.
    #[default]
    WithoutFile,
    Always,
    Never,
}

/// What the job's input gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Input {
    #[default]
    Shader,
    /// Just a macro that holds a root signature.
    RootSignature,
    /// A container that is compiled already.
    Container,
}

impl Settings {
    pub fn is_for_dxil(&self) -> bool {
        self.hlsl.target == Target::Dxil
    }

    pub fn module_extension(&self) -> &'static str {
        if self.is_for_dxil() { "dxil" } else { "spv" }
    }

    /// Whether the module keeps its `STAT` part, or another output is made from that.
    fn needs_container_reflection(&self) -> bool {
        let paths = &self.paths;
        let is_listed = paths.disassembly.is_some() || !paths.names_code();
        let is_cut = paths.container_reflection.is_some() || self.dxil.options.debug.is_some();
        self.goal == Goal::Compile
            && (is_listed || is_cut || !self.dxil.stripped.contains(&Tag::STAT))
    }

    /// The macro that the preprocessor is to expand last.
    pub fn root_signature_macro(&self) -> Option<&str> {
        let is_wanted = self.is_for_dxil() && self.goal <= Goal::Check && self.glsl.is_none();
        self.dxil
            .root_signature_macro
            .as_deref()
            .filter(|_| is_wanted)
    }
}

impl Compilation<'_> {
    pub(crate) fn generate_dxil(
        &mut self,
        mut hir: umber_hir::Module,
    ) -> Result<Compiled, Reported> {
        self.mark_precise_outputs(&mut hir.interface);
        let (settings, interface) = (self.settings, &hir.interface);
        let is_one_shader = matches!(&interface.entry_points[..], [only] if !only.stage.traces_rays())
            && interface.exports.is_empty()
            && interface.imports.is_empty();
        let is_named_library = settings.names_profile && settings.hlsl.profile.stage.is_none();
        let mut options = umber_dxil::Options {
            model: settings.hlsl.profile.model,
            is_library: is_named_library || !is_one_shader,
            native_16_bit: settings.hlsl.native_16bit,
            omits_reflection: !settings.needs_container_reflection(),
            ..settings.dxil.options.clone()
        };
        if let Some(debug) = &mut options.debug {
            debug.defines.clone_from(&settings.defines);
        }
        if settings.glsl.is_none() {
            let compiled = self.compile_dxil(hir, &options);
            return compiled.inspect_err(|_| name_refused_built_ins(&mut self.diagnostics));
        }
        let is_short = |ty| self.types.scalar_of(ty).is_some_and(|it| it.bits() == 16);
        options.native_16_bit = hir.exprs.values().any(|expr| is_short(expr.ty));
        let stages = interface.entry_points.iter().map(|entry| entry.stage);
        let first = stages.map(crate::dxc::first_model).max().unwrap_or(0);
        let first = first.max(if options.native_16_bit { 2 } else { 0 });
        let models = match settings.dxil.model {
            Some(model) if model < first => {
                let message = format!("this shader needs shader model 6.{first}, not 6.{model}");
                return Err(self.fail(message));
            }
            Some(model) => model..=model,
            None => first..=LAST_MODEL,
        };
        // Only the target knows what each model has, and it says so by refusing.
        for model in *models.start()..*models.end() {
            options.model = model;
            let earlier = std::mem::take(&mut self.diagnostics);
            let compiled = self.compile_dxil(&hir, &options);
            let said: Diagnostics = std::mem::replace(&mut self.diagnostics, earlier);
            // No model has other limits.
            let is_past_limit = said
                .as_slice()
                .iter()
                .any(|it| it.code == Some(Code::Limit));
            if compiled.is_ok() || is_past_limit {
                said.into_vec()
                    .into_iter()
                    .for_each(|it| _ = self.diagnostics.report(it));
                return compiled;
            }
        }
        options.model = *models.end();
        self.compile_dxil(hir, &options)
    }

    fn mark_precise_outputs(&self, interface: &mut Interface) {
        for semantic in &self.settings.dxil.precise_outputs {
            for global in interface.globals.values_mut() {
                let Role::Output(varying) = &global.role else {
                    continue;
                };
                let name = &self.names[varying.semantic];
                let numbered = format!("{name}{}", varying.semantic_index);
                if semantic.eq_ignore_ascii_case(&numbered)
                    || varying.semantic_index == 0 && semantic.eq_ignore_ascii_case(name)
                {
                    global.flags |= GlobalFlags::PRECISE;
                }
            }
        }
    }

    fn compile_dxil(
        &mut self,
        hir: impl Borrow<umber_hir::Module> + Send,
        options: &umber_dxil::Options,
    ) -> Result<Compiled, Reported> {
        self.lower_for(hir, |module, cx, sources, _| {
            umber_dxil::compile(module, cx, sources, options)
        })
    }

    /// The outputs of a job whose input is a root signature or a container.
    pub(crate) fn outputs_without_shader(&mut self) -> Result<Vec<Output>, Reported> {
        let container = match self.settings.dxil.input {
            Input::RootSignature => self.compile_root_signature()?,
            _ => self.read_binary(&self.settings.input)?,
        };
        let outputs = self.dxil_outputs(container)?;
        Ok(if self.settings.goal == Goal::Check {
            Vec::new()
        } else {
            outputs
        })
    }

    /// The container of a `rootsig_1_x` profile.
    fn compile_root_signature(&mut self) -> Result<Vec<u8>, Reported> {
        let source = self.preprocess_file(&self.settings.input)?;
        let Some(tokens) = &source.last_macro else {
            let name = self.settings.root_signature_macro().unwrap_or_default();
            return Err(self.fail(format!("no macro `{name}` holds the root signature")));
        };
        let kind = (self.settings.hlsl.root_signature_version, Scope::Either);
        let (names, diagnostics) = (&self.names, &mut self.diagnostics);
        let bytes =
            umber_hlsl::compile_root_signature((tokens, Span::NONE), kind, names, diagnostics)?;
        Ok(umber_container::build(&[(Tag::RTS0, &bytes)]))
    }

    /// The outputs that the job asks for, of a container that still has all its parts.
    pub(crate) fn dxil_outputs(&mut self, whole: Vec<u8>) -> Result<Vec<Output>, Reported> {
        let whole = self.rework(whole)?;
        cut_outputs(self.settings, &whole).map_err(|message| self.fail(message))
    }
}

/// The front end lets pass a built-in that the stage or the model lacks, in case it is optimized
/// away. Where the target then refuses one, the front end's message takes the place of the
/// target's, since it has the source's name for it and the chain of calls.
fn name_refused_built_ins(diagnostics: &mut Diagnostics) {
    let mut all = std::mem::take(diagnostics).into_vec();
    for error in (0..all.len()).rev() {
        let Diagnostic { severity, span, .. } = all[error];
        let is_its = |it: &&mut Diagnostic| it.group == "umber-direct3d" && it.span == span;
        if severity == Severity::Error
            && let Some(warning) = all[..error].iter_mut().find(is_its)
        {
            (warning.severity, warning.group) = (Severity::Error, "");
            all.remove(error);
        }
    }
    for diagnostic in all {
        diagnostics.report(diagnostic);
    }
}

/// The container with the parts that the module is to have, unless it has just those already.
fn module_of(
    settings: &Settings,
    container: &Container,
    private: Option<&[u8]>,
) -> Option<Vec<u8>> {
    let dxil = &settings.dxil;
    let embeds = match dxil.embedding {
        Embedding::WithoutFile => settings.paths.debug_info.is_none() && private.is_none(),
        embedding => embedding == Embedding::Always,
    };
    let mut parts = container.parts().to_vec();
    parts.extend(private.map(|data| (Tag::PRIV, data)));
    parts.retain(|(tag, _)| !dxil.stripped.contains(tag) && (embeds || *tag != Tag::ILDB));
    let is_changed = private.is_some() || parts.len() < container.parts().len();
    is_changed.then(|| umber_container::build(&parts))
}

fn cut_outputs(settings: &Settings, whole: &[u8]) -> Result<Vec<Output>, String> {
    let (paths, dxil) = (&settings.paths, &settings.dxil);
    let malformed = |fault: Malformed| fault.to_string();
    let container = Container::parse(whole).map_err(malformed)?;
    let has = |tag| container.part(tag).is_some();
    let root_signature = || container.filtered(|tag| tag == Tag::RTS0);
    let wants_pdb = has(Tag::ILDB) && (paths.debug_info.is_some() || dxil.has_private_pdb);
    let pdb = wants_pdb
        .then(|| container.to_pdb())
        .transpose()
        .map_err(malformed)?;
    let private = pdb.as_deref().filter(|_| dxil.has_private_pdb);
    let module = match dxil.extracts_root_signature {
        true if has(Tag::RTS0) => root_signature(),
        true => return Err("there is no root signature to extract".into()),
        false => module_of(settings, &container, private).unwrap_or_else(|| whole.to_vec()),
    };

    let mut outputs = Vec::new();
    if let Some((path, pdb)) = paths.debug_info.as_ref().zip(pdb) {
        let mut path = path.clone();
        if dxil
            .options
            .debug
            .as_ref()
            .is_some_and(|it| it.file_name.is_none())
            && path.as_os_str() != "-"
        {
            let hash = ShaderHash::parse(container.part(Tag::HASH).unwrap_or_default());
            path.push(hash.map_err(malformed)?.pdb_name());
        }
        outputs.push(Output::of(OutputKind::DebugInfo, Some(&path), pdb));
    }
    let mut cut = |kind, path: &Option<PathBuf>, tag, make: &dyn Fn() -> Vec<u8>| {
        if path.is_some() && has(tag) {
            outputs.push(Output::of(kind, path.as_deref(), make()));
        }
    };
    let hash = || container.part(Tag::HASH).unwrap_or_default().to_vec();
    let reflection = || container.reflection_file();
    cut(
        OutputKind::RootSignature,
        &paths.root_signature,
        Tag::RTS0,
        &root_signature,
    );
    cut(
        OutputKind::ContainerReflection,
        &paths.container_reflection,
        Tag::STAT,
        &reflection,
    );
    cut(OutputKind::Hash, &paths.hash, Tag::HASH, &hash);
    let has_other_purpose = paths.private_data.is_some() || dxil.verified_root_signature.is_some();
    if paths.disassembly.is_some() || !(paths.names_code() || has_other_purpose) && has(Tag::DXIL) {
        let text = crate::container::disassemble(whole).map_err(malformed)?;
        let path = paths.disassembly.as_deref();
        outputs.push(Output::of(OutputKind::Disassembly, path, text));
    }
    if let Some(path) = &paths.private_data {
        let data = container
            .part(Tag::PRIV)
            .ok_or("there is no private data")?;
        outputs.push(Output::of(OutputKind::PrivateData, Some(path), data));
    }
    if let (Some(path), Some(variable)) = (&paths.header, &settings.header_variable) {
        let text = formats::header(variable, &module);
        outputs.push(Output::of(OutputKind::Header, Some(path), text));
    }
    if let Some(path) = &paths.module {
        outputs.push(Output::of(OutputKind::Module, Some(path), module));
    }
    Ok(outputs)
}
