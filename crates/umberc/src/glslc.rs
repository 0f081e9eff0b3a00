//! glslc's command line: its flags, its defaults, and its names for files.

use std::ffi::OsStr;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use umber_base::{Diagnostic, Span};
use umber_glsl::BindingBases;
use umber_pp::Version;
use umber_spirv::{DebugInfo, Environment, Shift};
use umber_types::Stage;

use crate::glsl::{GlslSettings, STAGE_EXTENSIONS, stage_named, stage_of_file};
use crate::job::{Goal, Settings};

pub(crate) const HELP: &str = "\
Usage: umber glslc [OPTION]... FILE...

A FILE of `-` is standard input.

  -c                        Compile each FILE to a module of its own, FILE.spv
  -S                        Likewise to a disassembly, FILE.spvasm
  -E                        Only preprocess, to standard output
  -o FILE                   Write to FILE, or with `-` to standard output [default: a.spv]
  -mfmt=bin|c|num           Write the module as words, as a C initializer, or as a list of numbers
  -O, -Os, -O0              Optimize, or don't [default: -O0]
  -g                        Keep the source and its lines in the module
  -DNAME[=VALUE]            Define a macro
  -I FOLDER                 Look for includes in FOLDER
  -M, -MM                   Only list what FILE includes, as a rule for Make
  -MD                       Also write that rule, beside the output
  -MF FILE, -MT TARGET      The rule's file, and its target
  -x glsl|hlsl              The language of the files that follow
  -fshader-stage=STAGE      The stage of the files that follow, such as vert or fragment
  -fentry-point=NAME        The entry point of the HLSL files that follow
  -std=VERSION              In place of `#version`, such as 450core or 310es
  --target-env=ENVIRONMENT  vulkan1.0 (the default) to vulkan1.4
  --target-spv=VERSION      spv1.0, or spv1.3 to spv1.6
  -fauto-bind-uniforms      Give a binding to each resource that has none
  -fauto-map-locations      Give a location to each input and output that has none
  -fKIND-binding-base [STAGE] NUMBER
                            The lowest such binding for ubo, cbuffer, ssbo, uav, texture, sampler or image
  -fconstexpr-steps=COUNT, -fconstexpr-depth=COUNT, -fconstexpr-memory=BYTES
                            The limits of constant expressions
  -fpreserve-bindings       Declare the resources that no code uses too
  -finvert-y                Negate the y of the position
  -fnan-clamp               Make min, max and clamp drop a NaN
  -fhlsl-offsets            Align the vectors in GLSL's blocks as HLSL does
  -fhlsl-16bit-types, -fhlsl-functionality1, -fhlsl-iomap
                            For HLSL: 16-bit types, semantics in the module, and bindings from registers
  -w, -Werror               Hide warnings, or make them errors
  -h, --help, --version
";

/// How the words of a module are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Format {
    #[default]
    Binary,
    Initializer,
    Numbers,
}

/// What a job does as glslc would.
#[derive(Clone, Debug, Default)]
pub(crate) struct Habits {
    pub format: Format,
    pub rule_target: String,
}

impl Habits {
    pub fn module(&self, words: &[u32]) -> Option<String> {
        let rows = words.chunks(4).map(|row| {
            row.iter()
                .map(|word| format!("{word:#010x}"))
                .collect::<Vec<_>>()
                .join(",")
        });
        let list = || rows.collect::<Vec<_>>().join(",\n");
        match self.format {
            Format::Binary => None,
            Format::Initializer => Some(format!("{{{}}}\n", list())),
            Format::Numbers => Some(list() + "\n"),
        }
    }

