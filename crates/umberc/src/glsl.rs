//! GLSL's part of a job: its settings, and the way from its sources to one checked module.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use umber_base::Reported;
use umber_glsl::{BindingShift, Limit, Shader, WebGl};
use umber_pp::{GlslOptions, Preprocessed, Version};
use umber_spirv::{Language, NarrowStorage};
use umber_types::Stage;

use crate::constexpr::Constexpr;
use crate::job::{Goal, Settings};
use crate::pipeline::Compilation;

#[derive(Clone, Debug)]
pub(crate) struct GlslSettings {
    /// Its stage is settled for each file.
    pub options: umber_glsl::Options,
    /// For the job's own input, where an option names it. A pragma comes first, and the file's name last.
    pub stage: Option<Stage>,
    /// Likewise, but it comes before a pragma.
    pub forced_stage: Option<Stage>,
    pub version: Option<Version>,
    pub preamble: String,
    pub limits: Vec<Limit>,
    /// The other stages of the program.
    pub linked: Vec<PathBuf>,
    pub shifts: Vec<BindingShift>,
    pub discard_terminates: bool,
}

impl Default for GlslSettings {
    fn default() -> Self {
        Self {
            options: umber_glsl::Options::new(Stage::Vertex),
            stage: None,
            forced_stage: None,
            version: None,
            preamble: String::new(),
            limits: Vec::new(),
            linked: Vec::new(),
            shifts: Vec::new(),
            discard_terminates: false,
        }
    }
}

impl GlslSettings {
    pub fn preprocessor(&self) -> GlslOptions<'_> {
        GlslOptions {
            version: self.version,
            extensions: umber_glsl::EXTENSIONS,
            vulkan: self.options.vulkan,
            opengl: self.options.opengl,
            preamble: &self.preamble,
        }
    }
}

/// In the order of [`Stage::ALL`].
pub(crate) const STAGE_EXTENSIONS: [&str; 14] = [
    "vert", "tesc", "tese", "geom", "frag", "comp", "task", "mesh", "rgen", "rint", "rahit",
    "rchit", "rmiss", "rcall",
];

/// From its file extension, or from its longer name.
pub(crate) fn stage_named(name: &str) -> Option<Stage> {
    const LONG: [&str; 6] = [
        "vertex",
        "tesscontrol",
        "tesseval",
        "geometry",
        "fragment",
        "compute",
    ];
    let position = STAGE_EXTENSIONS.iter().position(|&it| it == name);
    Some(Stage::ALL[position.or_else(|| LONG.iter().position(|&it| it == name))?])
}

/// Of `sky.frag` and `sky.frag.glsl`.
pub(crate) fn stage_of_file(file: &Path) -> Option<Stage> {
    let extension = file.extension()?.to_str()?;
    if extension == "glsl" {
        return stage_named(Path::new(file.file_stem()?).extension()?.to_str()?);
    }
    stage_named(extension)
}

/// Takes the options that only umber's own verbs have out of the arguments. `None` if none is for GLSL alone.
pub(crate) fn take_options(
    arguments: &mut Vec<OsString>,
    job: &mut Settings,
) -> Result<Option<GlslSettings>, String> {
    let mut found: Option<GlslSettings> = None;
    for argument in std::mem::take(arguments) {
        let text = argument.to_str().unwrap_or_default();
        let (name, value) = text.split_once('=').unwrap_or((text, ""));
        job.robust |= text == "--robust" || name == "--webgl";
        if text == "--robust" {
            continue;
        }
        if !matches!(name, "--stage" | "--link" | "--webgl" | "--robust") {
            arguments.push(argument);
            continue;
        }
        let settings = found.get_or_insert_default();
        match (name, value) {
            ("--link", file) => settings.linked.push(file.into()),
            ("--webgl", "1") => settings.options.webgl = Some(WebGl::One),
            ("--webgl", "2") => settings.options.webgl = Some(WebGl::Two),
            ("--stage", stage) if stage_named(stage).is_some() => {
                settings.stage = stage_named(stage)
            }
            ("--stage", _) => {
                return Err(format!(
                    "`--stage` takes one of {}",
                    STAGE_EXTENSIONS.join(", ")
                ));
            }
            _ => return Err(format!("`{name}` doesn't take `{value}`")),
        }
    }
    Ok(found)
}

/// Makes a job of umber's own verbs one for GLSL, if its file is that. A profile or an entry point means HLSL.
pub(crate) fn adopt(
    settings: &mut Settings,
    glsl: Option<GlslSettings>,
    names_output: bool,
) -> Result<(), String> {
    let is_named_so = stage_of_file(&settings.input).is_some()
        || settings.input.extension() == Some(OsStr::new("glsl"));
    let is_glsl = is_named_so || glsl.as_ref().is_some_and(|it| it.stage.is_some());
    if !is_glsl || settings.names_profile || settings.hlsl.entry.is_some() {
        return match glsl {
            Some(_) => Err("`--stage`, `--link` and `--webgl` are for GLSL".into()),
            None => Ok(()),
        };
    }
    settings.glsl = Some(glsl.unwrap_or_default());
    // `sky.vert` and `sky.frag` must not share an output.
    if settings.goal == Goal::Compile && !names_output && settings.paths.module.is_some() {
        settings.paths.module = Some(
            settings
                .input
                .with_added_extension(settings.module_extension()),
        );
    }
    Ok(())
}

