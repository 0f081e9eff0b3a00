//! `shaderc_compile_options_t`, which gathers arguments for `umber glslc`.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::sync::LazyLock;

use umber::Job;

use crate::includes::{Callbacks, Release, Resolve};
use crate::text::Text;

/// By `shaderc_profile`.
pub const PROFILES: [&str; 4] = ["", "core", "compatibility", "es"];

/// By `shaderc_uniform_kind`.
const UNIFORM_KINDS: [&str; 6] = ["image", "sampler", "texture", "ubo", "ssbo", "uav"];

/// By `shaderc_limit`, which has the order in which glslc lists them.
static LIMITS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let jobs = Job::from_glslc_args(["--show-limits"]).expect("glslc has this option");
    let report = jobs[0].run(false);
    let list = String::from_utf8_lossy(report.outputs()[0].bytes());
    list.split_whitespace().step_by(2).map(Into::into).collect()
});

/// What a `shaderc_shader_kind` says of the stage.
#[derive(Clone, Copy)]
pub enum Kind {
    Forced(&'static str),
    /// Unless a pragma names another.
    Default(&'static str),
    FromSource,
}

impl Kind {
    pub fn of(number: c_int) -> Option<Self> {
        const CLASSIC: [&str; 6] = ["vert", "frag", "comp", "geom", "tesc", "tese"];
        const RAYS: [&str; 6] = ["rgen", "rahit", "rchit", "rmiss", "rint", "rcall"];
        const MESHES: [&str; 2] = ["task", "mesh"];
        Some(match number as usize {
            at @ 0..6 => Self::Forced(CLASSIC[at]),
            6 | 13 => Self::FromSource,
            at @ 7..13 => Self::Default(CLASSIC[at - 7]),
            at @ 14..20 => Self::Forced(RAYS[at - 14]),
            at @ 20..26 => Self::Default(RAYS[at - 20]),
            at @ 26..28 => Self::Forced(MESHES[at - 26]),
            at @ 28..30 => Self::Default(MESHES[at - 28]),
            _ => return None,
        })
    }
}

#[derive(Clone, Default)]
pub struct Options {
    /// The argument of each setting that a later call replaces, or what is wrong with its value.
    settings: BTreeMap<&'static str, Result<String, String>>,
    /// The arguments that add up.
    added: Vec<String>,
    macros: BTreeMap<String, String>,
    pub callbacks: Option<Callbacks>,
}

fn row<T>(table: &[T], number: c_int) -> Option<&T> {
    table.get(usize::try_from(number).ok()?)
}

impl Options {
    pub fn arguments(&self) -> Result<Vec<String>, String> {
        // Unlike `umber glslc`, shaderc holds a shader to its default limits.
        let limits = "-flimit=MinProgramTexelOffset -8 MaxProgramTexelOffset 7";
        let first = ["-xglsl", limits].map(|it| Ok(it.to_owned()));
        let all = first.into_iter().chain(self.settings.values().cloned());
        let defines = self
            .macros
            .iter()
            .map(|(name, value)| format!("-D{name}={value}"));
        let added = self.added.iter().cloned().chain(defines);
        all.chain(added.map(Ok)).collect()
    }

    /// The minor number of the version of SPIR-V that the target has.
    pub fn spirv_minor(&self) -> u32 {
        let last_digit = |setting| {
            let argument: &String = self.settings.get(setting)?.as_ref().ok()?;
            argument.chars().last()?.to_digit(10)
        };
        let of_vulkan = last_digit("target environment").map(|it| [0, 3, 5, 6, 6][it as usize]);
        last_digit("SPIR-V version").or(of_vulkan).unwrap_or(0)
    }
}

type Handle<'a> = Option<&'a mut Options>;

/// Without an argument, the value is not one that the interface has. Compiling then says so.
fn choose(options: Handle, setting: &'static str, argument: Option<impl Into<String>>) {
    if let Some(options) = options {
        let argument = argument.ok_or_else(|| format!("the options have an unknown {setting}"));
        options.settings.insert(setting, argument.map(Into::into));
    }
}

fn switch(options: Handle, flag: &'static str, is_on: bool) {
    match options {
        Some(options) if !is_on => _ = options.settings.remove(flag),
        options => choose(options, flag, Some(flag)),
    }
}

fn add(options: Handle, setting: &'static str, arguments: Option<Vec<String>>) {
    match (options, arguments) {
        (Some(options), Some(arguments)) => options.added.extend(arguments),
        (options, _) => choose(options, setting, None::<String>),
    }
}

/// The argument that limits an option to a stage, if there is to be one.
fn only_for(shader_kind: Option<c_int>) -> Option<Vec<String>> {
    match shader_kind.map(Kind::of) {
        None => Some(Vec::new()),
        Some(Some(Kind::Forced(stage) | Kind::Default(stage))) => Some(vec![stage.into()]),
        Some(_) => None,
    }
}

fn add_base(options: Handle, shader_kind: Option<c_int>, kind: c_int, base: u32) {
    let flag = row(&UNIFORM_KINDS, kind).map(|kind| format!("-f{kind}-binding-base"));
    let parts = flag.zip(only_for(shader_kind));
    let arguments = parts.map(|(flag, stage)| [vec![flag], stage, vec![base.to_string()]].concat());
    add(options, "kind of uniform or shader", arguments);
}

fn add_register(options: Handle, shader_kind: Option<c_int>, words: [Text; 3]) {
    // Anything else could be taken for another option.
    let is_word = |text: &String| text.bytes().all(|it| it.is_ascii_alphanumeric());
    let words: Option<Vec<_>> = words
        .iter()
        .map(|it| it.terminated().filter(is_word))
        .collect();
    let parts = only_for(shader_kind).zip(words);
    let arguments =
        parts.map(|(stage, words)| [vec!["-fresource-set-binding".into()], stage, words].concat());
    add(options, "register or kind of shader", arguments);
}

fn environment(client: c_int, version: u32) -> Option<String> {
    let name = match (client, version) {
        (0, 0) => "vulkan".into(),
        (0, _) if version & !(7 << 12) == 1 << 22 && version >> 12 & 7 <= 4 => {
            format!("vulkan1.{}", version >> 12 & 7)
        }
        (1, 0 | 450) => "opengl".into(),
        _ => return None,
    };
    Some(format!("--target-env={name}"))
}

macro_rules! switches {
    ($($name:ident $flag:literal;)*) => {
        exports! {$(
            fn $name(options: Handle, is_on: bool) {
                switch(options, $flag, is_on);
            }
        )*}
    };
}

switches! {
    shaderc_compile_options_set_auto_bind_uniforms "-fauto-bind-uniforms";
    shaderc_compile_options_set_auto_combined_image_sampler "-fauto-combined-image-sampler";
    shaderc_compile_options_set_auto_map_locations "-fauto-map-locations";
    shaderc_compile_options_set_hlsl_16bit_types "-fhlsl-16bit-types";
    shaderc_compile_options_set_hlsl_functionality1 "-fhlsl-functionality1";
    shaderc_compile_options_set_hlsl_io_mapping "-fhlsl-iomap";
    shaderc_compile_options_set_hlsl_offsets "-fhlsl-offsets";
    shaderc_compile_options_set_invert_y "-finvert-y";
    shaderc_compile_options_set_nan_clamp "-fnan-clamp";
    shaderc_compile_options_set_preserve_bindings "-fpreserve-bindings";
    shaderc_compile_options_set_vulkan_rules_relaxed "-fvulkan-rules-relaxed";
}

exports! {
    fn shaderc_compile_options_initialize() -> Box<Options> {
        Box::default()
    }

    fn shaderc_compile_options_clone(options: Option<&Options>) -> Box<Options> {
        Box::new(options.cloned().unwrap_or_default())
    }

    fn shaderc_compile_options_release(options: Option<Box<Options>>) {
        drop(options);
    }

    fn shaderc_compile_options_add_macro_definition(options: Handle, name: Text, name_length: usize, value: Text, value_length: usize) {
        // SAFETY: each length is the one that came with its text.
        let (name, value) = unsafe { (name.string(name_length), value.string(value_length)) };
        if let Some(options) = options {
            options.macros.insert(name, value);
        }
    }

    fn shaderc_compile_options_set_source_language(options: Handle, language: c_int) {
        choose(options, "source language", row(&["-xglsl", "-xhlsl"], language).copied());
    }

    fn shaderc_compile_options_set_generate_debug_info(options: Handle) {
        switch(options, "-g", true);
    }

    fn shaderc_compile_options_set_optimization_level(options: Handle, level: c_int) {
        choose(options, "optimization level", row(&["-O0", "-Os", "-O"], level).copied());
    }

    fn shaderc_compile_options_set_forced_version_profile(options: Handle, version: c_int, profile: c_int) {
        // ES 1.00 is spelt without its profile.
        let profile = row(&PROFILES, if version == 100 { 0 } else { profile });
        choose(options, "profile", profile.map(|it| format!("-std={version}{it}")));
    }

    fn shaderc_compile_options_set_include_callbacks(options: Handle, resolve: Option<Resolve>, release: Option<Release>, data: *mut c_void) {
        if let Some(options) = options {
            options.callbacks = resolve.zip(release).map(|(resolve, release)| Callbacks { resolve, release, data });
        }
    }

    fn shaderc_compile_options_set_suppress_warnings(options: Handle) {
        switch(options, "-w", true);
    }

    fn shaderc_compile_options_set_warnings_as_errors(options: Handle) {
        switch(options, "-Werror", true);
    }

    fn shaderc_compile_options_set_target_env(options: Handle, client: c_int, version: u32) {
        choose(options, "target environment", environment(client, version));
    }

    fn shaderc_compile_options_set_target_spirv(options: Handle, version: u32) {
        let minor = (0..=6).find(|minor| version == 1 << 16 | minor << 8);
        choose(options, "SPIR-V version", minor.map(|it| format!("--target-spv=spv1.{it}")));
    }

    fn shaderc_compile_options_set_limit(options: Handle, limit: c_int, value: c_int) {
        add(options, "limit", row(&LIMITS, limit).map(|name| vec![format!("-flimit={name} {value}")]));
    }

    fn shaderc_compile_options_set_max_id_bound(options: Handle, bound: u32) {
        choose(options, "bound on ids", Some(format!("-fmax-id-bound={bound}")));
    }

    fn shaderc_compile_options_set_binding_base(options: Handle, kind: c_int, base: u32) {
        add_base(options, None, kind, base);
    }

    fn shaderc_compile_options_set_binding_base_for_stage(options: Handle, shader_kind: c_int, kind: c_int, base: u32) {
        add_base(options, Some(shader_kind), kind, base);
    }

    fn shaderc_compile_options_set_hlsl_register_set_and_binding(options: Handle, register: Text, set: Text, binding: Text) {
        add_register(options, None, [register, set, binding]);
    }

    fn shaderc_compile_options_set_hlsl_register_set_and_binding_for_stage(options: Handle, shader_kind: c_int, register: Text, set: Text, binding: Text) {
        add_register(options, Some(shader_kind), [register, set, binding]);
    }
}