    /// One line with nothing escaped, which is what tools that read glslc's expect.
    pub fn rule(&self, files: &[PathBuf]) -> String {
        let mut text = format!("{}:", self.rule_target);
        files
            .iter()
            .for_each(|file| _ = write!(text, " {}", file.display()));
        text + "\n"
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    #[default]
    Link,
    Compile,
    Disassemble,
    Preprocess,
    Dependencies,
}

/// What applies to the files that follow it.
#[derive(Clone, Default)]
struct Input {
    path: PathBuf,
    stage: Option<Stage>,
    is_hlsl: Option<bool>,
    entry: Option<String>,
}

#[derive(Default)]
struct Draft {
    job: Settings,
    glsl: GlslSettings,
    mode: Mode,
    next: Input,
    inputs: Vec<Input>,
    output: Option<PathBuf>,
    format: Option<Format>,
    spirv_version: Option<Environment>,
    wants_rule: bool,
    rule_file: Option<PathBuf>,
    rule_target: Option<String>,
}

fn lacking(what: impl std::fmt::Display) -> String {
    Diagnostic::unsupported(Span::NONE, what).message
}

/// A job for each input.
pub(crate) fn parse(given: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Vec<Settings>, String> {
    let text = |it: &OsStr| {
        it.to_str()
            .map(str::to_owned)
            .ok_or_else(|| format!("the argument {it:?} is not Unicode"))
    };
    let arguments = given
        .into_iter()
        .map(|it| text(it.as_ref()))
        .collect::<Result<Vec<_>, _>>()?;
    let mut draft = Draft::default();
    draft.glsl.options.vulkan = true;
    draft.job.optimizer.optimize = false;
    draft.job.spirv.finite_math = true;
    draft.job.glslc = Some(Habits::default());
    let mut rest = arguments.iter().map(String::as_str).peekable();
    while let Some(argument) = rest.next() {
        if argument == "-" || !argument.starts_with('-') {
            draft.inputs.push(Input {
                path: argument.into(),
                ..draft.next.clone()
            });
        } else if !draft.flag(argument) && !draft.joined(argument)? {
            draft.with_value(argument, &mut rest)?;
        }
    }
    if draft.job.goal >= Goal::Version {
        return Ok(vec![draft.job]);
    }
    draft.check()?;
    draft
        .inputs
        .iter()
        .map(|input| draft.job_for(input))
        .collect()
}

impl Draft {
    /// False if it is no option without a value.
    fn flag(&mut self, argument: &str) -> bool {
        let (job, options) = (&mut self.job, &mut self.glsl.options);
        match argument {
            "-c" => self.mode = self.mode.max(Mode::Compile),
            "-S" => self.mode = self.mode.max(Mode::Disassemble),
            "-E" => self.mode = self.mode.max(Mode::Preprocess),
            "-M" | "-MM" => (self.mode, job.warnings.hide_all) = (Mode::Dependencies, true),
            "-MD" => self.wants_rule = true,
            "-O" | "-Os" | "-O0" => {
                job.optimizer.optimize = argument != "-O0";
                job.spirv.drops_unused_members = argument == "-Os";
            }
            "-g" => {
                job.spirv.debug = DebugInfo {
                    file: true,
                    source: true,
                    lines: true,
                    ..DebugInfo::default()
                }
            }
            "-w" => job.warnings.hide_all = true,
            "-Werror" => job.warnings.switches.push("error".into()),
            "-fauto-bind-uniforms" => options.assigns_bindings = true,
            "-fauto-map-locations" => options.assigns_locations = true,
            "-fpreserve-bindings" => job.spirv.preserve_bindings = true,
            "-finvert-y" => job.spirv.interface.invert_y = true,
            "-fnan-clamp" => job.spirv.finite_math = false,
            "-fhlsl-offsets" => options.relaxed_offsets = true,
            "-fhlsl-16bit-types" => job.hlsl.native_16bit = true,
            "-fhlsl-functionality1" | "-fhlsl_functionality1" => job.spirv.interface.reflect = true,
            // Registers always decide HLSL's bindings.
            "-fhlsl-iomap" => {}
            "-h" | "--help" => job.goal = Goal::Help,
            "--version" => job.goal = job.goal.max(Goal::Version),
            _ => return false,
        }
        true
    }

    /// `NAME=VALUE`. False if it is no such option.
    fn joined(&mut self, argument: &str) -> Result<bool, String> {
        let Some((name, value)) = argument.split_once('=') else {
            return Ok(false);
        };
        let wrong = |choices: &str| format!("`{name}` takes {choices}, not `{value}`");
        match name {
            "-fshader-stage" => {
                self.next.stage =
                    Some(stage_named(value).ok_or_else(|| wrong(&STAGE_EXTENSIONS.join(", ")))?)
            }
            "-fconstexpr-steps" => {
                self.job.constexpr.steps = value.parse().map_err(|_| wrong("a number"))?
            }
            "-fconstexpr-depth" => {
                self.job.constexpr.depth = value.parse().map_err(|_| wrong("a number"))?
            }
            "-fconstexpr-memory" => {
                self.job.constexpr.memory = value.parse().map_err(|_| wrong("a number"))?
            }
            "-fentry-point" => self.next.entry = Some(value.into()),
            "-std" => {
                let (number, profile) = value.split_at(
                    value
                        .find(|it: char| !it.is_ascii_digit())
                        .unwrap_or(value.len()),
                );
                self.glsl.version = Some(
                    Version::parse(number, profile).map_err(|fault| format!("`-std`: {fault}"))?,
                );
            }
            "-mfmt" => {
                self.format = Some(match value {
                    "bin" => Format::Binary,
                    "c" => Format::Initializer,
                    "num" => Format::Numbers,
                    _ => return Err(wrong("bin, c or num")),
                })
            }
            "--target-env" => {
                self.job.spirv.environment = match value {
                    "vulkan" => Environment::Vulkan1_0,
                    "opengl" | "opengl4.5" => return Err(lacking("SPIR-V for OpenGL")),
                    _ => Environment::from_name(value)
                        .filter(|_| value.len() == "vulkan1.0".len())
                        .ok_or_else(|| wrong("vulkan1.0 to vulkan1.4"))?,
                }
            }
            "--target-spv" => {
                self.spirv_version = Some(match value {
                    "spv1.0" => Environment::Vulkan1_0,
                    "spv1.3" => Environment::Vulkan1_1,
                    "spv1.4" => Environment::Vulkan1_1Spirv1_4,
                    "spv1.5" => Environment::Vulkan1_2,
                    "spv1.6" => Environment::Vulkan1_3,
                    "spv1.1" | "spv1.2" => return Err(lacking(format_args!("`{argument}`"))),
                    _ => return Err(wrong("spv1.0 to spv1.6")),
                })
            }
            "-flimit" => return Err(lacking("`-flimit`")),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn with_value<'a>(
        &mut self,
        argument: &'a str,
        rest: &mut std::iter::Peekable<impl Iterator<Item = &'a str>>,
    ) -> Result<(), String> {
        if let Some(kind) = argument
            .strip_prefix("-f")
            .and_then(|it| it.strip_suffix("-binding-base"))
        {
            let stage = rest
                .next_if(|it| stage_named(it).is_some())
                .and_then(stage_named);
            let base = rest
                .next()
                .and_then(|it| it.parse().ok())
                .ok_or_else(|| format!("`{argument}` must be followed by a number"))?;
            return self
                .binding_base(kind, stage, base)
                .ok_or_else(|| unknown(argument));
        }
        let Some(name) = ["-MF", "-MT", "-D", "-I", "-o", "-x"]
            .into_iter()
            .find(|it| argument.starts_with(it))
        else {
            let is_known = [
                "-fauto-combined-image-sampler",
                "-fresource-set-binding",
                "-flimit-file",
                "--show-limits",
            ]
            .contains(&argument);
            return Err(if is_known {
                lacking(format_args!("`{argument}`"))
            } else {
                unknown(argument)
            });
        };
        let joined = Some(&argument[name.len()..]).filter(|it| !it.is_empty());
        let value = joined
            .or_else(|| rest.next())
            .ok_or_else(|| format!("`{name}` must be followed by a value"))?;
        match (name, value) {
            ("-MF", _) => self.rule_file = Some(value.into()),
            ("-MT", _) => self.rule_target = Some(value.into()),
            // Unlike other compilers, glslc defines a macro without a value as nothing.
            ("-D", _) => self.job.defines.push(if value.contains('=') {
                value.into()
            } else {
                format!("{value}=")
            }),
            ("-I", _) => self.job.include_folders.push(value.into()),
            ("-o", _) => self.output = Some(value.into()),
            (_, "glsl" | "hlsl") => self.next.is_hlsl = Some(value == "hlsl"),
            _ => return Err(format!("`-x` takes glsl or hlsl, not `{value}`")),
        }
        Ok(())
    }

    fn binding_base(&mut self, kind: &str, stage: Option<Stage>, base: u32) -> Option<()> {
        for (each, bases) in Stage::ALL.into_iter().zip(&mut self.glsl.bases) {
            let BindingBases {
                uniform_buffers,
                storage_buffers,
                textures,
                samplers,
                images,
                unordered,
            } = bases;
            let slot = match kind {
                "ubo" | "cbuffer" => uniform_buffers,
                "ssbo" => storage_buffers,
                "texture" => textures,
                "sampler" => samplers,
                "image" => images,
                "uav" => unordered,
                _ => return None,
            };
            if stage.is_none_or(|stage| stage == each) {
                *slot = base;
            }
        }
        Some(())
    }

    fn check(&self) -> Result<(), String> {
        let are_several = self.inputs.len() > 1;
        let fault = match self.mode {
            _ if self.inputs.is_empty() => {
                "name a source file; `umber glslc --help` lists the options"
            }
            Mode::Link if are_several => {
                "several files can't make one module: compile each to its own with `-c`"
            }
            _ if are_several && self.output.is_some() => {
                "`-o` takes one output, but there are several files"
            }
            _ if are_several && (self.rule_file.is_some() || self.rule_target.is_some()) => {
                "`-MF` and `-MT` take one source file"
            }
            Mode::Dependencies if self.wants_rule => "`-M` and `-MD` exclude each other",
            mode if mode != Mode::Dependencies
                && !self.wants_rule
                && (self.rule_file.is_some() || self.rule_target.is_some()) =>
            {
                "`-MF` and `-MT` need `-M` or `-MD`"
            }
            mode if mode >= Mode::Disassemble && self.format.is_some() => {
                "`-mfmt` is for a module, not for `-S`, `-E` or `-M`"
            }
            _ => return Ok(()),
        };
        Err(fault.into())
    }

    /// In the current folder. A stage's extension stays, and any other goes.
    fn own_output(&self, input: &Path) -> PathBuf {
        let extension = if self.mode == Mode::Disassemble {
            "spvasm"
        } else {
            "spv"
        };
        let name = Path::new(
            input
                .file_name()
                .filter(|&it| it != "-")
                .unwrap_or(OsStr::new("a")),
        );
        let has_stage = name
            .extension()
            .and_then(OsStr::to_str)
            .is_some_and(|it| STAGE_EXTENSIONS.contains(&it));
        if has_stage {
            name.with_added_extension(extension)
        } else {
            name.with_extension(extension)
        }
    }

    fn job_for(&self, input: &Input) -> Result<Settings, String> {
        let mut job = Settings {
            input: input.path.clone(),
            ..self.job.clone()
        };
        if let Some(chosen) = self
            .spirv_version
            .filter(|it| it.version() != job.spirv.environment.version())
        {
            job.spirv.environment = chosen;
        }
        let code = match &self.output {
            Some(output) if self.mode < Mode::Preprocess => output.clone(),
            _ if self.mode == Mode::Link => "a.spv".into(),
            _ => self.own_output(&input.path),
        };
        let named = if self.mode == Mode::Link && self.output.is_none() {
            self.own_output(&input.path)
        } else {
            code.clone()
        };
        let rule_target = self
            .rule_target
            .clone()
            .unwrap_or_else(|| named.display().to_string());
        job.glslc = Some(Habits {
            format: self.format.unwrap_or_default(),
            rule_target,
        });
        if self.wants_rule {
            job.paths.depfile = self
                .rule_file
                .clone()
                .or_else(|| Some(named.with_added_extension("d")));
        }
        match self.mode {
            Mode::Link | Mode::Compile => job.paths.module = Some(code),
            Mode::Disassemble => job.paths.disassembly = Some(code),
            Mode::Preprocess => {
                (job.goal, job.paths.preprocessed) = (Goal::Preprocess, self.output.clone())
            }
            Mode::Dependencies => {
                (job.goal, job.paths.depfile) = (
                    Goal::Dependencies,
                    self.rule_file.clone().or(self.output.clone()),
                )
            }
        }
        if input
            .is_hlsl
            .unwrap_or(input.path.extension() == Some(OsStr::new("hlsl")))
        {
            return self.for_hlsl(job, input);
        }
        job.glsl = Some(GlslSettings {
            stage: input.stage,
            ..self.glsl.clone()
        });
        Ok(job)
    }

    fn for_hlsl(&self, mut job: Settings, input: &Input) -> Result<Settings, String> {
        let stage = input.stage.or_else(|| stage_of_file(&input.path));
        let stage = stage.ok_or_else(|| {
            format!(
                "name the stage of `{}`, as in `-fshader-stage=frag`",
                input.path.display()
            )
        })?;
        job.spirv.drops_unused_members = false;
        job.hlsl.target = umber_hlsl::Target::Spirv;
        job.hlsl.profile.stage = Some(stage);
        (job.hlsl.entry, job.hlsl.lenient, job.names_profile) = (input.entry.clone(), true, true);
        // glslang's HLSL has the rules of before 2021.
        job.hlsl.version = umber_hlsl::Version::V2018;
        let bases = self.glsl.bases[stage as usize];
        let shifts = [
            (b'b', bases.uniform_buffers),
            (b't', bases.textures),
            (b's', bases.samplers),
            (b'u', bases.unordered),
        ];
        let shifts = shifts
            .into_iter()
            .filter(|it| it.1 != 0)
            .map(|(class, base)| Shift {
                class,
                amount: base as i32,
                space: None,
            });
        job.spirv.interface.shifts = shifts.collect();
        job.spirv.interface.shift_unregistered = true;
        Ok(job)
    }
}

/// The targets name DXC's options in their hints.
pub(crate) fn respell_hints(diagnostics: &mut [Diagnostic]) {
    for note in diagnostics.iter_mut().flat_map(|it| &mut it.notes) {
        let hint = note.message.replace("vulkan1.1spirv1.4", "vulkan1.2");
        note.message = hint.replace("-fspv-target-env=", "--target-env=");
    }
}

fn unknown(argument: &str) -> String {
    format!("there is no option `{argument}`; `umber glslc --help` lists them")
}
