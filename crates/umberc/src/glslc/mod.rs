//! glslc's command line: its flags, its defaults, and its names for files. glslang's has much in common.

mod common;
pub(crate) mod glslang;
mod habits;

use std::ffi::OsStr;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use umber_glsl::{BindingKind, BindingShift};
use umber_spirv::Environment;
use umber_types::Stage;

use self::common::{Arguments, Common};
use self::habits::Format;
pub(crate) use self::habits::{Habits, name_ids, respell_hints};
use crate::glsl::{STAGE_EXTENSIONS, stage_named, stage_of_file};
use crate::job::{Goal, Settings};

const HELP: &str = "\
Usage: umber glslc [OPTION]... FILE...

A FILE of `-` is standard input. All that follows `--` is a FILE.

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
  -fdefault-stage=STAGE     Likewise, unless a pragma names it
  -fentry-point=NAME        The entry point of the HLSL files that follow
  -std=VERSION              In place of `#version`, such as 450core or 310es
  --target-env=ENVIRONMENT  vulkan1.0 (the default) to vulkan1.4, or opengl
  --target-spv=VERSION      spv1.0 to spv1.6
  -fauto-bind-uniforms      Give a binding to each resource that has none
  -fauto-map-locations      Give a location to each input and output that has none
  -fKIND-binding-base [STAGE] NUMBER
                            Add to each binding of a ubo, cbuffer, ssbo, uav, texture, sampler or image
  -fresource-set-binding [STAGE] [REGISTER SET BINDING]...
                            Where those registers of HLSL are bound
  -fauto-combined-image-sampler
                            Make each texture a sampled image, and drop the samplers
  -fvulkan-rules-relaxed    Take uniforms outside blocks, atomic counters and gl_VertexID
  -flimit='NAME NUMBER...', -flimit-file FILE, --show-limits
                            Set the gl_Max constants, or list them
  -fmax-id-bound=NUMBER     The most ids that a module may have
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
    default_stage: Option<Stage>,
    is_hlsl: Option<bool>,
    entry: Option<String>,
}

#[derive(Default)]
struct Draft {
    common: Common,
    mode: Mode,
    next: Input,
    inputs: Vec<Input>,
    output: Option<PathBuf>,
    format: Option<Format>,
    wants_rule: bool,
    rule_file: Option<PathBuf>,
    rule_target: Option<String>,
}

