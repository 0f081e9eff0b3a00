//! What can be settled only when all arguments are known: defaults, and options that conflict.

use std::path::PathBuf;

use umber_hlsl::{Linkage, Packing, Profile, Version};
use umber_spirv::{DebugInfo, Denormals, Language};

use super::values::{profile, root_signature_version, stage_of_file};
use super::{Defaults, lacking};
use crate::dxil::{Input, LAST_MODEL};
use crate::job::{Goal, Settings};

#[derive(Default)]
pub(super) struct Draft {
    pub job: Settings,
    /// Counts options and inputs.
    pub position: usize,
    /// Each with its position.
    inputs: Vec<(usize, PathBuf)>,
    preprocess_position: Option<usize>,
    pub unknown: Vec<String>,
    pub allows_unknown: bool,
    pub profile: Option<Profile>,
    pub entry: Option<String>,
    pub version: Option<Version>,
    pub row_major: bool,
    pub column_major: bool,
    pub packings: Vec<Packing>,
    pub wants_depfile: bool,
    pub wants_debug_info: bool,
    pub debug_flags: super::debug::DebugFlags,
    pub debug_info: Option<DebugInfo>,
    /// The profile is `lib_6_x`.
    is_offline: bool,
    /// The profile is `rootsig_1_x`.
    only_root_signature: Option<umber_rootsig::Version>,
    pub linkage: Option<Linkage>,
    pub enables_payload_qualifiers: bool,
    pub disables_payload_qualifiers: bool,
}

pub(super) fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

impl Draft {
    pub fn new(job: Settings) -> Self {
        let named = (!job.input.as_os_str().is_empty()).then(|| (0, job.input.clone()));
        Self {
            job,
            inputs: named.into_iter().collect(),
            ..Self::default()
        }
    }

    pub fn add_input(&mut self, path: &str) {
        self.inputs.push((self.position, path.into()));
    }

    /// Of two goals, the one that does less wins.
    pub fn aim_for(&mut self, goal: Goal) {
        self.job.goal = self.job.goal.max(goal);
    }

    pub fn preprocess(&mut self) {
        self.aim_for(Goal::Preprocess);
        self.preprocess_position = Some(self.position);
    }

    pub fn set_profile(&mut self, text: &str) -> Result<(), String> {
        let is_root_signature = text.starts_with("rootsig");
        self.only_root_signature = is_root_signature
            .then(|| root_signature_version(text))
            .transpose()?;
        self.profile = Some(match is_root_signature {
            true => Profile::default(),
            false => profile(text)?,
        });
        self.is_offline = text == "lib_6_x";
        Ok(())
    }

    pub fn set_binding_space(&mut self, space: u32) {
        self.job.spirv.interface.default_space = space;
        self.job.dxil.options.auto_binding_space = Some(space);
    }

    pub fn pack_tightly(&mut self) {
        self.job.spirv.interface.pack_locations = true;
        self.job.dxil.options.packs_tightly = true;
    }

    pub fn strict_floats(&mut self) {
        self.job.optimizer.strict_floats = true;
        self.job.spirv.interface.preserve_special_floats = true;
    }

    pub fn finish(mut self, defaults: Defaults) -> Result<Settings, String> {
        if self.job.goal >= Goal::Version {
            return Ok(self.job);
        }
        if let (Some(option), false) = (self.unknown.first(), self.allows_unknown) {
            return Err(format!(
                "there is no option `{option}`; `umber dxc --help` lists them"
            ));
        }
        self.settle_input()?;
        self.settle_outputs(defaults)?;
        self.settle_version()?;
        self.settle_root_signature()?;
        self.settle_profile(defaults)?;
        self.settle_layout()?;
        self.settle_debug_info()?;
        self.settle_target()?;
        if self.job.is_for_dxil() {
            self.settle_dxil()?;
        }
        Ok(self.job)
    }

    fn settle_input(&mut self) -> Result<(), String> {
        // `-P OUT IN` is how FXC and older releases of DXC name the preprocessed file.
        let after_option = self.preprocess_position.map(|position| position + 1);
        let output = self
            .inputs
            .iter()
            .position(|input| Some(input.0) == after_option);
        if let (Some(index), 2, None) = (output, self.inputs.len(), &self.job.paths.preprocessed) {
            self.job.paths.preprocessed = Some(self.inputs.remove(index).1);
        }
        self.inputs.dedup_by(|a, b| a.1 == b.1);
        // DXC reads only the last, so scripts get away with stray words. Two files are a mistake.
        let last = self.inputs.pop();
        self.inputs.retain(|(_, path)| path.extension().is_some());
        let unnamed = self.job.source.is_some().then(|| (0, "hlsl.hlsl".into()));
        self.inputs.extend(last.or(unnamed));
        match &self.inputs[..] {
            [] => Err("name a source file; `umber dxc --help` lists the options".into()),
            [(_, only)] => {
                self.job.input.clone_from(only);
                Ok(())
            }
            [(_, first), (_, second), ..] => {
                let (first, second) = (first.display(), second.display());
                Err(format!(
                    "both `{first}` and `{second}` are taken as the source file"
                ))
            }
        }
    }

