//! glslang's command line, which is also that of glslangValidator.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use umber_base::{Diagnostic, Span};
use umber_glsl::{BindingKind, BindingShift};
use umber_spirv::Environment;
use umber_types::Stage;

use super::common::{self, Arguments, Common};
use super::habits::{Format, Habits};
use crate::glsl::{STAGE_EXTENSIONS, stage_named};
use crate::job::{Goal, Settings};

const HELP: &str = "\
Usage: umber glslang [OPTION]... FILE...

Without -V, -G or a client's --target-env, the files are only checked, by OpenGL's rules.

  -V, -G                    Compile for Vulkan or for OpenGL, each FILE to STAGE.spv
  --target-env ENVIRONMENT  vulkan1.0 to vulkan1.4, opengl, or spirv1.0 to spirv1.6; may be repeated
  -o FILE                   Write to FILE
  -x, --vn NAME             Write the module as a list of numbers, or as the C array NAME
  -H, --spirv-dis           Also print a disassembly
  -E                        Only preprocess, to standard output
  -l                        Also check the files against each other
  -S STAGE                  The stage, such as vert [default: from the file's name]
  --stdin                   Read standard input
  --depfile FILE            Write what the source includes, as a rule for Make
  -D                        The source is HLSL [default: if its name ends in .hlsl]
  -e NAME                   The entry point
  --source-entrypoint NAME  The function that gets the name of -e
  -DNAME[=VALUE], -UNAME    Define a macro, or take a definition back
  -IFOLDER                  Look for includes in FOLDER
  -PTEXT                    Lines to read after #version
  --glsl-version VERSION    In place of #version, such as 460 or 310es
  -O, -Os, -Od              Optimize, or don't [default: only HLSL]
  -g, -gV, -gVS, -g0        Keep the source and its lines, describe the shader to a debugger,
                            that with its source, or drop even names
  -R                        Take uniforms outside blocks, atomic counters and gl_VertexID
  --amb, --aml              Give a binding or a location to whatever has none
  --shift-KIND-binding [STAGE] NUMBER [SET [NUMBER SET]...]
                            Add to each binding of a ubo, cbuffer, ssbo, uav, texture, sampler,
                            image, combined-sampler or as
  --resource-set-binding [STAGE] SET, or [STAGE] [REGISTER SET BINDING]...
                            The set of resources that name none, or where HLSL's registers are bound
  --auto-sampled-textures   Make each texture a sampled image, and drop the samplers
  --invert-y, --nan-clamp, --discard-is-terminate, --flatten-uniform-arrays, --no-storage-format,
  --hlsl-offsets, --hlsl-enable-16bit-types, --hlsl-dx-position-w, -fhlsl_functionality1
  -w                        Hide warnings
  -h, --help, -v, --version, -dumpversion
";

/// The release of glslang whose options these are. Build systems compare it.
const FOLLOWED: &str = "11:16.6.0";

/// Those that change how glslang works or talks, and not what it makes.
const WITHOUT_EFFECT: &str = "--quiet -s -t -C --spirv-val --enhanced-msgs --error-column --absolute-path \
    --keep-uncalled --ku --lto --relax-set-binding-limits --hlsl-iomap --hlsl-iomapper --hlsl-iomapping";

const LACKING: &str = "-c -d -i -m -q -r --relaxed-errors --no-link --dump-builtin-symbols --uniform-base \
    --hlsl-dx9-compatible --set-atomic-counter-block --sacb --set-block-backing --sbs \
    --set-default-uniform-block --sdub --bindings-per-resource-type";

/// The long name and the short one of each kind of binding that can be shifted.
const SHIFTS: [(&str, &str, BindingKind); 9] = [
    ("ubo", "--sub", BindingKind::UniformBuffer),
    ("cbuffer", "--scb", BindingKind::UniformBuffer),
    ("ssbo", "--sbb", BindingKind::StorageBuffer),
    ("uav", "--suavb", BindingKind::Unordered),
    ("texture", "--stb", BindingKind::Texture),
    ("sampler", "--ssb", BindingKind::Sampler),
    ("image", "--sib", BindingKind::Image),
    ("combined-sampler", "--scsb", BindingKind::Combined),
    ("as", "--sab", BindingKind::AccelerationStructure),
];

#[derive(Default)]
struct Draft {
    common: Common,
    inputs: Vec<PathBuf>,
    output: Option<PathBuf>,
    format: Format,
    stage: Option<Stage>,
    entry: Option<String>,
    source_entry: Option<String>,
    /// Each for one stage or for all.
    sets: Vec<(Option<Stage>, u32)>,
    optimizes: Option<bool>,
    compiles: bool,
    links: bool,
    is_hlsl: bool,
}

pub(crate) fn parse(given: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Vec<Settings>, String> {
    let (arguments, mut draft) = (common::texts(given)?, Draft::default());
    let mut rest = Arguments::of(&arguments);
    while let Some(argument) = rest.next() {
        if !argument.starts_with('-') {
            draft.inputs.push(argument.into());
            continue;
        }
        // Long options are in any letter case.
        let option = match argument.starts_with("--") {
            true => argument.to_ascii_lowercase(),
            false => argument.into(),
        };
        if !draft.flag(&option) {
            draft.with_value(&option, &mut rest)?;
        }
    }
    if draft.common.job.goal == Goal::Help {
        return Ok(vec![draft.common.job]);
    }
    draft.check()?;
    draft.jobs()
}

fn lacking(what: impl std::fmt::Display) -> String {
    Diagnostic::unsupported(Span::NONE, what).message
}

fn version() -> String {
    let own = env!("CARGO_PKG_VERSION");
    format!(
        "Glslang Version: {FOLLOWED}\nESSL Version: OpenGL ES GLSL 3.20 umber {own}\n\
         GLSL Version: 4.60 umber {own}\nSPIR-V Version 0x00010600, Revision 1\n"
    )
}

/// Of `sky.frag`, `sky.frag.glsl` and `sky.frag.hlsl`, and whether it is the last.
fn classify(file: &Path) -> (Option<Stage>, bool) {
    let language = file.extension().filter(|&it| it == "glsl" || it == "hlsl");
    let name = language.and(file.file_stem()).map_or(file, Path::new);
    let stage = name
        .extension()
        .and_then(OsStr::to_str)
        .and_then(stage_named);
    (stage, language.is_some_and(|it| it == "hlsl"))
}

impl Draft {
    /// False if it is no option without a value.
    fn flag(&mut self, option: &str) -> bool {
        let Common { job, glsl, .. } = &mut self.common;
        let (spirv, options) = (&mut job.spirv, &mut glsl.options);
        match option {
            "-V" | "-V100" => self.compiles = true,
            "-G" | "-G100" => self.compiles = self.common.choose_client("opengl").is_some(),
            "-H" => (self.compiles, job.paths.disassembly) = (true, Some("-".into())),
            "--spirv-dis" => job.paths.disassembly = Some("-".into()),
            "-E" => job.goal = job.goal.max(Goal::Preprocess),
            "-l" | "--validate-io" => self.links = true,
            "-D" => self.is_hlsl = true,
            "-x" if self.format == Format::Binary => self.format = Format::Indented(None),
            "-x" => {}
            "--stdin" => self.inputs.push("-".into()),
            "-O" | "-Os" | "-Od" => self.optimizes = Some(option != "-Od"),
            "-g" => self.common.keep_lines(),
            "-gV" | "-gVS" => {
                (spirv.debug.for_debugger, spirv.debug.source) = (true, option == "-gVS")
            }
            "-g0" => (spirv.debug, spirv.strips_names) = (Default::default(), true),
            "-R" => options.relaxed = true,
            "-w" | "--suppress-warnings" => job.warnings.hide_all = true,
            "--amb" | "--auto-map-binding" | "--auto-map-bindings" => {
                options.assigns_bindings = true
            }
            "--aml" | "--auto-map-locations" => options.assigns_locations = true,
            "--auto-sampled-textures" => spirv.interface.combine_samplers = true,
            "--discard-is-terminate" => glsl.discard_terminates = true,
            "--fua" | "--flatten-uniform-array" | "--flatten-uniform-arrays" => {
                spirv.interface.flatten_arrays = true
            }
            "--nsf" | "--no-storage-format" => spirv.unknown_image_format = true,
            "--iy" | "--invert-y" => spirv.interface.invert_y = true,
            "--nan-clamp" => spirv.finite_math = false,
            "--hlsl-offsets" => options.relaxed_offsets = true,
            "--hlsl-enable-16bit-types" => job.hlsl.native_16bit = true,
            "--hlsl-dx-position-w" => spirv.interface.dx_position_w = true,
            "-fhlsl_functionality1" => spirv.interface.reflect = true,
            "-h" | "--help" => self.common.answer(HELP.into()),
            "-v" | "--version" => self.common.answer(version()),
            "-dumpversion" | "-dumpfullversion" => self.common.answer(format!("{FOLLOWED}\n")),
            _ => return WITHOUT_EFFECT.split(' ').any(|it| it == option),
        }
        true
    }

    fn with_value(&mut self, option: &str, rest: &mut Arguments) -> Result<(), String> {
        let long = option.trim_end_matches('s').strip_suffix("-binding");
        let long = long.and_then(|it| it.strip_prefix("--shift-"));
        if let Some(&(.., kind)) = SHIFTS
            .iter()
            .find(|it| long == Some(it.0) || option == it.1)
        {
            return self.shift(option, kind, rest);
        }
        let short = ["-D", "-U", "-I", "-P"]
            .into_iter()
            .find(|it| option.starts_with(it));
        let name = short.unwrap_or(option);
        let mut value = || rest.value_of(name, option);
        let common = &mut self.common;
        match name {
            "-D" | "--d" | "--define-macro" => common.define(value()?),
            "-U" | "--u" | "--undef-macro" => {
                let undefined = Some(value()?);
                (common.job.defines).retain(|it| it.split(['=', '(']).next() != undefined);
            }
            "-I" => common.job.include_folders.push(value()?.into()),
            "-P" | "--p" | "--preamble-text" => common.glsl.preamble.extend([value()?, "\n"]),
            "-o" => self.output = Some(value()?.into()),
            "--depfile" => common.job.paths.depfile = Some(value()?.into()),
            "--vn" | "--variable-name" => self.format = Format::Indented(Some(value()?.into())),
            "-e" | "--entry-point" => self.entry = Some(value()?.into()),
            "--sep" | "--source-entrypoint" => self.source_entry = Some(value()?.into()),
            "--glsl-version" => common.force_version(name, value()?)?,
            "-S" => {
                let wrong = || format!("`-S` takes one of {}", STAGE_EXTENSIONS.join(", "));
                self.stage = Some(stage_named(value()?).ok_or_else(wrong)?);
            }
            "--client" => match value()? {
                "vulkan100" => _ = self.flag("-V"),
                "opengl100" => _ = self.flag("-G"),
                other => {
                    return Err(format!(
                        "`--client` takes vulkan100 or opengl100, not `{other}`"
                    ));
                }
            },
            "--target-env" => self.target(value()?)?,
            "--rsb" | "--resource-set-binding" | "--resource-set-bindings" => {
                let stage = rest.stage();
                match rest.next_as(|it| it.parse().ok()) {
                    Some(set) => self.sets.push((stage, set)),
                    None => common.move_registers(option, stage, rest)?,
                }
            }
            _ if LACKING.split(' ').any(|it| it == option) || option.starts_with("--reflect-") => {
                return Err(lacking(format_args!("`{option}`")));
            }
            _ => {
                return Err(format!(
                    "there is no option `{option}`; `umber glslang --help` lists them"
                ));
            }
        }
        Ok(())
    }

    fn target(&mut self, name: &str) -> Result<(), String> {
        let minor = name.strip_prefix("spirv1.").and_then(|it| it.parse().ok());
        if let Some(version) = minor.and_then(Environment::with_minor_version) {
            self.common.spirv_version = Some(version);
            return Ok(());
        }
        self.compiles = true;
        self.common.choose_client(name).ok_or_else(|| {
            format!("`--target-env` takes vulkan1.0 to vulkan1.4, opengl, or spirv1.0 to spirv1.6, not `{name}`")
        })
    }

    /// One number for all sets, or pairs of a number and a set.
    fn shift(
        &mut self,
        option: &str,
        kind: BindingKind,
        rest: &mut Arguments,
    ) -> Result<(), String> {
        let (stage, mut next) = (rest.stage(), Some(rest.number(option)?));
        while let Some(amount) = next {
            let set = rest.next_as(|it| it.parse().ok());
            (self.common.glsl.shifts).push(BindingShift {
                kind,
                stage,
                set,
                amount,
            });
            next = rest.next_as(|it| it.parse().ok());
        }
        Ok(())
    }

    fn check(&self) -> Result<(), String> {
        let (job, are_several) = (&self.common.job, self.inputs.len() > 1);
        let names_output = self.output.is_some() || job.paths.depfile.is_some();
        let fault = if self.inputs.is_empty() {
            "name a source file; `umber glslang --help` lists the options"
        } else if names_output && !self.compiles {
            "`-o` and `--depfile` need `-V` or `-G`"
        } else if names_output && are_several {
            "`-o` and `--depfile` take one source file"
        } else {
            return Ok(());
        };
        Err(fault.into())
    }

    fn jobs(&self) -> Result<Vec<Settings>, String> {
        let options = self.common.glsl.options;
        // The stages must then agree on what each is given.
        let assigns = options.assigns_bindings || options.assigns_locations || options.relaxed;
        let links = self.links || self.compiles && assigns;
        let mut jobs = Vec::<Settings>::new();
        for (at, input) in self.inputs.iter().enumerate() {
            let mut job = self.job_for(input)?;
            let module = &job.paths.module;
            if module.is_some() && jobs.iter().any(|it| it.paths.module == *module) {
                return Err(lacking("linking two shaders of one stage"));
            }
            if let Some(glsl) = job.glsl.as_mut().filter(|_| links) {
                glsl.linked.clone_from(&self.inputs);
                glsl.linked.remove(at);
                if job.goal == Goal::Check {
                    return Ok(vec![job]);
                }
            }
            jobs.push(job);
        }
        Ok(jobs)
    }

    fn job_for(&self, input: &Path) -> Result<Settings, String> {
        let (named, is_named_hlsl) = classify(input);
        let stage = self.stage.or(named).ok_or_else(|| {
            let path = input.display();
            format!("nothing tells the stage of `{path}`: end its name in `.frag` or the like, or pass `-S frag`")
        })?;
        let (mut job, is_hlsl) = (self.common.job_for(input), self.is_hlsl || is_named_hlsl);
        job.optimizer.optimize = self.optimizes.unwrap_or(is_hlsl);
        job.glslc = Some(Habits {
            format: self.format.clone(),
            ..Habits::default()
        });
        match (job.goal, self.compiles) {
            (Goal::Compile, true) => {
                let own = format!("{}.spv", STAGE_EXTENSIONS[stage as usize]);
                job.paths.module = Some(self.output.clone().unwrap_or(own.into()));
            }
            (Goal::Compile, false) => job.goal = Goal::Check,
            _ => {}
        }
        let mut sets = self.sets.iter();
        let set = sets.rfind(|it| it.0.is_none_or(|only| only == stage));
        job.spirv.interface.default_space = set.map_or(0, |it| it.1);
        job.spirv.interface.entry_name = self.source_entry.as_ref().and(self.entry.clone());
        if !is_hlsl {
            if self
                .source_entry
                .as_ref()
                .is_some_and(|name| name != "main")
            {
                return Err("GLSL's `--source-entrypoint` is `main`".into());
            }
            let glsl = self.common.make_glsl(&mut job);
            (glsl.forced_stage, glsl.options.vulkan) = (Some(stage), self.compiles);
        } else if self.common.glsl.preamble.is_empty() {
            let entry = self.source_entry.clone().or(self.entry.clone());
            self.common.make_hlsl(&mut job, stage, entry);
        } else {
            return Err(lacking("`-P` for HLSL"));
        }
        Ok(job)
    }
}