/// A job for each input.
pub(crate) fn parse(given: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Vec<Settings>, String> {
    let (arguments, mut draft) = (common::texts(given)?, Draft::default());
    let (mut rest, mut has_options) = (Arguments::of(&arguments), true);
    while let Some(argument) = rest.next() {
        if !has_options || argument == "-" || !argument.starts_with('-') {
            draft.inputs.push(Input {
                path: argument.into(),
                ..draft.next.clone()
            });
        } else if argument == "--" {
            has_options = false;
        } else if !draft.flag(argument) && !draft.joined(argument)? {
            draft.with_value(argument, &mut rest)?;
        }
    }
    if draft.common.job.goal >= Goal::Version {
        return Ok(vec![draft.common.job]);
    }
    draft.check()?;
    let jobs = draft.inputs.iter().map(|input| draft.job_for(input));
    jobs.collect()
}

fn listed_limits() -> String {
    let mut text = String::new();
    for (name, value) in umber_glsl::default_limits() {
        _ = writeln!(text, "{name} {value}");
    }
    text
}

impl Draft {
    /// False if it is no option without a value.
    fn flag(&mut self, argument: &str) -> bool {
        let (job, options) = (&mut self.common.job, &mut self.common.glsl.options);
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
            "-g" => self.common.keep_lines(),
            "-w" => job.warnings.hide_all = true,
            "-Werror" => job.warnings.switches.push("error".into()),
            "-fauto-bind-uniforms" => options.assigns_bindings = true,
            "-fauto-map-locations" => options.assigns_locations = true,
            "-fauto-combined-image-sampler" => job.spirv.interface.combine_samplers = true,
            "-fvulkan-rules-relaxed" => options.relaxed = true,
            "-fpreserve-bindings" => job.spirv.preserve_bindings = true,
            "-finvert-y" => job.spirv.interface.invert_y = true,
            "-fnan-clamp" => job.spirv.finite_math = false,
            "-fhlsl-offsets" => options.relaxed_offsets = true,
            "-fhlsl-16bit-types" => job.hlsl.native_16bit = true,
            "-fhlsl-functionality1" | "-fhlsl_functionality1" => job.spirv.interface.reflect = true,
            // Registers always decide HLSL's bindings.
            "-fhlsl-iomap" => {}
            "-h" | "--help" => self.common.answer(HELP.into()),
            "--show-limits" => self.common.answer(listed_limits()),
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
        let stage = || stage_named(value).ok_or_else(|| wrong(&STAGE_EXTENSIONS.join(", ")));
        match name {
            "-fshader-stage" => self.next.stage = Some(stage()?),
            "-fdefault-stage" => self.next.default_stage = Some(stage()?),
            "-fmax-id-bound" => {
                self.common.job.spirv.max_id = Some(value.parse().map_err(|_| wrong("a number"))?)
            }
            "-fconstexpr-steps" => {
                self.common.job.constexpr.steps = value.parse().map_err(|_| wrong("a number"))?
            }
            "-fconstexpr-depth" => {
                self.common.job.constexpr.depth = value.parse().map_err(|_| wrong("a number"))?
            }
            "-fconstexpr-memory" => {
                self.common.job.constexpr.memory = value.parse().map_err(|_| wrong("a number"))?
            }
            "-fentry-point" => self.next.entry = Some(value.into()),
            "-std" => self.common.force_version(name, value)?,
            "-mfmt" => {
                self.format = Some(match value {
                    "bin" => Format::Binary,
                    "c" => Format::Initializer,
                    "num" => Format::Numbers,
                    _ => return Err(wrong("bin, c or num")),
                })
            }
            "--target-env" => {
                let named = if value == "vulkan" {
                    "vulkan1.0"
                } else {
                    value
                };
                (self.common.choose_client(named))
                    .ok_or_else(|| wrong("vulkan1.0 to vulkan1.4, or opengl"))?
            }
            "--target-spv" => {
                let minor = value.strip_prefix("spv1.").and_then(|it| it.parse().ok());
                let chosen = minor.and_then(Environment::with_minor_version);
                self.common.spirv_version = Some(chosen.ok_or_else(|| wrong("spv1.0 to spv1.6"))?);
            }
            "-flimit" => self.common.set_limits(value)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn with_value(&mut self, argument: &str, rest: &mut Arguments) -> Result<(), String> {
        let kind = argument.strip_prefix("-f");
        if let Some(kind) = kind.and_then(|it| it.strip_suffix("-binding-base")) {
            let kind = match kind {
                "ubo" | "cbuffer" => BindingKind::UniformBuffer,
                "ssbo" => BindingKind::StorageBuffer,
                "texture" => BindingKind::Texture,
                "sampler" => BindingKind::Sampler,
                "image" => BindingKind::Image,
                "uav" => BindingKind::Unordered,
                _ => return Err(unknown(argument)),
            };
            self.common.glsl.shifts.push(BindingShift {
                kind,
                stage: rest.stage(),
                set: None,
                amount: rest.number(argument)?,
            });
            return Ok(());
        }
        match argument {
            "-fresource-set-binding" => {
                return self.common.move_registers(argument, rest.stage(), rest);
            }
            "-flimit-file" => return self.common.read_limits(rest.value(argument)?),
            _ => {}
        }
        let mut names = ["-MF", "-MT", "-D", "-I", "-o", "-x"].into_iter();
        let name = names.find(|it| argument.starts_with(it));
        let name = name.ok_or_else(|| unknown(argument))?;
        match (name, rest.value_of(name, argument)?) {
            ("-MF", file) => self.rule_file = Some(file.into()),
            ("-MT", target) => self.rule_target = Some(target.into()),
            ("-D", definition) => self.common.define(definition),
            ("-I", folder) => self.common.job.include_folders.push(folder.into()),
            ("-o", file) => self.output = Some(file.into()),
            (_, language @ ("glsl" | "hlsl")) => self.next.is_hlsl = Some(language == "hlsl"),
            (_, other) => return Err(format!("`-x` takes glsl or hlsl, not `{other}`")),
        }
        Ok(())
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
        let mut job = self.common.job_for(&input.path);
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
            format: self.format.clone().unwrap_or_default(),
            rule_target: Some(rule_target),
            ..Habits::default()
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
        if !(input.is_hlsl).unwrap_or(input.path.extension() == Some(OsStr::new("hlsl"))) {
            let glsl = self.common.make_glsl(&mut job);
            (glsl.forced_stage, glsl.stage) = (input.stage, input.default_stage);
            return Ok(job);
        }
        let stage = input.stage.or(input.default_stage);
        let stage = stage.or_else(|| stage_of_file(&input.path));
        let stage = stage.or((self.mode >= Mode::Preprocess).then_some(Stage::Vertex));
        let stage = stage.ok_or_else(|| {
            let path = input.path.display();
            format!("nothing tells the stage of `{path}`: pass `-fshader-stage=frag` or the like")
        })?;
        self.common.make_hlsl(&mut job, stage, input.entry.clone());
        Ok(job)
    }
}

fn unknown(argument: &str) -> String {
    format!("there is no option `{argument}`; `umber glslc --help` lists them")
}