    fn settle_outputs(&mut self, defaults: Defaults) -> Result<(), String> {
        let extension = self.job.module_extension();
        let Settings {
            goal,
            input,
            paths,
            header_variable,
            ..
        } = &mut self.job;
        if self.wants_depfile {
            paths
                .depfile
                .get_or_insert_with(|| input.with_extension("d"));
        }
        match *goal {
            Goal::Preprocess => {
                _ = paths
                    .preprocessed
                    .get_or_insert_with(|| input.with_extension("i"))
            }
            Goal::Compile if paths.names_code() => {}
            Goal::Compile if defaults == Defaults::Umber => {
                paths.module = Some(input.with_extension(extension))
            }
            Goal::Compile if paths.depfile.is_some() => *goal = Goal::Dependencies,
            _ => {}
        }
        if paths.header.is_none() {
            return require(header_variable.is_none(), "`-Vn` needs `-Fh`");
        }
        let entry = self.entry.as_deref().unwrap_or("main");
        header_variable.get_or_insert_with(|| format!("g_{entry}"));
        Ok(())
    }

    fn settle_version(&mut self) -> Result<(), String> {
        let hlsl = &mut self.job.hlsl;
        let oldest = hlsl.direct3d9.then_some(Version::V2016);
        hlsl.version = self.version.or(oldest).unwrap_or(hlsl.version);
        require(
            oldest.is_none_or(|oldest| oldest == hlsl.version),
            "`-Gec` needs HLSL 2016",
        )
    }

    /// With a `rootsig` profile, `-E` names the macro.
    fn settle_root_signature(&mut self) -> Result<(), String> {
        let is_library = self.profile.is_some_and(|it| it.stage.is_none());
        let dxil = &mut self.job.dxil;
        if let Some(version) = self.only_root_signature {
            let name = self.entry.take().unwrap_or_else(|| "main".into());
            (dxil.input, dxil.root_signature_macro) = (Input::RootSignature, Some(name));
            self.job.hlsl.root_signature_version = version;
            return require(self.job.is_for_dxil(), "SPIR-V has no root signatures");
        }
        dxil.root_signature_macro.take_if(|_| is_library);
        Ok(())
    }

    fn settle_dxil(&mut self) -> Result<(), String> {
        let (model, hlsl) = (self.job.hlsl.profile.model, &mut self.job.hlsl);
        if model > LAST_MODEL && self.job.goal <= Goal::Check {
            return Err(lacking(format!("DXIL for shader model 6.{model}")));
        }
        let names_exports = !hlsl.exports.is_empty() || hlsl.export_shaders_only;
        require(
            hlsl.profile.stage.is_none() || !(names_exports || self.linkage.is_some()),
            "`-exports`, `-export-shaders-only` and `-default-linkage` need a `lib` profile",
        )?;
        hlsl.linkage = match self.linkage {
            None | Some(Linkage::External) if self.is_offline => Linkage::Offline,
            other => other.unwrap_or_default(),
        };
        hlsl.payload_qualifiers =
            (self.enables_payload_qualifiers || model >= 7) && !self.disables_payload_qualifiers;
        require(
            model >= 6 || !hlsl.payload_qualifiers,
            "`-enable-payload-qualifiers` needs shader model 6.6",
        )?;
        let denormals = self.job.spirv.interface.denormals;
        self.job.dxil.options.preserves_denormals = denormals.map(|it| it == Denormals::Preserve);
        require(
            model >= 2 || denormals.is_none(),
            "`-denorm` needs shader model 6.2",
        )
    }

    fn settle_profile(&mut self, defaults: Defaults) -> Result<(), String> {
        let is_compiled = self.job.dxil.input == Input::Container;
        require(
            !is_compiled || self.job.is_for_dxil(),
            "`-dumpbin` reads only DXIL",
        )?;
        let is_needed = defaults == Defaults::Dxc && self.job.goal == Goal::Compile && !is_compiled;
        require(
            self.profile.is_some() || !is_needed,
            "name a profile, such as `-T ps_6_0`",
        )?;
        let profile = self.profile.unwrap_or_else(|| Profile {
            stage: stage_of_file(&self.job.input.to_string_lossy()),
            ..Profile::default()
        });
        self.job.names_profile = self.profile.is_some();
        let hlsl = &mut self.job.hlsl;
        hlsl.profile = profile;
        hlsl.lenient = defaults == Defaults::Dxc;
        // Build scripts pass `-E` to each profile, and a library takes no notice.
        let is_library = self.profile.is_some() && profile.stage.is_none();
        hlsl.entry = self.entry.take().filter(|_| !is_library);
        let has_16_bits = profile.model >= 2 && hlsl.version >= Version::V2018;
        require(
            has_16_bits || !hlsl.native_16bit,
            "`-enable-16bit-types` needs shader model 6.2 and HLSL 2018, or later ones",
        )
    }

    fn settle_layout(&mut self) -> Result<(), String> {
        require(
            !(self.row_major && self.column_major),
            "`-Zpr` and `-Zpc` exclude each other",
        )?;
        self.job.hlsl.row_major = self.row_major;
        self.packings.dedup();
        self.job.hlsl.packing = self.packings.pop().unwrap_or_default();
        require(
            self.packings.is_empty(),
            "only one `-fvk-use-...-layout` can apply",
        )
    }

    fn settle_target(&mut self) -> Result<(), String> {
        if !self.job.is_for_dxil() {
            (self.job.hlsl.exports, self.job.hlsl.export_shaders_only) = (Vec::new(), false);
        }
        let spirv = &mut self.job.spirv;
        let shader_model = 600 + 10 * u32::from(self.job.hlsl.profile.model);
        spirv.language = Language::Hlsl { shader_model };
        let all = self.wants_debug_info;
        spirv.debug = self.debug_info.take().unwrap_or(DebugInfo {
            file: all,
            source: all,
            lines: all,
            for_debugger: false,
        });
        let interface = &spirv.interface;
        let is_clear = interface.shifts.is_empty() || interface.registers.is_empty();
        require(
            is_clear,
            "`-fvk-bind-register` and the `-fvk-...-shift` options exclude each other",
        )
    }
}
