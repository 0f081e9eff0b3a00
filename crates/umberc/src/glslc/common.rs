//! The options that glslc and glslang both have, under whichever spelling.

use std::ffi::OsStr;
use std::path::Path;

use umber_base::sort_by_key;
use umber_glsl::{BindingKind, BindingShift};
use umber_pp::Version;
use umber_spirv::{Binding, BoundRegister, Environment, Shift};
use umber_types::Stage;

use super::Habits;
use crate::glsl::{GlslSettings, stage_named};
use crate::job::{Goal, Settings};

pub fn texts(given: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Vec<String>, String> {
    let text = |it: &OsStr| {
        let text = it.to_str().map(str::to_owned);
        text.ok_or_else(|| format!("the argument {it:?} is not Unicode"))
    };
    given.into_iter().map(|it| text(it.as_ref())).collect()
}

/// Those that are not read yet.
pub struct Arguments<'a>(&'a [String]);

impl<'a> Iterator for Arguments<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        self.next_as(Some)
    }
}

impl<'a> Arguments<'a> {
    pub fn of(all: &'a [String]) -> Self {
        Self(all)
    }

    /// Takes the next only if `read` makes something of it.
    pub fn next_as<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let (first, rest) = self.0.split_first()?;
        read(first).inspect(|_| self.0 = rest)
    }

    pub fn stage(&mut self) -> Option<Stage> {
        self.next_as(stage_named)
    }

    pub fn value(&mut self, option: &str) -> Result<&'a str, String> {
        (self.next()).ok_or_else(|| format!("`{option}` must be followed by a value"))
    }

    /// What follows `option` in `argument`, or else the next.
    pub fn value_of<'b>(&mut self, option: &str, argument: &'b str) -> Result<&'b str, String>
    where
        'a: 'b,
    {
        match &argument[option.len()..] {
            "" => self.value(option),
            joined => Ok(joined),
        }
    }

    pub fn number(&mut self, option: &str) -> Result<u32, String> {
        let number = self.next_as(|it| it.parse().ok());
        number.ok_or_else(|| format!("`{option}` must be followed by a number"))
    }
}

pub struct Common {
    pub job: Settings,
    pub glsl: GlslSettings,
    /// It comes before the version that the environment has.
    pub spirv_version: Option<Environment>,
    registers: Vec<(Option<Stage>, BoundRegister)>,
}

impl Default for Common {
    fn default() -> Self {
        let (mut job, mut glsl) = (Settings::default(), GlslSettings::default());
        (job.optimizer.optimize, job.spirv.finite_math) = (false, true);
        (job.glslc, glsl.options.vulkan) = (Some(Habits::default()), true);
        Self {
            job,
            glsl,
            spirv_version: None,
            registers: Vec::new(),
        }
    }
}

impl Common {
    /// Makes the job print this, and do nothing else.
    pub fn answer(&mut self, text: String) {
        (self.job.goal, self.job.glslc.get_or_insert_default().answer) = (Goal::Help, text);
    }

    /// Unlike other compilers, these define a macro without a value as nothing.
    pub fn define(&mut self, definition: &str) {
        let end = if definition.contains('=') { "" } else { "=" };
        self.job.defines.push(format!("{definition}{end}"));
    }

    pub fn keep_lines(&mut self) {
        let debug = &mut self.job.spirv.debug;
        (debug.file, debug.source, debug.lines) = (true, true, true);
    }

    /// From a spelling such as `310es`.
    pub fn force_version(&mut self, option: &str, text: &str) -> Result<(), String> {
        let profile = text.trim_start_matches(|it: char| it.is_ascii_digit());
        let version = Version::parse(&text[..text.len() - profile.len()], profile);
        self.glsl.version = Some(version.map_err(|fault| format!("`{option}`: {fault}"))?);
        Ok(())
    }

    /// `None` if it is neither a version of Vulkan nor OpenGL.
    pub fn choose_client(&mut self, name: &str) -> Option<()> {
        let is_opengl = matches!(name, "opengl" | "opengl4.5");
        self.job.spirv.environment = match is_opengl {
            true => Environment::Vulkan1_0,
            false => Environment::from_name(name).filter(|_| name.len() == "vulkan1.0".len())?,
        };
        (self.job.spirv.opengl, self.glsl.options.opengl) = (is_opengl, is_opengl);
        Some(())
    }