impl Compilation<'_> {
    /// Checks the input and the stages that it is linked with, and gives the input's module.
    pub(crate) fn check_glsl(
        &mut self,
        glsl: &GlslSettings,
    ) -> Result<umber_hir::Module, Reported> {
        let files = [(&self.settings.input, true)]
            .into_iter()
            .chain(glsl.linked.iter().map(|file| (file, false)));
        let shaders: Vec<_> = files
            .map(|(file, is_own)| self.shader(glsl, file, is_own))
            .collect();
        let mut shaders = shaders.into_iter().collect::<Result<Vec<_>, _>>()?;
        self.diagnostics.phase = Some(umber_base::Code::Link);
        if shaders.len() > 1 {
            umber_glsl::link(&shaders, &self.types, &self.names, &mut self.diagnostics);
            self.diagnostics.check()?;
        }
        if self.settings.goal == Goal::Compile {
            umber_glsl::assign(
                &mut shaders,
                &glsl.shifts,
                &mut self.types,
                &self.names,
                &mut self.diagnostics,
            );
        }
        let Shader {
            mut module,
            version,
            vulkan_memory_model,
            computes_halves,
            zeroed,
            ..
        } = shaders.swap_remove(0);
        if self.settings.robust {
            umber_lower::make_robust(&mut module, &mut self.types, &mut self.diagnostics)?;
        } else if !zeroed.is_empty() {
            umber_lower::zero_shared_memory(&mut module, &mut self.types, &zeroed);
        }
        if self.settings.glslc.is_some() && self.settings.optimizer.optimize {
            // Then glslc keeps only the specialization constants that have a use.
            module.interface.specializations.clear();
        }
        let spirv = self.spirv.to_mut();
        spirv.language = Language::Glsl {
            version: version.number.into(),
            es: version.is_es(),
        };
        spirv.vulkan_memory_model |= vulkan_memory_model;
        spirv.unknown_image_format = true;
        spirv.narrow_storage = match computes_halves {
            true => NarrowStorage::WhereExact,
            false => NarrowStorage::Always,
        };
        self.trace.finished("parse and check");
        Ok(module)
    }

    fn shader(
        &mut self,
        glsl: &GlslSettings,
        file: &Path,
        is_own: bool,
    ) -> Result<Shader, Reported> {
        let tokens = self.preprocess_file(file)?;
        let is_dxil = self.settings.hlsl.target == umber_hlsl::Target::Dxil;
        let has_demotion = self.spirv.environment.version() >= umber_spirv::Version::V1_6;
        let options = umber_glsl::Options {
            stage: match glsl.forced_stage.filter(|_| is_own) {
                Some(stage) => stage,
                None => self.stage(&tokens, file, glsl.stage.filter(|_| is_own))?,
            },
            discard_demotes: has_demotion && !glsl.discard_terminates,
            portable: glsl.options.portable || is_dxil,
            fixes_constants: is_dxil,
            ..glsl.options
        };
        let (names, types, diagnostics) = (&mut self.names, &mut self.types, &mut self.diagnostics);
        let (budget, is_robust) = (self.settings.constexpr, self.settings.robust);
        crate::stack::with_room(|| {
            let evaluator = &mut Constexpr::new(budget);
            let shader = umber_glsl::check(
                &tokens,
                names,
                types,
                diagnostics,
                options,
                &glsl.limits,
                evaluator,
            )?;
            if !options.vulkan && !is_robust {
                umber_hir::warn_of_unwritten(&shader.module, types, names, diagnostics);
            }
            Ok(shader)
        })
    }

    fn stage(
        &mut self,
        tokens: &Preprocessed,
        file: &Path,
        named: Option<Stage>,
    ) -> Result<Stage, Reported> {
        let declared = umber_glsl::declared_stage(tokens)
            .map_err(|(span, message)| self.diagnostics.error(span, message))?;
        let is_test = self
            .settings
            .glsl
            .as_ref()
            .is_some_and(|glsl| glsl.options.tests);
        declared.or(named).or_else(|| stage_of_file(file)).or(is_test.then_some(Stage::Compute)).ok_or_else(|| {
            let option = if self.settings.glslc.is_some() { "-fshader-stage=" } else { "--stage " };
            self.fail(format!(
                "nothing tells the stage of `{}`: end its name in `.frag` or the like, pass `{option}frag`, or add `#pragma shader_stage(fragment)`",
                file.display()
            ))
        })
    }
}