    /// From names that are each followed by a number.
    pub fn set_limits(&mut self, text: &str) -> Result<(), String> {
        let mut words = text.split_whitespace();
        while let Some(word) = words.next() {
            let known = umber_glsl::default_limits().find(|it| it.0 == word);
            let (name, _) = known.ok_or_else(|| format!("there is no limit `{word}`"))?;
            let value = words.next().and_then(|it| it.parse().ok());
            let value = value.ok_or_else(|| format!("`{name}` must be followed by a number"))?;
            self.glsl.limits.push((name, value));
        }
        Ok(())
    }

    pub fn read_limits(&mut self, file: &str) -> Result<(), String> {
        let bytes = std::fs::read(file);
        let bytes = bytes.map_err(|error| crate::files::unreadable(file.as_ref(), &error))?;
        self.set_limits(&encoding_rs::UTF_8.decode(&bytes).0)
    }

    /// Reads registers such as `t3`, each with its set and its binding.
    pub fn move_registers(
        &mut self,
        option: &str,
        stage: Option<Stage>,
        rest: &mut Arguments,
    ) -> Result<(), String> {
        let register = |text: &str| {
            let class = text.bytes().next()?.to_ascii_lowercase();
            Some((
                class,
                text.strip_prefix(['b', 't', 's', 'u', 'B', 'T', 'S', 'U'])?
                    .parse()
                    .ok()?,
            ))
        };
        let before = self.registers.len();
        while let Some((class, number)) = rest.next_as(register) {
            let (set, binding) = (rest.number(option)?, rest.number(option)?);
            let line = BoundRegister {
                class,
                number,
                space: 0,
                to: Binding { set, binding },
            };
            self.registers.push((stage, line));
        }
        match self.registers.len() > before {
            true => Ok(()),
            false => Err(format!(
                "`{option}` takes a register such as t0, a set and a binding"
            )),
        }
    }

    /// It has no language yet.
    pub fn job_for(&self, input: &Path) -> Settings {
        let mut job = self.job.clone();
        job.input = input.into();
        let own = job.spirv.environment;
        let chosen = self
            .spirv_version
            .filter(|it| it.version() != own.version());
        job.spirv.environment = chosen.unwrap_or(own);
        job
    }

    pub fn make_glsl<'a>(&self, job: &'a mut Settings) -> &'a mut GlslSettings {
        // Only their optimizer drops resources, and hosts make layouts from all that are declared.
        job.spirv.preserve_bindings |=
            !job.optimizer.optimize && !job.spirv.interface.combine_samplers;
        job.glsl.insert(self.glsl.clone())
    }

    pub fn make_hlsl(&self, job: &mut Settings, stage: Stage, entry: Option<String>) {
        job.spirv.drops_unused_members = false;
        job.hlsl.target = umber_hlsl::Target::Spirv;
        job.hlsl.profile.stage = Some(stage);
        (job.hlsl.entry, job.hlsl.lenient, job.names_profile) = (entry, true, true);
        // glslang's HLSL has the rules of before 2021.
        job.hlsl.version = umber_hlsl::Version::V2018;
        let is_meant = |only: Option<Stage>| only.is_none_or(|it| it == stage);
        let shift = |it: &BindingShift| {
            let class = match it.kind {
                BindingKind::UniformBuffer => b'b',
                BindingKind::Texture => b't',
                BindingKind::Sampler => b's',
                BindingKind::Unordered => b'u',
                _ => return None,
            };
            let (amount, space) = (it.amount as i32, it.set);
            is_meant(it.stage).then_some(Shift {
                class,
                amount,
                space,
            })
        };
        let interface = &mut job.spirv.interface;
        interface.shifts = self.glsl.shifts.iter().filter_map(shift).collect();
        sort_by_key(&mut interface.shifts, |it| it.space);
        interface.shift_unregistered = true;
        let moved = self.registers.iter().filter(|it| is_meant(it.0));
        interface.moved_registers = moved.map(|it| it.1).collect();
    }
}
